//! One file on its way to disk, whatever its format.
//!
//! A [`Sink`] is opened for the moments (frames, or the one sample of a scene with no animation) that its file will
//! hold. It is then fed those moments in order, and finished. Only then does the file take its name.

use std::fs::File;
use std::io::{self, BufWriter};
use std::sync::Arc;

use fulmen_io::write::{self, Header, PreparedFrame};
use fulmen_render::{Flipbook, Framing, GifJob, GifPicture, GifWriter};
use fulmen_sim::{Assembly, FramesRead, Moment, Sourced};

use super::atomic::AtomicFile;
use super::cache::{CacheEncoder, CacheFile, CachePreparer};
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
    /// The frames of the scene's objects that the framing depends on.
    pub(super) framing_reads: FramesRead,
}

/// A file that is being written.
pub(super) struct Sink<'a> {
    encoder: FileEncoder<'a>,
    temporary: AtomicFile<'a>,
    file: &'a PlannedFile,
    context: &'a BakeContext<'a>,
    /// When the scene's objects were read to make what the file has so far.
    frames_read: FramesRead,
}

/// What turns moments into the bytes of one kind of file.
enum FileEncoder<'a> {
    Cache(CacheEncoder<'a>),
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
    CacheFrame(PreparedFrame),
    GifPicture(GifPicture),
    FlipbookCell(Image),
}

/// Works out what a sink is given for each moment, on any number of threads at once.
#[derive(Clone)]
pub(super) enum InputMaker<'a> {
    Cache(CachePreparer<'a>),
    Gif(Arc<FrameRenderer>),
    Flipbook(Arc<FrameRenderer>),
}

impl<'a> InputMaker<'a> {
    pub(super) fn make(&self, window: &Window<'_>) -> Result<SinkInput<'a>> {
        Ok(match self {
            Self::Cache(preparer) => SinkInput::CacheFrame(preparer.prepare(&*window.frame()?)?),
            Self::Gif(renderer) => SinkInput::GifPicture(GifPicture::new(&renderer.render(window)?)),
            Self::Flipbook(renderer) => SinkInput::FlipbookCell(renderer.render(window)?),
        })
    }
}

impl<'a> Sink<'a> {
    /// Starts a file that will hold `moments`.
    pub(super) fn open(file: &'a PlannedFile, moments: &[Moment], context: &'a BakeContext<'a>) -> Result<Self> {
        let temporary = AtomicFile::create(&file.path, &context.shot.session)?;
        let encoder = Sourced::try_record(|| FileEncoder::new(file, moments, context, temporary.file()))?;
        let frames_read = encoder.frames_read().clone();
        Ok(Self { encoder: encoder.into_value(), temporary, file, context, frames_read })
    }

    /// What makes this file's input for each moment, if that takes any work.
    pub(super) fn input_maker(&self) -> Option<InputMaker<'a>> {
        match &self.encoder {
            FileEncoder::Cache(encoder) => Some(InputMaker::Cache(encoder.preparer())),
            FileEncoder::Events { .. } | FileEncoder::Volumes { .. } => None,
            FileEncoder::Picture(encoder) => match encoder.layout {
                PictureLayout::Single(_) => None,
                PictureLayout::Gif(_) => Some(InputMaker::Gif(encoder.renderer.clone())),
                PictureLayout::Flipbook(_) => Some(InputMaker::Flipbook(encoder.renderer.clone())),
            },
        }
    }

    /// Takes the next moment. `input` must hold its events or its picture, if the file is made of those.
    pub(super) fn push(&mut self, window: &Window<'a>, input: Sourced<SinkInput<'_>>) -> Result<()> {
        let pushed = Sourced::try_record(|| self.encode(window, input.into_value()))?;
        self.frames_read.add(pushed.frames_read());
        Ok(())
    }

