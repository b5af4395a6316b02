//! Resolves the values of a composed USD prim.
//!
//! An *opinion* is what one layer or one set of value clips says about a value. The strongest place that has an opinion
//! on an attribute decides its value at all times. Times here are the stage's *time codes*, USD's unit of time.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::clips::{ClipAttribute, ClipSet};
use crate::read::error::Loaded;
use crate::read::geometry::within_limit;
use crate::read::usd::layer::{
    LayerOffset, NumberFormat, PrimSpec, PropertySpec, SAME_TIME, SdfLayer, SdfValue, counts, edited_list, field,
};

/// The largest `elementSize` of a primvar, which is how many values each of its indices selects.
const MAX_ELEMENT_SIZE: f64 = 1000.0;
/// The most numbers that a primvar has for each point. A primvar's count of numbers is divided by this before the limit
/// on points applies.
const NUMBERS_PER_POINT: usize = 4;

/// One place that a prim takes opinions from.
pub enum OpinionSite {
    /// A layer's spec of the prim. `offset` converts the layer's time codes to the stage's.
    Spec { layer: Arc<SdfLayer>, spec: Arc<PrimSpec>, offset: LayerOffset },
    /// A set of value clips. `path` is the prim's path in each clip.
    Clips { set: Arc<ClipSet>, path: String },
}

/// Everything that the layers say about one prim.
pub struct PrimOpinions {
    /// The prim's type, such as `Mesh`. It is empty for a prim that has none.
    pub type_name: String,
    /// From the strongest to the weakest.
    sites: Vec<OpinionSite>,
}

/// The strongest opinion on one attribute.
enum AttributeSource<'a> {
    Spec { layer: &'a SdfLayer, property: &'a PropertySpec, offset: LayerOffset },
    Clips(ClipAttribute<'a>),
}

/// The times of the two samples around a time. Before the first sample and from the last one on, both are that
/// sample's.
#[derive(Clone, Copy)]
pub struct SampleBracket {
    pub earlier: f64,
    pub later: f64,
}

impl SampleBracket {
    /// The bracket among `times`, which are in ascending order. Gives `None` if there are none.
    fn around(times: &[f64], time: f64) -> Option<Self> {
        let next = times.partition_point(|&sample| sample <= time + SAME_TIME);
        let earlier = *times.get(next.saturating_sub(1))?;
        Some(Self { earlier, later: times.get(next).copied().unwrap_or(earlier) })
    }

    pub fn is_same_as(self, other: Self) -> bool {
        (self.earlier - other.earlier).abs() < SAME_TIME && (self.later - other.later).abs() < SAME_TIME
    }
}

impl PrimOpinions {
    pub fn new(sites: Vec<OpinionSite>) -> Self {
        let mut opinions = Self { type_name: String::new(), sites };
        let mut type_names = opinions.specs().filter_map(|spec| spec.get("typeName")?.text());
        let type_name = type_names.find(|name| !name.is_empty()).unwrap_or_default().to_owned();
        drop(type_names);
        opinions.type_name = type_name;
        opinions
    }

    /// The prim's specs, from the strongest to the weakest.
    pub fn specs(&self) -> impl DoubleEndedIterator<Item = &Arc<PrimSpec>> {
        self.sites.iter().filter_map(|site| match site {
            OpinionSite::Spec { spec, .. } => Some(spec),
            OpinionSite::Clips { .. } => None,
        })
    }

    /// Whether the prim comes from a cache that Fulmen baked.
    pub fn is_baked(&self) -> bool {
        self.sites.iter().any(|site| matches!(site, OpinionSite::Spec { layer, .. } if layer.recipe.is_some()))
    }

    pub fn is_active(&self) -> bool {
        self.specs().find_map(|spec| spec.get("active")?.number()) != Some(0.0)
    }

