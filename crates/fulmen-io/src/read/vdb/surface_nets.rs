//! Makes the mesh on which a function is zero, from its values on a lattice. The function is negative inside.
//!
//! The method is surface nets (Gibson, "Constrained elastic surface nets", 1998). A *cube* is the space between eight
//! neighbouring values. Each cube that the surface crosses gets one point. Each edge of the lattice that the surface
//! crosses gets a quad, which joins the points of the four cubes round that edge. Both fogs and level sets use it.

use glam::{DAffine3, DVec3, IVec3};
use rustc_hash::FxHashMap;

use crate::read::error::Parsed;
use crate::read::geometry::{RawGeometry, within_limit};

/// The cubes along one side of a block. It is also the number of voxels along one side of an OpenVDB leaf.
pub const BLOCK_SIDE: i32 = 8;

/// The values along one side of a block.
pub const BLOCK_CORNERS: usize = BLOCK_SIDE as usize + 1;

/// A block of cubes, as the values at their corners.
pub struct CornerBlock {
    /// The lattice coordinates of its lowest corner.
    pub origin: IVec3,
    /// Indexed by X, then Y, then Z.
    pub values: [[[f32; BLOCK_CORNERS]; BLOCK_CORNERS]; BLOCK_CORNERS],
}

/// The values at a cube's corners. Bits 0, 1 and 2 of an index are the corner's steps along X, Y and Z.
type CubeCorners = [f32; 8];

/// An edge of the lattice that the surface crosses.
struct CrossedEdge {
    /// The edge's lower end, which is also the lowest corner of one of the four cubes round it.
    start: IVec3,
    /// 0, 1 or 2 for an edge along X, Y or Z.
    axis: u8,
    starts_inside: bool,
}

/// Every point with whole coordinates from `low` up to, but not including, `high`. Z changes quickest.
pub fn points_in_box(low: IVec3, high: IVec3) -> impl Iterator<Item = IVec3> {
    let rows = (low.x..high.x).flat_map(move |x| (low.y..high.y).map(move |y| (x, y)));
    rows.flat_map(move |(x, y)| (low.z..high.z).map(move |z| IVec3::new(x, y, z)))
}

/// Makes the mesh, in the space that `to_world` leads to. `blocks` must hold every block that the surface may cross.
pub fn mesh(blocks: impl Iterator<Item = CornerBlock>, to_world: DAffine3) -> Parsed<RawGeometry> {
    let mut geometry = RawGeometry::default();
    let mut point_of_cube = FxHashMap::default();
    let mut crossed_edges = Vec::new();
    for block in blocks.filter(CornerBlock::is_crossed) {
        for offset in points_in_box(IVec3::ZERO, IVec3::splat(BLOCK_SIDE)) {
            let corners = block.cube_corners(offset);
            let Some(point_in_cube) = surface_point(corners) else { continue };
            let cube = block.origin + offset;
            point_of_cube.insert(cube, geometry.points.len() as u32);
            geometry.points.push(to_world.transform_point3(cube.as_dvec3() + point_in_cube));

            // Each cube accounts for the three edges that start at its lowest corner.
            let starts_inside = corners[0] < 0.0;
            for axis in 0..3 {
                if starts_inside != (corners[1 << axis] < 0.0) {
                    crossed_edges.push(CrossedEdge { start: cube, axis, starts_inside });
                }
            }
        }
        within_limit(2 * crossed_edges.len(), "triangles")?;
    }

    let is_mirrored = to_world.matrix3.determinant() < 0.0;
    for edge in crossed_edges {
        let across = IVec3::AXES[usize::from(edge.axis + 1) % 3];
        let up = IVec3::AXES[usize::from(edge.axis + 2) % 3];
        let cubes = [edge.start, edge.start - across, edge.start - across - up, edge.start - up];
        let [Some(&a), Some(&b), Some(&c), Some(&d)] = cubes.map(|cube| point_of_cube.get(&cube)) else { continue };
        // Triangles run anticlockwise when they are seen from outside.
        if edge.starts_inside != is_mirrored {
            geometry.triangles.extend([[a, b, c], [a, c, d]]);
        } else {
            geometry.triangles.extend([[a, d, c], [a, c, b]]);
        }
    }
    Ok(geometry)
}

impl CornerBlock {
    /// Whether some of its values are inside the surface and others outside.
    fn is_crossed(&self) -> bool {
        let values = self.values.as_flattened().as_flattened();
        let inside_count = values.iter().filter(|&&value| value < 0.0).count();
        inside_count != 0 && inside_count != values.len()
    }

    fn cube_corners(&self, offset: IVec3) -> CubeCorners {
        let [x, y, z] = offset.to_array().map(|coordinate| coordinate as usize);
        std::array::from_fn(|corner| self.values[x + (corner & 1)][y + (corner >> 1 & 1)][z + (corner >> 2)])
    }
}

/// The mean of the places where the surface crosses a cube's edges, from the cube's lowest corner. `None` if it does
/// not.
fn surface_point(corners: CubeCorners) -> Option<DVec3> {
    if corners.iter().all(|&value| (value < 0.0) == (corners[0] < 0.0)) {
        return None;
    }
    let mut sum = DVec3::ZERO;
    let mut count = 0.0;
    for corner in 0..8 {
        for axis in 0..3 {
            // If the corner is already the upper end along this axis, both values are the same, and nothing is crossed.
            let start_value = f64::from(corners[corner]);
            let end_value = f64::from(corners[corner | 1 << axis]);
            if (start_value < 0.0) != (end_value < 0.0) {
                let start = DVec3::from([0, 1, 2].map(|bit| (corner >> bit & 1) as f64));
                let to_crossing = DVec3::AXES[axis] * start_value / (start_value - end_value);
                sum = sum + start + to_crossing;
                count += 1.0;
            }
        }
    }
    Some(sum / count)
}
