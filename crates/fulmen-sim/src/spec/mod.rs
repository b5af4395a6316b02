//! Specs: an effect's settings, resolved once into the form that placing and growing a bolt need.
//!
//! In a spec, the settings have been checked against each other, and every point is in world space, where Z is up.
//! Making a spec does not need the scene's objects and grows nothing. The code that uses a spec does not check its
//! settings again.

mod animation;
mod bolt;
mod derived;
mod discharge;
mod location;

pub use bolt::{BoltSpec, DetailSpec, DlaSpec, GeneratorSpec};
pub use derived::EffectOptions;
pub use discharge::{ColliderSpec, DischargeSpec, Ends, PointVelocities};
pub use location::{Curve, WorldPlace};
