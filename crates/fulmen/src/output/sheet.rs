//! Writes a contact sheet, which is a grid of pictures of one scene with several seeds or settings, to its file. The
//! `picture` module draws it.

use std::path::Path;

use fulmen_sim::Sourced;
use serde_json::json;

use super::atomic::{self, check_destinations};
use super::job::Job;
use super::leftovers::clear_leftovers;
use super::plan::OutputPlan;
use super::recipe::Recipes;
use crate::content::Content;
use crate::pattern::Pattern;
use crate::picture::{Sheet, SheetCell, draw_sheet, write_image};
use crate::{Error, FrameRange, Result, Scene, Session};

impl Scene {
    /// Writes a labelled contact sheet, as `.png` or `.exr`. All its pictures are taken from the same place.
    ///
    /// Returns the [`unused_settings`](crate::Shot::unused_settings) of the pictures' scenes, each once.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("seeds.png");
    /// let scene = fulmen::Scene::parse("[[strike]]\nfrom = [0, 0, 100]\nto = [10, 0, 0]\nsteps = 32", ".")?;
    /// let sheet = fulmen::Sheet { seeds: vec![1, 2], ..Default::default() };
    /// scene.contact_sheet(&path, &sheet, &fulmen::Session::new())?;
    /// assert_eq!(fulmen::recipe(&path).unwrap()["sheet"][1], "seed 2");
    /// # Ok::<(), fulmen::Error>(())
    /// ```
    pub fn contact_sheet(&self, path: impl AsRef<Path>, sheet: &Sheet, session: &Session) -> Result<Vec<String>> {
        let template = path.as_ref();
        let content = Content::of(template)?;
        if Pattern::parse(template).is_some() || !matches!(content, Content::Png | Content::Exr) {
            return Err(Error::in_file(template, "a contact sheet is one .png or .exr file"));
        }
        let cells = sheet.open_cells(self, session)?;

        // Planning checks that each picture can be made, and that the file is none of the inputs.
        let job = Job { frames: FrameRange::of(sheet.frame), picture: sheet.picture, ..Job::to([template]) };
        let plans = cells.iter().map(|cell| OutputPlan::new(&cell.shot, &job)).collect::<Result<Vec<_>>>()?;
        let path = plans[0].files[0].path.as_path();
        clear_leftovers([path]);
        check_destinations([path], session)?;

        let image = Sourced::try_record(|| draw_sheet(sheet, &cells, content, session))?;
        let first_shot = &cells[0].shot;
        let mut recipe = Recipes::new(first_shot, &plans[0].moments, &sheet.picture).of(
            content,
            None,
            image.frames_read().clone(),
        )?;
        recipe["sheet"] = json!(Vec::from_iter(cells.iter().map(|cell| &cell.label)));
        let recipe = recipe.to_string();
        atomic::write(path, session, |file| {
            write_image(image.get(), content, first_shot, &sheet.picture, &recipe, file)
        })?;
        Ok(distinct_warnings(&cells))
    }
}

fn distinct_warnings(cells: &[SheetCell]) -> Vec<String> {
    let mut warnings = Vec::new();
    for warning in cells.iter().flat_map(|cell| cell.shot.unused_settings()) {
        if !warnings.contains(warning) {
            warnings.push(warning.clone());
        }
    }
    warnings
}
