//! The operations on vectors that no operator spells: shuffles, saturation, narrowing and masks.

use cxxlift_abi::{Result, TypeId};
use cxxlift_ir::{self as ir, Lane, Op, Packed, Scalar};

use super::kinds::{Kind, Sign};
use super::{Builder, Value};

/// An operation on two vectors of 16 bytes. The type of their lanes says whether it is signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaneOp {
    /// `a < b ? a : b`.
    Min,
    /// `a > b ? a : b`.
    Max,
    /// The sum of 8-bit or 16-bit lanes, or the nearest value that a lane can hold.
    SaturatingAdd,
    /// Likewise the difference.
    SaturatingSub,
    /// `(a + b + 1) / 2` of unsigned 8-bit or 16-bit lanes, without overflow.
    Average,
    /// The signed lanes of `a` and then of `b`, each as the nearest value of half the width.
    Narrow,
    /// The products of signed 16-bit lanes, with neighbours added, as 32-bit lanes.
    MultiplyPairs,
}

/// The one instruction that picks these lanes of two vectors, with its lanes and its two sources.
fn shuffle_instruction(lane: Lane, indices: &[u32]) -> Option<(Packed, Lane, [usize; 2])> {
    let lanes = indices.len() as u32;
    let source = |index: u32| (index / lanes) as usize;
    let fields = |four: &[u32]| {
        four.iter()
            .rev()
            .fold(0, |bits, index| bits << 2 | *index as u8 & 3)
    };
    let quads = match *indices {
        [a, b] => Some([2 * a, 2 * a + 1, 2 * b, 2 * b + 1]),
        [a, b, c, d] => Some([a, b, c, d]),
        _ => None,
    };
    if let Some(quads @ [a, b, c, d]) = quads
        && (a / 4, c / 4) == (b / 4, d / 4)
    {
        let sources = [a, c].map(|index| index as usize / 4);
        return Some((Packed::Quads(fields(&quads)), Lane::I32, sources));
    }
    let sources = [source(indices[0]), source(indices[1])];
    for (op, first) in [
        (Packed::InterleaveLow, 0),
        (Packed::InterleaveHigh, lanes / 2),
    ] {
        let expected =
            (0..lanes).map(|at| sources[at as usize % 2] as u32 * lanes + first + at / 2);
        if expected.eq(indices.iter().copied()) {
            return Some((op, lane, sources));
        }
    }
    match indices.split_at_checked(4)? {
        (low, [4, 5, 6, 7]) if low.iter().all(|&index| index < 4) => {
            Some((Packed::LowWords(fields(low)), lane, [0, 0]))
        }
        ([0, 1, 2, 3], high @ [_, _, _, _]) if high.iter().all(|index| (4..8).contains(index)) => {
            Some((Packed::HighWords(fields(high)), lane, [0, 0]))
        }
        _ => None,
    }
}

