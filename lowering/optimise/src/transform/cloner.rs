//! Copies blocks, for inlining, unrolling, loop rotation and jump threading.
//!
//! Copying has two steps. First each value that the blocks define is given a stand-in, the value that
//! takes its place in the copy, so that a use may come before its definition. Then each block is
//! copied, with stand-ins for its operands. A value without a stand-in is defined outside the blocks,
//! and stays as it is.

use cxxlift_ir::{Block, BlockId, Body, Edge, EntityRef, Exit, Op, Value, Values};

/// The block to copy.
#[derive(Clone, Copy)]
pub(crate) enum Original<'a> {
    /// A block of the body that gets the copy.
    Own(BlockId),
    /// A block of the body that gets the copy. The copy ends in a jump along the edge with this index.
    OwnLeavingBy(BlockId, usize),
    /// A block of another function, all of whose values have stand-ins.
    Foreign(&'a Body, BlockId),
}

#[derive(Default)]
pub(crate) struct Cloner {
    stand_ins: Vec<Option<Value>>,
    /// The values that have a stand-in, so that `clear` takes no longer than copying did.
    originals: Vec<Value>,
}

impl Cloner {
    /// Forgets all stand-ins, to start another copy.
    pub fn clear(&mut self) {
        for original in self.originals.drain(..) {
            self.stand_ins[original.index()] = None;
        }
    }

    pub fn set(&mut self, original: Value, stand_in: Value) {
        if self.stand_ins.len() <= original.index() {
            self.stand_ins.resize(original.index() + 1, None);
        }
        self.stand_ins[original.index()] = Some(stand_in);
        self.originals.push(original);
    }

    /// The value that the copy has in the place of this one.
    pub fn get(&self, value: Value) -> Value {
        let stand_in = self.stand_ins.get(value.index());
        stand_in.copied().flatten().unwrap_or(value)
    }

    fn all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// Gives each value that a block defines a new one as its stand-in.
    pub fn copy_definitions(&mut self, body: &mut Body, block: BlockId) {
        for original in definitions(body, block).collect::<Vec<Value>>() {
            let inst = body.values[original];
            self.set(original, body.values.push(inst));
        }
    }

    /// Copies a block, which the caller then places. `target` says where each edge now leads.
    pub fn copy_block(
        &self,
        body: &mut Body,
        original: Original,
        target: impl Fn(BlockId) -> BlockId,
    ) -> Block {
        let (foreign, id) = match original {
            Original::Own(id) | Original::OwnLeavingBy(id, _) => (None, id),
            Original::Foreign(source, id) => (Some(source), id),
        };
        let block = &foreign.unwrap_or(body).blocks[id];
        let (mut exit, edges) = match original {
            Original::OwnLeavingBy(_, index) => (Exit::Jump, &block.edges[index..=index]),
            _ => (block.exit.clone(), &block.edges[..]),
        };
        let rename = |value: &mut Value| *value = self.get(*value);
        exit.operands_mut(rename);
        let copy_edge = |edge: &Edge| Edge {
            to: target(edge.to),
            arguments: self.all(&edge.arguments),
        };
        let copy = Block {
            parameters: self.all(&block.parameters),
            insts: block.insts.iter().map(|&value| self.get(value)).collect(),
            exit,
            edges: edges.iter().map(copy_edge).collect(),
            ..*block
        };
        for &value in &copy.insts {
            let mut op = body.op(value);
            op.operands_mut(rename);
            if let Op::Call(id) = &mut op {
                let mut call = foreign.unwrap_or(body).calls[*id].clone();
                rename(&mut call.callee);
                (call.arguments.iter_mut().chain(&mut call.results)).for_each(rename);
                *id = body.calls.push(call);
            }
            body.values[value].op = op;
        }
        copy
    }
}

/// The parameters and instructions of a block, and the results of its calls.
pub(crate) fn definitions(body: &Body, id: BlockId) -> impl Iterator<Item = Value> {
    let block = &body.blocks[id];
    let results = block.insts.iter().flat_map(|&value| match body.op(value) {
        Op::Call(call) => &body.calls[call].results[..],
        _ => &[],
    });
    (block.parameters.iter().chain(&block.insts).chain(results)).copied()
}
