"""Traces a bolt in a picture, in the same way for a photograph and for a render.

The "trunk" is the brightest way between the bolt's ends. The branches are the ridges of the picture's Hessian, thinned
to a "skeleton" that is one pixel wide. Positions are rows and columns, at a scale where the "gap" between the trunk's
ends is GAP pixels.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from lines import GAP, Floats, smooth
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import feature, filters, graph, morphology

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]

# A pixel and its eight neighbours.
_BLOCK = np.ones((3, 3), int)
# In a render, the trunk is the largest patch that has this share of the greatest brightness, after a blur whose
# deviation is the picture's longer side over _END_BLUR_DIVISOR.
_TRUNK_BRIGHTNESS = 0.6
_END_BLUR_DIVISOR = 600
# A marked end is moved sideways onto the channel by up to this many pixels.
_END_SEARCH = 12
# The cost of a pixel on the trunk's way is (_COST_CEILING - its share of the greatest brightness) ** 2.
_COST_CEILING = 1.03
# A ridge is kept where its curvature is above the weak value, if it is joined to one above the strong value.
_WEAK_RIDGE = 0.004
_STRONG_RIDGE = 0.012
# Within this many pixels of the trunk there is only its glare.
_GLARE_RADIUS = 6
# Ridges count as joined if they touch after each has grown by this many pixels.
_BRIDGE = 3
# Twigs under this many pixels, which is 2% of the gap, are not counted.
_SHORTEST_TWIG = 8
# A channel of the tree has at least this many pixels that lie on ridges.
_MIN_RIDGE_PIXELS = 6
# A run between forks is measured if it has more than this many pixels, which is 6% of the gap.
_SHORTEST_RUN = 24
# A line is brighter by this much than both of its sides, which are _SIDE_DISTANCE pixels away in one of
# _SIDE_DIRECTIONS directions. The edge of a cloud or a roof is not.
_MIN_LINE_CONTRAST = 0.012
_SIDE_DISTANCE = 3
_SIDE_DIRECTIONS = 6
# A pixel on a line costs 1 to cross. One in a break costs from _BREAK_COST down to _BREAK_COST - _RIDGE_DISCOUNT, which
# it reaches when it is _FULL_RIDGE_CONTRAST brighter than its surroundings.
_BREAK_COST = 6
_RIDGE_DISCOUNT = 4
_FULL_RIDGE_CONTRAST = 0.03


@dataclass(frozen=True)
class Marks:
    """Where a bolt is in a picture. Each row holds x and y, as shares of the picture's width and height."""

    # The top of the trunk, and its foot.
    ends: Floats
    # The top left and the bottom right of the part that is measured.
    crop: Floats


@dataclass(frozen=True)
class Picture:
    """Grey levels from 0 to 1, as they are shown."""

    grey: Floats
    # The same at twice the scale, from which light is read.
    fine: Floats
    # The row and the column of each end of the trunk.
    ends: Integers


@dataclass(frozen=True)
class Channel:
    """The trunk or a branch."""

    # From its fork to its tip.
    line: Floats
    # The index of the channel that it leaves. The trunk has index 0, and no parent.
    parent: int | None = None
    # The index of the parent's point that it leaves from.
    fork: int = 0


@dataclass(frozen=True)
class Tracing:
    trunk: Floats
    # The skeleton of the branches, without the trunk.
    branches: Mask
    tip_count: int
    # The trunk, and then the branches from the longest way to the shortest.
    tree: list[Channel]


def _marks_of_render(image: Image.Image) -> Marks:
    """The marks of a picture that shows one upright bolt on a dark sky."""
    blurred = ndimage.gaussian_filter(np.asarray(image, "f4"), max(image.size) / _END_BLUR_DIVISOR)
    labels, _ = ndimage.label(blurred > _TRUNK_BRIGHTNESS * blurred.max(), _BLOCK)
    largest = np.bincount(labels[labels > 0]).argmax()
    rows, columns = np.nonzero(labels == largest)
    ends = np.array([(columns[index], rows[index]) for index in (rows.argmin(), rows.argmax())])
    return Marks(ends=ends / image.size, crop=np.array([[0.0, 0.0], [1.0, 1.0]]))


def load(path: Path, marks: Marks | None = None) -> Picture:
    """Reads, crops and scales a picture. A render needs no marks."""
    image = Image.open(path).convert("L")
    marks = marks or _marks_of_render(image)
    ends = marks.ends * image.size
    box = marks.crop * image.size
    scale = GAP / np.linalg.norm(ends[1] - ends[0])
    width, height = ((box[1] - box[0]) * scale).round().astype(int)

    def resized(zoom: int) -> Floats:
        size = (zoom * width, zoom * height)
        return np.asarray(image.resize(size, Image.Resampling.LANCZOS, tuple(box.ravel()))) / 255

    end_pixels = ((ends - box[0]) * scale)[:, ::-1].round().astype(int)
    return Picture(grey=resized(1), fine=resized(2), ends=np.clip(end_pixels, 0, (height - 1, width - 1)))


def mask_of(line: Floats, shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape, bool)
    mask[tuple(line.round().astype(int).T)] = True
    return mask


def _neighbour_counts(mask: Mask) -> Integers:
    return ndimage.convolve(mask.astype(int), _BLOCK, mode="constant") - mask


