//! The attributes of an effect's UsdLux sphere lights on one frame.
//!
//! One light is the *flash*, which is the light that the effect's *channels*, its lines of lightning, throw on the
//! scene. Several more are its *glows*, which are balls of light inside a cloud. The lights are not normalised, so
//! their intensity is a radiance. If the file is scaled together with the scene's objects, it then lights them as
//! before. A `Layer` is one effect on one frame.

use fulmen_geo::{Layer, Light, Up};
use glam::{DVec3, Vec3};

use super::layer::OutputValue;
use super::track::FrameAttribute;
use crate::write::convert::point_emissions;

/// How many lights an effect has for its glows. It is fixed, because every file of a sequence must have the same prims.
pub const GLOW_LIGHT_COUNT: usize = 8;

/// The radius of the flash's light, as a fraction of the distance between the ends of the longest channel.
const FLASH_RADIUS_FRACTION: f32 = 0.05;

/// The intensity of a flash whose brightness is 1. White ground half a channel's length away then has a brightness near
/// 1.
const FLASH_INTENSITY: f32 = 100.0;

/// The intensity of a glow whose brightness is 1. It was set by eye, so that a glow lights its cloud but lights the
/// ground far less than a bolt does.
const GLOW_INTENSITY: f32 = 4.0;

/// What a light is set to while it is not in use.
const LIGHT_OFF: Light = Light { position: DVec3::ZERO, radius: 1.0, brightness: 0.0 };

/// The flash's light, at `position` in world space.
pub fn flash_attributes(layer: &Layer, position: DVec3, up: Up) -> Vec<FrameAttribute> {
    let curves = &layer.curves;
    let end_distances = curves.spans().map(|span| curves.points[span.start].distance(curves.points[span.end - 1]));
    let radius = FLASH_RADIUS_FRACTION * end_distances.fold(0.0, f32::max);
    // A layer's flash lingers in the sky after its channels are gone, and then has no position. So this light is never
    // brighter than the channels are.
    let peak_emission = point_emissions(curves).fold(0.0, f32::max);
    let brightness = layer.flash.min(peak_emission);
    let light = if radius > 0.0 { Light { position, radius, brightness } } else { LIGHT_OFF };
    sphere_attributes(light, FLASH_INTENSITY, layer.colours.light(), up)
}

/// The attributes of each of the [`GLOW_LIGHT_COUNT`] lights for glows.
pub fn glow_attributes(layer: &Layer, up: Up) -> impl Iterator<Item = Vec<FrameAttribute>> {
    let mut glows = strongest_glows(&layer.lights);
    glows.resize(GLOW_LIGHT_COUNT, LIGHT_OFF);
    let colour = layer.colours.light();
    glows.into_iter().map(move |glow| sphere_attributes(glow, GLOW_INTENSITY, colour, up))
}

/// At most [`GLOW_LIGHT_COUNT`] glows. Each one that is left out gives its power to the nearest that is kept.
fn strongest_glows(all_glows: &[Light]) -> Vec<Light> {
    let mut glows = all_glows.to_vec();
    if glows.len() <= GLOW_LIGHT_COUNT {
        return glows;
    }
    glows.sort_by(|a, b| power(b).total_cmp(&power(a)));
    let dropped_glows = glows.split_off(GLOW_LIGHT_COUNT);
    for dropped in dropped_glows.iter().filter(|glow| power(glow) > 0.0) {
        let distance = |glow: &Light| glow.position.distance(dropped.position);
        if let Some(nearest) = glows.iter_mut().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
            nearest.brightness *= 1.0 + power(dropped) / power(nearest);
        }
    }
    glows
}

/// All the light that a sphere gives off, apart from a constant factor.
fn power(light: &Light) -> f32 {
    light.brightness * light.radius * light.radius
}

/// `full_intensity` is the intensity that the light would have at a brightness of 1.
fn sphere_attributes(light: Light, full_intensity: f32, colour: Vec3, up: Up) -> Vec<FrameAttribute> {
    let position = up.from_world(light.position).to_array();
    vec![
        FrameAttribute::new("double3", "xformOp:translate", OutputValue::Double3(position)),
        FrameAttribute::new("float", "inputs:radius", OutputValue::Float(light.radius)),
        FrameAttribute::new("float", "inputs:intensity", OutputValue::Float(full_intensity * light.brightness)),
        FrameAttribute::new("color3f", "inputs:color", OutputValue::Float3(colour.into())),
    ]
}
