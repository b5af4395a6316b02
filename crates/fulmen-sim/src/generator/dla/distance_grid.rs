//! A grid that gives, in one look-up, a lower bound on the distance from any point to a growing cluster of particles.
//!
//! A random walker may safely jump as far as that bound. Each cell stores the distance from its middle to the nearest
//! particle, and each new particle *stamps* its own distances into the cube of cells round it. Beyond the reach of the
//! stamps, the grid says only that the cluster is at least that far away.
//!
//! The grid has no bounds: all of space is hashed onto a fixed number of *slots*. Two cells that share a slot can only
//! make the bound smaller, which costs time and is never wrong.

use glam::{IVec3, Vec3};

/// A particle stamps a cube that is this many cells wide.
const STAMP_WIDTH: usize = 8;
/// Distances are stored in this many parts of a cell, and squared, so that they are small whole numbers.
const PARTS_PER_CELL: f32 = 4.0;
/// The squared distance, in parts of a cell, that a stamp covers wherever the particle lies in its cell: (3.5 cells * 4
/// parts)².
const STAMP_RANGE: u8 = 196;
/// A grid has about `SLOTS_PER_PARTICLE / cell_size²` slots for each particle that it is made for.
const SLOTS_PER_PARTICLE: usize = 256;
/// The fewest slots that a grid has.
const MIN_SLOTS: usize = 1 << 15;
/// One step along Y moves this share of the way round the slots, as a 32-bit fraction. The share is irrational, which
/// keeps the cells that share a slot far apart in space.
const Y_SLOT_STRIDE: u32 = 0xC13F_A9A9;
/// One step along Z moves this share of the way round the slots, as a 32-bit fraction.
const Z_SLOT_STRIDE: u32 = 0x91E1_0DA5;
/// 1.5 * 2^23. Adding it to a small `f32` rounds that to a whole number, and leaves the number in the sum's low bits.
const ROUNDING_SHIFT: f32 = 12_582_912.0;

/// Lower bounds on the distance to a cluster, at one size of cell.
pub struct DistanceGrid {
    /// The length of a cell's edge. The middle of each cell is at a whole multiple of it, so that a flat cluster lies
    /// in the middle of a layer of cells.
    cell_size: f32,
    /// For each slot, [`STAMP_RANGE`] less the squared distance to the nearest particle, or 0 if none is in range.
    ///
    /// There are [`STAMP_WIDTH`] spare entries at the end, so that a stamp's row can always be written in one piece.
    nearness: Vec<u8>,
}

/// What a grid knows of the distance from a point to the cluster.
pub struct DistanceBound {
    /// No particle is nearer than this.
    pub distance: f32,
    /// Whether a particle has stamped the point's cell. If none has, a coarser grid may give a larger bound.
    pub is_stamped: bool,
}

impl DistanceGrid {
    /// An empty grid, with enough slots for about `particle_capacity` particles.
    pub fn new(cell_size: f32, particle_capacity: usize) -> Self {
        let wanted_slots = particle_capacity * SLOTS_PER_PARTICLE / (cell_size * cell_size) as usize;
        let slot_count = wanted_slots.next_power_of_two().max(MIN_SLOTS);
        Self { cell_size, nearness: vec![0; slot_count + STAMP_WIDTH] }
    }

    #[inline]
    fn slot_count(&self) -> usize {
        self.nearness.len() - STAMP_WIDTH
    }

