//! Finds the arcs to classes for which the `openusd` crate may give a prim other specs than OpenUSD does.
//!
//! A *class* is a prim that another inherits or specializes. An arc to a class in a referenced asset is repeated in
//! each layer stack above the asset, so that those can edit the class. Such a repeat is called a *copy* here.

use std::rc::Rc;

use openusd::pcp::ArcType;

use crate::read::usd::stage::class_routes::{classes_asked_for, has_competing_inner_classes, rivalries};
use crate::read::usd::stage::graph::{GraphNode, PrimGraph};
use crate::read::usd::stage::paths;

/// If a prim reaches a class by two routes, the one that is followed first decides which layer stacks can edit the
/// class. `class_routes.rs` says when the crate takes the other route first.
pub fn class_by_two_routes(graph: &PrimGraph) -> Option<String> {
    let all_rivalries = rivalries(graph, &classes_asked_for(graph));
    let rivalry = all_rivalries.into_iter().find(|rivalry| rivalry.decides_specs(graph))?;
    Some(format!("it reaches the class <{}> by two routes", rivalry.target))
}

/// OpenUSD also adds a class only once if it has no specs in that layer stack. The crate adds it again, and then looks
/// for it in the layer stacks above the second node too.
pub fn empty_class_added_twice(graph: &PrimGraph) -> Option<String> {
    let is_added = |node: &GraphNode| node.is_new_class() && !node.is_inert;
    let is_repeat = |node: &GraphNode| {
        graph.nodes.iter().any(|first| is_added(first) && first.id < node.id && first.is_at(&node.stack, &node.path))
    };
    for position in (0..graph.nodes.len()).filter(|&position| graph.nodes[position].is_new_class()) {
        if graph.is_filled(position)
            && let Some(repeat) = graph.origins(position).find(|origin| is_added(origin) && is_repeat(origin))
        {
            return Some(format!("it reaches the class <{}> twice", repeat.path));
        }
    }
    None
}

/// A class of an asset may have the path of a prim that holds the asset, or a path above or below that. OpenUSD then
/// drops the copy in that prim's layer stack as a cycle, and the crate keeps it.
pub fn class_around_its_prim(graph: &PrimGraph) -> Option<String> {
    for copy in graph.nodes.iter().filter(|node| node.is_implied) {
        let class = paths::without_variants(&copy.path);
        let holders = std::iter::successors(copy.parent, |&holder| place_of_arc(graph, holder).parent);
        for holder in holders.map(|holder| &graph.nodes[holder]).filter(|node| Rc::ptr_eq(&node.stack, &copy.stack)) {
            let path = paths::without_variants(&holder.path);
            if copy.is_new && path != class && paths::are_nested(&path, &class) {
                return Some(format!("it has the class <{class}>, which is also above or below it"));
            }
            if path == class && brings_in_specs(graph, copy) {
                return Some(format!("it has the class <{class}>, which is also the path of the prim that holds it"));
            }
        }
    }
    None
}

/// The node that stands where a node's arc is written. That is the node itself, unless it is a specialized class that
/// was moved to the top of the graph.
fn place_of_arc(graph: &PrimGraph, position: usize) -> &GraphNode {
    let node = &graph.nodes[position];
    let origin = node.origin.map_or(node, |origin| &graph.nodes[origin]);
    if node.arc == ArcType::Specialize && origin.is_at(&node.stack, &node.path) { origin } else { node }
}

/// Whether a class, or a class that is directly under it, gives the prim specs through new nodes in any layer stack.
fn brings_in_specs(graph: &PrimGraph, class: &GraphNode) -> bool {
    let is_source =
        |node: &GraphNode| node.id == class.id || node.parent.is_some_and(|parent| graph.nodes[parent].id == class.id);
    graph.filled_nodes().any(|position| graph.nodes[position].is_new && graph.origins(position).any(is_source))
}

/// A copy of a class arc that is new in this prim's graph and that leads to specs.
struct FilledCopy<'a> {
    copy: &'a GraphNode,
    /// The node that the copy is under.
    holder: &'a GraphNode,
    /// The node of the arc that it repeats.
    origin: &'a GraphNode,
    /// The node that has that arc.
    asset: &'a GraphNode,
}

