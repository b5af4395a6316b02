//! The read-only description that each effect publishes when it is resolved.
//!
//! The library, the renderer and the Blender extension read this description, and never an effect's own settings. So a
//! default or a rule is worked out in one place, and a new kind of effect needs no change above the simulation.
//!
//! An *effect* is one table of a scene file, such as `[[strike]]`, and its *layer* is the curves and lights that it
//! gives on a frame. A *shot* is a scene with a range of frames, and a *still* is one without.

use std::collections::{BTreeMap, BTreeSet};

use fulmen_geo::Colours;
use serde::Serialize;

use crate::generator::{DEFAULT_STREAMERS, PARTICLES_PER_STEP};
use crate::settings::{Channel, EffectLook, Identity, Keyed, Place, Steering, Timing};
use crate::timing::Phases;
use crate::world::World;

/// What is known about an effect without growing a bolt.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EffectInfo {
    /// The effect's name, which is also the name of its layer.
    pub name: String,
    /// Which table of a scene file it is.
    pub kind: EffectKind,
    /// The frame on which the scene's objects are posed while its shape grows, if one frame stands for all its bolts.
    pub pose_frame: Option<i32>,
    /// Whether the scene file gives `pose_frame` itself. That frame may then lie outside the shot on purpose.
    pub has_named_pose_frame: bool,
    /// Whether any object that it names is animated.
    pub follows_set: bool,
    /// The frame of the shot on which it first makes contact, if it is a single flash.
    pub contact_frame: Option<i32>,
    /// The frames of the shot on which the scene has it drawn anew, if it is an arc.
    pub redraw_frames: Vec<i32>,
    /// The frames after which it repeats exactly, if it loops.
    pub loop_frames: Option<u32>,
    /// Whether its layer may hold glows, which are balls of light, as in a cloud.
    pub has_glows: bool,
    /// Whether its flashes differ so much that its first may show it poorly, as a storm's do.
    pub has_varied_flashes: bool,
    /// Whether its light is too brief for motion blur, as a return stroke's is.
    pub is_instantaneous: bool,
    /// The tolerance by which its curves are simplified if the scene gives no `output.tolerance`.
    pub default_tolerance: Option<f64>,
    /// The only objects that its simplified curves must stay clear of. `None` means every object that a picture draws.
    pub own_solids: Option<Vec<String>>,
    /// What it does with the objects that it names.
    pub roles: ObjectRoles,
    /// The values that its optional settings take when the scene leaves them out, keyed by dotted path, such as
    /// `timing.fade`. A setting that is then simply off, or is drawn at random for each bolt, is not listed.
    pub automatic: BTreeMap<&'static str, AutomaticValue>,
    pub(crate) brightness: Keyed<f64>,
    pub(crate) look: EffectLook,
    /// The keyframes of `brightness` and `look` are on a clock that is this many frames ahead of the shot's.
    pub(crate) clock_offset: f64,
}

/// The kinds of effect, which are the tables of a scene file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectKind {
    /// One flash, or a few.
    Strike,
    /// A sustained discharge.
    Arc,
    /// Short-lived arcs over a surface.
    Crawl,
    /// Jumps from target to target.
    Chain,
    /// Many flashes over a region.
    Storm,
    /// Pulses of light in a cloud.
    Cloud,
}

impl EffectKind {
    /// The name of its table in a scene file, such as `strike`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Strike => "strike",
            Self::Arc => "arc",
            Self::Crawl => "crawl",
            Self::Chain => "chain",
            Self::Storm => "storm",
            Self::Cloud => "cloud",
        }
    }
}

/// The value that a setting comes to, in the scene's own axes and units. It serialises as a scene file would give it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum AutomaticValue {
    /// A count or a frame.
    Integer(i64),
    /// A length or a duration.
    Number(f64),
    /// A list of frames.
    Integers(Vec<i64>),
    /// A size or a range.
    Numbers(Vec<f64>),
}

/// What effects do with the objects that they name.
#[derive(Clone, Debug, Default)]
pub struct ObjectRoles {
    /// The objects that lightning starts on, ends on or runs over.
    pub struck: BTreeSet<String>,
    /// The objects that lightning goes round.
    pub avoided: BTreeSet<String>,
    /// The objects that only mark a region.
    pub regions: BTreeSet<String>,
}

