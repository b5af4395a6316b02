//! Reading sets. `tests/sets/export_set.py` made the files in `models/` with Blender 4.5.

mod broken;
mod caches;
mod disk;
mod exports;
mod gltf;
mod hidden;
mod large;
mod masks;
mod splines;
mod text;
mod untidy;
mod usd;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fulmen_geo::Pose;
use fulmen_io::read::{Model, ReadOptions};
use glam::DVec3;

const FORMATS: [&str; 9] = ["abc", "glb", "draco.glb", "obj", "ply", "stl", "usda", "usdc", "usdz"];

fn export(format: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/models/set.{format}"))
}

/// Opens these bytes as a file called `name`. An error must name that file; the rest of it is returned.
fn open(name: &str, bytes: impl AsRef<[u8]>) -> Result<Model, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    let model = Model::open(&path).and_then(|model| model.object(None, &ReadOptions::default()).map(|_| model));
    model.map_err(|error| error.to_string().strip_prefix(&format!("{}: ", path.display())).unwrap().to_owned())
}

#[track_caller]
fn refused(name: &str, bytes: impl AsRef<[u8]>, words: &str) {
    let message = open(name, bytes).unwrap_err();
    assert!(message.contains(words), "{message:?} should say {words:?}");
}

fn pose(model: &Model, select: Option<&str>, seconds: f64) -> Arc<Pose> {
    model.object(select, &ReadOptions::default()).unwrap().pose(seconds).unwrap()
}

fn triangles(pose: &Pose) -> Vec<[DVec3; 3]> {
    pose.mesh.triangles().collect()
}

fn area(pose: &Pose) -> f64 {
    triangles(pose).iter().map(|&[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// Positive if the faces point outward.
fn volume(pose: &Pose) -> f64 {
    triangles(pose).iter().map(|&[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

#[track_caller]
fn assert_near(found: DVec3, expected: impl Into<DVec3>) {
    let expected = expected.into();
    assert!(found.distance(expected) < 1e-4, "{found} should be {expected}");
}

/// Seeded numbers from 0 to 1.
fn uniform(mut state: u64) -> impl FnMut() -> f64 {
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    }
}
