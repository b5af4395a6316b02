"""What the simulation last reported about an effect as a whole, cached on the effect's object (the "bolt").

The panels, the timeline's markers and several operators read these facts, so that none of them waits for the worker
process. They are stored as JSON in `bolt.fulmen.facts`, and so are saved and undone with the bolt.

An optional setting has a checkbox in the panels. While that is "unticked", the setting is left to the simulation.
"""

import functools
import json
from dataclasses import asdict, dataclass, field
from typing import Any

import bpy

from ..common.data import Json
from .schema import Setting, Unit

# The names of optional settings that do nothing while they are unticked.
_OFF_WHEN_UNTICKED = {"start", "end", "loop", "guide_radius", "reach", "plane", "drift", "spacing"}
# The paths of optional settings that are drawn at random while they are unticked.
_RANDOM_WHEN_UNTICKED = {"restrikes", "timing.continuing", "growth.splits"}


@dataclass(frozen=True)
class Facts:
    """The field names are the keys of the JSON in saved .blend files, so they must not change."""

    # The value that each unticked setting resolves to, by its dotted path, in the form that its property stores.
    automatic: Json = field(default_factory=dict)
    # The frames on which the effect flashes.
    flashes: list[int] = field(default_factory=list)
    # The longest side of the lightning's bounding box, in scene units.
    size: float = 0.0
    # A frame that shows the effect well.
    frame: int | None = None
    # The dotted paths of the settings and tables that have no effect beside the others.
    idle: list[str] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps(asdict(self))


@functools.lru_cache(maxsize=64)
def _parse(text: str) -> Facts:
    """Cached, because the panels ask once for each control on every redraw."""
    return Facts(**json.loads(text or "{}"))


def of(bolt: bpy.types.Object) -> Facts:
    return _parse(bolt.fulmen.facts)


def automatic_value(bolt: bpy.types.Object, setting: Setting) -> Any:
    """The value that an unticked setting resolves to. None if it is off, or has no single value."""
    return of(bolt).automatic.get(setting.path)


def placeholder(setting: Setting) -> str:
    """The word that a panel shows for an unticked setting that has no automatic value."""
    if setting.name in _OFF_WHEN_UNTICKED:
        return "Off"
    if setting.path in _RANDOM_WHEN_UNTICKED:
        return "Random"
    return "Auto"


def starting_value(bolt: bpy.types.Object, setting: Setting, scene: bpy.types.Scene) -> Any:
    """The value that a setting gets when it is first ticked: its automatic value, or else one that suits the bolt.

    None leaves the property's own default.
    """
    automatic = automatic_value(bolt, setting)
    if automatic is not None:
        return automatic
    size = of(bolt).size or 1.0
    # These are only first values for the artist to adjust, each in its setting's own unit.
    suggestions = {
        "start": scene.frame_current,
        "end": scene.frame_end,
        "loop": scene.frame_end - scene.frame_start + 1,
        "guide_radius": size / 5,
        "reach": size / 2,
        "streamer_length": size / 15,
        "continuing": 0.3,
        "streamers": 3,
        "levels": 7,
        "spacing": 0.005,
        "plane": (0, -1, 0),
        "direction": (0, 0, 1),
        "drift": (0, 0, 1),
    }
    if setting.name in suggestions:
        return suggestions[setting.name]
    # The remaining lengths are small ones, such as the width of a channel.
    # A `setting.size` of 0 means one number, and not a vector.
    if setting.unit is Unit.LENGTH and setting.size == 0:
        return size / 1000
    return None
