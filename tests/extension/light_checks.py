"""Light only adds, and water and glass show the real bolt. It runs inside Blender."""

import bpy
import numpy as np
from importing_checks import SHOT, STILL, imported
from studio import baked, film, module, render, sky

# On these frames of `SHOT` the leader comes down, the stroke is at its brightest, and it fades.
LEADER, STROKE, FADE = 1007, 1008, 1012


def principled(**values):
    material = module("nodes.materials").new_principled("Surface")
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    for name, value in values.items():
        inputs[name.replace("_", " ")].default_value = value
    return material, inputs


def assert_light_only_adds(frames, brightness):
    for frame in frames:
        picture = render(frame)
        assert picture.min() > 0.995 * brightness, (frame, picture.min())
        assert picture.max() > brightness + 1e-4, frame


def check_no_channel_is_darker_than_a_bright_sky_in_cycles(folder):
    imported(baked(folder, SHOT + "look.corona = [1, 0, 0]\n" + "width = 0.6\n"))
    film(100)
    sky((4, 4, 4, 1))
    assert_light_only_adds((LEADER, STROKE, FADE), 4)


def check_a_far_bolt_is_no_dark_blot(folder):
    """Its twigs are all widened to a pixel, so that many lie on top of each other."""
    imported(baked(folder, SHOT.replace("steps = 64", "growth.bushiness = 1")))
    film(100, (0, -1500, 50), (0, 0, 50))
    sky((1, 1, 1, 1))
    assert_light_only_adds((LEADER, STROKE), 1)


def check_no_channel_is_darker_than_a_bright_sky_in_eevee(folder):
    imported(baked(folder, SHOT + "width = 0.6\n"), flash=False)
    film(100)
    sky((4, 4, 4, 1))
    scene = bpy.context.scene
    scene.render.engine = "BLENDER_EEVEE_NEXT" if bpy.app.version < (5, 0) else "BLENDER_EEVEE"
    scene.eevee.taa_render_samples, scene.eevee.use_shadows = 1, False
    assert_light_only_adds((LEADER, FADE), 4)


def check_no_twig_is_darker_than_the_halo_behind_it(folder):
    bolt = imported(baked(folder, STILL + "width = 1\n"), flash=False)
    film(100)
    sky((0, 0, 0, 1))
    controls = module("nodes.materials").controls(module("rig.parts").get(bolt, "Material"))
    controls.inputs["Halo Strength"].default_value = 20
    # With a filter of almost no width, each pixel is the same ray in both pictures.
    bpy.context.scene.cycles.filter_width, bpy.context.scene.cycles.samples = 0.01, 1
    whole = render(1)
    controls.inputs["Core Strength"].default_value = 0
    halo = render(1)
    assert (whole >= 0.999 * halo).all()
    assert (whole > halo + 0.01).any(axis=2).sum() > 30


def assert_it_keeps_the_bolt(rough, smooth):
    """Pixel by pixel, so that light in another place or of another colour does not count."""

    def blocks(picture):
        return picture.reshape(-1, 4, picture.shape[1] // 4, 4, 3).sum(axis=(1, 3))

    kept = np.minimum(blocks(rough), blocks(smooth)).sum(axis=(0, 1)) / smooth.sum(axis=(0, 1))
    assert kept.min() > 0.8, kept
    assert rough.sum() < 1.2 * smooth.sum()
    is_glow = (smooth[..., 2] > 1e-3) & (smooth[..., 2] < 0.03)
    assert is_glow.sum() > 100
    np.testing.assert_allclose(np.median(rough[is_glow], axis=0), np.median(smooth[is_glow], axis=0), rtol=0.2)


def check_rough_water_shows_the_real_bolt(folder):
    imported(baked(folder, STILL + "look.corona = [1, 0.3, 0.6]\n"), flash=False)
    film(100, (0, -200, 6), (0, 0, -50))
    water, inputs = principled(Base_Color=(0, 0, 0, 1), IOR=1.33, Roughness=0)
    bpy.data.objects["Plane"].data.materials.append(water)
    bpy.context.scene.cycles.samples = 32
    mirror = render(1)[:44]
    inputs["Roughness"].default_value = 0.01
    assert_it_keeps_the_bolt(render(1)[:44], mirror)


def check_window_glass_shows_the_real_bolt(folder):
    imported(baked(folder, STILL), flash=False)
    film(100)
    sky((0, 0, 0, 1))
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, -200, 50), scale=(60, 0.1, 60))
    glass, inputs = principled(Base_Color=(1, 1, 1, 1), Transmission_Weight=1, Roughness=0)
    bpy.context.object.data.materials.append(glass)
    bpy.context.scene.cycles.samples = 32
    clear = render(1)
    inputs["Roughness"].default_value = 0.02
    assert_it_keeps_the_bolt(render(1), clear)


def check_a_dull_surface_gets_no_fireflies(folder):
    imported(baked(folder, STILL))
    film(100)
    bpy.data.objects["Plane"].data.materials.append(principled(Roughness=0.5)[0])
    scene, grounds = bpy.context.scene, []
    scene.cycles.samples = 16
    for scene.cycles.seed in (1, 2):
        grounds.append(render(1)[:12, :, 1])
    noise = (grounds[0] - grounds[1]) / np.mean(grounds, axis=0) / np.sqrt(2)
    assert noise.std() < 0.15
    assert np.abs(noise).max() < 0.7
