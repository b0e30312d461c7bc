//! Checks for undefined behaviour: what each tests, what it reports, and when it cannot fail.
//!
//! A check is one instruction until the back end gives it a branch. So it splits no block, adds no
//! cleanup, and weighs little with the inliner. For the optimiser it changes no memory.

use cxxlift_abi::{Bytes, Linkage, Location};
use smallvec::SmallVec;

use super::{Binary, Body, Convert, Definition, Op, Program, Scalar, SymbolId, Value};

ids! {
    ReportId, "report";
}

named! {
    /// What a check tests. Each variant lists its operands, of which the handler gets the first few.
    pub enum Test {
        /// `(condition, ...)` fails if the condition holds. The handler gets the other operands.
        Fault,
        /// `(address, alignment, size)` fails if the address is null or misaligned, or if the optimiser
        /// finds less room there. The last two are constants.
        Object,
        /// The same, except that the address may be null.
        ObjectOrNull,
        /// `(a, b)` fails if the signed sum overflows.
        Sum,
        Difference,
        Product,
        /// `(base, result, index, size)` fails if adding `index * size` to `base` has wrapped round, or
        /// has led from or to null. The size is a constant, and the index is signed.
        Offset,
        UnsignedOffset,
        /// `(address, table, key, type_info)` asks the handler about an object that is not null, unless
        /// the runtime's cache has that virtual table for the class with this constant key.
        DynamicType,
    }
}

/// What a failed check does.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The function of the runtime that is called. Without one, the check traps.
    pub handler: Option<SymbolId>,
    /// Whether the handler may return.
    pub returns: bool,
    /// The record that is the handler's first argument.
    pub fields: SmallVec<[ReportField; 4]>,
    /// Where that record is. Only a check that survives the optimiser gets one.
    pub record: Option<(SymbolId, u32)>,
}

#[derive(Clone, Copy, Debug)]
pub enum ReportField {
    Location(Option<Location>),
    /// The address of a type's descriptor, by its number in the module.
    Type(u32),
    Address(SymbolId),
    Byte(u8),
    Int(u32),
}

/// Something that an earlier check or branch has shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    NotNull(Value),
    /// At least so many of the low bits are zero.
    Aligned(Value, u32),
    /// The signed integer is less than some other.
    NotGreatest(Value),
    NotLeast(Value),
}

/// How far an operand's own operands are followed.
const DEPTH: u32 = 5;
/// No object lies below this address.
const FIRST_PAGE: u64 = 4096;

/// Decides whether checks can fail.
pub struct Prover<'a> {
    pub body: &'a Body,
    pub program: &'a Program,
    pub holds: &'a dyn Fn(Fact) -> bool,
}

