//! Turns the curves of a cache, which is a file that Fulmen baked earlier, back into the bolt that they came from.
//!
//! A cache stores every point and attribute, but not which curve forks from which. Those joints are found again from
//! the positions: a branch's first point is an exact copy of a point of its parent.

use std::collections::HashMap;

use fulmen_geo::Curves;

use crate::bolt::{Bolt, Branch, Joint};
use crate::domain::Domain;

/// What two points of a cache must share to be one joint.
#[derive(PartialEq, Eq, Hash)]
struct PointIdentity {
    /// A cache may hold several strikes, each a bolt of its own, and points of different strikes are never joined.
    strike_id: i32,
    /// The bits of the three coordinates.
    position_bits: [u32; 3],
}

/// Restores a bolt with all its points and attributes. If a `width` is given, the widths are scaled to make it the
/// greatest.
pub fn restore(curves: &Curves, width: Option<f32>, domain: &Domain) -> Bolt {
    let branches = find_branches(curves);
    let has_trunk = branches[0].is_main;
    let contacts = if has_trunk { vec![domain.ends.target.clone()] } else { Vec::new() };
    let widest = curves.width.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let width_scale = width.map_or(1.0, |width| width / widest);
    Bolt {
        min_width_scale: None,
        origin: curves.origin,
        gap: domain.gap() as f32,
        contacts,
        branches,
        points: curves.points.clone(),
        arrival: curves.arrival.clone(),
        energy: curves.energy.clone(),
        color: curves.color.clone(),
        width: curves.width.iter().map(|width| width * width_scale).collect(),
    }
}

/// Makes a branch of each curve. A curve that starts on a point of an earlier curve forks from it, and a main channel
/// (one that reaches the target) that ends on such a point rejoins it.
fn find_branches(curves: &Curves) -> Vec<Branch> {
    let mut branches = Vec::new();
    let mut earlier_points: HashMap<PointIdentity, Joint> = HashMap::new();
    for (curve, span) in curves.spans().enumerate() {
        let identity = |point: usize| PointIdentity {
            strike_id: curves.strike_id[curve],
            position_bits: curves.points[point].to_array().map(f32::to_bits),
        };
        let is_main = curves.is_main[curve] != 0;
        let fork = earlier_points.get(&identity(span.start)).copied();
        let rejoin = if is_main { earlier_points.get(&identity(span.end - 1)).copied() } else { None };
        for point in span.clone() {
            earlier_points.entry(identity(point)).or_insert(Joint { branch: curve, point });
        }
        let id = curves.branch_id[curve].max(0) as u32;
        let depth = curves.branch_depth[curve].max(0) as u32;
        branches.push(Branch { id, span, fork, rejoin, depth, is_main, threshold: 0.0 });
    }
    branches
}
