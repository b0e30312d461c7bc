//! A vector of `bool` that `__builtin_convertvector` makes, and that is at once reduced or cast to an
//! integer. libc++ searches and compares arrays in this way. The type is refused anywhere else.
//!
//! ```text
//! __builtin_reduce_or(__builtin_convertvector(v, Bools))       sign_mask(v != 0) != 0
//! ```

use cxxlift_abi::{Bytes, Result, Type, TypeId};
use cxxlift_clang_bridge::{CastKind, Expr, ExprKind};
use cxxlift_lowering::{BinaryOp, Comparison, Value};

use super::{Translator, unsupported};

/// The size of the vectors whose signs the builder can gather.
const PIECE: u32 = 16;

impl<'a> Translator<'_, '_, 'a> {
    /// `__builtin_bit_cast` of such a vector. Gives nothing for any other operand.
    pub(super) fn cast_bools(
        &mut self,
        expr: Expr<'a>,
        operand: Expr<'a>,
    ) -> Result<Option<Value>> {
        let Some(vector) = self.source_of_bools(operand)? else {
            return Ok(None);
        };
        let ((bits, _), ty) = (self.nonzero_bits(vector)?, self.complete_type(expr.ty())?);
        let object = self.builder.local(bits.ty())?;
        self.builder.store(object, bits)?;
        let object = self.builder.retype(object, ty)?;
        self.builder.load(object).map(Some)
    }

    /// A reduction of such a vector. Gives nothing for any other builtin or operand.
    pub(super) fn reduce_bools(
        &mut self,
        name: &str,
        operands: &[Expr<'a>],
    ) -> Result<Option<Value>> {
        let ("reduce_and" | "reduce_or", &[operand]) = (name, operands) else {
            return Ok(None);
        };
        let Some(vector) = self.source_of_bools(operand)? else {
            return Ok(None);
        };
        let (bits, all) = self.nonzero_bits(vector)?;
        let (comparison, number) = match name {
            "reduce_and" => (Comparison::Eq, all),
            _ => (Comparison::Ne, 0),
        };
        let number = self.builder.integer(bits.ty(), number)?;
        self.builder.compare(comparison, bits, number).map(Some)
    }

    /// The vector of numbers that an expression converts to a vector of `bool`, if it does.
    fn source_of_bools(&mut self, expr: Expr<'a>) -> Result<Option<Expr<'a>>> {
        if !expr.ty().is_vector_of_bool() {
            return Ok(None);
        }
        match expr.resolve(self.unit).1 {
            ExprKind::Materialise(inner, _) | ExprKind::Cast(CastKind::NoOp, inner, _) => {
                self.source_of_bools(inner)
            }
            ExprKind::Cast(CastKind::Scalar, vector, _) if self.is_vector(vector)? => {
                Ok(Some(vector))
            }
            _ => Ok(None),
        }
    }

    /// An `unsigned long` with a bit for each lane that is not zero, and the bits of all the lanes.
    fn nonzero_bits(&mut self, vector: Expr<'a>) -> Result<(Value, i128)> {
        let refusal = || unsupported("converting this vector to a vector of 'bool'");
        let ty = self.ty(vector.ty())?;
        let &Type::Vector(lane, lanes @ ..=64) = self.shape(ty) else {
            return Err(refusal());
        };
        let (lane, per_piece) = match self.size_of(lane).map(Bytes::get)? {
            1 => (TypeId::SIGNED_CHAR, PIECE),
            2 => (TypeId::SHORT, PIECE / 2),
            4 => (TypeId::INT, PIECE / 4),
            8 => (TypeId::LONG, PIECE / 8),
            _ => return Err(refusal()),
        };
        let model = self.builder.model_mut();
        let mask = model.intern(Type::Vector(lane, lanes))?;
        let piece = model.intern(Type::Vector(lane, per_piece))?;
        let mask = self.nonzero_lanes(vector, mask)?;

        let mut bits = self.builder.integer(TypeId::UNSIGNED_LONG, 0)?;
        for first in (0..lanes).step_by(per_piece as usize) {
            // A short vector is repeated to fill the piece.
            let indices: Vec<_> = (first..first + per_piece).map(|at| at % lanes).collect();
            let piece = match lanes == per_piece {
                true => mask,
                false => self.builder.shuffle(piece, [mask; 2], &indices)?,
            };
            let signs = self.builder.sign_mask(piece)?;
            let signs = self.builder.convert(signs, bits.ty())?;
            let signs = self.with_number(BinaryOp::Shl, signs, first.into())?;
            bits = self.builder.binary(BinaryOp::Or, bits, signs)?;
        }
        let all = (1 << lanes) - 1;
        Ok((self.with_number(BinaryOp::And, bits, all)?, all))
    }
}
