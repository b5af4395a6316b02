//! The insides of closed meshes and primitives.

use std::sync::Arc;

use fulmen_geo::{Collider, Pose};
use fulmen_sim::Seed;
use glam::{DVec3, dvec3};

use super::set::{Trial, ball, can, disc, with_changed_triangles};

/// A can with a third of its faces flipped, one missing, and a second can that overlaps its top.
fn untidy() -> Pose {
    let flip_and_remove = |triangles: &mut Vec<[u32; 3]>| {
        triangles.iter_mut().step_by(3).for_each(|corners| corners.swap(0, 1));
        triangles.remove(1);
    };
    let mut pose = with_changed_triangles(can(DVec3::Z * -10.0, 30.0, 120.0), flip_and_remove);
    pose.mesh = pose.mesh.joined(&can(DVec3::Z * 105.0, 20.0, 30.0).mesh);
    pose
}

fn within(pose: Pose) -> Trial {
    let mut trial = Trial::plain(96).with("jar", pose);
    trial.steering.within = Some("jar".into());
    trial
}

#[test]
fn holes_flipped_faces_and_overlaps_leave_a_mesh_its_inside() {
    let (collider, mut random) = (Collider::new(Arc::new(untidy())), Seed(0).stream());
    for _ in 0..2000 {
        let at = dvec3(0.0, 0.0, 60.0) + random.direction().as_dvec3() * f64::from(random.between(0.0, 90.0));
        let depth =
            |radius: f64, low: f64, high: f64| (radius - at.truncate().length()).min(at.z - low).min(high - at.z);
        let depth = depth(30.0, -10.0, 110.0).max(depth(20.0, 105.0, 135.0));
        // Right by the hole, it is open air.
        if depth.abs() > 1.0 && at.distance(dvec3(20.0, 5.0, -10.0)) > 20.0 {
            assert_eq!(collider.signed_distance(at, 1e3) < 0.0, depth > 0.0, "{at}");
        }
    }
}

#[test]
fn a_bolt_lives_inside_a_mesh_or_a_primitive() {
    for seed in 0..6 {
        let bolt = within(can(DVec3::Z * -10.0, 18.0, 120.0)).grow(seed);
        assert!(bolt.branches.len() > 3);
        assert!((0..bolt.points.len()).all(|it| bolt.world(it).truncate().length() < 18.0));
        let center = dvec3(5.0, 0.0, 50.0);
        for reach in [None, Some(80.0)] {
            let bolt = within(ball(center, 56.0)).set(|it| it.growth.reach = reach).try_grow(seed).unwrap();
            assert!(bolt.points.len() > 50);
            assert!((0..bolt.points.len()).all(|it| bolt.world(it).distance(center) < 56.0));
        }
    }
}

#[test]
fn what_cannot_hold_a_bolt_is_named() {
    let refusal = |pose| within(pose).try_grow(0).unwrap_err().to_string();
    assert!(refusal(can(DVec3::Z * 50.0, 30.0, 70.0)).starts_with("to: is outside `jar`"));
    assert!(refusal(disc(DVec3::Z * 50.0, 30.0)).starts_with("within: `jar` has no inside"));
}
