//! The generators other than `field`: what they all promise, and what defines each.

mod dla;
mod every;
mod fork;
mod keys;
mod lsystem;
mod trace;

use std::collections::BTreeMap;
use std::sync::Arc;

use fulmen_geo::{Collider, Pose, Primitive, SceneObject, Up};
use fulmen_sim::settings::{Channel, Generator, Scene, Strike, Tortuosity};
use fulmen_sim::{
    Bolt, BoltSpec, Cancel, Colliders, DischargeSpec, Domain, Error, Obstacle, Result, Seed, World, place,
};
use glam::DVec3;

/// A quick draft.
fn channel(generator: Generator) -> Channel {
    Channel { generator, steps: 96, ..Channel::default() }
}

/// The same with no tortuosity, so that the points are the generator's own.
fn bare(generator: Generator) -> Channel {
    Channel { tortuosity: Tortuosity { trunk: 0.0, branches: 0.0, ..Tortuosity::default() }, ..channel(generator) }
}

fn downward(seed: u64) -> Domain {
    Domain::between(DVec3::Z * 100.0, DVec3::ZERO, Seed(seed))
}

fn ball(center: DVec3, radius: f64) -> Pose {
    Pose { primitive: Some(Primitive::Sphere { center, radius }), ..Pose::default() }
}

fn obstacle(pose: Pose) -> Obstacle {
    Obstacle::new("thing", Arc::new(Collider::new(Arc::new(pose))))
}

fn among(obstacle: Obstacle, seed: u64) -> Domain {
    Domain { colliders: Colliders { obstacles: vec![obstacle].into(), ..Colliders::default() }, ..downward(seed) }
}

fn grow(channel: &Channel, domain: &Domain) -> Result<Bolt> {
    fulmen_sim::grow(&BoltSpec::new(channel, Up::Z)?, domain)
}

/// The bolt of a strike, in a set with one object, called `thing`.
fn strike_by(strike: &Strike, thing: Pose, seed: u64) -> Result<Bolt> {
    let objects = BTreeMap::from([("thing".to_owned(), Box::new(Arc::new(thing)) as Box<dyn SceneObject>)]);
    let world = World::new(&Scene::default(), objects, Cancel::default());
    let spec =
        DischargeSpec::new([strike.from.as_ref(), strike.to.as_ref()], &strike.steering, &strike.channel, Up::Z)?;
    fulmen_sim::grow(&spec.bolt, &place(&world, &spec, 1.0, Seed(seed), None)?)
}

fn points(bolt: &Bolt) -> impl Iterator<Item = DVec3> {
    (0..bolt.points.len()).map(|point| bolt.world(point))
}

fn trunk(bolt: &Bolt) -> Vec<DVec3> {
    bolt.trunk().expect("a trunk").span.clone().map(|point| bolt.world(point)).collect()
}

fn segments(bolt: &Bolt) -> impl Iterator<Item = [DVec3; 2]> {
    bolt.branches.iter().flat_map(|it| it.span.start..it.span.end - 1).map(|at| [bolt.world(at), bolt.world(at + 1)])
}

/// The key that was blamed, and why.
fn refusal(result: Result<Bolt>) -> (String, String) {
    match result {
        Err(Error::Setting { key, cause, .. }) => (key.to_string(), cause),
        other => panic!("not refused: {:?}", other.map(|bolt| bolt.points.len())),
    }
}

/// Finite, joined up, and named apart.
fn assert_sound(bolt: &Bolt) {
    assert!(bolt.points.iter().all(|at| at.is_finite()));
    assert!(bolt.arrival.iter().chain(&bolt.energy).all(|value| (0.0..=1.0).contains(value)));
    for (index, branch) in bolt.branches.iter().enumerate() {
        assert!(branch.span.len() >= 2);
        assert!(bolt.arrival[branch.span.clone()].is_sorted());
        if let Some(fork) = branch.fork {
            assert!(fork.branch < index);
            assert!(bolt.branches[fork.branch].span.contains(&fork.point));
            assert_eq!(bolt.points[fork.point], bolt.points[branch.span.start]);
        }
    }
    let ids: std::collections::HashSet<_> = bolt.branches.iter().map(|branch| branch.id).collect();
    assert_eq!(ids.len(), bolt.branches.len());
}

fn assert_arrives(bolt: &Bolt, domain: &Domain) {
    assert_sound(bolt);
    let (span, held) = (&bolt.trunk().expect("a trunk").span, |at: DVec3| (at - bolt.origin).as_vec3());
    assert_eq!(bolt.points[span.start], held(domain.source()));
    assert_eq!(bolt.points[span.end - 1], held(domain.target()));
    assert_eq!((bolt.arrival[span.start], bolt.arrival[span.end - 1]), (0.0, 1.0));
    assert_eq!(bolt.contacts[0].position, domain.target());
}
