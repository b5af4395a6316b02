//! Deforms a grown bolt by its proxy curve, a coarse copy of its trunk, as a wire deformer does.
//!
//! Finding a new route on each frame would make the bolt jump from one side of an obstacle to the other. So wherever
//! something is near the proxy, it is stepped on from the frame before. A *domain* is the bolt's ends and obstacles on
//! one frame, and the *gap* is the distance between the ends. A *main* channel is one that leads from source to target.
//!
//! *Writhing* is the smooth, wavy motion that a burning bolt has of its own. A bolt's *birth* is the frame that it grew
//! on.

use glam::DVec3;

use super::arc_lengths::ArcLengths;
use super::collisions::Deformed;
use super::proxy::{PreviousProxy, ProxyCurve, RestCurve, SEGMENTS, is_turned_back, node_fraction, swing};
use super::tracker::Tracker;
use super::writhe::Writhe;
use crate::bolt::{Bolt, Branch};
use crate::domain::Domain;
use crate::error::{Result, Side};
use crate::world::World;

/// The proxy takes this many steps a second, whatever the frame rate.
const STEPS_PER_SECOND: f64 = 60.0;
/// The most steps on one frame. A proxy with no earlier frame to start from may take this many, so that it settles.
const MAX_STEPS: usize = 90;
/// Once the line between the ends has nearly reversed since birth, the bolt's roll depends on the way that the line
/// turned. With no earlier frame to start from, that turn is followed through this many earlier seconds.
const RUN_UP_SECONDS: f64 = 2.0;
/// The share of the free space round a main channel that writhing may use.
const WRITHE_ROOM: f64 = 0.6;
/// The free space that limits writhing is measured up to this many gaps.
const MAX_FREE_SPACE: f64 = 2.0;
/// The distance to a wall is queried at each point only up to this share of the gap. Beyond that, a lower bound from
/// the proxy's nodes is used, which is quicker.
const NEAR_WALL: f64 = 0.08;
/// In a bolt with no trunk, the strength of the writhing is this number times the distance from the bolt's start in
/// gaps, up to a full strength of 1.
const WRITHE_GROWTH_FROM_ROOT: f32 = 3.0;
/// The longest straight jump by which a main channel gets past a blocked stretch, as a share of the gap.
const MAX_LEAP: f64 = 0.1;
/// A split that slides seeks its surface from this share of the way back to the source, so that it finds the near wall
/// of a thick shell.
const LANDING_RETREAT: f64 = 0.1;

/// A grown bolt, with what it takes to move it to any frame.
pub struct Deformer {
    bolt: Bolt,
    lengths: ArcLengths,
    tracker: Tracker,
    rest: RestCurve,
}

/// A bolt's proxy curve on a frame, with its domain on that frame.
#[derive(Clone, Copy)]
pub struct PosedProxy<'a> {
    pub proxy: &'a ProxyCurve,
    pub domain: &'a Domain,
    pub frame: f64,
}

impl Deformer {
    pub fn new(world: &World, bolt: Bolt, mut tracker: Tracker) -> Self {
        let trunk = match bolt.trunk() {
            Some(trunk) => trunk.span.clone().map(|point| bolt.world(point)).collect(),
            None => tracker.birth_domain().waypoints(),
        };
        let rest = RestCurve::new(&trunk);
        if !tracker.moving_obstacles(world).is_empty() {
            // The free space is all that later frames need of the obstacles at birth, so it is measured before they go.
            rest.free_space(tracker.birth_domain());
            tracker.release_birth_poses(world);
        }
        Self { lengths: ArcLengths::new(&bolt), rest, bolt, tracker }
    }

    /// The bolt as it grew.
    pub fn bolt(&self) -> &Bolt {
        &self.bolt
    }

    pub fn lengths(&self) -> &ArcLengths {
        &self.lengths
    }

    pub fn tracker(&self) -> &Tracker {
        &self.tracker
    }

    /// The proxy where the bolt grew.
    pub fn at_rest(&self) -> ProxyCurve {
        ProxyCurve::at_rest(self.tracker.birth_domain(), &self.rest)
    }

    /// The proxy on a frame, if nothing is near it. Earlier frames then cannot matter.
    pub fn undisturbed(&self, world: &World, now: &Domain, frame: f64) -> Result<Option<ProxyCurve>> {
        let birth = self.tracker.birth_domain();
        if is_turned_back(birth, now) {
            return Ok(None);
        }
        let free = ProxyCurve::free(world, &self.tracker, &self.rest, now, swing(birth, now, None), frame)?;
        let has_room = self.bolt.trunk().is_none() || free.has_room(birth, &self.rest, now);
        Ok(has_room.then_some(free))
    }

