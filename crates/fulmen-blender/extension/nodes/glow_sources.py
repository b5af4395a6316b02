"""The Geometry Nodes that turn lightning into sources of glow: points that each give off a Gaussian spot of light.

A glow has three layers: the tight corona round a channel, the wide halo in the air, and the light inside clouds. A
source has these attributes:

- `flux`: its light, as a vector with one component for each layer;
- `spread`: the standard deviation of the widest Gaussian of its spot, in scene units;
- `octave_share`: the light in each narrower Gaussian of its spot, as a multiple of that in the one before;
- `tint`: what multiplies the colours of its corona or its halo;
- `lift`: how far in front of it, towards the eye, its glow is to be drawn.

The law is that of Fulmen's own renderer. A channel's light for each length is `energy * life * width`. The halo has a
fixed share of that, and the corona has a share in proportion to `glare`, so that a faint branch is a bare hairline.
Both are as wide round a branch as round the trunk. In each builder, `g` is the node tree under construction.
"""

from bpy.types import NodeSocket

from .graph import Graph, group

# The `flux` of a source with one unit of light, in each layer.
_CORONA = (1.0, 0.0, 0.0)
_HALO = (0.0, 1.0, 0.0)
_CLOUD = (0.0, 0.0, 1.0)

# Values of `octave_share`. Most of a corona's light is close to the channel, and most of any other glow's is far off.
# A channel that does not glare has hardly any narrow part in its halo either.
_CORONA_OCTAVE_SHARE = 1.7
_HALO_OCTAVE_SHARE = 0.42
_CLOUD_OCTAVE_SHARE = 0.55
_NO_GLARE_OCTAVE_SHARE = 0.2
# A branch's width is the trunk's times the square root of its energy. For that, an energy counts as at least this.
_MIN_ENERGY = 0.01
# A point whose `energy * life * glare` is under this has no corona that could be seen.
_FAINTEST_GLARE = 2e-3

# The radius of a corona or a halo is this many standard deviations of its spot.
_RADIUS_IN_DEVIATIONS = 3
# Sources along a channel would show as beads if they were farther apart than this share of the corona's radius.
_SPACING_IN_CORONA_RADII = 1 / 8
# Sources need be no closer than this, as the eye sees them.
_MIN_SPACING_PIXELS = 2
# The most sources that are added along one segment of a channel.
_MAX_CUTS_PER_SEGMENT = 256
# A glow is drawn this many widths of the trunk in front of its channel, unless it lies on a surface.
_LIFT_IN_WIDTHS = 4

# A light inside a cloud becomes a level row of sources, with this many on each side of its middle.
_CLOUD_SOURCES_PER_SIDE = 8
# How far the row reaches each way, and the spread of each source, in radii of the light.
_CLOUD_ROW_HALF_LENGTH = 1.6
_CLOUD_SOURCE_SPREAD = 0.55
# With `t` from -1 to 1 along the row:
# flux = brightness * radius² * exp(-_CLOUD_FALLOFF * t²) * _CLOUD_GAIN / _CLOUD_SOURCES_PER_SIDE
_CLOUD_FALLOFF = 3.5
_CLOUD_GAIN = 1.4


def _distance_to_neighbour(g: Graph, offset: int) -> NodeSocket:
    """The distance to the next (1) or the previous (-1) point of a curve. It is 0 where the curve ends."""
    neighbour = g.node("GeometryNodeOffsetPointInCurve", {"Offset": offset}).outputs
    inputs = {"Index": neighbour["Point Index"], "Value": g.position()}
    neighbour_position = g.add("GeometryNodeFieldAtIndex", inputs, data_type="FLOAT_VECTOR")
    return g.multiply(g.vector("DISTANCE", g.position(), neighbour_position), neighbour["Is Valid Offset"])


def _as_sources(
    g: Graph, points: NodeSocket, spread: NodeSocket, light: NodeSocket, layer: tuple[float, float, float]
) -> NodeSocket:
    """Gives points their `flux` and `spread`, and drops those with no light."""
    points = g.store_vector(points, "flux", g.vector("SCALE", layer, light))
    points = g.store(points, "spread", spread)
    return g.keep(points, g.is_greater(g.vector("LENGTH", g.named_vector("flux")), 0))


def _cloud_light_radius(g: Graph) -> NodeSocket:
    """The attribute `cloud` holds the brightness and the radius of a light inside a cloud. It is 0 on other points."""
    return g.component(g.named_vector("cloud"), "Y")


