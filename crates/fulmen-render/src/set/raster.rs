//! Draws the set (the scene's solid objects), one *band* of [`BAND`] rows at a time.
//!
//! An object consists of *parts*, each of which is one placement of a shape. The parts are drawn from front to back,
//! and one whose box is already hidden is skipped. An object that has far more triangles in view than the picture has
//! samples, as a forest does, is *traced* instead: a ray is cast through each sample. *Nearness* is `1 / depth`.

use std::ops::Range;
use std::sync::Arc;

use fulmen_geo::{Collider, Mesh, MeshPart, Pose, SurfacePoint};
use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::binning::{BandFinder, ShownPart};
use super::scan::{ScanSpan, scan_triangle};
use super::tessellate;
use crate::camera::view::View;
use crate::image::BAND;

/// The four places at which a pixel is sampled, on a rotated grid.
pub(super) const SUBPIXELS: [DVec2; 4] =
    [DVec2::new(0.375, 0.125), DVec2::new(0.875, 0.375), DVec2::new(0.625, 0.875), DVec2::new(0.125, 0.625)];
/// An object is traced if it has more triangles in view than this for each sample. A ray costs about as much as that
/// many small triangles.
const MAX_TRIANGLES_PER_SAMPLE: usize = 32;
/// An object is traced in any case if it has more triangles in view than this, which bounds that object's memory.
const MAX_SCANNED_TRIANGLES: usize = 50_000_000;

/// The set's triangles as one view sees them.
pub(super) struct Raster {
    pub view: View,
    /// The places at which each pixel is sampled.
    pub subpixels: Vec<DVec2>,
    objects: Vec<RasterObject>,
    finder: BandFinder,
    /// The parts that may show, from front to back, apart from those of traced objects.
    parts: Vec<ShownPart>,
    /// For each band, the indices in `parts` of those that may show in it or in the one row below it.
    parts_by_band: Vec<Vec<u32>>,
    traced_objects: Vec<TracedObject>,
}

struct RasterObject {
    pose: Arc<Pose>,
    /// The object's own mesh, or the triangles that stand in for it if it is an exact solid.
    mesh: Mesh,
}

struct TracedObject {
    /// The index of the object in the raster.
    object: u32,
    collider: Collider,
    /// The bands in which it may show.
    bands: Range<usize>,
}

/// One triangle of a raster.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct RasterFace {
    /// The index of the object in the raster, of the part in that object, and of the triangle in that part.
    pub object: u32,
    pub part: u32,
    pub triangle: u32,
}

/// The samples of a window, which a raster draws into. Their columns and rows count from the window's top left.
pub(super) trait ScanTarget {
    /// Whether every sample of these pixels already has at least this nearness.
    fn hides(&self, columns: Range<usize>, rows: Range<usize>, nearness: f32) -> bool;

    fn draw(&mut self, face: RasterFace, span: ScanSpan);
}

impl RasterObject {
    fn part(&self, index: u32) -> &MeshPart {
        self.mesh.part(index).expect("only the parts of this mesh are drawn")
    }
}

