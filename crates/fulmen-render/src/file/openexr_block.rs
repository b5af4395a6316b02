//! Fills and compresses one block of an OpenEXR file, which is a few rows of all its channels.
//!
//! The block is deflated here, in the layout of OpenEXR's `ImfZip.cpp`, because the `exr` crate offers only one level
//! of compression, and that one is slow.

use glam::{Mat3, Vec4};
use half::f16;
use half::slice::HalfFloatSliceExt;

use crate::image::film::shoulder;

/// The value of the channel `Z` where no lightning shows. Blender uses the same for its sky.
const NO_DEPTH: f32 = 1e10;
/// The levels of deflate for ordinary files and for compact ones.
const FAST_LEVEL: u8 = 1;
const COMPACT_LEVEL: u8 = 6;
/// ZIP compression stores each byte as its difference from the one before, plus this.
const DIFFERENCE_BIAS: u8 = 128;

/// Where the channels lie in each row of a block. The file keeps them in the order of their names.
pub(super) struct ExrRowLayout {
    /// The pixels in a row.
    pub width: usize,
    pub row_bytes: usize,
    /// The offset of each channel in a row, in the order in which the channels are added.
    pub channel_offsets: Vec<usize>,
    /// The matrix from Rec. 709 to the file's primaries. `None` if those are Rec. 709.
    pub conversion: Option<Mat3>,
}

/// A block that is being filled. Each row takes its colour layers in order, and then its alpha and its depth, if it has
/// them.
pub(crate) struct ExrBlock<'a> {
    layout: &'a ExrRowLayout,
    bytes: Vec<u8>,
    /// The row and the channel that are to be added next.
    next_row: usize,
    next_channel: usize,
    /// Working space for one row of red, green and blue. A whole row converts to half floats faster than each value.
    floats: [Vec<f32>; 3],
    halves: Vec<f16>,
}

impl<'a> ExrBlock<'a> {
    pub(super) fn new(layout: &'a ExrRowLayout, row_count: usize) -> Self {
        Self {
            layout,
            bytes: vec![0; layout.row_bytes * row_count],
            next_row: 0,
            next_channel: 0,
            floats: std::array::from_fn(|_| vec![0.0; layout.width]),
            halves: vec![f16::ZERO; layout.width],
        }
    }

    /// Adds a row of a colour layer, from linear Rec. 709 light. Values beyond the range of half floats are clamped.
    pub fn add_layer(&mut self, pixels: impl Iterator<Item = Vec4>) {
        let conversion = self.layout.conversion;
        let largest_half = Vec4::splat(f16::MAX.to_f32());
        let [reds, greens, blues] = &mut self.floats;
        for (pixel, ((red, green), blue)) in pixels.zip(reds.iter_mut().zip(greens).zip(blues)) {
            let converted = conversion.map_or(pixel, |matrix| (matrix * pixel.truncate()).extend(0.0));
            let clamped = converted.min(largest_half).max(-largest_half);
            *red = clamped.x;
            *green = clamped.y;
            *blue = clamped.z;
        }
        for colour in 0..3 {
            self.add_half_channel(colour);
        }
    }

    /// Adds a row of alpha, which is `1 - exp(-luminance)`. That is never more than the luminance, so laying the light
    /// over a background of luminance 1 or less does not darken it.
    pub fn add_alpha(&mut self, luminances: impl Iterator<Item = f32>) {
        let [alphas, ..] = &mut self.floats;
        // The curve gets a loop of its own over plain floats, so that it can vectorise.
        for (alpha, luminance) in alphas.iter_mut().zip(luminances) {
            *alpha = luminance;
        }
        for alpha in alphas {
            *alpha = shoulder(*alpha);
        }
        self.add_half_channel(0);
    }

    /// Adds a row of depths, in which 0 means that no lightning shows.
    pub fn add_depth(&mut self, depths: &[f32]) {
        let start = self.take_next_channel();
        for (bytes, &depth) in self.bytes[start..].as_chunks_mut().0.iter_mut().zip(depths) {
            *bytes = if depth > 0.0 { depth } else { NO_DEPTH }.to_le_bytes();
        }
    }

    pub fn end_row(&mut self) {
        self.next_row += 1;
        self.next_channel = 0;
    }

    /// The offset in the block at which the next channel starts.
    fn take_next_channel(&mut self) -> usize {
        let start = self.next_row * self.layout.row_bytes + self.layout.channel_offsets[self.next_channel];
        self.next_channel += 1;
        start
    }

    /// Adds one of the rows of working space as the next channel.
    fn add_half_channel(&mut self, colour: usize) {
        self.halves.convert_from_f32_slice(&self.floats[colour]);
        let start = self.take_next_channel();
        for (bytes, half) in self.bytes[start..].as_chunks_mut().0.iter_mut().zip(&self.halves) {
            *bytes = half.to_le_bytes();
        }
    }

    /// The block in ZIP compression: its even bytes and then its odd ones, each less the one before it, deflated.
    pub(super) fn compress(self, is_compact: bool) -> Vec<u8> {
        // One byte goes in front, so that the first real byte has one before it. Its value cancels the bias, so the
        // first real byte is stored unchanged.
        let mut reordered = Vec::with_capacity(1 + self.bytes.len());
        reordered.push(DIFFERENCE_BIAS);
        // Each half gets a loop of its own over 16-bit words, so that it can vectorise.
        let words = self.bytes.as_chunks::<2>().0.iter().map(|&pair| u16::from_le_bytes(pair));
        reordered.extend(words.clone().map(|word| word as u8));
        reordered.extend(words.map(|word| (word >> u8::BITS) as u8));
        let with_previous = reordered[1..].iter().zip(&reordered);
        let differences =
            with_previous.map(|(byte, previous)| byte.wrapping_sub(*previous).wrapping_add(DIFFERENCE_BIAS));
        let level = if is_compact { COMPACT_LEVEL } else { FAST_LEVEL };
        let deflated = miniz_oxide::deflate::compress_to_vec_zlib(&Vec::from_iter(differences), level);
        // A block that does not shrink is stored raw. A reader knows it by its length.
        if deflated.len() < self.bytes.len() { deflated } else { self.bytes }
    }
}
