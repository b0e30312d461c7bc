//! The symbols of a module: how each is linked, and who has to define it.

use cxxlift_abi::{
    Error, FunctionId, FunctionKind, Inlining, Linkage, Result, Storage, Type, TypeId, VTableHome,
    VariableId, Variant, Visibility,
};
use cxxlift_ir::{Definition, Section, Symbol, SymbolId, SymbolKind, SymbolName, Traits};
use cxxlift_itanium::Entity;

use super::{Module, Needed};
use crate::Level;

impl Module {
    /// Tells the runtime which shared object a destructor belongs to.
    pub(crate) const DSO_HANDLE: &'static str = "__dso_handle";

    /// The next function or variable that something refers to and that is not defined. A front end
    /// that defines things only on demand calls this until it gives nothing.
    ///
    /// Each is given once. What is left undefined is imported. An implicit or defaulted destructor is
    /// not given: the module defines it.
    pub fn next_needed(&mut self) -> Result<Option<Needed>> {
        loop {
            let Some((symbol, entity)) = self.pending.pop_front() else {
                if self.request_own_vtables()? {
                    continue;
                }
                return Ok(None);
            };
            if !self.is_defined(symbol)
                && let Some(needed) = self.provide(symbol, entity)?
                && self.offered.insert(needed)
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
            Entity::Function(id, _) => return Ok(is_useful.then_some(Needed::Function(id))),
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

    pub(crate) fn symbol(&mut self, entity: Entity) -> Result<SymbolId> {
        if let Some(&symbol) = self.symbols.get(&entity) {
            return Ok(symbol);
        }
        let symbol = match entity {
            Entity::Function(function, Variant::Complete) if self.has_one_variant(function)? => {
                self.symbol(Entity::Function(function, Variant::Base))?
            }
            _ => {
                let symbol = self.describe(entity.clone())?;
                let symbol = SymbolId::push(&mut self.program.symbols, symbol);
                self.pending.push_back((symbol, entity.clone()));
                symbol
            }
        };
        self.symbols.insert(entity, symbol);
        Ok(symbol)
    }

    /// Whether the base-object variant stands in for the complete one everywhere. The two are the
    /// same code without virtual bases, and no other object relies on this one for either.
    /// Assembly may name either variant of one that is marked as used.
    fn has_one_variant(&mut self, function: FunctionId) -> Result<bool> {
        self.model.check(function)?;
        let declaration = &self.model[function];
        let (FunctionKind::Constructor(class) | FunctionKind::Destructor(class)) =
            declaration.kind()
        else {
            return Ok(false);
        };
        Ok(
            matches!(declaration.linkage(), Linkage::Vague | Linkage::Internal)
                && !declaration.is_used()
                && self
                    .abi
                    .layout(&self.model, class)?
                    .virtual_bases()
                    .is_empty(),
        )
    }

    /// The symbol of something whose address is a constant.
    pub(crate) fn static_symbol(&mut self, entity: Entity) -> Result<SymbolId> {
        if let Entity::TypeInfo(ty) = entity {
            return self.type_info_symbol(ty);
        }
        let symbol = self.symbol(entity)?;
        if self.program.symbols[symbol].kind == SymbolKind::ThreadLocal {
            return Err(Error::new(
                "the address of a thread_local is not a constant",
            ));
        }
        Ok(symbol)
    }

    pub(crate) fn type_info_symbol(&mut self, ty: TypeId) -> Result<SymbolId> {
        self.model.check(ty)?;
        let ty = match self.model[ty] {
            Type::LValueReference(referent) | Type::RValueReference(referent) => referent,
            _ => ty,
        };
        let ty = self.without_qualifiers(ty)?;
        self.symbol(Entity::TypeInfo(ty))
    }

    fn without_qualifiers(&mut self, ty: TypeId) -> Result<TypeId> {
        match self.model[ty] {
            Type::Array(element, length) => {
                let element = self.without_qualifiers(element)?;
                self.model.intern(Type::Array(element, length))
            }
            _ => Ok(self.model.unqualified(ty)),
        }
    }

    pub(crate) fn internal_symbol(&mut self, name: SymbolName, kind: SymbolKind) -> SymbolId {
        let mut symbol = Symbol::new(name, kind);
        symbol.linkage = Linkage::Internal;
        symbol.thread_model = self.options.thread_model;
        SymbolId::push(&mut self.program.symbols, symbol)
    }

    pub(crate) fn internal_function(&mut self, label: &'static str) -> SymbolId {
        self.internal_symbol(SymbolName::Label(label), SymbolKind::Function)
    }

    pub(crate) fn is_defined(&self, symbol: SymbolId) -> bool {
        !matches!(self.program.symbols[symbol].definition, Definition::None)
    }

    pub(crate) fn define(&mut self, symbol: SymbolId, definition: Definition) -> Result<()> {
        if self.is_defined(symbol) {
            let name = match self.program.symbols[symbol].name {
                SymbolName::Entity(Entity::Function(id, _)) => {
                    self.model.describe_name(self.model[id].name())
                }
                SymbolName::Entity(Entity::Variable(id)) => {
                    self.model.describe_name(self.model[id].name())
                }
                ref other => format!("{other:?}"),
            };
            let position = self.model.position(self.program.symbols[symbol].location);
            return Err(Error::new(format!("'{name}' is defined twice")).at(position));
        }
        self.program.symbols[symbol].definition = definition;
        Ok(())
    }

    pub(super) fn describe(&self, entity: Entity) -> Result<Symbol> {
        let mut symbol = Symbol::new(SymbolName::Entity(entity.clone()), SymbolKind::Object);
        match entity {
            Entity::Function(function, _) => self.describe_function(&mut symbol, function)?,
            Entity::Thunk(thunk) => self.describe_function(&mut symbol, thunk.function())?,
            Entity::Variable(id) => {
                self.describe_like_variable(&mut symbol, id)?;
                let variable = &self.model[id];
                symbol.is_used = variable.is_used();
                symbol.is_retained = variable.is_retained();
                symbol.section = variable.section().map(Section::named);
                if *variable.symbol() == cxxlift_abi::Symbol::Anonymous {
                    symbol.name = SymbolName::Anonymous;
                }
            }
            Entity::Guard(variable) => {
                self.describe_like_variable(&mut symbol, variable)?;
                symbol.linkage = match symbol.linkage {
                    Linkage::External | Linkage::Internal => Linkage::Internal,
                    _ => Linkage::Vague,
                };
            }
            Entity::ThreadInitialiser(variable) => {
                self.describe_like_variable(&mut symbol, variable)?;
                symbol.kind = SymbolKind::Function;
            }
            Entity::ThreadWrapper(variable) => {
                self.describe_like_variable(&mut symbol, variable)?;
                symbol.kind = SymbolKind::Function;
                if symbol.linkage != Linkage::Internal {
                    (symbol.linkage, symbol.visibility) = (Linkage::Vague, Visibility::Hidden);
                }
            }
            Entity::RuntimeFunction(_) => symbol.kind = SymbolKind::Function,
            Entity::RuntimeObject(Self::DSO_HANDLE) => symbol.visibility = Visibility::Hidden,
            _ => {}
        }
        Ok(symbol)
    }

    fn describe_function(&self, symbol: &mut Symbol, id: FunctionId) -> Result<()> {
        self.check_not_deleted(id)?;
        let function = &self.model[id];
        symbol.kind = SymbolKind::Function;
        symbol.linkage = function.linkage();
        symbol.visibility = function.visibility();
        symbol.is_used = function.is_used();
        symbol.is_retained = function.is_retained();
        symbol.section = function.section().map(Section::named);
        symbol.align = function.align().unwrap_or_default();
        symbol.location = function.location();
        symbol.traits = Traits {
            inlining: function.inlining(),
            never_throws: function.never_throws() || self.model.signature_of(id).is_noexcept(),
            never_returns: function.never_returns(),
            returns_twice: function.returns_twice(),
            may_return_twice: false,
            is_cold: function.is_cold(),
            is_unoptimised: function.is_unoptimised(),
            realigns_stack: function.realigns_stack(),
            may_differ_elsewhere: function.may_differ_elsewhere(),
            is_from_system_header: function.is_from_system_header(),
        };
        Ok(())
    }

    fn describe_like_variable(&self, symbol: &mut Symbol, id: VariableId) -> Result<()> {
        self.model.check(id)?;
        let variable = &self.model[id];
        if variable.storage() != Storage::Static {
            symbol.kind = SymbolKind::ThreadLocal;
            symbol.thread_model = (variable.thread_model()).unwrap_or(self.options.thread_model);
        }
        symbol.linkage = variable.linkage();
        symbol.visibility = variable.visibility();
        symbol.location = variable.location();
        Ok(())
    }
}
