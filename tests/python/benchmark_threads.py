"""Times asking for one frame after another, from Python and from the worker behind Blender, on 1, 16 and 64 threads.

    FULMEN=target/release/fulmen python tests/python/benchmark_threads.py

The Python must have the package `fulmen`. Times are of the processor, and the least of three.
"""

import json
import os
import resource
import subprocess
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path

SCENES = Path(__file__).resolve().parents[2] / "scenes"
FRAMES = {"plasma-globe": range(1001, 1061), "crawl": range(1, 49), "storm": range(1001, 1145)}
PLAY = """
import sys, fulmen
scene = fulmen.Scene.load(sys.argv[1])
for frame in sys.argv[2:]:
    scene.frame(int(frame))
"""


def from_python(scene: Path, frames: range, environment: dict[str, str]) -> None:
    subprocess.run([sys.executable, "-c", PLAY, scene, *map(str, frames)], env=environment, check=True)


def from_worker(scene: Path, frames: range, environment: dict[str, str]) -> None:
    request = {"do": "draft", "scene": tomllib.loads(scene.read_text()), "folder": str(SCENES)}
    command = [os.environ["FULMEN"], "worker"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as worker:
        for frame in frames:
            worker.stdin.write(json.dumps({**request, "id": frame, "frame": frame}).encode() + b"\n")
            worker.stdin.flush()
            answer = json.loads(worker.stdout.readline())
            worker.stdout.read(answer["bytes"])


def seconds(play: Callable[[Path, range, dict[str, str]], None], name: str, threads: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    play(SCENES / f"{name}.toml", FRAMES[name], {**os.environ, "RAYON_NUM_THREADS": str(threads)})
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    for caller, play in [("The worker", from_worker), ("Python", from_python)]:
        for name in FRAMES:
            on_1, on_16, on_64 = (min(seconds(play, name, threads) for _ in range(3)) for threads in (1, 16, 64))
            print(f"{caller}, {name}: {on_1:.2f} s, {on_16 / on_1:.2f} on 16, {on_64 / on_1:.2f} on 64 (at most 1.25)")


if __name__ == "__main__":
    main()
