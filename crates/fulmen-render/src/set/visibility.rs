//! A visibility buffer for the set (the scene's solid objects): which triangle each sample of each pixel sees, and the
//! position and the normals of the surface there.
//!
//! Positions and normals are in camera space. *Nearness* is `1 / depth`.

use std::ops::Range;

use glam::{DVec2, DVec3, Vec3};

use super::raster::{Raster, RasterFace, SUBPIXELS, ScanTarget};
use super::scan::ScanSpan;

/// A triangle's corner is shaded smoothly only if the cosine between its point's normal and the triangle's is above
/// this. Other corners are on a crease.
const MIN_SMOOTH_COSINE: f32 = 0.85;
/// An exact shape is being seen from inside if the cosine between its normal and the line of sight is above this. It is
/// over 0 because the facets that are drawn differ a little from the shape at its silhouette.
const INSIDE_COSINE: f64 = 0.1;

/// What one sample of a pixel sees.
#[derive(Clone, Copy, Default)]
pub(super) struct RasterHit {
    /// The nearness of the surface, which is 0 where there is only sky.
    pub nearness: f32,
    pub face: RasterFace,
}

/// A point of a surface. Both its normals are of length 1, and on the camera's side.
#[derive(Clone, Copy)]
pub(super) struct ShadingPoint {
    pub position: DVec3,
    /// The normal of the triangle itself.
    pub flat_normal: Vec3,
    /// The normal to shade with, which is interpolated across the triangle.
    pub smooth_normal: Vec3,
}

/// The hits of a window of pixels, each of which has one for each of [`SUBPIXELS`].
pub(super) struct VisibilityBuffer {
    hits: Vec<[RasterHit; 4]>,
    /// The pixel of the view at the window's top left.
    corner: [usize; 2],
    /// The window's width and height.
    pub size: [usize; 2],
}

/// Finds the surface at hits. Neighbouring hits are mostly on one triangle, so it keeps the last triangle.
pub(super) struct SurfaceFinder<'a> {
    raster: &'a Raster,
    /// Whether normals are interpolated across triangles. If not, shading is flat.
    is_smooth: bool,
    last_triangle: ShadingTriangle,
}

#[derive(Default)]
struct ShadingTriangle {
    /// The hit that it was made for. `None` before the first.
    hit: Option<RasterHit>,
    first_corner: DVec3,
    /// The dot product of each vector with a point's offset from the first corner is the point's barycentric weight for
    /// the second or the third corner.
    weight_gradients: [DVec3; 2],
    flat_normal: Vec3,
    corner_normals: [Vec3; 3],
}

impl RasterHit {
    pub fn is_surface(self) -> bool {
        self.nearness > 0.0
    }

    pub fn is_on_same_triangle(self, other: Self) -> bool {
        self.face == other.face
    }
}

impl VisibilityBuffer {
    /// The nearest hits in a window, which is some columns and rows that the raster can scan together. The raster
    /// must sample each pixel at [`SUBPIXELS`].
    pub fn new(raster: &Raster, window: &[Range<usize>; 2]) -> Self {
        let [columns, rows] = window;
        let hits = vec![[RasterHit::default(); 4]; columns.len() * rows.len()];
        let mut buffer = Self { hits, corner: [columns.start, rows.start], size: [columns.len(), rows.len()] };
        raster.scan(window, &mut buffer);
        buffer
    }

    /// The hits of a pixel, counted from the window's top left.
    pub fn at(&self, [x, y]: [usize; 2]) -> [RasterHit; 4] {
        self.hits[y * self.size[0] + x]
    }
}

impl ScanTarget for VisibilityBuffer {
    fn hides(&self, columns: Range<usize>, mut rows: Range<usize>, nearness: f32) -> bool {
        let samples_in = |row: usize| self.hits[row * self.size[0]..][columns.clone()].as_flattened();
        rows.all(|row| samples_in(row).iter().all(|hit| hit.nearness >= nearness))
    }

