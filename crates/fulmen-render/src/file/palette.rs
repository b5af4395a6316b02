//! One palette of 255 colours for a whole GIF, and the dithering that maps each picture to it.
//!
//! The palette is made by splitting, again and again, the group of colours that has the most variance. Each colour of a
//! picture is then shown as a mix of two entries, and a Bayer matrix picks one of the two for each pixel. That depends
//! only on the pixel's colour and place, so whatever holds still does not flicker. Colours are sRGB, from 0 to 255.

use glam::{DVec4, Vec3};

use super::colour_table::{ColourTable, Rgb};

/// The index that no colour takes, so that it can stand for a transparent pixel. It is also the most colours there can
/// be.
pub(super) const TRANSPARENT_INDEX: u8 = 255;
/// The number of entries in a GIF's table of colours.
const TABLE_ENTRIES: usize = 256;
/// While a picture's colours are counted, the open counts are in a table with two to this power of places. That is
/// small enough for the processor's cache.
const OPEN_COUNT_BITS: u32 = 13;
/// Multiplying by this spreads similar colours over that table. It is 2^32 over the golden ratio, as in Knuth's
/// hashing.
const HASH_FACTOR: u32 = 0x9E37_79B9;
/// How much visible grain counts against a mix: `cost = error² + GRAIN_COST * share * distance²`, where the share is
/// the second entry's and the distance is between the two entries.
const GRAIN_COST: f32 = 0.02;
/// The threshold of each pixel in a tile of four by four, in sixteenths.
const BAYER_MATRIX: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];

/// Some pixels that have one colour.
#[derive(Clone, Copy, Default)]
pub(super) struct PixelCount {
    colour: Rgb,
    count: u32,
}

/// How many pixels have each colour.
#[derive(Default)]
pub(super) struct ColourHistogram {
    counts: ColourTable<u64>,
}

pub(super) struct GifPalette {
    entries: Vec<Vec3>,
    /// The mixes that have been set.
    mixes: ColourTable<EntryMix>,
}

/// Two entries of the palette that together show one colour.
#[derive(Clone, Copy, Default)]
pub(super) struct EntryMix {
    nearest: u8,
    second: u8,
    /// How many of every sixteen pixels take the second entry.
    second_sixteenths: u8,
}

#[derive(Clone, Copy)]
struct CountedColour {
    colour: Vec3,
    /// The number of pixels that have it.
    count: f32,
}

/// Colours that will share one entry of the palette, unless the group is split.
struct ColourGroup<'a> {
    colours: &'a mut [CountedColour],
    mean: Vec3,
    /// The weighted sum of the squared distances from that mean, along red, green and blue.
    spread: Vec3,
}

fn as_vector(colour: Rgb) -> Vec3 {
    Vec3::from(colour.map(f32::from))
}

/// The mean of some colours. `weight` gives each one's weight from its count.
fn weighted_mean(colours: &[CountedColour], weight: impl Fn(f32) -> f32) -> Vec3 {
    let sum: DVec4 =
        colours.iter().map(|counted| (counted.colour.extend(1.0) * weight(counted.count)).as_dvec4()).sum();
    (sum.truncate() / sum.w).as_vec3()
}

impl<'a> ColourGroup<'a> {
    fn new(colours: &'a mut [CountedColour]) -> Self {
        // Colours weigh by the root of their count. By the count itself, a dark sky would leave the lightning no
        // entries.
        let mean = weighted_mean(colours, f32::sqrt);
        let squares =
            colours.iter().map(|counted| (counted.colour - mean) * (counted.colour - mean) * counted.count.sqrt());
        let spread = squares.sum();
        Self { colours, mean, spread }
    }

    /// Splits a group of two or more colours at its mean, along the axis on which it spreads most.
    fn split(self) -> [Self; 2] {
        let axis = self.spread.max_position();
        self.colours.sort_by(|one, other| one.colour[axis].total_cmp(&other.colour[axis]));
        let count_below_mean = self.colours.partition_point(|counted| counted.colour[axis] <= self.mean[axis]);
        let (lower, upper) = self.colours.split_at_mut(count_below_mean.clamp(1, self.colours.len() - 1));
        [Self::new(lower), Self::new(upper)]
    }
}

/// Counts the colours of a picture, which has three bytes for each pixel. A colour may be listed more than once.
pub(super) fn count_colours(bytes: &[u8]) -> Vec<PixelCount> {
    let mut open_counts = vec![PixelCount::default(); 1 << OPEN_COUNT_BITS];
    let mut counts = Vec::new();
    for &colour @ [red, green, blue] in bytes.as_chunks::<3>().0 {
        let hash = u32::from_le_bytes([red, green, blue, 0]).wrapping_mul(HASH_FACTOR);
        let open = &mut open_counts[(hash >> (u32::BITS - OPEN_COUNT_BITS)) as usize];
        if open.colour != colour {
            counts.push(std::mem::replace(open, PixelCount { colour, count: 0 }));
        }
        open.count += 1;
    }
    counts.extend(open_counts);
    counts.retain(|counted| counted.count > 0);
    counts
}

