//! A detail pass that adds what only a near camera sees: fine filaments that leave a channel, and a *flare* where a
//! channel strikes a surface. A flare is a swelling of the channel's end, with a ring of small arcs that run out over
//! the surface.
//!
//! Each filament or arc is added as a new branch of a few straight segments, which the close-up pass then wrinkles.
//!
//! The *focus* is the place that the camera is near, and the *gap* is the distance between the bolt's ends. Lengths are
//! shares of the *local scale*, which is the distance to the focus within limits, so that the picture looks alike from
//! any distance. A point's *energy* is its brightness, where the trunk has 1. All the numbers are set by eye.

use std::collections::HashSet;
use std::f32::consts::TAU;

use glam::Vec3;

use super::branches::{TRUNK_ID, new_id};
use super::focus::FocusPath;
use crate::bolt::{Bolt, Branch, Joint};
use crate::domain::Domain;
use crate::random::{Random, Seed};
use crate::settings::Closeup;

/// Nothing is added farther from the focus than this share of the gap.
const MAX_FOCUS_DISTANCE: f32 = 0.15;
/// The smallest local scale, as a share of the gap.
const MIN_SCALE: f32 = 0.005;
/// The largest local scale, as a share of the gap.
const MAX_SCALE: f32 = 0.03;

/// The mean distance between filaments along a channel of full energy, when the `filaments` setting is 1.
const FILAMENT_SPACING: f32 = 0.04;
/// The length of the shortest filament. Lengths are `MIN + (MAX - MIN) * u³` for a uniform u, so most are short.
const MIN_FILAMENT_LENGTH: f32 = 0.035;
/// The length of the longest filament.
const MAX_FILAMENT_LENGTH: f32 = 0.24;
/// A filament heads sideways from its channel, plus this much of the channel's own direction.
const FILAMENT_FORWARD_LEAN: f32 = 0.4;
/// A filament may fork only if the u that drew its length is above this, so only the longer half of them do.
const MIN_FORKING_DRAW: f32 = 0.5;
/// A filament's width, as a share of its channel's.
const FILAMENT_WIDTH: f32 = 0.16;
/// A filament's energy, as a share of its channel's.
const FILAMENT_ENERGY: f32 = 0.3;

/// At the contact, a flare swells the channel to this many times its width.
const FLARE_SWELL: f32 = 2.6;
/// The swelling dies away over this distance from the contact.
const FLARE_SWELL_LENGTH: f32 = 0.09;
/// The number of arcs in a flare.
const FLARE_ARCS: u64 = 20;
/// The length of the shortest arc. Lengths are `MIN + (MAX - MIN) * u²` for a uniform u.
const MIN_ARC_LENGTH: f32 = 0.06;
/// The length of the longest arc.
const MAX_ARC_LENGTH: f32 = 0.34;
/// The width of the longest arc, as a share of the channel's before it swelled.
const ARC_WIDTH: f32 = 0.28;
/// The energy of the longest arc, as a share of the channel's.
const ARC_ENERGY: f32 = 0.4;
/// The shortest arc has this share of the width and energy of the longest.
const MIN_ARC_STRENGTH: f32 = 0.5;
/// An arc rises from the surface at a slope of `MIN_ARC_SLOPE + ARC_SLOPE_RANGE * (1 - u) * lift²`, where u drew its
/// length and `lift` is another uniform number. So most arcs hug the surface, and a few short ones spray up from it.
const MIN_ARC_SLOPE: f32 = 0.06;
/// The most that is added to an arc's slope.
const ARC_SLOPE_RANGE: f32 = 1.5;

/// The number of straight segments in a filament or an arc.
const SEGMENTS: usize = 4;
/// Each segment swerves in a random direction, by this share of its length.
const SWERVE: f32 = 0.55;
/// The chance of a *twig*, which is a small side branch, at each inner point of a filament that may fork.
const TWIG_CHANCE: f32 = 0.3;
/// A twig's chord is this share of the sum of its parent's chord and a random vector of the same length.
const TWIG_LENGTH: f32 = 0.3;
/// A twig's width, as a share of its parent's at the fork.
const TWIG_WIDTH: f32 = 0.7;
/// A twig's energy, as a share of its parent's at the fork.
const TWIG_ENERGY: f32 = 0.6;

