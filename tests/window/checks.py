"""The extension under the mouse. Each check starts in the default scene, with its cube selected."""

import bpy
import hand
import numpy as np
from hand import add, click, drag, module, move, pixel, press, push, settle, tool, unfold, until, window
from mathutils import Vector


def named(name="Lightning"):
    """An undo replaces every object."""
    return bpy.data.objects[name]


def points(bolt, is_trunk=False):
    """Of its draft, in world space."""
    columns = bolt.data.attributes
    if "width" not in columns:
        return np.empty((0, 3))
    is_lit = np.array([it.value > 0 for it in columns["width"].data])
    is_main = np.array([it.value == 1 for it in columns["is_main"].data])
    return np.array([it.co + bolt.delta_location for it in bolt.data.vertices])[is_lit & (is_main | (not is_trunk))]


def ids(bolt):
    return {int(it.value) for it in bolt.data.attributes["branch_id"].data}


def closer(distance=9):
    hand.view().view_distance, hand.view().view_location = distance, (0, -1, 1.5)


def brightness_along(picture, line):
    """The brightest pixel beside each point."""
    pixels = np.array([pixel(it) for it in line]).round().astype(int)
    return np.array([picture[y - 1 : y + 2, x - 1 : x + 2].min(axis=2).max() for x, y in pixels])


def a_branch(bolt, without=()):
    """The id of the longest branch off the trunk, and a pixel on it that is clear of the others."""
    tree = module("ui.picking").whole_tree(bolt, bpy.context)
    limbs = [it for it in range(len(tree.ids)) if len(tree.lineage(it)) == 2 and tree.ids[it] in ids(bolt)]
    limb = max((it for it in limbs if tree.ids[it] not in without), key=lambda it: (tree.curve_of_edge == it).sum())
    pixels = np.array([pixel(it) for it in tree.points[tree.edges[:, 1]]])
    own, others = pixels[tree.curve_of_edge == limb], pixels[tree.curve_of_edge != limb]
    return tree.ids[limb], max(own, key=lambda it: np.linalg.norm(others - it, axis=1).min())


