"""Registers `Scene.fulmen`, whose properties store nothing, and show the active effect's settings as the panels want.

Each of these "views" reads and writes a setting of the "bolt", which is the main object of the effect that the panels
show. They cannot be on the bolt itself. Blender compares an overridden object with its original on several threads at
once, and crashes if that runs a property's Python. They are on the scene so that an edit of one can be undone.

A setting has a view of each `Style` that suits it. `contact` and `color` are views too.
"""

import math
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any

import bpy
from bpy import props
from bpy.types import Object, PropertyGroup

from ..authoring import retiming
from ..rig import active, colours
from ..settings import facts, values
from ..settings.schema import EFFECTS, FRAME_LISTS, Form, Setting, Unit
from ..settings.values import Field
from . import setting_properties
from .setting_properties import Arguments

# A list with more frames than this is shown as text.
MAX_FRAME_FIELDS = 16


class Style(Enum):
    # The automatic value of an optional setting, while its checkbox is not ticked.
    AUTOMATIC = "auto"
    # Degrees as one of Blender's angles, which are in radians.
    ANGLE = "angle"
    # A list of frames as a vector of a fixed length, of which the panels show as many items as the list has.
    FRAMES = "fields"


def name_of(kind: str, setting: Setting, style: Style) -> str:
    """The name of a view, such as `strike_roll_angle`."""
    return f"{kind}_{setting.path.replace('.', '_')}_{style.value}"


def styles_of(setting: Setting) -> list[Style]:
    is_numeric = setting.form in (Form.INTEGER, Form.NUMBER, Form.VECTOR)
    suits = {
        Style.AUTOMATIC: bool(setting.checkbox) and is_numeric,
        Style.ANGLE: setting.unit is Unit.DEGREES and setting.form is Form.NUMBER and not setting.checkbox,
        Style.FRAMES: setting.path in FRAME_LISTS,
    }
    return [style for style in Style if suits[style]]


def _accessors(read: Callable[[Object], Any], write: Callable[[Object, Any], None], blank: Any) -> Arguments:
    """The arguments that make a property act on the active bolt. While there is none, it reads as `blank`."""

    def get_value(_: PropertyGroup) -> Any:
        bolt = active.bolt(bpy.context)
        return read(bolt) if bolt else blank

    def set_value(_: PropertyGroup, value: Any) -> None:
        if bolt := active.bolt(bpy.context):
            write(bolt, value)

    return {"get": get_value, "set": set_value, "options": {"SKIP_SAVE"}}


def _automatic_value(field: Field) -> Any:
    automatic = facts.automatic_value(field.group.id_data, field.setting)
    return field.stored if automatic is None else automatic


def _store_radians(field: Field, radians: float) -> None:
    # Rounding hides the error of going through 32-bit radians.
    field.store(round(math.degrees(radians), 3))


def _padded_frames(field: Field) -> list[int]:
    frames = field.integers() or []
    return (frames + [0] * MAX_FRAME_FIELDS)[:MAX_FRAME_FIELDS]


def _store_frames(field: Field, frames: list[int]) -> None:
    count = len(field.integers() or [])
    field.write(list(frames[:count]))


def _view(kind: str, setting: Setting, style: Style) -> Any:
    def arguments(read: Callable[[Field], Any], write: Callable[[Field, Any], None], blank: Any) -> Arguments:
        accessors = _accessors(
            lambda bolt: read(values.field_of(bolt, kind, setting)),
            lambda bolt, value: write(values.field_of(bolt, kind, setting), value),
            blank,
        )
        return {"name": setting.label, "description": setting.tooltip} | accessors

    if style is Style.AUTOMATIC:
        blank = [0] * setting.size if setting.form is Form.VECTOR else 0
        return setting_properties.number_property(setting, arguments(_automatic_value, Field.store, blank))
    if style is Style.ANGLE:
        limits = {"min": math.radians(setting.minimum), "max": math.radians(setting.maximum)}
        in_radians = arguments(lambda field: math.radians(field.stored), _store_radians, 0)
        return props.FloatProperty(subtype="ANGLE", **limits, **in_radians)
    as_vector = arguments(_padded_frames, _store_frames, [0] * MAX_FRAME_FIELDS)
    return props.IntVectorProperty(size=MAX_FRAME_FIELDS, **as_vector)


def _leaves(table: Setting) -> Iterator[Setting]:
    for setting in table.children:
        yield from _leaves(setting) if setting.form is Form.TABLE else [setting]


def register() -> None:
    views = {
        name_of(kind, setting, style): _view(kind, setting, style)
        for kind, table in EFFECTS.items()
        for setting in _leaves(table)
        for style in styles_of(setting)
    }
    views["contact"] = props.IntProperty(
        name="Contact Frame",
        description="The first frame of contact. The restrikes move with it",
        **_accessors(retiming.contact, retiming.move_contact, blank=0),
    )
    views["color"] = props.FloatVectorProperty(
        name="Color",
        description="One color for the channels, their glow and their light",
        subtype="COLOR",
        min=0,
        soft_max=1,
        **_accessors(colours.light_colour, colours.recolour, blank=(0, 0, 0)),
    )
    bpy.types.Scene.fulmen = props.PointerProperty(type=setting_properties.register_group("FulmenViews", views))


def unregister() -> None:
    del bpy.types.Scene.fulmen
