"""Registers the extension's properties, operators, menus, panels, handlers and timers, and takes them away again."""

import bpy

from .common import paths
from .live import loop, versions
from .rig import active
from .ui import (
    adding,
    baking,
    editing,
    gallery,
    gizmos,
    importing,
    lighting,
    menus,
    overlay,
    panels,
    picking,
    properties,
    ramps,
    sketching,
    views,
)
from .worker import process

_MODULES_WITH_CLASSES = (
    importing,
    editing,
    lighting,
    adding,
    baking,
    picking,
    sketching,
    gallery,
    gizmos,
    menus,
    panels,
)
_MODULES_WITH_HANDLERS = (loop, overlay, paths, ramps, versions)
_TIMERS = (loop.tick, ramps.tick)

_CLASSES = [cls for module in _MODULES_WITH_CLASSES for cls in module.CLASSES]
# Pairs of one of Blender's handler lists and the function that goes in it.
_HANDLERS = [pair for module in _MODULES_WITH_HANDLERS for pair in module.HANDLERS]


def register() -> None:
    properties.register()
    views.register()
    active.register()
    for cls in _CLASSES:
        bpy.utils.register_class(cls)
    for menu, draw in menus.MENUS:
        menu.append(draw)
    for handler_list, handler in _HANDLERS:
        handler_list.append(handler)
    overlay.register()
    for timer in _TIMERS:
        bpy.app.timers.register(timer, persistent=True)


def unregister() -> None:
    for timer in filter(bpy.app.timers.is_registered, _TIMERS):
        bpy.app.timers.unregister(timer)
    overlay.unregister()
    for handler_list, handler in _HANDLERS:
        handler_list.remove(handler)
    for menu, draw in menus.MENUS:
        menu.remove(draw)
    for cls in reversed(_CLASSES):
        bpy.utils.unregister_class(cls)
    active.unregister()
    views.unregister()
    properties.unregister()
    loop.cancel_all()
    process.stop()
