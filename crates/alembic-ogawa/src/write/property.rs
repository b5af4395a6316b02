//! This module keeps track of the samples of one scalar or array property while an Alembic file is written.
//!
//! A sample is a *change* if it differs from the sample before it. The file stores sample 0, and then every sample from
//! the first change to the last change, including repeats between them. Repeats before the first change and after the
//! last are only counted. A stored sample is a *reference*, which is the place in the file where its values were
//! written.

use std::io::{Seek, Write};

use super::Values;
use super::container::OgawaWriter;
use crate::error::{Result, invalid};
use crate::layout::{EMPTY_DATA, flags};
use crate::spooky::{self, Digest};
use crate::{DataType, Metadata, Pod, TimeSampling};

/// The samples that one property has been given so far.
pub struct PropertySamples {
    /// The index of the property's time sampling in the archive.
    pub sampling_index: usize,
    /// The number of samples, whether they are stored or not.
    pub count: u32,
    /// Whether the second sample counts as a change even if it equals the first.
    pub is_marked_animated: bool,
    is_array: bool,
    data_type: DataType,
    /// The index of the first change, or 0 while there has been none.
    first_change: u32,
    /// The index of the latest change, or 0 while there has been none.
    last_change: u32,
    stored: Vec<StoredRun>,
    /// The digest of the latest sample, by which a repeat is recognised.
    previous_digest: Digest,
    /// The digests of all samples, mixed together in order.
    running_digest: Digest,
    /// The fewest elements that any sample has had.
    min_len: usize,
    /// The most elements that any sample has had.
    max_len: usize,
}

/// One or more equal samples that are stored in a row.
struct StoredRun {
    values_reference: u64,
    /// Only an array stores the reference to its dimensions.
    dimensions_reference: u64,
    sample_count: u32,
}

/// The parts of a property's header that describe its samples. A compound has the default, since it has no samples.
#[derive(Default)]
pub struct HeaderFields {
    pub flag_bits: u32,
    /// The count of samples, followed by the first and last change and the time sampling if the flags say so.
    pub numbers: Vec<u32>,
}

impl PropertySamples {
    /// Starts a property whose samples are one element each.
    pub fn scalar(data_type: DataType, sampling_index: usize) -> Self {
        Self {
            sampling_index,
            count: 0,
            is_marked_animated: false,
            is_array: false,
            data_type,
            first_change: 0,
            last_change: 0,
            stored: Vec::new(),
            previous_digest: Digest::default(),
            running_digest: Digest::default(),
            min_len: usize::MAX,
            max_len: 0,
        }
    }

    /// Starts a property whose samples have any number of elements.
    pub fn array(data_type: DataType, sampling_index: usize) -> Self {
        Self { is_array: true, ..Self::scalar(data_type, sampling_index) }
    }

    /// Forgets the samples of a property whose samples are one element each.
    pub fn restart_scalar(&mut self) {
        *self = Self::scalar(self.data_type, self.sampling_index);
    }

    /// Adds the next sample, and writes its values unless it repeats the sample before it.
    pub fn push(&mut self, file: &mut OgawaWriter<impl Write + Seek>, values: &Values) -> Result<()> {
        if values.data_type != self.data_type || (!self.is_array && values.len != 1) {
            return Err(invalid(format!(
                "a property of {:?} got {} of {:?}",
                self.data_type, values.len, values.data_type
            )));
        }
        let dimensions = (values.len as u64).to_le_bytes();
        let digest =
            if self.is_array { spooky::hash(&[&dimensions[..], &values.digest()].concat()) } else { values.digest() };
        if self.count > 0 && digest == self.previous_digest {
            return self.repeat();
        }
        if self.first_change != 0 {
            // The repeats since the last change now lie between two changes, so they must be stored.
            self.store_repeats(self.count - self.last_change - 1);
        }
        // Only strings need their dimensions stored. The length of a numeric array follows from its size in bytes.
        let needs_dimensions = self.is_array && self.data_type.pod == Pod::String;
        let dimensions_reference = if needs_dimensions { file.write_data(&dimensions)? } else { EMPTY_DATA };
        let values_reference = file.write_sample(values)?;
        self.stored.push(StoredRun { values_reference, dimensions_reference, sample_count: 1 });
        self.min_len = self.min_len.min(values.len);
        self.max_len = self.max_len.max(values.len);
        self.mark_change();
        self.count_sample(digest);
        Ok(())
    }

