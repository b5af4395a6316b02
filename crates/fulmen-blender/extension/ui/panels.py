"""The panels of the sidebar's Lightning tab.

They show the effect that was selected last, whose main object is called the "bolt". A bolt that was made in this file
has settings, and shows a draft (a frame grown on demand) or a baked cache. An imported one has only its cache.
"""

from typing import Any

import bpy
from bpy.types import Context, Object, UILayout

from ..common import paths
from ..live import record
from ..live.bake import Bake
from ..nodes import materials, shaders
from ..rig import active, cache, colours, glows, parts, upgrade
from ..settings import facts, labels, values
from . import arrangement, messages, picking, ramps, widgets
from .menus import ICONS

# By the name of a layer of light: the input of the bolt's modifier that sets its size.
_SIZE_INPUTS = {"Core": "Width", "Corona": "Corona Size", "Halo": "Halo Size"}


def _arrangement(bolt: Object) -> arrangement.Arrangement:
    effect = values.effect_group(bolt)
    generator = getattr(effect, "generator", "")
    has_target = getattr(effect, "target", None) is not None
    # The list of idle settings is as old as the last draft that worked. Without one, no control may be out of reach.
    is_list_current = bolt.fulmen.live and not bolt.fulmen.problem
    idle = facts.of(bolt).idle if is_list_current else []
    shown = arrangement.applicable(list(values.by_path(bolt)), has_target, idle)
    return arrangement.arrange(bolt.fulmen.effect, generator, has_target, shown)


def _draw_settings(layout: UILayout, bolt: Object, setting_paths: list[str]) -> None:
    """Draws the controls of some settings. They are greyed out, but still work, while the effect is switched off."""
    column = layout.column()
    column.active = values.effect_group(bolt).enabled
    fields = values.by_path(bolt)
    for path in setting_paths:
        if path == "frame":
            # The `contact` property sets `frame`, and moves the frames of the later strokes along with it.
            column.prop(bpy.context.scene.fulmen, "contact")
        else:
            widgets.control(column, fields[path])
        if path == "guide":
            column.operator("fulmen.draw_guide", icon="GREASEPENCIL")


class FULMEN_UL_effects(bpy.types.UIList):
    """The scene's lightning"""

    def draw_item(
        self, context: Context, layout: UILayout, _scene: Any, bolt: Object, _icon: int, _owner: Any, _name: str
    ) -> None:
        is_made = parts.is_made(bolt)
        name = layout.row()
        name.active = not is_made or values.effect_group(bolt).enabled
        icon = ICONS.get(bolt.fulmen.effect, "BLANK1") if is_made else "FILE_CACHE"
        name.prop(bolt, "name", text="", emboss=False, icon=icon)
        if bolt.fulmen.problem or record.staleness(bolt, context.scene):
            layout.label(icon="ERROR")
        layout.prop(bolt, "hide_render", text="", emboss=False)

    def draw_filter(self, _context: Context, _layout: UILayout) -> None:
        """Draws nothing, since there is nothing to filter by."""

    def filter_items(self, _context: Context, scene: bpy.types.Scene, _name: str) -> tuple[list[int], list[int]]:
        """The list is of all the scene's objects, so this hides those that are not bolts. It keeps their order."""
        bolts = set(parts.bolts(scene))
        return [self.bitflag_filter_item if obj in bolts else 0 for obj in scene.objects], []


class _Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Lightning"

    @classmethod
    def poll(cls, context: Context) -> bool:
        bolt = active.bolt(context)
        return bolt is not None and cls.suits(bolt)

    @classmethod
    def suits(cls, bolt: Object) -> bool:
        """Whether the panel is shown for this bolt."""
        return parts.is_made(bolt)

    def draw(self, context: Context) -> None:
        self.draw_bolt(self.layout.column(), context, active.bolt(context))

    def draw_bolt(self, layout: UILayout, context: Context, bolt: Object) -> None:
        """Draws the panel for the active bolt."""


