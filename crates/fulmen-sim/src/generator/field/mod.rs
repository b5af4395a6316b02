//! The `field` generator, which grows lightning by the dielectric breakdown model (Niemeyer, Pietronero and Wiesmann,
//! Phys. Rev. Lett. 52, 1984). A channel at high voltage steps where the electric field is strongest, and screens the
//! places round it as it grows.
//!
//! As in Kim, Sewall, Sud and Lin, "Fast Simulation of Laplacian Growth" (2007), the channel is a set of point charges
//! and not a set of grid cells. Here each charge is solved for. A coarse grid is solved only once, for what the scene's
//! solids do to the background field.
//!
//! There are three kinds of bolt:
//!
//! - A *directed* bolt ([`directed`]) fixes its trunk first. The field then grows the branches while the trunk is
//!   revealed point by point. Nothing has to steer towards the target, so the bolt ends exactly on it, and no setting of
//!   the branches moves the trunk.
//! - A *free* bolt ([`free`]) lets the field alone choose its path and where it lands.
//! - A bolt that ends in the air ([`arms`]) is made of several directed bolts.
//!
//! All three use the growth loop in [`breakdown`]. docs/growth.md describes the method, and [`parameters`] has the
//! tuned numbers of the growth rule.

mod arms;
mod barnes_hut;
mod bends;
mod breakdown;
mod charges;
mod course;
mod directed;
mod fbm;
mod flatten;
mod free;
mod front;
mod graft;
mod lanes;
mod leader;
mod parameters;
mod rates;
mod space;
mod split;
mod step_frame;
mod streamers;
mod streamline;
mod trials;
mod trunk;

#[cfg(test)]
mod accuracy;

pub use free::capture;
pub use leader::coarse_leader;
pub use parameters::DEFAULT_STREAMERS;

use glam::DVec3;

use self::directed::DirectedOptions;
use crate::domain::{Domain, Goal};
use crate::error::Result;
use crate::settings::{Growth, Resample};
use crate::skeleton::Skeleton;
use crate::spec::{BoltSpec, DetailSpec};

/// Grows a bolt's skeleton, its tree of bare points, in world space. `sheet_normal` is the normal of the sheet that
/// `growth.flatten` presses it into.
pub fn grow(growth: &Growth, sheet_normal: DVec3, spec: &BoltSpec, domain: &Domain) -> Result<Skeleton> {
    let mut skeleton = if matches!(domain.goal, Goal::Open) {
        arms::grow(growth, sheet_normal, spec.steps, domain)?
    } else if growth.directed {
        let options = DirectedOptions {
            with_branches: needs_branches(growth, &spec.detail),
            may_split_by_chance: spec.may_split_by_chance,
        };
        directed::grow(growth, spec.steps, domain, options)?
    } else {
        free::grow(growth, spec.steps, domain)?
    };
    if growth.flatten > 0.0 && domain.colliders.surface.is_none() {
        skeleton = flatten::flatten(skeleton, sheet_normal, growth.flatten.into(), domain);
    }
    if matches!(domain.goal, Goal::Open) {
        // A stem counts as a main channel only while the arms are flattened. It reaches no target.
        skeleton.main_ends.clear();
    }

    // `identity` seeds the ids of the branches. It is a hash of the topology alone, so the same tree keeps its ids
    // wherever its ends are moved to.
    let mut identity = domain.context.seed;
    for parent in skeleton.nodes.iter().filter_map(|node| node.parent) {
        identity = identity.at(parent as u64);
    }
    Ok(Skeleton { identity, ..skeleton })
}

/// Whether the branches of a directed bolt must be grown. They can be skipped if the `branches` setting is 0, which
/// would drop them all later, unless something else depends on the whole tree: the branch ids in the `remove` setting,
/// the ids of the further channels to the target that the scene asks for (splits), or the forks that resampling keeps
/// in place.
fn needs_branches(growth: &Growth, detail: &DetailSpec) -> bool {
    detail.branches != 0.0
        || !detail.remove.is_empty()
        || growth.split_count() > 0
        || detail.resample != Resample::default()
}
