//! Try blocks and cleanups around the host's own code, and throwing.
//!
//! ```text
//! pad of a try block    for each handler: if selector == its own: jump to it
//!                       jump to the outer pad, or call _Unwind_Resume
//! handler               __cxa_begin_catch; its code, with __cxa_end_catch as a cleanup
//! pad of a cleanup      its code, as a noexcept region; then on as above
//! pad of noexcept       __cxa_begin_catch; std::terminate
//! ```
//!
//! A pad is filled when its region begins, and sealed when that ends. In between each call adds an edge
//! to it, so the `FunctionBuilder` gives a variable there the value that it had at the call.

use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    Block, BlockArg, ExceptionTableData, FuncRef, InstBuilder, MemFlagsData, SigRef, StackSlotData,
    StackSlotKind, TrapCode, Value, types,
};
use cranelift_codegen::isa::CallConv;
use cxxlift_backend::fragment::{Referent, clif_type};
use cxxlift_backend::host::Pad;

use crate::cursor::{Operands, place, shape};
use crate::lowering::{self, Builder};
use crate::model::{Error, FunctionId, Passing, Result, Type, TypeId};
use crate::regions::{Entry, Exit, ROOT};
use crate::{Cursor, symbols};

const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);

/// A stretch of a function in which a cleanup, a try block or `noexcept` is in force.
///
/// Regions nest. Within one, make your own calls with [`Cursor::invoke`], and call [`Cursor::leave`]
/// before you return or jump out. Defining the function fails if you have not.
#[derive(Clone, Copy, Debug)]
#[must_use = "the region must be passed to `end`"]
pub struct Region {
    function: u32,
    index: usize,
}

/// A try block with its handlers.
#[derive(Debug)]
#[must_use = "the try block must be passed to `end_try`"]
pub struct Try {
    region: Region,
    /// The handlers yet to be emitted, last first.
    remaining: Vec<(Option<TypeId>, Block)>,
    exception: Value,
    after: Block,
}

impl Try {
    /// The region of the try block or of the handler that is being emitted, for [`Cursor::leave`].
    pub fn region(&self) -> Region {
        self.region
    }
}

/// Code that is being emitted, and is to run only when an exception passes.
#[derive(Debug)]
#[must_use = "the cleanup must be passed to `end_cleanup`"]
pub struct Cleanup {
    code: Region,
    pad: Block,
    protected: Block,
}

/// What a call of the host's own calls.
#[derive(Clone, Copy)]
enum Target {
    Direct(FuncRef),
    Indirect(Value),
}

/// These need a cursor from [`UnwindModule::at`](crate::UnwindModule::at), except for those that only
/// call or throw.
impl Cursor<'_, '_> {
    /// Begins a try block. Each handler is given by its parameter's type, or by `None` for `...`.
    /// After the block's code comes [`Self::begin_handler`] and the code of each handler, in order, and
    /// then [`Self::end_try`].
    pub fn begin_try(&mut self, handlers: &[Option<TypeId>]) -> Result<Try> {
        if handlers.is_empty() || handlers[..handlers.len() - 1].contains(&None) {
            let message = "a try block needs a handler, and only the last may catch everything";
            return Err(Error::new(message));
        }
        let outer = self.here()?;
        let infos = (handlers.iter()).map(|ty| ty.map(|ty| self.caught_type(ty)).transpose());
        let infos: Vec<Option<Referent>> = infos.collect::<Result<_>>()?;

        let (pad, protected) = self.begin_pad(outer)?;
        let (exception, selector) = self.payload(pad);
        let mut remaining: Vec<(Option<TypeId>, Block)> = Vec::new();
        for (&ty, &info) in handlers.iter().zip(&infos) {
            let (handler, first) = (self.gate(outer)?, self.builder.func.dfg.num_insts());
            if let Some(info) = info {
                let (regions, origin, builder) = self.parts()?;
                let own = regions.actions.selector(info, origin);
                let matches = builder.ins().icmp_imm_s(IntCC::Equal, selector, own);
                let next = builder.create_block();
                builder.set_cold_block(next);
                builder.ins().brif(matches, handler, &[], next, &[]);
                self.go_on_in(next);
            } else {
                self.builder.ins().jump(handler, &[]);
            }
            self.claim(first)?;
            remaining.push((ty, handler));
        }
        remaining.reverse();
        self.pass_on(pad, outer)?;
        let after = self.gate(outer)?;
        let pad = Pad::catching(pad, &infos, self.regions()?.entries[outer].pad.as_ref());
        Ok(Try {
            region: self.begin_region(outer, pad, protected)?,
            remaining,
            exception,
            after,
        })
    }

