"""The Geometry Nodes that blur points of light over a flat sheet, by a pyramid of Gaussian blurs as a bloom does.

The sheet is a grid on the unit square, which stands for the picture. A source is a point on that square with a `flux`
(its light), a `spread` (the standard deviation of its spot), an `octave_share` (how that light is shared between wide
and narrow), a `nearness` (1 / its distance from the eye), a `velocity` and a `tint`. Each level of the pyramid halves
the cells, but only near the sources whose light is that fine. It adds to these attributes of the sheet's vertices:

- `glow`: the light, as a vector of three layers: the tight corona, the wide halo and the light in clouds;
- `depth`: the weighted sum of the sources' nearness in X, and the sum of the weights in Y;
- `motion`: the sum of their velocities, with the same weights;
- `tints`: the sum of their tints, with the same weights.

It also stores `ray`, the direction from the eye through each vertex. In each builder, `g` is the node tree under
construction.
"""

from bpy.types import NodeSocket

from .graph import Graph, group

# The cells across the coarsest level, and the count of levels. A vertex's id must be exact in a 32-bit float, which
# allows no more.
COARSEST_CELLS = 16
LEVELS = 9
_FINEST_VERTICES_PER_ROW = COARSEST_CELLS * 2 ** (LEVELS - 1) + 1

# The smoothing passes on each level.
_BLUR_PASSES = 8
# The standard deviation, in cells, that a level's passes and those of the finer levels add up to.
_BLUR_DEVIATION_CELLS = 2.0
# A level subdivides the faces within this many times `_BLUR_DEVIATION_CELLS` cells of a source.
_SUBDIVIDE_WITHIN_DEVIATIONS = 3.6

# A source's spot is the sum of this many Gaussians. Each is half as wide as the one before, and has `octave_share`
# times its light. That share must not be 1.
_OCTAVES = 4

# A level may change a vertex's depth by a factor of at most 1 + _DEPTH_LEEWAY + _MAX_SLOPE * (the angle of a cell).
# That angle is the one that the cell spans at the eye, in radians.
_MAX_SLOPE = 10
_DEPTH_LEEWAY = 0.06
# A source's weight in the depth is its flux in each layer times these. The narrow corona counts most.
_DEPTH_WEIGHTS_BY_LAYER = (1, 0.05, 0.05)
# A vertex whose sum of weights is no more than this has no depth yet.
_NO_WEIGHT = 1e-6


def _share_from(g: Graph, cell_size: NodeSocket) -> NodeSocket:
    """The share of a source's light that belongs on cells of this size and finer.

    With `n` the octaves by which the source is wider than this level's blur, and `s` the share of each octave, it is
    `(s ** n - s ** _OCTAVES) / (1 - s ** _OCTAVES)`, held between 0 and 1.
    """
    blur_deviation = g.multiply(cell_size, _BLUR_DEVIATION_CELLS)
    octaves = g.math("LOGARITHM", g.divide(g.named("spread"), blur_deviation), 2)
    octave_share = g.named("octave_share")
    tail = g.power(octave_share, _OCTAVES)
    share = g.clamp(g.divide(g.subtract(g.power(octave_share, octaves), tail), g.subtract(1, tail)), 0, 1)
    is_level_used = g.is_greater(cell_size, g.input("Finest Cell"))
    return g.multiply(share, is_level_used)


def _needs_finer_cells(g: Graph, sources: NodeSocket, cell_size: NodeSocket) -> NodeSocket:
    """Whether a face is near a source. The attribute `is_open` is false on faces that an earlier level finished."""
    proximity = g.node("GeometryNodeProximity", {0: sources}, target_element="POINTS").outputs
    reach = g.multiply(cell_size, _SUBDIVIDE_WITHIN_DEVIATIONS * _BLUR_DEVIATION_CELLS)
    is_near = g.is_less(proximity["Distance"], reach)
    return g.multiply(is_near, proximity["Is Valid"], g.named("is_open", "BOOLEAN"))


def _splats(g: Graph, sources: NodeSocket, share: NodeSocket, cells: NodeSocket, cell_size: NodeSocket) -> NodeSocket:
    """Four loose vertices for each source, on the corners of its cell, which split a share of its flux bilinearly."""
    copies = g.node("GeometryNodeDuplicateElements", {"Geometry": g.keep(sources, share), "Amount": 4}).outputs
    copy_number = copies["Duplicate Index"]
    corner_offset = g.combine(g.math("MODULO", copy_number, 2), g.is_greater(copy_number, 1.5), 0)
    position_in_cells = g.vector("SCALE", g.position(), cells)
    corner = g.vector("ADD", g.vector("FLOOR", position_in_cells), corner_offset)
    distances = g.vector("ABSOLUTE", g.vector("SUBTRACT", position_in_cells, corner))
    weight_x, weight_y, _ = g.split(g.vector("SUBTRACT", (1, 1, 1), distances))
    # Multiplying twice by the count of cells divides by a cell's area.
    density = g.multiply(weight_x, weight_y, share, cells, cells)
    splats = g.store_vector(copies["Geometry"], "flux", g.vector("SCALE", g.named_vector("flux"), density))
    splats = g.move_to(splats, g.vector("SCALE", corner, cell_size))
    return g.add("GeometryNodePointsToVertices", {"Points": splats})


def _face_count(g: Graph) -> NodeSocket:
    """The count of faces that each vertex belongs to."""
    return g.node("GeometryNodeInputMeshVertexNeighbors").outputs["Face Count"]


