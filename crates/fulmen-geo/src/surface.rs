//! This module describes places on the surface of a mesh.
//!
//! A *pose* is an object's geometry at one time. A place is stored as an [`Anchor`], which names a triangle and a
//! position within it, so that the place can be found again after the object has moved or deformed.

use glam::DVec3;

/// A place on a mesh that can be found again in another pose of the same object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    /// The index of the part in the mesh.
    pub part: u32,
    /// The index of the triangle in that part's shape.
    pub triangle: u32,
    /// The barycentric weights of the triangle's three corners.
    pub weights: DVec3,
    /// Whether the place is on the back of the triangle, which is the side that its normal points away from.
    pub behind: bool,
}

/// A point on the surface of an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SurfacePoint {
    /// The position in world space.
    pub position: DVec3,
    /// A unit normal. On a mesh it points to the side that the query came from, so the winding of faces never matters.
    pub normal: DVec3,
    /// Where the point is on a mesh. Primitive shapes, such as spheres, never move, and so give no anchor.
    pub anchor: Option<Anchor>,
}
