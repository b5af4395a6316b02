//! Reads an OpenVDB file as a model in which each grid is an object.
//!
//! A *level set* is a grid of signed distances, and becomes the mesh of its surface. A *fog* is a grid of densities,
//! and becomes a coarse lattice with a mesh round its edge. The `vdb-grids` crate parses the file.
//!
//! A scene that selects no grid gets the *default grid*, which this reader marks by hiding all the others. A simulation
//! that is split into clusters writes several grids of one name. The first object of that name then holds them all, and
//! the later ones (`density.001` and so on) hold one each.

mod fog;
mod fog_lattice;
mod level_set;
mod surface_nets;

use std::collections::HashMap;
use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};

use fulmen_geo::Up;
use glam::{DAffine3, DMat4};
use vdb_grids::{Class, Descriptor, VdbArchive, VdbGrid};

use self::fog_lattice::DensityLattice;
use super::error::{Loaded, Parsed};
use super::geometry::{Geometry, GridDescription, ObjectKind, RawGeometry, within_limit};
use super::hierarchy::{ClipTime, Evaluator, Hierarchy, ModelNode, Placed, Placement, number_repeats};

/// The name of the format, as `fulmen info` prints it.
pub(super) const FORMAT: &str = "OpenVDB";

/// The names that make a grid the default, in order of preference and in any case of letters.
const DEFAULT_NAMES: [&str; 2] = ["density", "surface"];

/// The least and greatest mean side of a voxel, in the file's units. A transform outside them is taken for damage.
const MIN_VOXEL_SIZE: f64 = 1e-12;
const MAX_VOXEL_SIZE: f64 = 1e12;

/// An open file, which gives the geometry of its objects on demand.
struct VdbEvaluator {
    /// For each object, the indices of the file's grids that it is made of. It is empty if they cannot be read.
    grids_of_node: Vec<Vec<usize>>,
    /// The object that counts when the scene selects none. It is `None` in a file with no grids.
    default_node: Option<usize>,
    /// Reading a grid holds this lock, so nothing that this module calls may use rayon: a thread that waits there could
    /// start another task that needs the lock.
    state: Mutex<ReadState>,
}

struct ReadState {
    archive: VdbArchive<File>,
    /// For each object, its geometry once that has been asked for. The voxels themselves are not kept.
    geometries: Vec<Option<Arc<Geometry>>>,
}

/// Reads a file's list of grids. Their voxels stay on disk until an object's geometry is needed.
pub(super) fn read(file: File) -> Loaded<Hierarchy> {
    let archive = VdbArchive::new(file)?;
    let descriptors = archive.descriptors();
    let mut grids_of_node = group_by_name(descriptors);

    let mut nodes = Vec::new();
    for (descriptor, grids) in descriptors.iter().zip(&mut grids_of_node) {
        let unreadable = grids.iter().find_map(|&grid| descriptors[grid].transform.clone().err());
        if unreadable.is_some() {
            grids.clear();
        }
        let name = if descriptor.name.is_empty() { "grid".to_owned() } else { descriptor.name.clone() };
        nodes.push(ModelNode {
            name,
            kind: ObjectKind::Volume,
            is_placeless: true,
            unreadable,
            ..ModelNode::default()
        });
    }
    number_repeats(nodes.iter_mut().map(|node| &mut node.name));

    let default_node = default_grid(&nodes);
    let state = Mutex::new(ReadState { archive, geometries: vec![None; nodes.len()] });
    Ok(Hierarchy::new(FORMAT, Up::Z, nodes, VdbEvaluator { grids_of_node, default_node, state }))
}

/// For each grid, its own index, and if it is the first of its name, the indices of the later grids of that name too.
fn group_by_name(descriptors: &[Descriptor]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut first_of_name = HashMap::new();
    for (index, descriptor) in descriptors.iter().enumerate() {
        groups.push(vec![index]);
        let first = *first_of_name.entry(&descriptor.name).or_insert(index);
        // Nothing says that grids with no name belong together.
        if first != index && !descriptor.name.is_empty() {
            groups[first].push(index);
        }
    }
    groups
}

