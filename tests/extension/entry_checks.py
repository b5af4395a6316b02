"""Every entry of the Add menu, on each kind of selection and at each scale. It runs inside Blender.

Each entry is tried with one pair of a selection and a scale, in turn. With FULMEN_EVERY_ENTRY=1 it is tried with all.
"""

import itertools
import os

import bpy
import numpy as np
from adding_checks import add, in_picture, lights, trunk
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Matrix, Vector
from studio import channels, film, module, select, settle, tubes

SCALES = (0.01, 1, 1000)


def cube(size):
    bpy.ops.mesh.primitive_cube_add(size=size, location=(0, 0, size / 2))
    return bpy.context.object


def plane(size):
    bpy.ops.mesh.primitive_plane_add(size=2 * size)
    return bpy.context.object


def character(size):
    """A figure with limbs, made by modifiers and scaled as an object, as an imported one is."""
    joints = [(0, 0, 50), (0, 0, 80), (0, 0, 95), (-30, 0, 55), (30, 5, 90), (-12, 0, 3), (12, 0, 3)]
    mesh = bpy.data.meshes.new("Figure")
    mesh.from_pydata(joints, [(0, 1), (1, 2), (1, 3), (1, 4), (0, 5), (0, 6)], [])
    figure = bpy.data.objects.new("Figure", mesh)
    bpy.context.collection.objects.link(figure)
    figure.modifiers.new("Skin", "SKIN")
    for joint in mesh.skin_vertices[0].data:
        joint.radius = (6, 6)
    figure.modifiers.new("Smooth", "SUBSURF")
    figure.scale = (size / 100,) * 3
    bpy.context.view_layer.update()
    return figure


def nothing(_):
    return None


def frame_camera(size, eye=(2, -3.4, 1.2), aim=(0, 0, 0.7)):
    film(size, tuple(size * np.array(eye)), tuple(size * np.array(aim)))
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    scene = bpy.context.scene
    scene.camera.data.clip_start = size / 100
    scene.render.resolution_x, scene.render.resolution_y, scene.frame_end = 160, 90, 60
    scene.camera.select_set(False)
    bpy.context.view_layer.update()


