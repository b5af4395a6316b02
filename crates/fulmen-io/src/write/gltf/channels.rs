//! Turns an effect's *channels*, which are its lines of lightning, on one frame into a glTF *primitive* of tubes or
//! lines.
//!
//! A point emits `energy * life`: its share of the current, times its brightness on this frame. glTF has no emission
//! for each vertex, but it has opacity, which scales emission. So the brightness goes in the alpha of the vertex
//! colour. Faint branches then let the sky through, and the frames of a fade can share the vertices of a brighter
//! frame.

use std::collections::BTreeMap;
use std::io;

use fulmen_geo::{Attribute, Curves, Layer, Tubes, Up};
use glam::Vec3;
use gltf_json::mesh::{Mode, Primitive, Semantic};
use gltf_json::validation::Checked::{self, Valid};
use gltf_json::{Accessor, Index};

use super::builder::{ArrayUse, GltfBuilder};
use super::material::{EffectMaterials, MaterialUse};
use super::palette;
use crate::write::convert::{gather, point_emissions, to_file_axes};
use crate::write::header::Header;
use crate::write::lamp::LampMesh;

/// How many meshes of one bolt are remembered for reuse. A strike needs one with all its branches, and one for the
/// later strokes that light its main channel again.
const MAX_REUSABLE_MESHES: usize = 3;

/// A frame can reuse a mesh only if none of its points is more than this many times as wide as the mesh is there.
const MAX_WIDTH_RATIO: f32 = 1.25;

/// A frame can reuse a mesh only if it lights at least this fraction as many points as the mesh covers.
const MIN_LIT_FRACTION: f32 = 0.2;

/// The colour is written as three scalars, because Blender's importer fails on a mesh whose custom attributes have
/// different types.
const COLOUR_COMPONENTS: [&str; 3] = ["color_r", "color_g", "color_b"];

/// How channels are drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ChannelForm {
    Lines,
    Tubes,
}

/// The accessor of each of a primitive's attributes.
type AttributeAccessors = BTreeMap<Checked<Semantic>, Index<Accessor>>;

/// The meshes of an effect's latest bolt that are in the file, and that later frames may reuse.
pub struct ReusableMeshes {
    pub form: ChannelForm,
    /// The number of points in each of the bolt's curves. With `bolt_points`, it tells when the bolt has changed.
    bolt_counts: Vec<u32>,
    bolt_points: Vec<Vec3>,
    /// The one that was used last comes last.
    meshes: Vec<ChannelMesh>,
}

/// Vertices and indices that are in the file.
struct ChannelMesh {
    form: ChannelForm,
    /// The attributes as the last frame that used the mesh had them.
    attributes: AttributeAccessors,
    indices: Index<Accessor>,
    /// For each vertex, the point of the curves that it was made from.
    point_of_vertex: Vec<u32>,
    /// For each point of the curves, its width when the mesh was made.
    widths: Vec<f32>,
    /// For each of Fulmen's own attributes, the value at each point that `attributes` now holds.
    written_values: BTreeMap<Attribute, Vec<f32>>,
    /// The set of texture coordinates that is free for the palette, from which tubes take their colours.
    palette_uv_set: u32,
    /// The colour of each point that those coordinates stand for. It is empty while the mesh has none.
    palette_colours: Vec<Vec3>,
}

impl ReusableMeshes {
    pub fn new(form: ChannelForm) -> Self {
        Self { form, bolt_counts: Vec::new(), bolt_points: Vec::new(), meshes: Vec::new() }
    }

    /// The primitive for one frame of the effect, or `None` if nothing is lit.
    pub fn primitive(
        &mut self,
        builder: &mut GltfBuilder,
        header: &Header,
        layer: &Layer,
        materials: &mut EffectMaterials,
    ) -> io::Result<Option<Primitive>> {
        let curves = &layer.curves;
        if lit_count(&curves.width) == 0 {
            return Ok(None);
        }
        if self.bolt_counts != curves.counts || self.bolt_points != curves.points {
            self.bolt_counts.clone_from(&curves.counts);
            self.bolt_points.clone_from(&curves.points);
            self.meshes.clear();
        }

        let mut mesh = match self.meshes.iter().rposition(|mesh| mesh.suits(&curves.width)) {
            Some(index) => self.meshes.remove(index),
            None => ChannelMesh::new(builder, self.form, curves, header.sides)?,
        };
        let primitive = mesh.lit_primitive(builder, header, layer, materials)?;
        self.meshes.push(mesh);
        if self.meshes.len() > MAX_REUSABLE_MESHES {
            self.meshes.remove(0);
        }
        Ok(Some(primitive))
    }
}

