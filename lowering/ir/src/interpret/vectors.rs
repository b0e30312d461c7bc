//! Operations on the bits of 16-byte vectors. Each also takes a scalar, as a vector of one lane.

use super::arithmetic::{self, bits, signed, wrap};
use crate::{Binary, Compare, Convert, Packed, Scalar, Unary};

/// The type of a vector's lanes, or any other type itself.
fn lane_type(ty: Scalar) -> Scalar {
    match ty {
        Scalar::Vector(lane) => lane.scalar(),
        _ => ty,
    }
}

/// One lane of a vector. A scalar stands for the same value in every lane.
pub(super) fn lane(value: u128, ty: Scalar, index: u32) -> u128 {
    match ty {
        Scalar::Vector(lane) => wrap(value >> (index * bits(lane.scalar())), lane.scalar()),
        _ => value,
    }
}

/// Builds a value from each of its lanes, if they all have one.
pub(super) fn by_lanes(ty: Scalar, of: impl Fn(u32) -> Option<u128>) -> Option<u128> {
    let lane = lane_type(ty);
    let placed = |index| Some(wrap(of(index)?, lane) << (index * bits(lane)));
    (0..bits(ty) / bits(lane)).map(placed).sum()
}

pub(super) fn unary(op: Unary, a: u128, ty: Scalar) -> Option<u128> {
    by_lanes(ty, |at| {
        arithmetic::unary(op, lane(a, ty, at), lane_type(ty))
    })
}

/// The type of `b` differs from `ty` only if it is a shift count.
pub(super) fn binary(op: Binary, a: u128, b: (u128, Scalar), ty: Scalar) -> Option<u128> {
    by_lanes(ty, |at| {
        arithmetic::binary(op, lane(a, ty, at), lane(b.0, b.1, at), lane_type(ty))
    })
}

pub(super) fn compare(op: Compare, a: u128, b: u128, ty: Scalar) -> Option<u128> {
    let yes = if ty == lane_type(ty) { 1 } else { u128::MAX };
    by_lanes(ty, |at| {
        let holds = arithmetic::compare(op, lane(a, ty, at), lane(b, ty, at), lane_type(ty));
        Some(if holds { yes } else { 0 })
    })
}

pub(super) fn convert(op: Convert, a: u128, from: Scalar, to: Scalar) -> Option<u128> {
    match op {
        Convert::Bits => Some(a),
        _ => by_lanes(to, |at| {
            arithmetic::convert(op, lane(a, from, at), lane_type(from), lane_type(to))
        }),
    }
}

/// Operates on two vectors of the type `from`, and gives a value of the type `to`.
pub(super) fn packed(op: Packed, a: u128, b: u128, from: Scalar, to: Scalar) -> Option<u128> {
    let ty = lane_type(from);
    let count = 128 / bits(ty);
    // The lanes of `b` are numbered after those of `a`.
    let get = |at: u32| lane(if at < count { a } else { b }, from, at % count);
    let number = |at| signed(get(at), ty);
    let limit = 1i128 << (bits(lane_type(to)) - 1);
    let saturate_signed = |number: i128| number.clamp(-limit, limit - 1) as u128;
    let saturate_unsigned = |number: i128| number.clamp(0, 2 * limit - 1) as u128;
    let field = |fields: u8, at: u32| u32::from(fields >> (at % 4 * 2) & 3);
    let less = if ty.is_float() {
        Compare::FLt
    } else {
        Compare::SLt
    };
    by_lanes(to, |at| {
        let (x, y) = (get(at), get(count + at));
        Some(match op {
            Packed::Min if arithmetic::compare(less, x, y, ty) => x,
            Packed::Max if arithmetic::compare(less, y, x, ty) => x,
            Packed::Min | Packed::Max => y,
            Packed::UMin => x.min(y),
            Packed::UMax => x.max(y),
            Packed::SAddSaturating => saturate_signed(number(at) + number(count + at)),
            Packed::SSubSaturating => saturate_signed(number(at) - number(count + at)),
            Packed::UAddSaturating => saturate_unsigned((x + y) as i128),
            Packed::USubSaturating => x.saturating_sub(y),
            Packed::UAverage => (x + y).div_ceil(2),
            Packed::SNarrow => saturate_signed(number(at)),
            Packed::UNarrow => saturate_unsigned(number(at)),
            Packed::MultiplyPairs => {
                let product = |at| number(at) * number(count + at);
                (product(2 * at) + product(2 * at + 1)) as u128
            }
            Packed::MultiplyLow => x * y,
            Packed::LowToDoubles | Packed::DoublesToFloats => {
                let op = if ty.is_float() {
                    Convert::FloatResize
                } else {
                    Convert::SignedToFloat
                };
                arithmetic::convert(op, get(at), ty, lane_type(to))?
            }
            Packed::SignMask => (0..count).map(|at| u128::from(number(at) < 0) << at).sum(),
            Packed::InterleaveLow => get(at % 2 * count + at / 2),
            Packed::InterleaveHigh => get(at % 2 * count + (count + at) / 2),
            Packed::Quads(fields) => get(at / 2 * count + field(fields, at)),
            Packed::LowWords(fields) if at < 4 => get(field(fields, at)),
            Packed::HighWords(fields) if at >= 4 => get(4 + field(fields, at)),
            Packed::LowWords(_) | Packed::HighWords(_) => x,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Lane;

    const WORDS: Scalar = Scalar::Vector(Lane::I16);
    const QUADS: Scalar = Scalar::Vector(Lane::I32);
    const FLOATS: Scalar = Scalar::Vector(Lane::F32);

    fn of(ty: Scalar, lanes: &[i32]) -> u128 {
        by_lanes(ty, |at| Some(lanes[at as usize] as u128)).unwrap()
    }

    #[test]
    fn packed_operations_give_what_sse2_gives() {
        let (a, b) = (
            of(QUADS, &[1, -2, 70_000, -70_000]),
            of(QUADS, &[5, 6, 7, 8]),
        );
        for (op, to, lanes) in [
            (Packed::Min, QUADS, &[1, -2, 7, -70_000][..]),
            (Packed::UMin, QUADS, &[1, 6, 7, 8]),
            (
                Packed::SNarrow,
                WORDS,
                &[1, -2, 32_767, -32_768, 5, 6, 7, 8],
            ),
            (Packed::InterleaveHigh, QUADS, &[70_000, 7, -70_000, 8]),
            (Packed::Quads(0b00_11_00_01), QUADS, &[-2, 1, 8, 5]),
            (Packed::SignMask, Scalar::I32, &[0b1010]),
        ] {
            assert_eq!(packed(op, a, b, QUADS, to), Some(of(to, lanes)), "{op:?}");
        }
    }

    #[test]
    fn lanes_do_not_affect_one_another() {
        let a = of(QUADS, &[-1, 0, 3, i32::MIN]);
        let shifted = binary(Binary::Shl, a, (33, Scalar::I8), QUADS);
        assert_eq!(shifted, Some(of(QUADS, &[-2, 0, 6, 0])));
        let floats = convert(Convert::SignedToFloat, a, QUADS, FLOATS).unwrap();
        let ratios = binary(Binary::FDiv, floats, (floats, FLOATS), FLOATS).unwrap();
        let are_numbers = compare(Compare::FEq, ratios, ratios, FLOATS);
        assert_eq!(are_numbers, Some(of(QUADS, &[-1, 0, -1, -1])));
    }
}
