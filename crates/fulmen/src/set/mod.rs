//! This module loads a scene's *set*: the objects in its `[objects]` table, which lightning strikes, follows or avoids.
//!
//! An object comes from a model file, is typed into the scene (as a sphere or a point is), or is given in memory by a
//! program. Each becomes a [`SceneObject`], which gives its geometry at any time.

mod check;
mod inline;
mod rate;

use std::collections::BTreeMap;
use std::path::PathBuf;

use fulmen_geo::SceneObject;
pub(crate) use rate::adopt_rate;

use self::check::check_object;
use self::inline::inline_object;
use crate::models::InputHash;
use crate::scene::{Resolved, Scene};
use crate::{Error, Result, Session, text};

/// A scene's objects, and the files that they came from.
#[derive(Default)]
pub(crate) struct Set {
    /// The objects, by their names in the scene.
    pub(crate) objects: BTreeMap<String, Box<dyn SceneObject>>,
    pub(crate) files: Vec<PathBuf>,
    /// The hash of each object's files, or the version that a program gave with an object in memory, by the object's
    /// name. An object that is typed into the scene has no entry.
    pub(crate) hashes: BTreeMap<String, InputHash>,
}

impl Set {
    /// Loads the objects of a scene. `resolved` holds the final settings of that same scene.
    pub(crate) fn load(scene: &Scene, resolved: &Resolved, session: &Session) -> Result<Self> {
        session.models.age();
        let settings = &resolved.settings;
        let mut set = Self::default();
        for (name, object) in &settings.objects {
            session.check()?;
            if let Some((object_in_memory, version)) = scene.objects.get(name) {
                set.hashes.insert(name.clone(), InputHash::Whole(version.clone()));
                set.objects.insert(name.clone(), Box::new(object_in_memory.clone()));
                continue;
            }
            // This makes an error point at one of the object's settings in the scene file, or else at its whole table.
            let blame = |setting: Option<&str>, error: Error| {
                let setting_path = match setting {
                    Some(setting) => format!("objects.{name}.{setting}"),
                    None => format!("objects.{name}"),
                };
                error.map_input(|cause| resolved.top.error(&setting_path, cause))
            };
            check_object(object).map_err(|problem| blame(problem.setting, Error::input(problem.cause)))?;
            let loaded = match &object.file {
                Some(file) => {
                    let opened = text::path_in(&scene.folder, file).and_then(|path| session.models.open(&path));
                    let model = opened.map_err(|error| blame(Some("file"), error))?;
                    let loaded = model.object(object, settings).map_err(|error| blame(None, error))?;
                    set.files.extend(model.files());
                    set.hashes.insert(name.clone(), loaded.hash);
                    loaded.object
                }
                None => inline_object(object, settings.up.into(), settings.fps),
            };
            set.objects.insert(name.clone(), loaded);
        }
        Ok(set)
    }
}