def seen(points, obstacle):
    """The places in the picture of those points that the camera sees."""
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    eye, places = scene.camera.location, []
    for point in map(Vector, points[:: len(points) // 300 + 1]):
        x, y, depth = world_to_camera_view(scene, scene.camera, point)
        is_seen = 0 < x < 1 and 0 < y < 1 and scene.camera.data.clip_start < depth < scene.camera.data.clip_end
        if is_seen and obstacle:
            to_local = obstacle.matrix_world.inverted()
            start, way = to_local @ eye, to_local.to_3x3() @ (point - eye)
            is_seen = not obstacle.ray_cast(start, way, distance=0.995 * way.length, depsgraph=depsgraph)[0]
        if is_seen:
            places.append((x, y))
    return np.array(places).reshape(-1, 2)


def fault_of(options, make_selection, size):
    bpy.ops.wm.read_homefile(use_empty=True)
    frame_camera(size)
    if obj := make_selection(size):
        select(obj)
    bpy.ops.fulmen.add(use_selection=True, fit=True, **options)
    bolt = bpy.context.object
    if bolt.fulmen.problem:
        return bolt.fulmen.problem
    rings = channels(bolt)
    if options.get("effect") == "cloud":
        return None if len(seen(lights(bolt), obj)) else "no light is in the picture"
    places = seen(rings["position"][rings["life"] > 0], obj) if "life" in rings else []
    # The arc of a Jacob's ladder is rightly small beside its rods.
    least_size = 0.01 if options.get("preset") == "jacobs-ladder" else 0.08
    if len(places) < 15 or np.ptp(places, axis=0).max() < least_size:
        return f"only {len(places)} points of it are in the picture"
    return None


def check_every_entry_shows_lightning_on_any_selection_at_any_scale(folder):
    entries = [{"effect": name} for name in module("ui.adding").ENTRIES if name != "trace"]
    entries += [{"preset": name} for name in module("settings.schema").PRESETS]
    cases = list(itertools.product([cube, plane, character, nothing], SCALES))
    faults = []
    for number, options in enumerate(entries):
        for make, size in cases if os.environ.get("FULMEN_EVERY_ENTRY") else [cases[number % len(cases)]]:
            has_nothing_to_crawl_on = options.get("effect") == "crawl" and make is nothing
            if not has_nothing_to_crawl_on and (fault := fault_of(options, make, size)):
                faults.append(f"{options} on {make.__name__} at {size}: {fault}")
    assert not faults, "\n".join(faults)


def hills(height):
    """Two kilometres of rolling ground, far above height 0."""
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=40, y_subdivisions=40, size=2000)
    terrain = bpy.context.object
    for vertex in terrain.data.vertices:
        vertex.co.z = 60 * np.sin(vertex.co.x / 170) * np.cos(vertex.co.y / 230)
    terrain.matrix_world = Matrix.Translation((0, 0, height))
    return terrain


def check_a_storm_lands_all_over_the_selected_terrain(folder):
    for has_camera in (True, False):
        bpy.ops.wm.read_homefile(use_empty=True)
        if has_camera:
            frame_camera(500, eye=(0, -2.4, 1.3), aim=(0, 0, 1.3))
        terrain = hills(467)
        bpy.context.scene.frame_end = 200
        storm = add(terrain, effect="storm")
        storm.fulmen.storm.steps, storm.fulmen.storm.crawlers = 24, 0
        settle()
        feet = []
        for frame in module("settings.facts").of(storm).flashes:
            rings = channels(storm, frame)
            for number in np.unique(rings["strike_id"]):
                is_struck = (rings["strike_id"] == number) & (rings["is_main"] == 1) & (rings["life"] > 0.5)
                feet += list(rings["position"][is_struck][-1:])
        feet = np.unique(np.round(feet, 2), axis=0)
        assert len(feet) >= 6
        for foot in feet:
            _, nearest, _, _ = terrain.closest_point_on_mesh(Vector(foot) - terrain.location)
            assert (nearest + terrain.location - Vector(foot)).length < 0.1
        assert np.ptp(feet[:, :2], axis=0).max() > 300
        assert not has_camera or len(seen(feet, None)) > 0.7 * len(feet)


def check_a_strike_comes_out_of_the_sky(folder):
    # Close by, from above, and from far off with the sky in the picture.
    for eye, aim, starts_in_picture in [
        ((2, -3.4, 1.2), (0, 0, 0.7), False),
        ((0, -6, 9), (0, 0, 0), False),
        ((0, -40, 1), (0, 0, 8), True),
    ]:
        bpy.ops.wm.read_homefile(use_empty=True)
        frame_camera(1, eye, aim)
        source = trunk(add(cube(1)))[0]
        assert source[2] >= 3.5 - 1e-3, eye
        assert (in_picture([source])[0][1] < 1) == starts_in_picture, eye


def check_a_figure_grows_on_the_selected_object_within_the_shot(folder):
    frame_camera(2)
    bolt = add(body := cube(2), preset="lichtenberg")
    depth = np.abs(channels(bolt)["position"] - body.location).max(axis=1)
    assert 0.99 < depth.min() <= depth.max() < 1.05
    whole = (tubes(bolt)["life"] > 0).sum()
    assert (tubes(bolt, bpy.context.scene.frame_start).get("life", np.zeros(1)) > 0).sum() < 0.02 * whole
    assert module("rig.glows").lies_on(bolt).read() == body
    bolt.fulmen.preset = "cloud-to-ground"
    assert bolt.fulmen.strike.target == body
    assert module("rig.glows").lies_on(bolt).read() is None
