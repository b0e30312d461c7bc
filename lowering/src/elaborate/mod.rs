//! Turns a recorded body into a core one: cleanups and try blocks become jumps and landing pads.
//!
//! Each point of a function has a *state*: the entries (cleanups, try blocks, noexcept scopes) that
//! are in force there, newest first. States are found by walking the blocks in the order in which
//! they were started.
//!
//! - An edge runs the cleanups that are not in force at its target (`edges`). Edges to one target
//!   share that code, so a function's returns cost one chain of cleanups between them.
//! - Where edges meet, a cleanup that only some of them carry gets a flag (`joins`). Those of a
//!   long chain of branches get theirs before the first branch (`advance`).
//! - A call that may throw unwinds to the pad of its state (`pads`), which runs the newest entry
//!   and goes on to the pad of the rest.
//!
//! A cleanup's code is copied wherever it runs. The function's own instructions keep their ids.

mod advance;
mod edges;
mod joins;
mod pads;
mod recording;
mod states;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cxxlift_abi::Result;
use cxxlift_ir::{
    Block, BlockId, Body, Edge, EntityRef, Exit, Op, PrimaryMap, Recorded, Throws, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::advance::Advance;
pub(crate) use self::advance::Branching;
use self::edges::{Arrival, Tail};
use self::joins::Flag;
use self::pads::Unwinding;
pub use self::recording::When;
pub(crate) use self::recording::{Action, Entry, Recording, Region};
use self::states::{Link, Span, State, States};

pub(crate) fn elaborate(mut recording: Recording) -> Result<Body> {
    recording.check_edges()?;
    if recording.entries.is_empty() && !recording.has_variants {
        let propagating = recording
            .body
            .calls
            .values_mut()
            .filter(|call| call.throws == Throws::Propagates);
        propagating.for_each(|call| call.throws = recording.outside);
        return Ok(recording.body);
    }
    let advance = Advance::plan(&mut recording);
    let empty = Body::new(recording.body.signature);
    let mut body = std::mem::replace(&mut recording.body, empty);
    let recorded = std::mem::take(&mut body.blocks);
    let entry = body.add_block();
    body.blocks[entry].parameters = recorded[BlockId::ENTRY].parameters.clone();
    let mut elaborator = Elaborator {
        renamed: body.values.keys().collect(),
        body,
        predecessors: count_predecessors(&recording, &recorded),
        visits: vec![None; recorded.len()],
        recording: &recording,
        recorded: &recorded,
        states: States::new(),
        armings: Vec::new(),
        advance,
        pads: FxHashMap::default(),
        chains: FxHashMap::default(),
        copies: Vec::new(),
        copies_made: 0,
    };
    elaborator.copy_region(
        BlockId::ENTRY,
        None,
        entry,
        State::outermost(recording.outside),
    )?;
    elaborator.set_flags_when_armed();
    Ok(elaborator.body)
}

fn count_predecessors(recording: &Recording, blocks: &PrimaryMap<BlockId, Block>) -> Vec<u8> {
    let mut counts = vec![0u8; blocks.len()];
    for edge in blocks.values().flat_map(|block| &block.edges) {
        counts[edge.to.index()] = counts[edge.to.index()].saturating_add(1);
    }
    for entry in &recording.entries {
        if let Action::Try(handlers) = &entry.action {
            handlers
                .iter()
                .for_each(|(_, block)| counts[block.index()] = u8::MAX);
        }
    }
    counts
}

struct Elaborator<'r> {
    recording: &'r Recording,
    recorded: &'r PrimaryMap<BlockId, Block>,
    /// The result. It starts with the recorded values and calls, and no blocks.
    body: Body,
    /// How many edges lead to each recorded block.
    predecessors: Vec<u8>,
    /// What each recorded value is in the current copy of its region.
    renamed: Vec<Value>,
    /// What each recorded block is in the latest copy of its region.
    visits: Vec<Option<Visit>>,
    /// The regions being copied: the function, a cleanup, a cleanup that this one runs, and so on.
    copies: Vec<RegionCopy>,
    copies_made: u32,
    states: States,
    armings: Vec<Arming>,
    advance: Advance,
    pads: FxHashMap<State, Unwinding>,
    /// The code that leads from a state to a recorded block.
    chains: FxHashMap<(State, BlockId), BlockId>,
}

struct RegionCopy {
    /// The region's first recorded block.
    region: BlockId,
    serial: u32,
    /// The state around the region. No edge within the region leaves any of it.
    floor: State,
    /// The blocks that edges have reached and that are not yet copied, by when they were started.
    pending: BinaryHeap<Reverse<(u32, BlockId)>>,
}

#[derive(Clone)]
struct Visit {
    /// The serial number of the region's copy.
    copy: u32,
    block: BlockId,
    arrivals: SmallVec<[Arrival; 2]>,
    /// The state at the block's start, once it has been copied.
    state: Option<State>,
}

/// One place where an entry comes into force. An entry in a cleanup's code has one in each copy.
struct Arming {
    entry: u32,
    /// Where its flag is to be set if it gets one. That of an entry armed in advance is set at once.
    place: Option<(BlockId, usize)>,
    flag: Option<Flag>,
}

