//! Triangles that stand in for the scene's exact shapes when they are drawn: a box, an endless plane, a sphere or a
//! capsule.

use std::f64::consts::PI;
use std::sync::LazyLock;

use fulmen_geo::{Mesh, MeshPart, Primitive};
use glam::{DAffine3, DVec3, ivec3};

/// The facets round a sphere or a capsule. Shading uses the exact normal, so they show only in the silhouette.
const FACETS: u32 = 96;
/// How far a plane is drawn, in heights of the eye above it. That ends it within a fraction of a pixel of the horizon.
const PLANE_REACH: f64 = 1e6;

/// The facets of a shape. Those of a plane depend on the `eye` that it is seen from.
pub(super) fn facets(primitive: Primitive, eye: DVec3) -> Mesh {
    match primitive {
        Primitive::Sphere { center, radius } => sphere(center, radius),
        Primitive::Capsule { from, to, radius } => capsule(from, to, radius),
        Primitive::Box { center, size } => cuboid(center, size),
        Primitive::Plane { point, normal } => plane(point, normal, eye),
    }
}

fn from_quads(points: Vec<DVec3>, quads: impl IntoIterator<Item = [u32; 4]>) -> Mesh {
    let triangles = quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    Mesh::new(&points, triangles)
}

fn cuboid(center: DVec3, size: DVec3) -> Mesh {
    // Each of the three lowest bits of a corner's number picks one end of an axis.
    let corner = |bits: i32| center + size * (ivec3(bits & 1, bits >> 1 & 1, bits >> 2).as_dvec3() - 0.5);
    let faces = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
    from_quads((0..8).map(corner).collect(), faces)
}

/// A large square under the eye.
fn plane(point: DVec3, normal: DVec3, eye: DVec3) -> Mesh {
    let eye_height = (eye - point).dot(normal);
    if eye_height < 0.0 {
        // Seen from its solid side, the plane would hide everything, so it is left out.
        return Mesh::default();
    }
    let (u, v) = normal.any_orthonormal_pair();
    // A mesh stores its points in `f32`, which would tilt so large a square. So a transform places a square of unit
    // size.
    let reach = eye_height * PLANE_REACH;
    let transform = DAffine3::from_cols(u * reach, v * reach, normal * reach, eye - normal * eye_height);
    let corners = [DVec3::X, DVec3::Y, DVec3::NEG_X, DVec3::NEG_Y];
    vec![MeshPart::of_triangles(0, transform, &corners, vec![[0, 1, 2], [0, 2, 3]])].into()
}

/// All spheres are instances of one shape, so that thousands of them cost little.
fn sphere(center: DVec3, radius: f64) -> Mesh {
    static UNIT_SPHERE: LazyLock<Mesh> = LazyLock::new(|| capsule(DVec3::ZERO, DVec3::ZERO, 1.0));
    let transform = DAffine3::from_translation(center) * DAffine3::from_scale(DVec3::splat(radius));
    UNIT_SPHERE.parts().map(|part| part.clone().transformed(transform)).collect()
}

/// Rings of latitude from pole to pole. The equator comes twice, once round each end, with the cylinder in between.
fn capsule(from: DVec3, to: DVec3, radius: f64) -> Mesh {
    let axis = (to - from).normalize_or(DVec3::Z);
    let (u, v) = axis.any_orthonormal_pair();
    let sin_cos = |step: u32| libm::sincos(2.0 * PI * f64::from(step) / f64::from(FACETS));
    let mut points = Vec::new();
    for (centre, latitudes) in [(from, 0..=FACETS / 4), (to, FACETS / 4..=FACETS / 2)] {
        for (ring_radius, towards_pole) in latitudes.map(sin_cos) {
            for (sin, cos) in (0..FACETS).map(sin_cos) {
                points.push(centre + radius * ((u * cos + v * sin) * ring_radius - axis * towards_pole));
            }
        }
    }
    let ring_count = points.len() as u32 / FACETS;
    let quads = (0..FACETS * (ring_count - 1)).map(|corner| {
        let next_in_ring = corner - corner % FACETS + (corner + 1) % FACETS;
        [corner, next_in_ring, next_in_ring + FACETS, corner + FACETS]
    });
    from_quads(points, quads)
}
