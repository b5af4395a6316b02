//! What a pose leaves out and says so, and the places that it marks.

use std::io::Cursor;

use alembic_ogawa::write::{self, CurvesSample, CurvesWriter, ObjectId, TimeId, Values, Vertices, XformWriter};
use alembic_ogawa::{IDENTITY, Metadata};
use fulmen_geo::Omission;
use fulmen_io::read::{Model, ReadOptions, Visibility};
use glam::{DVec3, dvec3};
use serde_json::json;

use super::gltf::with;
use super::{open, pose};

type Archive = write::ArchiveWriter<Cursor<Vec<u8>>>;

/// The values of Alembic's `visible`.
const DEFERRED: i8 = -1;
const HIDDEN: i8 = 0;
const VISIBLE: i8 = 1;

fn alembic(fill: impl FnOnce(&mut Archive)) -> Model {
    let mut archive = Archive::new(Cursor::new(Vec::new()), Metadata::default()).unwrap();
    fill(&mut archive);
    open("a.abc", archive.finish().unwrap().into_inner()).unwrap()
}

fn set_visible(archive: &mut Archive, object: ObjectId, visible: i8) -> ObjectId {
    archive.add_constant(object.properties(), "visible", &Values::new(&[visible])).unwrap();
    object
}

fn xform(archive: &mut Archive, parent: ObjectId, name: &str, visible: i8) -> ObjectId {
    let mut xform = XformWriter::new(archive, parent, name, TimeId::STATIC).unwrap();
    xform.push(archive, &IDENTITY).unwrap();
    set_visible(archive, xform.object(), visible)
}

fn wire(archive: &mut Archive, parent: ObjectId) {
    let mut curves = CurvesWriter::new(archive, parent, "wireShape", TimeId::STATIC).unwrap();
    let vertices = Vertices { positions: &[[0.0; 3], [1.0; 3]], ..Vertices::default() };
    curves.push(archive, &CurvesSample { vertices, counts: &[2], ..CurvesSample::default() }).unwrap();
}

/// An object with this schema and these properties, which our writer has no type for.
fn by_hand(archive: &mut Archive, parent: ObjectId, name: &str, title: &str, values: &[(&str, Values)]) -> ObjectId {
    let object = archive.add_object(parent, name, Metadata::new([("schema", title)]).unwrap()).unwrap();
    let schema = archive.add_compound(object.properties(), ".geom", Metadata::default()).unwrap();
    for (name, values) in values {
        let property = archive.add_array(schema, name, Metadata::default(), values.data_type(), TimeId::STATIC);
        archive.push(property.unwrap(), values).unwrap();
    }
    object
}

