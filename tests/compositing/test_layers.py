"""An element's EXR, as OpenEXR and OpenImageIO read it."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import OpenEXR
import OpenImageIO as oiio
import pytest
from elements import CAMERA, SIZE, STILL, STRIKE, read, render
from programs import Fulmen

EVERYTHING = f"""fps = 23.976
camera = {{ from = [5, -200, 20], to = [5, 0, 50], focal_length = 32, overscan = 0.2, squeeze = 2, pixel_aspect = 2 }}
render.layers = ["effects", "trunk", "light"]
objects.floor.plane = {{}}
objects.ball.sphere = {{ center = [5, -20, 50], radius = 8 }}
{STRIKE}
[[arc]]
name = "côté.b"
from = [60, 0, 40]
to = [120, 0, 60]
look.corona = [1, 0.2, 0]
"""
LAYERS = ["core", "corona", "halo", "effect_hero", "effect_c_t__b", "trunk", "light"]
# Half floats keep 11 bits.
HALF = {"rtol": 2e-3, "atol": 1e-6}


@pytest.fixture(scope="module")
def element(fulmen: Fulmen, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("element")
    render(fulmen, folder, EVERYTHING, "a.exr", "--size=200x100")
    return folder / "a.exr"


def test_both_libraries_read_the_same_channels(element: Path) -> None:
    channels = OpenEXR.File(str(element), separate_channels=True).channels()
    names = oiio.ImageBuf(str(element)).spec().channelnames
    assert set(channels) == set(names) == {*"RGBAZ", *(f"{layer}.{it}" for layer in LAYERS for it in "RGB")}
    for name, values in zip(names, np.moveaxis(read(element), 2, 0), strict=True):
        assert channels[name].pixels.dtype == (np.float32 if name == "Z" else np.float16)
        assert np.array_equal(channels[name].pixels, values), name
        assert values.min() >= 0, name
        assert values.max() > 0, name


def test_both_libraries_read_its_attributes(element: Path) -> None:
    header, spec = OpenEXR.File(str(element)).header(), oiio.ImageBuf(str(element)).spec()
    assert np.array(header["displayWindow"]).tolist() == [[0, 0], [199, 99]]
    assert np.array(header["dataWindow"]).tolist() == [[-20, -10], [219, 109]]
    assert (spec.x, spec.y, spec.width, spec.height, spec.full_width, spec.full_height) == (
        -20,
        -10,
        240,
        120,
        200,
        100,
    )
    assert header["pixelAspectRatio"] == spec["PixelAspectRatio"] == 2
    assert header["framesPerSecond"] == Fraction(*spec["FramesPerSecond"]) == Fraction(24000, 1001)
    for stated in (header["chromaticities"], spec["chromaticities"]):
        assert stated == pytest.approx((0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329))
    assert (spec["oiio:ColorSpace"], spec.alpha_channel, spec.z_channel) == ("lin_rec709_scene", 3, 4)


def test_the_layers_add_up_to_the_picture(element: Path) -> None:
    picture = read(element, "")
    np.testing.assert_allclose(sum(read(element, it) for it in LAYERS[:3]), picture, **HALF)
    # Alone, an effect's halo is hidden from a mean depth of its own.
    effects = sum(read(element, it) for it in LAYERS[3:5])
    assert np.abs(effects - picture).sum() < 0.005 * picture.sum()
    assert 0.4 * picture.sum() < read(element, "trunk").sum() < 0.95 * picture.sum()
    assert read(element, "effect_c_t__b")[..., 0].sum() > 2 * read(element, "effect_c_t__b")[..., 2].sum()


def test_alpha_never_darkens_a_plate_and_z_is_the_channels_depth(fulmen: Fulmen, tmp_path: Path) -> None:
    level = "camera = { from = [0, -200, 50], to = [0, 0, 50], focal_length = 32 }\n"
    render(
        fulmen,
        tmp_path,
        f"{level}{STRIKE}branches = 0\nguide = [[0, 0, 100], [10, 0, 0]]\nguide_strength = 1\ngrowth.variety = 0",
        "a.exr",
        SIZE,
    )
    (*_, alpha, depth), light = np.moveaxis(read(tmp_path / "a.exr")[..., :5], 2, 0), read(tmp_path / "a.exr", "")
    assert (light @ (0.2126, 0.7152, 0.0722) + 1 - alpha).min() > 0.999
    assert 0.9 < alpha.max() <= 1
    assert (alpha[light.max(axis=2) > 1e-4] > 0).all()
    is_core = read(tmp_path / "a.exr", "core").max(axis=2) > 1e-6
    assert np.abs(depth[is_core] - 200).max() < 2
    assert np.median(depth) == 1e10


def test_overscan_only_adds_pixels_round_the_picture(fulmen: Fulmen, tmp_path: Path) -> None:
    close = STILL.replace("= 32", "= 60")
    render(fulmen, tmp_path, close, "plain.exr", SIZE)
    render(fulmen, tmp_path, close, "wide.exr", "-owide.png", SIZE, "--set=camera.overscan=0.4")
    plain, wide = read(tmp_path / "plain.exr", "core"), read(tmp_path / "wide.exr", "core")
    np.testing.assert_allclose(wide[18:-18, 32:-32], plain, rtol=2e-3, atol=1e-3)
    assert wide[:18].max() > 1
    assert read(tmp_path / "wide.png").shape == (90, 160, 4)


def test_acescg_is_opencolorios_conversion(fulmen: Fulmen, tmp_path: Path) -> None:
    render(fulmen, tmp_path, STILL, "709.exr", SIZE)
    render(fulmen, tmp_path, STILL, "ap1.exr", SIZE, "--set=render.primaries=ACEScg")
    source = oiio.ImageBuf(np.ascontiguousarray(read(tmp_path / "709.exr", "")))
    expected = oiio.ImageBufAlgo.colorconvert(source, "lin_rec709_scene", "ACEScg", colorconfig="ocio://default")
    np.testing.assert_allclose(read(tmp_path / "ap1.exr", ""), expected.get_pixels(), **HALF)
    spec = oiio.ImageBuf(str(tmp_path / "ap1.exr")).spec()
    assert spec["chromaticities"] == pytest.approx((0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767))
    assert spec["oiio:ColorSpace"] == "lin_ap1_scene"


def test_the_light_on_a_floor_is_that_of_a_line(fulmen: Fulmen, tmp_path: Path) -> None:
    """A long upright line lights a floor as one over the distance, and a ball casts a shadow on it."""
    scene = """camera = { from = [0, 0, 500], to = [0, 0, 0], orthographic = 40 }
        render.layers = ["light"]
        objects.floor.plane = {}
        objects.ball.sphere = { center = [-5, 0, 6], radius = 3 }
        [[strike]]
        guide = [[0, 0, 30], [0, 0, 0]]
        guide_strength = 1
        tortuosity.trunk = 0
        branches = 0
        unevenness = 0
        width = 0.1"""
    render(fulmen, tmp_path, scene, "a.exr", "--size=160x160")
    render(fulmen, tmp_path, scene, "glass.exr", "--size=160x160", "--set=render.glass=ball")
    light, glass = (read(tmp_path / name, "light")[80, :, 2] for name in ["a.exr", "glass.exr"])
    away = (np.arange(104, 160) + 0.5 - 80) / 4
    shares = light[104:] / (1 / away - 1 / np.hypot(away, 30))
    assert shares.max() < 1.1 * shares.min()
    assert light[40] < 0.5 * light[119]
    assert glass[40] == pytest.approx(light[119], rel=0.02)


def test_the_bytes_are_the_same_on_any_threads(fulmen: Fulmen, element: Path, tmp_path: Path) -> None:
    for threads in (1, 5):
        render(fulmen, tmp_path, EVERYTHING, "a.exr", "--size=200x100", f"--threads={threads}")
        assert (tmp_path / "a.exr").read_bytes() == element.read_bytes()
    render(fulmen, tmp_path, EVERYTHING, "a.exr", "--size=200x100", "--compact")
    assert np.array_equal(read(tmp_path / "a.exr"), read(element))
    assert (tmp_path / "a.exr").stat().st_size < element.stat().st_size


def test_keyed_colours_reach_each_layer(fulmen: Fulmen, tmp_path: Path) -> None:
    look = "core = [1, 0, 0]\ncorona = [0, 1, 0]\nhalo = { 1 = [0, 0, 1], 3 = [1, 0, 0] }"
    clear = "render = { afterglow = 0, visibility = 1e9 }"
    # The core of a faint channel takes some of the corona's colour, so this arc is one strong channel.
    arc = "[[arc]]\nfrom = [0, 0, 90]\nto = [9, 0, 9]\nforks = 0\nunevenness = 0"
    scene = f'frames = "1-3"\n{clear}\n{CAMERA}{arc}\n[arc.look]\n{look}'
    render(fulmen, tmp_path, scene, "a.#.exr", SIZE)
    sums = np.array([read(tmp_path / "a.2.exr", layer).sum(axis=(0, 1)) for layer in LAYERS[:3]])
    np.testing.assert_allclose(sums / sums.max(axis=1, keepdims=True), [(1, 0, 0), (0, 1, 0), (1, 0, 1)], atol=1e-3)


def test_no_channel_is_marked_as_perceptually_linear(element: Path) -> None:
    """The mark makes lossy compression treat a channel as if it were not linear light."""
    assert [channel.name for channel in OpenEXR.File(str(element)).header()["channels"] if channel.pLinear] == []
