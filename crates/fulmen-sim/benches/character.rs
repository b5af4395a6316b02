//! Measures lightning on an animated character that runs in a loop: an arc that ends on it, and arcs that crawl over
//! it.
//!
//! It times a sequence of frames on one thread and on two. It also times a late frame that is made alone, as a render
//! farm would make it, which must not cost much more than an early one.

use std::f64::consts::{PI, TAU};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use fulmen_geo::{Frame, MeshPart, Pose, PoseError, SceneObject};
use fulmen_sim::settings::{ArcEffect, Crawl, Place, Scene};
use fulmen_sim::{Cancel, Moment, Simulation};
use glam::{DAffine3, DQuat, DVec3};
use rayon::prelude::*;

/// The duration of the character's loop in seconds. It is 29 frames, so the early and the late frame have different
/// poses.
const STRIDE_SECONDS: f64 = 29.0 / 24.0;
/// The early frame that is made alone.
const EARLY_FRAME: i32 = 48;
/// The late frame that is made alone.
const LATE_FRAME: i32 = 2400;
/// The number of triangles in the character when frames are made alone.
const LONE_FRAME_TRIANGLES: u32 = 100_000;
/// As a limb swings, it also bends: a point moves forwards by `LIMB_BEND * (the limb's angle) * (distance from root)²`.
const LIMB_BEND: f64 = 0.2;

/// The torso or a limb: an ellipsoid that hangs down from its root and swings about the X axis.
struct BodyPart {
    root: DVec3,
    radius: f64,
    length: f64,
    /// The greatest angle of the swing, in radians. Its sign says whether the part starts forwards or backwards.
    swing: f64,
}

/// The torso, the two arms and the two legs.
const BODY_PARTS: [BodyPart; 5] = [
    BodyPart { root: DVec3::new(0.0, 0.0, 1.7), radius: 0.2, length: 0.85, swing: 0.05 },
    BodyPart { root: DVec3::new(0.25, 0.0, 1.45), radius: 0.06, length: 0.7, swing: 0.7 },
    BodyPart { root: DVec3::new(-0.25, 0.0, 1.45), radius: 0.06, length: 0.7, swing: -0.7 },
    BodyPart { root: DVec3::new(0.1, 0.0, 0.95), radius: 0.09, length: 0.95, swing: -0.6 },
    BodyPart { root: DVec3::new(-0.1, 0.0, 0.95), radius: 0.09, length: 0.95, swing: 0.6 },
];

/// A scene with an arc from a point in the air to the character.
fn arc_scene() -> Scene {
    let arc = ArcEffect {
        from: Some([0.3, -1.5, 1.1].into()),
        to: Some(Place::Object("body".into())),
        pose_frame: Some(1),
        ..ArcEffect::default()
    };
    Scene { arc: vec![arc], ..Scene::default() }
}

/// A scene with arcs that crawl over the character.
fn crawl_scene() -> Scene {
    Scene { crawl: vec![Crawl { on: Some("body".into()), ..Crawl::default() }], ..Scene::default() }
}

/// The running character. Each of its parts is a deformed copy of one unit sphere.
struct RunningCharacter {
    sphere_points: Vec<DVec3>,
    sphere_triangles: Vec<[u32; 3]>,
}

impl RunningCharacter {
    /// A character with about this many triangles in all.
    fn new(triangle_count: u32) -> Self {
        // A sphere has as many rings as it has points round each ring, and two triangles for each point.
        let triangles_per_part = triangle_count / BODY_PARTS.len() as u32;
        let rings = (triangles_per_part / 2).isqrt();
        let mut sphere_points = Vec::new();
        let mut sphere_triangles = Vec::new();
        for ring in 0..=rings {
            for around in 0..rings {
                let polar_angle = PI * f64::from(ring) / f64::from(rings);
                let azimuth = TAU * f64::from(around) / f64::from(rings);
                let ring_radius = libm::sin(polar_angle);
                let height = libm::cos(polar_angle);
                sphere_points.push(DVec3::new(
                    ring_radius * libm::cos(azimuth),
                    ring_radius * libm::sin(azimuth),
                    height,
                ));
                if ring < rings {
                    let here = ring * rings + around;
                    let next = ring * rings + (around + 1) % rings;
                    sphere_triangles.push([here, here + rings, next + rings]);
                    sphere_triangles.push([here, next + rings, next]);
                }
            }
        }
        Self { sphere_points, sphere_triangles }
    }
}

impl SceneObject for RunningCharacter {
    fn is_animated(&self) -> bool {
        true
    }

    fn span(&self) -> Option<[f64; 2]> {
        Some([0.0, STRIDE_SECONDS])
    }

    fn loops(&self) -> bool {
        true
    }

