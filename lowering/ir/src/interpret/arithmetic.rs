//! Arithmetic and conversions on the bits of scalars. It shares no code with the optimiser's
//! folding, so that each checks the other. There is no result where the IR leaves it open, except that
//! every NaN that arithmetic gives is the same one.

use crate::{Binary, Compare, Convert, Overflow, Scalar, Unary};

pub(super) fn bits(ty: Scalar) -> u32 {
    ty.size().get() as u32 * 8
}

pub(super) fn wrap(value: u128, ty: Scalar) -> u128 {
    value << (128 - bits(ty)) >> (128 - bits(ty))
}

pub(super) fn signed(value: u128, ty: Scalar) -> i128 {
    (value << (128 - bits(ty))) as i128 >> (128 - bits(ty))
}

/// The bits of a float's fraction and exponent. `F80` also stores the leading bit, between the two.
fn format(ty: Scalar) -> (u32, u32) {
    match ty {
        Scalar::F16 => (10, 5),
        Scalar::F32 => (23, 8),
        Scalar::F64 => (52, 11),
        Scalar::F80 => (63, 15),
        _ => (112, 15),
    }
}

/// A finite float as its sign, and a whole number times a power of two.
fn decode(value: u128, ty: Scalar) -> Option<(bool, u128, i32)> {
    let (fraction, range) = format(ty);
    let value = match ty {
        // The leading bit must agree with the exponent.
        Scalar::F80 if (value >> 63 & 1 == 0) != (value >> 64 & 0x7fff == 0) => return None,
        Scalar::F80 => value >> 64 << 63 | value & ((1 << 63) - 1),
        _ => value,
    };
    let exponent = (value >> fraction) as i32 & ((1 << range) - 1);
    let whole = value & ((1 << fraction) - 1) | u128::from(exponent != 0) << fraction;
    let power = exponent.max(1) - ((1 << (range - 1)) - 1) - fraction as i32;
    let is_valid = exponent != (1 << range) - 1 && value >> (fraction + range) <= 1;
    is_valid.then_some((value >> (fraction + range) == 1, whole, power))
}

/// The nearest float, with ties to even, if it is finite.
fn encode(number: (bool, u128, i32), ty: Scalar) -> Option<u128> {
    let bits = encode_without_leading_bit(number, ty)?;
    let leading = u128::from(bits >> 63 & 0x7fff != 0);
    Some(match ty {
        Scalar::F80 => (bits >> 63 << 1 | leading) << 63 | bits & ((1 << 63) - 1),
        _ => bits,
    })
}

fn encode_without_leading_bit(
    (is_negative, whole, power): (bool, u128, i32),
    ty: Scalar,
) -> Option<u128> {
    let (fraction, range) = format(ty);
    let least = 2 - (1 << (range - 1)) - fraction as i32;
    let sign = u128::from(is_negative) << (fraction + range);
    let Some(top) = whole.checked_ilog2() else {
        return Some(sign);
    };
    let unit = least.max(power + top as i32 - fraction as i32);
    let rounded = match unit - power {
        ..=0 => whole << (power - unit),
        128.. => 0,
        lost => {
            let (kept, rest, half) = (whole >> lost, whole & ((1 << lost) - 1), 1 << (lost - 1));
            kept + u128::from(rest > half || rest == half && kept % 2 == 1)
        }
    };
    let magnitude = (((unit - least) as u128) << fraction) + rounded;
    (magnitude >> fraction < (1 << range) - 1).then_some(sign | magnitude)
}

/// An `F32` or an `F64` as a number.
fn number(value: u128, ty: Scalar) -> f64 {
    match ty {
        Scalar::F32 => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value as u64),
    }
}

/// A number as an `F32` or an `F64`. An operation on `F32`s may be rounded to `F64` first, because that
/// has over twice the precision.
fn float(number: f64, ty: Scalar) -> u128 {
    match ty {
        Scalar::F32 if number.is_nan() => f32::NAN.to_bits().into(),
        Scalar::F32 => (number as f32).to_bits().into(),
        _ if number.is_nan() => f64::NAN.to_bits().into(),
        _ => number.to_bits().into(),
    }
}

pub(super) fn unary(op: Unary, a: u128, ty: Scalar) -> Option<u128> {
    let unused = 128 - bits(ty);
    let sign = 1 << if ty == Scalar::F80 { 79 } else { bits(ty) - 1 };
    Some(match op {
        Unary::Neg => a.wrapping_neg(),
        Unary::Not => !a,
        Unary::Move => a,
        Unary::PopCount => a.count_ones().into(),
        Unary::LeadingZeros => (a.leading_zeros() - unused).into(),
        Unary::TrailingZeros => a.trailing_zeros().min(bits(ty)).into(),
        Unary::SwapBytes => a.swap_bytes() >> unused,
        Unary::FNeg => a ^ sign,
        Unary::FAbs => a & !sign,
        Unary::Sqrt => float(number(a, ty).sqrt(), ty),
        Unary::IsConstant => 0,
        Unary::IsOnHeap => 1,
        _ => op.unknown_size()?.into(),
    })
}

