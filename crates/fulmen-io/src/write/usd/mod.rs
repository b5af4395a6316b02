//! Writes a cache in USD: curves or tubes with an emissive material, and lights.
//!
//! Each of a frame's layers is one effect, whose prims the `prims` module describes. Here "USD layer" always means the
//! file. The same prims are written as text or as binary, by a `LayerEncoder`. This module also writes the small file
//! that joins a sequence of one-frame files into one animation, with each of them as a *value clip*.

mod binary;
mod binary_values;
mod container;
mod layer;
mod lights;
mod material;
mod prims;
mod shapes;
mod text;
mod text_values;
mod track;

use std::io;

use fulmen_geo::{Frame, Up};

use self::binary::BinaryEncoder;
use self::container::BinaryLayerFile;
use self::layer::{LayerEncoder, OutputPrim, OutputValue};
use self::prims::EffectPrims;
use self::text::TextEncoder;
pub use self::text::recipe as text_recipe;
use self::track::{FrameInterval, SampleUse};
use super::header::{Format, Header, OutputStream, RECIPE_NAME, Writer};
use super::names::{NameAlphabet, ROOT_NAME};

/// A USD cache that is being written.
pub struct UsdWriter<'a> {
    encoder: Box<dyn LayerEncoder + 'a>,
    header: Header,
    /// The prims of each effect. It is empty until the first frame, which gives the effects' names.
    effects: Vec<EffectPrims>,
    /// The name of the prim that holds all the materials.
    materials_scope: String,
    /// The name of the prim that holds all the lights.
    lights_scope: String,
    /// How many frames have been pushed.
    frame_count: usize,
}

impl<'a> UsdWriter<'a> {
    /// `format` must be one of the three kinds of USD.
    pub fn new(out: Box<dyn OutputStream + 'a>, header: &Header, format: Format) -> io::Result<Self> {
        let encoder: Box<dyn LayerEncoder> = match format {
            Format::Usda => Box::new(TextEncoder::new(out)),
            _ => Box::new(BinaryEncoder::new(BinaryLayerFile::new(out, format == Format::Usdz)?)),
        };
        Ok(Self {
            encoder,
            header: header.clone(),
            effects: Vec::new(),
            materials_scope: String::new(),
            lights_scope: String::new(),
            frame_count: 0,
        })
    }

    /// Writes the USD layer that joins a sequence. `clip_paths` has a file for each of the header's frames.
    ///
    /// The layer declares the prims and the attributes of `frame`, and takes their values from those files.
    pub fn write_clips(mut self, frame: &Frame, clip_paths: Vec<String>) -> io::Result<()> {
        self.push(frame)?;
        let clips = clips_metadata(self.header.frames.as_deref().unwrap_or_default(), clip_paths);
        self.write(SampleUse::DeclarationOnly, Some(clips))
    }

    fn add_effects(&mut self, frame: &Frame) {
        let names = NameAlphabet::Identifier.layer_names(frame);
        self.materials_scope = name_apart_from("Looks", &names);
        self.lights_scope = name_apart_from("Lights", &names);
        for (layer, name) in frame.layers.iter().zip(names) {
            let material_path = format!("/{ROOT_NAME}/{}/{name}", self.materials_scope);
            self.effects.push(EffectPrims::new(&self.header, &name, layer, &material_path));
        }
    }

    /// Puts all the prims under one root prim, which gets the `clips` metadata if there is any, and completes the file.
    fn write(self, sample_use: SampleUse, clips: Option<OutputValue>) -> io::Result<()> {
        let mut root = OutputPrim::new("Xform", ROOT_NAME);
        root.metadata.push(("kind", OutputValue::Token("component")));
        if let Some(clips) = clips {
            root.metadata.push(("clips", clips));
        }

        let mut materials = OutputPrim::new("Scope", self.materials_scope);
        let mut lights = OutputPrim::new("Scope", self.lights_scope);
        for effect in self.effects {
            let finished = effect.finish(sample_use);
            root.children.extend(finished.shapes);
            materials.children.push(finished.material);
            lights.children.extend(finished.lights);
        }
        root.children.extend([materials, lights].into_iter().filter(|scope| !scope.children.is_empty()));

        let usd_layer =
            OutputPrim { metadata: layer_metadata(&self.header), children: vec![root], ..OutputPrim::default() };
        self.encoder.finish(&usd_layer)
    }
}

