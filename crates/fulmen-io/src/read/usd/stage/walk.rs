//! Walks a USD stage from its root, and lists the prims that can give a scene its objects.
//!
//! Those are the active prims whose specifier is `def`, and the prims that their relationships lead to. The prims
//! inside an *instance* are composed once, for the first instance of its kind, and are copied for the others.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::assets::LayerStore;
use super::composer::{ComposedPrim, PrimComposer};
use super::graph::{PrimGraph, PrimSpecifier, SublayerStack};
use super::omissions::StageOmissions;
use super::opinions::PrimOpinions;
use super::paths::{self, ROOT};
use super::resolver::{HiddenFromCrate, OutlineResolver};
use crate::read::error::{Fault, Loaded};
use crate::read::hierarchy::within_node_limit;
use crate::read::usd::layer::{PrimSpec, SdfLayer, check_depth, child_path};
use crate::read::usd::prim_types;

/// The size in bytes of the stack of the thread that composes a stage. The `openusd` crate works by recursion, with
/// large stack frames.
const STACK_BYTES: usize = 256 << 20;
/// How often a stage may be opened, each time with more hidden from the `openusd` crate.
const MAX_ATTEMPTS: usize = 5;
/// The relationships that geometry and cameras depend on, apart from a volume's fields.
const RELATIONSHIPS: [&str; 6] =
    ["prototypes", "skel:skeleton", "skel:animationSource", "skel:blendShapeTargets", "camera", "products"];
/// Starts the name of each relationship from a volume to one of its fields.
const FIELD_PREFIX: &str = "field:";

#[derive(Clone)]
pub struct StagePrim {
    pub path: String,
    /// The index of the parent, which is always lower than the prim's own.
    pub parent: Option<usize>,
    /// The same prim in two instances of one kind has the same `Arc`.
    pub opinions: Arc<PrimOpinions>,
    /// Whether the prim and all its ancestors are `def`s. If not, it is listed only because a relationship leads to it.
    pub is_defined: bool,
    relationships: Vec<Relationship>,
}

#[derive(Clone)]
struct Relationship {
    name: String,
    /// The paths of the prims that it leads to.
    targets: Vec<String>,
}

/// What one target of a relationship is.
#[derive(Clone, Copy)]
pub enum RelationshipTarget<'a> {
    /// The prim with this index.
    Prim(usize),
    /// A prim that is deactivated, or under one that is. That is the usual way for a stronger layer to switch something
    /// off.
    Inactive,
    /// No prim has this path.
    Missing(&'a str),
}

impl RelationshipTarget<'_> {
    /// The index of the prim, if it exists and is active.
    pub fn prim(self) -> Option<usize> {
        if let Self::Prim(index) = self { Some(index) } else { None }
    }
}

pub struct ComposedStage {
    /// The root layer's file, as the user named it.
    pub file: Arc<Path>,
    pub root_layer: Arc<SdfLayer>,
    /// The prims, with parents before their children. All are active.
    pub prims: Vec<StagePrim>,
    /// The files of the stage's other layers.
    pub other_files: BTreeSet<PathBuf>,
    /// The index of each prim, by its path.
    indices: HashMap<String, usize>,
    /// The paths of the relationship targets that are deactivated.
    inactive_targets: HashSet<String>,
}

impl ComposedStage {
    pub fn open(path: &Path) -> Loaded<Self> {
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let walk = thread.spawn_scoped(scope, || StageWalker::compose(path))?;
            walk.join().map_err(|_| "its layers cannot be composed")?
        })
    }

    /// The index of the prim at a path.
    pub fn find(&self, path: &str) -> Option<usize> {
        self.indices.get(path).copied()
    }

    pub fn opinions(&self, prim: usize) -> &PrimOpinions {
        &self.prims[prim].opinions
    }

    /// The targets of a prim's relationship. Gives `None` if no layer sets any, even as an empty list.
    pub fn targets(&self, prim: usize, name: &str) -> Option<Vec<RelationshipTarget<'_>>> {
        let relationship = self.prims[prim].relationships.iter().find(|relationship| relationship.name == name)?;
        Some(relationship.targets.iter().map(|path| self.target(path)).collect())
    }

    /// The name and the first target of each field of a volume, in the order of the names.
    pub fn fields(&self, volume: usize) -> impl Iterator<Item = (&str, RelationshipTarget<'_>)> {
        self.prims[volume].relationships.iter().filter_map(|Relationship { name, targets }| {
            Some((name.strip_prefix(FIELD_PREFIX)?, self.target(targets.first()?)))
        })
    }

    fn target<'a>(&self, path: &'a str) -> RelationshipTarget<'a> {
        match self.find(path) {
            Some(index) => RelationshipTarget::Prim(index),
            None if self.inactive_targets.contains(path) => RelationshipTarget::Inactive,
            None => RelationshipTarget::Missing(path),
        }
    }

    /// The indices of a prim and its ancestors.
    pub fn ancestry(&self, prim: usize) -> impl Iterator<Item = usize> + Clone {
        std::iter::successors(Some(prim), |&prim| self.prims[prim].parent)
    }
}

