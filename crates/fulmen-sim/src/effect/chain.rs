//! `[[chain]]`: a discharge that jumps from target to target.
//!
//! The places that it touches are its *stops*, and the bolt from one stop to the next is a *link*. The links light one
//! after another, and go dark together.

use std::collections::BTreeSet;
use std::sync::Arc;

use fulmen_geo::Layer;
use glam::DVec3;

use super::info::{AutomaticValues, EffectInfo, EffectKind, ObjectRoles};
use super::interface::{Effect, EffectSettings, EventSpan, Moment};
use super::layers::{LitBolt, join_curves};
use super::words::counted;
use crate::deform::{Drift, LoopTime, Writhe};
use crate::discharge::{Birth, BoltHistory, Discharge, EffectEvent, MotionNeeds};
use crate::domain::{Domain, Obstacle};
use crate::error::{Blame, Error, Result, Side, ensure};
use crate::light::lit_curves;
use crate::limits::check_bolts;
use crate::placement::place;
use crate::plan::{Assembly, FramePart, Plan, PlannedValue};
use crate::random::Seed;
use crate::settings::{Chain, ChainOrder, Identity, Keyed, Place, Steering};
use crate::spec::{DischargeSpec, EffectOptions, PointVelocities, WorldPlace};
use crate::store::Store;
use crate::timing::{Clock, Exposure, Pulse};
use crate::world::World;

/// How much a lit chain brightens the scene, where a return stroke gives 1.
const FLASH: f32 = 0.3;
/// The share of a link's brightness that its branches keep once they have flared.
const BRANCH_FLOOR: f32 = 0.15;
/// Links are brief, so the waves that ripple along them move this many times as fast as an arc's do by default.
const WRITHE_SPEED: f64 = 2.0;
/// A link and its branches are taken to stay within this many of its own lengths from its middle, even on a detour. A
/// stop that is farther away, and does not move, is not treated as an obstacle.
const LINK_REACH: f64 = 5.0;
/// The `delay` setting is in seconds, so it seldom gives whole frames exactly. If it is within this share of a frame of
/// a whole number of frames, it is rounded to that number.
const DELAY_TOLERANCE: f64 = 0.02;

struct ChainLink {
    spec: DischargeSpec,
    /// The frame, with its fraction, on which it lights.
    start_frame: f64,
    /// Its brightness over time, from then on.
    pulse: Pulse,
}

struct ChainEffect {
    info: EffectInfo,
    /// There is at least one.
    links: Vec<ChainLink>,
    /// Whether the first stop is the `from` setting, and not the first of `targets`.
    has_from: bool,
    seed: Seed,
    /// The origin of the layer's points.
    origin: DVec3,
    clock: Clock,
    /// The frame on which the scene's objects are posed while the links grow.
    pose_frame: f64,
    writhe: Keyed<f64>,
    /// The bolts that have been grown, keyed by the index of the link.
    bolts: Store<BoltHistory>,
}

impl EffectSettings for Chain {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn keyframe_offset(&self, _: f64) -> f64 {
        f64::from(-self.shift)
    }

    fn fill_shot_defaults(&mut self, _: &World, first_frame: i32, last_frame: i32) -> Result<()> {
        self.frame.get_or_insert((first_frame + 1).min(last_frame));
        Ok(())
    }

    fn resolve(&self, world: &World) -> Result<Box<dyn Effect>> {
        let shifted = self.shifted();
        let options =
            EffectOptions { velocities: PointVelocities::of_ends_if(self.motion_blur), ..EffectOptions::default() };
        let steering = Steering { avoid: self.avoid.clone(), clearance: self.clearance, ..Steering::default() };
        let spec = DischargeSpec::for_many(&steering, &shifted.channel, world.up)?.with_options(options);
        check_bolts("targets", self.targets.len() as f64, self.channel.steps)?;
        let frame = self.frame.unwrap_or(1);
        let pose_frame = self.pose_frame.unwrap_or(frame);
        let stops = stops(self, world, pose_frame.into())?;
        let mut links = links(self, &spec, &stops, world);

        let seed = world.seed(&self.identity);
        let has_from = self.from.is_some();
        let solid_stops = solid_stops(&stops, world, pose_frame.into());
        let mut domains = Vec::new();
        for (index, link) in links.iter_mut().enumerate() {
            let domain = place(world, &link.spec, pose_frame.into(), seed.at(index as u64), None);
            let domain = domain.map_err(|error| blame_link(error, index, has_from))?;
            link.spec = link.spec.clone().among_targets(targets_in_the_way(&solid_stops, &domain, world));
            domains.push(domain);
        }

        let roles = ObjectRoles {
            struck: self.from.iter().chain(&self.targets).filter_map(Place::object).cloned().collect(),
            avoided: self.avoid.iter().cloned().collect(),
            ..ObjectRoles::default()
        };
        let automatic = AutomaticValues::of_channel(&self.channel, domains[0].struck().is_some());
        let info = EffectInfo {
            pose_frame: Some(pose_frame),
            has_named_pose_frame: self.pose_frame.is_some(),
            contact_frame: shifted.frame,
            automatic: automatic.integer("frame", frame).integer("pose_frame", frame).0,
            ..EffectInfo::new(EffectKind::Chain, &shifted.identity, roles, world)
        };
        Ok(Box::new(ChainEffect {
            info,
            links,
            has_from,
            seed,
            origin: domains[0].origin,
            clock: Clock::steady(world.fps),
            pose_frame: pose_frame.into(),
            writhe: shifted.writhe,
            bolts: Store::default(),
        }))
    }
}

