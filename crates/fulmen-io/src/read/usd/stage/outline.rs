//! Writes the outline of a USD layer: its prims and their composition arcs as `.usda` text, with no properties.
//!
//! The outline is all that the `openusd` crate is given. The crate's own parsers trust the counts in a file, and it
//! reads every time sample of an attribute to answer for one.
//!
//! `instanceable` is left out on purpose. The crate's instancing differs from OpenUSD's, so `graph.rs` applies
//! OpenUSD's rule for instances itself.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use super::arc_limit::ARC_FIELDS;
use super::class_targets::written_classes;
use super::omissions::LayerOmissions;
use super::paths::{self, ROOT};
use crate::read::error::Parsed;
use crate::read::usd::layer::{
    AssetLink, Field, LayerOffset, ListOperation, PrimSpec, SdfLayer, SdfValue, check_depth, child_path, edited_list,
    shortened,
};

/// The `defaultPrim` that an outline gives if its layer has none. A reference that needs the default prim then leads
/// to a prim of this name, which does not exist, and so the fault shows in the graph of the prim that has the
/// reference.
pub const NO_DEFAULT_PRIM: &str = "__no_default_prim__";
/// Starts an asset path that the outline adds, to no effect, to each spec that has arcs to classes. The crate asks the
/// resolver about it whenever it visits the spec, which lets the resolver count those visits.
pub const CLASS_MARKER: &str = "__class_marker__";
/// The most bytes in an asset path or an expression. The crate evaluates expressions by recursion.
const MAX_TEXT_BYTES: usize = 4096;

/// The outline that stands in for a layer that cannot be read. It has no prims.
pub fn empty_outline() -> String {
    format!("#usda 1.0\n(\ndefaultPrim = \"{NO_DEFAULT_PRIM}\"\n)\n")
}

pub fn outline(layer: &SdfLayer, omissions: &LayerOmissions) -> Parsed<String> {
    let mut writer = OutlineWriter { layer, omissions, text: String::from("#usda 1.0\n(\n") };
    writer.layer_metadata()?;
    writer.text.push_str(")\n");
    writer.children(ROOT, &layer.root, 0)?;
    Ok(writer.text)
}

struct OutlineWriter<'a> {
    layer: &'a SdfLayer,
    omissions: &'a LayerOmissions,
    text: String,
}

impl<'a> OutlineWriter<'a> {
    fn line(&mut self, line: std::fmt::Arguments) {
        // Writing to a string cannot fail.
        _ = writeln!(self.text, "{line}");
    }

    fn spec(&self, path: &str) -> Parsed<&'a PrimSpec> {
        self.layer.specs.get(path).map(AsRef::as_ref).ok_or_else(|| format!("it is damaged: it lacks {path}"))
    }

    fn layer_metadata(&mut self) -> Parsed<()> {
        let root = &self.layer.root;
        for name in ["framesPerSecond", "timeCodesPerSecond"] {
            if let Some(rate) = root.get(name).and_then(SdfValue::number) {
                self.line(format_args!("{name} = {}", finite(rate)?));
            }
        }
        // The default prim may be a name or a path. The crate puts a slash before either.
        let default_prim = root.get("defaultPrim").and_then(SdfValue::text).unwrap_or_default().trim_start_matches('/');
        paths::check(default_prim)?;
        let default_prim = if default_prim.is_empty() { NO_DEFAULT_PRIM } else { default_prim };
        self.line(format_args!("defaultPrim = {}", quoted(default_prim)?));
        if let Some(sublayers) = root.get("subLayers") {
            self.line(format_args!("subLayers = {}", list(sublayers)?));
        }
        if let Some(relocates) = root.get("relocates") {
            self.text.push_str("relocates = {\n");
            for [source, target] in relocates.links().as_chunks().0 {
                if !self.omissions.relocates.contains(&source.path) {
                    self.line(format_args!("{}: {},", bracketed(&source.path)?, bracketed(&target.path)?));
                }
            }
            self.text.push_str("}\n");
        }
        if let Some(variables) = root.get("expressionVariables") {
            self.line(format_args!("expressionVariables = {}", dictionary(variables)?));
        }
        Ok(())
    }

    /// Writes the prims directly under the layer, prim or variant at `path`.
    fn children(&mut self, path: &str, spec: &PrimSpec, depth: usize) -> Parsed<()> {
        check_depth(depth)?;
        if let Some(order) = spec.get("primOrder") {
            let list_name = if path == ROOT { "rootPrims" } else { "nameChildren" };
            self.line(format_args!("reorder {list_name} = {}", list(order)?));
        }
        let mut written = HashSet::new();
        for name in &spec.children {
            // A damaged binary layer can list a child twice.
            if written.insert(name) {
                // Fulmen works out each prim's specifier itself, so any will do here.
                self.line(format_args!("over \"{name}\" ("));
                self.metadata_and_body(&child_path(path, name), depth + 1)?;
            }
        }
        Ok(())
    }

    /// Writes the rest of the prim or variant at `path`, after its name and the bracket that opens its metadata.
    fn metadata_and_body(&mut self, path: &str, depth: usize) -> Parsed<()> {
        let spec = self.spec(path)?;
        if !self.omissions.specs.contains(path) {
            self.arcs_and_selections(path, spec)?;
        }
        self.text.push_str("){\n");
        self.children(path, spec, depth)?;
        self.variant_sets(path, spec, depth)?;
        self.text.push_str("}\n");
        Ok(())
    }

    fn arcs_and_selections(&mut self, path: &str, spec: &PrimSpec) -> Parsed<()> {
        for name in ARC_FIELDS {
            for edit in spec.list_edits(name) {
                self.line(format_args!("{} {name} = {}", edit.operation.keyword(), list(&edit.items)?));
            }
        }
        self.class_marker(path, spec);
        if let Some(selections) = spec.get("variants") {
            self.line(format_args!("variants = {}", dictionary(selections)?));
        }
        Ok(())
    }

    /// Writes [`CLASS_MARKER`] if the spec has arcs to classes, as the deletion of a payload or a reference that no
    /// layer has. It must go in a list that the spec does not replace and deletes nothing from, or it would override
    /// the spec's own edit of that list.
    fn class_marker(&mut self, path: &str, spec: &PrimSpec) {
        let has_room = |name: &&str| {
            spec.list_edits(name)
                .iter()
                .all(|edit| !matches!(edit.operation, ListOperation::Explicit | ListOperation::Delete))
        };
        if !written_classes(spec, path).is_empty()
            && let Some(name) = ["payload", "references"].into_iter().find(has_room)
        {
            self.line(format_args!("delete {name} = @{CLASS_MARKER}{path}@"));
        }
    }

    /// Writes the variant sets of the prim or variant at `path`.
    ///
    /// In OpenUSD the list in `variantSets` says which sets apply and which is strongest. The crate goes by the order
    /// of the `variantSet` statements, so those are written in the order of that list.
    fn variant_sets(&mut self, path: &str, spec: &PrimSpec, depth: usize) -> Parsed<()> {
        let variants = BTreeSet::from_iter(&spec.variants);
        let mut sets = edited_list(spec.get("variantSets").into_iter(), |names| Vec::from_iter(names.texts()));
        sets.extend(variants.iter().map(|variant| &variant.set));
        let mut written = HashSet::new();
        for set in sets {
            if !written.insert(set) || paths::check(set).is_err() {
                continue;
            }
            self.line(format_args!("variantSet {} = {{", quoted(set)?));
            for variant in variants.iter().filter(|variant| variant.set == *set) {
                self.line(format_args!("\"{}\" (", variant.variant));
                self.metadata_and_body(&variant.path_in(path), depth + 1)?;
            }
            self.text.push_str("}\n");
        }
        Ok(())
    }
}

