"""The extension's main loop, which keeps every effect up to date while the artist works.

Blender's handlers only note what has changed. A timer then calls `tick`, which starts a `Job` for each effect that may
be out of date, and steps the jobs. The timer never waits for the worker process. Only a change of frame does, so that
the new frame is drawn or rendered with its own lightning.

The "bolt" is an effect's main object, and a draft is one frame of it that the worker grows on demand. A "guest" is a
bolt that the scene shows but cannot edit: it is linked from another file, instanced, or in a background scene.
"""

import contextlib
import sys
import traceback
from dataclasses import dataclass, field

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ..common import handlers
from ..common.errors import EXPECTED, explain_any
from ..export import sampling, shapes
from ..rig import active, glows, markers, parts, tidy
from . import bake, draft, dumps, migration, playback, record, viewport
from .job import Job, Progress

# The time between two ticks while there are jobs, and while there are none.
_BUSY_TICK_SECONDS = 0.005
IDLE_TICK_SECONDS = 0.03
# How long a change of frame in the viewport waits for the worker. It waits only if the worker has grown the shape
# already, and just has to work out the new frame.
_FRAME_WAIT_SECONDS = 0.05
# The scene's custom property that says that Lock Interface has been turned on for a guest. That is done only once.
_HAS_LOCKED_FOR_GUEST = "fulmen_locked_interface"


@dataclass
class _Changes:
    """What has happened since the last tick."""

    # The `session_uid` of each object whose transform, geometry or settings were edited.
    edited_uids: set[int] = field(default_factory=set)
    has_new_frame: bool = False
    # Whether the scene's own properties, its selection or its list of objects has changed.
    has_scene_changed: bool = False
    # After an undo, a redo or a load, anything may differ.
    is_restored: bool = False

    def is_empty(self) -> bool:
        return not (self.edited_uids or self.has_new_frame or self.has_scene_changed or self.is_restored)


_changes = _Changes()
# By the bolt's `session_uid`.
_jobs: dict[int, Job] = {}


def touch(obj: Object) -> None:
    """Notes that an object has been edited."""
    _changes.edited_uids.add(obj.session_uid)


def cancel_all() -> None:
    for job in _jobs.values():
        job.cancel()
    _jobs.clear()
    playback.forget()


def is_busy() -> bool:
    """Whether the next tick has anything to do."""
    return bool(_jobs) or not _changes.is_empty()


def is_growing(bolt: Object) -> bool:
    """Whether the worker is busy with a bolt's draft."""
    job = _jobs.get(bolt.session_uid)
    return job is not None and job.is_waiting_for_worker


def _made(bolts: list[Object]) -> list[Object]:
    """The bolts that grow from settings. The mesh of one that is in Edit Mode cannot be replaced."""
    return [bolt for bolt in bolts if parts.is_made(bolt) and bolt.mode == "OBJECT"]


def _follows_frames(bolt: Object) -> bool:
    """Whether a bolt gets a new draft on each frame. One from release 0.1.0 does not, until it is edited."""
    # Use Cache is None if the artist has removed the modifier.
    uses_cache = parts.get(bolt, "Use Cache")
    return bolt.fulmen.live and uses_cache is not None and not uses_cache and not parts.has_old_nodes(bolt)


def _is_edited(bolt: Object, named_objects: list[Object], edited_uids: set[int]) -> bool:
    return any(obj.session_uid in edited_uids for obj in (bolt, *named_objects))


def _migrate(context: bpy.types.Context) -> None:
    """Converts the scene's bolts from earlier releases. That is no edit, so it must not start a draft."""
    bolts = _made([obj for obj in bpy.data.objects if parts.is_bolt(obj)])
    old_bolts = [bolt for bolt in bolts if migration.is_needed(bolt)]
    if not old_bolts:
        return
    edited_before = set(_changes.edited_uids)
    depsgraph = context.evaluated_depsgraph_get()
    shown = parts.bolts(context.scene) + parts.guests(depsgraph)
    for bolt in old_bolts:
        if bolt in shown:
            migration.run(bolt, depsgraph)
    context.view_layer.update()
    _changes.edited_uids = edited_before


def _updated_uids(depsgraph: Depsgraph) -> set[int]:
    """The `session_uid` of each object whose transform or geometry Blender has just evaluated."""
    return {
        update.id.original.session_uid
        for update in depsgraph.updates
        if isinstance(update.id, Object) and (update.is_updated_transform or update.is_updated_geometry)
    }


