"""Drafts in time, and bakes that see the set as a render does. It runs inside Blender."""

import bpy
import numpy as np
from making_checks import added, bake, ball, is_baked
from studio import channels, film, miss, module, render, select, settle, tubes


def markers():
    return sorted((it.frame, it.name) for it in bpy.context.scene.timeline_markers)


def flash_power(bolt):
    return module("rig.parts").part(bolt, "Flash").evaluated_get(bpy.context.evaluated_depsgraph_get()).data.energy


def assert_the_draft_plays_as_its_bake(bolt, frames):
    settle()
    drafts = [(tubes(bolt, it), flash_power(bolt)) for it in frames]
    assert not is_baked(bolt)
    bake(bolt)
    for frame, (draft, power) in zip(frames, drafts, strict=True):
        lit, baked = draft.get("life", np.empty(0)) > 0, tubes(bolt, frame)
        for name in ("position", "life", "width") if lit.any() else ():
            np.testing.assert_allclose(np.sort(draft[name], axis=0), np.sort(baked[name], axis=0), atol=1e-4)
        assert len(draft["position"]) == len(baked["position"])
        assert (power > 0) == (flash_power(bolt) > 0)
    return [it for it, _ in drafts]


def check_a_strikes_draft_has_its_leader_strokes_and_fade(folder):
    bolt, strike = added(folder, frames=40)
    strike.restrikes = "9"
    for frame, strike.timing.speed in [(7, 1), (12, 0.5)]:
        strike.timing.keyframe_insert("speed", frame=frame)
    dark, leader, stroke, _, _, over = assert_the_draft_plays_as_its_bake(bolt, (1, 5, 6, 9, 13, 40))
    assert len(dark["position"]) == len(over["position"]) == 0
    assert leader["life"].mean() < 0.5 * stroke["life"].mean()


def check_an_arcs_draft_writhes(folder):
    bolt, _ = added(folder)
    bolt.fulmen.effect = "arc"
    first, later = assert_the_draft_plays_as_its_bake(bolt, (2, 9))
    assert not np.array_equal(first["position"], later["position"])


def rolling_ball():
    """It turns by half a radian on each frame, and moves by twice its width."""
    body = ball((0, 0, 0), 1)
    for frame in range(1, 13):
        body.location.x, body.rotation_euler.y = 4 * frame, 0.5 * frame
        body.keyframe_insert("location", frame=frame)
        body.keyframe_insert("rotation_euler", frame=frame)
    return body


def check_a_crawl_rides_its_surface_while_it_plays(folder):
    scene, body = bpy.context.scene, rolling_ball()
    bpy.ops.fulmen.add(effect="crawl")
    bolt, crawl = bpy.context.object, bpy.context.object.fulmen.crawl
    crawl.density, crawl.lift, crawl.writhe, crawl.lifetime = 4, 0, 0, (0.3, 0.4)
    settle()
    feet = {}
    # Frames may be dropped, and playback loops.
    for frame in (3, 4, 5, 7, 8, 2, 3, 4):
        rings, inverse = channels(bolt, frame), np.array(body.matrix_world.inverted())
        local = rings["position"] @ inverse[:3, :3].T + inverse[:3, 3]
        assert len(local), frame
        assert np.abs(np.linalg.norm(local, axis=1) - 1).max() < 0.06, frame
        feet = {} if frame == 2 else feet
        for number in np.unique(rings["strike_id"]):
            foot = local[rings["strike_id"] == number][0]
            assert np.linalg.norm(feet.setdefault(number, foot) - foot) < 1e-3, "an arc stays where it was born"
    assert len(feet) < 3 * 4
    settle()
    draft = module("live.draft")
    assert draft.shown(bolt) == draft.full_plan(bolt, bpy.context.evaluated_depsgraph_get()).id
    assert draft.shown(bolt).frame == 4
    assert scene.frame_current == 4
    assert not bolt.fulmen.problem


def check_an_arc_keeps_up_with_its_target_while_it_plays(folder):
    bolt, strike = added()
    strike.target = body = rolling_ball()
    bolt.fulmen.effect = "arc"
    settle()
    for frame in (2, 3, 9):
        assert abs(miss(bolt, (4 * frame, 0, 0), frame) - 1) < 0.05
        assert body.location.x == 4 * frame


