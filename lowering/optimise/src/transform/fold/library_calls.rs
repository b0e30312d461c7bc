//! Rewrites calls of the C library. With constant arguments, some become a copy, a fill, a product
//! or a constant.

use cxxlift_ir::{Binary, CallId, Op, Scalar, Throws, Value, Values};

use crate::analysis::library::Routine;
use crate::editor::Editor;

/// The longest copy or fill that becomes an instruction, and the longest string that is measured.
const BYTES: u64 = 1024;

impl Editor<'_> {
    /// The instruction that gives the result of a mathematical function.
    fn inline_mathematics(&mut self, id: CallId) -> Option<Op> {
        let call = &self.body.calls[id];
        let Routine::Mathematical(Some(function)) = self.info.routine(self.body, call)? else {
            return None;
        };
        let ty = self.ty(*call.results.first()?);
        let mut values = call.arguments.iter().chain(&call.results);
        if call.results.len() != 1 || !values.all(|&value| self.ty(value) == ty) {
            return None;
        }
        let two = match ty {
            Scalar::F32 => Some(Op::Const(2f32.to_bits().into())),
            Scalar::F64 => Some(Op::Const(2f64.to_bits())),
            _ => None,
        };
        match (function, &call.arguments[..]) {
            ("pow", &[x, y]) if Some(self.op(y)) == two => Some(Op::Binary(Binary::FMul, x, x)),
            (_, arguments) => self.fold_mathematics(function, &Values::from(arguments), ty),
        }
    }

    /// Rewrites a call that has no unwind edge. Tells whether the instruction is still needed.
    pub fn fold_call(&mut self, value: Value, id: CallId) -> bool {
        if let Some(op) = self.inline_mathematics(id) {
            let result = self.body.calls[id].results[0];
            if op.floats() {
                let constant = self.floating(op, self.ty(result));
                self.replace(result, constant);
                return false;
            }
            (self.body.values[value].op, self.body.values[value].ty) = (op, Some(self.ty(result)));
            self.replace(result, value);
            return self.fold(value);
        }
        let Some((effect, result)) = self.inline_routine(id) else {
            return true;
        };
        self.replace(self.body.calls[id].results[0], result);
        effect.is_some_and(|effect| {
            self.body.values[value].op = effect;
            self.body.has_unaligned_words = true;
            self.fold(value)
        })
    }

    /// For a call of a memory or string function, the instruction that has its effect, if it has any,
    /// and the value that it returns.
    fn inline_routine(&mut self, id: CallId) -> Option<(Option<Op>, Value)> {
        let call = &self.body.calls[id];
        let routine = self.info.routine(self.body, call)?;
        let is_address = |value| self.ty(value) == Scalar::I64;
        let (&[result], &[first, ref rest @ ..]) = (&call.results[..], &call.arguments[..]) else {
            return None;
        };
        if call.throws != Throws::Never || !is_address(result) || !is_address(first) {
            return None;
        }
        let small = |size| self.bits(size).filter(|&size| size <= BYTES);
        let effect = match (routine, rest) {
            (Routine::Move, &[_, size]) if small(size)? == 0 => None,
            (Routine::Copy | Routine::Move, &[from, size]) if is_address(from) => {
                let (to, size) = (first, small(size)? as u32);
                let [written, read] = [to, from].map(|address| self.place(address, 0, size));
                if routine == Routine::Move && self.may_overlap(written, read) {
                    return None;
                }
                Some(Op::Copy { to, from, size })
            }
            (Routine::Fill, &[byte, size]) => Some(Op::Fill {
                to: first,
                byte: self.bits(byte)? as u8,
                size: small(size)? as u32,
            }),
            (Routine::Length, []) => {
                let length = self.string_length(first)?;
                return Some((None, self.constant(length, Scalar::I64)));
            }
            _ => return None,
        };
        Some((effect, first))
    }

    fn string_length(&self, text: Value) -> Option<u64> {
        let Op::Symbol(symbol, start) = self.op(text) else {
            return None;
        };
        let byte = |index| {
            self.info
                .load(symbol, start.checked_add(index)?, Scalar::I8)
        };
        let mut bytes = (0..BYTES as i64).map_while(byte);
        bytes
            .position(|byte| byte == Op::Const(0))
            .map(|length| length as u64)
    }
}
