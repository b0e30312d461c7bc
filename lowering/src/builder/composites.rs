//! Values with parts: complex numbers and vectors.
//!
//! A vector that fills a register is one machine value. Any other composite lives in a private temporary and
//! is worked on part by part, which scalar replacement later turns into plain arithmetic.

use cxxlift_abi::{Result, TypeId};
use cxxlift_ir::{self as ir, Binary, Half, Op, Scalar};

use super::kinds::Kind;
use super::{BinaryOp, Builder, Comparison, UnaryOp, Value, runtime};

/// # Parts of complex numbers and vectors
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // _Complex double f(_Complex double z) { return {__imag__ z, __real__ z}; }
/// # let model = module.model_mut();
/// let complex = model.intern(Type::Complex(TypeId::DOUBLE))?;
/// # let ty = model.function_type(complex, [complex])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let z = builder.argument(0)?;
/// let (real, imaginary) = (builder.part(z, 0)?, builder.part(z, 1)?);
/// let swapped = builder.from_parts(complex, &[imaginary, real])?;
/// builder.ret(swapped)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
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
            let ty = self.model().describe_type(value.ty);
            return self.fail(format!(
                "'{ty}' has {count} parts, so it has no part {index}"
            ));
        }
        if let Some(Scalar::Vector(lane)) = self.scalar(value.ty)? {
            let raw = self.inst(Op::ExtractLane(value.raw, index as u8), lane.scalar());
            return Ok(self.value(raw, ty));
        }
        if let (Some(_), Some(half_type)) = (self.scalar(value.ty)?, self.half_type(value.ty)?) {
            let half = if index < count / 2 {
                Half::Low
            } else {
                Half::High
            };
            let half = self.half(value, half, half_type)?;
            return self.part(half, index % (count / 2));
        }
        let (whole, index) = (self.spill(value)?, self.word(index.into()));
        let part = self.raw_element(whole, index)?;
        self.load(part)
    }

    /// A complex number or a vector like `value`, with another part at `index`.
    pub fn with_part(&mut self, value: Value, index: u32, part: Value) -> Result<Value> {
        let old = self.part(value, index)?;
        let (raw, count) = (
            self.typed_as(part, old.ty, format_args!("part {index}"))?,
            self.parts_of(value.ty)?.1,
        );
        if let Some(vector @ Scalar::Vector(_)) = self.scalar(value.ty)? {
            let raw = self.inst(Op::InsertLane(value.raw, raw, index as u8), vector);
            return Ok(self.value(raw, value.ty));
        }
        let Some(ty) = self.half_type(value.ty)? else {
            return self.map_parts(value, value.ty, |_, at, own| {
                Ok(if at == index { part } else { own })
            });
        };
        let mut halves = [
            self.half(value, Half::Low, ty)?,
            self.half(value, Half::High, ty)?,
        ];
        let changed = &mut halves[usize::from(index >= count / 2)];
        *changed = self.with_part(*changed, index % (count / 2), part)?;
        self.join(value.ty, halves)
    }

    /// A complex number or a vector, from all of its parts.
    pub fn from_parts(&mut self, ty: TypeId, parts: &[Value]) -> Result<Value> {
        let ty = self.checked_type(ty)?;
        let (part_type, count) = self.parts_of(ty)?;
        if parts.len() != count as usize {
            let (ty, given) = (self.model().describe_type(ty), parts.len());
            return self.fail(format!("expected {count} parts for '{ty}', found {given}"));
        }
        for (index, &part) in parts.iter().enumerate() {
            self.typed_as(part, part_type, format_args!("part {index}"))?;
        }
        if let Some(half_type) = self.half_type(ty)? {
            let (low, high) = parts.split_at(parts.len() / 2);
            let halves = [
                self.from_parts(half_type, low)?,
                self.from_parts(half_type, high)?,
            ];
            return self.join(ty, halves);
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
        if let Some(half_type) = self.half_type(ty)? {
            let half = self.splat(half_type, lane)?;
            return self.join(ty, [half, half]);
        }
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

    pub(super) fn part_by_part(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        let is_whole = self.kind(b.ty).sign().is_some();
        self.map_parts(a, a.ty, |builder, index, x| {
            let y = if is_whole { b } else { builder.part(b, index)? };
            builder.plain_binary(op, x, y)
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
            let (left, right) = (self.plain_binary(Mul, p, q)?, self.plain_binary(Mul, r, s)?);
            self.plain_binary(op, left, right)
        };
        let parts = if op == Mul {
            [combine(Sub, [a, c, b, d])?, combine(Add, [a, d, b, c])?]
        } else {
            let (real, imaginary) = (combine(Add, [a, c, b, d])?, combine(Sub, [b, c, a, d])?);
            let norm = combine(Add, [c, c, d, d])?;
            [
                self.plain_binary(Div, real, norm)?,
                self.plain_binary(Div, imaginary, norm)?,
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
            (UnaryOp::Not | UnaryOp::Negate, _) => builder.plain_unary(UnaryOp::Negate, part),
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
