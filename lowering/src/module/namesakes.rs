//! Declarations that have the name of an internal definition, as a `weakref` or an `asm` label may.

use cxxlift_abi::{Linkage, Model, Symbol};
use cxxlift_ir::{Definition, SymbolName};
use cxxlift_itanium::{Entity, mangle};
use rustc_hash::FxHashSet;

use super::Module;

fn plain_name<'m>(model: &'m Model, name: &SymbolName) -> Option<&'m str> {
    let symbol = match *name {
        SymbolName::Entity(Entity::Function(id, _)) => model[id].symbol(),
        SymbolName::Entity(Entity::Variable(id)) => model[id].symbol(),
        _ => return None,
    };
    match symbol {
        Symbol::Plain(name) => Some(name),
        _ => None,
    }
}

impl Module {
    /// Marks such definitions as used. The two symbols meet only in the object file, so the optimiser
    /// must not think that it sees every use.
    pub(crate) fn keep_namesakes(&mut self) {
        let (model, symbols) = (&self.model, &mut self.program.symbols);
        let declared = symbols
            .values()
            .filter(|it| matches!(it.definition, Definition::None));
        let names: FxHashSet<&str> = declared
            .filter_map(|it| plain_name(model, &it.name))
            .collect();
        let has_mangled_names = names.iter().any(|name| name.starts_with("_Z"));
        for symbol in symbols.values_mut() {
            if symbol.linkage != Linkage::Internal || matches!(symbol.definition, Definition::None)
            {
                continue;
            }
            symbol.is_used |= match (plain_name(model, &symbol.name), &symbol.name) {
                (Some(name), _) => names.contains(name),
                (None, SymbolName::Entity(entity)) if has_mangled_names => {
                    mangle(model, entity).is_ok_and(|name| names.contains(name.as_str()))
                }
                _ => false,
            };
        }
    }
}
