//! Bolts that end in the air.

use fulmen_sim::Bolt;
use fulmen_sim::settings::{Growth, Point};
use glam::{DVec3, dvec3};

use super::set::{Trial, ball, disc, mean, points};

fn open(change: impl FnOnce(&mut Growth)) -> Trial {
    Trial::new(DVec3::ZERO, DVec3::ZERO, 128).set(|it| {
        (it.growth.reach, it.growth.direction) = (Some(100.0), Some(Point([1.0, 0.0, 0.0])));
        change(&mut it.growth);
    })
}

fn all(bolt: &Bolt) -> impl Iterator<Item = DVec3> {
    (0..bolt.points.len()).map(|point| bolt.world(point))
}

#[test]
fn arms_of_like_strength_reach_out_and_taper_away() {
    for (seed, arms) in (1..=12).map(|seed| (seed, 1 + seed as u32 % 6)) {
        let bolt = open(|it| (it.arms, it.branch_amount) = (arms, 0.0)).set(|it| it.unevenness = 0.0).grow(seed);
        assert!(bolt.trunk().is_none());
        assert!(bolt.contacts.is_empty());
        assert!(bolt.branches.len() == arms as usize);
        let mut halfway = Vec::new();
        for (index, branch) in bolt.branches.iter().enumerate() {
            let (end, last) = (*points(&bolt, index).last().unwrap(), branch.span.end - 1);
            assert!((69.9..100.1).contains(&end.length()));
            assert!(end.angle_between(DVec3::X) < 45.1_f64.to_radians());
            assert_eq!((bolt.energy[last], bolt.width[last]), (0.0, 0.0));
            halfway.push(bolt.energy[branch.span.clone().rfind(|&point| bolt.points[point].length() < 50.0).unwrap()]);
        }
        assert!(halfway.iter().all(|energy| halfway.iter().all(|other| *energy < 2.2 * other)), "{halfway:?}");
    }
}

#[test]
fn flatten_makes_a_sheet_on_any_plane_and_keeps_its_kinks() {
    for (plane, direction) in [(None, DVec3::X), (Some(DVec3::Y), DVec3::Z), (None, DVec3::Z)] {
        let depth = |flatten| {
            let (normal, plane) = (plane.unwrap_or(DVec3::Z), plane.map(|it| Point(it.into())));
            let trial =
                open(|it| (it.flatten, it.plane, it.direction) = (flatten, plane, Some(Point(direction.into()))));
            mean((1..=4).map(|seed| {
                let bolt = trial.grow(seed);
                assert!(all(&bolt).any(|at| at.length() > 65.0));
                mean(all(&bolt).map(|at| at.dot(normal).abs()))
            }))
        };
        assert!((0.2..2.0).contains(&depth(1.0)), "{} {}", depth(1.0), depth(0.0));
        assert!(depth(0.0) > 5.0, "{} {}", depth(1.0), depth(0.0));
    }
}

#[test]
fn they_cross_nothing_even_where_a_solid_holds_their_ends() {
    for (seed, flatten) in (1..=6).map(|seed| (seed, (seed % 2) as f32)) {
        let trial = open(|it| it.flatten = flatten).avoiding(ball(dvec3(90.0, 0.0, 0.0), 30.0));
        assert!(all(&trial.avoiding(disc(dvec3(40.0, 0.0, 4.0), 20.0)).grow(seed)).any(|at| at.length() > 50.0));
    }
}
