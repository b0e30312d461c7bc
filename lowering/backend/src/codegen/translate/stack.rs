//! Translates allocation on the stack. [`frame`](crate::codegen::frame) has a picture of the frame of a
//! function that allocates.
//!
//! A stub moves `%rsp`, and Cranelift's part of the frame with it. Nothing holds an address within
//! that part across a call, so the code that follows cannot tell.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cxxlift_ir::Value;

use super::Translator;
use super::address::Place;
use crate::code::Target;
use crate::codegen::survey::Stack;
use crate::x86_64::Stub;

impl Translator<'_, '_> {
    /// The base and displacement of a position, if it is in the part that does not move.
    pub(super) fn anchored(&mut self, position: i32) -> Option<(clif::Value, i32)> {
        let anchored = self.frame.anchored.filter(|it| position >= it.start)?;
        Some((self.anchor(), position - anchored.start - anchored.depth))
    }

    fn anchor(&mut self) -> clif::Value {
        let frame = self.ins().get_frame_pointer(types::I64);
        match self.survey.stack {
            Stack::Realigned => self.ins().band_imm_s(frame, -16),
            _ => frame,
        }
    }

    /// The cell that holds the size of Cranelift's part, which is known only once it is compiled.
    fn size_cell(&self) -> Place {
        Place::Frame(self.frame.size_cell)
    }

    /// Makes room for the part of the frame that does not move. This must come before any use of that
    /// part.
    pub(super) fn anchor_frame(&mut self) {
        if self.frame.anchored.is_none() {
            return;
        }
        let top = self.ins().get_frame_pointer(types::I64);
        let bottom = self.ins().get_stack_pointer(types::I64);
        let new_top = self.address(Place::Frame(self.frame.size.get() as i32));
        let (size, distance) = (self.ins().isub(top, bottom), self.ins().isub(top, new_top));
        self.call_procedure(Target::Stub(Stub::GrowStack), &[distance, size]);
        self.store(self.size_cell(), size);
    }

    pub(super) fn stack_mark(&mut self) -> clif::Value {
        let size = self.load(types::I64, self.size_cell());
        let bottom = self.ins().get_stack_pointer(types::I64);
        self.ins().iadd(bottom, size)
    }

    pub(super) fn allocate(&mut self, bytes: Value) -> clif::Value {
        self.check_canaries();
        let (distance, size) = (self.value(bytes), self.load(types::I64, self.size_cell()));
        self.call_procedure(Target::Stub(Stub::GrowStack), &[distance, size]);
        self.stack_mark()
    }

    pub(super) fn release(&mut self, mark: Value) {
        self.check_canaries();
        let (mark, top) = (self.value(mark), self.stack_mark());
        let is_above = self.ins().icmp(IntCC::UnsignedGreaterThan, mark, top);
        let new_top = self.ins().select(is_above, mark, top);
        let distance = self.ins().isub(new_top, top);
        let size = self.load(types::I64, self.size_cell());
        self.call_procedure(Target::Stub(Stub::ShrinkStack), &[distance, size]);
    }

    /// The cell that holds `%rsp` during a [`lending`](crate::codegen::lending) call.
    fn lent_cell(&self) -> Place {
        self.size_cell().plus(8)
    }

    pub(super) fn lend_stack(&mut self) {
        let bottom = self.ins().get_stack_pointer(types::I64);
        self.store(self.lent_cell(), bottom);
    }

    /// Rebuilds Cranelift's part of the frame if a lending call has raised `%rsp`. No spill is live.
    pub(super) fn reclaim_stack(&mut self) {
        let (repair, next) = (self.add_block(), self.add_block());
        self.builder.set_cold_block(repair);
        let before = self.load(types::I64, self.lent_cell());
        let now = self.ins().get_stack_pointer(types::I64);
        let has_risen = self.ins().icmp(IntCC::UnsignedGreaterThan, now, before);
        self.ins().brif(has_risen, repair, &[], next, &[]);

        self.builder.switch_to_block(repair);
        let distance = self.ins().isub(now, before);
        let least = self.ins().iconst(types::I64, 16);
        self.call_procedure(Target::Stub(Stub::GrowStack), &[distance, least]);
        self.renew_saved_registers();
        self.ins().jump(next, &[]);
        self.builder.switch_to_block(next);
    }

    /// Copies the saved registers into Cranelift's part of the frame again, after a call that returns
    /// twice. A second return puts `%rsp` back to where a later allocation may have overwritten that
    /// part. No spill is live there, but the epilogue needs the saved registers.
    pub(super) fn renew_saved_registers(&mut self) {
        let size = self.frame.saved_registers.get() as i32;
        let (originals, copies) = (self.ins().get_frame_pointer(types::I64), self.stack_mark());
        let [to, from] = [copies, originals].map(|top| Place::Pointer(top, -size));
        self.copy(to, from, size as u32);
    }
}
