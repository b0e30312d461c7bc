//! An interpreter, for comparing what a program does before and after it is transformed.
//!
//! The interpreter knows control flow, exceptions, calls, stack slots, arithmetic on integers,
//! `F32`, `F64` and 16-byte vectors, and conversions between any scalars. It stops with
//! [`Stop::Unsupported`] at anything else, such as a sum of `F80`s or a global variable.

mod arithmetic;
mod vectors;

use std::collections::HashMap;

use self::arithmetic::{is_exact, overflows, wrap};
use self::vectors::{binary, by_lanes, compare, convert, lane, packed, unary};
use crate::{
    Binary, BlockId, Body, Clause, Definition, EntityRef, Exit, Half, Op, Program, Scalar,
    SymbolId, Throws, Value,
};

/// The address of symbol 0. Each other symbol's address is this plus its id.
const SYMBOLS: u128 = 1 << 40;

/// Why a function did not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// An exception of the type with this `std::type_info`.
    Throws(SymbolId),
    Terminates,
    /// The IR leaves the outcome open, as it does for a division by zero.
    Unspecified,
    /// The program did what no correct one does: it trapped, accessed bytes outside its memory, or
    /// threw where it said it would not.
    Faults,
    Unsupported,
    /// It has run as many blocks as it was allowed.
    Exhausted,
}

/// What a call gives, as the bits of each result.
pub type Outcome = Result<Vec<u128>, Stop>;

/// Stands in for the functions that a program does not define.
pub trait Host {
    fn call(&mut self, function: SymbolId, arguments: &[u128], memory: &mut [u8]) -> Outcome;
}

pub struct Interpreter<'a, Outside> {
    program: &'a Program,
    /// What the user put at address 0, and then the frames. A slot starts out as whatever was there.
    pub memory: Vec<u8>,
    pub host: Outside,
    /// Whether a broken promise stops the program as [`Stop::Unspecified`]. An optimised program may
    /// break one in computing a value that it does not use.
    pub checks_promises: bool,
    /// How many more blocks may run.
    pub fuel: u64,
}

/// One call in progress.
struct Frame<'a> {
    body: &'a Body,
    values: HashMap<Value, u128>,
    slots: Vec<usize>,
    /// The exception that was caught last, represented by the symbol id of its type, and its selector.
    caught: [u128; 2],
}

impl Frame<'_> {
    fn get(&self, value: Value) -> u128 {
        match self.body.op(value) {
            Op::Const(bits) => bits.into(),
            Op::Undefined => 0,
            Op::Slot(slot, offset) => (self.slots[slot.index()] as i64 + i64::from(offset)) as u128,
            Op::Symbol(symbol, _) => SYMBOLS + u128::from(symbol.0),
            Op::SelectorOf(clause) => selector_of(clause),
            Op::Exception => self.caught[0],
            Op::Selector => self.caught[1],
            _ => self.values[&value],
        }
    }

    fn all(&self, values: &[Value]) -> Vec<u128> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn define(&mut self, names: &[Value], values: Vec<u128>) {
        self.values.extend(names.iter().copied().zip(values));
    }
}

fn selector_of(clause: Clause) -> u128 {
    match clause {
        Clause::Type(symbol) => 2 + u128::from(symbol.0),
        _ => 1,
    }
}

impl<'a, Outside: Host> Interpreter<'a, Outside> {
    pub fn new(program: &'a Program, memory: Vec<u8>, host: Outside) -> Self {
        Self {
            program,
            memory,
            host,
            checks_promises: false,
            fuel: u64::MAX,
        }
    }

    fn bytes(&mut self, address: usize, size: usize) -> Result<&mut [u8], Stop> {
        let rest = self.memory.get_mut(address..);
        rest.and_then(|rest| rest.get_mut(..size))
            .ok_or(Stop::Faults)
    }

