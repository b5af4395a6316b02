//! Collects the JSON and the binary buffer of a glTF file, and writes them out at the end.
//!
//! The JSON must come first in the file, but is complete only after the last frame. So the buffer waits in a temporary
//! file, and so do the JSON arrays that grow with every frame. Each array of numbers gets its own *buffer view*, which
//! is a range of the buffer, and its own *accessor*, which gives the type of its elements.

use std::io::{self, BufWriter, Seek, Write};

use gltf_json::accessor::{ComponentType, GenericComponentType, Type};
use gltf_json::buffer::{Target, View};
use gltf_json::mesh::Primitive;
use gltf_json::validation::Checked::{self, Valid};
use gltf_json::{Accessor, Asset, Index, Mesh, Node, Root, Scene};
use serde_json::value::{RawValue, to_raw_value};

use super::container::{GLB_JSON_OFFSET, finish_glb, finish_gltf};
use super::list::SpooledJsonArray;
use crate::write::events::JsonWithRecipe;
use crate::write::header::{Format, Header, OUTPUT_BUFFER_BYTES};
use crate::write::spool::Spool;

/// What an array is used for. It tells a player whether to upload the array to the graphics card, and how.
#[derive(Clone, Copy)]
pub enum ArrayUse {
    /// The array has an element for each vertex.
    Vertices,
    /// The array lists the vertices of triangles or lines.
    Indices,
    /// The array holds the times or the values of keyframes.
    Animation,
}

/// A glTF file that is being built.
#[derive(Default)]
pub struct GltfBuilder {
    /// All the JSON except for the accessors, the buffer views, the meshes and the buffer.
    pub root: Root,
    accessors: SpooledJsonArray,
    buffer_views: SpooledJsonArray,
    meshes: SpooledJsonArray,
    buffer: Spool,
}

impl GltfBuilder {
    pub fn new(header: &Header) -> io::Result<Self> {
        let asset = Asset { generator: Some(header.application.clone()), ..Asset::default() };
        let mut builder = Self { root: Root { asset, ..Root::default() }, ..Self::default() };
        builder.set_recipe(header.recipe.clone())?;
        Ok(builder)
    }

    /// Stores the JSON text that says what made the file.
    pub fn set_recipe(&mut self, recipe: String) -> io::Result<()> {
        self.root.asset.extras = Some(to_raw_value(&JsonWithRecipe { recipe: RawValue::from_string(recipe)? })?);
        Ok(())
    }

    /// Adds an array whose elements have 1, 2 or 3 floats.
    pub fn add_floats<const N: usize>(
        &mut self,
        elements: &[[f32; N]],
        used_for: ArrayUse,
    ) -> io::Result<Index<Accessor>> {
        let accessor = self.store(elements, ComponentType::F32, element_type(N), used_for)?;
        self.accessors.push(&accessor)
    }

    /// Adds an array of floats, and states its least and greatest values. glTF requires that of positions and of times.
    pub fn add_bounded_floats<const N: usize>(
        &mut self,
        elements: &[[f32; N]],
        used_for: ArrayUse,
    ) -> io::Result<Index<Accessor>> {
        let mut low = [f32::MAX; N];
        let mut high = [f32::MIN; N];
        for element in elements {
            for component in 0..N {
                low[component] = low[component].min(element[component]);
                high[component] = high[component].max(element[component]);
            }
        }
        let mut accessor = self.store(elements, ComponentType::F32, element_type(N), used_for)?;
        accessor.min = Some(low.as_slice().into());
        accessor.max = Some(high.as_slice().into());
        self.accessors.push(&accessor)
    }

    /// Adds one float for each vertex.
    pub fn add_vertex_scalars(&mut self, values: &[f32]) -> io::Result<Index<Accessor>> {
        self.add_floats::<1>(bytemuck::cast_slice(values), ArrayUse::Vertices)
    }

    /// Adds red, green, blue and alpha for each vertex, where 255 stands for 1.
    pub fn add_vertex_colours(&mut self, colours: &[[u8; 4]]) -> io::Result<Index<Accessor>> {
        let accessor = self.store(colours, ComponentType::U8, Type::Vec4, ArrayUse::Vertices)?;
        self.accessors.push(&Accessor { normalized: true, ..accessor })
    }

