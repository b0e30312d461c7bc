//! Loop unrolling: replaces a small innermost loop by copies of its blocks, if it runs a known, small
//! number of times.
//!
//! ```text
//! Before                            After
//! b0: Jump b1(0)                    b0: Call @g(0)
//! b1(v1): Call @g(v1)                   Call @g(1)
//!     v2 = Add v1, 1                    Jump b2
//!     v3 = SLt v2, 2
//!     Branch v3, b1(v2), b2
//! ```
//!
//! Indices then become constants, so small arrays can be promoted. The copies go before the loop, which
//! stays only to run as far as its last test. So the loop's values still reach the code after it, as
//! long as that test is the only way out. A loop with other ways out is unrolled only if no later code
//! uses its values.

use cxxlift_ir::cfg::{Cfg, Dominators, Incoming};
use cxxlift_ir::{Binary, BlockId, Compare, Edge, EntityRef, Exit, Level, Op, Value};
use rustc_hash::FxHashMap;

use crate::analysis::loops::Loops;
use crate::analysis::neighbours::Anchor;
use crate::analysis::{Analyses, size};
use crate::editor::Editor;
use crate::transform::cloner::{Cloner, Original, definitions};
use crate::transform::debug_bindings;
use crate::transform::fold::evaluate;

/// The most iterations that are unrolled.
const TRIPS: u32 = 8;
/// The most that the copies of one loop may add up to, in the units of `analysis::size`.
const SIZE: u32 = 160;
const SIZE_AT_O2: u32 = 320;
/// How deep an expression is followed to a loop's parameters.
const DEPTH: u32 = 4;

/// A number, or an offset in a slot or a variable.
type Known = (Option<Anchor>, u64);

struct Loop {
    /// The loop's blocks, starting with its header.
    blocks: Vec<BlockId>,
    size: u32,
    /// Whether a value that the loop defines is used outside it, other than on an edge that leaves it.
    exports: bool,
    has_inner_loop: bool,
}

/// How a loop ends.
struct Count {
    test: BlockId,
    /// The edge of `test` that stays in the loop, and how many times it is taken.
    stays: usize,
    trips: u32,
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses, cloner: &mut Cloner) -> bool {
    let is_o2 = editor.info.options.level == Level::O2;
    let limit = if is_o2 { SIZE_AT_O2 } else { SIZE };
    let Some((cfg, tree, loops)) = analyses.loops(editor.body) else {
        return false;
    };
    let all = gather(editor, cfg, loops);
    let mut room = size::room_to_grow(editor, cfg);
    let mut chosen = Vec::new();
    for each in all
        .iter()
        .filter(|it| !it.has_inner_loop && it.size <= SIZE)
    {
        if let Some(count) = count(editor, cfg, tree, each)
            && count.trips * each.size <= limit.min(room)
        {
            room -= count.trips * each.size;
            chosen.push((each, count));
        }
    }
    let copied = chosen
        .iter()
        .flat_map(|(each, _)| each.blocks.iter().copied());
    debug_bindings::forget_blocks(editor, copied);
    // Later loops go first, so that the copies of an earlier one lead to their copies.
    for (each, count) in chosen.iter().rev() {
        let mut entries = cfg.entries(each.blocks[0]).to_vec();
        for _ in 0..count.trips {
            entries = peel(
                editor,
                cloner,
                each,
                count,
                &entries,
                cfg.latches(each.blocks[0]),
            );
        }
        editor.keep_edge(count.test, 1 - count.stays);
    }
    !chosen.is_empty()
}

fn gather(editor: &Editor, cfg: &Cfg, loops: &Loops) -> Vec<Loop> {
    let body = &*editor.body;
    let (mut all, mut numbers) = (Vec::<Loop>::new(), FxHashMap::<BlockId, usize>::default());
    let mut homes: Vec<Option<usize>> = vec![None; body.values.len()];
    for &id in cfg.order() {
        if loops.is_header(id) {
            if let Some(outer) = loops.enclosing(id) {
                all[numbers[&outer]].has_inner_loop = true;
            }
            numbers.insert(id, all.len());
            all.push(Loop {
                blocks: Vec::new(),
                size: 0,
                exports: false,
                has_inner_loop: false,
            });
        }
        let here = loops.innermost(id).map(|header| numbers[&header]);
        if let Some(here) = here {
            all[here].blocks.push(id);
            all[here].size = all[here].size.saturating_add(size::block_size(editor, id));
            definitions(body, id).for_each(|value| homes[value.index()] = Some(here));
        }
        let mut note = |value: Value| {
            if let Some(home) = homes[value.index()].filter(|&home| Some(home) != here) {
                all[home].exports = true;
            }
        };
        let block = &body.blocks[id];
        (block.insts.iter()).for_each(|&value| body.operands(value, &mut note));
        block.exit_operands(note);
    }
    all
}

