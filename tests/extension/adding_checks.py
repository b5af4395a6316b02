"""Add, presets, settings, and what Duplicate and Delete leave. It runs inside Blender."""

import tomllib

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from making_checks import added, bake, ball
from mathutils import Vector
from studio import channels, command, film, miss, module, refusal, render, select, settle


def add(*selected, **options):
    """As from the menu."""
    if selected:
        select(*selected)
    assert bpy.ops.fulmen.add(use_selection=True, fit=True, **options) == {"FINISHED"}
    assert bpy.context.object.fulmen.problem == ""
    return bpy.context.object


def in_picture(points):
    scene = bpy.context.scene
    return np.array([world_to_camera_view(scene, scene.camera, Vector(it))[:2] for it in points])


def trunk(bolt):
    rings = channels(bolt)
    return rings["position"][rings["branch_depth"] == 0]


def counts():
    kinds = ("objects", "meshes", "hair_curves", "curves", "lights", "materials", "collections", "cache_files")
    return {it: len(getattr(bpy.data, it)) for it in kinds}


def check_add_strikes_the_default_cube_in_the_cameras_view(folder):
    bpy.ops.wm.read_homefile()
    bolt, scene = add(), bpy.context.scene
    places = in_picture(trunk(bolt))
    assert places[0, 1] > 1, "it comes in through the top of the picture"
    seen = places[places[:, 1] < 1]
    assert seen.min() > 0
    assert seen.max() < 1
    assert np.ptp(seen[:, 1]) > 0.15
    assert abs(np.abs(trunk(bolt)).max(axis=1).min() - 1) < 1e-3, "it ends on the cube"
    scene.render.engine, scene.render.resolution_percentage, scene.cycles.samples = "CYCLES", 5, 2
    assert render(scene.frame_current).max() > 2


def check_add_uses_the_selection(folder):
    assert "Select the mesh" in refusal(bpy.ops.fulmen.add, effect="crawl")
    assert not bpy.data.objects
    left, right, third = (ball(it, 1) for it in [(-5, 0, 0), (5, 0, 0), (5, 8, 0)])
    arc = add(right, left, effect="arc")
    assert abs(miss(arc, left.location) - 1) < 0.05 > abs(miss(arc, right.location) - 1)
    chain = add(left, third, right, effect="chain")
    assert abs(miss(chain, left.location) - 1) < 0.05
    assert chain.fulmen.chain.order == "nearest"
    assert {it.object for it in chain.fulmen.chain.targets} == {right, third}
    crawl = add(third, effect="crawl")
    assert abs(np.median(np.linalg.norm(channels(crawl)["position"] - third.location, axis=1)) - 1) < 0.1
    assert "Select the text" in refusal(bpy.ops.fulmen.add, effect="trace")
    bpy.ops.object.text_add(location=(0, 20, 0))
    text = bpy.context.object
    traced = trunk(add(text, effect="trace"))
    np.testing.assert_allclose(np.ptp(traced, axis=0)[:2], text.dimensions[:2], rtol=0.15)
    assert len(bpy.data.curves) == 1
    assert np.abs(traced[:, 1] - 20).max() < 1


def check_a_storm_and_a_cloud_fit_the_view(folder):
    for is_level in (True, False):
        bpy.ops.wm.read_homefile(use_empty=is_level)
        if is_level:
            film(10)
        storm = add(effect="storm")
        seen = in_picture(points := trunk(storm))
        assert ((seen > 0) & (seen < 1)).all(axis=1).mean() > 0.8
        assert np.ptp(seen, axis=0).max() > 0.1
        storm.fulmen.root.location.x += 3
        settle()
        np.testing.assert_allclose(trunk(storm).mean(axis=0) - points.mean(axis=0), (3, 0, 0), atol=0.1)
        seen = in_picture(lights(add(effect="cloud")))
        assert len(seen)
        assert ((seen > 0) & (seen < 1.1)).all()


def lights(cloud):
    return [it.co + cloud.delta_location for it in cloud.data.vertices]


