"""Finds, makes and removes the objects of one effect, and reads and writes the inputs of their modifiers.

The "bolt" is the effect's main object. It renders the channels through a Geometry Nodes modifier, and holds the
effect's settings and the artist's materials. Its children are its parts, and each has a role:

- "Curves", "Carrier" and "Lamp" are hidden, and read a cache: its curves, their attributes and its light. A new cache
  changes only these three, which are called the readers.
- "Flash" is a light that follows the lamp, "Glow" draws the glow, and "Volume" shows light that was baked as a volume.
"""

from typing import Any

import bpy
from bpy.types import NodesModifier, Object
from mathutils import Matrix

from ..common.errors import FulmenError
from ..nodes import graph, inputs, lightning, materials
from ..nodes.inputs import ModifierInput

# The custom property that holds an object's role: "Bolt", or that of a part. The artist's own objects lack it.
ROLE = "fulmen_role"
# The roles of the readers. The bolt's modifier has an input of the same name for each.
READERS = ("Curves", "Carrier", "Lamp")


def is_bolt(obj: Object) -> bool:
    return obj.get(ROLE) == "Bolt"


def bolt_of(obj: Object | None) -> Object | None:
    """The bolt that an object is, or is a part of."""
    if obj is None or ROLE not in obj:
        return None
    if is_bolt(obj):
        return obj
    return obj.parent if obj.parent and is_bolt(obj.parent) else None


def bolts(scene: bpy.types.Scene) -> list[Object]:
    """The scene's bolts, without those that are linked from another file."""
    return [obj for obj in scene.objects if is_bolt(obj) and not obj.library]


def evaluated_bolts(depsgraph: bpy.types.Depsgraph) -> list[Object]:
    """The bolts that a depsgraph shows, with those that are linked, instanced or in a background scene."""
    # A deleted bolt may live on in no collection.
    present = (obj for obj in bpy.data.objects if is_bolt(obj) and obj.users_collection)
    return [bolt for bolt in present if bolt.evaluated_get(depsgraph).is_evaluated]


def guests(depsgraph: bpy.types.Depsgraph) -> list[Object]:
    """The bolts that a depsgraph shows, but that cannot be edited in its scene."""
    own = bolts(depsgraph.scene)
    return [bolt for bolt in evaluated_bolts(depsgraph) if bolt not in own]


def is_editable(block: bpy.types.ID) -> bool:
    """False for a data-block that is linked from another file, or that overrides one."""
    return not block.library and not block.override_library


def link_beside(bolt: Object, obj: Object) -> None:
    """Puts an object in the bolt's collections. An overridden one takes no new object, so the scene's stands in."""
    collections = list(filter(is_editable, bolt.users_collection))
    for collection in collections or [bpy.context.scene.collection]:
        collection.objects.link(obj)


def allow_override(obj: Object, *names: str) -> None:
    """Lets a file that links an object override some of its custom properties."""
    for name in names:
        obj.property_overridable_library_set(f'["{name}"]', True)


def other_bolts(bolt: Object) -> list[Object]:
    """Every bolt in the file but this one."""
    return [obj for obj in bpy.data.objects if obj != bolt and is_bolt(obj)]


def is_made(bolt: Object) -> bool:
    """Whether the bolt grows from settings in this file. If not, it was imported from a cache."""
    return bool(bolt.fulmen.effect_name)


def shows_cache(bolt: Object) -> bool:
    """Whether the bolt shows a baked or imported cache, and not a draft (one frame that is grown on demand)."""
    return bool(get(bolt, "Use Cache"))


def part(bolt: Object, role: str) -> Object | None:
    return next((child for child in bolt.children if child.get(ROLE) == role), None)


def modifiers_with_group(obj: Object, group_name: str) -> list[NodesModifier]:
    """The object's Geometry Nodes modifiers that use one of our node groups, given by its original name."""
    node_modifiers = (modifier for modifier in obj.modifiers if modifier.type == "NODES")
    return [modifier for modifier in node_modifiers if graph.name_of(modifier.node_group) == group_name]


