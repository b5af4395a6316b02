//! Checks the settings of an `[[arc]]`, and resolves them into the effect.

use super::effect::{ArcSpec, SustainedArc, are_ends_touching};
use super::schedule::{ArcSchedule, IntegratedRate};
use crate::deform::Drift;
use crate::domain::Domain;
use crate::effect::info::{AutomaticValues, EffectInfo, EffectKind, ObjectRoles};
use crate::effect::interface::{Effect, EffectSettings, opening_frame};
use crate::effect::words::{check_start_and_end, ends_in_words};
use crate::error::{Error, Result, ensure};
use crate::light::ForkPool;
use crate::limits::check_bolts;
use crate::placement::place;
use crate::settings::{ArcEffect, Identity, Keyed};
use crate::spec::{DischargeSpec, EffectOptions, PointVelocities};
use crate::timing::Clock;
use crate::world::World;

/// How many times a second an arc gets a new path, if its ends slide and its `redraw` setting is 0. A sliding end is
/// followed frame by frame from when its path grew, so keeping one path for long would make late frames slow.
const SLIDING_REDRAW: f64 = 0.25;

impl EffectSettings for ArcEffect {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn keyframe_offset(&self, _: f64) -> f64 {
        f64::from(-self.shift)
    }

    fn fill_shot_defaults(&mut self, world: &World, _: i32, _: i32) -> Result<()> {
        let spec = bolt_spec(self, world)?;
        if self.pose_frame.is_none() {
            // The arc is burning on the frame before each frame in `restrikes` and `end`. So those frames help to guess
            // where the shot opens, as the frames of the objects' animation do.
            let named = self.restrikes.iter().chain(&self.end).map(|&frame| [f64::from(frame) - 1.0; 2]);
            let opening =
                self.start.unwrap_or_else(|| opening_frame(world.span_of_bolt(&spec).into_iter().chain(named)));
            self.pose_frame = Some(world.first_frame_with(&spec.end_objects(), opening));
        }
        Ok(())
    }

    fn resolve(&self, world: &World) -> Result<Box<dyn Effect>> {
        let arc = self.shifted();
        let bolt = bolt_spec(&arc, world)?;
        check_timing(self)?;
        check_bolts("count", arc.count.into(), arc.channel.steps)?;

        let seed = world.seed(&arc.identity);
        let pose_frame = self.pose_frame.or(self.start).unwrap_or(1);
        if bolt.locations().any(|end| world.moves(end)) && are_ends_touching(&bolt, world, pose_frame)? {
            let cause = format!("the ends touch on frame {pose_frame}; name one where they are apart");
            return Err(Error::key("pose_frame", cause));
        }
        let first_domain = place(world, &bolt, pose_frame.into(), seed.at(0), (arc.count > 1).then_some(0))?;

        let slides = arc.slide.highest() > 0.0 && has_sliding_end(&first_domain, world, pose_frame);
        let redraw = arc.redraw.map(|rate| if slides && rate == 0.0 { SLIDING_REDRAW } else { rate });
        let is_redrawn = redraw.highest() > 0.0;
        if arc.loop_frames.is_some() && !is_redrawn {
            let cause = "never comes down, so it cannot `loop`; set `redraw` for the arc to snap";
            ensure(arc.rise.highest() == 0.0, "rise", cause)?;
        }
        if is_redrawn || !arc.restrikes.is_empty() || arc.count > 1 {
            bolt.bolt.refuse_removals()?;
        }

        let mut restrikes = arc.restrikes.clone();
        restrikes.sort_unstable();
        restrikes.dedup();
        let schedule = ArcSchedule {
            count: arc.count,
            start: arc.start,
            end: arc.end,
            attack: arc.attack,
            fade: arc.fade,
            restrikes,
            redraw: IntegratedRate::new(redraw, world.fps),
            writhe_speed: IntegratedRate::new(arc.writhe_speed.clone(), world.fps),
            loop_frames: arc.loop_frames,
            pose_frame,
            shift: arc.shift,
            seed,
            fps: world.fps,
        };

        let roles = ObjectRoles::of_bolt([&arc.from, &arc.to], &arc.steering, &arc.channel);
        let automatic = AutomaticValues::of_channel(&arc.channel, first_domain.struck().is_some());
        let info = EffectInfo {
            pose_frame: Some(pose_frame),
            follows_set: world.moves_any_object_of(&bolt),
            redraw_frames: schedule.restrikes.clone(),
            loop_frames: arc.loop_frames,
            automatic: automatic.integer("pose_frame", pose_frame).0,
            ..EffectInfo::new(EffectKind::Arc, &arc.identity, roles, world)
        };

        let lit_forks = arc.forks.map(f64::from);
        let spec = ArcSpec {
            bolt,
            origin: first_domain.origin,
            drift: Drift {
                trail: arc.trail,
                rise: (arc.rise.highest() > 0.0).then(|| Clock::new(&arc.rise, world.fps)),
                slide: slides.then(|| Clock::new(&arc.slide, world.fps)),
                start_frame: 0.0,
            },
            fork_pool: ForkPool { slots: lit_forks.highest() as usize, length: arc.fork_length, flicker: arc.flicker },
            lit_forks,
            ends_in_words: ends_in_words(&arc.from, &arc.to),
            writhe: arc.writhe,
            breathe: arc.breathe,
            breathe_period: arc.breathe_period,
            rivalry: arc.rivalry,
        };
        Ok(Box::new(SustainedArc::new(info, spec, schedule)))
    }
}

fn bolt_spec(arc: &ArcEffect, world: &World) -> Result<DischargeSpec> {
    let spec = DischargeSpec::new([arc.from.as_ref(), arc.to.as_ref()], &arc.steering, &arc.channel, world.up)?;
    Ok(spec.with_options(EffectOptions {
        velocities: PointVelocities::of_ends_if(arc.motion_blur),
        ..EffectOptions::default()
    }))
}

/// Refuses frames that are out of order, and what a loop could not repeat.
fn check_timing(arc: &ArcEffect) -> Result<()> {
    check_start_and_end(arc.start, arc.end)?;
    if let Some(start) = arc.start
        && let Some(&earliest) = arc.restrikes.iter().min()
    {
        ensure(earliest > start, "restrikes", format!("{earliest} is not after the start, {start}"))?;
    }
    if arc.loop_frames.is_some() {
        ensure(arc.restrikes.is_empty(), "restrikes", "cannot repeat in a `loop`; use `redraw`")?;
        let rates =
            [("redraw", &arc.redraw), ("writhe_speed", &arc.writhe_speed), ("rise", &arc.rise), ("slide", &arc.slide)];
        for (setting, rate) in rates {
            ensure(matches!(rate, Keyed::Held(_)), setting, "cannot be keyed in a `loop`, which must repeat")?;
        }
    }
    Ok(())
}

/// Whether either end lies on a surface or a curve. An end on a point, a locator or a fog has nothing to slide along.
fn has_sliding_end(domain: &Domain, world: &World, frame: i32) -> bool {
    [&domain.ends.source, &domain.ends.target].into_iter().any(|end| {
        let has_no_locators =
            |name: &String| world.indexed(name, frame.into()).is_ok_and(|it| it.pose().locators.is_empty());
        end.normal.is_some() || end.object.as_ref().is_some_and(has_no_locators)
    })
}
