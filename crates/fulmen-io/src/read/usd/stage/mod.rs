//! Composes a USD stage: combines its layers into one tree of prims, as OpenUSD does.
//!
//! A *spec* is one layer's description of a prim, and an *arc* is a reference, payload, inherit, specialize, variant or
//! relocate that brings in further specs. The `openusd` crate follows the arcs. It is given only an outline of each
//! layer, answers with a graph of arcs for each prim, and is dropped once the stage is open. Values are then read from
//! Fulmen's own layers.
//!
//! | Step | Module |
//! |---|---|
//! | Find and read the layers | `assets` |
//! | Hand their outlines to the crate | `outline`, `resolver` |
//! | Refuse what the crate would not finish | `arc_limit`, `class_targets`, `quiet` |
//! | Correct its graph's time offsets, and apply the rule for instances | `graph`, `arc_offset`, `inner_instances` |
//! | Refuse a graph that may have other specs than OpenUSD's | `doubts`, `class_routes` |
//! | Refuse a value that depends on an order which may differ from OpenUSD's | `ranks`, `contest` |
//! | Try again without the edits that OpenUSD ignores | `omissions` |
//! | Gather one prim's specs, clips and relationships | `composer`, `clip_sets` |
//! | Walk the tree of prims | `walk` |
//! | Resolve an attribute's value at a time | `opinions`, `clips` |

mod arc_limit;
mod arc_offset;
mod assets;
mod class_routes;
mod class_targets;
mod clip_sets;
mod clips;
mod composer;
mod contest;
mod doubts;
mod graph;
mod inner_instances;
mod omissions;
mod opinions;
mod outline;
mod paths;
mod quiet;
mod ranks;
mod resolver;
mod walk;

pub use self::assets::{LayerStore, locate_file};
pub use self::opinions::PrimOpinions;
pub use self::walk::{ComposedStage, RelationshipTarget};
