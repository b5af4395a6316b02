//! A *mask* is a weight from 0 to 1 over the surface of an object, with which an artist paints where lightning may go.
//! This module reads a mask from a *primvar*, which is a vertex colour or attribute in the object's file.
//!
//! A *pose* is the object's geometry at one time. Its mesh consists of *parts*, each of which places a *shape*, and
//! each shape has its own primvars.

use std::sync::{Arc, OnceLock};

use glam::DVec3;
use rustc_hash::FxHashMap;

use crate::area::{pick, point_in_triangle, running_totals};
use crate::{Anchor, MeshPart, Pose, PoseError, Primvar, Shape, SurfacePoint};

/// This name finds a shape's first set of vertex colours, whatever its file format calls them.
pub const COLOR: &str = "color";
/// A name with one of these suffixes picks one channel of a primvar: `.r` the first, `.g` the second, and so on.
const CHANNEL_SUFFIXES: [&str; 4] = [".r", ".g", ".b", ".a"];
/// If no channel is named, the weight is the greatest of this many channels, which leaves out alpha.
const COLOR_CHANNEL_COUNT: usize = 3;
/// The error for an unknown name lists at most this many of the names that there are.
const MAX_LISTED_NAMES: usize = 20;

/// A weight from 0 to 1 over a pose's mesh. It is 0 on shapes that lack the primvar.
pub struct Mask {
    pose: Arc<Pose>,
    /// The shapes that have the primvar.
    shapes: Vec<MaskedShape>,
    /// For each part of the mesh, the index of its shape in `shapes`, if it is there.
    shape_of_part: Vec<Option<u32>>,
    /// The running total of area times weight over the parts. It is computed when a point is first sampled.
    part_totals: OnceLock<Vec<f64>>,
}

/// One shape that has the mask's primvar.
struct MaskedShape {
    /// The first part that shows the shape. Its triangles' areas stand for those of the shape's other instances.
    first_part: MeshPart,
    primvar: Arc<Primvar>,
    /// The channel that the mask's name picks, if it picks one.
    channel: Option<usize>,
    /// The running total of area times weight over the first part's triangles.
    triangle_totals: OnceLock<Vec<f64>>,
}

impl Mask {
    /// Makes a mask from the primvar with this name, or from one channel of it, as in `Col.r`. A colour with no named
    /// channel counts by its brightest channel.
    pub fn new(pose: &Arc<Pose>, name: &str) -> Result<Self, PoseError> {
        let mut shapes = Vec::new();
        let mut shape_of_part = Vec::new();
        let mut known_shapes = FxHashMap::<*const Shape, Option<u32>>::default();
        for part in pose.mesh.parts() {
            shape_of_part.push(*known_shapes.entry(Arc::as_ptr(part.shape())).or_insert_with(|| {
                shapes.push(MaskedShape::find(part, name)?);
                Some(shapes.len() as u32 - 1)
            }));
        }
        for MaskedShape { first_part, primvar, .. } in &shapes {
            if primvar.values()?.len() != first_part.shape().points().len() * primvar.width {
                return Err(PoseError::Invalid(format!("`{}` does not have a value for each point", primvar.name)));
            }
        }
        // An object may have no faces at some times, for example while it is hidden. That is not an error in the name.
        let mesh_lacks_primvar = shapes.is_empty() && !pose.mesh.is_empty();
        if mesh_lacks_primvar || pose.primitive.is_some() {
            return Err(unknown_name_error(pose, name));
        }
        Ok(Self { pose: pose.clone(), shapes, shape_of_part, part_totals: OnceLock::new() })
    }

    /// Returns whether the mask of another pose shares all its primvars with this one, and so has the same weights.
    pub fn is_same(&self, other: &Self) -> bool {
        let address = |shape: &MaskedShape| Arc::as_ptr(&shape.primvar);
        self.shapes.iter().map(address).eq(other.shapes.iter().map(address))
    }

    /// Turns three random numbers in [0, 1) into a point on the mesh, with a probability in proportion to area times
    /// weight. Returns `None` if the weight is 0 everywhere.
    pub fn sample(&self, [which, outwards, across]: [f64; 3]) -> Option<SurfacePoint> {
        let part_totals = self.part_totals.get_or_init(|| {
            let weighted_area = |(index, part)| self.shape_of(index).map_or(0.0, |shape| shape.weighted_area(part));
            running_totals((0..).zip(self.pose.mesh.parts()).map(weighted_area))
        });
        if *part_totals.last()? <= 0.0 {
            return None;
        }
        let picked_part = pick(part_totals, which)?;
        let part = picked_part.index as u32;
        let triangle = pick(self.shape_of(part)?.triangle_totals(), picked_part.remainder)?.index as u32;
        self.pose.mesh.locate(Anchor { part, triangle, weights: point_in_triangle(outwards, across), behind: false })
    }

