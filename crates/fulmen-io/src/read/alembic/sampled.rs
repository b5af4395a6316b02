//! This module gives the geometry of one Alembic *shape* at any time. A shape is a mesh, a set of curves, a cloud of
//! particles or a camera.
//!
//! The file stores a shape as *samples* at certain times. Between two samples, points are interpolated if they are
//! known to correspond. Otherwise the earlier sample holds. A *parameter* is Alembic's word for an attribute, and a
//! *primvar* is an attribute that has been converted for use as a painted mask.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use alembic_ogawa::SampleTiming;
use alembic_ogawa::read::{CurvesReader, MeshReader, PointsReader, Schema, ShapeReader};
use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;

use super::baked;
use super::camera::lens;
use super::curves::{polylines, widen};
use super::primvars::MeshParam;
use crate::read::error::{Fault, Loaded};
use crate::read::faces::triangulate;
use crate::read::geometry::{Geometry, ObjectKind, RawGeometry};
use crate::read::hierarchy::ModelNode;

/// These standard properties of a shape are listed among its attributes, without any leading dot.
const STANDARD_ATTRIBUTES: [&str; 5] = ["width", "widths", "uv", "N", "velocities"];

/// One shape of an open file.
pub struct SampledGeometry {
    schema: Schema,
    /// Whether the shape is curves that Fulmen baked.
    is_baked: bool,
    /// Whether the shape is a mesh in one of Fulmen's caches that only carries values into Blender. It reads as empty.
    is_helper: bool,
    /// The parameters of a mesh that can be used as masks.
    params: Vec<Arc<MeshParam>>,
    /// The times, in seconds, between which the shape changes, if it does.
    pub span: Option<[f64; 2]>,
    /// The first sample, once it has been read. It is the whole of a shape that never changes, and gives the triangles
    /// of a mesh that only deforms.
    first_sample: OnceLock<Arc<Geometry>>,
}

impl SampledGeometry {
    /// Opens a shape. `node` must already have the shape's kind, and this sets its `attributes` and `is_helper`.
    pub fn new(schema: Schema, is_fulmen_cache: bool, node: &mut ModelNode, file: &Arc<Path>) -> Loaded<Self> {
        let is_baked = is_fulmen_cache && node.kind == ObjectKind::Curves;
        if let Some(shape) = shape_reader(&schema) {
            node.attributes = attribute_names(shape)?;
        }
        // In Fulmen's caches, only the tubes round the lightning have UVs. Any other mesh only carries values into
        // Blender.
        let has_uvs = node.attributes.iter().any(|name| name == "uv");
        node.is_helper = is_fulmen_cache && node.kind == ObjectKind::Mesh && !has_uvs;
        let params = match &schema {
            Schema::Mesh(mesh) if !is_fulmen_cache => MeshParam::all(mesh, file)?,
            _ => Vec::new(),
        };
        let span = timing_of_changes(&schema, is_baked, &params).map(time_span);
        Ok(Self { schema, is_baked, is_helper: node.is_helper, params, span, first_sample: OnceLock::new() })
    }

    /// Returns the geometry at a time.
    pub fn at(&self, seconds: f64) -> Loaded<Arc<Geometry>> {
        if self.is_helper {
            return Ok(Arc::default());
        }
        if self.span.is_none() {
            return self.first_sample();
        }
        match &self.schema {
            Schema::Mesh(mesh) if mesh.has_constant_topology() => self.deformed_mesh(mesh, seconds),
            _ => self.read(seconds),
        }
    }

    /// Returns a mesh whose faces never change. It reuses the triangles of the first sample, so that a face is cut up
    /// in the same way at all times, and a place on one of its triangles stays where it is.
    fn deformed_mesh(&self, mesh: &MeshReader, seconds: f64) -> Loaded<Arc<Geometry>> {
        let first = self.first_sample()?;
        let points = interpolated_positions(&mesh.shape, seconds)?;
        if points.len() != first.movable_point_count() {
            return self.read(seconds);
        }
        let mut primvars = Vec::with_capacity(self.params.len());
        let first_primvars = first.shapes().flat_map(|shape| shape.primvars());
        for (param, first_primvar) in self.params.iter().zip(first_primvars) {
            primvars.push(if param.is_constant() { first_primvar.clone() } else { param.at(seconds) });
        }
        Ok(Arc::new(first.deformed(points, Some(primvars))?))
    }

    /// Returns the first sample, and keeps it. A failure is not kept, because the disk may recover.
    fn first_sample(&self) -> Loaded<Arc<Geometry>> {
        if let Some(first) = self.first_sample.get() {
            return Ok(first.clone());
        }
        let first = self.read(f64::NEG_INFINITY)?;
        Ok(self.first_sample.get_or_init(|| first).clone())
    }

    /// Reads the whole geometry at a time from the file.
    fn read(&self, seconds: f64) -> Loaded<Arc<Geometry>> {
        let geometry = match &self.schema {
            Schema::Mesh(mesh) => {
                let primvars = self.params.iter().map(|param| param.at(seconds)).collect();
                RawGeometry { primvars, ..read_faces(mesh, seconds)? }.finish()?
            }
            Schema::Curves(curves) if self.is_baked => baked::read(curves, seconds)?,
            Schema::Curves(curves) => read_curves(curves, seconds)?,
            Schema::Points(cloud) => read_particles(cloud, seconds)?,
            Schema::Camera(camera) => Geometry::camera(Fault::defer(lens(camera, seconds))?),
            Schema::Xform(_) | Schema::Other => Geometry::default(),
        };
        Ok(Arc::new(geometry))
    }
}

