//! Grows *feathers*, as a discharge leaves them in a charged block of acrylic: long channels that carry shorter ones at
//! acute angles, and so on down to hairs, until the space is full.
//!
//! Every channel is a *barb*. Each particle of a barb offers a *bud* to either side, whose wanted length is a random
//! share of what is left of that barb. The longest bud always grows next. It stops short of other channels by a share
//! of its own length, so large feathers keep wide seams between them, and small ones fill the gaps. The first barbs,
//! which start at the source, are the *stems*. The numbers were set by eye, beside a photograph.
//!
//! Lengths are in particle spacings, the source is at the origin, and flat feathers lie in the XZ plane. The *reach* is
//! the length of the longest stem, and no barb goes farther than that from the source.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::f32::consts::TAU;

use glam::{Quat, Vec3};

use super::crowding::CrowdingGrid;
use super::site::FigureSite;
use super::walker::random_heading;
use crate::domain::{Context, Domain};
use crate::error::Result;
use crate::random::{Random, Seed};
use crate::skeleton::Skeleton;
use crate::spec::DlaSpec;

/// Flat feathers all round the source have about `FLAT_DENSITY * reach²` particles once the space is full.
const FLAT_DENSITY: f64 = 1.4;
/// Feathers all round the source in space have about `SPATIAL_DENSITY * reach³` particles.
const SPATIAL_DENSITY: f64 = 0.06;
/// One feather that runs to a target has about `SINGLE_DENSITY * spread * reach²` particles, where `spread` is the
/// setting.
const SINGLE_DENSITY: f64 = 0.45;
/// The number of stems round the source of a flat figure.
const FLAT_STEM_COUNT: u32 = 5;
/// The number of stems round the source of a figure in space.
const SPATIAL_STEM_COUNT: u32 = 12;
/// Flat stems are spaced evenly, and each is then turned by up to this share of the angle between two.
const STEM_JITTER: f32 = 0.4;
/// The shortest stem, as a share of the reach.
const MIN_STEM_LENGTH: f32 = 0.85;

/// The mean angle between a barb and its parent, in radians. It is 36 degrees.
const BARB_ANGLE: f32 = 0.1 * TAU;
/// The angle of each barb differs from the mean by up to this share of it.
const ANGLE_JITTER: f32 = 0.2;
/// The longest bud near the tip of a barb, as a share of what is left of that barb. It makes a feather pointed.
const TIP_BUD_SHARE: f32 = 0.45;
/// The same share far from the tip, in a figure that grows all round its source. It makes the figure round.
const BASE_BUD_SHARE: f32 = 1.25;
/// A bud counts as far from the tip once this share of the reach is left of its barb.
const BASE_DISTANCE: f32 = 0.55;
/// This is added to the longest bud's length, so that a barb has hairs almost to its tip.
const EXTRA_BUD_LENGTH: f32 = 1.5;
/// No bud is longer than this share of its whole barb, so each generation is shorter than the last.
const MAX_BUD_SHARE: f32 = 0.9;
/// A bud's wanted length is a random share of the longest, from this up to 1.
const MIN_BUD_DRAW: f32 = 0.25;
/// A barb that would be shorter than this is not grown.
const MIN_BARB_LENGTH: f32 = 3.0;

/// A barb stops when another channel is nearer than this share of the way that it has come. It is well under the sine
/// of [`BARB_ANGLE`], so a barb's own parent seldom stops it.
const FLAT_SEAM_SHARE: f32 = 0.28;
/// The same share for feathers in space, which need wider seams to be seen through.
const SPATIAL_SEAM_SHARE: f32 = 0.46;
/// A barb that another channel stops keeps this share of its length, which leaves room for its own barbs.
const KEPT_WHEN_STOPPED: f32 = 0.45;
/// A bud that finds room for less than this share of its wanted length waits again, among the buds of that length.
const MIN_FULFILMENT: f32 = 0.6;

/// A barb's heading strays by the sum of several Ornstein-Uhlenbeck noises, which forget their past over these lengths.
const WAVE_LENGTHS: [f32; 3] = [2.0, 8.0, 30.0];
/// The standard deviation of each noise across the barb, in radians.
const WAVE_DEVIATIONS: [f32; 3] = [0.13, 0.12, 0.085];
/// The share of each noise that the barb's own buds turn with.
const INHERITED_WAVE_SHARES: [f32; 3] = [0.0, 0.5, 1.0];
/// Over its whole length, a barb turns this share of the way towards pointing straight away from the source.
const OUTWARD_PULL: f32 = 0.3;