    /// Ends the try block or the last handler, and starts the next handler. Gives that one's
    /// parameter, as a [value](crate#values) of its type, or nothing for `...`.
    ///
    /// An object of a class is not copied: the address is that of the exception itself, which lives
    /// until the handler is left.
    pub fn begin_handler(&mut self, attempt: &mut Try) -> Result<Option<Value>> {
        let Some(&(ty, block)) = attempt.remaining.last() else {
            return Err(Error::new("the try block has no more handlers"));
        };
        self.end_part(attempt)?;
        attempt.remaining.pop();
        self.go_on_in(block);
        let caught = self.call_runtime(symbols::BEGIN_CATCH, &[attempt.exception], 1)?[0];
        let parameter = ty.map(|ty| self.parameter(ty, caught)).transpose()?;
        attempt.region = self.defer(|cursor| {
            // It may throw, as it runs the exception's destructor.
            let end = cursor.runtime_function("__cxa_end_catch", 0, 0)?;
            cursor.invoke(end, &[]).map(drop)
        })?;
        Ok(parameter)
    }

    /// Ends the last handler. The builder is then in the block where the try block and the handlers
    /// go on, which needs an end even if none of them reaches it.
    pub fn end_try(&mut self, attempt: Try) -> Result<()> {
        if !attempt.remaining.is_empty() {
            let message = "a try block is ended before all of its handlers are emitted";
            return Err(Error::new(message));
        }
        self.end_part(&attempt)?;
        self.go_on_in(attempt.after);
        Ok(())
    }

    /// Begins a region at whose end the complete object at `object` is destroyed, however the region
    /// is left.
    pub fn destroy_later(&mut self, object: Value, ty: TypeId) -> Result<Region> {
        let pointer = self.embedder.model_mut().pointer(ty)?;
        self.here()?;
        self.record(&[(pointer, object)], destroy)?;
        self.defer(move |cursor| cursor.destroy(object, ty))
    }

    /// Destroys the complete object at `object`, as that very type.
    pub fn destroy(&mut self, object: Value, ty: TypeId) -> Result<()> {
        let pointer = self.embedder.model_mut().pointer(ty)?;
        self.lower(&[(pointer, object)], destroy).map(drop)
    }

