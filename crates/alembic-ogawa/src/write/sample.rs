//! This module defines what a caller gives for one sample of a set of curves or of a mesh.
//!
//! A *parameter* is Alembic's word for an attribute.

use super::Values;
use crate::{CurveForm, Scope};

/// One sample of a geometry parameter, which applications call an attribute.
#[derive(Clone, Debug)]
pub struct Param<'a> {
    /// Which parts of the shape have a value, or an index if the parameter is indexed.
    pub scope: Scope,
    /// What the values mean: `point`, `vector`, `normal`, `rgb` and so on, or empty for plain numbers. Readers take a
    /// `vector` of two numbers as a UV set.
    pub interpretation: &'a str,
    /// The values.
    pub values: Values<'a>,
    /// Indices into the values, as `u32`. A parameter must have indices in every sample or in none.
    pub indices: Option<Values<'a>>,
}

impl<'a> Param<'a> {
    /// Makes a parameter of plain numbers or strings, without indices.
    pub fn new(scope: Scope, values: Values<'a>) -> Self {
        Self { scope, interpretation: "", values, indices: None }
    }
}

/// The part of a sample that curves and meshes have in common.
#[derive(Clone, Debug, Default)]
pub struct Vertices<'a> {
    /// The points, in the space of the parent object.
    pub positions: &'a [[f32; 3]],
    /// The velocity of each point in units per second, or an empty list.
    pub velocities: &'a [[f32; 3]],
    /// How far the shape reaches beyond its points, such as the largest radius of a curve. It widens the bounds.
    pub margin: f32,
    /// The parameters, each with its name. A parameter that a sample leaves out is empty in that sample.
    pub params: &'a [(&'a str, Param<'a>)],
}

/// One sample for a [`CurvesWriter`].
#[derive(Clone, Debug, Default)]
pub struct CurvesSample<'a> {
    /// The points of all the curves, one curve after another.
    pub vertices: Vertices<'a>,
    /// The number of points in each curve.
    pub counts: &'a [i32],
    /// The degree and basis of the curves, and whether they are closed.
    pub form: CurveForm,
    /// The diameters of the curves.
    pub widths: Option<Param<'a>>,
}

/// One sample for a [`PolyMeshWriter`].
#[derive(Clone, Debug, Default)]
pub struct PolyMeshSample<'a> {
    /// The points that `indices` refers to.
    pub vertices: Vertices<'a>,
    /// The number of corners in each face.
    pub counts: &'a [i32],
    /// The corners of one face after another, clockwise when seen from outside.
    pub indices: &'a [i32],
    /// The main UV set.
    pub uvs: Option<Param<'a>>,
    /// The normals, which point outwards.
    pub normals: Option<Param<'a>>,
}
