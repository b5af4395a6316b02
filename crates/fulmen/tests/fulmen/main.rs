//! The library and the command, as their users meet them.

mod batch;
mod changing_sets;
mod characters;
mod commands;
mod destinations;
mod every_key;
mod examples;
mod farm;
mod loader;
mod long_shots;
mod outputs;
mod recipes;
mod repeatable;
mod resume;
mod sandbox;
mod sets;
mod spec;
mod studio;
mod unused;
