//! Writes a whole animation as one static glTF mesh, which a game's shader then animates.
//!
//! Each *layer* of a frame is one effect. The mesh has one primitive for each effect: its tubes on its brightest frame.

use std::io;

use fulmen_geo::{Curves, Frame, Layer};
use gltf_json::Node;

use super::builder::GltfBuilder;
use super::channels::{lit_count, shader_primitive};
use super::material::EffectMaterials;
use super::objects::to_translation;
use crate::write::convert::point_emissions;
use crate::write::header::{Format, Header, OutputStream, Writer};
use crate::write::names::{NameAlphabet, ROOT_NAME};

/// A glTF file of one mesh that is being written. Nothing goes to the file until the last frame is known.
pub struct SingleMeshWriter<'a> {
    out: Box<dyn OutputStream + 'a>,
    format: Format,
    header: Header,
    /// Each layer as it was on its own brightest frame so far.
    brightest: Frame,
}

impl<'a> SingleMeshWriter<'a> {
    /// `format` must be one of the two kinds of glTF.
    pub fn new(out: Box<dyn OutputStream + 'a>, header: &Header, format: Format) -> Self {
        Self { out, format, header: header.clone(), brightest: Frame::default() }
    }
}

/// The sum of the light that a layer's points emit.
fn total_emission(layer: &Layer) -> f64 {
    point_emissions(&layer.curves).map(f64::from).sum()
}

impl Writer for SingleMeshWriter<'_> {
    fn push(&mut self, frame: &Frame) -> io::Result<()> {
        self.brightest.layers.resize_with(frame.layers.len(), Layer::default);
        for (brightest, layer) in self.brightest.layers.iter_mut().zip(&frame.layers) {
            if total_emission(layer) > total_emission(brightest) {
                brightest.clone_from(layer);
            }
        }
        Ok(())
    }

    fn replace_recipe(&mut self, recipe: String) -> io::Result<()> {
        self.header.recipe = recipe;
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let header = &self.header;
        let frame = header.frame_for_tubes(&self.brightest);
        let is_lit = |layer: &Layer| lit_count(&layer.curves.width) > 0;
        // Each layer's points are relative to its own origin, but one mesh can have only one origin. The first layer
        // with any lit points gives it.
        let origin =
            frame.layers.iter().find(|layer| is_lit(layer)).map(|layer| layer.curves.origin).unwrap_or_default();

        let mut builder = GltfBuilder::new(header)?;
        let mut primitives = Vec::new();
        for (layer, name) in frame.layers.iter().zip(NameAlphabet::Unicode.layer_names(&frame)) {
            if is_lit(layer) {
                let mut curves = Curves::dark(origin);
                curves.extend_from(&layer.curves, |_| true);
                let moved_layer = Layer { curves, ..layer.clone() };
                primitives.push(shader_primitive(
                    &mut builder,
                    header,
                    &moved_layer,
                    &mut EffectMaterials::new(&name, header),
                )?);
            }
        }

        // glTF's unit is always the metre.
        let node = Node {
            name: Some(ROOT_NAME.into()),
            mesh: if primitives.is_empty() { None } else { Some(builder.add_mesh(ROOT_NAME, primitives)?) },
            translation: Some(to_translation(origin * header.metres_per_unit)),
            scale: Some([header.metres_per_unit as f32; 3]),
            ..Node::default()
        };
        let node = builder.root.push(node);
        builder.write(self.out, vec![node], self.format)
    }
}
