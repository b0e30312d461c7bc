//! Loop-invariant code motion: moves what a loop computes alike in each iteration to before the loop,
//! one level of nesting at a time.
//!
//! ```text
//! Before                            After
//! b0: Jump b1(v9)                   b0: v2 = Mul v0, v0
//!                                       Jump b1(v9)
//! b1(v1): v2 = Mul v0, v0           b1(v1): v3 = Sub v1, v2
//!     v3 = Sub v1, v2                   Branch v3, b1(v3), b2
//!     Branch v3, b1(v3), b2
//! ```
//!
//! Each hoisted value takes a register all through the loop. So the pass moves only a few instructions,
//! only ones that every iteration runs, and none that the machine does as part of another.

use std::mem;

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Access, Binary, BlockId, Convert, EntityRef, Exit, Op, Site, Unary, Value};

use crate::analysis::Analyses;
use crate::analysis::alias::LoopWrites;
use crate::editor::{Editor, is_pure};
use crate::reset;

/// The most instructions that are chosen in one loop, besides those that they depend on.
const PER_LOOP: u32 = 6;
/// How many back edges are looked at to judge whether every iteration runs a block.
const LATCHES: usize = 8;

#[derive(Clone, Copy, Default)]
struct State {
    /// The rank of the block that defines the value, or 0 if it floats.
    rank: usize,
    /// The header of the value's loop, if the value is the same in each iteration of that loop.
    invariant_in: Option<BlockId>,
    is_chosen: bool,
}

#[derive(Clone, Copy, Default)]
struct Loop {
    has_calls: bool,
    chosen: u32,
    preheader: Option<BlockId>,
}

#[derive(Default)]
pub(crate) struct Licm {
    states: Vec<State>,
    /// Indexed by header.
    loops: Vec<Loop>,
    writes: LoopWrites,
    pending: Vec<Value>,
}

impl Licm {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        let Some((cfg, dominators, loops)) = analyses.loops(editor.body) else {
            return false;
        };
        reset(&mut self.states, editor.body.values.len(), State::default());
        reset(&mut self.loops, editor.body.blocks.len(), Loop::default());
        self.writes.compute(editor, cfg, loops);
        for (rank, &id) in cfg.order().iter().enumerate() {
            let block = &editor.body.blocks[id];
            let calls = block.insts.iter().filter_map(|&value| editor.call(value));
            let results = calls.clone().flat_map(|call| &call.results);
            for value in block.parameters.iter().chain(&block.insts).chain(results) {
                self.states[value.index()].rank = rank;
            }
            if let Some(header) = loops.innermost(id).filter(|_| !block.is_cold) {
                self.loops[header.index()].has_calls |= calls.count() > 0;
            }
        }
        let mut is_changed = false;
        for &block in cfg.order() {
            let Some(header) = loops.innermost(block) else {
                continue;
            };
            let mut latches = cfg.latches(header).iter().take(LATCHES);
            if cfg.entries(header).len() == 1
                && latches.all(|edge| dominators.dominates(block, edge.from))
            {
                is_changed |= self.choose(editor, cfg, header, block);
            }
        }
        if is_changed {
            self.apply(editor, cfg);
        }
        is_changed
    }

    /// Marks the instructions of `block` that are to be hoisted out of its loop. Tells whether there
    /// are any.
    fn choose(&mut self, editor: &Editor, cfg: &Cfg, header: BlockId, block: BlockId) -> bool {
        // An instruction that can fault may move only if it is sure to run once the loop is entered.
        let mut is_sure = block == header;
        let before = self.loops[header.index()].chosen;
        for &value in &editor.body.blocks[block].insts {
            let op = editor.op(value);
            is_sure &= !matches!(op, Op::Call(_) | Op::Check(..));
            let mut is_invariant = self.can_move(editor, header, value, is_sure);
            editor.body.operands(value, |operand| {
                let state = self.states[operand.index()];
                is_invariant &= state.rank < cfg.rank(header) || state.invariant_in == Some(header);
            });
            if !is_invariant {
                continue;
            }
            self.states[value.index()].invariant_in = Some(header);
            let around = &mut self.loops[header.index()];
            if around.chosen < PER_LOOP
                && (is_slow(op) || !around.has_calls && !is_free(editor, op))
            {
                around.chosen += 1;
                self.pending.push(value);
            }
        }
        while let Some(value) = self.pending.pop() {
            let state = &mut self.states[value.index()];
            if state.invariant_in == Some(header) && !mem::replace(&mut state.is_chosen, true) {
                editor
                    .body
                    .operands(value, |operand| self.pending.push(operand));
            }
        }
        self.loops[header.index()].chosen > before
    }

    fn can_move(&self, editor: &Editor, header: BlockId, value: Value, is_sure: bool) -> bool {
        match editor.op(value) {
            Op::Load {
                address,
                offset,
                access: access @ (Access::Plain | Access::Invariant),
            } => {
                let place = editor.place(address, offset, editor.size(value));
                (is_sure || editor.is_in_slot(place))
                    && (access == Access::Invariant
                        || !self.writes.may_change(editor, header, place))
            }
            // A division may trap.
            Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem, ..) => false,
            op => is_pure(op),
        }
    }

    fn apply(&mut self, editor: &mut Editor, cfg: &Cfg) {
        for &block in cfg.order() {
            let mut insts = mem::take(&mut editor.body.blocks[block].insts);
            for value in insts.extract_if(.., |value| self.states[value.index()].is_chosen) {
                let header = self.states[value.index()]
                    .invariant_in
                    .expect("it was chosen in a loop");
                let preheader = &mut self.loops[header.index()].preheader;
                let preheader =
                    *preheader.get_or_insert_with(|| add_preheader(editor, cfg, header));
                editor.body.blocks[preheader].insts.push(value);
                // A breakpoint on the instruction's line belongs in the loop, so it loses its site. A
                // load that may fault out here keeps its own.
                if is_pure(editor.op(value)) {
                    editor.body.values[value].site = Site::NONE;
                }
            }
            editor.body.blocks[block].insts = insts;
        }
    }
}

fn add_preheader(editor: &mut Editor, cfg: &Cfg, header: BlockId) -> BlockId {
    let (entry, block) = (cfg.predecessors(header)[0], editor.body.add_block());
    let edge = &mut editor.body.blocks[entry.from].edges[entry.edge as usize];
    let edge = mem::replace(edge, block.into());
    editor.body.set_exit(block, Exit::Jump, [edge]);
    block
}

/// Whether an operation takes longer than reloading its result from the stack would.
fn is_slow(op: Op) -> bool {
    matches!(
        op,
        Op::Binary(Binary::FDiv | Binary::UMulHigh | Binary::SMulHigh, ..)
            | Op::Unary(Unary::Sqrt, _)
            | Op::ThreadLocal(_)
    )
}

/// Whether an operation is likely to become part of an address or a branch, or no instruction at all.
fn is_free(editor: &Editor, op: Op) -> bool {
    match op {
        Op::Binary(Binary::Add, _, b) => editor.bits(b).is_some(),
        Op::Compare(..) | Op::Convert(Convert::Truncate, _) => true,
        _ => false,
    }
}
