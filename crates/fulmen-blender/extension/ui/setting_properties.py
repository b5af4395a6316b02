"""Makes a Blender property for each setting in the schema of scene files, and a property group for each table.

An optional setting also gets `use_NAME`, its checkbox. Scripts and saved files depend on these names. No property here
may have a getter of its own; `views` says why.
"""

import zlib
from collections.abc import Callable, Iterable
from typing import Any

import bpy
from bpy import props
from bpy.types import Context, Object, PropertyGroup

from ..export import shapes, volumes
from ..live import loop
from ..rig import glows, parts
from ..settings import facts, labels, values
from ..settings.schema import Form, Setting, Unit
from ..settings.values import Field

# Degrees are stored as plain numbers, and get their unit through a view.
_BLENDER_UNITS = {Unit.NONE: "NONE", Unit.DEGREES: "NONE", Unit.LENGTH: "LENGTH", Unit.SECONDS: "TIME_ABSOLUTE"}
# A number with no unit is shown as a slider if its limits are no farther apart than this.
_MAX_SLIDER_RANGE = 4
# The choices whose labels are not just their names in title case.
_ABBREVIATED_CHOICES = ("dla", "lsystem")

# The argument that lets a file which links a bolt override a property.
OVERRIDABLE = {"override": {"LIBRARY_OVERRIDABLE"}}
# Rows can be added to an overridden list too. They have no names, so Blender must tell them apart by their places.
_OVERRIDABLE_LIST = {"override": {"LIBRARY_OVERRIDABLE", "USE_INSERTION", "NO_PROPERTY_NAME"}}

UpdateCallback = Callable[[PropertyGroup, Context], None]
# The keyword arguments of one of Blender's property functions.
Arguments = dict[str, Any]

_registered_groups: list[type] = []


def register_group(name: str, properties: dict[str, Any], **python_attributes: Any) -> type:
    """Makes and registers a property group."""
    group = type(name, (PropertyGroup,), {"__annotations__": properties, **python_attributes})
    bpy.utils.register_class(group)
    _registered_groups.append(group)
    return group


def unregister_groups() -> None:
    while _registered_groups:
        bpy.utils.unregister_class(_registered_groups.pop())


def enum_items(choices: Iterable[tuple[str, str]]) -> list[tuple[str, str, str, int]]:
    """The items of an enum property, for pairs of a name and a description."""
    items = []
    for name, description in choices:
        label = labels.label(name) if name in _ABBREVIATED_CHOICES else name.replace("-", " ").title()
        # A .blend file stores an item's number, so that is a hash of the name, and does not depend on the order.
        # The shift leaves 24 bits of the unsigned hash, so the number fits the signed integer that Blender stores.
        number = zlib.crc32(name.encode()) >> 8
        items.append((name, label, description.rstrip("."), number))
    return items


def on_edit(group: PropertyGroup, _: Context) -> None:
    """Notes that a setting of the group's object has changed, so that the extension's timer updates its lightning."""
    loop.touch(group.id_data)


def _on_surface(group: PropertyGroup, context: Context) -> None:
    glows.adapt_to_settings(group.id_data)
    on_edit(group, context)


def _on_within(effect: PropertyGroup, context: Context) -> None:
    # An artist who puts lightning inside a volume, such as a cloud, wants the cloud to light up. So this ticks
    # "Bake Volume", which also bakes the light that the cloud scatters.
    if volumes.is_volume(effect.within):
        effect.id_data.fulmen.bakes_volume = True
    on_edit(effect, context)


def _can_be_scenery(_: PropertyGroup, obj: Object) -> bool:
    return parts.ROLE not in obj


def _can_be_line(_: PropertyGroup, obj: Object) -> bool:
    return parts.ROLE not in obj and obj.type in ("CURVE", "CURVES", "MESH", "FONT")


def register_object_row() -> type:
    """The property group of one row in a list of objects."""
    pointer = props.PointerProperty(type=Object, name="Object", poll=_can_be_scenery, update=on_edit, **OVERRIDABLE)
    return register_group("FulmenSlot", {"object": pointer})


