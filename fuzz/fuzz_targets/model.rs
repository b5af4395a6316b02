//! Any model file is refused by name, or gives finite poses whose indices are in range.

#![no_main]

use std::path::Path;

use fulmen_io::read::{Model, ReadError, ReadOptions};

const FORMATS: [(&[u8], &str); 9] = [
    (b" BDV", "vdb"),
    (b"Ogawa", "abc"),
    (b"glTF", "glb"),
    (b"{", "gltf"),
    (b"ply", "ply"),
    (b"PXR-USDC", "usdc"),
    (b"PK", "usdz"),
    (b"#usda", "usda"),
    (b"#", "obj"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let extension = FORMATS.iter().find(|(start, _)| bytes.starts_with(start)).map_or("stl", |(_, name)| name);
    let path = std::env::temp_dir().join(format!("fulmen-fuzz-{}.{extension}", std::process::id()));
    std::fs::write(&path, bytes).unwrap();
    if let Err(error) = read(&path) {
        assert_eq!(error.path, path);
    }
    std::fs::remove_file(path).unwrap();
});

fn read(path: &Path) -> Result<(), ReadError> {
    let model = Model::open(path)?;
    let object = model.object(None, &ReadOptions::default())?;
    for pose in [0.06, 0.5].into_iter().flat_map(|seconds| object.pose(seconds)) {
        assert!(pose.mesh.triangles().take(100_000).flatten().all(|at| at.is_finite()) && pose.pivot.is_finite());
        assert!(pose.lines.iter().all(|line| line.len() >= 2 && line.iter().all(|at| at.is_finite())));
    }
    model.object(Some("Rig/Rock"), &ReadOptions::default()).map(drop)
}
