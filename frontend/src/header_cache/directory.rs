//! The files of the cache.
//!
//! An entry is written under a temporary name and then renamed, so a reader sees all of it or none,
//! and keeps what it has opened. Only files with the cache's own suffixes are ever removed.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Resource, geteuid, getrlimit};
use tempfile::NamedTempFile;

use super::HeaderCache;
use super::ledger::{self, Key};

/// What a file of the cache is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Library,
    Checkpoint,
    Wishes,
    Unfinished,
    /// The ledger, the tally and the locks.
    Record,
}

impl Kind {
    const ALL: [Self; 5] = [
        Self::Library,
        Self::Checkpoint,
        Self::Wishes,
        Self::Unfinished,
        Self::Record,
    ];

    fn suffix(self) -> &'static str {
        match self {
            Self::Library => ".cxxlift-library",
            Self::Checkpoint => ".cxxlift-headers",
            Self::Wishes => ".cxxlift-wishes",
            Self::Unfinished => ".cxxlift-unfinished",
            Self::Record => ".cxxlift-record",
        }
    }
}

/// How long after its last write an unfinished file that nobody has locked is left alone.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Directory<'a> {
    path: &'a Path,
    size_limit: u64,
    /// The most bytes in one file. The system kills a process that writes past its own limit.
    pub(super) file_limit: u64,
    pub(super) is_default: bool,
}

impl<'a> Directory<'a> {
    pub(super) fn open(cache: &'a HeaderCache) -> io::Result<Self> {
        let allowed = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        if allowed < ledger::SIZE {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mode = if cache.is_default { 0o700 } else { 0o777 };
        (DirBuilder::new().recursive(true).mode(mode)).create(&cache.directory)?;
        // Whoever can write an entry can run code as its reader.
        let found = fs::metadata(&cache.directory)?;
        if cache.is_default && (found.uid() != geteuid().as_raw() || found.mode() & 0o022 != 0) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(Self {
            path: &cache.directory,
            size_limit: cache.size_limit,
            file_limit: allowed.min(cache.size_limit.saturating_sub(ledger::SIZE)),
            is_default: cache.is_default,
        })
    }

    fn file_mode(&self) -> u32 {
        if self.is_default { 0o600 } else { 0o666 }
    }

    pub(super) fn entry(&self, kind: Kind, key: Key) -> PathBuf {
        self.path.join(format!("{key}{}", kind.suffix()))
    }

    pub(super) fn open_record(&self, name: &str, options: &mut OpenOptions) -> io::Result<File> {
        let options = options.create(true).mode(self.file_mode());
        options.open(record(self.path, name))
    }

    /// A file whose lock is held until it is closed or the process dies, unless another holds it.
    pub(super) fn try_lock(&self, key: Key) -> Option<File> {
        // A few locks serve all keys, so that they do not pile up.
        let name = format!("lock-{}", &key.to_string()[..1]);
        let file = self.open_record(&name, File::options().write(true)).ok()?;
        file.try_lock().is_ok().then_some(file)
    }

    pub(super) fn start_writing(&self) -> io::Result<NamedTempFile> {
        let file = tempfile::Builder::new()
            .suffix(Kind::Unfinished.suffix())
            .permissions(Permissions::from_mode(self.file_mode()))
            .tempfile_in(self.path)?;
        file.as_file().try_lock()?;
        Ok(file)
    }

    /// Removes what killed processes have left, and the entries that do not fit. Other processes may
    /// be doing the same, so a file that has gone is no error.
    pub(super) fn trim(&self) -> io::Result<()> {
        let (mut entries, mut total) = (Vec::new(), 0);
        for (kind, path, file) in files(self.path)? {
            let used = file.modified()?;
            let is_abandoned = || {
                used.elapsed().is_ok_and(|age| age > GRACE)
                    && File::open(&path).is_ok_and(|it| it.try_lock().is_ok())
            };
            match kind {
                Kind::Unfinished if is_abandoned() => drop(fs::remove_file(path)),
                Kind::Unfinished | Kind::Record => total += file.len(),
                // A checkpoint is of no use without the library, which was used with it.
                _ => entries.push((
                    Reverse(file.mtime()),
                    kind != Kind::Library,
                    file.len(),
                    path,
                )),
            }
        }
        entries.sort();
        for (_, _, size, path) in entries {
            if total + size > self.size_limit {
                let _ = fs::remove_file(path);
            } else {
                total += size;
            }
        }
        Ok(())
    }
}

pub(super) fn record(directory: &Path, name: &str) -> PathBuf {
    directory.join(format!("{name}{}", Kind::Record.suffix()))
}

/// The cache's own files. A directory that does not exist has none.
pub(super) fn files(directory: &Path) -> io::Result<Vec<(Kind, PathBuf, Metadata)>> {
    let items = match fs::read_dir(directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        items => items?,
    };
    let describe = |item: fs::DirEntry| {
        let name = item.file_name();
        let is_named = |kind: &Kind| name.as_bytes().ends_with(kind.suffix().as_bytes());
        let kind = Kind::ALL.into_iter().find(is_named)?;
        Some((kind, item.path(), item.metadata().ok()?))
    };
    Ok(items.flatten().filter_map(describe).collect())
}

pub(super) fn clear(directory: &Path) -> io::Result<()> {
    for (_, path, _) in files(directory)? {
        match fs::remove_file(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
