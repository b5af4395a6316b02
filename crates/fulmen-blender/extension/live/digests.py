"""Short hashes of what an effect is made from. A bake stores them, to tell later whether anything has changed.

They are saved in .blend files, so they must come out the same in later releases. For that, a digest holds only the
settings that differ from their defaults, in the order of their names, and no object's name. A release that adds a
setting or reorders them then changes no digest. Any other change here needs a new `record.VERSION` and a migration.

A sample is the effect's table on one frame, as `sampling.sample` gives it. The "bolt" is the object with the settings.
A "pose" is where the effect's objects are on one frame, with its settings' values there.
"""

import hashlib
import json
from collections.abc import Callable
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ..common.animation import fcurves
from ..common.data import Json
from ..export import evaluation, render_detail, sampling, shapes
from ..export.sampling import Keyable, Model, Position

# In hexadecimal digits.
_DIGEST_LENGTH = 8
# Poses are rounded to this many decimals, since another machine may evaluate the last digits differently.
_POSE_DECIMALS = 4


def _digest(value: Any, encode_other: Callable[[Any], Any] | None = None) -> str:
    """`encode_other` gives the JSON value for anything inside `value` that has none."""
    text = json.dumps(value, default=encode_other, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]


def _given_settings(table: Json, with_animated: bool) -> Json:
    """A sample without its defaults and its empty tables, and with a plain value for each `Keyable`."""
    given = {}
    for name, value in table.items():
        if isinstance(value, dict):
            if inner := _given_settings(value, with_animated):
                given[name] = inner
        elif not isinstance(value, Keyable):
            given[name] = value
        elif value.value != value.default and not value.is_animated:
            given[name] = value.value
        elif value.value != value.default and with_animated:
            given[name] = _rounded(value.value)
    return given


def _rounded(numbers: Any) -> Any:
    # Adding zero turns -0.0 into 0.0.
    return (np.array(numbers, float).round(_POSE_DECIMALS) + 0.0).tolist()


def settings(kind: str, sample: Json) -> str:
    """Changes when the artist changes a setting. It is the same on every frame."""
    # Each object is encoded as null, so the digest tells only that a setting names one, and not which or where.
    return _digest([kind, _given_settings(sample, with_animated=False)], encode_other=lambda _: None)


def pose(sample: Json, depsgraph: Depsgraph) -> str:
    """Changes when an object moves on the sample's frame, a curve changes its shape, or a setting its value."""

    def placement(item: Position | Model) -> Any:
        if isinstance(item, Position):
            return _rounded(item.value)
        if item.is_lines:
            shape = item.shape(depsgraph)
            return _rounded(np.append(shape.matrix, shape.points))
        # A mesh may be large, so only its transform and its count of vertices are read.
        matrix = np.array(evaluation.evaluated(item.obj, depsgraph).matrix_world, float)
        vertex_count = len(getattr(item.obj.data, "vertices", []))
        return _rounded(np.append(matrix, vertex_count))

    return _digest(_given_settings(sample, with_animated=True), encode_other=placement)


def keyframes(bolt: Object) -> str:
    """Changes with any keyframe that moves or shapes the effect."""
    curves = []
    for obj in (bolt, *render_detail.with_dependencies(sampling.named_objects(bolt))):
        for block in shapes.animatable_blocks(obj):
            # Of the bolt's own curves, only those of its settings count. The others animate how it is drawn.
            curves += [curve for curve in fcurves(block) if block != bolt or curve.data_path.startswith("fulmen")]
    points = [
        [(*point.co, *point.handle_left, *point.handle_right, point.interpolation) for point in curve.keyframe_points]
        for curve in curves
    ]
    return _digest(points)
