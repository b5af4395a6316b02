//! Prepares one sample of each kind of shape in an Alembic cache: curves, their carrier, tubes and the lamp.
//!
//! The *carrier* is a mesh with no area that takes the attributes of curves into Blender as UV maps. The *lamp* is a
//! mesh with no area that has one triangle for each *glow*, a ball of light inside a cloud. Attributes are what Alembic
//! calls parameters. All positions are turned to be Y-up.

use alembic_ogawa::write::{self, CurvesSample, Param, PolyMeshSample, PreparedCurves, PreparedMesh, Values, Vertices};
use alembic_ogawa::{Result, Scope};
use fulmen_geo::{Attribute, Column, Curves, Tubes, Up};

use super::uv_maps::{MapIndices, attribute_maps, uv_param};
use crate::write::convert::{FaceList, gather, gather_colours, largest_radius, to_file_axes};
use crate::write::header::{Header, OutputStream};
use crate::write::lamp::LampMesh;

pub type OutputArchive<'a> = write::ArchiveWriter<Box<dyn OutputStream + 'a>>;

/// Ends the names of the tubes' UV maps, because the tubes also hold each attribute under its name with no suffix.
const UV_MAP_SUFFIX: &str = "_uv";
/// The name under which Houdini and most renderers look for a colour.
const USUAL_COLOUR_NAME: &str = "Cd";

pub fn curves_sample(curves: &Curves, header: &Header) -> Result<PreparedCurves<'static>> {
    let mut params = Vec::new();
    for attribute in header.curve_attributes() {
        add_param(&mut params, attribute, curve_param(curves, attribute));
    }
    let vertices = Vertices {
        positions: &to_file_axes(Up::Y, &curves.points),
        velocities: &to_file_axes(Up::Y, &curves.velocities),
        margin: largest_radius(curves),
        params: &params,
    };
    let counts = bytemuck::cast_slice(&curves.counts);
    let widths = Some(curve_param(curves, Attribute::Width));
    Ok(CurvesSample { vertices, counts, widths, ..CurvesSample::default() }.prepare()?.detached())
}

/// An attribute of curves, with a value for each point or for each curve.
fn curve_param(curves: &Curves, attribute: Attribute) -> Param<'_> {
    match curves.column(attribute) {
        Column::Point(values) => Param::new(Scope::Vertex, Values::new(values)),
        Column::Curve(values) => Param::new(Scope::Uniform, Values::new(values)),
        Column::Colour(colours) => colour_param(Values::new::<[f32; 3]>(bytemuck::cast_slice(colours))),
    }
}

fn colour_param(values: Values<'_>) -> Param<'_> {
    Param { interpretation: "rgb", ..Param::new(Scope::Vertex, values) }
}

/// Adds an attribute under its own name. The colour is added under its usual name too, and the file stores it once.
fn add_param<'a>(params: &mut Vec<(&str, Param<'a>)>, attribute: Attribute, param: Param<'a>) {
    if attribute == Attribute::Color {
        params.push((USUAL_COLOUR_NAME, param.clone()));
    }
    params.push((attribute.name(), param));
}

/// A vertex for each point of the curves. All of them are at the first point, so that nothing can show.
pub fn carrier_sample(curves: &Curves, header: &Header) -> Result<PreparedMesh<'static>> {
    // A mesh needs a triangle, so if the curves have only two points, the second is used twice.
    let point_count = curves.points.len() as u32;
    let point_of_vertex: Vec<_> = (0..point_count.max(3)).map(|vertex| vertex.min(point_count - 1)).collect();

    let indices = MapIndices::new(curves, &point_of_vertex);
    let maps = attribute_maps(curves, &header.attributes);
    let params: Vec<_> = maps.iter().map(|map| (map.name, indices.param(map))).collect();
    let vertices = Vertices {
        positions: &vec![Up::Y.from_world_f32(curves.points[0]).to_array(); point_of_vertex.len()],
        velocities: &to_file_axes(Up::Y, &gather(&curves.velocities, &point_of_vertex)),
        margin: 0.0,
        params: &params,
    };
    let faces = FaceList::using_every_vertex(point_of_vertex.len());
    mesh_sample(faces, PolyMeshSample { vertices, ..PolyMeshSample::default() })
}