def check_presets_place_their_own_handles(folder):
    bolt, strike = added()

    def way():
        bpy.ops.fulmen.draft()
        return trunk(bolt).mean(axis=0) - strike.source.location

    for preset, sign in [("upward", 1), ("cloud-to-ground", -1)]:
        bolt.fulmen.preset, strike.steps = preset, 32
        assert sign * way()[2] > 2, preset
    bolt.fulmen.preset = "spark"
    assert abs(way()[0]) > 5 * abs(way()[2])
    bolt.fulmen.preset, strike.dla.particles = "lichtenberg", 500
    bpy.ops.fulmen.draft()
    assert strike.target is None
    assert "Lightning Target" not in bpy.data.objects
    assert np.ptp(channels(bolt)["position"], axis=0).round().tolist()[1] == 0
    bolt.fulmen.preset, strike.steps = "default", 32
    assert way()[2] < -2
    assert miss(bolt, (0, 0, 0)) < 1e-4

    strike.target.location = (3, 0, 0)
    bolt.fulmen.preset = "spark"
    assert strike.target.location[:] == (3, 0, 0), "a handle that the artist has placed stays"
    tower = ball((20, 0, 0), 1)
    assert add(tower, preset="upward").fulmen.strike.source == tower


def check_a_saved_preset_comes_back_and_bakes_by_itself(folder):
    bolt, _ = added()
    bolt.fulmen.effect = "arc"
    bolt.fulmen.arc.writhe, bolt.fulmen.arc.growth.wander, bolt.fulmen.arc.start = 2.5, 0.25, 3
    bolt.fulmen.arc.avoid.add().object = ball((9, 0, 0), 1)
    assert "needs a name" in refusal(bpy.ops.fulmen.save_preset, name="../up")
    bpy.ops.fulmen.save_preset(name="Élan, no. 2")
    (path,) = (it for it, label in module("authoring.presets").labels().items() if label == "Élan, no. 2")
    with open(path, "rb") as file:
        assert not {"start", "avoid", "seed"} & set(tomllib.load(file)["arc"][0])
    command("bake", path, "-o", folder / "preset.png")
    select(bolt)
    again = add(preset=path).fulmen
    assert (again.effect, again.arc.writhe, again.arc.growth.wander, again.preset_label) == (
        "arc",
        2.5,
        0.25,
        "Élan, no. 2",
    )
    module("authoring.presets").path_for("Élan, no. 2").unlink()


def check_a_change_of_effect_keeps_tuned_values(folder):
    bolt, strike = added()
    bolt.fulmen.preset = "cloud-to-ground"
    strike.growth.wander, strike.branches, strike.width = 2, 0.5, 0.1
    bolt.fulmen.effect, arc = "arc", bolt.fulmen.arc
    assert (arc.growth.wander, arc.branches, arc.use_width) == (2, 0.5, True)
    assert abs(arc.thickness - 1.7) < 1e-6
    arc.branches = 1
    bolt.fulmen.effect = "strike"
    assert (strike.growth.wander, strike.branches, strike.thickness) == (2, 1, 1)


def check_ticking_an_automatic_value_changes_nothing(folder):
    def frames():
        settle()
        now = bpy.context.scene.frame_current
        found = [(channels(bolt, now + it), len(bolt.data.vertices)) for it in (-2, 1, 4, 0)]
        return np.array(
            [[count, *(rings.get(it, np.zeros(1)).mean() for it in ("life", "energy"))] for rings, count in found]
        )

    ticked = set()
    for kind, is_on_ball in [
        *((it, False) for it in module("settings.schema").EFFECTS),
        ("strike", True),
        ("arc", True),
    ]:
        bpy.ops.wm.read_homefile(use_empty=True)
        select(ball((0, 0, 0), 1))
        bpy.ops.fulmen.add(effect=kind, use_selection=is_on_ball)
        bolt = bpy.context.object
        before, widest = frames(), channels(bolt).get("width", np.zeros(1)).max()
        for field in module("settings.values").by_path(bolt).values():
            owner, key = field.group, field.setting
            if (
                key.checkbox
                and key.name not in ("width", "restrikes")
                and module("settings.facts").automatic_value(bolt, key) is not None
            ):
                setattr(owner, key.checkbox, True)
                ticked.add(key.path)
        np.testing.assert_allclose(frames(), before, rtol=0.02, err_msg=kind)
        if kind != "cloud":
            getattr(bolt.fulmen, kind).use_width = True
            settle()
            assert 0.6 < channels(bolt)["width"].max() / widest < 1.4, kind
    assert {"timing.leader", "timing.fade", "length", "stand_off", "range", "height", "size", "radius"} <= ticked


def check_errors_name_the_panels_fields(folder):
    bolt, strike = added()
    strike.avoid.add().object = ball((0, 0, 0), 2)
    bpy.context.object.name = "left_hand"
    settle()
    assert bolt.fulmen.problem.startswith("Target: "), bolt.fulmen.problem
    assert "left_hand" in bolt.fulmen.problem, bolt.fulmen.problem
    strike.avoid.clear()
    strike.split_frames = "9"
    settle()
    assert "Splits is 0" in bolt.fulmen.problem
    assert "`" not in bolt.fulmen.problem
    bolt.fulmen.effect = "crawl"
    settle()
    assert bolt.fulmen.problem == "Surface: choose an object"


