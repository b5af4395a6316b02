"""Draws the control of one setting, and other small parts of the panels.

Labels go inside or above their fields, so that a narrow sidebar cuts none off.
"""

import textwrap

import bpy
from bpy.types import Context, PropertyGroup, UILayout

from ..settings import facts
from ..settings.schema import FRAME_LISTS, Form
from ..settings.values import Field
from . import views
from .views import MAX_FRAME_FIELDS, Style

# A label of up to this many letters goes beside its field, in this share of the width. A longer one goes above it.
_MAX_SIDE_LABEL_LETTERS = 9
_SIDE_LABEL_SHARE = 0.3
# Blender does not wrap text, so a notice estimates how many letters fit: the region's width in letters, less those
# that the margins and the icon take.
_PIXELS_PER_LETTER = 6.3
_MARGIN_LETTERS = 13
_MIN_LINE_LETTERS = 20
# The labels of the two numbers in a pair, by the setting's name.
_PAIR_LABELS = {
    "range": ["Nearest", "Farthest"],
    "lifetime": ["Shortest", "Longest"],
    "cooling": ["Shortest", "Longest"],
}


def wrapped(text: str, context: Context) -> list[str]:
    """The lines of a message, wrapped to the sidebar's width."""
    width_pixels = context.region.width / context.preferences.system.ui_scale
    return textwrap.wrap(text, max(int(width_pixels / _PIXELS_PER_LETTER) - _MARGIN_LETTERS, _MIN_LINE_LETTERS))


def notice(layout: UILayout, context: Context, text: str, icon: str = "ERROR") -> None:
    """A box with a whole message."""
    column = layout.box().column(align=True)
    for index, line in enumerate(wrapped(text, context)):
        column.label(text=line, icon=icon if index == 0 else "BLANK1")


def labelled(layout: UILayout, label: str) -> UILayout:
    """Draws a label, and gives a row for a field that cannot hold its own label."""
    if len(label) > _MAX_SIDE_LABEL_LETTERS:
        parent = layout.column(align=True)
    else:
        parent = layout.split(factor=_SIDE_LABEL_SHARE, align=True)
    parent.label(text=label)
    return parent.row(align=True)


def subpanel(layout: UILayout, name: str, label: str) -> UILayout | None:
    """Draws the header of a subpanel that starts folded. Gives its body, unless it is folded."""
    header, body = layout.panel(f"fulmen_{name}", default_closed=True)
    header.label(text=label)
    return body.column() if body else None


def socket_value(layout: UILayout, socket: bpy.types.NodeSocket, text: str) -> None:
    """Draws the value of a node's input, unless the artist has linked something to it."""
    if not socket.is_linked:
        layout.prop(socket, "default_value", text=text)


def _view(field: Field, style: Style) -> tuple[PropertyGroup, str]:
    """The owner and the name of the property that shows a field of the active effect in a handier form."""
    return bpy.context.scene.fulmen, views.name_of(field.group.id_data.fulmen.effect, field.setting, style)


def _remove_button(row: UILayout, operator_name: str, field: Field, index: int) -> None:
    button = row.operator(operator_name, text="", icon="REMOVE")
    button.key = field.setting.path
    button.index = index


def _object_list(layout: UILayout, field: Field) -> None:
    column = layout.column(align=True)
    heading = column.split(factor=0.5, align=True)
    heading.label(text=field.setting.label)
    heading.operator("fulmen.add_objects", text="Add", icon="ADD").key = field.setting.path
    for index, item in enumerate(field.stored):
        row = column.row(align=True)
        row.prop(item, "object", text="")
        _remove_button(row, "fulmen.remove_object", field, index)


def _frame_list(layout: UILayout, field: Field, frame_count: int) -> None:
    setting = field.setting
    column = layout.column(align=True)
    heading = column.row(align=True)
    if setting.checkbox:
        heading.prop(field.group, setting.checkbox, text=setting.label)
    else:
        heading.label(text=setting.label)
    heading.operator("fulmen.add_frame", text="", icon="ADD").key = setting.path
    if not field.is_given:
        # This is the text of the frames that were drawn at random. It is empty if none were.
        drawn_frames = facts.automatic_value(field.group.id_data, setting)
        note = column.row()
        note.active = False
        note.label(text="Random" if drawn_frames is None else f"Random: {drawn_frames or 'none'}", icon="BLANK1")
    for index in range(frame_count):
        row = column.row(align=True)
        row.prop(*_view(field, Style.FRAMES), index=index, text="Frame")
        _remove_button(row, "fulmen.remove_frame", field, index)


def _value(layout: UILayout, field: Field, owner: PropertyGroup, property_name: str) -> None:
    """Draws a property that holds or shows the setting's value."""
    setting = field.setting
    if setting.form is Form.VECTOR:
        column = layout.column(align=True)
        column.label(text=setting.label)
        part_labels = ["X", "Y", "Z"] if setting.size == 3 else _PAIR_LABELS.get(setting.name, [""] * setting.size)
        for index, part_label in enumerate(part_labels):
            column.prop(owner, property_name, index=index, text=part_label)
    elif setting.form in (Form.INTEGER, Form.NUMBER, Form.BOOLEAN):
        layout.prop(owner, property_name, text=setting.label)
    else:
        placeholder = ""
        if setting.name == "to":
            placeholder = "Ground"
        elif setting.form is Form.LIST:
            placeholder = "Values, with commas"
        labelled(layout, setting.label).prop(owner, property_name, text="", placeholder=placeholder)


def _optional_value(layout: UILayout, field: Field) -> None:
    """Draws a checkbox and the value. While it is not ticked, the automatic value is shown greyed out."""
    setting = field.setting
    row = layout.row(align=True)
    row.prop(field.group, setting.checkbox, text="")
    value_row = row.row(align=True)
    value_row.active = field.is_given
    has_automatic_value = facts.automatic_value(field.group.id_data, setting) is not None
    if field.is_given:
        _value(value_row, field, field.group, setting.property_name)
    elif has_automatic_value and Style.AUTOMATIC in views.styles_of(setting):
        _value(value_row, field, *_view(field, Style.AUTOMATIC))
    else:
        value_row.label(text=f"{setting.label}: {facts.placeholder(setting)}")


def control(layout: UILayout, field: Field) -> None:
    """Draws whichever control suits a setting."""
    setting = field.setting
    frames = field.integers() if setting.path in FRAME_LISTS else None
    if setting.is_object_list:
        _object_list(layout, field)
    elif frames is not None and len(frames) <= MAX_FRAME_FIELDS:
        _frame_list(layout, field, len(frames))
    elif setting.checkbox:
        _optional_value(layout, field)
    elif Style.ANGLE in views.styles_of(setting):
        _value(layout, field, *_view(field, Style.ANGLE))
    else:
        _value(layout, field, field.group, setting.property_name)
