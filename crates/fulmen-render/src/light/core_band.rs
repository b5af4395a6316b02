//! Adds up *splats*, the spots of light along the lightning's channels, in one band of a picture.
//!
//! A splat that is out of focus covers thousands of pixels, and motion blur draws it many times. That is most of the
//! work of a blurred picture, so it is done eight pixels at a time with vector instructions. Each lane does the same
//! arithmetic on every processor. A *band* is [`BAND`] rows of the picture, and a *strip* is eight columns of a band.

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase, f32x8};
use glam::{Vec2, Vec3, Vec4};

use super::kernel::SplatKernel;
use crate::image::BAND;
use crate::set::holdout::HoldoutBand;

/// The number of pixels that are worked on at once.
const LANES: usize = 8;
/// The middle of each lane's pixel, measured from the left edge of its strip.
const LANE_MIDDLES: [f32; LANES] = [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5];

/// A square of [`BAND`] pixels a side, row after row.
pub(super) type CoreTile = [[CorePixel; BAND]; BAND];
/// The tiles of one band, from the left. Most of a picture is dark, and a dark tile is `None`.
pub(super) type CoreBand = Vec<Option<Box<CoreTile>>>;

/// The light that the splats leave in one pixel. The fourth value of each colour is unused.
#[derive(Clone, Copy, Default)]
pub(super) struct CorePixel {
    pub core: Vec4,
    /// The light that the lens spreads into a glare round the core.
    pub glare: Vec4,
    /// The depth of the splat that gave the most light.
    pub depth: f32,
}

/// One row of a strip: the parts of a [`CorePixel`], with a lane for each pixel.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct StripRow {
    core: [[f32; LANES]; 3],
    glare: [[f32; LANES]; 3],
    depth: [f32; LANES],
    /// The most light that any one splat gave to the pixel.
    strongest: [f32; LANES],
}

/// A splat at one place on its path.
pub(super) struct SplatStep<'a> {
    pub kernel: &'a SplatKernel,
    pub middle: Vec2,
    /// The columns and the rows of the picture that it lights, which are all in the band.
    pub pixels: [Range<usize>; 2],
    /// The light that it gives to a pixel of weight 1.
    pub core: Vec3,
    pub glare: Vec3,
    pub depth: f32,
    /// An object hides it where the object's nearness, which is `1 / depth`, is greater than this.
    pub nearness: f32,
    /// Which of each pixel's samples of the objects were taken at the time of this step.
    pub holdout_samples: Range<usize>,
}

/// The light of the splats that have been drawn in a band.
pub(super) struct BandSums {
    /// The column of the picture at which the first strip starts.
    left: usize,
    /// The strips from the left. A dark one is `None`.
    strips: Vec<Option<Box<[StripRow; BAND]>>>,
    /// For each tile of the band, whether a splat has touched it.
    is_tile_lit: Vec<bool>,
}

impl BandSums {
    /// A dark band, in which only these columns will be drawn.
    pub fn new(columns: &Range<usize>) -> Self {
        let strips = vec![None; columns.len().div_ceil(LANES)];
        Self { left: columns.start, strips, is_tile_lit: vec![false; columns.end.div_ceil(BAND)] }
    }

    /// Adds the light of a step, less what is hidden by the `holdout`, which is whatever stands in front of it.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, step: &SplatStep<'_>, holdout: Option<&HoldoutBand>) {
        let [columns, rows] = &step.pixels;
        self.is_tile_lit[columns.start / BAND..columns.end.div_ceil(BAND)].fill(true);
        let zero = f32x8::splat(simd, 0.0);
        let strength = step.core.element_sum() + step.glare.element_sum();
        for strip_index in (columns.start - self.left) / LANES..(columns.end - self.left).div_ceil(LANES) {
            let strip = self.strips[strip_index].get_or_insert_default();
            let strip_left = self.left + strip_index * LANES;
            let middles = f32x8::from_slice(simd, &LANE_MIDDLES) + strip_left as f32;
            let is_lit = middles.simd_gt(columns.start as f32) & middles.simd_lt(columns.end as f32);
            let across_squared = step.kernel.across_squared(middles - step.middle.x);
            for y in rows.clone() {
                let mut weights = step.kernel.weights(across_squared, y as f32 + 0.5 - step.middle.y);
                if let Some(holdout) = holdout {
                    weights *= holdout.visible_shares(simd, [strip_left, y], step.nearness, &step.holdout_samples);
                }
                strip[y % BAND].add(step, is_lit.select(weights, zero), strength);
            }
        }
    }

    /// The band's light as tiles of pixels.
    pub fn into_tiles(self) -> CoreBand {
        let mut tiles = CoreBand::from_iter(self.is_tile_lit.iter().map(|is_lit| is_lit.then(Box::default)));
        for (strip_index, strip) in self.strips.iter().enumerate() {
            let Some(strip) = strip else { continue };
            for lane in 0..LANES {
                let x = self.left + strip_index * LANES + lane;
                let Some(Some(tile)) = tiles.get_mut(x / BAND) else { continue };
                for (tile_row, strip_row) in tile.iter_mut().zip(strip.iter()) {
                    tile_row[x % BAND] = strip_row.pixel(lane);
                }
            }
        }
        tiles
    }
}

impl StripRow {
    /// Adds a step's light with these `weights`. `strength` is the sum of its colours' components.
    #[inline(always)]
    fn add<S: Simd>(&mut self, step: &SplatStep<'_>, weights: f32x8<S>, strength: f32) {
        let simd = weights.simd;
        for component in 0..3 {
            let core = &mut self.core[component];
            (f32x8::from_slice(simd, core) + weights * step.core[component]).store_slice(core);
            let glare = &mut self.glare[component];
            (f32x8::from_slice(simd, glare) + weights * step.glare[component]).store_slice(glare);
        }
        let lights = weights * strength;
        let strongest = f32x8::from_slice(simd, &self.strongest);
        let is_stronger = lights.simd_gt(strongest);
        is_stronger.select(lights, strongest).store_slice(&mut self.strongest);
        let depths = is_stronger.select(f32x8::splat(simd, step.depth), f32x8::from_slice(simd, &self.depth));
        depths.store_slice(&mut self.depth);
    }

    fn pixel(&self, lane: usize) -> CorePixel {
        let colour = |[reds, greens, blues]: &[[f32; LANES]; 3]| Vec4::new(reds[lane], greens[lane], blues[lane], 0.0);
        CorePixel { core: colour(&self.core), glare: colour(&self.glare), depth: self.depth[lane] }
    }
}
