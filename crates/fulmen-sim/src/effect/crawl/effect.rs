//! Resolves a `[[crawl]]`, and grows and lights the arcs that each frame shows.
//!
//! A crawl is many short-lived arcs that run over a surface. Each is grown along a path within the *territory*, which
//! is the part of the surface that is open to arcs, on the surface as it stands when the arc is born. It is then bound
//! to that surface for its lifetime. A *still* is a scene with no range of frames.

use std::sync::Arc;

use fulmen_geo::{Collider, EventKind, Layer};
use glam::DVec3;

use super::binding::BoundArc;
use super::loops::LoopMotion;
use super::schedule::{CrawlLifetime, CrawlSchedule};
use super::surface::CrawlSurface;
use super::territory::{SurfacePath, Territory};
use crate::bolt::Contact;
use crate::deform::{Crackle, HALF_SHUTTER, LoopTime};
use crate::detail::narrow_towards;
use crate::discharge::EffectEvent;
use crate::domain::{Colliders, Context, Domain, Guide, Obstacle, Obstacles, SurfaceConstraint};
use crate::effect::info::{AutomaticValues, EffectInfo, EffectKind, ObjectRoles};
use crate::effect::interface::{Effect, EffectSettings, EventSpan, Moment, opening_frame};
use crate::effect::layers::{LitBolt, join_curves, strike_id};
use crate::effect::words::check_start_and_end;
use crate::error::{Blame, Result, ensure};
use crate::generator::grow;
use crate::light::{light_crawling_arc, vary_crawling_arc};
use crate::limits::{check_bolts, check_points};
use crate::placement::{focus_on_frame, focus_path};
use crate::plan::{Assembly, FramePart, Need, Plan};
use crate::settings::{Channel, Crawl, Identity, Keyed, Place, Steering};
use crate::spec::{DischargeSpec, WorldPlace};
use crate::store::Store;
use crate::timing::Clock;
use crate::world::World;

/// How many ways over the surface an arc tries. If it cannot grow along any, it stays dark.
const ATTEMPTS: u64 = 6;
/// How much one arc brightens the scene, where a return stroke gives 1.
const FLASH_PER_ARC: f32 = 0.015;
/// The most that all arcs together brighten the scene.
const MAX_FLASH: f32 = 0.2;
/// The `output.tolerance` of a crawl if the scene gives none. A crawl's points change on every frame, so its caches
/// would be far larger than a strike's, whose points are stored once.
const DEFAULT_TOLERANCE: f64 = 0.0015;
/// The key under which the posed objects of a still are stored. No frame has this number.
const STILL_KEY: i64 = i64::MIN;

struct CrawlEffect {
    info: EffectInfo,
    surface: CrawlSurface,
    schedule: CrawlSchedule,
    spec: DischargeSpec,
    /// The frame on which the objects are posed for the arcs of a still, unless the still shows moving objects on
    /// another.
    pose_frame: i32,
    /// How high the arcs loop off the surface.
    lift: Keyed<f64>,
    /// Scales the jagged noise that shakes the arcs.
    writhe: Keyed<f64>,
    motion_blur: bool,
    /// The arcs that have been grown, keyed by number. An arc that found no room is `None`.
    arcs: Store<Option<CrawlingArc>>,
    /// The objects as the arcs meet them, keyed by frame, or by `STILL_KEY`.
    posed_sets: Store<CrawlFrame>,
}

struct CrawlingArc {
    bound: BoundArc,
    /// How strong it is beside the others, where 1 is a strong one.
    strength: f32,
    /// The viewpoints near which it was given extra detail for a close-up, if there are any.
    focus: Vec<DVec3>,
}

/// The scene's objects as the arcs of one frame meet them.
struct CrawlFrame {
    moment: Moment,
    frame: i32,
    /// The surface, and then everything else that no arc may cross.
    obstacles: Obstacles,
    /// Whether any of those is animated.
    has_moving_obstacle: bool,
    /// The surface when the shutter opens and when it closes, if the arcs get velocities.
    shutter_surfaces: Option<[Arc<Collider>; 2]>,
}

impl EffectSettings for Crawl {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn keyframe_offset(&self, _: f64) -> f64 {
        f64::from(-self.shift)
    }

    fn fill_shot_defaults(&mut self, world: &World, _: i32, _: i32) -> Result<()> {
        if self.pose_frame.is_none() {
            let opening = opening_frame(self.on.iter().filter_map(|on| world.span(on)));
            let needed = self.on.iter().chain(self.from.iter().filter_map(Place::object));
            self.pose_frame = Some(world.first_frame_with(&Vec::from_iter(needed.map(String::as_str)), opening));
        }
        Ok(())
    }

