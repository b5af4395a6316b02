//! Which settings are *idle*: they have no effect, given the rest of the scene.
//!
//! For example, `growth.arms` shapes a bolt that ends in the air, so it is idle in a bolt that has a `to`. This file
//! holds every such rule. The scene loader knows which settings the user wrote. It names those that are idle in
//! warnings, and puts their defaults back before the simulation sees them, so an idle setting changes nothing.
//!
//! A rule must therefore be certain: if it calls a working setting idle, that setting stops working. Two kinds of
//! setting are left out on purpose, because the same scene file is meant to be baked in several ways. They are the
//! durations and rates of a still (a scene with no `frames`), and the settings that only some file formats read.

use std::collections::BTreeMap;
use std::sync::Arc;

use fulmen_geo::{Pose, SceneObject};

use super::{
    ArcEffect, Chain, Channel, Cloud, Crawl, Generator, Growth, Identity, Keyed, Line, Lsystem, OutputGeometry,
    Partition, Place, Render, Scene, SceneCamera, Steering, Storm, Strike, Timing,
};

/// A setting, or a table of settings, that has no effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdleSetting {
    /// The name of the effect that the setting belongs to, or `None` at the top level of the scene.
    pub effect: Option<String>,
    /// The dotted path of the setting, such as `growth.arms`.
    pub path: String,
    /// The words that complete the sentence "It has no effect ...", such as "without `guide`".
    pub reason: &'static str,
}

/// Lists the idle settings of a scene, whether or not they differ from their defaults.
///
/// `objects` holds the scene's objects by name. A setting may be listed twice, and the first reason is then the best.
pub fn idle_settings(scene: &Scene, objects: &BTreeMap<String, Box<dyn SceneObject>>) -> Vec<IdleSetting> {
    let mut search = IdleSearch { scene, objects, effect: None, found: Vec::new() };
    search.top_level();
    search.output();
    search.render();
    search.cameras_and_objects();

    for identity in identities(scene) {
        search.look(identity);
    }
    for strike in &scene.strike {
        search.strike(strike);
    }
    for arc in &scene.arc {
        search.arc(arc);
    }
    for crawl in &scene.crawl {
        search.crawl(crawl);
    }
    for chain in &scene.chain {
        search.chain(chain);
    }
    for storm in &scene.storm {
        search.storm(storm);
    }
    for cloud in &scene.cloud {
        search.cloud(cloud);
    }
    search.found
}

/// The settings that stand in for a target, in the tables of the three generators that can end in the air.
const IN_PLACE_OF_A_TARGET: [&str; 6] =
    ["growth.reach", "growth.direction", "dla.reach", "dla.drift", "fork.reach", "fork.direction"];

/// The settings of the `field` generator that shape how a bolt meets its target.
const MEETING_A_TARGET: [&str; 5] =
    ["growth.splits", "growth.splits_on", "growth.two_way", "growth.streamers_on", "growth.streamer_length"];

/// The settings of the `field` generator that shape a bolt which ends in the air.
const OF_ARMS: [&str; 3] = ["growth.arms", "growth.stem", "growth.spread"];

/// The settings that lead a trunk along a line.
const GUIDING: [&str; 3] = ["guide", "guide_strength", "guide_radius"];

/// The settings that shape or light only a bolt's branches, and never its trunk.
const OF_BRANCHES: [&str; 9] = [
    "branch_brightness",
    "tortuosity.branches",
    "growth.branch_amount",
    "growth.branch_length",
    "growth.branch_angle",
    "growth.branch_bias",
    "growth.bushiness",
    "growth.flatten",
    "growth.plane",
];

/// The symbols of an L-system that scale its step or its angle: by the number in brackets after them, or by `scale`.
const SCALING_SYMBOLS: [char; 4] = ['"', '_', ';', '@'];

const IN_A_STILL: &str = "in a still; give the scene `frames`";
const WHEN_NOTHING_MOVES: &str = "when nothing in the scene moves";
const WITH_A_CLOUD_OBJECT: &str = "with `within`, which says where the cloud is";