class FULMEN_PT_lightning(_Panel):
    bl_label = "Lightning"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return True

    def draw_bolt(self, layout: UILayout, context: Context, bolt: Object | None) -> None:
        if bolt is None:
            layout.menu("FULMEN_MT_add", text="Add Lightning", icon="ADD")
            layout.operator("fulmen.import_cache", icon="IMPORT")
            for message in messages.about_guests(context):
                widgets.notice(layout, context, message.text)
            return
        row = layout.row()
        row.template_list("FULMEN_UL_effects", "", context.scene, "objects", context.scene, "fulmen_index", rows=2)
        buttons = row.column(align=True)
        buttons.menu("FULMEN_MT_add", text="", icon="ADD")
        buttons.operator("fulmen.delete", text="", icon="REMOVE")
        buttons.operator("fulmen.duplicate", text="", icon="DUPLICATE")

        # Each of these keeps its height whatever it shows, so that the controls below stay under the mouse.
        if bake := Bake.running.get(bolt.session_uid):
            layout.progress(factor=bake.progress, text=f"Baking {bake.progress:.0%}. Esc cancels")
        elif parts.is_made(bolt):
            self._draw_bake_buttons(layout, bolt)
        self._draw_cache(layout.row(align=True), bolt)
        messages.draw_box(layout, context, bolt)

    def _draw_bake_buttons(self, layout: UILayout, bolt: Object) -> None:
        row = layout.row(align=True)
        row.prop(bolt.fulmen, "live", toggle=True)
        if not bolt.fulmen.live:
            row.operator("fulmen.draft")
        row.operator("fulmen.bake", icon="FILE_CACHE")
        row.prop(bolt.fulmen, "bakes_volume", text="", icon="VOLUME_DATA")
        row.operator("fulmen.next_flash", text="", icon="NEXT_KEYFRAME")

    def _draw_cache(self, row: UILayout, bolt: Object) -> None:
        cache_file = cache.file_of(bolt)
        row.enabled = cache_file is not None and not messages.shows_draft(bolt)
        row.label(text=paths.absolute(cache_file).name if cache_file else "Not baked yet", translate=False)
        row.operator("fulmen.reload", text="", icon="FILE_REFRESH")
        row.operator("fulmen.replace_cache", text="", icon="FILEBROWSER")
        if parts.is_made(bolt):
            row.operator("fulmen.clear_versions", text="", icon="TRASH")


class FULMEN_PT_effect(_Panel):
    bl_label = "Effect"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(values.effect_group(active.bolt(context)), "enabled", text="")

    def draw_bolt(self, layout: UILayout, context: Context, bolt: Object) -> None:
        settings = bolt.fulmen
        widgets.labelled(layout, "Type").prop(settings, "effect", text="")
        row = widgets.labelled(layout, "Preset")
        row.menu("FULMEN_MT_presets", text=settings.preset_label or settings.preset.replace("-", " ").title())
        row.operator("fulmen.pick_preset", text="", icon="IMGDISPLAY")
        row = layout.row(align=True)
        row.prop(settings, "seed")
        row.operator("fulmen.next_seed", text="", icon="FORWARD")
        row.operator("fulmen.pick_seed", text="", icon="IMGDISPLAY")
        layout.separator()
        _draw_settings(layout, bolt, _arrangement(bolt).main)
        self._draw_branch_buttons(layout.row(align=True), bolt)

    def _draw_branch_buttons(self, row: UILayout, bolt: Object) -> None:
        can_pick = picking.can_pick(bolt)
        if can_pick:
            row.operator("fulmen.pick_branches", icon="EYEDROPPER")
        removed = values.by_path(bolt).get("remove")
        # The `remove` setting lists the ids of removed branches. Invalid text in it gives None, and gets the button
        # too.
        if removed and removed.integers() != []:
            row.operator("fulmen.restore_branches", text="" if can_pick else "Restore All", icon="LOOP_BACK")


class _SectionPanel(_Panel):
    bl_options = {"DEFAULT_CLOSED"}
    # The name of one of `arrangement.SECTIONS`.
    section = ""

    @classmethod
    def suits(cls, bolt: Object) -> bool:
        return parts.is_made(bolt) and bool(_arrangement(bolt).sections[cls.section])

    def draw_bolt(self, layout: UILayout, context: Context, bolt: Object) -> None:
        setting_paths = _arrangement(bolt).sections[self.section]
        _draw_settings(layout, bolt, [path for path in setting_paths if path not in ramps.RAMPS])
        for path in setting_paths:
            if path in ramps.RAMPS and (body := widgets.subpanel(self.layout, path, labels.label(path))):
                ramps.draw(body, values.by_path(bolt)[path])


