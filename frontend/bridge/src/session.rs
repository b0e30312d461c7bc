//! One run of Clang's front end, from driver-style arguments.
//!
//! Clang prints its own diagnostics to standard error, and writes the dependency file, the
//! preprocessed text or the precompiled header that the arguments ask for.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::OnceLock;
use std::{fmt, io, thread};

use crate::cache::Job;
use crate::handle::{self, Decl, Location, Unit};

pub use ffi::{Circumstances, Setup, Subject, feature_names, parsed_attribute_names};

/// The stack on which Clang and the consumer run. Only the pages that they touch take memory.
/// Source that overflows it ends the process with a message and status 1.
const STACK_SIZE: usize = 512 << 20;

#[cxx::bridge(namespace = "cxxlift")]
pub(crate) mod ffi {
    /// What the arguments and the system say about the ABI, before anything is parsed.
    #[derive(Clone, Debug)]
    struct Circumstances {
        /// The year of the edition of C++, such as 1998 or 2017. It is 0 for C.
        standard: u32,
        /// `-fexperimental-relative-c++-abi-vtables`.
        relative_vtables: bool,
        /// `-frtti`.
        rtti: bool,
        /// `-fsigned-char`.
        is_char_signed: bool,
        /// `-fshort-wchar`.
        is_wide_char_short: bool,
        /// The last release of Clang that has the ABI of `-fclang-abi-compat`, or 0 for this one.
        clang_release: u32,
        /// `-stdlib=libc++`.
        uses_libcxx: bool,
        /// Where the linker would look for libraries, which includes the directory of the GCC whose
        /// headers are used.
        library_directories: Vec<String>,
    }

    /// How Clang is to depart from its usual behaviour.
    #[derive(Clone, Debug, Default)]
    struct Setup {
        /// The macros that Clang is not to predefine.
        withheld_macros: Vec<String>,
        /// Those that it is to predefine after that, each as `NAME=VALUE`.
        defined_macros: Vec<String>,
        /// The attributes that Sema is to drop in silence, by their GNU spellings.
        ignored_attributes: Vec<String>,
        /// The features that a processor named by `-march` is taken not to have.
        withheld_features: Vec<String>,
    }

    /// What a feature test asks about.
    #[derive(Debug)]
    enum Subject {
        /// One of [`parsed_attribute_names`].
        Attribute,
        /// Any identifier, which may name a builtin.
        Builtin,
        /// Any identifier, which may be one of [`feature_names`].
        Feature,
    }

    extern "Rust" {
        fn is_refused(subject: Subject, name: &str) -> bool;

        type Consumer<'a>;
        fn consume(consumer: &mut Consumer, unit: &Unit);

        type Preliminaries<'a>;
        fn prepare(
            it: &mut Preliminaries,
            circumstances: &Circumstances,
            setup: &mut Setup,
        ) -> bool;
        fn offer(it: &mut Preliminaries, job: &Job);
    }

    #[namespace = "clang"]
    unsafe extern "C++" {
        type Stmt;
        type Decl;
        type APValue;
    }

    unsafe extern "C++" {
        include!("session.h");

        type Unit;
        type Job;

        /// Clang's name for each attribute that its parser knows. Some leave none in the AST.
        fn parsed_attribute_names() -> Vec<String>;
        /// What `__has_feature` and `__has_extension` know.
        fn feature_names() -> Vec<String>;

        fn run_clang(
            terminated: &[u8],
            stack_size: usize,
            preliminaries: &mut Preliminaries,
            consumer: &mut Consumer,
            is_guest: bool,
            said: &mut String,
        ) -> bool;
        fn unit_declarations(unit: &Unit) -> &[usize];
        fn unit_vtables(unit: &Unit) -> &[usize];
        fn presumed<'a>(unit: &'a Unit, at: u32, line: &mut u32, column: &mut u32) -> &'a [u8];
        fn in_system_header(unit: &Unit, at: u32) -> bool;
        fn error_limit(unit: &Unit) -> u32;
    }
}

/// It says whether a feature test must say no, whatever Clang would say.
type TestJudge = fn(Subject, &str) -> bool;

static TEST_JUDGE: OnceLock<TestJudge> = OnceLock::new();

