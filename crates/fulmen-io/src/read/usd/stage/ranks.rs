//! Marks the nodes of a prim's graph that the `openusd` crate may rank differently from OpenUSD.
//!
//! A *node* is a path in a layer stack that the prim takes specs from, and its *rank* is its place in the order of
//! strength. In the structures below the crate finds the right nodes, but a group of them, the *mover*, may belong at
//! another place. The mover and the nodes that it may pass are marked, and keep their marks in all prims further down.
//! `contest.rs` then finds out whether any value depends on their order.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use openusd::pcp::{ArcType, NodeId};

use super::class_routes::{
    RouteRivalry, WrittenClass, classes_asked_for, has_competing_inner_classes, referenced_paths, rivalries,
};
use super::graph::{GraphNode, PrimGraph, RankDoubt};
use super::paths;

const TWO_ROUTES: &str = "it reaches one class by two routes";
const SEVERAL_INNER_CLASSES: &str = "it has several classes, of which one is inside another prim";
const CLASS_ACROSS_A_VARIANT: &str = "a variant gives it a class that also has specs outside that variant";
const CLASS_IN_A_VARIANTS_INSTANCE: &str = "it has a class inside an instance that a variant defines";
const CLASS_IN_A_REPEATED_CLASS: &str = "it has a class inside a prim that it reaches by two routes";
const REPEATED_REFERENCE: &str = "it has a class inside a prim that reaches one asset by two routes";
const RELOCATED_SPECIALIZE: &str = "it is relocated out of a prim that specializes a class";
const SEVERAL_SPECIALIZES: &str = "it specializes several classes";
const VARIANTS_OUT_OF_ORDER: &str = "its variant sets are listed in different orders or on different prims";

/// Marks the nodes whose rank is in doubt because of the arcs that are new in this prim's graph.
pub fn mark_doubtful_ranks(graph: &mut PrimGraph) {
    if graph.nodes.len() <= 1 {
        return;
    }
    mark_variants_out_of_order(graph);
    for position in 0..graph.nodes.len() {
        if graph.nodes[position].is_new_inner_class() && has_repeated_reference(graph, position) {
            mark_each_moving(graph, graph.subtree_range(position), REPEATED_REFERENCE);
        }
    }
    let classes = classes_asked_for(graph);
    for rivalry in rivalries(graph, &classes) {
        mark_two_routes(graph, &rivalry);
    }
    if has_competing_inner_classes(graph, &classes) {
        mark_all_new_classes(graph, SEVERAL_INNER_CLASSES);
    }
    mark_several_specializes(graph, &classes);
    for position in 0..graph.nodes.len() {
        let node = &graph.nodes[position];
        if node.arc == ArcType::Specialize && graph.is_under_new(position, ArcType::Relocate) {
            // The crate does not repeat the classes of a relocate's source at the source's path.
            mark_all_new_classes(graph, RELOCATED_SPECIALIZE);
        } else if node.is_new && node.is_implied {
            mark_misplaced_copy(graph, position);
        }
    }
}

/// Marks nodes that keep their order among themselves, but that a mover may pass.
fn mark_passed(graph: &mut PrimGraph, positions: Range<usize>, structure: &'static str) {
    for node in &mut graph.nodes[positions] {
        node.rank_doubt.get_or_insert(RankDoubt { structure, mover: None, includes_timing: false });
    }
}

/// Marks a node as part of the mover that `mover` names.
fn mark_moving(node: &mut GraphNode, mover: NodeId, structure: &'static str, includes_timing: bool) {
    let earlier = node.rank_doubt.filter(|doubt| doubt.mover.is_some());
    // A node that belongs to two movers may leave either, so it becomes a mover of its own.
    let mover = if earlier.is_some_and(|doubt| doubt.mover != Some(mover)) { node.id } else { mover };
    let includes_timing = includes_timing || earlier.is_some_and(|doubt| doubt.includes_timing);
    node.rank_doubt = Some(RankDoubt { structure, mover: Some(mover), includes_timing });
}

/// Marks a node and all nodes under it as one mover.
fn mark_moving_subtree(graph: &mut PrimGraph, position: usize, structure: &'static str) {
    let mover = graph.nodes[position].id;
    for inner in graph.subtree_range(position) {
        mark_moving(&mut graph.nodes[inner], mover, structure, false);
    }
}

/// Marks each of some nodes as a mover of its own, which may take the place and the time offset of any other.
fn mark_each_moving(graph: &mut PrimGraph, positions: Range<usize>, structure: &'static str) {
    let nodes = &mut graph.nodes[positions];
    let offsets_differ = nodes.iter().any(|node| node.offset != nodes[0].offset);
    for node in nodes {
        mark_moving(node, node.id, structure, offsets_differ);
    }
}

