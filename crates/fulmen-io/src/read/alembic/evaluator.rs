//! This module gives the transform, the visibility and the geometry of the nodes of an Alembic file at any time.
//!
//! Alembic stores a transform (an *xform*) and the *shape* below it, such as a mesh, as two objects. Applications show
//! the pair as one object, so a transform and its first shape are merged into one *node* here.

use std::sync::Arc;

use alembic_ogawa::read::{VisibilityReader, XformReader, XformSample};
use glam::{DAffine3, DMat3, DMat4, DQuat};

use super::sampled::SampledGeometry;
use crate::read::error::Loaded;
use crate::read::geometry::Geometry;
use crate::read::hierarchy::{ClipTime, Evaluator, Placed, Placement};

/// The readers of one node's samples.
#[derive(Default)]
pub struct AlembicNode {
    pub xform: Option<XformReader>,
    pub geometry: Option<SampledGeometry>,
    /// The visibilities that apply to the node and to its children, starting with the outermost object's.
    pub visibilities: Vec<VisibilityReader>,
    /// The visibility of the shape that was merged into the node, if one was. It does not apply to the transform's
    /// other children.
    pub shape_visibility: Option<VisibilityReader>,
    /// The times, in seconds, between which anything about the node changes.
    pub span: Option<[f64; 2]>,
}

impl AlembicNode {
    pub fn has_animated_visibility(&self) -> bool {
        self.visibilities.iter().chain(&self.shape_visibility).any(|visibility| !visibility.is_constant())
    }
}

/// Alembic files have one animation and no skinning, so the `clip` argument, which chooses an animation, and the
/// joints' transforms are not used.
impl Evaluator for Vec<AlembicNode> {
    fn span(&self, node: usize, _clip: Option<usize>) -> Option<[f64; 2]> {
        self[node].span
    }

    fn place(&self, node: usize, time: ClipTime) -> Loaded<Placement> {
        let node = &self[node];
        let mut placement = Placement::STILL;
        // As in the Alembic library's `IsAncestorInvisible`, the innermost object that gives a visibility decides.
        for visibility in &node.visibilities {
            if let Some(is_visible) = visibility.at(time.seconds)? {
                placement.visible = Some(is_visible);
            }
        }
        if let Some(visibility) = &node.shape_visibility {
            placement.geometry_visible = visibility.at(time.seconds)?;
        }
        if let Some(xform) = &node.xform {
            let between = xform.timing().around(time.seconds);
            let before = xform.at(between.before)?;
            placement.inherits = before.inherits;
            placement.matrix = to_affine(&before);
            if between.weight > 0.0 {
                let after = xform.at(between.after)?;
                placement.matrix = interpolate(placement.matrix, to_affine(&after), between.weight);
            }
        }
        Ok(placement)
    }

    fn geometry(&self, node: usize, time: ClipTime, _placed: &Placed) -> Loaded<Option<Arc<Geometry>>> {
        match &self[node].geometry {
            Some(geometry) => Ok(Some(geometry.at(time.seconds)?)),
            None => Ok(None),
        }
    }
}

fn to_affine(sample: &XformSample) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&sample.matrix()))
}

/// Returns the transform that is a `fraction` of the way from one transform to another.
///
/// Blending the matrices directly would shrink a spinning object. So each is split into a rotation and a *stretch*,
/// which is its scale and shear. The rotations are blended along the sphere (slerp), and the stretches linearly.
fn interpolate(from: DAffine3, to: DAffine3, fraction: f64) -> DAffine3 {
    if from == to {
        return from;
    }
    let mut from_rotation = rotation_of(from);
    let mut to_rotation = rotation_of(to);
    // A transform that is scaled flat has no rotation. Both matrices are then blended whole, as stretches.
    if !from_rotation.is_finite() || !to_rotation.is_finite() {
        from_rotation = DQuat::IDENTITY;
        to_rotation = DQuat::IDENTITY;
    }
    let from_stretch = DMat3::from_quat(from_rotation.inverse()) * from.matrix3;
    let to_stretch = DMat3::from_quat(to_rotation.inverse()) * to.matrix3;
    let stretch = from_stretch * (1.0 - fraction) + to_stretch * fraction;
    let rotation = DMat3::from_quat(from_rotation.slerp(to_rotation, fraction));
    DAffine3 { matrix3: rotation * stretch, translation: from.translation.lerp(to.translation, fraction) }
}

fn rotation_of(transform: DAffine3) -> DQuat {
    let (_scale, rotation, _translation) = transform.to_scale_rotation_translation();
    rotation.normalize()
}
