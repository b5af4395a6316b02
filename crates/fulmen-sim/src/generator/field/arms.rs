//! Grows a bolt that ends in the air. It has several *arms* of similar strength, and the later arms fork from the
//! first.
//!
//! Each arm is grown as a *directed* bolt, whose path to a point in the air is fixed before its branches grow. So it
//! goes round solids, and no setting of the branches moves it. The result has no channel that counts as reaching a
//! target, so every arm tapers away at its end.
//!
//! With the `growth.stem` setting, one *stem* grows first, and all the arms part from its upper end.
//!
//! The *reach* is the distance from the source to the end of the first arm, by way of the stem if there is one. The
//! `growth.flatten` setting presses the bolt into a *sheet*, and the arms then spread out in that sheet.

use std::f64::consts::PI;

use fulmen_geo::line;
use glam::{DMat3, DVec2, DVec3};

use super::directed::{self, DirectedOptions};
use super::parameters::{
    ARM_BRANCH_LENGTH, ARM_END_CANDIDATES, ARM_RETREATS, LEADER_SPANS, MAX_ARM_FORK, MAX_ARM_STRAY, MIN_ARM_FORK,
    MIN_ARM_LENGTH,
};
use crate::bolt::Contact;
use crate::domain::{Domain, Obstacle, Region};
use crate::error::Result;
use crate::random::Seed;
use crate::settings::Growth;
use crate::skeleton::Skeleton;

/// A wide arm forks early: its place on the first arm is scaled by the cosine of its angle, but by no less than this.
const MIN_FORK_COSINE: f64 = 0.1;
/// A bolt counts as aimed straight at its sheet if the cosine between its direction and the sheet's normal is above
/// this.
const HEAD_ON_COSINE: f64 = 0.99;
/// An arm's angle from the *middle direction*, which is the first arm's, is scaled by a random factor of at least this.
const MIN_ANGLE_SCALE: f64 = 0.8;
/// The greatest random factor on an arm's angle from the middle direction.
const MAX_ANGLE_SCALE: f64 = 1.3;
/// Arms take opposite sides of the middle direction in turn. Each is then rolled about that direction by a random angle
/// of up to this many times π radians either way.
const MAX_SIDE_JITTER: f64 = 0.4;
/// A candidate for an arm's end has a random vector added to its direction. The vector's largest coordinate is this
/// many times the share by which the candidate may stray.
const DIRECTION_STRAY: f64 = 1.5;
/// A candidate's likeness to the wanted end is `(share of the wanted length) * (LIKENESS_BASE + cosine of the turn)`.
/// The base is above 1, so that even a candidate in the opposite direction has some likeness.
const LIKENESS_BASE: f64 = 1.2;
/// An arm's end must be at least this share of the arm's length away from any solid.
const MIN_END_ROOM: f64 = 0.01;
/// The fewest growth steps along an arm, however short it is.
const MIN_ARM_STEPS: u32 = 16;
/// A stem is at least this share of the reach, so that its ends are never too close to grow between.
const MIN_STEM_LENGTH: f64 = 0.01;
/// A stem has this share of the branches that an arm has, so that it stands out as one bare channel.
const STEM_BRANCH_AMOUNT: f32 = 0.5;
/// The first arm starts at the end of a stem. The others fork from it after at least this share of its length.
const MIN_STEM_FORK: f64 = 0.65;
/// An arm that leaves a stem at a right angle first carries on along it, and then levels out. It is guided through a
/// point that is this share of its length out in its own direction.
const BEND_PLACE: f64 = 0.35;
/// That point is also this share of the arm's length farther along the stem's direction.
const BEND_RISE: f64 = 0.22;
/// The end of such an arm is a random share of its length farther along the stem's direction, up to this.
const MAX_END_RISE: f64 = 0.5;
/// How closely an arm follows that guide, from 0 for loosely to 1 for exactly.
const BEND_GUIDE_STRENGTH: f32 = 0.2;

