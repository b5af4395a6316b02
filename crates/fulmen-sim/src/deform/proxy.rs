//! The proxy curve: a coarse copy of a bolt's trunk that behaves as an elastic cord. It is a position-based simulation
//! with collisions, and the whole bolt is deformed by it.
//!
//! Each step carries the curve's rest shape with the bolt's ends. It then relaxes the bend that obstacles have added,
//! by Laplacian smoothing. Last, it slides each node towards that goal by conservative advancement, so that none passes
//! through a wall. A *domain* is the bolt's ends and obstacles on one frame, and the *gap* is the distance between the
//! ends.
//!
//! A bolt's *birth* is the frame that it grew on. A *wall* is the surface of an obstacle, and the *margin* is the
//! distance that the curve keeps from walls. A *guide* is a curve that the user gives for the trunk to follow.

use std::sync::OnceLock;

use fulmen_geo::line;
use glam::{DQuat, DVec3};

use super::tracker::Tracker;
use crate::domain::Domain;
use crate::error::Result;
use crate::world::World;

/// The number of segments in the curve: enough to wrap round a character's limb, and few enough to step 60 times a
/// second.
pub const SEGMENTS: usize = 48;
/// The passes of smoothing in a step. With so many, a curve that is let go is straight again in about a second.
const SMOOTHING_PASSES: usize = 8;
/// How far the curve keeps from obstacles, as a share of its length. That is two segments, so nothing slips between
/// nodes.
const MARGIN: f64 = 2.0 / SEGMENTS as f64;
/// Near an end, which may lie on a surface, the margin is at most this share of the distance to that end.
const MARGIN_SLOPE_AT_ENDS: f64 = 0.3;
/// A node that grew closer to a wall than the margin starts with only that distance as its margin. Its margin then
/// grows by this share of its distance from where it grew.
const MARGIN_GAIN: f64 = 0.5;
/// The most that smoothing moves a node in one step, as a share of the margin. More could pull it through a thin post.
const MAX_SMOOTHING_MOVE: f64 = 0.35;
/// The middle of a segment keeps this share of the margin, since a chord passes nearer to a post than its ends do.
const CHORD_MARGIN: f64 = 0.85;
/// The middle of a segment is taken to have grown with less free space than its ends, by this share of the margin.
const CHORD_SAG: f64 = 0.25;
/// The free space round a node is measured up to this share of the gap.
const MAX_FREE_SPACE: f64 = 0.2;
/// A curve still has room while each node keeps this share of the free space that it grew with.
const KEPT_FREE_SPACE: f64 = 0.6;
/// A node may fall short of the room that it needs by this share of the margin, to allow for rounding.
const ROOM_TOLERANCE: f64 = 1e-6;
/// The ends have turned back once the cosine between their line at birth and their line now is under this.
const TURNING_BACK_COSINE: f64 = -0.5;
/// From this cosine down, the bolt's roll about that line is carried on wholly from the frame before. Between
/// `TURNING_BACK_COSINE` and this, that roll is blended with the shortest rotation from birth.
const TURNED_BACK_COSINE: f64 = -0.87;
/// When the distance between two proxy curves is measured, a difference in their rotation counts as the way that it
/// would move a branch tip at this share of the gap from the trunk.
const BRANCH_REACH: f64 = 0.1;
/// The curve has come to rest when a step moves it by less than this share of the gap.
const REST_TOLERANCE: f64 = 1e-5;
/// The most strides in which a node slides towards its goal in one step.
const MAX_STRIDES: usize = 8;
/// A stride covers at most this share of the distance to the nearest wall.
const STRIDE_SHARE: f64 = 0.8;

/// The proxy curve as the bolt grew.
pub struct RestCurve {
    pub nodes: Vec<DVec3>,
    /// For each node: the distance to the nearest wall at birth, up to [`MAX_FREE_SPACE`].
    free_space: OnceLock<Vec<f64>>,
}

impl RestCurve {
    pub fn new(trunk: &[DVec3]) -> Self {
        Self { nodes: line::resample(trunk, SEGMENTS), free_space: OnceLock::new() }
    }

    pub fn free_space(&self, birth: &Domain) -> &[f64] {
        let limit = MAX_FREE_SPACE * birth.gap();
        self.free_space.get_or_init(|| self.nodes.iter().map(|&node| birth.distance(node, limit)).collect())
    }
}

/// The proxy curve at one time.
#[derive(Clone)]
pub struct ProxyCurve {
    /// The source and the target.
    ends: [DVec3; 2],
    /// How the line between the ends has turned since birth.
    pub turn: DQuat,
    /// The length of that line, over its length at birth.
    pub stretch: f64,
    pub nodes: Vec<DVec3>,
    /// For each node: where the ends and the guide alone put it.
    carried: Vec<DVec3>,
    /// For each node: how far obstacles have pushed it.
    bend: Vec<DVec3>,
}

/// How far along the curve a node is, from 0 to 1.
pub fn node_fraction(node: usize) -> f64 {
    node as f64 / SEGMENTS as f64
}

