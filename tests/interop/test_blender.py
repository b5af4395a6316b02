"""Our caches after a stock import into real Blender. The Alembic library says what they should hold."""

import random
from pathlib import Path

import numpy as np
import pytest
import shots
from caches import BLENDED, Alembic, assert_closed_and_outward, assert_same_curves, triangles

SCRIPT = Path(__file__).with_name("in_blender.py")


def curves_in(objects, name="hero"):
    """The curves, with their attributes from the carrier if there is one."""
    curves = objects[name] | {"width": 2 * objects[name]["radius"]}
    if f"{name}_data" not in objects:
        return curves
    maps = {key: objects[f"{name}_data"][key][: len(curves["points"])] for key in MAPS}
    np.testing.assert_array_equal(maps["energy"][:, 1], curves["width"])
    shared = {"strike_id": maps["branch_id"][:, 1], "color": np.c_[maps["color"], maps["life"][:, 1]]}
    return curves | {key: pairs[:, 0] for key, pairs in maps.items()} | shared


MAPS = [name for name in shots.ATTRIBUTES if name not in ("width", "strike_id")]


def shuffled(start, length):
    return random.Random(start).sample(range(start, start + length), length)


def bake_far_and_near(fulmen, folder):
    for name, scene in [("near", shots.STILL), ("far", shots.FAR)]:
        yield fulmen.bake(folder / name, scene + shots.output(geometry="both"), "a.abc", "a.usda", "a.glb")


def test_a_still_arrives_whole_near_and_far(fulmen, blender, tmp_path):
    bakes = list(bake_far_and_near(fulmen, tmp_path))
    results = iter(blender.call(SCRIPT, "scrub", [{"path": path} for paths in bakes for path in paths]))
    for paths in bakes:
        cache, (abc, usd, glb) = Alembic(paths[0]), (next(results)["frames"][1] for _ in paths)
        assert sorted(abc) == ["hero", "hero_data", "hero_light", "hero_tubes"]
        assert_same_curves(curves_in(abc), cache.curves())
        assert_same_curves(curves_in(usd), cache.curves())

        params = cache.params("hero_tubes")
        for tubes in (abc["hero_tubes"], usd["hero_tubes"], glb["hero_tubes"]):
            np.testing.assert_array_equal(tubes["points"], cache.points("hero_tubes"))
            assert_closed_and_outward(tubes["points"], triangles(tubes["counts"], tubes["corners"]))
        for name in MAPS:
            np.testing.assert_array_equal(abc["hero_tubes"][f"{name}_uv"], params[f"{name}_uv"])
        for name in shots.ATTRIBUTES:
            np.testing.assert_array_equal(usd["hero_tubes"][name], params[name])
            parts = [f"_COLOR_{part}" for part in "RGB"] if name == "color" else [f"_{name.upper()}"]
            columns = np.stack([glb["hero_tubes"][part] for part in parts], axis=1)
            np.testing.assert_array_equal(columns.squeeze(), params[name])


@pytest.mark.parametrize("start", [1, 1001])
def test_every_frame_is_right_at_every_rate_in_any_order(fulmen, blender, tmp_path, start):
    jobs, frames = [], shuffled(start, shots.LENGTH)
    for fps in [23.976, 24, 25, 30, 60]:
        abc, usda, _ = fulmen.bake(tmp_path / str(fps), shots.flash(start, fps), "a.abc", "a.usda", "s.####.abc")
        job = {"fps": shots.exact(fps), "frames": frames}
        sequence = {"path": abc.with_name(f"s.{start:04}.abc"), "options": {"is_sequence": True}}
        jobs += [job | {"path": abc}, job | {"path": usda}, job | sequence]
    results = blender.call(SCRIPT, "scrub", jobs)

    for job, same_shot in zip(jobs[::3], zip(results[::3], results[1::3], results[2::3], strict=True), strict=True):
        cache = Alembic(job["path"])
        expected = {frame: cache.curves("hero", frame / job["fps"]) for frame in frames}
        life = [expected[frame]["life"].max() for frame in sorted(frames)]
        assert life[0] == life[-1] == expected[start]["width"].max() == 0
        assert 0 < life[shots.CONTACT - 1] < 0.3 < 0.8 < life[shots.CONTACT]
        for result in same_shot:
            assert result["range"] == (start, start + shots.LENGTH - 1)
            for frame, objects in result["frames"].items():
                assert_same_curves(curves_in(objects), expected[frame], BLENDED)