/// Grows all the arms, and returns them as one tree of points in world space. `sheet_normal` is the normal of the
/// sheet. The stem is marked as a main channel, so that it is not pressed into the sheet.
pub fn grow(growth: &Growth, sheet_normal: DVec3, steps: u32, domain: &Domain) -> Result<Skeleton> {
    let fan = ArmFan::new(growth, sheet_normal, domain);
    // If each arm had as many branches as a whole bolt, together they would make a bush.
    let arm_growth = Growth {
        branch_amount: growth.branch_amount / (growth.arms as f32).sqrt(),
        branch_length: ARM_BRANCH_LENGTH * growth.branch_length,
        ..growth.clone()
    };

    let mut skeleton = Skeleton::default();
    // The number of segments in the first arm that could be grown. Its points are the skeleton's first nodes.
    let mut first_arm_segments: Option<usize> = None;
    let stem_segments = grow_stem(&arm_growth, steps, domain, &mut skeleton)?;
    for index in 0..growth.arms {
        let seed = domain.context.seed.of("arm").at(index.into());
        let (direction, angle) = fan.direction_and_angle(index, seed);
        let share_of_reach = if index == 0 { 1.0 } else { seed.of("length").between(MIN_ARM_LENGTH, 1.0) };
        let fork_node = match stem_segments {
            Some(segment_count) if index == 0 => Some(segment_count),
            Some(segment_count) => Some(node_at(segment_count, seed.of("fork").between(MIN_STEM_FORK, 1.0))),
            None => first_arm_segments.map(|segment_count| choose_fork_node(segment_count, angle, seed)),
        };
        let start = match fork_node {
            Some(node) => Contact::at(skeleton.nodes[node].position),
            None => domain.ends.source.clone(),
        };
        let course = if stem_segments.is_some() {
            let length = share_of_reach * (1.0 - growth.stem) * domain.gap();
            // An arm in a sheet stays under the cloud, and does not sink back past its fork.
            let sinks = growth.flatten > 0.0 && direction.dot(domain.axis()) < 0.0;
            let direction = if sinks { direction.reflect(domain.axis()) } else { direction };
            ArmCourse::from_stem(start, direction, length, domain.axis(), seed)
        } else {
            ArmCourse { start, end: domain.source() + direction * share_of_reach * domain.gap(), bend: None }
        };
        if let Some(arm) = grow_arm(&arm_growth, steps, domain, course, seed)? {
            first_arm_segments.get_or_insert(arm.skeleton.main_ends[0]);
            attach(&mut skeleton, fork_node, &arm);
        }
    }

    // The times are scaled so that the last tip stops growing at 1.
    let latest_arrival = skeleton.nodes.iter().fold(f32::MIN_POSITIVE, |latest, node| latest.max(node.arrival));
    for node in &mut skeleton.nodes {
        node.arrival /= latest_arrival;
    }
    Ok(skeleton)
}

/// Adds the stem to an empty skeleton, if the settings ask for one and it finds a way. Returns its number of segments.
fn grow_stem(arm_growth: &Growth, steps: u32, domain: &Domain, skeleton: &mut Skeleton) -> Result<Option<usize>> {
    if arm_growth.stem == 0.0 {
        return Ok(None);
    }
    let growth = Growth { branch_amount: STEM_BRANCH_AMOUNT * arm_growth.branch_amount, ..arm_growth.clone() };
    let end = domain.source() + domain.axis() * growth.stem.max(MIN_STEM_LENGTH) * domain.gap();
    let course = ArmCourse { start: domain.ends.source.clone(), end, bend: None };
    let Some(stem) = grow_arm(&growth, steps, domain, course, domain.context.seed.of("stem"))? else { return Ok(None) };
    attach(skeleton, None, &stem);
    skeleton.main_ends.push(stem.skeleton.main_ends[0]);
    Ok(Some(stem.skeleton.main_ends[0]))
}

/// The node of the first arm from which a later arm forks, given that arm's `angle` from the middle direction.
fn choose_fork_node(first_arm_segments: usize, angle: f64, seed: Seed) -> usize {
    let share_of_arm = seed.of("fork").between(MIN_ARM_FORK, MAX_ARM_FORK) * libm::cos(angle).max(MIN_FORK_COSINE);
    node_at(first_arm_segments, share_of_arm)
}

