//! Puts the particles of a *figure*, which is a bolt that grows all round its source, into the scene one at a time.
//!
//! A figure grows in its own coordinates, with the source at the origin and lengths in particle spacings. A flat figure
//! lies in its XZ plane. A figure on a surface grows flat too, and each particle is then laid one step from its parent
//! over the surface. So the surface is queried about once for each particle, however long the search for it took.

use fulmen_geo::line;
use glam::{DQuat, DVec3, IVec3, Vec3};
use rustc_hash::FxHashMap;

use super::distance_grid::{cells_round, floor};
use crate::domain::Domain;
use crate::generator::fit::LocalFrame;
use crate::skeleton::Skeleton;

/// The `drift` setting, a vector that leans the figure, is shortened to this length if it is longer.
const MAX_DRIFT: f64 = 4.0;
/// Where a flat figure wraps round an object or piles up at its edge, distant parts of it meet. They are found with a
/// grid of cells of this size, in particle spacings.
const OVERLAP_CELL_SIZE: f32 = 2.0;
/// Two particles at one cell overlap if they are farther apart than this in the figure's own coordinates. It is well
/// over the diagonal of two cells, because a curved surface squeezes a flat figure.
const OVERLAP_DISTANCE: f32 = 10.0;

/// How a figure lies in the scene, and where its particles are so far.
pub struct FigureSite<'a> {
    domain: &'a Domain,
    /// The distance between particles, in scene units.
    spacing: f64,
    /// Each particle's position in the scene, and the rotation from the figure's axes to the scene's there. The first
    /// is at the source.
    frames: Vec<LocalFrame>,
    /// On a surface: for each cell of the scene, the first particle that came near it, in the figure's coordinates.
    claimants: FxHashMap<IVec3, Vec3>,
}

impl<'a> FigureSite<'a> {
    /// The site of a figure that has only its first particle. `plane` is the normal of the plane that it keeps to, and
    /// `reach` is the radius that it should grow to, in particle spacings.
    pub fn new(domain: &'a Domain, plane: Option<DVec3>, reach: f64) -> Self {
        let normal = match &domain.colliders.surface {
            Some(surface) => {
                let (_, surface_normal) = surface.project(domain.source());
                surface_normal
            }
            None => plane.unwrap_or(DVec3::Z),
        };
        let rotation = line::facing(normal, domain.roll) * DQuat::from_rotation_arc(DVec3::Y, DVec3::Z);
        let root = LocalFrame { position: domain.source(), rotation };
        // For a bolt without a target, `domain.gap()` is the reach in scene units.
        Self { domain, spacing: domain.gap() / reach, frames: vec![root], claimants: FxHashMap::default() }
    }

    /// The `drift` setting in the figure's axes. That of a flat figure is kept in its plane.
    pub fn local_drift(&self, drift: Option<DVec3>, is_flat: bool) -> Vec3 {
        let local = (self.frames[0].rotation.inverse() * drift.unwrap_or_default()).clamp_length_max(MAX_DRIFT);
        if is_flat { local.as_vec3().with_y(0.0) } else { local.as_vec3() }
    }

    /// Adds a particle at `position`, joined to the particle `parent` at `parent_position`. Both positions are in the
    /// figure's coordinates. Returns false, and adds nothing, if a solid or another part of the figure is in the way.
    pub fn try_add(&mut self, parent: usize, parent_position: Vec3, position: Vec3) -> bool {
        let domain = self.domain;
        let root = self.frames[0];
        let frame = match &domain.colliders.surface {
            Some(surface) => {
                self.frames[parent].step((position - parent_position).as_dvec3() * self.spacing, Some(surface))
            }
            None => LocalFrame { position: root.position + root.rotation * position.as_dvec3() * self.spacing, ..root },
        };
        let start = domain.rounded(self.frames[parent].position);
        let end = domain.rounded(frame.position);
        if start == end || !domain.is_clear(start, end) || domain.distance(end, self.spacing) <= 0.0 {
            return false;
        }
        if domain.colliders.surface.is_some() && !self.claim_space(end, position) {
            return false;
        }
        self.frames.push(frame);
        true
    }

    /// Claims the eight cells round a particle, unless a distant part of the figure has claimed the one that it is in.
    fn claim_space(&mut self, in_scene: DVec3, in_figure: Vec3) -> bool {
        let in_cells = ((in_scene - self.frames[0].position) / self.spacing).as_vec3() / OVERLAP_CELL_SIZE;
        let claimant = self.claimants.get(&floor(in_cells));
        if claimant.is_some_and(|claimant| claimant.distance(in_figure) > OVERLAP_DISTANCE) {
            return false;
        }
        for cell in cells_round(in_cells) {
            self.claimants.entry(cell).or_insert(in_figure);
        }
        true
    }

    /// Moves a skeleton, which has a node for each particle in the figure's coordinates, into the scene.
    pub fn to_scene(&self, mut skeleton: Skeleton) -> Skeleton {
        // `identity` seeds the ids of the bolt's branches. It is a hash of the figure's own coordinates, so the ids
        // stay the same when the source moves.
        skeleton.identity = skeleton.fingerprint(self.domain.context.seed);
        for (node, frame) in skeleton.nodes.iter_mut().zip(&self.frames) {
            node.position = self.domain.rounded(frame.position);
        }
        skeleton
    }
}
