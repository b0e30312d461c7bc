//! Builtins on integers: counting and moving bits, and arithmetic that reports overflow.

use cxxlift_abi::{Result, TypeId};
use cxxlift_lowering::{BinaryOp, Comparison, Precondition, UnaryOp, Value};

use super::Builtin;
use crate::body::Translator;

/// A name without the letters or digits that only give its operands' type, as in `clzll`.
fn stem(name: &str) -> &str {
    const STEMS: &[&str] = &[
        "clz",
        "ctz",
        "popcount",
        "parity",
        "ffs",
        "clrsb",
        "bswap",
        "bitreverse",
        "rotateleft",
        "rotateright",
        "addc",
        "subc",
    ];
    let has_stem = |stem: &&&str| {
        let suffix = name.strip_prefix(**stem);
        matches!(
            suffix,
            Some("" | "b" | "s" | "l" | "ll" | "g" | "8" | "16" | "32" | "64")
        )
    };
    STEMS.iter().find(has_stem).map_or(name, |stem| stem)
}

/// The operation of `add_overflow`, `umull_overflow` and their kin.
fn checked_operation(name: &str) -> Option<BinaryOp> {
    let name = name.strip_suffix("_overflow")?;
    let operations = [
        ("add", BinaryOp::Add),
        ("sub", BinaryOp::Sub),
        ("mul", BinaryOp::Mul),
    ];
    let found = operations.into_iter().find(|(word, _)| name.contains(word));
    found.map(|(_, op)| op)
}

impl<'a> Translator<'_, '_, 'a> {
    pub(super) fn bit_builtin(&mut self, builtin: Builtin<'a>) -> Result<Option<Value>> {
        if let (Some(op), &[a, b, result]) = (checked_operation(builtin.name), builtin.arguments) {
            let [a, b, result] = self.values([a, b, result])?;
            let result = self.builder.deref(result)?;
            let (value, overflowed) = self.builder.checked(op, a, b, result.ty())?;
            return self.builder.store(result, value).map(|()| Some(overflowed));
        }
        let name = stem(builtin.name);
        Ok(Some(match (name, builtin.arguments) {
            ("clz" | "ctz", &[operand, ref fallback @ ..]) => {
                let (op, checked) = if name == "clz" {
                    (
                        UnaryOp::LeadingZeros,
                        cxxlift_lowering::Builtin::LeadingZeros,
                    )
                } else {
                    (
                        UnaryOp::TrailingZeros,
                        cxxlift_lowering::Builtin::TrailingZeros,
                    )
                };
                let (written, operand) = (operand, self.value(operand)?);
                if fallback.is_empty() {
                    self.require(
                        Precondition::Operand(checked, operand),
                        || written.location(),
                        &[],
                    )?;
                }
                let count = self.count(op, operand)?;
                match fallback.first() {
                    Some(&fallback) => {
                        let fallback = self.value(fallback)?;
                        self.unless_zero(operand, count, fallback)?
                    }
                    None => count,
                }
            }
            ("popcount" | "parity", &[operand]) => {
                let operand = self.value(operand)?;
                let count = self.count(UnaryOp::PopCount, operand)?;
                if name == "parity" {
                    self.with_number(BinaryOp::And, count, 1)?
                } else {
                    count
                }
            }
            ("ffs", &[operand]) => {
                let operand = self.value(operand)?;
                let count = self.count(UnaryOp::TrailingZeros, operand)?;
                let position = self.with_number(BinaryOp::Add, count, 1)?;
                let zero = self.builder.integer(TypeId::INT, 0)?;
                self.unless_zero(operand, position, zero)?
            }
            ("clrsb", &[operand]) => {
                let operand = self.value(operand)?;
                let (magnitude, _) = self.fold_sign(operand)?;
                let count = self.count(UnaryOp::LeadingZeros, magnitude)?;
                self.with_number(BinaryOp::Sub, count, 1)?
            }
            ("abs" | "labs" | "llabs", &[operand]) => {
                let (written, operand) = (operand, self.value(operand)?);
                self.require(
                    Precondition::Negation(operand),
                    || written.location(),
                    &[builtin.result],
                )?;
                let (complement, sign) = self.fold_sign(operand)?;
                self.builder.binary(BinaryOp::Sub, complement, sign)?
            }
            ("bswap" | "bitreverse", &[operand]) => {
                let operand = self.value(operand)?;
                let swapped = self.builder.unary(UnaryOp::SwapBytes, operand)?;
                if name == "bswap" {
                    swapped
                } else {
                    self.reverse_each_byte(swapped)?
                }
            }
            ("rotateleft" | "rotateright", &[operand, count]) => {
                let op = if name == "rotateleft" {
                    BinaryOp::RotateLeft
                } else {
                    BinaryOp::RotateRight
                };
                let [operand, count] = self.values([operand, count])?;
                self.builder.binary(op, operand, count)?
            }
            ("align_up" | "align_down" | "is_aligned", &[operand, align]) => {
                let [operand, align] = self.values([operand, align])?;
                self.align(name, operand, align)?
            }
            ("addc" | "subc", &[a, b, carry, carry_out]) => {
                let op = if name == "addc" {
                    BinaryOp::Add
                } else {
                    BinaryOp::Sub
                };
                let [a, b, carry, carry_out] = self.values([a, b, carry, carry_out])?;
                let (result, carry) = self.with_carry(op, a, b, carry)?;
                let carry = self.builder.convert(carry, a.ty())?;
                self.store_at(carry_out, carry).map(|()| result)?
            }
            _ => return Ok(None),
        }))
    }

