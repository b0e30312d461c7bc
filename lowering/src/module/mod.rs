//! A translation unit in the making: its model, and the definitions given so far.
//!
//! This is the state that the builder records into. Nothing here uses the builder.

pub(crate) mod complaints;
mod data;
mod immediates;
mod namesakes;
mod parts;
mod plans;
mod reports;
mod rules;
mod symbols;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use cxxlift_abi::{
    Bytes, Error, FunctionId, Linkage, Model, Referent, Result, TypeId, VariableId, Variant,
};
use cxxlift_ir::{Definition, Hook, Program, SnippetId, SymbolId};
use cxxlift_itanium::{Abi, Entity};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::immediates::{Unfinished, constant_address};
pub(crate) use self::plans::{Manner, Plan};
pub use self::reports::TypeName;
pub(crate) use self::reports::{Descriptor, Spelling};
use crate::{Options, Supplier};

/// One object file's worth of C++.
///
/// Declare things in its [`Model`], define functions and variables, and call [`Module::emit`].
/// Virtual tables, type information and thunks are added as they are needed.
pub struct Module {
    pub(crate) options: Options,
    pub(crate) model: Model,
    pub(crate) abi: Abi,
    pub(crate) program: Program,
    /// How many builders have been made and not finished.
    pub(crate) unfinished: usize,
    pub(crate) coroutines: Vec<CoroutineData>,
    pub(crate) symbols: FxHashMap<Entity, SymbolId>,
    /// The symbols that have not yet been defined or asked for.
    pub(crate) pending: VecDeque<(SymbolId, Entity)>,
    pub(crate) offered: FxHashSet<Needed>,
    /// How many of the model's defined classes have been looked at.
    pub(crate) classes_seen: usize,
    pub(crate) defaults: Defaults,
    plans: plans::Plans,
    /// The variables that have been given an initialiser.
    initialised: BTreeSet<VariableId>,
    /// The linkage that each function and variable had when it was defined.
    settled: FxHashMap<Referent, Linkage>,
    strings: FxHashMap<(TypeId, Vec<u8>), VariableId>,
    snippets: FxHashMap<Box<str>, SnippetId>,
    reported_types: reports::Types,
    /// How many locals have been filled.
    pub(crate) filled: u64,
    /// The arrays in each class that a slot with a canary's protection has held.
    pub(crate) arrays: FxHashMap<cxxlift_abi::ClassId, cxxlift_ir::Arrays>,
    pub(crate) tags: crate::builder::Tags,
    pub(crate) startup: Startup,
    pub(crate) counted: crate::probes::Counted,
    pub(crate) supplier: Option<Arc<dyn Supplier>>,
    pub(crate) complaints: complaints::Overrides,
    /// The statements that wait for their immediate operands, by the symbol that stands for each.
    pub(crate) unfinished_assembly: FxHashMap<SymbolId, Unfinished>,
    /// `end_part` empties each field that holds for one part only.
    pub(crate) parts: parts::Parts,
}

/// The frame and the functions of a declared coroutine.
pub(crate) struct CoroutineData {
    /// The promise, then the members: each one's type and least offset.
    pub fields: Vec<(TypeId, Bytes)>,
    /// Where the `u32` is that says where to go on. A byte that says "is on the heap" follows it.
    pub point: Bytes,
    /// The size of the whole frame once the actor is defined, and before that of its fixed part.
    pub size: Bytes,
    pub actor: SymbolId,
    pub destroy: SymbolId,
    /// Known once the actor is defined.
    pub resume: Option<SymbolId>,
    /// Whether the optimiser may put the frame on a caller's stack. Known once the actor is defined.
    pub may_be_on_stack: bool,
}

/// The defaulted constructors and assignments that are referred to.
#[derive(Default)]
pub(crate) struct Defaults {
    /// Those that the front end has been asked for, and may still define.
    pub offered: Vec<FunctionId>,
    /// Those that the module has defined. A definition from the front end takes their place.
    pub defined: FxHashSet<FunctionId>,
    /// Those that the module could not define, for want of something that may yet be stated.
    pub failed: Vec<FunctionId>,
}

/// The initialisers that have been defined so far.
#[derive(Default)]
pub(crate) struct Startup {
    pub initialisers: Vec<Hook>,
    /// The `thread_local`s that are initialised together, in order.
    pub ordered: Vec<(VariableId, SymbolId)>,
    /// What initialises each `thread_local` that this object defines.
    pub thread_initialisers: FxHashMap<VariableId, SymbolId>,
    /// The `thread_local`s whose wrappers are needed.
    pub wrapped: Vec<VariableId>,
}

