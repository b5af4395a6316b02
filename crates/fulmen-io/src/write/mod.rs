//! Writes frames of lightning to caches in Alembic, glTF and USD, volumes to OpenVDB, and events to JSON.
//!
//! A cache is written as a stream. [`writer`] starts it from a [`Header`], and the caller then pushes one frame at a
//! time, so memory does not grow with the length of the animation. A frame has one *layer* for each effect. Every file
//! holds its *recipe*, which is JSON text that says what made it. `docs/formats.md` describes the files.

mod abc;
mod convert;
mod events;
mod gltf;
mod header;
mod lamp;
mod names;
mod spool;
#[cfg(test)]
mod tests;
mod usd;
mod vdb;

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

pub use events::write_events;
use fulmen_geo::Frame;
pub use header::{CacheGeometry, Format, Header, PreparedFrame, Writer};
pub use vdb::write_volumes;

use self::header::invalid_input;

/// Starts a cache in `out`, which must be empty. `out` needs no buffering of its own.
pub fn writer<'a>(
    format: Format,
    out: impl Write + Seek + Send + 'a,
    header: &Header,
) -> io::Result<Box<dyn Writer + 'a>> {
    if let Some(frames) = &header.frames
        && (frames.is_empty() || !frames.is_sorted_by(|earlier, later| earlier < later))
    {
        return Err(invalid_input("a cache needs one or more frames, in ascending order"));
    }
    let out = Box::new(out);
    let inner: Box<dyn Writer + 'a> = match format {
        Format::Abc => Box::new(abc::AbcWriter::new(out, header)?),
        Format::Glb | Format::Gltf if header.single_mesh => Box::new(gltf::SingleMeshWriter::new(out, header, format)),
        Format::Glb | Format::Gltf => Box::new(gltf::GltfWriter::new(out, header, format)?),
        Format::Usda | Format::Usdc | Format::Usdz => Box::new(usd::UsdWriter::new(out, header, format)?),
    };
    let frames_left = header.frames.as_ref().map_or(1, Vec::len);
    Ok(Box::new(CheckedWriter { inner, frames_left, layer_count: None }))
}

/// Does the work of writing a frame that needs no other frame, so that many threads can share it. Only Alembic has any.
pub fn prepare(format: Format, header: &Header, frame: &Frame) -> io::Result<PreparedFrame> {
    if format == Format::Abc { abc::prepare(header, frame) } else { Ok(PreparedFrame::default()) }
}

/// Writes the USD file that joins a sequence of USD files into one animation, with each file as a value clip.
///
/// `clips` has a path for each of the header's frames, relative to the joining file. `frame` must have the same effects
/// as the sequence's files, and may be a dark frame.
pub fn write_clips(
    format: Format,
    out: impl Write + Seek + Send,
    header: &Header,
    frame: &Frame,
    clips: Vec<String>,
) -> io::Result<()> {
    let frame_count = header.frames.as_ref().map(Vec::len);
    if !format.is_usd() || clips.is_empty() || frame_count != Some(clips.len()) {
        return Err(invalid_input("a USD layer needs one clip for each of the header's frames"));
    }
    if clips.iter().any(|clip| clip.contains(char::is_control)) {
        return Err(invalid_input("USD cannot refer to a file whose name holds a control character"));
    }
    usd::UsdWriter::new(Box::new(out), header, format)?.write_clips(frame, clips)
}

/// The recipe in a cache, a volume or an event file. It is `None` if Fulmen did not write the file, or it is not whole.
pub fn recipe(path: impl AsRef<Path>) -> Option<String> {
    let path = path.as_ref();
    let read_recipe = match path.extension()?.to_ascii_lowercase().to_str()? {
        "abc" => abc::recipe,
        "glb" => gltf::glb_recipe,
        "gltf" => gltf::json_recipe,
        "usda" => usd::text_recipe,
        "usd" | "usdc" | "usdz" => return crate::read::usd_recipe(path),
        "vdb" => vdb::recipe,
        "json" => events::recipe,
        _ => return None,
    };
    read_recipe(File::open(path).ok()?)
}

/// Refuses frames that do not match the header or each other, so that no format's writer needs to check them.
struct CheckedWriter<'a> {
    inner: Box<dyn Writer + 'a>,
    frames_left: usize,
    /// How many layers the first frame had.
    layer_count: Option<usize>,
}

impl Writer for CheckedWriter<'_> {
    fn push(&mut self, frame: &Frame) -> io::Result<()> {
        self.push_prepared(frame, PreparedFrame::default())
    }

    fn push_prepared(&mut self, frame: &Frame, prepared: PreparedFrame) -> io::Result<()> {
        if self.frames_left == 0 {
            return Err(invalid_input("there are more frames than the header lists"));
        }
        self.frames_left -= 1;
        let layer_count = *self.layer_count.get_or_insert(frame.layers.len());
        if frame.layers.len() != layer_count {
            return Err(invalid_input("every frame must have the same layers"));
        }
        self.inner.push_prepared(frame, prepared)
    }

    fn replace_recipe(&mut self, recipe: String) -> io::Result<()> {
        self.inner.replace_recipe(recipe)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        if self.frames_left > 0 {
            return Err(invalid_input("there are fewer frames than the header lists"));
        }
        self.inner.finish()
    }
}
