//! Defines a unit's functions and variables: those that it must, and those that a module asks for.

use cxxlift_abi::{Error, FunctionId, Linkage, Referent, Result};
use cxxlift_clang_bridge::{Decl, DeclKind, VTableOwner};
use cxxlift_lowering::{Module, Moment, Needed};
use rustc_hash::FxHashMap;

use crate::body;
use crate::import::Importer;

/// The priority of a `constructor` or `destructor` attribute that gives none.
const DEFAULT_PRIORITY: u16 = u16::MAX;

pub(crate) const MODULES: &str = "C++20 modules are not supported";

pub(crate) struct Definer<'a> {
    pub(crate) importer: Importer<'a>,
    /// Every definition by its symbol, once an alias has asked for one.
    symbols: Option<FxHashMap<String, Decl<'a>>>,
    /// The definitions that assembly may call by their identifiers.
    named_for_assembly: Vec<Decl<'a>>,
    defined: Vec<FunctionId>,
    /// The definitions that have code to run at the start or the exit of the program.
    starters: Vec<Decl<'a>>,
}

impl<'a> Definer<'a> {
    pub(crate) fn new(importer: Importer<'a>) -> Self {
        Self {
            importer,
            symbols: None,
            named_for_assembly: Vec::new(),
            defined: Vec::new(),
            starters: Vec::new(),
        }
    }

