//! A discharge: one bolt, grown once and tied to the scene's objects, so that it can be moved to any frame.

use fulmen_geo::{Curves, Light};
use glam::DVec3;

use super::birth::{Birth, Regrowth};
use crate::bolt::Bolt;
use crate::deform::{Deformer, Tracker, start_gathered};
use crate::detail::narrow_towards;
use crate::domain::Domain;
use crate::error::{Error, Result, Side};
use crate::generator::grow;
use crate::limits::check_points;
use crate::placement::{focus_on_frame, focus_path, has_moving_focus, place};
use crate::spec::{DischargeSpec, WorldPlace};
use crate::world::World;

/// One glow of the patch of cloud that a bolt comes out of.
///
/// The bolt fades in over its first stretch, whose length the setting `cloud_depth` gives. `offset` and `radius` are
/// multiples of that length.
struct PatchGlow {
    /// How far from the source it lies, towards the target.
    offset: f64,
    radius: f32,
    /// As a share of the channel's brightness.
    brightness: f32,
}

/// A patch of cloud is a small hot spot inside a wide, dim glow.
const CLOUD_PATCH: [PatchGlow; 2] = [
    PatchGlow { offset: 0.45, radius: 0.4, brightness: 1.0 },
    PatchGlow { offset: 0.0, radius: 1.5, brightness: 0.45 },
];

/// A bolt that runs as a sheet under a cloud lights it at these shares of the way along its first channel.
const SHEET_GLOW_PLACES: [f32; 4] = [0.2, 0.4, 0.6, 0.8];
/// The radius of each of those glows, as a multiple of the length over which the bolt fades in.
const SHEET_GLOW_RADIUS: f32 = 1.8;
/// The brightness of each of those glows, as a share of its channel's there.
const SHEET_GLOW_BRIGHTNESS: f32 = 0.5;

/// A grown bolt, tied to the scene's objects.
pub struct Discharge {
    deformer: Deformer,
    birth: Birth,
}

impl Discharge {
    /// Finds the bolt's ends and obstacles on the frame `birth.frame`, and grows the bolt among them.
    pub fn grow(world: &World, mut spec: DischargeSpec, birth: Birth) -> Result<Self> {
        let mut domain = Domain { origin: birth.origin, ..place(world, &spec, birth.frame, birth.seed, birth.member)? };
        domain.focus = focus_path(world, &spec, birth.frame, birth.lit_frames, domain.target())?;
        for side in [Side::Source, Side::Target] {
            // An end inside a fog that never moves is only a point, and a regrown bolt keeps it.
            let end = domain.ends.at(side);
            let is_still_object =
                spec.end(side).and_then(WorldPlace::object).is_some_and(|name| !world.is_animated(name));
            if is_still_object && end.object.is_none() {
                spec = spec.with_fixed_end(side, end.position);
            }
        }
        if birth.drift.slide.is_some() {
            start_gathered(&mut domain);
        }
        world.note_growth(birth.seed, birth.frame);
        let mut bolt = grow(&spec.bolt, &domain)?;
        if let Some(pool) = birth.fork_pool
            && domain.drawing().is_none()
        {
            bolt = pool.trim(&bolt);
        }
        if let Some(trunk) = bolt.trunk() {
            domain.ends.target = bolt.contact_of(trunk);
        }
        Ok(Self::new(world, spec, domain, bolt, birth))
    }

    fn new(world: &World, spec: DischargeSpec, domain: Domain, bolt: Bolt, birth: Birth) -> Self {
        let tracker = Tracker::new(spec, domain, birth.frame, birth.drift.clone());
        Self { deformer: Deformer::new(world, bolt, tracker), birth }
    }

    /// Returns the discharge, unless so many `bolts` of its size would exceed the limit on points. The error then names
    /// `setting`.
    pub fn within_limit(self, setting: &str, bolts: usize) -> Result<Self> {
        check_points(setting, bolts, self.bolt().points.len())?;
        Ok(self)
    }

