//! Lists, for each virtual call, the functions that it is likely to reach.
//!
//! Those are the overriders in the virtual tables that this unit defines. Other units may have more, so
//! the optimiser uses the list only to guess.

use cxxlift_abi::{FunctionId, FunctionKind, Linkage, Variant};
use cxxlift_ir::{Definition, SymbolId, SymbolName};
use cxxlift_itanium::Entity;
use rustc_hash::FxHashMap;

use crate::Module;

/// With more overriders than this, none of them is likely.
const LIKELY: usize = 3;

impl Module {
    pub(super) fn list_overriders(&mut self) {
        if self.program.methods.is_empty() {
            return;
        }
        let mut overriders: FxHashMap<FunctionId, Vec<SymbolId>> = FxHashMap::default();
        for (symbol, function) in self.methods_in_tables() {
            let mut pending = vec![function];
            while let Some(overridden) = pending.pop() {
                // What a function with a full list overrides has a full list too.
                let list = overriders.entry(overridden).or_default();
                if list.len() <= LIKELY && !list.contains(&symbol) {
                    list.push(symbol);
                    let entry = self.model.virtual_function(overridden);
                    pending.extend(entry.iter().flat_map(|it| it.overrides()));
                }
            }
        }
        let symbols = &self.program.symbols;
        let is_ours = |&symbol: &SymbolId| {
            matches!(symbols[symbol].definition, Definition::Body(_))
                && symbols[symbol].linkage != Linkage::AvailableExternally
        };
        for method in self.program.methods.values_mut() {
            let list = method.function.and_then(|it| overriders.get(&it));
            let likely = list.filter(|list| list.len() <= LIKELY).into_iter();
            method.overriders = likely.flatten().copied().filter(is_ours).collect();
        }
    }

    /// The functions other than destructors that the defined virtual tables point to.
    fn methods_in_tables(&self) -> impl Iterator<Item = (SymbolId, FunctionId)> {
        let symbols = &self.program.symbols;
        let entries =
            symbols
                .values()
                .flat_map(|symbol| match (&symbol.name, &symbol.definition) {
                    (SymbolName::Entity(Entity::VTable(_)), Definition::Data(data)) => {
                        &data.relocations[..]
                    }
                    _ => &[],
                });
        entries.filter_map(|entry| match symbols[entry.target].name {
            SymbolName::Entity(Entity::Function(function, Variant::Complete))
                if !matches!(self.model[function].kind(), FunctionKind::Destructor(_)) =>
            {
                Some((entry.target, function))
            }
            _ => None,
        })
    }
}
