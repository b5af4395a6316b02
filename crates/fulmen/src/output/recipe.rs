//! Recipes: the record, kept inside every output, of what made it.
//!
//! A recipe is a JSON object with the release (`fulmen`), the `revision` of the algorithms, the resolved `scene`, the
//! hashes of the models and of any background footage (`inputs`), the file's `frame` or `frames`, and for a picture its
//! options (`look`). It serves three ends. `fulmen info` prints a scene that bakes the same file again. `--resume`
//! skips a file whose recipe is the one that it would write. And a task can tell that a file holds other frames of its
//! own scene.
//!
//! A recipe holds only what its file depends on, so that a change to anything else does not make the file stale.

use std::path::Path;

use fulmen_sim::Moment;
use serde_json::{Value, json};

use super::camera;
use super::plan::PlannedFile;
use crate::content::Content;
use crate::picture::{Footage, PictureFlags, PictureOptions};
use crate::shot::number;
use crate::{FrameRange, Shot, VERSION, spec};

/// The revision of the algorithms, as recorded in every output. It is raised whenever a change to Fulmen makes the same
/// scene bake to different files.
pub const REVISION: u32 = 23;

/// The recipe in a file that Fulmen wrote, or `None` if there is none or the file is not whole.
///
/// Its `scene` is fit for [`Scene::build`](crate::Scene::build).
pub fn recipe(path: impl AsRef<Path>) -> Option<Value> {
    let path = path.as_ref();
    let is_picture = Content::of(path).ok()?.is_picture();
    let text = if is_picture { fulmen_render::recipe(path)? } else { fulmen_io::write::recipe(path)? };
    let recipe: Value = serde_json::from_str(&text).ok()?;
    recipe.get("scene").is_some().then_some(recipe)
}

/// Makes the recipes of one job's files.
pub(super) struct Recipes<'a> {
    shot: &'a Shot,
    /// The frames that the job writes, or the single sample of a still (a scene with no range of frames).
    moments: Vec<Moment>,
    /// The job's frames as a range. A still has none.
    job_frames: Option<FrameRange>,
    /// The part that all the recipes share. It is `None` for a shot whose files hold no recipe, as in the tests that
    /// compare files with stored hashes.
    shared: Option<Value>,
    /// Whether the lightning's shape depends on the camera, as when a bolt gets more detail near it.
    camera_affects_geometry: bool,
    picture: PictureOptions,
    /// The background footage (plates), depth passes and mattes that the job's pictures show.
    footage: Vec<Footage>,
}

impl<'a> Recipes<'a> {
    pub(super) fn new(shot: &'a Shot, moments: &[Moment], picture: &PictureOptions) -> Self {
        let scene = scene_with_hashes(shot);
        let camera_affects_geometry = camera::affects_geometry(&scene);
        let shared = json!({ "fulmen": VERSION, "revision": REVISION, "scene": scene, "inputs": shot.hashes });
        Self {
            shot,
            moments: moments.to_vec(),
            job_frames: FrameRange::of(moments.iter().copied().filter_map(number)),
            shared: shot.is_signed.then_some(shared),
            camera_affects_geometry,
            picture: *picture,
            // If a plate's path is wrong and a picture needs it, the plan has already refused the job.
            footage: Footage::shown(shot, picture).unwrap_or_default(),
        }
    }

    /// The recipe of a file of the kind `content` that holds one `frame` of a sequence, or else all the job's frames.
    pub(super) fn of(&self, content: Content, frame: Option<i32>) -> Value {
        let Some(mut recipe) = self.shared.clone() else { return json!({}) };
        let frames = match (frame, content) {
            (Some(frame), _) => FrameRange::of([frame]),
            // The USD layer that stitches a sequence together covers the whole shot, whichever task writes it.
            (None, Content::Clips(_)) => self.shot.settings().frames.clone(),
            (None, _) => self.job_frames.clone(),
        };

        if content.is_picture() {
            recipe["look"] = json!(PictureFlags::from(self.picture));
            let shown_frames = frames.as_ref().map_or(&[][..], FrameRange::as_slice);
            for footage in &self.footage {
                recipe["inputs"][footage.key] = footage.digest(self.shot, shown_frames).into();
            }
        } else if let Some(scene) = recipe["scene"].as_object_mut() {
            scene.shift_remove("render");
        }
        if !self.camera_affects_geometry {
            self.record_use_of_camera(&mut recipe, content, frame);
        }

        let Some(frames) = frames else { return recipe };
        // Two kinds of file depend on the scene's whole range of frames. A picture with no camera is framed to fit all
        // of it, and an arc that is already burning has an event on its first frame. Any other file records only its
        // own frames, and so stays current when the scene's range is widened.
        let is_framed_automatically = content.is_picture() && !self.picture.uses_camera_of(self.shot);
        let has_arc_events =
            content == Content::Events && self.shot.effects().any(|effect| effect.kind == crate::EffectKind::Arc);
        let depends_on_scene_range = is_framed_automatically || has_arc_events;
        if !depends_on_scene_range {
            recipe["scene"]["frames"] = frames.to_string().into();
        }
        match frame {
            Some(frame) => recipe["frame"] = frame.into(),
            None => recipe["frames"] = frames.to_string().into(),
        }
        recipe
    }

    /// Records only what a file takes from a camera that affects no geometry.
    ///
    /// Caches and volumes take nothing, so the camera is left out. Pictures and events get a digest of what they take.
    fn record_use_of_camera(&self, recipe: &mut Value, content: Content, frame: Option<i32>) {
        let own_moment = frame.map(Moment::Frame);
        let moments = if own_moment.is_some() { own_moment.as_slice() } else { &self.moments };
        let digest = if content == Content::Events {
            camera::listener_digest(self.shot, moments)
        } else if content.is_picture() {
            let shutter = if self.picture.is_element() { self.shot.settings().render.shutter } else { 0.0 };
            camera::view_digest(self.shot, moments, shutter)
        } else {
            camera::remove_from_recipe(recipe);
            None
        };
        if let Some(digest) = digest {
            recipe["camera"] = digest.into();
        }
    }

    /// Whether a file exists, is whole, and has the recipe that this job would give it.
    pub(super) fn is_current(&self, file: &PlannedFile) -> bool {
        recipe(&file.path).is_some_and(|stored| normalise(stored) == normalise(self.of(file.content, file.frame)))
    }
}

/// Prepares a recipe for comparison. If it has a digest of what it takes from the camera, the camera's file is left
/// out.
fn normalise(mut recipe: Value) -> Value {
    if recipe["camera"].is_string() {
        camera::remove_from_recipe(&mut recipe);
    }
    recipe
}

/// The shot's settings as JSON, with the hash of each object's files, so that baking them again checks the models.
fn scene_with_hashes(shot: &Shot) -> Value {
    let mut scene = spec::plain_json(shot.settings());
    for (name, hash) in &shot.hashes {
        if let Some(object) = scene["objects"].get_mut(name)
            && object["file"].is_string()
        {
            object["hash"] = hash.as_str().into();
        }
    }
    drop_unset(&mut scene);
    scene
}

/// Drops the settings that have no value, and each `preset`, whose values are already in its effect.
fn drop_unset(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        Value::Object(entries) => {
            entries.retain(|name, value| {
                let names_a_preset = name == "preset" && value.is_string();
                !value.is_null() && !names_a_preset
            });
            entries.values_mut().for_each(drop_unset);
        }
        _ => {}
    }
}
