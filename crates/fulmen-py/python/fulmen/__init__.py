"""Grows 3D lightning through an electric field and bakes it to Alembic, glTF and USD.

>>> scene = Scene(strike={"from": [0, 0, 100], "to": [10, 0, 0]})
>>> scene.frame()["strike1"].points[0].tolist()
[0.0, 0.0, 100.0]
"""

import os as _os
import sys as _sys

from . import _native, keys
from ._errors import FileError, FulmenError, FulmenWarning, InputError
from ._objects import Curves, Geometry, Locator, Mesh
from ._results import Colours, Event, Layer, Light, Report, RowReport, Tubes, Unfinished
from ._scene import Scene, batch, recipe
from ._values import Look

if _sys.platform != "win32":
    _os.register_at_fork(before=_native.stop_threads)

__version__: str = _native.VERSION

PRESETS: dict[str, str] = dict(_native.PRESETS)
"""The text of each built-in preset, which is also a starter scene."""

__all__ = [
    "PRESETS",
    "Colours",
    "Curves",
    "Event",
    "FileError",
    "FulmenError",
    "FulmenWarning",
    "Geometry",
    "InputError",
    "Layer",
    "Light",
    "Locator",
    "Look",
    "Mesh",
    "Report",
    "RowReport",
    "Scene",
    "Tubes",
    "Unfinished",
    "batch",
    "keys",
    "recipe",
]
