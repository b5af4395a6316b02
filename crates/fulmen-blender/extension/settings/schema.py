"""The settings of each kind of effect, read from the JSON Schema of scene files.

The `fulmen` program writes that schema into the extension's zip. So a setting's type, limits, default, unit and
documentation are defined once, in Rust, and a new setting gets its property and its control without a change here.
"""

import json
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from ..common import paths
from ..common.data import Json
from . import labels

# These settings get no property from the schema. The extension fills in `name`, `preset` and `seed` itself, and
# `look` comes from a preset and is then set in the materials.
_HANDLED_ELSEWHERE = {"name", "preset", "seed", "look"}
# The property names of the two ends, since `from` is a keyword of Python.
_PROPERTY_NAMES = {"from": "source", "to": "target"}
# A setting that has no limits of its own is held between minus and plus this number.
_LARGEST_NUMBER = 1e9
# The name of the object that lightning comes down to. It is the level plane at height 0, unless the scene has its own.
GROUND = "ground"


class Form(Enum):
    """What a setting holds."""

    # More settings, such as `growth`.
    TABLE = auto()
    BOOLEAN = auto()
    INTEGER = auto()
    NUMBER = auto()
    # A fixed count of numbers.
    VECTOR = auto()
    # One of some words.
    CHOICE = auto()
    TEXT = auto()
    # Any count of plain values. Its property holds them as text, with commas between them.
    LIST = auto()
    # An object that stands for a point: an empty's position, or a point on a surface.
    PLACE = auto()
    # An object that stands for a curve.
    LINE = auto()
    # An object that stands for its surface or its volume.
    SOLID = auto()


class Unit(Enum):
    """The unit of a number. The values are those of `x-unit` in the schema."""

    NONE = None
    LENGTH = "length"
    DEGREES = "degrees"
    SECONDS = "seconds"


@dataclass(frozen=True)
class Setting:
    """One setting of an effect, or a table of them."""

    # The dotted path from the effect's table, such as `growth.wander`.
    path: str
    form: Form
    documentation: str = ""
    # None if the setting is optional, and the simulation works a value out or does without one.
    default: Any = None
    minimum: float = -_LARGEST_NUMBER
    maximum: float = _LARGEST_NUMBER
    unit: Unit = Unit.NONE
    # The count of numbers in a vector.
    size: int = 0
    # Whether a scene file can give it a value for each frame.
    takes_keyframes: bool = False
    is_object_list: bool = False
    # For a choice: each word, and its tooltip.
    choices: tuple[tuple[str, str], ...] = ()
    # For a table: the settings in it.
    children: tuple["Setting", ...] = ()

    @cached_property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @cached_property
    def property_name(self) -> str:
        return _PROPERTY_NAMES.get(self.name, self.name)

    @property
    def label(self) -> str:
        return labels.label(self.path)

    @property
    def tooltip(self) -> str:
        return labels.tooltip(self.path, self.documentation)

    @cached_property
    def names_objects(self) -> bool:
        return self.form in _OBJECT_FORMS

    @cached_property
    def checkbox(self) -> str | None:
        """For an optional value, which Blender cannot leave empty, the name of the property that says it is given."""
        if self.default is None and not self.names_objects and self.form is not Form.TABLE:
            return f"use_{self.name}"
        return None

    def has_child(self, name: str) -> bool:
        return any(child.name == name for child in self.children)


_OBJECT_FORMS = (Form.PLACE, Form.LINE, Form.SOLID)
_FORMS_BY_TYPE = {"object": Form.TABLE, "boolean": Form.BOOLEAN, "integer": Form.INTEGER, "number": Form.NUMBER}
_FORMS_BY_DEFINITION = {"Place": Form.PLACE, "Line": Form.LINE}