fn filled_copies(graph: &PrimGraph) -> impl Iterator<Item = FilledCopy<'_>> {
    let copies = graph.nodes.iter().filter(|node| node.is_new && node.is_implied);
    copies.filter(|copy| graph.leads_to_specs(copy)).filter_map(|copy| {
        let origin = &graph.nodes[copy.origin?];
        Some(FilledCopy { copy, holder: &graph.nodes[copy.parent?], origin, asset: &graph.nodes[origin.parent?] })
    })
}

/// A class outside an asset's root may have a path that, in the shot, is inside the prim that holds the asset. OpenUSD
/// does not look for the class there, and the crate does.
pub fn outer_class_inside_its_prim(graph: &PrimGraph) -> Option<String> {
    for FilledCopy { copy, holder, origin, asset } in filled_copies(graph) {
        let is_under_root_of = |node: &GraphNode, path: &str| {
            let root = paths::without_variants(paths::ancestor(&node.path, asset.levels_up));
            paths::relative_to(&paths::without_variants(path), &root).is_some()
        };
        if is_under_root_of(holder, &copy.path) && !is_under_root_of(asset, &origin.path) {
            return Some(format!("it has the class <{}>, which is also inside the prim that holds it", copy.path));
        }
    }
    None
}

/// A class inside another prim is composed with the references of its ancestors. One of those may lead to a second
/// class of the prim. If OpenUSD meets it there first, it makes no copies of that class, and the crate may make them.
pub fn outer_class_among_several(graph: &PrimGraph) -> Option<String> {
    let is_in_another_prim = |filled: &FilledCopy| {
        let class = paths::ancestor(&filled.copy.path, filled.origin.levels_up);
        paths::depth(class) > 1 && paths::root_prim(class) != paths::root_prim(&filled.holder.path)
    };
    let filled = filled_copies(graph).filter(|filled| filled.copy.has_specs).find(is_in_another_prim)?;
    if !has_competing_inner_classes(graph, &classes_asked_for(graph)) {
        return None;
    }
    Some(format!("it has several classes, and <{}> is inside another prim and edited from above", filled.copy.path))
}

/// A class may be at a path that a relocate moves a prim from or to. OpenUSD then takes the whole prim for moved away,
/// or follows the relocate once. The crate overlooks the first if the class is empty, and follows the relocate twice.
pub fn relocated_class(graph: &PrimGraph) -> Option<String> {
    for (position, node) in graph.nodes.iter().enumerate().filter(|(_, node)| !node.is_ignored) {
        for [source, target] in node.stack.relocates() {
            let is_overlooked = node.path == source.path && node.is_class() && node.is_culled && !node.is_inert;
            let is_followed_twice = node.path == target.path && node.is_new && graph.is_in_new_class(position);
            if is_overlooked || is_followed_twice {
                return Some(format!("it has the class <{}>, which is relocated", node.path));
            }
        }
    }
    None
}

/// If a specialized class is in the graph already, by any arc, OpenUSD mostly makes no copies of it. The crate does.
pub fn class_specialized_as_a_duplicate(graph: &PrimGraph) -> Option<String> {
    for (position, class) in graph.nodes.iter().enumerate() {
        if !class.is_new || class.arc != ArcType::Specialize || !class.is_inert {
            continue;
        }
        // One arc leaves several nodes for the same place: one where it is written, its copies, and one at the top.
        let is_same_place = |node: &&GraphNode| node.is_at(&class.stack, &class.path);
        let first_node_of = |position| graph.origins(position).take_while(is_same_place).last().map(|first| first.id);
        let is_duplicate = |other: usize| {
            let node = &graph.nodes[other];
            node.counts() && is_same_place(&node) && first_node_of(other) != first_node_of(position)
        };
        if (0..graph.nodes.len()).any(is_duplicate) && graph.leads_to_specs(class) {
            return Some(format!("it specializes <{}>, which it also reaches by another route", class.path));
        }
    }
    None
}
