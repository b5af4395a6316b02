"""Lays an effect's ends out as those of a preset are: upright, side by side, on electrodes, or open to the air.

An effect's "ends" are the objects that its lightning runs from and to. Each is either an object of the artist's or a
"handle", which is an empty that the extension made. The "bolt" is the object that holds the effect's settings.

A preset is a small scene with one effect. Only its layout carries over. The size and the place come from the effect's
"site": the base point, height and sideways direction that were recorded when the effect was added to the Blender scene.
Ends that the artist has placed stay where they are.
"""

from dataclasses import dataclass

import bpy
from bpy.types import Object
from mathutils import Vector

from ..common.data import Json
from ..rig import handles
from ..settings import values
from ..settings.schema import EFFECTS, GENERATOR_TABLES
from . import electrodes, framing, placing
from .framing import UP
from .surfaces import Surface

# A preset is upright if the vertical part of the way between its ends is over this share of that way.
_UPRIGHT_SINE = 0.6
# Ends that are side by side are put between these shares of the site's height.
_MIN_LEVEL_HEIGHT_SHARE = 0.3
_MAX_LEVEL_HEIGHT_SHARE = 0.8

# Lightning with an open end climbs if its direction's Z is over this, and its cone is narrower than these degrees.
_CLIMBING_Z = 0.5
_CLIMBING_MAX_SPREAD = 90
# Lightning with an open end is level if the vertical part of its direction is under this share of the whole.
_LEVEL_SINE = 0.3
# Level lightning starts at this share of the site's height.
_LEVEL_START_HEIGHT_SHARE = 0.7
# Lightning with an open end that neither climbs nor is level bursts from the middle of the site, and reaches this share
# of the site's size.
_BURST_REACH_SHARE = 0.4
# Several sparks from one point get a cone of these degrees, since a point has no surface to spread them over.
_SPARKS_SPREAD = 140


@dataclass
class _Layout:
    """The ends of a preset, in the preset's own scene."""

    effect: Json
    objects: Json
    source: Vector
    # From the source to the target, or straight down to the ground if the target has no position.
    gap: Vector

    @property
    def generator_name(self) -> str:
        """The name of the table of settings for the preset's generator, which is the method that grows its shape."""
        return GENERATOR_TABLES[self.effect["generator"]]

    @property
    def generator(self) -> Json:
        return self.effect.get(self.generator_name, {})

    @property
    def reach(self) -> float:
        """How far the preset's lightning goes into the air, or 0 if it has a target."""
        return self.generator.get("reach") or 0

    @property
    def is_upright(self) -> bool:
        return not self.reach and abs(self.gap.z) > _UPRIGHT_SINE * self.gap.length


def _position(end: object, objects: Json) -> Vector | None:
    """The position of an end in a preset: a point, or the name of a point or a primitive."""
    if isinstance(end, list):
        return Vector(end)
    obj = objects.get(end, {}) if isinstance(end, str) else {}
    primitive = next((value for value in obj.values() if isinstance(value, dict)), {})
    position = primitive.get("center") or primitive.get("to") or obj.get("point")
    return Vector(position) if isinstance(position, list) else None


def _match_direction(bolt: Object, layout: _Layout) -> None:
    """Swaps the ends that the artist has placed, if they go down where the preset goes up, or the other way round."""
    bpy.context.view_layer.update()
    effect = values.effect_group(bolt)
    source = effect.source
    target = effect.target
    if layout.is_upright and source and target:
        climb = placing.top_of(target).z - placing.top_of(source).z
        if climb * layout.gap.z < 0:
            effect.source = target
            effect.target = source


def _place_electrodes(bolt: Object, layout: _Layout) -> float:
    made = electrodes.make(bolt, layout.effect, layout.objects, layout.reach, handles.site_of(bolt))
    effect = values.effect_group(bolt)
    effect.source = made.source
    effect.target = made.target
    if layout.reach:
        getattr(effect, layout.generator_name).reach = layout.reach * made.scale
    return made.scale


