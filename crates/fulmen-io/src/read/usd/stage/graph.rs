//! One prim's composition graph: every place in the layers that the prim takes specs from.
//!
//! A *layer stack* is a layer with all its sublayers. A *node* of the graph is a path in one layer stack, and is joined
//! to its parent by an *arc*, such as a reference. A prim's graph starts as a copy of its parent prim's, with the
//! prim's name added to each path, so a node keeps its id from a prim to all prims under it.
//!
//! The `openusd` crate builds the graph. This module copies it, and marks the nodes that OpenUSD would ignore.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use openusd::pcp::{ArcType, NodeFlags, NodeId, PrimIndex};

use super::assets::LayerAddress;
use super::paths;
use crate::read::error::{Fault, Loaded};
use crate::read::usd::layer::{AssetLink, LayerOffset, PrimSpec, SdfLayer, SdfValue, edited_list, field};

/// A layer and all its sublayers.
pub struct SublayerStack {
    /// The layers that could be read, from the strongest to the weakest. The first is the stack's root layer.
    pub layers: Vec<StackedLayer>,
    /// Why a layer of the stack could not be read, if one could not.
    pub fault: Option<Fault>,
}

pub struct StackedLayer {
    pub layer: Arc<SdfLayer>,
    pub address: LayerAddress,
    /// Converts this layer's time codes to those of the stack's root layer.
    pub offset: LayerOffset,
}

impl StackedLayer {
    /// The source and the target of each relocate that the layer writes. A target may be empty.
    pub fn relocates(&self) -> impl Iterator<Item = &[AssetLink; 2]> {
        self.layer.root.get("relocates").into_iter().flat_map(|paths| paths.links().as_chunks().0)
    }
}

impl SublayerStack {
    /// The specs at a path, each with its layer, from the strongest to the weakest.
    pub fn specs<'a>(
        &'a self,
        path: &'a str,
    ) -> impl DoubleEndedIterator<Item = (&'a StackedLayer, &'a Arc<PrimSpec>)> {
        self.layers.iter().filter_map(move |stacked| Some((stacked, stacked.layer.specs.get(path)?)))
    }

    /// The relocates of all the layers.
    pub fn relocates(&self) -> impl Iterator<Item = &[AssetLink; 2]> {
        self.layers.iter().flat_map(StackedLayer::relocates)
    }

    /// The names of the variant sets that apply at a path, from the strongest to the weakest.
    pub fn variant_sets<'a>(&'a self, path: &'a str) -> Vec<&'a String> {
        let edits = self.specs(path).rev().filter_map(|(_, spec)| spec.get("variantSets"));
        edited_list(edits, |names| Vec::from_iter(names.texts()))
    }
}

pub struct GraphNode {
    /// The crate's id for the node. A node that was added later has a higher id.
    pub id: NodeId,
    pub arc: ArcType,
    pub stack: Rc<SublayerStack>,
    pub path: String,
    /// The index of the parent node. The node of the prim's own path in the stage's layer stack has none.
    pub parent: Option<usize>,
    /// The index of the node that gave rise to this one. That is the parent, unless this node is the copy of a class
    /// arc from elsewhere in the graph.
    pub origin: Option<usize>,
    /// How many levels above the prim the arc is written. It is 0 for an arc on the prim itself.
    pub levels_up: usize,
    /// Whether the node first appears in this prim's graph, and was not in its parent prim's.
    pub is_new: bool,
    /// Whether the node repeats a class arc in a stronger layer stack, so that a layer that references an asset can
    /// edit the asset's classes.
    pub is_implied: bool,
    /// Whether the node only holds a place in the graph, and never gives specs.
    pub is_inert: bool,
    /// Whether the crate has found that the node has nothing to give, or that a relocate has replaced it.
    pub is_culled: bool,
    /// Whether OpenUSD ignores the node although the crate does not. Mostly that is because the node would change the
    /// inside of an instance from outside.
    pub is_ignored: bool,
    /// Whether any layer of the stack has a spec at the path.
    pub has_specs: bool,
    /// Converts the time codes of the stack's root layer to the stage's.
    pub offset: LayerOffset,
    /// Why OpenUSD may give the node another place in the order of strength, if it may.
    pub rank_doubt: Option<RankDoubt>,
}

