//! Draws Fulmen's lightning with no other program: previews to look at, and *elements* to composite over footage.
//!
//! Each *channel*, or glowing line of a bolt, is drawn as a thin, overexposed thread, the *core*. The lens spreads the
//! visible parts of the core into a glare, the *corona*. The air scatters the light of every channel, visible or not,
//! into the *halo*. The *set*, which is the scene's solid objects, hides all three and is lit by the lightning.
//!
//! A [`Renderer`] settles the size and the camera of a run of pictures. A [`Take`] holds all that one picture is made
//! from, and rendering it gives a [`Picture`], which can be read as an [`Image`] or written to a file:
//!
//! ```
//! use fulmen_geo::{Curves, Frame, Layer};
//! use fulmen_render::{FileSettings, Framing, Primaries, RenderSettings, Renderer, Take};
//! use glam::Vec3;
//!
//! // One upright channel at full brightness.
//! let curves = Curves {
//!     counts: vec![2],
//!     points: vec![Vec3::Z, Vec3::ZERO],
//!     energy: vec![1.0; 2],
//!     life: vec![1.0; 2],
//!     width: vec![0.01; 2],
//!     ..Curves::default()
//! };
//! let frame = Frame { layers: vec![Layer { curves, ..Layer::default() }] };
//!
//! // With no camera in the settings, the renderer frames what the framing has been shown.
//! let mut framing = Framing::default();
//! framing.include(&frame);
//! let settings = RenderSettings { size: Some([64, 64]), ..RenderSettings::default() };
//! let picture = Renderer::new(&settings, &framing).render(&Take::of(&frame));
//!
//! let image = picture.linear();
//! let middle_row = &image.pixels()[32 * 64..][..64];
//! assert!(middle_row[32].z > 1.0, "the channel is overexposed");
//! assert!(middle_row[0].z < 0.01, "the sky is dark");
//!
//! let mut png = Vec::new();
//! let file = FileSettings { recipe: "an example", fps: 24.0, primaries: Primaries::Rec709, is_compact: false };
//! picture.write_png(&mut png, &file)?;
//! assert!(png.starts_with(b"\x89PNG"));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The source is in these parts, each of which uses only those before it:
//!
//! | Part | Holds |
//! |---|---|
//! | `image/` | Flat images, their tone curve, colour primaries, text, contact sheets and flipbooks |
//! | `settings.rs`, `plate/`, `take.rs` | What a caller hands over, and the readers of footage |
//! | `camera/` | The projection, the automatic camera, and what the lens and the shutter do to a channel |
//! | `set/` | The set's rasteriser, what the set hides, and how it is lit |
//! | `light/` | The core, the corona, the halo and glowing clouds |
//! | `file/` | The writers of PNG, OpenEXR and GIF |
//! | `label.rs`, `picture/`, `renderer.rs` | The last pass, which puts all of these together |
//!
//! A picture is worked out in independent bands of rows. So the number of threads never changes a pixel, and little is
//! held in memory at once.

mod camera;
mod file;
mod image;
mod label;
mod light;
mod picture;
mod plate;
mod renderer;
mod set;
mod settings;
mod take;

pub use self::camera::framing::Framing;
pub use self::file::gif::{GifJob, GifPicture, GifWriter};
pub use self::file::recipe::recipe;
pub use self::image::Image;
pub use self::image::flipbook::Flipbook;
pub use self::image::primaries::Primaries;
pub use self::image::sheet::contact_sheet;
pub use self::picture::Picture;
pub use self::plate::{ColourSpace, MatteSource, Plate, PlateHeader, PlateOptions, Role};
pub use self::renderer::Renderer;
pub use self::settings::{AFTERGLOW_SECONDS, FileSettings, MAX_SIDE, Overscan, Paint, RenderSettings, Style};
pub use self::take::{Aperture, Extras, Levels, LitFog, Plates, STAGES, Stage, Take};
