//! `alloca`, arrays of variable length, and the function's own frame.
//!
//! ```text
//! alloca(n)        p = Allocate(n); floor = StackMark
//! { T a[n]; }      mark = StackMark; a = Allocate(n); on leaving: Release(min(mark, floor))
//! ```
//!
//! `floor` keeps the end of an array's scope from taking back what `alloca` gave within it.
//!
//! A coroutine leaves the stack whenever it suspends, and a fragment's frame is not ours to move.
//! In those two the memory comes from the heap, and is freed on the way out.

use cxxlift_abi::{Align, Bytes, Checks, Inlining, Result, TypeId};
use cxxlift_ir::{
    self as ir, Access, Allocation, Binary, BlockId, Compare, Op, Recorded, Scalar, ScopeId,
};

use super::{Builder, Purpose, Scope, Value, When, runtime};
use crate::elaborate::Entry;

/// What the function keeps for the sake of `alloca`.
#[derive(Default)]
pub(super) struct Allocations {
    /// The cell with the lowest address that `alloca` has given, or all ones.
    floor: Option<ir::Value>,
    /// The cell that heads the list of blocks on the heap.
    list: Option<ir::Value>,
    has_alloca: bool,
}

/// # The stack
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // void f(int n) { char buffer[n]; memset(buffer, 0, n); }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::VOID, [TypeId::INT])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let n = builder.argument(0)?;
/// let size = builder.convert(n, TypeId::UNSIGNED_LONG)?;
/// let buffer = builder.alloca_in(builder.scope(), size, Align::ONE)?;
/// let zero = builder.integer(TypeId::INT, 0)?;
/// builder.fill_bytes(buffer, zero, size)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// `alloca`: storage of `size` bytes, as a `void*`, that lasts until the function is left.
    ///
    /// It is on the stack, except in a coroutine and in embedded code, where it is on the heap.
    pub fn alloca(&mut self, size: Value, align: Align) -> Result<Value> {
        self.frame.allocations.has_alloca = true;
        if !self.owns_stack() {
            return self.alloca_on_heap(size, align);
        }
        let (block, storage) = self.allocate_on_stack(Allocation::Alloca, size, align)?;
        let floor = self.floor();
        self.write(floor, block, Access::Plain);
        Ok(storage)
    }

    /// Storage for an array of variable length, as a `void*`, that lasts until `scope` is left.
    ///
    /// It is where [`Self::alloca`] would put it, if `scope` is the innermost. Storage for an outer
    /// scope is on the heap, since it would outlive the stack's newer arrays.
    pub fn alloca_in(&mut self, scope: Scope, size: Value, align: Align) -> Result<Value> {
        if !self.owns_stack() || scope != self.scope() {
            let (block, storage) = self.allocate_on_heap(size, align)?;
            self.begin_cleanup(scope, When::Always)?;
            self.call_runtime(&runtime::FREE, &[block])?;
            return self.end_cleanup().map(|_| storage);
        }
        let (mark, floor) = (self.inst(Op::StackMark, Scalar::I64), self.floor());
        let (_, storage) = self.allocate_on_stack(Allocation::Array, size, align)?;
        self.begin_cleanup(scope, When::Always)?;
        let floor = self.read_word(floor);
        let is_pinned = self.cmp(Compare::ULt, floor, mark);
        let limit = self.pick(is_pinned, floor, mark);
        self.effect(Op::Release(limit));
        self.end_cleanup().map(|_| storage)
    }

    fn owns_stack(&self) -> bool {
        !matches!(self.purpose, Purpose::Actor(_) | Purpose::Fragment(_))
    }

    /// A cell that lasts as long as the function, and what it holds at the start.
    fn frame_cell(&mut self, initial: i64) -> ir::Value {
        let cell = self.slot(Bytes::new(8), Align::EIGHT, ScopeId::ROOT);
        let initial = self.word(initial);
        self.in_prologue(|builder| builder.write(cell, initial, Access::Plain));
        cell
    }

    fn floor(&mut self) -> ir::Value {
        let floor = self.frame.allocations.floor;
        let floor = floor.unwrap_or_else(|| self.frame_cell(-1));
        *self.frame.allocations.floor.insert(floor)
    }

    /// A block of the stack, and the aligned storage within it.
    fn allocate_on_stack(
        &mut self,
        kind: Allocation,
        size: Value,
        align: Align,
    ) -> Result<(ir::Value, Value)> {
        let (wanted, align) = (self.index_operand(size)?, align.max(Align::SIXTEEN));
        if self.checks().has(Checks::ADDRESS) {
            return self.allocate_with_red_zones(kind, wanted, align);
        }
        let slack = align.bytes() - Align::SIXTEEN.bytes();
        let size = self.add_constant(wanted, slack.offset().get());
        let size = self.align_up(size, Align::SIXTEEN);
        let block = self.inst(Op::Allocate(kind, size), Scalar::I64);
        let storage = match slack {
            Bytes::ZERO => block,
            _ => self.align_up(block, align),
        };
        self.fill_allocation(storage, wanted)?;
        Ok((block, self.value(storage, TypeId::VOID_POINTER)))
    }

    /// The same under AddressSanitizer, whose runtime poisons one unit before the storage, and up to the
    /// end of the unit after it.
    fn allocate_with_red_zones(
        &mut self,
        kind: Allocation,
        size: ir::Value,
        align: Align,
    ) -> Result<(ir::Value, Value)> {
        const UNIT: i64 = 32;
        let align = align.max(Align::new(UNIT as u64).unwrap_or_default());
        let total = self.add_constant(size, align.bytes().offset().get() + 3 * UNIT);
        let total = self.align_up(total, Align::SIXTEEN);
        let block = self.inst(Op::Allocate(kind, total), Scalar::I64);
        let earliest = self.add_constant(block, UNIT);
        let storage = self.align_up(earliest, align);
        self.call_runtime(&runtime::POISON_ALLOCATION, &[storage, size])?;
        self.fill_allocation(storage, size)?;
        Ok((block, self.value(storage, TypeId::VOID_POINTER)))
    }

    fn alloca_on_heap(&mut self, size: Value, align: Align) -> Result<Value> {
        let (block, storage) = self.allocate_on_heap(size, align)?;
        let list = self.frame.allocations.list;
        let list = list.unwrap_or_else(|| self.frame_cell(0));
        self.frame.allocations.list = Some(list);
        let previous = self.read_word(list);
        self.write(block, previous, Access::Plain);
        self.write(list, block, Access::Plain);
        Ok(storage)
    }

    /// A heap block that starts with room for a pointer, and the storage after that.
    fn allocate_on_heap(&mut self, size: Value, align: Align) -> Result<(ir::Value, Value)> {
        let (wanted, align) = (self.index_operand(size)?, align.max(Align::SIXTEEN));
        let total = self.add_constant(wanted, align.bytes().offset().get());
        let block = self.call_runtime(&runtime::MALLOC, &[total])?;
        let (exhausted, allocated) = (self.cold_block(), self.block());
        self.fork(block, allocated, exhausted);
        self.enter(exhausted);
        self.trap();
        self.enter(allocated);
        let after_link = self.add_constant(block, 8);
        let storage = self.align_up(after_link, align);
        self.fill_allocation(storage, wanted)?;
        Ok((block, self.value(storage, TypeId::VOID_POINTER)))
    }

    pub(super) fn align_up(&mut self, address: ir::Value, align: Align) -> ir::Value {
        let mask = align.get() - 1;
        let raised = self.add_constant(address, mask as i64);
        self.bin_with(Binary::And, raised, (!mask).into())
    }

    /// Adds the cleanup for `alloca`, as if it had been the first thing in the function. Returning
    /// frees the stack by itself, unless the function is inlined.
    pub(super) fn free_allocations_on_exit(&mut self) -> Result<()> {
        let Allocations {
            list, has_alloca, ..
        } = self.frame.allocations;
        let is_inlined = matches!(self.purpose, Purpose::Function(function) if self.model()[function].inlining() == Inlining::Always);
        if let Some(list) = list {
            self.begin_region(None, When::Always)?;
            self.free_list(list)?;
        } else if has_alloca && is_inlined {
            let mark = self.in_prologue(|builder| builder.inst(Op::StackMark, Scalar::I64));
            self.begin_region(None, When::Always)?;
            self.effect(Op::Release(mark));
        } else {
            return Ok(());
        }
        let (_, action) = self.end_region()?;
        let entry = self.recording.entries.len() as u32;
        self.recording.entries.push(Entry {
            action,
            owner: Some(ScopeId::ROOT),
            region: BlockId::ENTRY,
            start: 0,
        });
        self.in_prologue(|builder| builder.effect(Op::Recorded(Recorded::Arm(entry))));
        Ok(())
    }

    fn free_list(&mut self, list: ir::Value) -> Result<()> {
        let (header, done, first) = (self.block(), self.block(), self.read_word(list));
        self.goto(header, [first]);
        self.enter(header);
        let block = self.recording.body.add_parameter(header, Scalar::I64);
        self.proceed_if(block, done);
        let next = self.read_word(block);
        self.call_runtime(&runtime::FREE, &[block])?;
        self.goto(header, [next]);
        self.enter(done);
        Ok(())
    }

    /// `__builtin_frame_address(0)`.
    pub fn frame_address(&mut self) -> Value {
        let raw = self.inst(Op::FrameAddress, Scalar::I64);
        self.value(raw, TypeId::VOID_POINTER)
    }

    /// `__builtin_return_address(0)`.
    pub fn return_address(&mut self) -> Value {
        let raw = self.inst(Op::ReturnAddress, Scalar::I64);
        self.value(raw, TypeId::VOID_POINTER)
    }

    /// `__builtin_frame_address(depth)`: the frame of the caller that many calls out. Each function
    /// on the way must keep its frame in `%rbp`, as ours do.
    pub fn outer_frame_address(&mut self, depth: u16) -> Value {
        let own = self.inst(Op::FrameAddress, Scalar::I64);
        let raw = (0..depth).fold(own, |frame, _| self.read_word(frame));
        self.value(raw, TypeId::VOID_POINTER)
    }

    /// `__builtin_return_address(depth)`, on the same condition.
    pub fn outer_return_address(&mut self, depth: u16) -> Value {
        let frame = self.outer_frame_address(depth);
        let cell = self.displace(frame.raw, 8);
        let raw = self.read_word(cell);
        self.value(raw, TypeId::VOID_POINTER)
    }

    /// `__builtin_thread_pointer()`.
    pub fn thread_pointer(&mut self) -> Value {
        let raw = self.inst(Op::ThreadPointer, Scalar::I64);
        self.value(raw, TypeId::VOID_POINTER)
    }

    /// `__builtin_debugtrap()`: raises `SIGTRAP`, after which the program can go on.
    pub fn breakpoint(&mut self) {
        self.effect(Op::Breakpoint);
    }
}
