//! Grows a bolt for each lifetime of an arc, lights it on each frame, and gives its events.
//!
//! An effect with a `count` has several arcs, its *members*. A member keeps one path for a *lifetime*, which the
//! [schedule](super::schedule) gives, and is then *redrawn* with a new one. Within a lifetime the path *writhes* in
//! smooth waves, follows its ends, and *snaps* to another path if a solid cuts it.
//!
//! A *shot* is a scene with a range of frames, and a *still* is one without, in which everything is fully lit. A
//! `Moment` is either a frame of a shot or the still.

use std::f64::consts::TAU;
use std::sync::Arc;

use fulmen_geo::{Burn, Curves, EventKind, Layer};
use glam::DVec3;

use super::outline::Outlines;
use super::outline_controls::OutlineControls;
use super::schedule::{ArcLifetime, ArcSchedule};
use crate::deform::{Drift, Writhe};
use crate::discharge::{Birth, BoltHistory, Discharge, EffectEvent, LaggingBolt, MotionNeeds, Regrowth};
use crate::domain::Domain;
use crate::effect::info::EffectInfo;
use crate::effect::interface::{Effect, EventSpan, Moment};
use crate::effect::layers::{LitBolt, join_curves};
use crate::error::{Blame, Result, Side};
use crate::light::{ArcPhase, ForkPool, Forks, current_shares};
use crate::limits::GAPS;
use crate::plan::{Assembly, FramePart, Need, Plan};
use crate::settings::Keyed;
use crate::spec::{DischargeSpec, WorldPlace};
use crate::store::Store;
use crate::world::World;

/// How much a burning arc brightens the scene, where a return stroke gives 1.
const FLASH: f32 = 0.15;
/// How many times brighter an arc is on the frame on which it snaps.
const SNAP_FLARE: f32 = 2.0;
/// The most frames on which a lifetime tries to grow between ends that cannot be joined. Each try is slow.
const MAX_FAILED_BIRTHS: u32 = 48;

/// How an effect's arcs are shaped and lit. Their timing is in the [`ArcSchedule`].
pub struct ArcSpec {
    pub bolt: DischargeSpec,
    /// The origin of the layer's points.
    pub origin: DVec3,
    /// How an arc lags behind its target, floats up, and slides over surfaces. Each lifetime sets its own
    /// `start_frame`.
    pub drift: Drift,
    pub fork_pool: ForkPool,
    /// How many side branches are lit at a time.
    pub lit_forks: Keyed<f64>,
    /// How far the path writhes.
    pub writhe: Keyed<f64>,
    /// The share by which the brightness and the writhing sink, once in each `breathe_period`.
    pub breathe: f64,
    /// In seconds.
    pub breathe_period: f64,
    /// How unevenly several members share the current.
    pub rivalry: f64,
    pub ends_in_words: String,
}

pub struct SustainedArc {
    info: EffectInfo,
    spec: ArcSpec,
    schedule: ArcSchedule,
    /// The paths that have been grown, keyed by member and by the frame of growth. A path is `None` if an object that
    /// it ends on was absent then.
    paths: Store<Option<Arc<ArcPath>>>,
}

/// The path of one member for one lifetime.
struct ArcPath {
    history: Arc<BoltHistory>,
    /// Set if the arc follows the user's curves. It is then drawn from these, and not from `history`.
    outlines: Option<Outlines>,
}

/// Whether both ends of a bolt are single points that touch on a frame, with no guide to lead round from one to the
/// other.
pub fn are_ends_touching(spec: &DischargeSpec, world: &World, frame: i32) -> Result<bool> {
    if spec.guide.is_some() {
        return Ok(false);
    }
    let single_point = |side: Side| -> Result<Option<DVec3>> {
        let name = match spec.end(side) {
            None => return Ok(None),
            Some(WorldPlace::Point(point)) => return Ok(Some(point.at(frame.into()))),
            Some(WorldPlace::Object(name)) => name,
        };
        let object = world.collider(name, frame.into()).blame(side)?;
        Ok(match object.pose().locators[..] {
            [locator] if !object.has_surface() && object.pose().omitted.is_none() => Some(locator),
            _ => None,
        })
    };
    let ends = single_point(Side::Source)?.zip(single_point(Side::Target)?);
    Ok(ends.is_some_and(|(source, target)| source.distance(target) < *GAPS.start()))
}

impl SustainedArc {
    pub fn new(info: EffectInfo, spec: ArcSpec, schedule: ArcSchedule) -> Self {
        Self { info, spec, schedule, paths: Store::default() }
    }

