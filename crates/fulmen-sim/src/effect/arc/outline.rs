//! An arc along the user's own curves, such as the outlines of a title.
//!
//! *Crackle* is noise at several scales that pushes each point off its curve. *Heat* is a value from 0 to 1 that makes
//! patches of the arc brighter and wider. [Strands stray from the arc, and sparks fly off](super::strays).
//!
//! Lengths here are in *letter heights*, a unit that is estimated from the longest curve. A *drawn* branch is one of
//! the user's curves, and a *sprout* is a twig that was grown from one. The numbers were set by eye, to keep a title
//! legible.

use fulmen_geo::{Curves, MarkId, Pose, line};
use glam::{DVec3, Vec3};

use super::outline_controls::OutlineControls;
use super::schedule::WritheClock;
use super::strays::{StrayHost, Strays};
use crate::bolt::{Bolt, Branch};
use crate::deform::{ArcLengths, Crackle, Deformed, HALF_SHUTTER, LoopTime, boundary};
use crate::detail::{Sample, remake};
use crate::discharge::{Birth, Discharge};
use crate::error::{Blame, Error, Result};
use crate::light::lit_curves;
use crate::limits::check_detail;
use crate::nearest::Nearest;
use crate::spec::PointVelocities;
use crate::store::Store;
use crate::world::World;

/// A letter height is the second greatest extent of the longest curve, but at least this share of that curve's length.
const MIN_LETTER_HEIGHT: f64 = 0.05;
/// A letter height is at most this share of the longest curve's length.
const MAX_LETTER_HEIGHT: f64 = 0.3;
/// The longest segment, which is short enough for the finest crackle.
const POINT_SPACING: f32 = 0.012;
/// A branch is drawn if it ends within this share of the longest curve's length from the end of one of the user's
/// curves.
const SAME_END: f64 = 1e-4;
/// The crackle's offsets are multiplied by this and by the arc's `writhe` setting, which says how far the arc moves.
const CRACKLE_GAIN: f32 = 1.05;
/// The crackle dies away over this distance from each end of an open curve, so that the ends stay where they were
/// drawn.
const END_TAPER: f32 = 0.1;

/// The length of a patch of heat.
const PATCH_LENGTH: f32 = 0.3;
/// How many times a second the patches are drawn anew. Each pattern fades into the next.
const PATCH_RATE: f64 = 7.0;
/// The weight of the noise that makes the patches.
const COARSE_NOISE_WEIGHT: f32 = 0.65;
/// The weight of a finer noise on top.
const FINE_NOISE_WEIGHT: f32 = 0.35;
/// The frequency of the fine noise, as a multiple of the coarse one's. It is negative so that the two do not line up.
const FINE_NOISE_FREQUENCY: f32 = -3.7;
/// A point's heat is `clamp(HEAT_CONTRAST * noise - HEAT_BIAS, 0, 1)`.
const HEAT_CONTRAST: f32 = 2.2;
/// With this bias, a middling noise gives a heat of one half.
const HEAT_BIAS: f32 = 0.6;
/// The brightness of a stretch with no heat. It rises with the square of the heat.
const COOL_BRIGHTNESS: f32 = 0.25;
/// The brightness of a stretch at full heat.
const HOT_BRIGHTNESS: f32 = 1.5;
/// The share of the bolt's width that a stretch with no heat has.
const COOL_WIDTH: f32 = 0.14;
/// The share of the bolt's width that a stretch at full heat has.
const HOT_WIDTH: f32 = 0.5;
/// The chance that a sprout is lit is this number times the arc's `forks` setting.
const SPROUT_CHANCE: f32 = 0.12;

/// The outline of one arc on every frame. It is traced again whenever curves of its object appear, vanish or change
/// order.
pub struct Outlines {
    /// The outline of the curves that were there when the arc was born.
    first: Outline,
    /// Outlines of other sets of curves, by the frame that each was traced on. There is none if no curve has any
    /// length.
    later: Store<Option<Outline>>,
}

/// One set of curves, with the points that crackle needs.
struct Outline {
    bolt: Bolt,
    lengths: ArcLengths,
    /// For each point: its distance along its own branch, in scene units.
    distances: Vec<f32>,
    /// In scene units.
    letter_height: f32,
    /// For each branch: whether it was drawn, and is not a sprout.
    is_drawn: Vec<bool>,
    /// The points that are on drawn branches.
    drawn_points: Vec<usize>,
    /// Set if the curves are an object that moves.
    binding: Option<CurveBinding>,
}