impl ColourHistogram {
    /// Adds the pixels of one picture.
    pub fn add(&mut self, counts: &[PixelCount]) {
        for &PixelCount { colour, count } in counts {
            *self.counts.get_mut(colour) += u64::from(count);
        }
    }

    /// Every colour that has been counted.
    pub fn colours(&self) -> Vec<Rgb> {
        self.counts.entries().filter(|&(_, count)| count > 0).map(|(colour, _)| colour).collect()
    }

    /// The palette that fits these colours. It has no mixes yet.
    pub fn palette(self) -> GifPalette {
        let counts = self.counts.entries().filter(|&(_, count)| count > 0);
        let counted = counts.map(|(colour, count)| CountedColour { colour: as_vector(colour), count: count as f32 });
        let mut colours = Vec::from_iter(counted);

        let mut groups = Vec::new();
        if !colours.is_empty() {
            groups.push(ColourGroup::new(&mut colours));
        }
        while groups.len() < TRANSPARENT_INDEX.into() {
            let spread_of = |index: &usize| groups[*index].spread.max_element();
            let splittable = (0..groups.len()).filter(|&index| groups[index].colours.len() > 1);
            let Some(widest) = splittable.max_by(|one, other| spread_of(one).total_cmp(&spread_of(other))) else {
                break;
            };
            let halves = groups.remove(widest).split();
            groups.extend(halves);
        }
        // Here colours weigh by their count itself, so that a flat sky gets its own colour and needs no dither.
        let entries = groups.iter().map(|group| weighted_mean(group.colours, |count| count).round()).collect();
        GifPalette { entries, mixes: ColourTable::default() }
    }
}

impl GifPalette {
    /// The GIF's table of colours, with three bytes for each entry. The unused entries are black.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::from_iter(self.entries.iter().flat_map(|entry| entry.to_array().map(|value| value as u8)));
        bytes.resize(3 * TABLE_ENTRIES, 0);
        bytes
    }

    /// The mix that shows each of some colours best.
    pub fn best_mixes(&self, colours: &[Rgb]) -> Vec<EntryMix> {
        colours.iter().map(|&colour| best_mix(&self.entries, as_vector(colour))).collect()
    }

    pub fn set_mix(&mut self, colour: Rgb, mix: EntryMix) {
        *self.mixes.get_mut(colour) = mix;
    }

    /// The index of an entry for each pixel of a picture, which has three bytes for each and is `width` pixels wide.
    /// The mix of each of its colours must have been set.
    pub fn dither(&self, bytes: &[u8], width: usize) -> Vec<u8> {
        let mut indices = Vec::with_capacity(bytes.len() / 3);
        for (row, thresholds) in bytes.as_chunks::<3>().0.chunks(width).zip(BAYER_MATRIX.iter().cycle()) {
            indices.extend(row.iter().enumerate().map(|(column, &colour)| {
                let mix = self.mixes.get(colour);
                let takes_second = thresholds[column % thresholds.len()] < mix.second_sixteenths;
                std::hint::select_unpredictable(takes_second, mix.second, mix.nearest)
            }));
        }
        indices
    }
}

/// The entry that is nearest to a colour, mixed with the entry that best makes up the difference.
fn best_mix(entries: &[Vec3], colour: Vec3) -> EntryMix {
    let distances = entries.iter().map(|entry| entry.distance_squared(colour));
    let nearest = index_of_least(distances);
    let error = colour - entries[nearest];
    // The second entry's share is what cancels the most error, but at most half, since the nearest entry has the rest.
    let share_of = |step: Vec3| (error.dot(step) / step.length_squared().max(1.0)).clamp(0.0, 0.5);
    let costs = entries.iter().map(|entry| {
        let step = *entry - entries[nearest];
        let share = share_of(step);
        error.distance_squared(step * share) + GRAIN_COST * share * step.length_squared()
    });
    let second = index_of_least(costs);
    let share = share_of(entries[second] - entries[nearest]);
    EntryMix { nearest: nearest as u8, second: second as u8, second_sixteenths: (16.0 * share + 0.5) as u8 }
}

/// The index of the least value. Of equals, it is the first.
fn index_of_least(values: impl Iterator<Item = f32>) -> usize {
    let least = values.enumerate().min_by(|(_, one), (_, other)| one.total_cmp(other));
    least.map_or(0, |(index, _)| index)
}
