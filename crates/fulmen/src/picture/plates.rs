//! The plates that `[render]` names: the pictures from the shoot, which are a background, a depth pass and a matte.
//!
//! The renderer reads one file at a time. This module deals with what belongs to a whole sequence: which file each
//! frame takes, that all the files agree, which channel holds a matte, and the digests that tell when a picture is
//! stale.
//!
//! A *moment* is one frame of a shot, or the single sample of a *still*, which is a scene with no range of frames. A
//! *task* is one run that renders some of a shot's frames, as on a render farm.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use fulmen_render::{ColourSpace, MatteSource, Plate, PlateHeader, PlateOptions, Plates, Primaries, Role};
use fulmen_sim::Moment;

use super::options::PictureOptions;
use crate::lock::lock;
use crate::models::hash_file;
use crate::parallel::try_map;
use crate::pattern::{Pattern, literal};
use crate::settings::{RenderPrimaries, SceneCamera};
use crate::shot::number;
use crate::{Error, FrameRange, Result, Shot, text};

/// The limits of the pixel aspect (a pixel's width over its height) that a plate may state. A camera's `pixel_aspect`
/// setting has the same limits.
const MIN_PIXEL_ASPECT: f64 = 0.1;
const MAX_PIXEL_ASPECT: f64 = 10.0;
/// Two pixel aspects agree if they differ by less than this share, since programs round them differently.
const PIXEL_ASPECT_TOLERANCE: f64 = 0.01;

/// The single picture or the sequence that one setting names.
#[derive(Clone)]
pub(crate) struct Footage {
    /// The path of the setting, such as `render.plate`.
    pub(crate) key: &'static str,
    path: PathBuf,
    /// Where the frame number goes in `path`. `None` for a single picture.
    pattern: Option<Pattern>,
    /// This is added to a frame's number in the shot to give the number in its file's name.
    frame_offset: i32,
    /// How to read each file, apart from the channel of a matte, which [`Footage::matte_source`] settles.
    options: PlateOptions,
    /// The digest of a single picture, which every frame shares. The inner `None` means that it cannot be read.
    single_digest: OnceLock<Option<u128>>,
}

/// The plate that was last read for each role (background, depth and matte), so that a single picture is read once for
/// a whole GIF or sheet.
#[derive(Default)]
pub(crate) struct PlateCache(Mutex<[Option<CachedPlate>; 3]>);

#[derive(Clone)]
struct CachedPlate {
    file: PathBuf,
    options: PlateOptions,
    plate: Arc<Plate>,
}

impl Footage {
    /// The background, the depth pass and the matte, in that order, as far as the scene names them.
    fn all(shot: &Shot) -> Result<Vec<Self>> {
        let render = &shot.settings().render;
        let settings = [
            ("render.plate", Role::Colour, &render.plate, &render.plate_layer),
            ("render.depth", Role::Depth, &render.depth, &render.depth_channel),
            ("render.matte", Role::Matte, &render.matte, &render.matte_channel),
        ];
        let mut all = Vec::new();
        for (key, role, typed_path, name) in settings {
            let Some(typed_path) = unless_empty(typed_path) else { continue };
            let path = text::path_in(&shot.folder, typed_path).map_err(|error| blame(shot, key, error))?;
            let options = PlateOptions {
                name: unless_empty(name).map(str::to_owned),
                default_primaries: primaries(shot),
                ..PlateOptions::new(role)
            };
            let pattern = Pattern::parse(&path);
            let path = literal(&path);
            all.push(Self {
                key,
                path,
                pattern,
                frame_offset: render.plate_offset,
                options,
                single_digest: OnceLock::new(),
            });
        }
        Ok(all)
    }

    /// The footage that pictures with these options show. It belongs to the scene's camera, so a picture from another
    /// view has none, and nor has a flipbook (an atlas of frames).
    pub(crate) fn shown(shot: &Shot, options: &PictureOptions) -> Result<Vec<Self>> {
        if options.view.is_some() || options.flipbook_grid().is_some() {
            return Ok(Vec::new());
        }
        let mut all = Self::all(shot)?;
        if let Some(background) = all.iter_mut().find(|footage| footage.options.role == Role::Colour) {
            background.options.colour_space = given_colour_space(shot)?;
        }
        Ok(all)
    }

