"""Files as productions organise them, and sets that scripts move. It runs inside Blender."""

import contextlib
import io
import tomllib
from pathlib import Path

import bpy
import numpy as np
from interface_checks import sidebar
from making_checks import added, bake, ball, is_baked
from studio import channels, film, miss, module, refusal, select, settle, tubes

FRAMES = (4, 5, 6, 7)


def new_collection(name, *objects):
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    for obj in objects:
        obj.users_collection[0].objects.unlink(obj)
        collection.objects.link(obj)
    return collection


def instance(collection, parent):
    empty = bpy.data.objects.new(f"{collection.name} Instance", None)
    empty.instance_type, empty.instance_collection = "COLLECTION", collection
    parent.objects.link(empty)
    return empty


def set_camera():
    film(10)
    bpy.data.objects.remove(bpy.data.objects["Plane"])
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = FRAMES[0], FRAMES[-1]
    scene.render.resolution_x = scene.render.resolution_y = 32
    scene.render.use_compositing, scene.cycles.samples = False, 1


def shot(folder):
    """An arc onto a moving tower, round a rock that is itself an instance. No ray sees either.

    So a view layer without the set renders the same picture, provided that the arc still meets the set.
    """
    tower, rock = ball((0, 0, 0), 1), ball((0, 0, 0), 1)
    for frame, tower.location.x in [(4, -3), (7, 3)]:
        tower.keyframe_insert("location", frame=frame)
    prop = new_collection("Prop", rock)
    bpy.context.scene.collection.children.unlink(prop)
    yard = new_collection("Set", tower)
    obstacle = instance(prop, yard)
    obstacle.location = (-0.5, 0, 6)
    for obj in (tower, rock):
        for ray in ("camera", "diffuse", "glossy", "shadow"):
            setattr(obj, f"visible_{ray}", False)
    bolt, strike = added()
    strike.target, strike.avoid.add().object = tower, obstacle
    bolt.fulmen.effect = "arc"
    brightness = bolt.fulmen.arc.driver_add("brightness").driver
    brightness.expression = "frame / 7"
    set_camera()
    settle()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "plain.blend"))
    return bolt


def animation(folder):
    scene = bpy.context.scene
    scene.render.filepath, scene.render.image_settings.file_format = str(folder / "#"), "OPEN_EXR"
    bpy.ops.render.render(animation=True)
    images = [bpy.data.images.load(str(folder / f"{frame}.exr")) for frame in FRAMES]
    pictures = np.array([image.pixels[:] for image in images]).reshape(len(FRAMES), -1, 4)[..., :3]
    bpy.data.batch_remove(images)
    return pictures


def on_two_view_layers(_):
    scene = bpy.context.scene
    first, effects = scene.view_layers[0], scene.view_layers.new("FX")
    first.layer_collection.children["Lightning"].exclude = True
    effects.layer_collection.children["Set"].exclude = True
    first.use = False


def with_the_set_disabled_in_renders(_):
    bpy.data.collections["Set"].hide_render = True


def instanced(_):
    top = bpy.context.scene.collection
    for collection in list(top.children):
        top.children.unlink(collection)
        instance(collection, top)


def in_a_background_scene(_):
    scene, background = bpy.context.scene, bpy.data.scenes.new("Background")
    for collection in list(scene.collection.children):
        scene.collection.children.unlink(collection)
        background.collection.children.link(collection)
    scene.background_set = background


def linked(folder, names=("Set", "Lightning")):
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(folder / "plain.blend"), link=True) as (_, found):
        found.collections = list(names)
    for collection in found.collections:
        bpy.context.scene.collection.children.link(collection)
    set_camera()
    return found.collections


def overridden(folder):
    scene_collections = linked(folder)
    scene = bpy.context.scene
    scene_collections[1].override_hierarchy_create(scene, bpy.context.view_layer)
    if scene_collections[1] in scene.collection.children[:]:
        scene.collection.children.unlink(scene_collections[1])
    (bolt,) = module("rig.parts").bolts(scene)
    bolt.override_library.is_system_override = False
    return bolt


LAYOUTS = [on_two_view_layers, with_the_set_disabled_in_renders, instanced, in_a_background_scene, linked, overridden]


