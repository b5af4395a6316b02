//! Gives the geometry of each prim of a composed USD stage at any time, and says when it changes.
//!
//! Prims are named by their index in the stage, and times are its *time codes*, USD's unit of time. A *span* is the
//! first and last time at which something changes. A shape that never changes is read once, and all its instances share
//! it.

mod instanced;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use glam::DVec3;

use super::prim_types::{self, CURVES, SOLIDS};
use super::schema::camera::{self, CameraRender};
use super::schema::skeleton::{ANIMATED_ATTRIBUTES, UsdSkeleton};
use super::schema::skin::SkinBinding;
use super::schema::volume::{FIELD_ATTRIBUTES, VolumeField};
use super::schema::xform::{self, LocalTransform};
use super::schema::{curves, instancer, mesh, particles, primvars, solids};
use super::stage::{ComposedStage, PrimOpinions};
use crate::read::error::{Fault, Loaded, Parsed};
use crate::read::geometry::{Geometry, ObjectKind, RawGeometry};
use crate::read::hierarchy::{NO_PATCHES, cover};

pub struct StageShapes {
    pub stage: ComposedStage,
    pub codes_per_second: f64,
    /// Whether a point instancer has velocities, which move its instances before and after its time samples too.
    pub has_instance_velocities: bool,
    metres_per_unit: f64,
    /// Each `Skeleton` prim, or the reason why it cannot be read.
    pub skeletons: HashMap<usize, Loaded<UsdSkeleton>>,
    /// The binding of each shape that a skeleton deforms, or the reason why it cannot be read.
    bindings: HashMap<usize, Parsed<SkinBinding>>,
    /// The field of each `Volume` prim, or the reason why it cannot be read.
    pub volumes: HashMap<usize, Parsed<VolumeField>>,
    renders: Vec<CameraRender>,
    /// The children of each prim.
    children: Vec<Vec<usize>>,
    /// The cache of each prim. The same prim in two instances has the same cache.
    caches: Vec<Arc<ShapeCache>>,
    /// For each point instancer, the prims in its prototypes, once they have been asked for.
    prototype_members: Vec<OnceLock<Parsed<Vec<usize>>>>,
}

struct ShapeCache {
    /// The span of the prim's own attributes.
    span: Option<[f64; 2]>,
    /// The geometry at the start of that span. It serves at all times for a shape that never changes, and gives its
    /// triangles to a mesh of which only the points move.
    first_geometry: OnceLock<Arc<Geometry>>,
}

/// What a prim of this type is. A point instancer counts as points here, whatever its prototypes are.
fn kind_of_type(type_name: &str) -> ObjectKind {
    match type_name {
        "Mesh" | "TetMesh" => ObjectKind::Mesh,
        "Points" | "PointInstancer" => ObjectKind::Points,
        "NurbsPatch" => ObjectKind::Patch,
        "Camera" => ObjectKind::Camera,
        "Volume" => ObjectKind::Volume,
        _ if SOLIDS.contains(&type_name) => ObjectKind::Mesh,
        _ if CURVES.contains(&type_name) => ObjectKind::Curves,
        _ => ObjectKind::Locator,
    }
}

/// The span that covers those of several attributes of a prim.
fn span_of<S: AsRef<str>>(prim: &PrimOpinions, names: impl IntoIterator<Item = S>) -> Option<[f64; 2]> {
    names.into_iter().filter_map(|name| prim.span(name.as_ref())).reduce(cover)
}

/// The span of the attributes that give a prim its geometry.
fn own_span(prim: &PrimOpinions) -> Option<[f64; 2]> {
    let names: &[&str] = match (prim.type_name.as_str(), kind_of_type(&prim.type_name)) {
        ("PointInstancer", _) => return instancer::span(prim),
        ("Points", _) => &["ids"],
        ("Mesh" | "TetMesh", _) => &mesh::TOPOLOGY,
        (_, ObjectKind::Mesh) => &solids::ATTRIBUTES,
        // In a baked bolt the brightness changes even while the points stay still.
        (_, ObjectKind::Curves) if prim.is_baked() => return span_of(prim, prim.property_names()),
        (_, ObjectKind::Curves) => &curves::ATTRIBUTES,
        (_, ObjectKind::Camera) => &camera::ATTRIBUTES,
        _ => &[],
    };
    span_of(prim, names.iter().chain(&["points"]))
}

