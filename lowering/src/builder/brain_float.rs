//! `__bf16`, whose bits are the upper half of those of a `float`.
//!
//! ```text
//! a + b        round(float(a << 16) + float(b << 16))
//! ```
//!
//! A `float` has enough bits for the second rounding to change nothing. The rounding is written out,
//! because libgcc has it only from GCC 13.

use cxxlift_abi::{Result, TypeId};
use cxxlift_ir::{Binary, Compare, Scalar};

use super::kinds::{Kind, Sign};
use super::{Builder, Comparison, UnaryOp, Value};

const SIGN: u128 = 0x8000;
/// The bit that makes a NaN a quiet one.
const QUIET: u128 = 0x40;

impl Builder<'_> {
    pub(super) fn brain_to_float(&mut self, value: Value) -> Value {
        let bits = self.reinterpret(value.raw, Scalar::I16);
        let bits = self.resize(bits, Sign::Unsigned, Scalar::I32);
        let bits = self.shift(Binary::Shl, bits, 16);
        let raw = self.reinterpret(bits, Scalar::F32);
        self.value(raw, TypeId::FLOAT)
    }

    /// The nearest `__bf16` to any real number, and of two the even one.
    pub(super) fn round_to_brain(&mut self, value: Value) -> Result<Value> {
        let float = self.round_to_odd_float(value)?.raw;
        let bits = self.reinterpret(float, Scalar::I32);
        let upper = self.shift(Binary::UShr, bits, 16);
        let is_odd = self.bin_with(Binary::And, upper, 1);
        let bias = self.bin_with(Binary::Add, is_odd, 0x7fff);
        let rounded = self.bin(Binary::Add, bits, bias);
        let rounded = self.shift(Binary::UShr, rounded, 16);
        let (is_nan, nan) = (
            self.cmp(Compare::FUnordered, float, float),
            self.bin_with(Binary::Or, upper, QUIET),
        );
        let bits = self.pick(is_nan, nan, rounded);
        let bits = self.resize(bits, Sign::Unsigned, Scalar::I16);
        let raw = self.reinterpret(bits, Scalar::F16);
        Ok(self.value(raw, TypeId::BFLOAT16))
    }

    /// A number as a `float`, and if there is no such the odd one of its two neighbours. That never
    /// looks like a tie to the next rounding.
    fn round_to_odd_float(&mut self, value: Value) -> Result<Value> {
        let wide = match (self.kind(value.ty), self.size_of(value.ty)?.get()) {
            (Kind::Float, ..=4) | (_, ..=2) => return self.plain_convert(value, TypeId::FLOAT),
            (Kind::Float, _) => value.ty,
            (_, 4) => TypeId::DOUBLE,
            (_, 8) => TypeId::LONG_DOUBLE,
            _ => TypeId::FLOAT128,
        };
        let exact = self.plain_convert(value, wide)?;
        let nearest = self.plain_convert(exact, TypeId::FLOAT)?;
        let restored = self.plain_convert(nearest, wide)?;
        let (exact, restored) = (
            self.plain_unary(UnaryOp::Abs, exact)?,
            self.plain_unary(UnaryOp::Abs, restored)?,
        );
        let mut holds = |relation| {
            let holds = self.compare(relation, restored, exact)?;
            self.plain_convert(holds, TypeId::INT).map(|it| it.raw)
        };
        let (is_beyond, is_inexact) = (holds(Comparison::Gt)?, holds(Comparison::Ne)?);
        let bits = self.reinterpret(nearest.raw, Scalar::I32);
        let truncated = self.bin(Binary::Sub, bits, is_beyond);
        let bits = self.bin(Binary::Or, truncated, is_inexact);
        let raw = self.reinterpret(bits, Scalar::F32);
        Ok(self.value(raw, TypeId::FLOAT))
    }

    pub(super) fn brain_unary(&mut self, op: UnaryOp, value: Value) -> Result<Value> {
        let (binary, mask) = match op {
            UnaryOp::Negate => (Binary::Xor, SIGN),
            UnaryOp::Abs => (Binary::And, !SIGN),
            _ => return self.undefined_operator(op, value.ty),
        };
        let bits = self.reinterpret(value.raw, Scalar::I16);
        let bits = self.bin_with(binary, bits, mask);
        let raw = self.reinterpret(bits, Scalar::F16);
        Ok(self.value(raw, value.ty))
    }
}
