//! What the benchmarks share: running a program, measuring what it used, and printing a row of the report.
//!
//! The *baseline* is another build of the `fulmen` command, such as the last release, which the environment variable
//! `FULMEN_BASELINE` names. It is timed in the same run as this build, so that both meet the same machine and load.

// Each benchmark is a program of its own, and uses only some of this.
#![allow(dead_code)]

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use tempfile::TempDir;

/// Set for a copy of the benchmark that only starts one command, and prints what that used. On Linux a program's peak
/// memory starts at that of the one which starts it, and a fresh copy is small.
const LAUNCHER_VARIABLE: &str = "FULMEN_BENCH_LAUNCHER";
/// The width of the column of titles, in characters.
const TITLE_WIDTH: usize = 52;

/// What one run of a program used. Every figure is NaN if the run failed, or if there is no such program.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// The seconds on all processors together, in the program and in the kernel. It is NaN on Windows.
    pub processor_seconds: f64,
    pub wall_seconds: f64,
    /// It is NaN on Windows.
    pub peak_megabytes: f64,
}

impl Usage {
    const UNKNOWN: Self = Self { processor_seconds: f64::NAN, wall_seconds: f64::NAN, peak_megabytes: f64::NAN };
}

/// One of the two builds of the command.
#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    Current,
    Baseline,
}

impl Build {
    fn program(self) -> Option<PathBuf> {
        match self {
            Self::Current => Some(env!("CARGO_BIN_EXE_fulmen").into()),
            Self::Baseline => std::env::var_os("FULMEN_BASELINE").map(|path| std::path::absolute(path).unwrap()),
        }
    }
}

/// A run of one benchmark, with a temporary folder for its inputs and outputs.
pub struct Bench {
    folder: TempDir,
    /// Only the rows whose titles hold all these words are measured.
    wanted_words: Vec<String>,
}

impl Bench {
    /// Call this first in `main`. The program's arguments are the words that pick the rows.
    pub fn start() -> Self {
        if std::env::var_os(LAUNCHER_VARIABLE).is_some() {
            launch();
        }
        let wanted_words = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
        Self { folder: tempfile::tempdir().unwrap(), wanted_words }
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Writes an input, and gives its path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    /// Copies the example scenes and their sets into the subfolder `scenes`, and gives the scenes' names.
    pub fn copy_examples(&self) -> Vec<String> {
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenes");
        let mut scenes = Vec::new();
        for folder in ["", "sets"] {
            for entry in examples.join(folder).read_dir().unwrap() {
                let path = entry.unwrap().path();
                let name = path.file_name().unwrap().to_string_lossy();
                if path.is_file() {
                    self.write(&format!("scenes/{folder}/{name}"), std::fs::read(&path).unwrap());
                    scenes.extend(name.strip_suffix(".toml").map(str::to_owned));
                }
            }
        }
        scenes.sort();
        scenes
    }

    /// Runs a build in the folder, and gives the least that it used in so many `rounds`. The `arguments` are split at
    /// spaces. The subfolder `out` is emptied before each round, so outputs belong there.
    pub fn run(&self, build: Build, arguments: &str, rounds: usize) -> Usage {
        let Some(program) = build.program() else { return Usage::UNKNOWN };
        self.run_program(&program, &Vec::from_iter(arguments.split(' ')), rounds)
    }

    /// [`Bench::run`] for any program.
    pub fn run_program(&self, program: &Path, arguments: &[&str], rounds: usize) -> Usage {
        let mut least = Usage::UNKNOWN;
        for _ in 0..rounds {
            _ = std::fs::remove_dir_all(self.folder().join("out"));
            let mut launcher = Command::new(std::env::current_exe().unwrap());
            launcher.env(LAUNCHER_VARIABLE, "1").arg(program).args(arguments).current_dir(self.folder());
            let printed = String::from_utf8(launcher.stderr(Stdio::inherit()).output().unwrap().stdout).unwrap();
            let figures = Vec::from_iter(printed.split_whitespace().map(|figure| figure.parse::<f64>().unwrap()));
            let [processor_seconds, wall_seconds, peak_megabytes] = figures[..] else { return Usage::UNKNOWN };
            // Of a number and NaN, `min` gives the number.
            least = Usage {
                processor_seconds: least.processor_seconds.min(processor_seconds),
                wall_seconds: least.wall_seconds.min(wall_seconds),
                peak_megabytes: least.peak_megabytes.min(peak_megabytes),
            };
        }
        least
    }

    /// Prints a row, if its title is wanted. `measure` gives its figures, and `target` says what they should be.
    pub fn row<T: Display>(&self, title: &str, target: &str, measure: impl FnOnce() -> T) {
        if self.wanted_words.iter().all(|word| title.contains(word)) {
            println!("{title:<TITLE_WIDTH$}{}  ({target})", measure());
        }
    }
}

/// A figure, the one that it is set against, and their ratio.
pub fn ratio(value: f64, against: f64, unit: &str) -> String {
    format!("{value:>8.3} {unit} /{against:>8.3} {unit} = {:>5.2}", value / against)
}

/// Runs the command in this program's arguments, prints what it used, and exits. If it fails, its last line is shown.
fn launch() -> ! {
    let mut arguments = std::env::args_os().skip(1);
    let start = Instant::now();
    let output = Command::new(arguments.next().unwrap()).args(arguments).stdout(Stdio::null()).output().unwrap();
    let wall_seconds = start.elapsed().as_secs_f64();
    if output.status.success() {
        let Usage { processor_seconds, peak_megabytes, .. } = usage_of_children();
        println!("{processor_seconds} {wall_seconds} {peak_megabytes}");
    } else {
        eprintln!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or_default());
    }
    std::process::exit(0)
}

#[cfg(unix)]
fn usage_of_children() -> Usage {
    // SAFETY: all zeros are a valid `rusage`, and `getrusage` writes only to the one that it is given.
    let usage = unsafe {
        let mut usage = std::mem::zeroed::<libc::rusage>();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
    let bytes_in_a_unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    Usage {
        processor_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_megabytes: usage.ru_maxrss as f64 * bytes_in_a_unit / 1e6,
        ..Usage::UNKNOWN
    }
}

#[cfg(not(unix))]
fn usage_of_children() -> Usage {
    Usage::UNKNOWN
}

/// The seconds for which the calling thread has run, which other programs on the machine do not add to.
#[cfg(unix)]
pub fn thread_seconds() -> f64 {
    // SAFETY: all zeros are a valid `timespec`, and `clock_gettime` writes only to the one that it is given.
    let time = unsafe {
        let mut time = std::mem::zeroed::<libc::timespec>();
        libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
        time
    };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// The seconds since the first call.
#[cfg(not(unix))]
pub fn thread_seconds() -> f64 {
    static START: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}