def test_a_fade_in_which_no_point_moves_still_animates(fulmen, blender, tmp_path):
    first = 1 + shots.CONTACT
    scene, frames = shots.flash() + shots.output(geometry="both"), shuffled(first, 4)
    paths = fulmen.bake(tmp_path, scene, "a.abc", "a.usda", args=["--frames", f"{first}-{first + 3}"])
    cache = Alembic(paths[0])
    expected = {frame: cache.curves("hero", frame / 24) for frame in frames}
    np.testing.assert_array_equal(expected[first]["points"], expected[first + 3]["points"])
    assert expected[first + 3]["life"].max() < 0.5 * expected[first]["life"].max()
    abc, usd = blender.call(SCRIPT, "scrub", [{"path": path, "frames": frames} for path in paths])
    for frame in frames:
        assert_same_curves(curves_in(abc["frames"][frame]), expected[frame], BLENDED)
        assert_same_curves(curves_in(usd["frames"][frame]), expected[frame], BLENDED)
        life = cache.params("hero_tubes", frame / 24)["life"]
        np.testing.assert_array_equal(abc["frames"][frame]["hero_tubes"]["life_uv"][:, 0], life)
        np.testing.assert_array_equal(usd["frames"][frame]["hero_tubes"]["life"], life)


def test_the_lamp_brings_the_flash_and_the_glows(fulmen, blender, tmp_path):
    abc, usda, glb, _ = fulmen.bake(tmp_path, shots.CLOUD, "a.abc", "a.usda", "a.glb", "s.##.abc")
    cache, frames = Alembic(abc), shuffled(1, 12)
    jobs = [{"path": abc}, {"path": usda}, {"path": glb}]
    jobs.append({"path": tmp_path / "s.01.abc", "options": {"is_sequence": True, "always_add_cache_reader": True}})
    results = blender.call(SCRIPT, "scrub", [job | {"frames": frames} for job in jobs])
    glows = 0
    for frame in frames:
        scale, points = cache.matrix("sky_light", frame / 24)[0, 0], cache.points("sky_light", frame / 24)
        abc, usd, glb, sequence = (result["frames"][frame] for result in results)
        assert [objects["sky_light"]["matrix"][0, 0] for objects in (abc, usd, glb, sequence)] == pytest.approx(
            [scale] * 4
        )
        if len(points) > 0:
            glows += 1
            abc, usd, glb, sequence = (
                abc["sky_light"],
                usd["sky_light"],
                glb[f"sky_light@{frame}"],
                sequence["sky_light"],
            )
            for lamp in (abc, usd, glb, sequence):
                np.testing.assert_allclose(lamp["points"], points, atol=0.01)
            for pairs in (
                abc["glow"],
                sequence["glow"],
                np.c_[usd["brightness"], usd["radius"]],
                np.c_[glb["_BRIGHTNESS"], glb["_RADIUS"]],
            ):
                np.testing.assert_array_equal(pairs, cache.params("sky_light", frame / 24)["glow"])
    assert glows > 3


def test_usd_brings_its_material_and_lights(fulmen, blender, tmp_path):
    if blender.version == "4.2":
        pytest.skip("Blender 4.2 connects no primvar to an emission")
    # Blender gives USD curves no material.
    scene = shots.STILL + "cloud_depth = 0.1\n" + shots.output(geometry="tubes")
    usda, *binaries = fulmen.bake(tmp_path, scene, "a.usda", "a.usdc", "a.usdz")
    text, *results = (
        it["frames"][1] for it in blender.call(SCRIPT, "scrub", [{"path": path} for path in (usda, *binaries)])
    )
    for objects in results:
        np.testing.assert_equal(objects, text)
        assert objects["hero_tubes"]["materials"] == ["hero"]
        assert objects["hero_flash"]["power"] > 0
        assert objects["hero_glow1"]["power"] > 0
        np.testing.assert_allclose(objects["hero_flash"]["matrix"][:3, 3], objects["hero_light"]["matrix"][:3, 3], 1e-5)
    # With the lights left out, all the light is the material's.
    ((picture,),) = blender.call(
        SCRIPT, "render", [{"path": binaries[0], "frames": [1], "options": {"import_lights": False}}]
    )
    assert (picture[..., 0] > 2 * picture[..., 3]).any(), "what the bolt covers of a pixel is brighter than white"


