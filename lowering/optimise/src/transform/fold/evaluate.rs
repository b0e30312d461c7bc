//! Computes operations on constants.
//!
//! Constants are the bits of a scalar of up to 64 bits, zero-extended. There is no result where the
//! machine would trap or might choose one itself: division by zero, a NaN, a float out of range.

use cxxlift_ir::{Binary, Compare, Convert, Overflow, Scalar, Unary};

pub(crate) fn width(ty: Scalar) -> u32 {
    ty.size().bits().get() as u32
}

/// Whether a type is a word: an integer of up to 64 bits.
pub(crate) fn is_word(ty: Scalar) -> bool {
    ty.is_integer() && ty != Scalar::I128
}

/// A mask with a one for each bit of a type, up to 64 of them.
pub(crate) fn mask(ty: Scalar) -> u64 {
    u64::MAX >> 64u32.saturating_sub(width(ty))
}

pub(crate) fn signed(bits: u64, ty: Scalar) -> i64 {
    let unused = 64 - width(ty);
    (bits << unused) as i64 >> unused
}

pub(crate) fn float(bits: u64, ty: Scalar) -> Option<f64> {
    match ty {
        Scalar::F32 => Some(f32::from_bits(bits as u32).into()),
        Scalar::F64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// The bits of a number as a float of type `ty`, unless it is a NaN. Rounding the result of an
/// operation on `F32`s twice is harmless, because `F64` is over twice as precise.
fn float_bits(number: f64, ty: Scalar) -> Option<u64> {
    match ty {
        _ if number.is_nan() => None,
        Scalar::F32 => Some((number as f32).to_bits().into()),
        Scalar::F64 => Some(number.to_bits()),
        _ => None,
    }
}

pub(crate) fn unary(op: Unary, a: u64, ty: Scalar) -> Option<u64> {
    let unused = 64u32.checked_sub(width(ty))?;
    let sign = 1 << (width(ty) - 1);
    let bits = match op {
        Unary::Neg => a.wrapping_neg(),
        Unary::Not => !a,
        Unary::PopCount => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() - unused).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(width(ty)).into(),
        Unary::SwapBytes => a.swap_bytes() >> unused,
        Unary::Move => a,
        Unary::ObjectSize
        | Unary::MemberSize
        | Unary::LeastObjectSize
        | Unary::DynamicObjectSize
        | Unary::DynamicMemberSize => op.unknown_size()?,
        Unary::IsConstant | Unary::IsOnHeap => 1,
        Unary::FNeg => a ^ sign,
        Unary::FAbs => a & !sign,
        Unary::Sqrt => float_bits(float(a, ty)?.sqrt(), ty)?,
    };
    Some(bits & mask(ty))
}

pub(crate) fn binary(op: Binary, a: u64, b: u64, ty: Scalar) -> Option<u64> {
    let width = Some(width(ty)).filter(|&width| width <= 64)?;
    let count = (b % u64::from(width)) as u32;
    let rest = (width - count) % width;
    let floats = |op: fn(f64, f64) -> f64| float_bits(op(float(a, ty)?, float(b, ty)?), ty);
    let bits = match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SMulHigh => ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64,
        Binary::UMulHigh => ((u128::from(a) * u128::from(b)) >> 64) as u64,
        Binary::SDiv => signed(a, ty).checked_div(signed(b, ty))? as u64,
        Binary::UDiv => a.checked_div(b)?,
        Binary::SRem => signed(a, ty).checked_rem(signed(b, ty))? as u64,
        Binary::URem => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::UShr => a >> count,
        Binary::SShr => (signed(a, ty) >> count) as u64,
        Binary::RotateLeft => a << count | a >> rest,
        Binary::RotateRight => a >> count | a << rest,
        Binary::ObjectBound | Binary::MemberBound => a,
        Binary::FAdd => floats(|a, b| a + b)?,
        Binary::FSub => floats(|a, b| a - b)?,
        Binary::FMul => floats(|a, b| a * b)?,
        Binary::FDiv => floats(|a, b| a / b)?,
    };
    Some(bits & mask(ty))
}

pub(crate) fn compare(op: Compare, a: u64, b: u64, ty: Scalar) -> Option<bool> {
    if width(ty) > 64 {
        return None;
    }
    Some(match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::SLt => signed(a, ty) < signed(b, ty),
        Compare::SLe => signed(a, ty) <= signed(b, ty),
        Compare::ULt => a < b,
        Compare::ULe => a <= b,
        Compare::FEq => float(a, ty)? == float(b, ty)?,
        Compare::FNe => float(a, ty)? != float(b, ty)?,
        Compare::FLt => float(a, ty)? < float(b, ty)?,
        Compare::FLe => float(a, ty)? <= float(b, ty)?,
        Compare::FUnordered => float(a, ty)?.is_nan() || float(b, ty)?.is_nan(),
    })
}

pub(crate) fn overflows(op: Overflow, a: u64, b: u64, ty: Scalar) -> bool {
    let is_signed = matches!(op, Overflow::SAdd | Overflow::SSub | Overflow::SMul);
    let widen = |bits| match is_signed {
        true => i128::from(signed(bits, ty)),
        false => i128::from(bits),
    };
    let exact = match op {
        Overflow::SAdd | Overflow::UAdd => widen(a).checked_add(widen(b)),
        Overflow::SSub | Overflow::USub => widen(a).checked_sub(widen(b)),
        Overflow::SMul | Overflow::UMul => widen(a).checked_mul(widen(b)),
    };
    exact.is_none_or(|exact| widen(exact as u64 & mask(ty)) != exact)
}

pub(crate) fn convert(op: Convert, a: u64, from: Scalar, to: Scalar) -> Option<u64> {
    let from_integer = |number: i128| match to {
        Scalar::F32 => Some(u64::from((number as f32).to_bits())),
        _ => float_bits(number as f64, to),
    };
    let whole = || float(a, from).filter(|number| number.is_finite() && is_word(to));
    let bits = match op {
        _ if matches!(from, Scalar::Vector(_)) => return None,
        Convert::ZeroExtend | Convert::Truncate => a,
        _ if width(from) > 64 || width(to) > 64 => return None,
        Convert::Bits => a,
        Convert::SignExtend => signed(a, from) as u64,
        Convert::FloatResize => float_bits(float(a, from)?, to)?,
        Convert::SignedToFloat => from_integer(signed(a, from).into())?,
        Convert::UnsignedToFloat => from_integer(a.into())?,
        Convert::FloatToSigned => {
            let number = i64::try_from(whole()? as i128).ok()?;
            (signed(number as u64, to) == number).then_some(number as u64)?
        }
        Convert::FloatToUnsigned => {
            let number = u64::try_from(whole()? as i128).ok()?;
            (number <= mask(to)).then_some(number)?
        }
    };
    Some(bits & mask(to))
}
