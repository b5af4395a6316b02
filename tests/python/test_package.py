"""The Python package's scenes, outputs and errors, and its command."""

import json
import os
import re
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
from programs import run

ROOT = Path(__file__).resolve().parents[2]
STRIKE = {"name": "hero", "from": [0, 0, 100], "to": [10, 0, 0], "steps": 64, "frame": 1005}
TEXT = 'frames = "1001-1012"\n[[strike]]\n' + "".join(f"{key} = {json.dumps(value)}\n" for key, value in STRIKE.items())


@pytest.fixture
def scene(package):
    return package.Scene(frames=range(1001, 1013), strike=STRIKE)


def test_the_package_and_its_command_write_the_same_bytes_as_the_binary(fulmen, venv, scene, tmp_path):
    names = ["a.abc", "a.glb", "a.usda", "a.json", "a.png"]
    expected = fulmen.bake(tmp_path / "binary", TEXT, *names, args=["--seed=7", "--set=hero.branches=0.5"])
    changed = scene.override({"hero.branches": np.float64(0.5)}, seed=np.int64(7))
    assert changed.bake(*(tmp_path / name for name in names), threads=1).written == len(names)
    assert [(tmp_path / name).read_bytes() for name in names] == [path.read_bytes() for path in expected]

    command = [venv / "fulmen", "bake", "scene.toml", "--seed=7", "--set=hero.branches=0.5", "-ocommand.abc"]
    run(command, cwd=tmp_path / "binary")
    assert (tmp_path / "binary/command.abc").read_bytes() == expected[0].read_bytes()
    run([venv / "fulmen", "bake", "gone.toml"], status=2)


def test_an_element_has_the_bytes_of_the_commands(fulmen, scene, package, tmp_path):
    (tmp_path / "scene.toml").write_text(TEXT + "look.halo = [1, 0.5, 0]")
    fulmen.run("render", "scene.toml", "-f1005", "--size=64x48", "-ocommand.exr", cwd=tmp_path)
    orange = scene.override({"hero.look.halo": [1, 0.5, 0]})
    assert orange.render(tmp_path / "a.exr", frames=1005, look=package.Look(size=(64, 48))).written == 1
    assert (tmp_path / "a.exr").read_bytes() == (tmp_path / "command.exr").read_bytes()


