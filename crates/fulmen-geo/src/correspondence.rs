//! This module finds the places of a mesh again in another *pose*, which is the same object's geometry at another time.
//! That is how lightning stays attached to an object that moves or deforms.
//!
//! A place is an *anchor*: a triangle and barycentric weights. A mesh consists of *parts*, and each part is
//! matched between the two poses in one of two ways:
//!
//! - By index. While a part keeps its faces, a place keeps its triangle and its weights.
//! - By position. If the part was remeshed or its faces were renumbered, a place moves as the whole part does, and
//!   then snaps to the nearest point of the new surface.
//!
//! Equal lists of indices do not prove that the faces were kept, because triangles that share no points have the same
//! indices in any order. So a sample of the triangles is also tested for *tears*: a triangle is torn if, going by its
//! index, it has changed greatly in size or has left its neighbour.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, PoisonError};

use glam::{DAffine3, DMat3, DVec3};
use rustc_hash::FxHashMap;

use crate::triangle::Triangle;
use crate::{Anchor, Collider, Mesh, MeshPart, SurfacePoint};

/// At most this many triangles of a part are compared between the two poses.
const SAMPLED_TRIANGLES: usize = 32;
/// No deforming surface stretches or shrinks by this factor. A triangle that appears to do so must have been renumbered
/// or torn off.
const MAX_STRETCH: f64 = 4.0;
/// A part's numbering is doubted once this share of its area is torn. The creases of a deforming surface tear a
/// smaller share than this.
const MAX_TORN_SHARE: f64 = 0.2;
/// A torn part is still matched by index if its pieces have really flown apart. To tell, each old face is moved as the
/// whole part moves, and two mean distances are measured from there: to the new face with its index, and to the
/// nearest new surface. The pieces have flown apart if the first is at most this many times the second.
const MAX_EXPLOSION_RATIO: f64 = 4.0;
/// A triangle's neighbour is sought this far past its edge, as a share of the distance from its middle to that edge.
const NEIGHBOUR_PROBE_DISTANCE: f64 = 0.05;
/// The barycentric weights of the middle of a triangle.
const TRIANGLE_MIDDLE: DVec3 = DVec3::splat(1.0 / 3.0);
/// The barycentric weights of the middle of a triangle's first edge.
const FIRST_EDGE_MIDDLE: DVec3 = DVec3::new(0.5, 0.5, 0.0);

/// A map from the surface of an object in one pose, the old one, to its surface in another, the new one.
pub struct Correspondence {
    from: Arc<Collider>,
    to: Arc<Collider>,
    /// The match of each part that has been asked about, by its index. It is `None` if the new pose lacks the part.
    matches: RefCell<FxHashMap<u32, Option<PartMatch>>>,
    /// The part that was last asked about. The next place is likely to be on it too.
    last_part: Cell<Option<MatchedPart>>,
    /// The face over which a point was last carried. The next point is likely to be over it too.
    last_face: Cell<Option<MovedFace>>,
}

/// How the places on one part are found in the new pose.
#[derive(Clone, Copy)]
enum PartMatch {
    /// The part has the same triangles, and has the index `new_part` in the new pose.
    ByIndex { new_part: u32 },
    /// The part has other triangles, and has moved as a whole by `motion`.
    ByPosition { motion: DAffine3 },
}

#[derive(Clone, Copy)]
struct MatchedPart {
    /// The part's index in the old pose.
    old_part: u32,
    part_match: PartMatch,
}

/// One part of the old pose, and the same part in the new pose.
#[derive(Clone, Copy)]
struct PartPair<'a> {
    /// The part's index in the old pose.
    old_index: u32,
    old: &'a MeshPart,
    new: &'a MeshPart,
}

