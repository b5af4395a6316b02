"""Objects from arrays, tubes as arrays, times between frames, and scenes as values."""

import pickle
from pathlib import Path
from typing import Literal, get_type_hints

import numpy as np
import pytest
from programs import run
from pxr import Usd, UsdGeom

CORNERS = np.array([[x, y, z] for x in (-5, 5) for y in (-5, 5) for z in (0, 10)], float)
QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
STRIKE = {"name": "hero", "from": [30, 40, 50], "to": "it", "steps": 48}
ARC = {"name": "hero", "from": [0, 0, 10], "to": "it", "steps": 32, "forks": 0}


@pytest.mark.parametrize("up", ["z", "y"])
def test_a_mesh_gives_the_bolt_that_its_file_does(package, tmp_path, up):
    lines = [f"v {x} {y} {z}" for x, y, z in CORNERS] + ["f {} {} {} {}".format(*face) for face in QUADS + 1]
    (tmp_path / "box.obj").write_text("\n".join(lines))
    scene = package.Scene(up=up, objects={"it": {"file": tmp_path / "box.obj", "up": up}}, strike=STRIKE)
    for mesh in (package.Mesh(CORNERS, QUADS), package.Mesh(CORNERS.astype("f4"), QUADS.ravel(), [4] * 6)):
        found = scene.override({"objects.it": mesh}).frame()["hero"]
        np.testing.assert_array_equal(found.points, scene.frame()["hero"].points)


def test_curves_are_traced(package):
    line = [[0, 0, 9], [4, 0, 5], [0, 0, 0]]
    trace = {"name": "hero", "generator": "trace", "trace": {"curves": "it"}}
    (traced,) = package.Scene(objects={"it": package.Curves(line)}, strike=trace).frame()["hero"].curves()
    np.testing.assert_allclose(traced[[0, -1]], line[::2], atol=1e-5)
    assert traced[:, 0].max() == pytest.approx(4, abs=0.5)


def test_a_mask_holds_a_crawl_as_one_in_a_file_does(package, tmp_path):
    wet = (CORNERS[:, 0] > 0).astype(float)
    lines = ["ply", "format ascii 1.0", "element vertex 8", *(f"property float {it}" for it in ("x", "y", "z", "wet"))]
    lines += ["element face 6", "property list uchar int vertex_indices", "end_header"]
    lines += [" ".join(map(str, row)) for row in [*np.c_[CORNERS, wet], *np.c_[[4] * 6, QUADS]]]
    (tmp_path / "box.ply").write_text("\n".join(lines) + "\n")
    crawl = {"on": "it", "mask": "wet", "steps": 16}
    scene = package.Scene(frames="1-12", objects={"it": {"file": tmp_path / "box.ply"}}, crawl=crawl)
    made = scene.override({"objects.it": package.Mesh(CORNERS, QUADS, attributes={"wet": wet})})
    assert made.events() == scene.events() != made.override({"crawl.mask": None}).events()


def test_objects_move_by_frame_and_times_may_fall_between_frames(package, tmp_path):
    marks = {frame: package.Locator([frame - 1001, 0, 0]) for frame in np.arange(1009, 1000, -4)}
    scene = package.Scene(frames="1001-1009", objects={"it": marks}, arc=ARC)
    for time in (1001, 1003, 1003.25, 1003.75):
        assert scene.frame(time)["hero"].curves()[0][-1] == pytest.approx([time - 1001, 0, 0], abs=1e-3)

    scene = scene.override(output={"geometry": "both", "triangles": 600})
    scene.bake(tmp_path / "a.usdc")
    stage = Usd.Stage.Open(str(tmp_path / "a.usdc"))
    for name, ours in [("hero", scene.frame(1003.25)["hero"]), ("hero_tubes", scene.tubes(1003.25)["hero"])]:
        theirs = UsdGeom.PointBased.Get(stage, f"/lightning/{name}").GetPointsAttr().Get(1003.25)
        np.testing.assert_allclose(ours.points, theirs, atol=1e-4)


