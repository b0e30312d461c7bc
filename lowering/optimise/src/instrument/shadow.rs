//! AddressSanitizer's shadow memory: one byte for each granule of 8, at `(address >> 3) + OFFSET`.
//!
//! The byte is 0 if the whole granule is valid, 1 to 7 if only so many bytes at its start are, and
//! otherwise a negative number that says why none is.

use cxxlift_abi::Bytes;
use cxxlift_ir::{Binary, Scalar, Value};

use super::splicer::Splicer;

pub(super) const GRANULE: u64 = 8;
pub(super) const OFFSET: i32 = 0x7fff_8000;

pub(super) const VALID: u8 = 0;
pub(super) const BEFORE_FRAME: u8 = 0xf1;
pub(super) const WITHIN_FRAME: u8 = 0xf2;
pub(super) const AFTER_FRAME: u8 = 0xf3;
pub(super) const RETURNED: u8 = 0xf5;
pub(super) const OUT_OF_SCOPE: u8 = 0xf8;

/// A longer run of one byte is written by the runtime, where it has a function for that byte.
const LONGEST_INLINE_RUN: u64 = 64;

/// So many granules with one shadow byte.
pub(super) type Run = (u64, u8);

/// What shadow memory holds before it is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Before {
    Zeros,
    Unknown,
}

impl Splicer<'_> {
    /// What the shadow of an address lies [`OFFSET`] from.
    pub fn shadow_index(&mut self, address: Value) -> Value {
        self.binary(Binary::UShr, address, GRANULE.ilog2().into())
    }

    /// Writes the shadow of consecutive granules, from `first` granules after an address.
    pub fn write_shadow(&mut self, address: Value, first: u64, runs: &[Run], before: Before) {
        let index = self.shadow_index(address);
        let (mut start, mut pending) = (first, Vec::new());
        for &(count, byte) in runs {
            let function = match byte {
                VALID if count > LONGEST_INLINE_RUN => "__asan_set_shadow_00",
                OUT_OF_SCOPE if count > LONGEST_INLINE_RUN => "__asan_set_shadow_f8",
                _ => {
                    pending.extend(std::iter::repeat_n(byte, count as usize));
                    continue;
                }
            };
            self.write_bytes(index, start, &pending, before);
            start += std::mem::take(&mut pending).len() as u64;
            if byte != VALID || before == Before::Unknown {
                let shadow = self.plus(index, i64::from(OFFSET) + start as i64);
                let count = self.word(count);
                self.call(function, &[shadow, count]);
            }
            start += count;
        }
        self.write_bytes(index, start, &pending, before);
    }

    fn write_bytes(&mut self, index: Value, start: u64, mut bytes: &[u8], before: Before) {
        // The offset leaves room for only so much more in a displacement.
        let (mut base, mut offset) = (index, i64::from(OFFSET) + start as i64);
        if !bytes.is_empty() && i32::try_from(offset + bytes.len() as i64).is_err() {
            (base, offset) = (self.plus(index, offset), 0);
        }
        while !bytes.is_empty() {
            let (chunk, rest) = bytes.split_at(1 << bytes.len().min(8).ilog2());
            let bits = (chunk.iter().rev()).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            if bits != 0 || before == Before::Unknown {
                let ty = Scalar::integer(Bytes::new(chunk.len() as u64)).unwrap_or(Scalar::I64);
                let value = self.constant(bits, ty);
                self.store(base, offset as i32, value);
            }
            (bytes, offset) = (rest, offset + chunk.len() as i64);
        }
    }
}
