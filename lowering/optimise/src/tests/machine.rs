//! An interpreter of the IR, which shares no arithmetic with the optimiser.

use cxxlift_ir::{
    Binary, BlockId, Body, Clause, Compare, Convert, Definition, EntityRef, Exit, Half, Op,
    Program, Scalar, SymbolId, Throws, Value,
};
use rustc_hash::FxHashMap;

/// The size of the memory at address 0, which the function under test is given.
pub(super) const HEAP: usize = 64;
/// Where the address of a symbol lies.
const SYMBOLS: u128 = 1 << 40;

/// Why a function did not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    /// The selector of the clause that matches.
    Throws(u128),
    Terminates,
    /// The IR leaves the outcome open.
    Unspecified,
}

pub(super) struct Machine<'a> {
    program: &'a Program,
    /// The heap, and then the frames. A slot starts out as whatever was there.
    pub memory: Vec<u8>,
    /// What was passed to undefined functions.
    pub observed: Vec<u128>,
}

fn bits(ty: Scalar) -> u32 {
    ty.size().get() as u32 * 8
}

fn wrap(value: u128, ty: Scalar) -> u128 {
    value << (128 - bits(ty)) >> (128 - bits(ty))
}

fn signed(value: u128, ty: Scalar) -> i128 {
    (value << (128 - bits(ty))) as i128 >> (128 - bits(ty))
}

/// The bits of a float's fraction and exponent. `F80` also stores the leading bit, between the two.
fn format(ty: Scalar) -> (u32, u32) {
    match ty {
        Scalar::F16 => (10, 5),
        Scalar::F32 => (23, 8),
        Scalar::F64 => (52, 11),
        Scalar::F80 => (63, 15),
        _ => (112, 15),
    }
}

/// A finite float as its sign, and a whole number times a power of two.
fn decode(value: u128, ty: Scalar) -> Option<(bool, u128, i32)> {
    let (fraction, range) = format(ty);
    let value = match ty {
        Scalar::F80 => value >> 64 << 63 | value & ((1 << 63) - 1),
        _ => value,
    };
    let exponent = (value >> fraction) as i32 & ((1 << range) - 1);
    let whole = value & ((1 << fraction) - 1) | u128::from(exponent != 0) << fraction;
    let power = exponent.max(1) - ((1 << (range - 1)) - 1) - fraction as i32;
    let is_valid = exponent != (1 << range) - 1 && value >> (fraction + range) <= 1;
    is_valid.then_some((value >> (fraction + range) == 1, whole, power))
}

/// The nearest float, with ties to even, if it is finite.
fn encode(number: (bool, u128, i32), ty: Scalar) -> Option<u128> {
    let bits = encode_without_leading_bit(number, ty)?;
    let leading = u128::from(bits >> 63 & 0x7fff != 0);
    Some(match ty {
        Scalar::F80 => (bits >> 63 << 1 | leading) << 63 | bits & ((1 << 63) - 1),
        _ => bits,
    })
}

fn encode_without_leading_bit(
    (is_negative, whole, power): (bool, u128, i32),
    ty: Scalar,
) -> Option<u128> {
    let (fraction, range) = format(ty);
    let least = 2 - (1 << (range - 1)) - fraction as i32;
    let sign = u128::from(is_negative) << (fraction + range);
    let Some(top) = whole.checked_ilog2() else {
        return Some(sign);
    };
    let unit = least.max(power + top as i32 - fraction as i32);
    let rounded = match unit - power {
        ..=0 => whole << (power - unit),
        128.. => 0,
        lost => {
            let (kept, rest, half) = (whole >> lost, whole & ((1 << lost) - 1), 1 << (lost - 1));
            kept + u128::from(rest > half || rest == half && kept % 2 == 1)
        }
    };
    let magnitude = (((unit - least) as u128) << fraction) + rounded;
    (magnitude >> fraction < (1 << range) - 1).then_some(sign | magnitude)
}