/// Marks a node that OpenUSD may rank differently among the marked nodes around it. `ranks.rs` sets it.
#[derive(Clone, Copy)]
pub struct RankDoubt {
    /// Describes the structure that causes the doubt, for an error.
    pub structure: &'static str,
    /// Names the group of nodes that may belong elsewhere, if the node is in one. Nodes that have the same value here
    /// keep their order among themselves.
    pub mover: Option<NodeId>,
    /// Whether OpenUSD may also give the node another time offset.
    pub includes_timing: bool,
}

impl GraphNode {
    /// Whether the node's specs, if it has any, are part of the prim.
    pub fn counts(&self) -> bool {
        !self.is_inert && !self.is_culled && !self.is_ignored
    }

    pub fn is_class(&self) -> bool {
        matches!(self.arc, ArcType::Inherit | ArcType::Specialize)
    }

    pub fn is_new_class(&self) -> bool {
        self.is_new && self.is_class()
    }

    /// Whether the node is a new class that is not at the root of its layers, and so is composed with its ancestors.
    pub fn is_new_inner_class(&self) -> bool {
        self.is_new_class() && paths::depth(&self.path) > 1
    }

    pub fn is_reference_or_payload(&self) -> bool {
        matches!(self.arc, ArcType::Reference | ArcType::Payload)
    }

    /// Whether the node stands for this path in this layer stack.
    pub fn is_at(&self, stack: &Rc<SublayerStack>, path: &str) -> bool {
        Rc::ptr_eq(&self.stack, stack) && self.path == path
    }

    /// The node's specs, each with its layer, from the strongest to the weakest.
    pub fn specs(&self) -> impl DoubleEndedIterator<Item = (&StackedLayer, &Arc<PrimSpec>)> {
        self.stack.specs(&self.path)
    }

    /// What the node's layers say in `instanceable`, for the prim that is `levels_up` above this one.
    pub fn instanceable(&self, levels_up: usize) -> Option<bool> {
        let mut specs = self.stack.specs(paths::ancestor(&self.path, levels_up));
        specs.find_map(|(_, spec)| spec.get("instanceable")?.number()).map(|flag| flag != 0.0)
    }

    /// The variant that the node's layers select for a set, if they select one.
    pub fn selection(&self, set: &str) -> Option<&str> {
        self.specs().find_map(|(_, spec)| field(spec.get("variants")?.fields(), set)?.text())
    }
}

/// The variant set that a variant node belongs to.
pub struct VariantSetSite<'a> {
    /// The path of the prim or variant that has the set.
    pub owner: &'a str,
    pub set: &'a str,
    pub selection: &'a str,
}

impl VariantSetSite<'_> {
    /// The place of the set in its owner's `variantSets`, or `None` if that list omits it.
    pub fn place_in_list(&self, stack: &SublayerStack) -> Option<usize> {
        stack.variant_sets(self.owner).iter().position(|listed| *listed == self.set)
    }
}

/// Whether a prim is drawn (`def`), only changes what another layer defines (`over`), or is a template (`class`).
#[derive(Clone, Copy, PartialEq)]
pub enum PrimSpecifier {
    Def,
    Over,
    Class,
}

#[derive(Default)]
pub struct PrimGraph {
    /// From the strongest to the weakest. A parent comes before its children.
    pub nodes: Vec<GraphNode>,
    /// Whether the prim is an instance, whose descendants take specs only through the prim's own arcs.
    pub is_instance: bool,
    /// The path of the outermost instance that the prim is inside, if it is inside any.
    pub outer_instance: Option<String>,
}