    /// The proxy on a frame. It is stepped from the proxy on the frame `before`, or else from where the ends carry it.
    pub fn step(&self, world: &World, now: &Domain, before: Option<&ProxyCurve>, frame: f64) -> Result<ProxyCurve> {
        let birth = self.tracker.birth_domain();
        let mut turn_before = before.map(|before| before.turn);
        if before.is_none() && is_turned_back(birth, now) {
            for frames_ago in (1..=(RUN_UP_SECONDS * world.fps) as u32).rev() {
                let earlier = self.tracker.ends_at(world, frame - f64::from(frames_ago))?;
                turn_before = Some(swing(birth, &earlier, turn_before));
            }
        }
        let mut proxy = ProxyCurve::free(world, &self.tracker, &self.rest, now, swing(birth, now, turn_before), frame)?;
        if self.bolt.trunk().is_some() && !now.colliders.obstacles.is_empty() {
            let steps = if before.is_some() { (STEPS_PER_SECOND / world.fps).ceil() as usize } else { MAX_STEPS };
            let is_carried = !self.tracker.moving_obstacles(world).is_empty();
            let before = before.map(|curve| PreviousProxy { curve, is_carried });
            proxy.collide(before, steps.min(MAX_STEPS), birth, &self.rest, now);
        }
        Ok(proxy)
    }

    /// Whether every main channel gets through to its end.
    pub fn arrives(&self, world: &World, posed: PosedProxy) -> Result<bool> {
        if posed.domain.colliders.obstacles.is_empty() {
            return Ok(true);
        }
        let mut deformed = self.move_points(world, posed, None)?;
        // The other branches do not matter here, and one that is marked as cut is not tested.
        for branch in self.bolt.branches.iter().filter(|branch| !branch.is_main) {
            deformed.cut[branch.span.clone()].fill(true);
        }
        Ok(self.resolve_collisions(&mut deformed, posed))
    }

    /// The bolt's points on a frame. `None` if a main channel cannot get through.
    pub fn deform(&self, world: &World, posed: PosedProxy, writhe: Option<&Writhe>) -> Result<Option<Deformed>> {
        let mut deformed = self.move_points(world, posed, writhe)?;
        let arrives = self.resolve_collisions(&mut deformed, posed);
        Ok(arrives.then_some(deformed))
    }

    fn resolve_collisions(&self, deformed: &mut Deformed, posed: PosedProxy) -> bool {
        if posed.domain.colliders.obstacles.is_empty() {
            return true;
        }
        let max_leap = (MAX_LEAP * self.tracker.birth_domain().gap() * posed.proxy.stretch) as f32;
        deformed.resolve_collisions(&self.bolt, max_leap, |start, end| posed.domain.is_clear(start, end))
    }

    /// Moves every point with the proxy, and by the writhing. No segment is tested yet.
    fn move_points(&self, world: &World, posed: PosedProxy, writhe: Option<&Writhe>) -> Result<Deformed> {
        let birth = self.tracker.birth_domain();
        let proxy = posed.proxy;
        let node_push =
            |node: usize| proxy.nodes[node] - proxy.carry(birth, self.rest.nodes[node], node_fraction(node));
        let node_pushes: Vec<_> = (0..=SEGMENTS).map(node_push).collect();
        let moved_point = |point: usize| {
            let fraction = f64::from(self.lengths.trunk_fraction[point]);
            let node = node_before(fraction);
            let push = node_pushes[node].lerp(node_pushes[node + 1], fraction * SEGMENTS as f64 - node as f64);
            proxy.carry(birth, self.bolt.world(point), fraction) + push
        };
        let mut points: Vec<_> = (0..self.bolt.points.len()).map(moved_point).collect();
        if let Some(writhe) = writhe {
            self.add_writhing(writhe, posed, &mut points);
        }
        self.pin_contacts(world, posed, &mut points)?;
        if let Some(floor) = posed.domain.floor_under_ends() {
            // Whatever has swung or writhed below the ground is mirrored in it, which keeps every channel joined.
            for point in points.iter_mut().filter(|point| point.z < floor) {
                point.z = 2.0 * floor - point.z;
            }
        }
        Ok(Deformed::new(points.iter().map(|point| (point - self.bolt.origin).as_vec3()).collect()))
    }

    fn add_writhing(&self, writhe: &Writhe, posed: PosedProxy, points: &mut [DVec3]) {
        let birth = self.tracker.birth_domain();
        let gap = birth.gap();
        let writhe = writhe.ironed(self.tracker.spec().bolt.detail.resample.ironing_length().into());
        let limits = self.writhe_limits(posed, points);
        let has_trunk = self.bolt.trunk().is_some();
        for (point, position) in points.iter_mut().enumerate() {
            let place_in_gaps = (self.bolt.world(point) - birth.source()) / gap;
            let push = posed.proxy.turn * writhe.at(place_in_gaps) * gap * posed.proxy.stretch;
            *position += if has_trunk {
                // The push is scaled by 1 - x^4, where x runs from -1 to 1 along the trunk, so that the ends hold
                // still.
                let x = 2.0 * f64::from(self.lengths.trunk_fraction[point]) - 1.0;
                let push = push * (1.0 - (x * x) * (x * x));
                // It then levels off smoothly at the point's limit.
                let limit = limits[point];
                push * limit / (limit * limit + push.length_squared()).sqrt().max(f64::MIN_POSITIVE)
            } else {
                push * f64::from(WRITHE_GROWTH_FROM_ROOT * self.lengths.outward_distance[point]).min(1.0)
            };
        }
    }

