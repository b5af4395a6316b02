//! The automatic camera, which frames the lightning of a scene that has no camera of its own.
//!
//! The space that the lightning fills is kept as its farthest point along each of many fixed directions, as in a
//! discrete oriented polytope (k-DOP). A bounding box would be simpler, but would frame loosely from an angle.
//!
//! A *layer* of a frame is one named object of lightning, usually one effect of the scene. It holds curves, and lights
//! that stand for flashes inside clouds.

use fulmen_geo::Frame;
use glam::{BVec3, DMat3, DVec2, DVec3};

use super::view::View;
use crate::settings::{RenderSettings, Style};

/// The pixels along the longer side of a picture whose size is chosen from the framing.
const LONG_SIDE: f64 = 1200.0;
/// The least and the greatest width over height of a picture whose size is chosen from the framing.
const MIN_ASPECT: f64 = 0.75;
const MAX_ASPECT: f64 = 16.0 / 9.0;
/// The camera's distance, in diameters of what it frames.
const DISTANCE: f64 = 2.5;
/// How far below the middle of the lightning a level camera stands, as a share of the lightning's height. A
/// photographer stands near the ground and shifts the lens upwards, which puts the bolt against the sky.
const EYE_DROP: f64 = 0.38;
/// The least width and height that is framed, in diameters of the lightning. A straight bolt has no width of its own.
const MIN_EXTENT: f64 = 0.05;
/// The share of the picture's width or height that the lightning fills.
const FILL: f64 = 0.92;
/// The share that the lightning fills in a sprite, which is a picture for a game's flipbook. The glow round the
/// lightning must end inside a sprite's edges.
const SPRITE_FILL: f64 = 0.76;
/// An object is framed whole only if that makes the framed diameter at most this many times the lightning's.
const MAX_GROWTH: f64 = 1.8;
/// About this many points of one layer are enough to find its outline.
const OUTLINE_SAMPLES: usize = 3000;
/// How far round a light in a cloud is framed, so that its glow shows, in radii of that light.
const LIGHT_REACH: f64 = 1.5;

/// The room that lightning takes up, gathered over any number of frames or seeds.
#[derive(Clone, Debug, Default)]
pub struct Framing {
    /// The farthest point so far along each of [`directions`].
    extremes: Vec<DVec3>,
    /// The least and greatest corners of boxes that are to be shown whole too, unless that makes the lightning small.
    pub objects: Vec<[DVec3; 2]>,
}

impl Framing {
    /// Makes room for everything that is lit in `frame`.
    pub fn include(&mut self, frame: &Frame) {
        let mut points = std::mem::take(&mut self.extremes);
        for layer in &frame.layers {
            let curves = &layer.curves;
            let stride = 1 + curves.points.len() / OUTLINE_SAMPLES;
            for span in curves.spans() {
                if curves.width[span.clone()].iter().any(|&width| width > 0.0) {
                    let tip = span.end - 1;
                    points.extend(span.step_by(stride).chain([tip]).map(|point| curves.world(point)));
                }
            }
            for light in &layer.lights {
                for axis in DVec3::AXES {
                    let reach = axis * LIGHT_REACH * f64::from(light.radius);
                    points.extend([light.position - reach, light.position + reach]);
                }
            }
        }
        self.keep_extremes(&points);
    }

    /// Makes room for all that another framing holds.
    pub fn include_framing(&mut self, other: &Self) {
        self.keep_extremes(&[&self.extremes[..], &other.extremes].concat());
        self.objects.extend(&other.objects);
    }

    fn keep_extremes(&mut self, points: &[DVec3]) {
        self.extremes = directions().filter_map(|direction| farthest_along(direction, points)).collect();
    }

