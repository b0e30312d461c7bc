//! Tail recursion elimination: turns a function's last call of itself into a jump to its start.
//!
//! ```text
//! Before                            After
//! b0(v0): Branch v0, b1, b2         b0(v4): Jump b3(v4, 1)
//! b1: v1 = Add v0, -1               b3(v0, v5): Branch v0, b1, b2
//!     v2 = Call @factorial(v1)      b1: v1 = Add v0, -1
//!     v3 = Mul v2, v0                   v6 = Mul v5, v0
//!     Return v3                         Jump b3(v1, v6)
//! b2: Return 1                      b2: Return v5
//! ```
//!
//! What is still to be added to the result, multiplied with it or combined with its bits is gathered
//! in an *accumulator*. That changes the order of the operations, which is exact for integers that wrap.

use std::mem;

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{
    Access, Binary, BlockId, Call, Edge, EntityRef, Exit, Op, Parameter, Scalar, Throws, Value,
    Values,
};
use smallvec::SmallVec;

use crate::analysis::Analyses;
use crate::analysis::inline_cost::is_self_call;
use crate::editor::{Cursor, Editor, is_pure};
use crate::transform::fold::evaluate::{is_word, mask};

/// The most blocks, and the most instructions, between a call and the return.
const BLOCKS: usize = 4;
const INSTS: usize = 16;

/// A call that becomes a jump.
struct Tail {
    block: BlockId,
    index: usize,
    /// The instructions after the call that do not depend on its results.
    kept: Vec<Value>,
    /// What is done to the result before it is returned: each operation and its other operand.
    steps: SmallVec<[(Binary, Value); 2]>,
}

impl Tail {
    /// Whether one accumulator with this operation can take all the steps.
    fn suits(&self, op: Option<Binary>) -> bool {
        self.steps.iter().all(|step| Some(gatherer(step.0)) == op)
    }
}

/// The operation that joins an accumulator to a result, if the steps are of this kind.
fn gatherer(step: Binary) -> Binary {
    match step {
        Binary::Sub => Binary::Add,
        _ => step,
    }
}

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses) -> bool {
    let (cfg, traits) = (analyses.cfg(), editor.info.symbol(editor.function).traits);
    let signature = &editor.info.program.signatures[editor.body.signature];
    let is_piece = |parameter: &Parameter| matches!(parameter, Parameter::Piece(_));
    if !editor
        .body
        .calls
        .values()
        .any(|it| is_self_call(editor, it))
        || editor.info.options.keeps_frames
        || editor.body.accesses_float_environment
        || traits.keeps_frame
        || traits.keeps_callers_frame
        || signature.is_variadic
        || !signature.parameters.iter().all(is_piece)
    {
        return false;
    }
    let Some(survey) = Survey::of(editor, cfg) else {
        return false;
    };
    let find = |&block: &BlockId| find_tail(editor, &survey, block);
    let mut tails: Vec<_> = cfg.order().iter().filter_map(find).collect();
    let first_step = tails.iter().find_map(|tail| tail.steps.first());
    let op = first_step.map(|step| gatherer(step.0));
    tails.retain(|tail| tail.suits(op));
    // Nothing may follow a call that the source demands to be a jump.
    if tails.is_empty() || op.is_some() && survey.has_tail_call {
        return false;
    }
    make_loop(editor, cfg, tails, op);
    true
}

/// What the whole function does.
struct Survey {
    /// For each scope, whether a callee there might know the address of a live slot.
    is_exposed: Vec<bool>,
    /// Whether the function does nothing but read, compute and call itself.
    only_reads: bool,
    has_tail_call: bool,
}

impl Survey {
    /// Gives `None` if each call of the function needs a frame of its own.
    fn of(editor: &Editor, cfg: &Cfg) -> Option<Self> {
        let body = &*editor.body;
        let mut is_exposed = vec![false; body.scopes.len()];
        let mut expose = |value: Value| {
            if let Op::Slot(slot, _) = body.op(value) {
                is_exposed[body.slots[slot].scope.index()] = true;
            }
        };
        let (mut only_reads, mut has_tail_call) = (true, false);
        for &id in cfg.order() {
            let block = &body.blocks[id];
            block.exit_operands(&mut expose);
            only_reads &= block.exit != Exit::Trap;
            for &inst in &block.insts {
                let (op, call) = (body.op(inst), editor.call(inst));
                match op {
                    Op::Load { .. } | Op::Copy { .. } | Op::Fill { .. } => {}
                    Op::Store { value, .. } => expose(value),
                    Op::Allocate(..) | Op::FrameAddress | Op::ReturnAddress => return None,
                    _ => body.operands(inst, &mut expose),
                }
                if call.is_some_and(|call| editor.info.traits(body, call).may_return_twice) {
                    return None;
                }
                has_tail_call |= call.is_some_and(|call| call.is_tail);
                only_reads &= is_pure(op)
                    || is_plain_load(op)
                    || call.is_some_and(|call| is_self_call(editor, call));
            }
        }
        for (id, scope) in &body.scopes {
            is_exposed[id.index()] |= is_exposed[scope.parent.index()];
        }
        Some(Self {
            is_exposed,
            only_reads,
            has_tail_call,
        })
    }
}

fn is_plain_load(op: Op) -> bool {
    matches!(op, Op::Load { access, .. } if access == Access::Plain)
}

