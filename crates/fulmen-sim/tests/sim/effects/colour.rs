//! The `color` of each point, from an effect's `look`.

use fulmen_geo::Colours;
use glam::Vec3;

use super::*;

const STRIKE: &str = "[[strike]]\nfrom = [0, 0, 9]\nto = [0, 0, 0]\nsteps = 64\nframe = 3\nrestrikes = []";
const RED_TO_BLUE: &str = "[[1, 0, 0], [0, 0, 1]]";

fn with_look(effect: &str, look: &str, frame: i32) -> Layer {
    layer(&shot(&format!("{effect}\nlook = {{ {look} }}")), frame)
}

fn assert_all_points(layer: &Layer, colour: Vec3) {
    assert!(!layer.curves.is_empty());
    assert_eq!(layer.curves.color, vec![colour; layer.curves.points.len()]);
}

#[test]
fn without_a_ramp_every_point_has_the_colour_of_the_effects_light() {
    let natural = with_look(STRIKE, "", 3);
    assert_eq!(natural.colours, Colours::NATURAL);
    assert_all_points(&natural, Colours::NATURAL.light());
    assert_all_points(&with_look(STRIKE, "core = [1, 1, 0], corona = [3, 0, 0]", 3), Vec3::new(2.0, 0.5, 0.0));
}

#[test]
fn one_key_recolours_every_kind_of_effect_whatever_its_ramps() {
    let arc = "[[arc]]\nfrom = [0, 0, 9]\nto = [0, 0, 0]\nsteps = 32\ncount = 2";
    let chain = "[[chain]]\ntargets = [[0, 0, 9], [0, 0, 0], [5, 0, 0]]\nsteps = 32\nframe = 2";
    let outline = "[[arc]]\ngenerator = 'trace'\ntrace.curves = [[0, 0, 0], [1, 0, 1], [2, 0, 0]]";
    let look = format!("color = {{ 1 = [0, 1, 0], 5 = [1, 1, 0] }}, color_ramp = {RED_TO_BLUE}, glow = 0.25");
    let expected = Vec3::new(0.5, 1.0, 0.0);
    for effect in [STRIKE, arc, chain, outline] {
        let recoloured = with_look(effect, &look, 3);
        assert_all_points(&recoloured, expected);
        assert_eq!(recoloured.colours, Colours { core: expected, corona: expected, halo: 0.25 * expected });
    }
}

#[test]
fn a_colour_ramp_runs_along_each_bolt_and_a_branch_takes_the_colour_of_its_fork() {
    let arcs = "[[arc]]\nfrom = [0, 0, 9]\nto = [0, 0, 0]\nsteps = 64\ncount = 3";
    let chain = "[[chain]]\ntargets = [[0, 0, 9], [0, 0, 0], [5, 0, 0]]\nsteps = 32\nframe = 1\ndelay = 0";
    for (effect, bolt_count) in [(STRIKE, 1), (arcs, 3), (chain, 2)] {
        let curves = with_look(effect, &format!("color_ramp = {RED_TO_BLUE}"), 3).curves;
        let mut trunk_count = 0;
        for ((span, fork), &is_main) in curves.spans().zip(curves.forks()).zip(&curves.is_main) {
            let colours = &curves.color[span];
            if is_main == 0 {
                assert!(fork.is_none_or(|fork| colours.iter().all(|&colour| colour == curves.color[fork])));
            } else if colours[0] == Vec3::X {
                assert!(colours.is_sorted_by(|one, next| one.z <= next.z));
                assert!(colours[colours.len() - 1].distance(Vec3::Z) < 1e-5);
                trunk_count += 1;
            }
        }
        assert_eq!(trunk_count, bolt_count, "{effect}");
    }
}

#[test]
fn a_current_ramp_follows_each_points_light_in_stops_and_not_the_effects_brightness() {
    let look = format!("current_ramp = {RED_TO_BLUE}");
    for frame in [3, 6] {
        let curves = with_look(STRIKE, &look, frame).curves;
        assert!(curves.color.iter().any(|colour| (0.2..0.8).contains(&colour.z)));
        for (point, colour) in curves.color.iter().enumerate() {
            let light = (curves.energy[point] * curves.life[point]).clamp(1.0 / 64.0, 1.0);
            assert!((libm::powf(64.0, colour.z - 1.0) / light - 1.0).abs() < 1e-4);
        }
        assert_eq!(with_look(&format!("{STRIKE}\nbrightness = 0.1"), &look, frame).curves.color, curves.color);
    }
}

#[test]
fn a_traced_cache_keeps_its_colours_unless_the_look_gives_one() {
    let baked = with_look(STRIKE, &format!("color_ramp = {RED_TO_BLUE}"), 3).curves;
    let lines = baked.spans().map(|span| span.map(|point| baked.world(point)).collect()).collect();
    let cache = Arc::new(Pose { lines, baked: Some(baked.clone()), ..Pose::default() });
    let traced = |keys: &str| {
        let text = format!("[[strike]]\ngenerator = 'trace'\ntrace.curves = 'cache'\nframe = 3\n{keys}");
        layer(&try_shot(&text, vec![("cache", Box::new(cache.clone()))]).unwrap(), 3)
    };
    let kept = traced("");
    assert_eq!(kept.curves.color, baked.color);
    assert_eq!(kept.colours.light().y, 0.0);
    let trunk_len = baked.counts[0] as usize;
    assert_eq!(traced("branches = 0").curves.color[..trunk_len], baked.color[..trunk_len]);
    let close = traced("closeup.near = [0, 1, 1]").curves;
    assert!(close.points.len() > baked.points.len());
    assert!(close.color.iter().all(|colour| colour.y == 0.0));
    assert_all_points(&traced("look.color = [0, 1, 0]"), Vec3::Y);
}

#[test]
fn simplified_curves_keep_a_band_of_colour() {
    let points = (0..=20).map(|height| Vec3::Z * height as f32).collect();
    let mut line = Curves { counts: vec![21], points, width: vec![0.1; 21], ..Curves::default() };
    line.pad_columns();
    assert_eq!(line.simplified(0.001, |_, _| false).points.len(), 2);
    line.color[7] = Vec3::X;
    assert!(line.simplified(0.001, |_, _| false).color.contains(&Vec3::X));
}