def test_a_job_from_the_module_names_the_command_wherever_it_was_installed(venv, tmp_path):
    """As after `pip install --user`, the command is not beside the interpreter."""
    site = run([venv / "python", "-c", "import site; print(site.getsitepackages()[-1])"]).stdout.strip()
    (tmp_path / "a.toml").write_text(TEXT)
    command = [sys.executable, "-m", "fulmen", "farm", "a.toml", "-oa.abc"]
    job = json.loads(run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": site}).stdout)
    assert Path(job["parameterDefinitions"][0]["default"]).with_suffix("") == venv / "fulmen"


def test_the_examples_in_the_docs_run(venv, tmp_path):
    example, arrays = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert "1012 stroke" in run([venv / "python", "-c", example], cwd=tmp_path).stdout
    assert run([venv / "python", "-c", arrays]).stdout.strip().endswith(", 3)")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["bolt.abc", "events.json", "seeds.png"]


def test_every_way_to_make_a_scene_gives_the_same_settings(package, scene, tmp_path):
    (tmp_path / "a.toml").write_text(TEXT)
    keywords = dict(name="hero", from_=np.array([0, 0, 100]), to=(10, 0, 0), steps=64, frame=1005)
    others = [
        package.Scene.load(tmp_path / "a.toml"),
        package.Scene.parse(TEXT),
        package.Scene(frames=list(range(1001, 1013)), strike=[keywords]),
        package.Scene(**scene.settings()),
        scene.override({"hero.width": 2}).override({"hero.width": None}),
    ]
    assert [other.settings() for other in others] == [scene.settings()] * len(others)


@pytest.mark.parametrize("up", ["z", "y"])
def test_a_frame_is_arrays_in_the_axes_of_the_scene(scene, up):
    scene = scene.override(up=up)
    hero = scene.frame(1005)["hero"]
    assert hero.points.shape == (hero.counts.sum(), 3)
    assert hero.curves()[0][[0, -1]].tolist() == [STRIKE["from"], STRIKE["to"]]
    assert (hero.attributes["energy"].dtype, len(hero.attributes["energy"])) == (np.float32, len(hero.points))
    assert (hero.attributes["is_main"][0], len(hero.attributes["branch_id"])) == (1, len(hero.counts))

    dark = scene.frame(900)["hero"]
    assert (dark.points.shape, dark.curves(), dark.flash) == ((0, 3), [], 0)
    stroke = scene.events()[0]
    assert (stroke.kind, stroke.frame, stroke.position) == ("stroke", 1005, pytest.approx((10, 0, 0)))


def test_errors_are_typed_and_have_the_messages_of_the_command(fulmen, package, scene, tmp_path):
    (tmp_path / "a.toml").write_text(TEXT + "widht = 1")
    with pytest.raises(package.InputError) as raised:
        package.Scene.load(tmp_path / "a.toml").check()
    assert f"error: {raised.value}".split() == fulmen.run("check", tmp_path / "a.toml", status=2).stderr.split()
    with pytest.raises(ValueError, match="hero.from"):
        scene.override({"hero.from": [0, 0, float("nan")]}).check()
    with pytest.raises(package.InputError, match="1001-1012"):
        scene.frame()
    with pytest.raises(package.FileError, match="a.abc"):
        scene.bake(tmp_path / "a.toml" / "a.abc")


def test_progress_resume_and_the_check(package, scene, tmp_path):
    output, calls = tmp_path / "a.####.abc", []
    scene.bake(output, frames=[1001, 1002, 1012], progress=lambda *news: calls.append((*news, threading.get_ident())))
    assert (calls[0], calls[-1]) == ((0, 3, threading.get_ident()), (3, 3, threading.get_ident()))
    assert scene.unfinished(output) == [package.Unfinished(output, stale=False, frames="1003-1011")]
    assert scene.bake(output, resume=True) == package.Report(written=9, kept=3)
    assert package.recipe(tmp_path / "a.1005.abc")["frame"] == 1005


def test_a_sheet_takes_values_of_any_type(package, scene, tmp_path):
    vary = ("hero.to", [(5, 0, 0), {1001: [0, 0, 0], 1012: [9, 0, 0]}, "ground"])
    scene.preview(tmp_path / "a.png", vary=vary, frames=1005, look=package.Look(size=(32, 32), view=(90, 0)))
    assert package.recipe(tmp_path / "a.png")["sheet"][::2] == ["to = [5, 0, 0]", "to = ground"]


def test_a_look_takes_the_command_lines_text(fulmen, package, scene, tmp_path):
    [expected] = fulmen.bake(tmp_path / "command", TEXT, "a.png", args=["--view=side", "--size=32x16"])
    for view, size in [("side", "32x16"), (90, (32, 16)), (np.array([90.0, 0.0]), [32, 16])]:
        scene.preview(tmp_path / "a.png", look=package.Look(view=view, size=size))
        assert (tmp_path / "a.png").read_bytes() == expected.read_bytes()
    for wrong in [{"view": "sideways"}, {"size": (-1, 5)}, {"flipbook": "many"}, {"ids": True, "element": True}]:
        with pytest.raises(package.InputError, match=f"^{next(iter(wrong))}: "):
            scene.preview(tmp_path / "a.png", look=package.Look(**wrong))


def test_a_picture_in_memory_has_the_pixels_of_the_exr(package, scene, tmp_path):
    for element in (False, True):
        look = package.Look(size=(48, 32), element=element)
        scene.bake(tmp_path / "a.exr", frames=1005, look=look)
        with OpenEXR.File(str(tmp_path / "a.exr"), separate_channels=True) as file:
            written = np.dstack([file.channels()[name].pixels for name in "RGB"])
        pixels = scene.picture(1005, look=look)
        assert pixels.shape == (32, 48, 3)
        assert pixels.max() > 0.1
        # The file holds half floats.
        np.testing.assert_allclose(pixels, written, rtol=2e-3, atol=1e-4)


def test_layers_and_tubes_have_their_effects_colours(scene):
    keyed = scene.override({"hero.look.corona": {1001: [1, 0, 0], 1009: [0, 0, 1]}})
    assert keyed.frame(1005)["hero"].colours.corona == (0.5, 0, 0.5)
    assert keyed.tubes(1005)["hero"].colours == keyed.frame(1005)["hero"].colours


def test_a_key_with_no_effect_gives_a_warning_that_points_at_the_caller(package, scene, tmp_path):
    def idle():
        return scene.override({"hero.growth.arms": 9})

    assert "hero.growth.arms: has no effect" in idle().check()[0]
    (tmp_path / "a.toml").write_text(TEXT + "growth.arms = 9")
    (tmp_path / "t.csv").write_text("scene,output\na.toml,a.json")
    calls = [
        lambda: idle().bake(tmp_path / "a.json"),
        lambda: idle().frame(1005),
        lambda: idle().preview(tmp_path / "a.png", seeds=[1, 2], look=package.Look(size=(16, 16))),
        lambda: package.batch(tmp_path / "t.csv"),
    ]
    for call in calls:
        with pytest.warns(package.FulmenWarning, match="hero.growth.arms: has no effect") as caught:
            call()
        assert [warning.filename for warning in caught] == [__file__]


def test_text_from_a_variable_stays_text(scene, tmp_path, monkeypatch):
    monkeypatch.setenv("TAKE", "Take #2")
    scene.bake(tmp_path / "${TAKE}.json")
    assert [path.name for path in tmp_path.iterdir()] == ["Take #2.json"]


def test_a_batch_reports_each_row(package, tmp_path):
    (tmp_path / "a.toml").write_text(TEXT)
    (tmp_path / "t.csv").write_text("name,hero.remove\na,\nb,1\n")
    good, bad = package.batch(tmp_path / "t.csv", tmp_path / "{name}.abc", scene=tmp_path / "a.toml")
    assert (good.row, good.written, good.error, bad.row) == (2, 1, None, 3)
    assert isinstance(bad.error, package.InputError)


@pytest.fixture
def ctrl_c():
    """Makes SIGINT raise KeyboardInterrupt. A shell starts background jobs with it ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_from_another_thread_stops_a_bake_cleanly(scene, tmp_path, ctrl_c):
    """The timer can only fire if the GIL is free."""
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        scene.override(frames="1-900000").bake(tmp_path / "a.gif")
    assert list(tmp_path.iterdir()) == []
    assert len(scene.frame(1005)["hero"].points) > 0


def test_an_exception_from_the_callback_stops_a_bake(scene, tmp_path):
    with pytest.raises(ZeroDivisionError):
        scene.override(frames="1-900000").bake(tmp_path / "a.abc", progress=lambda done, total: total / done)
    assert list(tmp_path.iterdir()) == []


def test_a_scene_takes_the_rate_of_its_animated_set(package, scene, tmp_path):
    scene.override(fps=25).bake(tmp_path / "set.abc")
    shot = scene.override({"objects.set.file": str(tmp_path / "set.abc")})
    assert (scene.settings()["fps"], shot.settings()["fps"]) == (24, 25)
    assert shot.events()[0].time == pytest.approx(1005 / 25, abs=0.5 / 25)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_forked_process_makes_frames_although_its_parent_has_kept_its_threads(scene):
    point_count = len(scene.frame(1005)["hero"].points)
    child = os.fork()
    if child == 0:
        # A child that waited for its parent's threads would never end.
        signal.alarm(120)
        try:
            os._exit(int(len(scene.frame(1005)["hero"].points) != point_count))
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert len(scene.frame(1005)["hero"].points) == point_count
