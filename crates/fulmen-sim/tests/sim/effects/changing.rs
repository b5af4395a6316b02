//! An end stays on its object while the object's parts are hidden, added, removed and reordered.

use fulmen_geo::{MarkElement, MarkId, Omission, line};
use fulmen_sim::Seed;
use glam::{DAffine3, dvec3};

use super::*;

const PARTS: u64 = 5;
const FRAMES: RangeInclusive<i32> = 1..=14;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Locators,
    Particles,
    ParticlesWithoutIds,
    Curves,
    CurvesOfOnePart,
    Meshes,
}

/// An object of five parts in a row, each moving at its own speed. Which are there, and their order, change at random.
#[derive(Clone, Copy)]
struct Changing {
    kind: Kind,
    seed: Seed,
    /// Whether no part ever goes, so that only the order changes.
    keeps_parts: bool,
}

impl Changing {
    fn centre(self, part: u64, frame: f64) -> DVec3 {
        let velocity = dvec3(0.03, 0.0, 0.02) + 0.008 * self.seed.at(part).in_cube().as_dvec3();
        dvec3(3.0, part as f64 - 2.0, 4.0) + velocity * frame
    }

    /// The parts that are there on a frame, in that frame's order. All are there on frame 1, and one always is.
    fn parts(self, frame: f64) -> Vec<u64> {
        let whole = frame.floor().max(1.0) as u64;
        let stretch = self.seed.of("hidden").at((whole + 1) / 3);
        let is_there = |part: &u64| whole == 1 || self.keeps_parts || *part == 4 || stretch.at(*part).fraction() < 0.6;
        let mut parts: Vec<_> = (0..PARTS).filter(is_there).collect();
        parts.sort_by_key(|&part| self.seed.of("order").at(whole).at(part).0);
        parts
    }

    fn pose(self, frame: f64) -> Pose {
        let mut pose = Pose::default();
        for part in self.parts(frame) {
            let centre = self.centre(part, frame);
            let curve = vec![centre - 0.2 * DVec3::Z, centre, centre + dvec3(0.1, 0.0, 0.2)];
            match self.kind {
                Kind::Locators => pose.locator_ids.push(MarkId { part, element: MarkElement::Id(0) }),
                Kind::Particles => pose.locator_ids.push(MarkId { part: 9, element: MarkElement::Id(part) }),
                Kind::Curves => pose.line_ids.push(MarkId { part, element: MarkElement::Index(0) }),
                Kind::ParticlesWithoutIds | Kind::CurvesOfOnePart | Kind::Meshes => {}
            }
            match self.kind {
                Kind::Locators | Kind::Particles | Kind::ParticlesWithoutIds => pose.locators.push(centre),
                Kind::Curves | Kind::CurvesOfOnePart => pose.lines.push(curve),
                Kind::Meshes => {
                    let ball =
                        MeshPart::new(part, blob_shape(|at| at * 0.2).into(), DAffine3::from_translation(centre));
                    pose.mesh = pose.mesh.joined(&vec![ball].into());
                }
            }
        }
        pose
    }

    fn distance(self, at: DVec3, frame: f64) -> f64 {
        let pose = Arc::new(self.pose(frame));
        let to_marks = pose.marks().into_iter().map(|mark| line::nearest(mark.points, at).0.distance(at));
        to_marks.fold(Collider::new(pose.clone()).distance(at, 9.0), f64::min)
    }

    fn nearest_part(self, at: DVec3, frame: f64) -> u64 {
        let distance = |part: &u64| self.centre(*part, frame).distance(at);
        (0..PARTS).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap()
    }

    fn shot(self, effect: &str) -> Simulation {
        try_shot(&format!("{effect}\nsteps = 16"), vec![("it", moving(move |frame| self.pose(frame)))]).unwrap()
    }
}

const KINDS: [Kind; 6] =
    [Kind::Locators, Kind::Particles, Kind::ParticlesWithoutIds, Kind::Curves, Kind::CurvesOfOnePart, Kind::Meshes];

/// Effects whose trunks end on `it`, and stay lit.
const EFFECTS: [&str; 5] = [
    "[[arc]]\nfrom = [0, 0, 4]\nto = 'it'\ncount = 3",
    "[[arc]]\nfrom = [0, -1, 4]\nto = 'it'\nredraw = 5",
    "[[arc]]\nfrom = [0, 1, 4]\nto = 'it'\nslide = 0.2",
    "[[strike]]\nfrom = [0, -1, 6]\nto = 'it'\nframe = 1\nrestrikes = []\ntiming.continuing = 2",
    "[[chain]]\ntargets = [[0, 0, 4], 'it']\nframe = 1\nhold = 2",
];

fn trunk_ends(curves: &Curves) -> Vec<DVec3> {
    let trunks = curves.spans().zip(&curves.branch_depth).filter(|(_, depth)| **depth == 0);
    trunks.map(|(span, _)| curves.world(span.end - 1)).collect()
}

