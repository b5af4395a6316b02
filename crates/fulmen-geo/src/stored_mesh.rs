//! This module stores the points and the triangles of one shape compactly. The points are `f32` offsets from an `f64`
//! origin. A mesh that deforms has other points on each frame, and those frames share its triangles.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec3};
use rustc_hash::FxBuildHasher;

use crate::origin_near;
use crate::triangle::Triangle;

/// The points and triangles of a shape.
pub(crate) struct StoredMesh {
    /// The position that `points` are relative to. It is near enough to them that `f32` keeps their detail.
    pub origin: DVec3,
    pub points: Box<[Vec3]>,
    pub faces: Arc<StoredFaces>,
    /// The least and greatest corners of the box round the points that the triangles use, relative to `origin`.
    pub bounds: [Vec3; 2],
}

/// The triangles of a shape, which stay the same while it deforms.
pub(crate) struct StoredFaces {
    /// The corners of each triangle, as indices of points.
    pub triangles: Box<[[u32; 3]]>,
    /// Whether each point is a corner of some triangle. This is empty if all are.
    is_point_used: Box<[bool]>,
    /// A digest of `triangles`, once they have been compared with others.
    digest: OnceLock<u64>,
    /// How many search trees have been built over these triangles. Refitted trees do not count.
    pub trees_built: AtomicUsize,
}

impl StoredMesh {
    pub fn new(points: &[DVec3], faces: Arc<StoredFaces>) -> Self {
        let [low, high] = faces.bounds_of_used(points.iter().copied());
        let origin =
            if faces.triangles.is_empty() { DVec3::ZERO } else { origin_near(low.midpoint(high), low.distance(high)) };
        let stored = |point: &DVec3| (point - origin).as_vec3();
        Self { origin, points: points.iter().map(stored).collect(), faces, bounds: [stored(&low), stored(&high)] }
    }

    /// Returns the corners of each triangle, as indices of points.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.faces.triangles
    }

    /// Returns the triangle with this index, relative to the origin.
    #[inline]
    pub fn triangle(&self, index: u32) -> Triangle {
        let [a, b, c] = self.faces.triangles[index as usize];
        let point = |corner: u32| self.points[corner as usize].as_dvec3();
        Triangle { corners: [point(a), point(b), point(c)] }
    }
}

impl StoredFaces {
    /// Every corner must be below `point_count`.
    pub fn new(triangles: Vec<[u32; 3]>, point_count: usize) -> Self {
        let mut is_point_used = vec![false; point_count];
        for &corner in triangles.as_flattened() {
            is_point_used[corner as usize] = true;
        }
        if !is_point_used.contains(&false) {
            is_point_used.clear();
        }
        Self {
            triangles: triangles.into(),
            is_point_used: is_point_used.into(),
            digest: OnceLock::new(),
            trees_built: AtomicUsize::new(0),
        }
    }

    /// Returns whether other faces are the same triangles in the same order.
    pub fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.triangles.len() == other.triangles.len() && self.digest() == other.digest())
    }

    fn digest(&self) -> u64 {
        *self.digest.get_or_init(|| FxBuildHasher.hash_one(self.triangles.as_flattened()))
    }

    /// Takes a position for each point, and returns the least and greatest corners of the box round those that the
    /// triangles use.
    pub fn bounds_of_used(&self, positions: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
        let mut low = DVec3::MAX;
        let mut high = DVec3::MIN;
        for (index, position) in positions.enumerate() {
            if self.is_point_used.get(index) != Some(&false) {
                low = low.min(position);
                high = high.max(position);
            }
        }
        [low, high]
    }
}
