//! Settles the defaults, the presets, the file and its overrides (changes such as `--set fps=25`) into one set of
//! checked settings.
//!
//! The order of strength is: defaults, then presets, then the file, then each override in turn. Once the scene's
//! objects are loaded, [`Resolved::drop_idle_settings`] finishes the job by taking out the settings that have no
//! effect.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fulmen_geo::SceneObject;
use serde_json::Value;

use super::effects::{EffectList, name_of, name_unnamed_effects, take_effects};
use super::located::Located;
use super::overrides::Override;
use super::preset::{self, PresetUser};
use super::written::{WrittenSettings, WrittenState};
use super::{check, stored};
use crate::{Error, InputError, Result, settings, spec};

/// The most characters in an effect's name.
const MAX_NAME_LENGTH: usize = 200;

/// Checked settings, and where each one was written.
#[derive(Debug)]
pub(crate) struct Resolved {
    pub(crate) settings: settings::Scene,
    /// The scene's file and the files of its presets.
    pub(crate) files: Vec<PathBuf>,
    /// The settings that were written at the top level of the scene.
    pub(crate) top: WrittenSettings,
    /// Each warning names something that the user wrote and that has no effect.
    pub(crate) warnings: Vec<String>,
    /// The settings that have no effect, whether or not they were written. It is filled in once the objects are loaded.
    pub(crate) idle: Vec<settings::IdleSetting>,
    /// The settings that were written for each effect, by the effect's name.
    effects: BTreeMap<String, WrittenSettings>,
    /// Whether the scene writes out every setting, as one that is printed from a baked file does.
    is_written_out: bool,
}

/// A setting that must go back to its default.
struct SettingReset {
    /// The name of the effect that has the setting, or `None` for the top level.
    effect: Option<String>,
    path: String,
    default: &'static Value,
}

impl Resolved {
    /// Resolves a parsed scene. `file` is where it came from, if anywhere, and its paths are relative to `folder`.
    pub(super) fn new(mut root: Located, overrides: &[Override], file: Option<&Path>, folder: &Path) -> Result<Self> {
        let is_written_out = stored::is_written_out(&root);
        if is_written_out {
            stored::migrate_recipe(&mut root);
        }
        let warnings = apply_overrides(&mut root, overrides)?;
        let effect_lists = take_effects(&mut root)?;

        let mut resolved = Self {
            settings: settings::Scene::default(),
            files: Vec::from_iter(file.map(Path::to_owned)),
            top: WrittenSettings::new(None, &root.location),
            warnings,
            idle: Vec::new(),
            effects: BTreeMap::new(),
            is_written_out,
        };
        let mut values = check::merge(spec::keys(), &[&root], &mut resolved.top)?;
        for list in &effect_lists {
            let tables = list.tables.iter().map(|effect| resolved.add_effect(effect, list, &root, folder));
            values[list.kind] = tables.collect::<Result<Value>>()?;
        }
        if resolved.effects.is_empty() {
            return Err(root.location.error("the scene has no effect; add a [[strike]] with `from` and `to`"));
        }
        resolved.settings = resolved.deserialize(values)?;
        // Haze depends on real distances, so only a scene that states its unit has any by default.
        if resolved.top.is_given("metres_per_unit") && !resolved.top.is_given("render.visibility") {
            resolved.settings.render.visibility = settings::Render::CLEAR_DAY_VISIBILITY;
        }

        // Effects that share a preset would each repeat its warning.
        let mut seen = BTreeSet::new();
        resolved.warnings.retain(|warning| seen.insert(warning.clone()));
        Ok(resolved)
    }

    /// Merges one effect of a `list` with its presets, and returns the value of each of its settings.
    fn add_effect(&mut self, effect: &Located, list: &EffectList, scene: &Located, folder: &Path) -> Result<Value> {
        let presets = PresetUser { scene, effect, keys: list.keys }.read_presets(folder)?;
        self.files.extend(presets.files);
        self.warnings.extend(presets.warnings);

        let name = name_of(effect);
        let mut written = WrittenSettings::new(Some(&name), &effect.location);
        let layers: Vec<&Located> = presets.tables.iter().chain([effect]).collect();
        let mut values = check::merge(list.keys, &layers, &mut written)?;
        if name.trim().is_empty() || name.chars().count() > MAX_NAME_LENGTH {
            return Err(written.error("name", format!("a name has 1 to {MAX_NAME_LENGTH} characters")));
        }
        if self.effects.contains_key(&name) {
            return Err(written.error("name", format!("another effect is called `{name}`")));
        }
        values["name"] = name.as_str().into();
        self.effects.insert(name, written);
        Ok(values)
    }

