//! This module streams an Alembic archive to disk.
//!
//! An [`ArchiveWriter`] owns the file, and hands out an id for each object and property that is added to it. Each
//! sample is written when it is pushed, and only its place in the file stays in memory. [`XformWriter`],
//! [`CurvesWriter`] and [`PolyMeshWriter`] add the properties of the standard schemas to an archive.

mod archive;
mod bounds;
mod container;
mod hierarchy;
mod prepared;
mod property;
mod sample;
mod shape;
mod values;
mod xform;

pub use archive::{ArchiveWriter, CompoundId, ObjectId, PropertyId, TimeId};
pub use prepared::{PreparedCurves, PreparedMesh, PreparedSample};
pub use sample::{CurvesSample, Param, PolyMeshSample, Vertices};
pub use shape::{CurvesWriter, PolyMeshWriter, ShapeWriter};
pub use values::Values;
pub use xform::XformWriter;
