"""Duplicates and deletes whole effects, and finishes what Blender's own Duplicate and Delete begin.

An effect is several objects. The main one is its "bolt". The bolt's children are the "readers" (hidden objects that
load the baked cache), the "flash" (a light) and the "glow" (a transparent sheet that draws the glare round the
lightning). The "handles" are the objects that the artist drags to place the effect, under one "root" empty.

Blender's operators see only the objects that are selected. So after each change to the scene, the bolts are compared
with those that were there before. A new one gets its own parts, and what a vanished one left is deleted.
"""

import bpy
from bpy.types import Object

from ..common.errors import FulmenError
from . import flash, glows, handles, markers, parts

# The custom property of a collection that was made for an effect. Such a collection is deleted once it is empty.
_OWN_COLLECTION = "fulmen_collection"

# The `session_uid` of each bolt that the file had at the last comparison.
_known_bolts: set[int] = set()
# False until the first comparison after a file is opened. That one deletes nothing.
_has_compared = False


def forget() -> None:
    """Starts afresh, for a file that has just been opened."""
    global _has_compared
    _has_compared = False
    _known_bolts.clear()


def remember(bolt: Object) -> None:
    """Notes a bolt that the extension has made, so that it is noticed if it is deleted before the next comparison."""
    _known_bolts.add(bolt.session_uid)


def new_collection(name: str, context: bpy.types.Context) -> bpy.types.Collection:
    """A collection inside the active one, or inside the scene's if the active one is linked or overridden."""
    parents = [
        parent for parent in (context.collection, context.scene.collection) if parent and parts.is_editable(parent)
    ]
    if not parents or context.scene.library:
        raise FulmenError("This scene is linked from another file, so nothing can be added to it")
    collection = bpy.data.collections.new(name)
    collection[_OWN_COLLECTION] = True
    parents[0].children.link(collection)
    return collection


def _all_bolts() -> list[Object]:
    """The file's own bolts, in any scene. A deleted one is in no collection."""
    return [obj for obj in bpy.data.objects if parts.is_bolt(obj) and obj.users_collection and not obj.library]


def run(scene: bpy.types.Scene, is_restored: bool) -> None:
    """Compares the bolts with those of the last call, and completes any duplication or deletion.

    `is_restored` is true after an undo or a load. Blender stores an undo step before this function has run, so all the
    bolts of a restored step are checked again.
    """
    global _has_compared
    bolts = _all_bolts()
    present = {bolt.session_uid for bolt in bolts}
    unchecked = bolts if is_restored else [bolt for bolt in bolts if bolt.session_uid not in _known_bolts]
    may_have_leftovers = bool(_known_bolts - present) or (is_restored and _has_compared)
    _known_bolts.clear()
    _known_bolts.update(present)
    _has_compared = True
    for bolt in unchecked:
        if not bolt.override_library and bolt.name in scene.objects:
            complete_duplicate(bolt)
            handles.copy_for_duplicate(bolt, [other for other in bolts if other != bolt])
    if may_have_leftovers:
        _delete_leftovers(bolts)


def complete_duplicate(bolt: Object) -> None:
    """Gives a bolt that was duplicated without its children its own readers, flash and glow."""
    readers = (parts.get(bolt, role) for role in parts.READERS)
    borrowed = [reader for reader in readers if reader and reader.parent != bolt and parts.ROLE in reader]
    for reader in borrowed:
        role = reader[parts.ROLE]
        parts.put(bolt, role, parts.part(bolt, role) or parts.add_part(bolt, reader.copy(), role))

    original = borrowed[0].parent if borrowed else None
    original_flash = parts.part(original, "Flash") if original else None
    own_flash = parts.part(bolt, "Flash")
    if own_flash is None and original_flash:
        own_flash = parts.add_part(bolt, original_flash.copy(), "Flash")
    if own_flash:
        shares_light = own_flash.data.users > 1
        if shares_light:
            own_flash.data = own_flash.data.copy()
        if shares_light or borrowed:
            flash.connect(own_flash, parts.reader(bolt, "Lamp"))

    if borrowed and glows.glow_of(bolt) is None:
        glows.join(bolt, None)
        if parts.is_made(bolt):
            glows.adapt_to_settings(bolt)


def _linked_copy(obj: Object) -> Object:
    copy = obj.copy()
    parts.link_beside(obj, copy)
    return copy


def duplicate(bolt: Object) -> Object:
    """A copy with its own handles, children and glow, in the same collections."""
    copy = _linked_copy(bolt)
    copy.data = bolt.data.copy()
    if bolt.fulmen.root:
        copy.fulmen.root = _linked_copy(bolt.fulmen.root)
        copy.fulmen.root.name = f"{copy.name} Root"
    complete_duplicate(copy)
    handles.copy_for_duplicate(copy, [bolt])
    remember(copy)
    return copy


def delete(bolt: Object, scene: bpy.types.Scene) -> None:
    parts.remove([bolt])
    _delete_leftovers(_all_bolts())
    markers.update(scene)


def _is_leftover(obj: Object, bolts: list[Object], in_use: set[Object]) -> bool:
    """Whether an object belonged to an effect that is gone. `in_use` are the handles and readers of the `bolts`."""
    role = obj.get(parts.ROLE)
    if role is None:
        is_unused_handle = handles.ROLE in obj and obj not in in_use
        # A handle stays if the artist has parented an object of their own to it.
        return is_unused_handle and all(handles.ROLE in child for child in obj.children)
    if role == "Bolt":
        return not obj.users_collection and not obj.use_fake_user
    if role == "Glow":
        # Other bolts may share it, so `glows.hand_over` decides.
        return False
    if obj.parent in bolts:
        return False
    if role == "Flash":
        # The artist may have unparented it. It stays while it follows a bolt's "Lamp" reader, which gives it its
        # position.
        return not any(getattr(constraint, "target", None) in in_use for constraint in obj.constraints)
    return obj not in in_use


def _delete_leftovers(bolts: list[Object]) -> None:
    """Deletes the parts, handles and collections that none of these bolts uses."""
    in_use: set[Object] = set()
    for bolt in bolts:
        in_use |= handles.used_by(bolt)
        in_use |= {parts.get(bolt, role) for role in parts.READERS} - {None}
    objects = [obj for obj in bpy.data.objects if parts.is_editable(obj)]
    all_glows = [obj for obj in objects if obj.get(parts.ROLE) == "Glow"]
    parts.remove([obj for obj in objects if _is_leftover(obj, bolts, in_use)])
    for glow in all_glows:
        glows.hand_over(glow)
    empty_collections = [
        collection
        for collection in bpy.data.collections
        if _OWN_COLLECTION in collection and parts.is_editable(collection)
        if not collection.objects and not collection.children
    ]
    bpy.data.batch_remove(empty_collections)
