//! Keeps the frames of a GIF until all have come. The first few stay in memory, and the rest go to a temporary file.
//!
//! Lightning leaves many frames dark, so a frame that equals the one before it is not kept again. A GIF counts time in
//! *ticks* of a hundredth of a second.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

/// The most bytes of frames that wait in memory.
const MAX_BYTES_IN_MEMORY: usize = 32 << 20;

/// Frames of one size, as three sRGB bytes for each pixel.
#[derive(Default)]
pub(super) struct WaitingFrames {
    pub frames: Vec<WaitingFrame>,
    /// The frames that did not fit in memory. The latest frame is always in memory.
    file: Mutex<Option<File>>,
    file_length: u64,
}

pub(super) struct WaitingFrame {
    pixels: FramePixels,
    /// The ticks for which it shows.
    pub delay: u16,
    /// The ticks for which each of the equal frames after it shows.
    pub repeat_delays: Vec<u16>,
}

enum FramePixels {
    InMemory(Vec<u8>),
    InFile { offset: u64, length: usize },
}

impl WaitingFrames {
    /// Adds a frame that shows for `delay` ticks.
    pub fn push(&mut self, bytes: Vec<u8>, delay: u16) -> io::Result<()> {
        let is_memory_full = self.frames.len() * bytes.len() >= MAX_BYTES_IN_MEMORY;
        if let Some(latest) = self.frames.last_mut()
            && let FramePixels::InMemory(latest_bytes) = &latest.pixels
        {
            if *latest_bytes == bytes {
                latest.repeat_delays.push(delay);
                return Ok(());
            }
            if is_memory_full {
                let file = self.file.get_mut().unwrap_or_else(PoisonError::into_inner);
                append(file, latest_bytes).map_err(blame_temporary_folder)?;
                latest.pixels = FramePixels::InFile { offset: self.file_length, length: bytes.len() };
                self.file_length += bytes.len() as u64;
            }
        }
        self.frames.push(WaitingFrame { pixels: FramePixels::InMemory(bytes), delay, repeat_delays: Vec::new() });
        Ok(())
    }

    /// The bytes of one of the frames. No frame may be pushed after this has been called.
    pub fn bytes_of<'a>(&self, frame: &'a WaitingFrame) -> io::Result<Cow<'a, [u8]>> {
        match frame.pixels {
            FramePixels::InMemory(ref bytes) => Ok(bytes.into()),
            FramePixels::InFile { offset, length } => {
                let mut bytes = vec![0; length];
                if let Some(file) = &mut *self.file.lock().unwrap_or_else(PoisonError::into_inner) {
                    file.seek(SeekFrom::Start(offset))?;
                    file.read_exact(&mut bytes)?;
                }
                Ok(bytes.into())
            }
        }
    }
}

/// Adds bytes to a temporary file, which is made if there is none yet.
fn append(file: &mut Option<File>, bytes: &[u8]) -> io::Result<()> {
    match file {
        Some(file) => file.write_all(bytes),
        None => file.insert(tempfile::tempfile()?).write_all(bytes),
    }
}

fn blame_temporary_folder(cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("the temporary folder {}: {cause}", std::env::temp_dir().display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_come_back_as_they_went_in_from_memory_and_from_the_file() {
        let frame_of = |shade: u8| vec![shade; MAX_BYTES_IN_MEMORY / 3];
        let shades = [1, 1, 2, 3, 4, 5, 5, 5, 6, 1];
        let mut waiting = WaitingFrames::default();
        for (delay, shade) in (10..).zip(shades) {
            waiting.push(frame_of(shade), delay).unwrap();
        }
        assert!(waiting.file_length > 0 && waiting.frames.len() == 7);
        let mut played = Vec::new();
        for frame in &waiting.frames {
            let bytes = waiting.bytes_of(frame).unwrap();
            assert!(*bytes == frame_of(bytes[0]));
            played.extend([frame.delay].iter().chain(&frame.repeat_delays).map(|&delay| (delay, bytes[0])));
        }
        assert_eq!(played, Vec::from_iter((10..).zip(shades)));
    }
}