    /// Records a new particle in the cells round it.
    pub fn stamp(&mut self, particle: Vec3) {
        let position_in_cells = particle / self.cell_size;
        let lowest_cell = floor(position_in_cells) - (STAMP_WIDTH as i32 / 2 - 1);
        // A squared distance is the sum of a squared offset along each axis, so those are worked out once.
        let squared_offsets = |axis: usize| -> [u8; STAMP_WIDTH] {
            std::array::from_fn(|index| {
                let offset = PARTS_PER_CELL * ((lowest_cell[axis] + index as i32) as f32 - position_in_cells[axis]);
                (offset * offset) as u8
            })
        };
        let [x_squares, y_squares, z_squares] = [0, 1, 2].map(squared_offsets);

        let slot_count = self.slot_count();
        let first_slot = slot(lowest_cell, slot_count);
        let y_stride = slot(IVec3::Y, slot_count);
        let z_stride = slot(IVec3::Z, slot_count);
        for (z, z_square) in z_squares.into_iter().enumerate() {
            for (y, y_square) in y_squares.into_iter().enumerate() {
                let range_left = STAMP_RANGE.saturating_sub(y_square).saturating_sub(z_square);
                if range_left > 0 {
                    let row_start = (first_slot + y * y_stride + z * z_stride) & (slot_count - 1);
                    self.raise_row(row_start, x_squares.map(|x_square| range_left.saturating_sub(x_square)));
                }
            }
        }
    }

    /// Raises the nearness of a row of cells along X to at least these values.
    #[inline]
    fn raise_row(&mut self, row_start: usize, values: [u8; STAMP_WIDTH]) {
        let slot_count = self.slot_count();
        if let Some(row) = self.nearness[row_start..].first_chunk_mut::<STAMP_WIDTH>() {
            // This takes the greater of each pair, in a form that compiles to a vector instruction on whole arrays.
            for index in 0..STAMP_WIDTH {
                row[index] = row[index].wrapping_add(values[index].saturating_sub(row[index]));
            }
        }
        // Any part of the row that fell on the spare entries belongs to the first slots.
        for spare in slot_count..row_start + STAMP_WIDTH {
            let wrapped = spare - slot_count;
            self.nearness[wrapped] = self.nearness[wrapped].max(self.nearness[spare]);
        }
    }

    /// A lower bound on the distance from `position` to the nearest particle, by the triangle inequality.
    #[inline]
    pub fn bound(&self, position: Vec3) -> DistanceBound {
        let position_in_cells = position * self.cell_size.recip();
        let (cell_middle, cell) = round(position_in_cells);
        let nearness = self.nearness[slot(cell, self.slot_count())];
        let middle_to_cluster = f32::from(STAMP_RANGE - nearness).sqrt() / PARTS_PER_CELL;
        let distance_in_cells = middle_to_cluster - position_in_cells.distance(cell_middle);
        DistanceBound { distance: distance_in_cells * self.cell_size, is_stamped: nearness > 0 }
    }
}

/// Rounds each coordinate down. A coordinate that is already whole may come out as itself or as one less.
///
/// `f32::floor` would be a slow call to the maths library in a build for the baseline instruction set.
#[inline]
pub fn floor(position: Vec3) -> IVec3 {
    let (_, whole) = round(position - 0.5);
    whole
}

/// The eight cells that are within half a cell of a position, which is measured in cells.
#[inline]
pub fn cells_round(position: Vec3) -> impl Iterator<Item = IVec3> {
    let lowest_cell = floor(position - 0.5);
    (0..8).map(move |corner| lowest_cell + IVec3::new(corner & 1, corner >> 1 & 1, corner >> 2))
}

/// Rounds each coordinate to the nearest whole number, and returns the result both as floats and as integers.
#[inline]
fn round(position: Vec3) -> (Vec3, IVec3) {
    let shifted = position + ROUNDING_SHIFT;
    let integers = shifted.to_array().map(|sum| sum.to_bits().wrapping_sub(ROUNDING_SHIFT.to_bits()) as i32);
    (shifted - ROUNDING_SHIFT, IVec3::from(integers))
}

/// Hashes a cell onto one of `slot_count` slots, which must be a power of two. Neighbours along X get adjacent slots.
#[inline]
pub fn slot(cell: IVec3, slot_count: usize) -> usize {
    let odd_stride = |fraction: u32| (fraction >> (u32::BITS - slot_count.ilog2()) | 1) as i32;
    let y_offset = cell.y.wrapping_mul(odd_stride(Y_SLOT_STRIDE));
    let z_offset = cell.z.wrapping_mul(odd_stride(Z_SLOT_STRIDE));
    cell.x.wrapping_add(y_offset).wrapping_add(z_offset) as usize & (slot_count - 1)
}
