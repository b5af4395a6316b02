"""The glow object, which draws the corona, halo and cloud light of one or more effects as one transparent sheet.

The corona is the tight glare round the lightning, and the halo is the wide glow of the air. A "crawl" is an effect
whose arcs run over a surface. An effect's main object is its "bolt". A glow is a child of one bolt, whose colours it
takes. It has a Gather modifier for each bolt whose light it draws, called its members, and after those the modifier
that makes the sheet.
"""

import bpy
import numpy as np
from bpy.types import NodesModifier, Object
from mathutils import Vector

from ..common.animation import PropertyOf, drive
from ..nodes import glow as glow_nodes
from ..nodes import glow_sources, inputs, lightning, materials
from ..nodes.inputs import ModifierInput
from ..settings import values
from . import parts

# A crawl lies on a surface if its distance from the surface is under this many times the width of its widest arc.
_CLINGING_WIDTHS = 15
# That distance is tested on at most this many of the crawl's vertices.
_TESTED_VERTICES = 64


def _gather_modifiers(glow: Object) -> list[NodesModifier]:
    return parts.modifiers_with_group(glow, "Fulmen Gather")


def _gather_modifiers_for(glow: Object, bolt: Object | None) -> list[NodesModifier]:
    """The modifiers that gather one bolt. With None, those whose bolt has been deleted."""
    return [modifier for modifier in _gather_modifiers(glow) if inputs.read(modifier, "Lightning") == bolt]


def members(glow: Object) -> list[Object]:
    """The bolts whose light a glow draws. A deleted bolt may live on in no collection, and is left out."""
    gathered = (inputs.read(modifier, "Lightning") for modifier in _gather_modifiers(glow))
    return [bolt for bolt in gathered if bolt and bolt.users_collection]


def glow_of(bolt: Object) -> Object | None:
    """The bolt's own glow, or the one that it shares."""
    for obj in bpy.data.objects:
        if obj.get(parts.ROLE) == "Glow" and obj.users_collection and bolt in members(obj):
            return obj
    return None


def _give_to(glow: Object, bolt: Object) -> None:
    parts.add_part(bolt, glow, "Glow")
    # The glow works in its bolt's own space, which keeps far points precise.
    glow.matrix_parent_inverse.identity()


def _new_glow(bolt: Object) -> Object:
    glow = bpy.data.objects.new("Glow", bpy.data.meshes.new("Glow"))
    _give_to(glow, bolt)
    glow.hide_select = True
    glow.visible_diffuse = False
    glow.visible_shadow = False
    glow.visible_volume_scatter = False
    glow.modifiers.new("Fulmen", "NODES").node_group = glow_nodes.glow()
    material = materials.glow(bolt.name)
    parts.put(glow, "Material", material)
    glow.data.materials.append(material)
    follow_material(glow)
    return glow


def follow_material(glow: Object) -> None:
    """Ties the glow's colours to the controls of its bolt's material, whichever material that now is."""
    if glow.parent and parts.is_editable(glow):
        materials.follow(parts.get(glow, "Material"), parts.get(glow.parent, "Material"))


def _remove_member(glow: Object, bolt: Object | None) -> None:
    for modifier in _gather_modifiers_for(glow, bolt):
        modifier.driver_remove("show_render")
        glow.modifiers.remove(modifier)


def join(bolt: Object, glow: Object | None) -> None:
    """Has `glow`, or else a new glow, draw the bolt's light from now on."""
    # The nodes of release 0.1.0 draw the glow themselves.
    if parts.has_old_nodes(bolt):
        return
    old_glow = glow_of(bolt)
    if old_glow and old_glow == glow:
        return
    surface_input = lies_on(bolt)
    surface = surface_input.read() if surface_input else None
    if old_glow:
        _remove_member(old_glow, bolt)
        hand_over(old_glow)
    if glow is None:
        glow = _new_glow(bolt)
    modifier = glow.modifiers.new(bolt.name, "NODES")
    modifier.node_group = glow_sources.gather()
    for name, obj in (("Lightning", bolt), ("Lies On", surface)):
        found = inputs.find(modifier, name)
        if found and obj:
            found.write(obj)
    drive(modifier, "show_render", "not hidden", hidden=PropertyOf(bolt, "hide_render"))
    # Every bolt must be gathered before the sheet is made.
    glow.modifiers.move(len(glow.modifiers) - 1, 0)


