//! The *domain* of a bolt says where it may grow: its two ends, any line that guides it, and the solids round it, as
//! they stand on one frame.
//!
//! An effect's settings name objects and places. Placement resolves those into a [`Domain`], and a generator, which
//! grows the bolt, then needs nothing else from the scene.

mod clearance;
mod colliders;
mod growth_domain;
mod obstacles;
mod region;

pub use colliders::{Colliders, SurfaceConstraint};
pub use growth_domain::{Context, Domain, Endpoints, Goal, Guide};
pub use obstacles::{Obstacle, Obstacles};
pub use region::Region;
