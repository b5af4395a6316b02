//! Small sets, and checks that share no code with the product.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::sync::Arc;

use fulmen_geo::{Mesh, Pose, Primitive, SceneObject, Up};
use fulmen_sim::settings::{Channel, Line, Place, Point, Scene, Steering};
use fulmen_sim::{Bolt, Cancel, DischargeSpec, Domain, Joint, Result, Seed, World, grow, place};
use glam::{DVec3, dvec3};

pub const FROM: DVec3 = dvec3(0.0, 0.0, 100.0);
pub const TO: DVec3 = dvec3(10.0, 0.0, 0.0);

/// A strike and its set.
#[derive(Clone)]
pub struct Trial {
    pub objects: BTreeMap<String, Arc<Pose>>,
    pub ends: [Place; 2],
    pub steering: Steering,
    pub channel: Channel,
}

impl Trial {
    pub fn new(from: DVec3, to: DVec3, steps: u32) -> Self {
        let (ends, channel) = ([from, to].map(|at| at.to_array().into()), Channel { steps, ..Channel::default() });
        Self { objects: BTreeMap::new(), ends, steering: Steering::default(), channel }
    }

    pub fn plain(steps: u32) -> Self {
        Self::new(FROM, TO, steps)
    }

    pub fn with(mut self, name: &str, pose: Pose) -> Self {
        self.objects.insert(name.into(), Arc::new(pose));
        self
    }

    pub fn avoiding(mut self, pose: Pose) -> Self {
        let name = format!("solid{}", self.objects.len());
        self.steering.avoid.push(name.clone());
        self.with(&name, pose)
    }

    pub fn to(mut self, name: &str) -> Self {
        self.ends[1] = Place::Object(name.into());
        self
    }

    pub fn guided(mut self, guide: &[DVec3]) -> Self {
        self.steering.guide = Some(Line::Points(guide.iter().map(|at| Point(at.to_array())).collect()));
        self
    }

    pub fn set(mut self, change: impl FnOnce(&mut Channel)) -> Self {
        change(&mut self.channel);
        self
    }

    fn spec(&self) -> Result<DischargeSpec> {
        let to = Some(&self.ends[1]).filter(|_| self.channel.growth.reach.is_none());
        DischargeSpec::new([Some(&self.ends[0]), to], &self.steering, &self.channel, Up::Z)
    }

    pub fn domain(&self, seed: u64) -> Result<Domain> {
        let objects =
            self.objects.iter().map(|(name, pose)| (name.clone(), Box::new(pose.clone()) as Box<dyn SceneObject>));
        let world = World::new(&Scene::default(), objects.collect(), Cancel::default());
        place(&world, &self.spec()?, 1.0, Seed(seed), None)
    }

    pub fn try_grow(&self, seed: u64) -> Result<Bolt> {
        grow(&self.spec()?.bolt, &self.domain(seed)?)
    }

    /// Grows a bolt, and asserts that it is sound and crosses no object.
    pub fn grow(&self, seed: u64) -> Bolt {
        let bolt = self.try_grow(seed).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        self.assert_sound(&bolt, seed);
        bolt
    }

    pub fn assert_sound(&self, bolt: &Bolt, seed: u64) {
        assert!(bolt.points.iter().all(|at| at.is_finite()), "seed {seed}");
        assert!(bolt.energy.iter().chain(&bolt.arrival).all(|value| (0.0..=1.0).contains(value)), "seed {seed}");
        assert!(bolt.width.iter().all(|width| width.is_finite()), "seed {seed}");
        assert!(bolt.width.iter().all(|&width| width >= 0.0), "seed {seed}");
        let is_at_an_end = |fork: Joint| fork.point == 0 || fork.point + 1 == bolt.branches[0].span.end;
        for (index, branch) in bolt.branches.iter().enumerate() {
            assert!(branch.span.len() >= 2);
            assert!(branch.id < 1 << 24);
            if let Some(fork) = branch.fork {
                let parent = &bolt.branches[fork.branch];
                assert!(fork.branch < index);
                assert!(parent.span.contains(&fork.point));
                assert!(branch.depth == parent.depth + 1);
                assert_eq!(bolt.points[branch.span.start], bolt.points[fork.point], "seed {seed}");
            }
            let line = points(bolt, index);
            for (segment, pair) in line.windows(2).enumerate() {
                // A channel may start or end on a surface.
                let start = if segment == 0 && branch.fork.is_none_or(is_at_an_end) {
                    pair[0].lerp(pair[1], 0.05)
                } else {
                    pair[0]
                };
                let end =
                    if segment + 2 == line.len() && branch.is_main { pair[1].lerp(pair[0], 0.05) } else { pair[1] };
                for (name, pose) in &self.objects {
                    assert!(!crosses(pose, start, end), "seed {seed}: branch {index} crosses {name} at {start}");
                }
            }
        }
    }
}

