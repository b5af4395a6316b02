//! How flashes differ in exposure from one seed to the next.

use super::{brightest, curves, shot};

/// Over 16 seeds, the ratio of the greatest width at which an effect's trunk ends to the least.
fn width_ratio(effect: &str, settings: &str) -> f32 {
    let width_at_target = |seed: u32| {
        let ends = "from = [0, 0, 100]\nto = [10, 0, 0]\nsteps = 32\nunevenness = 0";
        let shot = shot(&format!("frames = '1-12'\n[[{effect}]]\nseed = {seed}\n{ends}\n{settings}"));
        let lit = curves(&shot, 6);
        assert!(brightest(&lit, true) > 0.7);
        lit.width[lit.counts[0] as usize - 1]
    };
    let widths: Vec<f32> = (1..=16).map(width_at_target).collect();
    widths.iter().copied().fold(0.0, f32::max) / widths.iter().copied().fold(f32::MAX, f32::min)
}

#[test]
fn variety_changes_the_automatic_width_of_a_flash_and_never_that_of_an_arc() {
    assert!((1.5..2.6).contains(&width_ratio("strike", "frame = 6")));
    assert_eq!(width_ratio("strike", "frame = 6\ngrowth.variety = 0"), 1.0);
    assert_eq!(width_ratio("strike", "frame = 6\nwidth = 0.5"), 1.0);
    assert!(width_ratio("arc", "breathe = 0\nflicker = 0") < 1.01);
}
