//! Large sets: instances share their shapes, and frames share all that stands still.

use std::sync::Arc;

use fulmen_geo::{Collider, Pose};
use fulmen_io::read::ReadOptions;
use glam::{DVec3, dvec3};

use super::{open, refused};

const HEADER: &str = "#usda 1.0\n(upAxis = \"Z\"; metersPerUnit = 1; timeCodesPerSecond = 1)\n";

/// A point instancer with a row of `count` copies of a prototype, `step` apart.
fn row(name: &str, count: usize, step: DVec3, prototype: &str) -> String {
    let positions =
        Vec::from_iter((0..count).map(|index| step * index as f64).map(|at| format!("({}, {}, 0)", at.x, at.y)));
    let indices = vec!["0"; count].join(", ");
    let positions = positions.join(", ");
    format!(
        "def PointInstancer '{name}' {{\n rel prototypes = <prototype>\n int[] protoIndices = [{indices}]\n \
         point3f[] positions = [{positions}]\n {prototype}\n}}\n"
    )
}

/// A square forest of balls, each of which has over a thousand triangles.
fn forest(side: usize) -> String {
    row("forest", side, DVec3::X * 10.0, &row("prototype", side, DVec3::Y * 10.0, "def Sphere 'prototype' {}"))
}

#[test]
fn a_forest_of_a_hundred_million_triangles_holds_one_tree() {
    let model = open("a.usda", format!("{HEADER}{}", forest(320))).unwrap();
    let pose = model.object(None, &ReadOptions::default()).unwrap().pose(0.0).unwrap();
    assert!(pose.mesh.triangle_count() > 100_000_000, "{}", pose.mesh.triangle_count());
    let tree = pose.mesh.part(0).unwrap().shape();
    assert!(pose.mesh.parts().all(|part| Arc::ptr_eq(part.shape(), tree)));
    let top = Collider::new(pose).nearest(dvec3(1500.0, 2000.0, 9.0)).unwrap();
    assert!(top.position.distance(dvec3(1500.0, 2000.0, 1.0)) < 1e-6);
}

#[test]
fn more_instances_than_the_limit_are_refused() {
    refused("a.usda", format!("{HEADER}{}", forest(3200)), "more than 10000000 meshes and instances");
}

#[test]
fn the_poses_of_a_set_with_a_moving_prop_share_the_rest() {
    let car = "def Cube 'car' {\n double3 xformOp:translate.timeSamples = {0: (0, -9, 0), 9: (90, -9, 0)}\n \
               uniform token[] xformOpOrder = ['xformOp:translate']\n}\n";
    let model = open("a.usda", format!("{HEADER}{car}{}", forest(4))).unwrap();
    let set = model.object(None, &ReadOptions::default()).unwrap();
    let [first, last] = [0.0, 9.0].map(|seconds| set.pose(seconds).unwrap());
    let shared_parts = first.mesh.parts().zip(last.mesh.parts()).filter(|(one, other)| std::ptr::eq(*one, *other));
    assert_eq!(shared_parts.count(), 16);
    let car_of = |pose: &Pose| pose.mesh.part(16).unwrap().clone();
    assert!(Arc::ptr_eq(car_of(&first).shape(), car_of(&last).shape()));
    assert_eq!(car_of(&last).bounds(), [dvec3(89.0, -10.0, -1.0), dvec3(91.0, -8.0, 1.0)]);
}

#[test]
fn an_instance_that_is_scaled_to_nothing_is_hidden_and_the_others_keep_their_paint() {
    let painted = "float3[] scales = [(0, 0, 0), (1, 1, 1)]\n def Mesh 'prototype' {\n \
                   point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]\n int[] faceVertexCounts = [3]\n \
                   int[] faceVertexIndices = [0, 1, 2]\n float[] primvars:wet = [1, 1, 1] (interpolation = 'vertex')\n}";
    let model = open("a.usda", format!("{HEADER}{}", row("row", 2, DVec3::X * 10.0, painted))).unwrap();
    let pose = model.object(None, &ReadOptions::default()).unwrap().pose(0.0).unwrap();
    assert_eq!(pose.mesh.bounds(), Some([dvec3(10.0, 0.0, 0.0), dvec3(11.0, 1.0, 0.0)]));
    let sampled = fulmen_geo::Mask::new(&pose, "wet").unwrap().sample([0.1, 0.5, 0.5]).unwrap();
    assert!(sampled.position.x > 10.0);
}
