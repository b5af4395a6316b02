//! Renders the frames of a shot: it gathers all that the renderer needs for one moment, and hands it over.
//!
//! A *moment* is one frame of a shot, or the single sample of a still (a scene with no range of frames). A *plate* is
//! footage from the shoot that the lightning is laid over. A *fog* is an object that is a volume, such as a cloud from
//! an OpenVDB file. An *element* is a finished picture for compositing, unlike a preview, and a *flipbook* is an atlas
//! of frames.

use std::io::{self, BufWriter, Seek, Write};
use std::sync::Arc;

use fulmen_render::{
    FileSettings, Framing, Image, LitFog, Overscan, Paint, Picture, Primaries, RenderSettings, Renderer, Style,
};
use fulmen_sim::{Fluence, Moment, thread_count};
use glam::DVec3;

use super::options::{PictureKind, PictureOptions};
use super::plates::{Footage, PlateCache, primaries};
use super::take;
use crate::content::Content;
use crate::window::{Window, afterglow};
use crate::{Frame, Result, Shot};

/// The `reduction` of a picture that is not reduced.
pub(super) const FULL_SIZE: u32 = 1;

/// The width and height of a flipbook's cell in pixels, unless the options give a size.
pub(super) const DEFAULT_CELL_SIZE: [u32; 2] = [256, 256];

/// A larger plate counts as having this many pixels along its longer side when a GIF or a contact sheet reduces it.
const MAX_PROXY_SIDE: u32 = 1280;

/// This many pixels may be in the making at once for each thread, which is a little more than one HD picture has.
const PIXELS_FOR_EACH_THREAD: usize = 2_500_000;

/// The most pixels that are in the making at once on any number of threads, unless a single picture has more.
const MAX_PIXELS_AT_ONCE: usize = 50_000_000;

/// The width and height that are assumed, for the budget of pixels, while the renderer has yet to choose a size.
const ASSUMED_SIZE: [u32; 2] = [1200, 1200];

/// Renders pictures of one size for one kind of file, through the scene's camera or from one fixed place.
pub(crate) struct FrameRenderer {
    options: PictureOptions,
    /// The kind of file that the pictures are for.
    content: Content,
    plates: PlateCache,
    renderer: Renderer,
}

impl FrameRenderer {
    /// Prepares to render a shot. `framing` holds the bounds to show if the scene's camera is not used, and `moment` is
    /// the first that will be rendered.
    ///
    /// Unless the options give a size, the picture's sides are `reduction` times shorter than those of the plate, or
    /// than those that the renderer would choose.
    pub(crate) fn new(
        shot: &Shot,
        options: &PictureOptions,
        content: Content,
        framing: &Framing,
        moment: Moment,
        reduction: u32,
    ) -> Result<Self> {
        let [azimuth, elevation] = options.view.unwrap_or_default();
        let style = match options.kind {
            PictureKind::Preview { .. } => Style::Preview,
            PictureKind::Element => Style::Element,
            PictureKind::Flipbook { .. } => Style::Sprite,
        };
        let overscan = match options.kind {
            // Only an EXR can hold pixels outside its frame.
            PictureKind::Element if content == Content::Exr => Overscan::Outside,
            // With no plate to match, a preview shrinks the view to show the overscan too.
            PictureKind::Preview { .. } if Footage::shown(shot, options)?.is_empty() => Overscan::Inside,
            _ => Overscan::Dropped,
        };
        let mut settings = RenderSettings {
            size: required_size(shot, options, moment, reduction)?,
            camera: take::camera_at(shot, options, shot.pose_frame(moment))?,
            overscan,
            pixel_aspect: plate_pixel_aspect(shot, options, moment)?,
            azimuth,
            elevation,
            style,
            paint: if options.depth { Paint::Depth } else { Paint::Light },
            branch_ids: matches!(options.kind, PictureKind::Preview { ids: true, .. }),
        };
        if settings.size.is_none() {
            let chosen_size = Renderer::new(&settings, framing).size();
            settings.size = Some(chosen_size.map(|side| side / reduction));
        }
        let renderer = Renderer::new(&settings, framing);
        Ok(Self { options: *options, content, plates: PlateCache::default(), renderer })
    }

    /// The width and height of the pictures in pixels, without any overscan.
    pub(crate) fn size(&self) -> [u32; 2] {
        self.renderer.size()
    }

