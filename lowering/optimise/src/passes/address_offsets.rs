//! Reassociation of addresses: moves the constants in an address out to the offset of the access.
//!
//! ```text
//! Before                            After
//! v2 = Add v1, 1 exact              v3 = SignExtend v1
//! v3 = SignExtend v2                v4 = Shl v3, 2
//! v4 = Shl v3, 2                    v5 = Add v0, v4
//! v5 = Add v0, v4                   v6 = Load [v5+4]
//! v6 = Load [v5]
//! ```
//!
//! Neighbouring elements then share one address. Only values that serve for nothing but addresses are
//! taken apart, so the old instructions go. The new address may lie outside its object, so this runs
//! when no question about the size of an object is left.

use std::mem;

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Binary, Convert, EntityRef, Op, Scalar, Value};

use crate::analysis::Analyses;
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::signed;

/// The greatest distance that is moved.
const DISTANCE: i64 = 1 << 24;

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &Analyses) -> bool {
    let cfg = analyses.cfg();
    let is_needed = needed_values(editor, cfg);
    // For each value that is taken apart, the rest of it and the constant.
    let mut parts: Vec<Option<(Value, i64)>> = vec![None; is_needed.len()];
    let mut is_changed = false;
    for &block in cfg.order() {
        for value in mem::take(&mut editor.body.blocks[block].insts) {
            let inst = editor.body.values[value];
            let at = Cursor {
                block,
                site: inst.site,
            };
            if let Op::Load {
                address, offset, ..
            }
            | Op::Store {
                address, offset, ..
            } = &mut editor.body.values[value].op
            {
                if let Some((rest, distance)) = parts[address.index()]
                    && let Some(sum) = offset.checked_add(distance as i32)
                {
                    (*address, *offset, is_changed) = (rest, sum, true);
                }
            } else if !is_needed[value.index()] && is_linear(editor, value) {
                parts[value.index()] = take_apart(editor, at, value, &parts);
            }
            editor.body.blocks[block].insts.push(value);
        }
    }
    is_changed || editor.body.values.len() > parts.len()
}

/// Whether a constant that is added to an operand can be added to the result instead.
fn is_linear(editor: &Editor, value: Value) -> bool {
    let inst = &editor.body.values[value];
    match (inst.op, inst.ty) {
        (Op::Binary(Binary::Add, _, b), Some(Scalar::I32)) => {
            inst.promises.is_exact && editor.bits(b).is_some()
        }
        (Op::Binary(Binary::Shl | Binary::Mul, _, b), Some(Scalar::I64)) => {
            editor.bits(b).is_some()
        }
        (Op::Binary(Binary::Add | Binary::Sub, ..), Some(Scalar::I64))
        | (Op::Convert(Convert::SignExtend, _), Some(Scalar::I64)) => true,
        _ => false,
    }
}

/// Marks the values that are needed for something other than the address of a load or a store.
fn needed_values(editor: &Editor, cfg: &Cfg) -> Vec<bool> {
    let mut is_needed = vec![false; editor.body.values.len()];
    for &block in cfg.order().iter().rev() {
        let block = &editor.body.blocks[block];
        block.exit_operands(|operand| is_needed[operand.index()] = true);
        for &value in block.insts.iter().rev() {
            match editor.op(value) {
                Op::Load { .. } => {}
                Op::Store { value, .. } => is_needed[value.index()] = true,
                _ if !is_needed[value.index()] && is_linear(editor, value) => {}
                _ => (editor.body).operands(value, |operand| is_needed[operand.index()] = true),
            }
        }
    }
    is_needed
}

fn take_apart(
    editor: &mut Editor,
    at: Cursor,
    value: Value,
    parts: &[Option<(Value, i64)>],
) -> Option<(Value, i64)> {
    let ty = editor.ty(value);
    let of = |operand: Value| parts[operand.index()].unwrap_or((operand, 0));
    let near = |distance: i64| {
        (1..DISTANCE as u64)
            .contains(&distance.unsigned_abs())
            .then_some(distance)
    };
    let (op, distance) = match editor.op(value) {
        // The rest of a narrow sum is one of its own operands, so no new sum can overflow.
        Op::Binary(Binary::Add, a, b) if let Some(step) = editor.bits(b) => {
            return Some((of(a).0, near(of(a).1.checked_add(signed(step, ty))?)?));
        }
        Op::Binary(op @ (Binary::Add | Binary::Sub), a, b) => {
            let ((x, left), (y, right)) = (of(a), of(b));
            let distance = if op == Binary::Add {
                left + right
            } else {
                left - right
            };
            (Op::Binary(op, x, y), distance)
        }
        Op::Binary(op, a, b) => {
            let bits = editor.bits(b)?;
            let factor = if op == Binary::Shl {
                1 << (bits % 64)
            } else {
                bits as i64
            };
            (Op::Binary(op, of(a).0, b), of(a).1.checked_mul(factor)?)
        }
        Op::Convert(op, a) => (Op::Convert(op, of(a).0), of(a).1),
        _ => return None,
    };
    let distance = near(distance)?;
    let rest = editor.emit(at, op, ty);
    // With its offset, the new address reaches the same object as the old one did.
    editor.body.values[rest].promises.stays_inside =
        editor.body.values[value].promises.stays_inside
            && matches!(op, Op::Binary(Binary::Add, ..));
    Some((rest, distance))
}