/// What decides the contents of an instance. Instances with equal kinds are alike inside.
#[derive(PartialEq, Eq, Hash)]
struct InstanceKind {
    /// The nodes of the instance's composition graph that give it its contents.
    shared_nodes: Vec<SharedNode>,
    /// The layer stacks of all the graph's nodes. Any of them can edit the contents through a class.
    stacks: Vec<*const SublayerStack>,
}

#[derive(PartialEq, Eq, Hash)]
struct SharedNode {
    stack: *const SublayerStack,
    path: String,
    offset_bits: u64,
    scale_bits: u64,
}

impl InstanceKind {
    fn of(graph: &PrimGraph) -> Self {
        let shared_nodes = graph.shared_nodes().map(|node| SharedNode {
            stack: Rc::as_ptr(&node.stack),
            path: node.path.clone(),
            offset_bits: node.offset.offset.to_bits(),
            scale_bits: node.offset.scale.to_bits(),
        });
        let stacks = graph.nodes.iter().map(|node| Rc::as_ptr(&node.stack));
        Self { shared_nodes: shared_nodes.collect(), stacks: stacks.collect() }
    }
}

/// The first instance of a kind, whose contents the others copy.
#[derive(Clone)]
struct FirstInstance {
    index: usize,
    /// The indices of the prims inside it.
    contents: Range<usize>,
}

struct StageWalker {
    composer: PrimComposer,
    stage: ComposedStage,
    first_instances: HashMap<InstanceKind, FirstInstance>,
    /// How many prims are under a prim, by the addresses of those of its specs that have children.
    descendant_counts: HashMap<Vec<*const PrimSpec>, usize>,
    /// The paths of the prims that were checked for faults, which are those that can affect the objects that are read.
    checked: HashSet<String>,
    /// The statements that the next attempt must hide from the crate, as `omissions.rs` describes.
    omissions: StageOmissions,
    /// The first fault that those may cure. The count of prims goes on past it, so that one attempt finds all it can.
    deferred_fault: Option<Fault>,
}

impl StageWalker {
    fn compose(file: &Path) -> Loaded<ComposedStage> {
        // Hiding things from the crate takes time, so it is done only for a stage that needs it.
        let mut hidden = HiddenFromCrate::default();
        let mut attempts = 0;
        loop {
            let mut walker = Self::new(file, hidden.clone())?;
            let outcome = walker.walk();
            attempts += 1;
            let has_new_circle = walker.composer.has_met_circle && !hidden.inner_classes;
            let has_new_omissions = walker.omissions.count() > hidden.omissions.count();
            if !(has_new_circle || has_new_omissions) || attempts == MAX_ATTEMPTS {
                return outcome.map(|()| walker.stage);
            }
            hidden.inner_classes |= has_new_circle;
            hidden.omissions = walker.omissions;
        }
    }

    fn new(file: &Path, hidden: HiddenFromCrate) -> Loaded<Self> {
        let omissions = hidden.omissions.clone();
        let composer = PrimComposer::open(OutlineResolver::new(LayerStore::new(file)?, hidden))?;
        let stage = ComposedStage {
            file: file.into(),
            root_layer: composer.root_layer.clone(),
            prims: Vec::new(),
            other_files: BTreeSet::new(),
            indices: HashMap::new(),
            inactive_targets: HashSet::new(),
        };
        Ok(Self {
            composer,
            stage,
            first_instances: HashMap::new(),
            descendant_counts: HashMap::new(),
            checked: HashSet::new(),
            omissions,
            deferred_fault: None,
        })
    }

