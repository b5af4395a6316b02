//! The tuned numbers of the `field` generator's growth rule, and how the artist's settings move them.
//!
//! Numbers that only trade the solver's speed against its error are beside their code, and `accuracy.rs` guards them.
//!
//! # Units
//!
//! A channel grows one *step* at a time, and lengths are in steps unless they are called shares of the *gap*, which is
//! the distance from the source to the target. The background field has a strength of 1, so a voltage is a length too.
//!
//! # Words
//!
//! - A *site* is a node of the growing channel. Its *readiness* scales the rate at which it grows.
//! - The *route* is the smooth line from the source to the target that the *trunk* wanders about.
//! - A *split* leaves the trunk and also reaches the target. The trunk and its splits are the *main channels*.
//! - A *limb* is a branch that leaves a main channel, and a *twig* is one that leaves another branch.
//! - A branch's *course* is the direction that it takes at its fork, and then holds loosely.
//! - A *front* is one leader with its branches. A bolt has one from the source, and may have one from the target.
//! - A *streamer* is a leader that rises from beside the target and fails to connect.
//!
//! A *flash* is one bolt, with random variations of its own. A *free* bolt goes wherever the field leads it, while the
//! trunk of a *directed* bolt is fixed first and then *revealed* point by point as its branches grow. A *solid* is an
//! object that no channel crosses, and is either a conductor or an insulator.

use crate::random::Seed;
use crate::settings::Growth;

// ---- Voltage ----

/// Air does not break down across a step whose voltage is below this share of the gap. A higher threshold starves the
/// weak tips.
pub const BREAKDOWN_THRESHOLD: f32 = 0.02;
/// The voltage that a channel loses with each step. At 1 it would cancel the background, and half of all bolts stall.
pub const CHANNEL_DROP: f32 = 0.2;
/// A `branch_length` below 1 makes branches lose `SHORT_BRANCH_DROP * (1 / branch_length - 1)` more voltage with each
/// step, so that they die sooner.
const SHORT_BRANCH_DROP: f32 = 1.2;

// ---- How flashes differ from each other ----

/// Photographed flashes have branches whose total length is from 1.4 to 12.9 gaps. So each flash draws a *richness*,
/// which scales its rate of limbs: `exp(RICHNESS_DEVIATION * variety * n)`, where n is a normal random number and
/// `variety` is the setting.
const RICHNESS_DEVIATION: f32 = 0.75;
/// The normal random number that gives a flash its richness is clamped to this many standard deviations either way.
const MAX_RICHNESS_DRAW: f32 = 1.8;
/// A flash's rate of twigs is scaled by its richness to this power.
const TWIG_RICHNESS_POWER: f32 = 0.2;
/// The length of a flash's branches is scaled by its richness to this power.
const LENGTH_RICHNESS_POWER: f32 = 0.25;
/// Flashes differ by up to this share, either way, in the mean angle of their forks.
const FORK_ANGLE_VARIETY: f32 = 0.25;
/// Flashes differ by up to this share, either way, in the weight of their noise.
const NOISE_VARIETY: f32 = 0.2;

// ---- Which site grows ----

/// The fork rates were fitted at this many steps across the gap. With fewer steps they are raised in proportion, so
/// that a quick draft forks about as often in each gap as the final bolt does.
const FITTED_STEPS: f32 = 512.0;
/// The greatest factor by which a low number of steps raises the fork rates. Any more, and forks a few steps apart
/// would make a tuft.
const MAX_DRAFT_FORKING: f32 = 3.0;
/// A site can fork until it is this many sites behind a tip, because real leaders fork only at their tips.
pub const FORK_REACH: usize = 8;
/// A site whose step was blocked by a solid keeps this share of its readiness.
pub const BLOCKED_READINESS_SHARE: f32 = 0.25;
/// A site that is blocked when its readiness is already this low gives up.
pub const MIN_READINESS: f32 = 1e-3;
/// Growth stops at `BASE_SITE_LIMIT + SITE_LIMIT_PER_AREA * gap * (the route's length)` sites. That is three times as
/// many as a densely branched bolt has.
pub const BASE_SITE_LIMIT: usize = 1000;
/// The number of sites that the limit allows for each square step of `gap * (the route's length)`.
pub const SITE_LIMIT_PER_AREA: f32 = 0.25;
/// After the trunk arrives, the number of sites may grow by this share. Otherwise its last tenth would be bare.
pub const AFTERGROWTH: f32 = 0.09;
/// Each branch's own loss of voltage is scaled by `DECAY_RANGE^u`, for a uniform random u from 0 to 1. So a few
/// branches run the whole way, among many short ones.
pub const DECAY_RANGE: f32 = 12.0;
/// A branch that forks at the target loses voltage faster by this share than one that forks at the source.
pub const LATE_DECAY: f32 = 0.8;

