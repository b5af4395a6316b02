//! Cuts a lightning channel into *samples*: short stretches, each with its light, its blur and its path over the
//! shutter.
//!
//! A channel is optically thin, so a stretch gives light in proportion to its length in space, and not its length in
//! the picture. The total light is then the same at any size and from any angle, and a stretch that points at the
//! camera shows as a bright knot.
//!
//! A curve is walked in *pieces*, each of which ends at a point of the curve or where a sample is full. So one sample
//! may gather many short segments, and one long segment may give many samples.
//!
//! Each point of a curve has an `energy`, which is its share of the current, and a `life`, which is its brightness on
//! this frame. Sizes in the picture are measured in rows of pixels, since a pixel need not be square.

use std::ops::Range;

use fulmen_geo::{Curves, Layer};
use glam::{DVec3, DVec4, Vec3};

use super::optics::{MAX_REACH, MAX_WIDTH, Optics};
use super::shutter_path::ShutterPath;
use super::view::{NEAR_PLANE, inside};
use crate::settings::Paint;

/// The extra samples that a channel gets each time its depth grows by a factor of e. A sample has only one size, so a
/// stretch that runs away from the camera needs several.
const SAMPLES_PER_E_FOLD: f64 = 20.0;
/// The shortest piece, as a share of its segment. It makes sure that the walk advances.
const MIN_PIECE: f64 = 1e-12;
/// A sample that is this full is finished. It is under 1 to allow for rounding.
const FULL: f64 = 0.999;
/// When branches are coloured by how many forks they are from the trunk, a channel gives the light of at least this
/// width in pixels, so that twigs show.
const MIN_DEPTH_PAINT_WIDTH: f32 = 0.7;
/// How far in front of the eye a segment is cut off, as a share of its length. At the very eye, rounding would decide
/// where a point shows.
const NEAR_CLIP: f64 = 1e-6;

/// A short stretch of channel.
#[derive(Clone, Copy)]
pub(crate) struct ChannelSample {
    pub path: ShutterPath,
    /// Its distance along the camera's axis, in scene units.
    pub depth: f32,
    /// The rows of pixels that one scene unit covers at that depth.
    pub zoom: f32,
    /// The channel's width, in rows of pixels.
    pub width: f32,
    /// The channel's `energy` attribute: its share of the current, from 0 to 1. It is highest on the trunk.
    pub energy: f32,
    /// The radius of its circle of confusion, in rows of pixels.
    pub blur: f32,
    /// The sample's red, green and blue light. It is the product of `energy`, `life`, the tint of the channel's
    /// `color`, the pixels that the sample covers, the share of light that the haze lets through, and the exposure's
    /// factor of 2 for each stop.
    pub light: Vec3,
}

/// Sums over the pieces of the sample that is being gathered. All but `fullness` and `light` are weighted by each
/// piece's light.
#[derive(Default)]
struct SampleSums {
    /// How full the sample is, from 0 to 1.
    fullness: f64,
    light: f64,
    position: DVec3,
    velocity: DVec3,
    width: f64,
    energy: f64,
    /// The `color` attribute. It stays `None` if the curves have no colours.
    colour: Option<DVec3>,
}

/// The straight line from one point of a curve to the next. A place on it is given by `t`, which runs from 0 to 1.
struct CurveSegment<'a> {
    curves: &'a Curves,
    /// The index of the point at its end.
    end_point: usize,
    /// Its start, and the vector from there to its end, in camera space.
    start: DVec3,
    along: DVec3,
    length: f64,
}

impl CurveSegment<'_> {
    /// The value of a per-point attribute at `t`.
    fn attribute(&self, values: &[f32], t: f32) -> f32 {
        let at_start = values[self.end_point - 1];
        at_start + (values[self.end_point] - at_start) * t
    }

    fn is_lit(&self) -> bool {
        self.attribute(&self.curves.life, 0.5) > 0.0 && self.attribute(&self.curves.width, 0.5) > 0.0
    }
}

impl Optics {
    /// Cuts the layer's curve whose points are `span` into samples, and hands each to `emit`.
    ///
    /// `spacing` gives the pixels between samples, from the channel's width and its blur, both in pixels.
    pub fn sample(
        &self,
        layer: &Layer,
        span: Range<usize>,
        spacing: impl Fn(f32, f32) -> f32,
        mut emit: impl FnMut(ChannelSample),
    ) {
        let curves = &layer.curves;
        let planes = self.view.bounding_planes(f64::from(MAX_REACH * self.picture_scale));
        let mut sums = SampleSums::default();
        let mut flush = |sums: &mut SampleSums| {
            if let Some(sample) = self.finish(std::mem::take(sums), layer) {
                emit(sample);
            }
        };
        let mut end = self.view.local(curves.world(span.start));
        for end_point in span.start + 1..span.end {
            let start = end;
            end = self.view.local(curves.world(end_point));
            let segment = CurveSegment { curves, end_point, start, along: end - start, length: start.distance(end) };
            let visible = if segment.is_lit() { clip(start, end, &planes) } else { None };
            let Some(visible) = visible else {
                flush(&mut sums);
                continue;
            };
            let mut t = visible.start;
            while t < visible.end {
                let samples_in_segment = self.samples_in_segment(&segment, t, &spacing);
                let piece = ((1.0 - sums.fullness) / samples_in_segment).max(MIN_PIECE).min(visible.end - t);
                self.add_piece(&segment, t, piece, &mut sums);
                sums.fullness += piece * samples_in_segment;
                t += piece;
                if sums.fullness > FULL {
                    flush(&mut sums);
                }
            }
            if visible.end < 1.0 {
                flush(&mut sums);
            }
        }
        flush(&mut sums);
    }

