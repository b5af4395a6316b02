//! Finds out whether any value of a prim depends on an order of strength that is in doubt.
//!
//! `ranks.rs` marks the nodes of a prim's graph that OpenUSD may put in another order. Their order matters only if two
//! that may change places set the same value, and no stronger spec overrides both. Such a value is *contested*.

use std::collections::HashSet;
use std::sync::Arc;

use super::arc_limit::ARC_FIELDS;
use super::graph::{GraphNode, PrimGraph, RankDoubt};
use crate::read::usd::layer::{LayerOffset, PrimSpec, SdfValue, field};

/// Stands for the name of an attribute in an error, if the values that are contested come from clips.
const CLIPS: &str = "clips";

/// What one marked node gives the prim: a spec, or value clips.
struct DoubtfulOpinion<'a> {
    /// The spec, or `None` for clips, which may give any attribute.
    spec: Option<&'a PrimSpec>,
    /// The properties of the spec that no certainly stronger spec overrides.
    open_properties: Vec<&'a str>,
    /// The spec's specifier, unless that yields to any other, as `over` and the `class` of an inherited class do.
    specifier: Option<&'a str>,
    offset: LayerOffset,
    doubt: RankDoubt,
}

/// Describes a contested value of the prim, if it has one. `has_clips` says whether a node gives it value clips.
pub fn contested_value(graph: &PrimGraph, has_clips: impl Fn(&GraphNode) -> bool) -> Option<String> {
    if graph.nodes.iter().all(|node| node.rank_doubt.is_none()) {
        return None;
    }
    let opinions = doubtful_opinions(graph, has_clips);
    for (position, opinion) in opinions.iter().enumerate() {
        let structure = opinion.doubt.structure;
        if opinion.doubt.includes_timing
            && let Some(name) = opinion.animated_property()
        {
            return Some(format!("{structure}, which leaves the timing of `{name}` in doubt"));
        }
        let mut rivals = opinions[..position].iter().filter(|earlier| earlier.doubt.mover != opinion.doubt.mover);
        if let Some(name) = rivals.find_map(|earlier| opinion.clash_with(earlier)) {
            return Some(format!("{structure}, which leaves the value of `{name}` in doubt"));
        }
    }
    None
}

/// What the marked nodes give the prim, from the strongest to the weakest.
fn doubtful_opinions(graph: &PrimGraph, has_clips: impl Fn(&GraphNode) -> bool) -> Vec<DoubtfulOpinion<'_>> {
    let mut certain_specs = HashSet::new();
    let mut overridden = HashSet::new();
    let mut opinions = Vec::new();
    for (position, node) in graph.nodes.iter().enumerate().filter(|(_, node)| node.counts()) {
        let Some(doubt) = node.rank_doubt else {
            for (_, spec) in node.specs() {
                certain_specs.insert(Arc::as_ptr(spec));
                let valued = spec.properties.iter().filter(|(_, property)| property.has_value());
                overridden.extend(valued.map(|(name, _)| name));
            }
            continue;
        };
        // A spec changes nothing where it comes up a second time.
        for (_, spec) in node.specs().filter(|(_, spec)| !certain_specs.contains(&Arc::as_ptr(spec))) {
            let open = spec.properties.keys().filter(|name| !overridden.contains(name));
            let open_properties = open.map(String::as_str).collect();
            let decides = |word: &&str| *word == "def" || (*word == "class" && !graph.is_inherited(position));
            let specifier = spec.get("specifier").and_then(SdfValue::text).filter(decides);
            opinions.push(DoubtfulOpinion { spec: Some(spec), open_properties, specifier, offset: node.offset, doubt });
        }
        if has_clips(node) {
            let open_properties = vec![CLIPS];
            opinions.push(DoubtfulOpinion { spec: None, open_properties, specifier: None, offset: node.offset, doubt });
        }
    }
    opinions
}

impl<'a> DoubtfulOpinion<'a> {
    /// The name of an open property that has time samples, if there is one.
    fn animated_property(&self) -> Option<&'a str> {
        let is_animated = |name: &&str| self.spec.is_none_or(|spec| !spec.properties[*name].times.is_empty());
        self.open_properties.iter().copied().find(is_animated)
    }

    /// The name of a property or a metadata field whose value depends on whether this opinion or `other` is stronger.
    fn clash_with(&self, other: &Self) -> Option<&'a str> {
        let both_have_values = !self.open_properties.is_empty() && !other.open_properties.is_empty();
        if both_have_values && (self.spec.is_none() || other.spec.is_none()) {
            return Some(CLIPS);
        }
        let spec = self.spec?;
        let other_spec = other.spec?;
        if std::ptr::eq(spec, other_spec) {
            return if self.offset == other.offset { None } else { self.animated_property() };
        }
        if self.specifier.zip(other.specifier).is_some_and(|(own, rival)| own != rival) {
            return Some("specifier");
        }
        let shared_property = self.open_properties.iter().copied().find(|name| other.open_properties.contains(name));
        shared_property.or_else(|| {
            let differs =
                |name: &str, value| other_spec.get(name).is_some_and(|rival| fields_clash(name, value, rival));
            spec.metadata.iter().find(|(name, value)| differs(name, value)).map(|(name, _)| name.as_str())
        })
    }
}

/// Whether it matters which of two values of the metadata field `name` is the stronger.
fn fields_clash(name: &str, value: &SdfValue, rival: &SdfValue) -> bool {
    if value == rival {
        return false;
    }
    match name {
        // A spec with no type yields to one that has a type.
        "typeName" => value.text() != Some("") && rival.text() != Some(""),
        "variants" => value.fields().iter().any(|(set, own)| field(rival.fields(), set).is_some_and(|it| it != own)),
        // Specifiers have a rule of their own, and each node has its own arcs. The children of all specs are joined,
        // and only a binary layer lists them in a field.
        "specifier" | "variantSets" | "primChildren" => false,
        _ => !ARC_FIELDS.contains(&name),
    }
}
