//! Places solids on the lattice that a bolt's background potential is solved on, using their signed distances at its
//! nodes.
//!
//! The lattice is a network of conductances. Each node has a box-shaped *cell* round it, and each edge between two
//! nodes conducts through the *face* that their cells share. The unknown is the departure from the undisturbed
//! background field.
//!
//! - An insulator closes the share of each face that it covers.
//! - A conductor is held at the potential of the bolt's target. Its surface cuts each edge where the signed distance is
//!   zero, which is the ghost-fluid treatment of a Dirichlet boundary.
//!
//! The error of either treatment falls as the square of the cell's size. A solid that is too thin to have a node inside
//! it is treated differently: a thin insulator cuts the edges that cross it, and a thin conductor draws current from
//! the nodes beside it.
//!
//! Lengths are in *gaps*: units of the distance between the bolt's ends.

use std::ops::Range;

use glam::Vec3;

use super::background::Background;
use super::lattice::{GradedLattice, LatticeNode};
use crate::domain::{Obstacle, Obstacles};
use crate::error::{Cancel, Result};
use crate::multigrid::Network;

/// A node keeps its exact distance only within this many cells of a surface. That region is the *band*.
const BAND_CELLS: f32 = 1.3;
/// A distance is sought up to this many widths of the band. One query then also shows that the next few nodes along X
/// are outside the band.
const QUERY_BANDS: f32 = 12.0;
/// Distances are rounded to this many parts of a gap, so that the same scene at another scale gives the same field.
const PARTS_PER_GAP: f64 = 8192.0;
/// The mean width of a unit square, over all directions in its plane. It is 4 / π.
const MEAN_SQUARE_WIDTH: f32 = 1.27;
/// The squared slope of the distance across a face counts as at least this. It would be 0 where a surface is parallel
/// to the face.
const MIN_SQUARED_CROSS_SLOPE: f32 = 0.01;
/// A conductor counts as at least this share of an edge away from a node outside it, which keeps the conductance
/// finite.
const MIN_EDGE_SHARE: f32 = 0.05;
/// The conductance between a node and a thin conductor that passes through it, as a multiple of the cell's size. A wire
/// then takes about the current that theory gives for one that is a thirtieth of a cell thick.
const THIN_CONDUCTANCE: f32 = 6.0;

/// A node inside a conductor. It is cut out of the network, and its potential is known.
pub struct FixedNode {
    pub index: usize,
    pub potential: f32,
}

/// A group of solids, with the signed distance from each node to the nearest of them.
pub struct SampledSolids<'a> {
    lattice: &'a GradedLattice,
    obstacles: &'a Obstacles,
    /// For each node, the distance. It is negative inside a solid. Outside the band it is plus or minus infinity.
    distances: Vec<f32>,
}

/// The last node of a row at which a solid's distance was queried.
#[derive(Clone, Copy)]
struct QueriedNode {
    position: Vec3,
    /// The distance to the solid's surface, without a sign.
    distance: f32,
    /// -1 if the node is inside the solid, and 1 if it is outside.
    sign: f32,
}

/// An edge of the lattice, from a node to its next neighbour along an axis.
#[derive(Clone, Copy)]
struct LatticeEdge {
    start: LatticeNode,
    /// The index of the neighbour.
    end_index: usize,
    axis: usize,
    length: f32,
}

impl<'a> SampledSolids<'a> {
    /// Finds the distance from every node to the obstacles. Returns none if no node is within the band of any of them.
    pub fn sample(lattice: &'a GradedLattice, obstacles: &'a Obstacles, cancel: &Cancel) -> Result<Option<Self>> {
        let mut solids = Self { lattice, obstacles, distances: vec![f32::INFINITY; lattice.node_count()] };
        for obstacle in obstacles.iter() {
            cancel.check()?;
            let [xs, ys, zs] = cells_near(lattice, obstacle);
            for z in zs {
                for y in ys.clone() {
                    solids.sample_row(obstacle, xs.clone(), y, z);
                }
            }
        }
        let touches_lattice = solids.distances.iter().any(|distance| distance.is_finite());
        Ok(touches_lattice.then_some(solids))
    }