#[test]
fn on_every_frame_each_end_is_on_a_part_that_is_there_and_a_frame_alone_is_the_same() {
    for (kind, effect, seed) in cases(3) {
        let object = Changing { kind, seed, keeps_parts: false };
        let shot = object.shot(effect);
        for frame in FRAMES {
            let ends = trunk_ends(&curves(&shot, frame));
            assert!(!ends.is_empty(), "{kind:?}, {effect}, frame {frame}: dark");
            for end in ends {
                assert!(object.distance(end, frame.into()) < 1e-4, "{kind:?}, {effect}, frame {frame}: {end}");
            }
        }
        assert_eq!(curves(&object.shot(effect), 11), curves(&shot, 11), "{kind:?}, {effect}");
    }
}

#[test]
fn an_end_keeps_to_its_own_part_whenever_that_is_there() {
    let is_held = |(_, effect, _): &(Kind, &str, Seed)| !effect.contains("redraw") && !effect.contains("slide");
    for (kind, effect, seed) in cases(3).filter(is_held) {
        // A part with no id cannot be known again once it has been away.
        let keeps_parts = matches!(kind, Kind::ParticlesWithoutIds | Kind::CurvesOfOnePart);
        let object = Changing { kind, seed, keeps_parts };
        let shot = object.shot(effect);
        let parts_on = |frame: i32| {
            Vec::from_iter(
                trunk_ends(&curves(&shot, frame)).into_iter().map(|end| object.nearest_part(end, frame.into())),
            )
        };
        let own_parts = parts_on(1);
        for frame in FRAMES {
            for (own, now) in own_parts.iter().zip(parts_on(frame)) {
                if object.parts(frame.into()).contains(own) {
                    assert_eq!(now, *own, "{kind:?}, {effect}, frame {frame}");
                }
            }
        }
    }
}

#[test]
fn a_handover_is_not_blurred_as_motion() {
    for seed in 0..4 {
        let shot = Changing { kind: Kind::Particles, seed: Seed(seed), keeps_parts: false }.shot(EFFECTS[0]);
        for frame in FRAMES {
            // No part moves faster than 1.2 units a second.
            assert!(curves(&shot, frame).velocities.iter().all(|velocity| velocity.length() < 1.2), "frame {frame}");
        }
    }
}

fn cases(seeds: u64) -> impl Iterator<Item = (Kind, &'static str, Seed)> {
    let pairs = KINDS.into_iter().flat_map(|kind| EFFECTS.map(|effect| (kind, effect)));
    pairs
        .zip(0..)
        .flat_map(move |((kind, effect), case)| (0..seeds).map(move |seed| (kind, effect, Seed(case).at(seed))))
}

#[test]
fn a_crawl_and_an_outline_lie_on_the_parts_that_are_there() {
    let crawl = "[[crawl]]\non = 'it'\nlength = 0.2\nstand_off = 0.005\nlift = 0\nwrithe = 0\ndensity = 4";
    let outline = "[[arc]]\ngenerator = 'trace'\ntrace.curves = 'it'\nforks = 0\nwrithe = 0";
    let cases =
        [(crawl, Kind::Meshes), (crawl, Kind::Curves), (outline, Kind::Curves), (outline, Kind::CurvesOfOnePart)];
    for (effect, kind) in cases {
        let object = Changing { kind, seed: Seed(7), keeps_parts: false };
        let shot = object.shot(effect);
        for frame in FRAMES {
            let curves = curves(&shot, frame);
            let farthest =
                (0..curves.points.len()).step_by(7).map(|point| object.distance(curves.world(point), frame.into()));
            assert!(farthest.fold(0.0, f64::max) < 0.03, "{kind:?}, {effect}, frame {frame}");
            if effect == outline {
                assert_eq!(curves.counts.len(), object.parts(frame.into()).len(), "{kind:?}, frame {frame}");
            }
        }
    }
}

#[test]
fn a_guide_is_followed_while_a_longer_curve_comes_and_goes() {
    let guide = |frame: f64| {
        let own = vec![dvec3(0.0, 0.1 * frame, 4.0), dvec3(1.0, 0.1 * frame, 5.0), dvec3(2.0, 0.1 * frame, 4.0)];
        let mut pose = Pose {
            lines: vec![own],
            line_ids: vec![MarkId { part: 1, element: MarkElement::Index(0) }],
            ..Pose::default()
        };
        if frame > 4.5 {
            pose.lines.insert(0, vec![DVec3::splat(20.0), DVec3::splat(40.0)]);
            pose.line_ids.insert(0, MarkId { part: 2, element: MarkElement::Index(0) });
        }
        pose
    };
    let shot = try_shot("[[arc]]\nguide = 'it'\nsteps = 16", vec![("it", moving(guide))]).unwrap();
    assert!(trunk_ends(&curves(&shot, 9))[0].distance(dvec3(2.0, 0.9, 4.0)) < 1e-4);
}

