//! The growth loop of the dielectric breakdown model, which grows one *front*: a leader with all its branches.
//!
//! The channel is a tree of *sites*, one growth step apart. Each site has a voltage and a charge, and the field of all
//! the charges gives each site a rate of growth. The loop is kinetic Monte Carlo: it draws a site in proportion to its
//! rate, and that site takes one step.
//!
//! Every new site changes every rate, but a stored rate is refreshed only when its site is drawn. Growth mostly screens
//! the other sites, so a stale rate is an upper bound on the true one. Accepting the draw with the chance
//! `fresh rate / stale rate` then makes it exact, which is rejection sampling.
//!
//! A front may be given *main channels*, whose points are fixed beforehand: the trunk, and any splits that leave it.
//! The loop then *reveals* them point by point while it grows their branches. They wander about the *route*, a smooth
//! line from the source to the target, and a site's *progress* is how far along that route it has come. A front without
//! main channels grows freely.
//!
//! Lengths and voltages are in steps. The *gap* is the distance between the bolt's ends.
//!
//! A *solid* is an object that no channel may cross. A site's *walls* are what it knows of the nearest solid, or of any
//! other boundary that it must stay within.

use std::iter::successors;

use glam::Vec3;

use super::barnes_hut::Slot;
use super::charges::Charges;
use super::course::{Course, ForkConditions};
use super::fbm::fbm;
use super::front::{Front, MainChannel, TRUNK};
use super::lanes::{LANES, LanePoints, LaneValues};
use super::parameters::{
    AFTERGROWTH, BASE_SITE_LIMIT, BLOCKED_READINESS_SHARE, BREAKDOWN_THRESHOLD, CHANNEL_DROP, FELT_DISTURBANCE,
    FIELD_WEIGHT, FORK_REACH, HORIZON_FADE, LOOK_AHEAD, MIN_READINESS, MOMENTUM, RADIUS_SPREAD, SITE_LIMIT_PER_AREA,
    SPLIT_LAG, TRUNK_DRAWS, TURN_LIMIT,
};
use super::rates::GrowthRates;
use super::trials::{self, Walls};
use crate::error::Result;
use crate::random::Random;

/// A fast tip leaves stale charges behind it. So for each new site, this many further runs of up to sixteen sites, on
/// average, have their charges solved again. Each such solve is a *repair*.
const REPAIRS_PER_SITE: f32 = 0.8;
/// Every other repair is in the wake of the newest site, at `MIN_WAKE_DISTANCE + WAKE_RANGE * u²` sites behind it for a
/// uniform random u. So the nearer sites are repaired more often.
const MIN_WAKE_DISTANCE: f32 = 20.0;
/// The most sites that are added to [`MIN_WAKE_DISTANCE`].
const WAKE_RANGE: f32 = 250.0;
/// Memory is reserved for the site limit divided by this, which is about what a densely branched bolt grows. Pages that
/// stay unused cost nothing.
const LIMIT_PER_EXPECTED_SITE: usize = 3;
/// The most sites that memory is reserved for in advance.
const MAX_RESERVED_SITES: usize = 1_000_000;

/// A node of the channel, from which it may grow.
#[derive(Clone, Copy)]
pub struct GrowthSite {
    pub position: Vec3,
    /// The index of the site that this one grew from. The root has index 0, and is its own parent.
    pub parent: u32,
    /// The index of the main channel that this site is a point of, if any. The root is a point of the trunk.
    pub main_channel: Option<u8>,
    /// The first site that grew from this one. A site without one is a tip.
    first_child: Option<u32>,
    /// Where the site's charge is stored.
    pub(super) slot: u32,
    /// The site's voltage above the background.
    voltage: f32,
    progress: f32,
    /// The progress at which the site's branch, or that branch's first ancestor, left a main channel.
    departure_progress: f32,
    /// The route's direction at that place. A branch keeps it as its undisturbed background field.
    route_heading: Vec3,
    course: Course,
    /// The background field at the site, including what the solids do to it.
    field: Vec3,
    walls: Walls,
    /// The factor on the site's rate: 1 at a tip, small just behind a tip, where it may fork, and otherwise 0.
    pub(super) readiness: f32,
}

impl GrowthSite {
    fn is_tip(&self) -> bool {
        self.first_child.is_none()
    }