impl Prover<'_> {
    /// Whether a check is sure to pass.
    pub fn passes(&self, test: Test, operands: &[Value]) -> bool {
        match (test, operands) {
            (Test::Fault, &[condition, ..]) => self.constant(condition) == Some(0),
            (Test::ObjectOrNull | Test::DynamicType, &[address, ..])
                if self.constant(address) == Some(0) =>
            {
                true
            }
            (Test::Object | Test::ObjectOrNull, &[address, align, size]) => {
                let [align, size] = [align, size].map(|it| self.constant(it).unwrap_or(1) as u64);
                let has_room = match self.room(address) {
                    Some(room) => room.get() >= size,
                    // A check of nothing but the size waits for inlining to show the object.
                    None => size == 0 || test == Test::Object || align > 1,
                };
                has_room
                    && (test == Test::ObjectOrNull || self.is_not_null(address, DEPTH))
                    && self.is_aligned(address, align.trailing_zeros(), DEPTH)
            }
            (Test::Sum | Test::Difference | Test::Product, &[a, b]) => self.fits(test, a, b),
            (Test::Offset | Test::UnsignedOffset, &[base, _, index, size]) => {
                let size = self.constant(size).unwrap_or(i64::MAX);
                let distance = self.constant(index).and_then(|it| it.checked_mul(size));
                let is_near = match distance {
                    Some(0) => return true,
                    Some(1..) => distance < Some(1 << 46),
                    Some(back) => test == Test::Offset && back.unsigned_abs() < FIRST_PAGE,
                    None => false,
                };
                is_near && self.is_not_null(base, DEPTH)
            }
            _ => false,
        }
    }

    /// The value of a constant, extended by its sign.
    pub fn constant(&self, value: Value) -> Option<i64> {
        let spare = 64u32.saturating_sub(self.width(value));
        match self.body.op(value) {
            Op::Const(bits) => Some((bits as i64) << spare >> spare),
            _ => None,
        }
    }

    /// The bytes from an address to the end of its variable. There are none outside it.
    pub fn room(&self, address: Value) -> Option<Bytes> {
        let (size, offset) = match self.body.op(address) {
            Op::Slot(slot, offset) => (self.body.slots[slot].size, offset.into()),
            Op::Symbol(id, offset) => match &self.program.symbols[id] {
                symbol if symbol.linkage == Linkage::Weak || symbol.is_common => return None,
                symbol => match &symbol.definition {
                    Definition::Data(data) => (data.size, offset),
                    _ => return None,
                },
            },
            _ => return None,
        };
        Some(Bytes::new(size.get().saturating_sub(offset as u64)))
    }

    fn width(&self, value: Value) -> u32 {
        self.body.ty(value).size().bits().get() as u32
    }

    /// To reach null from an object is the mistake that [`Test::Offset`] finds.
    pub fn is_not_null(&self, address: Value, depth: u32) -> bool {
        match self.body.op(address) {
            Op::Const(bits) => bits != 0,
            Op::Slot(..) | Op::ThreadLocal(_) | Op::Allocate(..) => true,
            Op::Symbol(symbol, _) => self.program.symbols[symbol].linkage != Linkage::Weak,
            _ if (self.holds)(Fact::NotNull(address)) => true,
            Op::Binary(Binary::Add, base, _) if depth > 0 => self.is_not_null(base, depth - 1),
            _ => false,
        }
    }

    fn is_aligned(&self, value: Value, zeros: u32, depth: u32) -> bool {
        let less = |operand, by: u32| self.is_aligned(operand, zeros.saturating_sub(by), depth - 1);
        match self.body.op(value) {
            _ if zeros == 0 => true,
            Op::Const(bits) => bits.trailing_zeros() >= zeros,
            Op::Slot(slot, offset) => {
                (self.body.slots[slot].align.get() | offset as u64).trailing_zeros() >= zeros
            }
            Op::Symbol(symbol, offset) => {
                let symbol = &self.program.symbols[symbol];
                matches!(symbol.definition, Definition::Data(_))
                    && (symbol.align.get() | offset as u64).trailing_zeros() >= zeros
            }
            _ if (self.holds)(Fact::Aligned(value, zeros)) => true,
            _ if depth == 0 => false,
            Op::Binary(Binary::Add | Binary::Sub, a, b) | Op::Select(_, a, b) => {
                less(b, 0) && less(a, 0)
            }
            Op::Binary(op, a, b) => match (op, self.constant(b)) {
                (Binary::Shl, Some(count @ 0..64)) => less(a, count as u32),
                (Binary::Mul, Some(factor)) => less(a, factor.trailing_zeros()),
                (Binary::And, Some(mask)) => mask.trailing_zeros() >= zeros,
                _ => false,
            },
            _ => false,
        }
    }

    fn fits(&self, test: Test, a: Value, b: Value) -> bool {
        let width = self.width(a);
        let [x, y] = [a, b].map(|it| self.significant_bits(it, DEPTH));
        match (test, self.constant(a), self.constant(b)) {
            (_, Some(x), Some(y)) => {
                let (x, y) = (i128::from(x), i128::from(y));
                let exact = match test {
                    Test::Sum => x + y,
                    Test::Difference => x - y,
                    _ => x * y,
                };
                matches!(exact >> (width - 1), 0 | -1)
            }
            (_, _, Some(0)) | (Test::Sum | Test::Product, Some(0), _) => true,
            (Test::Product, Some(1), _) | (Test::Product, _, Some(1)) => true,
            (Test::Product, ..) => x + y <= width,
            _ if x.max(y) < width => true,
            (Test::Sum, _, Some(1)) | (Test::Difference, _, Some(-1)) => {
                (self.holds)(Fact::NotGreatest(a))
            }
            (Test::Sum, _, Some(-1)) | (Test::Difference, _, Some(1)) => {
                (self.holds)(Fact::NotLeast(a))
            }
            _ => false,
        }
    }

    /// How many bits a signed integer needs at most, with its sign.
    pub fn significant_bits(&self, value: Value, depth: u32) -> u32 {
        let width = self.width(value);
        let of = |operand| self.significant_bits(operand, depth - 1);
        let needed = match (self.body.op(value), self.constant(value)) {
            (_, Some(number)) => 65 - (number ^ number >> 63).leading_zeros(),
            (Op::Compare(..), _) if self.body.ty(value) == Scalar::I8 => 2,
            _ if depth == 0 => width,
            (Op::Convert(Convert::SignExtend, a), _) => of(a),
            (Op::Convert(Convert::ZeroExtend, a), _) => self.width(a) + 1,
            (Op::Binary(op, a, b), _) => match (op, self.constant(b)) {
                (Binary::Add | Binary::Sub, _) => of(a).max(of(b)) + 1,
                (Binary::Mul, _) => of(a) + of(b),
                (Binary::And | Binary::SRem | Binary::URem, Some(1..)) => of(b),
                (Binary::SDiv, Some(divisor @ 1..)) => of(a).saturating_sub(divisor.ilog2()).max(2),
                (Binary::SShr, Some(count @ 1..)) if count < width.into() => width - count as u32,
                (Binary::UShr, Some(count @ 1..)) if count < width.into() => {
                    width + 1 - count as u32
                }
                _ => width,
            },
            _ => width,
        };
        needed.min(width)
    }
}
