"""A layer is one effect on one frame: its curves and its light. This module decodes those that the worker sends."""

from dataclasses import dataclass, field

import numpy as np

from ..common.data import Array, Json


@dataclass
class Layer:
    """The defaults are those of an effect that shows nothing."""

    # The point in world space that the other positions are relative to, which keeps far lightning precise.
    origin: Array = field(default_factory=lambda: np.zeros(3))
    # The points of all the curves, one curve after another.
    points: Array = field(default_factory=lambda: np.empty((0, 3), np.float32))
    # The count of points in each curve.
    counts: Array = field(default_factory=lambda: np.empty(0, int))
    # The value of each attribute on each point, by the attribute's name.
    attributes: dict[str, Array] = field(default_factory=dict)
    # The linear red, green and blue of each point's light.
    colours: Array = field(default_factory=lambda: np.empty((0, 3), np.float32))
    # The balls of light inside a cloud: a position for each, and a row of its brightness and its radius.
    glow_positions: Array = field(default_factory=lambda: np.empty((0, 3)))
    glow_values: Array = field(default_factory=lambda: np.empty((0, 2)))
    # How much the effect brightens the whole scene.
    flash: float = 0.0
    # The middle of the effect's light, in world space.
    middle: Array = field(default_factory=lambda: np.zeros(3))

    @classmethod
    def decode(cls, descriptions: list[Json], data: bytes) -> "Layer":
        """The layer of a scene with one effect. The worker describes none if that effect is switched off.

        `data` holds each curve's 32-bit count, and then the points, each attribute and the colours as 32-bit floats.
        """
        if not descriptions:
            return cls()
        description = descriptions[0]
        counts = np.frombuffer(data, np.uint32, description["curves"])
        floats = np.frombuffer(data, np.float32, offset=counts.nbytes)
        points = floats[: 3 * description["points"]].reshape(-1, 3)
        names = description["attributes"]
        colours_start = points.size + len(names) * len(points)
        columns = floats[points.size : colours_start].reshape(len(names), len(points))
        origin = np.array(description["origin"])
        glows = description["glows"]
        return cls(
            origin=origin,
            points=points,
            counts=counts.astype(int),
            attributes=dict(zip(names, columns, strict=True)),
            colours=floats[colours_start:].reshape(-1, 3),
            glow_positions=np.array([glow["position"] for glow in glows]).reshape(-1, 3) - origin,
            glow_values=np.array([(glow["brightness"], glow["radius"]) for glow in glows]).reshape(-1, 2),
            flash=description["flash"],
            middle=np.array(description["middle"]),
        )

    def edges(self) -> Array:
        """The indices of the two points of each segment."""
        last_points = np.cumsum(self.counts) - 1
        starts = np.delete(np.arange(len(self.points)), last_points)
        return np.stack([starts, starts + 1], axis=1).astype(np.int32)

    def is_dark(self) -> bool:
        return len(self.points) == 0 and len(self.glow_positions) == 0

    def size(self) -> float:
        """The longest side of the bounding box."""
        if self.is_dark():
            return 0.0
        positions = np.concatenate([self.points, self.glow_positions])
        return float(np.ptp(positions, axis=0).max())
