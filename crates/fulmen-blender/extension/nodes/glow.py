"""The Geometry Nodes of the glow: one transparent sheet that faces the eye and holds the corona, halo and cloud light.

The corona is the tight glare round a channel, and the halo is the wide glow of the air. A ray crosses the sheet once
however dense the lightning is, so it is quick to render and needs no extra bounces.

1. `glow_sources` turns the lightning into points, each with a `flux` (its light), a `spread` (the standard deviation
   of its spot) and a `lift` (how far in front of it the glow is drawn).
2. The points are projected stereographically, which keeps a round glow round in any direction.
3. `glow_pyramid` blurs them over a flat sheet. Its vertices get `glow`, their direction `ray` from the eye, and sums
   that give the mean depth, velocity and tint of their light: `depth`, `motion` and `tints`.
4. Each vertex moves out along its ray to that depth, so that objects hide the glow as they hide the channels.

In each builder, `g` is the node tree under construction.
"""

from bpy.types import NodeSocket

from . import glow_pyramid
from .glow_pyramid import COARSEST_CELLS, LEVELS
from .glow_sources import channel_sources, cloud_sources
from .graph import Graph, group
from .view import view

# The projection magnifies without limit straight behind the eye. Sources that it magnifies this much are dropped.
_MAX_MAGNIFICATION = 10
# A source counts as at least this many spreads away. From inside a glow, it fills the view and grows no more.
_MIN_DISTANCE_IN_SPREADS = 2
# A glow is lifted towards the eye by at most this share of its distance.
_MAX_LIFT_SHARE = 0.5
# Outside the picture only mirrors see the glow, so it may be coarse there. `Field` is the radius within which sources
# are drawn. At a distance `r` from the middle of the projected picture:
# spread >= _OUTER_SPREAD_SLOPE * (r - _SHARP_SHARE_OF_FIELD * Field)
_SHARP_SHARE_OF_FIELD = 0.4
_OUTER_SPREAD_SLOPE = 0.1

# The sheet covers this many spreads round each source.
_MARGIN_IN_SPREADS = 5
# For that margin, a spread counts as at least this many pixels.
_MARGIN_MIN_SPREAD_PIXELS = 4
# The sheet's side, as a multiple of the longer side of the box round the sources and their margins.
_SHEET_OVERSIZE = 1.2
# No cell is narrower than this many pixels.
_FINEST_CELL_PIXELS = 0.75
# Limits of the finest cell's size, as a share of the sheet's side. Each level of the pyramid halves the cells, and gets
# light only if its cells are larger than the finest. The minimum lies between the last level's cell and half of it, so
# the last level takes all the light that is left. The maximum is just under the first level's cell.
_FINEST_CELL_MIN = 1.5 / (COARSEST_CELLS * 2**LEVELS)
_FINEST_CELL_MAX = 0.9 / COARSEST_CELLS

# The radiance, at a strength of 1, below which each kind of glow is too faint to be worth a face.
_FAINTEST_CORONA = 1e-3
_FAINTEST_HALO = 1.5e-2
_FAINTEST_CLOUD = 2e-3

# The mean depth of all sources enters each vertex's depth with this weight, so that an unlit vertex has one too.
_FALLBACK_DEPTH_WEIGHT = 1e-9
# Where a ray would pass through the floor, the sheet stops at this share of the way to it.
_SHARE_OF_WAY_TO_FLOOR = 0.98
# Lightning lands on the floor if the distance from its lowest point to the floor is under this many times the width of
# its widest channel.
_LANDING_WIDTHS = 2


def _projected(g: Graph, points: NodeSocket) -> NodeSocket:
    """The sources as the eye sees them. They are new points, with no other attribute to copy from level to level."""
    from_eye = g.vector("SUBTRACT", g.position(), g.input("Eye"))
    distance = g.vector("LENGTH", from_eye)
    # The eye looks along -Z. A unit direction (x, y, z) is projected to (x, y) * 2 / (1 - z).
    direction = g.rotate(g.vector("NORMALIZE", from_eye), g.input("Rotation"), invert=True)
    magnification = g.divide(2, g.maximum(g.subtract(1, g.component(direction, "Z")), 1e-6))
    projected = g.vector("SCALE", g.vector("MULTIPLY", direction, (1, 1, 0)), magnification)
    from_middle = g.vector("LENGTH", projected)
    is_in_field = g.is_less(from_middle, g.input("Field"))
    points = g.keep(points, g.multiply(is_in_field, g.is_less(magnification, _MAX_MAGNIFICATION)))

    min_distance = g.multiply(g.named("spread"), _MIN_DISTANCE_IN_SPREADS)
    scale = g.divide(magnification, g.maximum(distance, min_distance))
    flux = g.vector("SCALE", g.named_vector("flux"), g.multiply(scale, scale))
    beyond_sharp = g.subtract(from_middle, g.multiply(g.input("Field"), _SHARP_SHARE_OF_FIELD))
    spread = g.maximum(g.multiply(g.named("spread"), scale), g.multiply(beyond_sharp, _OUTER_SPREAD_SLOPE))
    lifted_distance = g.maximum(g.subtract(distance, g.named("lift")), g.multiply(distance, 1 - _MAX_LIFT_SHARE))

    def copied(value: NodeSocket, data_type: str) -> NodeSocket:
        return g.sample(points, value, g.index(), data_type)

    count = g.add("GeometryNodeAttributeDomainSize", {0: points}, component="POINTCLOUD")
    sources = g.add("GeometryNodePoints", {"Count": count, "Position": copied(projected, "FLOAT_VECTOR")})
    sources = g.store_vector(sources, "flux", copied(flux, "FLOAT_VECTOR"))
    sources = g.store(sources, "spread", copied(spread, "FLOAT"))
    sources = g.store(sources, "octave_share", copied(g.named("octave_share"), "FLOAT"))
    sources = g.store_vector(sources, "tint", copied(g.named_vector("tint"), "FLOAT_VECTOR"))
    sources = g.store_vector(sources, "velocity", copied(g.named_vector("velocity"), "FLOAT_VECTOR"))
    return g.store(sources, "nearness", copied(g.divide(1, lifted_distance), "FLOAT"))


