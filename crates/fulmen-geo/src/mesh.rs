//! This module holds the faces of an object at one time, which is called a *pose*.
//!
//! A [`Mesh`] is a list of *parts*, each of which places a shared shape in the world. The parts come in *groups*. A
//! group has a search tree over its parts' boxes, as an instance hierarchy has in Embree and pbrt. Meshes share their
//! groups. So a reader puts all that stands still into one group, and one moving prop then costs the same in a city as
//! it does alone.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3};
use rustc_hash::FxHashMap;

use crate::area::{pick, point_in_triangle, running_totals};
use crate::bvh::{BestFace, BoxTree, FoundFace, Query, SharedTree};
use crate::{Anchor, MeshPart, SurfacePoint};

/// A group with more points than this, counting every instance, has loose bounds. Tight bounds may need every point of
/// every turned part, and in so large a set the difference is small beside the whole.
const MAX_POINTS_FOR_TIGHT_BOUNDS: usize = 30_000_000;

/// The faces of an object, as parts. Cloning a mesh copies none of them.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    /// No group is empty.
    groups: Vec<Arc<PartGroup>>,
}

/// Some parts, with what has been worked out about them. Each of those things is worked out when it is first needed.
#[derive(Debug)]
struct PartGroup {
    parts: Vec<MeshPart>,
    bounds: OnceLock<[DVec3; 2]>,
    tree: OnceLock<BoxTree>,
    /// The running total of the parts' areas.
    area_totals: OnceLock<Vec<f64>>,
    /// The index of each part in the group, by its id.
    indices: OnceLock<FxHashMap<u64, u32>>,
}

/// Makes a mesh of one group. Parts with no triangles are left out.
impl From<Vec<MeshPart>> for Mesh {
    fn from(mut parts: Vec<MeshPart>) -> Self {
        parts.retain(|part| part.triangle_count() > 0);
        if parts.is_empty() {
            return Self::default();
        }
        let group = PartGroup {
            parts,
            bounds: OnceLock::new(),
            tree: OnceLock::new(),
            area_totals: OnceLock::new(),
            indices: OnceLock::new(),
        };
        Self { groups: vec![Arc::new(group)] }
    }
}

impl FromIterator<MeshPart> for Mesh {
    fn from_iter<I: IntoIterator<Item = MeshPart>>(parts: I) -> Self {
        Vec::from_iter(parts).into()
    }
}

impl Mesh {
    /// Makes a mesh of one part, whose `points` are in world space.
    pub fn new(points: &[DVec3], triangles: Vec<[u32; 3]>) -> Self {
        vec![MeshPart::of_triangles(0, DAffine3::IDENTITY, points, triangles)].into()
    }

    /// Returns a mesh with this one's parts, followed by another's. It shares the search trees of both.
    #[must_use]
    pub fn joined(&self, other: &Self) -> Self {
        Self { groups: [&self.groups[..], &other.groups[..]].concat() }
    }

    /// Returns whether the mesh has no triangles.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Returns the parts, in the order of their indices.
    pub fn parts(&self) -> impl Iterator<Item = &MeshPart> {
        self.groups.iter().flat_map(|group| &group.parts)
    }

    /// Returns the number of parts.
    pub fn part_count(&self) -> usize {
        self.groups.iter().map(|group| group.parts.len()).sum()
    }

    /// Returns the part with this index, if there is one.
    #[inline]
    pub fn part(&self, index: u32) -> Option<&MeshPart> {
        let mut index = index as usize;
        for group in &self.groups {
            if let Some(part) = group.parts.get(index) {
                return Some(part);
            }
            index -= group.parts.len();
        }
        None
    }

    /// Returns the number of triangles. Each instance of a shape counts in full.
    pub fn triangle_count(&self) -> usize {
        self.parts().map(MeshPart::triangle_count).sum()
    }

    /// Returns about how many bytes the mesh takes that it does not share with any other.
    pub fn own_bytes(&self) -> usize {
        let own_groups = self.groups.iter().filter(|group| Arc::strong_count(group) == 1);
        let bytes_of_part = |part: &MeshPart| {
            let has_own_shape = Arc::strong_count(part.shape()) == 1;
            size_of::<MeshPart>() + if has_own_shape { part.shape().own_bytes() } else { 0 }
        };
        own_groups.flat_map(|group| &group.parts).map(bytes_of_part).sum()
    }

    /// Returns the world positions of each triangle's corners, anticlockwise when seen from outside.
    pub fn triangles(&self) -> impl Iterator<Item = [DVec3; 3]> {
        self.parts().flat_map(|part| {
            let triangles = 0..part.triangle_count() as u32;
            triangles.map(|triangle| part.corners(triangle).map(|corner| part.point(corner)))
        })
    }

    /// Returns the least and greatest corners of a box round the triangles, if there are any.
    pub fn bounds(&self) -> Option<[DVec3; 2]> {
        self.groups.iter().map(|group| group.bounds()).reduce(union)
    }

