//! Moves one random walker of diffusion-limited aggregation until it sticks to the cluster or is lost.
//!
//! The method is walk on spheres. The walker jumps to a random point on the largest empty sphere round it, which is
//! where a great many small random steps would have taken it. Lengths are in particle spacings.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use glam::{Vec2, Vec3};

use super::cluster::{ClusterProbe, DlaCluster};
use crate::random::Random;

/// A walker is given up as lost once it strays to this many times the distance from the cluster at which it started.
pub const ESCAPE_FACTOR: f32 = 3.0;
/// A walker is also given up after this many jumps, so that every walk ends.
const MAX_JUMPS: u32 = 4000;
/// The number of evenly spaced directions round a circle that a walker chooses from.
const BEARING_COUNT: usize = 4096;

/// The unit vectors of those directions. A walker looks one up because the alternatives are slow: rejection sampling
/// mispredicts a branch on every other jump, and computing a sine is slower still.
static BEARINGS: LazyLock<[Vec2; BEARING_COUNT]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let (sin, cos) = libm::sincosf(TAU * index as f32 / BEARING_COUNT as f32);
        Vec2::new(cos, sin)
    })
});

/// How the number of particles in a cluster grows with its size. The two factors were measured.
#[derive(Clone, Copy)]
pub struct MassScaling {
    /// The cluster's fractal dimension.
    pub dimension: f64,
    /// A round cluster of radius r has `ball_factor * r^dimension` particles.
    pub ball_factor: f64,
    /// A frond is a cluster that grows along a line, because its walkers start a distance r ahead of it. Each length r
    /// of it has `frond_factor * r^dimension` particles.
    pub frond_factor: f64,
}

impl MassScaling {
    const IN_SPACE: Self = Self { dimension: 2.5, ball_factor: 0.177, frond_factor: 0.07 };
    const ON_PLANE: Self = Self { dimension: 1.71, ball_factor: 0.75, frond_factor: 0.32 };

    /// The scaling of a flat cluster, or of one that grows in three dimensions.
    pub fn new(is_flat: bool) -> Self {
        if is_flat { Self::ON_PLANE } else { Self::IN_SPACE }
    }
}

/// The end of a walk that met the cluster.
pub struct WalkerCapture {
    /// The index of the particle that captured the walker.
    pub particle: usize,
    /// Where the walker was when it was captured.
    pub position: Vec3,
}

/// Walks from `position` until a particle captures the walker. Returns none if the walker is lost first.
///
/// `jump` takes the walker's position and the distance that it may safely move, and returns its next position.
pub fn wander(
    cluster: &DlaCluster,
    mut position: Vec3,
    mut jump: impl FnMut(Vec3, f32) -> Vec3,
    is_lost: impl Fn(Vec3) -> bool,
) -> Option<WalkerCapture> {
    for _ in 0..MAX_JUMPS {
        match cluster.probe(position) {
            ClusterProbe::Touch(particle) => return Some(WalkerCapture { particle, position }),
            ClusterProbe::Free(distance) => position = jump(position, distance),
        }
        if is_lost(position) {
            break;
        }
    }
    None
}

/// A random unit vector, which lies in the XZ plane if `is_flat`.
pub fn random_heading(is_flat: bool, random: &mut Random) -> Vec3 {
    let bearing = BEARINGS[(random.fraction() * BEARING_COUNT as f32) as usize % BEARING_COUNT];
    // By Archimedes' hat-box theorem, the height of a uniform point on a sphere is itself uniform.
    let height = if is_flat { 0.0 } else { random.between(-1.0, 1.0) };
    let radius = (1.0 - height * height).sqrt();
    Vec3::new(radius * bearing.x, height, radius * bearing.y)
}