    /// Takes one obstacle, grown by the clearance that channels must keep from it, into the distances of a row of nodes
    /// along X.
    fn sample_row(&mut self, obstacle: &Obstacle, xs: Range<usize>, y: usize, z: usize) {
        let lattice = self.lattice;
        let clearance = (obstacle.clearance / lattice.gap) as f32;
        let mut last_queried: Option<QueriedNode> = None;
        for x in xs {
            let cell = [x, y, z];
            let position = lattice.position(cell);
            let band = BAND_CELLS * lattice.cell_size(cell).max_element();
            let distance = match last_queried {
                // The last query shows that this node is outside the band, and on the same side.
                Some(last) if last.distance - (position.x - last.position.x) > band + clearance => {
                    last.sign * f32::INFINITY
                }
                _ => {
                    let queried = self.query(obstacle, position, QUERY_BANDS * band + clearance, last_queried);
                    last_queried = Some(queried);
                    let signed_distance = queried.sign * queried.distance - clearance;
                    if signed_distance.abs() <= band { signed_distance } else { signed_distance * f32::INFINITY }
                }
            };
            let index = lattice.index(cell);
            self.distances[index] = self.distances[index].min(distance);
        }
    }

    /// Measures a node against an obstacle, up to `max_distance`. `previous` is the last node queried in the same row.
    fn query(
        &self,
        obstacle: &Obstacle,
        position: Vec3,
        max_distance: f32,
        previous: Option<QueriedNode>,
    ) -> QueriedNode {
        let lattice = self.lattice;
        let collider = &obstacle.collider;
        let world_position = lattice.world_position(position);
        let world_distance = collider.distance(world_position, f64::from(max_distance) * lattice.gap);
        let distance = ((world_distance / lattice.gap * PARTS_PER_GAP).round() / PARTS_PER_GAP) as f32;

        // Testing whether a mesh encloses a point is slow. The answer changes only where the row crosses the mesh,
        // which it cannot have done if the empty balls round the two nodes overlap.
        let is_mesh = collider.pose().primitive.is_none();
        let is_on_same_side = |previous: QueriedNode| {
            previous.distance + distance > position.x - previous.position.x
                || collider.first_hit(lattice.world_position(previous.position), world_position).is_none()
        };
        let sign = match previous {
            Some(previous) if is_mesh && is_on_same_side(previous) => previous.sign,
            _ if collider.encloses(world_position) => -1.0,
            _ => 1.0,
        };
        QueriedNode { position, distance: distance.abs(), sign }
    }

    /// Removes these solids from every node that is in or near one of the `conductors`.
    ///
    /// A mast is often one part of a model that the bolt avoids as a whole. It must still conduct.
    pub fn remove_near(&mut self, conductors: &Obstacles, cancel: &Cancel) -> Result<()> {
        let clearance = self.obstacles.iter().map(|obstacle| obstacle.clearance).fold(0.0, f64::max);
        let widened: Vec<Obstacle> =
            conductors.iter().map(|conductor| Obstacle { clearance, ..conductor.clone() }).collect();
        let widened = Obstacles::from(widened);
        let Some(sampled_conductors) = SampledSolids::sample(self.lattice, &widened, cancel)? else {
            return Ok(());
        };
        for (distance, conductor_distance) in self.distances.iter_mut().zip(sampled_conductors.distances) {
            if conductor_distance < f32::INFINITY {
                *distance = f32::INFINITY;
            }
        }
        Ok(())
    }

    /// Whether a node and its 26 neighbours are all outside the solids. Any solid that is near the node must then be
    /// thin.
    fn is_surrounded_by_air(&self, cell: [usize; 3]) -> bool {
        let neighbours_along = |axis: usize| cell[axis].saturating_sub(1)..self.lattice.dims[axis].min(cell[axis] + 2);
        let is_outside = |neighbour: [usize; 3]| self.distances[self.lattice.index(neighbour)] > 0.0;
        neighbours_along(2).all(|z| neighbours_along(1).all(|y| neighbours_along(0).all(|x| is_outside([x, y, z]))))
    }

    /// The edges that have at least one end inside a solid or within the band.
    fn edges_near_solids(&self) -> impl Iterator<Item = LatticeEdge> {
        self.lattice.nodes().flat_map(move |start| {
            (0..3).filter_map(move |axis| {
                let end_index = start.index + self.lattice.strides[axis];
                let end_distance = *self.distances.get(end_index)?;
                if self.distances[start.index].min(end_distance) == f32::INFINITY {
                    return None;
                }
                let length = self.lattice.edge_length(start.cell, axis)?;
                Some(LatticeEdge { start, end_index, axis, length })
            })
        })
    }

