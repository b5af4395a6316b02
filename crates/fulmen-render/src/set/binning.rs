//! Finds the *bands*, of [`BAND`] rows each, in which the parts and the triangles of the set may show.
//!
//! A *part* is one placement of a shape. A part whose box is out of view is skipped whole, and so is any part or
//! triangle that falls between the picture's samples. Most parts of a city are hidden by others, so the triangles of a
//! small part are sorted into bands only when it is first drawn. *Nearness* is `1 / depth`.

use std::ops::Range;
use std::sync::OnceLock;

use fulmen_geo::{Mesh, MeshPart};
use glam::{DAffine3, DVec2, DVec3, DVec4, Vec2};
use rayon::prelude::*;

use crate::camera::view::{View, inside};
use crate::image::BAND;

/// Something is left out only if it is over this many pixels outside the view.
const CULLING_MARGIN: f32 = 1.0;
/// Something is taken to miss a sample only if it misses it by this many pixels, which covers rounding.
const SAMPLE_MARGIN: f32 = 0.01;
/// The nearness of a part is raised by this share, which covers rounding.
const NEARNESS_MARGIN: f64 = 1e-4;
/// The fewest points or triangles that one parallel task works on. A part with more triangles than this is large.
const ELEMENTS_PER_TASK: usize = 1 << 14;
/// The fewest parts that one parallel task tests against the view.
const PARTS_PER_TASK: usize = 1 << 10;
/// This stands for the pixel of a point that is not in front of the camera.
const NO_PIXEL: Vec2 = Vec2::INFINITY;

/// A part whose box may show.
pub(super) struct ShownPart {
    /// The index of the part's object in the raster.
    pub object: u32,
    /// The index of the part in that object's mesh.
    pub part: u32,
    pub pixels: PixelRange,
    /// No point of the part is nearer than this.
    pub greatest_nearness: f32,
    /// For each of the part's bands, the triangles that may show in it.
    triangles_by_band: OnceLock<Box<[Vec<u32>]>>,
}

/// The first and the last column and row of the pixels in which something may show.
#[derive(Clone, Copy)]
pub(super) struct PixelRange {
    columns: [u16; 2],
    rows: [u16; 2],
}

impl PixelRange {
    pub fn columns(self) -> Range<usize> {
        usize::from(self.columns[0])..usize::from(self.columns[1]) + 1
    }

    pub fn rows(self) -> Range<usize> {
        usize::from(self.rows[0])..usize::from(self.rows[1]) + 1
    }

    /// The bands in which it may show, or in whose next row it may.
    #[inline]
    pub fn bands(self, band_count: usize) -> Range<usize> {
        let first = usize::from(self.rows[0]).saturating_sub(1) / BAND;
        let last = usize::from(self.rows[1]) / BAND;
        first.min(band_count - 1)..last.min(band_count - 1) + 1
    }
}

/// Decides where in a view something may show.
pub(super) struct BandFinder {
    view: View,
    planes: [DVec4; 5],
    /// The places at which each pixel is sampled.
    subpixels: Vec<Vec2>,
    /// The width and height of the view in pixels.
    size: Vec2,
    pub band_count: usize,
}

impl BandFinder {
    pub fn new(view: View, subpixels: &[DVec2]) -> Self {
        Self {
            view,
            planes: view.bounding_planes(CULLING_MARGIN.into()),
            subpixels: subpixels.iter().map(|place| place.as_vec2()).collect(),
            size: Vec2::from(view.size.map(|side| side as f32)),
            band_count: view.size[1].div_ceil(BAND),
        }
    }

