//! The symbols of a module: one for each entity, with its linkage and its properties.

use cxxlift_abi::{
    Canary, Effects, Error, FunctionId, FunctionKind, Linkage, Result, Storage, Type, TypeId,
    VariableId, Variant, Visibility,
};
use cxxlift_ir::{Definition, Section, Symbol, SymbolId, SymbolKind, SymbolName, Traits};
use cxxlift_itanium::Entity;

use super::Module;
use crate::StackProtector;

impl Module {
    /// Tells the runtime which shared object a destructor belongs to.
    pub(crate) const DSO_HANDLE: &'static str = "__dso_handle";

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
                let symbol = self.program.symbols.push(symbol);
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
            let name = match self.program.symbols[symbol].name {
                SymbolName::Entity(Entity::Variable(id)) => {
                    self.model.describe_name(self.model[id].name())
                }
                ref other => format!("{other:?}"),
            };
            return Err(Error::new(format!(
                "the address of a thread_local is not a constant: '{name}'"
            )));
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
        self.program.symbols.push(symbol)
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

    pub(crate) fn describe(&self, entity: Entity) -> Result<Symbol> {
        let mut symbol = Symbol::new(SymbolName::Entity(entity.clone()), SymbolKind::Object);
        match entity {
            Entity::Function(function, _) => self.describe_function(&mut symbol, function)?,
            Entity::Thunk(thunk) => self.describe_function(&mut symbol, thunk.function())?,
            Entity::Variable(id) => {
                self.describe_like_variable(&mut symbol, id)?;
                let variable = &self.model[id];
                symbol.is_used = variable.is_used();
                symbol.is_retained = variable.is_retained();
                symbol.is_common = variable.is_common();
                (symbol.traits.is_variable, symbol.traits.unchecked) = (true, variable.unchecked());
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
        let (canary, effects) = (self.canary_of(id), self.effects_of(id));
        symbol.traits = Traits {
            inlining: function.inlining(),
            never_throws: function.never_throws() || self.model.signature_of(id).is_noexcept(),
            never_returns: function.never_returns(),
            returns_twice: function.returns_twice(),
            may_return_twice: false,
            is_cold: function.is_cold(),
            is_unoptimised: function.is_unoptimised(),
            realigns_stack: function.realigns_stack(),
            keeps_frame: function.keeps_frame(),
            keeps_callers_frame: function.keeps_callers_frame(),
            wants_canary: canary == Canary::Always,
            shuns_canary: canary == Canary::Never,
            is_untracked: function.is_untracked(),
            returns_indirectly: self.options.code.control_flow_protection.tracks_branches()
                && matches!(function.symbol(), cxxlift_abi::Symbol::Plain(name) if name == "swapcontext"),
            size_arguments: self.size_arguments(id),
            only_reads: effects >= Effects::Reads,
            ignores_memory: effects == Effects::None,
            allocates: function.allocates()
                && self
                    .model
                    .pointee(self.model.signature_of(id).result())
                    .is_some(),
            preserves_nothing: false,
            may_differ_elsewhere: function.may_differ_elsewhere(),
            is_from_system_header: function.is_from_system_header(),
            unchecked: function.unchecked(),
            ..Traits::default()
        };
        Ok(())
    }

    /// A function's declared effects, less what passing its values through memory contradicts.
    fn effects_of(&self, id: FunctionId) -> Effects {
        use Type::{Bool, Enum, Float, Integer, LValueReference, Pointer, RValueReference};
        let (model, signature) = (&self.model, self.model.signature_of(id));
        let most = |&ty: &TypeId| match model[model.unqualified(ty)] {
            Bool | Integer(_) | Float(_) | Enum(_) | Pointer(_) => Effects::None,
            LValueReference(_) | RValueReference(_) => Effects::Reads,
            _ => Effects::Any,
        };
        let declared = match (model[id].effects(), model[id].kind().class()) {
            (Effects::Any, _) => return Effects::Any,
            _ if signature.is_variadic() || model[id].returns_twice() => return Effects::Any,
            (_, Some(_)) => Effects::Reads,
            (declared, None) => declared,
        };
        let result = signature.result();
        let types = signature.parameters().iter().chain([&result]);
        types.map(most).fold(declared, Effects::min)
    }

    pub(crate) fn canary_of(&self, function: FunctionId) -> Canary {
        match self.options.code.stack_protector {
            StackProtector::None => Canary::Default,
            _ => self.model[function].canary(),
        }
    }

    /// Where a function's size parameters are among the arguments of a call, if each parameter up to them
    /// is a single argument.
    fn size_arguments(&self, id: FunctionId) -> Option<(u8, Option<u8>)> {
        let (first, second) = self.model[id].size_parameters()?;
        let (model, signature) = (&self.model, self.model.signature_of(id));
        let is_single = |&ty: &TypeId| {
            use Type::{Bool, Enum, Integer, LValueReference, Pointer};
            let is_word = |ty| !matches!(model[ty], Integer(it) if it.size().get() > 8);
            match model[model.unqualified(ty)] {
                Bool | Pointer(_) | LValueReference(_) => true,
                Integer(_) => is_word(model.unqualified(ty)),
                Enum(id) => is_word(model[id].underlying()),
                _ => false,
            }
        };
        let leading = (signature.parameters()).get(..=first.max(second.unwrap_or(0)).into())?;
        let gives_pointer = matches!(
            model[model.unqualified(signature.result())],
            Type::Pointer(_)
        );
        let this = u8::from(model[id].kind().class().is_some());
        (gives_pointer && leading.len() < u8::MAX.into() && leading.iter().all(is_single))
            .then(|| (first + this, second.map(|it| it + this)))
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
