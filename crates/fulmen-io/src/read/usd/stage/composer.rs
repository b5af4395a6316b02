//! Composes single prims of a USD stage, and is the only place that asks the `openusd` crate for anything.
//!
//! For each prim it gets the crate's graph of composition arcs, and gathers the specs (the layers' descriptions of the
//! prim) and value clips that the graph leads to. A fault that concerns one prim, such as a missing referenced file, is
//! not raised when the prim is composed. [`PrimComposer::check`] raises it, and is called only for prims that matter.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use openusd::{pcp, sdf, usd};

use super::arc_limit::MAX_ARCS;
use super::arc_offset::arc_offset;
use super::class_targets::{classes_near, composed_first};
use super::clip_sets::{AnchoredClips, clip_sets};
use super::contest::contested_value;
use super::doubts::doubt;
use super::graph::{GraphNode, PrimGraph, StackedLayer, SublayerStack};
use super::inner_instances::ignore_edits_to_inner_instances;
use super::opinions::{OpinionSite, PrimOpinions};
use super::outline::NO_DEFAULT_PRIM;
use super::paths::{self, ROOT};
use super::quiet::catch_quietly;
use super::ranks::mark_doubtful_ranks;
use super::resolver::{OutlineResolver, crate_fault};
use crate::read::error::{Fault, Loaded};
use crate::read::usd::layer::{
    LayerOffset, ListOperation, SdfLayer, SdfValue, check_depth, child_path, field, in_order,
};
use crate::read::usd::prim_types;

/// The advice for a stage that OpenUSD may well compose, but Fulmen cannot.
const FLATTEN: &str = "flatten the stage with `usdcat --flatten`";
/// Comes before that advice if the stage may as well be at fault.
const IF_VALID: &str = "if OpenUSD opens the stage without errors";

/// One prim, composed.
pub struct ComposedPrim {
    pub path: String,
    pub parent: Option<Rc<ComposedPrim>>,
    pub graph: PrimGraph,
    pub opinions: Arc<PrimOpinions>,
    /// The clip sets that give values to the prims under this one, from the strongest to the weakest.
    clips_for_children: Vec<AnchoredClips>,
    /// Why a clip set that this prim defines cannot be read, if one cannot.
    clip_fault: Option<Fault>,
    /// Describes a value that OpenUSD may take from another spec, if the prim has one.
    contested_value: Option<String>,
}

impl ComposedPrim {
    /// The prim and its ancestors, up to and including the stage's root.
    pub fn ancestry(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |prim| prim.parent.as_deref())
    }
}

/// How far the check for endless recursion has got with one prim.
#[derive(Clone, Copy)]
enum RecursionCheck {
    UnderWay,
    /// The crate's search for the prim's classes ends, after this many calls.
    Ends(usize),
}

pub struct PrimComposer {
    stage: usd::Stage,
    pub resolver: OutlineResolver,
    pub root_layer: Arc<SdfLayer>,
    /// The names of the prims at the root of the stage.
    root_names: Vec<String>,
    /// The layer stacks so far, by the crate's ids of their layers.
    stacks: HashMap<Vec<pcp::LayerId>, Rc<SublayerStack>>,
    prims: HashMap<String, Rc<ComposedPrim>>,
    recursion_checks: HashMap<String, RecursionCheck>,
    /// Whether a prim was refused because the crate's search for classes would not have ended.
    pub has_met_circle: bool,
}

