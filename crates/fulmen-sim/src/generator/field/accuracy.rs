//! Tests that compare the growth loop's fast solver with an exact one.
//!
//! The fast solver lets distant charges act in groups, and leaves most charges stale. The reference here sums every
//! pair of charges and iterates until it converges. Pictures of a bolt do not show this kind of error, so only a test
//! can.
//!
//! A *site* is a node of the growing channel, and lengths are in growth steps. A site's *trial steps* are the steps
//! that it may take next. A *front* is one leader with its branches. Its *trunk*, the path to the target, is fixed
//! beforehand and is *revealed* point by point as the branches grow.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::{DVec3, Vec3};

use super::barnes_hut::{ChargeBlock, Slot};
use super::breakdown::Breakdown;
use super::charges::{CORE_RADIUS, CROWDING_DISTANCE, ChargedNode};
use super::directed::MainChannels;
use super::front::{Front, TRUNK};
use super::lanes::{LANES, LaneValues};
use super::parameters::GrowthParameters;
use super::space::SolverSpace;
use crate::domain::Domain;
use crate::random::Seed;
use crate::settings::Growth;

/// The reference has converged when no node's potential is off by this share of the highest voltage.
const REFERENCE_TOLERANCE: f32 = 1e-4;
/// Only nodes within this many steps of a site can be close to the end of one of its trial steps.
const NEIGHBOUR_DISTANCE: f32 = 2.0;
/// The number of growth steps between the two ends of each bolt that is tested.
const STEPS: u32 = 512;

/// The exact solution for the charges of a channel.
struct AllPairs {
    /// Node n is in lane `n % LANES` of block `n / LANES`.
    blocks: Vec<ChargeBlock>,
}

impl AllPairs {
    /// The potential of all the charges at a position.
    fn potential(&self, position: Vec3) -> f32 {
        dispatch!(Level::new(), simd => {
            let mut sum = f32x16::splat(simd, 0.0);
            for block in &self.blocks {
                let squared_distances = block.positions.load(simd).minus(position).length_squared();
                sum += block.charges.load(simd) / (squared_distances + CORE_RADIUS * CORE_RADIUS).sqrt();
            }
            sum.reduce_sum()
        })
    }

    /// Solves by Gauss-Seidel sweeps in shuffled order, starting from the charges that the nodes have.
    fn solve(nodes: &[ChargedNode]) -> Self {
        let mut solution = Self { blocks: vec![ChargeBlock::default(); nodes.len().div_ceil(LANES)] };
        for (index, node) in nodes.iter().enumerate() {
            let block = &mut solution.blocks[index / LANES];
            block.positions.set(index % LANES, node.position);
            block.charges[index % LANES] = node.charge;
        }

        // A charge q makes a potential of q / CORE_RADIUS at its own node.
        let highest_voltage = nodes.iter().fold(0.0, |highest, node| node.voltage.max(highest));
        let charge_tolerance = REFERENCE_TOLERANCE * CORE_RADIUS * highest_voltage;
        let mut order: Vec<usize> = (0..nodes.len()).collect();
        for sweep in 0.. {
            order.sort_by_cached_key(|&index| Seed(sweep).at(index as u64).0);
            let mut largest_change = 0.0_f32;
            for &index in &order {
                let residual = nodes[index].voltage - solution.potential(nodes[index].position);
                let charge = &mut solution.blocks[index / LANES].charges[index % LANES];
                // A charge may fall to zero, but no lower.
                let change = (CORE_RADIUS * residual).max(-*charge);
                *charge += change;
                largest_change = largest_change.max(change.abs());
            }
            if largest_change < charge_tolerance {
                break;
            }
        }
        solution
    }
}

/// The position, voltage and charge of every site.
fn charged_nodes(breakdown: &Breakdown) -> Vec<ChargedNode> {
    breakdown.sites.iter().map(|site| breakdown.charges.node(site.slot as Slot)).collect()
}

/// The rate at which the growth loop really grows a site, which is the lesser of its stored rate and the rate that the
/// fast solver would work out for it now.
fn used_rate(breakdown: &Breakdown, site: usize) -> f32 {
    let stored_rate = breakdown.rates.get(site);
    let is_refreshed_when_drawn = stored_rate > 0.0 && breakdown.trunk_tip() != Some(site);
    if !is_refreshed_when_drawn {
        return stored_rate;
    }
    let mut copy = breakdown.clone();
    copy.refresh(site);
    stored_rate.min(copy.rates.get(site))
}

