//! Gives each expression one id.

use super::Model;
use crate::{Expression, ExpressionId, Id, Mention, Result, Type, TypeId};

impl Model {
    /// The id of an expression. A [`TemplateArgument`](crate::TemplateArgument) or an
    /// [`IdExpression`](crate::IdExpression) stands for one.
    pub fn expression(&mut self, expression: impl Into<Expression>) -> Result<ExpressionId> {
        let expression = expression.into();
        if let Some(&id) = self.expression_ids.get(&expression) {
            return Ok(id);
        }
        self.check_expression(&expression)?;
        let id = ExpressionId::new(self.expressions.len(), self.owner);
        self.expressions.push(expression.clone());
        self.expression_ids.insert(expression, id);
        if self.is_mixed {
            self.record_expression_reach(id);
        }
        Ok(id)
    }

    /// Whether a type is written with an expression, outside the names of its classes.
    pub fn holds_expression(&self, ty: TypeId) -> bool {
        self.owns(ty) && self.holds_expressions[ty.index()]
    }

    pub(super) fn has_expression_among_parts(&self, ty: &Type) -> bool {
        let mut is_found = false;
        ty.for_each_mention(&mut |part| {
            is_found |= match part {
                Mention::Type(ty) => self.holds_expression(ty),
                _ => matches!(part, Mention::Expression(_)),
            };
        });
        is_found
    }
}
