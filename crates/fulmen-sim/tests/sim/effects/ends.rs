//! An end is where the artist means, on every frame, or the scene is refused with the reason.

use fulmen_geo::Omission;
use glam::{DAffine3, dvec3};

use super::*;

fn still(pose: Pose) -> Box<dyn SceneObject> {
    Box::new(Arc::new(pose))
}

/// The unwelded triangles of a box. Any `order` but 0 shuffles them.
fn soup(center: DVec3, half: DVec3, order: usize) -> (Vec<DVec3>, Vec<[u32; 3]>) {
    let corner =
        |index: usize| center + half * DVec3::from([0, 1, 2].map(|axis| (index >> axis & 1) as f64 * 2.0 - 1.0));
    let quads = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let mut faces: Vec<_> = quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    if order > 0 {
        faces.sort_by_key(|face| face.iter().fold(fulmen_sim::Seed(order as u64), |seed, &at| seed.at(at as u64)).0);
    }
    (faces.concat().into_iter().map(corner).collect(), (0..12).map(|face| [0, 1, 2].map(|at| 3 * face + at)).collect())
}

/// A mesh of boxes, each a shape of its own: its id, centre, half size and order of faces.
fn boxes(parts: &[(usize, DVec3, f64, usize)]) -> Pose {
    let mut mesh = Vec::new();
    for &(id, center, half, order) in parts {
        let (points, triangles) = soup(center, DVec3::splat(half), order);
        mesh.push(MeshPart::of_triangles(id as u64, DAffine3::IDENTITY, &points, triangles));
    }
    Pose { mesh: mesh.into(), ..Pose::default() }
}

fn hidden() -> Pose {
    Pose { omitted: Some(Omission::Hidden("crate".into())), locators: vec![DVec3::ZERO], ..Pose::default() }
}

fn still_curves(text: &str, set: Set) -> Curves {
    try_shot(text, set).unwrap().frame(Moment::Still).unwrap().layers.remove(0).curves
}

/// The first and last point of every main channel.
fn ends(curves: &Curves) -> Vec<[DVec3; 2]> {
    let mains = curves.spans().zip(&curves.is_main).filter(|(_, is_main)| **is_main == 1);
    mains.map(|(span, _)| [curves.world(span.start), curves.world(span.end - 1)]).collect()
}

#[test]
fn an_object_with_nothing_to_offer_is_refused_with_the_reason_by_every_key() {
    let uses = [
        ("[[strike]]\nfrom = [0, 0, 9]\nto = 'it'", "to:"),
        ("[[strike]]\nfrom = 'it'\ngenerator = 'fork'\nfork.reach = 1", "from:"),
        ("[[strike]]\nfrom = [0, 0, 9]\nto = [1, 0, 0]\navoid = ['it']", "avoid:"),
        ("[[arc]]\nfrom = 'it'\nto = [0, 0, 9]", "from:"),
        ("[[chain]]\ntargets = [[0, 0, 9], 'it']", "targets:"),
        ("[[chain]]\ntargets = [[0, 0, 9], 'it']\norder = 'nearest'", "targets:"),
        ("[[crawl]]\non = 'it'", "on:"),
        ("[[crawl]]\non = 'ball'\nfrom = 'it'", "from:"),
        ("[[cloud]]\ncenter = 'it'\nsize = [1, 1, 1]", "center:"),
    ];
    let unreadable = || Pose { omitted: Some(Omission::Unreadable("a NURBS patch".into())), ..blob(|at| at) };
    for (text, key) in uses {
        for (pose, reason) in
            [(hidden(), "\"crate\" is hidden"), (unreadable(), "NURBS"), (Pose::default(), "no faces")]
        {
            let made = try_shot(text, vec![("it", still(pose)), ("ball", ball([5.0; 3], 1.0))]);
            let message = made.err().map(|error| error.to_string()).unwrap_or_default();
            assert!(message.contains(key) && message.contains(reason), "{text}: {message}");
        }
    }
}

#[test]
fn an_end_stays_where_its_shape_was_last_seen_or_moves_to_its_double() {
    let at = |frame: f64| dvec3(3.0, 0.1 * frame, 0.0);
    let vanishing = move |frame: f64| if frame < 5.5 { boxes(&[(0, at(frame), 0.5, 0)]) } else { hidden() };
    let swapped = move |frame: f64| boxes(&[(usize::from(frame > 5.5), at(frame), 0.5, 0)]);
    let text = "[[arc]]\nfrom = [0, 0, 0]\nto = 'it'\nsteps = 32";
    for (object, travel) in [(moving(vanishing), 0.4), (moving(swapped), 1.1)] {
        let shot = try_shot(text, vec![("it", object)]).unwrap();
        let moved = ends(&curves(&shot, 12))[0][1] - ends(&curves(&shot, 1))[0][1];
        assert!(moved.distance(DVec3::Y * travel) < 1e-4, "{moved}");
    }
}

