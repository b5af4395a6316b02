"""Applies and saves presets: the built-in ones, and the artist's own files.

A preset is a scene file with one effect. It is given by its name if it is built in, and otherwise by its path. The
"bolt" is the object that holds an effect's settings. A preset's "layout" is the way its ends are arranged, such as
upright or side by side.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path

import bpy
from bpy.types import Object

from ..common import paths
from ..common.data import Json, shortest_decimal
from ..common.errors import FulmenError
from ..export import sampling, scene_file
from ..rig import colours, handles, parts, upgrade
from ..settings import values
from ..settings.schema import EFFECTS, PRESETS, Form, Setting, Unit
from ..settings.values import Field
from ..worker import process
from . import placing, preset_layout

# These settings say whether, where and when an effect is in its shot. A preset neither sets nor saves them.
_SHOT_SETTINGS = {
    "enabled",
    "frame",
    "pose_frame",
    "start",
    "end",
    "center",
    "bearing",
    "split_frames",
    "quiet",
    "remove",
}
# By the kind of effect: the settings that were fitted to the view, and that a preset does not set either.
_FITTED_SETTINGS = {"storm": {"range", "height"}, "cloud": {"size"}}
# The layout of a strike with no preset: straight down.
_DEFAULT_STRIKE_LAYOUT = {"from": [0, 0, 1], "to": [0, 0, 0], "generator": "field"}
# A saved preset cannot name the artist's objects. One that traces a curve gets this zigzag in its place.
_STAND_IN_CURVE = [[-1, 0, 0], [-0.5, 0, 1], [0.5, 0, 0], [1, 0, 1]]
# The characters that Windows does not allow in a file's name.
_FORBIDDEN_IN_NAME = re.compile(r'[\\/:*?"<>|\x00-\x1f]')


@dataclass
class Preset:
    # The kind of its effect.
    kind: str
    # The whole scene, with a value for every setting.
    scene: Json

    @property
    def effect(self) -> Json:
        return self.scene[self.kind][0]


def folder() -> Path:
    """The folder of the artist's own presets."""
    return paths.user_folder("presets")


def labels() -> dict[str, str]:
    """The label of each preset, by its name or its path."""
    built_in = {name: name.replace("-", " ").title() for name in PRESETS}
    return built_in | {str(file): file.stem for file in sorted(folder().glob("*.toml"))}


def load(preset: str) -> Preset:
    scene = process.ask("preset", name=preset).result()
    for kind in EFFECTS:
        if scene[kind]:
            return Preset(kind, scene)
    raise FulmenError(f"{Path(preset).name} holds no effect")


def _set_values(table: Field, given: Json, kept_paths: set[str]) -> None:
    """Sets the properties of a table from its values in a scene. Objects and keyframes do not carry over."""
    for field in table.children():
        setting = field.setting
        value = given.get(setting.name)
        if setting.form is Form.TABLE:
            _set_values(field, value or {}, kept_paths)
        elif setting.names_objects or setting.path in kept_paths:
            continue
        elif value is None:
            field.untick()
        elif not isinstance(value, dict):
            field.write(value)


def _scale_lengths(table: Field, scale: float) -> None:
    """Scales every length that is set, except the `reach` setting, which `preset_layout.apply` has scaled already."""
    for field in table.leaves_in_use():
        setting = field.setting
        if setting.unit is Unit.LENGTH and setting.form is Form.NUMBER and setting.name != "reach" and field.read():
            field.store(field.stored * scale)


def _without_keyframes(table: Json) -> Json:
    return {name: value for name, value in table.items() if not isinstance(value, dict)}


