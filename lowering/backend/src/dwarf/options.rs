//! How much debug information is written, and the paths by which it names the sources.

use std::borrow::Cow;

/// How much a module tells a debugger. The choice never changes the module's code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DebugInfo {
    /// Nothing. Unwind tables are written all the same.
    #[default]
    None,
    /// Lines, functions and inlined frames: enough for backtraces and profiles.
    LineTables,
    /// Types and variables too.
    Full,
}

/// Where a debugger is to look for a module's sources.
#[derive(Clone, Debug, Default)]
pub struct SourcePaths {
    pub(super) directory: String,
    pub(super) main_file: String,
    prefixes: Vec<(String, String)>,
}

impl SourcePaths {
    /// The directory that relative paths start from, and the path of the main source file.
    pub fn new(directory: impl Into<String>, main_file: impl Into<String>) -> Self {
        Self {
            directory: directory.into(),
            main_file: main_file.into(),
            prefixes: Vec::new(),
        }
    }

    /// Replaces the start of each path that begins with `old`. The last prefix that fits wins.
    #[must_use]
    pub fn with_prefix(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.prefixes.push((old.into(), new.into()));
        self
    }

    pub(super) fn map<'p>(&self, path: &'p str) -> Cow<'p, str> {
        let replace = |(old, new): &(String, String)| {
            Some(format!("{new}{}", path.strip_prefix(old.as_str())?))
        };
        self.prefixes
            .iter()
            .rev()
            .find_map(replace)
            .map_or(path.into(), Cow::from)
    }
}
