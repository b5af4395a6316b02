//! Grows lightning and lights it in time. Touches no file.
//!
//! A [`settings::Scene`] and its objects make a [`Simulation`], which gives the frame at any time. Each effect, which
//! is one table of the scene such as `[[strike]]`, resolves its settings once, into a [`DischargeSpec`]. [`place`]
//! turns that into the [`Domain`] that one bolt grows in, which is its ends and the objects round it. [`grow`] then
//! makes the [`Bolt`].

// Each group of modules uses only those above it.
mod error;
mod frames_read;
mod hold;
mod multigrid;
mod nearest;
mod ramp;
mod random;
pub mod settings;
#[doc(hidden)]
pub mod trace;

mod bolt;
mod grammar;
mod limits;
mod spec;
mod store;

mod world;

mod domain;
mod plan;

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

mod tasks;

mod simulation;

pub use bolt::{Bolt, Branch, Contact, Joint};
pub use domain::{Colliders, Context, Domain, Endpoints, Goal, Guide, Obstacle, Obstacles, SurfaceConstraint};
pub use effect::{AutomaticValue, EffectColours, EffectInfo, EffectKind, Moment, ObjectRoles};
pub use error::{Blame, BlamedSetting, Cancel, Error, ErrorCode, Result, Side};
pub use frames_read::{FramesRead, Sourced};
pub use generator::grow;
pub use grammar::{Grammar, Module};
pub use placement::place;
pub use plan::Assembly;
pub use random::{Random, Seed};
pub use route::route;
pub use simulation::{MomentPlanner, Simulation, Summary};
pub use spec::{BoltSpec, DischargeSpec};
pub use store::Store;
pub use tasks::{Relay, TaskId, Tasks, thread_count, try_map};
pub use volume::Fluence;
pub use world::{GROUND, World, pose_bytes};