@persistent
def _on_depsgraph_update(_: Scene, depsgraph: Depsgraph) -> None:
    if depsgraph.id_type_updated("SCENE") or depsgraph.id_type_updated("COLLECTION"):
        _changes.has_scene_changed = True
    _changes.edited_uids |= _updated_uids(depsgraph)


def _show_frame(bolt: Object, depsgraph: Depsgraph, is_render: bool) -> None:
    """Shows a live draft's new frame, if that is quick or cannot wait. Otherwise the next tick will."""
    if not is_render and any(map(shapes.may_move, sampling.named_objects(bolt))):
        if playback.is_playing():
            playback.show(bolt, depsgraph)
        return
    planned = draft.full_plan(bolt, depsgraph)
    shown = draft.shown(bolt)
    is_grown = shown.scene_digest == planned.scene_digest
    # Without an interface, as in a script, no timer runs to show the frame later.
    must_wait = is_render or bpy.app.background
    if shown == planned.id or not (must_wait or is_grown):
        return
    request = planned.ask()
    if request.done.wait(None if must_wait else _FRAME_WAIT_SECONDS):
        draft.show(bolt, planned, request, depsgraph.scene)
        bolt.fulmen.problem = ""


def _after_other_handlers(render_depsgraph: Depsgraph) -> Depsgraph:
    """A depsgraph with the changes that other handlers have made since a render evaluated its new frame.

    It is the viewport's, because a depsgraph cannot safely be updated from inside its own change of frame.
    """
    edited_before = set(_changes.edited_uids)
    view_layer = render_depsgraph.view_layer
    view_layer.update()
    # What the frame has changed is no edit by the artist.
    dumps.expire(_changes.edited_uids, has_frame_changed=False)
    _changes.edited_uids = edited_before
    return view_layer.depsgraph


def _note_failure(bolt: Object, error: Exception) -> None:
    """Shows in the panel why a draft could not be grown. A farm has no panel, so there it goes in the log."""
    problem = explain_any(error)
    if bpy.app.background and problem != bolt.fulmen.problem:
        print(f"Fulmen: {bolt.name} has no new draft. {problem}", file=sys.stderr)
    bolt.fulmen.problem = problem


@persistent
def _before_frame_change(*_: object) -> None:
    # Another add-on's handler may move the set, so the drafts are grown after it.
    handlers.put_last(bpy.app.handlers.frame_change_post, _on_frame_change)


@persistent
def _on_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    """Shows the new frame's drafts at once. The timer could do so only after the frame has been drawn."""
    _changes.has_new_frame = True
    is_render = depsgraph.mode == "RENDER"
    # A render calls this from its own thread, where a change is safe only while the interface is locked.
    is_render_running = is_render or bpy.app.is_job_running("RENDER")
    is_interface_locked = bpy.app.background or scene.render.use_lock_interface
    if scene.frame_subframe or bake.is_reading_set() or (is_render_running and not is_interface_locked):
        return
    if is_render and bpy.app.background:
        # A script may have edited anything, and no tick has run to notice.
        dumps.expire_all()
    else:
        # An edit that Blender first evaluates with the new frame reaches no other handler.
        dumps.expire(_changes.edited_uids | _updated_uids(depsgraph), has_frame_changed=True)
    bolts = _made(parts.evaluated_bolts(depsgraph))
    if is_render and any(map(_follows_frames, bolts)) and handlers.has_others(bpy.app.handlers.frame_change_post):
        depsgraph = _after_other_handlers(depsgraph)
    for bolt in bolts:
        try:
            if _follows_frames(bolt):
                _show_frame(bolt, depsgraph, is_render)
            elif not is_render and not _changes.edited_uids and bolt.session_uid not in _jobs:
                record.find_missing_pose(bolt, depsgraph)
        except Exception as error:
            _note_failure(bolt, error)


@persistent
def _on_undo_or_redo(*_: object) -> None:
    cancel_all()
    _changes.is_restored = True


@persistent
def _on_load(*_: object) -> None:
    cancel_all()
    draft.forget_surveys()
    record.forget_found_poses()
    tidy.forget()
    _changes.is_restored = True
    # A script may edit the file before any tick runs.
    _migrate(bpy.context)


HANDLERS = [
    (bpy.app.handlers.depsgraph_update_post, _on_depsgraph_update),
    (bpy.app.handlers.frame_change_pre, _before_frame_change),
    (bpy.app.handlers.frame_change_post, _on_frame_change),
    (bpy.app.handlers.undo_post, _on_undo_or_redo),
    (bpy.app.handlers.redo_post, _on_undo_or_redo),
    (bpy.app.handlers.load_post, _on_load),
]


