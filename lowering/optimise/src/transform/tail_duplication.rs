//! Tail duplication: gives an edge its own copy of the block that it leads to.
//!
//! Jump threading and loop rotation are built on this. A value of the copied block ends up with several
//! definitions. So a value that other blocks use is first put in a new slot, and `sroa` restores SSA
//! form afterwards.

use std::mem;

use cxxlift_abi::Align;
use cxxlift_ir::cfg::{Cfg, Incoming};
use cxxlift_ir::{Arrays, BlockId, Body, EntityRef, Op, Scalar, ScopeId, Slot, Value};

use crate::analysis::Analyses;
use crate::analysis::liveness::LiveOut;
use crate::editor::{Cursor, Editor, exit_operands_mut, operands_mut};
use crate::reset;
use crate::transform::cloner::{Cloner, Original};
use crate::transform::debug_bindings;

/// An edge that is to get a copy of its target. The target must make no call.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub edge: Incoming,
    /// The edge by which the copy is known to leave.
    pub leaves_by: Option<usize>,
}

#[derive(Default)]
pub(crate) struct TailDuplication {
    targets: Vec<BlockId>,
    /// For each value that has been put in a slot, the address of that slot.
    slots: Vec<Option<Value>>,
    cloner: Cloner,
}

impl TailDuplication {
    /// Carries out the requests, and tells whether there were any.
    pub fn run(
        &mut self,
        editor: &mut Editor,
        analyses: &mut Analyses,
        requests: &[Request],
    ) -> bool {
        if requests.is_empty() {
            return false;
        }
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
        let (cfg, live_out) = analyses.live_out(editor.body);
        self.demote(editor, cfg, live_out);
        // Later blocks go first, so that the copy of an earlier one leads to their copies.
        for request in requests.iter().rev() {
            let original = target(editor.body, request.edge);
            self.cloner.clear();
            self.cloner.copy_definitions(editor.body, original);
            let original = match request.leaves_by {
                Some(edge) => Original::OwnLeavingBy(original, edge),
                None => Original::Own(original),
            };
            let copy = self.cloner.copy_block(editor.body, original, |to| to);
            let copy = editor.body.blocks.push(copy);
            editor.body.blocks[request.edge.from].edges[request.edge.edge as usize].to = copy;
        }
        true
    }

    /// Makes the targets hand their values to other blocks through slots.
    fn demote(&mut self, editor: &mut Editor, cfg: &Cfg, live_out: &LiveOut) {
        reset(&mut self.slots, editor.body.values.len(), None);
        let first_slot = editor.body.slots.len();
        for &id in &self.targets {
            let block = &editor.body.blocks[id];
            let values = block.parameters.iter().chain(&block.insts).copied();
            let exported: Vec<_> = values.filter(|&value| live_out.contains(value)).collect();
            let site = block.exit_site;
            for value in exported {
                let slot = Slot {
                    size: editor.ty(value).size(),
                    align: Align::EIGHT,
                    scope: ScopeId::ROOT,
                    local: None,
                    arrays: Arrays::None,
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
                .for_each(|&block| self.import(editor, live_out, block));
        }
    }

    /// Makes a block load, at its start, the values of other blocks that it uses and `demote` put in
    /// slots.
    fn import(&mut self, editor: &mut Editor, live_out: &LiveOut, block: BlockId) {
        let mut imported = Vec::new();
        let mut note = |value: Value| {
            let address = self.slots.get(value.index()).copied().flatten();
            let address = address.filter(|_| live_out.home(value) != Some(block));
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
}