/// How many points are lit. A point that is not has a width of 0.
pub fn lit_count(widths: &[f32]) -> usize {
    widths.iter().filter(|&&width| width > 0.0).count()
}

impl ChannelMesh {
    /// Writes the vertices and the indices of the lit parts of `curves`. The main channel's tube has `sides` faces
    /// round it.
    fn new(builder: &mut GltfBuilder, form: ChannelForm, curves: &Curves, sides: u32) -> io::Result<Self> {
        let mut attributes = AttributeAccessors::new();
        let positions;
        let indices;
        let point_of_vertex;
        if form == ChannelForm::Tubes {
            let tubes = Tubes::new(curves, sides);
            let normals = builder.add_floats(&to_file_axes(Up::Y, &tubes.normals), ArrayUse::Vertices)?;
            attributes.insert(Valid(Semantic::Normals), normals);
            let uvs = builder.add_floats::<2>(bytemuck::cast_slice(&tubes.uvs), ArrayUse::Vertices)?;
            attributes.insert(Valid(Semantic::TexCoords(0)), uvs);
            positions = to_file_axes(Up::Y, &tubes.points);
            indices = tubes.triangulated().into_flattened();
            point_of_vertex = tubes.sources;
        } else {
            positions = to_file_axes(Up::Y, &curves.points);
            indices = lit_segment_ends(curves);
            point_of_vertex = (0..curves.points.len() as u32).collect();
        }
        attributes.insert(Valid(Semantic::Positions), builder.add_bounded_floats(&positions, ArrayUse::Vertices)?);
        let indices = builder.add_indices(&indices)?;
        let widths = curves.width.clone();
        Ok(Self {
            form,
            attributes,
            indices,
            point_of_vertex,
            widths,
            written_values: BTreeMap::new(),
            palette_uv_set: 1,
            palette_colours: Vec::new(),
        })
    }

    /// Whether a frame of the same bolt, whose points have these widths, can reuse this mesh.
    fn suits(&self, widths: &[f32]) -> bool {
        let is_wide_enough =
            widths.iter().zip(&self.widths).all(|(&width, &own_width)| width <= MAX_WIDTH_RATIO * own_width);
        is_wide_enough && lit_count(widths) as f32 >= MIN_LIT_FRACTION * lit_count(&self.widths) as f32
    }

    /// The mesh with one frame's attributes, opacity and material. Only the attributes that changed are written again.
    fn lit_primitive(
        &mut self,
        builder: &mut GltfBuilder,
        header: &Header,
        layer: &Layer,
        materials: &mut EffectMaterials,
    ) -> io::Result<Primitive> {
        let curves = &layer.curves;
        for &attribute in &header.attributes {
            let values = curves.per_point(attribute);
            if self.written_values.get(&attribute) != Some(&values) {
                let names = if attribute == Attribute::Color { &COLOUR_COMPONENTS[..] } else { &[attribute.name()] };
                for (component, name) in names.iter().enumerate() {
                    let value_of = |&point: &u32| values[point as usize * names.len() + component];
                    let accessor =
                        builder.add_vertex_scalars(&Vec::from_iter(self.point_of_vertex.iter().map(value_of)))?;
                    self.attributes.insert(custom_attribute(name), accessor);
                }
                self.written_values.insert(attribute, values);
            }
        }

        // Web viewers blend the values that the screen shows, and not linear light, so an opacity equal to the emission
        // would make faint branches vanish there. The opacity is the emission's square root instead. If the greatest
        // root is above 1, all are divided by it.
        let emission_roots: Vec<_> = point_emissions(curves).map(f32::sqrt).collect();
        let peak_root = emission_roots.iter().copied().fold(0.0, f32::max);
        let opaque_root = peak_root.max(1.0);
        let mut colours = Vec::with_capacity(emission_roots.len());
        for (point, root) in emission_roots.iter().enumerate() {
            // A channel that is narrower than its tube gives off the same light by being fainter.
            let width_ratio = curves.width[point] / self.widths[point].max(f32::MIN_POSITIVE);
            let alpha = 255.0 * root / opaque_root * width_ratio;
            // glTF allows no component of a vertex colour above 1.
            let rgb = 255.0 * curves.color[point] / curves.color[point].max_element().max(1.0);
            colours.push(rgb.extend(alpha).to_array().map(|component| (component + 0.5) as u8));
        }
        let colours = builder.add_vertex_colours(&gather(&colours, &self.point_of_vertex))?;
        self.attributes.insert(Valid(Semantic::Colors(0)), colours);

        // The brightest point has an opacity of `peak_root / opaque_root`, so with this brightness of the material it
        // emits `peak_root` squared.
        let brightness = peak_root * opaque_root;
        let used_for = self.material_use(builder, layer)?;
        let material = materials.for_frame(builder, &layer.colours, brightness, used_for)?;
        let mode = if self.form == ChannelForm::Tubes { Mode::Triangles } else { Mode::Lines };
        Ok(Primitive {
            indices: Some(self.indices),
            material: Some(material),
            ..bare_primitive(self.attributes.clone(), mode)
        })
    }

