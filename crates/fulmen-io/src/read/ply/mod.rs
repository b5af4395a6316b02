//! This module reads Stanford PLY files, binary or text. A file becomes one static, Z-up object.
//!
//! A file is a series of tables called *elements*, whose columns are called *properties*. The geometry is in the
//! elements `vertex`, `face`, `tristrips` and `edge`. Any single number that a vertex has besides its position, normal
//! and texture coordinates is called a *painted* property here. A colour channel is one example. Painted properties are
//! kept as *primvars*, named values for each point, which effects can use as masks.
//!
//! The `ply-rs` crate is not used, because it refuses a file over values that do not matter here, such as a normal of
//! `nan` or a colour of `0.5`, and over the property names and header lines that scanning programs write.

mod header;
mod rows;

use std::sync::Arc;

use fulmen_geo::{COLOR, Primvar, Up};
use glam::{DAffine3, DVec3};

use self::header::{PlyElement, PlyHeader, PlyProperty};
use self::rows::{PlyRowReader, WantedProperties};
use super::edges::{chain, trace};
use super::error::Parsed;
use super::faces::{strip, triangulate};
use super::geometry::{RawGeometry, in_range, within_limit, within_reach};
use super::hierarchy::{Hierarchy, ModelNode};
use super::input::Scalar;

/// The elements that hold geometry.
const GEOMETRY_ELEMENTS: [&str; 4] = ["vertex", "face", "tristrips", "edge"];
/// The properties of a vertex that give its position.
const AXES: [&str; 3] = ["x", "y", "z"];
/// The names of the properties that give a vertex's colour end in these words, as `diffuse_red` does.
const COLOR_CHANNELS: [&str; 3] = ["red", "green", "blue"];
/// The properties of a vertex that are never painted: its position, its normal and its texture coordinates.
const UNPAINTED_PROPERTIES: [&str; 10] = ["x", "y", "z", "nx", "ny", "nz", "s", "t", "u", "v"];
/// Only this many of a vertex's painted properties are kept.
const MAX_PAINTED_PROPERTIES: usize = 16;
/// In a row of `tristrips`, this index ends one strip and starts another.
const STRIP_SEPARATOR: f64 = -1.0;

/// Reads a whole file. The format has no names, so its one object is called `name`.
pub(super) fn read(bytes: &[u8], name: &str) -> Parsed<Hierarchy> {
    let PlyHeader { encoding, mut elements, size } = PlyHeader::parse(bytes)?;
    // The elements after the last one with geometry are never needed, so they are not read.
    let last_needed = elements.iter().rposition(|element| GEOMETRY_ELEMENTS.contains(&element.name.as_str()));
    elements.truncate(last_needed.map_or(0, |last| last + 1));
    let vertex_element = elements.iter().find(|element| element.name == "vertex").ok_or("it has no vertex element")?;
    within_limit(vertex_element.row_count, "points")?;

    let mut reader = PlyRowReader { unread: &bytes[size..], encoding };
    let mut contents = PlyContents { vertex_count: vertex_element.row_count, ..PlyContents::default() };
    for element in &elements {
        // An element without properties takes no bytes, however many rows it claims.
        if element.row_count > 0 && !element.properties.is_empty() {
            contents.read_element(element, &mut reader)?;
        }
    }
    let geometry = contents.into_geometry(vertex_element)?;

    let property_names = vertex_element.properties.iter().map(|property| property.name.clone());
    let attributes = property_names.filter(|name| !AXES.contains(&name.as_str())).collect();
    let node = ModelNode { name: name.into(), attributes, ..ModelNode::default() };
    Hierarchy::still("PLY", Up::Z, DAffine3::IDENTITY, vec![(node, geometry)])
}

/// What has been read from the rows so far. Faces may come before their vertices, so they are triangulated only at the
/// end.
#[derive(Default)]
struct PlyContents {
    /// The number of vertices that the header claims, against which indices are checked.
    vertex_count: usize,
    points: Vec<DVec3>,
    /// The values of the painted properties, vertex after vertex.
    painted_values: Vec<f32>,
    /// The corners of all faces, face after face.
    face_corners: Vec<u32>,
    /// The number of corners in each face.
    face_sizes: Vec<usize>,
    strip_triangles: Vec<[u32; 3]>,
    edges: Vec<[u32; 2]>,
}

impl PlyContents {
    fn read_element(&mut self, element: &PlyElement, reader: &mut PlyRowReader) -> Parsed<()> {
        let PlyElement { name, row_count, .. } = element;
        let wanted = wanted_properties(element)?;
        // Every row takes at least one byte, so an absurd count is refused at once.
        if *row_count > reader.unread.len() {
            return Err(format!("it claims {row_count} of {name:?}, but has only {} bytes left", reader.unread.len()));
        }
        let mut row = Vec::new();
        for row_index in 0..*row_count {
            let result = reader.read_row(element, &wanted, &mut row).and_then(|()| self.add_row(name, &row));
            result.map_err(|cause| format!("{name} {row_index}: {cause}"))?;
        }
        Ok(())
    }

