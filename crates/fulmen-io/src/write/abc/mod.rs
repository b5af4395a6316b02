//! Writes a cache in Alembic.
//!
//! Each *layer* of a frame is one effect, and becomes the same few objects on every frame; the `objects` module
//! describes them. All objects share one time sampling, in which each frame has several equal samples; the `sampling`
//! module says why. The `alembic-ogawa` crate writes the format itself.

mod objects;
mod sampling;
mod shapes;
mod uv_maps;

use std::fs::File;
use std::io;

use alembic_ogawa::write::{ObjectId, PropertyId, TimeId, Values};
use alembic_ogawa::{Element, Metadata, Result, read};
use fulmen_geo::Frame;

use self::objects::{AbcLayerObjects, AbcLayerSamples, AbcOutput, EMPTY_BOUNDS};
use self::sampling::{SAMPLE_OFFSETS, time_sampling};
use self::shapes::OutputArchive;
use super::header::{Header, OutputStream, PreparedFrame, RECIPE_NAME, Writer};
use super::names::NameAlphabet;

/// The top object's property that bounds the whole archive. Renderers use it to put off loading the archive.
const BOUNDS_PROPERTY: &str = ".childBnds";

/// An Alembic cache that is being written.
pub struct AbcWriter<'a> {
    output: AbcOutput<'a>,
    header: Header,
    /// The objects of each layer. It is `None` until the first frame, which gives the layers' names.
    layers: Option<Vec<AbcLayerObjects>>,
    bounds_property: PropertyId,
    recipe_property: PropertyId,
}

impl<'a> AbcWriter<'a> {
    pub fn new(out: Box<dyn OutputStream + 'a>, header: &Header) -> Result<Self> {
        // Programs look for the frame rate under two different names.
        let fps = header.fps.to_string();
        let metadata = [("_ai_Application", &*header.application), ("_ai_DCC_FPS", &fps), ("FramesPerTimeUnit", &fps)];
        let mut archive = OutputArchive::new(out, Metadata::new(metadata)?)?;
        let top_properties = ObjectId::TOP.properties();
        let recipe = Values::strings(&[&header.recipe])?;
        let recipe_property =
            archive.add_scalar(top_properties, RECIPE_NAME, Metadata::default(), recipe.data_type(), TimeId::STATIC)?;
        archive.push(recipe_property, &recipe)?;

        let time = archive.add_time_sampling(time_sampling(header)?);
        let box_metadata = Metadata::new([("interpretation", "box")])?;
        let bounds_property =
            archive.add_scalar(top_properties, BOUNDS_PROPERTY, box_metadata, <[f64; 6]>::TYPE, time)?;
        let output = AbcOutput { archive, time, frame_bounds: EMPTY_BOUNDS };
        Ok(Self { output, header: header.clone(), layers: None, bounds_property, recipe_property })
    }

    /// Adds the objects of each of the frame's layers to the archive.
    fn add_objects(&mut self, frame: &Frame) -> Result<Vec<AbcLayerObjects>> {
        let mut layers = Vec::new();
        for (layer, name) in frame.layers.iter().zip(NameAlphabet::Unicode.layer_names(frame)) {
            layers.push(AbcLayerObjects::new(&mut self.output, &self.header, &name, layer)?);
        }
        Ok(layers)
    }

    /// Gives every property one more sample, which equals its last and takes almost no space.
    fn repeat_last_samples(&mut self) -> Result<()> {
        self.output.archive.repeat_all(self.output.time)
    }
}

impl Writer for AbcWriter<'_> {
    fn push(&mut self, frame: &Frame) -> io::Result<()> {
        self.push_prepared(frame, prepare(&self.header, frame)?)
    }

    fn push_prepared(&mut self, frame: &Frame, prepared: PreparedFrame) -> io::Result<()> {
        let Some(layer_samples) = prepared.take::<Vec<AbcLayerSamples>>() else { return self.push(frame) };
        if self.layers.is_none() {
            self.layers = Some(self.add_objects(frame)?);
        } else {
            // The frame before this one gets its last sample, which holds it until just before this frame's first.
            self.repeat_last_samples()?;
        }

        for (objects, samples) in self.layers.iter_mut().flatten().zip(layer_samples) {
            objects.push(&mut self.output, samples)?;
        }
        let bounds: [f64; 6] = bytemuck::cast(self.output.frame_bounds);
        self.output.frame_bounds = EMPTY_BOUNDS;
        self.output.archive.push(self.bounds_property, &Values::new(&[bounds]))?;

        if self.header.animated_frames().is_some() {
            for _ in 1..SAMPLE_OFFSETS.len() {
                self.repeat_last_samples()?;
            }
        }
        Ok(())
    }

    fn replace_recipe(&mut self, recipe: String) -> io::Result<()> {
        self.output.archive.restart_scalar(self.recipe_property);
        Ok(self.output.archive.push(self.recipe_property, &Values::strings(&[&recipe])?)?)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.output.archive.finish()?;
        Ok(())
    }
}

/// Converts and hashes the arrays of a frame.
pub fn prepare(header: &Header, frame: &Frame) -> io::Result<PreparedFrame> {
    let tube_frame = header.frame_for_tubes(frame);
    let mut layer_samples = Vec::new();
    for (layer, tube_layer) in frame.layers.iter().zip(&tube_frame.layers) {
        layer_samples.push(AbcLayerSamples::new(header, layer, &tube_layer.curves)?);
    }
    Ok(PreparedFrame::new(layer_samples))
}

/// The text that says what made a file, or `None` if the file has none or is not whole.
pub fn recipe(file: File) -> Option<String> {
    let archive = read::ArchiveReader::new(file).ok()?;
    let property = archive.properties().ok()?.property(RECIPE_NAME).ok()??;
    property.strings(0).ok()?.pop()
}
