//! This module holds the geometry of one object of a model file, in the object's own space, and the limits that every
//! format's reader puts on it.

use std::sync::Arc;

use fulmen_geo::{Curves, Fog, Lens, MeshPart, Primvar, Shape};
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::error::Parsed;

/// The greatest number of triangles, and also of points, in one mesh. The curves and particles of a selected object may
/// have as many points together.
pub(super) const MAX_ELEMENTS: usize = 30_000_000;
/// The greatest number of triangles, and also of points, in all the meshes of a selected object at one time. A mesh
/// counts once however many instances it has.
const MAX_STORED_ELEMENTS: usize = 100_000_000;
/// The greatest number of meshes that a selected object may show at one time, counting each instance.
const MAX_PARTS: usize = 10_000_000;
/// The greatest size of a coordinate. Beyond this, squared distances might not fit in an `f32`.
const MAX_COORDINATE: f64 = 1e12;

/// The box round no points, as its least and greatest corners. It is inside out, so adding any point gives that point.
pub(super) const NOWHERE: [DVec3; 2] = [DVec3::MAX, DVec3::MIN];

/// The kind of an object in a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ObjectKind {
    /// A transform with no geometry, such as an empty, a group or a bone.
    #[default]
    Locator,
    /// A mesh of faces.
    Mesh,
    /// Lines or splines.
    Curves,
    /// Loose points, such as particles.
    Points,
    /// A NURBS surface, which Fulmen does not read.
    Patch,
    /// A camera.
    Camera,
    /// A grid of voxels.
    Volume,
}

impl ObjectKind {
    /// Returns whether an object of this kind has faces or curves. Objects of the other kinds only mark positions.
    pub(super) fn has_extent(self) -> bool {
        matches!(self, Self::Mesh | Self::Curves | Self::Patch | Self::Volume)
    }
}

/// A summary of a volume's grid of voxels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct GridDescription {
    /// This is `fog` for a grid of densities, and `level set` for a grid of distances to a surface.
    pub class: &'static str,
    /// The number of active voxels.
    pub voxels: u64,
    /// The mean length of a voxel's sides, in the file's units.
    pub voxel_size: f64,
}

/// The faces and lines of one object, while a reader is still collecting them.
#[derive(Clone, Debug, Default)]
pub(super) struct RawGeometry {
    pub points: Vec<DVec3>,
    /// The corners of each triangle, anticlockwise when seen from outside. Every index is in range for `points`.
    pub triangles: Vec<[u32; 3]>,
    /// The vertex colours and attributes.
    pub primvars: Vec<Arc<Primvar>>,
    /// The curves, as polylines.
    pub lines: Vec<Vec<DVec3>>,
}

impl RawGeometry {
    /// Turns the faces into a shape. A point that is not finite, or is absurdly far away, is an error.
    pub fn finish(self) -> Parsed<Geometry> {
        let Self { points, triangles, primvars, lines } = self;
        if triangles.is_empty() {
            return Ok(Geometry { points, lines, ..Geometry::default() });
        }
        all_within_reach(&points)?;
        let shape = Shape::new(&points, triangles).with_primvars(primvars);
        Ok(Geometry { shape: Some(Arc::new(shape)), lines, ..Geometry::default() })
    }

    /// Appends the faces of another geometry.
    pub fn append_faces(&mut self, other: Self) {
        let first_point = self.points.len() as u32;
        self.points.extend(other.points);
        self.triangles.extend(other.triangles.iter().map(|corners| corners.map(|corner| first_point + corner)));
    }
}

