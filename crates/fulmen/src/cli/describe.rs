//! The commands that write no file and only describe something: `check`, `info` and `new`.
//!
//! A *recipe* is the record, inside every file that Fulmen writes, of the scene and the options that made it.

use std::fs::File;
use std::path::Path;

use fulmen_io::read::Model;
use serde::Deserialize;
use serde_json::{Value, json};

use super::app::{App, FAILURE, SUCCESS};
use super::args::{TaskArgs, picture_arguments};
use super::bake::{DEFAULT_EXTENSIONS, default_outputs, list_outputs};
use super::console::{print, print_lines};
use crate::content::Content;
use crate::output::is_abridged;
use crate::scene::preset_summaries;
use crate::text::counted;
use crate::{Error, Job, PictureFlags, REVISION, Result, Shot, Unfinished, VERSION, preset, recipe};

const NO_RECIPE: &str = "Fulmen did not write this file, or it is damaged";
const NO_KEYFRAMES: &str = "the keyframes of its scene are stored only in the file of the shot's first frame, which is \
                            not beside it, or was baked from other keyframes";

impl App {
    /// Checks a scene and describes it. With outputs, it also lists those that are not done. Returns the exit status.
    pub(super) fn check(&self, path: &Path, task: &TaskArgs) -> Result<u8> {
        let scene = task.load(path)?;
        let job = task.job()?;
        let shot = self.open(&scene)?;
        // This refuses `--frames` for a scene that has no range of frames.
        shot.moments(job.frames.as_ref())?;
        print_shot(path, &shot, &job)?;
        if !job.outputs.is_empty() {
            return print_unfinished(&shot.unfinished(&job)?, shot.files(&job)?.len());
        }
        shot.check_render(&job)?;
        let outputs = default_outputs(&scene, &DEFAULT_EXTENSIONS);
        print(&format!("Without -o, `fulmen bake` writes {}\n", list_outputs(&outputs)))?;
        Ok(SUCCESS)
    }

    /// Prints the scene that made a file.
    pub(super) fn print_scene(&self, path: &Path) -> Result<()> {
        check_readable(path)?;
        let recipe = recipe(path).ok_or_else(|| Error::in_file(path, NO_RECIPE))?;
        if is_abridged(&recipe["scene"]) {
            return Err(Error::in_file(path, NO_KEYFRAMES));
        }
        if recipe["fulmen"] != VERSION || recipe["revision"] != REVISION {
            let warning = "another release or revision made this file, so its scene may bake differently now";
            self.console.warn(&format!("{}: {warning}", path.display()));
        }
        print(&scene_file(path, recipe)?)
    }
}

/// Prints a line on the shot's frames, one on each of the scene's objects, and one on each lightning effect.
fn print_shot(path: &Path, shot: &Shot, job: &Job) -> Result<()> {
    let settings = shot.settings();
    let duration = match job.frames.as_ref().or(settings.frames.as_ref()) {
        Some(frames) => {
            let fps_to_three_places = (settings.fps * 1000.0).round() / 1000.0;
            format!("{} ({frames}) at {fps_to_three_places} fps", counted(frames.as_slice().len(), "frame"))
        }
        None => "a still".to_owned(),
    };
    let mut lines = vec![format!("{}: {duration}, seed {}", path.display(), settings.seed)];
    for (name, object) in &settings.objects {
        let source = object.file.as_deref().unwrap_or("typed in the scene");
        let motion = if shot.sim.world().is_animated(name) { ", animated" } else { "" };
        lines.push(format!("  object {name}: {source}{motion}"));
    }
    for summary in shot.sim.summaries() {
        lines.push(format!("  {} {}: {}", summary.kind, summary.name, summary.text));
    }
    print_lines(lines)
}

/// Lists what is not done among `file_count` files, and returns the exit status.
pub(super) fn print_unfinished(unfinished: &[Unfinished], file_count: usize) -> Result<u8> {
    if unfinished.is_empty() {
        print(&format!("{} complete\n", counted(file_count, "file")))?;
        Ok(SUCCESS)
    } else {
        print_lines(unfinished)?;
        Ok(FAILURE)
    }
}

/// Describes the contents of a model or a cache, and prints the recipe of any file that Fulmen wrote.
pub(super) fn info(path: &Path, as_json: bool) -> Result<()> {
    check_readable(path)?;
    let recipe = recipe(path);
    // An extension that Fulmen does not write, such as .obj, may still be that of a model which it reads.
    let may_be_a_model = matches!(Content::of(path), Ok(Content::Cache(_) | Content::Vdb) | Err(_));
    let model = if may_be_a_model { Some(Model::open(path)?.describe()?) } else { None };
    if model.is_none() && recipe.is_none() {
        return Err(Error::in_file(path, NO_RECIPE));
    }
    if as_json {
        return print(&format!("{:#}\n", json!({ "file": path.to_string_lossy(), "model": model, "recipe": recipe })));
    }
    print_lines(model)?;
    if let Some(recipe) = recipe {
        print(&scene_file(path, recipe)?)?;
    }
    Ok(())
}

/// Gives the system's reason if a file cannot be opened, which the lack of a recipe would not tell.
fn check_readable(path: &Path) -> Result<()> {
    File::open(path).map_err(Error::reading(path))?;
    Ok(())
}

/// Writes out the scene in the recipe of the file at `path` as TOML. Comments at the top hold the rest of the recipe,
/// and the arguments that bake the file again.
fn scene_file(path: &Path, mut recipe: Value) -> Result<String> {
    let mut scene = recipe["scene"].take();
    if let Some(settings) = scene.as_object_mut()
        && let Some(frame) = recipe["frame"].as_i64()
    {
        settings.entry("frames").or_insert(frame.to_string().into());
    }

    let mut text = String::new();
    for (name, value) in recipe.as_object().into_iter().flatten() {
        if !value.is_null() && *value != json!({}) {
            text += &format!("# {name}: {value}\n");
        }
    }
    text += &format!("# bake with: {}\n", bake_arguments(path, &recipe, &scene).join(" "));
    text += &toml::to_string(&scene).map_err(|cause| Error::in_file(path, cause))?;
    Ok(text)
}

/// The arguments with which a recipe's `scene` bakes the file at `path` again.
fn bake_arguments(path: &Path, recipe: &Value, scene: &Value) -> Vec<String> {
    let stem = if recipe["frame"].is_null() { "NAME" } else { "NAME.####" };
    let mut arguments = vec![format!("-o {stem}.{}", path.extension().unwrap_or_default().display())];
    if let Some(frames) = recipe["frames"].as_str()
        && scene["frames"] != frames
    {
        arguments.push(format!("--frames={frames}"));
    }
    arguments.extend(picture_arguments(PictureFlags::deserialize(&recipe["look"]).unwrap_or_default()));
    arguments
}

/// Prints the text of a built-in preset, or with no name, lists the presets.
pub(super) fn new(name: Option<&str>) -> Result<()> {
    match name {
        Some(name) => print(preset(name)?),
        None => print_lines(preset_summaries().map(|(name, description)| format!("{name:<18}{description}"))),
    }
}