    fn is_main_tip(&self) -> bool {
        self.main_channel.is_some() && self.is_tip()
    }
}

/// A front that is being grown.
#[derive(Clone)]
pub struct Breakdown<'a> {
    front: &'a Front<'a>,
    /// The sites in the order in which they grew.
    pub sites: Vec<GrowthSite>,
    /// For each main channel, the site of each of its points that has been revealed so far.
    pub revealed: Vec<Vec<u32>>,
    /// For each slot of the charges, the site that it holds.
    site_of_slot: Vec<u32>,
    pub(super) charges: Charges,
    pub(super) rates: GrowthRates,
    random: Random,
    /// A sum of the sideways directions in which branches have left the main channels, with the older ones weighted
    /// less. The next such branch avoids that direction.
    limb_sides: Vec3,
    /// Branches stop growing when there are this many sites.
    site_limit: usize,
    /// The number of repairs that are owed, which may be a fraction.
    repairs_due: f32,
    repairs_done: usize,
}

impl<'a> Breakdown<'a> {
    /// Grows a front until `should_stop` is true of the newest site, or until growth ends by itself.
    pub fn run(front: &'a Front<'a>, mut should_stop: impl FnMut(&GrowthSite) -> bool) -> Result<Self> {
        let mut breakdown = Self::new(front);
        let mut known_site_count = 1;
        while breakdown.step() {
            front.space.domain.context.cancel.check()?;
            let site_count = breakdown.sites.len();
            if site_count > known_site_count && should_stop(&breakdown.sites[site_count - 1]) {
                break;
            }
            known_site_count = site_count;
        }
        Ok(breakdown)
    }

    /// Starts a front with its root as the only site.
    pub fn new(front: &'a Front<'a>) -> Self {
        let site_limit = BASE_SITE_LIMIT + (SITE_LIMIT_PER_AREA * front.gap() * front.route_length) as usize;
        let mut revealed = vec![Vec::new(); front.main_channels.len()];
        if !front.is_free() {
            revealed[TRUNK].push(0);
        }
        let mut breakdown = Self {
            front,
            sites: Vec::with_capacity((site_limit / LIMIT_PER_EXPECTED_SITE).min(MAX_RESERVED_SITES)),
            revealed,
            site_of_slot: Vec::new(),
            charges: Charges::new(front.instructions),
            rates: GrowthRates::default(),
            random: front.seed.stream(),
            limb_sides: Vec3::ZERO,
            site_limit,
            repairs_due: 0.0,
            repairs_done: 0,
        };
        let heading = front.headings[0];
        breakdown.add_site(GrowthSite {
            position: front.start,
            parent: 0,
            main_channel: if front.is_free() { None } else { Some(TRUNK as u8) },
            first_child: None,
            slot: 0,
            voltage: front.parameters.source_voltage * front.gap(),
            progress: 0.0,
            departure_progress: 0.0,
            route_heading: heading,
            course: Course { heading, voltage_loss: 0.0, length_since_fork: front.gap(), seed: front.seed.of("noise") },
            field: heading,
            walls: front.space.walls(front.start, 1.0),
            readiness: 1.0,
        });
        breakdown
    }

    /// For each site, whether it leaves a visible channel.
    ///
    /// A main channel always does. A branch does only if it ran at least `min_branch_length`, since a shorter one would
    /// not have become hot enough to glow.
    pub fn visible_sites(&self) -> Vec<bool> {
        let sites = &self.sites;
        let min_length = self.front.parameters.min_branch_length * self.front.gap();
        // For each site, the number of sites on the longest path from it to a tip, itself included.
        let mut lengths_to_tip = vec![1.0_f32; sites.len()];
        for (index, site) in sites.iter().enumerate().skip(1).rev() {
            let parent = site.parent as usize;
            lengths_to_tip[parent] = lengths_to_tip[parent].max(lengths_to_tip[index] + 1.0);
        }

        let mut is_visible = vec![true; sites.len()];
        for (index, site) in sites.iter().enumerate().filter(|(_, site)| site.main_channel.is_none()) {
            let parent = site.parent as usize;
            let is_on_longest_path = lengths_to_tip[index] + 1.0 == lengths_to_tip[parent];
            let continues_branch = sites[parent].main_channel.is_none() && is_on_longest_path;
            is_visible[index] = is_visible[parent] && (continues_branch || lengths_to_tip[index] >= min_length);
        }
        is_visible
    }

