//! This module writes Alembic's Curves and PolyMesh schemas.
//!
//! A schema is a compound of properties with standard names, such as `P` for the positions. A *parameter* is Alembic's
//! word for an attribute. Callers may give different parameters in each sample, but every property must end up with the
//! same number of samples. So a property is added when it is first needed, and gets an empty sample wherever the caller
//! left it out.

use std::io::{Seek, Write};
use std::marker::PhantomData;

use super::bounds::EMPTY_BOX;
use super::prepared::{CURVE_FORM, PreparedSample};
use super::{ArchiveWriter, CompoundId, CurvesSample, ObjectId, PolyMeshSample, PropertyId, TimeId, Values};
use crate::error::invalid;
use crate::layout::title;
use crate::{DataType, Element, Metadata, Result, Scope};

/// The name of the property that holds the positions.
const POSITIONS: &str = "P";

/// Writes a set of curves.
pub type CurvesWriter = ShapeWriter<CurvesSample<'static>>;
/// Writes a polygon mesh.
pub type PolyMeshWriter = ShapeWriter<PolyMeshSample<'static>>;

/// Writes an object with geometry. `S` is the type of its samples, which makes it a [`CurvesWriter`] or a
/// [`PolyMeshWriter`].
///
/// A shape has no transform of its own, so put it under an [`XformWriter`](super::XformWriter).
#[derive(Debug)]
pub struct ShapeWriter<S> {
    schema: CompoundId,
    /// The compound for parameters that are not a standard part of the schema, once a sample has had any.
    arbitrary_params: Option<CompoundId>,
    time: TimeId,
    /// The index of the sample that is being written.
    sample_index: u32,
    bounds: PropertyId,
    last_bounds: Option<[f64; 6]>,
    /// Every property that any sample has had so far, apart from the bounds. The positions come first.
    properties: Vec<ShapeProperty>,
    sample_type: PhantomData<fn(S)>,
}

/// One property of a shape. An indexed parameter counts as one, though the file has two arrays for it.
#[derive(Debug)]
struct ShapeProperty {
    parent: CompoundId,
    name: String,
    values: PropertyId,
    data_type: DataType,
    indices: Option<PropertyId>,
}

impl ShapeProperty {
    /// Pushes empty samples until the property has `sample_count` samples.
    fn pad(&self, archive: &mut ArchiveWriter<impl Write + Seek>, sample_count: u32) -> Result<()> {
        let values = Values::empty(self.data_type);
        let indices = if self.indices.is_some() { Some(Values::empty(u32::TYPE)) } else { None };
        for _ in archive.count(self.values)..sample_count {
            self.push(archive, &values, indices.as_ref())?;
        }
        Ok(())
    }

    fn push(
        &self,
        archive: &mut ArchiveWriter<impl Write + Seek>,
        values: &Values,
        indices: Option<&Values>,
    ) -> Result<()> {
        match (self.indices, indices) {
            (Some(property), Some(indices)) => archive.push(property, indices)?,
            (None, None) => {}
            _ => return Err(invalid(format!("{:?} has indices in some samples only", self.name))),
        }
        archive.push(self.values, values)
    }
}

/// The names by which readers recognise a schema.
pub(super) struct SchemaNames<'a> {
    pub title: &'a str,
    /// The title of the schema that this one extends, or an empty string.
    pub base_title: &'a str,
    /// The name of the compound that holds the schema's properties.
    pub compound: &'a str,
}

/// Adds an object and the compound for its schema, and returns both.
pub(super) fn add_schema(
    archive: &mut ArchiveWriter<impl Write + Seek>,
    parent: ObjectId,
    name: &str,
    schema: &SchemaNames,
) -> Result<(ObjectId, CompoundId)> {
    let title_pair = ("schema", schema.title);
    let base_pair = ("schemaBaseType", schema.base_title);
    let object_title = format!("{}:{}", schema.title, schema.compound);
    let object_metadata = Metadata::new([title_pair, base_pair, ("schemaObjTitle", &object_title)])?;
    let object = archive.add_object(parent, name, object_metadata)?;
    let compound =
        archive.add_compound(object.properties(), schema.compound, Metadata::new([title_pair, base_pair])?)?;
    Ok((object, compound))
}

