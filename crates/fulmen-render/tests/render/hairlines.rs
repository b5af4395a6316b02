//! Faint branches: they do not glare, and they stay visible and steady as they cross pixels.

use fulmen_geo::{Camera, Frame};
use fulmen_render::{Image, Style, Take};
use glam::{DVec3, Vec3, vec3};

use crate::studio::{at, camera, line, renderer};

/// The width of the trunk of a bolt that nearly fills the height of `camera`'s picture.
const TRUNK_WIDTH: f32 = 0.003 * 3.6;
/// The least light that the simulation gives a branch, as a share of the trunk's.
const FAINTEST: f32 = 0.002;

/// A straight branch with this share of the trunk's light, which leans by `slope` from the upright.
fn branch(light: f32, slope: f32) -> Frame {
    let width_share = libm::cbrtf(light);
    let mut frame = line(&[vec3(slope, 0.0, 1.0), vec3(-slope, 0.0, -1.0)], TRUNK_WIDTH * width_share);
    frame.layers[0].curves.energy.fill(width_share * width_share);
    frame
}

/// An element that is `height` pixels high and 48 wide, from a camera that is moved sideways by some pixels.
fn shoot(frame: &Frame, height: u32, pixels: f64) -> Image {
    let mut camera: Camera = camera();
    camera.to_world.translation += DVec3::X * pixels * 4.0 / f64::from(height);
    renderer(Style::Element, [48, height], camera).render(&Take::of(frame)).linear()
}

/// The 8-bit sRGB value that a PNG shows for this light, over a night sky.
fn shown(light: Vec3) -> f32 {
    let luminance = light.dot(vec3(0.2126, 0.7152, 0.0722)) + 0.004;
    255.0 * (1.055 * libm::powf(1.0 - libm::expf(-luminance), 1.0 / 2.4) - 0.055)
}

#[test]
fn the_faintest_branch_stays_visible_and_steady_in_a_slow_pan_at_any_size() {
    for height in [270, 720, 2160] {
        for (light, slope) in [(FAINTEST, 0.0), (FAINTEST, 0.3), (0.02, 0.0), (0.02, 0.3)] {
            let frame = branch(light, slope);
            let mut totals = Vec::new();
            for step in 0..6 {
                let image = shoot(&frame, height, f64::from(step) / 6.0);
                // Each row is judged alone, so that beads which crawl along the branch count as shimmer too.
                for y in height / 2 - 4..height / 2 + 4 {
                    let sky = shown(at(&image, 12, y));
                    let contrasts: Vec<f32> = (18..30).map(|x| shown(at(&image, x, y)) - sky).collect();
                    let peak = contrasts.iter().copied().fold(0.0, f32::max);
                    assert!(peak > 5.0, "{height} pixels, light {light}: {peak}");
                    totals.push(contrasts.iter().sum::<f32>());
                }
            }
            let least = totals.iter().copied().fold(f32::MAX, f32::min);
            let most = totals.iter().copied().fold(0.0, f32::max);
            assert!(most < 1.12 * least, "{height} pixels, light {light}, slope {slope}: {least} to {most}");
        }
    }
}

#[test]
fn only_a_strong_channel_glares_and_a_faint_one_takes_the_colour() {
    // The light 0.5% of the gap beside a channel, over the light of the channel itself, and the channel's blueness.
    let glow_and_blueness = |light: f32| {
        let image = renderer(Style::Element, [901, 901], camera()).render(&Take::of(&branch(light, 0.0))).linear();
        let middle = at(&image, 450, 450);
        let beside = at(&image, 454, 450) - at(&image, 462, 450);
        (beside.y / middle.y, middle.z / middle.x)
    };
    let (trunk_glow, trunk_blueness) = glow_and_blueness(1.0);
    let (branch_glow, branch_blueness) = glow_and_blueness(0.02);
    assert!(trunk_glow > 8.0 * branch_glow, "{trunk_glow} {branch_glow}");
    assert!(branch_blueness > trunk_blueness, "{trunk_blueness} {branch_blueness}");
}
