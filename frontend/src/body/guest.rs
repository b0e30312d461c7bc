//! Translates one expression into a function that a front end is building.
//!
//! The expression is the body of a function in C++, whose parameters are references. They are bound to
//! the front end's objects, and the function itself is never defined.

use cxxlift_abi::{Result, TypeId};
use cxxlift_clang_bridge::{Decl, Expr};
use cxxlift_lowering::{Builder, Place};

use super::Translator;
use crate::Operand;
use crate::import::Importer;

/// Evaluates `expr`, or initialises `target` with it. Its temporaries belong to the current scope.
pub(crate) fn evaluate<'a>(
    importer: &mut Importer<'a>,
    builder: &mut Builder<'_>,
    (function, expr): (Decl<'a>, Expr<'a>),
    operands: &[Place],
    target: Option<Place>,
) -> Result<Operand> {
    let mut translator = Translator::new(importer, builder, function);
    let parameters = function.parameters().iter().copied();
    (translator.locals).extend(parameters.zip(operands.iter().copied()));
    if let Some(target) = target {
        return (translator.initialise(target, expr)).map(|()| Operand::Place(target));
    }
    let ty = translator.complete_type(expr.ty())?;
    let model = translator.builder.model();
    if expr.is_glvalue() && !expr.is_xvalue() {
        translator.place(expr).map(Operand::Place)
    } else if expr.is_glvalue() || model.as_class(model.innermost_element(ty)).is_some() {
        translator.place(expr).map(Operand::Expiring)
    } else if model.unqualified(ty) == TypeId::VOID {
        translator.discard(expr)?;
        Ok(translator.builder.void().into())
    } else {
        translator.value(expr).map(Operand::Value)
    }
}
