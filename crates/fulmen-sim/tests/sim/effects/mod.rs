//! The effects, and everything else that knows about time.

mod agreement;
mod animation;
mod arc;
mod chain;
mod changing;
mod colour;
mod crawl;
mod ends;
mod exposure;
mod flash;
mod held;
mod keys;
mod kinds;
mod landing;
mod once;
mod outline;
mod range;
mod scale;
mod second_channel;
mod shot;
mod slide;
mod weather;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use fulmen_geo::{Collider, Curves, Event, Layer, Mesh, MeshPart, Pose, Primitive, SceneObject, Shape};
use fulmen_sim::settings::Scene;
use fulmen_sim::{Cancel, Moment, Result, Simulation};
use glam::DVec3;

/// An object that a function of the frame poses, at 24 frames a second.
struct Moving<F>(F);

impl<F: Fn(f64) -> Pose + Send + Sync> SceneObject for Moving<F> {
    fn is_animated(&self) -> bool {
        true
    }

    fn pose(&self, seconds: f64) -> std::result::Result<Arc<Pose>, fulmen_geo::PoseError> {
        Ok(Arc::new(self.0(seconds * 24.0)))
    }
}

type Set = Vec<(&'static str, Box<dyn SceneObject>)>;

fn moving(pose: impl Fn(f64) -> Pose + Send + Sync + 'static) -> Box<dyn SceneObject> {
    Box::new(Moving(pose))
}

fn fixed(primitive: Primitive) -> Box<dyn SceneObject> {
    Box::new(Arc::new(Pose { primitive: Some(primitive), ..Pose::default() }))
}

fn ball(center: [f64; 3], radius: f64) -> Box<dyn SceneObject> {
    fixed(Primitive::Sphere { center: center.into(), radius })
}

/// A closed mesh: the unit sphere, with each point moved by `place`.
fn blob(place: impl Fn(DVec3) -> DVec3) -> Pose {
    let part = MeshPart::new(0, blob_shape(place).into(), glam::DAffine3::IDENTITY);
    Pose { mesh: vec![part].into(), ..Pose::default() }
}

fn blob_shape(place: impl Fn(DVec3) -> DVec3) -> Shape {
    const RINGS: u32 = 16;
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    for (ring, around) in (0..=RINGS).flat_map(|ring| (0..RINGS).map(move |around| (ring, around))) {
        let [down, turn] = [ring, 2 * around].map(|step| std::f64::consts::PI * f64::from(step) / f64::from(RINGS));
        let at = DVec3::new(libm::sin(down) * libm::cos(turn), libm::sin(down) * libm::sin(turn), libm::cos(down));
        points.push(place(at));
        let [here, next] = [around, (around + 1) % RINGS].map(|around| ring * RINGS + around);
        if ring < RINGS {
            triangles.extend([[here, here + RINGS, next + RINGS], [here, next + RINGS, next]]);
        }
    }
    Shape::new(&points, triangles)
}

fn try_shot(text: &str, set: Set) -> Result<Simulation> {
    let scene: Scene = toml::from_str(text).unwrap();
    let objects: BTreeMap<_, _> = set.into_iter().map(|(name, object)| (name.to_owned(), object)).collect();
    Simulation::new(&scene, objects, Cancel::default())
}

fn shot(text: &str) -> Simulation {
    try_shot(text, Vec::new()).unwrap()
}

fn layer(shot: &Simulation, frame: i32) -> Layer {
    shot.frame(Moment::Frame(frame)).unwrap().layers.remove(0)
}

fn curves(shot: &Simulation, frame: i32) -> Curves {
    layer(shot, frame).curves
}

fn events(shot: &Simulation, frames: RangeInclusive<i32>) -> Vec<Event> {
    shot.events(Moment::Frame(*frames.start())..=Moment::Frame(*frames.end())).unwrap()
}

/// The highest `life` on the main channels, or off them.
fn brightest(curves: &Curves, is_main: bool) -> f32 {
    let spans = curves.spans().zip(&curves.is_main).filter(|(_, main)| (**main == 1) == is_main);
    spans.flat_map(|(span, _)| &curves.life[span]).fold(0.0, |most, &life| most.max(life))
}

fn trunk(curves: &Curves) -> Vec<DVec3> {
    curves.spans().next().unwrap().map(|point| curves.world(point)).collect()
}

/// The farthest that any point has moved between two copies of a line.
fn jump(before: &[DVec3], after: &[DVec3]) -> f64 {
    assert_eq!(before.len(), after.len(), "it was drawn anew");
    before.iter().zip(after).map(|(a, b)| a.distance(*b)).fold(0.0, f64::max)
}

/// How many segments touch a solid, leaving out the very ends of curves, which may lie on it.
fn crossings(curves: &Curves, solid: &Collider) -> usize {
    let inner = curves.spans().flat_map(|span| span.start + 1..span.end.saturating_sub(2));
    let segments = inner.map(|point| (curves.world(point), curves.world(point + 1)));
    segments.filter(|&(start, end)| start != end && solid.first_hit(start, end).is_some()).count()
}
