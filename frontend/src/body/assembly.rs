//! GNU `asm` statements. Operands are evaluated in order, and the builder does the rest.

use std::iter::Peekable;

use cxxlift_abi::{Constant, Result, TypeId};
use cxxlift_clang_bridge::{
    self as clang, AssemblyOperand, AssemblyStatement, Expr, Location, Stmt,
};
use cxxlift_lowering::{Argument, Assembly, Place, Value};

use super::{Translator, blame, unsupported};

/// The statement, if it is assembly without a colon.
pub(super) fn basic_assembly(stmt: Stmt<'_>) -> Option<AssemblyStatement<'_>> {
    stmt.is_basic_assembly().then(|| stmt.assembly()).flatten()
}

impl<'a> Translator<'_, '_, 'a> {
    /// Old code writes one instruction to a statement, and shares registers, labels and the stack
    /// among them. So a run of statements without operands is taken as one.
    pub(super) fn assembly_lines(
        &mut self,
        mut first: AssemblyStatement<'a>,
        at: Location<'a>,
        rest: &mut Peekable<impl Iterator<Item = Stmt<'a>>>,
    ) -> Result<()> {
        while let Some(next) = rest.peek().copied().and_then(basic_assembly) {
            first.text = first.text + "\n" + &next.text;
            rest.next();
        }
        let outcome = self.scoped(|this| this.assembly(first, at));
        outcome.map_err(|error| blame(self.importer, error, || at))
    }

    fn is_naked(&self) -> bool {
        self.definition.requests(self.unit).is_naked
    }

    /// The body of a naked function, which Sema has checked to be nothing but assembly. It is naked
    /// even if that is none.
    pub(super) fn naked_body(&mut self, body: Stmt<'a>) -> Result<()> {
        self.builder.naked_assembly(&Assembly::new(""))?;
        self.statement(body)?;
        self.builder.unreachable();
        Ok(())
    }

    pub(super) fn assembly(
        &mut self,
        statement: AssemblyStatement<'a>,
        at: Location<'a>,
    ) -> Result<()> {
        let is_blank = statement.text.trim().is_empty();
        let mut assembly = match statement.is_basic {
            true => Assembly::verbatim(&statement.text),
            false => Assembly::new(statement.text),
        };
        for output in statement.outputs {
            let place = self.assembly_object(output.value)?;
            assembly = assembly.with_output(constraint(&output), place);
            assembly = assembly.named(output.name);
        }
        for input in statement.inputs {
            let expr = input.value;
            let operand: Argument = match expr.evaluate_number(self.unit) {
                _ if expr.is_glvalue() => self.assembly_object(expr)?.into(),
                Some(bits) => self.number(expr, bits)?.into(),
                None => self.assembly_input(expr, is_blank)?.into(),
            };
            assembly = assembly.with_input(constraint(&input), operand);
            assembly = assembly.named(input.name);
        }
        for (name, label) in statement.labels {
            assembly = assembly.with_label(name, self.label_block(label));
        }
        let assembly = statement
            .clobbers
            .into_iter()
            .fold(assembly, Assembly::with_clobber);
        // The assembler's messages need the location even when nothing else does.
        let location = self.importer.location(self.builder.module(), at);
        self.builder.set_location(location);
        match self.is_naked() {
            true => self.builder.naked_assembly(&assembly)?,
            false => self.builder.assembly(&assembly)?,
        }
        self.builder
            .set_location(location.filter(|_| self.tracks_locations));
        Ok(())
    }

    /// An operand that is an object. Nothing else may need the size of its class.
    fn assembly_object(&mut self, expr: Expr<'a>) -> Result<Place> {
        self.complete_type(expr.ty())?;
        self.place(expr)
    }

    /// An input that is no number. A constant address is folded, since it may have to be an immediate.
    fn assembly_input(&mut self, expr: Expr<'a>, is_unused: bool) -> Result<Value> {
        if !is_unused
            && let Some(constant) = expr.evaluate(self.unit)
            && let clang::Value::Address(..) = constant.value(self.unit)
        {
            let address = self.importer.value(self.builder.module(), constant)?;
            // A label is only a number to us, which no instruction could jump to.
            if let Constant::Integer(_) = address {
                return Err(unsupported("the address of a label as an assembly operand"));
            }
            let address = self.builder.constant(TypeId::VOID_POINTER, &address)?;
            let ty = self.ty(expr.ty())?;
            return self.builder.convert(address, ty);
        }
        self.value(expr)
    }
}

fn constraint(operand: &AssemblyOperand<'_>) -> String {
    match operand.bound_to.as_str() {
        "" => operand.constraint.clone(),
        register => format!("{}{{{register}}}", operand.constraint),
    }
}
