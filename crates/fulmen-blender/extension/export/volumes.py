"""Describes the artist's Volume objects to the worker process, which reads them as OpenVDB files.

The description is a table for the `[objects]` of a scene file: a `file`, and the `offset` and `axes` that place it.
"""

import math
import os
import re
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ..common import paths
from ..common.data import Json
from ..common.errors import FulmenError
from . import evaluation

# Splits a file's name at its frame, which Blender takes to be the last number in it.
_NAME_WITH_FRAME = re.compile(r"(?P<prefix>.*?)(?P<frame>\d+)(?P<suffix>\D*)", re.DOTALL)


def is_volume(obj: Object | None) -> bool:
    return obj is not None and obj.type == "VOLUME"


def table(obj: Object, depsgraph: Depsgraph, spare_file: Path) -> Json:
    """The table on the current frame. It names the volume's own file, or `spare_file` if modifiers make the voxels."""
    evaluated = evaluation.evaluated(obj, depsgraph)
    grids = evaluated.data.grids
    if obj.modifiers:
        if len(grids) == 0 or not grids.save(str(spare_file)):
            raise FulmenError(f"{obj.name} has no voxels")
        file = spare_file
    elif obj.data.filepath:
        # Outside the frames of a sequence there is no file for the frame.
        name = grids.frame_filepath or obj.data.filepath
        file = Path(os.path.normpath(bpy.path.abspath(name, library=obj.data.library)))
    else:
        raise FulmenError(f"{obj.name} has no voxels. Give it an OpenVDB file, or a Mesh to Volume modifier")
    matrix = np.array(evaluated.matrix_world, float)
    return {"file": str(file), "offset": matrix[:3, 3].tolist(), "axes": matrix[:3, :3].T.tolist()}


def _sequence_timing(obj: Object, first_file_number: int) -> Json:
    """The settings that play a sequence of files on the frames that Blender plays it on."""
    volume = obj.data
    if volume.sequence_mode == "PING_PONG":
        raise FulmenError(f"{obj.name} plays back and forth, which a bake cannot follow. Choose another Mode")
    # Blender shows file number 1 + frame_offset on the frame frame_start.
    start = volume.frame_start - volume.frame_offset + first_file_number - 1
    return {"start": start, "loop": volume.sequence_mode == "REPEAT"}


def table_for_all_frames(obj: Object, tables: list[Json], folder: Path) -> Json:
    """Merges the tables of successive frames into one, for a scene file in `folder`."""
    merged = dict(tables[0])
    if any(other["offset"] != merged["offset"] or other["axes"] != merged["axes"] for other in tables):
        raise FulmenError(f"{obj.name} moves as an object, and a bake can follow only its voxels. Keep it in one place")
    file = Path(merged["file"])
    is_sequence = any(other["file"] != merged["file"] for other in tables)
    name = _NAME_WITH_FRAME.fullmatch(file.name)
    if is_sequence and name:
        # The files that were saved from modifiers are numbered by frame, and need no timing.
        if not obj.modifiers:
            merged |= _sequence_timing(obj, min(paths.numbered(file.parent, name["prefix"], name["suffix"])))
        file = file.with_name(name["prefix"] + "#" * len(name["frame"]) + name["suffix"])
    if obj.modifiers or obj.data.filepath.startswith("//"):
        file = Path(os.path.relpath(file, folder))
    return merged | {"file": file.as_posix()}


def density(obj: Object) -> float | None:
    """The Density of the volume's shader, for each unit of length in the world. None if nodes decide it, or it is 0."""
    shader_density = 1.0
    material = obj.active_material
    if material and material.node_tree:
        shader = next((node for node in material.node_tree.nodes if node.type == "PRINCIPLED_VOLUME"), None)
        if shader is None or shader.inputs["Density"].is_linked:
            return None
        shader_density = shader.inputs["Density"].default_value
    scale = 1.0
    if obj.data.render.space == "OBJECT":
        scale = math.cbrt(abs(obj.matrix_world.determinant()))
    if shader_density > 0 and scale > 0:
        return shader_density / scale
    return None
