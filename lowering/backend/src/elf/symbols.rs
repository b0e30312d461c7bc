//! Maps the program's symbols to ELF symbols.
//!
//! Symbols with the same name become one ELF symbol, which has the strongest of their definitions.
//! Internal definitions stay apart whatever their names. An undefined symbol is written only if it is
//! used.

use cxxlift_abi::{Bytes, Error, Linkage, Model, Result, Visibility};
use cxxlift_ir::{
    Definition, EntityRef, Mutability, Program, Symbol, SymbolId, SymbolKind, SymbolName, Workers,
};
use cxxlift_itanium::Entity;
use object::elf;

use super::Writer;
use super::placement::Contents;
use super::tables::{GroupIndex, SymbolIndex};
use crate::Options;
use crate::code::Target;
use crate::codegen::{Compiled, blame, name_of};

/// The routine that reads an object's exception tables. C's is in libgcc, and runs only cleanups.
pub(super) fn personality(model: &Model) -> &'static str {
    match model.target().is_c() {
        true => "__gcc_personality_v0",
        false => "__gxx_personality_v0",
    }
}

/// How many names one job mangles.
const NAMES_PER_JOB: usize = 32;

/// Whether we write a symbol's definition ourselves. What the assembler defines is found by its name,
/// like an import.
fn is_defined(symbol: &Symbol) -> bool {
    !matches!(
        symbol.definition,
        Definition::None | Definition::Assembly(_)
    )
}

/// The names of the symbols that the object mentions, indexed by symbol.
pub(super) fn names(
    program: &Program,
    compiled: &Compiled,
    model: &Model,
    workers: Workers,
) -> Result<Vec<String>> {
    let mut is_mentioned: Vec<_> = program.symbols.values().map(is_defined).collect();
    let mut mention = |id: SymbolId| is_mentioned[id.index()] = true;
    for symbol in program.symbols.values() {
        match &symbol.definition {
            Definition::None | Definition::Assembly(_) => continue,
            Definition::Data(data) => data.relocations.iter().for_each(|to| mention(to.target)),
            Definition::Alias(target) | Definition::Indirect(target) => mention(*target),
            Definition::Body(_) | Definition::Thunk { .. } | Definition::Trampoline(_) => {}
        }
        symbol.group.into_iter().for_each(&mut mention);
    }
    for code in compiled.all_code() {
        for relocation in &code.relocations {
            if let Target::Symbol(id) = relocation.target {
                mention(id);
            }
        }
        let caught = code.handlers.iter().flat_map(|handlers| &handlers.types);
        caught.flatten().copied().for_each(&mut mention);
    }
    program.hooks.iter().for_each(|hook| mention(hook.function));

    let name = |(symbol, &is_mentioned): (&Symbol, &bool)| {
        if !is_mentioned {
            return Ok(String::new());
        }
        let name = name_of(symbol, model).and_then(|name| checked(name, "symbol"));
        name.map_err(|error| blame(error, symbol, model))
    };
    let batches = program.symbols.as_values_slice().chunks(NAMES_PER_JOB);
    let batches = batches.zip(is_mentioned.chunks(NAMES_PER_JOB)).collect();
    let named = workers.map(
        batches,
        || (),
        |(), (symbols, are_mentioned): (&[_], &[_])| {
            symbols
                .iter()
                .zip(are_mentioned)
                .map(name)
                .collect::<Vec<_>>()
        },
    );
    let mut names: Vec<String> = named.into_iter().flatten().collect::<Result<_>>()?;
    for (index, symbol) in program.symbols.values().enumerate() {
        match (&symbol.definition, &symbol.name) {
            (Definition::Assembly(_), SymbolName::Entity(_)) => {
                names[index] = name((symbol, &true))?
            }
            (Definition::Assembly(_), _) => names[index] = format!("asm.{index}"),
            _ => {}
        }
    }
    Ok(names)
}

/// Refuses a name that a string table cannot hold.
pub(super) fn checked<Name: AsRef<str>>(name: Name, what: &str) -> Result<Name> {
    match name.as_ref() {
        text if text.contains('\0') => Err(Error::new(format!(
            "the name of {what} {text:?} contains a NUL"
        ))),
        _ => Ok(name),
    }
}

