//! Functions that the compiler implements itself.
//!
//! A call is folded if Clang can fold it. Otherwise `verdicts::builtins` may refuse it. The rest are
//! expanded here, or are calls of the C library's function of that name.

mod atomic;
mod bits;
mod classify;
mod elementwise;
mod float;
mod fortify;
mod frame;
mod inline_memory;
mod processor;
mod x86;

use cxxlift_abi::{Align, Checks, Constant, Function, FunctionType, Result, Type, TypeId};
use cxxlift_clang_bridge::{Call, CalleeFacts, Decl, Expr, ExprKind, QualType};
use cxxlift_lowering::{Argument, BinaryOp, Builder, Precondition, Value};

use super::expression::Outcome;
use super::{Translator, unsupported};
use crate::verdicts;

/// A call of a builtin.
#[derive(Clone, Copy)]
struct Builtin<'a> {
    /// Its name, without `__builtin_`.
    name: &'a str,
    expr: Expr<'a>,
    function: Decl<'a>,
    arguments: &'a [Expr<'a>],
    result: QualType<'a>,
}

impl<'a> Translator<'_, '_, 'a> {
    /// Translates a call of a builtin. Gives nothing if the function is to be called after all.
    pub(super) fn builtin(
        &mut self,
        expr: Expr<'a>,
        function: Decl<'a>,
        call: &Call<'a>,
    ) -> Result<Option<Outcome>> {
        let facts = function.callee(self.unit);
        if !self.is_builtin(function, &facts) {
            return Ok(None);
        }
        let identifier = function.identifier();
        let name = identifier.strip_prefix("__builtin_").unwrap_or(identifier);
        let builtin = Builtin {
            name,
            expr,
            function,
            arguments: call.arguments,
            result: expr.ty(),
        };
        if let (true, &[operand]) = (facts.is_standard_cast, call.arguments) {
            if !expr.is_glvalue() {
                return self
                    .address(expr, operand)
                    .map(|address| Some(address.into()));
            }
            let (object, ty) = (self.place(operand)?, self.ty(expr.ty())?);
            return self
                .builder
                .retype(object, ty)
                .map(|object| Some(object.into()));
        }
        if let Some(bits) = expr.evaluate_number(self.unit) {
            return self.number(expr, bits).map(|value| Some(value.into()));
        }
        if let Some(value) = self.reduce_bools(name, call.arguments)? {
            return Ok(Some(value.into()));
        }
        verdicts::builtins::check(identifier)?;
        for family in [
            Self::general_builtin,
            Self::frame_builtin,
            Self::inline_memory_builtin,
            Self::fortify_builtin,
            Self::bit_builtin,
            Self::float_builtin,
            Self::classifying_builtin,
            Self::sync_builtin,
            Self::elementwise_builtin,
            Self::x86_builtin,
            Self::processor_builtin,
        ] {
            if let Some(value) = family(self, builtin)? {
                let ty = self.ty(expr.ty())?;
                return self
                    .builder
                    .convert(value, ty)
                    .map(|value| Some(value.into()));
            }
        }
        if facts.is_intrinsic && !facts.has_library_version {
            return Err(unsupported(format_args!(
                "the builtin '{identifier}' with these operands"
            )));
        }
        Ok(None)
    }

    /// Whether a function means here what the compiler takes its name to mean.
    pub(super) fn is_builtin(&self, function: Decl<'a>, facts: &CalleeFacts) -> bool {
        facts.is_intrinsic
            || facts.is_standard_cast
            || facts.is_known_library_function
                && !self.definition.forbids_builtin(function.identifier())
    }

