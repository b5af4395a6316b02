//! Arcs on running characters, read from real files.

use std::collections::BTreeMap;
use std::path::Path;

use fulmen::{Scene, Session};
use fulmen_geo::Collider;
use fulmen_io::read::{Model, ReadOptions};

use crate::sandbox::{assert_says, repository};

const SEEDS: u64 = 6;

/// Checks that arcs lie on the skin, keep their first anchor, cross no face, and are the same on a frame made alone.
fn check_crawl(file: &Path, clip: &str, stand_off: f64) {
    (1..=SEEDS).for_each(|seed| check_seed(file, clip, stand_off, seed));
}

fn check_seed(file: &Path, clip: &str, stand_off: f64, seed: u64) {
    let text = format!(
        "seed = {seed}\nframes = '1-16'\n[objects.body]\nfile = '{}'\nclip = '{clip}'\n\
         [[crawl]]\non = 'body'\ndensity = 6\nsteps = 48\nstand_off = {stand_off}",
        file.display()
    );
    let open = || Scene::parse(&text, ".").unwrap().open(&Session::default()).unwrap();
    let options = ReadOptions { clip: Some(clip.to_owned()), ..ReadOptions::default() };
    let (shot, body) = (open(), Model::open(file).unwrap().object(None, &options).unwrap());
    let mut anchors = BTreeMap::new();
    // Arcs that were born before the first frame show nothing of where they were anchored.
    let older = shot.frame(Some(0)).unwrap().layers.remove(0).curves.strike_id;
    for frame in 1..=16 {
        let curves = shot.frame(Some(frame)).unwrap().layers.remove(0).curves;
        let skin = Collider::new(body.pose(f64::from(frame) / 24.0).unwrap());
        for (curve, span) in curves.spans().enumerate() {
            for (start, end) in span.clone().skip(1).map(|point| (curves.world(point - 1), curves.world(point))) {
                assert!(
                    start == end || skin.first_hit(start, end).is_none(),
                    "an arc cuts through on {frame}, seed {seed}"
                );
            }
            if curves.is_main[curve] == 1 && !older.contains(&curves.strike_id[curve]) {
                let root = curves.world(span.start);
                let anchor = *anchors.entry(curves.strike_id[curve]).or_insert(skin.nearest(root).unwrap().anchor);
                let beneath = skin.pose().mesh.locate(anchor.unwrap()).unwrap().position;
                assert!(root.distance(beneath) < 1.05 * stand_off, "an arc slides on {frame}");
            }
        }
    }
    assert!(anchors.len() > 15, "{}", anchors.len());
    assert_eq!(open().frame(Some(11)).unwrap(), shot.frame(Some(11)).unwrap());
}

#[test]
fn arcs_cling_to_the_mannequin() {
    check_crawl(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenes/sets/runner.gltf"), "Run", 0.008);
}

#[test]
#[ignore = "needs the public models: name their folder in FULMEN_MODELS, and pass --include-ignored"]
fn arcs_cling_to_a_skinned_fox() {
    let models = std::env::var_os("FULMEN_MODELS").expect("FULMEN_MODELS names a folder");
    check_crawl(&Path::new(&models).join("gltf/Fox/Fox.gltf"), "Run", 0.9);
}

#[test]
fn a_clip_starts_on_any_frame_and_loops() {
    // The clip is on frames 0-120.
    let open = |keys: &str| {
        let text = format!(
            "frames = '1001-1400'\n[objects.body]\nfile = 'sets/runner.gltf'\n{keys}\n\
             [[arc]]\nfrom = 'body'\nto = [0, 0, 9]\nsteps = 16\npose_frame = 1001"
        );
        Scene::parse(&text, repository().join("scenes")).unwrap().open(&Session::default()).unwrap()
    };
    assert_says(&open("").warnings()[0], &["body holds still", "0-120", "`start`"]);
    assert_eq!([open("start = 1001").warnings().len(), open("loop = true").warnings().len()], [0, 0]);

    let model = Model::open(repository().join("scenes/sets/runner.gltf")).unwrap();
    let at = |start, loops, seconds| {
        let pose = model.object(None, &ReadOptions { start, loops, ..ReadOptions::default() }).unwrap().pose(seconds);
        pose.map(|pose| Vec::from_iter(pose.mesh.triangles())).unwrap()
    };
    assert_ne!(at(None, false, 1.25), at(None, false, 5.0));
    assert_eq!(at(Some(40.0), false, 41.25), at(None, false, 1.25));
    assert_eq!(at(Some(40.0), false, 46.25), at(None, false, 5.0));
    assert_eq!(at(Some(41.0), true, 47.25), at(None, false, 1.25));
    assert_eq!(at(Some(41.0), true, 37.25), at(None, false, 1.25));
}
