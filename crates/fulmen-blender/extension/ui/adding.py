"""The operator behind Add > Lightning. It makes an effect's main object (the "bolt"), its handles, light and glow.

Handles are the objects that the artist drags to place the effect, and its "root" is the empty that is their parent. The
"contact" is the frame on which the lightning reaches its target.
"""

# Blender declares properties by calls in annotations.
# mypy: disable-error-code="valid-type"

import math
from dataclasses import dataclass

import bpy
from bpy import props
from bpy.types import Context, Event, Object
from mathutils import Vector

from ..authoring import placing, presets
from ..common import animation
from ..common.errors import EXPECTED, explain
from ..live import draft, migration
from ..rig import active, flash, glows, handles, parts, tidy
from ..settings import values
from ..settings.schema import EFFECTS, PRESETS, SKY_EFFECTS
from . import base

# The way from the foot of an effect to its top, for a height of 1, where it is not fitted to a view. It leans a little.
_DEFAULT_RISE = Vector((-0.1, 0, 1))
# The contact is at least this many frames into the shot, to leave time for the leader: the faint channel that feels its
# way to the target before the flash.
_LEADER_FRAMES = 5
# A new arc that rises is shown this far into the time that it keeps one path.
_SHOWN_SHARE_OF_CLIMB = 0.6


@dataclass(frozen=True)
class MenuEntry:
    label: str
    # The label while something is selected. `{}` stands for the active object's name.
    label_with_selection: str
    tooltip: str


# By the kind of effect. "trace" is no kind, but an arc with the `trace` generator.
ENTRIES = {
    "strike": MenuEntry("Strike", "Strike {}", "A flash onto the active object, or onto the 3D cursor"),
    "arc": MenuEntry("Arc", "Arc to {}", "A lasting arc between two selected objects, or between two handles"),
    "crawl": MenuEntry("Crawl on Mesh", "Crawl on {}", "Arcs that run over the active mesh"),
    "chain": MenuEntry(
        "Chain", "Chain to {}", "A discharge that jumps from the active object through the other selected ones"
    ),
    "trace": MenuEntry("Trace Text or Curve", "Trace {}", "An arc along the active text or curve"),
    "storm": MenuEntry("Storm", "Storm", "Many flashes, fitted to the camera's view. They land on a selected terrain"),
    "cloud": MenuEntry("Cloud", "Cloud", "Light inside a cloud, fitted to the camera's view"),
}


def selected_scenery(context: Context) -> list[Object]:
    """The selected objects that lightning can use, with the active one last."""
    objects = context.view_layer.objects
    scenery = [
        obj
        for obj in objects.selected
        if parts.ROLE not in obj and handles.ROLE not in obj and obj.type not in ("CAMERA", "LIGHT")
    ]
    return sorted(scenery, key=lambda obj: obj == objects.active)


def _set_contact_frame(bolt: Object, scene: bpy.types.Scene) -> None:
    """Puts the contact on the current frame, in every kind of effect that has one."""
    frame = min(max(scene.frame_current, scene.frame_start + _LEADER_FRAMES), scene.frame_end)
    for kind, table in EFFECTS.items():
        if table.has_child("frame"):
            getattr(bolt.fulmen, kind).frame = frame


def _make_time_for_leader(bolt: Object, scene: bpy.types.Scene) -> None:
    """Moves the contact later if a preset's slow leader would otherwise start to grow before the shot."""
    effect = values.effect_group(bolt)
    if bolt.fulmen.effect != "strike" or not effect.timing.use_leader:
        return
    leader_frames = math.ceil(effect.timing.leader / effect.timing.speed * animation.fps(scene))
    earliest = min(scene.frame_start + leader_frames, scene.frame_end)
    if effect.frame < earliest:
        bolt.fulmen.contact = earliest


def _skip_to_climb(bolt: Object, scene: bpy.types.Scene) -> None:
    """Moves the playhead into the climb of an arc that rises, since it starts as a speck across its narrowest gap."""
    arc = bolt.fulmen.arc
    if bolt.fulmen.effect == "arc" and arc.rise > 0 and arc.redraw > 0:
        frames = round(_SHOWN_SHARE_OF_CLIMB * animation.fps(scene) / arc.redraw)
        scene.frame_set(min(scene.frame_current + frames, scene.frame_end))


