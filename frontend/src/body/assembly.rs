//! GNU `asm` statements. Operands are evaluated in order, and the builder does the rest.

use cxxlift_abi::Result;
use cxxlift_clang_bridge::{AssemblyOperand, AssemblyStatement, Location};
use cxxlift_lowering::{Argument, Assembly};

use super::{Translator, unsupported};

impl<'a> Translator<'_, 'a> {
    pub(super) fn assembly(
        &mut self,
        statement: AssemblyStatement<'a>,
        at: Location<'a>,
    ) -> Result<()> {
        if statement.has_labels {
            return Err(unsupported("'asm goto'"));
        }
        let mut assembly = match statement.is_basic {
            true => Assembly::verbatim(&statement.text),
            false => Assembly::new(statement.text),
        };
        for output in statement.outputs {
            let place = self.place(output.value)?;
            assembly = assembly.with_output(constraint(&output), place);
            assembly = assembly.named(output.name);
        }
        for input in statement.inputs {
            let expr = input.value;
            let operand: Argument = match expr.evaluate_number(self.unit) {
                _ if expr.is_glvalue() => self.place(expr)?.into(),
                Some(bits) => self.number(expr, bits)?.into(),
                None => self.value(expr)?.into(),
            };
            assembly = assembly.with_input(constraint(&input), operand);
            assembly = assembly.named(input.name);
        }
        let assembly = statement
            .clobbers
            .into_iter()
            .fold(assembly, Assembly::with_clobber);
        // The assembler's messages need the location even when nothing else does.
        let location = self.importer.location(self.builder.module(), at);
        self.builder.set_location(location);
        self.builder.assembly(&assembly)?;
        self.builder
            .set_location(location.filter(|_| self.tracks_locations));
        Ok(())
    }
}

fn constraint(operand: &AssemblyOperand<'_>) -> String {
    match operand.bound_to.as_str() {
        "" => operand.constraint.clone(),
        register => format!("{}{{{register}}}", operand.constraint),
    }
}
