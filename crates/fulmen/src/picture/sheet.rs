//! Draws contact sheets: labelled pictures of one scene with several seeds, or with several values of one setting.
//!
//! All the pictures of a sheet are taken from the same place, so that they can be compared.

use fulmen_render::{Framing, Image, contact_sheet};

use super::framing::framing_of_moment;
use super::moments::brightest_window;
use super::options::PictureOptions;
use super::renderer::FrameRenderer;
use crate::content::Content;
use crate::location::Location;
use crate::parallel::try_map;
use crate::scene::{DecimalMark, Override};
use crate::session::Meter;
use crate::window::SharedFrames;
use crate::{Error, FrameRange, Result, Scene, Session, Shot};

/// The most pictures on a sheet.
const MAX_PICTURES: usize = 100;

/// The most pixels in all of a sheet's pictures together.
const MAX_PIXELS: u64 = 50_000_000;

/// Unless the options give a size, the sides of a sheet's pictures are at least this many times shorter than usual.
const MIN_REDUCTION: usize = 2;

/// What a contact sheet shows: a picture of each seed with each value.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    /// The seeds to show. If there are none, the scene's own seed is shown.
    pub seeds: Vec<u64>,
    /// The path of a key and the values to give it, as for [`Scene::set`].
    pub vary: Option<(String, Vec<String>)>,
    /// The frame to show. By default each picture shows its own brightest frame.
    pub frame: Option<i32>,
    /// The options of each picture.
    pub picture: PictureOptions,
}

/// One picture of a sheet, before it is drawn.
pub(crate) struct SheetCell {
    /// The text under the picture, such as "seed 3".
    pub(crate) label: String,
    pub(crate) shot: Shot,
}

impl Sheet {
    /// Opens the variation of `scene` that each picture shows.
    pub(crate) fn open_cells(&self, scene: &Scene, session: &Session) -> Result<Vec<SheetCell>> {
        self.check()?;
        let mut seeded_scenes = Vec::new();
        for seed in &self.seeds {
            seeded_scenes.push((format!("seed {seed}"), scene.set("seed", &seed.to_string())));
        }
        if seeded_scenes.is_empty() {
            seeded_scenes.push((String::new(), scene.clone()));
        }

        let mut cells = Vec::new();
        for (seed_label, seeded_scene) in seeded_scenes {
            let Some((path, values)) = &self.vary else {
                cells.push(SheetCell { label: seed_label, shot: seeded_scene.open(session)? });
                continue;
            };
            let setting_name = path.rsplit('.').next().unwrap_or(path);
            for value in values {
                let location = Location::named(&format!("--vary {path}={value}"));
                let varied_scene = seeded_scene.with(Override::typed(path, value, DecimalMark::Point, location));
                let label = format!("{setting_name} = {value}  {seed_label}").trim().to_owned();
                cells.push(SheetCell { label, shot: varied_scene.open(session)? });
            }
        }
        Ok(cells)
    }

    fn check(&self) -> Result<()> {
        let value_count = self.vary.as_ref().map_or(1, |(_, values)| values.len());
        let picture_count = self.seeds.len().max(1) * value_count;
        if !(1..=MAX_PICTURES).contains(&picture_count) {
            return Err(Error::input(format!("a contact sheet has 1 to {MAX_PICTURES} pictures")));
        }
        if self.picture.flipbook_grid().is_some() {
            return Err(Error::input("a picture is a contact sheet or a flipbook, but not both"));
        }
        self.picture.check()?;
        if let Some([width, height]) = self.picture.size
            && u64::from(width) * u64::from(height) * picture_count as u64 > MAX_PIXELS
        {
            return Err(Error::input(format!("size: a sheet's pictures have at most {MAX_PIXELS} pixels in all")));
        }
        Ok(())
    }
}

/// Draws the cells of a sheet, for a file of the kind `content`, and lays them out in a grid.
pub(crate) fn draw_sheet(sheet: &Sheet, cells: &[SheetCell], content: Content, session: &Session) -> Result<Image> {
    // Progress counts two steps for each cell: choosing its moment, and drawing it.
    let meter = Meter::start(session, 2 * cells.len());
    let frames = FrameRange::of(sheet.frame);
    let windows = try_map("frames", cells, |cell| {
        let window = brightest_window(&cell.shot, &cell.shot.moments(frames.as_ref())?, SharedFrames::new())?;
        meter.advance(1);
        Ok(window)
    })?;

    let mut framing = Framing::default();
    for window in &windows {
        framing.include_framing(&framing_of_moment(window)?);
    }
    // With n pictures along each side, this keeps the sheet about as large as one usual picture.
    let reduction = cells.len().isqrt().max(MIN_REDUCTION) as u32;
    let first_moment = windows[0].moment;
    let renderer = FrameRenderer::new(&cells[0].shot, &sheet.picture, content, &framing, first_moment, reduction)?;

    let pictures = try_map("picture", windows.iter().zip(cells), |(window, cell)| {
        let image = renderer.render(window)?;
        meter.advance(1);
        Ok((cell.label.clone(), image))
    })?;
    Ok(contact_sheet(&pictures))
}