// ---- How `branch_length` and `branch_bias` act ----

/// The target's plane cuts long limbs short, so high values of the `branch_length` setting need a stronger effect.
/// Above 1, the setting gives a *stretch* of `1 + STRETCH_GAIN * (branch_length - 1)²`, which makes limbs fewer and
/// longer.
const STRETCH_GAIN: f32 = 1.5;
/// Stretch also holds limbs out wider. The fork angle is scaled by
/// `FIXED_ANGLE_SHARE + STRETCHED_ANGLE_SHARE * stretch`.
const FIXED_ANGLE_SHARE: f32 = 0.9;
/// The share of the fork angle that grows with the stretch.
const STRETCHED_ANGLE_SHARE: f32 = 0.1;
/// The `branch_bias` setting gathers the branches towards one end of the bolt. Its strength is
/// `bias * (LINEAR_BIAS_SHARE + QUADRATIC_BIAS_SHARE * |bias|)`, so that half-way along the setting's range its effect
/// looks half as strong.
const LINEAR_BIAS_SHARE: f32 = 0.3;
/// The share of the strength of `branch_bias` that grows as the square of the setting.
const QUADRATIC_BIAS_SHARE: f32 = 0.7;
/// At a share t of the way along the trunk, branches are favoured by the cube of the ramp
/// `1 + strength * (BIAS_SLOPE * t - BIAS_SLOPE / 2 - BIAS_OFFSET * sign(bias))`.
const BIAS_SLOPE: f32 = 2.5;
/// How far the whole ramp that favours branches is lowered when `branch_bias` is at full strength.
const BIAS_OFFSET: f32 = 0.25;
/// The most that branches are favoured by.
const MAX_FAVOUR: f32 = 2.5;

// ---- Which way a site steps ----
//
// Several vectors are summed with the weights below. The dot product of that sum with a direction is added to the
// logarithm of the direction's chance.

/// The weight of the total field's direction, which makes branches repel each other.
pub const FIELD_WEIGHT: f32 = 1.3;
/// For the field that steers a step, each charge is blurred over this radius, so that the channel's last kink does not
/// dominate it.
pub const FIELD_SOFTENING: f32 = 6.0;
/// What a `branch_angle` setting of 0 adds to the weight of the background field, when `bushiness` is 1.
const NARROW_ALIGNMENT_GAIN: f32 = 4.0;
/// What a `branch_angle` setting of 2 takes from the weight of the background field, when `bushiness` is 1.
const WIDE_ALIGNMENT_LOSS: f32 = 1.6;
/// The weight of a tip's last step.
pub const MOMENTUM: f32 = 0.6;

// ---- The course of a branch ----

