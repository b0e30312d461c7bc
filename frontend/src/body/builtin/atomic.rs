//! The three families of atomic builtins: `__atomic`, `__c11_atomic` and `__sync`.
//!
//! On x86-64 the memory order matters only to a store and a fence, and only in whether it is
//! `seq_cst`. The standard library passes it as a variable, so the test is made at run time, and
//! folds away after inlining.

use cxxlift_abi::{Checks, Constant, Result, Type, TypeId};
use cxxlift_clang_bridge::{Atomic, Expr};
use cxxlift_lowering::{AtomicOp, BinaryOp, Comparison, Ordering, Place, Value};

use super::Builtin;
use crate::body::expression::Outcome;
use crate::body::{Translator, unsupported};
use crate::verdicts;

/// The value of `__ATOMIC_SEQ_CST`.
const SEQUENTIAL: u128 = 5;

/// Which value an update gives.
#[derive(Clone, Copy)]
enum Fetch {
    Old,
    New,
}

/// Reads names such as `fetch_add`, `add_fetch` and `fetch_and_add`.
fn update_named(name: &str) -> Option<(AtomicOp, Fetch)> {
    let old = name
        .strip_prefix("fetch_")
        .map(|op| (op.strip_prefix("and_").unwrap_or(op), Fetch::Old));
    let new = name
        .strip_suffix("_fetch")
        .map(|op| (op.strip_suffix("_and").unwrap_or(op), Fetch::New));
    let (op, fetch) = old.or(new)?;
    let op = match op {
        "add" => AtomicOp::Add,
        "sub" => AtomicOp::Sub,
        "and" => AtomicOp::And,
        "or" => AtomicOp::Or,
        "xor" => AtomicOp::Xor,
        "nand" => AtomicOp::Nand,
        "min" => AtomicOp::Min,
        "max" => AtomicOp::Max,
        _ => return None,
    };
    Some((op, fetch))
}

impl<'a> Translator<'_, '_, 'a> {
    pub(in crate::body) fn atomic(
        &mut self,
        expr: Expr<'a>,
        atomic: &Atomic<'a>,
    ) -> Result<Outcome> {
        verdicts::builtins::check(atomic.name)?;
        let refusal = || unsupported(format_args!("the builtin '{}'", atomic.name));
        let c11 = atomic.name.strip_prefix("__c11_atomic_");
        let name = c11
            .or(atomic.name.strip_prefix("__atomic_"))
            .ok_or_else(refusal)?;
        // The generic forms take and give their values through pointers.
        let is_generic =
            c11.is_none() && matches!(name, "load" | "store" | "exchange" | "compare_exchange");

        let pointee = atomic.pointer.ty().pointee().ok_or_else(refusal)?;
        self.complete_type(pointee)?;
        let object = self.pointee(atomic.pointer)?;
        let first = atomic.first.map(|first| self.value(first)).transpose()?;
        let second = atomic.second.map(|second| self.value(second)).transpose()?;
        atomic.weak.map_or(Ok(()), |hint| self.discard(hint))?;
        let order = self.take_orders(atomic.order, atomic.failure_order)?;
        let operand = |this: &mut Self, given: Value| {
            if is_generic {
                this.load_like(object, given)
            } else {
                Ok(given)
            }
        };

        let result = match (name.trim_end_matches("_n"), first, second) {
            ("load", result, _) => {
                let value = self.builder.atomic_load(object, Ordering::Sequential)?;
                self.deliver(value, result)?
            }
            ("store" | "init", Some(value), _) => {
                let value = operand(self, value)?;
                self.ordered(order, |this, order| {
                    this.builder.atomic_store(object, value, order)
                })?
            }
            ("exchange", Some(value), result) => {
                let value = operand(self, value)?;
                let old = self
                    .builder
                    .atomic_update(AtomicOp::Exchange, object, value)?;
                self.deliver(old, result)?
            }
            (
                "compare_exchange" | "compare_exchange_strong" | "compare_exchange_weak",
                Some(expected),
                Some(new),
            ) => {
                let new = operand(self, new)?;
                self.compare_exchange(object, expected, new)?
            }
            ("test_and_set", ..) => {
                let flag = self.builder.retype(object, TypeId::UNSIGNED_CHAR)?;
                let one = self.builder.integer(flag.ty(), 1)?;
                self.builder.atomic_update(AtomicOp::Exchange, flag, one)?
            }
            ("clear", ..) => {
                let flag = self.builder.retype(object, TypeId::UNSIGNED_CHAR)?;
                let zero = self.builder.integer(flag.ty(), 0)?;
                self.ordered(order, |this, order| {
                    this.builder.atomic_store(flag, zero, order)
                })?
            }
            (name, Some(mut amount), _) => {
                // Only C11's arithmetic on a pointer counts in elements.
                if let (Some(_), Some(element)) = (c11, expr.ty().pointee()) {
                    let size = self.dynamic_size(element)?;
                    amount = self.builder.convert(amount, size.ty())?;
                    amount = self.builder.binary(BinaryOp::Mul, amount, size)?;
                }
                self.fetch_and_update(update_named(name).ok_or_else(refusal)?, object, amount)?
            }
            _ => return Err(refusal()),
        };
        self.builder.set_memory_orders(None)?;
        let ty = self.ty(expr.ty())?;
        self.builder.convert(result, ty).map(Into::into)
    }