def _with_splat_totals(g: Graph, sheet: NodeSocket, splats: NodeSocket, cells: NodeSocket) -> NodeSocket:
    """Sums the splats on each vertex of the sheet into `new_glow`, `new_depth`, `new_motion` and `new_tints`."""
    column_and_row = g.vector("FLOOR", g.vector("MULTIPLY_ADD", g.position(), cells, (0.5, 0.5, 0)))
    vertex_id = g.vector("DOT_PRODUCT", column_and_row, (1, _FINEST_VERTICES_PER_ROW, 0))
    weight = g.vector("DOT_PRODUCT", g.named_vector("flux"), _DEPTH_WEIGHTS_BY_LAYER)
    contributions = {
        "new_glow": g.named_vector("flux"),
        "new_depth": g.vector("SCALE", g.combine(g.named("nearness"), 1, 0), weight),
        "new_motion": g.vector("SCALE", g.named_vector("velocity"), weight),
        "new_tints": g.vector("SCALE", g.named_vector("tint"), weight),
    }
    sheet_and_splats = g.join(sheet, splats)
    for name, value in contributions.items():
        inputs = {"Value": value, "Group ID": vertex_id}
        total = g.add("GeometryNodeAccumulateField", inputs, "Total", data_type="FLOAT_VECTOR")
        sheet_and_splats = g.store_vector(sheet_and_splats, name, total)
    # The splats belong to no face, so this drops them again.
    return g.keep(sheet_and_splats, _face_count(g))


def _blurred(g: Graph, attribute: str, passes: int) -> NodeSocket:
    inputs = {"Value": g.named_vector(attribute), "Iterations": passes}
    return g.add("GeometryNodeBlurAttribute", inputs, data_type="FLOAT_VECTOR")


def _limited_depth(g: Graph, old_depth: NodeSocket, new_depth: NodeSocket, cell_angle: NodeSocket) -> NodeSocket:
    """Keeps a level's depth near that of the coarser levels. Faces that run along the rays are very slow to trace."""
    old_sum, old_weight, _ = g.split(old_depth)
    new_sum, new_weight, _ = g.split(new_depth)
    old_nearness = g.divide(old_sum, old_weight)
    new_nearness = g.divide(new_sum, new_weight)
    max_ratio = g.multiply_add(cell_angle, _MAX_SLOPE, 1 + _DEPTH_LEEWAY)
    limited = g.clamp(new_nearness, g.divide(old_nearness, max_ratio), g.multiply(old_nearness, max_ratio))
    has_old_depth = g.is_greater(old_weight, _NO_WEIGHT)
    nearness = g.switch(has_old_depth, if_false=new_nearness, if_true=limited, input_type="FLOAT")
    return g.vector("SCALE", g.combine(nearness, 1, 0), new_weight)


def _ray(g: Graph) -> NodeSocket:
    """The direction through a vertex, in the eye's space. It undoes the stereographic projection of the sources."""
    projected = g.vector("MULTIPLY_ADD", g.position(), g.input("Side"), g.input("Corner"))
    # z = |projected|² / 4 - 1
    z = g.subtract(g.multiply(g.vector("DOT_PRODUCT", projected, projected), 0.25), 1)
    return g.vector("NORMALIZE", g.vector("ADD", projected, g.combine(0, 0, z)))


@group("Fulmen Glow Level", "Geometry")
def level(g: Graph) -> None:
    """Adds the part of each source's light that is as fine as this level's cells. The sheet is a unit square"""
    g.declare("Sheet", "Geometry")
    g.declare("Sources", "Geometry")
    g.declare("Level", "Int")
    g.declare("Finest Cell", "Float")
    # Where the unit square lies in the projected picture.
    g.declare("Corner", "Vector")
    g.declare("Side", "Float")
    cells = g.multiply(g.power(2, g.input("Level")), COARSEST_CELLS)
    cell_size = g.divide(1, cells)
    is_later_level = g.is_greater(g.input("Level"), 0)
    remaining_share = g.switch(is_later_level, if_false=1, if_true=_share_from(g, cell_size), input_type="FLOAT")
    sources = g.keep(g.input("Sources"), remaining_share)

    # The first level uses the grid as it comes. Later ones subdivide the faces near a source, and finish the others.
    inputs = {"Geometry": g.input("Sheet"), "Selection": _needs_finer_cells(g, sources, cell_size)}
    faces = g.node("GeometryNodeSeparateGeometry", inputs, domain="FACE").outputs
    subdivided = g.add("GeometryNodeSubdivideMesh", {"Mesh": faces["Selection"]})
    sheet = g.switch(is_later_level, if_false=g.input("Sheet"), if_true=subdivided)
    finished = g.switch(is_later_level, if_true=g.store(faces["Inverted"], "is_open", False, "BOOLEAN", domain="FACE"))

    own_share = g.subtract(remaining_share, _share_from(g, g.multiply(cell_size, 0.5)))
    sheet = _with_splat_totals(g, sheet, _splats(g, sources, own_share, cells, cell_size), cells)

    # An inner vertex has four faces. The border keeps the values of the coarser faces beside it, so there is no seam.
    is_inner = g.is_greater(_face_count(g), 3.5)
    for name in ("glow", "depth", "motion", "tints"):
        old = _blurred(g, name, passes=1)
        new = _blurred(g, f"new_{name}", _BLUR_PASSES)
        if name == "depth":
            new = _limited_depth(g, old, new, cell_angle=g.multiply(cell_size, g.input("Side")))
        sheet = g.store_vector(sheet, name, g.vector("ADD", old, new), where=is_inner)
    is_inner_or_first_level = g.is_greater(g.sum(is_inner, 1), is_later_level)
    sheet = g.store_vector(sheet, "ray", _ray(g), where=is_inner_or_first_level)
    g.finish("Sheet", "Geometry", g.join(sheet, finished))
