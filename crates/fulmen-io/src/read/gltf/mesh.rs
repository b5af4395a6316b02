//! Reads a glTF mesh, and gives its geometry in any pose.
//!
//! A mesh is a list of *primitives*, each with its own vertices. They are joined end to end into one geometry of
//! triangles and lines. Vertex colours and custom attributes become *primvars*, which a scene can use as masks. To
//! bound memory, everything that is read counts towards a *limit on numbers* for the whole file.

use std::collections::BTreeMap;
use std::sync::Arc;

use fulmen_geo::Primvar;
use glam::DAffine3;

use super::buffers::GltfBuffers;
use super::deformation::{PrimitiveDeformation, as_vectors};
use super::schema::{JsonMesh, JsonPrimitive};
use super::vertices::{PrimitiveVertices, mode};
use crate::read::edges::{chain, trace};
use crate::read::error::Parsed;
use crate::read::faces::strip;
use crate::read::geometry::{Geometry, ObjectKind, RawGeometry, within_limit};

/// What each index of a list of separate lines counts for against the file's limit on numbers. Joining them into
/// polylines takes about this many times the memory of the indices.
const NUMBERS_PER_LINE_INDEX: usize = 24;

/// What each index of a strip, a loop, a fan or a list of points counts for against the file's limit on numbers.
const NUMBERS_PER_STRIP_INDEX: usize = 6;

/// The widths that a primvar may have, in the order in which they are tried: RGBA, RGB and a single number.
const PRIMVAR_WIDTHS: [usize; 3] = [4, 3, 1];

/// A mesh with its morph targets and its joint weights.
pub struct DeformableMesh {
    /// The mesh with no deformation.
    rest: Arc<Geometry>,
    /// Each polyline, as indices of points.
    lines: Vec<Vec<u32>>,
    /// The deformation of each primitive that has positions.
    deformations: Vec<PrimitiveDeformation>,
}

/// The values of one primvar in the primitives that have been read so far.
struct PartialPrimvar {
    /// How many numbers each point has.
    width: usize,
    values: Vec<f32>,
}

impl DeformableMesh {
    pub fn read(mesh: &JsonMesh, buffers: &GltfBuffers) -> Parsed<Self> {
        let mut rest = RawGeometry::default();
        let mut lines = Vec::new();
        let mut deformations = Vec::new();
        let mut primvars = BTreeMap::new();
        for primitive in &mesh.primitives {
            let Some(&position_accessor) = primitive.attributes.get("POSITION") else { continue };
            let vertices = PrimitiveVertices::new(primitive, position_accessor, buffers)?;
            let first_point = rest.points.len();
            within_limit(first_point.saturating_add(vertices.count), "points")?;
            let positions = vertices.attribute("POSITION", 3)?.unwrap_or_default();
            rest.points.extend(as_vectors(&positions));

            let mut indices = vertices.indices()?;
            for index in &mut indices {
                *index += first_point as u32;
            }
            connect(vertices.mode(), indices, buffers, &mut rest.triangles, &mut lines)?;
            deformations.push(PrimitiveDeformation::read(primitive, &vertices, first_point, buffers)?);
            add_primvars(&mut primvars, primitive, &vertices, first_point);
        }

        for (name, PartialPrimvar { width, mut values }) in primvars {
            // The last primitives may lack the primvar, and are then given zeros.
            values.resize(rest.points.len() * width, 0.0);
            rest.primvars.push(Primvar::loaded(name, width, is_colour(name), values));
        }
        rest.lines = trace(&lines, &rest.points);
        Ok(Self { rest: Arc::new(rest.finish()?), lines, deformations })
    }

    /// Whether it is faces, curves or loose points.
    pub fn kind(&self) -> ObjectKind {
        match self.rest.kind() {
            ObjectKind::Locator => ObjectKind::Points,
            kind => kind,
        }
    }

