//! Strength reduction of division: multiplies by the reciprocal of a constant divisor.
//!
//! ```text
//! Before                            After
//! v1 = UDiv v0, 10                  v2 = UMulHigh v0, 0xcccccccccccccccd
//!                                   v1 = UShr v2, 3
//! ```
//!
//! See Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994).

use std::mem;

use cxxlift_ir::{Binary, Convert, Op, Scalar, Value};
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::ranges::Ranges;
use crate::editor::{Cursor, Editor};
use crate::transform::fold::evaluate::{mask, signed, width};

/// Tells whether anything changed.
pub(crate) fn run(editor: &mut Editor, analyses: &mut Analyses, ranges: &mut Ranges) -> bool {
    let greatest = greatest_dividends(editor, analyses, ranges);
    let cfg = analyses.cfg();
    let mut is_changed = false;
    for &block in cfg.order() {
        let mut insts = editor.body.blocks[block].insts.iter();
        if editor.body.blocks[block].is_cold
            || !insts.any(|&value| division(editor, value).is_some())
        {
            continue;
        }
        is_changed = true;
        for value in mem::take(&mut editor.body.blocks[block].insts) {
            let Some((op, x, divisor)) = division(editor, value) else {
                editor.body.blocks[block].insts.push(value);
                continue;
            };
            let (ty, site) = (editor.ty(x), editor.body.values[value].site);
            let at = Cursor { block, site };
            let mut out = Sequence { editor, at };
            let mut result = match op {
                _ if let Some(&greatest) = greatest.get(&value)
                    && let Some(quotient) = out.bounded_quotient(x, divisor, greatest) =>
                {
                    quotient
                }
                Binary::UDiv | Binary::URem => out.unsigned_quotient(x, divisor),
                _ => out.signed_quotient(x, signed(divisor, ty)),
            };
            if matches!(op, Binary::URem | Binary::SRem) {
                let whole = out.with(Binary::Mul, result, divisor);
                result = out.binary(Binary::Sub, x, whole);
            }
            editor.replace(value, result);
        }
    }
    is_changed
}

/// For each unsigned division whose dividend is known to be small, the greatest that it can be.
fn greatest_dividends(
    editor: &mut Editor,
    analyses: &mut Analyses,
    ranges: &mut Ranges,
) -> FxHashMap<Value, u64> {
    let dividend = |editor: &Editor, value| match division(editor, value)? {
        (Binary::UDiv | Binary::URem, x, _) => Some(x),
        _ => None,
    };
    let mut greatest = FxHashMap::default();
    let blocks = analyses.cfg().order().iter();
    let mut insts = blocks.flat_map(|&block| &editor.body.blocks[block].insts);
    if insts.any(|&value| dividend(editor, value).is_some()) {
        ranges.walk(editor, analyses.dominators(), |editor, ranges, block| {
            for &value in &editor.body.blocks[block].insts {
                let bounds = dividend(editor, value).map(|x| ranges.get(editor, x));
                greatest.extend(
                    bounds
                        .filter(|it| it.is_natural())
                        .map(|it| (value, it.greatest())),
                );
            }
        });
    }
    greatest
}

/// The operation, dividend and divisor of a 32-bit or 64-bit division by a constant other than -1, 0
/// and 1.
fn division(editor: &Editor, value: Value) -> Option<(Binary, Value, u64)> {
    use Binary::{SDiv, SRem, UDiv, URem};
    let Op::Binary(op @ (SDiv | SRem | UDiv | URem), x, divisor) = editor.op(value) else {
        return None;
    };
    let (ty, divisor) = (editor.ty(x), editor.bits(divisor)?);
    let is_plain = matches!(ty, Scalar::I32 | Scalar::I64) && (2..mask(ty)).contains(&divisor);
    is_plain.then_some((op, x, divisor))
}

/// The least whole number above 2^`power` / `divisor`, and by how much its product with `divisor`
/// exceeds 2^`power`.
fn reciprocal(divisor: u64, power: u32) -> (u128, u128) {
    let (one, divisor) = (1u128 << power, u128::from(divisor));
    (one / divisor + 1, divisor - one % divisor)
}

/// Emits the instructions that replace one division.
struct Sequence<'a, 'b> {
    editor: &'a mut Editor<'b>,
    at: Cursor,
}

