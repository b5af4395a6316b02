//! Gives each point of an effect's lit curves its `color`, from the effect's `look` settings.
//!
//! The colour is worked out here alone. Every writer and renderer then reads it from the points. A *ramp* is a list of
//! evenly spaced colours. A point's light is its `energy` (its share of the current) times its `life` (its brightness
//! on this frame), and is 1 in a full stroke.

use fulmen_geo::{Colours, Curves};
use glam::Vec3;

use crate::ramp::{RampLine, ramp_positions, sample_ramp};
use crate::settings::{ColourRamps, EffectLook, mean_colour};

/// The ramp that follows the current spans this many doublings of a point's light, and ends at a light of 1.
const CURRENT_RAMP_STOPS: f32 = 6.0;

/// Colours the `curves`, and returns the colours of the effect as a whole. `colours` are the look's on this frame.
///
/// The curves come in the natural colour, unless they were traced from a cache that has others. They keep those if the
/// look gives no colour.
pub fn colour_points(curves: &mut Curves, look: &EffectLook, colours: Colours) -> Colours {
    if let Some(ramps) = look.ramps() {
        apply_ramps(curves, &ramps);
    } else if look.has_plain_colour() {
        curves.color.fill(colours.light());
    } else if curves.color.iter().any(|&colour| colour != colours.light()) {
        return look.with_glow(Colours::uniform(mean_colour(&curves.color)));
    }
    colours
}

fn apply_ramps(curves: &mut Curves, ramps: &ColourRamps) {
    for ((colour, energy), life) in curves.color.iter_mut().zip(&curves.energy).zip(&curves.life) {
        let position = (1.0 + libm::log2f((energy * life).max(f32::MIN_POSITIVE)) / CURRENT_RAMP_STOPS).clamp(0.0, 1.0);
        *colour = sample_ramp(&ramps.by_current, position).unwrap_or(Vec3::ONE);
    }
    if !ramps.along_channel.is_empty() {
        let positions = positions_along_bolts(curves);
        for (colour, position) in curves.color.iter_mut().zip(positions) {
            *colour *= sample_ramp(&ramps.along_channel, position).unwrap_or(Vec3::ONE);
        }
    }
}

/// For each point, how far it is along its own bolt, from 0 to 1. The curves of a bolt share a `strike_id`, and follow
/// one another.
fn positions_along_bolts(curves: &Curves) -> Vec<f32> {
    let mut positions = Vec::with_capacity(curves.points.len());
    let mut all_curves = curves.spans().zip(curves.forks()).zip(&curves.is_main);
    for strike_ids in curves.strike_id.chunk_by(|one, next| one == next) {
        let first_point = positions.len();
        let mut lines = Vec::with_capacity(strike_ids.len());
        let mut end_point = first_point;
        for ((span, fork), &is_main) in all_curves.by_ref().take(strike_ids.len()) {
            end_point = span.end;
            // A bolt that starts where an earlier one ends, as a chain's links do, is no branch of that one.
            let fork = fork.and_then(|fork| fork.checked_sub(first_point));
            lines.push(RampLine {
                span: span.start - first_point..span.end - first_point,
                fork,
                is_main: is_main != 0,
            });
        }
        positions.extend(ramp_positions(&curves.points[first_point..end_point], &lines));
    }
    positions
}
