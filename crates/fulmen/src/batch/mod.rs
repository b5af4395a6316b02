//! Bakes many shots or variations from one table, such as a CSV file, in which each row describes one bake.
//!
//! A [`Table`] is the file as it was read. Checking it opens the scene of every row and plans its files, and gives a
//! [`Batch`], which is ready to bake. So a mistake in the last row is found before any work is spent on the first.

mod cells;
mod columns;
mod grid;
mod table;
mod warnings;

use std::path::PathBuf;

use grid::GridRow;
pub use table::{BatchOptions, Table};
use warnings::{RowWarning, group_warnings};

use crate::output::{OutputPlan, PathConflicts, check_file_count, clear_leftovers};
use crate::parallel::try_map;
use crate::session::Meter;
use crate::{Error, FrameRange, InputError, Job, Report, Result, Scene, Session, Unfinished};

/// The most faults of a table that one error lists.
const MAX_LISTED_FAULTS: usize = 20;

/// A table whose rows have all been checked, from [`Table::check`].
pub struct Batch {
    pub(crate) rows: Vec<BatchRow>,
    /// The table, and every file that its rows read.
    pub(crate) inputs: Vec<PathBuf>,
    warnings: Vec<String>,
    session: Session,
}

/// One row that is ready to bake. Its scene is opened again for the bake, so that a long table does not keep the models
/// of all its rows in memory.
pub(crate) struct BatchRow {
    /// Its line in the table's file, counted from 1.
    pub(crate) line: usize,
    /// How messages name it, such as "shots.csv row 3".
    name: String,
    scene: Scene,
    pub(crate) job: Job,
    /// The frames to write. This is `None` for a still, which is a scene with no range of frames.
    pub(crate) frames: Option<FrameRange>,
    /// Every file that its job makes.
    files: Vec<PathBuf>,
}

/// How one row of a batch went.
#[derive(Debug)]
pub struct RowReport {
    /// Its line in the table's file, counted from 1.
    pub row: usize,
    /// What it wrote, or why it failed.
    pub result: Result<Report>,
}

/// Bad input in one row.
struct RowFault {
    line: usize,
    error: Box<InputError>,
}

impl Table {
    /// Checks every row, its scene and its models, and that no file is written twice. The error lists all faults.
    pub fn check(&self, session: &Session) -> Result<Batch> {
        let inputs = vec![self.path.clone()];
        let mut batch = Batch { rows: Vec::new(), inputs, warnings: self.warnings(), session: session.clone() };
        let mut faults = Vec::new();
        let mut row_warnings = Vec::new();
        let mut file_count = 0;
        for row in self.chosen_rows() {
            session.check()?;
            match self.check_row(row, &mut batch, &mut row_warnings) {
                Ok(Some(checked)) => {
                    file_count += checked.files.len();
                    check_file_count(file_count).map_err(|error| error.in_row(&checked.name))?;
                    batch.rows.push(checked);
                }
                Ok(None) => {}
                Err(error) => faults.push(self.fault(row.line, error)?),
            }
        }
        batch.warnings.extend(group_warnings(&self.path, row_warnings));
        batch.inputs.sort();
        batch.inputs.dedup();

        let mut conflicts = PathConflicts::default();
        conflicts.read(&batch.inputs);
        for row in &batch.rows {
            let writer = format!("row {}", row.line);
            if let Err(error) = row.files.iter().try_for_each(|file| conflicts.write(file, &writer)) {
                faults.push(self.fault(row.line, error)?);
            }
        }

        if !faults.is_empty() {
            return Err(list_faults(faults));
        }
        if batch.rows.is_empty() {
            return Err(Error::in_file(&self.path, "no row is among the rows and frames asked for"));
        }
        Ok(batch)
    }

    /// The rows that the options pick.
    fn chosen_rows(&self) -> impl Iterator<Item = &GridRow> {
        let chosen_lines = self.options.rows.as_ref();
        self.grid.rows.iter().filter(move |row| chosen_lines.is_none_or(|lines| lines.contains(row.line as i32)))
    }

