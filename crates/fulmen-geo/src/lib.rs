//! This crate holds the geometry that all parts of Fulmen share. It reads no files, and grows no lightning.
//!
//! - Lightning is [`Curves`]: polylines with a value of each [`Attribute`] on every point or curve. A [`Frame`] holds
//!   the curves of all the lightning in a scene at one time, and [`Tubes`] turns curves into a mesh.
//! - The objects that lightning strikes or avoids are [`SceneObject`]s. A [`Pose`] is an object's geometry at one time,
//!   and a [`Collider`] answers distance and crossing queries on a pose. A pose's [`Mesh`] places shared [`Shape`]s.
//!
//! World space is Z-up and right-handed, as in Blender. Long lists of points are stored as `f32` offsets from an `f64`
//! origin, so that they stay precise far from the world's origin.
//!
//! This example drops a line onto a floor, and makes a tube of the part above the floor:
//!
//! ```
//! use std::sync::Arc;
//!
//! use fulmen_geo::{Collider, Curves, Mesh, Pose, Tubes};
//! use glam::DVec3;
//!
//! let corners = [DVec3::new(-9.0, -9.0, 0.0), DVec3::new(9.0, -9.0, 0.0), DVec3::new(0.0, 9.0, 0.0)];
//! let floor = Mesh::new(&corners, vec![[0, 1, 2]]);
//! let collider = Collider::new(Arc::new(Pose { mesh: floor, ..Pose::default() }));
//!
//! let start = DVec3::new(0.0, 0.0, 3.0);
//! let end = DVec3::new(0.0, 0.0, -1.0);
//! assert_eq!(collider.distance(start, f64::INFINITY), 3.0);
//! let (fraction, contact) = collider.first_hit(start, end).expect("the line crosses the floor");
//! assert_eq!(fraction, 0.75);
//! assert_eq!(contact.normal, DVec3::Z);
//!
//! let mut curves = Curves {
//!     counts: vec![2],
//!     points: vec![start.as_vec3(), contact.position.as_vec3()],
//!     width: vec![0.1, 0.1],
//!     ..Curves::default()
//! };
//! curves.pad_columns(); // The other attributes get their default values.
//! let tubes = Tubes::new(&curves, 6);
//! assert_eq!(tubes.quads.len(), 6);
//! ```

mod area;
mod attribute;
mod bvh;
mod camera;
mod collider;
mod colours;
mod correspondence;
mod curves;
mod error;
mod fog;
mod frame;
mod inside;
mod instructions;
pub mod line;
mod mark;
mod mask;
mod mesh;
mod object;
mod part;
mod pose;
mod primitive;
mod primvar;
mod shape;
mod space;
mod stored_mesh;
mod surface;
mod triangle;
mod tubes;
mod volume;

pub use attribute::{Attribute, AttributeScope, Column, ColumnMut, Curves};
pub use bvh::{BoxTree, SharedTree};
pub use camera::{Camera, Fit, Lens, Projection};
pub use collider::Collider;
pub use colours::Colours;
pub use correspondence::Correspondence;
pub use error::PoseError;
pub use fog::Fog;
pub use frame::{Burn, Event, EventKind, Frame, Layer, Light};
pub use instructions::INSTRUCTIONS;
pub use mark::{Mark, MarkElement, MarkId};
pub use mask::{COLOR, Mask};
pub use mesh::Mesh;
pub use object::SceneObject;
pub use part::MeshPart;
pub use pose::{Omission, Pose, Primitive};
pub use primvar::Primvar;
pub use shape::Shape;
pub use space::{Up, origin_near};
pub use surface::{Anchor, SurfacePoint};
pub use triangle::nearest_on_segment;
pub use tubes::Tubes;
pub use volume::Volume;
