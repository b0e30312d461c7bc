//! The rules that replace a call of the C library by a few instructions: `memcmp` and `memmove` of a few
//! bytes, `fmin` and `fmax`.

use cxxlift_abi::{Bytes, Checks};
use cxxlift_ir::{Access, Binary, CallId, Compare, Convert, Op, Scalar, Unary, Value};

use super::Combiner;
use crate::analysis::library::Routine;

/// The most bytes that are compared or moved, as two words that may overlap.
const BYTES: u64 = 16;

impl Combiner<'_, '_> {
    /// Replaces the result of a call, if the call is then not needed.
    pub(super) fn call(&mut self, id: CallId) -> Option<()> {
        let call = &self.editor.body.calls[id];
        let routine = self.editor.info.routine(self.editor.body, call)?;
        let (&[result], false) = (&call.results[..], call.is_tail) else {
            return None;
        };
        let ty = self.ty(result);
        let all_are = |ty| call.arguments.iter().all(|&it| self.ty(it) == ty);
        // The runtimes of the sanitizers watch these calls.
        let is_plain =
            all_are(Scalar::I64) && self.editor.info.options.sanitizers.checks == Checks::NONE;
        let value = match (routine, &call.arguments[..]) {
            (Routine::Compare, &[a, b, size]) if is_plain && ty == Scalar::I32 => {
                self.compare_bytes(a, b, size)?
            }
            (Routine::Move, &[to, from, size]) if is_plain && ty == Scalar::I64 => {
                let (word, offsets) = self.words(size)?;
                let words: Vec<_> = offsets.map(|at| (at, self.load(from, at, word))).collect();
                for (offset, word) in words {
                    self.editor.emit_store(self.at, to, offset, word);
                }
                to
            }
            (Routine::Mathematical(Some(name @ ("fmin" | "fmax"))), &[a, b])
                if all_are(ty) && matches!(ty, Scalar::F32 | Scalar::F64) =>
            {
                self.extreme(name == "fmin", a, b)
            }
            _ => return None,
        };
        self.uses.transfer(result, value);
        self.editor.replace(result, value);
        Some(())
    }

    /// The type and the offsets of one or two words that cover a small, constant size.
    fn words(&mut self, size: Value) -> Option<(Scalar, impl Iterator<Item = i32> + use<>)> {
        let size = self.bits(size).filter(|size| (1..=BYTES).contains(size))?;
        let word = 1 << size.ilog2().min(3);
        self.editor.body.has_unaligned_words = true;
        let last = (size > word).then_some((size - word) as i32);
        Some((
            Scalar::integer(Bytes::new(word))?,
            [0].into_iter().chain(last),
        ))
    }

    fn load(&mut self, address: Value, offset: i32, ty: Scalar) -> Value {
        let access = Access::Plain;
        self.emit(
            Op::Load {
                address,
                offset,
                access,
            },
            ty,
        )
    }

    /// Words whose first byte is the most significant are ordered as their bytes are.
    fn compare_bytes(&mut self, a: Value, b: Value, size: Value) -> Option<Value> {
        let (ty, offsets) = self.words(size)?;
        let mut word = |address, offset| {
            let word = self.load(address, offset, ty);
            match ty {
                Scalar::I8 => word,
                _ => self.unary(Unary::SwapBytes, word),
            }
        };
        let words: Vec<_> = offsets.map(|at| [word(a, at), word(b, at)]).collect();
        let mut signs = Vec::new();
        for &[x, y] in &words {
            let is_less = self.compare(Compare::ULt, x, y);
            let is_greater = self.compare(Compare::ULt, y, x);
            let sign = self.binary(Binary::Sub, is_greater, is_less);
            signs.push(self.resize(Convert::SignExtend, sign, Scalar::I32));
        }
        let differ = self.compare(Compare::Ne, words[0][0], words[0][1]);
        Some(self.select(differ, signs[0], signs[signs.len() - 1]))
    }

    /// The lesser or the greater of two floats. A NaN is passed over.
    fn extreme(&mut self, is_minimum: bool, a: Value, b: Value) -> Value {
        let (a, b) = if self.bits(a).is_some() {
            (b, a)
        } else {
            (a, b)
        };
        let (x, y) = if is_minimum { (a, b) } else { (b, a) };
        let prefers_first = self.compare(Compare::FLt, x, y);
        let chosen = self.select(prefers_first, a, b);
        let is_nan = self.compare(Compare::FUnordered, b, b);
        self.select(is_nan, a, chosen)
    }
}
