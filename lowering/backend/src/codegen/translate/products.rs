//! Multiplies by a constant with at most two additions and shifts, which are faster than `imul`.
//!
//! Cranelift makes one `lea` of `x + (x << n)` for an `n` up to 3, and folds a last shift into an address.

use cranelift_codegen::ir::{self as clif, InstBuilder};
use cxxlift_ir::{Level, Op, Scalar, Value};

use super::Translator;

/// The factors that one `lea` multiplies by.
const BY_LEA: [u64; 3] = [3, 5, 9];

impl Translator<'_, '_> {
    /// The product of two values, if the second is a constant for which this pays.
    pub(super) fn cheap_product(&mut self, a: Value, b: Value) -> Option<clif::Value> {
        let (Op::Const(factor @ 3..0x4000_0000), Scalar::I32 | Scalar::I64, true) = (
            self.body.op(b),
            self.body.ty(a),
            self.options.level.is_full(),
        ) else {
            return None;
        };
        let (zeros, is_for_speed) = (factor.trailing_zeros(), self.options.level != Level::Os);
        let is_pair = |first: &u64| factor % first == 0 && BY_LEA.contains(&(factor / first));
        Some(
            if BY_LEA.contains(&(factor >> zeros)) && (is_for_speed || zeros == 0) {
                let x = self.value(a);
                let product = self.add_shifted(x, factor >> zeros);
                self.shifted(product, zeros)
            } else if !is_for_speed || !self.is_hot {
                return None;
            } else if let Some(first) = BY_LEA.into_iter().find(is_pair) {
                let x = self.value(a);
                let product = self.add_shifted(x, first);
                self.add_shifted(product, factor / first)
            } else if (factor - 1).is_power_of_two() {
                let x = self.value(a);
                self.add_shifted(x, factor)
            } else if (factor + 1).is_power_of_two() {
                let x = self.value(a);
                let more = self.shifted(x, factor.trailing_ones());
                self.ins().isub(more, x)
            } else {
                return None;
            },
        )
    }

    /// The product with a factor that is one more than a power of two.
    fn add_shifted(&mut self, x: clif::Value, factor: u64) -> clif::Value {
        let most = self.shifted(x, factor.ilog2());
        self.ins().iadd(x, most)
    }

    fn shifted(&mut self, x: clif::Value, count: u32) -> clif::Value {
        if count == 0 {
            return x;
        }
        let count = self.constant(self.type_of(x), count.into());
        self.ins().ishl(x, count)
    }
}
