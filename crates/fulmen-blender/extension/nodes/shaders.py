"""The shader groups of lightning: of its channels, their reflection and their glow.

The light has four layers: the core (the channel itself), the tight corona, the wide halo and the light in clouds. The
channels' material holds the colour and the strength of all four, on one group node. The glow's material follows those
by drivers. The emitter is a coarse, unseen copy of the channels, which Cycles samples as a light. Every material adds
its light to what is behind it.

A shader cannot ask how rough the surface was that a glossy ray came from. Water should show the real channels, but on a
dull surface the few rays that meet a bright one would be fireflies. Multiple importance sampling (Veach and Guibas,
1995) tells the two apart: Cycles weights a ray that meets a light by how likely the surface was to send it that way.
So such rays see the bright faces through a copy, the "reflection", that counts as a light and gives nothing when it is
sampled. The emitter does the opposite. A smooth surface then shows the reflection, and a dull one the emitter.

A point emits `energy * life`, its share of the current times its brightness on this frame. Its `tint`
multiplies the layers' colours, and its `glare` is near 1 on a strong channel and near 0 on a faint branch. In each
builder, `g` is the node tree under construction.
"""

import json
from dataclasses import dataclass

from bpy.types import NodeSocket

from ..common import paths
from ..common.animation import SceneProperty, drive
from .graph import Graph, group

# The colours of an effect that sets none, as linear RGB: `core`, `corona`, `halo`, and the `light` that falls on the
# scene. The `fulmen` program writes them into the extension's zip, so they are the same as in its other outputs.
DEFAULT_COLOURS: dict[str, list[float]] = json.loads((paths.INSTALLED / "colours.json").read_bytes())


@dataclass(frozen=True)
class LightLayer:
    # Which of an effect's colours the layer takes.
    colour_name: str
    default_strength: float
    description: str


# By the name that the layer's Color and Strength inputs start with.
LAYERS = {
    "Core": LightLayer("core", 40.0, "the channel itself"),
    "Corona": LightLayer("corona", 1.2, "the tight glow round each channel"),
    "Halo": LightLayer("halo", 0.1, "the wide glow in the air"),
    "Cloud": LightLayer("halo", 0.7, "the light inside clouds"),
}
# The layers of the glow, in the order of the components of its attribute `glow`.
_GLOW_LAYERS = ("Corona", "Halo", "Cloud")

# Across a tube, the strength is _PROFILE_SCALE * facing ** _PROFILE_EXPONENT, whose mean is 1. `facing` is the cosine
# between the normal and the view.
_PROFILE_EXPONENT = 4
_PROFILE_SCALE = 15 / 8
# Blender's default view transform crushes faint light, and needs far more than 1 to reach white. So the faintest
# branches are lifted a little, and a trunk a lot. The numbers are fitted to photographs:
# hairline = _HAIRLINE_SHARE * energy ** -_HAIRLINE_LIFT
# strength = Core Strength * (hairline + (1 - _HAIRLINE_SHARE) * glare ** _TRUNK_EXPONENT)
_HAIRLINE_SHARE = 0.36
_HAIRLINE_LIFT = 0.12
_TRUNK_EXPONENT = 4

# The noise that gives a cloud deck its light and dark. The vertical scale flattens its billows.
_BILLOW_NOISE = {"Scale": 11, "Detail": 4, "Roughness": 0.58}
_BILLOW_VERTICAL_SCALE = 2.6
# billows = max(_BILLOW_CONTRAST * noise + _BILLOW_BIAS, _BILLOW_FLOOR) ** 2
_BILLOW_CONTRAST = 4
_BILLOW_BIAS = -1
_BILLOW_FLOOR = 0.15

# The strength that Cycles takes the reflection to have as a light. With less, duller surfaces get fireflies from it.
# With more, it draws samples away from the lights that do light the set.
_REFLECTION_SAMPLING_STRENGTH = 3
WHITE = (1, 1, 1, 1)


def default_rgba(colour_name: str) -> tuple[float, ...]:
    return (*DEFAULT_COLOURS[colour_name], 1.0)


def attribute(g: Graph, name: str) -> NodeSocket:
    """An attribute as a number. That is the node's third output, whose name differs between releases of Blender."""
    return g.node("ShaderNodeAttribute", attribute_name=name).outputs[2]


def tinted(g: Graph, colour: NodeSocket) -> NodeSocket:
    return g.vector("MULTIPLY", colour, g.node("ShaderNodeAttribute", attribute_name="tint").outputs["Vector"])


