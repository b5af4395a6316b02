//! The objects that one effect has in an Alembic cache.
//!
//! An effect has curves, tubes or both. Curves may come with a *carrier*: a mesh with no area that takes their
//! attributes into Blender, whose importer drops attributes on curves. Every effect also has a *lamp*, a mesh with no
//! area whose position and scale give the place and brightness of the effect's light. A `Layer` is one effect on one
//! frame.

use alembic_ogawa::Result;
use alembic_ogawa::write::{self, ObjectId, PreparedCurves, PreparedMesh, PreparedSample, ShapeWriter, TimeId, Values};
use fulmen_geo::{Curves, Layer, Tubes, Up};
use glam::{DMat4, DVec3, Vec3};

use super::shapes::{self, OutputArchive};
use crate::write::convert::never_empty;
use crate::write::header::{CacheGeometry, Header};
use crate::write::lamp::LampMesh;
use crate::write::names::{CARRIER_SUFFIX, LAMP_SUFFIX, TUBES_SUFFIX};

/// The lowest and highest corners of a box that holds nothing.
pub const EMPTY_BOUNDS: [DVec3; 2] = [DVec3::MAX, DVec3::MIN];

/// The archive that objects are written to.
pub struct AbcOutput<'a> {
    pub archive: OutputArchive<'a>,
    /// The time sampling that all objects share.
    pub time: TimeId,
    /// The lowest and highest corners of a box round the objects that have been written for the present frame.
    pub frame_bounds: [DVec3; 2],
}

/// A shape under a transform of its own. Applications show the two as one object, with the transform's name.
struct AbcObject<S> {
    xform: write::XformWriter,
    shape: ShapeWriter<S>,
}

type AbcCurvesObject = AbcObject<write::CurvesSample<'static>>;
type AbcMeshObject = AbcObject<write::PolyMeshSample<'static>>;

/// A function that adds a shape to an archive, under a parent and with a name and a time sampling.
type AddShape<'a, S> = fn(&mut OutputArchive<'a>, ObjectId, &str, TimeId) -> Result<ShapeWriter<S>>;

/// All the objects of one effect.
pub struct AbcLayerObjects {
    curves: Option<AbcCurvesObject>,
    carrier: Option<AbcMeshObject>,
    /// Where all the carrier's vertices were on the last frame.
    carrier_position: Option<Vec3>,
    tubes: Option<AbcMeshObject>,
    lamp: AbcMeshObject,
}

/// One sample of each of an effect's objects. It needs no other frame, so many can be made at once.
pub struct AbcLayerSamples {
    /// The transform of the curves, the carrier and the tubes.
    matrix: DMat4,
    curves: Option<PreparedCurves<'static>>,
    carrier: Option<CarrierSample>,
    tubes: Option<PreparedMesh<'static>>,
    lamp_matrix: DMat4,
    lamp: PreparedMesh<'static>,
}

struct CarrierSample {
    /// All its vertices are at `first_point`.
    mesh: PreparedMesh<'static>,
    /// The first point of the curves.
    first_point: Vec3,
    /// The least and greatest corners of the box round the curves' points.
    bounds: [Vec3; 2],
}

impl AbcLayerSamples {
    /// `tube_curves` is the layer's curves after they have been simplified to fit the header's limit on triangles, if it
    /// has one.
    pub fn new(header: &Header, layer: &Layer, tube_curves: &Curves) -> Result<Self> {
        let geometry = header.geometry.unwrap_or(CacheGeometry::Curves);
        let curves = never_empty(&layer.curves);
        let tubes_sample = || shapes::tubes_sample(&Tubes::new(tube_curves, header.sides), tube_curves, header);
        let lamp = LampMesh::of(layer);
        Ok(Self {
            matrix: transform(curves.origin, 1.0),
            curves: geometry.has_curves().then(|| shapes::curves_sample(&curves, header)).transpose()?,
            carrier: (geometry.has_curves() && header.carrier)
                .then(|| CarrierSample::new(&curves, header))
                .transpose()?,
            tubes: geometry.has_tubes().then(tubes_sample).transpose()?,
            lamp_matrix: transform(lamp.position, lamp.scale),
            lamp: shapes::lamp_sample(&lamp)?,
        })
    }
}

impl CarrierSample {
    fn new(curves: &Curves, header: &Header) -> Result<Self> {
        let mut low = Vec3::MAX;
        let mut high = Vec3::MIN;
        for &point in &curves.points {
            low = low.min(point);
            high = high.max(point);
        }
        Ok(Self { mesh: shapes::carrier_sample(curves, header)?, first_point: curves.points[0], bounds: [low, high] })
    }

