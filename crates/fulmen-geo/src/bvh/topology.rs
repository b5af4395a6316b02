//! This module builds the topology of a bounding volume hierarchy (BVH): which items are in which leaf, and which nodes
//! are children of which. An *item* is anything that has a box, such as a triangle or a placed shape. The nodes' boxes
//! are computed elsewhere, so that a deforming mesh can keep its topology.
//!
//! It is a linear BVH (Lauterbach et al., "Fast BVH construction on GPUs", 2009). Each item gets a Morton code from the
//! middle of its box. The code interleaves the bits of X, Y and Z, so items that are near each other have similar
//! codes. The items are sorted by code, and a list of them is split at the highest bit in which their codes differ.
//!
//! A node has up to `LANES` children and a leaf up to `LANES` items, because vector instructions test that many at
//! once.

use glam::Vec3A;

use super::lanes::LANES;
use super::pieces::bounds;

/// The number of bits that a Morton code has for each axis. Three times this fits in a `u64`.
const BITS_PER_AXIS: u32 = 21;
/// The greatest coordinate that a Morton code can hold.
const MAX_GRID_COORDINATE: u64 = (1 << BITS_PER_AXIS) - 1;

/// The nodes and leaves of a tree, without their boxes.
pub struct BvhTopology {
    /// The children of each node. Children come before their parents, so the root is the last node.
    pub nodes: Vec<[PackedChild; LANES]>,
    pub leaves: Vec<BvhLeaf>,
}

/// The items in one leaf.
pub struct BvhLeaf {
    /// The indices of the items. The entries past `count` repeat the last item.
    pub items: [u32; LANES],
    pub count: u8,
}

/// One child of a node, as an index into the topology's nodes or leaves.
pub enum BvhChild {
    Empty,
    Node(usize),
    Leaf(usize),
}

/// A [`BvhChild`] in four bytes.
#[derive(Clone, Copy)]
pub struct PackedChild {
    bits: u32,
}

impl PackedChild {
    /// The bits of a child that is not used.
    const EMPTY: u32 = u32::MAX;
    /// This is added to the index of a leaf. Any lower number is the index of a node.
    const LEAF_FLAG: u32 = 1 << 31;

    #[inline(always)]
    pub fn unpack(self) -> BvhChild {
        match self.bits {
            Self::EMPTY => BvhChild::Empty,
            Self::LEAF_FLAG.. => BvhChild::Leaf((self.bits - Self::LEAF_FLAG) as usize),
            node => BvhChild::Node(node as usize),
        }
    }
}

/// An item's index and its Morton code.
struct CodedItem {
    code: u64,
    item: u32,
}

impl BvhTopology {
    /// Builds the tree over `count` items. `middle` gives the middle of the box round an item.
    pub fn new(count: u32, middle: impl Fn(u32) -> Vec3A) -> Self {
        let sorted = sort_by_morton_code(count, middle);
        let mut topology = Self { nodes: Vec::new(), leaves: Vec::new() };
        if !sorted.is_empty() {
            topology.add_node(&sorted);
        }
        topology
    }

    /// Adds the node for some sorted items, after adding all the nodes and leaves below it.
    fn add_node(&mut self, sorted: &[CodedItem]) -> PackedChild {
        // Split the largest part in two, until there is a part for each child or every part fits in a leaf.
        let mut parts: [&[CodedItem]; LANES] = [&[]; LANES];
        parts[0] = sorted;
        for new_part in 1..LANES {
            let largest = (0..new_part).max_by_key(|&part| parts[part].len()).unwrap_or_default();
            if parts[largest].len() > LANES {
                let (lower, upper) = parts[largest].split_at(split_index(parts[largest]));
                parts[largest] = lower;
                parts[new_part] = upper;
            }
        }
        let children = parts.map(|part| match part.len() {
            0 => PackedChild { bits: PackedChild::EMPTY },
            1..=LANES => self.add_leaf(part),
            _ => self.add_node(part),
        });
        let node = self.nodes.len() as u32;
        self.nodes.push(children);
        PackedChild { bits: node }
    }

    fn add_leaf(&mut self, sorted: &[CodedItem]) -> PackedChild {
        let last = sorted.len() - 1;
        let items = std::array::from_fn(|lane| sorted[lane.min(last)].item);
        let leaf = self.leaves.len() as u32;
        self.leaves.push(BvhLeaf { items, count: sorted.len() as u8 });
        PackedChild { bits: PackedChild::LEAF_FLAG + leaf }
    }
}

fn sort_by_morton_code(count: u32, middle: impl Fn(u32) -> Vec3A) -> Vec<CodedItem> {
    let [low, high] = bounds((0..count).map(&middle));
    let grid_scale = MAX_GRID_COORDINATE as f32 / (high - low).max_element();
    let coded = |item: u32| CodedItem { code: morton_code((middle(item) - low) * grid_scale), item };
    let mut sorted: Vec<_> = (0..count).map(coded).collect();
    sorted.sort_unstable_by_key(|coded| coded.code);
    sorted
}

/// Returns where to split sorted items: at the highest bit in which their codes differ, or in half if none does.
fn split_index(sorted: &[CodedItem]) -> usize {
    let differing_bits = sorted[0].code ^ sorted[sorted.len() - 1].code;
    match differing_bits.checked_ilog2() {
        Some(highest_bit) => sorted.partition_point(|coded| (coded.code >> highest_bit) & 1 == 0),
        None => sorted.len().div_ceil(2),
    }
}

/// Interleaves the bits of the three coordinates of a position on the grid.
#[inline]
fn morton_code(grid_position: Vec3A) -> u64 {
    let x = spread_bits(grid_position.x as u64);
    let y = spread_bits(grid_position.y as u64);
    let z = spread_bits(grid_position.z as u64);
    x | (y << 1) | (z << 2)
}

/// Moves bit `i` of a coordinate to bit `3 * i`. Each step splits every run of bits in two, and moves the halves apart.
#[inline]
fn spread_bits(coordinate: u64) -> u64 {
    let mut bits = coordinate.min(MAX_GRID_COORDINATE);
    bits = (bits | (bits << 32)) & 0x001f_0000_0000_ffff;
    bits = (bits | (bits << 16)) & 0x001f_0000_ff00_00ff;
    bits = (bits | (bits << 8)) & 0x100f_00f0_0f00_f00f;
    bits = (bits | (bits << 4)) & 0x10c3_0c30_c30c_30c3;
    (bits | (bits << 2)) & 0x1249_2492_4924_9249
}
