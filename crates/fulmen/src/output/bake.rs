//! Runs a job: it makes the frames in parallel, and feeds every output from the same frames.
//!
//! A *moment* is one frame of a shot, or the single sample of a still (a scene with no range of frames). A file is
//! either a *single*, which holds one moment and is written by one task, or a *stream*, which stays open and takes
//! every moment in order. All that a stream can work out from one moment alone, such as a picture, is a task of its
//! own, so that little is left to do in order. Only a stretch of frames is in memory, however long the shot is.

use std::collections::{BTreeMap, VecDeque};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use fulmen_io::write::{Format, PreparedFrame};
use fulmen_sim::{FramesRead, Moment, Relay, Sourced, TaskId};

use super::atomic::check_destinations;
use super::cache::{CacheEncoder, CacheFile};
use super::chunks::check_no_frame_is_lost;
use super::clips;
use super::job::{Job, Report, Unfinished};
use super::leftovers::clear_leftovers;
use super::plan::{OutputPlan, PlannedFile};
use super::recipe::Recipes;
use super::sink::{BakeContext, InputMaker, Sink, SinkInput};
use crate::content::Content;
use crate::parallel::{TaskLimit, try_map};
use crate::pattern::literal;
use crate::picture::{PictureOptions, ShotFraming, pictures_at_once};
use crate::session::Meter;
use crate::shot::number;
use crate::window::{SharedFrames, Window, WindowPlanner, WindowRun};
use crate::{FrameRange, Result, Shot};

/// How many files one task compares with their recipes. A job may have millions, which would be too many tasks.
const FILES_CHECKED_IN_A_TASK: usize = 8;
/// A cache's frames are converted at most this many ahead of its writer. That keeps the writer busy, and more would
/// only fill memory, which is slow to touch for the first time.
const MAX_CONVERTED_FRAMES: usize = 5;

impl Shot {
    /// Writes caches, events and pictures. Each file takes its name only when it is whole.
    pub fn bake(&self, job: &Job) -> Result<Report> {
        let plan = OutputPlan::new(self, job)?;
        clear_leftovers(plan.paths());
        self.run(job, &plan, &Meter::start(&self.session, plan.moments.len()))
    }

    /// Writes one cache of these frames, or with `None` of the whole shot, to any empty stream.
    ///
    /// ```
    /// let scene = fulmen::Scene::parse("[[strike]]\nfrom = [0, 0, 100]\nto = [10, 0, 0]\nsteps = 32", ".")?;
    /// let mut memory = std::io::Cursor::new(Vec::new());
    /// scene.open(&fulmen::Session::new())?.write(fulmen::Format::Glb, None, &mut memory)?;
    /// assert!(memory.get_ref().starts_with(b"glTF"));
    /// # Ok::<(), fulmen::Error>(())
    /// ```
    pub fn write(&self, format: Format, frames: Option<&FrameRange>, out: impl Write + Seek + Send) -> Result<()> {
        let moments = self.moments(frames)?;
        let recipes = Recipes::new(self, &moments, &PictureOptions::default());
        let file = CacheFile { shot: self, recipes: &recipes, name: Path::new("the stream"), format, frame: None };
        let encoder = Relay::holding(CacheEncoder::new(file, &moments, out)?);
        let frames_read = Relay::holding(FramesRead::default());
        let mut last_task = None;
        WindowRun::of(&moments).run(self, |planner, window| {
            last_task = Some(window.add_task(planner, "write", last_task, |window| {
                let frame = Sourced::try_record(|| window.frame())?;
                frames_read.update(|frames_read| frames_read.add(frame.frames_read()));
                encoder.update(|encoder| encoder.push(frame.get(), PreparedFrame::default()))
            }));
        })?;
        encoder.take().finish(frames_read.take())
    }

    /// Checks a job, and lists the files that it makes.
    pub fn files(&self, job: &Job) -> Result<Vec<PathBuf>> {
        let plan = OutputPlan::new(self, job)?;
        Ok(plan.files.into_iter().map(|file| file.path).collect())
    }

