//! No key is dropped in silence. Each key of each effect is changed in small scenes, and must then either change the
//! lightning, or be named in a warning and change nothing, or be refused.
//!
//! A seeded sample of the pairs of scene and key is tried. `FULMEN_EVERY_KEY=1` tries them all.

use std::hash::{DefaultHasher, Hash, Hasher};

use fulmen::spec::{self, Key, Kind};
use fulmen::{Event, Frame, Scene, Session, Shot};
use rayon::prelude::*;

/// One pair of scene and key in so many is tried.
const SAMPLED_ONE_IN: u64 = 5;

/// The set of every scene. The bolts run from about [0, 0, 10] to the ground.
const SET: &str = "frames = '1-24'
[objects]
ball.sphere = { center = [0, 0, 0], radius = 1 }
top.sphere = { center = [0, 0, 10], radius = 1 }
thing.sphere = { center = [0.6, 0.2, 5], radius = 1 }
side.sphere = { center = [1, 0, 0.5], radius = 0.8 }
roof.sphere = { center = [0, 0, 13], radius = 2 }
knot.sphere = { center = [1.5, 0, 8], radius = 1 }
room.sphere = { center = [0, 0, 5], radius = 6.5 }
line.curve = [[0, 0, 10], [3, 0, 6], [0, 1, 0]]
";
const MOVING_OBJECT: &str = "hand.point = { 1 = [0, 0, 0], 24 = [3, 0, 1] }\n";

/// The frames that are compared: a leader, a contact, a fade, and some later ones.
const FRAMES: [i32; 6] = [3, 5, 6, 9, 13, 21];

/// Each kind of effect and the keys of its table.
fn effects() -> Vec<(&'static str, String)> {
    let between_points = "from = [0, 0, 10], to = [0, 1, 0]";
    let mut strikes = vec![
        between_points.to_owned(),
        "from = 'top', to = 'ball', avoid = ['thing'], count = 2".to_owned(),
        "from = [0, 0, 10], to = 'ground', growth.directed = false, steps = 128".to_owned(),
        "from = [0, 0, 10], to = 'hand', guide = 'line', width = 0.1".to_owned(),
        "from = [0, 0, 10], to = 'ball', closeup.near = [0, 1, 1]".to_owned(),
        "from = [0, 0, 10], to = [0, 1, 0], branches = 0, growth.streamers = 0".to_owned(),
        "from = [0, 0, 10], growth.reach = 5".to_owned(),
        "from = [0, 0, 10], generator = 'dla', dla.reach = 5, dla.particles = 200".to_owned(),
        "from = [0, 0, 10], generator = 'fork', fork.reach = 5".to_owned(),
        "generator = 'trace', trace.curves = 'line', trace.sprout = true".to_owned(),
    ];
    for generator in ["dla", "walk", "midpoint", "fork", "lsystem", "contour"] {
        strikes.push(format!("{between_points}, generator = '{generator}'"));
    }
    let others = [
        ("arc", "from = [0, 0, 10], to = [0, 1, 0], breathe = 0"),
        ("arc", "from = 'top', to = 'ball', start = 3, end = 12, count = 2"),
        ("arc", "from = [0, 0, 10], to = 'hand', forks = 0, writhe = 0"),
        ("arc", "generator = 'trace', trace.curves = 'line', trace.sprout = true"),
        ("crawl", "on = 'ball', density = 3"),
        ("crawl", "on = 'line', from = [0, 0, 10], reach = 6, density = 3"),
        ("chain", "from = [0, 0, 10], targets = [[0, 1, 0]]"),
        ("chain", "from = [0, 0, 10], targets = ['hand', 'top', [4, 0, 8]]"),
        ("storm", "height = 10, range = [0, 4], interval = 0.25, sky_beyond = 0.9, crawlers = 0.4"),
        ("storm", "within = 'top', interval = 0.25"),
    ];
    let strikes = strikes.into_iter().map(|keys| ("strike", format!("{keys}, frame = 5")));
    let bolts = strikes.chain(others.map(|(kind, keys)| (kind, keys.to_owned())));
    let has_no_need_of_steps = |keys: &str| ["steps", "lsystem", "particles"].iter().any(|word| keys.contains(word));
    let coarse = |keys: String| if has_no_need_of_steps(&keys) { keys } else { format!("{keys}, steps = 32") };
    let mut effects: Vec<_> = bolts.map(|(kind, keys)| (kind, coarse(keys))).collect();
    effects.push(("cloud", "center = [0, 0, 10]".to_owned()));
    effects.push(("cloud", "within = 'top', rate = 6".to_owned()));
    effects
}

/// The dotted path and the type of each key that holds a value.
fn leaves(keys: &'static [Key], prefix: &str) -> Vec<(String, &'static Kind)> {
    let mut found = Vec::new();
    for key in keys.iter().filter(|key| !["name", "preset"].contains(&key.name.as_str())) {
        let path = format!("{prefix}{}", key.name);
        match &key.kind {
            Kind::Table(inner) => found.extend(leaves(inner, &format!("{path}."))),
            kind => found.push((path, kind)),
        }
    }
    found
}

