//! The rules for arithmetic on words and for truncations.

use cxxlift_ir::Binary::{
    Add, And, Mul, Or, RotateLeft, RotateRight, SDiv, SRem, SShr, Shl, Sub, UDiv, URem, UShr, Xor,
};
use cxxlift_ir::{Binary, Convert, Half, Op, Scalar, Unary, Value};

use super::Combiner;
use crate::transform::fold::evaluate::{is_word, mask, signed, width};

/// How deep an expression is followed, to compute it in a narrower type.
const NARROWING_DEPTH: u32 = 4;
/// How many masks and conversions are followed to what a shift count comes from.
const COUNT_DEPTH: usize = 4;

impl Combiner<'_, '_> {
    pub(super) fn arithmetic(
        &mut self,
        value: Value,
        op: Binary,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        if let Some(bits) = self.bits(b) {
            return (self.of_constants(op, a, bits))
                .or_else(|| self.constant_chain(value, op, a, bits));
        }
        match op {
            Shl | UShr | SShr | RotateLeft | RotateRight if !self.is_exact(value) => {
                let count = self.count_source(b, self.ty(a));
                (count != b).then(|| self.binary(op, a, count))
            }
            Add if !self.is_exact(value) => self.sum(a, b).or_else(|| self.sum(b, a)),
            Sub => self.difference(a, b),
            // The machine would divide twice.
            SRem | URem => {
                let division = if op == SRem { SDiv } else { UDiv };
                self.divisions
                    .contains(&Op::Binary(division, a, b))
                    .then(|| {
                        let quotient = self.binary(division, a, b);
                        let whole = self.binary(Mul, quotient, b);
                        self.binary(Sub, a, whole)
                    })
            }
            And | Or if let Some(one) = self.both(op, a, b) => Some(one),
            And | Or | Xor => self.logic(op, a, b).or_else(|| self.logic(op, b, a)),
            _ => None,
        }
    }

    /// Two operations in a row, each with a constant.
    fn constant_chain(&mut self, value: Value, op: Binary, a: Value, bits: u64) -> Option<Value> {
        let ty = self.ty(a);
        let width = u64::from(width(ty));
        // The loop passes need the promises of narrow arithmetic more than a shorter chain.
        let is_free = self.is_single(a) && (ty == Scalar::I64 || !self.is_exact(value));
        match (op, self.op(a)) {
            (And, Op::Convert(Convert::SignExtend, x)) if bits == mask(self.ty(x)) => {
                return Some(self.resize(Convert::ZeroExtend, x, ty));
            }
            (Mul, Op::Unary(Unary::Neg, x)) => return Some(self.with(Mul, x, bits.wrapping_neg())),
            (Shl, Op::Unary(Unary::Neg, x)) if is_free => {
                let shifted = self.with(Shl, x, bits);
                return Some(self.unary(Unary::Neg, shifted));
            }
            (Add, Op::Binary(Sub, first, x)) if is_free && let Some(first) = self.bits(first) => {
                let sum = self.constant(first.wrapping_add(bits), ty);
                return Some(self.binary(Sub, sum, x));
            }
            _ => {}
        }
        let (inner, x, first) = self.with_constant(a)?;
        let (before, after) = (first % width, bits % width);
        Some(match (inner, op) {
            (SShr, Shl) if self.is_exact(a) && after >= before => self.with(Shl, x, after - before),
            (Shl, SShr) if self.is_exact(a) && after == before => x,
            (Mul, Shl) if is_free || (first << after & mask(ty)).is_power_of_two() => {
                self.with(Mul, x, first << after)
            }
            (Mul | Shl, SDiv) if self.is_exact(a) && signed(bits, ty) > 0 => {
                let factor = if inner == Mul {
                    signed(first, ty)
                } else {
                    1 << before
                };
                (factor > 0 && factor % bits as i64 == 0)
                    .then(|| self.with(Mul, x, factor as u64 / bits))?
            }
            // Scaling an index undoes the division of the pointer difference that it comes from.
            (Add, Mul | Shl)
                if is_free
                    && self.is_difference_in(x, if op == Mul { bits } else { 1 << after }) =>
            {
                let (scaled, first) = (self.with(op, x, bits), self.constant(first, ty));
                let step = self.with(op, first, bits);
                self.binary(Add, scaled, step)
            }
            _ if !is_free => return None,
            (And, Shl)
                if after < 32
                    && matches!(self.with_constant(x), Some((UShr, _, count)) if count == after)
                    && self.is_single(x)
                    && first << after >> 31 == 0 =>
            {
                let shifted = self.with(Shl, x, after);
                self.with(And, shifted, first << after)
            }
            (Shl, Mul) => self.with(Mul, x, bits << before),
            (Shl, Shl) | (UShr, UShr) if before + after >= width => self.constant(0, ty),
            (Shl, Shl) | (UShr, UShr) | (SShr, SShr) => {
                self.with(op, x, (before + after).min(width - 1))
            }
            (UShr | SShr, Shl) if before == after && after < 32 => {
                self.with(And, x, u64::MAX << after)
            }
            (SShr, UShr) if after == width - 1 => self.with(UShr, x, after),
            _ => return None,
        })
    }

