//! `throw`, `try` and `catch`.

use cxxlift_abi::{Align, Result, TypeId};
use cxxlift_clang_bridge::{Decl, Expr, Handler};
use cxxlift_lowering::{Try, When};

use super::{Translator, unsupported};

/// What happens when control reaches the end of a handler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HandlerEnd {
    Continues,
    /// As in the function-try-block of a constructor or destructor.
    Rethrows,
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn throw(&mut self, operand: Option<Expr<'a>>) -> Result<()> {
        let Some(operand) = operand else {
            return self.builder.rethrow();
        };
        let ty = self
            .importer
            .rtti_type(self.builder.module(), operand.ty())?;
        let throw = self.builder.begin_throw(ty)?;
        self.initialise(throw.object(), operand)?;
        self.builder.end_throw(throw)
    }

    pub(super) fn try_block(
        &mut self,
        handlers: &[Handler<'a>],
        end: HandlerEnd,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut types = Vec::with_capacity(handlers.len());
        for handler in handlers {
            let ty = handler.parameter.and_then(Decl::ty);
            types.push(
                ty.map(|ty| self.importer.rtti_type(self.builder.module(), ty))
                    .transpose()?,
            );
        }
        let mut block = self.builder.begin_try(&types)?;
        body(self)?;
        for (handler, ty) in handlers.iter().zip(types) {
            self.locate(|| handler.body.location());
            match handler.parameter.zip(ty) {
                Some((parameter, ty)) => self.catch_into(&mut block, parameter, ty)?,
                None => self.builder.begin_handler(&mut block).map(drop)?,
            }
            self.statement(handler.body)?;
            if end == HandlerEnd::Rethrows && self.builder.is_reachable() {
                self.builder.rethrow()?;
            }
        }
        self.builder.end_try(block)
    }

    /// Starts a handler, and initialises its parameter.
    fn catch_into(&mut self, block: &mut Try, parameter: Decl<'a>, ty: TypeId) -> Result<()> {
        let facts = parameter.variable(self.unit);
        let align = facts.align.and_then(Align::new);
        let object = if let Some(copy) = facts.initialiser {
            let (exception, scope) = self.builder.begin_handler_copy(block)?;
            let object = self.builder.local_in(scope, ty, align)?;
            self.with(
                |context| &mut context.caught,
                Some(exception),
                |this| this.initialise(object, copy),
            )?;
            self.builder.begin_handler(block)?;
            object
        } else {
            let exception = self.builder.begin_handler(block)?;
            let exception = exception.ok_or_else(|| unsupported("this handler"))?;
            if self.is_reference(ty) {
                return self.bind_reference(parameter, exception);
            }
            let object = self.builder.local_in(self.builder.scope(), ty, align)?;
            let value = self.builder.load(exception)?;
            self.builder.store(object, value)?;
            object
        };
        self.builder
            .destroy_later(self.builder.scope(), object, When::Always)?;
        self.bind(parameter, object)
    }
}