impl PrimComposer {
    /// Opens the stage, and refuses it if its root layer or a sublayer of that cannot be read.
    pub fn open(resolver: OutlineResolver) -> Loaded<Self> {
        let root_address = resolver.store().root.clone();
        let root_identifier = resolver.identify(root_address);
        let stage = usd::Stage::builder().resolver(resolver.clone()).open(&root_identifier).map_err(crate_fault)?;
        resolver.check_arc_count()?;
        let root_layer = resolver.layer(&root_identifier)?;
        let mut root_layers = Vec::new();
        for identifier in stage.layer_stack() {
            root_layers.push(resolver.layer(&identifier).map_err(|fault| fault.within("a sublayer"))?);
        }
        let prims = HashMap::from([(ROOT.to_owned(), Rc::new(stage_root(&root_layers)))]);
        let root_names = root_prim_names(&root_layers);
        Ok(Self {
            stage,
            resolver,
            root_layer,
            root_names,
            stacks: HashMap::new(),
            prims,
            recursion_checks: HashMap::new(),
            has_met_circle: false,
        })
    }

    /// Asks the crate a question about the prim at `path`.
    fn ask<T, E: std::fmt::Display>(&self, path: &str, question: impl FnOnce(usd::Prim) -> Result<T, E>) -> Loaded<T> {
        // The crate's state is never used again after it has unwound, because every caller gives up the stage.
        let outcome = catch_quietly(|| question(self.stage.prim(path)));
        let answer = match outcome {
            Some(answer) => answer.map_err(crate_fault),
            None => Err(format!("its classes are too entangled to compose; {FLATTEN}").into()),
        };
        self.resolver.check_arc_count().and(answer).map_err(|fault| fault.within(path))
    }

    fn crate_graph(&self, path: &str) -> Loaded<pcp::PrimIndex> {
        self.ask(path, |prim| prim.prim_index().graph())
    }

    /// The paths of the prims directly under a prim. Some of them may turn out to have no specs that count.
    pub fn child_paths(&self, prim: &ComposedPrim) -> Loaded<Vec<String>> {
        if prim.path == ROOT {
            return Ok(self.root_names.iter().map(|name| child_path(ROOT, name)).collect());
        }
        let names = self.ask(&prim.path, |prim| prim.child_names())?;
        Ok(names.iter().map(|name| child_path(&prim.path, name.as_str())).collect())
    }

    /// The prim at an absolute path. If the stage has no such prim, the result has no specs.
    pub fn prim(&mut self, path: &str) -> Loaded<Rc<ComposedPrim>> {
        if let Some(known) = self.prims.get(path) {
            return Ok(known.clone());
        }
        check_depth(paths::depth(path)).map_err(|cause| format!("{path:.200}: {cause}"))?;
        let (parent_path, _) = paths::split_last(path).ok_or_else(|| format!("{path:.200} is not a valid path"))?;
        let parent = self.prim(parent_path)?;
        self.check_recursion(path)?;
        let graph = self.graph(path, &parent)?;
        let (mut clips, clip_fault) = match clip_sets(&graph, &mut self.resolver.store()) {
            Ok(own_clips) => (own_clips, None),
            Err(fault) => (Vec::new(), Some(fault)),
        };
        clips.extend(parent.clips_for_children.iter().cloned());
        let opinions = Arc::new(self.opinions(&graph, &clips));
        let has_clips = |node: &GraphNode| {
            let mut layers = node.stack.layers.iter();
            layers.any(|stacked| clips.iter().any(|anchored| anchored.site(node, &stacked.layer).is_some()))
        };
        let contested_value = contested_value(&graph, has_clips);
        // As in OpenUSD, clips on an instance or above it do not reach the prims inside it.
        let clips_for_children = if graph.is_instance { Vec::new() } else { clips };
        let prim = Rc::new(ComposedPrim {
            path: path.into(),
            parent: Some(parent),
            graph,
            opinions,
            clips_for_children,
            clip_fault,
            contested_value,
        });
        self.prims.insert(path.into(), prim.clone());
        Ok(prim)
    }

