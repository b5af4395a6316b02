"""The operators that change how lightning is lit and drawn. A "bolt" is the main object of an effect."""

from bpy.types import Context, Object

from ..common.errors import FulmenError
from ..live import draft
from ..nodes import bloom
from ..rig import flash, glows, parts, tidy, upgrade
from . import base


def _ensure_glow(bolt: Object, context: Context) -> None:
    """Gives a bolt a glow object if it has none. One from release 0.1.0 gets today's nodes for that."""
    if not parts.has_old_nodes(bolt):
        glows.join(bolt, glows.glow_of(bolt))
    elif parts.is_made(bolt) and not parts.shows_cache(bolt):
        # The bolt shows a draft, one frame grown on demand, which must be grown again for today's nodes. Growing it
        # upgrades the bolt first.
        draft.grow(bolt, context)
    else:
        upgrade.upgrade(bolt, context.scene)


class FULMEN_OT_add_flash(base.OnBolt):
    """Add a light that flashes with the lightning"""

    bl_idname = "fulmen.add_flash"
    bl_label = "Add Flash Light"

    def run(self, context: Context) -> None:
        bolt = self.bolt(context)
        tidy.complete_duplicate(bolt)
        if parts.part(bolt, "Flash") is None:
            flash.add(bolt)


class FULMEN_OT_update_look(base.OnBolt):
    """Give the scene's lightning today's nodes and materials, as new lightning has them. Colors and sizes stay"""

    bl_idname = "fulmen.update_look"
    bl_label = "Update Look"

    def run(self, context: Context) -> None:
        old_bolts = list(filter(upgrade.is_possible, parts.bolts(context.scene)))
        # The active bolt is included even with today's nodes, since this is also the panel's Add Glow button.
        for bolt in (self.bolt(context), *old_bolts):
            _ensure_glow(bolt, context)
            upgrade.upgrade(bolt, context.scene)


class FULMEN_OT_share_glow(base.OnBolt):
    """Draw the glow of all the selected lightning as one, in the active one's colors. It renders faster"""

    bl_idname = "fulmen.share_glow"
    bl_label = "Share Glow"

    def run(self, context: Context) -> None:
        bolt = self.bolt(context)
        others = {parts.bolt_of(obj) for obj in context.view_layer.objects.selected} - {None, bolt}
        if not others:
            raise FulmenError("Select the other lightning too")
        for member in (bolt, *others):
            _ensure_glow(member, context)
        for other in others:
            glows.join(other, glows.glow_of(bolt))


class FULMEN_OT_add_bloom(base.Operator):
    """Add bloom at the end of the scene's compositor, keeping the nodes that are there"""

    bl_idname = "fulmen.add_bloom"
    bl_label = "Add Bloom"

    def run(self, context: Context) -> None:
        bloom.add(context.scene)


CLASSES = base.operators_in(globals())
