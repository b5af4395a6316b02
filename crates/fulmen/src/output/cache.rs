//! Writes the frames of a cache, and sees that it ends up with its *recipe*, the record of what made it.
//!
//! A recipe hashes the frames of the models that were read. If a model has a file for each frame, those are known only
//! once all the cache's own frames have been made, and the recipe is stored last.

use std::io::{Seek, Write};
use std::path::Path;
use std::sync::Arc;

use fulmen_io::write::{Format, Header, PreparedFrame, Writer, prepare, writer};
use fulmen_sim::{FramesRead, Moment};

use super::header::cache_header;
use super::recipe::Recipes;
use crate::content::Content;
use crate::{Error, Frame, Result, Shot};

/// The recipe that a cache starts with if its own is not known yet.
const EMPTY_RECIPE: &str = "{}";

/// Says which cache is written.
pub(super) struct CacheFile<'a> {
    pub(super) shot: &'a Shot,
    pub(super) recipes: &'a Recipes<'a>,
    /// What error messages call it.
    pub(super) name: &'a Path,
    pub(super) format: Format,
    /// The one frame that it holds, if it is a file of a sequence.
    pub(super) frame: Option<i32>,
}

impl CacheFile<'_> {
    fn recipe(&self, frames_read: FramesRead) -> Result<String> {
        Ok(self.recipes.of(Content::Cache(self.format), self.frame, frames_read)?.to_string())
    }
}

/// A cache that is being written.
pub(super) struct CacheEncoder<'a> {
    file: CacheFile<'a>,
    header: Arc<Header>,
    writer: Box<dyn Writer + 'a>,
}

/// Does the work on a cache's frames that need not be done in order, on any number of threads at once.
#[derive(Clone)]
pub(super) struct CachePreparer<'a> {
    name: &'a Path,
    format: Format,
    header: Arc<Header>,
}

impl CachePreparer<'_> {
    pub(super) fn prepare(&self, frame: &Frame) -> Result<PreparedFrame> {
        prepare(self.format, &self.header, frame).map_err(Error::writing(self.name))
    }
}

impl<'a> CacheEncoder<'a> {
    /// Starts a cache of these `moments`, which are frames or the one sample of a still, in an empty stream.
    pub(super) fn new(file: CacheFile<'a>, moments: &[Moment], out: impl Write + Seek + Send + 'a) -> Result<Self> {
        let recipe =
            if file.recipes.is_known_in_advance() { file.recipe(FramesRead::default())? } else { EMPTY_RECIPE.into() };
        let header = Arc::new(cache_header(file.shot, moments, recipe));
        Ok(Self { writer: writer(file.format, out, &header).map_err(Error::writing(file.name))?, header, file })
    }

    pub(super) fn preparer(&self) -> CachePreparer<'a> {
        CachePreparer { name: self.file.name, format: self.file.format, header: self.header.clone() }
    }

    /// Takes the next frame, with anything that has been `prepared` for it.
    pub(super) fn push(&mut self, frame: &Frame, prepared: PreparedFrame) -> Result<()> {
        self.writer.push_prepared(frame, prepared).map_err(Error::writing(self.file.name))
    }

    /// Completes the cache. `frames_read` says when the scene's objects were read to make its frames.
    pub(super) fn finish(mut self, frames_read: FramesRead) -> Result<()> {
        let write_error = Error::writing(self.file.name);
        if !self.file.recipes.is_known_in_advance() {
            self.writer.replace_recipe(self.file.recipe(frames_read)?).map_err(&write_error)?;
        }
        self.writer.finish().map_err(&write_error)
    }
}