/// One face in both poses.
#[derive(Clone, Copy)]
struct MovedFace {
    /// The indices of the face's part and of its triangle, in the old pose.
    indices: [u32; 2],
    /// The two triangles are relative to these two world positions.
    old_origin: DVec3,
    new_origin: DVec3,
    old: Triangle,
    new: Triangle,
    /// The rotation that the face makes from the old pose to the new one.
    rotation: DMat3,
}

impl Correspondence {
    /// Makes the map from one pose of an object to another. Parts are matched only when they are first asked about.
    pub fn new(from: Arc<Collider>, to: Arc<Collider>) -> Self {
        Self { from, to, matches: RefCell::default(), last_part: Cell::default(), last_face: Cell::default() }
    }

    /// Returns where a place of the old pose is in the new pose, or `None` if its part is gone.
    pub fn follow(&self, anchor: Anchor) -> Option<SurfacePoint> {
        match self.match_at(anchor)? {
            PartMatch::ByIndex { new_part } => self.new_mesh().locate(Anchor { part: new_part, ..anchor }),
            PartMatch::ByPosition { motion } => self.move_and_snap(anchor, motion),
        }
    }

    /// Returns the position that [`Correspondence::follow`] gives, without the cost of computing a normal.
    pub fn position(&self, anchor: Anchor) -> Option<DVec3> {
        match self.match_at(anchor)? {
            PartMatch::ByIndex { new_part } => Some(self.new_mesh().part(new_part)?.position(anchor)),
            PartMatch::ByPosition { motion } => Some(self.move_and_snap(anchor, motion)?.position),
        }
    }

    /// Returns where a `point` that hovers over a place of the old pose is in the new pose. The point keeps its
    /// distance from that place, and turns with the face.
    pub fn carry(&self, anchor: Anchor, point: DVec3) -> Option<DVec3> {
        let face = match self.last_face.get() {
            Some(face) if face.indices == [anchor.part, anchor.triangle] => face,
            _ => match self.match_at(anchor)? {
                PartMatch::ByIndex { new_part } => self.moved_face(anchor, new_part)?,
                PartMatch::ByPosition { motion } => return self.carry_by_position(anchor, point, motion),
            },
        };
        self.last_face.set(Some(face));
        let old_offset = point - face.old_origin - face.old.point(anchor.weights);
        Some(face.new_origin + face.new.point(anchor.weights) + face.rotation * old_offset)
    }

    #[inline]
    fn old_mesh(&self) -> &Mesh {
        &self.from.pose().mesh
    }

    #[inline]
    fn new_mesh(&self) -> &Mesh {
        &self.to.pose().mesh
    }

    #[inline]
    fn moved_face(&self, anchor: Anchor, new_index: u32) -> Option<MovedFace> {
        let old_part = self.old_mesh().part(anchor.part)?;
        let new_part = self.new_mesh().part(new_index)?;
        let old = old_part.triangle(anchor.triangle);
        let new = new_part.triangle(anchor.triangle);
        Some(MovedFace {
            indices: [anchor.part, anchor.triangle],
            old_origin: old_part.origin(),
            new_origin: new_part.origin(),
            old,
            new,
            rotation: tangent_frame(new) * tangent_frame(old).transpose(),
        })
    }

    /// Carries a point that hovers over a part that is matched by position. The point turns with the whole part.
    fn carry_by_position(&self, anchor: Anchor, point: DVec3, motion: DAffine3) -> Option<DVec3> {
        let old_place = self.old_mesh().part(anchor.part)?.position(anchor);
        let new_direction = motion.transform_vector3(point - old_place).normalize_or_zero();
        let new_place = self.move_and_snap(anchor, motion)?.position;
        Some(new_place + new_direction * point.distance(old_place))
    }

