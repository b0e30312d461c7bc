//! Conditions, `&&`, `||` and `?:`.
//!
//! ```text
//! if (a && !b) ...     branch a, next, else;  next: branch b, else, then
//! c ? x : y            local r; branch c; then: r = x; else: r = y; after: load r
//! ```
//!
//! The side that a constant condition rules out is not translated, since what it calls need not exist.

use cxxlift_abi::{Result, TypeId};
use cxxlift_clang_bridge::{BinaryOperator, Expr, ExprKind, UnaryOperator};
use cxxlift_lowering::{Block, Place, Value};

use super::Translator;
use super::expression::{Goal, Outcome};

impl<'a> Translator<'_, 'a> {
    /// The value of a condition, if it is constant.
    pub(super) fn fold(&self, condition: Expr<'a>) -> Option<bool> {
        condition.evaluate_number(self.unit).map(|bits| bits != 0)
    }

    /// Evaluates a `bool`, and jumps to one of two blocks.
    pub(super) fn branch(
        &mut self,
        condition: Expr<'a>,
        then: Block,
        otherwise: Block,
    ) -> Result<()> {
        match condition.kind(self.unit) {
            ExprKind::Full(inner) => self.branch(inner, then, otherwise),
            ExprKind::Unary(UnaryOperator::Not, operand) => self.branch(operand, otherwise, then),
            ExprKind::Binary(BinaryOperator::LogicalAnd, left, right) => {
                let next = self.builder.new_block();
                self.branch(left, next, otherwise)?;
                self.builder.start_block(next)?;
                self.branch(right, then, otherwise)
            }
            ExprKind::Binary(BinaryOperator::LogicalOr, left, right) => {
                let next = self.builder.new_block();
                self.branch(left, then, next)?;
                self.builder.start_block(next)?;
                self.branch(right, then, otherwise)
            }
            _ => {
                let value = self.value(condition)?;
                let value = self.builder.convert(value, TypeId::BOOL)?;
                self.builder.branch(value, then, otherwise)
            }
        }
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

    /// Branches as `test` does, records each side with its index, and joins the two.
    pub(super) fn either(
        &mut self,
        test: impl FnOnce(&mut Self, Block, Block) -> Result<()>,
        mut side: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        let [then, otherwise, after] = [(); 3].map(|()| self.builder.new_block());
        test(self, then, otherwise)?;
        for (index, block) in [then, otherwise].into_iter().enumerate() {
            self.builder.start_block(block)?;
            side(self, index)?;
            self.builder.jump(after)?;
        }
        self.builder.start_block(after)
    }

    /// The value of `&&` or `||`.
    pub(super) fn logical(&mut self, expr: Expr<'a>) -> Result<Value> {
        let result = self.builder.local(TypeId::BOOL)?;
        self.either(
            |this, then, otherwise| this.branch(expr, then, otherwise),
            |this, side| {
                let value = this.builder.boolean(side == 0);
                this.builder.store(result, value)
            },
        )?;
        self.builder.load(result)
    }

    pub(super) fn conditional(
        &mut self,
        expr: Expr<'a>,
        shared: Option<Expr<'a>>,
        condition: Expr<'a>,
        sides: [Expr<'a>; 2],
        goal: Goal,
    ) -> Result<Outcome> {
        if let Some(shared) = shared {
            self.bind_opaque(shared)?;
        }
        if self.is_vector(condition)? {
            return self.select_lanes(condition, sides).map(Into::into);
        }
        if let Some(holds) = self.fold(condition) {
            let side = sides[usize::from(!holds)];
            // A `throw` has no outcome, and the code around it needs one.
            if !matches!(side.kind(self.unit), ExprKind::Throw(_)) {
                return self.evaluate(side, goal);
            }
        }
        let choose = |this: &mut Self, goal: Goal| {
            this.either(
                |this, then, otherwise| this.branch(condition, then, otherwise),
                |this, side| this.evaluate(sides[side], goal).map(drop),
            )
        };
        let ty = self.ty(expr.ty().unqualified())?;
        match goal {
            _ if ty == TypeId::VOID => choose(self, Goal::Effects).map(|()| Outcome::Done),
            Goal::Effects if expr.is_glvalue() => choose(self, goal).map(|()| Outcome::Done),
            Goal::Place if expr.is_glvalue() => {
                self.either_object(expr, condition, sides).map(Into::into)
            }
            Goal::Value if expr.is_glvalue() => {
                let result = self.builder.local(ty)?;
                choose(self, Goal::Initialise(result)).map(|()| result.into())
            }
            _ => self.in_object(expr, goal, |this, object| {
                choose(this, Goal::Initialise(object))
            }),
        }
    }

    fn either_object(
        &mut self,
        expr: Expr<'a>,
        condition: Expr<'a>,
        sides: [Expr<'a>; 2],
    ) -> Result<Place> {
        let ty = self.ty(expr.ty())?;
        let ty = self.builder.model_mut().pointer(ty)?;
        let result = self.builder.local(ty)?;
        self.either(
            |this, then, otherwise| this.branch(condition, then, otherwise),
            |this, side| {
                let Outcome::Place(object) = this.evaluate(sides[side], Goal::Place)? else {
                    return Ok(());
                };
                let address = this.builder.address_of(object)?;
                this.builder.store(result, address)
            },
        )?;
        let address = self.builder.load(result)?;
        self.builder.deref(address)
    }
}
