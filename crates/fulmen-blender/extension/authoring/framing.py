"""Works out where new lightning must stand to be well framed by the camera or the viewport.

Picture coordinates run from -1 to 1 each way, with Y up, so the picture is 2 high. Depth is the distance from the eye
along its line of sight. A strike's "source" is its upper end, and its "foot" is the point that it hits.
"""

import math
from dataclasses import dataclass

import bpy
from bpy.types import Context
from mathutils import Matrix, Vector

UP = Vector((0, 0, 1))

# A strike's source is put at this Y in the picture, and within this X of the middle.
_SOURCE_Y = 0.86
_MAX_SOURCE_X = 0.8
# A point can be the foot of a strike if its Y is in this range: just below the picture, up to just below the source.
_LOWEST_FOOT_Y = -1.2
_HIGHEST_FOOT_Y = _SOURCE_Y - 0.1
# A strike is at least this long in picture coordinates. If there is less room above its foot, it leans to make that up.
_MIN_LENGTH = 1.0
# Any strike leans by at least this share of the room above its foot.
_MIN_LEAN = 0.15
# A strike leans to the left, unless it stands left of this X in the picture.
_LEAN_RIGHT_BELOW_X = -0.3
# A strike is cramped if the room above its foot is under half of `_MIN_LENGTH`. It then leans this many times as far.
_CRAMPED_LEAN_FACTOR = 1.6
# The depth of a cramped strike's source is multiplied by this, which brings the source towards the eye. The strike then
# comes from in front, and lands on the near side of the object that it hits instead of on a top corner.
_CRAMPED_DEPTH_FACTOR = 0.68
# A bolt from the sky starts in the picture only if there is sky there, and `_MIN_LENGTH` of room above its foot.
# Otherwise it starts this many times as high as the top of the picture, and comes in through that edge.
_OUT_OF_PICTURE_FACTOR = 1.4
# It then leans to the left by this share of its height.
_OUT_OF_PICTURE_LEAN = 0.2
# The source's height is sought by bisection, up to this many heights of the picture at the foot's depth.
_MAX_HEIGHT_IN_PICTURES = 4
_BISECTIONS = 30
# The source's height is also limited to a multiple of the foot's depth. A view counts as one from above if the downward
# part of its line of sight is over `_FROM_ABOVE_SINE`. From there, more height would only bring the source up to the
# eye.
_MAX_HEIGHT_IN_DEPTHS = 10
_MAX_HEIGHT_IN_DEPTHS_FROM_ABOVE = 0.3
_FROM_ABOVE_SINE = 0.8

# A camera counts as looking down if it sees the ground at this Y in the picture.
_LOOKS_DOWN_Y = 0.3
# A camera that looks down gets a small storm, which strikes the ground that it sees between these two values of Y.
_STORM_NEAR_Y = -0.8
_STORM_FAR_Y = -0.2
# Any other camera gets a storm between these shares of the `max_distance` that `storm_settings` is given.
_STORM_NEAR_SHARE = 0.35
_STORM_FAR_SHARE = 0.7
# The storm's cloud base is at this Y, but at least this share of its distance above the ground.
_CLOUD_BASE_Y = 0.7
_MIN_CLOUD_BASE_SHARE = 0.1
# The ray to the cloud base is taken to advance at least this far over the ground for each unit of depth. Without this
# limit, a ray that is nearly vertical would put the cloud base almost infinitely far away.
_MIN_RAY_ADVANCE = 0.05
# The storm spreads over this share of the angle that the picture is wide.
_STORM_WIDTH_SHARE = 0.7


@dataclass
class Ray:
    """The line of sight through a point of the picture."""

    # Its point at depth 0.
    start: Vector
    # How far it goes for each unit of depth.
    step: Vector


