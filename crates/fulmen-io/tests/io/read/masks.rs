//! Vertex colours and attributes. `tests/sets/test_masks.py` does the same with Blender's exports.

use fulmen_geo::Mask;

use super::*;

fn weights(model: &Model, name: &str) -> Vec<f32> {
    let pose = pose(model, None, 0.0);
    let mask = Mask::new(&pose, name).unwrap();
    let points_of = |(index, part): (u32, &fulmen_geo::MeshPart)| {
        (0..part.shape().points().len() as u32).map(move |point| (index, point))
    };
    (0..).zip(pose.mesh.parts()).flat_map(points_of).map(|(part, point)| mask.at_point(part, point)).collect()
}

#[test]
fn an_obj_s_colours_are_a_mask() {
    let model = open("a.obj", "v 0 0 0 1 0 0\nv 1 0 0 0 0.5 0\nv 0 1 0\nf 1 2 3").unwrap();
    assert_eq!(weights(&model, "color"), [1.0, 0.5, 0.0]);
    assert_eq!(weights(&model, "Color.g"), [0.0, 0.5, 0.0]);
}

#[test]
fn a_ply_s_colours_and_properties_are_masks_even_if_some_are_missing() {
    let properties = "float x,float y,float z,float nx,uchar red,uchar green,uchar blue,float face";
    let properties: String = properties.split(',').map(|it| format!("property {it}\n")).collect();
    let faces = "element face 1\nproperty list uchar int vertex_indices\nend_header\n";
    let rows = "0 0 0 nan 255 0 0 0.25\n1 0 0 -1.#IND 0 0 51 7\n0 1 0\n3 0 1 2\n";
    let model = open("a.ply", format!("ply\nformat ascii 1.0\nelement vertex 3\n{properties}{faces}{rows}")).unwrap();
    assert_eq!(weights(&model, "color"), [1.0, 0.2, 0.0]);
    assert_eq!(weights(&model, "FACE"), [0.25, 1.0, 0.0]);
    let Err(fulmen_geo::PoseError::Invalid(refusal)) = Mask::new(&pose(&model, None, 0.0), "hands") else { panic!() };
    assert!(refusal.ends_with("`hands`; it has: color, face"), "{refusal}");
}
