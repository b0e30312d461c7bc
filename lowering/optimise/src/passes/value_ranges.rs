//! Value range propagation: simplifies the instructions whose operands are known to be small, or not
//! to be negative.
//!
//! ```text
//! Before                            After
//! b0: v1 = SLt 9, v0                b0: v1 = SLt 9, v0
//!     Branch v1, b1, b2                 Branch v1, b1, b2
//! b1: v2 = SRem v0, 8               b1: v2 = And v0, 7
//!     v3 = Ne v0, 0                     Return v2, 1
//!     Return v2, v3
//! ```
//!
//! `analysis::ranges` finds the bounds. The pass decides comparisons and branches, drops masks,
//! remainders and extensions that change nothing, and takes the cheaper unsigned form of a division.

use cxxlift_ir::{
    Binary, BlockId, CallId, Compare, Convert, Exit, Op, Overflow, Promises, Scalar, Value,
};

use crate::analysis::Analyses;
use crate::analysis::bounds::Bounds;
use crate::analysis::ranges::Ranges;
use crate::editor::{Editor, is_pure};
use crate::transform::fold::evaluate::{is_word, mask};

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses, ranges: &mut Ranges) -> bool {
    let (mut is_changed, mut decided) = (false, Vec::new());
    ranges.walk(editor, analyses.dominators(), |editor, ranges, block| {
        for index in 0..editor.body.blocks[block].insts.len() {
            is_changed |= simplify(editor, ranges, editor.body.blocks[block].insts[index]);
        }
        decided.extend(taken_edge(editor, ranges, block).map(|edge| (block, edge)));
    });
    for &(block, edge) in &decided {
        editor.keep_edge(block, edge);
    }
    is_changed || !decided.is_empty()
}

fn taken_edge(editor: &Editor, ranges: &Ranges, block: BlockId) -> Option<usize> {
    let Exit::Branch(test) = editor.body.blocks[block].exit else {
        return None;
    };
    let zero = Bounds::exactly(0, Some(editor.ty(test)).filter(|&ty| is_word(ty))?);
    Bounds::decide(Compare::Eq, ranges.get(editor, test), zero).map(usize::from)
}

/// Tells whether the instruction was changed or replaced.
fn simplify(editor: &mut Editor, ranges: &Ranges, value: Value) -> bool {
    let inst = editor.body.values[value];
    if let Op::Call(call) = inst.op {
        return fix_arguments(editor, ranges, call);
    }
    let Some(ty) = inst.ty.filter(|_| is_pure(inst.op)) else {
        return false;
    };
    let only = is_word(ty)
        .then(|| ranges.get(editor, value).only())
        .flatten();
    if let Some(bits) = only.or_else(|| never_overflows(editor, ranges, inst.op).then_some(0)) {
        let constant = editor.constant(bits, ty);
        editor.replace(value, constant);
    } else if let Some(same) = equal_operand(editor, ranges, inst.op, ty) {
        editor.replace(value, same);
    } else if let Some(op) = cheaper(editor, ranges, inst.op) {
        let inst = &mut editor.body.values[value];
        (inst.op, inst.promises) = (op, Promises::NONE);
    } else {
        return false;
    }
    true
}

/// Passes constants where a branch has fixed an argument, as it often has the size for `memcmp`.
fn fix_arguments(editor: &mut Editor, ranges: &Ranges, call: CallId) -> bool {
    let mut is_changed = false;
    for index in 0..editor.body.calls[call].arguments.len() {
        let argument = editor.body.calls[call].arguments[index];
        let ty = editor.ty(argument);
        if is_word(ty)
            && !editor.op(argument).floats()
            && let Some(bits) = ranges.get(editor, argument).only()
        {
            editor.body.calls[call].arguments[index] = editor.constant(bits, ty);
            is_changed = true;
        }
    }
    is_changed
}

fn never_overflows(editor: &Editor, ranges: &Ranges, op: Op) -> bool {
    let (op, a, b) = match op {
        Op::Overflows(Overflow::SAdd, a, b) => (Binary::Add, a, b),
        Op::Overflows(Overflow::SSub, a, b) => (Binary::Sub, a, b),
        Op::Overflows(Overflow::SMul, a, b) => (Binary::Mul, a, b),
        _ => return false,
    };
    Bounds::is_exact(op, ranges.get(editor, a), ranges.get(editor, b))
}

/// An earlier value that the operation gives again.
fn equal_operand(editor: &Editor, ranges: &Ranges, op: Op, ty: Scalar) -> Option<Value> {
    let of = |value| ranges.get(editor, value);
    match op {
        Op::Select(test, a, b) if is_word(editor.ty(test)) => {
            let zero = Bounds::exactly(0, editor.ty(test));
            Bounds::decide(Compare::Ne, of(test), zero).map(|holds| if holds { a } else { b })
        }
        _ if !is_word(ty) => None,
        Op::Binary(Binary::And, a, b) => (of(a).possible & !of(b).only()? == 0).then_some(a),
        Op::Binary(Binary::URem, a, b) => (of(a).unsigned().1 < of(b).unsigned().0).then_some(a),
        Op::Convert(extend @ (Convert::ZeroExtend | Convert::SignExtend), narrow) => {
            let Op::Convert(Convert::Truncate, wide) = editor.op(narrow) else {
                return None;
            };
            let fits = || match extend {
                Convert::ZeroExtend => of(wide).greatest() <= mask(editor.ty(narrow)),
                _ => of(wide).fits_signed(editor.ty(narrow)),
            };
            (editor.ty(wide) == ty && fits()).then_some(wide)
        }
        _ => None,
    }
}

/// A cheaper operation that gives the same value here.
fn cheaper(editor: &mut Editor, ranges: &Ranges, op: Op) -> Option<Op> {
    let of = |value| is_word(editor.ty(value)).then(|| ranges.get(editor, value));
    Some(match op {
        Op::Binary(op @ (Binary::SDiv | Binary::SRem), a, b)
            if of(a)?.is_natural() && of(b)?.is_natural() =>
        {
            let is_quotient = op == Binary::SDiv;
            Op::Binary(
                if is_quotient {
                    Binary::UDiv
                } else {
                    Binary::URem
                },
                a,
                b,
            )
        }
        // The machine converts only signed integers in one step.
        Op::Convert(Convert::UnsignedToFloat, a) if of(a)?.is_natural() => {
            Op::Convert(Convert::SignedToFloat, a)
        }
        Op::Binary(op, a, b) if !editor.op(b).floats() => {
            let bits = of(b)?.only()?;
            Op::Binary(op, a, editor.constant(bits, editor.ty(b)))
        }
        _ => return None,
    })
}
