//! This module holds one open model, and makes the objects that a scene's `[objects]` tables select from it.
//!
//! A model is a single file, which is parsed once, or a *sequence* of one file for each frame, in which each file is
//! parsed when its frame is needed. An object's *pose* is its geometry at one time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fulmen_geo::{Pose, PoseError, SceneObject, Up};
use fulmen_io::read::{Model, ReadOptions};
use glam::{DAffine3, DMat3, DVec3};

use super::files::{WatchedFile, hash_file};
use super::indexed::Indexed;
use super::sequence_files::{SequenceFiles, SequenceHasher};
use crate::grid_sequence::GridSequence;
use crate::lock::lock;
use crate::pattern::Pattern;
use crate::sequence::SequenceTiming;
use crate::settings::{self, Object, UpAxis};
use crate::{Error, FrameRange, Result, Sequence};

/// An open model.
pub(crate) struct LoadedModel {
    source: ModelSource,
    /// The latest object that was made for each value of the `select` setting. Only the latest is kept, so that
    /// dragging a slider such as `scale` in a host does not pile up a copy of the mesh for each value.
    objects: Mutex<HashMap<Option<String>, CachedObject>>,
}

enum ModelSource {
    File {
        model: Model,
        /// The model's own file, followed by any files that it refers to.
        files: Vec<WatchedFile>,
        /// A digest of the contents of all those files, in hexadecimal.
        hash: String,
    },
    Sequence(Arc<SequenceFiles>),
}

/// An object of a scene that comes from a model.
pub(crate) struct LoadedObject {
    pub object: Box<dyn SceneObject>,
    pub hash: InputHash,
}

/// Tells whether an object is the same as when an output was made from it.
pub(crate) enum InputHash {
    /// Text that changes whenever the object does.
    Whole(String),
    /// The object has a file for each frame, and only the frames that an output used are hashed.
    ByFrame(SequenceHasher),
}

impl InputHash {
    /// Returns the hash for an output that read the object on these frames of the scene.
    pub fn of_frames(&self, frames: &[i32]) -> Result<String> {
        match self {
            Self::Whole(hash) => Ok(hash.clone()),
            Self::ByFrame(hasher) => hasher.hash(frames),
        }
    }

    /// Returns the hash that equals an `earlier` one, unless the object has changed on the frames which that covers.
    pub fn like(&self, earlier: &str) -> Result<String> {
        match self {
            Self::Whole(hash) => Ok(hash.clone()),
            Self::ByFrame(hasher) => hasher.hash_like(earlier),
        }
    }
}

/// An object, with the options that it was made with.
struct CachedObject {
    options: ReadOptions,
    object: Indexed,
}

impl LoadedModel {
    /// Reads a single file with the function `parse`.
    pub(super) fn read_file(path: &Path, parse: impl FnOnce(&Path) -> Result<Model>) -> Result<Self> {
        let watch = |path: &Path| -> Result<WatchedFile> {
            Ok(WatchedFile::new(std::path::absolute(path).map_err(Error::reading(path))?))
        };
        // The file's state is recorded before it is read, so that a change during the read is noticed next time.
        let mut files = vec![watch(path)?];
        let model = parse(path)?;
        for referenced_file in &model.files()[1..] {
            files.push(watch(referenced_file)?);
        }
        let mut digest = 0;
        for file in &files {
            digest = hash_file(&file.path, digest).map_err(Error::reading(&file.path))?;
        }
        let source = ModelSource::File { model, files, hash: format!("{digest:032x}") };
        Ok(Self { source, objects: Mutex::default() })
    }

    /// Lists the files of a sequence, and opens none of them.
    pub(super) fn of_sequence(pattern: &Pattern, frames: FrameRange) -> Self {
        let files = Arc::new(SequenceFiles::new(pattern, frames));
        Self { source: ModelSource::Sequence(files), objects: Mutex::default() }
    }

    /// Returns whether none of the model's files has changed since it was read.
    pub(super) fn is_current(&self) -> bool {
        match &self.source {
            ModelSource::File { files, .. } => files.iter().all(WatchedFile::is_unchanged),
            ModelSource::Sequence(files) => files.is_current(),
        }
    }

    /// Returns the frames that the model has files for, if it is a sequence.
    pub(super) fn sequence_frames(&self) -> Option<&FrameRange> {
        match &self.source {
            ModelSource::File { .. } => None,
            ModelSource::Sequence(files) => Some(&files.frames),
        }
    }