/// The geometry of one object at one time. Each kind of object fills in only some of the fields.
#[derive(Clone, Debug, Default)]
pub(super) struct Geometry {
    /// The faces of a mesh, if it has any.
    pub shape: Option<Arc<Shape>>,
    /// The particles of a point cloud, or the points of a mesh that has no faces.
    pub points: Vec<DVec3>,
    /// The id of each of `points`, if they are particles and the file gives ids.
    pub point_ids: Vec<u64>,
    /// The object's curves, as polylines.
    pub lines: Vec<Vec<DVec3>>,
    /// Set only for a cache that Fulmen baked: the same curves as in `lines`, with their attributes.
    pub baked: Option<Curves>,
    /// Set only for a camera: its lens, or the reason why the lens cannot be used.
    pub lens: Option<Parsed<Lens>>,
    /// Set only for a volume of densities. The triangles are then the fog's outer surface.
    pub fog: Option<Fog>,
    /// Set only for a volume: a summary of the grid that the geometry was made from.
    pub grid: Option<GridDescription>,
    /// Set only for a USD point instancer, which scatters copies of shapes. Each copy has an id that stays the same at
    /// all times, even if other copies come or go.
    pub instances: Vec<MeshPart>,
    /// Set only for a USD point instancer: an id of the same kind for each of `lines`.
    pub line_ids: Vec<u64>,
}

impl Geometry {
    /// Makes the geometry of a camera. A lens that cannot make a picture is replaced by the reason why.
    pub fn camera(lens: Parsed<Lens>) -> Self {
        let checked_lens = match lens {
            Ok(lens) if !lens.is_sound() => Err("the camera's field of view is impossible".into()),
            other => other,
        };
        Self { lens: Some(checked_lens), ..Self::default() }
    }

    /// Returns the points of a mesh or of a cloud of particles, so that they can be deformed.
    pub fn movable_points(&self) -> Vec<DVec3> {
        match &self.shape {
            Some(shape) => shape.points().collect(),
            None => self.points.clone(),
        }
    }

    /// Returns the number of points that [`Geometry::movable_points`] gives.
    pub fn movable_point_count(&self) -> usize {
        self.shape.as_ref().map_or(self.points.len(), |shape| shape.points().len())
    }

    /// Returns a mesh or a cloud of particles with as many points in other places. A mesh shares its triangles with
    /// this one. `primvars` replaces its vertex colours and attributes, if they have changed too.
    pub fn deformed(&self, points: Vec<DVec3>, primvars: Option<Vec<Arc<Primvar>>>) -> Parsed<Self> {
        let Some(shape) = &self.shape else {
            return Ok(Self { points, point_ids: self.point_ids.clone(), ..Self::default() });
        };
        all_within_reach(&points)?;
        let mut deformed = shape.deformed(&points);
        if let Some(primvars) = primvars {
            deformed = deformed.with_primvars(primvars);
        }
        Ok(Self { shape: Some(Arc::new(deformed)), ..Self::default() })
    }

    /// Returns the kind of object that the contents suggest, for a format that does not name kinds.
    pub fn kind(&self) -> ObjectKind {
        if self.shape.is_some() {
            ObjectKind::Mesh
        } else if !self.lines.is_empty() {
            ObjectKind::Curves
        } else {
            ObjectKind::Locator
        }
    }

    /// Returns the shape of a mesh, or the shape of each of an instancer's copies.
    pub fn shapes(&self) -> impl Iterator<Item = &Arc<Shape>> {
        self.shape.iter().chain(self.instances.iter().map(MeshPart::shape))
    }

    /// Returns whether any face has an area, or any line has a length, after a transform.
    pub fn has_extent(&self, matrix: DAffine3) -> bool {
        let has_length = |line: &Vec<DVec3>| {
            line.array_windows().any(|&[from, to]| matrix.transform_vector3(to - from) != DVec3::ZERO)
        };
        self.shape.as_ref().is_some_and(|shape| shape.has_area(matrix.matrix3))
            || self
                .instances
                .iter()
                .any(|instance| instance.shape().has_area(matrix.matrix3 * instance.transform().matrix3))
            || self.lines.iter().any(has_length)
    }

    /// Returns the number of points that belong to lines and particles, and not to faces.
    pub fn loose_point_count(&self) -> usize {
        let line_point_count: usize = self.lines.iter().map(Vec::len).sum();
        self.points.len() + line_point_count
    }

    /// Returns the number of all points. Each of an instancer's copies counts in full.
    pub fn point_count(&self) -> usize {
        let face_point_count: usize = self.shapes().map(|shape| shape.points().len()).sum();
        face_point_count + self.loose_point_count()
    }

    /// Returns the number of triangles. Each of an instancer's copies counts in full.
    pub fn triangle_count(&self) -> usize {
        self.shapes().map(|shape| shape.triangles().len()).sum()
    }

