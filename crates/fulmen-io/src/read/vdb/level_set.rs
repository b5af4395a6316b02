//! Turns an OpenVDB level set, which is a grid of signed distances, into the mesh of its surface.
//!
//! The surface can only pass through or beside a *leaf*, OpenVDB's block of 8 by 8 by 8 voxels. Everywhere else the
//! grid has *tiles*, which are cubes of one value, or its background value. Inactive values count too, since their
//! signs say what is inside. This module gathers the values round each leaf, and `surface_nets` makes the mesh.

use std::collections::BTreeSet;

use glam::{DAffine3, IVec3};
use rustc_hash::FxHashMap;
use vdb_grids::VdbGrid;

use super::surface_nets::{self, BLOCK_SIDE, CornerBlock, points_in_box};
use crate::read::error::Parsed;
use crate::read::geometry::RawGeometry;

/// The sides that a tile may have, in voxels.
const TILE_SIZES: [i32; 3] = [8, 128, 4096];

/// How far apart neighbours along X, Y and Z are in a leaf's array of values.
const LEAF_STRIDES: IVec3 = IVec3::new(64, 8, 1);

/// A grid's values, found by their coordinates.
struct DistanceLookup<'a> {
    /// The values of each leaf, by its lowest voxel.
    leaves: FxHashMap<IVec3, &'a [f32; 512]>,
    /// The value of each tile, by its lowest voxel and its side.
    tiles: FxHashMap<(IVec3, i32), f32>,
    background: f32,
}

/// The mesh where the grid is 0, in the space that `to_world` leads to.
pub fn surface(grid: &VdbGrid, to_world: DAffine3) -> Parsed<RawGeometry> {
    if let Some(leaf) = grid.leaves.iter().find(|leaf| leaf.values.iter().any(|value| !value.is_finite())) {
        return Err(format!("a distance in the block at {:?} is not finite", leaf.origin));
    }
    let lookup = DistanceLookup {
        leaves: grid.leaves.iter().map(|leaf| (IVec3::from(leaf.origin), &leaf.values)).collect(),
        tiles: grid.tiles.iter().map(|tile| ((IVec3::from(tile.origin), tile.size), tile.value)).collect(),
        background: grid.background,
    };

    // A block's last cubes reach into the next blocks, so the surface may also cross the seven blocks that touch a leaf
    // on its lower sides in X, Y and Z.
    let mut block_origins = BTreeSet::new();
    for leaf in &grid.leaves {
        for step in points_in_box(-IVec3::ONE, IVec3::ONE) {
            block_origins.insert((IVec3::from(leaf.origin) + step * BLOCK_SIDE).to_array());
        }
    }
    let blocks = block_origins.into_iter().map(|origin| lookup.block(IVec3::from(origin)));
    surface_nets::mesh(blocks, to_world)
}

impl DistanceLookup<'_> {
    /// The values of the block at `origin`, and the first layer of values of the seven blocks that touch it on its
    /// upper sides in X, Y and Z.
    fn block(&self, origin: IVec3) -> CornerBlock {
        let mut block = CornerBlock { origin, values: Default::default() };
        for step in points_in_box(IVec3::ZERO, IVec3::splat(2)) {
            let offset = step * BLOCK_SIDE;
            let leaf = self.leaves.get(&(origin + offset));
            let uniform_value = if leaf.is_none() { self.value_outside_leaves(origin + offset) } else { 0.0 };
            let end = (offset + BLOCK_SIDE).min(IVec3::splat(BLOCK_SIDE + 1));
            for corner in points_in_box(offset, end) {
                block.values[corner.x as usize][corner.y as usize][corner.z as usize] = match leaf {
                    Some(values) => values[(corner - offset).dot(LEAF_STRIDES) as usize],
                    None => uniform_value,
                };
            }
        }
        block
    }

    /// The value of the tile that holds `voxel`, or else the background. It is made finite, and NaN counts as outside.
    fn value_outside_leaves(&self, voxel: IVec3) -> f32 {
        // Sizes are powers of two, so `& -size` rounds down to a multiple of the size.
        let tile_value = TILE_SIZES.iter().find_map(|&size| self.tiles.get(&(voxel & -size, size)));
        let value = *tile_value.unwrap_or(&self.background);
        if value.is_nan() { f32::MAX } else { value.clamp(f32::MIN, f32::MAX) }
    }
}