    pub fn call(&mut self, function: SymbolId, arguments: Vec<u128>) -> Outcome {
        let symbol = self.program.symbols.get(function).ok_or(Stop::Faults)?;
        let body = match &symbol.definition {
            Definition::Body(body) => body,
            Definition::None => return self.host.call(function, &arguments, &mut self.memory),
            _ => return Err(Stop::Unsupported),
        };
        let top = self.memory.len();
        // Slots of disjoint scopes share memory, as they do in the back end.
        let (mut ends, mut slots) = (Vec::new(), vec![0; body.slots.len()]);
        for (id, scope) in &body.scopes {
            let mut end = ends.get(scope.parent.index()).copied().unwrap_or(top);
            for (slot, address) in body.slots.values().zip(&mut slots) {
                if slot.scope == id {
                    *address = end;
                    end += slot.size.get() as usize;
                }
            }
            ends.push(end);
        }
        self.memory
            .resize(ends.into_iter().max().unwrap_or(top), 0xAA);
        let mut frame = Frame {
            body,
            values: HashMap::default(),
            slots,
            caught: [0; 2],
        };
        frame.define(&body.blocks[BlockId::ENTRY].parameters, arguments);
        let outcome = self.run(&mut frame);
        self.memory.truncate(top);
        outcome
    }

    fn run(&mut self, frame: &mut Frame) -> Outcome {
        let mut id = BlockId::ENTRY;
        loop {
            self.fuel = self.fuel.checked_sub(1).ok_or(Stop::Exhausted)?;
            let block = &frame.body.blocks[id];
            let mut index = 0;
            for value in &block.insts {
                match (self.step(frame, *value), &block.exit) {
                    (Err(Stop::Throws(kind)), Exit::Invoke(catches))
                        if block.insts.last() == Some(value) =>
                    {
                        let mut clauses = catches.clauses.iter().copied();
                        let caught =
                            clauses.find(|&it| it == Clause::Any || it == Clause::Type(kind));
                        if caught.is_none() && !catches.has_cleanup {
                            return Err(Stop::Throws(kind));
                        }
                        (frame.caught, index) = ([kind.0.into(), caught.map_or(0, selector_of)], 1);
                    }
                    (outcome, _) => outcome?,
                }
            }
            match &block.exit {
                Exit::Jump | Exit::Invoke(_) => {}
                Exit::Branch(test) => index = usize::from(frame.get(*test) == 0),
                Exit::Switch(test, cases) => {
                    let test = frame.get(*test) as u64;
                    let case = cases
                        .iter()
                        .find(|case| (case.low..=case.high).contains(&test));
                    index = case.map_or(0, |case| case.edge as usize);
                }
                Exit::Return(values) => return Ok(frame.all(values)),
                Exit::Resume(exception, _) => {
                    return Err(Stop::Throws(SymbolId(frame.get(*exception) as u32)));
                }
                Exit::Terminate(_) => return Err(Stop::Terminates),
                Exit::Unreachable | Exit::Trap => return Err(Stop::Faults),
            }
            let edge = &block.edges[index];
            frame.define(
                &frame.body.blocks[edge.to].parameters,
                frame.all(&edge.arguments),
            );
            id = edge.to;
        }
    }

