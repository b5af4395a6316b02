//! The *palette*: a small texture that holds every hue, through which a glTF material emits each vertex's own colour.
//!
//! A vertex colour in glTF multiplies only the base colour, and never the emission. A texture can, so each vertex gets
//! texture coordinates that stand for its colour. They are its chromaticity, `(red, green) / (red + green + blue)`,
//! which changes smoothly from one colour to the next. The texel there is that colour with its largest component at 1.

use std::io;

use glam::{Vec2, Vec3};
use gltf_json::image::MimeType;
use gltf_json::texture::{MagFilter, MinFilter, Sampler, WrappingMode};
use gltf_json::validation::Checked::Valid;
use gltf_json::{Image, Index, Texture};

use super::builder::GltfBuilder;

/// The texels along each side. A power of two suits every graphics card.
const SIDE: u32 = 64;

/// The palette's texture coordinates for a colour. Chromaticities of 0 and 1 are at the middles of the outer texels.
pub fn coordinates(colour: Vec3) -> [f32; 2] {
    let chromaticity = colour.truncate() / colour.element_sum().max(f32::MIN_POSITIVE);
    ((chromaticity * (SIDE - 1) as f32 + 0.5) / SIDE as f32).to_array()
}

/// The palette, which is added to the file if this is its first use. It is the only texture that a file has.
pub fn texture(builder: &mut GltfBuilder) -> io::Result<Index<Texture>> {
    if !builder.root.textures.is_empty() {
        return Ok(Index::new(0));
    }
    let buffer_view = Some(builder.add_file(&as_png()?)?);
    let mime_type = Some(MimeType("image/png".into()));
    let source =
        builder.root.push(Image { buffer_view, mime_type, name: None, uri: None, extensions: None, extras: None });
    // A smaller copy of the texture would mix hues, so there are no mipmaps.
    let sampler = builder.root.push(Sampler {
        mag_filter: Some(Valid(MagFilter::Linear)),
        min_filter: Some(Valid(MinFilter::Linear)),
        wrap_s: Valid(WrappingMode::ClampToEdge),
        wrap_t: Valid(WrappingMode::ClampToEdge),
        ..Sampler::default()
    });
    let name = Some("palette".into());
    Ok(builder.root.push(Texture { name, sampler: Some(sampler), source, extensions: None, extras: None }))
}

fn as_png() -> io::Result<Vec<u8>> {
    let mut pixels = Vec::new();
    for row in 0..SIDE {
        for column in 0..SIDE {
            let chromaticity = Vec2::new(column as f32, row as f32) / (SIDE - 1) as f32;
            let colour = chromaticity.extend((1.0 - chromaticity.element_sum()).max(0.0));
            pixels.extend((colour / colour.max_element()).to_array().map(srgb_byte));
        }
    }
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(file)
}

/// glTF takes an emissive texture to have the transfer function of sRGB (IEC 61966-2-1).
fn srgb_byte(linear: f32) -> u8 {
    let encoded = if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * libm::powf(linear, 1.0 / 2.4) - 0.055 };
    (255.0 * encoded + 0.5) as u8
}
