"""Puts a new effect's ends where its kind, the selection and the view mean them to be.

An end is one of the artist's objects, or a handle: an empty that the extension makes. Handles are laid out in the
effect's site, which is the room that it was given when it was added: a base point (`foot`), a `top`, and a level
direction `across` the view. The "bolt" is the object with the settings.
"""

from bpy.types import Context, Object
from mathutils import Matrix, Vector

from ..common.errors import FulmenError
from ..export import shapes
from ..rig import handles
from ..settings import values
from ..settings.schema import SKY_EFFECTS
from . import framing
from .framing import UP
from .surfaces import Surface

# An arc between two handles lies at this share of the site's height.
_ARC_HEIGHT_SHARE = 0.4
# A strike starts at least this many times as far above its target as that is high.
_MIN_SKY_IN_TARGET_HEIGHTS = 2.5
# A storm is put no farther off than this, nor than the camera's far clipping distance.
_MAX_STORM_METRES = 12000
# The clipping distance, in scene units, that is assumed if the scene has no camera.
_DEFAULT_CLIP_END = 1000
# A cloud is put at this multiple of the 3D cursor's depth, or at the fallback depth if the cursor is behind the eye.
_CLOUD_DEPTH_FACTOR = 1.2
_FALLBACK_CLOUD_DEPTH = 50
# A cloud's width and height, as shares of the picture's width.
_CLOUD_WIDTH_SHARE = 0.6
_CLOUD_HEIGHT_SHARE = 0.15
# How high a cloud is in the picture, which runs from -1 to 1.
_CLOUD_PICTURE_Y = 0.55


def _corners(obj: Object) -> list[Vector]:
    """The corners of an object's bounds, in world space. An empty has only its position."""
    if obj.instance_collection and obj.instance_type == "COLLECTION":
        collection = obj.instance_collection
        to_world = obj.matrix_world @ Matrix.Translation(-collection.instance_offset)
        members = [member for member in collection.all_objects if shapes.has_geometry(member)]
        if members:
            return [to_world @ corner for member in members for corner in _corners(member)]
    local_corners = obj.bound_box if shapes.has_geometry(obj) else [(0, 0, 0)]
    return [obj.matrix_world @ Vector(corner) for corner in local_corners]


def _height_of(obj: Object) -> float:
    heights = [corner.z for corner in _corners(obj)]
    return max(heights) - min(heights)


def top_of(obj: Object) -> Vector:
    """The point above the middle of an object's bounds, at the height of their top. For an empty, its position."""
    corners = _corners(obj)
    middle = sum(corners, Vector()) / len(corners)
    return Vector((middle.x, middle.y, max(corner.z for corner in corners)))


def fitted_site(context: Context, target: Object | None) -> handles.Site | None:
    """The room for an effect on top of an object, or else at the 3D cursor. None if no view shows that place."""
    foot = top_of(target) if target else context.scene.cursor.location.copy()
    view = framing.view_showing(context, foot)
    if view is None:
        return None
    min_height = _MIN_SKY_IN_TARGET_HEIGHTS * _height_of(target) if target else 0
    sky = foot + framing.rise_to_sky(view, foot, min_height)
    return handles.Site(foot, framing.rise(view, foot), view.across(), sky)


def unseen_height(target: Object | None) -> float | None:
    """The height of an effect on an object that no view shows. None if the object has no size to go by."""
    corners = _corners(target) if target else [Vector()]
    diagonal = max((corner - corners[0]).length for corner in corners)
    return _MIN_SKY_IN_TARGET_HEIGHTS * diagonal or None


def place_upright(bolt: Object, ground_object: Object | None, goes_up: bool = False) -> None:
    """Sets one end high in the site. The other is `ground_object`, or else a handle at the site's foot."""
    site = handles.site_of(bolt)
    effect = values.effect_group(bolt)
    if goes_up:
        effect.source = ground_object or handles.place_end(bolt, "Source", site.foot)
        effect.target = handles.place_end(bolt, "Target", site.top)
    else:
        effect.target = ground_object or handles.place_end(bolt, "Target", site.foot)
        effect.source = handles.place_end(bolt, "Source", site.sky if bolt.fulmen.effect == "strike" else site.top)


