//! Coroutines.
//!
//! A coroutine is two bodies. The *ramp* is the function that callers call: it allocates the frame,
//! moves the parameters into it, and starts the *actor*, which holds everything from the initial
//! suspension on. `split` turns the actor into a state machine.
//!
//! ```text
//! frame       resume, destroy, promise, point, is on heap, members..., the actor's locals...
//! resume      run the actor from `point`; if it names another coroutine, jump to that one
//! destroy     run a copy of the actor, which leaves every scope from `point`
//! ```
//!
//! The first three fields are where g++ and Clang have them, so handles cross between compilers. A
//! coroutine is done when its `resume` is null.

use cxxlift_abi::{Align, Bytes, Checks, Error, FunctionId, Result, TypeId, Variant};
use cxxlift_ir::{
    self as ir, Access, Compare, Definition, EntityRef, Op, Recorded, Scalar, SymbolId, SymbolKind,
    SymbolName,
};
use cxxlift_itanium::Entity;

use super::handles::Role;
use super::{Builder, Place, Purpose, Value, When, runtime};
use crate::elaborate::{Recording, elaborate};
use crate::module::CoroutineData;
use crate::{Module, split};

const RESUME: i64 = 0;
const DESTROY: i64 = 8;
/// How far the flag that says whether the frame is on the heap is from the point.
const IS_ON_HEAP: i64 = 4;
const HEADER: Bytes = Bytes::new(16);

/// A coroutine of a module, from [`Module::declare_coroutine`].
#[derive(Clone, Copy, Debug)]
pub struct Coroutine {
    function: FunctionId,
    index: usize,
    part: u32,
}

/// Whether a coroutine can be resumed from a suspension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SuspendPoint {
    /// It can.
    Ordinary,
    /// It is done, and can only be destroyed.
    Final,
}

/// Where control goes when a coroutine is suspended: what `await_suspend` has decided.
///
/// It is not [`itanium::Transfer`](cxxlift_itanium::Transfer), which is how an argument or a result
/// travels in a call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Transfer {
    /// To return to whoever resumed the coroutine.
    Return,
    /// The same if this `bool` is true, and else to go on at once.
    ReturnIf(Value),
    /// To resume the coroutine whose frame this points to, without using more stack.
    To(Value),
}

/// A coroutine that counts as suspended, while `await_suspend` runs.
#[derive(Debug)]
#[must_use = "the suspension must be passed to `end_suspend`"]
pub struct Suspension {
    point: u32,
    builder: u32,
}

/// What a builder keeps while it records an actor.
#[derive(Default)]
pub(super) struct Actor {
    points: u32,
    /// The points from which the coroutine cannot be resumed.
    final_points: Vec<u32>,
    /// Whether the frame may be gone, so that nothing new may be put in it.
    pub is_suspended: bool,
    /// The flag that says whether the coroutine has started. It is not in the frame, since the point
    /// from which the actor runs decides it.
    started: Option<ir::SlotId>,
    /// Whether the start has been recorded.
    is_past_start: bool,
    /// Whether the actor asks before it frees its frame.
    may_be_on_stack: bool,
}

impl Module {
    /// Says that a function is a coroutine with this promise. `members` are the types of what its
    /// ramp hands to its actor: the copies of the parameters, and `this`.
    ///
    /// The actor is defined first, by [`Self::define_actor`], and then the function itself.
    pub fn declare_coroutine(
        &mut self,
        function: FunctionId,
        promise: TypeId,
        members: &[TypeId],
    ) -> Result<Coroutine> {
        self.model.check(function)?;
        let (size, align) = (
            self.abi.size_of(&self.model, promise)?,
            self.abi.align_of(&self.model, promise)?,
        );
        let mut fields = vec![(promise, HEADER.align_to(align))];
        let point = (fields[0].1 + size).align_to(Align::EIGHT);
        let mut size = point + Bytes::new(8);
        for &ty in members {
            let (bytes, align) = (
                self.abi.size_of(&self.model, ty)?,
                self.abi.align_of(&self.model, ty)?,
            );
            fields.push((ty, split::place(&mut size, bytes, align)?));
        }
        let [actor, destroy] =
            [".actor", ".destroy"].map(|suffix| self.coroutine_part(function, suffix));
        self.program.symbols[actor].traits.resumes_coroutine = true;
        self.program.symbols[destroy].traits.destroys_coroutine = true;
        let (resume, index) = (None, self.coroutines.len());
        self.coroutines.push(CoroutineData {
            fields,
            point,
            size,
            actor,
            destroy,
            resume,
            may_be_on_stack: false,
        });
        Ok(Coroutine {
            function,
            index,
            part: self.parts.serial,
        })
    }

