//! Every model format is read into the one structure that this module defines: a [`Hierarchy`] of named *nodes*.
//!
//! A node is one object of the file, such as a mesh, a camera or a *locator*, which is a bare transform. Nodes are
//! identified by their index, and a parent comes before its children. The hierarchy holds what never changes, and each
//! format's [`Evaluator`] gives a node's transform and geometry at any time. A *clip* is one of several named
//! animations in a file, which only glTF has.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use fulmen_geo::Up;
use glam::{DAffine3, DMat3};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::error::{Fault, Loaded, Parsed};
use super::geometry::{Geometry, ObjectKind, RawGeometry};

/// The greatest number of objects that one file may have.
pub(super) const MAX_NODES: usize = 1_000_000;

/// The reason that readers give in [`ModelNode::unreadable`] for a NURBS surface.
pub(super) const NO_PATCHES: &str = "NURBS surfaces are not read; convert them to polygons";

/// What is known of one object of a file, apart from its state at a time.
#[derive(Clone, Debug, Default)]
pub(super) struct ModelNode {
    /// The name that Blender shows for the object after an import.
    pub name: String,
    /// Other names that select the node, such as the name of its mesh.
    pub aliases: Vec<String>,
    /// The index of the node's parent, which is always lower than its own.
    pub parent: Option<usize>,
    pub kind: ObjectKind,
    /// The names of the attributes that the node's geometry carries.
    pub attributes: Vec<String>,
    /// The other nodes that move this node's geometry, such as the joints of a skinned mesh. If there are any, the
    /// geometry is in the file's world space, unless `geometry_space` is set.
    pub joints: Arc<[usize]>,
    /// The one of `joints` in whose space the geometry is, such as a USD skin's skeleton or a volume's field.
    pub geometry_space: Option<usize>,
    /// Whether the node is a joint that deforms a skinned mesh.
    pub is_bone: bool,
    /// Whether the node only groups or describes others, as a material does, and so must not be taken for a locator.
    pub is_placeless: bool,
    /// Whether the node is a mesh in one of Fulmen's caches that only carries values into Blender. Lightning passes
    /// through it.
    pub is_helper: bool,
    /// Why some or all of the node's geometry cannot be read at any time, if that is so.
    pub unreadable: Option<String>,
}

/// A time in one of the file's animations.
#[derive(Clone, Copy, Debug)]
pub(super) struct ClipTime {
    pub seconds: f64,
    /// An index into [`Hierarchy::clips`], or `None` for the file's default animation.
    pub clip: Option<usize>,
}

/// One node's own transform and visibility at one time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Placement {
    pub matrix: DAffine3,
    /// Whether `matrix` is relative to the node's parent. If not, it is relative to the file's world space.
    pub inherits: bool,
    /// Whether the node and its children are shown. `None` means that the node is shown if its parent is.
    pub visible: Option<bool>,
    /// Whether the node's own geometry is shown, which its children do not inherit. `None` means that `visible`
    /// decides.
    pub geometry_visible: Option<bool>,
}

impl Placement {
    /// The placement of a node that has no transform and no visibility of its own.
    pub const STILL: Self = Self { matrix: DAffine3::IDENTITY, inherits: true, visible: None, geometry_visible: None };
}

/// The state of some nodes at one time, after their ancestors are taken into account.
#[derive(Default)]
pub(super) struct Placed {
    /// The nodes' states, in rising order of their indices.
    states: Vec<NodeState>,
}

struct NodeState {
    node: usize,
    /// The transform from the node's space to the file's world space.
    world: DAffine3,
    /// The visibility that the node passes on to its children.
    is_visible: bool,
    /// Whether the node's own geometry, or its position if it is a locator, is shown.
    is_shown: bool,
}

impl Placed {
    /// Returns the transform from a node's space to the file's world space.
    pub fn world(&self, node: usize) -> DAffine3 {
        self.state(node).world
    }

