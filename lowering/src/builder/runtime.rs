//! The functions of the C++ runtime, libc and libgcc that operations call.

use cxxlift_abi::{FunctionType, Result, TypeId};
use cxxlift_ir::{self as ir, Values};
use cxxlift_itanium::Entity;

use super::calls::{Ending, Resolved};
use super::{Argument, Builder, Value};

pub(super) struct Runtime {
    name: &'static str,
    result: TypeId,
    parameters: &'static [TypeId],
    ending: Ending,
}

pub(super) const RETURNS: Ending = Ending {
    may_throw: false,
    may_return: true,
};
pub(super) const MAY_THROW: Ending = Ending {
    may_throw: true,
    may_return: true,
};
const THROWS: Ending = Ending {
    may_throw: true,
    may_return: false,
};

const VOID: TypeId = TypeId::VOID;
const INT: TypeId = TypeId::INT;
/// A pointer or a size.
const WORD: TypeId = TypeId::VOID_POINTER;

macro_rules! functions {
    ($($constant:ident = $name:literal ($($parameter:ident),*) -> $result:ident, $ending:ident;)*) => {$(
        pub(super) const $constant: Runtime = Runtime {
            name: $name,
            result: $result,
            parameters: &[$($parameter),*],
            ending: $ending,
        };
    )*};
}

functions! {
    MEMCPY = "memcpy" (WORD, WORD, WORD) -> WORD, RETURNS;
    MEMMOVE = "memmove" (WORD, WORD, WORD) -> WORD, RETURNS;
    MEMSET = "memset" (WORD, INT, WORD) -> WORD, RETURNS;
    MALLOC = "malloc" (WORD) -> WORD, RETURNS;
    FREE = "free" (WORD) -> VOID, RETURNS;

    NEW = "_Znwm" (WORD) -> WORD, MAY_THROW;
    NEW_ARRAY = "_Znam" (WORD) -> WORD, MAY_THROW;
    NEW_ALIGNED = "_ZnwmSt11align_val_t" (WORD, WORD) -> WORD, MAY_THROW;
    NEW_ALIGNED_ARRAY = "_ZnamSt11align_val_t" (WORD, WORD) -> WORD, MAY_THROW;
    DELETE = "_ZdlPv" (WORD) -> VOID, RETURNS;
    DELETE_ARRAY = "_ZdaPv" (WORD) -> VOID, RETURNS;
    DELETE_ALIGNED = "_ZdlPvSt11align_val_t" (WORD, WORD) -> VOID, RETURNS;
    DELETE_ALIGNED_ARRAY = "_ZdaPvSt11align_val_t" (WORD, WORD) -> VOID, RETURNS;

    ALLOCATE_EXCEPTION = "__cxa_allocate_exception" (WORD) -> WORD, RETURNS;
    FREE_EXCEPTION = "__cxa_free_exception" (WORD) -> VOID, RETURNS;
    THROW = "__cxa_throw" (WORD, WORD, WORD) -> VOID, THROWS;
    RETHROW = "__cxa_rethrow" () -> VOID, THROWS;
    GET_EXCEPTION_PTR = "__cxa_get_exception_ptr" (WORD) -> WORD, RETURNS;
    BEGIN_CATCH = "__cxa_begin_catch" (WORD) -> WORD, RETURNS;
    END_CATCH = "__cxa_end_catch" () -> VOID, MAY_THROW;
    END_CATCH_OF_SCALAR = "__cxa_end_catch" () -> VOID, RETURNS;
    CALL_UNEXPECTED = "__cxa_call_unexpected" (WORD) -> VOID, THROWS;

    DYNAMIC_CAST = "__dynamic_cast" (WORD, WORD, WORD, WORD) -> WORD, RETURNS;
    BAD_CAST = "__cxa_bad_cast" () -> VOID, THROWS;
    BAD_TYPEID = "__cxa_bad_typeid" () -> VOID, THROWS;
    BAD_ARRAY_LENGTH = "__cxa_throw_bad_array_new_length" () -> VOID, THROWS;

    GUARD_ACQUIRE = "__cxa_guard_acquire" (WORD) -> INT, MAY_THROW;
    GUARD_RELEASE = "__cxa_guard_release" (WORD) -> VOID, RETURNS;
    GUARD_ABORT = "__cxa_guard_abort" (WORD) -> VOID, RETURNS;
    AT_EXIT = "__cxa_atexit" (WORD, WORD, WORD) -> INT, RETURNS;
    AT_THREAD_EXIT = "__cxa_thread_atexit" (WORD, WORD, WORD) -> INT, RETURNS;

    POISON_COOKIE = "__asan_poison_cxx_array_cookie" (WORD) -> VOID, RETURNS;
    LOAD_COOKIE = "__asan_load_cxx_array_cookie" (WORD) -> WORD, RETURNS;
    POISON_ALLOCATION = "__asan_alloca_poison" (WORD, WORD) -> VOID, RETURNS;
    VPTR_READ = "__tsan_vptr_read" (WORD) -> VOID, RETURNS;
    VPTR_UPDATE = "__tsan_vptr_update" (WORD, WORD) -> VOID, RETURNS;

    ATOMIC_LOAD = "__atomic_load" (WORD, WORD, WORD, INT) -> VOID, RETURNS;
    ATOMIC_STORE = "__atomic_store" (WORD, WORD, WORD, INT) -> VOID, RETURNS;
    ATOMIC_COMPARE_EXCHANGE = "__atomic_compare_exchange" (WORD, WORD, WORD, WORD, INT, INT) -> BOOL, RETURNS;
}

