//! The two fields that steered a bolt, for an artist to see or to use in other effects: the background electric
//! potential, and the distance to the solids.
//!
//! Either can be written as a voxel grid, and `slice.rs` draws the potential as contour lines. The *gap* is the
//! distance between the bolt's ends, or the length of its guide.
//!
//! A bolt's *domain* is its ends, its *guide* (a line for it to follow) and the objects round it. The *trunk* is its
//! main channel, and its *route* is a path between its ends that goes round the solids.

use fulmen_geo::{Volume, line};
use glam::DVec3;

use super::sources::check_voxels;
use crate::domain::{Domain, Obstacle, Region};
use crate::error::Result;
use crate::potential::{BRANCH_REACH, Potential};
use crate::route::route;

/// By default, a grid has this many voxels in the length of one gap.
const DEFAULT_VOXELS_PER_GAP: f64 = 32.0;
/// A grid stores its voxels in cubic blocks that have this many along each side.
const BLOCK_SIDE: f64 = 8.0;

/// The potential and the solids round one bolt.
pub struct SteeringField {
    pub(super) domain: Domain,
    /// The solved potential, or none if nothing disturbs the uniform background field.
    potential: Option<Potential>,
    /// The bolt's source, the points of its guide, and its target.
    pub(super) waypoints: Vec<DVec3>,
    /// The lowest corner of the box that the bolt's branches can reach.
    low: DVec3,
    /// The highest corner of that box.
    high: DVec3,
}

impl SteeringField {
    /// Solves the fields as the trunk of a bolt in `domain` meets them.
    pub fn new(domain: &Domain) -> Result<Self> {
        let domain = domain.without_bystanders();
        let waypoints = domain.waypoints();
        let route = match route(&domain) {
            Ok(route) => route,
            // A bolt that ends in the air may be aimed into a solid. It then has no route, but it still has a field.
            Err(error) if error.is_about_end() => waypoints.clone(),
            Err(error) => return Err(error),
        };
        let potential = Potential::solve(&domain, &waypoints, &route)?;
        let reach = BRANCH_REACH * domain.gap();
        let low = route.iter().copied().fold(DVec3::MAX, DVec3::min) - reach;
        let high = route.iter().copied().fold(DVec3::MIN, DVec3::max) + reach;
        Ok(Self { domain, potential, waypoints, low, high })
    }

    /// The potential at a position. Undisturbed, it runs from 0 at the source to 1 at the target.
    pub fn potential(&self, position: DVec3) -> f32 {
        if let Some(potential) = &self.potential {
            return potential.at(position);
        }
        if let [source, target] = self.waypoints[..] {
            return ((position - source).dot(target - source) / source.distance_squared(target)) as f32;
        }
        let (_, share_of_guide) = line::nearest(&self.waypoints, position);
        share_of_guide as f32
    }

    /// The signed distance from a position to the nearest solid, up to one gap.
    ///
    /// It is negative wherever the bolt may not go: inside a solid, and outside an object that the bolt must stay
    /// within.
    pub fn distance(&self, position: DVec3) -> f32 {
        let gap = self.domain.gap();
        let signed_distance = |obstacle: &Obstacle| {
            if !obstacle.is_region {
                return obstacle.collider.signed_distance(position, gap);
            }
            let distance = obstacle.collider.distance(position, gap).abs();
            if Region(&obstacle.collider).contains(position) { distance } else { -distance }
        };
        let mut least_distance = gap;
        self.domain.colliders.obstacles.visit_near(position, gap, |_, obstacle| {
            least_distance = least_distance.min(signed_distance(obstacle));
            least_distance
        });
        least_distance as f32
    }

    /// A dense grid over all that the bolt can reach. `field` is [`Self::potential`] or [`Self::distance`].
    pub fn volume(&self, name: &str, voxel_size: Option<f64>, field: fn(&Self, DVec3) -> f32) -> Result<Volume> {
        let voxel_size = voxel_size.unwrap_or(self.domain.gap() / DEFAULT_VOXELS_PER_GAP);
        let size = self.high - self.low;
        check_voxels(size.element_product(), voxel_size)?;
        let mut volume = Volume { is_dense: true, ..Volume::new(name, self.low, voxel_size) };

        // Only whole blocks are filled, so that no block has a voxel without a value. They are filled one layer at a
        // time, so that the work can be cancelled.
        let block_counts = (size / voxel_size / BLOCK_SIDE).ceil();
        for layer in 0..block_counts.z as u32 {
            self.domain.context.cancel.check()?;
            // The layer's corners are in voxels. They lie half-way between the middles of two voxels.
            let low_corner = DVec3::Z * f64::from(layer) * BLOCK_SIDE - 0.5;
            let high_corner = block_counts.with_z(f64::from(layer + 1)) * BLOCK_SIDE - 0.5;
            let corners = [low_corner, high_corner].map(|corner| self.low + corner * voxel_size);
            volume.add(corners, |position| field(self, position));
        }
        Ok(volume)
    }
}