/// Everything that the chain touches, in the order in which it does.
fn stops(chain: &Chain, world: &World, frame: f64) -> Result<Vec<WorldPlace>> {
    let mut stops: Vec<_> =
        chain.from.iter().chain(&chain.targets).map(|place| WorldPlace::new(place, world.up)).collect();
    ensure(stops.len() >= 2, "targets", "a chain needs `from` and at least one target, or at least two targets")?;
    if chain.order == ChainOrder::Given {
        return Ok(stops);
    }
    let first_setting = if chain.from.is_some() { "from" } else { "targets" };
    let mut here = world.middle(&stops[0], frame, None).blame(first_setting)?;
    for next in 1..stops.len() {
        let middles = stops[next..].iter().map(|stop| world.middle(stop, frame, Some(here)).blame("targets"));
        let middles = middles.collect::<Result<Vec<_>>>()?;
        let distance = |candidate: &usize| middles[*candidate].distance(here);
        let nearest = (0..middles.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
        stops.swap(next, next + nearest);
        here = middles[nearest];
    }
    Ok(stops)
}

/// The stops that are solid objects, each once, as they stand on a frame.
fn solid_stops(stops: &[WorldPlace], world: &World, frame: f64) -> Vec<Obstacle> {
    let names = BTreeSet::from_iter(stops.iter().filter_map(WorldPlace::object));
    let solid = |name: &str| world.surface(name, frame).ok().map(|collider| Obstacle::new(name, collider));
    names.into_iter().filter(|name| !world.is_fog(name)).filter_map(solid).collect()
}

/// The names of the solid stops that a link in this `domain` must go round.
///
/// A stop that holds an end of the link, as a room does, cannot be gone round. One that stays far away need not be.
fn targets_in_the_way(solid_stops: &[Obstacle], domain: &Domain, world: &World) -> Vec<String> {
    let middle = domain.source().midpoint(domain.target());
    let reach = LINK_REACH * domain.gap();
    let link_moves = domain.colliders.obstacles.iter().any(|obstacle| obstacle.moves(world));
    let is_in_the_way = |stop: &&Obstacle| {
        let is_listed = domain.colliders.obstacles.iter().any(|obstacle| obstacle.name == stop.name);
        let may_be_near = link_moves || stop.moves(world) || stop.collider.distance(middle, reach) < reach;
        !is_listed
            && may_be_near
            && !stop.collider.encloses(domain.source())
            && !stop.collider.encloses(domain.target())
    };
    solid_stops.iter().filter(is_in_the_way).map(|stop| stop.name.clone()).collect()
}

/// The links between the `stops`, each of which is grown by a spec like `spec`.
fn links(chain: &Chain, spec: &DischargeSpec, stops: &[WorldPlace], world: &World) -> Vec<ChainLink> {
    let first_frame = f64::from(chain.frame.unwrap_or(1) + chain.shift);
    let mut delay_frames = chain.delay * world.fps;
    if (delay_frames - delay_frames.round()).abs() < DELAY_TOLERANCE {
        delay_frames = delay_frames.round();
    }
    let link_count = stops.len() - 1;
    let link = |index: usize| {
        let later_links = link_count - 1 - index;
        let seconds_until_fade = later_links as f64 * delay_frames / world.fps + chain.hold;
        ChainLink {
            spec: spec.between(stops[index].clone(), stops[index + 1].clone()),
            start_frame: first_frame + index as f64 * delay_frames,
            pulse: Pulse { attack: chain.attack, hold: (seconds_until_fade - chain.attack).max(0.0), fade: chain.fade },
        }
    };
    (0..link_count).map(link).collect()
}

/// Rewords an error about an end of the link with this index. Every end but the chain's own `from` is one of `targets`.
fn blame_link(error: Error, index: usize, has_from: bool) -> Error {
    error.map_end(|side, cause| match side {
        Side::Source if index == 0 && has_from => Error::key("from", cause),
        _ => Error::key("targets", format!("link {}: {cause}", index + 1)),
    })
}

impl ChainEffect {
    /// The bolt of the link with this index.
    fn bolt(&self, world: &World, index: usize) -> Result<Arc<BoltHistory>> {
        self.bolts.get(index as i64, || {
            let birth = Birth {
                lit_frames: self.lit_frames(),
                ..Birth::new(self.pose_frame, self.seed.at(index as u64), self.origin)
            };
            let discharge = Discharge::grow(world, self.links[index].spec.clone(), birth)?;
            Ok(BoltHistory::new(discharge.within_limit("targets", self.links.len())?))
        })
    }

    /// Lists the bolt of the link with this index in a plan.
    fn plan_bolt<'a>(&'a self, plan: &mut Plan<'a>, index: usize) -> PlannedValue {
        let world = plan.world;
        let list_poses = |plan: &mut Plan<'a>| plan.poses(self.links[index].spec.objects(), self.pose_frame);
        plan.bolt(&self.bolts, index as i64, list_poses, move || self.bolt(world, index))
    }

    /// The time for which a frame's shutter is open, counted from when the link with this index lights.
    fn exposure(&self, index: usize, frame: f64) -> Exposure {
        self.clock.exposure(frame).since(self.clock.seconds(self.links[index].start_frame))
    }

    fn is_lit(&self, index: usize, moment: Moment) -> bool {
        moment.frame().is_none_or(|frame| self.links[index].pulse.mean(self.exposure(index, frame)) != 0.0)
    }

    /// The link with this index, at a moment at which it is lit.
    fn lit_link(&self, world: &World, index: usize, moment: Moment) -> Result<LitBolt> {
        let strike_id = index as i32;
        let Some(frame) = moment.frame() else {
            let curves = self.bolt(world, index)?.still_curves(world, strike_id)?;
            return Ok(LitBolt { curves, brightness: 1.0 });
        };
        let pulse = self.links[index].pulse;
        let exposure = self.exposure(index, frame);
        let trunk_life = pulse.mean(exposure);
        // The branches flare as the link lands, and then leave the current to the trunk.
        let flare = Pulse { hold: pulse.attack, ..pulse }.mean(exposure);
        let branch_life = flare.clamp(BRANCH_FLOOR * trunk_life, trunk_life);

        let state = self.bolt(world, index)?.state_at(world, frame)?;
        let is_on_branch =
            |point: usize| state.lengths().outward_distance[point] > 0.0 && state.bolt().trunk().is_some();
        let lit =
            lit_curves(state.bolt(), strike_id, |point| if is_on_branch(point) { branch_life } else { trunk_life });
        let writhe = Writhe::new(
            self.seed.at(index as u64),
            state.discharge().heading(),
            self.writhe.at(frame),
            WRITHE_SPEED,
            LoopTime::unlooped(exposure.open),
        );
        let curves = state.moved_curves(world, lit, frame, writhe.as_ref())?;
        Ok(LitBolt { curves, brightness: trunk_life })
    }

    fn link_events(&self, world: &World, index: usize, span: EventSpan) -> Result<Vec<EffectEvent>> {
        let frame = self.links[index].start_frame;
        self.bolt(world, index)?.first().ignition_events(world, frame, true, span.query(index as i32))
    }
}

