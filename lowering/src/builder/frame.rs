//! A function's own parameters and result.
//!
//! ```text
//! return x;        store x in the result; jump exit        exit: load the result; return
//! ```
//!
//! Returns that have cleanups to run share one exit block, so that they share the cleanups' code.

use std::sync::Arc;

use cxxlift_abi::{Align, FunctionId, Passing, Result, TypeId};
use cxxlift_ir::{self as ir, BlockId, Exit, SignatureId, Throws, Values};
use cxxlift_itanium::Transfer;
use smallvec::SmallVec;

use super::handles::Role;
use super::kinds::Kind;
use super::stack::Allocations;
use super::{Builder, Cleanup, Place, Purpose, Value, When};
use crate::Module;
use crate::module::Plan;

pub(super) struct Frame {
    plan: Arc<Plan>,
    pub result_type: TypeId,
    parameters: SmallVec<[Incoming; 4]>,
    pub this: Option<ir::Value>,
    pub vtt: Option<ir::Value>,
    result: Option<Place>,
    /// The shared exit blocks, each with the cleanup that it spares.
    exits: SmallVec<[(Option<u32>, BlockId); 1]>,
    /// Instructions that were found to be needed later, and run before all others.
    prologue: Vec<ir::Value>,
    pub allocations: Allocations,
    /// Whether a constructor or destructor has seen to its virtual tables, bases and members.
    pub has_done_duties: bool,
    /// The instructions of a naked function, which take the place of the body.
    pub naked: Option<String>,
}

#[derive(Clone, Copy)]
struct Incoming {
    ty: TypeId,
    /// Its position in the plan, which also counts `this` and the VTT.
    argument: usize,
    /// Its first position among the entry block's parameters.
    first: usize,
    place: Option<Place>,
    /// What destroys it, if that is this function's business.
    cleanup: Option<Cleanup>,
}

impl Frame {
    pub fn new(plan: Arc<Plan>, result_type: TypeId) -> Self {
        Self {
            plan,
            result_type,
            parameters: SmallVec::new(),
            this: None,
            vtt: None,
            result: None,
            exits: SmallVec::new(),
            prologue: Vec::new(),
            allocations: Allocations::default(),
            has_done_duties: false,
            naked: None,
        }
    }

    pub fn signature(&self) -> SignatureId {
        self.plan.signature
    }
}

