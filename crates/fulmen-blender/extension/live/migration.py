"""Converts what releases 0.1.0 and 0.2.0 stored on an effect's main object (the "bolt"). It changes nothing visible.

Release 0.2.0 multiplied some growth settings of crawls and chains by hidden factors. Today they mean what they say, so
a stored value is multiplied by its factor. The setting `growth.splits` has gained a checkbox, which is ticked if the
file asks for any.

Both releases stored the record of a bake with digests that today's code cannot work out again. But their files do say
whether the bake was up to date when they were saved. If it was, the settings and the pose in the file are the ones that
were baked, and today's digests of those take the old ones' place. So this must run before any edit. A digest is a short
hash, and a pose is where the effect's objects are on one frame.
"""

import contextlib
import json

from bpy.types import Depsgraph, Object

from ..common.data import Json, shortest_decimal
from ..common.errors import EXPECTED
from ..export import sampling
from ..rig import parts
from . import digests, record
from .record import Change, Record

# What `bolt.fulmen.version` is on a bolt whose settings have today's meaning. Earlier releases left it 0.
SETTINGS_VERSION = 1
# By the kind of effect: the factor that release 0.2.0 applied to each of these settings in the table `growth`.
_HIDDEN_FACTORS = {
    "crawl": {"branch_amount": 2.5, "branch_length": 0.8, "variety": 0.4},
    "chain": {"branch_length": 0.55},
}
# The kinds of effect that stored `growth.splits` with no checkbox.
_KINDS_WITH_SPLITS = ("strike", "arc", "crawl", "chain", "storm")


def _has_old_record(bolt: Object) -> bool:
    return bool(bolt.fulmen.baked) and record.of(bolt) is None and "version" not in json.loads(bolt.fulmen.baked)


def is_needed(bolt: Object) -> bool:
    return bolt.fulmen.version < SETTINGS_VERSION or _has_old_record(bolt)


def _convert_settings(bolt: Object) -> None:
    bolt.fulmen.version = SETTINGS_VERSION
    for kind in _KINDS_WITH_SPLITS:
        growth = getattr(bolt.fulmen, kind).growth
        if growth.is_property_set("splits") and growth.splits > 0:
            growth.use_splits = True
    # Release 0.1.0 had no hidden factors.
    if parts.has_old_nodes(bolt):
        return
    for kind, factors in _HIDDEN_FACTORS.items():
        growth = getattr(bolt.fulmen, kind).growth
        for name, factor in factors.items():
            # A setting that was never stored gets today's default, which has the factor in it.
            if growth.is_property_set(name):
                # The property holds the product to its limits.
                setattr(growth, name, shortest_decimal(getattr(growth, name)) * factor)


def _change_when_saved(bolt: Object, old: Json) -> Change:
    # Only release 0.2.0 recorded `clock` (the first frame, the last frame and the frame rate) and noted what had
    # changed. In 0.1.0 any change replaced the cache with a preview, so a bolt that shows its cache is up to date.
    if "clock" in old:
        return Change(bolt.fulmen.stale)
    return Change.NOTHING if parts.shows_cache(bolt) else Change.SETTING


def _convert_record(bolt: Object, depsgraph: Depsgraph) -> None:
    old = json.loads(bolt.fulmen.baked)
    change = _change_when_saved(bolt, old)
    sample = sampling.sample(bolt, depsgraph)
    # If the baked settings are no longer known, a digest that matches nothing keeps the bake out of date.
    settings_digest = "" if change.calls_for_draft else digests.settings(bolt.fulmen.effect, sample)
    # If the pose was the same on every frame, this frame's will do for all. Otherwise each is found when its frame is
    # next shown, since stepping through a whole shot would make the file slow to open.
    is_still = len(set(old["poses"])) == 1
    pose_digest = digests.pose(sample, depsgraph) if is_still else None
    frames = None
    fps = None
    if "clock" in old:
        *frames, fps = old["clock"]
    converted = Record(
        settings_digest=settings_digest,
        keyframes_digest=old.get("keyframes") or digests.keyframes(bolt),
        first_read_frame=old["first"],
        pose_digests=[pose_digest] * len(old["poses"]),
        measures=old.get("measures"),
        frames=frames,
        fps=fps,
        origin=old["origin"],
        size=old["reach"],
        facts=old.get("facts", ""),
    )
    record.store(bolt, converted)
    bolt.fulmen.stale = change.value
    record.find_missing_pose(bolt, depsgraph)


def run(bolt: Object, depsgraph: Depsgraph) -> None:
    """Converts a bolt for which `is_needed` is true."""
    if bolt.fulmen.version < SETTINGS_VERSION:
        _convert_settings(bolt)
    if _has_old_record(bolt):
        # If one of the bolt's objects cannot be read yet, the record is left for a later call.
        with contextlib.suppress(*EXPECTED):
            _convert_record(bolt, depsgraph)