/// Walks through a scene and collects its idle settings.
struct IdleSearch<'a> {
    scene: &'a Scene,
    objects: &'a BTreeMap<String, Box<dyn SceneObject>>,
    /// The name of the effect whose settings are being examined.
    effect: Option<&'a str>,
    found: Vec<IdleSetting>,
}

// The rules of the top level.
impl IdleSearch<'_> {
    fn top_level(&mut self) {
        let scene = self.scene;
        if identities(scene).all(|identity| identity.seed.is_some()) {
            self.add(&["seed"], "when every effect has a `seed` of its own");
        }
        if scene.storm.is_empty() && scene.cloud.is_empty() {
            self.add(&["time_offset"], "without a storm or a cloud; `shift` moves the other effects in time");
        }
    }

    fn output(&mut self) {
        let output = &self.scene.output;
        if output.partition == Partition::None {
            self.add(&["output.depths"], "without `output.partition`");
        }
        if output.geometry == Some(OutputGeometry::Curves) {
            self.add(&["output.normals"], "with `output.geometry = \"curves\"`, which writes no tubes");
        }
    }

    fn render(&mut self) {
        let render = &self.scene.render;
        if render.plate.is_none() && render.depth.is_none() && render.matte.is_none() {
            self.add(&["render.plate_offset"], "without `render.plate`, `render.depth` or `render.matte`");
        }
        if render.plate.is_none() {
            self.add(&["render.plate_layer", "render.plate_space", "render.flash"], "without `render.plate`");
        }
        if render.depth.is_none() {
            self.add(&["render.depth_channel"], "without `render.depth`");
        }
        if render.matte.is_none() {
            self.add(&["render.matte_channel"], "without `render.matte`");
        }
        if render.depth_of_field == Some(false) {
            self.add(&["render.f_stop", "render.focus"], "with `render.depth_of_field = false`");
        }
        // The visibility of a clear day is not reported, because the user may not have chosen it. The loader gives it
        // to any scene that states `metres_per_unit` and no visibility.
        if self.scene.camera.is_none() && render.visibility != Render::CLEAR_DAY_VISIBILITY {
            self.add(&["render.visibility"], "without the scene's `camera`, from which the haze is measured");
        }
    }

    fn cameras_and_objects(&mut self) {
        let scene = self.scene;
        if let Some(SceneCamera::Aimed(camera)) = &scene.camera
            && camera.orthographic.is_some()
        {
            self.add(&["camera.focal_length"], "with `camera.orthographic`");
        }
        for name in scene.objects.keys() {
            let is_the_camera = matches!(&scene.camera, Some(SceneCamera::Object(camera)) if camera == name);
            if !is_the_camera {
                for setting in ["sensor_fit", "pixel_aspect", "overscan"] {
                    self.add(&[&format!("objects.{name}.{setting}")], "unless `camera` names this object");
                }
            }
            if !self.is_animated(name) {
                for setting in ["start", "loop"] {
                    self.add(&[&format!("objects.{name}.{setting}")], "on an object that is not animated");
                }
            }
        }
    }
}

// The rules of each effect.
impl<'a> IdleSearch<'a> {
    fn look(&mut self, identity: &'a Identity) {
        self.effect = Some(&identity.name);
        let look = &identity.look;
        if look.has_plain_colour() {
            let reason = "beside `look.color`, `look.core`, `look.corona` or `look.halo`";
            self.add(&["look.color_ramp", "look.current_ramp"], reason);
        }
        if look.corona.is_some() {
            self.add(&["look.color"], "beside `look.corona`");
        }
    }

    fn strike(&mut self, strike: &'a Strike) {
        self.effect = Some(&strike.identity.name);
        let has_target = self.bolt_with_ends(&strike.from, &strike.to, &strike.steering, &strike.channel);
        self.timing(&strike.timing);
        if strike.count == 1 {
            self.add(&["stagger"], "without a `count` of several strikes");
            self.steps_of_one_bolt(&strike.channel);
        }
        let can_split = has_target && strike.channel.generator == Generator::Field && strike.channel.growth.directed;
        if !can_split {
            self.add(&["split_frames"], "in a bolt that cannot have `growth.splits`");
        }
        if self.is_still() {
            self.add(&["shift"], IN_A_STILL);
            // An empty `restrikes` is not reported, since it asks for none and a still has none. Nor is `restrikes`
            // idle in a bolt that splits: it replaces the random strokes, some of which could land down the splits.
            let names_restrikes = strike.restrikes.as_ref().is_some_and(|frames| !frames.is_empty());
            if names_restrikes && strike.channel.growth.split_count() == 0 {
                self.add(&["restrikes"], IN_A_STILL);
            }
        }
        if !self.may_move(&[&strike.from, &strike.to]) {
            self.motionless_pose(&strike.channel);
        }
    }