def check_add_shows_a_bright_line_at_any_zoom():
    bolt = yield from add()
    assert bolt.fulmen.strike.target == named("Cube")
    assert bpy.context.scene.frame_current == 6
    bpy.context.scene.cursor.location.z = -9
    for distance, is_selected in [(9, True), (9, False), (60, False)]:
        closer(distance)
        bolt.select_set(is_selected)
        line = points(bolt, is_trunk=True)
        assert np.median(brightness_along((yield from hand.look()), line[len(line) // 3 :: 10])) > 0.85


def check_a_drag_is_followed_and_can_be_cancelled_and_undone():
    bolt = yield from add()
    closer(16)
    start = points(bolt, is_trunk=True)
    yield 0.3
    yield from click(*pixel(start[0]))
    assert bpy.context.view_layer.objects.active == bolt.fulmen.strike.source
    for ending in ("ESC", "LEFTMOUSE"):
        yield from press("G")
        for _ in range(4):
            yield from move(hand.at[0] + 25, hand.at[1] + 10)
        source = named().fulmen.strike.source
        yield from until(
            lambda it=source: np.linalg.norm(points(named(), True)[0] - it.matrix_world.translation) < 1e-3
        )
        assert np.linalg.norm(points(named(), True)[0] - start[0]) > 0.3, "it follows while the drag goes on"
        yield from press(ending)
        yield from settle()
        assert np.array_equal(points(named(), True), start) == (ending == "ESC")
    yield from press("Z", ctrl=True)
    yield from settle()
    np.testing.assert_allclose(points(named(), True), start, atol=1e-5)


def check_a_handle_is_dragged_with_the_default_tool():
    bolt = yield from add()
    closer(16)
    yield 0.3
    start = points(bolt, is_trunk=True)
    x, y = pixel(start[0])
    yield from move(x - 3, y)
    yield from drag(*((x + 20 * it, y - 5 * it) for it in range(6)))
    yield from settle()
    assert bpy.context.view_layer.objects.selected[:] == [bolt.fulmen.strike.source]
    assert (pixel(points(bolt, True)[0]) - Vector((x + 100, y - 25))).length < 3
    assert not window().modal_operators, "it ends when the button is let go"
    yield from press("Z", ctrl=True)
    yield from settle()
    np.testing.assert_allclose(points(named(), True), start, atol=1e-5)
    yield from press("Z", ctrl=True, shift=True)
    yield from settle()
    assert (pixel(points(named(), True)[0]) - Vector((x + 100, y - 25))).length < 3


def check_a_ramp_is_edited_as_a_curve():
    bolt = yield from add()
    x, y = yield from hand.find("pick_branches")
    # With the Effect panel folded, the whole of Shape is on the screen.
    yield from unfold("Shape")
    yield from click(x, (yield from hand.find("fulmen.effect", 0.7))[1] + 31)
    x, y = yield from hand.find("strike.steps")
    yield from click(x, y - 30)
    yield from until(lambda: ".Fulmen Ramps" in bpy.data.node_groups)
    with hand.here("UI"):
        bpy.ops.view2d.scroll_down(page=True)
    yield 0.5
    x, y = yield from hand.find("strike.steps")
    # The flat curve is the darkest row of its graph. A press on it adds a point, which is then dragged up.
    x, graph_bottom = round(x) - 20, y - 200
    y = graph_bottom + (yield from hand.look())[graph_bottom : y - 100, x].sum(axis=1).argmin()
    yield from drag(*((x, y + 12 * it) for it in range(5)))
    yield from until(lambda: bolt.fulmen.strike.width_ramp, seconds=20)
    yield from settle()
    ramp = [float(it) for it in bolt.fulmen.strike.width_ramp.split(",")]
    assert ramp[0] == ramp[-1] == 1 < max(ramp) - 0.3
    for is_redo in (False, True):
        yield from move(700, 500)
        yield from press("Z", ctrl=True, shift=is_redo)
        yield from settle()
        yield 0.3
        assert bool(named().fulmen.strike.width_ramp) == is_redo


def check_a_message_moves_no_control():
    bolt = yield from add()
    before = yield from hand.find("fulmen.seed", 0.3)
    bolt.fulmen.strike.restrikes = "1"
    yield from settle()
    assert bolt.fulmen.problem
    assert (yield from hand.find("fulmen.seed", 0.3)) == before


def check_a_click_and_one_grab_move_the_whole_effect():
    named("Cube").select_set(False)
    named("Cube").hide_set(True)
    bolt = yield from add()
    closer()
    yield 0.3
    yield from click(200, 300)
    assert not bpy.context.view_layer.objects.selected
    start = points(bolt, is_trunk=True)
    yield from click(*pixel(start[len(start) // 4]))
    yield from settle()
    for key, text in [("G", "g"), ("Z", "z"), ("TWO", "2"), ("RET", "")]:
        yield from press(key, **({"unicode": text} if text else {}))
    yield from settle()
    np.testing.assert_allclose(points(bolt, True), start + (0, 0, 2), atol=1e-3)


def check_playing_shows_each_frame_in_its_time():
    bolt = yield from add()
    scene, seen = bpy.context.scene, {}
    scene.frame_end = 30
    yield from settle()
    whole = len(points(bolt))

    def note():
        seen[scene.frame_current] = module("live.draft").shown(bolt).frame, len(points(bolt))

    handler = bpy.types.SpaceView3D.draw_handler_add(note, (), "WINDOW", "POST_PIXEL")
    yield from press("SPACE")
    yield from until(lambda: len(seen) == 30)
    yield from press("SPACE")
    bpy.types.SpaceView3D.draw_handler_remove(handler, "WINDOW")
    assert all(frame == shown for frame, (shown, _) in seen.items()), seen
    assert seen[1][1] == 0 < seen[4][1] < seen[5][1] <= seen[6][1] == whole
    assert seen[30][1] == 0
    assert 6 in [it.frame for it in scene.timeline_markers]


def check_a_crawl_keeps_up_with_its_surface_while_it_plays():
    scene, cube, seen = bpy.context.scene, named("Cube"), {}
    for frame, cube.location.x in [(1, 0), (20, 30)]:
        cube.keyframe_insert("location", frame=frame)
    scene.frame_end = 20
    bolt = yield from add(list(module("ui.adding").ENTRIES).index("crawl"))
    yield from settle()

    def note():
        seen[scene.frame_current] = np.abs(points(bolt) - cube.location).max(axis=1).min()

    handler = bpy.types.SpaceView3D.draw_handler_add(note, (), "WINDOW", "POST_PIXEL")
    yield from press("SPACE")
    yield from until(lambda: len(seen) == 20)
    yield from press("SPACE")
    bpy.types.SpaceView3D.draw_handler_remove(handler, "WINDOW")
    assert all(1 < nearest < 1.05 for nearest in seen.values()), seen
    yield from settle()
    draft = module("live.draft")
    assert draft.shown(bolt) == draft.full_plan(bolt, bpy.context.evaluated_depsgraph_get()).id


def check_a_click_removes_a_branch_and_another_restores_it():
    bolt = yield from add()
    closer(6)
    yield 0.2
    whole, trunk, (branch, spot) = ids(bolt), points(bolt, True), a_branch(bolt)
    button = yield from hand.find("pick_branches")
    yield from click(*button)
    for is_removed in (True, False, True):
        yield from click(*spot)
        yield from settle()
        assert (branch not in ids(bolt)) == (ids(bolt) < whole) == is_removed
    yield from press("ESC")
    yield from settle()
    assert tool() is None
    assert ids(bolt) == whole

    yield from click(*button)
    yield from click(*spot)
    yield from press("RIGHTMOUSE")
    yield from settle()
    assert tool() is None
    assert branch not in ids(bolt)
    assert np.array_equal(points(bolt, True), trunk)
    yield from press("Z", ctrl=True)
    yield from settle()
    assert ids(named()) == whole


def check_duplicate_delete_and_undo():
    before = set(bpy.data.objects.keys())
    yield from add()
    one = set(bpy.data.objects.keys())
    yield from press("D", shift=True)
    yield from move(760, 520)
    yield 0.3
    yield from press("LEFTMOUSE")
    yield from settle()
    assert len(bpy.data.objects) - len(one) == len(one) - len(before)
    assert not np.array_equal(points(named(), True)[0], points(named("Lightning.001"), True)[0])
    yield from press("DEL")
    yield from settle()
    assert set(bpy.data.objects.keys()) == one
    yield from push("fulmen.delete", 0.97)
    yield from settle()
    assert set(bpy.data.objects.keys()) == before
    assert len(bpy.data.lights) == 1
    assert not bpy.context.scene.timeline_markers
    yield from move(700, 500)
    yield from press("Z", ctrl=True)
    yield from settle()
    assert set(bpy.data.objects.keys()) == one
    assert len(points(named())) > 0


def check_a_preset_is_picked_by_its_picture():
    named("Cube").select_set(False)
    bolt = yield from add()
    yield from push("pick_preset", 0.97)
    yield from until(lambda: all(it.texture for it in tool().page.cells))
    box = tool().cell_boxes()[0]
    corner = (yield from hand.look())[round(hand.region().y + box.top) - 8, round(hand.region().x + box.left) + 8]
    assert 0 < corner.max() < 0.12, "the night sky is as dark as in a preview"
    yield from click(*cell("upward"))
    yield from settle()
    assert bolt.fulmen.preset == "upward"
    assert points(bolt)[:, 2].mean() > bolt.fulmen.strike.source.location.z + 0.3


def cell(value):
    box = next(at for it, at in zip(tool().page.cells, tool().cell_boxes(), strict=True) if it.value == value)
    return hand.region().x + box.middle_x, hand.region().y + (box.bottom + box.top) / 2


def check_rendered_view_shows_the_glow_and_solid_view_does_not():
    def faces():
        return len(module("rig.glows").glow_of(bolt).evaluated_get(bpy.context.evaluated_depsgraph_get()).data.polygons)

    bolt = yield from add()
    closer()
    bpy.context.scene.render.engine, space = "CYCLES", hand.area().spaces.active
    bpy.context.scene.cycles.preview_samples = 2
    bolt.select_set(False)
    assert faces() == 0
    space.shading.type = "RENDERED"
    yield from until(faces)
    trunk = points(bolt, True)
    x, y = np.array(pixel(trunk[len(trunk) // 3]), int)

    def blueness():
        picture = (yield from hand.look())[y - 12 : y + 12, x - 12 : x + 12]
        return np.percentile(picture[..., 2] - picture[..., 0], 25)

    for _ in range(60):
        if (found := (yield from blueness())) > 0.04:
            break
    assert found > 0.04
    space.shading.type = "SOLID"
    yield from until(lambda: faces() == 0)


def check_a_render_of_the_animation_grows_each_frame():
    yield from add()
    scene = bpy.context.scene
    scene.render.engine, scene.render.resolution_percentage, scene.cycles.samples = "CYCLES", 6, 1
    scene.cycles.use_denoising, scene.frame_end, scene.render.filepath = False, 6, str(hand.Path("#").resolve())
    bpy.context.preferences.view.render_display_type = "NONE"
    scene.frame_set(1)
    yield from press("F12", ctrl=True)
    yield from until(lambda: hand.Path("6.png").exists() and not bpy.app.is_job_running("RENDER"))
    pictures = [np.array(bpy.data.images.load(str(hand.Path(f"{it}.png").resolve())).pixels) for it in (1, 6)]
    dark, lit = ((it[2::4] - it[::4] > 0.05).sum() for it in pictures)
    assert dark == 0
    assert lit > 50


def check_bake_bakes_or_says_why_not_and_keeps_the_draft():
    bolt = yield from add()
    before = points(bolt)
    bpy.ops.wm.save_as_mainfile(filepath=str(hand.Path("shot.blend").resolve()))
    yield from push("fulmen.bake", 0.7)
    if bpy.app.build_options.alembic:
        yield from until(lambda: module("rig.parts").get(bolt, "Use Cache"))
        return
    yield from press("ESC")
    assert np.array_equal(points(bolt), before)
    assert not hand.Path("shot_fulmen").exists()
    for operator in (bpy.ops.fulmen.bake, bpy.ops.fulmen.import_cache):
        try:
            with hand.here():
                operator()
        except RuntimeError as error:
            assert "no Alembic" in str(error)
        else:
            raise AssertionError("it reported success")


def check_an_unsaved_file_is_asked_for_a_name():
    yield from add()
    cache = module("rig.cache_contents")
    real, cache.has_alembic = cache.has_alembic, lambda: True
    try:
        yield from push("fulmen.bake", 0.7)
        yield from until(lambda: len(bpy.context.window_manager.windows) == 2)
    finally:
        cache.has_alembic = real
    browser = bpy.context.window_manager.windows[1]
    with bpy.context.temp_override(window=browser, area=browser.screen.areas[0]):
        assert bpy.context.space_data.active_operator.name == "Save and Bake"
        bpy.ops.file.cancel()
    yield from until(lambda: len(bpy.context.window_manager.windows) == 1)


def check_a_preset_is_saved_and_joins_the_pictures():
    yield from add()
    with hand.here():
        bpy.ops.fulmen.save_preset("INVOKE_DEFAULT")
    yield 0.3
    yield from press("RET")
    yield from until(lambda: "Lightning" in module("authoring.presets").labels().values())
    yield from push("pick_preset", 0.97)
    yield from until(lambda: all(it.is_loaded for it in tool().page.cells))
    assert tool().page.cells[-1].label == "Lightning"
    assert tool().page.cells[-1].texture
    yield from press("ESC")
    module("authoring.presets").path_for("Lightning").unlink()


def check_opening_an_earlier_file_is_no_edit():
    earlier, parts = hand.Path(__file__).parents[1] / "extension/earlier", module("rig.parts")
    bpy.ops.wm.open_mainfile(filepath=str(earlier / "0.2.0/shot.blend"), load_ui=False)
    yield 0.5
    yield from settle()
    for name in ("Strike", "Arc", "Crawl"):
        assert module("live.record").of(named(name)), name
        assert module("live.record").staleness(named(name), bpy.context.scene) is None, name
    bpy.ops.wm.open_mainfile(filepath=str(earlier / "0.1.0/shot.blend"), load_ui=False)
    yield 0.5
    yield from settle()
    arc = named("Lightning.001")
    assert parts.has_old_nodes(arc)
    arc.fulmen.arc.target.location.x = -2
    yield from settle()
    assert not parts.has_old_nodes(arc)
    assert parts.has_old_nodes(named("Lightning"))


def step(words, times):
    """Clicks the arrow at the right of a number."""
    spot = yield from hand.find(words, 0.98)
    for _ in range(times):
        yield from click(*spot)
        yield 0.4


def scrub(frame):
    bar = hand.region(within="DOPESHEET_EDITOR")
    yield from click(bar.x + bar.view2d.view_to_region(frame, 0, clip=False)[0], bar.y + bar.height - 10)
    assert bpy.context.scene.frame_current == frame


def check_a_shot_and_its_notes_with_the_mouse_alone():
    """The set and the range are the artist's. All that is done to the lightning is done by clicks."""
    mast, crane = hand.tower_and_crane()
    scene = bpy.context.scene
    yield from settle()
    yield from scrub(1012)
    yield from click(*pixel(mast.location))
    bolt = yield from add()
    strike = bolt.fulmen.strike
    assert (strike.target, strike.frame) == (mast, 1012)
    for frame in (1015, 1019):
        yield from scrub(frame)
        yield from push("add_frame", 0.98)
    yield from scrub(1012)
    yield from unfold("Time")
    x, y = yield from hand.find("continuing")
    yield from drag(*((x + 15 * it, y) for it in range(6)))
    yield from unfold("Time")
    yield from unfold("Steering")
    yield from click(*pixel(crane.location))
    yield from push('add_objects(key="avoid"', 0.8)
    yield from push("draw_guide")
    corner, tip = pixel((-60, 0, 88)), pixel((20, 0, 50))
    yield from drag(*(corner.lerp(tip, it) + Vector((0, 120 * it * (1 - it))) for it in np.linspace(0, 1, 8)))
    yield from push("pick_seed", 0.97)
    yield from until(lambda: sum(bool(it.texture) for it in tool().page.cells) == 12)
    yield from click(*cell(7))
    yield from settle()
    trunk, whole = points(bolt, True), ids(bolt)
    assert bolt.fulmen.problem == ""
    assert bolt.fulmen.seed == 7
    assert strike.avoid[0].object == crane
    assert (pixel(trunk[0]) - corner).length < 3
    assert np.linalg.norm(trunk[-1] - (20, 0, 50)) < 3
    assert sorted(it.frame for it in scene.timeline_markers) == [1012, 1015, 1019]
    assert strike.timing.use_continuing
    assert strike.timing.continuing > 0
    yield from scrub(1009)
    yield from settle()
    assert len(points(bolt)) > 0, "three frames of leader"

    yield from scrub(1012)
    x, y = yield from hand.find("strike.branches")
    yield from drag(*((x + 50 - 15 * it, y) for it in range(8)))
    yield from settle()
    assert 0.3 < strike.branches < 0.7
    assert ids(bolt) < whole
    branch, spot = a_branch(bolt)
    yield from push("pick_branches")
    yield from click(*spot)
    yield from press("RIGHTMOUSE")
    yield from step("fulmen.contact", 4)
    yield from settle()
    assert sorted(it.frame for it in scene.timeline_markers) == [1016, 1019, 1023]
    assert scene.frame_current == 1016
    assert branch not in ids(bolt)
    assert np.array_equal(points(bolt, True), trunk)
