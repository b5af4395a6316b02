//! Reads USD's `BasisCurves`, `HermiteCurves` and `NurbsCurves` as polylines.
//!
//! The curves in a cache that Fulmen baked are read back exactly, with the attributes of the bolt.

use fulmen_geo::{Attribute, AttributeScope, ColumnMut, Curves};
use glam::{DVec3, Vec3};

use super::primvars::PREFIX;
use crate::read::baked;
use crate::read::error::{Loaded, Parsed};
use crate::read::geometry::{Geometry, within_limit};
use crate::read::spline::{self, Nurbs};
use crate::read::usd::layer::vectors;
use crate::read::usd::stage::PrimOpinions;

/// The attributes, apart from `points`, that give curves their shape and can be animated.
pub const ATTRIBUTES: [&str; 5] = ["curveVertexCounts", "tangents", "knots", "order", "pointWeights"];
/// The order of a cubic spline, which is the number of control points that shape each of its spans.
const CUBIC_ORDER: usize = 4;

/// The curves of a prim, through the given control `points`. The caller passes those because a skin may have moved
/// them.
pub fn curves(prim: &PrimOpinions, points: &[DVec3], time: f64) -> Loaded<Geometry> {
    let sizes = prim.counts("curveVertexCounts", time)?;
    let total = sizes.iter().fold(0_usize, |total, &size| total.saturating_add(size));
    if total != points.len() {
        return Err(format!("its curves have {total} points, but it has {}", points.len()).into());
    }
    if prim.is_baked() {
        return baked_curves(prim, &sizes, points, time);
    }
    let basis = prim.token("basis", time)?;
    let wrap = prim.token("wrap", time)?;
    let is_linear = prim.type_name == "BasisCurves" && prim.token("type", time)? == "linear";
    if !is_linear {
        within_limit(points.len() * spline::SEGMENTS, "points once splines are cut into segments")?;
    }
    let all_tangents = vectors(&prim.numbers("tangents", 3, time)?);
    let all_knots = prim.numbers("knots", 1, time)?;
    let all_weights = prim.numbers("pointWeights", 1, time)?;
    let orders = prim.counts("order", time)?;

    // Each array holds the values of all curves in turn, and each curve takes its share from the front.
    let mut remaining_points = points;
    let mut remaining_tangents = &all_tangents[..];
    let mut remaining_knots = &all_knots[..];
    let mut remaining_weights = &all_weights[..];
    let mut lines = Vec::new();
    for (curve, &size) in sizes.iter().enumerate() {
        let order = orders.get(curve).copied().unwrap_or(CUBIC_ORDER);
        let points = remaining_points.split_off(..size).unwrap_or_default();
        let tangents = remaining_tangents.split_off(..size);
        let weights = remaining_weights.split_off(..size).unwrap_or_default();
        let knots = remaining_knots.split_off(..size.saturating_add(order)).unwrap_or_default();
        if size < 2 {
            continue;
        }
        let line = match prim.type_name.as_str() {
            "NurbsCurves" => Nurbs { points, weights, order, knots }.polyline(),
            "HermiteCurves" => hermite(points, tangents.ok_or("it has fewer tangents than points")?),
            _ if is_linear => Ok(with_repeated_start(points, usize::from(wrap == "periodic"))),
            _ => cubic(points, &basis, &wrap),
        };
        lines.push(line.map_err(|cause| format!("curve {curve}: {cause}"))?);
    }
    Ok(Geometry { lines, ..Geometry::default() })
}

/// The points, followed by the first `repeated` of them again. That is how a periodic curve closes.
fn with_repeated_start(points: &[DVec3], repeated: usize) -> Vec<DVec3> {
    points.iter().cycle().take(points.len() + repeated).copied().collect()
}

