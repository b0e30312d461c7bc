//! Variables with static and thread storage duration (Itanium ABI 3.3).
//!
//! ```text
//! static T x;       if !load(guard) && __cxa_guard_acquire(guard):
//!                       on leaving early: __cxa_guard_abort(guard)
//!                       construct x; __cxa_atexit(T::~T, &x, &__dso_handle)
//!                       disarm; __cxa_guard_release(guard)
//! thread_local x    call its wrapper, which runs its initialiser if it has one
//! ```

use cxxlift_abi::{Result, Storage, TypeId, VariableId, Variant};
use cxxlift_ir::{self as ir, Access, BlockId, Op, Scalar, SymbolId, SymbolKind, Values};
use cxxlift_itanium::Entity;

use super::handles::Role;
use super::kinds::Kind;
use super::sanitized_memory::{ACQUIRE, Atomic};
use super::{Builder, Cleanup, Place, Purpose, runtime};
use crate::Module;

/// The initialisation of a local static, which runs once.
#[derive(Debug)]
#[must_use = "the initialiser must be passed to `end_static_initialiser`"]
pub struct StaticInitialiser {
    guard: ir::Value,
    /// What gives up the guard if the initialiser is abandoned, when threads contend for it.
    abort: Option<Cleanup>,
    after: BlockId,
    builder: u32,
}

/// # Static and thread-local variables
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // void f() { static File log; }
/// # let model = module.model_mut();
/// # let file = model.declare_class("File")?;
/// # let nothing = model.function_type(TypeId::VOID, [])?;
/// # model.add_function(Function::constructor(file, nothing))?;
/// # model.add_function(Function::destructor(file, None))?;
/// # model.define_class(file, ClassDefinition::new().with_field(Field::new("handle", TypeId::INT)))?;
/// # let ty = model.function_type(TypeId::VOID, [])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let name = Name::new(model::Scope::Function(f), "log");
/// let log = builder.model_mut().add_variable(Variable::new(name, file.ty()))?;
/// builder.module().define_variable(log, &Constant::Zero)?;
/// let initialiser = builder.begin_static_initialiser(log)?;
/// let object = builder.variable(log)?;
/// builder.default_initialise(object)?;
/// builder.destroy_at_exit(log)?;
/// builder.end_static_initialiser(initialiser)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// A variable with static or thread storage duration. For a reference, this is the reference
    /// itself.
    pub fn variable(&mut self, variable: VariableId) -> Result<Place> {
        self.check(variable)?;
        let (ty, storage) = (
            self.model()[variable].ty(),
            self.model()[variable].storage(),
        );
        let is_own = matches!(self.purpose, Purpose::Initialiser(_, own) if own == variable);
        if storage == Storage::DynamicThread && !is_own {
            let wrapper =
                self.with_module(|module| module.symbol(Entity::ThreadWrapper(variable)))?;
            let address = self.call_symbol(wrapper, TypeId::VOID_POINTER)?[0];
            // The wrapper of a reference gives the address of what it refers to.
            if !self.is_reference(ty) {
                return Ok(self.place(address, ty, Role::Whole));
            }
        }
        let address = self.instance(Entity::Variable(variable))?;
        Ok(self.place(address, ty, Role::Whole))
    }

    fn is_reference(&self, ty: TypeId) -> bool {
        use cxxlift_abi::Type::{LValueReference, RValueReference};
        matches!(self.model()[ty], LValueReference(_) | RValueReference(_))
    }

    /// The address of a variable or a guard, for this thread.
    fn instance(&mut self, entity: Entity) -> Result<ir::Value> {
        let symbol = self.with_module(|module| module.symbol(entity))?;
        Ok(self.symbol_instance(symbol))
    }

    fn symbol_instance(&mut self, symbol: SymbolId) -> ir::Value {
        match self.module.program.symbols[symbol].kind {
            SymbolKind::ThreadLocal => self.inst(Op::ThreadLocal(symbol), Scalar::I64),
            _ => self.symbol_address(symbol),
        }
    }

    /// Calls a function without parameters.
    pub(crate) fn call_symbol(&mut self, symbol: SymbolId, result: TypeId) -> Result<Values> {
        let plan = self.with_module(|module| module.fixed_plan(result, &[]))?;
        let callee = self.symbol_address(symbol);
        Ok(self.raw_call(callee, plan.signature, Values::new(), runtime::MAY_THROW))
    }

    /// Starts the code that initialises a local static. It runs when control first gets here, and
    /// again if an exception or a jump left it.
    pub fn begin_static_initialiser(&mut self, variable: VariableId) -> Result<StaticInitialiser> {
        self.check(variable)?;
        let is_contended = self.module.options.thread_safe_statics
            && self.model()[variable].storage() == Storage::Static;
        let guard = self.instance(Entity::Guard(variable))?;
        let access = if is_contended {
            Access::Atomic
        } else {
            Access::Plain
        };
        let is_done = match is_contended && self.reports_atomics() {
            true => {
                let orders = Some([self.bits(Scalar::I32, ACQUIRE); 2]);
                self.reported_atomic(Atomic::Load, guard, Scalar::I8, orders)?
            }
            false => self.read(Scalar::I8, guard, access),
        };
        let (first_time, after) = (self.cold_block(), self.block());
        self.fork(is_done, after, first_time);
        self.enter(first_time);
        let mut abort = None;
        if is_contended {
            let is_ours = self.call_runtime(&runtime::GUARD_ACQUIRE, &[guard])?;
            self.proceed_if(is_ours, after);
            abort = Some(self.undo_if_abandoned(|builder| {
                builder
                    .call_runtime(&runtime::GUARD_ABORT, &[guard])
                    .map(drop)
            })?);
        }
        let builder = self.serial;
        Ok(StaticInitialiser {
            guard,
            abort,
            after,
            builder,
        })
    }

    /// Ends that code.
    pub fn end_static_initialiser(&mut self, initialiser: StaticInitialiser) -> Result<()> {
        self.own(initialiser.builder)?;
        match initialiser.abort {
            Some(abort) => {
                self.commit(abort)?;
                self.call_runtime(&runtime::GUARD_RELEASE, &[initialiser.guard])?;
            }
            None => self.set_guard(initialiser.guard),
        }
        self.enter(initialiser.after);
        Ok(())
    }

    fn set_guard(&mut self, guard: ir::Value) {
        let done = self.bits(Scalar::I8, 1);
        self.write(guard, done, Access::Plain);
    }

    /// Returns at once if a guard is set, and else sets it. Setting it first lets an initialiser
    /// mention its own variable.
    pub(crate) fn run_once(&mut self, guard: SymbolId) -> Result<()> {
        let guard = self.symbol_instance(guard);
        let is_done = self.read(Scalar::I8, guard, Access::Plain);
        let first_time = self.cold_block();
        self.proceed_if(is_done, first_time);
        self.ret_in_place()?;
        self.enter(first_time);
        self.set_guard(guard);
        Ok(())
    }

    /// Has a variable destroyed when the program, or for a `thread_local` the thread, exits. It
    /// does nothing if the type has no destructor.
    pub fn destroy_at_exit(&mut self, variable: VariableId) -> Result<()> {
        self.check(variable)?;
        let (ty, storage) = (
            self.model()[variable].ty(),
            self.model()[variable].storage(),
        );
        let destroy = match (self.destructor_of(ty), self.kind(ty)) {
            (None, _) => return Ok(()),
            (Some(destructor), Kind::Class(_)) => {
                self.entity_address(Entity::Function(destructor, Variant::Complete))?
            }
            (Some(_), _) => {
                let function = self.with_module(|module| module.define_array_destructor(ty))?;
                self.symbol_address(function)
            }
        };
        let object = self.instance(Entity::Variable(variable))?;
        let handle = self.entity_address(Entity::RuntimeObject(Module::DSO_HANDLE))?;
        let register = match storage {
            Storage::Static => &runtime::AT_EXIT,
            _ => &runtime::AT_THREAD_EXIT,
        };
        self.call_runtime(register, &[destroy, object, handle])
            .map(drop)
    }
}

