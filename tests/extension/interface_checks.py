"""The panels and the modal bake, with stand-ins for a window. It runs inside Blender."""

import json
from types import SimpleNamespace

import bpy
import numpy as np
from making_checks import added, bake, ball, is_baked
from studio import PACKAGE, channels, command, module, refusal, select, settle, tubes
from time_checks import flash_power


class Layout:
    """Takes only the calls that Blender's own `UILayout` would, and notes what is shown."""

    def __init__(self, shown):
        vars(self)["shown"] = shown

    def __setattr__(self, name, value):
        assert name in bpy.types.UILayout.bl_rna.properties, name

    def __getattr__(self, name):
        parameters = bpy.types.UILayout.bl_rna.functions[name].parameters

        def call(*given, **named):
            assert set(named) <= set(parameters.keys())
            assert "icon" not in named or named["icon"] in parameters["icon"].enum_items
            if name == "prop":
                given[0].path_resolve(given[1])
            if name == "prop":
                self.shown.append((given[0].path_from_id() if given[0] != given[0].id_data else "") + ":" + given[1])
            if name == "popover":
                self.shown.append(given[0])
                return None
            if named.get("icon") == "SORTTIME":
                self.shown.append("SORTTIME")
            self.shown.append(given[-1] if name in ("prop", "operator") else named.get("text"))
            if name == "operator" and given[0].startswith("fulmen."):
                getattr(bpy.ops.fulmen, given[0].removeprefix("fulmen.")).get_rna_type()
            if name == "operator":
                return SimpleNamespace()
            return (self, self) if name == "panel" else self

        return call


def stand_in(cls, **fields):
    """An object with the methods of a panel or an operator, which only Blender could make."""
    ours = (base for base in reversed(cls.__mro__) if base.__module__.startswith("bl_ext"))
    methods = {name: it for base in ours for name, it in vars(base).items() if not name.startswith("__")}
    return type("StandIn", (), methods | fields)()


def sidebar():
    shown, context = [], SimpleNamespace(**bpy.context.copy())
    context.region, context.preferences = (
        SimpleNamespace(width=3000),
        SimpleNamespace(system=SimpleNamespace(ui_scale=1)),
    )
    for panel in module("ui.panels").PANELS:
        if not hasattr(panel, "poll") or panel.poll(context):
            drawn = stand_in(panel, layout=Layout(shown))
            if hasattr(drawn, "draw_header"):
                drawn.draw_header(context)
            drawn.draw(context)
    return shown


def check_controls_come_from_the_schema(folder):
    definitions = json.loads(command("schema"))["definitions"]
    bolt, strike = added()
    for group, table, name in [(strike.growth, "Growth", "wander"), (bolt.fulmen.arc, "Arc", "steps")]:
        key, control = definitions[table]["properties"][name], group.bl_rna.properties[name]
        assert (control.hard_min, control.hard_max, control.default) == (key["minimum"], key["maximum"], key["default"])
        assert control.description == key["description"].rstrip(".")


def check_the_panels_draw_every_key(folder):
    assert "Add Lightning" in sidebar()
    bolt, strike = added(folder)
    strike.avoid.add()
    select(strike.target)
    assert {"fulmen.next_seed", "fulmen.bake", "contact", "guide", "Conductors", "wander"} <= set(sidebar())
    bake(bolt).with_suffix(".abc").unlink()
    bpy.context.scene.render.fps = 30
    assert all(any(words in str(it) for it in sidebar()) for words in ("The cache is missing", "30 fps"))

    schema = module("settings.schema")
    for generator in [*schema.GENERATORS, "field"]:
        strike.generator = generator
        assert ("axiom" in sidebar()) == (generator == "lsystem")
    for kind in schema.EFFECTS:
        bolt.fulmen.effect = kind
        fields = module("settings.values").by_path(bolt)
        keys = [(it.group, it.setting) for path, it in fields.items() if path not in ("frame", "remove")]
        for owner, key in keys:
            if key.checkbox:
                setattr(owner, key.checkbox, True)
        # Until a draft says which settings are idle, all are shown.
        shown = set(sidebar())
        for owner, key in keys:
            views = module("ui.views")
            names = {f"fulmen:{views.name_of(kind, key, style)}" for style in (views.Style.ANGLE, views.Style.FRAMES)}
            names.add(f"{owner.path_from_id()}:{key.property_name}")
            # An empty list shows only its heading, and a ramp is a curve under its heading.
            lists = [*schema.FRAME_LISTS, *module("ui.ramps").RAMPS]
            is_list = key.is_object_list or key.path in lists
            assert shown & names or is_list and shown & {key.label, key.checkbox} - {None}, key.path


