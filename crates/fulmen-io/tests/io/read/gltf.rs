//! The corners of glTF that Blender's exports do not reach.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fulmen_geo::{Mask, Omission};
use fulmen_io::read::{Model, ReadOptions};
use meshoptimizer_rs::{Workspace, codec};
use serde_json::{Value, json};

use super::{area, assert_near, open, pose, refused, triangles};

/// Accessor 0 is a unit square as a strip, 1 the times 0 and 2, 2 the first two corners, and 3 six vectors.
pub fn document() -> Value {
    let numbers: [f32; 20] = [0., 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0., 4., 0., 0., 0., 0., 0., 0., 2.];
    let data = STANDARD.encode(bytemuck::cast_slice(&numbers));
    let accessor = |offset: usize, count: usize, kind: &str| json!({ "bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": count, "type": kind });
    json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "byteLength": 80, "uri": format!("data:application/octet-stream;base64,{data}") }],
        "bufferViews": [{ "buffer": 0, "byteLength": 80 }],
        "accessors": [accessor(0, 4, "VEC3"), accessor(72, 2, "SCALAR"), accessor(0, 2, "VEC3"), accessor(0, 6, "VEC3")],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "mode": 5, "material": 9 }] }],
        "nodes": [{ "name": "A", "mesh": 0 }, { "name": "B" }],
        "images": [{ "uri": "gone.png" }],
    })
}

/// The document with some values put in, each at a JSON pointer.
pub fn with(changes: &[(&str, Value)]) -> String {
    let mut document = document();
    for (pointer, value) in changes {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        document.pointer_mut(parent).unwrap()[key] = value.clone();
    }
    document.to_string()
}

fn clip(name: &str, node: usize, interpolation: &str) -> Value {
    let output = if interpolation == "CUBICSPLINE" { 3 } else { 2 };
    json!({
        "name": name,
        "samplers": [{ "input": 1, "output": output, "interpolation": interpolation }],
        "channels": [{ "sampler": 0, "target": { "node": node, "path": "translation" } }, { "sampler": 0, "target": { "path": "pointer" } }],
    })
}

#[test]
fn clips_of_different_objects_play_together_and_any_can_be_chosen() {
    let clips = json!([clip("step", 0, "STEP"), clip("cubic", 0, "CUBICSPLINE"), clip("linear", 1, "LINEAR")]);
    let model = open("a.gltf", with(&[("/animations", clips)])).unwrap();
    let place = |name, clip: Option<&str>, seconds| {
        let object = model.object(Some(name), &ReadOptions { clip: clip.map(Into::into), ..ReadOptions::default() });
        object.map(|object| object.pose(seconds).unwrap().pivot.translation)
    };
    assert_near(place("A", None, 1.9).unwrap(), [0.0; 3]);
    assert_near(place("A", None, 2.0).unwrap(), [1.0, 0.0, 0.0]);
    assert_near(place("B", None, 0.5).unwrap(), [0.25, 0.0, 0.0]);
    assert_near(place("B", Some("cubic"), 0.5).unwrap(), [0.0; 3]);
    // From (1, 0, 0), leaving along (0, 1, 0), to (4, 0, 0), arriving along (1, 1, 0).
    assert_near(place("A", Some("cubic"), 1.0).unwrap(), [2.25, 0.0, 0.0]);
    assert!(place("A", Some("run"), 0.0).unwrap_err().cause.ends_with("\"step\", \"cubic\", \"linear\""));
}

#[test]
fn strips_face_one_way_and_instances_are_placed() {
    let instancing = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 0 } } });
    let pose = pose(&open("a.gltf", with(&[("/nodes/0/extensions", instancing)])).unwrap(), Some("A"), 0.0);
    assert_eq!(area(&pose), 4.0);
    assert!(triangles(&pose).iter().all(|&[a, b, c]| (b - a).cross(c - a).y < 0.0));
    assert_near(triangles(&pose).concat().into_iter().reduce(glam::DVec3::max).unwrap(), [2.0, 0.0, 2.0]);
}

