//! Translates one expression into a function that a front end is building.
//!
//! The expression is the body of a function in C++, whose parameters are references. They are bound to
//! the front end's objects, and the function itself is never defined.

use cxxlift_abi::{Result, TypeId};
use cxxlift_clang_bridge::{Constant, Decl, DeclKind, Expr, ExprKind, Unit};
use cxxlift_lowering::{Builder, Place};

use super::Translator;
use crate::Operand;
use crate::import::Importer;

/// Evaluates `expr`, or initialises `target` with it. Its temporaries belong to the current scope.
pub(crate) fn evaluate<'a>(
    importer: &mut Importer<'a>,
    builder: &mut Builder<'_>,
    source: (Decl<'a>, Expr<'a>),
    operands: &[Place],
    target: Option<Place>,
) -> Result<Operand> {
    builder
        .without_implicit_checks(|builder| translate(importer, builder, source, operands, target))
}

fn translate<'a>(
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
    if let Some(value) = constant_without_object(translator.importer.unit(), expr) {
        let (importer, builder) = (translator.importer, translator.builder);
        let value = importer.constant(builder.module(), value, expr.ty())?;
        let ty = builder.model().unqualified(ty);
        return builder.constant(ty, &value).map(Operand::Value);
    }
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

/// The value of a member such as `static const int size = 4;`, which a program need not define anywhere.
fn constant_without_object<'a>(unit: Unit<'a>, expr: Expr<'a>) -> Option<Constant<'a>> {
    let decl = match expr.kind(unit) {
        ExprKind::Name { decl, .. } => decl,
        ExprKind::Member(access) => access.member,
        _ => return None,
    };
    let ty = decl.ty().filter(|_| decl.kind() == DeclKind::Variable)?;
    let is_scalar = !ty.is_reference() && ty.as_class().is_none() && ty.element(unit).is_none();
    let is_bare = is_scalar && ty.is_const() && !ty.is_volatile() && decl.definition().is_none();
    is_bare.then(|| decl.known_value())?
}
