//! This module answers distance and crossing queries on a *pose*, which is an object's geometry at one time.
//!
//! A pose has either a mesh or a *primitive*, which is an exact solid such as a sphere. Queries on a primitive are
//! solved directly. Queries on a mesh search trees that belong to the mesh and its shapes, so a collider itself is
//! cheap to make.

use std::sync::{Arc, Mutex};

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::bvh::{CrossingQuery, FoundFace, NearestQuery, SharedTree};
use crate::{Anchor, Pose, SurfacePoint};

/// A random point on a primitive is found by projecting a point of a box onto it. That box is larger than the
/// primitive's own by this share of its size on each side.
const SAMPLING_MARGIN: f64 = 0.1;

/// A pose of an object that can be asked for distances and crossings.
///
/// Only the triangles of a mesh block anything, and not the space inside them. So a mesh may be open, thin, doubled or
/// flipped.
pub struct Collider {
    pose: Arc<Pose>,
    /// The trees that this pose shares with the object's other poses, and can refit instead of building its own.
    shared_tree: Option<SharedTree>,
    /// Whether the primitive is turned inside out, so that the solid is the space outside its surface.
    is_hollow: bool,
    /// This is a cache for [`crate::Correspondence`]. For each triangle that it has tested, it holds two places on the
    /// faces just past the triangle's first edge. A triangle is given by its part's index and its own.
    pub(crate) neighbours: Mutex<FxHashMap<[u32; 2], [Option<Anchor>; 2]>>,
}

impl Collider {
    /// Makes a collider of a pose's primitive, or of its mesh if it has no primitive.
    pub fn new(pose: Arc<Pose>) -> Self {
        Self { pose, shared_tree: None, is_hollow: false, neighbours: Mutex::default() }
    }

    /// Makes a collider of one of an animated object's poses. Once one pose has built the shared tree, the others can
    /// refit it, which is quicker than building their own.
    pub fn sharing(pose: Arc<Pose>, tree: &SharedTree) -> Self {
        Self { shared_tree: Some(tree.clone()), ..Self::new(pose) }
    }

    /// Returns the primitive turned inside out, as a container for a bolt: it is free inside, and solid outside.
    pub fn hollowed(&self) -> Self {
        Self { is_hollow: true, ..Self::new(self.pose.clone()) }
    }

    /// Returns whether this collider came from [`Collider::hollowed`].
    pub fn is_hollow(&self) -> bool {
        self.is_hollow
    }

    /// Returns the pose that the collider was made from.
    pub fn pose(&self) -> &Arc<Pose> {
        &self.pose
    }

    /// Returns whether the pose has any surface. A pose of only curves and locators, which are bare positions, has
    /// none.
    pub fn has_surface(&self) -> bool {
        self.pose.primitive.is_some() || !self.pose.mesh.is_empty()
    }

    /// Returns the least and greatest corners of a box round the surface. An endless plane, or no surface, gives
    /// `None`.
    pub fn bounds(&self) -> Option<[DVec3; 2]> {
        if let Some(primitive) = &self.pose.primitive {
            return primitive.bounds();
        }
        self.pose.mesh.bounds()
    }

    /// Returns the middle of a box round the surface, or round the locators or curves if there is no surface. An
    /// endless plane, or an empty pose, gives `None`.
    pub fn middle(&self) -> Option<DVec3> {
        let [low, high] = if self.has_surface() { self.bounds()? } else { self.mark_bounds()? };
        Some(low.midpoint(high))
    }

    /// Returns the distance from a point to the surface, or `limit` if that is less. It is negative inside a primitive.
    pub fn distance(&self, point: DVec3, limit: f64) -> f64 {
        if let Some((distance, _)) = self.primitive_distance(point) {
            return distance.min(limit);
        }
        match self.nearest_face(point, limit) {
            Some(face) => face.found.distance(point - face.origin).min(limit),
            None => limit,
        }
    }

    /// Returns the place on the surface that is nearest to a point, or `None` if there is no surface.
    pub fn nearest(&self, point: DVec3) -> Option<SurfacePoint> {
        if let Some((distance, normal)) = self.primitive_distance(point) {
            return Some(SurfacePoint { position: point - normal * distance, normal, anchor: None });
        }
        let face = self.nearest_face(point, f64::INFINITY)?;
        Some(self.surface_point(&face, face.found, point - face.origin))
    }