def apply(bolt: Object, preset: str | None) -> None:
    """Sets the bolt's settings, colours and ends from a preset, or with None to their defaults. Its kind stays."""
    kind = bolt.fulmen.effect
    table = values.effect_table(bolt)
    scene = process.ask("settings", scene={kind: [{"preset": preset}]}, folder=Path.cwd()).result()
    effect = scene[kind][0]
    kept_paths = _SHOT_SETTINGS | _FITTED_SETTINGS.get(kind, set())
    if kind == "storm" and not preset:
        # The default spread is all round, which would put most of the flashes outside the picture.
        kept_paths.add("spread")
    _set_values(table, effect, kept_paths)
    look = _without_keyframes(colours.look_of(effect))
    bolt.fulmen.look = json.dumps(look) if look else ""
    if look and not parts.has_old_nodes(bolt):
        # The nodes of release 0.2.0 cannot show a colour for each point.
        upgrade.upgrade(bolt, bpy.context.scene)
    colours.follow(bolt, scene, effect)
    if preset:
        loaded = load(preset)
        _scale_lengths(table, preset_layout.apply(bolt, loaded.effect, loaded.scene["objects"]))
    elif kind == "strike":
        preset_layout.apply(bolt, _DEFAULT_STRIKE_LAYOUT, {})
    handles.remove_spares(bolt)
    bolt.fulmen.preset_label = labels().get(preset, Path(preset).stem) if preset else "Default"


def use(bolt: Object, preset: str) -> None:
    """Applies a preset as the menus do. An empty name means the defaults."""
    if not preset or preset in PRESETS:
        # This property applies the preset when it is set.
        bolt.fulmen.preset = preset or "default"
        return
    # A preset file brings its own kind of effect, unless that is a strike, whose settings suit any kind.
    kind = load(preset).kind
    if kind not in ("strike", bolt.fulmen.effect):
        bolt.fulmen.effect = kind
    apply(bolt, preset)


def path_for(name: str) -> Path:
    """The file of one of the artist's presets."""
    if not name.strip() or _FORBIDDEN_IN_NAME.search(name):
        raise FulmenError('A preset needs a name, with none of \\ / : * ? " < > |')
    return folder() / f"{name.strip()}.toml"


def _reusable_values(given: Json, table: Setting) -> Json:
    """The values that suit any shot, which leaves out objects, keyframes and `_SHOT_SETTINGS`."""
    reusable = {}
    for setting in table.children:
        if setting.name not in given or setting.path in _SHOT_SETTINGS or setting.names_objects:
            continue
        value = given[setting.name]
        if setting.form is Form.TABLE:
            if inner := _reusable_values(value, setting):
                reusable[setting.name] = inner
        elif not isinstance(value, dict):
            reusable[setting.name] = value
    return reusable


def _as_point(obj: Object) -> list[float]:
    return [shortest_decimal(coordinate) for coordinate in placing.top_of(obj)]


def _ends_as_points(bolt: Object, hits_ground: bool) -> Json:
    """The ends of a strike, an arc or a chain. A chain keeps only its first target."""
    effect = values.effect_group(bolt)
    ends: Json = {}
    if effect.source:
        ends["from"] = _as_point(effect.source)
    if bolt.fulmen.effect == "chain":
        targets = values.by_path(bolt)["targets"].objects()
        ends["targets"] = [_as_point(target) for target in targets[:1]]
    elif hits_ground:
        ends["to"] = "ground"
    elif effect.target:
        ends["to"] = _as_point(effect.target)
    return ends


def save(bolt: Object, name: str, depsgraph: bpy.types.Depsgraph) -> Path:
    """Writes the effect as a scene of its own, with stand-ins for its objects, so the command line takes it too."""
    path = path_for(name)
    kind = bolt.fulmen.effect
    given = scene_file.plain(sampling.sample(bolt, depsgraph))
    effect = _reusable_values(given, EFFECTS[kind])
    # The frames of restrikes, the later strokes down the same path, suit only this shot. An empty list, which says that
    # there are none, is kept.
    if effect.get("restrikes"):
        del effect["restrikes"]
    if colours.is_recoloured(bolt):
        effect["look"] = {"color": [shortest_decimal(component) for component in colours.light_colour(bolt)]}
    elif "look" in given:
        effect["look"] = given["look"]
    objects = {}
    if effect.get("generator") == "trace":
        effect.setdefault("trace", {})["curves"] = _STAND_IN_CURVE
    elif kind == "crawl":
        surface = bolt.fulmen.crawl.on
        objects["ball"] = {"sphere": {"radius": max(surface.dimensions) / 2 if surface else 1}}
        effect["on"] = "ball"
    elif kind in ("strike", "arc", "chain"):
        effect |= _ends_as_points(bolt, hits_ground=given.get("to") == "ground")
    process.ask("save", scene={"objects": objects, kind: [effect]}, path=path).result()
    bolt.fulmen.preset_label = path.stem
    return path
