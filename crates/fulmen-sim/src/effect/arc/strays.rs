//! What strays from an arc that follows the outline of a title: thin strands that leave it, and sparks that fly off it.
//!
//! Each stray lasts for one *turn* of a *slot*, which shows one stray at a time and then another somewhere else. Its
//! *progress* runs from 0 to 1 over that turn. *Crackle* is jagged noise that offsets points. A *still* is a scene with
//! no range of frames. Lengths are in letter heights. The numbers were set by eye.

use fulmen_geo::Curves;
use glam::Vec3;

use super::outline_controls::OutlineControls;
use crate::bolt::{Bolt, Branch, Joint};
use crate::deform::Crackle;
use crate::light::{ArcPhase, ForkTurn};
use crate::random::Seed;

/// The most strands, and the most sparks, on one outline.
const MAX_STRAYS: f32 = 20_000.0;
/// The `energy` attribute, or share of the full current, of a stray at its strongest point.
const STRAY_ENERGY: f32 = 0.45;
/// The width of a stray, as a share of the outline's where the stray starts.
const STRAY_WIDTH: f32 = 0.6;
/// A stray's `branch_id` is the top 24 bits of its 64-bit seed, since ids must stay exact in a 32-bit float.
const ID_SHIFT: u32 = 40;

/// The number of strands is this, times the outline's length in letter heights, times the arc's `forks` setting.
const STRAND_DENSITY: f32 = 0.75;
/// Each slot shows a new strand this many times as often as the arc's `flicker` setting, which is a rate per second.
const STRAND_PACE: f64 = 1.7;
/// The progress of every strand in a still.
const STILL_STRAND_PROGRESS: f32 = 0.5;
/// The chance that a strand is loose, and ends in the air. Any other runs beside the outline and rejoins it.
const LOOSE_CHANCE: f32 = 0.4;
/// The least stretch of outline that a strand is drawn from.
const MIN_STRAND_LENGTH: f32 = 0.2;
/// The greatest stretch of outline that a loose strand is drawn from.
const MAX_LOOSE_LENGTH: f32 = 0.45;
/// The greatest stretch of outline that a strand runs beside before it rejoins it.
const MAX_REJOINING_LENGTH: f32 = 0.8;
/// The least height to which a strand bows away from the outline.
const MIN_STRAND_HEIGHT: f32 = 0.04;
/// The greatest height to which a strand bows away.
const MAX_STRAND_HEIGHT: f32 = 0.16;
/// A strand's height is scaled by `STRAND_SWELL * (1 + progress)`, so it doubles during its turn.
const STRAND_SWELL: f32 = 0.6;
/// A loose strand follows this share of the outline's own course.
const LOOSE_FOLLOWING: f32 = 0.3;
/// A loose strand's tip leaves the outline by this many times the strand's height.
const LOOSE_REACH: f32 = 2.5;
/// Scales the crackle at the tip of a loose strand.
const LOOSE_CRACKLE: f32 = 1.5;
/// Scales the crackle at the middle of a strand that rejoins.
const REJOINING_CRACKLE: f32 = 1.3;
/// The brightness of a new strand, as a share of the outline's.
const STRAND_BRIGHTNESS: f32 = 0.8;

/// The number of sparks is this, times the outline's length in letter heights, times the arc's `forks` setting.
const SPARK_DENSITY: f32 = 0.45;
/// Each slot shows a new spark this many times as often as the arc's `flicker` setting.
const SPARK_PACE: f64 = 0.5;
/// The least progress of a spark in a still.
const MIN_STILL_SPARK_PROGRESS: f32 = 0.1;
/// The greatest progress of a spark in a still.
const MAX_STILL_SPARK_PROGRESS: f32 = 0.7;
/// A spark is thrown in a random unit direction, plus this much upwards.
const UPWARD_THROW: f32 = 0.3;
/// The least distance that a spark is thrown.
const MIN_THROW: f32 = 0.15;
/// The greatest distance that a spark is thrown.
const MAX_THROW: f32 = 0.75;
/// How far a spark falls during its whole turn.
const SPARK_FALL: f32 = 0.35;
/// A spark's streak reaches back by `STREAK_GROWTH * progress + STREAK_LENGTH * sqrt(progress)` of its turn.
const STREAK_LENGTH: f32 = 0.11;
/// The part of a streak's length that grows in proportion to the spark's progress.
const STREAK_GROWTH: f32 = 0.1;
/// The brightness of the brightest new spark, as a multiple of the outline's.
const SPARK_BRIGHTNESS: f32 = 2.0;
/// The dimmest spark has this share of that brightness.
const DIMMEST_SPARK: f32 = 0.3;