def assert_every_layout_renders_the_same(folder):
    expected = animation(folder)
    assert len({picture.tobytes() for picture in expected}) == len(FRAMES)
    assert expected.max(axis=(1, 2)).min() > 0.2
    for organise in LAYOUTS:
        bpy.ops.wm.open_mainfile(filepath=str(folder / "plain.blend"))
        organise(folder)
        # A farm opens the saved file, and runs no timer.
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / "organised.blend"))
        bpy.ops.wm.revert_mainfile()
        np.testing.assert_allclose(animation(folder), expected, atol=2e-3, rtol=0.01, err_msg=organise.__name__)


def check_a_draft_renders_the_same_however_the_file_is_organised(folder):
    assert not is_baked(shot(folder))
    assert_every_layout_renders_the_same(folder)


def check_a_bake_renders_the_same_however_the_file_is_organised(folder):
    bake(shot(folder))
    bpy.ops.wm.save_mainfile()
    assert_every_layout_renders_the_same(folder)


def check_a_bake_is_the_same_from_any_view_layer(folder):
    def files(scene_file):
        table = tomllib.loads(scene_file.read_text("utf-8"))["arc"]
        return table, [it.read_bytes() for it in sorted(scene_file.parent.glob(f"{scene_file.stem}_set*"))]

    bolt = shot(folder)
    expected = files(bake(bolt))
    assert len(expected[0][0]["brightness"]) == len(FRAMES)
    on_two_view_layers(folder)
    for view_layer in bpy.context.scene.view_layers:
        with bpy.context.temp_override(view_layer=view_layer):
            assert bpy.ops.fulmen.bake() == {"FINISHED"}
            module("live.loop").touch(bolt)
            settle()
        assert is_baked(bolt)
        assert (
            files(module("common.paths").absolute(module("rig.cache").file_of(bolt)).with_suffix(".toml")) == expected
        )


def check_a_linked_draft_follows_the_viewport_or_says_why_not(folder):
    shot(folder)
    linked(folder)
    bolt = bpy.data.objects["Lightning"]
    bpy.context.scene.frame_current = 7
    settle()
    assert abs(miss(bolt, (3, 0, 0)) - 1) < 0.05
    assert bpy.context.scene.render.use_lock_interface

    linked(folder, ["Lightning"])
    with contextlib.redirect_stderr(io.StringIO()) as log:
        settle()
    assert "Target: Icosphere is not in this scene" in log.getvalue()
    assert any("Target: Icosphere is not in this scene" in str(it) for it in sidebar())


def check_an_object_that_an_instance_moves_is_refused(folder):
    bolt = shot(folder)
    bolt.fulmen.arc.target = bpy.data.collections["Prop"].objects[0]
    assert "is moved by the instance Prop Instance" in refusal(bpy.ops.fulmen.draft)


def check_the_settings_and_the_bake_of_an_override_outlast_its_file(folder):
    for is_baked_there in (False, True):
        bpy.ops.wm.read_homefile(use_empty=True)
        original = shot(folder)
        if is_baked_there:
            bake(original)
            bpy.ops.wm.save_mainfile()
        bolt = overridden(folder)
        arc = bolt.fulmen.arc
        for field in module("settings.values").by_path(bolt).values():
            assert field.group.is_property_overridable_library(field.setting.property_name), field.setting.path
        bolt.fulmen.seed, arc.growth.wander, arc.width, arc.roll = 9, 2, 0.125, 45
        arc.avoid.add().object = ball((9, 0, 5), 1)
        select(bolt)
        assert "comes from the linked file" in refusal(bpy.ops.fulmen.remove_object, key="avoid", index=0)
        assert "arc_roll_angle" in sidebar()
        bpy.ops.wm.save_as_mainfile(filepath=str(folder / f"shot{is_baked_there}.blend"))
        for bakes in (False, True):
            if bakes:
                assert Path(bake(bolt)).parent.name == f"shot{is_baked_there}_fulmen"
            settle()
            before = tubes(bolt, 5)
            bpy.ops.wm.save_mainfile()
            bpy.ops.wm.revert_mainfile()
            (bolt,) = module("rig.parts").bolts(bpy.context.scene)
            arc = bolt.fulmen.arc
            assert (bolt.fulmen.seed, arc.growth.wander, arc.width, arc.use_width) == (9, 2, 0.125, True)
            assert [row.object.name for row in arc.avoid] == ["Prop Instance", "Icosphere"]
            settle()
            assert bool(is_baked(bolt)) == bakes
            np.testing.assert_equal(tubes(bolt, 5), before)
            flash = module("rig.parts").part(bolt, "Flash")
            assert flash.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.energy > 0


