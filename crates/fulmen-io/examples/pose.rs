//! This program prints the geometry of a model at some times, in world space, as one line of JSON for each time. The
//! tests in `tests/sets` compare its output with what Blender reads from the same file.
//!
//! ```sh
//! cargo run --example pose -- set.glb 0.0,0.5 [OBJECT [CLIP]]
//! ```
//!
//! The times are in seconds. An empty `OBJECT` selects the whole model, and `CLIP` names one animation of a glTF file.
//!
//! If the file is `-`, the program reads one file's name after another from standard input. For each it prints one
//! line, with the list of `poses` or else the `error`. That spares a test of many small files from starting a process
//! for each.

use std::error::Error;

use fulmen_geo::{Camera, Pose};
use fulmen_io::read::{Model, ReadOptions};
use serde_json::{Value, json};

/// The width and height, in pixels, of the picture for which a camera's zoom is reported.
const PICTURE_SIZE: [usize; 2] = [1600, 900];

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [file, times, optional @ ..] = &arguments[..] else {
        return Err("usage: pose FILE SECONDS,... [OBJECT [CLIP]]".into());
    };
    let select = optional.first().map(String::as_str).filter(|name| !name.is_empty());
    let options = ReadOptions { clip: optional.get(1).cloned(), ..ReadOptions::default() };
    let poses_of = |file: &str| -> Result<Vec<Value>, Box<dyn Error>> {
        let object = Model::open(file)?.object(select, &options)?;
        let mut poses = Vec::new();
        for seconds in times.split(',') {
            let pose = object.pose(seconds.parse()?).map_err(|error| format!("{error:?}"))?;
            poses.push(pose_as_json(&pose));
        }
        Ok(poses)
    };
    if file != "-" {
        for pose in poses_of(file)? {
            println!("{pose}");
        }
        return Ok(());
    }
    for file in std::io::stdin().lines() {
        match poses_of(&file?) {
            Ok(poses) => println!("{}", json!({ "poses": poses })),
            Err(error) => println!("{}", json!({ "error": error.to_string() })),
        }
    }
    Ok(())
}

fn pose_as_json(pose: &Pose) -> Value {
    let triangles: Vec<_> = pose.mesh.triangles().map(|corners| corners.map(|corner| corner.to_array())).collect();
    let lines: Vec<Vec<_>> =
        pose.lines.iter().map(|line| line.iter().map(|point| point.to_array()).collect()).collect();
    let camera = pose.camera.map(camera_as_json);
    let omitted = pose.omitted.as_ref().map(|omission| format!("{omission:?}"));
    json!({
        "pivot": pose.pivot.to_cols_array_2d(),
        "triangles": triangles,
        "lines": lines,
        "camera": camera,
        "is_fog": pose.fog.is_some(),
        "omitted": omitted,
    })
}

/// Gives a camera's transform, and its zoom: the fraction of the picture's width that one unit covers at a depth of 1.
fn camera_as_json(camera: Camera) -> Value {
    let [width, _] = PICTURE_SIZE;
    let zoom = camera.lens.projection(PICTURE_SIZE).scale.x / width as f64;
    json!({ "axes": camera.to_world.to_cols_array_2d(), "zoom": zoom })
}