def check_a_scripts_edit_shows_at_the_next_change_of_frame(folder):
    """No timer runs in a script."""
    bolt, strike = added()
    strike.target = rock = ball((0, 0, 0), 1)
    bpy.ops.fulmen.draft()
    rock.location.x = 5
    assert abs(miss(bolt, (5, 0, 0), frame=7) - 1) < 0.05


def check_a_draft_renders_each_frame_and_a_farm_only_its_own(folder):
    """Gives the file, which is saved on the frame of contact."""
    film(10)
    bolt, strike = added(folder, frames=6)
    strike.target.location.x = 2
    scene = bpy.context.scene
    scene.render.filepath, scene.render.image_settings.file_format = str(folder / "#"), "OPEN_EXR"
    bpy.ops.render.render(animation=True)
    dark, leader, contact = (
        np.array(bpy.data.images.load(str(folder / f"{it}.exr")).pixels).reshape(-1, 4)[:, :3] for it in (1, 5, 6)
    )
    assert dark.max() == 0 < leader.sum() < 0.3 * contact.sum()
    assert miss(bolt, (2, 0, 0), 6) < 1e-4
    bpy.ops.wm.save_mainfile()
    return bpy.data.filepath


def check_the_timeline_marks_the_strokes_and_moves_with_the_contact(folder):
    bpy.context.scene.timeline_markers.new("Cut", frame=3)
    bolt, strike = added(folder, frames=30)
    for frame in (9, 13):
        bpy.context.scene.frame_set(frame)
        bpy.ops.fulmen.add_frame(key="restrikes")
    settle()
    assert markers() == [(3, "Cut"), (6, "⚡Lightning"), (9, "⚡"), (13, "⚡")]
    trunk = channels(bolt, 6)["position"]
    bolt.fulmen.contact = 10
    bpy.context.scene.fulmen.strike_restrikes_fields[1] += 1
    settle()
    assert [it[0] for it in markers()] == [3, 10, 13, 18]
    assert bpy.context.scene.frame_current == 10
    np.testing.assert_equal(channels(bolt, 10)["position"], trunk)
    bpy.ops.fulmen.remove_frame(key="restrikes", index=0)
    bake(bolt)
    assert [it[0] for it in markers()] == [3, 10, 18]
    bpy.ops.fulmen.delete()
    assert markers() == [(3, "Cut")]


def check_an_arcs_markers_move_with_its_shift(folder):
    bolt, _ = added(frames=30)
    bolt.fulmen.effect, arc = "arc", bolt.fulmen.arc
    arc.start, arc.restrikes, arc.shift = 3, "9", 10
    settle()
    assert [frame for frame, _ in markers()] == [13, 19]


def check_a_bake_follows_time_stretching(folder):
    bolt, strike = added(folder, frames=16)
    for frame, strike.target.location.x in [(1, 0), (8, 7)]:
        strike.target.keyframe_insert("location", frame=frame)
    bolt.fulmen.effect, scene = "arc", bpy.context.scene
    scene.render.frame_map_new = 200
    bake(bolt)
    ends = []
    for frame in (3, 8, 13, 16):
        scene.frame_set(frame)
        ends.append(strike.target.evaluated_get(bpy.context.evaluated_depsgraph_get()).matrix_world.translation.copy())
        assert miss(bolt, ends[-1]) < 1e-4
    assert 2 < ends[1].x < 4
    assert module("rig.cache").frame_rate_warning(module("rig.cache").file_of(bolt), scene) is None


