//! Where a camera stands, and how it maps the world to pixels.
//!
//! In *camera space* the eye is at the origin, X is to the right, Y is down and Z is the depth. The code calls a
//! position in that space *local*. Pixels count right and down from the picture's top left corner, so the middle of the
//! first one is at (0.5, 0.5).

use fulmen_geo::{Camera, Projection};
use glam::{DAffine3, DMat3, DVec2, DVec3, DVec4};

/// A pinhole or an orthographic camera, with the size of its picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct View {
    /// The width and height in pixels.
    pub size: [usize; 2],
    /// The camera's position in the world.
    pub eye: DVec3,
    /// The rotation from world directions to camera space.
    pub rotation: DMat3,
    /// The pixels across and down for each scene unit at a depth of 1, or at any depth in an orthographic view.
    pub scale: DVec2,
    /// The pixel that the camera looks straight at.
    pub centre: DVec2,
    pub is_orthographic: bool,
}

impl View {
    pub fn through(camera: &Camera, size: [usize; 2]) -> Self {
        let DAffine3 { matrix3: axes, translation: eye } = camera.to_world;
        // A `Camera` has +Y up and looks along -Z, so those two axes are reversed.
        let rotation = DMat3::from_cols(axes.x_axis, -axes.y_axis, -axes.z_axis).transpose();
        let Projection { scale, centre, is_orthographic } = camera.lens.projection(size);
        Self { size, eye, rotation, scale, centre, is_orthographic }
    }

    /// This view with so many more pixels on the left, right, top and bottom.
    pub fn padded(&self, [left, right, top, bottom]: [usize; 4]) -> Self {
        let size = [left + self.size[0] + right, top + self.size[1] + bottom];
        Self { size, centre: self.centre + DVec2::new(left as f64, top as f64), ..*self }
    }

    /// The view from a point of the lens that is `offset` from its axis. Whatever is at the depth `focus` stays in
    /// place.
    pub fn off_axis(&self, offset: DVec2, focus: f64) -> Self {
        let eye = self.world(offset.extend(0.0));
        Self { eye, centre: self.centre + offset * self.scale / focus, ..*self }
    }

    /// A pixel's width over its height.
    pub fn pixel_aspect(&self) -> f32 {
        (self.scale.y / self.scale.x) as f32
    }

    /// Converts a world position to camera space.
    #[inline]
    pub fn local(&self, world: DVec3) -> DVec3 {
        self.rotation * (world - self.eye)
    }

    /// Converts a position in camera space to the world.
    #[inline]
    pub fn world(&self, local: DVec3) -> DVec3 {
        self.eye + self.world_direction(local)
    }

    /// Converts a direction in camera space to the world.
    pub fn world_direction(&self, local: DVec3) -> DVec3 {
        self.rotation.transpose() * local
    }

    /// The number that the projection divides by at this depth.
    #[inline]
    fn divisor(&self, depth: f64) -> f64 {
        if self.is_orthographic { 1.0 } else { depth }
    }

    /// The rows of pixels that one scene unit covers at this depth.
    pub fn zoom(&self, depth: f64) -> f64 {
        self.scale.y / self.divisor(depth)
    }

    /// The pixel at which a point in front of the camera shows.
    #[inline]
    pub fn pixel(&self, local: DVec3) -> DVec2 {
        self.centre + local.truncate() * self.scale / self.divisor(local.z)
    }

    /// A point's pixel in homogeneous coordinates, `(x * w, y * w, w)`. The point may be behind the camera.
    #[inline]
    pub fn homogeneous(&self, local: DVec3) -> DVec3 {
        let divisor = self.divisor(local.z);
        (self.centre * divisor + local.truncate() * self.scale).extend(divisor)
    }

    /// The point in camera space that is at `depth` and shows at `pixel`.
    #[inline]
    pub fn point(&self, pixel: DVec2, depth: f64) -> DVec3 {
        ((pixel - self.centre) / self.scale * self.divisor(depth)).extend(depth)
    }

    /// The unit direction, in camera space, along which the camera sees a point.
    pub fn sight(&self, local: DVec3) -> DVec3 {
        if self.is_orthographic { DVec3::Z } else { local.normalize_or(DVec3::Z) }
    }

    /// The ray through a pixel.
    pub fn ray(&self, pixel: DVec2) -> ViewRay {
        ViewRay { start: self.point(pixel, 0.0), direction: self.sight(self.point(pixel, 1.0)) }
    }

    /// The planes that bound what the camera sees, for [`inside`]. The first four face inwards from `margin` pixels
    /// outside the left, right, top and bottom edges. The last, at index [`NEAR_PLANE`], faces forwards from the eye.
    pub fn bounding_planes(&self, margin: f64) -> [DVec4; 5] {
        let size = DVec2::new(self.size[0] as f64, self.size[1] as f64);
        let top_left = self.point(DVec2::splat(-margin), 1.0);
        let bottom_right = self.point(size + margin, 1.0);
        let side = |inwards: DVec2, offset: f64| {
            // In perspective the offset grows with the depth, so it is the plane's Z. Otherwise it is its constant.
            if self.is_orthographic { inwards.extend(0.0).extend(offset) } else { inwards.extend(offset).extend(0.0) }
        };
        [
            side(DVec2::X, -top_left.x),
            side(-DVec2::X, bottom_right.x),
            side(DVec2::Y, -top_left.y),
            side(-DVec2::Y, bottom_right.y),
            DVec4::Z,
        ]
    }
}

/// A line of sight, in camera space.
pub(crate) struct ViewRay {
    /// Its point at a depth of 0.
    pub start: DVec3,
    /// Its direction, of length 1.
    pub direction: DVec3,
}

/// The index in [`View::bounding_planes`] of the plane that parts what is in front of the camera from what is behind
/// it.
pub(crate) const NEAR_PLANE: usize = 4;

/// How far a point is inside one of [`View::bounding_planes`], in no particular unit. It is negative outside.
pub(crate) fn inside(plane: DVec4, local: DVec3) -> f64 {
    plane.truncate().dot(local) + plane.w
}
