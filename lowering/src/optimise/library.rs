//! What is known of functions of the C library, whose names are reserved to it.
//!
//! With constant arguments, some calls become a copy, a fill or a constant.

use cxxlift_abi::Model;
use cxxlift_itanium::Entity;

use super::editor::Editor;
use crate::ir::{CallId, Definition, Op, Scalar, Symbol, SymbolName, Throws, Value};

/// The longest copy or fill that becomes an instruction, and the longest string that is measured.
const BYTES: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Routine {
    Copy,
    Move,
    Fill,
    Length,
    /// Any other that only reads memory.
    Search,
}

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
            _ => return None,
        })
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Self::Length | Self::Search)
    }
}

impl Editor<'_> {
    /// Rewrites a call that has no unwind edge. Tells whether the instruction is still needed.
    pub fn fold_call(&mut self, value: Value, id: CallId) -> bool {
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
        let routine = self.knowledge.routine(self.body, call)?;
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
            self.knowledge
                .load(symbol, start.checked_add(index)?, Scalar::I8)
        };
        let mut bytes = (0..BYTES as i64).map_while(byte);
        bytes
            .position(|byte| byte == Op::Const(0))
            .map(|length| length as u64)
    }
}
