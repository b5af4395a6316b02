//! Tests the solved field round a ball against the closed forms for an insulating and a conducting sphere.

use std::f64::consts::PI;
use std::sync::Arc;

use fulmen_geo::{Collider, Mesh, Pose, Primitive};
use glam::DVec3;

use super::Potential;
use crate::domain::{Domain, Obstacle};
use crate::random::Seed;

/// The ball's radius.
const RADIUS: f64 = 20.0;
/// The ball's centre.
const CENTRE: DVec3 = DVec3::new(21.0, 22.0, -41.0);
/// The target of a bolt from the origin. Its direction is oblique, so that nothing lines up with the lattice.
const TARGET: DVec3 = DVec3::new(36.0, 48.0, -80.0);
/// The number of bands from pole to pole of the ball's mesh.
const RINGS: u32 = 48;
/// The number of points round each ring.
const RING_POINTS: u32 = 2 * RINGS;

/// The ball as a mesh. Half its triangles are wound each way, which must not matter.
fn ball_mesh() -> Mesh {
    let mut points = Vec::new();
    let mut triangles = Vec::new();
    for ring in 0..=RINGS {
        for around in 0..RING_POINTS {
            let polar_angle = PI * f64::from(ring) / f64::from(RINGS);
            let azimuth = PI * f64::from(around) / f64::from(RINGS);
            let ring_radius = libm::sin(polar_angle);
            let direction =
                DVec3::new(ring_radius * libm::cos(azimuth), ring_radius * libm::sin(azimuth), libm::cos(polar_angle));
            points.push(CENTRE + direction * RADIUS);
            if ring < RINGS {
                let here = ring * RING_POINTS + around;
                let next = ring * RING_POINTS + (around + 1) % RING_POINTS;
                triangles.push([here, here + RING_POINTS, next + RING_POINTS]);
                triangles.push([next, next + RING_POINTS, here]);
            }
        }
    }
    Mesh::new(&points, triangles)
}

fn ball(conducts: bool, is_mesh: bool) -> Obstacle {
    let pose = if is_mesh {
        Pose { mesh: ball_mesh(), ..Pose::default() }
    } else {
        Pose { primitive: Some(Primitive::Sphere { center: CENTRE, radius: RADIUS }), ..Pose::default() }
    };
    Obstacle { conducts, ..Obstacle::new("ball", Arc::new(Collider::new(Arc::new(pose)))) }
}

/// What theory says the ball adds to the field, at `radii` times its radius from its centre along `direction`.
fn exact_disturbance(conducts: bool, direction: DVec3, radii: f64) -> DVec3 {
    let axis = TARGET.normalize();
    let dipole = (axis - 3.0 * direction * direction.dot(axis)) / (radii * radii * radii);
    if !conducts {
        return 0.5 * dipole;
    }
    // A conductor is held at the target's potential, so it also has a net charge.
    let potential_difference = (TARGET - CENTRE).dot(axis);
    let monopole = -direction * potential_difference / (RADIUS * radii * radii);
    monopole - dipole
}

/// The root-mean-square error from 1.2 to 2.5 radii, as a share of what the ball adds to the field there.
///
/// `side` is the number of nodes along each side of the lattice, or none for the default.
fn relative_error(conducts: bool, is_mesh: bool, side: Option<usize>) -> f64 {
    let mut domain = Domain::between(DVec3::ZERO, TARGET, Seed(0));
    domain.colliders.obstacles.push(ball(conducts, is_mesh));
    let route = [DVec3::ZERO, CENTRE + DVec3::X * 30.0, TARGET];
    let potential = Potential::solve_with_side(side, &domain, &domain.waypoints(), &route).unwrap().unwrap();

    let mut random = Seed(1).stream();
    let mut squared_error = 0.0;
    let mut squared_field = 0.0;
    for _ in 0..4000 {
        let direction = random.direction().as_dvec3();
        let radii = f64::from(random.between(1.2, 2.5));
        let exact = exact_disturbance(conducts, direction, radii);
        let solved = potential.disturbance(CENTRE + direction * radii * RADIUS).total();
        squared_error += solved.distance_squared(exact);
        squared_field += exact.length_squared();
    }
    (squared_error / squared_field).sqrt()
}

#[test]
fn the_field_round_a_ball_is_within_a_twentieth_of_theory_and_improves_with_the_lattice() {
    for conducts in [false, true] {
        for is_mesh in [false, true] {
            let errors = [Some(16), None, Some(64)].map(|side| relative_error(conducts, is_mesh, side));
            println!("conducts {conducts}, mesh {is_mesh}: {errors:.4?}");
            let [coarse_error, default_error, fine_error] = errors;
            assert!(default_error < 0.05, "{errors:?}");
            assert!(coarse_error > 1.5 * default_error, "{errors:?}");
            assert!(default_error > 1.5 * fine_error, "{errors:?}");
        }
    }
}
