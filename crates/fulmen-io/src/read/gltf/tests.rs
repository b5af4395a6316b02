//! Tests of reading what the glTF specification and its extensions allow, though few exporters write it.

use base64::Engine;
use glam::DVec3;
use serde_json::{Value, json};

use super::*;
use crate::read::hierarchy::{ClipTime, Placed, Placement};

/// A triangle on node 0. For animations, accessor 1 holds the times 0 and 1, accessor 2 the first two corners, and
/// accessor 3 the bytes 0 and 128.
fn triangle() -> Value {
    let numbers: [f32; 9] = [0., 0., 0., 1., 0., 0., 0., 1., 0.];
    let data = base64::engine::general_purpose::STANDARD.encode(bytemuck::cast_slice(&numbers));
    let accessors = [(0, 5126, 3, "VEC3"), (8, 5126, 2, "SCALAR"), (0, 5126, 2, "VEC3"), (13, 5121, 2, "SCALAR")];
    json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "byteLength": 36, "uri": format!("data:application/gltf-buffer;base64,{data}") }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "accessors": accessors.map(|(at, component, count, shape)| {
            json!({ "bufferView": 0, "byteOffset": at, "componentType": component, "count": count, "type": shape })
        }),
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 4 }] }],
        "nodes": [{ "mesh": 0 }],
        "scenes": [{ "nodes": [0] }],
    })
}

/// The triangle's placement and its second corner.
fn at(document: &Value, seconds: f64) -> Loaded<(Placement, DVec3)> {
    let evaluator = read(document.to_string().as_bytes(), "a.gltf".as_ref(), &mut Vec::new())?.evaluator;
    let time = ClipTime { seconds, clip: None };
    Ok((evaluator.place(0, time)?, evaluator.geometry(0, time, &Placed::default())?.unwrap().movable_points()[1]))
}

fn corner(document: &Value) -> Parsed<DVec3> {
    at(document, 0.0).map(|(_, corner)| corner).map_err(|fault| fault.cause)
}

#[test]
fn optional_compression_is_read_from_its_plain_copy() {
    let mut document = triangle();
    let draco = json!({ "bufferView": 0, "attributes": { "POSITION": 0 } });
    document["meshes"][0]["primitives"][0]["extensions"] = json!({ "KHR_draco_mesh_compression": draco });
    assert_eq!(corner(&document), Ok(DVec3::X));
    document["accessors"][0]["bufferView"].take();
    assert!(corner(&document).unwrap_err().contains("Draco"));
}

#[test]
fn a_later_version_is_read_unless_it_is_needed() {
    let mut document = triangle();
    document["asset"] = json!({ "version": "2.1", "minVersion": "2.0" });
    assert_eq!(corner(&document), Ok(DVec3::X));
    document["asset"]["minVersion"] = json!("2.1");
    assert!(corner(&document).unwrap_err().contains("needs glTF \"2.1\""));
}

#[test]
fn integers_may_be_written_as_floats() {
    fn floated(value: &mut Value) {
        match value {
            Value::Number(_) => *value = value.as_f64().into(),
            Value::Array(items) => items.iter_mut().for_each(floated),
            Value::Object(members) => members.values_mut().for_each(floated),
            _ => {}
        }
    }
    let mut document = triangle();
    floated(&mut document);
    assert_eq!(corner(&document), Ok(DVec3::X));
    document["nodes"][0]["mesh"] = json!(0.5);
    assert!(corner(&document).unwrap_err().contains("not 0.5"));
}

#[test]
fn pointers_move_and_show_a_hidden_node() {
    let mut document = triangle();
    document["nodes"][0]["extensions"] = json!({ "KHR_node_visibility": { "visible": false } });
    assert_eq!(at(&document, 1.0).unwrap().0.visible, Some(false));

    let channel = |sampler: usize, property: &str| {
        let extensions = json!({ "KHR_animation_pointer": { "pointer": format!("/nodes/0/{property}") } });
        json!({ "sampler": sampler, "target": { "path": "pointer", "extensions": extensions } })
    };
    document["animations"] = json!([{
        "samplers": [{ "input": 1, "output": 2 }, { "input": 1, "output": 3, "interpolation": "STEP" }],
        "channels": [channel(0, "translation"), channel(1, "extensions/KHR_node_visibility/visible")],
    }]);
    let places = [0.5, 1.0].map(|seconds| at(&document, seconds).unwrap().0);
    assert_eq!(places.map(|place| (place.visible, place.matrix.translation.x)), [(Some(false), 0.5), (None, 1.0)]);
}