def test_tubes_are_closed_and_have_every_attribute(package):
    scene = package.Scene(
        up="y", frames="1-9", objects={"it": package.Locator([0, 0, 0])}, strike=STRIKE | {"frame": 9}
    )
    tubes, curves = scene.tubes(9)["hero"], scene.frame(9)["hero"]
    corners = tubes.points[tubes.triangles]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert np.abs(areas.sum(axis=0)).max() < 1e-6
    assert np.linalg.det(corners).sum() > 0
    assert ((areas * tubes.normals[tubes.triangles].sum(axis=1)).sum(axis=1) > 0).mean() > 0.99
    assert tubes.uvs.shape == (len(tubes.points), 2)
    for name, values in curves.attributes.items():
        assert len(tubes.attributes[name]) == len(tubes.points)
        assert set(tubes.attributes[name].ravel()) <= set(values.ravel())
    assert tubes.attributes["color"].shape == tubes.points.shape
    assert curves.attributes["color"].shape == curves.points.shape
    assert scene.tubes(-99)["hero"].triangles.shape == (0, 3)


def test_a_changed_array_makes_a_bake_stale(package, tmp_path):
    points = CORNERS.copy()
    scene = package.Scene(objects={"it": package.Mesh(points, QUADS)}, strike=STRIKE)
    scene.bake(tmp_path / "a.abc")
    points[0, 0] -= 1
    assert scene.unfinished(tmp_path / "a.abc") == []
    assert scene.override(objects={"it": package.Mesh(points, QUADS)}).unfinished(tmp_path / "a.abc")[0].stale


def test_bad_arrays_are_refused_by_name(package):
    still = package.Locator([0, 0, 0])
    cases = {
        r"shape \(points, 3\)": lambda: package.Mesh(CORNERS[:, :2], QUADS),
        "no point 8 among 8": lambda: package.Mesh(CORNERS, QUADS + 1),
        "integers from 0": lambda: package.Mesh(CORNERS, QUADS - 1),
        "add up to the 24": lambda: package.Mesh(CORNERS, QUADS.ravel(), [4, 4]),
        "attribute wet": lambda: package.Mesh(CORNERS, QUADS, attributes={"wet": [1, 2]}),
        "array of numbers": lambda: package.Curves([[0, 0, 0], [1, 1]]),
        "point 0 is not finite": lambda: package.Locator([0, np.nan, 0]),
        "objects.it: expected whole frames": lambda: package.Scene(objects={"it": {1.5: still}}),
        "objects.it": lambda: package.Scene(objects={"it": {1: still, 10**8: still}}, strike=STRIKE).check(),
        "has no keys": lambda: package.Scene(objects={"it": still}).override({"objects.it.scale": 2}),
        "no frame nan": lambda: package.Scene(frames=1, objects={"it": still}, strike=STRIKE).frame(np.nan),
    }
    for words, call in cases.items():
        with pytest.raises(package.InputError, match=words):
            call()


def test_a_scene_pickles_compares_and_prints(package, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOW", str(tmp_path))
    text = "[[strike]]\nname = 'hero'\nfrom = [30, 40, 50]\nto = 'it'\nsteps = 48"
    (tmp_path / "a.toml").write_text(text)
    made = [package.Scene(strike=STRIKE), package.Scene.parse(text), package.Scene.load("${SHOW}/a.toml")]
    for scene in (it.override(seed=3) for it in made):
        assert eval(repr(scene), vars(package)) == scene != made[0]
    assert len(set(made)) == 1
    assert package.Scene(strike={"widht": 1}) == package.Scene(strike={"widht": 1}) != made[0]

    scene = made[2].override({"objects.it": package.Mesh(CORNERS, QUADS)})
    assert "<Mesh of 8 points>" in repr(scene)
    assert scene != scene.override({"objects.it": package.Mesh(-CORNERS, QUADS)})
    scene.bake("${SHOW}/a.abc")
    (tmp_path / "a.toml").unlink()
    copy = pickle.loads(pickle.dumps(scene))
    copy.bake(tmp_path / "b.abc")
    assert copy == scene
    assert (tmp_path / "a.abc").read_bytes() == (tmp_path / "b.abc").read_bytes()


def test_every_key_has_a_type(package):
    settings = package.Scene(strike=STRIKE).settings()
    assert get_type_hints(package.keys.Scene).keys() == settings.keys()
    assert get_type_hints(package.keys.Strike).keys() == settings["strike"][0].keys() | {"from_"}
    assert get_type_hints(package.keys.Scene)["up"] == Literal["y", "z"] | None


def test_the_extension_from_the_wheel_runs_in_blender(venv, blender, tmp_path):
    run([venv / "fulmen", "blender", "-o", tmp_path / "fulmen.zip"])
    script = Path(__file__).parents[1] / "extension/studio.py"
    assert blender.call(script, "draft_with", tmp_path / "fulmen.zip") > 1000