/// Finds the test that ends a loop within `TRIPS` iterations, by evaluating one iteration after
/// another.
fn count(editor: &Editor, cfg: &Cfg, tree: &Dominators, each: &Loop) -> Option<Count> {
    let (body, header) = (&*editor.body, each.blocks[0]);
    let (entries @ [_], latches) = (cfg.entries(header), cfg.latches(header)) else {
        return None;
    };
    let leaves = |edge: &Edge| !each.blocks.contains(&edge.to);
    let exits =
        (each.blocks.iter().copied()).filter(|&id| body.blocks[id].edges.iter().any(leaves));
    if body.blocks[header].is_cold || each.exports && exits.clone().count() > 1 {
        return None;
    }
    let arguments = |edge: Incoming| &body.blocks[edge.from].edges[edge.edge as usize].arguments;
    let is_always_passed = |&test: &BlockId| latches.iter().all(|it| tree.dominates(test, it.from));
    exits.filter(is_always_passed).find_map(|test| {
        let Exit::Branch(condition) = body.blocks[test].exit else {
            return None;
        };
        let stays = body.blocks[test]
            .edges
            .iter()
            .position(|edge| !leaves(edge))?;
        let (parameters, mut state) = (&body.blocks[header].parameters, Vec::new());
        for trips in 0..=TRIPS {
            let edges = if trips == 0 { entries } else { latches };
            let passed = |index: usize| {
                let all = edges
                    .iter()
                    .map(|&edge| known(editor, &state, arguments(edge)[index], DEPTH));
                all.reduce(|a, b| a.filter(|_| a == b)).flatten()
            };
            state = parameters.iter().copied().zip((0..).map(passed)).collect();
            let (None, bits) = known(editor, &state, condition, DEPTH)? else {
                return None;
            };
            if usize::from(bits == 0) != stays {
                return Some(Count { test, stays, trips });
            }
        }
        None
    })
}

/// What a value is in the iteration whose parameters are in `state`.
fn known(
    editor: &Editor,
    state: &[(Value, Option<Known>)],
    value: Value,
    depth: u32,
) -> Option<Known> {
    let of = |operand: Value| known(editor, state, operand, depth.checked_sub(1)?);
    let bits = match editor.op(value) {
        Op::Const(bits) if evaluate::is_word(editor.ty(value)) => bits,
        Op::Slot(slot, offset) => {
            return Some((Some(Anchor::Slot(slot)), i64::from(offset) as u64));
        }
        Op::Symbol(id, offset) => return Some((Some(Anchor::Symbol(id)), offset as u64)),
        Op::Parameter => return state.iter().find(|entry| entry.0 == value)?.1,
        Op::Binary(op, a, b) => match (of(a)?, of(b)?) {
            ((None, x), (None, y)) => evaluate::binary(op, x, y, editor.ty(value))?,
            ((slot, x), (None, y)) if op == Binary::Add => return Some((slot, x.wrapping_add(y))),
            _ => return None,
        },
        Op::Compare(op, a, b) => {
            let ((s, x), (t, y)) = (of(a)?, of(b)?);
            let is_comparable = s == t && (s.is_none() || matches!(op, Compare::Eq | Compare::Ne));
            evaluate::compare(op, x, y, editor.ty(a))
                .filter(|_| is_comparable)?
                .into()
        }
        Op::Convert(op, a) if evaluate::is_word(editor.ty(value)) => match of(a)? {
            (None, x) => evaluate::convert(op, x, editor.ty(a), editor.ty(value))?,
            _ => return None,
        },
        _ => return None,
    };
    Some((None, bits))
}

/// Puts a copy of one iteration on the edges that enter a loop. Gives the edges that enter it
/// afterwards.
fn peel(
    editor: &mut Editor,
    cloner: &mut Cloner,
    each: &Loop,
    count: &Count,
    entries: &[Incoming],
    latches: &[Incoming],
) -> Vec<Incoming> {
    let body = &mut *editor.body;
    let first = body.blocks.len();
    let position = |id: BlockId| each.blocks.iter().position(|&block| block == id);
    let copy_of = |id: BlockId| position(id).map_or(id, |at| BlockId::new(first + at));
    cloner.clear();
    (each.blocks.iter()).for_each(|&id| cloner.copy_definitions(body, id));
    // The edges back to the header enter what is left of the loop.
    let target = |to: BlockId| {
        if to == each.blocks[0] {
            to
        } else {
            copy_of(to)
        }
    };
    for &id in &each.blocks {
        let copy = cloner.copy_block(body, Original::Own(id), target);
        body.blocks.push(copy);
    }
    for entry in entries {
        body.blocks[entry.from].edges[entry.edge as usize].to = BlockId::new(first);
    }
    editor.keep_edge(copy_of(count.test), count.stays);
    let copy = |latch: &Incoming| Incoming {
        from: copy_of(latch.from),
        edge: if latch.from == count.test {
            0
        } else {
            latch.edge
        },
    };
    latches.iter().map(copy).collect()
}
