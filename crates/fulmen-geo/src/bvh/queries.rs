//! This module defines the two searches of a bounding volume hierarchy: for the face that is nearest to a point, and
//! for the first face that a segment crosses.
//!
//! A query gives each face a *cost*, and the tree looks for the least. The query also gives *lower bounds* on the cost,
//! in `f32` and for eight boxes or triangles at a time, one in each *lane*. Those rule out most faces, and only the
//! rest are tested exactly, in `f64`. Every bound is lowered by a margin for rounding, so the best face is never ruled
//! out.
//!
//! The bounds are worked out in the *search space*, which is the space that a tree was built in. The exact costs are
//! worked out along the world's axes.
//!
//! Triangles are ruled out by separating axes. Any axis gives a true bound, so the badly rounded normal of a very thin
//! triangle can make a search slower, but never wrong.
//!
//! The functions on lanes are always inlined, so that they are compiled with the caller's instruction set.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::{DMat3, DVec3, Vec3};

use super::lanes::{StoredBoxes, StoredTriangles, Vec3x8};
use crate::triangle::Triangle;

/// The margin for the rounding of an `f32` coordinate, as a fraction of the coordinate.
const COORDINATE_ROUNDING: f32 = 4e-7;
/// The margin for the rounding of a projection onto an axis, as a fraction of the length of the projected vector.
const PROJECTION_ROUNDING: f32 = 2e-6;
/// The margin for the rounding of a cost, as a fraction of the cost.
const COST_ROUNDING: f32 = 1e-5;
/// This is added to a squared length that may have underflowed, so that the length is never too short, or zero.
const UNDERFLOW_MARGIN: f32 = 1e-36;
/// The reciprocal of a segment's extent is held to this size. It would be infinite on an axis that the segment does not
/// move along, and zero times infinity is not a number.
const MAX_RECIPROCAL: f32 = 1e30;
/// The margin for the rounding of an `f64` position on its way into a search space, as a fraction of the position.
const TRANSFORM_ROUNDING: f64 = 1e-13;
/// A shape is searched in its own space only if its axes' scales differ by less than this factor.
const MAX_SCALE_RATIO: f64 = 100.0;
/// A shape is searched in its own space only if it is neither enlarged nor reduced by more than this factor.
const MAX_SCALE: f64 = 1e6;
/// A shape is searched in its own space only if the skew of its axes is below this. The skew is the greatest sum of the
/// absolute cosines between one axis and the two others.
const MAX_SKEW: f64 = 0.5;

/// The space that a tree is in, as seen from the world.
#[derive(Clone, Copy, Debug)]
pub struct SearchSpace {
    /// The world position of the space's origin.
    origin: DVec3,
    /// Turns a world vector into one of this space.
    from_world: DMat3,
    /// A vector of this space is, in the world, at least as long as its product with these three scales.
    least_scales: Vec3,
    /// The rounding of a world position is at most its largest coordinate times this, in this space.
    world_rounding: f64,
}

impl SearchSpace {
    /// The space that has the world's axes, and its origin at a world position.
    pub fn at(origin: DVec3) -> Self {
        Self { origin, from_world: DMat3::IDENTITY, least_scales: Vec3::ONE, world_rounding: TRANSFORM_ROUNDING }
    }

    /// The space whose vectors `to_world` turns into the world's. Returns `None` if that distorts so much that bounds
    /// in the space would rule out little.
    pub fn transformed(origin: DVec3, to_world: DMat3) -> Option<Self> {
        let axes = [to_world.x_axis, to_world.y_axis, to_world.z_axis];
        let scales = DVec3::from(axes.map(DVec3::length));
        let [x, y, z] = axes.map(DVec3::normalize_or_zero);
        let cosines = DVec3::new(x.dot(y), y.dot(z), z.dot(x)).abs();
        let skew = cosines.element_sum() - cosines.min_element();
        let is_even = scales.max_element() < MAX_SCALE_RATIO * scales.min_element();
        let is_moderate = scales.max_element() < MAX_SCALE && scales.min_element() > MAX_SCALE.recip();
        if !(is_even && is_moderate && skew < MAX_SKEW) {
            return None;
        }
        // By Gershgorin's circle theorem, skewed unit axes shorten no vector to less than `sqrt(1 - skew)` of its
        // length.
        let least_scales = (scales * (1.0 - skew).sqrt()).as_vec3();
        let world_rounding = TRANSFORM_ROUNDING / f64::from(least_scales.min_element());
        Some(Self { origin, from_world: to_world.inverse(), least_scales, world_rounding })
    }

