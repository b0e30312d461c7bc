//! What a module remembers of the parts that it has emitted.
//!
//! Each part has a program and symbols of its own, so its cost does not depend on the earlier ones. To a
//! part, whatever those have defined is an import. An internal symbol cannot be imported, so the part that
//! defines one also gives it a global alias, whose name no other module has.

use std::sync::atomic::{AtomicU64, Ordering};

use cxxlift_abi::{
    Align, Error, Implementation, Inlining, Linkage, Referent, Result, Scope, Symbol as Naming,
    ThreadModel, Type, VariableId, Visibility,
};
use cxxlift_ir::{
    Data, Definition, EntityRef, Level, Program, Symbol, SymbolId, SymbolKind, SymbolName,
};
use cxxlift_itanium::{Entity, mangle};
use rustc_hash::FxHashMap;

use super::{Module, Needed, entity_of};

/// The most instructions in a function that a later part asks for again in order to inline it. A larger
/// one would seldom be inlined, and would bring along all that it calls.
const INLINABLE_SIZE: usize = 100;

#[derive(Default)]
pub(crate) struct Parts {
    /// Tells the part in progress from those before it, whether they were kept or dropped.
    pub serial: u32,
    earlier: FxHashMap<Entity, Earlier>,
    /// The literals that only a dropped part has defined. A front end may still hold their ids, and has
    /// no way to define them again.
    orphans: FxHashMap<VariableId, Orphan>,
}

/// A definition in a part that was kept.
pub(crate) struct Earlier {
    /// The name to import it by, if that is not the entity's own.
    name: Option<Box<str>>,
    is_internal: bool,
    /// Whether the front end defined it when `next_needed` asked.
    was_asked_for: bool,
    is_small: bool,
}

struct Orphan {
    data: Box<Data>,
    /// What each of the data's relocations refers to.
    targets: Vec<Entity>,
    align: Align,
}

impl Module {
    /// Has the object, or the part in progress, hold a function or variable although nothing refers to
    /// it. [`Self::next_needed`] gives it if it is not defined. This is how an inline function gets a
    /// copy that a loader can find.
    pub fn require(&mut self, referent: Referent) -> Result<()> {
        let symbol = self.symbol(entity_of(referent)?)?;
        self.program.symbols[symbol].is_used = true;
        Ok(())
    }

    /// The global symbol by which a loader finds an entity. For an internal one that is an alias, which
    /// exists once [`Self::emit_part`] has emitted the definition.
    pub fn loaded_symbol(&self, entity: &Entity) -> Result<String> {
        match (self.parts.earlier.get(entity)).and_then(|earlier| earlier.name.as_deref()) {
            Some(name) => Ok(name.to_owned()),
            None => mangle(&self.model, entity),
        }
    }

    /// Drops every definition that has been given since the last part was emitted, finished or not.
    /// Declarations stay, with their ids, so the functions and variables can be defined again.
    pub fn discard_part(&mut self) {
        self.end_part();
        self.tell_supplier_of_part(false);
    }

    /// Whether an earlier part has the definition, and this one would gain nothing from a copy to inline.
    pub(crate) fn is_left_to_earlier_part(&self, symbol: SymbolId, entity: &Entity) -> bool {
        let Some(earlier) = self.parts.earlier.get(entity) else {
            return false;
        };
        let symbol = &self.program.symbols[symbol];
        let may_inline = symbol.kind == SymbolKind::Function
            && symbol.linkage == Linkage::Vague
            && (self.options.level() != Level::O0 && earlier.is_small
                || symbol.traits.inlining == Inlining::Always);
        !(earlier.was_asked_for && may_inline)
    }

    /// Defines a literal as a dropped part did, and says whether the variable is such a one.
    pub(crate) fn adopt_orphan(&mut self, symbol: SymbolId, id: VariableId) -> Result<bool> {
        let Some(orphan) = self.parts.orphans.get(&id) else {
            return Ok(false);
        };
        let (mut data, targets) = (orphan.data.clone(), orphan.targets.clone());
        self.program.symbols[symbol].align = orphan.align;
        for (relocation, target) in data.relocations.iter_mut().zip(targets) {
            relocation.target = self.symbol(target)?;
        }
        self.define(symbol, Definition::Data(data)).map(|()| true)
    }