    fn values<const N: usize>(&mut self, exprs: [Expr<'a>; N]) -> Result<[Value; N]> {
        let mut values = [self.builder.void(); N];
        for (value, expr) in values.iter_mut().zip(exprs) {
            *value = self.value(expr)?;
        }
        Ok(values)
    }

    fn general_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        let void = self.builder.void();
        let unit = self.unit;
        Ok(Some(match (builtin.name, builtin.arguments) {
            (
                "expect"
                | "expect_with_probability"
                | "unpredictable"
                | "launder"
                | "extract_return_addr"
                | "frob_return_addr"
                | "va_end",
                &[first, ref hints @ ..],
            ) => {
                let value = self.value(first)?;
                hints.iter().try_for_each(|&hint| self.discard(hint))?;
                value
            }
            ("assume_aligned", &[pointer, align, ref offset @ ..]) => {
                self.assume_aligned([pointer, align], offset.first().copied())?
            }
            ("assume", &[condition]) => self.check_assumption(condition).map(|()| void)?,
            ("allow_runtime_check", _) => self.builder.boolean(true),
            ("allow_sanitize_check", &[name]) => {
                let is_made = self.names_a_check(name);
                self.builder.boolean(is_made)
            }
            ("assume_dereferenceable" | "assume_separate_storage", _) => void,
            ("nondeterministic_value", &[model]) => {
                let ty = self.ty(model.ty())?;
                self.builder.constant(ty, &Constant::Zero)?
            }
            ("constant_p", &[operand]) if self.awaits_inlining(operand)? => {
                let operand = self.value(operand)?;
                self.builder.is_constant(operand)?
            }
            ("constant_p", _) => self.builder.boolean(false),
            ("addressof" | "function_start", &[operand]) => {
                let object = self.place(operand)?;
                self.builder.address_of(object)?
            }
            ("unreachable", _) => {
                self.require(Precondition::Unreachable, || builtin.expr.location(), &[])?;
                self.builder.unreachable();
                void
            }
            ("debugtrap", _) => {
                self.builder.breakpoint();
                void
            }
            ("trap" | "verbose_trap", _) => {
                self.builder.trap();
                void
            }
            ("memcpy" | "memmove" | "memset", &[to, from, size]) => {
                let [to, from, size] = self.values([to, from, size])?;
                let arguments = [to, from, size].map(Argument::from);
                self.check_arguments(builtin.function, builtin.arguments, &arguments)?;
                match builtin.name {
                    "memmove" => self.builder.move_bytes(to, from, size)?,
                    "memset" => self.builder.fill_bytes(to, from, size)?,
                    _ => self.builder.copy_bytes(to, from, size)?,
                }
                to
            }
            ("trivially_relocate", &[to, from, count]) if let Some(element) = to.ty().pointee() => {
                let [to, from, count] = self.values([to, from, count])?;
                let size = self.dynamic_size(element)?;
                let size = self.builder.binary(BinaryOp::Mul, count, size)?;
                self.builder.move_bytes(to, from, size).map(|()| to)?
            }
            ("char_memchr", &[text, byte, size]) => {
                let arguments = self.values([text, byte, size])?;
                self.call_external("memchr", TypeId::VOID_POINTER, &arguments)?
            }
            (
                "alloca"
                | "alloca_uninitialized"
                | "alloca_with_align"
                | "alloca_with_align_uninitialized",
                &[size, ref rest @ ..],
            ) => {
                let bits = rest.first().and_then(|bits| bits.evaluate_number(unit));
                let align = bits.and_then(|bits| Align::new(bits as u64 / 8));
                let size = self.value(size)?;
                let allocate =
                    |builder: &mut Builder| builder.alloca(size, align.unwrap_or_default());
                let block = match builtin.name.ends_with("uninitialized") {
                    true => allocate(self.builder)?,
                    false => self.filling(self.definition, allocate)?,
                };
                self.with_object_bound(block, size)?
            }
            ("va_start" | "stdarg_start" | "c23_va_start", &[list, ..]) => {
                let list = self.value(list)?;
                self.builder.va_start(list).map(|()| void)?
            }
            ("va_copy", &[to, from]) => {
                let [to, from] = self.values([to, from])?;
                self.builder.va_copy(to, from).map(|()| void)?
            }
            (name, arguments) => return self.coroutine_builtin(name, arguments),
        }))
    }

    /// Whether a string literal is the name of a sanitizer that checks this function.
    fn names_a_check(&self, name: Expr<'a>) -> bool {
        match name.kind(self.unit) {
            ExprKind::Cast(_, inner, _) => self.names_a_check(inner),
            ExprKind::String(name) => {
                let name = String::from_utf8_lossy(name);
                let check = Checks::named(name.trim_start_matches("kernel-"));
                check.is_some_and(|it| self.builder.checks().has(it))
            }
            _ => false,
        }
    }

    /// Whether `__builtin_constant_p` is left to the optimiser. "No" is always a valid answer, and it
    /// spares both the code for constants and its assembly's immediate operands. But it would silence
    /// a check that guards a call of an `error` or `warning` function.
    fn awaits_inlining(&mut self, operand: Expr<'a>) -> Result<bool> {
        if !self.builder.module().options().level().is_full()
            || !self.definition.calls_complainer()
            || operand.has_side_effects(self.unit)
        {
            return Ok(false);
        }
        let ty = self.ty(operand.ty())?;
        let is_integer = matches!(
            self.shape(ty),
            Type::Bool | Type::Integer(_) | Type::Enum(_)
        );
        Ok(is_integer && self.size_of(ty)?.get() <= 8)
    }

    /// Calls a function of the C library or of libgcc that the source has not declared.
    fn call_external(&mut self, name: &str, result: TypeId, arguments: &[Value]) -> Result<Value> {
        let model = self.builder.model_mut();
        let ty = FunctionType::new(result, arguments.iter().map(|argument| argument.ty()));
        let ty = model.intern(ty.with_noexcept(true))?;
        let function = model.add_function(Function::extern_c(name, ty))?;
        let arguments: Vec<Argument> = arguments.iter().map(|&value| value.into()).collect();
        self.builder.call(function, &arguments)
    }

    /// `value op number`, where the number takes the value's type.
    pub(super) fn with_number(
        &mut self,
        op: BinaryOp,
        value: Value,
        number: i128,
    ) -> Result<Value> {
        let number = self.builder.integer(value.ty(), number)?;
        self.builder.binary(op, value, number)
    }

    /// Stores a value through a pointer.
    fn store_at(&mut self, pointer: Value, value: Value) -> Result<()> {
        let pointer = self.pointer_as(pointer, value.ty())?;
        let object = self.builder.deref(pointer)?;
        self.builder.store(object, value)
    }
}