    /// The site at the trunk's tip. There is none once the trunk has arrived, or if the front has no trunk.
    pub(super) fn trunk_tip(&self) -> Option<usize> {
        let revealed = self.revealed.first()?;
        let has_arrived = revealed.len() >= self.front.main_channels[TRUNK].points.len();
        if has_arrived { None } else { Some(revealed[revealed.len() - 1] as usize) }
    }

    /// Makes one draw, which may or may not add sites. Returns false when the front has finished growing.
    pub fn step(&mut self) -> bool {
        let branches_are_done = self.rates.total() <= 0.0 || self.sites.len() >= self.site_limit;
        let trunk_is_growing = self.trunk_tip().is_some();
        if trunk_is_growing && (branches_are_done || self.random.fraction() < TRUNK_DRAWS / self.front.gap()) {
            self.advance_trunk();
            return true;
        }
        if branches_are_done {
            return false;
        }
        let drawn = self.rates.draw(self.random.fraction());
        if self.sites[drawn].is_main_tip() {
            self.try_main_tip(drawn);
        } else {
            self.try_branch_site(drawn);
        }
        true
    }

    /// Handles a draw of a main channel's tip, whose next point is already known. Only the trunk's tip advances by
    /// itself, and the splits keep step with it.
    fn try_main_tip(&mut self, index: usize) {
        let front = self.front;
        // `pace` is the chance of advancing for a trunk whose points are one step apart. A trunk with closer points
        // must advance more often.
        let trunk_length = front.horizon.min(front.route_length);
        let points_per_step = front.main_channels[TRUNK].points.len() as f32 / trunk_length;
        let chance = front.parameters.pace * points_per_step * points_per_step;
        if self.trunk_tip() == Some(index) && self.random.fraction() < chance {
            self.advance_trunk();
        }
    }

    /// Handles a draw of any other site: refreshes its rate, and grows a step from it if the draw is accepted.
    fn try_branch_site(&mut self, index: usize) {
        let stale_rate = self.rates.get(index);
        let drives = self.refresh(index);
        let is_accepted = self.random.fraction() * stale_rate < self.rates.get(index);
        if is_accepted && let Some(new_site) = self.grow_from(index, &drives) {
            // No branch may reach the target first, so the trunk is pulled along ahead of it.
            let lead = self.front.parameters.lead * (new_site.progress - new_site.departure_progress);
            let needed_progress = new_site.progress + lead;
            while self.trunk_tip().is_some_and(|tip| self.sites[tip].progress < needed_progress) {
                self.advance_trunk();
            }
        }
    }

    /// Reveals the trunk's next point, and enough of each split that all of them will arrive together.
    fn advance_trunk(&mut self) {
        self.reveal_next_point(TRUNK);
        let channels = &self.front.main_channels;
        let last_trunk_point = channels[TRUNK].points.len() - 1;
        let newest_trunk_point = self.revealed[TRUNK].len() - 1;
        for (split, channel) in channels.iter().enumerate().skip(1) {
            if newest_trunk_point == channel.fork_index {
                let fork_site = self.revealed[TRUNK][newest_trunk_point];
                self.revealed[split].push(fork_site);
            } else if newest_trunk_point > channel.fork_index {
                // The split's point n is due once n / split_segments <= trunk_done / trunk_segments.
                let split_segments = channel.points.len() - 1;
                let trunk_segments = last_trunk_point - channel.fork_index;
                let trunk_done = newest_trunk_point - channel.fork_index;
                while self.revealed[split].len() * trunk_segments <= trunk_done * split_segments {
                    self.reveal_next_point(split);
                }
            }
        }
        if self.trunk_tip().is_none() {
            let final_site_count = (self.sites.len() as f32 * (1.0 + AFTERGROWTH)) as usize;
            self.site_limit = self.site_limit.min(final_site_count);
        }
    }

