//! The *holdout*: everything that hides the lightning, which is the set (the scene's solid objects), a depth pass and a
//! matte.
//!
//! Each pixel has several samples of *nearness*, which is `1 / depth`, and 0 where nothing is there. The samples are
//! spread over the pixel, the open shutter and the lens, as in an accumulation buffer, so the set's edges are as soft
//! as they are in footage. A *stage* is the camera and the set at one instant of the shutter. The *canvas* is the
//! picture with a border round it, and a *band* is a few rows of it.
//!
//! A *pass* over the set rasterises it once. A *take* is all that one picture is made from, including its stages.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Select, Simd, SimdBase, SimdMask, f32x8};
use glam::DVec2;
use rayon::prelude::*;

use super::raster::{Raster, RasterFace, SUBPIXELS, ScanTarget};
use super::scan::ScanSpan;
use crate::camera::view::View;
use crate::image::film::smoothstep;
use crate::plate::Plate;
use crate::take::{Aperture, STAGES, Take};

/// The golden angle in radians. Points on a spiral that turns by it cover a disc evenly.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
/// Pass `n` samples the `n`th slice of the shutter, and stratum `n * stride % pass_count` of the lens, of the pixel's
/// width and of its height. These are the three strides. None has a factor in common with [`STAGES`], the number of
/// passes, so each visits every stratum, and all in different orders.
const LENS_STRIDE: usize = 7;
const ACROSS_STRIDE: usize = 2;
const DOWN_STRIDE: usize = 8;
/// A pixel's samples are of one surface unless the nearest has over this many times the nearness of the farthest.
const ONE_SURFACE_RATIO: f32 = 1.001;

/// What hides the lightning in one picture.
pub(crate) struct Holdout {
    /// The passes over the set, in order of time. It is empty if no object shows.
    passes: Vec<Raster>,
    depth: Option<Arc<Plate>>,
    matte: Option<Arc<Plate>>,
    /// The pixel of the canvas at the top left of the depth pass and the matte.
    plate_corner: [usize; 2],
}

/// The holdout in a window, which is some columns and rows of one band.
pub(crate) struct HoldoutBand {
    /// The pixel of the canvas at the window's top left.
    corner: [usize; 2],
    width: usize,
    /// The first sample's nearness in every pixel of the window, then the second sample's, and so on.
    samples: Vec<f32>,
    samples_per_pixel: usize,
    /// The least nearness among each pixel's samples.
    farthest: Vec<f32>,
    /// The greatest nearness among each pixel's samples.
    nearest: Vec<f32>,
    /// The sum of the nearness of each pixel's samples.
    sums: Vec<f32>,
    /// The share of each pixel that the matte lets through. It is empty if there is no matte.
    unmatted: Vec<f32>,
}

/// A pixel's samples summed up as two surfaces, a near one and a far one.
#[derive(Clone, Copy)]
pub(crate) struct PixelCover {
    /// The depths of the two surfaces. A depth is infinite if nothing is there.
    near_depth: f32,
    far_depth: f32,
    /// The share of the pixel that the near surface covers.
    near_share: f32,
    /// The share of the pixel that the matte lets through.
    pub unmatted: f32,
}

/// The set at one instant and from one place on the lens, as one of `pass_count` passes sees it. `views` has one view
/// for each of the take's stages.
fn raster_of_pass(
    pass: usize,
    pass_count: usize,
    views: &[View],
    aperture: Option<Aperture>,
    take: &Take<'_>,
) -> Raster {
    let stage = pass % views.len();
    // This is the middle of one of `pass_count` equal parts of the range from 0 to 1.
    let stratum = |stride: usize| ((pass * stride % pass_count) as f64 + 0.5) / pass_count as f64;
    let view = aperture.map_or(views[stage], |lens| {
        let share_of_area = stratum(LENS_STRIDE);
        let (sin, cos) = libm::sincos(GOLDEN_ANGLE * share_of_area * pass_count as f64);
        let place_on_lens = DVec2::new(cos / take.squeeze(), sin) * lens.radius * share_of_area.sqrt();
        views[stage].off_axis(place_on_lens, lens.focus)
    });
    let subpixels =
        if pass_count == 1 { SUBPIXELS.into() } else { vec![DVec2::new(stratum(ACROSS_STRIDE), stratum(DOWN_STRIDE))] };
    Raster::new(view, &subpixels, take.stages[stage].solids.iter().map(|solid| solid.pose()))
}

