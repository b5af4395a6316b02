use fulmen_geo::line;
use fulmen_sim::Bolt;
use fulmen_sim::settings::Channel;
use glam::{DQuat, DVec3, dvec3};

use super::set::{FROM, TO, Trial, ball, distance_to, points};

fn trials(steps: u32) -> [Trial; 3] {
    let blocked = Trial::plain(steps).avoiding(ball(dvec3(5.0, 0.0, 50.0), 18.0));
    [Trial::plain(steps), Trial::plain(steps).to("ground"), blocked]
}

fn ids(bolt: &Bolt) -> Vec<u32> {
    bolt.branches.iter().map(|branch| branch.id).collect()
}

#[test]
fn no_note_moves_the_trunk_or_renames_a_branch() {
    // A branch that reaches the ground ends at its last point above it, and more kinks move that point.
    let is_cut_by_ground = |tip: DVec3| tip.z < 1.0;
    for trial in trials(192) {
        let approved = trial.grow(7);
        let lost = approved.branches[2].id;
        let notes: [&dyn Fn(&mut Channel); 5] = [
            &|it| it.branches = 0.5.into(),
            &|it| it.branches = 0.0.into(),
            &|it| it.remove = vec![lost],
            &|it| it.width = Some(2.0.into()),
            &|it| it.tortuosity.branches = 4.0,
        ];
        for note in notes {
            let revised = trial.clone().set(note).grow(7);
            let trunk = |bolt: &Bolt| (points(bolt, 0), bolt.arrival[bolt.branches[0].span.clone()].to_vec());
            assert_eq!(trunk(&revised), trunk(&approved));
            for (branch, id) in ids(&revised).into_iter().enumerate() {
                let same = ids(&approved).iter().position(|&old| old == id).expect("no new id");
                let tips = [points(&revised, branch), points(&approved, same)].map(|line| line[line.len() - 1]);
                assert!(tips[0] == tips[1] || tips.into_iter().any(is_cut_by_ground), "{tips:?}");
            }
        }
    }
}

#[test]
fn no_branch_control_moves_the_trunk() {
    let changed = Trial::plain(128).set(|it| {
        let growth = &mut it.growth;
        (growth.branch_amount, growth.branch_length, growth.branch_angle, growth.branch_bias) = (2.0, 0.5, 0.3, 0.7);
    });
    assert_eq!(points(&changed.grow(3), 0), points(&Trial::plain(128).grow(3), 0));
}

#[test]
fn thinning_keeps_that_share_and_each_step_keeps_a_part_of_the_last() {
    let kept =
        [1.0, 0.75, 0.5, 0.25, 0.0].map(|share| ids(&Trial::plain(256).set(|it| it.branches = share.into()).grow(2)));
    assert!(kept.windows(2).all(|pair| pair[1].iter().all(|id| pair[0].contains(id))));
    assert_eq!((kept[2].len() - 1, kept[4].len()), (kept[0].len() / 2, 1));
}

#[test]
fn removing_a_branch_takes_what_grows_from_it() {
    let whole = Trial::plain(256).grow(2);
    let child = whole.branches.iter().find(|branch| branch.depth == 2).unwrap();
    let limb = whole.branches[child.fork.unwrap().branch].id;
    let left = ids(&Trial::plain(256).set(|it| it.remove = vec![limb]).grow(2));
    assert!(!left.contains(&limb));
    assert!(!left.contains(&child.id));
    assert!(left.len() > 1);
}

#[test]
fn an_id_from_a_draft_or_another_seed_is_an_error() {
    let stale = [Trial::plain(128).grow(2), Trial::plain(256).grow(3)].map(|bolt| ids(&bolt)[1..].to_vec()).concat();
    assert!(ids(&Trial::plain(256).grow(2)).iter().all(|id| !stale.contains(id)));
    let error = Trial::plain(256).set(|it| it.remove = vec![stale[0]]).try_grow(2).unwrap_err().to_string();
    assert!(error.starts_with(&format!("remove: this bolt has no branch {}", stale[0])), "{error}");
}

#[test]
fn a_draft_has_the_trunk_of_the_final() {
    for (draft, full) in trials(128).into_iter().zip(trials(512)) {
        for seed in 1..=8 {
            let [draft, full] =
                [&draft, &full].map(|it| points(&it.clone().set(|it| it.branches = 0.0.into()).grow(seed), 0));
            let moved = full.iter().map(|&at| distance_to(&draft, at)).fold(0.0, f64::max);
            assert!(moved < 0.005 * FROM.distance(TO), "seed {seed}: {moved}");
        }
    }
}

#[test]
fn moving_an_end_moves_the_same_tree_smoothly() {
    // Right round, through straight down, level and straight up.
    let end = |step: u32| {
        FROM + DQuat::from_rotation_y(f64::from(step) * std::f64::consts::TAU / 120.0) * dvec3(0.0, 0.0, -100.0)
    };
    let bolts: Vec<_> = (0..=120).map(|step| Trial::new(FROM, end(step), 64).grow(5)).collect();
    // A branch may come and go only where it is cut off: at the ground, or level with the source.
    let may_be_cut = |bolt: &Bolt, root: DVec3| {
        let axis = (points(bolt, 0).last().unwrap() - FROM).normalize();
        let is_level_with_source = (root - FROM).dot(axis) < 6.0 || (axis.z < -0.2 && FROM.z - root.z < 6.0);
        root.z < 6.0 || is_level_with_source
    };
    for pair in bolts.windows(2) {
        for [bolt, other] in [[&pair[0], &pair[1]], [&pair[1], &pair[0]]] {
            for (branch, id) in ids(bolt).into_iter().enumerate() {
                let line = points(bolt, branch);
                match ids(other).iter().position(|&other_id| other_id == id) {
                    // A step of 3 degrees swings the far end by 5.2. On this sweep the roll turns at most 3 times as
                    // fast.
                    Some(same) => assert!(line.iter().zip(points(other, same)).all(|(a, b)| a.distance(b) < 15.0)),
                    None => assert!(branch > 0 && may_be_cut(bolt, line[0]), "{}", line[0]),
                }
            }
        }
    }
}

#[test]
fn roll_turns_the_same_tree_about_its_axis() {
    // Below height 0 there is no ground to cut the branches that the roll turns downwards.
    let [from, to] = [FROM, TO].map(|end| end - 200.0 * DVec3::Z);
    let mut rolled = Trial::new(from, to, 128);
    let plain = rolled.grow(4);
    rolled.steering.roll = 90.0;
    let (rolled, turn) = (rolled.grow(4), DQuat::from_axis_angle((TO - FROM).normalize(), std::f64::consts::FRAC_PI_2));
    assert_eq!(ids(&plain), ids(&rolled));
    assert!(
        (0..plain.points.len())
            .all(|point| (turn * (plain.world(point) - from)).distance(rolled.world(point) - from) < 1e-3)
    );
}

#[test]
fn resampling_evens_the_segments_and_keeps_ends_and_forks() {
    let grown = Trial::plain(128).grow(1);
    let even = Trial::plain(128).set(|it| it.resample.spacing = Some(0.002)).grow(1);
    for (branch, (old, new)) in grown.branches.iter().zip(&even.branches).enumerate() {
        assert_eq!(grown.points[old.span.start], even.points[new.span.start]);
        assert_eq!(grown.points[old.span.end - 1], even.points[new.span.end - 1]);
        assert!(points(&even, branch).windows(2).all(|pair| pair[0].distance(pair[1]) < 0.003 * 101.0));
    }
    assert!(line::length(&points(&even, 0)) > 0.95 * line::length(&points(&grown, 0)), "the kinks stay");
}
