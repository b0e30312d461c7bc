//! Gives symbols the properties that a later declaration of their entity has added.

use cxxlift_abi::{Referent, Result};
use cxxlift_ir::{Symbol, SymbolId, SymbolName};
use cxxlift_itanium::Entity;

use crate::Module;

impl Module {
    /// Brings up to date the symbols that were made before their entity was declared again.
    pub(super) fn follow_redeclarations(&mut self) -> Result<()> {
        if self.model.is_trusting() {
            return Ok(());
        }
        for id in self.program.symbols.keys() {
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
            traits: cxxlift_ir::Traits {
                is_initialised_by_code: old.traits.is_initialised_by_code,
                ..fresh.traits
            },
            is_used: old.is_used || fresh.is_used,
            accompanies: old.accompanies,
            align: old.align.max(asked.unwrap_or(fresh.align)),
            definition: std::mem::take(&mut old.definition),
            ..fresh
        };
        Ok(())
    }
}
