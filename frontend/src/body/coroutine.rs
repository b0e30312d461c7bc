//! Coroutines. Each is recorded as two bodies, which share a frame on the heap.
//!
//! ```text
//! ramp         allocate the frame; copy the parameters; construct the promise
//!              get the return object; resume the actor; return
//! actor        try { initial suspension; body } catch (...) { unhandled_exception }; final suspension
//! co_await a   if (!a.await_ready()) { suspend; a.await_suspend(handle) }; a.await_resume()
//! ```

use cxxlift_abi::{Align, FunctionId, Result, Type, TypeId};
use cxxlift_clang_bridge::{self as clang, Await, Code, Decl, Expr, Stmt, StmtKind};
use cxxlift_lowering::{
    Block, Cleanup, Coroutine, Module, Place, SuspendPoint, Transfer, Value, When,
};

use super::expression::{Goal, Outcome};
use super::{Translator, unsupported};
use crate::import::Importer;

/// The coroutine whose ramp or actor is being translated.
#[derive(Clone, Copy)]
pub(super) struct State {
    handle: Coroutine,
    /// The frame's address, once it has one.
    frame: Option<Value>,
    /// In the actor: where `co_return` jumps.
    finish: Option<Block>,
}

/// Which of a coroutine's suspensions is being translated.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stage {
    Initial,
    #[default]
    Body,
    Final,
}

/// What the ramp and the actor both know.
struct Plan<'p, 'a> {
    code: &'p Code<'a>,
    parts: &'p clang::Coroutine<'a>,
    handle: Coroutine,
    /// Each parameter and its copy. They are the frame's members, followed by `this`.
    copies: Vec<(Decl<'a>, Decl<'a>)>,
    has_this: bool,
}

pub(super) fn define<'a>(
    importer: &mut Importer<'a>,
    module: &mut Module,
    (definition, function): (Decl<'a>, FunctionId),
    code: &Code<'a>,
    parts: &clang::Coroutine<'a>,
) -> Result<()> {
    let copies = parts.copies.iter().filter_map(|copy| match copy.kind() {
        StmtKind::Declarations(&[copy]) => Some(copy),
        _ => None,
    });
    let copies: Vec<_> = definition
        .parameters()
        .iter()
        .copied()
        .zip(copies)
        .collect();
    if copies.len() != definition.parameters().len() {
        return Err(unsupported(
            "a coroutine that does not copy all of its parameters",
        ));
    }
    let mut type_of = |variable: Decl<'a>| {
        let ty = variable
            .ty()
            .ok_or_else(|| unsupported("a variable without a type"))?;
        importer.complete_type(module, ty)
    };
    let promise = type_of(parts.promise)?;
    let mut members: Vec<TypeId> = copies
        .iter()
        .map(|&(_, copy)| type_of(copy))
        .collect::<Result<_>>()?;
    let class = module.model()[function].kind().class();
    if let Some(class) = class {
        let class = class.ty();
        members.push(module.model_mut().pointer(class)?);
    }
    let handle = module.declare_coroutine(function, promise, &members)?;
    let plan = Plan {
        code,
        parts,
        handle,
        copies,
        has_this: class.is_some(),
    };

    let actor = module.define_actor(handle)?;
    super::translate(importer, actor, definition, |it| it.actor(&plan))?;
    let ramp = module.define_function(function)?;
    super::translate(importer, ramp, definition, |it| it.ramp(&plan, function))
}

impl<'a> Translator<'_, '_, 'a> {
    /// Translates the call that allocates or frees the frame.
    fn for_frame<T>(&mut self, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.with(|context| &mut context.is_for_frame, true, translate)
    }

