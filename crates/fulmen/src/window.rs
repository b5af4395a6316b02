//! Goes through the frames of a shot, and lets each output add its tasks for each frame.
//!
//! A *moment* is one frame of a shot, or the single sample of a still (a scene with no range of frames). A [`Window`]
//! holds a moment's frame, and for a picture the few earlier frames that still glow in it. All the outputs share those
//! frames, so each is made once, and is dropped with the last window that has it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use fulmen_render::AFTERGLOW_SECONDS;
use fulmen_sim::{Moment, MomentPlanner, Sourced, TaskId};

use crate::shot::number;
use crate::{Error, Frame, Result, Shot};

/// The most earlier frames that glow in a picture. At high frame rates, some frames are skipped to stay within it.
const MAX_GLOWING_FRAMES: f64 = 12.0;

/// Plans the tasks of one moment.
pub(crate) type WindowPlanner<'p, 's, 'a> = MomentPlanner<'p, 's, 'a, Error>;

/// Frames that have been planned or made, by their numbers. A still has no number.
pub(crate) type SharedFrames = BTreeMap<Option<i32>, SharedFrame>;

/// A frame that has been planned. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct SharedFrame {
    /// It stays empty if the scene is invalid on that frame, and the frame is before the shot.
    frame: Arc<OnceLock<Sourced<Arc<Frame>>>>,
    /// The task that makes it, unless an earlier run made it.
    task: Option<TaskId>,
}

/// The frames that the outputs need for one moment.
#[derive(Clone)]
pub(crate) struct Window<'a> {
    pub(crate) shot: &'a Shot,
    pub(crate) moment: Moment,
    frames: SharedFrames,
}

/// An earlier moment that still glows in a picture, as the eye or a sensor keeps a faint image of it.
pub(crate) struct GlowingMoment {
    pub(crate) moment: Moment,
    /// The seconds from that moment to the picture's own.
    pub(crate) age: f64,
}

/// The moments to go through, and what their windows hold.
pub(crate) struct WindowRun {
    /// These must be in order.
    moments: Vec<Moment>,
    has_afterglow: bool,
    /// Frames that an earlier run made, and that need not be made again.
    known_frames: SharedFrames,
}

impl WindowRun {
    /// Windows that hold only their own frame.
    pub(crate) fn of(moments: &[Moment]) -> Self {
        Self { moments: moments.to_vec(), has_afterglow: false, known_frames: SharedFrames::new() }
    }

    /// Windows that also hold the frames which glow in a picture. Those in `known_frames` are not made again.
    pub(crate) fn for_pictures(moments: &[Moment], known_frames: SharedFrames) -> Self {
        Self { moments: moments.to_vec(), has_afterglow: true, known_frames }
    }

    /// Makes the frames in parallel, and runs the tasks that `plan_outputs` adds for each window.
    pub(crate) fn run<'a>(
        self,
        shot: &'a Shot,
        mut plan_outputs: impl for<'p, 's> FnMut(&mut WindowPlanner<'p, 's, 'a>, Window<'a>) + Send + 'a,
    ) -> Result<()> {
        let has_afterglow = self.has_afterglow;
        let shown_in = move |moment: Moment| {
            let glowing = if has_afterglow { afterglow(shot, moment) } else { Vec::new() };
            Vec::from_iter(glowing.iter().map(|earlier| number(earlier.moment)).chain([number(moment)]))
        };
        let all_numbers = BTreeSet::from_iter(self.moments.iter().flat_map(|&moment| shown_in(moment)));
        let all_moments = all_numbers.into_iter().map(|number| number.map_or(Moment::Still, Moment::Frame));
        let mut own_moments = self.moments.into_iter().peekable();
        let mut frames = self.known_frames;
        shot.sim.run(all_moments.collect(), move |planner| {
            let moment = planner.moment;
            frames.entry(number(moment)).or_insert_with(|| SharedFrame::plan(shot, planner));
            if own_moments.next_if_eq(&moment).is_none() {
                return;
            }
            let numbers = shown_in(moment);
            // No later window reaches further back than this one.
            frames = frames.split_off(&numbers.iter().copied().min().flatten());
            let shown_frames = numbers.into_iter().map(|number| (number, frames[&number].clone())).collect();
            if !has_afterglow {
                frames.remove(&number(moment));
            }
            plan_outputs(planner, Window { shot, moment, frames: shown_frames });
        })
    }
}

impl SharedFrame {
    /// Plans the frame of a moment.
    fn plan<'a>(shot: &'a Shot, planner: &mut WindowPlanner<'_, '_, 'a>) -> Self {
        let moment = planner.moment;
        let assemble = planner.frame();
        let frame = Arc::new(OnceLock::new());
        let same_frame = frame.clone();
        let task = planner.add("frame", &[], move || {
            match Sourced::try_record(|| shot.finish_frame(assemble(), moment).map(Arc::new)) {
                Ok(made) => _ = same_frame.set(made),
                // The scene may be invalid before the shot starts, and such a frame may be wanted only for its
                // afterglow. Any output that does need it gets the error from `Window::get`.
                Err(error) if shot.fails_before_first_frame(moment, &error) => {}
                Err(error) => return Err(error),
            }
            Ok(())
        });
        Self { frame, task: Some(task) }
    }
}

impl<'a> Window<'a> {
    /// Adds a task that uses this window, and that also waits for the tasks in `after`. `label` names the kind of work
    /// in a trace.
    pub(crate) fn add_task(
        &self,
        planner: &mut WindowPlanner<'_, '_, 'a>,
        label: &'static str,
        after: impl IntoIterator<Item = TaskId>,
        work: impl FnOnce(&Self) -> Result<()> + Send + 'a,
    ) -> TaskId {
        let after = Vec::from_iter(self.frames.values().filter_map(|frame| frame.task).chain(after));
        let window = self.clone();
        planner.add(label, &after, move || work(&window))
    }

    /// The frame of the window's own moment.
    pub(crate) fn frame(&self) -> Result<Arc<Frame>> {
        self.get(self.moment)
    }

    /// The frame of a moment. If the window does not hold it, it is made now and not kept.
    pub(crate) fn get(&self, moment: Moment) -> Result<Arc<Frame>> {
        match self.frames.get(&number(moment)).and_then(|shared| shared.frame.get()) {
            Some(frame) => Ok(frame.get().clone()),
            None => Ok(Arc::new(self.shot.frame_at(moment)?)),
        }
    }

    /// Adds the window's frames to those that a later run need not make. They must have been made.
    pub(crate) fn share_frames(&self, known_frames: &mut SharedFrames) {
        for (&number, shared) in &self.frames {
            known_frames.insert(number, SharedFrame { frame: shared.frame.clone(), task: None });
        }
    }
}

/// The earlier moments that still glow at `moment`, the latest first.
pub(crate) fn afterglow(shot: &Shot, moment: Moment) -> Vec<GlowingMoment> {
    let Some(frame) = number(moment) else { return Vec::new() };
    if shot.settings().render.afterglow <= 0.0 {
        return Vec::new();
    }
    let fps = shot.settings().fps;
    let frames_that_glow = (AFTERGLOW_SECONDS * fps).floor();
    let step = (frames_that_glow / MAX_GLOWING_FRAMES).ceil().max(1.0) as usize;
    let glowing = (1..=frames_that_glow as i32).step_by(step).map(|frames_back| GlowingMoment {
        moment: Moment::Frame(frame - frames_back),
        age: f64::from(frames_back) / fps,
    });
    glowing.collect()
}