impl Writer for UsdWriter<'_> {
    fn push(&mut self, frame: &Frame) -> io::Result<()> {
        if self.effects.is_empty() {
            self.add_effects(frame);
        }
        let tube_frame = self.header.frame_for_tubes(frame);
        for (index, effect) in self.effects.iter_mut().enumerate() {
            let tube_curves = &tube_frame.layers[index].curves;
            effect.push(&mut *self.encoder, &self.header, self.frame_count, &frame.layers[index], tube_curves)?;
        }
        self.frame_count += 1;
        Ok(())
    }

    fn replace_recipe(&mut self, recipe: String) -> io::Result<()> {
        self.header.recipe = recipe;
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let sample_use = if self.header.frames.is_some() { SampleUse::TimeSamples } else { SampleUse::FirstValue };
        self.write(sample_use, None)
    }
}

/// `name`, with as many underscores after it as keep it from being one of `taken_names`.
fn name_apart_from(name: &str, taken_names: &[String]) -> String {
    let mut name = name.to_owned();
    while taken_names.contains(&name) {
        name.push('_');
    }
    name
}

/// The metadata that makes each of `clip_paths` give the root prim's values during one of `frames`.
fn clips_metadata(frames: &[i32], clip_paths: Vec<String>) -> OutputValue {
    // Each entry is a time, and the index of the clip that is used from then on.
    let mut active = Vec::new();
    for (index, &frame) in frames.iter().enumerate() {
        let interval = FrameInterval::of(frames, index);
        active.push([interval.start, index as f64]);
        // If frame numbers are skipped after this frame, its clip is listed again just before the next clip starts.
        // Otherwise its values would blend into the next clip's over the skipped frames.
        let is_before_gap = interval.end > f64::from(frame + 1);
        if is_before_gap {
            active.push([interval.end, index as f64]);
        }
    }

    // `times` maps each time to itself, which should change nothing. But without it, OpenUSD up to 26.03 applies a
    // layer offset or another frame rate to `active` and not to the clips' samples, so that each clip blends into the
    // next.
    let start = FrameInterval::of(frames, 0).start;
    let end = FrameInterval::of(frames, frames.len() - 1).end;
    let clip_set = vec![
        ("active", OutputValue::Double2Array(active)),
        ("assetPaths", OutputValue::AssetArray(clip_paths)),
        ("primPath", OutputValue::String(format!("/{ROOT_NAME}"))),
        ("times", OutputValue::Double2Array(vec![[start, start], [end, end]])),
    ];
    OutputValue::Dictionary(vec![("default", OutputValue::Dictionary(clip_set))])
}

/// The metadata of the whole file. The recipe, which is the JSON text that says what made the file, must come first,
/// because `text::recipe` finds it by its line number.
fn layer_metadata(header: &Header) -> Vec<(&'static str, OutputValue)> {
    let recipe = OutputValue::String(header.recipe.clone());
    let mut metadata = vec![
        ("customLayerData", OutputValue::Dictionary(vec![(RECIPE_NAME, recipe)])),
        ("documentation", OutputValue::String(header.application.clone())),
        ("defaultPrim", OutputValue::Token(ROOT_NAME)),
        ("metersPerUnit", OutputValue::Double(header.metres_per_unit)),
        ("upAxis", OutputValue::Token(if header.up == Up::Y { "Y" } else { "Z" })),
    ];
    if let Some(frames) = &header.frames {
        // `usdstitchclips` switches to a file at its start time. So a one-frame file starts half a frame early, before
        // a camera's shutter opens on that frame.
        let range = if frames.len() == 1 {
            FrameInterval::of(frames, 0)
        } else {
            FrameInterval { start: f64::from(frames[0]), end: f64::from(frames[frames.len() - 1]) }
        };
        metadata.extend([
            ("framesPerSecond", OutputValue::Double(header.fps)),
            ("timeCodesPerSecond", OutputValue::Double(header.fps)),
            ("startTimeCode", OutputValue::Double(range.start)),
            ("endTimeCode", OutputValue::Double(range.end)),
        ]);
    }
    metadata
}