def check_the_panels_show_only_what_applies(folder):
    def shown(*names):
        settle()
        assert bolt.fulmen.problem == ""
        return set(names) & set(sidebar())

    bolt, strike = added()
    names = (
        "wander",
        "guide_strength",
        "clearance",
        "stagger",
        "use_reach",
        "particles",
        "use_particles",
        "use_pose_frame",
    )
    assert shown(*names) == {"wander", "use_pose_frame"}
    strike.count, strike.avoid.add().object = 2, ball((9, 0, 5), 1)
    assert shown(*names) == {"wander", "clearance", "stagger", "use_pose_frame"}
    strike.target = None
    assert "use_reach" in shown(*names), "it ends the bolt in the air"
    for preset in ("stylised", "lichtenberg"):
        bolt.fulmen.preset, strike.dla.particles = preset, 300
        assert "wander" not in sidebar(), "at once"
        strike.growth.wander, strike.growth.splits_on.add().object = 2, bpy.context.object.fulmen.root
        assert shown("wander", "particles") == ({"particles"} if preset == "lichtenberg" else set())


def check_the_panels_views_read_and_write_the_active_effect(folder):
    views = bpy.context.scene.fulmen
    for name in views.bl_rna.properties.keys():
        getattr(views, name)
    other, (bolt, strike) = added()[0], added()
    settle()
    views.strike_roll_angle, views.color, views.contact = np.pi / 2, (1, 0, 0), 9
    assert (strike.roll, bolt.fulmen.color, strike.frame) == (90, [1, 0, 0], 9)
    assert views.strike_width_auto > 0
    assert not strike.use_width
    views.strike_width_auto = 0.5
    assert (strike.width, strike.use_width) == (0.5, True)
    assert (other.fulmen.strike.roll, other.fulmen.contact) == (0, 6)


def check_no_message_moves_a_control(folder):
    def rows_above_the_seed():
        settle()
        shown = sidebar()
        return [it for it in shown[: shown.index("seed")] if it != "FULMEN_PT_messages"]

    bolt, strike = added(folder)
    drafted = rows_above_the_seed()
    bake(bolt)
    baked = rows_above_the_seed()
    strike.branches = 0.5
    stale = rows_above_the_seed()
    strike.restrikes = "2"
    failed = rows_above_the_seed()
    assert any("Restrikes" in str(it) for it in failed)
    assert len({tuple(it) for it in (drafted, baked, stale, failed)}) == 4
    assert len(drafted) == len(baked) == len(stale) == len(failed)


def check_the_panel_shows_that_the_worker_is_busy(folder):
    bolt, strike = added()
    settle()
    assert "SORTTIME" not in sidebar()
    strike.target.location.x = 2
    bpy.context.view_layer.update()
    module("live.loop").tick()
    assert "SORTTIME" in sidebar()
    settle()
    assert "SORTTIME" not in sidebar()


def check_a_ramp_and_its_curve_follow_each_other(folder):
    def curve():
        module("ui.ramps").synchronise()
        return bpy.data.node_groups[".Fulmen Ramps"].nodes["width_ramp"].mapping.curves[0].points

    bolt, strike = added(folder)
    assert [it.location[:] for it in curve()] == [(0, 1), (1, 1)]
    assert strike.width_ramp == "", "showing it changes nothing"
    curve()[1].location.y = 0
    # Blender's widget does this after each edit.
    bpy.data.node_groups[".Fulmen Ramps"].nodes["width_ramp"].mapping.update()
    curve()
    np.testing.assert_allclose(json.loads(f"[{strike.width_ramp}]"), np.linspace(1, 0, 33), atol=2e-3)
    settle()
    rings = channels(bolt)
    widths = rings["width"][rings["is_main"] == 1]
    assert widths[-5:].max() < 0.1 * widths[:5].min()

    strike.width_ramp = "0, 1.5, 3, 2, 1"
    assert [it.location[:] for it in curve()] == [(0, 0), (0.5, 3), (1, 1)]
    other, _ = added()
    assert len(curve()) == 2
    assert (strike.width_ramp, other.fulmen.strike.width_ramp) == ("0, 1.5, 3, 2, 1", "")
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()
    assert ".Fulmen Ramps" not in bpy.data.node_groups


def check_every_control_has_a_short_label_and_a_plain_tooltip(folder):
    def leaves(table):
        return [leaf for key in table.children for leaf in (leaves(key) if key.children else [key])]

    keys = [key for table in module("settings.schema").EFFECTS.values() for key in leaves(table)]
    for key in keys:
        assert len(key.label) <= 20, key.path
        assert len(key.tooltip) > 8, key.path
        assert "`" not in key.tooltip, key.path


