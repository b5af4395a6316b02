"""Imports Alembic caches and sequences, and points existing effects at new ones.

Each curves object in a cache (a "layer") gets a main object of its own (a "bolt"). Three hidden children of the bolt
read the file with Blender's own cache modifiers, so it plays and renders without the extension. "Curves" reads the
curves, "Carrier" a mesh that holds their attributes, and "Lamp" the place and the strength of the flash, which is the
light that the lightning throws on the scene.
"""

import re

import bpy
from bpy.types import CacheFile, Object

from ..common import animation, paths
from ..settings.schema import EFFECTS
from . import baked_light, colours, display, flash, glows, parts, tidy
from .cache_contents import CacheContents

# The bolt's custom property that holds the name of its layer.
_LAYER = "fulmen_layer"
# The cache file's custom property that holds its frame rate. It is 0 for a cache with no animation.
_FPS = "fulmen_fps"
# Frame rates that differ by no more than this count as the same.
_FPS_TOLERANCE = 1e-3
# By the role of each hidden child: what follows the layer's name in the name of the object that it reads.
_NAME_SUFFIXES = {"Curves": "", "Carrier": "_data", "Lamp": "_light"}


def frame_rate_warning(cache_file: CacheFile, scene: bpy.types.Scene) -> str | None:
    cache_fps = cache_file.get(_FPS)
    if not cache_fps:
        return None
    # Time Stretching slows a cache as it does any animation, so the cache may have the rate with it or without it.
    stretched_fps = animation.fps(scene)
    plain_fps = stretched_fps * animation.animation_frame(scene, 1)
    if abs(cache_fps - plain_fps) <= _FPS_TOLERANCE or abs(cache_fps - stretched_fps) <= _FPS_TOLERANCE:
        return None
    return f"The cache's frame rate is {cache_fps:.5g} fps, but the scene's is {plain_fps:.5g} fps"


def file_of(bolt: Object) -> CacheFile | None:
    """The data-block of the cache that a bolt reads."""
    curves = parts.get(bolt, "Curves")
    if curves is None:
        return None
    return next((modifier.cache_file for modifier in curves.modifiers if modifier.type == "MESH_SEQUENCE_CACHE"), None)


def _new_cache_file(contents: CacheContents) -> CacheFile:
    # Only an operator can make a cache file's data-block, and it does not say which one it made.
    known = set(bpy.data.cache_files)
    bpy.ops.cachefile.open(filepath=str(contents.path))
    (cache_file,) = set(bpy.data.cache_files) - known
    # The operator leaves the scale and the velocity settings zeroed.
    cache_file.scale = 1
    cache_file.velocity_name = ".velocities"
    cache_file.velocity_unit = "SECOND"
    return cache_file


def _open(contents: CacheContents, cache_file: CacheFile | None) -> CacheFile:
    """Points a cache file's data-block, or a new one, at the cache."""
    if cache_file is None:
        cache_file = _new_cache_file(contents)
    elif paths.absolute(cache_file) == contents.path:
        with bpy.context.temp_override(edit_cachefile=cache_file):
            bpy.ops.cachefile.reload()
    cache_file[paths.OWN_FILE_MARK] = "/".join(contents.layers)
    cache_file[_FPS] = contents.scene["fps"] if contents.frames else 0.0
    cache_file.name = contents.path.name
    cache_file.filepath = paths.relative(contents.path, bpy.data.filepath)
    if contents.is_sequence or cache_file.is_sequence:
        cache_file.driver_remove("frame")
        cache_file.is_sequence = contents.is_sequence
        cache_file.override_frame = contents.is_sequence
    if contents.is_sequence and contents.frames:
        # Outside its range a sequence would keep whichever file was read last, so the frame is held to that range.
        first_frame, last_frame = contents.frames
        animation.drive(cache_file, "frame", f"min(max(floor(frame + 0.5), {first_frame}), {last_frame})")
    return cache_file


def _connect(bolt: Object, layer: str, contents: CacheContents, cache_file: CacheFile) -> None:
    """Makes a bolt show one layer of a cache. It shows nothing if the cache has no such layer."""
    bolt[_LAYER] = layer
    for role, suffix in _NAME_SUFFIXES.items():
        reader = parts.reader(bolt, role)
        name = layer + suffix
        modifier = reader.modifiers.get("Cache") or reader.modifiers.new("Cache", "MESH_SEQUENCE_CACHE")
        modifier.cache_file = cache_file
        modifier.object_path = f"/{name}/{name}Shape"
        modifier.use_vertex_interpolation = False
        modifier.show_viewport = name in contents.objects
        modifier.show_render = name in contents.objects
        if role == "Lamp":
            # The lamp's transform holds the position and the strength of the flash.
            constraint = reader.constraints[0] if reader.constraints else reader.constraints.new("TRANSFORM_CACHE")
            constraint.cache_file = cache_file
            constraint.object_path = f"/{name}"
    if layer in contents.objects:
        display.place(bolt, contents.objects[layer]["position"], contents.size(layer))
    is_first_effect = layer == contents.layers[0]
    baked_light.attach(bolt, contents.light_files, is_first_effect, is_y_up=contents.scene["up"] == "y")
    display.show_cache(bolt)