pub(super) fn overflows(op: Overflow, a: u128, b: u128, ty: Scalar) -> bool {
    match op {
        Overflow::SAdd => !is_exact(Binary::Add, a, b, ty),
        Overflow::SSub => !is_exact(Binary::Sub, a, b, ty),
        Overflow::SMul => !is_exact(Binary::Mul, a, b, ty),
        Overflow::UAdd => a + b != wrap(a + b, ty),
        Overflow::USub => a < b,
        Overflow::UMul => a * b != wrap(a * b, ty),
    }
}

pub(super) fn convert(op: Convert, a: u128, from: Scalar, to: Scalar) -> Option<u128> {
    match op {
        Convert::ZeroExtend | Convert::Truncate | Convert::Bits => Some(a),
        Convert::SignExtend => Some(signed(a, from) as u128),
        Convert::FloatResize => encode(decode(a, from)?, to),
        Convert::UnsignedToFloat => encode((false, a, 0), to),
        Convert::SignedToFloat => {
            encode((signed(a, from) < 0, signed(a, from).unsigned_abs(), 0), to)
        }
        Convert::FloatToSigned | Convert::FloatToUnsigned => {
            let (is_negative, whole, power) = decode(a, from)?;
            let whole = match power {
                ..0 => whole.checked_shr(power.unsigned_abs()).unwrap_or(0),
                _ => whole.checked_mul(1u128.checked_shl(power as u32)?)?,
            };
            let fits = match op {
                Convert::FloatToSigned => whole < (1 << (bits(to) - 1)) + u128::from(is_negative),
                _ => whole == wrap(whole, to) && (!is_negative || whole == 0),
            };
            fits.then_some(if is_negative {
                whole.wrapping_neg()
            } else {
                whole
            })
        }
    }
}

pub(super) fn binary(op: Binary, a: u128, b: u128, ty: Scalar) -> Option<u128> {
    let count = (b % u128::from(bits(ty))) as u32;
    let rest = (bits(ty) - count) % bits(ty);
    Some(match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SMulHigh => (signed(a, ty) * signed(b, ty)) as u128 >> 64,
        Binary::UMulHigh => (a * b) >> 64,
        Binary::SDiv => signed(a, ty).checked_div(signed(b, ty))? as u128,
        Binary::SRem => signed(a, ty).checked_rem(signed(b, ty))? as u128,
        Binary::UDiv => a.checked_div(b)?,
        Binary::URem => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::UShr => a >> count,
        Binary::SShr => (signed(a, ty) >> count) as u128,
        Binary::RotateLeft => a << count | a >> rest,
        Binary::RotateRight => a >> count | a << rest,
        Binary::ObjectBound | Binary::MemberBound => a,
        Binary::FAdd => float(number(a, ty) + number(b, ty), ty),
        Binary::FSub => float(number(a, ty) - number(b, ty), ty),
        Binary::FMul => float(number(a, ty) * number(b, ty), ty),
        Binary::FDiv => float(number(a, ty) / number(b, ty), ty),
    })
}

/// Whether the true result of an operation on signed integers of up to 64 bits is one of their type.
pub(super) fn is_exact(op: Binary, a: u128, b: u128, ty: Scalar) -> bool {
    let (x, y) = (signed(a, ty), signed(b, ty));
    let result = match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x * y,
        Binary::SShr => return x % (1 << (b % u128::from(bits(ty)))) == 0,
        _ => x << (b % u128::from(bits(ty))),
    };
    result == signed(result as u128, ty)
}

pub(super) fn compare(op: Compare, a: u128, b: u128, ty: Scalar) -> bool {
    match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::SLt => signed(a, ty) < signed(b, ty),
        Compare::SLe => signed(a, ty) <= signed(b, ty),
        Compare::ULt => a < b,
        Compare::ULe => a <= b,
        Compare::FEq => number(a, ty) == number(b, ty),
        Compare::FNe => number(a, ty) != number(b, ty),
        Compare::FLt => number(a, ty) < number(b, ty),
        Compare::FLe => number(a, ty) <= number(b, ty),
        Compare::FUnordered => number(a, ty).is_nan() || number(b, ty).is_nan(),
    }
}
