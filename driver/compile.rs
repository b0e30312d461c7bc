//! Takes one source file as far as the request's goal.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use cxxlift_clang::Invocation;
use cxxlift_itanium::ReportFormat;
use cxxlift_lowering::{Output, Pass};

use crate::failure::{Failure, Result, tell};
use crate::request::{Goal, Request};
use crate::source::{Language, Source};
use crate::threads::Threads;
use crate::{assembler, cache, output, probe};

/// The mistakes in C that `-fpermissive` turns from errors into warnings, as it does in gcc.
const OLD_C: [&str; 6] = [
    "implicit-function-declaration",
    "implicit-int",
    "int-conversion",
    "incompatible-pointer-types",
    "incompatible-function-pointer-types",
    "return-mismatch",
];

/// Where the object of the source at `index` waits for the link step.
pub fn object_for_link(request: &Request, index: usize, scratch: &Path) -> PathBuf {
    // The linker's messages show this name, so it keeps the source's.
    let name = request.sources[index].renamed("o");
    scratch.join(format!("{index}-{}", name.display()))
}

/// Compiles the source at `index`. After a failure its output does not exist.
pub fn compile(request: &Request, index: usize, scratch: &Path) -> Result {
    let source = &request.sources[index];
    let destination = destination(request, index, scratch);
    let mut arguments = clang_arguments(request, source);
    let write_to_destination = ["-o".into(), destination.clone().into()];
    let outcome = match (request.goal, source.language) {
        (_, language) if language.is_assembly() => {
            assembler::compile(request, source, arguments, &destination)
        }
        (Goal::Preprocess, _) => {
            arguments.push("-E".into());
            arguments.extend(write_to_destination);
            diagnose(invocation(request, arguments).run_frontend_only())
        }
        (Goal::CheckSyntax, _) => {
            arguments.push("-fsyntax-only".into());
            diagnose(invocation(request, arguments).run_frontend_only())
        }
        (Goal::Layout, _) => report(request, arguments, &destination),
        (_, language) if language.is_header() => {
            arguments.extend(write_to_destination);
            diagnose(invocation(request, arguments).run_frontend_only())
        }
        _ => generate(request, source, arguments, &destination),
    };
    if outcome.is_err() && request.goal != Goal::CheckSyntax {
        output::discard(&destination);
        if let Some(notes) = request.coverage.notes_file(request, source) {
            output::discard(&notes);
        }
    }
    outcome
}

fn destination(request: &Request, index: usize, scratch: &Path) -> PathBuf {
    let source = &request.sources[index];
    let named = request.output.clone().filter(|_| !request.links());
    named.unwrap_or_else(|| match (request.goal, source.language) {
        (Goal::Assembly | Goal::Object | Goal::Link, language) if language.is_header() => {
            source.path.with_added_extension("gch")
        }
        (Goal::Assembly, _) => source.renamed("s"),
        (Goal::Object, _) => source.renamed("o"),
        (Goal::Link, _) => object_for_link(request, index, scratch),
        _ => output::STANDARD_OUTPUT.into(),
    })
}

fn clang_arguments(request: &Request, source: &Source) -> Vec<OsString> {
    // A build written for g++ may combine -Werror with warnings that only g++ has. Its probes
    // must still hear no.
    let mut arguments: Vec<OsString> = vec!["-Qunused-arguments".into()];
    if !probe::is_trial(&request.sources) {
        arguments.push("-Wno-error=unknown-warning-option".into());
    }
    if request.is_permissive && source.language.is_c() {
        arguments.extend(OLD_C.map(|name| format!("-Wno-error={name}").into()));
    }
    let flags = request.frontend_flags.iter().cloned();
    arguments.extend(flags.filter(|flag| !is_for_another_source(request, source, flag)));

    // Clang does not see the object's name, from which these defaults come.
    if request.dependencies.recorded && request.goal != Goal::Preprocess {
        let target = request
            .output
            .clone()
            .unwrap_or_else(|| source.renamed("o"));
        if !request.dependencies.file_named {
            arguments.extend(["-MF".into(), target.with_extension("d").into()]);
        }
        if !request.dependencies.target_named {
            arguments.extend(["-MQ".into(), target.into()]);
        }
    }
    // A header whose classes are to be shown is parsed, and not precompiled.
    let language = match (request.goal, source.language) {
        (Goal::Layout, language) if language.is_header() => {
            arguments.push("-Wno-pragma-once-outside-header".into());
            match language.is_c() {
                true => Language::C,
                false => Language::Cxx,
            }
        }
        (_, language) => language,
    };
    arguments.extend([
        "-x".into(),
        language.name().into(),
        source.path.clone().into(),
    ]);
    arguments
}

