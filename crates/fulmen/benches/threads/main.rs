//! How well each example scene and each kind of output uses many threads.
//!
//! `cargo bench --bench threads [WORD...]` runs the rows whose titles hold all the words. There are three kinds of row:
//!
//! - `waste`: the processor time on 16 and on 64 threads, over that on one. Two cores are enough to measure this.
//! - `trace`: the speed-up on 16 cores that a trace of the tasks allows, and the longest chain that must run in order.
//! - `pair`: the wall time on one thread over that on two. The machine must be idle.

#[path = "../measure/mod.rs"]
mod measure;
mod replay;

use std::collections::BTreeMap;
use std::path::Path;

use fulmen::{BatchOptions, Job, PictureKind, PictureOptions, Scene, Session, Table};
use fulmen_sim::trace;

use self::measure::{Bench, Build, thread_seconds};
use self::replay::Replay;

/// The number of cores that a trace is replayed on.
const TRACED_CORES: usize = 16;
/// A command is run again and again for about this many seconds, and its least time counts.
const SECONDS_OF_ROUNDS: f64 = 2.0;
/// The most times that a quick command is run.
const MAX_ROUNDS: usize = 15;
/// A chain is described by the kinds of task that take at least this share of the replayed time.
const MIN_SHOWN_SHARE: f64 = 0.05;

/// The examples that are also written to outputs other than one Alembic cache, with those outputs.
const OTHER_OUTPUTS: [(&str, &str); 12] = [
    ("plasma-globe", "a.####.abc"),
    ("crawl", "a.####.usdc"),
    ("crawl", "a.usdc"),
    ("crawl", "a.glb"),
    ("hands", "a.json"),
    ("plume", "a.####.vdb"),
    ("flash", "a.gif"),
    ("crawl", "a.gif"),
    ("plasma-globe", "a.gif"),
    ("hero", "a.exr"),
    ("hands", "a.####.exr"),
    ("storm", "a.####.exr"),
];

/// A storm of about 200 strikes, with four dark seconds between one and the next.
const SPARSE_STORM: &str = "frames = '1-20000'\n[[storm]]\ninterval = 4\nsky_beyond = 1";

/// One command to measure.
enum Case {
    /// A scene in the folder `scenes` is written to one output. An `.exr` is an element.
    Shot { scene: String, output: &'static str },
    /// The table `shots.csv` is baked.
    Batch,
}

fn main() {
    let bench = Bench::start();
    let cases = write_cases(&bench);
    for case in &cases {
        bench.row(&format!("waste: {}", case.title()), "at most 1.25", || {
            format!("{}; baseline{}", waste(&bench, case, Build::Current), waste(&bench, case, Build::Baseline))
        });
    }
    for case in &cases {
        bench.row(&format!("trace: {}", case.title()), "at least 12, if over a second", || traced(&bench, case));
    }
    for case in &cases {
        bench.row(&format!("pair: {}", case.title()), "at least 1.85, if over a second", || {
            format!("{}; baseline{}", pair(&bench, case, Build::Current), pair(&bench, case, Build::Baseline))
        });
    }
}

/// Copies the examples into the benchmark's folder, adds the other inputs, and lists the cases.
fn write_cases(bench: &Bench) -> Vec<Case> {
    let mut scenes = bench.copy_examples();
    scenes.push("sparse-storm".to_owned());
    bench.write("scenes/sparse-storm.toml", SPARSE_STORM);
    let rows = String::from_iter((1..=100).map(|seed| format!("scenes/hero.toml,{seed},out/{seed}.abc\n")));
    bench.write("shots.csv", format!("scene,seed,output\n{rows}"));

    let caches = scenes.into_iter().map(|scene| Case::Shot { scene, output: "a.abc" });
    let others = OTHER_OUTPUTS.map(|(scene, output)| Case::Shot { scene: scene.to_owned(), output });
    caches.chain(others).chain([Case::Batch]).collect()
}

impl Case {
    fn title(&self) -> String {
        match self {
            Self::Shot { scene, output } => format!("{scene} to {output}"),
            Self::Batch => "a batch of 100 strikes".to_owned(),
        }
    }