    fn pose(&self, seconds: f64) -> Result<Arc<Pose>, PoseError> {
        let swing_share = libm::sin(TAU * seconds / STRIDE_SECONDS);
        let mut parts = Vec::new();
        for (part_id, part) in (0..).zip(&BODY_PARTS) {
            let rotation = DQuat::from_rotation_x(part.swing * swing_share);
            let deform = |on_sphere: &DVec3| {
                let depth = 0.5 * (1.0 - on_sphere.z) * part.length;
                let bend = LIMB_BEND * part.swing * swing_share * depth * depth;
                part.root + rotation * DVec3::new(part.radius * on_sphere.x, part.radius * on_sphere.y + bend, -depth)
            };
            let points: Vec<DVec3> = self.sphere_points.iter().map(deform).collect();
            parts.push(MeshPart::of_triangles(part_id, DAffine3::IDENTITY, &points, self.sphere_triangles.clone()));
        }
        Ok(Arc::new(Pose { mesh: parts.into(), ..Pose::default() }))
    }
}

/// The result of making some frames.
struct PlayedFrames {
    last_frame: Frame,
    milliseconds_per_frame: f64,
}

/// Starts a new simulation of `scene` on a character of `triangle_count` triangles, and makes the given frames.
fn play(scene: &Scene, triangle_count: u32, frames: RangeInclusive<i32>) -> PlayedFrames {
    let body: Box<dyn SceneObject> = Box::new(RunningCharacter::new(triangle_count));
    let start = Instant::now();
    let objects = [("body".to_owned(), body)].into();
    let simulation = Simulation::new(scene, objects, Cancel::default()).expect("the scene is valid");

    let frame_numbers: Vec<i32> = frames.collect();
    let mut last_frame = Frame::default();
    // The frames are made a few at a time in parallel, as a bake makes them.
    for batch in frame_numbers.chunks(2 * rayon::current_num_threads()) {
        let made =
            batch.par_iter().map(|&frame| simulation.frame(Moment::Frame(frame)).expect("the frame can be made"));
        last_frame = made.reduce_with(|_, later| later).unwrap_or(last_frame);
    }
    PlayedFrames {
        last_frame,
        milliseconds_per_frame: 1e3 * start.elapsed().as_secs_f64() / frame_numbers.len() as f64,
    }
}

/// Times the first two seconds of each effect on one thread, and then on two.
fn measure_sequences() {
    let two_threads = rayon::ThreadPoolBuilder::new().num_threads(2).build().expect("threads can start");
    let cases = [("crawl", crawl_scene(), 5000), ("crawl", crawl_scene(), 112_000), ("arc", arc_scene(), 112_000)];
    for (name, scene, triangle_count) in cases {
        let time_sequence = || play(&scene, triangle_count, 1..=48).milliseconds_per_frame;
        let on_one = time_sequence();
        let speedup = on_one / two_threads.install(time_sequence);
        println!(
            "character: {name} on {triangle_count} triangles, {on_one:.1} ms a frame; \
             two threads are {speedup:.2} times as quick"
        );
    }
}

/// Compares late frames of an arc with early ones, when each is made alone.
fn measure_lone_frames() {
    let make_alone = |frame: i32| play(&arc_scene(), LONE_FRAME_TRIANGLES, frame..=frame);
    let early_ms = make_alone(EARLY_FRAME).milliseconds_per_frame;
    let PlayedFrames { last_frame: late_frame, milliseconds_per_frame: late_ms } = make_alone(LATE_FRAME);
    println!(
        "character: frame {LATE_FRAME} alone {late_ms:.0} ms / frame {EARLY_FRAME} {early_ms:.0} ms = {:.2}  (at most 2)",
        late_ms / early_ms
    );

    // One frame's cost depends on how many earlier frames it must replay, so this takes every sixth frame of two
    // seconds.
    let mean_ms_from = |first_frame: i32| {
        let frames = (first_frame..first_frame + 48).step_by(6);
        let frame_count = frames.len() as f64;
        frames.map(|frame| make_alone(frame).milliseconds_per_frame).sum::<f64>() / frame_count
    };
    let early_mean = mean_ms_from(EARLY_FRAME);
    let late_mean = mean_ms_from(LATE_FRAME);
    let ratio = late_mean / early_mean;
    println!("character: the mean of the two seconds from each, {late_mean:.0} ms / {early_mean:.0} ms = {ratio:.2}");

    // A frame depends on at most the two seconds before it, and this sequence is twice as long as that.
    let in_sequence = play(&arc_scene(), LONE_FRAME_TRIANGLES, LATE_FRAME - 100..=LATE_FRAME).last_frame;
    assert!(late_frame == in_sequence, "a frame made alone differs from the same frame made in a sequence");
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("there is no pool yet");
    measure_sequences();
    measure_lone_frames();
}
