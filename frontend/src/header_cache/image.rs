//! The format of an entry: pages of the engine's memory, a description, and an ending.
//!
//! The description is fields that each start with their length: whatever the entry's kind needs, and
//! then the ranges of memory that the pages belong in. The ending is the description's length and a
//! checksum of all before it. An entry's name comes from the compiler's identity, among other things,
//! so the format needs no version.
//!
//! To read all of an entry would take longer than most compilations. So once it is known to be whole,
//! the fraction of a second in its modification time is set to a seal, which comes from its checksum.
//! Any write breaks the seal, and so does a restart of the machine, which may have lost pages.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use cxxlift_clang_bridge::{Engine, PAGE_SIZE};
use xxhash_rust::xxh3::Xxh3;

use super::directory::Directory;
use super::ledger::Key;

const ENDING_SIZE: usize = 8 + 16;

pub(super) struct Image {
    file: File,
    /// The checksum.
    pub(super) id: Key,
    pub(super) ranges: Vec<Range<usize>>,
    pub(super) fields: Vec<Vec<u8>>,
}

impl Image {
    /// The entry, unless there is none, or it is cut short or damaged.
    pub(super) fn open(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let found = file.metadata().ok()?;
        let mut ending = [0; ENDING_SIZE];
        let end = found.len().checked_sub(ENDING_SIZE as u64)?;
        file.read_exact_at(&mut ending, end).ok()?;
        let length = u64::from_le_bytes(*ending.first_chunk()?);
        let id = Key(u128::from_le_bytes(*ending.last_chunk()?));
        if found.mtime_nsec() != i64::from(seal(id, &found)) {
            (checksum(&file, end + 8).ok()? == id).then_some(())?;
        }
        let start = end.checked_sub(length)?;
        let mut description = vec![0; length as usize];
        file.read_exact_at(&mut description, start).ok()?;
        let mut fields = split_fields(&description)?;
        let bounds = fields.pop()?;
        let bounds = bounds
            .as_chunks()
            .0
            .iter()
            .map(|&it| usize::from_le_bytes(it));
        let bounds: Vec<usize> = bounds.collect();
        let ranges = bounds.as_chunks().0.iter().map(|&[start, end]| start..end);
        Some(Self {
            file,
            id,
            ranges: ranges.collect(),
            fields,
        })
    }

    /// Stores these ranges of the memory.
    pub(super) fn write(
        directory: &Directory<'_>,
        path: &Path,
        memory: &[u8],
        ranges: Vec<Range<usize>>,
        fields: Vec<Vec<u8>>,
    ) -> io::Result<Self> {
        let bounds = ranges.iter().flat_map(|range| [range.start, range.end]);
        let bounds: Vec<u8> = bounds.flat_map(usize::to_le_bytes).collect();
        let mut tail = Vec::new();
        for field in fields.iter().chain([&bounds]) {
            tail.extend((field.len() as u64).to_le_bytes());
            tail.extend(field);
        }
        tail.extend((tail.len() as u64).to_le_bytes());
        let size = ranges.iter().map(Range::len).sum::<usize>() + tail.len() + 16;
        if size as u64 > directory.file_limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }

        let unfinished = directory.start_writing()?;
        let (mut digest, mut position) = (Xxh3::new(), 0);
        let pieces = ranges.iter().map(|range| &memory[range.clone()]);
        for piece in pieces.chain([&tail[..]]) {
            digest.update(piece);
            unfinished.as_file().write_all_at(piece, position)?;
            position += piece.len() as u64;
        }
        let id = Key(digest.digest128());
        (unfinished.as_file()).write_all_at(&id.0.to_le_bytes(), position)?;
        mark_used(unfinished.as_file(), id);
        let file = unfinished.persist(path)?;
        // To go through the directory takes longer than to write a small entry.
        if !ranges.is_empty() || id.0.is_multiple_of(16) {
            directory.trim()?;
        }
        Ok(Self {
            file,
            id,
            ranges,
            fields,
        })
    }

    pub(super) fn page_count(&self) -> usize {
        self.ranges.last().map_or(0, |range| range.end / PAGE_SIZE)
    }

    /// Also moves the entry to the back of the queue for removal.
    pub(super) fn map_into(&self, engine: &mut Engine<'_>) -> io::Result<()> {
        mark_used(&self.file, self.id);
        engine.map(&self.file, &self.ranges)
    }
}

fn split_fields(mut rest: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut fields = Vec::new();
    while let Some((length, after)) = rest.split_first_chunk() {
        let field;
        (field, rest) = after.split_at_checked(usize::from_le_bytes(*length))?;
        fields.push(field.to_vec());
    }
    Some(fields)
}

fn checksum(file: &File, length: u64) -> io::Result<Key> {
    let (mut digest, mut buffer) = (Xxh3::new(), vec![0; 1 << 18]);
    for start in (0..length).step_by(buffer.len()) {
        let piece = buffer.len().min((length - start) as usize);
        file.read_exact_at(&mut buffer[..piece], start)?;
        digest.update(&buffer[..piece]);
    }
    Ok(Key(digest.digest128()))
}

fn seal(id: Key, file: &fs::Metadata) -> u32 {
    static BOOT: LazyLock<Vec<u8>> =
        LazyLock::new(|| fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default());
    let key = (id.and(&*BOOT).and(file.ino().to_le_bytes())).and(file.len().to_le_bytes());
    // A file system that keeps whole seconds has no seals.
    (key.0 % 999_999_999) as u32 + 1
}

/// Seals an entry that is known to be whole, if we are allowed to.
fn mark_used(file: &File, id: Key) {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let time = |found| UNIX_EPOCH + Duration::new(now, seal(id, &found));
    let _ = (file.metadata()).and_then(|found| file.set_modified(time(found)));
}
