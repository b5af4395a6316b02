"""Draws lightning as bright lines in Solid and Wireframe views, where its tubes are grey and often too thin to see.

It also labels each handle, an empty that the artist drags to place an effect, with a word in every view. The
"bolt" is an effect's main object, whose evaluated mesh is the tubes. The light of a point is its `energy` (its share of
the current) times its `life` (its brightness on this frame). A "draft" is one frame that is grown on demand. While a
draft is dark, a faint "outline" of the whole lightning is drawn.
"""

from dataclasses import dataclass, field
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix

from ..common.data import Array, column
from ..live import draft
from ..nodes.lightning import VERTICES_PER_GLOW
from ..rig import handles, parts
from . import gizmos, pen

# A line's colour goes from `_FAINT_COLOUR` to `_BRIGHT_COLOUR` with the square root of its light. Its alpha goes from
# `_MIN_ALPHA` to 1 with the fourth root.
_FAINT_COLOUR = np.array([0.5, 0.62, 1.0])
_BRIGHT_COLOUR = np.array([1.0, 1.0, 1.0])
_MIN_ALPHA = 0.3
# A segment with more light than this is strong, and is drawn wider.
_STRONG_LIGHT = 0.3
_STRONG_WIDTH_PIXELS = 2.6
_WEAK_WIDTH_PIXELS = 1.3
# The width of the outline on a dark frame, and of the rings round lights in clouds.
_THIN_WIDTH_PIXELS = 1.0
_OUTLINE_COLOUR = (0.55, 0.62, 0.9, 0.3)
# The kinds of effect that keep one shape, which the outline can show.
_OUTLINED_EFFECTS = ("strike", "chain", "arc")
# The rings round a light in a cloud are drawn with this share of its brightness.
_RING_LIGHT_SHARE = 0.03
# Lines are moved towards the eye by this share of their distance, to lie in front of their own tubes.
_DEPTH_BIAS = 0.01

_HANDLE_LABEL_HEIGHT_PIXELS = 15
_CIRCLE_SEGMENTS = 32


def _unit_circle() -> Array:
    """The two ends of each segment of a circle in the XY plane."""
    steps = np.arange(_CIRCLE_SEGMENTS)
    angles = np.stack([steps, steps + 1], axis=1) * 2 * np.pi / _CIRCLE_SEGMENTS
    return np.stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)], axis=2)


_CIRCLE = _unit_circle()
# Three circles, one in the plane of each pair of axes.
_BALL = np.concatenate([np.roll(_CIRCLE, shift, axis=2) for shift in range(3)])


@dataclass
class _Segments:
    # The two ends of each segment, and the light at each end.
    ends: Array = field(default_factory=lambda: np.empty((0, 2, 3)))
    light: Array = field(default_factory=lambda: np.empty((0, 2)))


@dataclass
class _Lines:
    """Segments that are ready to draw, in the bolt's own space."""

    batch: gpu.types.GPUBatch | None
    width_pixels: float


# By the bolt's `session_uid`. An entry is dropped when the bolt's geometry changes.
_lines_by_bolt: dict[int, list[_Lines]] = {}
_draw_handlers: list[Any] = []


def _point_attribute(mesh: bpy.types.Mesh, name: str, width: int = 1, dtype: type = np.float32) -> Array | None:
    """An attribute with a number or a row of `width` for each vertex. None if the mesh has none on its vertices."""
    attribute = mesh.attributes.get(name)
    if attribute is None or len(attribute.data) != len(mesh.vertices):
        return None
    if width == 1:
        return column(attribute.data, "value", dtype, 1).ravel()
    return column(attribute.data, "vector", dtype, width)


def _channel_segments(mesh: bpy.types.Mesh) -> _Segments:
    """The lit segments along the middle of a bolt's tubes."""
    energy = _point_attribute(mesh, "energy")
    life = _point_attribute(mesh, "life")
    if energy is None or life is None:
        return _Segments()
    points = column(mesh.vertices, "co", np.float32, 3)
    edges = column(mesh.edges, "vertices", np.int32, 2)
    # One line of vertices along each tube is its seam, and `to_axis` leads from there to the tube's middle.
    is_seam = _point_attribute(mesh, "is_seam", dtype=bool)
    to_axis = _point_attribute(mesh, "to_axis", width=3)
    if is_seam is not None and to_axis is not None:
        points = points + to_axis
        edges = edges[is_seam[edges].all(axis=1)]
    lit_edges = edges[(life[edges] > 0).any(axis=1)]
    return _Segments(points[lit_edges], (energy * life)[lit_edges])


def _ring_segments(mesh: bpy.types.Mesh, to_bolt: Array) -> _Segments:
    """Three circles round each light inside a cloud. The attribute `glow` holds its brightness and its radius."""
    glows = _point_attribute(mesh, "glow", width=2)
    if glows is None:
        return _Segments()
    brightness, radii = glows[::VERTICES_PER_GLOW].T
    positions = column(mesh.vertices, "co", np.float32, 3)[::VERTICES_PER_GLOW]
    is_light = radii > 0
    centres = positions[is_light] @ to_bolt[:3, :3].T + to_bolt[:3, 3]
    # The axes are: light, segment, end, coordinate.
    ends = centres[:, None, None, :] + radii[is_light][:, None, None, None] * _BALL
    light = brightness[is_light].repeat(2 * len(_BALL)) * _RING_LIGHT_SHARE
    return _Segments(ends.reshape(-1, 2, 3), light.reshape(-1, 2))