/// The narrowest fork, as a multiple of the flash's mean fork angle.
pub const MIN_FORK_ANGLE: f32 = 0.7;
/// The widest fork, as a multiple of the flash's mean fork angle.
pub const MAX_FORK_ANGLE: f32 = 1.3;
/// Both channels at a real fork swerve, so a limb prefers the outside of its main channel's turn. This is the
/// weight of that side, where a random side has a weight of 1.
pub const SWERVE_WEIGHT: f32 = 2.0;
/// A main channel's turn is measured between the stretches before and after a point, each this share of the gap long.
pub const TURN_REACH: f32 = 0.05;
/// A limb also avoids the sides that earlier limbs left on, with this weight. So a bolt looks spread out from every
/// direction that it is seen from.
pub const LIMB_REPULSION: f32 = 1.1;
/// With each new limb, the sides of the earlier limbs keep this share of their weight.
pub const LIMB_MEMORY: f32 = 0.7;
/// Each flash leans all its limbs to one side, with up to this weight. Photographed flashes are seldom even.
pub const LEAN: f32 = 0.8;
/// A twig prefers the side that the field points to, with this weight, so that it does not braid with its parent.
pub const TWIG_FIELD_WEIGHT: f32 = 0.5;
/// A new course makes at least this cosine with the direction that the bolt falls in, up to a `branch_angle` of 1.
const MIN_HEADWAY: f32 = 0.35;
/// The least cosine between a new course and the direction that the bolt falls in, at a `branch_angle` of 2. It is
/// negative, so branches may then head backwards.
const WIDE_MIN_HEADWAY: f32 = -0.5;
/// A bolt counts as coming from the sky if the sine of the angle at which it falls is above this.
pub const SKY_STEEPNESS: f64 = 0.6;
/// A course also drifts as a random walk, by about this many radians over a gap. Without that, a long limb looks as if
/// it had been drawn with a ruler.
pub const MEANDER: f32 = 1.7;
/// Solids *disturb* the background field. Where a conductor is present, a sideways disturbance as strong as the
/// background turns a course by this many radians in each gap that it runs.
pub const CONDUCTOR_TURN_RATE: f32 = 18.0;
/// The turn rate in radians for each gap where there are only insulators. It is far below the rate with a conductor,
/// because an insulator's disturbance reaches far and would turn every limb horizontal.
pub const INSULATOR_TURN_RATE: f32 = 1.5;
/// Where there are only insulators, a course also turns by this many times the change in their disturbance, as a
/// streamline does. So branches part in front of a small solid, and close again behind it.
pub const STREAMING: f32 = 4.0;

/// How one kind of branch leaves its parent.
pub struct ForkKind {
    /// The angle between the two channels that leave the fork, as a multiple of the flash's fork angle.
    pub angle: f32,
    /// The voltage that the new branch loses, as a multiple of the flash's `decay`.
    pub decay: f32,
    /// The share of the angle that comes from the parent turning away. The new branch turns by the rest.
    pub recoil: f32,
}

/// A limb leaves a main channel, whose path is fixed and cannot turn away.
pub const LIMB: ForkKind = ForkKind { angle: 1.0, decay: 1.0, recoil: 0.0 };
/// A twig leaves another branch, and the two open like a Y.
pub const TWIG: ForkKind = ForkKind { angle: 1.25, decay: 2.4, recoil: 0.42 };

/// The share of the solids' disturbance that the branches of a directed bolt feel. Its route already goes round them.
pub const FELT_DISTURBANCE: f32 = 0.6;
/// The `guide_radius` setting keeps branches in a tube round the route. Each branch's own radius is smaller by a random
/// share of up to this, so that the tips do not outline that tube.
pub const RADIUS_SPREAD: f32 = 0.3;

// ---- Revealing the trunk ----

/// The growth loop draws one site at a time to grow. A share of `TRUNK_DRAWS / (the gap in steps)` of all draws always
/// advances the trunk, so that it moves even when the branches screen it from the field.
pub const TRUNK_DRAWS: f32 = 5.0;
/// A split counts as at least this share of the gap behind the trunk. Otherwise the split's branches would pull the
/// trunk on, and the trunk would pull the split on in turn.
pub const SPLIT_LAG: f32 = 0.01;

// ---- Where branches end ----

/// Branches may run this share of the gap past the end of their front's part of the trunk. That limit is the *horizon*.
pub const OVERRUN: f32 = 0.08;
/// A branch's rate of growth fades to zero over this share of the gap before the horizon.
pub const HORIZON_FADE: f32 = 0.05;
/// Each branch counts as farther on than it is, by a random share of the way that it has come since it left its main
/// channel, up to this. So the branches do not all stop on one plane.
pub const LOOK_AHEAD: f32 = 0.3;
/// A branch dies once the cosine between the route's direction at its fork and the route's direction beside its tip has
/// fallen by this much, which is at about 45 degrees. Branches that followed the route would make a thicket round a
/// helix.
pub const TURN_LIMIT: f32 = 0.3;

// ---- The trunk ----