def old_modifier(bolt: Object) -> NodesModifier | None:
    """The bolt's modifier, if it has the nodes of an earlier release."""
    modifiers = modifiers_with_group(bolt, "Fulmen Lightning")
    if modifiers and not graph.is_current(modifiers[0].node_group):
        return modifiers[0]
    return None


def has_old_nodes(bolt: Object) -> bool:
    """Whether the bolt has the nodes of release 0.1.0, which cannot show a draft that changes with time."""
    modifier = old_modifier(bolt)
    return modifier is not None and graph.revision_of(modifier.node_group) == 1


def modifier_input(obj: Object, name: str) -> ModifierInput | None:
    """An input of the main modifier of a bolt or of a glow.

    That modifier is known by one of its inputs, so the artist may give it a node group of their own.
    """
    for modifier in obj.modifiers:
        if modifier.type != "NODES" or modifier.node_group is None:
            continue
        if inputs.find(modifier, "Use Cache") or inputs.find(modifier, "Use Viewport"):
            return inputs.find(modifier, name)
    return None


def get(obj: Object, name: str) -> Any:
    """The value of an input of a bolt's or a glow's modifier. None if the modifier or the input is gone."""
    found = modifier_input(obj, name)
    return found.read() if found else None


def put(obj: Object, name: str, value: Any) -> None:
    """Sets an input of a bolt's or a glow's modifier. An equal value is not written, which saves an evaluation."""
    found = modifier_input(obj, name)
    if found is None:
        raise FulmenError(f"{obj.name} has lost its Fulmen modifier, or that modifier's {name} input")
    if found.read() != value:
        found.write(value)


def create_bolt(name: str, collection: bpy.types.Collection, materials_from: Object | None = None) -> Object:
    """A bolt with nothing to show yet. It has new materials, or shares those of another bolt."""
    bolt = bpy.data.objects.new(name, bpy.data.meshes.new(name))
    bolt[ROLE] = "Bolt"
    bolt.visible_shadow = False
    collection.objects.link(bolt)
    bolt.modifiers.new("Fulmen", "NODES").node_group = lightning.lightning()
    for input_name, make_material in materials.MAKERS.items():
        shared = get(materials_from, input_name) if materials_from else None
        material = shared or make_material(name)
        put(bolt, input_name, material)
        bolt.data.materials.append(material)
    follow_material(bolt)
    return bolt


def follow_material(bolt: Object) -> None:
    """Ties the look of the bolt in rough reflections to the controls of its material, whichever that now is."""
    materials.follow(get(bolt, "Reflection Material"), get(bolt, "Material"))


def keep_in_world_space(child: Object, bolt: Object) -> None:
    """Cancels the bolt's `delta_location` for a child, whose own transform is in the cache's world space."""
    child.matrix_parent_inverse = Matrix.Translation(-bolt.delta_location)


def add_part(bolt: Object, obj: Object, role: str) -> Object:
    """Makes an object a part of the bolt, in the bolt's collections."""
    obj[ROLE] = role
    obj.name = f"{bolt.name} {role}"
    obj.parent = bolt
    keep_in_world_space(obj, bolt)
    link_beside(bolt, obj)
    return obj


def reader(bolt: Object, role: str) -> Object:
    """One of the bolt's readers. It is made if it is missing, and given to the bolt's modifier."""
    obj = part(bolt, role)
    if obj is None:
        data = bpy.data.hair_curves.new(role) if role == "Curves" else bpy.data.meshes.new(role)
        obj = add_part(bolt, bpy.data.objects.new(role, data), role)
        obj.hide_viewport = True
        obj.hide_render = True
    put(bolt, role, obj)
    return obj


def remove(objects: list[Object]) -> None:
    """Deletes objects, with the data, caches and materials that nothing else uses."""
    object_data = [obj.data for obj in objects]
    cache_files = [getattr(modifier, "cache_file", None) for obj in objects for modifier in obj.modifiers]
    used_materials = [slot.material for obj in objects for slot in obj.material_slots]
    bpy.data.batch_remove(objects)
    # The materials come last, since the meshes use them.
    for blocks in (object_data + cache_files, used_materials):
        bpy.data.batch_remove({block for block in blocks if block and block.users == 0})
