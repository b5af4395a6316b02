//! A scene and its objects, checked and ready to give any frame.
//!
//! This module plans frames and events, and [`stretch`] makes many of them in parallel. [`volumes`] adds grids of
//! voxels, and [`warnings`] what may be a mistake.
//!
//! A *shot* is a scene with a range of frames. A *still* is one without: a single sample, with everything fully lit. A
//! *moment* is either a frame of a shot or the still. An effect's *layer* is its curves and lights at a moment.

mod stretch;
mod volumes;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Mutex;

use fulmen_geo::{Curves, Event, Frame, Layer, SceneObject};

pub use self::stretch::MomentPlanner;
use crate::discharge::EffectEvent;
use crate::effect::{self, Effect, EffectInfo, EventSpan, Moment, ObjectRoles};
use crate::error::{Blame, Cancel, Result};
use crate::frames_read::{FramesRead, Sourced, unrecorded};
use crate::hold::Hold;
use crate::light::colour_points;
use crate::plan::{Assembly, Plan};
use crate::settings::{Scene, SceneCamera};
use crate::tasks::Relay;
use crate::world::World;

/// The speed of sound in air at 20 degrees Celsius, in metres a second.
const SPEED_OF_SOUND: f64 = 343.0;
/// The frame that the events of a still are reported on, and that its objects are posed on by default.
const STILL_FRAME: i32 = 1;

/// A scene and its objects. A frame depends on these and on its time alone.
pub struct Simulation {
    scene: Scene,
    world: World,
    /// The enabled effects, in the order of their layers.
    effects: Vec<Box<dyn Effect>>,
    /// What all the effects do with the scene's objects.
    roles: ObjectRoles,
    /// The frames of the objects that were read to resolve the effects.
    opening_reads: FramesRead,
    /// Keeps the poses that were made to resolve the effects, which bolts will grow among.
    _opening_hold: Hold,
    /// Keeps what the frame that was finished last needed, since the next is likely to need much of it.
    latest_hold: Mutex<Hold>,
}

/// What one effect will make.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The effect's name.
    pub name: String,
    /// Its table in a scene file, such as `strike`.
    pub kind: &'static str,
    /// One line about it.
    pub text: String,
}

impl Simulation {
    /// Checks what the scene's settings mean together, and resolves its effects. It grows nothing.
    pub fn new(scene: &Scene, objects: BTreeMap<String, Box<dyn SceneObject>>, cancel: Cancel) -> Result<Self> {
        let opening_hold = Hold::default();
        let resolved = Sourced::try_record(|| opening_hold.during(|| Self::resolve(scene, objects, cancel)))?;
        let opening_reads = resolved.frames_read().clone();
        Ok(Self { opening_reads, _opening_hold: opening_hold, ..resolved.into_value() })
    }

    fn resolve(scene: &Scene, objects: BTreeMap<String, Box<dyn SceneObject>>, cancel: Cancel) -> Result<Self> {
        let mut scene = scene.clone();
        let mut world = World::new(&scene, objects, cancel);
        if let Some(SceneCamera::Object(name)) = &scene.camera {
            world.pose(name, STILL_FRAME.into()).blame("camera")?;
        }
        let span = span_of(&scene);
        let mut effects = Vec::new();
        let mut roles = ObjectRoles::default();
        for settings in effect::all_settings(&mut scene) {
            if !settings.identity().enabled {
                continue;
            }
            let name = settings.identity().name.clone();
            if let EventSpan::Frames { first, last } = span {
                // The defaults go into the stored scene, so an output does not depend on what was read to find them.
                let filled = unrecorded(|| settings.fill_shot_defaults(&world, first, last));
                filled.map_err(|error| error.in_effect(&name))?;
            }
            let effect = settings.resolve(&world).map_err(|error| error.in_effect(&name))?;
            roles.extend(&effect.info().roles);
            effects.push(effect);
        }
        world.still_frame = choose_still_frame(&Vec::from_iter(effects.iter().map(|effect| effect.info())));
        Ok(Self {
            scene,
            world,
            effects,
            roles,
            opening_reads: FramesRead::default(),
            _opening_hold: Hold::default(),
            latest_hold: Mutex::default(),
        })
    }

