//! What the `-g` family and the prefix maps ask for.

use std::path::{Path, PathBuf};

use cxxlift_lowering::{DebugInfo, Options, SourcePaths};

use crate::failure::{Result, fail};

#[derive(Debug, Default)]
pub struct Debugging {
    level: DebugInfo,
    prefixes: Vec<(String, String)>,
    /// What stands in for the working directory.
    pub directory: Option<String>,
}

impl Debugging {
    pub fn set_level(&mut self, flag: &str) {
        self.level = match flag {
            "-g0" | "-ggdb0" => DebugInfo::None,
            "-ggdb1" | "-gline-tables-only" | "-gline-directives-only" => DebugInfo::LineTables,
            _ => DebugInfo::Full,
        };
    }

    pub fn is_on(&self) -> bool {
        self.level != DebugInfo::None
    }

    pub fn add_prefix(&mut self, flag: &str, mapping: &str) -> Result {
        let Some((old, new)) = mapping.split_once('=') else {
            fail!("'{flag}': expected OLD=NEW");
        };
        self.prefixes.push((old.to_owned(), new.to_owned()));
        Ok(())
    }

    /// The library's default options, but for debug information on a source file.
    pub fn options(&self, source: &Path) -> Options {
        if !self.is_on() {
            return Options::new();
        }
        let directory = self.directory.clone();
        let directory =
            directory.unwrap_or_else(|| working_directory().to_string_lossy().into_owned());
        let paths = SourcePaths::new(directory, source.to_string_lossy());
        let paths =
            (self.prefixes.iter()).fold(paths, |paths, (old, new)| paths.with_prefix(old, new));
        Options::new()
            .with_debug_info(self.level)
            .with_source_paths(paths)
    }

    /// The same for the assembler. It too prefers the last prefix that fits, and the prefixes also
    /// apply to the `.file` directives of a source that describes itself.
    pub fn assembler_flags(&self) -> Vec<String> {
        let directory =
            (self.directory.iter()).map(|new| format!("{}={new}", working_directory().display()));
        let prefixes = self
            .prefixes
            .iter()
            .map(|(old, new)| format!("{old}={new}"));
        (prefixes.chain(directory))
            .map(|mapping| format!("--debug-prefix-map={mapping}"))
            .chain(self.is_on().then(|| "--gdwarf-5".to_owned()))
            .collect()
    }
}

/// By the name that the shell has for it, which is the one in `-ffile-prefix-map=$PWD=.`.
pub fn working_directory() -> PathBuf {
    let physical = std::env::current_dir().unwrap_or_default();
    let is_same = |path: &PathBuf| {
        path.is_absolute() && path.canonicalize().is_ok_and(|path| path == physical)
    };
    std::env::var_os("PWD")
        .map(PathBuf::from)
        .filter(is_same)
        .unwrap_or(physical)
}
