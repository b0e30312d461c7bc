//! The instructions of indirect branch tracking, under which the processor faults if an indirect call or
//! jump does not lead to an `endbr64`. [`rewrite`](super::rewrite) puts them into Cranelift's code.
//!
//! A stub needs none, because it is only ever called by name.

use crate::code::Code;

pub(super) const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
/// The prefix that exempts a jump. That of a switch has it, because its table cannot be written to.
pub(super) const NOTRACK: [u8; 1] = [0x3e];

impl Code {
    /// Lets indirect branches lead to a thunk or a trampoline.
    pub fn mark_entry(&mut self) {
        self.bytes.splice(0..0, ENDBR64);
        self.move_positions(|position| position + ENDBR64.len() as u32);
    }
}