fn convert(op: Convert, a: u128, from: Scalar, to: Scalar) -> Option<u128> {
    match op {
        Convert::ZeroExtend | Convert::Truncate | Convert::Bits => Some(a),
        Convert::SignExtend => Some(signed(a, from) as u128),
        Convert::FloatResize => encode(decode(a, from)?, to),
        Convert::UnsignedToFloat => encode((false, a, 0), to),
        Convert::SignedToFloat => {
            encode((signed(a, from) < 0, signed(a, from).unsigned_abs(), 0), to)
        }
        Convert::FloatToSigned | Convert::FloatToUnsigned => {
            let (is_negative, whole, power) = decode(a, from)?;
            let whole = match power {
                ..0 => whole.checked_shr(power.unsigned_abs()).unwrap_or(0),
                _ => whole.checked_mul(1u128.checked_shl(power as u32)?)?,
            };
            let fits = match op {
                Convert::FloatToSigned => whole < (1 << (bits(to) - 1)) + u128::from(is_negative),
                _ => whole == wrap(whole, to) && (!is_negative || whole == 0),
            };
            fits.then_some(if is_negative {
                whole.wrapping_neg()
            } else {
                whole
            })
        }
    }
}

fn binary(op: Binary, a: u128, b: u128, ty: Scalar) -> Option<u128> {
    let count = (b % u128::from(bits(ty))) as u32;
    let rest = (bits(ty) - count) % bits(ty);
    Some(match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::SMulHigh => (signed(a, ty) * signed(b, ty)) as u128 >> 64,
        Binary::UMulHigh => (a * b) >> 64,
        Binary::SDiv => signed(a, ty).checked_div(signed(b, ty))? as u128,
        Binary::SRem => signed(a, ty).checked_rem(signed(b, ty))? as u128,
        Binary::UDiv => a.checked_div(b)?,
        Binary::URem => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::UShr => a >> count,
        Binary::SShr => (signed(a, ty) >> count) as u128,
        Binary::RotateLeft => a << count | a >> rest,
        Binary::RotateRight => a >> count | a << rest,
        _ => unreachable!("{op:?} is not generated"),
    })
}

fn compare(op: Compare, a: u128, b: u128, ty: Scalar) -> bool {
    match op {
        Compare::Eq => a == b,
        Compare::Ne => a != b,
        Compare::SLt => signed(a, ty) < signed(b, ty),
        Compare::SLe => signed(a, ty) <= signed(b, ty),
        Compare::ULt => a < b,
        Compare::ULe => a <= b,
        _ => unreachable!("{op:?} is not generated"),
    }
}