@dataclass
class View:
    """A camera or a viewport."""

    world_to_picture: Matrix
    # The transform of the eye, which looks along its own -Z.
    eye_to_world: Matrix
    # The picture's width over its height.
    aspect: float

    @property
    def eye(self) -> Vector:
        return self.eye_to_world.translation

    @property
    def ahead(self) -> Vector:
        """The unit direction of the line of sight."""
        return -self.eye_to_world.col[2].xyz.normalized()

    def across(self) -> Vector:
        """The level unit direction that points to the right in the picture."""
        right = self.eye_to_world.col[0].xy
        return right.to_3d().normalized() if right.length else Vector((1, 0, 0))

    def project(self, point: Vector) -> Vector | None:
        """The picture coordinates of a point, or None if it is behind the eye."""
        homogeneous = self.world_to_picture @ point.to_4d()
        return homogeneous.xyz / homogeneous.w if homogeneous.w > 0 else None

    def shows(self, point: Vector) -> bool:
        """Whether lightning that stands on a point would be in the picture."""
        seen = self.project(point)
        return seen is not None and abs(seen.x) < 1 and _LOWEST_FOOT_Y < seen.y < _HIGHEST_FOOT_Y

    def depth(self, point: Vector) -> float:
        return (point - self.eye).dot(self.ahead)

    def ray(self, x: float, y: float) -> Ray:
        picture_to_world = self.world_to_picture.inverted()

        def unprojected(z: float) -> Vector:
            homogeneous = picture_to_world @ Vector((x, y, z, 1))
            return homogeneous.xyz / homogeneous.w

        # Any two points on the ray give its direction. The first is on the near clipping plane, at z = -1. The second
        # stops short of the far plane, at z = 1, where the division by w is least precise.
        near = unprojected(-1)
        along = unprojected(0.9) - near
        step = along / along.dot(self.ahead)
        return Ray(near - step * self.depth(near), step)

    def at(self, x: float, y: float, depth: float) -> Vector:
        """The point in the world at these picture coordinates and this depth."""
        ray = self.ray(x, y)
        return ray.start + ray.step * depth

    def width_at(self, depth: float) -> float:
        return (self.at(1, 0, depth) - self.at(-1, 0, depth)).length

    def height_at(self, depth: float) -> float:
        return (self.at(0, 1, depth) - self.at(0, -1, depth)).length


