//! Dual quaternion skinning, as UsdSkel's `UsdSkelSkinPoints` does it.
//!
//! A weighted sum of matrices shrinks a limb where it twists. This method, from Kavan et al., "Skinning with Dual
//! Quaternions" (2007), keeps its volume. Each joint's transform is split into a *stretch*, which is its scale and
//! shear, and a rigid motion. The stretches are blended as matrices, and the motions as dual quaternions.

use glam::{DAffine3, DMat3, DQuat, DVec3};

/// A matrix whose determinant is smaller than this has no rotation. It is also the least length of a quaternion that
/// can be normalised. The number is OpenUSD's.
const SINGULAR: f64 = 1e-10;
/// A stretch whose entries are all within this of the identity's counts as none. The number is OpenUSD's.
const STRETCH_TOLERANCE: f64 = 1e-6;
/// The steps of Newton's method that find a matrix's rotation. Nine reach full precision for any matrix.
const POLAR_STEPS: usize = 10;

/// A joint's transform, split into a stretch and the rigid motion that follows it.
struct SplitJoint {
    stretch: DMat3,
    /// The rotation, which is the real part of the motion's dual quaternion.
    real: DQuat,
    /// The dual part, which is `translation * rotation / 2`.
    dual: DQuat,
}

impl SplitJoint {
    fn new(transform: &DAffine3) -> Self {
        let determinant = transform.matrix3.determinant();
        if determinant.abs() < SINGULAR {
            // As in OpenUSD, a joint that is scaled to nothing has no say in the motion.
            return Self { stretch: DMat3::IDENTITY, real: zero_quaternion(), dual: zero_quaternion() };
        }
        // A mirror goes into the stretch.
        let rotation = nearest_rotation(transform.matrix3 * determinant.signum());
        let real = DQuat::from_mat3(&rotation);
        let translation = DQuat::from_vec4(transform.translation.extend(0.0));
        Self { stretch: rotation.transpose() * transform.matrix3, real, dual: translation * real * 0.5 }
    }
}

fn zero_quaternion() -> DQuat {
    DQuat::from_array([0.0; 4])
}

/// The rotation in the polar decomposition of a matrix whose determinant is positive, by Higham's scaled Newton method.
fn nearest_rotation(mut matrix: DMat3) -> DMat3 {
    let squared_norm = |matrix: DMat3| matrix.to_cols_array().iter().map(|entry| entry * entry).sum::<f64>();
    for _ in 0..POLAR_STEPS {
        let inverse_transpose = matrix.inverse().transpose();
        let scale = (squared_norm(inverse_transpose) / squared_norm(matrix)).sqrt().sqrt();
        matrix = (matrix * scale + inverse_transpose / scale) * 0.5;
    }
    matrix
}

/// How much one joint moves one point.
pub struct UsdJointInfluence {
    /// The joint's index, in the order in which the skinned shape numbers its joints.
    pub joint: usize,
    pub weight: f64,
}

/// The joints of one shape at one time, ready to be blended.
pub struct DualQuaternionPose {
    joints: Vec<SplitJoint>,
    /// Whether any joint has a stretch. If none has, weights that do not add up to 1 do not scale the shape.
    has_stretch: bool,
}

impl DualQuaternionPose {
    pub fn new(transforms: &[DAffine3]) -> Self {
        let joints = Vec::from_iter(transforms.iter().map(SplitJoint::new));
        let has_stretch = joints.iter().any(|joint| !joint.stretch.abs_diff_eq(DMat3::IDENTITY, STRETCH_TOLERANCE));
        Self { joints, has_stretch }
    }

    /// Carries a point from the bind pose to this one.
    pub fn carry(&self, point: DVec3, influences: &[UsdJointInfluence]) -> DVec3 {
        let heaviest = influences.iter().reduce(|best, other| if other.weight > best.weight { other } else { best });
        let Some(heaviest) = heaviest else { return point };
        let pivot = self.joints[heaviest.joint].real;
        let mut blended_stretch = DVec3::ZERO;
        let mut real = zero_quaternion();
        let mut dual = zero_quaternion();
        for influence in influences.iter().filter(|influence| influence.weight != 0.0) {
            let joint = &self.joints[influence.joint];
            blended_stretch += joint.stretch * point * influence.weight;
            // A quaternion and its negative are the same rotation. The one nearer the pivot turns the short way round.
            let weight = if joint.real.dot(pivot) < 0.0 { -influence.weight } else { influence.weight };
            real += joint.real * weight;
            dual += joint.dual * weight;
        }
        let stretched = if self.has_stretch { blended_stretch } else { point };
        let length = real.length();
        if length < SINGULAR {
            return stretched;
        }
        let rotation = real / length;
        let translation = (dual / length * rotation.conjugate()).xyz() * 2.0;
        rotation * stretched + translation
    }
}