    fn resolve(&self, world: &World) -> Result<Box<dyn Effect>> {
        check_start_and_end(self.start, self.end)?;
        let crawl = self.shifted();
        let steering = Steering { avoid: crawl.avoid.clone(), clearance: crawl.clearance, ..Steering::default() };
        let spec = DischargeSpec::for_many(&steering, &crawl.channel, world.up)?;
        let cause = "cannot be false in a crawl, whose arcs keep to the surface";
        ensure(crawl.channel.growth.directed, "growth.directed", cause)?;
        check_bolts("density", crawl.density.highest(), crawl.channel.steps)?;
        ensure(crawl.lifetime[0] <= crawl.lifetime[1], "lifetime", "the shortest life comes first")?;
        ensure(crawl.reach.is_none() || crawl.from.is_some(), "reach", "is measured from `from`, which is not set")?;

        let pose_frame = crawl.pose_frame.unwrap_or(1);
        let surface = CrawlSurface::new(&crawl, world, pose_frame.into())?;
        // Posing the obstacles once refuses any that is unfit before an arc is grown.
        Colliders::resolve(world, &spec.colliders, pose_frame.into())?;
        Territory::check(&surface, world, pose_frame.into())?;
        let schedule = CrawlSchedule {
            density: crawl.density.clone(),
            lifetime_frames: crawl.lifetime.map(|seconds| (seconds * world.fps).max(1.0)),
            start: crawl.start,
            end: crawl.end,
            shift: crawl.shift,
            seed: world.seed(&crawl.identity),
        };
        Ok(Box::new(CrawlEffect {
            info: describe(&crawl, &surface, pose_frame, world),
            surface,
            schedule,
            spec,
            pose_frame,
            lift: crawl.lift.clone(),
            writhe: crawl.writhe.clone(),
            motion_blur: crawl.motion_blur,
            arcs: Store::default(),
            posed_sets: Store::default().with_spares(0),
        }))
    }
}

fn describe(crawl: &Crawl, surface: &CrawlSurface, pose_frame: i32, world: &World) -> EffectInfo {
    let roles = ObjectRoles {
        struck: crawl.on.iter().cloned().collect(),
        avoided: crawl.avoid.iter().cloned().collect(),
        regions: crawl.keep_to.iter().chain(&crawl.keep_off).cloned().collect(),
    };
    let automatic = AutomaticValues::of_channel(&crawl.channel, false)
        .integer("pose_frame", pose_frame)
        .number("length", surface.length)
        .number("stand_off", surface.stand_off);
    let info = EffectInfo::new(EffectKind::Crawl, &crawl.identity, roles, world);
    let has_moving_source =
        surface.from.as_ref().and_then(WorldPlace::object).is_some_and(|name| world.is_animated(name));
    EffectInfo {
        pose_frame: Some(pose_frame),
        follows_set: info.follows_set || has_moving_source,
        default_tolerance: (!asks_for_fine_points(&crawl.channel)).then_some(DEFAULT_TOLERANCE),
        own_solids: Some(crawl.on.iter().chain(&crawl.avoid).cloned().collect()),
        automatic: automatic.0,
        ..info
    }
}

/// Whether the settings ask for close-up detail or an even spacing, which simplifying would undo.
fn asks_for_fine_points(channel: &Channel) -> bool {
    channel.closeup.near.is_some() || channel.closeup.size.is_some() || channel.resample.spacing.is_some()
}

impl CrawlEffect {
    /// The frame on which a still poses the objects for this crawl.
    fn still_frame(&self, world: &World) -> i32 {
        if self.info.follows_set { world.still_frame } else { self.pose_frame }
    }

    /// The surface, and then everything else that no arc may cross, on a frame.
    fn obstacles(&self, world: &World, frame: f64) -> Result<Obstacles> {
        let mut obstacles = vec![Obstacle::new(&self.surface.name, self.surface.on_frame(world, frame)?)];
        obstacles.extend(Colliders::resolve(world, &self.spec.colliders, frame)?.obstacles.iter().cloned());
        Ok(obstacles.into())
    }