    /// Returns a world position in this space, and a distance in this space that covers its rounding.
    #[inline]
    fn rounded(&self, position: DVec3) -> (Vec3, f32) {
        let rounded = (self.from_world * (position - self.origin)).as_vec3();
        let world_rounding = (self.world_rounding * position.abs().max_element()) as f32;
        (rounded, COORDINATE_ROUNDING * rounded.abs().max_element() + world_rounding)
    }
}

/// Gives each face a cost, so that a tree can search for the face of least cost.
pub trait Query {
    /// What the search returns about the best face.
    type Found;
    type Bounds: CostBounds;

    /// Prepares the lower bounds for a tree in this space.
    fn bounds_in(&self, space: &SearchSpace) -> Self::Bounds;

    /// Returns the same query with its positions counted from `origin`, for triangles that are counted from there.
    fn relative_to(&self, origin: DVec3) -> Self;

    /// Returns the exact cost of a triangle and what was found on it, or `None` if it cannot be the answer.
    fn cost(&self, triangle: Triangle) -> Option<(f32, Self::Found)>;
}

/// Gives lower bounds on a query's cost, for the boxes and triangles of one tree.
pub trait CostBounds {
    /// Returns, for each box, a number that is never above the cost of a face inside it.
    fn box_bounds<S: Simd>(&self, simd: S, boxes: &StoredBoxes) -> f32x8<S>;

    /// Returns, for each triangle, a number that is never above its cost.
    fn triangle_bounds<S: Simd>(&self, simd: S, triangles: &StoredTriangles) -> f32x8<S>;
}

/// Searches for the point of a mesh that is nearest to a given point. The cost is the squared distance.
pub struct NearestQuery {
    pub point: DVec3,
}

impl NearestQuery {
    /// Returns the cost of a face at this distance. It is finite, as the limit of a search must be.
    #[inline]
    pub fn cost_at(distance: f64) -> f32 {
        ((distance * distance) as f32).min(f32::MAX)
    }
}

/// A [`NearestQuery`] in a search space.
pub struct NearestBounds {
    rounded_point: Vec3,
    /// A distance that covers the rounding of `rounded_point`.
    margin: f32,
    /// Turns a vector of the search space into one that is never longer than it is in the world.
    scales: Vec3,
}

impl Query for NearestQuery {
    /// The nearest point of the face.
    type Found = DVec3;
    type Bounds = NearestBounds;

    #[inline]
    fn bounds_in(&self, space: &SearchSpace) -> NearestBounds {
        let (rounded_point, margin) = space.rounded(self.point);
        NearestBounds { rounded_point, margin, scales: space.least_scales }
    }

    #[inline]
    fn relative_to(&self, origin: DVec3) -> Self {
        Self { point: self.point - origin }
    }

    #[inline(always)]
    fn cost(&self, triangle: Triangle) -> Option<(f32, DVec3)> {
        let nearest = triangle.nearest(self.point);
        Some((nearest.distance_squared(self.point) as f32, nearest))
    }
}

impl CostBounds for NearestBounds {
    #[inline(always)]
    fn box_bounds<S: Simd>(&self, simd: S, boxes: &StoredBoxes) -> f32x8<S> {
        let gap_below = boxes.low.load(simd) - Vec3x8::splat(simd, self.rounded_point + self.margin);
        let gap_above = Vec3x8::splat(simd, self.rounded_point - self.margin) - boxes.high.load(simd);
        let gap = gap_below.max(gap_above).max(Vec3x8::splat(simd, Vec3::ZERO)).scaled(self.scales);
        gap.dot(gap) * (1.0 - COST_ROUNDING)
    }