    /// Returns whether a node's own geometry, or its position if it is a locator, is shown.
    pub fn is_shown(&self, node: usize) -> bool {
        self.state(node).is_shown
    }

    /// The node must be one of those that were placed.
    fn state(&self, node: usize) -> &NodeState {
        &self.states[self.states.partition_point(|state| state.node < node)]
    }
}

/// Gives the state of a file's nodes at any time. Each format implements this.
pub(super) trait Evaluator: Send + Sync {
    /// Returns the times, in seconds, at which the node's own animation starts and ends, if it has any.
    fn span(&self, node: usize, clip: Option<usize>) -> Option<[f64; 2]>;

    /// Returns whether anything goes on moving before the first time or after the last time that [`Evaluator::span`]
    /// gives.
    fn extrapolates(&self) -> bool {
        false
    }

    /// Returns the node's own transform and visibility.
    fn place(&self, node: usize, time: ClipTime) -> Loaded<Placement>;

    /// Returns the node's geometry, if it has any. `placed` holds the world transforms of its joints.
    fn geometry(&self, node: usize, time: ClipTime, placed: &Placed) -> Loaded<Option<Arc<Geometry>>>;
}

/// The evaluator for formats that have no animation.
struct StillEvaluator {
    /// The transform that every node has in its parent's space.
    matrix: DAffine3,
    /// The geometry of each node.
    geometries: Vec<Arc<Geometry>>,
}

impl Evaluator for StillEvaluator {
    fn span(&self, _node: usize, _clip: Option<usize>) -> Option<[f64; 2]> {
        None
    }

    fn place(&self, _node: usize, _time: ClipTime) -> Loaded<Placement> {
        Ok(Placement { matrix: self.matrix, ..Placement::STILL })
    }

    fn geometry(&self, node: usize, _time: ClipTime, _placed: &Placed) -> Loaded<Option<Arc<Geometry>>> {
        Ok(Some(self.geometries[node].clone()))
    }
}

/// A model file that has been opened.
pub(super) struct Hierarchy {
    /// The name of the file's format, for people to read.
    pub format: &'static str,
    /// The axis that points up, by the convention of the format.
    pub up: Up,
    pub nodes: Vec<ModelNode>,
    /// For each node, an id that is the same at all times, and in all files of a sequence that has one file per frame.
    pub node_ids: Vec<u64>,
    pub evaluator: Box<dyn Evaluator>,
    /// The names of the file's animations, if its format can have several.
    pub clips: Vec<String>,
    /// The frame rate, if the file records one.
    pub fps: Option<f64>,
    /// The length of the file's unit in metres, if the file or its format gives one.
    pub metres_per_unit: Option<f64>,
    /// Set only for a cache that Fulmen baked: the time of its first frame, in seconds. A cache of one frame has no
    /// animation to tell that time.
    pub only_time: Option<f64>,
    pub lookups: NodeLookups,
}

/// What is worked out about a hierarchy on first use, so that the cost of selecting one object from a file does not
/// grow with the size of that file.
#[derive(Default)]
pub(super) struct NodeLookups {
    /// The children of each node.
    children: OnceLock<Vec<Vec<usize>>>,
    /// The times between which the default animation changes any node.
    default_span: OnceLock<Option<[f64; 2]>>,
    /// The nodes that have each name or alias, with its punctuation turned into underscores.
    pub nodes_by_name: OnceLock<FxHashMap<String, Vec<usize>>>,
}

impl Hierarchy {
    /// Makes a hierarchy that records no clips, frame rate, unit or time.
    pub fn new(format: &'static str, up: Up, nodes: Vec<ModelNode>, evaluator: impl Evaluator + 'static) -> Self {
        let node_ids = path_digests(&nodes);
        Self {
            format,
            up,
            nodes,
            node_ids,
            evaluator: Box::new(evaluator),
            clips: Vec::new(),
            fps: None,
            metres_per_unit: None,
            only_time: None,
            lookups: NodeLookups::default(),
        }
    }

