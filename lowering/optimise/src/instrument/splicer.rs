//! Puts code into a body that has been optimised.
//!
//! A block is [opened](Splicer::open), its instructions are appended again with new code among them,
//! and it is closed. The new code may branch, so the block may end as several.

use std::mem;

use cxxlift_ir::{
    Access, Binary, Block, BlockId, Body, Call, Compare, Edge, Exit, Inst, Op, Scalar, SignatureId,
    Site, Throws, Value, Values,
};

use super::runtime::Runtime;

pub(super) struct Splicer<'a> {
    pub body: &'a mut Body,
    pub runtime: &'a Runtime,
    /// The block that is being appended to.
    pub block: BlockId,
    /// The site of what is appended.
    pub site: Site,
}

impl<'a> Splicer<'a> {
    pub fn new(body: &'a mut Body, runtime: &'a Runtime) -> Self {
        Self {
            body,
            runtime,
            block: BlockId::ENTRY,
            site: Site::NONE,
        }
    }

    /// Empties a block, but for its parameters, and gives what it held.
    pub fn open(&mut self, id: BlockId) -> Block {
        self.block = id;
        let block = &mut self.body.blocks[id];
        let emptied = Block {
            parameters: mem::take(&mut block.parameters),
            is_cold: block.is_cold,
            ..Block::default()
        };
        mem::replace(block, emptied)
    }

    /// Ends the current block as one that was opened had ended.
    pub fn close(&mut self, original: Block) {
        self.site = original.exit_site;
        self.end(original.exit, original.edges);
    }

    pub fn end(&mut self, exit: Exit, edges: impl IntoIterator<Item = Edge>) {
        self.body.set_exit(self.block, exit, edges);
        self.body.blocks[self.block].exit_site = self.site;
    }

    /// Appends one of the original instructions.
    pub fn keep(&mut self, inst: Value) {
        self.body.blocks[self.block].insts.push(inst);
    }

    /// A block that is as cold as the current one.
    pub fn new_block(&mut self) -> BlockId {
        let block = self.body.add_block();
        self.body.blocks[block].is_cold = self.body.blocks[self.block].is_cold;
        block
    }

    pub fn cold_block(&mut self) -> BlockId {
        let block = self.body.add_block();
        self.body.blocks[block].is_cold = true;
        block
    }

    pub fn jump(&mut self, to: BlockId, arguments: &[Value]) {
        let arguments = Values::from_slice(arguments);
        self.end(Exit::Jump, [Edge { to, arguments }]);
    }

    /// Ends the current block with a branch, and goes on in `then`.
    pub fn branch(&mut self, condition: Value, then: BlockId, otherwise: impl Into<Edge>) {
        self.end(Exit::Branch(condition), [then.into(), otherwise.into()]);
        self.block = then;
    }

    pub fn constant(&mut self, bits: u64, ty: Scalar) -> Value {
        self.body.add_value(Op::Const(bits), ty)
    }

    pub fn word(&mut self, bits: u64) -> Value {
        self.constant(bits, Scalar::I64)
    }

    pub fn emit(&mut self, op: Op, ty: impl Into<Option<Scalar>>) -> Value {
        let (ty, site) = (ty.into(), self.site);
        self.body.append(self.block, Inst::new(op, ty, site))
    }

    /// An operation whose second operand is a constant.
    pub fn binary(&mut self, op: Binary, value: Value, bits: u64) -> Value {
        let ty = self.body.ty(value);
        let constant = self.constant(bits, ty);
        self.emit(Op::Binary(op, value, constant), ty)
    }

