//! The flags for coverage and for `-finstrument-functions`, and where the files of coverage go.
//!
//! Clang hears of none of them, since they change nothing that it sees. So a build with coverage shares
//! the header cache with one without.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{self, Path, PathBuf};

use cxxlift_lowering::{CallHooks, CounterUpdate, Options};
use regex_lite::Regex;

use crate::failure::{Context, Failure, Result, fail};
use crate::flags::Flag;
use crate::request::{Goal, Libraries, LinkItem, Request};
use crate::source::Source;
use crate::{cc, debugging, output, sanitizers};

/// What a command line says of coverage and of calls' hooks.
#[derive(Debug, Default)]
pub struct Coverage {
    /// `--coverage`, which no later flag takes back, as with g++.
    is_whole: bool,
    has_counters: bool,
    has_notes: bool,
    update: Option<CounterUpdate>,
    has_absolute_paths: bool,
    counts_directory: Option<OsString>,
    notes_file: Option<PathBuf>,
    /// What stands in for the working directory.
    directory: Option<PathBuf>,
    only: Vec<Regex>,
    excluded: Vec<Regex>,
    prefixes: Vec<(String, String)>,
    has_hooks: bool,
    hooks: CallHooks,
}

impl Coverage {
    pub fn note(&mut self, flag: &Flag) -> Result {
        let (value, is_on) = (
            flag.value.to_string_lossy(),
            !flag.name.starts_with("-fno-"),
        );
        let items = |separator| value.split(separator).filter(|it| !it.is_empty());
        let patterns = || {
            let patterns = items(';').map(Regex::new);
            (patterns.collect::<std::result::Result<_, _>>())
                .map_err(|error| Failure::Message(format!("'{}': {error}", flag.text())))
        };
        match flag.name.replacen("-fno-", "-f", 1).as_str() {
            "-coverage" => self.is_whole = true,
            "-fprofile-arcs" => self.has_counters = is_on,
            "-ftest-coverage" => self.has_notes = is_on,
            "-fprofile-abs-path" => self.has_absolute_paths = is_on,
            "-fprofile-update=" => match &*value {
                "single" => self.update = Some(CounterUpdate::Plain),
                "atomic" | "prefer-atomic" => self.update = Some(CounterUpdate::Atomic),
                _ => fail!(
                    "'{}': the choices are single, atomic and prefer-atomic",
                    flag.text()
                ),
            },
            "-fprofile-dir=" => self.counts_directory = Some(flag.value.clone()),
            "-fprofile-note=" => self.notes_file = Some(flag.value.clone().into()),
            "-fcoverage-compilation-dir=" => self.directory = Some(flag.value.clone().into()),
            "-fprofile-filter-files=" => self.only = patterns()?,
            "-fprofile-exclude-files=" => self.excluded = patterns()?,
            "-ffile-prefix-map=" | "-fprofile-prefix-map=" | "-fcoverage-prefix-map=" => {
                let Some((old, new)) = value.split_once('=') else {
                    fail!("'{}': expected OLD=NEW", flag.text());
                };
                self.prefixes.push((old.to_owned(), new.to_owned()));
            }
            "-finstrument-functions" => self.has_hooks = is_on,
            "-finstrument-functions-exclude-file-list=" => {
                self.hooks = items(',').fold(self.hooks.clone(), CallHooks::without_files);
            }
            "-finstrument-functions-exclude-function-list=" => {
                self.hooks = items(',').fold(self.hooks.clone(), CallHooks::without_functions);
            }
            _ => fail!("'{}' is not supported", flag.text()),
        }
        Ok(())
    }

    fn counts(&self) -> bool {
        self.is_whole || self.has_counters
    }

    fn writes_notes(&self) -> bool {
        self.is_whole || self.has_notes
    }

    /// Where the notes of a source go, if it gets any.
    pub fn notes_file(&self, request: &Request, source: &Source) -> Option<PathBuf> {
        let is_compiled = request.goal >= Goal::Assembly
            && !source.language.is_assembly()
            && !source.language.is_header();
        let usual = || base_name(request, source).with_added_extension("gcno");
        (self.writes_notes() && is_compiled).then(|| self.notes_file.clone().unwrap_or_else(usual))
    }

