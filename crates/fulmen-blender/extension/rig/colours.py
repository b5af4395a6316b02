"""Gives an effect's materials and its flash light the colours of its `look` in a cache or a preset.

A look is the table of a scene file that sets an effect's `core`, `corona` and `halo` colours, which may have keyframes.
Those are the channel itself, the tight glare round it and the wide glow of the air. The worker process works out the
colours that a look leaves out, and their values on each frame. A look with ramps gives each point its own colour. The
materials then hold the mean, and each point tints it. The "bolt" is the effect's main object.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import Object

from ..common.animation import remove_keyframes
from ..common.data import Json
from ..nodes import materials, shaders
from ..worker import process
from . import glows, parts

# The custom property that records, as JSON, the look that a material or a light was last given. While the look stays
# the same, the artist's own changes to the colours are kept.
_APPLIED_LOOK = "fulmen_look"
# The custom property of a material that the artist has given one colour, in place of its look.
_IS_RECOLOURED = "fulmen_is_recoloured"
# A look with any of these settings has the same colour on every point.
_PLAIN_COLOURS = {"color", "core", "corona", "halo"}
# The modifier's Mean Color for points that are all alike.
_NO_TINT = (0.0, 0.0, 0.0)

# Linear RGB by name: `core`, `corona`, `halo`, and the `light` that falls on the scene's objects.
Colours = dict[str, list[float]]


@dataclass
class _Swatch:
    """A property that holds one of an effect's colours."""

    owner: Any
    property_name: str
    colour_name: str

    def set(self, colours: Colours) -> None:
        # A socket's colour has an alpha too, which stays.
        getattr(self.owner, self.property_name)[:3] = colours[self.colour_name]


@dataclass
class _ResolvedLook:
    # What `_APPLIED_LOOK` records. It holds all that the colours depend on.
    identity: Any
    # The colours to use where there are no keyframes.
    still: Colours
    # Empty unless the look has keyframes.
    by_frame: dict[int, Colours]


def look_of(effect: Json) -> Json:
    """The settings that an effect's look gives, in a scene that has a value for every setting."""
    return {name: value for name, value in effect.get("look", {}).items() if value is not None}


def _resolve(scene: Json, effect: Json, frames: tuple[int, int] | None) -> _ResolvedLook:
    look = look_of(effect)
    if not look:
        return _ResolvedLook(look, shaders.DEFAULT_COLOURS, {})
    has_keyframes = any(isinstance(colour, dict) for colour in look.values())
    frame_numbers = []
    if frames and has_keyframes:
        first_frame, last_frame = frames
        frame_numbers = list(range(first_frame, last_frame + 1))
    answer = process.ask("colours", scene=scene, effect=effect["name"], frames=frame_numbers).result()
    identity = [look, answer["keyframe_offset"], [first_frame, last_frame]] if frame_numbers else look
    return _ResolvedLook(identity, answer["still"], dict(zip(frame_numbers, answer["frames"], strict=True)))


def _has_look(block: bpy.types.ID, look: _ResolvedLook) -> bool:
    """A material or light that was never given a look counts as having an empty one."""
    return bool(json.loads(block.get(_APPLIED_LOOK, "{}")) == look.identity)


def _first_input_of(material: bpy.types.Material | None, node_label: str, colour_name: str) -> list[_Swatch]:
    """The first input of each node that has this label or name. A material of the artist's own may have none."""
    nodes = material.node_tree.nodes if material and material.node_tree else []
    matching = (node for node in nodes if node_label in (node.label, node.name))
    return [_Swatch(node.inputs[0], "default_value", colour_name) for node in matching]


def _material_swatches(bolt: Object) -> list[_Swatch]:
    controls = materials.controls(parts.get(bolt, "Material"))
    assert controls
    swatches = [
        _Swatch(controls.inputs[f"{name} Color"], "default_value", layer.colour_name)
        for name, layer in shaders.LAYERS.items()
    ]
    if light := materials.emitter_colour(parts.get(bolt, "Light Material")):
        swatches.append(_Swatch(light, "default_value", "light"))
    swatches += _first_input_of(parts.get(bolt, "Volume Material"), "Emission", "halo")
    return swatches


