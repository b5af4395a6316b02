"""Moves the lightning in a file from an earlier release to today's nodes and materials.

In release 0.1.0 an effect's main object (the "bolt") drew its own glow, and showed its draft (one frame that is grown
on demand) on every frame. Such a bolt keeps its nodes, and so renders as it did, until the artist edits it or presses
Update Look. One from release 0.2.0 keeps its nodes until that button is pressed, or a preset with colours is chosen.
"""

from collections.abc import Callable

import bpy
from bpy.types import Material, NodesModifier, NodeTree, Object

from ..common.animation import animation_frame, fcurves
from ..nodes import glow as glow_nodes
from ..nodes import glow_sources, graph, inputs, lightning, materials, shaders
from . import flash, glows, parts

# The inputs of our modifiers that hold three numbers.
_VECTOR_INPUTS = ("Viewport Location", "Viewport Rotation", "Mean Color")


def is_possible(bolt: Object) -> bool:
    """Whether a bolt has the nodes of an earlier release, and is this file's own."""
    return parts.is_editable(bolt) and parts.old_modifier(bolt) is not None


def upgrade(bolt: Object, scene: bpy.types.Scene) -> None:
    """Upgrades a bolt that has old nodes, with those that share its material. Those with no glow then share one."""
    if not is_possible(bolt):
        return
    channel_material = parts.get(bolt, "Material")
    family = [bolt]
    for other in parts.other_bolts(bolt):
        shares_material = channel_material and parts.get(other, "Material") == channel_material
        if shares_material and other.users_collection and is_possible(other):
            family.append(other)
    _upgrade_material(channel_material, "Fulmen Emission", shaders.emission)
    light_material = _new_light_material(bolt)
    reflection_material = materials.reflection(bolt.name)
    new_glow = None
    for member in family:
        shows_on_every_frame = parts.has_old_nodes(member)
        modifier = parts.old_modifier(member)
        assert modifier
        _swap_node_group(member, modifier, lightning.lightning())
        _replace_material(member, "Light Material", light_material)
        _replace_material(member, "Reflection Material", reflection_material)
        parts.follow_material(member)
        if flash_light := parts.part(member, "Flash"):
            flash.connect(flash_light, parts.reader(member, "Lamp"))
        if glow := glows.glow_of(member):
            _upgrade_glow(glow)
        elif shows_on_every_frame:
            glows.join(member, new_glow)
            glows.adapt_to_settings(member)
            new_glow = glows.glow_of(member)
        if shows_on_every_frame and parts.is_made(member) and not parts.shows_cache(member):
            # Until its next draft arrives, it still renders the old one on the current frame.
            parts.put(member, "Draft Frame", animation_frame(scene, scene.frame_current))


def _upgrade_material(material: Material | None, group_name: str, todays_group: Callable[[], NodeTree]) -> None:
    """Points a material at today's node group. Its values, its keyframes and the artist's own nodes stay."""
    node = materials.controls(material)
    if node is None or graph.name_of(node.node_tree) != group_name or graph.is_current(node.node_tree):
        return
    # A colour is copied, since its socket is about to go.
    old_values = {
        socket.name: socket.default_value[:] if socket.type == "RGBA" else socket.default_value
        for socket in node.inputs
    }
    node.node_tree = todays_group()
    for name, value in old_values.items():
        if name in node.inputs:
            node.inputs[name].default_value = value


def _upgrade_glow(glow: Object) -> None:
    for group_name, todays_group in (("Fulmen Gather", glow_sources.gather), ("Fulmen Glow", glow_nodes.glow)):
        for modifier in parts.modifiers_with_group(glow, group_name):
            if not graph.is_current(modifier.node_group):
                _swap_node_group(glow, modifier, todays_group())
    _upgrade_material(parts.get(glow, "Material"), "Fulmen Glow Emission", shaders.glow_emission)


def _new_light_material(bolt: Object) -> Material:
    """Today's material for the light that the bolt casts, with the colour of its old one, and its keyframes."""
    material = materials.emitter(bolt.name)
    old_colour = materials.emitter_colour(parts.get(bolt, "Light Material"))
    new_colour = materials.emitter_colour(material)
    if old_colour is None or new_colour is None:
        return material
    new_colour.default_value = old_colour.default_value
    for curve in fcurves(old_colour.id_data):
        if curve.data_path == old_colour.path_from_id("default_value"):
            for keyframe in curve.keyframe_points:
                new_colour.default_value[curve.array_index] = keyframe.co.y
                new_colour.keyframe_insert("default_value", index=curve.array_index, frame=keyframe.co.x)
    return material


def _replace_material(bolt: Object, input_name: str, material: Material) -> None:
    old = parts.get(bolt, input_name)
    slot_index = bolt.data.materials.find(old.name) if old else -1
    if slot_index >= 0:
        bolt.data.materials[slot_index] = material
    elif material.name not in bolt.data.materials:
        bolt.data.materials.append(material)
    parts.put(bolt, input_name, material)


def _data_paths(modifier: NodesModifier) -> dict[str, str]:
    """The path that an F-curve has for each input of a modifier, by the input's name. Geometry has no value."""
    data_paths = {}
    for socket in inputs.input_sockets(modifier.node_group):
        if socket.socket_type != "NodeSocketGeometry" and (found := inputs.find(modifier, socket.name)):
            data_paths[socket.name] = found.data_path()
    return data_paths


def _swap_node_group(obj: Object, modifier: NodesModifier, group: NodeTree) -> None:
    """Gives a modifier today's group. Each input keeps the value, keyframes and drivers of the one with its name."""
    old_paths = _data_paths(modifier)
    old_values = {name: inputs.read(modifier, name) for name in old_paths}
    # A vector is copied, since its property is about to go.
    old_values |= {name: tuple(value) for name, value in old_values.items() if name in _VECTOR_INPUTS}
    if graph.revision_of(modifier.node_group) == 1:
        # That glow was slow, so Glow in Viewport was off by default. It takes today's default.
        old_values.pop("Glow in Viewport", None)
    modifier.node_group = group
    # Blender has handed the values on by each input's position, and not by its name. So all are set again.
    for socket in inputs.input_sockets(group):
        if hasattr(socket, "default_value") and (found := inputs.find(modifier, socket.name)):
            default = tuple(socket.default_value) if socket.name in _VECTOR_INPUTS else socket.default_value
            found.write(old_values.get(socket.name, default))
    new_paths = _data_paths(modifier)
    moved_paths = {old_path: new_paths[name] for name, old_path in old_paths.items() if name in new_paths}
    for curve in fcurves(obj):
        curve.data_path = moved_paths.get(curve.data_path, curve.data_path)
