"""Our USD files as Hydra's Storm draws them.

It needs `usdrecord`, on the PATH or named by USDRECORD, and `xvfb-run`. conda-forge's `openusd` has the first.
"""

import os
import shutil

import numpy as np
import pytest
import shots
from PIL import Image
from programs import run

USDRECORD = shutil.which(os.environ.get("USDRECORD", "usdrecord"))
# A grey wall behind the bolt, and a camera that sees the bolt against it.
STAGE = """#usda 1.0
(
    subLayers = [@bolt.usdc@]
    upAxis = "Z"
)
def Camera "eye" {
    float2 clippingRange = (1, 10000)
    float focalLength = 50
    float horizontalAperture = 24
    float verticalAperture = 24
    double3 xformOp:translate = (0, -260, 50)
    float xformOp:rotateX = 90
    uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateX"]
}
def Mesh "wall" (prepend apiSchemas = ["MaterialBindingAPI"]) {
    point3f[] points = [(-900, 300, -900), (900, 300, -900), (900, 300, 900), (-900, 300, 900)]
    int[] faceVertexCounts = [4]
    int[] faceVertexIndices = [0, 1, 2, 3]
    rel material:binding = </grey>
}
def Material "grey" {
    token outputs:surface.connect = </grey/surface.outputs:surface>
    def Shader "surface" {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor = (0, 0, 0)
        color3f inputs:emissiveColor = (0.5, 0.5, 0.5)
        float inputs:metallic = 1
        token outputs:surface
    }
}
"""


@pytest.mark.skipif(USDRECORD is None, reason="it needs usdrecord, on the PATH or named by USDRECORD")
@pytest.mark.parametrize("geometry", ["tubes", "curves"])
def test_no_channel_is_darker_than_what_is_behind_it(fulmen, tmp_path, geometry):
    scene = shots.flash() + "width = 1\nlook.color = [0, 0, 1]\n" + shots.output(geometry=geometry)
    fulmen.bake(tmp_path, scene, "bolt.usdc")
    (tmp_path / "shot.usda").write_text(STAGE)
    dark, *lit = frames = [1, shots.CONTACT - 1, shots.CONTACT + 1, shots.RESTRIKE + 4]
    options = ["--camera", "eye", "--imageWidth", "256", "--frames", ",".join(map(str, frames))]
    environment = os.environ | {"LIBGL_ALWAYS_SOFTWARE": "1"}
    run(["xvfb-run", "-a", USDRECORD, *options, "shot.usda", "#.png"], cwd=tmp_path, env=environment)
    pictures = {frame: np.array(Image.open(tmp_path / f"{frame}.png"), int)[..., :3] for frame in frames}
    wall = pictures[dark]
    assert 100 < wall.min() == wall.max() < 250
    for frame in lit:
        assert (pictures[frame] - wall).min() >= -1, frame
        assert (pictures[frame] - wall > 3).sum() > 100, frame
