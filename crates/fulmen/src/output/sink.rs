//! One file on its way to disk, whatever its format.
//!
//! A [`Sink`] is opened for the moments (frames, or the one sample of a scene with no animation) that its file will
//! hold. It is then fed those moments in order, and finished. Only then does the file take its name.

use std::fs::File;
use std::io::{self, BufWriter};
use std::sync::Arc;

use fulmen_io::write::{self, Header, Writer};
use fulmen_render::{Flipbook, Framing, GifJob, GifPicture, GifWriter};
use fulmen_sim::{Assembly, Moment};

use super::atomic::AtomicFile;
use super::chunks::check_no_frame_is_lost;
use super::header::cache_header;
use super::plan::PlannedFile;
use super::recipe::Recipes;
use crate::content::Content;
use crate::parallel::try_map;
use crate::picture::{Brightest, FrameRenderer, PictureOptions, total_light, write_image};
use crate::shot::number;
use crate::window::Window;
use crate::{Error, Event, Image, Result, Shot};

/// A GIF is for passing round, so by default its sides are this many times shorter than those of another picture.
const GIF_REDUCTION: u32 = 2;

/// What all the files of one bake share.
pub(super) struct BakeContext<'a> {
    pub(super) shot: &'a Shot,
    pub(super) recipes: Recipes<'a>,
    pub(super) picture: PictureOptions,
    /// The bounds that a picture must show when it is not taken through the scene's camera. It is empty unless a
    /// picture needs it.
    pub(super) framing: Framing,
}

/// A file that is being written.
pub(super) struct Sink<'a> {
    encoder: FileEncoder<'a>,
    temporary: AtomicFile<'a>,
    file: &'a PlannedFile,
    context: &'a BakeContext<'a>,
}

/// What turns moments into the bytes of one kind of file.
enum FileEncoder<'a> {
    Cache(Box<dyn Writer>),
    /// Events are gathered, and written at the end. `flashes` holds each frame's number, and how much the lightning
    /// brightens the scene on that frame.
    Events {
        header: Header,
        events: Vec<Event>,
        flashes: Vec<(i32, f32)>,
    },
    /// A file of volumes holds one moment, whose grids are worked out at the end.
    Volumes {
        header: Header,
        window: Option<Window<'a>>,
    },
    Picture(Box<PictureEncoder<'a>>),
}

struct PictureEncoder<'a> {
    renderer: Arc<FrameRenderer>,
    layout: PictureLayout<'a>,
    /// The record of what made the file, as JSON.
    recipe: String,
}

/// What a picture file does with its moments.
enum PictureLayout<'a> {
    /// It shows only the brightest.
    Single(Brightest<'a>),
    /// It plays them in turn.
    Gif(GifWriter),
    /// It lays them out in a grid.
    Flipbook(Flipbook),
}

/// What a sink is given for one moment, besides the frame.
pub(super) enum SinkInput<'a> {
    /// Nothing more.
    Frame,
    /// The moment's events, which have been planned and made.
    Events(Assembly<'a, Vec<Event>>),
    GifPicture(GifPicture),
    FlipbookCell(Image),
}

/// Draws the pictures of a GIF or a flipbook, on any number of threads at once.
#[derive(Clone)]
pub(super) struct Painter {
    renderer: Arc<FrameRenderer>,
    is_for_gif: bool,
}

impl Painter {
    pub(super) fn paint<'a>(&self, window: &Window<'_>) -> Result<SinkInput<'a>> {
        let image = self.renderer.render(window)?;
        Ok(if self.is_for_gif {
            SinkInput::GifPicture(GifPicture::new(&image))
        } else {
            SinkInput::FlipbookCell(image)
        })
    }
}

impl<'a> Sink<'a> {
    /// Starts a file that will hold `moments`.
    pub(super) fn open(file: &'a PlannedFile, moments: &[Moment], context: &'a BakeContext<'a>) -> Result<Self> {
        let shot = context.shot;
        let temporary = AtomicFile::create(&file.path, &shot.session)?;
        let recipe = context.recipes.of(file.content, file.frame).to_string();
        let encoder = match file.content {
            Content::Cache(format) | Content::Clips(format) => {
                let writer = write::writer(format, temporary.file(), &cache_header(shot, moments, recipe));
                FileEncoder::Cache(writer.map_err(Error::writing(&file.path))?)
            }
            Content::Events => {
                let header = cache_header(shot, moments, recipe);
                FileEncoder::Events { header, events: Vec::new(), flashes: Vec::new() }
            }
            Content::Vdb => FileEncoder::Volumes { header: cache_header(shot, moments, recipe), window: None },
            Content::Png | Content::Exr | Content::Gif => {
                FileEncoder::Picture(Box::new(PictureEncoder::new(file.content, moments, recipe, context)?))
            }
        };
        Ok(Self { encoder, temporary, file, context })
    }

