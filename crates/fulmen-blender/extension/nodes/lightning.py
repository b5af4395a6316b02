"""The Geometry Nodes modifier of an effect's object, which turns its curves into tubes and into the light they cast.

The curves come from a baked Alembic cache, or from a draft: one frame, held as loose edges in the object's own mesh.
Each curve is a "channel" of the lightning. Each point has a `width`, an `energy` (its share of the current) and a
`life` (its brightness on this frame). It emits `energy * life`. Its `color` becomes a `tint`, which multiplies the
material's colours, and is 1 unless the colour varies along the lightning.

The "emitter" is a coarse, unseen copy of the strong channels, which Cycles samples as a light. The "reflection" is an
exact copy of the tubes' bright faces, which only glossy surfaces see (`shaders` says why). In each builder, `g` is the
node tree under construction.
"""

import math
from dataclasses import dataclass
from typing import Any

from bpy.types import NodeSocket

from .graph import Graph, group
from .view import camera_distance, pixel_size

# Defaults of Light Spacing: the length of the emitter's segments, in widths of the channel.
# Long segments would show in the light on a nearby surface, so lightning that lies on a surface gets short ones.
LIGHT_SPACING_IN_THE_AIR = 50.0
LIGHT_SPACING_ON_A_SURFACE = 6.0
# The fog's density is stored this many times too large, since Cycles skips voxels below 0.001.
FOG_DENSITY_SCALE = 1e4
# A ball of light inside a cloud comes as this many vertices, all in one place.
VERTICES_PER_GLOW = 3

# A resampled channel has this many points more than its spacing asks for.
_EXTRA_POINTS = 3

# The emitter leaves out the channels whose mean energy is no more than this. The limit is higher for a branch, which
# would add more noise than light beside its trunk.
_EMITTER_MIN_ENERGY = 0.2
_EMITTER_MIN_BRANCH_ENERGY = 0.35
_EMITTER_SIDES = 3
# A channel of the emitter has at most `_EMITTER_POINT_BUDGET / Light Spacing` points.
_EMITTER_POINT_BUDGET = 800
# The emitter is cut into meshes, each of which reaches this many times as far from the camera as the last.
_EMITTER_DISTANCE_RATIO = 4

# A bolt's tubes are widened until they cover at most this share of a square as large as the bolt. The twigs of a far
# bolt would otherwise lie so deep that a ray ran out of bounces among them, and left a black blot on the sky.
_MAX_COVERED_SHARE = 0.08

# Only strong channels glare, as in Fulmen's own renderer. The attribute `glare` is the share that a point has:
# glare = min(1, energy / _FULL_GLARE_ENERGY)²
_FULL_GLARE_ENERGY = 0.7

# A face of a tube is bright if `energy * life * coverage` is above this. A fainter one makes no fireflies.
_BRIGHT_LIGHT = 0.01
# The reflection's tubes are at most this many times as wide as the drawn ones, since a ray meets only one of two
# faces that are in the same place.
_REFLECTION_WIDTH_RATIO = 0.9
# Their width is also multiplied by `coverage ** _REFLECTION_NARROWING`. With more, a far bolt's reflection is noisy.
_REFLECTION_NARROWING = 0.5

# The fog leaves out the channels whose mean energy is no more than this.
_FOG_MIN_ENERGY = 0.1
# The fog is made round points that are this many channel widths apart, up to a count for each channel.
_FOG_POINT_SPACING = 20
_FOG_MAX_POINTS = 2000
# The fog's radius, as a multiple of the radius of the halo, which is the wide glow round a channel.
_FOG_RADIUS_IN_HALOS = 2
# density = (1 - distance / radius) ** _FOG_FALLOFF_EXPONENT
_FOG_FALLOFF_EXPONENT = 3
_FOG_VOXELS_PER_SIDE = 64


@dataclass(frozen=True)
class _CarriedAttribute:
    """An attribute of a cache's curves, and where the carrier holds it.

    Blender's Alembic reader drops the attributes of curves. So a cache also has a mesh, the carrier, with a vertex
    for each point of the curves and the attributes in its UV maps.
    """

    name: str
    # "POINT" for a float on each point, or "CURVE" for an integer on each curve.
    domain: str
    uv_map: str
    uv_axis: str


