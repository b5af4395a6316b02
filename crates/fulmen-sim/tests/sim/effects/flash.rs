//! `[[strike]]` in time.

use fulmen_geo::EventKind;

use super::*;

/// A strike with contact on frame 12. The text goes before its table, and then inside it.
fn strike(top: &str, keys: &str) -> Simulation {
    shot(&format!(
        "{top}\n[[strike]]\nname = 'hero'\nfrom = [0, 0, 100]\nto = [10, 0, 0]\nsteps = 96\nframe = 12\n{keys}"
    ))
}

fn emission(curves: &Curves) -> Vec<f32> {
    curves.energy.iter().zip(&curves.life).map(|(energy, life)| energy * life).collect()
}

fn highest(values: &[f32]) -> f32 {
    values.iter().copied().fold(0.0, f32::max)
}

#[test]
fn in_slow_motion_tips_are_brilliant_and_branches_flicker() {
    let shot = strike("", "restrikes = []\ntiming.speed = 0.028\ngrowth.branch_amount = 4");
    let frames: Vec<_> = (-50..-30).map(|frame| curves(&shot, frame)).collect();
    for curves in &frames {
        let mut lit: Vec<_> = emission(curves).into_iter().filter(|&it| it > 0.0).collect();
        lit.sort_by(f32::total_cmp);
        assert!(
            highest(&lit) > 0.3 && highest(&lit) > 6.0 * lit[lit.len() / 2],
            "{} {}",
            highest(&lit),
            lit[lit.len() / 2]
        );
    }
    let lives = |point: usize| frames.iter().map(|curves| curves.life[point]).collect::<Vec<_>>();
    let relights = |point: &usize| lives(*point).windows(2).any(|pair| pair[0] > 0.0 && pair[1] > 1.5 * pair[0]);
    let roots: Vec<_> =
        frames[0].spans().skip(1).map(|span| span.start + 1).filter(|&point| lives(point)[0] > 0.0).collect();
    assert!(2 * roots.iter().filter(|point| relights(point)).count() > roots.len());
}

#[test]
fn failed_upward_leaders_are_seen_and_brighten() {
    let text =
        "[[strike]]\nfrom = [0, 0, 160]\nto = 'ground'\nsteps = 256\nframe = 110\nrestrikes = []\ntiming.speed = 0.028";
    let light = |frame| {
        let curves = curves(&shot(text), frame);
        let rising = curves.spans().skip(1).filter(|span| curves.points[span.start].z == 0.0);
        rising.map(|span| emission(&curves)[span.start]).collect::<Vec<_>>()
    };
    let (early, late) = (light(96), light(109));
    assert!(
        late.len() == 3 && early.iter().zip(&late).all(|(early, late)| *late > 0.1 && *late > 1.3 * early),
        "{early:?} {late:?}"
    );
}

#[test]
fn a_flash_that_outlasts_its_channel_stays_where_that_was() {
    let storm = "[[storm]]\ncenter = [900, 0, 0]\nheight = 100\nrange = [100, 200]\nsteps = 16\ninterval = 1";
    for effect in ["[[strike]]\nfrom = [900, 0, 100]\nto = [900, 0, 0]\nsteps = 32\nframe = 12", storm] {
        let shot = shot(effect);
        let layers = Vec::from_iter((1..120).map(|frame| layer(&shot, frame)).filter(|layer| layer.flash > 0.0));
        assert!(layers.iter().any(|layer| layer.curves.is_empty()), "{effect}");
        assert!(layers.iter().all(|layer| layer.middle().distance(DVec3::new(900.0, 0.0, 50.0)) < 400.0), "{effect}");
    }
}

#[test]
fn a_dying_channel_breaks_into_beads() {
    let stretches = |keys: &str, frame| {
        let curves = curves(&strike("", &format!("restrikes = []\n{keys}")), frame);
        curves.life[..curves.counts[0] as usize]
            .chunk_by(|a, b| (*a > 0.0) == (*b > 0.0))
            .filter(|run| run[0] > 0.0)
            .count()
    };
    assert_eq!([stretches("", 12), stretches("", 14), stretches("timing.beads = 0", 20)], [1; 3]);
    assert!(stretches("", 20) > 10);
}

