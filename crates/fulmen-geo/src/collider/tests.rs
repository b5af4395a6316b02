use glam::{DAffine3, DMat3, DQuat};

use super::*;
use crate::triangle::Triangle;
use crate::{Mesh, MeshPart, Primitive, Shape};

/// Points spread evenly through a cube of side 6, with no pattern that lines up with an axis.
fn spread() -> impl Iterator<Item = DVec3> {
    (1..400).map(|index| (DVec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * f64::from(index)).fract() * 6.0 - 3.0)
}

/// The points and triangles of a cube of side 2. The triangles are wound either way.
fn cube() -> (Vec<DVec3>, Vec<[u32; 3]>) {
    let points = (0..8).map(|corner| DVec3::from([0, 1, 2].map(|axis| f64::from(corner >> axis & 1) * 2.0 - 1.0)));
    let quads = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
    (points.collect(), quads.iter().flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]).collect())
}

fn collider(mesh: Mesh) -> Collider {
    Collider::new(Arc::new(Pose { mesh, ..Pose::default() }))
}

/// A cube of side 2 about `center`, as triangles and as a primitive.
fn cubes(center: DVec3) -> [Collider; 2] {
    let (points, triangles) = cube();
    let mesh = Mesh::new(&Vec::from_iter(points.iter().map(|point| point + center)), triangles);
    let primitive = Some(Primitive::Box { center, size: DVec3::splat(2.0) });
    [collider(mesh), Collider::new(Arc::new(Pose { primitive, ..Pose::default() }))]
}

/// Checks a collider's answers against a search of every face, with points that are spread about `center`.
fn assert_agrees_with_every_face(collider: &Collider, center: DVec3) {
    let faces = Vec::from_iter(collider.pose().mesh.triangles().map(|corners| Triangle { corners }));
    for (start, end) in spread().zip(spread().skip(7)).map(|(start, end)| (center + start * 1.1, center + end)) {
        let nearest = faces.iter().map(|face| face.nearest(start).distance(start)).fold(f64::MAX, f64::min);
        assert!((collider.distance(start, 99.0) - nearest).abs() < 1e-6);
        let first = faces.iter().filter_map(|face| face.crossing(start, end)).reduce(f64::min);
        let found = collider.first_hit(start, end).map(|(fraction, _)| fraction);
        assert_eq!(found.is_some(), first.is_some());
        assert!((found.unwrap_or(0.0) - first.unwrap_or(0.0)).abs() < 1e-6);
    }
}

#[test]
fn a_mesh_and_a_primitive_agree_even_far_from_the_origin() {
    let center = DVec3::new(1e5, -3e4, 7.0);
    let [mesh, exact] = cubes(center);
    for (start, end) in spread().zip(spread().skip(7)).map(|(start, end)| (center + start, center + end)) {
        assert!((mesh.distance(start, 10.0) - exact.distance(start, 10.0).abs()).abs() < 1e-6);
        if exact.distance(start, 10.0) > 0.0 {
            let [ours, theirs] = [&mesh, &exact].map(|solid| solid.first_hit(start, end));
            assert_eq!(ours.is_some(), theirs.is_some());
            if let Some(((t, hit), (exact_share, _))) = ours.zip(theirs) {
                assert!((t - exact_share).abs() < 1e-6);
                assert!(hit.normal.dot(start - end) > 0.0);
                let again = mesh.pose().mesh.locate(hit.anchor.unwrap()).unwrap();
                assert!(again.position.distance(hit.position) < 1e-9);
                assert_eq!(again.normal, hit.normal);
            }
        }
    }
}

#[test]
fn a_mesh_has_an_inside_despite_flipped_faces_overlaps_and_a_small_hole_but_not_with_a_side_open() {
    let [mesh, exact] = cubes(DVec3::ZERO);
    let (mut points, mut triangles) = cube();
    let open = collider(Mesh::new(&points, triangles[2..].to_vec()));
    let smaller = Vec::from_iter(points.iter().map(|at| at * 0.5 + 0.4));
    let inner = Mesh::new(&smaller, triangles.clone());
    // The first triangle gets a corner of its own, a little short of the cube's.
    points.push(points[0].lerp(points[1], 0.1));
    triangles[0][0] = 8;
    let damaged = collider(Mesh::new(&points, triangles).joined(&inner));
    for at in spread().map(|at| at / 2.0).filter(|&at| exact.distance(at, 9.0).abs() > 0.15) {
        assert_eq!(damaged.encloses(at), exact.encloses(at), "{at}");
        assert!((mesh.signed_distance(at, 9.0) - exact.signed_distance(at, 9.0)).abs() < 1e-6);
    }
    assert!(!open.encloses(DVec3::ZERO));
}

