//! What the cache has done: one byte for each compilation, at the end of a file.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use cxxlift_clang_bridge::Obstacle;

use super::HeaderCache;
use super::directory::{self, Directory, Kind};

const NAME: &str = "tally";

/// After so many compilations the count starts again.
const LONGEST: u64 = 100_000;

/// How a compilation went.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Hit,
    NothingStored,
    Grew,
    NewCheckpoint,
    HeaderChanged,
    /// An earlier compilation of the source met an obstacle.
    KnownObstacle,
    Obstacle(Obstacle),
}

const MISSES: [(Outcome, &str); 18] = [
    (
        Outcome::NothingStored,
        "nothing was stored for its headers yet",
    ),
    (Outcome::Grew, "it added system headers to the cache"),
    (
        Outcome::NewCheckpoint,
        "it added its leading includes to the cache",
    ),
    (Outcome::HeaderChanged, "one of its headers had changed"),
    (
        Outcome::KnownObstacle,
        "the cache had stepped aside for it before",
    ),
    (
        Outcome::Obstacle(Obstacle::Unsuitable),
        "it reads a pipe or a device",
    ),
    (Outcome::Obstacle(Obstacle::Error), "it has an error"),
    (
        Outcome::Obstacle(Obstacle::Warning),
        "a warning points into a system header",
    ),
    (
        Outcome::Obstacle(Obstacle::Prefix),
        "a warning or the date involves its leading directives",
    ),
    (
        Outcome::Obstacle(Obstacle::Changed),
        "a system header had changed",
    ),
    (
        Outcome::Obstacle(Obstacle::Macros),
        "its macros change a system header",
    ),
    (
        Outcome::Obstacle(Obstacle::Surroundings),
        "it includes a system header in a scope or under a pragma",
    ),
    (
        Outcome::Obstacle(Obstacle::Order),
        "the order of its includes changes a system header",
    ),
    (
        Outcome::Obstacle(Obstacle::Declaration),
        "it declares something that a system header would find",
    ),
    (
        Outcome::Obstacle(Obstacle::NotIncluded),
        "it depends on a system header that it does not include",
    ),
    (
        Outcome::Obstacle(Obstacle::Instantiation),
        "it must instantiate a system header's template itself",
    ),
    (
        Outcome::Obstacle(Obstacle::Unshareable),
        "one of its system headers cannot be shared",
    ),
    (
        Outcome::Obstacle(Obstacle::Fault),
        "the cache failed on it, which is a fault in cxxlift or the disk",
    ),
];

impl Outcome {
    /// A hit is 0, and a miss its place in the list, from 1.
    fn code(self) -> u8 {
        (MISSES.iter().position(|&(it, _)| it == self)).map_or(0, |place| place as u8 + 1)
    }

    pub(super) fn count(self, directory: &Directory<'_>) -> io::Result<()> {
        let mut file = directory.open_record(NAME, File::options().append(true))?;
        if file.metadata()?.len() >= LONGEST {
            file.set_len(0)?;
        }
        file.write_all(&[self.code()])
    }
}

/// What a [`HeaderCache`] holds and has done. It prints as a table.
#[derive(Clone, Debug)]
pub struct CacheStatistics {
    directory: PathBuf,
    size_limit: u64,
    files: Vec<(Kind, u64)>,
    codes: Vec<u8>,
}

impl CacheStatistics {
    pub(super) fn of(cache: &HeaderCache) -> io::Result<Self> {
        let files = directory::files(&cache.directory)?.into_iter();
        Ok(Self {
            directory: cache.directory.clone(),
            size_limit: cache.size_limit,
            files: files.map(|(kind, _, file)| (kind, file.len())).collect(),
            codes: fs::read(directory::record(&cache.directory, NAME)).unwrap_or_default(),
        })
    }
}

impl fmt::Display for CacheStatistics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mebibytes = |bytes: u64| bytes as f64 / f64::from(1 << 20);
        let total = mebibytes(self.files.iter().map(|&(_, size)| size).sum());
        writeln!(out, "directory       {}", self.directory.display())?;
        writeln!(
            out,
            "size            {total:.1} of {:.0} MiB",
            mebibytes(self.size_limit)
        )?;
        for (kind, label) in [
            (Kind::Library, "libraries of system headers"),
            (Kind::Checkpoint, "checkpoints of leading includes"),
        ] {
            let sizes = self.files.iter().filter(|it| it.0 == kind).map(|it| it.1);
            let (count, size) = (sizes.clone().count(), mebibytes(sizes.sum()));
            writeln!(out, "{count:>8}  {label}, {size:.1} MiB")?;
        }
        let count = |it: Outcome| self.codes.iter().filter(|&&code| code == it.code()).count();
        let (all, hits) = (self.codes.len(), count(Outcome::Hit));
        writeln!(out, "compilations    {all}")?;
        writeln!(out, "hits            {hits} ({}%)", hits * 100 / all.max(1))?;
        writeln!(out, "misses          {}", all - hits)?;
        for (outcome, reason) in MISSES.into_iter().filter(|&(it, _)| count(it) != 0) {
            writeln!(out, "{:>8}  {reason}", count(outcome))?;
        }
        Ok(())
    }
}
