//! The *corona*: the glare of the lens round the visible parts of the lightning's *channels*, which are its glowing
//! lines.
//!
//! Its point spread function is a sum of *bells* (Gaussians), each twice as wide as the one before and with about half
//! its light. So a line's glare falls with the square of the distance, and a channel that is ten times as bright looks
//! about three times as wide. The bells are made from the levels of an image pyramid, as in Jimenez's "Next Generation
//! Post Processing in Call of Duty: Advanced Warfare" (2014). Level 0 is the pixels themselves, and each further level
//! has half the size. The *canvas* is the picture with a border round it.
//!
//! Only strong channels glare. In photographs a branch is a bare hairline, so its glare is scaled by [`glare_share`].

use glam::Vec4;

use super::core_band::{CoreBand, CoreTile};
use super::grid::TexelGrid;
use crate::image::BAND;

/// One term of the point spread function.
struct GlareBell {
    /// Its standard deviation, as a share of the picture's scale (the square root of its area in pixels).
    deviation: f32,
    /// Its light, as a share of the channel's.
    light: f32,
}

/// The bells, from the narrowest. They are fitted to photographs, as docs/compositing.md describes.
const BELLS: [GlareBell; 5] = [
    GlareBell { deviation: 1.0 / 960.0, light: 0.55 },
    GlareBell { deviation: 1.0 / 480.0, light: 0.33 },
    GlareBell { deviation: 1.0 / 240.0, light: 0.14 },
    GlareBell { deviation: 1.0 / 120.0, light: 0.06 },
    GlareBell { deviation: 1.0 / 60.0, light: 0.02 },
];
/// A channel with at least this `energy`, or share of the current, has the full glare.
const FULL_GLARE_ENERGY: f32 = 0.7;
/// How many standard deviations of the widest bell the glare is taken to reach.
const REACH_IN_DEVIATIONS: f32 = 3.0;
/// The variance that a level gains from its filters on the way down the pyramid and up again, in square texels of the
/// level before it.
const VARIANCE_PER_LEVEL: f32 = 3.5;
/// The texels of the coarsest level that are kept round the lit pixels, so that the filters have room to spread.
const SPREAD_TEXELS: isize = 3;

/// How many pixels outside a picture of this scale a channel can be, and still glare into it.
pub(crate) fn reach(picture_scale: f32) -> usize {
    (REACH_IN_DEVIATIONS * BELLS[BELLS.len() - 1].deviation * picture_scale) as usize
}

/// The share of the full glare that a channel with this `energy` has, for each unit of its light.
pub(super) fn glare_share(energy: f32) -> f32 {
    let strength = (energy / FULL_GLARE_ENERGY).min(1.0);
    strength * strength
}

/// The glare of one picture.
pub(super) struct Corona {
    /// The share of the glare that stays in the channel's own pixels, because its bells are too narrow to spread.
    pub unspread_share: f32,
    /// The rest of the glare, at half size. It covers only the lit part of the canvas.
    spread: TexelGrid,
    /// The pixel of the canvas at the top left of `spread`. Its coordinates are even, and may be negative.
    corner: [isize; 2],
}

/// A tile of the channels' light that is not dark.
#[derive(Clone, Copy)]
struct LitTile<'a> {
    /// The pixel of the canvas at its top left.
    corner: [isize; 2],
    pixels: &'a CoreTile,
}

impl Corona {
    /// The glare of the channels' light in these bands of rows, times `strength`. `None` if every band is dark.
    pub fn new(bands: &[CoreBand], picture_scale: f32, strength: f32) -> Option<Self> {
        let tiles = lit_tiles(bands);
        let weights = level_weights(picture_scale, strength);
        // The corner is kept on a texel of the coarsest level, so that the glare does not shimmer as the channels move.
        let coarsest_texel: isize = 1 << (weights.len() - 1);
        let mut corner = [0; 2];
        let mut half_size = [0; 2];
        for axis in [0, 1] {
            let tile_starts = tiles.iter().map(|tile| tile.corner[axis]);
            let first_texel = tile_starts.clone().min()? / coarsest_texel - SPREAD_TEXELS;
            let last_texel = (tile_starts.max()? + BAND as isize) / coarsest_texel + SPREAD_TEXELS;
            corner[axis] = first_texel * coarsest_texel;
            half_size[axis] = ((last_texel + 1 - first_texel) * coarsest_texel / 2) as usize;
        }
        let first_level = halved_glare(&tiles, corner, half_size);
        Some(Self { unspread_share: weights[0], spread: sum_of_levels(first_level, &weights[1..]), corner })
    }