    fn arguments(&self, thread_count: usize) -> String {
        match self {
            Self::Shot { scene, output } => {
                let command = if output.ends_with(".exr") { "render" } else { "bake" };
                format!("{command} scenes/{scene}.toml -o out/{output} --threads {thread_count}")
            }
            Self::Batch => format!("batch shots.csv --threads {thread_count}"),
        }
    }

    /// Does what the command does, in this process.
    fn run_here(&self, folder: &Path) {
        let session = Session::new();
        match self {
            Self::Shot { scene, output } => {
                let mut job = Job::to([folder.join("out").join(output)]);
                if output.ends_with(".exr") {
                    job.picture = PictureOptions { kind: PictureKind::Element, ..PictureOptions::default() };
                }
                let scene = Scene::load(folder.join(format!("scenes/{scene}.toml"))).unwrap();
                scene.open(&session).unwrap().bake(&job).unwrap();
            }
            Self::Batch => {
                let table = Table::load(folder.join("shots.csv"), BatchOptions::default()).unwrap();
                assert!(table.check(&session).unwrap().bake().unwrap().iter().all(|row| row.result.is_ok()));
            }
        }
    }
}

/// The least that a case uses on each number of threads. The numbers take turns, so that all meet the same noise.
fn least_seconds<const N: usize>(
    bench: &Bench,
    case: &Case,
    build: Build,
    thread_counts: [usize; N],
    seconds_of: fn(measure::Usage) -> f64,
) -> [f64; N] {
    let run_each = || thread_counts.map(|threads| seconds_of(bench.run(build, &case.arguments(threads), 1)));
    let mut least = run_each();
    let rounds = ((SECONDS_OF_ROUNDS / least[0]) as usize).min(MAX_ROUNDS);
    for _ in 1..rounds {
        for (least, seconds) in least.iter_mut().zip(run_each()) {
            *least = least.min(seconds);
        }
    }
    least
}

fn waste(bench: &Bench, case: &Case, build: Build) -> String {
    let [on_1, on_16, on_64] = least_seconds(bench, case, build, [1, 16, 64], |usage| usage.processor_seconds);
    format!("{on_1:>7.3} s, {:>5.2} on 16, {:>5.2} on 64", on_16 / on_1, on_64 / on_1)
}

fn pair(bench: &Bench, case: &Case, build: Build) -> String {
    let [on_1, on_2] = least_seconds(bench, case, build, [1, 2], |usage| usage.wall_seconds);
    format!("{on_1:>7.3} s, {:>5.2} times as fast on 2", on_1 / on_2)
}

fn traced(bench: &Bench, case: &Case) -> String {
    _ = std::fs::remove_dir_all(bench.folder().join("out"));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let (graphs, all_seconds) = pool.install(|| {
        let start = thread_seconds();
        let graphs = trace::record(TRACED_CORES, thread_seconds, || case.run_here(bench.folder()));
        (graphs, thread_seconds() - start)
    });

    let seconds_in_tasks: f64 = graphs.iter().flatten().map(|task| task.end - task.start).sum();
    let mut replayed_seconds = all_seconds - seconds_in_tasks;
    let mut chain = BTreeMap::from([("outside tasks", replayed_seconds)]);
    for graph in &graphs {
        let replay = Replay::new(graph);
        replayed_seconds += replay.seconds_on(TRACED_CORES);
        replay.add_longest_chain(&mut chain);
    }
    chain.retain(|_label, seconds| *seconds >= MIN_SHOWN_SHARE * replayed_seconds);
    let links = Vec::from_iter(chain.iter().map(|(label, seconds)| format!("{label} {:.0} ms", 1e3 * seconds)));
    format!("{all_seconds:>7.3} s, {:>5.2} times; chain: {}", all_seconds / replayed_seconds, links.join(", "))
}