@group("Fulmen Gather", "Geometry")
def gather(g: Graph) -> None:
    """Adds one lightning object's channels and cloud lights to those that are to glow"""
    g.tree.is_modifier = True
    g.declare("Gathered", "Geometry")
    g.declare("Lightning", "Object")
    tooltip = "The object that it clings to. It hides the glow of what is behind it, and cuts none off"
    g.declare("Lies On", "Object", tooltip)
    lightning = g.node("GeometryNodeObjectInfo", {"Object": g.input("Lightning")}, transform_space="RELATIVE").outputs
    components = g.node("GeometryNodeSeparateComponents", {0: lightning["Geometry"]}).outputs

    # The mesh is the tubes. One line of vertices along each, its seam, is moved to the tube's axis to give the curve.
    has_glow = g.vector("LENGTH", g.named_vector("glow_sizes"))
    seams = g.keep(components["Mesh"], g.multiply(g.named("is_seam", "BOOLEAN"), has_glow))
    # The nodes of release 0.2.0 store neither a tint nor a glare, and may share a glow with today's.
    is_unshaded = g.subtract(1, g.named("glare").node.outputs["Exists"])
    seams = g.store_vector(seams, "tint", (1, 1, 1), where=is_unshaded)
    seams = g.store(seams, "glare", 1, where=is_unshaded)
    instances = g.add("GeometryNodeRealizeInstances", {0: components["Instances"]})
    cloud_lights = g.keep(instances, _cloud_light_radius(g))
    # Attributes do not turn or scale with the lightning's object, so its transform is applied to them here.
    to_axis = g.add("FunctionNodeTransformDirection", {0: g.named_vector("to_axis"), 1: lightning["Transform"]})
    glowing = g.move_by(g.join(seams, cloud_lights), to_axis)
    mean_scale = g.vector("DOT_PRODUCT", g.vector("ABSOLUTE", lightning["Scale"]), (1 / 3, 1 / 3, 1 / 3))
    # From here on, a cloud light's radius is in `width` too.
    width = g.sum(g.named("width"), _cloud_light_radius(g))
    glowing = g.store(glowing, "width", g.multiply(width, mean_scale))

    inputs = {"Object": g.input("Lies On"), "As Instance": True}
    surface = g.add("GeometryNodeObjectInfo", inputs, "Geometry", transform_space="RELATIVE")
    has_surface = g.add("GeometryNodeAttributeDomainSize", {0: surface}, component="INSTANCES")
    glowing = g.store(glowing, "is_clinging", has_surface, "BOOLEAN")
    g.finish("Gathered", "Geometry", g.join(g.input("Gathered"), glowing, surface))


def _trunk_width(g: Graph) -> NodeSocket:
    """The width of the trunk that a point's channel belongs to, which sets how far its glow reaches."""
    return g.divide(g.named("width"), g.math("SQRT", g.clamp(g.named("energy"), _MIN_ENERGY, 1)))


def _subdivided(g: Graph, curves: NodeSocket, corona_size: NodeSocket) -> NodeSocket:
    """Adds points to the curves until their spots merge into a line."""
    eye_distance = g.vector("DISTANCE", g.position(), g.input("Eye"))
    min_spacing = g.multiply(eye_distance, g.input("Pixel"), _MIN_SPACING_PIXELS)
    spacing = g.maximum(g.multiply(_trunk_width(g), corona_size, _SPACING_IN_CORONA_RADII), min_spacing)
    cuts = g.math("FLOOR", g.divide(_distance_to_neighbour(g, 1), spacing))
    return g.add("GeometryNodeSubdivideCurve", {"Curve": curves, "Cuts": g.minimum(cuts, _MAX_CUTS_PER_SEGMENT)})


def _without_hidden(g: Graph, points: NodeSocket) -> NodeSocket:
    """Of lightning that lies on a surface (`is_clinging`), drops the points that the surface hides from the eye."""
    to_eye = g.vector("SUBTRACT", g.input("Eye"), g.position())
    # The ray starts one width towards the eye, so that it does not hit the surface that the point lies on.
    start = g.vector("MULTIPLY_ADD", g.vector("NORMALIZE", to_eye), g.named("width"), g.position())
    inputs = {
        "Target Geometry": g.input("Surfaces"),
        "Source Position": start,
        "Ray Direction": to_eye,
        "Ray Length": g.vector("LENGTH", to_eye),
    }
    is_blocked = g.add("GeometryNodeRaycast", inputs, "Is Hit")
    is_hidden = g.multiply(is_blocked, g.named("is_clinging", "BOOLEAN"))
    return g.keep(points, g.subtract(1, is_hidden))