#[test]
fn from_a_cloud_it_fades_in_under_a_bright_patch() {
    let (plain, cloudy) = (layer(&strike("", ""), 12), layer(&strike("", "cloud_depth = 0.2"), 12));
    assert_eq!((&cloudy.curves.points, cloudy.curves.energy[0], plain.lights.len()), (&plain.curves.points, 0.0, 0));
    for (point, at) in plain.curves.points.iter().enumerate().filter(|(point, _)| plain.curves.energy[*point] > 0.0) {
        let left = cloudy.curves.energy[point] / plain.curves.energy[point];
        assert!((at.z > 70.0 || left == 1.0) && (at.distance(glam::Vec3::Z * 100.0) > 8.0 || left < 0.1));
    }
    assert!(cloudy.lights.iter().any(|it| it.brightness > 0.9 && it.position.distance(DVec3::Z * 100.0) < 20.0));
    assert!(layer(&strike("", "cloud_depth = 0.2\nrestrikes = []"), 40).lights.is_empty());
}

#[test]
fn closeup_detail_finds_the_scenes_camera_or_says_that_there_is_none() {
    let camera = "camera = { from = [10, -1, 0.5], to = [10, 0, 0] }";
    let [by_name, by_point] =
        ["'camera'", "[10, -1, 0.5]"].map(|near| curves(&strike(camera, &format!("closeup.near = {near}")), 12));
    assert!(by_name == by_point && by_name.points.len() > curves(&strike(camera, ""), 12).points.len() + 500);
    let error =
        try_shot("[[strike]]\nfrom = [0, 0, 1]\nto = [0, 0, 0]\ncloseup.near = 'camera'", Vec::new()).err().unwrap();
    assert!(error.to_string().contains("closeup.near: the scene has no `camera`"), "{error}");
}

#[test]
fn a_faint_leader_grows_for_an_eighth_of_a_second_and_contact_is_on_the_named_frame() {
    for (fps, leader) in [(23.976, 3), (24.0, 3), (25.0, 4), (30.0, 4), (60.0, 8)] {
        let shot = strike(&format!("fps = {fps}"), "restrikes = []");
        assert!(curves(&shot, 11 - leader).is_empty(), "{fps}");
        let mut reached = 0;
        for frame in 12 - leader..12 {
            let Layer { curves, flash, .. } = layer(&shot, frame);
            let unlit = curves.life[..curves.counts[0] as usize].iter().filter(|&&life| life == 0.0).count();
            let lit = curves.life.iter().filter(|&&life| life > 0.0).count();
            assert!(lit > reached && unlit > 0 && flash == 0.0, "{fps} {frame}");
            assert!(curves.life.iter().all(|&life| life <= 0.25));
            assert!(curves.life.iter().zip(&curves.width).all(|(&life, &width)| life > 0.0 || width == 0.0));
            reached = lit;
        }
        let (contact, still) = (layer(&shot, 12), shot.frame(Moment::Still).unwrap().layers.remove(0).curves);
        assert!((brightest(&contact.curves, true) - 1.0).abs() < 0.01 && (contact.flash - 1.0).abs() < 1e-6);
        assert!(contact.curves.life.iter().all(|&life| life > 0.6));
        assert_eq!(contact.curves.width[0], still.width[0]);
        assert_eq!(events(&shot, 1..=100)[0].frame, 12);
    }
}

#[test]
fn the_leader_is_brightest_at_its_tip() {
    let leader = curves(&strike("", ""), 10);
    let lit: Vec<_> = leader.life.iter().take_while(|&&life| life > 0.0).collect();
    assert!(*lit[lit.len() - 1] > 2.0 * lit[0]);
}