def _is_sharp_ray(g: Graph) -> NodeSocket:
    """True for rays from the camera, mirrors and clear glass."""
    ray = g.node("ShaderNodeLightPath").outputs
    return g.maximum(ray["Is Camera Ray"], ray["Is Singular Ray"])


def _is_blurred_ray(g: Graph) -> NodeSocket:
    """True for rays from a glossy surface or a glass that has some roughness, unless a matt one came before it."""
    ray = g.node("ShaderNodeLightPath").outputs
    return g.subtract(ray["Is Glossy Ray"], ray["Is Singular Ray"], ray["Diffuse Depth"], use_clamp=True)


def is_front_face(g: Graph) -> NodeSocket:
    return g.subtract(1, g.node("ShaderNodeNewGeometry").outputs["Backfacing"])


def _scene_property(g: Graph, data_path: str) -> NodeSocket:
    """A property of the scene that is rendered. Cycles takes it for a constant, and drops the nodes it rules out."""
    socket = g.add("ShaderNodeValue", label=data_path)
    drive(socket, "default_value", "own", own=SceneProperty(data_path))
    return socket


def _mix_shaders(g: Graph, condition: NodeSocket, if_false: NodeSocket, if_true: NodeSocket) -> NodeSocket:
    return g.add("ShaderNodeMixShader", {0: condition, 1: if_false, 2: if_true})


def _declare_layers(g: Graph, *names: str) -> None:
    for name in names:
        layer = LAYERS[name]
        colour = default_rgba(layer.colour_name)
        g.declare(f"{name} Color", "Color", f"The color of {layer.description}", default_value=colour)
        tooltip = f"The brightness of {layer.description}"
        g.declare(f"{name} Strength", "Float", tooltip, default_value=layer.default_strength, min_value=0)


@group("Fulmen Clear", "Shader")
def clear(g: Graph) -> None:
    """Lets a ray through. Once Cycles has no transparent bounce left, it passes as through glass and is not lost"""
    g.declare("Color", "Color")
    max_bounces = _scene_property(g, "cycles.transparent_max_bounces")
    bounces = g.node("ShaderNodeLightPath").outputs["Transparent Depth"]
    # For whole numbers, this is: bounces >= max(max_bounces - 1, 2)
    is_last_bounce = g.is_greater(bounces, g.maximum(g.subtract(max_bounces, 1.5), 1.5))
    needs_glass = g.multiply(is_last_bounce, _is_sharp_ray(g))
    transparent = g.add("ShaderNodeBsdfTransparent", {"Color": g.input("Color")})
    glass = g.add("ShaderNodeBsdfRefraction", {"Color": g.input("Color"), "Roughness": 0, "IOR": 1})
    g.finish("Shader", "Shader", _mix_shaders(g, needs_glass, if_false=transparent, if_true=glass))


def _core_radiance(g: Graph) -> NodeSocket:
    """The light of a tube's surface, as linear RGB. It reads the group's inputs for the core and the corona."""
    glare = attribute(g, "glare")
    surface = g.node("ShaderNodeNewGeometry").outputs
    facing = g.maximum(g.vector("DOT_PRODUCT", surface["Normal"], surface["Incoming"]), 0)
    # A faint channel, and the rim of a strong one, has the colour of the light: halfway from the corona to the core.
    heat = g.multiply_add(g.multiply(glare, g.math("SQRT", facing)), 0.5, 0.5)
    colour = g.add("ShaderNodeMix", {0: heat, 1: g.input("Corona Color"), 2: g.input("Core Color")}, data_type="RGBA")

    # `coverage` dims a tube that is drawn wider than its channel.
    light = g.multiply(attribute(g, "energy"), attribute(g, "life"), attribute(g, "coverage"))
    hairline = g.divide(_HAIRLINE_SHARE, g.power(attribute(g, "energy"), _HAIRLINE_LIFT))
    share = g.multiply_add(g.power(glare, _TRUNK_EXPONENT), 1 - _HAIRLINE_SHARE, hairline)
    strength = g.multiply(share, g.input("Core Strength"))
    # A tube is brightest along its middle, so that up close it has no hard edge.
    profile = g.multiply(g.power(facing, _PROFILE_EXPONENT), _PROFILE_SCALE)
    return g.vector("SCALE", tinted(g, colour), g.multiply(light, strength, profile))


def _invisible_unless(g: Graph, is_seen: NodeSocket, shader: NodeSocket) -> NodeSocket:
    """A shader for the front of a tube, which is clear from behind and to the rays for which `is_seen` is false."""
    invisible = g.use(clear, {"Color": WHITE})
    return _mix_shaders(g, g.multiply(is_front_face(g), is_seen), if_false=invisible, if_true=shader)