impl<S> ShapeWriter<S> {
    /// Adds an object of the schema with this title, and the properties for its bounds and positions.
    fn add(
        archive: &mut ArchiveWriter<impl Write + Seek>,
        parent: ObjectId,
        name: &str,
        time: TimeId,
        title: &str,
    ) -> Result<Self> {
        let schema_names = SchemaNames { title, base_title: title::GEOM_BASE, compound: ".geom" };
        let (_, schema) = add_schema(archive, parent, name, &schema_names)?;
        let bounds_metadata = Metadata::new([("interpretation", "box")])?;
        let bounds = archive.add_scalar(schema, ".selfBnds", bounds_metadata, <[f64; 6]>::TYPE, time)?;
        let mut shape = Self {
            schema,
            arbitrary_params: None,
            time,
            sample_index: 0,
            bounds,
            last_bounds: None,
            properties: Vec::new(),
            sample_type: PhantomData,
        };
        let positions_metadata = Metadata::new([("geoScope", Scope::Vertex.code()), ("interpretation", "point")])?;
        shape.add_array(archive, schema, POSITIONS, positions_metadata, <[f32; 3]>::TYPE, false)?;
        Ok(shape)
    }

    /// Makes readers treat the shape as animated even if its points never move. Some readers, such as Blender, would
    /// otherwise ignore changes to its widths and parameters. The points are not stored again.
    pub fn mark_animated(&self, archive: &mut ArchiveWriter<impl Write + Seek>) {
        let positions = &self.properties[0];
        archive.mark_animated(positions.values);
    }

    /// Adds the compound for an application's own properties. A shape can have only one.
    pub fn add_user_properties(&self, archive: &mut ArchiveWriter<impl Write + Seek>) -> Result<CompoundId> {
        archive.add_compound(self.schema, ".userProperties", Metadata::default())
    }

    /// Returns the least and greatest corners of the box round the last sample, if that sample had any points.
    pub fn bounds(&self) -> Option<[[f64; 3]; 2]> {
        self.last_bounds.map(bytemuck::cast)
    }

    /// Makes the next sample equal to the last one, without hashing its values again.
    pub fn repeat(&mut self, archive: &mut ArchiveWriter<impl Write + Seek>) -> Result<()> {
        for property in &self.properties {
            archive.repeat(property.values)?;
            if let Some(indices) = property.indices {
                archive.repeat(indices)?;
            }
        }
        archive.repeat(self.bounds)
    }

    /// Adds a plain or indexed array with no samples, and returns its index in `self.properties`.
    fn add_array(
        &mut self,
        archive: &mut ArchiveWriter<impl Write + Seek>,
        parent: CompoundId,
        name: &str,
        metadata: Metadata,
        data_type: DataType,
        is_indexed: bool,
    ) -> Result<usize> {
        let property = if is_indexed {
            let compound = archive.add_compound(parent, name, metadata.clone())?;
            let values = archive.add_array(compound, ".vals", metadata, data_type, self.time)?;
            let indices = archive.add_array(compound, ".indices", Metadata::default(), u32::TYPE, self.time)?;
            ShapeProperty { parent, name: name.to_owned(), values, data_type, indices: Some(indices) }
        } else {
            let values = archive.add_array(parent, name, metadata, data_type, self.time)?;
            ShapeProperty { parent, name: name.to_owned(), values, data_type, indices: None }
        };
        self.properties.push(property);
        Ok(self.properties.len() - 1)
    }

    /// Writes the current sample of one property. If the property is new, it is added with the result of `metadata`.
    fn write_property(
        &mut self,
        archive: &mut ArchiveWriter<impl Write + Seek>,
        parent: CompoundId,
        name: &str,
        metadata: impl FnOnce() -> Result<Metadata>,
        values: &Values,
        indices: Option<&Values>,
    ) -> Result<()> {
        let known = self.properties.iter().position(|property| property.parent == parent && property.name == name);
        let index = match known {
            Some(index) => index,
            None => self.add_array(archive, parent, name, metadata()?, values.data_type, indices.is_some())?,
        };
        let property = &self.properties[index];
        if archive.count(property.values) > self.sample_index {
            return Err(invalid(format!("{name:?} is given twice")));
        }
        property.pad(archive, self.sample_index)?;
        property.push(archive, values, indices)
    }

