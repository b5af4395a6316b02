//! The default strike against photographs, on every twig of its geometry. docs/growth.md has the method.

use std::collections::HashSet;

use fulmen_geo::line;
use fulmen_sim::Bolt;
use glam::{DVec3, IVec3};
use rayon::prelude::*;

use super::set::{Trial, distance_to, mean, points};

/// The photographs were traced with this many pixels across the gap, and smoothed over this many to either side.
const PIXELS: f64 = 400.0;
const SMOOTHING: usize = 2;

/// Each figure's lower and upper quartile over 24 photographed flashes.
const PHOTOGRAPHS: [(&str, [f64; 2]); 9] = [
    ("branch length", [2.9, 6.6]),
    ("tips", [18.0, 45.0]),
    ("reach", [0.28, 0.41]),
    ("crowding", [1.17, 1.43]),
    ("branch turn", [16.9, 20.7]),
    ("trunk length", [1.07, 1.16]),
    ("trunk turn at 2%", [13.5, 17.2]),
    ("trunk turn at 4%", [15.1, 20.1]),
    ("trunk turn at 8%", [14.7, 21.4]),
];

/// A branch as a picture has it, seen along an axis: in pixels, blurred by the lens and then smoothed by the tracer.
fn traced(bolt: &Bolt, branch: usize, view: DVec3) -> Vec<DVec3> {
    let scale = PIXELS / f64::from(bolt.gap);
    smoothed(&smoothed(&Vec::from_iter(points(bolt, branch).iter().map(|at| at.reject_from(view) * scale))))
}

fn smoothed(points: &[DVec3]) -> Vec<DVec3> {
    let even = line::resample(points, line::length(points).ceil().max(1.0) as usize);
    let smooth = |index: usize| {
        let reach = SMOOTHING.min(index).min(even.len() - 1 - index);
        even[index - reach..=index + reach].iter().sum::<DVec3>() / (2 * reach + 1) as f64
    };
    (0..even.len()).map(smooth).collect()
}

/// The mean change of direction, in degrees, between pieces that are this share of the gap long.
fn turn(lines: &[Vec<DVec3>], share: f64) -> f64 {
    mean(lines.iter().flat_map(|it| {
        let pieces = line::resample(it, (line::length(it) / (share * PIXELS)).round().max(1.0) as usize);
        pieces
            .windows(3)
            .map(|three| (three[1] - three[0]).angle_between(three[2] - three[1]).to_degrees())
            .collect::<Vec<_>>()
    }))
}

/// The cells of two pixels that the branches cover. As in a picture, channels that overlap count once, and within six
/// pixels of the trunk there is only its glare.
fn cells(branches: &[Vec<DVec3>], trunk: &[DVec3]) -> HashSet<IVec3> {
    let visible = branches.iter().flatten().filter(|&&at| distance_to(trunk, at) > 6.0);
    visible.map(|at| (at / 2.0).floor().as_ivec3()).collect()
}

/// How many channels share a square of 6% of the gap with a point of a branch.
fn crowding(cells: &HashSet<IVec3>) -> f64 {
    // A line across a square of 13 cells meets 13 (1 + tan θ) of them, and the mean of that factor is 1.44.
    let near = |cell: &IVec3| cells.iter().filter(|other| (*other - cell).abs().max_element() <= 6).count();
    mean(cells.iter().map(|cell| near(cell) as f64 / 13.0 / 1.44))
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(share * (values.len() - 1) as f64).round() as usize]
}

fn figures(bolt: &Bolt, view: DVec3) -> [f64; 9] {
    let lines: Vec<_> = (0..bolt.branches.len()).map(|branch| traced(bolt, branch, view)).collect();
    let (trunk, branches) = lines.split_at(1);
    let outline = line::resample(&trunk[0], 100);
    let cells = cells(branches, &outline);
    let distances = cells.iter().map(|cell| distance_to(&outline, 2.0 * cell.as_dvec3()) / PIXELS).collect();
    [
        branches.iter().map(|it| line::length(it)).sum::<f64>() / PIXELS,
        branches.len() as f64,
        quantile(distances, 0.9),
        crowding(&cells),
        turn(branches, 0.02),
        line::length(&trunk[0]) / PIXELS,
        turn(trunk, 0.02),
        turn(trunk, 0.04),
        turn(trunk, 0.08),
    ]
}

