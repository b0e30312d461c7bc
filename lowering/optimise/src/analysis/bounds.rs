//! What is known of a word: its least and greatest value, both as signed and as unsigned, and the bits
//! that it may have. The bounds of a result follow from those of its operands.

use cxxlift_ir::{Binary, Compare, Convert, Op, Scalar, Unary, Value};

use crate::editor::Editor;
use crate::transform::fold::evaluate::{is_word, mask, signed, width};

/// The least and the greatest of some numbers.
pub(crate) type Interval = (i128, i128);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    ty: Scalar,
    signed: (i64, i64),
    unsigned: (u64, u64),
    /// The bits that may be set.
    pub possible: u64,
}

/// The number with every bit set, up to the highest one of `bits`.
fn smear(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

fn overlap<T: Ord + Copy>(a: (T, T), b: (T, T)) -> Option<(T, T)> {
    Some((a.0.max(b.0), a.1.min(b.1))).filter(|both| both.0 <= both.1)
}

/// The true results of an `Add`, `Sub` or `Mul`, if an `i128` holds them.
fn results(op: Binary, a: Interval, b: Interval) -> Option<Interval> {
    match op {
        Binary::Add => Some((a.0 + b.0, a.1 + b.1)),
        Binary::Sub => Some((a.0 - b.1, a.1 - b.0)),
        _ => {
            let [w, x] = [a.0.checked_mul(b.0)?, a.0.checked_mul(b.1)?];
            let [y, z] = [a.1.checked_mul(b.0)?, a.1.checked_mul(b.1)?];
            Some((w.min(x).min(y).min(z), w.max(x).max(y).max(z)))
        }
    }
}

impl Bounds {
    pub fn any(ty: Scalar) -> Self {
        let greatest = (mask(ty) >> 1) as i64;
        Self {
            ty,
            signed: (!greatest, greatest),
            unsigned: (0, mask(ty)),
            possible: mask(ty),
        }
    }

    pub fn exactly(bits: u64, ty: Scalar) -> Self {
        Self {
            ty,
            signed: (signed(bits, ty), signed(bits, ty)),
            unsigned: (bits, bits),
            possible: bits,
        }
    }

    /// The words that these numbers become when they wrap around.
    pub fn between((low, high): Interval, ty: Scalar) -> Self {
        let mut bounds = Self::any(ty);
        let span = high.checked_sub(low);
        if span.is_some_and(|span| (0..=i128::from(mask(ty))).contains(&span)) {
            let (low, high) = (low as u64 & mask(ty), high as u64 & mask(ty));
            if low <= high {
                bounds.unsigned = (low, high);
                bounds.possible = if low == high { low } else { smear(high) };
            }
            if signed(low, ty) <= signed(high, ty) {
                bounds.signed = (signed(low, ty), signed(high, ty));
            }
        }
        bounds
    }

    pub fn signed(self) -> Interval {
        (self.signed.0.into(), self.signed.1.into())
    }

    pub fn unsigned(self) -> Interval {
        (self.unsigned.0.into(), self.unsigned.1.into())
    }

    pub fn greatest(self) -> u64 {
        self.unsigned.1
    }

    pub fn is_natural(self) -> bool {
        self.signed.0 >= 0
    }

    /// The bits of the word, if it can have only one value.
    pub fn only(self) -> Option<u64> {
        (self.unsigned.0 == self.unsigned.1).then_some(self.unsigned.0)
    }

    /// Whether every value is also one of a signed integer of this type.
    pub fn fits_signed(self, ty: Scalar) -> bool {
        overlap(self.signed, Self::any(ty).signed) == Some(self.signed)
    }

    /// The bounds of a word that is within either.
    pub fn or(self, other: Self) -> Self {
        let (a, b) = (self, other);
        Self {
            ty: self.ty,
            signed: (a.signed.0.min(b.signed.0), a.signed.1.max(b.signed.1)),
            unsigned: (
                a.unsigned.0.min(b.unsigned.0),
                a.unsigned.1.max(b.unsigned.1),
            ),
            possible: a.possible | b.possible,
        }
    }

    /// The bounds of a word that is within both. If there is none, the code is never reached, and any
    /// bounds will do.
    pub fn and(self, other: Self) -> Self {
        match self.or(other) == other {
            true => self,
            false => self.common(other).unwrap_or(self),
        }
    }

    fn common(self, other: Self) -> Option<Self> {
        let possible = self.possible & other.possible;
        let unsigned = overlap(overlap(self.unsigned, other.unsigned)?, (0, possible))?;
        let signed = overlap(self.signed, other.signed)?;
        let as_unsigned = Self::between((signed.0.into(), signed.1.into()), self.ty).unsigned;
        let unsigned = overlap(unsigned, as_unsigned)?;
        let as_signed = Self::between((unsigned.0.into(), unsigned.1.into()), self.ty).signed;
        Some(Self {
            ty: self.ty,
            signed: overlap(signed, as_signed)?,
            unsigned,
            possible: possible & smear(unsigned.1),
        })
    }

    pub fn within(self, interval: Interval) -> Self {
        self.and(Self::between(interval, self.ty))
    }

    fn with_only_bits(self, possible: u64) -> Self {
        self.and(Self { possible, ..self })
    }

    /// The bounds without one value, if that is at an end of them.
    fn without(self, bits: u64) -> Self {
        let trim = |(low, high): Interval, hole: i128| {
            (
                low + i128::from(low == hole),
                high - i128::from(high == hole),
            )
        };
        self.within(trim(self.unsigned(), bits.into()))
            .within(trim(self.signed(), signed(bits, self.ty).into()))
    }

    /// The bounds of two words, given that a comparison of them holds.
    pub fn given(op: Compare, a: Self, b: Self) -> (Self, Self) {
        let (x, y) = match op {
            Compare::Eq => return (a.and(b), b.and(a)),
            Compare::Ne => {
                let apart = |a: Self, b: Self| b.only().map_or(a, |bits| a.without(bits));
                return (apart(a, b), apart(b, a));
            }
            Compare::SLt | Compare::SLe => (a.signed(), b.signed()),
            _ => (a.unsigned(), b.unsigned()),
        };
        let gap = i128::from(matches!(op, Compare::SLt | Compare::ULt));
        (
            a.within((x.0, x.1.min(y.1 - gap))),
            b.within((y.0.max(x.0 + gap), y.1)),
        )
    }

    /// The outcome of a comparison, if the bounds decide it.
    pub fn decide(op: Compare, a: Self, b: Self) -> Option<bool> {
        let (x, y) = match op {
            Compare::Eq | Compare::Ne if a.common(b).is_none() => return Some(op == Compare::Ne),
            Compare::Eq | Compare::Ne => {
                return Some((a.only()? == b.only()?) == (op == Compare::Eq));
            }
            Compare::SLt | Compare::SLe => (a.signed(), b.signed()),
            _ => (a.unsigned(), b.unsigned()),
        };
        let gap = i128::from(matches!(op, Compare::SLt | Compare::ULt));
        match (x.1 + gap <= y.0, x.0 + gap > y.1) {
            (true, _) => Some(true),
            (_, true) => Some(false),
            _ => None,
        }
    }

    /// Whether an `Add`, `Sub` or `Mul` cannot overflow a signed integer.
    pub fn is_exact(op: Binary, a: Self, b: Self) -> bool {
        let all = Self::any(a.ty).signed();
        results(op, a.signed(), b.signed()).is_some_and(|it| overlap(it, all) == Some(it))
    }

    fn arithmetic(op: Binary, a: Self, b: Interval, unsigned: Interval, is_exact: bool) -> Self {
        let any = Self::any(a.ty);
        let as_signed = results(op, a.signed(), b).and_then(|all| match is_exact {
            true => overlap(all, any.signed()),
            false => Some(all),
        });
        let both = [as_signed, results(op, a.unsigned(), unsigned)];
        both.into_iter().flatten().fold(any, Self::within)
    }

    fn binary(op: Binary, a: Self, b: Self, is_exact: bool) -> Self {
        let (any, ty) = (Self::any(a.ty), a.ty);
        let count = b.only().map(|count| (count % u64::from(width(ty))) as u32);
        let zeros = [a, b].map(|it| it.possible.trailing_zeros());
        let ((low, high), (least, most)) = (a.signed(), a.unsigned());
        match (op, count) {
            (Binary::Add | Binary::Sub | Binary::Mul, _) => {
                let zeros = match op {
                    Binary::Mul => zeros[0] + zeros[1],
                    _ => zeros[0].min(zeros[1]),
                };
                Self::arithmetic(op, a, b.signed(), b.unsigned(), is_exact)
                    .with_only_bits(u64::MAX.checked_shl(zeros).unwrap_or(0))
            }
            (Binary::Shl, Some(count)) => {
                let factor = (1 << count, 1 << count);
                Self::arithmetic(Binary::Mul, a, factor, factor, is_exact)
                    .with_only_bits(a.possible << count)
            }
            (Binary::UShr, Some(count)) => any
                .within((least >> count, most >> count))
                .with_only_bits(a.possible >> count),
            (Binary::UShr, None) => any.within((0, most)),
            (Binary::SShr, Some(count)) => any.within((low >> count, high >> count)),
            (Binary::SShr, None) => any.within((low.min(0), high.max(0))),
            (Binary::And, _) => any
                .within((0, most.min(b.unsigned().1)))
                .with_only_bits(a.possible & b.possible),
            (Binary::Or, _) => any
                .within((least.max(b.unsigned().0), mask(ty).into()))
                .with_only_bits(a.possible | b.possible),
            (Binary::Xor, _) => any.with_only_bits(a.possible | b.possible),
            (Binary::UDiv, _) => any.within((0, most / b.unsigned().0.max(1))),
            (Binary::URem, _) => any.within((0, most.min(b.unsigned().1 - 1))),
            (Binary::SDiv, _) if b.is_natural() => {
                let divisor = b.signed().0.max(1);
                any.within((low.min(0) / divisor, high.max(0) / divisor))
            }
            (Binary::SRem, _) => {
                let limit = b.signed().0.abs().max(b.signed().1.abs()) - 1;
                any.within((low.min(0).max(-limit), high.max(0).min(limit)))
            }
            _ => any,
        }
    }

    /// The bounds of the word that an instruction gives, from those of the words among its operands.
    pub fn of(editor: &Editor, value: Value, operand: impl Fn(Value) -> Self) -> Self {
        let (ty, inst) = (editor.ty(value), &editor.body.values[value]);
        let any = Self::any(ty);
        match inst.op {
            Op::Const(bits) => Self::exactly(bits, ty),
            Op::Compare(op, a, b) if is_word(editor.ty(a)) => {
                let outcome = Self::decide(op, operand(a), operand(b));
                outcome.map_or(any.within((0, 1)), |holds| Self::exactly(holds.into(), ty))
            }
            Op::Compare(..) | Op::Overflows(..) => any.within((0, 1)),
            Op::Binary(op, a, b) => {
                Self::binary(op, operand(a), operand(b), inst.promises.is_exact)
            }
            Op::Unary(Unary::PopCount | Unary::LeadingZeros | Unary::TrailingZeros, _) => {
                any.within((0, width(ty).into()))
            }
            Op::Unary(Unary::Neg, a) => {
                Self::binary(Binary::Sub, Self::exactly(0, ty), operand(a), false)
            }
            Op::Convert(op, a) if is_word(editor.ty(a)) => {
                let a = operand(a);
                match op {
                    Convert::SignExtend => any.within(a.signed()),
                    Convert::ZeroExtend => any.within(a.unsigned()).with_only_bits(a.possible),
                    _ => (any.within(a.signed()).within(a.unsigned())).with_only_bits(a.possible),
                }
            }
            Op::Select(test, a, b) => {
                let (mut first, mut second) = (operand(a), operand(b));
                // A minimum or a maximum is bounded by both of its operands.
                if let Op::Compare(op, x, y) = editor.op(test)
                    && [(x, y), (y, x)].contains(&(a, b))
                {
                    let (holds, fails) = (
                        Self::given(op, operand(x), operand(y)),
                        Self::given(opposite(op), operand(y), operand(x)),
                    );
                    (first, second) = match a == x {
                        true => (holds.0, fails.0),
                        false => (holds.1, fails.1),
                    };
                }
                first.or(second)
            }
            _ => any,
        }
    }
}

/// The comparison of integers that holds for the operands in reverse order, exactly when this one fails.
pub(crate) fn opposite(op: Compare) -> Compare {
    match op {
        Compare::Eq => Compare::Ne,
        Compare::Ne => Compare::Eq,
        Compare::SLt => Compare::SLe,
        Compare::SLe => Compare::SLt,
        Compare::ULt => Compare::ULe,
        _ => Compare::ULt,
    }
}
