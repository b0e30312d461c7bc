//! What AddressSanitizer and ThreadSanitizer need to be told while the source is still at hand. The
//! optimiser's last step checks the accesses themselves.
//!
//! ```text
//! new T[n]                store the cookie; __asan_poison_cxx_array_cookie(&cookie)
//! alloca(n)               allocate n and red zones; __asan_alloca_poison(storage, n)
//! a.load(order)           __tsan_atomic32_load(&a, order)
//! set a vtable pointer    __tsan_vptr_update(&pointer, table); store
//! ```

use cxxlift_abi::{Checks, Result, TypeId};
use cxxlift_ir::{self as ir, Access, Scalar, Update};

use super::handles::Address;
use super::{ArrayAllocation, Builder, Value, runtime};

/// The numbers of `memory_order_acquire` and `memory_order_seq_cst`.
pub(super) const ACQUIRE: u128 = 2;
const SEQUENTIAL: u128 = 5;

/// The runtime's functions for objects of 1, 2, 4, 8 and 16 bytes.
macro_rules! by_width {
    ($operation:literal) => {
        [
            concat!("__tsan_atomic8_", $operation),
            concat!("__tsan_atomic16_", $operation),
            concat!("__tsan_atomic32_", $operation),
            concat!("__tsan_atomic64_", $operation),
            concat!("__tsan_atomic128_", $operation),
        ]
    };
}

/// An atomic operation on an integer, with the operands after its address.
#[derive(Clone, Copy)]
pub(super) enum Atomic {
    Load,
    Store(ir::Value),
    Update(Update, ir::Value),
    CompareExchange([ir::Value; 2]),
}

/// The memory orders of an operation that succeeds, and of a comparison that fails.
pub(super) type MemoryOrders = Option<[ir::Value; 2]>;

impl Builder<'_> {
    /// Gives the exact memory orders of the atomic operations that follow, as `int`s with the numbers of
    /// `std::memory_order`: that of a success, and that of a comparison that fails.
    ///
    /// Only ThreadSanitizer heeds them. With `None`, as at first, it takes each operation to be
    /// sequentially consistent, and so misses the races that a relaxed one allows.
    pub fn set_memory_orders(&mut self, orders: Option<[Value; 2]>) -> Result<()> {
        let typed = |order: Value| self.typed_as(order, TypeId::INT, "a memory order");
        self.memory_orders = match orders {
            Some([success, failure]) => Some([typed(success)?, typed(failure)?]),
            None => None,
        };
        Ok(())
    }

    /// Whether atomic operations go to ThreadSanitizer. They do even in a function that it does not
    /// check, since they order the accesses of others.
    pub(super) fn reports_atomics(&self) -> bool {
        self.module.options.checks().has(Checks::THREAD)
    }

    /// Whether ThreadSanitizer has a function for an update.
    pub(super) fn can_report(update: Update) -> bool {
        !matches!(
            update,
            Update::SMin | Update::SMax | Update::UMin | Update::UMax
        )
    }

    /// Has ThreadSanitizer do an atomic operation. It gives the old value, unless it is a store.
    pub(super) fn reported_atomic(
        &mut self,
        operation: Atomic,
        address: ir::Value,
        unit: Scalar,
        orders: MemoryOrders,
    ) -> Result<ir::Value> {
        let (names, operands): (_, &[ir::Value]) = match &operation {
            Atomic::Load => (by_width!("load"), &[]),
            Atomic::Store(value) => (by_width!("store"), std::slice::from_ref(value)),
            Atomic::CompareExchange(both) => (by_width!("compare_exchange_val"), both),
            Atomic::Update(update, operand) => {
                let names = match update {
                    Update::Add => by_width!("fetch_add"),
                    Update::Sub => by_width!("fetch_sub"),
                    Update::And => by_width!("fetch_and"),
                    Update::Or => by_width!("fetch_or"),
                    Update::Xor => by_width!("fetch_xor"),
                    Update::Nand => by_width!("fetch_nand"),
                    _ => by_width!("exchange"),
                };
                (names, std::slice::from_ref(operand))
            }
        };
        let width = unit.size().get().ilog2() as usize;
        let ty = [
            TypeId::UNSIGNED_CHAR,
            TypeId::UNSIGNED_SHORT,
            TypeId::UNSIGNED_INT,
            TypeId::UNSIGNED_LONG,
            TypeId::UNSIGNED_INT128,
        ][width];
        let orders = orders.unwrap_or_else(|| [self.bits(Scalar::I32, SEQUENTIAL); 2]);
        let mut arguments = vec![self.value(address, TypeId::VOID_POINTER)];
        arguments.extend(operands.iter().map(|&it| self.value(it, ty)));
        arguments.extend(
            orders[..operands.len().max(1)]
                .iter()
                .map(|&it| self.value(it, TypeId::INT)),
        );
        let result = if let Atomic::Store(_) = operation {
            TypeId::VOID
        } else {
            ty
        };
        Ok(self.call_library(names[width], result, &arguments)?.raw)
    }

    /// Stores a pointer to a virtual table. To ThreadSanitizer that is a write only if the pointer
    /// changes, so a destructor that begins by joining a thread does not race with that thread.
    pub(super) fn write_vtable_pointer(
        &mut self,
        address: Address,
        table: ir::Value,
    ) -> Result<()> {
        let mut access = Access::Plain;
        if self.checks().has(Checks::THREAD) {
            let cell = self.materialise(address);
            self.call_runtime(&runtime::VPTR_UPDATE, &[cell, table])?;
            access = Access::Atomic;
        }
        self.write(address, table, access);
        self.tag_last(self.tag_of_vtable_pointer());
        Ok(())
    }

    /// Loads the pointer to the virtual table for a call, so that a race is reported as one on that.
    pub(super) fn read_vtable_pointer(&mut self, object: ir::Value) -> Result<ir::Value> {
        if !self.checks().has(Checks::THREAD) {
            let table = self.read_word(object);
            self.tag_last(self.tag_of_vtable_pointer());
            return Ok(table);
        }
        self.call_runtime(&runtime::VPTR_READ, &[object])?;
        Ok(self.read(Scalar::I64, object, Access::Atomic))
    }

    /// Has AddressSanitizer report any access to the cookie of an array, given the pointer that
    /// [`Self::place_array`] has returned. `is_global` says whether the storage is from the replaceable
    /// `operator new[]`. Other storage may be used again without the runtime's knowing.
    pub fn protect_cookie(
        &mut self,
        allocation: &ArrayAllocation,
        first: Value,
        is_global: bool,
    ) -> Result<()> {
        let is_wanted = is_global || self.module.options.sanitizers.address.custom_cookies();
        if allocation.has_cookie() && is_wanted && self.checks().has(Checks::ADDRESS) {
            let (first, _) = self.pointer_operand(first)?;
            let cookie = self.add_constant(first, -8);
            self.call_runtime(&runtime::POISON_COOKIE, &[cookie])?;
        }
        Ok(())
    }

    /// The count in the cookie of the array that starts at an address.
    pub(super) fn read_cookie(&mut self, first: ir::Value) -> Result<ir::Value> {
        if self.module.options.checks().has(Checks::ADDRESS) {
            let cookie = self.add_constant(first, -8);
            return self.call_runtime(&runtime::LOAD_COOKIE, &[cookie]);
        }
        let cookie = self.displace(first, -8);
        Ok(self.read_word(cookie))
    }
}
