//! What an animator performs: brightness, an arc's envelope, many arcs, where they land, and their motion.

use fulmen_geo::EventKind;

use super::*;

const ARC: &str = "[[arc]]\nfrom = [0, 0, 1]\nto = [1, 0, 1]\nsteps = 48";

/// The share of the trunk's points that are lit.
fn lit(curves: &Curves) -> f64 {
    let trunk = curves.spans().next().unwrap_or_default();
    curves.life[trunk.clone()].iter().filter(|&&life| life > 0.0).count() as f64 / trunk.len().max(1) as f64
}

#[test]
fn brightness_scales_every_effects_light_and_moves_nothing() {
    let effects = [
        format!("{ARC}\nstart = 3"),
        "[[strike]]\nfrom = [0, 0, 9]\nto = [0, 0, 0]\nframe = 3\nsteps = 32\ncloud_depth = 0.1".to_owned(),
        "[[chain]]\ntargets = [[0, 0, 1], [1, 0, 1]]\nframe = 3\nsteps = 32".to_owned(),
        "[[crawl]]\non = 'ball'\nsteps = 16".to_owned(),
        "[[storm]]\ninterval = 0.05\nsteps = 16".to_owned(),
        "[[cloud]]\nrate = 200".to_owned(),
    ];
    for effect in effects {
        let open = |keys: &str| try_shot(&format!("{effect}\n{keys}"), vec![("ball", ball([0.0; 3], 1.0))]).unwrap();
        let (plain, keyed) = (open(""), open("brightness = { 1 = 0, 5 = 4, 6 = 0 }"));
        let mut expected = layer(&plain, 3);
        assert!(expected.flash > 0.0, "{effect}");
        let levels = expected.curves.life.iter_mut().chain(expected.lights.iter_mut().map(|it| &mut it.brightness));
        levels.chain([&mut expected.flash]).for_each(|level| *level *= 2.0);
        assert_eq!(layer(&keyed, 3), expected, "{effect}");
        assert!(events(&keyed, 3..=3).iter().zip(events(&plain, 3..=3)).all(|(a, b)| a.strength == 2.0 * b.strength));
        assert_eq!(layer(&keyed, 6), Layer::default(), "{effect}");
    }
}

#[test]
fn an_arc_shoots_out_arrives_and_sputters_away() {
    for redraw in [0, 12] {
        let shot =
            shot(&format!("{ARC}\nstart = 10\nend = 30\nattack = 0.25\nfade = 0.5\nbreathe = 0\nredraw = {redraw}"));
        let reached: Vec<_> = (9..=16).map(|frame| lit(&curves(&shot, frame))).collect();
        assert!(reached[0] == 0.0 && reached.is_sorted_by(|a, b| a < b) && reached[7] == 1.0, "{reached:?}");
        assert!((11..=16).all(|frame| curves(&shot, frame).strike_id == curves(&shot, 10).strike_id));
        let first = &events(&shot, 1..=60)[0];
        assert_eq!((first.kind, first.frame), (EventKind::Stroke, 16));
        let dying: Vec<_> = (30..=43).map(|frame| brightest(&curves(&shot, frame), true)).collect();
        assert!(dying[0] == 1.0 && dying[12] < 0.1 && curves(&shot, 43).is_empty(), "{dying:?}");
        assert!(dying.windows(2).any(|pair| pair[1] > 2.0 * pair[0]), "it relights: {dying:?}");
    }
}