impl PrimGraph {
    /// Copies the crate's graph of a prim. `stack_of` gives a node's layer stack, and `arc_offset` the layer offset of
    /// the reference or payload from a parent node to a child node.
    pub fn new(
        index: &PrimIndex,
        parent_graph: &Self,
        mut stack_of: impl FnMut(NodeId) -> Loaded<Rc<SublayerStack>>,
        arc_offset: impl Fn(&GraphNode, &GraphNode) -> LayerOffset,
    ) -> Loaded<Self> {
        let mut graph = Self::default();
        // The crate's root is a placeholder, and the prim's own node is its child.
        let top_nodes = index.root().map_or(&[][..], |root| index.children(root));
        let mut pending = Vec::from_iter(top_nodes.iter().rev().map(|&id| (id, None)));
        while let Some((id, parent)) = pending.pop() {
            let position = graph.nodes.len();
            graph.nodes.push(graph.copy_node(index, id, parent, stack_of(id)?));
            pending.extend(index.children(id).iter().rev().map(|&child| (child, Some(position))));
        }
        let oldest_first = graph.oldest_first();
        for &position in &oldest_first {
            let origin_id = index.node(graph.nodes[position].id).origin();
            let found = oldest_first.binary_search_by_key(&origin_id, |&other| Some(graph.nodes[other].id));
            graph.nodes[position].origin = found.ok().map(|rank| oldest_first[rank]);
        }
        // The nodes that the parent prim has are the oldest, so they pair up in order. A new node depends only on its
        // parent and its origin, which are older than it is.
        let mut inherited = parent_graph.oldest_first().into_iter();
        for position in oldest_first {
            match inherited.next() {
                Some(earlier) => graph.inherit_node(position, parent_graph, earlier),
                None => graph.settle_new_node(position, &arc_offset),
            }
        }
        Ok(graph)
    }

    /// Works out whether the prim is an instance, or is inside one. All nodes to ignore must have been marked.
    pub fn find_instances(&mut self, parent_graph: &Self) {
        self.is_instance = self.is_marked_instanceable() && self.shared_nodes().next().is_some();
        self.outer_instance = match &parent_graph.outer_instance {
            None if parent_graph.is_instance => Some(parent_graph.nodes[0].path.clone()),
            outer_instance => outer_instance.clone(),
        };
    }

    fn copy_node(&self, index: &PrimIndex, id: NodeId, parent: Option<usize>, stack: Rc<SublayerStack>) -> GraphNode {
        let node = index.node(id);
        let path = node.path().as_str().to_owned();
        let parent_depth = parent.map_or(0, |parent| paths::depth(&self.nodes[parent].path));
        let has_specs = stack.specs(&path).next().is_some();
        let mut copy = GraphNode {
            id,
            arc: node.arc(),
            stack,
            path,
            parent,
            origin: None,
            levels_up: parent_depth.saturating_sub(node.namespace_depth().into()),
            is_new: true,
            is_implied: node.flags().contains(NodeFlags::IMPLIED_CLASS),
            is_inert: node.is_inert(),
            is_culled: node.is_culled(),
            is_ignored: false,
            has_specs,
            offset: LayerOffset::IDENTITY,
            rank_doubt: None,
        };
        // If the target of an arc is inside a variant, the crate takes that variant for the target's own.
        if let Some(site) = self.variant_set(&copy) {
            copy.levels_up = paths::depth(&copy.path) - paths::depth(site.owner);
        }
        copy
    }

    /// The indices of the nodes, in the order in which the crate added them.
    fn oldest_first(&self) -> Vec<usize> {
        let mut positions = Vec::from_iter(0..self.nodes.len());
        positions.sort_by_key(|&position| self.nodes[position].id);
        positions
    }

    /// Takes over what is known of a node from the parent prim's graph, where its index is `earlier`.
    fn inherit_node(&mut self, position: usize, parent_graph: &Self, earlier: usize) {
        let node = &mut self.nodes[position];
        node.is_new = false;
        node.offset = parent_graph.nodes[earlier].offset;
        node.rank_doubt = parent_graph.nodes[earlier].rank_doubt;
        node.is_ignored = parent_graph.is_outside_instance(earlier);
    }

