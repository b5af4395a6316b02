//! Finds the classes that one prim reaches by two routes.
//!
//! OpenUSD adds a class in one layer stack to a prim's graph only once, under whichever node asks for it first. That
//! decides how strong the class is, how its time is offset, and which layer stacks can edit it. OpenUSD lets the oldest
//! node ask first, and the `openusd` crate the newest. A *route* is an arc that asks for a path, whether or not it got
//! a node.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use openusd::pcp::ArcType;

use super::class_targets::written_classes;
use super::graph::{GraphNode, PrimGraph};
use super::paths;

/// An arc that leads, or would lead, from a node to some path.
#[derive(Clone, Copy)]
pub struct ArcRoute {
    /// The index of the first node whose layer stack the path is looked up in. For an arc to a class, that is the node
    /// that has the arc, and the path is looked up again in each node above it. For a reference, it is the target.
    pub start: usize,
    pub arc: ArcType,
}

impl ArcRoute {
    pub fn is_class(self) -> bool {
        matches!(self.arc, ArcType::Inherit | ArcType::Specialize)
    }
}

/// Two routes to one path, which the crate may follow in another order than OpenUSD.
pub struct RouteRivalry {
    pub target: String,
    pub class: ArcRoute,
    /// Another arc to the class, or a reference or payload to the same prim.
    pub other: ArcRoute,
}

/// A class that a spec in the graph inherits or specializes, and that the prim's parent does not bring with it.
pub struct WrittenClass {
    pub route: ArcRoute,
    /// The class's path as it is written.
    pub path: String,
    /// The path that the prim takes specs from. It is below `path` if the arc is written on an ancestor.
    pub target: String,
}

/// The arcs to classes that were followed for this prim, including those that were skipped as duplicates.
pub fn classes_asked_for(graph: &PrimGraph) -> Vec<WrittenClass> {
    let mut classes = Vec::new();
    for (start, node) in graph.nodes.iter().enumerate().filter(|(_, node)| !node.is_inert) {
        // The target of a new arc is composed with its ancestors, so the classes of those count too.
        let composed_levels = match graph.variant_set(node) {
            Some(site) => 1 + paths::depth(&node.path) - paths::depth(site.owner),
            None => paths::depth(&node.path),
        };
        let levels = if node.is_new && node.parent.is_some() { composed_levels } else { 1 };
        for level in 0..levels {
            let ancestor = paths::ancestor(&node.path, level);
            for (arc, class) in node.stack.specs(ancestor).flat_map(|(_, spec)| written_classes(spec, ancestor)) {
                let path = paths::without_variants(class.as_str());
                let target = format!("{path}{}", paths::without_variants(&node.path[ancestor.len()..]));
                classes.push(WrittenClass { route: ArcRoute { start, arc }, path, target });
            }
        }
    }
    classes
}

/// Whether the classes of two nodes lead to the same path, while some class is inside another prim.
///
/// Such a class is composed with the arcs of its ancestors, and any of those that leads to a node which the graph
/// already has is skipped. So the order in which the classes are followed decides which of them gets such a node.
pub fn has_competing_inner_classes(graph: &PrimGraph, classes: &[WrittenClass]) -> bool {
    if classes.iter().all(|class| paths::depth(&class.path) == 1) {
        return false;
    }
    // The node that has the first of the arcs to classes through which a node came into the graph.
    let writer_of = |position| graph.origins(position).filter(|node| node.is_new_class()).last()?.parent;
    let mut first_writers = HashMap::new();
    let mut is_claimed_twice = |path: String, writer| *first_writers.entry(path).or_insert(writer) != writer;
    for class in classes {
        if is_claimed_twice(class.target.clone(), writer_of(class.route.start).unwrap_or(class.route.start)) {
            return true;
        }
    }
    graph.nodes.iter().enumerate().any(|(position, node)| {
        let Some(writer) = writer_of(position) else { return false };
        let referenced = referenced_paths(node).into_iter().map(|(_, path)| path);
        referenced.chain([paths::without_variants(&node.path)]).any(|path| is_claimed_twice(path, writer))
    })
}

/// The asset and the path that each reference or payload on a node's prim, or on an ancestor of it, leads the prim to.
pub fn referenced_paths(node: &GraphNode) -> Vec<(&str, String)> {
    let mut targets = Vec::new();
    for level in 0..paths::depth(&node.path) {
        let ancestor = paths::ancestor(&node.path, level);
        let names_below = paths::without_variants(&node.path[ancestor.len()..]);
        for (_, spec) in node.stack.specs(ancestor) {
            let edits = spec.list_edits("references").iter().chain(spec.list_edits("payload"));
            for link in edits.flat_map(|edit| edit.items.links()) {
                targets.push((link.asset.as_str(), format!("{}{names_below}", link.path)));
            }
        }
    }
    targets
}

/// The pairs of routes that may be followed in the wrong order, among `classes` and the graph's references.
pub fn rivalries(graph: &PrimGraph, classes: &[WrittenClass]) -> Vec<RouteRivalry> {
    if classes.is_empty() {
        return Vec::new();
    }
    let mut routes: BTreeMap<String, Vec<ArcRoute>> = BTreeMap::new();
    for class in classes.iter().filter(|class| !is_referenced_by_same_node(graph, class)) {
        routes.entry(class.target.clone()).or_default().push(class.route);
    }
    for (start, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.is_reference_or_payload()) {
        if let Some(same_target) = routes.get_mut(&paths::without_variants(&node.path)) {
            same_target.push(ArcRoute { start, arc: node.arc });
        }
    }
    let mut found = Vec::new();
    for (target, routes) in routes {
        for &class in routes.iter().filter(|route| route.is_class()) {
            let others = routes.iter().filter(|&&other| compete(graph, class, other));
            found.extend(others.map(|&other| RouteRivalry { target: target.clone(), class, other }));
        }
    }
    found
}