def _place_open_end(bolt: Object, layout: _Layout, scenery: Object | None) -> float:
    """Places lightning that ends in the air, and returns how far it reaches.

    It starts from `scenery`, an object of the artist's. Without one, it starts from an empty that is placed here.
    """
    site = handles.site_of(bolt)
    direction = layout.generator.get("direction")
    is_single = layout.effect.get("count", 1) == 1
    points_up = Vector(direction or UP).z > _CLIMBING_Z
    is_narrow = layout.generator.get("spread", 0) < _CLIMBING_MAX_SPREAD
    reach = site.size
    if direction is not None and abs(Vector(direction).z) < _LEVEL_SINE * Vector(direction).length:
        start = site.foot + UP * site.rise.z * _LEVEL_START_HEIGHT_SHARE - site.across * site.size / 2
        direction = site.across
    elif is_single and points_up and is_narrow and layout.generator_name != "dla":
        start = site.foot
    else:
        start = site.foot + UP * site.rise.z / 2
        reach = _BURST_REACH_SHARE * site.size

    effect = values.effect_group(bolt)
    effect.source = scenery or handles.place_end(bolt, "Source", start)
    effect.target = None
    generator = getattr(effect, layout.generator_name)
    generator.reach = reach
    if direction:
        generator.direction = direction
    for name in ("plane", "drift"):
        if vector := layout.generator.get(name):
            setattr(generator, name, vector)
    if layout.generator_name == "fork" and not is_single and not scenery:
        generator.spread = _SPARKS_SPREAD
    return reach


def _place_on_surface(bolt: Object, scenery: Object, surface: Surface) -> float:
    """Places a figure that spreads over an object from the spot that the view shows, and returns how far it reaches."""
    view = framing.view_showing(bpy.context, None)
    spot = surface.spot_in(view)
    to_handles = handles.to_world(bolt.fulmen.root, bpy.context.evaluated_depsgraph_get()).inverted_safe()
    effect = values.effect_group(bolt)
    effect.source = handles.place_end(bolt, "Source", to_handles @ spot)
    effect.target = None
    effect.dla.surface = scenery
    effect.dla.reach = surface.figure_reach(view, spot)
    return effect.dla.reach


def apply(bolt: Object, preset_effect: Json, preset_objects: Json) -> float:
    """Lays the ends out. Gives the size of the result as a multiple of the preset's own size."""
    table = EFFECTS[bolt.fulmen.effect]
    source = _position(preset_effect.get("from"), preset_objects)
    has_two_ends = table.has_child("from") and table.has_child("to") and preset_effect.get("generator") != "trace"
    if not has_two_ends or source is None:
        return 1
    target = _position(preset_effect.get("to"), preset_objects) or Vector((source.x, source.y, 0))
    layout = _Layout(preset_effect, preset_objects, source, gap=target - source)

    effect = values.effect_group(bolt)
    placed_ends = [end for end in (effect.source, effect.target) if not handles.is_untouched(end, bolt)]
    if effect.dla.surface and not placed_ends:
        # The last preset laid a figure on this object, and this one is built round it too.
        placed_ends = [effect.dla.surface]
        effect.dla.surface = None
    # If the artist has chosen just one end, and it is their own object and not a handle, the layout is built round it.
    scenery = placed_ends[0] if len(placed_ends) == 1 and handles.ROLE not in placed_ends[0] else None
    if not bolt.fulmen.root or (placed_ends and not scenery):
        _match_direction(bolt, layout)
        return 1

    if bolt.fulmen.effect == "arc" and not scenery and electrodes.are_needed(preset_effect, preset_objects):
        return _place_electrodes(bolt, layout)
    is_figure = layout.generator_name == "dla" and layout.reach
    if is_figure and scenery and (surface := Surface.of(scenery)):
        return _place_on_surface(bolt, scenery, surface) / layout.reach
    if layout.reach:
        return _place_open_end(bolt, layout, scenery) / layout.reach
    if layout.is_upright or scenery:
        placing.place_upright(bolt, scenery, goes_up=layout.is_upright and layout.gap.z > 0)
    else:
        height_share = source.z / (layout.gap.length or 1)
        placing.place_level(bolt, min(max(height_share, _MIN_LEVEL_HEIGHT_SHARE), _MAX_LEVEL_HEIGHT_SHARE))
    return handles.site_of(bolt).size / layout.gap.length if layout.gap.length else 1