    /// Moves a place with its whole part, and returns the nearest point of the new surface.
    fn move_and_snap(&self, anchor: Anchor, motion: DAffine3) -> Option<SurfacePoint> {
        let old = self.old_mesh().locate(anchor)?;
        let nearest = self.to.nearest(motion.transform_point3(old.position))?;
        // The moved place may lie just under the new surface, so the old normal decides which side it is on.
        let is_on_wrong_side = nearest.normal.dot(motion.transform_vector3(old.normal)) < 0.0;
        let mut new_anchor = nearest.anchor?;
        if is_on_wrong_side {
            new_anchor.behind = !new_anchor.behind;
        }
        self.new_mesh().locate(new_anchor)
    }

    /// Returns the match of the part that a place is on, and works it out on first use.
    #[inline]
    fn match_at(&self, anchor: Anchor) -> Option<PartMatch> {
        if let Some(last_part) = self.last_part.get()
            && last_part.old_part == anchor.part
        {
            return Some(last_part.part_match);
        }
        let known_match = *self.matches.borrow_mut().entry(anchor.part).or_insert_with(|| self.match_part(anchor.part));
        let part_match = known_match?;
        self.last_part.set(Some(MatchedPart { old_part: anchor.part, part_match }));
        Some(part_match)
    }

    /// Decides how to find the places of one part of the old pose. Returns `None` if the new pose lacks the part.
    fn match_part(&self, old_index: u32) -> Option<PartMatch> {
        let new_part = self.new_mesh().index_matching(self.old_mesh(), old_index)?;
        let pair = PartPair { old_index, old: self.old_mesh().part(old_index)?, new: self.new_mesh().part(new_part)? };
        if !pair.old.has_same_triangles(pair.new) {
            return Some(PartMatch::ByPosition { motion: self.whole_motion(pair) });
        }
        let is_same_shape = Arc::ptr_eq(pair.old.shape(), pair.new.shape());
        if is_same_shape || self.torn_share(pair) < MAX_TORN_SHARE {
            return Some(PartMatch::ByIndex { new_part });
        }
        let motion = self.whole_motion(pair);
        if self.has_exploded(pair, motion) {
            Some(PartMatch::ByIndex { new_part })
        } else {
            Some(PartMatch::ByPosition { motion })
        }
    }

    /// Estimates how a part has moved as a whole.
    ///
    /// A file may store the motion in the part's transform, or bake it into the points. So the change of transform is
    /// tried alone, and with a shift that lines up the two centroids. The one that fits the new surface better is used.
    fn whole_motion(&self, pair: PartPair<'_>) -> DAffine3 {
        let transform_change = *pair.new.transform() * pair.old.transform().inverse();
        let unshifted = if transform_change.is_finite() { transform_change } else { DAffine3::IDENTITY };
        let centroid_gap = centroid(pair.new) - unshifted.transform_point3(centroid(pair.old));
        let shift = if centroid_gap.is_finite() { centroid_gap } else { DVec3::ZERO };
        let shifted = DAffine3::from_translation(shift) * unshifted;
        if self.mean_misfit(pair, shifted) < self.mean_misfit(pair, unshifted) { shifted } else { unshifted }
    }

    /// Returns the mean distance from a part of the old pose, after it is moved by `motion`, to the new surface.
    fn mean_misfit(&self, pair: PartPair<'_>, motion: DAffine3) -> f64 {
        pair.mean(|anchor| self.to.distance(motion.transform_point3(pair.old.position(anchor)), f64::INFINITY))
    }

    /// Tells a part whose pieces have flown apart from one whose faces were renumbered. Both are torn, but flying
    /// pieces leave the old surface empty, while renumbered faces still cover it.
    fn has_exploded(&self, pair: PartPair<'_>, motion: DAffine3) -> bool {
        let mean_misfit = self.mean_misfit(pair, motion);
        let mean_travel = pair.mean(|anchor| {
            let by_motion = motion.transform_point3(pair.old.position(anchor));
            by_motion.distance(pair.new.position(anchor))
        });
        MAX_EXPLOSION_RATIO * mean_misfit >= mean_travel
    }

