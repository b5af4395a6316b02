//! The *set*, which is the solid objects of a scene. It hides the lightning ([`holdout`]) and is lit by it
//! ([`surface`]).

mod binning;
mod cable;
pub(crate) mod holdout;
mod lighting;
mod raster;
mod scan;
mod shadows;
pub(crate) mod surface;
mod tessellate;
mod visibility;
