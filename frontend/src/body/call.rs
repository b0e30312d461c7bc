//! Calls.
//!
//! The callee and the object come first, then the arguments from left to right. An overloaded
//! assignment goes from right to left, as the built-in one does. An argument of class type is built
//! in a temporary that lasts to the end of the full-expression, unless the callee destroys it.

use cxxlift_abi::{FunctionId, Passing, Result, Symbol, Unqualified};
use cxxlift_clang_bridge::{BinaryOperator, Call, CallForm, Decl, Expr, ExprKind};
use cxxlift_lowering::{Argument, Callee, Cleanup, Place, Precondition, Use};
use smallvec::SmallVec;

use super::expression::{Goal, Outcome};
use super::{Translator, unsupported};

/// The evaluated arguments of one call.
#[derive(Default)]
pub(super) struct Arguments {
    pub list: SmallVec<[Argument; 6]>,
    /// What destroys the arguments that become the callee's, should the call not happen.
    handed_over: Vec<Cleanup>,
}

/// Whether anything is evaluated between an argument and its call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    Earlier,
    Last,
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn call(&mut self, expr: Expr<'a>, call: &Call<'a>, goal: Goal) -> Result<Outcome> {
        match (call.form, call.function) {
            (CallForm::Plain, Some(function)) => match self.builtin(expr, function, call)? {
                Some(outcome) => Ok(outcome),
                None => self.direct_call(expr, function, call, goal),
            },
            (CallForm::Plain, None) => self.indirect_call(expr, call, goal),
            (CallForm::MemberOperator, Some(method)) => {
                let (&object, arguments) = call.arguments.split_first().ok_or_else(no_object)?;
                self.method_call(expr, method, object, &Call { arguments, ..*call }, goal)
            }
            _ => match call.callee.kind(self.unit) {
                ExprKind::Member(access) => {
                    self.method_call(expr, access.member, access.object, call, goal)
                }
                ExprKind::Binary(
                    BinaryOperator::MemberOfObject | BinaryOperator::MemberOfPointee,
                    object,
                    pointer,
                ) => {
                    let object = self.called_object(expr, object)?;
                    let callee = Callee::Member(self.function_operand(pointer)?);
                    let mut arguments = Arguments::default();
                    arguments.list.push(object.into());
                    self.push_arguments(&mut arguments, call.arguments, Position::Last)?;
                    self.perform(expr, callee, arguments, goal)
                }
                _ => Err(no_object()),
            },
        }
    }

    pub(super) fn direct_call(
        &mut self,
        expr: Expr<'a>,
        function: Decl<'a>,
        call: &Call<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        // A static member function may be named through an object.
        if call.callee.has_side_effects(self.unit) {
            self.discard(call.callee)?;
        }
        let callee = match self.named_callee(function)? {
            Callee::Direct(id) if self.names_heap_operator(id, call) => Callee::Opaque(id),
            callee => callee,
        };
        let mut arguments = Arguments::default();
        if let (true, &[left, right]) = (call.assignment, call.arguments) {
            self.push_arguments(&mut arguments, &[right, left], Position::Last)?;
            arguments.list.reverse();
        } else {
            self.push_arguments(&mut arguments, call.arguments, Position::Last)?;
        }
        self.check_arguments(function, call.arguments, &arguments.list)?;
        self.perform(expr, callee, arguments, goal)
    }

    /// The object on which `call` calls a member function.
    fn called_object(&mut self, call: Expr<'a>, operand: Expr<'a>) -> Result<Place> {
        let object = self.object_of(operand)?;
        self.check_use(operand, object, Use::MemberCall, call)
            .map(|()| object)
    }

    /// A function with a C name is the library's only if Clang says so, which `-fno-builtin` stops.
    fn named_callee(&mut self, function: Decl<'a>) -> Result<Callee> {
        let id = self.function_id(function)?;
        let has_c_name = matches!(self.builder.model()[id].symbol(), Symbol::Plain(_));
        Ok(
            match has_c_name && !self.is_builtin(function, &function.callee(self.unit)) {
                true => Callee::Opaque(id),
                false => Callee::Direct(id),
            },
        )
    }

    /// Whether a call names `operator new` or `operator delete`, and so must be made even if its block is
    /// never used. `__builtin_operator_new` stands for one that need not be.
    fn names_heap_operator(&mut self, function: FunctionId, call: &Call<'a>) -> bool {
        let name = self.builder.model()[function].name().unqualified();
        if !matches!(
            name,
            Unqualified::Operator("new" | "new[]" | "delete" | "delete[]")
        ) {
            return false;
        }
        let mut callee = call.callee.kind(self.unit);
        while let ExprKind::Cast(_, operand, _) = callee {
            callee = operand.kind(self.unit);
        }
        let is_builtin =
            matches!(callee, ExprKind::Name { decl, .. } if !decl.identifier().is_empty());
        !is_builtin
            && !self.context.is_for_frame
            && self
                .builder
                .module()
                .options()
                .assumptions()
                .distinct_objects()
    }

    fn indirect_call(&mut self, expr: Expr<'a>, call: &Call<'a>, goal: Goal) -> Result<Outcome> {
        if let ExprKind::PseudoDestructor(_) = call.callee.kind(self.unit) {
            return self.evaluate(call.callee, Goal::Effects);
        }
        if call.callee.is_untracked_pointer() {
            return Err(unsupported("a call through a pointer with 'nocf_check'"));
        }
        let pointer = self.function_operand(call.callee)?;
        self.require(
            Precondition::Callee(pointer),
            || expr.start_location(),
            &[call.callee.ty()],
        )?;
        let callee = Callee::Pointer(pointer);
        let mut arguments = Arguments::default();
        self.push_arguments(&mut arguments, call.arguments, Position::Last)?;
        self.perform(expr, callee, arguments, goal)
    }

    /// A pointer or member pointer that is about to be called.
    fn function_operand(&mut self, pointer: Expr<'a>) -> Result<cxxlift_lowering::Value> {
        if let Some(function) = pointer.ty().pointee() {
            self.complete_type(function)?;
        }
        self.value(pointer)
    }

    pub(super) fn function_id(&mut self, function: Decl<'a>) -> Result<FunctionId> {
        self.importer.function(self.builder.module(), function)
    }

    fn method_call(
        &mut self,
        expr: Expr<'a>,
        method: Decl<'a>,
        object: Expr<'a>,
        call: &Call<'a>,
        goal: Goal,
    ) -> Result<Outcome> {
        let facts = method.callee(self.unit);
        if facts.does_nothing {
            return self.discard(object).map(|()| Outcome::Done);
        }
        if let (true, &[source]) = (facts.copies_bytes, call.arguments) {
            return self.assign_bytes(object, source, call).map(Into::into);
        }
        let (callee, object) = self.choose_method(method, object, call)?;
        let mut arguments = Arguments::default();
        if call.assignment {
            self.push_arguments(&mut arguments, call.arguments, Position::Earlier)?;
        }
        match callee {
            Callee::Direct(function) if self.builder.model()[function].kind().class().is_none() => {
                self.discard(object)?;
            }
            _ => arguments
                .list
                .insert(0, self.called_object(expr, object)?.into()),
        }
        if !call.assignment {
            self.push_arguments(&mut arguments, call.arguments, Position::Last)?;
        }
        self.check_arguments(method, call.arguments, &arguments.list)?;
        self.perform(expr, callee, arguments, goal)
    }

    /// Decides whether a call is virtual. Gives the callee, and the expression for its object.
    fn choose_method(
        &mut self,
        method: Decl<'a>,
        object: Expr<'a>,
        call: &Call<'a>,
    ) -> Result<(Callee, Expr<'a>)> {
        let function = self.function_id(method)?;
        if self.builder.model().virtual_function(function).is_none()
            || matches!(call.callee.kind(self.unit), ExprKind::Member(access) if access.qualified)
        {
            return Ok((Callee::Direct(function), object));
        }
        Ok(match method.devirtualised(object) {
            Some((overrider, object)) => (self.function_id(overrider)?.into(), object),
            None => (Callee::Virtual(function), object),
        })
    }

    /// A trivial assignment.
    fn assign_bytes(
        &mut self,
        target: Expr<'a>,
        source: Expr<'a>,
        call: &Call<'a>,
    ) -> Result<Place> {
        self.complete_type(source.ty())?;
        let (source, target) = if call.assignment {
            (self.place(source)?, self.object_of(target)?)
        } else {
            let target = self.object_of(target)?;
            (self.place(source)?, target)
        };
        self.builder.copy(target, source).map(|()| target)
    }

    /// Evaluates arguments in order. `last` is the position of the final one.
    pub(super) fn push_arguments(
        &mut self,
        arguments: &mut Arguments,
        exprs: &[Expr<'a>],
        last: Position,
    ) -> Result<()> {
        for (index, &expr) in exprs.iter().enumerate() {
            let argument = if expr.is_glvalue() {
                self.referent(expr)?.into()
            } else if expr.ty().as_class().is_some() {
                let position = if index + 1 == exprs.len() {
                    last
                } else {
                    Position::Earlier
                };
                self.class_argument(expr, position, arguments)?.into()
            } else {
                self.value(expr)?.into()
            };
            arguments.list.push(argument);
        }
        Ok(())
    }

    fn class_argument(
        &mut self,
        expr: Expr<'a>,
        position: Position,
        arguments: &mut Arguments,
    ) -> Result<Place> {
        let class = self.class(expr.ty())?;
        let passing = self.builder.model().passing(class);
        // The call itself copies a trivial object, and nothing can change the source before then.
        if let (Passing::Trivial, Position::Last) = (passing, position)
            && let ExprKind::Construct(copy) = expr.kind(self.unit)
            && let &[source] = copy.arguments
            && copy.constructor.callee(self.unit).copies_bytes
        {
            return self.place(source);
        }
        if self.is_c
            && position == Position::Last
            && let Some(source) = self.copied_object(expr)
        {
            return self.place(source);
        }
        let (object, cleanup) = self.temporary(expr, self.builder.scope())?;
        if passing == Passing::CalleeDestroys {
            arguments.handed_over.extend(cleanup);
        }
        Ok(object)
    }

    /// The last step before a call.
    pub(super) fn hand_over(&mut self, arguments: &Arguments) -> Result<()> {
        let mut cleanups = arguments.handed_over.iter();
        cleanups.try_for_each(|&cleanup| self.builder.disarm(cleanup))
    }

    fn perform(
        &mut self,
        expr: Expr<'a>,
        mut callee: Callee,
        mut arguments: Arguments,
        goal: Goal,
    ) -> Result<Outcome> {
        self.locate(|| expr.location());
        if let Callee::Direct(function) | Callee::Opaque(function) = callee {
            self.locate_call(function, || expr.location());
        }
        if self.is_c {
            callee = self.callee_for(expr, callee, &mut arguments.list)?;
        }
        self.hand_over(&arguments)?;
        // What is recorded after a tail call cannot be reached, and only gives the expression its outcome.
        if self.context.tail_call == Some(expr) {
            self.builder.tail_call(callee, &arguments.list)?;
        }
        if !expr.is_glvalue() && expr.ty().as_class().is_some() {
            return self.in_object(expr, goal, |this, result| {
                this.builder.call_into(result, callee, &arguments.list)
            });
        }
        let result = self.builder.call(callee, &arguments.list)?;
        if self.is_checked {
            self.check_promised_alignment(expr, callee, &arguments.list, result)?;
        }
        if expr.is_glvalue() {
            return self.builder.deref(result).map(Into::into);
        }
        Ok(result.into())
    }
}

fn no_object() -> cxxlift_abi::Error {
    unsupported("this form of member call")
}
