//! This module reads the geometry that some nodes of a model show at one time, and places it in the scene.
//!
//! A *node* is one object of the model's file. The nodes that never change are read once. Those that move are read for
//! each time, and are joined to the still ones without copying any face.

use std::path::Path;
use std::sync::Arc;

use fulmen_geo::{Mesh, MeshPart, Omission};
use glam::DAffine3;

use super::error::Loaded;
use super::gather::take_parts;
use super::geometry::{Geometry, GeometryBudget, ObjectKind};
use super::hierarchy::{ClipTime, Hierarchy, Placed};

/// The geometry of one node at one time.
#[derive(Clone)]
pub(super) struct PlacedGeometry {
    pub node: usize,
    pub geometry: Arc<Geometry>,
    /// The transform from the geometry's space to the scene's world space.
    pub to_scene: DAffine3,
}

/// What some nodes show at one time.
#[derive(Clone, Default)]
pub(super) struct ShownGeometry {
    /// The faces of all the nodes.
    pub mesh: Mesh,
    /// The nodes that have anything other than faces, such as curves, particles or a lens, in rising order.
    pub besides_faces: Vec<PlacedGeometry>,
    /// The error for the first node that cannot be read.
    unreadable: Option<String>,
    /// The name of the first node whose faces or curves are hidden or empty.
    hidden: Option<String>,
}

impl ShownGeometry {
    /// Returns why some of the nodes' faces or curves are left out, if any are.
    pub fn omission(&self) -> Option<Omission> {
        self.unreadable.clone().map(Omission::Unreadable).or_else(|| self.hidden.clone().map(Omission::Hidden))
    }
}

/// Reads the nodes of one model at one time.
pub(super) struct ShownReader<'a> {
    pub hierarchy: &'a Hierarchy,
    /// The path of the file, for error messages.
    pub path: &'a Path,
    /// The node that was selected by name, if one was.
    pub root: Option<usize>,
    /// The transform from the file's world space to the scene's.
    pub to_scene: DAffine3,
    pub placed: &'a Placed,
    pub time: ClipTime,
}

impl ShownReader<'_> {
    /// Returns what these `nodes` show, together with what was read `earlier` from other nodes.
    pub fn read(&self, nodes: &[usize], earlier: &ShownGeometry) -> Loaded<ShownGeometry> {
        let mut shown = earlier.clone();
        let mut budget = GeometryBudget::default();
        let mut all_parts = Vec::<MeshPart>::new();
        for &node in nodes {
            let Some(PlacedGeometry { mut geometry, to_scene, .. }) = self.geometry_of(node, &mut shown)? else {
                continue;
            };
            budget.add(&geometry, 1)?;
            let blame = |cause: String| self.hierarchy.blame(node, cause);
            let mut parts = take_parts(self.hierarchy.node_ids[node], &mut geometry, to_scene).map_err(blame)?;
            // The longer list is kept, so that the copies of a large instancer are not copied once more.
            if parts.len() > all_parts.len() {
                parts.splice(0..0, all_parts);
                all_parts = parts;
            } else {
                all_parts.extend(parts);
            }
            let has_loose_points = geometry.loose_point_count() > 0;
            if has_loose_points || geometry.lens.is_some() || geometry.baked.is_some() || geometry.fog.is_some() {
                geometry.loose_point_bounds(to_scene).map_err(blame)?;
                shown.besides_faces.push(PlacedGeometry { node, geometry, to_scene });
            }
        }
        shown.mesh = shown.mesh.joined(&all_parts.into());
        shown.besides_faces.sort_by_key(|part| part.node);
        Ok(shown)
    }

    /// Returns a node's geometry, if it shows any. If some of it is left out, the reason is noted in `shown`.
    fn geometry_of(&self, index: usize, shown: &mut ShownGeometry) -> Loaded<Option<PlacedGeometry>> {
        let node = &self.hierarchy.nodes[index];
        let is_shown = self.placed.is_shown(index);
        if is_shown && let Some(cause) = &node.unreadable {
            let fault = self.hierarchy.blame(index, cause.as_str());
            if node.kind != ObjectKind::Camera {
                shown.unreadable.get_or_insert_with(|| fault.in_file(self.path).to_string());
            } else if self.root == Some(index) {
                // A camera that cannot be read is an error only if it was selected by name.
                return Err(fault);
            }
        }

        let part = if is_shown { self.hierarchy.part(index, self.time, self.placed)? } else { None };
        let has_extent = part.as_ref().is_some_and(|(geometry, matrix)| geometry.has_extent(*matrix));
        // A helper is a mesh in one of Fulmen's caches that only carries values, and is not expected to have area.
        if node.kind.has_extent() && !has_extent && !node.is_helper {
            shown.hidden.get_or_insert_with(|| node.name.clone());
        }

        let Some((geometry, to_file_world)) = part else { return Ok(None) };
        // Baked lightning or a volume of densities is kept even on a frame where it is empty, so that the pose still
        // shows what kind it is.
        let is_cache_or_fog = geometry.baked.is_some() || geometry.fog.is_some();
        if has_extent || !node.kind.has_extent() || is_cache_or_fog {
            return Ok(Some(PlacedGeometry { node: index, geometry, to_scene: self.to_scene * to_file_world }));
        }
        Ok(None)
    }
}