/// The rotation from the line between the ends at birth to that line now. It is the least such rotation, where
/// possible.
///
/// Near a half turn the least rotation flips from side to side. There the result is `turn_before`, which is the
/// rotation on the frame before, followed by the least rotation from there.
pub fn swing(birth: &Domain, now: &Domain, turn_before: Option<DQuat>) -> DQuat {
    let Some([old_heading, heading]) = headings(birth, now) else { return turn_before.unwrap_or_default() };
    let direct = DQuat::from_rotation_arc(old_heading, heading);
    let cosine = old_heading.dot(heading);
    let directness = ((cosine - TURNED_BACK_COSINE) / (TURNING_BACK_COSINE - TURNED_BACK_COSINE)).max(0.0);
    match turn_before {
        Some(before) if directness < 1.0 => {
            let stepped = DQuat::from_rotation_arc((before * old_heading).normalize(), heading) * before;
            stepped.normalize().slerp(direct, directness * directness).normalize()
        }
        _ => direct,
    }
}

/// Whether the ends have turned so far that [`swing`] depends on the turn before.
pub fn is_turned_back(birth: &Domain, now: &Domain) -> bool {
    headings(birth, now).is_some_and(|[old_heading, heading]| old_heading.dot(heading) < TURNING_BACK_COSINE)
}

/// The unit vectors from source to target, at birth and now.
///
/// A bolt with a guide has none, because the guide is part of the scene and does not swing round with the ends.
fn headings(birth: &Domain, now: &Domain) -> Option<[DVec3; 2]> {
    let heading = |domain: &Domain| {
        if domain.guide.points.is_empty() { (domain.target() - domain.source()).try_normalize() } else { None }
    };
    Some([heading(birth)?, heading(now)?])
}

impl ProxyCurve {
    /// The curve where the bolt grew.
    pub fn at_rest(birth: &Domain, rest: &RestCurve) -> Self {
        Self {
            ends: [birth.source(), birth.target()],
            turn: DQuat::IDENTITY,
            stretch: 1.0,
            nodes: rest.nodes.clone(),
            carried: rest.nodes.clone(),
            bend: vec![DVec3::ZERO; SEGMENTS + 1],
        }
    }

    /// The curve where it would lie on a frame if nothing were in its way.
    pub fn free(
        world: &World,
        tracker: &Tracker,
        rest: &RestCurve,
        now: &Domain,
        turn: DQuat,
        frame: f64,
    ) -> Result<Self> {
        let birth = tracker.birth_domain();
        let stretch = if headings(birth, now).is_some() { now.gap() / birth.gap() } else { 1.0 };
        let mut proxy = Self { ends: [now.source(), now.target()], turn, stretch, ..Self::at_rest(birth, rest) };
        let lift = DVec3::Z * tracker.drift().lift(frame) * birth.gap() * stretch;
        let guide_shift = tracker.guide_shift(world, frame)?;
        let shift_at_source = guide_shift(rest.nodes[0]);
        let shift_at_target = guide_shift(rest.nodes[SEGMENTS]);
        for (node, &rest_position) in rest.nodes.iter().enumerate() {
            let fraction = node_fraction(node);
            // The ends have already carried the node by part of the guide's motion, so the guide adds only the rest.
            let guide_pull = guide_shift(rest_position) - shift_at_source.lerp(shift_at_target, fraction);
            proxy.carried[node] = guide_pull + proxy.carry(birth, rest_position, fraction);
            // Hot air lifts the curve in a parabola.
            proxy.nodes[node] = proxy.carried[node] + lift * 4.0 * fraction * (1.0 - fraction);
        }
        Ok(proxy)
    }

    /// Where the ends alone take a point of the bolt that hangs this `fraction` of the way along the trunk.
    pub fn carry(&self, birth: &Domain, point: DVec3, fraction: f64) -> DVec3 {
        let swung = |point: DVec3| self.ends[0] + self.turn * (point - birth.source()) * self.stretch;
        let miss_at_target = self.ends[1] - swung(birth.target());
        swung(point) + miss_at_target * fraction
    }

    /// The most that a node, or a branch that turns with it, is from where it is on another curve.
    pub fn distance(&self, other: &Self) -> f64 {
        let branch_travel = BRANCH_REACH * self.turn.angle_between(other.turn) * self.ends[0].distance(self.ends[1]);
        let node_travels = self.nodes.iter().zip(&other.nodes).map(|(a, b)| a.distance(*b));
        node_travels.fold(branch_travel, f64::max)
    }

    /// Whether no wall is near enough to push the curve.
    pub fn has_room(&self, birth: &Domain, rest: &RestCurve, now: &Domain) -> bool {
        let free_space = rest.free_space(birth);
        let full_margin = MARGIN * line::length(&self.nodes);
        (1..SEGMENTS).all(|node| {
            let margin = self.margin(full_margin, self.nodes[node], rest.nodes[node], free_space[node]);
            let needed = margin.max(KEPT_FREE_SPACE * free_space[node] * self.stretch);
            now.distance(self.nodes[node], needed) >= needed - ROOM_TOLERANCE * full_margin
        })
    }