@group("Fulmen Channel Sources", "Geometry")
def channel_sources(g: Graph) -> None:
    """Points along the lit channels, each with the light and the spread of its corona or its halo"""
    g.declare("Curves", "Geometry")
    g.declare("Surfaces", "Geometry")
    g.declare("Eye", "Vector")
    g.declare("Pixel", "Float")
    # These are radii, in widths of the trunk.
    corona_size, halo_size, _ = g.split(g.named_vector("glow_sizes"))
    width = g.named("width")
    curves = _subdivided(g, g.input("Curves"), corona_size)
    # A point emits `energy` (its share of the current) times `life` (its brightness on this frame), in proportion to
    # the length of the segments beside it.
    length = g.sum(_distance_to_neighbour(g, -1), _distance_to_neighbour(g, 1))
    curves = g.store(curves, "light", g.multiply(g.named("energy"), g.named("life"), length))
    # The glow of clinging lightning is lifted clear of its surface, which would cut holes in it. That is safe, because
    # the sources behind the surface are dropped.
    clinging_lift = g.multiply_add(halo_size, 2, corona_size)
    is_clinging = g.named("is_clinging", "BOOLEAN")
    lift_in_widths = g.switch(is_clinging, if_false=_LIFT_IN_WIDTHS, if_true=clinging_lift, input_type="FLOAT")
    curves = g.store(curves, "lift", g.multiply(_trunk_width(g), lift_in_widths))
    points = _without_hidden(g, g.add("GeometryNodeCurveToPoints", {"Curve": curves}, mode="EVALUATED"))

    def sources(size: NodeSocket, share: NodeSocket | float, layer: tuple[float, float, float]) -> NodeSocket:
        spread_in_widths = g.multiply(size, 1 / _RADIUS_IN_DEVIATIONS)
        # The light is in proportion to the spread, so that a glow is as bright at any size.
        light = g.multiply(g.named("light"), width, spread_in_widths, share)
        return _as_sources(g, points, g.multiply(_trunk_width(g), spread_in_widths), light, layer)

    glare = g.named("glare")
    has_corona = g.is_greater(g.multiply(g.named("energy"), g.named("life"), glare), _FAINTEST_GLARE)
    corona = sources(corona_size, g.multiply(glare, has_corona), _CORONA)
    corona = g.store(corona, "octave_share", _CORONA_OCTAVE_SHARE)
    halo_octave_share = g.multiply_add(glare, _HALO_OCTAVE_SHARE - _NO_GLARE_OCTAVE_SHARE, _NO_GLARE_OCTAVE_SHARE)
    halo = g.store(sources(halo_size, 1, _HALO), "octave_share", halo_octave_share)
    g.finish("Points", "Geometry", g.join(corona, halo))


@group("Fulmen Cloud Sources", "Geometry")
def cloud_sources(g: Graph) -> None:
    """A level row of points for each light inside a cloud, since a cloud deck is wider than it is deep"""
    g.declare("Mesh", "Geometry")
    g.declare("Eye", "Vector")
    lights = g.add("GeometryNodeMeshToPoints", {"Mesh": g.input("Mesh"), "Selection": _cloud_light_radius(g)})
    inputs = {"Geometry": lights, "Amount": 2 * _CLOUD_SOURCES_PER_SIDE + 1}
    copies = g.node("GeometryNodeDuplicateElements", inputs).outputs
    along_row = g.multiply_add(copies["Duplicate Index"], 1 / _CLOUD_SOURCES_PER_SIDE, -1)
    radius = g.named("width")
    from_eye = g.vector("SUBTRACT", g.position(), g.input("Eye"))
    sideways = g.vector("NORMALIZE", g.vector("CROSS_PRODUCT", from_eye, (0, 0, 1)))
    offset = g.vector("SCALE", sideways, g.multiply(along_row, radius, _CLOUD_ROW_HALF_LENGTH))
    points = g.move_by(copies["Geometry"], offset)
    points = g.store(points, "spread", g.multiply(radius, _CLOUD_SOURCE_SPREAD))
    points = g.store_vector(points, "tint", (1, 1, 1))
    points = g.store(points, "octave_share", _CLOUD_OCTAVE_SHARE)

    brightness = g.component(g.named_vector("cloud"), "X")
    falloff = g.math("EXPONENT", g.multiply(along_row, along_row, -_CLOUD_FALLOFF))
    light = g.multiply(brightness, radius, radius, falloff, _CLOUD_GAIN / _CLOUD_SOURCES_PER_SIDE)
    g.finish("Points", "Geometry", _as_sources(g, points, g.named("spread"), light, _CLOUD))
