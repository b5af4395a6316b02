//! `[[crawl]]`.

use std::collections::BTreeSet;

use super::*;

/// A long body that runs along X, and bends as it goes.
fn runner(frame: f64) -> Pose {
    blob(move |at| {
        DVec3::new(2.0 * at.x + 0.1 * frame, 0.6 * at.y, 0.6 * at.z + 0.5 * at.x * at.x * libm::sin(0.3 * frame))
    })
}

fn crawl(keys: &str, mut set: Set) -> Simulation {
    set.push(("body", moving(runner)));
    try_shot(&format!("frames = '0-40'\n[[crawl]]\non = 'body'\nsteps = 32\nstand_off = 0.02\n{keys}"), set).unwrap()
}

/// Each arc's trunk, by `strike_id`.
fn trunks(curves: &Curves) -> BTreeMap<i32, Vec<DVec3>> {
    let mains = curves.spans().enumerate().filter(|(curve, _)| curves.is_main[*curve] == 1);
    mains.map(|(curve, span)| (curves.strike_id[curve], span.map(|point| curves.world(point)).collect())).collect()
}

/// Where the skin beneath a point is on frame 0.
fn at_rest(skin: &Collider, at: DVec3) -> DVec3 {
    runner(0.0).mesh.locate(skin.nearest(at).unwrap().anchor.unwrap()).unwrap().position
}

#[test]
fn arcs_keep_their_anchors_for_three_to_six_frames_and_never_cut_through() {
    let (shot, mut lives) = (crawl("density = 4", Vec::new()), BTreeMap::<i32, Vec<[DVec3; 2]>>::new());
    let flat = crawl("density = 4\nlift = 0\nwrithe = 0", Vec::new());
    for frame in 0..30 {
        let (curves, skin) = (curves(&shot, frame), Collider::new(runner(frame.into()).into()));
        assert_eq!(crossings(&curves, &skin), 0);
        let flat = super::curves(&flat, frame);
        assert!((0..flat.points.len()).all(|point| skin.distance(flat.world(point), 1.0) < 0.06));
        assert_eq!(trunks(&curves).len(), 4);
        for (id, trunk) in trunks(&curves) {
            lives.entry(id).or_default().push([trunk[0], trunk[trunk.len() - 1]].map(|end| at_rest(&skin, end)));
        }
    }
    let cut_short: BTreeSet<_> =
        [0, 29].into_iter().flat_map(|frame| trunks(&curves(&shot, frame)).into_keys()).collect();
    for (id, ends) in lives {
        assert!(cut_short.contains(&id) || (3..=6).contains(&ends.len()), "{}", ends.len());
        assert!(ends.iter().all(|now| jump(now, &ends[0]) < 0.01), "{ends:?}");
    }
    assert_eq!(curves(&crawl("density = 4", Vec::new()), 17), curves(&shot, 17));
}

#[test]
fn points_have_the_velocity_of_the_skin() {
    let blurred = curves(&crawl("density = 2", Vec::new()), 5);
    assert_eq!(blurred.velocities.len(), blurred.points.len());
    assert!(blurred.velocities.iter().all(|velocity| (velocity.x - 2.4).abs() < 0.15));
    assert!(curves(&crawl("density = 2\nmotion_blur = false", Vec::new()), 5).velocities.is_empty());
}

#[test]
fn regions_are_painted_on_the_rest_pose() {
    let set =
        vec![("front", ball([2.0, 0.0, 0.0], 2.0)), ("face", Box::new(Arc::new(blob(|at| at + DVec3::X * 2.2))) as _)];
    let shot = crawl("keep_to = ['front']\nkeep_off = ['face']\ndensity = 3\nlength = 0.6\npose_frame = 0", set);
    for frame in [0, 20, 40] {
        let (curves, skin) = (curves(&shot, frame), Collider::new(runner(frame.into()).into()));
        assert!(!curves.is_empty());
        for rest in (0..curves.points.len()).map(|point| at_rest(&skin, curves.world(point))) {
            assert!(rest.distance(DVec3::X * 2.0) < 2.0 && rest.distance(DVec3::X * 2.2) > 0.97, "{rest}");
        }
    }
}

#[test]
fn reach_and_density_are_keyed() {
    let shot = crawl(
        "from = [2, 0, 0]\nreach = { 10 = 0.6, 30 = 4 }\ndensity = { -10 = 0, 0 = 2, 10 = 2, 30 = 8 }",
        Vec::new(),
    );
    let hindmost = |frame: i32| {
        let skin = Collider::new(runner(frame.into()).into());
        trunks(&curves(&shot, frame)).values().map(|trunk| at_rest(&skin, trunk[0]).x).fold(2.0, f64::min)
    };
    assert!(hindmost(8) > 1.35 && hindmost(40) < 0.0);
    assert_eq!([-12, 8, 40].map(|frame| trunks(&curves(&shot, frame)).len()), [0, 2, 8]);
}

