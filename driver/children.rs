//! Compiles several sources at once, each in a process of its own.
//!
//! Clang's memory is never freed, so only the end of a process gives it back. A child gets the
//! parent's own arguments and `--only-source`, and so reaches the same decisions. They come in a
//! response file of the parent's making, because the user's may be a pipe, which is read only once.

use std::ffi::{OsStr, OsString};
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::failure::{Context, Failure, Result};
use crate::request::Request;
use crate::threads::Threads;
use crate::{interrupt, output, response_file};

/// Compiles every source, even after one fails, and passes on what they print in their order.
pub fn compile_all(request: &Request, arguments: &[OsString], scratch: &Path) -> Result {
    let arguments = response_file::write(&scratch.join("arguments.rsp"), arguments)?;
    let threads = Threads::claim(request.jobs);
    let jobs = threads.count();
    let processes = jobs.min(request.sources.len());
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(processes)
        .build();
    let mut children: Vec<_> = pool.context("cannot start threads")?.install(|| {
        let indices = (0..request.sources.len()).par_bridge();
        indices
            .map(|index| {
                (
                    index,
                    run_child(&arguments, index, jobs / processes, scratch),
                )
            })
            .collect()
    });
    children.sort_by_key(|(index, _)| *index);

    let mut outcome = Ok(());
    for ((_, child), source) in children.into_iter().zip(&request.sources) {
        let child = child.context("cannot start cxxlift again")?;
        // With standard error closed, the exit status still tells.
        let _ = std::io::stderr().write_all(&child.stderr);
        output::write(Path::new(output::STANDARD_OUTPUT), &child.stdout)?;
        if child.status.code().is_none() {
            let (name, signal) = (source.path.display(), child.status);
            Failure::Message(format!("compiling '{name}' was stopped by {signal}")).report();
        }
        if !child.status.success() {
            outcome = Err(Failure::Reported);
        }
    }
    outcome
}

fn run_child(
    arguments: &OsStr,
    index: usize,
    jobs: usize,
    scratch: &Path,
) -> std::io::Result<Output> {
    let has_colours = std::io::stderr().is_terminal();
    interrupt::run(
        Command::new(std::env::current_exe()?)
            .args(has_colours.then_some("-fdiagnostics-color=always"))
            .arg(arguments)
            .arg(format!("--jobs={jobs}"))
            .arg(format!("--only-source={index},{}", scratch.display()))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped()),
    )
}
