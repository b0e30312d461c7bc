//! Saves a loop's values around the calls that only some of its trips make, such as those that make a
//! vector grow.
//!
//! ```text
//! Before                            After
//! b1(v1): v2 = FMul v1, v1          b1(v1): v2 = FMul v1, v1
//!     Branch v3, b2, b3                 Branch v3, b2, b3(v2)
//! b2: Call @grow()                  b2: v4 = Move v2
//!     Jump b3                           Call @grow()
//!                                       v5 = Move v4
//!                                       Jump b3(v5)
//! b3: Branch v6, b1(v2), b4         b3(v7): Branch v6, b1(v7), b4
//! ```
//!
//! Otherwise the register allocator keeps such a value in memory on every trip. The blocks of the trips
//! without a call are the loop's *fast part*, and a value gets a `Move` on each edge into or out of it.
//! The value goes through a new slot meanwhile. `sroa` then restores SSA form, and `dce` removes the
//! moves of the values that are not live there.

use cxxlift_abi::Align;
use cxxlift_ir::cfg::{Cfg, Incoming};
use cxxlift_ir::{
    Access, Arrays, BlockId, Body, EntityRef, Inst, Op, Scalar, ScopeId, Site, Slot, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Analyses;
use crate::analysis::loops::Loops;
use crate::editor::{Cursor, Editor};
use crate::transform::moves::{add_move, is_movable, makes_call, rename, split_edge, unwinds};

/// The most edges into and out of a fast part, and the most values that it may share with the rest.
const BORDERS: usize = 16;
const VALUES: usize = 24;
/// A way is left out of the fast part if another is this many times as likely to avoid all calls.
const ODDS: f32 = 3.0;
/// The most loops in one function that are changed.
const LOOPS: usize = 64;

struct FastPart {
    blocks: Vec<BlockId>,
    ways_in: Vec<Incoming>,
    ways_out: Vec<Incoming>,
    /// The values from before the loop that it computes with.
    invariants: Vec<Value>,
    /// Its own values that outlive their block, each with that block.
    own: Vec<(Value, BlockId)>,
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    let Some((cfg, _, loops)) = analyses.loops(editor.body) else {
        return false;
    };
    let parts = fast_parts(editor.body, cfg, loops);
    let (mut slots, first_new) = (FxHashMap::default(), editor.body.blocks.len());
    for part in &parts {
        isolate(editor, part, &mut slots);
    }
    if !slots.is_empty() {
        let new = (first_new..editor.body.blocks.len()).map(BlockId::new);
        for id in cfg.order().iter().copied().chain(new) {
            load_at_start(editor.body, id, |value| {
                slots.get(&value).filter(|it| it.1 != id).map(|it| it.0)
            });
        }
    }
    !parts.is_empty()
}

/// The fast parts of the loops that have both calls and a way round without a call or an inner loop.
fn fast_parts(body: &Body, cfg: &Cfg, loops: &Loops) -> Vec<FastPart> {
    let mut members: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for &id in cfg.order() {
        if let Some(header) = loops.innermost(id) {
            members.entry(header).or_default().push(id);
        }
    }
    let all = cfg.order().iter().filter_map(|header| members.get(header));
    let calling = all.filter(|blocks| blocks.iter().any(|&id| makes_call(body, id)));
    let part = |blocks: &Vec<_>| fast_part(body, cfg, blocks, &fast_blocks(body, loops, blocks));
    calling.filter_map(part).take(LOOPS).collect()
}

/// The blocks of a loop's fast part, given in order all that are in no inner loop. It leaves out a way
/// that passes so many calls that it could hardly miss them all.
fn fast_blocks(body: &Body, loops: &Loops, blocks: &[BlockId]) -> FxHashSet<BlockId> {
    let header = blocks[0];
    // For each block, the chance to finish the trip without a call if each branch goes either way.
    let mut chances: FxHashMap<BlockId, f32> = FxHashMap::default();
    let onward = |chances: &FxHashMap<_, f32>, id: BlockId| -> Vec<_> {
        let targets = body.blocks[id].edges.iter().map(|edge| edge.to);
        let chance = |to| match to == header {
            true => 1.0,
            false => chances.get(&to).copied().unwrap_or(0.0),
        };
        (targets
            .filter(|&to| loops.continues(header, to))
            .map(|to| (to, chance(to))))
        .collect()
    };
    for &id in blocks.iter().rev() {
        if !body.blocks[id].is_cold && !makes_call(body, id) {
            let ways = onward(&chances, id);
            let sum: f32 = ways.iter().map(|way| way.1).sum();
            chances.insert(id, sum / ways.len().max(1) as f32);
        }
    }
    let mut fast = FxHashSet::default();
    fast.extend(
        chances
            .get(&header)
            .is_some_and(|&it| it > 0.0)
            .then_some(header),
    );
    for &id in blocks {
        if fast.contains(&id) {
            let ways = onward(&chances, id);
            let best = ways.iter().map(|way| way.1).fold(0.0, f32::max);
            fast.extend(
                ways.iter()
                    .filter(|way| way.1 * ODDS > best)
                    .map(|way| way.0),
            );
        }
    }
    fast
}

fn fast_part(
    body: &Body,
    cfg: &Cfg,
    blocks: &[BlockId],
    fast: &FxHashSet<BlockId>,
) -> Option<FastPart> {
    let blocks: Vec<_> = blocks
        .iter()
        .copied()
        .filter(|id| fast.contains(id))
        .collect();
    let (mut ways_in, mut ways_out) = (Vec::new(), Vec::new());
    let (mut homes, mut shared) = (FxHashMap::default(), Vec::new());
    for &from in &blocks {
        let block = &body.blocks[from];
        ways_in.extend(
            cfg.predecessors(from)
                .iter()
                .filter(|it| !fast.contains(&it.from)),
        );
        let out = (0..)
            .zip(&block.edges)
            .filter(|it| !fast.contains(&it.1.to));
        ways_out.extend(out.map(|(edge, _)| Incoming { from, edge }));
        homes.extend(
            block
                .parameters
                .iter()
                .chain(&block.insts)
                .map(|&it| (it, from)),
        );
        let mut note = |it: Value| shared.extend((homes.get(&it) != Some(&from)).then_some(it));
        (block.insts.iter()).for_each(|&value| body.operands(value, &mut note));
        block.exit.operands(&mut note);
        // A parameter that is only passed on needs no register.
        let passed = block.edges.iter().flat_map(|edge| &edge.arguments);
        (passed.filter(|&it| homes.contains_key(it) && body.op(*it) != Op::Parameter))
            .for_each(|&it| note(it));
    }
    shared.retain(|&it| is_movable(body, it));
    shared.sort_unstable();
    shared.dedup();
    let is_small = ways_in.len() + ways_out.len() <= BORDERS && shared.len() <= VALUES;
    let own = shared
        .iter()
        .filter_map(|it| Some((*it, *homes.get(it)?)))
        .collect();
    shared.retain(|it| !homes.contains_key(it));
    let is_possible = !blocks.is_empty() && !ways_in.iter().any(|&it| unwinds(body, it));
    (is_small && is_possible).then_some(FastPart {
        blocks,
        ways_in,
        ways_out,
        invariants: shared,
        own,
    })
}

/// Puts moves on the borders of a fast part. Adds to `slots` the slot and the block of each of its own
/// values, whose uses in other blocks must then become loads.
fn isolate(editor: &mut Editor, part: &FastPart, slots: &mut FxHashMap<Value, (Value, BlockId)>) {
    let at = |block| Cursor {
        block,
        site: Site::NONE,
    };
    let mut new_slot = |value: Value| {
        let slot = editor.body.slots.push(Slot {
            size: editor.ty(value).size(),
            align: Align::EIGHT,
            scope: ScopeId::ROOT,
            local: None,
            arrays: Arrays::None,
        });
        (value, editor.floating(Op::Slot(slot, 0), Scalar::I64))
    };
    let invariants: Vec<_> = part.invariants.iter().map(|&it| new_slot(it)).collect();
    let own: Vec<_> = part.own.iter().map(|it| new_slot(it.0)).collect();
    for (&(value, slot), &(_, home)) in own.iter().zip(&part.own) {
        editor.emit_store(at(home), slot, 0, value);
        slots.insert(value, (slot, home));
    }
    let ways_in = part.ways_in.iter().map(|&edge| (edge, &invariants[..]));
    for (edge, invariants) in ways_in.chain(part.ways_out.iter().map(|&edge| (edge, &[][..]))) {
        let to = editor.body.blocks[edge.from].edges[edge.edge as usize].to;
        let way = split_edge(editor.body, edge, is_movable);
        editor.body.blocks[way].is_unlikely = editor.body.blocks[to].is_unlikely;
        for (index, &(mut value, slot)) in own.iter().chain(invariants).enumerate() {
            if index < own.len() {
                value = editor.emit_load(at(way), slot, 0, editor.ty(value));
            }
            let moved = add_move(editor.body, value);
            editor.body.blocks[way].insts.push(moved);
            editor.emit_store(at(way), slot, 0, moved);
        }
    }
    for &id in &part.blocks {
        load_at_start(editor.body, id, |value| {
            invariants.iter().find(|it| it.0 == value).map(|it| it.1)
        });
    }
}

/// Has a block load the values that it uses and that have a slot.
fn load_at_start(body: &mut Body, id: BlockId, slot_of: impl Fn(Value) -> Option<Value>) {
    let mut loads = Vec::new();
    rename(body, id, |body, value| {
        let Some(address) = slot_of(value) else {
            return value;
        };
        let load = Op::Load {
            address,
            offset: 0,
            access: Access::Plain,
        };
        loads.push(
            body.values
                .push(Inst::new(load, body.values[value].ty, Site::NONE)),
        );
        loads[loads.len() - 1]
    });
    body.blocks[id].insts.splice(0..0, loads);
}