#[test]
fn a_refitted_tree_of_sliced_triangles_finds_what_a_search_of_every_face_does() {
    let tree = SharedTree::default();
    let anchors = Vec::from_iter(spread());
    // The mesh mixes slivers with ordinary faces. The second and third poses only bend it, and the fourth scrambles
    // its faces.
    for (bend, shift) in [(0.0, 0), (0.02, 0), (0.1, 0), (0.0, 7)] {
        let point = |index: usize| {
            let face = index / 3;
            let at = anchors[(face * (1 + shift)) % anchors.len()];
            let size = if face.is_multiple_of(2) { [0.0, 1.0, 1.01] } else { [0.0, 0.1, -0.1] }[index % 3];
            let at = at + anchors[face + 9] * size + DVec3::AXES[index % 3] * 0.01;
            at + bend * at.y * at.y
        };
        let triangles = (0..300).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect();
        let mesh = Mesh::new(&Vec::from_iter((0..900).map(point)), triangles);
        let collider = Collider::sharing(Arc::new(Pose { mesh, ..Pose::default() }), &tree);
        assert_agrees_with_every_face(&collider, DVec3::ZERO);
    }
}

/// A shape of 60 scattered triangles, which lies far from its own origin.
fn debris() -> Arc<Shape> {
    let anchors = Vec::from_iter(spread());
    let point = |index: usize| anchors[index / 3] * 0.2 + anchors[index] * 0.05 + DVec3::X * 5e4;
    let triangles = (0..60).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect();
    Arc::new(Shape::new(&Vec::from_iter((0..180).map(point)), triangles))
}

#[test]
fn instances_that_are_turned_stretched_mirrored_skewed_or_flat_answer_as_their_faces_do() {
    let shape = debris();
    let scales = [[1.0, 1.0, 1.0], [0.3, 2.0, 1.0], [-1.0, 1.0, 1.5], [1.0, 1.0, 0.0], [3.0, 0.01, 1.0], [1e-3; 3]];
    for center in [DVec3::ZERO, DVec3::new(3e6, -1e6, 50.0)] {
        let place = |(id, at): (u64, DVec3)| {
            let turn = DMat3::from_quat(DQuat::from_scaled_axis(at * 7.0));
            let scale = DMat3::from_diagonal(scales[id as usize % scales.len()].into());
            // A scale that follows a turn skews the shape.
            let matrix = if id % 5 == 0 { scale * turn } else { turn * scale };
            let to_own_origin = DAffine3::from_translation(DVec3::X * -5e4);
            MeshPart::new(id, shape.clone(), DAffine3::from_mat3_translation(matrix, center + at) * to_own_origin)
        };
        let mut parts = (0..40).zip(spread().skip(50)).map(place);
        let first_group = Mesh::from_iter(parts.by_ref().take(39));
        let collider = collider(first_group.joined(&parts.collect()));
        assert_agrees_with_every_face(&collider, center);

        let corners = Vec::from_iter(collider.pose().mesh.triangles().flatten());
        let [low, high] = collider.bounds().unwrap();
        assert!(low.distance(corners.iter().copied().reduce(DVec3::min).unwrap()) < 1e-6);
        assert!(high.distance(corners.iter().copied().reduce(DVec3::max).unwrap()) < 1e-6);
    }
}

#[test]
fn only_the_shapes_that_a_query_reaches_are_indexed() {
    let shapes = [debris(), debris()];
    let place = |id: u64| {
        let transform = DAffine3::from_translation(DVec3::new(-5e4, 100.0 * id as f64, 0.0));
        MeshPart::new(id, shapes[usize::from(id > 0)].clone(), transform)
    };
    let set = collider((0..1000).map(place).collect());
    assert!(set.nearest(DVec3::Z).is_some());
    assert!(set.first_hit(DVec3::Z * 9.0, DVec3::new(0.0, 1e5, 9.0)).is_none());
    assert!(shapes[0].is_indexed());
    assert!(!shapes[1].is_indexed());
}

#[test]
fn random_points_are_spread_by_area_over_stretched_instances() {
    let (points, triangles) = cube();
    let shape = Arc::new(Shape::new(&points, triangles));
    let scales = [DVec3::ONE, DVec3::splat(2.0), DVec3::new(4.0, 4.0, 0.0), DVec3::new(1.0, 2.0, 5.0)];
    let areas = [24.0, 96.0, 128.0, 136.0];
    let place = |(id, scale)| MeshPart::new(id, shape.clone(), DAffine3::from_scale(scale));
    let set = collider((0..).zip(scales).map(place).collect());
    let mut counts = [0.0; 4];
    for step in 0..3840 {
        let point = set.sample([f64::from(step) / 3840.0, 0.3, 0.6]).unwrap();
        counts[point.anchor.unwrap().part as usize] += 0.1;
    }
    for (count, area) in counts.into_iter().zip(areas) {
        assert!(f64::abs(count / area - 1.0) < 0.1, "{counts:?}");
    }
}

#[test]
fn nothing_slips_through_a_shared_edge_or_corner() {
    let [mesh, _] = cubes(DVec3::ZERO);
    for seam in [DVec3::ONE, DVec3::new(1.0, 1.0, 0.3), DVec3::new(0.3, 0.3, 1.0), DVec3::Z] {
        assert!(spread().all(|at| mesh.first_hit(at / 4.0, seam + (seam - at / 4.0)).is_some()));
    }
}
