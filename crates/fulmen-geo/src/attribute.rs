//! This module lists the attributes that lightning carries into every output, such as its width and its brightness.
//!
//! One table, at the end of the file, generates both the [`Attribute`] enum and the [`Curves`] struct. `Curves` has one
//! *column*, which is a list of values, for each attribute. The mesher, the writers and the readers all follow the
//! table, so a new attribute needs only a new row.
//!
//! A *channel* is any line that current has taken, and is stored as one curve. A bolt's *trunk* is the channel from its
//! source to its target. The *leader* is the faint channel that finds the way first, and the *return stroke* is the
//! brilliant surge that follows it.

use glam::{DVec3, Vec3};

use crate::colours::Colours;

/// What kind of value an attribute has, and whether it has one for each point or for each curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeScope {
    /// The attribute has a float for each point.
    Point,
    /// The attribute has an integer for each curve.
    Curve,
    /// The attribute has a colour for each point.
    Colour,
}

/// The values of one attribute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Column<'a> {
    /// A value for each point.
    Point(&'a [f32]),
    /// A value for each curve.
    Curve(&'a [i32]),
    /// A colour for each point.
    Colour(&'a [Vec3]),
}

/// The values of one attribute, borrowed so that they can be changed.
#[derive(Debug)]
pub enum ColumnMut<'a> {
    /// A value for each point.
    Point(&'a mut Vec<f32>),
    /// A value for each curve.
    Curve(&'a mut Vec<i32>),
    /// A colour for each point.
    Colour(&'a mut Vec<Vec3>),
}

/// Makes [`Attribute`] and [`Curves`] from one table, so that code which builds curves without a column does not
/// compile.
///
/// A row is `Variant => field: Scope<type> = default`. It may end with `, shares_uv_map_of Host`, which
/// [`Attribute::rides_with`] explains.
macro_rules! attributes {
    ($(
        $(#[doc = $doc:literal])*
        $variant:ident => $field:ident: $scope:ident<$value:ty> = $default:expr $(, shares_uv_map_of $host:ident)?;
    )*) => {
        /// A value that every output format stores with the curves.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Attribute {
            $($(#[doc = $doc])* $variant,)*
        }

        /// Lightning at one time: a polyline for each branch, and a column of values for each [`Attribute`].
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Curves {
            /// The world position that `points` are relative to. It is zero unless `f32` would lose detail.
            pub origin: DVec3,
            /// The number of points in each curve, which is at least two.
            pub counts: Vec<u32>,
            /// The points of all the curves, one curve after another.
            pub points: Vec<Vec3>,
            /// The velocity of each point in units per second, so that curves on a moving object get its motion blur.
            /// The list is empty if the curves should not blur.
            pub velocities: Vec<Vec3>,
            $($(#[doc = $doc])* pub $field: Vec<$value>,)*
        }

        impl Attribute {
            /// Every attribute, in the order that files list them.
            pub const ALL: [Self; [$(Self::$variant),*].len()] = [$(Self::$variant),*];

            /// Returns the attribute's name in scene files and outputs.
            pub const fn name(self) -> &'static str {
                [$(stringify!($field)),*][self as usize]
            }

            /// Returns whether the attribute has a value for each point or for each curve.
            pub const fn scope(self) -> AttributeScope {
                [$(AttributeScope::$scope),*][self as usize]
            }

            /// Returns the attribute whose UV map holds this one as its V, if there is one. Some outputs store
            /// attributes in UV maps, and Blender reads only eight, so not every attribute has a map of its own.
            pub const fn rides_with(self) -> Option<Self> {
                match self {
                    $($(Self::$variant => Some(Self::$host),)?)*
                    _ => None,
                }
            }
        }

        impl Curves {
            /// Returns the values of one attribute.
            pub fn column(&self, attribute: Attribute) -> Column<'_> {
                match attribute {
                    $(Attribute::$variant => Column::$scope(&self.$field),)*
                }
            }

            /// Returns the values of one attribute, so that they can be changed.
            pub fn column_mut(&mut self, attribute: Attribute) -> ColumnMut<'_> {
                match attribute {
                    $(Attribute::$variant => ColumnMut::$scope(&mut self.$field),)*
                }
            }

            /// Returns how many values a full column of this scope has.
            pub fn count(&self, scope: AttributeScope) -> usize {
                match scope {
                    AttributeScope::Point | AttributeScope::Colour => self.points.len(),
                    AttributeScope::Curve => self.counts.len(),
                }
            }

            /// Brings each column to its full length, by adding its attribute's default value.
            pub fn pad_columns(&mut self) {
                $(
                    let full_len = self.count(AttributeScope::$scope);
                    self.$field.resize(full_len, $default);
                )*
            }
        }
    };
}

attributes! {
    /// For each point: its share of the bolt's current, from 0 to 1. It does not change with time.
    Energy => energy: Point<f32> = 1.0;
    /// For each point: its brightness on this frame, where 0 is dark and 1 is the first return stroke.
    Life => life: Point<f32> = 1.0;
    /// For each point: the channel's diameter in scene units, or 0 where the channel is not lit.
    Width => width: Point<f32> = 0.0, shares_uv_map_of Energy;
    /// For each curve: 1 if it is a channel that joins the source and the target, and otherwise 0.
    IsMain => is_main: Curve<i32> = 0;
    /// For each curve: 0 for the trunk, and one more than its parent's depth for a branch.
    BranchDepth => branch_depth: Curve<i32> = 0;
    /// For each curve: a number that identifies the branch, and stays the same if other branches are removed or the
    /// timing changes. It is below 2^24, so that an `f32` holds it exactly.
    BranchId => branch_id: Curve<i32> = 0;
    /// For each curve: the number of the strike, or single discharge, that it belongs to. One object may hold many.
    StrikeId => strike_id: Curve<i32> = 0, shares_uv_map_of BranchId;
    /// For each point: when the leader reached it, from 0 to 1.
    Arrival => arrival: Point<f32> = 0.0;
    /// For each point: the colour of its light, as linear RGB with Rec. 709 primaries. It emits `color * energy *
    /// life`.
    Color => color: Colour<Vec3> = Colours::NATURAL.light();
}

impl Attribute {
    /// Returns the attribute with this name, if there is one.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|attribute| attribute.name() == name)
    }
}
