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
//! only ones that every iteration runs, and none that the machine does as part of another. At `-O2` it
//! moves every load that it can, since a value that is spilled costs no more than that load did. It also
//! moves as much else as there are registers for, even from blocks that some iterations skip.

use std::mem;
use std::rc::Rc;

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Binary, BlockId, Convert, EntityRef, Exit, Level, Op, Site, Throws, Unary, Value,
};

use crate::analysis::Analyses;
use crate::analysis::alias::LoopWrites;
use crate::analysis::loops::{Loops, has_cycle};
use crate::analysis::objects::Objects;
use crate::analysis::speculation::{Certainties, Certainty, is_in_each_iteration};
use crate::editor::{Editor, is_pure};
use crate::reset;

/// How many instructions may be chosen in any loop, besides those that they depend on.
const PER_LOOP: u32 = 6;
/// The most that are chosen at `-O2`.
const MOST_PER_LOOP: u32 = 32;
/// The general and the vector registers that are left once a loop's temporaries have theirs.
const REGISTERS: [u32; 2] = [11, 13];

#[derive(Clone, Copy, Default)]
struct State {
    /// The rank of the block that defines the value, or 0 if it floats.
    rank: usize,
    /// The header of the value's loop, if the value is the same in each iteration of that loop.
    invariant_in: Option<BlockId>,
    /// The header of the last loop whose `held` has counted the value.
    held_in: Option<BlockId>,
    /// The call that gives the value, if it is a result.
    call: Option<Value>,
    is_chosen: bool,
}

#[derive(Clone, Copy, Default)]
struct Loop {
    has_calls: bool,
    chosen: u32,
    /// How many values live all through the loop, in general and in vector registers.
    held: [u32; 2],
    preheader: Option<BlockId>,
}

#[derive(Default)]
pub(crate) struct Licm {
    states: Vec<State>,
    /// Indexed by header.
    loops: Vec<Loop>,
    objects: Rc<Objects>,
    writes: LoopWrites,
    certainties: Certainties,
    pending: Vec<Value>,
}

impl Licm {
    /// Tells whether anything changed.
    pub fn run(&mut self, editor: &mut Editor, analyses: &mut Analyses) -> bool {
        if has_cycle(analyses.cfg()) {
            self.objects = analyses.objects(editor);
        }
        let Some((cfg, dominators, loops)) = analyses.loops(editor.body) else {
            return false;
        };
        self.writes.compute(editor, &self.objects, cfg, loops);
        self.certainties.compute(editor, cfg, dominators, loops);
        self.survey(editor, cfg, loops);
        let mut is_changed = false;
        for &block in cfg.order() {
            let Some(header) = loops.innermost(block) else {
                continue;
            };
            let is_regular = is_in_each_iteration(cfg, dominators, header, block);
            if cfg.entries(header).len() == 1
                && (is_regular || is_eager(editor) && !editor.body.blocks[block].is_cold)
            {
                is_changed |= self.choose(editor, cfg, (header, block), is_regular);
            }
        }
        if is_changed {
            self.apply(editor, cfg);
        }
        is_changed
    }

    /// Finds where values are defined, and how many of them each loop holds.
    fn survey(&mut self, editor: &Editor, cfg: &Cfg, loops: &Loops) {
        reset(&mut self.states, editor.body.values.len(), State::default());
        reset(&mut self.loops, editor.body.blocks.len(), Loop::default());
        for (rank, &id) in cfg.order().iter().enumerate() {
            let block = &editor.body.blocks[id];
            for value in block.parameters.iter().chain(&block.insts) {
                self.states[value.index()].rank = rank;
                for result in editor.call(*value).into_iter().flat_map(|it| &it.results) {
                    let state = &mut self.states[result.index()];
                    (state.rank, state.call) = (rank, Some(*value));
                }
            }
            let Some(header) = loops.innermost(id).filter(|_| !block.is_cold) else {
                continue;
            };
            let around = &mut self.loops[header.index()];
            around.has_calls |= block.insts.iter().any(|&it| editor.call(it).is_some());
            if !is_eager(editor) {
                continue;
            }
            for &parameter in block.parameters.iter().filter(|_| id == header) {
                around.held[class(editor, parameter)] += 1;
            }
            for &value in &block.insts {
                editor.body.operands(value, |operand| {
                    let state = &mut self.states[operand.index()];
                    if state.rank < cfg.rank(header)
                        && !editor.op(operand).floats()
                        && state.held_in.replace(header) != Some(header)
                    {
                        around.held[class(editor, operand)] += 1;
                    }
                });
            }
        }
    }

