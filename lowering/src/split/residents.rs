//! Moves what outlives a suspension into the coroutine's frame.
//!
//! That is each slot whose scope holds a suspension, and each value that is used where its
//! definition no longer dominates, now that control also comes from the entry's switch.

use cxxlift_abi::{Align, Bytes, Result};
use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{Access, Binary, BlockId, Body, EntityRef, Exit, Op, Scalar, SlotId, Value};

use super::place;

/// Gives the size of the frame. `suspends` says which scopes hold a suspension.
pub(super) fn move_to_frame(
    body: &mut Body,
    suspends: &[bool],
    fixed_size: Bytes,
    anchor: Option<SlotId>,
    started: Option<SlotId>,
) -> Result<Bytes> {
    let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
    cfg.compute(body);
    dominators.compute(&cfg);
    let (slots, end) = place_slots(body, suspends, fixed_size, [anchor, started])?;
    super::bindings::follow(body, &slots, anchor);
    let mut mover = Mover {
        frame: body.blocks[BlockId::ENTRY].parameters[0],
        homes: defining_blocks(body, &cfg),
        cells: vec![None; body.values.len()],
        dominators,
        slots,
        end,
        insts: Vec::new(),
        body,
    };
    for &block in cfg.order() {
        mover.rewrite_uses(block)?;
    }
    for &block in cfg.order() {
        mover.save_definitions(block);
    }
    Ok(mover.end)
}

/// The offset of each slot that moves, and where the last ends. Sibling scopes share memory.
fn place_slots(
    body: &Body,
    suspends: &[bool],
    start: Bytes,
    staying: [Option<SlotId>; 2],
) -> Result<(Vec<Option<Bytes>>, Bytes)> {
    let mut moving: Vec<SlotId> = body.slots.keys().collect();
    moving
        .retain(|&slot| suspends[body.slots[slot].scope.index()] && !staying.contains(&Some(slot)));
    moving.sort_by_key(|&slot| body.slots[slot].scope);
    let mut moving = moving.into_iter().peekable();
    let (mut offsets, mut ends) = (vec![None; body.slots.len()], Vec::new());
    for (here, scope) in &body.scopes {
        let mut end = ends.get(scope.parent.index()).copied().unwrap_or(start);
        while let Some(id) = moving.next_if(|&id| body.slots[id].scope == here) {
            offsets[id.index()] = Some(place(&mut end, body.slots[id].size, body.slots[id].align)?);
        }
        ends.push(end);
    }
    Ok((offsets, ends.into_iter().fold(start, Bytes::max)))
}

fn defining_blocks(body: &Body, cfg: &Cfg) -> Vec<Option<BlockId>> {
    let mut homes = vec![None; body.values.len()];
    for &id in cfg.order() {
        let block = &body.blocks[id];
        for &value in block.parameters.iter().chain(&block.insts) {
            homes[value.index()] = Some(id);
            if let Op::Call(call) = body.op(value) {
                body.calls[call]
                    .results
                    .iter()
                    .for_each(|result| homes[result.index()] = Some(id));
            }
        }
    }
    homes
}

struct Mover<'b> {
    body: &'b mut Body,
    frame: Value,
    dominators: Dominators,
    homes: Vec<Option<BlockId>>,
    slots: Vec<Option<Bytes>>,
    /// Where each saved value is in the frame.
    cells: Vec<Option<Bytes>>,
    end: Bytes,
    /// The new instructions of the block being rewritten.
    insts: Vec<Value>,
}

