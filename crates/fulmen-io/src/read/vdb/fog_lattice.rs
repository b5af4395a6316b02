//! A *fog*, which is a volume of densities, on a dense lattice: how several are summed into one, and the mesh round its
//! edge.
//!
//! Nodes lie at whole numbers in the lattice's own space, and each stands for the unit cube round it, its *cell*. The
//! outermost nodes are empty, so that the edge of the fog is a closed surface.

use fulmen_geo::Fog;
use glam::{DAffine3, DVec3, IVec3};

use super::surface_nets::{self, BLOCK_CORNERS, BLOCK_SIDE, CornerBlock, points_in_box};
use crate::read::error::Parsed;
use crate::read::geometry::{Geometry, NOWHERE, union};

/// The most nodes in one lattice.
pub const MAX_NODES: f64 = 1e6;

/// The most samples that adding one lattice to another may take. Only wildly different transforms need more.
const MAX_SAMPLES: f64 = 100.0 * MAX_NODES;

/// A length in cells that is within this of a whole number is taken for that number, so that rounding errors add no
/// cell or sample.
const ROUNDING: f64 = 1e-6;

const TOO_DIFFERENT: &str = "the grids of this name have transforms that differ too much to be joined; resample them";

pub struct DensityLattice {
    /// The number of nodes along each axis.
    pub dims: IVec3,
    /// For each node, with X the quickest index: its cell's mean density, and the share of the cell that holds fog.
    pub nodes: Vec<[f32; 2]>,
    /// From the lattice's own space to the file's world space.
    pub to_world: DAffine3,
}

impl DensityLattice {
    /// The sum of one or more fogs, which may be anywhere and have any transforms.
    pub fn sum(mut parts: Vec<Self>) -> Parsed<Self> {
        // An empty part would only stretch the box round the others.
        if parts.iter().any(Self::has_density) {
            parts.retain(Self::has_density);
        } else {
            parts.truncate(1);
        }
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }

