//! What Clang found at one path: nothing, a directory or a certain file.
//!
//! Paths at which it found nothing matter as much as the headers, because a file that appears at
//! one would shadow a header further along the search path, or change `__has_include`.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use xxhash_rust::xxh3::xxh3_128;

/// The coarsest clock of any file system. A file that changed more recently than this can change
/// again and keep its times.
const CLOCK_TICK: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq)]
pub(super) struct Probe {
    pub(super) path: PathBuf,
    pub(super) depth: Depth,
    pub(super) finding: Vec<u8>,
}

/// How closely a file is examined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Depth {
    Metadata,
    Contents,
}

impl Probe {
    pub(super) fn take(path: &Path, now: SystemTime) -> Self {
        let is_settled = |file: Metadata| {
            let changed = UNIX_EPOCH + Duration::from_secs(file.ctime().unsigned_abs() + 1);
            changed + CLOCK_TICK < now
        };
        let depth = match fs::metadata(path).map(is_settled) {
            Ok(true) => Depth::Metadata,
            _ => Depth::Contents,
        };
        Self {
            path: path.to_owned(),
            depth,
            finding: examine(path, depth),
        }
    }

    pub(super) fn still_holds(&self) -> bool {
        examine(&self.path, self.depth) == self.finding
    }
}

fn examine(path: &Path, depth: Depth) -> Vec<u8> {
    match fs::metadata(path) {
        Err(_) => Vec::new(),
        Ok(found) if found.is_dir() => b"directory".to_vec(),
        Ok(found) if found.is_file() && depth == Depth::Contents => {
            let hash = xxh3_128(&fs::read(path).unwrap_or_default());
            [&identity(&found)[..], &hash.to_le_bytes()].concat()
        }
        Ok(found) => identity(&found),
    }
}

/// Bytes that change whenever a file is written or replaced, even if its modification time is then
/// put back.
pub(super) fn identity(file: &Metadata) -> Vec<u8> {
    let times = [
        file.mtime(),
        file.mtime_nsec(),
        file.ctime(),
        file.ctime_nsec(),
    ];
    let numbers = [file.dev(), file.ino(), file.size()]
        .into_iter()
        .chain(times.map(i64::cast_unsigned));
    numbers.flat_map(u64::to_le_bytes).collect()
}
