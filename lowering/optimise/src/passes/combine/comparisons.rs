//! The rules for comparisons of words.

use cxxlift_ir::Binary::{Add, And, Mul, RotateRight, SRem, SShr, Sub, URem, Xor};
use cxxlift_ir::Compare::{Eq, Ne, SLe, SLt, ULe, ULt};
use cxxlift_ir::{Binary, Compare, Convert, Op, Scalar, Unary, Value};

use super::Combiner;
use crate::transform::fold::evaluate::{is_word, mask, signed};

/// The number whose product with an odd one is 1, modulo 2^64. Each step doubles the bits that are right.
fn inverse(odd: u64) -> u64 {
    let refine = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x)));
    (0..5).fold(odd, refine)
}

impl Combiner<'_, '_> {
    /// A better test for a branch or a select, which asks only whether it is zero.
    pub(super) fn test(&mut self, test: Value) -> Option<Value> {
        let ty = self.ty(test);
        if !is_word(ty) || matches!(self.op(test), Op::Compare(..)) {
            return None;
        }
        let zero = self.constant(0, ty);
        self.comparison(Ne, test, zero)
    }

    pub(super) fn comparison(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let better = (self.ordering(op, a, b))
            .or_else(|| self.before_select(op, a, b))
            .or_else(|| self.before_join(op, a, b))
            .or_else(|| self.before_extension(op, a, b));
        better.or_else(|| match (op, self.bits(b)) {
            (Eq | Ne, Some(bits)) => self.equality_with(op, a, bits),
            (Eq | Ne, None) => self.equality(op, a, b).or_else(|| self.equality(op, b, a)),
            (SLt | SLe, _) => self.signed_order(op, a, b),
            _ => None,
        })
    }

    /// Compares what two values were extended from.
    fn before_extension(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let (extend, ty) = [a, b].into_iter().find_map(|value| match self.op(value) {
            Op::Convert(op @ (Convert::ZeroExtend | Convert::SignExtend), x) => {
                Some((op, self.ty(x)))
            }
            _ => None,
        })?;
        let mut source = |value| match self.op(value) {
            Op::Convert(op, x) if op == extend && self.ty(x) == ty => Some(x),
            Op::Const(bits) => {
                let fits = match extend {
                    Convert::ZeroExtend => bits <= mask(ty),
                    _ => signed(bits, ty) == signed(bits, self.ty(value)),
                };
                fits.then(|| self.constant(bits, ty))
            }
            _ => None,
        };
        let (x, y) = (source(a)?, source(b)?);
        let op = match (op, extend) {
            (SLt, Convert::ZeroExtend) => ULt,
            (SLe, Convert::ZeroExtend) => ULe,
            _ => op,
        };
        Some(self.compare(op, x, y))
    }

    /// Undoes an operation that loses nothing, on both sides of an `Eq` or `Ne` with a constant.
    fn equality_with(&mut self, op: Compare, a: Value, bits: u64) -> Option<Value> {
        let ty = self.ty(a);
        match self.op(a) {
            Op::Binary(Xor | Sub, x, y) if bits == 0 => return Some(self.compare(op, x, y)),
            // Only for a power of two does the mask up to its lowest bit exceed the number before it.
            Op::Unary(Unary::PopCount, x) if bits == 1 && self.is_single(a) => {
                let below = self.with(Add, x, u64::MAX);
                let low = self.binary(Xor, x, below);
                return Some(if op == Eq {
                    self.compare(ULt, below, low)
                } else {
                    self.compare(ULe, low, below)
                });
            }
            Op::Unary(inner @ (Unary::Neg | Unary::Not | Unary::SwapBytes), x) => {
                let constant = self.constant(bits, ty);
                let undone = self.unary(inner, constant);
                return Some(self.compare(op, x, undone));
            }
            _ => {}
        }
        let (inner, x, operand) = self.with_constant(a)?;
        // If the result is needed anyway, testing its operand would only keep both alive.
        let undone = match inner {
            SShr if bits == 0 && self.is_exact(a) => 0,
            Mul if operand % 2 == 1 && (bits == 0 || self.is_single(a)) => {
                bits.wrapping_mul(inverse(operand))
            }
            _ if !self.is_single(a) => return None,
            Add => bits.wrapping_sub(operand),
            Xor => bits ^ operand,
            SRem if operand.is_power_of_two()
                && signed(operand, ty) > 0
                && (1..operand).contains(&bits) =>
            {
                let low = self.with(And, x, (mask(ty) / 2 + 1) | (operand - 1));
                return Some(self.compare_with(op, low, bits));
            }
            SRem | URem if bits == 0 => return self.divisibility(op, inner, x, operand),
            _ => return None,
        };
        Some(self.compare_with(op, x, undone))
    }

