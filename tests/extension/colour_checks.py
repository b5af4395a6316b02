"""An import takes the colours of its scene's looks. It runs inside Blender."""

import json
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from earlier_checks import EARLIER, opened
from importing_checks import GROUND, SKY
from making_checks import added, bake
from studio import baked, command, film, module, render, select, settle

ARC = '[[arc]]\nname = "{}"\nfrom = [{x}, 0, 90]\nto = [{x}, 0, 0]\nsteps = 24\n'
KEYS = 'look.corona = { 1 = [1, 0.1, 0], 5 = [0, 1, 0.1], ease = "smooth" }\nshift = 2\n'
SHOT = f'frames = "1-8"\n{ARC.format("keyed", x=-25)}{KEYS}{ARC.format("plain", x=25)}'


def colour(bolt: str, layer: str) -> Any:
    node = module("nodes.materials").controls(module("rig.parts").get(bpy.data.objects[bolt], "Material"))
    return node.inputs[f"{layer} Color"].default_value


def check_an_import_has_the_colours_of_the_other_outputs(folder: Path) -> None:
    bpy.ops.fulmen.import_cache(filepath=baked(folder, SHOT))
    scene = bpy.context.scene
    # The keyframes are shifted to frames 3 and 7, and the blend between them is 3t² - 2t³.
    for frame, blend in [(3, 0), (4, 0.15625), (6, 0.84375), (8, 1)]:
        scene.frame_set(frame)
        corona = np.array([1, 0.1, 0]) * (1 - blend) + np.array([0, 1, 0.1]) * blend
        np.testing.assert_allclose(colour("keyed", "Corona")[:3], corona, atol=1e-5)
        gltf = folder / f"frame{frame}.gltf"
        command("bake", folder / "scene.toml", f"-f{frame}", "-o", gltf)
        emitted = json.loads(gltf.read_text())["materials"][0]["emissiveFactor"]
        light = np.array(bpy.data.objects["keyed Flash"].data.color)
        # In glTF, a colour's largest component is 1.
        np.testing.assert_allclose(light / light.max(), emitted, atol=1e-5)
        np.testing.assert_allclose(np.add(colour("keyed", "Core"), colour("keyed", "Corona"))[:3] / 2, light, atol=1e-5)
        assert colour("plain", "Corona")[2] == 1
    film(100)
    for frame, channel in [(3, 0), (8, 1)]:
        left, right = (it.sum(axis=(0, 1)) for it in np.array_split(render(frame)[38:], 2, axis=1))
        assert (left.argmax(), right.argmax()) == (channel, 2)


def check_a_clouds_colours_are_on_the_shared_clock_and_follow_its_shift(folder: Path) -> None:
    keyframes = "look.halo = { 21 = [1, 0, 0], 25 = [0, 1, 0] }"
    scene = f'frames = "1-8"\ntime_offset = {{ frames = 22 }}\n[[cloud]]\nname = "sky"\nshift = 3\n{keyframes}'
    bpy.ops.fulmen.import_cache(filepath=baked(folder, scene))
    for frame, expected in [(2, (1, 0, 0)), (4, (0.5, 0.5, 0)), (6, (0, 1, 0))]:
        bpy.context.scene.frame_set(frame)
        np.testing.assert_allclose(colour("sky", "Cloud")[:3], expected, atol=1e-5, err_msg=f"frame {frame}")


def check_new_lightning_has_the_default_colours_of_the_simulation(folder: Path) -> None:
    request = module("worker.process").ask("colours", scene={"arc": [{"name": "a"}]}, effect="a", frames=[])
    expected = request.result()["still"]
    # The node groups in this file hold the other defaults that its release had.
    opened(folder, "0.2.0")
    bolt, _ = added()
    for layer, name in [("Core", "core"), ("Corona", "corona"), ("Halo", "halo"), ("Cloud", "halo")]:
        np.testing.assert_allclose(colour(bolt.name, layer)[:3], expected[name], atol=1e-6, err_msg=layer)
    np.testing.assert_allclose(module("rig.parts").part(bolt, "Flash").data.color, expected["light"], atol=1e-6)
    np.testing.assert_allclose(colour("Arc", "Corona")[:3], (0.3, 0.36, 1), atol=1e-6, err_msg="old lightning stays")


def check_a_reload_changes_colours_only_if_the_look_has_changed(folder: Path) -> None:
    bpy.ops.fulmen.import_cache(filepath=baked(folder, SHOT))
    colour("plain", "Halo")[:3] = (1, 1, 0)
    baked(folder, SHOT.replace(KEYS, "look.halo = [0, 1, 1]\n"))
    select(bpy.data.objects["plain"])
    bpy.ops.fulmen.reload()
    bpy.context.scene.frame_set(3)
    assert (colour("keyed", "Corona")[:3], colour("plain", "Halo")[:3]) == ((0, 1, 1), (1, 1, 0))