    /// How far writhing may move each point, so that no segment of a main channel can reach a wall.
    fn writhe_limits(&self, posed: PosedProxy, points: &[DVec3]) -> Vec<f64> {
        let domain = posed.domain;
        let nodes = &posed.proxy.nodes;
        let gap = self.tracker.birth_domain().gap() * posed.proxy.stretch;
        let mut limits = vec![WRITHE_ROOM * MAX_FREE_SPACE * gap; points.len()];
        if domain.colliders.obstacles.is_empty() {
            return limits;
        }
        let space_at_nodes: Vec<_> = nodes.iter().map(|&node| domain.distance(node, MAX_FREE_SPACE * gap)).collect();
        let free_space = |point: usize| {
            let node = node_before(self.lengths.trunk_fraction[point].into());
            let lower_bound = |node: usize| space_at_nodes[node] - nodes[node].distance(points[point]);
            domain.distance(points[point], NEAR_WALL * gap).max(lower_bound(node)).max(lower_bound(node + 1))
        };
        for branch in &self.bolt.branches {
            let span = branch.span.clone();
            if !branch.is_main {
                let limit_at_fork = branch.fork.map_or(0.0, |fork| limits[fork.point]);
                limits[span].fill(limit_at_fork);
                continue;
            }
            let spaces: Vec<_> = span.clone().map(free_space).collect();
            for (pair, point) in spaces.windows(2).zip(span) {
                let half_segment = 0.5 * points[point].distance(points[point + 1]);
                let limit = WRITHE_ROOM * (pair[0].min(pair[1]) - half_segment).max(0.0);
                limits[point] = limits[point].min(limit);
                limits[point + 1] = limit;
            }
        }
        limits
    }

    /// Moves the end of each channel that touches an object back onto its place there, along with all that hangs from
    /// that channel.
    ///
    /// The proxy follows only the trunk's two ends. A split, which leaves the trunk and lands elsewhere, has another
    /// end. So has a streamer, which rises from an object beside the target.
    fn pin_contacts(&self, world: &World, posed: PosedProxy, points: &mut [DVec3]) -> Result<()> {
        let mut shifts = vec![DVec3::ZERO; points.len()];
        for branch in &self.bolt.branches {
            let start_shift = match (branch.fork, self.streamer_foot(branch, posed.domain)) {
                (Some(fork), _) => shifts[fork.point],
                (None, Some(foot)) => foot - points[branch.span.start],
                (None, None) => continue,
            };
            let end_shift = match branch.rejoin {
                Some(rejoin) => shifts[rejoin.point],
                None if branch.arrives() => {
                    let carried_end = points[branch.span.end - 1];
                    self.landing(world, posed, branch, carried_end)? - carried_end
                }
                None => start_shift,
            };
            let segments = (branch.span.len() - 1) as f64;
            for (index, point) in branch.span.clone().enumerate() {
                shifts[point] = start_shift + (end_shift - start_shift) * index as f64 / segments;
                points[point] += shifts[point];
            }
        }
        Ok(())
    }

    /// Where a main channel lands on this frame. `carried_end` is where the proxy alone takes its end.
    ///
    /// If the trunk's end slides, a split on the same surface slides along beside it. Any other end keeps its place.
    fn landing(&self, world: &World, posed: PosedProxy, branch: &Branch, carried_end: DVec3) -> Result<DVec3> {
        let contact = self.bolt.contact_of(branch);
        let is_sliding_split = branch.fork.is_some() && self.tracker.drift().slide.is_some();
        if is_sliding_split
            && let Some(surface) = posed.domain.struck()
            && contact.object.as_ref() == Some(&surface.name)
            && let Some(foot) = surface.contact(carried_end.lerp(posed.domain.source(), LANDING_RETREAT))
        {
            return Ok(foot.position);
        }
        Ok(self.tracker.track(world, Side::Target, &contact, posed.frame)?.position)
    }

    /// Where a branch now stands, if it is a streamer on one of the objects that the scene names for streamers.
    fn streamer_foot(&self, branch: &Branch, now: &Domain) -> Option<DVec3> {
        if branch.fork.is_some() || branch.is_main {
            return None;
        }
        let root = self.bolt.world(branch.span.start);
        let index = self.tracker.birth_domain().ends.streamers.iter().position(|foot| self.bolt.touches(root, foot))?;
        Some(now.ends.streamers[index].position)
    }
}

/// The last node of the proxy that lies before this `fraction` of the trunk, and has a segment after it.
fn node_before(fraction: f64) -> usize {
    ((fraction * SEGMENTS as f64) as usize).min(SEGMENTS - 1)
}