/// Whether a flag names a standard of the other language, which another source is in. Where none is,
/// Clang refuses the flag, and a build that probes for it hears no.
fn is_for_another_source(request: &Request, source: &Source, flag: &OsStr) -> bool {
    let standard = flag.to_str().and_then(|flag| flag.strip_prefix("-std="));
    standard.is_some_and(|name| {
        let takes_it =
            |it: &Source| !it.language.is_assembly() && !it.language.is_alien_standard(name);
        source.language.is_alien_standard(name) && request.sources.iter().any(takes_it)
    })
}

/// A run of the front end, for the ABI that the request asks for.
pub fn invocation(request: &Request, arguments: Vec<OsString>) -> Invocation {
    let mut invocation = Invocation::new(arguments).with_abi_version(request.abi_version);
    if let Some(dialect) = request.dialect {
        invocation = invocation.with_dialect(dialect);
    }
    match request.verify_abi {
        true => invocation.verify_abi(),
        false => invocation,
    }
}

fn report(request: &Request, arguments: Vec<OsString>, destination: &Path) -> Result {
    let format = request.report.unwrap_or(ReportFormat::Text);
    let report =
        invocation(request, arguments).report(&request.classes, &request.functions, format);
    output::write(destination, diagnose(report)?.as_bytes())
}

fn generate(
    request: &Request,
    source: &Source,
    arguments: Vec<OsString>,
    destination: &Path,
) -> Result {
    let start = Instant::now();
    let options = (request
        .passes
        .apply(request.debugging.options(&source.path)))
    .with_pass_timings(request.time_report)
    .with_level(request.level)
    .with_unique_symbols(!request.avoids_unique_symbols)
    .with_assembler_flags(request.assembler.flags_for_cxx());
    let options = request.optimisation.apply(request.level, options);
    let options = request.coverage.apply(request, source, options)?;
    let options = request.hardening.apply(options);
    let form = match request.goal {
        Goal::Ir => Output::Ir,
        Goal::Clif => Output::Clif,
        Goal::Assembly => Output::Assembly,
        _ => Output::Object,
    };
    let mut invocation = invocation(request, arguments);
    if let Some(cache) = cache::chosen(request)? {
        invocation = invocation.with_header_cache(cache);
    }
    let translated = invocation.translate(options, |mut module, timings| {
        // Parsing is serial, so make's idle slots are borrowed only now.
        let threads = Threads::claim(request.jobs);
        module.set_jobs(threads.count());
        (module.emit(form), timings)
    });
    let (artifact, frontend_timings) = diagnose(translated)?;
    let artifact = artifact.map_err(|error| {
        tell(error);
        Failure::Reported
    })?;
    if !artifact.pass_log().is_empty() {
        tell(artifact.pass_log().trim_end());
    }
    if !request.quiet {
        artifact.warnings().iter().for_each(tell);
    }
    output::write(destination, artifact.bytes())?;
    let notes_file = request.coverage.notes_file(request, source);
    if let Some((path, notes)) = notes_file.zip(artifact.coverage_notes()) {
        output::write(&path, notes)?;
    }
    if request.time_report {
        let phases = [frontend_timings.phases(), artifact.timings()].concat();
        tell(time_report(
            &phases,
            artifact.pass_timings(),
            start.elapsed(),
        ));
    }
    Ok(())
}

/// Prints a front-end error, which carries its own source location.
pub fn diagnose<T>(outcome: std::result::Result<T, cxxlift_clang::Error>) -> Result<T> {
    outcome.map_err(|error| {
        if !matches!(error, cxxlift_clang::Error::Diagnosed) {
            tell(error);
        }
        Failure::Reported
    })
}

/// The passes are indented under the phase that runs them.
fn time_report(
    phases: &[(&str, Duration)],
    passes: &[(Pass, Duration)],
    total: Duration,
) -> String {
    let mut table = format!("{:<28}{:>10}{:>8}", "phase", "wall ms", "share");
    let mut row = |name: &str, time: Duration| {
        let (milliseconds, share) = (time.as_secs_f64() * 1e3, time.div_duration_f64(total) * 1e2);
        let _ = write!(table, "\n{name:<28}{milliseconds:>10.1}{share:>7.1}%");
    };
    for &(phase, time) in phases {
        row(phase, time);
        for &(pass, time) in passes.iter().filter(|_| phase == "optimise") {
            row(&format!("  {}", pass.name()), time);
        }
    }
    row("total", total);
    table
}