/// One call in progress.
struct Frame<'a> {
    body: &'a Body,
    values: FxHashMap<Value, u128>,
    slots: Vec<usize>,
    /// The exception that was caught last, which stands for its type, and its selector.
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

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            memory: (0..HEAP).map(|index| index as u8).collect(),
            observed: Vec::new(),
        }
    }

    /// An undefined function notes a number, changes the word at an address, and sometimes throws.
    fn observe(&mut self, arguments: &[u128]) -> Result<Vec<u128>, Stop> {
        let word = self.load(arguments[1] as usize, 8);
        self.observed.extend([arguments[0], word]);
        self.memory[arguments[1] as usize] ^= 0x55;
        match (arguments[0] + word + self.observed.len() as u128) % 7 {
            kind @ 0..2 => Err(Stop::Throws(selector_of(Clause::Type(SymbolId(
                kind as u32,
            ))))),
            _ => Ok(vec![word % 3]),
        }
    }

    fn load(&self, address: usize, size: usize) -> u128 {
        let bytes = self.memory[address..][..size].iter().rev();
        bytes.fold(0, |value, &byte| value << 8 | u128::from(byte))
    }

    pub fn call(&mut self, function: SymbolId, arguments: Vec<u128>) -> Result<Vec<u128>, Stop> {
        let Definition::Body(body) = &self.program.symbols[function].definition else {
            assert_eq!(
                function,
                SymbolId(0),
                "a function that is called was pruned"
            );
            return self.observe(&arguments);
        };
        let top = self.memory.len();
        // Slots of disjoint scopes share memory, as they do in the back end.
        let (mut ends, mut slots) = (Vec::new(), vec![0; body.slots.len()]);
        for (index, scope) in body.scopes.values().enumerate() {
            let mut end = ends.get(scope.parent.index()).copied().unwrap_or(top);
            for (slot, address) in body.slots.values().zip(&mut slots) {
                if slot.scope.index() == index {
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
            values: FxHashMap::default(),
            slots,
            caught: [0; 2],
        };
        frame.define(&body.blocks[BlockId::ENTRY].parameters, arguments);
        let outcome = self.run(&mut frame);
        self.memory.truncate(top);
        outcome
    }

    fn run(&mut self, frame: &mut Frame) -> Result<Vec<u128>, Stop> {
        let mut id = BlockId::ENTRY;
        loop {
            let block = &frame.body.blocks[id];
            let mut index = 0;
            for value in &block.insts {
                match (self.step(frame, *value), &block.exit) {
                    (Err(Stop::Throws(kind)), Exit::Invoke(catches))
                        if block.insts.last() == Some(value) =>
                    {
                        let mut selectors =
                            catches.clauses.iter().map(|&clause| selector_of(clause));
                        let caught = selectors.find(|&selector| selector == kind || selector == 1);
                        if caught.is_none() && !catches.has_cleanup {
                            return Err(Stop::Throws(kind));
                        }
                        (frame.caught, index) = ([kind, caught.unwrap_or(0)], 1);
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
                Exit::Resume(exception, _) => return Err(Stop::Throws(frame.get(*exception))),
                Exit::Terminate(_) => return Err(Stop::Terminates),
                Exit::Unreachable | Exit::Trap => panic!("{id:?} was reached"),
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
        let result = match body.op(value) {
            Op::Binary(op, a, b) => binary(op, frame.get(a), frame.get(b), body.ty(a)),
            Op::Compare(op, a, b) => {
                Some(compare(op, frame.get(a), frame.get(b), body.ty(a)).into())
            }
            Op::Convert(op, a) => convert(op, frame.get(a), body.ty(a), body.ty(value)),
            Op::Select(test, a, b) => Some(frame.get(if frame.get(test) != 0 { a } else { b })),
            Op::Join(low, high) => Some(frame.get(low) | frame.get(high) << 64),
            Op::Half(half, a) => Some(frame.get(a) >> if half == Half::High { 64 } else { 0 }),
            Op::Load {
                address, offset, ..
            } => Some(self.load(at(address, offset), size(value))),
            Op::Store {
                address,
                offset,
                value,
                ..
            } => {
                let bytes = &frame.get(value).to_le_bytes()[..size(value)];
                self.memory[at(address, offset)..][..bytes.len()].copy_from_slice(bytes);
                return Ok(());
            }
            Op::Copy { to, from, size } => {
                let (to, from, size) = (at(to, 0), at(from, 0), size as usize);
                self.memory.copy_within(from..from + size, to);
                let is_valid = to == from || to.abs_diff(from) >= size;
                return is_valid.then_some(()).ok_or(Stop::Unspecified);
            }
            Op::Fill { to, byte, size } => {
                self.memory[at(to, 0)..][..size as usize].fill(byte);
                return Ok(());
            }
            Op::Call(call) => {
                let call = &body.calls[call];
                let callee = SymbolId((frame.get(call.callee) - SYMBOLS) as u32);
                let results = match (self.call(callee, frame.all(&call.arguments)), call.throws) {
                    (Err(Stop::Throws(_)), Throws::Terminates) => Err(Stop::Terminates),
                    (Err(Stop::Throws(_)), Throws::Never) => panic!("{value:?} was not to throw"),
                    (outcome, _) => outcome,
                };
                frame.define(&call.results, results?);
                return Ok(());
            }
            op => unreachable!("{op:?} is not generated"),
        };
        let result = wrap(result.ok_or(Stop::Unspecified)?, body.ty(value));
        frame.values.insert(value, result);
        Ok(())
    }
}
