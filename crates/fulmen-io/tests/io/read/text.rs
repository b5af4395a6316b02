//! OBJ, PLY and STL as other programs and people write them.

use glam::{DVec3, dvec3};

use super::{area, assert_near, open, pose, triangles, uniform};

const CORNERS: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";

#[test]
fn untidy_obj_is_the_same_as_tidy() {
    let tidy = triangles(&pose(&open("a.obj", format!("{CORNERS}f 1 2 3\n")).unwrap(), None, 0.0));
    assert_eq!(tidy, [[DVec3::ZERO, DVec3::X, DVec3::Z]]);
    let untidy: [&[u8]; 5] = [
        b"\xef\xbb\xbfv 0 0 0\r\nv 1 0 0\r\n\r\nv 0 1 0\r\nf 1 2 3",
        b"v 0 0 0\rv 1 0 0\rv 0 1 0\rf 1 2 3\r",
        b"# caf\xe9 C:\\\nmtllib gone.mtl\nusemtl\nv 0 0 0 1 0 0\n\tv  +1. 0 0 1\nv 0 1e0 0\nvt 0\nf 1/9 2//9 3/9/9 # end",
        b"v 9 9 9\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 \\\n -2 -1\n",
        b"o Empty\no Full\ng\ns off\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
    ];
    for bytes in untidy {
        assert_eq!(triangles(&pose(&open("A.OBJ", bytes).unwrap(), None, 0.0)), tidy);
    }
}

#[test]
fn obj_objects_and_groups_are_selected_by_name() {
    let text =
        format!("{CORNERS}g tower city\nf 1 2 3\ng b\nf 1 2 3\ng tower city\nf 3 2 1\no R\nf 1 2 3\no R\nl 1 2 3\n");
    let model = open("a.obj", text).unwrap();
    let count = |name| pose(&model, Some(name), 0.0).mesh.triangle_count();
    assert_eq!(["tower", "b", "R", "R.001"].map(count), [2, 1, 1, 0]);
    assert_eq!(pose(&model, Some("R.001"), 0.0).lines, [[DVec3::ZERO, DVec3::X, DVec3::Z]]);
}

#[test]
fn namesakes_need_a_path() {
    let model = open("a.obj", format!("{CORNERS}o A\ng top\nf 1 2 3\no B\ng top\nf 1 2 3\nf 1 2 3")).unwrap();
    let message = model.object(Some("top"), &Default::default()).err().unwrap().cause;
    assert!(message.ends_with("\"/A/top\", \"/B/top\""), "{message}");
    assert_eq!(pose(&model, Some("B/top"), 0.0).mesh.triangle_count(), 2);
}

#[test]
fn shuffled_edges_join_into_one_line() {
    let model = open("a.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nv 3 0 0\nv 4 0 0\nl 2 3\nl 5 4\nl 1 2\nl 3 4").unwrap();
    assert_eq!(pose(&model, None, 0.0).lines, [[0.0, 1.0, 2.0, 3.0, 4.0].map(|x| dvec3(x, 0.0, 0.0))]);
}

#[test]
fn any_star_is_cut_into_triangles_that_cover_it_once_and_face_its_way() {
    let mut random = uniform(2);
    for count in (4..40).cycle().take(200) {
        let tilt = glam::DQuat::from_scaled_axis(6.0 * dvec3(random(), random(), random()));
        let corner =
            |at: usize| glam::DVec2::from_angle(std::f64::consts::TAU * at as f64 / count as f64) * (0.1 + random());
        let flat: Vec<_> = (0..count).map(corner).collect();
        let points = flat.iter().map(|at| tilt * at.extend(0.0)).map(|at| format!("v {} {} {}\n", at.x, at.z, -at.y));
        let face = (1..=count).map(|corner| format!(" {corner}"));
        let pose = pose(&open("a.obj", points.chain(["f".into()]).chain(face).collect::<String>()).unwrap(), None, 0.0);
        let expected: f64 = (0..count).map(|at| flat[at].perp_dot(flat[(at + 1) % count]) / 2.0).sum();
        assert!((area(&pose) - expected).abs() < 1e-4);
        assert!(triangles(&pose).iter().all(|&[a, b, c]| (b - a).cross(c - a).dot(tilt * DVec3::Z) > -1e-6));
    }
}

