//! The renderer and its files.

mod elements;
mod files;
mod hairlines;
mod previews;
mod studio;
