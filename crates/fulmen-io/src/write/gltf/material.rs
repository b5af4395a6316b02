//! The emissive materials of one effect in a glTF file.
//!
//! A material reflects nothing, and it is blended by the alpha of the vertex colour. glTF cannot animate a material
//! without an extension, so a frame with another colour or strength gets another material.
//!
//! A player with no tone mapping clips each of red, green and blue at 1, which turns any strong emission white. That
//! suits the default colours, so they emit at full strength. An effect that has a `look` (colours that the scene chose)
//! is held to the strength at which its largest component reaches 1, so that its hue survives.
//!
//! glTF cannot add one colour to another, and a blend towards anything but white darkens a white sky. So the default
//! colours never fade below the strength at which they show as white, and only their alpha fades further. The tubes of
//! a look are clear glass that bends no ray, so what is behind them comes through, filtered by the vertex colour. Their
//! emission makes up for that in each component of the colour that is at least a half.

use std::collections::HashMap;
use std::io;

use fulmen_geo::Colours;
use glam::Vec3;
use gltf_json::extensions::material::{EmissiveStrength, EmissiveStrengthFactor};
use gltf_json::material::{AlphaMode, EmissiveFactor, PbrBaseColorFactor, PbrMetallicRoughness, StrengthFactor};
use gltf_json::validation::Checked::Valid;
use gltf_json::{Index, Material, texture};
use serde_json::json;

use super::builder::GltfBuilder;
use super::palette;
use crate::write::convert::EMISSION_STRENGTH;
use crate::write::header::Header;

const STRENGTH_EXTENSION: &str = "KHR_materials_emissive_strength";

/// What a material is drawn on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MaterialUse {
    /// Lines, which three.js draws in their base colour, and without their emission.
    Lines,
    /// Tubes of one colour.
    Tubes,
    /// Tubes whose colour varies. This set of texture coordinates gives each vertex's place in the [`palette`].
    TintedTubes { uv_set: u32 },
}

/// All that tells one of an effect's materials from another.
#[derive(PartialEq, Eq, Hash)]
struct MaterialId {
    used_for: MaterialUse,
    /// The bits of the colour's three components and of the strength.
    emission: [u32; 4],
}

/// The materials that one effect has in the file so far.
pub struct EffectMaterials {
    effect_name: String,
    /// Whether the file limits its triangles, as one for a game does. three.js draws a blended, double-sided mesh
    /// twice, and draws the whole scene again behind glass, so such a file has neither.
    has_budget: bool,
    /// Whether the effect has had colours other than the default on any frame so far.
    has_look: bool,
    by_id: HashMap<MaterialId, Index<Material>>,
}

impl EffectMaterials {
    pub fn new(effect_name: &str, header: &Header) -> Self {
        let has_budget = header.triangles.is_some();
        Self { effect_name: effect_name.to_owned(), has_budget, has_look: false, by_id: HashMap::new() }
    }

    /// Finds or adds the material of a frame. `brightness` scales its emission, and is 1 at a bolt's first return
    /// stroke.
    pub fn for_frame(
        &mut self,
        builder: &mut GltfBuilder,
        colours: &Colours,
        brightness: f32,
        used_for: MaterialUse,
    ) -> io::Result<Index<Material>> {
        if !self.has_look && *colours != Colours::default() {
            self.has_look = true;
            // A look with keyframes may start from the default colours, and must not dim suddenly as it leaves them. So
            // the materials of earlier frames become those of a look too.
            for (id, &index) in &self.by_id {
                self.make_look(builder, index, id.used_for);
            }
        }

        // glTF allows no component of a colour above 1, so the largest becomes 1 and the strength makes up for it.
        let largest_component = colours.light().max_element().max(f32::MIN_POSITIVE);
        let mut colour = colours.light() / largest_component;
        let mut strength = EMISSION_STRENGTH * brightness * largest_component;
        strength = if self.has_look { strength.min(1.0) } else { strength.max(colour.min_element().recip()) };
        let mut emissive_texture = None;
        if let MaterialUse::TintedTubes { uv_set } = used_for {
            colour = Vec3::ONE;
            let index = palette::texture(builder)?;
            emissive_texture = Some(texture::Info { index, tex_coord: uv_set, extensions: None, extras: None });
        }

        let id = MaterialId { used_for, emission: colour.extend(strength).to_array().map(f32::to_bits) };
        if let Some(&index) = self.by_id.get(&id) {
            return Ok(index);
        }
        // A metal reflects its base colour alone, so a black one reflects nothing.
        let base = if used_for == MaterialUse::Lines { Vec3::ONE } else { Vec3::ZERO };
        let base_color_factor = PbrBaseColorFactor(base.extend(1.0).into());
        let index = builder.root.push(Material {
            name: Some(self.next_name()),
            alpha_mode: Valid(AlphaMode::Blend),
            // Both walls of a tube make faint lightning brighter in a web viewer.
            double_sided: !self.has_budget,
            emissive_factor: EmissiveFactor(colour.into()),
            emissive_texture,
            pbr_metallic_roughness: PbrMetallicRoughness { base_color_factor, ..Default::default() },
            ..Material::default()
        });
        set_strength(builder, index, strength);
        if self.has_look {
            self.make_look(builder, index, used_for);
        }
        self.by_id.insert(id, index);
        Ok(index)
    }

    /// No effect's name holds a `#`, so the names of two effects' materials cannot collide.
    fn next_name(&self) -> String {
        let number = self.by_id.len() + 1;
        if number == 1 { self.effect_name.clone() } else { format!("{}#{number}", self.effect_name) }
    }

    /// Holds a material to a strength of 1, and makes it clear glass where that is allowed.
    fn make_look(&self, builder: &mut GltfBuilder, index: Index<Material>, used_for: MaterialUse) {
        let material = &mut builder.root.materials[index.value()];
        let extensions = material.extensions.get_or_insert_default();
        if let Some(EmissiveStrength { emissive_strength: EmissiveStrengthFactor(strength) }) =
            &mut extensions.emissive_strength
        {
            *strength = strength.min(1.0);
        }
        if self.has_budget || used_for == MaterialUse::Lines {
            return;
        }
        let glass = [
            ("KHR_materials_transmission", json!({ "transmissionFactor": 1 })),
            ("KHR_materials_ior", json!({ "ior": 1 })),
            ("KHR_materials_specular", json!({ "specularFactor": 0 })),
        ];
        extensions.others.extend(glass.clone().map(|(name, values)| (name.to_owned(), values)));
        material.pbr_metallic_roughness = PbrMetallicRoughness {
            metallic_factor: StrengthFactor(0.0),
            roughness_factor: StrengthFactor(0.0),
            ..Default::default()
        };
        for (name, _) in glass {
            builder.use_extension(name);
        }
    }
}

fn set_strength(builder: &mut GltfBuilder, index: Index<Material>, strength: f32) {
    let extensions = builder.root.materials[index.value()].extensions.get_or_insert_default();
    extensions.emissive_strength = Some(EmissiveStrength { emissive_strength: EmissiveStrengthFactor(strength) });
    builder.use_extension(STRENGTH_EXTENSION);
}