    /// The mesh with its morph targets at `morph_weights`, and then skinned, unless `joint_matrices` is empty.
    pub fn deformed(&self, morph_weights: &[f64], joint_matrices: &[DAffine3]) -> Parsed<Arc<Geometry>> {
        if joint_matrices.is_empty() && morph_weights.iter().all(|&weight| weight == 0.0) {
            return Ok(self.rest.clone());
        }
        let mut points = self.rest.movable_points();
        for deformation in &self.deformations {
            deformation.apply(&mut points, morph_weights, joint_matrices)?;
        }

        let lines = trace(&self.lines, &points);
        // A mirrored skeleton turns its mesh inside out, so the triangles are turned back.
        let is_mirrored = joint_matrices.first().is_some_and(|joint| joint.matrix3.determinant() < 0.0);
        if is_mirrored && let Some(shape) = &self.rest.shape {
            let triangles = shape.triangles().iter().map(|&[a, b, c]| [a, c, b]).collect();
            let primvars = shape.primvars().to_vec();
            return Ok(Arc::new(RawGeometry { points, triangles, primvars, lines }.finish()?));
        }
        Ok(Arc::new(Geometry { lines, ..self.rest.deformed(points, None)? }))
    }
}

fn is_colour(attribute_name: &str) -> bool {
    attribute_name.starts_with("COLOR_")
}

/// Adds a primitive's colours and custom attributes to `primvars`. A damaged one is left out, and spoils nothing else.
fn add_primvars<'a>(
    primvars: &mut BTreeMap<&'a str, PartialPrimvar>,
    primitive: &'a JsonPrimitive,
    vertices: &PrimitiveVertices,
    first_point: usize,
) {
    // The name of a custom attribute starts with an underscore.
    for name in primitive.attributes.keys().filter(|name| is_colour(name) || name.starts_with('_')) {
        let read_with_width = |width| match vertices.attribute(name, width) {
            Ok(Some(values)) => Some(PartialPrimvar { width, values }),
            _ => None,
        };
        let Some(added) = PRIMVAR_WIDTHS.into_iter().find_map(read_with_width) else { continue };
        let primvar = primvars.entry(name).or_insert(PartialPrimvar { width: added.width, values: Vec::new() });
        // Earlier primitives that lack the primvar are given zeros.
        primvar.values.resize(first_point * primvar.width, 0.0);
        // The first primitive sets the width. A narrower value is padded with ones, which gives RGB an opaque alpha.
        for value in added.values.chunks(added.width) {
            primvar.values.extend(value.iter().chain(&[1.0; 3]).take(primvar.width));
        }
    }
}

/// Adds the triangles or the lines that a primitive's mode makes of its indices.
fn connect(
    primitive_mode: usize,
    mut indices: Vec<u32>,
    buffers: &GltfBuffers,
    triangles: &mut Vec<[u32; 3]>,
    lines: &mut Vec<Vec<u32>>,
) -> Parsed<()> {
    let numbers_per_index = match primitive_mode {
        mode::TRIANGLES => 0,
        mode::LINES => NUMBERS_PER_LINE_INDEX,
        _ => NUMBERS_PER_STRIP_INDEX,
    };
    buffers.count_numbers(indices.len() * numbers_per_index)?;
    within_limit(triangles.len() + indices.len() / 3, "triangles")?;
    match primitive_mode {
        mode::POINTS => {}
        mode::LINES => lines.extend(chain(indices.as_chunks().0)),
        mode::LINE_LOOP | mode::LINE_STRIP if indices.len() < 2 => {}
        mode::LINE_LOOP => {
            indices.push(indices[0]);
            lines.push(indices);
        }
        mode::LINE_STRIP => lines.push(indices),
        mode::TRIANGLES => triangles.extend(indices.as_chunks::<3>().0),
        mode::TRIANGLE_STRIP => triangles.extend(strip(&indices)),
        mode::TRIANGLE_FAN => {
            let rim_edges = indices.array_windows().skip(1);
            triangles.extend(rim_edges.map(|&[start, end]| [start, end, indices[0]]));
        }
        _ => return Err(format!("there is no primitive mode {primitive_mode}")),
    }
    Ok(())
}
