//! A rendered picture, and the last pass, which puts its rows together as an image or a file.
//!
//! The lightning's glow and the set (the scene's solid objects) are kept in compact forms. They are turned into pixels
//! only here, one *band* of [`BAND`] rows at a time, so a large picture with many layers is never held whole.
//!
//! A *preview* is a picture to look at, which shows the set too. An *element* is a picture of the lightning alone, for
//! compositing. A *plate* is footage: a background, a depth pass or a matte. A *channel* is one of the lightning's
//! glowing paths, and not a colour channel.

mod backdrop;
pub(crate) mod layout;

use std::io::{self, Seek, Write};
use std::ops::Range;

use fulmen_geo::Frame;
use glam::{Vec3, Vec4};
use rayon::prelude::*;

use self::backdrop::{FlashColours, SetRow};
use self::layout::CanvasLayout;
use crate::camera::optics::Optics;
use crate::camera::view::View;
use crate::file::openexr::{ExrLayout, effect_layer_names, write_exr};
use crate::file::openexr_block::ExrBlock;
use crate::file::png::PngPicture;
use crate::image::film::{develop_into, luminance, undo_shoulder};
use crate::image::{BAND, Image};
use crate::label;
use crate::light::glow::{ChannelGlow, GlowRow};
use crate::light::selection::ChannelSelection;
use crate::set::holdout::Holdout;
use crate::set::surface::{SetPixel, SetSurfaces};
use crate::settings::{FileSettings, RenderSettings, Style};
use crate::take::{Plates, Take};

/// A depth pass hides the set only where the set is over this many times as far away as the pass says. The pass may
/// well be the depth of the set itself, which must not hide it.
const HIDING_DEPTH_RATIO: f32 = 1.05;

/// What [`Renderer::render`](crate::Renderer::render) drew.
pub struct Picture<'a> {
    settings: RenderSettings,
    layout: CanvasLayout,
    /// The view of the whole canvas, which is the picture with a border round it.
    view: View,
    frame: &'a Frame,
    /// The glow of all the channels, and then those of an EXR's extra layers.
    glows: Vec<ChannelGlow>,
    /// The names of an EXR's extra layers.
    extra_layer_names: Vec<String>,
    /// The index in `glows` of each extra layer's glow.
    extra_layer_glows: Vec<usize>,
    /// Whether an EXR gets a layer of the light on the set.
    has_light_layer: bool,
    /// What hides the lightning. `None` if nothing does, or if there is nothing to hide.
    holdout: Option<Holdout>,
    /// `None` if the picture shows nothing of the set.
    surfaces: Option<SetSurfaces>,
    plates: Plates,
    flash: FlashColours,
    /// A factor for the light that the lightning adds to the background.
    plate_light_strength: f32,
}

/// The parts of one row of a picture, with its overscan. The fourth value of each colour means nothing.
struct PictureRow {
    /// The row of each of the picture's glows that was asked for.
    glows: Vec<GlowRow>,
    /// The colour that a white set would show in the lightning's light.
    set_light: Vec<Vec4>,
    /// The background plate.
    plate: Vec<Vec4>,
    /// All other light: the sky and the set of a preview, or what the lightning adds to the background.
    backdrop: Vec<Vec4>,
}

impl PictureRow {
    fn new(width: usize, glow_count: usize) -> Self {
        let dark = vec![Vec4::ZERO; width];
        let glows = (0..glow_count).map(|_| GlowRow::new(width)).collect();
        Self { glows, set_light: dark.clone(), plate: dark.clone(), backdrop: dark }
    }
}