#[test]
fn a_sparse_morph_target_moves_only_its_point() {
    let indices = json!({ "bufferView": 0, "componentType": 5121 });
    let sparse = json!({ "count": 1, "indices": indices, "values": { "bufferView": 0, "byteOffset": 48 } });
    let text = with(&[
        ("/accessors/2/bufferView", Value::Null),
        ("/accessors/2/count", json!(4)),
        ("/accessors/2/sparse", sparse),
        ("/meshes/0/primitives/0/targets", json!([{ "POSITION": 2 }])),
        ("/nodes/0/weights", json!([-0.5])),
    ]);
    let [moved, still, _] = triangles(&pose(&open("a.gltf", text).unwrap(), None, 0.0))[0];
    assert_near(moved, [-2.0, 0.0, 0.0]);
    assert_near(still, [1.0, 0.0, 0.0]);
}

#[test]
fn what_is_outside_the_scene_counts_only_when_it_is_named() {
    let model = open("a.gltf", with(&[("/scenes", json!([{ "nodes": [1] }]))])).unwrap();
    assert_eq!([None, Some("A")].map(|name| area(&pose(&model, name, 0.0))), [0.0, 1.0]);
}

#[test]
fn a_buffer_beside_the_model_is_listed_and_a_missing_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let [model, buffer] = ["a.gltf", "é b.bin"].map(|name| folder.path().join(name));
    std::fs::write(&model, with(&[("/buffers/0/uri", json!("%C3%A9%20b.bin"))])).unwrap();
    assert!(Model::open(&model).unwrap_err().cause.contains("é b.bin"));
    std::fs::write(&buffer, [0; 80]).unwrap();
    assert_eq!(Model::open(&model).unwrap().files(), [model, buffer]);
}

#[test]
fn an_unknown_extension_is_refused_only_if_it_could_change_geometry() {
    refused("a.gltf", with(&[("/extensionsRequired", json!(["X_new"]))]), "X_new");
    open("a.gltf", with(&[("/extensionsRequired", json!(["KHR_texture_basisu"]))])).unwrap();
}

#[test]
fn gltf_1_is_refused_by_name() {
    for version in [json!("1.0"), json!(1)] {
        let old = json!({ "asset": { "version": version }, "scene": "main", "nodes": { "rock": {} } });
        refused("a.gltf", old.to_string(), "glTF 1.0");
    }
    refused("a.glb", b"glTF\x01\0\0\0\x16\0\0\0\x02\0\0\0\0\0\0\0{}", "glTF 1.0");
}

#[test]
fn a_damaged_mesh_spoils_only_the_selections_that_hold_it() {
    let mut document = document();
    document["meshes"].as_array_mut().unwrap().push(json!({ "primitives": [{ "attributes": { "POSITION": 9 } }] }));
    document["nodes"][1]["mesh"] = json!(1);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.gltf"), document.to_string()).unwrap();
    let model = Model::open(folder.path().join("a.gltf")).unwrap();
    assert_eq!(area(&pose(&model, Some("A"), 0.0)), 1.0);
    assert!(
        model.object(None, &ReadOptions::default()).err().unwrap().cause.contains("mesh 1: there is no accessor 9")
    );
}

#[test]
fn keys_move_a_node_that_has_a_matrix() {
    let doubled = json!([2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 9, 9, 9, 1]);
    let text = with(&[("/nodes/0/matrix", doubled), ("/animations", json!([clip("a", 0, "LINEAR")]))]);
    let pose = pose(&open("a.gltf", text).unwrap(), Some("A"), 1.0);
    assert_near(pose.pivot.translation, [0.5, 0.0, 0.0]);
    assert_eq!(area(&pose), 4.0);
}