def camera_view(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> View | None:
    """The view of the scene's camera. None if there is no camera, or it is a panorama."""
    camera = scene.camera
    if camera is None or camera.type != "CAMERA" or camera.data.type not in ("PERSP", "ORTHO"):
        return None
    width = scene.render.resolution_x
    height = scene.render.resolution_y
    eye_to_world = camera.matrix_world.normalized()
    projection = camera.calc_matrix_camera(depsgraph, x=width, y=height)
    return View(projection @ eye_to_world.inverted(), eye_to_world, width / height)


def _viewport_view(area: bpy.types.Area | None) -> View | None:
    if area is None or area.type != "VIEW_3D":
        return None
    region = area.spaces.active.region_3d
    return View(region.perspective_matrix.copy(), region.view_matrix.inverted(), area.width / area.height)


def view_showing(context: Context, point: Vector | None) -> View | None:
    """The camera if it shows the point, or else the viewport if that does. With no point, the first that there is."""
    for view in (camera_view(context.scene, context.evaluated_depsgraph_get()), _viewport_view(context.area)):
        if view and (point is None or view.shows(point)):
            return view
    return None


def _height_to_top_of_picture(view: View, foot: Vector) -> float:
    """How far above its foot a point reaches `_SOURCE_Y`."""
    depth = view.depth(foot)
    too_low = 0.0
    too_high = _MAX_HEIGHT_IN_PICTURES * view.height_at(depth)
    for _ in range(_BISECTIONS):
        height = (too_low + too_high) / 2
        seen = view.project(foot + UP * height)
        if seen and seen.y < _SOURCE_Y:
            too_low = height
        else:
            too_high = height
    is_from_above = -view.ahead.z > _FROM_ABOVE_SINE
    limit_in_depths = _MAX_HEIGHT_IN_DEPTHS_FROM_ABOVE if is_from_above else _MAX_HEIGHT_IN_DEPTHS
    return min(too_low, abs(depth) * limit_in_depths)


def rise(view: View, foot: Vector) -> Vector:
    """The vector from a strike's foot, which the view must show, to its source at the top of the picture."""
    above_foot = foot + UP * _height_to_top_of_picture(view, foot)
    seen_foot = view.project(foot)
    seen_above = view.project(above_foot)
    assert seen_foot and seen_above
    room = _SOURCE_Y - seen_foot.y
    lean = math.sqrt(max(_MIN_LENGTH**2 - room**2, 0))
    depth = view.depth(above_foot)
    if room < _MIN_LENGTH / 2:
        lean *= _CRAMPED_LEAN_FACTOR
        depth *= _CRAMPED_DEPTH_FACTOR
    lean_x = max(_MIN_LEAN * room, lean) / view.aspect
    x = seen_above.x + lean_x if seen_above.x < _LEAN_RIGHT_BELOW_X else seen_above.x - lean_x
    x = min(max(x, -_MAX_SOURCE_X), _MAX_SOURCE_X)
    return view.at(x, _SOURCE_Y, depth) - foot


def rise_to_sky(view: View, foot: Vector, min_height: float) -> Vector:
    """As `rise`, for a bolt that comes out of the sky, from at least `min_height` above its foot."""
    seen_foot = view.project(foot)
    assert seen_foot
    in_picture = rise(view, foot)
    shows_sky = view.ray(0, _SOURCE_Y).step.z > 0
    if shows_sky and _SOURCE_Y - seen_foot.y >= _MIN_LENGTH and in_picture.z >= min_height:
        return in_picture
    if -view.ahead.z > _FROM_ABOVE_SINE:
        # From above, a bolt can leave the picture only by leaning.
        return view.at(0, _OUT_OF_PICTURE_FACTOR, view.depth(foot + in_picture)) - foot
    height = max(_OUT_OF_PICTURE_FACTOR * _height_to_top_of_picture(view, foot), min_height)
    return height * (UP - _OUT_OF_PICTURE_LEAN * view.across())


def storm_settings(view: View, max_distance: float) -> dict[str, object]:
    """The settings of a storm whose cloud and strikes are in the picture, no farther off than `max_distance`."""
    level_ahead = UP.cross(view.across())

    def ground_distance(y: float) -> float | None:
        """How far ahead the ray through a Y of the picture meets the ground, if it does."""
        ray = view.ray(0, y)
        if ray.step.z * ray.start.z >= 0:
            return None
        on_ground = ray.start - ray.step * ray.start.z / ray.step.z
        return (on_ground - view.eye).dot(level_ahead)

    near = ground_distance(_STORM_NEAR_Y)
    far = ground_distance(_STORM_FAR_Y)
    if not (near and far and ground_distance(_LOOKS_DOWN_Y) and 0 < near < far):
        near = _STORM_NEAR_SHARE * max_distance
        far = _STORM_FAR_SHARE * max_distance
    distance = (near + far) / 2
    ray = view.ray(0, _CLOUD_BASE_Y)
    cloud_base = ray.start + ray.step * distance / max(ray.step.dot(level_ahead), _MIN_RAY_ADVANCE)
    picture_angle = 2 * math.atan(view.width_at(distance) / distance / 2)
    return {
        "center": (view.eye.x, view.eye.y, 0),
        "range": (near, far),
        "height": max(cloud_base.z, _MIN_CLOUD_BASE_SHARE * distance),
        "bearing": math.degrees(math.atan2(level_ahead.x, level_ahead.y)),
        "spread": _STORM_WIDTH_SHARE * math.degrees(picture_angle),
    }
