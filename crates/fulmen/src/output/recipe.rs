//! Recipes: the record, kept inside every output, of what made it.
//!
//! A recipe is a JSON object with the release (`fulmen`), the `revision` of the algorithms, the resolved `scene`, the
//! hashes of the models and of any background footage (`inputs`), the file's `frame` or `frames`, and for a picture its
//! options (`look`). It serves three ends. `fulmen info` prints a scene that bakes the same file again. `--resume`
//! skips a file whose recipe is the one that it would write. And a task can tell that a file holds other frames of its
//! own scene.
//!
//! A recipe holds only what its file depends on, so that a change to anything else does not make the file stale. Of a
//! model with a file for each frame, it hashes only the frames that were read. Nor does the recipe of one frame grow
//! with the length of the shot, since long tables of keyframes are left to the sequence's first file.

use std::collections::BTreeMap;
use std::path::Path;

use fulmen_sim::{FramesRead, Moment};
use serde_json::{Value, json};

use super::plan::PlannedFile;
use super::{camera, keyframes};
use crate::content::Content;
use crate::models::InputHash;
use crate::picture::{Footage, PictureFlags, PictureOptions};
use crate::shot::number;
use crate::{FrameRange, Result, Shot, VERSION, spec};

/// The revision of the algorithms, as recorded in every output. It is raised whenever a change to Fulmen makes the same
/// scene bake to different files.
pub const REVISION: u32 = 27;

/// The recipe in a file that Fulmen wrote, or `None` if there is none or the file is not whole.
///
/// Its `scene` is fit for [`Scene::build`](crate::Scene::build). If the file is one frame of a sequence, any long
/// tables of keyframes are taken from the sequence's first file, which must be beside it.
pub fn recipe(path: impl AsRef<Path>) -> Option<Value> {
    let path = path.as_ref();
    let mut recipe = stored_recipe(path)?;
    if keyframes::is_abridged(&recipe["scene"])
        && let Some(frame) = recipe["frame"].as_i64()
    {
        for mut other in keyframes::files_of_same_sequence(path, frame).iter().filter_map(|file| stored_recipe(file)) {
            keyframes::restore(&mut recipe["scene"], other["scene"].take());
            if !keyframes::is_abridged(&recipe["scene"]) {
                // As the first frame of a shot of its own, this file would be baked with its keyframes inside it.
                if recipe["scene"]["frames"] == frame.to_string().as_str() {
                    recipe["scene"]["frames"] = format!("{},{frame}", other["frame"]).into();
                }
                break;
            }
        }
    }
    Some(recipe)
}

/// The recipe in a file, just as it is stored.
pub(super) fn stored_recipe(path: &Path) -> Option<Value> {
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
    /// The shot's settings.
    whole_scene: Value,
    /// The same with a digest in place of each long table of keyframes.
    abridged_scene: Value,
    /// Whether the lightning's shape depends on the camera, as when a bolt gets more detail near it.
    camera_affects_geometry: bool,
    picture: PictureOptions,
    /// The background footage (plates), depth passes and mattes that the job's pictures show.
    footage: Vec<Footage>,
}

impl<'a> Recipes<'a> {
    pub(super) fn new(shot: &'a Shot, moments: &[Moment], picture: &PictureOptions) -> Self {
        let mut whole_scene = spec::plain_json(shot.settings());
        // Each `hash` is set now, so that it keeps its place among its object's settings.
        set_hashes(&mut whole_scene, shot.hashes.keys().map(|name| (name, "")));
        drop_unset(&mut whole_scene);
        let mut abridged_scene = whole_scene.clone();
        keyframes::abridge(&mut abridged_scene);
        Self {
            shot,
            moments: moments.to_vec(),
            job_frames: FrameRange::of(moments.iter().copied().filter_map(number)),
            camera_affects_geometry: camera::affects_geometry(&whole_scene),
            whole_scene,
            abridged_scene,
            picture: *picture,
            // If a plate's path is wrong and a picture needs it, the plan has already refused the job.
            footage: Footage::shown(shot, picture).unwrap_or_default(),
        }
    }

    /// The recipe of a file of the kind `content` that holds one `frame` of a sequence, or else all the job's frames.
    ///
    /// `frames_read` says when the scene's objects were read to make it, apart from what opening the shot read.
    pub(super) fn of(&self, content: Content, frame: Option<i32>, mut frames_read: FramesRead) -> Result<Value> {
        frames_read.add(self.shot.sim.opening_reads());
        self.with_hashes(content, frame, |name, hash| {
            hash.of_frames(&self.shot.sim.world().frames_read_of(name, &frames_read))
        })
    }

    /// The recipe that such a file would have if it were made from the same frames of the objects as one with the
    /// `stored` recipe.
    pub(super) fn like(&self, content: Content, frame: Option<i32>, stored: &Value) -> Result<Value> {
        self.with_hashes(content, frame, |name, hash| match stored["inputs"][name].as_str() {
            Some(stored_hash) => hash.like(stored_hash),
            None => hash.of_frames(&[]),
        })
    }

    /// Whether a file's recipe can be known before the file is made. It cannot if an object has a file for each frame.
    pub(super) fn is_known_in_advance(&self) -> bool {
        self.shot.hashes.values().all(|hash| matches!(hash, InputHash::Whole(_)))
    }

    /// A recipe in which `hash_of` gives the hash of each object, from its name.
    fn with_hashes(
        &self,
        content: Content,
        frame: Option<i32>,
        hash_of: impl Fn(&str, &InputHash) -> Result<String>,
    ) -> Result<Value> {
        // The tests that compare files with stored hashes leave out the recipe.
        if !self.shot.is_signed {
            return Ok(json!({}));
        }
        let mut hashes = BTreeMap::new();
        for (name, hash) in &self.shot.hashes {
            hashes.insert(name, hash_of(name, hash)?);
        }
        let mut scene = if self.is_abridged(frame) { &self.abridged_scene } else { &self.whole_scene }.clone();
        set_hashes(&mut scene, hashes.iter().map(|(&name, hash)| (name, hash.as_str())));
        let mut recipe = json!({ "fulmen": VERSION, "revision": REVISION, "scene": null, "inputs": hashes });
        recipe["scene"] = scene;
        Ok(self.for_file(recipe, content, frame))
    }

    /// Whether the file of this `frame` of a sequence leaves long tables of keyframes to the sequence's first file.
    fn is_abridged(&self, frame: Option<i32>) -> bool {
        frame.is_some() && frame != number(self.shot.first_moment())
    }

    /// Adds to a `recipe` what belongs to one file, and takes out what that file does not depend on.
    fn for_file(&self, mut recipe: Value, content: Content, frame: Option<i32>) -> Value {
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
        let Some(mut stored) = stored_recipe(&file.path) else { return false };
        if self.is_abridged(file.frame) {
            // The file may have been the sequence's first, before the shot's range was widened.
            keyframes::abridge(&mut stored["scene"]);
        }
        self.like(file.content, file.frame, &stored).is_ok_and(|wanted| normalise(wanted) == normalise(stored))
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

/// Gives each object of a `scene` that comes from a file its hash, so that baking the scene again checks the models.
fn set_hashes<'a>(scene: &mut Value, hashes: impl Iterator<Item = (&'a String, &'a str)>) {
    for (name, hash) in hashes {
        if let Some(object) = scene["objects"].get_mut(name)
            && object["file"].is_string()
        {
            object["hash"] = hash.into();
        }
    }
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
