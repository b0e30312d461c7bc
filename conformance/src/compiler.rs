//! A compiler under test, as a command.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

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
}

impl Compiler {
    /// The system's g++, which is the reference for expected output.
    pub fn gcc() -> Self {
        Self {
            words: vec!["g++".into()],
            family: Family::Gcc,
        }
    }

    /// Debian's Clang 22, which is the reference for its own dialect.
    pub fn clang() -> Self {
        Self {
            words: vec!["clang++-22".into()],
            family: Family::Clang,
        }
    }

    /// The cxxlift at an absolute `path`.
    pub fn cxxlift(path: impl AsRef<OsStr>) -> Self {
        Self {
            words: vec![path.as_ref().into()],
            family: Family::Cxxlift,
        }
    }

    /// Any compiler, which is asked for its version to learn its family.
    pub fn identify(program: &Path) -> Result<Self> {
        let name = program.display();
        let answer = Command::new(program).arg("--version").output();
        let answer = answer.with_context(|| format!("cannot run '{name}'"))?;
        ensure!(answer.status.success(), "'{name} --version' failed");
        let version = String::from_utf8_lossy(&answer.stdout);
        let marks = [
            ("cxxlift (", Family::Cxxlift),
            ("clang version", Family::Clang),
            ("Free Software Foundation", Family::Gcc),
        ];
        let family = marks.iter().find(|(mark, _)| version.contains(mark));
        // Builds run in other directories, where a relative path would mean something else.
        let program = match program.components().count() {
            1 => program.to_owned(),
            _ => std::path::absolute(program)?,
        };
        Ok(Self {
            words: vec![program.into()],
            family: family.map_or(Family::Other, |m| m.1),
        })
    }

    /// The same compiler with one more flag, for compiling and for linking.
    #[must_use]
    pub fn with_flag(mut self, flag: impl AsRef<OsStr>) -> Self {
        self.words.push(flag.as_ref().into());
        self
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

    pub(crate) fn words(&self) -> &[OsString] {
        &self.words
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{}",
            Path::new(&self.words[0])
                .file_name()
                .unwrap_or_default()
                .display()
        )?;
        self.words[1..]
            .iter()
            .try_for_each(|flag| write!(out, " {}", flag.display()))
    }
}
