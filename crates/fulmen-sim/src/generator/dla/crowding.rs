//! Tells whether a growing figure has a particle near a point, at any distance and in about constant time.
//!
//! The particles are kept in hashed grids, one for each *level*. The cells of each level are twice as wide as those of
//! the level before, and hold only half as many of each line's particles. A query reads the level whose cells suit its
//! distance, so its error is a small share of that distance. Lengths are in particle spacings.

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::distance_grid::floor;

/// The width of the cells of level 0, which holds every particle.
const FINEST_CELL_SIZE: f32 = 4.0;

/// The particles of a figure, indexed by where they are.
#[derive(Default)]
pub struct CrowdingGrid {
    /// For each level, the particles in each cell.
    levels: Vec<FxHashMap<IVec3, Vec<Vec3>>>,
}

impl CrowdingGrid {
    /// Adds a line of particles that are one spacing apart. Later queries find them only up to `max_distance`.
    pub fn add_line(&mut self, line: impl DoubleEndedIterator<Item = Vec3> + Clone, max_distance: f32) {
        let level_count = level_for(max_distance) + 1;
        if self.levels.len() < level_count {
            self.levels.resize_with(level_count, FxHashMap::default);
        }
        for (level, cells) in self.levels[..level_count].iter_mut().enumerate() {
            // The line is taken from its tip, so that every level has the tip.
            for particle in line.clone().rev().step_by(1 << level) {
                cells.entry(cell_of(particle, level)).or_default().push(particle);
            }
        }
    }

    /// Whether a particle is nearer to `position` than `distance`.
    pub fn has_particle_within(&self, distance: f32, position: Vec3) -> bool {
        let level = level_for(distance);
        let Some(cells) = self.levels.get(level) else { return false };
        let low = cell_of(position - distance, level);
        let high = cell_of(position + distance, level);
        let is_near = |particle: &Vec3| particle.distance_squared(position) < distance * distance;
        for x in low.x..=high.x {
            for y in low.y..=high.y {
                for z in low.z..=high.z {
                    if cells.get(&IVec3::new(x, y, z)).is_some_and(|particles| particles.iter().any(is_near)) {
                        return true;
                    }
                }
            }
        }
        false
    }
}

/// The finest level whose cells are more than twice as wide as `distance`.
fn level_for(distance: f32) -> usize {
    ((4.0 * distance / FINEST_CELL_SIZE) as u32).max(1).ilog2() as usize
}

/// The origin is in the middle of a cell, so that a flat figure lies in one layer of cells.
fn cell_of(position: Vec3, level: usize) -> IVec3 {
    floor(position / (FINEST_CELL_SIZE * (1 << level) as f32) + 0.5)
}
