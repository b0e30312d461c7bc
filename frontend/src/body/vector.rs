//! The operations on GNU vectors that are not an operator applied to each lane.
//!
//! ```text
//! c ? x : y        mask = c != 0; y ^ ((x ^ y) & mask)
//! ```

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_clang_bridge::{Expr, ExprKind};
use cxxlift_lowering::{BinaryOp, Comparison, Value};

use super::{Translator, unsupported};

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn is_vector(&mut self, expr: Expr<'a>) -> Result<bool> {
        let ty = self.ty(expr.ty())?;
        Ok(matches!(self.shape(ty), Type::Vector(..)))
    }

    /// The number of a vector's lanes, or 0 for any other type.
    pub(super) fn lane_count(&self, ty: TypeId) -> u32 {
        match *self.shape(ty) {
            Type::Vector(_, lanes) => lanes,
            _ => 0,
        }
    }

    /// The type of a vector's lanes, or any other type itself.
    pub(super) fn lane_type(&self, ty: TypeId) -> TypeId {
        match *self.shape(ty) {
            Type::Vector(lane, _) => lane,
            _ => ty,
        }
    }

    /// A type like `ty`, with another in the place of its [`Self::lane_type`].
    pub(super) fn with_lanes(&mut self, ty: TypeId, lane: TypeId) -> Result<TypeId> {
        match self.lane_count(ty) {
            0 => Ok(lane),
            lanes => self.builder.model_mut().intern(Type::Vector(lane, lanes)),
        }
    }

    /// A vector of type `mask` with -1 where a vector's lanes are not zero.
    pub(super) fn nonzero_lanes(&mut self, vector: Expr<'a>, mask: TypeId) -> Result<Value> {
        let value = self.value(vector)?;
        let zero = self.builder.constant(value.ty(), &Constant::Zero)?;
        self.builder
            .compare_lanes(Comparison::Ne, value, zero, mask)
    }

    /// `&&` or `||`, which evaluate both vectors.
    pub(super) fn combine_lanes(
        &mut self,
        expr: Expr<'a>,
        op: BinaryOp,
        [a, b]: [Expr<'a>; 2],
    ) -> Result<Value> {
        let mask = self.ty(expr.ty())?;
        let (a, b) = (self.nonzero_lanes(a, mask)?, self.nonzero_lanes(b, mask)?);
        self.builder.binary(op, a, b)
    }

    /// `?:` with a vector as its condition, which evaluates both sides.
    pub(super) fn select_lanes(
        &mut self,
        condition: Expr<'a>,
        sides: [Expr<'a>; 2],
    ) -> Result<Value> {
        let bits = self.ty(condition.ty())?;
        let mask = self.nonzero_lanes(condition, bits)?;
        let (then, otherwise) = (self.value(sides[0])?, self.value(sides[1])?);
        self.blend(mask, then, otherwise)
    }

    /// The lanes of `then` where those of a mask are all ones, and those of `otherwise` where they are 0.
    pub(super) fn blend(&mut self, mask: Value, then: Value, otherwise: Value) -> Result<Value> {
        let [x, y] = [then, otherwise].map(|side| self.builder.bit_cast(side, mask.ty()));
        let y = y?;
        let difference = self.builder.binary(BinaryOp::Xor, x?, y)?;
        let change = self.builder.binary(BinaryOp::And, difference, mask)?;
        let merged = self.builder.binary(BinaryOp::Xor, y, change)?;
        self.builder.bit_cast(merged, then.ty())
    }

    /// `__builtin_convertvector` of the first lanes of a vector, which is how the intrinsics that widen
    /// lanes are written. It gives nothing for any other operand.
    pub(super) fn convert_first_lanes(
        &mut self,
        operand: Expr<'a>,
        ty: TypeId,
    ) -> Result<Option<Value>> {
        let ExprKind::Shuffle(&[vector, other, ref indices @ ..]) = operand.resolve(self.unit).1
        else {
            return Ok(None);
        };
        let source = self.ty(vector.ty())?;
        let is_in_order = (0..)
            .zip(indices)
            .all(|(at, it)| it.evaluate_number(self.unit) == Some(at));
        if !is_in_order || !(1..self.lane_count(source)).contains(&(indices.len() as u32)) {
            return Ok(None);
        }
        let vector = self.value(vector)?;
        self.discard(other)?;
        self.builder.convert_lanes(vector, ty).map(Some)
    }

    /// `__builtin_shufflevector`. An index of -1 asks for any value.
    pub(super) fn shuffle(&mut self, expr: Expr<'a>, operands: &[Expr<'a>]) -> Result<Value> {
        let refusal = || unsupported("this shuffle");
        let &[a, b, ref indices @ ..] = operands else {
            return Err(refusal());
        };
        let vectors = [self.value(a)?, self.value(b)?];
        let lanes = self.lane_count(vectors[0].ty());
        if indices.is_empty() {
            return self.shuffle_by_vector(expr, vectors[0], vectors[1]);
        }
        let number = |(at, index): (u32, &Expr<'a>)| {
            let index = index.evaluate_number(self.unit)? as u32;
            Some(if index < 2 * lanes {
                index
            } else {
                at % (2 * lanes)
            })
        };
        let indices: Option<Vec<u32>> = (0..).zip(indices).map(number).collect();
        let ty = self.ty(expr.ty())?;
        self.builder
            .shuffle(ty, vectors, &indices.ok_or_else(refusal)?)
    }

    /// The form with two operands, of which the second names a lane of the first for each of its own.
    fn shuffle_by_vector(
        &mut self,
        expr: Expr<'a>,
        vector: Value,
        indices: Value,
    ) -> Result<Value> {
        let (source, last) = (
            self.builder.local(vector.ty())?,
            self.lane_count(vector.ty()) - 1,
        );
        self.builder.store(source, vector)?;
        let mut parts = Vec::new();
        for at in 0..self.lane_count(indices.ty()) {
            let index = self.builder.part(indices, at)?;
            let index = self.with_number(BinaryOp::And, index, last.into())?;
            let lane = self.builder.element(source, index)?;
            parts.push(self.builder.load(lane)?);
        }
        let ty = self.ty(expr.ty())?;
        self.builder.from_parts(ty, &parts)
    }
}