    /// Writes the current sample of a standard property of the schema that has no indices.
    fn write_standard(
        &mut self,
        archive: &mut ArchiveWriter<impl Write + Seek>,
        name: &str,
        metadata_pairs: &[(&str, &str)],
        values: &Values,
    ) -> Result<()> {
        let metadata = || Metadata::new(metadata_pairs.iter().copied());
        self.write_property(archive, self.schema, name, metadata, values, None)
    }

    /// Writes the next sample, which has been prepared.
    pub fn push_prepared(
        &mut self,
        archive: &mut ArchiveWriter<impl Write + Seek>,
        sample: &PreparedSample<'_, S>,
    ) -> Result<()> {
        self.sample_index = archive.count(self.bounds);
        for (name, values) in &sample.topology {
            self.write_standard(archive, name, &[], values)?;
        }
        if sample.velocities.len > 0 {
            self.write_standard(archive, ".velocities", &[("interpretation", "vector")], &sample.velocities)?;
        }
        let mut parents = Vec::new();
        for param in &sample.params {
            parents.push(if param.is_standard { self.schema } else { self.arbitrary_params(archive)? });
        }

        Values::hash_during(sample.param_arrays(), || -> Result<()> {
            self.write_standard(archive, POSITIONS, &[], &sample.positions)?;
            self.last_bounds = sample.bounds;
            archive.push(self.bounds, &Values::new(&[self.last_bounds.unwrap_or(EMPTY_BOX)]))?;
            for (param, &parent) in sample.params.iter().zip(&parents) {
                let indices = param.indices.as_ref();
                self.write_property(archive, parent, &param.name, || param.metadata(), &param.values, indices)?;
            }
            Ok(())
        })?;

        // Each property that this sample left out gets an empty sample.
        for property in &self.properties {
            property.pad(archive, self.sample_index + 1)?;
        }
        Ok(())
    }

    /// Returns the compound for parameters that are not a standard part of the schema, and adds it on first use.
    fn arbitrary_params(&mut self, archive: &mut ArchiveWriter<impl Write + Seek>) -> Result<CompoundId> {
        if let Some(compound) = self.arbitrary_params {
            return Ok(compound);
        }
        let compound = archive.add_compound(self.schema, ".arbGeomParams", Metadata::default())?;
        self.arbitrary_params = Some(compound);
        Ok(compound)
    }
}

impl CurvesWriter {
    /// Adds a curves object with no samples to the archive.
    pub fn new(
        archive: &mut ArchiveWriter<impl Write + Seek>,
        parent: ObjectId,
        name: &str,
        time: TimeId,
    ) -> Result<Self> {
        let mut curves = Self::add(archive, parent, name, time, title::CURVES)?;
        // The curves' form (degree, basis and closure) is a scalar property. It is added here because `write_property`
        // can add only arrays.
        let data_type = <[u8; 4]>::TYPE;
        let values = archive.add_scalar(curves.schema, CURVE_FORM, Metadata::default(), data_type, time)?;
        let form = ShapeProperty { parent: curves.schema, name: CURVE_FORM.into(), values, data_type, indices: None };
        curves.properties.push(form);
        Ok(curves)
    }

    /// Writes the next sample.
    pub fn push(&mut self, archive: &mut ArchiveWriter<impl Write + Seek>, sample: &CurvesSample) -> Result<()> {
        self.push_prepared(archive, &sample.prepare()?)
    }
}

impl PolyMeshWriter {
    /// Adds a mesh object with no samples to the archive.
    pub fn new(
        archive: &mut ArchiveWriter<impl Write + Seek>,
        parent: ObjectId,
        name: &str,
        time: TimeId,
    ) -> Result<Self> {
        Self::add(archive, parent, name, time, title::POLY_MESH)
    }

    /// Writes the next sample.
    pub fn push(&mut self, archive: &mut ArchiveWriter<impl Write + Seek>, sample: &PolyMeshSample) -> Result<()> {
        self.push_prepared(archive, &sample.prepare()?)
    }
}
