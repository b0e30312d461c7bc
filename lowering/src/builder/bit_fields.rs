//! Bit-fields.
//!
//! ```text
//! x = s.f        (load(unit) >> shift) & mask, or shifted up and down to extend its sign
//! s.f = x        store(unit, load(unit) & ~(mask << shift) | (x & mask) << shift)
//! ```
//!
//! Only the bytes that hold the field's bits are touched. The others may belong to a member that
//! another thread writes, or to a derived class. A field over three bytes is therefore two units.

use cxxlift_abi::{Bytes, Result, TypeId};
use cxxlift_ir::{Binary, Scalar, Value};

use super::handles::Role;
use super::kinds::{Kind, Sign};
use super::places::access;
use super::{BinaryOp, Builder, Place};

/// The share of a field that lies in one unit.
struct Share {
    unit: Scalar,
    /// Where the unit starts, counted from the field's first byte.
    byte: u64,
    /// Where the share starts in the unit, and in the field.
    unit_bit: u64,
    field_bit: u64,
    width: u64,
}

fn shares(shift: u8, width: u8) -> impl Iterator<Item = Share> {
    let (start, end) = (u64::from(shift), u64::from(shift) + u64::from(width));
    let mut next = 0;
    std::iter::from_fn(move || {
        let size = 1 << (end.div_ceil(8) - next).min(8).checked_ilog2()?;
        let byte = next;
        next += size;
        let first = start.max(byte * 8);
        Some(Share {
            unit: Scalar::integer(Bytes::new(size))?,
            byte,
            unit_bit: first - byte * 8,
            field_bit: first - start,
            width: end.min(next * 8) - first,
        })
    })
}

impl Builder<'_> {
    pub(super) fn read_bit_field(
        &mut self,
        place: Place,
        ty: Scalar,
        shift: u8,
        width: u8,
    ) -> Value {
        let mut gathered: Option<Value> = None;
        for share in shares(shift, width) {
            let address = self.displace(place.address, share.byte as i64);
            let bits = self.read(share.unit, address, access(place));
            let bits = self.shift(Binary::UShr, bits, share.unit_bit);
            let bits = self.resize(bits, Sign::Unsigned, ty);
            let bits = self.shift(Binary::Shl, bits, share.field_bit);
            gathered = Some(gathered.map_or(bits, |low| self.bin(Binary::Or, low, bits)));
        }
        let (Some(gathered), 1..) = (gathered, width) else {
            return self.bits(ty, 0);
        };
        if self.kind(place.ty).sign() == Some(Sign::Signed) {
            let spare = ty.size().bits().get() - u64::from(width);
            let raised = self.shift(Binary::Shl, gathered, spare);
            self.shift(Binary::SShr, raised, spare)
        } else {
            self.bin_with(Binary::And, gathered, u128::MAX >> (128 - width))
        }
    }

    pub(super) fn write_bit_field(&mut self, place: Place, value: Value, shift: u8, width: u8) {
        for share in shares(shift, width) {
            let address = self.displace(place.address, share.byte as i64);
            let bits = self.shift(Binary::UShr, value, share.field_bit);
            let mut bits = self.resize(bits, Sign::Unsigned, share.unit);
            if share.width < share.unit.size().bits().get() {
                let mask = ((1u128 << share.width) - 1) << share.unit_bit;
                let placed = self.shift(Binary::Shl, bits, share.unit_bit);
                let placed = self.bin_with(Binary::And, placed, mask);
                let old = self.read(share.unit, address, access(place));
                let others = self.bin_with(Binary::And, old, !mask);
                bits = self.bin(Binary::Or, others, placed);
            }
            self.write(address, bits, access(place));
        }
    }

    /// The bytes that a field of a wide `_BitInt` touches, and a copy of them as an unsigned integer.
    fn bytes_around(&mut self, field: Place, end: u32) -> Result<(Place, super::Value)> {
        let count = u64::from(end.div_ceil(8));
        let array = self.with_module(|module| module.model.array(TypeId::CHAR, count))?;
        let integer = self.bit_int(Sign::Unsigned, 8 * count)?;
        let bytes = self.part_of(field, field.address, array, Role::Whole);
        let copy = self.temporary(integer)?;
        self.copy(Place { ty: array, ..copy }, bytes)?;
        Ok((bytes, self.load(copy)?))
    }

    pub(super) fn read_wide_bit_field(
        &mut self,
        field: Place,
        shift: u8,
        width: u32,
    ) -> Result<super::Value> {
        let Kind::WideInteger(sign) = self.kind(field.ty) else {
            return self.expected("an integer", field.ty);
        };
        let (_, bits) = self.bytes_around(field, u32::from(shift) + width)?;
        let shift = self.integer(TypeId::INT, shift.into())?;
        let (bits, exact) = (
            self.plain_binary(BinaryOp::Shr, bits, shift)?,
            self.bit_int(sign, width.into())?,
        );
        let value = self.plain_convert(bits, exact)?;
        self.plain_convert(value, field.ty)
    }

    pub(super) fn write_wide_bit_field(
        &mut self,
        field: Place,
        value: super::Value,
        shift: u8,
        width: u32,
    ) -> Result<()> {
        let (bytes, old) = self.bytes_around(field, u32::from(shift) + width)?;
        let (shift, exact) = (
            self.integer(TypeId::INT, shift.into())?,
            self.bit_int(Sign::Unsigned, width.into())?,
        );
        let before = self.plain_binary(BinaryOp::Shr, old, shift)?;
        let (before, after) = (
            self.plain_convert(before, exact)?,
            self.plain_convert(value, exact)?,
        );
        let change = self.plain_binary(BinaryOp::Xor, before, after)?;
        let change = self.plain_convert(change, old.ty)?;
        let change = self.plain_binary(BinaryOp::Shl, change, shift)?;
        let new = self.plain_binary(BinaryOp::Xor, old, change)?;
        let new = self.spill(new)?;
        self.copy(
            bytes,
            Place {
                ty: bytes.ty,
                ..new
            },
        )
    }
}