class FULMEN_OT_add(base.Adding):
    """Add a bolt between a source handle and a target handle at the 3D cursor"""

    bl_idname = "fulmen.add"
    bl_label = "Add Lightning"

    effect: props.EnumProperty(
        name="Effect",
        items=[(name, entry.label, entry.tooltip) for name, entry in ENTRIES.items()],
        options={"HIDDEN", "SKIP_SAVE"},
    )
    preset: props.StringProperty(name="Preset", description="A name or a file", options={"HIDDEN", "SKIP_SAVE"})
    height: props.FloatProperty(
        name="Height", description="How high the source is", default=10, min=1e-3, unit="LENGTH", options={"SKIP_SAVE"}
    )
    use_selection: props.BoolProperty(
        name="Use Selection", description="Take the selected objects for its ends", options={"SKIP_SAVE"}
    )
    fit: props.BoolProperty(
        name="Fit to View", description="Size it for the camera, or else the viewport", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, _: Context, properties: bpy.types.OperatorProperties) -> str:
        if properties.preset:
            return PRESETS.get(properties.preset, "Your own preset").rstrip(".")
        return ENTRIES[properties.effect].tooltip

    def invoke(self, context: Context, _: Event) -> set[str]:
        # Both options are on when the operator is run from the menu. A script skips `invoke`, so there they are off.
        self.use_selection = True
        self.fit = True
        return self.execute(context)

    def draw(self, _: Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "use_selection")
        self.layout.prop(self, "fit")
        if not self.fit:
            self.layout.prop(self, "height")

    def run(self, context: Context) -> list[str]:
        is_trace = self.effect == "trace"
        if self.preset:
            kind = presets.load(self.preset).kind
        else:
            kind = "arc" if is_trace else self.effect
        needs_selection = kind == "crawl" or is_trace
        wants_selection = self.use_selection and kind != "cloud"
        selected = selected_scenery(context) if needs_selection or wants_selection else []
        placing.check_selection(kind, is_trace, selected)
        bolt = self._create(context, kind, selected)
        active.select(context, [bolt])
        # From here on a failure is only a warning. The objects stay, for the artist to mend the cause.
        try:
            if self.preset:
                presets.use(bolt, self.preset)
            _make_time_for_leader(bolt, context.scene)
            _skip_to_climb(bolt, context.scene)
            draft.grow(bolt, context, goes_to_flash=True)
        except EXPECTED as error:
            bolt.fulmen.problem = explain(error)
            return [explain(error)]
        return []

    def _site(self, context: Context, selected: list[Object]) -> handles.Site:
        """The room for the effect: on top of the active object, or else at the 3D cursor."""
        target = selected[-1] if selected else None
        height = self.height
        if self.fit:
            if site := placing.fitted_site(context, target):
                return site
            height = placing.unseen_height(target) or height
        foot = placing.top_of(target) if target else context.scene.cursor.location.copy()
        rise = height * _DEFAULT_RISE
        return handles.Site(foot, rise, across=Vector((1, 0, 0)), sky=foot + rise)

    def _create(self, context: Context, kind: str, selected: list[Object]) -> Object:
        bolt = parts.create_bolt("Lightning", tidy.new_collection("Lightning", context))
        # The handles say where the lightning is, so its own object must not move.
        bolt.lock_location = (True, True, True)
        bolt.lock_rotation = (True, True, True)
        bolt.lock_scale = (True, True, True)
        settings = bolt.fulmen
        settings.version = migration.SETTINGS_VERSION
        settings.effect_name = bolt.name
        handles.add_root(bolt, self._site(context, selected))
        # Setting `effect` copies values over from the kind in `last_effect`, unless the two are the same.
        settings.last_effect = kind
        settings.effect = kind
        if self.effect == "trace":
            settings.arc.generator = "trace"
            settings.arc.trace.curves = selected[-1]
        else:
            placing.place_on_selection(context, bolt, selected, self.fit)
        _set_contact_frame(bolt, context.scene)
        # A root with no handle under it would move nothing. But a preset may yet add handles, and a storm is moved by
        # its root directly.
        keeps_root = settings.root.children or self.preset or kind in ("strike", *SKY_EFFECTS)
        if not keeps_root:
            parts.remove([settings.root])
        flash.add(bolt)
        glows.join(bolt, None)
        glows.adapt_to_settings(bolt)
        tidy.remember(bolt)
        # A render grows each frame's draft from its own thread, which is safe only with the interface locked.
        context.scene.render.use_lock_interface = True
        return bolt


CLASSES = base.operators_in(globals())