#[test]
fn from_the_front_and_the_side_each_median_lies_between_the_quartiles_of_photographs() {
    let bolts: Vec<_> = (1..=96).into_par_iter().map(|seed| Trial::plain(512).try_grow(seed).unwrap()).collect();
    let mut misses = Vec::new();
    for view in [DVec3::Y, DVec3::X] {
        let all: Vec<_> = bolts.par_iter().map(|bolt| figures(bolt, view)).collect();
        for (index, (name, [low, high])) in PHOTOGRAPHS.into_iter().enumerate() {
            let [lower, median, upper] =
                [0.25, 0.5, 0.75].map(|it| quantile(all.iter().map(|row| row[index]).collect(), it));
            println!("along {view}, {name}: {lower:.2}, {median:.2}, {upper:.2}");
            let is_varied = index > 0 || upper > 1.6 * lower;
            misses.extend((!(low..=high).contains(&median) || !is_varied).then_some(name));
        }
    }
    assert!(misses.is_empty(), "{misses:?}");
}

/// For each limb away from the trunk's ends, the degrees by which the trunk turns away from it, seen along Y.
fn recoils(bolt: &Bolt) -> Vec<f64> {
    let flat = |point: usize| bolt.world(point).with_y(0.0);
    let signed_angle = |a: DVec3, b: DVec3| libm::atan2(a.cross(b).y, a.dot(b)).to_degrees();
    let trunk = &bolt.branches[0].span;
    // Both are about 4% of the gap.
    let trunk_reach = trunk.len() / 25;
    let limb_reach = 12;
    let mut recoils = Vec::new();
    for limb in bolt.branches.iter().filter(|branch| branch.depth == 1 && branch.span.len() > limb_reach) {
        let fork = limb.fork.unwrap().point;
        if (trunk_reach..trunk.end - trunk_reach).contains(&fork) {
            let before = flat(fork) - flat(fork - trunk_reach);
            let after = flat(fork + trunk_reach) - flat(fork);
            let side = signed_angle(after, flat(limb.span.start + limb_reach) - flat(fork)).signum();
            recoils.push(-side * signed_angle(before, after));
        }
    }
    recoils
}

#[test]
fn the_trunk_recoils_at_its_forks_and_forks_multiply_towards_the_ground() {
    let bolts: Vec<_> = (1..=48).into_par_iter().map(|seed| Trial::plain(256).try_grow(seed).unwrap()).collect();
    // The ranges are the quartiles of the photographs.
    let recoil = mean(bolts.iter().flat_map(recoils));
    assert!((14.4..22.6).contains(&recoil), "{recoil}");
    let fork_depths = |bolt: &Bolt| Vec::from_iter(bolt.branches[1..].iter().map(|it| bolt.world(it.span.start).z));
    let depth = 1.0 - quantile(bolts.iter().flat_map(fork_depths).collect(), 0.5) / 100.0;
    assert!((0.475..0.6).contains(&depth), "{depth}");
}

#[test]
fn variety_spreads_the_seeds_and_branch_amount_still_orders_them() {
    let lengths = |variety, amount| -> Vec<f64> {
        let trial = Trial::plain(256).set(|it| (it.growth.variety, it.growth.branch_amount) = (variety, amount));
        (1..=40).into_par_iter().map(|seed| trial.try_grow(seed).unwrap().length().into()).collect()
    };
    let spread = |lengths: Vec<f64>| quantile(lengths.clone(), 0.9) / quantile(lengths, 0.1);
    assert!(spread(lengths(1.0, 1.0)) > 1.2 * spread(lengths(0.0, 1.0)));
    let ordered = lengths(1.0, 0.5).into_iter().zip(lengths(1.0, 2.0)).filter(|(less, more)| less < more).count();
    assert!(ordered >= 38, "{ordered}");
}

#[test]
fn no_twig_rises_above_a_source_in_the_sky() {
    for (seed, bushiness, slant) in (0..60).map(|seed| (seed, (seed % 2) as f32, 30.0 * (seed % 5) as f64)) {
        let trial = Trial::new(DVec3::Z * 100.0, DVec3::X * slant, 128);
        let trial = if seed % 3 == 0 && slant < 100.0 { trial.guided(&[DVec3::new(-40.0, 0.0, 85.0)]) } else { trial };
        let bolt = trial.set(|it| (it.growth.bushiness, it.growth.branch_angle) = (bushiness, 1.6)).grow(seed);
        assert!(bolt.points[bolt.branches[0].span.end..].iter().all(|at| at.z < 100.0), "seed {seed}");
    }
}
