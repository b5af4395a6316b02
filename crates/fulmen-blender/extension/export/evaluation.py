"""Finds where Blender evaluates one of the artist's objects, however the file is organised.

A depsgraph evaluates only what its view layer shows. Productions put the set on one view layer and the lightning on
another, and hide stand-ins from renders. So an object that the lightning names is read from the depsgraph at hand if
that shows it, and otherwise from the viewport depsgraph of a view layer that does. An object is shown "directly" if it
is in the view layer or in a background scene, and otherwise perhaps through a collection instance.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy
from bpy.types import Depsgraph, Object
from mathutils import Matrix

# Blender fills the unused end of an instance's `persistent_id` with this number.
_NO_INDEX = 2**31 - 1


@dataclass(frozen=True)
class Instance:
    """Where an instance is in the tree of instances that one object of the scene makes."""

    # That object of the scene.
    instancer: Object
    # The index at each level of the tree, the innermost first. It is empty for the instancer itself.
    path: tuple[int, ...]
    matrix_world: Matrix

    @classmethod
    def of(cls, instance: bpy.types.DepsgraphObjectInstance) -> "Instance":
        path = tuple(index for index in instance.persistent_id if index != _NO_INDEX)
        return cls(instance.parent.original, path, instance.matrix_world.copy())

    def makes(self, instance: bpy.types.DepsgraphObjectInstance) -> bool:
        """Whether another instance is below this one in the tree."""
        if not instance.is_instance or instance.parent.original != self.instancer:
            return False
        if not self.path:
            return True
        other_path = Instance.of(instance).path
        return len(other_path) > len(self.path) and other_path[-len(self.path) :] == self.path


def _is_disabled(block: Object | bpy.types.Collection, depsgraph: Depsgraph) -> bool:
    return bool(block.hide_render if depsgraph.mode == "RENDER" else block.hide_viewport)


def _enabled_collections(top: bpy.types.LayerCollection, depsgraph: Depsgraph) -> Iterator[bpy.types.Collection]:
    """The collections that are evaluated, at or below one of a view layer's."""
    if _is_disabled(top.collection, depsgraph):
        return
    if not top.exclude:
        yield top.collection
    for child in top.children:
        yield from _enabled_collections(child, depsgraph)


def _view_layers_in(depsgraph: Depsgraph) -> Iterator[bpy.types.ViewLayer]:
    """The depsgraph's own view layer, and that of each background scene, which is its first that renders."""
    yield depsgraph.view_layer
    scene = depsgraph.scene
    while scene := scene.background_set:
        yield next((view_layer for view_layer in scene.view_layers if view_layer.use), scene.view_layers[0])


def is_shown_directly(obj: Object, depsgraph: Depsgraph) -> bool:
    # The object's switch may have keyframes, so its evaluated copy is asked.
    if _is_disabled(obj.evaluated_get(depsgraph), depsgraph):
        return False
    own_collections = set(obj.users_collection)
    return any(
        not own_collections.isdisjoint(_enabled_collections(view_layer.layer_collection, depsgraph))
        for view_layer in _view_layers_in(depsgraph)
    )


def instance_of(obj: Object, depsgraph: Depsgraph) -> Instance | None:
    """The object itself if it is shown directly, or else its first instance. None if it is not shown."""
    if is_shown_directly(obj, depsgraph):
        return Instance(obj, (), obj.evaluated_get(depsgraph).matrix_world.copy())
    for instance in depsgraph.object_instances:
        if instance.is_instance and instance.object.original == obj:
            return Instance.of(instance)
    return None


def _candidates(depsgraph: Depsgraph) -> Iterator[Depsgraph]:
    """A depsgraph, and then the viewport depsgraph of each view layer of its scene, evaluated when it is reached."""
    yield depsgraph
    for view_layer in depsgraph.scene.view_layers:
        if view_layer.depsgraph != depsgraph:
            view_layer.update()
            yield view_layer.depsgraph


def find(obj: Object, depsgraph: Depsgraph) -> Depsgraph | None:
    """A depsgraph that has evaluated the object, on the same frame as the given one. None if there is none."""
    # A search of the instances may be long, so it comes last.
    for shows in (is_shown_directly, instance_of):
        for candidate in _candidates(depsgraph):
            if shows(obj, candidate):
                return candidate
    return None


def depsgraph_for(obj: Object, depsgraph: Depsgraph) -> Depsgraph:
    """As `find`, but with the given depsgraph for an object that none evaluates."""
    return find(obj, depsgraph) or depsgraph


def evaluated(obj: Object, depsgraph: Depsgraph) -> Object:
    """The object as it is on the depsgraph's frame."""
    return obj.evaluated_get(depsgraph_for(obj, depsgraph))