    fn step(&mut self, frame: &mut Frame, value: Value) -> Result<(), Stop> {
        let body = frame.body;
        let at = |address, offset: i32| (frame.get(address) as i64 + i64::from(offset)) as usize;
        let size = |value| body.ty(value).size().get() as usize;
        let is_emulated =
            |value| matches!(body.ty(value), Scalar::F16 | Scalar::F80 | Scalar::F128);
        let result = match body.op(value) {
            _ if body.values[value].ty.is_some_and(Scalar::is_wide) => {
                return Err(Stop::Unsupported);
            }
            Op::Binary(_, a, _) | Op::Compare(_, a, _) if is_emulated(a) => {
                return Err(Stop::Unsupported);
            }
            Op::Half(_, a) | Op::Store { value: a, .. } if body.ty(a).is_wide() => {
                return Err(Stop::Unsupported);
            }
            Op::Binary(op, a, b)
                if body.values[value].promises.is_exact
                    && self.checks_promises
                    && body.ty(a).is_integer()
                    && !is_exact(op, frame.get(a), frame.get(b), body.ty(a)) =>
            {
                None
            }
            Op::Binary(op, a, b) => {
                binary(op, frame.get(a), (frame.get(b), body.ty(b)), body.ty(a))
            }
            Op::Unary(op, a) => unary(op, frame.get(a), body.ty(a)),
            Op::Overflows(op, a, b) => {
                Some(overflows(op, frame.get(a), frame.get(b), body.ty(a)).into())
            }
            Op::Splat(a) => by_lanes(body.ty(value), |_| Some(frame.get(a))),
            Op::ExtractLane(a, index) => Some(lane(frame.get(a), body.ty(a), index.into())),
            Op::InsertLane(a, b, index) => by_lanes(body.ty(a), |at| {
                let source = if at == u32::from(index) { b } else { a };
                Some(lane(frame.get(source), body.ty(source), at))
            }),
            Op::Packed(op, a, b) => {
                packed(op, frame.get(a), frame.get(b), body.ty(a), body.ty(value))
            }
            Op::Compare(op, a, b) => compare(op, frame.get(a), frame.get(b), body.ty(a)),
            Op::Convert(op, a) => convert(op, frame.get(a), body.ty(a), body.ty(value)),
            Op::Select(test, a, b) => Some(frame.get(if frame.get(test) != 0 { a } else { b })),
            Op::Join(low, high) => Some(frame.get(low) | frame.get(high) << 64),
            Op::Half(half, a) => Some(frame.get(a) >> if half == Half::High { 64 } else { 0 }),
            // A symbol has no place in memory, but a table of numbers can be read at an index.
            Op::Load {
                address, offset, ..
            } if let Op::Binary(Binary::Add, table, index) = body.op(address)
                && let Op::Symbol(table, 0) = body.op(table)
                && let Definition::Data(data) = &self.program.symbols[table].definition
                && data.relocations.is_empty() =>
            {
                let rest = data.bytes.get(at(index, offset)..);
                let bytes = rest
                    .and_then(|it| it.get(..size(value)))
                    .ok_or(Stop::Faults)?;
                Some(
                    bytes
                        .iter()
                        .rfold(0, |bits, &byte| bits << 8 | u128::from(byte)),
                )
            }
            Op::Load {
                address, offset, ..
            } => {
                let bytes = self.bytes(at(address, offset), size(value))?.iter().rev();
                Some(bytes.fold(0, |bits, &byte| bits << 8 | u128::from(byte)))
            }
            Op::Store {
                address,
                offset,
                value,
                ..
            } => {
                let bytes = &frame.get(value).to_le_bytes()[..size(value)];
                self.bytes(at(address, offset), bytes.len())?
                    .copy_from_slice(bytes);
                return Ok(());
            }
            Op::Copy { to, from, size } => {
                let (to, from, size) = (at(to, 0), at(from, 0), size as usize);
                self.bytes(to.max(from), size)?;
                self.memory.copy_within(from..from + size, to);
                let is_valid = to == from || to.abs_diff(from) >= size;
                return is_valid.then_some(()).ok_or(Stop::Unspecified);
            }
            Op::Fill { to, byte, size } => {
                self.bytes(at(to, 0), size as usize)?.fill(byte);
                return Ok(());
            }
            Op::Call(call) => {
                let call = &body.calls[call];
                let callee = SymbolId(
                    frame
                        .get(call.callee)
                        .checked_sub(SYMBOLS)
                        .ok_or(Stop::Faults)? as u32,
                );
                let results = match (self.call(callee, frame.all(&call.arguments)), call.throws) {
                    (Err(Stop::Throws(_)), Throws::Terminates) => Err(Stop::Terminates),
                    (Err(Stop::Throws(_)), Throws::Never) => Err(Stop::Faults),
                    (outcome, _) => outcome,
                };
                frame.define(&call.results, results?);
                return Ok(());
            }
            _ => return Err(Stop::Unsupported),
        };
        let result = wrap(result.ok_or(Stop::Unspecified)?, body.ty(value));
        frame.values.insert(value, result);
        Ok(())
    }
}
