//! Shares and copies the ends of blocks.
//!
//! Blocks that end alike keep one copy of that end. So the calls that unwind to one cleanup share their
//! landing pad, and at `-Os` all returns share one epilogue.
//!
//! The jump through an interpreter's table goes the other way. Each case gets a copy of the code that
//! leads to it, which saves a jump and gives the processor a history for each case.

use iced_x86::Mnemonic;
use rustc_hash::FxHashMap;

use super::Goal;
use super::graph::{Block, BlockId, Exit, Graph};
use super::inst::{Encoding, Inst, Landing, Link};
use super::unwind::StateId;
use crate::code::Target;

/// An end that is not a whole block is shared only if it is longer than the jump to it can be.
const LONG_JUMP: usize = 5;
/// The most instructions and blocks on the way to a table that are copied.
const DISPATCH_INSTS: usize = 18;
const DISPATCH_BLOCKS: usize = 5;
/// The fewest jumps to a dispatch that are worth copies of it.
const FEWEST_CASES: u32 = 4;
/// The most instructions that copies add to a function.
const COPIED_INSTS: usize = 4000;

/// A step from the end of a block towards its start.
#[derive(PartialEq, Eq, Hash)]
enum Step {
    Exit(Exit),
    Inst(usize, Encoding, Link, Landing, StateId),
}

/// The first block that was found to have some end, and the index at which that end starts.
#[derive(Clone, Copy)]
struct End {
    owner: BlockId,
    start: usize,
    /// The block that the end becomes, once it is shared.
    block: Option<BlockId>,
}

/// The blocks that can be reached without unwinding.
fn ordinary_blocks(graph: &Graph) -> Vec<bool> {
    let (mut is_reached, mut pending) = (vec![false; graph.blocks.len()], vec![0]);
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_reached[id], true) {
            graph.targets(id, |to| pending.push(to));
        }
    }
    is_reached
}

/// Whether an instruction may stand for several. A call that does not return may report its place, as a
/// sanitizer's and `abort` do, and a backtrace shows the place of any call but a cleanup's.
fn is_shareable(block: &Block, at: usize, is_ordinary: bool) -> bool {
    let inst = &block.insts[at];
    let never_returns =
        (block.insts.get(at + 1)).is_some_and(|it| it.op.mnemonic() == Mnemonic::Ud2);
    match inst.link {
        _ if inst.op.mnemonic() == Mnemonic::Ud2 => !is_ordinary,
        _ if !inst.is_call() => true,
        Link::Symbol(_, Target::Runtime("_Unwind_Resume" | "_ZSt9terminatev"), _) => true,
        _ => !is_ordinary && !never_returns,
    }
}

pub(super) fn share(graph: &mut Graph, goal: Goal) {
    let is_candidate = |block: &Block| goal == Goal::Size || block.is_cold;
    let mut candidates = graph.order[1..].to_vec();
    candidates.retain(|&id| is_candidate(&graph.blocks[id]));
    // An indirect branch may lead to the instruction after a call, if that is an `endbr64`.
    let follows_call = |block: &Block| {
        (block.insts.iter().skip(1)).any(|inst| inst.op.mnemonic() == Mnemonic::Endbr64)
    };
    candidates.retain(|&id| !follows_call(&graph.blocks[id]));
    if candidates.len() < 2 {
        return;
    }
    let is_ordinary = ordinary_blocks(graph);
    let mut same: Vec<BlockId> = (0..graph.blocks.len()).collect();
    let (mut steps, mut ends) = (FxHashMap::default(), Vec::<End>::new());
    let mut cuts = Vec::new();
    for &id in candidates.iter().rev() {
        graph.blocks[id].redirect(|to| same.get(to).copied().unwrap_or(to));
        let block = &graph.blocks[id];
        let mut follow = |step, start| {
            *steps.entry(step).or_insert_with(|| {
                ends.push(End {
                    owner: id,
                    start,
                    block: (start == 0).then_some(id),
                });
                ends.len() - 1
            })
        };
        let mut path = vec![follow(Step::Exit(block.exit), block.insts.len())];
        for (at, inst) in block.insts.iter().enumerate().rev() {
            if !is_shareable(block, at, is_ordinary[id]) {
                break;
            }
            let after = path[path.len() - 1];
            let step = Step::Inst(after, inst.encoding, inst.link, inst.landing, inst.frame);
            path.push(follow(step, at));
        }
        let shared = path[1..]
            .iter()
            .take_while(|&&it| ends[it].owner != id)
            .count();
        let start = block.insts.len() - shared;
        let saved: usize = block.insts[start..].iter().map(Inst::size).sum();
        let is_whole = start == 0 && ends[path[shared]].start == 0 && !is_ordinary[id];
        if shared == 0 || saved <= LONG_JUMP && !is_whole {
            continue;
        }
        let (end, frame) = (&mut ends[path[shared]], block.insts[start].frame);
        let target = *end.block.get_or_insert_with(|| {
            cuts.push((end.owner, end.start, graph.blocks.len()));
            graph.blocks.push(Block {
                insts: Vec::new(),
                frame,
                ..graph.blocks[end.owner]
            });
            graph.blocks.len() - 1
        });
        graph.blocks[id].insts.truncate(start);
        graph.blocks[id].exit = Exit::Jump(target);
        if start == 0 {
            same[id] = target;
        }
    }
    cut(graph, cuts);
}

