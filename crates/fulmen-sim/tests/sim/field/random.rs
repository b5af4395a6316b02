//! Random scenes: each is refused by a key's name, or gives a sound bolt that arrives and crosses nothing.

use fulmen_geo::Collider;
use fulmen_geo::Primitive;
use fulmen_sim::settings::{Generator, Keyed, Place};
use fulmen_sim::{BlamedSetting, Error, Random, Seed};
use glam::DVec3;
use rayon::prelude::*;

use super::set::{Trial, ball, can, disc, lathe, points, solid};

fn random_trial(random: &mut Random) -> Trial {
    let size = libm::pow(10.0, random.between(-1.0, 3.5).into());
    let mut dice = Seed(random.fraction().to_bits().into()).stream();
    let mut place = |reach: f64| dice.direction().as_dvec3() * f64::from(dice.fraction()) * reach * size;
    let from = place(0.3) + DVec3::Z * size;
    let mut trial = Trial::new(from, place(0.6), random.between(16.0, 128.0) as u32);
    for _ in 0..random.between(0.0, 4.0) as u32 {
        let (center, radius) = (place(0.5) + DVec3::Z * 0.4 * size, size * f64::from(random.between(0.02, 0.25)));
        trial = trial.avoiding(match random.between(0.0, 5.0) as u32 {
            0 => ball(center, radius),
            1 => disc(center, 2.0 * radius),
            2 => can(center, radius, radius),
            3 => lathe(center, &[(0.0, 0.0), (radius, 0.0), (radius, radius)]),
            _ => solid(Primitive::Box { center, size: place(0.6).abs() + 0.01 * size }),
        });
    }
    let mut chance = |odds: f32| random.fraction() < odds;
    if chance(0.25) {
        trial = trial.to("ground");
    } else if chance(0.3) && !trial.objects.is_empty() {
        trial = trial.to("solid0");
    }
    if chance(0.2) && !trial.steering.avoid.is_empty() {
        trial.steering.attract.push(trial.steering.avoid.pop().unwrap());
    }
    if chance(0.25) {
        trial = trial.guided(&[from + place(0.6), place(0.8) + DVec3::Z * 0.5 * size]);
    }
    trial.steering.clearance = if chance(0.25) { 0.03 * size } else { 0.0 };
    let channel = &mut trial.channel;
    channel.resample.spacing = chance(0.25).then_some(0.03);
    channel.resample.smooth = if chance(0.2) { 0.8 } else { 0.0 };
    channel.tortuosity.branches = if chance(0.3) { 8.0 } else { 1.0 };
    if chance(0.3) {
        let others = [Generator::Walk, Generator::Midpoint, Generator::Lsystem, Generator::Contour];
        channel.generator = others[random.between(0.0, 4.0) as usize];
        return trial;
    }
    let growth = &mut channel.growth;
    (growth.directed, growth.two_way, growth.splits) = (!chance(0.15), chance(0.15), chance(0.2).then_some(2));
    if !growth.directed {
        // The loader takes these out of a free bolt, since they have no effect on one.
        (growth.two_way, growth.splits, trial.steering.guide) = (false, None, None);
    }
    (growth.wander, growth.wrinkle) = (random.between(0.0, 3.0), random.between(0.0, 3.0));
    (growth.branch_amount, growth.branch_length) = (random.between(0.0, 4.0), random.between(0.1, 2.0));
    (growth.branch_angle, growth.branch_bias) = (random.between(0.0, 2.0), random.between(-1.0, 1.0));
    trial
}

/// Whether the scene itself shows that it had to be refused for this key.
fn is_rightly_refused(trial: &Trial, key: &BlamedSetting, seed: u64) -> bool {
    let growth = &trial.channel.growth;
    match key {
        BlamedSetting::End(side) => {
            let Place::Point(Keyed::Held(end)) = &trial.ends[*side as usize] else { return false };
            trial.objects.values().any(|pose| Collider::new(pose.clone()).encloses(end.0.into()))
        }
        BlamedSetting::Named(_) if growth.directed => false,
        // A free bolt can die in a dead end, but not in the open.
        BlamedSetting::Named(key) if key == "growth.directed" => {
            let mut open = trial.clone();
            (open.steering.avoid, open.steering.attract) = Default::default();
            let is_starved = growth.branch_length < 1.0;
            is_starved || open.try_grow(seed).is_ok()
        }
        BlamedSetting::Named(_) => false,
    }
}

#[test]
fn a_random_scene_is_sound_or_rightly_refused() {
    (0..300).into_par_iter().for_each(|seed| {
        let trial = random_trial(&mut Seed(seed).stream());
        match trial.try_grow(seed) {
            Ok(bolt) => {
                trial.assert_sound(&bolt, seed);
                let trunk = points(&bolt, 0);
                let miss = trunk[trunk.len() - 1].distance(bolt.contacts[0].position) / f64::from(bolt.gap);
                assert!(bolt.branches[0].is_main, "seed {seed}");
                assert!(miss < 1e-5, "seed {seed}");
            }
            Err(Error::Setting { key, cause, .. }) => {
                assert!(is_rightly_refused(&trial, &key, seed), "seed {seed}: {key}: {cause}");
            }
            Err(other) => panic!("{other}"),
        }
    });
}
