"""Our glTF files, in the Khronos validator and in three.js."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import shots
from caches import Alembic, Glb, assert_closed_and_outward, z_up
from programs import run


@pytest.fixture
def node(tools):
    def call(script, *args):
        env = os.environ | {"NODE_PATH": str(tools / "node" / "node_modules")}
        return json.loads(run(["node", Path(__file__).with_name(script), *map(str, args)], env=env).stdout)

    return call


@pytest.fixture
def three_js(node):
    """Plays a file whose bolt is about so high, and gives what is drawn on each of some frames."""
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert chromium, "install Chromium, or name it in CHROMIUM"

    def play(path, height, frames, sky=0):
        return node("three.cjs", chromium, path, height, sky, *(frame / 24 for frame in frames))

    return play


def test_the_validator_has_no_errors_or_warnings(fulmen, node, tmp_path):
    both = shots.output(geometry="both")
    scenes = [
        shots.STILL + both,
        shots.FAR,
        shots.NAMED + shots.output(single_mesh=True, triangles=2000),
        shots.CLOUD + shots.output(single_mesh=True),
        shots.NAMED,
        shots.flash(1001) + both,
        shots.flash(-9),
        shots.GAME,
        shots.ARC,
        shots.CLOUD,
        shots.STILL + "look.corona = [9, 2, 0]\n",
        shots.ARC + "look.color_ramp = [[9, 2, 0], [0, 0, 1]]\n" + both,
    ]
    for number, scene in enumerate(scenes):
        fulmen.bake(tmp_path, scene, f"{number}.glb", f"{number}.gltf")
    fulmen.bake(tmp_path, shots.flash(), "frame.##.glb", "frame.##.gltf", args=["--frames", "1,7"])
    fulmen.bake(tmp_path, shots.flash(), "dark.glb", "dark.gltf", args=["--frames", "1-2"])
    files = sorted(tmp_path.glob("*.gl*"))
    assert len(files) == 2 * len(scenes) + 6
    assert node("validate.cjs", *files) == []
    assert Glb(tmp_path / "frame.01.glb").nodes.keys() == Glb(tmp_path / "frame.07.glb").nodes.keys()


@pytest.mark.parametrize("scene", [shots.STILL, shots.FAR], ids=["near", "far"])
def test_tubes_are_closed_outward_and_have_the_attributes(fulmen, tmp_path, scene):
    abc, glb = fulmen.bake(tmp_path, scene + shots.output(geometry="tubes"), "a.abc", "a.glb")
    cache, glb = Alembic(abc), Glb(glb)
    attributes, faces = glb.attributes("hero"), glb.read(glb.primitive("hero")["indices"]).reshape(-1, 3)
    points = attributes["POSITION"].astype(float)
    assert_closed_and_outward(points, faces)
    np.testing.assert_array_equal(
        z_up(points + np.float32(glb.nodes["hero"].get("translation", 0))), cache.points("hero_tubes")
    )
    for name, values in cache.params("hero_tubes").items():
        if name in shots.ATTRIBUTES and values.ndim == 1:
            np.testing.assert_array_equal(attributes[f"_{name.upper()}"], values)

    a, b, c = points[faces].transpose(1, 0, 2)
    facing = (np.cross(b - a, c - a) * attributes["NORMAL"][faces].sum(axis=1)).sum(axis=1)
    assert (facing < 0).mean() < 0.001
    assert (attributes["TEXCOORD_0"].min(), attributes["TEXCOORD_0"].max()) == (0, 1)


def test_centimetres_become_metres(fulmen, node, tmp_path):
    (path,) = fulmen.bake(tmp_path, "metres_per_unit = 0.01\n" + shots.flash(), "a.glb")
    nodes, (scene,) = Glb(path).json["nodes"], Glb(path).json["scenes"]
    (root,) = (nodes[index] for index in scene["nodes"])
    assert root["scale"] == [0.01] * 3
    assert [nodes[child]["name"] for child in root["children"]] == ["hero", "hero_light"]
    assert node("validate.cjs", path) == []


def test_a_shot_numbered_from_zero_is_the_same_clip_with_no_wait(fulmen, tmp_path):
    late, early = (Glb(*fulmen.bake(tmp_path, shots.flash(start), f"{start}.glb")) for start in (1001, 0))
    times = np.concatenate([early.read(sampler["input"]) for sampler in early.json["animations"][0]["samplers"]])
    assert (times.min(), times.max()) == (0, np.float32(shots.LENGTH / 24))
    contacts = late.attributes(f"hero@{1001 + shots.CONTACT}"), early.attributes(f"hero@{shots.CONTACT}")
    np.testing.assert_array_equal(*(contact["POSITION"] for contact in contacts))


@pytest.mark.parametrize("start", [-5, 0, 1, 1001])
def test_a_loop_lasts_its_frames_and_shows_each_for_as_long(fulmen, node, tmp_path, start):
    scene = f'frames = "{start}-{start + 47}"\n[[arc]]\nfrom = [0, 0, 1]\nto = [1, 0, 1]\nsteps = 16\nloop = 48'
    (path,) = fulmen.bake(tmp_path, scene, "a.glb")
    assert node("validate.cjs", path) == []
    glb = Glb(path)
    (clip,) = glb.json["animations"]
    keys = [(24 * glb.read(it["input"]), glb.read(it["output"])[:, 0]) for it in clip["samplers"]]
    first, last = min(times[0] for times, _ in keys), max(times[-1] for times, _ in keys)
    assert (first, last) == pytest.approx((1000.5, 1048.5) if start > 1 else (0, 48))
    names = {it["sampler"]: glb.json["nodes"][it["target"]["node"]]["name"] for it in clip["channels"]}
    shown = [np.diff([*times, last]) @ scales for index, (times, scales) in enumerate(keys) if "@" in names[index]]
    assert shown == pytest.approx([1] * 48, abs=1e-3)


def test_a_fade_shares_the_contacts_mesh(fulmen, tmp_path):
    abc, glb = fulmen.bake(tmp_path, shots.flash(), "a.abc", "a.glb")
    glb, contact = Glb(glb), 1 + shots.CONTACT
    fade = [frame for frame in range(contact, shots.LENGTH) if f"hero@{frame}" in glb.nodes]
    assert len(fade) >= 10
    assert len({glb.primitive(f"hero@{frame}")["attributes"]["POSITION"] for frame in fade}) <= 2
    for frame in fade:
        assert glb.attributes(f"hero@{frame}")["_LIFE"].max() == Alembic(abc).curves("hero", frame / 24)["life"].max()


def test_three_js_plays_the_flash(fulmen, three_js, tmp_path):
    (path,) = fulmen.bake(tmp_path, shots.flash(1001), "a.glb")
    light = [drawn["colour"][1] for drawn in three_js(path, 100, range(1001, 1001 + shots.LENGTH))]
    assert light[0] == light[2] == light[-1] == 0
    assert 0 < light[shots.CONTACT - 1] < light[shots.CONTACT] == max(light)
    assert light[shots.RESTRIKE - 1] < light[shots.RESTRIKE] > light[shots.RESTRIKE + 4] > 0


def test_three_js_draws_a_budgets_triangles_in_one_call_and_in_their_colour(fulmen, three_js, tmp_path):
    (path,) = fulmen.bake(tmp_path, shots.GAME, "a.glb")
    frames = three_js(path, 10, np.arange(0, 24, 0.5))
    assert 0.9 * 3000 <= max(drawn["triangles"] for drawn in frames) <= 3000
    assert max(drawn["calls"] for drawn in frames) == 1
    assert frames[0]["triangles"] == 0

    colours = np.array([drawn["colour"] for drawn in frames])
    red, green, blue = colours[colours[:, 1] > 0.1 * colours[:, 1].max()].T
    assert len(green) >= 8
    assert (red < 0.75 * green).all()
    assert (blue < 0.8 * green).all()


@pytest.mark.parametrize("look", ["", "look.color = [1, 0.55, 0.7]\n"], ids=["default", "pink"])
def test_three_js_draws_nothing_darker_than_a_white_sky(fulmen, three_js, tmp_path, look):
    (path,) = fulmen.bake(tmp_path, shots.flash() + "width = 1\n" + look, "a.glb")
    frames = three_js(path, 100, [shots.CONTACT - 1, shots.CONTACT + 1, shots.RESTRIKE + 4, shots.RESTRIKE + 7], sky=1)
    assert all(drawn["triangles"] > 0 for drawn in frames)
    assert [drawn["darkest"] for drawn in frames] == pytest.approx([1] * 4, abs=1 / 255)


def test_three_js_shows_each_points_colour(fulmen, three_js, tmp_path):
    ramp = "look.color_ramp = [[1, 0, 0], [1, 0, 0], [0, 0, 1], [0, 0, 1]]\n"
    (path,) = fulmen.bake(tmp_path, shots.ARC + ramp, "a.glb")
    (drawn,) = three_js(path, 100, [3])
    upper = np.array(drawn["upper"])
    lower = 2 * np.array(drawn["colour"]) - upper
    assert upper[0] > 2.5 * upper[2] > 0
    assert lower[2] > 2.5 * lower[0] > 0
    assert upper[1] + lower[1] < 0.02 * upper[0]


def test_three_js_draws_lines_in_their_colour(fulmen, three_js, tmp_path):
    (path,) = fulmen.bake(tmp_path, shots.ARC + shots.output(geometry="curves"), "a.glb")
    (drawn,) = three_js(path, 100, [3])
    assert drawn["colour"][2] > drawn["colour"][0] > 0


def test_each_material_has_a_name_of_its_own(fulmen, tmp_path):
    (path,) = fulmen.bake(tmp_path, shots.flash() + shots.GAME[shots.GAME.index("[[strike]]") :], "a.glb")
    names = [material["name"] for material in Glb(path).json["materials"]]
    assert len(set(names)) == len(names)
    assert {name.split("#")[0] for name in names} == {"hero", "bolt"}