    /// The frames of the objects that were read to resolve the effects, and that every frame therefore depends on.
    pub fn opening_reads(&self) -> &FramesRead {
        &self.opening_reads
    }

    /// The description of each effect, in the order of the layers.
    pub fn effects(&self) -> impl Iterator<Item = &EffectInfo> {
        self.effects.iter().map(|effect| effect.info())
    }

    /// The frame on which the objects are posed at a moment. For a still, it is the frame that the lightning was grown
    /// on.
    pub fn set_frame(&self, moment: Moment) -> f64 {
        moment.frame().unwrap_or(self.world.still_frame.into())
    }

    /// The objects that lightning starts on, ends on or runs over, which a render's automatic framing makes room for.
    pub fn struck(&self) -> impl Iterator<Item = &str> {
        self.roles.struck.iter().map(String::as_str)
    }

    /// The objects that a render draws, with the ground if it is used. Fogs, and objects that only mark a region, are
    /// left out.
    pub fn drawn(&self) -> BTreeSet<&str> {
        let unmarked = self.world.names().filter(|name| !self.roles.regions.contains(*name));
        let used = self.roles.avoided.iter().map(String::as_str).chain(self.struck());
        unmarked.chain(used).filter(|name| !self.world.is_fog(name)).collect()
    }

    /// The objects that are fogs.
    pub fn fogs(&self) -> impl Iterator<Item = &str> {
        self.world.names().filter(|name| self.world.is_fog(name))
    }

    /// The scene, with every default that comes from its range of frames filled in.
    ///
    /// So each frame has the same lightning, whatever this scene's `frames` setting is later changed to.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// The frame rate, the axes and the scene's objects.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The curves and lights of a moment, with a layer for each effect.
    ///
    /// It may be called from many threads. Bolts are kept for the next frame, so it is fastest in order of time.
    /// [`Simulation::run`] makes many frames faster.
    pub fn frame(&self, moment: Moment) -> Result<Frame> {
        let frame = Relay::default();
        self.run(vec![moment], |planner| {
            let assemble = planner.frame();
            let frame = &frame;
            planner.add("frame", &[], move || Sourced::try_record(assemble).map(|made| frame.put(made)));
        })?;
        Ok(frame.take().into_value())
    }

    fn plan_frame<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Frame> {
        let planned_layers = Vec::from_iter(self.effects.iter().map(|effect| effect.plan_layer(plan, moment)));
        Box::new(move || {
            self.world.cancel.check()?;
            let mut layers = Vec::new();
            for (info, assemble) in self.effects().zip(planned_layers) {
                let layer = assemble().map_err(|error| error.in_effect(&info.name))?;
                layers.push(Self::finish_layer(layer, info, moment));
            }
            Ok(Frame { layers })
        })
    }

    /// Gives an effect's layer its name, its colours and its overall brightness.
    fn finish_layer(mut layer: Layer, info: &EffectInfo, moment: Moment) -> Layer {
        let brightness = info.brightness(moment.frame());
        if brightness == 0.0 {
            layer = Layer { curves: Curves::dark(layer.curves.origin), ..Layer::default() };
        }
        let colours = colour_points(&mut layer.curves, &info.look, info.colours(moment.frame()));
        for life in &mut layer.curves.life {
            *life *= brightness;
        }
        for light in &mut layer.lights {
            light.brightness *= brightness;
        }
        layer.flash *= brightness;
        // Whether `max` and `min` give 0 or -0 differs between builds. Adding zero turns -0 into 0.
        let Curves { energy, life, width, arrival, .. } = &mut layer.curves;
        for value in [energy, life, width, arrival].into_iter().flatten().chain([&mut layer.flash]) {
            *value += 0.0;
        }
        let is_instantaneous = info.is_instantaneous && !layer.curves.is_empty();
        Layer { name: info.name.clone(), colours, is_instantaneous, ..layer }
    }

    /// The events from one moment to another, in order of time. Those of a still are all on frame 1.
    pub fn events(&self, moments: RangeInclusive<Moment>) -> Result<Vec<Event>> {
        let moments = match moments.into_inner() {
            (Moment::Frame(first), Moment::Frame(last)) => (first..=last).map(Moment::Frame).collect(),
            _ => vec![Moment::Still],
        };
        self.events_of(&moments)
    }