    pub fn apply(&self, request: &Request, source: &Source, options: Options) -> Result<Options> {
        let options = options.with_call_hooks(self.has_hooks.then(|| self.hooks.clone()));
        if !self.counts() && !self.writes_notes() {
            return Ok(options);
        }
        let (major, minor) = gcc_release()?;
        let mut coverage = cxxlift_lowering::Coverage::for_gcc(major, minor)
            .map_err(|error| Failure::Message(error.message().to_owned()))?;
        let here = debugging::working_directory();
        if self.counts() {
            coverage = coverage.with_counts_file(self.counts_file(request, source, &here));
        }
        let has_threads = request.has_link_flag("-pthread") || request.sanitizers.has("thread");
        let update = (self.update).or(has_threads.then_some(CounterUpdate::Atomic));
        let coverage = coverage
            .with_update(update.unwrap_or_default())
            .with_directory(self.directory.as_ref().unwrap_or(&here))
            .with_file_names(self.file_names(here));
        Ok(options.with_coverage(coverage))
    }

    fn counts_file(&self, request: &Request, source: &Source, here: &Path) -> PathBuf {
        let name = base_name(request, source).with_added_extension("gcda");
        let Some(directory) = &self.counts_directory else {
            return here.join(name);
        };
        let name = match name.is_absolute() {
            true => name.into_os_string(),
            false => flattened(&here.join(name)),
        };
        [directory.as_os_str(), &name].join(OsStr::new("/")).into()
    }

    fn file_names(&self, here: PathBuf) -> impl Fn(&str) -> Option<String> + use<> {
        let (only, excluded) = (self.only.clone(), self.excluded.clone());
        let (prefixes, is_absolute) = (self.prefixes.clone(), self.has_absolute_paths);
        move |path| {
            let is_among = |patterns: &[Regex]| patterns.iter().any(|it| it.is_match(path));
            if is_among(&excluded) || !(only.is_empty() || is_among(&only)) {
                return None;
            }
            let path = match is_absolute {
                true => here.join(path).to_string_lossy().into_owned(),
                false => path.to_owned(),
            };
            let mapped = (prefixes.iter().rev())
                .find_map(|(old, new)| Some(format!("{new}{}", path.strip_prefix(old)?)));
            Some(mapped.unwrap_or(path))
        }
    }

    /// The runtimes, which follow the user's libraries. Clang's serves only objects that Clang made.
    pub fn libraries(&self, request: &Request) -> Vec<OsString> {
        if !self.counts() || request.libraries == Libraries::Nothing {
            return Vec::new();
        }
        let clangs = sanitizers::runtime_library("profile", "a").map(OsString::from);
        std::iter::once("-lgcov".into()).chain(clangs).collect()
    }
}

/// The path of a source's two files, less their extensions. These are the rules of g++ since 11.
fn base_name(request: &Request, source: &Source) -> PathBuf {
    let stem = Path::new(source.path.file_stem().unwrap_or_default());
    let is_file = |path: &&Path| *path != output::STANDARD_OUTPUT && *path != "/dev/null";
    let output = request.output.as_deref().filter(is_file);
    if !request.links() {
        return output.map_or(stem.to_owned(), |path| path.with_extension(""));
    }
    let mut program = output.unwrap_or(Path::new("a")).to_owned();
    if program.ends_with("a.out") || program.extension().is_some_and(|it| it == "exe") {
        program.set_extension("");
    }
    let inputs = request.link_items.iter();
    let is_only_input = inputs.filter(|it| !matches!(it, LinkItem::Flag(_))).count() == 1;
    match is_only_input && program.ends_with(stem) {
        true => program,
        false => [program.as_os_str(), stem.as_os_str()]
            .join(OsStr::new("-"))
            .into(),
    }
}

/// A path as one name, with `#` for each separator and `^` for each `..`.
fn flattened(path: &Path) -> OsString {
    let is_separator = |&byte: &u8| path::is_separator(byte.into());
    let parts = path.as_os_str().as_bytes().split(is_separator);
    let parts: Vec<&[u8]> = parts
        .map(|it| if it == b".." { b"^" } else { it })
        .collect();
    OsString::from_vec(parts.join(&b'#'))
}

/// The release of the GCC that links, and so provides libgcov.
fn gcc_release() -> Result<(u32, u32)> {
    let answer = cc::ask("-dumpfullversion").context("coverage needs GCC as 'cc'")?;
    let mut numbers = answer.trim().split('.').map(str::parse);
    match (numbers.next(), numbers.next()) {
        (Some(Ok(major)), Some(Ok(minor))) => Ok((major, minor)),
        _ => fail!("coverage needs GCC as 'cc', but 'cc -dumpfullversion' names no release"),
    }
}
