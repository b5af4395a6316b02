//! Finds the variants for which the `openusd` crate may give a prim other specs than OpenUSD does.
//!
//! A *selection* is a layer's statement of which variant of a set a prim takes. If the target of an arc is inside
//! another prim, the variants of that prim are chosen too. Their nodes have a `levels_up` above 0.

use std::collections::HashMap;

use openusd::pcp::ArcType;

use crate::read::usd::stage::graph::{GraphNode, PrimGraph};
use crate::read::usd::stage::paths;

/// The crate looks for a selection by mapping the prim's path from node to node. That misses some nodes under relocates
/// and classes, and takes in those that edit an instance from outside. So each choice is checked against the nodes that
/// the graph had when it was made.
pub fn variant_chosen_differently(graph: &PrimGraph) -> Option<String> {
    for (position, owner) in graph.nodes.iter().enumerate().filter(|(_, node)| node.counts()) {
        for set in owner.stack.variant_sets(&owner.path) {
            let chosen = graph.variants_of(position, set).find(|(variant, _)| variant.levels_up == 0);
            let is_in_time = |node: &&GraphNode| chosen.is_none_or(|(variant, _)| node.id < variant.id);
            let strongest = graph.counted_nodes().filter(is_in_time).find_map(|node| node.selection(set));
            let strongest = strongest.unwrap_or_default();
            // A selection between backticks is an expression, which only the crate can evaluate.
            if !strongest.starts_with('`') && strongest != chosen.map_or("", |(_, selection)| selection) {
                return Some(format!(
                    "its variant of {set:?} is selected from outside an instance, or through a class or a relocate"
                ));
            }
        }
    }
    None
}

/// Once OpenUSD has chosen a variant, it chooses the same for each set of that name on the prim. The crate chooses
/// anew, and may then find a selection that is written inside a variant.
pub fn conflicting_selections(graph: &PrimGraph) -> Option<String> {
    // An inner class, or the source of a relocate, is composed with the variants of the prim's ancestors once more.
    let repeats_ancestors =
        |node: &GraphNode| node.is_new_inner_class() || (node.is_new && node.arc == ArcType::Relocate);
    let includes_earlier = graph.nodes.iter().any(repeats_ancestors);
    let mut selections = HashMap::new();
    for node in graph.nodes.iter().filter(|node| (node.is_new || includes_earlier) && !node.is_ignored) {
        let Some(site) = graph.variant_set(node) else { continue };
        if *selections.entry((site.set, node.levels_up)).or_insert(site.selection) != site.selection {
            return Some(format!("it has two different selections for the variant set {:?}", site.set));
        }
    }
    None
}

/// OpenUSD chooses a prim's variants in the order of `variantSets`, and the crate in the order in which it meets the
/// sets in the layers. So the crate may obey a selection inside a variant that OpenUSD has not yet chosen.
pub fn selection_by_a_later_set(graph: &PrimGraph) -> Option<String> {
    let new_variants = || {
        let new_nodes = graph.nodes.iter().enumerate().filter(|(_, node)| node.is_new && !node.is_ignored);
        new_nodes.filter_map(|(position, node)| Some((position, node, graph.variant_set(node)?)))
    };
    for (_, variant, site) in new_variants() {
        for (position, sibling, sibling_site) in new_variants().filter(|(_, node, _)| node.parent == variant.parent) {
            let is_listed_later = sibling_site.place_in_list(&sibling.stack) > site.place_in_list(&variant.stack);
            let has_selection = || graph.subtree(position).any(|node| node.selection(site.set).is_some());
            if sibling.id < variant.id && is_listed_later && has_selection() {
                return Some(format!("its layers list the variant set {:?} in different orders", site.set));
            }
        }
    }
    None
}

/// A relocate may move a prim that is written inside a variant, or that has a selection at its old path in a stronger
/// layer stack. OpenUSD and the crate then look for the prim's selections in different nodes.
pub fn selection_at_a_relocates_source(graph: &PrimGraph) -> Option<String> {
    let is_at_source = |&(position, node): &(usize, &GraphNode)| {
        if node.arc == ArcType::Relocate {
            return node.specs().any(|(_, spec)| spec.get("variants").is_some());
        }
        let is_outer_variant = node.arc == ArcType::Variant && node.levels_up > 0;
        is_outer_variant && node.has_specs && graph.is_under_new(position, ArcType::Relocate)
    };
    graph.nodes.iter().enumerate().filter(|(_, node)| node.is_new && !node.is_ignored).find(is_at_source)?;
    let set = graph.counted_nodes().flat_map(|node| node.stack.variant_sets(&node.path)).next()?;
    Some(format!("it is relocated, and its variant of {set:?} may be selected at its old path"))
}

