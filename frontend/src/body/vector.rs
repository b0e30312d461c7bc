//! The operations on GNU vectors that are not an operator applied to each lane.
//!
//! ```text
//! c ? x : y        mask = c != 0; (x & mask) | (y & ~mask)
//! ```

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_clang_bridge::Expr;
use cxxlift_lowering::{BinaryOp, Comparison, UnaryOp, Value};

use super::{Translator, unsupported};

impl<'a> Translator<'_, 'a> {
    pub(super) fn is_vector(&mut self, expr: Expr<'a>) -> Result<bool> {
        let ty = self.ty(expr.ty())?;
        Ok(matches!(self.shape(ty), Type::Vector(..)))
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
        let (bits, ty) = (self.ty(condition.ty())?, self.ty(sides[0].ty())?);
        let mask = self.nonzero_lanes(condition, bits)?;
        let inverse = self.builder.unary(UnaryOp::Not, mask)?;
        let mut keep = |side: Expr<'a>, mask: Value| {
            let value = self.value(side)?;
            let value = self.builder.bit_cast(value, bits)?;
            self.builder.binary(BinaryOp::And, value, mask)
        };
        let (then, otherwise) = (keep(sides[0], mask)?, keep(sides[1], inverse)?);
        let merged = self.builder.binary(BinaryOp::Or, then, otherwise)?;
        self.builder.bit_cast(merged, ty)
    }

    /// `__builtin_shufflevector`. An index of -1 asks for any value.
    pub(super) fn shuffle(&mut self, expr: Expr<'a>, operands: &[Expr<'a>]) -> Result<Value> {
        let refusal = || unsupported("a shuffle by indices that are not constant");
        let &[a, b, ref indices @ ..] = operands else {
            return Err(refusal());
        };
        let vectors = [self.value(a)?, self.value(b)?];
        let (&Type::Vector(_, lanes), false) = (self.shape(vectors[0].ty()), indices.is_empty())
        else {
            return Err(refusal());
        };
        let number =
            |index: &Expr<'a>| Some(index.evaluate_number(self.unit)? as u32 % (2 * lanes));
        let indices: Option<Vec<u32>> = indices.iter().map(number).collect();
        let ty = self.ty(expr.ty())?;
        self.builder
            .shuffle(ty, vectors, &indices.ok_or_else(refusal)?)
    }
}
