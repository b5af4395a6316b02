//! Grows and lights the flashes of a storm that a frame shows, and gives their events.
//!
//! Only those flashes are grown, however long the storm is. A *glow* is a ball of light that stands for lit cloud, and
//! a flash's *channel* is its visible bolt. A *still* is a scene with no range of frames. Sizes of glows are multiples
//! of the height of the cloud base, and were set by eye.

use std::sync::Arc;

use fulmen_geo::{Curves, EventKind, Layer, Light, origin_near};
use glam::DVec3;

use super::weather::{StormFlash, Weather};
use crate::bolt::Contact;
use crate::deform::Drift;
use crate::discharge::{Birth, BoltHistory, Discharge, EffectEvent, ExposedFrame, MotionNeeds};
use crate::domain::Colliders;
use crate::effect::host_cloud::HostCloud;
use crate::effect::info::{AutomaticValue, AutomaticValues, EffectInfo, EffectKind, ObjectRoles};
use crate::effect::interface::{Effect, EffectSettings, EventSpan, Moment};
use crate::effect::layers::{join_curves, strike_id};
use crate::effect::words::{check_start_and_end, counted};
use crate::error::{Error, Result, Side};
use crate::limits::check_bolts;
use crate::plan::{Assembly, FramePart, Plan, PlannedValue};
use crate::settings::{Identity, Steering, Storm, TimingMode};
use crate::spec::{DischargeSpec, EffectOptions, WorldPlace};
use crate::store::Store;
use crate::timing::{Phases, Stroke, check_quiet};
use crate::world::World;

/// How many glows a flash has if the cloud hides its channel. One with a visible channel has a single glow.
const HIDDEN_FLASH_GLOWS: u32 = 3;
/// How far above a flash's source its glows lie.
const GLOW_LIFT: f64 = 0.15;
/// How far from the first glow the others may lie, along each axis.
const GLOW_SCATTER: DVec3 = DVec3::new(0.5, 0.5, 0.1);
/// The least radius of a glow.
const MIN_GLOW_RADIUS: f32 = 0.3;
/// The greatest radius of a glow.
const MAX_GLOW_RADIUS: f32 = 0.5;
/// The least brightness of a glow, as a share of its flash's.
const MIN_GLOW_BRIGHTNESS: f32 = 0.5;
/// The greatest brightness of a glow, as a share of its flash's.
const MAX_GLOW_BRIGHTNESS: f32 = 0.9;

struct StormEffect {
    info: EffectInfo,
    weather: Weather,
    /// The world position that the points of the storm's curves are relative to.
    origin: DVec3,
    /// About how many bolts are lit at once.
    bolts_at_once: usize,
    /// The bolts that have been grown, keyed by the number of the flash. A flash has no bolt if the object that the
    /// storm is `within` was empty.
    bolts: Store<Option<Arc<BoltHistory>>>,
    /// Likewise, those that were grown without side branches.
    bare_bolts: Store<Option<Arc<BoltHistory>>>,
}

/// How much of a flash's bolt is wanted.
#[derive(Clone, Copy, PartialEq)]
enum BoltExtent {
    Whole,
    /// It has no side branches, and so grows far faster.
    Bare,
}

impl BoltExtent {
    /// Branches matter to an event only for the delay of the thunder, which is measured to the camera.
    fn for_events(world: &World) -> Self {
        if world.has_camera() { Self::Whole } else { Self::Bare }
    }
}

impl EffectSettings for Storm {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn keyframe_offset(&self, shared_offset: f64) -> f64 {
        shared_offset - f64::from(self.shift)
    }

    fn fill_shot_defaults(&mut self, _: &World, _: i32, _: i32) -> Result<()> {
        Ok(())
    }

    fn resolve(&self, world: &World) -> Result<Box<dyn Effect>> {
        check_start_and_end(self.start, self.end)?;
        let clock_offset = self.keyframe_offset(world.shared_offset);
        let options =
            EffectOptions { clock_offset, cloud_depth: self.cloud_depth, is_flash: true, ..EffectOptions::default() };
        let steering = Steering {
            avoid: self.avoid.clone(),
            attract: self.attract.clone(),
            clearance: self.clearance,
            ..Steering::default()
        };
        let spec = DischargeSpec::for_many(&steering, &self.channel, world.up)?.with_options(options);
        check_quiet(&self.quiet)?;
        // The obstacles are looked up on frame 1 and then discarded, so that one that cannot be read or has no faces is
        // reported before any bolt is grown.
        Colliders::resolve(world, &spec.colliders, 1.0)?;
        let mut origin_in_host = None;
        if let Some(name) = &self.within {
            origin_in_host = HostCloud::at_opening(world, name).layer_origin()?;
        }
        let weather = Weather::new(self, spec, clock_offset, world)?;

        let phases = Phases::new(&self.timing);
        let flash_seconds = phases.leader + phases.tail() + self.timing.continuing.unwrap_or(0.0);
        let frame_seconds = self.timing.speed.highest() / world.fps;
        let bolts_at_once = (flash_seconds + frame_seconds) / weather.candidates.mean;
        check_bolts("interval", bolts_at_once, self.channel.steps)?;

        Ok(Box::new(StormEffect {
            info: EffectInfo { is_instantaneous: !self.motion_blur, ..describe(&weather, world) },
            origin: origin_in_host.unwrap_or_else(|| origin_near(weather.center, weather.height)),
            weather,
            bolts_at_once: bolts_at_once.ceil() as usize,
            bolts: Store::default(),
            bare_bolts: Store::default(),
        }))
    }
}

