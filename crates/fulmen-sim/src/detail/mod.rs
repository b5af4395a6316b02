//! The detail passes, which turn a generator's skeleton of bare points into a finished bolt.
//!
//! They run in two groups. [`finish`] gives the bolt its shape: branches, energy (brightness), width, fine noise and
//! even spacing. [`direct`] then applies the settings with which an artist directs a bolt that is already approved.
//! Those never move a point or change an id, so they also suit a bolt that was read back from a baked file.

mod branches;
mod ceiling;
mod closeup;
mod energy;
mod exposure;
mod filaments;
mod focus;
mod ground;
mod ironing;
mod prune;
mod remake;
mod resample;
mod shading;
mod tortuosity;

pub use focus::narrow_towards;
pub use ground::{lift_above, main_channel_dips, trim_below};
pub use remake::{Sample, remake};

use self::exposure::FlashExposure;
use crate::bolt::Bolt;
use crate::domain::Domain;
use crate::error::Result;
use crate::skeleton::Skeleton;
use crate::spec::DetailSpec;

/// The trunk's diameter when the `width` setting is not given, as a share of the distance between the bolt's ends. This
/// is the width that a photograph shows, which includes the glare round the channel.
const DEFAULT_WIDTH: f32 = 0.003;

/// Cuts a skeleton into branches, gives them energy and width, and then adds fine noise and resamples them.
pub fn finish(skeleton: Skeleton, spec: &DetailSpec, domain: &Domain) -> Result<Bolt> {
    let mut bolt = to_bolt(skeleton, spec, domain);
    if spec.has_ceiling {
        bolt = ceiling::trim_above_source(bolt, domain);
    }
    shading::vary(&mut bolt, spec, domain.context.seed);
    let bolt = tortuosity::roughen(&bolt, &spec.tortuosity, domain)?;
    domain.context.cancel.check()?;
    resample::resample(bolt, &spec.resample, domain)
}

/// Applies the settings that move no point and change no id: the thinning of branches, the ramps of brightness and
/// width, and close-up detail.
pub fn direct(mut bolt: Bolt, spec: &DetailSpec, domain: &Domain) -> Result<Bolt> {
    // The `remove` setting lists the ids of branches to drop. An id that names no branch yet may name one of the fine
    // filaments that close-up detail adds, so it is applied after those are added.
    let names_a_branch = |id: u32| bolt.branches.iter().any(|branch| branch.id == id);
    let (branch_ids, filament_ids): (Vec<u32>, Vec<u32>) = spec.remove.iter().partition(|&&id| names_a_branch(id));

    if spec.animation.branches.is_some() {
        prune::set_thresholds(&mut bolt);
    }
    bolt = prune::prune(bolt, spec.branches, &branch_ids)?;
    shading::apply_ramps(&mut bolt, spec, domain);
    bolt = closeup::refine(bolt, spec, domain)?;
    prune::prune(bolt, 1.0, &filament_ids)
}

/// The skeleton as a bolt with branches, energy and width. No point is moved.
fn to_bolt(skeleton: Skeleton, spec: &DetailSpec, domain: &Domain) -> Bolt {
    let (branches, node_of_point) = branches::decompose(&skeleton);
    let nodes = node_of_point.iter().map(|&node| &skeleton.nodes[node]);
    let origin = domain.origin;
    let points: Vec<_> = nodes.clone().map(|node| (node.position - origin).as_vec3()).collect();
    let arrival = nodes.map(|node| node.arrival.clamp(0.0, 1.0)).collect();

    let gap = domain.gap() as f32;
    let mut bolt = Bolt { origin, gap, branches, points, arrival, contacts: skeleton.contacts, ..Bolt::default() };

    let exposure = FlashExposure::draw(spec.exposure_variety, domain.context.seed);
    let trunk_diameter = spec.width.unwrap_or(DEFAULT_WIDTH * spec.thickness * exposure.width * gap);
    energy::shade(&mut bolt, trunk_diameter, spec.unevenness, exposure);
    bolt
}