    /// Returns the weight at a place on a triangle, interpolated between its corners.
    pub fn at(&self, anchor: Anchor) -> f64 {
        let Some(part) = self.pose.mesh.part(anchor.part) else { return 0.0 };
        let corner_weights = part.corners(anchor.triangle).map(|corner| f64::from(self.at_point(anchor.part, corner)));
        anchor.weights.dot(DVec3::from(corner_weights))
    }

    /// Returns the weight at one point of one part, both of which are given by their indices.
    pub fn at_point(&self, part: u32, point: u32) -> f32 {
        self.shape_of(part).map_or(0.0, |shape| shape.weight(point))
    }

    fn shape_of(&self, part: u32) -> Option<&MaskedShape> {
        let index = (*self.shape_of_part.get(part as usize)?)?;
        Some(&self.shapes[index as usize])
    }
}

impl MaskedShape {
    /// Looks among the primvars of a part's shape for the whole name, and then for the name without a channel's suffix.
    fn find(part: &MeshPart, name: &str) -> Option<Self> {
        let primvars = part.shape().primvars();
        let with = |primvar: &Arc<Primvar>, channel: Option<usize>| Self {
            first_part: part.clone(),
            primvar: primvar.clone(),
            channel,
            triangle_totals: OnceLock::new(),
        };
        if let Some(primvar) = find_primvar(primvars, name) {
            return Some(with(primvar, None));
        }
        for (channel, suffix) in CHANNEL_SUFFIXES.iter().enumerate() {
            if let Some(stem) = name.strip_suffix(suffix)
                && let Some(primvar) = find_primvar(primvars, stem)
                && channel < primvar.width
            {
                return Some(with(primvar, Some(channel)));
            }
        }
        None
    }

    fn triangle_totals(&self) -> &[f64] {
        self.triangle_totals.get_or_init(|| {
            let part = &self.first_part;
            let weighted_area = |triangle: u32| {
                let weight_sum: f32 = part.corners(triangle).iter().map(|&corner| self.weight(corner)).sum();
                part.triangle(triangle).normal().length() * f64::from(weight_sum)
            };
            running_totals((0..part.triangle_count() as u32).map(weighted_area))
        })
    }

    /// Returns the sum of area times weight over a part that shows this shape.
    fn weighted_area(&self, part: &MeshPart) -> f64 {
        let first_total = self.triangle_totals().last().copied().unwrap_or(0.0);
        if first_total <= 0.0 || part.transform().matrix3 == self.first_part.transform().matrix3 {
            return first_total;
        }
        first_total * part.area() / self.first_part.area().max(f64::MIN_POSITIVE)
    }

    /// Returns the weight at the shape's point with this index.
    fn weight(&self, point: u32) -> f32 {
        let width = self.primvar.width;
        // The values were read and checked when the mask was made.
        let all_values = self.primvar.values().unwrap_or_default();
        let first_value = point as usize * width;
        let point_values = &all_values[first_value..first_value + width];
        let channels = match self.channel {
            Some(channel) => channel..channel + 1,
            None => 0..width.min(COLOR_CHANNEL_COUNT),
        };
        // Starting from 0 turns negative values into 0, and NaN too, since `max` ignores it.
        let brightest = point_values[channels].iter().fold(0.0, |brightest, value| value.max(brightest));
        brightest.min(1.0)
    }
}

/// Finds a primvar by its name. If none has the name and it is [`COLOR`], finds the first set of colours.
fn find_primvar<'a>(primvars: &'a [Arc<Primvar>], name: &str) -> Option<&'a Arc<Primvar>> {
    let named = primvars.iter().find(|primvar| primvar.is_called(name));
    if named.is_none() && name.eq_ignore_ascii_case(COLOR) {
        return primvars.iter().find(|primvar| primvar.is_color);
    }
    named
}

fn unknown_name_error(pose: &Pose, name: &str) -> PoseError {
    let primvars = pose.mesh.parts().flat_map(|part| part.shape().primvars());
    let mut names: Vec<&str> = primvars.map(|primvar| primvar.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    names.truncate(MAX_LISTED_NAMES);
    let known = if names.is_empty() { "none".into() } else { names.join(", ") };
    PoseError::Invalid(format!("there is no vertex colour or attribute `{name}`; it has: {known}"))
}
