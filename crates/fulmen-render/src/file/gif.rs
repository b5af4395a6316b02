//! Writes looping animated GIFs.
//!
//! The frames wait until all have come, so that one palette can be fitted to them all and no colour
//! flickers. A *picture* is what the caller pushes, and a *frame* of the GIF may stand for several pictures. A GIF
//! counts time in *ticks* of a hundredth of a second.

use std::io::{self, Write};

use gif::{DisposalMethod, Encoder, EncodingError, Extension, Repeat};

use super::gif_frames::{WaitingFrame, WaitingFrames};
use super::palette::{ColourHistogram, GifPalette, PixelCount, TRANSPARENT_INDEX, count_colours};
use super::recipe::GIF_RECIPE_PREFIX;
use crate::image::Image;
use crate::image::film::develop;

const TICKS_PER_SECOND: f64 = 100.0;
/// The fewest ticks for which a frame shows. Browsers play a shorter delay as a much longer one.
const MIN_DELAY: u64 = 2;
/// The frames that are dithered and compressed together have at most this many pixels, unless one alone has more.
const MAX_PIXELS_AT_ONCE: usize = 16 << 20;
/// A frame leaves its unchanged pixels transparent only if they are over this many tenths of it. Holes that are
/// scattered through a picture which has mostly changed would only spoil its compression.
const MIN_UNCHANGED_TENTHS: usize = 7;
/// How many colours one job finds the mixes of.
const COLOURS_IN_A_JOB: usize = 2048;

/// A piece of the work of finishing a GIF, which may run at the same time as the others that it is handed out with.
pub type GifJob<'a> = Box<dyn FnOnce() + Send + 'a>;

/// A picture that is ready to be pushed. Making it is most of the work of pushing it, and needs no other picture.
pub struct GifPicture {
    size: [u32; 2],
    /// Three sRGB bytes for each pixel.
    bytes: Vec<u8>,
    colour_counts: Vec<PixelCount>,
}

impl GifPicture {
    /// Tone maps an image, and counts its colours.
    pub fn new(image: &Image) -> Self {
        let bytes = develop(image);
        Self { size: image.size(), colour_counts: count_colours(&bytes), bytes }
    }
}

/// Takes the pictures of a looping GIF one at a time.
pub struct GifWriter {
    size: [u32; 2],
    /// The shot's frames a second.
    fps: f64,
    /// The shot's frame number of each picture. It is empty if the pictures are of consecutive frames.
    frame_numbers: Vec<i32>,
    /// How many pictures have come.
    picture_count: usize,
    /// How many of the shot's frames those pictures stand for.
    shot_frames_covered: u64,
    /// The pictures that came too soon for a frame of their own, merged by keeping each pixel's brightest value.
    waiting: Option<GifPicture>,
    frames: WaitingFrames,
    /// The sum of the frames' delays, in ticks.
    elapsed_ticks: u64,
    histogram: ColourHistogram,
}

impl GifWriter {
    /// Starts a GIF of this size. Browsers play at most 50 frames a second, so at a faster `fps` pictures share a
    /// frame.
    pub fn new(size: [u32; 2], fps: f64) -> Self {
        Self {
            size,
            fps,
            frame_numbers: Vec::new(),
            picture_count: 0,
            shot_frames_covered: 0,
            waiting: None,
            frames: WaitingFrames::default(),
            elapsed_ticks: 0,
            histogram: ColourHistogram::default(),
        }
    }

    /// Gives the rising frame number of each picture, so that a GIF of every fourth frame still plays at the shot's
    /// speed.
    #[must_use]
    pub fn with_frames(self, frame_numbers: impl IntoIterator<Item = i32>) -> Self {
        Self { frame_numbers: frame_numbers.into_iter().collect(), ..self }
    }

    /// Adds a picture, which must have the GIF's size.
    pub fn push(&mut self, mut picture: GifPicture) -> io::Result<()> {
        if picture.size != self.size {
            return Err(io::Error::other("the frames of a GIF must all be one size"));
        }
        if let Some(waiting) = self.waiting.take() {
            // The pictures are merged, because dropping one could lose a flash that shows in only that picture.
            for (byte, waiting_byte) in picture.bytes.iter_mut().zip(waiting.bytes) {
                *byte = waiting_byte.max(*byte);
            }
            picture.colour_counts = count_colours(&picture.bytes);
        }
        self.shot_frames_covered += u64::from(self.shot_frames_of_next_picture());
        self.picture_count += 1;
        // Rounding the clock to whole ticks keeps the rate, which rounding each delay would not.
        let end_tick = (TICKS_PER_SECOND * self.shot_frames_covered as f64 / self.fps).round() as u64;
        let delay = end_tick - self.elapsed_ticks;
        if delay < MIN_DELAY {
            self.waiting = Some(picture);
            return Ok(());
        }
        self.add_frame(picture, delay)
    }