    /// The parts of a mesh whose boxes may show. `object` is the index of the mesh's object in the raster.
    pub fn shown_parts(&self, object: u32, mesh: &Mesh) -> Vec<ShownPart> {
        let shown = |part: u32| {
            let [low, high] = mesh.part(part)?.loose_bounds();
            // Each of the three lowest bits of a corner's number picks one end of an axis.
            let corner = |bits: usize| DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), high, low);
            let corners: [DVec3; 8] = std::array::from_fn(|bits| self.view.local(corner(bits)));
            let pixels = self.pixels_of(corners.map(|corner| self.pixel(corner)), || corners)?;
            let least_depth = corners.iter().fold(f64::MAX, |least, corner| least.min(corner.z));
            let greatest_nearness = ((1.0 + NEARNESS_MARGIN) / least_depth.max(0.0)) as f32;
            Some(ShownPart { object, part, pixels, greatest_nearness, triangles_by_band: OnceLock::new() })
        };
        (0..mesh.part_count() as u32).into_par_iter().with_min_len(PARTS_PER_TASK).filter_map(shown).collect()
    }

    /// Sorts a part's triangles into bands now, on many threads, if the part is large.
    pub fn bin_if_large(&self, shown: &mut ShownPart, part: &MeshPart) {
        if part.triangle_count() <= ELEMENTS_PER_TASK {
            return;
        }
        let to_camera = self.to_camera(part);
        let point_indices = (0..part.shape().points().len() as u32).into_par_iter().with_min_len(ELEMENTS_PER_TASK);
        let pixels: Vec<Vec2> = point_indices.map(|index| self.pixel_of_point(part, &to_camera, index)).collect();
        let first_triangles = (0..part.triangle_count()).into_par_iter().step_by(ELEMENTS_PER_TASK);
        let bin_chunk =
            |first: usize| self.bin(shown, part, &pixels, first..part.triangle_count().min(first + ELEMENTS_PER_TASK));
        let chunks: Vec<_> = first_triangles.map(bin_chunk).collect();
        let joined = |band: usize| chunks.iter().flat_map(|chunk| &chunk[band]).copied().collect();
        let band_count = shown.pixels.bands(self.band_count).len();
        shown.triangles_by_band = OnceLock::from(Box::from_iter((0..band_count).map(joined)));
    }

    /// The triangles of a part that may show in one of its bands.
    pub fn triangles_in<'a>(&self, band: usize, shown: &'a ShownPart, part: &MeshPart) -> &'a [u32] {
        let triangles_by_band = shown.triangles_by_band.get_or_init(|| {
            let to_camera = self.to_camera(part);
            let point_indices = 0..part.shape().points().len() as u32;
            let pixels = Vec::from_iter(point_indices.map(|index| self.pixel_of_point(part, &to_camera, index)));
            self.bin(shown, part, &pixels, 0..part.triangle_count())
        });
        &triangles_by_band[band - shown.pixels.bands(self.band_count).start]
    }

    /// The transform from a part's shape to camera space.
    pub fn to_camera(&self, part: &MeshPart) -> DAffine3 {
        let to_world = part.transform();
        DAffine3 { matrix3: self.view.rotation * to_world.matrix3, translation: self.view.local(to_world.translation) }
    }

    /// Sorts some of a part's triangles into its bands. `pixels` has the pixel of each of its points.
    fn bin(&self, shown: &ShownPart, part: &MeshPart, pixels: &[Vec2], triangles: Range<usize>) -> Box<[Vec<u32>]> {
        let part_bands = shown.pixels.bands(self.band_count);
        let mut triangles_by_band = vec![Vec::new(); part_bands.len()];
        for (triangle, &[a, b, c]) in (triangles.start as u32..).zip(&part.shape().triangles()[triangles]) {
            let corner_pixels = [pixels[a as usize], pixels[b as usize], pixels[c as usize]];
            let corners = || [a, b, c].map(|corner| self.view.local(part.point(corner)));
            let Some(shown_in) = self.pixels_of(corner_pixels, corners) else { continue };
            let bands = shown_in.bands(self.band_count);
            for band in bands.start.max(part_bands.start)..bands.end.min(part_bands.end) {
                triangles_by_band[band - part_bands.start].push(triangle);
            }
        }
        triangles_by_band.into()
    }

    #[inline]
    fn pixel_of_point(&self, part: &MeshPart, to_camera: &DAffine3, index: u32) -> Vec2 {
        self.pixel(to_camera.transform_point3(part.shape().point(index)))
    }

    /// The pixel of a point in camera space, or `NO_PIXEL`.
    #[inline]
    fn pixel(&self, local: DVec3) -> Vec2 {
        if local.z > 0.0 { self.view.pixel(local).as_vec2() } else { NO_PIXEL }
    }

    /// The pixels in which something between some corners may show, unless it cannot. The corners are given by their
    /// pixels, and `corners` gives them in camera space if one has no pixel.
    #[inline(always)]
    fn pixels_of<const N: usize>(
        &self,
        corner_pixels: [Vec2; N],
        corners: impl FnOnce() -> [DVec3; N],
    ) -> Option<PixelRange> {
        let mut low = corner_pixels[0];
        let mut high = low;
        for pixel in corner_pixels {
            low = low.min(pixel);
            high = high.max(pixel);
        }
        let view_low = Vec2::splat(-CULLING_MARGIN);
        let view_high = self.size + CULLING_MARGIN;
        if high.x == NO_PIXEL.x {
            // What reaches behind the camera may show anywhere, unless it is wholly outside one side of the view.
            let corners = corners();
            if self.planes.iter().any(|&plane| corners.iter().all(|&corner| inside(plane, corner) <= 0.0)) {
                return None;
            }
            low = view_low;
            high = view_high;
        }
        let low = low.max(view_low) - SAMPLE_MARGIN;
        let high = high.min(view_high) + SAMPLE_MARGIN;
        // This numbers the pixel whose sample is the first one past a position. The added pixels keep all that is in
        // view above zero, where a cast rounds down.
        let next_sample = |position: Vec2, place: Vec2| (position - place + (CULLING_MARGIN + 2.0)).as_ivec2();
        let holds_sample = |&place: &Vec2| next_sample(low, place).cmplt(next_sample(high, place)).all();
        if !self.subpixels.iter().any(holds_sample) {
            return None;
        }
        Some(PixelRange { columns: [low.x as u16, high.x as u16], rows: [low.y as u16, high.y as u16] })
    }
}
