//! The builder of function bodies. Each file adds the operations for one construct of C++.
//!
//! An operation is checked and expanded into core instructions as it is recorded. Only cleanups
//! stay symbolic, since where they run is known only when the whole function is.

mod aliasing;
mod arithmetic;
mod arrays;
mod assembly;
mod atomics;
mod bases;
mod bit_fields;
mod bit_precise;
mod brain_float;
mod buffers;
mod calls;
mod composites;
mod constants;
mod constructors;
mod control;
mod conversions;
mod coroutines;
mod debug;
mod defaulted;
mod definitions;
mod emit;
mod exceptions;
mod filling;
mod float_environment;
mod fragments;
mod frame;
mod global_heap;
mod handles;
mod heap;
mod instruction_sets;
mod jump_buffers;
mod kinds;
mod lanes;
mod lifetime;
mod member_pointers;
mod memory;
mod naked;
mod object_sizes;
mod overflow;
mod places;
mod probes;
mod rtti;
mod runtime;
mod sanitized_memory;
mod scopes;
mod shuffles;
mod snippets;
mod special_members;
mod stack;
mod startup;
mod statics;
mod tail_calls;
mod thunks;
mod undefined;
mod varargs;
mod vectors;
mod wide_integers;

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering as MemoryOrder};

use cxxlift_abi::{
    Checks, Error, FunctionId, Id, InstructionSet, Location, Model, Result, VariableId,
};
use cxxlift_ir::{self as ir, BlockId, Site, SymbolId};
use cxxlift_itanium::Abi;

pub use self::aliasing::LoopChange;
pub(crate) use self::aliasing::Tags;
pub use self::arithmetic::{BinaryOp, Comparison, UnaryOp};
pub use self::arrays::{ArrayInitialiser, ElementLoop};
pub use self::assembly::Assembly;
pub use self::atomics::{AtomicOp, Ordering};
pub use self::calls::{Argument, Callee};
pub use self::constructors::Part;
pub use self::coroutines::{Coroutine, SuspendPoint, Suspension, Transfer};
pub use self::debug::Local;
pub use self::exceptions::{Throw, Try};
pub use self::filling::Fill;
pub use self::float_environment::FloatEnvironment;
pub use self::handles::{Block, Cleanup, Place, Scope, Value};
pub use self::heap::{ArrayAllocation, Cookie, DeleteKind};
pub use self::lanes::LaneOp;
pub use self::object_sizes::{Estimate, Extent};
pub use self::scopes::Branches;
pub use self::snippets::is_intrinsic;
pub use self::statics::StaticInitialiser;
pub use self::undefined::{Builtin, Precondition, Use, Wording};
use crate::Module;
use crate::elaborate::{Recording, When};

/// Records the body of one function. [`Module::define_function`] makes one, and
/// [`Builder::finish`] hands the body to the module.
///
/// Code goes at the end of the current block. After a jump, a return or a throw there is none, and
/// what is recorded before the next [`Builder::start_block`] is dropped as unreachable.
///
/// A [`Value`] never changes, and may be used wherever its computation has surely happened.
/// Anything that changes, or that comes from either of two branches, goes through a [`Place`].
///
/// Once an operation has failed, the function cannot be finished.
///
/// Each group of operations below opens with an example. In them, `builder` comes from
/// [`Module::define_function`] for the `f` of the comment, and `model` from [`Module::model_mut`].
#[must_use = "the function is defined only by `finish`"]
pub struct Builder<'m> {
    module: &'m mut Module,
    purpose: Purpose,
    /// Tells this builder's handles from those of others.
    serial: u32,
    /// The part of the module that the function belongs to.
    part: u32,
    recording: Recording,
    current: Option<BlockId>,
    site: Site,
    location: Option<Location>,
    frame: frame::Frame,
    scopes: scopes::Scopes,
    debugging: debug::Debugging,
    actor: coroutines::Actor,
    filling: filling::Filling,
    float_environment: FloatEnvironment,
    /// Whether operations make the checks for undefined behaviour that they can, without being asked.
    checks_operations: bool,
    memory_orders: sanitized_memory::MemoryOrders,
    has_failed: Cell<bool>,
}

/// What a body is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Function(FunctionId),
    /// The dynamic initialisation of a variable.
    Initialiser(SymbolId, VariableId),
    Actor(Coroutine),
    /// Something that the library makes itself.
    Helper(SymbolId),
    /// A few operations that go into someone else's function.
    Fragment(SymbolId),
}

impl<'m> Builder<'m> {
    fn new(module: &'m mut Module, purpose: Purpose, frame: frame::Frame) -> Self {
        static BUILDERS: AtomicU32 = AtomicU32::new(0);
        module.unfinished += 1;
        let sanitizers = module.options.sanitizers;
        let mut builder = Self {
            checks_operations: sanitizers
                .checks
                .has(Checks::UNDEFINED | Checks::SUSPICIOUS)
                || sanitizers.traps_on_overflow,
            part: module.parts.serial,
            module,
            purpose,
            serial: BUILDERS.fetch_add(1, MemoryOrder::Relaxed),
            recording: Recording::new(frame.signature()),
            current: Some(BlockId::ENTRY),
            site: Site::NONE,
            location: None,
            frame,
            scopes: scopes::Scopes::new(),
            debugging: debug::Debugging::default(),
            actor: coroutines::Actor::default(),
            filling: filling::Filling::default(),
            float_environment: FloatEnvironment::Ignored,
            memory_orders: None,
            has_failed: Cell::new(false),
        };
        let location = match purpose {
            Purpose::Function(function) => builder.model()[function].location(),
            Purpose::Initialiser(_, variable) => builder.model()[variable].location(),
            Purpose::Actor(coroutine) => builder.model()[coroutine.function()].location(),
            Purpose::Helper(_) | Purpose::Fragment(_) => None,
        };
        builder.set_location(location);
        builder.recording.probes = purpose.probes();
        let own = builder
            .function()
            .and_then(|id| builder.model()[id].instruction_set());
        builder.recording.body.instruction_set = match purpose {
            // Someone else's Cranelift compiles it.
            Purpose::Fragment(_) => InstructionSet::default(),
            _ => own.unwrap_or(builder.model().target().instruction_set()),
        };
        builder
    }

