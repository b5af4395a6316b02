"""Reads an effect's settings on the current frame, as a "sample".

A sample is the effect's table in a scene file, with only the settings that differ from their defaults. What may change
from frame to frame is not yet a plain value in it, but a `Keyable`, a `Position` or a `Model`. The module `scene_file`
turns one or more samples into plain values. The "bolt" is the object that holds the settings.

The "worker" is the process that grows the lightning. A "generator" is a method of growing it, and has a table of
settings. An "effect" is one piece of lightning in the scene, such as a strike, an arc or a storm. Its "root" is the
empty that moves the whole effect.
"""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Vector

from ..common.animation import fcurves
from ..common.data import Json, shortest_decimal
from ..common.errors import FulmenError
from ..rig import handles
from ..settings import values
from ..settings.schema import GROUND, Form
from ..settings.values import Field
from . import evaluation, shapes, volumes

# The settings of a generator that say how far and which way lightning grows when it has no target. The simulation
# refuses them if there is a target.
_OPEN_END_SETTINGS = ("reach", "drift", "direction")
# The settings that place a storm or a cloud, and that the simulation refuses together with the `within` setting, which
# names a volume for the lightning to stay inside.
_SKY_PLACEMENT_SETTINGS = ("center", "size", "range", "height")
# The name that the worker gives to the weights of a model's mask, which say where on its surface arcs may run.
_MASK_ATTRIBUTE = "mask"
# A storm's centre is rounded to this many decimals, to hide the rounding errors of its root's transform.
_CENTER_DECIMALS = 4
# Two transforms count as the same if no number in their matrices differs by more than this.
_SAME_PLACE = 1e-4


@dataclass(frozen=True)
class Keyable:
    """The value on this frame of a setting that takes keyframes."""

    value: Any
    default: Any = None
    # The path of its property from the bolt, as an F-curve has it.
    data_path: str = field(default="", compare=False)
    # Whether it may have keyframes or a driver.
    is_animated: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Position:
    """The position on this frame, in world space, of an object that stands for a point."""

    value: list[float]


@dataclass(frozen=True)
class Model:
    """An object whose geometry the worker needs."""

    obj: Object
    # Whether it is wanted as lines, and not as triangles.
    is_lines: bool
    # The vertex group or attribute that goes with it.
    mask: str = ""
    # Whether it takes the place of the level ground.
    is_ground: bool = False
    # The label of the control that names it, for errors.
    label: str = field(default="", compare=False)

    @property
    def name(self) -> str:
        """Its name in the scene's `[objects]`. One object may be there in several forms, each under its own name."""
        if self.is_ground:
            return GROUND
        if self.is_lines:
            return f"{self.obj.name_full} (curve)"
        if self.mask:
            return f"{self.obj.name_full} ({self.mask})"
        # A Target field that is left blank is exported as `ground`, the name of the ground plane. An object called
        # `ground` gets another name, so that it does not take the plane's place.
        if self.obj.name == GROUND:
            return f"{self.obj.name_full} (mesh)"
        return self.obj.name_full

    @property
    def is_volume(self) -> bool:
        return volumes.is_volume(self.obj)

    def shape(self, depsgraph: Depsgraph) -> shapes.Shape:
        depsgraph = evaluation.depsgraph_for(self.obj, depsgraph)
        if self.is_volume:
            return shapes.bounding_box(self.obj, depsgraph)
        try:
            return shapes.lines(self.obj, depsgraph) if self.is_lines else shapes.solid(self.obj, depsgraph, self.mask)
        except shapes.NoShapeError as cause:
            raise FulmenError(f"{self.label}: {cause}") from cause


def named_objects(bolt: Object) -> list[Object]:
    """The objects that the effect depends on: those that its settings name, and a storm's root."""
    fields = values.effect_table(bolt).leaves_in_use()
    objects = [obj for field in fields if field.setting.names_objects for obj in field.objects()]
    # No setting of a storm names its root, but moving the root moves the storm's centre.
    if bolt.fulmen.effect == "storm" and bolt.fulmen.root:
        objects.append(bolt.fulmen.root)
    return objects


def models_in(value: Any) -> list[Model]:
    """The models in a sample, or in any part of one. Each is listed once."""
    if isinstance(value, Model):
        return [value]
    if isinstance(value, dict):
        return models_in(list(value.values()))
    if isinstance(value, list):
        return list(dict.fromkeys(model for item in value for model in models_in(item)))
    return []


def _depsgraph_showing(obj: Object, field: Field, depsgraph: Depsgraph) -> Depsgraph:
    """The depsgraph from which to read an object that a field names. It refuses one that cannot be read rightly."""
    subject = f"{field.setting.label}: {obj.name}"
    found = evaluation.find(obj, depsgraph)
    if found is None and obj.library:
        raise FulmenError(f"{subject} is not in this scene. Link its collection too, or bake in its own file")
    if found is None and not obj.users_collection:
        raise FulmenError(f"{subject} has been deleted. Choose another object")
    if found is None:
        cause = "is disabled in viewports, or in no view layer, so Blender does not update it"
        raise FulmenError(f"{subject} {cause}. Hide it with the eye instead")
    # Lightning inside an instanced collection grows among its objects as they are in that collection. Lightning in the
    # scene itself would miss an object that an instance has put elsewhere.
    instance = evaluation.instance_of(obj, found)
    assert instance
    is_elsewhere = not np.allclose(instance.matrix_world, obj.evaluated_get(found).matrix_world, atol=_SAME_PLACE)
    if is_elsewhere and depsgraph.scene in field.group.id_data.users_scene:
        raise FulmenError(f"{subject} is moved by the instance {instance.instancer.name}. Choose that instead")
    return found