    /// Refuses a prim for which the crate's search for classes would recurse without end, or for too long. Returns how
    /// many calls that search makes. `class_targets.rs` describes the search.
    fn check_recursion(&mut self, path: &str) -> Loaded<usize> {
        let Some((parent_path, name)) = paths::split_last(path) else { return Ok(0) };
        match self.recursion_checks.get(path) {
            Some(RecursionCheck::Ends(calls)) => return Ok(*calls),
            Some(RecursionCheck::UnderWay) => {
                self.has_met_circle = true;
                return Err(format!(
                    "{path:.200}: the classes that it inherits or specializes lead back to it; {FLATTEN}"
                )
                .into());
            }
            None => {}
        }
        let parent = self.prim(parent_path)?;
        let mut classes = classes_near(&parent.graph, name);
        if self.resolver.hidden().inner_classes {
            classes.retain(sdf::Path::is_root_prim);
        }
        if classes.is_empty() {
            return Ok(0);
        }
        let mut arc_maps = Vec::new();
        for ancestor in parent.ancestry().filter(|ancestor| ancestor.graph.nodes.len() > 1) {
            arc_maps.extend(self.crate_graph(&ancestor.path)?.all_nodes().map(|node| node.map_to_root().clone()));
        }
        self.recursion_checks.insert(path.into(), RecursionCheck::UnderWay);
        let mut calls = 0;
        for target in composed_first(&classes, &arc_maps) {
            calls += 1 + self.check_recursion(&target)?;
            // If the target is composed now, its work is not counted against this prim.
            self.crate_graph(&target)?;
            if calls > MAX_ARCS {
                return Err(
                    format!("{path:.200}: it has more than {MAX_ARCS} arcs to classes, which is the limit").into()
                );
            }
        }
        self.recursion_checks.insert(path.into(), RecursionCheck::Ends(calls));
        Ok(calls)
    }

    fn graph(&mut self, path: &str, parent: &ComposedPrim) -> Loaded<PrimGraph> {
        let index = self.crate_graph(path)?;
        let resolver = self.resolver.clone();
        let corrected_offset = |parent_node: &GraphNode, node: &GraphNode| {
            let sdf::LayerOffset { offset, scale } = index.node(node.id).map_to_parent().time_offset();
            arc_offset(parent_node, node, LayerOffset { offset, scale }, &mut resolver.store())
        };
        let mut graph = PrimGraph::new(&index, &parent.graph, |id| self.stack(index.node(id)), corrected_offset)?;
        ignore_edits_to_inner_instances(&mut graph);
        graph.find_instances(&parent.graph);
        mark_doubtful_ranks(&mut graph);
        Ok(graph)
    }

    fn stack(&mut self, node: &pcp::Node) -> Loaded<Rc<SublayerStack>> {
        let members = self.stage.node_layer_stack(node);
        let ids = Vec::from_iter(members.iter().map(|&(id, _)| id));
        if let Some(known) = self.stacks.get(&ids) {
            return Ok(known.clone());
        }
        let mut stack = SublayerStack { layers: Vec::new(), fault: None };
        for (id, sdf::LayerOffset { offset, scale }) in members {
            let identifier = self.stage.layer_identifier(id).unwrap_or_default();
            let address = self.resolver.address(&identifier).ok_or("a layer has no name")?;
            match self.resolver.layer(&identifier) {
                Ok(layer) => stack.layers.push(StackedLayer { layer, address, offset: LayerOffset { offset, scale } }),
                Err(fault) => stack.fault = stack.fault.or(Some(fault)),
            }
        }
        Ok(self.stacks.entry(ids).or_insert(Rc::new(stack)).clone())
    }

    /// Lists a prim's specs and clips by strength. A clip set is just weaker than the layer that names its files.
    fn opinions(&self, graph: &PrimGraph, clips: &[AnchoredClips]) -> PrimOpinions {
        let mut sites = Vec::new();
        for node in graph.counted_nodes() {
            for StackedLayer { layer, offset, .. } in &node.stack.layers {
                if let Some(spec) = layer.specs.get(&node.path) {
                    let offset = node.offset.after(*offset);
                    sites.push(OpinionSite::Spec { layer: layer.clone(), spec: spec.clone(), offset });
                }
                sites.extend(clips.iter().filter_map(|anchored| anchored.site(node, layer)));
            }
        }
        let mut opinions = PrimOpinions::new(sites);
        if let Some(fallback) = self.fallback_type(&opinions.type_name) {
            opinions.type_name = fallback;
        }
        opinions
    }