#[test]
fn a_twisted_face_is_left_without_holes() {
    let mut random = uniform(4);
    for count in (4..12_u32).cycle().take(400) {
        // Points on a coarse grid often line up, which is when ear cutting drops a corner.
        let mut step = || (4.0 * random()).floor();
        let points: String = (0..count).map(|_| format!("v {} {} {}\n", step(), step(), step())).collect();
        let face: String = (1..=count).map(|corner| format!(" {corner}")).collect();
        // The first faces number the points in their own order.
        let order: String = (1..=count).map(|corner| format!("f {corner} {corner} {corner}\n")).collect();
        // The last keeps the mesh in the pose when the face under test has no area at all.
        let text = format!("{points}{order}f{face}\n{CORNERS}f -3 -2 -1");
        let pose = pose(&open("a.obj", text).unwrap(), None, 0.0);
        let triangles = pose.mesh.part(0).unwrap().shape().triangles();
        let edges: Vec<_> = triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
        let uses = |edge| edges.iter().filter(|&&other| other == edge).count();
        for (a, b) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
            let on_outline = |from: u32, to: u32| usize::from((from + 1) % count == to);
            assert_eq!(uses((a, b)) + on_outline(b, a), uses((b, a)) + on_outline(a, b), "{points}");
        }
    }
}

#[test]
fn a_far_model_keeps_its_detail() {
    let model = open("a.obj", "v 5000000.001 0 0\nv 5000000.002 0 0\nv 5000000.001 0.001 0\nf 1 2 3").unwrap();
    assert!((area(&pose(&model, None, 0.0)) / 5e-7 - 1.0).abs() < 0.01);
}

#[test]
fn ply_in_any_encoding_and_order() {
    let header = |format: &str| {
        let elements =
            "element face 1\nproperty list uchar ushort vertex_index\nelement junk 4000000000\nelement vertex 3";
        format!(
            "ply\nformat {format} 1.0\n{elements}\nproperty double x\nproperty uchar y\nproperty uchar z\nend_header\n"
        )
    };
    let text = format!("\u{feff}{}3 0 1 2\n\n0 0 0\n1.5 0 0\n0 1 0", header("ascii")).replace('\n', "\r\n");
    let vertices = [(0.0_f64, 0), (1.5, 0), (0.0, 1)].map(|(x, y)| [&x.to_be_bytes()[..], &[y, 0]].concat());
    let binary = [header("binary_big_endian").as_bytes(), &[3, 0, 0, 0, 1, 0, 2], &vertices.concat()].concat();
    for bytes in [text.into_bytes(), binary] {
        assert_eq!(
            triangles(&pose(&open("a.ply", bytes).unwrap(), None, 0.0)),
            [[DVec3::ZERO, 1.5 * DVec3::X, DVec3::Y]]
        );
    }
}

#[test]
fn stl_with_several_solids_or_a_misleading_header() {
    let solid = "solid\nfacet normal nan nan nan\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 0 2\nendloop\nendfacet\nendsolid\n";
    let text = pose(&open("a.stl", solid.to_uppercase() + solid).unwrap(), None, 0.0);
    assert_eq!(area(&text), 2.0);
    assert_near(triangles(&text)[1][2], [0.0, 0.0, 2.0]);
    let mut binary = std::fs::read(super::export("stl")).unwrap();
    binary[..11].copy_from_slice(b"solid part\n");
    assert_eq!(pose(&open("a.stl", binary).unwrap(), None, 0.0).mesh.triangle_count(), 48);
}
