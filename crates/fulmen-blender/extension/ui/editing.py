"""The operators that edit the effect that the panels show: its draft, seed, preset and lists, or all of it.

The "bolt" is that effect's main object, and a draft is one frame of it that is grown on demand.
"""

# Blender declares properties by calls in annotations.
# mypy: disable-error-code="valid-type"

import bpy
from bpy import props
from bpy.types import Context, Event

from ..authoring import presets
from ..common.errors import FulmenError
from ..export import sampling, shapes
from ..live import draft, loop
from ..rig import active, handles, parts, tidy
from ..settings import facts, values
from ..settings.schema import PRESETS, Form
from . import base, picking

# If the playhead's frame cannot be added to a list of frames, the new one comes this many frames after the last.
_FRAMES_AFTER_LAST = 3


class FULMEN_OT_draft(base.OnMadeBolt):
    """Grow the draft for the current frame now"""

    bl_idname = "fulmen.draft"
    bl_label = "Draft"

    def run(self, context: Context) -> None:
        draft.grow(self.bolt(context), context)


class FULMEN_OT_next_flash(base.OnMadeBolt):
    """Move the playhead to this lightning's next flash, or back to its first"""

    bl_idname = "fulmen.next_flash"
    bl_label = "Next Flash"
    bl_options = {"UNDO_GROUPED"}

    def run(self, context: Context) -> list[str]:
        bolt = self.bolt(context)
        flashes = facts.of(bolt).flashes
        if not flashes:
            return [f"{bolt.name} starts no flash in the scene's frames"]
        later_flashes = [frame for frame in flashes if frame > context.scene.frame_current]
        context.scene.frame_set(later_flashes[0] if later_flashes else flashes[0])
        return []


class FULMEN_OT_next_seed(base.OnMadeBolt):
    """Try another shape between the same ends"""

    bl_idname = "fulmen.next_seed"
    bl_label = "Next Seed"

    def run(self, context: Context) -> None:
        bolt = self.bolt(context)
        picking.restore_branches(bolt)
        bolt.fulmen.seed += 1


class FULMEN_OT_use_preset(base.OnMadeBolt):
    """Set the controls and the handles from this preset"""

    bl_idname = "fulmen.use_preset"
    bl_label = "Use Preset"
    bl_options = {"UNDO", "INTERNAL"}

    preset: props.StringProperty(name="Preset", description="A name or a file. None is the defaults")

    @classmethod
    def description(cls, _: Context, properties: bpy.types.OperatorProperties) -> str:
        return PRESETS.get(properties.preset, "").rstrip(".")

    def run(self, context: Context) -> None:
        presets.use(self.bolt(context), self.preset)


