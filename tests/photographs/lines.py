"""Measures of a line that was traced in a picture.

A line is an array with one row for each point, which holds the point's row and column in the picture. The "gap" is the
distance between the ends of a bolt's trunk. Every picture is scaled so that the gap is GAP pixels.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

Floats = NDArray[np.float64]

GAP = 400
# `mean_turn` cuts each line into pieces this many times, each from another starting point.
_PHASES = 4


def smooth(values: ArrayLike, deviation: float = 1.5) -> Floats:
    """Blurs along the first axis, with a Gaussian whose standard deviation is in points."""
    return ndimage.gaussian_filter1d(np.array(values, float), deviation, axis=0, mode="nearest")


def distances(line: Floats) -> Floats:
    """The distance along a line to each of its points, in gaps."""
    lengths = np.linalg.norm(np.diff(line, axis=0), axis=1)
    return np.r_[0, np.cumsum(lengths)] / GAP


def point_at(line: Floats, distance: Floats | float) -> Floats:
    """The point or points at a distance along a line, in gaps."""
    along = distances(line)
    return np.stack([np.interp(distance, along, coordinates) for coordinates in line.T], -1)


def angle(first: Floats, second: Floats) -> Floats:
    """The signed angle from one vector to another, in degrees."""
    cross = first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
    return np.degrees(np.arctan2(cross, (first * second).sum(-1)))


def turns(line: Floats, piece: float) -> Floats:
    """At each point, the degrees between the pieces before and after it, each `piece` gaps long. NaN near the ends."""
    along = distances(line)
    before = line - point_at(line, along - piece)
    after = point_at(line, along + piece) - line
    has_both_pieces = (along > piece) & (along < along[-1] - piece)
    return np.where(has_both_pieces, np.abs(angle(before, after)), np.nan)


def mean_turn(lines: Iterable[Floats], piece: float) -> float:
    """The mean change of direction, in degrees, when lines are cut into pieces that are `piece` gaps long."""
    changes: list[float] = []
    for line in lines:
        for phase in range(_PHASES):
            cuts = np.arange(phase / _PHASES * piece, distances(line)[-1], piece)
            steps = np.diff(point_at(line, cuts), axis=0)
            changes.extend(np.abs(angle(steps[:-1], steps[1:])))
    return float(np.mean(changes)) if changes else np.nan


def join(arrays: Iterable[Floats]) -> Floats:
    """The arrays end to end. There may be none."""
    return np.concatenate([np.zeros(0), *arrays])
