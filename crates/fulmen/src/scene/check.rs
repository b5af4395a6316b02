//! Checks the values that were typed against the types and limits of their settings, and fills in the defaults.
//!
//! The values of a lightning effect, such as one `[[strike]]`, come in *layers*: its presets, the weakest first, and
//! then its own table. The last layer that gives a setting wins. The result is plain JSON with a value for every
//! setting, which serde turns into typed settings.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::bare;
use super::located::{DecimalMark, Item, Located};
use super::written::{WrittenSettings, WrittenState};
use crate::location::Location;
use crate::settings::Ease;
use crate::spec::{self, Key, Kind, format_limit};
use crate::text::{nearest, suggest};
use crate::{Error, Result};

/// Merges layers of values over the defaults of `keys`, and notes in `written` where each value was typed.
pub(super) fn merge(keys: &'static [Key], layers: &[&Located], written: &mut WrittenSettings) -> Result<Value> {
    Checker { written }.table(keys, layers, "")
}

/// In its methods, `path` is the dotted path of the value that is being checked, such as `growth.wander`.
struct Checker<'a> {
    written: &'a mut WrittenSettings,
}

impl Checker<'_> {
    /// Merges tables whose entries must be among `keys`.
    fn table(&mut self, keys: &'static [Key], layers: &[&Located], path: &str) -> Result<Value> {
        for (name, entry) in layers.iter().flat_map(|layer| layer.entries()) {
            if !keys.iter().any(|key| key.name == *name) {
                let cause = format!("unknown key; {}", advice_for_unknown_name(name, keys));
                return Err(self.written.error_at(&entry.location, &join(path, name), cause));
            }
        }
        let mut table = Map::new();
        for key in keys {
            let given: Vec<&Located> = layers.iter().filter_map(|layer| layer.get(&key.name)).collect();
            let value = if !given.is_empty() {
                self.setting(key, &given, &join(path, &key.name))?
            } else if let Some(default) = &key.default {
                default.clone()
            } else {
                return Err(self.written.error(&join(path, &key.name), format!("missing; give {}", key.kind)));
            };
            table.insert(key.name.clone(), value);
        }
        Ok(table.into())
    }

    /// Checks a setting that at least one layer gives, and notes that it was written.
    fn setting(&mut self, key: &'static Key, layers: &[&Located], path: &str) -> Result<Value> {
        let location = &strongest(layers).location;
        // An error about a missing setting inside this one must be able to point here.
        self.written.insert(path, location, WrittenState::Table);
        let value = self.value(&key.kind, layers, path)?;
        let holds_settings = key.kind.keys().is_some() || matches!(key.kind, Kind::Map { by_frame: false, .. });
        if !(holds_settings && value.is_object()) {
            let state = match &key.default {
                Some(default) if *default != value => WrittenState::Changed { default },
                _ => WrittenState::Unchanged,
            };
            self.written.insert(path, location, state);
        }
        Ok(value)
    }

    /// Checks the value of the strongest layer. Only a table of settings takes anything from the weaker layers.
    fn value(&mut self, kind: &'static Kind, layers: &[&Located], path: &str) -> Result<Value> {
        let entry = strongest(layers);
        match &entry.item {
            Item::Bare { text, decimal_mark: DecimalMark::Ambiguous } => {
                return self.ambiguous_number(kind, text, &entry.location, path);
            }
            Item::Bare { text, decimal_mark } => {
                return self.value(kind, &[&bare::read(text, *decimal_mark, kind, &entry.location)], path);
            }
            _ => {}
        }
        let mut first_error = None;
        for form in kind.forms().iter().filter(|form| bare::fits(form, &entry.item)) {
            match self.value_in_form(form, layers, path) {
                Ok(value) => return Ok(value),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or_else(|| self.wrong_type(kind, entry, path)))
    }

    /// Reads a number such as `23,976` both as a decimal and as thousands, and takes the reading that the setting
    /// allows.
    fn ambiguous_number(&mut self, kind: &'static Kind, text: &str, location: &Location, path: &str) -> Result<Value> {
        let mut read = |digits: String| {
            let reading = bare::read(&digits, DecimalMark::Point, kind, location);
            self.value(kind, &[&reading], path)
        };
        let as_decimal = read(text.replace(',', "."));
        let as_thousands = read(text.replace([',', '.'], ""));
        // A list or a range of frames has a third reading, in which the comma separates two numbers.
        let may_be_two_numbers = kind.forms().iter().any(|form| matches!(form, Kind::List { .. } | Kind::Text { .. }));
        if may_be_two_numbers || (as_decimal.is_ok() && as_thousands.is_ok()) {
            let cause =
                format!("the mark in `{text}` may be for decimals or for thousands; add a 0, or leave the mark out");
            return Err(self.written.error_at(location, path, cause));
        }
        if as_thousands.is_ok() { as_thousands } else { as_decimal }
    }

    /// Checks the strongest layer's value against one *form* of its setting, which is one of the types that the setting
    /// accepts, such as a number or a table of keyframes.
    fn value_in_form(&mut self, form: &'static Kind, layers: &[&Located], path: &str) -> Result<Value> {
        let entry = strongest(layers);
        let refuse = |cause: String| Err(self.written.error_at(&entry.location, path, cause));
        let outside_limits =
            |min: String, max: String| refuse(format!("{} is outside the limits, {min} to {max}", entry.item));
        match (form, &entry.item) {
            (Kind::Bool, Item::Bool(value)) => Ok((*value).into()),
            (_, Item::Float(value)) if !value.is_finite() => refuse(format!("{value} is not a finite number")),
            (Kind::Number { min, max }, item) if let Some(value) = as_number(item) => {
                if (*min..=*max).contains(&value) {
                    Ok(value.into())
                } else {
                    outside_limits(format_limit(*min), format_limit(*max))
                }
            }
            (Kind::Integer { min, max }, item) if let Some(value) = as_whole_number(item) => {
                match serde_json::Number::from_i128(value) {
                    Some(number) if (*min..=*max).contains(&value) => Ok(number.into()),
                    _ => outside_limits(min.to_string(), max.to_string()),
                }
            }
            (Kind::Text { min, max }, Item::Text(text)) if (*min..=*max).contains(&text.chars().count()) => {
                Ok(text.as_str().into())
            }
            (Kind::Choice(choices), Item::Text(text)) => {
                let words = choices.iter().map(|(word, _)| word.as_str());
                match words.clone().find(|word| word.eq_ignore_ascii_case(text)) {
                    Some(word) => Ok(word.into()),
                    None => refuse(format!("\"{text:.60}\" is not a choice; {}", suggest(text, words))),
                }
            }
            (Kind::List { item: item_kind, min, max }, Item::List(items)) if (*min..=*max).contains(&items.len()) => {
                items.iter().map(|item| self.value(item_kind, &[item], path)).collect()
            }
            (Kind::Table(keys), Item::Table(_)) => self.table(keys, layers, path),
            (Kind::Map { max, .. }, Item::Table(entries)) if entries.len() > *max => {
                refuse(format!("{} entries are more than the limit of {max}", entries.len()))
            }
            (Kind::Map { value: value_kind, by_frame, min, .. }, Item::Table(entries)) if entries.len() >= *min => {
                if *by_frame {
                    self.keyframes(value_kind, entries, path)
                } else {
                    self.named_values(value_kind, entries, path)
                }
            }
            _ => Err(self.wrong_type(form, entry, path)),
        }
    }

    /// Checks a table whose names are the user's own, as those of `[objects]` are.
    fn named_values(&mut self, kind: &'static Kind, entries: &[(String, Located)], path: &str) -> Result<Value> {
        let mut table = Map::new();
        for (name, entry) in entries {
            let entry_path = join(path, name);
            self.written.insert(&entry_path, &entry.location, WrittenState::Table);
            table.insert(name.clone(), self.value(kind, &[entry], &entry_path)?);
        }
        Ok(table.into())
    }

    /// Checks a table of keyframes, such as `{ 1001 = 0, 1024 = 1, ease = "smooth" }`.
    fn keyframes(&mut self, kind: &'static Kind, entries: &[(String, Located)], path: &str) -> Result<Value> {
        let mut table = Map::new();
        for (name, entry) in entries {
            let entry_path = join(path, name);
            if name == "ease" {
                if entries.len() == 1 {
                    return Err(self.written.error_at(&entry.location, &entry_path, "has no keys to ease between"));
                }
                table.insert(name.clone(), self.value(&EASES, &[entry], &entry_path)?);
                continue;
            }
            let Ok(frame) = name.parse::<i32>() else {
                let cause = "not a frame number; keys look like { 1001 = ..., 1024 = ... }";
                return Err(self.written.error_at(&entry.location, &entry_path, cause));
            };
            let value = self.value(kind, &[entry], &entry_path)?;
            if table.insert(frame.to_string(), value).is_some() {
                return Err(self.written.error_at(&entry.location, &entry_path, "this frame has two keys"));
            }
        }
        Ok(table.into())
    }

    fn wrong_type(&self, kind: &Kind, entry: &Located, path: &str) -> Error {
        self.written.error_at(&entry.location, path, format!("expected {kind}, but found {}", entry.item))
    }
}