#[test]
fn many_arcs_take_a_locator_each_and_one_or_two_dominate_by_turns() {
    let fingers = Pose { locators: (0..10).map(|it| DVec3::Y * 0.02 * f64::from(it)).collect(), ..Pose::default() };
    let text = "[[arc]]\nfrom = 'hand'\nto = [2, 0, 0]\nsteps = 16\ncount = 10\nforks = 0\nbreathe = 0";
    let shot = try_shot(text, vec![("hand", Box::new(Arc::new(fingers)))]).unwrap();
    let (mut leaders, mut strong) = (std::collections::BTreeSet::new(), 0);
    for frame in 1..=96 {
        let curves = curves(&shot, frame);
        assert_eq!(curves.strike_id, Vec::from_iter(0..10));
        for (member, span) in curves.spans().enumerate() {
            assert!((curves.world(span.start).y - 0.02 * member as f64).abs() < 1e-6 && curves.life[span.start] > 0.0);
            strong += usize::from(curves.life[span.start] > 0.5);
            leaders.extend((curves.life[span.start] == 1.0).then_some(member));
        }
    }
    assert!((96..=240).contains(&strong) && leaders.len() > 6, "{strong} {leaders:?}");
}

#[test]
fn many_arcs_are_redrawn_on_their_own_clocks_and_still_loop() {
    let shot = shot(&format!("{ARC}\ncount = 6\nredraw = 2\nloop = 48"));
    let frames: std::collections::BTreeSet<_> = events(&shot, 1..=48).iter().map(|event| event.frame).collect();
    assert!(events(&shot, 1..=48).len() == 24 && frames.len() >= 12, "{frames:?}");
    assert!((1..=48).step_by(5).all(|frame| curves(&shot, frame) == curves(&shot, frame + 48)));
}

#[test]
fn scatter_spreads_the_ends_from_the_likeliest_spot_to_all_that_is_seen() {
    let spreads = [0.0, 0.2, 0.6, 1.0].map(|scatter| {
        let text = format!("[[strike]]\nfrom = [-2, 0, 0]\nto = 'body'\nsteps = 16\ncount = 60\nscatter = {scatter}");
        let body = Box::new(Arc::new(blob(|at| at * DVec3::new(0.3, 0.3, 1.0))));
        let hits = try_shot(&text, vec![("body", body)]).unwrap().events(Moment::Still..=Moment::Still).unwrap();
        hits.iter().map(|hit| hit.position.z.abs()).sum::<f64>() / 60.0
    });
    assert!(spreads.is_sorted_by(|a, b| 1.15 * a < *b) && spreads[0] < 0.06 && spreads[3] > 0.33, "{spreads:?}");
}

#[test]
fn points_carry_the_velocity_of_the_ends_that_they_hang_between() {
    let (from, to) = ("{ 1 = [0, 0, 1], 25 = [3, 0, 1] }", "{ 1 = [0, 1, 1], 25 = [3, 1, 3] }");
    let ends = format!("from = {from}\nto = {to}");
    let chain = format!("[[chain]]\ntargets = [{from}, {to}]\nframe = 11");
    for effect in [format!("[[arc]]\n{ends}"), chain] {
        let moving = curves(&shot(&format!("{effect}\nsteps = 32")), 12);
        let [first, last] = [0, moving.counts[0] as usize - 1].map(|point| moving.velocities[point].as_dvec3());
        assert!(first.distance(DVec3::X * 3.0) < 1e-5 && last.distance(DVec3::new(3.0, 0.0, 2.0)) < 1e-5, "{effect}");
        assert!(
            moving.velocities.len() == moving.points.len()
                && moving.velocities.iter().all(|it| (it.x - 3.0).abs() < 1e-5)
        );
        assert!(curves(&shot(&format!("{effect}\nsteps = 32\nmotion_blur = false")), 12).velocities.is_empty());
    }
    assert!(curves(&shot(ARC), 12).velocities.is_empty());
}

#[test]
fn a_strike_on_a_moving_target_is_sharp_unless_it_asks_for_blur() {
    let ends = "from = [0, 0, 9]\nto = { 1 = [0, 0, 0], 25 = [3, 0, 0] }\nsteps = 32";
    let sharp = layer(&shot(&format!("[[strike]]\n{ends}\nframe = 12")), 12);
    assert!(sharp.is_instantaneous);
    assert_eq!(sharp.curves.velocities, vec![glam::Vec3::ZERO; sharp.curves.points.len()]);

    let blurred = layer(&shot(&format!("[[strike]]\n{ends}\nframe = 12\nmotion_blur = true")), 12);
    let contact = blurred.curves.counts[0] as usize - 1;
    assert!(!blurred.is_instantaneous);
    assert!(blurred.curves.velocities[0].length() < 1e-5);
    assert!(blurred.curves.velocities[contact].as_dvec3().distance(DVec3::X * 3.0) < 1e-5);
    assert_eq!(blurred.curves.points, sharp.curves.points);
    assert!(!layer(&shot(&format!("[[arc]]\n{ends}")), 12).is_instantaneous);
}

