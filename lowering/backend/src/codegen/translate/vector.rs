//! Builds 16-byte vectors and takes them apart. An operation for which SSE2 and Cranelift have no
//! instruction is done lane by lane.

use cranelift_codegen::ir::{self as clif, InstBuilder, Type, types};
use cxxlift_ir::{Binary, Half, Scalar};

use super::{Translator, clif_type};

/// Whether Cranelift has the operation on whole vectors, given the type of its second operand.
pub(super) fn has_instruction(op: Binary, second: Type) -> bool {
    match op {
        Binary::Shl | Binary::UShr | Binary::SShr => !second.is_vector(),
        Binary::SMulHigh
        | Binary::UMulHigh
        | Binary::SDiv
        | Binary::UDiv
        | Binary::SRem
        | Binary::URem => false,
        Binary::RotateLeft | Binary::RotateRight | Binary::ObjectBound | Binary::MemberBound => {
            false
        }
        Binary::Add | Binary::Sub | Binary::Mul | Binary::And | Binary::Or | Binary::Xor => true,
        Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv => true,
    }
}

impl Translator<'_, '_> {
    pub(super) fn vector_constant(&mut self, ty: Type, bits: u128) -> clif::Value {
        let constants = &mut self.builder.func.dfg.constants;
        let constant = constants.insert(bits.to_le_bytes().as_slice().into());
        self.ins().vconst(ty, constant)
    }

    /// Multiplies the even and the odd bytes as words, since there is no instruction for bytes.
    pub(super) fn multiply_bytes(&mut self, x: clif::Value, y: clif::Value) -> clif::Value {
        let [x, y] = [x, y].map(|operand| self.reinterpret(types::I16X8, operand));
        let low_bytes = self.vector_constant(types::I16X8, u128::MAX / 0x101);
        let eight = self.constant(types::I32, 8);
        let (high, in_place) = (self.ins().ushr(x, eight), self.ins().band_not(y, low_bytes));
        let (even, odd) = (self.ins().imul(x, y), self.ins().imul(high, in_place));
        let even = self.ins().band(even, low_bytes);
        let both = self.ins().bor(even, odd);
        self.reinterpret(types::I8X16, both)
    }

    /// Builds a vector from the value of each lane.
    pub(super) fn by_lanes(
        &mut self,
        ty: Scalar,
        mut lane: impl FnMut(&mut Self, u8) -> clif::Value,
    ) -> clif::Value {
        let ty = clif_type(ty);
        let mut vector = self.constant(ty, 0);
        for index in 0..ty.lane_count() as u8 {
            let value = lane(self, index);
            vector = self.ins().insertlane(vector, value, index);
        }
        vector
    }

    /// One lane of a vector. A scalar stands for the same value in every lane.
    pub(super) fn lane(&mut self, value: clif::Value, index: u8) -> clif::Value {
        match self.type_of(value).is_vector() {
            true => self.ins().extractlane(value, index),
            false => value,
        }
    }

    /// A 16-byte value from two `i64`s.
    pub(super) fn join(&mut self, ty: Type, low: clif::Value, high: clif::Value) -> clif::Value {
        if ty == types::I128 {
            return self.ins().iconcat(low, high);
        }
        let vector = self.ins().scalar_to_vector(types::I64X2, low);
        let vector = self.ins().insertlane(vector, high, 1);
        self.reinterpret(ty, vector)
    }

    pub(super) fn half(&mut self, half: Half, value: clif::Value) -> clif::Value {
        if self.type_of(value) == types::I128 {
            let (low, high) = self.ins().isplit(value);
            return if half == Half::Low { low } else { high };
        }
        let vector = self.reinterpret(types::I64X2, value);
        self.ins().extractlane(vector, u8::from(half == Half::High))
    }
}
