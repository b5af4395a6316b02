//! Sorts the triangles of one object into the *bands*, of [`BAND`] rows each, in which they may show.
//!
//! An object consists of *parts*, each of which is one placement of a shape. A part whose box is out of view is skipped
//! whole, and so is any part or triangle that falls between the picture's samples. If the rest still has far more
//! triangles than the picture has samples, as a forest does, the object is *traced* instead: a ray is cast through each
//! sample, which visits only the nearest few parts.

use std::ops::RangeInclusive;
use std::sync::Arc;

use fulmen_geo::{Collider, Mesh, MeshPart, Pose};
use glam::{DVec2, DVec3, DVec4, Vec2};
use rayon::prelude::*;

use super::tessellate;
use crate::camera::view::{NEAR_PLANE, View, inside};
use crate::image::BAND;

/// A triangle is left out only if it is over this many pixels outside the view.
const CULLING_MARGIN: f64 = 1.0;
/// A triangle is taken to miss a sample only if it misses it by this many pixels, which covers rounding.
const SAMPLE_MARGIN: f32 = 0.01;
/// The fewest points or triangles that one parallel task works on.
const ELEMENTS_PER_TASK: usize = 1 << 14;
/// The fewest parts that one parallel task tests against the view.
const PARTS_PER_TASK: usize = 1 << 10;
/// An object is traced if it has more triangles in view than this for each sample. A ray costs about as much as that
/// many small triangles.
const MAX_TRIANGLES_PER_SAMPLE: usize = 32;
/// An object is traced in any case if it has more triangles in view than this, which bounds the memory of the bands.
const MAX_BINNED_TRIANGLES: usize = 50_000_000;

/// One triangle of an object.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct FaceIndex {
    /// The index of the part in the object's mesh.
    pub part: u32,
    /// The index of the triangle in that part.
    pub triangle: u32,
}

/// One object as one view sees it.
pub(super) struct BinnedObject {
    pub pose: Arc<Pose>,
    /// The object's own mesh, or the triangles that stand in for it if it is an exact solid.
    pub mesh: Mesh,
    pub drawing: ObjectDrawing,
}

/// How an object is drawn.
pub(super) enum ObjectDrawing {
    /// For each band, the triangles that may show in it or in the one row below it.
    Binned(Vec<Vec<FaceIndex>>),
    /// By casting rays, in the `bands` that it may show in.
    Traced { collider: Collider, bands: RangeInclusive<usize> },
}

/// Decides in which bands of a view something may show.
struct BandFinder<'a> {
    view: &'a View,
    planes: [DVec4; 5],
    /// The places at which each pixel is sampled.
    subpixels: Vec<Vec2>,
    last_band: usize,
}

/// The box in the picture round some points, and where they lie against the view's bounding planes.
#[derive(Clone, Copy)]
struct PictureBox {
    /// The corners mean nothing if a point is behind the camera.
    low: Vec2,
    high: Vec2,
    /// A bit for each plane that all the points are outside.
    all_outside: u8,
    /// A bit for each plane that any of the points is outside.
    any_outside: u8,
}

/// A part or a triangle that may show.
struct ShownItem {
    index: u32,
    /// The first and last of the bands in which it may show.
    bands: [u16; 2],
}

impl BinnedObject {
    /// `subpixels` are the places at which each pixel will be sampled. Returns `None` if nothing of the object shows.
    pub fn new(view: &View, subpixels: &[DVec2], pose: &Arc<Pose>) -> Option<Self> {
        let mesh = match pose.primitive {
            Some(primitive) => tessellate::facets(primitive, view.eye),
            None => pose.mesh.clone(),
        };
        let finder = BandFinder::new(view, subpixels);
        let parts = finder.shown_parts(&mesh);
        let triangle_count: usize =
            parts.iter().map(|shown| mesh.part(shown.index).map_or(0, MeshPart::triangle_count)).sum();
        let sample_count = view.size[0] * view.size[1] * subpixels.len();
        let max_triangles = MAX_BINNED_TRIANGLES.min(MAX_TRIANGLES_PER_SAMPLE * sample_count);
        let drawing = if triangle_count > max_triangles && pose.primitive.is_none() {
            let first_band = parts.iter().map(|shown| shown.bands[0]).min()?;
            let last_band = parts.iter().map(|shown| shown.bands[1]).max()?;
            ObjectDrawing::Traced { collider: Collider::new(pose.clone()), bands: first_band.into()..=last_band.into() }
        } else {
            ObjectDrawing::Binned(finder.bin_triangles(&mesh, &parts)?)
        };
        Some(Self { pose: pose.clone(), mesh, drawing })
    }

    /// Whether the object may show in a band.
    pub fn touches(&self, band: usize) -> bool {
        match &self.drawing {
            ObjectDrawing::Binned(faces_by_band) => !faces_by_band[band].is_empty(),
            ObjectDrawing::Traced { bands, .. } => bands.contains(&band),
        }
    }