    fn members(&self) -> std::ops::Range<usize> {
        0..self.schedule.count as usize
    }

    /// Whether an object that the arc ends on, or runs along, is wholly hidden or empty on a frame.
    fn lacks_an_end(&self, world: &World, frame: i32) -> bool {
        self.spec.bolt.end_objects().into_iter().any(|name| world.is_absent(name, frame.into()))
    }

    /// The path that a lifetime has on a frame. It has none while it waits for an object that it ends on to appear.
    ///
    /// A redrawn path grows on the first frame of its lifetime on which it can. So a lifetime that starts before the
    /// shot does not fail because of where the objects were then.
    fn path(&self, world: &World, lifetime: ArcLifetime, frame: i32) -> Result<Option<Arc<ArcPath>>> {
        let schedule = &self.schedule;
        let Some(earliest_birth) = schedule.earliest_birth(lifetime) else {
            if frame < schedule.pose_frame && self.lacks_an_end(world, frame) {
                return Ok(None);
            }
            let drift_start = lifetime.start.unwrap_or(schedule.opening_frame());
            let grow = || self.grow(world, lifetime, schedule.pose_frame, drift_start).map(Some);
            let path = self.paths.get(self.path_key(lifetime.member, lifetime.start), grow)?;
            return Ok(Option::clone(&path));
        };
        let set_moves = self.info.follows_set || self.spec.bolt.locations().any(|end| world.moves(end));
        let mut failures = 0;
        // A member that is still extending towards its target shows the path that it will have when it gets there,
        // which is after `frame`.
        for birth in earliest_birth..=frame.max(earliest_birth) {
            let grow = || {
                if self.lacks_an_end(world, birth) {
                    return Ok(None);
                }
                let set_frame =
                    if are_ends_touching(&self.spec.bolt, world, birth)? { schedule.pose_frame } else { birth };
                self.grow(world, lifetime, set_frame, birth).map(Some)
            };
            match self.paths.get(self.path_key(lifetime.member, Some(birth)), grow) {
                Ok(path) if path.is_some() => return Ok(Option::clone(&path)),
                Ok(_) => {}
                Err(error) if error.is_about_end() && set_moves && birth < frame && failures < MAX_FAILED_BIRTHS => {
                    failures += 1;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Grows a lifetime's path among the objects as they stand on `set_frame`. It rises and slides from the frame
    /// `drift_start`.
    fn grow(&self, world: &World, lifetime: ArcLifetime, set_frame: i32, drift_start: i32) -> Result<Arc<ArcPath>> {
        let count = self.schedule.count as usize;
        let birth = Birth {
            frame: set_frame.into(),
            lit_frames: self.schedule.frames_of(lifetime),
            seed: self.schedule.lifetime_seed(lifetime),
            origin: self.spec.origin,
            member: (count > 1).then_some(lifetime.member),
            drift: Drift { start_frame: drift_start.into(), ..self.spec.drift.clone() },
            fork_pool: Some(self.spec.fork_pool),
            regrowth: Regrowth::NewEnds,
            loop_frames: self.schedule.loop_frames,
        };
        let discharge = Discharge::grow(world, self.spec.bolt.clone(), birth)?.within_limit("count", count)?;
        let outlines = Outlines::new(world, &discharge)?;
        Ok(Arc::new(ArcPath { outlines, history: Arc::new(BoltHistory::new(discharge)) }))
    }

    /// The key under which a member's path is stored. `birth` is the frame from which that path is its own.
    fn path_key(&self, member: usize, birth: Option<i32>) -> i64 {
        i64::from(birth.unwrap_or(i32::MIN)) * i64::from(self.schedule.count) + member as i64
    }

    /// The members that are lit at a moment.
    fn lit_members(&self, moment: Moment) -> Vec<usize> {
        let is_lit = |member: &usize| self.phase(*member, moment).is_some();
        self.members().filter(is_lit).collect()
    }

    /// A member's phase at a moment, unless it is dark.
    fn phase(&self, member: usize, moment: Moment) -> Option<ArcPhase> {
        match moment {
            Moment::Still => Some(ArcPhase::Burning),
            Moment::Frame(frame) => self.schedule.phase(member, frame),
        }
    }

    /// Lists in a plan the paths that some `members` have at a moment, and the steps that move them there. Gives all
    /// that each member's part must wait for.
    fn plan_paths<'a>(
        &'a self,
        plan: &mut Plan<'a>,
        members: &[usize],
        moment: Moment,
        motion: &MotionNeeds,
    ) -> Vec<Vec<Need>> {
        let world = plan.world;
        let frame = self.whole_frame(moment);
        let lifetimes = Vec::from_iter(members.iter().map(|&member| self.schedule.lifetime(member, frame)));
        let mut bolts = Vec::new();
        for &lifetime in &lifetimes {
            let set_frame = self.schedule.earliest_birth(lifetime).unwrap_or(self.schedule.pose_frame);
            let list_poses = |plan: &mut Plan<'a>| plan.poses(self.spec.bolt.objects(), set_frame.into());
            let key = self.path_key(lifetime.member, lifetime.start);
            bolts.push(plan.bolt(&self.paths, key, list_poses, move || self.path(world, lifetime, frame)));
        }
        // A path that follows the user's curves is drawn from those on each frame, and has no history to step.
        let history_of = |lifetime: ArcLifetime| {
            move || {
                let path = self.path(world, lifetime, frame)?;
                Ok(path.filter(|path| path.outlines.is_none()).map(|path| path.history.clone()))
            }
        };
        if self.spec.drift.slide.is_some() && self.info.follows_set {
            let mut lagging_bolts = Vec::new();
            for (&lifetime, bolt) in lifetimes.iter().zip(&bolts) {
                let first_frame = self.first_unslid_frame(lifetime, plan.previous_frame);
                lagging_bolts.push(LaggingBolt { bolt, first_frame, history: history_of(lifetime) });
            }
            motion.catch_up(plan, &lagging_bolts);
        }
        lifetimes
            .into_iter()
            .zip(&bolts)
            .map(|(lifetime, bolt)| motion.of_bolt(plan, bolt, history_of(lifetime)))
            .collect()
    }

    /// The first frame to which a lifetime's ends have not slid, and have not been planned to by `previous_frame`.
    fn first_unslid_frame(&self, lifetime: ArcLifetime, previous_frame: Option<f64>) -> i32 {
        let last_slid_frame = previous_frame.or_else(|| {
            let path = self.paths.find(self.path_key(lifetime.member, lifetime.start))?.ok()?;
            Some(Option::as_ref(&path)?.history.last_slid_frame())
        });
        let drift_start = lifetime.start.unwrap_or(self.schedule.opening_frame());
        last_slid_frame.map_or(drift_start, |frame| drift_start.max(frame as i32 + 1))
    }

    /// Whether a member is lit, and in this lifetime, on a frame.
    fn burns_in(&self, lifetime: ArcLifetime, frame: i32) -> bool {
        self.schedule.phase(lifetime.member, frame).is_some()
            && self.schedule.lifetime(lifetime.member, frame) == lifetime
    }

    /// Whether a lifetime's `path` snaps on a frame, because a solid has cut it or has stopped holding it aside.
    fn snaps(&self, world: &World, lifetime: ArcLifetime, path: &ArcPath, frame: i32) -> Result<bool> {
        if !self.burns_in(lifetime, frame - 1)
            || path.outlines.is_some()
            || are_ends_touching(&self.spec.bolt, world, frame)?
        {
            return Ok(false);
        }
        path.history.snaps(world, frame.into())
    }

    /// One member at a moment, given its `share` of the current, unless it is dark.
    fn lit_member(&self, world: &World, member: usize, moment: Moment, share: f32) -> Result<Option<LitBolt>> {
        let schedule = &self.schedule;
        let is_still = moment == Moment::Still;
        let whole_frame = self.whole_frame(moment);
        let Some(phase) = self.phase(member, moment) else { return Ok(None) };
        if !is_still && are_ends_touching(&self.spec.bolt, world, whole_frame)? {
            return Ok(None);
        }
        let lifetime = schedule.lifetime(member, whole_frame);
        let Some(path) = self.path(world, lifetime, whole_frame)? else { return Ok(None) };

        let frame = f64::from(whole_frame);
        let time = schedule.time(frame);
        let breath =
            1.0 - self.spec.breathe * 0.5 * (1.0 - libm::cos(TAU * time.turns(1.0 / self.spec.breathe_period)));
        let flare = if !is_still && self.snaps(world, lifetime, &path, whole_frame)? { SNAP_FLARE } else { 1.0 };
        let brightness = share * flare * if is_still { 1.0 } else { breath as f32 };
        let value_now = |keyed: &Keyed<f64>| if is_still { keyed.highest() } else { keyed.at(frame) };
        let seed = schedule.lifetime_seed(lifetime);
        let forks = Forks {
            pool: self.spec.fork_pool,
            lit_slots: value_now(&self.spec.lit_forks) as f32,
            seed,
            time: (!is_still).then_some(time),
        };
        let strike_id = schedule.strike_id(lifetime);
        let writhe_clock = schedule.writhe_clock(frame);
        let set_frame = if is_still { world.frame_in_still(&self.spec.bolt, frame) } else { frame };

        let curves = if let Some(outlines) = &path.outlines {
            let controls = OutlineControls {
                forks,
                writhe: value_now(&self.spec.writhe) as f32,
                writhe_clock,
                phase,
                attack_speed: schedule.attack.recip() as f32,
                brightness,
                strike_id,
            };
            outlines.curves(world, path.history.first(), set_frame, &controls)?
        } else {
            let state = path.history.state_at(world, set_frame)?;
            let amount = value_now(&self.spec.writhe) * breath;
            let writhe = Writhe::new(seed, state.discharge().heading(), amount, writhe_clock.speed, writhe_clock.time);
            let burning = forks.light(state.bolt(), state.lengths(), brightness, strike_id);
            let lit = phase.apply(burning, state.bolt(), state.lengths(), seed);
            if is_still {
                state.still_curves(world, lit, set_frame, writhe.as_ref())?
            } else {
                state.moved_curves(world, lit, set_frame, writhe.as_ref())?
            }
        };
        // A shot keeps its dark branches, so that every frame has the same points. A still has no use for them.
        let is_kept: Vec<_> = curves.spans().map(|span| !is_still || curves.life[span.start] > 0.0).collect();
        let mut kept = Curves::dark(self.spec.origin);
        kept.extend_from(&curves, |curve| is_kept[curve]);
        Ok(Some(LitBolt { curves: kept, brightness: brightness * phase.light_on_scene() }))
    }

    /// The frame of the arc's own timing that a moment shows.
    fn whole_frame(&self, moment: Moment) -> i32 {
        if let Moment::Frame(frame) = moment { frame } else { self.schedule.still_frame() }
    }

    /// The events of one member at a moment: it lights, is redrawn, or snaps.
    fn member_events(&self, world: &World, member: usize, moment: Moment) -> Result<Vec<EffectEvent>> {
        let schedule = &self.schedule;
        let frame = self.whole_frame(moment);
        let span = moment.span();
        let Some(phase) = self.phase(member, moment) else { return Ok(Vec::new()) };
        let lifetime = schedule.lifetime(member, frame);
        let Some(path) = self.path(world, lifetime, frame)? else { return Ok(Vec::new()) };
        let Some((kind, discharge)) = self.event_on(world, lifetime, &path, phase, frame, span)? else {
            return Ok(Vec::new());
        };
        let query = span.query(schedule.strike_id(lifetime));
        let mut events = discharge.ignition_events(world, frame.into(), kind == EventKind::Stroke, query)?;
        for event in events.iter_mut().filter(|event| event.kind != EventKind::Hit) {
            event.kind = kind;
            event.burn = Some(Burn { last_frame: schedule.end });
        }
        Ok(events)
    }

    /// What happens to a lifetime's `path` on a frame, if anything does, and the discharge that carries the current
    /// then.
    fn event_on(
        &self,
        world: &World,
        lifetime: ArcLifetime,
        path: &ArcPath,
        phase: ArcPhase,
        frame: i32,
        span: EventSpan,
    ) -> Result<Option<(EventKind, Arc<Discharge>)>> {
        let schedule = &self.schedule;
        let as_it_grew = |kind| Ok(Some((kind, path.history.first().clone())));
        let as_it_is = |kind| Ok(Some((kind, path.history.state_at(world, frame.into())?.discharge().clone())));
        if span == EventSpan::Still {
            return as_it_grew(EventKind::Stroke);
        }
        let is_burning = phase == ArcPhase::Burning;
        let opens_shot = is_burning && world.first_frame == Some(frame);
        // An arc with no `start` setting reports that it lights on the schedule's `opening_frame`. If that is before
        // the shot, it reports this on the shot's first frame instead.
        let has_opening_stroke = opens_shot && schedule.start.is_none() && schedule.opening_frame() < frame;
        if is_burning && lifetime.start.unwrap_or(schedule.opening_frame()) == frame {
            let first_frame = schedule.arrival(lifetime.member).unwrap_or(schedule.opening_frame());
            let is_first = has_opening_stroke || frame <= first_frame || self.appears(world, lifetime.member, frame);
            return as_it_grew(if is_first { EventKind::Stroke } else { EventKind::Restrike });
        }
        if is_burning && self.appears(world, lifetime.member, frame) {
            return as_it_grew(EventKind::Stroke);
        }
        let is_dark = || are_ends_touching(&self.spec.bolt, world, frame);
        if has_opening_stroke && !is_dark()? {
            as_it_is(EventKind::Stroke)
        } else if self.snaps(world, lifetime, path, frame)? {
            as_it_is(EventKind::Restrike)
        } else if opens_shot && !is_dark()? {
            as_it_is(EventKind::Burning)
        } else {
            Ok(None)
        }
    }

    /// Whether a member was waiting on the frame before this one for an object that it ends on, and that has now
    /// appeared.
    fn appears(&self, world: &World, member: usize, frame: i32) -> bool {
        if !self.lacks_an_end(world, frame - 1) || self.lacks_an_end(world, frame) {
            return false;
        }
        let path_before = self.path(world, self.schedule.lifetime(member, frame - 1), frame - 1);
        path_before.is_ok_and(|path| path.is_none())
    }
}

impl Effect for SustainedArc {
    fn info(&self) -> &EffectInfo {
        &self.info
    }

    fn plan_layer<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Layer> {
        let world = plan.world;
        let ArcSpec { bolt, drift, rivalry, origin, .. } = &self.spec;
        let lit_members = self.lit_members(moment);
        let mut parts = Vec::new();
        if !lit_members.is_empty() {
            let seeds = self.members().map(|member| self.schedule.member_seed(member));
            let shares = current_shares(seeds, self.schedule.time(self.whole_frame(moment).into()), *rivalry);
            let motion = MotionNeeds::list(plan, bolt, drift, moment.frame()).with_velocities(plan, bolt);
            for (needs, member) in self.plan_paths(plan, &lit_members, moment, &motion).into_iter().zip(lit_members) {
                let share = shares[member];
                parts.push(plan.part(needs, move || self.lit_member(world, member, moment, share)));
            }
        }
        Box::new(move || {
            let members = FramePart::take_all(&parts)?;
            let flash = FLASH * members.iter().flatten().map(|member| member.brightness).fold(0.0, f32::max);
            let curves = join_curves(*origin, members.into_iter().flatten().map(|member| member.curves));
            Ok(Layer { curves, flash, ..Layer::default() })
        })
    }

    fn plan_events<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Vec<EffectEvent>> {
        let world = plan.world;
        let lit_members = self.lit_members(moment);
        let mut parts = Vec::new();
        if !lit_members.is_empty() {
            let motion = MotionNeeds::list(plan, &self.spec.bolt, &self.spec.drift, moment.frame());
            for (needs, member) in self.plan_paths(plan, &lit_members, moment, &motion).into_iter().zip(lit_members) {
                parts.push(plan.part(needs, move || self.member_events(world, member, moment)));
            }
        }
        Box::new(move || Ok(FramePart::take_all(&parts)?.concat()))
    }

    fn domain(&self, world: &World, moment: Moment) -> Result<Option<Domain>> {
        let frame = self.whole_frame(moment);
        let path = self.path(world, self.schedule.lifetime(0, frame), frame)?;
        path.map(|path| path.history.first().domain_at_birth(world)).transpose()
    }

    fn summary(&self, _: EventSpan) -> String {
        let schedule = &self.schedule;
        let mut text = if schedule.count == 1 { "an arc".to_owned() } else { format!("{} arcs", schedule.count) };
        text += &self.spec.ends_in_words;
        if let Some(start) = schedule.start {
            text += &format!(", from frame {start}");
        }
        if let Some(end) = schedule.end {
            text += &format!(", until frame {end}");
            if schedule.fade > 0.0 {
                text += &format!(", dark from frame {}", self.lit_frames()[1]);
            }
        }
        match schedule.redraw.rate() {
            Keyed::Held(0.0) => {}
            Keyed::Held(rate) => text += &format!(", drawn anew {rate} times a second"),
            keyframed => text += &format!(", drawn anew up to {} times a second", keyframed.highest()),
        }
        if let Some(length) = schedule.loop_frames {
            text += &format!(", in a loop of {length} frames");
        }
        text
    }

    fn flashes(&self, first_frame: i32, last_frame: i32) -> Vec<f64> {
        // A new path is no brighter than the old one, so only lighting up is a flash.
        let start = self.schedule.start.filter(|start| (first_frame..=last_frame).contains(start));
        start.into_iter().map(f64::from).collect()
    }

    fn lit_frames(&self) -> [f64; 2] {
        self.schedule.lit_frames()
    }
}
