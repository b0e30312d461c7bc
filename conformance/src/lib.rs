//! Tests whether two C++ compilers agree on the Itanium C++ ABI.
//!
//! The product is the `cxxlift-conform` command. Compilers are only ever run as commands, so it
//! depends on no part of cxxlift. This library is what cxxlift's own tests and chores share with
//! it: it is internal, and promises nothing.

mod command;
mod compiler;
mod fault;
mod fixture;
mod outcome;
mod process;
mod program;
mod random;
mod recorded;
mod report;

pub use command::command;
pub use compiler::{Compiler, Dialect, Family};
pub use fault::Fault;
pub use fixture::{Fixture, Kind};
pub use program::{Build, Level, Program, Workbench};
pub use random::Generator;