/// Marks each node in a new class as a mover that may pass any node but the prim's own.
fn mark_all_new_classes(graph: &mut PrimGraph, structure: &'static str) {
    let offsets_differ = graph.nodes.iter().any(|node| node.offset != graph.nodes[0].offset);
    for position in 0..graph.nodes.len() {
        if graph.is_in_new_class(position) {
            let node = &mut graph.nodes[position];
            mark_moving(node, node.id, structure, offsets_differ);
        }
    }
    mark_passed(graph, 1..graph.nodes.len(), structure);
}

/// The indices of all specialized classes and the nodes under them. They are the weakest nodes of a graph.
fn specialized_nodes(graph: &PrimGraph) -> Range<usize> {
    let first = graph.nodes.iter().position(|node| node.arc == ArcType::Specialize && node.parent == Some(0));
    first.unwrap_or(graph.nodes.len())..graph.nodes.len()
}

/// A class that is reached by two routes may belong under either, so it may rank anywhere between them. Its copies in
/// the layer stacks above may change places with the other classes there.
fn mark_two_routes(graph: &mut PrimGraph, rivalry: &RouteRivalry) {
    let [class_reach, other_reach] = [rivalry.class, rivalry.other].map(|route| match route.arc {
        ArcType::Specialize => specialized_nodes(graph),
        ArcType::Inherit => route.start + 1..graph.end_of_inherits(route.start),
        _ => graph.subtree_range(route.start),
    });
    let between = class_reach.start.min(other_reach.start)..class_reach.end.max(other_reach.end);
    mark_passed(graph, between.clone(), TWO_ROUTES);

    let class_start = &graph.nodes[rivalry.class.start];
    let includes_timing = class_start.offset != graph.nodes[rivalry.other.start].offset;
    let is_target = |node: &GraphNode| {
        node.is_new
            && Rc::ptr_eq(&node.stack, &class_start.stack)
            && paths::without_variants(&node.path) == rivalry.target
    };
    let Some(mover) = graph.nodes.iter().find(|node| is_target(node)).map(|node| node.id) else { return };
    let family = Vec::from_iter((0..graph.nodes.len()).filter(|&position| graph.origins(position).any(is_target)));
    for &position in &family {
        let Some(parent) = graph.nodes[position].parent.filter(|parent| !family.contains(parent)) else { continue };
        let siblings = match graph.nodes[position].arc {
            ArcType::Inherit => parent + 1..graph.end_of_inherits(parent),
            ArcType::Specialize => specialized_nodes(graph),
            _ => continue,
        };
        if siblings.clone().any(|sibling| graph.nodes[sibling].has_specs && !family.contains(&sibling)) {
            mark_passed(graph, siblings, TWO_ROUTES);
        }
    }
    for position in family {
        let node = &mut graph.nodes[position];
        if node.rank_doubt.is_some() || includes_timing {
            mark_moving(node, mover, TWO_ROUTES, includes_timing);
        }
    }
}

/// Whether two nodes under a class have the same reference or payload. Under a class that is inside another prim, a
/// reference is skipped if the graph already has its target, so the order of those nodes decides which of them gets it.
fn has_repeated_reference(graph: &PrimGraph, class: usize) -> bool {
    let mut writers = HashMap::new();
    graph.subtree(class).any(|node| {
        referenced_paths(node).into_iter().any(|target| *writers.entry(target).or_insert(node.id) != node.id)
    })
}

/// Specialized classes are ranked among themselves by where their arcs came from. The crate traces that differently if
/// such an arc is itself in a specialized class.
fn mark_several_specializes(graph: &mut PrimGraph, classes: &[WrittenClass]) {
    let specialized = Vec::from_iter(classes.iter().filter(|class| class.route.arc == ArcType::Specialize));
    let stack_of = |class: &WrittenClass| Rc::as_ptr(&graph.nodes[class.route.start].stack);
    let is_traced_differently = |class: &&WrittenClass| {
        let start = class.route.start;
        if graph.chain(start).all(|node| node.arc != ArcType::Specialize) {
            return false;
        }
        let is_in_another_stack_too =
            specialized.iter().any(|other| other.target == class.target && stack_of(other) != stack_of(class));
        let is_under_earlier = graph.chain(start).any(|node| node.arc == ArcType::Specialize && !node.is_new);
        // OpenUSD may take the contents of an instance from another instance, which is not in a specialized class.
        let is_in_instance = graph.outer_instance.is_some();
        let is_ancestors_class_too = graph.nodes.iter().any(|node| {
            node.arc == ArcType::Specialize && !node.is_new && paths::ancestor(&node.path, node.levels_up) == class.path
        });
        let is_inner = paths::depth(&class.path) > 1;
        is_in_another_stack_too || (is_under_earlier && (is_in_instance || is_inner || is_ancestors_class_too))
    };
    if !specialized.iter().any(is_traced_differently) {
        return;
    }
    mark_passed(graph, specialized_nodes(graph), SEVERAL_SPECIALIZES);
    for position in specialized_nodes(graph) {
        if graph.nodes[position].is_new && graph.nodes[position].parent == Some(0) {
            mark_moving_subtree(graph, position, SEVERAL_SPECIALIZES);
        }
    }
}

