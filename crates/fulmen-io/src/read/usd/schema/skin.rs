//! Deforms a USD shape by its skeleton, as UsdSkel does: first by its blend shapes, and then by skinning.
//!
//! Each point has a few *influences*, each a joint and a weight. In linear blend skinning, the point's new position is
//! the weighted sum of the positions to which those joints would carry it. `dual_quaternion.rs` has the other method.
//! Only a shape under a `SkelRoot` is deformed.

use std::sync::OnceLock;

use glam::{DAffine3, DVec3};

use super::blend_shape;
use super::dual_quaternion::{DualQuaternionPose, UsdJointInfluence};
use super::skeleton::{BINDING_API, UsdSkeleton, bound_prim, indices_among};
use crate::read::error::Loaded;
use crate::read::usd::layer::{SdfValue, counts, matrices};
use crate::read::usd::stage::{ComposedStage, PrimOpinions, RelationshipTarget};

const JOINT_INDICES: &str = "primvars:skel:jointIndices";
const JOINT_WEIGHTS: &str = "primvars:skel:jointWeights";
const SKINNING_METHOD: &str = "primvars:skel:skinningMethod";
const BIND_TRANSFORM: &str = "primvars:skel:geomBindTransform";
/// A shape may number the joints in an order of its own, which this attribute gives.
const JOINT_ORDER: &str = "skel:joints";
const BLEND_SHAPES: &str = "skel:blendShapes";

/// What ties one shape to a skeleton.
pub struct SkinBinding {
    /// The index of the skeleton's prim.
    pub skeleton: usize,
    /// Whether joints move the shape. If not, it has only blend shapes, and its points stay in its own space.
    pub is_skinned: bool,
    /// The index of the shape's prim.
    shape: usize,
    /// The weights are read when the shape is first deformed.
    weights: OnceLock<SkinWeights>,
}

struct SkinWeights {
    /// The influences of each point in turn.
    influences: Vec<UsdJointInfluence>,
    influences_per_point: usize,
    /// Whether there is only one set of influences, which all points share.
    is_rigid: bool,
    /// From the shape's space to world space, at the time when the skin was attached.
    bind_transform: DAffine3,
    /// The index in the skeleton of each joint that the shape numbers. It is `None` if the skeleton lacks that joint.
    joints: Vec<Option<usize>>,
    uses_dual_quaternions: bool,
}

/// The prim that a shape takes a binding attribute from: the nearest, from the shape upwards, that sets it.
fn provider<'a>(stage: &'a ComposedStage, shape: usize, attribute: &str) -> Option<&'a PrimOpinions> {
    let mut ancestry = stage.ancestry(shape).map(|prim| stage.opinions(prim));
    ancestry.find(|prim| prim.has(attribute) && prim.has_api(BINDING_API))
}

impl SkinBinding {
    /// The binding of the shape with this index, or `None` if no skeleton deforms it.
    pub fn find(stage: &ComposedStage, shape: usize) -> Loaded<Option<Self>> {
        if !stage.ancestry(shape).any(|prim| stage.opinions(prim).type_name == "SkelRoot") {
            return Ok(None);
        }
        let is_skinned = [JOINT_INDICES, JOINT_WEIGHTS].iter().all(|name| provider(stage, shape, name).is_some());
        if !is_skinned && !has_blend_shapes(stage.opinions(shape)) {
            return Ok(None);
        }
        let skeleton = bound_prim(stage, shape, "skel:skeleton", "Skeleton")?;
        Ok(skeleton.map(|skeleton| Self { skeleton, is_skinned, shape, weights: OnceLock::new() }))
    }

    /// Moves the shape's points by its blend shapes. If it is skinned, then moves them into the skeleton's space.
    pub fn deform(&self, stage: &ComposedStage, skeleton: &UsdSkeleton, points: &mut [DVec3], time: f64) -> Loaded<()> {
        if let Some(animation) = &skeleton.animation
            && has_blend_shapes(stage.opinions(self.shape))
        {
            self.apply_blend_shapes(stage, animation, points, time)?;
        }
        if self.is_skinned {
            self.weights(stage, skeleton)?.skin(&skeleton.skinning_transforms(time)?, points)?;
        }
        Ok(())
    }

    fn apply_blend_shapes(
        &self,
        stage: &ComposedStage,
        animation: &PrimOpinions,
        points: &mut [DVec3],
        time: f64,
    ) -> Loaded<()> {
        let names = stage.opinions(self.shape).tokens(BLEND_SHAPES, 0.0)?;
        let weight_indices = indices_among(&names, &animation.tokens("blendShapes", 0.0)?);
        let weights = animation.numbers("blendShapeWeights", 1, time)?;
        let targets = stage.targets(self.shape, "skel:blendShapeTargets").unwrap_or_default();
        for (weight_index, target) in weight_indices.into_iter().zip(targets) {
            let target = match target {
                RelationshipTarget::Prim(prim) => &stage.prims[prim],
                RelationshipTarget::Inactive => continue,
                RelationshipTarget::Missing(path) => return Err(format!("there is no blend shape {path}").into()),
            };
            let weight = weight_index.and_then(|index| weights.get(index)).copied().unwrap_or(0.0);
            blend_shape::apply(&target.opinions, weight, points).map_err(|fault| fault.within(&target.path))?;
        }
        Ok(())
    }