    /// Tests whether a remainder is zero. The product with the inverse of an odd divisor takes the
    /// multiples of it to their quotients, and so all other numbers elsewhere. See Warren, "Hacker's
    /// Delight", section 10-17.
    fn divisibility(&mut self, op: Compare, rem: Binary, x: Value, divisor: u64) -> Option<Value> {
        let ty = self.ty(x);
        if !matches!(ty, Scalar::I32 | Scalar::I64) || signed(divisor, ty) < 2 {
            return None;
        }
        if divisor.is_power_of_two() {
            let low = self.with(And, x, divisor - 1);
            return Some(self.compare_with(op, low, 0));
        }
        let twos = divisor.trailing_zeros();
        let (below, above) = match rem {
            URem => (0, mask(ty) / divisor),
            _ => ((mask(ty) >> 1) / divisor, (mask(ty) >> 1) / divisor),
        };
        let product = self.with(Mul, x, inverse(divisor >> twos));
        let mut quotient = self.with(Add, product, below << twos);
        if twos > 0 {
            quotient = self.with(RotateRight, quotient, twos.into());
        }
        let greatest = self.constant(below + above, ty);
        Some(match op {
            Eq => self.compare(ULe, quotient, greatest),
            _ => self.compare(ULt, greatest, quotient),
        })
    }

    /// Drops what both sides of an `Eq` or `Ne` have in common.
    fn equality(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let are_single = self.is_single(a) && self.is_single(b);
        Some(match (self.op(a), self.op(b)) {
            (Op::Binary(Add | Sub | Xor, x, y), _) if x == b => self.compare_with(op, y, 0),
            (Op::Unary(Unary::SwapBytes, x), Op::Unary(Unary::SwapBytes, y)) => {
                self.compare(op, x, y)
            }
            (Op::Binary(first @ (Add | Sub | Xor), w, x), Op::Binary(second, y, z))
                if first == second && are_single && (w == y || x == z) =>
            {
                let (x, y) = if w == y { (x, z) } else { (w, y) };
                self.compare(op, x, y)
            }
            _ => return None,
        })
    }

    /// A value as another plus a number, where the sum cannot overflow.
    fn exact_sum(&self, value: Value) -> (Value, i128) {
        match self.with_constant(value) {
            Some((Add, x, step)) if self.is_exact(value) => (x, signed(step, self.ty(x)).into()),
            _ => (value, 0),
        }
    }

    /// Moves terms across an `SLt` or `SLe`, where nothing overflows.
    fn signed_order(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        let ((x, left), (y, right)) = (self.exact_sum(a), self.exact_sum(b));
        if x == y {
            let holds = left < right || op == SLe && left == right;
            return Some(self.constant(holds.into(), Scalar::I8));
        }
        let moved = |bits: u64, step: i128| {
            let number = i128::from(signed(bits, ty)) - step;
            (i128::from(signed(number as u64, ty)) == number).then_some(number as u64)
        };
        let difference = |value| match self.op(value) {
            Op::Binary(Sub, x, y) if self.is_exact(value) && self.is_single(value) => Some((x, y)),
            _ => None,
        };
        let (x, y) = match (self.bits(a), self.bits(b)) {
            (_, Some(0)) if let Some((x, y)) = difference(a) => (x, y),
            (Some(0), _) if let Some((x, y)) = difference(b) => (y, x),
            (_, Some(bits)) if left != 0 && self.is_single(a) => {
                (x, self.constant(moved(bits, left)?, ty))
            }
            (Some(bits), _) if right != 0 && self.is_single(b) => {
                (self.constant(moved(bits, right)?, ty), y)
            }
            _ if left != 0 && left == right && self.is_single(a) && self.is_single(b) => (x, y),
            _ => return None,
        };
        Some(self.compare(op, x, y))
    }
}
