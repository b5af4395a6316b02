//! Solves the background potential for one bolt, and samples its field at any place.
//!
//! In empty space the field has a strength of 1 along the *field line*, which is the line between the bolt's ends or
//! its *guide*, a curve that the artist gives for it to follow. The *disturbance* is what the surroundings add to that,
//! and it is found in two parts. The *deflection* comes from the insulators and the guide. The *attraction* is what the
//! conductors and a *fog*, a cloud of densities, add to the deflection. The parts are kept apart because they bend the
//! trunk in different ways, and because the `attraction` setting scales only the second.

use fulmen_geo::line;
use glam::{DVec3, Vec3, Vec4};

use super::background::Background;
use super::boundaries::{FixedNode, SampledSolids, open_space};
use super::charges::{add_fog, add_guide};
use super::lattice::{GradedLattice, LatticeNode};
use super::surroundings::Surroundings;
use crate::domain::{Domain, Obstacle, Obstacles};
use crate::error::{Cancel, Result};
use crate::multigrid::Network;

/// The number of nodes along each side of the lattice when there are solids.
const SIDE_WITH_SOLIDS: usize = 32;
/// The number of nodes along each side when there is only a guide or a fog, whose fields are smooth.
const SIDE_WITHOUT_SOLIDS: usize = 20;

/// How a bolt's surroundings change its background field.
pub struct Potential {
    lattice: GradedLattice,
    background: Background,
    /// The solution with only the insulators and the guide, if there are any.
    deflection: Option<LatticeSolution>,
    /// The solution with everything, if there is a conductor or a fog.
    whole: Option<LatticeSolution>,
    /// The `attraction` setting, which scales the difference between `whole` and `deflection`.
    attraction_scale: f32,
}

/// The two parts of the disturbance at one place, as vectors in world space.
#[derive(Clone, Copy)]
pub struct FieldDisturbance {
    /// What the insulators and the guide add to the field.
    pub deflection: DVec3,
    /// What the conductors and the fog add to the field.
    pub attraction: DVec3,
}

impl FieldDisturbance {
    pub fn total(self) -> DVec3 {
        self.deflection + self.attraction
    }
}

impl Potential {
    /// Solves the field round a `route`, which is the line that the trunk follows. Returns none if nothing disturbs it.
    pub fn solve(domain: &Domain, field_line: &[DVec3], route: &[DVec3]) -> Result<Option<Self>> {
        Self::solve_with_side(None, domain, field_line, route)
    }

    /// As [`Self::solve`], but a test may choose the number of nodes along each `side` of the lattice.
    pub(super) fn solve_with_side(
        side: Option<usize>,
        domain: &Domain,
        field_line: &[DVec3],
        route: &[DVec3],
    ) -> Result<Option<Self>> {
        let gap = line::length(field_line);
        let surroundings = Surroundings::new(domain, gap, field_line, route);
        let Some(core) = surroundings.core() else {
            return Ok(None);
        };
        let default_side = if surroundings.solids.is_empty() { SIDE_WITHOUT_SOLIDS } else { SIDE_WITH_SOLIDS };
        let lattice = GradedLattice::new(domain.source(), gap, side.unwrap_or(default_side), core, surroundings.reach);
        let background = Background::new(field_line, &lattice);
        let (conductors, insulators): (Vec<Obstacle>, Vec<Obstacle>) =
            surroundings.solids.iter().map(|&solid| solid.clone()).partition(|solid| solid.conducts);
        let conductors = Obstacles::from(conductors);
        let insulators = Obstacles::from(insulators);

        let cancel = &domain.context.cancel;
        let mut problem = PoissonProblem::new(&lattice, &background);
        let has_insulators = problem.add_insulators(&insulators, &conductors, cancel)?;
        if surroundings.has_guide {
            add_guide(&lattice, field_line, domain.guide.strength, &mut problem.sources);
        }
        let deflects = has_insulators || surroundings.has_guide;
        let deflection = if deflects { Some(problem.solve(cancel)?) } else { None };

        let has_conductors = problem.add_conductors(&conductors, cancel)?;
        if let Some(fog) = surroundings.fog {
            add_fog(&lattice, fog, &mut problem.sources);
        }
        let attracts = has_conductors || surroundings.fog.is_some();
        let whole = if attracts { Some(problem.solve(cancel)?) } else { None };

        if !deflects && !attracts {
            return Ok(None);
        }
        Ok(Some(Self { lattice, background, deflection, whole, attraction_scale: domain.colliders.attraction as f32 }))
    }

    /// Whether a conductor or a fog draws channels towards itself.
    pub fn has_attractor(&self) -> bool {
        self.whole.is_some()
    }

    /// The disturbance of the field at a position in world space.
    pub fn disturbance(&self, position: DVec3) -> FieldDisturbance {
        let (deflection, attraction) = self.sample(position);
        FieldDisturbance { deflection: deflection.truncate().as_dvec3(), attraction: attraction.truncate().as_dvec3() }
    }