/// Ties each point of an outline to the nearest place on the user's curves, so that it moves with them.
struct CurveBinding {
    object: String,
    /// The ids of the object's curves when they were traced, in order.
    curve_ids: Vec<MarkId>,
    /// For each curve: the number of even segments that it is resampled to, on every frame.
    segment_counts: Vec<usize>,
    /// For each point of the outline: the nearest point of those resampled curves.
    ties: Vec<CurveTie>,
}

struct CurveTie {
    /// An index into the points of all the resampled curves.
    sample: usize,
    /// Where that point was when the curves were traced.
    traced_position: DVec3,
}

impl Outlines {
    /// `None` unless the discharge follows the user's curves.
    pub fn new(world: &World, discharge: &Discharge) -> Result<Option<Self>> {
        Ok(Outline::new(world, discharge)?.map(|first| Self { first, later: Store::default() }))
    }

    /// The arc's curves, with the scene's objects posed as they are on `frame`. `discharge` is the one that these
    /// outlines were made from.
    pub fn curves(
        &self,
        world: &World,
        discharge: &Discharge,
        frame: f64,
        controls: &OutlineControls,
    ) -> Result<Curves> {
        let Some(binding) = &self.first.binding else { return self.first.curves(world, discharge, frame, controls) };
        let ids_on =
            |frame: f64| Ok::<_, Error>(curve_ids(world.indexed(&binding.object, frame).blame("trace.curves")?.pose()));
        let ids = ids_on(frame)?;
        if ids == binding.curve_ids {
            return self.first.curves(world, discharge, frame, controls);
        }
        // The object now has other curves than at the arc's birth. They are traced on the frame on which they first
        // appeared, so that every frame that has these curves shares one outline.
        let [traced_frame, _] =
            boundary(frame, discharge.birth().frame, |frame| Ok::<_, Error>(ids_on(frame)? == ids))?;
        let outline = self.later.get(traced_frame as i64, || {
            let object = world.indexed(&binding.object, traced_frame).blame("trace.curves")?;
            if line::longest_first(&object.pose().lines).is_empty() {
                return Ok(None);
            }
            let birth = Birth { frame: traced_frame, ..discharge.birth().clone() };
            Outline::new(world, &Discharge::grow(world, discharge.spec().without_removals(), birth)?)
        })?;
        match &*outline {
            Some(outline) => outline.curves(world, discharge, frame, controls),
            None => Ok(Curves::dark(discharge.bolt().origin)),
        }
    }
}

impl Outline {
    fn new(world: &World, discharge: &Discharge) -> Result<Option<Self>> {
        let Some(lines) = discharge.birth_domain().drawing() else { return Ok(None) };
        let traced = discharge.bolt();
        let longest_length = f64::from(traced.gap);
        let letter_height = letter_height(lines, longest_length);
        let spacing = POINT_SPACING * letter_height;
        check_detail("trace.curves", traced.length() / spacing)?;
        let bolt = subdivided(traced, spacing);

        let curve_ends = Nearest::new(&Vec::from_iter(lines.iter().filter_map(|line| line.last().copied())));
        let was_drawn = |branch: &Branch| {
            let (_, distance_to_curve_end) = curve_ends.to(bolt.world(branch.span.end - 1));
            branch.is_main || distance_to_curve_end < SAME_END * longest_length
        };
        let is_drawn: Vec<_> = bolt.branches.iter().map(was_drawn).collect();
        let drawn_branches = bolt.branches.iter().zip(&is_drawn).filter(|(_, is_drawn)| **is_drawn);
        let drawn_points = drawn_branches.flat_map(|(branch, _)| branch.span.clone()).collect();

        let mut binding = None;
        if let Some(name) = discharge.spec().traced_object().filter(|name| world.is_animated(name)) {
            let object = world.indexed(name, discharge.birth().frame).blame("trace.curves")?;
            binding = Some(CurveBinding::new(name, object.pose(), &bolt, spacing));
        }
        let lengths = ArcLengths::new(&bolt);
        Ok(Some(Self { lengths, distances: bolt.distances(), bolt, letter_height, is_drawn, drawn_points, binding }))
    }

