//! A *part* is one placement of a shape in the world, such as one tree of a forest. Any number of parts may share a
//! shape, so a part costs the same memory however many triangles it shows.
//!
//! A part is searched in its shape's own space, with the shape's one search tree. The tree only rules triangles out.
//! Those that remain are transformed and tested exactly in the world, so any transform gives the right distance.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DMat3, DVec3, Vec3Swizzles};

use crate::area::{cofactors, is_even_scale, running_totals};
use crate::bvh::{BestFace, FoundFace, Query, SearchSpace, SharedTree, SlotKey, TriangleTree};
use crate::triangle::Triangle;
use crate::{Anchor, Shape, SurfacePoint};

/// A shape that has been placed in the world. From frame to frame, each part may move, change its shape or vanish by
/// itself.
#[derive(Clone, Debug)]
pub struct MeshPart {
    /// A number that identifies the part on every frame. No other part of its object may have the same.
    pub id: u64,
    /// Whether the part is one instance of a point instancer. A new instance in its place is then another part, and
    /// never this one under a new name.
    pub is_instance: bool,
    shape: Arc<Shape>,
    /// The transform from the shape's space to the world.
    transform: DAffine3,
    /// Whether the transform mirrors. That would turn the faces inside out, so two corners of each are swapped.
    is_mirrored: bool,
    /// This is made when the part is first searched or sampled, which most parts of a large set never are.
    index: OnceLock<Arc<PartIndex>>,
}

/// What searching and sampling a part need to know.
#[derive(Debug)]
struct PartIndex {
    /// The world position that the part's triangles are relative to.
    origin: DVec3,
    /// The space that the search tree is in.
    space: SearchSpace,
    /// A copy of the shape that has the transform applied. It is made only if the transform flattens or skews the shape
    /// so much that the shape's own tree would rule out few triangles.
    transformed_shape: Option<Shape>,
    /// The running total of twice the triangles' areas.
    area_totals: OnceLock<Vec<f64>>,
}

impl MeshPart {
    /// Places a shape. `transform` leads from the shape's space to the world.
    pub fn new(id: u64, shape: Arc<Shape>, transform: DAffine3) -> Self {
        let is_mirrored = transform.matrix3.determinant() < 0.0;
        Self { id, is_instance: false, shape, transform, is_mirrored, index: OnceLock::new() }
    }

    /// Makes a part that has a shape of its own, whose `points` are in the space that `transform` leads from.
    pub fn of_triangles(id: u64, transform: DAffine3, points: &[DVec3], triangles: Vec<[u32; 3]>) -> Self {
        Self::new(id, Arc::new(Shape::new(points, triangles)), transform)
    }

    /// Returns the part with one more transform applied after its own.
    #[must_use]
    pub fn transformed(self, transform: DAffine3) -> Self {
        Self { is_instance: self.is_instance, ..Self::new(self.id, self.shape, transform * self.transform) }
    }

    /// Returns the shape that the part shows.
    #[inline]
    pub fn shape(&self) -> &Arc<Shape> {
        &self.shape
    }

    /// Returns the transform from the shape's space to the world.
    #[inline]
    pub fn transform(&self) -> &DAffine3 {
        &self.transform
    }

    /// Returns the number of triangles.
    #[inline]
    pub fn triangle_count(&self) -> usize {
        self.shape.triangles().len()
    }

    /// Returns the indices of a triangle's points, anticlockwise when seen from outside in the world.
    #[inline]
    pub fn corners(&self, triangle: u32) -> [u32; 3] {
        let [a, b, c] = self.shape.triangles()[triangle as usize];
        if self.is_mirrored { [a, c, b] } else { [a, b, c] }
    }

    /// Returns the world position of the shape's point with this index.
    #[inline]
    pub fn point(&self, index: u32) -> DVec3 {
        self.transform.transform_point3(self.shape.point(index))
    }

    /// Returns the matrix that turns the shape's normals into the world's. It changes their lengths as it does areas.
    pub fn normal_matrix(&self) -> DMat3 {
        let cofactors = cofactors(self.transform.matrix3);
        if self.is_mirrored { -cofactors } else { cofactors }
    }

    /// Returns the least and greatest corners of a box that holds the part. It is the box round the shape's transformed
    /// box, so it is quick to find, and is larger than the part if the part is turned.
    #[inline]
    pub fn loose_bounds(&self) -> [DVec3; 2] {
        let [low, high] = self.shape.stored.bounds.map(|corner| corner.as_dvec3());
        let middle = self.transform.transform_point3(self.shape.stored.origin + low.midpoint(high));
        let half_size = self.transform.matrix3.abs() * (0.5 * (high - low));
        [middle - half_size, middle + half_size]
    }

    /// Returns the least and greatest corners of the smallest box that holds the part.
    pub fn bounds(&self) -> [DVec3; 2] {
        let rows = self.transform.matrix3.transpose();
        let follows_one_axis = |row: DVec3| row.cmpne(DVec3::ZERO).bitmask().count_ones() <= 1;
        if [rows.x_axis, rows.y_axis, rows.z_axis].into_iter().all(follows_one_axis) {
            return self.loose_bounds();
        }
        self.shape.stored.faces.bounds_of_used(self.shape.points().map(|point| self.transform.transform_point3(point)))
    }