/// The trunk takes its large bends from the *coarse leader*, a free bolt of this many steps. A landing on a conductor
/// is found at the same resolution. Neither depends on the `steps` setting, so a quick draft with few steps has the
/// final bolt's trunk.
pub const COARSE_STEPS: u32 = 128;
/// The share of the field's slope round an insulator that the route takes on. At 1 it would follow a streamline, if its
/// ends were not fixed.
pub const TRUNK_SWEEP: f64 = 1.0;
/// The route's curvature in radians for each gap, where a conductor's sideways field is as strong as the background.
pub const TRUNK_LOAD: f64 = 2.2;
/// Solids repel the route from within this share of the gap.
pub const WALL_RANGE: f64 = 0.1;
/// Near an end that is closer to a solid than `WALL_RANGE`, the range of the repulsion is the end's own distance from
/// the solid, plus this share of the distance from the end.
pub const WALL_RANGE_SLOPE: f64 = 0.25;
/// The coarse leader is cut into this many spans, and gives the trunk its bends down to that size.
pub const LEADER_SPANS: usize = 64;
/// Finer bends are random. They move a point across the trunk by up to this share of their span, and along it by half
/// as much.
pub const FINE_BEND_SIZE: f64 = 0.27;
/// A free bolt is kinkier than real lightning. With its small bends scaled by this, it turns as photographs do.
pub const WRINKLE: f64 = 0.9;
/// Some real trunks are much more crooked than others. So each trunk scales the leader's small bends by a factor of its
/// own, which is up to this share either side of 1.
pub const WRINKLE_SPREAD: f64 = 0.25;
/// A free bolt now and then jogs hard sideways, but the turns of a real trunk are normally distributed. So the leader's
/// bends are softly limited to this share of their span.
pub const MAX_BEND_SIZE: f64 = 0.5;
/// For each level of bends from the largest down, the share that the `wander` setting scales. The `wrinkle` setting
/// scales the rest, and all of every finer level.
pub const WANDER_SHARES: [f64; 4] = [1.0, 1.0, 0.8, 0.4];
/// The trunk has at least this many segments for each step of its route. Bends lengthen the trunk, and no segment
/// should be longer than a step.
pub const SEGMENTS_PER_STEP: f64 = 1.2;

// ---- Leaders from the target's side ----

/// A conductor sends out a leader to meet a tip that comes within this share of the gap.
pub const STRIKING_DISTANCE: f64 = 0.1;
/// Upward leaders start when the main leader is this far through its fall, from 0 at its start to 1 when it connects.
pub const UPWARD_LAUNCH: f32 = 0.8;
/// The upward leader that connects meets the main leader at least this share of the way along the trunk.
pub const MIN_JUNCTION: f32 = 0.93;
/// The two leaders meet at a random place up to this share of the trunk beyond [`MIN_JUNCTION`].
pub const JUNCTION_RANGE: f32 = 0.04;
/// With the `two_way` setting, the two leaders meet at least this share of the way along the trunk.
pub const MIN_TWO_WAY_JUNCTION: f32 = 0.44;
/// With `two_way`, the leaders meet at a random place up to this share of the trunk beyond [`MIN_TWO_WAY_JUNCTION`].
pub const TWO_WAY_JUNCTION_RANGE: f32 = 0.12;
/// The connecting leader forks at this share of the usual rate. At the full rate it makes a bush on the ground.
pub const UPWARD_FORKING: f32 = 0.3;
/// The number of streamers that rise from a struck surface, unless the scene gives one.
pub const DEFAULT_STREAMERS: u32 = 3;
/// The least distance from the target to a streamer's root, as a share of the gap.
pub const MIN_STREAMER_OFFSET: f32 = 0.03;
/// The greatest distance from the target to a streamer's root, as a share of the gap.
pub const MAX_STREAMER_OFFSET: f32 = 0.14;
/// The least that a streamer rises, as a share of the gap.
pub const MIN_STREAMER_LENGTH: f32 = 0.02;
/// The most that a streamer rises, as a share of the gap. Real ones seldom pass 50 m.
pub const MAX_STREAMER_LENGTH: f32 = 0.07;
/// If the scene gives the length of the longest streamer, the shortest is this share of it.
pub const MIN_GIVEN_STREAMER_LENGTH: f32 = 0.6;
/// The `GrowthParameters::fork_rate` of a streamer, which leaves it nearly bare.
pub const STREAMER_FORK_RATE: f32 = 0.004;
/// The `GrowthParameters::alignment` of a streamer, which sends it nearly straight up.
pub const STREAMER_ALIGNMENT: f32 = 2.2;

// ---- Splits ----