    /// The outline's curves, with the scene's objects posed as they are on `frame`. The curves keep off the obstacles
    /// of the `discharge`.
    fn curves(&self, world: &World, discharge: &Discharge, frame: f64, controls: &OutlineControls) -> Result<Curves> {
        let seed = controls.forks.seed;
        let is_still = controls.forks.time.is_none();
        let WritheClock { speed, time } = controls.writhe_clock;
        let time = LoopTime { seconds: time.seconds * speed, period: time.period.map(|period| period * speed) };
        let crackle = Crackle { seed: seed.of("crackle"), unit: self.letter_height, time };

        let mut bolt = self.bolt.clone();
        let shifts = self.shifts(world, frame)?;
        let pushes = crackle.bolt(&bolt);
        for (point, freedom) in self.freedoms().into_iter().enumerate() {
            let shift = shifts.as_ref().map_or(Vec3::ZERO, |shifts| shifts[point]);
            bolt.points[point] += shift + pushes[point] * CRACKLE_GAIN * controls.writhe * freedom;
        }
        let mut curves = self.light(&bolt, time, controls);
        curves = discharge.spec().bolt.detail.animation.apply(curves, &bolt, (!is_still).then_some(frame));
        curves = controls.phase.apply(curves, &bolt, &self.lengths, seed);

        let focus_frame = if is_still { world.still_frame.into() } else { frame };
        discharge.narrow_towards_focus(world, &mut curves, &self.bolt, focus_frame);

        let host = StrayHost {
            bolt: &self.bolt,
            distances: &self.distances,
            drawn_points: &self.drawn_points,
            letter_height: self.letter_height,
            point_spacing: POINT_SPACING,
        };
        let Strays { bolt, mut curves, roots, .. } = Strays::add_to(host, bolt, curves, crackle, controls);
        if self.binding.is_some() && discharge.spec().velocities == PointVelocities::OfEnds && !is_still {
            let velocities = self.velocities(world, frame)?;
            curves.velocities = roots.iter().map(|&root| velocities[root]).collect();
        }
        let mut deformed = Deformed::new(bolt.points.clone());
        let domain = discharge.obstacles_at(world, frame)?;
        if !domain.colliders.obstacles.is_empty() {
            deformed.resolve_collisions(&bolt, self.letter_height, |start, end| domain.is_clear(start, end));
        }
        Ok(deformed.apply(curves))
    }

    /// For each point: the share of the crackle that moves it. It is less than 1 near the ends of an open curve.
    fn freedoms(&self) -> Vec<f32> {
        let mut freedoms = vec![1.0; self.distances.len()];
        for branch in &self.bolt.branches {
            let last = branch.span.end - 1;
            let is_closed = self.bolt.points[branch.span.start] == self.bolt.points[last];
            if is_closed {
                continue;
            }
            for point in branch.span.clone() {
                let to_nearer_end = self.distances[point].min(self.distances[last] - self.distances[point]);
                freedoms[point] = match branch.fork {
                    Some(fork) => freedoms[fork.point],
                    None => (to_nearer_end / (END_TAPER * self.letter_height)).min(1.0),
                };
            }
        }
        freedoms
    }

    /// Lights the outline's `bolt`. Heat runs along the drawn branches in patches, and the sprouts flicker.
    fn light(&self, bolt: &Bolt, time: LoopTime, controls: &OutlineControls) -> Curves {
        let forks = &controls.forks;
        let mut curves = lit_curves(bolt, controls.strike_id, |_| controls.brightness);
        for (branch, &is_drawn) in bolt.branches.iter().zip(&self.is_drawn) {
            let turn = forks.turn("sprouts", branch.id as usize, 1.0);
            let is_fed = branch.fork.is_none_or(|fork| curves.life[fork.point] > 0.0);
            let is_lit = is_drawn || (is_fed && turn.seed.fraction() < SPROUT_CHANCE * forks.lit_slots);
            if !is_lit {
                curves.life[branch.span.clone()].fill(0.0);
                curves.width[branch.span.clone()].fill(0.0);
                continue;
            }
            let seed = forks.seed.of("heat").at(branch.id.into());
            let tick = time.tick(PATCH_RATE, seed.fraction().into());
            for point in branch.span.clone() {
                let position = self.distances[point] / (PATCH_LENGTH * self.letter_height);
                let [present_noise, next_noise] = [tick.present(), tick.next()].map(|pattern| {
                    let seed = seed.at(pattern);
                    COARSE_NOISE_WEIGHT * seed.noise(position)
                        + FINE_NOISE_WEIGHT * seed.noise(FINE_NOISE_FREQUENCY * position)
                });
                let noise = present_noise + (next_noise - present_noise) * tick.progress as f32;
                let heat = (HEAT_CONTRAST * noise - HEAT_BIAS).clamp(0.0, 1.0);
                curves.life[point] *= if is_drawn {
                    COOL_BRIGHTNESS + (HOT_BRIGHTNESS - COOL_BRIGHTNESS) * heat * heat
                } else {
                    1.0 - turn.progress.unwrap_or(0.0)
                };
                curves.width[point] *= COOL_WIDTH + (HOT_WIDTH - COOL_WIDTH) * heat;
            }
        }
        curves
    }

