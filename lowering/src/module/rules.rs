//! The definitions that C++ forbids. A trusted front end has refused them already, and knows which
//! of them its dialect allows.

use cxxlift_abi::{
    Error, FunctionId, FunctionKind, Implementation, Referent, Result, Scope, Storage, TypeId,
    VariableId,
};
use cxxlift_ir::SymbolKind;
use cxxlift_itanium::Entity;

use super::Module;

impl Module {
    pub(super) fn refuse(&self, entity: Referent, fault: &str) -> Result<()> {
        let model = &self.model;
        let (name, location) = match entity {
            Referent::Function(id) => (model[id].name(), model[id].location()),
            Referent::Variable(id) => (model[id].name(), model[id].location()),
            _ => return Err(Error::new(format!("type information {fault}"))),
        };
        let error = Error::new(format!("'{}' {fault}", model.describe_name(name)));
        Err(error.at(model.position(location)))
    }

    fn is_abstract(&mut self, ty: TypeId) -> Result<bool> {
        match self.model.as_class(self.model.innermost_element(ty)) {
            Some(class) => self.abi.is_abstract(&self.model, class),
            None => Ok(false),
        }
    }

    /// The error has no position, so that it gets that of the use.
    pub(super) fn check_not_deleted(&self, id: FunctionId) -> Result<()> {
        if self.model.get(id)?.implementation() != Implementation::Deleted {
            return Ok(());
        }
        let function = self.model.describe_function(id);
        Err(Error::new(format!("'{function}' is deleted")))
    }

    pub(crate) fn admit_function(&mut self, id: FunctionId) -> Result<()> {
        if self.model.is_trusting() {
            return Ok(());
        }
        self.check_not_deleted(id)?;
        // Until its class is defined, nothing says whether a method needs thunks.
        if let Some(class) = self.model[id].kind().class() {
            self.model.definition(class)?;
        }
        (self.settled).insert(Referent::Function(id), self.model[id].linkage());
        let ty = self.model.signature_of(id);
        for ty in [ty.parameters(), &[ty.result()]].concat() {
            if self.is_abstract(ty)? {
                let ty = self.model.describe_type(ty);
                let fault = format!("takes or returns an abstract class, '{ty}'");
                return self.refuse(Referent::Function(id), &fault);
            }
        }
        Ok(())
    }

    pub(super) fn admit_variable(&mut self, id: VariableId) -> Result<()> {
        let (ty, location) = (self.model[id].ty(), self.model[id].location());
        if self.model.is_trusting() {
            return Ok(());
        }
        (self.settled).insert(Referent::Variable(id), self.model[id].linkage());
        match (self.is_abstract(ty)).map_err(|error| error.at(self.model.position(location)))? {
            true => {
                let ty = self.model.describe_type(ty);
                let fault = format!("is an object of an abstract class, '{ty}'");
                self.refuse(Referent::Variable(id), &fault)
            }
            false => Ok(()),
        }
    }

    /// Linkage decides how variants and guards are made, and C++ wants `inline` no later either.
    pub(crate) fn check_settled_linkage(&self, entity: Referent) -> Result<()> {
        let linkage = match entity {
            Referent::Function(id) => self.model[id].linkage(),
            Referent::Variable(id) => self.model[id].linkage(),
            _ => return Ok(()),
        };
        match self
            .settled
            .get(&entity)
            .is_some_and(|&settled| settled != linkage)
        {
            true => self.refuse(entity, "is given another linkage after its definition"),
            false => Ok(()),
        }
    }

    /// Notes that a variable has an initialiser, unless it cannot have this one.
    pub(crate) fn admit_initialiser(&mut self, id: VariableId) -> Result<()> {
        let variable = self.model.get(id)?;
        let fault = if self.model.is_trusting() {
            return Ok(());
        } else if variable.is_read_only() {
            "is read-only, so no code can initialise it"
        } else if matches!(variable.name().scope(), Scope::Function(_)) {
            "is local, so its function initialises it"
        } else if !self.initialised.insert(id) {
            "has two initialisers"
        } else {
            return Ok(());
        };
        self.refuse(Referent::Variable(id), fault)
    }

    /// An object that only imports a variable would initialise it a second time.
    pub(crate) fn check_initialised_variables(&self) -> Result<()> {
        for &id in &self.initialised {
            let symbol = self.symbols.get(&Entity::Variable(id));
            if !symbol.is_some_and(|&symbol| self.is_defined(symbol)) {
                return self.refuse(
                    Referent::Variable(id),
                    "has an initialiser and no definition",
                );
            }
        }
        Ok(())
    }

    pub(crate) fn check_hook(&self, id: FunctionId) -> Result<()> {
        if self.model.get(id)?.kind() == FunctionKind::Free || self.model.is_trusting() {
            return Ok(());
        }
        self.refuse(
            Referent::Function(id),
            "needs an object, so it cannot run at start or exit",
        )
    }

    pub(super) fn check_indirect(&self, function: FunctionId, resolver: FunctionId) -> Result<()> {
        let kind = self.model.get(function)?.kind();
        if kind.has_variants() || self.model.virtual_function(function).is_some() {
            let fault = "is a constructor, a destructor or virtual, so it cannot have a resolver";
            return self.refuse(Referent::Function(function), fault);
        }
        let is_free = self.model.get(resolver)?.kind() == FunctionKind::Free;
        let result = self.model.signature_of(resolver).result();
        match is_free && self.model.pointee(result).is_some() {
            true => Ok(()),
            false => self.refuse(
                Referent::Function(resolver),
                "is no resolver, which needs no object and returns a pointer",
            ),
        }
    }

    pub(super) fn check_alias(&self, alias: Referent, target: Referent) -> Result<()> {
        let kind_of = |entity| match entity {
            Referent::Function(id) => self.model.check(id).map(|()| Some(SymbolKind::Function)),
            Referent::Variable(id) => Ok(Some(match self.model.get(id)?.storage() {
                Storage::Static => SymbolKind::Object,
                _ => SymbolKind::ThreadLocal,
            })),
            _ => Ok(None),
        };
        let kinds = (kind_of(alias)?, kind_of(target)?);
        let are_alike = self.model.is_trusting() || (kinds.0.is_some() && kinds.0 == kinds.1);
        match are_alike {
            true => Ok(()),
            false => self.refuse(alias, "cannot be an alias of another kind of thing"),
        }
    }
}
