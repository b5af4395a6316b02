//! `[[cloud]]`: pulses of light inside a cloud.
//!
//! The pulses come at the moments of a thinned Poisson process: *candidates* arrive at a high, steady rate, and each
//! becomes a pulse with a chance that gives the scene's `rate`. They run on a clock that several shots can share, so
//! that the same weather carries on across a cut.
//!
//! The cloud is an ellipsoid, and a pulse is a ball of light in it. With the `within` setting, the cloud is an object
//! of the scene, its *host*, and each pulse is a grown bolt, its *channel*, with balls of light along it. A *still* is
//! a scene with no range of frames.

use std::sync::Arc;

use fulmen_geo::{Curves, EventKind, Layer, Light};
use glam::DVec3;

use super::host_cloud::HostCloud;
use super::info::{AutomaticValue, AutomaticValues, EffectInfo, EffectKind, ObjectRoles};
use super::interface::{Effect, EffectSettings, EventSpan, Moment, opening_frame};
use super::layers::{join_curves, strike_id};
use super::words::{check_start_and_end, counted};
use crate::bolt::Contact;
use crate::discharge::{Birth, Discharge, EffectEvent};
use crate::error::{Blame, Error, Result, ensure};
use crate::light::lit_curves;
use crate::plan::{Assembly, FramePart, Need, Plan};
use crate::settings::{Channel, Cloud, Growth, Identity, Steering};
use crate::spec::{DischargeSpec, WorldPlace};
use crate::store::Store;
use crate::timing::{Candidate, Clock, Pulse, Waits, breaks_quiet, check_quiet};
use crate::world::World;

/// The seconds that a pulse takes to rise. It then holds for as long again before it cools.
const ATTACK: f64 = 0.015;
/// How many pulses a still shows.
const PULSES_IN_STILL: u64 = 5;
/// Candidates come from separate streams of this many a second, and a higher `rate` only adds streams. So the rate at
/// one time does not change the pulses at another.
const STREAM_RATE: f64 = 20.0;
/// More streams than the highest `rate` needs. A pulse's number is `candidate * MAX_STREAMS + stream`.
const MAX_STREAMS: i64 = 64;
/// How much a pulse of brightness 1 brightens the scene, where a return stroke gives 1.
const FLASH: f32 = 0.3;

/// The height of a cloud that has no `center`, in metres.
const DEFAULT_HEIGHT: f64 = 2000.0;
/// The extent of a cloud that has no `size`, as a multiple of its height above the ground.
const DEFAULT_PROPORTIONS: DVec3 = DVec3::new(2.0, 2.0, 0.5);
/// The cloud's greatest extent is this many times the default radius of a pulse.
const RADII_IN_CLOUD: f32 = 6.0;
/// A pulse's radius is the usual one times `WEAKEST_RADIUS + strength`, where its strength is from 0 to 1.
const WEAKEST_RADIUS: f32 = 0.6;
/// The brightness of the weakest pulse. The strongest has 1.
const WEAKEST_BRIGHTNESS: f32 = 0.25;
/// The growth steps of a pulse's channel. It needs few, because it is seen only through the cloud.
const CHANNEL_STEPS: u32 = 96;
/// How many main branches spread from the start of a pulse's channel.
const CHANNEL_ARMS: u32 = 3;

struct CloudEffect {
    info: EffectInfo,
    settings: Cloud,
    center: WorldPlace,
    /// The ellipsoid's extent along each axis of world space.
    size: DVec3,
    /// The usual radius of a pulse.
    radius: f32,
    candidate_streams: Vec<Waits>,
    clock: Clock,
    /// The frames in the settings are on a clock that is this many frames ahead of the shot's.
    clock_offset: f64,
    /// The shape of each pulse's channel, with `within`.
    spec: DischargeSpec,
    /// The origin of the layer's points.
    origin: DVec3,
    /// The channels that have been grown, keyed by the pulse's seed. A pulse has no channel if its cloud was empty.
    channels: Store<Option<Discharge>>,
}

/// One pulse's part of a layer.
#[derive(Default)]
struct LitPulse {
    glows: Vec<Light>,
    channel: Option<Curves>,
}

impl EffectSettings for Cloud {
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
        check_quiet(&self.quiet)?;
        ensure(self.cooling[0] <= self.cooling[1], "cooling", "the shortest time comes first")?;
        check_start_and_end(self.start, self.end)?;
        let mut origin = DVec3::ZERO;
        if let Some(name) = &self.within {
            origin = HostCloud::at_opening(world, name).layer_origin()?.unwrap_or_default();
        }
        let growth = Growth { arms: CHANNEL_ARMS, ..Growth::default() };
        let channel = Channel { steps: CHANNEL_STEPS, growth, ..Channel::default() };
        let spec = DischargeSpec::for_many(&Steering::default(), &channel, world.up)?;