@group("Fulmen Emission", "Shader")
def emission(g: Graph) -> None:
    """The core, as bright as energy times life. The glow's material takes the other layers from here"""
    _declare_layers(g, *LAYERS)
    radiance = _core_radiance(g)
    core = g.add("ShaderNodeEmission", {"Color": radiance}, label="Core")
    # On transparent film the core needs alpha. It then takes as much of each of red, green and blue from a white
    # background as it gives. Otherwise it takes nothing.
    covered = g.vector("SCALE", radiance, _scene_property(g, "render.film_transparent"))
    passed = g.vector("MAXIMUM", g.vector("SUBTRACT", (1, 1, 1), covered), (0, 0, 0))
    visible = g.add("ShaderNodeAddShader", {0: core, 1: g.use(clear, {"Color": passed})})
    # A blurred ray gets the light of a bright face from the reflection.
    sees_faint_face = g.subtract(_is_blurred_ray(g), attribute(g, "is_bright"), use_clamp=True)
    g.finish("Shader", "Shader", _invisible_unless(g, g.maximum(_is_sharp_ray(g), sees_faint_face), visible))


@group("Fulmen Reflection Emission", "Shader")
def reflection_emission(g: Graph) -> None:
    """The bright parts of the core, as rough water and glass show them"""
    _declare_layers(g, "Core", "Corona")
    colour = g.vector("SCALE", _core_radiance(g), 1 / _REFLECTION_SAMPLING_STRENGTH)
    core = g.add("ShaderNodeEmission", {"Color": colour, "Strength": _REFLECTION_SAMPLING_STRENGTH})
    visible = g.add("ShaderNodeAddShader", {0: core, 1: g.add("ShaderNodeBsdfTransparent")})
    g.finish("Shader", "Shader", _invisible_unless(g, _is_blurred_ray(g), visible))


def _billows(g: Graph) -> NodeSocket:
    """The light and dark of a cloud deck. It goes by the view's direction, so every flash lights the same clouds."""
    direction = g.node("ShaderNodeNewGeometry").outputs["Incoming"]
    flattened = g.vector("MULTIPLY", direction, (1, 1, _BILLOW_VERTICAL_SCALE))
    noise = g.add("ShaderNodeTexNoise", {"Vector": flattened} | _BILLOW_NOISE)
    return g.power(g.maximum(g.multiply_add(noise, _BILLOW_CONTRAST, _BILLOW_BIAS), _BILLOW_FLOOR), 2)


@group("Fulmen Glow Emission", "Shader")
def glow_emission(g: Graph) -> None:
    """A blue corona, a wide halo and the light in clouds, from the sheet's attribute `glow`"""
    _declare_layers(g, *_GLOW_LAYERS)
    glow_attribute = g.node("ShaderNodeAttribute", attribute_name="glow").outputs["Vector"]
    corona_amount, halo_amount, cloud_amount = g.split(glow_attribute)

    def radiance(layer_name: str, amount: NodeSocket) -> NodeSocket:
        colour = g.vector("SCALE", g.input(f"{layer_name} Color"), g.input(f"{layer_name} Strength"))
        return g.vector("SCALE", colour, amount)

    in_air = tinted(g, g.vector("ADD", radiance("Corona", corona_amount), radiance("Halo", halo_amount)))
    in_cloud = radiance("Cloud", cloud_amount)
    without_cloud = g.add("ShaderNodeEmission", {"Color": in_air})
    with_cloud = g.add("ShaderNodeEmission", {"Color": g.vector("MULTIPLY_ADD", in_cloud, _billows(g), in_air)})
    # Cycles skips the side of a mix that is not needed, and with it the noise.
    light = _mix_shaders(g, g.is_greater(cloud_amount, 0), if_false=without_cloud, if_true=with_cloud)
    light = g.add("ShaderNodeMixShader", {0: g.maximum(_is_sharp_ray(g), _is_blurred_ray(g)), 2: light})

    # The glow has alpha only when the film is transparent, since otherwise it would darken a bright sky behind it. It
    # then lets exp(-x) of the background through, where x is the largest of its red, green and blue.
    brightest_channel = g.maximum(*g.split(g.vector("ADD", in_air, in_cloud)))
    optical_depth = g.multiply(brightest_channel, _scene_property(g, "render.film_transparent"))
    background = g.use(clear, {"Color": g.math("EXPONENT", g.multiply(optical_depth, -1))})
    g.finish("Shader", "Shader", g.add("ShaderNodeAddShader", {0: light, 1: background}))
