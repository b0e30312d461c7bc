//! `__builtin_memcpy_inline` and `__builtin_memset_inline`, which promise to call no function, so that
//! `memcpy` itself can be written with them.
//!
//! ```text
//! memcpy_inline(to, from, 1003)      a loop that moves 125 words; then a short and a byte
//! ```

use cxxlift_abi::{Result, TypeId};
use cxxlift_lowering::{BinaryOp, Comparison, Value};

use super::Builtin;
use crate::body::{Translator, unsupported};

const UNITS: [(u64, TypeId); 4] = [
    (8, TypeId::UNSIGNED_LONG),
    (4, TypeId::UNSIGNED_INT),
    (2, TypeId::UNSIGNED_SHORT),
    (1, TypeId::UNSIGNED_CHAR),
];
/// More words than this are moved by a loop.
const MOST_UNROLLED: u64 = 32;

/// What is written.
#[derive(Clone, Copy)]
enum Source {
    /// The bytes at this address.
    Memory(Value),
    /// An `unsigned long` whose bytes are all alike.
    Pattern(Value),
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn inline_memory_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        let ("memcpy_inline" | "memset_inline", &[to, from, size]) =
            (builtin.name, builtin.arguments)
        else {
            return Ok(None);
        };
        let size = size.evaluate_number(self.unit);
        let size = size.ok_or_else(|| unsupported("a size that is not constant"))? as u64;
        let [to, from] = self.values([to, from])?;
        let source = if builtin.name == "memcpy_inline" {
            Source::Memory(from)
        } else {
            let byte = self.builder.convert(from, TypeId::UNSIGNED_CHAR)?;
            let word = self.builder.convert(byte, TypeId::UNSIGNED_LONG)?;
            Source::Pattern(self.with_number(BinaryOp::Mul, word, 0x0101_0101_0101_0101)?)
        };
        let mut done = 0;
        if size / 8 > MOST_UNROLLED {
            self.write_words(to, source, size / 8)?;
            done = size / 8 * 8;
        }
        for (width, unit) in UNITS {
            while size - done >= width {
                let index = self.size_value(done / width)?;
                self.write_unit(to, source, unit, index)?;
                done += width;
            }
        }
        Ok(Some(to))
    }

    fn write_words(&mut self, to: Value, source: Source, count: u64) -> Result<()> {
        let (zero, count) = (self.size_value(0)?, self.size_value(count)?);
        let counter = self.builder.local(zero.ty())?;
        self.builder.store(counter, zero)?;
        let (top, after) = (self.begin_block()?, self.builder.new_block());
        let index = self.builder.load(counter)?;
        self.write_unit(to, source, TypeId::UNSIGNED_LONG, index)?;
        let next = self.with_number(BinaryOp::Add, index, 1)?;
        self.builder.store(counter, next)?;
        let has_more = self.builder.compare(Comparison::Lt, next, count)?;
        self.builder.branch(has_more, top, after)?;
        self.builder.start_block(after)
    }

    /// Writes one element, with the memory seen as an array of `unit`.
    fn write_unit(&mut self, to: Value, source: Source, unit: TypeId, index: Value) -> Result<()> {
        let element = |this: &mut Self, start: Value| {
            let start = this.pointer_as(start, unit)?;
            let address = this.builder.offset_pointer(start, index)?;
            this.builder.deref(address)
        };
        let value = match source {
            Source::Memory(from) => element(self, from).and_then(|it| self.builder.load(it))?,
            Source::Pattern(word) => self.builder.convert(word, unit)?,
        };
        let target = element(self, to)?;
        self.builder.store(target, value)
    }
}
