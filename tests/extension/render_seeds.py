"""Renders the default strike in Cycles through the extension, for comparing its light with that of photographs.

    target/readers/blender-4.5/bin/python tests/extension/render_seeds.py FOLDER [COUNT]

It writes FOLDER/1.png and so on, for seeds 1 to COUNT (default: 12). Each is an untouched import on a night sky, under
Blender's default view transform. The bolt is 800 pixels high, which is the size at which the tracer reads light.
FULMEN names the program (default: target/debug/fulmen).
"""

import os
import sys
from pathlib import Path

import timing

SCENE = Path(__file__).parents[2] / "scenes/hero.toml"
# Linear RGB, about that of the sky in `fulmen preview` during a flash.
NIGHT_SKY = (0.004, 0.005, 0.012, 1)
PIXELS = 960
SAMPLES = 8


def render(studio, cache, path):
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    studio.film(100, eye=(5, -300, 50), aim=(5, 0, 50))
    studio.sky(NIGHT_SKY)
    scene = bpy.context.scene
    scene.camera.data.lens = 90
    scene.render.resolution_x = scene.render.resolution_y = PIXELS
    scene.cycles.samples = SAMPLES
    bpy.ops.fulmen.import_cache(filepath=str(cache))
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def report(scratch):
    import studio

    folder = Path(sys.argv[1]).resolve()
    for seed in range(1, 1 + int(sys.argv[2] if sys.argv[2:] else 12)):
        cache = scratch / f"seed{seed}.abc"
        studio.command("bake", SCENE, "--seed", seed, "-o", cache)
        render(studio, cache, folder / f"{seed}.png")
        yield folder / f"{seed}.png"


if __name__ == "__main__":
    os.environ.setdefault("FULMEN", str(Path(__file__).parents[2] / "target/debug/fulmen"))
    timing.run(report)