def test_every_name_keeps_its_carrier(fulmen, blender, tmp_path):
    paths = fulmen.bake(tmp_path, shots.NAMED, "a.abc", "a.usda", "a.glb")
    abc, usd, glb = (
        result["frames"][1] for result in blender.call(SCRIPT, "scrub", [{"path": path} for path in paths])
    )
    assert sorted(abc) == sorted(Alembic(paths[0]).names)
    for objects in (abc, usd, glb):
        assert sum(name.removesuffix("_light") in objects for name in objects if name.endswith("_light")) == len(
            shots.NAMES
        )


def test_motion_blur_does_not_smear_a_bolt(fulmen, blender, tmp_path):
    # With no velocities, any blur would come from blending one frame into the next.
    scene = shots.ARC + "motion_blur = false\n"
    paths = fulmen.bake(tmp_path, scene, "a.abc", "a.usda")
    paths += fulmen.bake(tmp_path, scene + shots.output(geometry="tubes"), "tubes.abc", "tubes.usda", "tubes.glb")
    jobs = [{"path": path, "frames": [3], "blur": blur} for path in paths for blur in (False, True)]
    covers = [pictures[0][..., 3] for pictures in blender.call(SCRIPT, "render", jobs)]
    for path, sharp, blurred in zip(paths, covers[::2], covers[1::2], strict=True):
        assert sharp.sum() > 50, path
        assert np.abs(blurred - sharp).sum() < 0.15 * sharp.sum(), path


def test_a_strike_on_a_moving_target_is_sharp_and_a_held_arc_is_not(fulmen, blender, tmp_path):
    strike = shots.ARC.replace("[[arc]]", "[[strike]]").replace("forks = 0", "frame = 3\ntiming.stroke = 0.2")
    paths = fulmen.bake(tmp_path, strike + shots.output(geometry="tubes"), "strike.abc", "strike.usdc")
    paths += fulmen.bake(tmp_path, shots.ARC + shots.output(geometry="tubes"), "arc.abc")
    jobs = [{"path": path, "frames": [4], "blur": blur} for path in paths for blur in (False, True)]
    covers = [pictures[0][..., 3] for pictures in blender.call(SCRIPT, "render", jobs)]
    smears = [
        np.abs(blurred - sharp).sum() / sharp.sum() for sharp, blurred in zip(covers[::2], covers[1::2], strict=True)
    ]
    assert max(smears[:2]) < 0.15
    assert smears[2] > 0.5


def test_a_gltf_with_a_budget_shows_one_frames_tubes_in_their_place_and_colour(fulmen, blender, tmp_path):
    scene = shots.flash() + "look.corona = [0.2, 1, 0.3]\n" + shots.output(geometry="tubes", triangles=3000)
    abc, glb = fulmen.bake(tmp_path, scene, "a.abc", "a.glb")
    contact = 1 + shots.CONTACT
    (result,) = blender.call(SCRIPT, "scrub", [{"path": glb, "frames": shuffled(1, shots.LENGTH)}])
    for frame, objects in result["frames"].items():
        shown = [name for name, item in objects.items() if "@" in name and item["matrix"][0, 0] != 0]
        assert shown == [name for name in objects if name == f"hero@{frame}"]
        assert all((objects[name]["matrix"] == np.eye(4)).all() for name in shown)
    tubes = result["frames"][contact][f"hero@{contact}"]
    np.testing.assert_array_equal(tubes["points"], Alembic(abc).points("hero_tubes", contact / 24))

    ((dark, lit),) = blender.call(SCRIPT, "render", [{"path": glb, "frames": [1, contact], "blur": True}])
    red, green, blue, cover = lit.sum(axis=(0, 1))
    assert dark.sum() == 0
    assert cover > 5
    assert (red / green, blue / green) == pytest.approx((0.44, 0.51), abs=0.01)


def test_the_flash_renders_dark_then_lit(fulmen, blender, tmp_path):
    paths = fulmen.bake(tmp_path, shots.flash(1001), "a.glb", "a.abc", "a.usda")
    frames = [1001 + frame for frame in (0, shots.CONTACT - 1, shots.CONTACT, shots.RESTRIKE - 1, shots.LENGTH - 1)]
    glb, *caches = blender.call(SCRIPT, "render", [{"path": path, "frames": frames} for path in paths])
    before, leader, contact, fade, after = (picture[..., :3].sum() for picture in glb)
    assert before == after == 0
    assert 0 < leader < 0.2 * contact
    assert 0 < fade < 0.3 * contact
    for pictures in (glb, *caches):
        assert [picture[..., 3].sum() > 0 for picture in pictures] == [False, True, True, True, False]
