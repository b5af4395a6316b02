//! This module reads the curves of an Alembic cache that Fulmen baked, with their attributes, so that the cache can be
//! used as an input. Alembic calls an attribute a *parameter*, and Fulmen calls its list of values a *column*.

use alembic_ogawa::Element;
use alembic_ogawa::read::{CurvesReader, ParamReader};
use fulmen_geo::{Attribute, ColumnMut, Curves};
use glam::Vec3;

use crate::read::baked::{check_column, restore};
use crate::read::error::Loaded;
use crate::read::geometry::{Geometry, within_limit};

/// Reads the last sample at or before a time. Two samples are never blended, because the points of different frames
/// do not correspond.
pub fn read(reader: &CurvesReader, seconds: f64) -> Loaded<Geometry> {
    let sample = reader.at(seconds)?;
    within_limit(sample.positions.len(), "points")?;
    let mut curves = Curves { counts: sample.counts, points: to_vectors(sample.positions), ..Curves::default() };
    let mut missing = Vec::new();
    for attribute in Attribute::ALL {
        match reader.shape.param(attribute.name())? {
            Some(param) => {
                fill_column(&mut curves, attribute, &param, seconds).map_err(|fault| fault.within(attribute.name()))?;
            }
            None => missing.push(attribute),
        }
    }
    let velocities = to_vectors(reader.shape.velocities(seconds)?);
    Ok(restore(curves, velocities, &missing)?)
}

fn to_vectors(arrays: Vec<[f32; 3]>) -> Vec<Vec3> {
    arrays.into_iter().map(Vec3::from).collect()
}

fn fill_column(curves: &mut Curves, attribute: Attribute, param: &ParamReader, seconds: f64) -> Loaded<()> {
    let expected_count = curves.count(attribute.scope());
    match curves.column_mut(attribute) {
        ColumnMut::Point(values) => *values = read_column(param, seconds, expected_count)?,
        ColumnMut::Curve(values) => *values = read_column(param, seconds, expected_count)?,
        ColumnMut::Colour(colours) => {
            let components = param.at::<[f32; 3]>(seconds)?;
            check_column(components.as_flattened(), 3 * expected_count)?;
            *colours = to_vectors(components);
        }
    }
    Ok(())
}

fn read_column<T: Element + Into<f64>>(param: &ParamReader, seconds: f64, expected_count: usize) -> Loaded<Vec<T>> {
    let values = param.at::<T>(seconds)?;
    check_column(&values, expected_count)?;
    Ok(values)
}
