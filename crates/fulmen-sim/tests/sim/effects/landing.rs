//! Lightning stays out of what it lands on, and its events and close-ups are true to where it is.

use fulmen_geo::{Burn, EventKind};
use glam::dvec3;

use super::*;

fn still(text: &str, set: Set) -> Curves {
    try_shot(text, set).unwrap().frame(Moment::Still).unwrap().layers.remove(0).curves
}

fn lowest(curves: &Curves) -> f64 {
    (0..curves.points.len()).map(|point| curves.world(point).z).fold(f64::INFINITY, f64::min)
}

#[test]
fn a_bolt_that_comes_down_to_the_ground_stays_above_it_and_still_arrives() {
    let shapes = [
        "",
        "growth = { splits = 2, streamers = 3, bushiness = 1 }",
        "closeup.near = [101, 0, 1]",
        "avoid = ['ball']",
        "generator = 'walk'",
        "generator = 'midpoint'",
        "generator = 'lsystem'",
        "generator = 'contour'",
    ];
    for (shape, seed) in shapes.into_iter().flat_map(|shape| (0..4).map(move |seed| (shape, seed))) {
        for source in [dvec3(0.0, 0.0, 8.0), dvec3(0.0, 0.0, 30.0), dvec3(90.0, 0.0, 100.0)] {
            let text = format!("seed = {seed}\n[[strike]]\nfrom = {source}\nto = [100, 0, 0]\nsteps = 48\n{shape}");
            let curves = still(&text, vec![("ball", ball([50.0, 30.0, 40.0], 5.0))]);
            assert!(lowest(&curves) > -1e-3, "{text}: {}", lowest(&curves));
            let trunk = trunk(&curves);
            assert!(trunk[0].distance(source) < 1e-4, "{text}");
            assert!(trunk[trunk.len() - 1].distance(dvec3(100.0, 0.0, 0.0)) < 1e-4, "{text}");
        }
    }
}

#[test]
fn the_ground_takes_away_only_what_was_under_it() {
    let strike = |height: f64, seed: u32| {
        let ends = format!("from = [0, 0, {}]\nto = [10, 0, {height}]", height + 100.0);
        still(&format!("seed = {seed}\n[[strike]]\n{ends}\nsteps = 96\nbranches = 0.7"), Vec::new())
    };
    let mut trimmed_bolts = 0;
    for seed in 0..12 {
        // Far below height 0, the same bolt has no ground.
        let free = strike(-128.0, seed);
        let grounded = strike(0.0, seed);
        assert!(grounded.branch_id.iter().all(|id| free.branch_id.contains(id)), "seed {seed}");
        if trunk(&free).iter().any(|at| at.z < -128.001) {
            assert!(lowest(&grounded) > -1e-4, "seed {seed}: a trunk that dips is lifted");
            continue;
        }
        assert!(jump(&Vec::from_iter(trunk(&free).iter().map(|at| at + 128.0 * DVec3::Z)), &trunk(&grounded)) < 1e-3);
        assert_eq!(grounded.points.len() < free.points.len(), lowest(&free) < -128.001, "seed {seed}");
        trimmed_bolts += usize::from(grounded.points.len() < free.points.len());
    }
    assert!(trimmed_bolts > 0);
}

#[test]
fn an_arc_that_writhes_and_swings_stays_above_the_ground() {
    let shot = shot("[[arc]]\nfrom = [0, 0, 0.2]\nto = { 1 = [1, 0, 0], 12 = [-0.4, 1, 0] }\nwrithe = 4\nsteps = 32");
    assert!((1..=12).all(|frame| lowest(&curves(&shot, frame)) > -1e-5));
}

#[test]
fn a_point_on_the_scenes_own_ground_keeps_the_bolt_above_that() {
    for seed in 0..4 {
        let plateau = fixed(Primitive::Plane { point: 800.0 * DVec3::Z, normal: DVec3::Z });
        let text = format!("seed = {seed}\n[[strike]]\nfrom = [0, 0, 830]\nto = [100, 0, 800]\nsteps = 48");
        assert!(lowest(&still(&text, vec![("ground", plateau)])) > 799.999);
    }
}

#[test]
fn no_link_of_a_chain_crosses_any_of_its_targets() {
    let centres = [[0.0, 0.0, 1.0], [2.0, 0.0, 1.0], [-2.0, 0.0, 1.0], [4.0, 0.0, 1.0]];
    for seed in 0..4 {
        let set = ["a", "b", "c", "d"].into_iter().zip(centres).map(|(name, centre)| (name, ball(centre, 0.4)));
        let text = format!("seed = {seed}\n[[chain]]\ntargets = ['a', 'b', 'c', 'd']\nframe = 1\nsteps = 32");
        let shot = try_shot(&text, set.collect()).unwrap();
        for centre in centres {
            let primitive = Some(Primitive::Sphere { center: centre.into(), radius: 0.4 });
            let solid = Collider::new(Arc::new(Pose { primitive, ..Pose::default() }));
            assert!((1..=6).all(|frame| crossings(&curves(&shot, frame), &solid) == 0), "seed {seed}, {centre:?}");
        }
    }
}

