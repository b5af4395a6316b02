//! A [`Bolt`] is one finished shape of lightning: a forest of polylines, with a value of each attribute at every point.
//!
//! A generator draws a bare tree of points, and the detail passes add fine noise, width and brightness to make a bolt.
//! The bolt never changes after that: an effect deforms and lights a copy of its points for each frame.
//!
//! The *trunk* is the channel from the source to the target. A *split* leaves the trunk and also reaches the target.
//! The trunk and its splits are the *main channels*, and every other branch ends in the air. The *gap* is the distance
//! between the bolt's ends, or the length of the line that guides it.

use std::ops::Range;

use fulmen_geo::{Anchor, Colours, Curves, Mark, MarkId, SurfacePoint, line};
use glam::{DVec3, Vec3};

/// A point counts as lying on a contact when it is within this share of the bolt's gap. The margin allows for the
/// rounding of `f32` points.
const CONTACT_TOLERANCE: f64 = 1e-3;

/// One discharge, fully grown and at full brightness.
///
/// `points`, `arrival`, `energy` and `width` are columns of equal length, with one entry for each point.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bolt {
    /// The world position that `points` are relative to.
    pub origin: DVec3,
    /// The distance between the bolt's ends, or the length of its guide. Default sizes are shares of this length.
    pub gap: f32,
    /// The bolt's polylines. A parent comes before its children, and the trunk, if there is one, comes first.
    pub branches: Vec<Branch>,
    /// The points of all branches, one branch after another.
    pub points: Vec<Vec3>,
    /// When the growing channel reached each point, from 0 at the start of growth to 1 at contact with the target.
    pub arrival: Vec<f32>,
    /// Each point's share of the current.
    pub energy: Vec<f32>,
    /// The channel's diameter at each point, at full brightness.
    pub width: Vec<f32>,
    /// The colour of each point, if the bolt was read back from a baked file. Otherwise it is empty.
    pub color: Vec<Vec3>,
    /// The places where the bolt touches something. The end of the trunk comes first.
    pub contacts: Vec<Contact>,
    /// Set if the bolt has close-up detail: the share of its usual width that it narrows to, right beside the camera.
    pub min_width_scale: Option<f32>,
}

/// One polyline of a [`Bolt`].
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    /// The value of the `branch_id` attribute.
    pub id: u32,
    /// The indices of the branch's points in the bolt's columns. A branch has at least two points.
    pub span: Range<usize>,
    /// The point where the branch leaves its parent. The branch's first point is a copy of that point.
    pub fork: Option<Joint>,
    /// The point where the branch runs back into an earlier branch. The branch's last point is a copy of that point.
    pub rejoin: Option<Joint>,
    /// The number of forks between the trunk and this branch: 0 for the trunk, and otherwise its parent's depth plus 1.
    pub depth: u32,
    /// Whether the branch is part of a path from the source to the target.
    pub is_main: bool,
    /// The lowest value of the `branches` setting, which is the share of branches to show, at which this branch is
    /// still shown. It is 0 unless that setting has keyframes.
    pub threshold: f32,
}

/// The point of a branch at which another branch is attached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Joint {
    /// An index into the bolt's branches.
    pub branch: usize,
    /// An index into the bolt's columns.
    pub point: usize,
}

/// A place where a channel ends: on a source, a target or a solid.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contact {
    /// The position in world space.
    pub position: DVec3,
    /// The unit normal of the touched surface, on the bolt's side. A point in the air has none.
    pub normal: Option<DVec3>,
    /// The touched object's name in the scene.
    pub object: Option<String>,
    /// Where the contact is on that object, if the object is a mesh.
    pub anchor: Option<Anchor>,
    /// Which locator, particle or curve of that object the contact is on, if it is on one.
    pub mark: Option<MarkId>,
}

impl Branch {
    /// Whether the branch reaches the target with an end of its own, as the trunk and its splits do.
    pub fn arrives(&self) -> bool {
        self.is_main && self.rejoin.is_none()
    }

    /// The index of the branch's last point in the bolt's columns.
    pub(crate) fn last_point(&self) -> usize {
        self.span.end - 1
    }
}

impl Contact {
    /// A contact at a point in the air.
    pub fn at(position: DVec3) -> Self {
        Self { position, ..Self::default() }
    }

    /// A contact on a locator, a particle or a curve of the named object.
    pub fn marked(object: &str, mark: MarkId, position: DVec3) -> Self {
        Self { object: Some(object.to_owned()), mark: Some(mark), ..Self::at(position) }
    }