    /// Adds a site for the next point of a main channel.
    fn reveal_next_point(&mut self, channel: usize) {
        let front = self.front;
        let points = &front.main_channels[channel].points;
        let point_index = self.revealed[channel].len();
        let position = points[point_index].position;
        let parent_index = self.revealed[channel][point_index - 1];
        let parent = self.sites[parent_index as usize];

        let mut progress = points[point_index].progress;
        if channel != TRUNK {
            let trunk = &self.revealed[TRUNK];
            let trunk_progress = self.sites[trunk[trunk.len() - 1] as usize].progress;
            progress = progress.min(trunk_progress - SPLIT_LAG * front.gap());
        }
        // The voltage follows the progress along the route, and not the field of the solids. Otherwise a detour round a
        // solid would starve the channel.
        let step_length = (position - parent.position).length();
        let voltage = parent.voltage + (progress - parent.progress) - CHANNEL_DROP * step_length;
        let route_heading = front.heading(progress);
        let walls = self.walls_at_main_point(&parent, position);

        self.revealed[channel].push(self.sites.len() as u32);
        self.charges.focus(parent.slot as Slot);
        self.add_site(GrowthSite {
            position,
            parent: parent_index,
            main_channel: Some(channel as u8),
            voltage,
            progress,
            departure_progress: progress,
            route_heading,
            course: Course { heading: front.fall(route_heading), ..parent.course },
            walls,
            ..parent
        });
        if point_index == points.len() - 1 {
            self.set_readiness(self.sites.len() - 1, 0.0);
        }
    }

    /// The walls round the point of a main channel that follows `parent`.
    fn walls_at_main_point(&self, parent: &GrowthSite, position: Vec3) -> Walls {
        let space = self.front.space;
        let step = position - parent.position;
        // A short step through the air can often reuse what is known of the parent's walls, which saves a query.
        if step.length() <= 1.0
            && space.domain.colliders.surface.is_none()
            && let Some((_, walls)) = space.advance(parent.position, &parent.walls, step, 1.0)
        {
            return walls;
        }
        space.walls(position, 1.0)
    }

    /// Grows one step from a site that has just been refreshed, and returns the new site, or none if a wall blocks it.
    fn grow_from(&mut self, parent_index: usize, drives: &LaneValues) -> Option<GrowthSite> {
        let front = self.front;
        let parent = self.sites[parent_index];
        let mut course = if parent.is_tip() { parent.course } else { self.fork(parent_index) };

        let bias = self.step_bias(&parent, &course);
        let directions = self.trial_directions(parent_index);
        let direction = trials::choose(front.instructions, directions, drives, bias, self.random.fraction());
        let radius_share = 1.0 - RADIUS_SPREAD * course.seed.at(0).fraction();
        let Some((position, walls)) = front.space.advance(parent.position, &parent.walls, direction, radius_share)
        else {
            let may_retry = parent.readiness > MIN_READINESS;
            self.set_readiness(parent_index, if may_retry { BLOCKED_READINESS_SHARE * parent.readiness } else { 0.0 });
            return None;
        };

        let step = position - parent.position;
        let voltage_loss = (front.parameters.drop + course.voltage_loss) * step.length();
        let voltage = parent.voltage + (step.dot(parent.field) - voltage_loss);
        let progress = parent.progress + step.dot(parent.route_heading);
        let disturbance = parent.field - parent.route_heading;
        course.drift(self.sites.len(), front.fall(parent.route_heading), disturbance, front);
        let site = GrowthSite {
            position,
            parent: parent_index as u32,
            main_channel: None,
            voltage,
            progress,
            course,
            walls,
            ..parent
        };
        self.add_site(site);
        Some(site)
    }

    /// The vector that biases the direction of a step from `site`, for a branch that has this `course` (its heading and
    /// the seed of its noise).
    fn step_bias(&self, site: &GrowthSite, course: &Course) -> Vec3 {
        let front = self.front;
        let parameters = &front.parameters;
        let total_field = self.charges.soft_field(site.position) + site.field;
        let mut bias = total_field.normalize_or_zero() * FIELD_WEIGHT;
        bias += site.field.normalize_or_zero() * parameters.alignment;
        if site.is_tip() {
            let last_step = site.position - self.sites[site.parent as usize].position;
            bias += last_step * MOMENTUM;
        }
        let noise_position = site.position / (parameters.noise_wavelength * front.gap());
        bias += fbm(front.instructions, course.seed, noise_position) * parameters.noise;
        bias + course.heading * parameters.persistence
    }