    /// The file of a frame, or with `None` of a still.
    fn file(&self, frame: Option<i32>) -> PathBuf {
        match (&self.pattern, frame) {
            (Some(pattern), Some(frame)) => pattern.at(frame + self.frame_offset),
            _ => self.path.clone(),
        }
    }

    /// The files of these frames, each once.
    fn files(&self, frames: &[i32]) -> Vec<PathBuf> {
        match self.pattern {
            Some(_) => frames.iter().map(|&frame| self.file(Some(frame))).collect(),
            None => vec![self.path.clone()],
        }
    }

    /// A digest of all that the pictures of these frames take from the footage, if its files can be read.
    pub(crate) fn digest(&self, shot: &Shot, frames: &[i32]) -> Option<String> {
        let digest_files = || self.files(frames).iter().try_fold(0, |digest, file| hash_file(file, digest).ok());
        let digest =
            if self.pattern.is_some() { digest_files() } else { *self.single_digest.get_or_init(digest_files) }?;
        // A change to another frame's file can change which channel of this frame's file is the matte.
        let channel = if self.matte_source(shot).ok()? == MatteSource::White { "-white" } else { "" };
        Some(format!("{digest:032x}{channel}"))
    }

    /// Whether a matte is in its alpha or is painted white on black. It is the alpha if that is less than opaque
    /// anywhere in any file of the sequence. The frames of a task play no part, so that all tasks agree.
    fn matte_source(&self, shot: &Shot) -> Result<MatteSource> {
        if self.options.role != Role::Matte || self.options.name.is_some() {
            return Ok(self.options.matte_source);
        }
        if let Some(source) = *lock(&shot.matte_source) {
            return Ok(source);
        }
        // The files are read with rayon, so the lock must not be held meanwhile.
        let mut source = MatteSource::White;
        for file in self.existing_files()? {
            shot.session.check()?;
            match MatteSource::has_transparency(&file).map_err(Error::reading(&file)) {
                Ok(true) => {
                    source = MatteSource::Alpha;
                    break;
                }
                // A bad file is refused by the frame that shows it.
                Ok(false) | Err(Error::Input(_)) => {}
                Err(other) => return Err(other),
            }
        }
        *lock(&shot.matte_source) = Some(source);
        Ok(source)
    }

    /// Every file of the sequence that is on disk, inside the shot or not.
    fn existing_files(&self) -> Result<Vec<PathBuf>> {
        let Some(pattern) = &self.pattern else { return Ok(vec![self.path.clone()]) };
        let numbers = pattern.existing().map_err(Error::reading(&self.path))?;
        Ok(numbers.into_iter().map(|number| pattern.at(number)).collect())
    }

    fn header(&self, shot: &Shot, file: &Path) -> Result<PlateHeader> {
        PlateHeader::read(file, &self.options).map_err(|cause| blame(shot, self.key, Error::reading(file)(cause)))
    }

    /// An error about one of the footage's files, which points at its setting.
    fn refuse(&self, shot: &Shot, file: &Path, cause: impl std::fmt::Display) -> Error {
        blame(shot, self.key, Error::in_file(file, cause))
    }

    /// The width and height of the footage at a moment.
    pub(crate) fn size(&self, shot: &Shot, moment: Moment) -> Result<[u32; 2]> {
        Ok(self.header(shot, &self.file(number(moment)))?.size)
    }

    /// The pixel aspect that the footage states at a moment, if that is to take the place of the camera's.
    ///
    /// A stated aspect of 1 is ignored, because programs write 1 when they do not know the aspect. A `pixel_aspect`
    /// setting always wins.
    pub(crate) fn pixel_aspect(&self, shot: &Shot, moment: Moment) -> Result<Option<f64>> {
        let file = self.file(number(moment));
        let stated = self.header(shot, &file)?.pixel_aspect;
        if stated == 1.0 || has_pixel_aspect_setting(shot) {
            return Ok(None);
        }
        let advice = "give the camera the right `pixel_aspect`";
        if !(MIN_PIXEL_ASPECT..=MAX_PIXEL_ASPECT).contains(&stated) {
            return Err(self.refuse(shot, &file, format!("it states a pixel aspect of {stated}; {advice}")));
        }
        let of_camera = shot.camera(moment)?.map_or(1.0, |camera| camera.lens.pixel_aspect);
        if of_camera != 1.0 && (stated / of_camera - 1.0).abs() > PIXEL_ASPECT_TOLERANCE {
            let cause =
                format!("its pixel aspect is {stated:.3}, but the camera's file states {of_camera:.3}; {advice}");
            return Err(self.refuse(shot, &file, cause));
        }
        Ok(Some(stated))
    }

