//! The native half of the Python package, which Python imports as `fulmen._native`.
//!
//! It is private to the package. The Python half, in `python/fulmen`, gives it its public face, and `_native.pyi` there
//! lists the types of everything that this crate exports.
#![cfg(feature = "python")]

mod convert;
mod objects;
mod options;
mod pool;
mod scene;
mod work;

use std::ffi::OsString;
use std::path::PathBuf;

use fulmen::{BatchOptions, Job, RowReport, Table};
use options::JobRequest;
use pyo3::prelude::*;
use work::{Caller, exception};

/// How one row of a batch went. Python gets it as a dictionary of the fields of `fulmen.RowReport`.
#[derive(IntoPyObject)]
struct RowFields {
    row: usize,
    written: usize,
    kept: usize,
    error: Option<PyErr>,
}

/// Bakes each row of a table of shots, such as a CSV file. Returns how each row went, and the table's warnings.
#[pyfunction]
fn batch(
    py: Python<'_>,
    table: PathBuf,
    scene: Option<PathBuf>,
    job: JobRequest,
    caller: Caller,
) -> PyResult<(Vec<RowFields>, Vec<String>)> {
    let Job { outputs, frames, resume, picture } = job.job()?;
    let scene = scene.map(fulmen::expand_pattern).transpose().map_err(exception)?;
    let options = BatchOptions { scene, outputs, frames, resume, picture, ..BatchOptions::default() };
    let (reports, warnings) = caller.run(py, &work::new_session(), |session| {
        let batch = Table::load(table, options)?.check(session)?;
        Ok((batch.bake()?, batch.warnings().to_vec()))
    })?;
    let rows = reports.into_iter().map(|RowReport { row, result }| match result {
        Ok(report) => RowFields { row, written: report.written, kept: report.kept, error: None },
        Err(error) => RowFields { row, written: 0, kept: 0, error: Some(exception(error)) },
    });
    Ok((rows.collect(), warnings))
}

/// The record of what made a file, as JSON, if Fulmen wrote the file.
#[pyfunction]
fn recipe(path: PathBuf) -> Option<String> {
    fulmen::recipe(path).map(|recipe| recipe.to_string())
}

/// Expands each `${NAME}` in a path.
#[pyfunction]
fn expand_path(path: PathBuf) -> PyResult<OsString> {
    fulmen::expand_path(path).map(OsString::from).map_err(exception)
}

/// Reads the text of a scene file, in any encoding that the command line takes.
#[pyfunction]
fn read_scene(path: PathBuf) -> PyResult<String> {
    fulmen::Scene::read_file(path).map_err(exception)
}

/// Runs the command line and returns its exit status. `program` is the `fulmen` script, and `module` is this library.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>, program: PathBuf, module: PathBuf) -> u8 {
    py.detach(|| fulmen::cli::run(arguments, program, Some(module)))
}

#[pymodule(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", fulmen::VERSION)?;
    module.add("EFFECTS", Vec::from_iter(fulmen::spec::effects().map(|(kind, _)| kind)))?;
    module.add("PRESETS", fulmen::PRESETS.to_vec())?;
    module.add_class::<scene::NativeScene>()?;
    module.add_function(wrap_pyfunction!(batch, module)?)?;
    module.add_function(wrap_pyfunction!(expand_path, module)?)?;
    module.add_function(wrap_pyfunction!(read_scene, module)?)?;
    module.add_function(wrap_pyfunction!(recipe, module)?)?;
    module.add_function(wrap_pyfunction!(pool::stop_threads, module)?)?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}