    fn ramp(&mut self, plan: &Plan<'_, 'a>, function: FunctionId) -> Result<()> {
        let &Plan { parts, handle, .. } = plan;
        self.result_type = self.builder.model().signature_of(function).result();
        self.bind_parameters()?;
        self.bind_closure(plan.code)?;
        self.coroutine = Some(State {
            handle,
            frame: None,
            finish: None,
        });
        let frame = self.scoped(|this| this.for_frame(|this| this.value(parts.allocate)))?;
        if let Some(on_failure) = parts.on_allocation_failure {
            let is_allocated = self.builder.convert(frame, TypeId::BOOL)?;
            self.either(
                |this, then, otherwise| this.builder.branch(is_allocated, then, otherwise),
                |this, side| this.substatement([None, Some(on_failure)][side]),
            )?;
        }
        self.coroutine = Some(State {
            handle,
            frame: Some(frame),
            finish: None,
        });
        let scope = self.builder.scope();
        let mut undo = vec![self.free_frame_later(parts, When::Unwinding)?];
        self.builder.initialise_coroutine(handle, frame)?;
        if plan.has_this {
            let cell = self
                .builder
                .coroutine_member(handle, frame, plan.copies.len())?;
            let this = self.builder.this()?;
            self.builder.store(cell, this)?;
        }
        for (index, &(parameter, copy)) in plan.copies.iter().enumerate() {
            let member = self.builder.coroutine_member(handle, frame, index)?;
            undo.extend(self.construct_in_frame(copy, member)?);
            self.bind_in_frame(&[parameter, copy], member)?;
        }
        let promise = self.builder.coroutine_promise(handle, frame)?;
        self.bind_in_frame(&[parts.promise], promise)?;
        undo.extend(self.construct_in_frame(parts.promise, promise)?);

        // A return object that needs no conversion is built in the result, before the actor starts.
        let direct = match (
            parts.get_return_object,
            parts.return_to_caller.map(|it| it.kind()),
        ) {
            (
                None,
                Some(StmtKind::Return {
                    value: Some(value), ..
                }),
            ) => {
                let result = self.builder.result()?;
                self.scoped(|this| this.initialise(result, value))?;
                Some(self.builder.destroy_later(scope, result, When::Always)?)
            }
            (statement, _) => self.statements(statement).map(|()| None)?,
        };
        undo.into_iter()
            .try_for_each(|cleanup| self.builder.disarm(cleanup))?;
        self.builder.resume_coroutine(frame)?;
        match direct {
            Some(Some(cleanup)) => self.builder.ret_sparing(cleanup),
            Some(None) => self.builder.ret_in_place(),
            None => self.statements(parts.return_to_caller),
        }
    }

    fn construct_in_frame(&mut self, variable: Decl<'a>, object: Place) -> Result<Option<Cleanup>> {
        let (scope, initialiser) = (
            self.builder.scope(),
            variable.variable(self.unit).initialiser,
        );
        self.scoped(|this| {
            initialiser.map_or(Ok(()), |initialiser| this.initialise(object, initialiser))?;
            this.builder.destroy_later(scope, object, When::Unwinding)
        })
    }

