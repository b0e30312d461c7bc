//! The `cxxlift-cc` command: a stand-in for `gcc`.
//!
//! It becomes the `cxxlift` beside it, in that command's mode for C, so that Clang is installed once.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let cause = match std::env::current_exe() {
        Ok(own) => {
            let compiler = own.with_file_name("cxxlift");
            let error = Command::new(&compiler)
                .arg("--driver-mode=gcc")
                .args(std::env::args_os().skip(1))
                .exec();
            format!("cannot run '{}': {error}", compiler.display())
        }
        Err(error) => format!("cannot find where this program is: {error}"),
    };
    eprintln!("cxxlift-cc: error: {cause}");
    ExitCode::FAILURE
}
