//! The operations on vectors that no operator spells: saturation, narrowing and masks.

use cxxlift_abi::{Result, TypeId};
use cxxlift_backend::snippet::lanes;
use cxxlift_ir::{Lane, Op, Packed, Scalar};

use super::kinds::Sign;
use super::{Builder, Value};

/// An operation on two vectors of 16 bytes. The type of their lanes says whether it is signed. All but
/// the last two also take vectors of twice that size, four times and so on.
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

/// # Operations across lanes
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int f(int4 v) { return _mm_movemask_ps((__m128)v); }
/// # let model = module.model_mut();
/// let int4 = model.intern(Type::Vector(TypeId::INT, 4))?;
/// # let ty = model.function_type(TypeId::INT, [int4])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let vector = builder.argument(0)?;
/// let signs = builder.sign_mask(vector)?;
/// builder.ret(signs)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// The lanes of a 16-byte vector.
    fn machine_lanes(&mut self, ty: TypeId) -> Result<Lane> {
        match self.scalar(ty)? {
            Some(Scalar::Vector(lane)) => Ok(lane),
            _ => self.expected("a vector of 16 bytes", ty),
        }
    }

    /// Applies an operation to two vectors of one type, and gives a vector of type `ty`.
    pub fn combine_lanes(&mut self, op: LaneOp, a: Value, b: Value, ty: TypeId) -> Result<Value> {
        self.own(a.builder)?;
        let (y, ty) = (
            self.typed_as(b, a.ty, "the second operand")?,
            self.checked_type(ty)?,
        );
        let sign = self.kind(self.parts_of(a.ty)?.0).sign();
        let result_sign = self.kind(self.parts_of(ty)?.0).sign();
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
        let keeps_lanes = !matches!(op, LaneOp::Narrow | LaneOp::MultiplyPairs);
        if keeps_lanes
            && self.half_type(a.ty)?.is_some()
            && self.size_of(ty)? == self.size_of(a.ty)?
        {
            let lane = self.lane_of(a.ty)?;
            let text = packed.and_then(|op| lanes::packed(op, lane));
            if let Some(value) = self.by_snippet(text, &[a, b], ty)? {
                return Ok(value);
            }
            let halves =
                |builder: &mut Self, [x, y]: [Value; 2], ty| builder.combine_lanes(op, x, y, ty);
            if let Some(value) = self.by_halves([a, b], ty, halves)? {
                return Ok(value);
            }
        }
        let (from, to) = (self.machine_lanes(a.ty)?, self.machine_lanes(ty)?);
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
}