/// The share of flashes to the open ground that have a split which no setting asks for, at a `variety` of 1 or more.
/// About three photographs in ten show one.
pub const SPLIT_CHANCE: f32 = 0.3;
/// A split leaves the trunk at the sharpest turn among this many random places.
pub const SPLIT_FORK_CANDIDATES: usize = 4;
/// The earliest that a split leaves the trunk, as a share of the trunk.
pub const MIN_SPLIT_FORK: f32 = 0.25;
/// The latest that a split leaves the trunk, as a share of the trunk.
pub const MAX_SPLIT_FORK: f32 = 0.7;
/// The least that a split lands aside from the target, as a share of the distance from its fork to the target.
pub const MIN_SPLIT_OFFSET: f32 = 0.3;
/// The most that a split lands aside from the target, as a share of the distance from its fork to the target.
pub const MAX_SPLIT_OFFSET: f32 = 0.55;
/// A split bows outwards by this share of its landing's offset from the target. If it ran side by side with the trunk,
/// each would screen the other's branches.
pub const SPLIT_BOW_SIZE: f64 = 0.25;
/// A split's bow is widest at this share of the way along it.
pub const SPLIT_BOW_PLACE: f64 = 0.4;

// ---- Bolts that end in the air ----
//
// Such a bolt has several *arms*, and its *reach* is the distance from the source to the end of the first arm.

/// The earliest that a later arm leaves the first arm, as a share of the first arm.
pub const MIN_ARM_FORK: f64 = 0.08;
/// The latest that a later arm leaves the first arm, as a share of the first arm.
pub const MAX_ARM_FORK: f64 = 0.4;
/// A later arm ends at least this share of the reach from the source.
pub const MIN_ARM_LENGTH: f64 = 0.7;
/// An arm's `branch_length` is scaled by this. At full length, its branches would be mistaken for arms.
pub const ARM_BRANCH_LENGTH: f32 = 0.72;
/// If an arm's end is inside a solid or cannot be reached, the arm tries these shares of its length in turn.
pub const ARM_RETREATS: [f64; 4] = [1.0, 0.7, 0.45, 0.2];
/// When a bolt must stay inside an object, an arm's end is the best of this many candidates.
pub const ARM_END_CANDIDATES: u64 = 32;
/// The candidates for an arm's end stray ever farther from the end that it wanted, up to this share of its length.
pub const MAX_ARM_STRAY: f64 = 0.9;
/// A bolt that is flattened into a sheet keeps the bends that are shorter than this share of the gap.
pub const SHEET_KINK_LENGTH: f64 = 0.025;

/// The numbers of the growth rule that the artist's settings move.
#[derive(Clone, Copy)]
pub struct GrowthParameters {
    /// The readiness of a site just behind a branch's tip, where the tip itself has 1. The textbook model uses 1, which
    /// gives a bush at a low exponent and a bare wire at a high one. Rare forks with a low exponent look like
    /// lightning.
    pub fork_rate: f32,
    /// The readiness of a site just behind the tip of a main channel.
    pub main_fork_rate: f32,
    /// The voltage that every branch loses with each step.
    pub drop: f32,
    /// Each branch also loses a share of its first voltage in each gap that it runs. The share is at least this, and at
    /// most [`DECAY_RANGE`] times this.
    pub decay: f32,
    /// The chance that the trunk's tip advances when it is drawn, for a trunk with one point in each step. If it always
    /// advanced, the branches would have little time to grow and the bolt would be sparse.
    pub pace: f32,
    /// How far the trunk is kept ahead of a branch, as a share of the way that the branch has come since it left its
    /// main channel. Branches would otherwise outrun the trunk.
    pub lead: f32,
    /// The weight of the background field in a step, which keeps branches heading for the target.
    pub alignment: f32,
    /// The weight of a branch's course in a step. It stands for the space charge ahead of a real leader.
    pub persistence: f32,
    /// The mean angle between a new branch's course and its parent's, in radians.
    pub fork_angle: f32,
    /// The least cosine between a new course and the direction that the bolt falls in.
    pub min_headway: f32,
    /// How far a course turns back towards the direction that the bolt falls in, in each gap that it runs, in radians.
    pub droop: f32,
    /// The weight of a branch's own fractal noise in a step. It stands for uneven air.
    pub noise: f32,
    /// The longest wavelength of a branch's noise, as a share of the gap.
    pub noise_wavelength: f32,
    /// The source's voltage above the background, as a share of the gap. A higher voltage lets the early limbs run on
    /// while the trunk falls.
    pub source_voltage: f32,
    /// The share of the trunk over which its fork rate rises from zero. Without that rise, twigs round the source would
    /// look like the roots of a plant.
    pub onset: f32,
    /// A branch that stalls before it has run this share of the gap is left out of the bolt, since it would not have
    /// become hot enough to glow.
    pub min_branch_length: f32,
    /// After a fork, a channel must run this share of the gap before it forks at the full rate again. Forks that are
    /// close together make a braid.
    pub fork_recovery: f32,
    /// A main channel's rate of forks rises as this power of the angle by which it turns.
    pub turn_power: f32,
    /// Forks multiply on the way down: at the target they are more frequent than at the source by this share.
    pub fork_rise: f32,
    /// Where the branches gather, from -1 at the source to 1 at the target.
    pub bias: f32,
}