    /// Refuses footage that has no camera to match it, or a sequence that lacks the file of one of these moments.
    pub(crate) fn check_range(&self, shot: &Shot, moments: &[Moment]) -> Result<()> {
        if shot.settings().camera.is_none() {
            let cause = "it needs the `camera` that shot it, and the scene has none; without one the view is framed \
                         automatically, and cannot match it";
            return Err(self.refuse(shot, &self.path, cause));
        }
        if self.pattern.is_none() {
            return Ok(());
        }
        if moments == [Moment::Still] {
            return Err(self.refuse(
                shot,
                &self.path,
                "this names a sequence, but the scene is a still; name one picture",
            ));
        }
        let frames = moments.iter().copied().filter_map(number);
        let missing_frames = frames.filter(|&frame| !self.file(Some(frame)).exists());
        let Some(missing) = FrameRange::of(missing_frames.map(|frame| frame + self.frame_offset)) else {
            return Ok(());
        };
        let advice = "if it is numbered otherwise than the shot, give `render.plate_offset`";
        let cause = format!("the sequence has no file for frames {:.200}; {advice}", missing.to_string());
        Err(self.refuse(shot, &self.path, cause))
    }

    /// Refuses the file of any of these moments that does not fit a picture of `size`, or in which another layer or
    /// channel would be read than in the rest of the sequence.
    pub(crate) fn check_headers(&self, shot: &Shot, moments: &[Moment], size: [u32; 2], may_scale: bool) -> Result<()> {
        let moments = if self.pattern.is_some() { moments } else { &moments[..1] };
        // The files are compared with the shot's first readable file, so that all tasks compare with the same one.
        let shot_frames = shot.settings().frames.iter().flat_map(FrameRange::as_slice);
        let mut shot_files = shot_frames.map(|&frame| self.file(Some(frame)));
        let first = shot_files.find_map(|file| Some((self.header(shot, &file).ok()?.chosen, file)));
        let check = |&moment: &Moment| {
            shot.session.check()?;
            let file = self.file(number(moment));
            let header = self.header(shot, &file)?;
            if let Some((first_chosen, first_file)) = &first
                && *first_chosen != header.chosen
            {
                let cause = format!(
                    "{} would be read from it, but {} from {}; the files of a sequence must have the same channels",
                    describe_choice(&header.chosen),
                    describe_choice(first_chosen),
                    first_file.display()
                );
                return Err(self.refuse(shot, &file, cause));
            }
            self.check_size(shot, &file, header.size, size, may_scale)
        };
        try_map("plate", moments, check)?;
        // Settling this now keeps the threads that make the pictures from each reading the whole sequence.
        self.matte_source(shot)?;
        Ok(())
    }

    fn check_size(&self, shot: &Shot, file: &Path, own: [u32; 2], wanted: [u32; 2], may_scale: bool) -> Result<()> {
        let [own_width, own_height] = own;
        let [width, height] = wanted;
        // Each side of a scaled picture may have been rounded to a whole pixel.
        let has_same_shape = (own_width * height).abs_diff(own_height * width) <= own_width + own_height;
        if own == wanted || may_scale && has_same_shape {
            return Ok(());
        }
        let rule = if may_scale { "shape" } else { "size" };
        let cause = format!(
            "it is {own_width} by {own_height} pixels, and must be of the picture's {rule}, {width} by {height}"
        );
        Err(self.refuse(shot, file, cause))
    }

    /// The error for a depth pass that is normalised or inverted at this moment, and so would hide everything.
    pub(crate) fn not_distances(&self, shot: &Shot, moment: Moment) -> Error {
        let cause = "all its values are from 0 to 1, which would hide everything; give distances in scene units, and not \
                     normalised or inverted ones";
        self.refuse(shot, &self.file(number(moment)), cause)
    }

