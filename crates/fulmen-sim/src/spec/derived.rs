//! Specs that are derived from another. A spec says how one bolt is placed and grown, and is never edited.
//!
//! An *effect*, which is one table of a scene such as `[[strike]]`, resolves its settings into one spec. If its bolts
//! differ, as the flashes of a storm do, it derives a spec for each of them with these functions.

use glam::DVec3;

use super::bolt::GeneratorSpec;
use super::discharge::PointVelocities;
use super::discharge::{DischargeSpec, Ends};
use super::location::WorldPlace;
use crate::error::Side;
use crate::settings::Growth;

/// The settings of a bolt that only some kinds of effect have.
#[derive(Clone, Copy, Default)]
pub struct EffectOptions {
    /// The keyframes of the bolt's shape are on a clock that is this many frames ahead of the shot's.
    pub clock_offset: f64,
    /// The bolt fades in over this share of the distance between its ends, as if it came out of a cloud.
    pub cloud_depth: f32,
    pub velocities: PointVelocities,
    /// Whether each bolt is a flash of its own, which may be brighter or fainter than the next.
    pub is_flash: bool,
}

impl DischargeSpec {
    /// This spec with the options of its effect.
    pub(crate) fn with_options(mut self, options: EffectOptions) -> Self {
        self.bolt.detail.animation.clock_offset = options.clock_offset;
        self.bolt.detail.cloud_depth = options.cloud_depth;
        self.velocities = options.velocities;
        if options.is_flash {
            self.bolt.detail.exposure_variety = self.growth().map_or(0.0, |growth| growth.variety);
        }
        self
    }

    /// This spec for a flash that comes down to the ground. Unless the artist has steered it, it may then have a second
    /// channel by chance.
    pub(crate) fn onto_ground(mut self) -> Self {
        let is_steered = self.guide.is_some() || !self.colliders.attract.is_empty() || self.colliders.within.is_some();
        self.bolt.may_split_by_chance = !is_steered;
        self
    }

    /// This spec with other ends.
    pub(crate) fn with_ends(&self, ends: Ends) -> Self {
        Self { ends, ..self.clone() }
    }

    /// This spec from one place to another.
    pub(crate) fn between(&self, from: WorldPlace, to: WorldPlace) -> Self {
        self.with_ends(Ends::Between([Some(from), Some(to)]))
    }

    /// This spec with one end at a point that never moves.
    pub(crate) fn with_fixed_end(mut self, side: Side, position: DVec3) -> Self {
        match (&mut self.ends, side) {
            (Ends::Between(ends), _) => ends[side as usize] = Some(WorldPlace::fixed(position)),
            (Ends::Open { from, .. }, Side::Source) => *from = WorldPlace::fixed(position),
            _ => {}
        }
        self
    }

    /// This spec for a bolt that keeps inside the named object. It is already in its cloud, so it does not fade in.
    pub(crate) fn inside(mut self, name: &str) -> Self {
        self.colliders.within = Some(name.to_owned());
        self.bolt.detail.cloud_depth = 0.0;
        self
    }

    /// This spec for one bolt of a chain, which is lightning that jumps from target to target. `names` are the chain's
    /// other targets that stand in this bolt's way, and it goes round them.
    pub(crate) fn among_targets(mut self, names: Vec<String>) -> Self {
        self.colliders.other_targets = names;
        self
    }

    /// This spec with another number of growth steps between the bolt's ends.
    pub(crate) fn with_steps(mut self, steps: u32) -> Self {
        self.bolt.steps = steps;
        self
    }

    /// The settings of the `field` generator, one of the methods of growing a bolt, if that is what grows the bolt.
    pub(crate) fn growth(&self) -> Option<&Growth> {
        if let GeneratorSpec::Field(growth, _) = &self.bolt.generator { Some(growth) } else { None }
    }

    /// This spec with other settings for the `field` generator. With any other generator it is unchanged.
    pub(crate) fn with_growth(mut self, change: impl FnOnce(Growth) -> Growth) -> Self {
        if let GeneratorSpec::Field(growth, _) = &mut self.bolt.generator {
            *growth = change(growth.clone());
        }
        self
    }

    /// This spec without side branches if the `field` generator grows it. The bolt then lands in the same places, and
    /// grows far faster. With any other generator the spec is unchanged.
    pub(crate) fn bare(mut self) -> Self {
        if self.growth().is_some() {
            self.bolt.detail.branches = 0.0;
        }
        self
    }

    /// This spec without the `remove` setting, which lists the ids of branches that the user wants left out. A bolt
    /// that is grown again in another shape has other branches, so those ids would pick the wrong ones.
    pub(crate) fn without_removals(&self) -> Self {
        let mut spec = self.clone();
        spec.bolt.detail.remove.clear();
        spec
    }
}