    /// `a op b op carry`, and a `bool` that says whether that has carried or borrowed.
    pub(super) fn with_carry(
        &mut self,
        op: BinaryOp,
        a: Value,
        b: Value,
        carry: Value,
    ) -> Result<(Value, Value)> {
        let (partial, first) = self.builder.checked(op, a, b, a.ty())?;
        let (result, second) = self.builder.checked(op, partial, carry, a.ty())?;
        Ok((result, self.builder.binary(BinaryOp::Or, first, second)?))
    }

    fn align(&mut self, name: &str, operand: Value, align: Value) -> Result<Value> {
        let mut bits = match self.size_of(operand.ty())?.get() {
            ..=8 => self.builder.convert(operand, TypeId::UNSIGNED_LONG)?,
            _ => operand,
        };
        let align = self.builder.convert(align, bits.ty())?;
        let mask = self.with_number(BinaryOp::Sub, align, 1)?;
        if name == "align_up" {
            bits = self.builder.binary(BinaryOp::Add, bits, mask)?;
        }
        let excess = self.builder.binary(BinaryOp::And, bits, mask)?;
        let aligned = self.builder.binary(BinaryOp::Sub, bits, excess)?;
        if name == "is_aligned" {
            return self.builder.compare(Comparison::Eq, aligned, bits);
        }
        Ok(aligned)
    }

    fn count(&mut self, op: UnaryOp, operand: Value) -> Result<Value> {
        let count = self.builder.unary(op, operand)?;
        self.builder.convert(count, TypeId::INT)
    }

    fn unless_zero(&mut self, operand: Value, usual: Value, fallback: Value) -> Result<Value> {
        let zero = self.builder.integer(operand.ty(), 0)?;
        let is_zero = self.builder.compare(Comparison::Eq, operand, zero)?;
        self.builder.select(is_zero, fallback, usual)
    }

    /// Gives a signed integer with its bits flipped if it is negative, and its sign as 0 or -1.
    fn fold_sign(&mut self, operand: Value) -> Result<(Value, Value)> {
        let width = self.size_of(operand.ty())?.bits().get();
        let sign = self.with_number(BinaryOp::Shr, operand, (width - 1).into())?;
        Ok((self.builder.binary(BinaryOp::Xor, operand, sign)?, sign))
    }

    /// Swaps the nibbles of each byte, then their pairs of bits, then the bits of each pair.
    pub(super) fn reverse_each_byte(&mut self, mut value: Value) -> Result<Value> {
        for (distance, byte) in [(4, 0x0f), (2, 0x33), (1, 0x55)] {
            let mask = i128::from_ne_bytes([byte; 16]);
            let high = self.with_number(BinaryOp::Shr, value, distance)?;
            let high = self.with_number(BinaryOp::And, high, mask)?;
            let low = self.with_number(BinaryOp::And, value, mask)?;
            let low = self.with_number(BinaryOp::Shl, low, distance)?;
            value = self.builder.binary(BinaryOp::Or, high, low)?;
        }
        Ok(value)
    }
}