    /// A list in the prim's metadata that all its layers edit together. `items` reads the items of one edit.
    pub fn edited_list<'a, T: Ord + Clone>(&'a self, name: &str, items: impl Fn(&'a SdfValue) -> Vec<T>) -> Vec<T> {
        edited_list(self.specs().rev().filter_map(|spec| spec.get(name)), items)
    }

    /// Whether an API schema, such as `SkelBindingAPI`, is applied to the prim.
    pub fn has_api(&self, schema: &str) -> bool {
        self.edited_list("apiSchemas", |names| Vec::from_iter(names.texts())).iter().any(|name| *name == schema)
    }

    /// The names of the prim's properties.
    pub fn property_names(&self) -> BTreeSet<&str> {
        self.specs().flat_map(|spec| spec.properties.keys().map(String::as_str)).collect()
    }

    /// The names of the relationships whose targets some layer sets. One that is only declared is left out.
    pub fn relationship_names(&self) -> BTreeSet<&str> {
        let properties = self.specs().flat_map(|spec| &spec.properties);
        properties.filter(|(_, property)| !property.targets.is_empty()).map(|(name, _)| name.as_str()).collect()
    }

    /// A metadata field of one of the prim's properties, such as a primvar's `interpolation`.
    pub fn property_metadata(&self, property: &str, name: &str) -> Option<&SdfValue> {
        self.specs().find_map(|spec| field(&spec.properties.get(property)?.metadata, name))
    }

