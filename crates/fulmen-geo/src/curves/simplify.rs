//! This module makes baked files smaller by removing the points of curves that no picture could show.
//!
//! It uses the Douglas-Peucker method. A *stretch* is the part of a curve between two points that are kept. It is
//! replaced by a straight line, unless that leaves some point with too large an error. In that case the worst point is
//! kept, and the two halves are treated in the same way.
//!
//! The error of a point counts how far it moves, and how much its *light* and its colour change. Its light is the
//! product of its `width`, its `energy` (its share of the current) and its `life` (its brightness on this frame). A
//! point is *lit* if its width is above zero. A *bolt* is a trunk and its branches, and a *fork* is the point on which
//! a branch starts.

use std::collections::HashMap;
use std::ops::Range;

use glam::{DVec3, Vec3};

use crate::Curves;

/// A stretch of more segments than this is split in the middle and not at its worst point, so that no curve takes
/// quadratic time.
const MAX_STRETCH_LEN: usize = 1024;

// The limits on loosening and on the change of light were tuned on pictures of arcs that run over a surface.

/// Faint curves may move farther than bright ones, but by no more than this factor. With `level` as a point's light
/// over the brightest, `allowed shift = tolerance * bolt size * min(level^(-1/4), MAX_LOOSENING)`.
const MAX_LOOSENING: f32 = 5.0;
/// A point's light may change by the fraction `min(LIGHT_CHANGE_PER_TOLERANCE * tolerance, MAX_LIGHT_CHANGE)` of
/// itself.
const LIGHT_CHANGE_PER_TOLERANCE: f32 = 320.0;
/// The greatest fraction of itself by which a point's light may change, whatever the tolerance.
const MAX_LIGHT_CHANGE: f32 = 0.4;

/// A point with less than this fraction of the brightest light may change by as much as a point with this fraction.
const FAINT_LEVEL: f32 = 0.02;
/// A large count of points is rounded up to a multiple of this, by keeping extra points. A frame then often has as many
/// points as an earlier one, and can share its arrays of faces and indices, which are a quarter of an Alembic file.
const POINT_COUNT_STEP: usize = 192;
/// A count of points is rounded up only if it is greater than this.
const MIN_COUNT_TO_ROUND: usize = 4 * POINT_COUNT_STEP;
/// Only points whose error is more than this fraction of the allowed error are kept in order to round up the count.
const MIN_SPARE_ERROR: f32 = 0.5;

/// A point that the tolerance does not need, but which can be kept in order to round up the count.
struct SparePoint {
    point: usize,
    /// The error without the point, as a fraction of the allowed error.
    error: f32,
}

/// Where a point lies beside a segment.
pub(crate) struct SegmentOffset {
    /// The distance from the point to the segment.
    pub distance: f32,
    /// How far along the segment its nearest place is, from 0 to 1.
    pub fraction: f32,
}

impl Curves {
    /// Returns a copy without the curves that are not lit, and without each point that a straight line can replace.
    ///
    /// The brightest curve moves by at most `tolerance` times the size of its bolt. A curve with a sixteenth of that
    /// light may move twice as far. Ends, forks and the boundaries between lit and dark points always stay. No new line
    /// is made between two world positions for which `is_blocked` returns true.
    #[must_use]
    pub fn simplified(&self, tolerance: f32, is_blocked: impl Fn(DVec3, DVec3) -> bool) -> Self {
        let mut keep = self.essential_points();
        let spare_points = self.keep_visible_points(&mut keep, tolerance);
        self.split_blocked_stretches(&mut keep, &is_blocked);
        let kept_count = keep.iter().filter(|&&is_kept| is_kept).count();
        if kept_count > MIN_COUNT_TO_ROUND {
            let missing_count = kept_count.next_multiple_of(POINT_COUNT_STEP) - kept_count;
            keep_spare_points(&mut keep, spare_points, missing_count);
            // The added points make new lines, which may be blocked in their turn.
            self.split_blocked_stretches(&mut keep, &is_blocked);
        }
        self.select(&keep)
    }

