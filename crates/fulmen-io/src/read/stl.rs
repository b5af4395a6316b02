//! This module reads STL files, binary or text. A file becomes one static, Z-up mesh whose triangles share no points.
//!
//! STL calls a triangle a *facet*. A binary file is 80 bytes of free text, a `u32` count, and the facets. A text file
//! has lines such as `solid`, `facet`, `vertex X Y Z`, `endfacet` and `endsolid`.
//!
//! The `stl_io` crate is not used, because it takes a binary file whose header starts with "solid" for text, and stops
//! after a text file's first solid.

use std::ops::Range;

use fulmen_geo::Up;
use glam::{DAffine3, DVec3, Vec3};

use super::error::Parsed;
use super::faces::triangulate;
use super::geometry::{RawGeometry, within_limit, within_reach};
use super::hierarchy::{Hierarchy, ModelNode};
use super::input::{self, number};

/// The size in bytes of a binary file's header, whose last four bytes are the count of facets.
const HEADER_SIZE: usize = 84;
/// The size in bytes of a binary facet: a normal and three corners, of three `f32` each, and two spare bytes.
const FACET_SIZE: usize = 50;
/// The bytes of a binary facet that hold its three corners.
const CORNER_BYTES: Range<usize> = 12..48;

/// Reads a whole file. The format has no names, so its one object is called `name`.
pub(super) fn read(bytes: &[u8], name: &str) -> Parsed<Hierarchy> {
    let geometry = read_geometry(bytes)?;
    let node = ModelNode { name: name.into(), ..ModelNode::default() };
    Hierarchy::still("STL", Up::Z, DAffine3::IDENTITY, vec![(node, geometry)])
}

/// Reads the file as binary if it is long enough for the count in its header, and otherwise as text.
fn read_geometry(bytes: &[u8]) -> Parsed<RawGeometry> {
    let count_bytes = bytes.get(..HEADER_SIZE).and_then(<[u8]>::last_chunk);
    let claimed_count = count_bytes.map(|&count| u32::from_le_bytes(count) as usize);
    let body = bytes.get(HEADER_SIZE..).unwrap_or_default();
    // In a text file the count's four bytes are characters, and a count that large would need a file of over 7 GB, so a
    // text file never passes this test.
    if let Some(count) = claimed_count
        && count <= body.len() / FACET_SIZE
    {
        // A program that streams its facets may never come back to count them, so a body of whole facets is read in
        // full.
        let facets = if body.len().is_multiple_of(FACET_SIZE) { body } else { &body[..count * FACET_SIZE] };
        return read_binary(facets);
    }
    let text = input::text(bytes);
    if is_text_stl(&text) {
        return read_text(&text);
    }
    match claimed_count {
        Some(count) => Err(format!("it claims {count} triangles, but has only {} bytes", bytes.len())),
        None => Err("it is cut short".into()),
    }
}

/// Tells a text file from a binary file that is cut short, which may also start with "solid".
fn is_text_stl(text: &str) -> bool {
    let starts_with_keyword = ["solid", "facet"].iter().any(|keyword| starts_with(text.trim_start(), keyword));
    // A binary file has zero bytes. A text file may be padded with them, but then it also has keywords.
    starts_with_keyword && (!text.contains('\0') || text.contains("endfacet"))
}

/// Returns whether a line starts with a keyword, in upper or lower case.
fn starts_with(line: &str, keyword: &str) -> bool {
    line.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword))
}

fn read_binary(facets: &[u8]) -> Parsed<RawGeometry> {
    let facet_count = facets.len() / FACET_SIZE;
    within_limit(3 * facet_count, "points")?;
    let mut points = Vec::with_capacity(3 * facet_count);
    for (index, facet) in facets.chunks(FACET_SIZE).enumerate() {
        let (coordinates, _) = facet[CORNER_BYTES].as_chunks::<4>();
        let (corners, _) = coordinates.as_chunks::<3>();
        for corner in corners {
            let point = Vec3::from(corner.map(f32::from_le_bytes)).as_dvec3();
            points.push(within_reach(point).map_err(|cause| format!("triangle {index}: {cause}"))?);
        }
    }
    let triangles = (0..facet_count as u32).map(|facet| [3 * facet, 3 * facet + 1, 3 * facet + 2]).collect();
    Ok(RawGeometry { points, triangles, ..RawGeometry::default() })
}

fn read_text(text: &str) -> Parsed<RawGeometry> {
    let mut geometry = RawGeometry::default();
    let mut facet_corners = Vec::new();
    let mut last_line = "";
    for (line_number, line) in input::lines(text) {
        if line.is_empty() {
            continue;
        }
        read_line(line, &mut facet_corners, &mut geometry).map_err(|cause| format!("line {line_number}: {cause}"))?;
        last_line = line;
    }
    // Some programs stop after their last facet, or put a space in the last keyword.
    let is_complete = ["endfacet", "endsolid", "end solid"].iter().any(|keyword| starts_with(last_line, keyword));
    if !is_complete {
        return Err("it is cut short: its last line is not \"endsolid\" or \"endfacet\"".into());
    }
    Ok(geometry)
}

/// Reads one line of a text file. `facet_corners` gathers the indices of the vertices until a line ends their facet.
fn read_line(line: &str, facet_corners: &mut Vec<u32>, geometry: &mut RawGeometry) -> Parsed<()> {
    if starts_with(line, "vertex") {
        let mut words = line.split_ascii_whitespace().skip(1);
        let point = DVec3::new(number(words.next())?, number(words.next())?, number(words.next())?);
        facet_corners.push(geometry.points.len() as u32);
        geometry.points.push(within_reach(point)?);
        within_limit(geometry.points.len(), "points")?;
    } else if starts_with(line, "end") {
        if matches!(facet_corners.len(), 1 | 2) {
            return Err("a facet must have three vertices".into());
        }
        triangulate(facet_corners, &geometry.points, &mut geometry.triangles)?;
        facet_corners.clear();
    }
    Ok(())
}
