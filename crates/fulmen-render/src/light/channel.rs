//! Draws the *core*: each lightning channel as a thin, bright thread.
//!
//! A channel is a row of overlapping *splats*, or spots of light. They are added up, so joints and forks leave no seam.
//! For motion blur a splat is drawn in steps along its path over the shutter, and each step is hidden by the scene's
//! objects as they are at that time. *Nearness* is `1 / depth`. The *canvas* is the picture with a border round it, and
//! it is drawn in *bands* of a few rows.
//!
//! A *layer* is one named object of lightning, usually one effect of the scene. A curve's `branch_depth` is the number
//! of forks between it and the bolt's trunk.

use std::ops::Range;

use fearless_simd::Simd;
use fulmen_geo::Layer;
use glam::{Vec2, Vec3};

use super::core_band::{BandSums, SplatStep};
use super::corona::glare_share;
use super::kernel::{MAX_SUMMED_RADIUS, SplatKernel};
use super::selection::ChannelSelection;
use crate::camera::optics::{CHANNEL_BRIGHTNESS, Optics};
use crate::camera::sampling::ChannelSample;
use crate::camera::shutter_path::ShutterPath;
use crate::set::holdout::HoldoutBand;
use crate::settings::Paint;

/// The distance between splats, as a share of the width of their soft edge.
const SPLAT_SPACING: f32 = 0.4;
/// A splat is tested against the objects as if it were nearer by its width, its blur and this many pixels. Otherwise a
/// channel that lies on a surface would flicker in and out of it.
const DEPTH_BIAS_PIXELS: f32 = 4.0;
/// The bias towards the camera never brings a splat nearer than this share of its true depth.
const MIN_BIASED_DEPTH: f32 = 0.5;
/// The colour of each `branch_depth`, when branches are coloured by it. Deeper branches take the last one.
const DEPTH_COLOURS: [Vec3; 6] = [
    Vec3::new(1.0, 1.0, 1.0),
    Vec3::new(1.0, 0.1, 0.05),
    Vec3::new(1.0, 0.75, 0.03),
    Vec3::new(0.05, 0.8, 0.1),
    Vec3::new(0.06, 0.35, 1.0),
    Vec3::new(1.0, 0.1, 0.9),
];
/// The factors on `DEPTH_COLOURS` that give the colour of the core, and the colour of the lens's glare round it.
const DEPTH_CORE_BRIGHTNESS: f32 = 1.4;
const DEPTH_GLARE_BRIGHTNESS: f32 = 0.1;

/// The spot of light of one short stretch of channel.
pub(super) struct Splat {
    path: ShutterPath,
    /// The number of steps in which it is drawn along its path.
    step_count: usize,
    kernel: SplatKernel,
    depth: f32,
    /// An object hides the splat where the object's nearness is greater than this.
    nearness: f32,
    /// Its light for the core, in all its pixels and steps together.
    core: Vec3,
    /// Its light for the glare, in all its pixels and steps together.
    glare: Vec3,
}

/// Adds to `splats` those of a layer's selected curves that touch the canvas.
pub(super) fn add_splats(optics: &Optics, layer: &Layer, selection: ChannelSelection, splats: &mut Vec<Splat>) {
    let curves = &layer.curves;
    let canvas_size = Vec2::from(optics.view.size.map(|side| side as f32));
    let spacing = |width, blur| SPLAT_SPACING * SplatKernel::new(optics, width, blur).soft_edge;
    for (curve, span) in selection.curves(curves) {
        optics.sample(layer, span, spacing, |ChannelSample { path, depth, zoom, width, blur, light, energy }| {
            let kernel = SplatKernel::new(optics, width, blur);
            let reach = path.extent() + kernel.radius();
            let touches_canvas =
                (path.middle + reach).min_element() > 0.0 && (path.middle - reach).cmplt(canvas_size).all();
            if touches_canvas {
                let biased_depth = (depth - (width + blur + DEPTH_BIAS_PIXELS) / zoom).max(MIN_BIASED_DEPTH * depth);
                let [core_colour, glare_colour] = core_and_glare_colours(optics.paint, layer, curve, energy);
                splats.push(Splat {
                    path,
                    step_count: path.step_count(SPLAT_SPACING * kernel.soft_edge),
                    kernel,
                    depth,
                    nearness: biased_depth.recip(),
                    core: core_colour * light,
                    glare: glare_colour * light,
                });
            }
        });
    }
}

/// The colours of the core and of the glare, for each unit of light, where a layer's `curve` has this `energy`.
fn core_and_glare_colours(paint: Paint, layer: &Layer, curve: usize, energy: f32) -> [Vec3; 2] {
    match paint {
        Paint::Light => {
            // A strong channel is a white core in a coloured glare. A faint one has no glare, and is itself coloured.
            let share = glare_share(energy);
            let core = layer.colours.light().lerp(layer.colours.core, share);
            [core * CHANNEL_BRIGHTNESS, layer.colours.corona * (share * CHANNEL_BRIGHTNESS)]
        }
        Paint::Depth => {
            let branch_depth = layer.curves.branch_depth[curve].max(0) as usize;
            let colour = DEPTH_COLOURS[branch_depth.min(DEPTH_COLOURS.len() - 1)];
            [DEPTH_CORE_BRIGHTNESS * colour, DEPTH_GLARE_BRIGHTNESS * colour]
        }
    }
}

/// The columns or rows among `pixels` whose middles are within `radius` of `position`.
fn pixels_within(position: f32, radius: f32, pixels: &Range<usize>) -> Range<usize> {
    let start = (position - radius + 0.5) as usize;
    let end = (position + radius + 0.5) as usize;
    start.max(pixels.start)..end.min(pixels.end)
}

impl Splat {
    /// The columns and the rows that the splat touches, on a canvas of this size.
    pub fn bounds(&self, canvas_size: [usize; 2]) -> [Range<usize>; 2] {
        let reach = self.path.extent() + self.kernel.radius();
        [0, 1].map(|axis| pixels_within(self.path.middle[axis], reach[axis], &(0..canvas_size[axis])))
    }

    /// Adds the splat to the `sums` of one band, within these columns and rows, less what is hidden by the `holdout`,
    /// which is whatever stands in front of the lightning.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &self,
        simd: S,
        [columns, rows]: &[Range<usize>; 2],
        holdout: Option<&HoldoutBand>,
        sums: &mut BandSums,
    ) {
        let radius = self.kernel.radius();
        let total_weight = if self.step_count == 1 && radius.max_element() < MAX_SUMMED_RADIUS {
            self.kernel.sum_over_pixels(simd, self.path.middle)
        } else {
            self.kernel.area() * self.step_count as f32
        };
        let core = self.core / total_weight;
        let glare = self.glare / total_weight;

        for step in 0..self.step_count {
            let middle = self.path.at(step, self.step_count);
            let lit_columns = pixels_within(middle.x, radius.x, columns);
            let lit_rows = pixels_within(middle.y, radius.y, rows);
            if lit_columns.is_empty() || lit_rows.is_empty() {
                continue;
            }
            let splat_step = SplatStep {
                kernel: &self.kernel,
                middle,
                pixels: [lit_columns, lit_rows],
                core,
                glare,
                depth: self.depth,
                nearness: self.nearness,
                holdout_samples: holdout.map_or(0..0, |holdout| holdout.samples_in(step, self.step_count)),
            };
            sums.add(simd, &splat_step, holdout);
        }
    }
}