_CARRIED_ATTRIBUTES = [
    _CarriedAttribute("energy", "POINT", "energy", "X"),
    _CarriedAttribute("life", "POINT", "life", "X"),
    _CarriedAttribute("arrival", "POINT", "arrival", "X"),
    _CarriedAttribute("is_main", "CURVE", "is_main", "X"),
    _CarriedAttribute("branch_depth", "CURVE", "branch_depth", "X"),
    _CarriedAttribute("branch_id", "CURVE", "branch_id", "X"),
    _CarriedAttribute("strike_id", "CURVE", "branch_id", "Y"),
]


def _curve_mean(g: Graph, attribute: str) -> NodeSocket:
    """The mean of an attribute over each curve."""
    return g.add("GeometryNodeFieldOnDomain", {"Value": g.named(attribute)}, domain="CURVE")


def _geometry_of(g: Graph, input_name: str, space: str = "ORIGINAL") -> NodeSocket:
    """The geometry of the object in one of the group's inputs."""
    return g.add("GeometryNodeObjectInfo", {"Object": g.input(input_name)}, "Geometry", transform_space=space)


def _swept(g: Graph, curves: NodeSocket, width: NodeSocket, sides: Any) -> NodeSocket:
    """A tube round each curve. The attribute `is_seam` marks one line of vertices along each tube."""
    curves = g.add("GeometryNodeSetCurveRadius", {"Curve": curves, "Radius": g.multiply(width, 0.5)})
    circle = g.add("GeometryNodeCurvePrimitiveCircle", {"Resolution": sides})
    is_first_point = g.is_less(g.index(), 0.5)
    profile = g.store(circle, "is_seam", is_first_point, "BOOLEAN")
    mesh = g.add("GeometryNodeCurveToMesh", {"Curve": curves, "Profile Curve": profile})
    # Releases of Blender whose node has no Scale input apply the radius by themselves.
    if "Scale" in mesh.node.inputs:
        g.tree.links.new(g.add("GeometryNodeInputRadius"), mesh.node.inputs["Scale"])
    return mesh


def _carried_colour(g: Graph, carrier: NodeSocket) -> NodeSocket:
    """Red and green are in the UV map `color`, and blue is in the V of `life` or else in the U of `color_blue`.

    It is black in a cache that has no colours.
    """
    red, green, _ = g.split(g.named_vector("color"))
    blue = g.sum(g.component(g.named_vector("life"), "Y"), g.component(g.named_vector("color_blue"), "X"))
    return g.sample(carrier, g.combine(red, green, blue), g.index(), "FLOAT_VECTOR")


@group("Fulmen Read Cache", "Geometry")
def read_cache(g: Graph) -> None:
    """Copies the attributes from the carrier's UV maps to the curves, where Blender's importer drops them"""
    g.declare("Curves", "Object")
    g.declare("Carrier", "Object")
    carrier = _geometry_of(g, "Carrier")
    width = g.multiply(g.add("GeometryNodeInputRadius"), 2)
    curves = g.store(_geometry_of(g, "Curves"), "width", width)
    for attribute in _CARRIED_ATTRIBUTES:
        is_per_point = attribute.domain == "POINT"
        # A value for a whole curve is read at the curve's first point.
        index = g.index() if is_per_point else g.add("GeometryNodePointsOfCurve")
        uv_map = g.named_vector(attribute.uv_map)
        value = g.component(g.sample(carrier, uv_map, index, "FLOAT_VECTOR"), attribute.uv_axis)
        if attribute.name in ("energy", "life"):
            # A cache that was baked without `energy` and `life` is fully lit.
            exists = g.sample(carrier, uv_map.node.outputs["Exists"], index, "BOOLEAN")
            value = g.switch(exists, if_false=1, if_true=value, input_type="FLOAT")
        curves = g.store(curves, attribute.name, value, "FLOAT" if is_per_point else "INT", domain=attribute.domain)
    curves = g.store_vector(curves, "color", _carried_colour(g, carrier))
    # The velocity is stored even where the cache has none. With zeros, motion blur never mixes two frames' shapes.
    velocity = g.sample(carrier, g.named_vector("velocity"), g.index(), "FLOAT_VECTOR")
    g.finish("Curves", "Geometry", g.store_vector(curves, "velocity", velocity))


