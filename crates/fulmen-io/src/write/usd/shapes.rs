//! The USD attributes of an effect's curves, its tubes and its lamp on one frame.
//!
//! The *lamp* is a mesh with no area, which has one triangle for each *glow*, a ball of light inside a cloud. Fulmen's
//! own attributes, such as `energy` (a point's share of the current), become primvars. Each frame is written with one
//! time sample at its start and one at its end.

use fulmen_geo::{Attribute, Colours, Column, Curves, Tubes, Up};
use glam::{DVec3, Vec3};

use super::layer::OutputValue;
use super::material::{emission_levels, emission_primvars};
use super::track::{FrameAttribute, VELOCITIES};
use crate::write::convert::{FaceList, gather, gather_colours, largest_radius, to_file_axes};
use crate::write::header::Header;
use crate::write::lamp::LampMesh;

/// USD's interpolation for a primvar that has a value for each point.
const PER_POINT: &str = "vertex";

/// USD's interpolation for a primvar that has a value for each curve.
const PER_CURVE: &str = "uniform";

/// The primvar in which every USD application looks for a colour.
const DISPLAY_COLOUR: &str = "displayColor";

/// The seconds from a frame's own time to its two time samples. `start` is negative, and both are 0 in a scene with no
/// animation.
#[derive(Clone, Copy, Default)]
pub struct SampleOffsets {
    pub start: f32,
    pub end: f32,
}

/// The points of a shape at the frame's own time.
struct ShapePoints<'a> {
    positions: &'a [Vec3],
    /// In scene units a second. It is empty if the points do not move.
    velocities: &'a [Vec3],
    /// How far the shape reaches beyond its points.
    margin: f32,
}

pub fn curve_attributes(
    curves: &Curves,
    colours: &Colours,
    header: &Header,
    offsets: SampleOffsets,
) -> Vec<FrameAttribute> {
    let mut attributes = transform_attributes(curves.origin, 1.0, header.up);
    let points =
        ShapePoints { positions: &curves.points, velocities: &curves.velocities, margin: largest_radius(curves) };
    attributes.extend(point_attributes(points, offsets, header.up));

    let counts = OutputValue::IntArray(bytemuck::cast_slice(&curves.counts).into());
    attributes.push(FrameAttribute::new("int[]", "curveVertexCounts", counts));
    let widths = OutputValue::FloatArray(curves.width.clone());
    attributes.push(FrameAttribute::new("float[]", "widths", widths).with_interpolation(PER_POINT));
    for attribute in header.curve_attributes() {
        attributes.push(match curves.column(attribute) {
            Column::Point(values) => float_primvar(attribute.name(), values.into()),
            Column::Curve(values) => int_primvar(attribute.name(), values.into(), PER_CURVE),
            Column::Colour(values) => colour_primvar(attribute.name(), bytemuck::cast_slice(values).into()),
        });
    }
    attributes.push(display_colour(bytemuck::cast_slice(&curves.color).into(), colours, header));
    attributes.extend(emission_primvars(emission_levels(curves), &curves.color, colours));
    attributes
}

/// Makes tubes round `curves`. Each vertex takes the attributes of the point and the curve that it was made from.
pub fn tube_attributes(
    curves: &Curves,
    colours: &Colours,
    header: &Header,
    offsets: SampleOffsets,
) -> Vec<FrameAttribute> {
    let tubes = Tubes::new(curves, header.sides);
    let point_of_vertex = &tubes.sources;
    let mut attributes = transform_attributes(curves.origin, 1.0, header.up);
    let velocities = gather(&curves.velocities, point_of_vertex);
    let points = ShapePoints { positions: &tubes.points, velocities: &velocities, margin: 0.0 };
    attributes.extend(point_attributes(points, offsets, header.up));
    attributes.extend(face_attributes(FaceList::of_tubes(&tubes)));

    let uvs = OutputValue::Float2Array(bytemuck::cast_slice(&tubes.uvs).into());
    attributes.push(FrameAttribute::new("texCoord2f[]", "primvars:st", uvs).with_interpolation(PER_POINT));
    if header.normals {
        let normals = OutputValue::Float3Array(to_file_axes(header.up, &tubes.normals));
        attributes.push(FrameAttribute::new("normal3f[]", "normals", normals).with_interpolation(PER_POINT));
    }
    let curve_of_vertex = gather(&curves.owners(), point_of_vertex);
    for &attribute in &header.attributes {
        attributes.push(match curves.column(attribute) {
            Column::Point(values) => float_primvar(attribute.name(), gather(values, point_of_vertex)),
            Column::Curve(values) => int_primvar(attribute.name(), gather(values, &curve_of_vertex), PER_POINT),
            Column::Colour(values) => colour_primvar(attribute.name(), gather_colours(values, point_of_vertex)),
        });
    }
    let vertex_colours = gather(&curves.color, point_of_vertex);
    attributes.push(display_colour(bytemuck::cast_slice(&vertex_colours).into(), colours, header));
    attributes.extend(emission_primvars(gather(&emission_levels(curves), point_of_vertex), &vertex_colours, colours));
    attributes
}

