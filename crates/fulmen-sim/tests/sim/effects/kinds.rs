//! The shapes that set a plasma globe, an upward flash and a crawler apart from a bolt to the ground.

use super::*;

/// The greatest turn in degrees from one segment of the first curve to the next.
fn sharpest_turn(curves: &Curves) -> f32 {
    let trunk = &curves.points[..curves.counts[0] as usize];
    trunk.array_windows().map(|&[a, b, c]| (b - a).angle_between(c - b).to_degrees()).fold(0.0, f32::max)
}

#[test]
fn ironing_leaves_long_curves_with_their_ends_and_forks_in_place() {
    for seed in 1..=4 {
        let arc = |smooth: f32| {
            let keys = "from = [0, 0, 0]\nto = [1, 0, 0]\nforks = 0\ngrowth = { splits = 1, branch_amount = 0 }";
            let text = format!("seed = {seed}\n[[arc]]\n{keys}\nresample = {{ smooth = {smooth}, spacing = 0.02 }}");
            curves(&shot(&text), 5)
        };
        let rounded = arc(1.0);
        let ironed = arc(2.0);
        assert!(sharpest_turn(&ironed) < 12.0, "{}", sharpest_turn(&ironed));
        assert!(sharpest_turn(&rounded) > 25.0, "{}", sharpest_turn(&rounded));
        assert_eq!(ironed.points[0], rounded.points[0]);
        assert!(ironed.world(ironed.counts[0] as usize - 1).distance(DVec3::X) < 1e-6);
        assert!(ironed.forks()[1].is_some());
    }
}

#[test]
fn an_ironed_channel_still_goes_round_a_solid() {
    let text =
        "[[strike]]\nfrom = [0, 0, 2]\nto = [0, 0, -2]\navoid = ['ball']\nsteps = 48\nframe = 1\nresample.smooth = 2";
    let lit = curves(&try_shot(text, vec![("ball", ball([0.0; 3], 1.0))]).unwrap(), 1);
    assert!(!lit.is_empty());
    assert!((0..lit.points.len()).all(|point| lit.world(point).length() >= 1.0));
}

#[test]
fn arcs_from_the_centre_of_a_shell_spread_evenly_over_it() {
    for seed in 1..=3 {
        let text =
            format!("seed = {seed}\n[[arc]]\nfrom = 'core'\nto = 'glass'\ncount = 16\nscatter = 0.02\nsteps = 16");
        let set = vec![("core", ball([0.0; 3], 0.2)), ("glass", ball([0.0; 3], 1.0))];
        let lit = curves(&try_shot(&text, set).unwrap(), 1);
        let trunks = lit.spans().zip(&lit.is_main).filter(|(_, is_main)| **is_main == 1);
        let feet: Vec<_> = trunks.map(|(span, _)| lit.world(span.end - 1)).collect();
        assert_eq!(feet.len(), 16);
        // Sixteen random points on a unit sphere have their nearest pair about 0.15 apart.
        for (index, foot) in feet.iter().enumerate() {
            assert!(feet[..index].iter().all(|other| other.distance(*foot) > 0.25), "{feet:?}");
        }
    }
}

#[test]
fn a_stem_is_the_strongest_channel_and_its_arms_level_out() {
    for seed in 1..=3 {
        let growth = "growth = { reach = 100, stem = 0.5, arms = 4, flatten = 0.8, branch_amount = 0 }";
        let text =
            format!("seed = {seed}\n[[strike]]\nfrom = [0, 0, 0]\nsteps = 64\nframe = 1\nunevenness = 0\n{growth}");
        let lit = curves(&shot(&text), 1);
        let light = |point: usize| lit.energy[point] * lit.width[point];
        let all_points = 0..lit.points.len();
        let from_axis = |point: usize| lit.world(point).truncate().length();
        let stem = all_points.clone().filter(|&point| point < lit.counts[0] as usize && lit.world(point).z < 20.0);
        let far_arms: Vec<_> = all_points.clone().filter(|&point| from_axis(point) > 30.0).collect();
        let faintest_on_stem = stem.map(light).fold(f32::MAX, f32::min);
        assert!(far_arms.len() > 20);
        assert!(far_arms.iter().all(|&point| 3.0 * light(point) < faintest_on_stem));
        assert!(far_arms.iter().all(|&point| (20.0..85.0).contains(&lit.world(point).z)));
    }
}

#[test]
fn a_sheet_under_a_cloud_lights_it_along_its_way() {
    let lights = |flatten: f32| {
        let growth = format!("growth = {{ reach = 100, direction = [1, 0, 0], flatten = {flatten} }}");
        layer(&shot(&format!("[[strike]]\nfrom = [0, 0, 0]\nsteps = 64\nframe = 1\ncloud_depth = 0.1\n{growth}")), 1)
            .lights
    };
    assert!(lights(0.0).iter().all(|light| light.position.x < 10.0));
    assert!(lights(0.8).iter().any(|light| light.position.x > 45.0 && light.brightness > 0.0));
}

#[test]
fn the_foot_of_a_split_slides_over_the_glass_beside_the_trunks() {
    let keys = "slide = 1\nredraw = 0.01\nstart = 1\nsteps = 16\nforks = 0\ngrowth = { splits = 1, streamers = 0 }";
    let set = vec![("core", ball([0.0; 3], 0.2)), ("glass", ball([0.0; 3], 1.0))];
    let globe = try_shot(&format!("[[arc]]\nfrom = 'core'\nto = 'glass'\n{keys}"), set).unwrap();
    let feet = |frame: i32| -> Vec<DVec3> {
        let lit = curves(&globe, frame);
        let main_channels = lit.spans().zip(&lit.is_main).filter(|(_, is_main)| **is_main == 1);
        main_channels.map(|(span, _)| lit.world(span.end - 1)).collect()
    };
    let first = feet(1);
    let later = feet(20);
    let trunk_travel = later[0].distance(first[0]);
    assert!(trunk_travel > 0.1, "{first:?} {later:?}");
    assert!(later[1].distance(first[1]) > 0.7 * trunk_travel, "{first:?} {later:?}");
    assert!((later[1].length() - 1.0).abs() < 1e-5);
    assert!((later[0].distance(later[1]) - first[0].distance(first[1])).abs() < 0.15);
}
