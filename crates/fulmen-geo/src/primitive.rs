//! A *primitive* is a sphere, a capsule, a box or an endless plane, which a scene can use in place of a mesh. This
//! module computes exact distances to primitives, and finds where segments meet them. Every primitive is a convex
//! solid.

use glam::DVec3;

use crate::{Primitive, nearest_on_segment};

/// A point touches a solid if it is within this fraction of the segment's length from it.
const TOUCH_TOLERANCE: f64 = 1e-12;
/// The search for where a segment enters a solid takes at most this many steps of Newton's method.
const MAX_NEWTON_STEPS: usize = 64;

impl Primitive {
    /// Returns the distance from a point to the surface, which is negative inside, and the outward unit normal at the
    /// nearest place on the surface.
    #[inline]
    pub fn distance(&self, point: DVec3) -> (f64, DVec3) {
        match *self {
            Self::Sphere { center, radius } => distance_to_sphere(point, center, radius),
            Self::Capsule { from, to, radius } => {
                distance_to_sphere(point, nearest_on_segment(point, from, to), radius)
            }
            Self::Plane { point: on_plane, normal } => ((point - on_plane).dot(normal), normal),
            Self::Box { center, size } => distance_to_box(point, center, size),
        }
    }

    /// Returns the least and greatest corners of a box round the solid. A plane is endless, and gives `None`.
    pub fn bounds(&self) -> Option<[DVec3; 2]> {
        match *self {
            Self::Sphere { center, radius } => Some([center - radius, center + radius]),
            Self::Capsule { from, to, radius } => Some([from.min(to) - radius, from.max(to) + radius]),
            Self::Box { center, size } => Some([center - 0.5 * size, center + 0.5 * size]),
            Self::Plane { .. } => None,
        }
    }

    /// Returns how far along a segment, from 0 to 1, it first touches the space outside the solid, if it does.
    pub(crate) fn exit(&self, start: DVec3, end: DVec3) -> Option<f64> {
        let is_inside = |point: DVec3| {
            let (distance, _) = self.distance(point);
            distance < 0.0
        };
        if !is_inside(start) {
            return Some(0.0);
        }
        // The solid is convex, so a segment with both ends inside never leaves it.
        if is_inside(end) {
            return None;
        }
        let fraction_from_end = self.entry(end, start)?;
        Some(1.0 - fraction_from_end)
    }

    /// Returns how far along a segment, from 0 to 1, it first touches the solid, if it does.
    pub(crate) fn entry(&self, start: DVec3, end: DVec3) -> Option<f64> {
        // The distance to a convex solid is a convex function along a line, so Newton's method never steps past the
        // entry.
        let squared_tolerance = TOUCH_TOLERANCE * TOUCH_TOLERANCE * start.distance_squared(end);
        let mut fraction = 0.0;
        for _ in 0..MAX_NEWTON_STEPS {
            let (distance, normal) = self.distance(start.lerp(end, fraction));
            if distance <= 0.0 || distance * distance <= squared_tolerance {
                break;
            }
            // The distance falls by this much per unit of `fraction` here, and no faster anywhere farther on.
            let closing_rate = normal.dot(start - end);
            if closing_rate * (1.0 - fraction) < distance {
                return None;
            }
            fraction += distance / closing_rate;
        }
        Some(fraction)
    }
}

/// Returns the signed distance to a sphere, and the outward normal. At the centre, the normal is +Z.
#[inline]
fn distance_to_sphere(point: DVec3, center: DVec3, radius: f64) -> (f64, DVec3) {
    let normal = (point - center).normalize_or(DVec3::Z);
    (point.distance(center) - radius, normal)
}

/// Returns the signed distance to an axis-aligned box, and the outward normal.
#[inline]
fn distance_to_box(point: DVec3, center: DVec3, size: DVec3) -> (f64, DVec3) {
    // The box is symmetric, so the point is mirrored to the positive side of each axis, and `signs` mirrors it back.
    let signs = (point - center).signum();
    let beyond_faces = (point - center).abs() - 0.5 * size;
    let outside_offset = beyond_faces.max(DVec3::ZERO);
    match outside_offset.try_normalize() {
        Some(direction) => (outside_offset.length(), direction * signs),
        None => {
            let nearest_face_axis = DVec3::AXES[beyond_faces.max_position()];
            (beyond_faces.max_element(), nearest_face_axis * signs)
        }
    }
}
