//! The values of `&&`, `||` and `?:`.
//!
//! ```text
//! c ? x : y            local r; branch c; then: r = x; else: r = y; after: load r
//! ```

use cxxlift_abi::{Result, TypeId};
use cxxlift_clang_bridge::{Expr, ExprKind};
use cxxlift_lowering::{Place, Value};

use super::Translator;
use super::expression::{Goal, Outcome};

impl<'a> Translator<'_, '_, 'a> {
    /// The value of `&&` or `||`.
    pub(super) fn logical(&mut self, expr: Expr<'a>) -> Result<Value> {
        let (result, mut is_taken) = (self.builder.local(TypeId::BOOL)?, [false; 2]);
        self.either(
            |this, then, otherwise| this.branch(expr, then, otherwise),
            |this, side| {
                is_taken[side] = true;
                let value = this.builder.boolean(side == 0);
                this.builder.store(result, value)
            },
        )?;
        match is_taken {
            [true, true] => self.builder.load(result),
            [holds, _] => Ok(self.builder.boolean(holds)),
        }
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
        if let Some(holds) = self.fold_part(condition) {
            let side = sides[usize::from(!holds)];
            // A `throw` has no outcome, and the code around it needs one.
            if !matches!(side.kind(self.unit), ExprKind::Throw(_)) {
                return self.evaluate(side, goal);
            }
            // What follows it finds nothing reachable to translate.
            self.discard(side)?;
        }
        let choose = |this: &mut Self, goal: Goal| {
            this.either(
                |this, then, otherwise| this.branch(condition, then, otherwise),
                |this, side| {
                    this.count_line(|| sides[side].location());
                    this.evaluate(sides[side], goal).map(drop)
                },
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
                this.count_line(|| sides[side].location());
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
