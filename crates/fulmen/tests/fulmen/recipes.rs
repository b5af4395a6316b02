//! The recipe in a file: what makes it stale, and baking it again.

use fulmen::{REVISION, Scene, Session};

use crate::sandbox::{Sandbox, TRIANGLE, assert_says, exits, shot};

#[path = "../pinned/scenes.rs"]
#[expect(dead_code, reason = "only the scenes themselves are used here")]
mod scenes;

/// Bakes `first/FILE` again into `second/`, as the output of `info --scene` says to, and compares them.
#[track_caller]
pub fn assert_bakes_again(sandbox: &Sandbox, file: &str) {
    let scene = sandbox.run(&format!("info first/{file} --scene"));
    let options = scene.lines().find_map(|line| line.strip_prefix("# bake with: ")).unwrap();
    let name = file.split('.').next().unwrap();
    let command = format!("bake again.toml {}", options.replace("NAME", &format!("second/{name}")));
    sandbox.write("again.toml", &scene).run(&command);
    assert!(sandbox.read(&format!("first/{file}")) == sandbox.read(&format!("second/{file}")), "{file}:\n{scene}");
}

#[test]
fn the_printed_scene_bakes_the_same_bytes_for_every_kind_of_file() {
    let sandbox = Sandbox::new();
    let absolute = sandbox.write("sets/b.obj", TRIANGLE).path("sets/b.obj");
    let objects = format!("[objects]\na.file = 'sets/../sets/b.obj'\nb.file = '{}'\n", absolute.display());
    let arc = "[[arc]]\npreset = 'spark'\nfrom = [0, 0, 1]\nto = [1, 0, 1]\nsteps = 16\n";
    sandbox.write("a.toml", shot() + arc + &objects);
    let bake = |options: &str| sandbox.run(&format!("bake a.toml --seed 9 --size 32x48 --depth {options}"));
    for format in ["abc", "glb", "usda", "json", "png", "gif"] {
        let part = if format == "png" { "1006" } else { "1004-1008:2" };
        bake(&format!("-o first/whole.{format}"));
        bake(&format!("-o first/part.{format} --frames {part}"));
        bake(&format!("-o first/each.####.{format} --frames 1005-1006"));
        for name in ["whole", "part", "each.1006"] {
            assert_bakes_again(&sandbox, &format!("{name}.{format}"));
        }
    }
    sandbox.write("frame.toml", sandbox.run("info first/each.1005.abc --scene")).run("bake frame.toml -o b.1005.abc");
    assert!(sandbox.read("b.1005.abc") == sandbox.read("first/each.1005.abc"));
    assert_says(&sandbox.run("info b.1005.abc --scene"), &["sets/../sets/b.obj", absolute.to_str().unwrap()]);
    sandbox.refuses("info sets/b.obj --scene", &["b.obj", "did not write"]);
}

#[test]
fn the_last_frame_of_every_effect_and_generator_bakes_again_from_its_recipe() {
    let (sandbox, folder) = (Sandbox::new(), crate::sandbox::repository().join("scenes"));
    for case in scenes::all() {
        let shot = case.scene.open(&Session::new()).unwrap();
        let last = shot.settings().frames.as_ref().map(|frames| frames.last());
        let job = |name| fulmen::Job { frames: fulmen::FrameRange::of(last), ..fulmen::Job::to([sandbox.path(name)]) };
        shot.bake(&job("first.abc")).unwrap();
        let again = Scene::parse(&sandbox.run("info first.abc --scene"), &folder).unwrap();
        let again = again.open(&Session::new()).unwrap();
        assert_eq!(again.unused_settings(), [""; 0], "{}", case.name);
        again.bake(&job("second.abc")).unwrap();
        assert!(sandbox.read("first.abc") == sandbox.read("second.abc"), "{}", case.name);
    }
}

#[test]
fn a_recipe_whose_model_has_changed_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("set.obj", TRIANGLE).run("bake still.toml --set objects.a.file=set.obj -o a.json");
    sandbox.write("again.toml", sandbox.run("info a.json --scene")).run("check again.toml");
    sandbox.write("set.obj", TRIANGLE.replace("60", "61"));
    sandbox.refuses("bake again.toml -o b.json", &["again.toml:", "objects.a.hash", "set.obj has changed"]);
    let recipe = fulmen::recipe(sandbox.path("a.json")).unwrap();
    assert!(Scene::build(&recipe["scene"], sandbox.path("")).unwrap().open(&Session::new()).is_err());
    sandbox.run("bake again.toml --set objects.a.hash= -o b.json");
}