/// The rate that a site would have with the `exact` charges.
fn exact_rate(breakdown: &Breakdown, nodes: &[ChargedNode], exact: &AllPairs, site: usize) -> f32 {
    let ChargedNode { position, voltage, .. } = nodes[site];
    let is_neighbour =
        |node: &&ChargedNode| node.position.distance_squared(position) < NEIGHBOUR_DISTANCE * NEIGHBOUR_DISTANCE;
    let neighbours: Vec<&ChargedNode> = nodes.iter().filter(is_neighbour).collect();
    let values = std::array::from_fn(|trial| {
        let step_end = position + breakdown.trial_directions(site).get(trial);
        let is_crowded = neighbours.iter().any(|node| node.position.distance(step_end) < CROWDING_DISTANCE);
        if is_crowded { f32::NEG_INFINITY } else { voltage - exact.potential(step_end) }
    });
    let (_, rate) = breakdown.drives_and_rate(site, &LaneValues { values });
    rate
}

/// The total-variation distance between the used and the exact probabilities of which site grows next.
fn probability_error(breakdown: &Breakdown) -> f32 {
    let nodes = charged_nodes(breakdown);
    let exact = AllPairs::solve(&nodes);
    let ready_sites = (0..nodes.len()).filter(|&site| breakdown.sites[site].readiness > 0.0);
    let used_rates: Vec<f32> = ready_sites.clone().map(|site| used_rate(breakdown, site)).collect();
    let exact_rates: Vec<f32> = ready_sites.map(|site| exact_rate(breakdown, &nodes, &exact, site)).collect();

    let used_total: f32 = used_rates.iter().sum();
    let exact_total: f32 = exact_rates.iter().sum();
    let differences = used_rates.iter().zip(&exact_rates).map(|(used, exact)| used / used_total - exact / exact_total);
    0.5 * differences.map(f32::abs).sum::<f32>()
}

/// Calls `visit` with the front that comes from the source of a strike through empty space.
fn with_front<T>(growth: &Growth, seed: u64, instructions: Level, visit: impl FnOnce(&Front) -> T) -> T {
    let domain = Domain::between(DVec3::Z * 100.0, DVec3::X * 10.0, Seed(seed));
    let space = SolverSpace::new(&domain, domain.axis(), domain.gap(), STEPS, None);
    let parameters = GrowthParameters::new(growth, STEPS as f32, Seed(seed));
    let front = MainChannels::new(growth, STEPS, &domain, false).unwrap().downward_front(&space, parameters);
    visit(&Front { instructions, ..front })
}

#[test]
fn growth_probabilities_are_on_average_within_three_percent_of_a_converged_solve() {
    for bushiness in [0.0, 1.0] {
        assert_accurate(&Growth { bushiness, ..Growth::default() });
    }
}

/// Measures four strikes, each when three, six and nine tenths of its trunk have been revealed.
fn assert_accurate(growth: &Growth) {
    let mut errors = Vec::new();
    for seed in 1..=4 {
        with_front(growth, seed, Level::new(), |front| {
            let mut breakdown = Breakdown::new(front);
            for tenths in [3, 6, 9] {
                while 10 * breakdown.revealed[TRUNK].len() < tenths * front.main_channels[TRUNK].points.len() {
                    breakdown.step();
                }
                errors.push(probability_error(&breakdown));
            }
        });
    }
    let mean = errors.iter().sum::<f32>() / errors.len() as f32;
    println!("mean error {mean:.4} of {errors:.3?}");
    assert!(mean < 0.03, "{errors:?}");
}

#[test]
fn every_instruction_set_grows_the_same_nodes() {
    const NODE_COUNT: usize = 3000;
    let grow = |instructions| {
        with_front(&Growth { bushiness: 0.5, ..Growth::default() }, 1, instructions, |front| {
            let mut breakdown = Breakdown::new(front);
            while breakdown.sites.len() < NODE_COUNT && breakdown.step() {}
            charged_nodes(&breakdown)
        })
    };
    let without_simd = grow(Level::fallback());
    assert!(without_simd.len() >= NODE_COUNT, "only {} nodes grew", without_simd.len());

    let mut levels = vec![Level::new(), Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(Level::new().as_avx2().map(Level::Avx2));
    for level in levels {
        assert!(grow(level) == without_simd, "{level:?} grew other nodes");
    }
}