    fn walk(&mut self) -> Loaded<()> {
        let root = self.composer.prim(ROOT)?;
        self.count_descendants(&root)?;
        self.deferred_fault.take().map_or(Ok(()), Err)?;
        self.add_children(&root, None)?;
        self.add_relationship_targets()?;
        self.deferred_fault.take().map_or(Ok(()), Err)?;
        self.composer.check_crate_errors(|path| self.checked.contains(path))?;
        self.stage.other_files = self.composer.resolver.store().other_files();
        Ok(())
    }

    /// Counts the prims under a prim, and refuses too many without composing them all. A few small layers that refer to
    /// each other can describe billions of prims.
    fn count_descendants(&mut self, prim: &ComposedPrim) -> Loaded<usize> {
        let specs = prim.opinions.specs().filter(|spec| !spec.children.is_empty());
        let specs = Vec::from_iter(specs.map(Arc::as_ptr));
        if let Some(&count) = self.descendant_counts.get(&specs) {
            return Ok(count);
        }
        let mut count = 0;
        for path in self.composer.child_paths(prim)? {
            let child = self.composer.prim(&path)?;
            if child.opinions.is_active() && child.graph.specifier() == PrimSpecifier::Def && !is_shading(&child) {
                // A graph that the crate got wrong can give the prim descendants without end.
                let omitted_before = self.omissions.count();
                match self.check(&child) {
                    Ok(()) => count += 1 + self.count_descendants(&child)?,
                    Err(fault) if self.omissions.count() > omitted_before => {
                        _ = self.deferred_fault.get_or_insert(fault)
                    }
                    Err(fault) => return Err(fault),
                }
                within_node_limit(count)?;
            }
        }
        self.descendant_counts.insert(specs, count);
        Ok(count)
    }

    fn check(&mut self, prim: &ComposedPrim) -> Loaded<()> {
        if !self.checked.insert(prim.path.clone()) {
            return Ok(());
        }
        self.composer.check(prim).inspect_err(|_| self.omit_ignored_edits(prim))
    }

    /// Notes the edits from outside an instance that may have caused a prim's fault. Only those of its outermost edited
    /// ancestor are taken, because the edits further down may come through them.
    fn omit_ignored_edits(&mut self, prim: &ComposedPrim) {
        let hidden = &self.composer.resolver.hidden().omissions;
        for ancestor in Vec::from_iter(prim.ancestry()).into_iter().rev() {
            if self.omissions.add(&ancestor.graph, hidden) {
                return;
            }
        }
    }

    /// Adds the defined prims under `prim`, whose index is `parent`. The stage's root has no index.
    fn add_children(&mut self, prim: &ComposedPrim, parent: Option<usize>) -> Loaded<()> {
        let is_defined = parent.is_none_or(|parent| self.stage.prims[parent].is_defined);
        for path in self.composer.child_paths(prim)? {
            let child = self.composer.prim(&path)?;
            if is_shading(&child) || child.graph.is_switched_off_locally() {
                continue;
            }
            if !child.opinions.is_active() || child.graph.specifier() == PrimSpecifier::Class {
                // An arc is what leaves the prim out, so the graph must be right, but a missing file does not matter.
                self.composer.check_graph(&child).inspect_err(|_| self.omit_ignored_edits(&child))?;
                self.checked.insert(path);
                continue;
            }
            // An `over` is checked too, because a file that it lacks might have defined it.
            self.check(&child)?;
            if child.graph.specifier() == PrimSpecifier::Def {
                self.add_subtree(&child, parent, is_defined)?;
            }
        }
        Ok(())
    }

    /// Adds a prim and the defined prims under it.
    fn add_subtree(&mut self, prim: &ComposedPrim, parent: Option<usize>, is_defined: bool) -> Loaded<()> {
        let index = self.stage.prims.len();
        let relationships = self.relationships(prim)?;
        let opinions = prim.opinions.clone();
        self.push(StagePrim { path: prim.path.clone(), parent, opinions, is_defined, relationships })?;
        if !prim.graph.is_instance {
            return self.add_children(prim, Some(index));
        }
        let kind = InstanceKind::of(&prim.graph);
        if let Some(first) = self.first_instances.get(&kind) {
            return self.copy_contents(first.clone(), index);
        }
        self.add_children(prim, Some(index))?;
        self.first_instances.insert(kind, FirstInstance { index, contents: index + 1..self.stage.prims.len() });
        Ok(())
    }

