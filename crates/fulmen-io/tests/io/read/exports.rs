//! One set, as Blender saves it in each format.

use fulmen_geo::{Collider, Up};
use fulmen_io::read::{Arrays, Model, ObjectKind, ReadOptions};
use glam::{DVec3, dvec3};

use super::{FORMATS, area, assert_near, export, pose, triangles, uniform, volume};

const FIRST: f64 = 1.0 / 24.0;
const LAST: f64 = 5.0 / 24.0;

fn set(format: &str) -> Model {
    Model::open(export(format)).unwrap()
}

#[test]
fn every_format_blocks_the_same_space() {
    let solids = FORMATS.map(|format| Collider::new(pose(&set(format), None, FIRST)));
    let (mut random, mut blocked) = (uniform(1), 0);
    for _ in 0..3000 {
        let [start, end] = [(); 2].map(|()| dvec3(20.0 * random() - 8.0, 6.0 * random() - 2.0, 7.0 * random() - 1.0));
        let hits = solids.each_ref().map(|solid| solid.first_hit(start, end).map_or(2.0, |(t, _)| t));
        assert!(hits.iter().all(|hit| (hit - hits[0]).abs() < 1e-3), "{hits:?}");
        blocked += usize::from(hits[0] <= 1.0);
    }
    assert!(blocked > 300, "{blocked}");
}

#[test]
fn mirrored_and_concave_meshes_keep_their_volume_and_area() {
    for model in ["abc", "glb", "obj"].map(set) {
        assert!((volume(&pose(&model, Some("Rock"), FIRST)) - 8.0).abs() < 1e-3);
        let yard = pose(&model, Some("Yard.U"), FIRST);
        assert!((volume(&yard) - 7.0).abs() < 1e-3);
        assert!((area(&yard) - 30.0).abs() < 1e-3);
    }
}

#[test]
fn transforms_skins_and_shape_keys_move_alike_in_alembic_and_gltf() {
    let [abc, glb] = ["abc", "glb"].map(set);
    for (name, seconds) in [("Rock", 0.0), ("Rock", 0.1), ("Rock", 9.0), ("Arm", 3.0 / 24.0), ("Arm", LAST)] {
        let [ours, theirs] = [&abc, &glb].map(|model| triangles(&pose(model, Some(name), seconds)).concat());
        assert!(ours.iter().all(|at| theirs.iter().any(|other| other.distance(*at) < 1e-3)), "{name} at {seconds}");
    }
    for model in [abc, glb] {
        assert_near(pose(&model, Some("Rock"), LAST).pivot.translation, [8.0, 1.0, 7.0]);
        assert!((volume(&pose(&model, Some("Rock"), 2.5 / 24.0)) - 8.0).abs() < 1e-3, "it shrinks between samples");
        let moves = |name| model.object(Some(name), &ReadOptions::default()).unwrap().is_animated();
        assert_eq!(["Rig", "Arm", "Yard.U", "Cam"].map(moves), [true, true, false, false]);
        let [first, last] = [FIRST, LAST].map(|seconds| pose(&model, Some("Arm"), seconds));
        assert!(first.mesh.part(0).unwrap().has_same_triangles(last.mesh.part(0).unwrap()));
        assert!(first.mesh.triangles().ne(last.mesh.triangles()));
    }
}

#[test]
fn a_skin_moves_alike_with_and_without_draco() {
    for seconds in [FIRST, LAST] {
        let [plain, packed] = ["glb", "draco.glb"].map(|it| triangles(&pose(&set(it), Some("Arm"), seconds)).concat());
        assert_eq!(plain.len(), packed.len());
        assert!(plain.iter().all(|at| packed.iter().any(|other| other.distance(*at) < 1e-2)), "at {seconds}");
    }
}

