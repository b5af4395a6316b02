//! The cluster of particles that diffusion-limited aggregation grows, indexed so that a random walker can ask how far
//! it may safely jump.
//!
//! Lengths are in particle spacings, so a particle lies at a distance of 1 from the one that it stuck to. Grids of ever
//! larger cells hold lower bounds on the distance to the cluster, and most jumps cost one look-up in them. Only a
//! walker that may be touching the cluster searches a list of the particles nearby.

use glam::{DVec3, Vec3};

use super::distance_grid::{DistanceGrid, cells_round, floor, slot};
use crate::skeleton::Skeleton;

/// A walker that comes this near to a particle sticks to it, and is then drawn in to a distance of 1.
pub const CAPTURE_DISTANCE: f32 = 3.0;
/// A jump may end this far inside the capture distance. Otherwise a walker would near it for ever and never arrive.
const JUMP_OVERLAP: f32 = 1.0;
/// The size of the cells of the finest distance grid.
const FINE_CELL_SIZE: f32 = 3.0;
/// The finest grid is too large for the processor's cache, so it is read only when the bound is below this distance.
const FINE_GRID_DISTANCE: f32 = 5.5;
/// The sizes of the cells of the other distance grids, in the order in which they are read.
const COARSE_CELL_SIZES: [f32; 3] = [8.0, 22.0, 60.0];
/// A walker that is more than `FAR_SHARE * radius + CAPTURE_DISTANCE` outside the cluster's bounding ball uses its
/// distance from that ball as its bound, and reads no grid.
const FAR_SHARE: f32 = 0.25;
/// The size of the cells that list their particles. A particle is on the lists of the eight cells within half of this
/// distance, so half of it must be more than [`CAPTURE_DISTANCE`].
const LIST_CELL_SIZE: f32 = 7.0;
/// The distance grids and the cells' lists are sized for at least this many particles.
const MIN_CAPACITY: usize = 1 << 11;

/// A particle that has stuck to the cluster.
#[derive(Clone, Copy)]
pub struct StuckParticle {
    pub position: Vec3,
    /// The index of the particle that it stuck to. The first particle has none.
    pub parent: Option<usize>,
}

/// An entry in the list of a cell. It has a copy of the particle's position, so that a search reads only the list.
#[derive(Clone, Copy)]
struct ListedParticle {
    position: Vec3,
    index: u32,
}

/// A growing cluster, whose first particle is at the origin.
pub struct DlaCluster {
    /// The particles in the order in which they stuck.
    pub particles: Vec<StuckParticle>,
    /// The distance from the origin to the farthest particle.
    pub radius: f32,
    fine_grid: DistanceGrid,
    coarse_grids: [DistanceGrid; COARSE_CELL_SIZES.len()],
    /// The particles in or near each cell. Cells are hashed onto the lists, so distant cells may share one.
    lists: Vec<Vec<ListedParticle>>,
}

/// What a walker learns about the cluster from where it stands.
#[derive(Debug, PartialEq)]
pub enum ClusterProbe {
    /// The particle with this index is the nearest, and is within the capture distance.
    Touch(usize),
    /// The walker may jump this far in any direction.
    Free(f32),
}

impl DlaCluster {
    /// A cluster of one particle, with grids and lists of the right size for about `expected_particles`.
    pub fn new(expected_particles: usize) -> Self {
        let capacity = expected_particles.next_power_of_two().max(MIN_CAPACITY);
        let mut cluster = Self {
            particles: Vec::with_capacity(expected_particles),
            radius: 0.0,
            fine_grid: DistanceGrid::new(FINE_CELL_SIZE, capacity),
            coarse_grids: COARSE_CELL_SIZES.map(|cell_size| DistanceGrid::new(cell_size, capacity)),
            lists: vec![Vec::new(); capacity],
        };
        cluster.add(Vec3::ZERO, None);
        cluster
    }

    /// Where a walker that was captured by the particle `parent` comes to rest.
    pub fn resting_place(&self, parent: usize, walker_position: Vec3) -> Vec3 {
        let parent_position = self.particles[parent].position;
        parent_position + (walker_position - parent_position).normalize_or(Vec3::Z)
    }