    /// Makes a hierarchy with no animation and no locators, and refuses it if it has no geometry. Each node has the
    /// transform `matrix` in its parent's space.
    pub fn still(
        format: &'static str,
        up: Up,
        matrix: DAffine3,
        objects: Vec<(ModelNode, RawGeometry)>,
    ) -> Parsed<Self> {
        let mut nodes = Vec::new();
        let mut geometries = Vec::new();
        for (node, geometry) in objects {
            let geometry = geometry.finish().map_err(|cause| format!("object {:?}: {cause}", node.name))?;
            // A node with no faces and no lines keeps the kind that its reader gave it.
            let kind = match geometry.kind() {
                ObjectKind::Locator => node.kind,
                kind => kind,
            };
            nodes.push(ModelNode { kind, is_placeless: true, ..node });
            geometries.push(Arc::new(geometry));
        }
        if nodes.iter().all(|node| node.kind == ObjectKind::Locator) {
            return Err("it has no faces and no lines".into());
        }
        Ok(Self::new(format, up, nodes, StillEvaluator { matrix, geometries }))
    }

    /// Returns `root` and the nodes below it, in rising order. With no root, it returns every node.
    pub fn subtree(&self, root: Option<usize>) -> Vec<usize> {
        let Some(root) = root else { return Vec::from_iter(0..self.nodes.len()) };
        let children = self.lookups.children.get_or_init(|| {
            let mut children = vec![Vec::new(); self.nodes.len()];
            for (index, node) in self.nodes.iter().enumerate() {
                if let Some(parent) = node.parent {
                    children[parent].push(index);
                }
            }
            children
        });
        let mut subtree = Vec::new();
        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            subtree.push(node);
            pending.extend(&children[node]);
        }
        subtree.sort_unstable();
        subtree
    }

    /// Returns the nodes whose transforms are needed to place these: themselves, the joints that deform them, and the
    /// ancestors of both. They are in rising order.
    pub fn needed_for(&self, nodes: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut needed = FxHashSet::default();
        for node in nodes {
            for &first in self.nodes[node].joints.iter().chain([&node]) {
                let mut next = Some(first);
                while let Some(ancestor) = next
                    && needed.insert(ancestor)
                {
                    next = self.nodes[ancestor].parent;
                }
            }
        }
        let mut needed = Vec::from_iter(needed);
        needed.sort_unstable();
        needed
    }

    /// Returns the stretch of time, in seconds, that covers the animations of all the file's nodes, if they have any.
    pub fn whole_span(&self, clip: Option<usize>) -> Option<[f64; 2]> {
        let span = || self.span(0..self.nodes.len(), clip);
        if clip.is_none() { *self.lookups.default_span.get_or_init(span) } else { span() }
    }

    /// Returns the stretch of time, in seconds, that covers the animations of all these nodes, if they have any. The
    /// animations of their ancestors do not count.
    pub fn span(&self, nodes: impl Iterator<Item = usize>, clip: Option<usize>) -> Option<[f64; 2]> {
        nodes.filter_map(|node| self.evaluator.span(node, clip)).reduce(cover)
    }

    /// Works out the world transform and the visibility of the `needed` nodes. That list must be in rising order, and
    /// must include the parent of each of its nodes.
    ///
    /// The `named` node, which the user selected, is shown even if the file hides it. Collision proxies are often
    /// hidden.
    pub fn place(&self, needed: &[usize], named: Option<usize>, time: ClipTime) -> Loaded<Placed> {
        let mut placed = Placed { states: Vec::with_capacity(needed.len()) };
        for &node in needed {
            let placement = self.evaluator.place(node, time).map_err(|fault| self.blame(node, fault))?;
            let parent = self.nodes[node].parent.map(|parent| placed.state(parent));
            let world = match parent {
                Some(parent) if placement.inherits => parent.world * placement.matrix,
                _ => placement.matrix,
            };
            if !world.is_finite() {
                return Err(self.blame(node, "its transform is not finite"));
            }
            let is_named = named == Some(node);
            let is_visible = is_named || placement.visible.unwrap_or(parent.is_none_or(|parent| parent.is_visible));
            let is_shown = is_named || placement.geometry_visible.unwrap_or(is_visible);
            placed.states.push(NodeState { node, world, is_visible, is_shown });
        }
        Ok(placed)
    }

    /// Returns a node's geometry, and the transform from that geometry to the file's world space. Returns `None` if the
    /// node has no geometry, or is scaled to nothing.
    pub fn part(&self, node: usize, time: ClipTime, placed: &Placed) -> Loaded<Option<(Arc<Geometry>, DAffine3)>> {
        let is_skinned = !self.nodes[node].joints.is_empty();
        let matrix = match self.nodes[node].geometry_space {
            Some(space) => placed.world(space),
            None if is_skinned => DAffine3::IDENTITY,
            None => placed.world(node),
        };
        // Core glTF has no visibility, so exporters hide an object by scaling it to nothing.
        if matrix.matrix3 == DMat3::ZERO {
            return Ok(None);
        }
        let geometry = self.evaluator.geometry(node, time, placed).map_err(|fault| self.blame(node, fault))?;
        Ok(geometry.map(|geometry| (geometry, matrix)))
    }

    /// Puts a node's name before the cause of an error.
    pub fn blame(&self, node: usize, fault: impl Into<Fault>) -> Fault {
        fault.into().within(format_args!("object {:?}", self.nodes[node].name))
    }
}

