//! `isnan`, `signbit` and the other builtins that classify a floating-point number, and `copysign`.
//!
//! ```text
//! isinf(x)        bits(x) & ~sign == bits(infinity)
//! ```
//!
//! They raise no exception even for a signalling NaN (C, Annex F.3), so they look only at the bits.
//! Without its sign a number is ordered as its bits are, and each class is a range of them.

use std::ops::RangeInclusive;

use cxxlift_abi::{Float, Result, Type, TypeId};
use cxxlift_lowering::{BinaryOp, Comparison, UnaryOp, Value};

use super::Builtin;
use crate::body::{Translator, unsupported};

/// In the order of their bits.
#[derive(Clone, Copy)]
enum Class {
    Zero,
    Subnormal,
    Normal,
    Infinite,
    SignallingNan,
    QuietNan,
}

use Class::{Infinite, Normal, QuietNan, SignallingNan, Subnormal, Zero};

/// A number's bits, as an unsigned integer.
#[derive(Clone, Copy)]
struct Bits {
    value: Value,
    /// Where each [`Class`] starts. The last is the sign bit, where they all end.
    starts: [u128; 7],
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn classifying_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        let classes = match builtin.name {
            "iszero" => Some(Zero..=Zero),
            "issubnormal" => Some(Subnormal..=Subnormal),
            "isnormal" => Some(Normal..=Normal),
            "isfinite" => Some(Zero..=Normal),
            "isinf" => Some(Infinite..=Infinite),
            "issignaling" => Some(SignallingNan..=SignallingNan),
            "isnan" => Some(SignallingNan..=QuietNan),
            _ => None,
        };
        Ok(Some(match (builtin.name, builtin.arguments) {
            (_, &[operand]) if let Some(classes) = classes => {
                let bits = self.bits_of(operand)?;
                self.is_in(bits, classes)?
            }
            ("signbit" | "signbitf" | "signbitl", &[operand]) => {
                let bits = self.bits_of(operand)?;
                self.is_negative(bits)?
            }
            ("copysign" | "copysignf" | "copysignl" | "copysignf128", &[size, sign]) => {
                let (size, sign) = (self.bits_of(size)?, self.bits_of(sign)?);
                let mask = sign.starts[6];
                let size = self.with_number(BinaryOp::And, size.value, (mask - 1) as i128)?;
                let sign = self.with_number(BinaryOp::And, sign.value, mask as i128)?;
                let bits = self.builder.binary(BinaryOp::Or, size, sign)?;
                let ty = self.ty(builtin.result)?;
                self.builder.bit_cast(bits, ty)?
            }
            ("isinf_sign", &[operand]) => {
                let bits = self.bits_of(operand)?;
                let is_infinite = self.is_in(bits, Infinite..=Infinite)?;
                let is_negative = self.is_negative(bits)?;
                let one = self.builder.convert(is_infinite, TypeId::INT)?;
                let minus_one = self.builder.unary(UnaryOp::Negate, one)?;
                self.builder.select(is_negative, minus_one, one)?
            }
            ("fpclassify", &[nan, infinite, normal, subnormal, zero, operand]) => {
                let [mut answer, infinite, normal, subnormal, zero] =
                    self.values([nan, infinite, normal, subnormal, zero])?;
                let bits = self.bits_of(operand)?;
                for (class, its) in [
                    (Infinite, infinite),
                    (Normal, normal),
                    (Subnormal, subnormal),
                    (Zero, zero),
                ] {
                    let holds = self.is_in(bits, class..=class)?;
                    answer = self.builder.select(holds, its, answer)?;
                }
                answer
            }
            ("isfpclass", &[operand, mask]) if let Some(mask) = mask.evaluate_number(self.unit) => {
                let bits = self.bits_of(operand)?;
                self.is_in_mask(bits, mask)?
            }
            _ => return Ok(None),
        }))
    }

    fn bits_of(&mut self, operand: cxxlift_clang_bridge::Expr<'a>) -> Result<Bits> {
        let number = self.value(operand)?;
        let (ty, width, fraction) = match self.shape(number.ty()) {
            Type::Float(Float::Half | Float::StoredHalf) => (TypeId::UNSIGNED_SHORT, 16, 10),
            Type::Float(Float::Brain) => (TypeId::UNSIGNED_SHORT, 16, 7),
            Type::Float(Float::Single) => (TypeId::UNSIGNED_INT, 32, 23),
            Type::Float(Float::Double) => (TypeId::UNSIGNED_LONG, 64, 52),
            Type::Float(Float::Extended) => (TypeId::UNSIGNED_INT128, 80, 63),
            Type::Float(Float::Quad) => (TypeId::UNSIGNED_INT128, 128, 112),
            _ => return Err(unsupported("classifying a value of this type")),
        };
        let (sign, unit) = (1u128 << (width - 1), 1u128 << fraction);
        // The x87 stores the leading 1 of the significand, below the exponent.
        let normal = if width == 80 { 3 * unit } else { unit };
        let infinity = sign - unit;
        Ok(Bits {
            value: self.builder.bit_cast(number, ty)?,
            starts: [
                0,
                1,
                normal,
                infinity,
                infinity + 1,
                infinity + unit / 2,
                sign,
            ],
        })
    }

    fn is_in(&mut self, bits: Bits, classes: RangeInclusive<Class>) -> Result<Value> {
        let [start, end] =
            [*classes.start() as usize, *classes.end() as usize + 1].map(|at| bits.starts[at]);
        let magnitude =
            self.with_number(BinaryOp::And, bits.value, (bits.starts[6] - 1) as i128)?;
        let distance = self.with_number(BinaryOp::Sub, magnitude, start as i128)?;
        let last = self
            .builder
            .integer(distance.ty(), (end - start - 1) as i128)?;
        self.builder.compare(Comparison::Le, distance, last)
    }

    fn is_negative(&mut self, bits: Bits) -> Result<Value> {
        let sign = self.with_number(BinaryOp::And, bits.value, bits.starts[6] as i128)?;
        self.builder.convert(sign, TypeId::BOOL)
    }

    /// The mask has a bit for each NaN, and then for the other classes from minus to plus infinity.
    fn is_in_mask(&mut self, bits: Bits, mask: u128) -> Result<Value> {
        let is_negative = self.is_negative(bits)?;
        let mut answer = self.builder.boolean(false);
        for (class, positions) in [
            (SignallingNan, [0, 0]),
            (QuietNan, [1, 1]),
            (Infinite, [2, 9]),
            (Normal, [3, 8]),
            (Subnormal, [4, 7]),
            (Zero, [5, 6]),
        ] {
            let [negative, positive] =
                positions.map(|at| self.builder.boolean(mask >> at & 1 != 0));
            let is_wanted = self.builder.select(is_negative, negative, positive)?;
            let holds = self.is_in(bits, class..=class)?;
            answer = self.builder.select(holds, is_wanted, answer)?;
        }
        Ok(answer)
    }
}
