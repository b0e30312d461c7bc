//! Builds, links and runs C++ programs with any compilers, and compares what they print.
//!
//! The tests and `cargo xtask conform` share all of it. Compilers are only ever run as commands, so
//! this crate depends on no part of cxxlift.

mod compiler;
pub mod conform;
mod fixture;
mod program;
pub mod random;

pub use compiler::{Compiler, Dialect, Family};
pub use fixture::{Fixture, Kind};
pub use program::{Build, Fault, Level, Program, Stage, Workbench};
