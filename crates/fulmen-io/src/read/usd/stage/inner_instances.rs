//! Applies OpenUSD's rule for instances to the target of an arc that leads into one.
//!
//! The prims inside an *instance* take specs only through the arcs that are written on the instance itself. That also
//! holds when a reference names such a prim as its target. The `openusd` crate is not told which prims are instances,
//! so it gives the target the specs from outside the instance too.

use openusd::pcp::ArcType;

use super::graph::{GraphNode, PrimGraph};
use super::paths;

/// An ancestor of a new arc's target that some spec marks as `instanceable`.
#[derive(Clone, Copy)]
struct MarkedAncestor {
    /// The index of the target's node.
    target: usize,
    /// How many levels above the prim the ancestor is.
    level: usize,
}

/// The marked ancestors of all new targets. Those of one target start with the outermost.
fn marked_ancestors(graph: &PrimGraph) -> Vec<MarkedAncestor> {
    let mut found = Vec::new();
    for (target, node) in graph.nodes.iter().enumerate() {
        if !node.is_new || node.parent.is_none() || node.arc == ArcType::Variant || node.is_ignored {
            continue;
        }
        // The levels between the arc's target and the prim belong to the arc that brought this one in.
        for level in (node.levels_up + 1..paths::depth(&node.path)).rev() {
            if graph.subtree(target).any(|inner| inner.instanceable(level) == Some(true)) {
                found.push(MarkedAncestor { target, level });
            }
        }
    }
    found
}

impl MarkedAncestor {
    /// The nodes on the way from a node up to the target, without the target.
    fn arcs_to(self, graph: &PrimGraph, position: usize) -> impl Iterator<Item = &GraphNode> {
        graph.chain(position).take_while(move |node| node.id != graph.nodes[self.target].id)
    }

    /// Whether all arcs from the target down to a node are written above the ancestor.
    fn is_outside(self, graph: &PrimGraph, position: usize) -> bool {
        self.arcs_to(graph, position).all(|node| node.levels_up > self.level)
    }

    /// Whether a node is reached through one of the ancestor's own arcs.
    fn is_inside(self, graph: &PrimGraph, position: usize) -> bool {
        let outermost = self.arcs_to(graph, position).filter(|node| node.levels_up <= self.level).last();
        outermost.is_some_and(|node| node.levels_up == self.level && node.arc != ArcType::Variant)
    }

    /// Whether the graph shows all that decides if the ancestor is an instance, and what is inside it.
    ///
    /// It does not under an inner class, where the crate leaves out any node that the graph has elsewhere. Nor does it
    /// if the instance depends on variants, specializes or relocates, which OpenUSD follows in a later step than the
    /// one that finds the instance, or if the instance's own arc leads into another prim.
    fn is_plain(self, graph: &PrimGraph) -> bool {
        let is_plain_node = |position: usize| {
            let node = &graph.nodes[position];
            let is_inside = self.is_inside(graph, position);
            match node.arc {
                ArcType::Specialize | ArcType::Relocate => false,
                ArcType::Variant => {
                    is_inside && graph.subtree(position).all(|it| it.instanceable(self.level).is_none())
                }
                _ => !is_inside || node.levels_up <= self.level,
            }
        };
        !graph.chain(self.target).any(GraphNode::is_new_inner_class)
            && graph.subtree_range(self.target).all(is_plain_node)
    }

    /// Whether the ancestor is an instance: its strongest `instanceable` is true, and it has an arc that leads to
    /// specs.
    fn is_instance(self, graph: &PrimGraph) -> bool {
        let is_ancestors = |&position: &usize| {
            !graph.nodes[position].is_ignored && self.arcs_to(graph, position).all(|node| node.levels_up >= self.level)
        };
        let ancestors_nodes = || graph.subtree_range(self.target).filter(is_ancestors);
        let has_specs = |node: &GraphNode| node.stack.specs(paths::ancestor(&node.path, self.level)).next().is_some();
        ancestors_nodes().find_map(|position| graph.nodes[position].instanceable(self.level)) == Some(true)
            && ancestors_nodes().any(|position| !self.is_outside(graph, position) && has_specs(&graph.nodes[position]))
    }
}

/// Ignores the nodes that would edit the target of a new reference from outside an instance that the target is in.
pub fn ignore_edits_to_inner_instances(graph: &mut PrimGraph) {
    for ancestor in marked_ancestors(graph) {
        if !ancestor.is_plain(graph) || !ancestor.is_instance(graph) {
            continue;
        }
        let outside = Vec::from_iter(graph.subtree_range(ancestor.target).filter(|&it| ancestor.is_outside(graph, it)));
        // OpenUSD does not follow the arcs that the outside nodes write on prims inside the instance.
        let is_written_outside = |node: &GraphNode| {
            node.levels_up < ancestor.level && !node.is_implied && node.parent.is_some_and(|it| outside.contains(&it))
        };
        let unfollowed = Vec::from_iter((0..graph.nodes.len()).filter(|&it| graph.origins(it).any(is_written_outside)));
        for position in outside.into_iter().chain(unfollowed) {
            graph.nodes[position].is_ignored = true;
        }
    }
}

/// Describes an arc into an instance that is edited from outside, if the graph does not show which edits to ignore.
pub fn arc_into_an_edited_instance(graph: &PrimGraph) -> Option<String> {
    let is_edited = |ancestor: &MarkedAncestor| {
        let is_edit = |position: usize| {
            let is_marked_variant =
                |node: &GraphNode| node.arc == ArcType::Variant && node.instanceable(ancestor.level).is_some();
            !ancestor.is_inside(graph, position) || ancestor.arcs_to(graph, position).any(is_marked_variant)
        };
        graph.subtree_range(ancestor.target).any(|position| graph.nodes[position].has_specs && is_edit(position))
    };
    let ancestor =
        marked_ancestors(graph).into_iter().find(|ancestor| !ancestor.is_plain(graph) && is_edited(ancestor))?;
    let path = &graph.nodes[ancestor.target].path;
    Some(format!("its arc leads to <{path}>, which is inside an instance but edited from outside"))
}