def check_no_unit_or_form_depends_on_a_doc_comment(folder):
    def reworded(node, text):
        if isinstance(node, list):
            return [reworded(item, text) for item in node]
        if isinstance(node, dict):
            return {name: text if name == "description" else reworded(item, text) for name, item in node.items()}
        return node

    def meanings(table):
        found = {table.path: (table.form.name, table.unit.name, table.takes_keyframes, facts.placeholder(table))}
        for child in table.children:
            found |= meanings(child)
        return found

    schema, facts = module("settings.schema"), module("settings.facts")
    expected = {kind: meanings(table) for kind, table in schema.EFFECTS.items()}
    for text in ("Reworded.", "In scene units, degrees or seconds. Default: drawn. The name of an object."):
        effects = schema.effects_in(reworded(json.loads(command("schema")), text))
        assert {kind: meanings(table) for kind, table in effects.items()} == expected, text

    bolt, strike = added()
    for group, name, unit in [
        (strike, "width", "LENGTH"),
        (bpy.context.scene.fulmen, "strike_roll_angle", "ROTATION"),
        (strike.timing, "fade", "TIME_ABSOLUTE"),
        (bolt.fulmen.arc, "rise", "NONE"),
        (bolt.fulmen.crawl, "band", "LENGTH"),
        (bolt.fulmen.crawl, "lifetime", "TIME_ABSOLUTE"),
        (bolt.fulmen.storm, "range", "LENGTH"),
    ]:
        assert group.bl_rna.properties[name].unit == unit, name
    text_settings = {path for paths in expected.values() for path, (form, *_) in paths.items() if form == "TEXT"}
    assert text_settings == {"mask", "lsystem.axiom"}, "a setting that names an object needs x-names-object"


def check_an_effect_is_switched_off_and_on(folder):
    bolt, strike = added(folder)
    bake(bolt)
    assert f"{strike.path_from_id()}:enabled" in sidebar()
    strike.enabled = False
    settle()
    assert bolt.fulmen.problem == ""
    assert len(tubes(bolt, 6)["position"]) == 0
    assert flash_power(bolt) == 0
    assert len(bpy.context.scene.timeline_markers) == 0
    assert "Tick Enabled" in refusal(bpy.ops.fulmen.bake)
    strike.enabled = True
    settle()
    assert is_baked(bolt), "its bake returns"
    assert len(tubes(bolt, 6)["position"]) > 0
    assert len(bpy.context.scene.timeline_markers) > 0

    strike.enabled = False
    bolt.fulmen.preset = "spark"
    bolt.fulmen.effect = "arc"
    assert not bolt.fulmen.arc.enabled, "neither a preset nor another type switches it on"


def check_the_panels_stay_while_the_set_is_selected(folder):
    first, second = added()[0], added()[0]
    select(first.fulmen.strike.source)
    settle()
    bpy.ops.curve.primitive_bezier_curve_add(enter_editmode=True)
    settle()
    assert module("rig.active").bolt(bpy.context) == first
    assert "fulmen.pick_seed" in sidebar()
    bpy.context.scene.fulmen_index = list(bpy.context.scene.objects).index(second)
    assert module("rig.active").bolt(bpy.context) == second
    bpy.ops.object.mode_set(mode="OBJECT")


def check_a_bake_shows_progress_and_stops_at_escape(folder):
    bolt, strike = added(folder)
    strike.target.keyframe_insert("location")
    manager = SimpleNamespace(
        event_timer_add=lambda *_, **__: None, event_timer_remove=lambda _: None, modal_handler_add=lambda _: None
    )
    context = SimpleNamespace(**bpy.context.copy() | {"window_manager": manager})
    context.evaluated_depsgraph_get = bpy.context.evaluated_depsgraph_get
    for last, outcome in [("ESC", "CANCELLED"), ("TIMER", "FINISHED")]:
        operator = stand_in(module("ui.baking").FULMEN_OT_bake, report=lambda *_: None)
        assert operator.invoke(context, None) == {"RUNNING_MODAL"}
        assert operator.modal(context, SimpleNamespace(type="G")) == {"RUNNING_MODAL"}
        assert "Baking 0%. Esc cancels" in sidebar()
        result = operator.modal(context, SimpleNamespace(type=last))
        while result & {"RUNNING_MODAL", "PASS_THROUGH"}:
            result = operator.modal(context, SimpleNamespace(type=last))
        assert result == {outcome}
        assert is_baked(bolt) == (folder / "my shot_fulmen").exists() == (last == "TIMER")


def check_disabling_stops_the_worker(folder):
    added()
    process, package = module("worker.process")._worker.process, PACKAGE
    bpy.ops.preferences.addon_disable(module=package)
    assert process.wait(60) == 0
    assert not hasattr(bpy.types.Object, "fulmen")
    bpy.ops.preferences.addon_enable(module=package)
    assert len(added()[0].data.vertices) > 0