    /// Tries two separating axes. The normal is the best one if the point lies over the face. Otherwise the best one is
    /// the direction to the nearest edge.
    #[inline(always)]
    fn triangle_bounds<S: Simd>(&self, simd: S, triangles: &StoredTriangles) -> f32x8<S> {
        let [a, b, c] = relative_to(simd, triangles, self.rounded_point);
        let corners = [a.scaled(self.scales), b.scaled(self.scales), c.scaled(self.scales)];
        let [a, b, c] = corners;

        let normal = (b - a).cross(c - a);
        let [least_height, greatest_height] = project(corners, normal);
        let gap_along_normal = positive_part(least_height.max(-greatest_height) / length(normal));

        let to_edge = nearest_to_origin(a, b).shorter(nearest_to_origin(b, c)).shorter(nearest_to_origin(c, a));
        let [least_towards_edge, _] = project(corners, to_edge);
        let gap_towards_edge = positive_part(least_towards_edge / length(to_edge));

        let margin = farthest_corner_distance(corners) * PROJECTION_ROUNDING + self.margin * self.scales.max_element();
        let distance = positive_part(gap_along_normal.max(gap_towards_edge) - margin);
        distance * distance * (1.0 - COST_ROUNDING)
    }
}

/// Searches for the first face that a segment crosses. The cost is how far along the segment it does so, from 0 to 1.
pub struct CrossingQuery {
    pub start: DVec3,
    pub end: DVec3,
}

/// A [`CrossingQuery`] in a search space. A transform does not change how far along a segment a point is.
pub struct CrossingBounds {
    rounded_start: Vec3,
    /// The vector from the start to the end.
    extent: Vec3,
    /// One over each coordinate of `extent`.
    reciprocal_extent: Vec3,
    /// A distance that covers the rounding of `rounded_start` and `extent`.
    margin: f32,
}

impl Query for CrossingQuery {
    /// How far along the segment it crosses the face, to full precision.
    type Found = f64;
    type Bounds = CrossingBounds;

    #[inline]
    fn bounds_in(&self, space: &SearchSpace) -> CrossingBounds {
        let (rounded_start, start_margin) = space.rounded(self.start);
        let extent = (space.from_world * (self.end - self.start)).as_vec3();
        let reciprocal_extent = extent.recip().clamp(Vec3::splat(-MAX_RECIPROCAL), Vec3::splat(MAX_RECIPROCAL));
        let extent_margin = PROJECTION_ROUNDING * extent.abs().element_sum();
        CrossingBounds { rounded_start, extent, reciprocal_extent, margin: extent_margin + start_margin }
    }

    #[inline]
    fn relative_to(&self, origin: DVec3) -> Self {
        Self { start: self.start - origin, end: self.end - origin }
    }

    #[inline(always)]
    fn cost(&self, triangle: Triangle) -> Option<(f32, f64)> {
        let fraction = triangle.crossing(self.start, self.end)?;
        Some((fraction as f32, fraction))
    }
}

impl CrossingBounds {
    /// Returns how far along the segment it enters each box, or infinity where it misses. This is the slab test.
    #[inline(always)]
    fn box_entry<S: Simd>(&self, simd: S, low: Vec3x8<S>, high: Vec3x8<S>) -> f32x8<S> {
        let low = low - Vec3x8::splat(simd, self.rounded_start + self.margin);
        let high = high - Vec3x8::splat(simd, self.rounded_start - self.margin);
        let reciprocal = self.reciprocal_extent;
        let slabs = [(low.x, high.x, reciprocal.x), (low.y, high.y, reciprocal.y), (low.z, high.z, reciprocal.z)];
        let mut entry = f32x8::splat(simd, 0.0);
        let mut exit = f32x8::splat(simd, 1.0);
        for (low, high, reciprocal) in slabs {
            // The segment's direction picks the side that it meets first. Sorting the two sides instead would make it
            // hit an empty box, whose low side is above its high side.
            let near_side = if reciprocal > 0.0 { low } else { high };
            let far_side = if reciprocal > 0.0 { high } else { low };
            entry = entry.max(near_side * reciprocal);
            exit = exit.min(far_side * reciprocal);
        }
        let entry = entry * (1.0 - COST_ROUNDING);
        entry.simd_le(exit).select(entry, f32x8::splat(simd, f32::INFINITY))
    }
}