    /// The discharge that takes this one's place on a frame on which a solid cuts it. Its branches have other ids.
    pub fn regrown(&self, world: &World, frame: f64) -> Result<Self> {
        let spec = self.spec().without_removals();
        let mut birth = Birth { frame, ..self.birth.clone() };
        birth.drift.start_frame = frame;
        let name_frame =
            |error: Error| error.map_end(|side, cause| Error::key(side, format!("on frame {frame}: {cause}")));
        match birth.regrowth {
            Regrowth::NewEnds => {
                let age = (frame - self.birth.frame) as i64;
                let age_in_loop = birth.loop_frames.map_or(age, |length| age.rem_euclid(length.into()));
                birth.seed = birth.seed.of("snap").at(age_in_loop as u64);
                Self::grow(world, spec, birth).map_err(name_frame)
            }
            Regrowth::SameEnds => {
                let mut domain = self.tracker().domain_at(world, frame)?;
                world.note_growth(birth.seed, frame);
                let bolt = grow(&spec.bolt, &domain).map_err(name_frame)?;
                // `domain_at` drops each end's anchor, which is its place on a triangle of a mesh. The new bolt needs
                // the anchors to follow that mesh, so they are put back.
                let anchored = self.tracker().ends_at(world, frame)?.ends;
                domain.ends.source = anchored.source;
                domain.ends.target = anchored.target;
                Ok(Self::new(world, spec, domain, bolt, birth))
            }
        }
    }

    /// The bolt as it grew.
    pub fn bolt(&self) -> &Bolt {
        self.deformer.bolt()
    }

    pub fn spec(&self) -> &DischargeSpec {
        self.tracker().spec()
    }

    pub fn birth(&self) -> &Birth {
        &self.birth
    }

    /// The ends, guide and obstacles that the bolt grew among.
    pub fn domain_at_birth(&self, world: &World) -> Result<Domain> {
        self.obstacles_at(world, self.birth.frame)
    }

    /// The ends and the guide that the bolt grew between. The obstacles that move have no faces in this domain.
    pub fn birth_domain(&self) -> &Domain {
        self.tracker().birth_domain()
    }

    /// The ends that the bolt grew between, with its obstacles where they are on a frame.
    pub fn obstacles_at(&self, world: &World, frame: f64) -> Result<Domain> {
        self.tracker().obstacles_at(world, frame)
    }

    /// Rescales the widths of a close-up for where its viewpoint, the *focus*, is on a frame. It does so only if the
    /// focus or the bolt moves.
    ///
    /// `curves` must start with the points of `bolt`, which is this discharge's bolt or one that was made from it.
    pub fn narrow_towards_focus(&self, world: &World, curves: &mut Curves, bolt: &Bolt, frame: f64) {
        let domain = self.birth_domain();
        let may_differ = has_moving_focus(world, self.spec()) || world.span_of_bolt(self.spec()).is_some();
        // While the focus is hidden, the bolt keeps the widths that it grew with.
        if may_differ && let Ok(Some(viewpoint)) = focus_on_frame(world, self.spec(), frame, domain.target()) {
            narrow_towards(curves, bolt, &domain.focus, viewpoint);
        }
    }

    pub(super) fn deformer(&self) -> &Deformer {
        &self.deformer
    }

    pub(super) fn tracker(&self) -> &Tracker {
        self.deformer.tracker()
    }

    /// The unit vector from source to target, as the bolt grew.
    pub fn heading(&self) -> DVec3 {
        (self.birth_domain().target() - self.birth_domain().source()).normalize_or(DVec3::Z)
    }

    /// The mean position of the bolt's first channel, as it grew.
    pub fn middle(&self) -> DVec3 {
        let points = self.bolt().branches[0].span.clone();
        points.clone().map(|point| self.bolt().world(point)).sum::<DVec3>() / points.len() as f64
    }

    /// The glows of the patch of cloud that the bolt's `curves` come out of, while the channel has this `brightness`.
    /// A bolt that spreads as a sheet also lights the cloud along its way.
    pub fn cloud_patch(&self, curves: &Curves, brightness: f32) -> Vec<Light> {
        let depth = self.spec().bolt.detail.cloud_depth * self.bolt().gap;
        if depth <= 0.0 || brightness <= 0.0 || curves.is_empty() {
            return Vec::new();
        }
        let light = |glow: &PatchGlow| Light {
            position: curves.world(0) + self.heading() * glow.offset * f64::from(depth),
            radius: glow.radius * depth,
            brightness: glow.brightness * brightness,
        };
        let mut lights: Vec<_> = CLOUD_PATCH.iter().map(light).collect();
        let is_sheet = self.bolt().trunk().is_none() && self.spec().growth().is_some_and(|growth| growth.flatten > 0.0);
        if is_sheet {
            for place in SHEET_GLOW_PLACES {
                let point = (place * curves.counts[0] as f32) as usize;
                let brightness = SHEET_GLOW_BRIGHTNESS * curves.life[point] * curves.energy[point].sqrt();
                if brightness > 0.0 {
                    lights.push(Light { position: curves.world(point), radius: SHEET_GLOW_RADIUS * depth, brightness });
                }
            }
        }
        lights
    }
}