        let center = match &self.center {
            Some(place) => WorldPlace::new(place, world.up),
            None => WorldPlace::fixed(DVec3::Z * DEFAULT_HEIGHT / world.metres_per_unit),
        };
        let size = cloud_size(self, &center, world)?;
        let default_radius = size.max_element() as f32 / RADII_IN_CLOUD;
        let seed = world.seed(&self.identity);
        let stream_count = (self.rate.highest() / STREAM_RATE).ceil().max(1.0) as u64;
        let stream = |index: u64| Waits { seed: seed.at(index), mean: 1.0 / STREAM_RATE };
        let clock_offset = self.keyframe_offset(world.shared_offset);

        let mut automatic = AutomaticValues::default();
        if self.within.is_none() {
            let size_in_scene_axes = world.up.from_world(size).abs().to_array();
            automatic = automatic.with("size", AutomaticValue::Numbers(size_in_scene_axes.into()));
            automatic = automatic.number("radius", default_radius.into());
        }
        let roles = ObjectRoles { regions: self.within.iter().cloned().collect(), ..ObjectRoles::default() };
        let info = EffectInfo {
            has_glows: true,
            automatic: automatic.0,
            clock_offset,
            ..EffectInfo::new(EffectKind::Cloud, &self.identity, roles, world)
        };
        Ok(Box::new(CloudEffect {
            info,
            settings: self.clone(),
            center,
            size,
            radius: self.radius.unwrap_or(default_radius),
            candidate_streams: (0..stream_count).map(stream).collect(),
            clock: Clock::steady(world.fps),
            clock_offset,
            spec,
            origin,
            channels: Store::default(),
        }))
    }
}

/// The extent of a cloud round `center`: as the scene gives it, or as the object there has it, or else from its height.
fn cloud_size(cloud: &Cloud, center: &WorldPlace, world: &World) -> Result<DVec3> {
    let opening = opening_frame(world.span_of(center));
    let frame = world.first_frame_with(center.object().as_slice(), opening).into();
    let middle = world.middle(center, frame, None).blame("center")?;
    let object = center.object().map(|name| world.collider(name, frame)).transpose().blame("center")?;
    let size = match (cloud.size, object.and_then(|object| object.bounds())) {
        (Some(size), _) => world.up.to_world(size.into()).abs(),
        (None, Some([low, high])) => high - low,
        (None, None) => DEFAULT_PROPORTIONS * middle.z,
    };
    ensure(size.max_element() > 0.0, "size", "is needed for a cloud that is not above the ground")?;
    Ok(size)
}

impl CloudEffect {
    /// A pulse's brightness over time.
    fn envelope(&self, pulse: &Candidate) -> Pulse {
        let [shortest, longest] = self.settings.cooling;
        let fade = shortest + (longest - shortest) * f64::from(pulse.seed.of("cooling").fraction());
        Pulse { attack: ATTACK, hold: ATTACK, fade }
    }

    /// Whether a candidate from the stream with this index becomes a pulse.
    fn happens(&self, candidate: &Candidate, stream_index: usize) -> bool {
        let start_frame = self.clock.frame(candidate.time);
        let end_frame = self.clock.frame(candidate.time + self.envelope(candidate).end());
        // The earlier streams supply the first part of the rate, and this one only what is left.
        let chance = self.settings.rate.at(start_frame) / STREAM_RATE - stream_index as f64;
        candidate.survives(chance) && !breaks_quiet(&self.settings.quiet, [start_frame, end_frame])
    }

    /// The pulses that start from one of the shot's frames up to another.
    fn pulses_starting(&self, from_frame: f64, to_frame: f64) -> Vec<Candidate> {
        let earliest = self.settings.start.map_or(f64::MIN, f64::from);
        let latest = self.settings.end.map_or(f64::MAX, |end| f64::from(end) + 1.0);
        let from_seconds = self.clock.seconds((from_frame + self.clock_offset).max(earliest));
        let to_seconds = self.clock.seconds((to_frame + self.clock_offset).min(latest));
        let mut pulses = Vec::new();
        for (stream_index, stream) in self.candidate_streams.iter().enumerate() {
            for candidate in stream.within(from_seconds..to_seconds) {
                if self.happens(&candidate, stream_index) {
                    pulses
                        .push(Candidate { number: candidate.number * MAX_STREAMS + stream_index as i64, ..candidate });
                }
            }
        }
        pulses
    }

