//! Puts light on a bolt's channels for one frame, by setting each point's `life`, `width` and `color`.
//!
//! `life` is the brightness attribute: 0 is dark, and 1 is as bright as a first return stroke. Each kind of discharge
//! has its own law of light, in a module of its own. What they share is in [`channel`].

mod arc;
mod channel;
mod colour;
mod crawl;
mod flash;
mod forks;
mod leader;

pub use arc::{ArcPhase, current_shares};
pub use channel::lit_curves;
pub use colour::colour_points;
pub use crawl::{light_crawling_arc, vary_crawling_arc};
pub use flash::{ground_paths, light_flash};
pub use forks::{ForkPool, ForkTurn, Forks};
