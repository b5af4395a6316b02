//! The light of the lightning itself. It has three parts, which [`glow`] puts together.
//!
//! - The *core* is each glowing line of the lightning, drawn as a thin, overexposed thread ([`channel`]).
//! - The *corona* is the glare of the lens round the visible parts of the core ([`corona`]).
//! - The *halo* is the light that the air scatters ([`halo`]). Glowing clouds are part of it ([`cloud`] and [`fog`]).

mod channel;
mod cloud;
mod core_band;
pub(crate) mod corona;
mod fog;
pub(crate) mod glow;
mod grid;
mod halo;
mod kernel;
pub(crate) mod selection;
