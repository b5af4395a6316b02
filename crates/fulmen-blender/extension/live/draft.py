"""Drafts: single frames of lightning that the worker process grows as they are needed.

A draft is planned from an effect's settings, asked of the worker, and then shown in the mesh of the effect's main
object (the "bolt"). It takes the scene's objects as they stand on the current frame, each mesh or curve as a "dump" of
raw arrays. A coarse draft has fewer growth steps, and so comes sooner. A survey is another request about the same plan.
It gives what holds for the whole shot, such as the frames of the flashes.
"""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass

import bpy
from bpy.types import Depsgraph, Object

from ..common.animation import animation_frame
from ..common.data import Json
from ..export import sampling, scene_file
from ..export.sampling import Model
from ..rig import display, markers, parts, tidy, upgrade
from ..settings import facts, values
from ..settings.schema import EFFECTS, SKY_EFFECTS
from ..worker import process
from ..worker.layer import Layer
from . import dumps

# The most growth steps of a coarse draft. The main channel is the same at any number of steps.
COARSE_STEPS = 128
# The custom properties of a bolt's mesh that hold the `DraftId` of its draft. Undo restores them with the mesh.
_SHOWN_SCENE = "fulmen_shown"
_SHOWN_FRAME = "fulmen_frame"


@dataclass(frozen=True)
class DraftId:
    """Two drafts with the same id have the same geometry."""

    scene_digest: str | None
    frame: int | None


@dataclass
class Plan:
    """All that the worker needs to grow one draft."""

    # The values of a scene file.
    scene: Json
    # The dump of each mesh and curve, by its name in the scene.
    objects: Json
    # Changes with the scene and with the contents of the dumps, but not with the frame.
    scene_digest: str
    frame: int

    @property
    def id(self) -> DraftId:
        return DraftId(self.scene_digest, self.frame)

    def ask(self, task_name: str = "draft", **overrides: object) -> process.Request:
        """Starts a task of the worker on this plan."""
        arguments = {"scene": self.scene, "folder": dumps.folder(), "objects": self.objects, "frame": self.frame}
        return process.ask(task_name, **arguments | overrides)


@dataclass
class Survey:
    """What is kept in memory of a bolt's last survey."""

    scene_digest: str
    # A frame that shows the whole lightning.
    whole_layer: Layer


# By the bolt's `session_uid`.
_surveys: dict[int, Survey] = {}


def last_survey(bolt: Object) -> Survey | None:
    return _surveys.get(bolt.session_uid)


def needs_survey(bolt: Object, planned: Plan) -> bool:
    survey = last_survey(bolt)
    return survey is None or survey.scene_digest != planned.scene_digest


def forget_surveys() -> None:
    _surveys.clear()


def plan(bolt: Object, sample: Json, depsgraph: Depsgraph, is_coarse: bool, left_out: Collection[Model] = ()) -> Plan:
    """Plans a draft of `sample`, the bolt's settings on one frame. The caller sends any models that are `left_out`."""
    kind = bolt.fulmen.effect
    effect = scene_file.plain(scene_file.with_keyframes(sample, bolt, depsgraph.scene))
    if is_coarse and EFFECTS[kind].has_child("steps"):
        effect["steps"] = min(values.effect_group(bolt).steps, COARSE_STEPS)
        # Another number of steps grows other branches, so the ids in the `remove` setting would not be found.
        effect.pop("remove", None)

    models = [model for model in sampling.models_in(sample) if model not in left_out]
    volume_tables = {model: dumps.volume_table_of(model, depsgraph) for model in models if model.is_volume}
    dump_paths = {model: dumps.dump_of(model, depsgraph) for model in models if not model.is_volume}
    objects = {model.name: {"dump": path, "is_lines": model.is_lines} for model, path in dump_paths.items()}
    scene = scene_file.whole_scene(depsgraph.scene, kind, effect, volume_tables)
    # The digest is saved with the mesh. It leaves out the dumps' folder, which is new each time that Blender starts.
    dump_names = {model.name: path.stem for model, path in dump_paths.items()}
    scene_digest = hashlib.sha256(json.dumps([scene, dump_names]).encode()).hexdigest()
    return Plan(scene, objects, scene_digest, depsgraph.scene.frame_current)


def full_plan(bolt: Object, depsgraph: Depsgraph) -> Plan:
    """Plans a draft of the bolt's present settings, with all its growth steps."""
    return plan(bolt, sampling.sample(bolt, depsgraph), depsgraph, is_coarse=False)


def shown(bolt: Object) -> DraftId:
    """The id of the draft that a bolt shows. Both of its parts are None if it shows none."""
    if parts.shows_cache(bolt):
        return DraftId(None, None)
    return DraftId(bolt.data.get(_SHOWN_SCENE), bolt.data.get(_SHOWN_FRAME))


def show(bolt: Object, planned: Plan, request: process.Request, scene: bpy.types.Scene) -> Layer:
    """Waits for a request for a draft, and shows its result."""
    layer = Layer.decode(request.result(), request.data)
    display.show_draft(bolt, layer, animation_frame(scene, planned.frame))
    bolt.data[_SHOWN_SCENE] = planned.scene_digest
    bolt.data[_SHOWN_FRAME] = planned.frame
    # The size sets the power of the point light that flashes with the bolt. That light fades after the channels do, so
    # a frame with no channels uses the size of the whole lightning.
    size = layer.size() or facts.of(bolt).size
    display.place(bolt, layer.origin, None if bolt.fulmen.effect in SKY_EFFECTS else size)
    return layer


def store_survey(bolt: Object, planned: Plan, request: process.Request, scene: bpy.types.Scene) -> None:
    """Waits for a request for a survey, and stores its result in `bolt.fulmen.facts` for the panels."""
    result = request.result()
    whole_layer = Layer.decode(result["layers"], request.data)
    _surveys[bolt.session_uid] = Survey(planned.scene_digest, whole_layer)
    # The artist may have chosen another kind of effect while the survey ran.
    if bolt.fulmen.effect not in planned.scene:
        return
    fields = values.by_path(bolt)
    automatic = {
        path: values.stored_form(fields[path].setting, value)
        for path, value in result["automatic"].items()
        if path in fields
    }
    found = facts.Facts(automatic, result["flashes"], whole_layer.size(), result["frame"], result["idle"])
    bolt.fulmen.facts = found.to_json()
    markers.update(scene)


def upgrade_for_drafts(bolt: Object, scene: bpy.types.Scene) -> None:
    """Readies a bolt of release 0.1.0 for a new draft, which its own nodes would show on every frame."""
    if parts.has_old_nodes(bolt):
        upgrade.upgrade(bolt, scene)
        # A render now grows each frame's draft, from its own thread. That is safe only with the interface locked.
        scene.render.use_lock_interface = True


def grow(bolt: Object, context: bpy.types.Context, goes_to_flash: bool = False) -> None:
    """Shows a full draft, and waits for it. It can first move the playhead to a frame that shows the effect well."""
    scene = context.scene
    dumps.expire_all()
    tidy.complete_duplicate(bolt)
    upgrade_for_drafts(bolt, scene)
    depsgraph = context.evaluated_depsgraph_get()
    planned = full_plan(bolt, depsgraph)
    store_survey(bolt, planned, planned.ask("survey"), scene)
    best_frame = facts.of(bolt).frame
    if goes_to_flash and best_frame != planned.frame:
        scene.frame_set(best_frame)
        dumps.expire(set(), has_frame_changed=True)
        planned = full_plan(bolt, depsgraph)
    show(bolt, planned, planned.ask(), scene)
    bolt.fulmen.problem = ""