impl StageShapes {
    pub fn new(stage: ComposedStage, codes_per_second: f64, metres_per_unit: f64) -> Loaded<Self> {
        let mut skeletons = HashMap::new();
        let mut bindings = HashMap::new();
        let mut volumes = HashMap::new();
        let mut children = vec![Vec::new(); stage.prims.len()];
        let mut caches = Vec::new();
        let mut cache_of_opinions = HashMap::new();
        for (index, prim) in stage.prims.iter().enumerate() {
            if let Some(parent) = prim.parent {
                children[parent].push(index);
            }
            let new_cache = || Arc::new(ShapeCache { span: own_span(&prim.opinions), first_geometry: OnceLock::new() });
            caches.push(cache_of_opinions.entry(Arc::as_ptr(&prim.opinions)).or_insert_with(new_cache).clone());
            let type_name = prim.opinions.type_name.as_str();
            if type_name == "Skeleton" {
                skeletons.insert(index, UsdSkeleton::new(&stage, index));
            } else if type_name == "Volume" {
                volumes.insert(index, Fault::defer(VolumeField::find(&stage, index))?);
            } else if (kind_of_type(type_name).has_extent() || type_name == "Points")
                && let Some(binding) = Fault::defer(SkinBinding::find(&stage, index))?.transpose()
            {
                bindings.insert(index, binding);
            }
        }
        Ok(Self {
            renders: camera::renders(&stage),
            has_instance_velocities: stage.prims.iter().any(|prim| instancer::has_velocities(&prim.opinions)),
            prototype_members: vec![OnceLock::new(); stage.prims.len()],
            stage,
            codes_per_second,
            metres_per_unit,
            skeletons,
            bindings,
            volumes,
            children,
            caches,
        })
    }

    pub fn is_instancer(&self, prim: usize) -> bool {
        self.stage.opinions(prim).type_name == "PointInstancer"
    }

    /// What a prim is. A point instancer takes its kind from the shapes in its prototypes.
    pub fn kind(&self, prim: usize) -> ObjectKind {
        let kind_of = |prim: usize| kind_of_type(&self.stage.opinions(prim).type_name);
        let members = self.prototype_members(prim).unwrap_or_default();
        let is_among_members = |&wanted: &ObjectKind| members.iter().any(|&member| kind_of(member) == wanted);
        [ObjectKind::Patch, ObjectKind::Mesh, ObjectKind::Curves]
            .into_iter()
            .find(is_among_members)
            .unwrap_or(kind_of(prim))
    }

    /// Why a prim's geometry cannot be read at any time, if that is so.
    pub fn why_unreadable(&self, prim: usize) -> Option<String> {
        let opinions = self.stage.opinions(prim);
        if self.kind(prim) == ObjectKind::Patch {
            return Some(NO_PATCHES.to_owned());
        }
        if opinions.type_name == "TetMesh" && !opinions.has(mesh::TET_SURFACE) {
            return Some(format!("a TetMesh is read only if it has {}", mesh::TET_SURFACE));
        }
        let binding_fault = self.bindings.get(&prim).and_then(|binding| binding.as_ref().err());
        let volume_fault = self.volumes.get(&prim).and_then(|field| field.as_ref().err());
        binding_fault.or(volume_fault).cloned().or_else(|| self.prototype_members(prim).err())
    }

    /// The skeleton of a prim whose type is `Skeleton`.
    pub fn skeleton(&self, prim: usize) -> Loaded<&UsdSkeleton> {
        self.skeletons[&prim].as_ref().map_err(|fault| fault.clone().within(&self.stage.prims[prim].path))
    }

    fn binding(&self, prim: usize) -> Option<&SkinBinding> {
        self.bindings.get(&prim)?.as_ref().ok()
    }

    fn volume_field(&self, prim: usize) -> Option<&VolumeField> {
        self.volumes.get(&prim)?.as_ref().ok()
    }

    /// The prim in whose space a prim's geometry is: a skin's skeleton, a volume's field, or else the prim itself.
    pub fn space(&self, prim: usize) -> usize {
        match (self.binding(prim), self.volume_field(prim)) {
            (Some(binding), _) if binding.is_skinned => binding.skeleton,
            (_, Some(field)) => field.prim,
            _ => prim,
        }
    }

    pub fn local_transform(&self, prim: usize, time: f64) -> Loaded<LocalTransform> {
        let prim = self.stage.opinions(prim);
        if prim_types::has_transform(&prim.type_name) {
            xform::local_transform(prim, time)
        } else {
            Ok(LocalTransform::IDENTITY)
        }
    }

    /// The span of a prim's transform and visibility.
    pub fn placement_span(&self, prim: usize) -> Option<[f64; 2]> {
        let prim = self.stage.opinions(prim);
        // If the list of operations cannot be read, the error is reported when the prim is placed.
        let names = xform::attributes(prim).unwrap_or_default();
        span_of(prim, names.iter().map(String::as_str).chain(["visibility"]))
    }

    /// The span of a skeleton's animation.
    pub fn skeleton_span(&self, skeleton: usize) -> Option<[f64; 2]> {
        span_of(self.skeleton(skeleton).ok()?.animation.as_ref()?, ANIMATED_ATTRIBUTES)
    }

