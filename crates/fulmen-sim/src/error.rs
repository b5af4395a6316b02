//! The errors of the simulation, and the flag that cancels it.
//!
//! Most errors are mistakes in a scene. Such an error *blames* one setting, which is the one that the user should
//! change, and gives a cause that reads on from the setting's name: "to: is inside `wall`". The scene loader adds the
//! file and line.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use fulmen_geo::PoseError;

/// The result of work that can fail on a mistake in the scene, on an unreadable file, or by being cancelled.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why lightning could not be made.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// The scene asks for something impossible.
    #[error("{}{key}: {cause}", effect_prefix(effect.as_deref()))]
    Setting {
        /// The effect's name, unless the setting belongs to the whole scene.
        effect: Option<String>,
        /// The setting that the user should change.
        key: BlamedSetting,
        /// The kind of mistake, for a program that must not depend on the wording of `cause`.
        code: ErrorCode,
        /// What is wrong, and what would mend it.
        cause: String,
    },
    /// The system could not read an object's file. Trying again may help.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file that could not be read.
        path: PathBuf,
        /// The operating system's message.
        cause: String,
    },
    /// [`Cancel::request`] was called.
    #[error("cancelled")]
    Cancelled,
}

/// What goes before a setting's path in a message: the effect's name and a dot, or nothing if there is no effect.
fn effect_prefix(effect: Option<&str>) -> String {
    match effect {
        Some(name) => format!("{name}."),
        None => String::new(),
    }
}

/// The kind of mistake in a setting. A host such as Blender uses it to give advice in its own terms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    /// Any mistake that has no code of its own.
    #[default]
    Invalid,
    /// The setting must name an object, and was left out.
    MissingObject,
    /// The `remove` setting, which lists branches to leave out, holds an id that no branch of the bolt has.
    UnknownBranch,
}

/// One end of a bolt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The end where the bolt starts.
    Source,
    /// The end that the bolt grows towards.
    Target,
}

/// The setting that an error blames.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BlamedSetting {
    /// An end that cannot be placed or reached. It is shown as `from` or `to`. An effect that lacks those settings
    /// rewords the error to blame one of its own.
    End(Side),
    /// The dotted path of a setting within the effect's table, such as `growth.reach`.
    Named(String),
}

impl From<Side> for BlamedSetting {
    fn from(side: Side) -> Self {
        Self::End(side)
    }
}

impl From<&str> for BlamedSetting {
    fn from(path: &str) -> Self {
        Self::Named(path.to_owned())
    }
}

impl fmt::Display for BlamedSetting {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::End(Side::Source) => "from",
            Self::End(Side::Target) => "to",
            Self::Named(path) => path,
        })
    }
}

impl Error {
    /// An error that blames a setting, which is given by its dotted path or as an end of the bolt.
    pub fn key(setting: impl Into<BlamedSetting>, cause: impl Into<String>) -> Self {
        Self::Setting { effect: None, key: setting.into(), code: ErrorCode::Invalid, cause: cause.into() }
    }

    /// Says what kind of mistake in a setting this is.
    pub(crate) fn with_code(mut self, new_code: ErrorCode) -> Self {
        if let Self::Setting { code, .. } = &mut self {
            *code = new_code;
        }
        self
    }

    /// Names the effect that the blamed setting belongs to, unless the error names one already.
    pub fn in_effect(mut self, name: &str) -> Self {
        if let Self::Setting { effect, .. } = &mut self {
            effect.get_or_insert_with(|| name.to_owned());
        }
        self
    }

    /// Whether the error blames the source or the target of a bolt.
    pub(crate) fn is_about_end(&self) -> bool {
        matches!(self, Self::Setting { key: BlamedSetting::End(_), .. })
    }

    /// Replaces an error that blames an end by what `reword` makes of its side and cause. Any other error is unchanged.
    pub(crate) fn map_end(self, reword: impl FnOnce(Side, String) -> Self) -> Self {
        if let Self::Setting { key: BlamedSetting::End(side), cause, .. } = self { reword(side, cause) } else { self }
    }
}

/// Turns a failure to get an object's geometry on a frame into an [`Error`].
pub trait Blame<T> {
    /// Blames the setting that names the object. A failure to read the object's file stays an [`Error::Io`].
    fn blame(self, setting: impl Into<BlamedSetting>) -> Result<T>;
}

impl<T> Blame<T> for std::result::Result<T, PoseError> {
    fn blame(self, setting: impl Into<BlamedSetting>) -> Result<T> {
        self.map_err(|error| match error {
            PoseError::Invalid(cause) => Error::key(setting, cause),
            PoseError::Io { path, cause } => Error::Io { path, cause },
        })
    }
}

/// Fails with an error that blames a setting, unless a condition holds.
pub fn ensure(holds: bool, setting: impl Into<BlamedSetting>, cause: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::key(setting, cause)) }
}

/// Lets another thread stop long work. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks all work that holds this flag to stop.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Fails with [`Error::Cancelled`] once a stop has been asked for.
    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