impl CostBounds for CrossingBounds {
    #[inline(always)]
    fn box_bounds<S: Simd>(&self, simd: S, boxes: &StoredBoxes) -> f32x8<S> {
        self.box_entry(simd, boxes.low.load(simd), boxes.high.load(simd))
    }

    /// Returns where the segment enters each triangle's box, or infinity if the triangle's normal separates the two.
    #[inline(always)]
    fn triangle_bounds<S: Simd>(&self, simd: S, triangles: &StoredTriangles) -> f32x8<S> {
        let a = triangles[0].load(simd);
        let b = triangles[1].load(simd);
        let c = triangles[2].load(simd);
        let entry = self.box_entry(simd, a.min(b).min(c), a.max(b).max(c));

        // Heights are measured along the normal from the segment's start, so the segment spans 0 to `end_height`.
        let normal = (b - a).cross(c - a);
        let corners = relative_to(simd, triangles, self.rounded_start);
        let [least_height, greatest_height] = project(corners, normal);
        let end_height = normal.dot(Vec3x8::splat(simd, self.extent));
        let zero = f32x8::splat(simd, 0.0);
        let gap_above_segment = least_height - end_height.max(zero);
        let gap_below_segment = end_height.min(zero) - greatest_height;

        let margin = farthest_corner_distance(corners) * PROJECTION_ROUNDING + self.margin;
        let is_separated = gap_above_segment.max(gap_below_segment).simd_gt(margin * length(normal));
        is_separated.select(f32x8::splat(simd, f32::INFINITY), entry)
    }
}

/// Loads the corners of some triangles, as vectors from `origin`.
#[inline(always)]
fn relative_to<S: Simd>(simd: S, [a, b, c]: &StoredTriangles, origin: Vec3) -> [Vec3x8<S>; 3] {
    let origin = Vec3x8::splat(simd, origin);
    [a.load(simd) - origin, b.load(simd) - origin, c.load(simd) - origin]
}

/// Returns the point of an edge that is nearest to the origin.
#[inline(always)]
fn nearest_to_origin<S: Simd>(start: Vec3x8<S>, end: Vec3x8<S>) -> Vec3x8<S> {
    let simd = start.x.simd;
    let edge = end - start;
    let fraction = -start.dot(edge) / (edge.dot(edge) + UNDERFLOW_MARGIN);
    let clamped_fraction = fraction.max(f32x8::splat(simd, 0.0)).min(f32x8::splat(simd, 1.0));
    start + edge * clamped_fraction
}

/// Returns the least and the greatest dot product of a triangle's corners with an axis, which may have any length.
#[inline(always)]
fn project<S: Simd>([a, b, c]: [Vec3x8<S>; 3], axis: Vec3x8<S>) -> [f32x8<S>; 2] {
    let a = a.dot(axis);
    let b = b.dot(axis);
    let c = c.dot(axis);
    [a.min(b).min(c), a.max(b).max(c)]
}

/// Returns the distance from the origin to the farthest corner. The rounding of a projection is in proportion to it.
#[inline(always)]
fn farthest_corner_distance<S: Simd>([a, b, c]: [Vec3x8<S>; 3]) -> f32x8<S> {
    a.dot(a).max(b.dot(b)).max(c.dot(c)).sqrt()
}

#[inline(always)]
fn length<S: Simd>(vector: Vec3x8<S>) -> f32x8<S> {
    (vector.dot(vector) + UNDERFLOW_MARGIN).sqrt()
}

/// Replaces a value with 0 if it is negative, or if it is not a number because of an overflow.
#[inline(always)]
fn positive_part<S: Simd>(value: f32x8<S>) -> f32x8<S> {
    value.simd_gt(0.0).select(value, f32x8::splat(value.simd, 0.0))
}
