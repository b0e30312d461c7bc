//! The state of Clang after some of the directives that a source starts with.
//!
//! It is found by those directives and every option, and is used only if each path that Clang looked
//! at still holds what it did. Its fields are the identity of the library at the time, whether it is
//! laid over that, the identity of the wishes that it holds, its tokens, and three for each probe.

use std::ffi::OsStr;
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use cxxlift_clang_bridge::{Engine, PAGE_SIZE};

use super::directory::Directory;
use super::image::Image;
use super::ledger::Key;
use super::probe::{Depth, Probe};

/// So many unchanged pages cost less to store than another mapping does to make.
const LARGEST_GAP: usize = 6;

pub(super) struct Checkpoint {
    pub(super) image: Image,
    pub(super) is_over_library: bool,
    /// The identity of the wishes that it holds, or else the default.
    pub(super) wishes: Key,
    /// How many tokens it took to parse its directives.
    pub(super) tokens: u32,
    pub(super) probes: Vec<Probe>,
}

impl Checkpoint {
    pub(super) fn open(path: &Path, library: Key) -> Option<Self> {
        let image = Image::open(path)?;
        let ([made_with, is_over_library, wishes, tokens], probes) =
            image.fields.split_first_chunk()?;
        (*made_with == library.0.to_le_bytes()).then_some(())?;
        let probes = probes
            .as_chunks()
            .0
            .iter()
            .map(|[path, depth, finding]| Probe {
                path: OsStr::from_bytes(path).into(),
                depth: match depth[..] {
                    [0] => Depth::Metadata,
                    _ => Depth::Contents,
                },
                finding: finding.clone(),
            });
        Some(Self {
            is_over_library: is_over_library[..] == [1],
            wishes: Key(u128::from_le_bytes(*wishes.first_chunk()?)),
            tokens: u32::from_le_bytes(*tokens.first_chunk()?),
            probes: probes.collect(),
            image,
        })
    }

    pub(super) fn still_holds(&self) -> bool {
        // The user's headers, which change most, tend to come last.
        self.probes.iter().rev().all(Probe::still_holds)
    }
}

/// What the engine's memory was mapped from, and what has been added to it.
pub(super) struct Origin<'a> {
    pub(super) library_id: Key,
    pub(super) library: Option<&'a Image>,
    pub(super) checkpoint: Option<&'a Image>,
    pub(super) wishes: Key,
    pub(super) tokens: u32,
}

pub(super) fn store(
    directory: &Directory<'_>,
    path: &Path,
    engine: &mut Engine<'_>,
    origin: &Origin<'_>,
    probes: &[Probe],
) -> io::Result<()> {
    let page_count = engine.seal().len() / PAGE_SIZE;
    let mut is_changed = match origin.library {
        Some(library) => engine.changed_pages(library.page_count())?,
        None => Vec::new(),
    };
    is_changed.resize(page_count, true);
    for range in origin.checkpoint.iter().flat_map(|image| &image.ranges) {
        is_changed[range.start / PAGE_SIZE..range.end / PAGE_SIZE].fill(true);
    }
    let mut fields = vec![
        origin.library_id.0.to_le_bytes().to_vec(),
        vec![u8::from(origin.library.is_some())],
        origin.wishes.0.to_le_bytes().to_vec(),
        origin.tokens.to_le_bytes().to_vec(),
    ];
    for probe in probes {
        fields.extend([
            probe.path.as_os_str().as_bytes().to_vec(),
            vec![u8::from(probe.depth == Depth::Contents)],
            probe.finding.clone(),
        ]);
    }
    Image::write(
        directory,
        path,
        engine.seal(),
        ranges_of(&is_changed),
        fields,
    )
    .map(drop)
}

fn ranges_of(is_changed: &[bool]) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for page in (0..is_changed.len()).filter(|&page| is_changed[page]) {
        let (start, end) = (page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
        match ranges.last_mut() {
            Some(last) if start - last.end <= LARGEST_GAP * PAGE_SIZE => last.end = end,
            _ => ranges.push(start..end),
        }
    }
    ranges
}