    fn arc(&mut self, arc: &'a ArcEffect) {
        self.effect = Some(&arc.identity.name);
        let has_target = self.bolt_with_ends(&arc.from, &arc.to, &arc.steering, &arc.channel);
        if arc.count == 1 {
            self.add(&["rivalry"], "without a `count` of several arcs");
            self.steps_of_one_bolt(&arc.channel);
        }
        if arc.breathe == 0.0 {
            self.add(&["breathe_period"], "with `breathe = 0`");
        }
        // A traced arc uses the speed of writhing and the forks' settings for its strands and sparks too.
        if arc.channel.generator != Generator::Trace {
            if arc.writhe.highest() == 0.0 {
                self.add(&["writhe_speed"], "with `writhe = 0`");
            }
            if arc.forks.map(f64::from).highest() == 0.0 {
                self.add(&["fork_length", "flicker"], "with `forks = 0`");
                if has_target && is_one_directed_trunk(&arc.channel) {
                    // In a flash `growth.variety` also changes the trunk's width, but in an arc it does not.
                    self.add(&["branches", "growth.variety"], "with `forks = 0`");
                    self.add(&OF_BRANCHES, "with `forks = 0`");
                }
            }
        }
        if self.is_still() {
            self.add(&["end"], IN_A_STILL);
        } else {
            if arc.start.is_none() {
                self.add(&["attack"], "without `start`");
            }
            if arc.end.is_none() {
                self.add(&["fade"], "without `end`");
            }
        }
        self.arc_motion(arc);
    }

    fn arc_motion(&mut self, arc: &ArcEffect) {
        let is_traced = arc.channel.generator == Generator::Trace;
        let mut rises = arc.rise.highest() > 0.0;
        if is_traced && self.traces_a_cache(&arc.channel) == Some(false) {
            self.add(&["rise", "fork_length"], "on an arc that traces drawn curves");
            rises = false;
        }

        let mut slides = arc.slide.highest() > 0.0;
        // A looping arc that rises must jump to a new path to come down. With `redraw = 0`, only `slide` can make it
        // jump, because an arc whose ends slide gets a new path every few seconds.
        let needs_slide_to_loop = arc.loop_frames.is_some() && rises && arc.redraw.highest() == 0.0;
        if slides && !needs_slide_to_loop && (is_traced || (self.is_point(&arc.from) && self.is_point(&arc.to))) {
            self.add(&["slide"], "when no end is on a surface or a curve to slide along");
            slides = false;
        }

        if !slides && !rises && !self.may_move(&[&arc.from, &arc.to]) {
            self.add(&["trail", "motion_blur"], WHEN_NOTHING_MOVES);
            // An arc with no `start`, and one that loops, counts its time from `pose_frame`.
            if arc.start.is_some() && arc.loop_frames.is_none() {
                self.motionless_effect(&arc.channel);
            }
        }
    }

    fn crawl(&mut self, crawl: &'a Crawl) {
        self.effect = Some(&crawl.identity.name);
        self.clearance(&crawl.avoid);
        if self.is_still() {
            self.add(&["start", "end", "shift"], IN_A_STILL);
        }
        self.add(&["dla.surface"], "in a crawl, which keeps to `on`");
        self.bolts_with_picked_ends(&crawl.channel);
        self.add(&OF_ARMS, "in a crawl, whose arcs end on its surface");
        self.add(&["growth.flatten", "growth.plane"], "in a crawl, whose arcs keep to its surface");
        self.bolt_with_a_target(&crawl.channel);
        self.bolt_that_strikes_no_surface(&crawl.channel.growth);
        if crawl.reach.is_none() {
            self.add(&["band"], "without `reach`");
        }
        if !self.may_move(&[&crawl.from]) {
            self.motionless_effect(&crawl.channel);
        }
    }

