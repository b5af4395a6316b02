//! When and where the flashes of a storm happen.
//!
//! Their moments are a thinned Poisson process: *candidates* arrive at the rate of the strongest possible storm, and
//! each becomes a flash with a chance that gives the intensity of its moment. A flash comes down to the ground, or runs
//! along the cloud base as a *crawler*, or only lights the sky. The numbers for places and brightness were set by eye.
//!
//! A *still* is a scene with no range of frames. A *spec* is the description from which a bolt is grown.

use std::ops::Range;

use glam::DVec3;

use crate::effect::interface::EventSpan;
use crate::error::{Result, ensure};
use crate::random::{Random, Seed};
use crate::settings::{Growth, Storm, TimingMode};
use crate::spec::{DischargeSpec, Ends, WorldPlace};
use crate::timing::{Candidate, Clock, Cues, Flash, Phases, Waits, breaks_quiet};
use crate::world::World;

/// How many flashes a still shows, as a long exposure would.
const FLASHES_IN_STILL: usize = 8;
/// A still looks for its flashes among about this many candidates.
const CANDIDATES_IN_STILL: f64 = 1000.0;
/// The mean wait between flashes is `interval * (CALM_WAIT - WAIT_DROP * intensity)`.
const CALM_WAIT: f64 = 1.65;
/// With this drop, the wait is a third as long at an intensity of 1 as at 0.
const WAIT_DROP: f64 = 1.1;
/// In the `film` timing mode, a flash's first stroke and its last may each be put off to the next whole frame. So a
/// flash may last this many frames longer than its durations say.
const FILM_DELAY_FRAMES: f64 = 2.0;

/// The height of the cloud base in metres, if the scene gives neither it nor a `range`.
const DEFAULT_HEIGHT: f64 = 1500.0;
/// The default distance of the nearest flashes, in heights of the cloud base.
const NEAREST_RANGE: f64 = 0.5;
/// The default distance of the farthest flashes, in heights of the cloud base.
const FARTHEST_RANGE: f64 = 4.0;
/// How far out in the range a flash is, from 0 to 1, is `u^(NEARNESS_POWER + intensity)` for a uniform `u`. So a
/// stronger storm strikes nearer.
const NEARNESS_POWER: f64 = 0.7;
/// The lowest source of a flash, in heights of the cloud base.
const LOWEST_SOURCE: f64 = 0.9;
/// How far above that a source may be, in heights of the cloud base.
const SOURCE_HEIGHT_RANGE: f64 = 0.2;
/// A distant bolt gets fewer growth steps, but never fewer than this.
const MIN_STEPS: u32 = 96;

/// The least angle between a crawler and the line of sight, in degrees. Seen end on, a crawler would look like a knot.
const MIN_CRAWLER_ANGLE: f64 = 55.0;
/// How much greater that angle may be, in degrees.
const CRAWLER_ANGLE_RANGE: f64 = 70.0;
/// The most that a crawler sinks from end to end, in heights of the cloud base.
const MAX_CRAWLER_SAG: f64 = 0.2;
/// The least `growth.flatten` of a crawler, which presses its arms into a level sheet.
const CRAWLER_FLATNESS: f32 = 0.7;

/// The share of its light on the scene that the farthest flash loses.
const DISTANCE_DIMMING: f64 = 0.6;
/// The share of its light on the scene that a flash keeps if the cloud hides its channel.
const HIDDEN_FLASH_SHARE: f32 = 0.6;

/// One flash of a storm.
pub struct StormFlash {
    /// The number of its candidate, counted on the storm's own clock, which several shots can share.
    pub number: i64,
    pub seed: Seed,
    /// Its leader and its strokes. The strokes' frames are the shot's own.
    pub timing: Flash,
    /// The frame on which the scene's objects are posed while its bolt grows.
    pub pose_frame: f64,
    /// Where it leaves the cloud, unless the storm is `within` an object.
    pub source: DVec3,
    /// How much it brightens the scene, where a strike close by gives 1.
    pub light_on_scene: f32,
    /// How its bolt grows. `None` if it only lights the sky. Inside an object, its ends are found when it is grown.
    pub spec: Option<DischargeSpec>,
    /// Whether it stays in the cloud or under it, and does not come down.
    pub stays_up: bool,
}

/// The random draws that place one flash.
struct FlashSite {
    /// How far out in the storm's range it is, from 0 to 1.
    remoteness: f64,
    /// Its distance from the storm's centre, along the ground.
    distance: f64,
    source: DVec3,
    is_in_cloud: bool,
    is_crawler: bool,
    /// The way from its source to its far end, if it is a crawler.
    crawl: DVec3,
}

