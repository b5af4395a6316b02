//! This module reads Wavefront OBJ files, which are static and Y-up: their faces, lines, splines and vertex colours.
//!
//! A file is a list of *statements*, one to a line, that each start with a keyword. `v` adds a point to one list for
//! the whole file, and faces and lines refer to that list by index. `o` starts an object, and `g` starts a group within
//! it. Here both are called *groups*, and each becomes a node of the model's hierarchy.
//!
//! The `tobj` crate is not used, because it takes a polyline for a face, refuses files over texture lines that do not
//! matter here, and gives no line numbers.

use std::collections::HashMap;
use std::str::SplitAsciiWhitespace;

use fulmen_geo::{COLOR, Primvar, Up};
use glam::{DAffine3, DVec3};

use super::edges::{chain, trace};
use super::error::Parsed;
use super::faces::triangulate;
use super::geometry::{ObjectKind, RawGeometry, within_limit, within_reach};
use super::hierarchy::{Hierarchy, ModelNode, NO_PATCHES, number_repeats, within_node_limit};
use super::input::{self, coordinate, number};
use super::spline::{self, Nurbs};

/// At most this many words of a group's name become aliases, which are other names that select it.
const MAX_ALIASES: usize = 64;
/// The colour of a point that has none, in a file where other points have one.
const BLACK: [f32; 3] = [0.0; 3];

/// What one `o` or `g` statement holds.
#[derive(Default)]
struct ObjGroup {
    node: ModelNode,
    /// Until the whole file has been read, the corners of its triangles are indices into the whole file's list of
    /// points.
    geometry: RawGeometry,
    /// The lines that have only two points. They are joined into polylines at the end.
    edges: Vec<[u32; 2]>,
}

/// The state of the parser between two statements.
#[derive(Default)]
struct ObjParser<'a> {
    /// The name for the group that holds anything which is outside all named groups.
    file_name: &'a str,
    points: Vec<DVec3>,
    /// The weights that are not 1, by the index of their point. Only rational splines use them.
    weights: HashMap<u32, f64>,
    /// The colour of each point, up to the last point that has one.
    colors: Vec<[f32; 3]>,
    groups: Vec<ObjGroup>,
    /// The group that the latest `o` statement started.
    current_object: Option<usize>,
    /// The group that takes faces and lines now.
    current_group: Option<usize>,
    /// The `g` groups of the current object, by name. A later `g` statement may return to one of them.
    groups_by_name: HashMap<String, usize>,
    /// The indices of the points in the latest statement that listed any, counted from 0.
    indices: Vec<u32>,
    /// Whether the latest `cstype` statement chose Bezier splines. Any other type is read as NURBS.
    splines_are_bezier: bool,
    /// The degree from the latest `deg` statement, plus one.
    spline_order: usize,
    /// The control points of a `curv` statement that is waiting for the knots in its `parm` statement.
    pending_controls: Vec<u32>,
    /// An upper bound on the points that all splines so far have been cut into.
    spline_point_count: usize,
}

/// Reads a whole file. Anything outside all named groups goes into an object called `file_name`.
pub(super) fn read(bytes: &[u8], file_name: &str) -> Parsed<Hierarchy> {
    let mut parser = ObjParser { file_name, ..ObjParser::default() };
    parser.read_text(&input::text(bytes))?;
    Hierarchy::still("OBJ", Up::Y, DAffine3::IDENTITY, parser.finish()?)
}