    /// The pixels of overscan to the left of the picture, to its right, above it and below it.
    pub(super) fn overscan(&self) -> [usize; 4] {
        self.renderer.overscan()
    }

    /// Renders a window's moment as one flat image, which is linear for an EXR and toned for display in any other file.
    pub(crate) fn render(&self, window: &Window<'_>) -> Result<Image> {
        if self.content == Content::Exr {
            self.render_linear(window)
        } else {
            self.with_picture(window, |picture| picture.for_display())
        }
    }

    /// Renders a window's moment as one flat image in linear light.
    pub(super) fn render_linear(&self, window: &Window<'_>) -> Result<Image> {
        self.with_picture(window, |picture| picture.linear())
    }

    /// Writes a window's moment as a PNG, or as an EXR with its layers. `recipe` is called once the picture has been
    /// rendered, and gives the record of what made it, which is stored in it.
    ///
    /// The outer result says whether the picture could be rendered, and the inner one whether it could be written.
    pub(crate) fn write(
        &self,
        window: &Window<'_>,
        recipe: impl FnOnce() -> Result<String>,
        out: impl Write + Seek,
    ) -> Result<io::Result<()>> {
        let mut out = BufWriter::new(out);
        self.with_picture(window, |picture| {
            let recipe = recipe()?;
            let file = file_settings(window.shot, &self.options, &recipe);
            let written = match self.content {
                Content::Exr => picture.write_exr(&mut out, &file),
                _ => picture.write_png(&mut out, &file),
            };
            Ok(written.and_then(|()| out.flush()))
        })?
    }

    /// Renders a moment and lends the picture to `read`. The picture borrows the frames, so it cannot be returned.
    fn with_picture<T>(&self, window: &Window<'_>, read: impl FnOnce(&Picture<'_>) -> T) -> Result<T> {
        let shot = window.shot;
        let moment = window.moment;
        let mut frame = self.frame_as_seen(window, moment)?;
        shot.session.check()?;
        if let PictureKind::Preview { field: true, .. } = self.options.kind {
            let slices = shot.sim.field_slices(moment, self.eye(shot, moment)?);
            Arc::make_mut(&mut frame).layers.extend(slices.map_err(|error| shot.scene.explain(error))?);
        }
        let mut glowing_frames = Vec::new();
        for earlier in afterglow(shot, moment) {
            match self.frame_as_seen(window, earlier.moment) {
                Ok(earlier_frame) => glowing_frames.push((earlier.age, earlier_frame)),
                // The scene need not be valid before the shot's first frame. A frame that fails there just leaves no
                // afterglow.
                Err(error) if shot.fails_before_first_frame(earlier.moment, &error) => {}
                Err(error) => return Err(error),
            }
        }
        let all_footage = Footage::shown(shot, &self.options)?;
        let undimmed_frame = window.get(moment)?;

        let mut take = take::describe(shot, &self.options, moment, &frame)?;
        take.past = glowing_frames.iter().map(|(age, earlier)| (*age, earlier.as_ref())).collect();
        take.plates = self.plates.load(shot, &all_footage, moment, self.size())?;
        if self.options.is_element() {
            take.fogs = lit_fogs(shot, moment, &undimmed_frame)?;
        }
        if self.content == Content::Exr && self.options.kind == PictureKind::Element {
            take.extras = take::extra_layers(shot);
        }
        if let Some(depth) = all_footage.iter().find(|footage| footage.is_depth())
            && take.has_unit_depth()
        {
            return Err(depth.not_distances(shot, moment));
        }
        Ok(read(&self.renderer.render(&take)))
    }

    /// Where the picture of a moment is taken from.
    fn eye(&self, shot: &Shot, moment: Moment) -> Result<DVec3> {
        match take::camera_at(shot, &self.options, shot.pose_frame(moment))? {
            Some(camera) => Ok(camera.to_world.translation),
            None => Ok(self.renderer.eye()),
        }
    }

    /// A moment's lightning as the camera sees it. In an element, fogs dim the parts of the lightning that are in them
    /// or behind them.
    fn frame_as_seen(&self, window: &Window<'_>, moment: Moment) -> Result<Arc<Frame>> {
        let shot = window.shot;
        let mut frame = window.get(moment)?;
        if !self.options.is_element() {
            return Ok(frame);
        }
        for name in shot.sim.fogs() {
            let object = shot.collider(name, shot.pose_frame(moment))?;
            let Some(fog) = &object.pose().fog else { continue };
            let eye = self.eye(shot, moment)?;
            for layer in &mut Arc::make_mut(&mut frame).layers {
                fog.dim(&mut layer.curves, eye);
            }
        }
        Ok(frame)
    }
}

