//! Works out where a USD `PointInstancer` puts its instances, as OpenUSD's `ComputeInstanceTransformsAtTime` does.
//!
//! Each instance is a copy of one of the instancer's *prototypes*, with a position, an orientation and a scale. Between
//! two time samples these are interpolated, unless the instancer has velocities or angular velocities that are sampled
//! together with what they move. Then nothing is interpolated, and each instance moves on from its earlier sample:
//! `position + seconds * (velocity + seconds * acceleration / 2)`.

use std::collections::HashSet;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::particles;
use crate::read::error::Loaded;
use crate::read::hierarchy::cover;
use crate::read::usd::layer::{SdfValue, vectors};
use crate::read::usd::stage::PrimOpinions;

/// The attributes that place the instances, apart from the velocities.
const ATTRIBUTES: [&str; 7] =
    ["protoIndices", "positions", "orientations", "orientationsf", "scales", "ids", "invisibleIds"];

/// The attributes that move the instances on from a time sample.
const VELOCITIES: [&str; 2] = ["velocities", "angularVelocities"];

/// One instance that is shown.
pub struct PointInstance {
    /// Names the instance at all times. It is its entry in `ids`, or its index if there are no distinct ids.
    pub id: u64,
    /// An index into the instancer's `prototypes`.
    pub prototype: usize,
    /// From the prototype's space to the instancer's.
    pub transform: DAffine3,
}

/// The first and last time code at which the instances change. Velocities keep them moving even if there is only one
/// sample, and the span is then that one time.
pub fn span(prim: &PrimOpinions) -> Option<[f64; 2]> {
    let changes = ATTRIBUTES.into_iter().filter_map(|name| prim.span(name));
    let speeds = VELOCITIES.into_iter().filter_map(|name| prim.sampled_range(name));
    changes.chain(speeds).reduce(cover)
}

/// Whether a prim is a point instancer whose instances have velocities.
pub fn has_velocities(prim: &PrimOpinions) -> bool {
    prim.type_name == "PointInstancer" && VELOCITIES.iter().any(|name| prim.has(name))
}

/// Rates of change, such as velocities, as one time sample gives them. There is one for each instance, or there are
/// none.
#[derive(Default)]
struct SampledRates {
    rates: Vec<DVec3>,
    /// The time since their sample.
    seconds: f64,
}

impl SampledRates {
    fn of(&self, instance: usize) -> DVec3 {
        self.rates.get(instance).copied().unwrap_or_default()
    }
}

/// Reads the arrays of one instancer at one time.
struct InstancerArrays<'a> {
    prim: &'a PrimOpinions,
    time: f64,
    codes_per_second: f64,
    instance_count: usize,
}

impl InstancerArrays<'_> {
    /// The attribute `name`, which is the rate of change of the attribute `moved`. It counts only if both have the same
    /// samples on each side of the time, and it has a value for each instance.
    fn rates(&self, name: &str, moved: &str) -> Loaded<SampledRates> {
        let Some(own) = self.prim.bracket(name, self.time) else { return Ok(SampledRates::default()) };
        if !self.prim.bracket(moved, self.time).is_some_and(|other| own.is_same_as(other)) {
            return Ok(SampledRates::default());
        }
        let rates = vectors(&self.prim.numbers(name, 3, own.earlier)?);
        if rates.len() != self.instance_count {
            return Ok(SampledRates::default());
        }
        Ok(SampledRates { rates, seconds: (self.time - own.earlier) / self.codes_per_second })
    }

    /// An array with `width` numbers for each instance. Any array but `positions` may be empty.
    fn values(&self, name: &str, width: usize, is_interpolated: bool) -> Loaded<Vec<f64>> {
        let numbers = if is_interpolated {
            particles::blended_by_id(self.prim, name, width, self.time)?
        } else {
            let sample_time = self.prim.bracket(name, self.time).map_or(self.time, |bracket| bracket.earlier);
            self.prim.numbers(name, width, sample_time)?
        };
        self.check_length(name, numbers.len() / width)?;
        Ok(numbers)
    }

    fn check_length(&self, name: &str, length: usize) -> Loaded<()> {
        if length == self.instance_count || (length == 0 && name != "positions") {
            return Ok(());
        }
        Err(format!("it has {} instances, but {length} {name}", self.instance_count).into())
    }
}

/// The instances that are shown at a time.
pub fn instances(prim: &PrimOpinions, time: f64, codes_per_second: f64) -> Loaded<Vec<PointInstance>> {
    let prototypes = prim.counts("protoIndices", time)?;
    let arrays = InstancerArrays { prim, time, codes_per_second, instance_count: prototypes.len() };
    // Orientations of single precision take the place of those of half precision, unless there are none.
    let has_precise_orientations = !prim.numbers("orientationsf", 4, time)?.is_empty();
    let orientation_name = if has_precise_orientations { "orientationsf" } else { "orientations" };

    let velocities = arrays.rates("velocities", "positions")?;
    let accelerations = arrays.rates("accelerations", "velocities")?;
    let spins = arrays.rates("angularVelocities", orientation_name)?;
    let is_interpolated = velocities.rates.is_empty() && spins.rates.is_empty();
    let positions = vectors(&arrays.values("positions", 3, is_interpolated)?);
    let scales = vectors(&arrays.values("scales", 3, is_interpolated)?);
    let orientations = arrays.values(orientation_name, 4, is_interpolated)?;
    let ids = particles::ids(prim, time)?;
    arrays.check_length("ids", ids.len())?;
    let are_ids_distinct = HashSet::<&i64>::from_iter(&ids).len() == ids.len();
    let hidden = hidden_ids(prim, time)?;

    let mut instances = Vec::new();
    for (index, &prototype) in prototypes.iter().enumerate() {
        let id = ids.get(index).copied().unwrap_or(index as i64);
        if hidden.contains(&id) {
            continue;
        }
        let mean_velocity = velocities.of(index) + 0.5 * velocities.seconds * accelerations.of(index);
        let translation = positions[index] + mean_velocity * velocities.seconds;
        let orientation = orientations.as_chunks().0.get(index).copied().map_or(DQuat::IDENTITY, DQuat::from_array);
        // An angular velocity is in degrees a second about its own direction.
        let spin = DQuat::from_scaled_axis(spins.of(index) * spins.seconds.to_radians());
        let scale = DMat3::from_diagonal(scales.get(index).copied().unwrap_or(DVec3::ONE));
        let matrix3 = DMat3::from_quat(spin) * DMat3::from_quat(orientation) * scale;
        let id = if are_ids_distinct { id.cast_unsigned() } else { index as u64 };
        instances.push(PointInstance { id, prototype, transform: DAffine3 { matrix3, translation } });
    }
    Ok(instances)
}

/// The ids of the instances that are invisible at a time, or are deactivated for all times.
fn hidden_ids(prim: &PrimOpinions, time: f64) -> Loaded<HashSet<i64>> {
    let listed_ids = |ids: &SdfValue| Vec::from_iter(ids.numbers().iter().map(|&id| id as i64));
    let invisible = prim.numbers("invisibleIds", 1, time)?.into_iter().map(|id| id as i64);
    Ok(invisible.chain(prim.edited_list("inactiveIds", listed_ids)).collect())
}