impl Sequence<'_, '_> {
    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.editor
            .emit(self.at, Op::Binary(op, a, b), self.editor.ty(a))
    }

    /// Emits a binary operation whose second operand is a constant.
    fn with(&mut self, op: Binary, a: Value, bits: impl Into<u128>) -> Value {
        let ty = self.editor.ty(a);
        let b = self.editor.constant(bits.into() as u64 & mask(ty), ty);
        self.binary(op, a, b)
    }

    fn convert(&mut self, op: Convert, a: Value, ty: Scalar) -> Value {
        self.editor.emit(self.at, Op::Convert(op, a), ty)
    }

    /// A small dividend needs fewer bits of the reciprocal, and often only the low half of the product.
    fn bounded_quotient(&mut self, x: Value, divisor: u64, greatest: u64) -> Option<Value> {
        let (ty, greatest) = (self.editor.ty(x), u128::from(greatest));
        let is_precise = |&power: &u32| (reciprocal(divisor, power).1 * greatest) >> power == 0;
        let power = (0..128).find(is_precise)?;
        let (op, factor, count) = match reciprocal(divisor, power).0 {
            factor if power < 64 && (factor * greatest) >> 64 == 0 => (Binary::Mul, factor, power),
            _ => (
                Binary::UMulHigh,
                reciprocal(divisor, power.max(64)).0,
                power.max(64) - 64,
            ),
        };
        if factor >> 64 != 0 {
            return None;
        }
        let is_narrow = ty != Scalar::I64;
        let x = if is_narrow {
            self.convert(Convert::ZeroExtend, x, Scalar::I64)
        } else {
            x
        };
        let product = self.with(op, x, factor);
        let quotient = self.with(Binary::UShr, product, count);
        Some(if is_narrow {
            self.convert(Convert::Truncate, quotient, ty)
        } else {
            quotient
        })
    }

    fn unsigned_quotient(&mut self, x: Value, divisor: u64) -> Value {
        let (ty, log2) = (self.editor.ty(x), divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.with(Binary::UShr, x, log2);
        }
        let (factor, excess) = reciprocal(divisor, width(ty) + log2);
        let is_precise = excess <= 1 << log2;
        if ty == Scalar::I32 {
            let x = self.convert(Convert::ZeroExtend, x, Scalar::I64);
            let quotient = if is_precise {
                let product = self.with(Binary::Mul, x, factor);
                self.with(Binary::UShr, product, 32 + log2)
            } else {
                self.with(Binary::UMulHigh, x, reciprocal(divisor, 64).0)
            };
            return self.convert(Convert::Truncate, quotient, ty);
        }
        let scaled = if is_precise {
            self.with(Binary::UMulHigh, x, factor)
        } else {
            // One more bit of the factor is needed. Its leading bit stands for adding `x`.
            let is_odd = 2 * excess <= u128::from(divisor);
            let high = self.with(Binary::UMulHigh, x, 2 * factor - 1 + u128::from(is_odd));
            let rest = self.binary(Binary::Sub, x, high);
            let half = self.with(Binary::UShr, rest, 1u32);
            self.binary(Binary::Add, half, high)
        };
        self.with(Binary::UShr, scaled, log2)
    }

    fn signed_quotient(&mut self, x: Value, divisor: i64) -> Value {
        let (ty, magnitude) = (self.editor.ty(x), divisor.unsigned_abs());
        let log2 = magnitude.ilog2();
        let sign = self.with(Binary::SShr, x, width(ty) - 1);
        let quotient = if magnitude.is_power_of_two() {
            let bias = self.with(Binary::UShr, sign, width(ty) - log2);
            let biased = self.binary(Binary::Add, x, bias);
            self.with(Binary::SShr, biased, log2)
        } else {
            let floor = self.floor(x, magnitude);
            self.binary(Binary::Sub, floor, sign)
        };
        if divisor > 0 {
            return quotient;
        }
        let zero = self.editor.constant(0, ty);
        self.binary(Binary::Sub, zero, quotient)
    }

    /// The signed quotient, less 1 if `x` is negative.
    fn floor(&mut self, x: Value, divisor: u64) -> Value {
        let (ty, log2) = (self.editor.ty(x), divisor.ilog2());
        let factor = reciprocal(divisor, width(ty) + log2).0;
        if ty == Scalar::I32 {
            let x = self.convert(Convert::SignExtend, x, Scalar::I64);
            let product = self.with(Binary::Mul, x, factor);
            let quotient = self.with(Binary::SShr, product, 32 + log2);
            return self.convert(Convert::Truncate, quotient, ty);
        }
        let (short_factor, excess) = reciprocal(divisor, 63 + log2);
        if excess <= 1 << log2 {
            let high = self.with(Binary::SMulHigh, x, short_factor);
            return self.with(Binary::SShr, high, log2 - 1);
        }
        // The factor's top bit counts as negative, which adding `x` makes up for.
        let high = self.with(Binary::SMulHigh, x, factor);
        let scaled = self.binary(Binary::Add, high, x);
        self.with(Binary::SShr, scaled, log2)
    }
}