    /// Whether a value is a number of bytes that has been divided, with no rest, by this size.
    fn is_difference_in(&self, value: Value, size: u64) -> bool {
        let (shifted, factor) = match self.with_constant(value) {
            Some((Mul, shifted, factor)) => (shifted, factor),
            _ => (value, 1),
        };
        matches!(self.with_constant(shifted), Some((SShr, _, count @ 0..64)) if factor.wrapping_mul(size) == 1 << count)
            && self.is_exact(shifted)
    }

    /// A value that agrees with a count in all the bits that a shift of this type reads.
    fn count_source(&self, mut count: Value, ty: Scalar) -> Value {
        let read = u64::from(width(ty)) - 1;
        for _ in 0..COUNT_DEPTH {
            count = match self.op(count) {
                Op::Binary(And, a, b) if self.bits(b).is_some_and(|it| it & read == read) => a,
                Op::Convert(Convert::ZeroExtend | Convert::SignExtend | Convert::Truncate, a)
                    if is_word(self.ty(a)) =>
                {
                    a
                }
                _ => break,
            };
        }
        count
    }

    /// Whether two shift counts add up to a multiple of the width.
    fn complements(&self, count: Value, other: Value, ty: Scalar) -> bool {
        let is_whole = |bits: u64| bits.is_multiple_of(width(ty).into());
        let negated = match self.op(self.count_source(other, ty)) {
            Op::Unary(Unary::Neg, x) => x,
            Op::Binary(Sub, whole, x) if self.bits(whole).is_some_and(is_whole) => x,
            _ => return false,
        };
        self.count_source(negated, ty) == self.count_source(count, ty)
    }

    fn sum(&mut self, a: Value, b: Value) -> Option<Value> {
        match self.op(b) {
            Op::Unary(Unary::Neg, y) => Some(self.binary(Sub, a, y)),
            Op::Binary(Add, distance, step) if self.bits(step).is_some() => match self.op(distance)
            {
                Op::Binary(Sub, end, start) if start == a => Some(self.binary(Add, end, step)),
                _ => None,
            },
            _ => None,
        }
    }

    fn difference(&mut self, a: Value, b: Value) -> Option<Value> {
        Some(match (self.op(a), self.op(b)) {
            (_, Op::Unary(Unary::Neg, y)) => self.binary(Add, a, y),
            (_, Op::Binary(Sub, x, y)) if x == a => y,
            (Op::Const(first), Op::Binary(Sub, x, y)) if let Some(second) = self.bits(x) => {
                self.with(Add, y, first.wrapping_sub(second))
            }
            (_, Op::Binary(Add, x, y)) if x == a => self.unary(Unary::Neg, y),
            (Op::Binary(Sub, x, y), _) if x == b => self.unary(Unary::Neg, y),
            (Op::Binary(Add, w, x), Op::Binary(Add, y, z)) if w == y => self.binary(Sub, x, z),
            (Op::Binary(Add, w, x), Op::Binary(Add, y, z))
            | (Op::Binary(Sub, w, x), Op::Binary(Sub, y, z))
                if x == z =>
            {
                self.binary(Sub, w, y)
            }
            _ => return None,
        })
    }

