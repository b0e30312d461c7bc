//! The `.gcno` file, as GCC's `gcov-io.h` describes it.
//!
//! ```text
//! file        magic version stamp [checksum] directory has-unexecuted-blocks record*
//! record      tag length contents            one FUNCTION, then its BLOCKS, ARCS and LINES
//! ```
//!
//! GCC 12 added the checksum, and changed lengths from words to bytes.

use std::hash::BuildHasher;
use std::os::unix::ffi::OsStrExt;

use rustc_hash::FxBuildHasher;

use super::graph::Kind;
use super::{Counted, Coverage, Function};

const MAGIC: u32 = u32::from_be_bytes(*b"gcno");

const FUNCTION: u32 = 0x0100_0000;
const BLOCKS: u32 = 0x0141_0000;
const ARCS: u32 = 0x0143_0000;
const LINES: u32 = 0x0145_0000;

/// The flags of an arc. One that is "on the tree" has no counter.
const ON_TREE: u32 = 1;
const FAKE: u32 = 2;
const FALLS_THROUGH: u32 = 4;

pub(super) struct Notes {
    pub bytes: Vec<u8>,
    /// What tells these notes from those of a source that has changed. It is a hash where GCC has the
    /// time, so that a build can be reproduced.
    pub stamp: u32,
    /// The number and the two checksums by which the counts name each function.
    pub identities: Vec<[u32; 3]>,
}

pub(super) fn write(coverage: &Coverage, counted: &Counted, names: &[String]) -> Notes {
    let unit = if coverage.major >= 12 { 1 } else { 4 };
    let [mut head, mut records] = [Vec::new(), Vec::new()].map(|bytes| Writer { bytes, unit });
    let identities = ((1..).zip(&counted.functions).zip(names))
        .map(|((number, function), name)| records.function(counted, function, number, name))
        .collect();
    let stamp = checksum(&records.bytes);
    head.words([MAGIC, coverage.version(), stamp]);
    head.words((coverage.major >= 12).then_some(0));
    head.string(coverage.directory.as_bytes());
    head.words([1]);
    head.bytes.append(&mut records.bytes);
    Notes {
        bytes: head.bytes,
        stamp,
        identities,
    }
}

fn checksum(value: impl std::hash::Hash) -> u32 {
    FxBuildHasher.hash_one(value) as u32
}

struct Writer {
    bytes: Vec<u8>,
    /// How many bytes a length counts as one.
    unit: usize,
}

impl Writer {
    fn function(
        &mut self,
        counted: &Counted,
        function: &Function,
        number: u32,
        name: &str,
    ) -> [u32; 3] {
        let (start, nodes) = (function.start, &function.graph.nodes);
        let file_name = |file| counted.files[&file].as_deref().unwrap_or_default();
        let file = file_name(start.file());
        let targets = nodes.iter().flat_map(|node| &node.arcs).map(|arc| arc.to);
        let identity = [
            number,
            checksum((name, file, start.line())),
            checksum(targets.collect::<Vec<_>>()),
        ];
        let lines = nodes.iter().filter_map(|node| node.line);
        let own_lines = lines.filter(|line| line.0 == start.file());
        let end = own_lines.fold(start.line(), |end, line| end.max(line.1));
        self.record(FUNCTION, |out| {
            out.words(identity);
            out.string(name.as_bytes());
            // It is not artificial.
            out.words([0]);
            out.string(file.as_bytes());
            out.words([start.line(), start.column(), end, start.column()]);
        });
        self.record(BLOCKS, |out| out.words([nodes.len() as u32]));
        for (number, node) in (0..).zip(nodes).filter(|(_, node)| !node.arcs.is_empty()) {
            self.record(ARCS, |out| {
                out.words([number]);
                for arc in &node.arcs {
                    let kind = match arc.kind {
                        Kind::FallsThrough => FALLS_THROUGH,
                        Kind::Jumps => 0,
                        Kind::Fake => FAKE,
                    };
                    out.words([arc.to as u32, arc.counter.map_or(ON_TREE, |_| 0) | kind]);
                }
            });
        }
        for (number, node) in (0..).zip(nodes) {
            if let Some((file, line)) = node.line {
                // A 0 comes before a file's name, and a 0 with no name ends the list.
                self.record(LINES, |out| {
                    out.words([number, 0]);
                    out.string(file_name(file).as_bytes());
                    out.words([line, 0, 0]);
                });
            }
        }
        identity
    }

    fn record(&mut self, tag: u32, contents: impl FnOnce(&mut Self)) {
        self.words([tag, 0]);
        let start = self.bytes.len();
        contents(self);
        let length = ((self.bytes.len() - start) / self.unit) as u32;
        self.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }

    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        (self.bytes).extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    fn string(&mut self, text: &[u8]) {
        let size = (text.len() + 1).next_multiple_of(self.unit);
        self.words([(size / self.unit) as u32]);
        self.bytes.extend(text);
        self.bytes.resize(self.bytes.len() + size - text.len(), 0);
    }
}