impl ObjectRoles {
    /// The roles of the objects that a bolt between two `ends` names.
    pub(super) fn of_bolt(ends: [&Option<Place>; 2], steering: &Steering, channel: &Channel) -> Self {
        let ends = ends.into_iter().flatten().filter_map(Place::object);
        let beside_target = channel.growth.streamers_on.iter().chain(&channel.growth.splits_on);
        Self {
            struck: ends.chain(&steering.attract).chain(&channel.dla.surface).chain(beside_target).cloned().collect(),
            avoided: steering.avoid.iter().cloned().collect(),
            regions: steering.within.iter().cloned().collect(),
        }
    }

    /// Adds the roles that another effect gives.
    pub(crate) fn extend(&mut self, other: &Self) {
        self.struck.extend(other.struck.iter().cloned());
        self.avoided.extend(other.avoided.iter().cloned());
        self.regions.extend(other.regions.iter().cloned());
    }

    fn all(&self) -> impl Iterator<Item = &String> {
        self.struck.iter().chain(&self.avoided).chain(&self.regions)
    }
}

impl EffectInfo {
    /// The description of an effect with these `roles`, to which each kind adds what is particular to it.
    pub(super) fn new(kind: EffectKind, identity: &Identity, roles: ObjectRoles, world: &World) -> Self {
        let follows_set = roles.all().any(|name| world.is_animated(name));
        Self {
            name: identity.name.clone(),
            kind,
            pose_frame: None,
            has_named_pose_frame: false,
            follows_set,
            contact_frame: None,
            redraw_frames: Vec::new(),
            loop_frames: None,
            has_glows: false,
            has_varied_flashes: false,
            is_instantaneous: false,
            default_tolerance: None,
            own_solids: None,
            roles,
            automatic: BTreeMap::new(),
            brightness: identity.brightness.clone(),
            look: identity.look.clone(),
            clock_offset: 0.0,
        }
    }

    /// The effect's colours on a frame of the shot, or with `None`, in a still.
    pub fn colours(&self, frame: Option<f64>) -> Colours {
        self.look.at(frame.map(|frame| frame + self.clock_offset))
    }

    /// The factor on all the effect's light on a frame of the shot. With `None`, it is the highest on any frame.
    pub fn brightness(&self, frame: Option<f64>) -> f32 {
        let brightness = match frame {
            Some(frame) => self.brightness.at(frame + self.clock_offset),
            None => self.brightness.highest(),
        };
        brightness as f32
    }
}

/// Gathers the [`EffectInfo::automatic`] values of one effect.
#[derive(Default)]
pub(super) struct AutomaticValues(pub BTreeMap<&'static str, AutomaticValue>);

impl AutomaticValues {
    /// The values of the settings that shape a channel. `lands_on_surface` says whether its target is a surface.
    pub fn of_channel(channel: &Channel, lands_on_surface: bool) -> Self {
        let usual_streamers = if lands_on_surface { DEFAULT_STREAMERS } else { 0 };
        let named_streamers = channel.growth.streamers_on.len() as u32;
        let streamers = if named_streamers > 0 { named_streamers } else { usual_streamers };
        Self::default()
            .integer("growth.streamers", streamers)
            .integer("dla.particles", PARTICLES_PER_STEP * channel.steps)
    }

    /// Adds the durations of a flash's phases, which follow from `timing.mode`.
    pub fn timing(self, timing: &Timing) -> Self {
        let phases = Phases::new(&Timing { mode: timing.mode, ..Timing::default() });
        self.number("timing.leader", phases.leader)
            .number("timing.travel", phases.travel)
            .number("timing.stroke", phases.stroke)
            .number("timing.fade", phases.fade)
            .number("timing.flash_fade", phases.sky.fade)
    }

    pub fn integer(self, setting: &'static str, value: impl Into<i64>) -> Self {
        self.with(setting, AutomaticValue::Integer(value.into()))
    }

    pub fn number(self, setting: &'static str, value: f64) -> Self {
        self.with(setting, AutomaticValue::Number(value))
    }

    pub fn with(mut self, setting: &'static str, value: AutomaticValue) -> Self {
        self.0.insert(setting, value);
        self
    }
}