pub fn lamp_attributes(lamp: LampMesh, up: Up) -> Vec<FrameAttribute> {
    let mut attributes = transform_attributes(lamp.position, lamp.scale, up);
    let points = ShapePoints { positions: &lamp.points, velocities: &[], margin: 0.0 };
    attributes.extend(point_attributes(points, SampleOffsets::default(), up));
    attributes.extend(face_attributes(FaceList::using_every_vertex(lamp.points.len())));
    attributes.push(float_primvar("brightness", lamp.brightness));
    attributes.push(float_primvar("radius", lamp.radius));
    attributes
}

fn transform_attributes(position: DVec3, scale: f32, up: Up) -> Vec<FrameAttribute> {
    vec![
        FrameAttribute::new("double3", "xformOp:translate", OutputValue::Double3(up.from_world(position).to_array())),
        FrameAttribute::new("double3", "xformOp:scale", OutputValue::Double3([scale.into(); 3])),
    ]
}

/// A shape's extent, points and velocities.
fn point_attributes(points: ShapePoints, offsets: SampleOffsets, up: Up) -> [FrameAttribute; 3] {
    let velocities = OutputValue::Float3Array(to_file_axes(up, points.velocities));
    let mut velocities_attribute = FrameAttribute::new("vector3f[]", VELOCITIES, velocities);
    let start_positions;
    let mut end_positions = None;
    if points.velocities.is_empty() {
        start_positions = to_file_axes(up, points.positions);
    } else {
        // USD blends or extrapolates from the samples round a frame. So each sample has the points where they are at
        // its own time, and either method then gives the right place.
        start_positions = points.moved_by(offsets.start, up);
        end_positions = Some(points.moved_by(offsets.end, up));
        // USD uses velocities only if they are sampled at the same times as the points.
        velocities_attribute.end_value = Some(velocities_attribute.value.clone());
    }

    let all_positions = start_positions.iter().chain(end_positions.iter().flatten()).copied().map(Vec3::from);
    let low = all_positions.clone().reduce(Vec3::min).unwrap_or_default() - points.margin;
    let high = all_positions.reduce(Vec3::max).unwrap_or_default() + points.margin;
    let extent_attribute =
        FrameAttribute::new("float3[]", "extent", OutputValue::Float3Array(vec![low.into(), high.into()]));

    let mut points_attribute = FrameAttribute::new("point3f[]", "points", OutputValue::Float3Array(start_positions));
    points_attribute.end_value = end_positions.map(OutputValue::Float3Array);
    [extent_attribute, points_attribute, velocities_attribute]
}

impl ShapePoints<'_> {
    /// Where the points are after some seconds at their velocities, in the axes of a file with this up axis.
    fn moved_by(&self, seconds: f32, up: Up) -> Vec<[f32; 3]> {
        let moved =
            self.positions.iter().zip(self.velocities).map(|(&position, &velocity)| position + velocity * seconds);
        to_file_axes(up, &Vec::from_iter(moved))
    }
}

fn face_attributes(faces: FaceList) -> [FrameAttribute; 2] {
    [
        FrameAttribute::new("int[]", "faceVertexCounts", OutputValue::IntArray(faces.counts)),
        FrameAttribute::new("int[]", "faceVertexIndices", OutputValue::IntArray(faces.corners)),
    ]
}

/// A primvar with a float for each point.
fn float_primvar(name: &str, values: Vec<f32>) -> FrameAttribute {
    FrameAttribute::new("float[]", format!("primvars:{name}"), OutputValue::FloatArray(values))
        .with_interpolation(PER_POINT)
}

/// A primvar with a colour for each point.
fn colour_primvar(name: &str, values: Vec<[f32; 3]>) -> FrameAttribute {
    FrameAttribute::new("color3f[]", format!("primvars:{name}"), OutputValue::Float3Array(values))
        .with_interpolation(PER_POINT)
}

/// USD's usual primvar for colour. It has the colour of each vertex, or if the header leaves that attribute out, the
/// one colour of the effect's light.
fn display_colour(vertex_colours: Vec<[f32; 3]>, colours: &Colours, header: &Header) -> FrameAttribute {
    if header.attributes.contains(&Attribute::Color) {
        colour_primvar(DISPLAY_COLOUR, vertex_colours)
    } else {
        colour_primvar(DISPLAY_COLOUR, vec![colours.light().into()]).with_interpolation("constant")
    }
}

fn int_primvar(name: &str, values: Vec<i32>, interpolation: &'static str) -> FrameAttribute {
    FrameAttribute::new("int[]", format!("primvars:{name}"), OutputValue::IntArray(values))
        .with_interpolation(interpolation)
}