def check_a_bake_meets_the_surface_that_renders(folder):
    bolt, strike = added(folder)
    bpy.ops.mesh.primitive_cube_add()
    strike.target = cube = bpy.context.object
    smooth, lift = cube.modifiers.new("Smooth", "SUBSURF"), cube.modifiers.new("Lift", "DISPLACE")
    smooth.levels, smooth.render_levels = 0, 3
    lift.direction, lift.strength, lift.show_viewport = "Z", 2, False
    g = module("nodes.graph").Graph(bpy.data.node_groups.new("Proxy", "GeometryNodeTree"))
    g.declare("Mesh", "Geometry")
    aside = g.add("GeometryNodeTransform", {"Geometry": g.input("Mesh"), "Translation": (2, 0, 0)})
    g.finish("Mesh", "Geometry", g.switch(g.add("GeometryNodeIsViewport"), aside, g.input("Mesh")))
    cube.modifiers.new("Proxy", "NODES").node_group = g.tree
    bake(bolt)
    settle()
    assert 0.8 < miss(bolt, (2, 0, 1), 6) < 0.9
    assert is_baked(bolt)
    assert bolt.fulmen.stale == ""
    assert (smooth.levels, lift.show_viewport) == (0, False)
    assert not any(it.mute for it in g.tree.nodes)


def check_a_stale_bake_says_why(folder):
    def why():
        settle()
        return module("live.record").staleness(bolt, scene) or ""

    (bolt, strike), scene = added(folder), bpy.context.scene
    strike.avoid.add().object = rock = ball((9, 0, 5), 1)
    for frame in (6, 12):
        rock.keyframe_insert("location", frame=frame)
    bake(bolt)
    assert why() == ""
    scene.frame_end = 20
    assert "only frames 1 to 12" in why()
    scene.frame_end, scene.render.fps = 12, 25
    assert "frame rate" in why()
    scene.render.fps = 24
    rock.data.vertices[0].co.z -= 0.5
    assert "a mesh has changed" in why()
    assert is_baked(bolt)
    bake(bolt)
    module("common.animation").fcurves(rock)[0].keyframe_points[1].co.y = 3
    rock.update_tag()
    assert "a keyframe has changed" in why()
    bake(bolt)
    bolt.fulmen.live, strike.branches = False, 0.5
    assert "a setting has changed" in why()
    assert is_baked(bolt)
    strike.branches = 1
    assert why() == ""


def check_a_bakes_digests_outlast_new_and_reordered_settings(folder):
    sampling, digests = module("export.sampling"), module("live.digests")
    bolt, strike = added()
    strike.branches, strike.growth.wander = 0.5, 2
    strike.timing.keyframe_insert("speed")
    depsgraph = bpy.context.evaluated_depsgraph_get()

    def digests_of(sample):
        return digests.settings("strike", sample), digests.pose(sample, depsgraph)

    sample = sampling.sample(bolt, depsgraph)
    new_settings = {
        "new_number": sampling.Keyable(1.0, default=1.0),
        "new_animated_number": sampling.Keyable(1.0, default=1.0, is_animated=True),
        "new_table": {"inner": sampling.Keyable(0.0, default=0.0), "inner_table": {}},
    }
    assert digests_of(new_settings | dict(reversed(sample.items()))) == digests_of(sample)
    changed = digests_of(sample | {"new_number": sampling.Keyable(2.0, default=1.0)})
    assert set(changed).isdisjoint(digests_of(sample))
    # Saved files hold digests such as these. If they change, raise `record.VERSION` and add a migration.
    assert digests_of(sample) == ("727be820", "47f8fbf4")


def check_an_unsaved_file_is_saved_and_old_versions_are_cleared(folder):
    bolt, strike = added()
    strike.avoid.add().object = ball((9, 0, 5), 1)
    select(bolt)
    assert bpy.ops.fulmen.save_and_bake(filepath=str(folder / "shot")) == {"FINISHED"}
    assert is_baked(bolt)
    bake(bolt)
    bpy.ops.wm.save_mainfile()
    bakes = bake(bolt).parent
    bake(bolt)
    (bakes / "Lightning_v001 notes.txt").touch()
    bpy.ops.fulmen.clear_versions()
    # The file on disk still reads the second.
    kept = [f"Lightning_v00{it}{end}" for it in (2, 4) for end in (".abc", ".toml", "_set0.abc")]
    assert sorted(it.name for it in bakes.iterdir()) == ["Lightning_v001 notes.txt", *kept]
    assert miss(bolt, (0, 0, 0), 6) < 1e-4


def check_the_flash_of_a_draft_lights_the_ground(folder):
    film(10)
    bolt, _ = added()
    module("rig.parts").put(bolt, "Channel Light", 0.0)
    assert render(6)[:8].mean() > 0.05
    assert render(1).max() == 0
