"""Switches an effect's object (the "bolt") between its two sources of geometry.

A draft is one frame, held as loose edges in the bolt's own mesh. A cache holds every frame, and is read by the bolt's
hidden children. One of those, the lamp, also drives the flash light: it stands at the centre of the lightning's light,
and its scale is 1 plus the strength of the flash.
"""

from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector

from ..nodes.lightning import VERTICES_PER_GLOW
from ..worker.layer import Layer
from . import flash, parts

# The name of the mesh through which a linked bolt gets its drafts. Nothing uses it, so it is not saved.
_SPARE_MESH = ".Fulmen Draft"


def place(bolt: Object, origin: Any, size: float | None) -> None:
    """Moves the bolt to the origin that its points are relative to, which keeps far lightning precise.

    `size` is the lightning's extent in scene units, which sets the flash's power. It is None for a storm or a cloud.
    """
    if bolt.delta_location != Vector(origin):
        bolt.delta_location = tuple(origin)
        for child in bolt.children:
            # The glow shares the bolt's own space, and a child with no role is the artist's.
            if child.get(parts.ROLE) not in (None, "Glow"):
                parts.keep_in_world_space(child, bolt)
    flash.set_size(parts.reader(bolt, "Lamp"), size)


def show_draft(bolt: Object, layer: Layer, frame: float) -> None:
    """Shows one frame of lightning. It renders on that frame alone, since without the extension nothing replaces it."""
    mesh = _emptied_mesh(bolt)
    if mesh.library:
        _fill_linked(mesh, layer)
    else:
        _fill(mesh, layer)
    lamp = parts.reader(bolt, "Lamp")
    lamp.location = layer.middle
    lamp.scale = (1 + layer.flash,) * 3
    flash.limit_to_frame(lamp, frame)
    parts.put(bolt, "Draft Frame", float(frame))
    _use_cache(bolt, False)


def show_cache(bolt: Object) -> None:
    _emptied_mesh(bolt)
    lamp = parts.reader(bolt, "Lamp")
    # If the cache's file goes missing, this scale leaves the flash dark.
    lamp.scale = (1, 1, 1)
    flash.limit_to_frame(lamp, None)
    _use_cache(bolt, True)


def _emptied_mesh(bolt: Object) -> bpy.types.Mesh:
    """Empties the bolt's mesh. A linked duplicate or an override first gets a mesh of its own."""
    if bolt.data.users > 1 and not bolt.library:
        bolt.data = bolt.data.copy()
    bolt.data.clear_geometry()
    return bolt.data


def _fill(mesh: bpy.types.Mesh, layer: Layer) -> None:
    """Adds the vertices of the lights inside clouds, as a cache has them, and then the channels' points and edges."""
    glow_positions = layer.glow_positions.repeat(VERTICES_PER_GLOW, axis=0)
    glow_values = layer.glow_values.repeat(VERTICES_PER_GLOW, axis=0)
    glow_count = len(glow_positions)
    point_count = len(layer.points)
    vertices = np.concatenate([glow_positions, layer.points]).astype(np.float32)
    edges = layer.edges() + glow_count
    mesh.vertices.add(len(vertices))
    mesh.vertices.foreach_set("co", vertices.ravel())
    mesh.edges.add(len(edges))
    mesh.edges.foreach_set("vertices", edges.ravel())
    # The channels' attributes are zero on the cloud lights' vertices, and `glow` is zero on the channels' points.
    if point_count > 0:
        for name, values in layer.attributes.items():
            padded = np.pad(values, (glow_count, 0))
            mesh.attributes.new(name, "FLOAT", "POINT").data.foreach_set("value", padded)
        padded = np.pad(layer.colours, ((glow_count, 0), (0, 0)))
        mesh.attributes.new("color", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", padded.ravel())
    if glow_count > 0:
        padded = np.pad(glow_values, ((0, point_count), (0, 0))).astype(np.float32)
        mesh.attributes.new("glow", "FLOAT2", "POINT").data.foreach_set("vector", padded.ravel())
    mesh.update()


def _fill_linked(mesh: bpy.types.Mesh, layer: Layer) -> None:
    """Blender ignores arrays that are written to a linked mesh, but takes a whole copy of another. It is not saved."""
    spare = bpy.data.meshes.get((_SPARE_MESH, None)) or bpy.data.meshes.new(_SPARE_MESH)
    spare.clear_geometry()
    _fill(spare, layer)
    copy = bmesh.new()
    copy.from_mesh(spare)
    copy.to_mesh(mesh)
    copy.free()
    mesh.update()


def _use_cache(bolt: Object, uses_cache: bool) -> None:
    """Turns all that reads the cache on or off. A value that is right already is not set, to save an evaluation."""
    parts.put(bolt, "Use Cache", uses_cache)
    baked_light = parts.part(bolt, "Volume")
    is_light_hidden = not uses_cache
    if baked_light and baked_light.hide_render != is_light_hidden:
        baked_light.hide_render = is_light_hidden
        baked_light.hide_viewport = is_light_hidden
    for constraint in parts.reader(bolt, "Lamp").constraints:
        if constraint.enabled != uses_cache:
            constraint.enabled = uses_cache