    /// Grows the arc of a lifetime. `None` if it finds no room, or if the object that arcs spread from is absent.
    fn grow(&self, world: &World, lifetime: CrawlLifetime) -> Result<Option<CrawlingArc>> {
        let frame = f64::from(lifetime.first_frame);
        if self.surface.from.as_ref().and_then(WorldPlace::object).is_some_and(|name| world.is_absent(name, frame)) {
            return Ok(None);
        }
        let territory = Territory::new(&self.surface, world, frame)?;
        let obstacles = self.obstacles(world, frame)?;
        let surface = SurfaceConstraint { collider: obstacles[0].collider.clone(), stand_off: self.surface.stand_off };
        for attempt in 0..ATTEMPTS {
            let seed = self.schedule.arc_seed(lifetime).at(attempt);
            let Some(SurfacePath { points, end }) = territory.path(seed.of("path")) else { continue };
            let [from, ref between @ .., to] = points[..] else { continue };
            let domain = Domain {
                guide: Guide { points: between.to_vec(), strength: 0.0, radius: None },
                colliders: Colliders { obstacles: obstacles.clone(), surface: Some(surface.clone()), attraction: 1.0 },
                origin: self.surface.origin,
                focus: focus_path(world, &self.spec, frame, [frame, frame + f64::from(lifetime.frames - 1)], to)?,
                ..Domain::between(from, to, Context { seed, cancel: world.cancel.clone() })
            };
            world.note_growth(seed, frame);
            let mut bolt = match grow(&self.spec.bolt, &domain) {
                // These two ends cannot be joined over the surface, but those of another attempt may be.
                Err(error) if error.is_about_end() => continue,
                grown => grown?,
            };
            check_points("density", self.schedule.slot_count() as usize, bolt.points.len())?;
            let strength = vary_crawling_arc(&mut bolt, seed.of("strength"), self.spec.bolt.detail.width.is_some());
            let is_allowed = |spot| territory.allows(spot);
            if let Some(bound) = BoundArc::new(bolt, &obstacles, &surface, end, seed.of("loops"), is_allowed) {
                return Ok(Some(CrawlingArc { bound, strength, focus: domain.focus }));
            }
        }
        Ok(None)
    }

    /// The arc of a lifetime.
    fn arc(&self, world: &World, lifetime: CrawlLifetime) -> Result<Arc<Option<CrawlingArc>>> {
        self.arcs.get(lifetime.number, || self.grow(world, lifetime))
    }

    /// The names of the surface and of all else that no arc may cross.
    fn solids(&self) -> impl Iterator<Item = &str> {
        self.spec.objects().chain([self.surface.name.as_str()])
    }

    /// Lists the arc of a lifetime in a plan.
    fn plan_arc<'a>(&'a self, plan: &mut Plan<'a>, lifetime: CrawlLifetime) -> Option<Need> {
        let world = plan.world;
        let markers = self.surface.keep_to.iter().chain(&self.surface.keep_off).map(String::as_str);
        let objects = self.solids().chain(markers).chain(self.surface.from.as_ref().and_then(WorldPlace::object));
        let list_poses = |plan: &mut Plan<'a>| plan.poses(objects, lifetime.first_frame.into());
        plan.bolt(&self.arcs, lifetime.number, list_poses, move || self.arc(world, lifetime)).need
    }

    /// Whether the arcs get velocities at a moment.
    fn has_velocities(&self, world: &World, moment: Moment) -> bool {
        self.motion_blur && moment != Moment::Still && world.is_animated(&self.surface.name)
    }

    /// Lists in a plan the poses that [`CrawlEffect::pose_set`] takes.
    fn plan_poses(&self, plan: &mut Plan<'_>, moment: Moment, frame: f64) -> Vec<Need> {
        let mut needs = plan.poses(self.solids(), frame);
        if self.has_velocities(plan.world, moment) {
            for time in [frame - HALF_SHUTTER, frame + HALF_SHUTTER] {
                needs.extend(plan.poses([self.surface.name.as_str()], time));
            }
        }
        needs
    }

    fn pose_set(&self, world: &World, moment: Moment, frame: i32) -> Result<CrawlFrame> {
        let obstacles = self.obstacles(world, frame.into())?;
        let mut shutter_surfaces = None;
        if self.has_velocities(world, moment) {
            let surface_at = |offset: f64| self.surface.on_frame(world, f64::from(frame) + offset);
            shutter_surfaces = Some([surface_at(-HALF_SHUTTER)?, surface_at(HALF_SHUTTER)?]);
        }
        let has_moving_obstacle = obstacles.iter().any(|obstacle| world.is_animated(&obstacle.name));
        Ok(CrawlFrame { moment, frame, obstacles, has_moving_obstacle, shutter_surfaces })
    }

    /// The arc of a lifetime on a frame, unless it has none, or the shape under it is gone.
    fn lit_arc(&self, world: &World, lifetime: CrawlLifetime, now: &CrawlFrame) -> Result<Option<LitBolt>> {
        let arc = self.arc(world, lifetime)?;
        let Some(CrawlingArc { bound, strength, focus }) = &*arc else { return Ok(None) };
        let seed = self.schedule.arc_seed(lifetime);
        let seconds = f64::from(now.frame - self.schedule.shift) / world.fps;
        // On this clock the whole lifetime takes 1.
        let age = Clock::steady(lifetime.frames.into()).exposure((now.frame - lifetime.first_frame).into());
        let value_now = |keyed: &Keyed<f64>| now.moment.frame().map_or(keyed.highest(), |frame| keyed.at(frame)) as f32;
        let motion = LoopMotion {
            age: age.open.midpoint(age.close) as f32,
            lift: value_now(&self.lift),
            writhe: value_now(&self.writhe),
            crackle: Crackle { seed: seed.of("writhe"), unit: bound.bolt.gap, time: LoopTime::unlooped(seconds) },
            stand_off: self.surface.stand_off as f32,
        };
        let Some(deformed) = bound.deform(&now.obstacles, now.has_moving_obstacle, &motion) else { return Ok(None) };
        let (curves, trunk_life) = match now.moment {
            Moment::Still => (bound.bolt.curves(0), 1.0),
            Moment::Frame(_) => light_crawling_arc(&bound.bolt, age, seconds, seed.of("flicker")),
        };
        let mut curves = self.spec.bolt.detail.animation.apply(curves, &bound.bolt, now.moment.frame());
        curves.strike_id.fill(strike_id(lifetime.number));
        if let Some(surfaces) = &now.shutter_surfaces {
            curves.velocities = bound.velocities(surfaces, 2.0 * HALF_SHUTTER / world.fps, &deformed);
        }
        curves = deformed.apply(curves);
        let may_differ = focus.len() > 1 || now.has_moving_obstacle;
        if may_differ
            && let Ok(Some(viewpoint)) = focus_on_frame(world, &self.spec, now.frame.into(), bound.end.position)
        {
            narrow_towards(&mut curves, &bound.bolt, focus, viewpoint);
        }
        Ok(Some(LitBolt { curves, brightness: trunk_life * strength.sqrt() }))
    }

    fn event(&self, world: &World, lifetime: CrawlLifetime) -> Result<Option<EffectEvent>> {
        let arc = self.arc(world, lifetime)?;
        let listener = world.camera_position(lifetime.first_frame.into()).blame("camera")?;
        Ok(Option::as_ref(&arc).map(|arc| EffectEvent {
            kind: EventKind::Stroke,
            strike_id: strike_id(lifetime.number),
            frame: lifetime.first_frame.into(),
            contact: Contact::on(&self.surface.name, arc.bound.end),
            strength: arc.strength,
            thunder_distance: listener.map(|listener| arc.bound.bolt.distance_to(listener)),
            burn: None,
        }))
    }
}

