//! Times the `dla` generator as it grows a cluster of 200,000 particles in 3D on one core, detail passes included.
//! It also times a Lichtenberg figure on a ball of 130,000 triangles, as feathers and as a cluster.
//!
//! To compare it with fogleman/dlaf, build that program with `D = 3` and 200,000 particles, and put its path in the
//! `DLAF` environment variable.

use std::f64::consts::PI;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

use fulmen_geo::{Collider, Mesh, Pose, Up};
use fulmen_sim::settings::{Channel, Dla, Generator};
use fulmen_sim::{BoltSpec, Domain, Goal, Seed, SurfaceConstraint, grow};
use glam::DVec3;

/// The number of particles in the full-sized cluster.
const PARTICLES: u32 = 200_000;
/// The number of particles in the figure on a surface, which is that of the `lichtenberg` preset.
const SURFACE_PARTICLES: u32 = 40_000;
/// The ball under that figure has this many rings of quads, and as many quads in each ring.
const BALL_RINGS: u32 = 256;
/// The height of that figure above the ball, whose radius is 1.
const STAND_OFF: f64 = 0.005;

/// Grows a cluster of this many particles all round its source, and returns the seconds that it took.
fn seconds_to_grow(particles: u32) -> f64 {
    let dla = Dla { particles: Some(particles), ..Dla::default() };
    let channel = Channel { generator: Generator::Dla, dla, ..Channel::default() };
    let spec = BoltSpec::new(&channel, Up::Z).expect("the settings are valid");
    let domain = Domain { goal: Goal::Open, ..Domain::between(DVec3::ZERO, DVec3::Z, Seed(1)) };
    let start = Instant::now();
    let bolt = grow(&spec, &domain).expect("a cluster grows in empty space");
    assert!(bolt.points.len() >= particles as usize);
    start.elapsed().as_secs_f64()
}

/// A mesh of the unit sphere.
fn ball() -> Pose {
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    for ring in 0..=BALL_RINGS {
        let (radius, height) = libm::sincos(PI * f64::from(ring) / f64::from(BALL_RINGS));
        for side in 0..BALL_RINGS {
            let (y, x) = libm::sincos(2.0 * PI * f64::from(side) / f64::from(BALL_RINGS));
            points.push(DVec3::new(radius * x, radius * y, height));
            let here = ring * BALL_RINGS + side;
            let next = ring * BALL_RINGS + (side + 1) % BALL_RINGS;
            if ring < BALL_RINGS {
                triangles.extend([[here, here + BALL_RINGS, next + BALL_RINGS], [here, next + BALL_RINGS, next]]);
            }
        }
    }
    Pose { mesh: Mesh::new(&points, triangles), ..Pose::default() }
}

/// Indexes the ball and grows a figure with a reach of 1 on it. Returns the seconds that both took.
fn seconds_on_surface(feathers: bool) -> f64 {
    let dla = Dla { particles: Some(SURFACE_PARTICLES), feathers, ..Dla::default() };
    let channel = Channel { generator: Generator::Dla, dla, ..Channel::default() };
    let spec = BoltSpec::new(&channel, Up::Z).expect("the settings are valid");
    let source = DVec3::X * (1.0 + STAND_OFF);
    let mut domain = Domain { goal: Goal::Open, ..Domain::between(source, source + DVec3::Z, Seed(1)) };
    let pose = Arc::new(ball());
    let start = Instant::now();
    domain.colliders.surface =
        Some(SurfaceConstraint { collider: Arc::new(Collider::new(pose)), stand_off: STAND_OFF });
    let bolt = grow(&spec, &domain).expect("a figure grows on a ball");
    assert!(bolt.points.len() >= SURFACE_PARTICLES as usize / 2);
    start.elapsed().as_secs_f64()
}

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().expect("there is no pool yet");
    let small_seconds = seconds_to_grow(PARTICLES / 10);
    let full_seconds = seconds_to_grow(PARTICLES);
    let particles_per_second = f64::from(PARTICLES) / full_seconds;
    println!("dla: {PARTICLES} particles in {full_seconds:.2} s, {particles_per_second:.0} a second");
    println!("ten times the particles take {:.1} times as long", full_seconds / small_seconds);
    let feathers_seconds = seconds_on_surface(true);
    let cluster_seconds = seconds_on_surface(false);
    println!(
        "a Lichtenberg figure on a surface: {feathers_seconds:.2} s as feathers, {cluster_seconds:.2} s as a cluster"
    );

    if let Some(dlaf_path) = std::env::var_os("DLAF") {
        let start = Instant::now();
        let status = Command::new(dlaf_path).stdout(Stdio::null()).status().expect("DLAF names a program");
        assert!(status.success());
        let dlaf_seconds = start.elapsed().as_secs_f64();
        println!("dlaf: {dlaf_seconds:.2} s, {:.1} times ours", dlaf_seconds / full_seconds);
    }
}
