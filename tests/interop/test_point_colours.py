"""The `color` of each point, as the Alembic library, OpenUSD and glTF's specification read it."""

import numpy as np
import pytest
import shots
from caches import Alembic, Glb, usd_curves
from pxr import Usd, UsdGeom

SOURCE_COLOUR = np.array([2, 0.5, 0])
TARGET_COLOUR = np.array([0, 0.25, 1])
SCENE = shots.STILL + f"look.color_ramp = {[SOURCE_COLOUR.tolist(), TARGET_COLOUR.tolist()]}\n"


@pytest.fixture(scope="module")
def paths(fulmen, tmp_path_factory):
    scene = SCENE + shots.output(geometry="both")
    return fulmen.bake(tmp_path_factory.mktemp("colour"), scene, "a.abc", "a.usdc", "a.glb")


def assert_follows_the_ramp(curves, name):
    trunk = slice(curves["counts"][0])
    lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(curves["points"][trunk], axis=0), axis=1))]
    expected = SOURCE_COLOUR + np.outer(lengths / lengths[-1], TARGET_COLOUR - SOURCE_COLOUR)
    np.testing.assert_allclose(curves[name][trunk], expected, atol=1e-4)


def test_alembic_has_it_as_color_as_cd_and_in_the_maps(paths):
    cache = Alembic(paths[0])
    for name in ("color", "Cd"):
        assert_follows_the_ramp(cache.curves(), name)
    maps = cache.params("hero_data")
    np.testing.assert_array_equal(np.c_[maps["color"], maps["life"][:, 1]], cache.curves()["color"])
    tubes = cache.params("hero_tubes")
    np.testing.assert_array_equal(tubes["color"][0], SOURCE_COLOUR)
    np.testing.assert_array_equal(np.c_[tubes["color_uv"], tubes["life_uv"][:, 1]], tubes["Cd"])


def test_blue_has_a_map_of_its_own_in_a_cache_without_life(fulmen, tmp_path):
    cache = Alembic(*fulmen.bake(tmp_path, SCENE + shots.output(attributes=["color"]), "a.abc"))
    maps = cache.params("hero_data")
    np.testing.assert_array_equal(np.c_[maps["color"], maps["color_blue"][:, 0]], cache.curves()["color"])


def test_usd_has_it_as_color_and_as_display_color_and_emits_it(paths):
    stage = Usd.Stage.Open(str(paths[1]))
    for name in ("color", "displayColor"):
        assert_follows_the_ramp(usd_curves(stage, Usd.TimeCode.Default()), name)
    for shape in ("hero", "hero_tubes"):
        primvar = UsdGeom.PrimvarsAPI(stage.GetPrimAtPath(f"/lightning/{shape}")).GetPrimvar
        assert primvar("displayColor").GetInterpolation() == "vertex"
        energy, life, colour = (np.array(primvar(name).Get()) for name in ("energy", "life", "color"))
        expected = 8 * (energy * life)[:, None] * colour
        np.testing.assert_allclose(primvar("emission").ComputeFlattened(), expected, rtol=0.03, atol=0.005)


def test_gltf_has_it_whole_and_as_the_vertex_colour(paths):
    expected = Alembic(paths[0]).params("hero_tubes")["color"]
    attributes = Glb(paths[2]).attributes("hero_tubes")
    np.testing.assert_array_equal(np.transpose([attributes[f"_COLOR_{part}"] for part in "RGB"]), expected)
    within_one = expected / np.maximum(expected.max(axis=1, keepdims=True), 1)
    np.testing.assert_allclose(attributes["COLOR_0"][:, :3], 255 * within_one, atol=0.51)


@pytest.mark.parametrize("cache", [0, 1], ids=["abc", "usdc"])
def test_a_traced_cache_keeps_it(fulmen, paths, tmp_path, cache):
    scene = f"""objects.cache = {{ file = '{paths[cache]}', select = "hero" }}
[[strike]]
name = "hero"
generator = "trace"
trace.curves = "cache"
"""
    (traced,) = fulmen.bake(tmp_path, scene, "traced.abc")
    np.testing.assert_array_equal(Alembic(traced).curves()["color"], Alembic(paths[0]).curves()["color"])
