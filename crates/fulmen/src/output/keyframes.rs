//! Keeps long tables of keyframes out of all but the first file of a sequence.
//!
//! Each output stores a *recipe*, which holds the whole scene. A scene with a keyframe on every frame would be repeated
//! in every frame's file, and the sequence would grow with the square of its length. So only the file of the shot's
//! first frame holds such a table. The other files hold its digest, which is enough to tell whether they are stale, and
//! the table is fetched from that first file when their scene is asked for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::camera::digest;
use super::leftovers::folder_of;

/// A table with at most this many entries stays in every file.
const MAX_KEPT_ENTRIES: usize = 32;
/// The name of the only entry in a table that has been abridged. Its value is the digest of the whole table.
const DIGEST_NAME: &str = "keyframes_in_first_file";

/// Replaces each long table of keyframes in a scene by its digest. Gives those tables by their digests.
pub(super) fn abridge(scene: &mut Value) -> HashMap<String, Value> {
    let mut tables = HashMap::new();
    visit_tables(scene, &mut |table| {
        if is_long_table_of_keyframes(table) {
            let table_digest = digest(&table.to_string());
            let whole_table = std::mem::replace(table, json!({ DIGEST_NAME: table_digest }));
            tables.insert(table_digest, whole_table);
        }
    });
    tables
}

/// Whether a scene lacks some of its keyframes.
pub(crate) fn is_abridged(scene: &Value) -> bool {
    match scene {
        Value::Object(entries) => entries.contains_key(DIGEST_NAME) || entries.values().any(is_abridged),
        Value::Array(items) => items.iter().any(is_abridged),
        _ => false,
    }
}

/// Puts back the keyframes that a `scene` lacks, as far as the scene of another file has them.
pub(super) fn restore(scene: &mut Value, mut other_scene: Value) {
    let tables = abridge(&mut other_scene);
    visit_tables(scene, &mut |table| {
        if let Some(whole_table) = table[DIGEST_NAME].as_str().and_then(|digest| tables.get(digest)) {
            table.clone_from(whole_table);
        }
    });
}

/// The files beside `path` whose names differ from its own only in the number of its `frame`, in order of those
/// numbers.
pub(super) fn files_of_same_sequence(path: &Path, frame: i64) -> Vec<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let digits = frame.unsigned_abs().to_string();
    let mut numbered_files = Vec::new();
    // The same digits may stand elsewhere in the name too, so each place is tried.
    for start in (0..name.len()).filter(|&start| name.get(start..).is_some_and(|rest| rest.starts_with(&digits))) {
        let prefix = name[..start].trim_end_matches('0');
        let prefix = if frame < 0 { prefix.strip_suffix('-').unwrap_or(prefix) } else { prefix };
        let suffix = &name[start + digits.len()..];
        for entry in folder_of(path).read_dir().into_iter().flatten().flatten() {
            let other_name = entry.file_name();
            let number_text = other_name.to_str().and_then(|other| other.strip_prefix(prefix)?.strip_suffix(suffix));
            if let Some(number) = number_text.and_then(|text| text.parse::<i64>().ok()) {
                numbered_files.push((number, entry.path()));
            }
        }
    }
    numbered_files.sort();
    numbered_files.into_iter().map(|(_, path)| path).collect()
}

fn is_long_table_of_keyframes(table: &Value) -> bool {
    let Some(entries) = table.as_object() else { return false };
    entries.len() > MAX_KEPT_ENTRIES && entries.keys().all(|name| name == "ease" || name.parse::<i32>().is_ok())
}

/// Calls `visit` on each table in a value, and then on the tables inside that.
fn visit_tables(value: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    if value.is_object() {
        visit(value);
    }
    match value {
        Value::Object(entries) => entries.values_mut().for_each(|entry| visit_tables(entry, visit)),
        Value::Array(items) => items.iter_mut().for_each(|item| visit_tables(item, visit)),
        _ => {}
    }
}