#[test]
fn streamers_fade_for_eight_to_fifteen_frames_and_no_point_moves() {
    let shot = strike("", "restrikes = []");
    let lit: Vec<_> = (12..60).map(|frame| curves(&shot, frame)).take_while(|curves| !curves.is_empty()).collect();
    assert!((10..=15).contains(&lit.len()), "{}", lit.len());
    for pair in lit.windows(2) {
        assert!(brightest(&pair[1], false) < brightest(&pair[0], false));
        assert_eq!(
            (&pair[0].points, &pair[0].counts, &pair[0].energy),
            (&pair[1].points, &pair[1].counts, &pair[1].energy)
        );
    }
    assert_eq!(layer(&shot, 60), Layer { name: "hero".into(), ..Layer::default() });
}

#[test]
fn a_restrike_doubles_the_trunk_and_leaves_the_branches_dark() {
    for (mode, fps) in [("film", 24), ("film", 60), ("physical", 24)] {
        let single = strike(&format!("fps = {fps}"), &format!("restrikes = []\ntiming.mode = '{mode}'"));
        for restrike in [13, 14, 15, 19, 40] {
            let shot = strike(&format!("fps = {fps}"), &format!("restrikes = [{restrike}]\ntiming.mode = '{mode}'"));
            let [before, on] = [restrike - 1, restrike].map(|frame| curves(&shot, frame));
            assert!(brightest(&on, true) >= (2.0 * brightest(&before, true)).max(0.1), "{mode} {fps} {restrike}");
            assert_eq!(brightest(&on, false), brightest(&curves(&single, restrike), false));
            assert!(restrike < 12 + fps / 8 || brightest(&on, false) < 0.15, "{mode} {fps} {restrike}");
        }
    }
}

#[test]
fn timing_never_changes_the_shape() {
    let still = strike("", "").frame(Moment::Still).unwrap().layers.remove(0).curves;
    assert!(still.life.iter().all(|&life| life == 1.0));
    for keys in ["restrikes = [20, 31]", "timing.mode = 'physical'", "timing.speed = 0.1", "pose_frame = 500"] {
        let lit = curves(&strike("fps = 30", keys), 12);
        assert_eq!((&lit.points, &lit.branch_id), (&still.points, &still.branch_id), "{keys}");
    }
}

#[test]
fn every_physical_stroke_shows_on_its_frame_and_the_light_dies_between_them() {
    for seed in 0..20 {
        let shot = strike(&format!("seed = {seed}"), "timing = { mode = 'physical', continuing = 0 }");
        let strokes = events(&shot, 1..=100);
        for frame in 12..100 {
            let shown = brightest(&curves(&shot, frame), true);
            let near = |slack| strokes.iter().filter(move |stroke| (0..=slack).contains(&(frame - stroke.frame)));
            assert!(near(0).count() == 0 || shown > 0.0);
            assert!(near(1).count() > 0 || shown == 0.0);
        }
    }
}

#[test]
fn physical_flashes_match_the_measurements() {
    let shot = shot(
        "[[strike]]\nfrom = [0, 0, 100]\nto = [0, 0, 0]\ngenerator = 'midpoint'\nsteps = 16\nbranches = 0\n\
         count = 5000\nframe = 1\ntiming.mode = 'physical'",
    );
    let mut flashes = vec![Vec::new(); 5000];
    events(&shot, 1..=200).into_iter().for_each(|event| flashes[event.strike_id as usize].push(event.time));
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let strokes: Vec<_> = flashes.iter().map(|flash| flash.len() as f64).collect();
    let singles: Vec<_> = flashes.iter().map(|flash| f64::from(flash.len() == 1)).collect();
    let logs: Vec<_> = flashes.iter().flat_map(|flash| flash.windows(2)).map(|at| libm::log10(at[1] - at[0])).collect();
    let middle = mean(&logs);
    let deviation = mean(&logs.iter().map(|log| (log - middle) * (log - middle)).collect::<Vec<_>>()).sqrt();
    assert!((3.3..4.0).contains(&mean(&strokes)), "{}", mean(&strokes));
    assert!((0.28..0.36).contains(&mean(&singles)), "{}", mean(&singles));
    assert!((0.055..0.07).contains(&libm::exp10(middle)) && (0.27..0.37).contains(&deviation), "{middle} {deviation}");
}

