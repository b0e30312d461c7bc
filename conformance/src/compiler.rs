//! A compiler under test, as a command.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::process::{self, PATIENCE};

/// Which project a compiler comes from. Known disagreements are recorded by family.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// This project.
    Cxxlift,
    /// g++.
    Gcc,
    /// clang++.
    Clang,
    /// Any other, for which nothing is excused.
    Other,
}

/// Whose ABI a compiler follows where g++ and Clang differ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// That of g++.
    Gcc,
    /// That of Clang.
    Clang,
}

/// The flags that make Clang's dialect the default of cxxlift.
const IMPLY_CLANG: [&str; 2] = ["-stdlib=libc++", "-fexperimental-relative-c++-abi-vtables"];

/// A command that takes g++'s flags, with the flags that it is always given.
#[derive(Clone, Debug, PartialEq)]
pub struct Compiler {
    words: Vec<OsString>,
    family: Family,
    /// What reports call it.
    label: String,
    /// The first line that `--version` prints, if it has been asked.
    version: String,
}

impl Compiler {
    fn new(program: impl AsRef<OsStr>, family: Family) -> Self {
        let name = Path::new(&program).file_name().unwrap_or_default();
        Self {
            label: name.display().to_string(),
            words: vec![program.as_ref().into()],
            family,
            version: String::new(),
        }
    }

    /// The system's g++, which is the reference for expected output.
    pub fn gcc() -> Self {
        Self::new("g++", Family::Gcc)
    }

    /// Debian's Clang 22, which is the reference for its own dialect.
    pub fn clang() -> Self {
        Self::new("clang++-22", Family::Clang)
    }

    /// The cxxlift at an absolute `path`.
    pub fn cxxlift(path: impl AsRef<OsStr>) -> Self {
        Self::new(path, Family::Cxxlift)
    }

    /// Any compiler, which is asked for its version to learn its family. `command` is the path of
    /// a program, or words with a shell's quoting.
    pub fn identify(command: impl AsRef<OsStr>) -> Result<Self> {
        Self::identify_within(command.as_ref(), PATIENCE)
    }

    pub(crate) fn identify_within(command: &OsStr, patience: Duration) -> Result<Self> {
        let shown = command.display();
        let words = if Path::new(command).is_file() {
            vec![command.to_owned()]
        } else {
            let words = shlex::bytes::split(command.as_bytes());
            let words = words.with_context(|| format!("a quote is not closed in: {shown}"))?;
            words.into_iter().map(OsString::from_vec).collect()
        };
        let (program, flags) = words.split_first().context("--cxx needs a command")?;
        let mut compiler = (flags.iter()).fold(Self::new(program, Family::Other), Self::with_flag);
        // Builds run in other folders, where a relative path would mean something else.
        for (index, word) in compiler.words.iter_mut().enumerate() {
            let is_searched_for = index == 0 && !word.as_bytes().contains(&b'/');
            if !is_searched_for && Path::new(word).exists() {
                *word = std::path::absolute(&word)?.into();
            }
        }

        let answer = process::run(compiler.command().arg("--version"), patience)
            .with_context(|| format!("cannot run '{}'", program.display()))?;
        ensure!(
            answer.end.code() == Some(0),
            "'{shown} --version' failed ({})\n{}",
            answer.end,
            answer.stderr.trim_end()
        );
        let marks = [
            ("cxxlift (", Family::Cxxlift),
            ("clang version", Family::Clang),
            ("Free Software Foundation", Family::Gcc),
        ];
        let family = marks.iter().find(|(mark, _)| answer.stdout.contains(mark));
        compiler.family = family.map_or(Family::Other, |mark| mark.1);
        compiler.version = answer.stdout.lines().next().unwrap_or_default().into();
        Ok(compiler)
    }

    /// The same compiler with one more flag, for compiling and for linking.
    #[must_use]
    pub fn with_flag(mut self, flag: impl AsRef<OsStr>) -> Self {
        // The choice of a linker bears on no result, and would lengthen every finding.
        if !flag.as_ref().as_bytes().starts_with(b"-fuse-ld=") {
            self.label += &format!(" {}", flag.as_ref().display());
        }
        self.words.push(flag.as_ref().into());
        self
    }

    /// Has reports call it by its whole command, which tells it from another of the same name.
    pub(crate) fn spell_out(&mut self) {
        self.label = self.words.join(OsStr::new(" ")).display().to_string();
    }

    pub(crate) fn version(&self) -> &str {
        &self.version
    }

    /// Whether it is g++ or Clang, and `other` is not of its family. What it then gets wrong with
    /// no help from `other` is its own affair, and says nothing about their agreement.
    pub(crate) fn is_reference_for(&self, other: &Self) -> bool {
        matches!(self.family, Family::Gcc | Family::Clang) && self.family != other.family
    }

    /// Whether it follows g++'s ABI and `other` follows Clang's, or the other way round.
    pub(crate) fn is_at_odds_with(&self, other: &Self) -> bool {
        matches!((self.dialect(), other.dialect()), (Some(a), Some(b)) if a != b)
    }

    /// Which project it comes from.
    pub fn family(&self) -> Family {
        self.family
    }

    /// Whose ABI it claims to follow. Nothing is known of a compiler from another project.
    pub fn dialect(&self) -> Option<Dialect> {
        let flags = || self.words.iter().filter_map(|word| word.to_str());
        match self.family {
            Family::Gcc => Some(Dialect::Gcc),
            Family::Clang => Some(Dialect::Clang),
            Family::Other => None,
            Family::Cxxlift => match flags().filter_map(|f| f.strip_prefix("--abi=")).next_back() {
                Some("clang") => Some(Dialect::Clang),
                None if flags().any(|flag| IMPLY_CLANG.contains(&flag)) => Some(Dialect::Clang),
                _ => Some(Dialect::Gcc),
            },
        }
    }

    /// A command that runs it with its flags.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.label)
    }
}
