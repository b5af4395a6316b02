//! Scan conversion of the set (the scene's solid objects), one *band* of [`BAND`] rows at a time.
//!
//! The method is Olano and Greer's "Triangle Scan Conversion using 2D Homogeneous Coordinates" (1997). Each edge is a
//! plane through the eye, so a triangle that reaches behind the camera needs no clipping. Depths are given as
//! *nearness*, which is `1 / depth`, because that is linear across the picture of a flat face.

use std::ops::Range;
use std::sync::Arc;

use fulmen_geo::{Collider, Pose, SurfacePoint};
use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::binning::{BinnedObject, FaceIndex, ObjectDrawing};
use crate::camera::view::View;
use crate::image::BAND;

/// The four places at which a pixel is sampled, on a rotated grid.
pub(super) const SUBPIXELS: [DVec2; 4] =
    [DVec2::new(0.375, 0.125), DVec2::new(0.875, 0.375), DVec2::new(0.625, 0.875), DVec2::new(0.125, 0.625)];

/// The set's triangles as one view sees them.
pub(super) struct Raster {
    pub view: View,
    /// The places at which each pixel is sampled.
    pub subpixels: Vec<DVec2>,
    /// The objects that may show.
    pub objects: Vec<BinnedObject>,
}

/// The samples in one row that a triangle covers, at one place in each pixel.
pub(super) struct ScanSpan {
    /// The index of that place among the raster's.
    pub subpixel: usize,
    /// The row and the columns, counted from the top left of the window that is scanned.
    pub row: usize,
    pub columns: Range<usize>,
    /// The index of the object in the raster.
    pub object: usize,
    pub face: FaceIndex,
    /// The nearness in the first column, and its step to the next. In an orthographic view both hold the depth instead,
    /// which is what is linear there.
    first_value: f32,
    value_step: f32,
    is_orthographic: bool,
}

/// A triangle as linear functions of a pixel `(x, y, 1)`. The dot product with a vector evaluates each.
struct TriangleFunctions {
    /// The barycentric weight of each corner, over the depth in a perspective view. Inside, all three are positive.
    corner_weights: [DVec3; 3],
    /// The nearness, or in an orthographic view the depth.
    value: DVec3,
    /// The least and the greatest Y of the triangle in the picture.
    top: f64,
    bottom: f64,
}

impl ScanSpan {
    /// The nearness at so many columns from the span's start. It is negative behind the camera.
    pub fn nearness(&self, column: usize) -> f32 {
        // Going through `i32` lets the conversion vectorise.
        let value = self.first_value + self.value_step * column as i32 as f32;
        if self.is_orthographic { value.recip() } else { value }
    }
}

impl TriangleFunctions {
    /// From corners in camera space. `None` if the triangle misses these columns, or is seen edge on.
    fn new(view: &View, corners: [DVec3; 3], columns: &Range<usize>) -> Option<Self> {
        let [a, b, c] = corners.map(|corner| view.homogeneous(corner));
        let [low, high] = if a.z.min(b.z).min(c.z) > 0.0 {
            let [a, b, c] = [a, b, c].map(|corner| corner.truncate() / corner.z);
            [a.min(b).min(c), a.max(b).max(c)]
        } else {
            // A triangle that reaches behind the camera may show anywhere.
            [DVec2::ZERO, DVec2::MAX]
        };
        let normal = (b - a).cross(c - a);
        let determinant = normal.dot(a);
        if high.x < columns.start as f64 || low.x > columns.end as f64 || !determinant.is_normal() {
            return None;
        }
        let corner_weights = [b.cross(c), c.cross(a), a.cross(b)].map(|edge| edge / determinant);
        let value = if view.is_orthographic {
            corner_weights[0] * corners[0].z + corner_weights[1] * corners[1].z + corner_weights[2] * corners[2].z
        } else {
            normal / determinant
        };
        Some(Self { corner_weights, value, top: low.y, bottom: high.y })
    }
}

