//! Lists in a plan what it takes to move a grown bolt to one frame.
//!
//! Where a bolt's ends have slid to, and how obstacles have bent it, both go on from the frame before. So each is a chain
//! of steps, one for each frame. The test of whether anything is near the bolt needs no earlier frame, and is a step of
//! its own. That test is usually all the work there is, and the frames then run in parallel.

use std::sync::Arc;

use super::history::BoltHistory;
use crate::deform::{Drift, HALF_SHUTTER};
use crate::error::Result;
use crate::plan::{Need, Plan, PlannedValue};
use crate::spec::{DischargeSpec, PointVelocities, WorldPlace};

/// What all the bolts of one spec need on one frame.
#[derive(Default)]
pub struct MotionNeeds {
    /// The frame, unless the bolts stay as they grew.
    moved_to: Option<f64>,
    slides: bool,
    /// The poses of the bolts' ends and obstacles on the frame.
    poses: Vec<Need>,
    /// The poses of the ends when the shutter opens and closes, from which velocities are measured.
    shutter_poses: Vec<Need>,
}

impl MotionNeeds {
    /// Lists the poses that the bolts need on a frame. With `None`, as for a scene with no frames, they need nothing.
    pub fn list<'a>(plan: &mut Plan<'a>, spec: &DischargeSpec, drift: &Drift, frame: Option<f64>) -> Self {
        let world = plan.world;
        let slides = drift.slide.is_some();
        let has_moving_end = spec.locations().any(|end| world.moves(end));
        let moves = slides || drift.rise.is_some() || has_moving_end || world.moves_any_object_of(spec);
        match frame {
            Some(frame) if moves => Self {
                moved_to: Some(frame),
                slides,
                poses: plan.poses(spec.objects(), frame),
                shutter_poses: Vec::new(),
            },
            _ => Self::default(),
        }
    }

    /// Also lists the poses that the bolts' velocities need.
    pub fn with_velocities(mut self, plan: &mut Plan<'_>, spec: &DischargeSpec) -> Self {
        if let Some(frame) = self.moved_to
            && spec.velocities == PointVelocities::OfEnds
        {
            for time in [frame - HALF_SHUTTER, frame + HALF_SHUTTER] {
                self.shutter_poses.extend(plan.poses(spec.locations().filter_map(WorldPlace::object), time));
            }
        }
        self
    }

    /// Lists the steps that move one `bolt` to the frame, and gives all that a part which shows it must wait for.
    ///
    /// `history` gets the bolt once it has grown. It gives `None` if there is nothing to move.
    pub fn of_bolt<'a>(
        &self,
        plan: &mut Plan<'a>,
        bolt: &PlannedValue,
        history: impl Fn() -> Result<Option<Arc<BoltHistory>>> + Clone + Send + 'a,
    ) -> Vec<Need> {
        let mut after = [bolt.need.as_slice(), &self.poses].concat();
        let Some(frame) = self.moved_to else { return after };
        let world = plan.world;
        if self.slides {
            let history = history.clone();
            let slide = move || history()?.map(|history| history.first().tracker().ends_at(world, frame)).transpose();
            after = vec![plan.step_in_order("slide", bolt, after, slide)];
        }
        let same_history = history.clone();
        let test = move || same_history()?.map(|history| history.test_for_room(world, frame)).transpose();
        let tested = plan.step("room", after, test);
        let bend = move || history()?.map(|history| history.state_at(world, frame)).transpose();
        let bent = plan.step_in_order("bend", bolt, vec![tested], bend);
        [&self.shutter_poses[..], &[bent]].concat()
    }
}