    /// Opens a row's scene, plans its files, and adds what it reads to the batch's inputs.
    ///
    /// Returns `None` if the options pick none of the row's frames.
    fn check_row(&self, row: &GridRow, batch: &mut Batch, warnings: &mut Vec<RowWarning>) -> Result<Option<BatchRow>> {
        let (scene, mut job) = self.read_row(row)?;
        let shot = scene.open(&batch.session)?;
        batch.inputs.extend(shot.inputs.iter().cloned());
        batch.inputs.extend(shot.plate_files(None));

        let mut frames = shot.settings().frames.clone();
        if let Some(own_frames) = &frames
            && let Some(chosen_frames) = &self.options.frames
        {
            frames =
                FrameRange::of(chosen_frames.as_slice().iter().copied().filter(|&frame| own_frames.contains(frame)));
            if frames.is_none() {
                return Ok(None);
            }
            job.frames.clone_from(&frames);
        }
        let files = shot.files(&job)?;
        warnings.extend(shot.warnings().into_iter().map(|message| RowWarning { line: row.line, message }));
        Ok(Some(BatchRow { line: row.line, name: self.row_name(row.line), scene, job, frames, files }))
    }

    /// Keeps bad input as a fault of its row, to be listed with the others. Any other error ends the check at once.
    fn fault(&self, line: usize, error: Error) -> Result<RowFault> {
        match error.in_row(self.row_name(line)) {
            Error::Input(error) => Ok(RowFault { line, error }),
            other => Err(other),
        }
    }
}

/// Joins one or more faults into one error. A single fault is returned as it is, so that a program can still read the
/// fields of its [`InputError`], such as the key to change. Several faults become one message.
fn list_faults(mut faults: Vec<RowFault>) -> Error {
    if faults.len() == 1 {
        return Error::Input(faults.remove(0).error);
    }
    faults.sort_by_key(|fault| fault.line);
    let listed: String = faults.iter().take(MAX_LISTED_FAULTS).map(|fault| format!("{}\n", fault.error)).collect();
    Error::input(format!("{listed}faults in {} rows; nothing was baked", faults.len()))
}

impl Batch {
    /// Warnings of what is allowed but probably not meant: unused columns and rows, and each row's
    /// [`Shot::warnings`](crate::Shot::warnings). Rows that warn of the same thing share one warning.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Every file that the batch makes.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.rows.iter().flat_map(|row| &row.files)
    }

    /// Lists which of the batch's files are missing, damaged or out of date.
    pub fn unfinished(&self) -> Result<Vec<Unfinished>> {
        let mut unfinished = Vec::new();
        for row in &self.rows {
            unfinished.extend(row.scene.open(&self.session)?.unfinished(&row.job)?);
        }
        Ok(unfinished)
    }

    /// Bakes the rows in parallel. A row that fails does not stop the others; only cancelling fails the whole.
    pub fn bake(&self) -> Result<Vec<RowReport>> {
        // Finding the temporary files that interrupted bakes left behind means listing each output folder. That is done
        // once for all rows, since many of them may share a large folder.
        clear_leftovers(self.files().map(PathBuf::as_path));
        let meter = Meter::start(&self.session, self.rows.iter().map(BatchRow::moment_count).sum());

        // The rows start in order, with at most one row's scene open for each thread, which bounds the memory.
        let reports = try_map("row", &self.rows, |row| {
            let result = self.bake_row(row, &meter).map_err(|error| error.in_row(&row.name));
            Ok(RowReport { row: row.line, result })
        })?;
        self.session.check()?;
        Ok(reports)
    }

    fn bake_row(&self, row: &BatchRow, meter: &Meter<'_>) -> Result<Report> {
        self.session.check()?;
        let shot = row.scene.open(&self.session)?;
        shot.run(&row.job, &OutputPlan::new(&shot, &row.job)?, meter)
    }
}

impl BatchRow {
    /// How many frames the row writes. A still counts as one.
    pub(crate) fn moment_count(&self) -> usize {
        self.frames.as_ref().map_or(1, |frames| frames.as_slice().len())
    }
}
