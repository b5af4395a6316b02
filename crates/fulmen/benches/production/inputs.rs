//! Makes the large sets that the benchmark reads. Every building, tree and body in them is a stretched ball.

use std::f64::consts::{PI, TAU};
use std::fmt::Write;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use alembic_ogawa::write::{ArchiveWriter, ObjectId, PolyMeshSample, PolyMeshWriter, TimeId, Vertices, XformWriter};
use alembic_ogawa::{Metadata, TimeSampling};
use fulmen_sim::Seed;
use glam::{DAffine3, DMat4, DQuat, DVec3, dvec3};

/// The animations last this many frames, at 24 frames a second.
const FRAME_COUNT: u32 = 48;
/// The length of a side of a city, in metres.
const CITY_SIZE: f64 = 400.0;
/// A forest has one tree for each square of this side, in metres.
const TREE_SPACING: f64 = 8.0;

type Archive = ArchiveWriter<BufWriter<File>>;

/// A ball of radius 1 round the origin, with small holes at its poles.
pub struct Ball {
    pub points: Vec<DVec3>,
    pub triangles: Vec<[u32; 3]>,
}

impl Ball {
    /// A ball of about so many triangles.
    pub fn new(triangle_count: u32) -> Self {
        let band_count = (f64::from(triangle_count) / 4.0).sqrt().round() as u32;
        let ring_size = 2 * band_count;
        let mut points = Vec::new();
        let mut triangles = Vec::new();
        for ring in 0..=band_count {
            let (radius, height) = libm::sincos(PI * (f64::from(ring) + 0.01) / (f64::from(band_count) + 0.02));
            for around in 0..ring_size {
                let (sin, cos) = libm::sincos(TAU * f64::from(around) / f64::from(ring_size));
                points.push(dvec3(radius * cos, radius * sin, height));
                if ring < band_count {
                    let here = ring * ring_size + around;
                    let next = ring * ring_size + (around + 1) % ring_size;
                    triangles.extend([[here, here + ring_size, next + ring_size], [here, next + ring_size, next]]);
                }
            }
        }
        Self { points, triangles }
    }

    /// Adds the ball to an Alembic file as a mesh. `place` moves each of its points on each of so many frames.
    fn write(&self, archive: &mut Archive, parent: ObjectId, frame_count: u32, place: impl Fn(DVec3, u32) -> DVec3) {
        let time = frame_times(archive, frame_count);
        let mut mesh = PolyMeshWriter::new(archive, parent, "shape", time).unwrap();
        let indices = &Vec::from_iter(self.triangles.as_flattened().iter().rev().map(|&corner| corner as i32));
        let counts = &vec![3; self.triangles.len()];
        for frame in 1..=frame_count {
            let positions = &Vec::from_iter(self.points.iter().map(|&point| place(point, frame).as_vec3().to_array()));
            let vertices = Vertices { positions, ..Vertices::default() };
            mesh.push(archive, &PolyMeshSample { vertices, counts, indices, ..PolyMeshSample::default() }).unwrap();
        }
    }
}

fn create_archive(path: &Path) -> Archive {
    let metadata = Metadata::new([("FramesPerTimeUnit", "24")]).unwrap();
    ArchiveWriter::new(BufWriter::new(File::create(path).unwrap()), metadata).unwrap()
}

fn frame_times(archive: &mut Archive, frame_count: u32) -> TimeId {
    if frame_count == 1 {
        return TimeId::STATIC;
    }
    archive.add_time_sampling(TimeSampling::uniform(1.0 / 24.0, 1.0 / 24.0).unwrap())
}

/// Adds a transform with one of these `positions` on each frame.
fn add_transform(archive: &mut Archive, name: &str, positions: &[DVec3]) -> ObjectId {
    let time = frame_times(archive, positions.len() as u32);
    let mut transform = XformWriter::new(archive, ObjectId::TOP, name, time).unwrap();
    for &position in positions {
        transform.push(archive, &DMat4::from_translation(position).to_cols_array()).unwrap();
    }
    transform.object()
}

/// A place on the ground, within a square of this size round the origin.
pub fn scattered(index: u64, size: f64) -> DVec3 {
    let random = Seed(1).at(index);
    dvec3(random.of("x").between(-0.5, 0.5), random.of("y").between(-0.5, 0.5), 0.0) * size
}