pub fn points(bolt: &Bolt, branch: usize) -> Vec<DVec3> {
    bolt.branches[branch].span.clone().map(|point| bolt.world(point)).collect()
}

/// The points of every dead branch.
pub fn branch_points(bolt: &Bolt) -> Vec<DVec3> {
    let dead = bolt.branches.iter().filter(|branch| !branch.is_main);
    dead.flat_map(|branch| branch.span.clone().skip(1)).map(|point| bolt.world(point)).collect()
}

pub fn distance_to(line: &[DVec3], at: DVec3) -> f64 {
    let distances = line.windows(2).map(|pair| fulmen_geo::nearest_on_segment(at, pair[0], pair[1]).distance(at));
    distances.fold(f64::MAX, f64::min)
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

fn crosses(pose: &Pose, start: DVec3, end: DVec3) -> bool {
    if let Some(primitive) = pose.primitive {
        let is_near = primitive.distance(start).0 <= start.distance(end);
        return is_near && (0..=16).any(|step| primitive.distance(start.lerp(end, f64::from(step) / 16.0)).0 < 0.0);
    }
    let volume = |a: DVec3, b: DVec3, c: DVec3, d: DVec3| (b - a).cross(c - a).dot(d - a);
    let (low, high) = (start.min(end) - 1e-3, start.max(end) + 1e-3);
    pose.mesh.triangles().any(|[a, b, c]| {
        if a.min(b).min(c).cmpgt(high).any() || a.max(b).max(c).cmplt(low).any() {
            return false;
        }
        let sides = [volume(start, end, a, b), volume(start, end, b, c), volume(start, end, c, a)];
        volume(a, b, c, start) * volume(a, b, c, end) < 0.0
            && (sides.iter().all(|side| *side >= 0.0) || sides.iter().all(|side| *side <= 0.0))
    })
}

pub fn solid(primitive: Primitive) -> Pose {
    Pose { primitive: Some(primitive), ..Pose::default() }
}

pub fn ball(center: DVec3, radius: f64) -> Pose {
    solid(Primitive::Sphere { center, radius })
}

/// The surface that a profile of (radius, height) pairs sweeps about the upright through `center`.
pub fn lathe(center: DVec3, profile: &[(f64, f64)]) -> Pose {
    const SIDES: u32 = 16;
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    for (ring, &(radius, height)) in (0..).zip(profile) {
        for side in 0..SIDES {
            let (sin, cos) = libm::sincos(TAU * f64::from(side) / f64::from(SIDES));
            points.push(center + dvec3(radius * cos, radius * sin, height));
            if ring > 0 {
                let (here, next) = (ring * SIDES + side, ring * SIDES + (side + 1) % SIDES);
                triangles.extend([[here - SIDES, next - SIDES, next], [here - SIDES, next, here]]);
            }
        }
    }
    Pose { mesh: Mesh::new(&points, triangles), ..Pose::default() }
}

/// A pose of one part, after a change to its list of triangles.
pub fn with_changed_triangles(pose: Pose, change: impl FnOnce(&mut Vec<[u32; 3]>)) -> Pose {
    let shape = pose.mesh.part(0).unwrap().shape();
    let mut triangles = shape.triangles().to_vec();
    change(&mut triangles);
    Pose { mesh: Mesh::new(&Vec::from_iter(shape.points()), triangles), ..Pose::default() }
}

pub fn disc(center: DVec3, radius: f64) -> Pose {
    lathe(center, &[(0.0, 0.0), (radius, 0.0)])
}

/// A closed can that stands on `base`.
pub fn can(base: DVec3, radius: f64, height: f64) -> Pose {
    lathe(base, &[(0.0, 0.0), (radius, 0.0), (radius, height), (0.0, height)])
}
