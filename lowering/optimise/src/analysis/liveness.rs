//! Which values are live beyond the block that defines them.
//!
//! A block with such a value cannot simply be skipped or copied, since the uses elsewhere would lose
//! their definition.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, Body, EntityRef, Value};

use crate::reset;

#[derive(Default)]
pub(crate) struct LiveOut {
    homes: Vec<Option<BlockId>>,
    is_live_out: Vec<bool>,
}

impl LiveOut {
    pub fn compute(&mut self, body: &Body, cfg: &Cfg) {
        reset(&mut self.homes, body.values.len(), None);
        reset(&mut self.is_live_out, body.values.len(), false);
        for &id in cfg.order() {
            let block = &body.blocks[id];
            for value in block.parameters.iter().chain(&block.insts) {
                self.homes[value.index()] = Some(id);
            }
            let mut note = |value: Value| {
                self.is_live_out[value.index()] |= self.homes[value.index()] != Some(id);
            };
            block
                .insts
                .iter()
                .for_each(|&value| body.operands(value, &mut note));
            body.blocks[id].exit_operands(note);
        }
    }

    pub fn contains(&self, value: Value) -> bool {
        self.is_live_out[value.index()]
    }
}
