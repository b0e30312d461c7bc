//! The rules for selects, and for the `And` and `Or` of two conditions.

use cxxlift_ir::Binary::{Add, And, Or, Xor};
use cxxlift_ir::Compare::{Eq, FEq, FNe, Ne, SLe, SLt, ULe, ULt};
use cxxlift_ir::{Binary, Convert, Op, Scalar, Unary, Value};

use super::Combiner;
use crate::analysis::arcs::Arc;
use crate::analysis::conditions::Question;
use crate::transform::fold::evaluate::{self, is_word, mask};

/// How deep an expression is followed.
const DEPTH: u32 = 3;

impl Combiner<'_, '_> {
    /// Whether a value is an `I8` that is 0 or 1.
    fn is_condition(&self, value: Value, depth: u32) -> bool {
        let of = |operand| depth > 0 && self.is_condition(operand, depth - 1);
        self.ty(value) == Scalar::I8
            && match self.op(value) {
                Op::Compare(..) | Op::Const(0 | 1) => true,
                Op::Binary(And | Or | Xor, a, b) => of(a) && of(b),
                _ => false,
            }
    }

    /// The condition that holds when a test is other than zero, or when it is zero.
    fn condition(&mut self, test: Value, is_set: bool) -> Value {
        self.compare_with(if is_set { Ne } else { Eq }, test, 0)
    }

    pub(super) fn choice(&mut self, test: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(test) = self.test(test) {
            return Some(self.select(test, a, b));
        }
        match (self.op(a), self.op(b)) {
            (Op::Select(inner, x, _), _) if inner == test => return Some(self.select(test, x, b)),
            (_, Op::Select(inner, _, y)) if inner == test => return Some(self.select(test, a, y)),
            _ => {}
        }
        let ty = self.ty(a);
        if !is_word(ty) || !is_word(self.ty(test)) {
            return None;
        }
        if let Some(bits) = self.implied(test, true, a) {
            let a = self.constant(bits, ty);
            return Some(self.select(test, a, b));
        }
        if let Some(bits) = self.implied(test, false, b) {
            let b = self.constant(bits, ty);
            return Some(self.select(test, a, b));
        }
        let can_negate = match self.op(test) {
            Op::Compare(op, x, _) => self.ty(x).is_integer() || matches!(op, FEq | FNe),
            _ => true,
        };
        let (op, is_set, other) = match (self.bits(a), self.bits(b)) {
            (Some(x), Some(y)) => {
                let (is_set, base) = match x.wrapping_sub(y) & mask(ty) {
                    1 => (true, y),
                    step if step == mask(ty) && can_negate && x == 0 => (false, x),
                    _ => return None,
                };
                let step = self.condition(test, is_set);
                let step = self.resize(Convert::ZeroExtend, step, ty);
                return Some(self.with(Add, step, base));
            }
            // The special case for zero gives what the general one would.
            _ if let (Question::IsZero(word), is_zero) = self.editor.statement(test)
                && let (special, general) = if is_zero { (a, b) } else { (b, a) }
                && self
                    .bits(special)
                    .is_some_and(|it| self.at_zero(general, word, DEPTH) == Some(it)) =>
            {
                return Some(general);
            }
            (Some(1), None) => (Or, true, b),
            (Some(0), None) => (And, false, b),
            (None, Some(1)) => (Or, false, a),
            (None, Some(0)) => (And, true, a),
            _ => return None,
        };
        (self.is_condition(other, DEPTH) && (is_set || can_negate)).then(|| {
            let first = self.condition(test, is_set);
            self.binary(op, first, other)
        })
    }

    /// What a word is when another, from which alone it is computed, is zero.
    fn at_zero(&self, value: Value, word: Value, depth: u32) -> Option<u64> {
        let of = |operand| self.at_zero(operand, word, depth.checked_sub(1)?);
        let ty = self.ty(value);
        match self.op(value) {
            _ if value == word => Some(0),
            Op::Unary(op @ (Unary::LeadingZeros | Unary::TrailingZeros | Unary::PopCount), a) => {
                evaluate::unary(op, of(a)?, ty)
            }
            Op::Convert(op, a) => evaluate::convert(op, of(a)?, self.ty(a), ty),
            _ => None,
        }
    }

    /// Applies an operation with a constant to both constants of a select.
    pub(super) fn of_constants(&mut self, op: Binary, a: Value, bits: u64) -> Option<Value> {
        let (Op::Select(test, x, y), true) = (self.op(a), self.is_single(a)) else {
            return None;
        };
        let ty = self.ty(a);
        let of = |side| evaluate::binary(op, self.bits(side)?, bits, ty);
        let [x, y] = [of(x)?, of(y)?].map(|bits| self.constant(bits, ty));
        Some(self.select(test, x, y))
    }

    /// Makes one comparison of the `And` or the `Or` of two.
    pub(super) fn both(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        let (Op::Compare(first, w, x), Op::Compare(second, y, z)) = (self.op(a), self.op(b)) else {
            return None;
        };
        if [(w, x), (x, w)].contains(&(y, z)) {
            // As numbers, `a & b` is `!b < a`, and `a | b` is `!b <= a`.
            let negated = self.with(Xor, b, 1);
            return self.ordering(if op == And { ULt } else { ULe }, negated, a);
        }
        let ty = self.ty(w);
        if !is_word(ty) || ty != self.ty(y) || !self.is_single(a) || !self.is_single(b) {
            return None;
        }
        let is_either = op == Or;
        if let Some((word, one)) = Arc::of(self.editor, a, is_either)
            && let Some((same, other)) = Arc::of(self.editor, b, is_either)
            && word == same
        {
            let arc = one.union(other, mask(ty))?;
            let is_short = arc.span <= mask(ty) / 2;
            let arc = if is_short {
                arc
            } else {
                arc.complement(mask(ty))
            };
            let index = self.with(Add, word, arc.first.wrapping_neg());
            let span = self.constant(arc.span, ty);
            return Some(match is_short == is_either {
                true => self.compare(ULe, index, span),
                false => self.compare(ULt, span, index),
            });
        }
        let are_zero = |p, q| self.bits(p) == Some(0) && self.bits(q) == Some(0);
        Some(match (op, first, second) {
            (And, Eq, Eq) | (Or, Ne, Ne) => {
                let (left, right) = (self.binary(Xor, w, x), self.binary(Xor, y, z));
                let differences = self.binary(Or, left, right);
                self.compare_with(first, differences, 0)
            }
            (And, SLe, SLe) if are_zero(w, y) => {
                let signs = self.binary(Or, x, z);
                self.compare(SLe, w, signs)
            }
            (Or, SLt, SLt) if are_zero(x, z) => {
                let signs = self.binary(Or, w, y);
                self.compare(SLt, signs, x)
            }
            (And, Ne, Ne) if are_zero(x, z) => {
                let ((And, word, one), (And, same, other)) =
                    (self.with_constant(w)?, self.with_constant(y)?)
                else {
                    return None;
                };
                if word != same || !one.is_power_of_two() || !other.is_power_of_two() {
                    return None;
                }
                let flags = self.with(And, word, one | other);
                self.compare_with(Eq, flags, one | other)
            }
            _ => return None,
        })
    }
}
