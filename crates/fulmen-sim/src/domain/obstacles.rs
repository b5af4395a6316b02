//! The *obstacles* of a bolt, which are the objects that none of its lines, or *channels*, may cross. They have one
//! search tree over all their boxes, whether they are meshes or primitives.
//!
//! A query visits only the obstacles that are near enough to matter, so an effect that avoids ten thousand objects
//! costs little more than one that avoids ten.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use fulmen_geo::{BoxTree, Collider, Primitive};
use glam::DVec3;

use crate::bolt::Contact;
use crate::world::World;

/// A list of at most this many obstacles is searched without a tree.
const MAX_WITHOUT_TREE: usize = 4;

/// An object whose surface no channel may cross.
#[derive(Clone)]
pub struct Obstacle {
    /// The object's name in the scene.
    pub name: String,
    /// The object's surface, indexed for distance and crossing queries.
    pub collider: Arc<Collider>,
    /// The distance that channels keep from the surface, in scene units.
    pub clearance: f64,
    /// Whether the object is a conductor, which draws channels towards itself. Otherwise it is an insulator.
    pub conducts: bool,
    /// Whether the object is here only because a lesser channel rises from it (a streamer) or lands on it (a split).
    /// The trunk ignores such an object, so naming one never moves the trunk.
    pub is_bystander: bool,
    /// Whether the channels must stay inside the object, and not outside it.
    pub is_region: bool,
}

impl Obstacle {
    /// An insulator with no clearance, so channels may come right up to it.
    pub fn new(name: &str, collider: Arc<Collider>) -> Self {
        Self { name: name.to_owned(), collider, clearance: 0.0, conducts: false, is_bystander: false, is_region: false }
    }

    /// Whether a bolt must follow the object's motion from frame to frame.
    ///
    /// The edge of a fog that holds a bolt is not a hard wall, so it stays as it was when the bolt was grown.
    pub(crate) fn moves(&self, world: &World) -> bool {
        let is_enclosing_fog = self.is_region && self.collider.pose().fog.is_some();
        world.is_animated(&self.name) && !is_enclosing_fog
    }

    /// Whether the object is an endless plane, as the ground is.
    pub(crate) fn is_plane(&self) -> bool {
        matches!(self.collider.pose().primitive, Some(Primitive::Plane { .. }))
    }

    /// A contact at the point of the object's surface that is nearest to `position`.
    pub(crate) fn contact(&self, position: DVec3) -> Option<Contact> {
        self.collider.nearest(position).map(|point| Contact::on(&self.name, point))
    }
}

/// A list of obstacles. Clones share the list and its tree until one of them is changed.
#[derive(Clone, Default)]
pub struct Obstacles {
    shared: Arc<ObstacleList>,
}

#[derive(Default)]
struct ObstacleList {
    obstacles: Vec<Obstacle>,
    /// This is built by the first query after the list has changed.
    index: OnceLock<ObstacleIndex>,
}

struct ObstacleIndex {
    /// The tree's items are the obstacles of `bounded`.
    tree: BoxTree,
    /// The indices of the obstacles that are solid only inside their boxes.
    bounded: Vec<usize>,
    /// The indices of the others, which every query visits: endless planes, and objects that the bolt stays inside.
    unbounded: Vec<usize>,
    greatest_clearance: f64,
}

impl Obstacles {
    /// Calls `visit` with each obstacle that may be within `reach` of a point once it is grown by its clearance, and
    /// with that obstacle's index. `visit` returns the reach for the rest of the search.
    #[inline]
    pub(crate) fn visit_near(&self, point: DVec3, mut reach: f64, mut visit: impl FnMut(usize, &Obstacle) -> f64) {
        let Some(index) = self.index() else {
            for (number, obstacle) in self.iter().enumerate() {
                visit(number, obstacle);
            }
            return;
        };
        for &number in &index.unbounded {
            reach = visit(number, &self[number]);
        }
        index.tree.visit_near(point, reach + index.greatest_clearance, |item| {
            let number = index.bounded[item];
            visit(number, &self[number]) + index.greatest_clearance
        });
    }

    /// Whether `test` holds for all the obstacles that may be within `reach` of a point once they are grown by their
    /// clearances. It may also be tried on others.
    #[inline]
    pub(crate) fn all_near(&self, point: DVec3, reach: f64, test: impl Fn(&Obstacle) -> bool) -> bool {
        let mut holds = true;
        self.visit_near(point, reach, |_, obstacle| {
            holds = holds && test(obstacle);
            if holds { reach } else { f64::MIN }
        });
        holds
    }