    /// Adds the spread glare to a `row` that runs rightwards from the pixel `start` of the canvas.
    pub fn add_row(&self, start: [usize; 2], row: &mut [Vec4], scratch: &mut Vec<Vec4>) {
        let [x, y] = [0, 1].map(|axis| start[axis] as isize - self.corner[axis]);
        let [width, height] = self.spread.size.map(|side| 2 * side as isize);
        let pixels_left_of_glare = (-x).max(0) as usize;
        if (0..height).contains(&y)
            && x < width
            && let Some(rest_of_row) = row.get_mut(pixels_left_of_glare..)
        {
            self.spread.add_doubled([x.max(0) as usize, y as usize], rest_of_row, scratch);
        }
    }
}

fn lit_tiles(bands: &[CoreBand]) -> Vec<LitTile<'_>> {
    let mut lit = Vec::new();
    for (row, band) in bands.iter().enumerate() {
        for (column, tile) in band.iter().enumerate() {
            if let Some(pixels) = tile {
                lit.push(LitTile { corner: [column, row].map(|index| (index * BAND) as isize), pixels });
            }
        }
    }
    lit
}

/// The standard deviation in pixels of the blur that a level gives. The variances of the levels up to it are a
/// geometric series, whose sum is `VARIANCE_PER_LEVEL * (4 ^ level - 1) / 3`.
fn level_deviation(level: usize) -> f32 {
    (VARIANCE_PER_LEVEL / 3.0 * ((1 << (2 * level)) - 1) as f32).sqrt()
}

/// The light in each level. A bell is shared between the two levels nearest its width, so it looks the same at any
/// size.
fn level_weights(picture_scale: f32, strength: f32) -> Vec<f32> {
    let mut weights = vec![0.0; 2];
    for bell in BELLS {
        let deviation = bell.deviation * picture_scale;
        let light = bell.light * strength;
        let finer = (0..).take_while(|&level| level_deviation(level + 1) < deviation).count();
        let coarser_share =
            (deviation - level_deviation(finer)) / (level_deviation(finer + 1) - level_deviation(finer));
        weights.resize(finer + 2, 0.0);
        weights[finer] += light * (1.0 - coarser_share);
        weights[finer + 1] += light * coarser_share;
    }
    weights
}

/// Level 1: the glare at half size, through a filter with the weights 1, 3, 3 and 1, from the pixel `corner` on.
///
/// Few pixels are lit, so it is quickest for each of those to add itself to the four texels that it falls in.
fn halved_glare(tiles: &[LitTile<'_>], corner: [isize; 2], half_size: [usize; 2]) -> TexelGrid {
    let texels_with_weights = |pixel: usize| {
        let nearest = pixel / 2;
        let next_nearest = if pixel.is_multiple_of(2) { nearest - 1 } else { nearest + 1 };
        [(nearest, 3.0 / 8.0), (next_nearest, 1.0 / 8.0)]
    };
    let mut half = TexelGrid::zeros(half_size);
    for tile in tiles {
        let [left, top] = [0, 1].map(|axis| (tile.corner[axis] - corner[axis]) as usize);
        for (y, row) in (top..).zip(tile.pixels) {
            for (x, pixel) in (left..).zip(row).filter(|(_, pixel)| pixel.glare != Vec4::ZERO) {
                for (half_y, down) in texels_with_weights(y) {
                    for (half_x, across) in texels_with_weights(x) {
                        half.texels[half_y * half_size[0] + half_x] += pixel.glare * (across * down);
                    }
                }
            }
        }
    }
    half
}

/// The weighted sum of `level` and all the coarser levels, at the size of `level`. The first of the `weights` is for
/// `level` itself.
fn sum_of_levels(mut level: TexelGrid, weights: &[f32]) -> TexelGrid {
    if weights.len() > 1 {
        let coarser = sum_of_levels(level.halved(), &weights[1..]);
        level.scale_and_add_doubled(weights[0], &coarser, 0);
    } else {
        for texel in &mut level.texels {
            *texel *= weights[0];
        }
    }
    level.blur();
    level
}