    /// Copies the prims inside the `first` instance of a kind into the instance that was just added at `index`.
    fn copy_contents(&mut self, first: FirstInstance, index: usize) -> Loaded<()> {
        let first_path = self.stage.prims[first.index].path.clone();
        let instance_path = self.stage.prims[index].path.clone();
        let move_into_instance = |path: &mut String| match paths::relative_to(path, &first_path) {
            Some("") => path.clone_from(&instance_path),
            Some(names) => *path = child_path(&instance_path, names),
            None => {}
        };
        for original in first.contents {
            let mut copy = self.stage.prims[original].clone();
            copy.is_defined = self.stage.prims[index].is_defined;
            copy.parent = copy.parent.map(|parent| parent - first.index + index);
            move_into_instance(&mut copy.path);
            for relationship in &mut copy.relationships {
                relationship.targets.iter_mut().for_each(move_into_instance);
            }
            self.push(copy)?;
        }
        Ok(())
    }

    fn push(&mut self, prim: StagePrim) -> Loaded<()> {
        self.stage.indices.insert(prim.path.clone(), self.stage.prims.len());
        self.stage.prims.push(prim);
        Ok(within_node_limit(self.stage.prims.len())?)
    }

    /// The relationships of a prim that geometry, volumes and cameras depend on.
    fn relationships(&mut self, prim: &ComposedPrim) -> Loaded<Vec<Relationship>> {
        let mut relationships = Vec::new();
        for name in prim.opinions.relationship_names() {
            if RELATIONSHIPS.contains(&name) || name.starts_with(FIELD_PREFIX) {
                let mut targets = Vec::new();
                self.forward(prim, name, &mut targets, &mut HashSet::new())
                    .map_err(|fault| fault.within(&prim.path))?;
                relationships.push(Relationship { name: name.into(), targets });
            }
        }
        Ok(relationships)
    }

    /// Appends the paths of the prims that a relationship leads to. A target that is itself a relationship stands for
    /// its own targets. `followed` holds the paths of the relationships that have been met, so that a circle ends.
    fn forward(
        &mut self,
        prim: &ComposedPrim,
        name: &str,
        prim_paths: &mut Vec<String>,
        followed: &mut HashSet<String>,
    ) -> Loaded<()> {
        check_depth(followed.len())?;
        for target in self.composer.targets(prim, name)? {
            match target.split_once('.') {
                None => prim_paths.push(target),
                Some((owner_path, property)) => {
                    if followed.insert(target.clone()) {
                        let owner = self.composer.prim(owner_path)?;
                        self.forward(&owner, property, prim_paths, followed)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Adds the relationship targets that the walk left out. A point instancer's prototypes are often under an `over`
    /// or a class, so that they are not drawn by themselves.
    fn add_relationship_targets(&mut self) -> Loaded<()> {
        // The list grows during the loop, and the prims that are added may have relationships too.
        let mut next = 0;
        while let Some(prim) = self.stage.prims.get(next) {
            let targets = prim.relationships.iter().flat_map(|relationship| relationship.targets.clone());
            for path in Vec::from_iter(targets) {
                if !self.stage.indices.contains_key(&path) {
                    self.add_target(path)?;
                }
            }
            next += 1;
        }
        Ok(())
    }

    fn add_target(&mut self, path: String) -> Loaded<()> {
        let target = self.composer.prim(&path)?;
        if !target.ancestry().all(|prim| prim.opinions.is_active()) {
            self.stage.inactive_targets.insert(path);
            return Ok(());
        }
        for prim in target.ancestry() {
            self.check(prim)?;
        }
        if target.opinions.specs().next().is_some() && path != ROOT {
            self.count_descendants(&target)?;
            self.add_subtree(&target, None, false)?;
        }
        Ok(())
    }
}

/// Whether a prim describes a material. Such a prim holds no geometry, so a file that it lacks does not matter.
fn is_shading(prim: &ComposedPrim) -> bool {
    prim_types::SHADING.contains(&prim.opinions.type_name.as_str())
}
