//! Turns this process into another program.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

/// Runs a command with our arguments after its own, and comes back only if that fails.
pub fn launch(mut command: Command) -> ExitCode {
    let error = command.args(std::env::args_os().skip(1)).exec();
    let (name, program) = (env!("CARGO_BIN_NAME"), command.get_program().display());
    eprintln!("{name}: error: cannot run '{program}': {error}");
    ExitCode::FAILURE
}