#[test]
fn slow_motion_shows_the_leader_for_longer_and_the_stroke_running_back() {
    let shot = strike("", "restrikes = [40]\ntiming.speed = { 20 = 0.01, 24 = 1 }");
    assert!(!curves(&shot, -280).is_empty() && curves(&shot, -290).is_empty());
    let lit = |frame| {
        let curves = curves(&shot, frame);
        curves.life[..curves.counts[0] as usize].iter().map(|&life| life > 0.5).collect::<Vec<_>>()
    };
    let early = lit(13);
    assert!(early[early.len() - 1] && !early[0] && lit(20).iter().all(|&lit| lit));
    assert_eq!(events(&shot, 1..=100).iter().map(|event| event.frame).collect::<Vec<_>>(), [12, 40]);
}

#[test]
fn a_continuing_current_hangs_on_the_trunk_alone() {
    let hanging = curves(&strike("", "restrikes = [15]\ntiming.continuing = 0.8"), 32);
    assert!(brightest(&hanging, true) > 0.2 && brightest(&hanging, false) == 0.0);
}

#[test]
fn a_split_lands_on_its_own_frame_and_takes_the_later_strokes() {
    let shot = strike("", "growth.splits = 1\nsplit_frames = [40]\nrestrikes = [16, 46]");
    let ends = |frame| {
        let curves = curves(&shot, frame);
        let mains = curves.spans().zip(&curves.is_main).filter(|(_, main)| **main == 1);
        mains.map(|(span, _)| curves.life[span.end - 1] > 0.5).collect::<Vec<_>>()
    };
    assert_eq!([ends(12), ends(16), ends(40), ends(46)], [[true, false], [true, false], [false, true], [false, true]]);
    assert!(curves(&shot, 40).life[0] > 0.5);
    assert_eq!(events(&shot, 1..=60).iter().map(|event| event.frame).collect::<Vec<_>>(), [12, 16, 40, 46]);
}

#[test]
fn an_end_follows_a_moving_object_and_nothing_crosses_it() {
    let plane = |frame: f64| blob(move |at| at * DVec3::new(12.0, 5.0, 3.0) + DVec3::new(frame, 0.0, 20.0));
    let text = "camera = { from = [0, -686, 20], to = [0, 0, 0] }\n\
        [[strike]]\nfrom = [0, 0, 100]\nto = 'plane'\nsteps = 96\nframe = 12\nrestrikes = [16, 22]";
    let shot = try_shot(text, vec![("plane", moving(plane))]).unwrap();
    let strokes = events(&shot, 1..=40);
    assert_eq!(
        strokes.iter().map(|it| it.kind).collect::<Vec<_>>(),
        [EventKind::Stroke, EventKind::Restrike, EventKind::Restrike]
    );
    for stroke in &strokes {
        let (curves, moved) = (curves(&shot, stroke.frame), DVec3::X * f64::from(stroke.frame - 12));
        let trunk = trunk(&curves);
        assert!(stroke.position.distance(strokes[0].position + moved) < 1e-4);
        assert!(trunk[trunk.len() - 1].distance(stroke.position) < 1e-4 && trunk[0].distance(DVec3::Z * 100.0) < 1e-4);
        assert_eq!(crossings(&curves, &Collider::new(plane(stroke.frame.into()).into())), 0);
        assert_eq!(stroke.object.as_deref(), Some("plane"));
        let lit = if stroke.kind == EventKind::Stroke { 0..curves.points.len() } else { 0..trunk.len() };
        let distances = lit.map(|point| curves.world(point).distance(DVec3::new(0.0, -686.0, 20.0)));
        assert!((stroke.thunder_delay.unwrap() - distances.fold(1e9, f64::min) / 343.0).abs() < 0.01);
    }
}

#[test]
fn a_count_is_staggered_and_each_has_its_own_shape() {
    let shot = strike("", "count = 4\nstagger = 3\nrestrikes = []");
    let strokes = events(&shot, 1..=200);
    assert_eq!((strokes.len(), strokes[0].frame, strokes[3].frame), (4, 12, 84));
    assert_eq!(curves(&shot, 84).strike_id[0], 3);
    assert_ne!(trunk(&curves(&shot, 12)), trunk(&curves(&shot, 84)));
}
