//! `alloca`, arrays of variable length, and the function's own frame.
//!
//! ```text
//! alloca(n)       p = malloc(n + room); *p = list; list = p; give the aligned rest
//! on any exit     free everything on the list
//! ```
//!
//! Cranelift's frames have a fixed size, so this memory comes from the heap. A `longjmp` past it
//! leaks it.

use cxxlift_abi::{Align, Bytes, Result, TypeId};

use super::{Builder, Scope, Value, When, runtime};
use crate::elaborate::Entry;
use crate::ir::{self, Access, Binary, BlockId, Op, Recorded, Scalar, ScopeId};

impl Builder<'_> {
    /// `alloca`: storage of `size` bytes, as a `void*`, that lasts until the function is left.
    pub fn alloca(&mut self, size: Value, align: Align) -> Result<Value> {
        let (block, storage) = self.allocate_with_link(size, align)?;
        let list = self.frame.allocations.unwrap_or_else(|| {
            let list = self.slot(Bytes::new(8), Align::EIGHT, ScopeId::ROOT);
            *self.frame.allocations.insert(list)
        });
        let previous = self.read_word(list);
        self.write(block, previous, Access::Plain);
        self.write(list, block, Access::Plain);
        Ok(storage)
    }

    /// Storage for an array of variable length, as a `void*`, that lasts until `scope` is left.
    pub fn alloca_in(&mut self, scope: Scope, size: Value, align: Align) -> Result<Value> {
        let (block, storage) = self.allocate_with_link(size, align)?;
        self.begin_cleanup(scope, When::Always)?;
        self.call_runtime(&runtime::FREE, &[block])?;
        self.end_cleanup()?;
        Ok(storage)
    }

    /// A heap block that starts with room for a pointer, and the storage after that.
    fn allocate_with_link(&mut self, size: Value, align: Align) -> Result<(ir::Value, Value)> {
        let (size, align) = (self.index_operand(size)?, align.max(Align::SIXTEEN));
        let total = self.add_constant(size, align.bytes().offset().get());
        let block = self.call_runtime(&runtime::MALLOC, &[total])?;
        let (exhausted, allocated) = (self.cold_block(), self.block());
        self.fork(block, allocated, exhausted);
        self.enter(exhausted);
        self.trap();
        self.enter(allocated);
        let after_link = self.add_constant(block, 8);
        let storage = self.align_up(after_link, align);
        Ok((block, self.value(storage, TypeId::VOID_POINTER)))
    }

    pub(super) fn align_up(&mut self, address: ir::Value, align: Align) -> ir::Value {
        let mask = align.get() - 1;
        let raised = self.add_constant(address, mask as i64);
        self.bin_with(Binary::And, raised, (!mask).into())
    }

    /// Adds the cleanup for `alloca`, as if it had been the first thing in the function.
    pub(super) fn free_allocations_on_exit(&mut self) -> Result<()> {
        let Some(list) = self.frame.allocations else {
            return Ok(());
        };
        self.begin_region(None, When::Always)?;
        let (header, done, first) = (self.block(), self.block(), self.read_word(list));
        self.goto(header, [first]);
        self.enter(header);
        let block = self.recording.body.add_parameter(header, Scalar::I64);
        self.proceed_if(block, done);
        let next = self.read_word(block);
        self.call_runtime(&runtime::FREE, &[block])?;
        self.goto(header, [next]);
        self.enter(done);
        let (_, action) = self.end_region()?;

        let entry = self.recording.entries.len() as u32;
        self.recording.entries.push(Entry {
            action,
            owner: Some(ScopeId::ROOT),
            region: BlockId::ENTRY,
            start: 0,
        });
        self.in_prologue(|builder| {
            let null = builder.word(0);
            builder.write(list, null, Access::Plain);
            builder.effect(Op::Recorded(Recorded::Arm(entry)));
        });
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
}
