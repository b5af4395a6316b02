"""Tells whether other add-ons or scripts act on each change of frame. They may then move any object."""

from collections.abc import Callable

import bpy

Handler = Callable[..., None]

_OWN_MODULE_PREFIX = __package__.removesuffix("common")


def has_others(handlers: list[Handler]) -> bool:
    """Whether one of Blender's lists of handlers holds any that are not the extension's own."""
    modules = (getattr(handler, "__module__", None) or "" for handler in handlers)
    return not all(module.startswith(_OWN_MODULE_PREFIX) for module in modules)


def may_move_anything() -> bool:
    return has_others(bpy.app.handlers.frame_change_pre) or has_others(bpy.app.handlers.frame_change_post)


def put_last(handlers: list[Handler], handler: Handler) -> None:
    """Has a handler run after all the others in its list."""
    if handlers[-1] is not handler:
        handlers.remove(handler)
        handlers.append(handler)
