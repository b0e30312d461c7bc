//! What the passes share that split the lives of values with `Move`s, for the register allocator's sake.

use cxxlift_ir::cfg::Incoming;
use cxxlift_ir::{BlockId, Body, Exit, Inst, Op, Scalar, Site, Unary, Value};

use crate::editor::{exit_operands_mut, operands_mut};

/// The back end calls the C library for a larger copy or fill.
const INLINE_BYTES: u32 = 128;

/// Whether a block has a call that overwrites registers. The back end preserves them all around a cold
/// call on numbers, such as the one with which `sqrt` sets `errno`.
pub(crate) fn makes_call(body: &Body, id: BlockId) -> bool {
    let block = &body.blocks[id];
    block.insts.iter().any(|&value| match body.op(value) {
        Op::Call(call) => {
            let arguments = &body.calls[call].arguments;
            let is_numeric = arguments.iter().all(|&it| body.ty(it).is_float());
            !(block.is_cold && is_numeric && !arguments.is_empty() && block.exit == Exit::Jump)
        }
        Op::Copy { size, .. } | Op::Fill { size, .. } => size > INLINE_BYTES,
        _ => false,
    })
}

pub(crate) fn is_movable(body: &Body, value: Value) -> bool {
    use Scalar::{F32, F64, I32, I64, Vector};
    let inst = &body.values[value];
    !inst.op.floats() && matches!(inst.ty, Some(I32 | I64 | F32 | F64 | Vector(_)))
}

/// A `Move` that is in no block yet.
pub(crate) fn add_move(body: &mut Body, value: Value) -> Value {
    let (op, ty) = (Op::Unary(Unary::Move, value), Some(body.ty(value)));
    body.values.push(Inst::new(op, ty, Site::NONE))
}

/// Whether an edge is taken by unwinding, so that no block can be put on it.
pub(crate) fn unwinds(body: &Body, edge: Incoming) -> bool {
    edge.edge as usize >= body.blocks[edge.from].normal_edges().len()
}

/// Puts a new block on an edge, which passes on a `Move` of each argument that `is_moved`.
pub(crate) fn split_edge(
    body: &mut Body,
    Incoming { from, edge }: Incoming,
    is_moved: impl Fn(&Body, Value) -> bool,
) -> BlockId {
    let way = body.add_block();
    let mut onward = std::mem::replace(&mut body.blocks[from].edges[edge as usize], way.into());
    for argument in &mut onward.arguments {
        if is_moved(body, *argument) {
            *argument = add_move(body, *argument);
            body.blocks[way].insts.push(*argument);
        }
    }
    body.blocks[way].is_cold = body.blocks[onward.to].is_cold;
    body.set_exit(way, Exit::Jump, [onward]);
    way
}

/// Replaces each operand of a block's instructions and exit by what `new` gives for it.
pub(crate) fn rename(body: &mut Body, id: BlockId, mut new: impl FnMut(&mut Body, Value) -> Value) {
    let mut operands = Vec::new();
    for index in 0..body.blocks[id].insts.len() {
        operands_mut(body, body.blocks[id].insts[index], |it| operands.push(*it));
    }
    exit_operands_mut(body, id, |it| operands.push(*it));
    operands.iter_mut().for_each(|it| *it = new(body, *it));
    let mut renamed = operands.into_iter();
    let mut next = |operand: &mut Value| *operand = renamed.next().expect("each was visited");
    for index in 0..body.blocks[id].insts.len() {
        operands_mut(body, body.blocks[id].insts[index], &mut next);
    }
    exit_operands_mut(body, id, next);
}
