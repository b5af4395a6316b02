//! This module is a bounding volume hierarchy over a list of boxes. It finds those that are near a point or a segment,
//! so that a query on a large set visits only the few things that could answer it.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::{DVec3, Vec3, Vec3A};

use super::lanes::StoredBoxes;
use super::nodes::{LeafItems, NodeBoxes};
use super::queries::{CostBounds, CrossingQuery, NearestQuery, Query, SearchSpace};
use super::topology::{BvhLeaf, BvhTopology};

/// A box is widened by this fraction of its largest coordinate when it is rounded to `f32`, so that it still holds what
/// is in it.
const BOX_ROUNDING: f64 = 1e-6;
/// A limit on the cost that ends a search, since no cost is negative.
const END_OF_SEARCH: f32 = -1.0;

/// A search tree over some *items*, which are known by their indices and their boxes.
pub struct BoxTree {
    /// The boxes are stored in this space. Its origin is among them, so that they keep their detail in `f32`.
    space: SearchSpace,
    topology: BvhTopology,
    nodes: NodeBoxes,
    /// For each leaf, the boxes of its items.
    leaves: Vec<StoredBoxes>,
}

impl BoxTree {
    /// Builds the tree. Each box is given by its least and greatest corners in the world, which must be finite.
    pub fn new(world_boxes: impl Iterator<Item = [DVec3; 2]>) -> Self {
        let mut world_boxes = world_boxes.peekable();
        let origin = world_boxes.peek().map_or(DVec3::ZERO, |[low, high]| low.midpoint(*high));
        let boxes = Vec::from_iter(world_boxes.map(|[low, high]| rounded_outwards(low - origin, high - origin)));
        let middle = |item: u32| {
            let [low, high] = boxes[item as usize];
            Vec3A::from(low.midpoint(high))
        };
        let topology = BvhTopology::new(boxes.len() as u32, middle);
        let leaves = topology.leaves.iter().map(|leaf| gather_boxes(leaf, &boxes)).collect();
        let nodes = NodeBoxes::new(&topology, |leaf| {
            let item_boxes = topology.leaves[leaf].items.map(|item| boxes[item as usize]);
            let widen = |[low, high]: [Vec3; 2], item: [Vec3; 2]| [low.min(item[0]), high.max(item[1])];
            item_boxes.into_iter().fold(item_boxes[0], widen)
        });
        Self { space: SearchSpace::at(origin), topology, nodes, leaves }
    }

    /// Calls `visit` with each item whose box may be within `reach` of a point, and with the nearer ones first as a
    /// rule. `visit` returns the reach for the rest of the search.
    pub fn visit_near(&self, point: DVec3, reach: f64, mut visit: impl FnMut(usize) -> f64) {
        let cost = |reach: f64| NearestQuery::cost_at(reach.max(0.0));
        self.search(&NearestQuery { point }, cost(reach), |item| cost(visit(item as usize)));
    }

    /// Returns whether `test` holds for any of the items whose boxes a segment may touch.
    pub fn any_along(&self, start: DVec3, end: DVec3, mut test: impl FnMut(usize) -> bool) -> bool {
        let mut holds = false;
        self.search(&CrossingQuery { start, end }, 1.0, |item| {
            holds = test(item as usize);
            if holds { END_OF_SEARCH } else { 1.0 }
        });
        holds
    }

    /// Calls `visit` with each item in which a face may cost at most `limit`. `visit` returns the limit for the rest of
    /// the search.
    #[inline]
    pub(crate) fn search(&self, query: &impl Query, limit: f32, visit: impl FnMut(u32) -> f32) {
        self.nodes.search(&self.topology, self, &query.bounds_in(&self.space), limit, visit);
    }
}

impl LeafItems for BoxTree {
    #[inline(always)]
    fn lower_bounds<S: Simd>(&self, simd: S, leaf: usize, bounds: &impl CostBounds) -> f32x8<S> {
        bounds.box_bounds(simd, &self.leaves[leaf])
    }
}

impl std::fmt::Debug for BoxTree {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("BoxTree").finish_non_exhaustive()
    }
}

/// Rounds a box to one in `f32` that holds it.
#[inline]
fn rounded_outwards(low: DVec3, high: DVec3) -> [Vec3; 2] {
    let margin = BOX_ROUNDING * low.abs().max(high.abs()).max_element();
    [(low - margin).as_vec3(), (high + margin).as_vec3()]
}

/// Copies the boxes of a leaf's items, one to a lane.
fn gather_boxes(leaf: &BvhLeaf, boxes: &[[Vec3; 2]]) -> StoredBoxes {
    let mut gathered = StoredBoxes::empty();
    for (lane, &item) in leaf.items.iter().enumerate() {
        gathered.set(lane, boxes[item as usize]);
    }
    gathered
}
