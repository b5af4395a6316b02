use fulmen_sim::Bolt;

use glam::dvec3;

use super::set::{TO, Trial, ball, can, mean, points};

/// How far along the trunk the two fronts meet.
fn junction(bolt: &Bolt) -> f64 {
    let trunk = &bolt.arrival[bolt.branches[0].span.clone()];
    trunk.iter().position(|&arrival| arrival == 1.0).unwrap() as f64 / (trunk.len() - 1) as f64
}

#[test]
fn leaders_rise_from_the_ground_and_one_connects() {
    for seed in 1..=10 {
        let bolt = Trial::plain(256).to("ground").grow(seed);
        let streamers: Vec<_> =
            (1..bolt.branches.len()).filter(|&branch| bolt.branches[branch].fork.is_none()).collect();
        assert_eq!(streamers.len(), 3);
        for line in streamers.into_iter().map(|branch| points(&bolt, branch)) {
            assert!(line[0].z == 0.0, "seed {seed}");
            assert!((1.0..10.0).contains(&line[line.len() - 1].z), "seed {seed}");
        }
        assert!((0.9..0.99).contains(&junction(&bolt)));
        assert!(bolt.points.iter().all(|at| at.z >= 0.0));
    }
}

#[test]
fn two_way_fronts_meet_near_the_middle_and_branch_towards_each_other() {
    for seed in 1..=5 {
        let bolt = Trial::plain(256).set(|it| it.growth.two_way = true).grow(seed);
        let meeting = junction(&bolt);
        assert!((0.4..0.6).contains(&meeting));
        let climb = |is_lower: bool| {
            let on_side = |point: usize| (point as f64 > meeting * bolt.branches[0].span.len() as f64) == is_lower;
            let limbs =
                bolt.branches.iter().filter(|it| it.fork.is_some_and(|fork| fork.branch == 0 && on_side(fork.point)));
            mean(limbs.map(|limb| bolt.world(limb.span.end - 1).z - bolt.world(limb.span.start).z))
        };
        assert!(climb(false) < 0.0, "seed {seed}");
        assert!(climb(true) > 0.0, "seed {seed}");
    }
}

#[test]
fn splits_arrive_with_like_strength_and_leave_the_trunk_alone() {
    for seed in 1..=10 {
        for (trial, is_ground) in [(Trial::plain(128), false), (Trial::plain(128).to("ground"), true)] {
            let bolt = trial.clone().set(|it| it.growth.splits = Some(2)).grow(seed);
            let mains: Vec<_> = (0..bolt.branches.len()).filter(|&branch| bolt.branches[branch].is_main).collect();
            assert_eq!((mains.len(), bolt.contacts.len()), (3, 3));
            assert_eq!(points(&bolt, 0), points(&trial.grow(seed), 0));
            for &split in &mains[1..] {
                let end = *points(&bolt, split).last().unwrap();
                if is_ground {
                    assert_eq!(end.z, 0.0);
                    assert_ne!(end, *points(&bolt, 0).last().unwrap());
                } else {
                    assert_eq!(end, TO);
                }
                assert!(bolt.energy[bolt.branches[split].span.end - 1] > 0.7);
            }
        }
    }
}

#[test]
fn streamers_and_splits_stand_on_the_objects_named_and_the_trunk_stays() {
    let set = Trial::plain(128).to("ground").with("tree", can(dvec3(45.0, 0.0, 0.0), 2.0, 12.0));
    let set = set.with("barn", ball(dvec3(-45.0, 10.0, 0.0), 8.0));
    let named = set.clone().set(|it| {
        (it.growth.streamers_on, it.growth.streamer_length) = (vec!["tree".into(), "barn".into()], Some(20.0));
        it.growth.splits_on = vec!["barn".into()];
    });
    for seed in 1..=6 {
        let bolt = named.grow(seed);
        assert_eq!(points(&bolt, 0), points(&set.try_grow(seed).unwrap(), 0));
        assert_eq!(bolt.contacts[1].object.as_deref(), Some("barn"));
        let roots = (1..bolt.branches.len()).filter(|&branch| bolt.branches[branch].fork.is_none());
        let mut streamers: Vec<_> = roots.map(|branch| points(&bolt, branch)).collect();
        streamers.sort_by(|a, b| b[0].x.total_cmp(&a[0].x));
        assert!(streamers.len() == 2, "seed {seed}");
        assert!(streamers[0][0].z > 9.0, "seed {seed}");
        assert!((streamers[1][0].distance(dvec3(-45.0, 10.0, 0.0)) - 8.0).abs() < 1e-3);
        assert!(
            streamers.iter().all(|line| (10.0..28.0).contains(&line[0].distance(line[line.len() - 1]))),
            "seed {seed}"
        );
    }
    let error = set.set(|it| it.growth.splits_on = vec!["shed".into()]).try_grow(1).unwrap_err().to_string();
    assert!(error.starts_with("growth.splits_on: there is no object `shed`"), "{error}");
}

#[test]
fn channels_below_a_split_still_branch() {
    let low = |splits| {
        let trial = Trial::plain(256).to("ground").set(|it| it.growth.splits = Some(splits));
        (1..=8).flat_map(|seed| super::set::branch_points(&trial.grow(seed))).filter(|at| at.z < 30.0).count()
    };
    let (split, single) = (low(1), low(0));
    assert!(4 * split > 3 * single, "{split} against {single}");
}
