//! This module is a bounding volume hierarchy over the triangles of one shape, in that shape's own space.
//!
//! The tree's *layout* says which triangles are in which leaf. To *refit* a tree is to keep its layout and compute its
//! boxes again, which is how a deforming mesh avoids building a new tree on each frame. A leaf is searched from a copy
//! of its triangles that suits vector instructions. Lightning touches little of a large shape, so each copy is made
//! only when a search first reaches it.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x4, f32x8};
use glam::Vec3;
use rustc_hash::FxHashMap;

use super::lanes::{StoredBoxes, StoredPoints, StoredTriangles};
use super::nodes::{LeafItems, NodeBoxes};
use super::pieces::MeshPieces;
use super::queries::CostBounds;
use super::topology::{BvhLeaf, BvhTopology};
use crate::INSTRUCTIONS;
use crate::stored_mesh::{StoredFaces, StoredMesh};

/// A refitted tree is built anew once its swelling is more than this many times what it was when the tree was built.
const MAX_SWELLING_GROWTH: f32 = 2.0;
/// The triangles of this many neighbouring leaves are copied at a time.
const LEAVES_PER_BLOCK: usize = 16;

/// A tree that has been fitted to one shape.
pub(crate) struct TriangleTree {
    layout: Arc<TreeLayout>,
    nodes: NodeBoxes,
    /// For each block of leaves that a search has reached, the corners of each leaf's triangles.
    leaf_blocks: Vec<OnceLock<Box<[StoredTriangles]>>>,
}

/// What stays the same when a tree is refitted.
struct TreeLayout {
    /// The items of this topology are the `pieces`.
    topology: BvhTopology,
    pieces: MeshPieces,
}

/// The latest trees that were built for an animated object. Its frames share this, so that a deforming shape can refit
/// the tree of another frame and need not build its own.
#[derive(Clone, Default)]
pub struct SharedTree {
    /// The slot of each shape that has needed a tree.
    slots: Arc<Mutex<FxHashMap<SlotKey, Arc<TreeSlot>>>>,
}

/// Finds a shape's slot again on another frame. A wrong slot costs only time, since a tree is refitted only to the
/// triangles that it was built for.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum SlotKey {
    /// The index of the one part that shows the shape.
    Part(u32),
    /// The number of triangles of an instanced shape. A query may reach any of its instances first.
    Instanced(usize),
}

/// Holds the latest tree that was built for one part of an animated object.
#[derive(Default)]
pub(crate) struct TreeSlot {
    latest: Mutex<Option<BuiltTree>>,
}

/// What is kept of a tree so that it can be refitted.
struct BuiltTree {
    layout: Arc<TreeLayout>,
    /// The triangles that the layout was built for. It fits only a shape with the same triangles.
    faces: Arc<StoredFaces>,
    /// The tree's swelling for the shape that it was built for.
    swelling: f32,
}

impl SharedTree {
    pub(crate) fn slot(&self, key: SlotKey) -> Arc<TreeSlot> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone()
    }
}

impl TriangleTree {
    /// Refits the tree in the slot to a shape, if that gives a good tree. Otherwise builds a new one, and puts that in
    /// the slot.
    pub fn new(shape: &StoredMesh, slot: Option<&TreeSlot>) -> Self {
        let Some(slot) = slot else { return Self::build(shape) };
        let lock = || slot.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let mut latest = lock();
        let Some(built) = &*latest else {
            // The first tree is built under the lock, so that the other frames wait to refit it. Building takes several
            // times as long as that, and uses no other thread.
            let tree = Self::build(shape);
            *latest = Some(tree.kept_for(shape));
            return tree;
        };
        let layout = built.layout.clone();
        let faces = built.faces.clone();
        let max_swelling = MAX_SWELLING_GROWTH * built.swelling;
        drop(latest);
        if faces.is_same(&shape.faces) {
            let refitted = Self::fit(layout, shape);
            if refitted.nodes.swelling <= max_swelling {
                return refitted;
            }
        }
        let tree = Self::build(shape);
        *lock() = Some(tree.kept_for(shape));
        tree
    }

    fn kept_for(&self, shape: &StoredMesh) -> BuiltTree {
        BuiltTree { layout: self.layout.clone(), faces: shape.faces.clone(), swelling: self.nodes.swelling }
    }

    fn build(shape: &StoredMesh) -> Self {
        shape.faces.trees_built.fetch_add(1, Ordering::Relaxed);
        let pieces = MeshPieces::new(shape);
        let middle = |piece: u32| {
            let [low, high] = pieces.bounds(piece, shape);
            low.midpoint(high)
        };
        let topology = BvhTopology::new(pieces.count(), middle);
        Self::fit(Arc::new(TreeLayout { topology, pieces }), shape)
    }