/// The node at about a `share` of the way along the skeleton's first channel, which has this many segments.
///
/// The node is the end of one of the channel's [`LEADER_SPANS`] equal spans. The channel has such a point at every
/// resolution, so a quick bolt with a low `steps` setting forks in the same place as the final one.
fn node_at(segment_count: usize, share: f64) -> usize {
    let span = (share * LEADER_SPANS as f64).ceil() as usize;
    segment_count / LEADER_SPANS * span
}

/// Where an arm is wanted.
struct ArmCourse {
    start: Contact,
    end: DVec3,
    /// A point that the arm is loosely guided through.
    bend: Option<DVec3>,
}

impl ArmCourse {
    /// The course of an arm that leaves a stem in a `direction`. The wider its angle, the more it bends.
    fn from_stem(start: Contact, direction: DVec3, length: f64, stem_direction: DVec3, seed: Seed) -> Self {
        let rise = stem_direction.reject_from_normalized(direction);
        let end_direction = (direction + rise * seed.of("rise").between(0.0, MAX_END_RISE)).normalize();
        let bend = start.position + (BEND_PLACE * direction + BEND_RISE * rise) * length;
        Self { end: start.position + end_direction * length, start, bend: Some(bend) }
    }
}

/// The cone of directions that the arms are spread over.
struct ArmFan {
    /// The rotation that takes +Z to the cone's middle direction. If there is a sheet, it takes +X into the sheet.
    rotation: DMat3,
    /// The greatest angle between an arm and the middle direction, in radians.
    spread: f64,
    /// The share of an arm's rise out of the sheet that is kept.
    kept_depth: f64,
    arm_count: u32,
}

impl ArmFan {
    fn new(growth: &Growth, sheet_normal: DVec3, domain: &Domain) -> Self {
        let mut middle = domain.axis();
        let mut spread = growth.spread.to_radians();
        let mut across = line::facing(middle, domain.roll) * DVec3::X;
        if growth.flatten > 0.0 {
            // A bolt that is aimed straight at its sheet spreads all round in it.
            if middle.dot(sheet_normal).abs() > HEAD_ON_COSINE {
                middle = across.reject_from_normalized(sheet_normal).normalize();
                spread = PI;
            }
            across = sheet_normal.cross(middle).normalize();
        }
        let rotation = DMat3::from_cols(across, middle.cross(across), middle);
        Self { rotation, spread, kept_depth: 1.0 - f64::from(growth.flatten), arm_count: growth.arms }
    }

    /// The direction of arm number `index`, and its angle from the middle direction in radians.
    ///
    /// The first arm takes the middle direction. The others go out in pairs, one to each side, and each pair is wider
    /// than the pair before.
    fn direction_and_angle(&self, index: u32, seed: Seed) -> (DVec3, f64) {
        let pair = index.div_ceil(2);
        let share_of_spread = f64::from(pair) / (f64::from(self.arm_count / 2) + 0.5);
        let angle_scale = seed.of("angle").between(MIN_ANGLE_SCALE, MAX_ANGLE_SCALE);
        let angle = self.spread * (share_of_spread * angle_scale).min(1.0);

        let half_turns = f64::from(index) + seed.of("side").between(-MAX_SIDE_JITTER, MAX_SIDE_JITTER);
        let side = DVec2::from_angle(PI * half_turns);
        let flattened_side = side.with_y(side.y * self.kept_depth).normalize();
        let local_direction = (flattened_side * libm::sin(angle)).extend(libm::cos(angle));
        (self.rotation * local_direction, angle)
    }
}

