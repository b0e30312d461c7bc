//! The rules for `F32` and `F64`. None changes a result, except in which NaN it is.

use cxxlift_ir::Binary::{FAdd, FDiv, FMul, FSub};
use cxxlift_ir::{Binary, Compare, Convert, Half, Lane, Op, Scalar, Unary, Value};

use super::Combiner;
use crate::transform::fold::evaluate::{self, float};

/// How deep an expression is followed to find its sign.
const SIGN_DEPTH: u32 = 5;
const PAIR: Scalar = Scalar::Vector(Lane::F64);

impl Combiner<'_, '_> {
    pub(super) fn number(&self, value: Value) -> Option<f64> {
        float(self.bits(value)?, self.ty(value))
    }

    pub(super) fn float_arithmetic(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let (one, fraction) = match ty {
            Scalar::F32 => (1f32.to_bits().into(), (1 << 23) - 1),
            Scalar::F64 => (1f64.to_bits(), (1 << 52) - 1),
            _ => return None,
        };
        if let (FMul | FDiv, Op::Unary(Unary::FNeg, x), Op::Unary(Unary::FNeg, y)) =
            (op, self.op(a), self.op(b))
        {
            return Some(self.binary(op, x, y));
        }
        match (op, self.bits(a), self.bits(b)) {
            (FMul | FDiv, _, Some(bits)) if bits == one => Some(a),
            (FMul, Some(bits), _) if bits == one => Some(b),
            (FSub, _, Some(0)) => Some(a),
            // The reciprocal of a power of two is exact, if it is a normal number.
            (FDiv, _, Some(bits)) if bits & fraction == 0 => {
                let reciprocal = evaluate::binary(FDiv, one, bits, ty)?;
                if reciprocal & fraction != 0 || !float(reciprocal, ty)?.is_normal() {
                    return None;
                }
                Some(self.with(FMul, a, reciprocal))
            }
            _ => None,
        }
    }

    pub(super) fn float_comparison(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        // Such a test guards the root of a sum of squares.
        if op == Compare::FLt
            && self.number(b).is_some_and(|limit| limit <= 0.0)
            && self.is_never_below_zero(a, SIGN_DEPTH)
        {
            return Some(self.constant(0, Scalar::I8));
        }
        let (x, y) = (self.narrow_float(a)?, self.narrow_float(b)?);
        Some(self.compare(op, x, y))
    }

    /// The `F32` that is equal to an `F64`.
    fn narrow_float(&mut self, value: Value) -> Option<Value> {
        match self.op(value) {
            _ if self.ty(value) != Scalar::F64 => None,
            Op::Convert(Convert::FloatResize, a) if self.ty(a) == Scalar::F32 => Some(a),
            _ => {
                let number = self
                    .number(value)
                    .filter(|&it| f64::from(it as f32) == it)?;
                Some(self.constant((number as f32).to_bits().into(), Scalar::F32))
            }
        }
    }

    /// Computes in `F32` what would be rounded to it. For one operation that is the same, because `F64` is
    /// over twice as precise.
    pub(super) fn rounding(&mut self, wide: Value) -> Option<Value> {
        match self.op(wide) {
            _ if !self.is_single(wide) => None,
            Op::Unary(op @ (Unary::FNeg | Unary::FAbs | Unary::Sqrt), a) => {
                let x = self.narrow_float(a)?;
                Some(self.unary(op, x))
            }
            Op::Binary(op @ (FAdd | FSub | FMul | FDiv), a, b) => {
                let (x, y) = (self.narrow_float(a)?, self.narrow_float(b)?);
                Some(self.binary(op, x, y))
            }
            _ => None,
        }
    }

    /// Whether a float is a zero, a NaN or above zero.
    fn is_never_below_zero(&self, value: Value, depth: u32) -> bool {
        let of = |operand| depth > 0 && self.is_never_below_zero(operand, depth - 1);
        match self.op(value) {
            Op::Const(_) => self.number(value).is_some_and(|number| number >= 0.0),
            Op::Unary(Unary::FAbs | Unary::Sqrt, _) | Op::Convert(Convert::UnsignedToFloat, _) => {
                true
            }
            Op::Convert(Convert::FloatResize, a) => of(a),
            Op::Binary(FMul, a, b) if a == b => true,
            Op::Binary(FAdd | FMul, a, b) | Op::Select(_, a, b) => of(a) && of(b),
            _ => false,
        }
    }

    /// Takes an `F64` out of a vector without going through an integer register.
    pub(super) fn float_half(&mut self, bits: Value) -> Option<Value> {
        let Op::Half(half, vector) = self.op(bits) else {
            return None;
        };
        matches!(self.ty(vector), Scalar::Vector(_)).then(|| {
            let pair = self.emit(Op::Convert(Convert::Bits, vector), PAIR);
            self.emit(
                Op::ExtractLane(pair, (half == Half::High).into()),
                Scalar::F64,
            )
        })
    }

    /// Puts two `F64`s into a vector without going through integer registers.
    pub(super) fn float_pair(&mut self, low: Value, high: Value, ty: Scalar) -> Option<Value> {
        let is_float = |half| match self.op(half) {
            Op::Convert(Convert::Bits, a) => self.ty(a) == Scalar::F64,
            Op::Half(_, a) => matches!(self.ty(a), Scalar::Vector(_)),
            _ => false,
        };
        let suits = |half| is_float(half) || self.bits(half).is_some();
        (suits(low) && suits(high) && (is_float(low) || is_float(high))).then(|| {
            let [low, high] =
                [low, high].map(|half| self.emit(Op::Convert(Convert::Bits, half), Scalar::F64));
            let first = self.emit(Op::Splat(low), PAIR);
            let pair = self.emit(Op::InsertLane(first, high, 1), PAIR);
            self.emit(Op::Convert(Convert::Bits, pair), ty)
        })
    }
}