    /// Returns every file that the model is known to depend on.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        match &self.source {
            ModelSource::File { files, .. } => files.iter().map(|file| file.path.clone()).collect(),
            ModelSource::Sequence(files) => files.known_paths(),
        }
    }

    /// Returns the frame rate that the file records. A sequence has none, because its numbers are the scene's frames.
    pub(crate) fn fps(&self) -> Option<f64> {
        match &self.source {
            ModelSource::File { model, .. } => model.fps(),
            ModelSource::Sequence(_) => None,
        }
    }

    /// Returns the part of the model that an object's settings select, placed and timed as they say.
    pub(crate) fn object(&self, object: &Object, scene: &settings::Scene) -> Result<LoadedObject> {
        match &self.source {
            ModelSource::File { model, hash, .. } => Ok(LoadedObject {
                object: Box::new(self.object_of_file(model, object, scene)?),
                hash: InputHash::Whole(hash.clone()),
            }),
            ModelSource::Sequence(files) => object_of_sequence(files, object, scene),
        }
    }

    fn object_of_file(&self, model: &Model, object: &Object, scene: &settings::Scene) -> Result<Indexed> {
        let options = ReadOptions {
            start: object.start.map(|frame| f64::from(frame) / scene.fps),
            loops: object.loops.unwrap_or(false),
            ..placement_options(model, object, scene.up, scene.metres_per_unit)
        };
        if let Some(cached) = lock(&self.objects).get(&object.select)
            && cached.options == options
        {
            return Ok(cached.object.clone());
        }
        let selected = Indexed::new(model.object(object.select.as_deref(), &options)?);
        lock(&self.objects).insert(object.select.clone(), CachedObject { options, object: selected.clone() });
        Ok(selected)
    }
}

fn object_of_sequence(files: &Arc<SequenceFiles>, object: &Object, scene: &settings::Scene) -> Result<LoadedObject> {
    let select = object.select.as_deref();
    let frames = &files.frames;
    // The selection is tried now, so that a wrong `select` or format is reported before any work, as for one file.
    let grids = if files.frame_paths().next().is_some_and(Model::may_hold_grids) {
        Some(GridSequence::new(&Vec::from_iter(files.frame_paths().map(Path::to_owned)), select)?)
    } else {
        let first_model = files.open(frames.first())?;
        first_model.object(select, &placement_options(&first_model, object, scene.up, scene.metres_per_unit))?;
        None
    };
    let timing = SequenceTiming {
        frames: frames.clone(),
        delay: object.start.map_or(0.0, |start_frame| f64::from(start_frame - frames.first())),
        loops: object.loops.unwrap_or(false),
    };
    let grid_rank = grids.as_ref().and_then(|grids| grids.rank);
    let hasher = SequenceHasher { files: files.clone(), timing: timing.clone(), grid_rank };
    let reader = SequenceFileReader {
        files: files.clone(),
        object: object.clone(),
        grids,
        scene_fps: scene.fps,
        scene_up: scene.up,
        scene_metres_per_unit: scene.metres_per_unit,
    };
    let sequence = Sequence::of_files(timing, scene.fps, move |frame| reader.read_pose(frame));
    Ok(LoadedObject { object: Box::new(sequence), hash: InputHash::ByFrame(hasher) })
}

/// Reads an object's pose from the file for one frame of a sequence.
struct SequenceFileReader {
    files: Arc<SequenceFiles>,
    /// The object's settings.
    object: Object,
    /// Set only for a sequence of volumes, in which some files may lack the selected grid.
    grids: Option<GridSequence>,
    scene_fps: f64,
    scene_up: UpAxis,
    scene_metres_per_unit: f64,
}

impl SequenceFileReader {
    /// Reads the pose on a frame, which must have a file.
    fn read_pose(&self, frame: i32) -> std::result::Result<Arc<Pose>, PoseError> {
        let model = self.files.open(frame)?;
        let select = self.object.select.as_deref();
        if let Some(grids) = &self.grids
            && let Some(empty_pose) = grids.pose_if_empty(&model, select)
        {
            return Ok(empty_pose);
        }
        let options = placement_options(&model, &self.object, self.scene_up, self.scene_metres_per_unit);
        // A file of a sequence may hold animation too, so it is posed at the time of its own frame.
        let seconds = f64::from(frame) / model.fps().unwrap_or(self.scene_fps);
        model.object(select, &options)?.pose(seconds)
    }
}

/// Converts an object's settings into the options for reading its model, apart from those that shift or loop its time.
fn placement_options(model: &Model, object: &Object, scene_up: UpAxis, scene_metres_per_unit: f64) -> ReadOptions {
    // Unless the object gives a scale, a file that records its unit is converted to the scene's unit.
    let unit_scale = model.metres_per_unit().map_or(1.0, |metres| metres / scene_metres_per_unit);
    // A format with no convention for its up axis is taken to have the scene's.
    let default_up = if model.has_up() { None } else { Some(scene_up) };
    ReadOptions {
        up: object.up.or(default_up).map(Up::from),
        scale: object.scale.unwrap_or(unit_scale),
        transform: world_transform(object, scene_up.into()),
        clip: object.clip.clone(),
        ..ReadOptions::default()
    }
}

/// Returns the transform that an object's `axes` and `offset` settings make. The settings are given with the scene's up
/// axis, and the transform is in world space, which is Z-up.
fn world_transform(object: &Object, scene_up: Up) -> DAffine3 {
    let axes = match object.axes {
        Some(axes) => DMat3::from_cols_array_2d(&axes.map(|settings::Point(coordinates)| coordinates)),
        None => DMat3::IDENTITY,
    };
    let [x, y, z] = DVec3::AXES.map(|axis| scene_up.to_world(axes * scene_up.from_world(axis)));
    let offset = object.offset.map_or(DVec3::ZERO, |offset| offset.world(scene_up));
    DAffine3::from_cols(x, y, z, offset)
}