fn describe(weather: &Weather, world: &World) -> EffectInfo {
    let storm = &weather.settings;
    let roles = ObjectRoles {
        struck: [weather.ground.clone()].into(),
        avoided: storm.avoid.iter().chain(&storm.attract).cloned().collect(),
        regions: storm.within.iter().cloned().collect(),
    };
    let automatic = AutomaticValues::of_channel(&storm.channel, true)
        .timing(&storm.timing)
        .number("height", Weather::default_height(storm, world))
        .with("range", AutomaticValue::Numbers(Weather::default_range(weather.height).into()));
    EffectInfo {
        has_glows: true,
        has_varied_flashes: true,
        automatic: automatic.0,
        clock_offset: weather.clock_offset,
        ..EffectInfo::new(EffectKind::Storm, &storm.identity, roles, world)
    }
}

impl StormEffect {
    /// Rewords an error about an end of a flash. A storm has no settings for ends, so the error names `within` or
    /// `height`, whichever places its cloud.
    fn blame_cloud(&self, error: Error) -> Error {
        let setting = if self.weather.settings.within.is_some() { "within" } else { "height" };
        error.map_end(|side, cause| {
            let end = if side == Side::Source { "source" } else { "target" };
            Error::key(setting, format!("the {end} of one flash: {cause}"))
        })
    }

    /// The flashes that may give light at a moment, or the storm's first few for a still. In a still, every flash grows
    /// among the objects as they stand on the still's frame, whenever the flash itself happens.
    fn flashes_at(&self, world: &World, moment: Moment) -> Vec<Arc<StormFlash>> {
        if let Some(frame) = moment.frame() {
            return self.weather.flashes_lighting(frame..frame + 1.0).map(Arc::new).collect();
        }
        let mut flashes: Vec<_> = self.weather.flashes_in(EventSpan::Still).collect();
        if self.info.follows_set {
            for flash in &mut flashes {
                flash.pose_frame = world.still_frame.into();
            }
        }
        flashes.into_iter().map(Arc::new).collect()
    }

    /// The object that the storm is `within`, as it is for a flash.
    fn host<'a>(&'a self, world: &'a World, flash: &StormFlash) -> Option<HostCloud<'a>> {
        self.weather.settings.within.as_ref().map(|name| HostCloud { world, name, frame: flash.pose_frame })
    }

    /// Grows a flash's bolt with the settings in `spec`. Returns `None` if the storm is `within` an object that is
    /// empty on the frame that the flash grows on.
    fn grow(&self, world: &World, flash: &StormFlash, spec: DischargeSpec) -> Result<Option<Discharge>> {
        let to_ground =
            |source| spec.between(WorldPlace::fixed(source), WorldPlace::Object(self.weather.ground.clone()));
        let placed_spec = match self.host(world, flash) {
            Some(host) if flash.stays_up => host.spreading(&spec, flash.seed)?,
            Some(host) => host.sample(flash.seed)?.map(to_ground),
            None => Some(spec),
        };
        let Some(placed_spec) = placed_spec else { return Ok(None) };
        let lit_frames =
            flash.timing.lit().map(|seconds| self.weather.clock.frame(seconds) - self.weather.clock_offset);
        let birth = Birth { lit_frames, ..Birth::new(flash.pose_frame, flash.seed, self.origin) };
        Discharge::grow(world, placed_spec, birth)?.within_limit("interval", self.bolts_at_once).map(Some)
    }

    fn store_of(&self, extent: BoltExtent) -> &Store<Option<Arc<BoltHistory>>> {
        if extent == BoltExtent::Bare { &self.bare_bolts } else { &self.bolts }
    }