/// # Parameters and the result
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // File f(int handle) { File file; file.handle = handle; return file; }
/// # let model = module.model_mut();
/// # let file = model.declare_class("File")?;
/// # let nothing = model.function_type(TypeId::VOID, [])?;
/// # model.add_function(Function::constructor(file, nothing))?;
/// # model.add_function(Function::destructor(file, None))?;
/// # model.define_class(file, ClassDefinition::new().with_field(Field::new("handle", TypeId::INT)))?;
/// # let ty = model.function_type(file.ty(), [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let result = builder.result()?;
/// builder.default_initialise(result)?;
/// let cleanup = builder.destroy_later(builder.scope(), result, When::Always)?;
/// let (member, handle) = (builder.field_named(result, "handle")?, builder.argument(0)?);
/// builder.store(member, handle)?;
/// builder.ret_sparing(cleanup.expect("a File has a destructor"))?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl<'m> Builder<'m> {
    pub(crate) fn for_function(
        module: &'m mut Module,
        function: FunctionId,
        plan: Arc<Plan>,
    ) -> Result<Self> {
        let ty = module.model.signature_of(function);
        let is_noexcept = ty.is_noexcept();
        let types: SmallVec<[TypeId; 8]> = ty.parameters().into();
        let hidden = plan.layout.arguments().len() - types.len();
        let mut frame = Frame::new(plan, module.model.unqualified(ty.result()));
        let mut first = usize::from(frame.plan.has_result_address()) + hidden;
        for (argument, ty) in (hidden..).zip(types) {
            let (place, cleanup) = (None, None);
            frame.parameters.push(Incoming {
                ty,
                argument,
                first,
                place,
                cleanup,
            });
            first += Plan::value_count(&frame.plan.layout.arguments()[argument]);
        }

        let mut builder = Self::with_frame(module, Purpose::Function(function), frame);
        let start = usize::from(builder.frame.plan.has_result_address());
        builder.frame.this = (hidden > 0).then(|| builder.incoming(start));
        builder.frame.vtt = (hidden > 1).then(|| builder.incoming(start + 1));
        builder.name_this()?;
        if is_noexcept {
            builder.recording.outside = Throws::Terminates;
        }
        // C has no `std::terminate` to call.
        if builder.model().target().is_c() {
            builder.recording.second_exception = Throws::Propagates;
        }
        for index in 0..builder.frame.parameters.len() {
            if let Kind::Class(class) = builder.kind(builder.frame.parameters[index].ty)
                && builder.model().passing(class) == Passing::CalleeDestroys
            {
                let parameter = builder.parameter(index)?;
                builder.frame.parameters[index].cleanup =
                    builder.destroy_later(builder.scope(), parameter, When::Always)?;
            }
        }
        Ok(builder)
    }

    /// A builder for a function of the library's own making, which takes only pointers.
    pub(crate) fn for_helper(
        module: &'m mut Module,
        purpose: Purpose,
        result: TypeId,
        pointers: usize,
    ) -> Result<Self> {
        let plan = module.fixed_plan(result, &vec![TypeId::VOID_POINTER; pointers])?;
        Ok(Self::with_frame(module, purpose, Frame::new(plan, result)))
    }

    pub(super) fn with_frame(module: &'m mut Module, purpose: Purpose, frame: Frame) -> Self {
        let signature = frame.signature();
        let mut builder = Self::new(module, purpose, frame);
        for parameter in &builder.module.program.signatures[signature].parameters {
            let body = &mut builder.recording.body;
            body.add_parameter(BlockId::ENTRY, parameter.ty());
        }
        builder
    }

    /// Gives a result to a function that was begun without one.
    pub(super) fn change_result(&mut self, plan: Arc<Plan>, ty: TypeId) -> Result<()> {
        if !self.frame.exits.is_empty() {
            return self.fail("a return gives no result");
        }
        self.recording.body.signature = plan.signature;
        (self.frame.plan, self.frame.result_type) = (plan, ty);
        Ok(())
    }

    pub(super) fn incoming(&self, position: usize) -> ir::Value {
        self.recording.body.blocks[BlockId::ENTRY].parameters[position]
    }

    /// Records straight-line code that runs before everything recorded so far.
    pub(super) fn in_prologue<T>(&mut self, record: impl FnOnce(&mut Self) -> T) -> T {
        let resume_at = self.current.replace(BlockId::ENTRY);
        let before = self.recording.body.blocks[BlockId::ENTRY].insts.len();
        let site = std::mem::replace(&mut self.site, ir::Site::NONE);
        let result = record(self);
        self.site = site;
        let insts = &mut self.recording.body.blocks[BlockId::ENTRY].insts;
        self.frame.prologue.extend(insts.drain(before..));
        self.current = resume_at;
        result
    }

    fn find_parameter(&self, index: usize) -> Result<Incoming> {
        match self.frame.parameters.get(index) {
            Some(&parameter) => Ok(parameter),
            None => self.fail(format!(
                "the function has no parameter {index}: it has {}, counted from 0 and without 'this'",
                self.frame.parameters.len()
            )),
        }
    }

    /// A parameter's first position among those of the entry block.
    pub(super) fn position_of(&self, index: usize) -> Result<usize> {
        Ok(self.find_parameter(index)?.first)
    }

    pub(super) fn parameter_type(&self, index: usize) -> Result<TypeId> {
        Ok(self.find_parameter(index)?.ty)
    }

    /// The object of a parameter, counted from 0 and without `this`.
    pub fn parameter(&mut self, index: usize) -> Result<Place> {
        let Incoming {
            ty,
            argument,
            first,
            place,
            ..
        } = self.find_parameter(index)?;
        if let Some(place) = place {
            return Ok(place);
        }
        let plan = Arc::clone(&self.frame.plan);
        let place = match &plan.layout.arguments()[argument] {
            Transfer::Nothing => self.temporary(ty)?,
            Transfer::Pieces(pieces) => {
                let place = self.temporary(ty)?;
                let values: Values = (first..first + pieces.len())
                    .map(|at| self.incoming(at))
                    .collect();
                self.in_prologue(|builder| builder.write_pieces(place.address, pieces, &values));
                place
            }
            Transfer::Memory(_) | Transfer::Indirect(_) => {
                self.place(self.incoming(first), ty, Role::Whole)
            }
        };
        self.frame.parameters[index].place = Some(place);
        Ok(place)
    }

    /// What destroys a parameter that is [`Passing::CalleeDestroys`]. To pass the object on to another
    /// function without a copy, disarm it just before the call.
    pub fn parameter_cleanup(&self, index: usize) -> Result<Option<Cleanup>> {
        Ok(self.find_parameter(index)?.cleanup)
    }

    /// Aligns the object of a parameter to at least `align`, before its first use. One that is
    /// passed by its address is left where the caller has put it.
    pub fn align_parameter(&mut self, index: usize, align: Align) -> Result<()> {
        let place = self.parameter(index)?;
        let passing = (self.model().as_class(place.ty)).map(|class| self.model().passing(class));
        if let ir::Op::Slot(slot, _) = self.recording.body.op(place.address.base) {
            let slot = &mut self.recording.body.slots[slot];
            slot.align = slot.align.max(align);
        } else if align > self.align_of(place.ty)?
            && passing.is_none_or(|it| it == Passing::Trivial)
        {
            let copy = self.local_in(self.scope(), place.ty, Some(align))?;
            self.copy(copy, place)?;
            self.frame.parameters[index].place = Some(copy);
        }
        Ok(())
    }

    /// What the caller passed for a parameter. For one that is never assigned, such as a
    /// reference, this is cheaper than loading from [`Self::parameter`].
    pub fn argument(&mut self, index: usize) -> Result<Value> {
        let parameter = self.find_parameter(index)?;
        let transfer = &self.frame.plan.layout.arguments()[parameter.argument];
        if matches!(transfer, Transfer::Pieces(_)) && self.passed_scalar(parameter.ty)?.is_some() {
            let raw = self.incoming(parameter.first);
            return Ok(self.extended(raw, self.value_type(parameter.ty)));
        }
        let place = self.parameter(index)?;
        self.load(place)
    }

    /// `*this`.
    pub fn this_object(&mut self) -> Result<Place> {
        use cxxlift_abi::FunctionKind::{Constructor, Destructor, Method};
        let (Purpose::Function(function), Some(this)) = (self.purpose, self.frame.this) else {
            return self.fail("the function has no 'this'");
        };
        let (class, role) = match self.model()[function].kind() {
            Constructor(class) | Destructor(class) => (class, Role::This),
            Method(class) => (class, Role::Unknown),
            _ => return self.fail("the function has no 'this'"),
        };
        let ty = class.ty();
        let qualifiers = self.model().signature_of(function).qualifiers();
        let ty = self.with_module(|module| module.model.qualified(ty, qualifiers))?;
        Ok(self.place(this, ty, role))
    }

    /// `this`.
    pub fn this(&mut self) -> Result<Value> {
        let object = self.this_object()?;
        self.address_of(object)
    }

    /// The storage of the result, in which an object of a class is built before
    /// [`Self::ret_in_place`].
    pub fn result(&mut self) -> Result<Place> {
        if let Some(result) = self.frame.result {
            return Ok(result);
        }
        let ty = self.frame.result_type;
        let result = if self.frame.plan.has_result_address() {
            self.place(self.incoming(0), ty, Role::Overlapping)
        } else {
            self.temporary(ty)?
        };
        Ok(*self.frame.result.insert(result))
    }

    /// Returns a value. All the scopes that are open are left, so for `return f(T());` this comes
    /// before the full-expression's scope is closed.
    pub fn ret(&mut self, value: Value) -> Result<()> {
        let raw = self.typed_as(value, self.frame.result_type, "the value that is returned")?;
        if value.ty == TypeId::VOID {
            return self.ret_in_place();
        }
        let is_direct = self.scopes.entries == 0 && !self.scopes.is_in_cleanup();
        if is_direct
            && !self.frame.plan.has_result_address()
            && self.passed_scalar(value.ty)?.is_some()
        {
            self.end_block(Exit::Return(Values::from_slice(&[raw])), []);
            return Ok(());
        }
        let result = self.result()?;
        self.store(result, value)?;
        self.ret_in_place()
    }

    /// Returns what is in [`Self::result`], or nothing from a `void` function. If a cleanup throws
    /// on the way out, the result is destroyed.
    pub fn ret_in_place(&mut self) -> Result<()> {
        if self.scopes.may_throw_on_exit && self.needs_destruction(self.frame.result_type) {
            let result = self.result()?;
            self.begin_region(None, When::Unwinding)?;
            self.destroy(result)?;
            self.end_cleanup()?;
        }
        self.leave_function(None)
    }

    /// Returns a named variable that was built in [`Self::result`]. The cleanup that would destroy
    /// it is spared, unless another one throws.
    pub fn ret_sparing(&mut self, cleanup: Cleanup) -> Result<()> {
        self.require_in_region(cleanup)?;
        self.leave_function(Some(cleanup.entry))
    }

    fn leave_function(&mut self, spared: Option<u32>) -> Result<()> {
        if self.scopes.is_in_cleanup() {
            return self.fail("a cleanup's code cannot return");
        }
        if !self.is_reachable() {
            return Ok(());
        }
        if self.scopes.entries == 0 {
            return self.return_result();
        }
        let known = self.frame.exits.iter().rfind(|exit| exit.0 == spared);
        let exit = known.map(|exit| exit.1).unwrap_or_else(|| {
            let exit = self.block();
            self.frame.exits.push((spared, exit));
            exit
        });
        self.goto(exit, []);
        Ok(())
    }

    fn return_result(&mut self) -> Result<()> {
        let plan = Arc::clone(&self.frame.plan);
        let mut values = Values::new();
        if let Transfer::Pieces(pieces) = plan.layout.result() {
            let result = self.result()?;
            self.read_pieces(result.address, pieces, &mut values);
        }
        self.end_block(Exit::Return(values), []);
        Ok(())
    }

    pub(super) fn close_frame(&mut self) -> Result<()> {
        if self.scope().depth != 0 {
            return self.fail("a scope, cleanup or try block is still open at the function's end");
        }
        if let Some(last) = self.current {
            if self.frame.result_type == TypeId::VOID {
                self.ret_in_place()?;
            } else if self.recording.reaches(last) {
                let ty = self.model().describe_type(self.frame.result_type);
                return self.fail(format!(
                    "a block is not terminated: it reaches the end without returning '{ty}'"
                ));
            } else {
                self.unreachable();
            }
        }
        self.free_allocations_on_exit()?;
        self.close_function_scope();
        for (spared, exit) in std::mem::take(&mut self.frame.exits) {
            self.enter(exit);
            self.recording.mark_exit(exit, spared);
            self.return_result()?;
        }
        let insts = &mut self.recording.body.blocks[BlockId::ENTRY].insts;
        insts.splice(0..0, self.frame.prologue.drain(..));
        Ok(())
    }
}
