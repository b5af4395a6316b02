//! Operations on USD's prim paths as text.
//!
//! A path such as `/World/Tree{season=winter}Trunk` names prims between slashes. Inside a layer it may also hold
//! variant selections in braces, and a prim's name follows a closing brace without a slash.

use crate::read::error::Parsed;
use crate::read::usd::layer::{check_depth, shortened};

/// The path of a layer's or a stage's root.
pub const ROOT: &str = "/";

/// The path with its variant selections removed.
pub fn without_variants(path: &str) -> String {
    prim_names(path).flat_map(|name| ["/", name]).collect()
}

fn prim_names(path: &str) -> impl Iterator<Item = &str> {
    path.split(['/', '}']).filter_map(|part| part.split('{').next()).filter(|name| !name.is_empty())
}

/// The first name in a path, which is that of a prim at the root of the stage.
pub fn root_prim(path: &str) -> Option<&str> {
    prim_names(path).next()
}

/// How many prims the path names. A prim at the root of the stage has depth 1.
pub fn depth(path: &str) -> usize {
    prim_names(path).count()
}

/// Splits a path that has no variant selections into its parent's path and its last name. Gives `None` for the root.
pub fn split_last(path: &str) -> Option<(&str, &str)> {
    let (parent, name) = path.rsplit_once('/')?;
    if name.is_empty() {
        return None;
    }
    Some((if parent.is_empty() { ROOT } else { parent }, name))
}

/// The path without its last `levels` prims. Variant selections of the prim that remains are kept, so one level above
/// `/Tree{season=winter}Trunk` is `/Tree{season=winter}`.
pub fn ancestor(mut path: &str, levels: usize) -> &str {
    for _ in 0..levels {
        while path.ends_with('}') {
            path = &path[..path.rfind('{').unwrap_or(0)];
        }
        let name_start = path.rfind(['/', '}']).map_or(0, |separator| separator + 1);
        path = path[..name_start].trim_end_matches('/');
    }
    if path.is_empty() { ROOT } else { path }
}

/// The names that lead from `ancestor` down to `path`, which are empty if the two are equal. Gives `None` if `path` is
/// not at or under `ancestor`.
pub fn relative_to<'a>(path: &'a str, ancestor: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(ancestor)?;
    if rest.is_empty() || ancestor.ends_with(['}', '/']) { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether two paths are equal, or one is under the other.
pub fn are_nested(one: &str, other: &str) -> bool {
    relative_to(one, other).or(relative_to(other, one)).is_some()
}

/// Refuses a path from a file that the `openusd` crate cannot be given. The crate recurses over a path's ancestors,
/// and does so without end if a brace closes that never opened.
pub fn check(path: &str) -> Parsed<()> {
    let braces = String::from_iter(path.matches(['{', '}']));
    if path.contains('>') || braces != "{}".repeat(braces.len() / 2) {
        return Err(format!("{:?} is not a valid path", shortened(path)));
    }
    let elements = path.matches(['/', '{', '.']).count();
    check_depth(elements).map_err(|cause| format!("the path <{}>: {cause}", shortened(path)))
}
