//! The surface for a crawl, which is an effect of short arcs over an object, if that object is curves: a thin tube
//! round each curve.
//!
//! A *pose* is the object's geometry on one frame.

use std::f64::consts::TAU;
use std::hash::BuildHasher;
use std::sync::Arc;

use fulmen_geo::{Collider, MeshPart, Pose, line};
use glam::{DAffine3, DVec2, DVec3};
use rustc_hash::FxBuildHasher;

/// The number of sides of a tube.
const SIDES: u32 = 6;

/// The box round a pose's curves, if they have any length.
pub fn bounds(pose: &Pose) -> Option<[DVec3; 2]> {
    let boxes = pose.lines.iter().flatten().map(|&point| [point, point]);
    let [low, high] = boxes.reduce(|[low, high], [point, _]| [low.min(point), high.max(point)])?;
    (low != high).then_some([low, high])
}

/// Tubes round a pose's curves.
///
/// Each tube is a part of its own, with an id that comes from its curve's. So an arc stays on its tube when other
/// curves come and go.
pub fn tubes(pose: &Pose, radius: f64) -> Collider {
    let mut tubes = Vec::new();
    for curve in pose.curve_marks().filter(|curve| curve.points.len() > 1) {
        let id = FxBuildHasher.hash_one(curve.id);
        let points = ring_points(curve.points, radius);
        tubes.push(MeshPart::of_triangles(id, DAffine3::IDENTITY, &points, ring_triangles(curve.points.len())));
    }
    Collider::new(Arc::new(Pose { mesh: tubes.into(), ..Pose::default() }))
}

/// The points of a tube: one ring round each point of the curve.
fn ring_points(curve: &[DVec3], radius: f64) -> Vec<DVec3> {
    let rotations = line::frames(curve, 1, line::facing(curve[1] - curve[0], 0.0));
    let mut points = Vec::new();
    for (&centre, rotation) in curve.iter().zip(rotations) {
        for side in 0..SIDES {
            let spoke = DVec2::from_angle(TAU * f64::from(side) / f64::from(SIDES)).extend(0.0) * radius;
            points.push(centre + rotation * spoke);
        }
    }
    points
}

/// The triangles that join each of so many rings to the next.
fn ring_triangles(ring_count: usize) -> Vec<[u32; 3]> {
    let mut triangles = Vec::new();
    for corner in 0..(ring_count as u32 - 1) * SIDES {
        let ring_start = corner - corner % SIDES;
        let beside = ring_start + (corner + 1) % SIDES;
        triangles.push([corner, beside, beside + SIDES]);
        triangles.push([corner, beside + SIDES, corner + SIDES]);
    }
    triangles
}