    /// Returns the position on the mesh that is nearest to a point, or `None` if there is no mesh. It is quicker than
    /// [`Collider::nearest`], which also works out a normal and an anchor.
    pub fn nearest_on_mesh(&self, point: DVec3) -> Option<DVec3> {
        let face = self.nearest_face(point, f64::INFINITY)?;
        Some(face.origin + face.found)
    }

    /// Returns how far along a segment, from 0 to 1, it first touches the surface, and the place where it does.
    pub fn first_hit(&self, start: DVec3, end: DVec3) -> Option<(f64, SurfacePoint)> {
        if let Some(primitive) = &self.pose.primitive {
            let fraction = if self.is_hollow { primitive.exit(start, end)? } else { primitive.entry(start, end)? };
            return Some((fraction, self.nearest(start.lerp(end, fraction))?));
        }
        let face = self.pose.mesh.search(&CrossingQuery { start, end }, 1.0, self.shared_tree.as_ref())?;
        let origin = face.origin;
        let local_start = start - origin;
        let local_hit = local_start.lerp(end - origin, face.found);
        Some((face.found, self.surface_point(&face, local_hit, local_start)))
    }

    /// Casts a ray from a point in each of the six directions along the axes, and counts those that meet the surface.
    pub fn walls_round(&self, point: DVec3) -> usize {
        let Some([low, high]) = self.bounds() else { return 0 };
        let ray_length = low.distance(high);
        let directions = DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        directions.filter(|&direction| self.first_hit(point, point + direction * ray_length).is_some()).count()
    }

    /// Turns three random numbers in [0, 1) into a place on the surface. On a mesh, the places are spread evenly by
    /// area. An endless plane gives `None`.
    pub fn sample(&self, random: [f64; 3]) -> Option<SurfacePoint> {
        if self.pose.primitive.is_some() {
            let [low, high] = self.bounds()?;
            let share_of_box = DVec3::from(random) * (1.0 + 2.0 * SAMPLING_MARGIN) - SAMPLING_MARGIN;
            return self.nearest(low + (high - low) * share_of_box);
        }
        self.pose.mesh.sample(random)
    }

    /// Returns the signed distance from a point to the primitive, and the normal that points out of the solid. Returns
    /// `None` if the pose has no primitive.
    fn primitive_distance(&self, point: DVec3) -> Option<(f64, DVec3)> {
        let (distance, normal) = self.pose.primitive?.distance(point);
        if self.is_hollow { Some((-distance, -normal)) } else { Some((distance, normal)) }
    }

    /// Returns the box round the pose's locators, or round its curves if it has no locators.
    fn mark_bounds(&self) -> Option<[DVec3; 2]> {
        let mut points = self.pose.marks().into_iter().flat_map(|mark| mark.points);
        let &first = points.next()?;
        Some(points.fold([first, first], |[low, high], &point| [low.min(point), high.max(point)]))
    }

    /// Returns the nearest face within `max_distance`, with its nearest point relative to its part's origin.
    fn nearest_face(&self, point: DVec3, max_distance: f64) -> Option<FoundFace<DVec3>> {
        self.pose.mesh.search(&NearestQuery { point }, NearestQuery::cost_at(max_distance), self.shared_tree.as_ref())
    }

    /// Describes a point on a face, with the normal on the side of `viewpoint`. Both points are relative to the origin
    /// of the face's part.
    fn surface_point<F>(&self, face: &FoundFace<F>, local_point: DVec3, viewpoint: DVec3) -> SurfacePoint {
        let part = self.pose.mesh.part(face.part).expect("a search finds only faces of its own mesh");
        let triangle = part.triangle(face.triangle);
        let to_viewpoint = viewpoint - local_point;
        // A face with no area has no normal and no weights. It then faces the viewpoint, and uses its first corner.
        let face_normal = triangle.normal().normalize_or(to_viewpoint.normalize_or(DVec3::Z));
        let exact_weights = triangle.weights(local_point);
        let weights = if exact_weights.is_finite() { exact_weights } else { DVec3::X };
        let behind = face_normal.dot(to_viewpoint) < 0.0;
        SurfacePoint {
            position: face.origin + local_point,
            normal: if behind { -face_normal } else { face_normal },
            anchor: Some(Anchor { part: face.part, triangle: face.triangle, weights, behind }),
        }
    }
}

#[cfg(test)]
mod tests;