    fn source(&self, name: &str) -> Option<AttributeSource<'_>> {
        self.sites.iter().find_map(|site| match site {
            OpinionSite::Spec { layer, spec, offset } => {
                let property = spec.properties.get(name)?;
                if property.has_value() {
                    Some(AttributeSource::Spec { layer, property, offset: *offset })
                } else {
                    None
                }
            }
            OpinionSite::Clips { set, path } => set.attribute(path, name).map(AttributeSource::Clips),
        })
    }

    /// Whether any layer gives an attribute a value, or blocks it with `None`.
    pub fn has(&self, name: &str) -> bool {
        self.source(name).is_some()
    }

    /// How an attribute holds numbers. Gives `None` if it has no value, or is not numeric.
    pub fn format(&self, name: &str) -> Option<NumberFormat> {
        match self.source(name)? {
            AttributeSource::Spec { property, .. } => property.format,
            AttributeSource::Clips(attribute) => attribute.declaration.format,
        }
    }

    /// The first and last time of an attribute's samples, which are equal if it has one. Gives `None` if it has none.
    pub fn sampled_range(&self, name: &str) -> Option<[f64; 2]> {
        let [first, last] = match self.source(name)? {
            AttributeSource::Spec { property, offset, .. } => {
                [offset.apply(*property.times.first()?), offset.apply(*property.times.last()?)]
            }
            AttributeSource::Clips(attribute) => attribute.span(),
        };
        Some([first.min(last), first.max(last)])
    }

    /// The first and last time at which an attribute changes. Gives `None` if it never does.
    pub fn span(&self, name: &str) -> Option<[f64; 2]> {
        self.sampled_range(name).filter(|[first, last]| first != last)
    }

    /// The times of all of an attribute's samples, in no order.
    pub fn sample_times(&self, name: &str) -> Vec<f64> {
        match self.source(name) {
            Some(AttributeSource::Spec { property, offset, .. }) => {
                property.times.iter().map(|&time| offset.apply(time)).collect()
            }
            Some(AttributeSource::Clips(attribute)) => attribute.sample_times(),
            None => Vec::new(),
        }
    }

    /// An attribute's samples around a time. Gives `None` if it has no samples.
    pub fn bracket(&self, name: &str, time: f64) -> Option<SampleBracket> {
        match self.source(name)? {
            AttributeSource::Spec { property, offset, .. } => {
                let own = SampleBracket::around(&property.times, offset.undo(time))?;
                Some(SampleBracket { earlier: offset.apply(own.earlier), later: offset.apply(own.later) })
            }
            AttributeSource::Clips(attribute) => SampleBracket::around(&attribute.sample_times_near(time), time),
        }
    }

    /// The layer that an attribute's value at a time comes from. An asset path is relative to that layer.
    pub fn layer_at(&self, name: &str, time: f64) -> Option<&SdfLayer> {
        Some(match self.source(name)? {
            AttributeSource::Spec { layer, .. } => layer,
            AttributeSource::Clips(attribute) => attribute.layer_at(time),
        })
    }

    /// An attribute's value at a time. Gives `None` if it has no value, or is blocked.
    pub fn get(&self, name: &str, time: f64) -> Loaded<Option<SdfValue>> {
        let value = match self.source(name) {
            None => return Ok(None),
            Some(AttributeSource::Clips(attribute)) => attribute.value_at(time),
            Some(AttributeSource::Spec { layer, property, offset }) => match &property.default {
                _ if !property.times.is_empty() => layer.value_at(property, offset.undo(time)),
                Some(default) if !property.has_spline => layer.load(default, property.format),
                _ => Err(layer.blame("animation splines are not read; bake them to time samples".into())),
            },
        };
        match value.map_err(|fault| fault.within(name))? {
            SdfValue::Block => Ok(None),
            value => Ok(Some(value)),
        }
    }

    /// The numbers of an attribute whose elements must have `width` numbers each. They are empty if it has no value.
    pub fn numbers(&self, name: &str, width: usize, time: f64) -> Loaded<Vec<f64>> {
        let Some(value) = self.get(name, time)? else { return Ok(Vec::new()) };
        let has_width = self.format(name).is_some_and(|format| format.width == width);
        match value {
            SdfValue::Numbers(numbers) if has_width && numbers.len().is_multiple_of(width) => Ok(numbers),
            _ => Err(format!("{name} must be of a type with {width} numbers in each value").into()),
        }
    }

    /// The values of an attribute that counts or indexes something.
    pub fn counts(&self, name: &str, time: f64) -> Loaded<Vec<usize>> {
        Ok(counts(&self.numbers(name, 1, time)?, name)?)
    }

    /// The numbers of a primvar, as [`PrimOpinions::numbers`] gives them. If the primvar is indexed, they are expanded.
    pub fn primvar(&self, name: &str, width: usize, time: f64) -> Loaded<Vec<f64>> {
        let values = self.numbers(name, width, time)?;
        let indices = self.counts(&format!("{name}:indices"), time)?;
        if indices.is_empty() {
            return Ok(values);
        }
        let element_size = self.property_metadata(name, "elementSize").and_then(SdfValue::number).unwrap_or(1.0);
        let numbers_per_index = width * element_size.clamp(1.0, MAX_ELEMENT_SIZE) as usize;
        within_limit(indices.len() * numbers_per_index / NUMBERS_PER_POINT, "values in a primvar")?;
        let element = |index: &usize| values.get(index.checked_mul(numbers_per_index)?..)?.get(..numbers_per_index);
        let elements: Option<Vec<&[f64]>> = indices.iter().map(element).collect();
        Ok(elements.ok_or_else(|| format!("an index of {name} is out of range"))?.concat())
    }

    /// The value of an attribute that holds one number, or `fallback` if it has no value.
    pub fn number(&self, name: &str, time: f64, fallback: f64) -> Loaded<f64> {
        Ok(self.numbers(name, 1, time)?.first().copied().unwrap_or(fallback))
    }

    /// The value of an attribute that holds one token or string. It is empty if the attribute has no value.
    pub fn token(&self, name: &str, time: f64) -> Loaded<String> {
        Ok(self.tokens(name, time)?.pop().unwrap_or_default())
    }

    pub fn tokens(&self, name: &str, time: f64) -> Loaded<Vec<String>> {
        Ok(self.get(name, time)?.map(|value| value.texts().to_vec()).unwrap_or_default())
    }
}
