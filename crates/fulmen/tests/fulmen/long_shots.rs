//! Long shots on a farm: a task depends only on the input frames that it uses, and a frame's recipe does not grow.

use crate::recipes::assert_bakes_again;
use crate::sandbox::{Sandbox, assert_says, exits};

/// Effects that look back in time in different ways, on the object `it`.
const EFFECTS: [&str; 5] = [
    "[[arc]]\nfrom = [0, 0, 3]\nto = 'it'\nsteps = 16",
    "[[arc]]\nfrom = [0, 0, 3]\nto = 'it'\nsteps = 16\ncount = 2\nslide = 0.5\nredraw = 6",
    "[[arc]]\nfrom = [0.7, 0, 1]\nto = [0.7, 0, -1]\nsteps = 16\navoid = ['it']\nclearance = 0.2\npose_frame = 1",
    "[[strike]]\nfrom = [0, 0, 3]\nto = 'it'\nsteps = 16\nframe = 4",
    "[[crawl]]\non = 'it'\nsteps = 16\ndensity = 2",
];

/// A square that moves along X, at this height.
fn square(frame: i32, height: f64) -> String {
    let left = 0.05 * f64::from(frame) - 0.5;
    let right = left + 0.5;
    format!("v {left} {height} -1\nv {right} {height} -1\nv {right} {height} 1\nv {left} {height} 1\nf 1 4 3 2\n")
}

/// A sandbox with a shot of 12 frames in `a.toml`, and a file of the object `it` for each.
fn with_sequence(effect: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for frame in 1..=12 {
        sandbox.write(&format!("it.{frame}.obj"), square(frame, 0.0));
    }
    sandbox.write("a.toml", format!("frames = '1-12'\nobjects.it.file = 'it.#.obj'\n{effect}"));
    sandbox
}

#[test]
fn resuming_after_any_input_frame_has_changed_gives_what_a_fresh_bake_does() {
    for effect in EFFECTS {
        let sandbox = with_sequence(effect);
        let outputs = |folder: &str| format!("-o {folder}/a.#.abc -o {folder}/a.#.json");
        sandbox.run(&format!("bake a.toml --threads 16 {}", outputs("resumed")));
        for frame in [12, 7, 3] {
            sandbox.run(&format!("bake a.toml --threads 1 --frames {frame} {}", outputs("alone")));
            for name in [format!("a.{frame}.abc"), format!("a.{frame}.json")] {
                assert!(sandbox.read(&format!("alone/{name}")) == sandbox.read(&format!("resumed/{name}")), "{effect}");
            }
        }
        for frame in [9, 5, 1, 13] {
            sandbox.write(&format!("it.{frame}.obj"), square(frame, 0.02));
            sandbox.run(&format!("bake a.toml --resume {}", outputs("resumed")));
            sandbox.run(&format!("bake a.toml {}", outputs("fresh")));
            sandbox.assert_same_files("fresh", "resumed");
        }
    }
}

#[test]
fn only_the_outputs_that_used_an_input_frame_depend_on_it() {
    let sandbox = with_sequence(EFFECTS[0]);
    let task = "a.toml --size 16x16 --set camera={from=[0,-9,0],to=[0,0,0]} --set render.afterglow=0";
    let outputs = "-o a.#.abc -o a.#.usdc -o a.#.glb -o a.#.png";
    sandbox.run(&format!("bake {task} {outputs}"));
    sandbox.run(&format!("bake {task} --frames 3-4 -o early.abc -o early.gif"));
    let check = || exits(&mut sandbox.command(&format!("check {task} {outputs}")), 1).0;

    // A frame's velocities come from its neighbours.
    sandbox.write("it.13.obj", square(13, 0.0));
    assert_says(&check(), &["a.#.abc: stale 11-12\n", "a.#.usdc: stale 11-12\n", "a.#.glb: stale 11-12\n"]);
    sandbox.write("it.7.obj", "f 1 2 3");
    assert_says(&check(), &["a.#.abc: stale 6-8,11-12\n", "a.#.png: stale 6-8,11-12\n"]);
    sandbox.run(&format!("check {task} --frames 3-4 -o early.abc -o early.gif"));
    sandbox.run(&format!("bake {task} --frames 3 -o first/a.####.abc"));
    assert!(sandbox.read("first/a.0003.abc") == sandbox.read("a.3.abc"));
    assert_bakes_again(&sandbox, "a.0003.abc");

    sandbox.write("it.4.obj", square(4, 0.1));
    sandbox.refuses("check again.toml", &["objects.it.hash", "has changed"]);
    let early = exits(&mut sandbox.command(&format!("check {task} --frames 3-4 -o early.abc -o early.gif")), 1).0;
    assert_says(&early, &["early.abc: stale", "early.gif: stale"]);
}

#[test]
fn the_hash_that_release_0_2_stored_for_a_whole_sequence_is_still_checked() {
    let sandbox = Sandbox::new();
    let triangle = |x: i32| format!("o Sign\nv {x} 0 0\nv 60 0 0\nv 50 10 0\nf 1 2 3\n");
    for frame in 1..=3 {
        sandbox.write(&format!("a.{frame}.obj"), triangle(50 + frame));
    }
    // Release 0.2.0 printed this hash for those files.
    let check = "check shot.toml --set objects.a={file='a.#.obj',hash='97672dfc6cf5a690462cafabebff9b64'}";
    sandbox.run(check);
    sandbox.write("a.2.obj", triangle(0)).refuses(check, &["objects.a.hash", "has changed"]);
}

#[test]
fn a_frames_file_does_not_grow_with_the_keyframes_and_still_bakes_again() {
    let sandbox = Sandbox::new();
    let scene = |keyframe_count: i32, lift: f64| {
        let keyframes = Vec::from_iter((1..=keyframe_count).map(|frame| format!("{frame} = [1, {lift}, 0.{frame}]")));
        format!("frames = '1-3'\n[[arc]]\nfrom = [0, 0, 0]\nsteps = 16\nto = {{ {} }}", keyframes.join(", "))
    };
    sandbox.write("a.toml", scene(40, 0.0)).run("bake a.toml -o short/a3.###.abc");
    sandbox.write("a.toml", scene(400, 0.0)).run("bake a.toml -o first/a3.###.abc");
    assert_eq!(sandbox.read("short/a3.003.abc").len(), sandbox.read("first/a3.003.abc").len());
    sandbox.run("check a.toml -o first/a3.###.abc");
    sandbox.run("bake a.toml -o first/b.####.abc");
    assert_bakes_again(&sandbox, "b.0003.abc");
    let recipe = fulmen::recipe(sandbox.path("first/a3.003.abc")).unwrap();
    assert_eq!(recipe["scene"]["arc"][0]["to"].as_object().unwrap().len(), 400);

    let wider = exits(&mut sandbox.command("check a.toml --set frames=0-3 -o first/b.####.abc"), 1).0;
    assert!(wider.ends_with("first/b.####.abc: missing 0\n") && !wider.contains("stale"), "{wider}");
    sandbox.write("a.toml", scene(400, 0.5));
    assert_says(&exits(&mut sandbox.command("check a.toml -o first/b.####.abc"), 1).0, &["stale 1-3"]);
    sandbox.run("bake a.toml --frames 1 -o first/b.####.abc");
    sandbox.refuses("info first/b.0003.abc --scene", &["b.0003.abc", "first frame"]);
}