    /// The automatic camera's view, from the settings' azimuth and elevation.
    pub(crate) fn view(&self, settings: &RenderSettings) -> View {
        let points = if self.extremes.is_empty() { vec![DVec3::ZERO, DVec3::Z] } else { self.points_to_frame() };
        let (sin_azimuth, cos_azimuth) = libm::sincos(settings.azimuth.to_radians());
        let (sin_elevation, cos_elevation) = libm::sincos(settings.elevation.to_radians());
        let right = DVec3::new(cos_azimuth, sin_azimuth, 0.0);
        let ahead = DVec3::new(-sin_azimuth * cos_elevation, cos_azimuth * cos_elevation, -sin_elevation);
        let down = ahead.cross(right);
        let rotation = DMat3::from_cols(right, down, ahead).transpose();

        // The eye is placed along the camera's own axes, in which Y is down.
        let [low, high] = bounds(points.iter().map(|&point| rotation * point));
        let diameter = low.distance(high);
        let diameter = if diameter > 0.0 { diameter } else { 1.0 };
        let from_middle = DVec3::new(0.0, EYE_DROP * cos_elevation * (high.y - low.y), -DISTANCE * diameter);
        let eye = rotation.transpose() * (low.midpoint(high) + from_middle);

        // The lens is then zoomed and shifted to fit the points' projections at a depth of 1.
        let local_points = points.iter().map(|&point| rotation * (point - eye));
        let [top_left, bottom_right] = bounds(local_points.map(|local| local / local.z));
        let extent = (bottom_right - top_left).truncate().max(DVec2::splat(MIN_EXTENT / DISTANCE));
        let size = settings.size.unwrap_or_else(|| size_for(extent));
        let pixels = DVec2::from(size.map(f64::from));
        let fill = if settings.style == Style::Sprite { SPRITE_FILL } else { FILL };
        let scale = fill * (pixels / extent).min_element();
        View {
            size: size.map(|side| side as usize),
            eye,
            rotation,
            scale: DVec2::splat(scale),
            centre: 0.5 * pixels - scale * top_left.midpoint(bottom_right).truncate(),
            is_orthographic: false,
        }
    }

    /// The corners of the objects that are small enough to frame, and the lightning's extremes.
    fn points_to_frame(&self) -> Vec<DVec3> {
        let [low, high] = bounds(self.extremes.iter().copied());
        let mut points = Vec::new();
        for &[object_low, object_high] in &self.objects {
            let diameter_with_object = object_low.min(low).distance(object_high.max(high));
            if diameter_with_object <= MAX_GROWTH * low.distance(high) {
                // Each of the three lowest bits of a corner's number picks one end of an axis.
                let is_low = |corner: u8| BVec3::new(corner & 1 > 0, corner & 2 > 0, corner & 4 > 0);
                points.extend((0..8).map(|corner| DVec3::select(is_low(corner), object_low, object_high)));
            }
        }
        points.extend(&self.extremes);
        points
    }
}

/// The 125 vectors whose coordinates are whole numbers from -2 to 2.
fn directions() -> impl Iterator<Item = DVec3> {
    (0..125).map(|cell| DVec3::new(f64::from(cell % 5), f64::from(cell / 5 % 5), f64::from(cell / 25)) - 2.0)
}

/// The point that lies farthest along a direction. Of equals, it is the first.
fn farthest_along(direction: DVec3, points: &[DVec3]) -> Option<DVec3> {
    let mut farthest = *points.first()?;
    let mut greatest_reach = farthest.dot(direction);
    for &point in points {
        let reach = point.dot(direction);
        if reach > greatest_reach {
            farthest = point;
            greatest_reach = reach;
        }
    }
    Some(farthest)
}

/// The size of a picture that suits lightning of this width and height. Its sides are even, as video encoders need.
fn size_for(extent: DVec2) -> [u32; 2] {
    let shape = DVec2::new((extent.x / extent.y).clamp(MIN_ASPECT, MAX_ASPECT), 1.0);
    let half_size = (shape * (0.5 * LONG_SIDE / shape.max_element())).round();
    half_size.to_array().map(|half_side| 2 * half_side as u32)
}

/// The least and the greatest corner of a box round some points.
fn bounds(points: impl Iterator<Item = DVec3>) -> [DVec3; 2] {
    points.fold([DVec3::MAX, DVec3::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_struck_tower_is_framed_whole_and_a_terrain_is_not() {
        let tower = [DVec3::new(-4.0, -4.0, 0.0), DVec3::new(4.0, 4.0, 40.0)];
        let terrain = [DVec3::splat(-1e3), DVec3::splat(1e3)];
        let view = |objects: &[_]| {
            let extremes = vec![DVec3::Z * 40.0, DVec3::Z * 200.0];
            Framing { extremes, objects: objects.into() }.view(&RenderSettings::default())
        };
        let shows_foot = |view: View| view.pixel(view.local(tower[0])).y < view.size[1] as f64;
        assert!(!shows_foot(view(&[])));
        assert!(shows_foot(view(&[tower])));
        assert_eq!(view(&[tower, terrain]).scale, view(&[tower]).scale);
    }
}