fn finite(number: f64) -> Parsed<f64> {
    if number.is_finite() { Ok(number) } else { Err(format!("a rate or an offset is {number}")) }
}

/// Puts text between a kind of triple quotes that does not occur in it. The crate takes a string as it stands, so
/// nothing can be escaped.
fn quoted(text: &str) -> Parsed<String> {
    let can_enclose = |quote: &&str| !text.contains(*quote) && !text.ends_with(&quote[..1]);
    match ["\"\"\"", "'''"].into_iter().find(can_enclose) {
        Some(quote) if text.len() <= MAX_TEXT_BYTES => Ok(format!("{quote}{text}{quote}")),
        _ => Err(format!("the text {:?} cannot be read", shortened(text))),
    }
}

fn bracketed(path: &str) -> Parsed<String> {
    paths::check(path)?;
    Ok(format!("<{path}>"))
}

fn link(AssetLink { asset, path, offset }: &AssetLink) -> Parsed<String> {
    if asset.contains("@@@") || asset.ends_with('@') || asset.len() > MAX_TEXT_BYTES {
        return Err(format!("the path @{}@<{}> cannot be read", shortened(asset), shortened(path)));
    }
    let mut text = String::new();
    if !asset.is_empty() {
        let delimiter = if asset.contains('@') { "@@@" } else { "@" };
        text += &format!("{delimiter}{asset}{delimiter}");
    }
    if asset.is_empty() || !path.is_empty() {
        text += &bracketed(path)?;
    }
    if *offset != LayerOffset::IDENTITY {
        text += &format!("(offset = {}; scale = {})", finite(offset.offset)?, finite(offset.scale)?);
    }
    Ok(text)
}

/// Writes a list of links or of names. Links to MaterialX files are left out, because those hold no geometry.
fn list(value: &SdfValue) -> Parsed<String> {
    let links = value.links().iter().filter(|link| !link.asset.to_lowercase().ends_with(".mtlx")).map(link);
    let texts = value.texts().iter().map(|text| quoted(text));
    let items: Vec<String> = links.chain(texts).collect::<Parsed<_>>()?;
    Ok(format!("[{}]", items.join(",")))
}

/// Writes a dictionary of variant selections or of expression variables.
fn dictionary(value: &SdfValue) -> Parsed<String> {
    let entries: String = value.fields().iter().map(dictionary_entry).collect::<Parsed<_>>()?;
    Ok(format!("{{\n{entries}}}"))
}

fn dictionary_entry((name, value): &Field) -> Parsed<String> {
    let name = quoted(name)?;
    let integers = Vec::from_iter(value.numbers().iter().map(|&number| (number as i64).to_string())).join(",");
    Ok(match value {
        SdfValue::Text(text) => format!("string {name} = {}\n", quoted(text)?),
        SdfValue::Flag(flag) => format!("bool {name} = {flag}\n"),
        SdfValue::Numbers(numbers) if numbers.len() == 1 => format!("int64 {name} = {integers}\n"),
        SdfValue::Numbers(_) => format!("int64[] {name} = [{integers}]\n"),
        _ => format!("string[] {name} = {}\n", list(value)?),
    })
}