    /// The span of a prim's geometry. For a point instancer, that includes all that moves within its prototypes.
    pub fn geometry_span(&self, prim: usize) -> Option<[f64; 2]> {
        let spans_of_shape = |prim: usize| {
            let skeleton = self.binding(prim).and_then(|binding| self.skeleton_span(binding.skeleton));
            let field =
                self.volume_field(prim).and_then(|field| span_of(self.stage.opinions(field.prim), FIELD_ATTRIBUTES));
            [self.caches[prim].span, skeleton, field].into_iter().flatten()
        };
        let members = self.prototype_members(prim).unwrap_or_default().iter();
        let member_spans = members.flat_map(|&member| spans_of_shape(member).chain(self.placement_span(member)));
        member_spans.chain(spans_of_shape(prim)).reduce(cover)
    }

    /// A prim's geometry, in the space of the prim that [`StageShapes::space`] gives. `nesting` is the number of point
    /// instancers through whose prototypes the prim was reached.
    pub fn geometry(&self, prim: usize, time: f64, nesting: usize) -> Loaded<Arc<Geometry>> {
        let opinions = self.stage.opinions(prim);
        if self.is_instancer(prim) {
            return Ok(Arc::new(self.instanced_geometry(prim, time, nesting)?));
        }
        if opinions.type_name == "Camera" {
            return Ok(Arc::new(self.camera(prim, time)?));
        }
        if let Some(field) = self.volume_field(prim) {
            return field.geometry(&self.stage, time);
        }
        let Some(binding) = self.bindings.get(&prim) else { return self.undeformed_geometry(prim, time) };
        let binding = binding.as_ref().map_err(String::clone)?;
        let deform = |points: &mut [DVec3]| binding.deform(&self.stage, self.skeleton(binding.skeleton)?, points, time);
        if kind_of_type(&opinions.type_name) == ObjectKind::Curves {
            // A skin moves the control points, so it applies before the curves are cut into segments.
            let mut points = mesh::points(opinions, time)?;
            deform(&mut points)?;
            return Ok(Arc::new(curves::curves(opinions, &points, time)?));
        }
        let undeformed = self.undeformed_geometry(prim, time)?;
        let mut points = undeformed.movable_points();
        deform(&mut points)?;
        Ok(Arc::new(undeformed.deformed(points, None)?))
    }

    fn camera(&self, prim: usize, time: f64) -> Loaded<Geometry> {
        let render = self.renders.iter().find(|render| render.camera == prim);
        let describing_prims = render.iter().flat_map(|render| &render.describing_prims);
        let render_opinions = Vec::from_iter(describing_prims.map(|&prim| self.stage.opinions(prim)));
        let lens = camera::lens(self.stage.opinions(prim), &render_opinions, self.metres_per_unit, time);
        Ok(Geometry::camera(Fault::defer(lens)?))
    }

    /// A shape before any skeleton deforms it. As much as possible comes from the cache.
    fn undeformed_geometry(&self, prim: usize, time: f64) -> Loaded<Arc<Geometry>> {
        let opinions = self.stage.opinions(prim);
        let Some([start, _]) = self.caches[prim].span else { return self.first_geometry(prim, time) };
        // While only its points move, a face is cut into the same triangles, so that a bolt's end that is attached to
        // one of them stays in place.
        if opinions.type_name == "Mesh" && span_of(opinions, mesh::TOPOLOGY).is_none() {
            let first = self.first_geometry(prim, start)?;
            let points = mesh::points(opinions, time)?;
            if points.len() == first.movable_point_count() {
                return Ok(Arc::new(first.deformed(points, None)?));
            }
        }
        Ok(Arc::new(self.read_geometry(prim, time)?))
    }

    /// The cached geometry, which is read at `time` if there is none yet. A failure is not cached, since a disk may
    /// recover.
    fn first_geometry(&self, prim: usize, time: f64) -> Loaded<Arc<Geometry>> {
        let cached = &self.caches[prim].first_geometry;
        if let Some(geometry) = cached.get() {
            return Ok(geometry.clone());
        }
        let geometry = Arc::new(self.read_geometry(prim, time)?);
        Ok(cached.get_or_init(|| geometry).clone())
    }

    /// Reads a shape from its own attributes.
    fn read_geometry(&self, prim: usize, time: f64) -> Loaded<Geometry> {
        let prim = &self.stage.prims[prim].opinions;
        if SOLIDS.contains(&prim.type_name.as_str()) {
            return Ok(solids::solid(prim, time)?.finish()?);
        }
        match kind_of_type(&prim.type_name) {
            ObjectKind::Curves => curves::curves(prim, &mesh::points(prim, time)?, time),
            ObjectKind::Mesh => {
                let points = mesh::points(prim, time)?;
                let primvars = primvars::primvars(prim, points.len(), time, &self.stage.file);
                let triangles = mesh::triangles(prim, &points, time)?;
                Ok(RawGeometry { points, triangles, primvars, lines: Vec::new() }.finish()?)
            }
            _ => particles::cloud(prim, time),
        }
    }
}
