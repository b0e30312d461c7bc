//! Conditions, as jumps.
//!
//! ```text
//! if (a && !b) ...     branch a, next, else;  next: branch b, else, then
//! ```
//!
//! A part of a condition that is constant becomes a plain jump, at every level of optimisation.
//! What no jump then reaches is not translated, since what it calls need not exist.

use cxxlift_abi::{Result, Type, TypeId};
use cxxlift_clang_bridge::{BinaryOperator, Call, CastKind, Expr, ExprKind, UnaryOperator};
use cxxlift_lowering::{Block, Value};

use super::Translator;

impl<'a> Translator<'_, '_, 'a> {
    /// The value of a scalar as a condition, if it is constant.
    pub(super) fn fold(&self, condition: Expr<'a>) -> Option<bool> {
        condition.evaluate_truth(self.unit)
    }

    /// The same for a part of an expression.
    pub(super) fn fold_part(&self, condition: Expr<'a>) -> Option<bool> {
        self.fold(condition)
            .filter(|_| !self.depends_on_use(condition))
    }

    /// In a default argument or initialiser, `__builtin_LINE()` and its kin give the place of the
    /// use, which Clang's evaluator is not told of.
    pub(super) fn depends_on_use(&self, expr: Expr<'a>) -> bool {
        self.context.default_use.is_some() && expr.may_ask_location()
    }

    /// Evaluates a condition that is not constant as a whole, and jumps to one of two blocks.
    pub(super) fn branch(
        &mut self,
        condition: Expr<'a>,
        then: Block,
        otherwise: Block,
    ) -> Result<()> {
        self.branch_by_kind(condition, [then, otherwise], |_, _| None)
    }

    fn branch_on_part(&mut self, part: Expr<'a>, targets: [Block; 2]) -> Result<()> {
        self.branch_by_kind(part, targets, Self::fold_part)
    }