    /// The whole potential at a position in world space. Undisturbed, it runs from 0 at the source to 1 at the target.
    pub fn at(&self, position: DVec3) -> f32 {
        let (deflection, attraction) = self.sample(position);
        self.background.potential(self.lattice.local_position(position)) + deflection.w + attraction.w
    }

    /// Interpolates the deflection and the attraction. Each has its field in X, Y and Z, and its potential in W.
    fn sample(&self, position: DVec3) -> (Vec4, Vec4) {
        let corners = self.lattice.surrounding_nodes(self.lattice.local_position(position));
        let interpolate = |solution: &LatticeSolution| -> Vec4 {
            corners.iter().map(|corner| solution.values[corner.index] * corner.weight).sum()
        };
        let deflection = self.deflection.as_ref().map_or(Vec4::ZERO, interpolate);
        let attraction = match &self.whole {
            Some(whole) => (interpolate(whole) - deflection) * self.attraction_scale,
            None => Vec4::ZERO,
        };
        (deflection, attraction)
    }
}

/// The disturbance at every node of the lattice.
struct LatticeSolution {
    /// For each node, the disturbance of the field in X, Y and Z, and that of the potential in W.
    values: Vec<Vec4>,
}

/// Poisson's equation on the lattice, to which the surroundings are added one kind at a time.
struct PoissonProblem<'a> {
    lattice: &'a GradedLattice,
    background: &'a Background,
    /// The conductances between the lattice's nodes.
    network: Network,
    /// The current that enters each node, which stands for its charge.
    sources: Vec<f32>,
    /// The network's edges with only the insulators in place. An edge of zero is closed by an insulator.
    insulated_edges: [Vec<f32>; 3],
    /// The nodes inside conductors, whose potentials are known.
    fixed_nodes: Vec<FixedNode>,
}

impl<'a> PoissonProblem<'a> {
    /// The equation for empty space.
    fn new(lattice: &'a GradedLattice, background: &'a Background) -> Self {
        let network = open_space(lattice);
        let sources = vec![0.0; lattice.node_count()];
        Self { lattice, background, insulated_edges: network.edges.clone(), network, sources, fixed_nodes: Vec::new() }
    }

    /// Adds the insulators, except where they are near one of the `conductors`. Returns whether any touches the
    /// lattice.
    fn add_insulators(&mut self, insulators: &Obstacles, conductors: &Obstacles, cancel: &Cancel) -> Result<bool> {
        let Some(mut solids) = SampledSolids::sample(self.lattice, insulators, cancel)? else {
            return Ok(false);
        };
        solids.remove_near(conductors, cancel)?;
        solids.add_as_insulators(self.background, &mut self.network, &mut self.sources);
        self.insulated_edges.clone_from(&self.network.edges);
        Ok(true)
    }

    /// Adds the conductors. Returns whether any touches the lattice.
    fn add_conductors(&mut self, conductors: &Obstacles, cancel: &Cancel) -> Result<bool> {
        let Some(solids) = SampledSolids::sample(self.lattice, conductors, cancel)? else {
            return Ok(false);
        };
        self.fixed_nodes = solids.add_as_conductors(self.background, &mut self.network, &mut self.sources);
        Ok(true)
    }

    /// Solves the equation as it stands, and takes the gradient of the potential.
    fn solve(&self, cancel: &Cancel) -> Result<LatticeSolution> {
        let mut potential = self.network.solve(&self.sources, cancel)?;
        for fixed in &self.fixed_nodes {
            potential[fixed.index] = fixed.potential;
        }
        let value_at = |node: LatticeNode| {
            let field = Vec3::from_array([0, 1, 2].map(|axis| self.derivative(&potential, node, axis)));
            field.extend(potential[node.index])
        };
        Ok(LatticeSolution { values: self.lattice.nodes().map(value_at).collect() })
    }

    /// The derivative of `potential` along an axis at a node, by central differences. It is 0 on the lattice's
    /// boundary.
    fn derivative(&self, potential: &[f32], node: LatticeNode, axis: usize) -> f32 {
        let lattice = self.lattice;
        let coordinate = node.cell[axis];
        let Some(length_after) = lattice.edge_length(node.cell, axis) else {
            return 0.0;
        };
        if coordinate == 0 {
            return 0.0;
        }
        let length_before = lattice.axes[axis][coordinate] - lattice.axes[axis][coordinate - 1];

        let stride = lattice.strides[axis];
        let slope_of_edge = |start: usize, length: f32| {
            if self.insulated_edges[axis][start] > 0.0 {
                (potential[start + stride] - potential[start]) / length
            } else {
                // No field runs along a closed edge, so there the disturbance just cancels the background. The jump in
                // potential across a thin insulator would otherwise pull channels through it.
                -self.background.field(lattice.position(node.cell))[axis]
            }
        };
        let slope_before = slope_of_edge(node.index - stride, length_before);
        let slope_after = slope_of_edge(node.index, length_after);
        // On uneven cells, each slope is weighted by the length of the other edge.
        (slope_before * length_after + slope_after * length_before) / (length_before + length_after)
    }
}