impl GrowthParameters {
    /// The plain rule, for a `bushiness` of 1: every tip follows the field, and all tips fork equally often. Free bolts
    /// grow by it.
    pub const BUSHY: Self = Self {
        fork_rate: 0.017,
        main_fork_rate: 0.017,
        drop: CHANNEL_DROP,
        decay: 0.0,
        pace: 0.125,
        lead: 0.08,
        alignment: 0.6,
        persistence: 0.0,
        fork_angle: 0.0,
        min_headway: 0.0,
        droop: 0.0,
        noise: 1.7,
        noise_wavelength: 0.07,
        source_voltage: 0.3,
        onset: 0.0,
        min_branch_length: 0.0,
        fork_recovery: 0.0,
        turn_power: 0.0,
        fork_rise: 0.0,
        bias: 0.0,
    };

    /// The rule for a `bushiness` of 0. It was fitted to photographs at 512 steps, and docs/growth.md has the figures.
    const SPARSE: Self = Self {
        fork_rate: 0.0028,
        main_fork_rate: 0.0034,
        decay: 0.13,
        pace: 0.076,
        alignment: 0.0,
        persistence: 2.9,
        fork_angle: 1.04,
        droop: 0.55,
        noise: 2.27,
        noise_wavelength: 0.04,
        source_voltage: 1.5,
        onset: 0.03,
        min_branch_length: 0.03,
        fork_recovery: 0.14,
        turn_power: 2.5,
        fork_rise: 1.5,
        ..Self::BUSHY
    };

    /// The parameters of one flash, which has this many `steps` across its gap.
    pub fn new(growth: &Growth, steps: f32, seed: Seed) -> Self {
        let sparse = Self::SPARSE;
        let bushy = Self::BUSHY;
        let mix = |sparse: f32, bushy: f32| sparse * (1.0 - growth.bushiness) + bushy * growth.bushiness;
        let flash = FlashVariety::draw(growth.variety, seed);
        let draft_forking = (FITTED_STEPS / steps).min(MAX_DRAFT_FORKING);

        // Shorter branches lose voltage faster. Longer ones lose less and get more time to grow. They also fork less
        // often, so that they do not crowd each other.
        let shortening = growth.branch_length.min(1.0);
        let lengthening = growth.branch_length.max(1.0);
        let stretch = 1.0 + STRETCH_GAIN * (lengthening - 1.0) * (lengthening - 1.0);

        let twig_rate = mix(sparse.fork_rate * draft_forking * flash.twig_scale, bushy.fork_rate);
        let limb_rate = mix(sparse.main_fork_rate * draft_forking * flash.richness / stretch, bushy.main_fork_rate);

        // Narrowing is positive for a `branch_angle` below 1, and negative for one above.
        let narrowing = 1.0 - growth.branch_angle;
        let alignment_slope = if narrowing > 0.0 { NARROW_ALIGNMENT_GAIN } else { WIDE_ALIGNMENT_LOSS };
        let bushy_alignment = bushy.alignment + alignment_slope * narrowing;
        let angle_stretch = FIXED_ANGLE_SHARE + STRETCHED_ANGLE_SHARE * stretch;
        let fork_recovery = mix(sparse.fork_recovery / flash.richness.sqrt(), bushy.fork_recovery);

        Self {
            fork_rate: twig_rate * growth.branch_amount / lengthening,
            main_fork_rate: limb_rate * growth.branch_amount / lengthening,
            drop: (CHANNEL_DROP + SHORT_BRANCH_DROP * (1.0 / shortening - 1.0)) / (lengthening * lengthening),
            decay: mix(sparse.decay / flash.length_scale, bushy.decay) / (shortening * shortening * stretch),
            pace: mix(sparse.pace, bushy.pace) / lengthening,
            lead: bushy.lead / lengthening,
            alignment: mix(sparse.alignment, bushy_alignment),
            persistence: mix(sparse.persistence, bushy.persistence),
            fork_angle: sparse.fork_angle * flash.angle_scale * angle_stretch * growth.branch_angle,
            min_headway: MIN_HEADWAY + (MIN_HEADWAY - WIDE_MIN_HEADWAY) * narrowing.min(0.0),
            droop: sparse.droop / (stretch * stretch),
            noise: mix(sparse.noise * flash.noise_scale, bushy.noise),
            noise_wavelength: mix(sparse.noise_wavelength, bushy.noise_wavelength),
            source_voltage: mix(sparse.source_voltage, bushy.source_voltage),
            onset: mix(sparse.onset, bushy.onset),
            min_branch_length: mix(sparse.min_branch_length, bushy.min_branch_length) * shortening,
            fork_recovery: fork_recovery / growth.branch_amount.max(1.0),
            turn_power: mix(sparse.turn_power, bushy.turn_power),
            fork_rise: mix(sparse.fork_rise, bushy.fork_rise),
            bias: growth.branch_bias,
        }
    }