    pub(super) fn negation(&mut self, a: Value) -> Option<Value> {
        match self.op(a) {
            Op::Binary(Sub, x, y) if self.is_single(a) => Some(self.binary(Sub, y, x)),
            _ => None,
        }
    }

    /// The rules for `And`, `Or` and `Xor`, which are tried with the operands in both orders.
    fn logic(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        if let (Op::Convert(Convert::ZeroExtend, x), Op::Convert(Convert::ZeroExtend, y)) =
            (self.op(a), self.op(b))
            && self.ty(x) == self.ty(y)
            && [x, y]
                .iter()
                .any(|&it| matches!(self.op(it), Op::Compare(..)))
        {
            let narrow = self.binary(op, x, y);
            return Some(self.resize(Convert::ZeroExtend, narrow, self.ty(a)));
        }
        let Op::Binary(inner, w, x) = self.op(a) else {
            return None;
        };
        match (op, inner, self.op(b)) {
            (Xor, Xor, _) if w == b || x == b => Some(if w == b { x } else { w }),
            (And, Or, _) | (Or, And, _) if w == b || x == b => Some(b),
            (And, And, _) | (Or, Or, _) if w == b || x == b => Some(a),
            (Or, Shl, Op::Binary(UShr, y, z)) if w == y && self.complements(x, z, self.ty(a)) => {
                Some(self.binary(RotateLeft, w, x))
            }
            (Or, Shl, Op::Binary(UShr, y, z)) if w == y && self.complements(z, x, self.ty(a)) => {
                Some(self.binary(RotateRight, w, z))
            }
            (Or | Xor, And, Op::Binary(And, y, z)) if self.is_single(a) && self.is_single(b) => {
                let orders = [(w, x, y, z), (w, x, z, y), (x, w, y, z), (x, w, z, y)];
                orders.into_iter().find_map(|(w, x, y, z)| {
                    if w == y {
                        let rest = self.binary(op, x, z);
                        return Some(self.binary(And, w, rest));
                    }
                    // The bits of `w` choose between those of `x` and those of `z`.
                    (self.op(y) == Op::Unary(Unary::Not, w)).then(|| {
                        let different = self.binary(Xor, x, z);
                        let chosen = self.binary(And, different, w);
                        self.binary(Xor, chosen, z)
                    })
                })
            }
            _ => None,
        }
    }

    pub(super) fn truncation(&mut self, a: Value, ty: Scalar) -> Option<Value> {
        if self.ty(a) == Scalar::I128 {
            let low = self.emit(Op::Half(Half::Low, a), Scalar::I64);
            return Some(self.resize(Convert::ZeroExtend, low, ty));
        }
        (self.is_widened(a, ty, NARROWING_DEPTH)).then(|| self.narrowed(a, ty))
    }

    /// Whether the low bits of a value can be computed in a narrower type with no more instructions.
    fn is_widened(&self, value: Value, ty: Scalar, depth: u32) -> bool {
        let of = |operand| self.is_widened(operand, ty, depth - 1);
        match self.op(value) {
            Op::Const(_) => true,
            Op::Convert(Convert::ZeroExtend | Convert::SignExtend, a) => self.ty(a) == ty,
            _ if depth == 0 || !self.is_single(value) => false,
            Op::Binary(Add | Sub | And | Or | Xor, a, b) | Op::Select(_, a, b) => of(a) && of(b),
            // A product of bytes needs particular registers.
            Op::Binary(Mul, a, b) => ty != Scalar::I8 && of(a) && of(b),
            Op::Binary(Shl, a, b) => self.bits(b).is_some_and(|it| it < width(ty).into()) && of(a),
            _ => false,
        }
    }

    fn narrowed(&mut self, value: Value, ty: Scalar) -> Value {
        match self.op(value) {
            Op::Binary(op, a, b) => {
                let (a, b) = (self.narrowed(a, ty), self.narrowed(b, ty));
                self.binary(op, a, b)
            }
            Op::Select(test, a, b) => {
                let (a, b) = (self.narrowed(a, ty), self.narrowed(b, ty));
                self.select(test, a, b)
            }
            Op::Convert(_, a) => a,
            _ => self.constant(self.bits(value).unwrap_or(0), ty),
        }
    }
}