def _object_property(setting: Setting, arguments: Arguments) -> Any:
    poll = _can_be_line if setting.form is Form.LINE else _can_be_scenery
    update = {"on": _on_surface, "dla.surface": _on_surface, "within": _on_within}.get(setting.path, on_edit)
    return props.PointerProperty(type=Object, poll=poll, update=update, **arguments)


def number_property(setting: Setting, arguments: Arguments) -> Any:
    # A property must have a default, so an optional setting gets the allowed number that is nearest to 1.
    fallback = min(max(1, setting.minimum), setting.maximum)
    default = fallback if setting.default is None else setting.default
    if setting.form is Form.INTEGER:
        return props.IntProperty(default=int(default), min=int(setting.minimum), max=int(setting.maximum), **arguments)

    unit = _BLENDER_UNITS[setting.unit]
    may_be_small = not isinstance(setting.default, float) or 0 < setting.default < 0.1
    precision = 3 if unit != "NONE" or may_be_small else 2
    arguments = arguments | {"min": setting.minimum, "max": setting.maximum, "unit": unit, "precision": precision}
    if setting.form is Form.VECTOR:
        default = setting.default or [fallback] * setting.size
        subtype = "XYZ" if setting.size == 3 else "NONE"
        return props.FloatVectorProperty(default=default, size=setting.size, subtype=subtype, **arguments)
    is_slider = unit == "NONE" and setting.maximum - setting.minimum <= _MAX_SLIDER_RANGE
    return props.FloatProperty(default=default, subtype="FACTOR" if is_slider else "NONE", step=1, **arguments)


def _value_property(setting: Setting, arguments: Arguments) -> Any:
    """The property of a setting that is no table and names no object."""
    if setting.form is Form.BOOLEAN:
        return props.BoolProperty(default=bool(setting.default), **arguments)
    if setting.form is Form.CHOICE:
        return props.EnumProperty(items=enum_items(setting.choices), default=setting.default, **arguments)
    if setting.name == "mask":
        return props.StringProperty(search=lambda crawl, _context, _text: shapes.mask_names(crawl.on), **arguments)
    if setting.form in (Form.TEXT, Form.LIST):
        default = "" if setting.default is None else values.stored_form(setting, setting.default)
        return props.StringProperty(default=default, **arguments)
    return number_property(setting, arguments)


def _ticking(checkbox: str) -> UpdateCallback:
    """A callback for an optional value. Setting the value ticks its checkbox, whose own callback then runs."""

    def tick(group: PropertyGroup, _: Context) -> None:
        setattr(group, checkbox, True)

    return tick


def _checkbox_property(setting: Setting) -> Any:
    def on_toggle(group: PropertyGroup, context: Context) -> None:
        field = Field(group, setting)
        if field.is_given and not group.is_property_set(setting.property_name):
            value = facts.starting_value(group.id_data, setting, context.scene)
            if value is not None:
                field.store(value)
        on_edit(group, context)

    description = f"Set it yourself. {setting.tooltip}"
    return props.BoolProperty(
        name=setting.label, description=description, options=set(), update=on_toggle, **OVERRIDABLE
    )


def register_table(group_name: str, table: Setting, object_row: type) -> type:
    """Makes and registers the property group of a table, and those of the tables in it."""
    properties = {}
    for setting in table.children:
        options = {"ANIMATABLE"} if setting.takes_keyframes else set()
        arguments = {"name": setting.label, "description": setting.tooltip, "options": options}
        if setting.form is Form.TABLE:
            inner_group = register_table(f"{group_name}_{setting.name}", setting, object_row)
            stored = props.PointerProperty(type=inner_group, **arguments, **OVERRIDABLE)
        elif setting.is_object_list:
            stored = props.CollectionProperty(type=object_row, **arguments, **_OVERRIDABLE_LIST)
        elif setting.names_objects:
            stored = _object_property(setting, arguments | OVERRIDABLE)
        else:
            update = _ticking(setting.checkbox) if setting.checkbox else on_edit
            stored = _value_property(setting, arguments | OVERRIDABLE | {"update": update})
        properties[setting.property_name] = stored
        if setting.checkbox:
            properties[setting.checkbox] = _checkbox_property(setting)
    return register_group(group_name, properties)