    /// The parameters of a free bolt. Any of its branches may turn out to be the trunk, so all of them follow the field
    /// and none is made to die early. That is the bushy rule, with the fork rate that the settings ask for.
    pub fn free(growth: &Growth, steps: f32, seed: Seed) -> Self {
        let fork_rate = Self::new(growth, steps, seed).fork_rate;
        let bushy_growth = Growth { bushiness: 1.0, ..growth.clone() };
        Self { fork_rate, ..Self::new(&bushy_growth, steps, seed) }
    }

    /// The fork rate at a share `t` of the way along a main channel.
    pub fn main_fork_rate_at(&self, t: f32) -> f32 {
        let onset = if self.onset > 0.0 { (t / self.onset).clamp(0.0, 1.0) } else { 1.0 };
        self.main_fork_rate * self.favour(t) * onset * onset
    }

    /// The factor on all fork rates at a share `t` of the way from the source to the target.
    pub fn fork_multiplication(&self, t: f32) -> f32 {
        let t = t.clamp(0.0, 1.0);
        1.0 + self.fork_rise * t * t
    }

    /// These parameters with both fork rates multiplied by `scale`.
    pub fn with_scaled_forking(self, scale: f32) -> Self {
        Self { fork_rate: scale * self.fork_rate, main_fork_rate: scale * self.main_fork_rate, ..self }
    }

    /// The factor by which `bias` favours branches at a share `t` of the way along the trunk. See [`BIAS_SLOPE`].
    pub fn favour(&self, t: f32) -> f32 {
        let strength = self.bias * (LINEAR_BIAS_SHARE + QUADRATIC_BIAS_SHARE * self.bias.abs());
        let tilt = BIAS_SLOPE * t.clamp(0.0, 1.0) - BIAS_SLOPE / 2.0 - BIAS_OFFSET * self.bias.signum();
        let ramp = (1.0 + strength * tilt).max(0.0);
        (ramp * ramp * ramp).min(MAX_FAVOUR)
    }
}

/// The random factors that make one flash unlike the next. All are 1 when the `variety` setting is 0.
struct FlashVariety {
    /// The factor on the rate of limbs.
    richness: f32,
    /// The factor on the rate of twigs.
    twig_scale: f32,
    /// The factor on how long branches last.
    length_scale: f32,
    /// The factor on the mean fork angle.
    angle_scale: f32,
    /// The factor on the weight of the noise.
    noise_scale: f32,
}

impl FlashVariety {
    fn draw(variety: f32, seed: Seed) -> Self {
        let mut random = seed.of("variety").stream();
        let richness_draw = random.normal().clamp(-MAX_RICHNESS_DRAW, MAX_RICHNESS_DRAW);
        let richness = libm::expf(RICHNESS_DEVIATION * variety * richness_draw);
        let angle_scale = 1.0 + FORK_ANGLE_VARIETY * variety.min(1.0) * random.between(-1.0, 1.0);
        let noise_scale = 1.0 + NOISE_VARIETY * variety.min(1.0) * random.between(-1.0, 1.0);
        Self {
            richness,
            twig_scale: libm::powf(richness, TWIG_RICHNESS_POWER),
            length_scale: libm::powf(richness, LENGTH_RICHNESS_POWER),
            angle_scale,
            noise_scale,
        }
    }
}