def _stop_sharing_materials(bolt: Object) -> None:
    """Gives the bolt its own materials and its own glow, if another bolt uses its material."""
    channel_material = parts.get(bolt, "Material")
    if not any(parts.get(other, "Material") == channel_material for other in parts.other_bolts(bolt)):
        return
    for input_name in materials.MAKERS:
        shared = parts.get(bolt, input_name)
        if shared is None:
            continue
        own = shared.copy()
        own.name = f"{bolt.name} {input_name.removesuffix('Material')}".rstrip()
        parts.put(bolt, input_name, own)
        for slot in bolt.material_slots:
            if slot.material == shared:
                slot.material = own
    parts.follow_material(bolt)
    glows.join(bolt, None)


def _apply(swatch: _Swatch, look: _ResolvedLook) -> None:
    """Sets the colour, and inserts a keyframe on each frame where it differs from the frame before or after."""
    remove_keyframes(swatch.owner, swatch.property_name)
    swatch.set(look.still)
    name = swatch.colour_name
    for frame, colours in look.by_frame.items():
        before = look.by_frame.get(frame - 1, colours)
        after = look.by_frame.get(frame + 1, colours)
        if before[name] != colours[name] or after[name] != colours[name]:
            swatch.set(colours)
            swatch.owner.keyframe_insert(swatch.property_name, frame=frame)


def _set_mean_colour(bolt: Object, colour: Sequence[float]) -> None:
    """The nodes of earlier releases have no such input, and show no tint."""
    if found := parts.modifier_input(bolt, "Mean Color"):
        found.write(tuple(colour))


def can_recolour(bolt: Object) -> bool:
    channel_material = parts.get(bolt, "Material")
    return bool(materials.controls(channel_material)) and not channel_material.library


def light_colour(bolt: Object) -> list[float]:
    """The one colour that stands for the bolt: halfway between its core's and its corona's."""
    controls = materials.controls(parts.get(bolt, "Material"))
    if controls is None:
        return shaders.DEFAULT_COLOURS["light"]
    core, corona = (controls.inputs[f"{name} Color"].default_value for name in ("Core", "Corona"))
    return [(core[index] + corona[index]) / 2 for index in range(3)]


def is_recoloured(bolt: Object) -> bool:
    return can_recolour(bolt) and _IS_RECOLOURED in parts.get(bolt, "Material")


def recolour(bolt: Object, colour: Sequence[float]) -> None:
    """Gives all of the bolt's light one colour, as `look.color` does in a scene file. Other bolts keep theirs."""
    if not can_recolour(bolt):
        return
    _stop_sharing_materials(bolt)
    glow = glows.glow_of(bolt)
    if glow and len(glows.members(glow)) > 1:
        glows.join(bolt, None)
    parts.get(bolt, "Material")[_IS_RECOLOURED] = True
    _set_mean_colour(bolt, _NO_TINT)
    swatches = _material_swatches(bolt)
    if flash := parts.part(bolt, "Flash"):
        swatches.append(_Swatch(flash.data, "color", "light"))
    look = _ResolvedLook(identity=None, still=dict.fromkeys(shaders.DEFAULT_COLOURS, list(colour)), by_frame={})
    for swatch in swatches:
        _apply(swatch, look)


def follow(bolt: Object, scene: Json, effect: Json, frames: tuple[int, int] | None = None) -> None:
    """Applies the look of `effect`, which is one of the tables in `scene`, unless the bolt has that look already.

    `frames` are the first and last frames to keyframe. It is None for a preset, or a cache with no animation.
    """
    if not can_recolour(bolt):
        return
    look = _resolve(scene, effect, frames)
    is_new_look = not _has_look(parts.get(bolt, "Material"), look)
    if is_new_look:
        _stop_sharing_materials(bolt)
        parts.get(bolt, "Material")[_APPLIED_LOOK] = json.dumps(look.identity)
        parts.get(bolt, "Material").pop(_IS_RECOLOURED, None)
        for swatch in _material_swatches(bolt):
            _apply(swatch, look)
    is_plain = is_recoloured(bolt) or not _PLAIN_COLOURS.isdisjoint(look_of(effect))
    _set_mean_colour(bolt, _NO_TINT if is_plain else look.still["light"])
    # The flash light records its look separately, since it may have been added after the materials got their colours.
    flash = parts.part(bolt, "Flash")
    if flash and (is_new_look or not _has_look(flash.data, look)):
        flash.data[_APPLIED_LOOK] = json.dumps(look.identity)
        _apply(_Swatch(flash.data, "color", "light"), look)
