"""Seeded random edits, as an artist could make them in the sidebar. It runs inside Blender.

FULMEN_RANDOM_EDITS sets how many there are, and FULMEN_RANDOM_SEED which.
"""

import contextlib
import io
import os
import random

import bpy
from adding_checks import counts
from interface_checks import sidebar
from making_checks import ball
from studio import module, select, settle

EDITS = int(os.environ.get("FULMEN_RANDOM_EDITS", 100))
MAX_EFFECTS = 3
# These settings only make the work larger, so they are held low.
LIMITS = {"steps": 24, "particles": 300, "count": 3, "density": 3, "generations": 2, "levels": 5, "sparks": 3}


def active_bolt():
    return module("rig.active").bolt(bpy.context)


def scenery():
    return [bpy.data.objects[name] for name in ("Near", "Far", "Point", "Line")]


def visible_fields(bolt):
    arranged = module("ui.panels")._arrangement(bolt)
    paths = arranged.main + [it for group in (*arranged.sections.values(), *arranged.more.values()) for it in group]
    return [module("settings.values").by_path(bolt)[path] for path in paths]


def random_number(rng, setting, current):
    """An end of a short range, or a number near the present one, as a drag gives."""
    if setting.maximum - setting.minimum <= 400 and rng.random() < 0.3:
        return rng.choice([setting.minimum, setting.maximum])
    return min(max((current or 1) * rng.uniform(0, 2), setting.minimum), setting.maximum)


def set_control(rng):
    field = rng.choice(visible_fields(active_bolt()))
    setting, form = field.setting, field.setting.form.name
    if setting.checkbox and rng.random() < 0.5:
        setattr(field.group, setting.checkbox, not field.is_given)
    elif setting.is_object_list and len(field.stored) and rng.random() < 0.5:
        bpy.ops.fulmen.remove_object(key=setting.path, index=0)
    elif setting.is_object_list:
        select(rng.choice(scenery()))
        bpy.ops.fulmen.add_objects(key=setting.path)
    elif setting.names_objects:
        field.store(rng.choice([None, *scenery()]))
    elif form == "BOOLEAN":
        field.store(not field.stored)
    elif form == "CHOICE":
        field.store(rng.choice(setting.choices)[0])
    elif form in ("INTEGER", "NUMBER"):
        field.store(type(field.stored)(random_number(rng, setting, field.stored)))
    elif form == "VECTOR":
        field.store([random_number(rng, setting, it) for it in field.stored])
    elif setting.path in module("settings.schema").FRAME_LISTS:
        bpy.ops.fulmen.add_frame(key=setting.path)
    else:
        field.store(rng.choice(["", "1, 0", "3", "soon", "[1, 2]", '"F"']))
    return setting.path


def add(rng):
    select(*rng.sample(scenery(), rng.randint(1, 2)))
    if rng.random() < 0.3:
        bpy.ops.object.select_all(action="DESELECT")
    options = {"effect": rng.choice(list(module("ui.adding").ENTRIES))}
    if rng.random() < 0.2:
        options = {"preset": rng.choice(list(module("settings.schema").PRESETS))}
    try:
        bpy.ops.fulmen.add(use_selection=True, fit=True, **options)
    except RuntimeError as refusal:
        assert "Select the" in str(refusal), refusal
    return options


def use_preset(rng):
    preset = rng.choice(["", *module("settings.schema").PRESETS])
    bpy.ops.fulmen.use_preset(preset=preset)
    return preset


def change_type(rng):
    active_bolt().fulmen.effect = kind = rng.choice(list(module("settings.schema").EFFECTS))
    return kind


def recolour(rng):
    active_bolt().fulmen.color = [rng.random() for _ in range(3)]


def duplicate(rng):
    module("rig.active").select(bpy.context, [active_bolt()])
    rng.choice([bpy.ops.fulmen.duplicate, bpy.ops.object.duplicate])()


def delete(rng):
    module("rig.active").select(bpy.context, [active_bolt()])
    rng.choice([bpy.ops.fulmen.delete, bpy.ops.object.delete])()


def undo(rng):
    for operator in [bpy.ops.ed.undo] * rng.randint(1, 2) + [bpy.ops.ed.redo] * rng.randint(0, 1):
        if operator.poll():
            operator()


def save_and_reopen(_):
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.revert_mainfile()


def choose_edit(rng):
    count = len(module("rig.parts").bolts(bpy.context.scene))
    if count == 0:
        return add
    weights = {set_control: 70, use_preset: 5, change_type: 6, recolour: 2, delete: 4, undo: 5, save_and_reopen: 1}
    if count < MAX_EFFECTS:
        weights |= {add: 2, duplicate: 2}
    return rng.choices(list(weights), list(weights.values()))[0]


def keep_small(bolt):
    for field in module("settings.values").by_path(bolt).values():
        limit = LIMITS.get(field.setting.name)
        if limit and field.setting.form.name in ("INTEGER", "NUMBER") and field.stored > limit:
            field.store(limit)


def assert_a_refusal_names_a_control(bolt):
    """It starts with the control's label, after that of its table if it has one."""
    if problem := bolt.fulmen.problem:
        label = problem.partition(": ")[0].rpartition(" > ")[2]
        assert label in {field.setting.label for field in visible_fields(bolt)} | {"Removed Branches"}, problem


def check_random_edits_meet_no_fault_and_leave_nothing_behind(folder):
    rng = random.Random(int(os.environ.get("FULMEN_RANDOM_SEED", 1)))
    ball((0, 0, 1), 1).name, ball((6, 0, 2), 1.5).name = "Near", "Far"
    bpy.ops.object.empty_add(location=(-4, 1, 6))
    bpy.context.object.name = "Point"
    bpy.ops.curve.primitive_bezier_curve_add(radius=3, location=(0, 2, 5))
    bpy.context.object.name = "Line"
    bpy.context.scene.frame_end = 12
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "shot.blend"))
    bpy.ops.ed.undo_push()
    before, history, unnamed = counts(), [], []
    with contextlib.redirect_stderr(io.StringIO()) as log:
        for _ in range(EDITS):
            edit = choose_edit(rng)
            history.append((edit.__name__, edit(rng)))
            if bolt := active_bolt():
                keep_small(bolt)
            if edit is not undo:
                bpy.ops.ed.undo_push()
            # The timer completes a duplication or a deletion. Other edits often come faster than their drafts.
            if edit is not set_control or rng.random() < 0.3:
                settle()
                try:
                    for bolt in module("rig.parts").bolts(bpy.context.scene):
                        assert_a_refusal_names_a_control(bolt)
                except AssertionError as error:
                    unnamed.append(str(error))
            sidebar()
            assert "Traceback" not in log.getvalue(), (history[-5:], log.getvalue()[-1500:])
        while active_bolt():
            bpy.ops.fulmen.delete()
        settle()
    assert not unnamed, "\n".join(dict.fromkeys(unnamed))
    # Blender's own Delete leaves unused data, which it does not save. What that data used goes with the next save.
    for _ in range(3):
        save_and_reopen(rng)
    assert counts() == before
    assert not bpy.context.scene.timeline_markers