impl ObjParser<'_> {
    fn read_text(&mut self, text: &str) -> Parsed<()> {
        // A line that ends in a backslash continues on the next. This holds such lines until the statement is complete.
        let mut continued = String::new();
        for (line_number, line) in input::lines(text) {
            if line.starts_with('#') {
                continue;
            }
            // The path in an `mtllib` or `usemtl` statement may end in a backslash that does not continue the line.
            if let Some(start) = line.strip_suffix('\\')
                && !line.starts_with(['m', 'u'])
            {
                continued.push_str(start);
                continued.push(' ');
                continue;
            }
            let result = if continued.is_empty() {
                self.read_statement(line)
            } else {
                continued.push_str(line);
                self.read_statement(&std::mem::take(&mut continued))
            };
            result.map_err(|cause| format!("line {line_number}: {cause}"))?;
        }
        Ok(())
    }

    /// Reads one statement. Those that do not affect geometry, such as materials, are ignored.
    fn read_statement(&mut self, statement: &str) -> Parsed<()> {
        let mut words = statement.split_ascii_whitespace();
        match words.next().unwrap_or_default() {
            "v" => self.read_point(words)?,
            "f" => self.read_face(words)?,
            "l" => self.read_line(words)?,
            "o" => self.start_object(statement[1..].trim())?,
            "g" => self.enter_group(statement[1..].trim())?,
            "cstype" => self.splines_are_bezier = words.next_back() == Some("bezier"),
            "deg" => self.spline_order = usize::from(number::<u8>(words.next())?) + 1,
            "curv" => self.read_control_points(words)?,
            "parm" if !self.pending_controls.is_empty() => self.read_knots(words)?,
            "surf" => {
                let group = self.current_or_default_group()?;
                let node = &mut self.groups[group].node;
                node.kind = ObjectKind::Patch;
                node.unreadable = Some(NO_PATCHES.into());
            }
            _ => {}
        }
        Ok(())
    }

    fn read_point(&mut self, mut words: SplitAsciiWhitespace) -> Parsed<()> {
        let index = self.points.len();
        within_limit(index + 1, "points")?;
        let point = DVec3::new(coordinate(words.next())?, coordinate(words.next())?, coordinate(words.next())?);
        // After the position, one more number is a weight, and three more are a colour.
        let mut next_number = || words.next().map(str::parse::<f64>);
        match [next_number(), next_number(), next_number()] {
            [Some(Ok(weight)), None, _] if weight != 1.0 => {
                self.weights.insert(index as u32, weight);
            }
            [Some(Ok(red)), Some(Ok(green)), Some(Ok(blue))] => {
                self.colors.resize(index, BLACK);
                self.colors.push([red as f32, green as f32, blue as f32]);
            }
            _ => {}
        }
        self.points.push(point);
        Ok(())
    }

    fn read_face(&mut self, words: SplitAsciiWhitespace) -> Parsed<()> {
        self.read_indices(words)?;
        let group = self.current_or_default_group()?;
        triangulate(&self.indices, &self.points, &mut self.groups[group].geometry.triangles)
    }

    fn read_line(&mut self, words: SplitAsciiWhitespace) -> Parsed<()> {
        self.read_indices(words)?;
        let group = self.current_or_default_group()?;
        match self.indices[..] {
            [] | [_] => {}
            [start, end] => self.groups[group].edges.push([start, end]),
            _ => {
                let line = self.indices.iter().map(|&point| self.points[point as usize]).collect();
                self.groups[group].geometry.lines.push(line);
            }
        }
        Ok(())
    }

    /// Reads the points that a statement lists into `self.indices`.
    fn read_indices(&mut self, words: SplitAsciiWhitespace) -> Parsed<()> {
        self.indices.clear();
        let point_count = self.points.len() as i64;
        for word in words.take_while(|word| !word.starts_with('#')) {
            // A word may go on to give a texture coordinate and a normal, as in `7/2/5`.
            let index_len = word.bytes().position(|byte| byte == b'/').unwrap_or(word.len());
            let written_index: i64 = number(word.get(..index_len))?;
            // Positive indices count from 1, and negative ones count back from the latest point.
            let index = if written_index < 0 { point_count + written_index } else { written_index - 1 };
            if !(0..point_count).contains(&index) {
                return Err(format!("there is no vertex {written_index}: {point_count} come before this line"));
            }
            // A scanner writes NaN where it saw nothing, so a point is checked only when it is used.
            within_reach(self.points[index as usize]).map_err(|cause| format!("vertex {written_index}: {cause}"))?;
            within_limit(self.indices.len(), "corners")?;
            self.indices.push(index as u32);
        }
        Ok(())
    }

    /// Reads a `curv` statement.
    fn read_control_points(&mut self, mut words: SplitAsciiWhitespace) -> Parsed<()> {
        // The first two numbers are the range of the curve's parameter. They are skipped, and the whole curve is used.
        words.next();
        words.next();
        self.read_indices(words)?;
        self.current_or_default_group()?;
        self.pending_controls = std::mem::take(&mut self.indices);
        Ok(())
    }

    /// Reads a `parm` statement, which completes a spline, and adds the spline to the current group as a polyline.
    fn read_knots(&mut self, words: SplitAsciiWhitespace) -> Parsed<()> {
        let controls = std::mem::take(&mut self.pending_controls);
        self.spline_point_count += controls.len() * spline::SEGMENTS;
        within_limit(self.spline_point_count, "points")?;
        let points: Vec<_> = controls.iter().map(|&point| self.points[point as usize]).collect();
        let weights: Vec<_> = controls.iter().map(|point| self.weights.get(point).copied().unwrap_or(1.0)).collect();
        // The first word names the direction of the parameter, which is always `u` for a curve.
        let knots = words.skip(1).map(|word| number(Some(word))).collect::<Parsed<Vec<_>>>()?;
        let line = if self.splines_are_bezier {
            spline::bezier(&points, self.spline_order)?
        } else {
            Nurbs { points: &points, weights: &weights, order: self.spline_order, knots: &knots }.polyline()?
        };
        if let Some(group) = self.current_group {
            self.groups[group].geometry.lines.push(line);
        }
        Ok(())
    }

    /// Reads an `o` statement.
    fn start_object(&mut self, name: &str) -> Parsed<()> {
        self.groups_by_name.clear();
        self.current_object = Some(self.add_group(name, None)?);
        Ok(())
    }

    /// Reads a `g` statement. With no name, it leaves the group and returns to the current object.
    fn enter_group(&mut self, name: &str) -> Parsed<()> {
        if name.is_empty() {
            self.current_group = self.current_object;
        } else if let Some(&group) = self.groups_by_name.get(name) {
            self.current_group = Some(group);
        } else {
            let group = self.add_group(name, self.current_object)?;
            self.groups_by_name.insert(name.into(), group);
        }
        Ok(())
    }

    /// Returns the current group. If there is none, starts one that is named after the file.
    fn current_or_default_group(&mut self) -> Parsed<usize> {
        match self.current_group {
            Some(group) => Ok(group),
            None => self.add_group(self.file_name, None),
        }
    }

    /// Adds a group, makes it the current one, and returns its index.
    fn add_group(&mut self, name: &str, parent: Option<usize>) -> Parsed<usize> {
        let index = self.groups.len();
        within_node_limit(index + 1)?;
        // Maya writes a mesh's name together with the name of every group that it is in, so each word is an alias.
        let words = name.split_ascii_whitespace().filter(|word| *word != name);
        let aliases = words.take(MAX_ALIASES).map(String::from).collect();
        let node = ModelNode { name: name.into(), aliases, parent, ..ModelNode::default() };
        self.groups.push(ObjGroup { node, ..ObjGroup::default() });
        self.current_group = Some(index);
        Ok(index)
    }

    /// Turns the groups into nodes that each have their own list of points, and drops the groups that hold nothing.
    fn finish(self) -> Parsed<Vec<(ModelNode, RawGeometry)>> {
        let mut has_children = vec![false; self.groups.len()];
        for group in &self.groups {
            if let Some(parent) = group.node.parent {
                has_children[parent] = true;
            }
        }
        let mut point_copier = PointCopier::new(&self.points, &self.colors);
        let mut objects = Vec::<(ModelNode, RawGeometry)>::new();
        // For each group so far, this is its index in `objects`, if it was kept. A parent is always kept.
        let mut object_of_group = Vec::new();
        let mut element_count = 0;
        for (group, ObjGroup { node, mut geometry, edges }) in self.groups.into_iter().enumerate() {
            element_count += geometry.triangles.len() + edges.len();
            within_limit(element_count, "triangles and edges")?;
            geometry.lines.extend(trace(&chain(&edges), &self.points));
            point_copier.copy_used_points(group as u32, &mut geometry);

            let parent = node.parent.map(|parent| object_of_group[parent]);
            object_of_group.push(objects.len());
            // An OBJ object has no transform, so an empty one is dropped. It would otherwise be taken for a locator at
            // the origin.
            if !geometry.points.is_empty()
                || !geometry.lines.is_empty()
                || node.unreadable.is_some()
                || has_children[group]
            {
                objects.push((ModelNode { parent, ..node }, geometry));
            }
        }
        let top_level_nodes = objects.iter_mut().map(|(node, _)| node).filter(|node| node.parent.is_none());
        number_repeats(top_level_nodes.map(|node| &mut node.name));
        Ok(objects)
    }
}