    /// The part's entities with their symbols, in the order of those. A symbol's own entity comes before
    /// a variant that it stands in for.
    fn entities(&self) -> Vec<(SymbolId, Entity)> {
        let pairs = self.symbols.iter();
        let mut pairs: Vec<_> = pairs.map(|(it, &symbol)| (symbol, it.clone())).collect();
        pairs.sort_by_key(|(symbol, entity)| (*symbol, self.stands_in(*symbol, entity)));
        pairs
    }

    fn stands_in(&self, symbol: SymbolId, entity: &Entity) -> bool {
        matches!(&self.program.symbols[symbol].name, SymbolName::Entity(own) if own != entity)
    }

    fn was_asked_for(&self, entity: &Entity) -> bool {
        match *entity {
            Entity::Function(id, _) => self.offered.contains(&Needed::Function(id)),
            Entity::Variable(id) => self.offered.contains(&Needed::Variable(id)),
            _ => false,
        }
    }

    /// Makes imports of what earlier parts have defined. A second definition serves only the optimiser.
    pub(crate) fn import_from_earlier_parts(&mut self) -> Result<()> {
        if self.parts.earlier.is_empty() {
            return Ok(());
        }
        for (id, entity) in self.entities() {
            let Some(earlier) = self.parts.earlier.get(&entity) else {
                continue;
            };
            if self.is_defined(id)
                && let Some(referent) = self.defined_only_once(&entity, earlier)
            {
                return self.refuse(referent, "is defined twice");
            }
            let symbol = &mut self.program.symbols[id];
            symbol.linkage = Linkage::AvailableExternally;
            if let (true, Some(name)) = (earlier.is_internal, &earlier.name) {
                symbol.name = SymbolName::Parsed(name.clone());
            }
        }
        Ok(())
    }

    /// The function or variable, unless a front end may have reason to define it again: it is inline, or
    /// it comes with a function that may be.
    fn defined_only_once(&self, entity: &Entity, earlier: &Earlier) -> Option<Referent> {
        let (referent, linkage) = match *entity {
            Entity::Function(id, _) => (Referent::Function(id), self.model[id].linkage()),
            Entity::Variable(id) => {
                let variable = &self.model[id];
                if *variable.symbol() == Naming::Anonymous
                    || matches!(variable.name().scope(), Scope::Function(_))
                {
                    return None;
                }
                (Referent::Variable(id), variable.linkage())
            }
            _ => return None,
        };
        match linkage {
            Linkage::External | Linkage::Weak => Some(referent),
            Linkage::Internal if !earlier.was_asked_for && self.is_given_once(entity) => {
                Some(referent)
            }
            _ => None,
        }
    }

    /// Whether the optimiser could drop a definition that a front end, unless it was asked for it, is not
    /// expected to give again.
    fn is_given_once(&self, entity: &Entity) -> bool {
        match *entity {
            Entity::Function(id, _) => {
                let function = &self.model[id];
                function.linkage() == Linkage::Internal
                    && function.implementation() != Implementation::Defaulted
                    && !function.is_from_system_header()
            }
            Entity::Variable(_) | Entity::ThreadInitialiser(_) => true,
            _ => false,
        }
    }

    /// Keeps the definitions that a later part may need and could not get again, and assumes nothing of
    /// where the part will be loaded.
    pub(crate) fn prepare_for_later_parts(&mut self) {
        for (id, entity) in self.entities() {
            if self.is_given_once(&entity) && !self.was_asked_for(&entity) {
                self.program.symbols[id].is_used = true;
            }
        }
        for symbol in self.program.symbols.values_mut() {
            (symbol.visibility, symbol.thread_model) = (Visibility::Default, ThreadModel::Dynamic);
        }
    }

