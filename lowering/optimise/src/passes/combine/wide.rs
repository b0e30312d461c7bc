//! The rules that take 128-bit integers apart. The back end shifts one in twenty instructions, even by a
//! constant.

use cxxlift_ir::Binary::{And, Or, SShr, Shl, UShr, Xor};
use cxxlift_ir::{Binary, Convert, Half, Op, Scalar, Value};

use super::Combiner;

impl Combiner<'_, '_> {
    fn half(&mut self, half: Half, a: Value) -> Value {
        self.emit(Op::Half(half, a), Scalar::I64)
    }

    pub(super) fn wide_shift(&mut self, op: Binary, a: Value, count: Value) -> Option<Value> {
        let count = self
            .bits(count)
            .filter(|_| matches!(op, Shl | UShr | SShr))?
            % 128;
        if count == 0 {
            return Some(a);
        }
        // Bits move out of the giver and into the taker.
        let (low, high) = (self.half(Half::Low, a), self.half(Half::High, a));
        let (giver, taker, along, back) = match op {
            Shl => (low, high, Shl, UShr),
            _ => (high, low, UShr, Shl),
        };
        let (giver, taker) = if count < 64 {
            let (kept, given) = (
                self.with(along, taker, count),
                self.with(back, giver, 64 - count),
            );
            (self.with(op, giver, count), self.binary(Or, kept, given))
        } else {
            let filling = match op {
                SShr => self.with(SShr, giver, 63),
                _ => self.constant(0, Scalar::I64),
            };
            (filling, self.with(op, giver, count - 64))
        };
        let (low, high) = if op == Shl {
            (giver, taker)
        } else {
            (taker, giver)
        };
        Some(self.emit(Op::Join(low, high), Scalar::I128))
    }

    pub(super) fn wide_half(&mut self, half: Half, a: Value) -> Option<Value> {
        Some(match (half, self.op(a)) {
            (Half::Low, Op::Convert(op @ (Convert::ZeroExtend | Convert::SignExtend), x)) => {
                self.resize(op, x, Scalar::I64)
            }
            (Half::High, Op::Convert(Convert::ZeroExtend, _)) => self.constant(0, Scalar::I64),
            (_, Op::Binary(op @ (And | Or | Xor), x, y)) => {
                let (x, y) = (self.half(half, x), self.half(half, y));
                self.binary(op, x, y)
            }
            _ => return None,
        })
    }
}
