//! `[[strike]]`: one flash of lightning, or a `count` of them.
//!
//! Each strike has one bolt, which is its shape, and one flash, which is the timing of its leader and its strokes. The
//! *leader* is the faint channel that works its way to the target, *contact* is when it gets there, and *restrikes* are
//! the strokes after the first. The flashes are drawn at random when the effect is resolved. A bolt is grown when a
//! frame first shows it.

use std::collections::BTreeSet;
use std::sync::Arc;

use fulmen_geo::Layer;
use glam::DVec3;

use super::info::{AutomaticValue, AutomaticValues, EffectInfo, EffectKind, ObjectRoles};
use super::interface::{Effect, EffectSettings, EventSpan, Moment};
use super::layers::join_curves;
use super::words::{counted, ends_in_words};
use crate::deform::Drift;
use crate::discharge::{Birth, BoltHistory, Discharge, EffectEvent, ExposedFrame, MotionNeeds};
use crate::domain::Domain;
use crate::error::{Error, Result, Side, ensure};
use crate::limits::check_bolts;
use crate::placement::place;
use crate::plan::{Assembly, FramePart, Plan, PlannedValue};
use crate::random::Seed;
use crate::settings::{Identity, Strike};
use crate::spec::{DischargeSpec, EffectOptions, PointVelocities, WorldPlace};
use crate::store::Store;
use crate::timing::{Clock, Cues, Flash, Phases};
use crate::world::{GROUND, World};

/// The limit on the number of frames in the `restrikes` setting, times `count`.
const MAX_RESTRIKES: usize = 100_000;
/// Staggered strikes are moved at random within a window of this share of their interval, so that they are not regular.
const STAGGER_JITTER: f64 = 0.8;
/// A time that is within this share of a frame of a whole frame counts as that frame, to allow for rounding.
const FRAME_TOLERANCE: f64 = 0.01;

struct StrikeEffect {
    info: EffectInfo,
    spec: DischargeSpec,
    seed: Seed,
    /// The origin of the layer's points.
    origin: DVec3,
    /// Turns frames into the seconds of the flashes, which may run in slow motion.
    clock: Clock,
    /// One for each strike of the `count`.
    strikes: Vec<TimedStrike>,
    ends_in_words: String,
    /// The bolts that have been grown, keyed by the index of the strike.
    bolts: Store<BoltHistory>,
}

/// One strike of a `count`.
struct TimedStrike {
    flash: Flash,
    /// The frame on which the scene's objects are posed while its bolt grows.
    pose_frame: f64,
}

impl EffectSettings for Strike {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn keyframe_offset(&self, _: f64) -> f64 {
        f64::from(-self.shift)
    }

    fn fill_shot_defaults(&mut self, world: &World, first_frame: i32, last_frame: i32) -> Result<()> {
        // The default contact is the earliest that leaves the first frame dark and shows the whole leader.
        let clock = Clock::new(&self.timing.speed, world.fps);
        let leader_start = clock.seconds(f64::from(first_frame) + 1.0);
        let contact = clock.frame(leader_start + Phases::new(&self.timing).leader);
        self.frame.get_or_insert(((contact - FRAME_TOLERANCE).ceil() as i32).min(last_frame));
        Ok(())
    }

