//! The shape of a *splat*, which is the spot of light that one short stretch of a *channel*, or glowing line of
//! lightning, adds to the picture.
//!
//! A sharp splat is a *bell*, a smooth bump much like a Gaussian. It is as wide as the *thread*, which is the bright
//! middle of the channel, but never narrower than a pixel's filter. Out of focus it is a disc with a soft edge.

use std::f32::consts::PI;

use fearless_simd::{Simd, SimdBase, SimdFloat, f32x8};
use glam::{Vec2, Vec3};

use crate::camera::optics::Optics;
use crate::settings::Paint;

/// The radius of the thread's bell, as a share of the channel's width. The bell's standard deviation is 0.29 of its
/// radius.
const THREAD_RADIUS: f32 = 0.33;
/// The radius in pixels of the smallest bell. A smaller one would make a thin channel shimmer as it crosses pixels.
const FILTER_RADIUS: f32 = 1.7;
/// The soft edge of a defocused disc is at least this share of the disc's radius.
const MIN_EDGE_SHARE: f32 = 0.12;
/// A bell has the variance of a flat disc if the square of its radius is this many times the square of the disc's.
const BELL_OVER_DISC_SQUARED: f32 = 3.0;
/// The square root of [`BELL_OVER_DISC_SQUARED`].
const BELL_OVER_DISC: f32 = 1.73;
/// [`SplatKernel::sum_over_pixels`] holds for a kernel whose radius is under this many pixels.
pub(super) const MAX_SUMMED_RADIUS: f32 = 2.5;

/// A round weight that is 1 out to `flat_radius`, and then `(1 - u²)⁴` as `u` goes from 0 to 1 across `soft_edge`.
#[derive(Clone, Copy)]
pub(super) struct SplatKernel {
    /// The radius of the flat middle, in rows of pixels.
    flat_radius: f32,
    /// The width of the edge, in rows of pixels.
    pub soft_edge: f32,
    /// The kernel's width over its height, in pixels.
    aspect: f32,
}

impl SplatKernel {
    /// The kernel for a channel's `width` and the radius `blur` of its circle of confusion, both in rows of pixels.
    pub fn new(optics: &Optics, width: f32, blur: f32) -> Self {
        let thread_radius = width * if optics.paint == Paint::Light { THREAD_RADIUS } else { 1.0 };
        let bell_radius =
            (thread_radius * thread_radius + FILTER_RADIUS * FILTER_RADIUS).sqrt().max(MIN_EDGE_SHARE * blur);
        // Blur of up to the bell's own radius only widens the bell, by as much as matches its variance.
        let small_blur = blur.min(bell_radius);
        let soft_edge = (bell_radius * bell_radius + BELL_OVER_DISC_SQUARED * small_blur * small_blur).sqrt();
        // The thread is round in the world, the filter is round in pixels, and the blur has the shape that the lens
        // gives it.
        let radii_down = Vec3::new(thread_radius, FILTER_RADIUS, BELL_OVER_DISC * blur);
        let radii_across = Vec3::new(
            thread_radius / optics.view.pixel_aspect(),
            FILTER_RADIUS,
            BELL_OVER_DISC * blur * optics.bokeh_aspect,
        );
        Self {
            flat_radius: (blur - bell_radius).max(0.0),
            soft_edge,
            aspect: radii_across.length() / radii_down.length(),
        }
    }

    /// How far the kernel reaches across and down, in pixels.
    pub fn radius(&self) -> Vec2 {
        (self.flat_radius + self.soft_edge) * Vec2::new(self.aspect, 1.0)
    }

    /// The integral of the kernel's weight, in square pixels.
    pub fn area(&self) -> f32 {
        let Self { flat_radius: flat, soft_edge: soft, aspect } = *self;
        // From 0 to 1, the integral of `2 (1 - u²)⁴` is 256/315, and that of `2u (1 - u²)⁴` is 1/5.
        PI * (flat * flat + 256.0 / 315.0 * flat * soft + 0.2 * soft * soft) * aspect
    }

    /// The squares of some offsets in columns from the kernel's middle, once they are measured in rows of pixels.
    #[inline(always)]
    pub fn across_squared<S: Simd>(&self, offsets: f32x8<S>) -> f32x8<S> {
        let across = offsets / self.aspect;
        across * across
    }

    /// The weights of some pixels in a row that is so many rows `down` from the kernel's middle.
    #[inline(always)]
    pub fn weights<S: Simd>(&self, across_squared: f32x8<S>, down: f32) -> f32x8<S> {
        let distance_squared = across_squared + down * down;
        let into_edge_squared = if self.flat_radius > 0.0 {
            let into_edge = (distance_squared.sqrt() - self.flat_radius).max(0.0);
            into_edge * into_edge
        } else {
            distance_squared
        };
        let one = f32x8::splat(across_squared.simd, 1.0);
        let falloff = (one - into_edge_squared / (self.soft_edge * self.soft_edge)).max(0.0);
        (falloff * falloff) * (falloff * falloff)
    }

    /// The sum of the weights of the five by five pixels round `middle`. For a small kernel, this sum differs from the
    /// integral that `area` gives.
    #[inline(always)]
    pub fn sum_over_pixels<S: Simd>(&self, simd: S, middle: Vec2) -> f32 {
        let to_nearest_pixel = middle.floor() + 0.5 - middle;
        // Only the first five lanes are used.
        let steps = [-2.0, -1.0, 0.0, 1.0, 2.0, 0.0, 0.0, 0.0];
        let across_squared = self.across_squared(f32x8::from_slice(simd, &steps) + to_nearest_pixel.x);
        let mut sum = 0.0;
        for step_down in &steps[..5] {
            for weight in &self.weights(across_squared, to_nearest_pixel.y + step_down).as_slice()[..5] {
                sum += weight;
            }
        }
        sum
    }
}