impl<'r> Elaborator<'r> {
    /// Copies a region to the end of `block`. Gives the block that its `exit` became, if reached.
    fn copy_region(
        &mut self,
        region: BlockId,
        exit: Option<BlockId>,
        block: BlockId,
        floor: State,
    ) -> Result<Option<BlockId>> {
        self.copies_made += 1;
        let (serial, pending) = (self.copies_made, BinaryHeap::new());
        self.copies.push(RegionCopy {
            region,
            serial,
            floor,
            pending,
        });
        let depth = self.copies.len() - 1;
        let (mut next, mut end) = (Some((region, block, floor)), None);
        while let Some((recorded, block, state)) = next {
            let (block, state) = self.copy_instructions(recorded, block, state)?;
            if Some(recorded) == exit {
                end = Some(block);
            } else {
                let state = self.arm_in_advance(recorded, block, state);
                self.copy_exit(recorded, block, state)?;
            }
            next = match self.copies[depth].pending.pop() {
                Some(Reverse((_, recorded))) => Some(self.settle(recorded)?),
                None => None,
            };
        }
        self.copies.pop();
        Ok(end)
    }

    fn copy_instructions(
        &mut self,
        recorded: BlockId,
        mut block: BlockId,
        mut state: State,
    ) -> Result<(BlockId, State)> {
        let mut insts = self.recorded[recorded].insts.iter().copied().peekable();
        let mut disarmed: SmallVec<[Span; 4]> = SmallVec::new();
        while let Some(value) = insts.next() {
            match self.body.op(value) {
                Op::Recorded(Recorded::Arm(entry)) => {
                    if let Some(link) = self.advance.link(entry) {
                        self.set_flag(link, block);
                        continue;
                    }
                    let place = Some((block, self.body.blocks[block].insts.len()));
                    let link = Link::armed(self.armings.len(), self.recording.span(entry));
                    let flag = None;
                    self.armings.push(Arming { entry, place, flag });
                    state = self.states.push(state, link);
                }
                Op::Recorded(Recorded::Disarm(entry)) => {
                    match self.advance.link(entry) {
                        Some(link) => self.clear_flag(link, block),
                        None => disarmed.push(self.recording.span(entry)),
                    }
                    let next = insts.peek().map(|&next| self.body.op(next));
                    if !matches!(next, Some(Op::Recorded(Recorded::Disarm(_)))) {
                        state = self.states.remove(state, disarmed.drain(..));
                    }
                }
                _ => {
                    let copy = self.copy_instruction(value);
                    self.body.blocks[block].insts.push(copy);
                    if let Op::Call(call) = self.body.op(copy) {
                        block = self.protect(call, block, state)?;
                    }
                }
            }
        }
        Ok((block, state))
    }

    fn copy_instruction(&mut self, value: Value) -> Value {
        if self.copies.len() == 1 {
            return value;
        }
        let mut inst = self.body.values[value];
        inst.op
            .operands_mut(|operand| *operand = self.renamed[operand.index()]);
        if let Op::Call(original) = inst.op {
            let mut call = self.body.calls[original].clone();
            for operand in call.arguments.iter_mut().chain([&mut call.callee]) {
                *operand = self.renamed[operand.index()];
            }
            for result in &mut call.results {
                *result = self.duplicate(*result);
            }
            inst.op = Op::Call(self.body.calls.push(call));
        }
        self.renamed[value.index()] = self.body.values.push(inst);
        self.renamed[value.index()]
    }

    /// A new parameter or result to stand for a recorded one.
    fn duplicate(&mut self, value: Value) -> Value {
        let inst = self.body.values[value];
        self.renamed[value.index()] = self.body.values.push(inst);
        self.renamed[value.index()]
    }

    fn copy_exit(&mut self, recorded: BlockId, block: BlockId, state: State) -> Result<()> {
        let Block {
            exit,
            exit_site,
            edges,
            ..
        } = &self.recorded[recorded];
        self.body.blocks[block].exit_site = *exit_site;
        let mut exit = exit.clone();
        exit.operands_mut(|operand| *operand = self.renamed[operand.index()]);
        let only_edge = match exit {
            Exit::Jump => Some(0),
            Exit::Branch(condition) => match self.body.op(condition) {
                Op::Const(bits) => Some(usize::from(bits == 0)),
                _ => None,
            },
            Exit::Return(_) => {
                if let Some(block) = self.leave_everything(block, state)? {
                    self.body.blocks[block].exit_site = *exit_site;
                    self.body.set_exit(block, exit, []);
                }
                return Ok(());
            }
            _ => None,
        };
        if let Some(index) = only_edge {
            return self.follow(Tail::Open(block), state, self.rename(&edges[index]));
        }
        self.body
            .set_exit(block, exit, edges.iter().map(|_| block.into()));
        for (index, edge) in edges.iter().enumerate() {
            self.follow(Tail::Edge(block, index), state, self.rename(edge))?;
        }
        Ok(())
    }

    fn rename(&self, edge: &Edge) -> Edge {
        let arguments = edge
            .arguments
            .iter()
            .map(|value| self.renamed[value.index()]);
        Edge {
            to: edge.to,
            arguments: arguments.collect(),
        }
    }

    fn entry_of(&self, link: Link) -> &'r Entry {
        &self.recording.entries[self.armings[link.arming()].entry as usize]
    }
}
