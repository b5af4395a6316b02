//! A *shape* is a mesh of triangles in its own space, such as one tree of a forest.
//!
//! A shape never changes, and is shared by all its instances and by all the frames on which it stays the same. So what
//! is worked out about it, such as its search tree, is worked out once, and only when it is first needed. A mesh that
//! deforms is a new shape on each frame, and those shapes share their triangles.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use glam::{DVec3, Vec3};
use rustc_hash::FxBuildHasher;

use crate::area::ShapeArea;
use crate::bvh::TriangleTree;
use crate::triangle::Triangle;
use crate::{Primvar, origin_near};

/// About how many bytes a search tree takes for each triangle, when little of it has been searched.
const TREE_BYTES_PER_TRIANGLE: usize = 8;

/// Triangles that wind anticlockwise when seen from outside. The surface may be open, doubled or self-intersecting.
pub struct Shape {
    /// The position that `points` are relative to. It is near enough to them that `f32` keeps their detail.
    origin: DVec3,
    points: Box<[Vec3]>,
    faces: Arc<ShapeFaces>,
    primvars: Vec<Arc<Primvar>>,
    /// The least and greatest corners of the box round the points that the triangles use, relative to `origin`.
    bounds: [Vec3; 2],
    pub(crate) tree: OnceLock<TriangleTree>,
    area: OnceLock<ShapeArea>,
    point_normals: OnceLock<Box<[Vec3]>>,
}

/// The triangles of a shape, which stay the same while it deforms.
pub(crate) struct ShapeFaces {
    /// The corners of each triangle, as indices of points.
    triangles: Box<[[u32; 3]]>,
    /// Whether each point is a corner of some triangle. This is empty if all are.
    is_point_used: Box<[bool]>,
    /// A digest of `triangles`, once they have been compared with others.
    digest: OnceLock<u64>,
    /// How many search trees have been built over these triangles. Refitted trees do not count.
    pub trees_built: AtomicUsize,
}

impl Shape {
    /// Makes a shape. Every point must be finite, and every corner must be an index into `points`.
    pub fn new(points: &[DVec3], triangles: Vec<[u32; 3]>) -> Self {
        let mut is_point_used = vec![false; points.len()];
        for &corner in triangles.as_flattened() {
            is_point_used[corner as usize] = true;
        }
        if !is_point_used.contains(&false) {
            is_point_used.clear();
        }
        let faces = ShapeFaces {
            triangles: triangles.into(),
            is_point_used: is_point_used.into(),
            digest: OnceLock::new(),
            trees_built: AtomicUsize::new(0),
        };
        Self::with_faces(points, Arc::new(faces))
    }

    /// Gives the shape its vertex colours and attributes, in the order of their file.
    #[must_use]
    pub fn with_primvars(self, primvars: Vec<Arc<Primvar>>) -> Self {
        Self { primvars, ..self }
    }

    /// Makes a shape with the same triangles and primvars as this one, and with as many points in other places.
    #[must_use]
    pub fn deformed(&self, points: &[DVec3]) -> Self {
        assert_eq!(points.len(), self.points.len(), "a deformed shape must keep its number of points");
        Self::with_faces(points, self.faces.clone()).with_primvars(self.primvars.clone())
    }

    fn with_faces(points: &[DVec3], faces: Arc<ShapeFaces>) -> Self {
        let [low, high] = faces.bounds_of_used(points.iter().copied());
        let origin =
            if faces.triangles.is_empty() { DVec3::ZERO } else { origin_near(low.midpoint(high), low.distance(high)) };
        let stored = |point: &DVec3| (point - origin).as_vec3();
        Self {
            origin,
            points: points.iter().map(stored).collect(),
            bounds: [stored(&low), stored(&high)],
            faces,
            primvars: Vec::new(),
            tree: OnceLock::new(),
            area: OnceLock::new(),
            point_normals: OnceLock::new(),
        }
    }

    /// Returns the position of each point, in the shape's space.
    pub fn points(&self) -> impl ExactSizeIterator<Item = DVec3> {
        self.points.iter().map(|point| self.origin + point.as_dvec3())
    }

    /// Returns the position of the point with this index, in the shape's space.
    #[inline]
    pub fn point(&self, index: u32) -> DVec3 {
        self.origin + self.points[index as usize].as_dvec3()
    }

    /// Returns the corners of each triangle, as indices of points.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.faces.triangles
    }

    /// Returns the shape's vertex colours and attributes.
    pub fn primvars(&self) -> &[Arc<Primvar>] {
        &self.primvars
    }

    /// Returns whether another shape has the same triangles in the same order.
    pub fn has_same_triangles(&self, other: &Self) -> bool {
        self.faces.is_same(&other.faces)
    }

    /// Returns whether a query has come near enough to the shape to need its search tree.
    pub fn is_indexed(&self) -> bool {
        self.tree.get().is_some()
    }

    /// Returns how many search trees have been built for this shape and its deformed versions. A tree that was only
    /// refitted does not count.
    pub fn trees_built(&self) -> usize {
        self.faces.trees_built.load(Ordering::Relaxed)
    }

    /// Returns about how many bytes the shape takes with its search tree, apart from any triangles that it shares.
    pub(crate) fn own_bytes(&self) -> usize {
        let shares_triangles = Arc::strong_count(&self.faces) > 1;
        let stored_bytes = if shares_triangles { 0 } else { size_of_val(self.triangles()) };
        size_of_val(&*self.points) + stored_bytes + TREE_BYTES_PER_TRIANGLE * self.triangles().len()
    }

    /// Returns the unit normal of each point: the mean of its triangles' normals, weighted by their areas.
    pub fn point_normals(&self) -> &[Vec3] {
        self.point_normals.get_or_init(|| {
            let mut normals = vec![DVec3::ZERO; self.points.len()];
            for (index, corners) in (0..).zip(self.triangles()) {
                let area_normal = self.stored_triangle(index).normal();
                for &corner in corners {
                    normals[corner as usize] += area_normal;
                }
            }
            normals.into_iter().map(|normal| normal.normalize_or_zero().as_vec3()).collect()
        })
    }

    /// Returns the position that the stored points are relative to.
    #[inline]
    pub(crate) fn origin(&self) -> DVec3 {
        self.origin
    }

    /// Returns the points, relative to the shape's origin.
    #[inline]
    pub(crate) fn stored_points(&self) -> &[Vec3] {
        &self.points
    }

    /// Returns the least and greatest corners of the box round the triangles, relative to the shape's origin.
    #[inline]
    pub(crate) fn stored_bounds(&self) -> [Vec3; 2] {
        self.bounds
    }

    /// Returns the triangle with this index, relative to the shape's origin.
    #[inline]
    pub(crate) fn stored_triangle(&self, index: u32) -> Triangle {
        let [a, b, c] = self.faces.triangles[index as usize];
        let point = |corner: u32| self.points[corner as usize].as_dvec3();
        Triangle { corners: [point(a), point(b), point(c)] }
    }

    pub(crate) fn faces(&self) -> &Arc<ShapeFaces> {
        &self.faces
    }

    pub(crate) fn area(&self) -> &ShapeArea {
        self.area.get_or_init(|| ShapeArea::new(self))
    }
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Shape of {} triangles", self.triangles().len())
    }
}

impl ShapeFaces {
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
