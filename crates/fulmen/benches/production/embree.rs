//! Builds and queries a forest of instances, in Fulmen and in Embree.
//!
//! Embree's side is `embree.c`, which this compiles with `cc`. It needs the headers of Embree 3, which Debian has in
//! `libembree-dev`.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use fulmen::geo::{Collider, MeshPart, Pose, Shape};
use fulmen_sim::Seed;
use glam::DVec3;

use crate::inputs::{self, Ball};
use crate::measure::{Bench, ratio, thread_seconds};

const TREE_COUNT: u64 = 1_000_000;
const SEGMENT_COUNT: u64 = 1_000_000;
/// The segments start within a square of this side, in metres, which is about as far as one strike's branches reach.
const QUERIED_SIZE: f64 = 200.0;
/// The segments start at random heights up to this, in metres, which is a little above the trees.
const QUERIED_HEIGHT: f64 = 20.0;
/// Each segment ends within a cube of this side round its start, in metres.
const SEGMENT_REACH: f64 = 8.0;

/// What one library took.
struct ForestTimes {
    build_seconds: f64,
    query_seconds: f64,
    hit_count: f64,
}

/// Gives Fulmen's times over Embree's, and the number of hits that each found.
pub fn compare(bench: &Bench) -> String {
    let start_of =
        |index| inputs::scattered(index, QUERIED_SIZE).with_z(Seed(5).at(index).between(0.0, QUERIED_HEIGHT));
    let starts = Vec::from_iter((0..SEGMENT_COUNT).map(start_of));
    let end_of = |(index, start): (u64, &DVec3)| start + Seed(6).at(index).in_cube().as_dvec3() * SEGMENT_REACH;
    let ends = Vec::from_iter((0..).zip(&starts).map(end_of));
    let Some(theirs) = time_embree(bench, &starts, &ends) else { return "Embree 3 is not installed".into() };
    let ours = time_fulmen(&starts, &ends);
    let build = ratio(ours.build_seconds, theirs.build_seconds, "s");
    let queries = ratio(ours.query_seconds, theirs.query_seconds, "s");
    format!("build {build}; segments {queries}; {} and {} hits", ours.hit_count, theirs.hit_count)
}

fn time_fulmen(starts: &[DVec3], ends: &[DVec3]) -> ForestTimes {
    let Ball { points, triangles } = inputs::tree();
    let transforms = Vec::from_iter(inputs::forest(TREE_COUNT));
    let build_start = thread_seconds();
    let tree = Arc::new(Shape::new(&points, triangles));
    let mesh = (0..).zip(transforms).map(|(id, transform)| MeshPart::new(id, tree.clone(), transform)).collect();
    let forest = Collider::new(Arc::new(Pose { mesh, ..Pose::default() }));
    // The trees are built by the first query that needs them.
    forest.nearest(DVec3::ZERO);
    let query_start = thread_seconds();
    let hit_count = starts.iter().zip(ends).filter(|&(&start, &end)| forest.first_hit(start, end).is_some()).count();
    ForestTimes {
        build_seconds: query_start - build_start,
        query_seconds: thread_seconds() - query_start,
        hit_count: hit_count as f64,
    }
}

fn time_embree(bench: &Bench, starts: &[DVec3], ends: &[DVec3]) -> Option<ForestTimes> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/production/embree.c");
    let program = bench.folder().join("embree");
    Command::new("cc").args(["-O2", "-o"]).args([&program, &source]).arg("-lembree3").status().ok()?;

    let Ball { points, triangles } = inputs::tree();
    let as_floats = |points: &[DVec3]| Vec::from_iter(points.iter().flat_map(|point| point.as_vec3().to_array()));
    let matrices =
        Vec::from_iter(inputs::forest(TREE_COUNT).flat_map(|matrix| matrix.to_cols_array().map(|x| x as f32)));
    let mut input = Vec::new();
    let mut add_array = |bytes: &[u8]| {
        input.extend((bytes.len() as u64).to_ne_bytes());
        input.extend(bytes);
    };
    add_array(bytemuck::cast_slice(&as_floats(&points)));
    add_array(bytemuck::cast_slice(&triangles));
    add_array(bytemuck::cast_slice(&matrices));
    add_array(bytemuck::cast_slice(&as_floats(starts)));
    add_array(bytemuck::cast_slice(&as_floats(ends)));

    let printed = Command::new(program).arg(bench.write("forest.bin", input)).output().ok()?.stdout;
    let figures =
        Vec::from_iter(str::from_utf8(&printed).ok()?.split_whitespace().filter_map(|word| word.parse().ok()));
    let [build_seconds, query_seconds, hit_count] = figures[..] else { return None };
    Some(ForestTimes { build_seconds, query_seconds, hit_count })
}