    pub(crate) fn is_depth(&self) -> bool {
        self.options.role == Role::Depth
    }
}

impl PlateCache {
    /// The plates of a moment, scaled to `size`.
    pub(crate) fn load(&self, shot: &Shot, footage: &[Footage], moment: Moment, size: [u32; 2]) -> Result<Plates> {
        let mut plates = Plates::default();
        for footage in footage {
            let plate = Some(self.load_one(shot, footage, moment, size)?);
            match footage.options.role {
                Role::Colour => plates.colour = plate,
                Role::Depth => plates.depth = plate,
                Role::Matte => plates.matte = plate,
            }
        }
        Ok(plates)
    }

    fn load_one(&self, shot: &Shot, footage: &Footage, moment: Moment, size: [u32; 2]) -> Result<Arc<Plate>> {
        let file = footage.file(number(moment));
        let options = PlateOptions { matte_source: footage.matte_source(shot)?, ..footage.options.clone() };
        let slot = options.role as usize;
        let cached = lock(&self.0)[slot].clone();
        if let Some(cached) = cached
            && cached.file == file
            && cached.options == options
        {
            return Ok(cached.plate);
        }
        let plate =
            Plate::read(&file, &options).map_err(|cause| blame(shot, footage.key, Error::reading(&file)(cause)))?;
        footage.check_size(shot, &file, plate.size(), size, true)?;
        let plate = Arc::new(if plate.size() == size { plate } else { plate.resized(size) });
        lock(&self.0)[slot] = Some(CachedPlate { file, options, plate: plate.clone() });
        Ok(plate)
    }
}

impl Shot {
    /// The files of the plates of the whole shot and of a task's frames. No output may replace them.
    pub(crate) fn plate_files(&self, task: Option<&FrameRange>) -> Vec<PathBuf> {
        let frames = self.settings().frames.iter().chain(task).flat_map(FrameRange::as_slice);
        let frames = Vec::from_iter(frames.copied());
        // A path that makes no sense is refused only where a picture needs it.
        Footage::all(self).unwrap_or_default().iter().flat_map(|footage| footage.files(&frames)).collect()
    }
}

/// The scene's `render.primaries`, as the renderer names them.
pub(crate) fn primaries(shot: &Shot) -> Primaries {
    match shot.settings().render.primaries {
        RenderPrimaries::Rec709 => Primaries::Rec709,
        RenderPrimaries::Acescg => Primaries::AcesCg,
    }
}

/// The colour space in `render.plate_space`, if the scene gives one.
fn given_colour_space(shot: &Shot) -> Result<Option<ColourSpace>> {
    let Some(id) = unless_empty(&shot.settings().render.plate_space) else { return Ok(None) };
    let space = ColourSpace::from_interop_id(id).ok_or_else(|| {
        let cause = format!(
            "`{id:.100}` is not a colour space that can be read; give a Color Interop ID such as `lin_ap1_scene` (ACEScg), \
             `lin_ap0_scene`, `lin_rec709_scene`, `srgb_rec709_display` or `g24_rec709_display`"
        );
        shot.scene.top.error("render.plate_space", cause)
    })?;
    Ok(Some(space))
}

/// Whether the scene gives the camera a `pixel_aspect`, on a typed camera or on the camera's object.
fn has_pixel_aspect_setting(shot: &Shot) -> bool {
    let scene = shot.settings();
    match &scene.camera {
        Some(SceneCamera::Aimed(aimed)) => aimed.pixel_aspect.is_some(),
        Some(SceneCamera::Object(name)) => scene.objects.get(name).is_some_and(|object| object.pixel_aspect.is_some()),
        None => false,
    }
}

/// A text setting's value. An empty one counts as none, which lets `--set render.plate=` take a plate away.
fn unless_empty(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().filter(|value| !value.is_empty())
}

/// The name of a chosen layer or channel, for a message.
fn describe_choice(name: &str) -> String {
    if name.is_empty() { "the layer with no name".to_owned() } else { format!("`{name}`") }
}

/// Points bad input at the place where a setting was given.
fn blame(shot: &Shot, setting: &str, error: Error) -> Error {
    error.map_input(|cause| shot.scene.top.error(setting, cause))
}
