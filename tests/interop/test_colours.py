"""An effect's `look`, in the materials and lights of glTF and USD."""

import json

import numpy as np
import pytest
import shots
from pxr import Usd, UsdGeom

# The light is halfway between the core and the corona, so it goes from (2, 1, 0) to (0, 0.5, 1).
SCENE = """frames = "1-3"
output.geometry = "both"
[[arc]]
name = "keyed"
from = [0, 0, 1]
to = [1, 0, 1]
steps = 24
look.core = { 1 = [1, 1, 0], 3 = [0, 1, 1] }
look.corona = { 1 = [3, 1, 0], 3 = [0, 0, 1] }
"""
PLAIN = SCENE[: SCENE.index("look.")]
LIGHT = {1: (2, 1, 0), 2: (1, 0.75, 0.5), 3: (0, 0.5, 1)}
DEFAULT = (0.62, 0.65, 1)


def emissions(path):
    """Of each material of tubes, in the order of the frames. Lines, whose mode is 1, have materials of their own."""
    gltf = json.loads(path.read_text())
    primitives = [primitive for mesh in gltf["meshes"] for primitive in mesh["primitives"]]
    used = {primitive["material"] for primitive in primitives if "material" in primitive and primitive.get("mode") != 1}
    materials = [gltf["materials"][index] for index in sorted(used)]
    assert all(max(it["emissiveFactor"]) <= 1 for it in materials)
    strengths = [it["extensions"]["KHR_materials_emissive_strength"]["emissiveStrength"] for it in materials]
    return np.array([np.multiply(it["emissiveFactor"], by) for it, by in zip(materials, strengths, strict=True)])


@pytest.mark.parametrize("frame", LIGHT)
def test_gltf_emits_each_frames_colour(fulmen, tmp_path, frame):
    (whole,) = fulmen.bake(tmp_path / "keyed", SCENE, "a.gltf")
    # No component passes 1, where a player with no tone mapping would clip it and lose the hue.
    np.testing.assert_allclose(emissions(whole)[frame - 1], np.divide(LIGHT[frame], max(LIGHT[frame])), rtol=1e-5)


def test_gltf_emits_the_default_colour_at_full_strength(fulmen, tmp_path):
    (path,) = fulmen.bake(tmp_path, shots.STILL, "a.gltf")
    np.testing.assert_allclose(emissions(path), [np.multiply(DEFAULT, 8)], rtol=1e-5)


def test_a_look_that_starts_as_the_default_does_not_dim_as_it_changes(fulmen, tmp_path):
    look = "look = { core = [0.86, 0.86, 1], halo = [0.42, 0.38, 1], corona = { 1 = [0.38, 0.44, 1], 3 = [1, 0, 0] } }"
    (path,) = fulmen.bake(tmp_path, PLAIN + look, "a.gltf")
    np.testing.assert_allclose(emissions(path)[0], DEFAULT, rtol=1e-5)
    assert emissions(path).max(axis=1).tolist() == [1, 1, 1]


def test_a_usd_material_falls_back_on_its_effects_colour(fulmen, tmp_path):
    single, _ = fulmen.bake(tmp_path, SCENE, "a.usdc", "a.##.usda")
    for path in (single, tmp_path / "a.clips.usda"):
        stage = Usd.Stage.Open(str(path))
        fallback = stage.GetAttributeAtPath("/lightning/Looks/keyed/emission.inputs:fallback").Get()
        np.testing.assert_allclose(fallback, LIGHT[1], err_msg=path.name)


@pytest.mark.parametrize("name", ["a.usda", "a.usdc"])
def test_usd_emits_and_casts_each_frames_colour(fulmen, tmp_path, name):
    keyed, plain = (
        Usd.Stage.Open(str(fulmen.bake(tmp_path / it, scene, name)[0])) for it, scene in [("k", SCENE), ("p", PLAIN)]
    )
    root = keyed.GetDefaultPrim().GetPath()
    for frame, light in LIGHT.items():
        np.testing.assert_allclose(
            keyed.GetAttributeAtPath(f"{root}/Lights/keyed_flash.inputs:color").Get(frame), light
        )
        for shape in ("keyed", "keyed_tubes"):
            own, usual = (UsdGeom.PrimvarsAPI(it.GetPrimAtPath(f"{root}/{shape}")) for it in (keyed, plain))
            np.testing.assert_allclose(np.unique(own.GetPrimvar("displayColor").Get(frame), axis=0), [light])
            emitted, level = (np.array(it.GetPrimvar("emission").ComputeFlattened(frame)) for it in (own, usual))
            assert level.max() > 1
            np.testing.assert_allclose(emitted, level / DEFAULT * light, rtol=1e-5)