    fn resolve(&self, world: &World) -> Result<Box<dyn Effect>> {
        let shifted = self.shifted();
        let velocities = if self.motion_blur { PointVelocities::OfEnds } else { PointVelocities::Zero };
        let options = EffectOptions { cloud_depth: self.cloud_depth, velocities, clock_offset: 0.0, is_flash: true };
        let ends = [self.from.as_ref(), self.to.as_ref()];
        let mut spec = DischargeSpec::new(ends, &self.steering, &shifted.channel, world.up)?.with_options(options);
        if spec.end(Side::Target).and_then(WorldPlace::object) == Some(GROUND) {
            spec = spec.onto_ground();
        }
        if self.count > 1 {
            spec.bolt.refuse_removals()?;
        }
        check_bolts("count", self.count.into(), self.channel.steps)?;

        let seed = world.seed(&self.identity);
        let clock = Clock::new(&shifted.timing.speed, world.fps);
        let timed = |flash: Flash| {
            // The `shift` setting delays a strike but must not change its shape. So the objects are posed on the frame
            // that the contact would have without it.
            let unshifted_contact = flash.strokes[0].frame - f64::from(self.shift);
            TimedStrike { pose_frame: self.pose_frame.map_or(unshifted_contact, f64::from), flash }
        };
        let strikes: Vec<_> = draw_flashes(self, &clock, seed)?.into_iter().map(timed).collect();
        let pose_frame = self.pose_frame.or(self.frame).unwrap_or(1);
        let first_domain = place(world, &spec, pose_frame.into(), seed.at(0), (self.count > 1).then_some(0))?;

        let roles = ObjectRoles::of_bolt([&self.from, &self.to], &self.steering, &self.channel);
        let info = EffectInfo {
            pose_frame: Some(pose_frame),
            has_named_pose_frame: self.pose_frame.is_some(),
            follows_set: world.moves_any_object_of(&spec),
            contact_frame: shifted.frame,
            has_glows: self.cloud_depth > 0.0,
            is_instantaneous: !self.motion_blur,
            automatic: automatic_values(self, &strikes[0].flash, &first_domain).0,
            ..EffectInfo::new(EffectKind::Strike, &shifted.identity, roles, world)
        };
        Ok(Box::new(StrikeEffect {
            info,
            spec,
            seed,
            origin: first_domain.origin,
            clock,
            strikes,
            ends_in_words: ends_in_words(&self.from, &self.to),
            bolts: Store::default(),
        }))
    }
}

fn automatic_values(strike: &Strike, first_flash: &Flash, first_domain: &Domain) -> AutomaticValues {
    let frame = strike.frame.unwrap_or(1);
    let mut values = AutomaticValues::of_channel(&strike.channel, first_domain.struck().is_some())
        .timing(&strike.timing)
        .integer("frame", frame)
        .integer("pose_frame", frame);
    if strike.count == 1 {
        let restrikes = first_flash.strokes.iter().filter(|stroke| !stroke.lands);
        let frames = BTreeSet::from_iter(restrikes.map(|stroke| stroke.frame.floor() as i64 - i64::from(strike.shift)));
        values = values.with("restrikes", AutomaticValue::Integers(Vec::from_iter(frames)));
    }
    if strike.restrikes.is_some() {
        // A continuing current, which keeps the channel glowing after a stroke, is drawn at random only when the
        // restrikes are. With named restrikes its default is 0.
        values = values.number("timing.continuing", 0.0);
    }
    values
}

/// Draws the random timing of each strike of a `count`. `strike` is not yet moved by its `shift`, but the results are.
fn draw_flashes(strike: &Strike, clock: &Clock, seed: Seed) -> Result<Vec<Flash>> {
    let restrikes = strike.restrikes.as_ref().map(|frames| frames_after_contact("restrikes", frames, strike.frame));
    let restrikes = restrikes.transpose()?;
    let restrike_total = restrikes.as_ref().map_or(0, Vec::len) * strike.count as usize;
    let cause = format!("times the `restrikes` is past the limit of {MAX_RESTRIKES}");
    ensure(restrike_total <= MAX_RESTRIKES, "count", cause)?;

    let landings = frames_after_contact("split_frames", &strike.split_frames, strike.frame)?;
    let timed_splits = strike.split_frames.len();
    let splits = strike.channel.growth.split_count() as usize;
    let cause = format!("names {}, but `growth.splits` is {splits}", counted(timed_splits, "frame", "frames"));
    ensure(timed_splits <= splits, "split_frames", cause)?;

    let first_contact = f64::from(strike.frame.unwrap_or(1) + strike.shift);
    let last_index = strike.count - 1;
    let draw = |index: u32| {
        let seed = seed.at(index.into()).of("timing");
        let is_first_or_last = index == 0 || index == last_index;
        let jitter = if is_first_or_last { 0.0 } else { STAGGER_JITTER * (f64::from(seed.fraction()) - 0.5) };
        let delay = strike.stagger * (f64::from(index) + jitter) / f64::from(last_index.max(1));
        let contact =
            if delay > 0.0 { clock.frame(clock.seconds(first_contact) + delay).round() } else { first_contact };
        let cues =
            Cues { contact, restrikes: restrikes.as_deref(), landings: &landings, spare_paths: splits - timed_splits };
        Flash::draw(&strike.timing, clock, cues, seed)
    };
    Ok((0..strike.count).map(draw).collect())
}

