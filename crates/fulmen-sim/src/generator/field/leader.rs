//! The *coarse leader*: a quick bolt that grows freely through empty space, and so depends on nothing but a seed.
//!
//! A bolt that is led to a target copies the large bends of its trunk from the coarse leader. A strike to the ground
//! also takes its landing place from it. Both therefore look like the work of the electric field, and stay the same
//! whatever else the artist changes.

use std::cell::RefCell;
use std::f64::consts::TAU;
use std::sync::OnceLock;

use glam::{DQuat, DVec3, Vec3};

use super::breakdown::Breakdown;
use super::front::Front;
use super::parameters::{COARSE_STEPS, GrowthParameters};
use super::space::SolverSpace;
use crate::domain::Domain;
use crate::random::Seed;

/// The number of leaders that all bolts which run over a surface share. A larger number gives more variety, and each
/// leader is grown once.
const POOL_SIZE: usize = 6;

/// One of a few shared leaders, chosen by `seed` and rolled about Z by a random angle.
///
/// Lightning that crawls over a surface has hundreds of arcs, and growing a leader for each would be slow. The sharing
/// does not show, because each arc has its own path over the surface and scales each bend by a number of its own.
pub fn pooled_leader(seed: Seed) -> Vec<DVec3> {
    static LEADERS: [OnceLock<Vec<DVec3>>; POOL_SIZE] = [const { OnceLock::new() }; POOL_SIZE];
    let Seed(hash) = seed.of("pool");
    let index = hash % POOL_SIZE as u64;
    let leader = LEADERS[index as usize].get_or_init(|| coarse_leader(Seed(index)));
    let roll = DQuat::from_rotation_z(seed.of("roll").between(0.0, TAU));
    leader.iter().map(|&point| roll * point).collect()
}

/// The path from the origin to the deepest tip of a free bolt that falls along +Z, scaled so that the tip has a Z of 1.
pub fn coarse_leader(seed: Seed) -> Vec<DVec3> {
    thread_local! {
        /// The leader that this thread grew last. A strike to the ground asks for the same one twice in a row: for its
        /// landing place, and then for its bends.
        static LATEST: RefCell<Option<(Seed, Vec<DVec3>)>> = const { RefCell::new(None) };
    }
    LATEST.with_borrow_mut(|latest| match latest {
        Some((latest_seed, path)) if *latest_seed == seed => path.clone(),
        _ => {
            let path = grow_leader(seed);
            *latest = Some((seed, path.clone()));
            path
        }
    })
}

fn grow_leader(seed: Seed) -> Vec<DVec3> {
    let domain = Domain::between(DVec3::ZERO, DVec3::Z, seed);
    let space = SolverSpace::new(&domain, DVec3::Z, 1.0, COARSE_STEPS, None);
    let front = Front::free(&space, GrowthParameters::BUSHY, Vec3::ZERO, Vec3::Z, seed.of("pilot"));
    let breakdown = Breakdown::run(&front, |site| site.position.z >= front.gap());
    let sites = breakdown.expect("only cancelling can stop growth, and nothing else holds this domain's flag").sites;

    let depth_of = |index: usize| sites[index].position.z;
    let deepest = (0..sites.len()).max_by(|&a, &b| depth_of(a).total_cmp(&depth_of(b)));
    let parent_of = |&index: &usize| if index == 0 { None } else { Some(sites[index].parent as usize) };
    let path_from_tip: Vec<DVec3> =
        std::iter::successors(deepest, parent_of).map(|index| sites[index].position.as_dvec3()).collect();
    let depth = path_from_tip[0].z.max(1.0);
    path_from_tip.iter().rev().map(|point| point / depth).collect()
}
