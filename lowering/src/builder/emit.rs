//! Core instructions and blocks, unchecked. The other files are written in these terms.

use cxxlift_abi::{Align, Bytes, Result};
use cxxlift_ir::{
    Access, Arrays, Binary, BlockId, Compare, Convert, Edge, Exit, Inst, Op, Scalar, ScopeId, Slot,
    SymbolId, Value, Values,
};
use cxxlift_itanium::Entity;

use super::handles::Address;
use super::kinds::Sign;
use super::{Builder, FloatEnvironment};

impl Builder<'_> {
    /// The block that code goes in. Unreachable code gets one that nothing jumps to.
    fn current_block(&mut self) -> BlockId {
        self.current.unwrap_or_else(|| {
            let block = self.block();
            self.enter(block);
            block
        })
    }

    pub(super) fn append(&mut self, op: Op, ty: Option<Scalar>) -> Value {
        let (block, site) = (self.current_block(), self.site);
        self.recording.body.append(block, Inst::new(op, ty, site))
    }

    pub(super) fn inst(&mut self, op: Op, ty: Scalar) -> Value {
        match self.float_environment {
            FloatEnvironment::Ignored => self.append(op, Some(ty)),
            FloatEnvironment::Accessed => self.inst_in_order(op, ty),
        }
    }

    pub(super) fn effect(&mut self, op: Op) {
        self.append(op, None);
    }

    pub(super) fn floating(&mut self, op: Op, ty: Scalar) -> Value {
        self.recording.body.add_value(op, ty)
    }

    pub(super) fn scalar_of(&self, value: Value) -> Scalar {
        self.recording.body.ty(value)
    }

    pub(super) fn known(&self, value: Value) -> Option<u64> {
        match self.recording.body.op(value) {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// A constant, from as many of these bits as the type holds.
    pub(super) fn bits(&mut self, ty: Scalar, bits: u128) -> Value {
        let bits = bits & (u128::MAX >> 128u64.saturating_sub(ty.size().bits().get()));
        if (ty == Scalar::I128 || ty.is_wide()) && bits <= u64::MAX.into() || ty.size().get() <= 8 {
            return self.floating(Op::Const(bits as u64), ty);
        }
        let [low, high] = [bits, bits >> 64].map(|half| self.word(half as i64));
        self.inst(Op::Join(low, high), ty)
    }

    pub(super) fn word(&mut self, value: i64) -> Value {
        self.floating(Op::Const(value as u64), Scalar::I64)
    }

    pub(super) fn size_word(&mut self, size: Bytes) -> Value {
        self.word(size.offset().get())
    }

    pub(super) fn symbol_address(&mut self, symbol: SymbolId) -> Value {
        self.floating(Op::Symbol(symbol, 0), Scalar::I64)
    }

    pub(super) fn entity_address(&mut self, entity: Entity) -> Result<Value> {
        let symbol = self.with_module(|module| module.symbol(entity))?;
        Ok(self.symbol_address(symbol))
    }

    pub(super) fn bin(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.inst(Op::Binary(op, a, b), self.scalar_of(a))
    }

    /// An operation whose second operand is a constant of the first one's type.
    pub(super) fn bin_with(&mut self, op: Binary, a: Value, bits: u128) -> Value {
        let b = self.bits(self.scalar_of(a), bits);
        self.bin(op, a, b)
    }

    pub(super) fn shift(&mut self, op: Binary, value: Value, count: u64) -> Value {
        if count == 0 {
            return value;
        }
        let count = self.word(count as i64);
        self.bin(op, value, count)
    }

    pub(super) fn cmp(&mut self, compare: Compare, a: Value, b: Value) -> Value {
        if let (Compare::Eq | Compare::Ne, Some(a), Some(b)) =
            (compare, self.known(a), self.known(b))
        {
            return self.bits(Scalar::I8, ((a == b) == (compare == Compare::Eq)).into());
        }
        self.inst(Op::Compare(compare, a, b), Scalar::I8)
    }

    pub(super) fn cmp_with(&mut self, compare: Compare, a: Value, bits: u128) -> Value {
        let b = self.bits(self.scalar_of(a), bits);
        self.cmp(compare, a, b)
    }

    pub(super) fn pick(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.inst(Op::Select(condition, then, otherwise), self.scalar_of(then))
    }

    /// An integer of another width.
    pub(super) fn resize(&mut self, value: Value, sign: Sign, to: Scalar) -> Value {
        let from = self.scalar_of(value);
        if from == to {
            return value;
        }
        if let Some(bits) = self.known(value) {
            let spare = 128 - from.size().bits().get();
            return match sign {
                Sign::Signed => self.bits(to, (i128::from(bits) << spare >> spare) as u128),
                Sign::Unsigned => self.bits(to, bits.into()),
            };
        }
        let convert = match sign {
            _ if to.size() < from.size() => Convert::Truncate,
            Sign::Signed => Convert::SignExtend,
            Sign::Unsigned => Convert::ZeroExtend,
        };
        self.inst(Op::Convert(convert, value), to)
    }

    /// The same bits as another scalar of that size.
    pub(super) fn reinterpret(&mut self, value: Value, to: Scalar) -> Value {
        if self.scalar_of(value) == to {
            return value;
        }
        self.inst(Op::Convert(Convert::Bits, value), to)
    }

    /// `count * size`, for an `I64`.
    pub(super) fn scale(&mut self, count: Value, size: Bytes) -> Value {
        match (self.known(count), size.get()) {
            (Some(count), size) => self.word(count.wrapping_mul(size) as i64),
            (None, size) if size.is_power_of_two() => {
                self.shift(Binary::Shl, count, size.trailing_zeros().into())
            }
            (None, size) => self.bin_with(Binary::Mul, count, size.into()),
        }
    }

    /// An `I64` plus a constant.
    pub(super) fn add_constant(&mut self, value: Value, amount: i64) -> Value {
        let folded = match self.recording.body.op(value) {
            _ if amount == 0 => return value,
            Op::Const(bits) => Some(Op::Const(bits.wrapping_add_signed(amount))),
            Op::Symbol(symbol, at) => Some(Op::Symbol(symbol, at.wrapping_add(amount))),
            Op::Slot(slot, at) => {
                let at = i32::try_from(amount.wrapping_add(at.into()));
                at.ok().map(|at| Op::Slot(slot, at))
            }
            _ => None,
        };
        match folded {
            Some(op) => self.floating(op, Scalar::I64),
            None => self.bin_with(Binary::Add, value, amount as u128),
        }
    }

    pub(super) fn displace(&mut self, address: impl Into<Address>, amount: i64) -> Address {
        let Address { base, offset } = address.into();
        let total = amount.wrapping_add(offset.into());
        match i32::try_from(total) {
            Ok(offset) => Address { base, offset },
            Err(_) => self.add_constant(base, total).into(),
        }
    }

    pub(super) fn displace_by(&mut self, address: Address, amount: Value) -> Address {
        match self.known(amount) {
            Some(amount) => self.displace(address, amount as i64),
            None => Address {
                base: self.bin(Binary::Add, address.base, amount),
                offset: address.offset,
            },
        }
    }

    /// The same for an amount that keeps the address within its object.
    pub(super) fn displace_inside(&mut self, address: Address, amount: Value) -> Address {
        let moved = self.displace_by(address, amount);
        if self.known(amount).is_none() {
            self.keep_inside(moved.base);
        }
        moved
    }

    pub(super) fn materialise(&mut self, address: Address) -> Value {
        self.add_constant(address.base, address.offset.into())
    }

    pub(super) fn read(&mut self, ty: Scalar, at: impl Into<Address>, access: Access) -> Value {
        let Address { base, offset } = at.into();
        let address = base;
        self.inst(
            Op::Load {
                address,
                offset,
                access,
            },
            ty,
        )
    }

    pub(super) fn write(&mut self, at: impl Into<Address>, value: Value, access: Access) {
        let Address { base, offset } = at.into();
        let address = base;
        self.effect(Op::Store {
            address,
            offset,
            value,
            access,
        });
    }

    pub(super) fn read_word(&mut self, at: impl Into<Address>) -> Value {
        self.read(Scalar::I64, at, Access::Plain)
    }

    /// The address of a new stack slot.
    pub(super) fn slot(&mut self, size: Bytes, align: Align, scope: ScopeId) -> Value {
        let local = None;
        let slot = Slot {
            size,
            align,
            scope,
            local,
            arrays: Arrays::None,
        };
        let slot = self.recording.body.slots.push(slot);
        self.floating(Op::Slot(slot, 0), Scalar::I64)
    }

    pub(super) fn block(&mut self) -> BlockId {
        self.recording.add_block()
    }

    pub(super) fn cold_block(&mut self) -> BlockId {
        let block = self.block();
        self.recording.body.blocks[block].is_cold = true;
        block
    }

    /// Makes a block current. Control falls into it from the one that was.
    pub(super) fn enter(&mut self, block: BlockId) {
        if self.current.is_some() {
            self.goto(block, []);
        }
        let (owner, region) = self.scopes.position();
        self.recording.start_block(block, owner, region);
        self.current = Some(block);
    }

    pub(super) fn end_block(&mut self, exit: Exit, edges: impl IntoIterator<Item = Edge>) {
        if let Some(block) = self.current.take() {
            self.recording.body.set_exit(block, exit, edges);
            self.recording.body.blocks[block].exit_site = self.site;
            self.recording.end_block(block);
        }
    }

    pub(super) fn goto<const N: usize>(&mut self, to: BlockId, arguments: [Value; N]) {
        let arguments = Values::from_slice(&arguments);
        self.end_block(Exit::Jump, [Edge { to, arguments }]);
    }

    pub(super) fn fork(&mut self, condition: Value, then: BlockId, otherwise: BlockId) {
        match self.known(condition) {
            Some(0) => self.goto(otherwise, []),
            Some(_) => self.goto(then, []),
            None => self.end_block(Exit::Branch(condition), [then.into(), otherwise.into()]),
        }
    }

    /// Goes on in a new block if the condition is not zero, and else to `otherwise`.
    pub(super) fn proceed_if(&mut self, condition: Value, otherwise: BlockId) {
        let then = self.block();
        self.fork(condition, then, otherwise);
        self.enter(then);
    }

    /// `condition ? then() : otherwise()`, where both give an `I64`.
    pub(super) fn either(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Result<Value>,
        otherwise: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let (other, join) = (self.block(), self.block());
        self.proceed_if(condition, other);
        let value = then(self)?;
        self.goto(join, [value]);
        self.enter(other);
        let value = otherwise(self)?;
        self.goto(join, [value]);
        self.enter(join);
        Ok(self.recording.body.add_parameter(join, Scalar::I64))
    }

    /// A loop whose variables start with these values. `step` gives their next ones, or leaves for
    /// the block that it is given. The result is what they were when the last step began.
    pub(super) fn iterate<const N: usize>(
        &mut self,
        start: [Value; N],
        step: impl FnOnce(&mut Self, [Value; N], BlockId) -> [Value; N],
    ) -> [Value; N] {
        let (header, after) = (self.block(), self.block());
        self.goto(header, start);
        self.enter(header);
        let variables = start.map(|value| {
            let ty = self.scalar_of(value);
            self.recording.body.add_parameter(header, ty)
        });
        let next = step(self, variables, after);
        self.goto(header, next);
        self.enter(after);
        variables
    }

    /// `pointer ? then() : nullptr`.
    pub(super) fn unless_null(
        &mut self,
        pointer: Value,
        then: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        self.either(pointer, then, |builder| Ok(builder.word(0)))
    }
}