    /// Works out a new node's time offset, and whether it is ignored.
    fn settle_new_node(&mut self, position: usize, arc_offset: impl Fn(&GraphNode, &GraphNode) -> LayerOffset) {
        let node = &self.nodes[position];
        let Some(parent) = node.parent.map(|parent| &self.nodes[parent]) else { return };
        let origin = node.origin.map_or(parent, |origin| &self.nodes[origin]);
        let offset = if node.is_reference_or_payload() {
            parent.offset.after(arc_offset(parent, node))
        } else if node.arc == ArcType::Specialize && !node.is_implied {
            // A specialized class is moved to the top of the graph to make it weakest, and keeps the time offset of its
            // origin.
            origin.offset
        } else {
            parent.offset
        };
        // The crate goes on to follow the arcs of a node that a relocate has replaced.
        let is_replaced = parent.is_culled && !node.is_implied && (parent.has_specs || node.arc == ArcType::Variant);
        // OpenUSD applies only the variant sets that `variantSets` lists, and the crate all that are defined.
        let is_unlisted = self.variant_set(node).is_some_and(|site| site.place_in_list(&node.stack).is_none());
        let is_ignored = origin.is_ignored || is_replaced || is_unlisted;
        // The copy of a class arc is ranked by its origin, but is not beside it, so it moves by itself.
        let moving_alone = |doubt| RankDoubt { mover: Some(node.id), ..doubt };
        let origins_doubt = if node.origin == node.parent { None } else { origin.rank_doubt.map(moving_alone) };
        self.nodes[position].rank_doubt = origins_doubt.or(parent.rank_doubt);
        self.nodes[position].offset = offset;
        self.nodes[position].is_ignored = is_ignored;
    }