/// Values to try for a key, which between them should show any effect that it has.
fn values_to_try(path: &str, kind: &Kind) -> Vec<String> {
    let name = path.rsplit('.').next().unwrap();
    let texts: &[&str] = match (name, &kind.forms()[0]) {
        ("within", _) => &["room", "thing"],
        ("guide" | "curves", _) => &["[[0, 0, 10], [-2, 0, 5], [0, 1, 0]]"],
        ("from" | "center" | "near", _) => &["[0.5, 0, 9]"],
        ("to", _) => &["[2, 1, 0]"],
        ("targets", _) => &["[[2, 1, 0], [5, 1, 0]]"],
        ("steps", _) => &["20", "300"],
        ("axiom", _) => &["FF[+F]F"],
        ("rules", _) => &["['A = F[+F]F']"],
        ("color_ramp" | "current_ramp", _) => &["[[1, 0, 0], [0, 1, 0.5]]"],
        ("quiet", _) => &["[[1, 24]]"],
        ("restrikes" | "split_frames", _) => &["[9]"],
        ("start" | "end" | "frame" | "pose_frame" | "shift" | "loop", _) => &["7"],
        ("range" | "lifetime" | "cooling", Kind::List { .. }) => &["[0.3, 2]"],
        (_, Kind::Bool) => &["true", "false"],
        (_, Kind::Choice(words)) => return words.iter().map(|(word, _)| word.clone()).collect(),
        (_, Kind::Text { .. }) => &["thing", "side"],
        (_, Kind::List { item, .. }) if matches!(**item, Kind::Text { .. }) => {
            &["thing", "side", "ball", "roof", "knot"]
        }
        (_, Kind::List { .. }) => &["[1, 0.5, 0.25]"],
        (_, Kind::Integer { min, max }) => {
            return [2, 1, 7, 48].map(|value: i128| value.clamp(*min, *max).to_string()).into();
        }
        (_, Kind::Number { min, max }) => {
            return [0.37, 0.0, 1.9, 0.03, 11.0].map(|value: f64| value.clamp(*min, *max).to_string()).into();
        }
        _ => panic!("no value to try for {path}"),
    };
    texts.iter().map(|text| (*text).to_owned()).collect()
}

#[derive(PartialEq)]
struct Lightning {
    frames: Vec<Frame>,
    events: Vec<Event>,
}

fn lightning(shot: &Shot) -> fulmen::Result<Lightning> {
    let frames = FRAMES.iter().map(|&frame| shot.frame(Some(frame))).collect::<fulmen::Result<_>>()?;
    Ok(Lightning { frames, events: shot.events(None)? })
}

/// Tries values of one key, and says what is wrong if none of them has an effect or gives a warning.
fn fault_of(scene: &Scene, before: &Lightning, path: &str, kind: &Kind) -> Option<String> {
    let original_settings = scene.settings().unwrap();
    let mut silent_values = Vec::new();
    for value in values_to_try(path, kind) {
        let changed_scene = scene.set(&format!("it.{path}"), &value);
        let shot = match changed_scene.open(&Session::new()) {
            Ok(shot) => shot,
            // An object that is refused has been looked at, but a number may only be outside its limits.
            Err(_) if matches!(kind, Kind::Text { .. }) => return None,
            Err(_) => continue,
        };
        if changed_scene.settings().unwrap() == original_settings {
            continue;
        }
        let is_named = shot.unused_settings().iter().any(|warning| warning.contains(&format!(" it.{path}: ")));
        let Ok(after) = lightning(&shot) else { return None };
        match (is_named, after == *before) {
            (true, false) => return Some(format!("{path} = {value} is called idle, but changes the lightning")),
            (false, true) => silent_values.push(value),
            _ => return None,
        }
    }
    (!silent_values.is_empty()).then(|| format!("{path} = {silent_values:?} changes nothing, with no warning"))
}

fn is_sampled(effect: &str, path: &str) -> bool {
    let mut hasher = DefaultHasher::new();
    (effect, path).hash(&mut hasher);
    hasher.finish().is_multiple_of(SAMPLED_ONE_IN) || std::env::var_os("FULMEN_EVERY_KEY").is_some()
}

#[test]
fn a_changed_key_changes_the_lightning_or_is_named_in_a_warning() {
    let faults = effects().into_par_iter().flat_map_iter(|(kind, table)| {
        let moving_object = if table.contains("'hand'") { MOVING_OBJECT } else { "" };
        let text = format!("{kind} = [{{ name = 'it', {table} }}]\n{SET}{moving_object}");
        let scene = Scene::parse(&text, ".").unwrap();
        let shot = scene.open(&Session::new()).unwrap_or_else(|error| panic!("{table}: {error}"));
        assert_eq!(shot.unused_settings(), [""; 0], "{table}");
        let before = lightning(&shot).unwrap();

        let (_, keys) = spec::effects().find(|(name, _)| *name == kind).unwrap();
        let mut faults = Vec::new();
        for (path, key_kind) in leaves(keys, "").into_iter().filter(|(path, _)| is_sampled(&table, path)) {
            if let Some(fault) = fault_of(&scene, &before, &path, key_kind) {
                faults.push(format!("[[{kind}]] {table}: {fault}\n"));
            }
        }
        faults
    });
    let faults = String::from_par_iter(faults);
    assert!(faults.is_empty(), "{faults}");
}
