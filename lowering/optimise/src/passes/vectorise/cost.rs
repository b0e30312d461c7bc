//! Estimates what instructions cost, in units of one simple machine instruction.

use cxxlift_ir::{Binary, BlockId, Compare, Convert, Lane, Op, Packed, Scalar, Unary, Value};

use crate::editor::Editor;

/// A branch within an iteration, which may well be mispredicted.
pub(super) const BRANCH: u32 = 3;
/// The counter and the test of a loop.
const LOOP: u32 = 2;
const DIVISION: u32 = 10;

/// Vector code must win by a tenth, to pay for its set-up.
pub(super) fn is_worthwhile(vector: u32, scalar: u32, lanes: u32) -> bool {
    10 * (vector + LOOP) <= 9 * lanes * (scalar + LOOP / 2)
}

pub(super) fn of_scalar(editor: &Editor, value: Value) -> u32 {
    match editor.op(value) {
        Op::Parameter | Op::Convert(Convert::Truncate, _) => 0,
        Op::Convert(Convert::SignExtend | Convert::ZeroExtend, a)
            if matches!(editor.op(a), Op::Load { .. }) =>
        {
            0
        }
        Op::Binary(Binary::FDiv, ..) | Op::Unary(Unary::Sqrt, _) => DIVISION,
        Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem, ..) => 4,
        Op::Unary(Unary::PopCount, _) if !editor.body.instruction_set.has("popcnt") => 16,
        Op::Convert(
            Convert::SignedToFloat | Convert::UnsignedToFloat | Convert::FloatResize,
            _,
        ) => 2,
        _ => 1,
    }
}

/// What the vector instructions of a block cost. Its addresses will cost nothing.
pub(super) fn of_block(editor: &Editor, block: BlockId) -> u32 {
    let insts = editor.body.blocks[block].insts.iter();
    insts.map(|&it| of_vector(editor, it)).sum()
}

fn of_vector(editor: &Editor, value: Value) -> u32 {
    let has = |extension: &str| editor.body.instruction_set.has(extension);
    let without = |extension: &str, cost: u32| if has(extension) { 1 } else { cost };
    let lane = |it: Value| match editor.ty(it) {
        Scalar::Vector(lane) => Some(lane),
        _ => None,
    };
    match editor.op(value) {
        Op::Convert(Convert::Bits, _) => 0,
        Op::Binary(op, a, _) => match (op, lane(a)) {
            (_, None) => 0,
            (Binary::FDiv, _) => DIVISION,
            (Binary::Mul, Some(Lane::I32)) => without("sse4.1", 6),
            (Binary::Mul, Some(Lane::I64)) => 9,
            (Binary::SShr, Some(Lane::I64)) => 5,
            _ => 1,
        },
        Op::Unary(Unary::Sqrt, _) => DIVISION,
        Op::Compare(op, a, _) => match (op, lane(a)) {
            (Compare::Eq, Some(Lane::I64)) => without("sse4.1", 3),
            (_, Some(Lane::I64)) => without("sse4.2", 9),
            _ => 1,
        },
        Op::Packed(op @ (Packed::Min | Packed::Max | Packed::UMin | Packed::UMax), a, _) => {
            match (op, lane(a)) {
                (Packed::Min | Packed::Max, Some(Lane::I16 | Lane::F32 | Lane::F64))
                | (Packed::UMin | Packed::UMax, Some(Lane::I8)) => 1,
                (_, Some(Lane::I64)) => 4 + without("sse4.2", 9),
                (Packed::UMin | Packed::UMax, Some(Lane::I32)) => without("sse4.1", 7),
                _ => without("sse4.1", 4),
            }
        }
        Op::Packed(Packed::MultiplyLow | Packed::DoublesToFloats, ..) => 3,
        Op::InsertLane(a, ..) => match lane(a) {
            Some(Lane::F64) => 1,
            Some(Lane::I8) => 1 + without("sse4.1", 8),
            Some(Lane::I16) => 2,
            _ => 1 + without("sse4.1", 2),
        },
        Op::ExtractLane(_, 0) if editor.ty(value).is_float() => 0,
        Op::ExtractLane(..) | Op::Splat(_) => 2,
        Op::Convert(_, a) if lane(a).is_none() => 2,
        _ => 1,
    }
}