impl Holdout {
    /// `views` has one view for each of the take's stages. `None` if nothing hides anything.
    pub fn new(views: &[View], plate_corner: [usize; 2], take: &Take<'_>) -> Option<Self> {
        let aperture = if views[0].is_orthographic { None } else { take.aperture };
        // Depth of field needs many passes even if nothing moves.
        let pass_count = if aperture.is_some() && views.len() == 1 { STAGES } else { views.len() };
        let passes =
            (0..pass_count).into_par_iter().map(|pass| raster_of_pass(pass, pass_count, views, aperture, take));
        let mut passes = Vec::from_par_iter(passes);
        if passes.iter().all(Raster::is_empty) {
            passes.clear();
        }
        let depth = take.plates.depth.clone();
        let matte = take.plates.matte.clone();
        if passes.is_empty() && depth.is_none() && matte.is_none() {
            return None;
        }
        Some(Self { passes, depth, matte, plate_corner })
    }

    /// The holdout in some columns and rows of the canvas, which must lie in one band. `None` if nothing is there.
    pub fn band(&self, window: &[Range<usize>; 2]) -> Option<HoldoutBand> {
        let [columns, rows] = window;
        let has_set = self.passes.iter().any(|pass| pass.touches(rows.start));
        if !has_set && self.depth.is_none() && self.matte.is_none() {
            return None;
        }
        let area = columns.len() * rows.len();
        let samples_per_pixel = if has_set { self.passes.iter().map(|pass| pass.subpixels.len()).sum() } else { 1 };
        let mut samples = match &self.depth {
            Some(depth) => depth.crop(window, self.plate_corner).repeat(samples_per_pixel),
            None => vec![0.0; area * samples_per_pixel],
        };
        if has_set {
            self.draw_set(window, &mut samples);
        }

        // Comparisons vectorise better than `min` and `max`, which have to deal with NaN.
        let mut farthest = samples[..area].to_vec();
        let mut nearest = farthest.clone();
        let mut sums = farthest.clone();
        for further_samples in samples.chunks(area).skip(1) {
            for (sum, sample) in sums.iter_mut().zip(further_samples) {
                *sum += sample;
            }
            for ((farthest, nearest), &sample) in farthest.iter_mut().zip(&mut nearest).zip(further_samples) {
                *farthest = if sample < *farthest { sample } else { *farthest };
                *nearest = if sample > *nearest { sample } else { *nearest };
            }
        }
        let coverage = self.matte.iter().flat_map(|matte| matte.crop(window, self.plate_corner));
        Some(HoldoutBand {
            corner: [columns.start, rows.start],
            width: columns.len(),
            samples,
            samples_per_pixel,
            farthest,
            nearest,
            sums,
            unmatted: coverage.map(|coverage| 1.0 - coverage).collect(),
        })
    }

    /// Raises each of a window's `samples` to the set's nearness there.
    fn draw_set(&self, window: &[Range<usize>; 2], samples: &mut [f32]) {
        let width = window[0].len();
        let height = window[1].len();
        let mut undrawn = samples;
        for raster in &self.passes {
            let samples = undrawn.split_off_mut(..raster.subpixels.len() * width * height).unwrap_or_default();
            raster.scan(window, &mut PassSamples { samples, width, height });
        }
    }
}

/// The nearness of the samples that one pass takes in a window: all the pixels' first samples, then their second ones.
struct PassSamples<'a> {
    samples: &'a mut [f32],
    width: usize,
    height: usize,
}

impl ScanTarget for PassSamples<'_> {
    fn hides(&self, columns: Range<usize>, rows: Range<usize>, nearness: f32) -> bool {
        let hides_row = |row: &[f32]| row[columns.clone()].iter().all(|&sample| sample >= nearness);
        let hides_layer =
            |layer: &[f32]| layer[rows.start * self.width..rows.end * self.width].chunks(self.width).all(hides_row);
        self.samples.chunks(self.width * self.height).all(hides_layer)
    }

    #[inline(always)]
    fn draw(&mut self, _face: RasterFace, span: ScanSpan) {
        let row_start = (span.subpixel * self.height + span.row) * self.width;
        for (column, sample) in self.samples[row_start..][span.columns.clone()].iter_mut().enumerate() {
            let nearness = span.nearness(column);
            *sample = if nearness > *sample { nearness } else { *sample };
        }
    }
}

