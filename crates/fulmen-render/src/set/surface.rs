//! Shades the set (the scene's solid objects) as the camera sees it in the middle of the shutter.
//!
//! Every picture may need the lightning's light on the set. A preview also shows the set in a dim *work light*, with
//! its outlines, its *glass* (objects that hide nothing) and its *cables* (curves, drawn as thin tubes). The *canvas*
//! is the picture with a border round it, and a *band* is a few rows of it. *Nearness* is `1 / depth`.

use std::ops::Range;
use std::sync::Arc;

use fulmen_geo::Collider;
use glam::Vec3;

use super::cable;
use super::lighting::SetLighting;
use super::raster::{Raster, SUBPIXELS};
use super::shadows::{self, ShadowLattice, ShadowTracer};
use super::visibility::{RasterHit, ShadingPoint, SurfaceFinder, VisibilityBuffer};
use crate::camera::optics::Optics;
use crate::take::Take;

/// The direction towards the work light in camera space, where Y is down and Z is the depth: over the left shoulder.
const TO_WORK_LIGHT: Vec3 = Vec3::new(-0.6, -0.1, -0.79);
/// The work light on a surface is `WORK_LIGHT_AMBIENT + WORK_LIGHT_DIRECT * cosine`.
const WORK_LIGHT_AMBIENT: f32 = 0.2;
const WORK_LIGHT_DIRECT: f32 = 0.8;
/// The brightness of glass is `GLASS_FACE_ON + (1 - cosine)³`, where the cosine is between its normal and the line of
/// sight.
const GLASS_FACE_ON: f32 = 0.08;
/// Two samples of a pixel on one smooth object share their shading if their nearness differs by less than this share.
const SHARED_SHADING_TOLERANCE: f32 = 0.01;
/// The share of a pixel that each of its samples stands for.
const SAMPLE_SHARE: f32 = 1.0 / SUBPIXELS.len() as f32;

/// The set of one picture, ready to be shaded a band at a time.
pub(crate) struct SetSurfaces {
    solid_raster: Raster,
    glass_raster: Raster,
    lighting: SetLighting,
    /// The objects that cast shadows. It is empty if the picture has no shadows.
    shadow_casters: Vec<Arc<Collider>>,
    /// The pixels between the places at which shadows are traced.
    shadow_spacing: usize,
}

/// One pixel of the set. `light` and `work_light` are already multiplied by the coverage.
#[derive(Clone, Copy, Default)]
pub(crate) struct SetPixel {
    /// The colour that a white surface would show in the lightning's light.
    pub light: Vec3,
    /// The work light on the surface, from 0 to 1.
    pub work_light: f32,
    /// The share of the pixel that the set covers.
    pub coverage: f32,
    /// The nearness of the pixel's nearest sample.
    pub nearness: f32,
    /// The share of the pixel's samples that lie where one shape gives way to another or to the sky.
    pub outline: f32,
    /// How much glass shows, which is most at its rim.
    pub glass: f32,
}

/// The light at one sample of a pixel.
#[derive(Clone, Copy)]
struct ShadedSample {
    hit: RasterHit,
    light: Vec3,
    work_light: f32,
    /// Whether the surface is smoothly shaded there, so that the next triangle looks much the same.
    is_smooth: bool,
}

impl ShadedSample {
    /// Whether another sample of the same pixel can use this shading. Shading is the main cost, and only a pixel on an
    /// edge needs it more than once.
    fn serves_for(&self, other: RasterHit) -> bool {
        let is_as_near = (self.hit.nearness - other.nearness).abs() < SHARED_SHADING_TOLERANCE * other.nearness;
        self.hit.face.object == other.face.object && (self.hit.face == other.face || is_as_near && self.is_smooth)
    }
}

impl SetSurfaces {
    /// `None` if nothing of the set would show.
    pub fn new(optics: &Optics, take: &Take<'_>, has_shadows: bool, is_preview: bool) -> Option<Self> {
        let solids = &take.stage().solids;
        let mut glass = &[][..];
        let mut cables = Vec::new();
        if is_preview {
            glass = &take.glass;
            cables.extend(
                take.cables.iter().map(|pose| Arc::new(cable::tubes(&optics.view, optics.picture_scale, pose))),
            );
        }
        let lighting = SetLighting::new(optics, take.frame);
        let is_unlit = lighting.is_dark() && !is_preview;
        if is_unlit {
            return None;
        }
        let solid_raster = Raster::new(optics.view, &SUBPIXELS, solids.iter().map(|solid| solid.pose()).chain(&cables));
        let glass_raster = Raster::new(optics.view, &SUBPIXELS, glass);
        let is_out_of_view = solid_raster.is_empty() && glass_raster.is_empty();
        if is_out_of_view {
            return None;
        }
        Some(Self {
            shadow_casters: if has_shadows && !lighting.is_dark() { solids.clone() } else { Vec::new() },
            shadow_spacing: shadows::node_spacing(optics.picture_scale),
            solid_raster,
            glass_raster,
            lighting,
        })
    }