    /// Returns the least and greatest corners of the box round the lines and particles after a transform, or
    /// [`NOWHERE`] if there are none. A point that is not finite, or is absurdly far away, is an error.
    pub fn loose_point_bounds(&self, matrix: DAffine3) -> Parsed<[DVec3; 2]> {
        let [mut low, mut high] = NOWHERE;
        for points in std::iter::once(&self.points).chain(&self.lines) {
            for &point in points {
                let transformed = within_reach(matrix.transform_point3(point))?;
                low = low.min(transformed);
                high = high.max(transformed);
            }
        }
        Ok([low, high])
    }
}

/// Counts what the geometries of one pose hold, and refuses them once they would need too much memory.
#[derive(Clone, Default)]
pub(super) struct GeometryBudget {
    /// The shapes that have been counted, by their addresses. Holding them keeps another shape from taking an address.
    counted_shapes: FxHashMap<usize, Arc<Shape>>,
    stored_points: usize,
    stored_triangles: usize,
    loose_points: usize,
    parts: usize,
}

impl GeometryBudget {
    /// Counts `copies` copies of a geometry. Shared faces count once.
    pub fn add(&mut self, geometry: &Geometry, copies: usize) -> Parsed<()> {
        let mut latest_address = 0;
        for shape in geometry.shapes() {
            self.parts = self.parts.saturating_add(copies);
            let address = Arc::as_ptr(shape).addr();
            if address != latest_address && self.counted_shapes.insert(address, shape.clone()).is_none() {
                self.stored_points += shape.points().len();
                self.stored_triangles += shape.triangles().len();
            }
            latest_address = address;
        }
        self.loose_points = self.loose_points.saturating_add(geometry.loose_point_count().saturating_mul(copies));
        within_limit(self.loose_points, "points")?;
        within(self.stored_points, MAX_STORED_ELEMENTS, "points")?;
        within(self.stored_triangles, MAX_STORED_ELEMENTS, "triangles")?;
        within(self.parts, MAX_PARTS, "meshes and instances")
    }
}

/// Returns the box round two boxes, each of which is given by its least and greatest corners.
pub(super) fn union([low, high]: [DVec3; 2], [other_low, other_high]: [DVec3; 2]) -> [DVec3; 2] {
    [low.min(other_low), high.max(other_high)]
}

/// Returns a point unchanged, or an error if it is NaN, infinite or beyond [`MAX_COORDINATE`].
#[inline]
pub(super) fn within_reach(point: DVec3) -> Parsed<DVec3> {
    let is_in_range = point.abs().cmple(DVec3::splat(MAX_COORDINATE)).all();
    if is_in_range { Ok(point) } else { Err(out_of_reach_message(point)) }
}

/// Refuses points unless all are [`within_reach`].
fn all_within_reach(points: &[DVec3]) -> Parsed<()> {
    for &point in points {
        within_reach(point)?;
    }
    Ok(())
}

/// This is a function of its own so that the formatting stays out of the loops that check every point.
#[cold]
fn out_of_reach_message(point: DVec3) -> String {
    let DVec3 { x, y, z } = point;
    format!("the point ({x:e}, {y:e}, {z:e}) is not finite, or is beyond {MAX_COORDINATE:e}")
}

/// Refuses a count that is over [`MAX_ELEMENTS`]. `things` is a plural noun for what was counted, such as "points".
#[inline]
pub(super) fn within_limit(count: usize, things: &str) -> Parsed<()> {
    within(count, MAX_ELEMENTS, things)
}

#[inline]
fn within(count: usize, limit: usize, things: &str) -> Parsed<()> {
    if count > limit {
        return Err(format!("there are more than {limit} {things}, which is the limit"));
    }
    Ok(())
}

/// Returns an index as a `u32`, or an error if it does not refer to one of `point_count` points.
#[inline]
pub(super) fn in_range(index: i64, point_count: usize) -> Parsed<u32> {
    match u32::try_from(index) {
        Ok(index) if (index as usize) < point_count => Ok(index),
        _ => Err(format!("there is no point {index}: they count from 0, and there are {point_count}")),
    }
}
