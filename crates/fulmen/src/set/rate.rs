//! A scene that gives no `fps` takes its frame rate from its animated model files, so that the lightning keeps in step
//! with them. This module finds that rate, and refuses a scene whose files disagree.

use std::ops::RangeInclusive;
use std::path::Path;

use fulmen_io::read::Model;

use crate::scene::Resolved;
use crate::settings::{self, Object, exact_rate};
use crate::{Error, Result, Session, text};

/// The frame rates that a scene can have.
const SCENE_FPS_RANGE: RangeInclusive<f64> = 1.0..=10_000.0;
/// A recorded frame rate is rounded to a multiple of one over this, since one that comes from a period is seldom exact.
const FPS_ROUNDING_SCALE: f64 = 1000.0;

/// The frame rate of one object's file.
struct RecordedRate {
    fps: f64,
    /// A clause for error messages that names the object, its file and its rate.
    description: String,
}

/// Gives a scene that has no `fps` setting the rate that its animated objects record, if any does. `folder` is the one
/// that the scene's paths are relative to.
pub(crate) fn adopt_rate(mut scene: Resolved, folder: &Path, session: &Session) -> Result<Resolved> {
    if scene.top.is_given("fps") {
        return Ok(scene);
    }
    let mut first_rate: Option<RecordedRate> = None;
    for (name, object) in &scene.settings.objects {
        let fps = match recorded_fps(object, &scene.settings, folder, session) {
            Ok(Some(fps)) => fps,
            Ok(None) => continue,
            // A missing or damaged model is skipped here. It is reported when the objects are loaded.
            Err(Error::Input(_)) => continue,
            Err(other) => return Err(other),
        };
        let file = object.file.as_deref().unwrap_or_default();
        let description = format!("`{name}` ({file}) is at {} fps", rounded(fps));
        let refusal = |cause: String| {
            scene.top.error(&format!("objects.{name}.file"), format!("{cause}; give the scene an `fps`"))
        };
        if let Some(first) = &first_rate
            && first.fps != fps
        {
            return Err(refusal(format!("{}, but {description}", first.description)));
        }
        if !SCENE_FPS_RANGE.contains(&fps) {
            let lowest = SCENE_FPS_RANGE.start();
            let highest = SCENE_FPS_RANGE.end();
            return Err(refusal(format!("{description}, but a scene's rate must be from {lowest} to {highest}")));
        }
        if first_rate.is_none() {
            first_rate = Some(RecordedRate { fps, description });
        }
    }
    if let Some(rate) = first_rate {
        scene.settings.fps = rate.fps;
    }
    Ok(scene)
}

/// Returns the frame rate of an object's file, if the file records one and the object is animated.
fn recorded_fps(object: &Object, scene: &settings::Scene, folder: &Path, session: &Session) -> Result<Option<f64>> {
    let Some(file) = &object.file else { return Ok(None) };
    let path = text::path_in(folder, file)?;
    if !Model::may_record_fps(&path) {
        return Ok(None);
    }
    let model = session.models.open(&path)?;
    let Some(fps) = model.fps() else { return Ok(None) };
    if !model.object(object, scene)?.object.is_animated() {
        return Ok(None);
    }
    // This turns a rounded rate such as 23.976 into the exact rate that it stands for.
    Ok(Some(exact_rate(rounded(fps))))
}

fn rounded(fps: f64) -> f64 {
    (fps * FPS_ROUNDING_SCALE).round() / FPS_ROUNDING_SCALE
}