/// Returns the times of the first and last samples, in seconds.
pub fn time_span(timing: &SampleTiming) -> [f64; 2] {
    timing.range().into()
}

/// Returns the reader of a shape's positions and parameters. A camera has none.
fn shape_reader(schema: &Schema) -> Option<&ShapeReader> {
    match schema {
        Schema::Mesh(mesh) => Some(&mesh.shape),
        Schema::Curves(curves) => Some(&curves.shape),
        Schema::Points(cloud) => Some(&cloud.shape),
        Schema::Camera(_) | Schema::Xform(_) | Schema::Other => None,
    }
}

fn attribute_names(shape: &ShapeReader) -> Loaded<Vec<String>> {
    let mut names = shape.param_names()?;
    for (property_name, _) in shape.properties().entries() {
        let name = property_name.trim_start_matches('.');
        if STANDARD_ATTRIBUTES.contains(&name) {
            names.push(name.to_owned());
        }
    }
    Ok(names)
}

/// Returns the timing of the samples in which a shape changes, or `None` if it never changes.
fn timing_of_changes<'a>(schema: &'a Schema, is_baked: bool, params: &'a [Arc<MeshParam>]) -> Option<&'a SampleTiming> {
    match schema {
        Schema::Mesh(mesh) if !mesh.is_constant() => Some(mesh.shape.timing()),
        // The paint on a mesh may change while its points stay.
        Schema::Mesh(_) => params.iter().find(|param| !param.is_constant()).map(|param| param.timing()),
        Schema::Curves(curves) if !curves.is_constant() => Some(curves.shape.timing()),
        // A baked bolt's brightness changes while its points stay.
        Schema::Curves(curves) if is_baked && curves.shape.timing().count > 1 => Some(curves.shape.timing()),
        Schema::Points(cloud) if !cloud.is_constant() => Some(cloud.shape.timing()),
        Schema::Camera(camera) if !camera.is_constant() => Some(camera.timing()),
        _ => None,
    }
}

/// Returns the positions in the last sample at or before a time.
fn sampled_positions(shape: &ShapeReader, seconds: f64) -> Loaded<Vec<DVec3>> {
    Ok(widen(&shape.positions(seconds)?)?)
}

/// Returns the positions at a time, interpolated between two samples if those have the same number of points.
fn interpolated_positions(shape: &ShapeReader, seconds: f64) -> Loaded<Vec<DVec3>> {
    let mut points = sampled_positions(shape, seconds)?;
    let between = shape.timing().around(seconds);
    if between.weight > 0.0 {
        let later_points = shape.positions(between.after)?;
        if later_points.len() == points.len() {
            for (point, later) in points.iter_mut().zip(later_points) {
                *point += (Vec3::from(later).as_dvec3() - *point) * between.weight;
            }
        }
    }
    Ok(points)
}

fn read_curves(curves: &CurvesReader, seconds: f64) -> Loaded<Geometry> {
    let points = if curves.has_constant_topology() {
        interpolated_positions(&curves.shape, seconds)?
    } else {
        sampled_positions(&curves.shape, seconds)?
    };
    Ok(Geometry { lines: polylines(&curves.at(seconds)?, &points)?, ..Geometry::default() })
}

/// Reads the particles at a time. Between two samples, each particle whose id is in both moves in a straight line.
fn read_particles(cloud: &PointsReader, seconds: f64) -> Loaded<Geometry> {
    let mut points = sampled_positions(&cloud.shape, seconds)?;
    let point_ids = cloud.ids(seconds)?;
    let between = cloud.shape.timing().around(seconds);
    if between.weight > 0.0 {
        let later_points = sampled_positions(&cloud.shape, between.after)?;
        let later_count = later_points.len();
        let later_by_id: FxHashMap<u64, DVec3> = cloud.ids(between.after)?.into_iter().zip(later_points).collect();
        let ids_are_unique = later_by_id.len() == later_count;
        if ids_are_unique {
            for (point, id) in points.iter_mut().zip(&point_ids) {
                if let Some(&destination) = later_by_id.get(id) {
                    *point = point.lerp(destination, between.weight);
                }
            }
        }
    }
    Ok(Geometry { points, point_ids, ..Geometry::default() })
}

/// Reads the last sample of a mesh at or before a time, and cuts its faces into triangles.
fn read_faces(mesh: &MeshReader, seconds: f64) -> Loaded<RawGeometry> {
    let mut sample = mesh.at(seconds)?;
    let points = widen(&sample.positions)?;
    let mut triangles = Vec::new();
    let mut unread_corners = sample.indices.as_mut_slice();
    for &corner_count in &sample.counts {
        let corners = unread_corners.split_off_mut(..corner_count as usize).unwrap_or_default();
        // Alembic's faces wind clockwise, and Fulmen's wind anticlockwise.
        corners.reverse();
        triangulate(corners, &points, &mut triangles)?;
    }
    Ok(RawGeometry { points, triangles, ..RawGeometry::default() })
}
