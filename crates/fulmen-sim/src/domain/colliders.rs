//! The objects that one bolt must take account of: the solids that it may not cross, and the surface that it may be
//! held to.
//!
//! They come from an effect's `avoid`, `attract` and `within` settings, and are *posed*, which means that each has its
//! geometry of one frame. A *channel* is any line of the bolt, whether its trunk or a branch.

use std::sync::Arc;

use fulmen_geo::Collider;
use glam::DVec3;

use super::obstacles::{Obstacle, Obstacles};
use crate::error::{Blame, Result};
use crate::spec::ColliderSpec;
use crate::world::World;

/// Everything that a bolt's channels can touch.
#[derive(Clone)]
pub struct Colliders {
    /// The objects that no channel may cross.
    pub obstacles: Obstacles,
    /// The surface that every channel keeps to, if the bolt crawls on one.
    pub surface: Option<SurfaceConstraint>,
    /// The factor on how strongly conductors and fog (a volume of densities) draw the channels. The default is 1.
    pub attraction: f64,
}

impl Default for Colliders {
    fn default() -> Self {
        Self { obstacles: Obstacles::default(), surface: None, attraction: 1.0 }
    }
}

/// A surface that channels crawl over.
#[derive(Clone)]
pub struct SurfaceConstraint {
    /// The surface, indexed for distance and crossing queries.
    pub collider: Arc<Collider>,
    /// The height above the surface at which the channels lie, and the bolt's ends too. It must be more than zero.
    pub stand_off: f64,
}

impl Colliders {
    /// Poses an effect's objects on a frame. The conductors come first, then the insulators, and last the object that
    /// the bolt must stay inside.
    pub(crate) fn resolve(world: &World, spec: &ColliderSpec, frame: f64) -> Result<Self> {
        let mut obstacles = Vec::new();
        for name in &spec.attract {
            let collider = world.obstacle(name, frame).blame("attract")?;
            obstacles.push(Obstacle { conducts: true, ..Obstacle::new(name, collider) });
        }
        for name in &spec.avoid {
            let collider = world.obstacle(name, frame).blame("avoid")?;
            obstacles.push(Obstacle { clearance: spec.clearance, ..Obstacle::new(name, collider) });
        }
        for name in &spec.other_targets {
            if obstacles.iter().all(|obstacle| obstacle.name != *name) {
                obstacles.push(Obstacle::new(name, world.obstacle(name, frame).blame("targets")?));
            }
        }
        if let Some(name) = &spec.within {
            let mut collider = world.surface(name, frame).blame("within")?;
            // A primitive such as a sphere is solid, so it is hollowed to leave room for the bolt. A mesh is only a
            // shell.
            if collider.pose().primitive.is_some() {
                collider = Arc::new(collider.hollowed());
            }
            obstacles.retain(|obstacle| obstacle.name != *name);
            obstacles.push(Obstacle { is_region: true, ..Obstacle::new(name, collider) });
        }
        Ok(Self { obstacles: obstacles.into(), surface: None, attraction: spec.attraction })
    }

    /// The object that the channels must stay inside, if there is one.
    pub(crate) fn region(&self) -> Option<&Obstacle> {
        self.obstacles.iter().find(|obstacle| obstacle.is_region)
    }

    /// Whether the bolt is in empty space.
    pub(crate) fn is_empty(&self) -> bool {
        self.obstacles.is_empty() && self.surface.is_none()
    }

    /// The obstacles that draw channels towards themselves.
    pub(crate) fn conductors(&self) -> impl Iterator<Item = &Obstacle> {
        self.obstacles.iter().filter(|obstacle| obstacle.conducts)
    }

    /// Whether channels keep away from an obstacle. They do from all except the surface that they crawl over.
    #[inline]
    pub(crate) fn is_wall(&self, obstacle: &Obstacle) -> bool {
        !self.surface.as_ref().is_some_and(|surface| Arc::ptr_eq(&surface.collider, &obstacle.collider))
    }

    /// The nearest place to `position` at which a crawling channel may lie. Without a surface, it is `position` itself.
    pub(crate) fn project(&self, position: DVec3) -> DVec3 {
        let Some(surface) = &self.surface else {
            return position;
        };
        let (projected, _) = surface.project(position);
        projected
    }
}

impl SurfaceConstraint {
    /// Returns the place at the stand-off height above the surface's nearest point to `position`, and the unit vector
    /// from that point to the place. An empty surface gives `position` and a zero vector.
    pub(crate) fn project(&self, position: DVec3) -> (DVec3, DVec3) {
        // Beyond the edge of a mesh's face, the way out is not that face's normal, so the direction from the nearest
        // point to `position` is used instead.
        if let Some(on_mesh) = self.collider.nearest_on_mesh(position)
            && let Some(outwards) = (position - on_mesh).try_normalize()
        {
            return (on_mesh + outwards * self.stand_off, outwards);
        }
        // A primitive's normal is always right, even for a position that is inside it.
        match self.collider.nearest(position) {
            Some(nearest) => (nearest.position + nearest.normal * self.stand_off, nearest.normal),
            None => (position, DVec3::ZERO),
        }
    }
}