    fn encode(&mut self, window: &Window<'a>, input: SinkInput<'_>) -> Result<()> {
        self.temporary.touch();
        let shot = self.context.shot;
        shot.session.check()?;
        let frame = window.frame()?;
        match (&mut self.encoder, input) {
            (FileEncoder::Cache(encoder), SinkInput::CacheFrame(prepared)) => encoder.push(&frame, prepared)?,
            (FileEncoder::Cache(encoder), _) => encoder.push(&frame, PreparedFrame::default())?,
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
                _ => unreachable!("a GIF or a flipbook is given its pictures"),
            },
        }
        Ok(())
    }

    /// Ends the file and gives it its name.
    pub(super) fn finish(self) -> Result<()> {
        let Self { encoder, temporary, file, context, frames_read } = self;
        Sourced::try_record(|| {
            frames_read.note();
            encoder.finish(file, context, temporary.file())
        })?;
        if file.is_chunk {
            // Another chunk may have taken the name since this one started.
            temporary.commit_unless_refused(|| check_no_frame_is_lost(file, &context.recipes))
        } else {
            temporary.commit()
        }
    }
}

impl<'a> FileEncoder<'a> {
    fn new(file: &'a PlannedFile, moments: &[Moment], context: &'a BakeContext<'a>, out: Arc<File>) -> Result<Self> {
        let BakeContext { shot, recipes, .. } = context;
        // The recipe is filled in at the end.
        let header = || cache_header(shot, moments, String::new());
        Ok(match file.content {
            Content::Cache(format) | Content::Clips(format) => {
                let cache = CacheFile { shot, recipes, name: &file.path, format, frame: file.frame };
                Self::Cache(CacheEncoder::new(cache, moments, out)?)
            }
            Content::Events => Self::Events { header: header(), events: Vec::new(), flashes: Vec::new() },
            Content::Vdb => Self::Volumes { header: header(), window: None },
            Content::Png | Content::Exr | Content::Gif => {
                context.framing_reads.note();
                Self::Picture(Box::new(PictureEncoder::new(file.content, moments, context)?))
            }
        })
    }

    /// Writes the rest of the file. Its recipe covers all that the calling work has read of the scene's objects.
    fn finish(self, file: &PlannedFile, context: &BakeContext<'_>, out: Arc<File>) -> Result<()> {
        let shot = context.shot;
        let recipe = || Ok(context.recipes.of(file.content, file.frame, FramesRead::so_far())?.to_string());
        let written = match self {
            Self::Cache(encoder) => return encoder.finish(FramesRead::so_far()),
            Self::Events { header, events, flashes } => {
                write::write_events(out, &Header { recipe: recipe()?, ..header }, &events, &flashes)
            }
            Self::Volumes { header, window } => {
                let window = window.expect("a file of volumes is given its moment");
                let volumes = shot.sim.volumes(window.moment, &*window.frame()?);
                let volumes = volumes.map_err(|error| shot.scene.explain(error))?;
                write::write_volumes(out, &Header { recipe: recipe()?, ..header }, volumes)
            }
            Self::Picture(encoder) => encoder.finish(out, file.content, context, recipe)?,
        };
        written.map_err(Error::writing(&file.path))
    }
}

impl PictureEncoder<'_> {
    fn new(content: Content, moments: &[Moment], context: &BakeContext<'_>) -> Result<Self> {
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
        Ok(Self { renderer: Arc::new(renderer), layout })
    }

    /// Writes the picture, and calls `recipe` once that has been rendered. The outer result says whether it could be
    /// rendered, and the inner one whether it was written.
    fn finish(
        self,
        out: Arc<File>,
        content: Content,
        context: &BakeContext<'_>,
        recipe: impl FnOnce() -> Result<String>,
    ) -> Result<io::Result<()>> {
        match self.layout {
            PictureLayout::Single(brightest) => self.renderer.write(&brightest.into_window(), recipe, out),
            PictureLayout::Gif(gif) => Ok(gif.finish(BufWriter::new(out), &recipe()?, run_gif_jobs)),
            PictureLayout::Flipbook(flipbook) => {
                Ok(write_image(&flipbook.finish(), content, context.shot, &context.picture, &recipe()?, out))
            }
        }
    }
}

/// Runs some pieces of the work of finishing a GIF, in parallel. They cannot fail.
fn run_gif_jobs(jobs: Vec<GifJob<'_>>) {
    _ = try_map("gif", jobs, |job| {
        job();
        Ok(())
    });
}
