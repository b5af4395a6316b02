//! Writes the USD layer that stitches a sequence of USD files into one animation, by USD's *value clips*.

use std::path::Path;

use fulmen_io::write::{Format, write_clips};
use fulmen_sim::FramesRead;

use super::atomic;
use super::header::cache_header;
use super::recipe::Recipes;
use crate::content::Content;
use crate::pattern::Pattern;
use crate::shot::number;
use crate::{Result, Shot};

/// Writes the layer to `path`. It names the file of every frame of the shot, whichever task of a farm writes it.
///
/// `sequence` is the output that it stitches, such as `bolt.####.usdc`.
pub(super) fn write_layer(shot: &Shot, path: &Path, format: Format, sequence: &Path, recipes: &Recipes) -> Result<()> {
    let pattern = Pattern::parse(sequence).expect("only a sequence has a layer of clips");
    let moments = shot.moments(None)?;
    let recipe = recipes.of(Content::Clips(format), None, FramesRead::default())?;
    let header = cache_header(shot, &moments, recipe.to_string());
    // The layer lies in the same folder as its clips.
    let relative_path = |frame| format!("./{}", pattern.at(frame).file_name().unwrap_or_default().display());
    let clips = moments.iter().copied().filter_map(number).map(relative_path).collect();
    // The layer's materials take their default colours from the shot's first frame, as those of a single file do.
    // `dark_frame` gives the names and colours of the effects without growing any lightning.
    let first_frame = shot.dark_frame(moments[0]);
    atomic::write(path, &shot.session, |file| write_clips(format, file, &header, &first_frame, clips))
}
