//! The state that makes each growing branch an individual: its *course*, which is the direction that it takes at its
//! fork and then holds loosely, the voltage that it loses as it runs, and the seed of its noise.
//!
//! The textbook breakdown model has none of these. Without them, branches hug the trunk and are all about as long.
//!
//! A *site* is a node of the growing channel, and lengths are in growth steps. The *main channels* are those that reach
//! the target. A *limb* is a branch that leaves one of them, and a *twig* is one that leaves another branch. The *fall*
//! is the direction that branches droop towards, and the *disturbance* is what the solids add to the background field.
//! A *solid* is an object that no channel may cross. It is either a conductor, which attracts channels, or an
//! insulator.

use glam::Vec3;

use super::front::Front;
use super::parameters::{
    CONDUCTOR_TURN_RATE, DECAY_RANGE, INSULATOR_TURN_RATE, LATE_DECAY, LEAN, LIMB, LIMB_MEMORY, LIMB_REPULSION,
    MAX_FORK_ANGLE, MEANDER, MIN_FORK_ANGLE, STREAMING, SWERVE_WEIGHT, TWIG, TWIG_FIELD_WEIGHT,
};
use crate::random::Seed;

/// The state of a branch at one of its sites.
#[derive(Clone, Copy)]
pub struct Course {
    /// The direction of the course, as a unit vector.
    pub heading: Vec3,
    /// The voltage that this branch loses with each step, on top of what every branch loses.
    pub voltage_loss: f32,
    /// The length of channel that has grown since the branch last forked.
    pub length_since_fork: f32,
    /// The seed of the branch's noise. Noise that all branches shared would comb them into bundles.
    pub seed: Seed,
}

/// The conditions at a site that is about to fork.
pub struct ForkConditions {
    /// The number of sites that exist so far. It gives the new branch a seed of its own.
    pub site_count: usize,
    pub voltage: f32,
    /// How far the site has come, in growth steps, along the route: a smooth line from the source to the target.
    pub progress: f32,
    pub fall: Vec3,
    /// The background field at the site, with the disturbance.
    pub field: Vec3,
    /// The normal of the surface that branches keep to, or zero if there is none.
    pub surface_normal: Vec3,
    /// If the site is on a main channel, a vector that points to the inside of that channel's turn there.
    pub main_channel_turn: Option<Vec3>,
}

impl Course {
    /// Forks a branch that has this course. Returns the new branch's course, and the heading that the old one swerves
    /// to.
    ///
    /// `limb_sides` is a sum of the sideways directions that earlier limbs left in, with the older ones weighted less.
    /// A new limb avoids that direction, and its own is added to the sum.
    pub fn fork(self, conditions: ForkConditions, front: &Front, limb_sides: &mut Vec3) -> (Self, Vec3) {
        let parameters = &front.parameters;
        let seed = self.seed.at(conditions.site_count as u64);
        let mut random = seed.at(1).stream();
        let side = self.choose_side(random.direction(), &conditions, front, limb_sides);
        let is_limb = conditions.main_channel_turn.is_some();
        let kind = if is_limb { LIMB } else { TWIG };

        let angle = parameters.fork_angle * kind.angle * random.between(MIN_FORK_ANGLE, MAX_FORK_ANGLE);
        let turned_by = |angle: f32| {
            let heading = self.heading * libm::cosf(angle) + side * libm::sinf(angle);
            // A heading that makes too little headway along the fall is pushed that way.
            let missing_headway = (parameters.min_headway - heading.dot(conditions.fall)).max(0.0);
            (heading + conditions.fall * missing_headway).normalize_or_zero()
        };
        let new_heading = turned_by((1.0 - kind.recoil) * angle);
        let swerved_heading = turned_by(-kind.recoil * angle);

        // The decay is the share of its voltage that the new branch loses while it runs the distance between the bolt's
        // ends. It is greater for a fork near the target than for one near the source.
        let lateness = 1.0 + LATE_DECAY * conditions.progress / front.route_length;
        let decay = kind.decay * parameters.decay * lateness * libm::powf(DECAY_RANGE, random.fraction());
        let voltage_loss = self.voltage_loss.max(conditions.voltage * decay / front.gap());
        (Self { heading: new_heading, voltage_loss, length_since_fork: 0.0, seed }, swerved_heading)
    }

    /// Chooses the side that a new branch leaves on, as a unit vector at right angles to this course.
    fn choose_side(
        &self,
        random_direction: Vec3,
        conditions: &ForkConditions,
        front: &Front,
        limb_sides: &mut Vec3,
    ) -> Vec3 {
        let sideways = |direction: Vec3| {
            let across_course = direction.reject_from_normalized(self.heading);
            across_course.reject_from_normalized(conditions.surface_normal).normalize_or_zero()
        };
        let random_side = sideways(random_direction);
        let Some(main_channel_turn) = conditions.main_channel_turn else {
            return sideways(random_side + sideways(conditions.field) * TWIG_FIELD_WEIGHT);
        };
        let swerve = sideways(main_channel_turn) * SWERVE_WEIGHT;
        let repulsion = *limb_sides * LIMB_REPULSION;
        let lean = front.seed.of("lean").in_cube() * LEAN;
        let side = sideways(random_side - swerve - repulsion + lean);
        *limb_sides = *limb_sides * LIMB_MEMORY + side;
        side
    }

    /// Turns the course as a streamline would turn, given how the disturbance changed over the last step. This applies
    /// only where all the solids are insulators.
    pub fn follow_streamline(&mut self, fall: Vec3, disturbance_change: Vec3, front: &Front) {
        if disturbance_change != Vec3::ZERO && !front.space.has_attractor() {
            let turn = disturbance_change.reject_from_normalized(fall) * STREAMING;
            self.heading = (self.heading + turn).normalize_or_zero();
        }
    }

    /// Turns the course a little after the step that makes site number `new_site`: towards the fall, along the
    /// disturbance, and at random.
    pub fn drift(&mut self, new_site: usize, fall: Vec3, disturbance: Vec3, front: &Front) {
        let turn_rate = if front.space.has_attractor() { CONDUCTOR_TURN_RATE } else { INSULATOR_TURN_RATE };
        let turn_per_gap = fall * front.parameters.droop + disturbance.reject_from_normalized(fall) * turn_rate;
        // The bits of the site's number are inverted to keep these numbers apart from the seeds of this branch's forks.
        let meander = self.seed.at(!(new_site as u64)).in_cube() * (MEANDER / front.gap().sqrt());
        self.heading = (self.heading + turn_per_gap / front.gap() + meander).normalize_or_zero();
    }
}
