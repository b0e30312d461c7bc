//! The built-in operators, but for those that branch or assign.
//!
//! Sema has promoted and converted the operands.

use cxxlift_abi::{Constant, Result, Type, TypeId};
use cxxlift_clang_bridge::{
    Arithmetic, BinaryOperator, CastKind, Expr, ExprKind, QualType, Relation, UnaryOperator,
};
use cxxlift_lowering::{BinaryOp, Comparison, Place, Precondition, UnaryOp, Value};

use super::assignment::Change;
use super::expression::{Goal, Outcome};
use super::undefined::Operation;
use super::{Translator, unsupported};

/// An evaluated operand. Its type in the source knows the lengths of variable-length arrays.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub value: Value,
    pub ty: QualType<'a>,
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn operand(&mut self, expr: Expr<'a>) -> Result<Operand<'a>> {
        Ok(Operand {
            value: self.value(expr)?,
            ty: expr.ty(),
        })
    }

    pub(super) fn unary(
        &mut self,
        expr: Expr<'a>,
        operator: UnaryOperator,
        operand: Expr<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        let mut apply = |op| {
            let value = self.value(operand)?;
            if op == UnaryOp::Negate && !self.may_wrap(expr.ty(), value) {
                self.require(
                    Precondition::Negation(value),
                    || expr.location(),
                    &[expr.ty()],
                )?;
            }
            self.builder.unary(op, value).map(Outcome::from)
        };
        match operator {
            UnaryOperator::Negate => apply(UnaryOp::Negate),
            UnaryOperator::Complement => apply(UnaryOp::Not),
            UnaryOperator::Not => {
                let value = self.value(operand)?;
                let zero = self.builder.constant(value.ty(), &Constant::Zero)?;
                let holds = self.compare(expr, Comparison::Eq, value, zero)?;
                self.truth_value(expr, holds)
            }
            UnaryOperator::Plus => self.value(operand).map(Into::into),
            UnaryOperator::Dereference => self.pointee(operand).map(Into::into),
            UnaryOperator::AddressOf => self.address(expr, operand).map(Into::into),
            UnaryOperator::Prefix(step) => {
                self.assign(operand, Change::step(expr, step, operand), goal)
            }
            UnaryOperator::Postfix(step) => {
                self.postfix(operand, Change::step(expr, step, operand))
            }
            UnaryOperator::Real => self.complex_part(operand, 0),
            UnaryOperator::Imaginary => self.complex_part(operand, 1),
        }
    }

    /// The address of `operand`, as the type of `expr`.
    pub(super) fn address(&mut self, expr: Expr<'a>, operand: Expr<'a>) -> Result<Value> {
        let ty = self.ty(expr.ty())?;
        if let Type::MemberPointer(..) = self.shape(ty)
            && let ExprKind::Name { decl, .. } = operand.kind(self.unit)
        {
            return self.member_pointer(expr, decl);
        }
        let address = match self.bounded_address(operand)? {
            Some(address) => address,
            None => {
                let object = self.place(operand)?;
                self.builder.address_of(object)?
            }
        };
        self.builder.convert(address, ty)
    }

    fn complex_part(&mut self, operand: Expr<'a>, index: u64) -> Result<Outcome> {
        let whole = self.place(operand)?;
        if let Type::Complex(_) = self.shape(whole.ty()) {
            let index = self.size_value(index)?;
            self.builder.element(whole, index).map(Into::into)
        } else if index == 0 {
            Ok(whole.into())
        } else {
            self.builder
                .constant(whole.ty(), &Constant::Zero)
                .map(Into::into)
        }
    }

    pub(super) fn binary(
        &mut self,
        expr: Expr<'a>,
        operator: BinaryOperator,
        left: Expr<'a>,
        right: Expr<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        match operator {
            BinaryOperator::Arithmetic(_) if expr.ty().has_excess_precision(self.unit) => {
                self.rounded_once(expr).map(Into::into)
            }
            BinaryOperator::Arithmetic(operator) => {
                let (a, b) = (self.operand(left)?, self.operand(right)?);
                if self.is_checked && operator == Arithmetic::Add {
                    self.check_index(expr, left, b, false)?;
                    self.check_index(expr, right, a, false)?;
                }
                self.arithmetic(expr.into(), operator, a, b).map(Into::into)
            }
            BinaryOperator::Compare(relation) => {
                let holds = self.relation(expr, relation, left, right)?;
                self.truth_value(expr, holds)
            }
            BinaryOperator::ThreeWay => self.in_object(expr, goal, |this, result| {
                this.three_way(expr, result, left, right)
            }),
            BinaryOperator::LogicalAnd if self.is_vector(expr)? => self
                .combine_lanes(expr, BinaryOp::And, [left, right])
                .map(Into::into),
            BinaryOperator::LogicalOr if self.is_vector(expr)? => self
                .combine_lanes(expr, BinaryOp::Or, [left, right])
                .map(Into::into),
            BinaryOperator::LogicalAnd | BinaryOperator::LogicalOr => {
                let holds = self.logical(expr)?;
                self.truth_value(expr, holds)
            }
            BinaryOperator::Assign if self.is_c && expr.ty().as_class().is_some() => {
                self.assign_record(left, right, goal)
            }
            BinaryOperator::Assign => {
                let value = self.value(right)?;
                self.assign(left, Change::Store(value, expr), goal)
            }
            BinaryOperator::Comma => {
                self.discard(left)?;
                self.evaluate(right, goal)
            }
            BinaryOperator::MemberOfObject | BinaryOperator::MemberOfPointee => {
                let (object, pointer) = (self.object_of(left)?, self.value(right)?);
                self.builder.member(object, pointer).map(Into::into)
            }
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        operation: Operation<'a>,
        operator: Arithmetic,
        a: Operand<'a>,
        b: Operand<'a>,
    ) -> Result<Value> {
        match (a.ty.pointee(), b.ty.pointee()) {
            (Some(element), Some(_)) => {
                let start = self.as_compatible(b.value, a.value.ty())?;
                self.pointer_difference(a.value, start, element)
            }
            (Some(element), None) if operator == Arithmetic::Subtract => {
                let count = self.builder.convert(b.value, TypeId::LONG)?;
                let count = self.builder.unary(UnaryOp::Negate, count)?;
                self.offset_pointer(operation.expr, a.value, count, element)
            }
            (Some(element), None) => self.offset_pointer(operation.expr, a.value, b.value, element),
            (None, Some(element)) => self.offset_pointer(operation.expr, b.value, a.value, element),
            (None, None) => {
                if let Some(result) = self.with_real_operand(operator, a.value, b.value)? {
                    return Ok(result);
                }
                let (mut a, mut b, op) = (a, b, binary_op(operator));
                if !matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
                    (a.value, b.value) = self.balance(a.value, b.value)?;
                }
                self.check_arithmetic(operation, op, a, b)?;
                self.source_binary(op, a.value, b.value)
            }
        }
    }

    /// Arithmetic that the source writes, so that a signed overflow is undefined.
    pub(super) fn source_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        match self.wraps {
            true => self.builder.binary(op, a, b),
            false => self.builder.exact_binary(op, a, b),
        }
    }

    /// Arithmetic on a complex number and a real one, which has no imaginary part at all: a zero in
    /// its place would turn an infinity into a NaN, and lose the sign of a zero.
    fn with_real_operand(&mut self, op: Arithmetic, a: Value, b: Value) -> Result<Option<Value>> {
        let (complex, real, is_first) = match (self.shape(a.ty()), self.shape(b.ty())) {
            (Type::Complex(_), Type::Float(_)) => (a, b, true),
            (Type::Float(_), Type::Complex(_)) if op != Arithmetic::Divide => (b, a, false),
            _ => return Ok(None),
        };
        let (x, y) = (
            self.builder.part(complex, 0)?,
            self.builder.part(complex, 1)?,
        );
        let real = self.builder.convert(real, x.ty())?;
        let (left, right) = if is_first { (x, real) } else { (real, x) };
        let x = self.builder.binary(binary_op(op), left, right)?;
        let y = match op {
            Arithmetic::Subtract if !is_first => self.builder.unary(UnaryOp::Negate, y)?,
            Arithmetic::Add | Arithmetic::Subtract => y,
            _ => self.builder.binary(binary_op(op), y, real)?,
        };
        self.builder.from_parts(complex.ty(), &[x, y]).map(Some)
    }

    /// Gives two operands one type. Sema leaves a real operand beside a complex one as it is.
    fn balance(&mut self, a: Value, b: Value) -> Result<(Value, Value)> {
        if let Type::Complex(_) = self.shape(b.ty()) {
            return Ok((self.builder.convert(a, b.ty())?, b));
        }
        if let (Type::Vector(..), Type::Vector(..)) = (self.shape(a.ty()), self.shape(b.ty())) {
            return Ok((a, self.builder.bit_cast(b, a.ty())?));
        }
        Ok((a, self.builder.convert(b, a.ty())?))
    }

    /// A comparison, as a `bool` or a mask.
    pub(super) fn relation(
        &mut self,
        expr: Expr<'a>,
        relation: Relation,
        left: Expr<'a>,
        right: Expr<'a>,
    ) -> Result<Value> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        self.compare(expr, comparison(relation), left, right)
    }

    /// The result of a comparison or a logical operator, which in C is an `int`.
    fn truth_value(&mut self, expr: Expr<'a>, holds: Value) -> Result<Outcome> {
        if !self.is_c {
            return Ok(holds.into());
        }
        let ty = self.ty(expr.ty())?;
        self.builder.convert(holds, ty).map(Into::into)
    }

    fn compare(&mut self, expr: Expr<'a>, op: Comparison, a: Value, b: Value) -> Result<Value> {
        let (a, b) = self.balance(a, b)?;
        if let Type::Vector(..) = self.shape(a.ty()) {
            let mask = self.ty(expr.ty())?;
            return self.builder.compare_lanes(op, a, b, mask);
        }
        self.builder.compare(op, a, b)
    }

    fn three_way(&mut self, expr: Expr<'a>, result: Place, a: Expr<'a>, b: Expr<'a>) -> Result<()> {
        let (a, b) = (self.value(a)?, self.value(b)?);
        let (class, numbers) = (self.class(expr.ty())?, expr.ty().orderings(self.unit));
        let field = self.builder.field(result, class.field(0))?;
        let mut outcomes = vec![
            (Comparison::Lt, numbers.less),
            (Comparison::Gt, numbers.greater),
        ];
        if let Type::Float(_) = self.shape(a.ty()) {
            outcomes.push((Comparison::Unordered, numbers.unordered));
        }
        let mut answer = self
            .builder
            .integer(field.ty(), numbers.equivalent.into())?;
        for (relation, number) in outcomes {
            let holds = self.builder.compare(relation, a, b)?;
            let number = self.builder.integer(field.ty(), number.into())?;
            answer = self.builder.select(holds, number, answer)?;
        }
        self.builder.store(field, answer)
    }

    pub(super) fn subscript(
        &mut self,
        expr: Expr<'a>,
        left: Expr<'a>,
        right: Expr<'a>,
        goal: Goal,
    ) -> Result<Place> {
        let is_accessed = matches!(goal, Goal::Value) || self.context.accessed.take() == Some(expr);
        let whole = match left.kind(self.unit) {
            _ if self.is_vector(left)? => Some(left),
            ExprKind::Cast(CastKind::Decay, array, _) => Some(array),
            _ => None,
        };
        if let Some(whole) = whole.filter(|_| !expr.ty().is_variably_modified()) {
            self.complete_type(expr.ty())?;
            let (whole, index) = (self.accessed_place(whole)?, self.operand(right)?);
            let element = self.builder.element(whole, index.value)?;
            if self.is_checked {
                self.check_subscript((expr, left), index, (whole, element), is_accessed)?;
            }
            return Ok(element);
        }
        let (a, b) = (self.operand(left)?, self.operand(right)?);
        if a.ty.pointee().or(b.ty.pointee()).is_none() {
            return Err(unsupported("a subscript of this type"));
        }
        self.check_index(expr, left, b, is_accessed)?;
        self.check_index(expr, right, a, is_accessed)?;
        let address = self.arithmetic(expr.into(), Arithmetic::Add, a, b)?;
        self.builder.deref(address)
    }
}

fn binary_op(operator: Arithmetic) -> BinaryOp {
    match operator {
        Arithmetic::Add => BinaryOp::Add,
        Arithmetic::Subtract => BinaryOp::Sub,
        Arithmetic::Multiply => BinaryOp::Mul,
        Arithmetic::Divide => BinaryOp::Div,
        Arithmetic::Remainder => BinaryOp::Rem,
        Arithmetic::ShiftLeft => BinaryOp::Shl,
        Arithmetic::ShiftRight => BinaryOp::Shr,
        Arithmetic::And => BinaryOp::And,
        Arithmetic::Or => BinaryOp::Or,
        Arithmetic::Xor => BinaryOp::Xor,
    }
}

fn comparison(relation: Relation) -> Comparison {
    match relation {
        Relation::Equal => Comparison::Eq,
        Relation::NotEqual => Comparison::Ne,
        Relation::Less => Comparison::Lt,
        Relation::LessOrEqual => Comparison::Le,
        Relation::Greater => Comparison::Gt,
        Relation::GreaterOrEqual => Comparison::Ge,
    }
}
