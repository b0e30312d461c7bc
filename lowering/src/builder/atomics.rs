//! Atomic operations.
//!
//! An object of 1, 2, 4 or 8 bytes is worked on as an integer, by one instruction where there is
//! one and else by a compare-and-exchange loop. So is an aligned one of 16 bytes, if the instruction
//! set has `cx16`. Any other object goes to libatomic, as with g++.
//! On x86-64 only a store or a fence costs more for being sequentially consistent.

use cxxlift_abi::{Align, Result, TypeId};
use cxxlift_backend::snippet::{EXCHANGE_16_BYTES, LOAD_16_BYTES};
use cxxlift_ir::{self as ir, Access, Compare, Fence, Lane, Op, Purity, Scalar, Update};

use super::handles::Role;
use super::kinds::{Kind, Sign};
use super::sanitized_memory::Atomic;
use super::{BinaryOp, Builder, Comparison, Place, UnaryOp, Value, runtime};

/// libatomic's number for `memory_order_seq_cst`.
const SEQUENTIAL: u128 = 5;

/// How strongly an operation is ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ordering {
    /// Anything from `memory_order_relaxed` to `memory_order_acq_rel`.
    AcquireRelease,
    /// `memory_order_seq_cst`. It also serves for an order that is not known until run time.
    Sequential,
}

/// What an atomic update stores, given the old value and the operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AtomicOp {
    /// The operand.
    Exchange,
    /// The sum.
    Add,
    /// The difference.
    Sub,
    /// `old & operand`.
    And,
    /// `old | operand`.
    Or,
    /// `old ^ operand`.
    Xor,
    /// `~(old & operand)`.
    Nand,
    /// The lesser.
    Min,
    /// The greater.
    Max,
}

/// An object that is accessed atomically.
#[derive(Clone, Copy)]
struct Cell {
    address: ir::Value,
    /// The object's type. If it is `_Atomic`, it may be larger than that of its values.
    ty: TypeId,
    size: ir::Value,
    /// The integer that instructions can access it as.
    unit: Option<Scalar>,
    /// Whether it has 16 bytes, and the function has the instruction for that.
    is_double_word: bool,
}

