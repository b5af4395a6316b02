use fulmen_sim::settings::{Dla, Point, Steering};

use super::*;

fn figure(dla: Dla) -> Strike {
    let channel = Channel { dla: Dla { reach: Some(10.0), ..dla }, ..bare(Generator::Dla) };
    Strike { from: Some([0.0; 3].into()), channel, ..Strike::default() }
}

/// The particles, in the order that they stuck.
fn particles(bolt: &Bolt) -> Vec<DVec3> {
    let mut stuck: Vec<_> = bolt.branches.iter().flat_map(|branch| branch.span.clone().skip(1)).collect();
    stuck.sort_by(|&a, &b| bolt.arrival[a].total_cmp(&bolt.arrival[b]));
    stuck.into_iter().map(|point| bolt.world(point)).collect()
}

/// From the growth of the radius of gyration between a twentieth of the particles and all of them.
fn mass_dimension(particles: &[DVec3]) -> f64 {
    let gyration = |some: &[DVec3]| {
        let centre = some.iter().sum::<DVec3>() / some.len() as f64;
        (some.iter().map(|at| at.distance_squared(centre)).sum::<f64>() / some.len() as f64).sqrt()
    };
    libm::log(20.0) / libm::log(gyration(particles) / gyration(&particles[..particles.len() / 20]))
}

#[test]
fn its_mass_dimension_is_about_two_and_a_half_in_space_and_one_point_seven_on_a_plane() {
    let tilted = DVec3::new(1.0, 2.0, 2.0);
    for (plane, expected) in [(None, 2.5), (Some(Point(tilted.into())), 1.71)] {
        let dimensions = (0..4).map(|seed| {
            let strike = figure(Dla { particles: Some(20_000), plane, ..Dla::default() });
            let bolt = strike_by(&strike, Pose::default(), seed).unwrap();
            assert_sound(&bolt);
            assert!(bolt.trunk().is_none());
            assert!(bolt.contacts.is_empty());
            assert!(plane.is_none() || points(&bolt).all(|at| at.dot(tilted).abs() < 1e-4));
            let reach = points(&bolt).map(DVec3::length).fold(0.0, f64::max);
            assert!((8.5..11.5).contains(&reach), "{reach}");
            mass_dimension(&particles(&bolt))
        });
        let dimension = dimensions.sum::<f64>() / 4.0;
        assert!((dimension - expected).abs() < 0.1, "{dimension}");
    }
}

#[test]
fn it_leans_into_the_drift() {
    let bolt =
        strike_by(&figure(Dla { drift: Some(Point([1.0, 0.0, 0.0])), ..Dla::default() }), Pose::default(), 1).unwrap();
    let centre = points(&bolt).sum::<DVec3>() / bolt.points.len() as f64;
    assert!(centre.x > 2.0, "{centre}");
    assert!(centre.x > 0.9 * centre.length(), "{centre}");
    assert!(points(&bolt).all(|at| at.length() < 12.5), "it keeps to its reach");
}

#[test]
fn it_keeps_to_a_surface() {
    let centre = DVec3::Z * -8.5;
    let strike = figure(Dla { surface: Some("thing".into()), ..Dla::default() });
    let bolt = strike_by(&strike, ball(centre, 8.0), 1).unwrap();
    assert!(points(&bolt).all(|at| (8.0..8.1).contains(&at.distance(centre))));
    assert!(points(&bolt).any(|at| at.z < -4.0), "it wraps round");
}

#[test]
fn it_grows_past_a_solid_and_stops_in_a_full_room() {
    let steering = Steering { avoid: vec!["thing".into()], ..Steering::default() };
    let strike = Strike { steering, ..figure(Dla::default()) };
    let bolt = strike_by(&strike, ball(DVec3::X * 4.0, 3.0), 1).unwrap();
    let solid = obstacle(ball(DVec3::X * 4.0, 3.0)).collider;
    assert!(bolt.points.len() > 3000);
    assert!(segments(&bolt).all(|[from, to]| solid.first_hit(from, to).is_none()));

    let points = [[1.0, 1.0, 1.0], [1.0, -1.0, -1.0], [-1.0, 1.0, -1.0], [-1.0, -1.0, 1.0]].map(Into::into);
    let triangles = vec![[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]];
    let room = Pose { mesh: fulmen_geo::Mesh::new(&points, triangles), ..Pose::default() };
    assert!(super::points(&strike_by(&strike, room, 1).unwrap()).all(|at| at.abs().max_element() < 1.0));
}

