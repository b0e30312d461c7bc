//! Small steps on vectors, each of one or a few instructions.

use cxxlift_ir::{Binary, Compare, Lane, Op, Packed, Scalar, Value};

use super::super::VECTOR;
use super::super::graph::limits;
use super::{Emitter, integers, lane_of};
use crate::analysis::evolution::Sign;
use crate::transform::fold::evaluate::mask;
use crate::transform::lanes::reinterpret;

impl Emitter<'_, '_, '_> {
    pub(super) fn emit(&mut self, op: Op, lane: Lane) -> Value {
        self.editor.emit(self.at, op, Scalar::Vector(lane))
    }

    pub(super) fn lane(&self, vector: Value) -> Lane {
        match self.editor.ty(vector) {
            Scalar::Vector(lane) => lane,
            other => lane_of(other),
        }
    }

    pub(super) fn cast(&mut self, vector: Value, lane: Lane) -> Value {
        reinterpret(self.editor, self.at, vector, Scalar::Vector(lane))
    }

    /// Writes some instructions before the strip.
    pub(super) fn in_setup<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let at = std::mem::replace(&mut self.at, self.strip.setup);
        let result = write(self);
        self.at = at;
        result
    }

    pub(super) fn splat(&mut self, scalar: Value) -> Value {
        self.in_setup(|this| this.emit(Op::Splat(scalar), lane_of(this.editor.ty(scalar))))
    }

    pub(super) fn constant(&mut self, number: i64, lane: Lane) -> Value {
        let scalar = self
            .editor
            .constant(number as u64 & mask(lane.scalar()), lane.scalar());
        self.splat(scalar)
    }

    pub(super) fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let b = self.cast(b, self.lane(a));
        self.emit(Op::Binary(op, a, b), self.lane(a))
    }

    pub(super) fn with(&mut self, op: Binary, a: Value, number: i64) -> Value {
        let b = match op {
            Binary::Shl | Binary::UShr | Binary::SShr => {
                self.editor.constant(number as u64, Scalar::I32)
            }
            _ => self.constant(number, self.lane(a)),
        };
        self.emit(Op::Binary(op, a, b), self.lane(a))
    }

    pub(super) fn packed(&mut self, op: Packed, a: Value, b: Value) -> Value {
        let ty = op.result(self.lane(a)).expect("it exists for these lanes");
        self.editor.emit(self.at, Op::Packed(op, a, b), ty)
    }

    /// `Quads` of vectors of any lanes.
    pub(super) fn quads(&mut self, picks: u8, a: Value, b: Value, result: Lane) -> Value {
        let [a, b] = [a, b].map(|it| self.cast(it, Lane::I32));
        let picked = self.packed(Packed::Quads(picks), a, b);
        self.cast(picked, result)
    }

    /// Builds a vector from the value of each lane.
    pub(super) fn assemble(
        &mut self,
        lane: Lane,
        mut value: impl FnMut(&mut Self, u8) -> Option<Value>,
    ) -> Option<Value> {
        let first = value(self, 0)?;
        let mut vector = self.emit(Op::Splat(first), lane);
        for index in 1..(u64::from(VECTOR) / lane.scalar().size().get()) as u8 {
            let value = value(self, index)?;
            vector = self.emit(Op::InsertLane(vector, value, index), lane);
        }
        Some(vector)
    }

    pub(super) fn extract(&mut self, vector: Value, index: u32) -> Value {
        (self.editor).emit(
            self.at,
            Op::ExtractLane(vector, index as u8),
            self.lane(vector).scalar(),
        )
    }

    /// The lanes in one half of a vector, at twice their width.
    pub(super) fn extend(&mut self, vector: Value, half: u32, sign: Sign) -> Value {
        let (lane, width) = (
            self.lane(vector),
            self.lane(vector).scalar().size().get() as u32,
        );
        let zero = self.constant(0, lane);
        let high = match sign {
            Sign::Signed => self.emit(Op::Compare(Compare::SLt, vector, zero), lane),
            Sign::Unsigned => zero,
        };
        self.interleave(vector, high, half, width)
    }

    pub(super) fn interleave(&mut self, low: Value, high: Value, half: u32, width: u32) -> Value {
        let both = self.packed(
            [Packed::InterleaveLow, Packed::InterleaveHigh][half as usize],
            low,
            high,
        );
        self.cast(both, integers(2 * width))
    }

    /// Extends the low bytes of each lane over the rest of it.
    pub(super) fn normalise(&mut self, vector: Value, width: u32, bytes: u32, sign: Sign) -> Value {
        let unused = 8 * (i64::from(width) - i64::from(bytes));
        match sign {
            _ if unused <= 0 => vector,
            Sign::Unsigned => self.with(Binary::And, vector, limits(bytes, sign).1 as i64),
            Sign::Signed => {
                let raised = self.with(Binary::Shl, vector, unused);
                self.with(Binary::SShr, raised, unused)
            }
        }
    }

    pub(super) fn extreme(&mut self, op: Packed, sign: Sign, a: Value, b: Value) -> Value {
        let op = match (op, sign) {
            (Packed::Min, Sign::Unsigned) => Packed::UMin,
            (Packed::Max, Sign::Unsigned) => Packed::UMax,
            _ => op,
        };
        self.packed(op, a, b)
    }

    pub(super) fn multiply(&mut self, a: Value, factor: i64, width: u32) -> Value {
        let factor = factor as u64 & mask(integers(width).scalar());
        let near = [
            (factor.wrapping_sub(1), Binary::Add),
            (factor.wrapping_add(1), Binary::Sub),
        ];
        match near
            .into_iter()
            .find(|it| it.0.is_power_of_two() && it.0.ilog2() < 8 * width)
        {
            _ if factor.is_power_of_two() => self.with(Binary::Shl, a, factor.ilog2().into()),
            Some((power, op)) if width > 2 => {
                let shifted = self.with(Binary::Shl, a, power.ilog2().into());
                self.binary(op, shifted, a)
            }
            _ => self.with(Binary::Mul, a, factor as i64),
        }
    }

    pub(super) fn reverse(&mut self, vector: Value) -> Value {
        const BACKWARDS: u8 = 0b00_01_10_11;
        const SWAPPED: u8 = 0b01_00_11_10;
        let lane = self.lane(vector);
        match lane.scalar().size().get() {
            8 => return self.quads(SWAPPED, vector, vector, lane),
            4 => return self.quads(BACKWARDS, vector, vector, lane),
            _ => {}
        }
        let mut words = self.cast(vector, Lane::I16);
        if lane == Lane::I8 {
            let [up, down] = [Binary::Shl, Binary::UShr].map(|op| self.with(op, words, 8));
            words = self.binary(Binary::Or, up, down);
        }
        for op in [Packed::LowWords(BACKWARDS), Packed::HighWords(BACKWARDS)] {
            words = self.packed(op, words, words);
        }
        self.quads(SWAPPED, words, words, lane)
    }

    /// The even or the odd lanes of two vectors.
    pub(super) fn every_other(&mut self, [a, b]: [Value; 2], is_odd: bool) -> Value {
        let (lane, width) = (self.lane(a), self.lane(a).scalar().size().get() as u32);
        match (width, is_odd) {
            (8, false) => self.packed(Packed::InterleaveLow, a, b),
            (8, true) => self.packed(Packed::InterleaveHigh, a, b),
            (4, false) => self.quads(0b10_00_10_00, a, b, lane),
            (4, true) => self.quads(0b11_01_11_01, a, b, lane),
            _ => {
                let (sign, shift, narrow) = match width {
                    1 => (Sign::Unsigned, Binary::UShr, Packed::UNarrow),
                    _ => (Sign::Signed, Binary::SShr, Packed::SNarrow),
                };
                let [a, b] = [a, b].map(|it| match (self.cast(it, integers(2 * width)), is_odd) {
                    (pairs, true) => self.with(shift, pairs, 8 * i64::from(width)),
                    (pairs, false) => self.normalise(pairs, 2 * width, width, sign),
                });
                self.packed(narrow, a, b)
            }
        }
    }
}
