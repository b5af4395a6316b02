"""Gathers what the artist should be told about the active effect, and draws it in a box that never changes its size.

A message that came and went would move the controls below it while the artist drags one. So the box always has the
same lines, and a popover beside it has every message in full. The "bolt" is the effect's main object. It shows a draft
(one frame that is grown on demand) or a cache.
"""

from dataclasses import dataclass

import bpy
from bpy.types import Context, Object, UILayout

from ..common import paths
from ..live import loop, record
from ..rig import active, cache, cache_contents, parts, upgrade
from . import widgets

_LINES_IN_BOX = 3


@dataclass(frozen=True)
class Message:
    text: str
    icon: str = "ERROR"


def shows_draft(bolt: Object) -> bool:
    return parts.is_made(bolt) and not parts.shows_cache(bolt)


def _renders_one_frame(bolt: Object, scene: bpy.types.Scene) -> bool:
    renders_every_frame = bolt.fulmen.live and scene.render.use_lock_interface
    # The nodes of release 0.1.0 show their one draft on every frame.
    return shows_draft(bolt) and not renders_every_frame and not parts.has_old_nodes(bolt)


def _about_cache(bolt: Object, scene: bpy.types.Scene) -> list[Message]:
    cache_file = cache.file_of(bolt)
    if cache_file is None or shows_draft(bolt):
        return []
    messages = []
    if not cache_contents.has_alembic():
        messages.append(Message(cache_contents.NO_ALEMBIC))
    elif not paths.absolute(cache_file).exists():
        messages.append(Message(f"The cache is missing: {cache_file.filepath}"))
    if warning := cache.frame_rate_warning(cache_file, scene):
        messages.append(Message(warning))
    return messages


def about_guests(context: Context) -> list[Message]:
    """Lightning that is linked, instanced or in a background scene is not in the list of effects, but may fail too."""
    guests = parts.guests(context.view_layer.depsgraph)
    return [Message(f"{guest.name}: {guest.fulmen.problem}") for guest in guests if guest.fulmen.problem]


def about(bolt: Object, context: Context) -> list[Message]:
    """The most pressing comes first."""
    scene = context.scene
    messages = [Message(bolt.fulmen.problem)] if bolt.fulmen.problem else []
    messages += _about_cache(bolt, scene) + about_guests(context)
    if staleness := record.staleness(bolt, scene):
        messages.append(Message(f"{staleness}. This is a draft" if shows_draft(bolt) else staleness))
    if _renders_one_frame(bolt, scene):
        messages.append(Message("This draft renders on one frame. The others need Live and Lock Interface", "INFO"))
    if upgrade.is_possible(bolt):
        messages.append(Message("It has the look of an earlier release. Update Look is in the Look panel", "INFO"))
    return messages


def _state(bolt: Object) -> Message:
    """What the box says when there is no message."""
    if not parts.is_made(bolt):
        return Message("An imported cache", "CHECKMARK")
    if parts.shows_cache(bolt):
        return Message("The bake is up to date", "CHECKMARK")
    return Message("A draft. Bake it to follow a moving set, and for a farm", "CHECKMARK")


def draw_box(layout: UILayout, context: Context, bolt: Object) -> None:
    messages = about(bolt, context)
    first = messages[0] if messages else _state(bolt)
    lines = widgets.wrapped(first.text, context)
    has_more = len(messages) > 1 or len(lines) > _LINES_IN_BOX
    column = layout.box().column(align=True)
    column.scale_y = 0.8
    for index in range(_LINES_IN_BOX):
        row = column.row()
        row.active = bool(messages)
        text = lines[index] if index < len(lines) else ""
        icon = "BLANK1"
        if index == 0:
            icon = "SORTTIME" if loop.is_growing(bolt) else first.icon
        row.label(text=text, icon=icon, translate=False)
        if index == _LINES_IN_BOX - 1 and (has_more or _renders_one_frame(bolt, context.scene)):
            row.popover(FULMEN_PT_messages.__name__, text="")


class FULMEN_PT_messages(bpy.types.Panel):
    """Every message about this lightning, in full"""

    bl_label = "Messages"
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_ui_units_x = 18

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active.bolt(context) is not None

    def draw(self, context: Context) -> None:
        bolt = active.bolt(context)
        for message in about(bolt, context):
            widgets.notice(self.layout, context, message.text, message.icon)
        if _renders_one_frame(bolt, context.scene):
            self.layout.prop(context.scene.render, "use_lock_interface")
