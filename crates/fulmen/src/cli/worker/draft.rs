//! Answers a host's requests for drafts and surveys, in a form that it can copy straight into its own geometry.
//!
//! The host is a program such as Blender. A draft is one frame that it shows while the artist works. A survey gives the
//! facts about the whole shot that the host needs for its panels and its timeline. A *layer* is the curves and lights
//! of one lightning effect on one frame.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::picture::total_light;
use crate::{Attribute, Curves, EffectKind, Frame, Layer, Result, Shot};

/// A storm's brightest frame is sought among this many of its first flashes.
const STORM_FLASHES_TRIED: usize = 12;
/// The automatic width varies along a trunk. The one number that stands for it is wider than this share of its points.
const TYPICAL_WIDTH_QUANTILE: f32 = 0.75;

/// Describes each layer of a frame, and adds the layer's arrays to `bytes`, in the machine's own byte order.
///
/// A layer's arrays are each curve's `u32` count of points, the `f32` coordinates of the points, for each of the
/// `attributes` an `f32` for each point, and then the `f32` red, green and blue of each point's colour.
pub(super) fn encode(frame: &Frame, bytes: &mut Vec<u8>) -> Value {
    frame.layers.iter().map(|layer| encode_layer(layer, bytes)).collect()
}

fn encode_layer(layer: &Layer, bytes: &mut Vec<u8>) -> Value {
    let curves = &layer.curves;
    bytes.extend_from_slice(bytemuck::cast_slice(&curves.counts));
    bytes.extend_from_slice(bytemuck::cast_slice(&curves.points));
    let scalars = Attribute::ALL.into_iter().filter(|&attribute| attribute != Attribute::Color);
    for attribute in scalars.clone() {
        bytes.extend_from_slice(bytemuck::cast_slice(&curves.per_point(attribute)));
    }
    bytes.extend_from_slice(bytemuck::cast_slice(&curves.color));
    let glows = layer.lights.iter().map(|light| {
        json!({ "position": light.position.to_array(), "brightness": light.brightness, "radius": light.radius })
    });
    json!({
        "origin": curves.origin.to_array(),
        "curves": curves.counts.len(),
        "points": curves.points.len(),
        "attributes": Value::from_iter(scalars.map(Attribute::name)),
        "flash": layer.flash,
        "middle": layer.middle().to_array(),
        "glows": Value::from_iter(glows),
    })
}

/// Surveys a shot with one effect. It gives:
///
/// - `flashes`: the frames to mark on the timeline;
/// - `frame`: one that shows the effect well, or `current_frame` if the shot has no flash;
/// - `layers`: that frame, as [`encode`] describes it;
/// - `automatic`: what each optional setting comes to when it is left out, by its dotted path;
/// - `idle`: the dotted paths of the effect's settings and tables that have no effect beside the others.
pub(super) fn survey(shot: &Shot, current_frame: i32, bytes: &mut Vec<u8>) -> Result<Value> {
    let frame = best_flash(shot)?.unwrap_or(current_frame);
    let shown = shot.frame(Some(frame))?;
    let mut automatic = json!({});
    // An effect that is switched off has no description and no layer.
    if let Some((effect, layer)) = shot.effects().zip(&shown.layers).next() {
        automatic = json!(effect.automatic);
        // Each arc of a crawl is narrowed by its own strength, so the widest is nearest to the setting.
        let quantile = if effect.kind == EffectKind::Crawl { 1.0 } else { TYPICAL_WIDTH_QUANTILE };
        if let Some(width) = trunk_width(&layer.curves, quantile) {
            automatic["width"] = json!(width);
        }
    }
    let layers = encode(&shown, bytes);
    let idle_in_effect = shot.scene.idle.iter().filter(|setting| setting.effect.is_some());
    let idle = BTreeSet::from_iter(idle_in_effect.map(|setting| &setting.path));
    let flashes = marked_frames(shot);
    Ok(json!({ "flashes": flashes, "frame": frame, "layers": layers, "automatic": automatic, "idle": idle }))
}

/// A quantile of the widths along the main channels. The width follows from the gap that a bolt grew across, so an
/// effect's description cannot hold it. `None` if no such channel is lit.
fn trunk_width(curves: &Curves, quantile: f32) -> Option<f32> {
    let is_main = curves.per_point(Attribute::IsMain);
    let branch_depth = curves.per_point(Attribute::BranchDepth);
    let mut widths = Vec::new();
    for (point, &width) in curves.width.iter().enumerate() {
        let is_on_trunk = is_main[point] == 1.0 || branch_depth[point] == 0.0;
        if is_on_trunk && width > 0.0 {
            widths.push(width);
        }
    }
    widths.sort_by(f32::total_cmp);
    let last_index = widths.len().checked_sub(1)?;
    Some(widths[(quantile * last_index as f32).round() as usize])
}

/// The frames that a host marks on its timeline, in order: those of the flashes, and those on which a sustained arc
/// jumps to a new path.
pub(super) fn marked_frames(shot: &Shot) -> BTreeSet<i32> {
    let snaps = shot.effects().flat_map(|effect| effect.redraw_frames.iter().copied());
    shot.sim.flashes().into_iter().chain(snaps).collect()
}

/// The frame of the first flash, or for a storm the brightest of its first few flashes. Many of a storm's flashes only
/// light a cloud from inside, and show no bolt.
fn best_flash(shot: &Shot) -> Result<Option<i32>> {
    let flashes = shot.sim.flashes();
    let mut best_frame = flashes.first().copied();
    if !shot.effects().any(|effect| effect.has_varied_flashes) {
        return Ok(best_frame);
    }
    let mut most_light = 0.0;
    for &frame in flashes.iter().take(STORM_FLASHES_TRIED) {
        let light = total_light(&shot.frame(Some(frame))?);
        if light > most_light {
            best_frame = Some(frame);
            most_light = light;
        }
    }
    Ok(best_frame)
}
