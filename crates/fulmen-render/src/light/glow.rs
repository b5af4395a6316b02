//! Puts together the three parts of the lightning's light, for all of a frame's channels or for a selection of them.
//!
//! A *channel* is one glowing line of the lightning. The *core* is the channels themselves, the *corona* is the lens's
//! glare round them, and the *halo* is the glow of the air. The *holdout* is whatever hides them. The *canvas* is the
//! picture with a border round it, and it is worked on in *bands* of [`BAND`] rows.

use std::ops::Range;

use fearless_simd::dispatch;
use fulmen_geo::INSTRUCTIONS;
use glam::Vec4;
use rayon::prelude::*;

use super::channel::{self, Splat};
use super::core_band::{BandSums, CoreBand};
use super::corona::Corona;
use super::halo::{Halo, source};
use super::selection::ChannelSelection;
use super::{cloud, fog};
use crate::camera::optics::Optics;
use crate::image::BAND;
use crate::set::holdout::{Holdout, PixelCover};
use crate::settings::{AFTERGLOW_SECONDS, Paint};
use crate::take::Take;

/// The light of some channels over the whole canvas, kept in compact forms from which rows are made on demand.
pub(crate) struct ChannelGlow {
    /// The core in each band of the canvas.
    core: Vec<CoreBand>,
    /// `None` if no part of the core shows.
    corona: Option<Corona>,
    /// `None` if nothing glows.
    halo: Option<Halo>,
}

/// One row of a [`ChannelGlow`]. The fourth value of each colour means nothing.
pub(crate) struct GlowRow {
    pub core: Vec<Vec4>,
    pub corona: Vec<Vec4>,
    pub halo: Vec<Vec4>,
    /// The depth of the channel that shows most in each pixel, or 0 where none shows.
    pub depth: Vec<f32>,
    /// Working space, kept to save allocations.
    scratch: Vec<Vec4>,
}

/// The splats (spots of light along the channels) that touch one band.
#[derive(Clone, Default)]
struct BandSplats<'a> {
    /// Pairs of a selection's index and one of that selection's splats.
    splats: Vec<(usize, &'a Splat)>,
    /// The columns that they touch. `None` if there are no splats.
    columns: Option<Range<usize>>,
}

impl ChannelGlow {
    /// The glow of each selection. They are made together so that they share the work of finding what is hidden.
    pub fn of_each(
        selections: &[ChannelSelection],
        optics: &Optics,
        take: &Take<'_>,
        holdout: Option<&Holdout>,
    ) -> Vec<Self> {
        let splats = Vec::from_par_iter(selections.par_iter().map(|&selection| splats_of(selection, optics, take)));
        let cores = draw_cores(&splats, optics.view.size, holdout);
        let glows = cores.into_par_iter().zip(selections).map(|(core, &selection)| {
            let (corona, halo) = rayon::join(
                || Corona::new(&core, optics.picture_scale, take.levels.corona),
                || halo_of(selection, optics, take, holdout.is_some()),
            );
            Self { core, corona, halo }
        });
        glows.collect()
    }

    pub fn is_dark(&self) -> bool {
        self.corona.is_none() && self.halo.is_none()
    }

    /// Fills `row` with the light from the pixel `start` of the canvas rightwards. `cover` has an entry for each pixel,
    /// or is empty if nothing hides the row.
    pub fn fill(&self, start: [usize; 2], cover: &[PixelCover], row: &mut GlowRow) {
        row.core.fill(Vec4::ZERO);
        row.corona.fill(Vec4::ZERO);
        row.halo.fill(Vec4::ZERO);
        row.depth.fill(0.0);
        if let Some(corona) = &self.corona {
            self.copy_core(start, corona.unspread_share, row);
            corona.add_row(start, &mut row.corona, &mut row.scratch);
        }
        if let Some(halo) = &self.halo {
            halo.add_row(start, cover, &mut row.halo, &mut row.scratch);
        }
    }

    /// Copies the core into a row, with the share of its glare that stays in the core's own pixels.
    fn copy_core(&self, [left, y]: [usize; 2], unspread_share: f32, row: &mut GlowRow) {
        for (tile_index, tile) in self.core[y / BAND].iter().enumerate() {
            let Some(tile) = tile else { continue };
            for (canvas_x, pixel) in (tile_index * BAND..).zip(&tile[y % BAND]) {
                if let Some(x) = canvas_x.checked_sub(left)
                    && x < row.core.len()
                {
                    row.core[x] = pixel.core;
                    row.corona[x] = pixel.glare * unspread_share;
                    row.depth[x] = pixel.depth;
                }
            }
        }
    }
}

