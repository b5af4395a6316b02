//! Converts frames, events and pictures into plain Python values, which the package's `_results.py` wraps in classes.
//!
//! Fulmen's world is Z-up, so every position and direction is turned back into the axes of the user's scene. An array
//! is handed over as a pair of its NumPy type and its bytes, so that this crate does not depend on NumPy.
//!
//! A *layer* is the curves and lights of one lightning effect on one frame.

use fulmen::{Attribute, Column, Event, Image, Layer};
use fulmen_geo::{Tubes, Up};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};

/// The name of a NumPy type, and the bytes of an array of that type.
pub type NumpyArray<'py> = (&'static str, Bound<'py, PyByteArray>);

fn array<'py, T: bytemuck::Pod>(py: Python<'py>, numpy_type: &'static str, values: &[T]) -> NumpyArray<'py> {
    (numpy_type, PyByteArray::new(py, bytemuck::cast_slice(values)))
}

/// The fields of a `fulmen.Layer`.
pub fn layer<'py>(py: Python<'py>, layer: &Layer, up: Up) -> PyResult<Bound<'py, PyDict>> {
    let curves = &layer.curves;
    let points: Vec<_> = (0..curves.points.len()).map(|point| up.from_world(curves.world(point))).collect();
    let velocities: Vec<_> = curves.velocities.iter().map(|&velocity| up.from_world_f32(velocity)).collect();
    let mut lights = Vec::new();
    for light in &layer.lights {
        lights.push((up.from_world(light.position).to_array(), light.radius, light.brightness));
    }
    let attributes = PyDict::new(py);
    for attribute in Attribute::ALL {
        let values = match curves.column(attribute) {
            Column::Point(values) => array(py, "float32", values),
            Column::Curve(values) => array(py, "int32", values),
            Column::Colour(colours) => array(py, "float32", colours),
        };
        attributes.set_item(attribute.name(), values)?;
    }
    let colours = PyDict::new(py);
    colours.set_item("core", <(f32, f32, f32)>::from(layer.colours.core))?;
    colours.set_item("corona", <(f32, f32, f32)>::from(layer.colours.corona))?;
    colours.set_item("halo", <(f32, f32, f32)>::from(layer.colours.halo))?;

    let fields = PyDict::new(py);
    fields.set_item("name", &layer.name)?;
    fields.set_item("points", array(py, "float64", &points))?;
    fields.set_item("velocities", array(py, "float32", &velocities))?;
    fields.set_item("counts", array(py, "int32", &curves.counts))?;
    fields.set_item("attributes", attributes)?;
    fields.set_item("lights", lights)?;
    fields.set_item("flash", layer.flash)?;
    fields.set_item("colours", colours)?;
    Ok(fields)
}

/// The fields of a `fulmen.Layer`, with the arrays of the mesh round its curves under the name `tubes`.
pub fn tubes<'py>(py: Python<'py>, layer: &Layer, tubes: &Tubes, up: Up) -> PyResult<Bound<'py, PyDict>> {
    let origin = layer.curves.origin;
    let points: Vec<_> = tubes.points.iter().map(|point| up.from_world(origin + point.as_dvec3())).collect();
    let normals: Vec<_> = tubes.normals.iter().map(|&normal| up.from_world_f32(normal)).collect();
    let arrays = PyDict::new(py);
    arrays.set_item("points", array(py, "float64", &points))?;
    arrays.set_item("triangles", array(py, "int32", &tubes.triangulated()))?;
    arrays.set_item("normals", array(py, "float32", &normals))?;
    arrays.set_item("uvs", array(py, "float32", &tubes.uvs))?;
    // For each vertex, this is the index of the curves' point that it surrounds.
    arrays.set_item("sources", array(py, "int32", &tubes.sources))?;

    let fields = self::layer(py, layer, up)?;
    fields.set_item("tubes", arrays)?;
    Ok(fields)
}

/// The fields of a `fulmen.Event`.
pub fn event<'py>(py: Python<'py>, event: &Event, up: Up) -> PyResult<Bound<'py, PyDict>> {
    let in_scene_axes = |vector| <(f64, f64, f64)>::from(up.from_world(vector));
    let fields = PyDict::new(py);
    fields.set_item("effect", &event.effect)?;
    fields.set_item("strike_id", event.strike_id)?;
    fields.set_item("kind", format!("{:?}", event.kind).to_lowercase())?;
    fields.set_item("time", event.time)?;
    fields.set_item("frame", event.frame)?;
    fields.set_item("position", in_scene_axes(event.position))?;
    fields.set_item("normal", event.normal.map(in_scene_axes))?;
    fields.set_item("object", &event.object)?;
    fields.set_item("strength", event.strength)?;
    fields.set_item("thunder_delay", event.thunder_delay)?;
    fields.set_item("sustained", event.burn.is_some())?;
    fields.set_item("last_frame", event.burn.and_then(|burn| burn.last_frame))?;
    Ok(fields)
}

/// The red, green and blue of every pixel of an image, row after row from the top.
pub fn pixels<'py>(py: Python<'py>, image: &Image) -> NumpyArray<'py> {
    array(py, "float32", image.pixels())
}
