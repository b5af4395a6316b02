//! This module holds eight 3D vectors side by side, so that one vector instruction works on all of them.
//!
//! Each of the eight places is a *lane*. The coordinates are stored by axis: eight X values, eight Y values and eight Z
//! values. The bounding volume hierarchy uses this to test eight boxes or eight triangles at once.
//!
//! The methods are always inlined, so that they are compiled with the instruction set that their caller has chosen.

use std::ops::{Add, Mul, Sub};

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::Vec3;

/// The number of vectors that are worked on at once.
pub const LANES: usize = 8;

/// One point for each lane, in the form that is stored in memory. It is aligned to the 32 bytes of eight `f32`.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct StoredPoints {
    x: [f32; LANES],
    y: [f32; LANES],
    z: [f32; LANES],
}

impl StoredPoints {
    /// Puts the same point in every lane.
    pub fn splat(point: Vec3) -> Self {
        Self { x: [point.x; LANES], y: [point.y; LANES], z: [point.z; LANES] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, point: Vec3) {
        self.x[lane] = point.x;
        self.y[lane] = point.y;
        self.z[lane] = point.z;
    }

    /// Loads the points into vector registers.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Vec3x8<S> {
        Vec3x8 {
            x: f32x8::load_array_ref(simd, &self.x),
            y: f32x8::load_array_ref(simd, &self.y),
            z: f32x8::load_array_ref(simd, &self.z),
        }
    }
}

/// One axis-aligned box for each lane. An unused lane holds an empty box, whose `low` is above its `high`.
pub struct StoredBoxes {
    /// The least corner of each box.
    pub low: StoredPoints,
    /// The greatest corner of each box.
    pub high: StoredPoints,
}

impl StoredBoxes {
    /// Puts the same box in every lane.
    pub fn splat([low, high]: [Vec3; 2]) -> Self {
        Self { low: StoredPoints::splat(low), high: StoredPoints::splat(high) }
    }

    /// Leaves every lane unused.
    pub fn empty() -> Self {
        Self::splat([Vec3::MAX, Vec3::MIN])
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, [low, high]: [Vec3; 2]) {
        self.low.set(lane, low);
        self.high.set(lane, high);
    }

    /// Returns the least and greatest corners of the box round the boxes in all lanes.
    #[inline(always)]
    pub fn union<S: Simd>(&self, simd: S) -> [Vec3; 2] {
        [self.low.load(simd).reduce_min(), self.high.load(simd).reduce_max()]
    }
}

/// One triangle for each lane, given as its three corners.
pub type StoredTriangles = [StoredPoints; 3];

/// One vector for each lane, in vector registers of the instruction set `S`.
#[derive(Clone, Copy)]
pub struct Vec3x8<S: Simd> {
    pub x: f32x8<S>,
    pub y: f32x8<S>,
    pub z: f32x8<S>,
}

impl<S: Simd> Vec3x8<S> {
    /// Puts the same vector in every lane.
    #[inline(always)]
    pub fn splat(simd: S, vector: Vec3) -> Self {
        Self { x: f32x8::splat(simd, vector.x), y: f32x8::splat(simd, vector.y), z: f32x8::splat(simd, vector.z) }
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    #[inline(always)]
    pub fn cross(self, other: Self) -> Self {
        Self {
            x: self.y * other.z - self.z * other.y,
            y: self.z * other.x - self.x * other.z,
            z: self.x * other.y - self.y * other.x,
        }
    }

    /// Multiplies every lane's vector by a scale for each axis.
    #[inline(always)]
    pub fn scaled(self, scales: Vec3) -> Self {
        Self { x: self.x * scales.x, y: self.y * scales.y, z: self.z * scales.z }
    }

    /// Returns the lesser of each pair of coordinates.
    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self { x: self.x.min(other.x), y: self.y.min(other.y), z: self.z.min(other.z) }
    }

    /// Returns the greater of each pair of coordinates.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self { x: self.x.max(other.x), y: self.y.max(other.y), z: self.z.max(other.z) }
    }

    /// Returns the shorter of the two vectors in each lane.
    #[inline(always)]
    pub fn shorter(self, other: Self) -> Self {
        let self_is_shorter = self.dot(self).simd_lt(other.dot(other));
        Self {
            x: self_is_shorter.select(self.x, other.x),
            y: self_is_shorter.select(self.y, other.y),
            z: self_is_shorter.select(self.z, other.z),
        }
    }

    /// Returns the least coordinate of all the lanes, on each axis.
    #[inline(always)]
    pub fn reduce_min(self) -> Vec3 {
        Vec3::new(self.x.reduce_min(), self.y.reduce_min(), self.z.reduce_min())
    }

    /// Returns the greatest coordinate of all the lanes, on each axis.
    #[inline(always)]
    pub fn reduce_max(self) -> Vec3 {
        Vec3::new(self.x.reduce_max(), self.y.reduce_max(), self.z.reduce_max())
    }
}

impl<S: Simd> Add for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl<S: Simd> Sub for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl<S: Simd> Mul<f32x8<S>> for Vec3x8<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: f32x8<S>) -> Self {
        Self { x: self.x * scale, y: self.y * scale, z: self.z * scale }
    }
}