    /// The pixels in some columns and rows of the canvas, which must lie in one band. It is empty if nothing shows
    /// there.
    pub fn band(&self, window: &[Range<usize>; 2]) -> Vec<SetPixel> {
        let [columns, rows] = window;
        if !self.solid_raster.touches(rows.start) && !self.glass_raster.touches(rows.start) {
            return Vec::new();
        }
        // Outlines need the pixel past the last one, and shadows need the next place at which they are traced.
        let extended = |pixels: &Range<usize>| pixels.start..pixels.end.next_multiple_of(self.shadow_spacing) + 1;
        let buffer = VisibilityBuffer::new(&self.solid_raster, &[extended(columns), extended(rows)]);
        let mut finder = SurfaceFinder::new(&self.solid_raster, true);
        let tracer =
            ShadowTracer { view: &self.solid_raster.view, lighting: &self.lighting, solids: &self.shadow_casters };
        let shadows = ShadowLattice::new(tracer, self.shadow_spacing, &buffer, &mut finder);

        let mut pixels = vec![SetPixel::default(); columns.len() * rows.len()];
        for (y, row) in pixels.chunks_mut(columns.len()).enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                let mut last_sample: Option<ShadedSample> = None;
                for (subpixel, hit) in buffer.at([x, y]).into_iter().enumerate().filter(|(_, hit)| hit.is_surface()) {
                    let sample = match last_sample {
                        Some(last) if last.serves_for(hit) => last,
                        _ => self.shade(hit, finder.point(&buffer, [x, y], subpixel), [x, y], &shadows),
                    };
                    last_sample = Some(sample);
                    pixel.light += SAMPLE_SHARE * sample.light;
                    pixel.work_light += SAMPLE_SHARE * sample.work_light;
                    pixel.coverage += SAMPLE_SHARE;
                    pixel.nearness = pixel.nearness.max(hit.nearness);
                }
                pixel.outline = outline(&buffer, [x, y]);
            }
        }
        self.add_glass(window, &mut pixels);
        pixels
    }

    fn shade(
        &self,
        hit: RasterHit,
        point: ShadingPoint,
        pixel: [usize; 2],
        shadows: &ShadowLattice<'_>,
    ) -> ShadedSample {
        let unshadowed_light = self.lighting.shade(point.position.as_vec3(), point.smooth_normal);
        ShadedSample {
            hit,
            light: unshadowed_light * shadows.unshadowed_share(pixel, point),
            work_light: WORK_LIGHT_AMBIENT + WORK_LIGHT_DIRECT * point.smooth_normal.dot(TO_WORK_LIGHT).max(0.0),
            is_smooth: point.smooth_normal != point.flat_normal,
        }
    }

    /// Adds the glass that is in front of the solids to the `pixels` of a window.
    fn add_glass(&self, window: &[Range<usize>; 2], pixels: &mut [SetPixel]) {
        let [columns, rows] = window;
        if !self.glass_raster.touches(rows.start) {
            return;
        }
        let buffer = VisibilityBuffer::new(&self.glass_raster, window);
        let mut finder = SurfaceFinder::new(&self.glass_raster, false);
        for (y, row) in pixels.chunks_mut(columns.len()).enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                for (subpixel, hit) in buffer.at([x, y]).into_iter().enumerate() {
                    if hit.nearness > pixel.nearness {
                        let point = finder.point(&buffer, [x, y], subpixel);
                        let sight = self.glass_raster.view.sight(point.position).as_vec3();
                        let grazing = 1.0 - point.flat_normal.dot(sight).abs();
                        pixel.glass += SAMPLE_SHARE * (GLASS_FACE_ON + grazing * grazing * grazing);
                    }
                }
            }
        }
    }
}

/// The share of a pixel's samples that see another shape than the same sample of the pixel to the right or below.
fn outline(buffer: &VisibilityBuffer, [x, y]: [usize; 2]) -> f32 {
    let here = buffer.at([x, y]);
    let right = buffer.at([x + 1, y]);
    let below = buffer.at([x, y + 1]);
    let is_edge = |&sample: &usize| {
        are_different_shapes(right[sample], here[sample]) || are_different_shapes(below[sample], here[sample])
    };
    SAMPLE_SHARE * (0..SUBPIXELS.len()).filter(is_edge).count() as f32
}

/// Whether two hits are on different objects, on different parts of one object, or on an object and the sky.
fn are_different_shapes(one: RasterHit, other: RasterHit) -> bool {
    if !(one.is_surface() && other.is_surface()) {
        return one.is_surface() != other.is_surface();
    }
    one.face.object != other.face.object || one.face.part != other.face.part
}
