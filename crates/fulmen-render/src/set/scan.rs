//! Scan conversion of one triangle into *spans*, which are runs of samples along a row of pixels.
//!
//! The method is Olano and Greer's "Triangle Scan Conversion using 2D Homogeneous Coordinates" (1997). Each edge is a
//! plane through the eye, so a triangle that reaches behind the camera needs no clipping. Depths are given as
//! *nearness*, which is `1 / depth`, because that is linear across the picture of a flat face.

use std::ops::Range;

use glam::{DVec2, DVec3};

use crate::camera::view::View;

/// The samples in one row that a triangle covers, at one place in each pixel.
pub(super) struct ScanSpan {
    /// The index of that place among those that were asked for.
    pub subpixel: usize,
    /// The row and the columns, counted from the top left of the window that is scanned.
    pub row: usize,
    pub columns: Range<usize>,
    /// The nearness in the first column, and its step to the next. In an orthographic view both hold the depth instead,
    /// which is what is linear there.
    first_value: f32,
    value_step: f32,
    is_orthographic: bool,
}

impl ScanSpan {
    /// A span of one sample.
    pub fn single(subpixel: usize, [column, row]: [usize; 2], nearness: f32) -> Self {
        Self {
            subpixel,
            row,
            columns: column..column + 1,
            first_value: nearness,
            value_step: 0.0,
            is_orthographic: false,
        }
    }

    /// The nearness at so many columns from the span's start. It is negative behind the camera.
    #[inline]
    pub fn nearness(&self, column: usize) -> f32 {
        // Going through `i32` lets the conversion vectorise.
        let value = self.first_value + self.value_step * column as i32 as f32;
        if self.is_orthographic { value.recip() } else { value }
    }
}

/// One edge of a triangle, as the column at which it crosses each row: `x = x_at_top + slope * y`.
#[derive(Clone, Copy)]
struct ScanEdge {
    slope: f64,
    /// This is `x_at_top` if the edge bounds the triangle on the left, and otherwise minus infinity.
    as_left: f64,
    /// This is `x_at_top` if the edge bounds the triangle on the right, and otherwise infinity.
    as_right: f64,
}

/// A triangle that is ready to be scanned.
struct ScanTriangle {
    edges: [ScanEdge; 3],
    /// The dot product of this with a pixel `(x, y, 1)` is the nearness there, or in an orthographic view the depth.
    value: DVec3,
    /// The least and the greatest Y of the triangle in the picture.
    top: f64,
    bottom: f64,
}

impl ScanTriangle {
    /// From corners in camera space. `None` if the triangle misses these columns, or is seen edge on.
    #[inline(always)]
    fn new(view: &View, corners: [DVec3; 3], columns: &Range<usize>) -> Option<Self> {
        let a = view.homogeneous(corners[0]);
        let b = view.homogeneous(corners[1]);
        let c = view.homogeneous(corners[2]);
        // A triangle that reaches behind the camera may show anywhere.
        let mut low = DVec2::ZERO;
        let mut high = DVec2::MAX;
        if a.z > 0.0 && b.z > 0.0 && c.z > 0.0 {
            let pixel = |corner: DVec3| corner.truncate() * corner.z.recip();
            low = pixel(a).min(pixel(b)).min(pixel(c));
            high = pixel(a).max(pixel(b)).max(pixel(c));
        }
        let normal = (b - a).cross(c - a);
        let determinant = normal.dot(a);
        if high.x < columns.start as f64 || low.x > columns.end as f64 || !determinant.is_normal() {
            return None;
        }
        let planes = [b.cross(c), c.cross(a), a.cross(b)];
        let scaled_value = if view.is_orthographic {
            planes[0] * corners[0].z + planes[1] * corners[1].z + planes[2] * corners[2].z
        } else {
            normal
        };
        let unbounded = ScanEdge { slope: 0.0, as_left: f64::NEG_INFINITY, as_right: f64::INFINITY };
        let mut triangle =
            Self { edges: [unbounded; 3], value: scaled_value * determinant.recip(), top: low.y, bottom: high.y };
        for (edge, plane) in triangle.edges.iter_mut().zip(planes) {
            // The dot product of this with a pixel `(x, y, 1)` is positive on the triangle's side of the edge. Only the
            // sign differs for the next triangle across the edge, so the two agree exactly on where it is.
            let inwards = plane * determinant.signum();
            if inwards.x != 0.0 {
                let columns_per_unit = -inwards.x.recip();
                edge.slope = inwards.y * columns_per_unit;
                let side = if inwards.x > 0.0 { &mut edge.as_left } else { &mut edge.as_right };
                *side = inwards.z * columns_per_unit;
            } else if inwards.y > 0.0 {
                triangle.top = triangle.top.max(-inwards.z / inwards.y);
            } else if inwards.y < 0.0 {
                triangle.bottom = triangle.bottom.min(-inwards.z / inwards.y);
            } else if inwards.z < 0.0 {
                return None;
            }
        }
        Some(triangle)
    }

    /// The samples, of `width` in a row from `first_sample` on, that the triangle covers. Those are the ones after its
    /// left side, up to and including its right side.
    #[inline(always)]
    fn covered_columns(&self, first_sample: DVec2, width: usize) -> Range<usize> {
        let mut left = first_sample.x - 1.0;
        let mut right = left + width as f64;
        for edge in &self.edges {
            // Comparisons are quicker than `min` and `max`, which have to deal with NaN.
            let as_left = edge.as_left + edge.slope * first_sample.y;
            let as_right = edge.as_right + edge.slope * first_sample.y;
            left = if as_left > left { as_left } else { left };
            right = if as_right < right { as_right } else { right };
        }
        let samples_up_to = |x: f64| (x - first_sample.x + 1.0) as u32 as usize;
        samples_up_to(left)..samples_up_to(right).min(width)
    }
}

/// Hands `draw` every span of a triangle in a window, for each of the places `subpixels` in a pixel. The corners are in
/// camera space.
#[inline(always)]
pub(super) fn scan_triangle(
    view: &View,
    corners: [DVec3; 3],
    [columns, rows]: &[Range<usize>; 2],
    subpixels: &[DVec2],
    mut draw: impl FnMut(ScanSpan),
) {
    let Some(triangle) = ScanTriangle::new(view, corners, columns) else { return };
    for (subpixel, place) in subpixels.iter().enumerate() {
        let rows_up_to = |y: f64| (y - place.y + 1.0) as u32 as usize;
        for y in rows_up_to(triangle.top).max(rows.start)..rows_up_to(triangle.bottom).min(rows.end) {
            let first_sample = DVec2::new(f64::from(columns.start as u32), f64::from(y as u32)) + place;
            let covered = triangle.covered_columns(first_sample, columns.len());
            if !covered.is_empty() {
                let first_covered = DVec3::new(first_sample.x + f64::from(covered.start as u32), first_sample.y, 1.0);
                draw(ScanSpan {
                    subpixel,
                    row: y - rows.start,
                    columns: covered,
                    first_value: triangle.value.dot(first_covered) as f32,
                    value_step: triangle.value.x as f32,
                    is_orthographic: view.is_orthographic,
                });
            }
        }
    }
}
