//! Naked functions, which are nothing but their assembly.
//!
//! ```text
//! [[gnu::naked]] int f() { asm("..."); }        f: ...; ud2
//! ```

use cxxlift_abi::{Result, Variant};
use cxxlift_backend::assembly::{END_OF_NAKED, naked};
use cxxlift_ir::{Definition, EntityRef};
use cxxlift_itanium::Entity;

use super::{Argument, Assembly, Builder, Purpose};
use crate::module::constant_address;

/// # Naked functions
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // [[gnu::naked]] void f() { asm("ret"); }
/// # let model = module.model_mut();
/// # let ty = model.function_type(TypeId::VOID, [])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// builder.naked_assembly(&Assembly::verbatim("ret"))?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// Makes the function naked, and adds a statement to it. A naked function has no prologue, no
    /// epilogue and no code but these statements, whose operands must be constants or constant
    /// addresses. Whatever else is recorded is dropped.
    pub fn naked_assembly(&mut self, assembly: &Assembly) -> Result<()> {
        if !matches!(self.purpose, Purpose::Function(it) if !self.model()[it].kind().has_variants())
        {
            return self.fail("only an ordinary function or a method can be naked");
        }
        if !assembly.labels.is_empty() {
            return self.fail("a naked function has no labels for 'asm goto'");
        }
        let mut addresses = Vec::new();
        for entry in &assembly.operands {
            let address = match entry.argument {
                Argument::Value(value) => self
                    .own(value.builder)
                    .map(|()| constant_address(&self.recording.body, value.raw))?,
                Argument::Object(_) => None,
            };
            addresses.push(match address {
                Some((Some(symbol), offset)) => {
                    self.module.program.symbols[symbol].is_used = true;
                    Some((
                        self.with_module(|module| module.name_in_assembly(symbol))?,
                        offset,
                    ))
                }
                _ => None,
            });
        }
        let mut operands = Vec::new();
        for (entry, address) in assembly.operands.iter().zip(&addresses) {
            let mut operand = self.assembly_operand(entry)?;
            if let Some((name, offset)) = address {
                (operand.symbol, operand.constant) = (Some(name.as_str()), Some(*offset));
            }
            operands.push(operand);
        }
        // The symbol is there only for its number, which `%=` stands for.
        let serial = self.module.internal_function("asm").index();
        let text = self.located(naked(&assembly.template, &operands, serial))?;
        let origin = self.module.line_marker(self.location);
        *self.frame.naked.get_or_insert_default() += &format!("{origin}\n{text}\n");
        Ok(())
    }

    /// Puts a naked function's assembly in the place of the body that has just been defined.
    pub(super) fn define_if_naked(&mut self) -> Result<()> {
        if let (Some(text), Purpose::Function(function)) = (self.frame.naked.take(), self.purpose) {
            let symbol =
                self.with_module(|it| it.symbol(Entity::Function(function, Variant::Complete)))?;
            let text = text + END_OF_NAKED;
            self.module.program.symbols[symbol].definition = Definition::Assembly(text.into());
        }
        Ok(())
    }
}
