//! The settings in an effect's `look` table, which give the colours of its light.
//!
//! The light has three layers: the *core* is the channel itself, the *corona* is the tight glare round it, and the
//! *halo* is the wide glow of the air. The doc comments of the fields are also the reference page and Blender's
//! tooltips.

use fulmen_geo::Colours;
use glam::{DVec3, Vec3};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Keyed;

/// If the core's colour is not given, it is this share of the corona's colour, and the rest is white.
const CORE_TINGE: f32 = 0.4;

/// A colour as linear red, green and blue, with Rec. 709 primaries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Colour(#[schemars(inner(range(min = 0, max = 100)))] pub [f64; 3]);

/// The colours of an effect's light.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EffectLook {
    /// One colour for all of the effect's light. It replaces a preset's ramps. Default: the colours of natural
    /// lightning, or those of a traced cache.
    pub color: Option<Keyed<Colour>>,
    /// Colours that are evenly spaced along the trunk, from the source to the target. A branch takes the colour at its
    /// fork. Default: no ramp.
    #[schemars(length(max = 64))]
    pub color_ramp: Option<Vec<Colour>>,
    /// Colours that follow the current. The first is for channels with a 64th of a full stroke's light or less, the
    /// last is for a full stroke, and they are evenly spaced in stops. They multiply `color_ramp`. Default: no ramp.
    #[schemars(length(max = 64))]
    pub current_ramp: Option<Vec<Colour>>,
    /// The colour of the channel itself. Default: nearly white, with a tinge of `corona` if that is given, or else
    /// `color`.
    pub core: Option<Keyed<Colour>>,
    /// The colour of the tight glow round the channel. Default: the colour of `color`, `halo` or `core` if one is
    /// given, or else blue.
    pub corona: Option<Keyed<Colour>>,
    /// The colour of the wide glow in the air, and of the light in clouds. Default: the colour of `corona`, `color` or
    /// `core` if one is given, or else violet.
    pub halo: Option<Keyed<Colour>>,
    /// Multiplies the wide glow in the air, and the light in clouds. Near 0 the air stays black, as it does round a
    /// small arc indoors. Default: 1.
    #[schemars(range(min = 0, max = 100))]
    pub glow: Option<f32>,
}

/// The ramps of a look that are in use. One that is not is empty.
pub(crate) struct ColourRamps {
    pub along_channel: Vec<Vec3>,
    pub by_current: Vec<Vec3>,
}

impl EffectLook {
    /// The colours on a frame. A still has no frame, and takes the first keyframe of each colour.
    ///
    /// A look with ramps has their mean colour.
    pub fn at(&self, frame: Option<f64>) -> Colours {
        let colours = match self.ramps() {
            Some(ramps) => Colours::uniform(mean_colour(&ramps.along_channel) * mean_colour(&ramps.by_current)),
            None => self.plain_colours(frame.unwrap_or(f64::MIN)),
        };
        self.with_glow(colours)
    }

    /// Some colours with their halo multiplied by the `glow` setting.
    pub(crate) fn with_glow(&self, colours: Colours) -> Colours {
        Colours { halo: colours.halo * self.glow.unwrap_or(1.0), ..colours }
    }

    /// Whether the look gives a colour that is the same on every point. Its ramps are then not used.
    pub(crate) fn has_plain_colour(&self) -> bool {
        [&self.color, &self.core, &self.corona, &self.halo].into_iter().any(Option::is_some)
    }

    /// The look's ramps, if it uses any.
    pub(crate) fn ramps(&self) -> Option<ColourRamps> {
        let to_vectors = |ramp: &Option<Vec<Colour>>| -> Vec<Vec3> {
            ramp.iter().flatten().map(|&Colour(channels)| DVec3::from(channels).as_vec3()).collect()
        };
        let along_channel = to_vectors(&self.color_ramp);
        let by_current = to_vectors(&self.current_ramp);
        if self.has_plain_colour() || (along_channel.is_empty() && by_current.is_empty()) {
            return None;
        }
        Some(ColourRamps { along_channel, by_current })
    }

    fn plain_colours(&self, frame: f64) -> Colours {
        let color = colour_at(self.color.as_ref(), frame);
        let core = colour_at(self.core.as_ref(), frame);
        let given_corona = colour_at(self.corona.as_ref(), frame);
        let halo = colour_at(self.halo.as_ref(), frame);
        let Some(corona) = given_corona.or(color).or(halo).or(core) else { return Colours::NATURAL };
        let default_core = if given_corona.is_none() && color.is_some() { corona } else { tinged_white(corona) };
        Colours { core: core.unwrap_or(default_core), corona, halo: halo.unwrap_or(corona) }
    }
}

/// The mean of some colours. It is white if there are none.
pub(crate) fn mean_colour(colours: &[Vec3]) -> Vec3 {
    if colours.is_empty() {
        return Vec3::ONE;
    }
    let sum: DVec3 = colours.iter().map(|colour| colour.as_dvec3()).sum();
    (sum / colours.len() as f64).as_vec3()
}

/// The value of a colour setting on a frame, if the scene gives that setting.
fn colour_at(setting: Option<&Keyed<Colour>>, frame: f64) -> Option<Vec3> {
    let colour = setting?.vector_at(frame, |Colour(channels)| DVec3::from(channels));
    Some(colour.as_vec3())
}

/// The default colour of the core. The corona's colour is first dimmed until none of its channels is over 1.
fn tinged_white(corona: Vec3) -> Vec3 {
    let dimmed_corona = corona / corona.max_element().max(1.0);
    Vec3::ONE.lerp(dimmed_corona, CORE_TINGE)
}
