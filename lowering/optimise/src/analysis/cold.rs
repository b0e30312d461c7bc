//! Finds the cold blocks: those that are expected to run seldom.
//!
//! A block is unlikely if it is marked so, calls a cold function, or cannot lead to a return. It is
//! only cold if reaching it takes unwinding, or choosing it over a block that is not unlikely. So a
//! `main` that ends in `exit` stays hot.

use cxxlift_ir::cfg::Cfg;
use cxxlift_ir::{BlockId, EntityRef, Exit};

use crate::editor::Editor;
use crate::reset;

#[derive(Default)]
pub(crate) struct Cold {
    is_unlikely: Vec<bool>,
    is_hot: Vec<bool>,
}

impl Cold {
    pub fn compute(&mut self, editor: &Editor, cfg: &Cfg) {
        let body = &*editor.body;
        reset(&mut self.is_unlikely, body.blocks.len(), false);
        reset(&mut self.is_hot, body.blocks.len(), false);
        for &id in cfg.order()[1..].iter().rev() {
            let block = &body.blocks[id];
            let mut calls = block.insts.iter().filter_map(|&value| editor.call(value));
            let mut edges = block.normal_edges().iter();
            self.is_unlikely[id.index()] = block.is_cold
                || !matches!(block.exit, Exit::Return(_))
                    && edges.all(|edge| self.is_unlikely[edge.to.index()])
                || calls.any(|call| editor.info.traits(body, call).is_cold);
        }
        self.is_hot[0] = true;
        for &id in cfg.order() {
            if self.is_hot[id.index()] {
                let targets = || body.blocks[id].normal_edges().iter().map(|e| e.to.index());
                let has_no_choice = targets().all(|to| self.is_unlikely[to]);
                for to in targets().filter(|&to| has_no_choice || !self.is_unlikely[to]) {
                    self.is_hot[to] = true;
                }
            }
        }
    }

    pub fn is_cold(&self, block: BlockId) -> bool {
        !self.is_hot[block.index()]
    }
}
