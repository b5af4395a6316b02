//! Aims the automatic camera, which takes the pictures when the scene has no camera or the options give a `view`.
//!
//! A *framing* is the bounds of the lightning and of the objects that it strikes. It is found from samples of the whole
//! shot, whichever frames are being rendered, so that the tasks of a farm all frame the shot alike. A *moment* is one
//! frame of the shot, or the single sample of a scene that has no range of frames.

use fulmen_render::Framing;
use fulmen_sim::{FramesRead, Moment, Relay, Sourced};

use super::moments::total_light;
use super::options::PictureOptions;
use crate::shot::number;
use crate::window::{SharedFrames, Window, WindowRun};
use crate::{Result, Shot};

/// The most frames that are sampled from one list of moments. More would miss less of the lightning, but each sample is
/// a frame that must be made.
const MAX_SAMPLES: usize = 48;
/// The sampled frames are kept for their own pictures until they have this many points in all, which is about 100 MB.
const MAX_KEPT_POINTS: usize = 2_000_000;

/// The framing of a whole shot. It is empty if the scene's own camera takes the pictures.
#[derive(Default)]
pub(crate) struct ShotFraming {
    pub(crate) framing: Framing,
    /// The frames of the scene's objects that the framing depends on.
    pub(crate) frames_read: FramesRead,
    /// Sampled frames that the pictures are going to show too.
    pub(crate) kept_frames: SharedFrames,
    kept_points: usize,
    /// Whether any sample is lit.
    is_lit: bool,
}

impl ShotFraming {
    /// Frames a shot. `shown_moments` are those that pictures will be made of, in order.
    pub(crate) fn new(shot: &Shot, options: &PictureOptions, shown_moments: &[Moment]) -> Result<Self> {
        let mut framing = Self::default();
        if options.uses_camera_of(shot) {
            return Ok(framing);
        }

        let all_moments = shot.moments(None)?;
        let skips_frames = all_moments.len() > MAX_SAMPLES;
        let mut samples = evenly_spaced(&all_moments);
        if skips_frames {
            // A flash can fall between the samples, so the frames on which bolts reach their targets are sampled too.
            let contact_frames = shot.effects().filter_map(|effect| effect.contact_frame);
            let contacts: Vec<Moment> =
                contact_frames.map(Moment::Frame).filter(|contact| all_moments.contains(contact)).collect();
            samples.extend(evenly_spaced(&contacts));
        }
        framing = framing.with_samples(shot, samples, shown_moments)?;

        if !framing.is_lit && skips_frames {
            // The shot's list of events has the frame of every flash. It is the last resort, because making it grows
            // every bolt of the shot.
            let events = Sourced::try_record(|| shot.events_at(&all_moments))?;
            framing.frames_read.add(events.frames_read());
            let event_moments: Vec<Moment> = events.get().iter().map(|event| Moment::Frame(event.frame)).collect();
            framing = framing.with_samples(shot, evenly_spaced(&event_moments), shown_moments)?;
        }
        Ok(framing)
    }

    /// The framing widened to hold these `samples`.
    fn with_samples(self, shot: &Shot, mut samples: Vec<Moment>, shown_moments: &[Moment]) -> Result<Self> {
        samples.sort_by_key(|moment| number(*moment));
        samples.dedup();
        let framing = Relay::holding(self);
        let mut last_task = None;
        WindowRun::of(&samples).run(shot, |planner, window| {
            let sample = Relay::default();
            let same_sample = sample.clone();
            let sampling = window.add_task(planner, "framing", None, move |window| {
                Sourced::try_record(|| framing_of_moment(window)).map(|made| same_sample.put(made))
            });
            let framing = &framing;
            let is_shown = shown_moments.binary_search_by_key(&number(window.moment), |moment| number(*moment)).is_ok();
            last_task =
                Some(window.add_task(planner, "framing", last_task.into_iter().chain([sampling]), move |window| {
                    framing.update(|framing| framing.add_sample(window, &sample.take(), is_shown))
                }));
        })?;
        Ok(framing.take())
    }

    /// Adds the framing of one window's moment, and keeps its frame if that `is_shown` later and there is room.
    fn add_sample(&mut self, window: &Window<'_>, sample: &Sourced<Framing>, is_shown: bool) -> Result<()> {
        let frame = window.frame()?;
        self.framing.include_framing(sample.get());
        self.frames_read.add(sample.frames_read());
        self.is_lit = self.is_lit || total_light(&frame) > 0.0;
        if is_shown {
            self.kept_points += frame.layers.iter().map(|layer| layer.curves.points.len()).sum::<usize>();
            if self.kept_points <= MAX_KEPT_POINTS {
                window.share_frames(&mut self.kept_frames);
            }
        }
        Ok(())
    }
}

/// The framing of one moment's lightning, and of the objects that it strikes if it is lit.
pub(super) fn framing_of_moment(window: &Window<'_>) -> Result<Framing> {
    let frame = window.frame()?;
    let mut framing = Framing::default();
    framing.include(&frame);
    if total_light(&frame) > 0.0 {
        for name in window.shot.sim.struck() {
            framing.objects.extend(window.shot.bounds(name, window.moment)?);
        }
    }
    Ok(framing)
}

/// At most [`MAX_SAMPLES`] of the moments, at an even step from the first.
fn evenly_spaced(moments: &[Moment]) -> Vec<Moment> {
    let step = moments.len().div_ceil(MAX_SAMPLES).max(1);
    moments.iter().copied().step_by(step).collect()
}