/// The place of a grid's name among the [`DEFAULT_NAMES`]. Every other name comes after them.
pub(super) fn name_rank(node: &ModelNode) -> usize {
    DEFAULT_NAMES.iter().position(|name| node.name.eq_ignore_ascii_case(name)).unwrap_or(DEFAULT_NAMES.len())
}

/// The node whose name comes earliest in `DEFAULT_NAMES`. If none has such a name, it is the first node that can be
/// read.
///
/// A `density` that cannot be read is still the default. The bake then stops and says why, whereas another grid in its
/// place would give a wrong cloud.
fn default_grid(nodes: &[ModelNode]) -> Option<usize> {
    (0..nodes.len()).min_by_key(|&node| (name_rank(&nodes[node]), nodes[node].unreadable.is_some()))
}

impl Evaluator for VdbEvaluator {
    fn span(&self, _: usize, _: Option<usize>) -> Option<[f64; 2]> {
        None
    }

    fn place(&self, node: usize, _: ClipTime) -> Loaded<Placement> {
        Ok(Placement { visible: Some(self.default_node == Some(node)), ..Placement::STILL })
    }

    fn geometry(&self, node: usize, _: ClipTime, _: &Placed) -> Loaded<Option<Arc<Geometry>>> {
        let grids = &self.grids_of_node[node];
        if grids.is_empty() {
            return Ok(None);
        }
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.geometries[node].is_none() {
            let geometry = read_geometry(&mut state.archive, grids)?;
            state.geometries[node] = Some(Arc::new(geometry));
        }
        Ok(state.geometries[node].clone())
    }
}

/// Reads one or more grids, one at a time, and joins them into one fog or one surface.
fn read_geometry(archive: &mut VdbArchive<File>, grids: &[usize]) -> Loaded<Geometry> {
    let mut fogs = Vec::new();
    let mut surface: Option<RawGeometry> = None;
    let mut voxels = 0;
    let mut voxel_size = f64::INFINITY;
    for &index in grids {
        let grid = archive.read(index)?;
        let to_world = DAffine3::from_mat4(DMat4::from_cols_array(&grid.transform));
        voxel_size = voxel_size.min(checked_voxel_size(to_world)?);
        voxels = grid.active_voxels().saturating_add(voxels);
        if !is_level_set(&grid) {
            fogs.push(fog::average(grid, to_world, grids.len())?);
        } else if let Some(surface) = &mut surface {
            surface.append_faces(level_set::surface(&grid, to_world)?);
            within_limit(surface.triangles.len(), "triangles")?;
        } else {
            surface = Some(level_set::surface(&grid, to_world)?);
        }
    }

    let class = if surface.is_some() { "level set" } else { "fog" };
    let geometry = match surface {
        Some(surface) if fogs.is_empty() => surface.finish()?,
        Some(_) => return Err("some grids of this name are fogs and others are level sets; name them apart".into()),
        None => DensityLattice::sum(fogs)?.into_geometry()?,
    };
    Ok(Geometry { grid: Some(GridDescription { class, voxels, voxel_size }), ..geometry })
}

/// The side of a cube with the volume of one voxel.
fn checked_voxel_size(to_world: DAffine3) -> Parsed<f64> {
    let size = libm::cbrt(to_world.matrix3.determinant().abs());
    if !(MIN_VOXEL_SIZE..MAX_VOXEL_SIZE).contains(&size) {
        return Err(format!("its voxels are {size:e} wide, and must be from {MIN_VOXEL_SIZE:e} to {MAX_VOXEL_SIZE:e}"));
    }
    Ok(size)
}

fn is_level_set(grid: &VdbGrid) -> bool {
    match grid.class {
        Class::LevelSet => true,
        Class::Fog => false,
        // Many programs leave the class out. Only a signed distance has a positive background and negative values.
        Class::Unknown => {
            grid.background > 0.0 && grid.leaves.iter().flat_map(|leaf| &leaf.values).any(|&value| value < 0.0)
        }
    }
}
