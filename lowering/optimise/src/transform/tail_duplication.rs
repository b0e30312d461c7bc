//! Gives an edge its own copy of the block that it leads to.
//!
//! A value of that block then has several definitions. So one that is used elsewhere is first put in
//! a new slot, and `promote` restores SSA form afterwards.

use std::mem;

use cxxlift_abi::Align;
use cxxlift_ir::cfg::{Cfg, Incoming};
use cxxlift_ir::{Block, BlockId, Body, EntityRef, Exit, Op, Scalar, ScopeId, Slot, Value};

use crate::editor::{Cursor, Editor, exit_operands_mut, operands_mut};
use crate::reset;
use crate::transform::debug_bindings;

/// Which values are used outside the block that defines them.
#[derive(Default)]
pub(crate) struct LiveOut {
    homes: Vec<Option<BlockId>>,
    is_exported: Vec<bool>,
}

impl LiveOut {
    pub fn compute(&mut self, body: &Body, cfg: &Cfg) {
        reset(&mut self.homes, body.values.len(), None);
        reset(&mut self.is_exported, body.values.len(), false);
        for &id in cfg.order() {
            let block = &body.blocks[id];
            for value in block.parameters.iter().chain(&block.insts) {
                self.homes[value.index()] = Some(id);
            }
            let mut note = |value: Value| {
                self.is_exported[value.index()] |= self.homes[value.index()] != Some(id);
            };
            block
                .insts
                .iter()
                .for_each(|&value| body.operands(value, &mut note));
            body.blocks[id].exit_operands(note);
        }
    }

    pub fn contains(&self, value: Value) -> bool {
        self.is_exported[value.index()]
    }
}

/// An edge that is to get a copy of its target, which makes no call.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub edge: Incoming,
    /// The edge by which the copy is known to leave.
    pub leaves_by: Option<usize>,
}

#[derive(Default)]
pub(crate) struct TailDuplication {
    exports: LiveOut,
    targets: Vec<BlockId>,
    /// The address of each value's slot.
    slots: Vec<Option<Value>>,
    copies: Vec<Option<Value>>,
}

impl TailDuplication {
    pub fn run(&mut self, editor: &mut Editor, cfg: &Cfg, requests: &[Request]) {
        let target =
            |body: &Body, edge: Incoming| body.blocks[edge.from].edges[edge.edge as usize].to;
        self.targets.clear();
        self.targets.extend(
            requests
                .iter()
                .map(|request| target(editor.body, request.edge)),
        );
        self.targets.sort_unstable();
        self.targets.dedup();
        debug_bindings::forget_blocks(editor, self.targets.iter().copied());
        self.demote(editor, cfg);
        reset(&mut self.copies, editor.body.values.len(), None);
        // Later blocks go first, so that the copy of an earlier one leads to their copies.
        for request in requests.iter().rev() {
            let original = target(editor.body, request.edge);
            let copy = self.copy(editor.body, original, request.leaves_by);
            editor.body.blocks[request.edge.from].edges[request.edge.edge as usize].to = copy;
        }
    }

    /// Makes the targets hand their values to other blocks through slots.
    fn demote(&mut self, editor: &mut Editor, cfg: &Cfg) {
        self.exports.compute(editor.body, cfg);
        reset(&mut self.slots, editor.body.values.len(), None);
        let first_slot = editor.body.slots.len();
        for &id in &self.targets {
            let block = &editor.body.blocks[id];
            let values = block.parameters.iter().chain(&block.insts).copied();
            let exported: Vec<_> = values
                .filter(|&value| self.exports.contains(value))
                .collect();
            let site = block.exit_site;
            for value in exported {
                let slot = Slot {
                    size: editor.ty(value).size(),
                    align: Align::EIGHT,
                    scope: ScopeId::ROOT,
                    local: None,
                };
                let slot = editor.body.slots.push(slot);
                let address = editor.floating(Op::Slot(slot, 0), Scalar::I64);
                editor.emit_store(Cursor { block: id, site }, address, 0, value);
                self.slots[value.index()] = Some(address);
            }
        }
        if editor.body.slots.len() > first_slot {
            cfg.order()
                .iter()
                .for_each(|&block| self.import(editor, block));
        }
    }

    /// Loads the demoted values that a block uses, at its start.
    fn import(&mut self, editor: &mut Editor, block: BlockId) {
        let mut imported = Vec::new();
        let mut note = |value: Value| {
            let address = self.slots.get(value.index()).copied().flatten();
            let address = address.filter(|_| self.exports.homes[value.index()] != Some(block));
            imported.extend(address.map(|address| (value, address)));
        };
        for &value in &editor.body.blocks[block].insts {
            editor.body.operands(value, &mut note);
        }
        editor.body.blocks[block].exit_operands(note);
        if imported.is_empty() {
            return;
        }
        imported.sort_unstable();
        imported.dedup();
        let insts = mem::take(&mut editor.body.blocks[block].insts);
        let site = editor.body.blocks[block].exit_site;
        for (value, address) in &mut imported {
            *address = editor.emit_load(Cursor { block, site }, *address, 0, editor.ty(*value));
        }
        let mut rewrite = |operand: &mut Value| {
            if let Ok(index) = imported.binary_search_by_key(operand, |entry| entry.0) {
                *operand = imported[index].1;
            }
        };
        insts
            .iter()
            .for_each(|&value| operands_mut(editor.body, value, &mut rewrite));
        exit_operands_mut(editor.body, block, rewrite);
        editor.body.blocks[block].insts.extend(insts);
    }

    /// Copies a block that uses no value of another block that is copied.
    fn copy(&mut self, body: &mut Body, original: BlockId, leaves_by: Option<usize>) -> BlockId {
        let block = &body.blocks[original];
        let (exit, edges) = match leaves_by {
            Some(index) => (Exit::Jump, &block.edges[index..=index]),
            None => (block.exit.clone(), &block.edges[..]),
        };
        let mut copy = Block {
            parameters: block.parameters.clone(),
            insts: block.insts.clone(),
            exit,
            edges: edges.into(),
            ..*block
        };
        let rename = |copies: &[Option<Value>], operand: &mut Value| {
            *operand = copies[operand.index()].unwrap_or(*operand);
        };
        for value in copy.parameters.iter_mut().chain(&mut copy.insts) {
            let mut inst = body.values[*value];
            inst.op
                .operands_mut(|operand| rename(&self.copies, operand));
            *value = *self.copies[value.index()].insert(body.values.push(inst));
        }
        let copy = body.blocks.push(copy);
        exit_operands_mut(body, copy, |operand| rename(&self.copies, operand));
        copy
    }
}
