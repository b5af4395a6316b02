//! Conversions from a frame's data that several cache formats need: emission, axes, lists of faces and per-vertex
//! values.
//!
//! Each point of a curve has an `energy`, which is its share of the current, and a `life`, which is its brightness on
//! one frame. The light that it emits is their product.

use std::borrow::Cow;

use fulmen_geo::{Curves, Tubes, Up};
use glam::Vec3;

/// The strength of a material's emission where `energy * life` is 1.
pub const EMISSION_STRENGTH: f32 = 8.0;

/// The light that each point emits, which is `energy * life`.
pub fn point_emissions(curves: &Curves) -> impl Iterator<Item = f32> {
    curves.energy.iter().zip(&curves.life).map(|(energy, life)| energy * life)
}

/// The curves themselves, or on a dark frame, one curve with no length and no width.
///
/// If a frame has no curves at all, Blender shows those of another frame, and Blender 4.2 can crash.
pub fn never_empty(curves: &Curves) -> Cow<'_, Curves> {
    if !curves.is_empty() {
        return Cow::Borrowed(curves);
    }
    let mut placeholder = Curves {
        origin: curves.origin,
        counts: vec![2],
        points: vec![Vec3::ZERO; 2],
        energy: vec![0.0; 2],
        life: vec![0.0; 2],
        ..Curves::default()
    };
    placeholder.pad_columns();
    Cow::Owned(placeholder)
}

/// Turns points or directions from world space, which is Z-up, into a file's space with this up axis.
pub fn to_file_axes(up: Up, vectors: &[Vec3]) -> Vec<[f32; 3]> {
    vectors.iter().map(|&vector| up.from_world_f32(vector).to_array()).collect()
}

/// The value at each of `indices`. If `values` is empty, as velocities often are, so is the result.
pub fn gather<T: Copy>(values: &[T], indices: &[u32]) -> Vec<T> {
    if values.is_empty() {
        return Vec::new();
    }
    indices.iter().map(|&index| values[index as usize]).collect()
}

/// The red, green and blue of the colour at each of `indices`.
pub fn gather_colours(colours: &[Vec3], indices: &[u32]) -> Vec<[f32; 3]> {
    gather(bytemuck::cast_slice(colours), indices)
}

/// The radius of the curves at their widest point.
pub fn largest_radius(curves: &Curves) -> f32 {
    0.5 * curves.width.iter().copied().fold(0.0, f32::max)
}

/// A mesh's faces, as Alembic and USD list them.
pub struct FaceList {
    /// How many corners each face has.
    pub counts: Vec<i32>,
    /// The vertices of the first face, then those of the second, and so on.
    pub corners: Vec<i32>,
}

impl FaceList {
    /// The quads of tubes and then their triangles, all anticlockwise when seen from outside.
    pub fn of_tubes(tubes: &Tubes) -> Self {
        let mut counts = vec![4; tubes.quads.len()];
        counts.resize(tubes.quads.len() + tubes.triangles.len(), 3);
        let corners = [bytemuck::cast_slice(&tubes.quads), bytemuck::cast_slice(&tubes.triangles)].concat();
        Self { counts, corners }
    }

    /// The fewest triangles that use every vertex. `vertex_count` must be 0, or 3 or more.
    pub fn using_every_vertex(vertex_count: usize) -> Self {
        if vertex_count == 0 {
            return Self { counts: Vec::new(), corners: Vec::new() };
        }
        // Vertices are taken three at a time. The last triangle is the last three, so it may share some with the one
        // before.
        let triangle_count = vertex_count.div_ceil(3);
        let before_last_triangle = 0..3 * (triangle_count as i32 - 1);
        let last_triangle = vertex_count as i32 - 3..vertex_count as i32;
        Self { counts: vec![3; triangle_count], corners: before_last_triangle.chain(last_triangle).collect() }
    }
}