/// A filament, an arc of a flare or a twig of either, which is still to be drawn.
#[derive(Clone, Copy)]
struct Filament {
    /// The point of the bolt that it starts from.
    fork: Joint,
    /// The vector from its root to roughly where its tip will be.
    chord: Vec3,
    /// Its width at the root, as a share of the width at `fork`.
    width_share: f32,
    /// Its energy at the root, as a share of the energy at `fork`.
    energy_share: f32,
    /// The normal of the surface that it runs over, or zero if it is in the air.
    surface_normal: Vec3,
    /// Whether it may have twigs.
    may_fork: bool,
    seed: Seed,
}

/// Adds filaments and flares near the `focus`.
pub fn add(bolt: &mut Bolt, settings: &Closeup, focus: &FocusPath, domain: &Domain) {
    let mut waiting = Vec::new();
    for branch_index in 0..bolt.branches.len() {
        let branch = &bolt.branches[branch_index];
        let seed = domain.context.seed.of("filaments").at(branch.id.into());
        for point in branch.span.start + 1..branch.last_point() {
            let fork = Joint { branch: branch_index, point };
            waiting.extend(plan_filament(bolt, fork, settings.filaments, focus, seed));
        }

        if branch.arrives()
            && settings.flare > 0.0
            && let Some(scale) = local_scale(bolt, branch.last_point(), focus)
        {
            let normal = bolt.contact_of(branch).normal.unwrap_or(-domain.axis()).as_vec3();
            let contact = Joint { branch: branch_index, point: branch.last_point() };
            let flare_scale = settings.flare * scale;
            swell_end(bolt, branch_index, flare_scale);
            let flare_seed = seed.of("flare");
            waiting.extend((0..FLARE_ARCS).map(|arc| plan_arc(arc, contact, normal, flare_scale, flare_seed)));
        }
    }

    let mut used_ids: HashSet<u32> = bolt.branches.iter().map(|branch| branch.id).collect();
    used_ids.insert(TRUNK_ID);
    while let Some(filament) = waiting.pop() {
        let id = new_id(filament.seed, &mut used_ids);
        draw(bolt, filament, id, domain, &mut waiting);
    }
}

/// The local scale at a point of the bolt in scene units, or none if the point is too far from the focus for detail.
fn local_scale(bolt: &Bolt, point: usize, focus: &FocusPath) -> Option<f32> {
    let distance_in_gaps = focus.distance(bolt.points[point]) / bolt.gap;
    if distance_in_gaps < MAX_FOCUS_DISTANCE {
        Some(bolt.gap * distance_in_gaps.clamp(MIN_SCALE, MAX_SCALE))
    } else {
        None
    }
}

/// Decides at random whether a filament leaves an inner point of a branch. `amount` is the `filaments` setting.
fn plan_filament(bolt: &Bolt, fork: Joint, amount: f32, focus: &FocusPath, branch_seed: Seed) -> Option<Filament> {
    let scale = local_scale(bolt, fork.point, focus)?;
    let position = bolt.points[fork.point];
    let segment = bolt.points[fork.point + 1] - position;
    let index_in_branch = (fork.point - bolt.branches[fork.branch].span.start) as u64;
    let mut random = branch_seed.at(index_in_branch).stream();

    let spacing = FILAMENT_SPACING * scale.max(focus.distance(position));
    let chance = amount * bolt.energy[fork.point] * segment.length() / spacing;
    let has_filament = random.fraction() < chance;
    if !has_filament {
        return None;
    }

    let u = random.fraction();
    let length = MIN_FILAMENT_LENGTH + (MAX_FILAMENT_LENGTH - MIN_FILAMENT_LENGTH) * u * u * u;
    let forwards = segment.normalize_or_zero();
    let sideways = random.direction().reject_from_normalized(forwards).normalize_or_zero();
    let heading = sideways + FILAMENT_FORWARD_LEAN * forwards;
    Some(Filament {
        fork,
        chord: heading * scale * length,
        width_share: FILAMENT_WIDTH,
        energy_share: FILAMENT_ENERGY,
        surface_normal: Vec3::ZERO,
        may_fork: u > MIN_FORKING_DRAW,
        // Inverting the index's bits gives the filament numbers that are unrelated to those drawn above.
        seed: branch_seed.at(!index_in_branch),
    })
}

/// Widens a channel that reaches the target towards its last point, for a flare whose lengths are shares of `scale`.
fn swell_end(bolt: &mut Bolt, branch_index: usize, scale: f32) {
    let branch = &bolt.branches[branch_index];
    let end = bolt.points[branch.last_point()];
    for point in branch.span.clone() {
        let nearness = (1.0 - bolt.points[point].distance(end) / (FLARE_SWELL_LENGTH * scale)).max(0.0);
        bolt.width[point] *= 1.0 + (FLARE_SWELL - 1.0) * nearness * nearness;
    }
}