    fn bind_in_frame(&mut self, names: &[Decl<'a>], member: Place) -> Result<()> {
        let object = self.through_reference(member)?;
        self.locals.extend(names.iter().map(|&name| (name, object)));
        Ok(())
    }

    fn free_frame_later(&mut self, parts: &clang::Coroutine<'a>, when: When) -> Result<Cleanup> {
        self.builder.begin_cleanup(self.builder.scope(), when)?;
        let (coroutine, frame) = (self.state()?.handle, self.frame()?);
        let must_free = self.builder.must_free_coroutine(coroutine, frame)?;
        self.either(
            |this, then, otherwise| this.builder.branch(must_free, then, otherwise),
            |this, side| match side {
                0 => this.for_frame(|this| this.discard(parts.deallocate)),
                _ => Ok(()),
            },
        )?;
        self.builder.end_cleanup()
    }

    fn actor(&mut self, plan: &Plan<'_, 'a>) -> Result<()> {
        let &Plan { parts, handle, .. } = plan;
        let (scope, frame) = (self.builder.scope(), self.builder.coroutine_frame()?);
        let finish = self.builder.new_block();
        self.coroutine = Some(State {
            handle,
            frame: Some(frame),
            finish: Some(finish),
        });
        self.free_frame_later(parts, When::Normal)?;
        for (index, &(parameter, copy)) in plan.copies.iter().enumerate() {
            let member = self.builder.coroutine_member(handle, frame, index)?;
            self.builder.destroy_later(scope, member, When::Normal)?;
            self.name_variable(parameter, |builder, name| builder.name_local(member, name))?;
            self.bind_in_frame(&[parameter, copy], member)?;
        }
        let promise = self.builder.coroutine_promise(handle, frame)?;
        self.builder.destroy_later(scope, promise, When::Normal)?;
        self.bind_in_frame(&[parts.promise], promise)?;
        if plan.has_this {
            let cell = self
                .builder
                .coroutine_member(handle, frame, plan.copies.len())?;
            self.builder.name_local(cell, "this")?;
            let this = self.builder.load(cell)?;
            self.saved_this = Some(self.builder.deref(this)?);
        }
        self.bind_closure(plan.code)?;
        self.builder.begin_coroutine_body()?;
        self.record_parameter_lengths()?;

        let block = parts
            .on_exception
            .map(|_| self.builder.begin_try(&[None]))
            .transpose()?;
        self.suspension(Stage::Initial, parts.initial_suspend)?;
        self.substatement(Some(parts.body))?;
        self.statements(parts.on_fallthrough)?;
        if let Some(mut block) = block {
            self.builder.begin_handler(&mut block)?;
            let has_started = self.builder.has_coroutine_started()?;
            self.either(
                |this, then, otherwise| this.builder.branch(has_started, then, otherwise),
                |this, side| {
                    if side == 0 {
                        this.statements(parts.on_exception)
                    } else {
                        this.builder.rethrow()
                    }
                },
            )?;
            self.builder.end_try(block)?;
        }
        self.builder.start_block(finish)?;
        self.suspension(Stage::Final, parts.final_suspend)
    }

    fn suspension(&mut self, stage: Stage, statement: Stmt<'a>) -> Result<()> {
        self.with(
            |context| &mut context.stage,
            stage,
            |this| this.statement(statement),
        )
    }

    fn state(&self) -> Result<State> {
        self.coroutine
            .ok_or_else(|| unsupported("this operation outside a coroutine"))
    }

    fn frame(&self) -> Result<Value> {
        let frame = self.state()?.frame;
        frame.ok_or_else(|| unsupported("a frame before its allocation"))
    }

    pub(super) fn coroutine_return(&mut self, calls: [Option<Expr<'a>>; 2]) -> Result<()> {
        self.builder.count_line();
        self.scoped(|this| {
            calls
                .into_iter()
                .flatten()
                .try_for_each(|call| this.discard(call))
        })?;
        let finish = self.state()?.finish;
        self.builder
            .jump(finish.ok_or_else(|| unsupported("'co_return' here"))?)
    }

    pub(super) fn suspend(&mut self, calls: &Await<'a>, goal: Goal) -> Result<Outcome> {
        self.bind_opaque(calls.awaiter)?;
        let [waiting, ready] = [(); 2].map(|()| self.builder.new_block());
        self.branch(calls.ready, ready, waiting)?;
        self.builder.start_block(waiting)?;
        let point = if self.context.stage == Stage::Final {
            SuspendPoint::Final
        } else {
            SuspendPoint::Ordinary
        };
        let suspension = self.builder.begin_suspend(point)?;
        let decision = self.scoped(|this| this.value(calls.suspend))?;
        let transfer = match self.shape(decision.ty()) {
            Type::Void => Transfer::Return,
            Type::Bool => Transfer::ReturnIf(decision),
            _ => Transfer::To(decision),
        };
        self.builder.end_suspend(suspension, transfer)?;
        self.builder.start_block(ready)?;
        if self.context.stage == Stage::Initial {
            self.builder.mark_coroutine_started()?;
        }
        self.evaluate(calls.resume, goal)
    }

    /// The builtins that Sema's own code and `std::coroutine_handle` use.
    pub(super) fn coroutine_builtin(
        &mut self,
        name: &str,
        arguments: &[Expr<'a>],
    ) -> Result<Option<Value>> {
        let void = self.builder.void();
        Ok(Some(match (name, arguments) {
            ("coro_size", _) => self.builder.coroutine_size(self.state()?.handle)?,
            ("coro_align", _) => self.size_value(Align::SIXTEEN.get())?,
            ("coro_frame", _) => self.frame()?,
            ("coro_noop", _) => {
                let frame = self.importer.noop_coroutine(self.builder.module())?;
                let frame = self.builder.variable(frame)?;
                self.builder.address_of(frame)?
            }
            ("coro_free", &[frame]) => self.value(frame)?,
            ("coro_resume" | "coro_destroy" | "coro_done", &[frame]) => {
                let frame = self.value(frame)?;
                match name {
                    "coro_resume" => self.builder.resume_coroutine(frame).map(|()| void)?,
                    "coro_destroy" => self.builder.destroy_coroutine(frame).map(|()| void)?,
                    _ => self.builder.is_coroutine_done(frame)?,
                }
            }
            ("coro_promise", &[address, align, from_promise]) => {
                let align = align
                    .evaluate_number(self.unit)
                    .and_then(|bytes| Align::new(bytes as u64));
                let (Some(align), Some(from_promise)) = (align, self.fold(from_promise)) else {
                    return Ok(None);
                };
                let distance = i128::from(self.builder.promise_offset(align).get());
                let distance = self.builder.integer(
                    TypeId::LONG,
                    if from_promise { -distance } else { distance },
                )?;
                let address = self.value(address)?;
                self.builder.offset_pointer(address, distance)?
            }
            _ => return Ok(None),
        }))
    }
}