    /// Evaluates the orders of an operation. ThreadSanitizer is given them exactly.
    fn take_orders(
        &mut self,
        success: Option<Expr<'a>>,
        failure: Option<Expr<'a>>,
    ) -> Result<Order> {
        let weakest = Order::Known(Ordering::AcquireRelease);
        if !self.builder.module().options().checks().has(Checks::THREAD) {
            failure.map_or(Ok(()), |hint| self.discard(hint))?;
            return success.map_or(Ok(weakest), |order| self.memory_order(order));
        }
        let mut exact = |order: Option<Expr<'a>>| match order {
            Some(order) => self
                .value(order)
                .and_then(|it| self.builder.convert(it, TypeId::INT)),
            None => self.builder.integer(TypeId::INT, 0),
        };
        let [failure, success] = [exact(failure)?, exact(success)?];
        self.builder
            .set_memory_orders(Some([success, failure]))
            .map(|()| weakest)
    }

    /// Reads a value of an atomic object's type through a pointer.
    fn load_like(&mut self, object: Place, pointer: Value) -> Result<Value> {
        let ty = match *self.shape(object.ty()) {
            Type::Atomic(inner) => inner,
            _ => self.builder.model().unqualified(object.ty()),
        };
        let pointer = self.pointer_as(pointer, ty)?;
        let source = self.builder.deref(pointer)?;
        self.builder.load(source)
    }

    /// Gives a result, and stores it too if there is a pointer for it.
    fn deliver(&mut self, value: Value, pointer: Option<Value>) -> Result<Value> {
        pointer.map_or(Ok(()), |pointer| self.store_at(pointer, value))?;
        Ok(value)
    }

    /// Only a failure writes to `*expected`: after a success it may belong to another thread.
    fn compare_exchange(&mut self, object: Place, expected: Value, new: Value) -> Result<Value> {
        let hoped = self.load_like(object, expected)?;
        let (old, stored) = self.builder.atomic_compare_exchange(object, hoped, new)?;
        let [failed, after] = [(); 2].map(|()| self.builder.new_block());
        self.builder.branch(stored, after, failed)?;
        self.builder.start_block(failed)?;
        self.store_at(expected, old)?;
        self.builder.start_block(after)?;
        Ok(stored)
    }

    fn fetch_and_update(
        &mut self,
        (op, fetch): (AtomicOp, Fetch),
        mut object: Place,
        operand: Value,
    ) -> Result<Value> {
        let model = self.builder.model();
        let is_pointer = match *self.shape(object.ty()) {
            Type::Atomic(inner) => model.pointee(inner).is_some(),
            _ => model.pointee(object.ty()).is_some(),
        };
        if is_pointer {
            object = self.builder.retype(object, TypeId::UNSIGNED_LONG)?;
        }
        let operand = self.builder.convert(operand, object.ty())?;
        let old = self.builder.atomic_update(op, object, operand)?;
        match fetch {
            Fetch::Old => Ok(old),
            Fetch::New => self.builder.apply_atomic_op(op, old, operand),
        }
    }

    fn memory_order(&mut self, order: Expr<'a>) -> Result<Order> {
        Ok(match order.evaluate_number(self.unit) {
            Some(SEQUENTIAL) => Order::Known(Ordering::Sequential),
            Some(_) => Order::Known(Ordering::AcquireRelease),
            None => Order::Variable(self.value(order)?),
        })
    }

    /// Records an operation for the ordering that applies, and gives `void`.
    fn ordered(
        &mut self,
        order: Order,
        mut record: impl FnMut(&mut Self, Ordering) -> Result<()>,
    ) -> Result<Value> {
        match order {
            Order::Known(ordering) => record(self, ordering)?,
            Order::Variable(order) => {
                let strongest = self.builder.integer(order.ty(), SEQUENTIAL as i128)?;
                let is_strongest = self.builder.compare(Comparison::Eq, order, strongest)?;
                self.either(
                    |this, then, otherwise| this.builder.branch(is_strongest, then, otherwise),
                    |this, side| {
                        record(this, [Ordering::Sequential, Ordering::AcquireRelease][side])
                    },
                )?;
            }
        }
        Ok(self.builder.void())
    }

    fn fence(&mut self, order: Order) -> Result<Value> {
        self.ordered(order, |this, ordering| {
            this.builder.fence(ordering);
            Ok(())
        })
    }

    /// The atomic builtins that Clang sees as ordinary calls.
    pub(super) fn sync_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        // Sema adds the operand's size to a name: `__sync_fetch_and_add_4`.
        let name = builtin
            .name
            .trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        Ok(Some(match (name, builtin.arguments) {
            ("__atomic_thread_fence" | "__c11_atomic_thread_fence", &[order]) => {
                let order = self.memory_order(order)?;
                self.fence(order)?
            }
            ("__atomic_signal_fence" | "__c11_atomic_signal_fence", &[order]) => {
                self.discard(order)?;
                self.fence(Order::Known(Ordering::AcquireRelease))?
            }
            ("__sync_synchronize" | "ia32_mfence" | "_mm_mfence", _) => {
                self.fence(Order::Known(Ordering::Sequential))?
            }
            ("__atomic_is_lock_free" | "__c11_atomic_is_lock_free", &[size, ref pointer @ ..]) => {
                let size = self.value(size)?;
                let pointer = match pointer {
                    &[pointer] => self.value(pointer)?,
                    _ => self
                        .builder
                        .constant(TypeId::VOID_POINTER, &Constant::Zero)?,
                };
                self.call_external("__atomic_is_lock_free", TypeId::BOOL, &[size, pointer])?
            }
            ("__sync_lock_release", &[pointer, ..]) => {
                let object = self.pointee(pointer)?;
                let zero = self.builder.constant(object.ty(), &Constant::Zero)?;
                self.builder
                    .atomic_store(object, zero, Ordering::AcquireRelease)
                    .map(|()| zero)?
            }
            ("__sync_lock_test_and_set" | "__sync_swap", &[pointer, value, ..]) => {
                let (object, value) = (self.pointee(pointer)?, self.value(value)?);
                self.builder
                    .atomic_update(AtomicOp::Exchange, object, value)?
            }
            (
                "__sync_val_compare_and_swap" | "__sync_bool_compare_and_swap",
                &[pointer, expected, new, ..],
            ) => {
                let (object, [expected, new]) =
                    (self.pointee(pointer)?, self.values([expected, new])?);
                let (old, stored) = self
                    .builder
                    .atomic_compare_exchange(object, expected, new)?;
                if name.contains("bool") { stored } else { old }
            }
            (_, &[pointer, operand, ..]) => {
                let Some(update) = name.strip_prefix("__sync_").and_then(update_named) else {
                    return Ok(None);
                };
                let (object, operand) = (self.pointee(pointer)?, self.value(operand)?);
                self.fetch_and_update(update, object, operand)?
            }
            _ => return Ok(None),
        }))
    }
}

/// A memory order.
#[derive(Clone, Copy)]
enum Order {
    Known(Ordering),
    Variable(Value),
}