/// Whether a symbol is a function or variable with a mangled name. Two such entities with one name
/// differ in something that the name does not show, such as an attribute of a function type. Keeping
/// either definition would be wrong for the other.
fn is_mangled(symbol: &Symbol, model: &Model) -> bool {
    let source = match symbol.name {
        SymbolName::Entity(Entity::Function(id, _)) => model[id].symbol(),
        SymbolName::Entity(Entity::Variable(id)) => model[id].symbol(),
        _ => return false,
    };
    *source == cxxlift_abi::Symbol::Mangled
}

fn binding(symbol: &Symbol, options: &Options) -> u8 {
    let is_writable = matches!(&symbol.definition, Definition::Data(data) if data.mutability == Mutability::Writable);
    match symbol.linkage {
        Linkage::Internal => elf::STB_LOCAL,
        // For a unique symbol, the dynamic linker keeps one copy even among libraries that are opened
        // with `RTLD_LOCAL`.
        Linkage::Vague | Linkage::Instantiated if is_writable && options.unique_symbols => {
            elf::STB_GNU_UNIQUE
        }
        Linkage::Vague | Linkage::Instantiated | Linkage::Weak => elf::STB_WEAK,
        _ => elf::STB_GLOBAL,
    }
}

/// The symbol whose place a symbol shares. That of an indirect function is its resolver's.
pub(super) fn placed_at(symbol: &Symbol) -> Option<SymbolId> {
    match symbol.definition {
        Definition::Alias(other) | Definition::Indirect(other) => Some(other),
        _ => None,
    }
}

fn kind(symbol: &Symbol) -> u8 {
    match symbol.kind {
        _ if matches!(symbol.definition, Definition::Indirect(_)) => elf::STT_GNU_IFUNC,
        SymbolKind::Function => elf::STT_FUNC,
        SymbolKind::Object => elf::STT_OBJECT,
        SymbolKind::ThreadLocal => elf::STT_TLS,
    }
}

