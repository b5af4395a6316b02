//! This module finds the object of a model file that a scene's `select` setting names.
//!
//! A model is a hierarchy of *nodes*, listed with parents first. A node can be found by its own name, by the end of its
//! path, as in `Rig/Rock`, or by an *alias*, which is another name for it, such as the name of its mesh.

use rustc_hash::FxHashMap;

use super::error::Parsed;
use super::hierarchy::{Hierarchy, ModelNode};

/// An error message lists at most this many names.
const MAX_LISTED_NAMES: usize = 40;
/// When names are sorted by their likeness to a wanted name, only this many characters of each are compared.
const MAX_COMPARED_CHARS: usize = 64;

/// One way of matching a node to a wanted name.
#[derive(Clone, Copy)]
enum NameSearch {
    /// The node's name or path equals the wanted name.
    Exact,
    /// The node's name or path equals the wanted name, apart from punctuation.
    Loose,
    /// One of the node's aliases equals the wanted name, apart from punctuation.
    Alias,
}

/// Returns the index of the one node that `wanted` names. The first kind of search that finds any node decides.
pub(super) fn find(hierarchy: &Hierarchy, wanted: &str) -> Parsed<usize> {
    let nodes = &hierarchy.nodes;
    let candidates = candidates(hierarchy, wanted);
    for search in [NameSearch::Exact, NameSearch::Loose, NameSearch::Alias] {
        let found: Vec<usize> =
            candidates.iter().copied().filter(|&node| search.matches(nodes, node, wanted)).collect();
        let Some(&first) = found.first() else { continue };
        // If all the other matches are below the first one, then that outermost one is meant.
        let below_first = hierarchy.subtree(Some(first));
        if found.iter().all(|node| below_first.binary_search(node).is_ok()) {
            return Ok(first);
        }
        let paths = list(found.iter().map(|&node| full_path(nodes, node)));
        return Err(format!("several objects are named {wanted:?}; select one by its path: {paths}"));
    }
    let suggestions = list(names_by_likeness(nodes, wanted).into_iter());
    Err(format!("there is no object named {wanted:?}; the file has {suggestions}"))
}

/// Returns every node that any kind of search could match to a name or a path, in rising order.
fn candidates(hierarchy: &Hierarchy, wanted: &str) -> Vec<usize> {
    let nodes_by_name = hierarchy.lookups.nodes_by_name.get_or_init(|| {
        let mut nodes_by_name = FxHashMap::<String, Vec<usize>>::default();
        for (index, node) in hierarchy.nodes.iter().enumerate() {
            for name in node.aliases.iter().chain([&node.name]) {
                nodes_by_name.entry(without_punctuation(name).collect()).or_default().push(index);
            }
        }
        nodes_by_name
    });
    let last_step = wanted.rsplit('/').next().unwrap_or_default();
    let nodes_named = |name: &str| nodes_by_name.get(&String::from_iter(without_punctuation(name)));
    let mut candidates = Vec::from_iter([wanted, last_step].into_iter().filter_map(nodes_named).flatten().copied());
    candidates.sort_unstable();
    candidates.dedup();
    candidates
}

impl NameSearch {
    fn matches(self, nodes: &[ModelNode], node: usize, wanted: &str) -> bool {
        match self {
            Self::Exact => has_name_or_path(nodes, node, wanted, |a, b| a == b),
            Self::Loose => has_name_or_path(nodes, node, wanted, are_loosely_equal),
            Self::Alias => nodes[node].aliases.iter().any(|alias| are_loosely_equal(alias, wanted)),
        }
    }
}

fn are_loosely_equal(a: &str, b: &str) -> bool {
    without_punctuation(a).eq(without_punctuation(b))
}

/// Turns every character but letters and digits into an underscore. Exporters turn dots, spaces and colons into
/// underscores, so `Strike.Target` must find `Strike_Target`.
fn without_punctuation(name: &str) -> impl Iterator<Item = char> {
    name.chars().map(|character| if character.is_alphanumeric() { character } else { '_' })
}

/// Returns whether `wanted` is a node's name, or the end of its path. With a leading slash, it must be the whole path.
fn has_name_or_path(nodes: &[ModelNode], node: usize, wanted: &str, are_equal: fn(&str, &str) -> bool) -> bool {
    if are_equal(&nodes[node].name, wanted) {
        return true;
    }
    if !wanted.contains('/') {
        return false;
    }
    let mut ancestors = node_and_ancestors(nodes, node);
    wanted.rsplit('/').all(|step| match ancestors.next() {
        Some(ancestor) => are_equal(&ancestor.name, step),
        // Above the top of the hierarchy, only the empty step before a leading slash matches.
        None => step.is_empty(),
    })
}

/// Returns a node, then its parent, and so on up to the top of the hierarchy.
fn node_and_ancestors(nodes: &[ModelNode], node: usize) -> impl Iterator<Item = &ModelNode> {
    std::iter::successors(Some(&nodes[node]), |node| node.parent.map(|parent| &nodes[parent]))
}

/// Returns the path to a node from the top of the hierarchy, as in `/Rig/Rock`.
fn full_path(nodes: &[ModelNode], node: usize) -> String {
    let upwards: Vec<_> = node_and_ancestors(nodes, node).collect();
    upwards.iter().rev().flat_map(|node| ["/", &node.name]).collect()
}

/// Returns the names of all nodes, starting with the most like `wanted` by Jaro similarity, whatever their case.
fn names_by_likeness<'a>(nodes: &'a [ModelNode], wanted: &str) -> Vec<&'a str> {
    let comparable =
        |name: &str| -> String { name.chars().take(MAX_COMPARED_CHARS).flat_map(char::to_lowercase).collect() };
    let wanted = comparable(wanted);
    let mut scored: Vec<(f64, &str)> =
        nodes.iter().map(|node| (strsim::jaro(&wanted, &comparable(&node.name)), node.name.as_str())).collect();
    scored.sort_by(|(likeness_a, _), (likeness_b, _)| likeness_b.total_cmp(likeness_a));
    scored.into_iter().map(|(_, name)| name).collect()
}

/// Formats names for an error message, in quotes and with commas between them. A long list is cut short.
pub(super) fn list(names: impl ExactSizeIterator<Item = impl AsRef<str>>) -> String {
    if names.len() == 0 {
        return "none".into();
    }
    let unlisted_count = names.len().saturating_sub(MAX_LISTED_NAMES);
    let quoted: Vec<_> = names.take(MAX_LISTED_NAMES).map(|name| format!("{:?}", name.as_ref())).collect();
    let listed = quoted.join(", ");
    if unlisted_count == 0 { listed } else { format!("{listed} and {unlisted_count} more") }
}