    /// For how many of the shot's frames the next picture shows. That is until the picture after it. The last picture
    /// shows for as long as the one before it.
    fn shot_frames_of_next_picture(&self) -> u32 {
        let last_but_one = self.frame_numbers.len().saturating_sub(2);
        match self.frame_numbers.get(self.picture_count.min(last_but_one)..) {
            Some(&[frame, next_frame, ..]) => next_frame.abs_diff(frame),
            _ => 1,
        }
    }

    fn add_frame(&mut self, picture: GifPicture, delay: u64) -> io::Result<()> {
        self.histogram.add(&picture.colour_counts);
        self.elapsed_ticks += delay;
        self.frames.push(picture.bytes, u16::try_from(delay).unwrap_or(u16::MAX))
    }

    /// Writes the file. `recipe` is text that says what made it, and goes into a comment.
    ///
    /// `run_all` must run every job that it is given, and may run them in parallel.
    pub fn finish(mut self, out: impl Write, recipe: &str, run_all: impl Fn(Vec<GifJob<'_>>)) -> io::Result<()> {
        if let Some(picture) = self.waiting.take() {
            self.add_frame(picture, MIN_DELAY)?;
        }
        let [width, height] = self.size.map(|side| side as u16);
        let palette = palette_with_mixes(self.histogram, &run_all);
        let mut encoder = Encoder::new(out, width, height, &palette.bytes()).map_err(failure)?;
        encoder.set_repeat(Repeat::Infinite).map_err(failure)?;
        let comment = format!("{GIF_RECIPE_PREFIX}{recipe}");
        encoder.write_raw_extension(Extension::Comment.into(), &[comment.as_bytes()]).map_err(failure)?;

        let compressed = |indices: Vec<u8>| {
            let mut frame = gif::Frame::from_indexed_pixels(width, height, indices, Some(TRANSPARENT_INDEX));
            frame.dispose = DisposalMethod::Keep;
            frame.make_lzw_pre_encoded();
            frame
        };
        let pixel_count = usize::from(width) * usize::from(height);
        let mut on_screen = vec![TRANSPARENT_INDEX; pixel_count];
        let mut unchanged_frame = None;
        for batch in self.frames.frames.chunks((MAX_PIXELS_AT_ONCE / pixel_count).max(1)) {
            let dither = |frame: &WaitingFrame| Ok(palette.dither(&self.frames.bytes_of(frame)?, width.into()));
            let mut dithered = map_all(batch.iter(), dither, &run_all).into_iter().collect::<io::Result<Vec<_>>>()?;
            dithered.insert(0, on_screen);
            let compress = |[before, indices]: &[Vec<u8>; 2]| compressed(without_unchanged(indices, before));
            for (mut frame, waiting) in map_all(dithered.array_windows(), compress, &run_all).into_iter().zip(batch) {
                frame.delay = waiting.delay;
                encoder.write_lzw_pre_encoded_frame(&frame).map_err(failure)?;
                for &delay in &waiting.repeat_delays {
                    let repeat =
                        unchanged_frame.get_or_insert_with(|| compressed(vec![TRANSPARENT_INDEX; pixel_count]));
                    repeat.delay = delay;
                    encoder.write_lzw_pre_encoded_frame(repeat).map_err(failure)?;
                }
            }
            on_screen = dithered.pop().unwrap_or_default();
        }
        encoder.into_inner().map_err(failure)?.flush()
    }
}

/// The palette that fits the colours in a histogram, with the mix of each.
fn palette_with_mixes(histogram: ColourHistogram, run_all: impl Fn(Vec<GifJob<'_>>)) -> GifPalette {
    let colours = histogram.colours();
    let mut palette = histogram.palette();
    let mixes = map_all(colours.chunks(COLOURS_IN_A_JOB), |colours| palette.best_mixes(colours), run_all);
    for (colour, mix) in colours.into_iter().zip(mixes.concat()) {
        palette.set_mix(colour, mix);
    }
    palette
}

/// Makes a job of the `work` on each item, has `run_all` run those, and gives the results in the items' order.
fn map_all<I: Send, T: Send>(
    items: impl ExactSizeIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
    run_all: impl Fn(Vec<GifJob<'_>>),
) -> Vec<T> {
    let work = &work;
    let mut results = Vec::from_iter(std::iter::repeat_with(|| None).take(items.len()));
    let mut jobs = Vec::<GifJob<'_>>::new();
    for (item, result) in items.zip(&mut results) {
        jobs.push(Box::new(move || *result = Some(work(item))));
    }
    run_all(jobs);
    results.into_iter().flatten().collect()
}

/// A frame's palette indices, with those that are already `on_screen` made transparent if most of them are.
fn without_unchanged(indices: &[u8], on_screen: &[u8]) -> Vec<u8> {
    let new_and_old = indices.iter().zip(on_screen);
    let unchanged_count = new_and_old.clone().filter(|(new, old)| new == old).count();
    if unchanged_count <= indices.len() / 10 * MIN_UNCHANGED_TENTHS {
        return indices.to_vec();
    }
    new_and_old.map(|(&new, &old)| if new == old { TRANSPARENT_INDEX } else { new }).collect()
}

fn failure(error: EncodingError) -> io::Error {
    match error {
        EncodingError::Io(error) => error,
        other => io::Error::other(other),
    }
}