def _widest_without_crowding(g: Graph) -> NodeSocket:
    """How wide the tubes of each bolt may be drawn. The longer its channels are for its size, the less that is."""

    def total(value: Any, data_type: str = "FLOAT") -> NodeSocket:
        inputs = {"Value": value, "Group ID": g.named("strike_id", "INT")}
        return g.add("GeometryNodeAccumulateField", inputs, "Total", data_type=data_type)

    count = total(1)
    middle = g.vector("DIVIDE", total(g.position(), "FLOAT_VECTOR"), count)
    from_middle = g.vector("DISTANCE", g.position(), middle)
    # The variance of the points along a straight line is a twelfth of the square of its length.
    squared_size = g.multiply(g.divide(total(g.multiply(from_middle, from_middle)), count), 12)
    curve = g.node("GeometryNodeSplineLength").outputs
    length = total(g.divide(curve["Length"], curve["Point Count"]))
    return g.multiply(g.divide(squared_size, length), _MAX_COVERED_SHARE)


@group("Fulmen Tubes", "Geometry")
def tubes(g: Graph) -> None:
    """A tube for each curve. One that is widened to the minimum dims to match, by its coverage attribute"""
    g.declare("Curves", "Geometry")
    g.declare("Sides", "Int")
    g.declare("Minimum Pixels", "Float")
    width = g.named("width")
    has_width = g.math("SIGN", width)
    minimum_width = g.multiply(g.use(pixel_size, {}), g.input("Minimum Pixels"))
    minimum_width = g.multiply(g.minimum(minimum_width, _widest_without_crowding(g)), has_width)
    curves = g.store(g.input("Curves"), "coverage", g.divide(width, g.maximum(width, minimum_width)))
    drawn_width = g.divide(width, g.named("coverage"))
    # `to_axis` first holds the curve's position, and ends as the offset from each vertex to the middle of its tube.
    # With `is_seam`, it lets the glow and the overlay find the curves again, after any modifier that the artist adds.
    curves = g.store_vector(curves, "to_axis", g.position())
    mesh = _swept(g, curves, drawn_width, g.input("Sides"))
    to_axis = g.vector("SUBTRACT", g.named_vector("to_axis"), g.position())
    g.finish("Mesh", "Geometry", g.store_vector(mesh, "to_axis", to_axis))


def _with_bright_faces(g: Graph, mesh: NodeSocket) -> NodeSocket:
    """Marks the faces that the reflection copies. With no Channel Light there are none, so no light is sampled."""
    light = g.multiply(g.named("energy"), g.named("life"), g.named("coverage"))
    is_bright = g.multiply(g.is_greater(light, _BRIGHT_LIGHT), g.is_greater(g.input("Channel Light"), 0))
    return g.store(mesh, "is_bright", is_bright, domain="FACE")


@group("Fulmen Reflection", "Geometry")
def reflection(g: Graph) -> None:
    """A copy of the tubes' bright faces, for rough water and glass to show"""
    g.declare("Tubes", "Geometry")
    mesh = g.keep(g.input("Tubes"), g.named("is_bright"), "FACE")
    # Cycles spends light samples on these faces by their area, so a widened tube goes part of the way back.
    width_ratio = g.multiply(g.power(g.named("coverage"), _REFLECTION_NARROWING), _REFLECTION_WIDTH_RATIO)
    mesh = g.move_by(mesh, g.vector("SCALE", g.named_vector("to_axis"), g.subtract(1, width_ratio)))
    g.finish("Mesh", "Geometry", g.store(mesh, "coverage", g.divide(g.named("coverage"), width_ratio)))


def _strong_channels(g: Graph, min_energy: NodeSocket | float) -> NodeSocket:
    """The curves in the group's input that are lit, and whose mean energy is above a limit."""
    is_strong = g.is_greater(_curve_mean(g, "energy"), min_energy)
    return g.keep(g.input("Curves"), g.multiply(is_strong, _curve_mean(g, "life")), "CURVE")


def _resampled(g: Graph, curves: NodeSocket, spacing_in_widths: Any, max_points: Any) -> NodeSocket:
    spacing = g.multiply(_curve_mean(g, "width"), spacing_in_widths)
    segments = g.divide(g.add("GeometryNodeSplineLength"), spacing)
    count = g.minimum(g.sum(segments, _EXTRA_POINTS), max_points)
    return g.add("GeometryNodeResampleCurve", {"Curve": curves, "Count": count})