/// Grows a figure of feathers all round the source, with at most about `particle_count` particles, in world space.
pub fn grow_figure(particle_count: usize, spec: &DlaSpec, is_flat: bool, domain: &Domain) -> Result<Skeleton> {
    let count = particle_count as f64;
    let reach = if is_flat { (count / FLAT_DENSITY).sqrt() } else { libm::cbrt(count / SPATIAL_DENSITY) };
    let mut site = FigureSite::new(domain, spec.plane, reach);
    let mut plume = Plume::new(reach as f32, BASE_BUD_SHARE, is_flat);
    plume.add_stems(site.local_drift(spec.drift, is_flat), domain.context.seed);
    plume.grow(particle_count, &domain.context, |parent, start, end| site.try_add(parent, start, end))?;
    let mut skeleton = plume.skeleton;
    let longest_path = skeleton.nodes.iter().fold(1.0, |longest, node| node.arrival.max(longest));
    for node in &mut skeleton.nodes {
        node.arrival /= longest_path;
    }
    Ok(site.to_scene(skeleton))
}

/// Draws one feather in *unit space*, where its stem runs from the origin to the target at (0, 0, 1). `spread` is the
/// setting that says how wide it is.
pub fn draw_single(particle_count: usize, spread: f64, is_flat: bool, context: &Context) -> Result<Skeleton> {
    let reach = (particle_count as f64 / (SINGLE_DENSITY * spread)).sqrt().min(0.5 * particle_count as f64) as f32;
    let mut plume = Plume::new(reach, BASE_BUD_SHARE * spread as f32, is_flat);
    plume.buds.push(Bud { node: 0, heading: Vec3::Z, length: reach, seed: context.seed });
    plume.grow(particle_count, context, |_, _, _| true)?;
    let mut skeleton = plume.skeleton;
    // Nothing can stop the stem, and its particles come first.
    skeleton.aim(reach as usize);
    skeleton.pace_evenly();
    Ok(skeleton)
}

/// A barb that may grow. Buds are ordered by their length.
struct Bud {
    /// The particle that it starts from.
    node: usize,
    /// The unit vector that it sets out along.
    heading: Vec3,
    /// The length that it wants.
    length: f32,
    seed: Seed,
}

impl Ord for Bud {
    fn cmp(&self, other: &Self) -> Ordering {
        self.length.total_cmp(&other.length).then(self.seed.0.cmp(&other.seed.0))
    }
}

impl PartialOrd for Bud {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Bud {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Bud {}

/// One particle of a barb.
#[derive(Clone, Copy)]
struct BarbParticle {
    position: Vec3,
    /// The barb's direction there, without its finest waves.
    heading: Vec3,
}

/// Feathers while they grow.
struct Plume {
    reach: f32,
    /// The longest bud far from the tip of a barb, as a share of what is left of that barb.
    base_bud_share: f32,
    is_flat: bool,
    /// The particles so far. Each node's `arrival` is its distance from the source along the channels.
    skeleton: Skeleton,
    crowding: CrowdingGrid,
    buds: BinaryHeap<Bud>,
}

impl Plume {
    /// A plume with one particle, at the source, and no buds.
    fn new(reach: f32, base_bud_share: f32, is_flat: bool) -> Self {
        let mut skeleton = Skeleton::default();
        skeleton.push(None, glam::DVec3::ZERO, 0.0);
        Self { reach, base_bud_share, is_flat, skeleton, crowding: CrowdingGrid::default(), buds: BinaryHeap::new() }
    }

    /// Adds the buds of the stems, all round the source. The first points along the `drift`, if there is one, and the
    /// stems are shorter the more they point against it.
    fn add_stems(&mut self, drift: Vec3, seed: Seed) {
        let mut random = seed.stream();
        let first_heading = drift.try_normalize().unwrap_or_else(|| random_heading(self.is_flat, &mut random));
        let stem_count = if self.is_flat { FLAT_STEM_COUNT } else { SPATIAL_STEM_COUNT };
        for stem in 0..stem_count {
            let heading = if stem == 0 {
                first_heading
            } else if self.is_flat {
                let turns = (stem as f32 + STEM_JITTER * (random.fraction() - 0.5)) / stem_count as f32;
                (Quat::from_rotation_y(TAU * turns) * first_heading).with_y(0.0)
            } else {
                random.direction()
            };
            let lean = (1.0 + drift.dot(heading)) / (1.0 + drift.length());
            let length = self.reach * lean * random.between(MIN_STEM_LENGTH, 1.0);
            self.buds.push(Bud { node: 0, heading, length, seed: seed.at(stem.into()) });
        }
    }