def _cloud_rings(bolt: Object, depsgraph: Depsgraph) -> _Segments:
    """A cache has the lights inside clouds in the bolt's hidden Lamp child. A draft has them in the bolt's own mesh."""
    lamp = parts.get(bolt, "Lamp")
    if parts.shows_cache(bolt) and lamp:
        evaluated = lamp.evaluated_get(depsgraph)
        return _ring_segments(evaluated.data, np.array(bolt.matrix_world.inverted_safe() @ evaluated.matrix_world))
    return _ring_segments(bolt.data, np.identity(4))


def _lit_lines(ends: Array, light: Array, width_pixels: float) -> _Lines:
    level = np.clip(light, 0, 1).reshape(-1, 1)
    colours = _FAINT_COLOUR + (_BRIGHT_COLOUR - _FAINT_COLOUR) * level**0.5
    alphas = _MIN_ALPHA + (1 - _MIN_ALPHA) * level**0.25
    return _Lines(pen.segments(ends, np.concatenate([colours, alphas], axis=1)), width_pixels)


def _outline(bolt: Object) -> list[_Lines]:
    """A faint drawing of a draft's whole lightning, as the worker process last reported it, if it has."""
    survey = draft.last_survey(bolt)
    if survey is None or parts.shows_cache(bolt) or bolt.fulmen.effect not in _OUTLINED_EFFECTS:
        return []
    layer = survey.whole_layer
    points = layer.points + (layer.origin - np.array(bolt.delta_location))
    return [_Lines(pen.segments(points[layer.edges()], _OUTLINE_COLOUR), _THIN_WIDTH_PIXELS)]


def _build_lines(bolt: Object, depsgraph: Depsgraph) -> list[_Lines]:
    """All that is drawn for a bolt, from back to front."""
    channels = _channel_segments(bolt.evaluated_get(depsgraph).data)
    rings = _cloud_rings(bolt, depsgraph)
    is_strong = channels.light.mean(axis=1) > _STRONG_LIGHT
    # While a draft is dark or only partly lit, the outline shows where it will be.
    lines = [] if is_strong.any() else _outline(bolt)
    lines.append(_lit_lines(channels.ends[~is_strong], channels.light[~is_strong], _WEAK_WIDTH_PIXELS))
    lines.append(_lit_lines(channels.ends[is_strong], channels.light[is_strong], _STRONG_WIDTH_PIXELS))
    lines.append(_lit_lines(rings.ends, rings.light, _THIN_WIDTH_PIXELS))
    return lines


def _draw_lightning() -> None:
    context = bpy.context
    shading = context.space_data.shading
    if shading.type not in ("SOLID", "WIREFRAME"):
        return
    sees_through = shading.type == "WIREFRAME" or shading.show_xray
    gpu.state.depth_test_set("NONE" if sees_through else "LESS_EQUAL")
    # The lines write no depth, or a twig would hide the trunk.
    gpu.state.depth_mask_set(False)
    # This moves the lines towards the eye, and leaves them in the same place on the screen.
    view = context.region_data
    if view.is_perspective:
        bias = Matrix.Scale(1 - _DEPTH_BIAS, 4)
    else:
        bias = Matrix.Translation((0, 0, _DEPTH_BIAS * view.view_distance))
    for bolt in filter(parts.is_bolt, context.visible_objects):
        if bolt.session_uid not in _lines_by_bolt:
            _lines_by_bolt[bolt.session_uid] = _build_lines(bolt, context.view_layer.depsgraph)
        with gpu.matrix.push_pop():
            gpu.matrix.load_matrix(bias @ view.view_matrix @ bolt.matrix_world)
            for lines in _lines_by_bolt[bolt.session_uid]:
                pen.stroke(lines.batch, lines.width_pixels)
    gpu.state.depth_test_set("NONE")


def _draw_labels() -> None:
    """Labels each handle, since an empty's own black name is lost among the branches."""
    context = bpy.context
    if not context.space_data.overlay.show_overlays:
        return
    height = _HANDLE_LABEL_HEIGHT_PIXELS * context.preferences.system.ui_scale
    for handle in gizmos.visible_handles(context):
        pixel = location_3d_to_region_2d(context.region, context.region_data, handle.matrix_world.translation)
        # A handle from an earlier release shows its own name, and needs no second label.
        if pixel is not None and not handle.show_name:
            colour = (*gizmos.HANDLE_COLOUR, 1.0)
            pen.text(handle[handles.ROLE], pixel.x, pixel.y + height, is_centred=True, colour=colour)


@persistent
def _forget_changed_lines(_: bpy.types.Scene, depsgraph: Depsgraph) -> None:
    for update in depsgraph.updates:
        if update.is_updated_geometry:
            _lines_by_bolt.pop(update.id.original.session_uid, None)


@persistent
def _forget_all_lines(*_: object) -> None:
    # A render changes frames from its own thread, which must not free a batch.
    if not bpy.app.is_job_running("RENDER"):
        _lines_by_bolt.clear()


HANDLERS = [
    (bpy.app.handlers.depsgraph_update_post, _forget_changed_lines),
    (bpy.app.handlers.frame_change_post, _forget_all_lines),
    (bpy.app.handlers.undo_post, _forget_all_lines),
    (bpy.app.handlers.redo_post, _forget_all_lines),
    (bpy.app.handlers.load_post, _forget_all_lines),
]


def register() -> None:
    _draw_handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw_lightning, (), "WINDOW", "POST_VIEW"))
    _draw_handlers.append(bpy.types.SpaceView3D.draw_handler_add(_draw_labels, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _draw_handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_draw_handlers.pop(), "WINDOW")
    _lines_by_bolt.clear()
