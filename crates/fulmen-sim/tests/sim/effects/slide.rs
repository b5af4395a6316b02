//! Contacts that travel.

use super::*;

/// The source and the target of each arc.
fn ends(shot: &Simulation, frame: i32) -> Vec<[DVec3; 2]> {
    let curves = curves(shot, frame);
    let mains = curves.spans().zip(&curves.is_main).filter(|(_, is_main)| **is_main == 1);
    mains.map(|(span, _)| [span.start, span.end - 1].map(|point| curves.world(point))).collect()
}

#[test]
fn an_arc_climbs_a_ladder_from_its_narrowest_gap_and_starts_again() {
    let rail = |side: f64| [DVec3::new(0.014 * side, 0.0, 0.0), DVec3::new(0.09 * side, 0.0, 0.6)];
    let kinds: [&dyn Fn(f64) -> Box<dyn SceneObject>; 2] =
        [&|side| fixed(Primitive::Capsule { from: rail(side)[0], to: rail(side)[1], radius: 0.004 }), &|side| {
            Box::new(Arc::new(Pose { lines: vec![rail(side).into()], ..Pose::default() }))
        }];
    for (rod, seed) in kinds.iter().flat_map(|rod| (0..6).map(move |seed| (rod, seed))) {
        let text =
            "[[arc]]\nfrom = 'a'\nto = 'b'\nscatter = 0\nslide = 7\nrise = 0.5\nredraw = 0.8\nstart = 0\nsteps = 32";
        let make = || try_shot(&format!("seed = {seed}\n{text}"), vec![("a", rod(-1.0)), ("b", rod(1.0))]).unwrap();
        let shot = make();
        let heights: Vec<_> = (0..=30).map(|frame| ends(&shot, frame)[0].map(|end| end.z)).collect();
        assert!(heights[0][0] < 0.02 && heights[29][0] > 0.3 && heights[30][0] < 0.02, "{heights:?}");
        assert!(heights[..24].is_sorted_by(|a, b| a[0] + a[1] < b[0] + b[1]), "{heights:?}");
        assert!(heights.iter().all(|[left, right]| (left - right).abs() < 0.08), "{heights:?}");
        assert_eq!(curves(&make(), 21), curves(&shot, 21));
        assert_eq!(
            Vec::from_iter(events(&shot, 0..=119).iter().map(|it| it.frame)),
            [0, 30, 60, 90],
            "it snaps once a climb"
        );
    }
}

#[test]
fn arcs_gather_on_the_inside_of_thick_glass() {
    let mut glass = blob(|at| at);
    glass.mesh = glass.mesh.joined(&blob(|at| 1.05 * at).mesh);
    let text =
        "[[arc]]\nfrom = 'core'\nto = 'glass'\nattract = ['hand']\ncount = 6\nslide = 0.8\nredraw = 2\nsteps = 16";
    let set = vec![
        ("core", ball([0.0; 3], 0.2)),
        ("glass", Box::new(Arc::new(glass))),
        ("hand", ball([1.26, 0.0, 0.0], 0.2)),
    ];
    let shot = try_shot(text, set).unwrap();
    let targets = Vec::from_iter((1..=36).flat_map(|frame| ends(&shot, frame)).map(|ends| ends[1]));
    assert!(targets.iter().all(|at| at.length() < 1.001));
    assert!(targets.iter().filter(|at| at.distance(DVec3::X) < 0.3).count() > targets.len() * 3 / 4);
}

#[test]
fn contacts_travel_at_their_speed_stay_on_the_glass_and_gather_to_a_hand() {
    let hand = |frame: f64| blob(move |at| at * 0.2 + DVec3::X * if frame < 24.0 { 3.0 } else { 1.21 });
    let text = "[[arc]]\nfrom = 'core'\nto = 'glass'\nattract = ['hand']\ncount = 6\nslide = 0.8\nrise = 0.05\nsteps = 16\nstart = 0";
    let set = vec![("core", ball([0.0; 3], 0.2)), ("glass", ball([0.0; 3], 1.0)), ("hand", moving(hand))];
    let shot = try_shot(text, set).unwrap();
    let frames: Vec<_> = (0..=48).map(|frame| ends(&shot, frame)).collect();
    for [source, target] in frames.concat() {
        assert!((source.length() - 0.2).abs() < 1e-5 && (target.length() - 1.0).abs() < 1e-5);
    }
    let steps = frames[..24].windows(2).flat_map(|pair| pair[0].iter().zip(&pair[1]).map(|(a, b)| b[1] - a[1]));
    // All but those that are drawn anew.
    let steps: Vec<_> = steps.filter(|step| step.length() < 0.1).collect();
    let speed = steps.iter().map(|step| step.length()).sum::<f64>() / steps.len() as f64 * 24.0 / 0.8;
    assert!(steps.len() > 130 && (0.65..0.95).contains(&speed), "{speed}");
    assert!(steps.iter().filter(|step| step.z > 0.0).count() > steps.len() * 3 / 4);
    let gathered = |frame: usize| frames[frame].iter().filter(|ends| ends[1].distance(DVec3::X) < 0.3).count();
    assert!(gathered(23) <= 1 && gathered(48) == 6, "{:?}", frames[48]);
}
