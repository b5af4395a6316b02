//! This module holds what a simulation gives to the writers and the renderer: a [`Frame`] of lightning for each point
//! in time, and a list of [`Event`]s, such as the instant of a strike.
//!
//! An *effect* is one source of lightning in a scene, such as a strike or an arc. A *channel* is any line that current
//! has taken, and is stored as a curve. A *flash* is one discharge. Its first *return stroke* is the brilliant surge
//! when it reaches its target, and all brightnesses here are relative to that.

use glam::DVec3;

use crate::{Colours, Curves};

/// The curves and lights at one time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// The layers. Every frame of a scene has the same ones in the same order, whether they are lit or not.
    pub layers: Vec<Layer>,
}

/// One named object of the output. It is a whole effect, or those of its branches that are the same number of forks
/// from the trunk.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layer {
    /// The layer's name, which is unique in the frame. It may be any text, and each writer makes it safe for its
    /// format.
    pub name: String,
    /// The channels. There are none on a frame where nothing is lit.
    pub curves: Curves,
    /// The glows that have no visible channel, such as lightning inside a cloud.
    pub lights: Vec<Light>,
    /// How much this layer brightens the whole scene, where 0 is not at all and 1 is a first return stroke.
    pub flash: f32,
    /// The world position that `flash` comes from when no channel is lit. The flash lasts longer than the channels.
    pub flash_source: Option<DVec3>,
    /// The colours of the layer's light on this frame. Each point's `color` [tints](Colours::tint) them.
    pub colours: Colours,
    /// Whether its light is too brief for motion blur, as a return stroke's is. Even a camera that moves sees it sharp.
    pub is_instantaneous: bool,
}

impl Layer {
    /// Returns the world position for a lamp that stands in for the layer's light.
    ///
    /// That is the mean position of the channels, weighted by their light. If they give no light, it is the mean
    /// position of the glows, and failing that the source of the flash, or the curves' origin.
    pub fn middle(&self) -> DVec3 {
        let Curves { origin, points, energy, life, width, .. } = &self.curves;
        let point_lights = energy.iter().zip(life).zip(width).map(|((energy, life), width)| energy * life * width);
        let positions = points.iter().map(|point| point.as_dvec3());
        if let Some(channel_middle) = weighted_mean(positions.zip(point_lights)) {
            return origin + channel_middle;
        }
        let glow_middle = weighted_mean(self.lights.iter().map(|light| (light.position, light.brightness)));
        glow_middle.or(self.flash_source).unwrap_or(*origin)
    }
}

/// Returns the mean of positions that each come with a weight, or `None` if the total weight is not above zero.
fn weighted_mean(weighted_positions: impl Iterator<Item = (DVec3, f32)>) -> Option<DVec3> {
    let mut weighted_sum = DVec3::ZERO;
    let mut total_weight = 0.0;
    for (position, weight) in weighted_positions {
        weighted_sum += position * f64::from(weight);
        total_weight += f64::from(weight);
    }
    if total_weight > 0.0 { Some(weighted_sum / total_weight) } else { None }
}

/// A ball of light inside a cloud.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// The position of the ball's middle, in world space.
    pub position: DVec3,
    /// The ball's radius, in scene units.
    pub radius: f32,
    /// How bright the ball is, where 0 is dark and 1 is a first return stroke.
    pub brightness: f32,
}

impl Frame {
    /// Returns how much all layers together brighten the scene.
    pub fn flash(&self) -> f32 {
        self.layers.iter().fold(0.0, |sum, layer| sum + layer.flash)
    }
}

/// The kind of an [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// The first return stroke of a flash, or the start of an arc or of one link in a chain of arcs.
    Stroke,
    /// A later stroke of the same flash, or an arc that jumps to a new path.
    Restrike,
    /// A branch that ended on an object.
    Hit,
    /// A pulse of light with no visible channel.
    Pulse,
    /// An arc that is already burning on the first frame of the animation, and has its stroke on another frame.
    Burning,
}

/// An instant that lighting, compositing or sound may need to match, such as a strike on an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The name of the effect that caused the event.
    pub effect: String,
    /// Which of the effect's strikes caused the event. The strike's curves have this number as their `strike_id`.
    pub strike_id: i32,
    /// What happened.
    pub kind: EventKind,
    /// The time of the event in seconds, where frame `f` is at `f / fps`.
    pub time: f64,
    /// The first frame that shows the event.
    pub frame: i32,
    /// The contact point, in world space.
    pub position: DVec3,
    /// The unit normal of the surface that was hit, if one was.
    pub normal: Option<DVec3>,
    /// The name of the object that was hit, if one was.
    pub object: Option<String>,
    /// How strong the event is, where 1 is a first return stroke.
    pub strength: f32,
    /// The seconds that the thunder takes to reach the camera, if the scene has a camera.
    pub thunder_delay: Option<f64>,
    /// Set if the discharge is an arc, which goes on burning after the event.
    pub burn: Option<Burn>,
}

/// How long an arc goes on burning after an [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Burn {
    /// The last frame before the arc fades. `None` if it never does.
    pub last_frame: Option<i32>,
}
