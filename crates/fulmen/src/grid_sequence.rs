//! Finds the empty frames of a sequence of OpenVDB files.
//!
//! A simulation often writes files with no grids, or with no density yet, before its smoke appears. One kind of grid is
//! chosen for the whole sequence, and a file that lacks it is an empty frame. So such a file neither stops a bake nor
//! has another grid, such as its temperature, taken for the cloud.

use std::path::PathBuf;
use std::sync::Arc;

use fulmen_geo::{Fog, Omission, Pose};
use fulmen_io::read::{Model, ReadOptions};
use glam::{DAffine3, UVec3};

use crate::Result;

/// What is known of a sequence's grid from the first file that has it.
pub(crate) struct GridSequence {
    /// The [`Model::grid_rank`] of the files that have the grid.
    pub(crate) rank: Option<usize>,
    /// The empty pose (an object's contents at one time) that stands for each file without the grid.
    empty_pose: Arc<Pose>,
}

impl GridSequence {
    /// Looks through `files`, of which there must be one or more, for the grid that `select` names or the best default.
    ///
    /// It fails if no file has such a grid, or if the first such grid is damaged.
    pub(crate) fn new(files: &[PathBuf], select: Option<&str>) -> Result<Self> {
        let model = match best_file(files, select) {
            Some(model) => model,
            None => Model::open(&files[0])?,
        };
        let object = model.object(select, &ReadOptions::default())?;
        let is_fog = object.pose(0.0).is_ok_and(|pose| pose.fog.is_some());

        // An object must be a fog (a volume of densities) on all its frames or on none.
        let empty_fog = || Fog::new(UVec3::splat(2), vec![[0.0; 2]; 8], DAffine3::IDENTITY);
        let omitted = Some(Omission::Hidden(select.unwrap_or("its grid").to_owned()));
        let empty_pose = Arc::new(Pose { fog: is_fog.then(empty_fog), omitted, ..Pose::default() });
        Ok(Self { rank: model.grid_rank(select), empty_pose })
    }

    /// The pose of one file of the sequence if it lacks the sequence's grid, and otherwise `None`.
    pub(crate) fn pose_if_empty(&self, model: &Model, select: Option<&str>) -> Option<Arc<Pose>> {
        (model.grid_rank(select) != self.rank).then(|| self.empty_pose.clone())
    }
}

/// The first of the files whose grids suit `select` best. Only the lists of grids are read.
///
/// A file that cannot be opened is passed over. It is an error only if the shot needs its frame.
fn best_file(files: &[PathBuf], select: Option<&str>) -> Option<Model> {
    let mut best_model = None;
    let mut best_rank = usize::MAX;
    for model in files.iter().filter_map(|path| Model::open(path).ok()) {
        match model.grid_rank(select) {
            Some(0) => return Some(model),
            Some(rank) if rank < best_rank => {
                best_rank = rank;
                best_model = Some(model);
            }
            // If no file has the selected grid, the error should list the grids of a file that has some.
            None if best_rank == usize::MAX && model.grid_rank(None).is_some() => best_model = Some(model),
            _ => {}
        }
    }
    best_model
}