/// Sets who overrules feature tests, for the life of the process. Only the first call counts.
pub fn judge_feature_tests(judge: TestJudge) {
    TEST_JUDGE.get_or_init(|| judge);
}

fn is_refused(subject: Subject, name: &str) -> bool {
    TEST_JUDGE.get().is_some_and(|judge| judge(subject, name))
}

pub(crate) struct Consumer<'a>(&'a mut dyn FnMut(Unit<'_>));

fn consume(consumer: &mut Consumer<'_>, unit: &ffi::Unit) {
    (consumer.0)(Unit(unit));
}

/// What is asked between reading the arguments and parsing.
pub(crate) struct Preliminaries<'a> {
    prepare: &'a mut dyn FnMut(&Circumstances) -> Result<Setup, String>,
    refusal: Option<String>,
    shortcut: &'a mut dyn FnMut(Job<'_>),
}

fn prepare(it: &mut Preliminaries<'_>, circumstances: &Circumstances, setup: &mut Setup) -> bool {
    match (it.prepare)(circumstances) {
        Ok(chosen) => *setup = chosen,
        Err(refusal) => it.refusal = Some(refusal),
    }
    it.refusal.is_none()
}

fn offer(it: &mut Preliminaries<'_>, job: &ffi::Job) {
    (it.shortcut)(Job(job));
}

/// Why Clang did not finish.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The arguments or the source have errors, which Clang has printed.
    Diagnosed,
    /// [`parse`] was given arguments that stop short of compiling, such as `-E`.
    NothingToCompile,
    /// The arguments cannot be followed, for this reason.
    Refused(String),
    /// An argument holds a zero byte.
    ZeroByte,
    /// The parser's thread could not start.
    Thread(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Diagnosed => f.write_str("the input has errors"),
            Self::NothingToCompile => f.write_str("the arguments do not ask for an object file"),
            Self::Refused(reason) => f.write_str(reason),
            Self::ZeroByte => f.write_str("an argument holds a zero byte"),
            Self::Thread(error) => write!(f, "cannot start the parser's thread: {error}"),
        }
    }
}

impl std::error::Error for Error {}

