//! The `field` generator, domains and the detail passes.

mod air;
mod arrival;
mod closeup;
mod controls;
mod ends;
mod fronts;
mod guides;
mod inside;
mod notes;
mod random;
mod realism;
mod set;
mod shading;
mod solids;
mod steering;