impl<'a> Picture<'a> {
    /// Renders the glow and the set into their compact forms.
    ///
    /// `views` has a view of the canvas for each instant at which the open shutter is sampled, as in `take.stages`.
    /// `picture_scale` is the square root of the picture's area in pixels.
    pub(crate) fn new(
        settings: &RenderSettings,
        layout: CanvasLayout,
        views: &[View],
        picture_scale: f32,
        take: &Take<'a>,
    ) -> Self {
        let optics = Optics::new(views, picture_scale, settings, take);
        let frame = take.frame;
        let mut selections = vec![ChannelSelection::All];
        let mut extra_layer_names = Vec::new();
        let mut extra_layer_glows = Vec::new();
        if take.extras.effects {
            if frame.layers.len() == 1 {
                // The glow of the only effect is that of all the channels.
                extra_layer_glows.push(0);
            } else {
                extra_layer_glows.extend(1..=frame.layers.len());
                selections.extend((0..frame.layers.len()).map(ChannelSelection::Layer));
            }
            extra_layer_names = effect_layer_names(frame.layers.iter().map(|layer| layer.name.as_str()));
        }
        if take.extras.trunk {
            extra_layer_glows.push(selections.len());
            selections.push(ChannelSelection::Trunk);
            extra_layer_names.push("trunk".to_owned());
        }

        let holdout = Holdout::new(views, layout.picture_corner(), take);
        let glows = ChannelGlow::of_each(&selections, &optics, take, holdout.as_ref());
        // A matte hides the light on the set too, so it is needed even if no channel glows in the picture.
        let needs_holdout = !glows[0].is_dark() || take.plates.matte.is_some();

        let is_preview = settings.style == Style::Preview;
        let lights_plate = take.plates.colour.is_some() && take.levels.flash > 0.0;
        let has_shadows = take.extras.light || lights_plate;
        let needs_surfaces = is_preview || has_shadows;
        Self {
            settings: *settings,
            layout,
            view: optics.view,
            frame,
            glows,
            extra_layer_names,
            extra_layer_glows,
            has_light_layer: take.extras.light,
            holdout: if needs_holdout { holdout } else { None },
            surfaces: if needs_surfaces { SetSurfaces::new(&optics, take, has_shadows, is_preview) } else { None },
            plates: take.plates.clone(),
            flash: FlashColours::of(frame, optics.gain),
            plate_light_strength: take.levels.flash,
        }
    }

    /// The whole picture in linear light, added to its background plate if it has one.
    pub fn linear(&self) -> Image {
        self.flatten(|plate| plate)
    }

    /// The whole picture, ready to be tone mapped for a PNG or a GIF.
    ///
    /// A background plate is first put through the inverse of the tone curve, so that tone mapping leaves the footage
    /// as it was. The lightning's light then comes out over it as in a compositor's "screen" blend.
    pub fn for_display(&self) -> Image {
        self.flatten(undo_shoulder)
    }

    /// Writes [`Picture::for_display`] as a PNG. The picture is held whole as floats only if branch ids must be
    /// written on it.
    pub fn write_png(&self, out: impl Write, file: &FileSettings<'_>) -> io::Result<()> {
        if self.settings.branch_ids {
            return self.for_display().write_png(out, file);
        }
        let [width, height] = self.layout.written_size();
        let mut bytes = vec![0; 3 * width * height];
        bytes.par_chunks_mut(3 * BAND * width).enumerate().for_each(|(band, band_bytes)| {
            let mut byte_rows = band_bytes.chunks_mut(3 * width);
            self.for_each_flat_row(band, undo_shoulder, |row| develop_into(row, byte_rows.next().unwrap_or_default()));
        });
        let pixel_aspect = self.view.pixel_aspect();
        PngPicture { size: [width, height], bytes, is_transparent: self.is_transparent(), pixel_aspect }
            .write(out, file)
    }

    /// Writes OpenEXR: a preview as it looks, or an element with its alpha, its depth and its layers.
    pub fn write_exr(&self, out: impl Write + Seek, file: &FileSettings<'_>) -> io::Result<()> {
        if self.settings.style == Style::Preview {
            return self.linear().write_exr(out, file);
        }
        let mut layers = vec!["", "core", "corona", "halo"];
        layers.extend(self.extra_layer_names.iter().map(String::as_str));
        if self.has_light_layer {
            layers.push("light");
        }
        if self.plates.colour.is_some() {
            layers.push("composite");
        }
        let layout = ExrLayout {
            size: self.layout.size,
            overscan: self.layout.overscan,
            pixel_aspect: self.view.pixel_aspect(),
            timecode: self.plates.colour.as_ref().and_then(|plate| plate.timecode()),
            layers,
            has_alpha: true,
            has_depth: true,
        };
        write_exr(out, &layout, file, |band, block| {
            self.for_each_row(band, self.glows.len(), |row| self.add_element_row(row, block));
        })
    }

    /// Adds a row of an element to an EXR, with its layers in the order that [`Picture::write_exr`] lists them.
    fn add_element_row(&self, row: &PictureRow, block: &mut ExrBlock<'_>) {
        let all_channels = &row.glows[0];
        block.add_layer(all_channels.sum());
        for part in [&all_channels.core, &all_channels.corona, &all_channels.halo] {
            block.add_layer(part.iter().copied());
        }
        for &index in &self.extra_layer_glows {
            block.add_layer(row.glows[index].sum());
        }
        if self.has_light_layer {
            block.add_layer(row.set_light.iter().copied());
        }
        if self.plates.colour.is_some() {
            let parts = all_channels.sum().zip(&row.plate).zip(&row.backdrop);
            block.add_layer(parts.map(|((glow, plate), light_on_plate)| glow + *plate + *light_on_plate));
        }
        block.add_alpha(all_channels.sum().map(|glow| luminance(glow.truncate())));
        block.add_depth(&all_channels.depth);
        block.end_row();
    }

