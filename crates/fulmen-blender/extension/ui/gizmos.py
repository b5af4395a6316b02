"""Makes each handle a gizmo: a ring that is dragged with whatever tool is active.

A handle is an empty that the extension makes for the artist to place an effect by. A drag selects it and starts
Blender's own Move, so snapping, axis locks, automatic keyframes and undo all work as they do there.
"""

# Blender declares properties by calls in annotations.
# mypy: disable-error-code="valid-type"

import bpy
from bpy import props
from bpy.types import Context, Event, Object
from mathutils import Matrix

from ..rig import handles

HANDLE_COLOUR = (0.3, 0.9, 0.75)
_HOVERED_COLOUR = (1.0, 1.0, 1.0)
# The ring's radius, as a share of the size of Blender's own gizmos.
_RING_SCALE = 0.13
_RING_WIDTH_PIXELS = 2.5


def visible_handles(context: Context) -> list[Object]:
    return [obj for obj in context.visible_objects if obj.type == "EMPTY" and handles.ROLE in obj]


class FULMEN_OT_drag_handle(bpy.types.Operator):
    """Drag to move this handle"""

    bl_idname = "fulmen.drag_handle"
    bl_label = "Move Handle"
    bl_options = {"INTERNAL"}

    uid: props.IntProperty(description="The handle's session_uid", options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        handle = next((obj for obj in visible_handles(context) if obj.session_uid == self.uid), None)
        if handle is None:
            return {"CANCELLED"}
        for obj in context.selected_objects:
            obj.select_set(False)
        handle.select_set(True)
        context.view_layer.objects.active = handle
        is_undoable = True
        bpy.ops.transform.translate("INVOKE_DEFAULT", is_undoable, release_confirm=True)
        return {"FINISHED"}


class FULMEN_GGT_handles(bpy.types.GizmoGroup):
    bl_label = "Lightning Handles"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.mode == "OBJECT" and context.space_data.overlay.show_overlays)

    def setup(self, _: Context) -> None:
        """The rings are made as they are needed, in `draw_prepare`."""

    def draw_prepare(self, context: Context) -> None:
        movable = [handle for handle in visible_handles(context) if not handle.library and not handle.hide_select]
        while len(self.gizmos) < len(movable):
            self._add_ring()
        # Spare rings are hidden and not removed, since Blender may be holding the one under the mouse.
        for index, ring in enumerate(self.gizmos):
            ring.hide = index >= len(movable)
        for ring, handle in zip(self.gizmos, movable, strict=False):
            ring.matrix_basis = Matrix.Translation(handle.matrix_world.translation)
            ring.target_set_operator(FULMEN_OT_drag_handle.bl_idname).uid = handle.session_uid

    def _add_ring(self) -> None:
        ring = self.gizmos.new("GIZMO_GT_move_3d")
        ring.draw_style = "RING_2D"
        ring.draw_options = {"ALIGN_VIEW", "FILL_SELECT"}
        ring.scale_basis = _RING_SCALE
        ring.line_width = _RING_WIDTH_PIXELS
        ring.color = HANDLE_COLOUR
        ring.color_highlight = _HOVERED_COLOUR
        ring.alpha = 1
        ring.alpha_highlight = 1


CLASSES = [FULMEN_OT_drag_handle, FULMEN_GGT_handles]
