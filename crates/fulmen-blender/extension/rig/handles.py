"""Handles: the objects that the extension makes to say where an effect is.

They are the empties at its ends, a drawn guide (a curve for the lightning to follow), and the root, which is the parent
of the others and moves them all. The effect's main object (the "bolt") names them in its settings, as it would name any
object of the artist's.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy
from bpy.types import Object, PropertyGroup
from mathutils import Matrix, Vector

from ..settings.schema import EFFECTS, Form, Setting
from . import parts

# The custom property that says what a handle is: "Root", "Source", "Target", "Center" or "Guide".
ROLE = "fulmen_handle"
# The custom property that holds where the extension last put a handle. One that is elsewhere was placed by the artist.
_PLACED_AT = "fulmen_placed"
# The root's custom properties that hold its `Site`.
_FOOT = "fulmen_foot"
_RISE = "fulmen_rise"
_ACROSS = "fulmen_across"
_SKY = "fulmen_sky"

# The size at which the root and an end are drawn, as a share of the effect's size.
_ROOT_DISPLAY_SHARE = 0.025
_END_DISPLAY_SHARE = 0.04


@dataclass(frozen=True)
class Site:
    """The room that an effect was given when it was added, in the space of its handles."""

    # Where the effect stands.
    foot: Vector
    # The vector from `foot` to the effect's top.
    rise: Vector
    # A level unit vector that points to the right in the view.
    across: Vector
    # Where a strike from the sky starts. It may be above the picture, which the top is not.
    sky: Vector

    @property
    def top(self) -> Vector:
        return self.foot + self.rise

    @property
    def size(self) -> float:
        return self.rise.length


@dataclass(frozen=True)
class ObjectSlot:
    """A property that names one object."""

    owner: PropertyGroup
    name: str

    def get(self) -> Object | None:
        return getattr(self.owner, self.name)

    def set(self, obj: Object) -> None:
        setattr(self.owner, self.name, obj)


def site_of(bolt: Object) -> Site:
    root = bolt.fulmen.root
    foot = Vector(root[_FOOT])
    rise = Vector(root[_RISE])
    # Release 0.2.0 stored no sky, and started every strike at the top.
    return Site(foot, rise, Vector(root[_ACROSS]), sky=Vector(root.get(_SKY, foot + rise)))


def _link(bolt: Object, obj: Object, role: str) -> Object:
    obj[ROLE] = role
    obj.name = f"{bolt.name} {role}"
    obj.show_in_front = role != "Guide"
    parts.link_beside(bolt, obj)
    return obj


def add_root(bolt: Object, site: Site) -> Object:
    root = _link(bolt, bpy.data.objects.new("Root", None), "Root")
    bolt.fulmen.root = root
    root[_FOOT] = site.foot
    root[_RISE] = site.rise
    root[_ACROSS] = site.across
    root[_SKY] = site.sky
    # The root stands halfway up and to one side, clear of the lightning.
    location = site.foot + Vector((0, 0, site.rise.z / 2)) + site.across * site.size / 2
    root.location = location
    root[_PLACED_AT] = location
    root.empty_display_type = "CUBE"
    root.empty_display_size = _ROOT_DISPLAY_SHARE * site.size
    return root


def _parent_inverse(root: Object) -> Matrix:
    """The matrix that puts the handles' locations in world space for as long as the root is not moved."""
    return Matrix.Translation(-Vector(root[_PLACED_AT]))


def to_world(root: Object, depsgraph: bpy.types.Depsgraph) -> Matrix:
    """The transform from the space of a root's handles to the world."""
    return root.evaluated_get(depsgraph).matrix_world @ _parent_inverse(root)


def attach(bolt: Object, obj: Object, role: str) -> Object:
    """Makes an object one of the effect's handles."""
    _link(bolt, obj, role)
    if root := bolt.fulmen.root:
        obj.parent = root
        obj.matrix_parent_inverse = _parent_inverse(root)
    return obj


def attach_solid(bolt: Object, obj: Object, role: str) -> Object:
    """Makes a mesh one of the effect's ends. It is not drawn in front, and counts as untouched where it now is."""
    attach(bolt, obj, role)
    obj.show_in_front = False
    obj[_PLACED_AT] = obj.location
    return obj


def place_end(bolt: Object, role: str, location: Vector) -> Object:
    """Moves the empty for an end to a place in the handles' space. It is made if there is none."""
    existing = (child for child in bolt.fulmen.root.children if child.get(ROLE) == role and child.type == "EMPTY")
    handle = next(existing, None)
    if handle is None:
        handle = attach(bolt, bpy.data.objects.new(role, None), role)
        handle.empty_display_type = "SPHERE"
        handle.empty_display_size = _END_DISPLAY_SHARE * site_of(bolt).size
    handle.location = location
    handle[_PLACED_AT] = handle.location
    return handle


def is_untouched(end: Object | None, bolt: Object) -> bool:
    """Whether an end is absent, or is a handle that is still where the extension put it."""
    if end is None:
        return True
    if _PLACED_AT not in end or end.parent != bolt.fulmen.root or end.animation_data or end.constraints:
        return False
    return bool(Vector(end[_PLACED_AT]) == end.location)


def _slots_in(group: PropertyGroup, table: Setting) -> Iterator[ObjectSlot]:
    for setting in table.children:
        if setting.form is Form.TABLE:
            yield from _slots_in(getattr(group, setting.name), setting)
        elif setting.is_object_list:
            for row in getattr(group, setting.property_name):
                yield ObjectSlot(row, "object")
        elif setting.names_objects:
            yield ObjectSlot(group, setting.property_name)


def _slots(bolt: Object) -> Iterator[ObjectSlot]:
    """Every property of the bolt that names an object, in every kind of effect and not just the present one."""
    for kind, table in EFFECTS.items():
        yield from _slots_in(getattr(bolt.fulmen, kind), table)


def used_by(bolt: Object) -> set[Object]:
    """The bolt's handles, whether or not its present kind of effect names them."""
    candidates = [slot.get() for slot in _slots(bolt)]
    if root := bolt.fulmen.root:
        candidates += [root, *root.children]
    return {obj for obj in candidates if obj and ROLE in obj}


def remove_spares(bolt: Object) -> None:
    """Deletes the untouched ends that the effect does not name, unless something else depends on them."""
    named = {slot.get() for slot in _slots(bolt)}
    spares = []
    for handle in used_by(bolt) - named:
        has_other_users = handle.children or handle.users > len(handle.users_collection)
        if handle[ROLE] != "Root" and parts.is_editable(handle) and is_untouched(handle, bolt) and not has_other_users:
            spares.append(handle)
    bpy.data.batch_remove(spares)


def copy_for_duplicate(bolt: Object, other_bolts: list[Object]) -> None:
    """Gives a bolt that was duplicated with its root alone its own copies of the original's other handles."""
    root = bolt.fulmen.root
    other_roots = {other.fulmen.root for other in other_bolts} - {None}
    if root is None or root in other_roots or root.children:
        return
    copies: dict[Object, Object] = {}
    for slot in _slots(bolt):
        original = slot.get()
        if original is None or ROLE not in original or original.parent not in other_roots:
            continue
        if original not in copies:
            copy = _link(bolt, original.copy(), original[ROLE])
            copy.parent = root
            copy.matrix_parent_inverse = original.matrix_parent_inverse
            if original.data:
                copy.data = original.data.copy()
            copies[original] = copy
        slot.set(copies[original])
