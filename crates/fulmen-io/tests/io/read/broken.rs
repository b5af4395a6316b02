//! Damaged and hostile files. `tests/sets/test_broken_models.py` holds the command to its limits of time and memory.

use std::fs;

use fulmen_io::read::{Model, ReadOptions};
use serde_json::json;

use super::gltf::with;
use super::{FORMATS, export, open, refused, uniform};

/// Whether the file is refused. If it is not, its geometry must be sound.
fn is_refused(name: &str, bytes: &[u8]) -> bool {
    let Ok(model) = open(name, bytes) else { return true };
    let Ok(pose) = model.object(None, &ReadOptions::default()).unwrap().pose(0.1) else { return true };
    assert!(pose.mesh.triangles().flatten().all(|at| at.is_finite()));
    assert!(pose.lines.iter().flatten().all(|at| at.is_finite()));
    false
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for format in FORMATS {
        let whole = fs::read(export(format)).unwrap();
        for length in (0..whole.len()).step_by(whole.len() / 150).chain([whole.len() - 1]) {
            // Nothing marks the end of an OBJ, and USD text may lack its last line break.
            let may_end = format == "obj" || (format == "usda" && whole[length..].trim_ascii().is_empty());
            assert!(is_refused(&format!("a.{format}"), &whole[..length]) || may_end, "{format} at {length}");
        }
    }
}

#[test]
fn changed_bytes_give_an_error_or_sound_geometry() {
    let mut random = uniform(3);
    for format in FORMATS {
        let whole = fs::read(export(format)).unwrap();
        let mut damaged = || {
            let mut bytes = whole.clone();
            for _ in 0..3 {
                bytes[(random() * whole.len() as f64) as usize] = b"\0\x7f\xff9-e"[(random() * 6.0) as usize];
            }
            is_refused(&format!("a.{format}"), &bytes)
        };
        assert!((0..300).filter(|_| damaged()).count() > 10, "{format}");
    }
}

#[test]
fn obj_errors_name_the_line() {
    let cases = [
        ("v 0 nan 0\nf 1 2 4", "line 5: vertex 4: the point (0e0, NaN, 0e0) is not finite"),
        ("v 1e39 0 0\nl 1 4", "is beyond"),
        ("v 0,5 0 0", "line 4: \"0,5\" is not a valid number"),
        ("v 0 0", "a number is missing"),
        ("f 1 2 4", "line 4: there is no vertex 4"),
        ("f 0 1 2", "no vertex 0"),
        ("f 1 2 -9223372036854775808", "no vertex"),
        ("", "no faces and no lines"),
        ("deg 2\ncurv 0 1 1 2 3\nparm u 0 0 1", "knots"),
        ("cstype bezier\ncurv 0 1 1 2 3\nparm u 0 1", "order"),
    ];
    for (line, words) in cases {
        refused("a.obj", format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{line}"), words);
    }
}

#[test]
fn ply_and_stl_claims_are_checked() {
    let ply = |vertices: &str, faces: &str, body: &str| {
        let point = "property float x\nproperty float y\nproperty float z";
        let face = "property list uint int vertex_indices";
        format!(
            "ply\nformat ascii 1.0\nelement vertex {vertices}\n{point}\nelement face {faces}\n{face}\nend_header\n{body}"
        )
    };
    refused("a.ply", ply("4000000000", "1", ""), "limit");
    refused("a.ply", ply("1", "4000000000", "0 0 0\n"), "claims 4000000000");
    refused("a.ply", ply("1", "1", "0 0 0\n4000000000 0 0 0\n"), "face 0");
    refused("a.ply", ply("1", "1", "0 0 0\n3 0 0 -1\n"), "face 0: there is no point -1");
    refused("a.ply", ply("1", "1", "0 1e39 0\n3 0 0 0\n"), "vertex 0");
    refused("a.stl", [255; 134], "claims 4294967295 triangles");
    refused("a.stl", [&[0; 80][..], &[1, 0, 0, 0], &[255; 50]].concat(), "triangle 0: the point (NaN");
    refused("a.stl", "solid\nvertex 0 0 0\nendloop\nendsolid", "line 3: a facet must have three");
    refused("a.stl", "solid\nvertex 0 0 0\nvertex 0 0 0\nvertex 0 0 0\n", "cut short");
}

#[test]
fn gltf_references_and_claims_are_checked() {
    let keys = |input, output| json!([{ "samplers": [{ "input": input, "output": output }], "channels": [{ "sampler": 0, "target": { "node": 0, "path": "scale" } }] }]);
    let mut one_weight = keys(1, 2);
    one_weight[0]["channels"][0]["target"] =
        json!({ "path": "pointer", "extensions": { "KHR_animation_pointer": { "pointer": "/nodes/0/weights/1" } } });
    let cases = [
        ("/nodes/0/children", json!([0]), "its own ancestor"),
        ("/nodes", json!([{ "children": [1] }, { "children": [0] }]), "its own ancestor"),
        ("/nodes", json!([{ "children": [1, 1] }, {}]), "two parents"),
        ("/nodes/0/children", json!([7]), "no node 7"),
        ("/nodes/0/mesh", json!(7), "no mesh 7"),
        ("/nodes/0/skin", json!(7), "no skin 7"),
        ("/nodes/0/scale", json!([1e300, 1, 1]), "is beyond"),
        ("/accessors/0/count", json!(4_000_000_000_u64), "limit"),
        ("/accessors/0/count", json!(7), "past the end"),
        ("/accessors/0/byteOffset", json!(u64::MAX), "past the end"),
        ("/accessors/0/type", json!("MAT4"), "must be VEC3"),
        ("/bufferViews/0/byteStride", json!(u64::MAX), "past the end"),
        ("/buffers/0/byteLength", json!(4_000_000_000_u64), "but has 80"),
        ("/buffers/0/uri", json!("."), "not a file"),
        ("/meshes/0/primitives/0/attributes/POSITION", json!(9), "no accessor 9"),
        ("/meshes/0/primitives", json!([7]), "not valid glTF"),
        ("/animations", keys(1, 0), "wrong number of values"),
        ("/animations", one_weight, "single morph weight /nodes/0/weights/1"),
        ("/asset/version", json!("3.0"), "not glTF 2"),
    ];
    for (pointer, value, words) in cases {
        refused("a.gltf", with(&[(pointer, value)]), words);
    }
    let indices = [("/meshes/0/primitives/0/indices", json!(1)), ("/accessors/0/count", json!(2))];
    refused("a.gltf", with(&indices), "accessor 1: there is no point 2");
}

#[test]
fn a_folder_a_missing_file_and_an_unknown_kind_are_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("folder.obj")).unwrap();
    for name in ["folder.obj", "gone.abc", "set.fbx"] {
        assert!(Model::open(folder.path().join(name)).unwrap_err().to_string().contains(name));
    }
}