def _maintain_scene(context: bpy.types.Context, changes: _Changes) -> None:
    """Does what needs no worker: tidies up after Duplicate and Delete, and tracks the selection and materials."""
    scene = context.scene
    if changes.has_scene_changed or changes.is_restored:
        # Old bolts also arrive by being appended, or when the artist switches to another scene.
        _migrate(context)
        with contextlib.suppress(*EXPECTED):
            tidy.run(scene, changes.is_restored)
        active.follow(context)
        markers.update(scene)
    for obj in scene.objects:
        if obj.session_uid in changes.edited_uids and obj.get(parts.ROLE) == "Glow":
            glows.follow_material(obj)
        elif obj.session_uid in changes.edited_uids and parts.is_bolt(obj):
            parts.follow_material(obj)


def _live_guests(context: bpy.types.Context) -> list[Object]:
    """The guests that show drafts. One that shows a bake keeps it, since it cannot be baked again from here."""
    guests = list(filter(_follows_frames, _made(parts.guests(context.evaluated_depsgraph_get()))))
    scene = context.scene
    if guests and _HAS_LOCKED_FOR_GUEST not in scene and not scene.library:
        # A render grows each frame's draft from its own thread, which is safe only with the interface locked.
        scene.render.use_lock_interface = True
        scene[_HAS_LOCKED_FOR_GUEST] = True
    return guests


def _start_jobs(bolts: list[Object], changes: _Changes) -> None:
    """Starts a job for each bolt that the changes may have put out of date, or marks the job that it has as dirty."""
    # Blender tells no handler of what another one changes after a new frame.
    may_have_unseen_changes = changes.has_new_frame and handlers.has_others(bpy.app.handlers.frame_change_post)
    if changes.is_restored or may_have_unseen_changes:
        dumps.expire_all()
    # These include the objects that instance an edited one.
    expired_uids = dumps.expire(changes.edited_uids, changes.has_new_frame)
    affects_all_drafts = changes.is_restored or changes.has_new_frame or changes.has_scene_changed
    for bolt in bolts:
        objects = sampling.named_objects(bolt)
        affects_draft = affects_all_drafts or any(obj.session_uid in expired_uids for obj in objects)
        # Only an edit can put a bake out of date. Opening a file or playing it never does.
        if _is_edited(bolt, objects, changes.edited_uids) or (affects_draft and _follows_frames(bolt)):
            _jobs.setdefault(bolt.session_uid, Job()).is_dirty = True


def _step(job: Job, bolt: Object) -> Progress:
    """Steps a job, and shows any failure in the bolt's panel."""
    try:
        progress = job.step(bolt)
    except Exception as error:
        _note_failure(bolt, error)
        # If there has been a change since, a refusal may come from a position that an object has already left, so the
        # job tries again.
        return Progress.UNFINISHED if job.is_dirty and isinstance(error, EXPECTED) else Progress.DONE
    if progress is Progress.DONE:
        bolt.fulmen.problem = ""
    return progress


def _step_jobs(bolts: list[Object]) -> None:
    bolts_by_uid = {bolt.session_uid: bolt for bolt in bolts}
    for uid, job in list(_jobs.items()):
        bolt = bolts_by_uid.get(uid)
        was_waiting = job.is_waiting_for_worker
        if bolt is None or _step(job, bolt) is Progress.DONE:
            job.cancel()
            del _jobs[uid]
            if not _jobs:
                dumps.delete_unused()
            viewport.redraw()
        elif job.is_waiting_for_worker != was_waiting:
            # The panel shows whether the worker is busy.
            viewport.redraw()


def _do_round() -> None:
    global _changes
    context = bpy.context
    viewport.update(context, has_scene_changed=_changes.has_scene_changed or _changes.is_restored)
    if not is_busy():
        return
    changes = _changes
    _changes = _Changes()
    _maintain_scene(context, changes)
    bolts = _made(parts.bolts(context.scene)) + _live_guests(context)
    _start_jobs(bolts, changes)
    _step_jobs(bolts)


def tick() -> float:
    """Does one round of work, and gives the seconds until it should be called again."""
    # A running render reads the scene from another thread.
    if bake.is_reading_set() or bpy.app.is_job_running("RENDER"):
        return IDLE_TICK_SECONDS
    try:
        _do_round()
    except Exception:
        # Blender drops a timer that raises, which would end all drafts until it is started again.
        traceback.print_exc()
        cancel_all()
    return _BUSY_TICK_SECONDS if _jobs else IDLE_TICK_SECONDS
