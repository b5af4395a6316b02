"""Files that earlier releases saved. Each folder in `earlier` has the script that made it. It runs inside Blender."""

import shutil
from pathlib import Path

import bpy
import numpy as np
from making_checks import added, assert_the_command_line_agrees, bake, is_baked
from studio import channels, miss, module, render, select, settle, tubes

EARLIER = Path(__file__).with_name("earlier")


def opened(folder, release):
    """Opens a copy of a release's file, and gives its objects. No timer has run yet."""
    shutil.copytree(EARLIER / release, folder, dirs_exist_ok=True)
    bpy.ops.wm.open_mainfile(filepath=str(folder / "shot.blend"))
    return bpy.data.objects


def staleness(bolt):
    """Why a bake is out of date, after the extension has had cause to look at it again."""
    module("live.loop").touch(bolt)
    settle()
    return module("live.record").staleness(bolt, bpy.context.scene)


def blocks(picture):
    """Releases of Blender differ in their noise."""
    return picture.astype(float).reshape(4, 16, 4, 16, 3).mean(axis=(1, 3))


def assert_it_renders_as_it_did(release):
    """Gives frames 1 and 6."""
    pictures = [render(it) for it in (1, 6)]
    # They are from Cycles 4. Cycles 5 lights this file's ground differently, with or without the extension.
    rows = slice(None) if bpy.app.version < (5, 0) else slice(1, None)
    for picture, expected in zip(pictures, np.load(EARLIER / release / "frames.npy"), strict=True):
        np.testing.assert_allclose(blocks(picture)[rows], blocks(expected)[rows], rtol=0.12, atol=0.003)
    return pictures


def assert_the_strike_has_its_settings(bolt):
    strike = bolt.fulmen.strike
    assert (bolt.fulmen.seed, strike.steps, strike.restrikes) == (7, 32, "8")
    assert (strike.roll, strike.growth.wander, strike.use_width) == (30, 1.5, True)
    assert strike.avoid[0].object.name == "Cube"


def check_a_file_of_0_1_0_opens_renders_and_bakes(folder):
    """Gives its frames 1 and 6."""
    objects = opened(folder, "0.1.0")
    settle()
    bolt, arc = objects["Lightning"], objects["Lightning.001"]
    assert_the_strike_has_its_settings(bolt)
    assert arc.fulmen.effect == "arc"
    pictures = assert_it_renders_as_it_did("0.1.0")
    assert staleness(bolt) is None
    assert is_baked(bolt)

    scene_file = bake(bolt)
    assert scene_file.name == "Lightning_v002.toml"
    assert miss(bolt, (2, 0, 0), 6) < 1e-4
    assert_the_command_line_agrees(scene_file)
    return pictures


def check_lightning_of_0_1_0_is_upgraded_by_its_first_edit(folder):
    objects, parts = opened(folder, "0.1.0"), module("rig.parts")
    bolt, arc = objects["Lightning"], objects["Lightning.001"]
    for frame in (3, 6):
        bpy.context.scene.frame_set(frame)
        settle()
    assert [parts.has_old_nodes(it) for it in (bolt, arc)] == [True, True]

    arc.fulmen.arc.target.location.x = -2
    settle()
    assert [parts.has_old_nodes(it) for it in (bolt, arc)] == [True, False]
    assert miss(arc, (-2, 0, 8)) < 1e-4
    assert module("rig.glows").glow_of(arc)
    assert bpy.context.scene.render.use_lock_interface
    assert not np.array_equal(tubes(arc, 2)["position"], tubes(arc, 6)["position"]), "its draft plays in time"

    bolt.fulmen.strike.target.location.x = 3
    settle()
    assert not parts.has_old_nodes(bolt)
    assert parts.get(bolt, "Halo Size") == 40
    assert miss(bolt, (3, 0, 0)) < 1e-4
    bolt.fulmen.strike.target.location.x = 2
    assert staleness(bolt) is None
    assert is_baked(bolt), "the old bake returns"


def check_one_button_gives_a_file_of_0_1_0_the_new_look(folder):
    objects, parts = opened(folder, "0.1.0"), module("rig.parts")
    settle()
    bolts = objects["Lightning"], objects["Lightning.001"]
    before = np.load(EARLIER / "0.1.0/frames.npy")[1].astype(float)
    widths = [channels(bolts[0], it)["width"].max() for it in (6, 5)]
    select(bolts[0])
    assert all(map(parts.has_old_nodes, bolts))
    assert bpy.ops.fulmen.update_look() == {"FINISHED"}
    assert not any(map(parts.has_old_nodes, bolts))
    assert all(map(module("rig.glows").glow_of, bolts))
    assert is_baked(bolts[0])
    assert parts.get(bolts[0], "Halo Size") == 40
    np.testing.assert_allclose([channels(bolts[0], it)["width"].max() for it in (6, 5)], widths)
    bpy.context.scene.cycles.transparent_max_bounces = 8
    after = render(6)
    np.testing.assert_allclose(after.sum(axis=(0, 1)), before.sum(axis=(0, 1)), rtol=0.25)
    assert after[38:, 28:, 0].sum() > 1.2 * after[38:, 28:, 2].sum(), "its corona is still red"


