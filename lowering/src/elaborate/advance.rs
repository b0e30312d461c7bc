//! Arms the cleanups of a long branching expression in advance, before its first branch.
//!
//! ```text
//! f(T()) && g(U()) && ...     has_u = 0; ...; construct t; branch f(t)
//!                             next: construct u; has_u = 1; branch g(u) ...
//!                             afterwards: if has_u: destroy u; destroy t
//! ```
//!
//! `joins` clears on each edge the flags of all that the edge has skipped, which is quadratic in a
//! chain. Here each flag is cleared once, and every path through the expression has the same state,
//! so its joins cost nothing and its calls share one landing pad.

use std::ops::Range;

use cxxlift_ir::{Access, BlockId, EntityRef};
use rustc_hash::{FxHashMap, FxHashSet};

use super::states::{Link, State};
use super::{Action, Arming, Elaborator, Recording};

/// A stretch of a function's own code whose branches add many cleanups to the scopes around it.
#[derive(Clone)]
pub(crate) struct Branching {
    /// The block in which it starts.
    pub head: BlockId,
    /// Its part of [`Recording::started`].
    pub blocks: Range<usize>,
    pub entries: Range<usize>,
    /// The time at which it ends.
    pub end: u32,
}

#[derive(Default)]
pub(super) struct Advance {
    /// The entries that are armed at the end of a block, oldest first.
    entries: FxHashMap<BlockId, Vec<u32>>,
    /// The link of each of those, once that block has been copied.
    links: FxHashMap<u32, Link>,
}

/// When the first and the last edge to a block were recorded.
#[derive(Clone, Copy)]
struct Sources {
    first: u32,
    last: u32,
}

impl Advance {
    /// Chooses the entries, and moves their starts to where they will be armed.
    pub fn plan(recording: &mut Recording) -> Self {
        let mut advance = Self::default();
        if recording.branchings.is_empty() {
            return advance;
        }
        let (sources, mut moved) = (sources(recording), FxHashSet::default());
        for branching in std::mem::take(&mut recording.branchings) {
            let entries = movable_entries(recording, &branching, &sources, &moved);
            let start = recording.placement(branching.head).end;
            for &entry in &entries {
                recording.entries[entry as usize].start = start;
            }
            moved.extend(&entries);
            let armed = advance.entries.entry(branching.head).or_default();
            armed.extend(entries);
        }
        advance
    }

    pub fn link(&self, entry: u32) -> Option<Link> {
        self.links.get(&entry).copied()
    }
}

fn sources(recording: &Recording) -> Vec<Sources> {
    let (first, last) = (u32::MAX, 0);
    let mut sources = vec![Sources { first, last }; recording.body.blocks.len()];
    for (id, block) in &recording.body.blocks {
        let time = recording.placement(id).end;
        for edge in &block.edges {
            let Sources { first, last } = &mut sources[edge.to.index()];
            (*first, *last) = (time.min(*first), time.max(*last));
        }
    }
    sources
}

/// The cleanups that can be armed at the end of the head without changing what runs, or its order.
fn movable_entries(
    recording: &Recording,
    branching: &Branching,
    sources: &[Sources],
    moved: &FxHashSet<u32>,
) -> Vec<u32> {
    let head_end = recording.placement(branching.head).end;
    let blocks = recording.started[branching.blocks.clone()].iter();
    let mut blocks = blocks
        .map(|&block| (recording.placement(block).start, sources[block.index()]))
        .filter(|&(start, _)| start > head_end)
        .peekable();
    // Every path into the stretch must pass the end of its head.
    let mut all_sources = blocks.clone().map(|(_, sources)| sources);
    if all_sources.any(|it| it.first < head_end || it.last > branching.end) {
        return Vec::new();
    }
    // A flag cannot count the turns of a loop, and no entry may overtake one that stays in place.
    let (mut loop_end, mut blocked_until, mut movable) = (0, 0, Vec::new());
    for index in branching.entries.clone() {
        let (entry, index) = (&recording.entries[index], index as u32);
        if entry.region != BlockId::ENTRY {
            continue;
        }
        let is_cleanup = matches!(entry.action, Action::Cleanup(..));
        if entry.start < head_end {
            // The way to a handler would drop the entries that are armed within its try block.
            if is_cleanup {
                continue;
            }
            return Vec::new();
        }
        while let Some((_, sources)) = blocks.next_if(|&(start, _)| start < entry.start) {
            loop_end = loop_end.max(sources.last);
        }
        let outlives = entry.owner.is_some_and(|owner| {
            let extent = recording.extent(owner);
            extent.start < head_end && extent.end > branching.end
        });
        let is_free = entry.start > loop_end.max(blocked_until) && !moved.contains(&index);
        if is_cleanup && outlives && is_free {
            movable.push(index);
        } else {
            blocked_until = blocked_until.max(recording.span(index).end);
        }
    }
    movable
}

impl Elaborator<'_> {
    /// Arms the entries that belong at the end of a recorded block, with their flags clear.
    pub(super) fn arm_in_advance(
        &mut self,
        recorded: BlockId,
        block: BlockId,
        mut state: State,
    ) -> State {
        for entry in self.advance.entries.remove(&recorded).unwrap_or_default() {
            let mut link = Link::armed(self.armings.len(), self.recording.span(entry));
            link.is_uncertain = true;
            let (place, flag) = (None, None);
            self.armings.push(Arming { entry, place, flag });
            // In registers, each flag would again be given a value on every edge to a join.
            self.add_flag(link, Access::Volatile);
            self.clear_flag(link, block);
            self.advance.links.insert(entry, link);
            state = self.states.push(state, link);
        }
        state
    }
}