#[test]
fn meshopt_views_are_unpacked() {
    let corners: [f32; 12] = [0., 0., 0., 3., 0., 0., 0., 1., 0., 3., 1., 0.];
    let (indices, workspace) = ([0, 1, 2, 2, 1, 3], &mut Workspace::default());
    let filtered = codec::encode_filter_exp(4, 12, 15, &corners, codec::ExpMode::Separate, workspace).unwrap();
    let as_triangles = codec::encode_index_buffer(&indices, Default::default(), workspace).unwrap();
    let as_sequence = codec::encode_index_sequence(&indices, Default::default(), workspace).unwrap();
    let cases = [
        ("EXT_meshopt_compression", 0, bytemuck::cast_slice(&corners), "NONE", as_triangles, "TRIANGLES"),
        ("KHR_meshopt_compression", 1, &filtered[..], "EXPONENTIAL", as_sequence, "INDICES"),
    ];
    for (extension, version, vertices, filter, indices, mode) in cases {
        let encoding = codec::VertexEncoding::new(version, 2).unwrap();
        let vertices = codec::encode_vertex_buffer(vertices, 4, 12, encoding, workspace).unwrap();
        let buffer = |bytes: &[u8]| json!({ "byteLength": bytes.len(), "uri": format!("data:;base64,{}", STANDARD.encode(bytes)) });
        let view = |buffer: usize, length: usize, stride: usize, count: usize, mode: &str, filter: &str| {
            let packed = json!({
                "buffer": buffer, "byteLength": length, "byteStride": stride, "count": count, "mode": mode, "filter": filter,
            });
            json!({ "buffer": 2, "byteLength": stride * count, "extensions": { extension: packed } })
        };
        let text = |cut: usize| {
            let views = [
                view(0, vertices.len() - cut, 12, 4, "ATTRIBUTES", filter),
                view(1, indices.len(), 2, 6, mode, "NONE"),
            ];
            with(&[
                ("/extensionsRequired", json!([extension])),
                ("/buffers", json!([buffer(&vertices), buffer(&indices), { "byteLength": 60, "uri": "gone.bin" }])),
                ("/bufferViews", json!(views)),
                (
                    "/accessors",
                    json!([document()["accessors"][0], { "bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR" }]),
                ),
                ("/meshes/0/primitives", json!([{ "attributes": { "POSITION": 0 }, "indices": 1 }])),
            ])
        };
        assert_eq!(area(&pose(&open("a.gltf", text(0)).unwrap(), None, 0.0)), 3.0);
        refused("a.gltf", text(9), "meshopt data cannot be decoded");
    }
}

/// A document whose node 1 has this camera, with the number at `pointer` going from 0.5 to 1.5 in two seconds.
fn with_animated_camera(camera: Value, pointer: &str) -> String {
    let mut document = document();
    let values = STANDARD.encode(bytemuck::cast_slice(&[0.5_f32, 1.5]));
    let lists = [
        ("buffers", json!({ "byteLength": 8, "uri": format!("data:application/octet-stream;base64,{values}") })),
        ("bufferViews", json!({ "buffer": 1, "byteLength": 8 })),
        ("accessors", json!({ "bufferView": 1, "componentType": 5126, "count": 2, "type": "SCALAR" })),
    ];
    for (list, item) in lists {
        document[list].as_array_mut().unwrap().push(item);
    }
    let target = json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": pointer } } });
    // An earlier clip moves the camera's node, which must not keep the lens's clip from playing.
    let lens_clip =
        json!({ "samplers": [{ "input": 1, "output": 4 }], "channels": [{ "sampler": 0, "target": target }] });
    document["animations"] = json!([clip("move", 1, "LINEAR"), lens_clip]);
    document["cameras"] = json!([camera]);
    document["nodes"][1]["camera"] = json!(0);
    document.to_string()
}

