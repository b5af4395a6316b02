//! This module holds a fog, which is a cloud or a plume that the user gives as a volume of densities. Lightning can
//! start in it, light it, and be hidden by it.
//!
//! The densities are averaged onto a dense *lattice* of *nodes*, and are interpolated trilinearly between them. In the
//! lattice's own space, the nodes are at whole numbers.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DVec3, UVec3};

use crate::Curves;

/// The index of the mean density among a node's two values.
const DENSITY: usize = 0;
/// The index of the filled share among a node's two values.
const FILLED_SHARE: usize = 1;
/// When it dims curves, a ray takes this many steps to cross the longest side of the fog's box.
const DIMMING_STEPS: f64 = 64.0;
/// The mean density is a divisor, so it is held to at least this.
const MIN_MEAN_DENSITY: f64 = 1e-30;

/// A cloud or a plume, on a lattice whose outermost nodes are empty. Clones share the lattice.
#[derive(Clone)]
pub struct Fog {
    lattice: Arc<FogLattice>,
    /// The transform from the lattice's space to world space.
    to_world: DAffine3,
    /// The inverse of `to_world`.
    to_lattice: DAffine3,
}

struct FogLattice {
    /// The number of nodes along each axis.
    dims: UVec3,
    /// Two values for each node, with X changing fastest: the mean density in the space round the node, and the *filled
    /// share*, which is the fraction of that space that has any density.
    values: Vec<[f32; 2]>,
    /// The sum of the densities up to and including each node. It is computed when a point is first sampled.
    cumulative_masses: OnceLock<Vec<f64>>,
}

impl Fog {
    /// A place is inside the fog if more than this fraction of the space round it has any density.
    pub const FULL: f32 = 0.75;
    /// A fog is lit and drawn as if its longest side were this many mean free paths long, whatever its densities are.
    pub const OPTICAL_DEPTH: f64 = 20.0;

    /// Makes a fog with `dims` nodes along the axes. `values` has two numbers for each node, with X changing fastest:
    /// the mean density round the node, and the fraction of the space round it that has any density.
    pub fn new(dims: UVec3, values: Vec<[f32; 2]>, to_world: DAffine3) -> Self {
        let lattice = Arc::new(FogLattice { dims, values, cumulative_masses: OnceLock::new() });
        Self { lattice, to_world, to_lattice: to_world.inverse() }
    }

    /// Returns about how many bytes the fog takes, with the table that sampling it adds.
    pub fn bytes(&self) -> usize {
        self.lattice.values.len() * (size_of::<[f32; 2]>() + size_of::<f64>())
    }

    /// Returns the fog after it has been moved by a transform.
    pub fn transformed(&self, matrix: DAffine3) -> Self {
        let to_world = matrix * self.to_world;
        Self { lattice: self.lattice.clone(), to_world, to_lattice: to_world.inverse() }
    }

    /// Returns the distance between neighbouring nodes in world space, as the geometric mean over the three axes.
    pub fn spacing(&self) -> f64 {
        let cell_volume = self.to_world.matrix3.determinant().abs();
        libm::cbrt(cell_volume)
    }

    /// Returns the least and greatest corners of a box round the fog, in world space.
    pub fn bounds(&self) -> [DVec3; 2] {
        let last_node = self.lattice.dims - 1;
        let mut low = DVec3::MAX;
        let mut high = DVec3::MIN;
        for z in [0, last_node.z] {
            for y in [0, last_node.y] {
                for x in [0, last_node.x] {
                    let corner = self.to_world.transform_point3(UVec3::new(x, y, z).as_dvec3());
                    low = low.min(corner);
                    high = high.max(corner);
                }
            }
        }
        [low, high]
    }

    /// Returns the density at a world position.
    pub fn density(&self, position: DVec3) -> f32 {
        self.interpolate(position, DENSITY)
    }

    /// Returns the mean density of the space that the fog fills.
    pub fn mean_density(&self) -> f32 {
        let total = |column: usize| self.lattice.values.iter().map(|node| f64::from(node[column])).sum::<f64>();
        (total(DENSITY) / total(FILLED_SHARE).max(f64::MIN_POSITIVE)) as f32
    }

    /// Returns the optical depth per unit of density and of length, which is
    /// `OPTICAL_DEPTH / (longest side * mean density)`.
    pub fn extinction(&self) -> f64 {
        let [low, high] = self.bounds();
        let longest_side = (high - low).max_element();
        Self::OPTICAL_DEPTH / longest_side / f64::from(self.mean_density()).max(MIN_MEAN_DENSITY)
    }

