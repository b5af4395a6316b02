//! How the command's cost grows with the length of a shot, and what its slowest pictures cost.
//!
//! `cargo bench --bench shots [WORD...]` runs the rows whose titles hold all the words. All times are of the processor,
//! on one thread.

mod measure;

use self::measure::{Bench, Build, ratio};

/// The frames of a short shot. A long one has ten times as many.
const SHORT_SHOT: usize = 240;
const LONG_SHOT: usize = 10 * SHORT_SHOT;
/// The squares along each side of the sheet in each file of an input sequence.
const SHEET_SQUARES: usize = 24;
/// Each time is the shortest of so many runs.
const ROUNDS: usize = 3;

/// A strike over a floor and behind a ball, with a pan and a shallow depth of field.
const BLURRED_ELEMENT: &str = "frames = '1'
metres_per_unit = 1
camera = { from = [5, -220, 20], to = { 0 = [0, 0, 50], 2 = [10, 0, 50] }, focal_length = 40 }
render = { f_stop = 1, focus = 3 }
objects.floor.plane = {}
objects.ball.sphere = { center = [14, -20, 40], radius = 9 }
[[strike]]
from = [0, 0, 100]
to = [10, 0, 0]
frame = 1";

fn main() {
    let bench = Bench::start();
    keyframes(&bench);
    input_files(&bench);
    pictures(&bench);
}

/// Compares a command on the long shot with the same on the short one, in each build.
fn growth(bench: &Bench, arguments: impl Fn(usize) -> String) -> String {
    let of_build = |build| {
        let [long, short] = [LONG_SHOT, SHORT_SHOT].map(|frames| bench.run(build, &arguments(frames), ROUNDS));
        ratio(long.processor_seconds, short.processor_seconds, "s")
    };
    format!("{}; baseline{}", of_build(Build::Current), of_build(Build::Baseline))
}

/// Compares a command in the current build with the same in the baseline.
fn against_baseline(bench: &Bench, arguments: &str) -> String {
    let [current, baseline] = [Build::Current, Build::Baseline].map(|build| bench.run(build, arguments, ROUNDS));
    ratio(current.processor_seconds, baseline.processor_seconds, "s")
}

fn keyframes(bench: &Bench) {
    for frame_count in [SHORT_SHOT, LONG_SHOT] {
        let table = |value: fn(f64) -> String| {
            let entries = (1..=frame_count).map(|frame| format!("{frame} = {}", value(wave_on(frame))));
            format!("{{ {} }}", Vec::from_iter(entries).join(", "))
        };
        let target = table(|wave| format!("[1, {wave}, 1]"));
        let level = table(|wave| format!("{}", 1.0 + wave));
        let arc = format!("[[arc]]\nfrom = [0, 0, 1]\nto = {target}\nbrightness = {level}\nwrithe_speed = {level}");
        bench.write(
            &format!("keyed{frame_count}.toml"),
            format!("frames = '1-{frame_count}'\n{arc}\nredraw = 2\nsteps = 64"),
        );
    }
    let bake = |frame_count| format!("bake keyed{frame_count}.toml -o out/a.####.abc --threads 1");
    bench.row("keyframes: ten times as many, to a sequence", "at most 11", || growth(bench, bake));
    bench.row("keyframes: the size of that sequence", "at most 11", || {
        let megabytes = |build, frame_count| {
            if bench.run(build, &bake(frame_count), 1).wall_seconds.is_nan() {
                return f64::NAN;
            }
            let files = bench.folder().join("out").read_dir().into_iter().flatten();
            files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() as f64 / 1e6
        };
        let of_build = |build| ratio(megabytes(build, LONG_SHOT), megabytes(build, SHORT_SHOT), "MB");
        format!("{}; baseline{}", of_build(Build::Current), of_build(Build::Baseline))
    });
}

fn input_files(bench: &Bench) {
    let write_inputs = || {
        for frame_count in [SHORT_SHOT, LONG_SHOT] {
            for frame in 1..=frame_count {
                bench.write(&format!("sheet{frame_count}/{frame}.obj"), sheet(wave_on(frame)));
            }
            let object = format!("objects.sheet.file = 'sheet{frame_count}/#.obj'");
            let arc = "[[arc]]\nfrom = [0, 0, 2]\nto = 'sheet'\nsteps = 64";
            bench.write(&format!("sheet{frame_count}.toml"), format!("frames = '1-{frame_count}'\n{object}\n{arc}"));
        }
    };
    let bake = |frame_count| format!("bake sheet{frame_count}.toml -o out/a.####.abc --threads 1");
    bench.row("input files: ten times as many, whole shot", "at most 11", || {
        write_inputs();
        growth(bench, bake)
    });
    bench.row("input files: ten times as many, one frame", "at most 11", || {
        write_inputs();
        growth(bench, |frame_count| format!("{} --frames 200", bake(frame_count)))
    });
}

fn pictures(bench: &Bench) {
    bench.copy_examples();
    for scene in ["flash", "crawl", "plasma-globe"] {
        bench.row(&format!("GIF: {scene}, against the baseline"), "at most 0.33", || {
            against_baseline(bench, &format!("preview scenes/{scene}.toml -o out/a.gif --threads 1"))
        });
    }
    bench.write("element.toml", BLURRED_ELEMENT);
    let render = "render element.toml -o out/a.exr --threads 1";
    bench.row("element: a set and both blurs, against the baseline", "at most 0.33", || {
        against_baseline(bench, &format!("{render} --size 1920x1080"))
    });
    bench.row("element: also a plate and every layer", "at most 0.33", || {
        bench.run(Build::Current, "render scenes/hero.toml -o plate.png --size 1920x1080", 1);
        let everything = "--set render.plate=plate.png --set render.layers=['effects','trunk','light']";
        against_baseline(bench, &format!("{render} {everything}"))
    });
}

/// A triangle wave from 0 to 0.2, which repeats every 100 frames.
fn wave_on(frame: usize) -> f64 {
    (frame % 100).abs_diff(50) as f64 / 250.0
}

/// A level square at this height, as an OBJ file, which has Y up.
fn sheet(height: f64) -> String {
    let mut text = String::new();
    let side = SHEET_SQUARES + 1;
    for point in 0..side * side {
        let [x, z] = [point % side, point / side].map(|step| step as f64 / SHEET_SQUARES as f64 - 0.5);
        text += &format!("v {x:.4} {height} {z:.4}\n");
    }
    for square in 0..SHEET_SQUARES * SHEET_SQUARES {
        // An OBJ counts its points from 1.
        let corner = square / SHEET_SQUARES * side + square % SHEET_SQUARES + 1;
        text += &format!("f {corner} {} {} {}\n", corner + side, corner + side + 1, corner + 1);
    }
    text
}
