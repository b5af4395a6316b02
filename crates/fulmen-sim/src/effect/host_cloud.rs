//! Flashes inside an object of the scene, which a storm or a cloud names with its `within` setting. The object is a fog
//! volume, a closed mesh or a primitive, and is called the *host* here. Each separate piece of it is a *cloud*. A
//! *glow* is a ball of light that stands for the cloud lit from inside.

use fulmen_geo::{Curves, Light, origin_near};
use glam::DVec3;

use super::interface::opening_frame;
use crate::domain::Region;
use crate::error::{Blame, Error, Result};
use crate::random::Seed;
use crate::settings::Growth;
use crate::spec::{DischargeSpec, Ends, WorldPlace};
use crate::world::World;

/// The least distance that a flash spreads, as a share of the size of its cloud.
const MIN_REACH: f64 = 0.2;
/// The greatest distance that a flash spreads, as a share of the size of its cloud.
const MAX_REACH: f64 = 0.5;
/// The arms of a flash end within this many degrees of its direction.
const ARM_SPREAD: f64 = 120.0;
/// How many glows there are along one flash.
const GLOWS: usize = 5;
/// The radius of a glow, as a share of the size of its cloud.
const GLOW_RADIUS: f64 = 0.14;
/// The brightness of a glow, as a share of its channel's.
const GLOW_BRIGHTNESS: f32 = 0.6;
/// Glows lie on points whose `energy`, or share of the current, is above this.
const MIN_GLOWING_ENERGY: f32 = 0.3;
/// Only one point in this many is considered as a place for a glow, which saves tests against the host.
const GLOW_POINT_STEP: usize = 4;

/// The object that an effect keeps `within`, on one frame.
#[derive(Clone, Copy)]
pub struct HostCloud<'a> {
    pub world: &'a World,
    pub name: &'a str,
    pub frame: f64,
}

impl<'a> HostCloud<'a> {
    /// The host on the frame that its shot most likely opens on.
    pub fn at_opening(world: &'a World, name: &'a str) -> Self {
        Self { world, name, frame: opening_frame(world.span(name)).into() }
    }

    /// An origin for the points of flashes inside the host. `None` if the host is empty.
    pub fn layer_origin(self) -> Result<Option<DVec3>> {
        let collider = self.world.collider(self.name, self.frame).blame("within")?;
        let inside = self.sample(Seed(0))?;
        Ok(inside.zip(Region(&collider).size()).map(|(point, size)| origin_near(point, size)))
    }

    /// A random place inside the host. `None` while an animated host is empty, as a simulation is at first.
    pub fn sample(self, seed: Seed) -> Result<Option<DVec3>> {
        let collider = self.world.collider(self.name, self.frame).blame("within")?;
        let found = Region(&collider).sample(&mut seed.of("within").stream());
        if found.is_none() && !self.world.is_animated(self.name) {
            let cause = format!("`{}` has no inside; give a fog, a closed mesh or a solid", self.name);
            return Err(Error::key("within", cause));
        }
        Ok(found)
    }

    /// A spec like `spec` for a bolt that starts at a random place in the host, and stays in the same cloud of it.
    pub fn spreading(self, spec: &DischargeSpec, seed: Seed) -> Result<Option<DischargeSpec>> {
        let Some(source) = self.sample(seed)? else { return Ok(None) };
        let collider = self.world.collider(self.name, self.frame).blame("within")?;
        let Some(cloud) = Region(&collider).piece_at(source) else { return Ok(None) };
        let from = WorldPlace::fixed(source);
        // Only the `field` generator can spread without a target. Any other gets a second place in the cloud.
        let ends = if spec.growth().is_some() {
            let reach = cloud.size() * seed.of("reach").between(MIN_REACH, MAX_REACH);
            Ends::Open { from, direction: None, reach }
        } else {
            let Some(target) = cloud.sample(&mut seed.of("to").of("within").stream()) else { return Ok(None) };
            Ends::Between([Some(from), Some(WorldPlace::fixed(target))])
        };
        let spread = |growth| Growth { streamers: None, splits: None, two_way: false, spread: ARM_SPREAD, ..growth };
        Ok(Some(spec.with_ends(ends).inside(self.name).with_growth(spread)))
    }

    /// Glows at even steps along the strong channels of a flash, where those are inside the host.
    pub fn glows(self, curves: &Curves, brightness: f32, radius: Option<f32>) -> Result<Vec<Light>> {
        let collider = self.world.collider(self.name, self.frame).blame("within")?;
        let region = Region(&collider);
        let points = (0..curves.points.len()).step_by(GLOW_POINT_STEP);
        let strong = points.filter(|&point| curves.energy[point] > MIN_GLOWING_ENERGY).map(|point| curves.world(point));
        let inside: Vec<_> = strong.filter(|&position| region.contains(position)).collect();
        if inside.is_empty() || brightness <= 0.0 {
            return Ok(Vec::new());
        }
        let cloud_size = || region.piece_at(inside[0]).map_or(0.0, |cloud| cloud.size());
        let radius = radius.unwrap_or_else(|| (GLOW_RADIUS * cloud_size()) as f32);
        let glow = |index: usize| {
            // The points are cut into equal stretches, and each glow lies in the middle of one.
            let position = inside[(2 * index + 1) * inside.len() / (2 * GLOWS)];
            Light { position, radius, brightness: GLOW_BRIGHTNESS * brightness }
        };
        Ok((0..GLOWS).map(glow).collect())
    }
}
