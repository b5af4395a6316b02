//! This module holds the elements of one sample as the bytes that an Alembic file stores.
//!
//! The file puts a digest before each sample, which Alembic calls its key: the 128-bit MurmurHash3 of the bytes, with
//! seed 0. Readers use it to tell whether two samples are equal, and the writer uses it to store equal samples once.

use std::sync::{Arc, OnceLock};

use crate::error::{Result, invalid};
use crate::spooky::Digest;
use crate::{DataType, Element, Pod};

/// A sample of fewer bytes than this is hashed on the calling thread, which is quicker than waking another thread.
const MIN_BYTES_FOR_A_THREAD: usize = 1 << 18;
/// The seed with which the Alembic library hashes samples.
const MURMUR_SEED: u32 = 0;

/// The elements of one sample. They are hashed once, however often they or their clones are written.
#[derive(Clone, Debug)]
pub struct Values<'a> {
    /// The bytes, unless they are in `shared`.
    borrowed: Option<&'a [u8]>,
    pub(super) data_type: DataType,
    /// The number of elements.
    pub(super) len: usize,
    shared: Arc<SharedValues>,
}

/// What the clones of some [`Values`] share.
#[derive(Debug, Default)]
struct SharedValues {
    digest: OnceLock<Digest>,
    /// Their own copy of the bytes, if they have one.
    copy: OnceLock<Vec<u8>>,
}

impl<'a> Values<'a> {
    fn borrowing(bytes: &'a [u8], data_type: DataType, len: usize) -> Self {
        Self { borrowed: Some(bytes), data_type, len, shared: Arc::default() }
    }

    fn owning(bytes: Vec<u8>, data_type: DataType, len: usize) -> Self {
        let shared = Arc::new(SharedValues { digest: OnceLock::new(), copy: bytes.into() });
        Self { borrowed: None, data_type, len, shared }
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.borrowed.or(self.shared.copy.get().map(Vec::as_slice)).unwrap_or_default()
    }

    /// Hashes the bytes, and copies them if they are borrowed. All clones share one copy.
    pub(super) fn detached(self) -> Values<'static> {
        self.digest();
        self.shared.copy.get_or_init(|| self.bytes().to_vec());
        Values { borrowed: None, data_type: self.data_type, len: self.len, shared: self.shared }
    }

    /// Returns the digest of the bytes, and computes it on first use.
    pub(super) fn digest(&self) -> Digest {
        *self.shared.digest.get_or_init(|| murmur3::murmur3_x64_128_of_slice(self.bytes(), MURMUR_SEED).to_le_bytes())
    }

    /// Runs `write` while other threads hash the samples that it is going to write. Hashing costs about as much as
    /// writing, so this overlaps the two.
    pub(super) fn hash_during<T>(samples: impl Iterator<Item = &'a Self>, write: impl FnOnce() -> T) -> T {
        rayon::in_place_scope(|scope| {
            for values in samples {
                if values.bytes().len() >= MIN_BYTES_FOR_A_THREAD && values.shared.digest.get().is_none() {
                    scope.spawn(|_| {
                        values.digest();
                    });
                }
            }
            write()
        })
    }

    /// Borrows a list of numbers, or of arrays of numbers such as points.
    pub fn new<T: Element>(elements: &'a [T]) -> Self {
        Self::borrowing(bytemuck::cast_slice(elements), T::TYPE, elements.len())
    }

    /// Copies a list of numbers, or of arrays of numbers, so that the result can outlive the list.
    pub fn copied<T: Element>(elements: &[T]) -> Self {
        Self::owning(bytemuck::cast_slice(elements).to_vec(), T::TYPE, elements.len())
    }

    /// Makes a sample of one boolean.
    pub fn bool(value: bool) -> Self {
        Self::owning(vec![value.into()], DataType { pod: Pod::Bool, extent: 1 }, 1)
    }

    /// Makes a sample of strings. The file ends each string with a NUL, so a string that holds one is refused.
    pub fn strings(strings: &[&str]) -> Result<Self> {
        let mut bytes = Vec::new();
        for text in strings {
            if text.contains('\0') {
                return Err(invalid("a string cannot hold a NUL"));
            }
            bytes.extend(text.bytes());
            bytes.push(0);
        }
        Ok(Self::owning(bytes, DataType { pod: Pod::String, extent: 1 }, strings.len()))
    }

    /// Makes a sample with no elements, for a property of this type.
    pub fn empty(data_type: DataType) -> Self {
        Self::borrowing(&[], data_type, 0)
    }

    /// Returns the type of each element.
    pub fn data_type(&self) -> DataType {
        self.data_type
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn digests_match_the_alembic_library() {
        let digest = super::Values::new(&[1f32, 2.0, 3.0]).digest();
        assert_eq!(u128::from_be_bytes(digest), 0x573049c7fe2a734f94fd4c583b44e7d3);
    }
}
