//! Pictures of a shot: previews, elements for compositing, flipbooks and contact sheets.
//!
//! The `fulmen-render` crate draws the pixels and knows nothing of scenes. This module tells it what to draw:
//!
//! - `options` and `flags` hold what the caller asks for, and `checks` refuses what could not be made.
//! - `moments` picks the frame that one picture of a whole shot shows, and `framing` aims the camera of a scene that has none.
//! - `take` describes one frame's camera, objects and lens, and `plates` reads the footage that it is laid over.
//! - `renderer` puts those together for one frame. `memory` and `sheet` use it, as the writers in `output` do.

mod checks;
mod flags;
mod framing;
mod memory;
mod moments;
mod options;
mod plates;
mod renderer;
mod sheet;
mod take;

pub(crate) use checks::check_pictures;
pub use flags::{PictureFlags, parse_view};
pub(crate) use framing::ShotFraming;
pub(crate) use moments::{Brightest, total_light};
pub use options::{PictureKind, PictureOptions};
pub(crate) use plates::Footage;
pub(crate) use renderer::{FrameRenderer, pictures_at_once, write_image};
pub use sheet::Sheet;
pub(crate) use sheet::{SheetCell, draw_sheet};
