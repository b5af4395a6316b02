"""Finds the part of an object's surface that a view shows, and fits a storm or a spreading figure to that part.

Picture coordinates run from -1 to 1 each way. A storm's flashes leave the cloud within a `range` of distances from its
`center`, and within a `spread` of degrees round a `bearing`.
"""

import math
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Vector
from mathutils.bvhtree import BVHTree

from ..common.data import Array
from ..common.errors import FulmenError
from ..export.sampling import Model
from . import framing
from .framing import UP

# The surface is sought along this many rays each way, over this share of the picture.
_RAYS_PER_SIDE = 24
_PICTURE_SHARE = 0.85
# An object is a terrain if its shorter level side is more than this many times its height.
_TERRAIN_FLATNESS = 1.5
# A storm covers the visible terrain between these percentiles of its distances and of its bearings.
_STORM_PERCENTILES = (15, 85)
# With no view of the terrain, a storm covers a disc whose radius is this share of the terrain's shorter side.
_STORM_RADIUS_SHARE = 0.4
# The cloud base is above the highest point of the terrain by at least this share of the storm's width.
_CLOUD_CLEARANCE_SHARE = 0.5
# A figure reaches this share of the middle side of its object's bounds, and at most this share of the picture's height.
_FIGURE_REACH_SHARE = 0.45


@dataclass
class Surface:
    """An object's triangles, in world space."""

    points: Array
    tree: BVHTree

    @classmethod
    def of(cls, obj: Object) -> "Surface | None":
        """None for an object with no faces."""
        try:
            shape = Model(obj, is_lines=False).shape(bpy.context.evaluated_depsgraph_get())
        except FulmenError:
            return None
        points = shape.points @ shape.matrix[:3, :3].T + shape.matrix[:3, 3]
        return cls(points, BVHTree.FromPolygons(points.tolist(), shape.integers.reshape(-1, 3).tolist()))

    @property
    def sides(self) -> Array:
        """The size of its bounds along X, Y and Z."""
        return np.ptp(self.points, axis=0)

    @property
    def middle(self) -> Vector:
        return Vector(self.points.min(axis=0) + self.sides / 2)

    def is_terrain(self) -> bool:
        return bool(self.sides[:2].min() > _TERRAIN_FLATNESS * self.sides[2])

    def seen_points(self, view: framing.View | None) -> Array:
        """Points of the surface that are spread evenly over the picture. There are none if the view misses it."""
        if view is None:
            return np.empty((0, 3))
        coordinates = np.linspace(-_PICTURE_SHARE, _PICTURE_SHARE, _RAYS_PER_SIDE)
        rays = [view.ray(x, y) for x in coordinates for y in coordinates]
        hits = (self.tree.ray_cast(ray.start, ray.step.normalized())[0] for ray in rays)
        return np.array([hit for hit in hits if hit is not None]).reshape(-1, 3)

    def spot_in(self, view: framing.View | None) -> Vector:
        """The point in the middle of what a view shows of the surface, or else the one nearest to its own middle."""
        seen = self.seen_points(view)
        if len(seen) == 0:
            return self.tree.find_nearest(self.middle)[0]
        return Vector(seen[np.linalg.norm(seen - np.median(seen, axis=0), axis=1).argmin()])

    def figure_reach(self, view: framing.View | None, spot: Vector) -> float:
        """The radius of a figure that spreads from a spot, and fits both the surface and the picture."""
        side = float(np.median(self.sides))
        if view and view.depth(spot) > 0:
            side = min(side, view.height_at(view.depth(spot)))
        return _FIGURE_REACH_SHARE * side

    def storm_settings(self, view: framing.View | None) -> dict[str, object]:
        """The settings of a storm whose bolts all land on the part of this terrain that the view shows."""
        lowest = float(self.points[:, 2].min())
        seen = self.seen_points(view)
        if view is None or len(seen) < _RAYS_PER_SIDE:
            radius = _STORM_RADIUS_SHARE * self.sides[:2].min()
            settings = {"center": (*self.middle.xy, lowest), "range": (0, radius), "bearing": 0, "spread": 360}
            width = 2 * radius
        else:
            level_ahead = UP.cross(view.across())
            offsets = seen[:, :2] - view.eye.xy
            near, far = np.percentile(np.linalg.norm(offsets, axis=1), _STORM_PERCENTILES)
            angles = np.arctan2(offsets @ view.across().xy, offsets @ level_ahead.xy)
            left, right = np.percentile(angles, _STORM_PERCENTILES)
            bearing = math.atan2(level_ahead.x, level_ahead.y) + (left + right) / 2
            settings = {"center": (*view.eye.xy, lowest), "range": (near, far)}
            settings |= {"bearing": math.degrees(bearing), "spread": math.degrees(right - left)}
            width = max(far - near, far * (right - left))
        # No flash of it is too far off to show its bolt.
        return settings | {"height": self.sides[2] + _CLOUD_CLEARANCE_SHARE * width, "sky_beyond": 1}
