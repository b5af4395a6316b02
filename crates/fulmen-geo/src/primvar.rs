//! A *primvar* is a vertex colour or another attribute that a model file gives for the points of a mesh. Artists paint
//! primvars as masks, which say where lightning may go. Most are never used, so a primvar's values can be read from the
//! file on first use.

use std::sync::{Arc, OnceLock};

use crate::PoseError;

/// A function that reads a primvar's values from its file.
type ReadValues = dyn Fn() -> Result<Vec<f32>, PoseError> + Send + Sync;

/// A vertex colour or attribute of one shape, which is one of the meshes that an object consists of.
pub struct Primvar {
    pub(crate) name: String,
    /// How many numbers each point has, such as 3 for an RGB colour.
    pub(crate) width: usize,
    pub(crate) is_color: bool,
    read: Box<ReadValues>,
    values: OnceLock<Result<Vec<f32>, PoseError>>,
}

impl Primvar {
    /// Makes a primvar that calls `read` on first use. That must return `width` numbers for each of the shape's points.
    pub fn new(
        name: &str,
        width: usize,
        is_color: bool,
        read: impl Fn() -> Result<Vec<f32>, PoseError> + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), width, is_color, read: Box::new(read), values: OnceLock::new() })
    }

    /// Makes a primvar from values that are already in memory: `width` numbers for each of the shape's points.
    pub fn loaded(name: &str, width: usize, is_color: bool, values: Vec<f32>) -> Arc<Self> {
        // This function is never called, because the values are already set.
        let read = Box::new(|| Ok(Vec::new()));
        Arc::new(Self { name: name.to_owned(), width, is_color, read, values: OnceLock::from(Ok(values)) })
    }

    /// Converts values at the corners of faces into values at points, by taking the mean of the corners on each point.
    ///
    /// `corners` gives the index of each corner's point, and the corner's `width` numbers. Unused points get zeros.
    pub fn at_points<'a>(
        point_count: usize,
        width: usize,
        corners: impl Iterator<Item = (u32, &'a [f32])>,
    ) -> Vec<f32> {
        let mut means = vec![0.0; point_count * width];
        let mut corner_counts = vec![0.0_f32; point_count];
        for (point, values) in corners {
            let point = point as usize;
            corner_counts[point] += 1.0;
            let point_means = &mut means[point * width..(point + 1) * width];
            for (mean, value) in point_means.iter_mut().zip(values) {
                *mean += (value - *mean) / corner_counts[point];
            }
        }
        means
    }

    /// Returns the numbers of one point after another, and reads them on first use.
    pub(crate) fn values(&self) -> Result<&[f32], PoseError> {
        match self.values.get_or_init(&self.read) {
            Ok(values) => Ok(values),
            Err(error) => Err(error.clone()),
        }
    }

    /// Compares the primvar's name with another. Case and leading underscores are ignored, because exporters change the
    /// case, and glTF puts an underscore before the name of a custom attribute.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.name.trim_start_matches('_').eq_ignore_ascii_case(name.trim_start_matches('_'))
    }
}

impl std::fmt::Debug for Primvar {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Primvar").field(&self.name).finish()
    }
}
