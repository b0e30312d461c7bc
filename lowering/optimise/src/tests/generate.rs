//! Makes random functions in the style of the builder's: variables in slots, and any control flow.
//!
//! Each function takes a number and the address of `OBJECT` bytes, and returns a number. No address
//! ever becomes a number, so moving a slot changes nothing that can be seen.

use cxxlift_abi::{Align, Bytes};
use cxxlift_ir::{
    Access, Arrays, Binary, BlockId, Body, Call, Case, Catches, Clause, Compare, Convert, Edge,
    Exit, Inst, Op, Scalar, ScopeId, SignatureId, Site, Slot, SlotId, SymbolId, Throws, Value,
};

const OBJECT: u32 = 24;
const OBJECTS: u32 = 4;
/// The slots that follow the objects: one that points to an object, and one that bounds loops.
const POINTER: SlotId = SlotId(OBJECTS);
const FUEL: SlotId = SlotId(OBJECTS + 1);

const WORDS: [Scalar; 4] = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];

/// Steele's SplitMix64.
pub(super) struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (self.bits() % u64::from(limit)) as u32
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }

    /// A number that is likely to be a special case for folding, such as 0, 1 or a power of two.
    pub fn number(&mut self) -> u64 {
        let power = 1 << self.pick(&[1, 3, 4, 5, 7, 8, 15, 16, 31, 32, 63]);
        let (any, negated) = (self.bits(), u64::wrapping_neg(power));
        self.pick(&[0, 0, 1, 1, 2, u64::MAX, power, power - 1, negated, any])
    }
}

/// Appends to a body.
pub(super) struct Writer<'a> {
    pub random: &'a mut Random,
    pub body: Body,
    pub block: BlockId,
    /// The integers that may be used here.
    pub known: Vec<Value>,
    /// Whether some arithmetic is promised to be exact. The inputs that break a promise are not compared.
    pub makes_promises: bool,
}

impl<'a> Writer<'a> {
    pub fn new(random: &'a mut Random) -> Self {
        let (mut body, block) = (Body::new(SignatureId(0)), BlockId::ENTRY);
        let known = vec![body.add_parameter(block, Scalar::I64)];
        body.add_parameter(block, Scalar::I64);
        Self {
            makes_promises: random.below(4) == 0,
            random,
            body,
            block,
            known,
        }
    }

    pub fn emit(&mut self, op: Op, ty: impl Into<Option<Scalar>>) -> Value {
        let (ty, site) = (ty.into(), Site::NONE);
        self.body.append(self.block, Inst::new(op, ty, site))
    }

    pub fn constant(&mut self, bits: u64, ty: Scalar) -> Value {
        let unused = 64u64.saturating_sub(ty.size().bits().get());
        self.body.add_value(Op::Const(bits << unused >> unused), ty)
    }

    pub fn argument(&self) -> Value {
        self.body.blocks[BlockId::ENTRY].parameters[1]
    }

    fn slot(&mut self, slot: SlotId) -> Value {
        self.body.add_value(Op::Slot(slot, 0), Scalar::I64)
    }