def check_one_grab_moves_the_whole_effect(folder):
    bolt, strike = added()
    settle()
    before = channels(bolt)["position"]
    assert set(bpy.context.selected_objects) == {bolt, bolt.fulmen.root}
    assert all(it.show_in_front and not it.show_name for it in (strike.source, strike.target, bolt.fulmen.root))
    bolt.fulmen.root.location += Vector((3, 4, 0))
    settle()
    np.testing.assert_allclose(channels(bolt)["position"], before + (3, 4, 0), atol=1e-3)


def check_duplicate_and_delete_leave_nothing_behind(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    empty = counts()
    for copy, delete in [
        (bpy.ops.fulmen.duplicate, bpy.ops.fulmen.delete),
        (bpy.ops.object.duplicate, bpy.ops.object.delete),
    ]:
        bolt, strike = added()
        module("ui.sketching").set_guide(bpy.context, bolt, [Vector(it) for it in [(0, 0, 10), (3, 0, 5), (0, 0, 0)]])
        bake(bolt)
        settle()
        one = counts()
        copy()
        twin = bpy.context.object
        settle()
        twin.fulmen.root.location.x += 5
        settle()
        assert counts()["objects"] == 2 * one["objects"]
        assert counts()["lights"] == 2
        assert miss(twin, (5, 0, 0), 6) < 1e-4 > miss(bolt, (0, 0, 0), 6)
        for it, left in [(bolt, one), (twin, empty)]:
            module("rig.active").select(bpy.context, [it])
            delete()
            settle()
            assert counts()["objects"] == left["objects"], bpy.data.objects[:]
            assert counts()["lights"] == left["lights"], bpy.data.objects[:]
        assert counts()["collections"] == 0
        if delete == bpy.ops.fulmen.delete:
            assert counts() == empty


def check_a_shared_glow_outlives_its_first_bolt(folder):
    first, second = added()[0], added()[0]
    select(first, second)
    bpy.ops.fulmen.share_glow()
    bpy.ops.fulmen.delete()
    film(10)
    module("rig.parts").part(second, "Flash").hide_render = True
    with_glow = (render(6)[38:] > 1e-3).sum()
    module("rig.glows").glow_of(second).hide_render = True
    assert with_glow > 1.5 * (render(6)[38:] > 1e-3).sum()


def check_add_works_while_a_linked_or_overridden_collection_is_active(folder):
    props = bpy.data.collections.new("Props")
    props.objects.link(bpy.data.objects.new("Lamp", None))
    bpy.data.libraries.write(str(folder / "props.blend"), {props}, fake_user=True)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(folder / "props.blend"), link=True) as (_, linked):
        linked.collections = ["Props"]
    scene, layer = bpy.context.scene, bpy.context.view_layer
    linked.collections[0].override_hierarchy_create(scene, layer)
    layer.active_layer_collection = layer.layer_collection.children[0]
    assert bpy.context.collection.override_library
    assert miss(added()[0], (0, 0, 0)) < 1e-4
    assert "Lightning" in scene.collection.children


def check_a_click_removes_a_branch_with_its_twigs_and_restores_it(folder):
    bolt, strike = added()
    strike.steps = 256
    settle()
    whole, tree = set(channels(bolt)["branch_id"]), module("ui.picking").whole_tree(bolt, bpy.context)
    twig = max(range(len(tree.ids)), key=lambda it: len(tree.lineage(it)))
    limb = tree.ids.index(tree.lineage(twig)[-2])
    ends = tree.points[tree.edges][..., ::2] * 100
    assert limb != twig
    assert tree.nearest(ends, ends[tree.curve_of_edge == limb][-1].mean(axis=0), 5) == limb
    removed = tree.toggled([], limb)
    strike.remove = str(removed[0])
    settle()
    assert (
        whole - set(channels(bolt)["branch_id"])
        == {tree.ids[it] for it in tree.curve_of_edge[tree.edges_under(set(removed))]} & whole
    )
    assert tree.toggled(removed, twig) == []
    bolt.fulmen.seed += 1
    settle()
    assert "Restore them" in bolt.fulmen.problem
    bpy.ops.fulmen.restore_branches()
    settle()
    assert bolt.fulmen.problem == ""
