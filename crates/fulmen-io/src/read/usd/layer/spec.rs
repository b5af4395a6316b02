//! What one USD layer says about its prims and their properties.
//!
//! A *prim* is a node of USD's scene tree. A *spec* is one layer's description of one prim or property. Composition
//! later combines the specs of several layers into the prim that the user sees. The text and binary parsers both
//! produce the types in this file.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::value::{Field, ListEdit, NumberFormat, SdfValue, field};
use crate::read::error::Parsed;

/// How deeply prims, variants and values may nest.
pub const MAX_DEPTH: usize = 200;
/// How many characters of a bad name an error shows.
const SHOWN_CHARACTERS: usize = 60;

/// A layer's specs by their paths, such as `/World/Tree{season=winter}Trunk`. The path of the layer itself is `/`.
pub type Specs = HashMap<String, Arc<PrimSpec>>;

/// The spec of a prim, of a variant, or of the layer itself.
#[derive(Clone, Debug, Default)]
pub struct PrimSpec {
    /// The metadata fields, under the names that the text form gives them.
    pub metadata: Vec<Field>,
    /// The names of the prims directly under it.
    pub children: Vec<String>,
    /// The variants that it defines.
    pub variants: Vec<VariantName>,
    pub properties: BTreeMap<String, Arc<PropertySpec>>,
}

/// Names one variant of one variant set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariantName {
    pub set: String,
    pub variant: String,
}

/// The spec of an attribute or of a relationship.
#[derive(Clone, Debug, Default)]
pub struct PropertySpec {
    /// How its type holds numbers. It is `None` for a type that holds none.
    pub format: Option<NumberFormat>,
    /// Whether it is declared `uniform`, which means that it cannot be animated.
    pub is_uniform: bool,
    pub metadata: Vec<Field>,
    /// The value that applies when it has no time samples.
    pub default: Option<SdfValue>,
    /// The time codes of its samples, in ascending order.
    pub times: Arc<[f64]>,
    pub samples: SampleValues,
    /// Whether it is animated by a spline, which Fulmen does not read.
    pub has_spline: bool,
    /// A relationship's edits to its list of targets.
    pub targets: Vec<ListEdit>,
}

/// The values of an attribute's time samples, one for each time.
#[derive(Clone, Debug)]
pub enum SampleValues {
    Listed(Vec<SdfValue>),
    /// The values are still in a binary layer's file. A list starts at this byte, with one `ValueRep` for each value:
    /// OpenUSD's 8-byte record of a value's type, and of either the value itself or its position in the file.
    StoredAt(u64),
}

impl Default for SampleValues {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl PropertySpec {
    /// Whether it gives an attribute a value, or blocks the values of weaker layers with `None`.
    pub fn has_value(&self) -> bool {
        self.default.is_some() || !self.times.is_empty() || self.has_spline
    }
}

impl PrimSpec {
    /// The value of a metadata field.
    pub fn get(&self, name: &str) -> Option<&SdfValue> {
        field(&self.metadata, name)
    }

    /// The edits to a list in the metadata, such as `references`.
    pub fn list_edits(&self, name: &str) -> &[ListEdit] {
        self.get(name).map_or(&[], SdfValue::list_edits)
    }
}

impl VariantName {
    /// The path of this variant's spec, in the prim or variant at `owner`.
    pub fn path_in(&self, owner: &str) -> String {
        format!("{owner}{{{}={}}}", self.set, self.variant)
    }

    /// Refuses names that would change the meaning of a path.
    pub fn check(&self) -> Parsed<()> {
        check_name(&self.set, "_-|.")?;
        check_name(&self.variant, "_-|.")
    }
}

/// The path of the prim `name`, under the prim, variant or layer at `parent`.
pub fn child_path(parent: &str, name: &str) -> String {
    if parent.ends_with(['/', '}']) { format!("{parent}{name}") } else { format!("{parent}/{name}") }
}

/// Refuses a prim's name if it would change the meaning of a path.
pub fn check_prim_name(name: &str) -> Parsed<()> {
    check_name(name, "_")
}

/// A name may hold ASCII letters and digits, the given punctuation, and printable characters beyond ASCII.
fn check_name(name: &str, punctuation: &str) -> Parsed<()> {
    let is_allowed = |character: char| {
        let is_beyond_ascii = !character.is_ascii() && !character.is_control();
        character.is_ascii_alphanumeric() || punctuation.contains(character) || is_beyond_ascii
    };
    if name.is_empty() || !name.chars().all(is_allowed) {
        return Err(format!("{:?} is not a valid name", shortened(name)));
    }
    Ok(())
}

/// The start of a name or path, for an error message.
pub fn shortened(text: &str) -> String {
    text.chars().take(SHOWN_CHARACTERS).collect()
}

/// Refuses nesting beyond [`MAX_DEPTH`].
pub fn check_depth(depth: usize) -> Parsed<()> {
    if depth > MAX_DEPTH {
        return Err(format!("it nests more than {MAX_DEPTH} deep, which is the limit"));
    }
    Ok(())
}
