"""The 19 figures of a traced bolt: nine of its outline, five of its shape and five of the light of its branches.

Lengths are in "gaps", where the gap is the distance between the trunk's ends. A "limb" is a branch that leaves the
trunk. A "section" is a row of grey levels across a channel. A figure that a bare bolt lacks is NaN. docs/growth.md says
what each figure means.
"""

import numpy as np
from lines import GAP, Floats, angle, distances, join, mean_turn, point_at, smooth, turns
from scipy import ndimage, spatial
from tracing import Picture, Tracing, runs

Figures = dict[str, float]

# Where each group lies in a row of all the figures.
GROUPS = {"outline": slice(0, 9), "shape": slice(9, 14), "light": slice(14, 19), "all": slice(0, 19)}

# A pixel of a skeleton stands for about this many pixels of a line that runs in any direction.
_LENGTH_PER_PIXEL = 1.12
# Crowding is counted in a square of this many pixels a side, which is 6% of the gap.
_CROWDING_SQUARE = 25
# Recoil is measured between the pieces of this length before and after a fork.
_RECOIL_PIECE = 0.04
# Recoil is measured only for limbs that are longer than this, and that fork at least _END_MARGIN from the trunk's ends.
_SHORTEST_LIMB = 0.05
_END_MARGIN = 0.028

# A section has this many samples on each side of its middle. They are half a pixel apart, so it reaches 2% of the gap.
_MIDDLE = 16
# The middle of a channel's light is sought within this many samples of its traced line.
_TRUNK_SEARCH = 8
_BRANCH_SEARCH = 4
# A branch's own light lies within this many samples of the middle, and the sky is read at that distance.
_CORE_RADIUS = 6
# A branch's glow is read this many samples from the middle, against the sky at _GLOW_SKY samples.
_GLOW_DISTANCE = 4
_GLOW_SKY = 12
# A branch's light is read where it is this far from the trunk, and _FORK_MARGIN along from its own fork.
_TRUNK_MARGIN = 0.025
_FORK_MARGIN = 0.012
# Light is a share of the range from the sky to this level. It is above white, so that the range is never zero.
_CEILING = 1.02
# Grey levels to this power are linear light.
_GAMMA = 2.2
# The least sums across a branch, of grey levels and of linear light, so that their logarithms are finite.
_MIN_GREY_SUM = 0.02
_MIN_LINEAR_SUM = 0.002
# A section is faint below this contrast, and clear above _CLEAR_CONTRAST.
_FAINT_CONTRAST = 0.25
_CLEAR_CONTRAST = 0.3
# Taper and beading are measured on branches that are longer than this, and have _MIN_LONG_SECTIONS sections.
_LONG_BRANCH = 0.2
_MIN_LONG_SECTIONS = 40
# Beads are what a blur with a deviation of this many sections takes away.
_BEAD_BLUR = 10
# A bolt with fewer sections than this has no figures of light.
_MIN_SECTIONS = 30


def _outline(tracing: Tracing) -> Figures:
    pixels = np.argwhere(tracing.branches)
    density = ndimage.uniform_filter(tracing.branches.astype(float), _CROWDING_SQUARE, mode="constant")
    reach = 0.0
    crowding = 0.0
    if len(pixels):
        from_trunk, _ = spatial.cKDTree(tracing.trunk).query(pixels)
        reach = np.percentile(from_trunk / GAP, 90)
        crowding = density[tracing.branches].mean() * _CROWDING_SQUARE
    return {
        "branch length, in gaps": _LENGTH_PER_PIXEL * len(pixels) / GAP,
        "tips": tracing.tip_count,
        "reach, in gaps": reach,
        "crowding": crowding,
        "branch turn at 2%": mean_turn(runs(tracing.branches), 0.02),
        "trunk length, in gaps": distances(tracing.trunk)[-1],
        **{f"trunk turn at {piece:.0%}": mean_turn([tracing.trunk], piece) for piece in (0.02, 0.04, 0.08)},
    }


def _normals(line: Floats) -> Floats:
    normals = np.gradient(smooth(line), axis=0)[:, ::-1] * [1, -1]
    return normals / (np.linalg.norm(normals, axis=1)[:, None] + 1e-9)


def _sections(picture: Picture, line: Floats, normals: Floats, radius: int) -> Floats:
    """For each point of a line, the section with `radius` samples on each side."""
    offsets = np.arange(-radius, radius + 1.0)
    points = 2 * line[:, None] + 0.5 + normals[:, None] * offsets[:, None]
    return ndimage.map_coordinates(picture.fine, points.transpose(2, 0, 1), order=1, mode="nearest")


def _centred(picture: Picture, line: Floats, search: int) -> Floats:
    """A line, with each point moved to the middle of the light that is above half of its section's height."""
    normals = _normals(line)
    sections = _sections(picture, line, normals, search)
    half_height = (sections.max(1) + sections[:, [0, -1]].max(1)) / 2
    weights = np.maximum(sections - half_height[:, None], 0) + 1e-9
    samples_aside = weights @ np.arange(-search, search + 1.0) / weights.sum(1)
    return line + normals * samples_aside[:, None] / 2