    /// The type that the stage's `fallbackPrimTypes` puts in place of a studio's own type.
    fn fallback_type(&self, type_name: &str) -> Option<String> {
        let fallbacks = field(self.root_layer.root.get("fallbackPrimTypes")?.fields(), type_name)?;
        if prim_types::is_known(type_name) {
            return None;
        }
        fallbacks.texts().iter().find(|fallback| prim_types::is_known(fallback)).cloned()
    }

    /// Refuses a prim that would lack some of its specs, or that may not be composed as OpenUSD would compose it.
    ///
    /// OpenUSD only warns of an arc that leads nowhere. For Fulmen some of the scene's objects would then be missing,
    /// and lightning would pass through where they should be.
    pub fn check(&self, prim: &ComposedPrim) -> Loaded<()> {
        // A graph that is in doubt may have arcs that OpenUSD would never follow.
        self.check_graph(prim)?;
        let Some(fault) = broken_arc(&prim.graph).or_else(|| prim.clip_fault.clone()) else { return Ok(()) };
        // An arc that the crate takes for part of a cycle seems to lead nowhere.
        self.check_cycles(|path| path == prim.path)?;
        Err(fault.within(&prim.path))
    }

    /// Refuses a prim that may not be composed as OpenUSD would compose it.
    pub fn check_graph(&self, prim: &ComposedPrim) -> Loaded<()> {
        let structure = doubt(&prim.graph, &self.resolver.hidden().omissions).or_else(|| prim.contested_value.clone());
        structure.map_or(Ok(()), |structure| Err(format!("{}: {structure}; {FLATTEN}", prim.path).into()))
    }

    /// Refuses the stage if the crate has met a cycle of arcs in a prim for whose path `matters` is true.
    fn check_cycles(&self, matters: impl Fn(&str) -> bool) -> Loaded<()> {
        let cycles = self.stage.composition_errors().into_iter().filter_map(|error| match error {
            pcp::Error::ArcCycle(cycle) => Some(cycle.composing.to_string()),
            _ => None,
        });
        // The crate also reports a cycle for some valid stages that reach one prim by two routes.
        let refuse = |path| Err(format!("{path}: its arcs seem to form a cycle; {IF_VALID}, {FLATTEN}").into());
        cycles.filter(|path| matters(path)).min().map_or(Ok(()), refuse)
    }

    /// Refuses the stage for the errors that the crate has noted. `matters` says whether the prim at a path is used.
    pub fn check_crate_errors(&self, matters: impl Fn(&str) -> bool) -> Loaded<()> {
        self.check_cycles(&matters)?;
        let mut causes = Vec::new();
        for error in self.stage.composition_errors() {
            match &error {
                pcp::Error::ArcCycle(_) => {}
                pcp::Error::ProhibitedRelocationSource { composing, target, .. } => {
                    if matters(composing.as_str()) {
                        causes.push(format!(
                            "{composing}: it has an arc to <{target}>, which is relocated; {IF_VALID}, {FLATTEN}"
                        ));
                    }
                }
                // `check` finds an arc to a missing prim. A spec at the source of a relocate is ignored, and is no
                // error.
                pcp::Error::UnresolvedPrimPath { .. } | pcp::Error::OpinionAtRelocationSource { .. } => {}
                _ => causes.push(crate_fault(&error).cause),
            }
        }
        causes.into_iter().min().map_or(Ok(()), |cause| Err(cause.into()))
    }

