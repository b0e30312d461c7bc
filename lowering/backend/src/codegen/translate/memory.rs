//! Translates loads, stores, copies, fills and atomic operations.
//!
//! x86-64 orders plain loads and stores as acquire and release need. So volatile and atomic accesses
//! are plain ones between two `sequence_point`s, which make no code but stop Cranelift's optimiser.

use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, Type, types};
use cxxlift_ir::{Access, Fence, Scalar, Update};

use super::Translator;
use super::address::Place;
use crate::code::Target;

/// The flags of every access. It is not known to be aligned, and Cranelift need not record it as a
/// place that may trap.
pub(super) const FLAGS: MemFlagsData = MemFlagsData::new().with_notrap();

/// Larger copies and fills call the C library.
const INLINE_LIMIT: u32 = 128;

/// Cuts a range of bytes into the widest accesses that do not overlap.
fn chunks(size: u32) -> impl Iterator<Item = (u32, Type)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let widths = [types::I64X2, types::I64, types::I32, types::I16, types::I8];
        let ty = widths.into_iter().find(|ty| ty.bytes() <= size - done)?;
        done += ty.bytes();
        Some((done - ty.bytes(), ty))
    })
}

impl Translator<'_, '_> {
    pub(super) fn load(&mut self, ty: Type, place: Place) -> clif::Value {
        let (base, offset) = self.operand(place);
        self.ins().load(ty, FLAGS, base, offset)
    }

    pub(super) fn store(&mut self, place: Place, value: clif::Value) {
        let (base, offset) = self.operand(place);
        self.ins().store(FLAGS, value, base, offset);
    }

    pub(super) fn load_as(&mut self, access: Access, ty: Scalar, place: Place) -> clif::Value {
        if matches!(access, Access::Plain | Access::Invariant) {
            return self.load_scalar(ty, place);
        }
        self.fence(Fence::Compiler);
        let value = self.load_scalar(ty, place);
        self.fence(Fence::Compiler);
        value
    }

    pub(super) fn store_as(
        &mut self,
        access: Access,
        ty: Scalar,
        place: Place,
        value: clif::Value,
    ) {
        match access {
            Access::Plain | Access::Invariant => self.store_scalar(ty, place, value),
            Access::Volatile | Access::Atomic => {
                self.fence(Fence::Compiler);
                self.store_scalar(ty, place, value);
                self.fence(Fence::Compiler);
            }
            // `xchg` is faster than a store and `mfence`.
            Access::Sequential => {
                let address = self.address(place);
                let bits = self.reinterpret(self.type_of(value).as_int(), value);
                self.update(Update::Exchange, address, bits);
            }
        }
    }

    pub(super) fn fence(&mut self, fence: Fence) {
        match fence {
            Fence::Compiler => self.ins().sequence_point(),
            Fence::Processor => self.ins().fence(),
        };
    }

    pub(super) fn update(
        &mut self,
        op: Update,
        address: clif::Value,
        x: clif::Value,
    ) -> clif::Value {
        let op = match op {
            Update::Exchange => AtomicRmwOp::Xchg,
            Update::Add => AtomicRmwOp::Add,
            Update::Sub => AtomicRmwOp::Sub,
            Update::And => AtomicRmwOp::And,
            Update::Or => AtomicRmwOp::Or,
            Update::Xor => AtomicRmwOp::Xor,
            Update::Nand => AtomicRmwOp::Nand,
            Update::SMin => AtomicRmwOp::Smin,
            Update::SMax => AtomicRmwOp::Smax,
            Update::UMin => AtomicRmwOp::Umin,
            Update::UMax => AtomicRmwOp::Umax,
        };
        let ty = self.type_of(x);
        self.ins().atomic_rmw(ty, FLAGS, op, address, x)
    }

    pub(super) fn copy(&mut self, to: Place, from: Place, size: u32) {
        if size > INLINE_LIMIT {
            let (to, from) = (self.address(to), self.address(from));
            let size = self.constant(types::I64, size.into());
            return self.call_procedure(Target::Runtime("memcpy"), &[to, from, size]);
        }
        let (to, from) = (self.resolved(to), self.resolved(from));
        for (offset, ty) in chunks(size) {
            let chunk = self.load(ty, from.plus(offset));
            self.store(to.plus(offset), chunk);
        }
    }

    pub(super) fn fill(&mut self, to: Place, byte: u8, size: u32) {
        if size > INLINE_LIMIT {
            let to = self.address(to);
            let byte = self.constant(types::I32, byte.into());
            let size = self.constant(types::I64, size.into());
            return self.call_procedure(Target::Runtime("memset"), &[to, byte, size]);
        }
        let to = self.resolved(to);
        let pattern = u128::from_le_bytes([byte; 16]);
        for (offset, ty) in chunks(size) {
            let chunk = match ty.is_vector() {
                true => self.vector_constant(ty, pattern),
                false => self.constant(ty, pattern as u64),
            };
            self.store(to.plus(offset), chunk);
        }
    }

    /// The same place, with its base computed once for several accesses.
    fn resolved(&mut self, place: Place) -> Place {
        let (base, offset) = self.operand(place);
        Place::Pointer(base, offset)
    }
}
