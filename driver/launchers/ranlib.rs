//! The `cxxlift-llvm-ranlib` command, which is the system's `ranlib`. CMake needs it beside
//! `cxxlift-llvm-ar`.

mod launch;

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    launch::launch(Command::new("ranlib"))
}