    #[inline(always)]
    fn draw(&mut self, face: RasterFace, span: ScanSpan) {
        let covered = &mut self.hits[span.row * self.size[0]..][span.columns.clone()];
        for (column, pixel) in covered.iter_mut().enumerate() {
            let nearness = span.nearness(column);
            if nearness > pixel[span.subpixel].nearness {
                pixel[span.subpixel] = RasterHit { nearness, face };
            }
        }
    }
}

impl<'a> SurfaceFinder<'a> {
    pub fn new(raster: &'a Raster, is_smooth: bool) -> Self {
        Self { raster, is_smooth, last_triangle: ShadingTriangle::default() }
    }

    /// The surface that one sample of a pixel of the buffer sees. That sample must have hit a surface.
    pub fn point(&mut self, buffer: &VisibilityBuffer, [x, y]: [usize; 2], subpixel: usize) -> ShadingPoint {
        let view = &self.raster.view;
        let hit = buffer.at([x, y])[subpixel];
        let pixel = DVec2::new((buffer.corner[0] + x) as f64, (buffer.corner[1] + y) as f64);
        let position = view.point(pixel + SUBPIXELS[subpixel], f64::from(hit.nearness.recip()));

        if let Some(primitive) = &self.raster.pose_of(hit.face).primitive {
            // The hit is on a facet, so it is moved on to the exact shape.
            let (distance, world_normal) = primitive.distance(view.world(position));
            let outwards = view.rotation * world_normal;
            let is_seen_from_inside = outwards.dot(view.sight(position)) > INSIDE_COSINE;
            let normal = if is_seen_from_inside { -outwards } else { outwards }.as_vec3();
            return ShadingPoint {
                position: position - outwards * distance,
                flat_normal: normal,
                smooth_normal: normal,
            };
        }

        if !self.last_triangle.hit.is_some_and(|last| last.is_on_same_triangle(hit)) {
            self.last_triangle = self.triangle(hit);
        }
        let ShadingTriangle { first_corner, weight_gradients, flat_normal, corner_normals, .. } = &self.last_triangle;
        let [u, v] = weight_gradients.map(|gradient| gradient.dot(position - *first_corner) as f32);
        let blended_normal = corner_normals[0] * (1.0 - u - v) + corner_normals[1] * u + corner_normals[2] * v;
        ShadingPoint { position, flat_normal: *flat_normal, smooth_normal: blended_normal.normalize_or(*flat_normal) }
    }

    fn triangle(&self, hit: RasterHit) -> ShadingTriangle {
        let view = &self.raster.view;
        let part = self.raster.part_of(hit.face);
        let [a, b, c] = part.corners(hit.face.triangle).map(|corner| view.local(part.point(corner)));
        let area_normal = (b - a).cross(c - a);
        // This is 1 if the triangle faces the camera, and -1 if its back shows.
        let facing = -area_normal.dot(view.sight(a)).signum();
        let flat_normal = (area_normal.normalize_or_zero() * facing).as_vec3();
        let normal_to_camera = view.rotation * part.normal_matrix() * facing;
        let corner_normal = |corner: u32| {
            if !self.is_smooth {
                return flat_normal;
            }
            let own_normal = part.shape().point_normals()[corner as usize];
            let normal = (normal_to_camera * own_normal.as_dvec3()).normalize_or_zero().as_vec3();
            if normal.dot(flat_normal) > MIN_SMOOTH_COSINE { normal } else { flat_normal }
        };
        let across_edges = [(c - a).cross(area_normal), area_normal.cross(b - a)];
        ShadingTriangle {
            hit: Some(hit),
            first_corner: a,
            weight_gradients: across_edges.map(|across| across / area_normal.length_squared()),
            flat_normal,
            corner_normals: part.corners(hit.face.triangle).map(corner_normal),
        }
    }
}
