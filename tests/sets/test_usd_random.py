"""Random USD stages are read as OpenUSD reads them, or are refused by name. None is read wrongly, aborts or hangs.

FULMEN_USD_STAGES is the number of valid stages to compare, which is 300 unless it is set. FULMEN_USD_SEED is the first
seed, which is 0.
"""

import itertools
import json
import os
import select
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from usd_oracle import first_points
from usd_random import StageMaker, write_layers

SECONDS = "0.2,0.9"
# About 70% of these stages are read, and 68% of the first 300. The floor keeps a new reason for refusal from hiding
# faults.
LEAST_SHARE_READ = 0.67
# Each of these stages has a structure that the `openusd` crate composes differently, and that the first seeds lack.
RARE_SEEDS = [
    *[100490, 200011, 200099, 200945, 201038, 201961, 202238, 202409, 202937, 203018, 203233, 203447, 203707, 203855],
    *[300018, 300582, 300665, 301370, 301515, 301834, 302680, 303772, 303899],
    *[404087, 404119, 407378, 505939, 508179, 510680, 515722, 901174, 905425, 906388, 906656],
    *[953246, 961674, 964022],
]
# On this stage the `openusd` crate panics.
PANIC_SEED = 200305
# These only end a process that hangs. They are far above the time that any stage takes.
READER_PATIENCE = 120
ORACLE_PATIENCE = 5


class LineServer:
    """A process that answers each file's name with a line of JSON. It is started again if it dies or hangs."""

    def __init__(self, command, patience):
        self.command = command
        self.patience = patience
        self.process = None

    def ask(self, file):
        """The answer, or None if the process died or hung."""
        if not self.process:
            # With one thread, OpenUSD always picks the same instance as the source of a prototype.
            environment = os.environ | {"PXR_WORK_THREAD_LIMIT": "1"}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self.process = subprocess.Popen(self.command, text=True, env=environment, **pipes)
        print(file, file=self.process.stdin, flush=True)
        is_ready = select.select([self.process.stdout], [], [], self.patience)[0]
        if is_ready and (line := self.process.stdout.readline()):
            return json.loads(line)
        self.stop()
        return None

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None


def in_order(points):
    return np.array(sorted(np.round(points, 3).tolist())).reshape(-1, 2)


def agree(pose, expected):
    ours = in_order([triangle[0][:2] for triangle in pose["triangles"]])
    return len(ours) == len(expected) and np.allclose(ours, in_order(expected), atol=0.01)


def outcome(answer, expected):
    if answer is None:
        return "no answer"
    if "error" in answer:
        return "refused" if "usdcat --flatten" in answer["error"] else f"refused with no advice: {answer['error']}"
    return "read" if all(map(agree, answer["poses"], expected)) else "read wrongly"


def compare_stages(pose_program, folder, seeds, count):
    """The outcome of each of the first `count` valid stages among `seeds`. Only the failures stay in the folder."""
    reader = LineServer([pose_program, "-", SECONDS], READER_PATIENCE)
    oracle = LineServer([sys.executable, Path(__file__).with_name("usd_oracle.py"), SECONDS], ORACLE_PATIENCE)
    outcomes = {}
    try:
        for seed in itertools.takewhile(lambda _: len(outcomes) < count, seeds):
            root = write_layers(folder / str(seed), StageMaker(seed).layers())
            if (expected := oracle.ask(root)) is not None:
                outcomes[seed] = outcome(reader.ask(root), expected)
            if outcomes.get(seed, "read") in ("read", "refused"):
                shutil.rmtree(root.parent)
    finally:
        reader.stop()
        oracle.stop()
    return outcomes


def failures(outcomes):
    return {seed: what for seed, what in outcomes.items() if what not in ("read", "refused")}


def test_random_stages_are_read_as_openusd_reads_them_or_refused(pose_program, tmp_path):
    count = int(os.environ.get("FULMEN_USD_STAGES", "300"))
    seeds = itertools.count(int(os.environ.get("FULMEN_USD_SEED", "0")))
    outcomes = compare_stages(pose_program, tmp_path, seeds, count)
    read = list(outcomes.values()).count("read")
    print(f"{read} of {count} valid stages were read")
    assert failures(outcomes) == {}
    assert read >= LEAST_SHARE_READ * count


def test_rare_stages_are_read_as_openusd_reads_them_or_refused(pose_program, tmp_path):
    outcomes = compare_stages(pose_program, tmp_path, RARE_SEEDS, len(RARE_SEEDS))
    assert outcomes
    assert failures(outcomes) == {}


def test_a_panic_of_the_crate_is_a_refusal_and_is_not_printed(pose_program, tmp_path):
    root = write_layers(tmp_path, StageMaker(PANIC_SEED).layers())
    finished = subprocess.run([pose_program, "-", SECONDS], input=str(root), capture_output=True, text=True, check=True)
    assert "too entangled" in json.loads(finished.stdout)["error"]
    assert finished.stderr == ""


def test_an_edit_to_a_class_inside_an_instance_is_not_obeyed(pose_program, tmp_path):
    """The shot makes `/A` an instance through a class, so OpenUSD ignores the mesh that the shot puts inside it."""
    triangle = """point3f[] points = [(2, 0, 0), (2, 1, 0), (2, 0, 1)]
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]"""
    asset = """#usda 1.0
        def "B" (inherits = </C>) {}
        class "C" {
            def "X" (inherits = </C/Y>) {}
            def "Y" {}
        }"""
    shot = f"""#usda 1.0
        (upAxis = "Z")
        over "C" (instanceable = true) {{}}
        def "A" (references = @./asset.usda@</B>) {{
            over "Y" {{
                def Mesh "Ignored" {{
                    {triangle}
                }}
            }}
        }}"""
    (tmp_path / "asset.usda").write_text(asset)
    (tmp_path / "shot.usda").write_text(shot)
    assert first_points(str(tmp_path / "shot.usda"), [0]) == [[]]
    reader = LineServer([pose_program, "-", SECONDS], READER_PATIENCE)
    answer = reader.ask(tmp_path / "shot.usda")
    reader.stop()
    assert "inside an instance but edited from outside" in answer["error"]