@contextlib.contextmanager
def handled(handlers, handler):
    handlers.append(handler)
    try:
        yield
    finally:
        handlers.remove(handler)


def check_a_bake_and_a_draft_follow_what_a_handler_moves(folder):
    def move(scene, *_):
        # The mesh stays still at first, and is deformed while the empty is moved.
        source.location.y = scene.frame_current
        for vertex, rest in zip(target.data.vertices, rest_points, strict=True):
            vertex.co.x = rest + 2 * max(scene.frame_current - 5, 0)

    renders = []
    for handlers in (bpy.app.handlers.frame_change_pre, bpy.app.handlers.frame_change_post):
        bpy.ops.wm.read_homefile(use_empty=True)
        bolt, strike = added(folder)
        source, target = strike.source, ball((0, 0, 0), 1)
        strike.target, rest_points = target, [vertex.co.x for vertex in target.data.vertices]
        bolt.fulmen.effect, target.hide_render = "arc", True
        set_camera()
        with handled(handlers, move):
            drafted = animation(folder)
            for shows_bake in (False, True):
                if shows_bake:
                    bake(bolt)
                for frame, x in [(7, 4), (4, 0), (6, 2), (5, 0)]:
                    bpy.context.scene.frame_set(frame)
                    settle()
                    assert abs(miss(bolt, (x, 0, 0)) - 1) < 0.05, (shows_bake, frame)
                    assert miss(bolt, (-1, frame, 10)) < 1e-3, (shows_bake, frame)
                    assert is_baked(bolt) == shows_bake
        renders.append(drafted)
    np.testing.assert_allclose(*renders, atol=2e-3, rtol=0.01, err_msg="a render's drafts come after either handler")


def check_a_handler_that_moves_nothing_changes_no_bake(folder):
    bolt, strike = added(folder)
    strike.target = ball((0, 0, 0), 1)
    plain, before = bake(bolt), tubes(bolt, 6)
    with handled(bpy.app.handlers.frame_change_pre, lambda *_: None):
        again = bake(bolt)
    np.testing.assert_equal(tubes(bolt, 6), before)
    first, second = (module("worker.process").info(it.with_name(f"{it.stem}_set0.abc")) for it in (plain, again))
    assert first["model"] == second["model"], "the set is saved as a still"
    assert tomllib.loads(plain.read_text("utf-8"))["strike"] == tomllib.loads(again.read_text("utf-8"))["strike"]


def check_a_bake_follows_a_curve_whose_bevel_is_animated(folder):
    bpy.ops.curve.primitive_bezier_circle_add(radius=0.2, location=(50, 0, 0))
    profile = bpy.context.object
    for frame, size in [(1, 1), (6, 5)]:
        profile.scale = (size,) * 3
        profile.keyframe_insert("scale", frame=frame)
    bpy.ops.curve.primitive_nurbs_path_add()
    pipe = bpy.context.object
    pipe.data.bevel_mode, pipe.data.bevel_object = "OBJECT", profile
    bolt, strike = added(folder, frames=6)
    strike.target, bolt.fulmen.effect = pipe, "arc"
    bake(bolt)
    for frame, radius in [(1, 0.2), (6, 1)]:
        from_axis = np.linalg.norm(channels(bolt, frame)["position"][:, 1:], axis=1)
        assert abs(from_axis.min() / radius - 1) < 0.05, frame


def check_no_exception_stops_the_timer(folder):
    def fail(*_, **__):
        raise ZeroDivisionError("planted")

    bolt, strike = added()
    for owner, name in [
        (module("live.viewport"), "update"),
        (module("rig.markers"), "update"),
        (module("live.draft"), "show"),
    ]:
        real = getattr(owner, name)
        setattr(owner, name, fail)
        strike.target.location.x += 1
        bpy.context.scene.frame_end += 1
        bpy.context.view_layer.update()
        try:
            with contextlib.redirect_stderr(io.StringIO()) as log:
                while "planted" not in log.getvalue():
                    assert module("live.loop").tick() > 0
        finally:
            setattr(owner, name, real)
        assert name != "show" or "A fault in the extension" in bolt.fulmen.problem
        strike.target.location.x += 1
        settle()
        assert miss(bolt, strike.target.location) < 1e-4
        assert bolt.fulmen.problem == ""