    fn chain(&mut self, chain: &'a Chain) {
        self.effect = Some(&chain.identity.name);
        self.bolts_with_picked_ends(&chain.channel);
        self.clearance(&chain.avoid);
        self.add(&OF_ARMS, "in a chain, whose links end on its targets");
        self.bolt_with_a_target(&chain.channel);
        self.sheet(&chain.channel.growth);
        if chain.targets.iter().all(|target| self.is_typed_point(target)) {
            self.bolt_that_strikes_no_surface(&chain.channel.growth);
        }
        let stops = chain.targets.len() + usize::from(chain.from.is_some());
        if stops == 2 {
            self.add(&["order", "delay"], "in a chain of one link");
        }
        if self.is_still() {
            self.add(&["shift"], IN_A_STILL);
        }
        let has_keyframed_stop = chain.targets.iter().any(has_keyframes);
        if !has_keyframed_stop && !self.may_move(&[&chain.from]) {
            self.motionless_effect(&chain.channel);
        }
    }

    fn storm(&mut self, storm: &'a Storm) {
        self.effect = Some(&storm.identity.name);
        self.bolts_with_picked_ends(&storm.channel);
        self.timing(&storm.timing);
        self.clearance(&storm.avoid);
        // Some of a storm's bolts end in the air, so the other rules for a bolt with a target do not hold.
        self.streamers_and_splits(&storm.channel.growth);
        if storm.within.is_some() {
            self.sheet(&storm.channel.growth);
            self.add(&["range", "height", "bearing", "spread", "growth.spread"], WITH_A_CLOUD_OBJECT);
        } else if storm.crawlers == 0.0 || !storm.channel.growth.directed {
            self.add(&OF_ARMS, "when no flash of the storm ends in the air");
        }
        if self.is_still() {
            self.add(&["start", "end", "quiet"], IN_A_STILL);
        }
    }

    fn cloud(&mut self, cloud: &'a Cloud) {
        self.effect = Some(&cloud.identity.name);
        if cloud.within.is_some() {
            self.add(&["center", "size"], WITH_A_CLOUD_OBJECT);
        }
        if self.is_still() {
            self.add(&["start", "end", "shift", "quiet"], IN_A_STILL);
        }
    }
}