    /// For each point: how far its curve has moved it between the frame of tracing and `frame`. It is `None` if the
    /// object is not animated, or if its list of curves on `frame` is not the one that was traced.
    fn shifts(&self, world: &World, frame: f64) -> Result<Option<Vec<Vec3>>> {
        let Some(binding) = &self.binding else { return Ok(None) };
        let object = world.indexed(&binding.object, frame).blame("trace.curves")?;
        if curve_ids(object.pose()) != binding.curve_ids {
            return Ok(None);
        }
        let samples = resampled(object.pose(), &binding.segment_counts);
        Ok(Some(binding.ties.iter().map(|tie| (samples[tie.sample] - tie.traced_position).as_vec3()).collect()))
    }

    /// For each point: the velocity of its curve on a frame. It is zero while curves come or go.
    fn velocities(&self, world: &World, frame: f64) -> Result<Vec<Vec3>> {
        let before = self.shifts(world, frame - HALF_SHUTTER)?;
        let after = self.shifts(world, frame + HALF_SHUTTER)?;
        let seconds = (2.0 * HALF_SHUTTER / world.fps) as f32;
        Ok(match before.zip(after) {
            Some((before, after)) => {
                before.iter().zip(&after).map(|(before, after)| (after - before) / seconds).collect()
            }
            None => vec![Vec3::ZERO; self.bolt.points.len()],
        })
    }
}

impl CurveBinding {
    fn new(object: &str, pose: &Pose, bolt: &Bolt, spacing: f32) -> Self {
        let segment_count = |points| (line::length(points) / f64::from(spacing)) as usize + 1;
        let segment_counts: Vec<_> = pose.curve_marks().map(|curve| segment_count(curve.points)).collect();
        let samples = resampled(pose, &segment_counts);
        let nearest = Nearest::new(&samples);
        let tie = |point: usize| {
            let (sample, _) = nearest.to(bolt.world(point));
            CurveTie { sample, traced_position: samples[sample] }
        };
        let ties = (0..bolt.points.len()).map(tie).collect();
        Self { object: object.to_owned(), curve_ids: curve_ids(pose), segment_counts, ties }
    }
}

fn curve_ids(pose: &Pose) -> Vec<MarkId> {
    pose.curve_marks().map(|curve| curve.id).collect()
}

/// The points of all of a pose's curves, once each is resampled to its number of even segments.
fn resampled(pose: &Pose, segment_counts: &[usize]) -> Vec<DVec3> {
    pose.curve_marks()
        .zip(segment_counts)
        .flat_map(|(curve, &segments)| line::resample(curve.points, segments))
        .collect()
}

/// Estimates the height of a letter from the longest of the user's curves.
fn letter_height(lines: &[Vec<DVec3>], longest_length: f64) -> f32 {
    let longest = line::longest(lines).unwrap_or_default();
    let low = longest.iter().copied().fold(DVec3::MAX, DVec3::min);
    let high = longest.iter().copied().fold(DVec3::MIN, DVec3::max);
    let size = high - low;
    let second_extent = size.element_sum() - size.max_element() - size.min_element();
    second_extent.clamp(MIN_LETTER_HEIGHT * longest_length, MAX_LETTER_HEIGHT * longest_length) as f32
}

/// The bolt with each segment cut into even pieces that are no longer than `spacing`.
fn subdivided(bolt: &Bolt, spacing: f32) -> Bolt {
    remake(bolt, |branch, _, samples| {
        let span = bolt.branches[branch].span.clone();
        for point in span.start..span.end - 1 {
            let start = bolt.points[point];
            let end = bolt.points[point + 1];
            let pieces = (start.distance(end) / spacing).ceil().max(1.0);
            let fractions = (0..pieces as u32).map(|piece| piece as f32 / pieces);
            samples.extend(fractions.map(|t| Sample { at: start.lerp(end, t), point, t }));
        }
        samples.push(Sample::of(bolt, span.end - 1));
    })
}
