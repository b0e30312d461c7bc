//! A cache of precompiled headers that needs no change to the source or the build.
//!
//! The `#include` lines that a file starts with are its prefix. An entry is found by the prefix, the
//! options and the compiler, and is used only if every path that Clang looked at while making it
//! still holds what it did. Whenever the cache cannot give the same result, the file is compiled
//! without it.

mod directory;
mod entry;
mod prefix;
mod probe;

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

use cxxlift_abi::Target;
use cxxlift_clang_bridge::{Job, Precompiled};
use rustc_hash::FxHashSet;

use directory::Slot;
use entry::Entry;
use prefix::Prefix;
use probe::Probe;

/// A directory of precompiled headers, which any number of processes may share.
#[derive(Clone, Debug)]
pub struct HeaderCache {
    directory: PathBuf,
    size_limit: u64,
}

/// What the cache did for one compilation.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Usage {
    /// The headers were parsed as usual.
    None,
    /// They were found.
    Hit,
    /// They were precompiled first.
    Miss,
}

impl HeaderCache {
    /// The size limit unless another is set: room for about 70 sets of standard headers.
    pub const DEFAULT_SIZE_LIMIT: u64 = 1 << 30;

    /// The cache in a directory, which is created when it is first needed.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self {
            directory: directory.into(),
            size_limit: Self::DEFAULT_SIZE_LIMIT,
        }
    }

    /// The most bytes to keep. The entries that have gone longest without use are removed first.
    #[must_use]
    pub fn with_size_limit(mut self, bytes: u64) -> Self {
        self.size_limit = bytes;
        self
    }

    /// Runs the job after its precompiled prefix, or else leaves it to run as usual. `report` is
    /// told what is about to happen, and again if that changes.
    pub(crate) fn shorten(&self, job: Job<'_>, target: Target, report: &dyn Fn(Usage)) {
        let outcome = self.try_to_shorten(job, target, report);
        report(Usage::None);
        if let Err(cause) = outcome {
            let directory = self.directory.display();
            eprintln!("cxxlift: warning: cannot use the header cache '{directory}': {cause}");
        }
    }

    fn try_to_shorten(
        &self,
        job: Job<'_>,
        target: Target,
        report: &dyn Fn(Usage),
    ) -> io::Result<()> {
        // Clang reports a source that cannot be read, and is the only reader of a pipe.
        let Some(source) = job.source().filter(|source| source.is_file()) else {
            return Ok(());
        };
        let Some(prefix) = fs::read(source)
            .ok()
            .and_then(|text| Prefix::of(source, &text))
        else {
            return Ok(());
        };
        let compile_after = |headers: Option<Precompiled<&[u8]>>, usage| {
            if let Some(headers) = headers {
                report(usage);
                job.compile_after(headers, prefix.length);
            }
        };
        let key = key(job, target, &prefix)?;
        let slot = Slot::new(&self.directory, &key);
        let stored = slot.read().unwrap_or_default();
        if let Some(entry) = Entry::decode(&stored)
            && entry.key == key
            && entry.probes.iter().all(Probe::still_holds)
        {
            slot.mark_used();
            compile_after(entry.headers, Usage::Hit);
            return Ok(());
        }
        drop(stored);

        let file = slot.start_writing()?;
        let (headers, probes) = precompile(job, &prefix);
        let headers = headers.as_ref().map(|made| Precompiled {
            image: &made.image[..],
            dependencies: &made.dependencies[..],
        });
        let entry = Entry {
            key: &key,
            probes,
            headers,
        };
        let written = slot.finish_writing(file, |out| entry.encode(out), self.size_limit);
        compile_after(headers, Usage::Miss);
        written
    }
}

/// Everything but the headers themselves that decides what the prefix means.
fn key(job: Job<'_>, target: Target, prefix: &Prefix) -> io::Result<Vec<u8>> {
    // This link leads to the running program even after its file has been replaced.
    let compiler = probe::identity(&fs::metadata("/proc/self/exe")?);
    let working_directory = env::current_dir()?;
    let target = format!("{target:?}");
    let parts = [
        &compiler[..],
        target.as_bytes(),
        working_directory.as_os_str().as_bytes(),
        prefix.path.as_os_str().as_bytes(),
        &prefix.text,
        &job.options(),
    ];
    Ok(parts.join(&0))
}

fn precompile(job: Job<'_>, prefix: &Prefix) -> (Option<Precompiled<Vec<u8>>>, Vec<Probe>) {
    let (mut probes, mut seen) = (Vec::new(), FxHashSet::default());
    let headers = job.precompile(&prefix.path, &prefix.text, |path: &Path| {
        if seen.insert(path.as_os_str().to_owned()) {
            probes.push(Probe::take(path, SystemTime::now()));
        }
    });
    (headers, probes)
}