def hand_over(glow: Object) -> None:
    """Gives a glow whose own bolt has left it to another of its members. A glow with no member is deleted."""
    remaining = members(glow)
    if not remaining:
        parts.remove([glow])
        return
    _remove_member(glow, None)
    if glow.parent not in remaining:
        for collection in glow.users_collection:
            collection.objects.unlink(glow)
        _give_to(glow, remaining[0])
        follow_material(glow)


def lies_on(bolt: Object) -> ModifierInput | None:
    """The input that names the surface which the bolt clings to, and which must not cut holes in its glow."""
    glow = glow_of(bolt)
    if glow is None:
        return None
    return inputs.find(_gather_modifiers_for(glow, bolt)[0], "Lies On")


def adapt(bolt: Object, is_clinging: bool, surface: Object | None) -> None:
    """Sets the light and the glow up for lightning in the air, or for lightning that clings to a surface."""
    in_the_air = lightning.LIGHT_SPACING_IN_THE_AIR
    on_a_surface = lightning.LIGHT_SPACING_ON_A_SURFACE
    # Any other spacing is the artist's own, and stays.
    if parts.get(bolt, "Light Spacing") in (in_the_air, on_a_surface):
        parts.put(bolt, "Light Spacing", on_a_surface if is_clinging else in_the_air)
    surface_input = lies_on(bolt)
    if surface_input and surface_input.read() != surface:
        surface_input.write(surface)


def adapt_to_settings(bolt: Object) -> None:
    """Calls `adapt` for the kind of effect that the bolt's own settings give."""
    effect = values.effect_group(bolt)
    if bolt.fulmen.effect == "crawl":
        adapt(bolt, is_clinging=True, surface=effect.on)
        return
    # A Lichtenberg figure may lie on a surface too.
    surface = effect.dla.surface if getattr(effect, "generator", "") == "dla" else None
    adapt(bolt, is_clinging=surface is not None, surface=surface)


def surface_under(bolt: Object, depsgraph: bpy.types.Depsgraph) -> Object | None:
    """The mesh in the scene that an imported crawl lies on, if it lies on one on this frame."""
    tubes = bolt.evaluated_get(depsgraph).data
    vertex_count = len(tubes.vertices)
    if vertex_count == 0:
        return None
    tested = range(0, vertex_count, vertex_count // _TESTED_VERTICES + 1)
    points = [bolt.matrix_world @ tubes.vertices[index].co for index in tested]
    tolerance = _CLINGING_WIDTHS * max(width.value for width in tubes.attributes["width"].data)
    for obj in depsgraph.objects:
        is_scenery = obj.type == "MESH" and parts.ROLE not in obj and obj.data.polygons
        if is_scenery and _are_mostly_near(points, obj, tolerance):
            return obj.original
    return None


def _are_mostly_near(points: list[Vector], obj: Object, tolerance: float) -> bool:
    """Whether half of the points are near a mesh. Not all need be, since loops and sparks leave the surface."""
    corners = np.array([obj.matrix_world @ Vector(corner) for corner in obj.bound_box])
    low = corners.min(axis=0) - tolerance
    high = corners.max(axis=0) + tolerance
    is_in_box = np.all((low < points) & (points < high), axis=1)
    if is_in_box.mean() < 0.5:
        return False
    to_local = obj.matrix_world.inverted_safe()
    distances = []
    for point in points:
        _, closest, _, _ = obj.closest_point_on_mesh(to_local @ point)
        distances.append((obj.matrix_world @ closest - point).length)
    return bool(np.median(distances) < tolerance)