// The rules that several effects share.
impl IdleSearch<'_> {
    /// The rules of a strike or an arc, whose ends the user gives. Returns whether the bolt has a target.
    fn bolt_with_ends(
        &mut self,
        from: &Option<Place>,
        to: &Option<Place>,
        steering: &Steering,
        channel: &Channel,
    ) -> bool {
        self.channel(channel);
        self.clearance(&steering.avoid);
        self.attraction([from, to], steering, &channel.growth);
        if channel.generator == Generator::Trace {
            self.traced_bolt(channel);
            return false;
        }
        self.sheet(&channel.growth);

        let reach = match channel.generator {
            Generator::Field => channel.growth.reach,
            Generator::Dla => channel.dla.reach,
            Generator::Fork => channel.fork.reach,
            _ => None,
        };
        let ends_in_the_air = from.is_some() && to.is_none() && reach.is_some();
        if ends_in_the_air {
            self.bolt_that_ends_in_the_air(&channel.growth);
        } else {
            self.add(&IN_PLACE_OF_A_TARGET, "in a bolt that has a target");
            self.add(&OF_ARMS, "in a bolt that has a target");
            self.bolt_with_a_target(channel);
            if to.as_ref().is_none_or(|target| self.is_typed_point(target)) {
                self.bolt_that_strikes_no_surface(&channel.growth);
            }
            if channel.generator == Generator::Field && !channel.growth.directed {
                self.add(&GUIDING, "with `growth.directed = false`");
            }
        }
        // With no guide, `guide_radius` still holds the bolt near the straight line between its ends.
        if steering.guide.is_none() {
            self.add(&["guide_strength"], "without `guide`");
        }

        let names_other_landings = !channel.growth.streamers_on.is_empty() || !channel.growth.splits_on.is_empty();
        let names_an_object = [from, to].into_iter().flatten().any(|end| self.is_object_with_many_spots(end));
        if !names_an_object && !names_other_landings {
            self.add(&["scatter"], "when no end is an object to scatter over");
        }
        !ends_in_the_air
    }

    /// The rules of a crawl, a chain or a storm, which picks the ends of each of its bolts.
    fn bolts_with_picked_ends(&mut self, channel: &Channel) {
        self.channel(channel);
        self.add(&IN_PLACE_OF_A_TARGET, "in an effect that picks its own ends");
        self.add(&["growth.streamers_on", "growth.splits_on"], "in an effect that picks its own ends");
    }

    fn bolt_that_ends_in_the_air(&mut self, growth: &Growth) {
        let reason = "in a bolt that ends in the air; give it a `to`";
        self.add(&GUIDING, reason);
        self.add(&["growth.directed", "dla.spread"], reason);
        // Such a bolt is all branches, and has no trunk.
        self.add(&["tortuosity.trunk"], reason);
        self.meeting_a_target(growth, reason);
    }

    fn bolt_with_a_target(&mut self, channel: &Channel) {
        self.streamers_and_splits(&channel.growth);
        if !channel.growth.directed {
            self.add(&["growth.branch_bias"], "with `growth.directed = false`");
        }
        let has_no_branches = channel.branches.map(f64::from).highest() == 0.0;
        if has_no_branches && is_one_directed_trunk(channel) && channel.closeup.near.is_none() {
            self.add(&OF_BRANCHES, "with `branches = 0`");
        }
    }

    fn streamers_and_splits(&mut self, growth: &Growth) {
        if !growth.directed {
            self.meeting_a_target(growth, "with `growth.directed = false`");
        } else if growth.streamer_count() == Some(0) {
            self.add(&["growth.streamers_on", "growth.streamer_length"], "with `growth.streamers = 0`");
        }
    }

    /// Streamers rise by default only from a surface that is struck.
    fn bolt_that_strikes_no_surface(&mut self, growth: &Growth) {
        if growth.streamer_count().is_none() {
            self.add(&["growth.streamer_length"], "without `growth.streamers`, where the target is a point");
        }
    }

    fn sheet(&mut self, growth: &Growth) {
        if growth.flatten == 0.0 {
            self.add(&["growth.plane"], "without `growth.flatten`");
        }
    }

    fn attraction(&mut self, ends: [&Option<Place>; 2], steering: &Steering, growth: &Growth) {
        if !steering.attract.is_empty() || !growth.streamers_on.is_empty() || !growth.splits_on.is_empty() {
            return;
        }
        let mut names = ends.into_iter().flatten().filter_map(Place::object).chain(&steering.within);
        // To learn whether an object is a fog, its geometry must be evaluated. That work is skipped if `attraction` is
        // at its default, since resetting it would change nothing.
        let is_default = steering.attraction == Steering::default().attraction;
        let may_touch_a_fog = names.any(|name| is_default || self.may_be_a_fog(name));
        if !may_touch_a_fog {
            self.add(&["attraction"], "without `attract` or a fog");
        }
    }

    fn meeting_a_target(&mut self, growth: &Growth, reason: &'static str) {
        self.add(&MEETING_A_TARGET, reason);
        // `streamers = 0` is not reported, because such a bolt has no streamers, which is what the user asked for.
        if growth.streamers != Some(0) {
            self.add(&["growth.streamers"], reason);
        }
    }

    fn traced_bolt(&mut self, channel: &Channel) {
        let reason = "with `generator = \"trace\"`, which follows `trace.curves`";
        self.add(&["from", "to", "roll", "scatter"], reason);
        self.add(&GUIDING, reason);
        if self.traces_a_cache(channel) == Some(true) {
            let reason = "on a traced cache, which comes back point for point";
            self.add(&["trace.sprout", "walk", "tortuosity", "resample", "unevenness"], reason);
            self.add(&["avoid", "clearance", "attract", "attraction", "within"], reason);
        }
    }

    /// The rules of a bolt's shape that do not depend on its ends.
    fn channel(&mut self, channel: &Channel) {
        let generator = channel.generator;
        let tables = [
            (Generator::Field, "growth", "without `generator = \"field\"`"),
            (Generator::Dla, "dla", "without `generator = \"dla\"`"),
            (Generator::Walk, "walk", "without `generator = \"walk\"` or `trace.sprout`"),
            (Generator::Midpoint, "midpoint", "without `generator = \"midpoint\"`"),
            (Generator::Fork, "fork", "without `generator = \"fork\"`"),
            (Generator::Lsystem, "lsystem", "without `generator = \"lsystem\"`"),
            (Generator::Contour, "contour", "without `generator = \"contour\"`"),
            (Generator::Trace, "trace", "without `generator = \"trace\"`"),
        ];
        let has_sprouts = generator == Generator::Trace && channel.trace.sprout;
        for (owner, table, reason) in tables {
            let shapes_sprouts = owner == Generator::Walk && has_sprouts;
            if owner != generator && !shapes_sprouts {
                self.add(&[table], reason);
            }
        }

        if channel.width.is_some() {
            self.add(&["thickness"], "beside `width`");
        }
        if channel.closeup.near.is_none() {
            self.add(&["closeup.width", "closeup.filaments", "closeup.flare"], "without `closeup.near`");
        }
        if channel.tortuosity.trunk == 0.0 && channel.tortuosity.branches == 0.0 {
            self.add(&["tortuosity.size"], "when `tortuosity.trunk` and `tortuosity.branches` are 0");
        }
        if channel.generator == Generator::Lsystem && !uses_default_scale(&channel.lsystem) {
            self.add(&["lsystem.scale"], "when no symbol in the axiom or the rules scales without a number of its own");
        }
        if channel.dla.surface.is_some() {
            self.add(&["dla.plane"], "beside `dla.surface`");
        }
    }

    fn clearance(&mut self, avoid: &[String]) {
        if avoid.is_empty() {
            self.add(&["clearance"], "without `avoid`");
        }
    }

    /// In an effect of many bolts, `steps` also counts towards the limit on their points, so it is never idle there.
    fn steps_of_one_bolt(&mut self, channel: &Channel) {
        if channel.generator == Generator::Lsystem {
            self.add(&["steps"], "with `generator = \"lsystem\"`, whose detail comes from `lsystem.generations`");
        }
        if channel.generator == Generator::Dla && channel.dla.particles.is_some() && channel.dla.reach.is_some() {
            self.add(&["steps"], "beside `dla.particles`");
        }
    }

    /// The rules of an effect in a scene where no object and none of its ends moves.
    fn motionless_effect(&mut self, channel: &Channel) {
        self.add(&["motion_blur"], WHEN_NOTHING_MOVES);
        self.motionless_pose(channel);
    }

    /// A strike has only this rule when nothing moves, since its `motion_blur` also applies to a camera that moves.
    fn motionless_pose(&mut self, channel: &Channel) {
        // `pose_frame` can matter even so. In a still, it picks the frame on which a moving camera is placed. In a
        // close-up, it picks the position of a moving `closeup.near`, around which detail is added.
        let focus_holds_still = matches!(channel.closeup.near, None | Some(Place::Point(Keyed::Held(_))));
        if !self.is_still() && focus_holds_still {
            self.add(&["pose_frame"], WHEN_NOTHING_MOVES);
        }
    }

    fn timing(&mut self, timing: &Timing) {
        if timing.leader == Some(0.0) {
            self.add(&["timing.leader_brightness"], "with `timing.leader = 0`");
        }
    }
}

