"""Shows the settings that are ramps as curves, which the artist edits with Blender's own widget.

A ramp is a list of evenly spaced values from the source to the target, and that list is all that an effect stores.
Only a node can hold a curve, so each ramp of the active effect is mirrored in a node of a spare node group, which is
not saved. The widget tells nobody of an edit. So a timer compares each curve and each list with what they last were,
and copies whichever has changed to the other. The "bolt" is the effect's main object.
"""

import traceback
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import CurveMapping, Node, Object, UILayout

from ..common.data import Array
from ..common.errors import FulmenError
from ..live import viewport
from ..rig import active, parts
from ..settings import values
from ..settings.values import Field

# The paths of the settings that are ramps, and the value at the top of each one's graph unless the ramp goes higher.
RAMPS = {"width_ramp": 2.0, "brightness_ramp": 1.0}

_SPARE_GROUP = ".Fulmen Ramps"
_TICK_SECONDS = 0.05
# A curve is stored as this many values, with this many decimals.
_STORED_VALUES = 33
_DECIMALS = 3
# A list becomes the fewest points whose polyline misses none of its values by more than this.
_TOLERANCE = 0.02


@dataclass(frozen=True)
class _Mirror:
    """A list and its curve, as they were when they last agreed."""

    bolt_uid: int
    text: str
    points: tuple[tuple[float, float, str], ...]


# By the path of the setting.
_mirrors: dict[str, _Mirror] = {}
# Whether a curve has been drawn since the timer last looked.
_is_on_screen = False


def _spare_group() -> bpy.types.NodeTree | None:
    return bpy.data.node_groups.get((_SPARE_GROUP, None))


def _node(path: str) -> Node | None:
    group = _spare_group()
    return group.nodes.get(path) if group else None


def _new_node(path: str) -> Node:
    group = _spare_group() or bpy.data.node_groups.new(_SPARE_GROUP, "ShaderNodeTree")
    node = group.nodes.new("ShaderNodeFloatCurve")
    node.name = path
    return node


def _points(mapping: CurveMapping) -> tuple[tuple[float, float, str], ...]:
    return tuple((point.location.x, point.location.y, point.handle_type) for point in mapping.curves[0].points)


def _numbers(field: Field) -> Array:
    """A ramp's values. One that is empty, or that a script has filled with other text, is flat."""
    try:
        numbers = np.array(field.read() or [1], float).ravel()
    except (FulmenError, TypeError, ValueError):
        numbers = np.ones(1)
    return numbers if len(numbers) > 1 else numbers.repeat(2)


def _corners(numbers: Array) -> list[int]:
    """The indices of the values that give a ramp its shape. The one that is missed most is added, until none is."""
    kept = [0, len(numbers) - 1]
    while True:
        misses = np.abs(numbers - np.interp(range(len(numbers)), kept, numbers[kept]))
        if misses.max() <= _TOLERANCE:
            return kept
        kept = sorted([*kept, int(misses.argmax())])


def _copy_to_curve(field: Field, mapping: CurveMapping) -> None:
    numbers = _numbers(field)
    mapping.clip_max_y = max(RAMPS[field.setting.path], numbers.max())
    mapping.extend = "HORIZONTAL"
    points = mapping.curves[0].points
    corners = _corners(numbers)
    while len(points) > len(corners):
        points.remove(points[1])
    while len(points) < len(corners):
        points.new(0.5, 0.5)
    for point, index in zip(points, corners, strict=True):
        point.location = (index / (len(numbers) - 1), numbers[index])
        point.handle_type = "VECTOR"
    mapping.update()
    mapping.reset_view()


def _copy_to_list(mapping: CurveMapping, field: Field) -> None:
    mapping.initialize()
    heights = [mapping.evaluate(mapping.curves[0], along) for along in np.linspace(0, 1, _STORED_VALUES)]
    numbers = np.clip(heights, field.setting.minimum, field.setting.maximum).round(_DECIMALS)
    field.write([] if (numbers == 1).all() else numbers.tolist())


def _synchronise(bolt: Object, field: Field) -> None:
    path = field.setting.path
    node = _node(path)
    last = _mirrors.get(path) if node else None
    mapping = (node or _new_node(path)).mapping
    if last is None or last.bolt_uid != bolt.session_uid or last.text != field.stored:
        _copy_to_curve(field, mapping)
        viewport.redraw()
    elif last.points != _points(mapping):
        _copy_to_list(mapping, field)
    _mirrors[path] = _Mirror(bolt.session_uid, field.stored, _points(mapping))


def synchronise() -> None:
    """Brings the curves and the lists of the active effect into line."""
    bolt = active.bolt(bpy.context)
    if bolt is None or not parts.is_made(bolt):
        return
    for field in values.effect_table(bolt).children():
        if field.setting.path in RAMPS:
            _synchronise(bolt, field)


def draw(layout: UILayout, field: Field) -> None:
    """Draws a ramp's curve, and has the timer watch it."""
    global _is_on_screen
    _is_on_screen = True
    if node := _node(field.setting.path):
        layout.template_curve_mapping(node, "mapping")


def tick() -> float:
    """An edit redraws its curve, so there is nothing to compare until one has been drawn."""
    global _is_on_screen
    if _is_on_screen and not bpy.app.is_job_running("RENDER"):
        _is_on_screen = False
        try:
            synchronise()
        except Exception:
            # Blender drops a timer that raises.
            traceback.print_exc()
    return _TICK_SECONDS


@bpy.app.handlers.persistent
def _forget(*_: object) -> None:
    """After an undo or a load the lists are right, and the curves may be of any time."""
    _mirrors.clear()


HANDLERS = [
    (bpy.app.handlers.undo_post, _forget),
    (bpy.app.handlers.redo_post, _forget),
    (bpy.app.handlers.load_post, _forget),
]