    /// Starts a new branch at a site that already has a child, and returns the new branch's course.
    ///
    /// The tip of the old branch swerves away, and must run some distance before it forks readily again.
    fn fork(&mut self, index: usize) -> Course {
        let site = self.sites[index];
        let main_channel_turn = self.main_point(index).map(|(channel, point)| channel.turns[point]);
        let conditions = ForkConditions {
            site_count: self.sites.len(),
            voltage: site.voltage,
            progress: site.progress,
            fall: self.front.fall(site.route_heading),
            field: site.field,
            surface_normal: site.walls.surface_normal,
            main_channel_turn,
        };
        let (new_course, swerved_heading) = site.course.fork(conditions, self.front, &mut self.limb_sides);

        let old_tip = self.tip_ahead(index);
        let old_course = &mut self.sites[old_tip].course;
        old_course.heading = swerved_heading;
        old_course.length_since_fork = 0.0;
        new_course
    }

    /// If a site is on a main channel, that channel and the index of the site's point on it.
    fn main_point(&self, index: usize) -> Option<(&'a MainChannel, usize)> {
        let channel = usize::from(self.sites[index].main_channel?);
        let point = self.revealed[channel].binary_search(&(index as u32)).ok()?;
        Some((&self.front.main_channels[channel], point))
    }

    /// The tip that a site is just behind, found by following first children. For a tip, it is the site itself.
    fn tip_ahead(&self, index: usize) -> usize {
        let first_child = |&site: &usize| self.sites[site].first_child.map(|child| child as usize);
        successors(Some(index), first_child).take(FORK_REACH).last().unwrap_or(index)
    }

    /// Adds a site, solves its charge and stores its rate. `Charges::focus` must have been called on the site's parent.
    ///
    /// `site` should still have its parent's field and length since the last fork. Those are brought up to date here,
    /// and its slot, first child and readiness are set.
    fn add_site(&mut self, mut site: GrowthSite) {
        let front = self.front;
        let index = self.sites.len();
        let parent_index = site.parent as usize;
        // The root has no parent among the sites, since there are none yet.
        let parent = self.sites.get(parent_index).copied();
        let slot = self.charges.add(parent.map(|parent| parent.slot as Slot), site.position, site.voltage);
        if let Some(parent) = parent {
            // A tip that has just grown may still fork once, and a site that has just forked may not fork again.
            if parent.is_tip() {
                self.sites[parent_index].first_child = Some(index as u32);
                self.set_readiness(parent_index, self.fork_readiness(parent_index));
            } else {
                self.set_readiness(parent_index, 0.0);
            }
            site.course.length_since_fork += parent.position.distance(site.position);
        }

        let field = site.route_heading + self.felt_disturbance(site.position);
        if site.main_channel.is_none() && !front.is_free() {
            site.course.follow_streamline(front.fall(site.route_heading), field - site.field, front);
        }
        self.sites.push(GrowthSite { slot: slot as u32, first_child: None, readiness: 1.0, field, ..site });
        self.site_of_slot.resize(self.charges.leaf_count() * LANES, 0);
        self.site_of_slot[slot] = index as u32;

        // The ancestor that is now too far behind the tip can no longer fork. The root, which is in slot 0, is exempt:
        // it stays ready until it has forked.
        if let Some(ancestor_slot) = self.charges.ancestor(slot, FORK_REACH)
            && ancestor_slot > 0
        {
            self.set_readiness(self.site_of_slot[ancestor_slot] as usize, 0.0);
        }
        self.store_rate(index);
        self.repair_charges(slot);
    }

    /// The readiness of a site that has just stopped being a tip, which is the rate at which it may fork.
    fn fork_readiness(&self, index: usize) -> f32 {
        let front = self.front;
        let site = &self.sites[index];
        let t = site.progress / front.route_length;
        let multiplication = front.parameters.fork_multiplication(t);
        let fork_rate = match self.main_point(index) {
            Some((channel, point)) => front.parameters.main_fork_rate_at(t) * channel.fork_weights[point],
            None => front.parameters.fork_rate,
        };
        let recovery_length = front.parameters.fork_recovery * front.gap() / multiplication;
        let recovery = (site.course.length_since_fork / recovery_length).min(1.0);
        fork_rate * multiplication * recovery * recovery
    }