    /// Makes typed settings of checked values. It can fail, since a type such as a frame range checks more than its
    /// schema.
    fn deserialize(&self, values: Value) -> Result<settings::Scene> {
        serde_path_to_error::deserialize(values)
            .map_err(|error| self.top.error(&error.path().to_string(), error.inner()))
    }

    /// Warns of each written setting that has no effect, and puts its default back so that it changes nothing.
    ///
    /// The rules are those of [`settings::idle_settings`], and some of them depend on the scene's `objects`.
    pub(crate) fn drop_idle_settings(&mut self, objects: &BTreeMap<String, Box<dyn SceneObject>>) -> Result<()> {
        let mut resets = Vec::new();
        let mut warnings = Vec::new();
        let mut handled = BTreeSet::new();
        self.idle = settings::idle_settings(&self.settings, objects);
        for idle in &self.idle {
            for (path, setting) in self.written_for(idle.effect.as_deref()).settings_at(&idle.path) {
                if !handled.insert((idle.effect.clone(), path)) {
                    continue;
                }
                // `pose_frame` is the frame whose object positions a bolt is grown against. The scene that a baked file
                // stores has it filled in whether or not anything moves, so it is no mistake there.
                if self.is_written_out && path == "pose_frame" {
                    continue;
                }
                if let WrittenState::Changed { default } = setting.state {
                    resets.push(SettingReset { effect: idle.effect.clone(), path: path.clone(), default });
                } else if self.is_written_out {
                    // Nobody chose this value, since a scene that writes out every setting holds all the defaults.
                    continue;
                }
                if !preset::is_built_in(&setting.location) {
                    let owner = idle.effect.as_ref().map_or(String::new(), |name| format!("{name}."));
                    warnings.push(format!("{}: {owner}{path}: has no effect {}", setting.location, idle.reason));
                }
            }
        }
        self.warnings.extend(warnings);
        if !resets.is_empty() {
            self.settings = self.deserialize(values_after(&resets, &self.settings))?;
        }
        Ok(())
    }

    /// The settings that were written for the effect with this name, or else for the top level.
    fn written_for(&self, effect: Option<&str>) -> &WrittenSettings {
        effect.and_then(|name| self.effects.get(name)).unwrap_or(&self.top)
    }

    /// Converts an error of the simulation, and points it at the place where its setting was written.
    pub(crate) fn explain(&self, error: fulmen_sim::Error) -> Error {
        match error {
            fulmen_sim::Error::Setting { effect, key, code, cause } => {
                let error = self.written_for(effect.as_deref()).error(&key.to_string(), cause);
                error.map_input(|error| InputError { code, ..error }.into())
            }
            fulmen_sim::Error::Io { path, cause } => Error::Io { path, cause: std::io::Error::other(cause) },
            fulmen_sim::Error::Cancelled => Error::Cancelled,
        }
    }
}

/// Applies the overrides in order, and leaves every effect with a name. Returns a warning for each that did nothing.
fn apply_overrides(root: &mut Located, overrides: &[Override]) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for change in overrides {
        // An override may add effects or take a name away, and the next one may refer to an effect by name.
        name_unnamed_effects(root);
        let has_changed = change.apply(root)?;
        // Only a removal can change nothing. A program that sends null just wants the default, but a person who types
        // an empty value for a key that is not there may have made a mistake.
        if !has_changed && change.is_typed {
            let cause = "has no effect, since the scene's file gives no such key to take out";
            warnings.push(format!("{}: {cause}", change.location));
        }
    }
    name_unnamed_effects(root);
    Ok(warnings)
}

/// The values of a scene's settings, with the defaults of `resets` put back.
fn values_after(resets: &[SettingReset], scene: &settings::Scene) -> Value {
    let mut resets_by_effect = BTreeMap::<Option<&str>, Vec<&SettingReset>>::new();
    for reset in resets {
        resets_by_effect.entry(reset.effect.as_deref()).or_default().push(reset);
    }
    let apply = |table: &mut Value, effect: Option<&str>| {
        for reset in resets_by_effect.get(&effect).into_iter().flatten() {
            if let Some(value) = value_at(table, &reset.path) {
                value.clone_from(reset.default);
            }
        }
    };

    let mut values = spec::plain_json(scene);
    apply(&mut values, None);
    for (kind, _) in spec::effects() {
        for effect in values[kind].as_array_mut().into_iter().flatten() {
            let name = effect["name"].as_str().unwrap_or_default().to_owned();
            apply(effect, Some(&name));
        }
    }
    values
}

/// The value at a dotted path. The name of an object in the path may itself hold dots.
fn value_at<'a>(table: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    if let Some(rest) = path.strip_prefix("objects.") {
        let (object, setting) = rest.rsplit_once('.')?;
        return table.get_mut("objects")?.get_mut(object)?.get_mut(setting);
    }
    path.split('.').try_fold(table, |value, name| value.get_mut(name))
}