/// Draws the flashes of one storm.
pub struct Weather {
    pub settings: Storm,
    /// The shape of the nearest bolts.
    spec: DischargeSpec,
    /// The place on the ground that distances are measured from.
    pub center: DVec3,
    /// The name of the ground that bolts land on.
    pub ground: String,
    /// The distances of the nearest and the farthest flashes.
    pub range: [f64; 2],
    /// The height of the cloud base above `center`.
    pub height: f64,
    pub candidates: Waits,
    /// Turns frames of the storm's own clock into the seconds of its flashes, which may run in slow motion.
    pub clock: Clock,
    /// The storm's own clock is this many frames ahead of the shot's.
    pub clock_offset: f64,
}

/// The mean wait between flashes at an intensity, as a multiple of the `interval` setting.
fn relative_wait(intensity: f64) -> f64 {
    CALM_WAIT - WAIT_DROP * intensity
}

/// The level unit vector at a bearing, in degrees clockwise from +Y.
fn towards(bearing: f64) -> DVec3 {
    DVec3::new(libm::sin(bearing.to_radians()), libm::cos(bearing.to_radians()), 0.0)
}

impl Weather {
    pub fn new(storm: &Storm, spec: DischargeSpec, clock_offset: f64, world: &World) -> Result<Self> {
        let height = storm.height.unwrap_or_else(|| Self::default_height(storm, world));
        let range = storm.range.unwrap_or_else(|| Self::default_range(height));
        let cause = "is the nearest distance and then the farthest, which must be more than 0";
        ensure(range[0] <= range[1] && range[1] > 0.0, "range", cause)?;
        let center = storm.center.world(world.up);
        Ok(Self {
            settings: storm.clone(),
            spec,
            center,
            ground: world.ground_at(center.z),
            range,
            height,
            candidates: Waits { seed: world.seed(&storm.identity), mean: storm.interval * relative_wait(1.0) },
            clock: Clock::new(&storm.timing.speed, world.fps),
            clock_offset,
        })
    }

    /// The height of the cloud base if the scene does not give it.
    pub fn default_height(storm: &Storm, world: &World) -> f64 {
        storm.range.map_or(DEFAULT_HEIGHT / world.metres_per_unit, |[_, farthest]| farthest / FARTHEST_RANGE)
    }

    /// The range of a storm whose cloud base is at this height, if the scene does not give it.
    pub fn default_range(height: f64) -> [f64; 2] {
        [NEAREST_RANGE * height, FARTHEST_RANGE * height]
    }

    /// The flashes that may light anything from one of the shot's frames up to another.
    pub fn flashes_lighting(&self, frames: Range<f64>) -> impl Iterator<Item = StormFlash> {
        let timing = &self.settings.timing;
        let start_seconds = self.clock.seconds(frames.start - FILM_DELAY_FRAMES + self.clock_offset);
        let end_seconds = self.clock.seconds(frames.end + self.clock_offset);
        let contact_seconds = start_seconds - Flash::longest(timing)..end_seconds + Phases::new(timing).leader;
        self.candidates.within(contact_seconds).filter_map(|candidate| self.flash_in_shot(candidate))
    }

