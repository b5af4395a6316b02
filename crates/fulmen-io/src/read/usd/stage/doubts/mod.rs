//! Finds the structures for which the `openusd` crate may give a prim other specs than OpenUSD does.
//!
//! A prim's graph has a *node* for each place, a path in a layer stack, that the prim takes specs from. The crate
//! builds it as OpenUSD does for all that assets commonly use. It differs where the result depends on the order in
//! which arcs are followed, and it is not told which prims are instances. A stage with one of these structures is
//! refused, because Fulmen does not guess. The list comes from comparing random stages with OpenUSD, as
//! `tests/sets/test_usd_random.py` does. Where only the order of the specs is in doubt, `ranks.rs` decides.

mod classes;
mod instances;
mod variants;

use super::graph::PrimGraph;
use super::inner_instances::arc_into_an_edited_instance;
use super::omissions::StageOmissions;

/// Describes a structure in the graph for which the crate cannot be trusted, if there is one. `omissions` are the
/// statements that the crate was not shown.
pub fn doubt(graph: &PrimGraph, omissions: &StageOmissions) -> Option<String> {
    let relocate = || instances::relocate_inside_an_instance(graph, omissions);
    if let Some(structure) = omissions.needed_by(graph).or_else(relocate) {
        return Some(structure);
    }
    if graph.nodes.len() <= 1 {
        return None;
    }
    let checks = [
        classes::class_by_two_routes,
        classes::empty_class_added_twice,
        classes::class_around_its_prim,
        classes::outer_class_inside_its_prim,
        classes::outer_class_among_several,
        classes::relocated_class,
        classes::class_specialized_as_a_duplicate,
        variants::class_specialized_again_in_a_variant,
        variants::variant_chosen_differently,
        variants::conflicting_selections,
        variants::selection_by_a_later_set,
        variants::selection_at_a_relocates_source,
        variants::class_in_a_prim_with_variants,
        variants::class_across_nested_variants,
        variants::reference_into_a_variant,
        variants::clips_through_an_empty_variant,
        arc_into_an_edited_instance,
        instances::class_edited_inside_the_prims_instance,
    ];
    checks.into_iter().find_map(|check| check(graph))
}
