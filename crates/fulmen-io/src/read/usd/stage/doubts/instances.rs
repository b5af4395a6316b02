//! Finds the edits inside an instance that the `openusd` crate obeys and OpenUSD does not.
//!
//! The prims inside an *instance* take specs only through the arcs that are written on the instance itself. Whatever
//! else the layers say about them is an edit *from outside*.

use std::rc::Rc;

use crate::read::usd::layer::child_path;
use crate::read::usd::stage::graph::{GraphNode, PrimGraph};
use crate::read::usd::stage::omissions::{StageOmissions, relocated_from_outside};
use crate::read::usd::stage::paths;

/// OpenUSD ignores a relocate that is written from outside an instance for a prim inside it. The crate obeys it, which
/// does no harm if the instance has no prim at either of its paths.
pub fn relocate_inside_an_instance(graph: &PrimGraph, omissions: &StageOmissions) -> Option<String> {
    let nodes_where = |is_outside: bool| {
        let positions =
            (0..graph.nodes.len()).filter(move |&position| graph.is_outside_instance(position) == is_outside);
        positions.map(|position| &graph.nodes[position])
    };
    let has_child = |node: &GraphNode, name: &str| {
        let child = child_path(&node.path, name);
        node.stack.specs(&child).next().is_some() || node.stack.relocates().any(|[_, target]| target.path == child)
    };
    for outer in nodes_where(true) {
        for link in omissions.relocates(outer, false).flatten() {
            if let Some((parent, name)) = paths::split_last(&link.path)
                && parent == outer.path
                && nodes_where(false).any(|inner| has_child(inner, name))
            {
                return Some(relocated_from_outside(link));
            }
        }
    }
    None
}

/// A prim inside an instance may have a class that is inside the same instance. OpenUSD ignores what is written on that
/// class from outside, and the crate does not.
pub fn class_edited_inside_the_prims_instance(graph: &PrimGraph) -> Option<String> {
    let instance = graph.outer_instance.as_ref()?;
    let is_edited = |&(position, class): &(usize, &GraphNode)| {
        let is_inside = paths::relative_to(&class.path, instance).is_some_and(|names| !names.is_empty());
        if !class.is_class() || !is_inside || !Rc::ptr_eq(&class.stack, &graph.nodes[0].stack) {
            return false;
        }
        if !class.is_ignored {
            return graph.leads_to_specs(class);
        }
        // The arc to the class is itself from outside, and may have kept out the copy of an arc from inside.
        let is_from_inside = |node: &GraphNode| node.is_new_inner_class() && !node.is_ignored;
        class.is_new && graph.subtree(position).any(|node| node.has_specs) && graph.nodes.iter().any(is_from_inside)
    };
    let (_, class) = graph.nodes.iter().enumerate().find(is_edited)?;
    Some(format!("it has the class <{}>, which is inside an instance but edited from outside", class.path))
}