/// One point of a spark's streak.
struct StreakPoint {
    /// How far behind the spark it is, from 0 at the head of the streak to 1 at its tail.
    lag: f32,
    strength: f32,
}

/// A streak, from its tail to its head.
const STREAK: [StreakPoint; 3] = [
    StreakPoint { lag: 1.0, strength: 0.1 },
    StreakPoint { lag: 0.3, strength: 1.0 },
    StreakPoint { lag: 0.0, strength: 0.8 },
];

/// One point of a stray.
struct StrayPoint {
    position: Vec3,
    /// From 0 to 1. It scales the point's energy, and its square root scales the width.
    strength: f32,
}

/// A strand or a spark that is ready to be added.
struct Stray {
    /// The point of the outline that it starts from, takes its light from, and moves with.
    root: Joint,
    /// Whether its first point stays on that root, as a strand's does.
    is_joined: bool,
    points: Vec<StrayPoint>,
    /// As a multiple of the outline's at the root.
    brightness: f32,
    seed: Seed,
}

/// The outline that strays come from, as it was drawn.
#[derive(Clone, Copy)]
pub struct StrayHost<'a> {
    pub bolt: &'a Bolt,
    /// For each point: its distance along its own branch, in scene units.
    pub distances: &'a [f32],
    /// The points that are on the user's own curves, and not on twigs that were grown from them.
    pub drawn_points: &'a [usize],
    /// The height of a letter, in scene units.
    pub letter_height: f32,
    /// The distance between neighbouring points, in letter heights.
    pub point_spacing: f32,
}

/// An outline on one frame, with its strays.
pub struct Strays<'a> {
    outline: StrayHost<'a>,
    /// The branches and the points of the outline and its strays. Its other per-point arrays cover only the outline.
    pub bolt: Bolt,
    pub curves: Curves,
    /// For each point: the point of the outline that it moves with.
    pub roots: Vec<usize>,
}

impl<'a> Strays<'a> {
    /// Adds strays to the `bolt` and the lit `curves` that an outline has on a frame.
    pub fn add_to(
        outline: StrayHost<'a>,
        bolt: Bolt,
        curves: Curves,
        crackle: Crackle,
        controls: &OutlineControls,
    ) -> Self {
        let mut strays = Self { outline, roots: (0..bolt.points.len()).collect(), bolt, curves };
        let forks = &controls.forks;
        let outline_length = outline.drawn_points.len() as f32 * outline.point_spacing;
        // Each slot comes with its brightness, which is less than 1 for the last if the count has a fraction.
        let slots = |density: f32| {
            let count = (density * forks.lit_slots * outline_length).min(MAX_STRAYS);
            (0..count.ceil() as usize).map(move |slot| (slot, (count - slot as f32).min(1.0)))
        };
        for (slot, level) in slots(STRAND_DENSITY) {
            let strand = strays.strand(forks.turn("strands", slot, STRAND_PACE), crackle, level);
            strays.add(strand);
        }
        for (slot, level) in slots(SPARK_DENSITY) {
            if let Some(spark) = strays.spark(forks.turn("sparks", slot, SPARK_PACE), controls, level) {
                strays.add(spark);
            }
        }
        strays
    }

    /// A random point of the user's own curves.
    fn random_root(&self, seed: Seed) -> Joint {
        let drawn_points = self.outline.drawn_points;
        let point = drawn_points[(f64::from(seed.fraction()) * drawn_points.len() as f64) as usize];
        Joint { branch: self.outline.bolt.branches.partition_point(|branch| branch.span.end <= point), point }
    }