    pub fn add_indices(&mut self, indices: &[u32]) -> io::Result<Index<Accessor>> {
        let accessor = self.store(indices, ComponentType::U32, Type::Scalar, ArrayUse::Indices)?;
        self.accessors.push(&accessor)
    }

    /// Adds the bytes of a file, such as a picture, to the buffer.
    pub fn add_file(&mut self, bytes: &[u8]) -> io::Result<Index<View>> {
        let view = self.add_view(bytes, None)?;
        // The next view must start on a multiple of four bytes.
        self.buffer.push(&[0; 3][..bytes.len().next_multiple_of(4) - bytes.len()])?;
        Ok(view)
    }

    /// Lists an extension among those that the file uses, unless it is there already.
    pub fn use_extension(&mut self, name: &str) {
        if !self.root.extensions_used.iter().any(|used| used == name) {
            self.root.extensions_used.push(name.into());
        }
    }

    pub fn add_mesh(&mut self, name: &str, primitives: Vec<Primitive>) -> io::Result<Index<Mesh>> {
        self.meshes.push(&Mesh { name: Some(name.into()), primitives, weights: None, extensions: None, extras: None })
    }

    /// Appends an array to the buffer and adds its view. It gives the array's accessor, which the caller must still
    /// add.
    ///
    /// An element's size must be a multiple of four bytes, so that every view stays aligned.
    fn store<T: bytemuck::Pod>(
        &mut self,
        elements: &[T],
        component_type: ComponentType,
        element_type: Type,
        used_for: ArrayUse,
    ) -> io::Result<Accessor> {
        let target = match used_for {
            ArrayUse::Vertices => Some(Valid(Target::ArrayBuffer)),
            ArrayUse::Indices => Some(Valid(Target::ElementArrayBuffer)),
            ArrayUse::Animation => None,
        };
        let view = self.add_view(bytemuck::cast_slice(elements), target)?;
        Ok(Accessor {
            buffer_view: Some(view),
            byte_offset: None,
            count: elements.len().into(),
            component_type: Valid(GenericComponentType(component_type)),
            type_: Valid(element_type),
            normalized: false,
            min: None,
            max: None,
            sparse: None,
            name: None,
            extensions: None,
            extras: None,
        })
    }

    fn add_view(&mut self, bytes: &[u8], target: Option<Checked<Target>>) -> io::Result<Index<View>> {
        let range = self.buffer.push(bytes)?;
        self.buffer_views.push(&View {
            buffer: Index::new(0),
            byte_length: bytes.len().into(),
            byte_offset: Some(range.start.into()),
            byte_stride: None,
            target,
            name: None,
            extensions: None,
            extras: None,
        })
    }

    /// Writes the file, with one scene of `top_nodes`. `format` must be one of the two kinds of glTF.
    pub fn write(mut self, out: impl Write + Seek, top_nodes: Vec<Index<Node>>, format: Format) -> io::Result<()> {
        let scene = self.root.push(Scene { nodes: top_nodes, name: None, extensions: None, extras: None });
        self.root.scene = Some(scene);

        let mut out = BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, out);
        if format == Format::Glb {
            // The header is written over these bytes once the sizes are known.
            out.write_all(&[0; GLB_JSON_OFFSET])?;
        }
        // The root's closing brace is left off, so that the members in temporary files can follow.
        let root_json = self.root.to_vec()?;
        out.write_all(&root_json[..root_json.len() - 1])?;
        self.accessors.write_as_member(&mut out, "accessors")?;
        self.buffer_views.write_as_member(&mut out, "bufferViews")?;
        self.meshes.write_as_member(&mut out, "meshes")?;
        if format == Format::Glb {
            finish_glb(&mut out, self.buffer)?;
        } else {
            finish_gltf(&mut out, self.buffer)?;
        }
        out.flush()
    }
}

/// The type of an element that has 1, 2 or 3 components.
fn element_type(component_count: usize) -> Type {
    [Type::Scalar, Type::Vec2, Type::Vec3][component_count - 1]
}