/// A place inside `region` that can stand in for `wanted_end`: about as far from the source, in about the same
/// direction, and where the region is dense.
///
/// Each candidate scores `sqrt(density) * likeness²`. If none is inside the region, the wanted end is returned.
fn similar_end_inside(region: Region, source: DVec3, wanted_end: DVec3, seed: Seed) -> DVec3 {
    let wanted_offset = wanted_end - source;
    let (wanted_direction, wanted_length) = wanted_offset.normalize_and_length();
    let mut best_end = wanted_end;
    let mut best_score = 0.0;
    for candidate in 0..ARM_END_CANDIDATES {
        let candidate_seed = seed.of("inside").at(candidate);
        let stray = MAX_ARM_STRAY * candidate as f64 / ARM_END_CANDIDATES as f64;
        let turn = DIRECTION_STRAY * stray * candidate_seed.in_cube().as_dvec3();
        let direction = (wanted_direction + turn).normalize_or(wanted_direction);
        let length_share = 1.0 - stray * f64::from(candidate_seed.at(0).fraction());
        let end = source + direction * length_share * wanted_length;

        let likeness = length_share * (LIKENESS_BASE + direction.dot(wanted_direction));
        let score = region.density(end).sqrt() * likeness * likeness;
        if score > best_score {
            best_end = end;
            best_score = score;
        }
    }
    best_end
}

/// An arm that has been grown, with its branches.
struct GrownArm {
    skeleton: Skeleton,
    /// The distance between the arm's own ends, as a share of the reach.
    share_of_reach: f64,
}

/// Grows an arm as far along its course as the solids allow. Returns none if it finds no way at all.
fn grow_arm(growth: &Growth, steps: u32, domain: &Domain, course: ArmCourse, seed: Seed) -> Result<Option<GrownArm>> {
    let ArmCourse { start, end: mut wanted_end, bend } = course;
    if let Some(container) = domain.colliders.region() {
        wanted_end = similar_end_inside(Region(&container.collider), domain.source(), wanted_end, seed);
    }
    for kept_share in ARM_RETREATS {
        let end = start.position.lerp(wanted_end, kept_share);
        let mut arm_domain = domain.leg(start.clone(), Contact::at(end));
        arm_domain.context.seed = seed;
        let arm_length = arm_domain.gap();
        if !is_open_end(domain, start.position, end, arm_length) {
            continue;
        }

        let kept_bend = bend.map(|bend| start.position.lerp(bend, kept_share));
        if let Some(bend) = kept_bend.filter(|&bend| is_open_end(domain, start.position, bend, arm_length)) {
            arm_domain.guide.points = vec![bend];
            arm_domain.guide.strength = BEND_GUIDE_STRENGTH;
        }

        let share_of_reach = arm_length / domain.gap();
        let arm_steps = ((f64::from(steps) * share_of_reach) as u32).max(MIN_ARM_STEPS);
        let options = DirectedOptions { with_branches: true, may_split_by_chance: false };
        match directed::grow(growth, arm_steps, &arm_domain, options) {
            Ok(skeleton) => return Ok(Some(GrownArm { skeleton, share_of_reach })),
            // No route leads to this end, so a shorter arm is tried.
            Err(error) if error.is_about_end() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

/// Whether an arm may end at `end`: away from all solids, inside none unless it also starts there, and inside the
/// object that the bolt must keep within, if there is one.
fn is_open_end(domain: &Domain, start: DVec3, end: DVec3, arm_length: f64) -> bool {
    let allows_end = |obstacle: &Obstacle| {
        if obstacle.is_region {
            Region(&obstacle.collider).contains(end)
        } else {
            !obstacle.collider.encloses(end) || obstacle.collider.encloses(start)
        }
    };
    domain.distance(end, arm_length) > MIN_END_ROOM * arm_length && domain.colliders.obstacles.iter().all(allows_end)
}

/// Copies an arm into the bolt's skeleton. If there is a `fork_node`, that node takes the place of the arm's root.
///
/// An arm's times are scaled by its length, so that all arms advance at the same speed.
fn attach(skeleton: &mut Skeleton, fork_node: Option<usize>, arm: &GrownArm) {
    let start_time = fork_node.map_or(0.0, |node| skeleton.nodes[node].arrival);
    let duration = arm.share_of_reach as f32;
    // For each of the arm's nodes that has been copied, its index in the bolt's skeleton.
    let mut new_indices: Vec<usize> = fork_node.into_iter().collect();
    for node in &arm.skeleton.nodes[new_indices.len()..] {
        let parent = node.parent.map(|parent| new_indices[parent]);
        new_indices.push(skeleton.push(parent, node.position, start_time + duration * node.arrival));
    }
}