    /// The events of some moments, which must be in order.
    pub fn events_of(&self, moments: &[Moment]) -> Result<Vec<Event>> {
        let mut events_of_each = Vec::new();
        self.run(moments.to_vec(), |planner| {
            let assemble = planner.events();
            let events = Relay::default();
            events_of_each.push(events.clone());
            planner.add("events", &[], move || Sourced::try_record(assemble).map(|found| events.put(found)));
        })?;
        Ok(events_of_each.iter().flat_map(|events| events.take().into_value()).collect())
    }

    fn plan_events<'a>(&'a self, plan: &mut Plan<'a>, moment: Moment) -> Assembly<'a, Vec<Event>> {
        let planned_events = Vec::from_iter(self.effects.iter().map(|effect| effect.plan_events(plan, moment)));
        Box::new(move || {
            self.world.cancel.check()?;
            let mut events = Vec::new();
            for (info, assemble) in self.effects().zip(planned_events) {
                for event in assemble().map_err(|error| error.in_effect(&info.name))? {
                    events.push(self.finish_event(event, info, moment.span())?);
                }
            }
            events.sort_by(|a, b| a.time.total_cmp(&b.time));
            Ok(events)
        })
    }

    /// Adds to an event what its effect does not know.
    fn finish_event(&self, event: EffectEvent, info: &EffectInfo, span: EventSpan) -> Result<Event> {
        let is_still = span == EventSpan::Still;
        let frame = if is_still { STILL_FRAME.into() } else { event.frame };
        let set_frame = if is_still { self.set_frame(Moment::Still) } else { frame };
        let listener = self.world.camera_position(set_frame).blame("camera")?;
        let contact_distance = listener.map(|listener| listener.distance(event.contact.position));
        let thunder_metres =
            event.thunder_distance.or(contact_distance).map(|distance| distance * self.world.metres_per_unit);
        Ok(Event {
            effect: info.name.clone(),
            strike_id: event.strike_id,
            kind: event.kind,
            burn: event.burn,
            time: frame / self.world.fps,
            frame: frame.floor() as i32,
            thunder_delay: thunder_metres.map(|metres| metres / SPEED_OF_SOUND),
            position: event.contact.position,
            normal: event.contact.normal,
            object: event.contact.object.map(|name| self.world.name_in_events(name)),
            strength: event.strength * info.brightness((!is_still).then_some(frame.floor())),
        })
    }

    /// A line on each effect, in the order of the layers. It grows nothing.
    pub fn summaries(&self) -> Vec<Summary> {
        let span = span_of(&self.scene);
        let mut summaries = Vec::new();
        for effect in &self.effects {
            let info = effect.info();
            summaries.push(Summary { name: info.name.clone(), kind: info.kind.name(), text: effect.summary(span) });
        }
        summaries
    }

    /// The frames of the shot on which a stroke or a pulse starts, in order. It grows nothing.
    pub fn flashes(&self) -> Vec<i32> {
        let EventSpan::Frames { first, last } = span_of(&self.scene) else { return Vec::new() };
        let starts = self.effects.iter().flat_map(|effect| effect.flashes(first, last));
        Vec::from_iter(BTreeSet::from_iter(starts.map(|frame| frame.floor() as i32)))
    }
}

/// All the time that a scene covers.
fn span_of(scene: &Scene) -> EventSpan {
    scene
        .frames
        .as_ref()
        .map_or(EventSpan::Still, |frames| EventSpan::Frames { first: frames.first(), last: frames.last() })
}

/// The frame that a still poses its objects on: the first `pose_frame` among the effects that differs from
/// `STILL_FRAME`, or else `STILL_FRAME`.
///
/// If any effects depend on moving objects, only those count, since the others look the same on every frame.
fn choose_still_frame(effects: &[&EffectInfo]) -> i32 {
    let any_follows_set = effects.iter().any(|info| info.follows_set);
    let candidates = effects.iter().filter(|info| info.follows_set || !any_follows_set);
    candidates.filter_map(|info| info.pose_frame).find(|&frame| frame != STILL_FRAME).unwrap_or(STILL_FRAME)
}