    /// The bolt of a flash, if it has one.
    fn bolt(&self, world: &World, flash: &StormFlash, extent: BoltExtent) -> Result<Option<Arc<BoltHistory>>> {
        let Some(spec) = &flash.spec else { return Ok(None) };
        let bolt = self.store_of(extent).get(flash.number, || {
            let spec = if extent == BoltExtent::Bare { spec.clone().bare() } else { spec.clone() };
            Ok(self.grow(world, flash, spec)?.map(BoltHistory::new).map(Arc::new))
        })?;
        Ok(Option::clone(&bolt))
    }

    /// Lists the bolt of a flash in a plan, unless the cloud hides its channel.
    fn plan_bolt<'a>(
        &'a self,
        plan: &mut Plan<'a>,
        flash: &Arc<StormFlash>,
        extent: BoltExtent,
    ) -> Option<PlannedValue> {
        let world = plan.world;
        let objects = flash.spec.as_ref()?.objects().chain(self.weather.settings.within.as_deref());
        let list_poses = |plan: &mut Plan<'a>| plan.poses(objects, flash.pose_frame);
        let same_flash = flash.clone();
        Some(plan.bolt(self.store_of(extent), flash.number, list_poses, move || self.bolt(world, &same_flash, extent)))
    }

    /// Lists in a plan the lit channel of a flash, and the glows on it, unless the cloud hides it.
    fn plan_channel<'a>(
        &'a self,
        plan: &mut Plan<'a>,
        flash: &Arc<StormFlash>,
        shown: Option<ExposedFrame>,
    ) -> Option<FramePart<'a, (Vec<Light>, Curves)>> {
        let world = plan.world;
        let bolt = self.plan_bolt(plan, flash, BoltExtent::Whole)?;
        let motion = MotionNeeds::list(plan, flash.spec.as_ref()?, &Drift::default(), shown.map(|shown| shown.frame));
        let same_flash = flash.clone();
        let needs = motion.of_bolt(plan, &bolt, move || self.bolt(world, &same_flash, BoltExtent::Whole));
        let flash = flash.clone();
        Some(plan.part(needs, move || self.lit_channel(world, &flash, shown)))
    }

    /// Lists in a plan the place that the light of a flash comes from.
    fn plan_flash_source<'a>(&'a self, plan: &mut Plan<'a>, flash: &Arc<StormFlash>) -> FramePart<'a, DVec3> {
        let world = plan.world;
        let need = self.plan_bolt(plan, flash, BoltExtent::Whole).and_then(|bolt| bolt.need);
        let flash = flash.clone();
        plan.part(need, move || {
            let bolt = self.bolt(world, &flash, BoltExtent::Whole)?;
            Ok(bolt.map_or(flash.source, |bolt| bolt.first().middle()))
        })
    }

    /// The glows that lie on a flash's channel, and that channel's curves, on a frame or in a still.
    fn lit_channel(
        &self,
        world: &World,
        flash: &StormFlash,
        shown: Option<ExposedFrame>,
    ) -> Result<(Vec<Light>, Curves)> {
        let Some(bolt) = self.bolt(world, flash, BoltExtent::Whole)? else {
            return Ok((Vec::new(), Curves::dark(self.origin)));
        };
        let curves = bolt.flash_curves(world, &flash.timing, shown, strike_id(flash.number))?;
        let brightness = shown.map_or(1.0, |shown| flash.timing.brightness_at_source(shown.exposure));
        let glows = match self.host(world, flash) {
            Some(host) => host.glows(&curves, brightness, None)?,
            None => bolt.first().cloud_patch(&curves, brightness),
        };
        Ok((glows, curves))
    }

    /// The wide glows in the open sky above a flash. A storm that is `within` an object has none.
    fn sky_glows(&self, flash: &StormFlash, brightness: f32) -> Vec<Light> {
        if brightness <= 0.0 || self.weather.settings.within.is_some() {
            return Vec::new();
        }
        let height = self.weather.height;
        let mut random = flash.seed.of("lights").stream();
        let glow = |index: u32| {
            let scatter = random.direction().as_dvec3() * GLOW_SCATTER;
            let offset = if index == 0 { DVec3::ZERO } else { scatter };
            Light {
                position: flash.source + (DVec3::Z * GLOW_LIFT + offset) * height,
                radius: height as f32 * random.between(MIN_GLOW_RADIUS, MAX_GLOW_RADIUS),
                brightness: brightness * random.between(MIN_GLOW_BRIGHTNESS, MAX_GLOW_BRIGHTNESS),
            }
        };
        let count = if flash.spec.is_some() { 1 } else { HIDDEN_FLASH_GLOWS };
        (0..count).map(glow).collect()
    }

    fn flash_events(&self, world: &World, flash: &StormFlash, span: EventSpan) -> Result<Vec<EffectEvent>> {
        let strokes = span.strokes(&flash.timing);
        let strike_id = strike_id(flash.number);
        if flash.spec.is_none() {
            let pulse = |Stroke { frame, strength, .. }| EffectEvent {
                kind: EventKind::Pulse,
                strike_id,
                frame,
                contact: Contact::at(flash.source),
                strength,
                thunder_distance: None,
                burn: None,
            };
            return Ok(strokes.into_iter().map(pulse).collect());
        }
        let Some(bolt) = self.bolt(world, flash, BoltExtent::for_events(world))? else { return Ok(Vec::new()) };
        let mut events = bolt.first().flash_events(world, &flash.timing, &strokes, span.query(strike_id))?;
        if self.weather.settings.within.is_some() && flash.stays_up {
            for event in &mut events {
                event.kind = EventKind::Pulse;
            }
        }
        Ok(events)
    }
}