        let mut sum = Self::covering(&parts)?;
        for part in &parts {
            sum.add(part)?;
        }
        for [_, filled_share] in &mut sum.nodes {
            *filled_share = filled_share.min(1.0);
        }
        Ok(sum)
    }

    /// The fog itself, and the mesh of its edge. A place counts as inside if the share of its cell that holds fog is
    /// above the threshold [`Fog::FULL`], so the edge runs where the share crosses that threshold.
    pub fn into_geometry(self) -> Parsed<Geometry> {
        // There is one cube fewer between the nodes than there are nodes, and the division rounds up.
        let block_counts = (self.dims - 1 + BLOCK_SIDE - 1) / BLOCK_SIDE;
        let blocks = points_in_box(IVec3::ZERO, block_counts).map(|block| self.edge_block(block * BLOCK_SIDE));
        let edge = surface_nets::mesh(blocks, self.to_world)?.finish()?;
        Ok(Geometry { fog: Some(Fog::new(self.dims.as_uvec3(), self.nodes, self.to_world)), ..edge })
    }

    fn has_density(&self) -> bool {
        self.nodes.iter().any(|&[density, _]| density > 0.0)
    }

    fn index(&self, node: IVec3) -> usize {
        (node.x + self.dims.x * (node.y + self.dims.y * node.z)) as usize
    }

    fn contains(&self, node: IVec3) -> bool {
        node.cmpge(IVec3::ZERO).all() && node.cmplt(self.dims).all()
    }

    /// A box round all cells but the empty outermost ones, in the space that `from_world` leads to.
    fn bounds_in(&self, from_world: DAffine3) -> [DVec3; 2] {
        let matrix = from_world * self.to_world;
        let mut bounds = NOWHERE;
        for corner in points_in_box(IVec3::ZERO, IVec3::splat(2)) {
            let point = matrix.transform_point3(0.5 + (corner * (self.dims - 2)).as_dvec3());
            bounds = union(bounds, [point; 2]);
        }
        bounds
    }

    /// An empty lattice that covers all `parts`.
    ///
    /// The side of its cells is the coarsest part's times a power of two. Finer cells would open gaps where two parts
    /// meet.
    fn covering(parts: &[Self]) -> Parsed<Self> {
        let cell_volume = |part: &&Self| part.to_world.matrix3.determinant().abs();
        let coarsest =
            parts.iter().max_by(|a, b| cell_volume(a).total_cmp(&cell_volume(b))).ok_or("it has no grids")?;
        // In this space the coarsest part's cells have their corners, and not their middles, at whole numbers.
        let corners_to_world = coarsest.to_world * DAffine3::from_translation(DVec3::splat(-0.5));
        let from_world = corners_to_world.inverse();
        let [low, high] = parts.iter().map(|part| part.bounds_in(from_world)).fold(NOWHERE, union);
        if !(high - low).is_finite() {
            return Err(TOO_DIFFERENT.into());
        }

        let mut side = 1.0;
        loop {
            // One more cell on each side is the empty layer.
            let first_cell = (low / side + ROUNDING).floor() - 1.0;
            let dims = (high / side - ROUNDING).ceil() + 1.0 - first_cell;
            if dims.element_product() <= MAX_NODES {
                let scale = DAffine3::from_scale(DVec3::splat(side));
                let to_world = corners_to_world * scale * DAffine3::from_translation(first_cell + 0.5);
                let nodes = vec![[0.0; 2]; dims.element_product() as usize];
                return Ok(Self { dims: dims.as_ivec3(), nodes, to_world });
            }
            side *= 2.0;
        }
    }

    /// Adds `part`. Each cell takes the mean of a regular pattern of samples, which are as close as the part's nodes.
    fn add(&mut self, part: &Self) -> Parsed<()> {
        let to_part = part.to_world.inverse() * self.to_world;
        let cell_size_in_part = DVec3::from(DVec3::AXES.map(|axis| to_part.transform_vector3(axis).length()));
        let samples_per_cell = (cell_size_in_part - ROUNDING).ceil().max(DVec3::ONE);
        let weight = (1.0 / samples_per_cell.element_product()) as f32;

        // Sample s lies at (s + 0.5) / samples_per_cell - 0.5 in this lattice's space.
        let [low, high] = part.bounds_in(self.to_world.inverse());
        let first_sample = ((low + 0.5) * samples_per_cell).floor();
        let sample_counts = ((high + 0.5) * samples_per_cell).ceil() - first_sample;
        if !(0.0..=MAX_SAMPLES).contains(&sample_counts.max(DVec3::ONE).element_product()) {
            return Err(TOO_DIFFERENT.into());
        }

        for sample in points_in_box(IVec3::ZERO, sample_counts.as_ivec3()) {
            let position = (first_sample + sample.as_dvec3() + 0.5) / samples_per_cell - 0.5;
            let own_node = nearest_node(position);
            let part_node = nearest_node(to_part.transform_point3(position));
            if self.contains(own_node) && part.contains(part_node) {
                let [density, filled_share] = part.nodes[part.index(part_node)];
                let index = self.index(own_node);
                self.nodes[index][0] += weight * density;
                self.nodes[index][1] += weight * filled_share;
            }
        }
        Ok(())
    }

    /// For the block of nodes from `origin`: [`Fog::FULL`] less the filled share, which is negative inside the fog.
    fn edge_block(&self, origin: IVec3) -> CornerBlock {
        let mut values = [[[Fog::FULL; BLOCK_CORNERS]; BLOCK_CORNERS]; BLOCK_CORNERS];
        let corner_counts = (self.dims - origin).min(IVec3::splat(BLOCK_SIDE + 1));
        for corner in points_in_box(IVec3::ZERO, corner_counts) {
            let [_, filled_share] = self.nodes[self.index(origin + corner)];
            values[corner.x as usize][corner.y as usize][corner.z as usize] -= filled_share;
        }
        CornerBlock { origin, values }
    }
}

fn nearest_node(position: DVec3) -> IVec3 {
    (position + 0.5).floor().as_ivec3()
}
