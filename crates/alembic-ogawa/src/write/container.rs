//! This module writes Ogawa, the container in which Alembic is stored.
//!
//! A file is a header followed by *nodes*, which are appended as they come. A *data* node is a byte count and the
//! bytes. A *group* node is a child count and a *reference* to each child, which is the child's offset with a flag for
//! its kind. Several references may point to one node, so a sample that was written recently is not written again.

use std::collections::HashMap;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use super::Values;
use crate::layout::{CONTAINER_VERSION, DATA_FLAG, EMPTY_DATA, EMPTY_GROUP, FROZEN, MAGIC, NOT_FROZEN};
use crate::spooky::Digest;

/// The number of distinct samples in each of the two tables of written samples. The writer thus remembers at least this
/// many and at most twice as many, which bounds its memory.
const SAMPLES_PER_TABLE: usize = 7000;
/// The size in bytes of the buffer that gathers small writes.
const BUFFER_SIZE: usize = 1 << 15;

/// Two samples with the same digest and the same size are taken to be equal.
#[derive(PartialEq, Eq, Hash)]
struct SampleIdentity {
    digest: Digest,
    byte_count: usize,
}

/// A container that is being written.
pub struct OgawaWriter<W: Write> {
    out: BufWriter<W>,
    /// The number of bytes written so far, which is the offset of the next node.
    position: u64,
    /// The reference to each sample that was written or reused lately.
    recent_samples: HashMap<SampleIdentity, u64>,
    /// What `recent_samples` held when it was last full.
    older_samples: HashMap<SampleIdentity, u64>,
}

fn file_header(frozen_byte: u8, root_reference: u64) -> Vec<u8> {
    [&MAGIC[..], &[frozen_byte], &CONTAINER_VERSION, &root_reference.to_le_bytes()].concat()
}

impl<W: Write + Seek> OgawaWriter<W> {
    /// Starts a file with a header that marks it as unfinished.
    pub fn new(out: W) -> io::Result<Self> {
        let mut container = Self {
            out: BufWriter::with_capacity(BUFFER_SIZE, out),
            position: 0,
            recent_samples: HashMap::new(),
            older_samples: HashMap::new(),
        };
        container.append(&[&file_header(NOT_FROZEN, EMPTY_GROUP)])?;
        Ok(container)
    }

    /// Writes some runs of bytes one after another, and returns the offset of the first.
    fn append(&mut self, parts: &[&[u8]]) -> io::Result<u64> {
        let start = self.position;
        for part in parts {
            self.out.write_all(part)?;
            self.position += part.len() as u64;
        }
        Ok(start)
    }

    /// Writes a data node, and returns its reference.
    pub fn write_data(&mut self, bytes: &[u8]) -> io::Result<u64> {
        if bytes.is_empty() {
            return Ok(EMPTY_DATA);
        }
        let node_len = bytes.len() as u64;
        Ok(DATA_FLAG | self.append(&[&node_len.to_le_bytes(), bytes])?)
    }

    /// Returns the reference to a data node that holds a sample's digest and elements. The node is written unless an
    /// equal sample was written or reused lately.
    pub fn write_sample(&mut self, values: &Values) -> io::Result<u64> {
        let bytes = values.bytes();
        if bytes.is_empty() {
            return Ok(EMPTY_DATA);
        }
        let digest = values.digest();
        let identity = SampleIdentity { digest, byte_count: bytes.len() };
        if let Some(&reference) = self.recent_samples.get(&identity) {
            return Ok(reference);
        }
        let reference = match self.older_samples.get(&identity) {
            Some(&reference) => reference,
            None => {
                let node_len = (digest.len() + bytes.len()) as u64;
                DATA_FLAG | self.append(&[&node_len.to_le_bytes(), &digest, bytes])?
            }
        };
        if self.recent_samples.len() == SAMPLES_PER_TABLE {
            self.older_samples = std::mem::take(&mut self.recent_samples);
        }
        self.recent_samples.insert(identity, reference);
        Ok(reference)
    }

    /// Writes a group node from the references to its children, and returns its reference.
    pub fn write_group(&mut self, children: &[u64]) -> io::Result<u64> {
        if children.is_empty() {
            return Ok(EMPTY_GROUP);
        }
        let child_count = children.len() as u64;
        self.append(&[&child_count.to_le_bytes(), bytemuck::cast_slice(children)])
    }

    /// Rewrites the header so that it points to the root group and marks the file as complete. This is the last write.
    pub fn freeze(mut self, root_reference: u64) -> io::Result<W> {
        self.out.seek(SeekFrom::Start(0))?;
        self.out.write_all(&file_header(FROZEN, root_reference))?;
        self.out.flush()?;
        self.out.into_inner().map_err(io::IntoInnerError::into_error)
    }
}
