//! Thin tubes that stand for the curves among the scene's objects in a preview, such as a cable that lightning crawls
//! along.
//!
//! A curve has no thickness of its own, so its tube is made equally wide all along in the picture.

use std::f64::consts::TAU;

use fulmen_geo::{MeshPart, Pose, line};
use glam::{DAffine3, DVec2, DVec3};

use crate::camera::view::View;

/// The number of sides of a tube.
const SIDES: u32 = 6;
/// The radius of a tube, as a share of the picture's scale (the square root of its area).
const RADIUS_SHARE: f64 = 1.0 / 400.0;
/// The least radius of a tube in pixels. A thinner one would fall between the samples of a pixel.
const MIN_RADIUS_PIXELS: f64 = 0.75;

/// A mesh of tubes round the curves of a `pose`, which is an object's geometry at one time. `picture_scale` is the
/// square root of the picture's area in pixels.
pub(super) fn tubes(view: &View, picture_scale: f32, pose: &Pose) -> Pose {
    let radius_pixels = (RADIUS_SHARE * f64::from(picture_scale)).max(MIN_RADIUS_PIXELS);
    let mut tubes = Vec::new();
    for (index, curve) in pose.lines.iter().enumerate().filter(|(_, curve)| curve.len() > 1) {
        let rotations = line::frames(curve, 1, line::facing(curve[1] - curve[0], 0.0));
        let mut points = Vec::new();
        for (&centre, rotation) in curve.iter().zip(rotations) {
            // Behind a perspective camera the zoom is negative, and the tube has no thickness.
            let radius = (radius_pixels / view.zoom(view.local(centre).z)).max(0.0);
            points.extend((0..SIDES).map(|side| centre + rotation * spoke(side) * radius));
        }
        tubes.push(MeshPart::of_triangles(index as u64, DAffine3::IDENTITY, &points, triangles(curve.len() as u32)));
    }
    Pose { mesh: tubes.into(), ..Pose::default() }
}

/// The unit direction from the middle of a ring round the Z axis to one of its corners.
fn spoke(side: u32) -> DVec3 {
    DVec2::from_angle(TAU * f64::from(side) / f64::from(SIDES)).extend(0.0)
}

/// The triangles that join each of so many rings to the next.
fn triangles(ring_count: u32) -> Vec<[u32; 3]> {
    let quads = (0..(ring_count - 1) * SIDES).flat_map(|corner| {
        let beside = corner - corner % SIDES + (corner + 1) % SIDES;
        [[corner, beside, beside + SIDES], [corner, beside + SIDES, corner + SIDES]]
    });
    quads.collect()
}