    /// Returns where an anchor is on this mesh, or `None` if the mesh has no such triangle.
    pub fn locate(&self, anchor: Anchor) -> Option<SurfacePoint> {
        let part = self.part(anchor.part)?;
        if (anchor.triangle as usize) < part.triangle_count() { Some(part.locate(anchor)) } else { None }
    }

    /// Returns the index that a part of the `other` pose has in this pose, if this pose has that part.
    ///
    /// A new part that takes an old part's place is that part renamed, as in a sequence of files that name their one
    /// object after the frame.
    pub fn index_matching(&self, other: &Self, index_in_other: u32) -> Option<u32> {
        let wanted = other.part(index_in_other)?;
        // The part is most likely to be at the same index, so looking there first saves a search through many parts.
        let at_same_index = self.part(index_in_other);
        if at_same_index.is_some_and(|part| part.id == wanted.id) {
            return Some(index_in_other);
        }
        if let Some(index) = self.index_of(wanted.id) {
            return Some(index);
        }
        let is_new = other.index_of(at_same_index?.id).is_none();
        let is_renamed = is_new && !wanted.is_instance && self.part_count() == other.part_count();
        if is_renamed { Some(index_in_other) } else { None }
    }

    /// Returns the index of the part with this id.
    fn index_of(&self, id: u64) -> Option<u32> {
        self.numbered_groups().find_map(|(first_index, group)| {
            let indices = group.indices.get_or_init(|| group.parts.iter().map(|part| part.id).zip(0..).collect());
            Some(first_index + indices.get(&id)?)
        })
    }

    /// Returns each group, after the index of its first part.
    #[inline]
    fn numbered_groups(&self) -> impl Iterator<Item = (u32, &PartGroup)> {
        self.groups.iter().scan(0, |next_index, group| {
            let first_index = *next_index;
            *next_index += group.parts.len() as u32;
            Some((first_index, &**group))
        })
    }

    /// Turns three random numbers in [0, 1) into a point on the mesh, spread evenly by area. Returns `None` if the mesh
    /// has no triangles.
    pub(crate) fn sample(&self, [which, outwards, across]: [f64; 3]) -> Option<SurfacePoint> {
        let group_areas = self.groups.iter().filter_map(|group| group.area_totals().last().copied());
        let picked_group = pick(&running_totals(group_areas), which)?;
        let (first_index, group) = self.numbered_groups().nth(picked_group.index)?;
        let picked_part = pick(group.area_totals(), picked_group.remainder)?;
        let part = &group.parts[picked_part.index];
        let picked_triangle = pick(part.area_totals(), picked_part.remainder)?;
        Some(part.locate(Anchor {
            part: first_index + picked_part.index as u32,
            triangle: picked_triangle.index as u32,
            weights: point_in_triangle(outwards, across),
            behind: false,
        }))
    }

    /// Finds the face of least cost for a query, if any costs at most `limit`. Of faces with equal cost, the first
    /// wins. `shared_tree` holds trees from other frames of the same object, which the shapes may refit.
    #[inline]
    pub(crate) fn search<Q: Query>(
        &self,
        query: &Q,
        limit: f32,
        shared_tree: Option<&SharedTree>,
    ) -> Option<FoundFace<Q::Found>> {
        let mut best = BestFace::within(limit);
        for (first_index, group) in self.numbered_groups() {
            if let [only_part] = &group.parts[..] {
                only_part.search(first_index, query, &mut best, shared_tree);
                continue;
            }
            group.tree().search(query, best.cost, |index| {
                let number = first_index + index;
                group.parts[index as usize].search(number, query, &mut best, shared_tree);
                best.cost
            });
        }
        best.face
    }
}

impl PartGroup {
    fn bounds(&self) -> [DVec3; 2] {
        *self.bounds.get_or_init(|| {
            let point_count: usize = self.parts.iter().map(|part| part.shape().points().len()).sum();
            let is_tight = point_count <= MAX_POINTS_FOR_TIGHT_BOUNDS;
            let mut bounds = [DVec3::MAX, DVec3::MIN];
            for part in &self.parts {
                let loosely_widened = union(bounds, part.loose_bounds());
                if loosely_widened != bounds {
                    bounds = if is_tight { union(bounds, part.bounds()) } else { loosely_widened };
                }
            }
            bounds
        })
    }

    #[inline]
    fn tree(&self) -> &BoxTree {
        self.tree.get_or_init(|| BoxTree::new(self.parts.iter().map(MeshPart::loose_bounds)))
    }

    fn area_totals(&self) -> &[f64] {
        self.area_totals.get_or_init(|| running_totals(self.parts.iter().map(MeshPart::area)))
    }
}

/// Returns the box round two boxes, each of which is given by its least and greatest corners.
fn union([low, high]: [DVec3; 2], [other_low, other_high]: [DVec3; 2]) -> [DVec3; 2] {
    [low.min(other_low), high.max(other_high)]
}
