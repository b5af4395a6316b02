//! The spec of a discharge: the checked settings of one bolt among the scene's objects, which are its ends, what steers
//! it, and its shape.
//!
//! A *guide* is a line for the trunk to follow. A *streamer* rises from the target's side and fails to connect, and a
//! *split* leaves the trunk and also arrives. All points are in world space, where Z is up.
//!
//! A *channel* is any line of the bolt, and the *trunk* is the one from source to target. The `Channel` type holds the
//! settings of their shape. A *generator* is a method of growing a bolt, and an *effect* is one table of a scene, such
//! as `[[strike]]`.

use fulmen_geo::Up;
use glam::DVec3;

use super::bolt::{BoltSpec, unit_direction};
use super::location::{Curve, WorldPlace};
use crate::error::{Error, Result, Side, ensure};
use crate::settings::{Channel, Generator, Place, Steering};

/// Everything that an effect's settings say about one of its bolts.
#[derive(Clone, Debug)]
pub struct DischargeSpec {
    pub(crate) ends: Ends,
    pub(crate) guide: Option<Curve>,
    /// How closely the trunk follows the guide, from 0 to 1.
    pub(crate) guide_strength: f32,
    /// How far from the guide any channel may go, in scene units.
    pub(crate) guide_radius: Option<f64>,
    pub(crate) colliders: ColliderSpec,
    /// The object whose surface every channel lies on, if the `dla.surface` setting names one.
    pub(crate) surface: Option<String>,
    /// The object that each streamer rises from. It is empty if the settings name none.
    pub(crate) streamers_on: Vec<String>,
    /// The objects that the first splits land on, one on each.
    pub(crate) splits_on: Vec<String>,
    /// The place near which the bolt gets close-up detail.
    pub(crate) focus: Option<WorldPlace>,
    /// How widely the ends spread over their objects, from 0 to 1.
    pub(crate) scatter: f64,
    pub(crate) velocities: PointVelocities,
    /// The bolt's turn about the line between its ends, in radians.
    pub(crate) roll: f64,
    /// How the bolt is grown.
    pub bolt: BoltSpec,
}

/// The velocities that a bolt's points carry if its ends move, from which a renderer blurs them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PointVelocities {
    /// They carry none.
    #[default]
    Absent,
    /// They are zero, which keeps the bolt sharp. A renderer that finds no velocities blurs towards the next frame.
    Zero,
    /// They follow those of the ends.
    OfEnds,
}

impl PointVelocities {
    /// The velocities of a held arc with this `motion_blur` setting.
    pub fn of_ends_if(motion_blur: bool) -> Self {
        if motion_blur { Self::OfEnds } else { Self::Absent }
    }
}

/// Where a bolt starts and ends.
#[derive(Clone, Debug)]
pub enum Ends {
    /// The bolt runs from a source to a target. An end of the guide stands in for either that is missing.
    Between([Option<WorldPlace>; 2]),
    /// The bolt ends in the air, `reach` scene units from its source. With no direction, it leaves along the normal of
    /// the source's surface.
    Open { from: WorldPlace, direction: Option<DVec3>, reach: f64 },
    /// The bolt follows the user's own curves, or those in a file that Fulmen baked earlier.
    Traced(Curve),
}

impl Ends {
    /// The ends of a bolt of the `trace` generator, which are those of its curves.
    fn traced(channel: &Channel, up: Up) -> Result<Self> {
        match &channel.trace.curves {
            Some(curves) => Ok(Self::Traced(Curve::new(curves, up))),
            None => Err(Error::key("trace.curves", "is missing: name an object with curves, or a cache")),
        }
    }

    /// The ends of a bolt of any generator but `trace`. It needs a source, and a target or a reach, unless it has a
    /// guide.
    fn grown(
        from: Option<WorldPlace>,
        to: Option<WorldPlace>,
        has_guide: bool,
        channel: &Channel,
        up: Up,
    ) -> Result<Self> {
        ensure(from.is_some() || has_guide, Side::Source, "is missing: give a point, an object or a `guide`")?;

        // Three generators can end in the air, and each has its own setting for that.
        let reach = channel.dla.reach.or(channel.fork.reach).or(channel.growth.reach);
        if to.is_none()
            && let Some(reach) = reach
            && let Some(from) = from
        {
            let fork_direction = unit_direction("fork.direction", channel.fork.direction, up)?;
            let growth_direction = unit_direction("growth.direction", channel.growth.direction, up)?;
            return Ok(Self::Open { from, direction: fork_direction.or(growth_direction), reach });
        }

        let remedy = match channel.generator {
            Generator::Dla => "a target, or set `dla.reach`",
            Generator::Fork => "a target, or set `fork.reach`",
            _ => "a point, an object, \"ground\" or a `guide`",
        };
        ensure(to.is_some() || has_guide, Side::Target, format!("is missing: give {remedy}"))?;
        Ok(Self::Between([from, to]))
    }
}

