//! The light of the branches: their energy times their share of the trunk's width.

use fulmen_sim::Bolt;

use super::set::{Trial, mean};

/// Bolts whose trunks have a width of 1.
fn bolts(unevenness: f32) -> impl Iterator<Item = Bolt> {
    let trial = Trial::plain(256).set(|it| (it.width, it.unevenness) = (Some(1.0.into()), unevenness));
    (1..=24).map(move |seed| trial.grow(seed))
}

fn light(bolt: &Bolt, point: usize) -> f32 {
    bolt.energy[point] * bolt.width[point]
}

/// Whether a point is clear of the ground and of the source's height, where branches are faded out.
fn is_in_the_open(bolt: &Bolt, point: usize) -> bool {
    (5.0..92.0).contains(&bolt.world(point).z)
}

#[test]
fn no_twig_starts_brighter_than_its_parent_and_none_goes_dark_before_its_tip() {
    for bolt in bolts(2.0) {
        let distances = bolt.distances();
        for branch in &bolt.branches[1..] {
            let fork = branch.fork.unwrap().point;
            let last = branch.span.end - 1;
            let is_tapering = |point: usize| distances[last] - distances[point] < 3.0;
            if is_in_the_open(&bolt, fork) && branch.depth > 1 {
                assert!(light(&bolt, branch.span.start) <= 1.001 * light(&bolt, fork));
            }
            for point in branch.span.clone().filter(|&point| is_in_the_open(&bolt, point) && !is_tapering(point)) {
                assert!((0.001_99..0.301).contains(&light(&bolt, point)), "{}", light(&bolt, point));
            }
        }
    }
}

#[test]
fn long_branches_fade_along_their_length() {
    let mut stops_lost = Vec::new();
    for bolt in bolts(1.0) {
        for branch in bolt.branches[1..].iter().filter(|branch| branch.span.len() > 64) {
            let quarter = branch.span.len() / 4;
            let mean_light = |first: usize| mean((first..first + quarter).map(|point| light(&bolt, point).into()));
            stops_lost.push(libm::log2(mean_light(branch.span.start) / mean_light(branch.span.end - quarter)));
        }
    }
    stops_lost.sort_by(f64::total_cmp);
    // These are the quartiles of 24 photographs.
    let median = stops_lost[stops_lost.len() / 2];
    assert!((1.3..2.2).contains(&median), "{median}");
}

#[test]
fn unevenness_spreads_the_light_of_the_limbs_and_moves_nothing() {
    let mut changes = Vec::new();
    for (even, uneven) in bolts(0.0).zip(bolts(1.0)) {
        assert_eq!(even.points, uneven.points);
        let roots = even.branches.iter().filter(|branch| branch.depth == 1).map(|limb| limb.span.start);
        for root in roots.filter(|&root| is_in_the_open(&even, root)) {
            changes.push(f64::from(libm::log2f(light(&uneven, root) / light(&even, root))));
        }
    }
    let deviation = mean(changes.iter().map(|stops| stops * stops)).sqrt();
    assert!((1.0..1.8).contains(&deviation), "{deviation}");
}