    /// Adds one row, which holds the values that [`wanted_properties`] asks for.
    fn add_row(&mut self, element_name: &str, row: &[f64]) -> Parsed<()> {
        match element_name {
            "vertex" => {
                self.points.push(DVec3::from_slice(row));
                self.painted_values.extend(row[AXES.len()..].iter().map(|&value| value as f32));
            }
            "edge" if !row.is_empty() => self.edges.push([self.vertex_index(row[0])?, self.vertex_index(row[1])?]),
            "face" => {
                self.face_sizes.push(row.len());
                for &corner in row {
                    self.face_corners.push(self.vertex_index(corner)?);
                }
            }
            "tristrips" => {
                for values in row.split(|&value| value == STRIP_SEPARATOR) {
                    let corners = values.iter().map(|&value| self.vertex_index(value)).collect::<Parsed<Vec<_>>>()?;
                    // Strips repeat a corner to turn, which makes triangles with no area.
                    self.strip_triangles.extend(strip(&corners).filter(|[a, b, c]| a != b && b != c && c != a));
                }
            }
            _ => {}
        }
        within_limit(self.edges.len(), "edges")?;
        let estimated_face_triangles = self.face_sizes.len().max(self.face_corners.len() / 3);
        within_limit(estimated_face_triangles + self.strip_triangles.len(), "triangles")
    }

    /// Checks that a number is the index of a vertex. A number that is not whole is refused as the index -1.
    fn vertex_index(&self, value: f64) -> Parsed<u32> {
        let index = if value.fract() == 0.0 { value as i64 } else { -1 };
        in_range(index, self.vertex_count)
    }

    fn into_geometry(mut self, vertex_element: &PlyElement) -> Parsed<RawGeometry> {
        let used = self.face_corners.iter().chain(self.strip_triangles.as_flattened()).chain(self.edges.as_flattened());
        replace_invalid_unused_points(&mut self.points, used)?;

        let mut triangles = self.strip_triangles;
        let mut unread_corners = self.face_corners.as_slice();
        for size in self.face_sizes {
            let corners = unread_corners.split_off(..size).unwrap_or_default();
            triangulate(corners, &self.points, &mut triangles)?;
        }
        let lines = trace(&chain(&self.edges), &self.points);
        if triangles.is_empty() {
            return Ok(RawGeometry { lines, ..RawGeometry::default() });
        }
        let primvars = primvars(vertex_element, &self.painted_values);
        Ok(RawGeometry { points: self.points, triangles, primvars, lines })
    }
}

/// Chooses the properties of an element that hold its geometry. For a vertex, its painted properties follow those.
fn wanted_properties(element: &PlyElement) -> Parsed<WantedProperties> {
    let find = |name: &str, is_list: bool| {
        let matches =
            |property: &PlyProperty| property.name.eq_ignore_ascii_case(name) && property.is_list() == is_list;
        element.properties.iter().position(matches).ok_or_else(|| format!("its {} element has no {name}", element.name))
    };
    let find_number = |name: &str| find(name, false);
    let find_list = |name: &str| find(name, true);

    let mut indices = match element.name.as_str() {
        "vertex" => AXES.into_iter().map(find_number).collect::<Parsed<_>>()?,
        "face" | "tristrips" => vec![find_list("vertex_index").or(find_list("vertex_indices"))?],
        "edge" => match (find_number("vertex1"), find_number("vertex2")) {
            (Ok(start), Ok(end)) => vec![start, end],
            // Edges that are given in some other way are skipped, so that the faces are still read.
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    let last_required = indices.iter().copied().max().unwrap_or_default();
    if element.name == "vertex" {
        indices.extend(painted_properties(element));
    }
    Ok(WantedProperties { indices, last_required })
}

/// Returns the indices of the properties of a vertex that may have been painted.
fn painted_properties(vertex_element: &PlyElement) -> impl Iterator<Item = usize> {
    let may_be_painted = move |&index: &usize| {
        let property = &vertex_element.properties[index];
        !property.is_list() && !UNPAINTED_PROPERTIES.contains(&property.name.to_lowercase().as_str())
    };
    (0..vertex_element.properties.len()).filter(may_be_painted).take(MAX_PAINTED_PROPERTIES)
}

/// Makes a primvar of the vertices' colours, and one of each other painted property. `values` holds the painted
/// properties of one vertex after another.
fn primvars(vertex_element: &PlyElement, values: &[f32]) -> Vec<Arc<Primvar>> {
    let properties: Vec<_> =
        painted_properties(vertex_element).map(|index| &vertex_element.properties[index]).collect();
    let column = |index: usize| values.iter().skip(index).step_by(properties.len()).copied();
    let color_columns = COLOR_CHANNELS
        .map(|channel| properties.iter().position(|property| property.name.to_lowercase().ends_with(channel)));

    let mut primvars = Vec::new();
    if let [Some(red), Some(green), Some(blue)] = color_columns {
        let full_brightness = match properties[red].value_type {
            Scalar::U8 => u8::MAX.into(),
            Scalar::U16 => u16::MAX.into(),
            _ => 1.0,
        };
        let mut colors = Vec::new();
        for ((red, green), blue) in column(red).zip(column(green)).zip(column(blue)) {
            colors.extend([red / full_brightness, green / full_brightness, blue / full_brightness]);
        }
        primvars.push(Primvar::loaded(COLOR, COLOR_CHANNELS.len(), true, colors));
    }
    for (index, property) in properties.iter().enumerate() {
        if !color_columns.contains(&Some(index)) {
            primvars.push(Primvar::loaded(&property.name, 1, false, column(index).collect()));
        }
    }
    primvars
}

/// A scanner writes NaN where it saw nothing. That is an error in a point whose index is among the `used`. Any other
/// such point is moved onto a valid one, so that it does not affect the object's bounds.
fn replace_invalid_unused_points<'a>(points: &mut [DVec3], used: impl Iterator<Item = &'a u32>) -> Parsed<()> {
    let mut valid_point = DVec3::ZERO;
    for &index in used {
        let point = points.get(index as usize).ok_or("its vertices have no x, y and z")?;
        valid_point = within_reach(*point).map_err(|cause| format!("vertex {index}: {cause}"))?;
    }
    for point in points {
        if within_reach(*point).is_err() {
            *point = valid_point;
        }
    }
    Ok(())
}
