//! The `cxxlift-llvm-ar` command, which is the system's `ar`.
//!
//! CMake takes `cxxlift-cc` for a Clang whose tools all begin with `cxxlift-`. With interprocedural
//! optimisation on, it makes archives with this name and tries no other.

mod launch;

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    launch::launch(Command::new("ar"))
}