    /// The module, in which more may be declared and defined meanwhile.
    pub fn module(&mut self) -> &mut Module {
        self.module
    }

    /// The module's model.
    pub fn model(&self) -> &Model {
        &self.module.model
    }

    /// The module's model, to add to.
    pub fn model_mut(&mut self) -> &mut Model {
        &mut self.module.model
    }

    /// Sets the source location of what is recorded next, and of errors about it.
    pub fn set_location(&mut self, location: Option<Location>) {
        let location = location.filter(|location| self.model().check(location.file()).is_ok());
        let has_moved = std::mem::replace(&mut self.location, location) != location;
        if has_moved && self.module.options.locates_code() {
            self.keep_location();
        }
    }

    /// The source location of what is recorded next.
    pub fn location(&self) -> Option<Location> {
        self.location
    }

    /// Gives the current location to the instructions that follow.
    fn keep_location(&mut self) {
        self.site.location = self.module.program.locations.push(self.location);
    }

    /// Adds the current location and the function's name to an error.
    pub fn locate(&self, error: Error) -> Error {
        let model = self.model();
        let error = error.at(model.position(self.location));
        match self.function() {
            Some(function) => error.in_function(model.describe_name(model[function].name())),
            None => error,
        }
    }

    /// The checks that this function makes: those of the options, less any that it does without.
    pub fn checks(&self) -> Checks {
        let unchecked = match (self.purpose, self.function()) {
            (Purpose::Fragment(_), _) => Checks::ALL,
            (_, Some(function)) => self.model()[function].unchecked(),
            (Purpose::Initialiser(_, variable), _) => {
                self.model()[variable].unchecked() & (Checks::UNDEFINED | Checks::SUSPICIOUS)
            }
            _ => Checks::NONE,
        };
        self.module.options.checks() - unchecked
    }

    /// Marks the function as failed, so that it cannot be finished, and locates the error. It is
    /// for a front end that has recorded only part of a construct.
    pub fn abandon(&self, error: Error) -> Error {
        self.has_failed.set(true);
        self.locate(error)
    }

    /// The function whose code this is, if it is any of the model's.
    pub fn function(&self) -> Option<FunctionId> {
        match self.purpose {
            Purpose::Function(function) => Some(function),
            Purpose::Actor(coroutine) => Some(coroutine.function()),
            Purpose::Initialiser(..) | Purpose::Helper(_) | Purpose::Fragment(_) => None,
        }
    }

    /// Ends the body, and defines the function. Control that reaches the end returns from a `void`
    /// function, and is an error in any other.
    pub fn finish(mut self) -> Result<()> {
        if self.has_failed.get() {
            return self.fail("the function cannot be finished, because an operation failed");
        }
        if self.part != self.module.parts.serial {
            return self.fail("the function cannot be finished, because its part was dropped");
        }
        self.check_lifetime_duties()?;
        self.note_referents()?;
        self.fill_bypassed();
        let anchor = self.anchor_frame();
        self.close_frame()?;
        if self.frame.naked.is_some() {
            self.recording.probes = Default::default();
        }
        let recording = std::mem::replace(&mut self.recording, Recording::new(ir::SignatureId(0)));
        let defined = match self.purpose {
            Purpose::Function(function) => self.module.add_function_body(function, recording),
            Purpose::Actor(coroutine) => {
                self.module
                    .add_actor(coroutine, recording, anchor, &self.actor)
            }
            Purpose::Initialiser(symbol, _)
            | Purpose::Helper(symbol)
            | Purpose::Fragment(symbol) => self.module.add_body(symbol, recording),
        };
        self.located(defined)?;
        self.define_if_naked()?;
        self.module.unfinished -= 1;
        Ok(())
    }

    #[cold]
    fn fail<T>(&self, message: impl Into<String>) -> Result<T> {
        self.located(Err(Error::new(message)))
    }

    fn located<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.abandon(error))
    }

    fn check(&self, id: impl Id) -> Result<()> {
        self.located(self.model().check(id))
    }

    /// Asks the ABI a question.
    fn query<T>(&mut self, ask: impl FnOnce(&mut Abi, &Model) -> Result<T>) -> Result<T> {
        let answer = ask(&mut self.module.abi, &self.module.model);
        self.located(answer)
    }

    fn with_module<T>(&mut self, act: impl FnOnce(&mut Module) -> Result<T>) -> Result<T> {
        let result = act(self.module);
        self.located(result)
    }
}

impl AsMut<Module> for Builder<'_> {
    fn as_mut(&mut self) -> &mut Module {
        self.module
    }
}