def _apply_colours(bolt: Object, layer: str, contents: CacheContents) -> None:
    """Gives an imported bolt its cache's colours. One made in Blender keeps its own, since its cache records none."""
    effect = contents.effect_table(layer, *EFFECTS)
    if effect and not parts.is_made(bolt):
        colours.follow(bolt, contents.scene, effect, contents.frames)


def _add_layers(
    contents: CacheContents,
    layers: list[str],
    cache_file: CacheFile,
    collection: bpy.types.Collection,
    previous: Object | None,
    with_flash: bool,
) -> list[Object]:
    """Adds a bolt for each layer. Each shares the materials and glow of the previous one, if their colours agree."""
    bolts = []
    for layer in layers:
        shared_glow = glows.glow_of(previous) if previous else None
        bolt = parts.create_bolt(layer, collection, materials_from=previous)
        glows.join(bolt, shared_glow)
        _connect(bolt, layer, contents, cache_file)
        # Where an effect is split by branch depth, only its first layer carries the flash.
        is_deeper_layer = re.search(r"_depth[1-9]\d*$", layer)
        if with_flash and not is_deeper_layer:
            flash.add(bolt)
        _apply_colours(bolt, layer, contents)
        if contents.is_of_kind(layer, "crawl"):
            surface = glows.surface_under(bolt, bpy.context.evaluated_depsgraph_get())
            glows.adapt(bolt, is_clinging=True, surface=surface)
        tidy.remember(bolt)
        bolts.append(bolt)
        previous = bolt
    return bolts


def load(contents: CacheContents, context: bpy.types.Context, with_flash: bool) -> list[Object]:
    """Adds a collection with a bolt for each of the cache's layers."""
    collection = tidy.new_collection(contents.path.name.split(".")[0] or "Lightning", context)
    return _add_layers(contents, contents.layers, _open(contents, None), collection, None, with_flash)


def replace(bolt: Object, contents: CacheContents) -> None:
    """Gives a new cache to one bolt alone. Its duplicates keep the cache that they shared with it."""
    cache_file = file_of(bolt)
    if bolt.override_library:
        # Blender forgets the changes to an override that it made only to hold the hierarchy together.
        for child in bolt.children:
            if child.override_library and child.get(parts.ROLE) in parts.READERS:
                child.override_library.is_system_override = False
    if cache_file and not parts.is_editable(cache_file):
        cache_file = None
    if cache_file and any(file_of(other) == cache_file for other in parts.other_bolts(bolt)):
        cache_file = cache_file.copy()
    _connect(bolt, contents.layers[0], contents, _open(contents, cache_file))


def reload(bolt: Object, contents: CacheContents) -> None:
    """Updates every bolt that reads the same file as this one, and adds a bolt for each layer that is new."""
    old_file = file_of(bolt)
    scene_bolts = parts.bolts(bpy.context.scene)
    family = [other for other in scene_bolts if other == bolt or (old_file and file_of(other) == old_file)]
    shown_layers = {member.get(_LAYER, "") for member in family}
    # If there was one layer and there is one now, it is the same effect, even under a new name.
    is_single_effect = len(shown_layers) == 1 and len(contents.layers) == 1
    old_layers = set(old_file.get(paths.OWN_FILE_MARK, "").split("/")) if old_file else set()
    cache_file = _open(contents, old_file)
    for member in family:
        tidy.complete_duplicate(member)
        layer = contents.layers[0] if is_single_effect else member.get(_LAYER, "")
        _connect(member, layer, contents, cache_file)
        _apply_colours(member, layer, contents)
        if layer not in contents.layers:
            contents.warnings.append(f"{contents.path.name} has no effect called {layer}, so {member.name} is empty")
    if is_single_effect:
        return
    # An old layer that no bolt shows was deleted by the artist, and stays deleted.
    new_layers = [layer for layer in contents.layers if layer not in shown_layers | old_layers]
    has_flash = parts.part(bolt, "Flash") is not None
    _add_layers(contents, new_layers, cache_file, bolt.users_collection[0], bolt, has_flash)
