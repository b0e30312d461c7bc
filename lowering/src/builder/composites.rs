//! Values with parts: complex numbers and vectors.
//!
//! A vector of 16 bytes is one machine value. Any other composite lives in a private temporary and
//! is worked on part by part, which scalar replacement later turns into plain arithmetic.

use cxxlift_abi::{Result, TypeId};
use cxxlift_ir::{self as ir, Binary, Op, Scalar, Unary};

use super::arithmetic::unary_instruction;
use super::kinds::Kind;
use super::{BinaryOp, Builder, Comparison, UnaryOp, Value, runtime};

impl Builder<'_> {
    pub(super) fn parts_of(&self, ty: TypeId) -> Result<(TypeId, u32)> {
        match self.kind(ty) {
            Kind::Complex(part) => Ok((self.value_type(part), 2)),
            Kind::Vector(lane, lanes) => Ok((self.value_type(lane), lanes)),
            _ => self.expected("a complex number or a vector", ty),
        }
    }

    /// A lane of a vector, or the real (0) or imaginary (1) part of a complex number.
    pub fn part(&mut self, value: Value, index: u32) -> Result<Value> {
        self.own(value.builder)?;
        let (ty, count) = self.parts_of(value.ty)?;
        if index >= count {
            return self.fail(format!("a value with {count} parts has no part {index}"));
        }
        if let Some(Scalar::Vector(lane)) = self.scalar(value.ty)? {
            let raw = self.inst(Op::ExtractLane(value.raw, index as u8), lane.scalar());
            return Ok(self.value(raw, ty));
        }
        let (whole, index) = (self.spill(value)?, self.word(index.into()));
        let part = self.raw_element(whole, index)?;
        self.load(part)
    }

    /// A complex number or a vector, from all of its parts.
    pub fn from_parts(&mut self, ty: TypeId, parts: &[Value]) -> Result<Value> {
        let ty = self.checked_type(ty)?;
        let (part_type, count) = self.parts_of(ty)?;
        if parts.len() != count as usize {
            return self.fail(format!("expected {count} parts, found {}", parts.len()));
        }
        if let Some(vector) = self.scalar(ty)? {
            let mut raw = self.splat(ty, parts[0])?.raw;
            for (index, &part) in (1..).zip(&parts[1..]) {
                let part = self.typed(part, part_type)?;
                raw = self.inst(Op::InsertLane(raw, part, index), vector);
            }
            return Ok(self.value(raw, ty));
        }
        let whole = self.temporary(ty)?;
        for (index, &part) in (0..).zip(parts) {
            let index = self.word(index);
            let place = self.raw_element(whole, index)?;
            self.store(place, part)?;
        }
        self.freeze(whole)
    }

    pub(super) fn splat(&mut self, ty: TypeId, lane: Value) -> Result<Value> {
        let (lane_type, lanes) = self.parts_of(ty)?;
        let Some(vector) = self.scalar(ty)? else {
            return self.from_parts(ty, &vec![lane; lanes as usize]);
        };
        let lane = self.typed(lane, lane_type)?;
        let raw = self.inst(Op::Splat(lane), vector);
        Ok(self.value(raw, ty))
    }

    /// A `ty` whose parts are computed from those of `value`.
    pub(super) fn map_parts(
        &mut self,
        value: Value,
        ty: TypeId,
        mut map: impl FnMut(&mut Self, u32, Value) -> Result<Value>,
    ) -> Result<Value> {
        let parts = (0..self.parts_of(value.ty)?.1).map(|index| {
            let part = self.part(value, index)?;
            map(self, index, part)
        });
        let parts = parts.collect::<Result<Vec<Value>>>()?;
        self.from_parts(ty, &parts)
    }

    fn part_by_part(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        let is_whole = self.kind(b.ty).sign().is_some();
        self.map_parts(a, a.ty, |builder, index, x| {
            let y = if is_whole { b } else { builder.part(b, index)? };
            builder.binary(op, x, y)
        })
    }

    pub(super) fn vector_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        use Binary::{Add, And, FAdd, FDiv, FMul, FSub, Mul, Or, SShr, Shl, Sub, UShr, Xor};
        let lane = self.kind(self.parts_of(a.ty)?.0);
        let is_count = self.kind(b.ty).sign().is_some();
        let raw = match (self.scalar(a.ty)?, op.instruction(lane)) {
            (
                Some(_),
                Some(op @ (Add | Sub | Mul | And | Or | Xor | FAdd | FSub | FMul | FDiv)),
            ) => self.bin(op, a.raw, b.raw),
            (Some(_), Some(op @ (Shl | SShr | UShr))) if is_count => {
                let count = self.shift_count(b)?;
                self.bin(op, a.raw, count)
            }
            _ => return self.part_by_part(op, a, b),
        };
        Ok(self.value(raw, a.ty))
    }

    pub(super) fn vector_unary(&mut self, op: UnaryOp, value: Value) -> Result<Value> {
        let kind = self.kind(self.parts_of(value.ty)?.0);
        if let Some(vector @ Scalar::Vector(lane)) = self.scalar(value.ty)?
            && let Some(unary @ (Unary::Neg | Unary::Not | Unary::FNeg | Unary::FAbs | Unary::Sqrt)) =
                unary_instruction(op, kind, lane.scalar())
        {
            let raw = self.inst(Op::Unary(unary, value.raw), vector);
            return Ok(self.value(raw, value.ty));
        }
        self.map_parts(value, value.ty, |builder, _, lane| builder.unary(op, lane))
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
        self.typed(b, a.ty)?;
        let ty = self.checked_type(ty)?;
        let ((lane, lanes), (mask, masks)) = (self.parts_of(a.ty)?, self.parts_of(ty)?);
        if let (Some(_), Some(vector)) = (self.scalar(a.ty)?, self.scalar(ty)?)
            && let Some(compare) = op.instruction(self.kind(lane))
            && lanes == masks
            && self.kind(mask).sign().is_some()
        {
            let (x, y) = op.order(a.raw, b.raw);
            let raw = self.inst(Op::Compare(compare, x, y), vector);
            return Ok(self.value(raw, ty));
        }
        self.map_parts(a, ty, |builder, index, x| {
            let y = builder.part(b, index)?;
            let holds = builder.compare(op, x, y)?;
            let holds = builder.convert(holds, mask)?;
            builder.unary(UnaryOp::Negate, holds)
        })
    }

    pub(super) fn complex_binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Result<Value> {
        use BinaryOp::{Add, Div, Mul, Sub};
        let functions = match op {
            Add | Sub => return self.part_by_part(op, x, y),
            Mul => runtime::COMPLEX_PRODUCTS,
            Div => runtime::COMPLEX_QUOTIENTS,
            _ => return self.undefined_operator(op, x.ty),
        };
        let (a, b, c, d) = (
            self.part(x, 0)?,
            self.part(x, 1)?,
            self.part(y, 0)?,
            self.part(y, 1)?,
        );
        // libgcc knows what infinities and NaNs must give.
        let library = functions.iter().find(|(part, _)| *part == a.ty);
        let is_native = matches!(self.scalar_of(a.raw), Scalar::F32 | Scalar::F64);
        if let Some(&(_, name)) = library.filter(|_| op == Div || !is_native) {
            return self.call_library(name, x.ty, &[a, b, c, d]);
        }
        let mut combine = |op: BinaryOp, [p, q, r, s]: [Value; 4]| {
            let (left, right) = (self.binary(Mul, p, q)?, self.binary(Mul, r, s)?);
            self.binary(op, left, right)
        };
        let parts = if op == Mul {
            [combine(Sub, [a, c, b, d])?, combine(Add, [a, d, b, c])?]
        } else {
            let (real, imaginary) = (combine(Add, [a, c, b, d])?, combine(Sub, [b, c, a, d])?);
            let norm = combine(Add, [c, c, d, d])?;
            [
                self.binary(Div, real, norm)?,
                self.binary(Div, imaginary, norm)?,
            ]
        };
        let Some(&(_, name)) = library else {
            return self.from_parts(x.ty, &parts);
        };
        // The plain product is right unless it holds a NaN.
        let (check, plain, join) = (self.cold_block(), self.block(), self.block());
        let has_nan = self.cmp(ir::Compare::FUnordered, parts[0].raw, parts[1].raw);
        self.fork(has_nan, check, plain);
        self.enter(plain);
        self.goto(join, parts.map(|part| part.raw));
        self.enter(check);
        let checked = self.call_library(name, x.ty, &[a, b, c, d])?;
        let checked = [self.part(checked, 0)?.raw, self.part(checked, 1)?.raw];
        self.goto(join, checked);
        self.enter(join);
        let parts = parts.map(|part| {
            let scalar = self.scalar_of(part.raw);
            let raw = self.recording.body.add_parameter(join, scalar);
            self.value(raw, part.ty)
        });
        self.from_parts(x.ty, &parts)
    }

    pub(super) fn complex_unary(&mut self, op: UnaryOp, value: Value) -> Result<Value> {
        self.map_parts(value, value.ty, |builder, index, part| match (op, index) {
            (UnaryOp::Not, 0) => Ok(part),
            (UnaryOp::Not | UnaryOp::Negate, _) => builder.unary(UnaryOp::Negate, part),
            _ => builder.undefined_operator(op, value.ty),
        })
    }

    pub(super) fn complex_equal(&mut self, a: Value, b: Value) -> Result<ir::Value> {
        let mut equal = |index: u32| {
            let (x, y) = (self.part(a, index)?, self.part(b, index)?);
            self.compare(Comparison::Eq, x, y)
        };
        let (real, imaginary) = (equal(0)?, equal(1)?);
        Ok(self.bin(Binary::And, real.raw, imaginary.raw))
    }
}