def _sample_object(field: Field, obj: Object, depsgraph: Depsgraph) -> Position | Model:
    setting = field.setting
    depsgraph = _depsgraph_showing(obj, field, depsgraph)
    if setting.form is Form.PLACE:
        if shapes.has_geometry(obj):
            return Model(obj, shapes.is_wire(obj), label=setting.label)
        position = obj.evaluated_get(depsgraph).matrix_world.translation
        return Position([shortest_decimal(coordinate) for coordinate in position])
    if setting.name == "on":
        crawl = field.group
        return Model(obj, shapes.is_wire(obj), crawl.mask if crawl.use_mask else "", label=setting.label)
    return Model(obj, is_lines=setting.form is Form.LINE, is_ground=setting.path == GROUND, label=setting.label)


def _sample_objects(field: Field, depsgraph: Depsgraph) -> Any:
    """The value of a setting that names objects, or None if it names none."""
    objects = field.objects()
    if field.setting.is_object_list:
        # A deleted object lives on, in no collection, while a property points at it. A list of objects leaves it out,
        # and raises no error.
        present = [obj for obj in objects if obj.users_collection or obj.library]
        return [_sample_object(field, obj, depsgraph) for obj in present] or None
    return _sample_object(field, objects[0], depsgraph) if objects else None


def _is_animated(bolt: Object, data_path: str) -> bool:
    """Whether a property has keyframes or a driver. With strips in the NLA, any property may have."""
    if bolt.animation_data is None:
        return False
    return bool(bolt.animation_data.nla_tracks) or any(curve.data_path == data_path for curve in fcurves(bolt))


def _keyable(field: Field, depsgraph: Depsgraph) -> Keyable:
    bolt = field.group.id_data
    setting = field.setting
    data_path = field.group.path_from_id(setting.property_name)
    is_animated = _is_animated(bolt, data_path)
    if is_animated:
        # Only a viewport that shows the bolt copies its animated values back to it. A render does not.
        field = Field(evaluation.evaluated(bolt, depsgraph).path_resolve(field.group.path_from_id()), setting)
    return Keyable(field.read(), setting.default, data_path, is_animated)


def _sample_field(field: Field, depsgraph: Depsgraph) -> Any:
    """The value of a setting in a sample, or None to leave the setting out."""
    setting = field.setting
    if setting.form is Form.TABLE:
        return _sample_table(field, depsgraph)
    if setting.names_objects:
        return _sample_objects(field, depsgraph)
    value = field.read()
    if value is not None and setting.takes_keyframes:
        return _keyable(field, depsgraph)
    if setting.name == "mask":
        return _MASK_ATTRIBUTE if value else None
    return None if value == setting.default else value


def _sample_table(table: Field, depsgraph: Depsgraph) -> Json:
    sampled = {}
    for child in table.children_in_use():
        value = _sample_field(child, depsgraph)
        if value is not None:
            sampled[child.setting.name] = value
    return sampled


def _remove(table: Json, names: tuple[str, ...]) -> None:
    for name in names:
        table.pop(name, None)


def _settle_ends(table: Json, takes_target: bool) -> None:
    """Keeps one way of saying where the lightning goes: along curves, to a target, or a distance into the air."""
    # The default generator is left out of a sample, and its table is called `growth`.
    generator_name = table.get("generator", "growth")
    if generator_name == "trace":
        _remove(table, ("from", "to"))
        return
    generator = table.get(generator_name, {})
    if takes_target and "reach" not in generator:
        table.setdefault("to", GROUND)
    if "to" in table or "targets" in table:
        _remove(generator, _OPEN_END_SETTINGS)


def sample(bolt: Object, depsgraph: Depsgraph) -> Json:
    """The effect's settings on the depsgraph's frame."""
    settings = bolt.fulmen
    effect = values.effect_table(bolt)
    table = {"name": settings.effect_name, "seed": settings.seed} | _sample_table(effect, depsgraph)
    if settings.look:
        table["look"] = json.loads(settings.look)
    if settings.effect == "storm" and settings.root:
        to_world = handles.to_world(settings.root, evaluation.depsgraph_for(settings.root, depsgraph))
        center = to_world @ Vector(settings.storm.center)
        table["center"] = [round(coordinate, _CENTER_DECIMALS) for coordinate in center]
    if "within" in table:
        _remove(table, _SKY_PLACEMENT_SETTINGS)
    _settle_ends(table, takes_target=effect.setting.has_child("to"))
    return table


def sample_with_all_branches(bolt: Object, depsgraph: Depsgraph) -> Json:
    """A sample without the list of branches that the artist has removed."""
    table = sample(bolt, depsgraph)
    table.pop("remove", None)
    return table