    /// Adds the aliases of the internal definitions that the optimiser has left, and lists what later
    /// parts can import.
    pub(crate) fn export_to_later_parts(&mut self) -> Result<Vec<(Entity, Earlier)>> {
        static EXPORTS: AtomicU64 = AtomicU64::new(0);
        let unique = EXPORTS.fetch_add(1, Ordering::Relaxed);
        let mut exports = Vec::new();
        for (id, entity) in self.entities() {
            if !self.is_defined(id) || self.is_provisional(&entity) {
                continue;
            }
            let (symbol, stands_in) = (&self.program.symbols[id], self.stands_in(id, &entity));
            let is_internal = symbol.linkage == Linkage::Internal;
            let is_small = matches!(&symbol.definition, Definition::Body(body)
                if body.blocks.values().map(|it| it.insts.len()).sum::<usize>() <= INLINABLE_SIZE);
            let name: Option<Box<str>> = match &symbol.name {
                _ if is_internal => Some(format!(".Lpart.{unique}.{}", id.index()).into()),
                SymbolName::Entity(own) if stands_in => Some(mangle(&self.model, own)?.into()),
                SymbolName::Entity(_) => None,
                _ => return Err(Error::new("a symbol without a name must be internal")),
            };
            if let (true, false, Some(name)) = (is_internal, stands_in, &name) {
                let mut alias = Symbol::new(SymbolName::Parsed(name.clone()), symbol.kind);
                alias.definition = Definition::Alias(id);
                self.program.symbols.push(alias);
            }
            let was_asked_for = self.was_asked_for(&entity);
            let earlier = Earlier {
                name,
                is_internal,
                was_asked_for,
                is_small,
            };
            exports.push((entity, earlier));
        }
        self.follow_indirect_functions();
        Ok(exports)
    }

    /// Whether it is type information that will be another once a class has been defined.
    fn is_provisional(&self, entity: &Entity) -> bool {
        let &Entity::TypeInfo(mut ty) = entity else {
            return false;
        };
        let model = &self.model;
        let is_incomplete = |ty| model.as_class(ty).is_some_and(|it| !model.is_defined(it));
        loop {
            match model[model.unqualified(ty)] {
                Type::MemberPointer(class, _) if is_incomplete(class) => return true,
                Type::Pointer(inner) | Type::MemberPointer(_, inner) => ty = inner,
                _ => return is_incomplete(ty),
            }
        }
    }

    /// Notes that a part has been loaded.
    pub(crate) fn keep_part(&mut self, exports: Vec<(Entity, Earlier)>) {
        for (entity, earlier) in exports {
            if let Entity::Variable(id) = entity {
                self.parts.orphans.remove(&id);
            }
            self.parts.earlier.insert(entity, earlier);
        }
    }

    /// Starts an empty part, and gives the program of the one that has ended.
    pub(crate) fn end_part(&mut self) -> Program {
        self.remember_literals();
        let mut ended = std::mem::take(&mut self.program);
        // The plans of calls, which refer to the signatures, hold for every part.
        self.program.signatures = std::mem::take(&mut ended.signatures);
        self.parts.serial += 1;
        self.unfinished = 0;
        self.coroutines = Default::default();
        self.symbols = Default::default();
        self.pending = Default::default();
        self.offered = Default::default();
        self.defaults = Default::default();
        self.initialised = Default::default();
        self.snippets = Default::default();
        self.startup = Default::default();
        self.unfinished_assembly = Default::default();
        ended
    }

    fn remember_literals(&mut self) {
        let entities: FxHashMap<SymbolId, Entity> = self.entities().into_iter().rev().collect();
        for (&id, entity) in &entities {
            let symbol = &self.program.symbols[id];
            if let (&Entity::Variable(variable), SymbolName::Anonymous, Definition::Data(data)) =
                (entity, &symbol.name, &symbol.definition)
                && let Some(targets) = (data.relocations.iter())
                    .map(|relocation| entities.get(&relocation.target).cloned())
                    .collect()
            {
                let orphan = Orphan {
                    data: data.clone(),
                    targets,
                    align: symbol.align,
                };
                self.parts.orphans.insert(variable, orphan);
            }
        }
    }
}
