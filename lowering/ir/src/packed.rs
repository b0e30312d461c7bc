//! The operations on two vectors of one type that SSE2 has an instruction for, and scalars lack.

use super::{Lane, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packed {
    /// `a < b ? a : b`, on signed or floating-point lanes.
    Min,
    Max,
    UMin,
    UMax,
    SAddSaturating,
    UAddSaturating,
    SSubSaturating,
    USubSaturating,
    UAverage,
    /// Signed lanes, saturated to signed or to unsigned ones of half the width.
    SNarrow,
    UNarrow,
    MultiplyPairs,
    /// The whole products of the two low lanes, which are unsigned and of 32 bits.
    MultiplyLow,
    /// The two low lanes of the first vector, which are `I32` or `F32`, as `F64`s.
    LowToDoubles,
    /// The `F64` lanes of both vectors, rounded to `F32`.
    DoublesToFloats,
    /// The top bit of each lane of the first vector.
    SignMask,
    /// The lanes in one half of each vector, taken in turn.
    InterleaveLow,
    InterleaveHigh,
    /// Two lanes of the first vector and then two of the second, each named by two bits.
    Quads(u8),
    /// The first vector, with the four lanes of one half shuffled: each is picked from that half by two
    /// bits.
    LowWords(u8),
    HighWords(u8),
}

impl Packed {
    /// What the operation gives, if it exists for operands with these lanes.
    pub fn result(self, lane: Lane) -> Option<Scalar> {
        use Packed::*;
        Some(Scalar::Vector(match (self, lane) {
            (SignMask, _) => return Some(Scalar::I32),
            (Min | Max | InterleaveLow | InterleaveHigh, _) => lane,
            (UMin | UMax, _) if lane.scalar().is_integer() => lane,
            (
                SAddSaturating | UAddSaturating | SSubSaturating | USubSaturating | UAverage,
                Lane::I8 | Lane::I16,
            ) => lane,
            (SNarrow | UNarrow, Lane::I16) => Lane::I8,
            (SNarrow, Lane::I32) | (LowWords(_) | HighWords(_), Lane::I16) => Lane::I16,
            (MultiplyPairs, Lane::I16) | (Quads(_), Lane::I32) => Lane::I32,
            (MultiplyLow, Lane::I32) => Lane::I64,
            (LowToDoubles, Lane::I32 | Lane::F32) => Lane::F64,
            (DoublesToFloats, Lane::F64) => Lane::F32,
            _ => return None,
        }))
    }
}