def check_a_presets_colours_outlast_a_bake_and_a_reload(folder: Path) -> None:
    bolt, _ = added(folder)
    (folder / "red.toml").write_text(
        "[[strike]]\nfrom = [0, 0, 9]\nto = [0, 0, 0]\nsteps = 24\nlook.corona = [1, 0, 0]"
    )
    module("authoring.presets").use(bolt, str(folder / "red.toml"))
    bake(bolt)
    select(bolt)
    bpy.ops.fulmen.reload()
    assert colour(bolt.name, "Corona")[:3] == colour(bolt.name, "Halo")[:3] == (1, 0, 0)
    module("authoring.presets").use(bolt, "")
    assert colour(bolt.name, "Corona")[2] == 1


RAMPED = "[[arc]]\nfrom = [-3, 0, 6]\nto = [3, 0, 6]\nsteps = 24\nforks = 0\n"
RAMPED += "look.color_ramp = [[1, 0.02, 0.02], [0.02, 0.02, 1]]\n"


def assert_it_goes_from_red_to_blue(bolt: bpy.types.Object) -> None:
    """In its core, in its glow, and in the light that it casts on the ground."""
    parts = module("rig.parts")
    controls = module("nodes.materials").controls(parts.get(bolt, "Material"))
    parts.part(bolt, "Flash").hide_render = True
    glow = module("rig.glows").glow_of(bolt)
    for layer, rows, ratio in [("core", SKY, 2), ("glow", SKY, 2), ("light", slice(0, 24), 1.1)]:
        glow.hide_render = layer != "glow"
        controls.inputs["Core Strength"].default_value = 40 if layer == "core" else 0
        left, _, right = (it.sum(axis=(0, 1)) for it in np.array_split(render(6)[rows], 3, axis=1))
        assert left[0] > ratio * left[2] > 0, layer
        assert right[2] > ratio * right[0] > 0, layer


def check_each_point_has_its_colour_in_an_import_a_draft_and_a_bake(folder: Path) -> None:
    for output in ("", '[output]\nattributes = ["energy", "color"]'):
        bpy.ops.wm.read_homefile(use_empty=True)
        film(10)
        bpy.ops.fulmen.import_cache(filepath=baked(folder, RAMPED + output))
        assert_it_goes_from_red_to_blue(bpy.context.object)

    bpy.ops.wm.read_homefile(use_empty=True)
    film(10)
    (folder / "ramped.toml").write_text(RAMPED)
    bpy.context.scene.frame_end = 6
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    bpy.ops.fulmen.add(preset=str(folder / "ramped.toml"))
    bolt = bpy.context.object
    bolt.fulmen.arc.source.location, bolt.fulmen.arc.target.location = (-3, 0, 6), (3, 0, 6)
    settle()
    assert_it_goes_from_red_to_blue(bolt)
    bake(bolt)
    assert_it_goes_from_red_to_blue(bolt)


def check_a_cache_with_no_colours_takes_those_of_its_material(folder: Path) -> None:
    film(10)
    bpy.ops.fulmen.import_cache(filepath=str(EARLIER / "0.2.0/shot_fulmen/Strike_v001.abc"))
    bpy.context.scene.frame_set(6)
    tubes = bpy.context.object.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert {it.vector[:] for it in tubes.attributes["tint"].data} == {(1, 1, 1)}
    red, _, blue = render(6)[SKY].sum(axis=(0, 1))
    assert blue > red > 0.4 * blue


def check_one_swatch_recolours_one_effect(folder: Path) -> None:
    film(10)
    bpy.ops.fulmen.import_cache(filepath=baked(folder, RAMPED))
    original = bpy.context.object
    bpy.ops.fulmen.duplicate()
    copy = bpy.context.object
    copy.fulmen.color = (0, 1, 0)
    assert copy.fulmen.color == [0, 1, 0]
    original.hide_render = module("rig.parts").part(original, "Flash").hide_render = True
    for rows in (SKY, GROUND):
        red, green, blue = render(1)[rows].sum(axis=(0, 1))
        assert red == blue == 0 < green
    bpy.ops.fulmen.reload()
    assert copy.fulmen.color == [0, 1, 0]
    assert tuple(module("rig.parts").get(copy, "Mean Color")) == (0, 0, 0)
    bpy.ops.fulmen.delete()
    original.hide_render = False
    assert_it_goes_from_red_to_blue(original)


def check_a_saved_preset_keeps_its_colour(folder: Path) -> None:
    bolt, _ = added()
    bolt.fulmen.color = (1, 0.5, 0.25)
    bpy.ops.fulmen.save_preset(name="Amber")
    path = module("authoring.presets").path_for("Amber")
    bpy.ops.fulmen.add(preset=str(path))
    path.unlink()
    assert bpy.context.object != bolt
    assert colour(bpy.context.object.name, "Halo")[:3] == (1, 0.5, 0.25)
