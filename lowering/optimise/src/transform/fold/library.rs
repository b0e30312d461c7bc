//! What is known of functions of the C library, whose names are reserved to it.
//!
//! With constant arguments, some calls become a copy, a fill, a product or a constant.

use cxxlift_abi::Model;
use cxxlift_ir::{Binary, Call, CallId, Definition, Op, Scalar, Symbol, SymbolName, Throws, Value};
use cxxlift_itanium::Entity;

use crate::editor::Editor;

/// The longest copy or fill that becomes an instruction, and the longest string that is measured.
const BYTES: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Routine {
    Copy,
    Move,
    Fill,
    Length,
    /// Any other that only reads memory.
    Search,
    Power,
    Logarithm,
    /// Any other that computes with floating-point numbers, and changes nothing but `errno`.
    Mathematical,
}

/// Each also has a form for `float` and one for `long double`.
const MATHEMATICAL: &str = "acos asin atan atan2 cbrt ceil cos cosh erf exp exp2 expm1 floor fmax \
    fmin fmod hypot log log10 log1p log2 pow rint round sin sinh sqrt tan tanh trunc";

impl Routine {
    pub fn of(symbol: &Symbol, model: &Model) -> Option<Self> {
        let name = match (&symbol.name, &symbol.definition) {
            (SymbolName::Entity(Entity::RuntimeFunction(name)), Definition::None) => *name,
            (SymbolName::Entity(Entity::Function(id, _)), Definition::None) => {
                match model[*id].symbol() {
                    cxxlift_abi::Symbol::Plain(name) => name,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(match name {
            "memcpy" => Self::Copy,
            "memmove" => Self::Move,
            "memset" => Self::Fill,
            "strlen" => Self::Length,
            "memcmp" | "memchr" | "strcmp" | "strncmp" | "strchr" => Self::Search,
            "pow" | "powf" => Self::Power,
            "logl" => Self::Logarithm,
            "__mulsc3" | "__muldc3" | "__divsc3" | "__divdc3" => Self::Mathematical,
            _ => {
                let is_form = |stem| matches!(name.strip_prefix(stem), Some("" | "f" | "l"));
                return MATHEMATICAL
                    .split(' ')
                    .any(is_form)
                    .then_some(Self::Mathematical);
            }
        })
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Self::Length | Self::Search)
    }
}

impl Editor<'_> {
    /// Whether a call changes nothing but `errno`, and reads no memory. A program may well have a
    /// `log` of its own, but not one from numbers to numbers.
    pub fn is_mathematical(&self, call: &Call) -> bool {
        use Routine::{Logarithm, Mathematical, Power};
        let routine = self.info.routine(self.body, call);
        let mut values = call.arguments.iter().chain(&call.results);
        matches!(routine, Some(Power | Logarithm | Mathematical))
            && !call.results.is_empty()
            && values.all(|&value| self.ty(value).is_float())
    }

    /// The instruction that gives the result of a mathematical function.
    fn inline_mathematics(&mut self, id: CallId) -> Option<Op> {
        let call = &self.body.calls[id];
        let routine = self.info.routine(self.body, call)?;
        let (&[result], &[x, ..]) = (&call.results[..], &call.arguments[..]) else {
            return None;
        };
        let two = match self.ty(result) {
            ty if ty != self.ty(x) || !self.is_mathematical(call) => return None,
            Scalar::F32 => 2f32.to_bits().into(),
            _ => 2f64.to_bits(),
        };
        match (routine, &call.arguments[1..]) {
            (Routine::Power, &[y]) if self.op(y) == Op::Const(two) => {
                Some(Op::Binary(Binary::FMul, x, x))
            }
            (Routine::Logarithm, []) => self.fold_logarithm(x),
            _ => None,
        }
    }

    /// Rewrites a call that has no unwind edge. Tells whether the instruction is still needed.
    pub fn fold_call(&mut self, value: Value, id: CallId) -> bool {
        if let Some(op) = self.inline_mathematics(id) {
            let result = self.body.calls[id].results[0];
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
            self.fold(value)
        })
    }

    /// What a call does, and what it gives.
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
