//! Translates C++ or C source into a [`Module`], with Clang's parser and Sema in this process.
//!
//! The crate makes no ABI decision: it gives Sema our layouts, and reads Clang's only to compare them. Building it
//! needs Clang 22's libraries, and running it needs that Clang's own headers.
//!
//! ```
//! use cxxlift_clang::Invocation;
//! use cxxlift_lowering::{Options, Output};
//!
//! let folder = tempfile::tempdir()?;
//! let source = folder.path().join("twice.cpp");
//! std::fs::write(&source, "int twice(int x) { return x + x; }")?;
//!
//! let invocation = Invocation::new([source.as_os_str(), "-std=c++20".as_ref()]);
//! let object = invocation.translate(Options::new(), |module, _| module.emit(Output::Object))??;
//! assert!(object.bytes().starts_with(b"\x7fELF"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
// A handle of the AST is hashed by its address, whatever Clang changes behind it.
#![allow(clippy::mutable_key_type)]

mod body;
mod debug;
mod definitions;
mod hardening;
mod header_cache;
mod headers;
mod import;
mod instruction_sets;
mod layouts;
mod listing;
mod sanitizers;
mod selection;
mod target;
mod unit;
mod verdicts;
mod verify;

use std::ffi::OsString;
use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use cxxlift_clang_bridge as bridge;
use cxxlift_itanium::ReportFormat;
use cxxlift_lowering::{Module, Options};

pub use bridge::clang_version;
pub use cxxlift_abi::Dialect;
pub use cxxlift_lowering as lowering;
use header_cache::Usage;
pub use header_cache::{CacheStatistics, HeaderCache};
pub use headers::{Form, Headers, Operand, Resolution};

/// One run of Clang's front end on one input.
#[derive(Clone, Debug)]
pub struct Invocation {
    arguments: Vec<OsString>,
    abi: target::Choice,
    checking: unit::Checking,
    header_cache: Option<HeaderCache>,
}

impl Invocation {
    /// An invocation with arguments as `clang++` takes them, which name exactly one input. It is
    /// C if `-x c` comes before it.
    pub fn new(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        verdicts::install();
        Self {
            arguments: arguments.into_iter().map(Into::into).collect(),
            abi: target::Choice::default(),
            checking: unit::Checking::Layouts,
            header_cache: None,
        }
    }

    /// Whose ABI to follow. The default is g++'s, but Clang's with libc++ or relative virtual tables.
    #[must_use]
    pub fn with_dialect(mut self, dialect: Dialect) -> Self {
        self.abi.dialect = Some(dialect);
        self
    }

    /// Which version of g++'s ABI to follow, as its `-fabi-version` says. The default, 0, is that of
    /// the installed g++.
    #[must_use]
    pub fn with_abi_version(mut self, version: u32) -> Self {
        self.abi.abi_version = version;
        self
    }

    /// Compares every layout, virtual table and name with Clang's, and fails on a difference.
    #[must_use]
    pub fn verify_abi(mut self) -> Self {
        self.checking = unit::Checking::Everything;
        self
    }

    /// Lets [`Self::translate`] keep the input's headers in a cache.
    #[must_use]
    pub fn with_header_cache(mut self, cache: HeaderCache) -> Self {
        self.header_cache = Some(cache);
        self
    }

    /// Parses the input, translates it, and passes the module to `finish` on the parser's thread.
    ///
    /// What the arguments say about exceptions, RTTI, position-independence, sections, frame pointers
    /// and jump tables overrides `options`. An argument that cannot be honoured is an error, or draws a
    /// warning on standard error if the program behaves the same without it.
    ///
    /// The dialect and the version of the target in `options` count only where they are not the
    /// defaults, and [`Self::with_dialect`] and [`Self::with_abi_version`] have said nothing.
    pub fn translate<R: Send>(
        mut self,
        options: Options,
        finish: impl FnOnce(Module, Timings) -> R + Send,
    ) -> Result<R, Error> {
        let start = Instant::now();
        self.abi.complete_from(options.target());
        let parse_phase = Mutex::new(phase_name(Usage::None));
        let parse_phase = || parse_phase.lock().unwrap_or_else(PoisonError::into_inner);
        let shortcut = |job: bridge::Job<'_>| {
            // The comparison needs to see each class laid out.
            let cache = self.header_cache.as_ref();
            if let Some(cache) = cache.filter(|_| self.checking == unit::Checking::Layouts) {
                cache.shorten(job, self.abi.target(), &|usage| {
                    *parse_phase() = phase_name(usage)
                });
            }
        };
        bridge::parse_with(
            &self.arguments,
            |it| self.abi.prepare(it, self.checking),
            shortcut,
            |parsed| {
                let parsing = start.elapsed();
                let module = unit::translate(
                    parsed,
                    options.with_target(self.abi.target()),
                    self.checking,
                    import::Peer::of(&self.arguments),
                )
                .map_err(Error::Translation)?;
                let phases = [
                    (*parse_phase(), parsing),
                    ("translate", start.elapsed() - parsing),
                ];
                Ok(finish(module, Timings { phases }))
            },
        )?
    }

    /// Parses the input, and reports on the classes with these names and on their member functions.
    /// Given none, it reports on the classes and the functions of the main file.
    pub fn report_classes(self, names: &[String], format: ReportFormat) -> Result<String, Error> {
        self.report(names, &[], format)
    }

    /// The same for named classes and named functions. A name such as `ui::*` stands for all that a
    /// namespace has.
    pub fn report(
        self,
        classes: &[String],
        functions: &[String],
        format: ReportFormat,
    ) -> Result<String, Error> {
        let names = selection::Names { classes, functions };
        let report = bridge::parse_with(
            &self.arguments,
            |it| self.abi.prepare(it, self.checking),
            |_| (),
            |parsed| {
                let (mut module, listing) =
                    unit::import_listing(parsed, self.abi.target(), names, self.checking)?;
                let (abi, model) = module.abi();
                abi.report_on(model, &listing, format)
            },
        );
        report?.map_err(Error::Translation)
    }

    /// Does a job that needs no back end: `-E`, `-M`, `-fsyntax-only`, or precompiling a header.
    pub fn run_frontend_only(self) -> Result<(), Error> {
        Ok(bridge::run(&self.arguments, |it| {
            self.abi.prepare(it, self.checking)
        })?)
    }
}

fn phase_name(usage: Usage) -> &'static str {
    match usage {
        Usage::None => "parse",
        Usage::Hit => "parse (cache hit)",
        Usage::Miss => "parse (cache miss)",
    }
}

/// Where the front end's time went.
#[derive(Clone, Copy, Debug)]
pub struct Timings {
    phases: [(&'static str, Duration); 2],
}

impl Timings {
    /// Each phase by name, in order.
    pub fn phases(&self) -> &[(&'static str, Duration)] {
        &self.phases
    }
}

/// Why an input was not translated.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The arguments or the source have errors, which Clang has printed.
    Diagnosed,
    /// Clang could not be run.
    Invocation(String),
    /// The source is valid, but holds something that cannot be compiled. If it holds more such things,
    /// it prints their errors too, each on a line of its own.
    Translation(cxxlift_abi::Error),
}

impl From<bridge::Error> for Error {
    fn from(error: bridge::Error) -> Self {
        match error {
            bridge::Error::Diagnosed => Self::Diagnosed,
            other => Self::Invocation(other.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Diagnosed => out.write_str("error: the input has errors"),
            Self::Invocation(cause) => write!(out, "error: {cause}"),
            Self::Translation(error) => error.fmt(out),
        }
    }
}

impl std::error::Error for Error {}