impl Module {
    fn define_array_destructor(&mut self, ty: TypeId) -> Result<SymbolId> {
        let symbol = self.internal_function("__cxx_global_array_dtor");
        let mut builder = Builder::for_helper(self, Purpose::Helper(symbol), TypeId::VOID, 1)?;
        builder.destroy(builder.place(builder.incoming(0), ty, Role::Whole))?;
        builder.finish().map(|()| symbol)
    }

    /// Defines the wrapper of a `thread_local`. An initialiser that this object does not define
    /// may exist nowhere.
    pub(crate) fn define_thread_wrapper(
        &mut self,
        variable: VariableId,
        initialiser: Option<SymbolId>,
    ) -> Result<()> {
        let symbol = self.symbol(Entity::ThreadWrapper(variable))?;
        let mut builder =
            Builder::for_helper(self, Purpose::Helper(symbol), TypeId::VOID_POINTER, 0)?;
        if let Some(initialiser) = initialiser {
            let ready = builder.block();
            if !builder.module.is_defined(initialiser) {
                let address = builder.symbol_address(initialiser);
                builder.proceed_if(address, ready);
            }
            builder.call_symbol(initialiser, TypeId::VOID)?;
            builder.enter(ready);
        }
        let mut address = builder.instance(Entity::Variable(variable))?;
        if builder.is_reference(builder.model()[variable].ty()) {
            address = builder.read_word(address);
        }
        builder.ret(builder.value(address, TypeId::VOID_POINTER))?;
        builder.finish()
    }
}