    /// Marks the instructions of a block that are to be hoisted out of its loop. Tells whether there
    /// are any.
    fn choose(
        &mut self,
        editor: &Editor,
        cfg: &Cfg,
        (header, block): (BlockId, BlockId),
        is_regular: bool,
    ) -> bool {
        let before = self.loops[header.index()].chosen;
        for &value in &editor.body.blocks[block].insts {
            let (mut is_invariant, mut ends_chain) = (editor.invoked(block) != Some(value), false);
            editor.body.operands(value, |operand| {
                let state = self.states[operand.index()];
                is_invariant &= state.rank < cfg.rank(header) || state.invariant_in == Some(header);
                ends_chain |=
                    state.invariant_in == Some(header) && !is_free(editor, editor.op(operand));
            });
            if !is_invariant || !self.can_move(editor, cfg, header, value) {
                continue;
            }
            let results = editor.call(value).into_iter().flat_map(|it| &it.results);
            for defined in results.chain([&value]) {
                self.states[defined.index()].invariant_in = Some(header);
            }
            let (op, around) = (editor.op(value), &mut self.loops[header.index()]);
            let class = class(editor, value);
            let is_cheap = around.has_calls || is_free(editor, op);
            let is_among_few = is_regular && around.chosen < PER_LOOP && (is_slow(op) || !is_cheap);
            let has_room = around.held[class] < REGISTERS[class];
            let pays = match op {
                _ if !is_eager(editor) || around.chosen >= MOST_PER_LOOP || is_free(editor, op) => {
                    false
                }
                _ if around.has_calls => is_regular && (ends_chain || is_slow(op)),
                Op::Load { .. } => is_regular || has_room,
                _ => has_room || is_regular && (ends_chain || is_slow(op)),
            };
            if is_among_few || pays {
                around.chosen += 1;
                // The end of a chain takes the register of an operand.
                around.held[class] += u32::from(!ends_chain);
                self.pending.push(value);
            }
        }
        while let Some(value) = self.pending.pop() {
            let state = &mut self.states[value.index()];
            if state.invariant_in == Some(header) && !mem::replace(&mut state.is_chosen, true) {
                self.pending.extend(state.call);
                editor
                    .body
                    .operands(value, |operand| self.pending.push(operand));
            }
        }
        self.loops[header.index()].chosen > before
    }

    /// An instruction that can fault may move only if it is sure to run once the loop is entered.
    fn can_move(&self, editor: &Editor, cfg: &Cfg, header: BlockId, value: Value) -> bool {
        let certainty = self.certainties.of(value);
        let is_safe = match editor.op(value) {
            Op::Load {
                access: Access::Plain | Access::Invariant,
                ..
            } => {
                let place = editor.accessed(value).expect("a load has a place");
                certainty >= Certainty::Runs
                    || editor.is_in_slot(place)
                    || is_eager(editor)
                        && self.certainties.is_readable_after(
                            editor,
                            cfg,
                            cfg.entries(header)[0].from,
                            place,
                        )
            }
            Op::Call(call) => {
                let call = &editor.body.calls[call];
                let needed = match call.throws {
                    Throws::Never => Certainty::Runs,
                    _ => Certainty::RunsFirst,
                };
                certainty >= needed && editor.effects(call).is_pure()
            }
            // A division may trap.
            Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem, ..) => {
                return is_eager(editor) && certainty >= Certainty::Runs;
            }
            // The processor may lack an instruction that the program does not reach.
            op @ Op::Snippet(..) => {
                return is_pure(op) && certainty >= Certainty::Runs;
            }
            op => return is_pure(op),
        };
        let mut is_steady = is_safe;
        self.objects.reads(editor, value, |read| {
            is_steady = is_steady && !self.writes.may_change(editor, &self.objects, header, &read);
        });
        is_steady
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

fn is_eager(editor: &Editor) -> bool {
    editor.info.options.level == Level::O2
}

/// The index in `REGISTERS` of the kind of register that a value needs.
fn class(editor: &Editor, value: Value) -> usize {
    usize::from(
        editor.body.values[value]
            .ty
            .is_some_and(|ty| !ty.is_integer()),
    )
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
            | Op::Binary(
                Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem,
                ..
            )
            | Op::ThreadLocal(_)
            | Op::Call(_)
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
