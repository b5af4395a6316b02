"""Tells the lightning's Geometry Nodes how the viewport shades and where it looks from, which they cannot find out.

The glow is a sheet that faces the eye. It is made only while a viewport shows materials, and for that viewport's eye.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy
from bpy.types import Context, Object
from mathutils import Matrix, Vector

from ..rig import parts

# An orthographic view is treated as a perspective one from this many times as far away.
_ORTHOGRAPHIC_STANDOFF = 4


@dataclass
class _View:
    """The first viewport that shows materials."""

    # False if there is no such viewport.
    is_shaded: bool = False
    # The transform of its eye. None if it looks through the scene's camera.
    eye: Matrix | None = None


# The view at the last call of `update`, and the one that the nodes were last given.
_last_seen = _View()
_last_applied = _View()


def areas() -> Iterator[bpy.types.Area]:
    """Every 3D viewport in every window."""
    windows = bpy.context.window_manager.windows
    return (area for window in windows for area in window.screen.areas if area.type == "VIEW_3D")


def redraw() -> None:
    for area in areas():
        area.tag_redraw()


def _current_view() -> _View:
    spaces = (area.spaces.active for area in areas())
    space = next((space for space in spaces if space.shading.type in ("MATERIAL", "RENDERED")), None)
    if space is None:
        return _View()
    region = space.region_3d
    if region.view_perspective == "CAMERA":
        return _View(is_shaded=True)
    distance = region.view_distance if region.is_perspective else region.view_distance * _ORTHOGRAPHIC_STANDOFF
    pivot = Matrix.LocRotScale(region.view_location, region.view_rotation, None)
    return _View(is_shaded=True, eye=pivot @ Matrix.Translation((0, 0, distance)))


def _set_flag(obj: Object, name: str, value: bool) -> None:
    """Sets an input of the object's modifier, if it has that input and the value differs."""
    found = parts.modifier_input(obj, name)
    if found and bool(found.read()) != value:
        found.write(value)


def _set_vector(obj: Object, name: str, value: tuple[float, ...]) -> None:
    """Sets an input of the object's modifier, if it has that input and the value differs."""
    found = parts.modifier_input(obj, name)
    if found and Vector(found.read() or (0, 0, 0)) != Vector(value):
        found.write(value)


def update(context: Context, has_scene_changed: bool) -> None:
    """Passes the view on to the nodes once it stops moving, since each change restarts a viewport's render."""
    global _last_seen, _last_applied
    view = _current_view()
    has_paused = view == _last_seen
    _last_seen = view
    has_new_view = has_paused and view != _last_applied
    if not has_new_view and not has_scene_changed:
        return
    _last_applied = view
    # An instanced object, or one of a background scene, is not in the view layer, and cannot be hidden there.
    in_view_layer = set(context.view_layer.objects)
    for obj in bpy.data.objects:
        role = obj.get(parts.ROLE)
        if role == "Bolt":
            _set_flag(obj, "Is Shaded", view.is_shaded and (obj not in in_view_layer or obj.visible_get()))
        elif role == "Glow" and view.is_shaded:
            _set_flag(obj, "Use Viewport", view.eye is not None)
            if view.eye is not None:
                local_eye = obj.matrix_world.inverted_safe() @ view.eye
                _set_vector(obj, "Viewport Location", local_eye.translation[:])
                _set_vector(obj, "Viewport Rotation", local_eye.to_euler()[:])