/// Gives each new block the instructions of its owner from some index on, and a place after it.
fn cut(graph: &mut Graph, mut cuts: Vec<(BlockId, usize, BlockId)>) {
    let mut keys: Vec<_> = graph.ranks().into_iter().map(|rank| (rank, 0)).collect();
    cuts.sort_unstable();
    for &(owner, start, new) in cuts.iter().rev() {
        graph.blocks[new].insts = graph.blocks[owner].insts.split_off(start);
        graph.blocks[new].exit = std::mem::replace(&mut graph.blocks[owner].exit, Exit::Jump(new));
        keys[new] = (keys[owner].0, start);
        graph.order.push(new);
    }
    graph.order.sort_by_key(|&id| keys[id]);
}

/// The blocks of a short way from a block to a jump through a table, last first.
fn way_to_table(graph: &Graph, id: BlockId, insts: usize, blocks: usize) -> Option<Vec<BlockId>> {
    let block = &graph.blocks[id];
    let (insts, blocks) = (
        insts.checked_sub(block.insts.len())?,
        blocks.checked_sub(1)?,
    );
    if block.is_cold || block.insts.iter().any(|it| it.passing.is_some()) {
        return None;
    }
    let onward = |to| way_to_table(graph, to, insts, blocks);
    let mut way = match block.exit {
        Exit::Table(_) => Vec::new(),
        Exit::Jump(to) => onward(to)?,
        Exit::Branch(_, yes, no) => onward(no).or_else(|| onward(yes))?,
        Exit::Stop => return None,
    };
    way.push(id);
    Some(way)
}

pub(super) fn copy_dispatch(graph: &mut Graph) {
    if graph.tables.is_empty() {
        return;
    }
    let (entries, ranks) = (graph.entries(), graph.ranks());
    let mut copies = Vec::new();
    let mut budget = COPIED_INSTS;
    for pair in graph.order.windows(2) {
        if let Exit::Jump(to) = graph.blocks[pair[0]].exit
            && to != pair[1]
            && entries[to] >= FEWEST_CASES
            && !graph.blocks[pair[0]].is_cold
            && let Some(way) = way_to_table(graph, to, DISPATCH_INSTS, DISPATCH_BLOCKS)
            && ranks[way[0]] < ranks[pair[0]]
            && let Exit::Table(table) = graph.blocks[way[0]].exit
            // Each copy has an edge for each entry, which later steps must visit.
            && let size = way.iter().map(|&id| graph.blocks[id].insts.len()).sum::<usize>()
            && let Some(rest) = budget.checked_sub(size + graph.tables[table].len() / 64)
        {
            budget = rest;
            copies.push((pair[0], way));
        }
    }
    let mut keys: Vec<_> = ranks.into_iter().map(|rank| (rank, 0)).collect();
    let originals = |way: &[BlockId]| -> Vec<_> {
        (way.iter().rev().map(|&id| (id, graph.blocks[id].clone()))).collect()
    };
    let copies: Vec<_> = copies.iter().map(|it| (it.0, originals(&it.1))).collect();
    for (from, way) in copies {
        let mut last = from;
        for (index, (original, copy)) in way.into_iter().enumerate() {
            let new = graph.blocks.len();
            graph.blocks[last].redirect(|to| if to == original { new } else { to });
            graph.blocks.push(copy);
            graph.order.push(new);
            keys.push((keys[from].0, index + 1));
            last = new;
        }
    }
    graph.order.sort_by_key(|&id| keys[id]);
}