/// Marks the copy of a class arc, at `position`, if it holds specs that OpenUSD puts elsewhere.
fn mark_misplaced_copy(graph: &mut PrimGraph, position: usize) {
    let copy = &graph.nodes[position];
    let Some(parent) = copy.parent else { return };
    let Some(origin) = copy.origin else { return };
    let Some(writer) = graph.nodes[origin].parent else { return };
    let is_from_variant = graph.nodes[writer].arc == ArcType::Variant;
    // A written arc stands in for the copy of a class that has the same path, and gets the copies of its classes.
    let has_written_parent = parent > 0 && graph.nodes[parent].origin == graph.nodes[parent].parent;
    let is_under_stand_in =
        has_written_parent && graph.nodes[writer].is_class() && !graph.subtree_range(parent).contains(&writer);
    if is_from_variant && graph.nodes[writer].is_ignored {
        // OpenUSD finds the class's specs a second time through the variant, and ranks those first.
        mark_all_new_classes(graph, CLASS_IN_A_VARIANTS_INSTANCE);
    } else if is_under_stand_in && copy.is_new_inner_class() {
        mark_all_new_classes(graph, CLASS_IN_A_REPEATED_CLASS);
    } else if is_from_variant && copy.path != graph.nodes[origin].path {
        mark_class_across_a_variant(graph, position, writer);
    }
}

/// If a variant gives a prim a class under the variant's own prim, OpenUSD puts all specs of that class below the
/// variant. The crate puts there only the specs that are inside the variant, and gives the others to a `copy` of the
/// class above it.
fn mark_class_across_a_variant(graph: &mut PrimGraph, copy: usize, variant: usize) {
    let passed = match graph.nodes[copy].arc {
        ArcType::Specialize => specialized_nodes(graph),
        _ => copy.min(variant)..graph.subtree_range(copy.max(variant)).end,
    };
    // A specialized class gives its specs through a second node that has the same path.
    let is_copy = |node: &GraphNode| node.is_at(&graph.nodes[copy].stack, &graph.nodes[copy].path);
    let filled = passed.clone().find(|&position| is_copy(&graph.nodes[position]) && graph.is_filled(position));
    if let Some(position) = filled {
        mark_passed(graph, passed.clone(), CLASS_ACROSS_A_VARIANT);
        mark_moving_subtree(graph, position, CLASS_ACROSS_A_VARIANT);
        // The nodes under the variant's part of the class may belong under the other part.
        let parts =
            Vec::from_iter(passed.filter(|&it| graph.nodes[it].is_new_class() && graph.nodes[it].path.contains('{')));
        for part in parts {
            mark_each_moving(graph, graph.subtree_range(part), CLASS_ACROSS_A_VARIANT);
        }
    }
}

/// OpenUSD ranks the variant sets of one prim as `variantSets` lists them, and above those of the prim's ancestors. The
/// crate goes by the order in which it meets each set in the layers.
fn mark_variants_out_of_order(graph: &mut PrimGraph) {
    // For each parent node, the index of its first new variant, and the true rank of the weakest so far.
    let mut earlier = HashMap::new();
    for position in 0..graph.nodes.len() {
        let node = &graph.nodes[position];
        if !node.is_new || node.is_ignored {
            continue;
        }
        let Some(site) = graph.variant_set(node) else { continue };
        let rank = (node.levels_up, site.place_in_list(&node.stack));
        let (first, weakest_rank) = earlier.entry(node.parent).or_insert((position, rank));
        if rank < *weakest_rank {
            mark_passed(graph, *first..position, VARIANTS_OUT_OF_ORDER);
            mark_moving_subtree(graph, position, VARIANTS_OUT_OF_ORDER);
        } else {
            *weakest_rank = rank;
        }
    }
}
