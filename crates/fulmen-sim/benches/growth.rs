//! Measures how many nodes the `field` generator grows in a second on one core, detail passes included, and how its
//! time rises with solids in the way and with the size of the bolt.
//!
//! `cargo bench --bench growth -- STEPS BOLTS` runs a single case: that many bolts, with that `steps` setting.

use std::sync::Arc;
use std::time::Instant;

use fulmen_geo::{Collider, Mesh, Pose, Primitive, Up};
use fulmen_sim::settings::{Channel, Growth};
use fulmen_sim::{BoltSpec, Domain, Obstacle, Seed, grow};
use glam::{DVec3, Vec3};

/// Where every bolt starts.
const SOURCE: DVec3 = DVec3::new(0.0, 0.0, 100.0);
/// Where every bolt ends.
const TARGET: DVec3 = DVec3::new(10.0, 0.0, 0.0);

/// The number of poles in the forest that some bolts must find a way through.
const POLE_COUNT: u32 = 3000;
/// The poles stand up to this far from the Z axis, along both X and Y.
const FOREST_HALF_WIDTH: f32 = 110.0;
/// The height of each pole's middle.
const POLE_MIDDLE_HEIGHT: f32 = 50.0;
/// A pole reaches this far above and below its middle.
const POLE_HALF_HEIGHT: f32 = 30.0;
/// The width of a pole at its top.
const POLE_WIDTH: f32 = 0.2;

/// The mean size and cost of one bolt.
struct GrowthCost {
    nodes: f64,
    seconds: f64,
}

impl GrowthCost {
    fn seconds_per_node(&self) -> f64 {
        self.seconds / self.nodes
    }
}

/// A forest of poles across the bolt's way, each a long, thin triangle. They are upright for a `lean` of 0, and lean by
/// 45 degrees for 1. A leaning pole has a large bounding box, which is a hard case for a search tree.
fn poles(lean: f32) -> Pose {
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    let mut random = Seed(0).stream();
    for pole in 0..POLE_COUNT {
        let x = random.between(-FOREST_HALF_WIDTH, FOREST_HALF_WIDTH);
        let y = random.between(-FOREST_HALF_WIDTH, FOREST_HALF_WIDTH);
        let middle = Vec3::new(x, y, POLE_MIDDLE_HEIGHT);
        let to_top = POLE_HALF_HEIGHT * (Vec3::Z + lean * Vec3::Y);
        points.extend([middle - to_top, middle + to_top, middle + to_top + POLE_WIDTH * Vec3::X].map(DVec3::from));
        triangles.push([0, 1, 2].map(|corner| 3 * pole + corner));
    }
    Pose { mesh: Mesh::new(&points, triangles), ..Pose::default() }
}

/// A ball that lies half-way between the source and the target.
fn ball() -> Pose {
    let sphere = Primitive::Sphere { center: DVec3::new(3.0, 1.0, 50.0), radius: 14.0 };
    Pose { primitive: Some(sphere), ..Pose::default() }
}

/// The default settings, with this many growth steps from the source to the target.
fn with_steps(steps: u32) -> Channel {
    Channel { steps, ..Channel::default() }
}

/// Grows `bolt_count` bolts with different seeds, past a `solid` if one is given. Prints and returns their mean cost.
fn measure(channel: &Channel, bolt_count: u32, solid: Option<Pose>) -> GrowthCost {
    let obstacle = solid.map(|pose| Obstacle::new("solid", Arc::new(Collider::new(Arc::new(pose)))));
    let spec = BoltSpec::new(channel, Up::Z).expect("the settings are valid");
    let start = Instant::now();
    let mut total_nodes = 0;
    for seed in 1..=bolt_count {
        let mut domain = Domain::between(SOURCE, TARGET, Seed(seed.into()));
        domain.colliders.obstacles.extend(obstacle.clone());
        let bolt = grow(&spec, &domain).expect("there is a way to the target");
        // Every branch but the trunk starts with a copy of a point of its parent.
        total_nodes += bolt.points.len() - (bolt.branches.len() - 1);
    }
    let seconds = start.elapsed().as_secs_f64() / f64::from(bolt_count);
    let nodes = total_nodes as f64 / f64::from(bolt_count);
    let milliseconds = 1e3 * seconds;
    println!(
        "{:>5} steps: {nodes:>7.0} nodes in {milliseconds:>7.1} ms, {:.0} nodes/s",
        channel.steps,
        nodes / seconds
    );
    GrowthCost { nodes, seconds }
}

fn main() {
    let numeric_arguments: Vec<u32> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    if let [steps, bolt_count] = numeric_arguments[..] {
        measure(&with_steps(steps), bolt_count, None);
        return;
    }

    measure(&with_steps(128), 100, None);
    print!("dense:");
    let bushy = Channel { growth: Growth { bushiness: 1.0, ..Growth::default() }, ..Channel::default() };
    measure(&bushy, 20, None);

    let in_empty_space = measure(&with_steps(512), 40, None);
    let past_ball = measure(&with_steps(512), 40, Some(ball()));
    println!("round a ball, it takes {:.2} times as long (at most 2)", past_ball.seconds / in_empty_space.seconds);

    let upright = measure(&with_steps(48), 4, Some(poles(0.0)));
    let leaning = measure(&with_steps(48), 4, Some(poles(1.0)));
    let lean_ratio = leaning.seconds / upright.seconds;
    println!("through leaning poles, it takes {lean_ratio:.2} times as long as through upright ones");

    // The larger bolt has about ten times the nodes, and the ratio is scaled to exactly ten times.
    let small = measure(&with_steps(620), 20, None);
    let large = measure(&with_steps(2400), 3, None);
    let size_ratio = 10.0 * large.seconds_per_node() / small.seconds_per_node();
    println!("ten times the nodes take {size_ratio:.1} times as long");
}
