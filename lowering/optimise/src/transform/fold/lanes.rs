//! Folds the instructions that put a vector together and take it apart.
//!
//! A constant vector is a `Join` of two constants, so that the back end loads it whole.

use cxxlift_ir::{Op, Scalar, Value};

use super::evaluate::{mask, width};
use super::{Folded, constant};
use crate::editor::Editor;

impl Editor<'_> {
    pub(super) fn fold_lanes(&mut self, op: Op) -> Option<Folded> {
        let bits = match op {
            Op::Splat(lane) => {
                let ones = u128::MAX / u128::from(mask(self.ty(lane)));
                ones * u128::from(self.bits(lane)?)
            }
            Op::InsertLane(vector, lane, _) if self.op(vector) == Op::Splat(lane) => {
                return Some(Folded::Value(vector));
            }
            Op::InsertLane(vector, lane, index) => {
                let ty = self.ty(lane);
                let shift = width(ty) * u32::from(index);
                let others = self.vector_bits(vector)? & !(u128::from(mask(ty)) << shift);
                others | u128::from(self.bits(lane)?) << shift
            }
            Op::ExtractLane(vector, index) => return self.lane(vector, index),
            _ => return None,
        };
        let [low, high] = [bits, bits >> 64].map(|it| self.constant(it as u64, Scalar::I64));
        Some(Folded::Op(Op::Join(low, high)))
    }

    fn lane(&self, vector: Value, index: u8) -> Option<Folded> {
        match (self.op(vector), self.ty(vector)) {
            (Op::Splat(lane), _) => Some(Folded::Value(lane)),
            (Op::InsertLane(_, lane, at), _) if at == index => Some(Folded::Value(lane)),
            (Op::InsertLane(others, ..), _) => Some(Folded::Op(Op::ExtractLane(others, index))),
            (_, Scalar::Vector(lane)) => {
                let bits = self.vector_bits(vector)? >> (width(lane.scalar()) * u32::from(index));
                Some(constant(bits as u64 & mask(lane.scalar())))
            }
            _ => None,
        }
    }

    fn vector_bits(&self, vector: Value) -> Option<u128> {
        match self.op(vector) {
            Op::Join(low, high) => {
                Some(u128::from(self.bits(low)?) | u128::from(self.bits(high)?) << 64)
            }
            _ => self.bits(vector).map(u128::from),
        }
    }
}