    /// Grows buds, the longest first, until none is left or there are `particle_count` particles.
    ///
    /// `try_add` gets a particle's parent, that parent's position and its own, and says whether it may be there.
    fn grow(
        &mut self,
        particle_count: usize,
        context: &Context,
        mut try_add: impl FnMut(usize, Vec3, Vec3) -> bool,
    ) -> Result<()> {
        let mut barb = Vec::new();
        while self.skeleton.nodes.len() < particle_count
            && let Some(bud) = self.buds.pop()
        {
            context.cancel.check()?;
            self.trace(&bud, &mut barb);
            let free_length = barb.len() as f32;
            if free_length < MIN_BARB_LENGTH {
                continue;
            }
            if free_length < MIN_FULFILMENT * bud.length {
                self.buds.push(Bud { length: free_length, ..bud });
                continue;
            }

            let first_node = self.skeleton.nodes.len();
            let mut parent = bud.node;
            for particle in &barb {
                let parent_node = self.skeleton.nodes[parent];
                if !try_add(parent, parent_node.position.as_vec3(), particle.position) {
                    break;
                }
                parent = self.skeleton.push(Some(parent), particle.position.as_dvec3(), parent_node.arrival + 1.0);
            }
            barb.truncate(self.skeleton.nodes.len() - first_node);
            // No later bud is longer than this one, so none looks farther than it did.
            self.crowding.add_line(barb.iter().map(|particle| particle.position), self.seam_share() * bud.length);
            self.add_buds(&barb, first_node, bud.seed);
        }
        Ok(())
    }

    /// Fills `barb` with the particles that a bud has room for.
    fn trace(&self, bud: &Bud, barb: &mut Vec<BarbParticle>) {
        barb.clear();
        let mut random = bud.seed.stream();
        let mut position = self.skeleton.nodes[bud.node].position.as_vec3();
        let mut course = bud.heading;
        let mut waves = [Vec3::ZERO; WAVE_LENGTHS.len()];
        for step in 1..=bud.length as usize {
            let travelled = step as f32;
            course = course.lerp(position.normalize_or(course), OUTWARD_PULL / bud.length).normalize_or(course);
            let mut direction = course;
            let mut heading = course;
            for (index, wave) in waves.iter_mut().enumerate() {
                // Each noise starts gently, so that the barb leaves at its own angle.
                let wave_length = WAVE_LENGTHS[index];
                let kick = 2.0 * WAVE_DEVIATIONS[index] / wave_length.sqrt() * (travelled / wave_length).min(1.0);
                *wave += random_heading(self.is_flat, &mut random) * kick - *wave / wave_length;
                direction += *wave;
                heading += *wave * INHERITED_WAVE_SHARES[index];
            }
            position += direction.normalize_or(course);
            if bud.node > 0 && position.length() > self.reach {
                return;
            }
            if self.crowding.has_particle_within(self.seam_share() * travelled, position) {
                barb.truncate((KEPT_WHEN_STOPPED * barb.len() as f32) as usize);
                return;
            }
            barb.push(BarbParticle { position, heading: heading.normalize_or(course) });
        }
    }

    /// Offers two buds from each particle of a barb, which are the skeleton's nodes from `first_node` on.
    fn add_buds(&mut self, barb: &[BarbParticle], first_node: usize, barb_seed: Seed) {
        let barb_length = barb.len() as f32;
        let mut random = barb_seed.of("buds").stream();
        for (index, particle) in barb.iter().enumerate() {
            let length_left = barb_length - index as f32;
            let baseness = (length_left / (BASE_DISTANCE * self.reach)).min(1.0);
            let tip_share = TIP_BUD_SHARE.min(self.base_bud_share);
            let share = tip_share + (self.base_bud_share - tip_share) * baseness;
            let longest = (share * length_left + EXTRA_BUD_LENGTH).min(MAX_BUD_SHARE * barb_length);
            let sideways = self.sideways(particle.heading, &mut random);
            for (side_index, side) in (0..).zip([sideways, -sideways]) {
                let length = longest * random.between(MIN_BUD_DRAW, 1.0);
                if length >= MIN_BARB_LENGTH {
                    let (sin, cos) = libm::sincosf(BARB_ANGLE * random.between(1.0 - ANGLE_JITTER, 1.0 + ANGLE_JITTER));
                    let heading = particle.heading * cos + side * sin;
                    let seed = barb_seed.at(index as u64).at(side_index);
                    self.buds.push(Bud { node: first_node + index, heading, length, seed });
                }
            }
        }
    }

    fn seam_share(&self) -> f32 {
        if self.is_flat { FLAT_SEAM_SHARE } else { SPATIAL_SEAM_SHARE }
    }

    /// A unit vector at right angles to `heading`. It lies in the plane of flat feathers, and is otherwise random.
    fn sideways(&self, heading: Vec3, random: &mut Random) -> Vec3 {
        let axis = if self.is_flat { Vec3::Y } else { random.direction() };
        heading.cross(axis).normalize_or(Vec3::X)
    }
}