impl Effect for CrawlEffect {
    fn info(&self) -> &EffectInfo {
        &self.info
    }

    fn plan_layer<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Layer> {
        let world = plan.world;
        let frame = if let Moment::Frame(frame) = moment { frame } else { self.still_frame(world) };
        let lifetimes =
            if moment == Moment::Still { self.schedule.in_still(frame) } else { self.schedule.alive(frame) };
        let mut parts = Vec::new();
        if !lifetimes.is_empty() {
            let key = if moment == Moment::Still { STILL_KEY } else { frame.into() };
            let posed_set = move || self.posed_sets.get(key, || self.pose_set(world, moment, frame));
            let list_poses = |plan: &mut Plan<'a>| self.plan_poses(plan, moment, frame.into());
            let set_need = plan.shared("pose", &self.posed_sets, key, list_poses, posed_set).need;
            for lifetime in lifetimes {
                let needs = self.plan_arc(plan, lifetime).into_iter().chain(set_need);
                parts.push(plan.part(needs, move || self.lit_arc(world, lifetime, &*posed_set()?)));
            }
        }
        Box::new(move || {
            let arcs = FramePart::take_all(&parts)?;
            let flash = arcs.iter().flatten().fold(0.0, |sum, arc| sum + FLASH_PER_ARC * arc.brightness).min(MAX_FLASH);
            let curves = join_curves(self.surface.origin, arcs.into_iter().flatten().map(|arc| arc.curves));
            Ok(Layer { curves, flash, ..Layer::default() })
        })
    }

    fn plan_events<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Vec<EffectEvent>> {
        let world = plan.world;
        let lifetimes = match moment {
            Moment::Still => self.schedule.in_still(self.still_frame(world)),
            Moment::Frame(frame) => {
                self.schedule.alive(frame).into_iter().filter(|lifetime| lifetime.first_frame == frame).collect()
            }
        };
        let mut parts = Vec::new();
        for lifetime in lifetimes {
            let need = self.plan_arc(plan, lifetime);
            parts.push(plan.part(need, move || self.event(world, lifetime)));
        }
        Box::new(move || Ok(FramePart::take_all(&parts)?.into_iter().flatten().collect()))
    }

    fn summary(&self, _: EventSpan) -> String {
        let CrawlSurface { name, length, .. } = &self.surface;
        format!("up to {} arcs at a time on {name}, each about {length:.3} long", self.schedule.density.highest())
    }

    fn lit_frames(&self) -> [f64; 2] {
        self.schedule.lit_frames()
    }

    fn flashes(&self, _: i32, _: i32) -> Vec<f64> {
        // Each arc is far too faint to flash the scene.
        Vec::new()
    }
}
