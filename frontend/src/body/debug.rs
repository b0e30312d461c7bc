//! Tells the builder the names of variables, parameters, captures and structured bindings.
//!
//! Without debug information this is done only where it may add code, which must be the same either
//! way. Types are imported later, by `crate::debug`.

use cxxlift_abi::Result;
use cxxlift_clang_bridge::{Decl, QualType, StmtKind};
use cxxlift_lowering::{Builder, DebugInfo, Local, Place};

use super::Translator;

/// Whether a statement may start with nothing but a jump, which gives a debugger no place to stop.
/// A breakpoint on a function that starts with a loop would then be hit on every turn.
pub(super) fn needs_mark(kind: &StmtKind) -> bool {
    match kind {
        StmtKind::Return {
            value,
            named_result,
        } => value.is_none() || named_result.is_some(),
        StmtKind::Loop(parts) => parts.setup.iter().all(Option::is_none),
        StmtKind::Do(..) | StmtKind::Label(..) => true,
        _ => matches!(
            kind,
            StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_)
        ),
    }
}

impl<'t, 'm, 'a> Translator<'t, 'm, 'a> {
    fn describes_variables(&mut self) -> bool {
        self.builder.module().options().debug_info() == DebugInfo::Full
    }

    fn names_variables(&mut self) -> bool {
        self.builder.keeps_variables()
            || self.describes_variables()
            || self.builder.checks().has(cxxlift_abi::Checks::ADDRESS)
    }

    /// Names a variable by one of the builder's methods.
    pub(super) fn name_variable(
        &mut self,
        variable: Decl<'a>,
        name: impl FnOnce(&mut Builder<'m>, &str) -> Result<Local>,
    ) -> Result<()> {
        // The lines that coverage counts must not depend on the level of optimisation.
        if (self.names_variables() || self.counts_lines)
            && let identifier = variable.identifier()
            && !identifier.is_empty()
        {
            self.locate(|| variable.location());
            let local = name(self.builder, identifier)?;
            self.remember(local, variable.ty());
        }
        Ok(())
    }

    /// Names one of the function's parameters. Those of a pack are numbered: `values#0`.
    pub(super) fn name_parameter(&mut self, index: usize) -> Result<()> {
        let all = self.definition.parameters();
        self.name_variable(all[index], |builder, name| {
            let is_namesake = |other: &Decl| other.identifier() == name;
            let earlier = index - all[..index].partition_point(|other| !is_namesake(other));
            match earlier > 0 || all.get(index + 1).is_some_and(is_namesake) {
                true => builder.name_parameter(index, &format!("{name}#{earlier}")),
                false => builder.name_parameter(index, name),
            }
        })
    }

    fn remember(&mut self, local: Local, ty: Option<QualType<'a>>) {
        if self.describes_variables() {
            self.importer.named_locals.extend(ty.map(|ty| (local, ty)));
        }
    }

    /// Makes a capture look like a variable of the lambda's. `None` stands for `this`.
    pub(super) fn name_capture(
        &mut self,
        closure: Place,
        variable: Option<Decl<'a>>,
        field: Decl<'a>,
    ) -> Result<()> {
        if self.names_variables() {
            let (place, name) = (
                self.field(closure, field)?,
                variable.map_or("this", Decl::identifier),
            );
            let local = self.builder.name_local(place, name)?;
            self.remember(local, field.ty());
        }
        Ok(())
    }

    /// Names the parts that a structured binding introduces, unless they are variables themselves.
    /// Finding them is code, so it is done only where that does not depend on debug information.
    pub(super) fn name_bindings(&mut self, variable: Decl<'a>) -> Result<()> {
        if !self.builder.keeps_variables() || !variable.identifier().is_empty() {
            return Ok(());
        }
        for binding in variable.members() {
            let Some(part) = binding.local().binding else {
                continue;
            };
            let place = self.place(part)?;
            if !place.is_bit_field() {
                self.name_variable(binding, |builder, name| builder.name_local(place, name))?;
            }
        }
        Ok(())
    }
}