def _bounding_square(g: Graph, sources: NodeSocket) -> tuple[NodeSocket, NodeSocket]:
    """The lowest corner and the side of a square round the projected sources and their light."""
    min_spread = g.multiply(g.input("Pixel"), _MARGIN_MIN_SPREAD_PIXELS)
    margin = g.multiply(g.maximum(g.named("spread"), min_spread), _MARGIN_IN_SPREADS)
    low = g.statistic(sources, g.vector("SUBTRACT", g.position(), margin), "Min", "FLOAT_VECTOR")
    high = g.statistic(sources, g.vector("ADD", g.position(), margin), "Max", "FLOAT_VECTOR")
    width, height, _ = g.split(g.vector("SUBTRACT", high, low))
    side = g.multiply(g.maximum(width, height), _SHEET_OVERSIZE)
    # corner = (low + high - side) / 2
    corner = g.vector("MULTIPLY", g.vector("SUBTRACT", g.vector("ADD", low, high), side), (0.5, 0.5, 0))
    return corner, side


def _on_unit_square(g: Graph, sources: NodeSocket, corner: NodeSocket, side: NodeSocket) -> NodeSocket:
    sources = g.move_to(sources, g.vector("DIVIDE", g.vector("SUBTRACT", g.position(), corner), side))
    sources = g.store(sources, "spread", g.divide(g.named("spread"), side))
    area = g.multiply(side, side)
    return g.store_vector(sources, "flux", g.vector("DIVIDE", g.named_vector("flux"), area))


def _blurred_sheet(g: Graph, sources: NodeSocket, corner: NodeSocket, side: NodeSocket) -> NodeSocket:
    """A grid on the unit square, taken through every level of the pyramid."""
    grid = g.add("GeometryNodeMeshGrid", {"Vertices X": COARSEST_CELLS + 1, "Vertices Y": COARSEST_CELLS + 1})
    sheet = g.move_by(grid, (0.5, 0.5, 0))
    # An open face is one that the next level may still subdivide.
    sheet = g.store(sheet, "is_open", True, "BOOLEAN", domain="FACE")
    finest_cell = g.divide(g.multiply(g.input("Pixel"), _FINEST_CELL_PIXELS), side)
    finest_cell = g.clamp(finest_cell, _FINEST_CELL_MIN, _FINEST_CELL_MAX)
    inputs = {"Sources": sources, "Finest Cell": finest_cell, "Corner": corner, "Side": side}
    for number in range(LEVELS):
        sheet = g.use(glow_pyramid.level, inputs | {"Sheet": sheet, "Level": number})
    return sheet


def _without_faint_faces(g: Graph, sheet: NodeSocket) -> NodeSocket:
    """Subtracts the faintest light, so that the glow fades to nothing before its faces end, and drops unlit faces."""
    faintest = (_FAINTEST_CORONA, _FAINTEST_HALO, _FAINTEST_CLOUD)
    visible_glow = g.vector("MAXIMUM", g.vector("SUBTRACT", g.named_vector("glow"), faintest), (0, 0, 0))
    sheet = g.store_vector(sheet, "glow", visible_glow)
    light = g.add("GeometryNodeFieldOnDomain", {"Value": g.vector("LENGTH", g.named_vector("glow"))}, domain="POINT")
    return g.keep(sheet, light, "FACE")