/// Writes an Alembic file, with Z up, of buildings that are called `b0`, `b1` and so on. No two share a mesh.
pub fn write_city(path: &Path, building_count: u64, triangles_each: u32, has_moving_car: bool) {
    let mut archive = create_archive(path);
    let ball = Ball::new(triangles_each);
    for building in 0..building_count {
        let half_height = Seed(2).at(building).between(3.0, 20.0);
        let middle = scattered(building, CITY_SIZE) + DVec3::Z * half_height;
        let parent = add_transform(&mut archive, &format!("b{building}"), &[middle]);
        ball.write(&mut archive, parent, 1, |point, _| point * dvec3(3.0, 3.0, half_height));
    }
    if has_moving_car {
        let route = Vec::from_iter((0..FRAME_COUNT).map(|frame| dvec3(190.0 - f64::from(frame), 220.0, 1.0)));
        let parent = add_transform(&mut archive, "car", &route);
        Ball::new(16).write(&mut archive, parent, 1, |point, _| point);
    }
    archive.finish().unwrap();
}

/// Writes an Alembic file, with Z up, of a body that is 1.8 metres tall and sways.
pub fn write_character(path: &Path, triangle_count: u32) {
    let mut archive = create_archive(path);
    let parent = add_transform(&mut archive, "body", &[DVec3::ZERO]);
    Ball::new(triangle_count).write(&mut archive, parent, FRAME_COUNT, |point, frame| {
        let upright = point * dvec3(0.25, 0.18, 0.9) + DVec3::Z * 0.9;
        upright + DVec3::X * 0.08 * libm::sin(f64::from(frame) / 5.0) * upright.z * upright.z
    });
    archive.finish().unwrap();
}

/// The one tree of a forest, which is 12 metres tall.
pub fn tree() -> Ball {
    let mut tree = Ball::new(1000);
    for point in &mut tree.points {
        *point = *point * dvec3(1.5, 1.5, 6.0) + DVec3::Z * 6.0;
    }
    tree
}

/// The length of a side of a forest of so many trees, in metres.
pub fn forest_size(tree_count: u64) -> f64 {
    TREE_SPACING * (tree_count as f64).sqrt()
}

/// The transform of each tree of a forest. Each is scaled evenly, and turned about Z.
pub fn forest(tree_count: u64) -> impl Iterator<Item = DAffine3> {
    (0..tree_count).map(move |tree| {
        let scale = DVec3::splat(Seed(3).at(tree).between(0.7, 1.3));
        let turn = DQuat::from_rotation_z(Seed(4).at(tree).between(0.0, TAU));
        DAffine3::from_scale_rotation_translation(scale, turn, scattered(tree, forest_size(tree_count)))
    })
}

/// A forest as a USD layer with one point instancer.
pub fn forest_layer(tree_count: u64) -> String {
    let mut positions = String::new();
    let mut orientations = String::new();
    let mut scales = String::new();
    for transform in forest(tree_count) {
        let (scale, turn, position) = transform.to_scale_rotation_translation();
        write!(positions, "({:.2}, {:.2}, 0),", position.x, position.y).unwrap();
        write!(orientations, "({:.4}, 0, 0, {:.4}),", turn.w, turn.z).unwrap();
        write!(scales, "({0:.2}, {0:.2}, {0:.2}),", scale.x).unwrap();
    }
    let prototypes = "0,".repeat(tree_count as usize);
    let Ball { points, triangles } = tree();
    let points = String::from_iter(points.iter().map(|point| format!("({}, {}, {}),", point.x, point.y, point.z)));
    let counts = "3,".repeat(triangles.len());
    let corners = triangles.as_flattened();
    format!(
        "#usda 1.0\n(upAxis = \"Z\"; metersPerUnit = 1)\ndef PointInstancer \"forest\" {{\nrel prototypes = <tree>\n\
         int[] protoIndices = [{prototypes}]\npoint3f[] positions = [{positions}]\nquath[] orientations = [{orientations}]\n\
         float3[] scales = [{scales}]\ndef Mesh \"tree\" {{\npoint3f[] points = [{points}]\n\
         int[] faceVertexCounts = [{counts}]\nint[] faceVertexIndices = {corners:?}\n}}\n}}\n"
    )
}
