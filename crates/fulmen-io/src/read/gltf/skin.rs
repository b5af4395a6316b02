//! Reads a glTF *skin*: the list of nodes, called joints, that a skinned mesh follows.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DAffine3, Mat4};

use super::buffers::GltfBuffers;
use super::schema::JsonSkin;
use crate::read::error::Parsed;
use crate::read::hierarchy::Placed;

/// What a joint counts for against the limit on how many numbers are read from one file. Its matrix takes the memory of
/// this many `f32`s.
pub const NUMBERS_PER_JOINT: usize = 24;

pub struct GltfSkin {
    /// Indices into the model's hierarchy, and not into the document's nodes.
    pub joints: Arc<[usize]>,
    /// For each joint, the transform from the mesh's space to the joint's space in the pose in which the mesh was
    /// bound.
    inverse_bind_matrices: Vec<DAffine3>,
}

impl GltfSkin {
    /// `hierarchy_indices` gives the index in the hierarchy of each of the document's nodes.
    pub fn read(skin: &JsonSkin, hierarchy_indices: &BTreeMap<usize, usize>, buffers: &GltfBuffers) -> Parsed<Self> {
        buffers.count_numbers(NUMBERS_PER_JOINT * skin.joints.len())?;
        let inverse_bind_matrices = match skin.inverse_bind_matrices {
            Some(accessor) => {
                let numbers = buffers.floats(accessor, 16)?;
                let to_matrix = |columns| DAffine3::from_mat4(Mat4::from_cols_array(columns).as_dmat4());
                numbers.as_chunks().0.iter().map(to_matrix).collect()
            }
            None => vec![DAffine3::IDENTITY; skin.joints.len()],
        };
        if inverse_bind_matrices.len() < skin.joints.len() {
            return Err("it has fewer matrices than joints".into());
        }

        let mut joints = Vec::with_capacity(skin.joints.len());
        for joint in &skin.joints {
            let index =
                hierarchy_indices.get(&joint.value).ok_or_else(|| format!("there is no node {}", joint.value))?;
            joints.push(*index);
        }
        Ok(Self { joints: joints.into(), inverse_bind_matrices })
    }

    /// For each joint, the transform from the mesh's space to the file's world space.
    pub fn joint_matrices(&self, placed: &Placed) -> Vec<DAffine3> {
        let joints = self.joints.iter().zip(&self.inverse_bind_matrices);
        joints.map(|(&joint, &inverse_bind_matrix)| placed.world(joint) * inverse_bind_matrix).collect()
    }
}
