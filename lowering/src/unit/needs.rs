//! What a module still needs: it defines what the ABI describes, and asks the front end for the rest.

use cxxlift_abi::{Inlining, Linkage, Result, VTableHome};
use cxxlift_ir::{Level, Symbol, SymbolId};
use cxxlift_itanium::Entity;

use crate::{Module, Needed};

impl Module {
    /// The next function or variable that something refers to and that is not defined. A front end
    /// that defines things only on demand calls this until it gives nothing.
    ///
    /// Each is given once in a part. What is left undefined is imported. An implicit or defaulted destructor is
    /// not given, and nor is another member that the model has declared: the module defines them. A
    /// defaulted constructor or assignment that the front end has declared is given, and the module
    /// defines it if the front end does not.
    pub fn next_needed(&mut self) -> Result<Option<Needed>> {
        loop {
            let Some((symbol, entity)) = self.pending.pop_front() else {
                if self.request_own_vtables()? || self.define_offered_defaults() {
                    continue;
                }
                return Ok(None);
            };
            if !self.is_defined(symbol)
                && !self.is_left_to_earlier_part(symbol, &entity)
                && let Some(needed) = self.provide(symbol, entity)?
                && self.offered.insert(needed)
                && !(self.supplier()).map_or(Ok(false), |it| it.define(self, needed))?
            {
                return Ok(Some(needed));
            }
        }
    }

    /// Refers to the virtual tables that belong here, used or not. Says whether any is new.
    fn request_own_vtables(&mut self) -> Result<bool> {
        while let Some(&class) = self.model.defined_classes().get(self.classes_seen) {
            self.classes_seen += 1;
            if self.model.definition(class)?.vtable_home() == VTableHome::Here
                && self.abi.layout(&self.model, class)?.is_dynamic()
            {
                self.symbol(Entity::VTable(class))?;
            }
        }
        Ok(!self.pending.is_empty())
    }

    /// Defines a symbol if the ABI says what it holds, or else says what the front end must give.
    fn provide(&mut self, symbol: SymbolId, entity: Entity) -> Result<Option<Needed>> {
        let Symbol {
            linkage, traits, ..
        } = self.program.symbols[symbol];
        let is_useful = linkage != Linkage::AvailableExternally
            || self.options.level() != Level::O0
            || traits.inlining == Inlining::Always;
        match entity {
            Entity::Function(id, _) if self.is_defaulted_destructor(id) => {
                self.define_defaulted_destructor(id)?;
            }
            Entity::Function(id, _) if self.model.is_derived_member(id) => {
                self.define_defaulted(id)?;
            }
            Entity::Function(id, _) if self.model.defaulted_operation(id).is_some() => {
                let is_new = is_useful && !self.offered.contains(&Needed::Function(id));
                self.defaults.offered.extend(is_new.then_some(id));
                return Ok(is_useful.then_some(Needed::Function(id)));
            }
            Entity::Function(id, _) => return Ok(is_useful.then_some(Needed::Function(id))),
            Entity::Variable(id) if self.adopt_orphan(symbol, id)? => {}
            Entity::Variable(id) => return Ok(is_useful.then_some(Needed::Variable(id))),
            Entity::Thunk(thunk) => {
                self.symbol(Entity::Function(thunk.function(), thunk.variant()))?;
            }
            Entity::ThreadWrapper(variable) => {
                self.symbol(Entity::Variable(variable))?;
                self.startup.wrapped.push(variable);
            }
            Entity::Guard(_) => self.define_guard(symbol)?,
            Entity::VTable(_)
            | Entity::Vtt(_)
            | Entity::ConstructionVTable(..)
            | Entity::TypeInfo(_)
            | Entity::TypeName(_) => self.define_abi_data(symbol, &entity)?,
            _ => {}
        }
        Ok(None)
    }
}