#[test]
fn arrays_are_checked_and_posed_as_a_file_is() {
    let transform = glam::DAffine3::from_translation(2.0 * DVec3::Y);
    let arrays =
        |corner| Arrays { transform, points: DVec3::AXES.into(), triangles: vec![[0, 1, corner]], ..Arrays::default() };
    let model = Model::from_arrays("sail", Up::Y, arrays(2)).unwrap();
    let expected = [dvec3(1.0, 0.0, 2.0), dvec3(0.0, 0.0, 3.0), dvec3(0.0, -1.0, 2.0)];
    assert_eq!(triangles(&pose(&model, None, 0.0)), [expected]);
    assert!(
        Model::from_arrays("sail", Up::Y, arrays(3)).unwrap_err().to_string().starts_with("sail: there is no point 3")
    );
}

#[test]
fn curves_run_from_their_first_point_to_their_last() {
    for model in ["abc", "glb", "obj"].map(set) {
        let [poly, bezier, ring] = ["Poly", "Bezier", "Ring"].map(|name| pose(&model, Some(name), FIRST).lines.clone());
        assert_eq!([poly.len(), poly[0].len(), bezier.len(), ring.len()], [1, 4, 1, 1]);
        assert_near(poly[0][1], [1.0, 7.0, 3.0]);
        assert_near(bezier[0][0], [0.0, 0.0, 10.0]);
        assert_near(bezier[0][bezier[0].len() / 3], [1.0, 2.0, 13.0]);
        assert_near(*bezier[0].last().unwrap(), [5.0, -1.0, 11.0]);
        assert_near(ring[0][0], *ring[0].last().unwrap());
    }
}

#[test]
fn locators_and_cameras_are_where_blender_has_them() {
    for model in ["abc", "glb"].map(set) {
        for name in ["Strike.Target", "Strike_Target"] {
            assert_near(pose(&model, Some(name), FIRST).pivot.translation, [1.0, 2.0, 3.0]);
        }
        let camera = pose(&model, None, FIRST).camera.unwrap();
        assert_near(camera.to_world.translation, [0.0, -10.0, 2.0]);
        assert_near(-camera.to_world.z_axis, DVec3::Y);
        assert_near(camera.to_world.y_axis, DVec3::Z);
        assert!((camera.lens.focal_length.unwrap() / camera.lens.sensor.x - 35.0 / 36.0).abs() < 1e-5);
    }
}

#[test]
fn a_path_or_a_meshs_name_selects_too_and_a_wrong_name_lists_the_right_ones() {
    for model in ["abc", "glb"].map(set) {
        for name in ["Rig", "Rig/Rock", "/Rig/Rock", "Stone"] {
            assert_eq!(pose(&model, Some(name), FIRST).mesh.triangle_count(), 12, "{name}");
        }
        let message = model.object(Some("rok"), &ReadOptions::default()).err().unwrap().to_string();
        assert!(message.contains("the file has \"Rock\", "), "{message}");
        assert!(message.contains("\"Cam\""), "{message}");
        assert!(model.object(Some("/Rock"), &ReadOptions::default()).is_err());
    }
}

#[test]
fn up_and_scale_override_the_formats_custom() {
    let options = ReadOptions { up: Some(Up::Z), scale: 10.0, ..ReadOptions::default() };
    let pose = set("abc").object(Some("Strike.Target"), &options).unwrap().pose(0.0).unwrap();
    assert_near(pose.pivot.translation, [10.0, 30.0, -20.0]);
}

#[test]
fn a_description_has_the_hierarchy_and_the_whole_animation() {
    let description = set("abc").describe().unwrap();
    assert_eq!((description.frames, description.fps), (Some([1, 5]), Some(24.0)));
    let rock = description.objects.iter().find(|object| object.name == "Rock").unwrap();
    assert_eq!((rock.kind, rock.depth, rock.animated, rock.triangles), (ObjectKind::Mesh, 1, true, 12));
    assert_eq!(rock.bounds.unwrap().map(|corner| corner[2].round()), [3.0, 8.0]);
    assert!(description.to_string().contains("  Strike_Target: locator at [1, 2, 3]\n"));
}
