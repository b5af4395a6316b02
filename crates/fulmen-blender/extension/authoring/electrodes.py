"""Makes meshes of the rods, globe or terminal in a preset whose arcs slide, since they cannot slide on an empty.

An arc slides when its ends travel over the surfaces of their objects. A preset is a small scene. Here `effect` is its
effect's table, and `objects` is its `[objects]`, whose solids are spheres and capsules. The "bolt" is the object that
gets the meshes as its ends. Its "site" is the room that it was given in the Blender scene: a base point (`foot`), and a
vector from there to the top (`rise`).
"""

from dataclasses import dataclass

import bmesh
import bpy
from bpy.types import Object
from mathutils import Matrix, Vector

from ..common.data import Json
from ..nodes import materials
from ..rig import handles

# The electrodes, with the reach of the arcs round them, fill this share of the effect's height.
_HEIGHT_SHARE = 0.8
_MESH_SEGMENTS = 32
# With an odd count of rings no vertex lies on the equator, where a capsule's two halves part.
_MESH_RINGS = 17
_GLASS_ALPHA = 0.03
_GLASS_ROUGHNESS = 0.1
_GLASS_COLOUR_IN_SOLID_VIEW = (1, 1, 1, 0.1)


@dataclass
class _Capsule:
    """All points within a radius of a segment. A sphere is a capsule whose two ends are the same."""

    start: Vector
    end: Vector
    radius: float


@dataclass
class Electrodes:
    source: Object
    # None for arcs that end in the air.
    target: Object | None
    # Their size, as a multiple of their size in the preset.
    scale: float


def _capsule(solid: Json) -> _Capsule:
    if sphere := solid.get("sphere"):
        return _Capsule(Vector(sphere["center"]), Vector(sphere["center"]), sphere["radius"])
    capsule = solid["capsule"]
    return _Capsule(Vector(capsule["from"]), Vector(capsule["to"]), capsule["radius"])


def _ends(effect: Json) -> list[object]:
    return [effect[name] for name in ("from", "to") if effect.get(name)]


def are_needed(effect: Json, objects: Json) -> bool:
    """Whether the preset's arcs slide, and each of its ends is a sphere or a capsule."""

    def is_round_solid(end: object) -> bool:
        solid = objects.get(end, {}) if isinstance(end, str) else {}
        return bool(solid.get("sphere") or solid.get("capsule"))

    return bool(effect.get("slide")) and all(map(is_round_solid, _ends(effect)))


def _mesh(name: str, capsule: _Capsule, transform: Matrix) -> bpy.types.Mesh:
    """A sphere whose two halves are moved to the capsule's two ends."""
    sphere = bmesh.new()
    bmesh.ops.create_uvsphere(sphere, u_segments=_MESH_SEGMENTS, v_segments=_MESH_RINGS, radius=capsule.radius)
    rotation = (capsule.end - capsule.start).to_track_quat("Z", "Y")
    for vertex in sphere.verts:
        centre = capsule.end if vertex.co.z > 0 else capsule.start
        vertex.co = transform @ (centre + rotation @ vertex.co)
    mesh = bpy.data.meshes.new(name)
    sphere.to_mesh(mesh)
    sphere.free()
    mesh.shade_smooth()
    return mesh


def _glass() -> bpy.types.Material:
    material = materials.new_principled("Glass")
    material.diffuse_color = _GLASS_COLOUR_IN_SOLID_VIEW
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Alpha"].default_value = _GLASS_ALPHA
    shader.inputs["Roughness"].default_value = _GLASS_ROUGHNESS
    return material


def make(bolt: Object, effect: Json, objects: Json, reach: float, site: handles.Site) -> Electrodes:
    """Makes the electrodes, standing on the site's foot. `reach` is how far the preset's arcs go into the air, or 0."""
    capsules = [_capsule(objects[str(name)]) for name in _ends(effect)]
    lowest = min(min(capsule.start.z, capsule.end.z) - capsule.radius - reach for capsule in capsules)
    highest = max(max(capsule.start.z, capsule.end.z) + capsule.radius + reach for capsule in capsules)
    scale = _HEIGHT_SHARE * site.rise.z / (highest - lowest)
    transform = Matrix.Translation(site.foot) @ Matrix.Scale(scale, 4) @ Matrix.Translation((0, 0, -lowest))

    def add(role: str, capsule: _Capsule) -> Object:
        return handles.attach_solid(bolt, bpy.data.objects.new(role, _mesh(role, capsule, transform)), role)

    source = add("Source", capsules[0])
    if len(capsules) == 1:
        return Electrodes(source, None, scale)
    target = add("Target", capsules[1])
    # A target that surrounds the source is a globe, which must be seen through.
    if (capsules[0].start - capsules[1].start).length < capsules[1].radius:
        target.data.materials.append(_glass())
        target.display_type = "WIRE"
    return Electrodes(source, target, scale)