    fn is_transparent(&self) -> bool {
        self.settings.style != Style::Preview && self.plates.colour.is_none()
    }

    /// The picture as one image. `adjust_plate` is applied to each colour of the background plate.
    fn flatten(&self, adjust_plate: impl Fn(Vec3) -> Vec3 + Sync) -> Image {
        let size = self.layout.written_size();
        let mut image = Image::black(size);
        image.is_transparent = self.is_transparent();
        image.pixel_aspect = self.view.pixel_aspect();
        image.pixels.par_chunks_mut(BAND * size[0]).enumerate().for_each(|(band, band_pixels)| {
            let mut image_rows = band_pixels.chunks_mut(size[0]);
            self.for_each_flat_row(band, &adjust_plate, |row| {
                image_rows.next().unwrap_or_default().copy_from_slice(row)
            });
        });
        if self.settings.branch_ids {
            let image_view = View { size, centre: self.view.centre - self.layout.margin as f64, ..self.view };
            label::write_branch_ids(&mut image, &image_view, self.frame);
        }
        image
    }

    /// Hands `visit` each row of a band with all its parts added up. `adjust_plate` is applied to the background plate.
    fn for_each_flat_row(&self, band: usize, adjust_plate: impl Fn(Vec3) -> Vec3, mut visit: impl FnMut(&[Vec3])) {
        let mut flat = Vec::new();
        self.for_each_row(band, 1, |row| {
            flat.clear();
            flat.extend(row.glows[0].sum().zip(&row.backdrop).map(|(glow, backdrop)| (glow + *backdrop).truncate()));
            if self.plates.colour.is_some() {
                for (pixel, plate) in flat.iter_mut().zip(&row.plate) {
                    *pixel += adjust_plate(plate.truncate());
                }
            }
            visit(&flat);
        });
    }

    /// Hands `visit` each row of a band, with the first `glow_count` of the picture's glows.
    fn for_each_row(&self, band: usize, glow_count: usize, mut visit: impl FnMut(&PictureRow)) {
        let window = self.layout.window(band);
        let [columns, rows] = &window;
        let holdout = self.holdout.as_ref().and_then(|holdout| holdout.band(&window));
        let set_pixels = self.visible_set(&window);
        let mut set_rows = set_pixels.chunks(columns.len());
        let mut row = PictureRow::new(columns.len(), glow_count);
        let mut cover = Vec::new();
        for y in rows.clone() {
            cover.clear();
            if let Some(holdout) = &holdout {
                cover.extend(holdout.cover(y));
            }
            for (glow, glow_row) in self.glows.iter().zip(&mut row.glows) {
                glow.fill([columns.start, y], &cover, glow_row);
            }
            let set_row = set_rows.next().unwrap_or_default();
            for (x, (light, pixel)) in row.set_light.iter_mut().zip(set_row).enumerate() {
                let unmatted = cover.get(x).map_or(1.0, |cover| cover.unmatted);
                *light = (pixel.light * unmatted).extend(0.0);
            }
            self.fill_backdrop([columns.start, y], set_row, &mut row);
            visit(&row);
        }
    }

    /// The set in some columns and rows of the canvas, less what the depth pass hides. It is empty if none shows there.
    fn visible_set(&self, window: &[Range<usize>; 2]) -> Vec<SetPixel> {
        let mut pixels = self.surfaces.as_ref().map_or(Vec::new(), |surfaces| surfaces.band(window));
        if let Some(depth) = &self.plates.depth
            && !pixels.is_empty()
        {
            // Both the set and the depth pass hold nearness, which is one over the depth.
            for (pixel, plate_nearness) in pixels.iter_mut().zip(depth.crop(window, self.layout.picture_corner())) {
                if plate_nearness > HIDING_DEPTH_RATIO * pixel.nearness {
                    *pixel = SetPixel::default();
                }
            }
        }
        pixels
    }

    /// Fills in the plate and the backdrop of the row that runs rightwards from the pixel `start` of the canvas.
    fn fill_backdrop(&self, start: [usize; 2], set_pixels: &[SetPixel], row: &mut PictureRow) {
        let is_preview = self.settings.style == Style::Preview;
        let set = SetRow { pixels: set_pixels, light: &row.set_light };
        if let Some(plate) = &self.plates.colour {
            plate.fill_row(start, self.layout.picture_corner(), &mut row.plate);
            self.flash.fill_plate_light(
                &row.plate,
                plate.albedo_gain(),
                self.plate_light_strength,
                set,
                &mut row.backdrop,
            );
            if is_preview {
                backdrop::add_outlines(set_pixels, &mut row.backdrop);
            }
        } else if is_preview {
            self.flash.fill_night(set, &mut row.backdrop);
        }
    }
}
