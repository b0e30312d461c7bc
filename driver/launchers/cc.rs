//! The `cxxlift-cc` command: a stand-in for `gcc`.
//!
//! It becomes the `cxxlift` beside it, in that command's mode for C, so that Clang is installed once.

mod launch;

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    match std::env::current_exe() {
        Ok(own) => {
            let mut compiler = Command::new(own.with_file_name("cxxlift"));
            compiler.arg("--driver-mode=gcc");
            launch::launch(compiler)
        }
        Err(error) => {
            eprintln!("cxxlift-cc: error: cannot find where this program is: {error}");
            ExitCode::FAILURE
        }
    }
}
