//! This module decides what the leaves of a bounding volume hierarchy hold.
//!
//! A *piece* is a whole triangle or a *slice* of one. A long, thin triangle that lies at an angle to the axes has a box
//! that is mostly empty, so many searches would visit it for nothing. Such a triangle is cut into slices, each with a
//! small box of its own. This is early split clipping (Ernst and Greiner, 2007).
//!
//! Two areas measure how empty a box is. The *box area* is the sum of the areas of three sides that meet at a corner.
//! The *covered area* is the sum of the areas of the triangle's projections onto those sides.

use glam::{Vec3A, Vec3Swizzles};

use crate::stored_mesh::StoredMesh;

/// A triangle is sliced if its box area is more than this many times its covered area.
const MIN_EMPTINESS_TO_SLICE: f32 = 12.0;
/// A triangle that is sliced asks for `SLICES_PER_EMPTINESS * box area / covered area` slices.
const SLICES_PER_EMPTINESS: f32 = 0.25;
/// A slice's box is left at least this large, as a fraction of the diagonal of the whole mesh.
const MIN_SLICE_SIZE: f32 = 0.01;
/// The greatest number of slices that one triangle is cut into.
const MAX_SLICES_PER_TRIANGLE: f32 = 64.0;
/// Slicing may add this many pieces to any mesh. A mesh with more triangles than this may gain one for each triangle.
const EXTRA_PIECE_BUDGET: usize = 250_000;
/// A slice's box is widened by this fraction of the triangle's largest coordinates, to cover rounding.
const SLICE_ROUNDING: f32 = 1e-6;

/// The pieces of a mesh, numbered from 0.
pub struct MeshPieces {
    /// One entry for each piece. If no triangle is sliced, this is empty, and a piece's number is its face's index.
    slices: Vec<TriangleSlice>,
    count: u32,
}

/// Slice number `index` of a face that is cut into `count` slices. A whole triangle has a count of 1.
#[derive(Clone, Copy)]
struct TriangleSlice {
    face: u32,
    index: u8,
    count: u8,
}

impl MeshPieces {
    pub fn new(shape: &StoredMesh) -> Self {
        let face_count = shape.triangles().len();
        let [low, high] = shape.bounds;
        let min_slice_size = MIN_SLICE_SIZE * low.distance(high);
        let wanted_cuts: Vec<u8> =
            (0..face_count as u32).map(|face| cuts_wanted(corners(shape, face), min_slice_size)).collect();
        let total_wanted: usize = wanted_cuts.iter().map(|&cuts| usize::from(cuts)).sum();

        let mut slices = Vec::new();
        if total_wanted > 0 {
            // If the triangles want more cuts than the budget allows, each gets the same fraction of what it wants.
            let total_allowed = EXTRA_PIECE_BUDGET.max(face_count).min(total_wanted);
            for (face, &cuts) in (0..).zip(&wanted_cuts) {
                let count = 1 + (usize::from(cuts) * total_allowed / total_wanted) as u8;
                slices.extend((0..count).map(|index| TriangleSlice { face, index, count }));
            }
        }
        Self { count: face_count.max(slices.len()) as u32, slices }
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    /// Returns whether a piece is less than a whole triangle.
    #[inline]
    pub fn is_sliced(&self, piece: u32) -> bool {
        self.slices.get(piece as usize).is_some_and(|slice| slice.count > 1)
    }

    /// Returns the index of the face that a piece belongs to.
    #[inline]
    pub fn face(&self, piece: u32) -> u32 {
        match self.slices.get(piece as usize) {
            Some(slice) => slice.face,
            None => piece,
        }
    }

    /// Returns the least and greatest corners of the box round a piece.
    #[inline]
    pub fn bounds(&self, piece: u32, shape: &StoredMesh) -> [Vec3A; 2] {
        match self.slices.get(piece as usize) {
            Some(slice) if slice.count > 1 => slice.bounds(corners(shape, slice.face)),
            _ => {
                let [a, b, c] = corners(shape, self.face(piece));
                [a.min(b).min(c), a.max(b).max(c)]
            }
        }
    }
}

/// Returns how many cuts a triangle should have, which is one fewer than its number of slices.
#[inline]
fn cuts_wanted(corners: [Vec3A; 3], min_slice_size: f32) -> u8 {
    let [a, b, c] = corners;
    let [low, high] = bounds(corners);
    let size = high - low;
    let box_area = size.dot(size.yzx());
    let covered_area = (b - a).cross(c - a).abs().element_sum() / 2.0;
    if box_area > MIN_EMPTINESS_TO_SLICE * covered_area {
        let max_slices = (box_area.sqrt() / min_slice_size).min(MAX_SLICES_PER_TRIANGLE);
        let slices = (SLICES_PER_EMPTINESS * box_area / covered_area).min(max_slices).max(1.0);
        slices as u8 - 1
    } else {
        0
    }
}

impl TriangleSlice {
    /// Returns the box round this slice of a triangle.
    ///
    /// The *apex* is the corner opposite the shortest edge. The cuts divide the two long edges that leave it evenly.
    fn bounds(self, mut corners: [Vec3A; 3]) -> [Vec3A; 2] {
        let opposite_edge = |corner: usize| corners[(corner + 1) % 3].distance_squared(corners[(corner + 2) % 3]);
        let apex_index = (0..3).min_by(|&a, &b| opposite_edge(a).total_cmp(&opposite_edge(b))).unwrap_or_default();
        corners.rotate_left(apex_index);
        let [apex, left, right] = corners;

        let near = f32::from(self.index) / f32::from(self.count);
        let far = f32::from(self.index + 1) / f32::from(self.count);
        let [low, high] =
            bounds([apex.lerp(left, near), apex.lerp(right, near), apex.lerp(left, far), apex.lerp(right, far)]);
        let margin = SLICE_ROUNDING * apex.abs().max(left.abs()).max(right.abs());
        [low - margin, high + margin]
    }
}

#[inline]
fn corners(shape: &StoredMesh, face: u32) -> [Vec3A; 3] {
    let [a, b, c] = shape.triangles()[face as usize];
    let point = |index: u32| shape.points[index as usize].into();
    [point(a), point(b), point(c)]
}

/// Returns the least and greatest corners of the box round some points.
pub fn bounds(points: impl IntoIterator<Item = Vec3A>) -> [Vec3A; 2] {
    let empty_box = [Vec3A::MAX, Vec3A::MIN];
    points.into_iter().fold(empty_box, |[low, high], point| [low.min(point), high.max(point)])
}
