//! What each command writes, says and exits with.

use serde_json::Value;

use crate::sandbox::{STILL, Sandbox, TRIANGLE, assert_says, exits};

#[test]
fn a_plain_bake_writes_three_files_and_no_bar_in_a_log() {
    let sandbox = Sandbox::new();
    let (out, error) = exits(&mut sandbox.command("bake still.toml"), 0);
    assert_eq!(sandbox.names("out"), ["still.abc", "still.glb", "still.png"]);
    assert_eq!((out.lines().count(), error.as_str()), (1, ""));
}

#[test]
fn bad_input_exits_2_and_leaves_the_old_output() {
    let sandbox = Sandbox::new();
    sandbox
        .write("out/a.abc", "old")
        .write("broken.obj", "v 0 0 0\nf 1 2 3\n")
        .write("typo.toml", format!("{STILL}widht = 1"));
    let cases: [(&str, &[&str]); 10] = [
        ("typo.toml", &["typo.toml:6:1", "`width`"]),
        ("gone.toml", &["gone.toml"]),
        ("out", &["out"]),
        ("still.toml --set hero.to=0,0,100", &["hero.to"]),
        ("still.toml --set hero.from=[nan,0,0]", &["hero.from", "finite"]),
        ("still.toml --set hero.steps=1000000000", &["hero.steps", "4096"]),
        ("still.toml --set objects.a.file=broken.obj", &["objects.a.file", "broken.obj"]),
        ("still.toml --set hero.remove=1", &["hero.remove"]),
        ("shot.toml --set hero.remove=1", &["hero.remove"]),
        ("still.toml --frames 3", &["the scene is a still"]),
    ];
    for (arguments, words) in cases {
        sandbox.refuses(&format!("bake {arguments} -o out/a.abc"), words);
        assert_eq!((sandbox.names("out"), sandbox.read("out/a.abc")), (vec!["a.abc".to_owned()], b"old".to_vec()));
    }
    sandbox.refuses("bake still.toml --frames 1-x", &["--frames"]);
    sandbox.refuses("bake still.toml --threads 0", &["--threads"]);
    sandbox.refuses("preview still.toml --size 99999x10", &["size", "8192"]);
    sandbox.refuses("preview still.toml --seeds 1-5000", &["100 pictures"]);
    sandbox.refuses("preview still.toml -o a.abc", &["fulmen bake"]);
}

#[test]
fn frames_take_the_spellings_of_farms() {
    let sandbox = Sandbox::new();
    sandbox.run("bake shot.toml --frames -5--4,1001-1005:4 -o out/a.%04d.json");
    assert_eq!(sandbox.names("out"), ["a.-004.json", "a.-005.json", "a.1001.json", "a.1005.json"]);
}

#[test]
fn one_picture_of_a_shot_shows_the_first_stroke() {
    let sandbox = Sandbox::new();
    let pixels = |options: &str| {
        sandbox.run(&format!("preview shot.toml --size 64x64 -o a.png {options}"));
        let bytes = sandbox.read("a.png");
        bytes[bytes.windows(4).position(|name| name == b"IDAT").unwrap()..].to_vec()
    };
    assert!(pixels("") == pixels("--frames 1005"));
    assert!(pixels("") != pixels("--frames 1004"));
    assert!(pixels("") != pixels("--view side"));
}

#[test]
fn a_sheet_has_each_seed_with_each_value() {
    let sandbox = Sandbox::new();
    sandbox.run("preview still.toml --seeds 3-4 --vary hero.to=[0,0,0],[9,0,0] --size 32x32 -o a.png");
    let labels = &fulmen::recipe(sandbox.path("a.png")).unwrap()["sheet"];
    assert_eq!((labels.as_array().unwrap().len(), labels[3].as_str()), (4, Some("to = [9,0,0]  seed 4")));
    sandbox.refuses("preview still.toml --vary hero.branches=0,2", &["--vary hero.branches=2"]);
}

#[test]
fn check_says_what_would_be_made_and_makes_nothing() {
    let sandbox = Sandbox::new();
    assert_says(&sandbox.run("check shot.toml"), &["12 frames (1001-1012) at 24 fps", "strike hero", "shot.abc"]);
    assert_eq!(sandbox.names(""), ["shot.toml", "still.toml"]);
}

#[test]
fn info_gives_back_a_scene_that_bakes_the_same_cache() {
    let sandbox = Sandbox::new();
    sandbox
        .write("set.obj", TRIANGLE)
        .run("bake shot.toml --seed 5 --set objects.a.file=set.obj --set fps=29.97 -o first/a.usda");
    let info = sandbox.run("info first/a.usda");
    let (description, scene) = info.split_at(info.find("# fulmen:").unwrap());
    assert_says(description, &["hero", "energy"]);
    sandbox.write("again.toml", scene).run("bake again.toml -o second/a.usda");
    sandbox.assert_same_files("first", "second");

    sandbox.run("bake still.toml --seed 5 -o a.abc");
    let info: Value = serde_json::from_str(&sandbox.run("info a.abc --json")).unwrap();
    assert_eq!(info["recipe"]["scene"]["seed"], 5);
    assert_says(&info["model"].to_string(), &["hero", "energy"]);
    assert_says(&sandbox.run("info set.obj"), &["Sign"]);
    sandbox.write("other.png", "?").refuses("info other.png", &["other.png"]);
}

#[test]
fn progress_comes_in_each_style() {
    let sandbox = Sandbox::new();
    let bake = |style: &str| sandbox.run(&format!("bake shot.toml -o a.####.json --threads 2 --progress {style}"));
    assert_says(&bake("plain"), &["Progress: 33% (4 of 12 frames)\n", "Wrote a.1012.json\n", "Progress: 100%"]);
    assert!(bake("openjd").lines().all(|line| line.starts_with("openjd_")));
    assert_says(&bake("openjd"), &["openjd_progress: 100\n"]);
    assert_eq!(bake("none"), "");
    let lines: Vec<Value> = bake("json").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(Vec::from_iter(lines.iter().filter_map(|line| line["done"].as_u64())), Vec::from_iter(0..=12));
    assert_eq!(lines.iter().filter(|line| line["event"] == "wrote").count(), 12);
    assert_says(&exits(&mut sandbox.command("bake gone.toml --progress openjd"), 2).0, &["openjd_fail: gone.toml"]);
}

#[test]
fn new_and_completions_print_what_they_should() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("new").lines().count(), fulmen::PRESETS.len());
    sandbox.write("new.toml", sandbox.run("new spark")).run("check new.toml");
    sandbox.refuses("new sprak", &["`spark`"]);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_says(&sandbox.run(&format!("completions {shell}")), &["preview", "dry-run"]);
    }
}