#[test]
fn pointers_animate_a_lens() {
    let lens_at_half_a_second = |camera: &Value, property: &str| {
        let model = open("a.gltf", with_animated_camera(camera.clone(), &format!("/cameras/0/{property}"))).unwrap();
        pose(&model, Some("B"), 0.5).camera.unwrap().lens
    };
    let perspective = json!({ "perspective": { "yfov": 0.2, "aspectRatio": 2 } });
    let zoomed = lens_at_half_a_second(&perspective, "perspective/yfov");
    let yfov = 2.0 * libm::atan(0.5 * zoomed.sensor.y / zoomed.focal_length.unwrap());
    assert!((yfov - 0.75).abs() < 1e-9, "{yfov}");
    assert_eq!(lens_at_half_a_second(&perspective, "perspective/aspectRatio").sensor.to_array(), [27.0, 36.0]);

    let orthographic = json!({ "orthographic": { "xmag": 4, "ymag": 3 } });
    assert_eq!(lens_at_half_a_second(&orthographic, "orthographic/xmag").sensor.to_array(), [1.5, 6.0]);
    assert_eq!(lens_at_half_a_second(&orthographic, "orthographic/ymag").sensor.to_array(), [8.0, 1.5]);
}

#[test]
fn a_camera_that_only_zooms_is_animated() {
    let camera = json!({ "perspective": { "yfov": 0.2 } });
    let mut document: Value = with_animated_camera(camera, "/cameras/0/perspective/yfov").parse().unwrap();
    document["animations"].as_array_mut().unwrap().remove(0);
    assert_eq!(open("a.gltf", document.to_string()).unwrap().describe().unwrap().seconds, Some([0.0, 2.0]));
}

#[test]
fn a_pointer_to_a_meshs_weights_is_refused() {
    refused("a.gltf", with_animated_camera(json!({}), "/meshes/0/weights"), "/meshes/0/weights");
}

#[test]
fn a_node_that_holds_another_file_is_unreadable_and_not_empty() {
    let model =
        open("a.gltf", with(&[("/asset/version", json!("2.1")), ("/nodes/1/externalAsset", json!(0))])).unwrap();
    let Some(Omission::Unreadable(cause)) = &pose(&model, None, 0.0).omitted else { panic!("nothing is omitted") };
    assert!(cause.contains("\"B\": it holds an externalAsset"), "{cause}");
    assert_eq!(pose(&model, Some("A"), 0.0).omitted, None);
}

#[test]
fn colours_under_meshopts_colour_filter_are_decoded() {
    // The filter stores luma, two signed chromas, and an alpha whose top bit marks the precision. By its specification,
    // red is Y + Co - Cg, green is Y + Cg, and blue is Y - Co - Cg.
    let filtered = [100, 50, 20, 255].repeat(4);
    let encoding = codec::VertexEncoding::new(1, 2).unwrap();
    let packed = codec::encode_vertex_buffer(&filtered, 4, 4, encoding, &mut Workspace::default()).unwrap();
    let meshopt = json!({
        "buffer": 1, "byteLength": packed.len(), "byteStride": 4, "count": 4, "mode": "ATTRIBUTES", "filter": "COLOR",
    });
    let uri = format!("data:application/octet-stream;base64,{}", STANDARD.encode(&packed));
    let mut document = document();
    let lists = [
        ("buffers", json!({ "byteLength": packed.len(), "uri": uri })),
        ("bufferViews", json!({ "buffer": 2, "byteLength": 16, "extensions": { "KHR_meshopt_compression": meshopt } })),
        (
            "accessors",
            json!({ "bufferView": 1, "componentType": 5121, "normalized": true, "count": 4, "type": "VEC4" }),
        ),
    ];
    for (list, item) in lists {
        document[list].as_array_mut().unwrap().push(item);
    }
    document["meshes"][0]["primitives"][0]["attributes"]["COLOR_0"] = json!(4);
    let pose = pose(&open("a.gltf", document.to_string()).unwrap(), None, 0.0);
    let byte_of = |mask: &str| (Mask::new(&pose, mask).unwrap().at_point(0, 3) * 255.0).round();
    assert_eq!(["COLOR_0.r", "COLOR_0.g", "COLOR_0.b"].map(byte_of), [130.0, 120.0, 30.0]);
}
