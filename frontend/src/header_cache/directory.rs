//! The files of the cache.
//!
//! An entry is written under a temporary name and then renamed, so a reader sees all of it or none,
//! and no lock is needed. Only files with the cache's own suffixes are ever removed.

use std::cmp::Reverse;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_128;

const ENTRY: &str = ".cxxlift-headers";
const UNFINISHED: &str = ".cxxlift-unfinished";

/// How old an unfinished file is when its writer is taken to have been killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// The place for the entry of one key.
pub(super) struct Slot<'a> {
    directory: &'a Path,
    path: PathBuf,
}

impl<'a> Slot<'a> {
    pub(super) fn new(directory: &'a Path, key: &[u8]) -> Self {
        Self {
            directory,
            path: directory.join(format!("{:032x}{ENTRY}", xxh3_128(key))),
        }
    }

    pub(super) fn read(&self) -> io::Result<Vec<u8>> {
        fs::read(&self.path)
    }

    /// Moves the entry to the back of the queue for removal, if we are allowed to.
    pub(super) fn mark_used(&self) {
        let _ = File::open(&self.path).and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// Fails, before any work is spent on the entry, if it cannot be written.
    pub(super) fn start_writing(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(self.directory)?;
        let mut builder = tempfile::Builder::new();
        builder
            .suffix(UNFINISHED)
            .permissions(Permissions::from_mode(0o666));
        builder.tempfile_in(self.directory)
    }

    pub(super) fn finish_writing(
        &self,
        mut file: NamedTempFile,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
        size_limit: u64,
    ) -> io::Result<()> {
        let mut out = BufWriter::new(&mut file);
        write(&mut out)?;
        out.into_inner()?;
        if file.as_file().metadata()?.len() <= size_limit {
            file.persist(&self.path)?;
        }
        trim(self.directory, size_limit)
    }
}

/// Removes abandoned files, and the entries that do not fit. Other processes may be doing the
/// same, so a file that has gone is no error.
fn trim(directory: &Path, size_limit: u64) -> io::Result<()> {
    let mut entries = Vec::new();
    for item in fs::read_dir(directory)?.flatten() {
        let Ok((size, used)) = item
            .metadata()
            .and_then(|file| Ok((file.len(), file.modified()?)))
        else {
            continue;
        };
        let has_suffix = |suffix: &str| item.file_name().as_bytes().ends_with(suffix.as_bytes());
        if has_suffix(ENTRY) {
            entries.push((Reverse(used), size, item.path()));
        } else if has_suffix(UNFINISHED) && used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER) {
            let _ = fs::remove_file(item.path());
        }
    }
    entries.sort();
    let mut total = 0;
    for (_, size, path) in entries {
        total += size;
        if total > size_limit {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
