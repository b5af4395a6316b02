//! What every generator with a target promises.

use fulmen_geo::{Mesh, line, nearest_on_segment};
use fulmen_sim::settings::Walk;
use fulmen_sim::{Guide, SurfaceConstraint, route};
use glam::{DQuat, Vec3};

use super::*;

const AIMED: [Generator; 6] =
    [Generator::Dla, Generator::Walk, Generator::Midpoint, Generator::Fork, Generator::Lsystem, Generator::Contour];

fn cases(seeds: u64) -> impl Iterator<Item = (Generator, u64)> {
    AIMED.into_iter().flat_map(move |generator| (0..seeds).map(move |seed| (generator, seed)))
}

fn distance_to(line: &[DVec3], at: DVec3) -> f64 {
    line.windows(2).map(|leg| nearest_on_segment(at, leg[0], leg[1]).distance(at)).fold(f64::INFINITY, f64::min)
}

#[test]
fn it_ends_exactly_on_the_target_at_any_scale_and_in_any_direction() {
    for (generator, seed) in cases(9) {
        let mut random = Seed(seed).stream();
        let from = random.direction().as_dvec3() * [1.0, 50.0, 100_000.0][seed as usize / 3];
        let to = from + random.direction().as_dvec3() * [0.6, 100.0, 3000.0][seed as usize % 3];
        let domain = Domain::between(from, to, Seed(seed));
        assert_arrives(&grow(&channel(generator), &domain).unwrap(), &domain);
    }
}

#[test]
fn a_walk_arrives_for_200_of_200_seeds_and_in_the_wildest_noise() {
    for seed in 0..200 {
        let domain = downward(seed);
        let calm = Channel { steps: 512, walk: Walk { depth: 0, ..Walk::default() }, ..bare(Generator::Walk) };
        let wild =
            Walk { chaos: 3.0, momentum: 0.95 * (seed % 2) as f64, frequency: 0.1 + seed as f64 / 2.0, ..calm.walk };
        for (channel, longest) in [(calm, 2.2), (Channel { walk: wild, ..bare(Generator::Walk) }, 7.0)] {
            let bolt = grow(&channel, &domain).unwrap();
            assert_arrives(&bolt, &domain);
            // It walks there, and does not jump.
            assert!(segments(&bolt).all(|[from, to]| from.distance(to) < 1.5));
            assert!(line::length(&trunk(&bolt)) < longest * 100.0, "seed {seed}");
        }
    }
}

#[test]
fn it_goes_round_a_ball_and_an_open_sheet() {
    let corners = [[-30.0, -30.0], [30.0, -30.0], [30.0, 30.0], [-30.0, 30.0]];
    for (generator, seed) in cases(4) {
        let points = corners.map(|[x, y]| Vec3::new(x, y, 50.0).as_dvec3());
        let sheet = Mesh::new(&points, vec![[0, 1, 2], [0, 2, 3]]);
        let thing = if seed % 2 == 0 { ball(DVec3::Z * 50.0, 20.0) } else { Pose { mesh: sheet, ..Pose::default() } };
        let domain = among(obstacle(thing), seed);
        let bolt = grow(&channel(generator), &domain).unwrap();
        assert_arrives(&bolt, &domain);
        assert!(segments(&bolt).all(|[from, to]| domain.colliders.obstacles[0].collider.first_hit(from, to).is_none()));
    }
}

#[test]
fn it_follows_a_guide_and_keeps_within_its_radius() {
    let s_curve = |step| {
        DVec3::new(30.0 * libm::sin(f64::from(step) * std::f64::consts::TAU / 40.0), 0.0, 100.0 - 2.5 * f64::from(step))
    };
    for (generator, seed) in cases(3) {
        let domain = Domain {
            guide: Guide { points: (1..40).map(s_curve).collect(), strength: 0.7, radius: None },
            ..downward(seed)
        };
        let (bolt, guide) = (grow(&channel(generator), &domain).unwrap(), domain.waypoints());
        assert_arrives(&bolt, &domain);
        let trunk = trunk(&bolt);
        let mean = trunk.iter().map(|&at| distance_to(&guide, at)).sum::<f64>() / trunk.len() as f64;
        assert!(mean < 0.05 * domain.gap(), "{generator:?}: {mean}");

        let held = Domain { guide: Guide { radius: Some(6.0), ..domain.guide }, ..domain };
        let (bolt, route) = (grow(&bare(generator), &held).unwrap(), route(&held).unwrap());
        assert!(points(&bolt).all(|at| distance_to(&route, at) <= 6.0), "{generator:?}");
    }
}