/// Plans arc number `arc` of the flare at `contact`. Each arc heads into its own sector of the circle round `normal`.
fn plan_arc(arc: u64, contact: Joint, normal: Vec3, scale: f32, flare_seed: Seed) -> Filament {
    let mut random = flare_seed.at(arc).stream();
    let bearing = TAU * (arc as f32 + random.fraction()) / FLARE_ARCS as f32;
    let u = random.fraction();
    let lift = random.fraction();

    let (tangent, bitangent) = normal.any_orthonormal_pair();
    let (sin, cos) = libm::sincosf(bearing);
    let slope = MIN_ARC_SLOPE + ARC_SLOPE_RANGE * (1.0 - u) * lift * lift;
    let heading = (tangent * cos + bitangent * sin + normal * slope).normalize();
    let length = MIN_ARC_LENGTH + (MAX_ARC_LENGTH - MIN_ARC_LENGTH) * u * u;
    let strength = MIN_ARC_STRENGTH + (1.0 - MIN_ARC_STRENGTH) * u;
    Filament {
        fork: contact,
        chord: heading * scale * length,
        width_share: ARC_WIDTH * strength / FLARE_SWELL,
        energy_share: ARC_ENERGY * strength,
        surface_normal: normal,
        may_fork: true,
        // Inverting the arc's bits gives it numbers that are unrelated to those drawn above.
        seed: flare_seed.at(!arc),
    }
}

/// Adds a filament to the bolt as a new branch, and adds its twigs to the filaments that are `waiting`.
fn draw(bolt: &mut Bolt, filament: Filament, id: u32, domain: &Domain, waiting: &mut Vec<Filament>) {
    let mut random = filament.seed.stream();
    let line = trace_line(bolt, &filament, domain, &mut random);
    let last_index = line.len() - 1;
    if last_index == 0 {
        return;
    }

    let fork = filament.fork;
    let first_point = bolt.points.len();
    // The arcs of a flare appear when the bolt reaches its target, and a filament when the growing channel passes its
    // root.
    let is_in_air = filament.surface_normal == Vec3::ZERO;
    let arrival = if is_in_air { bolt.arrival[fork.point] } else { 1.0 };
    for (index, &position) in line.iter().enumerate() {
        let taper = (1.0 - index as f32 / last_index as f32).sqrt();
        bolt.points.push(position);
        bolt.arrival.push(arrival);
        bolt.color.extend(bolt.color.get(fork.point).copied());
        bolt.width.push(bolt.width[fork.point] * filament.width_share * taper);
        bolt.energy.push(bolt.energy[fork.point] * filament.energy_share * taper);

        let is_inner_point = (1..last_index).contains(&index);
        if filament.may_fork && is_inner_point && random.fraction() < TWIG_CHANCE {
            let aside = random.direction().reject_from_normalized(filament.surface_normal) * filament.chord.length();
            waiting.push(Filament {
                fork: Joint { branch: bolt.branches.len(), point: first_point + index },
                chord: TWIG_LENGTH * (filament.chord + aside),
                width_share: TWIG_WIDTH,
                energy_share: TWIG_ENERGY,
                surface_normal: filament.surface_normal,
                may_fork: false,
                seed: filament.seed.at(index as u64),
            });
        }
    }

    let parent = &bolt.branches[fork.branch];
    bolt.branches.push(Branch {
        id,
        span: first_point..first_point + line.len(),
        fork: Some(fork),
        rejoin: None,
        depth: parent.depth + 1,
        is_main: false,
        threshold: parent.threshold,
    });
}

/// The points of a filament, starting with its root. It ends early where a segment would enter a solid.
fn trace_line(bolt: &Bolt, filament: &Filament, domain: &Domain, random: &mut Random) -> Vec<Vec3> {
    let mut tip = bolt.points[filament.fork.point];
    let mut line = vec![tip];
    for _ in 0..SEGMENTS {
        let swerve_direction = random.direction().reject_from_normalized(filament.surface_normal);
        let swerve = swerve_direction * SWERVE * filament.chord.length();
        let next = tip + (filament.chord + swerve) / SEGMENTS as f32;
        if next == tip || !domain.is_clear(bolt.to_world(tip), bolt.to_world(next)) {
            break;
        }
        line.push(next);
        tip = next;
    }
    line
}