class FULMEN_OT_load_preset(base.Browser, base.OnMadeBolt):
    """Set the controls from a preset file"""

    bl_idname = "fulmen.load_preset"
    bl_label = "Load Preset"

    filter_glob: props.StringProperty(default="*.toml", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        presets.apply(self.bolt(context), str(self.path()))


class FULMEN_OT_save_preset(base.OnMadeBolt):
    """Keep this effect's settings as a preset of your own, for every file"""

    bl_idname = "fulmen.save_preset"
    bl_label = "Save Preset"

    name: props.StringProperty(name="Name", options={"SKIP_SAVE"})

    def invoke(self, context: Context, _: Event) -> set[str]:
        self.name = self.bolt(context).name
        return context.window_manager.invoke_props_dialog(self, confirm_text="Save")

    def draw(self, _: Context) -> None:
        self.layout.prop(self, "name")
        if any(file.stem == self.name.strip() for file in presets.folder().glob("*.toml")):
            self.layout.label(text="This replaces your preset of that name", icon="ERROR")
        else:
            # An empty line keeps the dialog's buttons in one place.
            self.layout.label(text="")

    def run(self, context: Context) -> None:
        path = presets.save(self.bolt(context), self.name, context.evaluated_depsgraph_get())
        self.report({"INFO"}, f"Saved {path}")


class _OnList(base.OnMadeBolt):
    """An operator on a setting that holds a list."""

    bl_options = {"UNDO", "INTERNAL"}

    # The dotted path of the setting, and the row to act on.
    key: props.StringProperty(default="avoid", options={"HIDDEN"})
    index: props.IntProperty(options={"HIDDEN"})

    def edit(self, context: Context, field: values.Field) -> None:
        """Changes the list."""

    def run(self, context: Context) -> None:
        bolt = self.bolt(context)
        field = values.by_path(bolt).get(self.key)
        if field is None:
            raise FulmenError(f"A {bolt.fulmen.effect} has no setting called {self.key}")
        self.edit(context, field)
        # Adding or removing a row runs no property's callback.
        loop.touch(bolt)


class FULMEN_OT_add_objects(_OnList):
    """Add the selected objects to this list, or else an empty row"""

    bl_idname = "fulmen.add_objects"
    bl_label = "Add Objects"

    def edit(self, context: Context, field: values.Field) -> None:
        already_named = sampling.named_objects(self.bolt(context))
        additions = []
        for obj in context.view_layer.objects.selected:
            is_scenery = parts.ROLE not in obj and handles.ROLE not in obj
            suits_list = field.setting.form is Form.PLACE or shapes.has_geometry(obj)
            if is_scenery and suits_list and obj not in already_named:
                additions.append(obj)
        for obj in additions:
            field.stored.add().object = obj
        if not additions:
            field.stored.add()


class FULMEN_OT_remove_object(_OnList):
    """Take this object off the list"""

    bl_idname = "fulmen.remove_object"
    bl_label = "Remove Object"

    def edit(self, context: Context, field: values.Field) -> None:
        try:
            field.stored.remove(self.index)
        except TypeError as cause:
            # Blender refuses to remove a row that an override has from the linked file.
            raise FulmenError("This row comes from the linked file. Clear its object instead") from cause


class FULMEN_OT_add_frame(_OnList):
    """Add the current frame, or else one a little after the last"""

    bl_idname = "fulmen.add_frame"
    bl_label = "Add Frame"

    def edit(self, context: Context, field: values.Field) -> None:
        settings = self.bolt(context).fulmen
        frames = field.integers() or []
        new_frame = context.scene.frame_current
        # A strike's later strokes must come after the frame on which it first reaches its target (`contact`). An arc's
        # list holds the frames on which it jumps to a new path, which may be any.
        must_follow = settings.contact if settings.effect == "strike" else new_frame - 1
        if new_frame <= must_follow or new_frame in frames:
            new_frame = max([must_follow, *frames]) + _FRAMES_AFTER_LAST
        field.write(sorted([*frames, new_frame]))


class FULMEN_OT_remove_frame(_OnList):
    """Take this frame off the list"""

    bl_idname = "fulmen.remove_frame"
    bl_label = "Remove Frame"

    def edit(self, context: Context, field: values.Field) -> None:
        frames = field.integers() or []
        field.write([frame for index, frame in enumerate(frames) if index != self.index])


class FULMEN_OT_duplicate(base.OnBolt):
    """Copy this lightning, with handles and a light of its own"""

    bl_idname = "fulmen.duplicate"
    bl_label = "Duplicate Lightning"

    def run(self, context: Context) -> None:
        bolt = self.bolt(context)
        if bolt.override_library:
            raise FulmenError(f"{bolt.name} belongs to another file. For a copy, override its collection again")
        active.select(context, [tidy.duplicate(bolt)])


class FULMEN_OT_delete(base.OnBolt):
    """Delete this lightning, with its handles, its light and its markers. Its bakes stay on the disk"""

    bl_idname = "fulmen.delete"
    bl_label = "Delete Lightning"

    def run(self, context: Context) -> None:
        bolt = self.bolt(context)
        if bolt.override_library:
            raise FulmenError(f"{bolt.name} belongs to another file, and can be deleted only there")
        tidy.delete(bolt, context.scene)


CLASSES = base.operators_in(globals())
