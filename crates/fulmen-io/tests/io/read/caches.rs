//! Fulmen's own caches, read back.

use std::fs::File;
use std::path::Path;

use fulmen_geo::{Attribute, Colours, Curves, Frame, Layer};
use fulmen_io::read::Model;
use fulmen_io::write::{Format, Header, writer};
use glam::{DVec3, dvec3, vec3};

use super::{assert_near, pose};

const ORIGIN: DVec3 = dvec3(131_072.0, -64.0, 8.0);

fn fork(life: f32) -> Curves {
    let points =
        vec![vec3(0.1, 0.2, 3.3), vec3(0.3, -0.7, 1.1), vec3(0.0, 0.0, 0.0), vec3(0.3, -0.7, 1.1), vec3(2.0, 1.0, 0.5)];
    Curves {
        origin: ORIGIN,
        counts: vec![3, 2],
        points,
        velocities: Vec::new(),
        energy: vec![1.0, 0.9, 0.8, 0.3, 0.0],
        life: vec![life; 5],
        width: vec![0.002, 0.002, 0.002, 0.001, 0.0],
        arrival: vec![0.0, 0.4, 1.0, 0.4, 0.7],
        color: (0..5).map(|point| vec3(0.25 * point as f32, life, 3.0)).collect(),
        is_main: vec![1, 0],
        branch_depth: vec![0, 1],
        branch_id: vec![5, 16_000_001],
        strike_id: vec![2, 2],
    }
}

/// Frames 1001 to 1003 are dark, lit and fading.
fn bake(path: &Path, format: Format, attributes: &[Attribute]) -> Model {
    let header = Header {
        fps: 24000.0 / 1001.0,
        frames: Some(vec![1001, 1002, 1003]),
        attributes: attributes.into(),
        ..Header::default()
    };
    let mut writer = writer(format, File::create(path).unwrap(), &header).unwrap();
    for curves in [Curves::dark(ORIGIN), fork(1.0), fork(0.5)] {
        writer.push(&Frame { layers: vec![Layer { name: "hero".into(), curves, ..Layer::default() }] }).unwrap();
    }
    writer.finish().unwrap();
    Model::open(path).unwrap()
}

#[test]
fn a_cache_comes_back_exactly_and_blocks_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let model = bake(&folder.path().join("a.abc"), Format::Abc, &Attribute::ALL);
    let at = |frame: f64| pose(&model, None, frame * 1.001 / 24.0);
    assert!(at(1001.0).baked.as_ref().unwrap().is_empty());
    assert!(at(1001.0).lines.is_empty());
    assert_eq!(at(1002.0).baked, Some(fork(1.0)));
    assert_eq!(at(1003.0).baked, Some(fork(0.5)));
    assert!(at(1002.0).mesh.is_empty());
}

#[test]
fn attributes_that_a_cache_lacks_come_from_its_shape() {
    let folder = tempfile::tempdir().unwrap();
    let baked = |attributes: &[Attribute]| {
        let model = bake(&folder.path().join("a.abc"), Format::Abc, attributes);
        pose(&model, Some("hero"), 100.0).baked.clone().unwrap()
    };
    let whole = fork(0.5);
    for lacking in Attribute::ALL {
        let kept = Vec::from_iter(Attribute::ALL.into_iter().filter(|&attribute| attribute != lacking));
        let found = baked(&kept);
        assert!(kept.iter().all(|&attribute| found.column(attribute) == whole.column(attribute)), "{lacking:?}");
    }
    let bare = baked(&[]);
    assert_eq!((&bare.points, &bare.width), (&whole.points, &whole.width));
    assert_eq!((bare.is_main, bare.branch_depth, bare.branch_id), (vec![1, 0], vec![0, 1], vec![0, 1]));
    assert_eq!((bare.energy, bare.life), (vec![1.0, 1.0, 1.0, 0.5, 0.0], vec![1.0; 5]));
    assert_eq!(bare.color, [Colours::NATURAL.light(); 5]);
    // The fork is 2.385 along a trunk of 3.723.
    let arrivals = bare.arrival.iter().map(|arrival| (arrival * 100.0).round());
    assert_eq!(Vec::from_iter(arrivals), [0.0, 64.0, 100.0, 64.0, 100.0]);
}

#[test]
fn every_kind_of_cache_is_described() {
    let folder = tempfile::tempdir().unwrap();
    for (name, format) in
        [("a.abc", Format::Abc), ("a.usda", Format::Usda), ("a.usdz", Format::Usdz), ("a.glb", Format::Glb)]
    {
        let description = bake(&folder.path().join(name), format, &Attribute::ALL).describe().unwrap();
        let [low, high] = description.bounds.unwrap().map(|corner| DVec3::from(corner) - ORIGIN);
        assert!(low.distance(dvec3(0.0, -0.7, 0.0)) < 0.01, "{description}");
        assert!(high.distance(dvec3(2.0, 1.0, 3.3)) < 0.01, "{description}");
        if format != Format::Glb {
            let hero = description.objects.iter().find(|object| object.name == "hero").unwrap();
            assert_eq!((description.frames, hero.curves, hero.points), (Some([1001, 1003]), 2, 5));
            assert!(Attribute::ALL.iter().all(|attribute| hero.attributes.iter().any(|name| name == attribute.name())));
            assert_near(hero.position.into(), ORIGIN);
        }
    }
}

#[test]
fn a_usd_cache_comes_back_as_an_alembic_one_does_and_must_be_whole() {
    let folder = tempfile::tempdir().unwrap();
    for attributes in [&Attribute::ALL[..], &[]] {
        let abc = bake(&folder.path().join("a.abc"), Format::Abc, attributes);
        for (name, format) in [("a.usda", Format::Usda), ("a.usdc", Format::Usdc), ("a.usdz", Format::Usdz)] {
            let (path, fps) = (folder.path().join(name), abc.fps().unwrap());
            let usd = bake(&path, format, attributes);
            for frame in 1001..=1003 {
                let [found, expected] = [&usd, &abc].map(|model| super::pose(model, None, f64::from(frame) / fps));
                let [found, expected] = [found, expected].map(|pose| {
                    assert!(pose.mesh.is_empty() || pose.baked.is_some());
                    let curves = pose.baked.clone().unwrap();
                    (
                        curves.counts,
                        curves.energy,
                        curves.life,
                        curves.width,
                        curves.color,
                        curves.branch_depth,
                        pose.mesh.triangle_count(),
                    )
                });
                assert_eq!(found, expected, "{name} on {frame}");
            }
            let whole = std::fs::read(&path).unwrap();
            super::refused(name, &whole[..whole.len() - 30], "cut short");
        }
    }
}
