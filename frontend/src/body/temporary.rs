//! Temporaries, and expressions that are evaluated once and used several times.
//!
//! ```text
//! f(T())               local t; construct t; on leaving the full-expression: destroy t; call f(t)
//! const T& r = T();    the same, but t and its cleanup belong to the scope of r
//! ```

use cxxlift_abi::{Constant, Result, Variable, VariableId};
use cxxlift_clang_bridge::{Expr, ExprKind, Storage};
use cxxlift_lowering::{Cleanup, Place, Scope, When};

use super::expression::{Goal, Outcome};
use super::{Translator, unsupported};

impl<'a> Translator<'_, '_, 'a> {
    /// Evaluates a prvalue that `build` makes in place: in the goal's object, or in a temporary.
    pub(super) fn in_object(
        &mut self,
        expr: Expr<'a>,
        goal: Goal,
        build: impl FnOnce(&mut Self, Place) -> Result<()>,
    ) -> Result<Outcome> {
        if let Goal::Initialise(mut object) = goal {
            // The object's struct may be another definition of the expression's.
            if self.is_c
                && let Some(class) = self.builder.model().as_class(object.ty())
                && let own = self.complete_type(expr.ty())?
                && self.builder.model().as_class(own) != Some(class)
            {
                object = self.builder.retype(object, own)?;
            }
            return build(self, object).map(|()| Outcome::Done);
        }
        let (scope, ty) = (self.builder.scope(), self.complete_type(expr.ty())?);
        let object = self
            .builder
            .local_in(scope, ty, self.required_align(expr.ty()))?;
        build(self, object)?;
        self.builder.destroy_later(scope, object, When::Always)?;
        Ok(object.into())
    }

    /// Makes a temporary that lasts until `scope` closes. Gives it, and what will destroy it.
    pub(super) fn temporary(
        &mut self,
        prvalue: Expr<'a>,
        scope: Scope,
    ) -> Result<(Place, Option<Cleanup>)> {
        let ty = self.complete_type(prvalue.ty())?;
        let object = self
            .builder
            .local_in(scope, ty, self.required_align(prvalue.ty()))?;
        match self.constant_table(object, prvalue) {
            Some(value) => self
                .evaluated(prvalue, value, Goal::Initialise(object))
                .map(drop)?,
            None => self.initialise(object, prvalue)?,
        }
        Ok((
            object,
            self.builder.destroy_later(scope, object, When::Always)?,
        ))
    }

    pub(super) fn materialise(
        &mut self,
        expr: Expr<'a>,
        prvalue: Expr<'a>,
        storage: Storage,
    ) -> Result<Place> {
        // In C++98 a member or a base of a prvalue is a prvalue, yet the whole object must live. And
        // an array that is bound to a reference of unknown bound has lost its length.
        let whole = prvalue.complete_temporary();
        let [whole_type, part_type] = [whole, prvalue].map(|e| e.ty().canonical().unqualified());
        let has_parts =
            || whole_type.as_class().is_some() || whole_type.element(self.unit).is_some();
        if whole_type == part_type || whole.is_glvalue() || !has_parts() {
            return self.materialise_whole(expr, prvalue, storage);
        }
        let object = self.materialise_whole(expr, whole, storage)?;
        let known = Some((whole.resolve(self.unit).0, object));
        self.with(
            |context| &mut context.materialised,
            known,
            |this| this.place(prvalue),
        )
    }

    fn materialise_whole(
        &mut self,
        expr: Expr<'a>,
        prvalue: Expr<'a>,
        storage: Storage,
    ) -> Result<Place> {
        let scope = match (storage, self.context.extending_scope) {
            (Storage::Static | Storage::Permanent, _) => {
                let variable = self.static_temporary(expr)?;
                let object = self.builder.variable(variable)?;
                self.initialise(object, prvalue)?;
                if storage == Storage::Static {
                    self.builder.destroy_at_exit(variable)?;
                }
                return Ok(object);
            }
            (Storage::Automatic, Some(scope)) => scope,
            _ => self.builder.scope(),
        };
        Ok(self.temporary(prvalue, scope)?.0)
    }

    /// The elements of an array share an initialiser, and with it the name of its temporary. So each
    /// gets a nameless one of its own.
    fn static_temporary(&mut self, expr: Expr<'a>) -> Result<VariableId> {
        let module = self.builder.module();
        let named = self.importer.temporary(module, expr)?;
        if self.context.repetitions.is_none() {
            return Ok(named);
        }
        let named = &module.model()[named];
        let own = Variable::anonymous(named.ty())
            .with_storage(named.storage())
            .with_align(named.align());
        let own = module.model_mut().add_variable(own)?;
        module.define_variable(own, &Constant::Zero).map(|()| own)
    }

    /// Evaluates what an opaque expression stands for.
    pub(super) fn bind_opaque(&mut self, opaque: Expr<'a>) -> Result<Outcome> {
        let ExprKind::Opaque(Some(source)) = opaque.kind(self.unit) else {
            return Err(unsupported("a shared operand without a source"));
        };
        let is_object = source.is_glvalue() || source.ty().as_class().is_some();
        let outcome = self.evaluate(source, if is_object { Goal::Place } else { Goal::Value })?;
        self.opaque.insert(opaque, outcome);
        Ok(outcome)
    }

    pub(super) fn opaque_value(
        &mut self,
        opaque: Expr<'a>,
        source: Option<Expr<'a>>,
        goal: Goal,
    ) -> Result<Outcome> {
        match (self.opaque.get(&opaque), source, self.context.caught) {
            (Some(&outcome), ..) => Ok(outcome),
            (None, Some(source), _) => self.evaluate(source, goal),
            (None, None, Some(exception)) => Ok(exception.into()),
            (None, None, None) => Err(unsupported("an operand that stands for nothing")),
        }
    }
}