/// The names of the objects that no channel may cross, and how those objects act on the bolt.
#[derive(Clone, Debug)]
pub struct ColliderSpec {
    /// The objects that the bolt goes round.
    pub avoid: Vec<String>,
    /// The conductors, which draw the bolt towards them.
    pub attract: Vec<String>,
    /// For a chain, which is lightning that jumps from target to target: its other targets, which this bolt goes round
    /// with no clearance.
    pub other_targets: Vec<String>,
    /// How far channels keep from the objects in `avoid`, in scene units.
    pub clearance: f64,
    /// Multiplies the pull of the conductors, and of the dense parts of a fog (a volume of densities).
    pub attraction: f64,
    /// The object that every channel stays inside.
    pub within: Option<String>,
}

impl DischargeSpec {
    /// The spec of an effect whose settings give its two ends, or a reach or curves in their place.
    pub fn new([from, to]: [Option<&Place>; 2], steering: &Steering, channel: &Channel, up: Up) -> Result<Self> {
        let mut spec = Self::without_ends(steering, channel, up)?;
        spec.ends = if channel.generator == Generator::Trace {
            Ends::traced(channel, up)?
        } else {
            let from = from.map(|place| WorldPlace::new(place, up));
            let to = to.map(|place| WorldPlace::new(place, up));
            Ends::grown(from, to, spec.guide.is_some(), channel, up)?
        };
        Ok(spec)
    }

    /// The spec of an effect that grows many bolts, and gives each its own ends with [`DischargeSpec::between`].
    pub(crate) fn for_many(steering: &Steering, channel: &Channel, up: Up) -> Result<Self> {
        let cause = "`trace` follows curves, and this effect picks its own ends";
        ensure(channel.generator != Generator::Trace, "generator", cause)?;
        let spec = Self::without_ends(steering, channel, up)?;
        spec.bolt.refuse_removals()?;
        Ok(spec)
    }

    /// A spec that is complete except for its ends.
    fn without_ends(steering: &Steering, channel: &Channel, up: Up) -> Result<Self> {
        // Every field is named here, so that a new steering setting cannot be forgotten.
        let Steering {
            guide,
            guide_strength,
            guide_radius,
            avoid,
            attract,
            attraction,
            within,
            clearance,
            scatter,
            roll,
        } = steering.clone();
        // If there are more streamers than objects, the streamers take the objects in turn.
        let streamer_count = channel.growth.streamer_count().unwrap_or(0) as usize;
        let streamers_on = channel.growth.streamers_on.iter().cycle().take(streamer_count).cloned().collect();
        Ok(Self {
            ends: Ends::Between([None, None]),
            guide: guide.map(|line| Curve::new(&line, up)),
            guide_strength,
            guide_radius,
            colliders: ColliderSpec { avoid, attract, other_targets: Vec::new(), clearance, attraction, within },
            surface: channel.dla.surface.clone(),
            streamers_on,
            splits_on: channel.growth.splits_on.clone(),
            focus: channel.closeup.near.as_ref().map(|place| WorldPlace::new(place, up)),
            scatter,
            velocities: PointVelocities::Absent,
            roll: roll.to_radians(),
            bolt: BoltSpec::new(channel, up)?,
        })
    }

    /// The source or the target, if the settings give it.
    pub(crate) fn end(&self, side: Side) -> Option<&WorldPlace> {
        match (&self.ends, side) {
            (Ends::Between(ends), _) => ends[side as usize].as_ref(),
            (Ends::Open { from, .. }, Side::Source) => Some(from),
            _ => None,
        }
    }

    /// The object whose curves the bolt follows, if it is traced from one.
    pub(crate) fn traced_object(&self) -> Option<&str> {
        if let Ends::Traced(curve) = &self.ends { curve.object() } else { None }
    }

    /// The objects that the bolt cannot do without: those that it ends on, or runs along.
    pub(crate) fn end_objects(&self) -> Vec<&str> {
        let guide = self.guide.as_ref().and_then(Curve::object);
        self.locations().filter_map(WorldPlace::object).chain(self.traced_object()).chain(guide).collect()
    }

    /// The ends that the settings give.
    pub(crate) fn locations(&self) -> impl Iterator<Item = &WorldPlace> {
        [Side::Source, Side::Target].into_iter().filter_map(|side| self.end(side))
    }

    /// The names of the bolt's ends and curves, and of every object that steers it. A name may be repeated.
    pub(crate) fn objects(&self) -> impl Iterator<Item = &str> {
        let ends = self.locations().filter_map(WorldPlace::object);
        let guide = self.guide.as_ref().and_then(Curve::object);
        let ColliderSpec { avoid, attract, other_targets, within, .. } = &self.colliders;
        let solids = avoid.iter().chain(attract).chain(other_targets);
        let holders = self.surface.iter().chain(within);
        let bystanders = self.streamers_on.iter().chain(&self.splits_on);
        let steering_objects = solids.chain(holders).chain(bystanders).map(String::as_str);
        ends.chain(guide).chain(self.traced_object()).chain(steering_objects)
    }
}
