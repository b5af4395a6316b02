use std::sync::Arc;

use fulmen_geo::Primitive;
use glam::{DVec3, dvec3};
use rayon::prelude::*;

use super::set::{FROM, TO, Trial, ball, branch_points, can, disc, lathe, mean, points, solid};

const MIDDLE: DVec3 = dvec3(5.0, 0.0, 50.0);

fn assert_always_arrives(trial: &Trial, seeds: u64) {
    (1..=seeds).into_par_iter().for_each(|seed| assert_eq!(points(&trial.grow(seed), 0).last(), Some(&TO)));
}

#[test]
fn it_goes_round_a_sphere() {
    assert_always_arrives(&Trial::plain(128).avoiding(ball(MIDDLE, 18.0)), 50);
}

#[test]
fn it_goes_round_a_thin_disc() {
    assert_always_arrives(&Trial::plain(128).avoiding(disc(MIDDLE, 22.0)), 50);
}

#[test]
fn it_gets_out_of_a_cup_that_faces_the_source() {
    let cup = lathe(MIDDLE, &[(0.0, -15.0), (18.0, -8.0), (25.0, 10.0), (25.0, 25.0)]);
    assert_always_arrives(&Trial::plain(128).avoiding(cup), 50);
}

#[test]
fn it_goes_through_an_off_axis_hole() {
    let wall = lathe(dvec3(30.0, 0.0, 50.0), &[(4.0, 0.0), (5000.0, 0.0)]);
    assert_always_arrives(&Trial::plain(128).avoiding(wall), 50);
}

#[test]
fn it_goes_round_an_open_doubled_flipped_and_crossing_mesh() {
    let tidy = lathe(MIDDLE, &[(0.0, 0.0), (20.0, 10.0), (8.0, 12.0), (16.0, -12.0)]);
    let mess = super::set::with_changed_triangles(tidy, |triangles| {
        let flipped: Vec<_> = triangles.iter().step_by(3).map(|&[a, b, c]| [c, b, a]).collect();
        triangles.extend(flipped);
    });
    assert_always_arrives(&Trial::plain(128).avoiding(mess), 50);
}

#[test]
fn it_goes_round_the_edge_of_a_huge_sheet() {
    let mut sheet = disc(dvec3(0.0, 0.0, 50.0), 1.0);
    let corners = [[20.0, -1e5, 50.0], [20.0, 1e5, 50.0], [-1e5, 0.0, 50.0]].map(Into::into);
    sheet.mesh = fulmen_geo::Mesh::new(&corners, vec![[0, 1, 2]]);
    assert_always_arrives(&Trial::plain(128).avoiding(sheet), 50);
}

#[test]
fn an_opening_of_a_fiftieth_of_the_gap_is_found_in_thin_and_thick_walls() {
    (0..6).into_par_iter().for_each(|case| {
        let (shift, depth) = (0.37 * f64::from(case), if case % 2 == 0 { 0.0 } else { 5.0 });
        let profile = [(5000.0, 0.0), (1.03, 0.0), (1.03, -depth), (5000.0, -depth)];
        assert_always_arrives(&Trial::plain(128).avoiding(lathe(dvec3(14.0 + shift, shift, 50.0), &profile)), 1);
    });
}

#[test]
fn a_sealed_end_is_refused_by_name() {
    let refusal = |trial: Trial| trial.try_grow(1).unwrap_err().to_string();
    assert!(
        refusal(Trial::plain(128).avoiding(can(TO - DVec3::Z * 5.0, 15.0, 20.0))).starts_with("to: is inside `solid0`")
    );
    assert!(
        refusal(Trial::plain(128).avoiding(can(FROM - DVec3::Z * 5.0, 15.0, 20.0)))
            .starts_with("from: is inside `solid0`")
    );
    assert!(refusal(Trial::plain(128).avoiding(ball(TO, 3.0))).starts_with("to: is inside `solid0`"));
    assert!(refusal(Trial::plain(128).avoiding(disc(MIDDLE, 1e5))).starts_with("to: cannot be reached"));
}

#[test]
fn clearance_holds_every_segment_off_and_gives_way_at_an_end() {
    let mut trial = Trial::plain(128).avoiding(ball(MIDDLE, 12.0));
    trial.steering.clearance = 6.0;
    for seed in 1..=10 {
        Trial::plain(128).with("margin", ball(MIDDLE, 17.99)).assert_sound(&trial.grow(seed), seed);
    }
    assert_always_arrives(&trial.avoiding(solid(Primitive::Plane { point: DVec3::ZERO, normal: DVec3::Z })), 10);
}

#[test]
fn heavy_tortuosity_smoothing_and_resampling_cross_nothing() {
    let trial = Trial::plain(128).avoiding(lathe(dvec3(12.0, 0.0, 50.0), &[(2.0, 0.0), (60.0, 0.0)])).set(|channel| {
        (channel.tortuosity.trunk, channel.tortuosity.branches, channel.tortuosity.size) = (10.0, 10.0, 0.04);
        (channel.resample.spacing, channel.resample.smooth) = (Some(0.06), 1.0);
    });
    assert_always_arrives(&trial, 20);
}

#[test]
fn nudging_an_obstacle_does_not_draw_another_trunk() {
    let trunk = |shift: f64, seed| {
        let trial = Trial::plain(128).avoiding(ball(MIDDLE + dvec3(9.0 + shift, 3.0, 0.0), 14.0));
        points(&trial.set(|it| it.branches = 0.0.into()).grow(seed), 0)
    };
    for seed in 1..=8 {
        let (before, after) = (trunk(0.0, seed), trunk(0.3, seed));
        let moved = mean(after.iter().map(|&at| super::set::distance_to(&before, at)));
        assert!(moved < 3.0, "seed {seed}: {moved}");
    }
}

#[test]
fn an_undirected_bolt_gets_round_an_insulating_disc_by_the_field_alone() {
    let trial = Trial::plain(128).to("ground").avoiding(disc(dvec3(0.0, 0.0, 50.0), 18.0));
    let trial = trial.set(|it| it.growth.directed = false);
    (1..=40).into_par_iter().for_each(|seed| assert_eq!(points(&trial.grow(seed), 0).last().unwrap().z, 0.0));
}

#[test]
fn branches_lean_towards_a_conductor() {
    let (place, mut trial) = (dvec3(40.0, 0.0, 45.0), Trial::plain(128));
    trial.objects.insert("ball".into(), Arc::new(ball(place, 6.0)));
    let near = |trial: &Trial| {
        let points = (1..=12).flat_map(|seed| branch_points(&trial.grow(seed)));
        points.filter(|at| at.distance(place) < 20.0).count()
    };
    let mut conducting = trial.clone();
    (trial.steering.avoid, conducting.steering.attract) = (vec!["ball".into()], vec!["ball".into()]);
    assert!(near(&conducting) > 2 * near(&trial), "{} against {}", near(&conducting), near(&trial));
}
