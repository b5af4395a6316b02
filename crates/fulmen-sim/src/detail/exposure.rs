//! The random factors that make one flash brighter than the next, as if each had been photographed by another camera.
//!
//! Each factor is `2^(deviation * variety * n)`, where n is a normal random number and `variety` is the setting. So the
//! deviations are in *stops*, or doublings. They were fitted to photographs, as docs/growth.md describes. The *trunk*
//! is the channel from the source to the target.

use crate::random::Seed;

/// The deviation of the trunk's width, which is mostly its glare.
const WIDTH_DEVIATION: f32 = 0.4;
/// The deviation of the branches' light.
const BRANCH_LIGHT_DEVIATION: f32 = 0.8;
/// The deviation of the length over which branches fade.
const FADE_LENGTH_DEVIATION: f32 = 0.8;
/// The deviation of the strength of the beads.
const BEADS_DEVIATION: f32 = 0.9;
/// The normal random numbers are clamped to this many standard deviations either way.
const MAX_DRAW: f32 = 1.8;

/// The factors of one flash. All are 1 when `variety` is 0.
#[derive(Clone, Copy)]
pub struct FlashExposure {
    /// The factor on the default width of the whole bolt.
    pub width: f32,
    /// The factor on the light of the branches, beside that of the trunk.
    pub branch_light: f32,
    /// The factor on the length over which a branch fades.
    pub fade_length: f32,
    /// The factor on the *beads*, which are the bright and dim stretches of a branch.
    pub beads: f32,
}

impl FlashExposure {
    pub fn draw(variety: f32, seed: Seed) -> Self {
        let mut random = seed.of("exposure").stream();
        let mut factor = |deviation: f32| libm::exp2f(deviation * variety * random.normal().clamp(-MAX_DRAW, MAX_DRAW));
        Self {
            width: factor(WIDTH_DEVIATION),
            branch_light: factor(BRANCH_LIGHT_DEVIATION),
            fade_length: factor(FADE_LENGTH_DEVIATION),
            beads: factor(BEADS_DEVIATION),
        }
    }
}