#[test]
fn a_mesh_turned_inside_out_is_still_crawled_on_the_outside() {
    let set = vec![("ball", Box::new(Arc::new(blob(|at| -at))) as _)];
    let curves = curves(&try_shot("[[crawl]]\non = 'ball'\nsteps = 32\nstand_off = 0.04", set).unwrap(), 1);
    assert!(!curves.is_empty() && trunks(&curves).values().all(|trunk| trunk[0].length() > 1.0));
}

#[test]
fn in_one_life_arcs_writhe_flicker_and_loop_off_the_surface_with_strengths_of_their_own() {
    let text = "[[crawl]]\non = 'ball'\nsteps = 48\ndensity = 20\nlifetime = [1, 1]";
    let shot = try_shot(text, vec![("ball", ball([0.0; 3], 1.0))]).unwrap();
    let [now, next] = [12, 13].map(|frame| curves(&shot, frame));
    let mut heights = Vec::new();
    for (id, trunk) in trunks(&now).into_iter().filter(|(id, _)| trunks(&next).contains_key(id)) {
        assert!((0.005..0.25).contains(&jump(&trunk, &trunks(&next)[&id])));
        assert!([trunk[0], trunk[trunk.len() - 1]].iter().all(|end| end.length() < 1.03));
        heights.push(trunk.iter().map(|at| at.length() - 1.0).fold(0.0, f64::max));
    }
    assert!(heights.iter().filter(|&&height| height > 0.08).count() > heights.len() / 4, "{heights:?}");
    assert!(now.counts.len() > 4 * trunks(&now).len());
    let strengths: Vec<_> = events(&shot, 1..=24).iter().map(|event| event.strength).collect();
    assert!(strengths.iter().any(|&it| it < 0.4) && strengths.iter().any(|&it| it > 1.0), "{strengths:?}");
}

#[test]
fn reach_goes_round_a_hairpin_and_not_across_it() {
    // Two prongs, 0.3 apart and 2 long, that meet at the bottom.
    let hairpin = blob(|at| {
        let along = 2.0 * at.z;
        DVec3::new(
            0.15 * libm::tanh(8.0 * along) + 0.05 * at.x,
            0.05 * at.y,
            along.abs() + 0.05 * at.x * along.signum().min(0.0),
        )
    });
    let text = "[[crawl]]\non = 'pin'\nfrom = [0.15, 0, 2]\nreach = { 20 = 1.5, 21 = 4 }\nlength = 0.3\nsteps = 16";
    let shot = try_shot(text, vec![("pin", Box::new(Arc::new(hairpin)))]).unwrap();
    let starts = |frames: RangeInclusive<i32>| Vec::from_iter(events(&shot, frames).iter().map(|event| event.position));
    assert!(starts(1..=20).iter().all(|at| at.x > 0.0 && at.z > 0.45) && starts(1..=20).iter().any(|at| at.z < 0.8));
    assert!(starts(21..=40).iter().any(|at| at.x < 0.0 && at.z > 1.0));
}

#[test]
fn a_band_travels_along_a_curve() {
    let cable = Pose { lines: vec![vec![DVec3::ZERO, DVec3::X * 3.0, DVec3::new(3.0, 3.0, 0.0)]], ..Pose::default() };
    let text = "[[crawl]]\non = 'cable'\nfrom = [0, 0, 0]\nreach = { 0 = 0, 60 = 6 }\nband = 1\nlength = 0.5\nsteps = 16\ndensity = 4";
    let shot = try_shot(text, vec![("cable", Box::new(Arc::new(cable)))]).unwrap();
    let births = events(&shot, 10..=60);
    assert!(births.len() > 40, "{}", births.len());
    for birth in births {
        let behind = f64::from(birth.frame) / 10.0 - (birth.position.x + birth.position.y);
        assert!((-0.1..1.2).contains(&behind), "{behind}");
    }
}

#[test]
fn arcs_keep_to_a_painted_mask_however_small() {
    let painted = |frame: f64| {
        let shape_on = |frame| runner(frame).mesh.part(0).unwrap().shape().clone();
        let weights = shape_on(0.0).points().map(|at| f32::from(at.x > 1.7)).collect();
        let primvars = vec![fulmen_geo::Primvar::loaded("nose", 1, false, weights)];
        let shape = shape_on(frame).deformed(&Vec::from_iter(shape_on(frame).points())).with_primvars(primvars);
        Pose { mesh: vec![MeshPart::new(0, shape.into(), glam::DAffine3::IDENTITY)].into(), ..runner(frame) }
    };
    let open = |mask| {
        try_shot(
            &format!("[[crawl]]\non = 'body'\nsteps = 16\nlength = 0.4\nlift = 0\nwrithe = 0\nmask = '{mask}'"),
            vec![("body", moving(painted))],
        )
    };
    let shot = open("Nose").unwrap();
    for frame in [1, 20] {
        let (curves, skin) = (curves(&shot, frame), Collider::new(runner(frame.into()).into()));
        assert_eq!(trunks(&curves).len(), 12);
        assert!((0..curves.points.len()).all(|point| at_rest(&skin, curves.world(point)).x > 1.25));
    }
    let refusal = open("tail").err().unwrap().to_string();
    assert!(
        refusal.ends_with("mask: `body`: there is no vertex colour or attribute `tail`; it has: nose"),
        "{refusal}"
    );
}
