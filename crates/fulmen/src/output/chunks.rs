//! Keeps a bake of a few frames from overwriting a file that holds other frames of the same scene.
//!
//! A *chunk* is a task that bakes only some frames of a shot, as with `--frames 1020-1024`. If it is aimed at a name
//! with no place for the frame number, it would replace the file that holds the other frames. The file's *recipe*,
//! which is the record inside it of what made it, tells whether those frames are of the same scene and so would be
//! lost.

use serde_json::Value;

use super::plan::PlannedFile;
use super::recipe::{Recipes, stored_recipe};
use super::{camera, keyframes};
use crate::{Error, FrameRange, Result};

/// Refuses to replace what is at a `file`'s path, if it holds frames of the same scene that the new file would not
/// hold.
pub(super) fn check_no_frame_is_lost(file: &PlannedFile, recipes: &Recipes<'_>) -> Result<()> {
    let Some(old_recipe) = stored_recipe(&file.path) else { return Ok(()) };
    let new_recipe = recipes.like(file.content, file.frame, &old_recipe)?;
    let Some((old_frames, new_frames)) = frames_of(&old_recipe).zip(frames_of(&new_recipe)) else { return Ok(()) };
    let keeps_every_frame = old_frames.as_slice().iter().all(|&frame| new_frames.contains(frame));
    if keeps_every_frame || !is_same_scene(old_recipe, new_recipe) {
        return Ok(());
    }
    let cause = format!(
        "frames {new_frames} would replace frames {old_frames} of the same scene; chunks need a file for each frame, \
         so put #### in the name. To replace the file on purpose, delete it first"
    );
    Err(Error::in_file(&file.path, cause))
}

/// The frames that a recipe's file holds. A scene with no range of frames gives `None`.
fn frames_of(recipe: &Value) -> Option<FrameRange> {
    match recipe["frame"].as_i64() {
        Some(frame) => FrameRange::of([i32::try_from(frame).ok()?]),
        None => recipe["frames"].as_str()?.parse().ok(),
    }
}

fn is_same_scene(old_recipe: Value, new_recipe: Value) -> bool {
    let is_same_release = ["fulmen", "revision"].iter().all(|name| old_recipe[name] == new_recipe[name]);
    let old_scene = without_frames(old_recipe);
    let new_scene = without_frames(new_recipe);
    // Another release of Fulmen may record other settings, so only those that both recipes have are compared. Its file
    // is still protected, since this release may not be able to make the same one again.
    if is_same_release { old_scene == new_scene } else { agree_where_both_give(&old_scene, &new_scene) }
}

/// Takes out of a recipe the release, and everything that depends on which frames its file holds.
fn without_frames(mut recipe: Value) -> Value {
    if recipe["camera"].is_string() {
        camera::remove_from_recipe(&mut recipe);
    }
    keyframes::abridge(&mut recipe["scene"]);
    if let Some(scene) = recipe["scene"].as_object_mut() {
        scene.shift_remove("frames");
    }
    // The hash of background footage, such as `render.plate`, covers only the frames that the file shows.
    if let Some(inputs) = recipe["inputs"].as_object_mut() {
        inputs.retain(|name, _| !name.starts_with("render."));
    }
    if let Some(entries) = recipe.as_object_mut() {
        entries.retain(|name, _| !["fulmen", "revision", "frame", "frames", "camera"].contains(&name.as_str()));
    }
    recipe
}

/// Whether two values are equal, apart from the entries that only one of their tables has.
fn agree_where_both_give(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old_entries), Value::Object(new_entries)) => old_entries.iter().all(|(name, old_entry)| {
            new_entries.get(name).is_none_or(|new_entry| agree_where_both_give(old_entry, new_entry))
        }),
        (Value::Array(old_items), Value::Array(new_items)) => {
            let mut pairs = old_items.iter().zip(new_items);
            old_items.len() == new_items.len() && pairs.all(|(old, new)| agree_where_both_give(old, new))
        }
        _ => old == new,
    }
}
