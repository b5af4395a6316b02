//! Gives the transform, the visibility and the geometry of each node of a glTF model at any time.
//!
//! A *clip* is one of the file's animations, and a *track* is the keyframes of one property in a clip. A property with
//! no track keeps the value that the document gives it. Nodes are numbered here as in the model's hierarchy.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, DMat4};

use super::animation::{AnimatedItem, AnimatedProperty, GltfClip, GltfTrack, ItemTracks};
use super::camera;
use super::mesh::DeformableMesh;
use super::nodes::{GltfEntry, NO_ROTATION, compose};
use super::schema::JsonDocument;
use super::skin::GltfSkin;
use crate::read::error::{Loaded, Parsed};
use crate::read::geometry::Geometry;
use crate::read::hierarchy::{ClipTime, Evaluator, Placed, Placement, cover};

/// A glTF file that has been read.
pub struct GltfEvaluator {
    pub document: JsonDocument,
    /// For each node of the hierarchy, where it comes from in the document.
    pub entries: Vec<GltfEntry>,
    /// Each of the document's meshes, or why it cannot be read. A damaged one is an error only if its geometry is asked
    /// for.
    pub meshes: Vec<Parsed<DeformableMesh>>,
    pub skins: Vec<GltfSkin>,
    pub clips: Vec<GltfClip>,
    /// For each animated node or camera, the index of the clip that plays when the scene chooses none.
    pub default_clips: BTreeMap<AnimatedItem, usize>,
}

impl GltfEvaluator {
    /// The tracks of a node or a camera in the chosen clip, or with no choice, in its default clip.
    fn tracks(&self, item: AnimatedItem, chosen_clip: Option<usize>) -> Option<&ItemTracks> {
        let clip = chosen_clip.or_else(|| self.default_clips.get(&item).copied())?;
        self.clips[clip].get(&item)
    }

    /// A property's value at a time, or `None` if it has no track.
    fn animated_value(&self, item: AnimatedItem, property: AnimatedProperty, time: ClipTime) -> Option<Vec<f64>> {
        let track = self.tracks(item, time.clip)?.get(&property)?;
        Some(track.at(time.seconds))
    }

    /// The transform of one of the document's nodes within its parent.
    fn local_matrix(&self, json_node: usize, time: ClipTime) -> DAffine3 {
        let node = &self.document.nodes[json_node];
        let item = AnimatedItem::Node(json_node);
        let translation = self.animated_value(item, AnimatedProperty::Translation, time);
        let rotation = self.animated_value(item, AnimatedProperty::Rotation, time);
        let scale = self.animated_value(item, AnimatedProperty::Scale, time);

        let mut rest_translation = node.translation;
        let mut rest_rotation = node.rotation.unwrap_or(NO_ROTATION);
        let mut rest_scale = node.scale.unwrap_or([1.0; 3]);
        if let Some(columns) = &node.matrix {
            let matrix = DAffine3::from_mat4(DMat4::from_cols_array(columns));
            if translation.is_none() && rotation.is_none() && scale.is_none() {
                return matrix;
            }
            // glTF forbids keyframes on a node that has a matrix, but exporters write them, and Blender plays them.
            let (matrix_scale, matrix_rotation, matrix_translation) = matrix.to_scale_rotation_translation();
            rest_translation = matrix_translation.to_array();
            rest_rotation = matrix_rotation.to_array();
            rest_scale = matrix_scale.to_array();
        }
        compose(
            translation.as_deref().unwrap_or(&rest_translation),
            rotation.as_deref().unwrap_or(&rest_rotation),
            scale.as_deref().unwrap_or(&rest_scale),
        )
    }

    /// Whether `KHR_node_visibility` leaves one of the document's nodes visible.
    fn is_visible(&self, json_node: usize, time: ClipTime) -> bool {
        match self.animated_value(AnimatedItem::Node(json_node), AnimatedProperty::Visible, time) {
            Some(value) => value != [0.0],
            None => self.document.nodes[json_node].extensions.visibility.visible.unwrap_or(true),
        }
    }
}

impl Evaluator for GltfEvaluator {
    fn span(&self, node: usize, clip: Option<usize>) -> Option<[f64; 2]> {
        let entry = &self.entries[node];
        // An instance moves only with its parent, which is the node that holds the tracks.
        if entry.instance.is_some() {
            return None;
        }
        let camera = self.document.nodes[entry.json_node].camera;
        let own_tracks = self.tracks(AnimatedItem::Node(entry.json_node), clip);
        let lens_tracks = camera.and_then(|camera| self.tracks(AnimatedItem::Camera(camera.value), clip));
        let all_tracks = own_tracks.into_iter().chain(lens_tracks).flat_map(ItemTracks::values);
        all_tracks.filter_map(GltfTrack::span).reduce(cover)
    }

    fn place(&self, node: usize, time: ClipTime) -> Loaded<Placement> {
        let entry = &self.entries[node];
        let matrix = match &entry.instance {
            Some(matrix) => **matrix,
            None => self.local_matrix(entry.json_node, time),
        };
        // A node can hide itself, but cannot show itself under a hidden parent. `None` leaves the choice to the parent.
        let is_hidden = !entry.in_scene || !self.is_visible(entry.json_node, time);
        let visible = if is_hidden { Some(false) } else { None };
        Ok(Placement { matrix, visible, ..Placement::STILL })
    }

    fn geometry(&self, node: usize, time: ClipTime, placed: &Placed) -> Loaded<Option<Arc<Geometry>>> {
        let entry = &self.entries[node];
        let json_node = &self.document.nodes[entry.json_node];
        if let Some(mesh_index) = entry.mesh(&self.document) {
            let mesh = self.meshes[mesh_index.value].as_ref().map_err(String::clone)?;
            let animated_weights =
                self.animated_value(AnimatedItem::Node(entry.json_node), AnimatedProperty::Weights, time);
            let mesh_weights = &self.document.meshes[mesh_index.value].weights;
            let weights = animated_weights.as_ref().or(json_node.weights.as_ref()).unwrap_or(mesh_weights);
            let joint_matrices = match json_node.skin {
                Some(skin) => self.skins[skin.value].joint_matrices(placed),
                None => Vec::new(),
            };
            return Ok(Some(mesh.deformed(weights, &joint_matrices)?));
        }

        let Some(camera_index) = json_node.camera else { return Ok(None) };
        let Some(json_camera) = self.document.cameras.get(camera_index.value) else { return Ok(None) };
        let animated =
            |property| Some(self.animated_value(AnimatedItem::Camera(camera_index.value), property, time)?[0]);
        Ok(Some(Arc::new(Geometry::camera(camera::lens(json_camera, animated)))))
    }
}
