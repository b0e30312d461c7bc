//! The `cxxlift` command, run as a user or a build system runs it.

mod assembly;
mod attributes;
mod bad_input;
mod build_systems;
mod building;
mod dialects;
mod flags;
mod googletest;
mod growth;
mod header_cache;
mod inline_assembly;
mod layout;
mod libcxx;
mod linkers;
mod listings;
mod names;
mod number_types;
mod outputs;
mod passes;
mod project;
mod runtime;
mod shared_libraries;
mod signals;
mod tail_calls;
mod truth;
mod versions;