@group("Fulmen Emitter", "Geometry")
def emitter(g: Graph) -> None:
    """A coarse, unseen copy of the strong channels, which lights what is near. The brighter, the wider it is"""
    g.declare("Curves", "Geometry")
    g.declare("Strength", "Float")
    g.declare("Spacing", "Float")
    is_branch = g.is_greater(_curve_mean(g, "branch_depth"), 0.5)
    min_energy = g.switch(is_branch, _EMITTER_MIN_ENERGY, _EMITTER_MIN_BRANCH_ENERGY, input_type="FLOAT")
    curves = _strong_channels(g, min_energy)
    # Cycles aims its light samples by area, and cannot see an attribute. So the width carries the brightness.
    width = g.multiply(g.named("width"), g.named("energy"), g.named("life"), g.input("Strength"))

    # Every face slows Cycles down, so the few points gather at the ends, which are near other objects:
    # the point at `t` moves to `(1 - cos(pi * t)) / 2` of the way along its curve.
    angle = g.multiply(g.add("GeometryNodeSplineParameter"), math.pi)
    factor = g.multiply_add(g.math("COSINE", angle), -0.5, 0.5)
    inputs = {"Curves": curves, "Value": width, "Factor": factor, "Curve Index": g.add("GeometryNodeCurveOfPoint")}
    sampled = g.node("GeometryNodeSampleCurve", inputs).outputs
    max_points = g.divide(_EMITTER_POINT_BUDGET, g.input("Spacing"))
    coarse = _resampled(g, curves, g.input("Spacing"), max_points)
    coarse = g.store(coarse, "width", sampled["Value"])
    tint = g.add("GeometryNodeSampleCurve", inputs | {"Value": g.named_vector("tint")}, data_type="FLOAT_VECTOR")
    coarse = g.store_vector(coarse, "tint", tint)
    coarse = g.move_to(coarse, sampled["Position"])
    mesh = _swept(g, coarse, g.named("width"), _EMITTER_SIDES)

    # Cycles judges a mesh light by its middle, so the near end of one long mesh would get too few samples.
    distance = g.use(camera_distance, {})
    relative_distance = g.divide(distance, g.statistic(mesh, distance, "Min"))
    band = g.math("LOGARITHM", relative_distance, _EMITTER_DISTANCE_RATIO)
    meshes = g.add("GeometryNodeSplitToInstances", {"Geometry": mesh, "Group ID": band}, domain="FACE")
    is_on = g.is_greater(g.input("Strength"), 0)
    g.finish("Meshes", "Geometry", g.switch(is_on, if_true=meshes))


@group("Fulmen Cloud Lights", "Geometry")
def cloud_lights(g: Graph) -> None:
    """A loose vertex for each light inside a cloud. Each comes as three, with its brightness and radius in `glow`"""
    g.declare("Mesh", "Geometry")
    mesh = g.store(g.input("Mesh"), "cloud", g.named_vector("glow"), "FLOAT2")
    is_first_vertex = g.is_less(g.math("MODULO", g.index(), VERTICES_PER_GLOW), 0.5)
    radius = g.component(g.named_vector("cloud"), "Y")
    g.finish("Mesh", "Geometry", g.keep(mesh, g.multiply(is_first_vertex, radius)))


@group("Fulmen Volume", "Geometry")
def volume(g: Graph) -> None:
    """A fog round the strong channels, twice as wide as the halo"""
    g.declare("Curves", "Geometry")
    g.declare("Halo Size", "Float")
    curves = _resampled(g, _strong_channels(g, _FOG_MIN_ENERGY), _FOG_POINT_SPACING, _FOG_MAX_POINTS)
    points = g.add("GeometryNodeCurveToPoints", {"Curve": curves}, mode="EVALUATED")
    points = g.keep(points, g.named("life"))
    widest = g.statistic(points, g.named("width"), "Max")
    radius = g.multiply(widest, g.input("Halo Size"), _FOG_RADIUS_IN_HALOS)
    brightest = g.statistic(points, g.multiply(g.named("energy"), g.named("life")), "Max")

    distance = g.add("GeometryNodeProximity", {0: points}, "Distance", target_element="POINTS")
    nearness = g.subtract(1, g.divide(distance, radius), use_clamp=True)
    falloff = g.power(nearness, _FOG_FALLOFF_EXPONENT)
    # Dividing by the radius makes the fog round a small spark as bright as that round a large bolt.
    density = g.multiply(falloff, g.divide(brightest, radius), FOG_DENSITY_SCALE)
    inputs = {
        "Density": density,
        "Min": g.vector("SUBTRACT", g.statistic(points, g.position(), "Min", "FLOAT_VECTOR"), radius),
        "Max": g.vector("ADD", g.statistic(points, g.position(), "Max", "FLOAT_VECTOR"), radius),
    }
    resolution = {f"Resolution {axis}": _FOG_VOXELS_PER_SIDE for axis in "XYZ"}
    fog = g.add("GeometryNodeVolumeCube", inputs | resolution)
    has_light = g.multiply(brightest, radius)
    g.finish("Volume", "Geometry", g.switch(has_light, if_true=fog))


