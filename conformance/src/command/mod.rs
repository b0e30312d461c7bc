//! The command: checks what it is given, runs the cases on every core, and writes the reports.

mod cases;
mod options;
mod progress;

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use rayon::iter::{ParallelBridge, ParallelIterator};
use rustix::process::{Resource, Rlimit, setrlimit};
use tempfile::TempDir;

use crate::outcome::{Comparison, Outcome, Verdict};
use crate::report::{Report, printable};
use crate::{Build, Compiler, Level, Program, Workbench, process};
use cases::Case;
use options::{Options, Request};
use progress::Progress;

/// A program that only a working C++ compiler, with its runtime, builds.
const PROBE: &str = "int main() { try { throw 0; } catch (int status) { return status; } }\n";

/// Runs `cxxlift-conform` with these arguments, and gives its exit status. It takes over the
/// process's signals and its folder for temporary files, so a process calls it once.
pub fn command(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let request = options::parse(lexopt::Parser::from_args(arguments));
    match request.and_then(serve) {
        Ok(Verdict::Failed) => ExitCode::FAILURE,
        Ok(_) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("cxxlift-conform: {}", printable(&format!("{error:#}")));
            ExitCode::from(2)
        }
    }
}

fn serve(request: Request) -> Result<Verdict> {
    match request {
        Request::Print(text) => print(text)?,
        Request::List(options) => {
            let cases = cases::choose(&options, scratch()?.path())?;
            print(
                &cases
                    .iter()
                    .map(|case| case.name() + "\n")
                    .collect::<String>(),
            )?;
        }
        Request::Run(options) => return run(&options),
    }
    Ok(Verdict::Agreed)
}

/// The one folder that holds every temporary file.
fn scratch() -> Result<TempDir> {
    let scratch = TempDir::with_prefix("cxxlift-conform-");
    let scratch = scratch.context("cannot make a temporary folder")?;
    let _ = tempfile::env::override_temp_dir(scratch.path());
    process::clean_up_on_signals(scratch.path().into())?;
    Ok(scratch)
}

fn run(options: &Options) -> Result<Verdict> {
    let [a, b] = &options.commands[..] else {
        bail!("give --cxx twice, as in: --cxx g++ --cxx clang++; --help lists the options");
    };
    let scratch = scratch()?;
    let cases = cases::choose(options, scratch.path())?;
    // Many of the programs are expected to crash.
    let (current, maximum) = (Some(0), Some(0));
    setrlimit(Resource::Core, Rlimit { current, maximum })?;

    let identify = |command| Compiler::identify_within(command, options.patience);
    let mut compilers = [identify(a)?, identify(b)?];
    if compilers[0] != compilers[1] && compilers[0].to_string() == compilers[1].to_string() {
        compilers.iter_mut().for_each(Compiler::spell_out);
    }
    let comparison = Comparison {
        compilers,
        levels: options.levels,
        patience: options.patience,
        save_to: options.out.clone(),
    };
    probe(&comparison, scratch.path())?;

    // A path that cannot be written is found before the work, and no earlier report outlives it.
    let html = (options.html.clone()).unwrap_or_else(|| options.out.join("index.html"));
    let junit = (options.junit.clone()).unwrap_or_else(|| options.out.join("junit.xml"));
    fs::create_dir_all(&options.out)
        .with_context(|| format!("cannot write to '{}'", options.out.display()))?;
    write(&html, "")?;
    write(&junit, "")?;

    let outcomes = judge_all(&cases, &comparison, options)?;
    let report = Report::new(
        &comparison.compilers,
        cases.iter().map(Case::name).zip(outcomes),
    );
    write(&html, &report.page().to_string())?;
    write(&junit, &report.junit().to_string())?;
    print(&report.to_string())?;
    eprintln!("wrote {} and {}", html.display(), junit.display());
    Ok(report.verdict())
}

/// Refuses a compiler that builds nothing, which would otherwise fail or be excused in every case.
fn probe(comparison: &Comparison, scratch: &Path) -> Result<()> {
    let source = scratch.join("probe.cpp");
    fs::write(&source, PROBE)?;
    let program = Program {
        sources: vec![source],
        flags: vec![Vec::new()],
        link_flags: Vec::new(),
    };
    let mut bench = Workbench::with_patience(&program, comparison.patience)?;
    for compiler in &comparison.compilers {
        if let Err(fault) = bench.run(Build::alone(compiler, Level::O0)) {
            bail!("'{compiler}' cannot build a one-line C++20 program: it {fault}");
        }
    }
    Ok(())
}

/// The outcomes in the order of the cases, however many jobs there are.
fn judge_all(cases: &[Case], comparison: &Comparison, options: &Options) -> Result<Vec<Outcome>> {
    let jobs = options.jobs.map_or(0, |jobs| jobs.get().min(cases.len()));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build()?;
    let progress = Progress::start(cases.len());
    let judge = |(index, case): (usize, &Case)| {
        let outcome = case.judge(comparison).with_context(|| case.name())?;
        progress.finished(&case.name(), outcome.verdict());
        Ok((index, outcome))
    };
    let queue = cases.iter().enumerate().par_bridge();
    let mut outcomes = pool.install(|| queue.map(judge).collect::<Result<Vec<_>>>())?;
    outcomes.sort_by_key(|&(index, _)| index);
    Ok(outcomes.into_iter().map(|(_, outcome)| outcome).collect())
}

fn write(path: &Path, text: &str) -> Result<()> {
    (path.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(path, text))
        .with_context(|| format!("cannot write '{}'", path.display()))
}

/// A reader that has stopped early, as `head` does, is no error.
fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}