    /// Dims each point of some curves by the fog between it and the `eye`. This is the Beer-Lambert law: the point's
    /// brightness, `life`, is multiplied by `exp(-optical depth)`.
    pub fn dim(&self, curves: &mut Curves, eye: DVec3) {
        let [low, high] = self.bounds();
        let extinction = self.extinction();
        let step = (high - low).max_element() / DIMMING_STEPS;
        for point in 0..curves.points.len() {
            let position = curves.world(point);
            let to_eye = eye - position;
            let (direction, eye_distance) = to_eye.normalize_and_length();
            let distances = self.march(position, direction, eye_distance, step);
            let density_sum: f32 = distances.map(|distance| self.density(position + direction * distance)).sum();
            let optical_depth = f64::from(density_sum) * step * extinction;
            curves.life[point] *= libm::exp(-optical_depth) as f32;
        }
    }

    /// Divides the part of a ray that is inside the fog's box into steps of the length `step`, and returns the distance
    /// from `start` to the middle of each step. `direction` must be a unit vector, and the ray ends after `length`.
    pub fn march(&self, start: DVec3, direction: DVec3, length: f64, step: f64) -> impl Iterator<Item = f64> + use<> {
        let [low, high] = self.bounds();
        let to_low_sides = (low - start) / direction;
        let to_high_sides = (high - start) / direction;
        let entry = to_low_sides.min(to_high_sides).max_element().max(0.0);
        let exit = to_low_sides.max(to_high_sides).min_element().min(length);
        // Rounding can give any length to a ray that runs along a side, so the length is held to the box's diagonal.
        let length_inside = (exit - entry).clamp(0.0, low.distance(high));
        let step_count = (length_inside / step).ceil() as u32;
        (0..step_count).map(move |index| entry + (f64::from(index) + 0.5) * step)
    }

    /// Returns whether a world position is inside the fog.
    pub fn contains(&self, position: DVec3) -> bool {
        self.interpolate(position, FILLED_SHARE) > Self::FULL
    }

    /// Turns four random numbers in [0, 1) into a world position, with a probability in proportion to the density.
    /// Returns `None` if the fog is empty.
    ///
    /// The first number picks a node, and the other three pick a place in the cell round it.
    pub fn sample(&self, random: [f64; 4]) -> Option<DVec3> {
        let masses = self.lattice.cumulative_masses();
        let total_mass = masses.last().filter(|&&mass| mass > 0.0)?;
        let picked_mass = random[0] * total_mass;
        let index = masses.partition_point(|&mass| mass <= picked_mass) as u32;
        let dims = self.lattice.dims;
        let node = UVec3::new(index % dims.x, index / dims.x % dims.y, index / dims.x / dims.y);
        let in_lattice = node.as_dvec3() + DVec3::from_slice(&random[1..]) - 0.5;
        Some(self.to_world.transform_point3(in_lattice))
    }

    /// Interpolates one of the two values of the nodes at a world position. It is 0 outside the lattice.
    fn interpolate(&self, position: DVec3, column: usize) -> f32 {
        let FogLattice { dims, values, .. } = &*self.lattice;
        let position = self.to_lattice.transform_point3(position);
        let last_node = (dims - 1).as_dvec3();
        let is_inside = (position.cmpge(DVec3::ZERO) & position.cmplt(last_node)).all();
        if !is_inside {
            return 0.0;
        }
        let low_node = position.as_uvec3();
        let fraction = (position - low_node.as_dvec3()).as_vec3();
        let lerp = |from: f32, to: f32, fraction: f32| from + (to - from) * fraction;
        let along_x = |index: u32| lerp(values[index as usize][column], values[index as usize + 1][column], fraction.x);
        let along_xy = |index: u32| lerp(along_x(index), along_x(index + dims.x), fraction.y);
        let low_index = low_node.x + dims.x * (low_node.y + dims.y * low_node.z);
        lerp(along_xy(low_index), along_xy(low_index + dims.x * dims.y), fraction.z)
    }
}

impl FogLattice {
    fn cumulative_masses(&self) -> &[f64] {
        self.cumulative_masses.get_or_init(|| {
            let mut masses = Vec::with_capacity(self.values.len());
            let mut total = 0.0;
            for node in &self.values {
                total += f64::from(node[DENSITY]);
                masses.push(total);
            }
            masses
        })
    }
}

impl std::fmt::Debug for Fog {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Fog").field(&self.lattice.dims).finish()
    }
}
