//! A *shape* is a mesh of triangles in its own space, such as one tree of a forest.
//!
//! A shape never changes, and is shared by all its instances and by all the frames on which it stays the same. So what
//! is worked out about it, such as its search tree, is worked out once, and only when it is first needed. A mesh that
//! deforms is a new shape on each frame, and those shapes share their triangles.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use glam::{DMat3, DVec3, Vec3};

use crate::Primvar;
use crate::area::{ShapeArea, area_totals, cofactors};
use crate::bvh::TriangleTree;
use crate::stored_mesh::{StoredFaces, StoredMesh};

/// To see whether a shape has any area, this many of its faces are tested one by one.
const FACES_TESTED_FOR_AREA: usize = 64;
/// About how many bytes a search tree takes for each triangle, when little of it has been searched.
const TREE_BYTES_PER_TRIANGLE: usize = 8;

/// Triangles that wind anticlockwise when seen from outside. The surface may be open, doubled or self-intersecting.
pub struct Shape {
    pub(crate) stored: StoredMesh,
    primvars: Vec<Arc<Primvar>>,
    pub(crate) tree: OnceLock<TriangleTree>,
    area: OnceLock<ShapeArea>,
    area_totals: OnceLock<Vec<f64>>,
    point_normals: OnceLock<Box<[Vec3]>>,
}

impl Shape {
    /// Makes a shape. Every point must be finite, and every corner must be an index into `points`.
    pub fn new(points: &[DVec3], triangles: Vec<[u32; 3]>) -> Self {
        Self::with_faces(points, Arc::new(StoredFaces::new(triangles, points.len())))
    }

    /// Gives the shape its vertex colours and attributes, in the order of their file.
    #[must_use]
    pub fn with_primvars(self, primvars: Vec<Arc<Primvar>>) -> Self {
        Self { primvars, ..self }
    }

    /// Makes a shape with the same triangles and primvars as this one, and with as many points in other places.
    #[must_use]
    pub fn deformed(&self, points: &[DVec3]) -> Self {
        assert_eq!(points.len(), self.stored.points.len(), "a deformed shape must keep its number of points");
        Self::with_faces(points, self.stored.faces.clone()).with_primvars(self.primvars.clone())
    }

    fn with_faces(points: &[DVec3], faces: Arc<StoredFaces>) -> Self {
        Self {
            stored: StoredMesh::new(points, faces),
            primvars: Vec::new(),
            tree: OnceLock::new(),
            area: OnceLock::new(),
            area_totals: OnceLock::new(),
            point_normals: OnceLock::new(),
        }
    }

    /// Returns the position of each point, in the shape's space.
    pub fn points(&self) -> impl ExactSizeIterator<Item = DVec3> {
        self.stored.points.iter().map(|point| self.stored.origin + point.as_dvec3())
    }

    /// Returns the position of the point with this index, in the shape's space.
    #[inline]
    pub fn point(&self, index: u32) -> DVec3 {
        self.stored.origin + self.stored.points[index as usize].as_dvec3()
    }

    /// Returns the corners of each triangle, as indices of points.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.stored.faces.triangles
    }

    /// Returns the shape's vertex colours and attributes.
    pub fn primvars(&self) -> &[Arc<Primvar>] {
        &self.primvars
    }

    /// Returns whether another shape has the same triangles in the same order.
    pub fn has_same_triangles(&self, other: &Self) -> bool {
        self.stored.faces.is_same(&other.stored.faces)
    }

    /// Returns whether the faces have any area after a transform.
    ///
    /// The first few faces nearly always tell. Otherwise the answer comes from a summary that all instances share, so
    /// thousands of instances of a collapsed mesh do not each visit every face.
    pub fn has_area(&self, matrix: DMat3) -> bool {
        let cofactors = cofactors(matrix);
        let mut first_faces = 0..self.triangles().len().min(FACES_TESTED_FOR_AREA) as u32;
        first_faces.any(|face| cofactors * self.stored.triangle(face).normal() != DVec3::ZERO)
            || self.area().transformed(cofactors) > 0.0
    }

    /// Returns whether a query has come near enough to the shape to need its search tree.
    pub fn is_indexed(&self) -> bool {
        self.tree.get().is_some()
    }

    /// Returns how many search trees have been built for this shape and its deformed versions. A tree that was only
    /// refitted does not count.
    pub fn trees_built(&self) -> usize {
        self.stored.faces.trees_built.load(Ordering::Relaxed)
    }

    /// Returns about how many bytes the shape takes with its search tree, apart from any triangles that it shares.
    pub(crate) fn own_bytes(&self) -> usize {
        let shares_triangles = Arc::strong_count(&self.stored.faces) > 1;
        let stored_bytes = if shares_triangles { 0 } else { size_of_val(self.triangles()) };
        size_of_val(&*self.stored.points) + stored_bytes + TREE_BYTES_PER_TRIANGLE * self.triangles().len()
    }

    /// Returns the unit normal of each point: the mean of its triangles' normals, weighted by their areas.
    pub fn point_normals(&self) -> &[Vec3] {
        self.point_normals.get_or_init(|| {
            let mut normals = vec![DVec3::ZERO; self.stored.points.len()];
            for (index, corners) in (0..).zip(self.triangles()) {
                let area_normal = self.stored.triangle(index).normal();
                for &corner in corners {
                    normals[corner as usize] += area_normal;
                }
            }
            normals.into_iter().map(|normal| normal.normalize_or_zero().as_vec3()).collect()
        })
    }

    /// Returns the running total of twice the triangles' areas.
    pub(crate) fn area_totals(&self) -> &[f64] {
        self.area_totals.get_or_init(|| area_totals(&self.stored))
    }

    pub(crate) fn area(&self) -> &ShapeArea {
        self.area.get_or_init(|| ShapeArea::new(&self.stored))
    }
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "Shape of {} triangles", self.triangles().len())
    }
}
