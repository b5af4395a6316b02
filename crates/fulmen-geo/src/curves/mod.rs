//! This module has the operations on [`Curves`] that work whichever attributes the curves have.
//!
//! `Curves` holds lightning as polylines, one for each branch, with all their points in one list. A *bolt* is a trunk
//! and its branches, and the curves of one bolt share a `strike_id`. A *fork* is the point of a parent curve on which a
//! branch starts. No links are stored: a branch comes after its parent, and its first point equals the fork exactly.

mod simplify;

use std::ops::Range;

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;
pub(crate) use simplify::douglas_peucker;

use crate::attribute::{Attribute, Column, ColumnMut, Curves};

impl Curves {
    /// Makes an empty set of curves, for a frame on which nothing is lit.
    pub fn dark(origin: DVec3) -> Self {
        Self { origin, ..Self::default() }
    }

    /// Returns whether there are no curves.
    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// Returns the range of each curve's points in the list of all points.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        let mut end = 0;
        self.counts.iter().map(move |&count| {
            let start = end;
            end += count as usize;
            start..end
        })
    }

    /// Returns one attribute as a float for every point. A curve's value is repeated for each of its points, and a
    /// colour is three floats in a row.
    pub fn per_point(&self, attribute: Attribute) -> Vec<f32> {
        match self.column(attribute) {
            Column::Point(values) => values.to_vec(),
            Column::Colour(colours) => colours.iter().flat_map(Vec3::to_array).collect(),
            Column::Curve(values) => {
                let mut repeated = Vec::with_capacity(self.points.len());
                for (&value, &count) in values.iter().zip(&self.counts) {
                    repeated.extend(std::iter::repeat_n(value as f32, count as usize));
                }
                repeated
            }
        }
    }

    /// Returns the index of the curve that each point is on.
    pub fn owners(&self) -> Vec<u32> {
        let mut owners = Vec::with_capacity(self.points.len());
        for (curve, span) in (0..).zip(self.spans()) {
            owners.resize(span.end, curve);
        }
        owners
    }

    /// Returns, for each curve, the index of the point of an earlier curve that it starts on, if there is one.
    pub fn forks(&self) -> Vec<Option<usize>> {
        let position_bits = |point: usize| self.points[point].to_array().map(f32::to_bits);
        // For each position at which a curve starts, this holds the first point that has been seen there so far.
        let mut point_at_start: FxHashMap<[u32; 3], Option<usize>> =
            self.spans().map(|span| (position_bits(span.start), None)).collect();
        let mut forks = Vec::with_capacity(self.counts.len());
        for span in self.spans() {
            forks.push(point_at_start[&position_bits(span.start)]);
            // A curve's first point cannot be a fork, so that several bolts from one source all count as trunks.
            for point in span.start + 1..span.end {
                if let Some(first_seen) = point_at_start.get_mut(&position_bits(point)) {
                    first_seen.get_or_insert(point);
                }
            }
        }
        forks
    }

    /// Returns how far each point is from the start of its bolt, measured along the curves. Each bolt is scaled so that
    /// its farthest point is at 1.
    pub fn distances(&self) -> Vec<f32> {
        let mut distances = vec![0.0; self.points.len()];
        let mut farthest_by_bolt = FxHashMap::default();
        for ((span, fork), strike_id) in self.spans().zip(self.forks()).zip(&self.strike_id) {
            distances[span.start] = fork.map_or(0.0, |fork| distances[fork]);
            for point in span.start + 1..span.end {
                distances[point] = distances[point - 1] + self.points[point].distance(self.points[point - 1]);
            }
            let farthest = farthest_by_bolt.entry(strike_id).or_insert(f32::MIN_POSITIVE);
            *farthest = farthest.max(distances[span.end - 1]);
        }
        for (span, strike_id) in self.spans().zip(&self.strike_id) {
            let farthest = farthest_by_bolt[strike_id];
            for distance in &mut distances[span] {
                *distance /= farthest;
            }
        }
        distances
    }

    /// Returns a copy with only the points that `keep_point` marks. A curve must have both ends marked, or no point.
    pub(crate) fn select(&self, keep_point: &[bool]) -> Self {
        let kept_counts: Vec<u32> =
            self.spans().map(|span| keep_point[span].iter().filter(|&&keep| keep).count() as u32).collect();
        let keep_curve: Vec<bool> = kept_counts.iter().map(|&count| count > 0).collect();
        let mut selected = Self {
            counts: marked_values(&kept_counts, &keep_curve),
            points: marked_values(&self.points, keep_point),
            velocities: marked_values(&self.velocities, keep_point),
            ..Self::dark(self.origin)
        };
        for attribute in Attribute::ALL {
            match (selected.column_mut(attribute), self.column(attribute)) {
                (ColumnMut::Point(kept), Column::Point(all)) => *kept = marked_values(all, keep_point),
                (ColumnMut::Colour(kept), Column::Colour(all)) => *kept = marked_values(all, keep_point),
                (ColumnMut::Curve(kept), Column::Curve(all)) => *kept = marked_values(all, &keep_curve),
                _ => unreachable!("an attribute has one scope"),
            }
        }
        selected
    }

    /// Returns the world position of the point with this index.
    pub fn world(&self, point: usize) -> DVec3 {
        self.origin + self.points[point].as_dvec3()
    }

    /// Appends each curve of `other` for whose index `keep` returns true. The curves keep their world positions.
    ///
    /// If only some curves have velocities, the points of the others get a velocity of zero.
    pub fn extend_from(&mut self, other: &Self, mut keep: impl FnMut(usize) -> bool) {
        let origin_shift = other.origin - self.origin;
        for (curve, span) in other.spans().enumerate() {
            if !keep(curve) {
                continue;
            }
            if !other.velocities.is_empty() {
                self.velocities.resize(self.points.len(), Vec3::ZERO);
                self.velocities.extend(&other.velocities[span.clone()]);
            }
            self.counts.push(other.counts[curve]);
            let shifted = other.points[span.clone()].iter().map(|point| (point.as_dvec3() + origin_shift).as_vec3());
            self.points.extend(shifted);
            for attribute in Attribute::ALL {
                match (self.column_mut(attribute), other.column(attribute)) {
                    (ColumnMut::Point(ours), Column::Point(theirs)) => ours.extend(&theirs[span.clone()]),
                    (ColumnMut::Colour(ours), Column::Colour(theirs)) => ours.extend(&theirs[span.clone()]),
                    (ColumnMut::Curve(ours), Column::Curve(theirs)) => ours.push(theirs[curve]),
                    _ => unreachable!("an attribute has one scope"),
                }
            }
        }
        if !self.velocities.is_empty() {
            self.velocities.resize(self.points.len(), Vec3::ZERO);
        }
    }
}

/// Returns the values whose entry in `marks` is true.
fn marked_values<T: Copy>(values: &[T], marks: &[bool]) -> Vec<T> {
    values.iter().zip(marks).filter(|&(_, &is_marked)| is_marked).map(|(&value, _)| value).collect()
}