fn triangle(archive: &mut Archive, parent: ObjectId, name: &str) -> ObjectId {
    let values = [
        ("P", Values::new(&[[0_f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])),
        (".faceCounts", Values::new(&[3_i32])),
        (".faceIndices", Values::new(&[0_i32, 1, 2])),
    ];
    by_hand(archive, parent, name, "AbcGeom_PolyMesh_v1", &values)
}

fn hidden(name: &str) -> Option<Omission> {
    Some(Omission::Hidden(name.into()))
}

#[test]
fn the_nearest_object_that_says_anything_decides() {
    let cases =
        [(HIDDEN, DEFERRED, false), (HIDDEN, VISIBLE, true), (VISIBLE, HIDDEN, false), (DEFERRED, DEFERRED, true)];
    for (parent, child, is_shown) in cases {
        let model = alembic(|archive| {
            let rig = xform(archive, ObjectId::TOP, "rig", parent);
            let object = xform(archive, rig, "wire", child);
            wire(archive, object);
        });
        let whole = pose(&model, None, 0.0);
        assert_eq!(whole.lines.len(), usize::from(is_shown), "{parent} over {child}");
        assert_eq!(whole.omitted, hidden("wire").filter(|_| !is_shown));
        assert_eq!(model.describe().unwrap().to_string().contains("wire: curves (hidden)"), !is_shown);
        assert_eq!(pose(&model, Some("wire"), 0.0).omitted, None);
    }
}

#[test]
fn a_hidden_shape_hides_its_children_but_not_its_siblings() {
    let model = alembic(|archive| {
        let house = xform(archive, ObjectId::TOP, "house", DEFERRED);
        let proxy = triangle(archive, house, "proxy");
        set_visible(archive, proxy, HIDDEN);
        wire(archive, proxy);
        triangle(archive, house, "roof");
    });
    let whole = pose(&model, None, 0.0);
    assert_eq!((whole.mesh.triangle_count(), whole.lines.len(), &whole.omitted), (1, 0, &hidden("house")));
}

#[test]
fn a_mesh_with_no_area_is_hidden() {
    let changes = [
        ("/nodes/0/scale", json!([0, 0, 0])),
        ("/nodes/0/scale", json!([1, 0, 0])),
        ("/nodes/0/extensions", json!({ "KHR_node_visibility": { "visible": false } })),
        ("/meshes/0/primitives", json!([])),
        ("/accessors/0/bufferView", json!(null)),
    ];
    for change in changes {
        let model = open("a.gltf", with(&[change, ("/scenes", json!([{ "nodes": [0] }]))])).unwrap();
        let whole = pose(&model, None, 0.0);
        assert_eq!((whole.mesh.triangle_count(), whole.locators.len(), &whole.omitted), (0, 0, &hidden("A")));
    }
}

#[test]
fn a_mesh_that_grows_from_nothing_is_hidden_only_at_first() {
    let channel = json!({ "sampler": 0, "target": { "node": 0, "path": "scale" } });
    let clips = json!([{ "samplers": [{ "input": 1, "output": 2 }], "channels": [channel] }]);
    // The keys are (0, 0, 0) and then (1, 1, 0), six numbers apart.
    let stride = json!([{ "buffer": 0, "byteLength": 80 }, { "buffer": 0, "byteLength": 80, "byteStride": 36 }]);
    let changes = [("/animations", clips), ("/bufferViews", stride), ("/accessors/2/bufferView", json!(1))];
    let model = open("a.gltf", with(&changes)).unwrap();
    assert_eq!([0.0, 1.0].map(|seconds| pose(&model, Some("A"), seconds).omitted.clone()), [hidden("A"), None]);
    assert_eq!(model.describe().unwrap().objects[0].visibility, Visibility::Sometimes);
}

#[test]
fn a_surface_that_cannot_be_read_spoils_only_the_selections_that_show_it() {
    for (title, cause) in [("AbcGeom_NuPatch_v2", "NURBS surfaces"), ("AbcGeom_PolyMesh_v1", "lacks its")] {
        for visible in [DEFERRED, HIDDEN] {
            let model = alembic(|archive| {
                triangle(archive, ObjectId::TOP, "body");
                let eye = xform(archive, ObjectId::TOP, "eye", visible);
                by_hand(archive, eye, "eyeShape", title, &[]);
            });
            assert_eq!(pose(&model, Some("body"), 0.0).omitted, None);
            let whole = pose(&model, None, 0.0);
            assert_eq!((whole.mesh.triangle_count(), whole.locators.len()), (1, 0));
            match &whole.omitted {
                Some(Omission::Unreadable(message)) if visible == DEFERRED => {
                    assert!(message.contains("a.abc: object \"eye\""), "{message}");
                    assert!(message.contains(cause), "{message}");
                }
                other => assert_eq!((other, visible), (&hidden("eye"), HIDDEN)),
            }
            assert!(model.describe().unwrap().to_string().contains(cause));
        }
    }
    let model = open("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\no body\nf 1 2 3\no eye\nsurf 0 1 0 1 1 2 3").unwrap();
    assert_eq!(pose(&model, Some("body"), 0.0).omitted, None);
    assert!(matches!(pose(&model, None, 0.0).omitted, Some(Omission::Unreadable(_))));
}

#[test]
fn a_camera_of_no_use_is_an_error_only_where_it_is_named() {
    for core in [Some(Values::new(&[0_f64; 16])), Some(Values::new::<f64>(&[])), None] {
        let model = alembic(|archive| {
            triangle(archive, ObjectId::TOP, "body");
            let values = Vec::from_iter(core.map(|core| (".core", core)));
            by_hand(archive, ObjectId::TOP, "cam", "AbcGeom_Camera_v1", &values);
        });
        let whole = pose(&model, None, 0.0);
        assert_eq!((whole.mesh.triangle_count(), whole.camera, &whole.omitted), (1, None, &None));
        assert!(model.object(Some("cam"), &ReadOptions::default()).is_err());
        assert!(model.describe().unwrap().objects[1].unreadable.is_some());
    }
}

#[test]
fn a_group_marks_its_locators_and_a_named_bone_itself() {
    let at = |x: u8| json!([x, 0, 0]);
    let hide = json!({ "KHR_node_visibility": { "visible": false } });
    let nodes = json!([
        { "name": "Tips", "children": [1, 2, 4], "translation": at(10) },
        { "translation": at(1) },
        { "name": "Hand", "children": [3], "translation": at(2) },
        { "translation": at(3) },
        { "name": "Off", "children": [5], "translation": at(4) },
        { "name": "Spare", "extensions": hide },
    ]);
    let model = open("a.gltf", with(&[("/nodes", nodes), ("/skins", json!([{ "joints": [2, 3] }]))])).unwrap();
    let marks = |name| pose(&model, Some(name), 0.0).locators.iter().map(|at| at.x).collect::<Vec<_>>();
    assert_eq!(["Tips", "Hand", "Off", "Spare"].map(marks), [vec![11.0, 15.0], vec![12.0], vec![], vec![14.0]]);
    assert_eq!(["Tips", "Off"].map(|name| pose(&model, Some(name), 0.0).omitted.clone()), [None, hidden("Spare")]);
}

#[test]
fn loose_points_are_places_and_a_material_is_not() {
    let model = alembic(|archive| {
        let rig = xform(archive, ObjectId::TOP, "rig", DEFERRED);
        let points = Values::new(&[[1_f32, 0.0, 0.0], [0.0, 2.0, 0.0]]);
        by_hand(archive, rig, "dust", "AbcGeom_Points_v1", &[("P", points)]);
        by_hand(archive, ObjectId::TOP, "steel", "AbcMaterial_Material_v1", &[]);
    });
    assert_eq!(pose(&model, None, 0.0).locators, [DVec3::X, dvec3(0.0, 0.0, 2.0)]);
}

#[test]
fn an_alembic_mesh_may_have_spare_indices_but_not_too_few() {
    let with_indices = |indices: &[i32]| {
        let mut archive = Archive::new(Cursor::new(Vec::new()), Metadata::default()).unwrap();
        let values = [
            ("P", Values::new(&[[0_f32, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])),
            (".faceCounts", Values::new(&[3_i32])),
            (".faceIndices", Values::new(indices)),
        ];
        by_hand(&mut archive, ObjectId::TOP, "sail", "AbcGeom_PolyMesh_v1", &values);
        open("a.abc", archive.finish().unwrap().into_inner())
    };
    let model = with_indices(&[0, 1, 2, 3, 1, 0]).unwrap();
    assert_eq!(pose(&model, None, 0.0).mesh.part(0).unwrap().shape().triangles(), [[2, 1, 0]]);
    let message = with_indices(&[0, 1]).unwrap_err();
    assert!(message.contains("the faces need 3 indices, and there are 2"), "{message}");
}