impl Builder<'_> {
    /// The lanes of a 16-byte vector, and their sign if they are integers.
    fn machine_lanes(&mut self, ty: TypeId) -> Result<(Lane, Option<Sign>)> {
        match (self.kind(ty), self.scalar(ty)?) {
            (Kind::Vector(part, _), Some(Scalar::Vector(lane))) => {
                Ok((lane, self.kind(part).sign()))
            }
            _ => self.expected("a vector of 16 bytes", ty),
        }
    }

    /// Applies an operation to two vectors of one type, and gives a vector of type `ty`.
    pub fn combine_lanes(&mut self, op: LaneOp, a: Value, b: Value, ty: TypeId) -> Result<Value> {
        self.own(a.builder)?;
        let (y, ty) = (self.typed(b, a.ty)?, self.checked_type(ty)?);
        let ((from, sign), (to, result_sign)) =
            (self.machine_lanes(a.ty)?, self.machine_lanes(ty)?);
        let is_unsigned = sign == Some(Sign::Unsigned);
        let packed = match (op, is_unsigned) {
            (LaneOp::Min, false) => Some(Packed::Min),
            (LaneOp::Min, true) => Some(Packed::UMin),
            (LaneOp::Max, false) => Some(Packed::Max),
            (LaneOp::Max, true) => Some(Packed::UMax),
            (LaneOp::SaturatingAdd, false) => Some(Packed::SAddSaturating),
            (LaneOp::SaturatingAdd, true) => Some(Packed::UAddSaturating),
            (LaneOp::SaturatingSub, false) => Some(Packed::SSubSaturating),
            (LaneOp::SaturatingSub, true) => Some(Packed::USubSaturating),
            (LaneOp::Average, true) => Some(Packed::UAverage),
            (LaneOp::Narrow, false) if result_sign == Some(Sign::Signed) => Some(Packed::SNarrow),
            (LaneOp::Narrow, false) => Some(Packed::UNarrow),
            (LaneOp::MultiplyPairs, false) => Some(Packed::MultiplyPairs),
            _ => None,
        };
        let Some(packed) = packed.filter(|op| op.result(from) == Some(Scalar::Vector(to))) else {
            return self.undefined_operator(op, a.ty);
        };
        let raw = self.inst(Op::Packed(packed, a.raw, y), Scalar::Vector(to));
        Ok(self.value(raw, ty))
    }

    /// An `int` with the top bit of each lane of a 16-byte vector, the first lane's lowest.
    pub fn sign_mask(&mut self, vector: Value) -> Result<Value> {
        self.own(vector.builder)?;
        self.machine_lanes(vector.ty)?;
        let raw = self.inst(
            Op::Packed(Packed::SignMask, vector.raw, vector.raw),
            Scalar::I32,
        );
        Ok(self.value(raw, TypeId::INT))
    }

    /// A vector of type `ty` made of the given lanes, which are counted through both sources.
    pub fn shuffle(&mut self, ty: TypeId, sources: [Value; 2], indices: &[u32]) -> Result<Value> {
        self.own(sources[0].builder)?;
        self.typed(sources[1], sources[0].ty)?;
        let (ty, (part, lanes)) = (self.checked_type(ty)?, self.parts_of(sources[0].ty)?);
        if let Some(index) = indices.iter().find(|&&index| index / 2 >= lanes) {
            return self.fail(format!("two vectors of {lanes} lanes have no lane {index}"));
        }
        if let Some(Scalar::Vector(lane)) = self.scalar(ty)?
            && self.parts_of(ty)? == (part, lanes)
            && indices.len() == lanes as usize
        {
            let raw = self.shuffle_whole(lane, sources.map(|source| source.raw), indices);
            return Ok(self.value(raw, ty));
        }
        let part = |&index: &u32| self.part(sources[(index / lanes) as usize], index % lanes);
        let parts: Vec<Value> = indices.iter().map(part).collect::<Result<_>>()?;
        self.from_parts(ty, &parts)
    }

    fn shuffle_whole(&mut self, lane: Lane, sources: [ir::Value; 2], indices: &[u32]) -> ir::Value {
        let vector = Scalar::Vector(lane);
        if let Some((op, view, operands)) = shuffle_instruction(lane, indices) {
            let [a, b] =
                operands.map(|index| self.reinterpret(sources[index], Scalar::Vector(view)));
            let result = self.inst(Op::Packed(op, a, b), Scalar::Vector(view));
            return self.reinterpret(result, vector);
        }
        let (mut result, lanes) = (sources[0], indices.len() as u32);
        for (at, &index) in (0..).zip(indices).filter(|&(at, &index)| at != index) {
            let extract = Op::ExtractLane(sources[(index / lanes) as usize], (index % lanes) as u8);
            let part = self.inst(extract, lane.scalar());
            result = self.inst(Op::InsertLane(result, part, at as u8), vector);
        }
        result
    }
}
