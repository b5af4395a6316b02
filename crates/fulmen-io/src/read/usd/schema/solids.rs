//! Builds triangles for USD's simple solids: the cube, plane, sphere, cone, cylinder and capsule.
//!
//! Each is built about the Z axis, and is then turned to the axis that its `axis` attribute names. A round solid is a
//! *profile*, which is a line of (radius, height) points from its bottom pole to its top pole, swept about the axis.
//! The fallback values in this file are the defaults of USD's schemas.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::{DVec2, DVec3};

use crate::read::error::Loaded;
use crate::read::geometry::RawGeometry;
use crate::read::usd::stage::PrimOpinions;

/// The attributes that give the solids their sizes.
pub const ATTRIBUTES: [&str; 7] = ["size", "width", "length", "radius", "radiusBottom", "radiusTop", "height"];
/// The number of faces round the axis. With this many, the faces are within a 200th of the radius of the true surface.
const SIDES: u32 = 48;
/// The number of segments in the profile of each of a capsule's two ends.
const CAP_SEGMENTS: u32 = SIDES / 4;

/// The radii at the two ends of a round solid.
#[derive(Clone, Copy)]
struct EndRadii {
    bottom: f64,
    top: f64,
}

/// The solid that a prim describes. Its type must be one of the simple solids.
pub fn solid(prim: &PrimOpinions, time: f64) -> Loaded<RawGeometry> {
    let length = |name, fallback| prim.number(name, time, fallback).map(f64::abs);
    // The second versions of the cylinder and the capsule, whose types end in `_1`, have a radius for each end.
    let radii = |fallback| -> Loaded<EndRadii> {
        if prim.type_name.ends_with("_1") {
            return Ok(EndRadii { bottom: length("radiusBottom", fallback)?, top: length("radiusTop", fallback)? });
        }
        let radius = length("radius", fallback)?;
        Ok(EndRadii { bottom: radius, top: radius })
    };
    let axis = prim.token("axis", time)?;
    let mut geometry = match prim.type_name.as_str() {
        "Cube" => cube(0.5 * length("size", 2.0)?),
        "Plane" => {
            let half_width = 0.5 * length("width", 2.0)?;
            let half_length = 0.5 * length("length", 2.0)?;
            // The turn to another axis, below, swaps the directions that the schema gives the width and the length.
            let is_turned = axis == "X" || axis == "Y";
            if is_turned { rectangle(half_length, half_width) } else { rectangle(half_width, half_length) }
        }
        "Sphere" => sweep(&capsule_profile(radii(1.0)?, 0.0)),
        "Capsule" | "Capsule_1" => sweep(&capsule_profile(radii(0.5)?, 0.5 * length("height", 1.0)?)),
        type_name => sweep(&cylinder_profile(radii(1.0)?, 0.5 * length("height", 2.0)?, type_name == "Cone")),
    };
    for point in &mut geometry.points {
        match axis.as_str() {
            "X" => *point = DVec3::new(point.z, point.x, point.y),
            "Y" => *point = DVec3::new(point.y, point.z, point.x),
            _ => {}
        }
    }
    Ok(geometry)
}

fn rectangle(half_x: f64, half_y: f64) -> RawGeometry {
    let corners = [[-half_x, -half_y], [half_x, -half_y], [half_x, half_y], [-half_x, half_y]];
    let points = corners.map(|[x, y]| DVec3::new(x, y, 0.0)).into();
    RawGeometry { points, triangles: vec![[0, 1, 2], [0, 2, 3]], ..RawGeometry::default() }
}

fn cube(half_size: f64) -> RawGeometry {
    // The three bits of a corner's index say whether it is on the positive side of X, Y and Z.
    let coordinate = |index: u32, bit: u32| if index & bit == 0 { -half_size } else { half_size };
    let corner = |index| DVec3::new(coordinate(index, 1), coordinate(index, 2), coordinate(index, 4));
    let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
    let triangles = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    RawGeometry { points: (0..8).map(corner).collect(), triangles, ..RawGeometry::default() }
}

/// The profile of a cylinder, or of a cone, which is a cylinder without its top rim.
fn cylinder_profile(radii: EndRadii, half_height: f64, is_cone: bool) -> Vec<DVec2> {
    let mut profile = vec![DVec2::new(0.0, -half_height), DVec2::new(radii.bottom, -half_height)];
    if !is_cone {
        profile.push(DVec2::new(radii.top, half_height));
    }
    profile.push(DVec2::new(0.0, half_height));
    profile
}

/// The profile that wraps two spheres whose centres are `half_height` below and above the origin.
fn capsule_profile(EndRadii { bottom, top }: EndRadii, half_height: f64) -> Vec<DVec2> {
    // The straight side touches both spheres at this latitude.
    let seam = if bottom == top { 0.0 } else { libm::asin(((bottom - top) / (2.0 * half_height)).clamp(-1.0, 1.0)) };
    let cap = |radius: f64, centre_height: f64, from_latitude: f64, to_latitude: f64| {
        (0..=CAP_SEGMENTS).map(move |step| {
            let latitude = from_latitude + (to_latitude - from_latitude) * f64::from(step) / f64::from(CAP_SEGMENTS);
            DVec2::from_angle(latitude) * radius + DVec2::Y * centre_height
        })
    };
    let lower = cap(bottom, -half_height, -FRAC_PI_2, seam);
    let upper = cap(top, half_height, seam, FRAC_PI_2);
    // The two halves of a sphere share their equator.
    let shared_points = usize::from(half_height == 0.0);
    lower.chain(upper.skip(shared_points)).collect()
}

/// Sweeps a profile about Z. The points are a ring for each inner point of the profile, and then the two poles.
fn sweep(profile: &[DVec2]) -> RawGeometry {
    let mut points = Vec::new();
    for ring in &profile[1..profile.len() - 1] {
        for side in 0..SIDES {
            let direction = DVec2::from_angle(TAU * f64::from(side) / f64::from(SIDES));
            points.push((direction * ring.x).extend(ring.y));
        }
    }
    let bottom_pole = points.len() as u32;
    let top_pole = bottom_pole + 1;
    points.push(DVec3::Z * profile[0].y);
    points.push(DVec3::Z * profile[profile.len() - 1].y);

    let top_ring = bottom_pole - SIDES;
    let mut triangles = Vec::new();
    for side in 0..SIDES {
        let next = (side + 1) % SIDES;
        triangles.push([bottom_pole, next, side]);
        triangles.push([top_pole, top_ring + side, top_ring + next]);
        for lower in (0..top_ring).step_by(SIDES as usize) {
            let upper = lower + SIDES;
            triangles.push([lower + side, lower + next, upper + next]);
            triangles.push([lower + side, upper + next, upper + side]);
        }
    }
    RawGeometry { points, triangles, ..RawGeometry::default() }
}
