//! Reads a dump: the raw arrays of one object, as a host such as Blender writes them.
//!
//! A draft (one frame that the host shows while the artist works) uses the dump as it is. A bake saves it as an Alembic
//! file, which a scene can name on any machine.
//!
//! A dump holds a sample for each frame. It is Y-up, as Alembic is, and in the machine's own byte order. A sample is:
//!
//! 1. the object's matrix, as 16 `f64` by columns;
//! 2. an array of points, each three `f32`;
//! 3. an array of `i32`: the point at each corner of each triangle, or else each line's count of points;
//! 4. an array with a mask's `f32` weight for each point, which is empty if there is no mask.
//!
//! An array starts with its length as an `i64`. A length of -1 means that it is the same as in the sample before.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alembic_ogawa::write::{
    ArchiveWriter, CurvesSample, CurvesWriter, ObjectId, Param, PolyMeshSample, PolyMeshWriter, Values, Vertices,
    XformWriter,
};
use alembic_ogawa::{Metadata, Scope, TimeSampling};
use bytemuck::Pod;
use fulmen_geo::{Pose, PoseError, Primvar, Up};
use fulmen_io::read::{Arrays, Model, ReadOptions};
use glam::{DAffine3, DMat4, Vec3};
use serde::Deserialize;

use crate::models::LoadedObject;
use crate::{Error, Result, Scene, Session, output};

/// The name that the dumped object gets, both in a draft's in-memory [`Model`] and in a bake's Alembic file.
const OBJECT_NAME: &str = "object";
/// The name of the mesh or the curves under that object in the Alembic file.
const SHAPE_NAME: &str = "shape";
/// The name of the attribute that holds the mask's weights. The host names it in the `mask` setting of a crawl, which
/// is lightning that runs over a surface.
const MASK_NAME: &str = "mask";

/// The dump of one object.
#[derive(Deserialize, PartialEq)]
pub(super) struct ObjectDump {
    #[serde(rename = "dump")]
    path: PathBuf,
    /// Whether it holds lines, and not triangles.
    is_lines: bool,
}

/// A dump, and the Alembic file to make of it.
#[derive(Deserialize)]
pub(super) struct SetFile {
    #[serde(flatten)]
    dump: ObjectDump,
    /// The file's name in the bake's folder.
    file: String,
    /// The frame of the dump's first sample.
    first_frame: f64,
    fps: f64,
}

#[derive(Default)]
struct DumpSample {
    matrix: [f64; 16],
    points: Vec<[f32; 3]>,
    /// The corners of the triangles, or each line's count of points.
    integers: Vec<u32>,
    weights: Vec<f32>,
}

/// The writer of the geometry in an Alembic file.
enum DumpShapeWriter {
    Lines(CurvesWriter),
    Mesh(PolyMeshWriter),
}

impl ObjectDump {
    fn open(&self) -> Result<BufReader<File>> {
        let file = File::open(&self.path).map_err(Error::reading(&self.path))?;
        Ok(BufReader::new(file))
    }

    /// Adds the first sample to a scene, as its object `name`. The session keeps the object and its spatial index for
    /// the next draft.
    pub(super) fn add_to(&self, scene: Scene, name: &str, session: &Session) -> Result<Scene> {
        let model = session.models.open_with(&self.path, |_| self.first_sample_as_model())?;
        let LoadedObject { object, hash } = model.object(&Default::default(), &Default::default())?;
        Ok(scene.with_object(name, object, &hash.of_frames(&[])?))
    }

    /// The first sample as a pose, which is an object's geometry at one time. It is read afresh, since the host may
    /// have written another over the same file.
    pub(super) fn pose(&self) -> Result<Arc<Pose>> {
        let object = self.first_sample_as_model()?.object(None, &ReadOptions::default())?;
        object.pose(0.0).map_err(|error| match error {
            PoseError::Invalid(cause) | PoseError::Io { cause, .. } => Error::in_file(&self.path, cause),
        })
    }