impl Effect for StormEffect {
    fn info(&self) -> &EffectInfo {
        &self.info
    }

    fn plan_layer<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Layer> {
        let weather = &self.weather;
        let exposed = |frame| ExposedFrame { frame, exposure: weather.clock.exposure(frame + weather.clock_offset) };
        let shown = moment.frame().map(exposed);
        let flashes = self.flashes_at(plan.world, moment);
        let mut channels = Vec::new();
        let mut sky_glows = Vec::new();
        let mut brightest = None;
        let mut most_light = 0.0;
        for flash in &flashes {
            if shown.is_none_or(|shown| flash.timing.shows(shown.exposure)) {
                channels.extend(self.plan_channel(plan, flash, shown));
            }
            // The flash may light the sky again after its channel has gone dark.
            plan.keep(&self.bolts, flash.number);
            let brightness = shown.map_or(1.0, |shown| flash.timing.brightness(shown.exposure));
            sky_glows.extend(self.sky_glows(flash, brightness));
            let light_on_scene = shown.map_or(1.0, |shown| flash.timing.sky(shown.exposure)) * flash.light_on_scene;
            if light_on_scene > most_light {
                most_light = light_on_scene;
                brightest = Some(flash);
            }
        }
        let flash_source = brightest.map(|flash| self.plan_flash_source(plan, flash));
        Box::new(move || {
            let blame = |error| self.blame_cloud(error);
            let (glows, curves): (Vec<_>, Vec<_>) = FramePart::take_all(&channels).map_err(blame)?.into_iter().unzip();
            Ok(Layer {
                curves: join_curves(self.origin, curves),
                lights: [glows.concat(), sky_glows].concat(),
                flash: most_light,
                flash_source: flash_source.map(|part| part.take()).transpose().map_err(blame)?,
                ..Layer::default()
            })
        })
    }

    fn plan_events<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Vec<EffectEvent>> {
        let world = plan.world;
        let span = moment.span();
        let extent = BoltExtent::for_events(world);
        let mut parts = Vec::new();
        for flash in self.flashes_at(world, moment) {
            // The flash may have another stroke on a later frame.
            plan.keep(self.store_of(extent), flash.number);
            if moment == Moment::Still || !span.strokes(&flash.timing).is_empty() {
                let need = self.plan_bolt(plan, &flash, extent).and_then(|bolt| bolt.need);
                parts.push(plan.part(need, move || self.flash_events(world, &flash, span)));
            }
        }
        Box::new(move || Ok(FramePart::take_all(&parts).map_err(|error| self.blame_cloud(error))?.concat()))
    }

    fn summary(&self, span: EventSpan) -> String {
        let storm = &self.weather.settings;
        let mut flash_count = 0;
        let mut channel_count = 0;
        for flash in self.weather.flashes_in(span) {
            flash_count += 1;
            channel_count += usize::from(flash.spec.is_some());
        }
        let [nearest, farthest] = self.weather.range;
        let place = storm.within.as_ref().map_or(format!("{nearest} to {farthest} away"), |name| format!("in {name}"));
        let timing = if storm.timing.mode == TimingMode::Film { "film" } else { "physical" };
        format!(
            "{}, {channel_count} with a channel, {place}, {timing} timing",
            counted(flash_count, "flash", "flashes")
        )
    }

    fn is_dark(&self, first_frame: i32, last_frame: i32) -> bool {
        let frames = f64::from(first_frame)..f64::from(last_frame) + 1.0;
        let start_seconds = self.weather.clock.seconds(frames.start + self.weather.clock_offset);
        self.weather.flashes_lighting(frames).all(|flash| flash.timing.lit()[1] <= start_seconds)
    }

    fn flashes(&self, first: i32, last: i32) -> Vec<f64> {
        let span = EventSpan::Frames { first, last };
        self.weather.flashes_in(span).flat_map(|flash| span.strokes(&flash.timing)).map(|stroke| stroke.frame).collect()
    }
}