impl Raster {
    /// `subpixels` are the places at which each pixel is sampled.
    pub fn new<'a>(view: View, subpixels: &[DVec2], poses: impl IntoIterator<Item = &'a Arc<Pose>>) -> Self {
        let finder = BandFinder::new(view, subpixels);
        let sample_count = view.size[0] * view.size[1] * subpixels.len();
        let max_triangles = MAX_SCANNED_TRIANGLES.min(MAX_TRIANGLES_PER_SAMPLE * sample_count);
        let mut objects = Vec::new();
        let mut parts = Vec::new();
        let mut traced_objects = Vec::new();
        for (index, pose) in (0..).zip(poses) {
            let mesh = pose.primitive.map_or_else(|| pose.mesh.clone(), |solid| tessellate::facets(solid, view.eye));
            let object = RasterObject { pose: pose.clone(), mesh };
            let shown_parts = finder.shown_parts(index, &object.mesh);
            let triangle_count: usize = shown_parts.iter().map(|shown| object.part(shown.part).triangle_count()).sum();
            if triangle_count > max_triangles && pose.primitive.is_none() {
                let all_bands = shown_parts.iter().map(|shown| shown.pixels.bands(finder.band_count));
                let bands = all_bands.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
                traced_objects.push(TracedObject { object: index, collider: Collider::new(pose.clone()), bands });
            } else {
                parts.extend(shown_parts);
            }
            objects.push(object);
        }

        parts.sort_by(|a, b| b.greatest_nearness.total_cmp(&a.greatest_nearness));
        parts
            .par_iter_mut()
            .for_each(|shown| finder.bin_if_large(shown, objects[shown.object as usize].part(shown.part)));
        let mut parts_by_band = vec![Vec::new(); finder.band_count];
        for (index, shown) in (0..).zip(&parts) {
            for band_parts in &mut parts_by_band[shown.pixels.bands(finder.band_count)] {
                band_parts.push(index);
            }
        }
        Self { view, subpixels: subpixels.into(), objects, finder, parts, parts_by_band, traced_objects }
    }

    /// Whether nothing can show.
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.traced_objects.is_empty()
    }

    /// Whether anything may show in the band that holds this row.
    pub fn touches(&self, row: usize) -> bool {
        let band = row / BAND;
        !self.parts_by_band[band].is_empty() || self.traced_objects.iter().any(|traced| traced.bands.contains(&band))
    }

    /// The pose of the object that a triangle belongs to.
    pub fn pose_of(&self, face: RasterFace) -> &Pose {
        &self.objects[face.object as usize].pose
    }

    /// The part that a triangle belongs to.
    pub fn part_of(&self, face: RasterFace) -> &MeshPart {
        self.objects[face.object as usize].part(face.part)
    }

    /// Draws a window, which is some columns and some rows. The rows must lie in one band and the one row below it.
    pub fn scan(&self, window: &[Range<usize>; 2], target: &mut impl ScanTarget) {
        let [columns, rows] = window;
        let band = rows.start / BAND;
        let within = |pixels: Range<usize>, window: &Range<usize>| {
            let [start, end] = [pixels.start, pixels.end].map(|pixel| pixel.clamp(window.start, window.end));
            start - window.start..end - window.start
        };
        for &index in &self.parts_by_band[band] {
            let shown = &self.parts[index as usize];
            let part_columns = within(shown.pixels.columns(), columns);
            if !target.hides(part_columns, within(shown.pixels.rows(), rows), shown.greatest_nearness) {
                self.scan_part(shown, window, target);
            }
        }
        for traced in self.traced_objects.iter().filter(|traced| traced.bands.contains(&band)) {
            self.trace(traced, window, target);
        }
    }

    fn scan_part(&self, shown: &ShownPart, window: &[Range<usize>; 2], target: &mut impl ScanTarget) {
        let part = self.objects[shown.object as usize].part(shown.part);
        let to_camera = self.finder.to_camera(part);
        let corner = |point: u32| -> DVec3 { to_camera.transform_point3(part.shape().point(point)) };
        for &triangle in self.finder.triangles_in(window[1].start / BAND, shown, part) {
            let [a, b, c] = part.corners(triangle);
            let face = RasterFace { object: shown.object, part: shown.part, triangle };
            let corners = [corner(a), corner(b), corner(c)];
            scan_triangle(&self.view, corners, window, &self.subpixels, |span| target.draw(face, span));
        }
    }

    /// Casts a ray at an object through each sample of a window.
    fn trace(&self, traced: &TracedObject, [columns, rows]: &[Range<usize>; 2], target: &mut impl ScanTarget) {
        let view = &self.view;
        let Some([low, high]) = traced.collider.bounds() else { return };
        let greatest_depth = view.local(low.midpoint(high)).z + low.distance(high);
        for (row, y) in rows.clone().enumerate() {
            for (column, x) in columns.clone().enumerate() {
                for (subpixel, place) in self.subpixels.iter().enumerate() {
                    let pixel = DVec2::new(x as f64, y as f64) + place;
                    let [start, end] = [0.0, greatest_depth].map(|depth| view.world(view.point(pixel, depth)));
                    let hit = traced.collider.first_hit(start, end);
                    if let Some((fraction, SurfacePoint { anchor: Some(anchor), .. })) = hit {
                        let face = RasterFace { object: traced.object, part: anchor.part, triangle: anchor.triangle };
                        let nearness = (fraction * greatest_depth).recip() as f32;
                        target.draw(face, ScanSpan::single(subpixel, [column, row], nearness));
                    }
                }
            }
        }
    }
}
