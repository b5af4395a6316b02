//! Builds a new bolt from the branches of an old one, with different points.
//!
//! Every pass that adds, drops or moves points goes through [`remake`]. The pass only lists the new points of each
//! branch. This file interpolates their attributes from the old bolt, and keeps the *joints* joined: the points where
//! one branch forks from another or runs back into it.

use std::ops::{Add, Mul, Sub};

use glam::Vec3;

use crate::bolt::{Bolt, Branch, Joint};

/// A point of a new branch, and the place on the old branch that it takes its attributes from.
#[derive(Clone, Copy)]
pub struct Sample {
    /// The new point's position, relative to the bolt's origin.
    pub at: Vec3,
    /// The old point at or before that place, as an index into the old bolt's points.
    pub point: usize,
    /// How far that place is from the old point towards the next one, from 0 to 1. At exactly 0 the sample stands for
    /// the old point itself, and any branch that was attached there is attached to the sample.
    pub t: f32,
}

impl Sample {
    /// The sample that keeps a point of the old bolt as it is.
    pub fn of(bolt: &Bolt, point: usize) -> Self {
        Self { at: bolt.points[point], point, t: 0.0 }
    }

    /// The value at this sample of a `column`, which has one attribute for every point of the old bolt.
    fn interpolate<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>>(&self, column: &[T]) -> T {
        let before = column[self.point];
        if self.t == 0.0 {
            // The last point of the bolt has no next point to read.
            return before;
        }
        before + (column[self.point + 1] - before) * self.t
    }
}

/// Where the joints at the two ends of a branch lie in the new bolt. A pass may have moved them with the earlier
/// branches that they are on.
#[derive(Clone, Copy)]
pub struct JointPositions {
    /// The point that the branch forks from, if it has one.
    pub fork: Option<Vec3>,
    /// The point that the branch runs back into, if it has one.
    pub rejoin: Option<Vec3>,
}

/// For each point of a bolt, whether some branch forks from it or runs back into it.
pub fn joint_flags(bolt: &Bolt) -> Vec<bool> {
    let mut is_joint = vec![false; bolt.points.len()];
    for branch in &bolt.branches {
        for joint in [branch.fork, branch.rejoin].into_iter().flatten() {
            is_joint[joint.point] = true;
        }
    }
    is_joint
}

/// Builds a bolt from `old`, calling `sample_branch` for the new points of each branch in turn.
///
/// `sample_branch` gets the old branch's index, the new positions of its joints and an empty list to fill. If it leaves
/// the list empty, the branch is dropped with everything that forks from it. Otherwise the list must have a sample with
/// `t = 0` for every old point that is a joint.
pub fn remake(old: &Bolt, mut sample_branch: impl FnMut(usize, JointPositions, &mut Vec<Sample>)) -> Bolt {
    let mut new = Bolt {
        origin: old.origin,
        gap: old.gap,
        contacts: old.contacts.clone(),
        min_width_scale: old.min_width_scale,
        ..Bolt::default()
    };
    // These map an index in the old bolt to the index in the new one. A dropped branch maps to none.
    let mut new_branch_index: Vec<Option<usize>> = vec![None; old.branches.len()];
    let mut new_point_index = vec![0; old.points.len()];
    let mut samples = Vec::new();

    for (old_index, branch) in old.branches.iter().enumerate() {
        let to_new_joint = |joint: Joint| {
            let branch = new_branch_index[joint.branch]?;
            Some(Joint { branch, point: new_point_index[joint.point] })
        };
        let fork = branch.fork.and_then(to_new_joint);
        let rejoin = branch.rejoin.and_then(to_new_joint);
        let parent_was_dropped = branch.fork.is_some() && fork.is_none();
        if parent_was_dropped {
            continue;
        }

        let position_of = |joint: Joint| new.points[joint.point];
        let joints = JointPositions { fork: fork.map(position_of), rejoin: rejoin.map(position_of) };
        samples.clear();
        sample_branch(old_index, joints, &mut samples);
        if samples.is_empty() {
            continue;
        }

        let first_point = new.points.len();
        for sample in &samples {
            if sample.t == 0.0 {
                new_point_index[sample.point] = new.points.len();
            }
            new.points.push(sample.at);
            new.arrival.push(sample.interpolate(&old.arrival));
            new.energy.push(sample.interpolate(&old.energy));
            new.width.push(sample.interpolate(&old.width));
            if !old.color.is_empty() {
                new.color.push(sample.interpolate(&old.color));
            }
        }
        new_branch_index[old_index] = Some(new.branches.len());
        new.branches.push(Branch { span: first_point..new.points.len(), fork, rejoin, ..branch.clone() });
    }
    new
}