    /// Lists what is missing or stale among a job's files. The frames of a sequence are gathered into one entry.
    pub fn unfinished(&self, job: &Job) -> Result<Vec<Unfinished>> {
        let plan = OutputPlan::new(self, job)?;
        let recipes = Recipes::new(self, &plan.moments, &job.picture);
        let mut frames_by_group = BTreeMap::<UnfinishedGroup, Vec<i32>>::new();
        for file in self.files_not_current(&plan, &recipes)? {
            let group = UnfinishedGroup {
                output_index: file.output_index,
                is_whole_file: file.frame.is_none(),
                is_stale: file.path.exists(),
                name: if file.frame.is_some() { literal(&job.outputs[file.output_index]) } else { file.path.clone() },
            };
            frames_by_group.entry(group).or_default().extend(file.frame);
        }
        let unfinished = frames_by_group.into_iter().map(|(group, frames)| Unfinished {
            output: group.name,
            stale: group.is_stale,
            frames: FrameRange::of(frames),
        });
        Ok(unfinished.collect())
    }

    /// The files of a plan that are missing, damaged, or out of date. Each file stores a *recipe*, the record of what
    /// made it, and is out of date if this bake would store another.
    fn files_not_current<'a>(&self, plan: &'a OutputPlan, recipes: &Recipes) -> Result<Vec<&'a PlannedFile>> {
        let found = try_map("recipe", plan.files.chunks(FILES_CHECKED_IN_A_TASK), |files| {
            self.session.check()?;
            Ok(Vec::from_iter(files.iter().filter(|file| !recipes.is_current(file))))
        })?;
        Ok(found.concat())
    }

    /// Writes the files of a plan, and counts its moments on `meter`.
    pub(crate) fn run(&self, job: &Job, plan: &OutputPlan, meter: &Meter<'_>) -> Result<Report> {
        let recipes = Recipes::new(self, &plan.moments, &job.picture);
        let due_files = if job.resume { self.files_not_current(plan, &recipes)? } else { plan.files.iter().collect() };
        for file in due_files.iter().filter(|file| file.is_chunk) {
            check_no_frame_is_lost(file, &recipes)?;
        }
        check_destinations(due_files.iter().map(|file| file.path.as_path()), &self.session)?;

        let work = BakeWork::new(plan, &due_files);
        meter.advance(plan.moments.len() - work.moments.len());
        let ShotFraming { framing, frames_read, mut kept_frames, .. } = if work.has_pictures {
            ShotFraming::new(self, &job.picture, &work.moments)?
        } else {
            ShotFraming::default()
        };
        if due_files.iter().any(|file| file.content == Content::Vdb) {
            // Volumes need the bolts as well as the frames, so the frames are planned again.
            kept_frames.clear();
        }
        let context = BakeContext { shot: self, recipes, picture: job.picture, framing, framing_reads: frames_read };
        work.write(&context, kept_frames, meter)?;

        // A USD layer of value clips refers to the files of its sequence, so it is written after them.
        for file in &due_files {
            if let Content::Clips(format) = file.content {
                clips::write_layer(self, &file.path, format, &job.outputs[file.output_index], &context.recipes)?;
            }
        }
        Ok(Report { written: due_files.len(), kept: plan.files.len() - due_files.len() })
    }
}

/// The unfinished files that share one line of a report. The order of the fields is the order of the lines.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct UnfinishedGroup {
    output_index: usize,
    /// False for the frames of a sequence.
    is_whole_file: bool,
    is_stale: bool,
    name: PathBuf,
}

/// The files that a bake must write from frames, sorted by how they take them.
struct BakeWork<'a> {
    plan: &'a OutputPlan,
    /// The files that hold one moment, by its frame number. A still has no number.
    singles: BTreeMap<Option<i32>, Vec<&'a PlannedFile>>,
    /// The files that hold every moment of the plan.
    streams: Vec<&'a PlannedFile>,
    /// The moments that any of the singles or streams needs, in order.
    moments: Vec<Moment>,
    has_pictures: bool,
}

/// A stream that is open, while its tasks are being planned.
struct OpenStream<'a> {
    sink: Relay<Sink<'a>>,
    content: Content,
    input_maker: Option<InputMaker<'a>>,
    /// The last few tasks that have been planned to take the sink, in order.
    writing_tasks: VecDeque<TaskId>,
}