#[test]
fn it_keeps_to_a_surface() {
    for (generator, seed) in cases(2) {
        let surface = SurfaceConstraint { collider: obstacle(ball(DVec3::ZERO, 49.0)).collider, stand_off: 1.0 };
        let domain = Domain {
            colliders: Colliders { surface: Some(surface), ..Colliders::default() },
            ..Domain::between(DVec3::Z * 50.0, DVec3::X * 50.0, Seed(seed))
        };
        let bolt = grow(&bare(generator), &domain).unwrap();
        assert_arrives(&bolt, &domain);
        assert!(points(&bolt).all(|at| (at.length() - 50.0).abs() < 0.5), "{generator:?}");
    }
}

#[test]
fn roll_turns_it_and_a_moved_end_carries_it_with_the_same_ids() {
    let ids = |bolt: &Bolt| bolt.branches.iter().map(|branch| branch.id).collect::<Vec<_>>();
    for (generator, seed) in cases(1) {
        let bolt = grow(&bare(generator), &downward(seed)).unwrap();
        let rolled = grow(&bare(generator), &Domain { roll: 1.0, ..downward(seed) }).unwrap();
        let turn = DQuat::from_rotation_z(-1.0);
        assert!(points(&bolt).zip(points(&rolled)).all(|(a, b)| (turn * a).distance(b) < 0.01), "{generator:?}");

        let moved = grow(&bare(generator), &Domain::between(DVec3::Z * 100.0, DVec3::X, Seed(seed))).unwrap();
        assert_eq!(ids(&moved), ids(&bolt));
        assert!(points(&bolt).zip(points(&moved)).all(|(a, b)| a.distance(b) < 3.0), "{generator:?}");
    }
}

#[test]
fn another_tree_has_other_ids() {
    let channel = channel(Generator::Walk);
    let other = Channel { walk: Walk { chaos: 0.9, ..Walk::default() }, ..channel.clone() };
    let [first, second] = [channel, other].map(|channel| grow(&channel, &downward(1)).unwrap());
    assert!(first.branches.len() > 20);
    assert!(first.branches[1..].iter().all(|old| second.branches.iter().all(|new| new.id != old.id)));
}

#[test]
fn it_can_be_cancelled() {
    for (generator, seed) in cases(1) {
        let domain = downward(seed);
        domain.context.cancel.request();
        assert_eq!(grow(&channel(generator), &domain), Err(Error::Cancelled));
    }
}

#[test]
fn it_arrives_with_its_keys_at_either_end_of_their_ranges() {
    for (generator, seed) in cases(12) {
        let mut random = Seed(seed).stream();
        let mut pick = |low: f64, high: f64| if random.fraction() < 0.5 { low } else { high };
        let mut it = Channel { steps: pick(16.0, 48.0) as u32, ..channel(generator) };
        match generator {
            Generator::Dla => (it.dla.particles, it.dla.spread) = (Some(pick(100.0, 900.0) as u32), pick(0.02, 1.0)),
            Generator::Walk => {
                (it.walk.momentum, it.walk.chaos, it.walk.frequency) =
                    (pick(0.0, 0.95), pick(0.0, 3.0), pick(0.1, 100.0));
                (it.walk.forks, it.walk.length, it.walk.angle) = (pick(0.0, 200.0), pick(0.01, 0.3), pick(0.0, 120.0));
            }
            Generator::Midpoint => {
                let keys = &mut it.midpoint;
                (keys.roughness, keys.levels, keys.chance) =
                    (pick(0.0, 1.0), Some(pick(1.0, 6.0) as u32), pick(0.0, 1.0));
                (keys.angle, keys.length, keys.falloff) = (pick(0.0, 120.0), pick(0.05, 1.0), pick(0.0, 1.0));
            }
            Generator::Fork => {
                (it.fork.spread, it.fork.forks, it.fork.angle) = (pick(0.0, 180.0), pick(1.0, 5.0), pick(0.0, 120.0));
                (it.fork.shrink, it.fork.variation, it.fork.shortest) =
                    (pick(0.3, 1.0), pick(0.0, 0.9), pick(0.0, 1.0));
                (it.fork.depth, it.fork.roughness, it.fork.delay) =
                    (pick(1.0, 4.0) as u32, pick(0.0, 1.0), pick(0.0, 10.0));
            }
            Generator::Lsystem => (it.lsystem.generations, it.lsystem.angle) = (pick(1.0, 5.0) as u32, pick(0.0, 90.0)),
            _ => {
                let keys = &mut it.contour;
                (keys.scale, keys.stretch, keys.octaves) = (pick(0.01, 4.0), pick(0.2, 10.0), pick(1.0, 10.0) as u32);
                (keys.roughness, keys.strength, keys.relief) = (pick(0.0, 1.0), pick(0.0, 1.0), pick(0.0, 2.0));
            }
        }
        let domain = among(obstacle(ball(DVec3::new(15.0, 0.0, 50.0), 10.0)), seed);
        let bolt = grow(&it, &domain).unwrap();
        assert_arrives(&bolt, &domain);
        assert!(segments(&bolt).all(|[from, to]| domain.is_clear(from, to)), "{it:?}");
    }
}
