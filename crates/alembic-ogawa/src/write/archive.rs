//! This module is the untyped interface for writing an Alembic file: add objects and properties, push samples, finish.
//!
//! Samples go to the file as they are pushed. The tree of objects and properties stays in memory, because its headers
//! depend on all the samples, and it is written last. A *compound* is a property that holds other properties, a
//! *scalar* has one element in each sample, and an *array* has any number. A *time sampling* gives the time of each
//! sample.

use std::collections::HashSet;
use std::io::{Seek, Write};

use super::container::OgawaWriter;
use super::hierarchy::{HierarchyEntry, HierarchyWriter, properties_entry};
use super::property::PropertySamples;
use super::values::Values;
use crate::error::{Result, invalid};
use crate::layout::LAYOUT_VERSION;
use crate::{DataType, Metadata, TimeSampling};

/// The release of the Alembic library whose files these match, 1.8.12, as `major * 10000 + minor * 100 + patch`.
const LIBRARY_VERSION: i32 = 10812;

/// Identifies an object in the [`ArchiveWriter`] that returned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectId(usize);

/// Identifies a compound property in the [`ArchiveWriter`] that returned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CompoundId(usize);

/// Identifies a scalar or array property in the [`ArchiveWriter`] that returned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PropertyId(usize);

/// Identifies a time sampling in the [`ArchiveWriter`] that returned it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeId(usize);

impl ObjectId {
    /// The root of the hierarchy, which every archive has.
    pub const TOP: Self = Self(0);

    /// Returns the compound that holds this object's properties.
    pub fn properties(self) -> CompoundId {
        CompoundId(properties_entry(self.0))
    }
}

impl TimeId {
    /// The time sampling for data that has one sample, which every archive has.
    pub const STATIC: Self = Self(0);
}

/// A file that is being written. Readers refuse the file until [`ArchiveWriter::finish`] has run.
pub struct ArchiveWriter<W: Write> {
    file: OgawaWriter<W>,
    /// Every object, compound, scalar and array. An [`ObjectId`] or a [`CompoundId`] is an index into this list.
    entries: Vec<HierarchyEntry>,
    /// The index of the parent and the name of every entry, to keep names unique among siblings.
    taken_names: HashSet<(usize, String)>,
    /// The samples of every scalar and array. A [`PropertyId`] is an index into this list.
    properties: Vec<PropertySamples>,
    /// A [`TimeId`] is an index into this list.
    samplings: Vec<TimeSampling>,
}

impl<W: Write + Seek> ArchiveWriter<W> {
    /// Starts a file in `out`, which must be empty and does not need to be buffered.
    pub fn new(out: W, metadata: Metadata) -> Result<Self> {
        let top_object = HierarchyEntry { metadata, ..HierarchyEntry::default() };
        let top_properties = HierarchyEntry::default();
        Ok(Self {
            file: OgawaWriter::new(out)?,
            entries: vec![top_object, top_properties],
            taken_names: HashSet::new(),
            properties: Vec::new(),
            samplings: vec![TimeSampling::default()],
        })
    }

    /// Returns the id of a time sampling, and adds it to the archive unless an equal one is there.
    pub fn add_time_sampling(&mut self, sampling: TimeSampling) -> TimeId {
        if let Some(index) = self.samplings.iter().position(|known| *known == sampling) {
            return TimeId(index);
        }
        self.samplings.push(sampling);
        TimeId(self.samplings.len() - 1)
    }

    /// Adds an entry below the entry `parent`, and returns its index.
    fn add_entry(&mut self, parent: usize, name: &str, metadata: Metadata, property: Option<usize>) -> Result<usize> {
        let is_well_formed = !name.is_empty() && !name.contains('/');
        let is_accepted = is_well_formed && self.taken_names.insert((parent, name.to_owned()));
        if !is_accepted {
            return Err(invalid(format!("the name {name:?} is empty, holds a `/`, or is taken")));
        }
        let index = self.entries.len();
        self.entries[parent].children.push(index);
        self.entries.push(HierarchyEntry { name: name.to_owned(), metadata, children: Vec::new(), property });
        Ok(index)
    }

    /// Adds an object. Its name must not be empty, hold a `/`, or be the name of a sibling.
    pub fn add_object(&mut self, parent: ObjectId, name: &str, metadata: Metadata) -> Result<ObjectId> {
        let object = self.add_entry(parent.0, name, metadata, None)?;
        // The entry after an object is the unnamed compound that holds its properties.
        self.entries.push(HierarchyEntry::default());
        Ok(ObjectId(object))
    }

