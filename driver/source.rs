//! Input files, and the language that each one is in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::failure::{Context, Result, fail};

/// What a source file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Cxx,
    PreprocessedCxx,
    /// A header to precompile.
    Header,
    C,
    PreprocessedC,
    CHeader,
    Assembly,
    AssemblyWithMacros,
}

/// Which command of GCC's this one stands in for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// `g++`, which reads the files of C as C++ and links the C++ library.
    #[default]
    Cxx,
    /// `gcc`.
    C,
}

/// Each language's name after `-x`, and its extensions.
const LANGUAGES: [(Language, &str, &[&str]); 8] = [
    (
        Language::Cxx,
        "c++",
        &["cpp", "cc", "cxx", "c++", "cp", "C", "CPP"],
    ),
    (Language::PreprocessedCxx, "c++-cpp-output", &["ii"]),
    (
        Language::Header,
        "c++-header",
        &["hpp", "hh", "hxx", "h++", "hp", "H", "HPP", "tcc"],
    ),
    (Language::C, "c", &["c"]),
    (Language::PreprocessedC, "cpp-output", &["i"]),
    (Language::CHeader, "c-header", &["h"]),
    (Language::Assembly, "assembler", &["s"]),
    (
        Language::AssemblyWithMacros,
        "assembler-with-cpp",
        &["S", "sx"],
    ),
];

const MODULE_EXTENSIONS: [&str; 5] = ["cppm", "ccm", "cxxm", "c++m", "ixx"];

impl Language {
    /// The language that `-x name` selects; `None` goes back to judging by extension.
    pub fn named(name: &str) -> Result<Option<Self>> {
        match LANGUAGES.iter().find(|entry| entry.1 == name) {
            Some(entry) => Ok(Some(entry.0)),
            None if name == "none" => Ok(None),
            None => {
                let known = LANGUAGES.map(|entry| entry.1).join(", ");
                fail!("'-x {name}' is not supported: the languages are {known}")
            }
        }
    }

    /// The language that a file's extension implies; `None` for an input to the linker.
    pub fn of_file(path: &Path, mode: Mode) -> Result<Option<Self>> {
        let extension = match path == "-" {
            true => "c",
            false => path.extension().and_then(OsStr::to_str).unwrap_or_default(),
        };
        if MODULE_EXTENSIONS.contains(&extension) {
            fail!("{}: C++ modules are not supported", path.display());
        }
        Ok(LANGUAGES
            .iter()
            .find(|entry| entry.2.contains(&extension))
            .map(|entry| match (entry.0, mode) {
                (Self::C, Mode::Cxx) => Self::Cxx,
                (Self::PreprocessedC, Mode::Cxx) => Self::PreprocessedCxx,
                (Self::CHeader, Mode::Cxx) => Self::Header,
                (language, _) => language,
            }))
    }

    /// Its name after `-x`.
    pub fn name(self) -> &'static str {
        LANGUAGES[self as usize].1
    }

    /// Whether it is precompiled, and gives no object.
    pub fn is_header(self) -> bool {
        matches!(self, Self::Header | Self::CHeader)
    }

    pub fn is_c(self) -> bool {
        matches!(self, Self::C | Self::PreprocessedC | Self::CHeader)
    }

    /// Whether a standard, as `-std=` names it, is one of the other language's.
    pub fn is_alien_standard(self, name: &str) -> bool {
        let is_cxx = name.starts_with("c++") || name.starts_with("gnu++");
        let digits = ["c", "gnu", "iso9899:"]
            .iter()
            .filter_map(|start| name.strip_prefix(start));
        let is_c = digits
            .into_iter()
            .any(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
        !self.is_assembly() && if self.is_c() { is_cxx } else { is_c }
    }

    /// Whether the system's assembler, and not cxxlift, makes its object.
    pub fn is_assembly(self) -> bool {
        matches!(self, Self::Assembly | Self::AssemblyWithMacros)
    }
}

/// A file to compile. The path `-` is standard input.
#[derive(Debug, PartialEq)]
pub struct Source {
    pub path: PathBuf,
    pub language: Language,
}

impl Source {
    /// Fails unless the file is there to be read.
    pub fn check_exists(&self) -> Result {
        if self.path == Path::new("-") {
            return Ok(());
        }
        let name = self.path.display();
        if self
            .path
            .metadata()
            .context(format_args!("cannot read '{name}'"))?
            .is_dir()
        {
            fail!("cannot read '{name}': it is a directory");
        }
        Ok(())
    }

    /// The file of the same name in the current directory, with another extension.
    pub fn renamed(&self, extension: &str) -> PathBuf {
        Path::new(self.path.file_name().unwrap_or_default()).with_extension(extension)
    }
}