/// The type of the `ease` entry in a table of keyframes.
static EASES: LazyLock<Kind> =
    LazyLock::new(|| Kind::Choice(Ease::NAMES.map(|name| (name.to_owned(), String::new())).into()));

/// The last of the layers, which wins over the others. There is always at least one.
fn strongest<'a>(layers: &[&'a Located]) -> &'a Located {
    layers[layers.len() - 1]
}

/// Adds a name to a dotted path.
pub(super) fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

/// Says what to type in place of a name that is not among `keys`. It may be misspelt, or in the wrong table.
fn advice_for_unknown_name(typed: &str, keys: &[Key]) -> String {
    let has_typed_name = |keys: &[Key]| keys.iter().any(|key| key.name == typed);
    let names = keys.iter().map(|key| key.name.as_str());
    if let Some(table) = keys.iter().find(|key| key.kind.keys().is_some_and(has_typed_name)) {
        format!("did you mean `{}.{typed}`?", table.name)
    } else if matches!(typed, "color" | "colour") && names.clone().any(|name| name == "look") {
        "did you mean `look.color`?".to_owned()
    } else if has_typed_name(spec::keys()) && nearest(typed, names.clone()).is_none() {
        "it belongs at the top of the file, above the first [table]".to_owned()
    } else {
        suggest(typed, names)
    }
}

fn as_number(item: &Item) -> Option<f64> {
    match *item {
        Item::Integer(value) => Some(value as f64),
        Item::Float(value) => Some(value),
        _ => None,
    }
}

/// A float with no fraction counts too, because programs and spreadsheets write 512 as 512.0.
fn as_whole_number(item: &Item) -> Option<i128> {
    match *item {
        Item::Integer(value) => Some(value),
        Item::Float(value) if value.fract() == 0.0 => Some(value as i128),
        _ => None,
    }
}