def _find_trunk(picture: Picture) -> Floats:
    light = ndimage.gaussian_filter(picture.grey, 1.2)
    ends = []
    for row, column in picture.ends:
        left = max(column - _END_SEARCH, 0)
        ends.append((row, left + light[row, left : column + _END_SEARCH + 1].argmax()))
    path, _ = graph.route_through_array((_COST_CEILING - light / light.max()) ** 2, *ends, geometric=True)
    return smooth(path)


def _find_skeleton(grey: Floats, trunk: Floats, in_glare: Mask) -> Mask:
    """The skeleton of the ridges that lead to the trunk."""
    hessian = feature.hessian_matrix(grey, 1.0, order="rc", mode="nearest", use_gaussian_derivatives=False)
    along, across = feature.hessian_matrix_eigvals(hessian)
    ridges = filters.apply_hysteresis_threshold(-across - np.maximum(along, 0), _WEAK_RIDGE, _STRONG_RIDGE)
    skeleton = morphology.skeletonize(ridges) & ~in_glare
    labels, _ = ndimage.label(ndimage.binary_dilation(skeleton, _BLOCK, _BRIDGE) | in_glare, _BLOCK)
    trunk_label = labels[mask_of(trunk, grey.shape)][0]
    return skeleton & (labels == trunk_label)


def _without_edges(light: Floats, branches: Mask) -> Mask:
    """The pixels of the branches that are brighter than both of their sides."""
    pixels = np.argwhere(branches)

    def light_at(offset: Floats) -> Floats:
        return ndimage.map_coordinates(light, (pixels + offset).T, order=1, mode="nearest")

    brighter_sides = []
    for direction in np.arange(_SIDE_DIRECTIONS) * np.pi / _SIDE_DIRECTIONS:
        offset = _SIDE_DISTANCE * np.array([np.cos(direction), np.sin(direction)])
        brighter_sides.append(np.maximum(light_at(offset), light_at(-offset)))
    lines = np.zeros_like(branches)
    lines[branches] = light_at(np.zeros(2)) - np.min(brighter_sides, 0) > _MIN_LINE_CONTRAST
    return lines


def _find_tree(grey: Floats, trunk: Floats, branches: Mask, from_trunk: Floats) -> list[Channel]:
    """Cuts the branches into channels, by following the cheapest way back from each tip, the farthest first."""
    light = ndimage.gaussian_filter(grey, 0.7)
    lines = _without_edges(light, branches)
    is_passable = (from_trunk <= _GLARE_RADIUS + 1) | ndimage.binary_dilation(lines, _BLOCK, _BRIDGE)
    ridge = np.clip((light - ndimage.gaussian_filter(light, 2.0)) / _FULL_RIDGE_CONTRAST, 0, 1)
    # A negative cost cannot be crossed.
    break_costs = np.where(is_passable, _BREAK_COST - _RIDGE_DISCOUNT * ridge, -1)
    ways = graph.MCP_Geometric(np.where(lines, 1.0, break_costs))
    trunk_pixels = trunk.round().astype(int)
    costs, _ = ways.find_costs(trunk_pixels)

    tree = [Channel(trunk)]
    # For each pixel of the tree, the index of its channel and its index along that channel.
    owners = {tuple(pixel): (0, index) for index, pixel in enumerate(trunk_pixels)}
    is_done = np.zeros_like(branches)
    reached = np.argwhere(lines & np.isfinite(costs))
    for tip in map(tuple, reached[np.argsort(-costs[tuple(reached.T)])]):
        if is_done[tip]:
            continue
        way = ways.traceback(tip)
        last_owned = max(index for index, pixel in enumerate(way) if pixel in owners)
        path = way[last_owned:]
        for row, column in path:
            is_done[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = True
        if len(path) > _SHORTEST_TWIG and sum(lines[pixel] for pixel in path[1:]) >= _MIN_RIDGE_PIXELS:
            owners.update({pixel: (len(tree), index) for index, pixel in enumerate(path) if index > 0})
            tree.append(Channel(smooth(path), *owners[path[0]]))
    return tree


def trace(picture: Picture) -> Tracing:
    trunk = _find_trunk(picture)
    from_trunk = ndimage.distance_transform_edt(~mask_of(trunk, picture.grey.shape))
    in_glare = from_trunk <= _GLARE_RADIUS
    skeleton = _find_skeleton(picture.grey, trunk, in_glare)

    # Short twigs are dropped by wearing every end down, and then letting the ends that are left grow back.
    worn = skeleton | in_glare
    for _ in range(_SHORTEST_TWIG):
        worn &= _neighbour_counts(worn) > 1
    tips = worn & (_neighbour_counts(worn) == 1)
    branches = (worn & skeleton) | ndimage.binary_dilation(tips, _BLOCK, _SHORTEST_TWIG, mask=skeleton)
    return Tracing(trunk, branches, int(tips.sum()), _find_tree(picture.grey, trunk, branches, from_trunk))


def runs(branches: Mask) -> Iterator[Floats]:
    """The lines of a skeleton from one fork or tip to the next, except the short ones."""
    labels, _ = ndimage.label(branches & (_neighbour_counts(branches) <= 2), _BLOCK)
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        run = labels[box] == label
        ends = np.argwhere(run & (_neighbour_counts(run) == 1))
        if run.sum() > _SHORTEST_RUN and len(ends) == 2:
            path, _ = graph.route_through_array(np.where(run, 1.0, -1.0), *map(tuple, ends))
            yield smooth(path)