def _placed(g: Graph, sheet: NodeSocket, mean_nearness: NodeSocket) -> NodeSocket:
    """Moves each vertex along its ray to the depth of its light. Nearness is 1 / distance."""
    weighted_nearness, weight, _ = g.split(g.named_vector("depth"))
    weighted_nearness = g.multiply_add(mean_nearness, _FALLBACK_DEPTH_WEIGHT, weighted_nearness)
    distance = g.divide(g.sum(weight, _FALLBACK_DEPTH_WEIGHT), weighted_nearness)
    ray_from_eye_space = g.rotate(g.vector("NORMALIZE", g.named_vector("ray")), g.input("Rotation"))
    sheet = g.store_vector(sheet, "ray", ray_from_eye_space)
    ray = g.named_vector("ray")

    # The floor would cut the glow off along a line, so where they would cross, the sheet lies just above it.
    eye_height = g.subtract(g.component(g.input("Eye"), "Z"), g.input("Floor"))
    to_floor = g.divide(g.multiply(eye_height, -_SHARE_OF_WAY_TO_FLOOR), g.component(ray, "Z"))
    looks_down_on_floor = g.multiply(g.is_greater(eye_height, 0), g.is_greater(to_floor, 0))
    lies_on_floor = g.multiply(g.input("Has Floor"), looks_down_on_floor, g.is_less(to_floor, distance))
    reach = g.switch(lies_on_floor, if_false=distance, if_true=to_floor, input_type="FLOAT")
    sheet = g.store(sheet, "reach", reach)
    return g.move_to(sheet, g.vector("MULTIPLY_ADD", ray, g.named("reach"), g.input("Eye")))


@group("Fulmen Glow Sheet", "Geometry")
def glow_sheet(g: Graph) -> None:
    """A sheet that faces the eye. Its attribute `glow` holds the corona, the halo and the cloud light"""
    g.declare("Sources", "Geometry")
    g.declare("Eye", "Vector")
    g.declare("Rotation", "Vector")
    # The size of a pixel, and the radius within which sources are drawn, both in the projected picture.
    g.declare("Pixel", "Float")
    g.declare("Field", "Float")
    g.declare("Has Floor", "Bool")
    g.declare("Floor", "Float")
    sources = _projected(g, g.input("Sources"))
    corner, side = _bounding_square(g, sources)
    sources = _on_unit_square(g, sources, corner, side)
    sheet = _without_faint_faces(g, _blurred_sheet(g, sources, corner, side))
    sheet = _placed(g, sheet, g.statistic(sources, g.named("nearness"), "Mean"))
    weight = g.component(g.named_vector("depth"), "Y")
    sheet = g.store_vector(sheet, "tint", g.vector("DIVIDE", g.named_vector("tints"), weight))
    # With a velocity of its own, the sheet blurs with its channels, and never towards another frame's sheet.
    velocity = g.vector("DIVIDE", g.named_vector("motion"), weight)
    g.finish("Sheet", "Geometry", g.store_vector(sheet, "velocity", velocity))


def _floor_inputs(g: Graph, curves: NodeSocket) -> dict[str, NodeSocket]:
    """The height of the ground in the glow object's own space, and whether the lightning lands on it."""
    origin = g.add("GeometryNodeObjectInfo", {"Object": g.add("GeometryNodeSelfObject")}, "Location")
    floor = g.subtract(g.input("Ground Height"), g.component(origin, "Z"))
    lowest = g.statistic(curves, g.component(g.position(), "Z"), "Min")
    gap = g.math("ABSOLUTE", g.subtract(lowest, floor))
    tolerance = g.multiply(g.statistic(curves, g.named("width"), "Max"), _LANDING_WIDTHS)
    return {"Has Floor": g.is_less(gap, tolerance), "Floor": floor}


@group("Fulmen Glow", "Geometry")
def glow(g: Graph) -> None:
    """Turns the gathered lightning into its glow"""
    g.tree.is_modifier = True
    g.declare("Gathered", "Geometry")
    g.declare("Material", "Material")
    tooltip = "Lightning that lands at this height spreads its glow over the ground, which would otherwise cut it off"
    g.declare("Ground Height", "Float", tooltip, subtype="DISTANCE", force_non_field=True)
    # The extension keeps the three viewport inputs up to date.
    g.declare("Use Viewport", "Bool", "The viewport does not look through the camera", hide_in_modifier=True)
    g.declare("Viewport Location", "Vector", hide_in_modifier=True)
    g.declare("Viewport Rotation", "Vector", hide_in_modifier=True)

    uses_viewport = g.multiply(g.add("GeometryNodeIsViewport"), g.input("Use Viewport"))
    view_inputs = g.inputs("Viewport Location", "Viewport Rotation") | {"Use Viewport": uses_viewport}
    eye = g.use(view, view_inputs).node.outputs
    eye_inputs = {"Eye": eye["Location"], "Pixel": eye["Pixel"]}

    # The gathered mesh holds the channels and the cloud lights. The instances are the surfaces that lightning lies on.
    components = g.node("GeometryNodeSeparateComponents", {0: g.input("Gathered")}).outputs
    curves = g.add("GeometryNodeMeshToCurve", {"Mesh": components["Mesh"]})
    surfaces = g.add("GeometryNodeRealizeInstances", {0: components["Instances"]})
    channels = g.use(channel_sources, {"Curves": curves, "Surfaces": surfaces} | eye_inputs)
    clouds = g.use(cloud_sources, {"Mesh": components["Mesh"], "Eye": eye["Location"]})

    inputs = {"Sources": g.join(channels, clouds), "Rotation": eye["Rotation"], "Field": eye["Field"]}
    sheet = g.use(glow_sheet, inputs | eye_inputs | _floor_inputs(g, curves))
    g.finish("Glow", "Geometry", g.add("GeometryNodeSetMaterial", {"Geometry": sheet, "Material": g.input("Material")}))
