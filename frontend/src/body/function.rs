//! A function as a whole: its parameters, what comes before and after its statements, and `return`.
//!
//! Sema leaves some bodies empty that must do something. They are written here.

use cxxlift_abi::{Align, FunctionId, FunctionKind, Inlining, Result, TypeId};
use cxxlift_clang_bridge::{Code, Decl, Expr, ExprKind, Location, Stmt, StmtKind};
use cxxlift_lowering::{Argument, Precondition};
use rustc_hash::FxHashMap;

use super::constructor::Unwinding;
use super::exception::HandlerEnd;
use super::name::Closure;
use super::{Translator, unsupported};

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn function(&mut self, function: FunctionId, code: &Code<'a>) -> Result<()> {
        self.result_type = self.builder.model().signature_of(function).result();
        if let Some(allowed) = &code.allowed_exceptions {
            let types = allowed
                .iter()
                .map(|&ty| self.importer.rtti_type(self.builder.module(), ty));
            let types: Vec<TypeId> = types.collect::<Result<_>>()?;
            self.builder.allow_only(&types)?;
        }
        // A naked function is never inlined, which is quicker to ask.
        if let Some(body) = code.body
            && self.builder.model()[function].inlining() == Inlining::Never
            && self.definition.requests(self.unit).is_naked
        {
            return self.naked_body(body);
        }
        if let Some(operator) = code.forwards_to {
            return self.invoke_lambda(function, operator);
        }
        if self.definition.callee(self.unit).copies_bytes {
            return self.copy_object(code);
        }
        if self.builder.model()[function]
            .inherited_constructor()
            .is_some()
        {
            if !self.can_forward(function) {
                return Err(unsupported("forwarding '...' or a trivial_abi parameter"));
            }
            self.context.inherited_arguments = self.own_arguments(function)?;
        } else {
            self.bind_parameters()?;
        }
        self.bind_closure(code)?;
        self.record_parameter_lengths()?;

        let body = code
            .body
            .ok_or_else(|| unsupported("a definition without a body"))?;
        self.function_body(function, code, body)?;
        self.locate(|| body.end_location());
        if code.returns_zero {
            let zero = self.builder.integer(self.result_type, 0)?;
            self.builder.ret(zero)?;
        } else if self.builder.is_reachable()
            && self.builder.model().unqualified(self.result_type) != TypeId::VOID
        {
            // In C it is only using the missing result that is undefined.
            match self.is_c {
                true => self.builder.ret_in_place()?,
                false => {
                    let definition = self.definition;
                    self.require(Precondition::Return, || definition.location(), &[])?;
                    self.builder.trap();
                }
            }
        }
        Ok(())
    }

    fn function_body(
        &mut self,
        function: FunctionId,
        code: &Code<'a>,
        body: Stmt<'a>,
    ) -> Result<()> {
        let kind = self.builder.model()[function].kind();
        if !kind.has_variants() {
            return self.statement(body);
        }
        let run = |this: &mut Self, body: Stmt<'a>, unwinding: Unwinding| {
            if let FunctionKind::Destructor(_) = kind {
                this.builder.begin_destructor_body()?;
            } else {
                let object = this.builder.this_object()?;
                this.run_initialisers(object, &code.initialisers, unwinding)?;
            }
            this.statement(body)
        };
        match body.kind() {
            StmtKind::Try(body, handlers) => {
                self.try_block(&handlers, HandlerEnd::Rethrows, |this| {
                    run(this, body, Unwinding::Possible)
                })
            }
            _ if self.builder.model().signature_of(function).is_noexcept() => {
                run(self, body, Unwinding::Terminates)
            }
            _ => run(self, body, Unwinding::Possible),
        }
    }

    pub(super) fn bind_parameters(&mut self) -> Result<()> {
        for (index, &parameter) in self.definition.parameters().iter().enumerate() {
            let Some(ty) = parameter.ty() else { continue };
            if ty.is_restrict() && ty.pointee().is_some() && ty.member_pointer_class().is_none() {
                self.builder.restrict_parameter(index)?;
            }
            if ty.is_reference() {
                let address = self.builder.argument(index)?;
                let referent = self.builder.deref(address)?;
                self.locals.insert(parameter, referent);
            } else {
                if let Some(align) = parameter.variable(self.unit).align.and_then(Align::new) {
                    self.builder.align_parameter(index, align)?;
                }
                // The function's type has dropped a `volatile`.
                let (passed, declared) = (self.builder.parameter(index)?, self.complete_type(ty)?);
                let object = self.builder.retype(passed, declared)?;
                if self.is_c {
                    self.undo_promotion(passed, object)?;
                }
                self.locals.insert(parameter, object);
            }
            self.name_parameter(index)?;
        }
        Ok(())
    }

    /// A length may name an earlier parameter, or a capture.
    pub(super) fn record_parameter_lengths(&mut self) -> Result<()> {
        for parameter in self.definition.parameters() {
            let ty = parameter.declared_type(self.unit);
            ty.map_or(Ok(()), |ty| self.record_lengths(ty))?;
        }
        Ok(())
    }

    pub(super) fn bind_closure(&mut self, code: &Code<'a>) -> Result<()> {
        if code.captures.is_empty() {
            return Ok(());
        }
        let explicit = self
            .definition
            .parameters()
            .first()
            .filter(|_| code.has_explicit_object);
        let object = match explicit.and_then(|first| Some((*self.locals.get(first)?, first.ty()?)))
        {
            Some((derived, ty)) => {
                self.class(ty)?;
                let path = code.closure_path.iter().map(|&base| self.class(base));
                let path: Vec<_> = path.collect::<Result<_>>()?;
                self.builder.to_base(derived, &path)?
            }
            None => self.own_object()?,
        };
        let mut closure = Closure {
            object,
            fields: FxHashMap::default(),
        };
        for &(variable, field) in &code.captures {
            if let Some(length) = field.captured_length() {
                let cell = self.field(object, field)?;
                self.lengths.insert(length, cell);
            } else {
                closure.fields.insert(variable, field);
                self.name_capture(object, variable, field)?;
            }
        }
        self.closure = Some(closure);
        Ok(())
    }

    /// The function's parameters, to be passed on without being copied.
    fn own_arguments(&mut self, function: FunctionId) -> Result<Vec<Argument>> {
        if self.builder.model().signature_of(function).is_variadic() {
            return Err(unsupported("forwarding '...'"));
        }
        let types = self
            .builder
            .model()
            .signature_of(function)
            .parameters()
            .to_vec();
        let arguments = types.into_iter().enumerate().map(|(index, ty)| {
            if self.builder.model().as_class(ty).is_some() {
                self.builder.parameter(index).map(Argument::from)
            } else {
                self.builder.argument(index).map(Argument::from)
            }
        });
        arguments.collect()
    }

    /// The function that a lambda without captures converts to.
    fn invoke_lambda(&mut self, function: FunctionId, operator: Decl<'a>) -> Result<()> {
        let (mut arguments, operator) =
            (self.own_arguments(function)?, self.function_id(operator)?);
        for index in 0..arguments.len() {
            if let Some(cleanup) = self.builder.parameter_cleanup(index)? {
                self.builder.disarm(cleanup)?;
            }
        }
        if let Some(closure) = self.builder.model()[operator].kind().class() {
            let closure = self.builder.local(closure.ty())?;
            arguments.insert(0, closure.into());
        }
        if self.builder.model().as_class(self.result_type).is_some() {
            let result = self.builder.result()?;
            self.builder.call_into(result, operator, &arguments)?;
            return self.builder.ret_in_place();
        }
        let result = self.builder.call(operator, &arguments)?;
        self.builder.ret(result)
    }

    /// A constructor or an assignment that copies bytes.
    fn copy_object(&mut self, code: &Code<'a>) -> Result<()> {
        let mut referent = |index| {
            let address = self.builder.argument(index)?;
            self.builder.deref(address)
        };
        let (source, target) = match code.has_explicit_object {
            true => (referent(1)?, referent(0)?),
            false => (referent(0)?, self.builder.this_object()?),
        };
        self.builder.copy(target, source)?;
        if self.result_type == TypeId::VOID {
            return Ok(());
        }
        let this = self.builder.address_of(target)?;
        self.builder.ret(this)
    }

    /// `return` under `musttail`.
    pub(super) fn tail_return(&mut self, value: Expr<'a>) -> Result<()> {
        let mut call = value.resolve(self.unit);
        while let ExprKind::Full(inner) = call.1 {
            call = inner.resolve(self.unit);
        }
        let (call, ExprKind::Call(_)) = call else {
            return Err(unsupported("this form of tail call"));
        };
        self.with(
            |context| &mut context.tail_call,
            Some(call),
            |this| this.return_statement(Some(value), None, || value.location()),
        )
    }

    pub(super) fn return_statement(
        &mut self,
        value: Option<Expr<'a>>,
        named: Option<Decl<'a>>,
        at: impl FnOnce() -> Location<'a>,
    ) -> Result<()> {
        self.builder.count_line();
        let named = named.and_then(|variable| self.named_results.get(&variable));
        let value = match (named, value) {
            (Some(&Some(cleanup)), _) => return self.builder.ret_sparing(cleanup),
            (Some(None), _) | (None, None) => return self.builder.ret_in_place(),
            (None, Some(value)) => value,
        };
        self.scoped(|this| {
            if this.is_reference(this.result_type) {
                let referent = this.referent(value)?;
                let address = this.builder.address_of(referent)?;
                this.builder.ret(address)
            } else if this.builder.model().as_class(this.result_type).is_some() {
                let result = this.builder.result()?;
                this.initialise(result, value)?;
                this.builder.ret_in_place()
            } else {
                let value = this.value(value)?;
                let value = this.as_compatible(value, this.result_type)?;
                this.check_result(value, at)?;
                this.builder.ret(value)
            }
        })
    }
}
