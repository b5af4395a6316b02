//! What the attributes of USD's prims mean, by the schemas of UsdGeom, UsdSkel, UsdVol and UsdRender.
//!
//! Each module turns one kind of composed prim into geometry. All times are the stage's *time codes*, USD's unit of
//! time.

mod blend_shape;
pub mod camera;
pub mod curves;
mod dual_quaternion;
pub mod instancer;
pub mod mesh;
pub mod particles;
pub mod primvars;
pub mod skeleton;
pub mod skin;
pub mod solids;
pub mod volume;
pub mod xform;
