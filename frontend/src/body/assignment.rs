//! `=`, its compound forms, `++` and `--`. The right operand is evaluated first.
//!
//! A bit-field has no address, so a choice between two of them cannot be made in advance:
//!
//! ```text
//! (c ? a.x : b.y) += v      branch c;  then: a.x += v;  else: b.y += v
//! ```

use cxxlift_abi::{Result, Type, TypeId};
use cxxlift_clang_bridge::{Arithmetic, BinaryOperator, Expr, ExprKind, QualType, UnaryOperator};
use cxxlift_lowering::{BinaryOp, Comparison, Place, Precondition, Use, Value};

use super::Translator;
use super::expression::{Goal, Outcome};
use super::operator::Operand;
use super::undefined::Operation;

/// What is done to an object, with its operand evaluated.
#[derive(Clone, Copy)]
pub(super) enum Change<'a> {
    /// The value, and the assignment that stores it.
    Store(Value, Expr<'a>),
    /// The old value is converted to this type first, which is the given one or has more precision.
    Compute(Arithmetic, Operand<'a>, TypeId, Operation<'a>),
    /// Adds 1 or -1 to an object of this type.
    Step(i128, Operation<'a>),
}

/// What an object held, if the change has read that, and what it was given.
#[derive(Clone, Copy)]
struct Changed {
    old: Option<Value>,
    new: Value,
}

impl<'a> Change<'a> {
    pub fn step(expr: Expr<'a>, operator: Arithmetic, target: Expr<'a>) -> Self {
        let amount = if operator == Arithmetic::Add { 1 } else { -1 };
        Self::Step(
            amount,
            Operation {
                expr,
                ty: target.ty(),
            },
        )
    }
}

impl<'a> Translator<'_, '_, 'a> {
    /// Evaluates the right operand of a compound assignment.
    pub(super) fn computed_change(
        &mut self,
        expr: Expr<'a>,
        operator: Arithmetic,
        operand: Expr<'a>,
        computation: QualType<'a>,
    ) -> Result<Change<'a>> {
        let ty = self.ty(computation)?;
        let (operand, ty) = match computation.has_excess_precision(self.unit) {
            true => (self.precise_operand(operand)?, self.precise_type(ty)?),
            false => (self.operand(operand)?, ty),
        };
        Ok(Change::Compute(
            operator,
            operand,
            ty,
            Operation {
                expr,
                ty: computation,
            },
        ))
    }

    /// Changes an object, which in C++ is then the outcome. In C the outcome is the value stored.
    pub(super) fn assign(
        &mut self,
        target: Expr<'a>,
        change: Change<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        if (self.is_c || !matches!(goal, Goal::Place))
            && let Some((lanes, _)) =
                self.change_lanes(target, |this, it| this.change(target, it, change))?
        {
            return Ok(lanes.into());
        }
        if self.is_c {
            let object = self.used_place(target, Use::Store)?;
            let stored = self.change(target, object, change)?.new;
            // A bit-field holds less than it was given.
            return match (object.is_bit_field(), goal) {
                (false, _) | (_, Goal::Effects) => Ok(stored.into()),
                (true, _) => self.builder.load(object).map(Into::into),
            };
        }
        if matches!(goal, Goal::Place) || !self.may_be_either_bit_field(target) {
            let object = self.used_place(target, Use::Store)?;
            return self.change(target, object, change).map(|_| object.into());
        }
        self.value_from_each(target, &|this, object| {
            this.change(target, object, change)?;
            match goal {
                Goal::Effects => Ok(None),
                _ => this.builder.load(object).map(Some),
            }
        })
    }

    /// Changes an object, and gives its old value.
    pub(super) fn postfix(&mut self, target: Expr<'a>, change: Change<'a>) -> Result<Outcome> {
        if let Some((_, changed)) =
            self.change_lanes(target, |this, it| this.change(target, it, change))?
        {
            return Ok(changed.old.map_or(Outcome::Done, Into::into));
        }
        if self.may_be_either_bit_field(target) {
            return self.value_from_each(target, &|this, object| {
                Ok(this.change(target, object, change)?.old)
            });
        }
        let object = self.used_place(target, Use::Store)?;
        Ok(self
            .change(target, object, change)?
            .old
            .map_or(Outcome::Done, Into::into))
    }

    fn may_be_either_bit_field(&self, target: Expr<'a>) -> bool {
        target.is_bit_field() && !matches!(target.kind(self.unit), ExprKind::Member(_))
    }

    /// Joins the values that `action` gives for each object that `target` may designate.
    fn value_from_each(
        &mut self,
        target: Expr<'a>,
        action: &dyn Fn(&mut Self, Place) -> Result<Option<Value>>,
    ) -> Result<Outcome> {
        let ty = self.ty(target.ty().unqualified())?;
        let result = self.builder.local(ty)?;
        self.with_each(target, &|this, object| match action(this, object)? {
            Some(value) => this.builder.store(result, value),
            None => Ok(()),
        })?;
        Ok(result.into())
    }

    /// Evaluates an lvalue, and records `action` on each path with the object that it designates there.
    fn with_each(
        &mut self,
        target: Expr<'a>,
        action: &dyn Fn(&mut Self, Place) -> Result<()>,
    ) -> Result<()> {
        let (expr, kind) = target.resolve(self.unit);
        let (inner, change) = match kind {
            ExprKind::Conditional {
                shared: None,
                condition,
                then,
                otherwise,
            } => {
                return self.either(
                    |this, yes, no| this.branch(condition, yes, no),
                    |this, side| this.with_each([then, otherwise][side], action),
                );
            }
            ExprKind::Binary(BinaryOperator::Comma, left, right) => {
                self.discard(left)?;
                return self.with_each(right, action);
            }
            ExprKind::Binary(BinaryOperator::Assign, left, right) => {
                (left, Change::Store(self.value(right)?, expr))
            }
            ExprKind::CompoundAssign {
                operator,
                target,
                operand,
                computation,
            } => (
                target,
                self.computed_change(expr, operator, operand, computation)?,
            ),
            ExprKind::Unary(UnaryOperator::Prefix(step), operand) => {
                (operand, Change::step(expr, step, operand))
            }
            // A `throw` designates nothing.
            _ => {
                return match self.evaluate(target, Goal::Place)? {
                    Outcome::Place(object) => action(self, object),
                    _ => Ok(()),
                };
            }
        };
        self.with_each(inner, &|this, object| {
            this.change(target, object, change)?;
            action(this, object)
        })
    }

    fn change(&mut self, target: Expr<'a>, object: Place, change: Change<'a>) -> Result<Changed> {
        match change {
            Change::Store(value, expr) => {
                if object.is_bit_field() {
                    let ty = target.ty();
                    self.check_narrowing(expr, Operand { value, ty }, ty, Some(object))?;
                }
                let new = self.as_compatible(value, object.ty())?;
                self.builder.store(object, new)?;
                Ok(Changed { old: None, new })
            }
            Change::Compute(operator, operand, computation, operation) => {
                // Adding to an atomic object wraps.
                let wraps = self.is_atomic(object.ty())
                    && matches!(operator, Arithmetic::Add | Arithmetic::Subtract);
                let before = (self.is_checked, self.wraps);
                self.is_checked &= !wraps;
                self.wraps |= wraps;
                let changed = self.update(object, |this, old| {
                    this.check_loaded(target, old)?;
                    let ty = operation.ty;
                    let value = this.builder.convert(old, computation)?;
                    let ty = if this.is_atomic(computation) {
                        ty.value_type()
                    } else {
                        ty
                    };
                    let new =
                        this.arithmetic(operation, operator, Operand { value, ty }, operand)?;
                    this.check_narrowing(
                        operation.expr,
                        Operand { value: new, ty },
                        target.ty(),
                        Some(object),
                    )?;
                    let at = || operation.expr.location();
                    this.require(
                        Precondition::Conversion(new, old.ty()),
                        at,
                        &[ty, target.ty()],
                    )
                    .map(|()| new)
                });
                (self.is_checked, self.wraps) = before;
                changed
            }
            Change::Step(amount, operation) => self.update(object, |this, old| {
                let is_down = amount < 0;
                let amount = this.builder.integer(TypeId::LONG, amount)?;
                match operation.ty.value_type().pointee() {
                    Some(element) => this.offset_pointer(operation.expr, old, amount, element),
                    None if this.is_boolean(old.ty()) && !is_down => Ok(this.builder.boolean(true)),
                    None if this.is_boolean(old.ty()) => {
                        let zero = this.builder.integer(old.ty(), 0)?;
                        this.builder.compare(Comparison::Eq, old, zero)
                    }
                    None => {
                        // Arithmetic on an atomic object wraps.
                        if !this.is_atomic(object.ty()) {
                            let op = if is_down {
                                BinaryOp::Sub
                            } else {
                                BinaryOp::Add
                            };
                            this.check_step(operation, op, (object, old))?;
                        }
                        let amount = this.builder.convert(amount, old.ty())?;
                        // A bit-field may be promoted to a type in which it does not overflow.
                        match this.is_atomic(object.ty()) || object.is_bit_field() {
                            true => this.builder.binary(BinaryOp::Add, old, amount),
                            false => this.source_binary(BinaryOp::Add, old, amount),
                        }
                    }
                }
            }),
        }
    }

    pub(super) fn is_boolean(&self, ty: TypeId) -> bool {
        match *self.shape(ty) {
            Type::Enum(id) => self.builder.model()[id].underlying() == TypeId::BOOL,
            _ => ty == TypeId::BOOL,
        }
    }

    /// Replaces an object's value by one computed from it, in one step if it is `_Atomic`.
    fn update(
        &mut self,
        target: Place,
        compute: impl FnOnce(&mut Self, Value) -> Result<Value>,
    ) -> Result<Changed> {
        let is_atomic = self.is_atomic(target.ty());
        let retry = is_atomic.then(|| self.begin_block()).transpose()?;
        let old = self.builder.load(target)?;
        let new = compute(self, old)?;
        let new = self.builder.convert(new, old.ty())?;
        let changed = Changed {
            old: Some(old),
            new,
        };
        let Some(retry) = retry else {
            return self.builder.store(target, new).map(|()| changed);
        };
        let (_, stored) = self.builder.atomic_compare_exchange(target, old, new)?;
        self.proceed_if(stored, retry)?;
        Ok(changed)
    }
}
