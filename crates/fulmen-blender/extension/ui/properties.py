"""Registers `Object.fulmen`, which holds all that the extension stores on an effect's main object (the "bolt").

It has a table of settings for each kind of effect, such as `fulmen.strike`, and the properties below, which are the
same for every kind. Scripts and saved files depend on all their names.

A "draft" is one frame that is grown on demand. The "contact" is the frame on which the lightning reaches its target.
"""

from collections.abc import Callable
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Object, PropertyGroup

from ..authoring import presets, retiming, switching
from ..common.errors import EXPECTED, explain
from ..rig import colours
from ..settings.schema import EFFECTS, PRESETS
from . import setting_properties
from .setting_properties import OVERRIDABLE, enum_items, on_edit


def _on_effect(settings: PropertyGroup, context: Context) -> None:
    switching.on_new_kind(settings.id_data, context)
    on_edit(settings, context)


def _on_preset(settings: PropertyGroup, _: Context) -> None:
    # A property's callback cannot report an error, so the panel shows it.
    try:
        presets.apply(settings.id_data, settings.preset if settings.preset in PRESETS else None)
    except EXPECTED as error:
        settings.problem = explain(error)


def _for_scripts(read: Callable[[Object], Any], write: Callable[[Object, Any], None]) -> property:
    """An attribute that only Python sees. The panels have a property for the same thing in `views`."""
    return property(lambda settings: read(settings.id_data), lambda settings, value: write(settings.id_data, value))


def _kind_items() -> list[tuple[str, str, str, int]]:
    return enum_items((kind, table.documentation) for kind, table in EFFECTS.items())


def _controls() -> dict[str, Any]:
    """The properties that the artist sets. An empty set of options means that one takes no keyframes."""
    preset_items = enum_items([("default", "The effect's own defaults"), *PRESETS.items()])
    return {
        "effect": props.EnumProperty(
            name="Effect",
            description="The kind of lightning",
            items=_kind_items(),
            default="strike",
            options=set(),
            update=_on_effect,
            **OVERRIDABLE,
        ),
        "preset": props.EnumProperty(
            name="Preset", items=preset_items, default="default", options=set(), update=_on_preset, **OVERRIDABLE
        ),
        "seed": props.IntProperty(
            name="Seed",
            description="Picks the shape and timing",
            default=1,
            min=0,
            options=set(),
            update=on_edit,
            **OVERRIDABLE,
        ),
        "live": props.BoolProperty(
            name="Live",
            description="Grow a draft whenever a handle, a setting or the frame changes. Turn it off to lock a bake",
            default=True,
            options=set(),
            update=on_edit,
            **OVERRIDABLE,
        ),
        "bakes_volume": props.BoolProperty(
            name="Bake Volume",
            description="Bake the light as a volume too: what a cloud scatters, or else the glow round the channels",
            options=set(),
            **OVERRIDABLE,
        ),
    }


def _state() -> dict[str, Any]:
    """The properties that the extension keeps for itself."""
    hidden = {"options": {"HIDDEN"}} | OVERRIDABLE
    return {
        # The version of the settings' meanings; see `migration.SETTINGS_VERSION`.
        "version": props.IntProperty(**hidden),
        # The kind of effect before the last change, whose values are carried over.
        "last_effect": props.EnumProperty(items=_kind_items(), default="strike", **hidden),
        # The name that the panel shows for the last preset, which may be a file.
        "preset_label": props.StringProperty(**hidden),
        # The empty that moves the whole effect. It is the parent of the empties at the effect's ends.
        "root": props.PointerProperty(type=bpy.types.Object, **hidden),
        # The effect's name in its scene file. The name seeds the shape too, so it must outlast a renaming of the
        # object.
        # It is empty on a bolt that was imported.
        "effect_name": props.StringProperty(**hidden),
        # The `look` table of the last preset as JSON, from which the simulation colours the points.
        "look": props.StringProperty(**hidden),
        # Why the last draft failed.
        "problem": props.StringProperty(**hidden),
        # A `facts.Facts` as JSON.
        "facts": props.StringProperty(**hidden),
        # A `record.Record` of the last bake as JSON, and the `record.Change` since then.
        "baked": props.StringProperty(**hidden),
        "stale": props.StringProperty(**hidden),
    }


def register() -> None:
    properties = _controls() | _state()
    object_row = setting_properties.register_object_row()
    for kind, table in EFFECTS.items():
        group = setting_properties.register_table(f"Fulmen_{kind}", table, object_row)
        properties[kind] = props.PointerProperty(type=group, **OVERRIDABLE)
    settings_group = setting_properties.register_group(
        "FulmenSettings",
        properties,
        contact=_for_scripts(retiming.contact, retiming.move_contact),
        color=_for_scripts(colours.light_colour, colours.recolour),
    )
    bpy.types.Object.fulmen = props.PointerProperty(type=settings_group, **OVERRIDABLE)


def unregister() -> None:
    del bpy.types.Object.fulmen
    setting_properties.unregister_groups()
