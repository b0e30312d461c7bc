//! Finds the cold blocks: those that are expected to run seldom.
//!
//! A block is unlikely if it is marked so, calls a cold function, or cannot lead to a return. It is
//! only cold if reaching it takes unwinding, or choosing it over a block that is not unlikely. So a
//! `main` that ends in `exit` stays hot.

use crate::cfg::Cfg;
use crate::{BlockId, Body, Call, EntityRef, Exit, Op};

#[derive(Default)]
pub struct Cold {
    is_unlikely: Vec<bool>,
    is_hot: Vec<bool>,
}

impl Cold {
    /// `is_cold_call` says what the caller knows of the functions that the body calls.
    pub fn compute(&mut self, body: &Body, cfg: &Cfg, is_cold_call: impl Fn(&Call) -> bool) {
        for marks in [&mut self.is_unlikely, &mut self.is_hot] {
            marks.clear();
            marks.resize(body.blocks.len(), false);
        }
        let calls_cold =
            |&value| matches!(body.op(value), Op::Call(call) if is_cold_call(&body.calls[call]));
        for &id in cfg.order()[1..].iter().rev() {
            let block = &body.blocks[id];
            let mut edges = block.normal_edges().iter();
            self.is_unlikely[id.index()] = block.is_cold
                || !matches!(block.exit, Exit::Return(_))
                    && edges.all(|edge| self.is_unlikely[edge.to.index()])
                || block.insts.iter().any(calls_cold);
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

    #[inline]
    pub fn is_cold(&self, block: BlockId) -> bool {
        !self.is_hot[block.index()]
    }
}
