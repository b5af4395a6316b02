//! The settings that several kinds of effect share mean the same in each.

use glam::dvec3;

use super::*;

const CRAWL: &str = "[[crawl]]\non = 'ball'\ndensity = 4\nsteps = 16";
const STORM: &str = "[[storm]]\ninterval = 0.1\nsteps = 16";
const CLOUD: &str = "[[cloud]]\nrate = 40";

fn with_set(text: &str) -> Simulation {
    try_shot(text, vec![("ball", ball([0.0, 0.0, 5.0], 1.0))]).unwrap()
}

fn is_lit(layer: &Layer) -> bool {
    !layer.curves.is_empty() || !layer.lights.is_empty()
}

#[test]
fn an_effect_that_is_not_enabled_is_left_out_unchecked_and_changes_no_other() {
    let kept = "[[cloud]]\nname = 'kept'";
    for kind in ["strike", "arc", "crawl", "chain", "storm", "cloud"] {
        let shot = shot(&format!("{kept}\n[[{kind}]]\nname = 'off'\nenabled = false\navoid = ['missing']"));
        assert_eq!(shot.frame(Moment::Frame(3)), super::shot(kept).frame(Moment::Frame(3)), "{kind}");
    }
}

#[test]
fn shift_moves_every_frame_and_keyframe_of_an_effect_that_lasts() {
    for effect in [CRAWL, STORM, CLOUD] {
        let text = format!("{effect}\nstart = 4\nend = 20\nbrightness = {{ 1 = 0.5, 20 = 2 }}");
        let plain = with_set(&text);
        let shifted = with_set(&format!("{text}\nshift = 7"));
        assert!((1..=30).any(|frame| is_lit(&layer(&plain, frame))), "{effect}");
        for frame in 1..=30 {
            assert_eq!(layer(&shifted, frame + 7), layer(&plain, frame), "{effect}, frame {frame}");
        }
    }
}

#[test]
fn nothing_is_lit_before_start_and_nothing_begins_after_end() {
    for effect in [CRAWL, STORM, CLOUD] {
        let shot = with_set(&format!("{effect}\nstart = 20\nend = 40"));
        assert!(!(1..20).any(|frame| is_lit(&layer(&shot, frame))), "{effect}");
        assert!((20..=40).any(|frame| is_lit(&layer(&shot, frame))), "{effect}");
        assert!(!(100..120).any(|frame| is_lit(&layer(&shot, frame))), "{effect}");
        let mut first_frames = BTreeMap::new();
        for event in events(&shot, 1..=120) {
            first_frames.entry(event.strike_id).or_insert(event.frame);
        }
        assert!(first_frames.values().all(|frame| (20..=40).contains(frame)), "{effect}: {first_frames:?}");
    }
    assert_eq!(events(&with_set(&format!("{CRAWL}\nstart = 20")), 20..=20).len(), 4);
}

#[test]
fn clearance_keeps_chains_crawls_and_storms_off_what_they_avoid() {
    let cases = [
        (
            "[[chain]]\ntargets = [[-3, 0, 5], [3, 0, 5]]\nwrithe = 0\nsteps = 32\ngrowth.wander = 0",
            dvec3(0.0, 0.0, 5.0),
            0.3,
            0.6,
        ),
        ("[[crawl]]\non = 'ball'\ndensity = 30\nsteps = 16", dvec3(0.0, 0.0, 6.0), 0.1, 0.5),
        (
            "[[storm]]\nrange = [0, 10]\nheight = 100\nsky_beyond = 1\ncrawlers = 0\nsteps = 32",
            50.0 * DVec3::Z,
            5.0,
            15.0,
        ),
    ];
    for (effect, centre, radius, clearance) in cases {
        let nearest = |clearance: f64| {
            let set = vec![("ball", ball([0.0, 0.0, 5.0], 1.0)), ("post", ball(centre.into(), radius))];
            let shot = try_shot(&format!("{effect}\navoid = ['post']\nclearance = {clearance}"), set).unwrap();
            let curves = shot.frame(Moment::Still).unwrap().layers.remove(0).curves;
            let shown = (0..curves.points.len()).filter(|&point| curves.width[point] > 0.0);
            shown.map(|point| curves.world(point).distance(centre) - radius).fold(f64::INFINITY, f64::min)
        };
        assert!(nearest(0.0) < 0.9 * clearance, "{effect}");
        assert!(nearest(clearance) > 0.97 * clearance, "{effect}");
    }
}

#[test]
fn the_whole_range_of_a_crawls_branch_amount_works() {
    let branches = |amount: f64| {
        let shot =
            with_set(&format!("[[crawl]]\non = 'ball'\ndensity = 40\nsteps = 48\ngrowth.branch_amount = {amount}"));
        shot.frame(Moment::Still).unwrap().layers[0].curves.counts.len()
    };
    let counts = [1.0, 1.6, 2.5, 4.0].map(branches);
    assert!(counts.is_sorted_by(|fewer, more| fewer < more), "{counts:?}");
}