/// # Atomic operations
///
/// ```
/// # use cxxlift_lowering::{model::*, *};
/// # let mut module = Module::new(Options::new());
/// // int f(int* count) { return __atomic_fetch_add(count, 1, __ATOMIC_SEQ_CST); }
/// # let model = module.model_mut();
/// # let pointer = model.pointer(TypeId::INT)?;
/// # let ty = model.function_type(TypeId::INT, [pointer])?;
/// # let f = model.add_function(Function::free("f", ty))?;
/// # let mut builder = module.define_function(f)?;
/// let pointer = builder.argument(0)?;
/// let (count, one) = (builder.deref(pointer)?, builder.integer(TypeId::INT, 1)?);
/// let old = builder.atomic_update(AtomicOp::Add, count, one)?;
/// builder.ret(old)?;
/// # builder.finish()?;
/// # module.emit(Output::Object)?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    fn cell(&mut self, place: Place) -> Result<Cell> {
        let (address, size) = (self.whole_address(place)?, self.size_of(place.ty)?);
        let is_aligned = size.get() == 16 && self.align_of(place.ty)? >= Align::SIXTEEN;
        let has_wide_unit = is_aligned && self.reports_atomics();
        Ok(Cell {
            address: self.materialise(address),
            ty: self.model().unqualified(place.ty),
            size: self.size_word(size),
            unit: Scalar::integer(size).filter(|&unit| unit != Scalar::I128 || has_wide_unit),
            is_double_word: is_aligned && self.instruction_set().has("cx16"),
        })
    }

    /// The address of a copy of a value, as large as the cell.
    fn cell_image(&mut self, cell: Cell, value: Value) -> Result<ir::Value> {
        self.typed_as(value, cell.ty, "the operand of an atomic operation")?;
        let (image, size) = (self.temporary(cell.ty)?.address, self.size_of(cell.ty)?);
        // Comparison is by bytes, so padding must not be left to chance.
        self.fill_range(image, 0, size)?;
        self.store(self.place(image, value.ty, Role::Whole), value)?;
        Ok(image.base)
    }

    fn image_value(&mut self, cell: Cell, image: ir::Value) -> Result<Value> {
        self.freeze(self.place(image, self.value_type(cell.ty), Role::Whole))
    }

    fn unit_bits(&mut self, cell: Cell, unit: Scalar, value: Value) -> Result<ir::Value> {
        let raw = self.typed_as(value, cell.ty, "the operand of an atomic operation")?;
        if self
            .scalar(value.ty)?
            .is_some_and(|it| it.size() == unit.size())
        {
            return Ok(self.reinterpret(raw, unit));
        }
        let image = self.cell_image(cell, value)?;
        Ok(self.read(unit, image, Access::Plain))
    }

    fn unit_value(&mut self, cell: Cell, bits: ir::Value) -> Result<Value> {
        let ty = self.value_type(cell.ty);
        if let Some(scalar) = self
            .scalar(ty)?
            .filter(|it| it.size() == self.scalar_of(bits).size())
        {
            let raw = self.reinterpret(bits, scalar);
            return Ok(self.extended(raw, ty));
        }
        let image = self.temporary(cell.ty)?.address;
        self.write(image, bits, Access::Plain);
        self.image_value(cell, image.base)
    }

    /// Does an operation to a cell as an integer. It gives the old value, unless it is a store.
    fn on_unit(
        &mut self,
        operation: Atomic,
        cell: Cell,
        unit: Scalar,
        ordering: Ordering,
    ) -> Result<ir::Value> {
        let address = cell.address;
        Ok(match operation {
            _ if self.reports_atomics() => {
                self.reported_atomic(operation, address, unit, self.memory_orders)?
            }
            Atomic::Load => self.read(unit, address, ordering.access()),
            Atomic::Store(bits) => {
                self.write(address, bits, ordering.access());
                bits
            }
            Atomic::Update(update, operand) => {
                self.inst(Op::Update(update, address, operand), unit)
            }
            Atomic::CompareExchange([expected, new]) => self.inst(
                Op::CompareExchange {
                    address,
                    expected,
                    new,
                },
                unit,
            ),
        })
    }

    /// Reads an object of any trivially copyable type atomically.
    pub fn atomic_load(&mut self, place: Place, ordering: Ordering) -> Result<Value> {
        let cell = self.cell(place)?;
        if let Some(unit) = cell.unit {
            let bits = self.on_unit(Atomic::Load, cell, unit, ordering)?;
            return self.unit_value(cell, bits);
        }
        if cell.is_double_word {
            let image = self.temporary(cell.ty)?.address;
            if self.instruction_set().has("avx") {
                let ty = Some(Scalar::Vector(Lane::I64));
                let bits = self.snippet(LOAD_16_BYTES, &[cell.address], ty, Purity::Impure)?;
                self.write(image, bits, Access::Plain);
            } else {
                self.fill_range(image, 0, Scalar::I128.size())?;
                self.exchange_images(cell, image.base, image.base)?;
            }
            return self.image_value(cell, image.base);
        }
        let (image, order) = (
            self.temporary(cell.ty)?.address.base,
            self.bits(Scalar::I32, SEQUENTIAL),
        );
        self.call_runtime(
            &runtime::ATOMIC_LOAD,
            &[cell.size, cell.address, image, order],
        )?;
        self.image_value(cell, image)
    }

    /// Writes an object of any trivially copyable type atomically.
    pub fn atomic_store(&mut self, place: Place, value: Value, ordering: Ordering) -> Result<()> {
        let cell = self.cell(place)?;
        if let Some(unit) = cell.unit {
            let bits = self.unit_bits(cell, unit, value)?;
            return self
                .on_unit(Atomic::Store(bits), cell, unit, ordering)
                .map(drop);
        }
        if cell.is_double_word {
            return self
                .atomic_update(AtomicOp::Exchange, place, value)
                .map(drop);
        }
        let (image, order) = (
            self.cell_image(cell, value)?,
            self.bits(Scalar::I32, SEQUENTIAL),
        );
        self.call_runtime(
            &runtime::ATOMIC_STORE,
            &[cell.size, cell.address, image, order],
        )
        .map(drop)
    }

    /// Stores `new` if the object's bytes are those of `expected`. Gives the old value, and a
    /// `bool` that says whether it did.
    pub fn atomic_compare_exchange(
        &mut self,
        place: Place,
        expected: Value,
        new: Value,
    ) -> Result<(Value, Value)> {
        let cell = self.cell(place)?;
        let (old, succeeded) = if let Some(unit) = cell.unit {
            let (expected, new) = (
                self.unit_bits(cell, unit, expected)?,
                self.unit_bits(cell, unit, new)?,
            );
            let old = self.on_unit(
                Atomic::CompareExchange([expected, new]),
                cell,
                unit,
                Ordering::Sequential,
            )?;
            (
                self.unit_value(cell, old)?,
                self.cmp(Compare::Eq, old, expected),
            )
        } else {
            let (old, new) = (
                self.cell_image(cell, expected)?,
                self.cell_image(cell, new)?,
            );
            // The bytes after an x87's number are not part of its value, so those that are there match.
            if self.scalar(expected.ty)? == Some(Scalar::F80) {
                let order = self.bits(Scalar::I32, SEQUENTIAL);
                self.call_runtime(
                    &runtime::ATOMIC_LOAD,
                    &[cell.size, cell.address, old, order],
                )?;
                self.store(self.place(old, expected.ty, Role::Whole), expected)?;
            }
            let succeeded = self.exchange_images(cell, old, new)?;
            (self.image_value(cell, old)?, succeeded)
        };
        Ok((old, self.value(succeeded, TypeId::BOOL)))
    }

    /// Compares and exchanges an object that is no word, and leaves the old bytes at `expected`.
    fn exchange_images(
        &mut self,
        cell: Cell,
        expected: ir::Value,
        new: ir::Value,
    ) -> Result<ir::Value> {
        if cell.is_double_word {
            let operands = [cell.address, expected, new];
            return self.snippet(
                EXCHANGE_16_BYTES,
                &operands,
                Some(Scalar::I8),
                Purity::Impure,
            );
        }
        let order = self.bits(Scalar::I32, SEQUENTIAL);
        let arguments = [cell.size, cell.address, expected, new, order, order];
        self.call_runtime(&runtime::ATOMIC_COMPARE_EXCHANGE, &arguments)
    }

    /// Updates an object with an operand of its own type, and gives the old value. Any type can be
    /// exchanged; the other operations need numbers, so a pointer is updated as an integer.
    pub fn atomic_update(&mut self, op: AtomicOp, place: Place, operand: Value) -> Result<Value> {
        let cell = self.cell(place)?;
        let update = op.instruction(self.kind(cell.ty));
        let update = update.filter(|&it| !self.reports_atomics() || Self::can_report(it));
        if let (Some(unit), Some(update)) = (cell.unit, update) {
            let operand = self.unit_bits(cell, unit, operand)?;
            let old = self.on_unit(
                Atomic::Update(update, operand),
                cell,
                unit,
                Ordering::Sequential,
            )?;
            return self.unit_value(cell, old);
        }
        // The guess keeps the very bytes that were found, padding included, or it might never match.
        let (guess, retry, done) = (self.cell_image(cell, operand)?, self.block(), self.block());
        self.enter(retry);
        let old = self.load(self.place(guess, operand.ty, Role::Whole))?;
        let new = self.apply_atomic_op(op, old, operand)?;
        let succeeded = if cell.unit.is_some() {
            let (found, succeeded) = self.atomic_compare_exchange(place, old, new)?;
            self.store(self.place(guess, operand.ty, Role::Whole), found)?;
            succeeded.raw
        } else {
            let new = self.cell_image(cell, new)?;
            self.exchange_images(cell, guess, new)?
        };
        self.fork(succeeded, done, retry);
        self.enter(done);
        Ok(old)
    }

    /// What [`Self::atomic_update`] stores over `old`.
    pub fn apply_atomic_op(&mut self, op: AtomicOp, old: Value, operand: Value) -> Result<Value> {
        match op {
            AtomicOp::Exchange => Ok(operand),
            AtomicOp::Add => self.plain_binary(BinaryOp::Add, old, operand),
            AtomicOp::Sub => self.plain_binary(BinaryOp::Sub, old, operand),
            AtomicOp::And => self.plain_binary(BinaryOp::And, old, operand),
            AtomicOp::Or => self.plain_binary(BinaryOp::Or, old, operand),
            AtomicOp::Xor => self.plain_binary(BinaryOp::Xor, old, operand),
            AtomicOp::Nand => {
                let both = self.plain_binary(BinaryOp::And, old, operand)?;
                self.plain_unary(UnaryOp::Not, both)
            }
            AtomicOp::Min | AtomicOp::Max => {
                let better = if op == AtomicOp::Min {
                    Comparison::Lt
                } else {
                    Comparison::Gt
                };
                let is_better = self.compare(better, operand, old)?;
                self.select(is_better, operand, old)
            }
        }
    }

    /// `std::atomic_thread_fence`. With `AcquireRelease` it is no instruction, and also serves for
    /// `std::atomic_signal_fence` and an empty `asm` that clobbers memory.
    pub fn fence(&mut self, ordering: Ordering) {
        self.effect(Op::Fence(match ordering {
            Ordering::AcquireRelease => Fence::Compiler,
            Ordering::Sequential => Fence::Processor,
        }));
    }
}

impl Ordering {
    fn access(self) -> Access {
        match self {
            Self::AcquireRelease => Access::Atomic,
            Self::Sequential => Access::Sequential,
        }
    }
}

impl AtomicOp {
    fn instruction(self, kind: Kind) -> Option<Update> {
        Some(match (self, kind) {
            (Self::Exchange, _) => Update::Exchange,
            (Self::Add, Kind::Integer(_)) => Update::Add,
            (Self::Sub, Kind::Integer(_)) => Update::Sub,
            (Self::And, Kind::Integer(_)) => Update::And,
            (Self::Or, Kind::Integer(_)) => Update::Or,
            (Self::Xor, Kind::Integer(_)) => Update::Xor,
            (Self::Nand, Kind::Integer(_)) => Update::Nand,
            (Self::Min, Kind::Integer(Sign::Signed)) => Update::SMin,
            (Self::Max, Kind::Integer(Sign::Signed)) => Update::SMax,
            (Self::Min, Kind::Integer(Sign::Unsigned)) => Update::UMin,
            (Self::Max, Kind::Integer(Sign::Unsigned)) => Update::UMax,
            _ => return None,
        })
    }
}