    /// Leaves all the vertices where they were on the last frame if that is within the curves' box, and gives their
    /// place.
    ///
    /// So they do not widen the bounds, and frames with equal numbers of points share one array of positions in the
    /// file.
    fn settle(&mut self, last_position: Option<Vec3>) -> Vec3 {
        let [low, high] = self.bounds;
        let Some(position) = last_position.filter(|last| last.cmpge(low).all() && last.cmple(high).all()) else {
            return self.first_point;
        };
        if position.to_array().map(f32::to_bits) != self.first_point.to_array().map(f32::to_bits) {
            self.mesh.move_all_points_to(Up::Y.from_world_f32(position).to_array());
        }
        position
    }
}

impl AbcLayerObjects {
    /// Adds the objects that the header asks for. Their names start with `name`.
    pub fn new(output: &mut AbcOutput, header: &Header, name: &str, layer: &Layer) -> Result<Self> {
        let geometry = header.geometry.unwrap_or(CacheGeometry::Curves);
        let curves = if geometry.has_curves() {
            Some(AbcObject::new(output, name, layer, write::CurvesWriter::new)?)
        } else {
            None
        };
        let mut add_mesh =
            |suffix| AbcObject::new(output, &format!("{name}{suffix}"), layer, write::PolyMeshWriter::new);
        let carrier = if geometry.has_curves() && header.carrier { Some(add_mesh(CARRIER_SUFFIX)?) } else { None };
        let tubes = if geometry.has_tubes() { Some(add_mesh(TUBES_SUFFIX)?) } else { None };
        let lamp = add_mesh(LAMP_SUFFIX)?;
        Ok(Self { curves, carrier, carrier_position: None, tubes, lamp })
    }

    /// Writes one sample of each object.
    pub fn push(&mut self, output: &mut AbcOutput, samples: AbcLayerSamples) -> Result<()> {
        if let Some((object, sample)) = self.curves.as_mut().zip(samples.curves) {
            object.push(output, samples.matrix, &sample)?;
        }
        if let Some((object, mut sample)) = self.carrier.as_mut().zip(samples.carrier) {
            self.carrier_position = Some(sample.settle(self.carrier_position));
            object.push(output, samples.matrix, &sample.mesh)?;
        }
        if let Some((object, sample)) = self.tubes.as_mut().zip(samples.tubes) {
            object.push(output, samples.matrix, &sample)?;
        }
        self.lamp.push(output, samples.lamp_matrix, &samples.lamp)
    }
}

/// An object's transform in the file, which is Y-up, from its position in world space and its scale.
fn transform(position: DVec3, scale: f32) -> DMat4 {
    DMat4::from_translation(Up::Y.from_world(position)) * DMat4::from_scale(DVec3::splat(scale.into()))
}

impl<S> AbcObject<S> {
    fn new<'a>(output: &mut AbcOutput<'a>, name: &str, layer: &Layer, add_shape: AddShape<'a, S>) -> Result<Self> {
        let archive = &mut output.archive;
        let xform = write::XformWriter::new(archive, ObjectId::TOP, name, output.time)?;
        // The effect's name is also kept as it was typed, except for NUL, which ends an Alembic string.
        let user_properties = xform.add_user_properties(archive)?;
        archive.add_constant(user_properties, "effect", &Values::strings(&[&layer.name.replace('\0', "")])?)?;

        let shape = add_shape(archive, xform.object(), &format!("{name}Shape"), output.time)?;
        // Without this mark, Blender takes a bolt whose points do not move for static, and ignores the changes in its
        // brightness.
        shape.mark_animated(archive);
        Ok(Self { xform, shape })
    }

    /// Writes one sample of the transform and one of the shape, and widens the frame's bounds.
    fn push(&mut self, output: &mut AbcOutput, matrix: DMat4, sample: &PreparedSample<'_, S>) -> Result<()> {
        self.xform.push(&mut output.archive, &matrix.to_cols_array())?;
        self.shape.push_prepared(&mut output.archive, sample)?;
        if let Some(corners) = self.shape.bounds() {
            // The transform does not rotate, so the box's two corners stay its lowest and its highest.
            let [low, high] = corners.map(|corner| matrix.transform_point3(corner.into()));
            let [frame_low, frame_high] = output.frame_bounds;
            output.frame_bounds = [frame_low.min(low), frame_high.max(high)];
        }
        Ok(())
    }
}
