//! The second channel to the ground that some flashes have by chance.

use fulmen_geo::{Collider, Curves, EventKind, Pose, Primitive};
use fulmen_sim::Simulation;
use glam::{DVec3, dvec3};

use super::{Set, ball, crossings, curves, events, fixed, shot, trunk, try_shot};

const SEEDS: std::ops::Range<u32> = 0..20;

/// A strike whose contact is on frame 6.
fn strike(seed: u32, settings: &str, set: Set) -> Simulation {
    let text = format!("frames = '1-12'\n[[strike]]\nseed = {seed}\nfrom = [0, 0, 100]\nframe = 6\n{settings}");
    try_shot(&text, set).unwrap()
}

/// The points of each main channel.
fn main_channels(curves: &Curves) -> Vec<Vec<DVec3>> {
    let spans = curves.spans().zip(&curves.is_main).filter(|(_, is_main)| **is_main == 1);
    spans.map(|(span, _)| span.map(|point| curves.world(point)).collect()).collect()
}

fn count_split(seeds: std::ops::Range<u32>, settings: &str) -> usize {
    let is_split = |&seed: &u32| {
        let set = vec![("barn", ball([10.0, 0.0, 0.0], 30.0))];
        let shot = strike(seed, &format!("steps = 16\nbranches = 0\n{settings}"), set);
        main_channels(&curves(&shot, 6)).len() > 1
    };
    seeds.filter(is_split).count()
}

#[test]
fn about_three_in_ten_flashes_to_the_ground_have_one_and_no_aimed_flash_does() {
    assert!((18..=42).contains(&count_split(0..100, "to = 'ground'")));
    for settings in [
        "to = [10, 0, 0]",
        "to = 'barn'",
        "to = 'ground'\nattract = ['barn']",
        "to = 'ground'\nguide = [[0, 0, 100], [20, 0, 50], [0, 0, 10]]",
        "to = 'ground'\ngrowth.splits = 0",
        "to = 'ground'\ngrowth.variety = 0",
    ] {
        assert_eq!(count_split(SEEDS, settings), 0, "{settings}");
    }
}

#[test]
fn an_arc_to_the_ground_never_has_one() {
    for seed in SEEDS {
        let arc = shot(&format!("frames = '1-2'\n[[arc]]\nseed = {seed}\nfrom = [0, 0, 9]\nto = 'ground'\nsteps = 16"));
        assert_eq!(main_channels(&curves(&arc, 1)).len(), 1);
    }
}

#[test]
fn it_lands_apart_with_events_of_its_own_and_crosses_nothing() {
    let rock = Primitive::Sphere { center: dvec3(12.0, 0.0, 22.0), radius: 14.0 };
    let solid = Collider::new(Pose { primitive: Some(rock), ..Pose::default() }.into());
    let mut split_count = 0;
    for seed in SEEDS {
        let settings = "to = 'ground'\navoid = ['rock']\nsteps = 64\nrestrikes = [10]";
        let shot = strike(seed, settings, vec![("rock", fixed(rock))]);
        let lit = curves(&shot, 6);
        assert_eq!(crossings(&lit, &solid), 0, "seed {seed}");
        assert!((0..lit.points.len()).all(|point| lit.world(point).z >= 0.0), "seed {seed}");
        let feet: Vec<DVec3> = main_channels(&lit).iter().map(|line| line[line.len() - 1]).collect();
        assert!(feet.iter().all(|foot| foot.z == 0.0), "seed {seed}");
        if feet.len() == 2 {
            split_count += 1;
            assert!(feet[0].distance(feet[1]) > 3.0, "seed {seed}");
        }
        for (frame, kind) in [(6, EventKind::Stroke), (10, EventKind::Restrike)] {
            let landings: Vec<_> = events(&shot, frame..=frame).into_iter().filter(|it| it.kind == kind).collect();
            assert_eq!(landings.len(), feet.len(), "seed {seed}");
            assert!(landings.iter().zip(&feet).all(|(event, foot)| event.position.distance(*foot) < 1e-3));
        }
    }
    assert!(split_count >= 2, "{split_count}");
}

#[test]
fn no_note_on_the_branches_moves_it_and_it_never_moves_the_trunk() {
    for seed in SEEDS {
        let lit = |note: &str| curves(&strike(seed, &format!("to = 'ground'\nsteps = 48\n{note}"), Vec::new()), 6);
        let approved = lit("");
        for note in ["branches = 0", "growth = { branch_amount = 2, branch_angle = 0.4 }"] {
            assert_eq!(main_channels(&lit(note)), main_channels(&approved), "seed {seed}: {note}");
        }
        assert_eq!(trunk(&lit("growth.splits = 0")), trunk(&approved), "seed {seed}");
    }
}