/// A layer stack that edits an asset's class may have variant sets on the parent of that class. If that parent is not
/// above the prim too, OpenUSD chooses those variants by selections on prims that the crate does not look at.
pub fn class_in_a_prim_with_variants(graph: &PrimGraph) -> Option<String> {
    for class in graph.counted_nodes().filter(|node| node.is_implied && node.is_new_inner_class()) {
        let class_parent = paths::ancestor(&class.path, 1);
        let holder = paths::without_variants(&graph.nodes[class.parent?].path);
        let is_above_prim = paths::relative_to(&holder, &paths::without_variants(class_parent)).is_some();
        if !is_above_prim && !class.stack.variant_sets(class_parent).is_empty() {
            return Some(format!("it has the class <{}>, whose parent has variants in another file", class.path));
        }
    }
    None
}

/// A variant within a variant may give a prim a class under their own prim. OpenUSD then looks for that class no
/// further up than the outer variant, and the crate goes on through all layer stacks above.
pub fn class_across_nested_variants(graph: &PrimGraph) -> Option<String> {
    for (position, class) in graph.nodes.iter().enumerate().filter(|(_, node)| node.is_new && node.is_implied) {
        let mut class_origins = graph.origins(position).take_while(|node| node.is_class());
        let is_from_nested = class_origins.any(|node| node.path.matches('{').count() > 1);
        if is_from_nested && !class.path.contains('{') && graph.leads_to_specs(class) {
            return Some(format!("a variant within a variant gives it <{}>, which has specs outside both", class.path));
        }
    }
    None
}

/// A variant may specialize a class that the prim specializes already. OpenUSD then drops the stage's own specs of that
/// class.
pub fn class_specialized_again_in_a_variant(graph: &PrimGraph) -> Option<String> {
    // For the path of each specialized class, the variant that has the first arc to it, if a variant has.
    let mut first_variants = HashMap::new();
    for (position, class) in graph.nodes.iter().enumerate() {
        if !class.is_new || class.arc != ArcType::Specialize || class.origin != class.parent {
            continue;
        }
        let variant =
            graph.chain(position).find(|node| node.is_new && node.arc == ArcType::Variant).map(|node| node.id);
        let is_repeat = *first_variants.entry(&class.path).or_insert(variant) != variant;
        if is_repeat && graph.nodes[0].stack.specs(&class.path).next().is_some() {
            return Some(format!("it specializes <{}> both inside and outside a variant", class.path));
        }
    }
    None
}

/// If the target of an arc is inside a variant, the crate follows the references of the variant's own prim once more,
/// and appends the variant's name to their paths. Such a path leads nowhere, unless the names happen to fit.
pub fn reference_into_a_variant(graph: &PrimGraph) -> Option<String> {
    let is_false_lead = |&(position, node): &(usize, &GraphNode)| {
        node.is_reference_or_payload() && node.path.contains('{') && graph.is_filled(position)
    };
    let (_, reference) = graph.nodes.iter().enumerate().find(is_false_lead)?;
    Some(format!("it reaches <{}> through a prim that has a variant of the same name", reference.path))
}

/// The target of an arc may be inside a variant that has value clips, and have no spec there. OpenUSD then drops that
/// node, and the clips with it.
pub fn clips_through_an_empty_variant(graph: &PrimGraph) -> Option<String> {
    let is_empty_variant = |node: &&GraphNode| node.is_new && node.arc == ArcType::Variant && !node.has_specs;
    let has_clips = |node: &&GraphNode| {
        node.stack.specs(paths::ancestor(&node.path, node.levels_up)).any(|(_, spec)| spec.get("clips").is_some())
    };
    let variant = graph.counted_nodes().filter(is_empty_variant).find(has_clips)?;
    Some(format!("its arc leads to <{}>, where a variant has value clips but no spec", variant.path))
}
