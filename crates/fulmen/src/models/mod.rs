//! This module keeps the model files of a session open, so that a host which opens many scenes in a row, as Blender
//! does on every edit, parses each file only once.
//!
//! A *model* is a file of objects for lightning to strike or avoid. It may also be a *sequence*, which is one file for
//! each frame, named by a pattern such as `char.####.abc`. A model is read again when one of its files changes, and is
//! dropped when scenes stop using it.

mod files;
mod indexed;
mod loaded;
mod sequence_files;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fulmen_io::read::Model;

pub(crate) use self::files::hash_file;
pub(crate) use self::indexed::Indexed;
use self::loaded::LoadedModel;
pub(crate) use self::loaded::{InputHash, LoadedObject};
use crate::lock::lock;
use crate::pattern::Pattern;
use crate::{Error, FrameRange, Result};

/// A model is dropped once more than this many scenes in a row have been opened without it.
const MAX_IDLE_SCENES: u32 = 4;

/// The models that a session has open.
#[derive(Default)]
pub(crate) struct Models {
    by_path: Mutex<HashMap<PathBuf, CachedModel>>,
}

struct CachedModel {
    model: Arc<LoadedModel>,
    /// The number of scenes that have been opened since the model was last used.
    idle_scenes: u32,
}

impl Models {
    /// Counts one more scene, and drops the models that have been idle for too long. Call this before each scene.
    pub(crate) fn age(&self) {
        let mut by_path = lock(&self.by_path);
        for cached in by_path.values_mut() {
            cached.idle_scenes += 1;
        }
        by_path.retain(|_path, cached| cached.idle_scenes <= MAX_IDLE_SCENES);
    }

    /// Opens a model. A path such as `char.####.abc` names a sequence, unless a file has that very name.
    pub(crate) fn open(&self, path: &Path) -> Result<Arc<LoadedModel>> {
        let absolute_path = std::path::absolute(path).map_err(Error::reading(path))?;
        let literal_path = crate::pattern::literal(path);
        match Pattern::parse(&absolute_path) {
            Some(pattern) if !literal_path.exists() => {
                let frames = frames_on_disk(&literal_path, &pattern)?;
                let has_same_frames = |model: &LoadedModel| model.sequence_frames() == Some(&frames);
                self.get_or_read(absolute_path, has_same_frames, || {
                    Ok(LoadedModel::of_sequence(&pattern, frames.clone()))
                })
            }
            _ => self.open_with(&literal_path, |path| Ok(Model::open(path)?)),
        }
    }

    /// Opens a single file with the function `parse`, which is called only if the file is new or has changed.
    pub(crate) fn open_with(
        &self,
        path: &Path,
        parse: impl FnOnce(&Path) -> Result<Model>,
    ) -> Result<Arc<LoadedModel>> {
        let canonical_path = path.canonicalize().map_err(Error::reading(path))?;
        self.get_or_read(canonical_path, |_model| true, || LoadedModel::read_file(path, parse))
    }

    /// Returns the open model with this path if `is_usable` accepts it and its files are unchanged. Otherwise calls
    /// `read`.
    fn get_or_read(
        &self,
        path: PathBuf,
        is_usable: impl Fn(&LoadedModel) -> bool,
        read: impl FnOnce() -> Result<LoadedModel>,
    ) -> Result<Arc<LoadedModel>> {
        let cached = lock(&self.by_path).get(&path).map(|cached| cached.model.clone());
        // No lock is held during the read, because readers use rayon, which may run another scene on this thread.
        let model = match cached {
            Some(model) if is_usable(&model) && model.is_current() => model,
            _ => Arc::new(read()?),
        };
        lock(&self.by_path).insert(path, CachedModel { model: model.clone(), idle_scenes: 0 });
        Ok(model)
    }
}

/// Returns the frames that a sequence has files for. They must be evenly spaced, because a missing number is most
/// likely a frame whose export failed. `path` is the sequence's name in error messages.
fn frames_on_disk(path: &Path, pattern: &Pattern) -> Result<FrameRange> {
    let frames = pattern.existing().map_err(Error::reading(path))?;
    let step = frames.array_windows().map(|&[earlier, later]| earlier.abs_diff(later)).min().unwrap_or(1);
    for &[earlier, later] in frames.array_windows() {
        if earlier.abs_diff(later) > step {
            let missing_file = pattern.at(earlier.saturating_add_unsigned(step));
            let last_frame = frames[frames.len() - 1];
            let cause = format!("there is no such file, but the sequence goes on to frame {last_frame}");
            return Err(Error::in_file(&missing_file, cause));
        }
    }
    let frames = FrameRange::of(frames).ok_or_else(|| Error::in_file(path, "there is no such file for any frame"))?;
    // The limits on a range of frames are checked when one is parsed, so the range is written out and parsed again.
    frames.to_string().parse().map_err(|cause| Error::in_file(path, cause))
}