    /// The contact that is nearest to a place, on any of these `marks` (locators, particles or curves) of the named
    /// object.
    pub fn on_nearest_mark<'a>(object: &str, marks: impl IntoIterator<Item = Mark<'a>>, place: DVec3) -> Option<Self> {
        let feet = marks.into_iter().map(|mark| {
            let (foot, _) = line::nearest(mark.points, place);
            (mark.id, foot)
        });
        let (mark, foot) = feet.min_by(|(_, a), (_, b)| a.distance(place).total_cmp(&b.distance(place)))?;
        Some(Self::marked(object, mark, foot))
    }

    /// A contact on the surface of the named object.
    pub fn on(object: &str, point: SurfacePoint) -> Self {
        let SurfacePoint { position, normal, anchor } = point;
        Self { position, normal: Some(normal), object: Some(object.to_owned()), anchor, mark: None }
    }
}

impl Bolt {
    /// The world position of the point with this index.
    pub fn world(&self, point: usize) -> DVec3 {
        self.to_world(self.points[point])
    }

    /// The distance from a place in world space to the bolt's nearest point.
    pub(crate) fn distance_to(&self, place: DVec3) -> f64 {
        (0..self.points.len()).map(|point| self.world(point).distance(place)).fold(f64::INFINITY, f64::min)
    }

    /// Converts a position that is relative to the bolt's origin to world space.
    pub(crate) fn to_world(&self, position: Vec3) -> DVec3 {
        self.origin + position.as_dvec3()
    }

    /// The total length of all branches.
    pub fn length(&self) -> f32 {
        let segments = self.branches.iter().flat_map(|branch| self.points[branch.span.clone()].windows(2));
        let lengths = segments.map(|segment| f64::from(segment[0].distance(segment[1])));
        lengths.sum::<f64>() as f32
    }

    /// For each point, the distance along its own branch from that branch's first point.
    pub fn distances(&self) -> Vec<f32> {
        let mut distances = vec![0.0; self.points.len()];
        for branch in &self.branches {
            for point in branch.span.clone().skip(1) {
                let segment_length = self.points[point].distance(self.points[point - 1]);
                distances[point] = distances[point - 1] + segment_length;
            }
        }
        distances
    }

    /// The greatest diameter of any point. It is never zero, so it is safe to divide by.
    pub fn widest(&self) -> f32 {
        self.width.iter().copied().fold(f32::MIN_POSITIVE, f32::max)
    }

    /// The first channel from the source to the target. A bolt that ends in the air has none.
    pub fn trunk(&self) -> Option<&Branch> {
        self.branches.first().filter(|branch| branch.is_main)
    }

    /// The contact at the end of a main channel. If none of the bolt's contacts is there, it is a point in the air.
    pub fn contact_of(&self, branch: &Branch) -> Contact {
        let end = self.world(branch.last_point());
        let distance_to_end = |contact: &Contact| contact.position.distance(end);
        let nearest = self.contacts.iter().min_by(|a, b| distance_to_end(a).total_cmp(&distance_to_end(b)));
        match nearest {
            Some(contact) if self.touches(end, contact) => contact.clone(),
            _ => Contact::at(end),
        }
    }

    /// Whether a world position lies on a contact, allowing for rounding.
    pub fn touches(&self, position: DVec3, contact: &Contact) -> bool {
        position.distance(contact.position) < CONTACT_TOLERANCE * f64::from(self.gap)
    }

    /// The bolt as curves that are ready to write, at full brightness and with no velocities.
    pub fn curves(&self, strike_id: i32) -> Curves {
        let per_curve = |value: fn(&Branch) -> u32| self.branches.iter().map(|branch| value(branch) as i32).collect();
        let mut color = self.color.clone();
        color.resize(self.points.len(), Colours::NATURAL.light());
        Curves {
            origin: self.origin,
            counts: self.branches.iter().map(|branch| branch.span.len() as u32).collect(),
            points: self.points.clone(),
            velocities: Vec::new(),
            energy: self.energy.clone(),
            life: vec![1.0; self.points.len()],
            width: self.width.clone(),
            arrival: self.arrival.clone(),
            color,
            is_main: per_curve(|branch| branch.is_main.into()),
            branch_depth: per_curve(|branch| branch.depth),
            branch_id: per_curve(|branch| branch.id),
            strike_id: vec![strike_id; self.branches.len()],
        }
    }
}
