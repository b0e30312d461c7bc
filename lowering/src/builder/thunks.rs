//! Thunks (Itanium ABI 3.2.3). They are defined beside their function.
//!
//! ```text
//! adjusting this      this += fixed; this += load(load(this) + vcall offset); jump f
//! covariant           the same, but call f; then adjust the result unless it is null
//! ```
//!
//! A call cannot pass on variable arguments, so a covariant thunk of a variadic function is a copy
//! of that function with both adjustments put in.

use cxxlift_abi::{Convention, FunctionId, Linkage, Result, Variant};
use cxxlift_ir::{Binary, BlockId, Definition, Exit, Op, Scalar, SymbolId, SymbolName, Values};
use cxxlift_itanium::{Entity, Home, Thunk};

use super::frame::Frame;
use super::{Builder, Purpose, runtime};
use crate::Module;
use crate::elaborate::Recording;

impl Module {
    /// Defines every thunk of a virtual function that has just been defined.
    pub(crate) fn define_thunks(&mut self, function: FunctionId, variant: Variant) -> Result<()> {
        let thunks = self.abi.thunks(&self.model, function, variant)?;
        thunks
            .into_iter()
            .try_for_each(|thunk| self.define_thunk(thunk))
    }

    /// Defines the covariant thunks that our virtual tables use and that nothing here has defined.
    /// g++ and Clang name some of them differently, so the function's own object may lack ours.
    pub(crate) fn define_foreign_thunks(&mut self) -> Result<()> {
        for symbol in self.program.symbols.keys() {
            if let SymbolName::Entity(Entity::Thunk(thunk)) = &self.program.symbols[symbol].name
                && !self.is_defined(symbol)
                && !thunk.result().is_none()
                && !self.model.signature_of(thunk.function()).is_variadic()
            {
                let thunk = **thunk;
                // With an incomplete parameter there is no way to pass it on: the name must do.
                if self
                    .function_plan(thunk.function(), thunk.variant())
                    .is_ok()
                {
                    self.program.symbols[symbol].linkage = Linkage::Vague;
                    self.define_thunk(thunk)?;
                }
            }
        }
        Ok(())
    }

    fn define_thunk(&mut self, thunk: Thunk) -> Result<()> {
        let symbol = self.symbol(Entity::Thunk(Box::new(thunk)))?;
        let target = self.symbol(Entity::Function(thunk.function(), thunk.variant()))?;
        let plan = self.function_plan(thunk.function(), thunk.variant())?;
        // g++ puts thunks in their function's COMDAT group, so if the linker takes our function,
        // g++'s virtual tables need our thunks. Clang does not, so ours stay in groups of their own.
        if self.is_defined(target) {
            self.program.symbols[symbol].accompanies = Some(target);
        }
        if thunk.result().is_none() {
            let position = usize::from(plan.has_result_address());
            let register = match self.model.signature_of(thunk.function()).convention() {
                Convention::Microsoft => Home::MICROSOFT_REGISTERS[position],
                _ => position as u8,
            };
            let adjustment = thunk.this();
            return self.define(
                symbol,
                Definition::Thunk {
                    target,
                    register,
                    adjustment,
                },
            );
        }
        let frame = Frame::new(plan, self.model.signature_of(thunk.function()).result());
        let mut builder = Builder::with_frame(self, Purpose::Helper(symbol), frame);
        builder.recording.body.instruction_set =
            builder.module.instruction_set_of(thunk.function());
        builder.forward_to(target);
        builder.adjust_this(thunk);
        builder.adjust_results(thunk)?;
        builder.finish()
    }
}

impl Builder<'_> {
    /// Makes the body do just what `target` does.
    fn forward_to(&mut self, target: SymbolId) {
        let signature = self.frame.signature();
        let program = &self.module.program;
        if let (true, Definition::Body(body)) = (
            program.signatures[signature].is_variadic,
            &program.symbols[target].definition,
        ) {
            self.recording = Recording::around((**body).clone());
            self.current = None;
            return;
        }
        let arguments = self.recording.body.blocks[BlockId::ENTRY]
            .parameters
            .clone();
        let callee = self.symbol_address(target);
        let results = self.raw_call(callee, signature, arguments, runtime::MAY_THROW);
        self.end_block(Exit::Return(results), []);
    }

    /// Gives the body a new first parameter, and computes the old one from it.
    fn adjust_this(&mut self, thunk: Thunk) {
        let (old, new) = (self.incoming(0), self.floating(Op::Parameter, Scalar::I64));
        self.recording.body.blocks[BlockId::ENTRY].parameters[0] = new;
        self.in_prologue(|builder| {
            let mut this = builder.displace(new, thunk.this().fixed().get());
            if let Some(entry) = thunk.this().from_vtable() {
                this = builder.add_vtable_offset(this, entry);
            }
            let offset = builder.word(this.offset.into());
            let body = &mut builder.recording.body;
            body.values[old].op = Op::Binary(Binary::Add, this.base, offset);
            body.blocks[BlockId::ENTRY].insts.push(old);
        });
    }

    fn adjust_results(&mut self, thunk: Thunk) -> Result<()> {
        for block in self.recording.body.blocks.keys() {
            let Exit::Return(results) = &self.recording.body.blocks[block].exit else {
                continue;
            };
            let &[result] = results.as_slice() else {
                return self.fail("a covariant function must return a pointer or a reference");
            };
            self.current = Some(block);
            let adjusted = self.unless_null(result, |builder| {
                let start = match thunk.result().from_vtable() {
                    Some(entry) => builder.add_vtable_offset(result.into(), entry),
                    None => result.into(),
                };
                let address = builder.displace(start, thunk.result().fixed().get());
                Ok(builder.materialise(address))
            })?;
            self.end_block(Exit::Return(Values::from_slice(&[adjusted])), []);
        }
        Ok(())
    }
}
