//! The `cxxlift` command: a stand-in for `g++` that compiles in this process and links with `cc`.
//! After `--driver-mode=gcc`, which `cxxlift-cc` puts first, it is a stand-in for `gcc`.
//!
//! [`request`] reads the command line by the tables in [`flags`], [`compile`] takes one source to
//! an object, and [`cc`] links. `docs/command.md` describes it for users.

mod assembler;
mod cache;
mod cc;
mod children;
mod compile;
mod coverage;
mod debugging;
mod failure;
mod flags;
mod hardening;
mod interrupt;
mod linker;
mod optimisation;
mod output;
mod passes;
mod probe;
mod promises;
mod request;
mod response_file;
mod sanitizers;
mod source;
mod threads;

use std::path::Path;
use std::process::ExitCode;

use failure::{Context, Failure, Result, fail, tell};
use request::{Goal, Query, Request};

const TARGET: &str = "x86_64-pc-linux-gnu";

fn main() -> ExitCode {
    failure::explain_panics();
    match std::panic::catch_unwind(run).unwrap_or(Err(Failure::Reported)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report();
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result {
    let arguments = response_file::expand(std::env::args_os().skip(1).collect())?;
    let request = Request::parse(arguments.clone())?;
    if let Some(query) = &request.query {
        return answer(&request, query);
    }
    interrupt::watch().context("cannot watch for signals")?;
    if let Some((index, scratch)) = &request.only_source {
        if *index >= request.sources.len() {
            fail!("'--only-source': there is no source number {index}");
        }
        return compile::compile(&request, *index, scratch);
    }
    if request.verbose {
        tell(version().trim_end());
        for (flag, reason) in &request.harmless {
            tell(format_args!(
                "cxxlift: note: '{flag}' changes nothing: {reason}"
            ));
        }
    }
    if request.goal == Goal::Runtime {
        let path = request.output.as_deref();
        return cc::write_runtime(&request, path.unwrap_or(Path::new(cc::RUNTIME)));
    }
    if request.sources.is_empty() && request.link_items.is_empty() {
        if request.verbose {
            return Ok(());
        }
        fail!("no input files");
    }
    check_files(&request)?;
    if !request.quiet {
        warn(&request);
    }
    if !request.links() && request.sources.len() == 1 {
        return compile::compile(&request, 0, Path::new(""));
    }
    let (scratch, _held) = interrupt::scratch_directory()?;
    match request.sources.len() {
        0 => {}
        1 => compile::compile(&request, 0, &scratch)?,
        _ => children::compile_all(&request, &arguments, &scratch)?,
    }
    match request.links() {
        true => cc::link(&request, &scratch),
        false => Ok(()),
    }
}

fn check_files(request: &Request) -> Result {
    request
        .sources
        .iter()
        .try_for_each(source::Source::check_exists)?;
    for path in request.linker_inputs() {
        path.metadata()
            .context(format_args!("cannot read '{}'", path.display()))?;
    }
    if request.sources.is_empty() && !request.links() {
        match request.linker_inputs().next() {
            Some(path) => fail!(
                "'{}' is not a source file; use '-x c++' or '-x c' if it is",
                path.display()
            ),
            None => fail!("no input files"),
        }
    }
    let Some(output) = &request.output else {
        return Ok(());
    };
    let sources = request.sources.iter().map(|source| &source.path);
    sources
        .chain(request.linker_inputs())
        .try_for_each(|input| output::check_distinct(output, input))
}

fn warn(request: &Request) {
    if request.goal >= Goal::Assembly && !request.sources.is_empty() {
        for warning in request.promises.warnings(&request.sources) {
            tell(format_args!("cxxlift: warning: {warning}"));
        }
        if let Some(flag) = request.assembler.flag_for_compiled_code()
            && request.sources.iter().any(|it| !it.language.is_assembly())
        {
            tell(format_args!(
                "cxxlift: warning: the assembler's flag '{}' has no effect on compiled code, which \
                 is written without an assembler",
                flag.display()
            ));
        }
    }
    if !request.links() {
        for path in request.linker_inputs() {
            let name = path.display();
            tell(format_args!(
                "cxxlift: warning: '{name}' is unused, because nothing is linked"
            ));
        }
    }
}

fn answer(request: &Request, query: &Query) -> Result {
    let text = match query {
        Query::Help => include_str!("help.txt").to_owned(),
        Query::Passes => passes::list(),
        Query::Version => version(),
        Query::BareVersion => format!("{}\n", cxxlift_clang::clang_version()),
        Query::Target => format!("{TARGET}\n"),
        Query::Resources => format!("{}\n", resources().display()),
        Query::CacheStatistics => cache::statistics(request)?,
        Query::CacheClear => return cache::clear(request),
        Query::Toolchain(words) => return cc::run_tool("cc", words.clone()),
    };
    output::write(Path::new(output::STANDARD_OUTPUT), text.as_bytes())
}

/// The directory of Clang's own headers, less the last `include`.
fn resources() -> std::path::PathBuf {
    let release = cxxlift_clang::clang_version().split('.').next();
    let libraries = cxxlift_clang_bridge::clang_libraries();
    libraries.join("clang").join(release.unwrap_or_default())
}

/// Build systems choose their flags by the word "clang" and the first version number here.
fn version() -> String {
    let (clang, own) = (cxxlift_clang::clang_version(), env!("CARGO_PKG_VERSION"));
    format!("cxxlift (clang version {clang}) {own}\nTarget: {TARGET}\n")
}
