//! Simplifies one instruction, given the instructions that compute its operands.
//!
//! The rules are those that let other passes see more: constants, addresses as a base and an offset,
//! conditions, and conversions that undo one another. No rule adds an instruction.

pub(crate) mod evaluate;
mod lanes;
mod library_calls;
mod long_double;
mod mathematics;

use cxxlift_ir::{Access, Binary, Compare, Convert, Half, Op, Scalar, Unary, Value};

use crate::editor::Editor;
use crate::transform::fold::evaluate::{is_word, mask, signed, width};

/// How far [`Editor::possible_bits`] looks through operands.
const BITS_DEPTH: u32 = 5;
/// The most rules that one instruction goes through at a time.
const STEPS: usize = 8;

/// What an instruction is equal to.
enum Folded {
    Value(Value),
    Op(Op),
}

fn constant(bits: impl Into<u64>) -> Folded {
    Folded::Op(Op::Const(bits.into()))
}

impl Editor<'_> {
    /// Rewrites an instruction whose operands are resolved. Tells whether it is still needed.
    pub fn fold(&mut self, value: Value) -> bool {
        for _ in 0..STEPS {
            let inst = self.body.values[value];
            let folded = match inst.ty {
                Some(ty) => self.fold_value(inst.op, ty),
                None if self.does_nothing(inst.op) => return false,
                None => self.fold_address(inst.op),
            };
            let equal = match (folded, inst.ty) {
                (None, _) => break,
                (Some(Folded::Value(equal)), _) => equal,
                (Some(Folded::Op(op)), Some(ty)) if op.floats() => self.floating(op, ty),
                (Some(Folded::Op(op)), _) => {
                    let is_exact = inst.promises.is_exact && self.stays_exact(inst.op, op);
                    let inst = &mut self.body.values[value];
                    inst.promises.stays_inside = false;
                    (inst.op, inst.promises.is_exact) = (op, is_exact);
                    continue;
                }
            };
            self.replace(value, equal);
            return false;
        }
        true
    }

    /// Whether an operation that cannot overflow still cannot, once it has been folded to another.
    fn stays_exact(&self, old: Op, new: Op) -> bool {
        use Binary::{Add, Mul, Shl, Sub};
        let (Op::Binary(before, a, b), Op::Binary(after, x, y)) = (old, new) else {
            return false;
        };
        let number = |value: Value| Some(i128::from(signed(self.bits(value)?, self.ty(value))));
        match (before, after, number(b), number(y)) {
            (Add, Add, ..) | (Mul, Mul, ..) if (a, b) == (y, x) => true,
            (Sub, Add, Some(old), Some(new)) => a == x && old == -new,
            (Mul, Shl, Some(factor), _) => a == x && factor > 0,
            (Add, Add, Some(outer), Some(sum)) => {
                self.body.values[a].promises.is_exact
                    && matches!(self.op(a), Op::Binary(Add, base, inner) if base == x && number(inner) == Some(sum - outer))
            }
            _ => false,
        }
    }

    fn does_nothing(&self, op: Op) -> bool {
        match op {
            Op::Copy { to, from, size } => to == from || size == 0,
            Op::Fill { size, .. } => size == 0,
            Op::Check(test, _, inputs) => {
                let prover = cxxlift_ir::Prover {
                    body: self.body,
                    program: self.info.program,
                    holds: &|_| false,
                };
                prover.passes(test, inputs.as_slice())
            }
            Op::Store { value, access, .. } => {
                access == Access::Plain && self.op(value) == Op::Undefined
            }
            _ => false,
        }
    }

    fn fold_value(&mut self, op: Op, ty: Scalar) -> Option<Folded> {
        if let Some(number) = self.fold_extended(op, ty) {
            return Some(Folded::Op(number));
        }
        match op {
            Op::Unary(op, a) => match self.op(a) {
                Op::Const(bits) => evaluate::unary(op, bits, ty).map(constant),
                Op::Unary(inner @ (Unary::Neg | Unary::Not | Unary::FNeg), b) if inner == op => {
                    Some(Folded::Value(b))
                }
                _ => None,
            },
            Op::Binary(op, a, b) => self.fold_binary(op, a, b, ty),
            Op::Compare(op, a, b) => self.fold_compare(op, a, b),
            Op::Overflows(op, a, b) => {
                let (x, y) = (self.bits(a)?, self.bits(b)?);
                Some(constant(evaluate::overflows(op, x, y, self.ty(a))))
            }
            Op::Convert(op, a) => self.fold_convert(op, a, ty),
            Op::Select(_, a, b) if a == b => Some(Folded::Value(a)),
            Op::Select(test, a, b) => Some(Folded::Value(if self.truth(test)? { a } else { b })),
            Op::Join(low, high) => match (self.op(low), self.op(high)) {
                (Op::Undefined, Op::Undefined) => Some(Folded::Op(Op::Undefined)),
                (Op::Half(Half::Low, a), Op::Half(Half::High, b)) if a == b => {
                    Some(Folded::Op(Op::Convert(Convert::Bits, a)))
                }
                _ => None,
            },
            Op::Half(half, a) => match (half, self.op(a)) {
                (Half::Low, Op::Join(part, _)) | (Half::High, Op::Join(_, part)) => {
                    Some(Folded::Value(part))
                }
                (Half::Low, same @ Op::Const(_)) | (_, same @ Op::Undefined) => {
                    Some(Folded::Op(same))
                }
                (Half::High, Op::Const(_)) => Some(constant(0u64)),
                (_, Op::Convert(Convert::Bits, b)) => Some(Folded::Op(Op::Half(half, b))),
                _ => None,
            },
            Op::Splat(_) | Op::ExtractLane(..) | Op::InsertLane(..) => self.fold_lanes(op),
            Op::Load {
                address,
                offset,
                access: Access::Plain | Access::Invariant,
            } => match self.op(address) {
                Op::Symbol(symbol, start) => {
                    let position = start.checked_add(offset.into())?;
                    self.info.load(symbol, position, ty).map(Folded::Op)
                }
                _ => self.fold_address(op),
            },
            _ => None,
        }
    }

    /// Moves a constant from the address of a load or store to its offset.
    fn fold_address(&self, mut op: Op) -> Option<Folded> {
        let (Op::Load {
            address, offset, ..
        }
        | Op::Store {
            address, offset, ..
        }) = &mut op
        else {
            return None;
        };
        let Op::Binary(Binary::Add, base, step) = self.op(*address) else {
            return None;
        };
        *offset = offset.checked_add(i32::try_from(self.bits(step)? as i64).ok()?)?;
        *address = base;
        Some(Folded::Op(op))
    }

    /// `Some(true)` if an integer is known to be other than zero, and `Some(false)` if it is known to
    /// be zero.
    pub fn truth(&self, value: Value) -> Option<bool> {
        match self.op(value) {
            Op::Slot(_, 0..) => Some(true),
            Op::Symbol(symbol, 0..) => {
                let linkage = self.info.symbol(symbol).linkage;
                (linkage != cxxlift_abi::Linkage::Weak).then_some(true)
            }
            _ => self.bits(value).map(|bits| bits != 0),
        }
    }

    /// The bits of a word that may be set.
    fn possible_bits(&self, value: Value, depth: u32) -> u64 {
        let ty = self.ty(value);
        let of = |operand| self.possible_bits(operand, depth - 1);
        let possible = match self.op(value) {
            Op::Const(bits) => bits,
            Op::Compare(..) | Op::Overflows(..) => 1,
            _ if depth == 0 => u64::MAX,
            Op::Convert(Convert::ZeroExtend | Convert::Truncate, a) if is_word(self.ty(a)) => of(a),
            Op::Binary(Binary::And, a, b) => of(a) & of(b),
            Op::Binary(Binary::Or | Binary::Xor, a, b) | Op::Select(_, a, b) => of(a) | of(b),
            Op::Binary(op @ (Binary::Shl | Binary::UShr), a, count) => {
                let shift = |count| evaluate::binary(op, of(a), count, ty);
                self.bits(count).and_then(shift).unwrap_or(u64::MAX)
            }
            _ => u64::MAX,
        };
        possible & mask(ty)
    }

    fn may_set(&self, value: Value, bits: u64) -> bool {
        self.possible_bits(value, BITS_DEPTH) & bits != 0
    }

    /// An operand of an `And` or `Or` that agrees with the result in all the `wanted` bits.
    fn strip(&self, value: Value, wanted: u64) -> Option<Value> {
        match self.op(value) {
            _ if !is_word(self.ty(value)) => None,
            Op::Binary(Binary::Or, a, b) if !self.may_set(b, wanted) => Some(a),
            Op::Binary(Binary::Or, a, b) if !self.may_set(a, wanted) => Some(b),
            Op::Binary(Binary::And, a, b) if wanted & !self.bits(b)? == 0 => Some(a),
            _ => None,
        }
    }

    /// The number of bytes from `b` to `a`, or the difference of any two words.
    fn distance(&self, a: Value, b: Value) -> Option<u64> {
        let split = |value| match self.op(value) {
            Op::Binary(Binary::Add, base, step) => {
                self.bits(step).map_or((value, 0), |s| (base, s))
            }
            _ => (value, 0),
        };
        let distance = match (self.op(a), self.op(b)) {
            (Op::Slot(s, x), Op::Slot(t, y)) if s == t => (i64::from(x) - i64::from(y)) as u64,
            (Op::Symbol(s, x), Op::Symbol(t, y)) if s == t => x.wrapping_sub(y) as u64,
            _ => {
                let ((s, x), (t, y)) = (split(a), split(b));
                (s == t).then_some(x.wrapping_sub(y))?
            }
        };
        Some(distance & mask(self.ty(a)))
    }

    fn fold_binary(&mut self, op: Binary, a: Value, b: Value, ty: Scalar) -> Option<Folded> {
        use Binary::{Add, And, Mul, Or, Sub, Xor};
        match (self.bits(a), self.bits(b)) {
            (Some(x), Some(y)) => return evaluate::binary(op, x, y, ty).map(constant),
            _ if !is_word(ty) => return self.fold_float(op, a, b),
            (_, Some(bits)) => return self.fold_with_constant(op, a, bits, ty),
            (Some(_), _) if matches!(op, Add | Mul | And | Or | Xor) => {
                return Some(Folded::Op(Op::Binary(op, b, a)));
            }
            _ => {}
        }
        if op == Sub
            && let Some(distance) = self.distance(a, b)
        {
            return Some(constant(distance));
        }
        Some(match (op, self.op(a), self.op(b)) {
            (And | Or, ..) if a == b => Folded::Value(a),
            (Xor, ..) if a == b => constant(0u64),
            (Or, Op::Binary(Binary::Shl, x, left), Op::Binary(Binary::UShr, y, right))
            | (Or, Op::Binary(Binary::UShr, y, right), Op::Binary(Binary::Shl, x, left))
                if x == y
                    && self.bits(left)?.checked_add(self.bits(right)?)? == u64::from(width(ty)) =>
            {
                Folded::Op(Op::Binary(Binary::RotateLeft, x, left))
            }
            (Sub, Op::Binary(Add, x, y), _) if x == b => Folded::Value(y),
            (Sub, Op::Binary(Add, x, y), _) if y == b => Folded::Value(x),
            (Add, _, Op::Binary(Sub, x, y)) if y == a => Folded::Value(x),
            (Add, Op::Binary(Sub, x, y), _) if y == b => Folded::Value(x),
            _ => return None,
        })
    }

    fn fold_float(&self, op: Binary, a: Value, b: Value) -> Option<Folded> {
        Some(Folded::Op(match (op, self.op(a), self.op(b)) {
            (Binary::FAdd, _, Op::Unary(Unary::FNeg, y)) => Op::Binary(Binary::FSub, a, y),
            (Binary::FAdd, Op::Unary(Unary::FNeg, x), _) => Op::Binary(Binary::FSub, b, x),
            (Binary::FSub, _, Op::Unary(Unary::FNeg, y)) => Op::Binary(Binary::FAdd, a, y),
            _ => return None,
        }))
    }

    fn fold_with_constant(
        &mut self,
        op: Binary,
        a: Value,
        bits: u64,
        ty: Scalar,
    ) -> Option<Folded> {
        use Binary::{Add, And, Mul, Or, SDiv, SShr, Shl, Sub, UDiv, URem, UShr, Xor};
        let count = bits % u64::from(width(ty));
        let log2 = u64::from(bits.trailing_zeros());
        let (op, a, bits) = match (op, self.op(a)) {
            (Add | Sub | Or | Xor, _) if bits == 0 => return Some(Folded::Value(a)),
            (Shl | UShr | SShr, _) if count == 0 => return Some(Folded::Value(a)),
            (SDiv, _) if bits == 1 => return Some(Folded::Value(a)),
            (Mul, _) if bits == 0 => return Some(constant(0u64)),
            (Mul, _) if bits.is_power_of_two() => (Shl, a, log2),
            (UDiv, _) if bits.is_power_of_two() => (UShr, a, log2),
            (URem, _) if bits.is_power_of_two() => (And, a, bits - 1),
            (Sub, _) => (Add, a, bits.wrapping_neg() & mask(ty)),
            (Add, Op::Slot(slot, offset)) => {
                let offset = offset.checked_add(i32::try_from(bits as i64).ok()?)?;
                return Some(Folded::Op(Op::Slot(slot, offset)));
            }
            (Add, Op::Symbol(symbol, offset)) => {
                let offset = i32::try_from(offset.checked_add(bits as i64)?).ok()?;
                return Some(Folded::Op(Op::Symbol(symbol, offset.into())));
            }
            (Add | Mul | And | Or | Xor, Op::Binary(inner, x, y))
                if inner == op && self.bits(y).is_some() =>
            {
                (op, x, evaluate::binary(op, self.bits(y)?, bits, ty)?)
            }
            (Xor, Op::Compare(..)) if bits == 1 => return self.negate(a),
            (And, _) if !self.may_set(a, bits) => return Some(constant(0u64)),
            (And, _) if !self.may_set(a, !bits) => return Some(Folded::Value(a)),
            (And, _) => (And, self.strip(a, bits)?, bits),
            (UShr, _) if !self.may_set(a, u64::MAX << count) => return Some(constant(0u64)),
            (UShr, Op::Binary(Shl, x, y)) if self.bits(y) == Some(count) => {
                (And, x, mask(ty) >> count)
            }
            (UShr, _) => (UShr, self.strip(a, mask(ty) & u64::MAX << count)?, count),
            _ => return None,
        };
        Some(Folded::Op(Op::Binary(op, a, self.constant(bits, ty))))
    }

    /// The comparison that holds when this one does not.
    fn negate(&self, condition: Value) -> Option<Folded> {
        let Op::Compare(op, a, b) = self.op(condition) else {
            return None;
        };
        let (op, a, b) = match op {
            Compare::Eq => (Compare::Ne, a, b),
            Compare::Ne => (Compare::Eq, a, b),
            Compare::FEq => (Compare::FNe, a, b),
            Compare::FNe => (Compare::FEq, a, b),
            Compare::SLt => (Compare::SLe, b, a),
            Compare::SLe => (Compare::SLt, b, a),
            Compare::ULt => (Compare::ULe, b, a),
            Compare::ULe => (Compare::ULt, b, a),
            Compare::FLt | Compare::FLe | Compare::FUnordered => return None,
        };
        Some(Folded::Op(Op::Compare(op, a, b)))
    }

    fn fold_compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Folded> {
        use Compare::{Eq, Ne, SLe, SLt, ULe, ULt};
        let ty = self.ty(a);
        let most = |value| self.possible_bits(value, BITS_DEPTH);
        let is_natural = |value| most(value) <= mask(ty) >> 1;
        match (op, self.bits(a), self.bits(b)) {
            (_, Some(x), Some(y)) => evaluate::compare(op, x, y, ty).map(constant),
            _ if !is_word(ty) => None,
            _ if a == b => Some(constant(matches!(op, Eq | SLe | ULe))),
            (Eq | Ne, Some(_), _) => Some(Folded::Op(Op::Compare(op, b, a))),
            (Eq | Ne, _, Some(bits)) => self.fold_equality(op, a, bits),
            (Eq | Ne, ..) if self.are_different_slots(a, b) => Some(constant(op == Ne)),
            (Eq | Ne, ..) => Some(constant((self.distance(a, b)? == 0) == (op == Eq))),
            (SLt, Some(x), _) if is_natural(a) && most(b) <= x => Some(constant(false)),
            (SLe, Some(x), _) if is_natural(a) && most(b) < x => Some(constant(false)),
            (SLt, _, Some(y)) if is_natural(b) && most(a) < y => Some(constant(true)),
            (SLe, _, Some(y)) if is_natural(b) && most(a) <= y => Some(constant(true)),
            (SLt, _, Some(0)) if is_natural(a) => Some(constant(false)),
            (SLe, Some(0), _) if is_natural(b) => Some(constant(true)),
            (ULt, Some(0), _) => Some(Folded::Op(Op::Compare(Ne, b, a))),
            (ULt, _, Some(0)) => Some(constant(false)),
            (ULe, Some(0), _) => Some(constant(true)),
            (ULt, Some(x), _) if most(b) <= x => Some(constant(false)),
            (ULe, Some(x), _) if most(b) < x => Some(constant(false)),
            (ULt, _, Some(y)) if most(a) < y => Some(constant(true)),
            (ULe, _, Some(y)) if most(a) <= y => Some(constant(true)),
            _ => None,
        }
    }

    /// Whether two addresses lie within different slots.
    fn are_different_slots(&self, a: Value, b: Value) -> bool {
        let [a, b] = [a, b].map(|address| self.place(address, 0, 1));
        self.is_in_slot(a) && self.is_in_slot(b) && a.base != b.base
    }

    /// Folds the comparison of a word with a constant, where `op` is `Eq` or `Ne`.
    fn fold_equality(&mut self, op: Compare, a: Value, bits: u64) -> Option<Folded> {
        let ty = self.ty(a);
        let possible = self.possible_bits(a, BITS_DEPTH);
        if bits & !possible != 0 || bits == 0 && self.truth(a) == Some(true) {
            return Some(constant(op == Compare::Ne));
        }
        let (a, b) = match self.op(a) {
            Op::Convert(Convert::ZeroExtend, x) => (x, self.constant(bits, self.ty(x))),
            Op::Convert(Convert::SignExtend, x) => {
                let narrow = bits & mask(self.ty(x));
                if signed(narrow, self.ty(x)) != signed(bits, ty) {
                    return Some(constant(op == Compare::Ne));
                }
                (x, self.constant(narrow, self.ty(x)))
            }
            Op::Binary(Binary::Sub, x, y) if bits == 0 => (x, y),
            _ if possible != 1 || ty != Scalar::I8 => return None,
            _ if (bits == 1) == (op == Compare::Eq) => return Some(Folded::Value(a)),
            _ => return self.negate(a),
        };
        Some(Folded::Op(Op::Compare(op, a, b)))
    }

    fn fold_convert(&mut self, op: Convert, a: Value, to: Scalar) -> Option<Folded> {
        use Convert::{
            Bits, FloatResize, FloatToSigned, FloatToUnsigned, SignExtend, SignedToFloat, Truncate,
            UnsignedToFloat, ZeroExtend,
        };
        let middle = self.ty(a);
        let (inner, source) = match (op, self.op(a)) {
            _ if middle == to && op == Bits => return Some(Folded::Value(a)),
            (Bits | Truncate, Op::Undefined) => return Some(Folded::Op(Op::Undefined)),
            (_, Op::Const(_) | Op::Undefined) => {
                return evaluate::convert(op, self.bits(a)?, middle, to).map(constant);
            }
            (Bits, join @ Op::Join(..)) => return Some(Folded::Op(join)),
            (_, Op::Convert(inner, source)) => (inner, source),
            (Truncate, _) => return Some(Folded::Op(Op::Convert(op, self.strip(a, mask(to))?))),
            _ => return None,
        };
        let from = self.ty(source);
        // An integer conversion that keeps the number, where it fits.
        let resize = |extend| {
            if from.size() < to.size() {
                extend
            } else {
                Truncate
            }
        };
        let op = match (inner, op) {
            (Bits, Bits) => Bits,
            _ if matches!(middle, Scalar::Vector(_)) => return None,
            (ZeroExtend, ZeroExtend | SignExtend) => ZeroExtend,
            (SignExtend, SignExtend) | (Truncate, Truncate) => op,
            (ZeroExtend | SignExtend, Truncate) => resize(inner),
            (Truncate, ZeroExtend) if from == to && is_word(to) => {
                let low = self.constant(mask(middle), to);
                return Some(Folded::Op(Op::Binary(Binary::And, source, low)));
            }
            (FloatResize, FloatResize) if precision(middle) > precision(from) => FloatResize,
            (SignedToFloat, FloatToSigned | FloatToUnsigned) if is_exact(from, middle) => {
                resize(SignExtend)
            }
            (UnsignedToFloat, FloatToSigned | FloatToUnsigned) if is_exact(from, middle) => {
                resize(ZeroExtend)
            }
            _ => return None,
        };
        Some(match from == to {
            true => Folded::Value(source),
            false => Folded::Op(Op::Convert(op, source)),
        })
    }
}

/// The bits in a float's significand. A more precise type also has at least as wide a range.
fn precision(float: Scalar) -> u32 {
    match float {
        Scalar::F16 => 11,
        Scalar::F32 => 24,
        Scalar::F64 => 53,
        Scalar::F80 => 64,
        _ => 113,
    }
}

/// Whether a float holds every value of an integer.
fn is_exact(integer: Scalar, float: Scalar) -> bool {
    width(integer) <= precision(float)
}