    /// Estimates the share of a part's area that is torn.
    fn torn_share(&self, pair: PartPair<'_>) -> f64 {
        pair.mean(|middle| f64::from(self.is_torn(middle, pair)))
    }

    /// Returns whether the triangle with this `middle` has, going by the indices, changed greatly in size or left the
    /// neighbour across its first edge. Its size is measured from its middle to that edge.
    fn is_torn(&self, middle: Anchor, PartPair { old, new, .. }: PartPair<'_>) -> bool {
        let edge = Anchor { weights: FIRST_EDGE_MIDDLE, ..middle };
        let old_edge = old.position(edge);
        let outwards = old_edge - old.position(middle);
        let old_size = outwards.length();
        let new_edge = new.position(edge);
        let new_size = new_edge.distance(new.position(middle));
        let keeps_size = (old_size / MAX_STRETCH..=old_size * MAX_STRETCH).contains(&new_size);
        if !keeps_size {
            return true;
        }
        let has_left =
            |neighbour: Anchor| neighbour.part == middle.part && new.position(neighbour).distance(new_edge) > old_size;
        self.neighbours(old, edge, outwards).into_iter().flatten().any(has_left)
    }

    /// Returns the places of the old surface that are nearest to two probes just past the middle of a triangle's
    /// `edge`. `outwards` runs from the triangle's middle to there. The result is kept with the old pose, for use when
    /// it is matched with other poses.
    fn neighbours(&self, part: &MeshPart, edge: Anchor, outwards: DVec3) -> [Option<Anchor>; 2] {
        let mut known = self.from.neighbours.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry([edge.part, edge.triangle]).or_insert_with(|| {
            // One probe is above the triangle's plane and one below, so that a neighbour round a corner is found too.
            let upwards = part.triangle(edge.triangle).normal().normalize_or_zero() * outwards.length();
            [upwards, -upwards].map(|lift| {
                let probe = part.position(edge) + NEIGHBOUR_PROBE_DISTANCE * (outwards + lift);
                self.from.nearest(probe)?.anchor
            })
        })
    }
}

impl PartPair<'_> {
    /// Estimates the mean of a value over the old part, from the middles of evenly spaced triangles, weighted by their
    /// areas.
    fn mean(self, value_at: impl Fn(Anchor) -> f64) -> f64 {
        let triangle_count = self.old.triangle_count();
        let mut weighted_sum = 0.0;
        // This starts just above zero because it is a divisor.
        let mut total_area = f64::MIN_POSITIVE;
        for triangle in (0..triangle_count as u32).step_by(triangle_count.div_ceil(SAMPLED_TRIANGLES)) {
            let area = self.old.triangle(triangle).normal().length();
            let middle = Anchor { part: self.old_index, triangle, weights: TRIANGLE_MIDDLE, behind: false };
            weighted_sum += area * value_at(middle);
            total_area += area;
        }
        weighted_sum / total_area
    }
}

/// Returns the centre of a part's area in world space, which does not depend on how it is cut into triangles.
fn centroid(part: &MeshPart) -> DVec3 {
    let mut weighted_sum = DVec3::ZERO;
    let mut total_area = 0.0;
    for index in 0..part.triangle_count() as u32 {
        let triangle = part.triangle(index);
        let area = triangle.normal().length();
        weighted_sum += triangle.point(TRIANGLE_MIDDLE) * area;
        total_area += area;
    }
    part.origin() + weighted_sum / total_area
}

/// Returns perpendicular unit axes that turn with a face: X runs along its first edge, and Z is its normal.
fn tangent_frame(face: Triangle) -> DMat3 {
    let [a, b, _] = face.corners;
    let normal = face.normal().normalize_or(DVec3::Z);
    let along_edge = (b - a).reject_from_normalized(normal);
    let tangent = along_edge.try_normalize().unwrap_or_else(|| normal.any_orthonormal_vector());
    DMat3::from_cols(tangent, normal.cross(tangent), normal)
}
