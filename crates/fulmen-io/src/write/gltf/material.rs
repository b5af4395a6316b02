//! The emissive materials of one effect in a glTF file.
//!
//! A material is a black metal, which reflects nothing, and it is blended by the alpha of the vertex colour. glTF
//! cannot animate a material without an extension, so a frame with another colour or strength gets another material.
//!
//! A player with no tone mapping clips each of red, green and blue at 1, which turns any strong emission white. That
//! suits the default colours, so they emit at full strength. An effect that has a `look` (colours that the scene chose)
//! is held to the strength at which its largest component reaches 1, so that its hue survives.

use std::collections::HashMap;

use fulmen_geo::Colours;
use glam::Vec3;
use gltf_json::extensions::material::{self as extension, EmissiveStrength, EmissiveStrengthFactor};
use gltf_json::material::{AlphaMode, EmissiveFactor, PbrBaseColorFactor, PbrMetallicRoughness};
use gltf_json::validation::Checked::Valid;
use gltf_json::{Index, Material};

use super::builder::GltfBuilder;
use crate::write::convert::EMISSION_STRENGTH;
use crate::write::header::Header;

const STRENGTH_EXTENSION: &str = "KHR_materials_emissive_strength";

/// The materials that one effect has in the file so far.
pub struct EffectMaterials {
    effect_name: String,
    /// Whether both walls of a tube are drawn, which makes faint lightning brighter in a web viewer.
    is_double_sided: bool,
    /// Whether the effect has had colours other than the default on any frame so far.
    has_look: bool,
    /// The key is the bits of the colour's three components and of the strength.
    by_emission: HashMap<[u32; 4], Index<Material>>,
}

impl EffectMaterials {
    pub fn new(effect_name: &str, header: &Header) -> Self {
        // three.js draws a blended, double-sided mesh twice, which would double the triangles drawn. So a file that
        // limits its triangles is single-sided.
        let is_double_sided = header.triangles.is_none();
        Self { effect_name: effect_name.to_owned(), is_double_sided, has_look: false, by_emission: HashMap::new() }
    }

    /// Finds or adds the material of a frame. `brightness` scales its emission, and is 1 at a bolt's first return
    /// stroke.
    pub fn for_frame(&mut self, builder: &mut GltfBuilder, colours: &Colours, brightness: f32) -> Index<Material> {
        if !self.has_look && *colours != Colours::default() {
            self.has_look = true;
            // A look with keyframes may start from the default colours, and must not dim suddenly as it leaves them. So
            // the materials of earlier frames are held to a strength of 1 too.
            for index in self.by_emission.values() {
                let material = &mut builder.root.materials[index.value()];
                let extension = material.extensions.as_mut().and_then(|all| all.emissive_strength.as_mut());
                if let Some(EmissiveStrength { emissive_strength: EmissiveStrengthFactor(strength) }) = extension {
                    *strength = strength.min(1.0);
                }
            }
        }

        // glTF allows no component of a colour above 1, so the largest becomes 1 and the strength makes up for it.
        let emitted_colour = colours.light();
        let largest_component = emitted_colour.max_element().max(f32::MIN_POSITIVE);
        let colour = emitted_colour / largest_component;
        let mut strength = EMISSION_STRENGTH * brightness * largest_component;
        if self.has_look {
            strength = strength.min(1.0);
        }

        let number = self.by_emission.len() + 1;
        let cache_key = colour.extend(strength).to_array().map(f32::to_bits);
        *self.by_emission.entry(cache_key).or_insert_with(|| {
            // No effect's name holds a `#`, so the names of two effects' materials cannot collide.
            let name = if number == 1 { self.effect_name.clone() } else { format!("{}#{number}", self.effect_name) };
            builder.root.extensions_used = vec![STRENGTH_EXTENSION.into()];
            builder
                .root
                .push(Material { double_sided: self.is_double_sided, ..emissive_material(name, colour, strength) })
        })
    }
}

fn emissive_material(name: String, colour: Vec3, strength: f32) -> Material {
    let emissive_strength = Some(EmissiveStrength { emissive_strength: EmissiveStrengthFactor(strength) });
    let base_color_factor = PbrBaseColorFactor([0.0, 0.0, 0.0, 1.0]);
    Material {
        name: Some(name),
        alpha_mode: Valid(AlphaMode::Blend),
        emissive_factor: EmissiveFactor(colour.into()),
        pbr_metallic_roughness: PbrMetallicRoughness { base_color_factor, ..Default::default() },
        extensions: Some(extension::Material { emissive_strength, ..Default::default() }),
        ..Material::default()
    }
}