/// Returns a distinct id for each node, which is a digest of its path.
///
/// A node's index would not do, because the files of a sequence may list their objects in different orders.
fn path_digests(nodes: &[ModelNode]) -> Vec<u64> {
    let mut ids: Vec<u64> = Vec::with_capacity(nodes.len());
    let mut taken = FxHashSet::default();
    for (index, node) in nodes.iter().enumerate() {
        let parent_id = node.parent.map(|parent| ids[parent]);
        let mut id = FxBuildHasher.hash_one((parent_id, &node.name));
        // Siblings may share a name, and are then told apart by their place in the file.
        while !taken.insert(id) {
            id = FxBuildHasher.hash_one((id, index));
        }
        ids.push(id);
    }
    ids
}

/// Refuses a count of objects that is over [`MAX_NODES`].
pub(super) fn within_node_limit(count: usize) -> Parsed<()> {
    if count > MAX_NODES {
        return Err(format!("there are more than {MAX_NODES} objects, which is the limit"));
    }
    Ok(())
}

/// Returns the shortest stretch of time that covers two others. Each is given as its start and its end.
pub(super) fn cover([start, end]: [f64; 2], [other_start, other_end]: [f64; 2]) -> [f64; 2] {
    [start.min(other_start), end.max(other_end)]
}

/// Makes names unique as Blender does. The first `Rock` keeps its name, and later ones become `Rock.001`, `Rock.002`
/// and so on. A number is skipped if the file already has that name.
pub(super) fn number_repeats<'a>(names: impl Iterator<Item = &'a mut String>) {
    let names: Vec<_> = names.collect();
    // For each name in the file, this is the next number to try. The number 0 stands for the name with no suffix.
    let mut next_numbers: HashMap<String, u32> = names.iter().map(|name| (name.to_string(), 0)).collect();
    for name in names {
        let original = name.clone();
        let mut number = next_numbers[&original];
        if number > 0 {
            let with_suffix = |number: u32| format!("{original}.{number:03}");
            while next_numbers.contains_key(&with_suffix(number)) {
                number += 1;
            }
            *name = with_suffix(number);
        }
        next_numbers.insert(original, number + 1);
    }
}
