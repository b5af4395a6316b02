"""The materials of lightning: of its channels, their reflection, their glow, the emitter, and its volumes.

The channels' material holds the colour and the strength of each layer of the light, on one group node, whose group is
in `shaders`. The glow and the reflection follow those by drivers. The reflection is a copy of the bright channels for
rough water and glass to show. The emitter is a coarse, unseen copy, which Cycles samples as a light. In each builder,
`g` is the node tree under construction.
"""

import bpy
from bpy.types import Material, NodeSocket

from ..common.animation import PropertyOf, drive
from . import shaders
from .graph import Graph
from .lightning import FOG_DENSITY_SCALE
from .shaders import DEFAULT_COLOURS, LAYERS

# The name of the group node that holds the layers' colours and strengths.
_CONTROLS_NODE = "Fulmen"
# The strength of the emitter's Emission shader. Raising it lights nearby objects more.
_EMITTER_STRENGTH = 100
# The fog's emission for each unit of its density.
_FOG_STRENGTH = 0.12
# The colours in Solid view. The channels are half transparent, so that the line that the extension draws along each one
# shows through.
_SOLID_CHANNEL_COLOUR = (0.75, 0.8, 1.0, 0.5)
_SOLID_INVISIBLE = (0, 0, 0, 0)


def new_principled(name: str) -> Material:
    """A material with Blender's default nodes."""
    material = bpy.data.materials.new(name)
    # From Blender 5.0 on every material has nodes, and `use_nodes` is due to be removed.
    if material.node_tree is None:
        material.use_nodes = True
    return material


def _new_material(name: str) -> Material:
    """A material with an empty node tree."""
    material = new_principled(name)
    material.node_tree.nodes.clear()
    return material


def _finish(g: Graph, output_name: str, shader: NodeSocket) -> None:
    g.lay_out(g.node("ShaderNodeOutputMaterial", {output_name: shader}))


def _make_blended(material: Material, emission_sampling: str) -> None:
    """Has EEVEE add the material to what is behind it, and tells Cycles which of its sides to sample as a light."""
    material.surface_render_method = "BLENDED"
    if cycles := getattr(material, "cycles", None):
        cycles.emission_sampling = emission_sampling


def controls(material: Material | None) -> bpy.types.Node | None:
    """The node that holds the layers' colours and strengths. None if the material is the artist's own."""
    if material is None or material.node_tree is None:
        return None
    return material.node_tree.nodes.get(_CONTROLS_NODE)


def channels(name: str) -> Material:
    material = _new_material(name)
    g = Graph(material.node_tree)
    # The colours are given here, since the file may hold a group that an earlier release made with other defaults.
    colours = {f"{layer_name} Color": shaders.default_rgba(layer.colour_name) for layer_name, layer in LAYERS.items()}
    _finish(g, "Surface", g.use(shaders.emission, colours, name=_CONTROLS_NODE))
    _make_blended(material, emission_sampling="NONE")
    material.use_backface_culling = True
    material.diffuse_color = _SOLID_CHANNEL_COLOUR
    return material


def glow(name: str) -> Material:
    material = _new_material(f"{name} Glow")
    g = Graph(material.node_tree)
    _finish(g, "Surface", g.use(shaders.glow_emission, {}, name=_CONTROLS_NODE))
    _make_blended(material, emission_sampling="NONE")
    material.diffuse_color = _SOLID_INVISIBLE
    return material


def reflection(name: str) -> Material:
    material = _new_material(f"{name} Reflection")
    g = Graph(material.node_tree)
    _finish(g, "Surface", g.use(shaders.reflection_emission, {}, name=_CONTROLS_NODE))
    _make_blended(material, emission_sampling="FRONT")
    material.diffuse_color = _SOLID_INVISIBLE
    return material


def _is_driven_by(follower: Material, leader: Material | None) -> bool:
    animation = follower.node_tree.animation_data
    drivers = animation.drivers if animation else []
    return any(variable.targets[0].id == leader for curve in drivers for variable in curve.driver.variables)


def follow(follower: Material | None, leader: Material | None) -> None:
    """Drives the controls of a glow or a reflection from a channel material's, so that all are set in one place."""
    follower_controls = controls(follower)
    leader_controls = controls(leader)
    if follower is None or follower_controls is None or leader_controls is None:
        return
    if follower == leader or follower.library or _is_driven_by(follower, leader):
        return
    for socket in follower_controls.inputs:
        if socket.name not in leader_controls.inputs:
            continue
        socket.driver_remove("default_value")
        data_path = "node_tree." + leader_controls.inputs[socket.name].path_from_id("default_value")
        if socket.type == "RGBA":
            for index in range(3):
                drive(socket, "default_value", "own", index, own=PropertyOf(leader, f"{data_path}[{index}]"))
        else:
            drive(socket, "default_value", "own", own=PropertyOf(leader, data_path))


def emitter(name: str) -> Material:
    material = _new_material(f"{name} Light")
    g = Graph(material.node_tree)
    # The hot spots beside a channel would bounce as fireflies, so the emitter gives only direct light.
    ray = g.node("ShaderNodeLightPath").outputs
    has_bounced = g.multiply(g.is_greater(ray["Ray Depth"], 1.5), ray["Diffuse Depth"])
    # The camera and glossy rays see the real channels. A light that Cycles samples is shaded for no kind of ray.
    emits = g.subtract(
        shaders.is_front_face(g), ray["Is Camera Ray"], ray["Is Glossy Ray"], has_bounced, use_clamp=True
    )
    colour = g.vector("SCALE", tuple(DEFAULT_COLOURS["light"]), emits)
    colour.node.label = "Color"
    # Cycles shares its samples between lights by their strength, which it can tell only from a plain number.
    light = g.add("ShaderNodeEmission", {"Color": shaders.tinted(g, colour), "Strength": _EMITTER_STRENGTH})
    _finish(g, "Surface", g.add("ShaderNodeAddShader", {0: light, 1: g.use(shaders.clear, {"Color": shaders.WHITE})}))
    _make_blended(material, emission_sampling="FRONT")
    material.diffuse_color = _SOLID_INVISIBLE
    return material


def emitter_colour(material: Material | None) -> NodeSocket | None:
    """The socket that holds the colour of an emitter's light. None if the material is the artist's own."""
    nodes = material.node_tree.nodes if material and material.node_tree else []
    return next((node.inputs[0] for node in nodes if node.label == "Color" and node.type == "VECT_MATH"), None)


def fog(name: str) -> Material:
    """The material of the glowing fog that the modifier's Volume Halo option adds round the channels."""
    material = _new_material(f"{name} Volume")
    g = Graph(material.node_tree)
    density = g.divide(shaders.attribute(g, "density"), FOG_DENSITY_SCALE)
    strength = g.multiply(density, _FOG_STRENGTH, label="Strength")
    _finish(g, "Volume", g.add("ShaderNodeEmission", {"Color": shaders.default_rgba("halo"), "Strength": strength}))
    return material


def baked_light(name: str) -> Material:
    """The material of a Volume object that holds baked light, in a grid called `emission`."""
    material = _new_material(f"{name} Baked Light")
    g = Graph(material.node_tree)
    # The factor is there for the artist to change.
    strength = g.multiply(shaders.attribute(g, "emission"), 1, label="Strength")
    _finish(g, "Volume", g.add("ShaderNodeEmission", {"Color": shaders.default_rgba("halo"), "Strength": strength}))
    return material


# The function that makes the material for each material input of the lightning's modifier.
MAKERS = {"Material": channels, "Light Material": emitter, "Reflection Material": reflection, "Volume Material": fog}
