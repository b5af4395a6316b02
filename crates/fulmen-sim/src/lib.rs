//! Grows lightning and lights it in time. Touches no file.
//!
//! A [`settings::Scene`] and its objects make a [`Simulation`], which gives the frame at any time. Each effect, which
//! is one table of the scene such as `[[strike]]`, resolves its settings once, into a [`DischargeSpec`]. [`place`]
//! turns that into the [`Domain`] that one bolt grows in, which is its ends and the objects round it. [`grow`] then
//! makes the [`Bolt`].

// Each group of modules uses only those above it.
mod error;
mod multigrid;
mod nearest;
mod parallel;
mod ramp;
mod random;
pub mod settings;

mod bolt;
mod cache;
mod grammar;
mod limits;
mod spec;

mod world;

mod domain;

mod potential;
mod route;
mod skeleton;

mod detail;
mod generator;

mod placement;
mod timing;

mod deform;

mod light;

mod discharge;

mod effect;
mod volume;

mod simulation;

pub use bolt::{Bolt, Branch, Contact, Joint};
pub use domain::{Colliders, Context, Domain, Endpoints, Goal, Guide, Obstacle, SurfaceConstraint};
pub use effect::{AutomaticValue, EffectColours, EffectInfo, EffectKind, Moment, ObjectRoles};
pub use error::{Blame, BlamedSetting, Cancel, Error, ErrorCode, Result, Side};
pub use generator::grow;
pub use grammar::{Grammar, Module};
pub use parallel::try_map;
pub use placement::place;
pub use random::{Random, Seed};
pub use route::route;
pub use simulation::{Simulation, Summary};
pub use spec::{BoltSpec, DischargeSpec};
pub use volume::Fluence;
pub use world::{GROUND, World};
