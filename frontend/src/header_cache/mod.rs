//! A cache of parsed headers that needs no change to the source or the build.
//!
//! Its entries are copies of Clang's memory ([`image`]). A *library* holds system headers for all the
//! files in one language, in whatever order they include them, and grows as files ask for more
//! ([`library`]). A *checkpoint* holds what some leading directives of a source add to that
//! ([`checkpoint`]). [`plan`] chooses among them. Whenever they might not give the same result, the
//! file is compiled without them.

mod attempt;
mod checkpoint;
mod directory;
mod image;
mod ledger;
mod library;
mod plan;
mod prefix;
mod probe;
mod scan;
mod tally;
mod wishes;

use std::path::{Path, PathBuf};
use std::{env, io};

use cxxlift_abi::Target;
use cxxlift_clang_bridge::{Engine, Job};

use directory::Directory;
pub use tally::CacheStatistics;

/// A directory of parsed headers, which any number of processes may share.
///
/// It serves the first translation in a process, in a program that is linked as
/// `docs/header-cache.md` says. Any other translation parses its headers as usual.
#[derive(Clone, Debug)]
pub struct HeaderCache {
    directory: PathBuf,
    size_limit: u64,
    /// Nobody asked for it, so it must cost nothing, say nothing and show nothing to other users.
    is_default: bool,
}

/// What the cache did for one compilation.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Usage {
    /// The headers were parsed as usual.
    None,
    /// They were found.
    Hit,
    /// Some were parsed and stored first.
    Miss,
}

impl HeaderCache {
    /// The size limit unless another is set.
    pub const DEFAULT_SIZE_LIMIT: u64 = 1 << 30;

    /// The cache in a directory, which is created when it is first needed. It stores headers the
    /// first time that it sees them.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            size_limit: Self::DEFAULT_SIZE_LIMIT,
            is_default: false,
        }
    }

    /// The user's own cache, in `$XDG_CACHE_HOME/cxxlift` or else `~/.cache/cxxlift`, unless there is
    /// no home. It stores what is asked for again, and steps aside in silence if it cannot.
    pub fn of_user() -> Option<Self> {
        let path = |name| Some(PathBuf::from(env::var_os(name)?)).filter(|it| it.is_absolute());
        let home = || Some(path("HOME").filter(|it| it.is_dir())?.join(".cache"));
        Some(Self {
            is_default: true,
            ..Self::new(path("XDG_CACHE_HOME").or_else(home)?.join("cxxlift"))
        })
    }

    /// The most bytes to keep. The entries that have gone longest without use are removed first.
    #[must_use]
    pub fn with_size_limit(mut self, bytes: u64) -> Self {
        self.size_limit = bytes;
        self
    }

    /// Where it is.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// What it holds, and what it has done since it was last cleared.
    pub fn statistics(&self) -> io::Result<CacheStatistics> {
        CacheStatistics::of(self)
    }

    /// Removes all that it holds. Other files in its directory stay.
    pub fn clear(&self) -> io::Result<()> {
        directory::clear(&self.directory)
    }

    /// Runs the job with the help of the cache, or else leaves it to run as usual. `report` is told
    /// what is about to happen, and again if that changes.
    pub(crate) fn shorten(&self, job: Job<'_>, target: Target, report: &dyn Fn(Usage)) {
        // Clang reports a source that cannot be read, and is the only reader of a pipe.
        let source = job.source().filter(|source| source.is_file());
        let Some(source) = source.filter(|_| Engine::is_possible()) else {
            return;
        };
        let outcome = Directory::open(self)
            .and_then(|directory| attempt::compile(&directory, job, source, target, report));
        if let Some(cause) = outcome.err().filter(|_| !self.is_default) {
            let directory = self.directory.display();
            eprintln!("cxxlift: warning: cannot use the header cache '{directory}': {cause}");
        }
    }
}
