//! The `cxxlift` command, run as a user or a build system runs it.

mod bad_input;
mod building;
mod outputs;
mod project;