    /// Adds the solids to a network as insulators.
    ///
    /// Each face is closed as far as it is covered. The background's flux through the closed part has nowhere to go, so
    /// it becomes a source on one side of the face and a sink on the other.
    pub fn add_as_insulators(&self, background: &Background, network: &mut Network, sources: &mut [f32]) {
        for edge in self.edges_near_solids() {
            let open_share = self.open_share(edge);
            if open_share < 1.0 {
                let conductance = &mut network.edges[edge.axis][edge.start.index];
                let closed_area = (1.0 - open_share) * *conductance * edge.length;
                *conductance *= open_share;
                // Each node uses the background at its own position for all its faces. Where the background follows a
                // curved guide, it has a divergence, and using its value at the face would give the solid a charge.
                let start = self.lattice.position(edge.start.cell);
                let end = start + Vec3::AXES[edge.axis] * edge.length;
                sources[edge.start.index] -= closed_area * background.field(start)[edge.axis];
                sources[edge.end_index] += closed_area * background.field(end)[edge.axis];
            }
        }
    }

    /// The share of an edge's face that no solid covers, from 0 to 1.
    fn open_share(&self, edge: LatticeEdge) -> f32 {
        let lattice = self.lattice;
        let start_distance = self.distances[edge.start.index];
        let end_distance = self.distances[edge.end_index];
        if start_distance.is_infinite() || end_distance.is_infinite() {
            // An end that is outside the band is far from any surface, so the whole face is on that end's side.
            let is_outside = start_distance == f32::INFINITY || end_distance == f32::INFINITY;
            return if is_outside { 1.0 } else { 0.0 };
        }

        let both_are_outside = start_distance.min(end_distance) > 0.0;
        let has_room_for_sheet = start_distance + end_distance <= edge.length;
        if both_are_outside && has_room_for_sheet && self.is_surrounded_by_air(edge.start.cell) {
            // A thin solid may pass between the two ends, and only an exact test can tell.
            let start = lattice.position(edge.start.cell);
            let world_start = lattice.world_position(start);
            let world_end = lattice.world_position(start + Vec3::AXES[edge.axis] * edge.length);
            let is_crossed = self.obstacles.any_crossed(world_start, world_end, |_obstacle| true);
            return if is_crossed { 0.0 } else { 1.0 };
        }

        // The distance has a gradient of length 1. What is left of that after its slope along the edge is its slope
        // across the face. The face is half open when the distance at its middle is zero.
        let slope_along_edge = (end_distance - start_distance) / edge.length;
        let slope_across_face = (1.0 - slope_along_edge * slope_along_edge).max(MIN_SQUARED_CROSS_SLOPE).sqrt();
        let cell_size = lattice.cell_size(edge.start.cell);
        let sum_of_face_sides = cell_size.element_sum() - cell_size[edge.axis];
        let change_across_face = MEAN_SQUARE_WIDTH * 0.5 * sum_of_face_sides * slope_across_face;
        (0.5 + start_distance.midpoint(end_distance) / change_across_face).clamp(0.0, 1.0)
    }