#[test]
fn an_end_and_a_crawl_keep_their_places_however_the_mesh_changes_under_them() {
    type Change = fn(usize, DVec3) -> Pose;
    let changes: [Change; 4] = [
        |frame, at| boxes(&[(0, at, 0.5, 5 * frame)]),
        |frame, at| boxes(&[(0, DVec3::splat(9.0), 0.01, 0), (1, at, 0.5, 0)][frame % 2..]),
        |frame, at| {
            let (points, mut triangles) = soup(at, DVec3::splat(0.5), 0);
            triangles.rotate_left(frame % 12);
            Pose { mesh: Mesh::new(&points, triangles), ..Pose::default() }
        },
        |frame, at| {
            let (points, mut triangles) = soup(DVec3::ZERO, DVec3::splat(0.5), frame);
            triangles.extend(vec![[0; 3]; frame]);
            let part = MeshPart::of_triangles(0, DAffine3::from_translation(at), &points, triangles);
            Pose { mesh: vec![part].into(), ..Pose::default() }
        },
    ];
    let effects = ["[[arc]]\nfrom = [-2, 0, 0]\nto = 'it'", "[[crawl]]\non = 'it'\ndensity = 1\nlifetime = [600, 600]"];
    for ((kind, change), effect) in changes.into_iter().enumerate().flat_map(|it| effects.map(|effect| (it, effect))) {
        for velocity in [DVec3::ZERO, dvec3(0.0, 0.05, 0.02)] {
            let pose = move |frame: f64| change(frame.round().rem_euclid(24.0) as usize, velocity * frame.max(0.0));
            let shot = try_shot(&format!("{effect}\nsteps = 32"), vec![("it", moving(pose))]).unwrap();
            let end = |frame: i32| ends(&curves(&shot, frame))[0][1] - velocity * f64::from(frame);
            assert!((2..=8).all(|frame| end(frame).distance(end(1)) < 1e-3), "change {kind}, {effect}, {velocity}");
        }
    }
}

#[test]
fn each_bolt_takes_the_next_locator_of_a_group_and_follows_it() {
    let tips = |frame: f64| [1.0, 1.2, 1.4].map(|height| dvec3(0.0, 0.1 * height * frame, height));
    let group = move || moving(move |frame| Pose { locators: tips(frame).into(), ..Pose::default() });
    let strike = "[[strike]]\nfrom = 'tips'\nto = [2, 0, 2]\ncount = 4\nframe = 1\nrestrikes = [4]\nsteps = 16";
    let starts = ends(&curves(&try_shot(strike, vec![("tips", group())]).unwrap(), 4));
    assert!(starts.iter().zip(tips(4.0).iter().cycle()).all(|([start, _], tip)| start.distance(*tip) < 1e-6));
    assert_eq!(starts.len(), 4);
    // One bolt takes the nearest.
    let arc = try_shot("[[arc]]\nfrom = 'tips'\nto = [2, 0, 2]\nsteps = 16", vec![("tips", group())]).unwrap();
    assert!(ends(&curves(&arc, 4))[0][0].distance(tips(4.0)[2]) < 1e-6);
}

#[test]
fn a_curve_is_struck_at_its_nearest_point() {
    let wire =
        |frame: f64| Pose { lines: vec![vec![dvec3(-5.0, frame, 2.0), dvec3(5.0, frame, 2.0)]], ..Pose::default() };
    let shot = try_shot("[[arc]]\nfrom = [3, 1, 9]\nto = 'wire'\nsteps = 16", vec![("wire", moving(wire))]).unwrap();
    assert!(ends(&curves(&shot, 3))[0][1].distance(dvec3(3.0, 3.0, 2.0)) < 1e-5);
}

#[test]
fn a_crawl_lies_on_the_side_of_from_unless_that_is_buried_in_a_limb() {
    let mesh = |half: DVec3, faces: usize| {
        let ((points, triangles), mut pose) = (soup(DVec3::ZERO, half, 0), Pose::default());
        pose.mesh = Mesh::new(&points, triangles[..faces].to_vec());
        vec![("it", still(pose))]
    };
    let heights = |from: f64, set| {
        let curves = still_curves(&format!("[[crawl]]\non = 'it'\nfrom = [0, 0, {from}]\nlength = 1\nsteps = 16"), set);
        assert!(!curves.is_empty());
        ends(&curves).into_iter().map(|[start, _]| start.z).collect::<Vec<_>>()
    };
    let room = DVec3::splat(3.0);
    assert!(heights(-2.9, mesh(room, 12)).iter().all(|&height| height > -3.0));
    assert!(heights(-3.1, mesh(room, 12)).iter().all(|&height| height < -3.0));
    // One face alone, from either side.
    assert!(heights(-2.9, mesh(room, 2)).iter().all(|&height| height > -3.0));
    assert!(heights(-3.1, mesh(room, 2)).iter().all(|&height| height < -3.0));
    assert!(heights(0.05, mesh(dvec3(3.0, 3.0, 0.1), 12)).iter().all(|&height| height > 0.1));
}

