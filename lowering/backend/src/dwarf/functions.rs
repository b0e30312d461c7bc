//! Describes functions (DWARF 5, section 3.3). A function may have three kinds of entry:
//!
//! - a *declaration* within its class, to which the other two refer;
//! - a *definition* for the code of each variant;
//! - an *abstract* one, which its inlined instances share.

use cxxlift_abi::{FunctionId, FunctionNotes, Linkage, Scope, Variant, VirtualKind};
use cxxlift_ir::{EntityRef, SymbolId, SymbolName};
use cxxlift_itanium::{Entity, mangle};
use gimli::write::{AttributeValue, Expression};

use super::types::Written;
use super::{Describer, Entry, Function};
use crate::codegen::name_of;

/// What some code was made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Original {
    Function(FunctionId),
    /// A function that cxxlift has made itself, such as an initialiser.
    Helper(SymbolId),
}

pub(super) struct Abstract {
    pub entry: Entry,
    /// The entries for the parameters, with `this` first.
    pub parameters: Vec<Entry>,
}

impl Describer<'_> {
    pub(super) fn functions(&mut self) {
        // Every function gets its entry first, since one may mention a local type of another.
        let functions = self.subject.functions;
        let entries: Vec<_> = functions
            .iter()
            .map(|it| self.add_definition(it.symbol))
            .collect();
        for (function, entry) in functions.iter().zip(entries) {
            self.define(function, entry);
        }
    }

    pub(super) fn original(&self, symbol: SymbolId) -> Original {
        match self.subject.program.symbols[symbol].name {
            SymbolName::Entity(Entity::Function(id, _))
            | SymbolName::Part(Entity::Function(id, _), SymbolName::REST) => Original::Function(id),
            _ => Original::Helper(symbol),
        }
    }

    /// Whether the linker may leave a function's code out.
    pub(super) fn may_be_dropped(&self, symbol: SymbolId) -> bool {
        let linkage = self.subject.program.symbols[symbol].linkage;
        matches!(linkage, Linkage::Vague | Linkage::Instantiated)
            || self.subject.options.function_sections
    }

    /// An entry outside any class, for a definition or an abstract function.
    fn add_subprogram(&mut self, original: Original) -> Entry {
        let parent = match original {
            Original::Function(id)
                if let Scope::Namespace(namespace) = self.model[id].name().scope() =>
            {
                self.namespace(namespace)
            }
            _ => self.root(),
        };
        self.add(parent, gimli::DW_TAG_subprogram)
    }

    fn add_definition(&mut self, symbol: SymbolId) -> Entry {
        let original = self.original(symbol);
        let entry = self.add_subprogram(original);
        if let Original::Function(id) = original {
            self.definitions.entry(id).or_default().push(entry);
            if !self.may_be_dropped(symbol) {
                let scope = self.local_scopes.entry(id).or_insert(entry);
                if matches!(
                    self.subject.program.symbols[symbol].name,
                    SymbolName::Part(..)
                ) {
                    *scope = entry;
                }
            }
        }
        entry
    }

    fn define(&mut self, function: &Function, entry: Entry) {
        let original = self.original(function.symbol);
        let symbol = &self.subject.names[function.symbol.index()];
        let parameters = self.identify(entry, original, || symbol.clone());
        self.set_ranges(entry, function, std::slice::from_ref(&(0..function.size)));
        let mut base = Expression::new();
        base.op(gimli::DW_OP_call_frame_cfa);
        self.set(
            entry,
            gimli::DW_AT_frame_base,
            AttributeValue::Exprloc(base),
        );
        self.lines(function);
        self.blocks(function, entry, &parameters);
    }

    pub(super) fn abstract_function(&mut self, original: Original) -> Entry {
        if let Some(known) = self.abstracts.get(&original) {
            return known.entry;
        }
        let (entry, parameters) = (self.add_subprogram(original), Vec::new());
        self.abstracts
            .insert(original, Abstract { entry, parameters });
        self.set(
            entry,
            gimli::DW_AT_inline,
            AttributeValue::Inline(gimli::DW_INL_inlined),
        );
        let (model, program) = (self.model, self.subject.program);
        let symbol = || match original {
            Original::Function(id) if model[id].kind().has_variants() => {
                mangle(model, &Entity::Function(id, Variant::Base))
            }
            Original::Function(id) => mangle(model, &Entity::Function(id, Variant::Complete)),
            Original::Helper(symbol) => name_of(&program.symbols[symbol], model),
        };
        let parameters = self.identify(entry, original, || symbol().unwrap_or_default());
        self.abstracts
            .insert(original, Abstract { entry, parameters });
        entry
    }

    /// Says which function a definition or an abstract entry describes, and gives the entries for its
    /// parameters.
    fn identify(
        &mut self,
        entry: Entry,
        original: Original,
        symbol: impl FnOnce() -> String,
    ) -> Vec<Entry> {
        let id = match original {
            Original::Function(id) => id,
            Original::Helper(helper) => {
                let is_mangled = matches!(
                    self.subject.program.symbols[helper].name,
                    SymbolName::Entity(_)
                );
                let attribute = if is_mangled {
                    gimli::DW_AT_linkage_name
                } else {
                    gimli::DW_AT_name
                };
                self.set_text(entry, attribute, &symbol());
                self.set_flag(entry, gimli::DW_AT_artificial);
                return Vec::new();
            }
        };
        let function = &self.model[id];
        self.set_declared_at(entry, function.location());
        if !self.is_full() {
            self.set_name(entry, function.name());
            self.set_linkage_name(entry, function.name(), &symbol());
            return Vec::new();
        }
        let is_member = matches!(function.name().scope(), Scope::Class(_));
        if is_member {
            let declaration = self.method(id);
            self.refer(entry, gimli::DW_AT_specification, declaration);
        } else {
            self.declare(entry, id);
        }
        if !is_member || function.kind().has_variants() {
            self.set_linkage_name(entry, function.name(), &symbol());
        }
        let names = self
            .model
            .function_notes(id)
            .map(FunctionNotes::template_parameters);
        self.template_parameters(entry, function.name(), names.unwrap_or_default());
        self.parameters(entry, id)
    }

    /// Gives a function's name and result to its first entry.
    fn declare(&mut self, entry: Entry, id: FunctionId) {
        let (function, notes) = (&self.model[id], self.model.function_notes(id));
        self.set_name(entry, function.name());
        let result = self.model.signature_of(id).result();
        self.set_type(
            entry,
            Written::new(result, notes.and_then(FunctionNotes::result)),
        );
        for (attribute, holds) in [
            (
                gimli::DW_AT_external,
                function.linkage() != Linkage::Internal,
            ),
            (gimli::DW_AT_noreturn, function.never_returns()),
            (
                gimli::DW_AT_artificial,
                notes.is_some_and(FunctionNotes::is_implicit),
            ),
        ] {
            if holds {
                self.set_flag(entry, attribute);
            }
        }
    }

    fn parameters(&mut self, entry: Entry, id: FunctionId) -> Vec<Entry> {
        let model = self.model;
        let class = model[id].kind().class().map(|class| class.ty());
        let spellings = model.function_notes(id).map(FunctionNotes::parameters);
        self.formal_parameters(
            entry,
            model.signature_of(id),
            class,
            spellings.unwrap_or_default(),
        )
    }

    /// The declaration of a member function, static or not.
    pub(super) fn method(&mut self, id: FunctionId) -> Entry {
        let model = self.model;
        let (function, class) = (&model[id], self.parent(model[id].name()));
        if let Some(&entry) = self.methods.get(&id) {
            return entry;
        }
        let entry = self.add(class, gimli::DW_TAG_subprogram);
        self.methods.insert(id, entry);
        self.declare(entry, id);
        self.set_flag(entry, gimli::DW_AT_declaration);
        self.set_declared_at(entry, function.location());
        self.set_access(
            entry,
            model
                .function_notes(id)
                .map(FunctionNotes::access)
                .unwrap_or_default(),
        );
        if !function.kind().has_variants()
            && let Ok(symbol) = mangle(model, &Entity::Function(id, Variant::Complete))
        {
            self.set_linkage_name(entry, function.name(), &symbol);
        }
        if let Some(declared) = model.virtual_function(id) {
            self.set_virtual(entry, id, declared.kind());
            self.refer(entry, gimli::DW_AT_containing_type, class);
        }
        self.parameters(entry, id);
        entry
    }

    fn set_virtual(&mut self, entry: Entry, id: FunctionId, kind: VirtualKind) {
        let virtuality = match kind {
            VirtualKind::Pure => gimli::DW_VIRTUALITY_pure_virtual,
            _ => gimli::DW_VIRTUALITY_virtual,
        };
        self.set(
            entry,
            gimli::DW_AT_virtuality,
            AttributeValue::Virtuality(virtuality),
        );
        if let Ok(offset) = self.abi.slot_offset(self.model, id, Variant::Complete) {
            let index = offset.get().unsigned_abs() / self.abi.vtable_entry_size(self.model).get();
            // gdb insists on `DW_OP_constu`, which gimli would shorten.
            let mut slot = vec![gimli::DW_OP_constu.0];
            if gimli::leb128::write::unsigned(&mut slot, index).is_ok() {
                let slot = AttributeValue::Exprloc(Expression::raw(slot));
                self.set(entry, gimli::DW_AT_vtable_elem_location, slot);
            }
        }
    }
}