    /// The painter whose pictures this file takes, if it has a picture of every moment.
    pub(super) fn painter(&self) -> Option<Painter> {
        let FileEncoder::Picture(encoder) = &self.encoder else { return None };
        let is_for_gif = match encoder.layout {
            PictureLayout::Single(_) => return None,
            PictureLayout::Gif(_) => true,
            PictureLayout::Flipbook(_) => false,
        };
        Some(Painter { renderer: encoder.renderer.clone(), is_for_gif })
    }

    /// Takes the next moment. `input` must hold its events or its picture, if the file is made of those.
    pub(super) fn push(&mut self, window: &Window<'a>, input: SinkInput<'_>) -> Result<()> {
        self.temporary.touch();
        let shot = self.context.shot;
        shot.session.check()?;
        let frame = window.frame()?;
        match (&mut self.encoder, input) {
            (FileEncoder::Cache(writer), _) => writer.push(&frame).map_err(Error::writing(&self.file.path))?,
            (FileEncoder::Events { events, flashes, .. }, SinkInput::Events(assemble)) => {
                events.extend(assemble().map_err(|error| shot.scene.explain(error))?);
                flashes.extend(number(window.moment).map(|number| (number, frame.flash())));
            }
            (FileEncoder::Events { .. }, _) => unreachable!("a file of events is given events"),
            (FileEncoder::Volumes { window: own_window, .. }, _) => *own_window = Some(window.clone()),
            (FileEncoder::Picture(encoder), input) => match (&mut encoder.layout, input) {
                (PictureLayout::Single(brightest), _) => brightest.consider(window, total_light(&frame)),
                (PictureLayout::Gif(gif), SinkInput::GifPicture(picture)) => {
                    gif.push(picture).map_err(Error::writing(&self.file.path))?
                }
                (PictureLayout::Flipbook(flipbook), SinkInput::FlipbookCell(cell)) => flipbook.push(cell),
                _ => unreachable!("a GIF or a flipbook is given its painter's pictures"),
            },
        }
        Ok(())
    }

    /// Ends the file and gives it its name.
    pub(super) fn finish(self) -> Result<()> {
        let shot = self.context.shot;
        let written = match self.encoder {
            FileEncoder::Cache(writer) => writer.finish(),
            FileEncoder::Events { header, events, flashes } => {
                write::write_events(self.temporary.file(), &header, &events, &flashes)
            }
            FileEncoder::Volumes { header, window } => {
                let window = window.expect("a file of volumes is given its moment");
                let volumes = shot.sim.volumes(window.moment, &*window.frame()?);
                write::write_volumes(
                    self.temporary.file(),
                    &header,
                    volumes.map_err(|error| shot.scene.explain(error))?,
                )
            }
            FileEncoder::Picture(encoder) => encoder.finish(self.temporary.file(), self.file.content, self.context)?,
        };
        written.map_err(Error::writing(&self.file.path))?;

        if self.file.is_chunk {
            // Another chunk may have taken the name since this one started.
            let recipe = self.context.recipes.of(self.file.content, self.file.frame);
            self.temporary.commit_unless_refused(|| check_no_frame_is_lost(&self.file.path, recipe))
        } else {
            self.temporary.commit()
        }
    }
}

impl PictureEncoder<'_> {
    fn new(content: Content, moments: &[Moment], recipe: String, context: &BakeContext<'_>) -> Result<Self> {
        let BakeContext { shot, picture, framing, .. } = context;
        let reduction = if content == Content::Gif { GIF_REDUCTION } else { 1 };
        let renderer = FrameRenderer::new(shot, picture, content, framing, moments[0], reduction)?;
        let layout = match picture.flipbook_grid() {
            Some(grid) => PictureLayout::Flipbook(Flipbook::new(grid, renderer.size())),
            None if content == Content::Gif => {
                let frame_numbers = moments.iter().copied().filter_map(number);
                PictureLayout::Gif(GifWriter::new(renderer.size(), shot.settings().fps).with_frames(frame_numbers))
            }
            None => PictureLayout::Single(Brightest::default()),
        };
        Ok(Self { renderer: Arc::new(renderer), layout, recipe })
    }

    /// Writes the picture. The outer result says whether it could be rendered, and the inner one whether it was
    /// written.
    fn finish(self, out: Arc<File>, content: Content, context: &BakeContext<'_>) -> Result<io::Result<()>> {
        match self.layout {
            PictureLayout::Single(brightest) => self.renderer.write(&brightest.into_window(), &self.recipe, out),
            PictureLayout::Gif(gif) => {
                let run_all = |jobs: Vec<GifJob<'_>>| {
                    _ = try_map("gif", jobs, |job| {
                        job();
                        Ok(())
                    });
                };
                Ok(gif.finish(BufWriter::new(out), &self.recipe, run_all))
            }
            PictureLayout::Flipbook(flipbook) => {
                Ok(write_image(&flipbook.finish(), content, context.shot, &context.picture, &self.recipe, out))
            }
        }
    }
}
