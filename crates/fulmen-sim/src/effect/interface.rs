//! What every kind of effect provides, and the times that it is asked about.
//!
//! A scene with a range of frames is a *shot*. A scene without one is a *still*: a single sample, with everything fully
//! lit.

use fulmen_geo::Layer;

use super::info::EffectInfo;
use crate::discharge::{EffectEvent, EventQuery};
use crate::domain::Domain;
use crate::error::Result;
use crate::plan::{Assembly, Plan};
use crate::settings::Identity;
use crate::timing::{Flash, Stroke};
use crate::world::World;

/// Shots are usually numbered from one of these frames.
const USUAL_FIRST_FRAMES: [f64; 2] = [1.0, 1001.0];
/// A usual first frame is accepted if it lies within this many frames of the span in which the scene's objects move.
const MOTION_MARGIN: f64 = 100.0;

/// The settings of one effect, as its table in a scene file gives them.
pub trait EffectSettings {
    /// The settings that every kind of effect has, such as its name and seed.
    fn identity(&self) -> &Identity;

    /// The keyframes in [`Self::identity`] are on a clock that is this many frames ahead of the shot's.
    ///
    /// `shared_offset` is the scene's `time_offset`, in frames.
    fn keyframe_offset(&self, shared_offset: f64) -> f64;

    /// Fills in each default that a shot from `first_frame` to `last_frame` has, and a still does not.
    ///
    /// The copy of the scene that is stored in each output file then holds those values, and so gives the same
    /// lightning on each frame even if its range of frames is changed.
    fn fill_shot_defaults(&mut self, world: &World, first_frame: i32, last_frame: i32) -> Result<()>;

    /// Checks all that can be checked without growing a bolt, and gives the effect.
    fn resolve(&self, world: &World) -> Result<Box<dyn Effect>>;
}

/// An effect that is checked and ready. Every answer depends on the scene and the question alone.
pub trait Effect: Send + Sync {
    /// The description that everything outside the effect reads.
    fn info(&self) -> &EffectInfo;

    /// Plans the effect's curves and lights at a moment. The caller adds the layer's name, colours and overall
    /// brightness.
    ///
    /// Frames are planned one after another, so this must be quick. It leaves all posing and growing to the plan's
    /// steps.
    fn plan_layer<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Layer>;

    /// Plans the events that start on a moment, in any order. It too must be quick.
    fn plan_events<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Vec<EffectEvent>>;

    /// One line on what the effect makes in a span of time. It grows nothing.
    fn summary(&self, span: EventSpan) -> String;

    /// The frames, from `first_frame` to `last_frame`, on which the effect suddenly brightens the scene.
    fn flashes(&self, first_frame: i32, last_frame: i32) -> Vec<f64>;

    /// The ends and obstacles that the bolt of a moment grew among, if the effect has one chief bolt.
    fn domain(&self, _: &World, _: Moment) -> Result<Option<Domain>> {
        Ok(None)
    }

    /// The first frame that may be lit, and the frame from which the effect is dark again.
    fn lit_frames(&self) -> [f64; 2] {
        [f64::NEG_INFINITY, f64::INFINITY]
    }

    /// Whether the effect shows nothing at all from `first_frame` to `last_frame`.
    fn is_dark(&self, first_frame: i32, last_frame: i32) -> bool {
        let [lit_from, dark_from] = self.lit_frames();
        dark_from <= first_frame.into() || lit_from >= f64::from(last_frame) + 1.0
    }
}

/// The time that a set of curves and lights is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The one sample of a scene without frames, in which everything is fully lit.
    Still,
    /// A frame of a shot.
    Frame(i32),
}

impl Moment {
    /// The moment's frame, unless it is a still.
    pub(crate) fn frame(self) -> Option<f64> {
        if let Self::Frame(frame) = self { Some(frame.into()) } else { None }
    }

    /// The time that the moment covers.
    pub(crate) fn span(self) -> EventSpan {
        match self {
            Self::Still => EventSpan::Still,
            Self::Frame(frame) => EventSpan::Frames { first: frame, last: frame },
        }
    }
}

/// The time that events are asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventSpan {
    Still,
    Frames { first: i32, last: i32 },
}

impl EventSpan {
    /// Whether something that happens at this frame and fraction first shows in the span. A still shows everything.
    pub fn holds(self, frame: f64) -> bool {
        match self {
            Self::Still => true,
            Self::Frames { first, last } => (f64::from(first)..f64::from(last) + 1.0).contains(&frame),
        }
    }

    /// Asks for the events of the bolt with this id in the span.
    pub fn query(self, strike_id: i32) -> EventQuery {
        EventQuery { strike_id, is_still: self == Self::Still }
    }

    /// The strokes of a flash that are events in the span. A still has only those that light a new channel.
    pub fn strokes(self, flash: &Flash) -> Vec<Stroke> {
        let is_shown = |stroke: &Stroke| self.holds(stroke.frame) && (self != Self::Still || stroke.lands);
        flash.strokes.iter().copied().filter(is_shown).collect()
    }
}

/// The frame that a shot most likely opens on, judged by the first and last frames on which its objects move.
///
/// The shot's own range must play no part in this, or adding frames before its start would change the lightning.
pub fn opening_frame(motion_spans: impl IntoIterator<Item = [f64; 2]>) -> i32 {
    let whole_motion = motion_spans.into_iter().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let Some([first, last]) = whole_motion else { return 1 };
    let is_near_motion = |frame: &f64| (first - MOTION_MARGIN..=last + MOTION_MARGIN).contains(frame);
    USUAL_FIRST_FRAMES.into_iter().find(is_near_motion).unwrap_or(first.round()) as i32
}
