//! This module holds the files of a *sequence*, which is a model with one file for each frame, and hashes those that an
//! output was made from.
//!
//! No file is opened until its frame is needed. So a task of a farm reads only its own frames of a long simulation,
//! and a change to one file makes stale only the outputs that used it.
//!
//! Such an output records a hash such as `9f2c…@1001,1040-1041`: a digest, and the frames of the scene on which the
//! object was read. If those frames still come from the same files, baking again would read just them, and give the
//! same result. Build tools check a compiler's list of headers in the same way.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use fulmen_io::read::{Model, ReadError};

use super::files::{WatchedFile, hash_bytes, hash_file};
use crate::lock::lock;
use crate::pattern::Pattern;
use crate::sequence::SequenceTiming;
use crate::{Error, FrameRange, Result};

/// Stands between the digest and the frames in a hash.
const FRAMES_MARK: char = '@';

/// The files of a sequence.
pub(super) struct SequenceFiles {
    pub frames: FrameRange,
    /// The file of each of `frames`.
    frame_files: Vec<FrameFile>,
    /// The other files that those which have been opened refer to, such as the layers of a USD stage.
    referenced_files: Mutex<HashMap<PathBuf, Arc<HashedFile>>>,
}

struct FrameFile {
    file: HashedFile,
    /// The files that it refers to, once it has been opened.
    references: OnceLock<Vec<Arc<HashedFile>>>,
}

struct HashedFile {
    watched: WatchedFile,
    /// The digest of its contents, once that has been needed.
    digest: OnceLock<u128>,
}

impl HashedFile {
    fn new(path: PathBuf) -> Self {
        Self { watched: WatchedFile::new(path), digest: OnceLock::new() }
    }

    fn digest(&self) -> Result<u128> {
        if let Some(&digest) = self.digest.get() {
            return Ok(digest);
        }
        let path = &self.watched.path;
        let digest = hash_file(path, 0).map_err(Error::reading(path))?;
        self.check_unchanged()?;
        Ok(*self.digest.get_or_init(|| digest))
    }

    fn check_unchanged(&self) -> std::result::Result<(), ReadError> {
        if self.watched.is_unchanged() {
            return Ok(());
        }
        Err(ReadError { path: self.watched.path.clone(), cause: "it changed while it was in use".into(), is_io: true })
    }
}

impl SequenceFiles {
    pub fn new(pattern: &Pattern, frames: FrameRange) -> Self {
        let frame_file =
            |&frame: &i32| FrameFile { file: HashedFile::new(pattern.at(frame)), references: OnceLock::new() };
        Self {
            frame_files: frames.as_slice().iter().map(frame_file).collect(),
            frames,
            referenced_files: Mutex::default(),
        }
    }

    /// Returns the file of each frame, in order.
    pub fn frame_paths(&self) -> impl Iterator<Item = &Path> {
        self.frame_files.iter().map(|frame_file| frame_file.file.watched.path.as_path())
    }

    /// Returns the file of each frame, and then the other files that those opened so far refer to.
    pub fn known_paths(&self) -> Vec<PathBuf> {
        let referenced_paths = BTreeSet::from_iter(lock(&self.referenced_files).keys().cloned());
        self.frame_paths().map(Path::to_owned).chain(referenced_paths).collect()
    }

    /// Returns whether none of the known files has changed.
    pub fn is_current(&self) -> bool {
        self.frame_files.iter().all(|frame_file| frame_file.file.watched.is_unchanged())
            && lock(&self.referenced_files).values().all(|file| file.watched.is_unchanged())
    }

    /// Opens the file of a frame, which must be one of `self.frames`.
    pub fn open(&self, frame: i32) -> std::result::Result<Model, ReadError> {
        let frame_file = self.frame_file(frame);
        let model = Model::open(&frame_file.file.watched.path)?;
        frame_file.file.check_unchanged()?;
        frame_file.references.get_or_init(|| {
            let mut known_files = lock(&self.referenced_files);
            let mut shared = |path: &PathBuf| {
                known_files.entry(path.clone()).or_insert_with(|| Arc::new(HashedFile::new(path.clone()))).clone()
            };
            model.files()[1..].iter().map(&mut shared).collect()
        });
        Ok(model)
    }

    fn frame_file(&self, frame: i32) -> &FrameFile {
        &self.frame_files[self.frames.as_slice().partition_point(|&earlier| earlier < frame)]
    }

    /// Returns the files that a frame's file refers to.
    fn references(&self, frame: i32) -> Result<&[Arc<HashedFile>]> {
        let FrameFile { file, references } = self.frame_file(frame);
        if references.get().is_none() && Model::may_refer(&file.watched.path) {
            self.open(frame)?;
        }
        Ok(references.get().map_or(&[], Vec::as_slice))
    }

    /// Returns the digest of the whole sequence, which the recipes of releases 0.1.0 and 0.2.0 hold.
    fn whole_digest(&self) -> Result<u128> {
        let mut referenced_paths = BTreeSet::new();
        for &frame in self.frames.as_slice() {
            referenced_paths.extend(self.references(frame)?.iter().map(|file| file.watched.path.as_path()));
        }
        let mut digest = hash_bytes(self.frames.to_string().as_bytes());
        for path in self.frame_paths().chain(referenced_paths) {
            digest = hash_file(path, digest).map_err(Error::reading(path))?;
        }
        Ok(digest)
    }
}

/// Hashes what one object of a scene takes from a sequence.
pub(crate) struct SequenceHasher {
    pub(super) files: Arc<SequenceFiles>,
    pub(super) timing: SequenceTiming,
    /// Which kind of grid a sequence of volumes shows. That is chosen among all its files.
    pub(super) grid_rank: Option<usize>,
}

impl SequenceHasher {
    /// Returns the hash of the object on these frames of the scene, which must be in order.
    pub fn hash(&self, scene_frames: &[i32]) -> Result<String> {
        let frames = &self.files.frames;
        let mut description = format!("{:?}", self.grid_rank);
        for &scene_frame in scene_frames {
            let own_frame = self.timing.own_frame(scene_frame.into());
            // Lightning settles after an object's last frame, and looks no further back than its first. So it matters
            // whether the sequence ends there.
            let is_first = own_frame == f64::from(frames.first());
            let is_last = own_frame == f64::from(frames.last());
            _ = write!(description, " {own_frame} {is_first} {is_last}");
            let (earlier_frame, later_frame) = self.timing.frames_round(own_frame);
            // Just before a loop starts again, the object is nearly in its last pose.
            let frame_before_loop = (is_first && self.timing.loops).then(|| frames.last());
            for frame in [Some(earlier_frame), later_frame, frame_before_loop].into_iter().flatten() {
                _ = write!(description, " {frame} {:x}", self.files.frame_file(frame).file.digest()?);
                for file in self.files.references(frame)? {
                    _ = write!(description, " {:x}", file.digest()?);
                }
            }
        }
        let frames_text = FrameRange::of(scene_frames.iter().copied()).map(String::from).unwrap_or_default();
        Ok(format!("{:032x}{FRAMES_MARK}{frames_text}", hash_bytes(description.as_bytes())))
    }

    /// Returns the hash that the object has now on the frames that an `earlier` hash covers. The two are equal unless
    /// the object has changed on those.
    pub fn hash_like(&self, earlier: &str) -> Result<String> {
        match earlier.split_once(FRAMES_MARK) {
            Some((_, frames)) => self.hash(frames.parse::<FrameRange>().as_ref().map_or(&[], FrameRange::as_slice)),
            None => Ok(format!("{:032x}", self.files.whole_digest()?)),
        }
    }
}
