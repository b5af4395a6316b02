//! This module gives the nodes of a bounding volume hierarchy their boxes, and searches them. It serves both the tree
//! over a shape's triangles and the tree over a list of boxes.
//!
//! A search is by branch and bound. It looks for the item of least *cost*, visits the most promising child of a node
//! first, and skips any child whose lower bound on the cost is above the least cost that has been found.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x8};
use glam::{Vec3, Vec3Swizzles};

use super::lanes::{LANES, StoredBoxes};
use super::queries::CostBounds;
use super::topology::{BvhChild, BvhTopology};
use crate::INSTRUCTIONS;

/// The boxes of a topology's nodes.
pub struct NodeBoxes {
    /// For each node, the boxes round its children.
    boxes: Vec<StoredBoxes>,
    /// How loose the tree is: `1 + area of the boxes round nodes / area of the boxes round leaves`. It rises as items
    /// that were neighbours drift apart, which slows searches.
    pub swelling: f32,
}

/// What a search needs to know of the items in a tree's leaves.
pub trait LeafItems {
    /// Returns, for each lane of a leaf, a number that is never above the cost of the item there.
    fn lower_bounds<S: Simd>(&self, simd: S, leaf: usize, bounds: &impl CostBounds) -> f32x8<S>;
}

impl NodeBoxes {
    /// Computes the boxes from those round the leaves. Children come before their parents, so one pass is enough.
    #[inline]
    pub fn new(topology: &BvhTopology, leaf_bounds: impl Fn(usize) -> [Vec3; 2]) -> Self {
        let mut nodes = Vec::<StoredBoxes>::with_capacity(topology.nodes.len());
        let mut node_area = 0.0;
        // This starts just above zero because it is a divisor.
        let mut leaf_area = f32::MIN_POSITIVE;
        dispatch!(*INSTRUCTIONS, simd => for children in &topology.nodes {
            let mut boxes = StoredBoxes::empty();
            for (lane, child) in children.iter().enumerate() {
                match child.unpack() {
                    BvhChild::Empty => {}
                    BvhChild::Node(node) => {
                        let bounds = nodes[node].union(simd);
                        node_area += half_surface_area(bounds);
                        boxes.set(lane, bounds);
                    }
                    BvhChild::Leaf(leaf) => {
                        let bounds = leaf_bounds(leaf);
                        leaf_area += half_surface_area(bounds);
                        boxes.set(lane, bounds);
                    }
                }
            }
            nodes.push(boxes);
        });
        Self { boxes: nodes, swelling: 1.0 + node_area / leaf_area }
    }

    /// Calls `visit` with each item that may cost at most `limit`. `visit` returns the limit for the rest of the
    /// search, which must be finite.
    #[inline]
    pub fn search(
        &self,
        topology: &BvhTopology,
        items: &impl LeafItems,
        bounds: &impl CostBounds,
        limit: f32,
        visit: impl FnMut(u32) -> f32,
    ) {
        let Some(root) = self.boxes.len().checked_sub(1) else { return };
        let mut search = BvhSearch { topology, boxes: &self.boxes, items, bounds, limit, visit };
        dispatch!(*INSTRUCTIONS, simd => search.visit_node(simd, root));
    }
}

#[inline(always)]
fn half_surface_area([low, high]: [Vec3; 2]) -> f32 {
    let size = high - low;
    size.dot(size.yzx())
}

/// One search of one tree.
struct BvhSearch<'a, I, B, V> {
    topology: &'a BvhTopology,
    boxes: &'a [StoredBoxes],
    items: &'a I,
    bounds: &'a B,
    /// The cost of the best item so far, or the caller's limit until an item is found.
    limit: f32,
    visit: V,
}

impl<I: LeafItems, B: CostBounds, V: FnMut(u32) -> f32> BvhSearch<'_, I, B, V> {
    fn visit_node<S: Simd>(&mut self, simd: S, node: usize) {
        // A recursive function cannot be inlined into its caller, so it must enable the instruction set again.
        simd.vectorize(
            #[inline(always)]
            || {
                let mut lower_bounds = self.bounds.box_bounds(simd, &self.boxes[node]);
                while let Some(lane) = take_least(&mut lower_bounds, self.limit) {
                    match self.topology.nodes[node][lane].unpack() {
                        BvhChild::Empty => {}
                        BvhChild::Node(child) => self.visit_node(simd, child),
                        BvhChild::Leaf(leaf) => self.visit_leaf(simd, leaf),
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn visit_leaf<S: Simd>(&mut self, simd: S, leaf_index: usize) {
        let leaf = &self.topology.leaves[leaf_index];
        let is_used = lane_indices(simd).simd_lt(f32::from(leaf.count));
        let all_bounds = self.items.lower_bounds(simd, leaf_index, self.bounds);
        let mut lower_bounds = is_used.select(all_bounds, f32x8::splat(simd, f32::INFINITY));
        while let Some(lane) = take_least(&mut lower_bounds, self.limit) {
            self.limit = (self.visit)(leaf.items[lane]);
        }
    }
}

/// Returns the lane with the least lower bound, if that is at most `limit`, and sets that bound to infinity so that the
/// lane is not returned again. The limit must be finite.
///
/// Visiting the most promising lane first lowers the limit soonest, so that more of the others can be skipped.
#[inline(always)]
fn take_least<S: Simd>(lower_bounds: &mut f32x8<S>, limit: f32) -> Option<usize> {
    let simd = lower_bounds.simd;
    let infinity = f32x8::splat(simd, f32::INFINITY);
    let is_candidate = lower_bounds.simd_le(limit);
    let candidate_bits = is_candidate.to_bitmask();
    // Below, `% LANES` changes no value. It lets the compiler leave out the bounds check where the lane is used.
    let has_at_most_one_bit = candidate_bits & candidate_bits.wrapping_sub(1) == 0;
    if has_at_most_one_bit {
        *lower_bounds = infinity;
        return if candidate_bits == 0 { None } else { Some(candidate_bits.trailing_zeros() as usize % LANES) };
    }
    let least_bound = is_candidate.select(*lower_bounds, infinity).reduce_min();
    let lane = lower_bounds.simd_eq(least_bound).to_bitmask().trailing_zeros();
    let is_taken = lane_indices(simd).simd_eq(lane as f32);
    *lower_bounds = is_taken.select(infinity, *lower_bounds);
    Some(lane as usize % LANES)
}

/// Returns each lane's own index.
#[inline(always)]
fn lane_indices<S: Simd>(simd: S) -> f32x8<S> {
    f32x8::load_array_ref(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
}