    /// The part of the solids' effect on the background field that acts on a site at `position`.
    ///
    /// A front without main channels feels all of it. Any other feels a share, which is never stronger than the
    /// background itself.
    fn felt_disturbance(&self, position: Vec3) -> Vec3 {
        let disturbance = self.front.space.disturbance(position);
        if self.front.is_free() { disturbance } else { (FELT_DISTURBANCE * disturbance).clamp_length_max(1.0) }
    }

    /// Lowers a site's readiness, and its stored rate in proportion.
    fn set_readiness(&mut self, index: usize, readiness: f32) {
        let old_readiness = self.sites[index].readiness;
        self.sites[index].readiness = readiness;
        if old_readiness > 0.0 {
            self.rates.set(index, self.rates.get(index) * (readiness / old_readiness));
        }
    }

    /// Makes the repairs that a new site in `newest_slot` has brought due.
    ///
    /// They alternate between a run of sites in that site's wake, and the next run of a cycle through the whole
    /// channel. Such a run is a *leaf* of the charges' tree.
    fn repair_charges(&mut self, newest_slot: Slot) {
        self.repairs_due += REPAIRS_PER_SITE;
        while self.repairs_due >= 1.0 {
            self.repairs_due -= 1.0;
            self.repairs_done += 1;
            let leaf = if self.repairs_done.is_multiple_of(2) {
                self.repairs_done / 2 % self.charges.leaf_count()
            } else {
                let u = self.random.fraction();
                let sites_behind = (MIN_WAKE_DISTANCE + WAKE_RANGE * u * u) as usize;
                self.charges.ancestor(newest_slot, sites_behind).unwrap_or(0) / LANES
            };
            self.charges.repair(self.charges.last_slot_of(leaf));
        }
    }

    /// Solves the charges round a site again, and brings its stored rate up to date. Returns its drives, as
    /// `drives_and_rate` defines them.
    pub(super) fn refresh(&mut self, index: usize) -> LaneValues {
        let tip = self.tip_ahead(index);
        self.charges.focus(self.sites[tip].slot as Slot);
        self.store_rate(index)
    }

    /// Works out and stores the rate of a site whose charge has just been solved. Returns its drives.
    fn store_rate(&mut self, index: usize) -> LaneValues {
        let charge_drops = self.charges.voltage_drops(self.sites[index].slot as Slot, self.trial_directions(index));
        let (drives, rate) = self.drives_and_rate(index, &charge_drops);
        self.rates.set(index, rate);
        drives
    }

    /// The sixteen directions in which a site may step.
    pub(super) fn trial_directions(&self, index: usize) -> &'static LanePoints {
        trials::directions(self.front.seed.at(index as u64))
    }

    /// A site's drives and its growth rate. A *drive* is the voltage across a trial step, less the breakdown threshold.
    ///
    /// `charge_drops` is the part of that voltage which comes from the channel's own charges.
    pub(super) fn drives_and_rate(&self, index: usize, charge_drops: &LaneValues) -> (LaneValues, f32) {
        let front = self.front;
        let site = &self.sites[index];
        let directions = self.trial_directions(index);
        let threshold = BREAKDOWN_THRESHOLD * front.gap();
        let (drives, field_rate) =
            trials::drives(front.instructions, directions, charge_drops, site.field, threshold, &site.walls);
        let rate = field_rate * site.readiness;
        if front.is_free() || site.is_main_tip() {
            return (drives, rate);
        }

        // A branch fades as it nears the horizon, which is the progress by which all branches end, and as the route
        // turns away from it.
        let look_ahead = LOOK_AHEAD * site.course.seed.fraction() * (site.progress - site.departure_progress);
        let progress = site.progress + look_ahead;
        let horizon_fade = ((front.horizon - progress) / (HORIZON_FADE * front.gap())).clamp(0.0, 1.0);
        let route_turn = 1.0 - front.heading(progress).dot(site.route_heading);
        let turn_fade = (1.0 - route_turn / TURN_LIMIT).clamp(0.0, 1.0);
        let favour = front.parameters.favour(progress / front.route_length).min(1.0);
        (drives, rate * horizon_fade * turn_fade * favour)
    }
}
