//! The instantiations that compilations of one source have had to make of system headers' templates.
//!
//! They are made ahead when its checkpoint is, so that after an edit only those are left that involve
//! the user's own types. An entry has no pages. Each compilation that added some has a field, with
//! their count and their list.

use std::io;
use std::path::PathBuf;

use super::directory::{Directory, Kind};
use super::image::Image;
use super::ledger::Key;

/// How many it takes to be worth a new checkpoint.
pub(super) const FEWEST: usize = 40;

/// A source whose needs keep changing starts again after so many lists.
const MOST_LISTS: usize = 8;

pub(super) struct Wishes {
    path: PathBuf,
    image: Option<Image>,
}

impl Wishes {
    pub(super) fn of(directory: &Directory<'_>, source: Key) -> Self {
        let path = directory.entry(Kind::Wishes, source);
        let image = Image::open(&path);
        Self { path, image }
    }

    /// It changes whenever they do. There is none if there are no wishes.
    pub(super) fn id(&self) -> Option<Key> {
        Some(self.image.as_ref()?.id)
    }

    fn fields(&self) -> impl DoubleEndedIterator<Item = impl Iterator<Item = u32>> {
        let fields = self.image.iter().flat_map(|image| &image.fields);
        fields.map(|field| field.as_chunks().0.iter().map(|&it| u32::from_ne_bytes(it)))
    }

    pub(super) fn lists(&self) -> Vec<Vec<u32>> {
        self.fields().map(|words| words.skip(1).collect()).collect()
    }

    pub(super) fn newest_count(&self) -> usize {
        let count = self.fields().next_back().and_then(|mut words| words.next());
        count.unwrap_or(0) as usize
    }

    pub(super) fn add(
        self,
        directory: &Directory<'_>,
        list: &[u32],
        count: usize,
    ) -> io::Result<()> {
        let words = [count as u32].into_iter().chain(list.iter().copied());
        let list: Vec<u8> = words.flat_map(u32::to_ne_bytes).collect();
        let mut fields = self.image.map(|image| image.fields).unwrap_or_default();
        if fields.contains(&list) {
            return Ok(());
        }
        if fields.len() == MOST_LISTS {
            fields.clear();
        }
        fields.push(list);
        Image::write(directory, &self.path, &[], Vec::new(), fields).map(drop)
    }
}