#[test]
fn a_storm_lands_at_the_height_of_its_centre() {
    for height in [800.0, -300.0] {
        let shot = shot(&format!("[[storm]]\ncenter = [0, 0, {height}]\ncrawlers = 0\nsky_beyond = 1\nsteps = 16"));
        let strokes: Vec<_> =
            events(&shot, 1..=120).into_iter().filter(|event| event.kind == EventKind::Stroke).collect();
        assert!(!strokes.is_empty());
        for stroke in strokes {
            assert_eq!(stroke.position.z, height);
            assert_eq!(stroke.object.as_deref(), Some("ground"));
        }
    }
}

#[test]
fn a_close_up_under_a_moving_camera_is_as_fine_as_under_a_still_one() {
    let strike = "[[strike]]\nfrom = [0, 0, 300]\nto = [10, 0, 0]\nframe = 12\nrestrikes = [20]\nsteps = 64\n\
                  closeup = { near = 'camera', flare = 0 }";
    let with_camera = |from: &str| shot(&format!("camera = {{ from = {from}, to = [10, 0, 1] }}\n{strike}"));
    let moving = with_camera("{ 12 = [0, -300, 100], 20 = [10, -2, 1] }");
    // The widest point, and the longest segment, of the trunk's last three metres.
    let measure = |shot: &Simulation, frame: i32| {
        let curves = curves(shot, frame);
        let low: Vec<_> = curves.spans().next().unwrap().filter(|&point| curves.world(point).z < 3.0).collect();
        let segments = low.windows(2).map(|pair| curves.points[pair[0]].distance(curves.points[pair[1]]));
        [low.iter().map(|&point| curves.width[point]).fold(0.0, f32::max), segments.fold(0.0, f32::max)]
    };
    let [near_width, near_segment] = measure(&with_camera("[10, -2, 1]"), 20);
    let [far_width, _] = measure(&with_camera("[0, -300, 100]"), 12);
    assert!((measure(&moving, 20)[0] / near_width - 1.0).abs() < 0.1);
    assert!(measure(&moving, 20)[1] < 1.5 * near_segment);
    assert!((measure(&moving, 12)[0] / far_width - 1.0).abs() < 0.1);
    assert_eq!(curves(&moving, 12).points, curves(&moving, 20).points);
}

#[test]
fn thunder_comes_from_the_nearest_lit_point() {
    let camera = dvec3(0.0, 0.0, 2.0);
    let text = "camera = { from = [0, 0, 2], to = [0, 1000, 300] }\n\
                [[strike]]\nfrom = [0, 100, 300]\nto = [0, 1200, 0]\nframe = 5\nrestrikes = [9]\nsteps = 48";
    let shot = shot(text);
    let curves = curves(&shot, 5);
    let delay =
        |points: &mut dyn Iterator<Item = DVec3>| points.map(|at| at.distance(camera)).fold(1e9, f64::min) / 343.0;
    let delays: Vec<_> = events(&shot, 1..=12).iter().map(|event| event.thunder_delay.unwrap()).collect();
    assert!((delays[0] - delay(&mut (0..curves.points.len()).map(|point| curves.world(point)))).abs() < 1e-6);
    assert!((delays[1] - delay(&mut trunk(&curves).into_iter())).abs() < 1e-6);
    assert!(delays[1] < 0.92);
}

#[test]
fn the_events_of_an_arc_show_that_it_burns_and_when_it_ends() {
    let arc = "[[arc]]\nfrom = [0, 0, 1]\nto = [1, 0, 1]\nsteps = 16";
    let cases = [
        ("1-24", "", EventKind::Stroke, 1, None),
        ("1001-1024", "", EventKind::Stroke, 1001, None),
        ("1001-1024", "slide = 2", EventKind::Stroke, 1001, None),
        ("1010-1024", "end = 1020", EventKind::Stroke, 1010, Some(1020)),
        ("1001-1024", "start = 990\nend = 1020", EventKind::Burning, 1001, Some(1020)),
        ("1001-1024", "start = 1005", EventKind::Stroke, 1005, None),
    ];
    for (frames, settings, kind, frame, last_frame) in cases {
        let shot = shot(&format!("frames = '{frames}'\n{arc}\n{settings}"));
        let first = shot.scene().frames.as_ref().unwrap().first();
        let found: Vec<_> = events(&shot, first..=first + 200).iter().map(|it| (it.kind, it.frame, it.burn)).collect();
        assert_eq!(found, [(kind, frame, Some(Burn { last_frame }))], "{frames}, {settings}");
    }
}

#[test]
fn flashes_fit_the_one_cloud_of_several_that_they_start_in() {
    let centres = [dvec3(0.0, 0.0, 300.0), dvec3(400.0, 0.0, 300.0)];
    let ball = Arc::new(blob_shape(|at| at * 30.0));
    let place = |(id, centre)| MeshPart::new(id, ball.clone(), glam::DAffine3::from_translation(centre));
    let pose = Pose { mesh: (0..).zip(centres).map(place).collect(), ..Pose::default() };
    let shot = try_shot("[[cloud]]\nwithin = 'clouds'", vec![("clouds", Box::new(Arc::new(pose)))]).unwrap();
    let lights: Vec<_> = (1..=24).flat_map(|frame| layer(&shot, frame).lights).collect();
    for centre in centres {
        assert!(lights.iter().any(|light| light.position.distance(centre) < 30.0));
    }
    assert!(lights.iter().all(|light| light.radius < 15.0));
}
