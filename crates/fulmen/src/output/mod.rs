//! Writes the output files of a shot, which is a checked scene with its objects loaded.
//!
//! A `job` names the outputs. `plan` turns it into a list of files, and `conflicts` and `chunks` refuse those that
//! would destroy something. `bake` makes the frames and feeds them to a `sink` for each file, which writes through
//! `atomic` so that a file appears only when it is whole. Each file stores a `recipe` of what made it, by which a bake
//! can resume.

mod atomic;
mod bake;
mod cache;
mod camera;
mod chunks;
mod clips;
mod conflicts;
mod header;
mod job;
mod keyframes;
mod leftovers;
mod plan;
mod recipe;
mod sheet;
mod sink;

pub(crate) use atomic::write;
pub(crate) use conflicts::PathConflicts;
pub use job::{Job, Report, Unfinished};
pub(crate) use keyframes::is_abridged;
pub(crate) use leftovers::clear_leftovers;
pub(crate) use plan::{OutputPlan, check_file_count};
pub use recipe::{REVISION, recipe};
