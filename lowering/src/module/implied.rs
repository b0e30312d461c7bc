//! What a module does about the things that the model has derived: destructors that nobody wrote,
//! and properties that a later declaration added.

use cxxlift_abi::{FunctionId, FunctionKind, Implementation, Referent, Result, Variant};
use cxxlift_ir::{Symbol, SymbolId, SymbolName};
use cxxlift_itanium::Entity;

use super::Module;

impl Module {
    pub(super) fn is_defaulted_destructor(&self, id: FunctionId) -> bool {
        let function = &self.model[id];
        matches!(function.kind(), FunctionKind::Destructor(_))
            && function.implementation() == Implementation::Defaulted
    }

    /// Defines all the variants of a destructor whose body is empty, unless that has been done.
    pub(super) fn define_defaulted_destructor(&mut self, id: FunctionId) -> Result<()> {
        let base = self.symbol(Entity::Function(id, Variant::Base))?;
        if self.is_defined(base) {
            return Ok(());
        }
        let mut builder = self.define_function(id)?;
        builder.begin_destructor_body()?;
        builder.finish()
    }

    /// Brings up to date the symbols that were made before their entity was declared again.
    pub(super) fn follow_redeclarations(&mut self) -> Result<()> {
        if self.model.is_trusting() {
            return Ok(());
        }
        for id in (0..self.program.symbols.len()).map(SymbolId::new) {
            let SymbolName::Entity(entity) = &self.program.symbols[id].name else {
                continue;
            };
            let subject = match *entity {
                Entity::Function(function, _) => Referent::Function(function),
                Entity::Thunk(ref thunk) => Referent::Function(thunk.function()),
                Entity::Variable(variable)
                | Entity::Guard(variable)
                | Entity::ThreadInitialiser(variable)
                | Entity::ThreadWrapper(variable) => Referent::Variable(variable),
                _ => continue,
            };
            if self.model.was_amended(subject) {
                let fresh = self.describe(entity.clone())?;
                self.update_symbol(id, subject, fresh)?;
            }
        }
        Ok(())
    }

    fn update_symbol(&mut self, id: SymbolId, subject: Referent, fresh: Symbol) -> Result<()> {
        self.check_settled_linkage(subject)?;
        let old = &mut self.program.symbols[id];
        let asked = match subject {
            Referent::Variable(id) => self.model[id].align(),
            _ => None,
        };
        *old = Symbol {
            section: fresh.section.or(old.section.take()),
            group: old.group,
            accompanies: old.accompanies,
            align: old.align.max(asked.unwrap_or(fresh.align)),
            definition: std::mem::take(&mut old.definition),
            ..fresh
        };
        Ok(())
    }
}