    /// A thin channel that leaves the outline, and either runs beside it and back, or ends in the air.
    fn strand(&self, turn: ForkTurn, crackle: Crackle, level: f32) -> Stray {
        let root = self.random_root(turn.seed);
        let progress = turn.progress.unwrap_or(STILL_STRAND_PROGRESS);
        let mut random = turn.seed.stream();
        let is_loose = random.fraction() < LOOSE_CHANCE;
        let length = random.between(MIN_STRAND_LENGTH, if is_loose { MAX_LOOSE_LENGTH } else { MAX_REJOINING_LENGTH });
        let branch_end = self.outline.bolt.branches[root.branch].span.end;
        let span = root.point..branch_end.min(root.point + (length / self.outline.point_spacing) as usize);
        let away = random.direction() * self.outline.letter_height * (STRAND_SWELL + STRAND_SWELL * progress);
        let height = random.between(MIN_STRAND_HEIGHT, MAX_STRAND_HEIGHT);
        let mut crackle_at = crackle.curve(turn.seed.0, None);
        let start = self.bolt.points[root.point];
        let strand_point = |point: usize| {
            let fraction = (point - span.start) as f32 / (span.len() - 1).max(1) as f32;
            let on_outline = self.bolt.points[point];
            let push = crackle_at(self.outline.distances[point]);
            if is_loose {
                let course = start.lerp(on_outline, LOOSE_FOLLOWING) + away * LOOSE_REACH * height * fraction;
                StrayPoint { position: course + push * LOOSE_CRACKLE * fraction.sqrt(), strength: 1.0 - fraction }
            } else {
                let parabola = 4.0 * fraction * (1.0 - fraction);
                let course = on_outline + away * height * parabola;
                StrayPoint { position: course + push * REJOINING_CRACKLE * parabola.sqrt(), strength: 1.0 }
            }
        };
        let points = span.clone().map(strand_point).collect();
        // While the light is first spreading along the outline, a strand waits until all of its stretch is lit.
        let is_reached = self.curves.life[span.end - 1] > 0.0;
        let brightness = if is_reached { level * STRAND_BRIGHTNESS * (1.0 - progress * progress) } else { 0.0 };
        Stray { root, is_joined: true, points, brightness, seed: turn.seed }
    }

    /// A short streak on a falling path. While the light is first spreading along the outline, sparks fly from its
    /// front.
    fn spark(&self, turn: ForkTurn, controls: &OutlineControls, level: f32) -> Option<Stray> {
        let mut root = self.random_root(turn.seed);
        let mut random = turn.seed.stream();
        let progress = turn.progress.unwrap_or(random.between(MIN_STILL_SPARK_PROGRESS, MAX_STILL_SPARK_PROGRESS));
        if let ArcPhase::Attack { front } = controls.phase {
            let turns_per_second = (SPARK_PACE as f32 * controls.forks.pool.flicker as f32).max(f32::MIN_POSITIVE);
            let front_when_thrown = front - controls.attack_speed * progress / turns_per_second;
            let branch_start = self.outline.bolt.branches[root.branch].span.start;
            let arrivals = &self.outline.bolt.arrival[branch_start..=root.point];
            let points_reached = arrivals.partition_point(|&arrival| arrival <= front_when_thrown);
            root.point = branch_start + points_reached.checked_sub(1)?;
        }
        let throw = (random.direction() + UPWARD_THROW * Vec3::Z) * random.between(MIN_THROW, MAX_THROW);
        let start = self.bolt.points[root.point];
        let streak_point = |&StreakPoint { lag, strength }: &StreakPoint| {
            let time = progress * (1.0 - STREAK_GROWTH * lag) - lag * STREAK_LENGTH * progress.sqrt();
            // Drag brings the throw to a stop at the end of the turn, while gravity takes over.
            let flight = throw * time * (2.0 - time) - Vec3::Z * SPARK_FALL * time * time;
            StrayPoint { position: start + flight * self.outline.letter_height, strength }
        };
        let points = STREAK.iter().map(streak_point).collect();
        let brightness = level * SPARK_BRIGHTNESS * (1.0 - progress) * random.between(DIMMEST_SPARK, 1.0);
        Some(Stray { root, is_joined: false, points, brightness, seed: turn.seed })
    }

    fn add(&mut self, Stray { root, is_joined, points, brightness, seed }: Stray) {
        let curves = &mut self.curves;
        let life = curves.life[root.point] * brightness;
        let width = curves.width[root.point] * STRAY_WIDTH;
        if life == 0.0 || points.len() < 2 {
            return;
        }
        let start = self.bolt.points.len();
        let branch = Branch {
            id: (seed.0 >> ID_SHIFT) as u32,
            span: start..start + points.len(),
            fork: is_joined.then_some(root),
            rejoin: None,
            depth: self.bolt.branches[root.branch].depth + 1,
            is_main: false,
            threshold: 0.0,
        };
        for &StrayPoint { position, strength } in &points {
            self.bolt.points.push(position);
            self.roots.push(root.point);
            curves.points.push(position);
            curves.energy.push(STRAY_ENERGY * strength);
            curves.life.push(life);
            curves.width.push(width * strength.sqrt());
            curves.arrival.push(curves.arrival[root.point]);
            curves.color.push(curves.color[root.point]);
        }
        curves.counts.push(points.len() as u32);
        curves.branch_depth.push(branch.depth as i32);
        curves.branch_id.push(branch.id as i32);
        curves.strike_id.push(curves.strike_id[0]);
        curves.pad_columns();
        self.bolt.branches.push(branch);
    }
}
