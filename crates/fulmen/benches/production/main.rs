//! Lightning on sets of the sizes that studios have: a city, a forest and a hero character.
//!
//! `FULMEN_BASELINE=OTHER_BUILD cargo bench --bench production -- [WORDS]` measures the rows whose titles hold the words.
//! Times are processor seconds of the whole command on one thread. The inputs take about 1 GB in a temporary folder.

mod embree;
mod inputs;
#[path = "../measure/mod.rs"]
mod measure;

use self::measure::{Bench, Build, Usage, ratio};

/// Each figure is the least of so many runs.
const ROUNDS: usize = 2;

const STRIKE_ON_SET: &str = "frames = '1-24'\n[[strike]]\nfrom = [0, 0, 250]\nto = 'set'\nframe = 6\n";
const ARCS_ON_CHARACTER: &str = "frames = '1-24'\n[[arc]]\nfrom = [-1.8, 0, 1.3]\nto = 'set'\ncount = 30\n";
const CRAWL_ON_CHARACTER: &str = "frames = '1-48'\n[[crawl]]\non = 'set'\n";
/// A moving camera with both blurs, over a strike on a set.
const BLURRED_ELEMENT: &str = "frames = '1-24'\nrender.f_stop = 0.2\n\
    camera = { from = { 1 = [0, -420, 30], 24 = [60, -420, 30] }, to = [0, 0, 100], focal_length = 28 }\n\
    [[strike]]\nfrom = [0, 0, 250]\nto = 'set'\nframe = 6\n";

fn main() {
    let bench = Bench::start();
    cities(&bench);
    forests(&bench);
    characters(&bench);
    many_obstacles(&bench);
}

/// Writes a scene whose object `set` is a file with Z up.
fn write_scene(bench: &Bench, file: &str, scene: &str) {
    bench.write("scene.toml", format!("objects.set = {{ file = '{file}', up = 'z' }}\n{scene}"));
}

fn bake(bench: &Bench, build: Build) -> Usage {
    bench.run(build, "bake scene.toml -o out/a.abc --threads 1", ROUNDS)
}

fn bake_on(bench: &Bench, build: Build, file: &str, scene: &str) -> Usage {
    write_scene(bench, file, scene);
    bake(bench, build)
}

fn time_ratio(usage: Usage, against: Usage) -> String {
    ratio(usage.processor_seconds, against.processor_seconds, "s")
}

fn time_and_memory_ratios(usage: Usage, against: Usage) -> String {
    format!("{}; {}", time_ratio(usage, against), ratio(usage.peak_megabytes, against.peak_megabytes, "MB"))
}

fn cities(bench: &Bench) {
    let city = bench.folder().join("city.abc");
    bench.row("a moving prop in 5 million triangles, over none", "at most 1.15", || {
        let [with_car, without] = [true, false].map(|has_moving_car| {
            inputs::write_city(&city, 1000, 5000, has_moving_car);
            bake_on(bench, Build::Current, "city.abc", STRIKE_ON_SET)
        });
        time_and_memory_ratios(with_car, without)
    });
    bench.row("a city of 20 million triangles, over the baseline", "at most 0.33, and 1000 MB", || {
        inputs::write_city(&city, 4000, 5000, false);
        write_scene(bench, "city.abc", STRIKE_ON_SET);
        time_and_memory_ratios(bake(bench, Build::Current), bake(bench, Build::Baseline))
    });
    bench.row("an HD element of a city, with both blurs, likewise", "at most 0.33", || {
        inputs::write_city(&city, 200, 5000, true);
        write_scene(bench, "city.abc", BLURRED_ELEMENT);
        let render = |build| {
            bench.run(build, "render scene.toml --frames 6 --size 1920x1080 -o out/a.####.exr --threads 1", ROUNDS)
        };
        time_and_memory_ratios(render(Build::Current), render(Build::Baseline))
    });
}

fn forests(bench: &Bench) {
    bench.row("a forest of a million trees, over reading it", "at most 2, and 500 MB", || {
        bench.write("forest.usda", inputs::forest_layer(1_000_000));
        let strike = bake_on(bench, Build::Current, "forest.usda", STRIKE_ON_SET);
        time_and_memory_ratios(strike, bench.run(Build::Current, "info forest.usda", ROUNDS))
    });
    bench.row("that forest's search trees, over Embree's", "the same hits", || embree::compare(bench));
}

fn characters(bench: &Bench) {
    let character = bench.folder().join("character.abc");
    for (kind, setting) in [("sliding", "slide = 0.3"), ("trailing", "trail = 0.07")] {
        bench.row(&format!("30 {kind} arcs on 500,000 triangles, over held"), "at most 2, and 1.3", || {
            inputs::write_character(&character, 500_000);
            let moving = bake_on(bench, Build::Current, "character.abc", &format!("{ARCS_ON_CHARACTER}{setting}"));
            time_and_memory_ratios(moving, bake_on(bench, Build::Current, "character.abc", ARCS_ON_CHARACTER))
        });
    }
    bench.row("a crawl on 5,000 triangles, over the baseline", "at most 0.5", || {
        inputs::write_character(&character, 5000);
        write_scene(bench, "character.abc", CRAWL_ON_CHARACTER);
        time_ratio(bake(bench, Build::Current), bake(bench, Build::Baseline))
    });
}

/// Bakes a strike that avoids so many objects. `object` gives the table of each.
fn bake_avoiding(bench: &Bench, count: u64, object: impl Fn(u64) -> String) -> Usage {
    let objects = String::from_iter((0..count).map(|index| format!("o{index} = {}\n", object(index))));
    let names = Vec::from_iter((0..count).map(|index| format!("o{index}")));
    let strike = format!("[[strike]]\nfrom = [0, 0, 250]\nto = [0, 0, 41]\nframe = 6\navoid = {names:?}\n");
    bench.write("scene.toml", format!("frames = '1-24'\n[objects]\n{objects}{strike}"));
    bake(bench, Build::Current)
}

fn many_obstacles(bench: &Bench) {
    bench.row("2,500 named objects to avoid, over 250", "at most 11", || {
        let [many, few] = [2500, 250].map(|count| {
            inputs::write_city(&bench.folder().join("city.abc"), count, 200, false);
            bake_avoiding(bench, count, |index| format!("{{ file = 'city.abc', up = 'z', select = 'b{index}' }}"))
        });
        time_ratio(many, few)
    });
    bench.row("10,000 spheres to avoid, over 1,000", "at most 11", || {
        let sphere = |index: u64| {
            let center = inputs::scattered(index, 400.0).with_z(50.0 + (index % 190) as f64);
            format!("{{ sphere = {{ center = {center}, radius = 0.5 }} }}")
        };
        time_ratio(bake_avoiding(bench, 10_000, sphere), bake_avoiding(bench, 1000, sphere))
    });
}