def place_level(bolt: Object, height_share: float) -> None:
    """Sets the ends side by side across the view, at a share of the site's height."""
    site = handles.site_of(bolt)
    middle = site.foot + UP * site.rise.z * height_share
    half_gap = site.across * site.size / 2
    effect = values.effect_group(bolt)
    effect.source = handles.place_end(bolt, "Source", middle - half_gap)
    effect.target = handles.place_end(bolt, "Target", middle + half_gap)


def _fit_storm(context: Context, bolt: Object, view: framing.View) -> None:
    scene = context.scene
    has_camera = scene.camera and scene.camera.type == "CAMERA"
    clip_end = scene.camera.data.clip_end if has_camera else _DEFAULT_CLIP_END
    max_distance = min(clip_end, _MAX_STORM_METRES / scene.unit_settings.scale_length)
    for name, value in framing.storm_settings(view, max_distance).items():
        setattr(bolt.fulmen.storm, name, value)


def _fit_cloud(context: Context, bolt: Object, view: framing.View) -> None:
    cursor_depth = view.depth(context.scene.cursor.location)
    depth = _CLOUD_DEPTH_FACTOR * cursor_depth if cursor_depth > 0 else _FALLBACK_CLOUD_DEPTH
    picture_width = view.width_at(depth)
    width = _CLOUD_WIDTH_SHARE * picture_width
    cloud = bolt.fulmen.cloud
    cloud.size = (width, width, _CLOUD_HEIGHT_SHARE * picture_width)
    if bolt.fulmen.root and handles.is_untouched(cloud.center, bolt):
        cloud.center = handles.place_end(bolt, "Center", view.at(0, _CLOUD_PICTURE_Y, depth))


def fit_sky(context: Context, bolt: Object) -> None:
    """Fits a storm or a cloud to the camera, or else to the viewport."""
    view = framing.view_showing(context, None)
    if view is None:
        return
    if bolt.fulmen.effect == "storm":
        _fit_storm(context, bolt, view)
    else:
        _fit_cloud(context, bolt, view)


def _as_terrain(obj: Object | None) -> Surface | None:
    """The surface of an object, if it is wide and low enough for a storm to land on."""
    surface = Surface.of(obj) if obj else None
    return surface if surface and surface.is_terrain() else None


def _place_chain(bolt: Object, selected: list[Object]) -> None:
    """With several objects, the chain of arcs starts from the active one. Otherwise it starts from a handle."""
    site = handles.site_of(bolt)
    chain = bolt.fulmen.chain
    if len(selected) > 1:
        chain.source = selected[-1]
        targets = selected[:-1]
    else:
        chain.source = handles.place_end(bolt, "Source", site.top)
        targets = selected or [handles.place_end(bolt, "Target", site.foot)]
    chain.order = "nearest"
    for target in targets:
        chain.targets.add().object = target


def place_on_selection(context: Context, bolt: Object, selected: list[Object], fits_view: bool) -> None:
    """Sets the ends of a new effect. The last of the `selected` objects is the active one."""
    kind = bolt.fulmen.effect
    effect = values.effect_group(bolt)
    active_object = selected[-1] if selected else None
    if kind == "strike":
        place_upright(bolt, active_object)
        if len(selected) == 2:
            effect.source = selected[0]
    elif kind == "arc" and len(selected) > 1:
        effect.source = selected[0]
        effect.target = active_object
    elif kind == "arc" and active_object:
        place_upright(bolt, active_object)
    elif kind == "arc":
        place_level(bolt, _ARC_HEIGHT_SHARE)
    elif kind == "crawl":
        effect.on = active_object
    elif kind == "chain":
        _place_chain(bolt, selected)
    elif kind == "cloud":
        effect.center = handles.place_end(bolt, "Center", handles.site_of(bolt).top)
    if kind == "storm" and (terrain := _as_terrain(active_object)):
        effect.ground = active_object
        view = framing.view_showing(context, None) if fits_view else None
        for name, value in terrain.storm_settings(view).items():
            setattr(effect, name, value)
    elif fits_view and kind in SKY_EFFECTS:
        fit_sky(context, bolt)


def check_selection(kind: str, is_trace: bool, selected: list[Object]) -> None:
    """Refuses a selection that a new effect cannot use. The last of the `selected` objects is the active one."""
    if is_trace and not (selected and selected[-1].type in ("FONT", "CURVE", "CURVES")):
        raise FulmenError("Select the text or the curve to trace")
    if kind == "crawl" and not (selected and shapes.has_geometry(selected[-1])):
        raise FulmenError("Select the mesh to crawl on")