#[test]
fn shift_moves_all_of_an_effect_in_time() {
    let strike = "[[strike]]\nfrom = [0, 0, 9]\nto = [0, 0, 0]\nsteps = 32\nframe = 6\nrestrikes = [9]\n\
        growth.splits = 1\nsplit_frames = [14]\ntiming.speed = { 4 = 0.5, 10 = 1 }";
    let (held, running) = ("start = 3\nend = 15\nrestrikes = [8]\nattack = 0.1\nrise = 0.5", "count = 2\nredraw = 5");
    let chain = "[[chain]]\ntargets = [[0, 0, 1], [1, 0, 1], [1, 1, 1]]\nframe = 3\nsteps = 32";
    for effect in [strike.to_owned(), format!("{ARC}\n{held}"), format!("{ARC}\n{running}"), chain.to_owned()] {
        let [plain, late] =
            [0, 7].map(|shift| shot(&format!("{effect}\nbrightness = {{ 1 = 1, 20 = 2 }}\nshift = {shift}")));
        let frames =
            |shot, first| Vec::from_iter(events(shot, first..=first + 30).iter().map(|event| event.frame - first));
        assert!(!frames(&plain, 1).is_empty() && frames(&plain, 1) == frames(&late, 8), "{effect}");
        for frame in 1..20 {
            let (a, b) = (curves(&plain, frame), curves(&late, frame + 7));
            let is_alike =
                |point: usize| a.points[point].distance(b.points[point]) + (a.life[point] - b.life[point]).abs() < 1e-4;
            assert!(a.counts == b.counts && (0..a.points.len()).all(is_alike), "{effect} on {frame}");
        }
    }
}

#[test]
fn in_a_still_set_a_held_arc_never_jumps_however_tight_the_opening() {
    use rayon::prelude::*;
    (0..200_u64).into_par_iter().for_each(|seed| {
        let mut random = fulmen_sim::Seed(seed).stream();
        let (radius, middle) =
            (random.between(0.02, 0.07), glam::vec3(random.between(0.3, 0.7), random.between(-0.1, 0.1), 1.0));
        // A wall across the gap, with a square hole.
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        let points: Vec<glam::Vec3> =
            [radius, 5.0].iter().flat_map(|size| corners.map(|(y, z)| middle + glam::vec3(0.0, y, z) * size)).collect();
        let triangles =
            (0..4).flat_map(|it| [[it, (it + 1) % 4, it + 4], [(it + 1) % 4, (it + 1) % 4 + 4, it + 4]]).collect();
        let points = Vec::from_iter(points.iter().map(|point| point.as_dvec3()));
        let wall = Arc::new(Pose { mesh: Mesh::new(&points, triangles), ..Pose::default() });
        let text = format!("seed = {seed}\nfps = 96\n{ARC}\navoid = ['wall']\nwrithe = {}", 1 + seed % 2);
        let shot = try_shot(&text, vec![("wall", Box::new(wall.clone()))]).unwrap();
        let frames: Vec<_> = (1..=40).map(|frame| curves(&shot, frame)).collect();
        let jumps: Vec<_> = frames.windows(2).map(|pair| jump(&trunk(&pair[0]), &trunk(&pair[1]))).collect();
        assert!(jumps.iter().all(|jump| (1e-6..0.03).contains(jump)), "seed {seed}: {jumps:?}");
        assert_eq!(crossings(&frames[seed as usize % 40], &Collider::new(wall)), 0);
    });
}