/// Checks the `frames` that a `setting` names, and gives how many frames after the contact each is, in order.
fn frames_after_contact(setting: &str, frames: &[i32], contact: Option<i32>) -> Result<Vec<f64>> {
    // A scene with no range of frames may have no contact frame, and then the frames are ignored.
    let Some(contact) = contact else { return Ok(Vec::new()) };
    let mut frames = frames.to_vec();
    frames.sort_unstable();
    if let Some(early) = frames.first().filter(|&&frame| frame <= contact) {
        let cause =
            format!("{early} is not after the first contact, which is on frame {contact}; `shift` moves a whole flash");
        return Err(Error::key(setting, cause));
    }
    if let Some(pair) = frames.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(Error::key(setting, format!("frame {} is named twice", pair[0])));
    }
    Ok(frames.into_iter().map(|frame| f64::from(frame) - f64::from(contact)).collect())
}

impl StrikeEffect {
    /// The bolt of the strike with this index.
    fn bolt(&self, world: &World, index: usize) -> Result<Arc<BoltHistory>> {
        self.bolts.get(index as i64, || {
            let count = self.strikes.len();
            let birth = Birth {
                member: (count > 1).then_some(index),
                lit_frames: self.strikes[index].flash.lit().map(|seconds| self.clock.frame(seconds)),
                ..Birth::new(self.strikes[index].pose_frame, self.seed.at(index as u64), self.origin)
            };
            let discharge = Discharge::grow(world, self.spec.clone(), birth)?;
            Ok(BoltHistory::new(discharge.within_limit("count", count)?))
        })
    }

    /// Lists the bolt of the strike with this index in a plan.
    fn plan_bolt<'a>(&'a self, plan: &mut Plan<'a>, index: usize) -> PlannedValue {
        let world = plan.world;
        let list_poses = |plan: &mut Plan<'a>| plan.poses(self.spec.objects(), self.strikes[index].pose_frame);
        plan.bolt(&self.bolts, index as i64, list_poses, move || self.bolt(world, index))
    }

    /// Keeps the bolts of the flashes that are under way at a moment, since a later frame may need them again.
    fn keep_bolts(&self, plan: &mut Plan<'_>, moment: Moment) {
        let Some(exposure) = moment.frame().map(|frame| self.clock.exposure(frame)) else { return };
        for (index, strike) in self.strikes.iter().enumerate() {
            if strike.flash.lit()[0] <= exposure.close && exposure.open <= strike.flash.over() {
                plan.keep(&self.bolts, index as i64);
            }
        }
    }

    /// The index of the strike that brightens the scene most, and by how much it does.
    fn brightest(&self, shown: Option<ExposedFrame>) -> (usize, f32) {
        let mut brightest_index = 0;
        let mut greatest_flash = 0.0;
        for (index, strike) in self.strikes.iter().enumerate() {
            let flash = shown.map_or(1.0, |shown| strike.flash.sky(shown.exposure));
            if flash > greatest_flash {
                brightest_index = index;
                greatest_flash = flash;
            }
        }
        (brightest_index, greatest_flash)
    }
}

impl Effect for StrikeEffect {
    fn info(&self) -> &EffectInfo {
        &self.info
    }