    /// Adds a property that holds other properties.
    pub fn add_compound(&mut self, parent: CompoundId, name: &str, metadata: Metadata) -> Result<CompoundId> {
        self.add_entry(parent.0, name, metadata, None).map(CompoundId)
    }

    fn add_property(
        &mut self,
        parent: CompoundId,
        name: &str,
        metadata: Metadata,
        samples: PropertySamples,
    ) -> Result<PropertyId> {
        let index = self.properties.len();
        self.add_entry(parent.0, name, metadata, Some(index))?;
        self.properties.push(samples);
        Ok(PropertyId(index))
    }

    /// Adds a property whose samples are one element each.
    pub fn add_scalar(
        &mut self,
        parent: CompoundId,
        name: &str,
        metadata: Metadata,
        data_type: DataType,
        time: TimeId,
    ) -> Result<PropertyId> {
        self.add_property(parent, name, metadata, PropertySamples::scalar(data_type, time.0))
    }

    /// Adds a property whose samples have any number of elements.
    pub fn add_array(
        &mut self,
        parent: CompoundId,
        name: &str,
        metadata: Metadata,
        data_type: DataType,
        time: TimeId,
    ) -> Result<PropertyId> {
        self.add_property(parent, name, metadata, PropertySamples::array(data_type, time.0))
    }

    /// Adds a scalar property together with its only sample.
    pub fn add_constant(&mut self, parent: CompoundId, name: &str, value: &Values) -> Result<()> {
        let property = self.add_scalar(parent, name, Metadata::default(), value.data_type, TimeId::STATIC)?;
        self.push(property, value)
    }

    /// Forgets a scalar property's samples, so that the next one is its first. Their values stay in the file, unused.
    pub fn restart_scalar(&mut self, property: PropertyId) {
        self.properties[property.0].restart_scalar();
    }

    /// Writes a property's next sample. A sample that equals any of the last few thousand is not stored again.
    pub fn push(&mut self, property: PropertyId, values: &Values) -> Result<()> {
        self.properties[property.0].push(&mut self.file, values)
    }

    /// Makes a property's next sample equal to its last one, without hashing the values again.
    pub fn repeat(&mut self, property: PropertyId) -> Result<()> {
        self.properties[property.0].repeat()
    }

    /// Repeats the last sample of every property that has this time sampling.
    pub fn repeat_all(&mut self, time: TimeId) -> Result<()> {
        for property in &mut self.properties {
            if property.sampling_index == time.0 {
                property.repeat()?;
            }
        }
        Ok(())
    }

    /// Returns how many samples a property has so far.
    pub fn count(&self, property: PropertyId) -> u32 {
        self.properties[property.0].count
    }

    /// Makes readers treat a property with several samples as animated, even if the samples turn out to be equal.
    pub fn mark_animated(&mut self, property: PropertyId) {
        self.properties[property.0].is_marked_animated = true;
    }

    /// Writes the hierarchy, marks the file as complete, and returns the flushed output.
    pub fn finish(mut self) -> Result<W> {
        let sampling_table = self.encode_samplings()?;
        let mut hierarchy = HierarchyWriter::new(&mut self.file, &self.entries, &self.properties, &self.samplings);
        let top_object = hierarchy.write_object(ObjectId::TOP.0)?;
        let metadata_table = hierarchy.encode_metadata_table();
        let archive_metadata = &self.entries[ObjectId::TOP.0].metadata;
        let root_children = [
            self.file.write_data(&LAYOUT_VERSION.to_le_bytes())?,
            self.file.write_data(&LIBRARY_VERSION.to_le_bytes())?,
            top_object.reference,
            self.file.write_data(archive_metadata.as_str().as_bytes())?,
            self.file.write_data(&sampling_table)?,
            self.file.write_data(&metadata_table)?,
        ];
        let root = self.file.write_group(&root_children)?;
        Ok(self.file.freeze(root)?)
    }

    /// Encodes the table of time samplings. Each record starts with the greatest number of samples that any property
    /// has in that sampling, from which readers work out the file's range of time.
    fn encode_samplings(&self) -> Result<Vec<u8>> {
        let mut max_counts = vec![0; self.samplings.len()];
        for property in &self.properties {
            let sampling = &self.samplings[property.sampling_index];
            if sampling.period().is_none() && property.count as usize > sampling.times().len() {
                return Err(invalid("a property has more samples than its time sampling has times"));
            }
            let max_count = &mut max_counts[property.sampling_index];
            *max_count = property.effective_count().max(*max_count);
        }
        let mut table = Vec::new();
        for (sampling, max_count) in self.samplings.iter().zip(max_counts) {
            table.extend(max_count.to_le_bytes());
            sampling.encode(&mut table);
        }
        Ok(table)
    }
}
