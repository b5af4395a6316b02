"""The flash: a point light that follows an effect's light, and lights the whole scene without noise.

It is driven from the lamp, a hidden child of the effect's object (the "bolt"). The lamp is no light itself. It stands
at the centre of the lightning's light, and its scale is 1 plus the strength of the flash. A cache animates the lamp,
and a draft (one frame that is grown on demand) sets it for its own frame. So the flash works without the extension.
"""

import bpy
from bpy.types import Object

from ..common.animation import PropertyOf, TransformOf, drive
from ..nodes import shaders
from . import parts

# The lamp's custom properties that give the size of what the flash must light: reach + height * (the lamp's Z).
_REACH = "fulmen_reach"
_HEIGHT = "fulmen_height"
# The lamp's custom properties that limit the flash in time. It shines while abs(frame - at) < span.
_AT = "fulmen_at"
_SPAN = "fulmen_span"
_SPAN_OF_ONE_FRAME = 0.5
_SPAN_OF_ALL_FRAMES = 1e9
# The light's power is this times the square of that size. It gives a white ground under the lightning a pixel value of
# about 1.
_WATTS_PER_SQUARE_UNIT = 8


def _add_control(flash: Object, name: str, default: float, tooltip: str) -> None:
    flash[name] = default
    flash.id_properties_ui(name).update(min=0.0, soft_max=10.0, description=tooltip)
    parts.allow_override(flash, name)


def add(bolt: Object) -> Object:
    light = bpy.data.lights.new(f"{bolt.name} Flash", "POINT")
    light.color = shaders.DEFAULT_COLOURS["light"]
    flash = parts.add_part(bolt, bpy.data.objects.new(light.name, light), "Flash")
    _add_control(flash, "Strength", 1.0, "Multiplies the flash")
    _add_control(flash, "Softness", 0.1, "The light's relative size")
    # A reflection should show the channel, and not a ball of light.
    flash.visible_camera = False
    flash.visible_glossy = False
    flash.visible_transmission = False
    light.specular_factor = 0
    flash.constraints.new("COPY_LOCATION")
    connect(flash, parts.reader(bolt, "Lamp"))
    return flash


def connect(flash: Object, lamp: Object) -> None:
    """Makes a flash take its position, its power and its radius from a lamp."""
    for constraint in flash.constraints:
        if constraint.type == "COPY_LOCATION":
            constraint.target = lamp
    if _SPAN not in lamp:
        limit_to_frame(lamp, None)
    size = "(reach + height * z)"
    power = f"{_WATTS_PER_SQUARE_UNIT} * own * max(scale - 1, 0) * {size} * {size} * (abs(frame - at) < span)"
    _drive_light(flash, lamp, "energy", power, control="Strength")
    _drive_light(flash, lamp, "shadow_soft_size", f"own * abs({size})", control="Softness")


def _drive_light(flash: Object, lamp: Object, name: str, expression: str, control: str) -> None:
    """In the expression, `own` is the flash's custom property called `control`."""
    flash.data.driver_remove(name)
    drive(
        flash.data,
        name,
        expression,
        reach=PropertyOf(lamp, f'["{_REACH}"]'),
        height=PropertyOf(lamp, f'["{_HEIGHT}"]'),
        at=PropertyOf(lamp, f'["{_AT}"]'),
        span=PropertyOf(lamp, f'["{_SPAN}"]'),
        own=PropertyOf(flash, f'["{control}"]'),
        z=TransformOf(lamp, "LOC_Z"),
        scale=TransformOf(lamp, "SCALE_X"),
    )


def set_size(lamp: Object, size: float | None) -> None:
    """Sets the size of what the flash must light. With None, the light is in the sky and its height is the size."""
    lamp[_REACH] = 0.0 if size is None else float(size)
    lamp[_HEIGHT] = 1.0 if size is None else 0.0
    parts.allow_override(lamp, _REACH, _HEIGHT)
    lamp.update_tag()


def limit_to_frame(lamp: Object, frame: float | None) -> None:
    """Lets the flash shine on one frame alone, as a draft's must. With None, it shines on any."""
    lamp[_AT] = 0.0 if frame is None else float(frame)
    lamp[_SPAN] = _SPAN_OF_ALL_FRAMES if frame is None else _SPAN_OF_ONE_FRAME
    parts.allow_override(lamp, _AT, _SPAN)