    fn check_coroutine(&self, coroutine: Coroutine) -> Result<()> {
        self.model.check(coroutine.function)?;
        match coroutine.part == self.parts.serial {
            true => Ok(()),
            false => Err(Error::new(
                "the coroutine was declared in an earlier part of the module",
            )),
        }
    }

    fn coroutine_part(&mut self, function: FunctionId, suffix: &'static str) -> SymbolId {
        let name = SymbolName::Part(Entity::Function(function, Variant::Complete), suffix);
        let symbol = self.internal_symbol(name, SymbolKind::Function);
        self.program.symbols[symbol].location = self.model[function].location();
        self.program.symbols[symbol].traits.unchecked = self.model[function].unchecked();
        self.program.symbols[symbol].traits.is_from_system_header =
            self.model[function].is_from_system_header();
        let (canary, traits) = (
            self.canary_of(function),
            &mut self.program.symbols[symbol].traits,
        );
        traits.wants_canary = canary == cxxlift_abi::Canary::Always;
        traits.shuns_canary = canary == cxxlift_abi::Canary::Never;
        symbol
    }

    /// Starts the definition of a coroutine's actor. It is recorded as a `void` function:
    ///
    /// 1. [`When::Normal`] cleanups that free the frame and destroy the members and the promise;
    /// 2. [`Builder::begin_coroutine_body`];
    /// 3. the initial suspension, the body in its try block, and the final suspension.
    pub fn define_actor(&mut self, coroutine: Coroutine) -> Result<Builder<'_>> {
        self.check_coroutine(coroutine)?;
        Builder::for_helper(self, Purpose::Actor(coroutine), TypeId::VOID, 1)
    }

    pub(super) fn add_actor(
        &mut self,
        coroutine: Coroutine,
        recording: Recording,
        anchor: Option<ir::SlotId>,
        state: &Actor,
    ) -> Result<()> {
        let CoroutineData {
            point,
            size,
            actor,
            destroy,
            ..
        } = self.coroutines[coroutine.index];
        let probes = recording.probes;
        let mut body = elaborate(recording)?;
        self.add_counters(actor, probes, &mut body)?;
        // An array that moved to a caller's stack would lack its canary.
        let has_arrays = body.slots.values().any(|it| it.arrays != ir::Arrays::None);
        let machine = split::split(
            &mut body,
            point,
            size,
            anchor,
            state.started,
            &state.final_points,
        )?;
        let parts = [
            (actor, body, machine.transfers),
            (destroy, machine.destroy, false),
        ];
        for (symbol, mut body, transfers) in parts {
            let mut result = TypeId::VOID_POINTER;
            if !transfers {
                split::drop_results(&mut body);
                result = TypeId::VOID;
            }
            body.signature = self.fixed_plan(result, &[TypeId::VOID_POINTER])?.signature;
            self.add_call_hooks(symbol, probes, &mut body)?;
            self.add_core_body(symbol, body)?;
        }

        let mut resume = actor;
        if machine.transfers {
            resume = self.coroutine_part(coroutine.function, ".resume");
            self.define(resume, Definition::Trampoline(actor))?;
        }
        let data = &mut self.coroutines[coroutine.index];
        (data.size, data.resume) = (machine.frame_size, Some(resume));
        data.may_be_on_stack = state.may_be_on_stack && !has_arrays;
        Ok(())
    }
}

impl Coroutine {
    pub(super) fn function(self) -> FunctionId {
        self.function
    }
}