/// The `tubes` that were made from `curves`. Each attribute is held under its own name, and again as a UV map.
pub fn tubes_sample(tubes: &Tubes, curves: &Curves, header: &Header) -> Result<PreparedMesh<'static>> {
    // The plain attributes have a value for each vertex and no indices, because Maya's importer skips indexed ones.
    let mut params = Vec::new();
    let curve_of_vertex = gather(&curves.owners(), &tubes.sources);
    for &attribute in &header.attributes {
        let param = match curves.column(attribute) {
            Column::Point(values) => Param::new(Scope::Vertex, Values::copied(&gather(values, &tubes.sources))),
            Column::Curve(values) => Param::new(Scope::Vertex, Values::copied(&gather(values, &curve_of_vertex))),
            Column::Colour(colours) => colour_param(Values::copied(&gather_colours(colours, &tubes.sources))),
        };
        add_param(&mut params, attribute, param);
    }

    // The UV maps are for Blender, which drops the plain attributes.
    let indices = MapIndices::new(curves, &tubes.sources);
    let maps = attribute_maps(curves, &header.attributes);
    let map_names: Vec<_> = maps.iter().map(|map| format!("{}{UV_MAP_SUFFIX}", map.name)).collect();
    for (name, map) in map_names.iter().zip(&maps) {
        params.push((name.as_str(), indices.param(map)));
    }

    let vertices = Vertices {
        positions: &to_file_axes(Up::Y, &tubes.points),
        velocities: &to_file_axes(Up::Y, &gather(&curves.velocities, &tubes.sources)),
        margin: 0.0,
        params: &params,
    };
    let uv_indices = identity_indices(tubes.uvs.len());
    let uvs = Some(uv_param(bytemuck::cast_slice(&tubes.uvs), Values::new(&uv_indices)));
    let normal_vectors = if header.normals { Some(to_file_axes(Up::Y, &tubes.normals)) } else { None };
    let normals = normal_vectors
        .as_ref()
        .map(|vectors| Param { interpretation: "normal", ..Param::new(Scope::Vertex, Values::new(vectors)) });

    // Alembic's faces run clockwise, so the whole list is reversed. The faces of the carrier and the lamp are not
    // reversed, since they have no area. Their corners must stay in the order of their vertices: Maya takes a map that
    // has as many values as there are corners to be for the corners, whatever its scope.
    let mut faces = FaceList::of_tubes(tubes);
    faces.counts.reverse();
    faces.corners.reverse();
    mesh_sample(faces, PolyMeshSample { vertices, uvs, normals, ..PolyMeshSample::default() })
}

/// The lamp's glows. Their brightness and radius are also U and V of a map, for Blender.
pub fn lamp_sample(lamp: &LampMesh) -> Result<PreparedMesh<'static>> {
    let pairs: Vec<_> =
        lamp.brightness.iter().zip(&lamp.radius).map(|(&brightness, &radius)| [brightness, radius]).collect();
    let uv_indices = identity_indices(pairs.len());
    let params = [
        ("brightness", Param::new(Scope::Vertex, Values::new(&lamp.brightness))),
        ("radius", Param::new(Scope::Vertex, Values::new(&lamp.radius))),
        ("glow", uv_param(&pairs, Values::new(&uv_indices))),
    ];
    let vertices = Vertices { positions: &to_file_axes(Up::Y, &lamp.points), params: &params, ..Vertices::default() };
    let faces = FaceList::using_every_vertex(lamp.points.len());
    mesh_sample(faces, PolyMeshSample { vertices, ..PolyMeshSample::default() })
}

/// The indices 0, 1, 2 and so on, for a UV map that has a pair of its own for each vertex.
fn identity_indices(count: usize) -> Vec<u32> {
    (0..count as u32).collect()
}

fn mesh_sample(faces: FaceList, sample: PolyMeshSample) -> Result<PreparedMesh<'static>> {
    Ok(PolyMeshSample { counts: &faces.counts, indices: &faces.corners, ..sample }.prepare()?.detached())
}
