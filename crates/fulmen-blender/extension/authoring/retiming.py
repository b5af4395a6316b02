"""Moves a flash in time by its "contact": the frame on which the lightning reaches its target.

The "bolt" is the effect's main object, which holds its settings.
"""

import bpy
from bpy.types import Object

from ..settings import facts, values
from ..settings.schema import FRAME_LISTS


def contact(bolt: Object) -> int:
    """The setting `frame`, or its automatic value. It is 0 for a kind of effect that has no such setting."""
    field = values.by_path(bolt).get("frame")
    if field is None:
        return 0
    if field.is_given:
        return field.stored
    return facts.automatic_value(bolt, field.setting) or 0


def move_contact(bolt: Object, frame: int) -> None:
    """Moves the contact, and the later strokes with it. If the playhead is on the contact, it moves too."""
    fields = values.by_path(bolt)
    old_frame = contact(bolt)
    for path in FRAME_LISTS:
        if path in fields and (frames := fields[path].integers()):
            fields[path].write([later + frame - old_frame for later in frames])
    fields["frame"].write(frame)
    scene = bpy.context.scene
    if scene.frame_current == old_frame:
        scene.frame_current = frame
