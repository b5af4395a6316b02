//! The *sources* of the halo: short stretches of lightning channel, each of which lights the air round it.
//!
//! A source's glow is a sum of *bells* (Gaussians), each twice as wide as the one before. Their sizes are measured in
//! widths of the bolt's trunk, so they are fixed in the world, and a twig's glow is as wide as the trunk's but fainter.
//! The *afterglow* is the glow that lingers where the channels of the last few frames were.
//!
//! The *halo* is the glow of the air. A *channel* is any glowing line of a bolt, the *trunk* is the main one, and a
//! channel's `energy` is its share of the trunk's current. The bells are drawn into the levels of an image pyramid.

use fulmen_geo::Layer;
use glam::Vec3;

use super::lattice::{HaloLattice, LEVEL_COUNT};
use crate::camera::optics::Optics;
use crate::camera::sampling::ChannelSample;
use crate::camera::shutter_path::ShutterPath;
use crate::light::corona::glare_share;
use crate::light::selection::ChannelSelection;
use crate::settings::AFTERGLOW_SECONDS;

/// The light in each bell from the narrowest, as a multiple of the channel's own light. It is fitted to photographs, as
/// docs/compositing.md describes.
const BELL_LIGHTS: [f32; 9] = [0.7, 0.7, 0.5, 0.45, 1.0, 2.4, 4.6, 4.0, 1.0];
/// This many of the narrowest bells hug a channel as the lens's glare does, so only strong channels have them.
const GLARING_BELLS: usize = 5;
/// The standard deviation of the first bell, in widths of the trunk.
const FIRST_BELL_DEVIATION: f32 = 0.4;
/// How far the air glows in front of a channel and behind it, in widths of the trunk.
const THICKNESS: f32 = 10.0;
/// The least `energy` from which a trunk's width is worked out. It limits how wide the faintest twig's glow can be.
const MIN_ENERGY: f32 = 0.01;
/// Sources that are out of focus are at least this many radii of their blur apart.
const BLURRED_SPACING: f32 = 0.4;
/// The variance of a disc along one axis, over the square of its radius.
const DISC_VARIANCE: f32 = 0.25;
/// The standard deviation of the blur that a level of the pyramid gives, in its own texels.
const LEVEL_DEVIATION: f32 = 1.35;
/// The light of a fresh afterglow, as a multiple of the channel's own light, for each second that the channel shone.
const AFTERGLOW_RATE: f32 = 9.0;
/// The standard deviation of the afterglow's one bell when it is fresh, in widths of the trunk.
const FRESH_AFTERGLOW_DEVIATION: f32 = 1.5;
/// The standard deviation that the afterglow has spread to when it dies out, in widths of the trunk.
const SPENT_AFTERGLOW_DEVIATION: f32 = 5.0;

/// A stretch of channel that lights the air.
pub(in crate::light) struct HaloSource {
    pub(super) path: ShutterPath,
    pub(super) depth: f32,
    /// How far its glow reaches in front of `depth` and behind it, in scene units.
    pub(super) thickness: f32,
    /// Its red, green and blue light. Each bell has this times its entry in `bell_lights`.
    pub(super) light: Vec3,
    /// The standard deviation of its first bell, in rows of pixels.
    first_deviation: f32,
    bell_lights: &'static [f32],
    /// The factor on the light of the first [`GLARING_BELLS`] bells.
    glare_share: f32,
    /// The radius of its circle of confusion, in rows of pixels.
    blur: f32,
}

/// The glow that some channels are to give.
struct GlowShape {
    /// The standard deviation of the first bell, in widths of the trunk.
    first_deviation: f32,
    bell_lights: &'static [f32],
    /// A factor for the light of every bell.
    gain: f32,
}

/// What is left of the glow of one earlier frame.
pub(in crate::light) struct Afterglow(GlowShape);