impl<'a> BakeWork<'a> {
    fn new(plan: &'a OutputPlan, due_files: &[&'a PlannedFile]) -> Self {
        let mut singles = BTreeMap::<_, Vec<_>>::new();
        let mut streams = Vec::new();
        for &file in due_files.iter().filter(|file| !matches!(file.content, Content::Clips(_))) {
            if file.frame.is_some() {
                singles.entry(file.frame).or_default().push(file);
            } else if let [only_moment] = plan.moments[..] {
                singles.entry(number(only_moment)).or_default().push(file);
            } else {
                streams.push(file);
            }
        }
        let mut moments = plan.moments.clone();
        if streams.is_empty() {
            moments.retain(|&moment| singles.contains_key(&number(moment)));
        }
        let has_pictures = due_files.iter().any(|file| file.content.is_picture());
        Self { plan, singles, streams, moments, has_pictures }
    }

    /// Makes the frames and writes the files. The frames in `known_frames` are not made again.
    fn write(&'a self, context: &'a BakeContext<'a>, known_frames: SharedFrames, meter: &'a Meter<'_>) -> Result<()> {
        let shot = context.shot;
        let mut streams = Vec::new();
        for file in &self.streams {
            let sink = Sink::open(file, &self.plan.moments, context)?;
            streams.push(OpenStream {
                content: file.content,
                input_maker: sink.input_maker(),
                sink: Relay::holding(sink),
                writing_tasks: VecDeque::new(),
            });
        }
        let sinks = Vec::from_iter(streams.iter().map(|stream| stream.sink.clone()));
        let mut picture_limit = TaskLimit::new(1);
        let mut run = WindowRun::of(&self.moments);
        if self.has_pictures {
            picture_limit = TaskLimit::new(pictures_at_once(shot, &context.picture, self.plan.moments[0])?);
            run = WindowRun::for_pictures(&self.moments, known_frames);
        }

        run.run(shot, move |planner, window| {
            let mut writing_tasks = Vec::new();
            for stream in &mut streams {
                writing_tasks.push(stream.plan(planner, &window, &mut picture_limit));
            }
            for file in self.singles.get(&number(window.moment)).into_iter().flatten() {
                writing_tasks.push(plan_single(file, context, planner, &window, &mut picture_limit));
            }
            planner.add("progress", &writing_tasks, move || {
                meter.advance(1);
                Ok(())
            });
        })?;

        // Every stream is finished even if another one fails, since its work is done. A GIF takes all the threads for
        // that, and any other stream is quick.
        let results = Vec::from_iter(sinks.iter().map(|sink| sink.take().finish()));
        results.into_iter().collect()
    }
}

impl<'a> OpenStream<'a> {
    /// Plans the tasks that add a window's moment to the stream, and gives the last of them.
    fn plan(&mut self, planner: &mut WindowPlanner<'_, '_, 'a>, window: &Window<'a>, limit: &mut TaskLimit) -> TaskId {
        let input = Relay::holding(Sourced::record(|| plan_input(self.content, planner)));
        let mut after = Vec::from_iter(self.writing_tasks.back().copied());
        let is_far_ahead = self.writing_tasks.len() == MAX_CONVERTED_FRAMES;
        let distant_write = if is_far_ahead { self.writing_tasks.pop_front() } else { None };
        if let Some(maker) = self.input_maker.clone() {
            let input = input.clone();
            let make =
                move |window: &Window<'a>| Sourced::try_record(|| maker.make(window)).map(|made| input.put(made));
            after.push(if self.content.is_picture() {
                limit.add(|blocker| window.add_task(planner, "picture", blocker, make))
            } else {
                window.add_task(planner, "convert", distant_write, make)
            });
        }
        let sink = self.sink.clone();
        let task =
            window.add_task(planner, "write", after, move |window| sink.update(|sink| sink.push(window, input.take())));
        self.writing_tasks.push_back(task);
        task
    }
}

/// Plans what a file of the kind `content` takes from the simulation for a moment, besides the frame.
fn plan_input<'a>(content: Content, planner: &mut WindowPlanner<'_, '_, 'a>) -> SinkInput<'a> {
    if content == Content::Events { SinkInput::Events(planner.events()) } else { SinkInput::Frame }
}

/// Plans the task that writes a file which holds only a window's moment.
fn plan_single<'a>(
    file: &'a PlannedFile,
    context: &'a BakeContext<'a>,
    planner: &mut WindowPlanner<'_, '_, 'a>,
    window: &Window<'a>,
    picture_limit: &mut TaskLimit,
) -> TaskId {
    let input = Sourced::record(|| plan_input(file.content, planner));
    let write = move |window: &Window<'a>| {
        let mut sink = Sink::open(file, &[window.moment], context)?;
        let input = match sink.input_maker() {
            Some(maker) => Sourced::try_record(|| maker.make(window))?,
            None => input,
        };
        sink.push(window, input)?;
        sink.finish()
    };
    if file.content.is_picture() {
        picture_limit.add(|blocker| window.add_task(planner, "picture", blocker, write))
    } else {
        window.add_task(planner, "file", None, write)
    }
}
