//! This module does the part of writing a shape's sample that needs no archive: it checks the sample, bounds it and
//! hashes its arrays.
//!
//! That is about half of the work. The samples of an archive must be written in order, but many threads can prepare
//! them. A *parameter* is Alembic's word for an attribute.

use std::marker::PhantomData;

use super::bounds::bounding_box;
use super::{CurvesSample, Param, PolyMeshSample, Values, Vertices};
use crate::error::invalid;
use crate::{DataType, Metadata, Result, Scope};

/// The name of the property that holds the degree and basis of curves, and whether they are closed.
pub(super) const CURVE_FORM: &str = "curveBasisAndType";

/// A prepared sample of a set of curves.
pub type PreparedCurves<'a> = PreparedSample<'a, CurvesSample<'static>>;
/// A prepared sample of a polygon mesh.
pub type PreparedMesh<'a> = PreparedSample<'a, PolyMeshSample<'static>>;

/// A sample of a shape, as the arrays that the file stores. `S` is the type of sample that it was made from.
#[derive(Debug)]
pub struct PreparedSample<'a, S> {
    /// The standard properties that say how the points are joined, each with its name.
    pub(super) topology: Vec<(&'static str, Values<'a>)>,
    pub(super) positions: Values<'a>,
    /// It is empty if the sample has none.
    pub(super) velocities: Values<'a>,
    /// The least and greatest corners of the box round the shape, if it has any points.
    pub(super) bounds: Option<[f64; 6]>,
    pub(super) params: Vec<PreparedParam<'a>>,
    sample_type: PhantomData<fn(S)>,
}

#[derive(Debug)]
pub(super) struct PreparedParam<'a> {
    pub name: String,
    /// Whether it is a standard part of the schema, as widths and normals are.
    pub is_standard: bool,
    scope: Scope,
    interpretation: String,
    pub values: Values<'a>,
    pub indices: Option<Values<'a>>,
}

impl<'a> PreparedParam<'a> {
    fn new(name: &str, param: &Param<'a>, is_standard: bool) -> Self {
        let Param { scope, interpretation, values, indices } = param.clone();
        Self { name: name.to_owned(), is_standard, scope, interpretation: interpretation.to_owned(), values, indices }
    }

    pub fn metadata(&self) -> Result<Metadata> {
        let DataType { pod, extent } = self.values.data_type;
        Metadata::new([
            ("arrayExtent", "1"),
            ("geoScope", self.scope.code()),
            ("interpretation", &self.interpretation),
            ("isGeomParam", "true"),
            ("podExtent", &extent.to_string()),
            ("podName", pod.name()),
        ])
    }
}

impl<'a> CurvesSample<'a> {
    /// Checks and bounds the sample.
    pub fn prepare(&self) -> Result<PreparedCurves<'a>> {
        expect_count("points in the curves", total(self.counts), self.vertices.positions.len())?;
        let topology =
            vec![("nVertices", Values::new(self.counts)), (CURVE_FORM, Values::copied(&[self.form.to_bytes()]))];
        PreparedSample::new(topology, &self.vertices, &[("width", &self.widths)])
    }
}

impl<'a> PolyMeshSample<'a> {
    /// Checks and bounds the sample.
    pub fn prepare(&self) -> Result<PreparedMesh<'a>> {
        expect_count("corners in the faces", total(self.counts), self.indices.len())?;
        let topology = vec![(".faceIndices", Values::new(self.indices)), (".faceCounts", Values::new(self.counts))];
        PreparedSample::new(topology, &self.vertices, &[("uv", &self.uvs), ("N", &self.normals)])
    }
}

impl<'a, S> PreparedSample<'a, S> {
    fn new(
        topology: Vec<(&'static str, Values<'a>)>,
        vertices: &Vertices<'a>,
        standard_params: &[(&str, &Option<Param<'a>>)],
    ) -> Result<Self> {
        if !vertices.velocities.is_empty() {
            expect_count("velocities", vertices.velocities.len() as i64, vertices.positions.len())?;
        }
        let mut params = Vec::new();
        for (name, param) in standard_params {
            params.extend(param.as_ref().map(|param| PreparedParam::new(name, param, true)));
        }
        params.extend(vertices.params.iter().map(|(name, param)| PreparedParam::new(name, param, false)));
        Ok(Self {
            topology,
            positions: Values::new(vertices.positions),
            velocities: Values::new(vertices.velocities),
            bounds: bounding_box(vertices.positions, vertices.margin),
            params,
            sample_type: PhantomData,
        })
    }

    /// Hashes the arrays and copies those that are borrowed, so that another thread can write the sample later.
    pub fn detached(self) -> PreparedSample<'static, S> {
        Values::hash_during(self.param_arrays(), || self.param_arrays().for_each(|values| _ = values.digest()));
        let detach_param = |param: PreparedParam<'a>| PreparedParam {
            name: param.name,
            is_standard: param.is_standard,
            scope: param.scope,
            interpretation: param.interpretation,
            values: param.values.detached(),
            indices: param.indices.map(Values::detached),
        };
        PreparedSample {
            topology: self.topology.into_iter().map(|(name, values)| (name, values.detached())).collect(),
            positions: self.positions.detached(),
            velocities: self.velocities.detached(),
            bounds: self.bounds,
            params: self.params.into_iter().map(detach_param).collect(),
            sample_type: PhantomData,
        }
    }

    /// Moves all the points to one place.
    pub fn move_all_points_to(&mut self, position: [f32; 3]) {
        self.positions = Values::copied(&vec![position; self.positions.len]);
        self.bounds = self.bounds.and(bounding_box(&[position], 0.0));
    }

    /// The values and the indices of all the parameters.
    pub(super) fn param_arrays(&self) -> impl Iterator<Item = &Values<'a>> {
        self.params.iter().flat_map(|param| std::iter::once(&param.values).chain(&param.indices))
    }
}

fn total(counts: &[i32]) -> i64 {
    counts.iter().map(|&count| i64::from(count)).sum()
}

/// Refuses a sample whose arrays do not agree in length. `things` is a plural noun for what was counted.
fn expect_count(things: &str, found: i64, expected: usize) -> Result<()> {
    if found != expected as i64 {
        return Err(invalid(format!("there are {found} {things}, not {expected}")));
    }
    Ok(())
}