    /// Only what cannot be taken apart is given to `fold`, so a chain is evaluated once.
    fn branch_by_kind(
        &mut self,
        condition: Expr<'a>,
        targets: [Block; 2],
        fold: fn(&Self, Expr<'a>) -> Option<bool>,
    ) -> Result<()> {
        if !self.builder.is_reachable() {
            return Ok(());
        }
        let [then, otherwise] = targets;
        match condition.kind(self.unit) {
            ExprKind::Full(inner) => self.branch_by_kind(inner, targets, fold),
            ExprKind::Cast(CastKind::Scalar, operand, _)
                if self.keeps_truth(condition, operand)? =>
            {
                self.branch_by_kind(operand, targets, fold)
            }
            ExprKind::Call(call) if self.is_hint(&call) => {
                let unlikely = self.expectation(&call).map(usize::from);
                self.expecting(unlikely, targets, |this, targets| {
                    this.branch_by_kind(call.arguments[0], targets, fold)
                })
            }
            ExprKind::Unary(UnaryOperator::Not, operand) => {
                self.branch_by_kind(operand, [otherwise, then], fold)
            }
            ExprKind::Binary(BinaryOperator::Comma, left, right) => {
                self.discard(left)?;
                self.branch_on_part(right, targets)
            }
            ExprKind::Binary(BinaryOperator::LogicalAnd, left, right) => {
                let next = self.builder.new_block();
                self.branch_on_part(left, [next, otherwise])?;
                self.builder.start_block_if_reached(next)?;
                self.branch_on_part(right, targets)
            }
            ExprKind::Binary(BinaryOperator::LogicalOr, left, right) => {
                let next = self.builder.new_block();
                self.branch_on_part(left, [then, next])?;
                self.builder.start_block_if_reached(next)?;
                self.branch_on_part(right, targets)
            }
            ExprKind::Conditional {
                shared: None,
                condition: choice,
                then: first,
                otherwise: second,
            } => {
                let blocks = [(); 2].map(|()| self.builder.new_block());
                self.branch_on_part(choice, blocks)?;
                for (block, side) in blocks.into_iter().zip([first, second]) {
                    self.builder.start_block_if_reached(block)?;
                    self.branch_on_part(side, targets)?;
                }
                Ok(())
            }
            kind => match fold(self, condition) {
                Some(holds) => self.builder.jump(targets[usize::from(!holds)]),
                None => {
                    self.count_line(|| condition.location());
                    let value = match kind {
                        // C would widen the `bool` to an `int`, only for that to be tested.
                        ExprKind::Binary(BinaryOperator::Compare(relation), left, right)
                            if self.is_c =>
                        {
                            self.relation(condition, relation, left, right)?
                        }
                        _ => self.value(condition)?,
                    };
                    self.branch_on_value(value, then, otherwise)
                }
            },
        }
    }

    pub(super) fn branch_on_value(
        &mut self,
        value: Value,
        then: Block,
        otherwise: Block,
    ) -> Result<()> {
        // A `throw` has left already.
        if value.ty() == TypeId::VOID {
            return Ok(());
        }
        let value = self.builder.convert(value, TypeId::BOOL)?;
        self.builder.branch(value, then, otherwise)
    }

    /// Whether a conversion is between integers, and gives zero only for zero.
    fn keeps_truth(&mut self, cast: Expr<'a>, operand: Expr<'a>) -> Result<bool> {
        let (from, to) = (self.ty(operand.ty())?, self.ty(cast.ty())?);
        Ok(match (self.shape(from), self.shape(to)) {
            (Type::Bool, Type::Integer(_)) | (Type::Integer(_), Type::Bool) => true,
            (Type::Integer(from), Type::Integer(to)) => from.size() <= to.size(),
            _ => false,
        })
    }

    /// Whether a call only gives its first argument back, as `__builtin_expect` does.
    fn is_hint(&self, call: &Call<'a>) -> bool {
        let (Some(function), [_, hints @ ..]) = (call.function, call.arguments) else {
            return false;
        };
        matches!(
            function.identifier(),
            "__builtin_expect" | "__builtin_expect_with_probability" | "__builtin_unpredictable"
        ) && !hints.iter().any(|hint| hint.has_side_effects(self.unit))
    }

    /// Whether a hint expects its first argument to be true, if it is fairly sure.
    fn expectation(&self, hint: &Call<'a>) -> Option<bool> {
        const SURE: f64 = 0.8;
        let number = |index: usize| hint.arguments.get(index)?.evaluate_number(self.unit);
        let expected = number(1)? != 0;
        match number(2).map_or(1.0, |bits| f64::from_bits(bits as u64)) {
            SURE.. => Some(expected),
            probability => (1.0 - probability >= SURE).then_some(!expected),
        }
    }

    /// Whether hints about branches are of use. They add blocks, which coverage would count.
    pub(super) fn takes_hints(&mut self) -> bool {
        !self.counts_lines && self.builder.module().options().level().is_full()
    }

    /// Branches as `test` does, but through an unlikely block to the target with the given index.
    pub(super) fn expecting(
        &mut self,
        unlikely: Option<usize>,
        mut targets: [Block; 2],
        test: impl FnOnce(&mut Self, [Block; 2]) -> Result<()>,
    ) -> Result<()> {
        let Some(index) = unlikely.filter(|_| self.takes_hints()) else {
            return test(self, targets);
        };
        let way = self.builder.new_block();
        let target = std::mem::replace(&mut targets[index], way);
        self.builder.mark_unlikely(way)?;
        test(self, targets)?;
        self.builder.start_block_if_reached(way)?;
        match self.builder.is_reachable() {
            true => self.builder.jump(target),
            false => Ok(()),
        }
    }

    /// Translates an expression that branches, whose temporaries may be made on only some paths.
    pub(super) fn branching<T>(
        &mut self,
        translate: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let scope = Some(self.builder.scope());
        if self.context.branching_scope == scope {
            return self.keeping_line(translate);
        }
        let branches = self.builder.begin_branches();
        let result = self.with(
            |context| &mut context.branching_scope,
            scope,
            |this| this.keeping_line(translate),
        )?;
        self.builder.end_branches(branches).map(|()| result)
    }

    /// Goes on if a `bool` is true, and else jumps to `otherwise`.
    pub(super) fn proceed_if(&mut self, condition: Value, otherwise: Block) -> Result<()> {
        let next = self.builder.new_block();
        self.builder.branch(condition, next, otherwise)?;
        self.builder.start_block(next)
    }

    /// Starts a block here, for later code to jump back to.
    pub(super) fn begin_block(&mut self) -> Result<Block> {
        let block = self.builder.new_block();
        self.builder.start_block(block).map(|()| block)
    }

    /// Branches as `test` does, records each side that it can take with its index, and joins them.
    pub(super) fn either(
        &mut self,
        test: impl FnOnce(&mut Self, Block, Block) -> Result<()>,
        mut side: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        self.branching(|this| {
            let [then, otherwise, after] = [(); 3].map(|()| this.builder.new_block());
            this.keeping_line(|this| test(this, then, otherwise))?;
            for (index, block) in [then, otherwise].into_iter().enumerate() {
                this.builder.start_block_if_reached(block)?;
                if this.builder.is_reachable() {
                    this.keeping_line(|this| side(this, index))?;
                    this.builder.jump(after)?;
                }
            }
            this.builder.start_block_if_reached(after)
        })
    }
}
