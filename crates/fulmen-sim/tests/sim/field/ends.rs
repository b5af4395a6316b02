use fulmen_geo::{Collider, Primitive};
use fulmen_sim::settings::Place;
use glam::{DVec3, dvec3};
use rayon::prelude::*;

use super::set::{FROM, Trial, ball, can, disc, mean, points, solid};

#[test]
fn a_strike_at_an_object_ends_on_its_surface_and_mostly_near_the_top() {
    let trial = Trial::plain(128).with("tower", can(dvec3(20.0, 5.0, 0.0), 4.0, 40.0)).to("tower");
    let tower = Collider::new(trial.objects["tower"].clone());
    let ends: Vec<_> = (1..=30).map(|seed| *points(&trial.grow(seed), 0).last().unwrap()).collect();
    assert!(ends.iter().all(|&end| tower.distance(end, 1.0) < 1e-4 * 40.0));
    assert!(mean(ends.iter().map(|end| end.z)) > 35.0);
    assert!(ends.windows(2).all(|pair| pair[0] != pair[1]), "scattered");
}

#[test]
fn both_ends_can_lie_on_objects_that_face_each_other() {
    let mut trial = Trial::plain(128).with("a", ball(DVec3::ZERO, 10.0)).with("b", ball(DVec3::X * 60.0, 10.0)).to("b");
    trial.ends[0] = Place::Object("a".into());
    for seed in 1..=20 {
        let trunk = points(&trial.grow(seed), 0);
        let (start, end) = (trunk[0], trunk[trunk.len() - 1] - DVec3::X * 60.0);
        assert!((start.length() - 10.0).abs() < 1e-3);
        assert!((end.length() - 10.0).abs() < 1e-3);
        assert!(start.x > 0.0);
        assert!(end.x < 0.0);
    }
}

#[test]
fn terrain_far_larger_than_the_strike_is_struck_below_it() {
    let trial = Trial::plain(128).with("ground", disc(dvec3(3e3, 0.0, -2.0), 1e5)).to("ground");
    for seed in 1..=20 {
        let end = *points(&trial.grow(seed), 0).last().unwrap();
        assert!((end.z + 2.0).abs() < 1e-4, "{end}");
        assert!(end.truncate().length() < 60.0, "{end}");
    }
}

#[test]
fn ground_half_covered_by_buildings_is_still_struck() {
    let mut trial = Trial::plain(128).to("ground");
    for (x, y) in (-3..=3).flat_map(|x| (-3..=3).map(move |y| (x, y))) {
        trial = trial.avoiding(can(dvec3(f64::from(x), f64::from(y), 0.0) * 20.0, 8.1, 25.0));
    }
    (1..=30).into_par_iter().for_each(|seed| {
        let bolt = trial.grow(seed);
        assert_eq!((points(&bolt, 0).last().unwrap().z, bolt.contacts[0].object.as_deref()), (0.0, Some("ground")));
    });
}

#[test]
fn lightning_can_rise_from_the_ground() {
    let mut trial = Trial::new(DVec3::ZERO, FROM, 128);
    trial.ends[0] = Place::Object("ground".into());
    let bolt = trial.grow(1);
    assert!(points(&bolt, 0)[0].z == 0.0);
    assert!(bolt.points.iter().all(|at| at.z >= 0.0));
}

#[test]
fn a_rod_takes_most_strikes_only_if_it_attracts() {
    let rod = || solid(Primitive::Capsule { from: dvec3(14.0, 0.0, 0.0), to: dvec3(14.0, 0.0, 30.0), radius: 0.4 });
    let hits = |trial: Trial| {
        let is_hit = |&seed: &u64| trial.grow(seed).contacts[0].object.as_deref() == Some("rod");
        (1..=40).into_par_iter().filter(is_hit).count()
    };
    let (mut conducting, mut plain) =
        (Trial::plain(64).to("ground").with("rod", rod()), Trial::plain(64).to("ground").with("rod", rod()));
    (conducting.steering.attract, plain.steering.avoid) = (vec!["rod".into()], vec!["rod".into()]);
    let (with, without) = (hits(conducting), hits(plain));
    println!("the rod takes {with} of 40 with attract, and {without} without");
    assert!((24..40).contains(&with), "{with} and {without}");
    assert!(without <= 4, "{with} and {without}");
}

#[test]
fn a_conductor_is_never_struck_through_a_wall() {
    let rod = solid(Primitive::Capsule { from: dvec3(8.0, 0.0, 1.0), to: dvec3(8.0, 0.0, 18.0), radius: 0.4 });
    let mut trial = Trial::plain(32).to("ground").with("rod", rod).avoiding(can(dvec3(8.0, 0.0, 0.0), 4.0, 20.0));
    trial.steering.attract = vec!["rod".into()];
    assert!((1..=12).all(|seed| trial.grow(seed).contacts[0].object.as_deref() == Some("ground")));
}

#[test]
fn a_small_mast_is_hit_near_its_tip() {
    let mast = solid(Primitive::Capsule { from: dvec3(20.0, 0.0, 60.0), to: dvec3(20.0, 0.0, 80.0), radius: 0.4 });
    let trial = Trial::new(dvec3(-100.0, 0.0, 220.0), DVec3::ZERO, 16).with("mast", mast).to("mast");
    let heights: Vec<_> = (1..=40).map(|seed| trial.domain(seed).unwrap().target().z).collect();
    assert!(mean(heights.clone()) > 77.0, "{heights:?}");
    assert!(heights.iter().all(|&height| height > 66.0), "{heights:?}");
}

#[test]
fn splits_take_the_ground_when_a_conductor_takes_the_trunk() {
    let rod = solid(Primitive::Capsule { from: DVec3::ZERO, to: dvec3(0.0, 0.0, 40.0), radius: 0.4 });
    let mut trial = Trial::plain(64).to("ground").with("rod", rod).set(|it| it.growth.splits = Some(1));
    trial.steering.attract = vec!["rod".into()];
    let landings: Vec<Vec<_>> =
        (1..=8).map(|seed| trial.grow(seed).contacts.into_iter().filter_map(|it| it.object).collect()).collect();
    assert!(landings.iter().any(|it| it[0] == "rod"), "{landings:?}");
    assert!(landings.iter().all(|it| it[1] == "ground"), "{landings:?}");
}