#[test]
fn bolts_go_all_round_from_a_core_to_its_shell_and_back() {
    let shells: [fn() -> Box<dyn SceneObject>; 2] = [|| still(blob(|at| at * 0.2)), || ball([0.0; 3], 0.2)];
    for (shell, keys) in shells
        .iter()
        .flat_map(|it| ["from = 'core'\nto = 'glass'", "from = 'glass'\nto = 'core'"].map(|keys| (it, keys)))
    {
        let text = format!("[[strike]]\n{keys}\ncount = 60\nsteps = 16");
        let curves = still_curves(&text, vec![("core", ball([0.0; 3], 0.03)), ("glass", shell())]);
        let outer = ends(&curves).into_iter().map(|[a, b]| if a.length() > b.length() { a } else { b });
        assert!(outer.clone().all(|end| (0.19..0.2001).contains(&end.length())));
        assert!(outer.sum::<DVec3>().length() < 0.3 * 0.2 * 60.0, "{keys}");
        assert!(curves.points.iter().all(|at| (0.0299..0.2001).contains(&at.length())), "{keys}");
    }
}

#[test]
fn a_mast_is_hit_in_its_top_tenth_from_any_side() {
    let mast =
        || fixed(Primitive::Capsule { from: dvec3(40.0, 60.0, 80.0), to: dvec3(40.0, 60.0, 110.0), radius: 0.35 });
    for from in ["[-170, 70, 270]", "[40, 60, 400]", "[90, 0, 160]"] {
        let text = format!("[[strike]]\nfrom = {from}\nto = 'mast'\ncount = 60\nsteps = 16\nbranches = 0");
        let heights: Vec<_> = ends(&still_curves(&text, vec![("mast", mast())])).iter().map(|[_, end]| end.z).collect();
        assert!(heights.iter().all(|&height| height > 107.0), "{from}: {heights:?}");
    }
}

#[test]
fn an_end_just_inside_a_solid_moves_onto_its_surface() {
    let solids: [fn() -> Box<dyn SceneObject>; 2] = [
        || fixed(Primitive::Box { center: dvec3(1.5, 0.0, 0.0), size: DVec3::ONE }),
        || still(boxes(&[(0, dvec3(1.5, 0.0, 0.0), 0.5, 0)])),
    ];
    for solid in solids {
        let text =
            "[[arc]]\nfrom = [0, 0, 0]\nto = { 1 = [1.003, 0, 0], 9 = [1.01, 0.3, 0] }\navoid = ['it']\nsteps = 32";
        let shot = try_shot(text, vec![("it", solid())]).unwrap();
        assert!((1..=9).all(|frame| (ends(&curves(&shot, frame))[0][1].x - 1.0).abs() < 1e-6));
    }
}

#[test]
fn a_trailing_arc_crosses_no_part_of_its_target() {
    let robot = |frame: f64| {
        let sliding = dvec3(0.2, 0.06 * frame - 0.7, 0.0);
        boxes(&[(0, dvec3(1.0 - 0.01 * frame, 0.0, 0.0), 0.1, 0), (1, sliding, 0.1, 0)])
    };
    // Only the far box is in reach on the frame that it grows on.
    let text = "[[arc]]\nfrom = [0, 0, 0]\nto = 'robot'\ntrail = 0.07\npose_frame = -20\nsteps = 48";
    let shot = try_shot(text, vec![("robot", moving(robot))]).unwrap();
    assert!((1..=24).all(|frame| crossings(&curves(&shot, frame), &Collider::new(robot(frame.into()).into())) == 0));
}

#[test]
fn every_closed_outline_stays_closed_as_it_writhes() {
    let square = |x: f64, side: f64| {
        [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]
            .map(|[u, v]| dvec3(x + side * f64::from(u), 0.0, side * f64::from(v)))
            .to_vec()
    };
    let logo = Pose { lines: vec![square(0.0, 1.0), square(2.0, 0.8), square(-1.0, 0.5)], ..Pose::default() };
    let shot = try_shot("[[arc]]\ngenerator = 'trace'\ntrace.curves = 'logo'", vec![("logo", still(logo))]).unwrap();
    for frame in 1..=8 {
        let outlines = ends(&curves(&shot, frame));
        assert!(outlines.len() == 3 && outlines.iter().all(|[start, end]| start.distance(*end) < 1e-6), "{outlines:?}");
    }
}
