//! This module holds the colours of an effect's light, which are linear RGB with Rec. 709 primaries.
//!
//! An *effect* is one source of lightning in a scene. Its light has three parts: the *core* is the glowing line itself,
//! the *corona* is the tight glare round it, and the *halo* is the wide glow of the air. Each point of a line also has
//! one colour, its `color` attribute, which is all that a plain material needs. A renderer that draws the three parts
//! multiplies each by the point's *tint*.

use glam::Vec3;

/// The colours of the three parts of an effect's light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colours {
    /// The colour of the channel itself.
    pub core: Vec3,
    /// The colour of the tight glow round the channel.
    pub corona: Vec3,
    /// The colour of the wide glow in the air, and of the light in clouds.
    pub halo: Vec3,
}

impl Default for Colours {
    fn default() -> Self {
        Self::NATURAL
    }
}

impl Colours {
    /// The colours of natural lightning: a nearly white core, a blue corona and a violet halo.
    pub const NATURAL: Self =
        Self { core: Vec3::new(0.86, 0.86, 1.0), corona: Vec3::new(0.38, 0.44, 1.0), halo: Vec3::new(0.42, 0.38, 1.0) };

    /// Returns colours whose three parts are all the same.
    pub fn uniform(colour: Vec3) -> Self {
        Self { core: colour, corona: colour, halo: colour }
    }

    /// Returns the mean of the core's and the corona's colours. That is the colour of the light that falls on other
    /// objects, and the `color` of every point of an effect whose colour does not vary from point to point.
    pub fn light(&self) -> Vec3 {
        self.core.midpoint(self.corona)
    }

    /// Returns the factor on all three parts at a point with this `color`. It is `color / light` in each of red, green
    /// and blue, or 1 where the light has none of that component.
    pub fn tint(&self, color: Vec3) -> Vec3 {
        let light = self.light();
        Vec3::select(light.cmpgt(Vec3::ZERO), color / light, Vec3::ONE)
    }
}