impl HoldoutBand {
    /// The indices of each pixel's samples that were taken during one of `step_count` equal steps through the shutter.
    pub fn samples_in(&self, step: usize, step_count: usize) -> Range<usize> {
        let is_one_instant = self.samples_per_pixel <= SUBPIXELS.len();
        if is_one_instant {
            return 0..self.samples_per_pixel;
        }
        step * self.samples_per_pixel / step_count..((step + 1) * self.samples_per_pixel).div_ceil(step_count)
    }

    /// For eight pixels of the canvas, from one rightwards: the share of each in which something of this nearness
    /// shows, going by these `samples` of it. The shares of any that lie beyond the window mean nothing.
    #[inline(always)]
    pub fn visible_shares<S: Simd>(
        &self,
        simd: S,
        [x, y]: [usize; 2],
        nearness: f32,
        samples: &Range<usize>,
    ) -> f32x8<S> {
        let pixel = (y - self.corner[1]) * self.width + x - self.corner[0];
        let zero = f32x8::splat(simd, 0.0);
        let one = f32x8::splat(simd, 1.0);
        let unmatted = if self.unmatted.is_empty() { one } else { eight_from(simd, &self.unmatted[pixel..]) };
        let is_in_front = eight_from(simd, &self.nearest[pixel..]).simd_le(nearness);
        let is_behind = eight_from(simd, &self.farthest[pixel..]).simd_gt(nearness);
        if (is_in_front | is_behind).all_true() {
            return is_in_front.select(unmatted, zero);
        }
        let mut open_counts = zero;
        for sample in samples.clone() {
            let is_open = eight_from(simd, &self.samples[sample * self.area() + pixel..]).simd_le(nearness);
            open_counts += is_open.select(one, zero);
        }
        is_in_front.select(unmatted, unmatted * open_counts / samples.len() as f32)
    }

    /// The cover of each pixel of the window in one row of the canvas.
    pub fn cover(&self, y: usize) -> impl Iterator<Item = PixelCover> {
        let row_start = (y - self.corner[1]) * self.width;
        (row_start..row_start + self.width).map(|pixel| {
            let farthest = self.farthest[pixel];
            let nearest = self.nearest[pixel];
            // If all the samples are of one surface, the two depths are nearly equal, and the share does not matter.
            let near_share = if nearest > ONE_SURFACE_RATIO * farthest {
                let mean = self.sums[pixel] / self.samples_per_pixel as f32;
                ((mean - farthest) / (nearest - farthest)).clamp(0.0, 1.0)
            } else {
                1.0
            };
            PixelCover {
                near_depth: nearest.recip(),
                far_depth: farthest.recip(),
                near_share,
                unmatted: self.unmatted_share(pixel),
            }
        })
    }

    /// The number of pixels in the window.
    fn area(&self) -> usize {
        self.nearest.len()
    }

    fn unmatted_share(&self, pixel: usize) -> f32 {
        self.unmatted.get(pixel).copied().unwrap_or(1.0)
    }
}

/// The first eight of some values, with zeros in place of any that are missing.
#[inline(always)]
fn eight_from<S: Simd>(simd: S, values: &[f32]) -> f32x8<S> {
    if let Some(eight) = values.first_chunk::<8>() {
        return f32x8::from_slice(simd, eight);
    }
    let mut padded = [0.0; 8];
    padded[..values.len()].copy_from_slice(values);
    f32x8::from_slice(simd, &padded)
}

impl PixelCover {
    /// The visible share of some glowing air, which reaches `thickness` in front of its mean depth and as far behind
    /// it.
    ///
    /// `mean_depth` is called only if a surface is there.
    pub fn visible_share_of_air(&self, mean_depth: impl FnOnce() -> f32, thickness: f32) -> f32 {
        if self.near_depth == f32::INFINITY {
            return self.unmatted;
        }
        let mean_depth = mean_depth();
        let share_in_front_of = |surface_depth: f32| {
            // Where there is no glow its mean depth is NaN, which `max` turns into 0.
            let through_air = (0.5 + 0.5 * (surface_depth - mean_depth) / thickness).max(0.0);
            if through_air < 1.0 { smoothstep(through_air) } else { 1.0 }
        };
        let mut share = share_in_front_of(self.near_depth);
        if self.near_share < 1.0 {
            share = self.near_share * share + (1.0 - self.near_share) * share_in_front_of(self.far_depth);
        }
        self.unmatted * share
    }
}
