//! What the cache remembers of earlier compilations: a table of small numbers, of a fixed size.
//!
//! It decides only what is stored and tried, never a result. So it needs no lock, and may forget.

use std::fmt;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use xxhash_rust::xxh3::Xxh3;

use super::directory::Directory;

/// The size of its file.
pub(super) const SIZE: u64 = 1 << 20;

/// A key may be in any of this many adjacent cells. A cell has part of the key, and the value.
const WAYS: usize = 4;
const VALUE_BITS: u32 = 24;
const LARGEST_VALUE: u32 = (1 << VALUE_BITS) - 1;

/// A digest of all that something depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Key(pub(super) u128);

impl Key {
    #[must_use]
    pub(super) fn and(self, more: impl AsRef<[u8]>) -> Self {
        let mut digest = Xxh3::new();
        digest.update(&self.0.to_le_bytes());
        digest.update(more.as_ref());
        Self(digest.digest128())
    }

    #[must_use]
    pub(super) fn and_key(self, other: Self) -> Self {
        self.and(other.0.to_le_bytes())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:032x}", self.0)
    }
}

pub(super) struct Ledger(File);

impl Ledger {
    pub(super) fn open(directory: &Directory<'_>) -> io::Result<Self> {
        let file = directory.open_record("ledger", File::options().read(true).write(true))?;
        Ok(Self(file))
    }

    /// The place of a key's cell, and its value, which is 0 if there is none.
    fn find(&self, key: Key) -> (u64, u32) {
        let mut row = [0; WAYS * 8];
        let start = (key.0 >> 64) as u64 % (SIZE / row.len() as u64) * row.len() as u64;
        let _ = self.0.read_at(&mut row, start);
        let cells: [u64; WAYS] =
            std::array::from_fn(|way| u64::from_le_bytes(row.as_chunks().0[way]));
        let is_its = |&cell: &u64| cell >> VALUE_BITS == key.0 as u64 >> VALUE_BITS;
        let is_free = |&cell: &u64| cell as u32 & LARGEST_VALUE == 0;
        let (way, value) = match cells.iter().position(is_its) {
            Some(way) => (way, cells[way] as u32 & LARGEST_VALUE),
            None => (
                cells
                    .iter()
                    .position(is_free)
                    .unwrap_or(key.0 as usize % WAYS),
                0,
            ),
        };
        (start + way as u64 * 8, value)
    }

    pub(super) fn get(&self, key: Key) -> u32 {
        self.find(key).1
    }

    /// Changes a value, and gives the old one.
    pub(super) fn update(&self, key: Key, change: impl FnOnce(u32) -> u32) -> u32 {
        let (place, old) = self.find(key);
        let new = change(old).min(LARGEST_VALUE);
        if new != old {
            let cell = key.0 as u64 >> VALUE_BITS << VALUE_BITS | u64::from(new);
            let _ = self.0.write_at(&cell.to_le_bytes(), place);
        }
        old
    }

    pub(super) fn has(&self, key: Key) -> bool {
        self.get(key) != 0
    }

    /// Gives whether the key was marked already.
    pub(super) fn mark(&self, key: Key) -> bool {
        self.update(key, |_| 1) != 0
    }
}