    /// A skeleton, which is a bolt's tree of bare points, with a node for each particle at the position that
    /// `transform` gives it.
    ///
    /// A node's `arrival` is when it appears, from 0 to 1. It is `sqrt(index / last index)`, because the front of a
    /// cluster advances more slowly for each particle as it widens.
    pub fn to_skeleton(&self, transform: impl Fn(Vec3) -> DVec3) -> Skeleton {
        let last_index = (self.particles.len() - 1).max(1) as f32;
        let mut skeleton = Skeleton::default();
        for (index, particle) in self.particles.iter().enumerate() {
            let arrival = (index as f32 / last_index).sqrt();
            skeleton.push(particle.parent, transform(particle.position), arrival);
        }
        skeleton
    }

    /// Adds a particle that has stuck to `parent`.
    pub fn add(&mut self, position: Vec3, parent: Option<usize>) {
        let listed = ListedParticle { position, index: self.particles.len() as u32 };
        for cell in cells_round(position / LIST_CELL_SIZE) {
            let list = slot(cell, self.lists.len());
            self.lists[list].push(listed);
        }
        self.fine_grid.stamp(position);
        for grid in &mut self.coarse_grids {
            grid.stamp(position);
        }
        self.particles.push(StuckParticle { position, parent });
        self.radius = self.radius.max(position.length());
    }

    /// Finds whether a walker at `position` is captured, or else how far it may jump.
    #[inline]
    pub fn probe(&self, position: Vec3) -> ClusterProbe {
        let mut distance = self.distance_bound(position);
        if distance < CAPTURE_DISTANCE {
            let (nearest, squared_distance) = self.nearest_listed(position);
            if squared_distance < CAPTURE_DISTANCE * CAPTURE_DISTANCE {
                return ClusterProbe::Touch(nearest);
            }
            distance = squared_distance.sqrt();
        }
        ClusterProbe::Free(distance - CAPTURE_DISTANCE + JUMP_OVERLAP)
    }

    /// A lower bound on the distance from `position` to the nearest particle.
    #[inline]
    fn distance_bound(&self, position: Vec3) -> f32 {
        let mut distance = position.length() - self.radius;
        if distance < FAR_SHARE * self.radius + CAPTURE_DISTANCE {
            for grid in &self.coarse_grids {
                let bound = grid.bound(position);
                distance = distance.max(bound.distance);
                if bound.is_stamped {
                    break;
                }
            }
        }
        if distance < FINE_GRID_DISTANCE {
            distance = distance.max(self.fine_grid.bound(position).distance);
        }
        distance
    }

    /// The index of the nearest particle and the squared distance to it, if it is within half a list cell.
    ///
    /// If no particle is that near, the result is the square of half a cell, with an index that means nothing.
    #[inline]
    fn nearest_listed(&self, position: Vec3) -> (usize, f32) {
        let list = &self.lists[slot(floor(position / LIST_CELL_SIZE), self.lists.len())];
        let mut nearest = 0;
        let mut least_squared_distance = 0.25 * LIST_CELL_SIZE * LIST_CELL_SIZE;
        for particle in list {
            let squared_distance = particle.position.distance_squared(position);
            if squared_distance < least_squared_distance {
                nearest = particle.index;
                least_squared_distance = squared_distance;
            }
        }
        (nearest as usize, least_squared_distance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Seed;

    #[test]
    fn a_probe_agrees_with_a_search_of_every_particle() {
        let mut cluster = DlaCluster::new(300);
        let mut random = Seed(1).stream();
        for _ in 0..300 {
            cluster.add(random.direction() * random.between(0.0, 90.0), Some(0));
        }
        for _ in 0..20_000 {
            let position = random.direction() * random.between(0.0, 150.0);
            let distances = cluster.particles.iter().map(|particle| particle.position.distance(position));
            let nearest = distances.fold(f32::INFINITY, f32::min);
            match cluster.probe(position) {
                ClusterProbe::Touch(index) => {
                    assert!(nearest < CAPTURE_DISTANCE);
                    assert_eq!(cluster.particles[index].position.distance(position), nearest);
                }
                ClusterProbe::Free(jump) => {
                    assert!(nearest >= CAPTURE_DISTANCE);
                    assert!(jump <= nearest - CAPTURE_DISTANCE + 1.001);
                }
            }
        }
    }
}
