"""Turns samples of an effect into the plain values of a scene file, which is what the worker process takes.

A sample is the effect's table on one frame, in which a `Keyable`, a `Position` or a `Model` stands for each thing that
may change. In a scene file, a value that changes is a table of keyframes: `{"1": 0.0, "2": 0.5}`.
"""

from typing import Any

import bpy
import numpy as np

from ..common import animation
from ..common.data import Json, shortest_decimal
from ..settings.schema import GROUND
from .sampling import Keyable, Model, Position


def _keyframes(values: list[Any], first_frame: int) -> Any:
    """A table of keyframes for the values of successive frames, or their one value if they are all the same."""
    if all(value == values[0] for value in values):
        return values[0]
    keyframes = {}
    for index, value in enumerate(values):
        # A frame whose value equals that of both its neighbours needs no keyframe.
        neighbours = values[max(index - 1, 0) : index + 2]
        if any(neighbour != value for neighbour in neighbours):
            keyframes[str(first_frame + index)] = value
    return keyframes


def merge(samples: list[Any], first_frame: int) -> Any:
    """Plain values for the samples of successive frames, or for the same part of each. None stands for a default."""
    first = samples[0]
    if isinstance(first, dict):
        merged = {name: merge([sample[name] for sample in samples], first_frame) for name in first}
        return {name: value for name, value in merged.items() if value is not None and value != {}}
    if isinstance(first, list):
        return [merge(list(item_on_each_frame), first_frame) for item_on_each_frame in zip(*samples, strict=True)]
    if isinstance(first, Model):
        return first.name
    if isinstance(first, Position):
        return _keyframes([sample.value for sample in samples], first_frame)
    if isinstance(first, Keyable):
        value = _keyframes([sample.value for sample in samples], first_frame)
        return None if value == first.default else value
    return first


def plain(sample: Json) -> Json:
    """Plain values for one sample, in which nothing changes."""
    return merge([sample], first_frame=0)


def _evaluated_keyframes(curve: bpy.types.FCurve, bolt: bpy.types.Object, scene: bpy.types.Scene) -> Any:
    """An F-curve's values over the scene's frames, held to its property's limits and type."""
    owner_path, _, name = curve.data_path.rpartition(".")
    definition = bolt.path_resolve(owner_path).bl_rna.properties[name]
    frames = range(scene.frame_start, scene.frame_end + 1)
    numbers = [curve.evaluate(animation.animation_frame(scene, frame)) for frame in frames]
    limited = np.clip(numbers, definition.hard_min, definition.hard_max)
    if definition.type == "INT":
        return _keyframes([round(number) for number in limited], scene.frame_start)
    return _keyframes([shortest_decimal(number) for number in limited], scene.frame_start)


def with_keyframes(sample: Json, bolt: bpy.types.Object, scene: bpy.types.Scene) -> Json:
    """The sample with keyframes for the scene's whole range, in place of each setting that has an F-curve on `bolt`.

    It evaluates the curves, and so need not step through the frames.
    """
    curves = {curve.data_path: curve for curve in animation.fcurves(bolt) if curve.driver is None and not curve.mute}

    def replaced(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: replaced(inner) for name, inner in value.items()}
        if isinstance(value, Keyable) and value.data_path in curves:
            return _evaluated_keyframes(curves[value.data_path], bolt, scene)
        return value

    return replaced(sample)


def whole_scene(scene: bpy.types.Scene, kind: str, effect: Json, object_tables: dict[Model, Json]) -> Json:
    """A scene with one effect of this kind, over the frames of Blender's scene."""
    # A storm finds its ground among the objects, by that name.
    effect = {name: value for name, value in effect.items() if name != GROUND}
    return {
        "frames": f"{scene.frame_start}-{scene.frame_end}",
        "fps": animation.fps(scene),
        "metres_per_unit": shortest_decimal(scene.unit_settings.scale_length),
        "objects": {model.name: table for model, table in object_tables.items()},
        kind: [effect],
    }
