//! Arithmetic on `_Float16` and `__bf16`, and on complex numbers and vectors of them.
//!
//! ```text
//! a * b / c        (_Float16) ((float) a * (float) b / (float) c)
//! ```
//!
//! Without instructions for the type, a whole tree of `+`, `-`, `*` and `/` is computed in `float`
//! and rounded once. Any other use of a value, such as a cast or a comparison, ends the tree.
//! `-fexcess-precision=16` turns this off.

use cxxlift_abi::{Result, Type, TypeId};
use cxxlift_clang_bridge::{BinaryOperator, Expr, ExprKind, UnaryOperator};
use cxxlift_lowering::{UnaryOp, Value};

use super::Translator;
use super::operator::Operand;

impl<'a> Translator<'_, '_, 'a> {
    /// The value of a tree of operators, in its own type.
    pub(super) fn rounded_once(&mut self, expr: Expr<'a>) -> Result<Value> {
        let (value, ty) = (self.precise_value(expr)?, self.ty(expr.ty())?);
        self.builder.convert(value, ty)
    }

    pub(super) fn precise_operand(&mut self, expr: Expr<'a>) -> Result<Operand<'a>> {
        if !expr.ty().has_excess_precision(self.unit) {
            return self.operand(expr);
        }
        let (value, ty) = (self.precise_value(expr)?, expr.ty());
        Ok(Operand { value, ty })
    }

    /// The type with `float` in the place of the 16-bit type.
    pub(super) fn precise_type(&mut self, ty: TypeId) -> Result<TypeId> {
        let precise = match *self.shape(ty) {
            Type::Complex(_) => Type::Complex(TypeId::FLOAT),
            Type::Vector(_, lanes) => Type::Vector(TypeId::FLOAT, lanes),
            _ => return Ok(TypeId::FLOAT),
        };
        self.builder.model_mut().intern(precise)
    }

    fn precise_value(&mut self, expr: Expr<'a>) -> Result<Value> {
        match expr.kind(self.unit) {
            ExprKind::Binary(BinaryOperator::Arithmetic(operator), left, right) => {
                let (left, right) = (self.precise_operand(left)?, self.precise_operand(right)?);
                self.arithmetic(expr.into(), operator, left, right)
            }
            ExprKind::Unary(UnaryOperator::Plus, operand) => self.precise_value(operand),
            ExprKind::Unary(UnaryOperator::Negate, operand) => {
                let value = self.precise_value(operand)?;
                self.builder.unary(UnaryOp::Negate, value)
            }
            _ => {
                let value = self.value(expr)?;
                let ty = self.precise_type(value.ty())?;
                self.builder.convert(value, ty)
            }
        }
    }
}
