//! Builtins that reach the frames of the function and its callers, or the thread.

use cxxlift_abi::{Result, TypeId};
use cxxlift_clang_bridge::Expr;
use cxxlift_lowering::Value;

use super::Builtin;
use crate::body::{Translator, unsupported};

/// The saved `%rbp` and the return address lie between a frame and its canonical frame address.
const LINKAGE_SIZE: u64 = 16;

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn frame_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        let void = self.builder.void();
        Ok(Some(match (builtin.name, builtin.arguments) {
            ("frame_address", &[depth]) => {
                let depth = self.depth(depth)?;
                self.builder.outer_frame_address(depth)
            }
            ("return_address", &[depth]) => match self.depth(depth)? {
                0 => self.builder.return_address(),
                depth => self.builder.outer_return_address(depth),
            },
            ("dwarf_cfa", _) => {
                let (frame, size) = (self.builder.frame_address(), self.size_value(LINKAGE_SIZE)?);
                self.builder.offset_pointer(frame, size)?
            }
            ("thread_pointer", _) => self.builder.thread_pointer(),
            ("unwind_init", _) => self.builder.save_registers().map(|()| void)?,
            ("setjmp", &[buffer]) if builtin.function.identifier() == "__builtin_setjmp" => {
                let buffer = self.value(buffer)?;
                self.builder.set_jump(buffer)?
            }
            ("longjmp", &[buffer, _]) if builtin.function.identifier() == "__builtin_longjmp" => {
                let buffer = self.value(buffer)?;
                self.builder.long_jump(buffer).map(|()| void)?
            }
            ("ms_va_start", &[list, ..]) => {
                let list = self.place(list)?;
                let list = self.builder.address_of(list)?;
                self.builder.va_start(list).map(|()| void)?
            }
            ("ms_va_copy", &[to, from]) => {
                let (to, from) = (self.place(to)?, self.value(from)?);
                self.builder.store(to, from).map(|()| void)?
            }
            ("ms_va_end", &[list]) => self.discard(list).map(|()| void)?,
            ("extend_pointer", &[pointer]) => {
                let pointer = self.value(pointer)?;
                self.builder.convert(pointer, TypeId::UNSIGNED_LONG)?
            }
            _ => return Ok(None),
        }))
    }

    fn depth(&self, depth: Expr<'a>) -> Result<u16> {
        let depth = depth
            .evaluate_number(self.unit)
            .and_then(|it| it.try_into().ok());
        depth.ok_or_else(|| unsupported("a frame at this depth"))
    }
}
