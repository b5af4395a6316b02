//! Lists in a plan what it takes to move a grown bolt to one frame.
//!
//! Where a bolt's ends have slid to, and how obstacles have bent it, both go on from the frame before. So each is a
//! chain of steps, one for each frame. The test of whether anything is near the bolt needs no earlier frame, and is a
//! step of its own. That test is usually all the work there is, and the frames then run in parallel.

use std::sync::Arc;

use super::history::BoltHistory;
use crate::deform::{Drift, HALF_SHUTTER};
use crate::error::Result;
use crate::plan::{Need, Plan, PlannedValue};
use crate::spec::{DischargeSpec, PointVelocities, WorldPlace};

/// A bolt whose ends have yet to slide through some frames before the one that is being planned.
pub struct LaggingBolt<'b, H> {
    pub bolt: &'b PlannedValue,
    /// The first of those frames.
    pub first_frame: i32,
    /// Gets the bolt once it has grown.
    pub history: H,
}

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
        let Some(frame) = frame else { return Self::default() };
        if !moves {
            return Self::default();
        }
        Self { moved_to: Some(frame), slides, poses: plan.poses(spec.objects(), frame), shutter_poses: Vec::new() }
    }

    /// Lists the steps that slide some bolts up to the frame before this one, as the first frame of a farm's task
    /// needs.
    ///
    /// The bolts go through the frames together. If each went alone, it would pose the objects again on every frame.
    pub fn catch_up<'a, H>(&self, plan: &mut Plan<'a>, lagging_bolts: &[LaggingBolt<'_, H>])
    where
        H: Fn() -> Result<Option<Arc<BoltHistory>>> + Clone + Send + 'a,
    {
        let world = plan.world;
        let first_frame = lagging_bolts.iter().map(|lagging| lagging.first_frame).min();
        let Some((first_frame, goal)) = first_frame.zip(self.moved_to) else { return };
        let mut frame_before = None;
        for frame in first_frame..goal as i32 {
            let mut steps = Vec::new();
            for LaggingBolt { bolt, history, .. } in lagging_bolts.iter().filter(|lagging| lagging.first_frame <= frame)
            {
                let history = history.clone();
                let slide = move || history()?.map(|history| history.slide_until(world, frame.into())).transpose();
                steps.push(plan.step_in_order(
                    "slide",
                    bolt,
                    bolt.need.into_iter().chain(frame_before).collect(),
                    slide,
                ));
            }
            frame_before = Some(plan.step("slide", steps, || Result::<()>::Ok(())));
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
            let slide = move || history()?.map(|history| history.slide_until(world, frame)).transpose();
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