    /// How far a point of the curve keeps from walls. It grew at `rest_position`, with `free_space` round it.
    fn margin(&self, full_margin: f64, position: DVec3, rest_position: DVec3, free_space: f64) -> f64 {
        let to_nearer_end = self.ends[0].distance(position).min(self.ends[1].distance(position));
        let as_it_grew = free_space + MARGIN_GAIN * position.distance(rest_position);
        full_margin.min(MARGIN_SLOPE_AT_ENDS * to_nearer_end).min(as_it_grew)
    }

    /// Turns a [`free`](Self::free) curve into one that the obstacles hold back.
    ///
    /// It starts from the curve on the frame `before`, or with none, from where the ends carry it before it rises. It
    /// is then drawn towards its free place for up to so many `steps`.
    pub fn collide(
        &mut self,
        before: Option<PreviousProxy>,
        steps: usize,
        birth: &Domain,
        rest: &RestCurve,
        now: &Domain,
    ) {
        let free_nodes = std::mem::replace(&mut self.nodes, self.carried.clone());
        if let Some(PreviousProxy { curve: before, is_carried }) = before {
            for node in 0..=SEGMENTS {
                let carried_by = if is_carried { self.carried[node] - before.carried[node] } else { DVec3::ZERO };
                self.nodes[node] = before.nodes[node] + carried_by;
                self.bend[node] = before.bend[node];
            }
        }
        for _ in 0..steps {
            let before_step = self.clone();
            self.relax(&free_nodes, now, &rest.nodes, rest.free_space(birth));
            if self.distance(&before_step) < REST_TOLERANCE * now.gap() {
                break;
            }
        }
    }

    /// Takes one step towards `free_nodes`, as far as the obstacles allow.
    fn relax(&mut self, free_nodes: &[DVec3], now: &Domain, rest_nodes: &[DVec3], free_space: &[f64]) {
        let mut smooth_bend = self.bend.clone();
        for _ in 0..SMOOTHING_PASSES {
            let rough = smooth_bend.clone();
            for node in 1..SEGMENTS {
                smooth_bend[node] = rough[node].midpoint(rough[node - 1].midpoint(rough[node + 1]));
            }
        }
        let full_margin = MARGIN * line::length(&self.nodes);
        self.nodes[0] = free_nodes[0];
        self.nodes[SEGMENTS] = free_nodes[SEGMENTS];
        for node in 1..SEGMENTS {
            let bend = line::advance(self.bend[node], smooth_bend[node], MAX_SMOOTHING_MOVE * full_margin);
            let goal = free_nodes[node] + bend;
            let margin = self.margin(full_margin, goal, rest_nodes[node], free_space[node]);
            self.nodes[node] = slide_towards(now, self.nodes[node], goal, margin);
        }
        // Two nodes can slide apart round a thin post, so the segment between them is held off it too.
        for node in 1..SEGMENTS - 1 {
            let middle = self.nodes[node].midpoint(self.nodes[node + 1]);
            let rest_middle = rest_nodes[node].midpoint(rest_nodes[node + 1]);
            let space = (free_space[node].min(free_space[node + 1]) - CHORD_SAG * full_margin).max(0.0);
            let push = push_out(now, middle, CHORD_MARGIN * self.margin(full_margin, middle, rest_middle, space));
            self.nodes[node] += push;
            self.nodes[node + 1] += push;
        }
        self.bend = self.nodes.iter().zip(free_nodes).map(|(node, free_node)| node - free_node).collect();
    }
}

/// The proxy curve on the frame before the one that is being stepped.
#[derive(Clone, Copy)]
pub struct PreviousProxy<'a> {
    pub curve: &'a ProxyCurve,
    /// Whether the curve is first moved along with the bolt's ends, before it is stepped. It must be if the obstacles
    /// move too, or they could overtake it.
    pub is_carried: bool,
}

/// The move that takes a point out to `margin` from the nearest wall, if it is nearer than that.
fn push_out(domain: &Domain, point: DVec3, margin: f64) -> DVec3 {
    let distance = domain.distance(point, margin);
    if distance >= margin {
        return DVec3::ZERO;
    }
    let is_inside =
        !domain.colliders.obstacles.all_near(point, 0.0, |obstacle| obstacle.collider.distance(point, 0.0) >= 0.0);
    domain.towards_wall(point) * if is_inside { margin - distance } else { distance - margin }
}

/// Moves a point towards a goal in strides that are too short to reach a wall. It slides along walls at `margin`.
fn slide_towards(domain: &Domain, mut point: DVec3, goal: DVec3, margin: f64) -> DVec3 {
    for _ in 0..MAX_STRIDES {
        let needed = point.distance(goal) + margin;
        let distance = domain.distance(point, needed);
        if distance >= needed {
            return goal;
        }
        point = line::advance(point, goal, STRIDE_SHARE * distance.max(0.0));
        point += push_out(domain, point, margin);
    }
    point
}
