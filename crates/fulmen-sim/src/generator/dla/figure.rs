//! Grows a *figure*: a cluster of diffusion-limited aggregation that has no target, such as a Lichtenberg figure. Its
//! random walkers come from all round it, in space or on a plane.
//!
//! The cluster has its own coordinates, with the source at the origin and lengths in particle spacings. A flat cluster
//! lies in its XZ plane. The *reach* is the radius that the cluster should have once all its particles have stuck. Its
//! *site* puts each particle into the scene, which may be on the surface of an object.

use glam::Vec3;

use super::cluster::{CAPTURE_DISTANCE, DlaCluster};
use super::site::FigureSite;
use super::walker::{ESCAPE_FACTOR, MassScaling, WalkerCapture, random_heading, wander};
use crate::domain::Domain;
use crate::error::Result;
use crate::random::Random;
use crate::skeleton::Skeleton;
use crate::spec::DlaSpec;

/// Growth ends when this many walkers in a row have failed to stick, which means that the free space or the surface is
/// full.
const MAX_FAILURES: u32 = 2000;
/// Growth also ends when the cluster's radius is this many reaches. A figure that drifts or is hemmed in gets there
/// before it has all its particles, and so does one with an unusually long arm.
const MAX_RADIUS: f32 = 1.14;
/// A walker starts this far beyond where the cluster's farthest particle could capture it.
const START_MARGIN: f32 = 1.0;
/// A walker's starting direction from the source is a random unit vector plus this share of the drift.
const START_DRIFT_SHARE: f32 = 0.5;

/// Grows a figure of about `particle_count` particles, and returns it in world space.
pub fn grow(particle_count: usize, spec: &DlaSpec, is_flat: bool, domain: &Domain) -> Result<Skeleton> {
    let scaling = MassScaling::new(is_flat);
    let reach = libm::pow(particle_count as f64 / scaling.ball_factor, 1.0 / scaling.dimension);
    let mut site = FigureSite::new(domain, spec.plane, reach);
    let medium = WalkerMedium { reach: reach as f32, is_flat, drift: site.local_drift(spec.drift, is_flat) };
    let max_radius = MAX_RADIUS * medium.reach;
    let mut cluster = DlaCluster::new(particle_count);
    let mut random = domain.context.seed.stream();
    let mut failures = 0;
    while cluster.particles.len() < particle_count && failures < MAX_FAILURES && cluster.radius < max_radius {
        domain.context.cancel.check()?;
        failures += 1;
        let Some(WalkerCapture { particle, position }) = medium.release_walker(&cluster, &mut random) else { continue };
        let resting_place = cluster.resting_place(particle, position);
        if site.try_add(particle, cluster.particles[particle].position, resting_place) {
            cluster.add(resting_place, Some(particle));
            failures = 0;
        }
    }
    Ok(site.to_scene(cluster.to_skeleton(|position| position.as_dvec3())))
}

/// The space that the walkers move in.
struct WalkerMedium {
    /// The reach, in particle spacings.
    reach: f32,
    /// Whether the walkers keep to a plane.
    is_flat: bool,
    /// The way that the figure leans. The walkers come from that side and drift the other way. At a length of 1, the
    /// drift weighs as much as the random direction in a jump of one reach.
    drift: Vec3,
}

impl WalkerMedium {
    /// Runs one walker until a particle captures it. Returns none if it is lost.
    fn release_walker(&self, cluster: &DlaCluster, random: &mut Random) -> Option<WalkerCapture> {
        let start_radius = cluster.radius + CAPTURE_DISTANCE + START_MARGIN;
        let direction = random_heading(self.is_flat, random) + START_DRIFT_SHARE * self.drift;
        let start = direction.normalize_or(Vec3::Z) * start_radius;
        let squared_escape_radius = ESCAPE_FACTOR * ESCAPE_FACTOR * start_radius * start_radius;
        let is_lost = |position: Vec3| position.length_squared() > squared_escape_radius;
        wander(cluster, start, |position, distance| self.jump(position, distance, random), is_lost)
    }

    /// Moves a walker by `distance` in a random direction.
    fn jump(&self, position: Vec3, distance: f32, random: &mut Random) -> Vec3 {
        let mut direction = random_heading(self.is_flat, random);
        if self.drift != Vec3::ZERO {
            // Drift outweighs diffusion only over long distances, so its weight is in proportion to the jump.
            direction = (direction + self.drift * (-distance / self.reach)).normalize_or_zero();
        }
        position + direction * distance
    }
}