impl Effect for ChainEffect {
    fn info(&self) -> &EffectInfo {
        &self.info
    }

    fn plan_layer<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Layer> {
        let world = plan.world;
        let mut parts = Vec::new();
        for index in (0..self.links.len()).filter(|&index| self.is_lit(index, moment)) {
            let spec = &self.links[index].spec;
            let bolt = self.plan_bolt(plan, index);
            let motion = MotionNeeds::list(plan, spec, &Drift::default(), moment.frame()).with_velocities(plan, spec);
            let needs = motion.of_bolt(plan, &bolt, move || self.bolt(world, index).map(Some));
            parts.push(plan.part(needs, move || {
                self.lit_link(world, index, moment).map_err(|error| blame_link(error, index, self.has_from))
            }));
        }
        Box::new(move || {
            let links = FramePart::take_all(&parts)?;
            let flash = FLASH * links.iter().map(|link| link.brightness).fold(0.0, f32::max);
            let curves = join_curves(self.origin, links.into_iter().map(|link| link.curves));
            Ok(Layer { curves, flash, ..Layer::default() })
        })
    }

    fn plan_events<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Vec<EffectEvent>> {
        let world = plan.world;
        let span = moment.span();
        let mut parts = Vec::new();
        for index in (0..self.links.len()).filter(|&index| span.holds(self.links[index].start_frame)) {
            let bolt = self.plan_bolt(plan, index);
            parts.push(plan.part(bolt.need, move || {
                self.link_events(world, index, span).map_err(|error| blame_link(error, index, self.has_from))
            }));
        }
        Box::new(move || Ok(FramePart::take_all(&parts)?.concat()))
    }

    fn summary(&self, span: EventSpan) -> String {
        let links = counted(self.links.len(), "link", "links");
        let [lit_from, dark_from] = self.lit_frames();
        if span == EventSpan::Still { links } else { format!("{links}, lit on {lit_from}-{}", dark_from.ceil() - 1.0) }
    }

    fn flashes(&self, first: i32, last: i32) -> Vec<f64> {
        // The links add up to one light, which does not dip between them. So only the first is a flash.
        let start_frame = self.links[0].start_frame;
        let span = EventSpan::Frames { first, last };
        if span.holds(start_frame) { vec![start_frame] } else { Vec::new() }
    }

    fn lit_frames(&self) -> [f64; 2] {
        let last_link = &self.links[self.links.len() - 1];
        let end_seconds = self.clock.seconds(last_link.start_frame) + last_link.pulse.end();
        [self.links[0].start_frame, self.clock.frame(end_seconds)]
    }
}
