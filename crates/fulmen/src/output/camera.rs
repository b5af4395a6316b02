//! What each output takes from the scene's camera, so that a new version of the camera makes stale only the files that
//! it really changes.
//!
//! A file is *stale* when its recipe, the record inside it of what made it, differs from the one that a bake would
//! write now. A camera from a model file would make every file stale whenever that file's hash changed. So a picture
//! records a digest of the view through the camera, and an event file a digest of where the thunder is heard from.
//!
//! A *moment* is one frame of a shot, or the single sample of a scene that has no range of frames.

use std::fmt::Write;

use fulmen_render::STAGES;
use fulmen_sim::Moment;
use serde_json::Value;

use crate::settings::SceneCamera;
use crate::{Shot, spec};

/// Each frame is cut into this many steps to sample the camera's position, which sets the delay of the thunder. More
/// steps would notice a briefer change in the camera's path.
const LISTENER_STEPS: usize = 4;

/// The time for which the shutter is open is cut into this many steps to sample the view. Motion blur samples the
/// camera at the middles of `STAGES` equal intervals, and twice as many steps land on all those times.
const SHUTTER_STEPS: usize = 2 * STAGES;

/// Whether any effect in a recipe's `scene` may depend on the camera, as one with `closeup.near = "camera"` does, whose
/// bolt gets more detail near the camera.
pub(super) fn affects_geometry(scene: &Value) -> bool {
    let camera = &scene["camera"];
    // If the camera is in the object called `ground`, a storm may strike that object, though no setting names it.
    camera == "ground" || spec::effects().any(|(kind, _)| names_camera(&scene[kind], camera))
}

/// Whether a value, or anything inside it, is the word "camera" or the name of the `camera`'s object.
fn names_camera(value: &Value, camera: &Value) -> bool {
    match value {
        Value::String(text) => text == "camera" || value == camera,
        Value::Array(items) => items.iter().any(|item| names_camera(item, camera)),
        Value::Object(entries) => entries.values().any(|entry| names_camera(entry, camera)),
        _ => false,
    }
}

/// Takes the camera out of a recipe. If the camera is in an object, that object and its hash go too.
pub(super) fn remove_from_recipe(recipe: &mut Value) {
    let mut remove = |table: &str, name: &str| recipe.pointer_mut(table)?.as_object_mut()?.shift_remove(name);
    if let Some(Value::String(object_name)) = remove("/scene", "camera") {
        remove("/scene/objects", &object_name);
        remove("/inputs", &object_name);
    }
}

/// A digest of the view through the camera at these moments, with the shutter open for `shutter` frames.
///
/// Returns `None` if the recipe must keep the camera whole: because the camera is typed in the scene, because its
/// object has surfaces that show in the picture, or because it cannot be read at one of these times.
pub(super) fn view_digest(shot: &Shot, moments: &[Moment], shutter: f64) -> Option<String> {
    let Some(SceneCamera::Object(name)) = &shot.settings().camera else { return None };
    // The lens on the shot's first frame may set the size of all its pictures.
    let first_camera = shot.camera(shot.first_moment()).ok()??;
    let mut description = format!("{:?}", first_camera.lens);
    let last_step = if shutter > 0.0 { SHUTTER_STEPS } else { 0 };
    for &moment in moments {
        let frame = shot.pose_frame(moment);
        if shot.collider(name, frame).ok()?.has_surface() {
            return None;
        }
        for step in 0..=last_step {
            let time = frame + shutter * (step as f64 / SHUTTER_STEPS as f64 - 0.5);
            _ = write!(description, "{:?}", shot.camera_at(time).ok()?);
        }
        // Each frame is added to the digest of those before it, so the text stays short.
        description = digest(&description);
    }
    Some(description)
}

/// A digest of where the camera stands during these moments, which sets the delay of the thunder.
///
/// Returns `None` if the recipe must keep the camera whole, because it is typed in the scene or cannot be read at one
/// of these times.
pub(super) fn listener_digest(shot: &Shot, moments: &[Moment]) -> Option<String> {
    let Some(SceneCamera::Object(_)) = &shot.settings().camera else { return None };
    let mut description = String::new();
    for &moment in moments {
        let frame = shot.pose_frame(moment);
        for step in 0..=LISTENER_STEPS {
            let camera = shot.camera_at(frame + step as f64 / LISTENER_STEPS as f64).ok()??;
            _ = write!(description, "{}", camera.to_world.translation);
        }
        description = digest(&description);
    }
    Some(description)
}

/// The 128-bit MurmurHash3 of a text, in hexadecimal.
pub(super) fn digest(text: &str) -> String {
    format!("{:032x}", murmur3::murmur3_x64_128_of_slice(text.as_bytes(), 0))
}
