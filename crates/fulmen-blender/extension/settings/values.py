"""Reads and writes an effect's settings, which Blender stores as properties of the effect's object (the "bolt").

`bolt.fulmen.effect` is the kind of effect, and `bolt.fulmen.strike`, `bolt.fulmen.arc` and so on hold the settings of
each kind. Values here have the form that a scene file gives them. A "generator" is a method of growing the lightning,
and most have a table of settings of their own.
"""

import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bpy.types import Object, PropertyGroup

from ..common.data import shortest_decimal
from ..common.errors import FulmenError
from .schema import EFFECTS, GENERATOR_TABLES, Form, Setting

# Blender's integer properties have 32 bits.
_INTEGER_LIMIT = 2**31


@dataclass(frozen=True)
class Field:
    """One setting on one bolt: its definition, and the property group that stores its value."""

    group: PropertyGroup
    setting: Setting

    @property
    def stored(self) -> Any:
        """The property's own value, whether or not its checkbox is ticked."""
        return getattr(self.group, self.setting.property_name)

    def store(self, value: Any) -> None:
        """Sets the property to a value that is already in the form that it stores."""
        setattr(self.group, self.setting.property_name, value)

    @property
    def is_given(self) -> bool:
        """False for an optional setting whose checkbox is not ticked."""
        return self.setting.checkbox is None or getattr(self.group, self.setting.checkbox)

    def untick(self) -> None:
        """Leaves an optional setting to the simulation. It does nothing to a setting that has no checkbox."""
        if self.setting.checkbox:
            setattr(self.group, self.setting.checkbox, False)

    def read(self) -> Any:
        """The value of a setting that names no object, or None if it is not given."""
        if not self.is_given:
            return None
        if self.setting.form is Form.LIST:
            return _parse_list(self.setting, self.stored)
        if self.setting.form is Form.VECTOR:
            return [shortest_decimal(number) for number in self.stored]
        if self.setting.form is Form.NUMBER:
            return shortest_decimal(self.stored)
        return self.stored

    def write(self, value: Any) -> None:
        self.store(stored_form(self.setting, value))

    def integers(self) -> list[int] | None:
        """A list of frames or ids. It is empty if the setting is not given, and None if it holds anything else."""
        try:
            items = self.read() or []
        except FulmenError:
            return None
        if all(type(item) is int and abs(item) < _INTEGER_LIMIT for item in items):
            return items
        return None

    def objects(self) -> list[Object]:
        """The objects that the setting names. Empty rows are left out."""
        if self.setting.is_object_list:
            return [row.object for row in self.stored if row.object]
        return [self.stored] if self.stored else []

    def children(self) -> list["Field"]:
        """The fields inside a table."""
        group = self.stored
        return [Field(group, child) for child in self.setting.children]

    def children_in_use(self) -> list["Field"]:
        """The fields inside a table, without the tables of the generators that are not chosen."""
        group = self.stored
        used_generators = {getattr(group, "generator", "")}
        # The branches that sprout from a traced curve are shaped by the `walk` table.
        if "trace" in used_generators and group.trace.sprout:
            used_generators.add("walk")
        unused_tables = {table for name, table in GENERATOR_TABLES.items() if name not in used_generators}
        return [
            Field(group, child)
            for child in self.setting.children
            if child.form is not Form.TABLE or child.name not in unused_tables
        ]

    def leaves_in_use(self) -> Iterator["Field"]:
        """The fields in use at any depth inside a table, without the tables themselves."""
        for child in self.children_in_use():
            if child.setting.form is Form.TABLE:
                yield from child.leaves_in_use()
            else:
                yield child


def effect_table(bolt: Object, kind: str | None = None) -> Field:
    """The table of one kind of effect on a bolt. By default it is the kind that the bolt now has."""
    return Field(bolt.fulmen, EFFECTS[kind or bolt.fulmen.effect])


def field_of(bolt: Object, kind: str, setting: Setting) -> Field:
    """One setting of one kind of effect on a bolt, whether or not it is in use."""
    table_path = f"{kind}.{setting.path}".rpartition(".")[0]
    return Field(bolt.fulmen.path_resolve(table_path), setting)


def effect_group(bolt: Object) -> PropertyGroup:
    """The property group of the bolt's present kind of effect, such as `bolt.fulmen.strike`."""
    return getattr(bolt.fulmen, bolt.fulmen.effect)


def by_path(bolt: Object) -> dict[str, Field]:
    """Every field in use in the bolt's present kind of effect, by its dotted path."""
    return {field.setting.path: field for field in effect_table(bolt).leaves_in_use()}


def stored_form(setting: Setting, value: Any) -> Any:
    """A value as its property stores it. That differs only for a list, which becomes text without the brackets."""
    if setting.form is Form.LIST:
        return json.dumps(value, ensure_ascii=False)[1:-1]
    return value


def _parse_list(setting: Setting, text: str) -> list[Any]:
    """Reads the items of a TOML array. Plain numbers may also have only spaces between them."""
    has_punctuation = any(mark in text for mark in "\"',")
    items = text if has_punctuation else ",".join(text.split())
    try:
        parsed = tomllib.loads(f"list = [{items}]")["list"]
        # Going through JSON refuses TOML's dates, which could not be sent to the worker.
        return json.loads(json.dumps(parsed))
    except (ValueError, TypeError) as cause:
        raise FulmenError(f"{setting.label}: put commas between values and quotes round text: {text}") from cause