    fn first_sample_as_model(&self) -> Result<Model> {
        let mut sample = DumpSample::default();
        sample.read_next(&mut self.open()?).map_err(Error::reading(&self.path))?;
        let transform = DAffine3::from_mat4(DMat4::from_cols_array(&sample.matrix));
        let mut points = sample.points.iter().map(|&point| Vec3::from(point).as_dvec3());
        let mut arrays = Arrays { transform, ..Arrays::default() };
        if self.is_lines {
            for &count in &sample.integers {
                arrays.lines.push(points.by_ref().take(count as usize).collect());
            }
        } else {
            arrays.points = points.collect();
            // The file that a bake writes has the triangles in reverse order. A draft must too, to show the same bolt.
            let (triangles, _) = sample.integers.as_chunks();
            arrays.triangles = triangles.iter().rev().copied().collect();
            if !sample.weights.is_empty() {
                arrays.primvars.push(Primvar::loaded(MASK_NAME, 1, false, sample.weights));
            }
        }
        Ok(Model::from_arrays(OBJECT_NAME, Up::Y, arrays)?)
    }
}

impl SetFile {
    /// Writes the Alembic file into a folder.
    pub(super) fn save(&self, folder: &Path, session: &Session) -> Result<()> {
        let dump = self.dump.open()?;
        output::write(&folder.join(&self.file), session, |file| self.write(dump, file, session))
    }

    fn write(&self, mut dump: impl BufRead, file: impl Write + Seek, session: &Session) -> io::Result<()> {
        let metadata = Metadata::new([("FramesPerTimeUnit", &*self.fps.to_string())])?;
        let mut archive = ArchiveWriter::new(file, metadata)?;
        let time = archive.add_time_sampling(TimeSampling::uniform(1.0 / self.fps, self.first_frame / self.fps)?);
        let mut transform = XformWriter::new(&mut archive, ObjectId::TOP, OBJECT_NAME, time)?;
        let mut shape = if self.dump.is_lines {
            DumpShapeWriter::Lines(CurvesWriter::new(&mut archive, transform.object(), SHAPE_NAME, time)?)
        } else {
            DumpShapeWriter::Mesh(PolyMeshWriter::new(&mut archive, transform.object(), SHAPE_NAME, time)?)
        };
        let mut sample = DumpSample::default();
        // A cancellation cuts the file short. That is safe, because `output::write` fills a temporary file, and deletes
        // it after a cancellation instead of renaming it.
        while !dump.fill_buf()?.is_empty() && session.check().is_ok() {
            sample.read_next(&mut dump)?;
            transform.push(&mut archive, &sample.matrix)?;
            shape.push(&mut archive, &sample)?;
        }
        archive.finish()?;
        Ok(())
    }
}

impl DumpShapeWriter {
    fn push(&mut self, archive: &mut ArchiveWriter<impl Write + Seek>, sample: &DumpSample) -> io::Result<()> {
        let mut params = Vec::new();
        if !sample.weights.is_empty() {
            params.push((MASK_NAME, Param::new(Scope::Vertex, Values::new(&sample.weights))));
        }
        let vertices = Vertices { positions: &sample.points, params: &params, ..Vertices::default() };
        let integers: &[i32] = bytemuck::cast_slice(&sample.integers);
        match self {
            Self::Lines(writer) => {
                writer.push(archive, &CurvesSample { vertices, counts: integers, ..CurvesSample::default() })?;
            }
            Self::Mesh(writer) => {
                // Alembic's faces are clockwise. Reversing the whole list turns each triangle over.
                let indices = &Vec::from_iter(integers.iter().rev().copied());
                let counts = &vec![3; indices.len() / 3];
                writer.push(archive, &PolyMeshSample { vertices, counts, indices, ..PolyMeshSample::default() })?;
            }
        }
        Ok(())
    }
}

impl DumpSample {
    /// Replaces this sample by the dump's next.
    fn read_next(&mut self, dump: &mut impl Read) -> io::Result<()> {
        dump.read_exact(bytemuck::bytes_of_mut(&mut self.matrix))?;
        read_array(dump, &mut self.points)?;
        read_array(dump, &mut self.integers)?;
        read_array(dump, &mut self.weights)
    }
}

/// Reads the dump's next array into `array`. A negative length leaves `array` as it is.
fn read_array<T: Pod>(dump: &mut impl Read, array: &mut Vec<T>) -> io::Result<()> {
    let mut length = 0_i64;
    dump.read_exact(bytemuck::bytes_of_mut(&mut length))?;
    if let Ok(length) = usize::try_from(length) {
        array.resize(length, T::zeroed());
        dump.read_exact(bytemuck::cast_slice_mut(array))?;
    }
    Ok(())
}
