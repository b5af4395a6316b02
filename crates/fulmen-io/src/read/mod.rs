//! This module reads model files, which hold the objects that lightning strikes or avoids: Alembic, USD, glTF, OBJ,
//! PLY, STL and OpenVDB.
//!
//! Each format's reader makes a `Hierarchy` of named nodes, whose transforms and geometry it can give at any time. The
//! later steps are the same for all formats. [`Model::object`] selects a node with everything below it, and the result
//! gives its *pose*, which is its geometry in world space, at any time. [`Model::describe`] reports what a file holds.
//!
//! ```
//! use fulmen_io::read::{Model, ReadOptions};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("set.obj");
//! std::fs::write(&path, "o Roof\nv 0 2 0\nv 0 2 1\nv 1 2 1\nv 1 2 0\nf 1 2 3 4\n")?;
//!
//! let model = Model::open(&path)?;
//! assert_eq!(model.describe()?.objects[0].name, "Roof");
//!
//! let roof = model.object(Some("Roof"), &ReadOptions::default())?;
//! let pose = roof.pose(0.0).expect("a still object can always be posed");
//! assert_eq!(pose.mesh.triangle_count(), 2);
//! // OBJ files are Y-up, and world space is Z-up.
//! assert!(pose.mesh.triangles().flatten().all(|point| point.z == 2.0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alembic;
mod baked;
mod describe;
mod edges;
mod error;
mod faces;
mod gather;
mod geometry;
mod gltf;
mod hierarchy;
mod input;
mod names;
mod obj;
mod ply;
mod selection;
mod shown;
mod spline;
mod stl;
mod usd;
mod vdb;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fulmen_geo::{Primvar, SceneObject, Up};
use glam::{DAffine3, DVec3};

pub use self::describe::{Description, ObjectDescription, Visibility};
pub use self::error::ReadError;
use self::error::{Fault, Loaded, Parsed};
pub use self::geometry::{GridDescription, ObjectKind};
use self::geometry::{RawGeometry, in_range};
use self::hierarchy::{Hierarchy, ModelNode};
use self::input::{open, read_whole};
pub use self::selection::ReadOptions;
pub(crate) use self::usd::recipe as usd_recipe;

/// The extensions of USD files.
const USD_EXTENSIONS: [&str; 4] = ["usd", "usda", "usdc", "usdz"];

/// The geometry of one object in its own space, which a program gives in memory in place of a file.
#[derive(Clone, Debug, Default)]
pub struct Arrays {
    /// The transform from the object's own space to the model's space.
    pub transform: DAffine3,
    /// The points that `triangles` refers to.
    pub points: Vec<DVec3>,
    /// The corners of each triangle, anticlockwise when seen from outside.
    pub triangles: Vec<[u32; 3]>,
    /// The vertex colours and attributes, which effects can use as masks.
    pub primvars: Vec<Arc<Primvar>>,
    /// The object's curves, as polylines.
    pub lines: Vec<Vec<DVec3>>,
}

/// A model file that has been opened and parsed. Clones share the parsed data.
#[derive(Clone)]
pub struct Model {
    /// The model's own file, followed by the files that it refers to.
    files: Arc<[PathBuf]>,
    hierarchy: Arc<Hierarchy>,
}