def _flatten(node: Json, definitions: Json) -> Json:
    """Merges a node of the schema with what it refers to. Its `title` becomes the outermost definition's name.

    Of several alternatives only the first is kept, which drops the null of an option and the table of keyframes.
    """
    own = {name: value for name, value in node.items() if name not in ("$ref", "allOf", "anyOf")}
    if "$ref" in node:
        title = node["$ref"].rsplit("/", 1)[1]
        return _flatten(definitions[title], definitions) | {"title": title} | own
    if isinstance(own.get("type"), list):
        own["type"] = own["type"][0]
    if alternatives := node.get("allOf") or node.get("anyOf"):
        return _flatten(alternatives[0], definitions) | own
    return own


def _form(node: Json, definitions: Json) -> Form:
    """What a flattened node holds. A list of objects has the form of its items."""
    if "oneOf" in node:
        return Form.CHOICE
    if node["type"] == "array":
        item = _flatten(node["items"], definitions)
        if node.get("x-names-object") or item.get("x-names-object"):
            return _FORMS_BY_DEFINITION.get(item.get("title", ""), Form.SOLID)
        has_fixed_length = node.get("minItems", 0) == node.get("maxItems")
        return Form.VECTOR if has_fixed_length and item["type"] == "number" else Form.LIST
    if node.get("x-names-object"):
        return _FORMS_BY_DEFINITION.get(node.get("title", ""), Form.SOLID)
    return Form.TEXT if node["type"] == "string" else _FORMS_BY_TYPE[node["type"]]


def _setting(path: str, node: Json, table_defaults: Json, definitions: Json) -> Setting:
    """`table_defaults`, the enclosing table's default, wins over the node's, since it may differ between effects."""
    node = _flatten(node, definitions)
    form = _form(node, definitions)
    default = table_defaults.get(path.rpartition(".")[2], node.get("default"))
    limits = node.get("items", node)
    choices = [(word["const"], labels.tooltip("", word.get("description", ""))) for word in node.get("oneOf", [])]
    children = [
        _setting(f"{path}.{name}".lstrip("."), child, default or {}, definitions)
        for name, child in node.get("properties", {}).items()
        if name not in _HANDLED_ELSEWHERE
    ]
    return Setting(
        path=path,
        form=form,
        documentation=node.get("description", ""),
        default=default,
        minimum=limits.get("minimum", -_LARGEST_NUMBER),
        maximum=limits.get("maximum", _LARGEST_NUMBER),
        unit=Unit(node.get("x-unit")),
        size=node.get("minItems", 0),
        takes_keyframes=node.get("title", "").startswith("Keyed"),
        is_object_list=form in _OBJECT_FORMS and node["type"] == "array",
        choices=tuple(choices),
        children=tuple(children),
    )


def effects_in(schema: Json) -> dict[str, Setting]:
    """The table of each kind of effect, by its name. Every list at the top of a scene file is a list of effects."""
    effects = {}
    for kind, node in schema["properties"].items():
        if node.get("type") == "array":
            table = _setting("", node["items"], {}, schema["definitions"])
            effects[kind] = replace(table, path=kind, default={})
    return _with_ground(effects)


def _with_ground(effects: dict[str, Setting]) -> dict[str, Setting]:
    """Gives a storm the setting `ground`. A scene file has no such setting, but calls that object `ground` instead."""
    ground = Setting(GROUND, Form.SOLID, "The terrain that the bolts land on. None is level ground at the Center")
    return effects | {"storm": replace(effects["storm"], children=(*effects["storm"].children, ground))}


def _generators(effect: Setting) -> set[str]:
    generator = next(setting for setting in effect.children if setting.name == "generator")
    return {name for name, _ in generator.choices}


EFFECTS = effects_in(json.loads((paths.INSTALLED / "schema.json").read_bytes()))
# The methods that grow a bolt. Most have a table of settings with the same name.
GENERATORS = _generators(EFFECTS["strike"])
# The name of that table, by its generator.
GENERATOR_TABLES = {name: "growth" if name == "field" else name for name in GENERATORS}
# The paths of the settings that list frames.
FRAME_LISTS = ("restrikes", "split_frames")
# The kinds of effect that fill the sky, and have no ends.
SKY_EFFECTS = ("storm", "cloud")
# The description of each built-in preset, by its name.
PRESETS: dict[str, str] = json.loads((paths.INSTALLED / "presets.json").read_bytes())
