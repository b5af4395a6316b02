//! Packs the attributes of curves into UV maps, which are the only numbers on an Alembic mesh that Blender keeps.
//!
//! A map holds one pair for each point or for each curve, depending on its attribute. The mesh's vertices find their
//! pairs through indices. Blender reads only eight maps, so some attributes go in the V of another's map. A
//! colour has three numbers: its own map holds red and green, and blue goes in the V of the map of `life`.

use alembic_ogawa::Scope;
use alembic_ogawa::write::{Param, Values};
use fulmen_geo::{Attribute, AttributeScope, Column, Curves};

use crate::write::convert::gather;

/// The map whose U holds the blue of the colour, if the file has no map of `life`.
const BLUE_MAP: &str = "color_blue";

/// The values of one UV map.
pub struct AttributeMap {
    /// A map is named after the attribute in its U.
    pub name: &'static str,
    scope: AttributeScope,
    /// U and V for each point or each curve. V is 0 if no second attribute shares the map.
    pub pairs: Vec<[f32; 2]>,
}

/// For each vertex of a mesh, the point and the curve that it takes its values from.
pub struct MapIndices<'a> {
    point_of_vertex: Values<'a>,
    curve_of_vertex: Values<'a>,
}

impl<'a> MapIndices<'a> {
    /// `point_of_vertex` has, for each vertex, the index of a point of `curves`.
    pub fn new(curves: &Curves, point_of_vertex: &'a [u32]) -> Self {
        let curve_of_vertex = gather(&curves.owners(), point_of_vertex);
        Self { point_of_vertex: Values::new(point_of_vertex), curve_of_vertex: Values::copied(&curve_of_vertex) }
    }

    /// A map as a parameter of the mesh.
    pub fn param(&self, map: &'a AttributeMap) -> Param<'a> {
        let indices = if map.scope == AttributeScope::Curve { &self.curve_of_vertex } else { &self.point_of_vertex };
        uv_param(&map.pairs, indices.clone())
    }
}

/// A UV map with an index for each vertex. Blender drops a map that has no indices.
pub fn uv_param<'a>(pairs: &'a [[f32; 2]], indices: Values<'a>) -> Param<'a> {
    Param { scope: Scope::Vertex, interpretation: "vector", values: Values::new(pairs), indices: Some(indices) }
}

/// The maps for the `chosen` attributes. An attribute that can share another's map does so if both are chosen.
pub fn attribute_maps(curves: &Curves, chosen: &[Attribute]) -> Vec<AttributeMap> {
    let mut maps = Vec::new();
    for &attribute in chosen {
        let is_in_another_map = attribute.rides_with().is_some_and(|partner| chosen.contains(&partner));
        if is_in_another_map {
            continue;
        }
        let mut pairs = Vec::new();
        fill_component(&mut pairs, 0, curves.column(attribute));
        if let Some(&partner) = chosen.iter().find(|other| other.rides_with() == Some(attribute)) {
            fill_component(&mut pairs, 1, curves.column(partner));
        }
        maps.push(AttributeMap { name: attribute.name(), scope: attribute.scope(), pairs });
    }
    if chosen.contains(&Attribute::Color) {
        add_blue(&mut maps, curves);
    }
    maps
}

fn add_blue(maps: &mut Vec<AttributeMap>, curves: &Curves) {
    let blues = curves.color.iter().map(|colour| colour.z);
    if let Some(life_map) = maps.iter_mut().find(|map| map.name == Attribute::Life.name()) {
        for ([_, v], blue) in life_map.pairs.iter_mut().zip(blues) {
            *v = blue;
        }
    } else {
        let pairs = blues.map(|blue| [blue, 0.0]).collect();
        maps.push(AttributeMap { name: BLUE_MAP, scope: AttributeScope::Point, pairs });
    }
}

/// Sets U (component 0) or V (component 1) of one pair for each of a column's values. A colour sets both.
fn fill_component(pairs: &mut Vec<[f32; 2]>, component: usize, column: Column) {
    match column {
        Column::Point(floats) => {
            pairs.resize(floats.len(), [0.0; 2]);
            for (pair, &value) in pairs.iter_mut().zip(floats) {
                pair[component] = value;
            }
        }
        Column::Colour(colours) => *pairs = colours.iter().map(|colour| [colour.x, colour.y]).collect(),
        Column::Curve(integers) => {
            pairs.resize(integers.len(), [0.0; 2]);
            for (pair, &value) in pairs.iter_mut().zip(integers) {
                pair[component] = value as f32;
            }
        }
    }
}
