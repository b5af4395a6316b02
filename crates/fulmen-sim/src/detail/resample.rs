//! A detail pass for the `resample` settings: it smooths a bolt's branches, and gives their segments an even length.
//!
//! The smoothing is Laplacian: each point moves towards the midpoint of its two neighbours. Above 1, the
//! `smooth` setting also *irons* each branch with a low-pass filter. The ends of branches, and
//! the joints where branches meet, stay exactly where they are. Neither step moves a channel into a solid.

use glam::Vec3;

use super::ironing::iron;
use super::remake::{Sample, joint_flags, remake};
use crate::bolt::Bolt;
use crate::domain::Domain;
use crate::error::Result;
use crate::limits::check_detail;
use crate::settings::Resample;

/// The number of times that every point is smoothed.
const SMOOTHING_PASSES: usize = 12;
/// In each pass, a point moves `MAX_SMOOTHING_STEP * smooth²` of the way to its neighbours' midpoint, where `smooth` is
/// the setting from 0 to 1.
const MAX_SMOOTHING_STEP: f32 = 0.5;
/// A stretch that ends where it starts keeps at least this many segments, so that the loop does not collapse to a line.
const MIN_LOOP_SEGMENTS: f32 = 3.0;

/// Smooths the bolt and then respaces its points, as far as the settings ask for either.
pub fn resample(mut bolt: Bolt, settings: &Resample, domain: &Domain) -> Result<Bolt> {
    let origin = bolt.origin;
    let is_clear = |start: Vec3, end: Vec3| domain.is_clear(origin + start.as_dvec3(), origin + end.as_dvec3());
    if settings.smooth > 0.0 {
        smooth(&mut bolt, settings.smooth.min(1.0), is_clear);
    }
    if settings.ironing_length() > 0.0 {
        let length = settings.ironing_length() * bolt.gap;
        iron(&mut bolt, length, is_clear);
    }
    let Some(spacing_in_gaps) = settings.spacing else {
        return Ok(bolt);
    };
    let spacing = spacing_in_gaps * bolt.gap;
    check_detail("resample.spacing", bolt.length() / spacing)?;
    Ok(respace(&bolt, spacing, is_clear))
}

/// Applies Laplacian smoothing. `is_clear` says whether a segment keeps out of the solids.
fn smooth(bolt: &mut Bolt, amount: f32, is_clear: impl Fn(Vec3, Vec3) -> bool) {
    let is_joint = joint_flags(bolt);
    let step = MAX_SMOOTHING_STEP * amount * amount;
    for _ in 0..SMOOTHING_PASSES {
        for branch in &bolt.branches {
            let inner_points = branch.span.start + 1..branch.last_point();
            for point in inner_points.filter(|&point| !is_joint[point]) {
                let before = bolt.points[point - 1];
                let after = bolt.points[point + 1];
                let smoothed = bolt.points[point].lerp(before.midpoint(after), step);
                if is_clear(before, smoothed) && is_clear(smoothed, after) {
                    bolt.points[point] = smoothed;
                }
            }
        }
    }
}

/// Cuts each stretch of a branch between two joints into equal segments of about `spacing`.
fn respace(bolt: &Bolt, spacing: f32, is_clear: impl Fn(Vec3, Vec3) -> bool) -> Bolt {
    let is_joint = joint_flags(bolt);
    remake(bolt, |branch_index, _, samples| {
        let branch = &bolt.branches[branch_index];
        let ends_stretch = |&point: &usize| is_joint[point] || point == branch.last_point();
        let mut stretch_start = branch.span.start;
        samples.push(Sample::of(bolt, stretch_start));
        for stretch_end in (branch.span.start + 1..branch.span.end).filter(ends_stretch) {
            for sample in even_samples(bolt, stretch_start, stretch_end, spacing) {
                let previous = samples[samples.len() - 1];
                // Where the new segment would cut a corner through a solid, the old points round that corner stay.
                if !is_clear(previous.at, sample.at) {
                    let skipped_end = if sample.t > 0.0 { sample.point + 1 } else { sample.point };
                    let skipped_points = previous.point + 1..skipped_end;
                    samples.extend(skipped_points.map(|point| Sample::of(bolt, point)));
                }
                samples.push(sample);
            }
            stretch_start = stretch_end;
        }
    })
}

/// Samples at even distances along a branch, from just after `first_point` up to and including `last_point`.
fn even_samples(bolt: &Bolt, first_point: usize, last_point: usize, spacing: f32) -> Vec<Sample> {
    let segment_length = |point: usize| bolt.points[point].distance(bolt.points[point + 1]);
    let total_length: f32 = (first_point..last_point).map(segment_length).sum();
    let is_loop = bolt.points[first_point] == bolt.points[last_point];
    let min_pieces = if is_loop { MIN_LOOP_SEGMENTS } else { 1.0 };
    let piece_count = (total_length / spacing).round().max(min_pieces);

    let mut samples = Vec::new();
    let mut covered_length = 0.0;
    for point in first_point..last_point {
        let length = segment_length(point);
        loop {
            let next_piece = (samples.len() + 1) as f32;
            let next_distance = next_piece * total_length / piece_count;
            let is_on_this_segment = next_piece < piece_count && next_distance < covered_length + length;
            if !is_on_this_segment {
                break;
            }
            // A sample with t = 0 would stand for the old point itself, so t is kept above 0.
            let t = ((next_distance - covered_length) / length).max(f32::MIN_POSITIVE);
            samples.push(Sample { at: bolt.points[point].lerp(bolt.points[point + 1], t), point, t });
        }
        covered_length += length;
    }
    samples.push(Sample::of(bolt, last_point));
    samples
}
