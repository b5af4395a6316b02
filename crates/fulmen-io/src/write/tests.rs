//! Tests of what must hold for every cache format. The interop tests check the files' contents with each format's own
//! library. A *recipe* is the JSON text in a file that says what made it, and `life` is a point's brightness on one
//! frame.

use std::path::PathBuf;

use alembic_ogawa::read::{ArchiveReader, Schema};
use fulmen_geo::{Curves, Event, EventKind, Layer, Up};
use glam::{DVec3, Vec3};

use super::*;

const FORMATS: [(Format, &str); 6] = [
    (Format::Abc, "a.abc"),
    (Format::Glb, "a.GLB"),
    (Format::Gltf, "a.gltf"),
    (Format::Usda, "a.usda"),
    (Format::Usdc, "a.usd"),
    (Format::Usdz, "a.usdz"),
];
const RECIPE: &str = r#"{"name":"a;b=c \"雷\" \\ \n\u0001"}"#;

/// Enough short curves for several threads to share.
fn frame(life: f32) -> Frame {
    let count = 1000;
    let points = 10_000;
    let curves = Curves {
        counts: vec![10; count],
        points: (0..points).map(|at| Vec3::new((at / 10) as f32, (at % 3) as f32, (at % 10) as f32)).collect(),
        energy: (0..points).map(|at| at as f32 / points as f32).collect(),
        life: vec![life; points],
        width: vec![0.1; points],
        arrival: vec![0.5; points],
        color: vec![fulmen_geo::Colours::NATURAL.light(); points],
        is_main: vec![0; count],
        branch_depth: vec![1; count],
        branch_id: (0..count as i32).collect(),
        strike_id: vec![7; count],
        ..Curves::default()
    };
    let curves = if life > 0.0 { curves } else { Curves::default() };
    Frame { layers: vec![Layer { name: "hero".into(), curves, flash: life, ..Layer::default() }] }
}

fn header(frames: usize) -> Header {
    Header { frames: Some((1..=frames as i32).collect()), recipe: RECIPE.into(), ..Header::default() }
}

fn bake(folder: &tempfile::TempDir, (format, name): (Format, &str), header: &Header, lives: &[f32]) -> PathBuf {
    let path = folder.path().join(name);
    let mut out = writer(format, File::create(&path).unwrap(), header).unwrap();
    lives.iter().for_each(|&life| out.push(&frame(life)).unwrap());
    out.finish().unwrap();
    path
}

#[test]
fn only_a_whole_file_gives_its_recipe() {
    let folder = tempfile::tempdir().unwrap();
    let events = folder.path().join("a.json");
    write_events(File::create(&events).unwrap(), &header(2), &[], &[]).unwrap();
    for path in FORMATS.map(|format| bake(&folder, format, &header(2), &[0.0, 1.0])).into_iter().chain([events]) {
        assert_eq!(recipe(&path).as_deref(), Some(RECIPE), "{path:?}");
        let whole = path.metadata().unwrap().len();
        for len in [whole - 2, whole / 2, 17, 0] {
            File::options().write(true).open(&path).unwrap().set_len(len).unwrap();
            assert_eq!(recipe(&path), None, "{path:?} cut to {len}");
        }
    }
}

#[test]
fn memory_gets_the_same_bytes_as_a_file() {
    let folder = tempfile::tempdir().unwrap();
    for (format, name) in FORMATS {
        let mut memory = io::Cursor::new(Vec::new());
        let mut out = writer(format, &mut memory, &header(1)).unwrap();
        out.push(&frame(1.0)).and_then(|()| out.finish()).unwrap();
        let file = bake(&folder, (format, name), &header(1), &[1.0]);
        assert!(memory.into_inner() == std::fs::read(file).unwrap(), "{format:?}");
    }
}

#[test]
fn threads_do_not_change_the_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let header = Header { geometry: Some(CacheGeometry::Both), ..header(2) };
    for format in FORMATS {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            std::fs::read(pool.install(|| bake(&folder, format, &header, &[1.0, 0.5]))).unwrap()
        });
        assert!(one == three, "{format:?}");
    }
}

#[test]
fn a_frame_of_a_fade_adds_only_its_light() {
    let folder = tempfile::tempdir().unwrap();
    // The bytes that one more frame may add for each point, in the order of `FORMATS`. Alembic stores `life` and its UV
    // map. A `.glb` stores `life` and a colour on 4.2 vertices a point, and a `.gltf` stores those in Base64. A `.usda`
    // stores `life` twice and the emission, as text. Both binary kinds of USD compress `life` and the emission.
    for (format, bytes) in FORMATS.into_iter().zip([12, 34, 45, 11 + 4, 1, 1]) {
        let size = |lives: &[f32]| bake(&folder, format, &header(lives.len()), lives).metadata().unwrap().len();
        let short = size(&[1.0, 1.0]);
        let long = size(&[1.0, 0.75, 0.5, 0.25, 0.125]);
        assert!((long - short) / 4 < 10_000 * bytes + 2000, "{format:?}: {short} and {long}");
    }
}

#[test]
fn still_points_count_as_animated_in_alembic() {
    let folder = tempfile::tempdir().unwrap();
    let objects = ArchiveReader::open(bake(&folder, FORMATS[0], &header(2), &[1.0, 0.5])).unwrap().objects().unwrap();
    let Ok(Schema::Curves(curves)) = objects[1].schema() else { panic!("no curves in {objects:?}") };
    let Ok(Schema::Mesh(carrier)) = objects[3].schema() else { panic!("no carrier in {objects:?}") };
    assert!(!curves.is_constant());
    assert!(!carrier.is_constant());
    assert!(curves.has_constant_topology());
    assert_eq!(curves.at(1.0 / 24.0).unwrap(), curves.at(2.0 / 24.0).unwrap());
    assert_eq!(curves.at(0.0).unwrap().positions[5], [0.0, 5.0, -2.0]);
}

#[test]
fn the_frames_must_be_the_headers() {
    let start = |header: &Header| writer(Format::Abc, io::Cursor::new(Vec::new()), header);
    assert!(start(&header(0)).is_err());
    assert!(start(&Header { frames: Some(vec![2, 1]), ..header(0) }).is_err());
    assert!(start(&header(1)).unwrap().finish().is_err());
    let mut out = start(&header(2)).unwrap();
    out.push(&frame(0.0)).unwrap();
    assert!(out.push(&Frame::default()).is_err());
    assert!(out.push(&frame(0.0)).is_err());
}

#[test]
fn events_have_the_scenes_up_axis() {
    let event = Event {
        effect: "hero".into(),
        strike_id: 0,
        kind: EventKind::Stroke,
        time: 0.5,
        frame: 12,
        position: DVec3::new(1.0, 2.0, 3.0),
        normal: Some(DVec3::Z),
        object: Some("ground".into()),
        strength: 1.0,
        thunder_delay: None,
        burn: None,
    };
    let mut text = Vec::new();
    write_events(&mut text, &Header { up: Up::Y, ..header(1) }, &[event], &[(12, 0.1)]).unwrap();
    let json: serde_json::Value = serde_json::from_slice(&text).unwrap();
    assert_eq!(json["events"][0]["position"], serde_json::json!([1.0, 3.0, -2.0]));
    assert_eq!(json["events"][0]["normal"], serde_json::json!([0.0, 1.0, 0.0]));
    assert_eq!(json["flash"], serde_json::json!([{ "frame": 12, "brightness": 0.1 }]));
}
