//! A *pose* is the geometry of one of a scene's objects at one time, in world space. This module defines it.
//!
//! An object may come from a model file and hold many things at once: meshes (called *shapes*), curves, a camera, and
//! *locators*, which are bare positions such as Blender's empties. An object that is typed into a scene file holds just
//! one thing, such as a *primitive*, which is an exact solid.
//!
//! A *mark* is a locator, a particle or a curve. A bolt can end on a mark where the object has no faces.

use glam::{DAffine3, DVec3};

use crate::{Camera, Curves, Fog, Mark, MarkElement, MarkId, Mesh};

/// The [`MarkId::part`] of the locators of a pose that lists no ids for them.
const UNNAMED_LOCATORS: u64 = 0;
/// The [`MarkId::part`] of the curves of a pose that lists no ids for them.
const UNNAMED_CURVES: u64 = 1;

/// Everything in an object at one time, in world space.
#[derive(Debug, Default)]
pub struct Pose {
    /// The object's own transform, from its space to world space.
    pub pivot: DAffine3,
    /// The faces of all the object's shapes.
    pub mesh: Mesh,
    /// The object's density, if it is a fog, such as a cloud. `mesh` is then the fog's outer surface, which blocks
    /// lightning only if the scene tells that lightning to avoid the object.
    pub fog: Option<Fog>,
    /// An exact solid, which the object may have in place of a mesh.
    pub primitive: Option<Primitive>,
    /// The object's curves, as fine polylines.
    pub lines: Vec<Vec<DVec3>>,
    /// The id of each of `lines`. If this is empty, the curves are known by their order.
    pub line_ids: Vec<MarkId>,
    /// The object's curves with their attributes, if the object is a file of lightning that Fulmen baked.
    pub baked: Option<Curves>,
    /// The first camera in the object.
    pub camera: Option<Camera>,
    /// The positions of the object's locators, cameras and particles. One that has another of these below it in the
    /// file's hierarchy is only a group, and is left out.
    ///
    /// If a bone is selected by its name, this holds only the position of that bone.
    pub locators: Vec<DVec3>,
    /// The id of each of `locators`. If this is empty, the locators are known by their order.
    pub locator_ids: Vec<MarkId>,
    /// Why some of the object's faces or curves are left out of this pose, if any are.
    pub omitted: Option<Omission>,
}

/// Why a part of an object is not in a [`Pose`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Omission {
    /// The part with this name is hidden, scaled to nothing, or has no faces at this time.
    Hidden(String),
    /// A surface cannot be read. The message names the file, the part and the cause. If one part is hidden and
    /// another cannot be read, this is the reason that is given.
    Unreadable(String),
}

impl Pose {
    /// Makes a pose that holds only one locator.
    pub fn locator(position: DVec3) -> Self {
        Self { pivot: DAffine3::from_translation(position), locators: vec![position], ..Self::default() }
    }

    /// Returns the locators and particles, in order.
    pub fn locator_marks(&self) -> impl Iterator<Item = Mark<'_>> {
        self.locators.chunks(1).enumerate().map(|(index, points)| {
            let id = listed_id(&self.locator_ids, UNNAMED_LOCATORS, index);
            Mark { id, points }
        })
    }

    /// Returns the curves that have any points, in order.
    pub fn curve_marks(&self) -> impl Iterator<Item = Mark<'_>> {
        let marks = self.lines.iter().enumerate().map(|(index, points)| {
            let id = listed_id(&self.line_ids, UNNAMED_CURVES, index);
            Mark { id, points }
        });
        marks.filter(|mark| !mark.points.is_empty())
    }

    /// Returns the locator, particle or curve with this id.
    pub fn mark(&self, id: MarkId) -> Option<Mark<'_>> {
        self.locator_marks().chain(self.curve_marks()).find(|mark| mark.id == id)
    }

    /// Returns the marks that the end of a new bolt chooses among: the locators and particles, or the curves if there
    /// are none.
    pub fn marks(&self) -> Vec<Mark<'_>> {
        if self.locators.is_empty() { self.curve_marks().collect() } else { self.locator_marks().collect() }
    }
}

/// Returns the id that a list gives a mark. A pose that was built without ids knows its marks by their order.
fn listed_id(ids: &[MarkId], unnamed_part: u64, index: usize) -> MarkId {
    let by_order = MarkId { part: unnamed_part, element: MarkElement::Index(index as u32) };
    ids.get(index).copied().unwrap_or(by_order)
}

/// A solid to which distances are computed exactly, without a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the fields are their names")]
pub enum Primitive {
    /// A ball.
    Sphere { center: DVec3, radius: f64 },
    /// A box along the axes. `size` is its full length along each axis.
    Box { center: DVec3, size: DVec3 },
    /// Everything within `radius` of the segment between `from` and `to`.
    Capsule { from: DVec3, to: DVec3, radius: f64 },
    /// Everything behind an endless plane through `point`. `normal` is a unit vector that points out of the solid.
    Plane { point: DVec3, normal: DVec3 },
}
