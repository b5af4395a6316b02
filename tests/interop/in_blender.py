"""Runs inside Blender: imports caches as File > Import does, and reports what arrived."""

import tempfile
from math import pi
from pathlib import Path

import bpy
import numpy as np

FIELDS = {
    "FLOAT_COLOR": ("color", "f4", (4,)),
    "FLOAT": ("value", "f4", ()),
    "INT": ("value", "i4", ()),
    "FLOAT2": ("vector", "f4", (2,)),
    "FLOAT_VECTOR": ("vector", "f4", (3,)),
}


def load(path, fps=24, **options):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    scene.render.fps, scene.render.fps_base = round(fps), round(fps) / fps
    importers = {".abc": bpy.ops.wm.alembic_import} | dict.fromkeys([".usda", ".usdc", ".usdz"], bpy.ops.wm.usd_import)
    assert importers.get(path.suffix, bpy.ops.import_scene.gltf)(filepath=str(path), **options) == {"FINISHED"}
    return scene


def column(collection, field, kind, shape=()):
    values = np.empty((len(collection), *shape), kind)
    collection.foreach_get(field, values.ravel())
    return values


def describe(item):
    """An evaluated object's world matrix, world points, and attributes for each point."""
    data, matrix = item.data, np.array(item.matrix_world, float)
    found = {"type": item.type, "matrix": matrix}
    if data is None:
        return found
    if item.type == "LIGHT":
        return found | {"power": data.energy, "radius": data.shadow_soft_size}
    found["materials"] = [slot.name for slot in item.material_slots]
    if item.type == "CURVES":
        found["counts"] = column(data.curves, "points_length", "i4")
    else:
        corners = column(data.loops, "vertex_index", "i4")
        found |= {"counts": column(data.polygons, "loop_total", "i4"), "corners": corners}
    for attribute in data.attributes:
        if attribute.data_type in FIELDS and not attribute.name.startswith("."):
            values = column(attribute.data, *FIELDS[attribute.data_type])
            if attribute.domain == "CURVE":
                values = np.repeat(values, found["counts"], axis=0)
            elif attribute.domain == "CORNER":
                values = values[np.unique(corners, return_index=True)[1]]
            # Blender gives a colour an alpha, which no cache has.
            found[attribute.name] = values[:, :3] if attribute.data_type == "FLOAT_COLOR" else values
    return found | {"points": found.get("position", np.empty((0, 3))) @ matrix[:3, :3].T + matrix[:3, 3]}


def scrub(jobs):
    """For each job: the scene's range, and every object on each of the job's frames, visited in the order given."""
    results = []
    for job in jobs:
        scene, frames = load(job["path"], job.get("fps", 24), **job.get("options", {})), {}
        for frame in job.get("frames", [1]):
            scene.frame_set(int(frame // 1), subframe=frame % 1)
            graph = bpy.context.evaluated_depsgraph_get()
            frames[frame] = {item.name: describe(item.evaluated_get(graph)) for item in scene.objects}
        results.append({"range": (scene.frame_start, scene.frame_end), "frames": frames})
    return results


def render(jobs, size=96):
    """For each job, how much each pixel is covered and lit in Cycles: an RGBA array for each frame."""
    results = []
    for job in jobs:
        scene = load(job["path"], **job.get("options", {}))
        scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.location, scene.camera.rotation_euler = (0, -300, 50), (pi / 2, 0, 0)
        scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 130
        scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 8, False
        scene.render.resolution_x = scene.render.resolution_y = size
        scene.render.film_transparent, scene.render.use_motion_blur = True, job.get("blur", False)
        scene.render.image_settings.file_format = "OPEN_EXR"
        results.append([picture(scene, frame).reshape(size, size, 4) for frame in job["frames"]])
    return results


def picture(scene, frame):
    scene.frame_set(frame)
    with tempfile.TemporaryDirectory() as folder:
        scene.render.filepath = str(Path(folder) / "frame.exr")
        bpy.ops.render.render(write_still=True)
        return np.array(bpy.data.images.load(scene.render.filepath).pixels[:])