    fn weights(&self, stage: &ComposedStage, skeleton: &UsdSkeleton) -> Loaded<&SkinWeights> {
        if let Some(known) = self.weights.get() {
            return Ok(known);
        }
        let weights = SkinWeights::read(stage, self.shape, skeleton)?;
        Ok(self.weights.get_or_init(|| weights))
    }
}

/// Unlike the other binding attributes, blend shapes are not inherited from an ancestor.
fn has_blend_shapes(shape: &PrimOpinions) -> bool {
    shape.has(BLEND_SHAPES) && shape.has_api(BINDING_API)
}

impl SkinWeights {
    fn read(stage: &ComposedStage, shape: usize, skeleton: &UsdSkeleton) -> Loaded<Self> {
        let provider = |attribute| provider(stage, shape, attribute);
        let index_prim = provider(JOINT_INDICES).ok_or("it has no jointIndices")?;
        let weight_prim = provider(JOINT_WEIGHTS).ok_or("it has no jointWeights")?;
        if index_prim.span(JOINT_INDICES).is_some() || weight_prim.span(JOINT_WEIGHTS).is_some() {
            return Err("joint weights that change with time are not read; bake the skinning".into());
        }
        let indices = index_prim.primvar(JOINT_INDICES, 1, 0.0)?;
        let weights = weight_prim.primvar(JOINT_WEIGHTS, 1, 0.0)?;
        let element_size = index_prim.property_metadata(JOINT_INDICES, "elementSize").and_then(SdfValue::number);
        let influences_per_point = element_size.unwrap_or(1.0) as usize;
        if indices.len() != weights.len()
            || influences_per_point == 0
            || !indices.len().is_multiple_of(influences_per_point)
        {
            return Err("its jointIndices, jointWeights and their elementSize do not agree".into());
        }

        let own_order = provider(JOINT_ORDER).map_or(Ok(Vec::new()), |prim| prim.tokens(JOINT_ORDER, 0.0))?;
        let joints = indices_among(if own_order.is_empty() { &skeleton.joints } else { &own_order }, &skeleton.joints);
        let mut influences = Vec::with_capacity(weights.len());
        for (joint, weight) in counts(&indices, JOINT_INDICES)?.into_iter().zip(weights) {
            if joint >= joints.len() {
                return Err(format!("it follows joint {joint}, but there are {}", joints.len()).into());
            }
            influences.push(UsdJointInfluence { joint, weight });
        }

        let interpolation = index_prim.property_metadata(JOINT_INDICES, "interpolation").and_then(SdfValue::text);
        let is_rigid = interpolation.is_none_or(|interpolation| interpolation == "constant");
        let bind_numbers =
            provider(BIND_TRANSFORM).map_or(Ok(Vec::new()), |prim| prim.numbers(BIND_TRANSFORM, 16, 0.0))?;
        let bind_transform = matrices(&bind_numbers).first().copied().unwrap_or_default();
        let method = provider(SKINNING_METHOD).map_or(Ok(String::new()), |prim| prim.token(SKINNING_METHOD, 0.0))?;
        let uses_dual_quaternions = method == "dualQuaternion";
        Ok(Self { influences, influences_per_point, is_rigid, bind_transform, joints, uses_dual_quaternions })
    }

    /// Moves points from the shape's space to the skeleton's. `transforms` holds the skinning transform of each
    /// joint of the skeleton.
    fn skin(&self, transforms: &[DAffine3], points: &mut [DVec3]) -> Loaded<()> {
        let weighted_points = self.influences.len() / self.influences_per_point;
        let expected = if self.is_rigid { 1 } else { points.len() };
        if weighted_points != expected {
            return Err(format!("it has {} points, but joint weights for {weighted_points}", points.len()).into());
        }
        let transform_of = |joint: &Option<usize>| joint.map_or(DAffine3::IDENTITY, |joint| transforms[joint]);
        let joints = Vec::from_iter(self.joints.iter().map(transform_of));
        let dual_pose = if self.uses_dual_quaternions { Some(DualQuaternionPose::new(&joints)) } else { None };
        for (point, influences) in points.iter_mut().zip(self.influences.chunks(self.influences_per_point).cycle()) {
            let bound = self.bind_transform.transform_point3(*point);
            *point = match &dual_pose {
                Some(pose) => pose.carry(bound, influences),
                None => blend_linearly(&joints, bound, influences),
            };
        }
        Ok(())
    }
}

/// Carries a point from the bind pose by linear blend skinning.
fn blend_linearly(joints: &[DAffine3], point: DVec3, influences: &[UsdJointInfluence]) -> DVec3 {
    let weighted = influences.iter().filter(|influence| influence.weight != 0.0);
    weighted.map(|influence| joints[influence.joint].transform_point3(point) * influence.weight).sum()
}