    /// The paths that a prim's relationship targets.
    pub fn targets(&self, prim: &ComposedPrim, name: &str) -> Loaded<Vec<String>> {
        let index = self.crate_graph(&prim.path)?;
        let mut targets = Vec::new();
        for node in prim.graph.counted_nodes().rev() {
            let properties = node.specs().rev().filter_map(|(_, spec)| spec.properties.get(name));
            for edit in properties.flat_map(|property| in_order(&property.targets)) {
                let paths = stage_paths(&edit.items, node, index.node(node.id).map_to_root())?;
                edit.operation.apply(&mut targets, paths);
            }
        }
        Ok(targets)
    }
}

/// The stage's root, which has the stage's own layers and no graph.
///
/// The crate is never asked about the root. If it were, its search for classes would go on through the prims directly
/// under the root, and would far more often be endless.
fn stage_root(layers: &[Arc<SdfLayer>]) -> ComposedPrim {
    let site = |layer: &Arc<SdfLayer>| OpinionSite::Spec {
        layer: layer.clone(),
        spec: layer.root.clone(),
        offset: LayerOffset::IDENTITY,
    };
    ComposedPrim {
        path: ROOT.into(),
        parent: None,
        graph: PrimGraph::default(),
        opinions: Arc::new(PrimOpinions::new(layers.iter().map(site).collect())),
        clips_for_children: Vec::new(),
        clip_fault: None,
        contested_value: None,
    }
}

/// The names of the prims at the root of a stage, whose own `layers` are given from the strongest to the weakest.
fn root_prim_names(layers: &[Arc<SdfLayer>]) -> Vec<String> {
    let mut names = Vec::new();
    let relocates = layers.iter().filter_map(|layer| layer.root.get("relocates"));
    for [_, target] in relocates.flat_map(|paths| paths.links().as_chunks().0) {
        if let Some((ROOT, name)) = paths::split_last(&target.path) {
            ListOperation::Add.apply(&mut names, vec![name.to_owned()]);
        }
    }
    for layer in layers.iter().rev() {
        ListOperation::Add.apply(&mut names, layer.root.children.clone());
        if let Some(order) = layer.root.get("primOrder") {
            ListOperation::Reorder.apply(&mut names, order.texts().to_vec());
        }
    }
    names
}

/// Converts paths that are written in a node's layers to paths in the stage. As in OpenUSD, a path outside the prim
/// that a reference brought in is dropped.
fn stage_paths(written: &SdfValue, node: &GraphNode, to_stage: &pcp::MapFunction) -> Loaded<Vec<String>> {
    let anchor = sdf::Path::from(paths::without_variants(&node.path));
    let mut converted = Vec::new();
    for link in written.links() {
        paths::check(&link.path)?;
        let absolute = anchor.make_absolute(&sdf::Path::from(link.path.as_str()));
        converted.extend(to_stage.translate_to_target(&absolute).map(|path| path.as_str().to_owned()));
    }
    Ok(converted)
}

/// The fault of the first new reference or payload in a graph that leads to an unreadable layer or to no prim.
fn broken_arc(graph: &PrimGraph) -> Option<Fault> {
    for (position, node) in graph.nodes.iter().enumerate() {
        if !node.is_new || !node.is_reference_or_payload() || node.is_ignored || node.is_inert {
            continue;
        }
        let arc = if node.arc == pcp::ArcType::Payload { "its payload" } else { "its reference" };
        if let Some(fault) = &node.stack.fault {
            return Some(fault.clone().within(arc));
        }
        // A node of an ancestor's arc need not have a spec at this prim's path.
        if node.levels_up == 0 && !graph.subtree(position).any(|inner| inner.has_specs) {
            let layer = &node.stack.layers.first()?.address;
            let cause = if node.path.ends_with(NO_DEFAULT_PRIM) {
                format!("{layer} has no defaultPrim")
            } else {
                format!("there is no prim <{}> in {layer}", node.path)
            };
            return Some(Fault::from(cause).within(arc));
        }
    }
    None
}
