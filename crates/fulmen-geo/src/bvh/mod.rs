//! This module holds the bounding volume hierarchies (BVHs) that find the face that is nearest to a point, and the
//! first face that a segment crosses.
//!
//! There are two levels. A [`TriangleTree`] covers the triangles of one shape, in that shape's own space. A [`BoxTree`]
//! covers a list of boxes, such as those of the placed shapes of a set. In both, a node has up to eight children and a
//! leaf up to eight items, each in one *lane* of the vector instructions.
//!
//! # Why these are not a library's trees
//!
//! Embree and parry3d also have instances and can refit a tree. What these trees add is that an answer never depends on
//! the tree. A search visits every triangle that could be the answer, with a margin for rounding, and a tie goes to the
//! face with the lowest index. So the result is the same whichever frame a tree was first built for, and on every
//! processor. Fulmen needs that because the growth of lightning is chaotic: one differing answer grows another bolt,
//! and the machines of a render farm each start on a different frame. `docs/benchmarks.md` compares their speeds.

mod box_tree;
mod lanes;
mod nodes;
mod pieces;
mod queries;
mod topology;
mod triangle_tree;

use glam::DVec3;

pub use self::box_tree::BoxTree;
pub(crate) use self::queries::{CrossingQuery, NearestQuery, Query, SearchSpace};
pub use self::triangle_tree::SharedTree;
pub(crate) use self::triangle_tree::{SlotKey, TriangleTree};

/// The state of a search for the face of least cost.
pub(crate) struct BestFace<F> {
    /// The cost of the best face so far, or the caller's limit until a face is found.
    pub cost: f32,
    pub face: Option<FoundFace<F>>,
}

/// A face of a mesh, and what a query found on it.
pub(crate) struct FoundFace<F> {
    /// The index of the part in the mesh.
    pub part: u32,
    /// The index of the triangle in that part.
    pub triangle: u32,
    /// The world position that the part's triangles are relative to, as is any position in `found`.
    pub origin: DVec3,
    pub found: F,
}

impl<F> BestFace<F> {
    /// Starts a search for a face that costs at most `limit`.
    pub fn within(limit: f32) -> Self {
        Self { cost: limit, face: None }
    }

    /// Takes a face if it costs less than the best so far, or if it costs the same and comes earlier in the mesh.
    #[inline(always)]
    pub fn offer(&mut self, cost: f32, face: FoundFace<F>) {
        let comes_earlier =
            || self.face.as_ref().is_none_or(|best| [face.part, face.triangle] < [best.part, best.triangle]);
        if cost < self.cost || (cost == self.cost && comes_earlier()) {
            self.cost = cost;
            self.face = Some(face);
        }
    }
}
