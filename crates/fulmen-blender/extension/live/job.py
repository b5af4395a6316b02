"""Brings one effect up to date after a change, a step at a time, without ever waiting for the worker process.

If the effect's last bake still matches its settings, that bake is shown. Otherwise there are three stages:

1. a coarse draft, which has few growth steps and so is quick enough to follow an object that is being dragged;
2. a full draft, once nothing has changed for a moment;
3. a survey, which gives the facts about the whole shot that the panels and the timeline show.

A draft is one frame that the worker grows on demand, and the "bolt" is the object that shows it. Each step compares
what the bolt shows with what it should show, so a new change simply leads back to the first stage.
"""

import time
from dataclasses import dataclass
from enum import Enum, auto

import bpy
from bpy.types import Depsgraph, Object

from ..common.data import Json
from ..export import sampling
from ..rig import parts
from ..worker import process
from . import bake, draft, playback, record

# A coarse draft is refined once nothing has changed for this long.
_SETTLE_SECONDS = 0.25


class _Stage(Enum):
    """What the worker is asked for."""

    COARSE_DRAFT = auto()
    # On a frame with no light a coarse draft shows nothing. This survey then gives the whole shape, which the viewport
    # draws faintly while the artist drags an end.
    COARSE_SURVEY = auto()
    FULL_DRAFT = auto()
    FULL_SURVEY = auto()

    @property
    def is_coarse(self) -> bool:
        return self in (_Stage.COARSE_DRAFT, _Stage.COARSE_SURVEY)

    @property
    def is_survey(self) -> bool:
        return self in (_Stage.COARSE_SURVEY, _Stage.FULL_SURVEY)


class Progress(Enum):
    """Whether a job needs another step."""

    UNFINISHED = auto()
    DONE = auto()


@dataclass
class _Pending:
    """A request that the worker has been given, and whose result has not been taken yet."""

    stage: _Stage
    plan: draft.Plan
    request: process.Request


class Job:
    """The work of bringing one bolt up to date."""

    def __init__(self) -> None:
        # Whether anything has changed since the settings and the objects that they name were last read.
        self.is_dirty = True
        self._pending: _Pending | None = None
        # When a change last called for a new coarse draft, by `time.monotonic`.
        self._changed_at = 0.0

    @property
    def is_waiting_for_worker(self) -> bool:
        return self._pending is not None

    def cancel(self) -> None:
        if self._pending:
            self._pending.request.cancel()
            self._pending = None

    def step(self, bolt: Object) -> Progress:
        """Takes a finished result from the worker, and asks for the next one if it is time."""
        if playback.has_shown_within(bolt, _SETTLE_SECONDS):
            # Playback is showing this bolt, so anything that was asked for is of an earlier frame.
            self.cancel()
            self.is_dirty = True
            return Progress.UNFINISHED
        if self._pending and self._pending.request.done.is_set():
            self._take_result(bolt, self._pending)
        if self._must_wait():
            return Progress.UNFINISHED

        self.is_dirty = False
        depsgraph = bpy.context.evaluated_depsgraph_get()
        sample = sampling.sample(bolt, depsgraph)
        does_bake_match = record.review(bolt, sample, depsgraph)
        # While the artist has the Live toggle off, the bolt's geometry is left as it is.
        if not bolt.fulmen.live:
            return Progress.DONE
        if does_bake_match:
            if not parts.shows_cache(bolt):
                bake.show_last(bolt, depsgraph.scene)
            return Progress.DONE
        if parts.has_old_nodes(bolt) and parts.is_editable(bolt):
            draft.upgrade_for_drafts(bolt, depsgraph.scene)
            # The upgrade has added objects, so the next step starts again from a fresh depsgraph.
            self.is_dirty = True
            return Progress.UNFINISHED
        return self._ask_for_next_stage(bolt, sample, depsgraph)

    def _is_settling(self) -> bool:
        return time.monotonic() - self._changed_at < _SETTLE_SECONDS

    def _must_wait(self) -> bool:
        # A coarse request is never cancelled, or no draft would arrive for as long as an object is being dragged.
        if self._pending and self._pending.stage.is_coarse:
            return True
        if self.is_dirty:
            return False
        return self._pending is not None or self._is_settling()

    def _take_result(self, bolt: Object, finished: _Pending) -> None:
        self._pending = None
        scene = bpy.context.scene
        if finished.stage.is_survey:
            draft.store_survey(bolt, finished.plan, finished.request, scene)
            return
        layer = draft.show(bolt, finished.plan, finished.request, scene)
        bolt.fulmen.problem = ""
        if finished.stage is _Stage.COARSE_DRAFT and layer.is_dark() and draft.needs_survey(bolt, finished.plan):
            self._start(_Stage.COARSE_SURVEY, finished.plan)

    def _ask_for_next_stage(self, bolt: Object, sample: Json, depsgraph: Depsgraph) -> Progress:
        coarse = draft.plan(bolt, sample, depsgraph, is_coarse=True)
        full = draft.plan(bolt, sample, depsgraph, is_coarse=False)
        shown = draft.shown(bolt)
        if shown == full.id:
            if not draft.needs_survey(bolt, full):
                return Progress.DONE
            stage = _Stage.FULL_SURVEY
        elif shown.scene_digest == full.scene_digest:
            # Only the frame differs. The worker has grown this lightning already, so a full draft is quick.
            stage = _Stage.FULL_DRAFT
        elif shown != coarse.id:
            stage = _Stage.COARSE_DRAFT
            if shown.scene_digest != coarse.scene_digest:
                self._changed_at = time.monotonic()
        elif self._is_settling():
            return Progress.UNFINISHED
        else:
            stage = _Stage.FULL_DRAFT

        wanted = coarse if stage.is_coarse else full
        growing_scene = self._pending.plan.scene_digest if self._pending else None
        # A pending request for the same settings and objects is left to finish, even if it is for another frame.
        # Otherwise each new frame of playback would cancel it, and none would finish.
        if growing_scene == wanted.scene_digest:
            self.is_dirty = True
        elif growing_scene != full.scene_digest:
            self._start(stage, wanted)
        return Progress.UNFINISHED

    def _start(self, stage: _Stage, plan: draft.Plan) -> None:
        self.cancel()
        self._pending = _Pending(stage, plan, plan.ask("survey" if stage.is_survey else "draft"))
