//! Computes operations on `long double` constants. At run time each is a call of a stub, and
//! `<random>` alone does several for every number that it draws.
//!
//! Only zeros and normal numbers go in or come out, so nothing here depends on how the x87 treats
//! subnormal numbers, infinities and NaNs.

use cxxlift_ir::{Binary, Compare, Convert, Op, Scalar, Value};
use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended as Extended};
use rustc_apfloat::{Float, FloatConvert, Status};

use crate::editor::Editor;
use crate::transform::fold::evaluate::{is_word, mask, signed, width};

fn ordinary<F: Float>(number: F) -> Option<F> {
    (number.is_normal() || number.is_zero()).then_some(number)
}

pub(super) fn resize<From: FloatConvert<To>, To: Float>(number: From) -> Option<To> {
    ordinary(ordinary(number)?.convert(&mut false).value)
}

impl Editor<'_> {
    pub(super) fn extended(&self, value: Value) -> Option<Extended> {
        let bits = match self.op(value) {
            _ if self.ty(value) != Scalar::F80 => return None,
            Op::Const(0) => 0,
            Op::Join(low, high) => {
                u128::from(self.bits(high)? as u16) << 64 | u128::from(self.bits(low)?)
            }
            _ => return None,
        };
        ordinary(Extended::from_bits(bits)).filter(|number| number.to_bits() == bits)
    }

    pub(super) fn extended_constant(&mut self, number: Extended) -> Option<Op> {
        let bits = ordinary(number)?.to_bits();
        let [low, high] = [bits, bits >> 64].map(|half| self.constant(half as u64, Scalar::I64));
        Some(Op::Join(low, high))
    }

    /// The constant that an operation gives, if it takes or gives a `long double`.
    pub fn fold_extended(&mut self, op: Op, ty: Scalar) -> Option<Op> {
        let number = match op {
            Op::Binary(op, a, b) => {
                let (x, y) = (self.extended(a)?, self.extended(b)?);
                match op {
                    Binary::FAdd => (x + y).value,
                    Binary::FSub => (x - y).value,
                    Binary::FMul => (x * y).value,
                    Binary::FDiv => (x / y).value,
                    _ => return None,
                }
            }
            Op::Compare(op, a, b) => {
                let (x, y) = (self.extended(a)?, self.extended(b)?);
                return Some(Op::Const(u64::from(match op {
                    Compare::FEq => x == y,
                    Compare::FNe => x != y,
                    Compare::FLt => x < y,
                    Compare::FLe => x <= y,
                    _ => false,
                })));
            }
            Op::Convert(op, a) if ty == Scalar::F80 => widen(op, self.bits(a)?, self.ty(a))?,
            Op::Convert(op, a) => return narrow(op, self.extended(a)?, ty).map(Op::Const),
            _ => return None,
        };
        self.extended_constant(number)
    }
}

fn widen(op: Convert, bits: u64, from: Scalar) -> Option<Extended> {
    match (op, from) {
        (Convert::FloatResize, Scalar::F32) => resize(Single::from_bits(bits.into())),
        (Convert::FloatResize, Scalar::F64) => resize(Double::from_bits(bits.into())),
        _ if !is_word(from) => None,
        (Convert::SignedToFloat, _) => Some(Extended::from_i128(signed(bits, from).into()).value),
        (Convert::UnsignedToFloat, _) => Some(Extended::from_u128(bits.into()).value),
        _ => None,
    }
}

fn narrow(op: Convert, number: Extended, to: Scalar) -> Option<u64> {
    let whole = match (op, to) {
        (Convert::FloatResize, Scalar::F32) => {
            return Some(resize::<_, Single>(number)?.to_bits() as u64);
        }
        (Convert::FloatResize, Scalar::F64) => {
            return Some(resize::<_, Double>(number)?.to_bits() as u64);
        }
        _ if !is_word(to) => return None,
        (Convert::FloatToSigned, _) => number.to_i128(width(to) as usize).map(|it| it as u64),
        (Convert::FloatToUnsigned, _) => number.to_u128(width(to) as usize).map(|it| it as u64),
        _ => return None,
    };
    (!whole.status.contains(Status::INVALID_OP)).then_some(whole.value & mask(to))
}