// What the rules ask about the scene.
impl IdleSearch<'_> {
    fn add(&mut self, paths: &[&str], reason: &'static str) {
        for path in paths {
            let effect = self.effect.map(str::to_owned);
            self.found.push(IdleSetting { effect, path: (*path).to_owned(), reason });
        }
    }

    fn is_still(&self) -> bool {
        self.scene.frames.is_none()
    }

    fn is_animated(&self, name: &str) -> bool {
        self.objects.get(name).is_some_and(|object| object.is_animated())
    }

    /// Whether one of these ends has keyframes, or any object of the scene is animated.
    fn may_move(&self, ends: &[&Option<Place>]) -> bool {
        let has_keyframed_end = ends.iter().copied().flatten().any(has_keyframes);
        has_keyframed_end || self.objects.values().any(|object| object.is_animated())
    }

    /// An object at the start of its animation. An object that cannot be posed is reported by the effect that uses it.
    fn first_pose(&self, name: &str) -> Option<Arc<Pose>> {
        let object = self.objects.get(name)?;
        let seconds = object.span().map_or(0.0, |[start, _]| start);
        object.pose(seconds).ok()
    }

    /// Whether the curves that a bolt traces are a cache that Fulmen baked, or `None` if that cannot be told.
    fn traces_a_cache(&self, channel: &Channel) -> Option<bool> {
        match channel.trace.curves.as_ref()? {
            Line::Points(_) => Some(false),
            Line::Object(name) => Some(self.first_pose(name)?.baked.is_some()),
        }
    }

    /// Whether an object is a fog, or might become one, since an animated fog may be empty at first.
    fn may_be_a_fog(&self, name: &str) -> bool {
        let is_a_typed_point = self.scene.objects.get(name).is_some_and(|object| object.point.is_some());
        !is_a_typed_point && (self.is_animated(name) || self.first_pose(name).is_some_and(|pose| pose.fog.is_some()))
    }

    /// Whether an end is a point that is typed in the scene, either in the effect or as an object.
    fn is_typed_point(&self, end: &Place) -> bool {
        end.object().is_none_or(|name| self.scene.objects.get(name).is_some_and(|object| object.point.is_some()))
    }

    /// Whether an end names an object other than a single point or an endless plane that is typed in the scene.
    fn is_object_with_many_spots(&self, end: &Place) -> bool {
        let typed = end.object().and_then(|name| self.scene.objects.get(name));
        typed.is_some_and(|object| object.point.is_none() && object.plane.is_none())
    }

    /// Whether an end is missing, is a point, or names an object that holds locators and nothing solid.
    fn is_point(&self, end: &Option<Place>) -> bool {
        let Some(Place::Object(name)) = end else { return true };
        let Some(pose) = self.first_pose(name) else { return false };
        let has_solid = pose.primitive.is_some() || !pose.mesh.is_empty() || pose.omitted.is_some();
        !has_solid && !pose.locators.is_empty()
    }
}