    /// Says which material the mesh needs on a frame. Tubes whose colour varies get their places in the palette.
    fn material_use(&mut self, builder: &mut GltfBuilder, layer: &Layer) -> io::Result<MaterialUse> {
        let colours = &layer.curves.color;
        if self.form == ChannelForm::Lines {
            return Ok(MaterialUse::Lines);
        }
        if colours.iter().all(|&colour| colour == layer.colours.light()) {
            return Ok(MaterialUse::Tubes);
        }
        let uv_set = self.palette_uv_set;
        if self.palette_colours != *colours {
            let places = Vec::from_iter(colours.iter().copied().map(palette::coordinates));
            let uvs = builder.add_floats(&gather(&places, &self.point_of_vertex), ArrayUse::Vertices)?;
            self.attributes.insert(Valid(Semantic::TexCoords(uv_set)), uvs);
            self.palette_colours.clone_from(colours);
        }
        Ok(MaterialUse::TintedTubes { uv_set })
    }
}

/// The two points of each segment of the curves that is lit at either end.
fn lit_segment_ends(curves: &Curves) -> Vec<u32> {
    let mut ends = Vec::new();
    for span in curves.spans() {
        for start in span.start..span.end - 1 {
            if curves.width[start] > 0.0 || curves.width[start + 1] > 0.0 {
                ends.extend([start as u32, start as u32 + 1]);
            }
        }
    }
    ends
}

/// Tubes for a game's shader to animate. The layer must be lit.
///
/// Their second UV set holds `arrival`, which is when the growing bolt reached the point, and the distance along the
/// bolt. Game engines keep UV sets, whereas they drop custom attributes.
pub fn shader_primitive(
    builder: &mut GltfBuilder,
    header: &Header,
    layer: &Layer,
    materials: &mut EffectMaterials,
) -> io::Result<Primitive> {
    let curves = &layer.curves;
    let mut mesh = ChannelMesh::new(builder, ChannelForm::Tubes, curves, header.sides)?;
    let pairs: Vec<_> =
        curves.arrival.iter().zip(curves.distances()).map(|(&arrival, distance)| [arrival, distance]).collect();
    let uvs = builder.add_floats(&gather(&pairs, &mesh.point_of_vertex), ArrayUse::Vertices)?;
    mesh.attributes.insert(Valid(Semantic::TexCoords(1)), uvs);
    mesh.palette_uv_set = 2;
    mesh.lit_primitive(builder, header, layer, materials)
}

/// The effect's glows, which are balls of light inside a cloud, each as a triangle with no area that carries its
/// brightness and its radius.
pub fn glow_primitive(builder: &mut GltfBuilder, lamp: &LampMesh) -> io::Result<Primitive> {
    let positions = builder.add_bounded_floats(&to_file_axes(Up::Y, &lamp.points), ArrayUse::Vertices)?;
    let brightness = builder.add_vertex_scalars(&lamp.brightness)?;
    let radius = builder.add_vertex_scalars(&lamp.radius)?;
    let attributes = AttributeAccessors::from([
        (Valid(Semantic::Positions), positions),
        (custom_attribute("brightness"), brightness),
        (custom_attribute("radius"), radius),
    ]);
    Ok(bare_primitive(attributes, Mode::Triangles))
}

/// The attribute that the file calls `_NAME`.
fn custom_attribute(name: &str) -> Checked<Semantic> {
    Valid(Semantic::Extras(name.to_ascii_uppercase()))
}

/// A primitive with no indices and no material.
fn bare_primitive(attributes: AttributeAccessors, mode: Mode) -> Primitive {
    Primitive {
        attributes,
        mode: Valid(mode),
        indices: None,
        material: None,
        targets: None,
        extensions: None,
        extras: None,
    }
}
