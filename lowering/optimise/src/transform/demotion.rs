//! Gives a value more than one definition, as copying its block or bypassing it does.
//!
//! Each definition is stored in a new slot, and every use in another block loads that. `sroa` restores
//! SSA form afterwards.

use std::mem;

use cxxlift_abi::Align;
use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{Arrays, BlockId, EntityRef, Op, Scalar, ScopeId, Slot, Value};

use crate::editor::{Cursor, Editor, exit_operands_mut, operands_mut};

#[derive(Default)]
pub(crate) struct Demotion {
    /// For each value that has been put in a slot, the address of that slot and the value's own block.
    slots: Vec<Option<(Value, BlockId)>>,
}

impl Demotion {
    /// Has a block store one of its values, which must not be a result of the call that ends it. Gives
    /// the address at which the other definitions are to be stored.
    pub fn demote(&mut self, editor: &mut Editor, value: Value, block: BlockId) -> Value {
        let slot = editor.body.slots.push(Slot {
            size: editor.ty(value).size(),
            align: Align::EIGHT,
            scope: ScopeId::ROOT,
            local: None,
            arrays: Arrays::None,
        });
        let address = editor.floating(Op::Slot(slot, 0), Scalar::I64);
        let (site, invoked) = (editor.body.blocks[block].exit_site, editor.invoked(block));
        let insts = &mut editor.body.blocks[block].insts;
        insts.truncate(insts.len() - invoked.iter().len());
        editor.emit_store(Cursor { block, site }, address, 0, value);
        editor.body.blocks[block].insts.extend(invoked);
        self.slots
            .resize(self.slots.len().max(value.index() + 1), None);
        self.slots[value.index()] = Some((address, block));
        address
    }

    /// Rewrites the uses of the values that have been demoted, and forgets them.
    pub fn finish(&mut self, editor: &mut Editor, cfg: &Cfg) {
        if !self.slots.is_empty() {
            cfg.order()
                .iter()
                .for_each(|&block| self.import(editor, block));
            self.slots.clear();
        }
    }

    /// Makes a block load, at its start, the demoted values of other blocks that it uses.
    fn import(&self, editor: &mut Editor, block: BlockId) {
        let mut imported = Vec::new();
        let mut note = |value: Value| {
            let slot = self.slots.get(value.index()).copied().flatten();
            imported.extend(slot.filter(|it| it.1 != block).map(|it| (value, it.0)));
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