    /// Whether a segment touches any of the obstacles for which `counts` is true.
    #[inline]
    pub(crate) fn any_crossed(&self, start: DVec3, end: DVec3, counts: impl Fn(&Obstacle) -> bool) -> bool {
        let is_crossed = |obstacle: &Obstacle| counts(obstacle) && obstacle.collider.first_hit(start, end).is_some();
        let Some(index) = self.index() else { return self.iter().any(is_crossed) };
        index.unbounded.iter().any(|&number| is_crossed(&self[number]))
            || index.tree.any_along(start, end, |item| is_crossed(&self[index.bounded[item]]))
    }

    /// Whether channels must keep a distance from any of the obstacles.
    #[inline]
    pub(crate) fn have_clearance(&self) -> bool {
        match self.index() {
            Some(index) => index.greatest_clearance > 0.0,
            None => self.iter().any(|obstacle| obstacle.clearance > 0.0),
        }
    }

    #[inline]
    fn index(&self) -> Option<&ObstacleIndex> {
        if self.len() <= MAX_WITHOUT_TREE {
            return None;
        }
        Some(self.shared.index.get_or_init(|| ObstacleIndex::new(self)))
    }
}

impl ObstacleIndex {
    fn new(obstacles: &[Obstacle]) -> Self {
        let mut boxes = Vec::new();
        let mut bounded = Vec::new();
        let mut unbounded = Vec::new();
        for (number, obstacle) in obstacles.iter().enumerate() {
            match obstacle.collider.bounds() {
                Some(bounds) if !obstacle.is_region => {
                    boxes.push(bounds);
                    bounded.push(number);
                }
                _ => unbounded.push(number),
            }
        }
        let greatest_clearance = obstacles.iter().map(|obstacle| obstacle.clearance).fold(0.0, f64::max);
        Self { tree: BoxTree::new(boxes.into_iter()), bounded, unbounded, greatest_clearance }
    }
}

impl Deref for Obstacles {
    type Target = Vec<Obstacle>;

    #[inline]
    fn deref(&self) -> &Vec<Obstacle> {
        &self.shared.obstacles
    }
}

/// Changing the list drops its tree, and parts it from its clones.
impl DerefMut for Obstacles {
    fn deref_mut(&mut self) -> &mut Vec<Obstacle> {
        let list = Arc::make_mut(&mut self.shared);
        list.index.take();
        &mut list.obstacles
    }
}

/// A list is cloned only in order to be changed, so the clone has no tree.
impl Clone for ObstacleList {
    fn clone(&self) -> Self {
        Self { obstacles: self.obstacles.clone(), index: OnceLock::new() }
    }
}

impl From<Vec<Obstacle>> for Obstacles {
    fn from(obstacles: Vec<Obstacle>) -> Self {
        Self { shared: Arc::new(ObstacleList { obstacles, index: OnceLock::new() }) }
    }
}

#[cfg(test)]
mod tests {
    use fulmen_geo::Pose;

    use super::*;
    use crate::domain::Domain;
    use crate::random::Seed;

    #[test]
    fn the_tree_gives_the_answers_of_the_obstacles_one_by_one() {
        let place = |seed: Seed| seed.in_cube().as_dvec3() * 20.0;
        let solid = |primitive: Primitive, clearance: f64| {
            let pose = Pose { primitive: Some(primitive), ..Pose::default() };
            Obstacle { clearance, ..Obstacle::new("solid", Arc::new(Collider::new(Arc::new(pose)))) }
        };
        let mut all = Domain::between(DVec3::Z * 99.0, DVec3::Z * 90.0, Seed(0));
        all.colliders.obstacles.push(solid(Primitive::Plane { point: DVec3::Z * -9.0, normal: DVec3::Z }, 0.0));
        for number in 0..200 {
            let ball = Primitive::Sphere { center: place(Seed(1).at(number)), radius: 0.3 + 0.01 * number as f64 };
            all.colliders.obstacles.push(solid(ball, 0.2 * (number % 3) as f64));
        }
        let alone = |obstacle: &Obstacle| {
            let mut domain = all.clone();
            domain.colliders.obstacles = vec![obstacle.clone()].into();
            domain
        };
        let each = Vec::from_iter(all.colliders.obstacles.iter().map(alone));
        let mut clear_count = 0;
        for trial in 0..300 {
            let start = place(Seed(2).at(trial));
            let end = start + 0.1 * place(Seed(3).at(trial));
            let nearest =
                each.iter().min_by(|a, b| a.distance(start, 99.0).total_cmp(&b.distance(start, 99.0))).unwrap();
            assert_eq!(all.distance(start, 1.5), nearest.distance(start, 1.5));
            assert_eq!(all.towards_wall(start), nearest.towards_wall(start));
            assert_eq!(all.is_clear(start, end), each.iter().all(|domain| domain.is_clear(start, end)));
            clear_count += usize::from(all.is_clear(start, end));
        }
        assert!((30..270).contains(&clear_count), "{clear_count}");
    }
}