    /// Adds a sample that equals the one before it.
    pub fn repeat(&mut self) -> Result<()> {
        if self.count == 0 {
            return Err(invalid("there is no sample to repeat"));
        }
        if self.is_marked_animated && self.first_change == 0 {
            self.store_repeats(1);
            self.mark_change();
        }
        self.count_sample(self.previous_digest);
        Ok(())
    }

    /// Stores the latest stored sample this many more times.
    fn store_repeats(&mut self, repeat_count: u32) {
        if let Some(run) = self.stored.last_mut() {
            run.sample_count += repeat_count;
        }
    }

    /// Records the sample that is being added as a change. For sample 0, this leaves both indices at 0.
    fn mark_change(&mut self) {
        if self.first_change == 0 {
            self.first_change = self.count;
        }
        self.last_change = self.count;
    }

    fn count_sample(&mut self, digest: Digest) {
        self.running_digest = if self.count == 0 { digest } else { spooky::fold(self.running_digest, digest) };
        self.previous_digest = digest;
        self.count += 1;
    }

    /// Returns the children of the property's group: the values of each stored sample, and for an array its dimensions.
    pub fn references(&self) -> Vec<u64> {
        let mut references = Vec::new();
        for run in &self.stored {
            for _ in 0..run.sample_count {
                references.push(run.values_reference);
                if self.is_array {
                    references.push(run.dimensions_reference);
                }
            }
        }
        references
    }

    /// Returns the count of samples, or at most 1 if the property never changes.
    ///
    /// The archive stores the greatest such count for each time sampling, which tells a reader how long the animation
    /// lasts. A constant property must not lengthen it.
    pub fn effective_count(&self) -> u32 {
        if self.last_change == 0 { self.count.min(1) } else { self.count }
    }

    /// Returns the digest of the whole property, from the same bytes that the Alembic library hashes.
    pub fn digest(&self, name: &str, metadata: &Metadata, sampling: &TimeSampling) -> Digest {
        let mut bytes = [name.as_bytes(), metadata.as_str().as_bytes()].concat();
        bytes.extend([self.data_type.pod as u8, self.data_type.extent]);
        if !self.is_array {
            bytes.push(0);
        }
        sampling.encode(&mut bytes);
        if self.count > 0 {
            bytes.extend(self.running_digest);
        }
        spooky::hash(&bytes)
    }

    /// Returns the flags and the numbers that describe the samples in the property's header.
    pub fn header_fields(&self) -> HeaderFields {
        let mut flag_bits = if self.is_array { flags::ARRAY } else { flags::SCALAR };
        // A property with no samples counts both as having one element and as having equal lengths, as the format
        // requires.
        let all_have_one_element = self.min_len >= 1 && self.max_len <= 1;
        let all_have_equal_length = self.min_len >= self.max_len;
        if all_have_one_element {
            flag_bits |= flags::SCALAR;
        }
        if all_have_equal_length {
            flag_bits |= flags::HOMOGENEOUS;
        }
        flag_bits |= (self.data_type.pod as u32) << flags::POD_SHIFT;
        flag_bits |= u32::from(self.data_type.extent) << flags::EXTENT_SHIFT;

        let mut numbers = vec![self.count];
        if self.last_change == 0 {
            flag_bits |= flags::CONSTANT;
        } else if self.first_change != 1 || self.last_change != self.count - 1 {
            // Without `HAS_CHANGES` and the two indices, a reader takes every sample to be stored.
            flag_bits |= flags::HAS_CHANGES;
            numbers.extend([self.first_change, self.last_change]);
        }
        if self.sampling_index != 0 {
            flag_bits |= flags::HAS_TIME;
            numbers.push(self.sampling_index as u32);
        }
        HeaderFields { flag_bits, numbers }
    }
}