def _recoils(tracing: Tracing) -> list[float]:
    """For each limb, the degrees by which the trunk turns away from it."""
    trunk = tracing.trunk
    along = distances(trunk)
    recoils = []
    for limb in tracing.tree:
        is_long_limb = limb.parent == 0 and distances(limb.line)[-1] > _SHORTEST_LIMB
        if is_long_limb and _END_MARGIN < along[limb.fork] < along[-1] - _END_MARGIN:
            fork = trunk[limb.fork]
            before = fork - point_at(trunk, along[limb.fork] - _RECOIL_PIECE)
            after = point_at(trunk, along[limb.fork] + _RECOIL_PIECE) - fork
            side = np.sign(angle(after, point_at(limb.line, _RECOIL_PIECE) - fork))
            recoils.append(float(-side * angle(before, after)))
    return recoils


def _shape(picture: Picture, tracing: Tracing) -> Figures:
    trunk = tracing.trunk
    branches = tracing.tree[1:]
    axis = trunk[-1] - trunk[0]
    trunk_turns = turns(trunk, 0.03)
    middle_of_light = smooth(_centred(picture, trunk, _TRUNK_SEARCH), 0.5)
    return {
        "recoil at forks": float(np.mean(_recoils(tracing))),
        "trunk corners": np.sqrt(np.nanmean(trunk_turns**2)) / np.nanmean(trunk_turns),
        "trunk kink at 1%": float(np.nanmedian(turns(middle_of_light, 0.01))),
        "fork depth": float(np.median([(branch.line[0] - trunk[0]) @ axis / (axis @ axis) for branch in branches])),
        "branch turn at 8%": float(np.nanmean(join(turns(branch.line, 0.08) for branch in branches))),
    }


def _around(sections: Floats, sample: int, radius: int) -> Floats:
    return sections[:, sample - radius : sample + radius + 1]


def _sky(sections: Floats) -> Floats:
    """The sky behind each section. The darker side counts for more, since another branch may lie on the other."""
    left = _MIDDLE - _CORE_RADIUS
    right = _MIDDLE + _CORE_RADIUS
    darker_side = np.minimum(_around(sections, left, 1).mean(1), _around(sections, right, 1).mean(1))
    return darker_side / 2 + (sections[:, left] + sections[:, right]) / 4


def _contrast(sections: Floats) -> Floats:
    """How far the middle of each section rises from the sky towards white."""
    sky = _sky(sections)
    return (_around(sections, _MIDDLE, 1).max(1) - sky) / (_CEILING - sky)


def _doublings(sections: Floats, power: float, least: float) -> Floats:
    """The base 2 logarithm of the light across each section, with grey levels raised to `power`."""
    sky = _sky(sections)[:, None] ** power
    core = _around(sections, _MIDDLE, _CORE_RADIUS) ** power
    return np.log2(np.maximum(((core - sky) / (_CEILING - sky)).sum(1), least))


def _glow(sections: Floats) -> Floats:
    """The glow on the darker side of each clear section, as a share of its peak."""
    darker = np.minimum(sections, sections[:, ::-1])[_contrast(sections) > _CLEAR_CONTRAST]
    sky = darker[:, _MIDDLE + _GLOW_SKY]
    return (darker[:, _MIDDLE + _GLOW_DISTANCE] - sky) / (darker[:, _MIDDLE] - sky + 1e-3)


def _light(picture: Picture, tracing: Tracing) -> Figures:
    trunk = spatial.cKDTree(tracing.trunk)
    every_section = [np.zeros((0, 2 * _MIDDLE + 1))]
    tapers = []
    beadings = []
    for branch in tracing.tree[1:]:
        along = distances(branch.line)
        from_trunk, _ = trunk.query(branch.line)
        middle = _centred(picture, branch.line, _BRANCH_SEARCH)
        is_apart = (from_trunk > _TRUNK_MARGIN * GAP) & (along > _FORK_MARGIN)
        sections = _sections(picture, middle, _normals(branch.line), _MIDDLE)[is_apart]
        every_section.append(sections)
        if along[-1] > _LONG_BRANCH and len(sections) >= _MIN_LONG_SECTIONS:
            quarter = len(sections) // 4
            stops = _doublings(sections, _GAMMA, _MIN_LINEAR_SUM)
            tapers.append(np.median(stops[:quarter]) - np.median(stops[-quarter:]))
            doublings = _doublings(sections, 1, _MIN_GREY_SUM)
            beadings.append(np.std(doublings - smooth(doublings, _BEAD_BLUR)))

    sections = np.concatenate(every_section)
    names = ("faint share", "branch range", "taper", "beading", "branch glow")
    if len(sections) < _MIN_SECTIONS:
        return dict.fromkeys(names, np.nan)
    dim, bright = np.percentile(_doublings(sections, 1, _MIN_GREY_SUM), [10, 90])
    faint_share = np.mean(_contrast(sections) < _FAINT_CONTRAST)
    values = (faint_share, bright - dim, np.median(tapers), np.median(beadings), np.median(_glow(sections)))
    return dict(zip(names, map(float, values), strict=True))


def figures(picture: Picture, tracing: Tracing) -> Figures:
    return _outline(tracing) | _shape(picture, tracing) | _light(picture, tracing)