impl Model {
    /// Reads a file, in the format that its extension names.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        let path = path.as_ref();
        let mut files = vec![path.to_owned()];
        let hierarchy = Arc::new(read(path, &mut files).map_err(|fault| fault.in_file(path))?);
        Ok(Self { files: files.into(), hierarchy })
    }

    /// Makes a model of one static object, which is checked and posed as if it came from a file. Error messages use
    /// `path` as the name of that file.
    pub fn from_arrays(path: impl AsRef<Path>, up: Up, arrays: Arrays) -> Result<Self, ReadError> {
        let path = path.as_ref();
        let hierarchy =
            hierarchy_from_arrays(&stem(path), up, arrays).map_err(|cause| Fault::from(cause).in_file(path))?;
        Ok(Self { files: [path.to_owned()].into(), hierarchy: Arc::new(hierarchy) })
    }

    /// Returns every file that was read: the model's own, and then any that it refers to.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Returns whether a file with this name is in a format that can record a frame rate.
    pub fn may_record_fps(path: &Path) -> bool {
        has_extension(path, &USD_EXTENSIONS) || has_extension(path, &["abc"])
    }

    /// Returns whether a file with this name is in a format that can refer to other files.
    pub fn may_refer(path: &Path) -> bool {
        has_extension(path, &USD_EXTENSIONS) || has_extension(path, &["gltf", "glb"])
    }

    /// Returns the frame rate, if the file records one.
    pub fn fps(&self) -> Option<f64> {
        self.hierarchy.fps
    }

    /// Returns whether the file's format has a convention for which axis is up. OpenVDB has none, so each program
    /// writes its grids with its own up axis.
    pub fn has_up(&self) -> bool {
        self.hierarchy.format != vdb::FORMAT
    }

    /// Returns whether a file with this name is in a format that holds grids of voxels.
    pub fn may_hold_grids(path: &Path) -> bool {
        has_extension(path, &["vdb"])
    }

    /// Returns how well the best of a volume's grids suits `select`, the name that a scene asks for, where 0 is best,
    /// or `None` if no grid suits it.
    ///
    /// With no `select`, 0 is a grid named `density`, 1 is one named `surface`, and 2 is any other.
    pub fn grid_rank(&self, select: Option<&str>) -> Option<usize> {
        match select {
            Some(name) => names::find(&self.hierarchy, name).is_ok().then_some(0),
            None => self.hierarchy.nodes.iter().map(vdb::name_rank).min(),
        }
    }

    /// Returns the length of the file's unit in metres, if the file records one.
    pub fn metres_per_unit(&self) -> Option<f64> {
        self.hierarchy.metres_per_unit
    }

    /// Selects an object, with everything below it, by the name that Blender shows. `None` selects the whole model.
    pub fn object(&self, select: Option<&str>, options: &ReadOptions) -> Result<Box<dyn SceneObject>, ReadError> {
        if self.hierarchy.format == vdb::FORMAT && self.hierarchy.nodes.is_empty() {
            return Err(self.error("it has no grids".into()));
        }
        selection::make(&self.hierarchy, &self.files[0], select, options).map_err(|fault| self.error(fault))
    }

    /// Reports what the file holds. This reads its animation, so it can find damage that opening did not.
    pub fn describe(&self) -> Result<Description, ReadError> {
        describe::describe(&self.hierarchy).map_err(|fault| self.error(fault))
    }

    fn error(&self, fault: Fault) -> ReadError {
        fault.in_file(&self.files[0])
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Model").field(&self.files[0]).finish()
    }
}

/// Cuts faces, which may be concave, into triangles.
///
/// `corners` holds indices into `points`, for one face after another. `counts` gives the number of corners in each
/// face.
pub fn triangulate(points: &[DVec3], counts: &[u32], corners: &[u32]) -> Result<Vec<[u32; 3]>, String> {
    check_indices(corners, points.len())?;
    let mut unread_corners = corners;
    let mut triangles = Vec::new();
    for &count in counts {
        let face = unread_corners.split_off(..count as usize).ok_or("its faces have more corners than it lists")?;
        faces::triangulate(face, points, &mut triangles)?;
    }
    if !unread_corners.is_empty() {
        return Err("its faces have fewer corners than it lists".into());
    }
    Ok(triangles)
}

/// Refuses a list of indices unless each one refers to a point.
fn check_indices(indices: &[u32], point_count: usize) -> Parsed<()> {
    for &index in indices {
        in_range(index.into(), point_count)?;
    }
    Ok(())
}

fn hierarchy_from_arrays(name: &str, up: Up, arrays: Arrays) -> Parsed<Hierarchy> {
    let Arrays { transform, points, triangles, primvars, mut lines } = arrays;
    check_indices(triangles.as_flattened(), points.len())?;
    lines.retain(|line| line.len() >= 2);
    let node = ModelNode { name: name.into(), ..ModelNode::default() };
    let geometry = RawGeometry { points, triangles, primvars, lines };
    Hierarchy::still("arrays", up, transform, vec![(node, geometry)])
}

/// Returns whether a path ends in one of these extensions, in upper or lower case.
fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let Some(extension) = path.extension() else { return false };
    extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Returns a file's name without its extension. That is what an object is called if its format has no names.
fn stem(path: &Path) -> Cow<'_, str> {
    path.file_stem().unwrap_or_default().to_string_lossy()
}

/// Reads a file in the format that its extension names. Any other files that it refers to are added to `files`.
fn read(path: &Path, files: &mut Vec<PathBuf>) -> Loaded<Hierarchy> {
    let name = stem(path);
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let hierarchy = match extension.as_str() {
        "abc" => alembic::read(open(path)?, path)?,
        "glb" | "gltf" => gltf::read(&read_whole(path)?, path, files)?,
        "obj" => obj::read(&read_whole(path)?, &name)?,
        "ply" => ply::read(&read_whole(path)?, &name)?,
        "stl" => stl::read(&read_whole(path)?, &name)?,
        "vdb" => vdb::read(open(path)?)?,
        other if USD_EXTENSIONS.contains(&other) => usd::read(path, files)?,
        _ => {
            return Err(
                "a model must be an .abc, .usd, .usda, .usdc, .usdz, .glb, .gltf, .obj, .ply, .stl or .vdb file".into(),
            );
        }
    };
    Ok(hierarchy)
}