/// Whether a bolt with a target has a single trunk which is laid down first, so that no branch can change it.
///
/// Splits, the ids in `remove` and the even spacing of `resample` all depend on the whole tree.
fn is_one_directed_trunk(channel: &Channel) -> bool {
    channel.generator == Generator::Field
        && channel.growth.directed
        && channel.growth.split_count() == 0
        && channel.remove.is_empty()
        && channel.resample == Default::default()
}

/// Whether an L-system has a scaling symbol that is not followed by a number in brackets.
fn uses_default_scale(lsystem: &Lsystem) -> bool {
    let mut texts = lsystem.rules.iter().chain([&lsystem.axiom]);
    texts.any(|text| text.split(SCALING_SYMBOLS).skip(1).any(|after_symbol| !after_symbol.starts_with('(')))
}

fn has_keyframes(place: &Place) -> bool {
    matches!(place, Place::Point(Keyed::Keys(_)))
}

/// The name and seed of every effect in a scene.
fn identities(scene: &Scene) -> impl Iterator<Item = &Identity> {
    let strikes = scene.strike.iter().map(|effect| &effect.identity);
    let arcs = scene.arc.iter().map(|effect| &effect.identity);
    let crawls = scene.crawl.iter().map(|effect| &effect.identity);
    let chains = scene.chain.iter().map(|effect| &effect.identity);
    let storms = scene.storm.iter().map(|effect| &effect.identity);
    let clouds = scene.cloud.iter().map(|effect| &effect.identity);
    strikes.chain(arcs).chain(crawls).chain(chains).chain(storms).chain(clouds)
}