/// Works out the light that each layer (one effect's lightning) of a frame scatters in each fog. The fogs must not have
/// dimmed that `frame`.
fn lit_fogs<'a>(shot: &Shot, moment: Moment, frame: &'a Frame) -> Result<Vec<LitFog<'a>>> {
    let mut lit = Vec::new();
    for name in shot.sim.fogs() {
        let object = shot.collider(name, shot.pose_frame(moment))?;
        let Some(fog) = &object.pose().fog else { continue };
        for layer in &frame.layers {
            let solved = Fluence::solve(std::slice::from_ref(layer), fog, &shot.sim.world().cancel);
            let Some(fluence) = solved.map_err(|error| shot.scene.explain(error))? else { continue };
            lit.push(LitFog { layer, fog: fog.clone(), radiance: Arc::new(move |position| fluence.at(position)) });
        }
    }
    Ok(lit)
}

/// The picture's size if the options or a plate settle it, or `None` if the renderer may choose.
///
/// A plate's size is divided by `reduction`. A size from the options is exact.
pub(super) fn required_size(
    shot: &Shot,
    options: &PictureOptions,
    moment: Moment,
    reduction: u32,
) -> Result<Option<[u32; 2]>> {
    if options.size.is_some() {
        return Ok(options.size);
    }
    if options.flipbook_grid().is_some() {
        return Ok(Some(DEFAULT_CELL_SIZE));
    }
    let all_footage = Footage::shown(shot, options)?;
    let Some(footage) = all_footage.first() else { return Ok(None) };
    let plate_size = footage.size(shot, moment)?;
    let longer_side = plate_size[0].max(plate_size[1]);
    let wanted_side = if reduction == FULL_SIZE { longer_side } else { longer_side.min(MAX_PROXY_SIDE) / reduction };
    // Each side is scaled by wanted_side / longer_side, and rounded to the nearest pixel.
    Ok(Some(plate_size.map(|side| ((side * wanted_side + longer_side / 2) / longer_side).max(1))))
}

/// The width of a pixel over its height, if the plate settles that.
pub(super) fn plate_pixel_aspect(shot: &Shot, options: &PictureOptions, moment: Moment) -> Result<Option<f64>> {
    match Footage::shown(shot, options)?.first() {
        Some(footage) => footage.pixel_aspect(shot, moment),
        None => Ok(None),
    }
}

/// How many pictures to work on at once, so that large ones do not fill the memory. Each is also drawn in parallel.
pub(crate) fn pictures_at_once(shot: &Shot, options: &PictureOptions, moment: Moment) -> Result<usize> {
    let [width, height] = required_size(shot, options, moment, FULL_SIZE)?.unwrap_or(ASSUMED_SIZE);
    let pixels_in_one = (width * height) as usize;
    let pixels_at_once = (PIXELS_FOR_EACH_THREAD * thread_count()).min(MAX_PIXELS_AT_ONCE);
    Ok((pixels_at_once / pixels_in_one).max(1))
}

/// Writes a flat image, such as a flipbook or a contact sheet, as a PNG or an EXR that stores `recipe`.
pub(crate) fn write_image(
    image: &Image,
    content: Content,
    shot: &Shot,
    options: &PictureOptions,
    recipe: &str,
    out: impl Write + Seek,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    let file = file_settings(shot, options, recipe);
    match content {
        Content::Exr => image.write_exr(&mut out, &file)?,
        _ => image.write_png(&mut out, &file)?,
    }
    out.flush()
}

fn file_settings<'a>(shot: &Shot, options: &PictureOptions, recipe: &'a str) -> FileSettings<'a> {
    let primaries = if options.is_element() { primaries(shot) } else { Primaries::Rec709 };
    FileSettings { recipe, fps: shot.settings().fps, primaries, is_compact: options.compact }
}