/// Copies points from the file's list into the lists of the groups that use them.
struct PointCopier<'a> {
    points: &'a [DVec3],
    colors: &'a [[f32; 3]],
    /// For each of the file's points, where it was last copied to.
    latest_copies: Vec<PointCopy>,
}

#[derive(Clone, Copy)]
struct PointCopy {
    /// The group that has the copy, or `u32::MAX` if no group has one yet.
    group: u32,
    /// The index of the copy among that group's points.
    index: u32,
}

impl<'a> PointCopier<'a> {
    fn new(points: &'a [DVec3], colors: &'a [[f32; 3]]) -> Self {
        Self { points, colors, latest_copies: vec![PointCopy { group: u32::MAX, index: 0 }; points.len()] }
    }

    /// Gives a group's geometry the points and colours that its triangles use, and makes the triangles index those.
    fn copy_used_points(&mut self, group: u32, geometry: &mut RawGeometry) {
        let mut colors = Vec::new();
        for corner in geometry.triangles.as_flattened_mut() {
            let point = *corner as usize;
            let copy = &mut self.latest_copies[point];
            if copy.group != group {
                *copy = PointCopy { group, index: geometry.points.len() as u32 };
                geometry.points.push(self.points[point]);
                if !self.colors.is_empty() {
                    colors.extend(self.colors.get(point).unwrap_or(&BLACK));
                }
            }
            *corner = copy.index;
        }
        if !colors.is_empty() {
            geometry.primvars.push(Primvar::loaded(COLOR, BLACK.len(), true, colors));
        }
    }
}
