//! Arithmetic on a `_BitInt` of more than 128 bits, which is an array of words, the lowest first.
//!
//! ```text
//! a + b        carry = 0; for i in 0..n: (result[i], carry) = a[i] + b[i] + carry
//! ```
//!
//! Each operation is a loop that fills a new temporary, so its code does not grow with the width.
//! It works on whole words, as if there were no padding, and `bit_precise` then extends the result.

use cxxlift_abi::{Align, Bytes, Result, TypeId};
use cxxlift_ir::{self as ir, Access, Binary, Compare, Convert, Half, Op, Scalar, Unary};

use super::kinds::{Kind, Sign};
use super::{BinaryOp, Builder, Comparison, UnaryOp, Value};

const WORD: Bytes = Bytes::new(8);

/// An integer in memory.
#[derive(Clone, Copy)]
struct Words {
    address: ir::Value,
    count: u64,
    sign: Sign,
}

impl Words {
    fn unsigned(self) -> Self {
        let sign = Sign::Unsigned;
        Self { sign, ..self }
    }
}

impl Builder<'_> {
    pub(super) fn wide_binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Result<Value> {
        let x = self.words(a)?;
        let result = match op {
            BinaryOp::Shl | BinaryOp::Shr => {
                let mut distance = self.index_operand(b)?;
                if op == BinaryOp::Shl {
                    distance = self.inst(Op::Unary(Unary::Neg, distance), Scalar::I64);
                }
                self.shifted_down(x, distance, x.count)
            }
            BinaryOp::RotateLeft | BinaryOp::RotateRight => {
                return self.undefined_operator(op, a.ty);
            }
            _ => {
                let y = self.words(b)?;
                match op {
                    BinaryOp::Add => self.sum(Binary::Add, x, y),
                    BinaryOp::Sub => self.sum(Binary::Sub, x, y),
                    BinaryOp::Mul => self.product(x, y)?,
                    BinaryOp::And => self.bitwise(Binary::And, x, y),
                    BinaryOp::Or => self.bitwise(Binary::Or, x, y),
                    BinaryOp::Xor => self.bitwise(Binary::Xor, x, y),
                    _ => self.divide(op, x, y)?,
                }
            }
        };
        Ok(self.extended(result.address, a.ty))
    }

    pub(super) fn wide_unary(&mut self, op: UnaryOp, value: Value) -> Result<Value> {
        let (x, width) = (self.words(value)?, self.width_of(value.ty)?);
        let spare = self.padding(value.ty);
        let result = match op {
            UnaryOp::Negate => {
                let always = self.word(-1);
                self.negated_if(always, x)
            }
            UnaryOp::Not => self.tabulate(x, |builder, index| {
                let word = builder.word_at(x, index);
                builder.inst(Op::Unary(Unary::Not, word), Scalar::I64)
            }),
            UnaryOp::SwapBytes if spare.is_multiple_of(8) => {
                let swapped = self.tabulate(x, |builder, index| {
                    let index = builder.mirrored(x.count, index);
                    let word = builder.word_at(x, index);
                    builder.inst(Op::Unary(Unary::SwapBytes, word), Scalar::I64)
                });
                let spare = self.word(spare as i64);
                self.shifted_down(swapped, spare, x.count)
            }
            UnaryOp::PopCount | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => {
                let unsigned = self.bit_int(Sign::Unsigned, width)?;
                let bits = self.plain_convert(value, unsigned)?;
                let bits = self.words(bits)?;
                let count = self.count_bits(op, bits, width);
                return self.plain_convert(self.value(count, TypeId::UNSIGNED_LONG), value.ty);
            }
            _ => return self.undefined_operator(op, value.ty),
        };
        Ok(self.extended(result.address, value.ty))
    }

    pub(super) fn wide_compare(&mut self, op: Comparison, a: Value, b: Value) -> Result<Value> {
        let Some(compare) = op.instruction(Kind::Integer(Sign::Signed)) else {
            return self.undefined_operator(op, a.ty);
        };
        let (x, y) = op.order(self.words(a)?, self.words(b)?);
        let order = self.order_of(x, y);
        let raw = self.cmp_with(compare, order, 0);
        Ok(self.value(raw, TypeId::BOOL))
    }

    /// Any integer or a pointer, as a wide integer.
    pub(super) fn resize_wide(&mut self, value: Value, to: TypeId) -> Result<Value> {
        let (x, count) = (self.words(value)?, self.size_of(to)?.get() / WORD.get());
        let fill = self.sign_word(x);
        let result = self.tabulate(Words { count, ..x }, |builder, index| {
            builder.word_or_fill(x, index, fill)
        });
        Ok(self.extended(result.address, to))
    }

    /// The length of an array, as a scalar. One that no array can have is still such.
    pub(super) fn saturated_length(&mut self, length: Value) -> Result<Value> {
        self.own(length.builder)?;
        if !matches!(self.kind(length.ty), Kind::WideInteger(_)) {
            return Ok(length);
        }
        let low = self.plain_convert(length, TypeId::UNSIGNED_LONG)?;
        let restored = self.plain_convert(low, length.ty)?;
        let (fits, most) = (
            self.compare(Comparison::Eq, restored, length)?,
            self.integer(low.ty, -1)?,
        );
        self.select(fits, low, most)
    }

    /// Converts the highest 127 bits, and scales the result. The last of them is set if any lower one
    /// is, which is all that rounding needs to know.
    pub(super) fn wide_to_float(&mut self, value: Value, to: TypeId) -> Result<Value> {
        let (x, scalar) = (self.words(value)?, self.required_scalar(to)?);
        let (is_negative, magnitude) = self.sign_and_magnitude(x);
        let (length, zero) = (self.bit_length(magnitude), self.word(0));
        let excess = self.bin_with(Binary::Sub, length, 127);
        let is_short = self.cmp_with(Compare::SLt, excess, 0);
        let excess = self.pick(is_short, zero, excess);

        let top = self.shifted_down(magnitude, excess, 2);
        let zeros = self.count_bits(UnaryOp::TrailingZeros, magnitude, 64 * x.count);
        let is_inexact = self.cmp(Compare::ULt, zeros, excess);
        let is_inexact = self.resize(is_inexact, Sign::Unsigned, Scalar::I64);
        let low = self.read_word(top.address);
        let low = self.bin(Binary::Or, low, is_inexact);
        self.write(top.address, low, Access::Plain);
        let top = self.negated_if(is_negative, top);
        let top = self.read(Scalar::I128, top.address, Access::Plain);

        let start = self.inst(Op::Convert(Convert::SignedToFloat, top), scalar);
        let raw = self.fold_up(excess, start, |builder, _, number| {
            builder.bin(Binary::FAdd, number, number)
        });
        Ok(self.value(raw, to))
    }

    /// Scales a number down, by 2^8 at a time, until it fits 128 bits. It is then still an integer if
    /// it has been scaled at all.
    pub(super) fn float_to_wide(&mut self, value: Value, to: TypeId) -> Result<Value> {
        let number = match self.size_of(value.ty)?.get() {
            2 => self.plain_convert(value, TypeId::FLOAT)?,
            _ => value,
        };
        let mut power = |exponent| {
            let power = cxxlift_abi::Constant::double(2f64.powi(exponent));
            self.constant(number.ty, &power).map(|it| it.raw)
        };
        let (limit, factor) = (power(126)?, power(-8)?);
        let (width, zero) = (self.width_of(to)?, self.word(0));
        let [scaled, exponent] =
            self.iterate([number.raw, zero], |builder, [number, exponent], done| {
                let magnitude =
                    builder.inst(Op::Unary(Unary::FAbs, number), builder.scalar_of(number));
                let is_large = builder.cmp(Compare::FLe, limit, magnitude);
                builder.proceed_if(is_large, done);
                // An infinity would never get smaller.
                let is_in_range = builder.cmp_with(Compare::ULt, exponent, width.into());
                builder.proceed_if(is_in_range, done);
                [
                    builder.bin(Binary::FMul, number, factor),
                    builder.add_constant(exponent, 8),
                ]
            });
        let top = self.plain_convert(self.value(scaled, number.ty), TypeId::INT128)?;
        let top = self.plain_convert(top, to)?;
        self.plain_binary(BinaryOp::Shl, top, self.value(exponent, TypeId::LONG))
    }

    /// The words of any integer. A scalar is put in memory first.
    fn words(&mut self, value: Value) -> Result<Words> {
        let (address, count, sign) = match self.kind(value.ty) {
            Kind::WideInteger(sign) => {
                (value.raw, self.size_of(value.ty)?.get() / WORD.get(), sign)
            }
            kind => {
                let sign = kind.sign().unwrap_or(Sign::Unsigned);
                let (cell, bits) = (self.room_for(2), self.resize(value.raw, sign, Scalar::I128));
                self.write(cell, bits, Access::Plain);
                (cell, 2, sign)
            }
        };
        Ok(Words {
            address,
            count,
            sign,
        })
    }

    fn room_for(&mut self, count: u64) -> ir::Value {
        self.slot(
            Bytes::new(count * WORD.get()),
            Align::EIGHT,
            self.temporary_scope(),
        )
    }

    fn zeroed(&mut self, like: Words) -> Result<Words> {
        let address = self.room_for(like.count);
        self.fill_range(address.into(), 0, Bytes::new(like.count * WORD.get()))?;
        Ok(Words { address, ..like })
    }

    fn word_at(&mut self, x: Words, index: ir::Value) -> ir::Value {
        let distance = self.scale(index, WORD);
        let address = self.displace_by(x.address.into(), distance);
        self.read_word(address)
    }

    fn set_word(&mut self, x: Words, index: ir::Value, word: ir::Value) {
        let distance = self.scale(index, WORD);
        let address = self.displace_by(x.address.into(), distance);
        self.write(address, word, Access::Plain);
    }

    /// The word at any index: zero before the first, and `fill` after the last.
    fn word_or_fill(&mut self, x: Words, index: ir::Value, fill: ir::Value) -> ir::Value {
        let is_inside = self.cmp_with(Compare::ULt, index, x.count.into());
        let (is_before, zero) = (self.cmp_with(Compare::SLt, index, 0), self.word(0));
        let (index, outside) = (
            self.pick(is_inside, index, zero),
            self.pick(is_before, zero, fill),
        );
        let inside = self.word_at(x, index);
        self.pick(is_inside, inside, outside)
    }

    /// All ones if an integer is negative, and otherwise zero.
    fn sign_word(&mut self, x: Words) -> ir::Value {
        if x.sign == Sign::Unsigned {
            return self.word(0);
        }
        let last = self.word(x.count as i64 - 1);
        let last = self.word_at(x, last);
        self.shift(Binary::SShr, last, 63)
    }

    /// `count - 1 - index`.
    fn mirrored(&mut self, count: u64, index: ir::Value) -> ir::Value {
        let last = self.word(count as i64 - 1);
        self.bin(Binary::Sub, last, index)
    }

    /// Records `state = step(index, state)` for each index below `end`, and gives the last state.
    fn fold_up(
        &mut self,
        end: ir::Value,
        start: ir::Value,
        step: impl FnOnce(&mut Self, ir::Value, ir::Value) -> ir::Value,
    ) -> ir::Value {
        let first = self.word(0);
        self.iterate([first, start], |builder, [index, state], done| {
            let has_more = builder.cmp(Compare::ULt, index, end);
            builder.proceed_if(has_more, done);
            let state = step(builder, index, state);
            [builder.add_constant(index, 1), state]
        })[1]
    }

    /// The same over `count` words, with a state that is a word and starts as zero.
    fn fold_words(
        &mut self,
        count: u64,
        step: impl FnOnce(&mut Self, ir::Value, ir::Value) -> ir::Value,
    ) -> ir::Value {
        let (end, zero) = (self.word(count as i64), self.word(0));
        self.fold_up(end, zero, step)
    }

    /// A new integer like another, from a function of each word's index.
    fn tabulate(
        &mut self,
        like: Words,
        word: impl FnOnce(&mut Self, ir::Value) -> ir::Value,
    ) -> Words {
        let address = self.room_for(like.count);
        let result = Words { address, ..like };
        self.fold_words(like.count, |builder, index, unused| {
            let word = word(builder, index);
            builder.set_word(result, index, word);
            unused
        });
        result
    }

    fn bitwise(&mut self, op: Binary, x: Words, y: Words) -> Words {
        self.tabulate(x, |builder, index| {
            let (a, b) = (builder.word_at(x, index), builder.word_at(y, index));
            builder.bin(op, a, b)
        })
    }

    /// Stores `a op b op carry` for each pair of words that `operands` gives.
    fn ripple(
        &mut self,
        op: Binary,
        result: Words,
        operands: impl FnOnce(&mut Self, ir::Value) -> [ir::Value; 2],
    ) {
        self.fold_words(result.count, |builder, index, carry| {
            let [a, b] = operands(builder, index);
            let partial = builder.bin(op, a, b);
            let word = builder.bin(op, partial, carry);
            builder.set_word(result, index, word);
            let [first, second] = [(a, partial), (partial, word)].map(|(before, after)| match op {
                Binary::Add => builder.cmp(Compare::ULt, after, before),
                _ => builder.cmp(Compare::ULt, before, after),
            });
            let carry = builder.bin(Binary::Or, first, second);
            builder.resize(carry, Sign::Unsigned, Scalar::I64)
        });
    }

    fn sum(&mut self, op: Binary, x: Words, y: Words) -> Words {
        let address = self.room_for(x.count);
        let result = Words { address, ..x };
        self.ripple(op, result, |builder, index| {
            [x, y].map(|it| builder.word_at(it, index))
        });
        result
    }

    /// `(x ^ mask) - mask`, which is `-x` if the mask is all ones and `x` if it is zero.
    fn negated_if(&mut self, mask: ir::Value, x: Words) -> Words {
        let address = self.room_for(x.count);
        let result = Words { address, ..x };
        self.ripple(Binary::Sub, result, |builder, index| {
            let word = builder.word_at(x, index);
            [builder.bin(Binary::Xor, word, mask), mask]
        });
        result
    }

    fn sign_and_magnitude(&mut self, x: Words) -> (ir::Value, Words) {
        let sign = self.sign_word(x);
        match x.sign {
            Sign::Signed => (sign, self.negated_if(sign, x).unsigned()),
            Sign::Unsigned => (sign, x),
        }
    }

    /// Long multiplication, without the words that the result has no room for.
    fn product(&mut self, x: Words, y: Words) -> Result<Words> {
        let result = self.zeroed(x)?;
        let (count, zero) = (self.word(x.count as i64), self.word(0));
        self.fold_words(x.count, |builder, row, unused| {
            let (factor, columns) = (
                builder.word_at(x, row),
                builder.bin(Binary::Sub, count, row),
            );
            builder.fold_up(columns, zero, |builder, column, carry| {
                let (other, index) = (
                    builder.word_at(y, column),
                    builder.bin(Binary::Add, row, column),
                );
                let mut low = builder.bin(Binary::Mul, factor, other);
                let mut high = builder.bin(Binary::UMulHigh, factor, other);
                for addend in [builder.word_at(result, index), carry] {
                    low = builder.bin(Binary::Add, low, addend);
                    let wraps = builder.cmp(Compare::ULt, low, addend);
                    let wraps = builder.resize(wraps, Sign::Unsigned, Scalar::I64);
                    high = builder.bin(Binary::Add, high, wraps);
                }
                builder.set_word(result, index, low);
                high
            });
            unused
        });
        Ok(result)
    }

    /// The quotient for `Div`, and otherwise the remainder.
    fn divide(&mut self, op: BinaryOp, x: Words, y: Words) -> Result<Words> {
        let ((x_sign, x), (y_sign, y)) = (self.sign_and_magnitude(x), self.sign_and_magnitude(y));
        let (quotient, remainder) = (self.zeroed(x)?, self.zeroed(x)?);
        let (long, done, length) = (self.block(), self.block(), self.bit_length(y));
        let is_word = self.cmp_with(Compare::ULe, length, 64);
        self.proceed_if(is_word, long);
        self.divide_by_word(x, y, [quotient, remainder]);
        self.goto(done, []);
        self.enter(long);
        self.divide_bit_by_bit(x, y, [quotient, remainder]);
        self.enter(done);
        let (sign, magnitude) = match op {
            BinaryOp::Div => (self.bin(Binary::Xor, x_sign, y_sign), quotient),
            _ => (x_sign, remainder),
        };
        Ok(self.negated_if(sign, magnitude))
    }

    fn divide_by_word(&mut self, x: Words, y: Words, [quotient, remainder]: [Words; 2]) {
        let divisor = self.read_word(y.address);
        let wide_divisor = self.resize(divisor, Sign::Unsigned, Scalar::I128);
        let rest = self.fold_words(x.count, |builder, index, rest| {
            let index = builder.mirrored(x.count, index);
            let word = builder.word_at(x, index);
            let dividend = builder.inst(Op::Join(word, rest), Scalar::I128);
            let digit = builder.bin(Binary::UDiv, dividend, wide_divisor);
            let digit = builder.inst(Op::Half(Half::Low, digit), Scalar::I64);
            builder.set_word(quotient, index, digit);
            let taken = builder.bin(Binary::Mul, digit, divisor);
            builder.bin(Binary::Sub, word, taken)
        });
        self.write(remainder.address, rest, Access::Plain);
    }

    /// Brings each bit of the dividend down into the remainder, and takes the divisor from that if it
    /// is there to take.
    fn divide_bit_by_bit(&mut self, x: Words, y: Words, [quotient, remainder]: [Words; 2]) {
        let length = self.bit_length(x);
        self.iterate([length], |builder, [left], done| {
            let has_more = builder.cmp_with(Compare::Ne, left, 0);
            builder.proceed_if(has_more, done);
            let position = builder.add_constant(left, -1);
            let (index, zero) = (builder.shift(Binary::UShr, position, 6), builder.word(0));
            let word = builder.word_at(x, index);
            let word = builder.bin(Binary::UShr, word, position);
            let (bit, count) = (
                builder.bin_with(Binary::And, word, 1),
                builder.word(x.count as i64),
            );
            builder.fold_up(count, bit, |builder, index, carry| {
                let word = builder.word_at(remainder, index);
                let doubled = builder.shift(Binary::Shl, word, 1);
                let doubled = builder.bin(Binary::Or, doubled, carry);
                builder.set_word(remainder, index, doubled);
                builder.shift(Binary::UShr, word, 63)
            });

            let (order, next) = (builder.order_of(remainder, y), builder.block());
            let fits = builder.cmp(Compare::SLe, zero, order);
            builder.proceed_if(fits, next);
            builder.ripple(Binary::Sub, remainder, |builder, index| {
                [remainder, y].map(|it| builder.word_at(it, index))
            });
            let (word, one) = (builder.word_at(quotient, index), builder.word(1));
            let bit = builder.bin(Binary::Shl, one, position);
            let word = builder.bin(Binary::Or, word, bit);
            builder.set_word(quotient, index, word);
            builder.enter(next);
            [position]
        });
    }

    /// The first `count` words of `x >> distance`. A negative distance shifts up.
    fn shifted_down(&mut self, x: Words, distance: ir::Value, count: u64) -> Words {
        let (fill, skipped) = (self.sign_word(x), self.shift(Binary::SShr, distance, 6));
        let complement = self.inst(Op::Unary(Unary::Not, distance), Scalar::I64);
        self.tabulate(Words { count, ..x }, |builder, index| {
            let index = builder.bin(Binary::Add, index, skipped);
            let (low, above) = (
                builder.word_or_fill(x, index, fill),
                builder.add_constant(index, 1),
            );
            let (low, high) = (
                builder.bin(Binary::UShr, low, distance),
                builder.word_or_fill(x, above, fill),
            );
            // In two steps, because a shift by 64 would be one by 0.
            let high = builder.shift(Binary::Shl, high, 1);
            let high = builder.bin(Binary::Shl, high, complement);
            builder.bin(Binary::Or, low, high)
        })
    }

    /// -1, 0 or 1, as `x` is less than, equal to or greater than `y`.
    fn order_of(&mut self, x: Words, y: Words) -> ir::Value {
        let decide = |builder: &mut Self, less: Compare, index, so_far| {
            let [a, b] = [x, y].map(|it| builder.word_at(it, index));
            let (is_less, is_equal) = (builder.cmp(less, a, b), builder.cmp(Compare::Eq, a, b));
            let [below, above] = [-1, 1].map(|it| builder.word(it));
            let order = builder.pick(is_less, below, above);
            builder.pick(is_equal, so_far, order)
        };
        let lower = self.fold_words(x.count - 1, |builder, index, so_far| {
            decide(builder, Compare::ULt, index, so_far)
        });
        let last = self.word(x.count as i64 - 1);
        match x.sign {
            Sign::Signed => decide(self, Compare::SLt, last, lower),
            Sign::Unsigned => decide(self, Compare::ULt, last, lower),
        }
    }

    /// The position after the highest set bit.
    fn bit_length(&mut self, x: Words) -> ir::Value {
        self.fold_words(x.count, |builder, index, so_far| {
            let word = builder.word_at(x, index);
            let zeros = builder.inst(Op::Unary(Unary::LeadingZeros, word), Scalar::I64);
            let start = builder.shift(Binary::Shl, index, 6);
            let end = builder.add_constant(start, 64);
            let (is_empty, length) = (
                builder.cmp_with(Compare::Eq, word, 0),
                builder.bin(Binary::Sub, end, zeros),
            );
            builder.pick(is_empty, so_far, length)
        })
    }

    /// The set bits, or the leading or trailing zeros, of an unsigned integer of that width.
    fn count_bits(&mut self, op: UnaryOp, x: Words, width: u64) -> ir::Value {
        let (count, width) = (self.word(x.count as i64), self.word(width as i64));
        match op {
            UnaryOp::LeadingZeros => {
                let length = self.bit_length(x);
                self.bin(Binary::Sub, width, length)
            }
            UnaryOp::TrailingZeros => self.fold_up(count, width, |builder, index, so_far| {
                let index = builder.mirrored(x.count, index);
                let word = builder.word_at(x, index);
                let zeros = builder.inst(Op::Unary(Unary::TrailingZeros, word), Scalar::I64);
                let start = builder.shift(Binary::Shl, index, 6);
                let (is_empty, position) = (
                    builder.cmp_with(Compare::Eq, word, 0),
                    builder.bin(Binary::Add, start, zeros),
                );
                builder.pick(is_empty, so_far, position)
            }),
            _ => self.fold_words(x.count, |builder, index, so_far| {
                let word = builder.word_at(x, index);
                let ones = builder.inst(Op::Unary(Unary::PopCount, word), Scalar::I64);
                builder.bin(Binary::Add, so_far, ones)
            }),
        }
    }
}