    /// The variant set of a variant node, or `None` for a node of another kind.
    pub fn variant_set<'a>(&self, node: &'a GraphNode) -> Option<VariantSetSite<'a>> {
        if node.arc != ArcType::Variant {
            return None;
        }
        // The node's path is its parent's with one selection put in, at the place where the two first differ.
        let parent_path = &self.nodes[node.parent?].path;
        let common = node.path.bytes().zip(parent_path.bytes()).take_while(|(own, parents)| own == parents).count();
        let brace = node.path.bytes().take(common + 1).rposition(|byte| byte == b'{')?;
        let (set, selection) = node.path[brace + 1..].split_once('}')?.0.split_once('=')?;
        Some(VariantSetSite { owner: &node.path[..brace], set, selection })
    }

    /// A node and its ancestors, up to the prim's own node.
    pub fn chain(&self, position: usize) -> impl Iterator<Item = &GraphNode> {
        std::iter::successors(Some(&self.nodes[position]), |node| Some(&self.nodes[node.parent?]))
    }

    /// A node and all nodes under it, which follow it in the list.
    pub fn subtree(&self, position: usize) -> impl Iterator<Item = &GraphNode> {
        let is_inside = move |node: &&GraphNode| node.parent.is_some_and(|parent| parent >= position);
        std::iter::once(&self.nodes[position]).chain(self.nodes[position + 1..].iter().take_while(is_inside))
    }

    /// The indices of a node and all nodes under it.
    pub fn subtree_range(&self, position: usize) -> Range<usize> {
        position..position + self.subtree(position).count()
    }

    /// The index after the last node of the classes that a node inherits. Those are its strongest children.
    pub fn end_of_inherits(&self, position: usize) -> usize {
        let subtree = self.subtree_range(position);
        let is_weaker_child =
            |&child: &usize| self.nodes[child].parent == Some(position) && self.nodes[child].arc != ArcType::Inherit;
        subtree.clone().find(is_weaker_child).unwrap_or(subtree.end)
    }

    /// Whether a node is a class that first appears in this prim's graph, or is under one.
    pub fn is_in_new_class(&self, position: usize) -> bool {
        self.chain(position).any(GraphNode::is_new_class)
    }

    /// Whether a node or any above it is new in this prim's graph, and is the target of this kind of arc.
    pub fn is_under_new(&self, position: usize, arc: ArcType) -> bool {
        self.chain(position).any(|node| node.is_new && node.arc == arc)
    }

    /// A node, its origin, the origin of that, and so on. The node is in the graph because each of these is.
    pub fn origins(&self, position: usize) -> impl Iterator<Item = &GraphNode> {
        std::iter::successors(Some(&self.nodes[position]), |node| Some(&self.nodes[node.origin?]))
    }

    /// Whether the prim has any spec because of a node: through the node itself, its arcs, or their copies.
    pub fn leads_to_specs(&self, source: &GraphNode) -> bool {
        self.filled_nodes().any(|position| self.origins(position).any(|node| node.id == source.id))
    }

    /// The variants of a set that are children of a node, each with its selection.
    pub fn variants_of(&self, position: usize, set: &str) -> impl Iterator<Item = (&GraphNode, &str)> {
        let children = self.subtree(position).filter(move |node| node.parent == Some(position));
        let variants = children.filter_map(|node| Some((node, self.variant_set(node)?)));
        variants.filter(move |(_, site)| site.set == set).map(|(node, site)| (node, site.selection))
    }

    /// The indices of the nodes that give the prim a spec.
    pub fn filled_nodes(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&position| self.nodes[position].has_specs && self.nodes[position].counts())
    }

    /// Whether a node, or any under it, gives the prim a spec.
    pub fn is_filled(&self, position: usize) -> bool {
        self.subtree(position).any(|node| node.has_specs && node.counts())
    }

    /// Whether a node is reached through an arc on the prim itself, rather than only through arcs on its ancestors.
    pub fn is_through_own_arc(&self, position: usize) -> bool {
        self.chain(position).any(|node| node.parent.is_some() && node.levels_up == 0)
    }

    /// Whether OpenUSD ignores what a node says about the prims under this one.
    pub fn is_outside_instance(&self, position: usize) -> bool {
        self.nodes[position].is_ignored || (self.is_instance && !self.is_through_own_arc(position))
    }

    /// The nodes that give an instance its contents. Instances that have the same such nodes are alike inside.
    pub fn shared_nodes(&self) -> impl Iterator<Item = &GraphNode> {
        let nodes = self.nodes.iter().enumerate();
        let shared =
            nodes.filter(|&(position, node)| node.counts() && node.has_specs && self.is_through_own_arc(position));
        shared.map(|(_, node)| node)
    }

    /// The nodes whose specs are part of the prim, from the strongest to the weakest.
    pub fn counted_nodes(&self) -> impl DoubleEndedIterator<Item = &GraphNode> {
        self.nodes.iter().filter(|node| node.counts())
    }

    fn is_marked_instanceable(&self) -> bool {
        self.counted_nodes().find_map(|node| node.instanceable(0)) == Some(true)
    }

    /// Whether the stage's own layers deactivate the prim or make it a class. No arc can override that.
    pub fn is_switched_off_locally(&self) -> bool {
        let own_specs = || self.nodes.first().filter(|node| node.counts()).into_iter().flat_map(GraphNode::specs);
        let is_inactive = own_specs().find_map(|(_, spec)| spec.get("active")?.number()) == Some(0.0);
        let mut specifiers = own_specs().filter_map(|(_, spec)| spec.get("specifier")?.text());
        is_inactive || specifiers.find(|specifier| *specifier != "over") == Some("class")
    }

    /// Whether a node is a class that the prim itself inherits, or is under one.
    pub fn is_inherited(&self, position: usize) -> bool {
        self.chain(position).any(|node| node.arc == ArcType::Inherit && node.levels_up == 0)
    }

    /// The prim's specifier, by the rule of OpenUSD's `UsdStage::_GetSpecifier`. The strongest `def` or
    /// `class` decides, except that a prim does not become a class by inheriting from one.
    pub fn specifier(&self) -> PrimSpecifier {
        for (position, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.counts()) {
            for (_, spec) in node.specs() {
                match spec.get("specifier").and_then(SdfValue::text) {
                    Some("def") => return PrimSpecifier::Def,
                    Some("class") if !self.is_inherited(position) => return PrimSpecifier::Class,
                    _ => {}
                }
            }
        }
        PrimSpecifier::Over
    }
}
