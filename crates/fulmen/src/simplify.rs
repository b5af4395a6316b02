//! Simplifies the curves of a frame, by leaving out the points that no picture could show.
//!
//! The `output.tolerance` setting says how far a curve may stray. A straight segment that replaces some points must not
//! pass through any of the scene's solid objects.

use fulmen_geo::Frame;
use fulmen_sim::{Blame, Moment, Simulation};

/// Simplifies each layer of `frame` (the curves of one lightning effect) for which the scene, or else that effect,
/// gives a tolerance. `moment` is the frame's time, at which the solid objects are evaluated.
pub(crate) fn simplify(sim: &Simulation, frame: &mut Frame, moment: Moment) -> fulmen_sim::Result<()> {
    for (layer, effect) in frame.layers.iter_mut().zip(sim.effects()) {
        let tolerance = sim.scene().output.tolerance.or(effect.default_tolerance).unwrap_or(0.0);
        if tolerance <= 0.0 || layer.curves.is_empty() {
            continue;
        }
        let names = match &effect.own_solids {
            Some(names) => names.iter().map(String::as_str).collect(),
            None => sim.drawn(),
        };
        let solids =
            names.into_iter().map(|name| sim.world().indexed(name, sim.set_frame(moment)).blame("output.tolerance"));
        let solids = solids.collect::<Result<Vec<_>, _>>()?;
        let is_blocked = |from, to| solids.iter().any(|solid| solid.first_hit(from, to).is_some());
        layer.curves = layer.curves.simplified(tolerance as f32, is_blocked);
    }
    Ok(())
}
