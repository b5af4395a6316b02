//! The surface that a crawl runs over, on any frame, with the settings that say where on it arcs may lie.
//!
//! A crawl is many short-lived arcs. The surface *at rest* is the surface on the frame in the crawl's `pose_frame`
//! setting. Distances along the surface are measured there.

use std::sync::{Arc, OnceLock};

use fulmen_geo::{Collider, Mask, PoseError, origin_near};
use glam::DVec3;

use super::cable;
use super::geodesic::{SurfaceDistances, SurfaceGraph};
use crate::error::{Blame, Error, ErrorCode, Result};
use crate::settings::{Crawl, Keyed};
use crate::spec::WorldPlace;
use crate::store::{Store, frame_key};
use crate::world::World;

/// The default length of an arc, as a share of the diagonal of the box round the object.
const DEFAULT_LENGTH: f64 = 0.25;
/// The default height of the arcs above the surface, as a share of their length.
const DEFAULT_STAND_OFF: f64 = 0.02;

/// The surface of a crawl. All lengths are in scene units.
pub struct CrawlSurface {
    /// The name of the object.
    pub name: String,
    /// The place that arcs spread from, if they do.
    pub from: Option<WorldPlace>,
    /// How far along the surface from `from` arcs may lie.
    pub reach: Option<Keyed<f64>>,
    /// If set, arcs lie only in a ring of this width just inside `reach`.
    pub band: Option<f64>,
    /// The objects that mark the only parts to crawl on.
    pub keep_to: Vec<String>,
    /// The objects that mark parts to keep off.
    pub keep_off: Vec<String>,
    /// The name of a painted attribute that says where arcs may go.
    mask_name: Option<String>,
    pub at_rest: Arc<Collider>,
    /// The usual length of an arc.
    pub length: f64,
    /// How far above the surface arcs lie.
    pub stand_off: f64,
    /// The crawl's own time is counted from this frame of the shot.
    pub zero_frame: f64,
    /// The origin of the layer's points.
    pub origin: DVec3,
    /// Set if the object is curves. It caches the tubes round them, keyed by the bits of the frame's `f64`.
    cables: Option<Store<Collider>>,
    /// The painted masks, keyed by frame, or by 0 if the object never changes.
    masks: Store<Mask>,
    /// A graph over the surface at rest, once `reach` has needed it. An endless plane has none.
    graph: OnceLock<Option<SurfaceGraph>>,
    /// The distances from `from`, keyed by frame, or by 0 if `from` never moves.
    distances: Store<SurfaceDistances>,
}

/// The distances along the surface at rest from the place that arcs spread from.
pub struct DistancesFromSource<'a> {
    pub graph: &'a SurfaceGraph,
    pub distances: Arc<SurfaceDistances>,
}

impl CrawlSurface {
    pub fn new(crawl: &Crawl, world: &World, pose_frame: f64) -> Result<Self> {
        let unnamed =
            || Error::key("on", "a crawl needs the name of an object to run over").with_code(ErrorCode::MissingObject);
        let name = crawl.on.clone().ok_or_else(unnamed)?;
        let object = world.collider(&name, pose_frame).blame("on")?;
        let cable_bounds = if object.has_surface() { None } else { cable::bounds(object.pose()) };
        let is_cable = cable_bounds.is_some();
        let bounds = if is_cable { cable_bounds } else { world.surface(&name, pose_frame).blame("on")?.bounds() };
        let middle = bounds.map(|[low, high]| low.midpoint(high));
        let from = crawl.from.as_ref().map(|place| WorldPlace::new(place, world.up));
        let source = from.as_ref().map(|from| world.middle(from, pose_frame, middle)).transpose().blame("from")?;

        let endless = || Error::key("on", format!("`{name}` is endless, so the crawl needs `from` and `length`"));
        let default_length = bounds.map(|[low, high]| DEFAULT_LENGTH * low.distance(high));
        let length = crawl.length.or(default_length).ok_or_else(endless)?;
        let origin = origin_near(source.or(middle).ok_or_else(endless)?, length / DEFAULT_LENGTH);
        let stand_off = crawl.stand_off.unwrap_or(DEFAULT_STAND_OFF * length);
        Ok(Self {
            at_rest: if is_cable { Arc::new(cable::tubes(object.pose(), stand_off)) } else { object },
            name,
            from,
            reach: crawl.reach.clone(),
            band: crawl.band,
            keep_to: crawl.keep_to.clone(),
            keep_off: crawl.keep_off.clone(),
            mask_name: crawl.mask.clone(),
            length,
            stand_off,
            zero_frame: crawl.shift.into(),
            origin,
            cables: is_cable.then(Store::default),
            masks: Store::default(),
            graph: OnceLock::new(),
            distances: Store::default(),
        })
    }

    /// The surface on a frame.
    pub fn on_frame(&self, world: &World, frame: f64) -> Result<Arc<Collider>> {
        let Some(cables) = &self.cables else { return world.collider(&self.name, frame).blame("on") };
        if !world.is_animated(&self.name) {
            return Ok(self.at_rest.clone());
        }
        cables.get(frame_key(frame), || {
            let pose = world.pose(&self.name, frame).blame("on")?;
            Ok(cable::tubes(&pose, self.stand_off))
        })
    }

    /// The painted mask on a frame, if the crawl names one and there are faces. `surface` is the surface on that frame.
    pub fn mask(&self, world: &World, surface: &Collider, frame: f64) -> Result<Option<Arc<Mask>>> {
        let Some(mask_name) = &self.mask_name else { return Ok(None) };
        if !surface.has_surface() {
            return Ok(None);
        }
        let name_object = |error| match error {
            PoseError::Invalid(cause) => PoseError::Invalid(format!("`{}`: {cause}", self.name)),
            other => other,
        };
        let cache_key = if world.is_animated(&self.name) { frame as i64 } else { 0 };
        let read = || Mask::new(surface.pose(), mask_name).map_err(name_object).blame("mask");
        self.masks.get(cache_key, read).map(Some)
    }

    /// The distances along the surface at rest from some `sources` on it, which may move from frame to frame.
    ///
    /// `None` if the crawl has no `reach`, or the surface is a plane, where straight lines serve.
    pub fn distances_from(
        &self,
        sources: &[DVec3],
        sources_move: bool,
        frame: f64,
    ) -> Result<Option<DistancesFromSource<'_>>> {
        let Some(reach) = &self.reach else { return Ok(None) };
        if sources.is_empty() {
            return Ok(None);
        }
        // If the sources hold still, the graph need only cover what is within their reach.
        let covered = (!sources_move).then_some((sources, reach.highest().max(self.length)));
        let Some(graph) = self.graph.get_or_init(|| SurfaceGraph::new(&self.at_rest, covered)) else { return Ok(None) };
        let cache_key = if sources_move { frame as i64 } else { 0 };
        let distances = self.distances.get(cache_key, || Ok(graph.distances(sources)))?;
        Ok(Some(DistancesFromSource { graph, distances }))
    }
}
