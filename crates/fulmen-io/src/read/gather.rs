//! This module adds the geometry of one *node*, which is one object of a model file, to a *pose*, which is the geometry
//! of all the nodes that a scene selects from the file, at one time, in world space.
//!
//! Each function takes the transform from the node's own space to world space. The node's id goes with everything that
//! is added, so that a bolt's end can find the same shape, curve or particle again in another pose.

use std::hash::BuildHasher;
use std::sync::Arc;

use fulmen_geo::{Camera, Curves, Lens, MarkElement, MarkId, MeshPart, Pose};
use glam::{DAffine3, DMat3};
use rustc_hash::FxBuildHasher;

use super::error::Parsed;
use super::geometry::{Geometry, within_reach};

/// Places the faces of a node's geometry: one part for a mesh, and one for each copy that a USD point instancer
/// scatters. A part that lies absurdly far away is an error.
///
/// An instancer's copies are moved out of the geometry if nothing else holds it, since there may be millions of them.
pub(super) fn take_parts(node_id: u64, geometry: &mut Arc<Geometry>, matrix: DAffine3) -> Parsed<Vec<MeshPart>> {
    let instances = match Arc::get_mut(geometry) {
        Some(geometry) => std::mem::take(&mut geometry.instances),
        None => geometry.instances.clone(),
    };
    let place_instance = |mut instance: MeshPart| {
        instance.id = FxBuildHasher.hash_one((node_id, instance.id));
        instance.transformed(matrix)
    };
    let mut parts = Vec::from_iter(instances.into_iter().map(place_instance));
    // An instance that is scaled to nothing is hidden, as a node is. It must not remain as a point that can be struck.
    parts.retain(|part| part.transform().matrix3 != DMat3::ZERO);
    parts.extend(geometry.shape.clone().map(|shape| MeshPart::new(node_id, shape, matrix)));
    for part in &parts {
        let [low, high] = part.loose_bounds();
        within_reach(low)?;
        within_reach(high)?;
    }
    Ok(parts)
}

/// Adds a node's curves, fog and baked lightning to a pose.
pub(super) fn add_curves_and_fog(pose: &mut Pose, node_id: u64, geometry: &Geometry, matrix: DAffine3) {
    for (index, line) in geometry.lines.iter().enumerate() {
        let element = geometry.line_ids.get(index).map_or(MarkElement::Index(index as u32), |&id| MarkElement::Id(id));
        pose.lines.push(line.iter().map(|&point| matrix.transform_point3(point)).collect());
        pose.line_ids.push(MarkId { part: node_id, element });
    }
    if let Some(fog) = &geometry.fog {
        pose.fog = Some(fog.transformed(matrix));
    }
    if let Some(baked) = &geometry.baked {
        let curves = transform_curves(baked, matrix);
        match &mut pose.baked {
            Some(earlier_curves) => earlier_curves.extend_from(&curves, |_curve| true),
            None => pose.baked = Some(curves),
        }
    }
}

/// Adds a cloud of particles to a pose as locators, which are bare positions. They are added in the order of their ids,
/// so that their order in the file changes nothing.
pub(super) fn add_particles(pose: &mut Pose, node_id: u64, cloud: &Geometry, matrix: DAffine3) {
    let ids = &cloud.point_ids;
    let mut order: Vec<usize> = (0..cloud.points.len()).collect();
    let mut has_usable_ids = false;
    if ids.len() == cloud.points.len() {
        order.sort_by_key(|&index| ids[index]);
        // Some exporters give every particle the same id, which identifies none of them.
        has_usable_ids = order.array_windows().all(|&[earlier, later]| ids[earlier] != ids[later]);
    }
    for index in order {
        let element = if has_usable_ids { MarkElement::Id(ids[index]) } else { MarkElement::Index(index as u32) };
        pose.locators.push(matrix.transform_point3(cloud.points[index]));
        pose.locator_ids.push(MarkId { part: node_id, element });
    }
}

/// Transforms the curves of a cache that Fulmen baked, with their velocities and widths.
///
/// The translation moves only the curves' origin. So if the transform only changes the up axis, the points keep their
/// exact values.
fn transform_curves(curves: &Curves, matrix: DAffine3) -> Curves {
    let mut transformed = Curves { origin: matrix.transform_point3(curves.origin), ..curves.clone() };
    for vector in transformed.points.iter_mut().chain(&mut transformed.velocities) {
        *vector = matrix.transform_vector3(vector.as_dvec3()).as_vec3();
    }
    let mean_scale = libm::cbrt(matrix.matrix3.determinant().abs()) as f32;
    for width in &mut transformed.width {
        *width *= mean_scale;
    }
    transformed
}

/// Places a camera in the scene. `file_unit` is the length of the file's unit, in scene units.
///
/// The scale in the camera's own transform is ignored, as it is in Blender and USD.
pub(super) fn place_camera(mut lens: Lens, matrix: DAffine3, file_unit: f64) -> Parsed<Camera> {
    const NO_DIRECTION: &str = "a camera is scaled flat, so it has no direction";
    // A camera looks down its -Z axis, with +Y up.
    let back = matrix.z_axis.try_normalize().ok_or(NO_DIRECTION)?;
    let right = matrix.y_axis.cross(back).try_normalize().ok_or(NO_DIRECTION)?;
    let up = back.cross(right);
    let to_world = DAffine3::from_cols(right, up, back, within_reach(matrix.translation)?);

    lens.focus_distance = lens.focus_distance.map(|distance| distance * file_unit);
    // An orthographic lens gives its sensor in the file's units. Any other lens gives it in millimetres.
    let is_orthographic = lens.focal_length.is_none();
    if is_orthographic {
        lens.sensor *= file_unit;
        lens.offset *= file_unit;
    }
    Ok(Camera { to_world, lens })
}
