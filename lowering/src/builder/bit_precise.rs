//! The padding of a `_BitInt`, which is whatever its width leaves of its size.
//!
//! ```text
//! a + b, as _BitInt(5)        (a + b) << 3 >> 3
//! ```
//!
//! The psABI lets the padding of an object or an argument hold anything. That of a [`Value`] always
//! extends the number, so it compares, divides and converts as an ordinary integer. It is extended
//! whenever a value is loaded, received or computed.

use cxxlift_abi::{Result, Type, TypeId};
use cxxlift_ir::{self as ir, Access, Binary, Op, Unary};

use super::kinds::{Kind, Sign};
use super::{Builder, UnaryOp, Value};

impl Builder<'_> {
    pub(super) fn bit_int(&mut self, sign: Sign, width: u64) -> Result<TypeId> {
        let (is_signed, width) = (sign == Sign::Signed, width.try_into().unwrap_or(u32::MAX));
        self.with_module(|module| module.model.intern(Type::BitInt { is_signed, width }))
    }

    /// How many bits of padding a type has. Only a `_BitInt` counts as having any.
    pub(super) fn padding(&self, ty: TypeId) -> u64 {
        let Type::BitInt { width, .. } = self.model()[self.value_type(ty)] else {
            return 0;
        };
        let size = match width {
            ..=64 => width.next_power_of_two().max(8),
            _ => width.next_multiple_of(64),
        };
        (size - width).into()
    }

    /// How many bits of an integer type hold its value.
    pub(super) fn width_of(&mut self, ty: TypeId) -> Result<u64> {
        Ok(self.size_of(ty)?.bits().get() - self.padding(ty))
    }

    /// A value of any type, from bits whose padding may hold anything. A wide integer is changed where
    /// it is, so it must not be another value's yet.
    pub(super) fn extended(&mut self, raw: ir::Value, ty: TypeId) -> Value {
        let Type::BitInt { width, .. } = self.model()[ty] else {
            return self.value(raw, ty);
        };
        let raw = match (self.kind(ty), self.padding(ty)) {
            (Kind::Integer(sign), spare @ 1..) => self.extend_over(raw, sign, spare),
            (Kind::WideInteger(sign), spare @ 1..) => {
                let last = self.displace(raw, i64::from(width / 64) * 8);
                let word = self.read_word(last);
                let word = self.extend_over(word, sign, spare);
                self.write(last, word, Access::Plain);
                raw
            }
            _ => raw,
        };
        self.value(raw, ty)
    }

    /// An integer whose top `spare` bits are replaced by the extension of the others.
    pub(super) fn extend_over(&mut self, value: ir::Value, sign: Sign, spare: u64) -> ir::Value {
        let scalar = self.scalar_of(value);
        let unused = 128 - scalar.size().bits().get() + spare;
        match (sign, self.known(value)) {
            (Sign::Signed, Some(bits)) => self.bits(
                scalar,
                (i128::from(bits) << unused >> unused).cast_unsigned(),
            ),
            (Sign::Unsigned, Some(bits)) => self.bits(scalar, u128::from(bits) << unused >> unused),
            (Sign::Signed, None) => {
                let raised = self.shift(Binary::Shl, value, spare);
                self.shift(Binary::SShr, raised, spare)
            }
            (Sign::Unsigned, None) => self.bin_with(Binary::And, value, u128::MAX >> unused),
        }
    }

    /// An operation on a scalar that has padding, which must not be counted or moved.
    pub(super) fn padded_unary(&mut self, op: UnaryOp, value: Value) -> Result<Value> {
        let (scalar, spare) = (self.scalar_of(value.raw), self.padding(value.ty));
        let apply = |builder: &mut Self, op, raw| builder.inst(Op::Unary(op, raw), scalar);
        let raw = match op {
            UnaryOp::Negate => apply(self, Unary::Neg, value.raw),
            UnaryOp::Not => apply(self, Unary::Not, value.raw),
            UnaryOp::PopCount => {
                let bits = self.extend_over(value.raw, Sign::Unsigned, spare);
                apply(self, Unary::PopCount, bits)
            }
            UnaryOp::LeadingZeros => {
                let bits = self.extend_over(value.raw, Sign::Unsigned, spare);
                let count = apply(self, Unary::LeadingZeros, bits);
                self.bin_with(Binary::Sub, count, spare.into())
            }
            UnaryOp::TrailingZeros => {
                let end = 1 << self.width_of(value.ty)?;
                let bits = self.bin_with(Binary::Or, value.raw, end);
                apply(self, Unary::TrailingZeros, bits)
            }
            UnaryOp::SwapBytes if spare.is_multiple_of(8) => {
                let swapped = apply(self, Unary::SwapBytes, value.raw);
                self.shift(Binary::UShr, swapped, spare)
            }
            _ => return self.undefined_operator(op, value.ty),
        };
        Ok(self.extended(raw, value.ty))
    }
}