    pub fn compare(&mut self, compare: Compare, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(compare, a, b), Scalar::I8)
    }

    /// An address plus a constant.
    pub fn plus(&mut self, address: Value, offset: i64) -> Value {
        let folded = match self.body.op(address) {
            _ if offset == 0 => return address,
            Op::Symbol(symbol, start) => Some(Op::Symbol(symbol, start.wrapping_add(offset))),
            Op::Slot(slot, start) => {
                (i32::try_from(i64::from(start) + offset).ok()).map(|start| Op::Slot(slot, start))
            }
            _ => None,
        };
        match folded {
            Some(op) => self.body.add_value(op, Scalar::I64),
            None => self.binary(Binary::Add, address, offset as u64),
        }
    }

    pub fn load(&mut self, ty: Scalar, address: Value, offset: i32) -> Value {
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

    pub fn store(&mut self, address: Value, offset: i32, value: Value) {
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

    pub fn address_of(&mut self, name: &str) -> Value {
        let symbol = self.runtime.symbol(name);
        self.body.add_value(Op::Symbol(symbol, 0), Scalar::I64)
    }

    /// Calls a function of the runtime, and ignores any result.
    pub fn call(&mut self, name: &str, arguments: &[Value]) {
        let signature = self.runtime.procedure(arguments.len());
        self.call_as(name, signature, arguments, Values::new());
    }

    pub fn call_for_result(&mut self, name: &str, argument: Value) -> Value {
        let result = self.body.add_value(Op::Result, Scalar::I64);
        self.call_as(
            name,
            self.runtime.function,
            &[argument],
            [result].into_iter().collect(),
        );
        result
    }

    fn call_as(
        &mut self,
        name: &str,
        signature: SignatureId,
        arguments: &[Value],
        results: Values,
    ) {
        let call = Call {
            callee: self.address_of(name),
            signature,
            arguments: Values::from_slice(arguments),
            results,
            throws: Throws::Never,
            is_opaque: true,
            is_tail: false,
            method: None,
        };
        let call = self.body.calls.push(call);
        self.emit(Op::Call(call), None);
    }

    /// Whether an instruction is a call that takes the place of the function's frame.
    pub fn is_tail_call(&self, inst: Value) -> bool {
        matches!(self.body.op(inst), Op::Call(call) if self.body.calls[call].is_tail)
    }

    /// Has `epilogue` run last whenever the function returns, or unwinds by `Resume`. All the returns
    /// share one copy, and the resumptions another.
    pub fn before_exits(&mut self, mut epilogue: impl FnMut(&mut Self)) {
        let (mut returning, mut resuming) = (Vec::new(), Vec::new());
        for (id, block) in &self.body.blocks {
            match block.exit {
                Exit::Return(_) => returning.push(id),
                Exit::Resume(..) => resuming.push(id),
                _ => {}
            }
        }
        for blocks in [returning, resuming] {
            let Some(&last) = blocks.last() else { continue };
            let mut exit = self.body.blocks[last].exit.clone();
            (self.block, self.site) = (last, self.body.blocks[last].exit_site);
            if blocks.len() > 1 {
                let shared = self.body.add_block();
                exit.operands_mut(|it| *it = self.body.add_parameter(shared, self.body.ty(*it)));
                for id in blocks {
                    let mut arguments = Values::new();
                    self.body.blocks[id].exit.operands(|it| arguments.push(it));
                    self.body.set_exit(
                        id,
                        Exit::Jump,
                        [Edge {
                            to: shared,
                            arguments,
                        }],
                    );
                }
                self.block = shared;
            }
            epilogue(self);
            self.end(exit, []);
        }
    }

    /// Puts a new block on an edge, and goes on in that. It must be ended with the edge that this
    /// gives.
    pub fn split(&mut self, edge: &mut Edge) -> Edge {
        let between = self.body.add_block();
        // Some values can only be the arguments of an unwind edge.
        let onward = edge
            .arguments
            .iter()
            .map(|&it| self.body.add_parameter(between, self.body.ty(it)));
        let arguments = onward.collect();
        let to = mem::replace(&mut edge.to, between);
        self.body.blocks[between].is_cold = self.body.blocks[to].is_cold;
        self.block = between;
        Edge { to, arguments }
    }
}
