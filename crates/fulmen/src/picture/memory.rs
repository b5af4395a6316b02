//! Renders a picture in memory, for a program that wants its pixels and no file.

use fulmen_render::{Flipbook, Image};
use fulmen_sim::Relay;

use super::checks::check_pictures;
use super::framing::ShotFraming;
use super::moments::brightest_window;
use super::options::PictureOptions;
use super::renderer::{FULL_SIZE, FrameRenderer, pictures_at_once};
use crate::content::Content;
use crate::parallel::TaskLimit;
use crate::window::WindowRun;
use crate::{FrameRange, Result, Shot};

impl Shot {
    /// Renders one picture of these frames, or with `None` of the whole shot, in linear light with Rec. 709 primaries.
    ///
    /// It shows the brightest of the frames, or all of them in a grid if it is a flipbook. The pixels are the colours
    /// of the EXR that [`Shot::bake`] writes with the same options, without any overscan (pixels outside the frame).
    ///
    /// ```
    /// use fulmen::{PictureKind, PictureOptions, Scene, Session};
    ///
    /// let text = "[[strike]]\nfrom = [0, 0, 100]\nto = [10, 0, 0]\nsteps = 32\nlook.corona = [1, 0.1, 0]";
    /// let shot = Scene::parse(text, ".")?.open(&Session::new())?;
    /// let options = PictureOptions { kind: PictureKind::Element, size: Some([64, 48]), ..Default::default() };
    /// let image = shot.render(None, &options)?;
    /// assert_eq!(image.size(), [64, 48]);
    /// assert!(image.pixels().iter().any(|pixel| pixel.x > pixel.z));
    /// # Ok::<(), fulmen::Error>(())
    /// ```
    pub fn render(&self, frames: Option<&FrameRange>, options: &PictureOptions) -> Result<Image> {
        // An image in memory has no pixels outside its frame, so it is laid out as a PNG is.
        let layout = Content::Png;
        let moments = self.moments(frames)?;
        check_pictures(self, options, layout, &moments)?;

        let ShotFraming { framing, kept_frames, .. } = ShotFraming::new(self, options, &moments)?;
        let renderer = &FrameRenderer::new(self, options, layout, &framing, moments[0], FULL_SIZE)?;
        let Some(grid) = options.flipbook_grid() else {
            return renderer.render_linear(&brightest_window(self, &moments, kept_frames)?);
        };

        let mut cells = Vec::new();
        let mut limit = TaskLimit::new(pictures_at_once(self, options, moments[0])?);
        WindowRun::for_pictures(&moments, kept_frames).run(self, |planner, window| {
            let cell = Relay::default();
            cells.push(cell.clone());
            limit.add(|blocker| {
                window.add_task(planner, "picture", blocker, move |window| {
                    renderer.render_linear(window).map(|image| cell.put(image))
                })
            });
        })?;
        let mut flipbook = Flipbook::new(grid, renderer.size());
        for cell in cells {
            flipbook.push(cell.take());
        }
        Ok(flipbook.finish())
    }
}
