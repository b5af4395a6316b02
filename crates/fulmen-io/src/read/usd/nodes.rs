//! Lists the objects of a USD stage as the nodes of a model, which is the form that all of Fulmen's readers share.
//!
//! There is a node for each defined prim, except for those that only describe others (such as materials) and those
//! under a point instancer, and one for each joint of a skeleton. A node with no geometry is a *locator*, which marks a
//! place that lightning can start or end at, unless it is *placeless* and only groups others.

use std::sync::OnceLock;

use super::prim_types::{self, VOLUME_FIELDS};
use super::schema::primvars;
use super::shapes::StageShapes;
use super::stage::PrimOpinions;
use crate::read::error::Loaded;
use crate::read::geometry::ObjectKind;
use crate::read::hierarchy::{ModelNode, Placement, within_node_limit};

/// Where in the stage a node's transform and geometry come from.
#[derive(Default)]
pub struct NodeSource {
    /// The index of the node's prim. For a joint, that is its skeleton.
    pub prim: usize,
    /// The index of the joint in its skeleton, if the node is a joint.
    pub joint: Option<usize>,
    pub has_geometry: bool,
    /// The first and last time code at which the node's transform or visibility changes.
    pub placement_span: Option<[f64; 2]>,
    /// The first and last time code at which its geometry changes.
    pub geometry_span: Option<[f64; 2]>,
    /// The placement of a node that never moves, once it has been worked out.
    pub still_placement: OnceLock<Placement>,
}

/// The nodes of a stage, with parents first, and the source of each.
#[derive(Default)]
pub struct StageNodes {
    pub nodes: Vec<ModelNode>,
    pub sources: Vec<NodeSource>,
}

impl StageNodes {
    pub fn new(shapes: &StageShapes) -> Loaded<Self> {
        let mut list = Self::default();
        let mut node_of_prim = vec![None; shapes.stage.prims.len()];
        for (index, prim) in shapes.stage.prims.iter().enumerate() {
            // A prim under a point instancer is shown only where the instancer puts it, and so has no node of its own.
            let is_cut_off =
                prim.parent.is_some_and(|parent| node_of_prim[parent].is_none() || shapes.is_instancer(parent));
            if !prim.is_defined || is_cut_off || prim_types::is_left_out(&prim.opinions.type_name) {
                continue;
            }
            node_of_prim[index] = Some(list.nodes.len());
            list.add_prim(shapes, index, prim.parent.and_then(|parent| node_of_prim[parent]));
            list.add_joints(shapes, index);
            within_node_limit(list.nodes.len())?;
        }
        list.link_geometry_spaces(shapes, &node_of_prim)?;
        list.mark_holders_placeless();
        Ok(list)
    }

    fn add_prim(&mut self, shapes: &StageShapes, prim: usize, parent: Option<usize>) {
        let opinions = shapes.stage.opinions(prim);
        let type_name = opinions.type_name.as_str();
        let kind = shapes.kind(prim);
        // A file that Fulmen baked has two kinds of mesh. The tubes of the bolts have texture coordinates. A *helper*
        // has none: it only carries values into Blender, so it does not count as geometry.
        let is_helper = opinions.is_baked() && kind == ObjectKind::Mesh && !opinions.has("primvars:st");
        let marks_place =
            prim_types::has_transform(type_name) && !VOLUME_FIELDS.contains(&type_name) && !opinions.is_baked();
        let unreadable = shapes.why_unreadable(prim);
        self.sources.push(NodeSource {
            prim,
            has_geometry: kind != ObjectKind::Locator && unreadable.is_none() && !is_helper,
            placement_span: shapes.placement_span(prim),
            geometry_span: shapes.geometry_span(prim),
            ..NodeSource::default()
        });
        self.nodes.push(ModelNode {
            name: last_name(&shapes.stage.prims[prim].path),
            parent,
            kind,
            attributes: if kind == ObjectKind::Locator { Vec::new() } else { attribute_names(opinions) },
            is_placeless: kind == ObjectKind::Locator && !marks_place,
            is_helper,
            unreadable,
            ..ModelNode::default()
        });
    }

    /// Adds a node for each joint, if the prim that was just added is a skeleton.
    fn add_joints(&mut self, shapes: &StageShapes, prim: usize) {
        let Some(Ok(skeleton)) = shapes.skeletons.get(&prim) else { return };
        let first_joint_node = self.nodes.len();
        let skeleton_node = first_joint_node - 1;
        let placement_span = shapes.skeleton_span(prim);
        for (joint, (path, parent_joint)) in skeleton.joints.iter().zip(&skeleton.parents).enumerate() {
            let parent = parent_joint.map_or(skeleton_node, |parent_joint| first_joint_node + parent_joint);
            self.nodes.push(ModelNode {
                name: last_name(path),
                parent: Some(parent),
                is_bone: true,
                ..ModelNode::default()
            });
            self.sources.push(NodeSource { prim, joint: Some(joint), placement_span, ..NodeSource::default() });
        }
    }

    /// Ties each skin to the node of its skeleton, and each volume to the node of its field.
    fn link_geometry_spaces(&mut self, shapes: &StageShapes, node_of_prim: &[Option<usize>]) -> Loaded<()> {
        for (node, source) in self.nodes.iter_mut().zip(&self.sources) {
            let space = shapes.space(source.prim);
            if source.has_geometry && space != source.prim {
                let path = |prim: usize| &shapes.stage.prims[prim].path;
                let undefined = || format!("{} depends on {}, which is not defined", path(source.prim), path(space));
                let space_node = node_of_prim[space].ok_or_else(undefined)?;
                node.geometry_space = Some(space_node);
                node.joints = [space_node].into();
            }
        }
        Ok(())
    }

    /// Makes each locator that has faces or curves below it placeless. Blender shows such a transform and its shape as
    /// one object, so the transform marks no place of its own.
    fn mark_holders_placeless(&mut self) {
        let mut holds_shape = vec![false; self.nodes.len()];
        for (index, node) in self.nodes.iter_mut().enumerate().rev() {
            node.is_placeless |= holds_shape[index] && node.kind == ObjectKind::Locator;
            if let Some(parent) = node.parent {
                holds_shape[parent] |= holds_shape[index] || node.kind.has_extent();
            }
        }
    }
}

/// The last name in the path of a prim or a joint.
fn last_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().into()
}

/// The names of the values that a shape carries, as `fulmen info` lists them.
fn attribute_names(prim: &PrimOpinions) -> Vec<String> {
    let listed_name = |name: &str| match name {
        "widths" => Some("width".to_owned()),
        "normals" | "velocities" => Some(name.to_owned()),
        _ => name.strip_prefix(primvars::PREFIX).filter(|name| !name.ends_with(":indices")).map(Into::into),
    };
    prim.property_names().into_iter().filter(|name| prim.has(name)).filter_map(listed_name).collect()
}