/// # Coroutines
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // A coroutine whose promise is an `int`. It puts 7 there, suspends, and then ends.
/// // Its ramp returns the frame, which the caller resumes and destroys.
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::VOID_POINTER, [TypeId::UNSIGNED_LONG])?;
/// # let malloc = model.add_function(Function::extern_c("malloc", ty))?;
/// # let ty = model.function_type(TypeId::VOID, [TypeId::VOID_POINTER])?;
/// # let free = model.add_function(Function::extern_c("free", ty))?;
/// let ty = model.function_type(TypeId::VOID_POINTER, [])?;
/// let ramp = model.add_function(Function::free("ramp", ty))?;
/// let coroutine = module.declare_coroutine(ramp, TypeId::INT, &[])?;
///
/// let mut builder = module.define_actor(coroutine)?;
/// let frame = builder.coroutine_frame()?;
/// builder.begin_cleanup(builder.scope(), When::Normal)?;
/// builder.call(free, &[frame.into()])?;
/// builder.end_cleanup()?;
/// builder.begin_coroutine_body()?;
/// builder.mark_coroutine_started()?;
/// let promise = builder.coroutine_promise(coroutine, frame)?;
/// builder.initialise(promise, &Constant::Integer(7))?;
/// for point in [SuspendPoint::Ordinary, SuspendPoint::Final] {
///     let suspension = builder.begin_suspend(point)?;
///     builder.end_suspend(suspension, Transfer::Return)?;
/// }
/// builder.finish()?;
///
/// let mut builder = module.define_function(ramp)?;
/// let size = builder.coroutine_size(coroutine)?;
/// let frame = builder.call(malloc, &[size.into()])?;
/// builder.initialise_coroutine(coroutine, frame)?;
/// builder.resume_coroutine(frame)?;
/// builder.ret(frame)?;
/// builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    fn coroutine_data(&self, coroutine: Coroutine) -> Result<&CoroutineData> {
        self.located(self.module.check_coroutine(coroutine))?;
        Ok(&self.module.coroutines[coroutine.index])
    }

    /// In an actor: its coroutine's data, and its frame.
    fn own_coroutine(&self) -> Result<(&CoroutineData, ir::Value)> {
        match self.purpose {
            Purpose::Actor(coroutine) => Ok((self.coroutine_data(coroutine)?, self.incoming(0))),
            _ => self.fail("only the actor of a coroutine can do this"),
        }
    }

    fn resume_function(&self, coroutine: Coroutine) -> Result<SymbolId> {
        let resume = self.coroutine_data(coroutine)?.resume;
        self.located(
            resume.ok_or_else(|| Error::new("a coroutine's actor must be defined before its ramp")),
        )
    }

    /// The size of a coroutine's frame, as an `unsigned long`.
    pub fn coroutine_size(&mut self, coroutine: Coroutine) -> Result<Value> {
        let size = self.coroutine_data(coroutine)?.size;
        let raw = match self.purpose {
            Purpose::Actor(own) if own.index == coroutine.index => {
                self.floating(Op::Recorded(Recorded::FrameSize), Scalar::I64)
            }
            _ => self
                .resume_function(coroutine)
                .map(|_| self.size_word(size))?,
        };
        Ok(self.value(raw, TypeId::UNSIGNED_LONG))
    }

    /// In a ramp: makes freshly allocated storage a frame that [`Self::resume_coroutine`] will
    /// start, once its members and promise are constructed.
    pub fn initialise_coroutine(&mut self, coroutine: Coroutine, frame: Value) -> Result<()> {
        if self.function() == Some(coroutine.function) {
            self.omit_coverage();
        }
        let ((frame, _), resume) = (
            self.pointer_operand(frame)?,
            self.resume_function(coroutine)?,
        );
        let &CoroutineData { point, destroy, .. } = self.coroutine_data(coroutine)?;
        let [resume, destroy] = [resume, destroy].map(|symbol| self.symbol_address(symbol));
        let first = self.bits(Scalar::I32, 0);
        for (offset, value) in [
            (RESUME, resume),
            (DESTROY, destroy),
            (point.offset().get(), first),
        ] {
            let field = self.displace(frame, offset);
            self.write(field, value, Access::Plain);
        }
        if self.elides_frames() {
            let is_on_heap = self.ask_if_on_heap(coroutine, frame)?;
            let flag = self.displace(frame, point.offset().get() + IS_ON_HEAP);
            self.write(flag, is_on_heap, Access::Plain);
        }
        Ok(())
    }

    /// A `bool` that says whether a frame which is done with must be freed. It is to be asked just
    /// before each place that would free it, in the actor and in the ramp.
    ///
    /// If an actor asks, and the ramp takes its frame from the global `operator new`, the optimiser may
    /// put the frame on the stack of a caller that always destroys it. The answer is then false.
    pub fn must_free_coroutine(&mut self, coroutine: Coroutine, frame: Value) -> Result<Value> {
        let (frame, _) = self.pointer_operand(frame)?;
        let point = self.coroutine_data(coroutine)?.point.offset().get();
        let raw = match self.purpose {
            _ if !self.elides_frames() => return Ok(self.boolean(true)),
            Purpose::Actor(own) if own.index == coroutine.index => {
                self.actor.may_be_on_stack = true;
                let flag = self.displace(frame, point + IS_ON_HEAP);
                self.read(Scalar::I8, flag, Access::Plain)
            }
            _ => self.ask_if_on_heap(coroutine, frame)?,
        };
        Ok(self.value(raw, TypeId::BOOL))
    }

    /// Whether frames may leave the heap. Sanitizers watch them best there, and coverage would count
    /// the test.
    fn elides_frames(&self) -> bool {
        let options = &self.module.options;
        options.level() == ir::Level::O2
            && options.checks() == Checks::NONE
            && options.coverage().is_none()
    }

    /// In a ramp: whether the frame has stayed on the heap.
    fn ask_if_on_heap(&mut self, coroutine: Coroutine, frame: ir::Value) -> Result<ir::Value> {
        if !self.coroutine_data(coroutine)?.may_be_on_stack {
            return Ok(self.boolean(true).raw);
        }
        let answer = self.inst(Op::Unary(ir::Unary::IsOnHeap, frame), Scalar::I64);
        Ok(self.inst(Op::Convert(ir::Convert::Truncate, answer), Scalar::I8))
    }

    /// The promise in a coroutine's frame.
    pub fn coroutine_promise(&mut self, coroutine: Coroutine, frame: Value) -> Result<Place> {
        let ((frame, _), (ty, offset)) = (
            self.pointer_operand(frame)?,
            self.coroutine_data(coroutine)?.fields[0],
        );
        let address = self.displace(frame, offset.offset().get());
        Ok(self.place(address, ty, Role::Whole))
    }

    /// One of the members that [`Module::declare_coroutine`] was given.
    pub fn coroutine_member(
        &mut self,
        coroutine: Coroutine,
        frame: Value,
        index: usize,
    ) -> Result<Place> {
        let (frame, _) = self.pointer_operand(frame)?;
        let Some(&(ty, offset)) = self.coroutine_data(coroutine)?.fields[1..].get(index) else {
            let name = self.model().describe_function(coroutine.function);
            return self.fail(format!("the coroutine '{name}' has no member {index}"));
        };
        let (mut address, align) = (
            self.displace(frame, offset.offset().get()),
            self.align_of(ty)?,
        );
        if align > Align::SIXTEEN {
            let least = self.materialise(address);
            address = self.align_up(least, align).into();
        }
        Ok(self.place(address, ty, Role::Whole))
    }

    /// In an actor: its own frame, as a `void*`.
    pub fn coroutine_frame(&mut self) -> Result<Value> {
        let (_, frame) = self.own_coroutine()?;
        Ok(self.value(frame, TypeId::VOID_POINTER))
    }

    /// The address of the flag that says whether the coroutine has started. Each run of the actor sets
    /// it, and one from an early point then clears it.
    fn started_flag(&mut self) -> Result<ir::Value> {
        self.own_coroutine()?;
        let slot = self.actor.started.unwrap_or_else(|| {
            self.in_prologue(|it| {
                let flag = it.slot(Bytes::new(1), Align::ONE, ir::ScopeId::ROOT);
                let set = it.boolean(true).raw;
                it.write(flag, set, Access::Plain);
                ir::SlotId::new(it.recording.body.slots.len() - 1)
            })
        });
        self.actor.started = Some(slot);
        Ok(self.floating(Op::Slot(slot, 0), Scalar::I64))
    }

    /// In an actor: the point from which the coroutine is first resumed.
    ///
    /// An exception that leaves the actor later leaves the coroutine done, and destroying it then
    /// runs only the cleanups recorded before this. One that comes before
    /// [`Self::mark_coroutine_started`] destroys it too.
    pub fn begin_coroutine_body(&mut self) -> Result<()> {
        let (data, frame) = self.own_coroutine()?;
        let destroy = data.destroy;
        if std::mem::replace(&mut self.actor.points, 1) != 0 {
            return self.fail("the body of a coroutine is begun twice");
        }
        let nobody = self.word(0);
        self.suspend_at(0, nobody)?;

        self.begin_cleanup(self.scope(), When::Unwinding)?;
        self.set_point(0, SuspendPoint::Final)?;
        let (has_started, after) = (self.has_coroutine_started()?.raw, self.block());
        let has_not = self.cmp_with(Compare::Eq, has_started, 0);
        self.proceed_if(has_not, after);
        let destroy = self.symbol_address(destroy);
        self.call_on_frame(destroy, frame)?;
        self.enter(after);
        self.end_cleanup().map(drop)
    }

    /// In an actor: notes that the initial suspension's `await_resume` is about to be called.
    pub fn mark_coroutine_started(&mut self) -> Result<()> {
        let (flag, set) = (self.started_flag()?, self.boolean(true).raw);
        self.actor.is_past_start = true;
        self.write(flag, set, Access::Plain);
        Ok(())
    }

    /// In an actor: a `bool` that says whether that has happened. Until then, an exception belongs
    /// to the coroutine's caller and not to `unhandled_exception`.
    pub fn has_coroutine_started(&mut self) -> Result<Value> {
        let flag = self.started_flag()?;
        let raw = self.read(Scalar::I8, flag, Access::Plain);
        Ok(self.value(raw, TypeId::BOOL))
    }

    fn set_point(&mut self, point: u32, kind: SuspendPoint) -> Result<()> {
        let (data, frame) = self.own_coroutine()?;
        let offset = data.point.offset().get();
        let (cell, number) = (
            self.displace(frame, offset),
            self.bits(Scalar::I32, point.into()),
        );
        self.write(cell, number, Access::Plain);
        if kind == SuspendPoint::Final {
            let (resume, null) = (self.displace(self.incoming(0), RESUME), self.word(0));
            self.write(resume, null, Access::Plain);
        }
        Ok(())
    }

    /// In an actor: suspends the coroutine, before `await_suspend` is called.
    ///
    /// From that call on, the frame may be destroyed, or running on another thread. So the call's
    /// temporaries must be in a scope that is opened after this and closed before
    /// [`Self::end_suspend`]: a scope that holds no suspension keeps its locals on the stack.
    pub fn begin_suspend(&mut self, kind: SuspendPoint) -> Result<Suspension> {
        let point = self.actor.points;
        self.set_point(point, kind)?;
        if point == 0 {
            return self.fail("a coroutine is suspended before `begin_coroutine_body`");
        }
        if kind == SuspendPoint::Final {
            self.actor.final_points.push(point);
        }
        (self.actor.points, self.actor.is_suspended) = (point + 1, true);
        let builder = self.serial;
        Ok(Suspension { point, builder })
    }

    /// Gives up control. What is recorded next runs when the coroutine is resumed. If it is
    /// destroyed instead, every open scope is left.
    pub fn end_suspend(&mut self, suspension: Suspension, transfer: Transfer) -> Result<()> {
        self.own(suspension.builder)?;
        self.actor.is_suspended = false;
        let resumed = self.block();
        let next = match transfer {
            Transfer::Return => self.word(0),
            Transfer::ReturnIf(condition) => {
                self.proceed_if(
                    self.typed_as(condition, TypeId::BOOL, "the condition")?,
                    resumed,
                );
                self.word(0)
            }
            Transfer::To(frame) => self.pointer_operand(frame)?.0,
        };
        self.suspend_at(suspension.point, next)?;
        self.enter(resumed);
        Ok(())
    }

    fn suspend_at(&mut self, point: u32, next: ir::Value) -> Result<()> {
        let is_destroyed = self.inst(Op::Recorded(Recorded::Suspend { point, next }), Scalar::I8);
        let resumed = self.block();
        self.proceed_if(is_destroyed, resumed);
        self.note_if_unstarted()?;
        self.ret_in_place()?;
        self.enter(resumed);
        self.note_if_unstarted()
    }

    /// Clears the flag after a suspension that comes before the start.
    fn note_if_unstarted(&mut self) -> Result<()> {
        if !self.actor.is_past_start {
            let (flag, clear) = (self.started_flag()?, self.boolean(false).raw);
            self.write(flag, clear, Access::Plain);
        }
        Ok(())
    }

    fn call_on_frame(&mut self, function: ir::Value, frame: ir::Value) -> Result<()> {
        let plan =
            self.with_module(|module| module.fixed_plan(TypeId::VOID, &[TypeId::VOID_POINTER]))?;
        self.raw_call(
            function,
            plan.signature,
            ir::Values::from_slice(&[frame]),
            runtime::MAY_THROW,
        );
        Ok(())
    }

    fn call_frame_field(&mut self, frame: Value, field: i64) -> Result<()> {
        let (frame, _) = self.pointer_operand(frame)?;
        let field = self.displace(frame, field);
        let function = self.read_word(field);
        self.call_on_frame(function, frame)
    }

    /// Resumes the coroutine that a frame belongs to, whichever compiler made it.
    pub fn resume_coroutine(&mut self, frame: Value) -> Result<()> {
        self.call_frame_field(frame, RESUME)
    }

    /// Destroys it.
    pub fn destroy_coroutine(&mut self, frame: Value) -> Result<()> {
        self.call_frame_field(frame, DESTROY)
    }

    /// A `bool` that says whether it is at its final suspension.
    pub fn is_coroutine_done(&mut self, frame: Value) -> Result<Value> {
        let (frame, _) = self.pointer_operand(frame)?;
        let field = self.displace(frame, RESUME);
        let resume = self.read_word(field);
        let raw = self.cmp_with(Compare::Eq, resume, 0);
        Ok(self.value(raw, TypeId::BOOL))
    }

    /// How far a promise of this alignment is from the start of any frame.
    pub fn promise_offset(&self, align: Align) -> Bytes {
        HEADER.align_to(align)
    }
}