    fn plan_layer<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Layer> {
        let world = plan.world;
        let shown = moment.frame().map(|frame| ExposedFrame { frame, exposure: self.clock.exposure(frame) });
        let is_lit = |index: &usize| shown.is_none_or(|shown| self.strikes[*index].flash.shows(shown.exposure));
        let mut motion = None;
        let mut parts = Vec::new();
        for index in (0..self.strikes.len()).filter(is_lit) {
            let bolt = self.plan_bolt(plan, index);
            let motion = motion.get_or_insert_with(|| {
                MotionNeeds::list(plan, &self.spec, &Drift::default(), moment.frame()).with_velocities(plan, &self.spec)
            });
            let needs = motion.of_bolt(plan, &bolt, move || self.bolt(world, index).map(Some));
            parts.push(plan.part(needs, move || {
                let flash = &self.strikes[index].flash;
                let bolt = self.bolt(world, index)?;
                let curves = bolt.flash_curves(world, flash, shown, index as i32)?;
                let brightness = shown.map_or(1.0, |shown| flash.brightness_at_source(shown.exposure));
                Ok((bolt.first().cloud_patch(&curves, brightness), curves))
            }));
        }
        let (brightest_index, flash) = self.brightest(shown);
        let flash_source = (flash > 0.0).then(|| {
            let bolt = self.plan_bolt(plan, brightest_index);
            plan.part(bolt.need, move || Ok(self.bolt(world, brightest_index)?.first().middle()))
        });
        self.keep_bolts(plan, moment);
        Box::new(move || {
            let (cloud_patches, curves): (Vec<_>, Vec<_>) = FramePart::take_all(&parts)?.into_iter().unzip();
            Ok(Layer {
                curves: join_curves(self.origin, curves),
                lights: cloud_patches.concat(),
                flash,
                flash_source: flash_source.map(|part| part.take()).transpose()?,
                ..Layer::default()
            })
        })
    }

    fn plan_events<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Vec<EffectEvent>> {
        let world = plan.world;
        let span = moment.span();
        let mut parts = Vec::new();
        for (index, TimedStrike { flash, .. }) in self.strikes.iter().enumerate() {
            let strokes = span.strokes(flash);
            if !strokes.is_empty() {
                let bolt = self.plan_bolt(plan, index);
                parts.push(plan.part(bolt.need, move || {
                    self.bolt(world, index)?.first().flash_events(world, flash, &strokes, span.query(index as i32))
                }));
            }
        }
        self.keep_bolts(plan, moment);
        Box::new(move || Ok(FramePart::take_all(&parts)?.concat()))
    }

    fn domain(&self, world: &World, _: Moment) -> Result<Option<Domain>> {
        let bolt = self.bolt(world, 0)?;
        Ok(Some(bolt.first().domain_at_birth(world)?))
    }

    fn summary(&self, span: EventSpan) -> String {
        let mut text = counted(self.strikes.len(), "strike", "strikes") + &self.ends_in_words;
        if span == EventSpan::Still {
            return text;
        }
        let strokes = &self.strikes[0].flash.strokes;
        let frames: Vec<_> = strokes.iter().map(|stroke| stroke.frame.floor().to_string()).collect();
        text += &format!(", contact on {}", frames[0]);
        if frames.len() > 1 && self.strikes.len() == 1 {
            text += &format!(", again on {}", frames[1..].join(", "));
        }
        let [lit_from, dark_from] = self.lit_frames();
        text + &format!(", lit on {}-{}", (lit_from + FRAME_TOLERANCE).floor(), dark_from.ceil() - 1.0)
    }

    fn flashes(&self, first: i32, last: i32) -> Vec<f64> {
        let strokes = self.strikes.iter().flat_map(|strike| EventSpan::Frames { first, last }.strokes(&strike.flash));
        strokes.map(|stroke| stroke.frame).collect()
    }

    fn lit_frames(&self) -> [f64; 2] {
        let lit_seconds = self.strikes.iter().map(|strike| strike.flash.lit());
        let all_seconds = lit_seconds.fold([f64::MAX, f64::MIN], |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        all_seconds.map(|seconds| self.clock.frame(seconds))
    }
}