/// Whether the node that has an arc to a class also references it. OpenUSD and the crate then both skip the arc.
fn is_referenced_by_same_node(graph: &PrimGraph, class: &WrittenClass) -> bool {
    let start = &graph.nodes[class.route.start];
    let mut children = graph.subtree(class.route.start).filter(|node| node.parent == Some(class.route.start));
    children.any(|node| node.is_reference_or_payload() && node.is_at(&start.stack, &class.target))
}

/// Whether a route to a class and another route to the same path may be followed in the wrong order.
fn compete(graph: &PrimGraph, class: ArcRoute, other: ArcRoute) -> bool {
    let class_start = &graph.nodes[class.start];
    let other_start = &graph.nodes[other.start];
    if class_start.is_ignored && (other_start.is_ignored || !other.is_class()) {
        return false;
    }
    if class_start.is_ignored || other_start.is_ignored {
        return graph.chain(class.start).any(|node| Rc::ptr_eq(&node.stack, &other_start.stack));
    }
    // OpenUSD and the crate both follow the written arcs before they look for the classes in other layer stacks.
    if !Rc::ptr_eq(&class_start.stack, &other_start.stack) {
        return false;
    }
    let nearest_new = |route: ArcRoute, is_wanted: fn(&GraphNode) -> bool| {
        graph.chain(route.start).find(|node| node.is_new && is_wanted(node)).map(|node| node.id)
    };
    // OpenUSD and the crate work in steps. They follow the written arcs first. Then they follow all the arcs of one
    // variant, or of one class that they find in another layer stack, before those of the next.
    let step_of = |route| nearest_new(route, |node| node.arc == ArcType::Variant || node.is_implied);
    let class_around = |route| nearest_new(route, GraphNode::is_class);
    if !other.is_class() {
        // Both follow references first, except those that they find only by following another class.
        let is_in_another_class = class_around(other).is_some_and(|id| graph.chain(class.start).all(|it| it.id != id));
        // If the prim's own node references a specialized class, only OpenUSD looks for it in the other layer stacks.
        let stands_in_for_class = class.arc == ArcType::Specialize && other_start.parent == Some(0);
        let is_reference_later = step_of(class).is_none() && step_of(other).is_some();
        return !is_reference_later && (is_in_another_class || stands_in_for_class);
    }
    if class.start == other.start || step_of(class) != step_of(other) {
        return false;
    }
    // Both follow a node's own arcs to classes before the arcs of those classes.
    let is_in_class_of = |inner: ArcRoute, outer: ArcRoute| {
        graph.chain(inner.start).any(|node| node.is_new && node.is_class() && node.parent == Some(outer.start))
    };
    if is_in_class_of(class, other) || is_in_class_of(other, class) {
        return false;
    }
    // Both follow inherits before specializes.
    class.arc == other.arc || class_around(class).or(class_around(other)).is_some()
}

impl RouteRivalry {
    /// Whether the order of the two routes decides which specs the prim has, and not only how strong they are. It does
    /// if a layer stack that only one route passes through says something about the class.
    pub fn decides_specs(&self, graph: &PrimGraph) -> bool {
        let class_start = &graph.nodes[self.class.start];
        let other_start = &graph.nodes[self.other.start];
        if class_start.is_ignored || other_start.is_ignored {
            return graph.chain(self.class.start).any(|node| self.is_described_in(graph, node));
        }
        // A reference is not looked up again in the layer stacks above it, so no stack is on both routes.
        let is_on_other_route = |node: &GraphNode| {
            self.other.is_class() && graph.chain(self.other.start).any(|other| Rc::ptr_eq(&other.stack, &node.stack))
        };
        let mut outer_nodes = graph.chain(self.class.start).filter(|node| !Rc::ptr_eq(&node.stack, &class_start.stack));
        let is_in_own_root = paths::root_prim(&self.target) == paths::root_prim(&class_start.path);
        outer_nodes.any(|node| {
            // A class outside its asset's root changes its path on the way up through a node that has that path.
            let changes_path = !is_in_own_root && paths::are_nested(&paths::without_variants(&node.path), &self.target);
            let has_own_arc = |it: &GraphNode| {
                it.arc == self.class.arc && it.origin == it.parent && it.is_at(&node.stack, &self.target)
            };
            let is_reached_anyway = is_on_other_route(node) || graph.counted_nodes().any(has_own_arc);
            changes_path || (!is_reached_anyway && self.is_described_in(graph, node))
        })
    }

    /// Whether the layer stack of a node gives the class any specs.
    fn is_described_in(&self, graph: &PrimGraph, node: &GraphNode) -> bool {
        // A class that is not at the root can also get specs through the arcs of its ancestors.
        let is_filled_copy = |(position, copy): (usize, &GraphNode)| {
            Rc::ptr_eq(&copy.stack, &node.stack)
                && paths::without_variants(&copy.path) == self.target
                && graph.subtree(position).any(|inner| inner.has_specs)
        };
        node.stack.specs(&self.target).next().is_some() || graph.nodes.iter().enumerate().any(is_filled_copy)
    }
}