    /// The part that a triangle belongs to.
    pub fn part(&self, face: FaceIndex) -> &MeshPart {
        self.mesh.part(face.part).expect("only faces of this mesh are drawn")
    }

    /// The world positions of a triangle's corners.
    pub fn corners(&self, face: FaceIndex) -> [DVec3; 3] {
        let part = self.part(face);
        part.corners(face.triangle).map(|corner| part.point(corner))
    }
}

impl PictureBox {
    #[inline]
    fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            all_outside: self.all_outside & other.all_outside,
            any_outside: self.any_outside | other.any_outside,
        }
    }
}

impl<'a> BandFinder<'a> {
    fn new(view: &'a View, subpixels: &[DVec2]) -> Self {
        Self {
            view,
            planes: view.bounding_planes(CULLING_MARGIN),
            subpixels: subpixels.iter().map(|place| place.as_vec2()).collect(),
            last_band: view.size[1].div_ceil(BAND) - 1,
        }
    }

    /// The parts whose boxes may show.
    fn shown_parts(&self, mesh: &Mesh) -> Vec<ShownItem> {
        let shown = |index: u32| {
            let part = mesh.part(index)?;
            let [low, high] = part.loose_bounds();
            // Each of the three lowest bits of a corner's number picks one end of an axis.
            let corner = |bits: u32| DVec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), high, low);
            let corners = (0..8).map(|bits| self.project(corner(bits)));
            Some(ShownItem { index, bands: self.bands_of(corners.reduce(PictureBox::union)?)? })
        };
        (0..mesh.part_count() as u32).into_par_iter().with_min_len(PARTS_PER_TASK).filter_map(shown).collect()
    }

    /// The triangles of these parts, by band. Returns `None` if none may show.
    fn bin_triangles(&self, mesh: &Mesh, parts: &[ShownItem]) -> Option<Vec<Vec<FaceIndex>>> {
        let triangles_of =
            |shown: &ShownItem| mesh.part(shown.index).map_or(Vec::new(), |part| self.shown_triangles(part));
        let shown_by_part: Vec<_> = parts.par_iter().map(triangles_of).collect();
        let mut faces_by_band = vec![Vec::new(); self.last_band + 1];
        for (part, triangles) in parts.iter().zip(shown_by_part) {
            for ShownItem { index: triangle, bands: [first, last] } in triangles {
                for faces in &mut faces_by_band[first.into()..=last.into()] {
                    faces.push(FaceIndex { part: part.index, triangle });
                }
            }
        }
        if faces_by_band.iter().all(Vec::is_empty) { None } else { Some(faces_by_band) }
    }

    /// A part's triangles that may show.
    fn shown_triangles(&self, part: &MeshPart) -> Vec<ShownItem> {
        let point_indices = (0..part.shape().points().len() as u32).into_par_iter().with_min_len(ELEMENTS_PER_TASK);
        let points: Vec<PictureBox> = point_indices.map(|index| self.project(part.point(index))).collect();
        let shown = |(triangle, &[a, b, c]): (usize, &[u32; 3])| {
            let picture_box = points[a as usize].union(points[b as usize]).union(points[c as usize]);
            Some(ShownItem { index: triangle as u32, bands: self.bands_of(picture_box)? })
        };
        part.shape().triangles().par_iter().enumerate().with_min_len(ELEMENTS_PER_TASK).filter_map(shown).collect()
    }

    #[inline]
    fn project(&self, world: DVec3) -> PictureBox {
        let local = self.view.local(world);
        let mut outside = 0;
        for (bit, plane) in self.planes.into_iter().enumerate() {
            outside |= u8::from(inside(plane, local) <= 0.0) << bit;
        }
        let pixel = self.view.pixel(local).as_vec2();
        PictureBox { low: pixel, high: pixel, all_outside: outside, any_outside: outside }
    }

    /// The first and last band in which something inside a box may show, or in whose next row it may.
    #[inline]
    fn bands_of(&self, picture_box: PictureBox) -> Option<[u16; 2]> {
        if picture_box.all_outside != 0 {
            return None;
        }
        let reaches_behind_camera = picture_box.any_outside & (1 << NEAR_PLANE) != 0;
        if reaches_behind_camera {
            return Some([0, self.last_band as u16]);
        }
        let low = picture_box.low - SAMPLE_MARGIN;
        let high = picture_box.high + SAMPLE_MARGIN;
        // This numbers the pixel whose sample is the first one past a position. Adding 2 keeps what is in view above
        // zero, where a cast rounds down.
        let next_sample = |position: Vec2, place: Vec2| (position - place + 2.0).as_ivec2();
        let holds_sample = |&place: &Vec2| next_sample(low, place).cmplt(next_sample(high, place)).all();
        if !self.subpixels.iter().any(holds_sample) {
            return None;
        }
        let band_of = |row: f32| (row as usize / BAND).min(self.last_band) as u16;
        Some([band_of(low.y - 1.0), band_of(high.y)])
    }
}
