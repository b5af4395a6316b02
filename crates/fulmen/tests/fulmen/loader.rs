//! From a scene's text to its settings.

use fulmen::settings::{self, Place};
use fulmen::{Error, Scene, Session};
use serde_json::json;

use crate::sandbox::{STILL, Sandbox, TRIANGLE, assert_says};

fn scene(text: &str) -> Scene {
    Scene::parse(text, ".").unwrap()
}

#[track_caller]
fn refusal(scene: fulmen::Result<Scene>) -> String {
    match scene.and_then(|scene| scene.open(&Session::new())?.events(None)) {
        Err(Error::Input(error)) => error.to_string(),
        other => panic!("not refused as bad input: {other:?}"),
    }
}

#[test]
fn a_wrong_effect_key_is_named_with_its_line() {
    let cases = [
        ("brnaches = 0.5", "hero.brnaches: unknown key; did you mean `branches`?"),
        ("Width = 1", "did you mean `width`?"),
        ("wander = 2", "did you mean `growth.wander`?"),
        ("color = [1, 0, 0]", "did you mean `look.color`?"),
        ("look.halo = [255, 0, 0]", "hero.look.halo: 255 is outside the limits, 0 to 100"),
        ("fps = 25", "top of the file"),
        ("branches = 2", "hero.branches: 2 is outside the limits, 0 to 1"),
        ("branches = \"half\"", "expected a number from 0 to 1, or keys by frame, but found the text \"half\""),
        ("width = nan", "hero.width: NaN is not a finite number"),
        ("count = 1.5", "expected a whole number"),
        ("count = 99999999999999999999", "outside the limits"),
        ("generator = \"feild\"", "did you mean `field`?"),
        ("growth.wandr = 1", "hero.growth.wandr: unknown key"),
        ("guide = [[0, 0, 1], [0, 1]]", "expected [x, y, z], but found a list of 2"),
        ("guide = [[0, 0, -inf]]", "not a finite number"),
        ("guide = [[0, 0, 1e300]]", "outside the limits"),
        ("avoid = [\"crane\"]", "hero.avoid: there is no object `crane`"),
        ("preset = \"sprak\"", "did you mean `spark`?"),
        ("preset = \"gone.toml\"", "gone.toml: there is no such file"),
        (r#"preset = "looks\bolt.toml""#, "forward slashes"),
        ("steps = 64", "duplicate key"),
        ("width\u{a0}= 1", "non-breaking space"),
        ("frame = 2024-01-01", "date"),
        ("generator = “field”", "straight quotes"),
    ];
    for (line, cause) in cases {
        assert_says(&refusal(Scene::parse(&format!("{STILL}{line}\n"), ".")), &["scene:6:", cause, line]);
    }
}

#[test]
fn a_wrong_top_level_key_is_named_with_its_line() {
    let cases = [
        ("version = 2", "version: 2 is outside"),
        ("frames = \"1-\"", "frames: `1-` is not a range"),
        ("frames = \"1-9000000\"", "limit of 1000000"),
        ("fps = 0", "fps: 0 is outside"),
        ("camera = { from = [0, 0, 0] }", "camera.to: missing"),
        ("camera = { from = [1, 1, 1], to = [1, 1, 1] }", "camera: `from` and `to` are one point"),
        ("camera = \"cam\"", "there is no object `cam`"),
        ("objects.a = {}", "objects.a: give exactly one of"),
        ("objects.a = { point = [0, 0, 0], sphere.radius = 1 }", "objects.a: give exactly one of"),
        ("objects.a = { point = [0, 0, 0], scale = 2 }", "objects.a.scale: only an object with a `file`"),
        ("objects.a.box.size = [1, 0, 1]", "objects.a.box.size: 0 is outside"),
        ("objects.a.plane.normal = [0, 0, 0]", "it has no length"),
        ("objects.a.point = { x = 0, y = 0 }", "objects.a.point.x: not a frame number"),
        ("objects.a.point = { 1 = [0, 0, 0], 01 = [1, 0, 0] }", "this frame has two keys"),
        ("objects.a.point = {}", "objects.a.point: expected keys by frame"),
        (
            "objects.a.file = \"gone.obj\"",
            &format!("objects.a.file: .{}gone.obj: there is no such file", std::path::MAIN_SEPARATOR),
        ),
        (r#"objects.a.file = "C:\new\tower.obj""#, "forward slashes"),
        (r#"objects.a.file = "C:\sets\a.obj""#, "forward slashes"),
        (r#"objects.a.file = "C:\Users\a.obj""#, "forward slashes"),
        ("output.attributes = [\"enrgy\"]", "did you mean `energy`?"),
    ];
    for (line, cause) in cases {
        assert_says(&refusal(Scene::parse(&format!("{line}\n{STILL}"), ".")), &["scene:1:", cause]);
    }
}

#[test]
fn the_error_marks_its_place() {
    let message = refusal(Scene::parse("[[strike]]\nname = 'é'\ngrowth = { wander = 9 }", "."));
    let expected = "scene:3:12: é.growth.wander: 9 is outside the limits, 0 to 3\n    \
                    growth = { wander = 9 }\n               ^^^^^^^^^^";
    assert_eq!(message, expected);
}

#[test]
fn the_list_of_effects_is_checked() {
    assert_says(&refusal(Scene::parse("fps = 25", ".")), &["no effect"]);
    assert_says(&refusal(Scene::parse("[strike]\nto = 'ground'", ".")), &["scene:1:", "[[strike]]"]);
    assert_says(&refusal(Scene::parse(&STILL.repeat(2), ".")), &["scene:7:1", "another effect is called `hero`"]);
    assert_says(&refusal(Scene::parse("[[arc]]\nname = 'strike1'\n[[strike]]", ".")), &["another effect"]);
    assert_says(&refusal(Scene::parse("[[strike]]\nname = ' '", ".")), &["scene:2:1", "1 to 200"]);
    let settings = scene("[[strike]]\n[[arc]]\n[[strike]]\nname = 'a'\n[[strike]]").settings().unwrap();
    let names = Vec::from_iter(settings.strike.iter().map(|strike| strike.identity.name.as_str()));
    assert_eq!((names, settings.arc[0].identity.name.as_str()), (vec!["strike1", "a", "strike3"], "arc1"));
}

#[test]
fn limits_of_size_and_nesting_are_refused() {
    assert_says(&refusal(Scene::parse(&"#".repeat(9 << 20), ".")), &["limit of 8 MB"]);
    assert_says(&refusal(Scene::parse(&"[[strike]]\n".repeat(10_001), ".")), &["limit of 10000 effects"]);
    assert_says(&refusal(Scene::parse(&format!("a = {}", "[".repeat(100_000)), ".")), &["scene:1:"]);
    assert_says(&refusal(Scene::parse(&format!("{}a = 1", "a.".repeat(100_000)), ".")), &["scene:1:"]);
    assert_says(&refusal(Ok(scene(STILL).set(&"objects.".repeat(100_000), "1"))), &["expected the path of a key"]);
}

#[test]
fn television_rates_are_exact() {
    for (typed, exact) in [("23.976", 24000), ("23.98", 24000), ("29.97", 30000), ("59.94", 60000), ("24", 24024)] {
        assert_eq!(scene(STILL).set("fps", typed).settings().unwrap().fps, f64::from(exact) / 1001.0);
    }
}

#[test]
fn a_change_means_what_the_same_line_in_the_file_does() {
    let cases = [
        ("hero.branches", ".5", "branches = 0.5"),
        ("HERO.Growth.Directed", "FALSE", "growth.directed = false"),
        ("strike.count", "3.0", "count = 3"),
        ("hero.seed", "007", "seed = 7"),
        ("hero.generator", "Walk", "generator = 'walk'"),
        ("hero.guide", "12", "guide = '12'"),
        ("hero.guide", "\"a, b\"", "guide = 'a, b'"),
        ("hero.guide", "[0,0,1],[1,0,0]", "guide = [[0, 0, 1], [1, 0, 0]]"),
        ("hero.avoid", "ball, crane", "avoid = ['ball', 'crane']"),
        ("hero.avoid", "[ball]", "avoid = ['ball']"),
        ("hero.restrikes", "1015", "restrikes = [1015]"),
        ("hero.restrikes", "[]", "restrikes = []"),
        ("hero.growth", "{ wander = 2 }", "growth.wander = 2"),
        ("objects.Ball.sphere.radius", "2", "[objects.Ball]\nsphere.radius = 2"),
        ("output.geometry", "both", "[output]\ngeometry = 'both'"),
    ];
    for (path, text, line) in cases {
        assert_eq!(
            scene(STILL).set(path, text).settings().unwrap(),
            scene(&format!("{STILL}{line}")).settings().unwrap()
        );
    }
    let changed =
        scene(STILL).set("hero.to", "1,2,3").set("hero.steps", "").set("frames", "1,5").set("hero.name", "a.b");
    let changed = changed.set("\"a.b\".count", "2").settings().unwrap();
    let strike = &changed.strike[0];
    assert_eq!((strike.to.clone(), strike.channel.steps, strike.count), (Some(Place::from([1.0, 2.0, 3.0])), 512, 2));
    assert_eq!(changed.frames.unwrap().as_slice(), [1, 5]);
}

#[test]
fn a_wrong_change_is_blamed_and_not_the_file() {
    let cases = [
        ("hero.steps", "9999999", "hero.steps: 9999999 is outside"),
        ("hero.branches", "nan", "not a finite number"),
        ("hro.steps", "64", "did you mean `hero`?"),
        ("branches", "0.5", "did you mean `hero.branches`?"),
        ("arc.width", "1", "the scene has no [[arc]]"),
        ("hero", "1", "name one of its keys"),
        ("hero.to", "[0,0,100]", "hero.to"),
    ];
    for (path, text, cause) in cases {
        assert_says(&refusal(Ok(scene(STILL).set(path, text))), &[&format!("--set {path}={text}: "), cause]);
    }
}

#[test]
fn values_from_a_program_equal_the_file() {
    let values = json!({ "frames": null, "strike": [{ "name": "hero", "from": [0, 0, 100], "to": [10, 0, 0] }] });
    let built = Scene::build(&values, ".").unwrap().set_value("hero.steps", &json!(32));
    assert_eq!(built.settings().unwrap(), scene(STILL).settings().unwrap());
}

#[test]
fn typed_settings_get_the_checks_of_a_file() {
    let text = "frames = '1-9x2'\nfps = 23.976\nseed = 18446744073709551615\nobjects.a.point = { -1 = [0, 0, 0], 5 = [0.1, 0, 0] }\n\
                [[strike]]\npreset = 'spark'\nbranches = 0.7\n[[arc]]\n[[crawl]]\n[[chain]]\n[[storm]]\n[[cloud]]";
    let typed = scene(text).settings().unwrap();
    assert_eq!(Scene::from_settings(&typed, ".").unwrap().settings().unwrap(), typed);
    for (width, cause) in [(f32::NAN, "not a finite number"), (-1.0, "outside the limits")] {
        let mut typed = scene(STILL).settings().unwrap();
        typed.strike[0].channel.width = Some(width.into());
        assert_says(&refusal(Scene::from_settings(&typed, ".")), &["hero.width: ", cause]);
    }
}

#[test]
fn an_error_of_the_simulation_keeps_its_effect_key_and_place() {
    let text = format!("{STILL}avoid = ['crane']");
    let Err(Error::Input(error)) = scene(&text).open(&Session::new()) else { panic!("not refused") };
    assert_eq!((error.effect.as_deref(), error.key.as_deref()), (Some("hero"), Some("avoid")));
    assert!(error.cause.starts_with("there is no object"), "{}", error.cause);
    assert_eq!(&text[error.location.unwrap().span().unwrap()], "avoid = ['crane']");
}

#[test]
fn a_scene_reads_the_same_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let clean = format!("up = \"z\"\n[objects.\"塔\"]\nfile = \"décor/A B.OBJ\"\n{STILL}avoid = [\"塔\"]\n");
    let clean = clean.replace("hero", "héro");
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let saved = [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replace("\"z\"", "\"Z\"").replace("100", "100.0").replace("32", "32.0").into_bytes(),
        clean.replace("héro", "he\u{301}ro").into_bytes(),
        utf16,
    ];
    sandbox.write("é/décor/A B.OBJ", TRIANGLE).write("é/場面.TOML", &clean).run("bake é/場面.TOML -o clean/a.ABC");
    for bytes in saved {
        sandbox.write("é/場面.TOML", bytes).run("bake é/場面.TOML -o saved/a.ABC");
        sandbox.assert_same_files("clean", "saved");
    }
    sandbox.write("é/b.toml", clean.replace("décor/", "décor\\\\")).run("check é/b.toml");
    sandbox.write("latin.toml", b"fps = 24\n# d\xe9cor").refuses("check latin.toml", &["latin.toml:2", "UTF-8"]);
}

#[test]
fn a_preset_gives_its_look_but_not_its_place() {
    let sandbox = Sandbox::new();
    let base = "[objects.rod]\npoint = [0, 0, 0]\n[[strike]]\nname = 'p'\nfrom = [1, 1, 1]\nto = 'ground'\n\
                avoid = ['rod']\nguide = [[0, 0, 0]]\nrestrikes = []\nwidth = 3\ngrowth = { wander = 2, wrinkle = 2 }";
    sandbox
        .write("looks/base.toml", base)
        .write("looks/show.toml", "[[strike]]\npreset = 'base.toml'\nbranches = 0.5\nwidth = 4");
    let using = |effect: &str| {
        let text = format!("[[{effect}]]\npreset = 'looks/show.toml'\ngrowth.wrinkle = 0.5");
        Scene::parse(&text, sandbox.path("")).unwrap().set(&format!("{effect}.branches"), "0.25").settings().unwrap()
    };
    let mut expected = settings::Strike { restrikes: Some(Vec::new()), ..Default::default() };
    (expected.identity.name, expected.identity.preset) = ("strike1".into(), Some("looks/show.toml".into()));
    (expected.channel.width, expected.channel.branches) = (Some(4.0.into()), 0.25.into());
    (expected.channel.growth.wander, expected.channel.growth.wrinkle) = (2.0, 0.5);
    assert_eq!(using("strike").strike, [expected]);
    assert_eq!(using("arc").arc[0].channel.growth.wander, 2.0);

    sandbox.write("a.toml", format!("{STILL}preset = 'p.toml'"));
    sandbox.write("p.toml", "[[strike]]\nwidht = 1").refuses("check a.toml", &["p.toml:2:1", "`width`"]);
    sandbox.write("p.toml", "[[strike]]\n[[arc]]").refuses("check a.toml", &["p.toml", "exactly one effect"]);
    sandbox.write("p.toml", "[[strike]]\npreset = 'p.toml'").refuses("check a.toml", &["lead back to themselves"]);
    sandbox.write("p.toml", "[[strike]]\nremove = [1]").refuses("bake a.toml -o a.abc", &["p.toml:2:1", "hero.remove"]);
}

#[test]
fn typed_objects_follow_the_up_axis_and_their_keys() {
    let text = "up = 'y'\nframes = '1-11'\nfps = 29.97\n[objects.hand]\npoint = { 1 = [0, 0, 0], 11 = [10, 20, 30] }\n\
                [[strike]]\nfrom = [0, 100, 0]\nto = 'hand'\nsteps = 32\nframe = 6\nrestrikes = []";
    let contact = scene(text).open(&Session::new()).unwrap().events(None).unwrap()[0].position;
    assert!(contact.distance([5.0, -15.0, 10.0].into()) < 1e-3, "{contact}");
}
