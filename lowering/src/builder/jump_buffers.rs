//! `__builtin_setjmp`, `__builtin_longjmp` and `__builtin_unwind_init`.
//!
//! ```text
//! __builtin_setjmp(b)        again = 0; save(b); result = again; again = 1
//! ```
//!
//! A buffer holds `%rbp`, the address at which to go on, and `%rsp`, as with GCC and Clang. A jump
//! brings no value and restores no other register, so `save` counts as preserving none.
//! Where there may be a shadow stack, its pointer is the fourth word, as with Clang.

use cxxlift_abi::{Align, Bytes, Result, TypeId};
use cxxlift_backend::assembly::{
    JUMP_TO_BUFFER, ONLY_RETURN, POP_SHADOW_STACK, SAVE_IN_BUFFER, SAVE_SHADOW_STACK,
};
use cxxlift_ir::{self as ir, Access, Definition, Scalar, ScopeId, Traits, Values};

use super::runtime::RETURNS;
use super::{Builder, Value};

/// # Non-local jumps
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // void f(void* buffer) { __builtin_longjmp(buffer, 1); }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::VOID, [TypeId::VOID_POINTER])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let buffer = builder.argument(0)?;
/// builder.long_jump(buffer)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// `__builtin_setjmp`, given the address of five words. Gives an `int` that is 0 at first, and 1
    /// after a [`Self::long_jump`]. The object then needs the system's assembler.
    pub fn set_jump(&mut self, buffer: Value) -> Result<Value> {
        let (buffer, _) = self.pointer_operand(buffer)?;
        let again = self.slot(Bytes::new(4), Align::EIGHT, ScopeId::ROOT);
        let [no, yes] = [0, 1].map(|it| self.bits(Scalar::I32, it));
        self.write(again, no, Access::Volatile);
        let traits = Traits {
            returns_twice: true,
            preserves_nothing: true,
            ..Traits::default()
        };
        let text = self.with_shadow_stack(SAVE_SHADOW_STACK, SAVE_IN_BUFFER);
        self.call_instructions(&text, traits, &[buffer])?;
        let result = self.read(Scalar::I32, again, Access::Volatile);
        self.write(again, yes, Access::Volatile);
        Ok(self.value(result, TypeId::INT))
    }

    /// `__builtin_longjmp`: goes on at the [`Self::set_jump`] that filled a buffer. No cleanup runs.
    pub fn long_jump(&mut self, buffer: Value) -> Result<()> {
        let (buffer, _) = self.pointer_operand(buffer)?;
        let traits = Traits {
            never_returns: true,
            ..Traits::default()
        };
        let text = self.with_shadow_stack(POP_SHADOW_STACK, JUMP_TO_BUFFER);
        self.call_instructions(&text, traits, &[buffer])?;
        self.unreachable();
        Ok(())
    }

    /// `__builtin_unwind_init`: has the function save every preserved register in its frame, where a
    /// garbage collector can find them. The object then needs the system's assembler.
    pub fn save_registers(&mut self) -> Result<()> {
        let traits = Traits {
            preserves_nothing: true,
            ..Traits::default()
        };
        self.call_instructions(ONLY_RETURN, traits, &[])
    }

    fn with_shadow_stack(&self, for_shadow_stack: &str, rest: &str) -> String {
        match (self.module.options.code.control_flow_protection).has_shadow_stack() {
            true => [for_shadow_stack, rest].concat(),
            false => rest.to_owned(),
        }
    }

    fn call_instructions(
        &mut self,
        text: &str,
        traits: Traits,
        pointers: &[ir::Value],
    ) -> Result<()> {
        let symbol = self.module.internal_function("asm");
        let function = &mut self.module.program.symbols[symbol];
        (function.definition, function.traits) = (Definition::Assembly(text.into()), traits);
        let types = vec![TypeId::VOID_POINTER; pointers.len()];
        let plan = self.with_module(|module| module.fixed_plan(TypeId::VOID, &types))?;
        let callee = self.symbol_address(symbol);
        self.raw_call(
            callee,
            plan.signature,
            Values::from_slice(pointers),
            RETURNS,
        );
        Ok(())
    }
}