    /// Begins a region at whose end some code runs, however the region is left.
    ///
    /// `emit` is called once for exceptions, and once for each other way out. It reaches the
    /// function's builder by [`Self::builder`]. If its code throws while another exception passes, the
    /// program terminates.
    pub fn defer(
        &mut self,
        emit: impl Fn(&mut Cursor) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Region> {
        let cleanup = self.begin_cleanup()?;
        emit(self)?;
        let region = self.end_cleanup(cleanup)?;
        self.regions()?.entries[region.index].exit = Some(Arc::new(emit));
        Ok(region)
    }

    /// Starts code that runs only when an exception leaves the region that [`Self::end_cleanup`] then
    /// begins. It cannot return or jump out, and if it throws, the program terminates.
    pub fn begin_cleanup(&mut self) -> Result<Cleanup> {
        let outer = self.here()?;
        let (pad, protected) = self.begin_pad(outer)?;
        let code = self.begin_noexcept()?;
        self.regions()?.entries[code.index].is_cleanup = true;
        Ok(Cleanup {
            code,
            pad,
            protected,
        })
    }

    /// Ends the code of a cleanup, and begins the region that it protects where
    /// [`Self::begin_cleanup`] was called.
    pub fn end_cleanup(&mut self, cleanup: Cleanup) -> Result<Region> {
        self.end(cleanup.code)?;
        let outer = self.regions()?.entries[cleanup.code.index].parent;
        self.pass_on(cleanup.pad, outer)?;
        let pad = Pad::cleaning(cleanup.pad, self.regions()?.entries[outer].pad.as_ref());
        self.begin_region(outer, pad, cleanup.protected)
    }

    /// Begins a region that no exception leaves: one that would calls `std::terminate`.
    pub fn begin_noexcept(&mut self) -> Result<Region> {
        let outer = self.here()?;
        let (pad, protected) = self.begin_pad(outer)?;
        self.call_runtime(symbols::BEGIN_CATCH, &[self.payload(pad).0], 1)?;
        self.call_runtime("_ZSt9terminatev", &[], 0)?;
        self.builder.ins().trap(UNREACHABLE);
        self.begin_region(outer, Pad::catching(pad, &[None], None), protected)
    }

    /// Ends the newest region that has not ended. If the builder's block has not ended either, it
    /// emits the region's cleanup there, and the builder goes on outside the region.
    pub fn end(&mut self, region: Region) -> Result<()> {
        let index = self.open_index(region)?;
        if self.regions()?.open.last() != Some(&index) {
            return Err(Error::new(
                "a region is ended before one that began within it",
            ));
        }
        let falls_out = self.is_in_open_block();
        if falls_out && self.here()? != index {
            return Err(Error::new(
                "the builder's block is not in the region that is ended; after `leave`, return or jump",
            ));
        }
        let (regions, _, builder) = self.parts()?;
        regions.open.pop();
        let entry = &mut regions.entries[index];
        entry.has_ended = true;
        builder.seal_block(entry.pad.as_ref().expect("it is not the root").block);
        match falls_out {
            true => self.step_out(index),
            false => Ok(()),
        }
    }

    /// Emits the cleanups from here out to those of `region`, innermost first, for a `return`, a
    /// `break` or a jump. The builder goes on outside the region, which still needs its end.
    pub fn leave(&mut self, region: Region) -> Result<()> {
        let (last, mut index) = (self.open_index(region)?, self.here()?);
        let (entries, mut path) = (&self.regions()?.entries, Vec::<usize>::new());
        while path.last() != Some(&last) {
            if index == ROOT {
                return Err(Error::new(
                    "the builder's block is not in the region to leave",
                ));
            } else if entries[index].is_cleanup {
                return Err(Error::new("the code of a cleanup cannot be left early"));
            }
            path.push(index);
            index = entries[index].parent;
        }
        path.into_iter().try_for_each(|index| self.step_out(index))
    }

    /// Calls a function of your own module as Cranelift's `call` does, but so that its exceptions
    /// reach the handlers and cleanups around the call. Gives the results.
    pub fn invoke(&mut self, callee: FuncRef, arguments: &[Value]) -> Result<Vec<Value>> {
        let declared = self.builder.func.dfg.ext_funcs.get(callee);
        let declared = declared.ok_or_else(|| foreign(callee))?;
        self.invoke_target(Target::Direct(callee), declared.signature, arguments)
    }

    /// The same for Cranelift's `call_indirect`.
    pub fn invoke_indirect(
        &mut self,
        signature: SigRef,
        callee: Value,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        self.invoke_target(Target::Indirect(callee), signature, arguments)
    }

    /// Throws a copy of a [value](crate#values) of type `ty`, which must be trivial to copy. It ends
    /// the builder's block, as a `return` does.
    pub fn throw(&mut self, ty: TypeId, value: Value) -> Result<()> {
        let model = self.embedder.model();
        let is_object = !matches!(
            model.get(ty)?,
            Type::LValueReference(_) | Type::RValueReference(_) | Type::Array(..)
        );
        if !is_object
            || (model.as_class(ty)).is_some_and(|it| model.passing(it) == Passing::Indirect)
        {
            let ty = model.describe_type(ty);
            return Err(Error::new(format!(
                "a '{ty}' cannot be thrown as a copy of its bytes; for a class, use `throw_new`"
            )));
        }
        let ty = model.unqualified(ty);
        let mut operands = Operands::default();
        self.add_arguments(&mut operands, &[ty], &[value])?;
        self.diverge(&operands, |builder, values| {
            let throw = builder.begin_throw(ty)?;
            match operands.arguments(builder, values)?[0] {
                lowering::Argument::Value(value) => builder.store(throw.object(), value)?,
                object => builder.copy(throw.object(), place(object))?,
            }
            builder.end_throw(throw)
        })
    }

    /// Throws the object that a constructor makes from these arguments. It ends the builder's block.
    pub fn throw_new(&mut self, constructor: FunctionId, arguments: &[Value]) -> Result<()> {
        let (Some(class), signature) = shape(self.embedder.model(), constructor.into())? else {
            return Err(Error::new("`throw_new` needs a constructor"));
        };
        let mut operands = Operands::default();
        self.add_arguments(&mut operands, signature.parameters(), arguments)?;
        self.diverge(&operands, |builder, values| {
            let (throw, arguments) = (
                builder.begin_throw(class)?,
                operands.arguments(builder, values)?,
            );
            builder.construct(throw.object(), constructor, &arguments)?;
            builder.end_throw(throw)
        })
    }

    /// `throw;`, which throws the exception that is being handled again. It ends the builder's block.
    pub fn rethrow(&mut self) -> Result<()> {
        self.diverge(&Operands::default(), |builder, _| builder.rethrow())
    }

    fn diverge(
        &mut self,
        operands: &Operands,
        record: impl FnOnce(&mut Builder, &[lowering::Value]) -> Result<()>,
    ) -> Result<()> {
        self.lower(&operands.values, |builder, values| {
            record(builder, values).map(|()| builder.void())
        })?;
        self.builder.ins().trap(UNREACHABLE);
        Ok(())
    }

    fn invoke_target(
        &mut self,
        target: Target,
        signature: SigRef,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        self.check_position()?;
        let declared = self.builder.func.dfg.signatures.get(signature);
        let declared = declared.ok_or_else(|| foreign(signature))?.clone();
        let Some(pad) = self.pad_here()? else {
            let call = match target {
                Target::Direct(callee) => self.builder.ins().call(callee, arguments),
                Target::Indirect(callee) => self
                    .builder
                    .ins()
                    .call_indirect(signature, callee, arguments),
            };
            return Ok(self.builder.inst_results(call).to_vec());
        };
        // After a tail call, the unwinder would give the pad a wrong stack pointer.
        if declared.call_conv != CallConv::SystemV {
            return Err(Error::new(format!(
                "a call in a region must follow the convention `system_v`, and this one follows `{}`",
                declared.call_conv
            )));
        }
        let (regions, origin, builder) = self.parts()?;
        let (first, next) = (builder.func.dfg.num_insts(), builder.create_block());
        let results: Vec<Value> = (declared.returns.iter())
            .map(|result| builder.append_block_param(next, result.value_type))
            .collect();
        let returned: Vec<BlockArg> = (0..results.len() as u32)
            .map(BlockArg::TryCallRet)
            .collect();
        let normal = builder.func.dfg.block_call(next, &returned);
        let edge = regions.actions.edge(&pad, builder.func, origin);
        let table = ExceptionTableData::new(signature, normal, [edge]);
        let table = builder.func.dfg.exception_tables.push(table);
        match target {
            Target::Direct(callee) => builder.ins().try_call(callee, arguments, table),
            Target::Indirect(callee) => builder.ins().try_call_indirect(callee, arguments, table),
        };
        self.claim(first)?;
        self.go_on_in(next);
        Ok(results)
    }

    /// Declares the type information that a handler of this type names.
    fn caught_type(&mut self, ty: TypeId) -> Result<Referent> {
        let model = self.embedder.model();
        if let Type::Void | Type::Array(..) | Type::Function(_) = model.get(ty)? {
            let ty = model.describe_type(ty);
            return Err(Error::new(format!("no exception has the type '{ty}'")));
        }
        self.embedder.module.native_scalar(ty)?;
        let linked = self.record(&[], |builder, _| builder.type_info(ty))?;
        self.regions()?.symbols.extend(linked.data());
        Ok(linked.fragment.imports()[0].0)
    }

    /// The parameter of a handler, given what `__cxa_begin_catch` has returned. That is the value of
    /// a pointer, and the address of anything else.
    fn parameter(&mut self, ty: TypeId, caught: Value) -> Result<Value> {
        let scalar = self.embedder.module.native_scalar(ty)?;
        let model = self.embedder.model();
        let is_pointer = |ty: TypeId| matches!(model[model.unqualified(ty)], Type::Pointer(_));
        Ok(match (&model[ty], scalar) {
            (&Type::LValueReference(to) | &Type::RValueReference(to), _) if is_pointer(to) => {
                let copy = StackSlotData::new(StackSlotKind::ExplicitSlot, 8, 3);
                let copy = self.builder.create_sized_stack_slot(copy);
                self.builder.ins().stack_store(types::I64, caught, copy, 0);
                self.builder.ins().stack_addr(types::I64, copy, 0)
            }
            (Type::LValueReference(_) | Type::RValueReference(_), _) | (_, None) => caught,
            _ if is_pointer(ty) => caught,
            (_, Some(scalar)) => {
                let flags = MemFlagsData::new().with_notrap();
                self.builder.ins().load(clif_type(scalar), flags, caught, 0)
            }
        })
    }

    fn open_index(&mut self, region: Region) -> Result<usize> {
        match self.regions()? {
            regions if regions.serial != region.function => {
                Err(Error::new("the region belongs to another function"))
            }
            regions if regions.entries[region.index].has_ended => {
                Err(Error::new("the region has ended already"))
            }
            _ => Ok(region.index),
        }
    }

    /// A new block in a region, to which a cursor may jump from any other.
    fn gate(&mut self, region: usize) -> Result<Block> {
        let block = self.builder.create_block();
        self.regions()?.add_gate(block, region);
        Ok(block)
    }

    fn jump(&mut self, gate: Block, arguments: &[BlockArg]) -> Result<()> {
        let first = self.builder.func.dfg.num_insts();
        self.builder.ins().jump(gate, arguments);
        self.claim(first)
    }

    /// Ends the builder's block with a jump to a new gate, which is cold if that block is.
    fn jump_to_gate(&mut self, region: usize) -> Result<Block> {
        let (gate, from) = (self.gate(region)?, self.builder.current_block());
        if from.is_some_and(|from| self.builder.func.layout.is_cold(from)) {
            self.builder.set_cold_block(gate);
        }
        self.jump(gate, &[]).map(|()| gate)
    }

    /// Moves to a block that has all its predecessors.
    fn go_on_in(&mut self, block: Block) {
        self.builder.seal_block(block);
        self.builder.switch_to_block(block);
    }

    /// Moves to a new landing pad. Gives it, and the block in which the code that it protects starts.
    fn begin_pad(&mut self, outer: usize) -> Result<(Block, Block)> {
        let (protected, pad) = (self.jump_to_gate(outer)?, self.gate(outer)?);
        self.builder.append_block_param(pad, types::I64);
        self.builder.append_block_param(pad, types::I64);
        self.builder.set_cold_block(pad);
        self.builder.switch_to_block(pad);
        Ok((pad, protected))
    }

    /// The exception and the selector that a pad has received.
    fn payload(&self, pad: Block) -> (Value, Value) {
        let parameters = self.builder.block_params(pad);
        (parameters[0], parameters[1])
    }

    /// Ends the code of a pad, unless it has ended, by handing the exception to the region around it.
    fn pass_on(&mut self, pad: Block, outer: usize) -> Result<()> {
        if !self.is_in_open_block() {
            return Ok(());
        }
        let (exception, selector) = self.payload(pad);
        if let Some(next) = self.regions()?.entries[outer]
            .pad
            .as_ref()
            .map(|it| it.block)
        {
            return self.jump(next, &[exception.into(), selector.into()]);
        }
        self.call_runtime(symbols::RESUME, &[exception], 0)?;
        self.builder.ins().trap(UNREACHABLE);
        Ok(())
    }

    fn begin_region(&mut self, parent: usize, pad: Pad, protected: Block) -> Result<Region> {
        let regions = self.regions()?;
        let index = regions.begin(Entry {
            parent,
            pad: Some(pad),
            ..Entry::default()
        });
        regions.add_gate(protected, index);
        let function = regions.serial;
        self.go_on_in(protected);
        Ok(Region { function, index })
    }

    /// Goes on in the region around this one, and emits this one's cleanup there.
    fn step_out(&mut self, index: usize) -> Result<()> {
        self.check_position()?;
        let entry = &self.regions()?.entries[index];
        let (parent, exit): (usize, Option<Exit>) = (entry.parent, entry.exit.clone());
        let gate = self.jump_to_gate(parent)?;
        self.go_on_in(gate);
        exit.map_or(Ok(()), |emit| emit(self))
    }

    /// Ends a try block or a handler.
    fn end_part(&mut self, attempt: &Try) -> Result<()> {
        self.end(attempt.region)?;
        match self.is_in_open_block() {
            true => self.jump(attempt.after, &[]),
            false => Ok(()),
        }
    }

    fn runtime_function(
        &mut self,
        name: &str,
        parameters: usize,
        results: usize,
    ) -> Result<FuncRef> {
        let (module, function) = (self.host.module(), &mut *self.builder.func);
        symbols::runtime_function(module, function, name, parameters, results)
    }

    /// Calls a function of the runtime, on words, whose exceptions no pad here is to see.
    fn call_runtime(
        &mut self,
        name: &str,
        arguments: &[Value],
        results: usize,
    ) -> Result<Vec<Value>> {
        let callee = self.runtime_function(name, arguments.len(), results)?;
        let first = self.builder.func.dfg.num_insts();
        let call = self.builder.ins().call(callee, arguments);
        self.claim(first)?;
        Ok(self.builder.inst_results(call).to_vec())
    }
}

fn destroy(builder: &mut Builder, operands: &[lowering::Value]) -> Result<lowering::Value> {
    let object = builder.deref(operands[0])?;
    builder.destroy(object).map(|()| builder.void())
}

fn foreign(entity: impl std::fmt::Display) -> Error {
    Error::new(format!("{entity} is not declared in this function"))
}