impl Raster {
    /// `subpixels` are the places at which each pixel is sampled.
    pub fn new<'a>(view: View, subpixels: &[DVec2], poses: impl IntoIterator<Item = &'a Arc<Pose>>) -> Self {
        let poses = Vec::from_iter(poses);
        let objects = poses.into_par_iter().filter_map(|pose| BinnedObject::new(&view, subpixels, pose)).collect();
        Self { view, subpixels: subpixels.into(), objects }
    }

    /// Whether anything may show in the band that holds this row.
    pub fn touches(&self, row: usize) -> bool {
        self.objects.iter().any(|object| object.touches(row / BAND))
    }

    /// Hands `draw` every span in a window, for each of the places at which a pixel is sampled.
    ///
    /// The window is some columns and some rows. The rows must lie in one band and the one row below it.
    pub fn scan(&self, window: &[Range<usize>; 2], mut draw: impl FnMut(ScanSpan)) {
        let [_, rows] = window;
        let band = rows.start / BAND;
        for (index, object) in self.objects.iter().enumerate().filter(|(_, object)| object.touches(band)) {
            match &object.drawing {
                ObjectDrawing::Binned(faces_by_band) => {
                    for &face in &faces_by_band[band] {
                        self.scan_face(index, face, window, &mut draw);
                    }
                }
                ObjectDrawing::Traced { collider, .. } => self.trace(index, collider, window, &mut draw),
            }
        }
    }

    /// Casts a ray at an object through each sample of a window. Each hit is a span of one column.
    fn trace(
        &self,
        object: usize,
        collider: &Collider,
        [columns, rows]: &[Range<usize>; 2],
        draw: &mut impl FnMut(ScanSpan),
    ) {
        let view = &self.view;
        let Some([low, high]) = collider.bounds() else { return };
        let greatest_depth = view.local(low.midpoint(high)).z + low.distance(high);
        for (row, y) in rows.clone().enumerate() {
            for (column, x) in columns.clone().enumerate() {
                for (subpixel, place) in self.subpixels.iter().enumerate() {
                    let pixel = DVec2::new(x as f64, y as f64) + place;
                    let [start, end] = [0.0, greatest_depth].map(|depth| view.world(view.point(pixel, depth)));
                    let Some((fraction, SurfacePoint { anchor: Some(anchor), .. })) = collider.first_hit(start, end)
                    else {
                        continue;
                    };
                    draw(ScanSpan {
                        subpixel,
                        row,
                        columns: column..column + 1,
                        object,
                        face: FaceIndex { part: anchor.part, triangle: anchor.triangle },
                        first_value: (fraction * greatest_depth).recip() as f32,
                        value_step: 0.0,
                        is_orthographic: false,
                    });
                }
            }
        }
    }

    fn scan_face(
        &self,
        object: usize,
        face: FaceIndex,
        [columns, rows]: &[Range<usize>; 2],
        draw: &mut impl FnMut(ScanSpan),
    ) {
        let corners = self.objects[object].corners(face).map(|corner| self.view.local(corner));
        let Some(triangle) = TriangleFunctions::new(&self.view, corners, columns) else { return };
        // A weight of `w` at a row's first sample falls to zero `w` times this many columns farther on.
        let columns_per_weight = triangle.corner_weights.map(|weight| -weight.x.recip());
        for (subpixel, place) in self.subpixels.iter().enumerate() {
            let [first_row, end_row] = [triangle.top, triangle.bottom].map(|y| (y - place.y + 1.0) as usize);
            for y in first_row.max(rows.start)..end_row.min(rows.end) {
                let first_sample = DVec3::new(columns.start as f64 + place.x, y as f64 + place.y, 1.0);
                let covered =
                    covered_columns(&triangle.corner_weights, columns_per_weight, first_sample, columns.len());
                if !covered.is_empty() {
                    draw(ScanSpan {
                        subpixel,
                        row: y - rows.start,
                        first_value: (triangle.value.dot(first_sample) + triangle.value.x * covered.start as f64)
                            as f32,
                        value_step: triangle.value.x as f32,
                        columns: covered,
                        object,
                        face,
                        is_orthographic: self.view.is_orthographic,
                    });
                }
            }
        }
    }
}

/// The samples, of `width` in a row from `first_sample` on, at which all three of a triangle's corner weights are
/// positive.
fn covered_columns(
    corner_weights: &[DVec3; 3],
    columns_per_weight: [f64; 3],
    first_sample: DVec3,
    width: usize,
) -> Range<usize> {
    // The covered samples are those after `left`, up to and including `right`.
    let mut left = -1.0;
    let mut right = width as f64 - 1.0;
    for (weight, columns_per_weight) in corner_weights.iter().zip(columns_per_weight) {
        let at_first_sample = weight.dot(first_sample);
        if weight.x > 0.0 {
            left = (at_first_sample * columns_per_weight).max(left);
        } else if weight.x < 0.0 {
            right = (at_first_sample * columns_per_weight).min(right);
        } else if at_first_sample < 0.0 {
            // This edge is level, and the whole row is outside it.
            right = -1.0;
        }
    }
    (left + 1.0) as usize..(right + 1.0) as usize
}