impl<'a> Writer<'a> {
    fn name(&self, id: SymbolId) -> &'a str {
        &self.names[id.index()]
    }

    /// Gives a definition its ELF symbol. Every definition must be declared before any symbol is
    /// referred to.
    pub(super) fn declare(&mut self, id: SymbolId, model: &Model) -> Result<()> {
        let symbol = &self.program.symbols[id];
        if !is_defined(symbol) {
            return Ok(());
        }
        let (name, kind, binding) = (self.name(id), kind(symbol), binding(symbol, self.options));
        let earlier = self.globals.get(name).copied();
        let rival = earlier.filter(|earlier| {
            binding != elf::STB_LOCAL && self.object.symbols[earlier.0].binding != elf::STB_LOCAL
        });
        let index = rival.unwrap_or_else(|| self.object.add_symbol(name.into(), kind, binding));
        let entry = &mut self.object.symbols[index.0];
        let both_mangled = |owner: &SymbolId| {
            is_mangled(symbol, model) && is_mangled(&self.program.symbols[*owner], model)
        };
        let both_strong = binding == elf::STB_GLOBAL && entry.binding == elf::STB_GLOBAL;
        if rival.is_some() && (both_strong || self.owners.get(&index).is_some_and(both_mangled)) {
            return Err(Error::new(format!("symbol '{name}' is defined twice")));
        }
        if rival.is_none() || binding == elf::STB_GLOBAL {
            (entry.kind, entry.binding) = (kind, binding);
            self.owners.insert(index, id);
        }
        let is_named = matches!(symbol.name, SymbolName::Entity(_));
        if is_named && (earlier.is_none() || binding != elf::STB_LOCAL) {
            self.globals.insert(name, index);
        }
        self.symbols[id.index()] = Some(index);
        self.restrict(index, symbol.visibility);
        Ok(())
    }

    /// The ELF symbol of `id`, unless that has another symbol's definition, or none.
    pub(super) fn owned(&self, id: SymbolId) -> Option<SymbolIndex> {
        self.symbols[id.index()].filter(|index| self.owners.get(index) == Some(&id))
    }

    /// Applies a visibility to a symbol. As in the linker, the most restrictive visibility wins.
    fn restrict(&mut self, index: SymbolIndex, visibility: Visibility) {
        let entry = &mut self.object.symbols[index.0];
        entry.visibility = match (visibility, entry.visibility) {
            _ if entry.binding == elf::STB_LOCAL => elf::STV_DEFAULT,
            (Visibility::Hidden, _) => elf::STV_HIDDEN,
            (Visibility::Protected, elf::STV_DEFAULT) => elf::STV_PROTECTED,
            (_, unchanged) => unchanged,
        };
    }

    pub(super) fn refer(&mut self, id: SymbolId) -> SymbolIndex {
        if let Some(index) = self.symbols[id.index()] {
            return index;
        }
        let symbol = &self.program.symbols[id];
        let binding = match symbol.linkage {
            Linkage::Weak => elf::STB_WEAK,
            _ => elf::STB_GLOBAL,
        };
        let index = self.import(self.name(id), binding);
        if symbol.kind == SymbolKind::ThreadLocal {
            self.object.symbols[index.0].kind = elf::STT_TLS;
        }
        // The visibility of an inline entity says nothing of the copy that another library exports.
        if matches!(symbol.linkage, Linkage::External | Linkage::Weak) {
            self.restrict(index, symbol.visibility);
        }
        *self.symbols[id.index()].insert(index)
    }

    pub(super) fn refer_by_name(&mut self, name: &'a str) -> SymbolIndex {
        self.import(name, elf::STB_GLOBAL)
    }

    /// Whether this object defines a symbol, even if it has no position yet.
    pub(super) fn is_defined(&self, index: SymbolIndex) -> bool {
        self.owners.contains_key(&index) || self.settled.get(&index) == Some(&true)
    }

    /// Finds the symbol with a name, or adds it as undefined. An undefined symbol is weak only if every
    /// reference to it is.
    pub(super) fn import(&mut self, name: &'a str, binding: u8) -> SymbolIndex {
        let add = || {
            self.object
                .add_symbol(name.into(), elf::STT_NOTYPE, binding)
        };
        let index = *self.globals.entry(name).or_insert_with(add);
        let is_decided = self.is_defined(index) || self.settled.contains_key(&index);
        if binding == elf::STB_GLOBAL && !is_decided {
            self.object.symbols[index.0].binding = binding;
        }
        index
    }

    /// The COMDAT group of a definition. An internal definition is in no group, since inlining may have
    /// taken references to it out of the group, and they would dangle once the linker drops our copy.
    pub(super) fn group(&mut self, id: SymbolId) -> Option<GroupIndex> {
        let symbol = &self.program.symbols[id];
        let is_vague = matches!(symbol.linkage, Linkage::Vague | Linkage::Instantiated);
        if !is_vague || placed_at(symbol).is_some() {
            return None;
        }
        let leader = symbol.group.unwrap_or(id);
        let group = self.object.group(self.name(leader).into());
        if leader == id {
            self.object.groups[group.0].signature = self.symbols[id.index()];
        }
        Some(group)
    }

    /// A cell that holds a symbol's address, for read-only data that can only refer to what is near.
    /// The cell has the name that g++ and Clang use, so that a program has one cell for each symbol.
    pub(super) fn cell(&mut self, target: SymbolIndex) -> Result<SymbolIndex> {
        if let Some(&cell) = self.cells.get(&target) {
            return Ok(cell);
        }
        let entry = &self.object.symbols[target.0];
        let name = format!("DW.ref.{}", entry.name);
        let is_shared = entry.binding != elf::STB_LOCAL;
        let binding = if is_shared {
            elf::STB_WEAK
        } else {
            elf::STB_LOCAL
        };
        let cell = self
            .object
            .add_symbol(name.clone().into(), elf::STT_OBJECT, binding);
        self.restrict(cell, Visibility::Hidden);
        let group = is_shared.then(|| self.object.group(name.clone().into()));
        if let Some(group) = group {
            self.object.groups[group.0].signature = Some(cell);
        }
        // gold's --gc-sections keeps the personality routine's cell only by its section's name.
        let suffix = is_shared.then_some(name.as_str());
        let section = self.standard_section(Contents::Relocated, suffix, group);
        let position = self.add_pointer(section, target)?;
        self.object.define(cell, position, Bytes::new(8));
        self.cells.insert(target, cell);
        Ok(cell)
    }
}
