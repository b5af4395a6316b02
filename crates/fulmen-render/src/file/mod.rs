//! The picture files that the renderer writes: PNG, OpenEXR and GIF. Each holds a *recipe*, the text that says what
//! made it.

mod colour_table;
pub(crate) mod gif;
mod gif_frames;
pub(crate) mod openexr;
pub(crate) mod openexr_block;
mod palette;
pub(crate) mod png;
pub(crate) mod recipe;