fn splats_of(selection: ChannelSelection, optics: &Optics, take: &Take<'_>) -> Vec<Splat> {
    let mut splats = Vec::new();
    for layer in selection.layers(&take.frame.layers) {
        channel::add_splats(optics, layer, selection, &mut splats);
    }
    splats
}

/// The sum of three glows: the air round the selected channels, the air where they were on earlier frames, and the
/// clouds that they light.
fn halo_of(selection: ChannelSelection, optics: &Optics, take: &Take<'_>, may_be_hidden: bool) -> Option<Halo> {
    let layers = selection.layers(&take.frame.layers);
    let mut sources = Vec::new();
    if optics.paint == Paint::Light && take.levels.halo > 0.0 {
        for layer in layers {
            source::add_present(optics, layer, selection, take.levels.halo, &mut sources);
        }
    }
    if optics.paint == Paint::Light && take.levels.afterglow > 0.0 {
        let recent_frames = take.past.iter().filter(|(age, _)| *age > 0.0 && *age < AFTERGLOW_SECONDS);
        // The youngest frame's age is the length of one frame. Weighting each frame by that length makes the sum the
        // same at any frame rate.
        let frame_seconds = recent_frames.clone().map(|(age, _)| *age).fold(f64::MAX, f64::min);
        for &(age, frame) in recent_frames {
            let afterglow = source::Afterglow::new(take.levels.afterglow, age, frame_seconds);
            for layer in selection.layers(&frame.layers) {
                afterglow.add(optics, layer, selection, &mut sources);
            }
        }
    }
    let mut clouds = Vec::new();
    if selection != ChannelSelection::Trunk {
        let lit_fogs = take.fogs.iter().filter(|lit| layers.iter().any(|layer| layer.name == lit.layer.name));
        clouds.extend(lit_fogs.map(|lit| fog::glow(optics, lit)));
        clouds.extend(cloud::glow(optics, layers, &take.fogs));
    }
    Halo::new(optics, &sources, clouds, may_be_hidden)
}

/// Draws each selection's splats, and gives the bands of the canvas for each selection.
fn draw_cores(splats: &[Vec<Splat>], canvas_size: [usize; 2], holdout: Option<&Holdout>) -> Vec<Vec<CoreBand>> {
    let bands = sort_into_bands(splats, canvas_size).into_par_iter().enumerate().map(|(band_index, band)| {
        let Some(columns) = band.columns else { return vec![CoreBand::new(); splats.len()] };
        let mut sums = Vec::from_iter(splats.iter().map(|_| BandSums::new(&columns)));
        let rows = band_index * BAND..canvas_size[1].min((band_index + 1) * BAND);
        let window = [columns, rows];
        let holdout = holdout.and_then(|holdout| holdout.band(&window));
        dispatch!(*INSTRUCTIONS, simd => {
            for &(selection_index, splat) in &band.splats {
                splat.draw(simd, &window, holdout.as_ref(), &mut sums[selection_index]);
            }
        });
        sums.into_iter().map(BandSums::into_tiles).collect()
    });
    let mut by_selection = vec![Vec::new(); splats.len()];
    for cores_in_band in Vec::from_par_iter(bands) {
        for (bands, core) in by_selection.iter_mut().zip(cores_in_band) {
            bands.push(core);
        }
    }
    by_selection
}

fn sort_into_bands(splats: &[Vec<Splat>], canvas_size: [usize; 2]) -> Vec<BandSplats<'_>> {
    let mut bands = vec![BandSplats::default(); canvas_size[1].div_ceil(BAND)];
    for (selection_index, selection_splats) in splats.iter().enumerate() {
        for splat in selection_splats {
            let [columns, rows] = splat.bounds(canvas_size);
            if columns.is_empty() || rows.is_empty() {
                continue;
            }
            for band in &mut bands[rows.start / BAND..rows.end.div_ceil(BAND)] {
                band.splats.push((selection_index, splat));
                let touched = band.columns.get_or_insert(columns.clone());
                *touched = touched.start.min(columns.start)..touched.end.max(columns.end);
            }
        }
    }
    bands
}

impl GlowRow {
    pub fn new(width: usize) -> Self {
        let dark = vec![Vec4::ZERO; width];
        Self { core: dark.clone(), corona: dark.clone(), halo: dark, depth: vec![0.0; width], scratch: Vec::new() }
    }

    /// The core, the corona and the halo of each pixel, added up.
    pub fn sum(&self) -> impl Iterator<Item = Vec4> {
        self.core.iter().zip(&self.corona).zip(&self.halo).map(|((core, corona), halo)| *core + *corona + *halo)
    }
}