def check_a_file_of_0_2_0_opens_renders_and_bakes(folder):
    """Gives its frames 1 and 6."""
    objects = opened(folder, "0.2.0")
    settle()
    assert_the_strike_has_its_settings(objects["Strike"])
    pictures = assert_it_renders_as_it_did("0.2.0")
    for frame in (6, 2, 9):
        bpy.context.scene.frame_set(frame)
        for name in ("Strike", "Arc", "Crawl"):
            assert staleness(objects[name]) is None, (name, frame)
            assert is_baked(objects[name]), (name, frame)
    assert "a setting has changed" in staleness(objects["Chain"])
    assert is_baked(objects["Chain"]), "it is locked"

    objects["Draft"].fulmen.strike.target.location.x = 4
    settle()
    assert miss(objects["Draft"], (4, 0, 0), 6) < 1e-4
    for name in ("Strike", "Chain"):
        assert_the_command_line_agrees(bake(objects[name]))
        assert staleness(objects[name]) is None, name
    return pictures


def check_one_button_gives_a_file_of_0_2_0_the_new_look(folder):
    objects, parts = opened(folder, "0.2.0"), module("rig.parts")
    settle()
    bolts = parts.bolts(bpy.context.scene)
    parts.put(objects["Strike"], "Halo Size", 33.0)
    emitter_colour = module("nodes.materials").emitter_colour
    old_colour = emitter_colour(parts.get(objects["Strike"], "Light Material"))
    for frame, old_colour.default_value in [(1, (1, 0, 0)), (9, (0, 0, 1))]:
        old_colour.keyframe_insert("default_value", frame=frame)
    before = render(6)
    objects["Draft"].fulmen.strike.roll = 1
    settle()
    assert all(map(parts.old_modifier, bolts)), "an edit leaves the look alone"
    select(objects["Strike"])
    assert bpy.ops.fulmen.update_look() == {"FINISHED"}
    assert not any(map(parts.old_modifier, bolts))
    graph = module("nodes.graph")
    for bolt in bolts:
        glow = module("rig.glows").glow_of(bolt)
        assert all(graph.is_current(modifier.node_group) for modifier in glow.modifiers)
    assert parts.get(objects["Strike"], "Halo Size") == 33
    assert staleness(objects["Strike"]) is None
    np.testing.assert_allclose(render(6).sum(axis=(0, 1)), before.sum(axis=(0, 1)), rtol=0.3)
    bpy.context.scene.frame_set(1)
    assert emitter_colour(parts.get(objects["Strike"], "Light Material")).default_value[:] == (1, 0, 0)


def check_the_growth_settings_of_0_2_0_keep_their_meaning(folder):
    opened(folder, "0.2.0")
    # They are converted only once.
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    crawl, chain = bpy.data.objects["Crawl"].fulmen.crawl.growth, bpy.data.objects["Chain"].fulmen.chain.growth
    np.testing.assert_allclose([crawl.branch_amount, crawl.branch_length, crawl.variety], [1.2 * 2.5, 0.8, 0.4], 1e-6)
    np.testing.assert_allclose(chain.branch_length, 1.5 * 0.55, 1e-6)
    assert bpy.data.objects["Strike"].fulmen.crawl.growth.branch_amount == 2.5, "one that was never stored"
    assert staleness(bpy.data.objects["Crawl"]) is None

    # A file that asked for splits has their checkbox ticked, and one that did not leaves them to chance.
    strike = bpy.data.objects["Strike"]
    assert not strike.fulmen.strike.growth.use_splits
    strike.fulmen.strike.growth["splits"] = 2
    strike.fulmen.version = 0
    module("live.migration").run(strike, bpy.context.evaluated_depsgraph_get())
    assert strike.fulmen.strike.growth.use_splits

    new, _ = added()
    new.fulmen.crawl.growth.branch_amount = 1
    settle()
    assert new.fulmen.crawl.growth.branch_amount == 1


def check_a_bake_of_0_2_0_notices_edits_and_returns(folder):
    objects = opened(folder, "0.2.0")
    strike, arc = objects["Strike"], objects["Arc"]
    # A script may edit before any timer has run.
    strike.fulmen.strike.roll = 31
    assert "a setting has changed" in staleness(strike)
    assert not is_baked(strike)
    strike.fulmen.strike.roll = 30
    assert staleness(strike) is None
    assert is_baked(strike)

    # The arc's poses differ from frame to frame, and the file was saved on another.
    bpy.context.scene.frame_set(3)
    settle()
    arc.fulmen.arc.source.location.x += 1
    assert "an object has moved" in staleness(arc)
    bpy.context.scene.frame_set(4)
    assert "an object has moved" in staleness(arc)
    bpy.context.scene.frame_set(3)
    arc.fulmen.arc.source.location.x -= 1
    assert staleness(arc) is None
    assert is_baked(arc)