/// Whether an instruction that follows a call does the same before it, even if the call never returns.
fn can_precede(survey: &Survey, op: Op) -> bool {
    use Binary::{SDiv, SRem, UDiv, URem};
    match op {
        Op::Load { .. } | Op::Binary(SDiv | SRem | UDiv | URem, ..) | Op::Snippet(..) => {
            survey.only_reads
        }
        _ => is_pure(op),
    }
}

fn find_tail(editor: &Editor, survey: &Survey, block: BlockId) -> Option<Tail> {
    let insts = &editor.body.blocks[block].insts;
    let is_call = |&inst: &Value| editor.call(inst).is_some();
    let index = insts.iter().rposition(is_call)?;
    let call = editor.call(insts[index])?;
    if !is_self_call(editor, call)
        || call.throws == Throws::Terminates
        || survey.is_exposed[editor.body.values[insts[index]].site.scope.index()]
        || insts.len() - index > INSTS
        || !passes_result_address(editor, call)
    {
        return None;
    }
    let (mut kept, mut steps) = (Vec::new(), SmallVec::new());
    // The results as the steps so far have left them, and all values that depend on the call.
    let (mut results, mut late) = (call.results.clone(), call.results.clone());
    for &inst in &insts[index + 1..] {
        let mut is_late = false;
        (editor.body).operands(inst, |operand| is_late |= late.contains(&operand));
        if !is_late {
            kept.push(can_precede(survey, editor.op(inst)).then_some(inst)?);
            continue;
        }
        let (&[result], Op::Binary(op, a, b)) = (&results[..], editor.op(inst)) else {
            return None;
        };
        let other = match op {
            Binary::Sub if a == result => b,
            Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor => {
                [(a, b), (b, a)].into_iter().find(|it| it.0 == result)?.1
            }
            _ => return None,
        };
        if late.contains(&other) || !is_word(editor.ty(result)) {
            return None;
        }
        steps.push((op, other));
        late.push(inst);
        results[0] = inst;
    }
    (returned_after(editor, block)? == results).then_some(Tail {
        block,
        index,
        kept,
        steps,
    })
}

/// Whether a call has its result built where the function's own goes, if that is in memory.
fn passes_result_address(editor: &Editor, call: &Call) -> bool {
    !editor.info.program.signatures[call.signature].has_result_address
        || call.arguments[0] == editor.body.blocks[BlockId::ENTRY].parameters[0]
}

/// What the function returns after a block, if it does nothing else first.
fn returned_after(editor: &Editor, block: BlockId) -> Option<Values> {
    let mut edges = SmallVec::<[&Edge; BLOCKS]>::new();
    let mut last = &editor.body.blocks[block];
    while last.exit == Exit::Jump && edges.len() < BLOCKS {
        edges.push(&last.edges[0]);
        last = Some(&editor.body.blocks[last.edges[0].to]).filter(|it| it.insts.is_empty())?;
    }
    let Exit::Return(values) = &last.exit else {
        return None;
    };
    let through = |value: Value, edge: &&Edge| {
        let mut parameters = editor.body.blocks[edge.to].parameters.iter();
        let position = parameters.position(|&it| it == value);
        position.map_or(value, |position| edge.arguments[position])
    };
    let origin = |&value: &Value| edges.iter().rev().fold(value, through);
    Some(values.iter().map(origin).collect())
}

/// Moves the entry block's contents to a new header, and leads the tails there. The header keeps the
/// old parameters, so a debugger sees the arguments of the current trip.
fn make_loop(editor: &mut Editor, cfg: &Cfg, tails: Vec<Tail>, op: Option<Binary>) {
    let entry = mem::take(&mut editor.body.blocks[BlockId::ENTRY]);
    let add = |&old: &Value| (editor.body).add_parameter(BlockId::ENTRY, editor.body.ty(old));
    let mut arguments: Values = entry.parameters.iter().map(add).collect();
    let to = editor.body.blocks.push(entry);
    let moved = |block| if block == BlockId::ENTRY { to } else { block };
    let accumulator = op.map(|op| {
        let ty: Scalar = editor.info.program.signatures[editor.body.signature].results[0].ty;
        let neutral = match op {
            Binary::Mul => 1,
            Binary::And => mask(ty),
            _ => 0,
        };
        arguments.push(editor.constant(neutral, ty));
        (op, editor.body.add_parameter(to, ty), ty)
    });
    editor.jump(BlockId::ENTRY, Edge { to, arguments });

    for tail in tails {
        let block = moved(tail.block);
        let inst = editor.body.blocks[block].insts[tail.index];
        let site = editor.body.values[inst].site;
        let call = editor.call(inst).expect("a tail is a call");
        let mut arguments = call.arguments.clone();
        let contents = &mut editor.body.blocks[block];
        contents.insts.truncate(tail.index);
        contents.insts.extend(tail.kept);
        contents.exit_site = site;
        if let Some((_, gathered, ty)) = accumulator {
            let take = |gathered, &(op, operand): &(Binary, Value)| {
                editor.emit(
                    Cursor { block, site },
                    Op::Binary(op, gathered, operand),
                    ty,
                )
            };
            arguments.push(tail.steps.iter().fold(gathered, take));
        }
        editor.jump(block, Edge { to, arguments });
    }

    let Some((op, gathered, ty)) = accumulator else {
        return;
    };
    for block in cfg.order().iter().copied().map(moved) {
        let contents = &editor.body.blocks[block];
        if let Exit::Return(values) = &contents.exit {
            let (site, join) = (contents.exit_site, Op::Binary(op, gathered, values[0]));
            let whole = editor.emit(Cursor { block, site }, join, ty);
            editor.body.blocks[block].exit = Exit::Return(Values::from_slice(&[whole]));
        }
    }
}