/// Parses one source file as `clang++ -c ARGUMENTS` would, and passes the result to `consumer` on
/// the parser's thread. Nothing is written to the path of `-o`, which only names the target of `-MD`.
pub fn parse<R: Send>(
    arguments: &[impl AsRef<OsStr>],
    consumer: impl FnOnce(Unit<'_>) -> R + Send,
) -> Result<R, Error> {
    parse_with(arguments, |_| Ok(Setup::default()), |_| (), consumer)
}

/// The same, but first asks `prepare` for a setup, and then offers the job to `shortcut`, which may
/// run it in a quicker way.
pub fn parse_with<R: Send>(
    arguments: &[impl AsRef<OsStr>],
    prepare: impl FnMut(&Circumstances) -> Result<Setup, String> + Send,
    shortcut: impl FnMut(Job<'_>) + Send,
    consumer: impl FnOnce(Unit<'_>) -> R + Send,
) -> Result<R, Error> {
    let arguments = arguments.iter().map(AsRef::as_ref);
    execute(
        [OsStr::new("-c")].into_iter().chain(arguments),
        Manner::Command,
        prepare,
        shortcut,
        consumer,
    )?
    .ok_or(Error::NothingToCompile)
}

/// Does what `clang++ ARGUMENTS` would, for one input and a job that needs no back end: `-E`, `-M`,
/// `-fsyntax-only`, or precompiling a header.
pub fn run(
    arguments: &[impl AsRef<OsStr>],
    prepare: impl FnMut(&Circumstances) -> Result<Setup, String> + Send,
) -> Result<(), Error> {
    let arguments = arguments.iter().map(AsRef::as_ref);
    execute(arguments, Manner::Command, prepare, |_| (), |_| ()).map(drop)
}

/// Reads the arguments, and leaves the job to `serve`. What is wrong with them is in the error.
pub(crate) fn converse(
    arguments: &[OsString],
    prepare: impl FnMut(&Circumstances) -> Result<Setup, String> + Send,
    serve: impl FnMut(Job<'_>) + Send,
) -> Result<(), Error> {
    let arguments = arguments.iter().map(AsRef::as_ref);
    execute(arguments, Manner::Guest, prepare, serve, |_| ()).map(drop)
}

/// How much of the process Clang may take for its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Manner {
    /// It prints its messages, and tunes the allocator.
    Command,
    /// It does neither.
    Guest,
}

fn execute<'a, R: Send>(
    arguments: impl Iterator<Item = &'a OsStr>,
    manner: Manner,
    mut prepare: impl FnMut(&Circumstances) -> Result<Setup, String> + Send,
    mut shortcut: impl FnMut(Job<'_>) + Send,
    consumer: impl FnOnce(Unit<'_>) -> R + Send,
) -> Result<Option<R>, Error> {
    // Clang finds its own headers from the path of its program, which it never runs.
    let mut terminated = concat!(env!("CXXLIFT_CLANG_PATH"), "\0")
        .as_bytes()
        .to_vec();
    for argument in arguments.map(OsStr::as_bytes) {
        if argument.contains(&0) {
            return Err(Error::ZeroByte);
        }
        terminated.extend(argument);
        terminated.push(0);
    }

    let on_parser_thread = move || {
        let mut consumer = Some(consumer);
        let mut outcome = None;
        // A panic must not unwind through Clang's frames.
        let mut call = |unit: Unit<'_>| {
            let catching = |consumer| panic::catch_unwind(AssertUnwindSafe(consumer));
            outcome = consumer.take().map(|call| catching(move || call(unit)));
        };
        let mut preliminaries = Preliminaries {
            prepare: &mut prepare,
            refusal: None,
            shortcut: &mut shortcut,
        };
        let mut said = String::new();
        let succeeded = ffi::run_clang(
            &terminated,
            STACK_SIZE,
            &mut preliminaries,
            &mut Consumer(&mut call),
            manner == Manner::Guest,
            &mut said,
        );
        let result = outcome.map(|outcome| outcome.unwrap_or_else(|p| panic::resume_unwind(p)));
        let mut errors = said.lines().filter_map(|it| it.split_once("error: "));
        let failure = (preliminaries.refusal)
            .or(errors.next().map(|(_, cause)| cause.to_owned()))
            .map_or(Error::Diagnosed, Error::Refused);
        succeeded.then_some(result).ok_or(failure)
    };
    thread::scope(|scope| {
        thread::Builder::new()
            .name("parser".to_owned())
            .stack_size(STACK_SIZE)
            .spawn_scoped(scope, on_parser_thread)
            .map_err(Error::Thread)?
            .join()
            .unwrap_or_else(|panic| panic::resume_unwind(panic))
    })
}

/// Where a [`Location`] lies for the user: outside any macro, and obeying `#line`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position<'a> {
    /// The file, as it was named.
    pub file: &'a Path,
    /// The line, from 1.
    pub line: u32,
    /// The column in bytes, from 1.
    pub column: u32,
}

impl<'a> Unit<'a> {
    /// The top-level declarations, inline member functions and template instantiations, in the
    /// order in which Sema finished them. A namespace stands for its members, and an entry may repeat.
    /// Those of a precompiled header are left out.
    pub fn declarations(self) -> Vec<Decl<'a>> {
        // SAFETY: the list holds `clang::Decl` pointers.
        unsafe { handle::slice(ffi::unit_declarations(self.0)) }.to_vec()
    }

    /// The classes whose vtables Sema has found to be used and has prepared to be defined here.
    pub fn vtables(self) -> Vec<Decl<'a>> {
        // SAFETY: the list holds `clang::Decl` pointers.
        unsafe { handle::slice(ffi::unit_vtables(self.0)) }.to_vec()
    }

    /// The file, line and column of a location, unless it belongs to something implicit.
    pub fn position(self, location: Location<'a>) -> Option<Position<'a>> {
        let (mut line, mut column) = (0, 0);
        let file = ffi::presumed(self.0, location.0, &mut line, &mut column);
        let file = Path::new(OsStr::from_bytes(file));
        (column != 0).then_some(Position { file, line, column })
    }

    /// The most errors to report, as `-ferror-limit` and `-Wfatal-errors` have it.
    pub fn error_limit(self) -> Option<usize> {
        Some(ffi::error_limit(self.0) as usize).filter(|&limit| limit != 0)
    }

    /// Whether a location lies in a system header.
    pub fn is_in_system_header(self, location: Location<'a>) -> bool {
        ffi::in_system_header(self.0, location.0)
    }
}
