//! This module measures surfaces, so that random points can be spread evenly over them.
//!
//! A point is picked in steps: first a *part*, which is one placement of a shape, then one of its triangles, and then a
//! place in that. Every area here is twice the true one, as a cross product gives it, since only their ratios matter.

use glam::{DMat3, DVec3, Vec3};

use crate::stored_mesh::StoredMesh;

/// The number of normals from which the area of a stretched shape is estimated.
const SAMPLED_NORMALS: usize = 32;
/// A transform counts as an even scale if the scales of its three axes differ by less than this share.
const EVEN_SCALE_TOLERANCE: f64 = 1e-3;
/// The fractional part of the golden ratio. Its multiples spread evenly from 0 to 1, and follow no pattern of a mesh.
const GOLDEN_STEP: f64 = 0.618_033_988_749_895;

/// The area of a shape, in a form that gives the area of each of its parts without visiting the triangles again.
pub(crate) struct ShapeArea {
    total: f64,
    /// The unit normals of some triangles, each of which stands for an equal share of the area.
    normals: Vec<Vec3>,
}

impl ShapeArea {
    pub fn new(shape: &StoredMesh) -> Self {
        let normal = |triangle: usize| shape.triangle(triangle as u32).normal();
        let totals = area_totals(shape);
        let mut normals = Vec::with_capacity(SAMPLED_NORMALS);
        for sample in 0..SAMPLED_NORMALS {
            let within_share = (GOLDEN_STEP * (sample + 1) as f64).fract();
            if let Some(picked) = pick(&totals, (sample as f64 + within_share) / SAMPLED_NORMALS as f64) {
                normals.push(normal(picked.index).normalize_or_zero().as_vec3());
            }
        }
        Self { total: totals.last().copied().unwrap_or(0.0), normals }
    }

    /// Returns the area after a transform, given the `matrix` that scales the shape's normals as it does areas. It is
    /// an estimate if the shape is stretched unevenly.
    pub fn transformed(&self, matrix: DMat3) -> f64 {
        if is_even_scale(matrix) {
            return self.total * matrix.x_axis.length();
        }
        let scale_sum: f64 = self.normals.iter().map(|normal| (matrix * normal.as_dvec3()).length()).sum();
        self.total * scale_sum / SAMPLED_NORMALS as f64
    }
}

/// Returns the matrix that turns the cross product of two vectors into that of the same two after a transform.
pub(crate) fn cofactors(DMat3 { x_axis, y_axis, z_axis }: DMat3) -> DMat3 {
    DMat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis))
}

/// Returns whether a matrix scales its three axes alike.
pub(crate) fn is_even_scale(matrix: DMat3) -> bool {
    let scales = DVec3::new(matrix.x_axis.length(), matrix.y_axis.length(), matrix.z_axis.length());
    scales.min_element() >= (1.0 - EVEN_SCALE_TOLERANCE) * scales.max_element()
}

/// Returns the running total of the areas of a shape's triangles.
pub(crate) fn area_totals(shape: &StoredMesh) -> Vec<f64> {
    running_totals((0..shape.triangles().len() as u32).map(|triangle| shape.triangle(triangle).normal().length()))
}

/// One item that a random number picked from a list.
pub(crate) struct PickedItem {
    pub index: usize,
    /// Where the number fell within the item's share, from 0 to 1. It serves as the random number for the next step.
    pub remainder: f64,
}

/// Returns the sum of the weights up to and including each one, for [`pick`].
pub(crate) fn running_totals(weights: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut total = 0.0;
    let add = |weight: f64| {
        total += weight;
        total
    };
    weights.map(add).collect()
}

/// Turns a random number in [0, 1) into an item, with a probability in proportion to its weight. Returns `None` if
/// there are no items.
pub(crate) fn pick(running_totals: &[f64], random: f64) -> Option<PickedItem> {
    let wanted = random * running_totals.last()?;
    let index = running_totals.partition_point(|&total| total <= wanted).min(running_totals.len() - 1);
    let total_before = if index == 0 { 0.0 } else { running_totals[index - 1] };
    let weight = running_totals[index] - total_before;
    let remainder = if weight > 0.0 { (wanted - total_before) / weight } else { 0.0 };
    Some(PickedItem { index, remainder })
}

/// Turns two random numbers in [0, 1) into barycentric weights that are spread evenly over a triangle.
pub(crate) fn point_in_triangle(outwards: f64, across: f64) -> DVec3 {
    // A triangle widens away from its first corner, and the square root makes up for that.
    let from_first_corner = outwards.sqrt();
    DVec3::new(1.0 - from_first_corner, from_first_corner * (1.0 - across), from_first_corner * across)
}