    /// Returns whether another part has the same triangles, with their corners in the same order.
    pub fn has_same_triangles(&self, other: &Self) -> bool {
        self.is_mirrored == other.is_mirrored && self.shape.has_same_triangles(&other.shape)
    }

    /// Returns the world position that [`MeshPart::triangle`] is relative to. It is near the part, so that a part which
    /// is far from the world's origin keeps its detail.
    #[inline]
    pub(crate) fn origin(&self) -> DVec3 {
        self.transform.transform_point3(self.shape.stored.origin)
    }

    /// Returns the triangle with this index, along the world's axes and relative to the part's origin.
    #[inline(always)]
    pub(crate) fn triangle(&self, index: u32) -> Triangle {
        let [a, b, c] = self.corners(index);
        let points = &self.shape.stored.points;
        let matrix = &self.transform.matrix3;
        let a = *matrix * points[a as usize].as_dvec3();
        let b = *matrix * points[b as usize].as_dvec3();
        let c = *matrix * points[c as usize].as_dvec3();
        Triangle { corners: [a, b, c] }
    }

    /// Returns the world position of a place on this part.
    #[inline]
    pub(crate) fn position(&self, anchor: Anchor) -> DVec3 {
        let weights = if self.is_mirrored { anchor.weights.xzy() } else { anchor.weights };
        let in_shape = self.shape.stored.triangle(anchor.triangle).point(weights);
        self.transform.transform_point3(self.shape.stored.origin + in_shape)
    }

    /// Returns the position and the normal of a place on this part.
    pub(crate) fn locate(&self, anchor: Anchor) -> SurfacePoint {
        let triangle = self.triangle(anchor.triangle);
        let normal = triangle.normal().normalize_or(DVec3::Z);
        SurfacePoint {
            position: self.origin() + triangle.point(anchor.weights),
            normal: if anchor.behind { -normal } else { normal },
            anchor: Some(anchor),
        }
    }

    /// Returns twice the part's area. It is an estimate if the part is stretched unevenly.
    pub(crate) fn area(&self) -> f64 {
        self.shape.area().transformed(self.normal_matrix())
    }

    /// Returns the running total of numbers that are in proportion to the triangles' areas.
    ///
    /// An instance uses its shape's totals even if it is stretched, so that a forest needs no list for each tree.
    pub(crate) fn area_totals(&self) -> &[f64] {
        if self.is_instance || is_even_scale(self.normal_matrix()) {
            return self.shape.area_totals();
        }
        self.index().area_totals.get_or_init(|| {
            let triangles = 0..self.triangle_count() as u32;
            running_totals(triangles.map(|triangle| self.triangle(triangle).normal().length()))
        })
    }

    /// Offers `best` each face of this part that may cost less than it. `number` is the part's index in its mesh.
    ///
    /// The shape's tree is not built for a query that cannot reach the shape's box. `shared_tree` holds the trees of
    /// the object's other frames.
    #[inline(always)]
    pub(crate) fn search<Q: Query>(
        &self,
        number: u32,
        query: &Q,
        best: &mut BestFace<Q::Found>,
        shared_tree: Option<&SharedTree>,
    ) {
        let index = self.index();
        let shape = index.transformed_shape.as_ref().unwrap_or(&self.shape);
        let bounds = query.bounds_in(&index.space);
        if !shape.is_indexed() && !TriangleTree::may_hold(shape.stored.bounds, &bounds, best.cost) {
            return;
        }
        let tree = shape.tree.get_or_init(|| {
            let key = if self.is_instance { SlotKey::Instanced(self.triangle_count()) } else { SlotKey::Part(number) };
            TriangleTree::new(&shape.stored, shared_tree.map(|shared| shared.slot(key)).as_deref())
        });
        let exact_query = query.relative_to(index.origin);
        let limit = best.cost;
        // The test is inlined so that it is compiled with the instruction set of the search.
        tree.search(
            &shape.stored,
            &bounds,
            limit,
            #[inline(always)]
            |triangle| {
                if let Some((cost, found)) = exact_query.cost(self.triangle(triangle)) {
                    best.offer(cost, FoundFace { part: number, triangle, origin: index.origin, found });
                }
                best.cost
            },
        );
    }

    #[inline]
    fn index(&self) -> &PartIndex {
        self.index.get_or_init(|| {
            let origin = self.origin();
            let area_totals = OnceLock::new();
            if let Some(space) = SearchSpace::transformed(origin, self.transform.matrix3) {
                return Arc::new(PartIndex { origin, space, transformed_shape: None, area_totals });
            }
            let stored_points = self.shape.stored.points.iter();
            let points = Vec::from_iter(stored_points.map(|point| self.transform.matrix3 * point.as_dvec3()));
            let shape = self.shape.deformed(&points);
            let space = SearchSpace::at(origin + shape.stored.origin);
            Arc::new(PartIndex { origin, space, transformed_shape: Some(shape), area_totals })
        })
    }
}
