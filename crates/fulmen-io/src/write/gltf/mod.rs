//! Writes a cache in glTF 2.0, with lightning as emissive tubes or lines.
//!
//! Each *layer* of a frame is one effect, whose nodes the `objects` module describes. Meshes go to a temporary file
//! frame by frame, and the nodes and their animation are made once the last frame is known. The `single` module writes
//! the other kind of glTF file, which is one static mesh for a game.

mod builder;
mod channels;
mod container;
mod list;
mod material;
mod objects;
mod palette;
mod single;
mod timeline;

use std::io;

use fulmen_geo::Frame;
use gltf_json::Node;

use self::builder::GltfBuilder;
pub use self::container::{glb_recipe, json_recipe};
use self::objects::GltfLayerObjects;
pub use self::single::SingleMeshWriter;
use self::timeline::GltfTimeline;
use super::header::{Format, Header, OutputStream, Writer};
use super::names::{NameAlphabet, ROOT_NAME};

/// A glTF cache that is being written.
pub struct GltfWriter<'a> {
    out: Box<dyn OutputStream + 'a>,
    format: Format,
    header: Header,
    builder: GltfBuilder,
    /// The objects of each layer. It is empty until the first frame, which gives the layers' names.
    layers: Vec<GltfLayerObjects>,
    /// How much all the effects brighten the scene, on each frame so far.
    flashes: Vec<f32>,
}

impl<'a> GltfWriter<'a> {
    /// `format` must be one of the two kinds of glTF.
    pub fn new(out: Box<dyn OutputStream + 'a>, header: &Header, format: Format) -> io::Result<Self> {
        let builder = GltfBuilder::new(header)?;
        Ok(Self { out, format, header: header.clone(), builder, layers: Vec::new(), flashes: Vec::new() })
    }

    /// The index of the brightest frame, or of the first such frame if several are equally bright.
    fn brightest_frame_index(&self) -> usize {
        // `max_by` gives the last of equal items, so the frames are searched backwards.
        let indices = (0..self.flashes.len()).rev();
        indices.max_by(|&a, &b| self.flashes[a].total_cmp(&self.flashes[b])).unwrap_or_default()
    }
}

impl Writer for GltfWriter<'_> {
    fn push(&mut self, frame: &Frame) -> io::Result<()> {
        if self.layers.is_empty() {
            let names = NameAlphabet::Unicode.layer_names(frame);
            self.layers = names.iter().map(|name| GltfLayerObjects::new(&self.header, name)).collect();
        }
        let tube_frame = self.header.frame_for_tubes(frame);
        for (index, objects) in self.layers.iter_mut().enumerate() {
            objects.push(&mut self.builder, &self.header, &frame.layers[index], &tube_frame.layers[index])?;
        }
        self.flashes.push(frame.flash());
        Ok(())
    }

    fn replace_recipe(&mut self, recipe: String) -> io::Result<()> {
        self.builder.set_recipe(recipe)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        // A viewer that plays no animation shows the brightest frame.
        let rest_frame_index = self.brightest_frame_index();
        let Self { out, format, header, mut builder, layers, .. } = *self;
        let mut timeline = header.animated_frames().map(|frames| GltfTimeline::new(frames, &header, rest_frame_index));
        let mut top_nodes = Vec::new();
        for objects in layers {
            top_nodes.extend(objects.into_nodes(&mut builder, timeline.as_mut(), rest_frame_index)?);
        }
        builder.root.animations.extend(timeline.and_then(GltfTimeline::into_animation));

        // glTF's unit is always the metre, so a scene in another unit goes under a node that scales it.
        if header.metres_per_unit != 1.0 {
            let scale = Some([header.metres_per_unit as f32; 3]);
            let root = Node { name: Some(ROOT_NAME.into()), scale, children: Some(top_nodes), ..Node::default() };
            top_nodes = vec![builder.root.push(root)];
        }
        builder.write(out, top_nodes, format)
    }
}
