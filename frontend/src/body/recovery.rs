//! Going on after an error, only to find the others. The function is never finished.

use cxxlift_abi::{Error, Result, TypeId};
use cxxlift_clang_bridge::{Expr, Stmt};
use cxxlift_lowering::Scope;

use super::expression::{Goal, Outcome};
use super::{Translator, blame};

impl<'a> Translator<'_, '_, 'a> {
    /// Reports the error of a statement that began in `scope`, and skips the rest of it.
    #[cold]
    pub(super) fn skip_statement(
        &mut self,
        stmt: Stmt<'a>,
        scope: Scope,
        error: Error,
    ) -> Result<()> {
        self.importer
            .report(blame(self.importer, error, || stmt.location()));
        while self.builder.scope() != scope {
            self.builder.close_scope(self.builder.scope())?;
        }
        Ok(())
    }

    /// Reports the error of an expression, and gives any object of its type in its place. If the type
    /// is refused too, the error is left to the construct around the expression.
    #[cold]
    pub(super) fn stand_in(&mut self, expr: Expr<'a>, goal: Goal, error: Error) -> Result<Outcome> {
        let error = blame(self.importer, error, || expr.location());
        let outcome = self.complete_type(expr.ty()).and_then(|ty| match goal {
            Goal::Value | Goal::Place if ty != TypeId::VOID => {
                let object = self.builder.local(ty)?;
                self.fit(object.into(), goal)
            }
            _ => Ok(Outcome::Done),
        });
        let Ok(outcome) = outcome else {
            return Err(error);
        };
        self.importer.report(error);
        Ok(outcome)
    }
}