_SECTION_PANELS = [
    type(f"FULMEN_PT_{name}", (_SectionPanel,), {"bl_label": section.label, "section": name})
    for name, section in arrangement.SECTIONS.items()
]


class FULMEN_PT_more(_Panel):
    bl_label = "More"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def suits(cls, bolt: Object) -> bool:
        return parts.is_made(bolt) and bool(_arrangement(bolt).more)

    def draw_bolt(self, layout: UILayout, context: Context, bolt: Object) -> None:
        paths_by_table = _arrangement(bolt).more
        _draw_settings(layout, bolt, paths_by_table.pop("", []))
        for table, setting_paths in paths_by_table.items():
            if body := widgets.subpanel(self.layout, f"more.{table}", labels.label(table)):
                _draw_settings(body, bolt, setting_paths)


def _draw_modifier_input(layout: UILayout, obj: Object, name: str, text: str = "") -> None:
    """Draws an input of the modifier of a bolt or of a glow, unless the artist has removed that input."""
    if found := parts.modifier_input(obj, name):
        layout.prop(found.owner, found.path, text=text or name)


class FULMEN_PT_look(_Panel):
    bl_label = "Look"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def suits(cls, bolt: Object) -> bool:
        return True

    def draw_bolt(self, layout: UILayout, context: Context, bolt: Object) -> None:
        glow = glows.glow_of(bolt)
        # A shared glow takes its colours from the bolt that it is a child of.
        glow_owner = glow.parent if glow and glow.parent else bolt
        if upgrade.is_possible(bolt):
            layout.operator("fulmen.update_look", icon="FILE_REFRESH")
        if colours.can_recolour(bolt):
            widgets.labelled(layout, "Color").prop(context.scene.fulmen, "color", text="")
            layout.separator()
        for layer_name in shaders.LAYERS:
            self._draw_layer(layout, bolt, layer_name, material_owner=bolt if layer_name == "Core" else glow_owner)
        self._draw_flash(layout, bolt)
        layout.separator()

        column = layout.column(align=True)
        for name in ("Channel Light", "Light Spacing", "Minimum Pixels", "Sides", "Branch Depth"):
            _draw_modifier_input(column, bolt, name)
        if glow:
            _draw_modifier_input(layout, glow, "Ground Height")
        if surface := glows.lies_on(bolt):
            widgets.labelled(layout, "Lies On").prop_search(surface.owner, surface.path, bpy.data, "objects", text="")
        column = layout.column(align=True)
        for name in ("Volume Halo", "Cloud Glows", "Glow in Viewport"):
            _draw_modifier_input(column, bolt, name)

        if glow is None and not parts.has_old_nodes(bolt):
            layout.operator("fulmen.update_look", text="Add Glow", icon="ADD")
        if len(parts.bolts(context.scene)) > 1:
            layout.operator("fulmen.share_glow", icon="LINKED")
        layout.operator("fulmen.add_bloom", icon="NODE_COMPOSITING")

    def _draw_layer(self, layout: UILayout, bolt: Object, layer_name: str, material_owner: Object) -> None:
        column = widgets.labelled(layout, layer_name).column(align=True)
        if controls := materials.controls(parts.get(material_owner, "Material")):
            if colour := controls.inputs.get(f"{layer_name} Color"):
                widgets.socket_value(column, colour, "")
            if strength := controls.inputs.get(f"{layer_name} Strength"):
                widgets.socket_value(column, strength, "Strength")
        if layer_name in _SIZE_INPUTS:
            _draw_modifier_input(column, bolt, _SIZE_INPUTS[layer_name], text="Size")

    def _draw_flash(self, layout: UILayout, bolt: Object) -> None:
        flash = parts.part(bolt, "Flash")
        if flash is None:
            layout.operator("fulmen.add_flash", icon="LIGHT_POINT")
            return
        column = widgets.labelled(layout, "Flash").column(align=True)
        column.prop(flash.data, "color", text="")
        for name in ("Strength", "Softness"):
            if name in flash:
                column.prop(flash, f'["{name}"]', text=name)


PANELS = [
    FULMEN_PT_lightning,
    FULMEN_PT_effect,
    *_SECTION_PANELS,
    FULMEN_PT_look,
    FULMEN_PT_more,
    messages.FULMEN_PT_messages,
]
CLASSES = [FULMEN_UL_effects, *PANELS]