    /// The flashes that have a stroke in a span.
    pub fn flashes_in(&self, span: EventSpan) -> Box<dyn Iterator<Item = StormFlash> + '_> {
        let EventSpan::Frames { first, last } = span else {
            let start = self.clock.seconds(self.clock_offset);
            let candidates = self.candidates.within(start..start + CANDIDATES_IN_STILL * self.candidates.mean);
            return Box::new(candidates.filter_map(|candidate| self.flash(candidate)).take(FLASHES_IN_STILL));
        };
        let flashes = self.flashes_lighting(first.into()..f64::from(last) + 1.0);
        Box::new(flashes.filter(move |flash| !span.strokes(&flash.timing).is_empty()))
    }

    /// The flash that a candidate becomes in a shot.
    ///
    /// A flash is left out whole if it would show light before `start` or in a `quiet` stretch, or make contact after
    /// `end`.
    fn flash_in_shot(&self, candidate: Candidate) -> Option<StormFlash> {
        let storm = &self.settings;
        let flash = self.flash(candidate)?;
        let lit_frames = [flash.timing.lit()[0], flash.timing.over()].map(|seconds| self.clock.frame(seconds));
        let contact_frame = (flash.timing.strokes[0].frame + self.clock_offset).floor();
        let is_too_early = storm.start.is_some_and(|start| lit_frames[0] < start.into());
        let is_too_late = storm.end.is_some_and(|end| contact_frame > end.into());
        (!is_too_early && !is_too_late && !breaks_quiet(&storm.quiet, lit_frames)).then_some(flash)
    }

    /// The flash that a candidate becomes, if the storm's intensity lets it happen.
    fn flash(&self, candidate: Candidate) -> Option<StormFlash> {
        let storm = &self.settings;
        let mut contact = self.clock.frame(candidate.time);
        let intensity = storm.intensity.at(contact);
        if !candidate.survives(relative_wait(1.0) / relative_wait(intensity)) {
            return None;
        }
        let site = self.draw_site(&mut candidate.seed.of("place").stream(), intensity);
        let is_hidden = site.remoteness > storm.sky_beyond || site.is_in_cloud;
        let stays_up = is_hidden || site.is_crawler;
        let mut spec = if storm.within.is_some() {
            Some(self.spec.clone())
        } else if is_hidden {
            None
        } else {
            Some(self.spec_at(&site))
        };

        if storm.timing.mode == TimingMode::Film {
            // Late in a frame, a stroke would hardly show until the next.
            contact = contact.ceil();
        }
        // A stroke may land on new ground, by a *split* from the trunk. Adding splits changes a bolt's shape, but the
        // user does not pick the shapes in a storm, so there is no limit on them here.
        let may_split = !stays_up && self.spec.growth().is_some_and(|growth| growth.directed);
        let cues = Cues { contact, spare_paths: if may_split { usize::MAX } else { 0 }, ..Cues::default() };
        let mut timing = Flash::draw(&storm.timing, &self.clock, cues, candidate.seed.of("timing"));
        if may_split && storm.timing.mode == TimingMode::Film {
            spec = spec.map(DischargeSpec::onto_ground);
        } else if may_split {
            // Physical timing draws how many places a flash lands in, so no split is left to chance.
            let landings = Some(timing.later_landings() as u32);
            spec = spec.map(|spec| spec.with_growth(|growth| Growth { splits: growth.splits.max(landings), ..growth }));
        }
        for stroke in &mut timing.strokes {
            stroke.frame -= self.clock_offset;
        }
        let nearness = (1.0 - DISTANCE_DIMMING * site.remoteness) as f32;
        Some(StormFlash {
            number: candidate.number,
            seed: candidate.seed,
            pose_frame: timing.strokes[0].frame.floor(),
            timing,
            source: site.source,
            light_on_scene: nearness * if spec.is_some() { 1.0 } else { HIDDEN_FLASH_SHARE },
            spec,
            stays_up,
        })
    }

    fn draw_site(&self, random: &mut Random, intensity: f64) -> FlashSite {
        let storm = &self.settings;
        let mut uniform = || f64::from(random.fraction());
        let remoteness = libm::pow(uniform(), NEARNESS_POWER + intensity);
        let distance = self.range[0] + (self.range[1] - self.range[0]) * remoteness;
        let bearing = storm.bearing + storm.spread * (uniform() - 0.5);
        let rise = DVec3::Z * self.height * (LOWEST_SOURCE + SOURCE_HEIGHT_RANGE * uniform());
        let source = self.center + towards(bearing) * distance + rise;
        let is_in_cloud = uniform() < storm.in_cloud.into();
        let is_crawler = uniform() < storm.crawlers.into();

        // A crawler runs one or two heights across the view, to the left or to the right, and sags a little.
        let half_turn = if uniform() < 0.5 { 0.0 } else { 180.0 };
        let crawl_bearing = bearing + (MIN_CRAWLER_ANGLE + half_turn) + CRAWLER_ANGLE_RANGE * uniform();
        let across = towards(crawl_bearing) * (1.0 + uniform());
        let sag = DVec3::Z * MAX_CRAWLER_SAG * uniform();
        FlashSite { remoteness, distance, source, is_in_cloud, is_crawler, crawl: (across - sag) * self.height }
    }

    /// The spec of a bolt in the open sky.
    fn spec_at(&self, site: &FlashSite) -> DischargeSpec {
        let from = WorldPlace::fixed(site.source);
        let can_end_in_air = self.spec.growth().is_some_and(|growth| growth.directed);
        let spec = if !site.is_crawler {
            self.spec.between(from, WorldPlace::Object(self.ground.clone()))
        } else if can_end_in_air {
            let (direction, reach) = site.crawl.normalize_and_length();
            self.spec.with_ends(Ends::Open { from, direction: Some(direction), reach }).with_growth(|growth| {
                let flatten = growth.flatten.max(CRAWLER_FLATNESS);
                Growth { flatten, streamers: None, splits: None, two_way: false, ..growth }
            })
        } else {
            self.spec.between(from, WorldPlace::fixed(site.source + site.crawl))
        };
        // A farther bolt gets fewer steps, so that its detail keeps about the same size in the picture.
        let full_steps = self.spec.bolt.steps;
        let full_detail_distance = self.range[0].max(self.height);
        let steps = f64::from(full_steps) * (full_detail_distance / site.distance).min(1.0);
        spec.with_steps((steps as u32).max(MIN_STEPS.min(full_steps)))
    }
}