impl Mover<'_> {
    fn rewrite_uses(&mut self, id: BlockId) -> Result<()> {
        let mut outcome = Ok(());
        let mut fix = |mover: &mut Self, operand: &mut Value| match mover.available(*operand, id) {
            Ok(value) => *operand = value,
            Err(error) => outcome = Err(error),
        };
        for inst in std::mem::take(&mut self.body.blocks[id].insts) {
            let mut op = self.body.op(inst);
            op.operands_mut(|operand| fix(self, operand));
            if let Op::Call(call) = op {
                let mut copy = self.body.calls[call].clone();
                copy.arguments
                    .iter_mut()
                    .chain([&mut copy.callee])
                    .for_each(|operand| fix(self, operand));
                self.body.calls[call] = copy;
            }
            self.body.values[inst].op = op;
            self.insts.push(inst);
        }
        // The edges of a call that may unwind carry nothing but the exception.
        let mut block = self.body.blocks[id].clone();
        block.exit.operands_mut(|operand| fix(self, operand));
        let arguments = block.edges.iter_mut().flat_map(|edge| &mut edge.arguments);
        arguments.for_each(|operand| fix(self, operand));
        block.insts = std::mem::take(&mut self.insts);
        self.body.blocks[id] = block;
        outcome
    }

    /// What stands for a value in a block.
    fn available(&mut self, value: Value, block: BlockId) -> Result<Value> {
        if let Op::Slot(slot, offset) = self.body.op(value) {
            let Some(start) = self.slots[slot.index()] else {
                return Ok(value);
            };
            let (start, align) = (start.offset().get(), self.body.slots[slot].align);
            if align <= Align::SIXTEEN {
                return Ok(self.compute(Binary::Add, self.frame, start + i64::from(offset)));
            }
            let mask = align.get() as i64 - 1;
            let raised = self.compute(Binary::Add, self.frame, start + mask);
            let aligned = self.compute(Binary::And, raised, !mask);
            return Ok(self.compute(Binary::Add, aligned, offset.into()));
        }
        if self.homes[value.index()].is_none_or(|home| self.dominators.dominates(home, block)) {
            return Ok(value);
        }
        let ty = self.body.ty(value);
        let cell = match self.cells[value.index()] {
            Some(cell) => cell,
            None => place(&mut self.end, ty.size(), Align::EIGHT)?,
        };
        self.cells[value.index()] = Some(cell);
        let (address, offset, access) = (self.frame, cell.get() as i32, Access::Plain);
        Ok(self.append(
            Op::Load {
                address,
                offset,
                access,
            },
            ty,
        ))
    }

    fn compute(&mut self, op: Binary, address: Value, constant: i64) -> Value {
        let constant = self.body.add_value(Op::Const(constant as u64), Scalar::I64);
        self.append(Op::Binary(op, address, constant), Scalar::I64)
    }

    fn append(&mut self, op: Op, ty: Scalar) -> Value {
        let value = self.body.add_value(op, ty);
        self.insts.push(value);
        value
    }

    fn save_definitions(&mut self, id: BlockId) {
        for parameter in self.body.blocks[id].parameters.clone() {
            self.save(parameter);
        }
        let mut last_call_end = 0;
        for inst in std::mem::take(&mut self.body.blocks[id].insts) {
            self.insts.push(inst);
            self.save(inst);
            if let Op::Call(call) = self.body.op(inst) {
                last_call_end = self.insts.len();
                self.body.calls[call]
                    .results
                    .clone()
                    .into_iter()
                    .for_each(|result| self.save(result));
            }
        }
        // The results of a call that may unwind exist only in the block after it, which is its own.
        if matches!(self.body.blocks[id].exit, Exit::Invoke(_)) {
            let after = self.body.blocks[id].edges[0].to;
            self.body.blocks[after]
                .insts
                .splice(0..0, self.insts.drain(last_call_end..));
        }
        self.body.blocks[id].insts = std::mem::take(&mut self.insts);
    }

    fn save(&mut self, value: Value) {
        if let Some(&Some(cell)) = self.cells.get(value.index()) {
            let (address, offset, access) = (self.frame, cell.get() as i32, Access::Plain);
            let store = self.append(
                Op::Store {
                    address,
                    offset,
                    value,
                    access,
                },
                Scalar::I64,
            );
            self.body.values[store].ty = None;
        }
    }
}
