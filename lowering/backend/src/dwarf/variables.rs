//! Describes variables with static or thread storage duration, and constants (DWARF 5, section 4.1).

use cxxlift_abi::{Linkage, Scope, Storage, Symbol, VariableId, VariableNotes};
use cxxlift_ir::{EntityRef, SymbolId, SymbolName};
use cxxlift_itanium::{Entity, mangle};
use gimli::write::{AttributeValue, Expression};
use rustc_hash::FxHashSet;

use super::functions::Original;
use super::types::Written;
use super::{Describer, Entry, address};

impl Describer<'_> {
    /// Describes the variables that the object defines or refers to, and the other constants.
    pub(super) fn variables(&mut self) {
        let mut described = FxHashSet::default();
        for (index, symbol) in self.subject.program.symbols.values().enumerate() {
            if let SymbolName::Entity(Entity::Variable(id)) = symbol.name
                && !self.subject.names[index].is_empty()
                && self.model[id].extended_by().is_none()
                && self.model[id].name().identifier() != Some("")
            {
                described.insert(id);
                self.variable(
                    id,
                    self.subject.is_placed[index].then(|| SymbolId::new(index)),
                );
            }
        }
        for &id in self.model.noted_constants() {
            if !described.contains(&id) {
                self.variable(id, None);
            }
        }
    }

    fn variable(&mut self, id: VariableId, storage: Option<SymbolId>) {
        let variable = &self.model[id];
        if let Scope::Class(_) = variable.name().scope() {
            let declaration = self.static_member(id);
            if let Some(symbol) = storage {
                let entry = self.add(self.root(), gimli::DW_TAG_variable);
                self.refer(entry, gimli::DW_AT_specification, declaration);
                self.set_storage(entry, id, symbol);
            }
            return;
        }
        for parent in self.parents(id) {
            let entry = self.add(parent, gimli::DW_TAG_variable);
            self.declare_variable(entry, id);
            match storage {
                Some(symbol) => self.set_storage(entry, id, symbol),
                None if self.set_constant(entry, id) => {}
                None => self.set_flag(entry, gimli::DW_AT_declaration),
            }
        }
    }

    /// The entries that are to hold a variable's entry. A local static has several, since it is in
    /// sight in each variant of its function, and wherever that function is inlined.
    fn parents(&mut self, id: VariableId) -> Vec<Entry> {
        let name = self.model[id].name();
        let Scope::Function(function) = name.scope() else {
            return vec![self.parent(name)];
        };
        let mut parents = self.definitions.get(&function).cloned().unwrap_or_default();
        parents.extend(
            self.abstracts
                .get(&Original::Function(function))
                .map(|it| it.entry),
        );
        parents
    }

    /// The declaration of a static data member.
    pub(super) fn static_member(&mut self, id: VariableId) -> Entry {
        let class = self.parent(self.model[id].name());
        if let Some(&entry) = self.static_members.get(&id) {
            return entry;
        }
        let entry = self.add(class, gimli::DW_TAG_variable);
        self.static_members.insert(id, entry);
        self.declare_variable(entry, id);
        self.set_flag(entry, gimli::DW_AT_declaration);
        self.set_constant(entry, id);
        let access = self.model.variable_notes(id).map(VariableNotes::access);
        self.set_access(entry, access.unwrap_or_default());
        entry
    }

    fn declare_variable(&mut self, entry: Entry, id: VariableId) {
        let variable = &self.model[id];
        let spelling = self.model.variable_notes(id).and_then(VariableNotes::ty);
        self.set_name(entry, variable.name());
        self.set_type(entry, Written::new(variable.ty(), spelling));
        self.set_declared_at(entry, variable.location());
        // A local static gets no linkage name, or gdb would look for it under that name.
        if matches!(variable.name().scope(), Scope::Function(_)) {
            return;
        }
        if variable.linkage() != Linkage::Internal {
            self.set_flag(entry, gimli::DW_AT_external);
        }
        if *variable.symbol() != Symbol::Anonymous
            && let Ok(symbol) = mangle(self.model, &Entity::Variable(id))
        {
            self.set_linkage_name(entry, variable.name(), &symbol);
        }
    }

    /// Gives a variable's value if it is a constant, and says whether it is.
    fn set_constant(&mut self, entry: Entry, id: VariableId) -> bool {
        let value = self.model.variable_notes(id).and_then(VariableNotes::value);
        value
            .inspect(|&bits| self.set_value(entry, self.model[id].ty(), bits))
            .is_some()
    }

    fn set_storage(&mut self, entry: Entry, id: VariableId, symbol: SymbolId) {
        let mut location = Expression::new();
        // For a thread-local variable, `elf` turns the address into an offset.
        location.op_addr(address(symbol, 0));
        if self.model[id].storage() != Storage::Static {
            location.op(gimli::DW_OP_form_tls_address);
        }
        self.set(
            entry,
            gimli::DW_AT_location,
            AttributeValue::Exprloc(location),
        );
    }
}