    fn point_light(&self, point: usize) -> f32 {
        self.width[point] * self.energy[point] * self.life[point]
    }

    fn point_is_lit(&self, point: usize) -> bool {
        self.width[point] > 0.0
    }

    fn has_lit_point(&self, span: &Range<usize>) -> bool {
        span.clone().any(|point| self.point_is_lit(point))
    }

    /// Marks the points that stay at any tolerance: each lit curve's ends, its fork, and the two points at each
    /// boundary between lit and dark.
    fn essential_points(&self) -> Vec<bool> {
        let mut keep = vec![false; self.points.len()];
        for (span, fork) in self.spans().zip(self.forks()) {
            if !self.has_lit_point(&span) {
                continue;
            }
            keep[span.start] = true;
            keep[span.end - 1] = true;
            if let Some(fork) = fork {
                keep[fork] = true;
            }
            for point in span.start + 1..span.end {
                if self.point_is_lit(point - 1) != self.point_is_lit(point) {
                    keep[point - 1] = true;
                    keep[point] = true;
                }
            }
        }
        keep
    }

    /// Marks the points that the tolerance needs, and returns those that it nearly needs. Dark curves lose all marks.
    fn keep_visible_points(&self, keep: &mut [bool], tolerance: f32) -> Vec<SparePoint> {
        let brightest = (0..self.points.len()).map(|point| self.point_light(point)).fold(f32::MIN_POSITIVE, f32::max);
        let mut spare_points = Vec::new();
        for (span, bolt_size) in self.spans().zip(self.bolt_sizes()) {
            if !self.has_lit_point(&span) {
                keep[span].fill(false);
                continue;
            }
            let error_of = |ends, point| self.relative_error(ends, point, tolerance, bolt_size, brightest);
            for stretch in stretches(keep, span) {
                douglas_peucker(stretch, MIN_SPARE_ERROR, error_of, |point, error| {
                    if error > 1.0 {
                        keep[point] = true;
                    } else {
                        spare_points.push(SparePoint { point, error });
                    }
                });
            }
        }
        spare_points
    }

    /// Returns the error of replacing a point by the line between two others, where 1 is the most that is allowed.
    #[inline]
    fn relative_error(&self, ends: [usize; 2], point: usize, tolerance: f32, bolt_size: f32, brightest: f32) -> f32 {
        if !self.point_is_lit(point) {
            return 0.0;
        }
        let offset = self.offset_from_segment(ends, point);
        let level = self.point_light(point) / brightest;
        let strictness = level.sqrt().sqrt().max(1.0 / MAX_LOOSENING);
        let position_error = offset.distance / (tolerance * bolt_size) * strictness;

        let start_light = self.point_light(ends[0]);
        let end_light = self.point_light(ends[1]);
        let level_on_line = (start_light + (end_light - start_light) * offset.fraction) / brightest;
        let allowed_share = (LIGHT_CHANGE_PER_TOLERANCE * tolerance).min(MAX_LIGHT_CHANGE);
        let allowed_change = level.max(FAINT_LEVEL) * allowed_share;
        let light_error = (level_on_line - level).abs() / allowed_change;
        position_error.max(light_error).max(self.colour_change(ends, point, offset.fraction) / allowed_share)
    }

    /// Returns how much a point's colour would change if it were interpolated, this `fraction` of the way between two
    /// other points. The change is a fraction of the colour's largest component.
    #[inline]
    fn colour_change(&self, [start, end]: [usize; 2], point: usize, fraction: f32) -> f32 {
        let colour = self.color[point];
        if self.color[start] == colour && self.color[end] == colour {
            return 0.0;
        }
        let colour_on_line = self.color[start].lerp(self.color[end], fraction);
        (colour_on_line - colour).abs().max_element() / colour.max_element().max(f32::MIN_POSITIVE)
    }