/// A Hermite curve is a Bézier curve whose handles lie a third of the tangent before and after each point.
fn hermite(points: &[DVec3], tangents: &[DVec3]) -> Parsed<Vec<DVec3>> {
    let with_handles = |(&point, &tangent): (&DVec3, &DVec3)| [point - tangent / 3.0, point, point + tangent / 3.0];
    let controls = Vec::from_iter(points.iter().zip(tangents).flat_map(with_handles));
    // The handles before the first point and after the last belong to no span.
    spline::bezier(&controls[1..controls.len() - 1], CUBIC_ORDER)
}

/// The Bézier control points of one span of a uniform cubic B-spline.
fn bspline_to_bezier([a, b, c, d]: [DVec3; 4]) -> [DVec3; 4] {
    [(a + 4.0 * b + c) / 6.0, (2.0 * b + c) / 3.0, (b + 2.0 * c) / 3.0, (b + 4.0 * c + d) / 6.0]
}

/// One cubic curve of a `BasisCurves` prim, which has at least two points.
fn cubic(points: &[DVec3], basis: &str, wrap: &str) -> Parsed<Vec<DVec3>> {
    let to_bezier = match basis {
        "bspline" => bspline_to_bezier,
        "catmullRom" => spline::catmull_rom,
        "bezier" | "" => {
            // A closed Bézier curve has three points for each span, and ends on its first point.
            let is_closed = wrap == "periodic" && points.len().is_multiple_of(3);
            return spline::bezier(&with_repeated_start(points, is_closed.into()), CUBIC_ORDER);
        }
        _ => return Err(format!("the basis {basis:?} is not read")),
    };
    let controls = match wrap {
        "periodic" => with_repeated_start(points, CUBIC_ORDER - 1),
        "pinned" => {
            // A point that is mirrored beyond each end makes the curve reach that end.
            let last = points.len() - 1;
            let before_start = 2.0 * points[0] - points[1];
            let after_end = 2.0 * points[last] - points[last - 1];
            [&[before_start], points, &[after_end]].concat()
        }
        _ => points.to_vec(),
    };
    if controls.len() < CUBIC_ORDER {
        return Err(format!("a cubic curve cannot have {} points", controls.len()));
    }
    spline::spans(&controls, 1, to_bezier)
}

/// The name of the USD attribute in which Fulmen bakes one of a bolt's attributes.
fn baked_name(attribute: Attribute) -> String {
    if attribute == Attribute::Width { "widths".into() } else { format!("{PREFIX}{}", attribute.name()) }
}

fn to_single_precision(vectors: &[DVec3]) -> Vec<Vec3> {
    vectors.iter().map(|vector| vector.as_vec3()).collect()
}

/// The curves of a bolt that Fulmen baked. Attributes that the cache lacks are worked out from its shape.
fn baked_curves(prim: &PrimOpinions, sizes: &[usize], points: &[DVec3], time: f64) -> Loaded<Geometry> {
    let counts = sizes.iter().map(|&size| size as u32).collect();
    let mut curves = Curves { counts, points: to_single_precision(points), ..Curves::default() };
    let mut missing = Vec::new();
    for attribute in Attribute::ALL {
        let name = baked_name(attribute);
        if !prim.has(&name) {
            missing.push(attribute);
            continue;
        }
        let components = if attribute.scope() == AttributeScope::Colour { 3 } else { 1 };
        let values = prim.numbers(&name, components, time)?;
        let expected_count = components * curves.count(attribute.scope());
        baked::check_column(&values, expected_count).map_err(|cause| format!("{name}: {cause}"))?;
        match curves.column_mut(attribute) {
            ColumnMut::Point(column) => column.extend(values.iter().map(|&value| value as f32)),
            ColumnMut::Curve(column) => column.extend(values.iter().map(|&value| value as i32)),
            ColumnMut::Colour(column) => *column = to_single_precision(&vectors(&values)),
        }
    }
    let velocities = to_single_precision(&vectors(&prim.numbers("velocities", 3, time)?));
    Ok(baked::restore(curves, velocities, &missing)?)
}