const BOOL: TypeId = TypeId::BOOL;

/// libgcc's complex arithmetic, by the type of a part.
pub(super) const COMPLEX_PRODUCTS: &[(TypeId, &str)] = &[
    (TypeId::FLOAT16, "__mulhc3"),
    (TypeId::FLOAT, "__mulsc3"),
    (TypeId::DOUBLE, "__muldc3"),
    (TypeId::LONG_DOUBLE, "__mulxc3"),
    (TypeId::FLOAT128, "__multc3"),
];
pub(super) const COMPLEX_QUOTIENTS: &[(TypeId, &str)] = &[
    (TypeId::FLOAT16, "__divhc3"),
    (TypeId::FLOAT, "__divsc3"),
    (TypeId::DOUBLE, "__divdc3"),
    (TypeId::LONG_DOUBLE, "__divxc3"),
    (TypeId::FLOAT128, "__divtc3"),
];

impl Builder<'_> {
    /// Calls a function of the runtime. One that returns nothing gives 0.
    pub(super) fn call_runtime(
        &mut self,
        function: &Runtime,
        arguments: &[ir::Value],
    ) -> Result<ir::Value> {
        let Runtime {
            name,
            result,
            parameters,
            ending,
        } = *function;
        let plan = self.with_module(|module| module.fixed_plan(result, parameters))?;
        let symbol = self.with_module(|module| module.symbol(Entity::RuntimeFunction(name)))?;
        self.module.program.symbols[symbol].traits.never_returns = !ending.may_return;
        let callee = self.symbol_address(symbol);
        let results = self.raw_call(
            callee,
            plan.signature,
            Values::from_slice(arguments),
            ending,
        );
        if !ending.may_return {
            self.unreachable();
        }
        Ok(results.first().copied().unwrap_or_else(|| self.word(0)))
    }

    /// Calls a function that throws, on a cold path, unless the condition holds.
    pub(super) fn throw_unless(&mut self, condition: ir::Value, thrower: &Runtime) -> Result<()> {
        let (failure, success) = (self.cold_block(), self.block());
        self.fork(condition, success, failure);
        self.enter(failure);
        self.call_runtime(thrower, &[])?;
        self.enter(success);
        Ok(())
    }

    /// Calls a function of libgcc whose parameters have the types of these values.
    pub(super) fn call_library(
        &mut self,
        name: &'static str,
        result: TypeId,
        values: &[Value],
    ) -> Result<Value> {
        let ty = FunctionType::new(result, values.iter().map(|value| value.ty));
        let callee = Resolved {
            named: None,
            instruction_set: self.instruction_set(),
            address: self.entity_address(Entity::RuntimeFunction(name))?,
            ty: self.with_module(|module| module.model.intern(ty))?,
            hidden: Default::default(),
            ending: RETURNS,
            is_opaque: false,
        };
        let arguments: Vec<Argument> = values.iter().copied().map(Argument::from).collect();
        self.call_resolved(callee, &arguments, None)
    }
}