    /// Keeps the middle point of each stretch whose straight line is blocked, until no line that skips a point is.
    fn split_blocked_stretches(&self, keep: &mut [bool], is_blocked: impl Fn(DVec3, DVec3) -> bool) {
        let mut unchecked: Vec<_> = self.spans().flat_map(|span| stretches(keep, span)).collect();
        while let Some([start, end]) = unchecked.pop() {
            let skips_points = end - start > 1;
            if skips_points && is_blocked(self.world(start), self.world(end)) {
                let middle = start.midpoint(end);
                keep[middle] = true;
                unchecked.extend([[start, middle], [middle, end]]);
            }
        }
    }

    /// Returns, for each curve, the diagonal of the box round its whole bolt, lit or not. It is never zero.
    pub(crate) fn bolt_sizes(&self) -> Vec<f32> {
        let mut bolt_boxes = HashMap::<i32, [Vec3; 2]>::new();
        for (span, &strike_id) in self.spans().zip(&self.strike_id) {
            let bounds = bolt_boxes.entry(strike_id).or_insert([self.points[span.start]; 2]);
            *bounds = self.points[span].iter().fold(*bounds, |[low, high], &point| [low.min(point), high.max(point)]);
        }
        let diagonal = |strike_id: &i32| {
            let [low, high] = bolt_boxes[strike_id];
            low.distance(high).max(f32::MIN_POSITIVE)
        };
        self.strike_id.iter().map(diagonal).collect()
    }

    /// Returns where a point lies beside the segment between two other points. All three are given by index.
    #[inline]
    pub(crate) fn offset_from_segment(&self, [start, end]: [usize; 2], point: usize) -> SegmentOffset {
        let segment = self.points[end] - self.points[start];
        let to_point = self.points[point] - self.points[start];
        let fraction = (to_point.dot(segment) / segment.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        SegmentOffset { distance: to_point.distance(segment * fraction), fraction }
    }
}

/// Returns the first and last point of each stretch of the curve that has the points `span`.
fn stretches(keep: &[bool], span: Range<usize>) -> Vec<[usize; 2]> {
    let kept: Vec<usize> = span.filter(|&point| keep[point]).collect();
    kept.windows(2).map(|pair| [pair[0], pair[1]]).collect()
}

/// Marks up to `count` more points, choosing the spare points with the greatest error.
fn keep_spare_points(keep: &mut [bool], mut spare_points: Vec<SparePoint>, count: usize) {
    spare_points.retain(|spare| !keep[spare.point]);
    spare_points.sort_by(|a, b| b.error.total_cmp(&a.error));
    for spare in spare_points.iter().take(count) {
        keep[spare.point] = true;
    }
}

/// Runs the Douglas-Peucker method on the points between two `ends`, until no error is greater than `tolerance`.
///
/// `error_of(ends, point)` is the error of replacing a point by the line between two others. `found(point, error)` is
/// called for each point that must be kept, with the tolerance below which it is needed. That error is never more than
/// the error of the split that made the point's stretch, so a caller can keep the points above any greater tolerance.
pub(crate) fn douglas_peucker(
    ends: [usize; 2],
    tolerance: f32,
    error_of: impl Fn([usize; 2], usize) -> f32,
    mut found: impl FnMut(usize, f32),
) {
    let mut unchecked = vec![(ends, f32::INFINITY)];
    while let Some(([start, end], parent_error)) = unchecked.pop() {
        let errors = (start + 1..end).map(|point| (point, error_of([start, end], point)));
        let Some((worst_point, worst_error)) = errors.max_by(|(_, a), (_, b)| a.total_cmp(b)) else { continue };
        if worst_error > tolerance {
            let split_point = if end - start > MAX_STRETCH_LEN { start.midpoint(end) } else { worst_point };
            let error = worst_error.min(parent_error);
            found(split_point, error);
            unchecked.push(([start, split_point], error));
            unchecked.push(([split_point, end], error));
        }
    }
}