#[test]
fn a_file_of_another_revision_or_of_none_is_stale_and_still_described() {
    let sandbox = Sandbox::new();
    sandbox.run("bake shot.toml --frames 1005 -o a.####.json");
    let (whole, key) = (String::from_utf8(sandbox.read("a.1005.json")).unwrap(), format!("\"revision\":{REVISION},"));
    for other in [format!("\"revision\":{},", REVISION + 1), String::new()] {
        sandbox.write("a.1005.json", whole.replace(&key, &other));
        assert_says(&exits(&mut sandbox.command("check shot.toml -f 1005 -o a.####.json"), 1).0, &["stale 1005"]);
        assert_says(&sandbox.run("info a.1005.json"), &["[[strike]]"]);
        assert_says(&exits(&mut sandbox.command("info a.1005.json --scene"), 0).1, &["another release or revision"]);
        assert_says(&sandbox.run("bake shot.toml -f 1005 -o a.####.json --resume"), &["1 file written\n"]);
    }
}

/// A strike of 32 steps that 0.1.0 baked.
fn released_cache() -> std::path::PathBuf {
    crate::sandbox::repository().join("crates/fulmen/tests/fulmen/0.1.0.abc")
}

#[test]
fn a_cache_of_the_first_release_is_traced_point_for_point() {
    let model = fulmen_io::read::Model::open(released_cache()).unwrap();
    let baked = model.object(None, &Default::default()).unwrap().pose(0.0).unwrap().baked.clone().unwrap();
    let scene = "objects.old.file = '0.1.0.abc'\n[[strike]]\ngenerator = 'trace'\ntrace.curves = 'old'";
    let shot = Scene::parse(scene, released_cache().parent().unwrap()).unwrap().open(&Session::new()).unwrap();
    assert!(baked.points.len() > 100);
    assert!(shot.frame(None).unwrap().layers[0].curves == baked);
}

#[test]
fn a_recipe_of_the_first_release_opens_though_other_generators_have_new_defaults() {
    let mut scene = fulmen::recipe(released_cache()).unwrap()["scene"].take();
    assert_eq!(scene["strike"][0]["walk"]["forks"], 26.0);
    let open = |scene: &_| Scene::build(scene, ".").unwrap().open(&Session::new()).unwrap();
    assert_eq!(open(&scene).settings().strike[0].channel.steps, 32);
    assert_eq!(open(&scene).unused_settings(), [""; 0]);
    scene["strike"][0]["generator"] = "walk".into();
    assert_eq!(open(&scene).settings().strike[0].channel.walk.forks, 26.0);
}

#[test]
fn a_recipe_of_the_second_release_gives_the_crawl_and_the_chain_the_growth_that_they_had() {
    // Release 0.2.0 baked this file. Its crawl has default growth, and its chain has a `branch_length` of 1.5.
    let cache = released_cache().with_file_name("0.2.0.abc");
    let scene = fulmen::recipe(&cache).unwrap()["scene"].take();
    assert_eq!(scene["crawl"][0]["growth"]["branch_amount"], 1.0);
    let shot = Scene::build(&scene, ".").unwrap().open(&Session::new()).unwrap();
    assert_eq!(shot.unused_settings(), [""; 0]);
    // A recipe states its `splits`, so none is left to chance.
    let mut default_growth = fulmen::settings::Crawl::default().channel.growth;
    default_growth.splits = Some(0);
    assert_eq!(shot.settings().crawl[0].channel.growth, default_growth);
    assert_eq!(shot.settings().chain[0].channel.growth.branch_length, 1.5 * 0.55);

    let model = fulmen_io::read::Model::open(&cache).unwrap();
    for layer in shot.frame(Some(1)).unwrap().layers {
        let object = model.object(Some(&layer.name), &Default::default()).unwrap();
        let baked = object.pose(1.0 / 24.0).unwrap().baked.clone().unwrap();
        assert!(!baked.points.is_empty(), "{}", layer.name);
        // A seed grows another shape than it did in that release, but from the same place.
        assert_eq!(layer.curves.points[0], baked.points[0], "{}", layer.name);
    }
}