/// Adds the sources of a layer's selected channels in the present frame. `strength` is a factor for their light.
pub(in crate::light) fn add_present(
    optics: &Optics,
    layer: &Layer,
    selection: ChannelSelection,
    strength: f32,
    sources: &mut Vec<HaloSource>,
) {
    let shape = GlowShape { first_deviation: FIRST_BELL_DEVIATION, bell_lights: &BELL_LIGHTS, gain: strength };
    shape.add(optics, layer, selection, sources);
}

impl Afterglow {
    /// The afterglow of a frame that lasted `frame_seconds`, `age` seconds ago. It spreads as it fades.
    pub fn new(strength: f32, age: f64, frame_seconds: f64) -> Self {
        // A frame gathers light until the next one starts, so that light is on average half a frame younger than `age`.
        let spent = ((age - 0.5 * frame_seconds) / AFTERGLOW_SECONDS) as f32;
        Self(GlowShape {
            first_deviation: FRESH_AFTERGLOW_DEVIATION
                + (SPENT_AFTERGLOW_DEVIATION - FRESH_AFTERGLOW_DEVIATION) * spent,
            bell_lights: &[1.0],
            gain: strength * AFTERGLOW_RATE * frame_seconds as f32 * (1.0 - spent) * (1.0 - spent),
        })
    }

    /// Adds the sources of the selected channels in a layer of that earlier frame.
    pub fn add(&self, optics: &Optics, layer: &Layer, selection: ChannelSelection, sources: &mut Vec<HaloSource>) {
        let Self(shape) = self;
        shape.add(optics, layer, selection, sources);
    }
}

impl GlowShape {
    fn add(&self, optics: &Optics, layer: &Layer, selection: ChannelSelection, sources: &mut Vec<HaloSource>) {
        let colour = layer.colours.halo * self.gain;
        let texel = HaloLattice::new(optics).texel_size(0).min_element();
        let spacing = |width: f32, blur: f32| texel.max(self.first_deviation * width).max(BLURRED_SPACING * blur);
        for (_, span) in selection.curves(&layer.curves) {
            optics.sample(layer, span, spacing, |sample| sources.push(self.source(&sample, colour)));
        }
    }

    fn source(&self, sample: &ChannelSample, colour: Vec3) -> HaloSource {
        // A branch's width is the trunk's times the square root of the branch's energy.
        let trunk_pixels = sample.width / sample.energy.clamp(MIN_ENERGY, 1.0).sqrt();
        HaloSource {
            path: sample.path,
            depth: sample.depth,
            thickness: THICKNESS * trunk_pixels / sample.zoom,
            light: sample.light * colour,
            first_deviation: self.first_deviation * trunk_pixels,
            bell_lights: self.bell_lights,
            glare_share: glare_share(sample.energy),
            blur: sample.blur,
        }
    }
}

impl HaloSource {
    /// The multiple of the source's light that goes into each level of the pyramid. The last entry is never drawn.
    ///
    /// A bell is shared between the two levels nearest its width. Wide bells are faded, by the factor
    /// `1 / (1 + (deviation / fading_bell)²)`, where both are in rows of pixels.
    pub(super) fn level_weights(&self, lattice: &HaloLattice, fading_bell: f32) -> [f32; LEVEL_COUNT + 1] {
        let mut weights = [0.0; LEVEL_COUNT + 1];
        let mut deviation = self.first_deviation;
        for (index, bell_light) in self.bell_lights.iter().enumerate() {
            let blurred_deviation = (deviation * deviation + DISC_VARIANCE * self.blur * self.blur).sqrt();
            let times_finest_level = blurred_deviation / (LEVEL_DEVIATION * lattice.texel_size(0).y);
            let finer = (times_finest_level as u32).max(1).ilog2() as usize;
            if finer < LEVEL_COUNT {
                let coarser_share = (times_finest_level / (1 << finer) as f32 - 1.0).max(0.0);
                let relative_size = deviation / fading_bell;
                let share = if index < GLARING_BELLS { self.glare_share } else { 1.0 };
                let light = share * bell_light / (1.0 + relative_size * relative_size);
                weights[finer] += light * (1.0 - coarser_share);
                weights[finer + 1] += light * coarser_share;
            }
            deviation *= 2.0;
        }
        weights
    }
}