    /// The pulses that start in a span. Those of a still all start on `still_frame`.
    fn pulses_in(&self, span: EventSpan, still_frame: i32) -> Vec<Candidate> {
        if let EventSpan::Frames { first, last } = span {
            return self.pulses_starting(first.into(), f64::from(last) + 1.0);
        }
        let seed = self.candidate_streams[0].seed.of("still");
        let time = self.clock.seconds(f64::from(still_frame) + self.clock_offset);
        (0..PULSES_IN_STILL).map(|number| Candidate { time, number: number as i64, seed: seed.at(number) }).collect()
    }

    /// The frame that a still shows the cloud on.
    fn still_frame(&self, world: &World) -> i32 {
        let has_moving_center = self.center.object().is_some_and(|name| world.is_animated(name));
        if self.info.follows_set || has_moving_center { world.still_frame } else { 1 }
    }

    /// The shot's frame, with its fraction, on which a pulse starts.
    fn start_frame(&self, pulse: &Candidate) -> f64 {
        self.clock.frame(pulse.time) - self.clock_offset
    }

    /// The object that the cloud is `within`, as it is when a pulse starts.
    fn host<'a>(&'a self, world: &'a World, pulse: &Candidate) -> Option<HostCloud<'a>> {
        self.settings.within.as_ref().map(|name| HostCloud { world, name, frame: self.start_frame(pulse).floor() })
    }

    /// The channel of a pulse. It has none if the host is empty.
    fn channel(&self, host: HostCloud, pulse: &Candidate) -> Result<Arc<Option<Discharge>>> {
        self.channels.get(pulse.seed.0 as i64, || {
            let Some(spec) = host.spreading(&self.spec, pulse.seed)? else { return Ok(None) };
            let grown = Discharge::grow(host.world, spec, Birth::new(host.frame, pulse.seed, self.origin));
            grown
                .map(Some)
                .map_err(|error| error.map_end(|_, cause| Error::key("within", format!("one pulse {cause}"))))
        })
    }

    /// Lists in a plan the objects as they are when a pulse starts, and with `has_channel` its channel too.
    fn plan_pulse<'a>(&'a self, plan: &mut Plan<'a>, pulse: Candidate, has_channel: bool) -> Vec<Need> {
        let objects = self.settings.within.as_deref().into_iter().chain(self.center.object());
        let mut needs = plan.poses(objects, self.start_frame(&pulse).floor());
        if has_channel && let Some(host) = self.host(plan.world, &pulse) {
            let grow = move || self.channel(host, &pulse);
            needs.extend(plan.bolt(&self.channels, pulse.seed.0 as i64, |_| needs.clone(), grow).need);
        }
        needs
    }

    /// A pulse's ball of light at its brightest. With `within`, only its brightness counts.
    ///
    /// There is none if the object that is the cloud's `center` is absent when the pulse starts.
    fn ball_of_light(&self, world: &World, pulse: &Candidate) -> Result<Option<Light>> {
        let shot_frame = self.start_frame(pulse).floor();
        // Objects move on the shot's own clock, and the keyframes of `center` are on the shared one, whatever the
        // `shift`.
        let frame = match &self.center {
            WorldPlace::Object(name) if world.is_absent(name, shot_frame) => return Ok(None),
            WorldPlace::Object(_) => shot_frame,
            WorldPlace::Point(_) => shot_frame + world.shared_offset,
        };
        let center = world.middle(&self.center, frame, None).blame("center")?;
        let mut random = pulse.seed.of("place").stream();
        let in_unit_ball = (random.direction() * libm::cbrtf(random.fraction())).as_dvec3();
        // Most pulses are weak, and the strong ones light more of the cloud.
        let strength = random.fraction() * random.fraction().sqrt();
        Ok(Some(Light {
            position: center + 0.5 * self.size * in_unit_ball,
            radius: self.radius * (WEAKEST_RADIUS + strength),
            brightness: WEAKEST_BRIGHTNESS + (1.0 - WEAKEST_BRIGHTNESS) * strength,
        }))
    }

    /// The pulses that give light at a moment, each with the share of its full brightness that it has then.
    fn shining_pulses(&self, world: &World, moment: Moment) -> Vec<(Candidate, f32)> {
        let Some(frame) = moment.frame() else {
            return self
                .pulses_in(EventSpan::Still, self.still_frame(world))
                .into_iter()
                .map(|pulse| (pulse, 1.0))
                .collect();
        };
        let longest_pulse_frames = (2.0 * ATTACK + self.settings.cooling[1]) * world.fps;
        let exposure = self.clock.exposure(frame + self.clock_offset);
        let with_level = |pulse: Candidate| (pulse, self.envelope(&pulse).exposed(exposure.since(pulse.time)));
        let pulses = self.pulses_starting(frame - longest_pulse_frames, frame + 1.0);
        pulses.into_iter().map(with_level).filter(|(_, level)| *level > 0.0).collect()
    }

    fn lit_pulse(&self, world: &World, pulse: &Candidate, level: f32) -> Result<LitPulse> {
        let Some(ball) = self.ball_of_light(world, pulse)? else { return Ok(LitPulse::default()) };
        let brightness = ball.brightness * level.min(1.0);
        let Some(host) = self.host(world, pulse) else {
            return Ok(LitPulse { glows: vec![Light { brightness, ..ball }], channel: None });
        };
        let channel = self.channel(host, pulse)?;
        let Some(discharge) = &*channel else { return Ok(LitPulse::default()) };
        let curves = lit_curves(discharge.bolt(), strike_id(pulse.number), |_| brightness);
        Ok(LitPulse { glows: host.glows(&curves, brightness, self.settings.radius)?, channel: Some(curves) })
    }

    /// The event of a pulse, unless it gives no light because its cloud is absent.
    fn event(&self, world: &World, pulse: &Candidate) -> Result<Option<EffectEvent>> {
        let Some(ball) = self.ball_of_light(world, pulse)? else { return Ok(None) };
        let frame = self.start_frame(pulse);
        let mut position = ball.position;
        let mut thunder_distance = None;
        if let Some(host) = self.host(world, pulse) {
            let Some(source) = host.sample(pulse.seed)? else { return Ok(None) };
            position = source;
            if let Some(listener) = world.camera_position(frame).blame("camera")? {
                let channel = self.channel(host, pulse)?;
                thunder_distance = Option::as_ref(&channel).map(|channel| channel.bolt().distance_to(listener));
            }
        }
        Ok(Some(EffectEvent {
            kind: EventKind::Pulse,
            strike_id: strike_id(pulse.number),
            frame,
            contact: Contact::at(position),
            strength: ball.brightness,
            thunder_distance,
            burn: None,
        }))
    }
}

