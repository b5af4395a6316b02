//! This module cuts the polygons and triangle strips of model files into triangles.
//!
//! A face is given by its *corners*, which are indices into a list of points. It is cut into a *fan* of triangles that
//! share one corner, if none of those faces backwards. Otherwise it is projected along its normal and cut by ear
//! clipping, with the `earcut` crate, which is a port of <https://github.com/mapbox/earcut>.

use std::collections::BTreeMap;

use glam::DVec3;

use super::error::Parsed;
use super::geometry::{within_limit, within_reach};

/// The greatest number of corners that a concave face may have. The time to cut up a face that crosses itself grows as
/// the cube of this number.
const MAX_CONCAVE_CORNERS: usize = 10_000;

/// Appends the triangles of a face, which may be concave. Its `corners` must be in range. A face with fewer than three
/// corners adds nothing.
#[inline]
pub(super) fn triangulate(corners: &[u32], points: &[DVec3], triangles: &mut Vec<[u32; 3]>) -> Parsed<()> {
    within_limit(triangles.len() + corners.len().saturating_sub(2), "triangles")?;
    match *corners {
        [] | [_] | [_, _] => {}
        [a, b, c] => triangles.push([a, b, c]),
        [a, b, c, d] if is_convex_enough([a, b, c, d], points) => triangles.extend([[a, b, c], [a, c, d]]),
        _ => return triangulate_polygon(corners, points, triangles),
    }
    Ok(())
}

/// Returns whether the two triangles that share a quad's first corner face the same way. That is so for nearly all the
/// faces of real models, and is quicker to see than the general case.
#[inline]
fn is_convex_enough([a, b, c, d]: [u32; 4], points: &[DVec3]) -> bool {
    area_vector([a, b, c], points).dot(area_vector([a, c, d], points)) > 0.0
}

/// Appends the triangles of a face with four corners or more.
fn triangulate_polygon(corners: &[u32], points: &[DVec3], triangles: &mut Vec<[u32; 3]>) -> Parsed<()> {
    let normal = fan(corners, 0).map(|triangle| area_vector(triangle, points)).sum::<DVec3>().normalize_or_zero();
    // For a quad, the fan from one of its first two corners is always right.
    for apex in [0, 1] {
        let faces_forwards = fan(corners, apex).all(|triangle| area_vector(triangle, points).dot(normal) >= 0.0);
        if faces_forwards {
            triangles.extend(fan(corners, apex));
            return Ok(());
        }
    }
    triangles.extend(clip_ears(corners, points, normal)?);
    Ok(())
}

/// Returns the triangles of the fan in which all share the corner at the position `apex` in `corners`.
#[inline]
fn fan(corners: &[u32], apex: usize) -> impl Iterator<Item = [u32; 3]> {
    let corner_after_apex = move |steps: usize| corners[(apex + steps) % corners.len()];
    (1..corners.len().saturating_sub(1)).map(move |step| [0, step, step + 1].map(corner_after_apex))
}

/// Returns a triangle's normal, with a length of twice its area.
#[inline]
fn area_vector(triangle: [u32; 3], points: &[DVec3]) -> DVec3 {
    let [a, b, c] = triangle.map(|corner| points[corner as usize]);
    (b - a).cross(c - a)
}

/// Cuts a concave face into triangles that face the same way as its `normal`.
fn clip_ears(corners: &[u32], points: &[DVec3], normal: DVec3) -> Parsed<Vec<[u32; 3]>> {
    if corners.len() > MAX_CONCAVE_CORNERS {
        return Err(format!("a concave face has {} corners, and the limit is {MAX_CONCAVE_CORNERS}", corners.len()));
    }
    let (plane_x, plane_y) = normal.normalize_or(DVec3::Z).any_orthonormal_pair();
    let mut flattened = Vec::with_capacity(corners.len());
    for &corner in corners {
        let point = within_reach(points[corner as usize])?;
        flattened.push([point.dot(plane_x), point.dot(plane_y)]);
    }

    // Earcut gives three positions in the list of corners for each triangle.
    let mut positions = Vec::<usize>::new();
    earcut::Earcut::new().earcut(flattened, &[], &mut positions);
    let (triples, _) = positions.as_chunks();
    let mut triangles: Vec<[u32; 3]> = triples.iter().map(|triple| triple.map(|position| corners[position])).collect();

    let signed_area: f64 = triangles.iter().map(|&triangle| area_vector(triangle, points).dot(normal)).sum();
    if signed_area < 0.0 {
        for triangle in &mut triangles {
            triangle.swap(1, 2);
        }
    }
    if triangles.len() < corners.len() - 2 {
        close_gaps(corners, &mut triangles);
    }
    Ok(triangles)
}

/// Adds triangles for the parts of a face that ear clipping left out.
///
/// Ear clipping drops any part that has no area once it is flattened. On a twisted face, that would leave a hole.
fn close_gaps(corners: &[u32], triangles: &mut Vec<[u32; 3]>) {
    // Each edge of a triangle cancels an edge of the face or of another triangle. The rest run in loops round the gaps.
    let mut gap_edges = GapEdges::default();
    for (position, &corner) in corners.iter().enumerate() {
        gap_edges.add(corner, corners[(position + 1) % corners.len()]);
    }
    for &[a, b, c] in triangles.iter() {
        gap_edges.add(b, a);
        gap_edges.add(c, b);
        gap_edges.add(a, c);
    }

    // Walk along those edges. Whenever the walk returns to a corner that it has passed, fill that loop with a fan.
    for &start in corners {
        let mut walk = vec![start];
        while let Some(&from) = walk.last()
            && let Some(to) = gap_edges.take_edge_from(from)
        {
            match walk.iter().position(|&corner| corner == to) {
                Some(loop_start) => {
                    let rest_of_loop = walk.split_off(loop_start + 1);
                    triangles.extend(rest_of_loop.array_windows().map(|&[b, c]| [to, b, c]));
                }
                None => walk.push(to),
            }
        }
    }
}

/// A collection of directed edges, in which two opposite edges cancel each other.
#[derive(Default)]
struct GapEdges {
    /// How many times the collection holds the edge `(from, to)`.
    counts: BTreeMap<(u32, u32), u32>,
}

impl GapEdges {
    fn add(&mut self, from: u32, to: u32) {
        match self.counts.get_mut(&(to, from)) {
            Some(opposite_count) if *opposite_count > 0 => *opposite_count -= 1,
            _ => *self.counts.entry((from, to)).or_default() += 1,
        }
    }

    /// Removes an edge that leaves a corner, if there is one, and returns the corner that it leads to.
    fn take_edge_from(&mut self, from: u32) -> Option<u32> {
        let mut leaving = self.counts.range_mut((from, 0)..=(from, u32::MAX));
        let (&(_, to), count) = leaving.find(|(_, count)| **count > 0)?;
        *count -= 1;
        Some(to)
    }
}

/// Returns the triangles of a triangle strip. Every second one is reversed, so that all face the way of the first.
pub(super) fn strip(corners: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    corners.array_windows().enumerate().map(|(index, &[a, b, c])| if index % 2 == 0 { [a, b, c] } else { [a, c, b] })
}
