//! This module finds the nearest point of a single triangle, and where a segment crosses it.
//!
//! It works in `f64`, because a face of a terrain can be a million times as large as one step of a growing bolt.

use glam::DVec3;

/// A segment counts as crossing a triangle if no barycentric weight is below minus this. Neighbouring faces thus
/// overlap very slightly, so that rounding cannot let a segment pass through the edge that they share.
const EDGE_OVERLAP: f64 = 1e-9;

/// A triangle, given by its three corners.
#[derive(Clone, Copy)]
pub(crate) struct Triangle {
    pub corners: [DVec3; 3],
}

impl Triangle {
    /// Returns the normal, whose length is twice the triangle's area.
    #[inline(always)]
    pub fn normal(&self) -> DVec3 {
        let [a, b, c] = self.corners;
        (b - a).cross(c - a)
    }

    /// Returns the barycentric weights of a point's projection onto the triangle's plane. They are not finite if the
    /// triangle has no area.
    #[inline(always)]
    pub fn weights(&self, point: DVec3) -> DVec3 {
        let [a, b, c] = self.corners;
        let to_a = a - point;
        let to_b = b - point;
        let to_c = c - point;
        let normal = self.normal();
        // A corner's weight is in proportion to the area between the projected point and the opposite edge.
        let areas =
            DVec3::new(to_b.cross(to_c).dot(normal), to_c.cross(to_a).dot(normal), to_a.cross(to_b).dot(normal));
        areas / normal.length_squared()
    }

    /// Returns the point that has these barycentric weights.
    #[inline(always)]
    pub fn point(&self, weights: DVec3) -> DVec3 {
        let [a, b, c] = self.corners;
        a + (b - a) * weights.y + (c - a) * weights.z
    }

    /// Returns the place on the triangle that is nearest to a point.
    ///
    /// That is the point's projection onto the plane, unless the projection lies outside some edges. In that case the
    /// nearest place is on one of those edges.
    #[inline(always)]
    pub fn nearest(&self, point: DVec3) -> DVec3 {
        let [a, b, c] = self.corners;
        let normal = self.normal();
        let has_no_area = normal.length_squared() == 0.0;
        let mut nearest_on_edges: Option<DVec3> = None;
        for (start, end) in [(a, b), (b, c), (c, a)] {
            let is_outside_edge = (end - start).cross(point - start).dot(normal) < 0.0;
            if has_no_area || is_outside_edge {
                let candidate = nearest_on_segment(point, start, end);
                let keeps_earlier = nearest_on_edges
                    .is_some_and(|earlier| earlier.distance_squared(point) <= candidate.distance_squared(point));
                if !keeps_earlier {
                    nearest_on_edges = Some(candidate);
                }
            }
        }
        nearest_on_edges.unwrap_or_else(|| self.point(self.weights(point)))
    }

    /// Returns how far along a segment, from 0 to 1, it passes through the triangle, if it does.
    #[inline(always)]
    pub fn crossing(&self, start: DVec3, end: DVec3) -> Option<f64> {
        let [on_plane, ..] = self.corners;
        let normal = self.normal();
        let start_height = (start - on_plane).dot(normal);
        let end_height = (end - on_plane).dot(normal);
        let stays_on_one_side = start_height * end_height > 0.0;
        let is_parallel = start_height == end_height;
        if stays_on_one_side || is_parallel {
            return None;
        }
        let fraction = start_height / (start_height - end_height);
        let weights = self.weights(start.lerp(end, fraction));
        if weights.min_element() >= -EDGE_OVERLAP { Some(fraction) } else { None }
    }
}

/// Returns the place on the segment from `start` to `end` that is nearest to a point.
#[inline(always)]
pub fn nearest_on_segment(point: DVec3, start: DVec3, end: DVec3) -> DVec3 {
    let segment = end - start;
    let fraction = (point - start).dot(segment) / segment.length_squared().max(f64::MIN_POSITIVE);
    start + segment * fraction.clamp(0.0, 1.0)
}