    /// How many samples the whole segment would need, if all of it were like its point at `t`.
    fn samples_in_segment(&self, segment: &CurveSegment<'_>, t: f64, spacing: impl Fn(f32, f32) -> f32) -> f64 {
        let local = segment.start + segment.along * t;
        let zoom = self.view.zoom(local.z);
        // For each unit of `t`, `e_folds` is the change in the logarithm of the depth, and `pixels` is the distance
        // moved in the picture.
        let e_folds = if self.view.is_orthographic { 0.0 } else { segment.along.z / local.z };
        let pixels = (segment.along.truncate() - local.truncate() * e_folds).length() * zoom;
        let width = self.width_in_pixels(segment.attribute(&segment.curves.width, t as f32), zoom);
        pixels / f64::from(spacing(width, self.blur(local.z))) + e_folds.abs() * SAMPLES_PER_E_FOLD
    }

    /// Adds the piece of a segment from `t` to `t + piece` to a sample.
    fn add_piece(&self, segment: &CurveSegment<'_>, t: f64, piece: f64, sums: &mut SampleSums) {
        let curves = segment.curves;
        let middle_t = (t + 0.5 * piece) as f32;
        let middle = segment.start + segment.along * t + segment.along * (0.5 * piece);
        let energy = segment.attribute(&curves.energy, middle_t);
        let life = segment.attribute(&curves.life, middle_t);
        let width = segment.attribute(&curves.width, middle_t);

        let zoom = self.view.zoom(middle.z);
        let width_in_pixels = self.width_in_pixels(width, zoom);
        let light_per_pixel_of_length = match self.paint {
            Paint::Light => energy * life * width_in_pixels,
            Paint::Depth => life.sqrt() * width_in_pixels.max(MIN_DEPTH_PAINT_WIDTH),
        };
        // As a channel nears the camera, its width in pixels is capped. The zoom that scales its length is capped at
        // the same point. Otherwise a channel that passes through the lens would give unlimited light.
        let limited_zoom = zoom.min(f64::from(MAX_WIDTH * self.picture_scale / width));
        let light = f64::from(light_per_pixel_of_length) * segment.length * piece * limited_zoom;

        if let Some(&[at_start, at_end]) = curves.velocities.get(segment.end_point - 1..=segment.end_point) {
            sums.velocity += at_start.lerp(at_end, middle_t).as_dvec3() * light;
        }
        if let Some(&[at_start, at_end]) = curves.color.get(segment.end_point - 1..=segment.end_point) {
            *sums.colour.get_or_insert_default() += (at_start + (at_end - at_start) * middle_t).as_dvec3() * light;
        }
        sums.position += middle * light;
        sums.width += f64::from(width) * light;
        sums.energy += f64::from(energy) * light;
        sums.light += light;
    }

    /// The sample that these sums make, unless it has no light.
    fn finish(&self, sums: SampleSums, layer: &Layer) -> Option<ChannelSample> {
        let has_light = sums.light > 0.0 && (sums.light as f32).is_finite();
        if !has_light {
            return None;
        }
        let local = sums.position / sums.light;
        let zoom = self.view.zoom(local.z);
        let path = if layer.is_instantaneous {
            ShutterPath::still(self.view.pixel(local).as_vec2())
        } else {
            self.shutter_path(local, sums.velocity / sums.light)
        };
        let tint = match (self.paint, sums.colour) {
            (Paint::Light, Some(colour)) => layer.colours.tint((colour / sums.light).as_vec3()),
            _ => Vec3::ONE,
        };
        Some(ChannelSample {
            path,
            depth: local.z as f32,
            zoom: zoom as f32,
            width: self.width_in_pixels((sums.width / sums.light) as f32, zoom),
            energy: (sums.energy / sums.light) as f32,
            blur: self.blur(local.z),
            // Areas have been measured as if pixels were square. Wider pixels cover the same area with fewer of them.
            light: self.transmittance(local) * tint * (sums.light as f32 / self.view.pixel_aspect()),
        })
    }
}

/// The range of `t` in which a segment is inside all of a view's bounding `planes`, by Liang-Barsky clipping.
fn clip(start: DVec3, end: DVec3, planes: &[DVec4; 5]) -> Option<Range<f64>> {
    let near_plane = planes[NEAR_PLANE].with_w(-NEAR_CLIP * start.distance(end));
    let mut visible = 0.0_f64..1.0_f64;
    for &plane in planes[..NEAR_PLANE].iter().chain([&near_plane]) {
        let start_inside = inside(plane, start);
        let end_inside = inside(plane, end);
        let crossing = || start_inside / (start_inside - end_inside);
        match (start_inside < 0.0, end_inside < 0.0) {
            (true, true) => return None,
            (true, false) => visible.start = visible.start.max(crossing()),
            (false, true) => visible.end = visible.end.min(crossing()),
            (false, false) => {}
        }
    }
    if visible.is_empty() { None } else { Some(visible) }
}