/// A ball that is hidden before a frame, in a set whose animation is on frames 990 to 1020.
struct Appearing(f64);

impl SceneObject for Appearing {
    fn is_animated(&self) -> bool {
        true
    }

    fn span(&self) -> Option<[f64; 2]> {
        Some([990.0 / 24.0, 1020.0 / 24.0])
    }

    fn pose(&self, seconds: f64) -> std::result::Result<Arc<Pose>, fulmen_geo::PoseError> {
        let hidden = Pose { omitted: Some(Omission::Hidden("ball".into())), ..Pose::default() };
        Ok(Arc::new(if seconds * 24.0 < self.0 - 1e-6 { hidden } else { blob(|at| at * 0.3 + dvec3(2.0, 0.0, 4.0)) }))
    }
}

#[test]
fn an_object_that_is_hidden_before_the_shot_fails_no_effect() {
    let effects = [
        "[[arc]]\nfrom = [0, 0, 4]\nto = 'it'\nsteps = 16",
        "[[arc]]\nfrom = [0, 0, 4]\nto = 'it'\nredraw = 4\nsteps = 16",
        "[[arc]]\nfrom = [0, 0, 4]\nto = 'it'\nstart = 995\nsteps = 16",
        "[[crawl]]\non = 'it'\nsteps = 16",
        "[[crawl]]\non = 'ball'\nfrom = 'it'\nsteps = 16",
        "[[cloud]]\ncenter = 'it'\nrate = 100",
    ];
    for effect in effects {
        let set: Set = vec![("it", Box::new(Appearing(1007.0))), ("ball", ball([2.0, 0.0, 3.0], 0.6))];
        let shot = try_shot(&format!("frames = '1007-1014'\n{effect}"), set).unwrap();
        let is_lit = |frame| {
            let layer = layer(&shot, frame);
            !layer.curves.is_empty() || !layer.lights.is_empty()
        };
        assert!(!(1003..1007).any(is_lit), "{effect}");
        assert!((1007..=1014).any(is_lit), "{effect}");
        assert!(!events(&shot, 1007..=1014).is_empty(), "{effect}");
        if effect.contains("arc") {
            assert!((1007..=1014).all(is_lit), "{effect}");
        }
    }
}

#[test]
fn a_still_poses_its_set_where_all_its_lightning_is() {
    let body = |frame: f64| blob(move |at| at * 0.5 + dvec3(3.0, 0.1 * frame, 4.0));
    let effects = [
        "[[strike]]\nfrom = [0, 0, 9]\nto = 'it'\nsteps = 16",
        "[[arc]]\nfrom = [0, 0, 4]\nto = 'it'\nsteps = 16",
        "[[chain]]\ntargets = [[0, 0, 4], 'it']\nsteps = 16",
        "[[crawl]]\non = 'it'\nsteps = 16",
    ];
    for posed in 0..effects.len() {
        let table =
            |index: usize| format!("{}\n{}", effects[index], if index == posed { "pose_frame = 40\n" } else { "" });
        let shot = try_shot(&String::from_iter((0..effects.len()).map(table)), vec![("it", moving(body))]).unwrap();
        assert_eq!(shot.set_frame(Moment::Still), 40.0);
        let surface = Collider::new(Arc::new(body(40.0)));
        for layer in shot.frame(Moment::Still).unwrap().layers {
            assert!(surface.distance(trunk_ends(&layer.curves)[0], 9.0) < 0.05, "effect {posed} is posed");
        }
        for event in shot.events(Moment::Still..=Moment::Still).unwrap() {
            assert!(event.kind == fulmen_geo::EventKind::Hit || surface.distance(event.position, 9.0) < 0.05);
        }
    }
}

#[test]
fn an_end_in_a_fog_stays_inside_it_as_it_drifts_away() {
    let centre = |frame: f64| dvec3(0.5 * frame, 0.0, 10.0);
    let cloud = move |frame: f64| {
        // A lattice of three nodes a side, of which only the middle one is dense.
        let values = (0..27).map(|node| if node == 13 { [1.0; 2] } else { [0.0; 2] }).collect();
        let to_world = DAffine3::from_translation(centre(frame) - 2.0) * DAffine3::from_scale(DVec3::splat(2.0));
        Pose { fog: Some(fulmen_geo::Fog::new([3; 3].into(), values, to_world)), ..blob(|at| at + centre(frame)) }
    };
    for effect in ["[[arc]]", "[[strike]]\nframe = 1\nrestrikes = []\ntiming.continuing = 2"] {
        let shot = try_shot(&format!("{effect}\nfrom = 'it'\nto = [0, 0, 0]\nsteps = 16"), vec![("it", moving(cloud))])
            .unwrap();
        for frame in FRAMES {
            let source = trunk(&curves(&shot, frame))[0];
            assert!(cloud(frame.into()).fog.unwrap().contains(source), "{effect}, frame {frame}: {source}");
        }
    }
}
