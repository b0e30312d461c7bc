//! Writes a function's [`canary`](crate::codegen::canary), and checks it.
//!
//! ```text
//! on entry                               canary = guard
//! before leaving, or moving the frame    if canary != guard: __stack_chk_fail()
//! ```
//!
//! The guard is read afresh each time, so that no copy of it waits in a spill to be overwritten too.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::address::Place;
use super::{Import, Translator};
use crate::StackGuard;
use crate::code::{Fixup, Target};

impl Translator<'_, '_> {
    fn guard(&mut self) -> clif::Value {
        if let StackGuard::Thread(offset) = self.options.stack_guard {
            let word = self.global(Import::ThreadPointer, offset);
            return self.ins().symbol_value(types::I64, word);
        }
        let variable = Import::Symbol(Target::Runtime("__stack_chk_guard"), Fixup::Got);
        let variable = self.global(variable, 0);
        let address = self.ins().symbol_value(types::I64, variable);
        self.load(types::I64, Place::Pointer(address, 0))
    }

    pub(super) fn write_canaries(&mut self) {
        for &position in &self.frame.canaries {
            let guard = self.guard();
            self.store(Place::Frame(position), guard);
        }
    }

    pub(super) fn check_canaries(&mut self) {
        if self.frame.canaries.is_empty() {
            return;
        }
        let smashed = self.add_block();
        self.builder.set_cold_block(smashed);
        let after = self.add_block();
        for (index, &position) in self.frame.canaries.iter().enumerate().rev() {
            let intact = if index == 0 { after } else { self.add_block() };
            let (guard, canary) = (self.guard(), self.load(types::I64, Place::Frame(position)));
            let has_changed = self.ins().icmp(IntCC::NotEqual, guard, canary);
            self.ins().brif(has_changed, smashed, &[], intact, &[]);
            self.builder
                .switch_to_block(if index == 0 { smashed } else { intact });
        }
        self.call_procedure(Target::Runtime("__stack_chk_fail"), &[]);
        self.trap();
        self.builder.switch_to_block(after);
    }
}