impl Effect for CloudEffect {
    fn info(&self) -> &EffectInfo {
        &self.info
    }

    fn plan_layer<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Layer> {
        let world = plan.world;
        let mut parts = Vec::new();
        for (pulse, level) in self.shining_pulses(world, moment) {
            let needs = self.plan_pulse(plan, pulse, true);
            parts.push(plan.part(needs, move || self.lit_pulse(world, &pulse, level)));
        }
        Box::new(move || {
            let pulses = FramePart::take_all(&parts)?;
            let lights: Vec<_> = pulses.iter().flat_map(|pulse| &pulse.glows).copied().collect();
            let curves = join_curves(self.origin, pulses.into_iter().filter_map(|pulse| pulse.channel));
            let flash = FLASH * lights.iter().map(|light| light.brightness).fold(0.0, f32::max);
            Ok(Layer { curves, lights, flash, ..Layer::default() })
        })
    }

    fn plan_events<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Vec<EffectEvent>> {
        let world = plan.world;
        let mut parts = Vec::new();
        for pulse in self.pulses_in(moment.span(), self.still_frame(world)) {
            // The channel matters to an event only for the delay of the thunder, which is measured to the camera.
            let needs = self.plan_pulse(plan, pulse, world.has_camera());
            parts.push(plan.part(needs, move || self.event(world, &pulse)));
        }
        Box::new(move || Ok(FramePart::take_all(&parts)?.into_iter().flatten().collect()))
    }

    fn summary(&self, span: EventSpan) -> String {
        counted(self.pulses_in(span, 1).len(), "pulse of light", "pulses of light")
    }

    fn flashes(&self, first: i32, last: i32) -> Vec<f64> {
        let pulses = self.pulses_starting(first.into(), f64::from(last) + 1.0);
        pulses.iter().map(|pulse| self.start_frame(pulse)).collect()
    }

    fn lit_frames(&self) -> [f64; 2] {
        let cooled_after = |end| self.clock.frame(self.clock.seconds(f64::from(end) + 1.0) + self.settings.cooling[1]);
        let lit_from = self.settings.start.map_or(f64::MIN, f64::from);
        let dark_from = self.settings.end.map_or(f64::MAX, cooled_after);
        [lit_from - self.clock_offset, dark_from - self.clock_offset]
    }
}
