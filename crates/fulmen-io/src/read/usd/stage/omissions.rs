//! Hides from the `openusd` crate the edits that a stage makes inside an instance from outside it.
//!
//! OpenUSD ignores such edits. Fulmen ignores their values too, but the crate would still obey a variant selection or a
//! relocate, and follow an arc. If that puts a prim in doubt, the stage is opened again with those statements left out
//! of the layers' outlines. The result is right unless another prim, which is not inside the instance, uses them.

use std::collections::{HashMap, HashSet};

use super::arc_limit::ARC_FIELDS;
use super::assets::LayerAddress;
use super::graph::{GraphNode, PrimGraph, StackedLayer};
use super::paths;
use crate::read::usd::layer::{AssetLink, PrimSpec};

/// What is left out of one layer's outline.
#[derive(Clone, Default)]
pub struct LayerOmissions {
    /// The paths of the specs whose arcs and variant selections are left out.
    pub specs: HashSet<String>,
    /// The source paths of the relocates that are left out.
    pub relocates: HashSet<String>,
}

/// What is left out of the outlines of a stage's layers.
#[derive(Clone, Default)]
pub struct StageOmissions {
    pub layers: HashMap<LayerAddress, LayerOmissions>,
}

impl StageOmissions {
    /// How many statements are left out.
    pub fn count(&self) -> usize {
        self.layers.values().map(|layer| layer.specs.len() + layer.relocates.len()).sum()
    }

    /// The relocates of a node's layers that are left out, or else those that the crate is shown.
    pub fn relocates<'a>(&self, node: &'a GraphNode, are_omitted: bool) -> impl Iterator<Item = &'a [AssetLink; 2]> {
        node.stack.layers.iter().flat_map(move |stacked| {
            stacked.relocates().filter(move |relocate| self.omits_relocate(stacked, relocate) == are_omitted)
        })
    }

    fn omits_spec(&self, stacked: &StackedLayer, path: &str) -> bool {
        self.layers.get(&stacked.address).is_some_and(|omissions| omissions.specs.contains(path))
    }

    fn omits_relocate(&self, stacked: &StackedLayer, [source, _]: &[AssetLink; 2]) -> bool {
        self.layers.get(&stacked.address).is_some_and(|omissions| omissions.relocates.contains(&source.path))
    }

    /// Leaves out the statements that edit the prim with this graph, or its children, from outside an instance. Returns
    /// whether there are any that the crate was shown, which are those that `hidden` lacks.
    pub fn add(&mut self, graph: &PrimGraph, hidden: &Self) -> bool {
        let outer_positions = (0..graph.nodes.len()).filter(|&position| graph.is_outside_instance(position));
        let mut has_any = false;
        for node in outer_positions.map(|position| &graph.nodes[position]) {
            for stacked in &node.stack.layers {
                let is_edit = node.is_ignored && !node.is_new && !hidden.omits_spec(stacked, &node.path);
                if is_edit && stacked.layer.specs.get(&node.path).is_some_and(|spec| steers_composition(spec)) {
                    self.of_layer(stacked).specs.insert(node.path.clone());
                    has_any = true;
                }
                for relocate @ [source, _] in stacked.relocates() {
                    if moves_child_of(relocate, &node.path) && !hidden.omits_relocate(stacked, relocate) {
                        self.of_layer(stacked).relocates.insert(source.path.clone());
                        has_any = true;
                    }
                }
            }
        }
        has_any
    }

    fn of_layer(&mut self, stacked: &StackedLayer) -> &mut LayerOmissions {
        self.layers.entry(stacked.address.clone()).or_default()
    }

    /// Describes a statement that is left out although the prim with this graph needs it, if there is one.
    pub fn needed_by(&self, graph: &PrimGraph) -> Option<String> {
        if self.layers.is_empty() {
            return None;
        }
        self.needed_statement(graph).or_else(|| self.needed_mapping(graph))
    }

    /// Describes an omitted statement in a node that is not outside an instance.
    fn needed_statement(&self, graph: &PrimGraph) -> Option<String> {
        for (position, node) in graph.nodes.iter().enumerate().filter(|(_, node)| !node.is_ignored) {
            // The target of a new arc is composed with its ancestors.
            let levels = if node.is_new && node.parent.is_some() { paths::depth(&node.path) } else { 1 };
            for level in 0..levels {
                let path = paths::ancestor(&node.path, level);
                let is_omitted = node.stack.layers.iter().any(|stacked| self.omits_spec(stacked, path));
                let reaches_children = level > 0 || !graph.is_outside_instance(position);
                if is_omitted || (reaches_children && self.relocates(node, true).any(|it| moves_child_of(it, path))) {
                    return Some(format!("it uses <{path}>, which also edits the inside of an instance from outside"));
                }
            }
        }
        None
    }

    /// Describes an omitted relocate of a prim that has classes, or a variant that another node selects. OpenUSD does
    /// not move such a prim, but still maps its path by the relocate on the way from one node to another.
    fn needed_mapping(&self, graph: &PrimGraph) -> Option<String> {
        let is_selected_elsewhere = |variant: &GraphNode| {
            let Some(site) = graph.variant_set(variant) else { return false };
            let mut others = graph.filled_nodes().filter(|&position| Some(position) != variant.parent);
            others.any(|position| graph.nodes[position].selection(site.set).is_some())
        };
        if !graph.counted_nodes().any(|node| node.is_new && (node.is_class() || is_selected_elsewhere(node))) {
            return None;
        }
        graph.nodes.iter().find_map(|node| {
            let mut links = self.relocates(node, true).flatten().filter(|link| !link.path.is_empty());
            let link = links.find(|link| paths::relative_to(&node.path, &link.path).is_some())?;
            Some(relocated_from_outside(link))
        })
    }
}

/// Describes a relocate of a prim inside an instance. `link` is its source or its target.
pub fn relocated_from_outside(link: &AssetLink) -> String {
    format!("<{}> is inside an instance, but is relocated from outside", link.path)
}

/// Whether a spec has arcs or variant selections.
fn steers_composition(spec: &PrimSpec) -> bool {
    ARC_FIELDS.iter().chain(&["variants"]).any(|name| spec.get(name).is_some())
}

/// Whether a relocate moves a prim from or to the children of the prim at `parent`.
fn moves_child_of(relocate: &[AssetLink; 2], parent: &str) -> bool {
    relocate.iter().any(|link| paths::split_last(&link.path).is_some_and(|(above, _)| above == parent))
}
