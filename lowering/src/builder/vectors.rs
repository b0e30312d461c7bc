//! Operators on vectors.
//!
//! An operation takes the first of these ways that is open to it:
//!
//! 1. One instruction of the IR, on a vector of 16 bytes.
//! 2. A snippet, if the function's instruction set has one.
//! 3. The same operation on each half of a larger vector.
//! 4. The operation on each lane.
//!
//! A vector of 32 or 64 bytes is one machine value if the function has registers of that size. Otherwise
//! it lives in a temporary, as do vectors of other sizes.

use cxxlift_abi::{Bytes, Result, Type, TypeId};
use cxxlift_backend::snippet::lanes::{self, Count};
use cxxlift_ir::{self as ir, Access, Binary, Convert, Half, Lane, Op, Scalar, Unary};

use super::arithmetic::unary_instruction;
use super::kinds::{Kind, Sign};
use super::{BinaryOp, Builder, Comparison, UnaryOp, Value};

/// The size of the vectors that Cranelift knows.
pub(super) const NARROW: Bytes = Bytes::new(16);

/// # Vectors
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int4 f(int4 a, int4 b) { return a + b < a; }
/// # let model = module.model_mut();
/// let int4 = model.intern(Type::Vector(TypeId::INT, 4))?;
/// # let ty = model.function_type(int4, [int4; 2])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let (a, b) = (builder.argument(0)?, builder.argument(1)?);
/// let sum = builder.binary(BinaryOp::Add, a, b)?;
/// let mask = builder.compare_lanes(Comparison::Lt, sum, a, int4)?;
/// builder.ret(mask)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// The type of each half of a vector that is larger than [`NARROW`] and can be halved.
    pub(super) fn half_type(&mut self, ty: TypeId) -> Result<Option<TypeId>> {
        match self.kind(ty) {
            Kind::Vector(lane, lanes)
                if lanes > 1 && lanes.is_power_of_two() && self.size_of(ty)? > NARROW =>
            {
                self.vector_of(lane, lanes / 2).map(Some)
            }
            _ => Ok(None),
        }
    }

    pub(super) fn vector_of(&mut self, lane: TypeId, lanes: u32) -> Result<TypeId> {
        self.with_module(|module| module.model.intern(Type::Vector(lane, lanes)))
    }

    /// One half of a vector, as the type that [`Self::half_type`] gave.
    pub(super) fn half(&mut self, whole: Value, half: Half, ty: TypeId) -> Result<Value> {
        if let Some(scalar) = self.scalar(whole.ty)?.and_then(Scalar::half) {
            let raw = self.inst(Op::Half(half, whole.raw), scalar);
            return self.register_value(raw, ty);
        }
        let (size, object) = (self.size_of(ty)?, self.spill(whole)?);
        let distance = if half == Half::Low {
            0
        } else {
            size.offset().get()
        };
        let address = self.displace(object.address, distance);
        self.load(self.part_of(object, address, ty, object.role))
    }

    pub(super) fn join(&mut self, ty: TypeId, halves: [Value; 2]) -> Result<Value> {
        if let Some(scalar) = self.scalar(ty)? {
            let low = self.as_register(halves[0], Lane::I64)?;
            let high = match halves[0].raw == halves[1].raw {
                true => low,
                false => self.as_register(halves[1], Lane::I64)?,
            };
            let raw = self.inst(Op::Join(low, high), scalar);
            return Ok(self.value(raw, ty));
        }
        let (whole, size) = (self.temporary(ty)?, self.size_of(halves[0].ty)?);
        for (distance, half) in [0, size.offset().get()].into_iter().zip(halves) {
            let address = self.displace(whole.address, distance);
            self.store(self.part_of(whole, address, half.ty, whole.role), half)?;
        }
        self.freeze(whole)
    }

    /// A vector of the size of a register, as one machine value. One of 16 bytes gets these lanes.
    pub(super) fn as_register(&mut self, vector: Value, lane: Lane) -> Result<ir::Value> {
        Ok(match self.scalar(vector.ty)? {
            Some(scalar) if scalar.is_wide() => vector.raw,
            Some(_) => self.reinterpret(vector.raw, Scalar::Vector(lane)),
            None => self.read(Scalar::Vector(lane), vector.raw, Access::Plain),
        })
    }

    /// The value that is in the first bytes of a machine value.
    pub(super) fn register_value(&mut self, raw: ir::Value, ty: TypeId) -> Result<Value> {
        if let Some(scalar) = self.scalar(ty)? {
            let raw = self.reinterpret(raw, scalar);
            return Ok(self.value(raw, ty));
        }
        let temporary = self.temporary(ty)?;
        let raw = match Scalar::integer(self.size_of(ty)?).filter(|it| it.size() < NARROW) {
            Some(small) => {
                let low = self.inst(Op::Half(Half::Low, raw), Scalar::I64);
                self.resize(low, Sign::Unsigned, small)
            }
            None => raw,
        };
        self.write(temporary.address, raw, Access::Plain);
        self.freeze(temporary)
    }

    /// The scalar of a register that has the size of a vector, if the function has such a one.
    pub(super) fn register_for(&mut self, ty: TypeId) -> Result<Option<Scalar>> {
        let is_full = self.parts_of(ty)?.1.is_power_of_two() && self.size_of(ty)? == NARROW;
        let narrow = is_full.then_some(Scalar::Vector(Lane::I64));
        Ok(self.scalar(ty)?.or(narrow))
    }

    /// The scalar of a vector's lanes, or `I128` for lanes that no instruction computes with.
    pub(super) fn lane_of(&mut self, ty: TypeId) -> Result<Scalar> {
        let (lane, _) = self.parts_of(ty)?;
        let is_native = matches!(self.model()[lane], Type::Integer(_) | Type::Enum(_))
            || [TypeId::FP16, TypeId::FLOAT16, TypeId::FLOAT, TypeId::DOUBLE].contains(&lane);
        Ok(self
            .scalar(lane)?
            .filter(|_| is_native)
            .unwrap_or(Scalar::I128))
    }

    /// A vector of type `ty` from a snippet, if there is one and its operands are in registers.
    pub(super) fn by_snippet(
        &mut self,
        text: Option<String>,
        operands: &[Value],
        ty: TypeId,
    ) -> Result<Option<Value>> {
        let scalar = self.register_for(ty)?;
        let Some(scalar) = scalar.filter(|_| self.has_extensions() && text.is_some()) else {
            return Ok(None);
        };
        let mut raws = ir::Values::new();
        for &operand in operands {
            raws.push(match self.kind(operand.ty) {
                Kind::Vector(..) if self.register_for(operand.ty)?.is_none() => return Ok(None),
                Kind::Vector(..) => self.as_register(operand, Lane::I64)?,
                _ => operand.raw,
            });
        }
        let raw = self.try_snippet(text, &raws, scalar);
        raw.map(|raw| self.register_value(raw, ty)).transpose()
    }

    /// A vector of type `ty` from the same operation on each half of its operands, if they have halves.
    /// An operand that is no vector goes to both.
    pub(super) fn by_halves<const N: usize>(
        &mut self,
        operands: [Value; N],
        ty: TypeId,
        mut operation: impl FnMut(&mut Self, [Value; N], TypeId) -> Result<Value>,
    ) -> Result<Option<Value>> {
        let Some(half_type) = self.half_type(ty)? else {
            return Ok(None);
        };
        let mut compute = |half: Half| {
            let mut halves = operands;
            for operand in &mut halves {
                if let Kind::Vector(lane, lanes) = self.kind(operand.ty) {
                    let own = self.vector_of(lane, lanes / 2)?;
                    *operand = match self.half_type(operand.ty)? {
                        Some(_) => self.half(*operand, half, own)?,
                        None => {
                            let first = if half == Half::Low { 0 } else { lanes / 2 };
                            let indices: Vec<u32> = (first..first + lanes / 2).collect();
                            self.shuffle(own, [*operand; 2], &indices)?
                        }
                    };
                }
            }
            operation(self, halves, half_type)
        };
        let halves = [compute(Half::Low)?, compute(Half::High)?];
        self.join(ty, halves).map(Some)
    }

    /// A vector with these bits in each lane.
    pub(super) fn repeated_bits(&mut self, ty: TypeId, bits: u64) -> Result<Value> {
        let (lane, _) = self.parts_of(ty)?;
        let scalar = self.required_scalar(lane)?;
        let raw = self.bits(scalar, bits.into());
        self.splat(ty, self.value(raw, lane))
    }

    /// The number that is in each lane of a vector, if it was made so.
    fn repeated_lane(&self, raw: ir::Value) -> Option<ir::Value> {
        match self.recording.body.op(raw) {
            Op::Splat(lane) => Some(lane),
            Op::Convert(Convert::Bits, same) => self.repeated_lane(same),
            Op::Join(low, high) if low == high => self.repeated_lane(low),
            _ => None,
        }
    }

    pub(super) fn vector_binary(&mut self, op: BinaryOp, a: Value, mut b: Value) -> Result<Value> {
        use Binary::{Add, And, FAdd, FDiv, FMul, FSub, Mul, Or, SShr, Shl, Sub, UShr, Xor};
        let (part, _) = self.parts_of(a.ty)?;
        let (instruction, lane) = (op.instruction(self.kind(part)), self.lane_of(a.ty)?);
        if let (Some(Shl | SShr | UShr), true) = (instruction, b.ty == a.ty)
            && let Some(count) = self
                .repeated_lane(b.raw)
                .filter(|&it| self.scalar_of(it) == lane)
        {
            b = self.value(count, part);
        }
        let is_count = self.kind(b.ty).sign().is_some();
        match (self.scalar(a.ty)?, instruction) {
            (
                Some(Scalar::Vector(_)),
                Some(op @ (Add | Sub | Mul | And | Or | Xor | FAdd | FSub | FMul | FDiv)),
            ) => {
                let raw = self.bin(op, a.raw, b.raw);
                return Ok(self.value(raw, a.ty));
            }
            (Some(Scalar::Vector(_)), Some(op @ (Shl | SShr | UShr))) if is_count => {
                let count = self.shift_count(b)?;
                let raw = self.bin(op, a.raw, count);
                return Ok(self.value(raw, a.ty));
            }
            _ => {}
        }
        let (count, second) = match is_count {
            true => (Count::One, self.plain_convert(b, TypeId::UNSIGNED_INT)?),
            false => (Count::PerLane, b),
        };
        let is_alike = is_count || self.size_of(b.ty)? == self.size_of(a.ty)?;
        let text = instruction.and_then(|op| lanes::binary(op, lane, count));
        if let Some(value) = self.by_snippet(text.filter(|_| is_alike), &[a, second], a.ty)? {
            return Ok(value);
        }
        match self.by_halves([a, b], a.ty, |builder, [x, y], _| {
            builder.plain_binary(op, x, y)
        })? {
            Some(value) => Ok(value),
            None => self.part_by_part(op, a, b),
        }
    }

    pub(super) fn vector_unary(&mut self, op: UnaryOp, value: Value) -> Result<Value> {
        let (ty, lane) = (value.ty, self.lane_of(value.ty)?);
        let kind = self.kind(self.parts_of(ty)?.0);
        let sign_bit = 1 << (lane.size().bits().get().min(64) - 1);
        let instruction = unary_instruction(op, kind, lane);
        let with_bits = match (self.scalar(ty)?, instruction) {
            (
                Some(vector @ Scalar::Vector(_)),
                Some(unary @ (Unary::Neg | Unary::Not | Unary::FNeg | Unary::FAbs | Unary::Sqrt)),
            ) => {
                let raw = self.inst(Op::Unary(unary, value.raw), vector);
                return Ok(self.value(raw, ty));
            }
            (Some(_), _) if lane.size() == NARROW => None,
            (Some(_), Some(Unary::Neg)) => {
                let zero = self.repeated_bits(ty, 0)?;
                return self.plain_binary(BinaryOp::Sub, zero, value);
            }
            (Some(_), Some(Unary::Not)) => Some((Binary::Xor, u64::MAX)),
            (Some(_), Some(Unary::FNeg)) => Some((Binary::Xor, sign_bit)),
            (Some(_), Some(Unary::FAbs)) => Some((Binary::And, !sign_bit)),
            _ => None,
        };
        let found = match with_bits {
            Some((op, bits)) => {
                let bits = self.repeated_bits(ty, bits)?;
                self.by_snippet(lanes::binary(op, lane, Count::PerLane), &[value, bits], ty)?
            }
            None if (op, kind) == (UnaryOp::Abs, Kind::Integer(Sign::Signed)) => {
                self.by_snippet(lanes::magnitude(lane), &[value], ty)?
            }
            None => {
                let text = instruction.and_then(|op| lanes::unary(op, lane));
                self.by_snippet(text, &[value], ty)?
            }
        };
        if let Some(found) = found {
            return Ok(found);
        }
        match self.by_halves([value], ty, |builder, [half], _| {
            builder.plain_unary(op, half)
        })? {
            Some(value) => Ok(value),
            None => self.map_parts(value, ty, |builder, _, lane| builder.plain_unary(op, lane)),
        }
    }

    /// Compares two vectors lane by lane. The result is of the integer vector type `ty`, with -1
    /// where the relation holds and 0 elsewhere.
    pub fn compare_lanes(
        &mut self,
        op: Comparison,
        a: Value,
        b: Value,
        ty: TypeId,
    ) -> Result<Value> {
        self.own(a.builder)?;
        self.typed_as(b, a.ty, "the second operand")?;
        let ty = self.checked_type(ty)?;
        let ((part, count), (mask, masks)) = (self.parts_of(a.ty)?, self.parts_of(ty)?);
        if let Some(compare) = op.instruction(self.kind(part))
            && count == masks
            && self.kind(mask).sign().is_some()
            && self.size_of(ty)? == self.size_of(a.ty)?
        {
            let (x, y) = op.order(a, b);
            if let (Some(Scalar::Vector(_)), Some(vector)) = (self.scalar(a.ty)?, self.scalar(ty)?)
            {
                let raw = self.inst(Op::Compare(compare, x.raw, y.raw), vector);
                return Ok(self.value(raw, ty));
            }
            let lane = self.lane_of(a.ty)?;
            for text in lanes::compare(compare, lane) {
                if let Some(value) = self.by_snippet(Some(text), &[x, y], ty)? {
                    return Ok(value);
                }
            }
            let opposite = match compare {
                ir::Compare::Ne => Some((ir::Compare::Eq, [x, y])),
                ir::Compare::SLe => Some((ir::Compare::SLt, [y, x])),
                ir::Compare::ULt => Some((ir::Compare::ULe, [y, x])),
                _ => None,
            };
            if let Some((compare, operands)) = opposite
                && let text = lanes::compare(compare, lane).into_iter().next()
                && let Some(value) = self.by_snippet(text, &operands, ty)?
            {
                return self.plain_unary(UnaryOp::Not, value);
            }
            let halves =
                |builder: &mut Self, [x, y]: [Value; 2], ty| builder.compare_lanes(op, x, y, ty);
            if let Some(value) = self.by_halves([a, b], ty, halves)? {
                return Ok(value);
            }
        }
        self.map_parts(a, ty, |builder, index, x| {
            let y = builder.part(b, index)?;
            let holds = builder.compare(op, x, y)?;
            let holds = builder.plain_convert(holds, mask)?;
            builder.plain_unary(UnaryOp::Negate, holds)
        })
    }

    /// Converts the first lanes of a vector, as many as the vector type `ty` has.
    pub fn convert_lanes(&mut self, vector: Value, ty: TypeId) -> Result<Value> {
        self.own(vector.builder)?;
        let ty = self.checked_type(ty)?;
        let (Kind::Vector(from, available), Kind::Vector(to, count)) =
            (self.kind(vector.ty), self.kind(ty))
        else {
            return self.expected("two vector types", ty);
        };
        if count > available {
            return self.expected(&format!("a vector of at least {count} lanes"), vector.ty);
        }
        let is_signed = |lane| self.kind(lane).sign() == Some(Sign::Signed);
        let signs = [from, to].map(is_signed);
        let (source, target) = (
            (self.lane_of(vector.ty)?, signs[0]),
            (self.lane_of(ty)?, signs[1]),
        );
        let has_bools = [from, to].iter().any(|&lane| self.kind(lane) == Kind::Bool);
        if source.0 == target.0 && source.0 != Scalar::I128 && count == available && !has_bools {
            return self.bit_cast(vector, ty);
        }
        let (integers, floats) = (Scalar::Vector(Lane::I32), Scalar::Vector(Lane::F32));
        let whole = match [self.scalar(vector.ty)?, self.scalar(ty)?] {
            both if both == [Some(integers), Some(floats)] && signs[0] => {
                Some((Convert::SignedToFloat, floats))
            }
            both if both == [Some(floats), Some(integers)] && signs[1] && count == available => {
                Some((Convert::FloatToSigned, integers))
            }
            _ => None,
        };
        if let Some((op, scalar)) = whole {
            let raw = self.inst(Op::Convert(op, vector.raw), scalar);
            return Ok(self.value(raw, ty));
        }
        // An instruction converts as many lanes as fill the larger of its two registers.
        let [read, written] = [source.0, target.0].map(|lane| lane.size().get() * u64::from(count));
        if read.max(written) >= NARROW.get()
            && count.is_power_of_two()
            && !has_bools
            && self.has_extensions()
            && self.register_for(vector.ty)?.is_some()
        {
            let narrow = (written < NARROW.get()).then_some(Scalar::Vector(Lane::I64));
            let (text, raw) = (
                lanes::convert(source, target, lanes::view(read)),
                self.as_register(vector, Lane::I64)?,
            );
            if let Some(scalar) = self.register_for(ty)?.or(narrow)
                && let Some(raw) = self.try_snippet(text, &[raw], scalar)
            {
                return self.register_value(raw, ty);
            }
        }
        if count == available
            && let Some(value) = self.by_halves([vector], ty, |builder, [half], ty| {
                builder.convert_lanes(half, ty)
            })?
        {
            return Ok(value);
        }
        let lane = |index| {
            self.part(vector, index)
                .and_then(|lane| self.plain_convert(lane, to))
        };
        let parts: Vec<Value> = (0..count).map(lane).collect::<Result<_>>()?;
        self.from_parts(ty, &parts)
    }

    /// `a * b + c` with one rounding, on `float`s, `double`s or vectors. It is `None` if the function's
    /// instruction set cannot do that.
    pub fn fused_multiply_add(&mut self, a: Value, b: Value, c: Value) -> Result<Option<Value>> {
        self.own(a.builder)?;
        let raws = [
            a.raw,
            self.typed_as(b, a.ty, "the second operand")?,
            self.typed_as(c, a.ty, "the third operand")?,
        ];
        Ok(match (self.kind(a.ty), self.scalar(a.ty)?) {
            (Kind::Vector(..), _) => {
                let text = lanes::multiply_add(self.lane_of(a.ty)?, true);
                self.by_snippet(text, &[a, b, c], a.ty)?
            }
            (Kind::Float, Some(scalar @ (Scalar::F32 | Scalar::F64))) => {
                let raw = self.try_snippet(lanes::multiply_add(scalar, false), &raws, scalar);
                raw.map(|raw| self.value(raw, a.ty))
            }
            _ => None,
        })
    }
}