    pub fn load(&mut self, (address, offset): (Value, i32), ty: Scalar) -> Value {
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

    pub fn store(&mut self, (address, offset): (Value, i32), value: Value) {
        let access = Access::Plain;
        self.emit(
            Op::Store {
                address,
                offset,
                value,
                access,
            },
            None,
        );
    }

    /// A constant or a recent value, converted to an integer type.
    pub fn operand(&mut self, ty: Scalar) -> Value {
        if self.random.below(3) == 0 {
            let bits = self.random.number();
            return self.constant(bits, ty);
        }
        let value = self
            .random
            .pick(&self.known[self.known.len().saturating_sub(4)..]);
        let op = match self.body.ty(value).size().cmp(&ty.size()) {
            std::cmp::Ordering::Less => self
                .random
                .pick(&[Convert::ZeroExtend, Convert::SignExtend]),
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => Convert::Truncate,
        };
        self.emit(Op::Convert(op, value), ty)
    }

    fn condition(&mut self, ty: Scalar) -> Value {
        use Compare::{Eq, Ne, SLe, SLt, ULe, ULt};
        let op = self.random.pick(&[Eq, Ne, SLt, SLe, ULt, ULe]);
        let compare = Op::Compare(op, self.operand(ty), self.operand(ty));
        self.emit(compare, Scalar::I8)
    }

    /// Computes a new integer, most often of the type of the last.
    pub fn compute(&mut self) -> Value {
        use Binary::{
            Add, And, Mul, Or, RotateLeft, RotateRight, SDiv, SRem, SShr, Shl, Sub, UDiv, URem,
            UShr, Xor,
        };
        let last = self.body.ty(self.known[self.known.len() - 1]);
        let any = self.random.pick(&WORDS);
        let ty = if WORDS.contains(&last) {
            self.random.pick(&[last, last, any])
        } else {
            any
        };
        let value = match self.random.below(12) {
            0..3 => self.condition(ty),
            3 => {
                let (op, divisor) = (
                    self.random.pick(&[SDiv, UDiv, SRem, URem]),
                    self.random.pick(&[1, 3, 8]),
                );
                let divide = Op::Binary(op, self.operand(ty), self.constant(divisor, ty));
                self.emit(divide, ty)
            }
            4 => {
                let select = Op::Select(self.operand(any), self.operand(ty), self.operand(ty));
                self.emit(select, ty)
            }
            _ => {
                let ops = [
                    Add,
                    Add,
                    Sub,
                    Sub,
                    Mul,
                    And,
                    And,
                    Or,
                    Or,
                    Xor,
                    Shl,
                    Shl,
                    UShr,
                    UShr,
                    SShr,
                    RotateLeft,
                    RotateRight,
                ];
                let op = self.random.pick(&ops);
                let binary = Op::Binary(op, self.operand(ty), self.operand(ty));
                let value = self.emit(binary, ty);
                self.body.values[value].promises.is_exact = self.makes_promises
                    && matches!(op, Add | Sub | Mul | Shl)
                    && self.random.below(2) == 0;
                value
            }
        };
        self.known.push(value);
        value
    }

    /// The address of the argument, of what the pointer points to, or of one of the first slots.
    fn object(&mut self, slots: u32) -> Value {
        match self.random.below(8) {
            0 => self.argument(),
            1 => {
                let pointer = self.slot(POINTER);
                self.load((pointer, 0), Scalar::I64)
            }
            _ => {
                let slot = SlotId(self.random.below(slots));
                self.slot(slot)
            }
        }
    }

    /// The address of some bytes of an object, most often at its start or aligned.
    fn bytes(&mut self, size: u32) -> Value {
        let any = self.random.below(OBJECT - size + 1);
        let offset = self
            .random
            .pick(&[0, 0, any / size * size, any / size * size, any]);
        let add = Op::Binary(
            Binary::Add,
            self.object(OBJECTS),
            self.constant(offset.into(), Scalar::I64),
        );
        self.emit(add, Scalar::I64)
    }

    fn statement(&mut self, callees: u32) {
        let ty = self.random.pick(&[
            Scalar::I8,
            Scalar::I32,
            Scalar::I64,
            Scalar::I64,
            Scalar::I128,
        ]);
        let size = self.random.pick(&[3, 8, 16, OBJECT]);
        match self.random.below(16) {
            0..4 => {
                let address = self.bytes(ty.size().get() as u32);
                let value = self.load((address, 0), ty);
                self.known.push(value);
            }
            4..8 => {
                let (address, value) = (self.bytes(ty.size().get() as u32), self.operand(ty));
                self.store((address, 0), value);
            }
            8 => {
                let (to, from) = (self.object(OBJECTS), self.bytes(size));
                let from = if size == 8 {
                    from
                } else {
                    self.object(OBJECTS)
                };
                self.emit(Op::Copy { to, from, size }, None);
            }
            9 => {
                let (to, byte) = (self.bytes(size), self.random.number() as u8);
                self.emit(Op::Fill { to, byte, size }, None);
            }
            10 => {
                let (pointer, object) = (self.slot(POINTER), self.object(2));
                self.store((pointer, 0), object);
            }
            11 | 12 => self.call(callees),
            _ => {
                self.compute();
            }
        }
    }

    fn call(&mut self, callees: u32) {
        let callee = Op::Symbol(SymbolId(self.random.below(callees)), 0);
        let result = self.body.add_value(Op::Result, Scalar::I64);
        let throws = match self.random.below(12) {
            0 => Throws::Terminates,
            _ => Throws::Propagates,
        };
        let call = Call {
            callee: self.body.add_value(callee, Scalar::I64),
            signature: SignatureId(0),
            arguments: [self.operand(Scalar::I64), self.object(1)]
                .into_iter()
                .collect(),
            results: [result].into_iter().collect(),
            throws,
            is_opaque: false,
            is_tail: false,
            method: None,
        };
        let call = self.body.calls.push(call);
        self.emit(Op::Call(call), None);
        if throws == Throws::Propagates && self.random.below(3) > 0 {
            self.catch();
        }
        self.known.push(result);
    }

    /// Gives the call just made a pad, with a cleanup, a handler that returns, or both.
    fn catch(&mut self) {
        let (pad, next, known) = (
            self.body.add_block(),
            self.body.add_block(),
            self.known.len(),
        );
        let types = [
            Clause::Type(SymbolId(0)),
            Clause::Type(SymbolId(1)),
            Clause::Any,
        ];
        let clause = (self.random.below(3) > 0).then_some(self.random.pick(&types));
        let has_cleanup = clause.is_none() || self.random.below(2) == 0;
        let clauses = clause.into_iter().collect();
        let arguments =
            [Op::Exception, Op::Selector].map(|op| self.body.add_value(op, Scalar::I64));
        let unwind = Edge {
            to: pad,
            arguments: arguments.into_iter().collect(),
        };
        let invoke = Exit::Invoke(Box::new(Catches {
            clauses,
            has_cleanup,
        }));
        self.body
            .set_exit(self.block, invoke, [next.into(), unwind]);
        let [exception, selector] = [(); 2].map(|()| self.body.add_parameter(pad, Scalar::I64));
        self.block = pad;
        if has_cleanup && self.random.below(4) > 0 {
            let (address, value) = (self.bytes(8), self.operand(Scalar::I64));
            self.store((address, 0), value);
        }
        if let Some(clause @ Clause::Type(_)) = clause {
            let expected = self.body.add_value(Op::SelectorOf(clause), Scalar::I64);
            let matches = self.emit(Op::Compare(Compare::Eq, selector, expected), Scalar::I8);
            let (handler, resume) = (self.body.add_block(), self.body.add_block());
            self.body
                .set_exit(pad, Exit::Branch(matches), [handler.into(), resume.into()]);
            self.body
                .set_exit(resume, Exit::Resume(exception, selector), []);
            self.block = handler;
        }
        match clause {
            Some(_) => self.finish(),
            None => self
                .body
                .set_exit(pad, Exit::Resume(exception, selector), []),
        }
        self.known.truncate(known);
        self.block = next;
    }

    /// Returns a number that depends on an object.
    fn finish(&mut self) {
        let address = self.bytes(8);
        let add = Op::Binary(
            Binary::Add,
            self.load((address, 0), Scalar::I64),
            self.operand(Scalar::I64),
        );
        let sum = self.emit(add, Scalar::I64);
        self.ret(sum);
    }

    pub fn ret(&mut self, value: Value) {
        self.body
            .set_exit(self.block, Exit::Return([value].into_iter().collect()), []);
    }

    /// A function that calls only symbols below `callees`.
    pub fn function(mut self, callees: u32) -> Body {
        for slot in (0..=FUEL.0).map(SlotId) {
            let size = if slot.0 < OBJECTS { OBJECT } else { 8 };
            self.body.slots.push(Slot {
                size: Bytes::new(size.into()),
                align: Align::EIGHT,
                scope: ScopeId::ROOT,
                local: None,
                arrays: Arrays::None,
            });
            let to = self.slot(slot);
            self.emit(Op::Fill { to, byte: 0, size }, None);
        }
        let (pointer, first) = (self.slot(POINTER), self.slot(SlotId(1)));
        self.store((pointer, 0), first);
        let count = 1 + self.random.below(7);
        (1..count).for_each(|_| _ = self.body.add_block());
        let mut everywhere = 1;
        for index in 0..count {
            self.block = BlockId(index);
            self.known.truncate(everywhere);
            (0..self.random.below(6)).for_each(|_| self.statement(callees));
            if index == 0 {
                everywhere = self.known.len();
            }
            match index + 1 == count {
                true => self.finish(),
                false => self.leave(index, count),
            }
        }
        self.body
    }

    /// Ends one of `count` blocks. An edge that does not lead forward uses up fuel.
    fn leave(&mut self, index: u32, count: u32) {
        let mut later = || BlockId(index + 1 + self.random.below(count - index - 1)).into();
        let mut edges: Vec<Edge> = vec![BlockId(index + 1).into(), later(), later()];
        let exit = match self.random.below(8) {
            0 => Exit::Jump,
            1 => {
                let cases =
                    [(0, 0, 1), (1, 9, 2)].map(|(low, high, edge)| Case { low, high, edge });
                Exit::Switch(self.operand(Scalar::I8), cases.into())
            }
            2 | 3 if index > 0 => {
                let (fuel, one) = ((self.slot(FUEL), 0), self.constant(1, Scalar::I64));
                let add = Op::Binary(Binary::Add, self.load(fuel, Scalar::I64), one);
                let (used, limit) = (self.emit(add, Scalar::I64), self.constant(4, Scalar::I64));
                self.store(fuel, used);
                edges[0] = BlockId(1 + self.random.below(index)).into();
                if self.random.below(2) == 0 {
                    // A detour makes this a loop that is tested at the top.
                    let latch = self.body.add_block();
                    self.body.set_exit(latch, Exit::Jump, [edges[0].clone()]);
                    let (test, object) =
                        (std::mem::replace(&mut self.block, latch), self.argument());
                    self.store((object, 8), used);
                    (edges[0], self.block) = (latch.into(), test);
                }
                Exit::Branch(self.emit(Op::Compare(Compare::ULt, used, limit), Scalar::I8))
            }
            4 | 5 => Exit::Branch(self.operand(Scalar::I8)),
            _ => Exit::Branch(self.condition(Scalar::I64)),
        };
        edges.truncate(match exit {
            Exit::Jump => 1,
            Exit::Branch(_) => 2,
            _ => 3,
        });
        self.body.set_exit(self.block, exit, edges);
    }
}