    fn fit(layout: Arc<TreeLayout>, shape: &StoredMesh) -> Self {
        let TreeLayout { topology, pieces } = &*layout;
        let mut leaf_bounds = Vec::with_capacity(topology.leaves.len());
        dispatch!(*INSTRUCTIONS, simd => for leaf in &topology.leaves {
            leaf_bounds.push(bounds_of_leaf(simd, leaf, pieces, shape));
        });
        let nodes = NodeBoxes::new(topology, |leaf| leaf_bounds[leaf]);
        let block_count = topology.leaves.len().div_ceil(LEAVES_PER_BLOCK);
        Self { layout, nodes, leaf_blocks: (0..block_count).map(|_| OnceLock::new()).collect() }
    }

    /// Calls `visit` with each triangle that may cost at most `limit`. `visit` returns the limit for the rest of the
    /// search. `shape` must be the one that the tree was fitted to.
    #[inline]
    pub fn search(&self, shape: &StoredMesh, bounds: &impl CostBounds, limit: f32, mut visit: impl FnMut(u32) -> f32) {
        let TreeLayout { topology, pieces } = &*self.layout;
        let leaves = ShapeLeaves { tree: self, shape };
        self.nodes.search(
            topology,
            &leaves,
            bounds,
            limit,
            #[inline(always)]
            |piece| visit(pieces.face(piece)),
        );
    }

    /// Returns whether a face inside a box could cost as little as `limit`. This needs no tree.
    pub fn may_hold(corners: [Vec3; 2], bounds: &impl CostBounds, limit: f32) -> bool {
        let boxes = StoredBoxes::splat(corners);
        dispatch!(*INSTRUCTIONS, simd => bounds.box_bounds(simd, &boxes)[0] <= limit)
    }
}

/// The leaves of a tree, with the shape that their triangles are copied from.
struct ShapeLeaves<'a> {
    tree: &'a TriangleTree,
    shape: &'a StoredMesh,
}

impl ShapeLeaves<'_> {
    /// Copies the corners of the triangles in one block of leaves, one triangle to a lane.
    #[cold]
    fn gather_block(&self, block: usize) -> Box<[StoredTriangles]> {
        let TreeLayout { topology, pieces } = &*self.tree.layout;
        let gather_leaf = |leaf: &BvhLeaf| {
            let mut corners = [StoredPoints::splat(Vec3::ZERO); 3];
            for (lane, &piece) in leaf.items.iter().enumerate() {
                for (points, point) in corners.iter_mut().zip(self.shape.triangles()[pieces.face(piece) as usize]) {
                    points.set(lane, self.shape.points[point as usize]);
                }
            }
            corners
        };
        topology.leaves[block * LEAVES_PER_BLOCK..].iter().take(LEAVES_PER_BLOCK).map(gather_leaf).collect()
    }
}

impl LeafItems for ShapeLeaves<'_> {
    #[inline(always)]
    fn lower_bounds<S: Simd>(&self, simd: S, leaf: usize, bounds: &impl CostBounds) -> f32x8<S> {
        let block = leaf / LEAVES_PER_BLOCK;
        let gathered = self.tree.leaf_blocks[block].get_or_init(|| self.gather_block(block));
        bounds.triangle_bounds(simd, &gathered[leaf % LEAVES_PER_BLOCK])
    }
}

/// Returns the least and greatest corners of the box round a leaf's pieces.
#[inline(always)]
fn bounds_of_leaf<S: Simd>(simd: S, leaf: &BvhLeaf, pieces: &MeshPieces, shape: &StoredMesh) -> [Vec3; 2] {
    let mut low = f32x4::splat(simd, f32::MAX);
    let mut high = f32x4::splat(simd, f32::MIN);
    let mut include = |Vec3 { x, y, z }: Vec3| {
        let point = f32x4::load_array_ref(simd, &[x, y, z, 0.0]);
        low = low.min(point);
        high = high.max(point);
    };
    let triangles = shape.triangles();
    let points = &shape.points;
    for &piece in &leaf.items[..leaf.count.into()] {
        if pieces.is_sliced(piece) {
            let [slice_low, slice_high] = pieces.bounds(piece, shape);
            include(slice_low.into());
            include(slice_high.into());
        } else {
            for corner in triangles[pieces.face(piece) as usize] {
                include(points[corner as usize]);
            }
        }
    }
    [Vec3::new(low[0], low[1], low[2]), Vec3::new(high[0], high[1], high[2])]
}
