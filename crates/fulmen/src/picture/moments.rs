//! Finds the brightest moment of a shot, which is the one that a single picture of the whole shot shows.
//!
//! A *moment* is one frame of a shot, or the single sample of a still (a scene with no range of frames). A *window*
//! holds the frames that a picture of one moment needs.

use fulmen_sim::{Moment, Relay};

use crate::window::{SharedFrames, Window, WindowRun};
use crate::{Frame, Result, Shot};

/// Keeps the brightest of the windows that it is shown. Of equally bright ones, it keeps the earliest.
#[derive(Default)]
pub(crate) struct Brightest<'a> {
    window: Option<Window<'a>>,
    /// The [`total_light`] of that window's frame.
    light: f64,
}

impl<'a> Brightest<'a> {
    /// Compares one more window, whose frame has this much `light`.
    pub(crate) fn consider(&mut self, window: &Window<'a>, light: f64) {
        if self.window.is_none() || light > self.light {
            *self = Self { window: Some(window.clone()), light };
        }
    }

    /// The brightest window. At least one must have been considered.
    pub(crate) fn into_window(self) -> Window<'a> {
        self.window.expect("a picture has at least one moment")
    }
}

/// The window of the brightest of `moments`. The frames in `known_frames` are not made again.
pub(super) fn brightest_window<'a>(
    shot: &'a Shot,
    moments: &[Moment],
    known_frames: SharedFrames,
) -> Result<Window<'a>> {
    let brightest = Relay::holding(Brightest::default());
    let same_brightest = brightest.clone();
    let mut last_task = None;
    WindowRun::for_pictures(moments, known_frames).run(shot, move |planner, window| {
        let brightest = same_brightest.clone();
        last_task = Some(window.add_task(planner, "compare", last_task, move |window| {
            let light = total_light(&*window.frame()?);
            brightest.update(|brightest| brightest.consider(window, light));
            Ok(())
        }));
    })?;
    Ok(brightest.take().into_window())
}

/// How bright a frame is: the sum of the emission of all its points, plus its *flash*, which is how much it brightens
/// the whole scene. A point's emission is `energy` (its share of the current) times `life` (its brightness now).
///
/// The flash alone would rank a later stroke, which lights only the trunk, above the first stroke, which has all the
/// branches.
pub(crate) fn total_light(frame: &Frame) -> f64 {
    let points = frame.layers.iter().flat_map(|layer| layer.curves.energy.iter().zip(&layer.curves.life));
    let emission: f64 = points.map(|(energy, life)| f64::from(energy * life)).sum();
    emission + f64::from(frame.flash())
}
