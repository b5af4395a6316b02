//! The `dla` generator, which uses diffusion-limited aggregation: random walkers stick to the first particle of a
//! cluster that they meet, and so become its next particle.
//!
//! The walkers move freely, off any lattice. This is the method of Michael Fogleman's dlaf, with grids of distances in
//! place of its spatial index. Without a target the cluster is a *figure*, which grows all round its source. With one
//! it is a *frond*, which grows towards the target. With the `feathers` setting, either is made of feathers that fill
//! the space, and no particle wanders.

mod cluster;
mod crowding;
mod distance_grid;
mod feather;
mod figure;
mod frond;
mod site;
mod walker;

use super::fit::{FitOptions, fit};
use crate::domain::{Domain, Goal};
use crate::error::Result;
use crate::skeleton::Skeleton;
use crate::spec::DlaSpec;

/// Unless the scene gives the number of particles, it is this many times the `steps` setting.
pub const PARTICLES_PER_STEP: u32 = 40;

/// Grows a figure or a frond, and returns it in world space.
pub fn grow(spec: &DlaSpec, steps: u32, domain: &Domain) -> Result<Skeleton> {
    let particle_count = spec.particles.unwrap_or(PARTICLES_PER_STEP * steps) as usize;
    let is_flat = spec.plane.is_some() || domain.colliders.surface.is_some();
    if matches!(domain.goal, Goal::Open) {
        let grow_figure = if spec.has_feathers { feather::grow_figure } else { figure::grow };
        return grow_figure(particle_count, spec, is_flat, domain);
    }
    let draw_frond = if spec.has_feathers { feather::draw_single } else { frond::draw };
    let frond = draw_frond(particle_count, spec.spread, is_flat, &domain.context)?;
    fit(&frond, domain, FitOptions { facing: spec.plane, hits_solids: false })
}