/// Something that the module refers to and has no definition of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Needed {
    /// A function.
    Function(FunctionId),
    /// A variable.
    Variable(VariableId),
}

impl Module {
    /// An empty module.
    pub fn new(options: Options) -> Self {
        Self {
            model: Model::new(options.target),
            options,
            abi: Abi::default(),
            program: Program::default(),
            unfinished: 0,
            coroutines: Vec::new(),
            symbols: FxHashMap::default(),
            tags: Default::default(),
            pending: VecDeque::new(),
            offered: FxHashSet::default(),
            classes_seen: 0,
            defaults: Defaults::default(),
            plans: plans::Plans::default(),
            initialised: BTreeSet::new(),
            settled: FxHashMap::default(),
            strings: FxHashMap::default(),
            snippets: FxHashMap::default(),
            reported_types: reports::Types::default(),
            filled: 0,
            arrays: FxHashMap::default(),
            startup: Startup::default(),
            counted: Default::default(),
            supplier: None,
            complaints: complaints::Overrides::default(),
            unfinished_assembly: FxHashMap::default(),
            parts: parts::Parts::default(),
        }
    }

    /// Equal snippets have equal ids, so that the optimiser finds them equal.
    pub(crate) fn snippet(&mut self, text: &str) -> SnippetId {
        let entry = self.snippets.entry(text.into());
        *entry.or_insert_with(|| self.program.snippets.push(text.into()))
    }

    /// The module's options.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Changes the most threads to compile on, as [`Options::with_jobs`] does.
    pub fn set_jobs(&mut self, jobs: usize) {
        self.options.jobs = std::num::NonZeroUsize::new(jobs);
    }

    /// The module's declarations.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The module's declarations, to add to.
    pub fn model_mut(&mut self) -> &mut Model {
        &mut self.model
    }

    /// The ABI's answers about the model, with the model to ask them of.
    pub fn abi(&mut self) -> (&mut Abi, &Model) {
        (&mut self.abi, &self.model)
    }

    /// Asks that the object be linked with a library, as `#pragma comment(lib, name)` does. Of the
    /// linkers, only lld heeds it.
    pub fn request_library(&mut self, name: impl Into<String>) {
        self.program.libraries.push(name.into());
    }

    /// Defines a function or a variable as another name for one that this module defines.
    ///
    /// Between constructors or destructors, the variant for a base subobject gets an alias too.
    pub fn define_alias(&mut self, alias: Referent, target: Referent) -> Result<()> {
        self.check_alias(alias, target)?;
        let complete = self.symbol(entity_of(alias)?)?;
        let definition = Definition::Alias(self.symbol(entity_of(target)?)?);
        self.define(complete, definition)?;
        if let (Referent::Function(alias), Referent::Function(target)) = (alias, target)
            && self.model[alias].kind().has_variants()
            && self.model[target].kind().has_variants()
        {
            let base = self.symbol(Entity::Function(alias, Variant::Base))?;
            let target = self.symbol(Entity::Function(target, Variant::Base))?;
            if base != complete {
                self.define(base, Definition::Alias(target))?;
            }
        }
        Ok(())
    }

    /// Defines a function as whichever one `resolver` returns the address of, as the attribute `ifunc`
    /// does. The resolver takes no arguments, and this module must define it. It runs while the
    /// program is loaded, before any initialiser.
    pub fn define_indirect_function(
        &mut self,
        function: FunctionId,
        resolver: FunctionId,
    ) -> Result<()> {
        self.check_indirect(function, resolver)?;
        let resolver = self.symbol(Entity::Function(resolver, Variant::Complete))?;
        let symbol = self.symbol(Entity::Function(function, Variant::Complete))?;
        self.define(symbol, Definition::Indirect(resolver))
    }

    /// Makes each alias of an indirect function indirect too, whichever was defined first.
    pub(crate) fn follow_indirect_functions(&mut self) {
        let symbols = &mut self.program.symbols;
        for id in symbols.keys() {
            if let Definition::Alias(target) = symbols[id].definition
                && let Definition::Indirect(resolver) = symbols[target].definition
            {
                symbols[id].definition = Definition::Indirect(resolver);
            }
        }
    }
}

impl AsMut<Module> for Module {
    fn as_mut(&mut self) -> &mut Module {
        self
    }
}

pub(crate) fn entity_of(referent: Referent) -> Result<Entity> {
    match referent {
        Referent::Function(id) => Ok(Entity::Function(id, Variant::Complete)),
        Referent::Variable(id) => Ok(Entity::Variable(id)),
        Referent::TypeInfo(ty) => Ok(Entity::TypeInfo(ty)),
        _ => Err(Error::new("this kind of address is not supported")),
    }
}