def _declare_controls(g: Graph) -> None:
    """Adds the inputs of the modifier."""

    def number(name: str, socket_type: str, tooltip: str, default: float, low: float, high: float) -> None:
        limits = {"min_value": low, "max_value": high}
        g.declare(name, socket_type, tooltip, default_value=default, force_non_field=True, **limits)

    def checkbox(name: str, tooltip: str, default: bool) -> None:
        g.declare(name, "Bool", tooltip, default_value=default, force_non_field=True)

    g.declare("Draft", "Geometry")
    number("Width", "Float", "Multiplies the width of every channel", default=1, low=0, high=1000)
    number("Sides", "Int", "Faces round each tube", default=5, low=3, high=64)
    tooltip = "Thinner channels are drawn this wide, and dimmer to match"
    number("Minimum Pixels", "Float", tooltip, default=1, low=0, high=100)
    tooltip = "The deepest branches to show: 0 is the trunk alone"
    number("Branch Depth", "Int", tooltip, default=32, low=0, high=1000)
    tooltip = "The corona's radius, in widths of the channel. 0 for none"
    number("Corona Size", "Float", tooltip, default=12, low=0, high=1000)
    tooltip = "The halo's radius, in widths of the channel. 0 for none"
    number("Halo Size", "Float", tooltip, default=70, low=0, high=1000)
    tooltip = "How strongly the channels light what is near them, in Cycles"
    number("Channel Light", "Float", tooltip, default=1, low=0, high=1000)
    tooltip = "How coarsely that light follows a channel, in its widths. Less is slower"
    number("Light Spacing", "Float", tooltip, default=LIGHT_SPACING_IN_THE_AIR, low=1, high=200)
    checkbox("Volume Halo", "Add a glowing fog round the strong channels. Slower to render", default=False)
    checkbox("Cloud Glows", "Show the light inside clouds as bright patches", default=True)
    checkbox("Glow in Viewport", "Show the glow and its light in Material Preview and Rendered shading", default=True)
    for name in ("Material", "Light Material", "Reflection Material", "Volume Material"):
        g.declare(name, "Material")
    checkbox("Use Cache", "Show the cache, and not the draft in this object's own mesh", default=True)
    for name in ("Curves", "Carrier", "Lamp"):
        g.declare(name, "Object", f"The cache's {name.lower()}")
    g.declare("Draft Frame", "Float", "A draft renders on this frame alone", hide_in_modifier=True)
    g.declare("Is Shaded", "Bool", "A viewport shows materials. The extension sets it", hide_in_modifier=True)
    tooltip = "The mean of the points' colors, which the material's colors stand for. With 0, all points are alike"
    g.declare("Mean Color", "Vector", tooltip, hide_in_modifier=True)


def _draft_on_its_frame(g: Graph) -> NodeSocket:
    """The draft, or nothing if another frame is being rendered."""
    frame = g.add("GeometryNodeInputSceneTime", out="Frame")
    frames_away = g.math("ABSOLUTE", g.subtract(frame, g.input("Draft Frame")))
    is_its_frame = g.is_less(frames_away, 0.5)
    # The viewport keeps the last frame's draft until the next arrives, or it would flicker.
    is_shown = g.sum(is_its_frame, g.add("GeometryNodeIsViewport"))
    return g.switch(is_shown, if_true=g.input("Draft"))


def _tint(g: Graph) -> NodeSocket:
    """A point's `color` over the Mean Color. It is 1 if the point has no colour, and in a component whose mean is 0."""
    colour = g.named_vector("color")
    mean = g.input("Mean Color")
    # This is 1 + (colour - mean) / mean, in which a division by 0 gives 0.
    difference = g.vector("DIVIDE", g.vector("SUBTRACT", colour, mean), mean)
    has_colour = g.is_greater(g.statistic(g.input("Curves"), g.vector("LENGTH", colour), "Max"), 0)
    return g.vector("MULTIPLY_ADD", difference, has_colour, (1, 1, 1))


