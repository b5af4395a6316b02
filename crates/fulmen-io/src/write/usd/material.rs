//! An effect's emissive USD material, and the primvars that the material reads.
//!
//! A point emits `energy * life`: its share of the current, times its brightness on this frame. `UsdPreviewSurface`,
//! which every renderer has, cannot multiply two primvars, so the finished colour is a primvar of its own. It is
//! indexed: each point has a *level* in a table of colours. Binary USD compresses arrays of integers, so a level costs
//! about one byte there, where three floats would cost twelve.
//!
//! Level 0 is black. Any other level stands for `emission = 2 ^ (level / LEVELS_PER_STOP - STOPS_BELOW_ONE)`.

use fulmen_geo::{Colours, Curves};
use glam::Vec3;

use super::layer::{OutputPrim, OutputProperty, OutputValue, PropertyContent};
use super::track::FrameAttribute;
use crate::write::convert::{EMISSION_STRENGTH, point_emissions};

/// The name of the primvar that holds each point's emitted colour.
const EMISSION_PRIMVAR: &str = "emission";

/// How many levels there are for each doubling of the light. Any emission is then within 3% of a level.
const LEVELS_PER_STOP: f32 = 12.0;

/// The table starts this many doublings below an emission of 1, which is the brightness of a bolt's first return
/// stroke: the bright surge that runs along the channel once it has reached its target.
const STOPS_BELOW_ONE: f32 = 12.0;

/// The highest level, which stands for an emission of 256.
const MAX_LEVEL: i32 = 240;

/// The opacity of the surface that only adds light. Storm discards a fragment whose opacity is 0.0001 or less.
const CLEAR_OPACITY: f32 = 0.0002;

/// The nearest level to each point's emission.
pub fn emission_levels(curves: &Curves) -> Vec<i32> {
    let level_of = |emission: f32| {
        let level = (libm::log2f(emission) + STOPS_BELOW_ONE) * LEVELS_PER_STOP;
        (level.round().max(0.0) as i32).min(MAX_LEVEL)
    };
    point_emissions(curves).map(level_of).collect()
}

/// The two primvars of the emission, for a shape whose vertices have these `levels` and colours: a table, and each
/// vertex's index in it.
///
/// If the colour varies, the table has an entry for each vertex in place of one for each level.
pub fn emission_primvars(mut levels: Vec<i32>, vertex_colours: &[Vec3], colours: &Colours) -> [FrameAttribute; 2] {
    let colour = colours.light();
    let mut table = vec![[0.0; 3]];
    for level in 1..=MAX_LEVEL {
        let strength = EMISSION_STRENGTH * libm::exp2f(level as f32 / LEVELS_PER_STOP - STOPS_BELOW_ONE);
        table.push((colour * strength).to_array());
    }
    if vertex_colours.iter().any(|&own| own != colours.light()) {
        let tinted = |(&level, &own): (&i32, &Vec3)| (Vec3::from(table[level as usize]) * colours.tint(own)).to_array();
        table = levels.iter().zip(vertex_colours).map(tinted).collect();
        levels = (0..table.len() as i32).collect();
    }
    [
        FrameAttribute::new("color3f[]", format!("primvars:{EMISSION_PRIMVAR}"), OutputValue::Float3Array(table))
            .with_interpolation("vertex"),
        FrameAttribute::new("int[]", format!("primvars:{EMISSION_PRIMVAR}:indices"), OutputValue::IntArray(levels)),
    ]
}

/// A material that emits the primvar and reflects nothing. `path` is where it will be in the file.
///
/// An importer that cannot bind the primvar uses the material's fallback, which is a single colour made from the
/// effect's `colours`.
pub fn material(name: &str, path: &str, colours: &Colours) -> OutputPrim {
    let constant = |type_name, name, value| OutputProperty::attribute(type_name, name, PropertyContent::Default(value));
    let output = |type_name, name| OutputProperty::attribute(type_name, name, PropertyContent::Declared);
    let connection = |type_name, name, source: &str| {
        OutputProperty::attribute(type_name, name, PropertyContent::Connection(format!("{path}/{source}")))
    };

    // A black diffuse colour and an index of refraction of 1 leave nothing to reflect.
    let emitting_shader = |shader_name| {
        let mut shader = OutputPrim::new("Shader", shader_name);
        shader.properties = vec![
            OutputProperty::uniform_token("info:id", "UsdPreviewSurface"),
            constant("color3f", "inputs:diffuseColor", OutputValue::Float3([0.0; 3])),
            connection("color3f", "inputs:emissiveColor", "emission.outputs:result"),
            constant("float", "inputs:ior", OutputValue::Float(1.0)),
            output("token", "outputs:surface"),
        ];
        shader
    };
    // By the specification, opacity does not dim emission, so a clear surface adds its light to what is behind it. But
    // Blender's importer does dim it, and would show nothing. So only Storm, whose render context is `glslfx`, gets the
    // clear one.
    let mut clear_surface = emitting_shader("clear_surface");
    clear_surface.properties.push(constant("float", "inputs:opacity", OutputValue::Float(CLEAR_OPACITY)));

    let mut primvar_reader = OutputPrim::new("Shader", "emission");
    primvar_reader.properties = vec![
        OutputProperty::uniform_token("info:id", "UsdPrimvarReader_float3"),
        constant("float3", "inputs:fallback", OutputValue::Float3(colours.light().into())),
        constant("string", "inputs:varname", OutputValue::String(EMISSION_PRIMVAR.into())),
        output("float3", "outputs:result"),
    ];

    let mut material = OutputPrim::new("Material", name);
    material.properties = vec![
        connection("token", "outputs:glslfx:surface", "clear_surface.outputs:surface"),
        connection("token", "outputs:surface", "surface.outputs:surface"),
    ];
    material.children = vec![emitting_shader("surface"), clear_surface, primvar_reader];
    material
}
