"""What the extension's checks share. It runs inside Blender."""

import contextlib
import importlib
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

PACKAGE = "bl_ext.user_default.fulmen"


def install(archive):
    """Install from Disk."""
    done = bpy.ops.extensions.package_install_files(filepath=str(archive), repo="user_default", enable_on_install=True)
    assert done == {"FINISHED"}
    assert PACKAGE in bpy.context.preferences.addons


def module(name):
    return importlib.import_module(f"{PACKAGE}.{name}")


def run_checks(archive, folder, scripts):
    """Runs each `check_` function on an empty file in a folder of its own. Gives its traceback, or else its result."""
    install(archive)
    outcomes = {}
    for script in scripts:
        for name, check in vars(importlib.import_module(script)).items():
            if name.startswith("check_"):
                bpy.ops.wm.read_homefile(use_empty=True)
                (own := folder / f"{len(outcomes)} é d'été").mkdir()
                try:
                    outcomes[name] = {"result": check(own)}
                except Exception:
                    outcomes[name] = {"failure": traceback.format_exc()}
    return outcomes


def draft_with(archive):
    """Installs an extension, adds a strike, and gives how many vertices its draft has."""
    install(archive)
    assert bpy.ops.fulmen.add() == {"FINISHED"}
    settle()
    return len(tubes(bpy.context.object)["position"])


def command(*arguments):
    """Runs the command line, and gives what it prints."""
    done = subprocess.run([os.environ["FULMEN"], *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def baked(folder, scene, name="bolt.abc"):
    (folder / "scene.toml").write_text(scene, encoding="utf-8")
    command("bake", folder / "scene.toml", "-o", folder / name)
    return str(folder / name)


@contextlib.contextmanager
def console():
    """Gives a list that will hold what Blender prints, which is where an operator's warnings go."""
    printed = []
    sys.stdout.flush()
    with tempfile.TemporaryFile("w+") as file, contextlib.redirect_stdout(file):
        kept = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            yield printed
        finally:
            file.flush()
            os.dup2(kept, 1)
            os.close(kept)
        file.seek(0)
        printed.append(file.read())


def refusal(operator, **arguments):
    """The report with which an operator fails."""
    try:
        operator(**arguments)
    except RuntimeError as error:
        assert "Traceback" not in str(error), error
        return str(error)
    raise AssertionError("the operator did not fail")


def select(*objects):
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def settle():
    """Stands in for the interface's event loop, until every draft is refined."""
    live, deadline = module("live.loop"), time.monotonic() + 300
    bpy.context.view_layer.update()
    while live.is_busy():
        assert time.monotonic() < deadline, "the drafts never settle"
        wait = live.tick()
        bpy.context.view_layer.update()
        time.sleep(wait)


def tubes(obj, frame=None):
    """The attributes of a bolt's evaluated mesh, with `position` in world space."""
    if frame is not None:
        bpy.context.scene.frame_set(frame)
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh, columns = evaluated.data, {}
    for attribute in mesh.attributes:
        if attribute.domain == "POINT" and attribute.data_type in ("FLOAT", "INT"):
            columns[attribute.name] = np.empty(len(mesh.vertices), "f" if attribute.data_type == "FLOAT" else "i")
            attribute.data.foreach_get("value", columns[attribute.name])
    points = np.empty(3 * len(mesh.vertices), "f")
    mesh.vertices.foreach_get("co", points)
    matrix = np.array(evaluated.matrix_world, float)
    return columns | {"position": points.reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3]}


def channels(obj, frame=None):
    """The same for the middle of each ring of a tube, which is a point of a curve."""
    columns, sides = tubes(obj, frame), module("rig.parts").get(obj, "Sides")
    rings = {name: column[::sides] for name, column in columns.items()}
    return rings | {"position": columns["position"].reshape(-1, sides, 3).mean(axis=1)}


def miss(obj, point, frame=None):
    """How far the trunk passes from a point."""
    rings = channels(obj, frame)
    return np.linalg.norm(rings["position"][rings["is_main"] == 1] - np.array(point), axis=1).min()


def film(height, eye=None, aim=None):
    """A ground, and a camera that sees a bolt of this height at the origin, or that looks from `eye` to `aim`."""
    scene = bpy.context.scene
    bpy.ops.mesh.primitive_plane_add(size=10 * height)
    bpy.ops.object.camera_add(location=(0, -2.2 * height, 0.5 * height), rotation=(np.pi / 2 - 0.05, 0, 0))
    scene.camera, scene.camera.data.clip_end = bpy.context.object, 100 * height
    if eye:
        scene.camera.location = eye
        scene.camera.rotation_euler = (Vector(aim) - Vector(eye)).to_track_quat("-Z", "Y").to_euler()
        scene.camera.data.lens = 36
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "CYCLES", 64, 64
    scene.cycles.samples, scene.cycles.use_denoising = 4, False


def sky(colour):
    """Takes the ground of `film` away, and leaves an even sky behind the lightning."""
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    bpy.context.scene.world = world = bpy.data.worlds.new("Sky")
    if world.node_tree is None:
        world.use_nodes = True
    world.node_tree.nodes["Background"].inputs["Color"].default_value = colour


def render(frame, channels=3):
    """Linear RGB, the bottom row first."""
    scene = bpy.context.scene
    scene.frame_set(frame)
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.filepath = str(Path(bpy.app.tempdir) / "render.exr")
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(scene.render.filepath)
    pixels = np.array(image.pixels).reshape(image.size[1], image.size[0], 4)[..., :channels]
    bpy.data.images.remove(image)
    return pixels


def render_files(shots):
    """Renders each file's frame as a farm does: with no extension, and no scripts allowed."""
    assert not hasattr(bpy.types.Object, "fulmen")
    pictures = []
    for path, frame in shots:
        bpy.ops.wm.open_mainfile(filepath=str(path), use_scripts=False)
        pictures.append(render(frame))
    return pictures