@group("Fulmen Shading", "Geometry")
def shading(g: Graph) -> None:
    """Stores each point's tint, which multiplies the material's colors, and its share of the glare"""
    g.declare("Curves", "Geometry")
    g.declare("Mean Color", "Vector")
    curves = g.store_vector(g.input("Curves"), "tint", _tint(g))
    strength = g.minimum(g.divide(g.named("energy"), _FULL_GLARE_ENERGY), 1)
    g.finish("Curves", "Geometry", g.store(curves, "glare", g.multiply(strength, strength)))


def _shown_curves(g: Graph, draft: NodeSocket) -> NodeSocket:
    """The curves of the cache or of the draft, after the Branch Depth and Width controls, with their shading."""
    drafted = g.add("GeometryNodeMeshToCurve", {"Mesh": draft})
    cached = g.use(read_cache, g.inputs("Curves", "Carrier"))
    curves = g.switch(g.input("Use Cache"), if_false=drafted, if_true=cached)
    is_shallow = g.is_less(_curve_mean(g, "branch_depth"), g.sum(g.input("Branch Depth"), 0.5))
    # A curve with no width is a cache's placeholder for a dark frame.
    curves = g.keep(curves, g.multiply(is_shallow, _curve_mean(g, "width")), "CURVE")
    curves = g.store(curves, "width", g.multiply(g.named("width"), g.input("Width")))
    return g.use(shading, {"Curves": curves} | g.inputs("Mean Color"))


def _with_material(g: Graph, geometry: NodeSocket, input_name: str) -> NodeSocket:
    return g.add("GeometryNodeSetMaterial", {"Geometry": geometry, "Material": g.input(input_name)})


def _extras(g: Graph, curves: NodeSocket, core: NodeSocket, draft: NodeSocket) -> NodeSocket:
    """All but the tubes (`core`): the lights inside clouds, the reflection, the emitter and the fog."""
    glow_vertices = g.switch(g.input("Use Cache"), if_false=draft, if_true=_geometry_of(g, "Lamp", "RELATIVE"))
    clouds = g.switch(g.input("Cloud Glows"), if_true=g.use(cloud_lights, {"Mesh": glow_vertices}))
    reflected = _with_material(g, g.use(reflection, {"Tubes": core}), "Reflection Material")
    # These become instances, so that the object's own mesh is the tubes alone.
    meshes = g.add("GeometryNodeGeometryToInstance", {0: [clouds, reflected]})
    inputs = {"Curves": curves, "Strength": g.input("Channel Light"), "Spacing": g.input("Light Spacing")}
    light = _with_material(g, g.use(emitter, inputs), "Light Material")
    fog = _with_material(g, g.use(volume, {"Curves": curves} | g.inputs("Halo Size")), "Volume Material")
    return g.join(meshes, light, g.switch(g.input("Volume Halo"), if_true=fog))


@group("Fulmen Lightning", "Geometry")
def lightning(g: Graph) -> None:
    """Turns a Fulmen cache or draft into glowing tubes"""
    g.tree.is_modifier = True
    _declare_controls(g)
    draft = _draft_on_its_frame(g)
    curves = _shown_curves(g, draft)

    viewport_wants_glow = g.multiply(g.input("Glow in Viewport"), g.input("Is Shaded"))
    # True only in a viewport (1) that does not want the glow (0).
    is_glow_hidden = g.is_greater(g.add("GeometryNodeIsViewport"), viewport_wants_glow)
    # Another object draws the glow, and reads its sizes from this attribute of the tubes.
    sizes = g.combine(g.input("Corona Size"), g.input("Halo Size"), 0)
    sizes = g.switch(is_glow_hidden, if_false=sizes, input_type="VECTOR")
    sized_curves = g.store(curves, "glow_sizes", sizes, "FLOAT2")
    core = g.use(tubes, {"Curves": sized_curves} | g.inputs("Sides", "Minimum Pixels"))
    core = _with_bright_faces(g, core)
    extras = g.switch(is_glow_hidden, if_false=_extras(g, curves, core, draft))
    g.finish("Geometry", "Geometry", g.join(extras, _with_material(g, core, "Material")))