fn feathers(dla: Dla) -> Strike {
    figure(Dla { feathers: true, particles: Some(8000), ..dla })
}

/// The angle in degrees between each branch and its parent, over the first three segments after the fork.
fn fork_angles(bolt: &Bolt) -> Vec<f64> {
    let mut angles = Vec::new();
    for branch in bolt.branches.iter().filter(|branch| branch.span.len() > 3) {
        let Some(fork) = branch.fork.filter(|fork| fork.point + 3 < bolt.branches[fork.branch].span.end) else {
            continue;
        };
        let [own, parents] = [branch.span.start, fork.point].map(|start| bolt.world(start + 3) - bolt.world(start));
        angles.push(own.angle_between(parents).to_degrees());
    }
    angles.sort_by(f64::total_cmp);
    angles
}

/// The share of the unit squares of the XZ plane, within 5 of the origin along each axis, that hold a point.
fn filled_share(bolt: &Bolt) -> f64 {
    let squares = points(bolt).map(|at| [at.x, at.z].map(|coordinate| coordinate.floor() as i32));
    let inner: std::collections::HashSet<_> =
        squares.filter(|square| square.iter().all(|at| (-5..5).contains(at))).collect();
    inner.len() as f64 / 100.0
}

#[test]
fn feathers_fork_at_acute_angles_and_fill_their_plane_where_a_cluster_does_not() {
    let flat = Dla { plane: Some(Point([0.0, 1.0, 0.0])), particles: Some(8000), ..Dla::default() };
    for seed in 0..3 {
        let bolt = strike_by(&feathers(flat.clone()), Pose::default(), seed).unwrap();
        assert_sound(&bolt);
        assert!(points(&bolt).all(|at| at.y.abs() < 1e-4 && at.length() < 11.5));
        assert!((5000..9000).contains(&particles(&bolt).len()), "{}", particles(&bolt).len());
        let angles = fork_angles(&bolt);
        assert!(angles[angles.len() * 9 / 10] < 60.0);
        assert!(filled_share(&bolt) > 0.97, "{}", filled_share(&bolt));

        let cluster = strike_by(&figure(flat.clone()), Pose::default(), seed).unwrap();
        let angles = fork_angles(&cluster);
        assert!(angles[angles.len() / 2] > 60.0);
        assert!(filled_share(&cluster) < 0.9, "{}", filled_share(&cluster));
    }
}

#[test]
fn feathers_keep_off_solids_lean_into_the_drift_and_reach_a_target() {
    let steering = Steering { avoid: vec!["thing".into()], ..Steering::default() };
    let strike = Strike { steering, ..feathers(Dla { drift: Some(Point([1.0, 0.0, 0.0])), ..Dla::default() }) };
    let thing = || ball(DVec3::new(4.0, 2.5, 0.0), 2.0);
    let bolt = strike_by(&strike, thing(), 1).unwrap();
    assert_sound(&bolt);
    let solid = obstacle(thing()).collider;
    assert!(segments(&bolt).all(|[from, to]| solid.first_hit(from, to).is_none()));
    assert!(points(&bolt).map(|at| at.x).sum::<f64>() > 2.0 * bolt.points.len() as f64);

    for (particles, spread) in [(100, 0.02), (100, 1.0), (4000, 0.45)] {
        let dla = Dla { feathers: true, particles: Some(particles), spread, ..Dla::default() };
        assert_arrives(&grow(&Channel { dla, ..bare(Generator::Dla) }, &downward(2)).unwrap(), &downward(2));
    }
}

#[test]
fn a_figure_that_wraps_all_round_an_object_stays_on_it_and_stops_where_it_meets_itself() {
    let centre = DVec3::Z * -1.5;
    for has_feathers in [false, true] {
        let dla =
            Dla { feathers: has_feathers, particles: Some(8000), surface: Some("thing".into()), ..Dla::default() };
        let bolt = strike_by(&figure(dla), ball(centre, 1.4), 1).unwrap();
        assert_sound(&bolt);
        assert!(points(&bolt).all(|at| (1.4..1.5).contains(&at.distance(centre))));
        assert!(points(&bolt).any(|at| at.z < -2.5));
        // The ball has a twelfth of the area that the whole figure would cover.
        assert!(particles(&bolt).len() < 4000, "{}", particles(&bolt).len());
    }
}