    /// Adds the solids to a network as conductors at the target's potential. Returns the nodes that are inside them.
    pub fn add_as_conductors(
        &self,
        background: &Background,
        network: &mut Network,
        sources: &mut [f32],
    ) -> Vec<FixedNode> {
        let lattice = self.lattice;
        // The target's potential is 1, and the unknown is the departure from the background.
        let conductor_potential = |position: Vec3| (1.0 - background.potential(position)).clamp(0.0, 1.0);

        for edge in self.edges_near_solids() {
            let start_distance = self.distances[edge.start.index].clamp(-edge.length, edge.length);
            let end_distance = self.distances[edge.end_index].clamp(-edge.length, edge.length);
            if start_distance.min(end_distance) > 0.0 {
                continue;
            }
            // The edge has an end inside the conductor, so it leaves the network. If its other end is outside, that end
            // is joined to the conductor's surface instead, by the part of the edge that is outside.
            let conductance = std::mem::take(&mut network.edges[edge.axis][edge.start.index]);
            if start_distance.max(end_distance) > 0.0 {
                let t = start_distance / (start_distance - end_distance);
                let surface_position = lattice.position(edge.start.cell) + Vec3::AXES[edge.axis] * t * edge.length;
                let starts_outside = start_distance > 0.0;
                let outside_node = if starts_outside { edge.start.index } else { edge.end_index };
                let outside_share = if starts_outside { t } else { 1.0 - t };
                let surface_conductance = conductance / outside_share.max(MIN_EDGE_SHARE);
                network.leaks[outside_node] += surface_conductance;
                sources[outside_node] += surface_conductance * conductor_potential(surface_position);
            }
        }

        let mut fixed_nodes = Vec::new();
        for LatticeNode { index, cell } in lattice.nodes().filter(|node| self.distances[node.index] < f32::INFINITY) {
            let distance = self.distances[index];
            let mean_size = lattice.cell_size(cell).element_sum() / 3.0;
            if distance <= 0.0 {
                fixed_nodes.push(FixedNode { index, potential: conductor_potential(lattice.position(cell)) });
            } else if distance < mean_size && self.is_surrounded_by_air(cell) {
                // The conductance to a thin conductor falls to zero at a distance of one cell.
                let conductance = THIN_CONDUCTANCE * (mean_size - distance) * (mean_size - distance) / mean_size;
                network.leaks[index] += conductance;
                sources[index] += conductance * conductor_potential(lattice.position(cell));
            }
        }
        fixed_nodes
    }
}

/// The network for empty space.
///
/// Each outer face of the lattice leaks as much as it would in the field of a point charge at the lattice's centre.
/// That makes the lattice behave nearly as if it had no end.
pub fn open_space(lattice: &GradedLattice) -> Network {
    let mut network = Network::new(lattice.dims);
    for LatticeNode { index, cell } in lattice.nodes() {
        let size = lattice.cell_size(cell);
        let face_areas = Vec3::new(size.y * size.z, size.x * size.z, size.x * size.y);
        let from_centre = lattice.position(cell) - lattice.centre;
        for axis in 0..3 {
            let edge_length = lattice.edge_length(cell, axis);
            if let Some(length) = edge_length {
                network.edges[axis][index] = face_areas[axis] / length;
            }
            let is_on_boundary = edge_length.is_none() || cell[axis] == 0;
            if is_on_boundary {
                network.leaks[index] += face_areas[axis] * from_centre[axis].abs() / from_centre.length_squared();
            }
        }
    }
    network
}

/// The ranges of cells, along each axis, outside which no node has an obstacle within its band.
fn cells_near(lattice: &GradedLattice, obstacle: &Obstacle) -> [Range<usize>; 3] {
    let Some(bounds) = obstacle.collider.bounds() else { return lattice.dims.map(|count| 0..count) };
    let [low, high] = bounds.map(|corner| lattice.local_position(corner));
    // Distances are rounded before they are compared with the band, so one step of that rounding is allowed for.
    let margin = (obstacle.clearance / lattice.gap + PARTS_PER_GAP.recip()) as f32;
    let cell_along = |axis: usize, index: usize| std::array::from_fn(|other| if other == axis { index } else { 0 });
    let is_within = |axis: usize, index: usize, cell_size: f32| {
        let coordinate = lattice.position(cell_along(axis, index))[axis];
        (low[axis] - coordinate).max(coordinate - high[axis]) <= BAND_CELLS * cell_size + margin
    };
    // A node's band is set by its cell's longest side. Along that side's axis, the node must itself be within the band.
    let mut greatest_cell_size = 0.0_f32;
    for axis in 0..3 {
        for index in 0..lattice.dims[axis] {
            let cell_size = lattice.cell_size(cell_along(axis, index))[axis];
            if is_within(axis, index, cell_size) {
                greatest_cell_size = greatest_cell_size.max(cell_size);
            }
        }
    }
    std::array::from_fn(|axis| {
        let mut near = (0..lattice.dims[axis]).filter(|&index| is_within(axis, index, greatest_cell_size));
        let Some(first) = near.next() else { return 0..0 };
        first..near.next_back().unwrap_or(first) + 1
    })
}