    pub(crate) fn take_starters(&mut self) -> Vec<Decl<'a>> {
        std::mem::take(&mut self.starters)
    }

    pub(crate) fn define_required(&mut self, module: &mut Module) {
        let unit = self.importer.unit();
        self.symbols = None;
        for decl in unit.required_definitions() {
            self.define(module, decl);
        }
        // Coverage lists these even if nothing calls them. The optimiser then drops their code.
        if module.options().coverage().is_some() {
            for decl in unit.private_functions() {
                self.define(module, decl);
            }
        }
        for class in unit.vtables() {
            if class.vtable_owner(unit) == VTableOwner::ThisUnit {
                let outcome = self.importer.class(module, class);
                self.importer.end_definition(class, outcome.map(drop));
            }
        }
    }

    /// Defines something that the module needs, if the unit can. It says whether it has.
    pub(crate) fn supply(&mut self, module: &mut Module, needed: Needed) -> Result<bool> {
        let decl = match needed {
            Needed::Function(id) if let Some(decl) = self.importer.dispatched_by(id) => {
                let outcome = body::define_dispatcher(&mut self.importer, module, decl, id);
                self.importer.end_definition(decl, outcome);
                return Ok(true);
            }
            Needed::Function(id) => self.importer.function_decl(id),
            Needed::Variable(id) if self.importer.define_static_object(module, id)? => {
                return Ok(true);
            }
            Needed::Variable(id) => self.importer.variable_decl(id),
            _ => None,
        };
        let definition = decl.and_then(Decl::definition);
        Ok(definition.map(|it| self.define(module, it)).is_some())
    }

    /// Gives what has been defined since the last call the other names that it is to have.
    pub(crate) fn define_other_names(&mut self, module: &mut Module) -> Result<()> {
        let defined = std::mem::take(&mut self.defined);
        self.importer.define_second_names(module, &defined)?;
        self.define_assembly_names(module)
    }

    /// The importer keeps any error, so that the other definitions can show theirs.
    pub(crate) fn define(&mut self, module: &mut Module, decl: Decl<'a>) {
        let symbol = decl.symbol(self.importer.unit());
        self.importer.begin_definition(decl);
        if symbol.is_used && decl.has_assembly_name() {
            self.named_for_assembly.push(decl);
        }
        let result = match decl.kind() {
            DeclKind::Module => Err(Error::new(MODULES)),
            DeclKind::Assembly => {
                let location = self.importer.location(module, decl.location());
                module.add_assembly(&decl.assembly_text(), location);
                Ok(())
            }
            DeclKind::Other => {
                let library = decl.requested_library().map(String::from_utf8_lossy);
                library
                    .into_iter()
                    .for_each(|name| module.request_library(name));
                Ok(())
            }
            _ if symbol.is_weak_reference => Ok(()),
            _ if !symbol.alias.is_empty() => self.define_alias(module, decl, symbol.alias),
            _ if !symbol.resolver.is_empty() => self.define_indirect(module, decl, symbol.resolver),
            DeclKind::Function => self.define_function(module, decl),
            _ => self.define_variable(module, decl),
        };
        self.importer.end_definition(decl, result);
        for kept in decl.used_statics() {
            self.define(module, kept);
        }
    }

    /// Gives a second, local symbol to each static in `extern "C"` that is marked `used`, unless its
    /// identifier could mean something else too.
    fn define_assembly_names(&mut self, module: &mut Module) -> Result<()> {
        let mut counts = FxHashMap::<&str, usize>::default();
        let named = std::mem::take(&mut self.named_for_assembly);
        for decl in &named {
            *counts.entry(decl.identifier()).or_default() += 1;
        }
        for &decl in &named {
            if counts[decl.identifier()] == 1 {
                let referent = self.importer.referent(module, decl)?;
                module.add_assembly_name(decl.identifier(), referent)?;
            }
        }
        Ok(())
    }

    fn define_function(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<()> {
        let id = self.importer.function(module, decl)?;
        body::define_function(&mut self.importer, module, decl)?;
        self.defined.push(id);
        let facts = decl.function(self.importer.unit());
        for (moment, priority) in [
            (Moment::Start, facts.start_priority),
            (Moment::Exit, facts.exit_priority),
        ] {
            if let Some(priority) = priority {
                let priority = (priority != DEFAULT_PRIORITY).then_some(priority);
                module.run_at(id, moment, priority)?;
            }
        }
        let has_hook = facts.start_priority.or(facts.exit_priority).is_some();
        (self.starters).extend((has_hook && !self.importer.has_reported()).then_some(decl));
        Ok(())
    }

    fn define_variable(&mut self, module: &mut Module, decl: Decl<'a>) -> Result<()> {
        let importer = &mut self.importer;
        let unit = importer.unit();
        let id = importer.variable(module, decl)?;
        if module.model()[id].linkage() == Linkage::AvailableExternally {
            return Ok(());
        }
        let value = decl.static_value(unit);
        importer.define_data(module, id, value)?;
        // The code that reaches a local static's declaration initialises it.
        let facts = decl.variable(unit);
        if !facts.is_local && (value.is_none() || facts.needs_destruction) {
            body::initialise_global(importer, module, decl)?;
            (self.starters).extend((!importer.has_reported()).then_some(decl));
        }
        Ok(())
    }

    fn define_alias(&mut self, module: &mut Module, decl: Decl<'a>, target: &[u8]) -> Result<()> {
        let target = String::from_utf8_lossy(target);
        let Some(aliased) = self.definition_of_symbol(module, &target) else {
            return Err(Error::new(format!(
                "the target of an alias, '{target}', is not defined in this file"
            )));
        };
        let [alias, aliased]: [Result<Referent>; 2] =
            [decl, aliased].map(|decl| self.importer.referent(module, decl));
        module.define_alias(alias?, aliased?)
    }

    fn define_indirect(
        &mut self,
        module: &mut Module,
        decl: Decl<'a>,
        resolver: &[u8],
    ) -> Result<()> {
        let name = String::from_utf8_lossy(resolver);
        let resolver = (self.definition_of_symbol(module, &name))
            .filter(|it| it.kind() == DeclKind::Function && it.definition().is_some());
        let Some(resolver) = resolver else {
            return Err(Error::new(format!(
                "the resolver of an ifunc, '{name}', is not a function that this file defines"
            )));
        };
        let [function, resolver] =
            [decl, resolver].map(|decl| self.importer.function(module, decl));
        module.define_indirect_function(function?, resolver?)
    }

    /// The definition that a symbol stands for, through any aliases.
    fn definition_of_symbol(&mut self, module: &mut Module, symbol: &str) -> Option<Decl<'a>> {
        let importer = &mut self.importer;
        let unit = importer.unit();
        let symbols = self.symbols.get_or_insert_with(|| {
            // A weak reference has the symbol of its target, and does not define it.
            let definitions = unit.all_definitions().into_iter();
            definitions
                .filter(|decl| !decl.symbol(unit).is_weak_reference)
                .filter_map(|decl| Some((importer.symbol(module, decl).ok()?, decl)))
                .collect()
        });
        let mut decl = *symbols.get(symbol)?;
        // A longer chain than this has a cycle.
        for _ in 0..symbols.len() {
            match decl.symbol(unit).alias {
                [] => return Some(decl),
                next => decl = *symbols.get(&*String::from_utf8_lossy(next))?,
            }
        }
        None
    }
}
