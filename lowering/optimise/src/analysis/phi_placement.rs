//! Phi placement: finds the blocks that need a parameter (a phi) for a variable, in pruned SSA form.
//!
//! They are the blocks where the variable is live, in the iterated dominance frontier of the blocks
//! that set it. Finding the frontier and the liveness can each take quadratic time, so the work has a
//! budget. A variable that exceeds the budget stays in memory, which also spares the register allocator
//! thousands of long-lived values.

use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{BlockId, EntityRef};

use crate::reset;

/// The steps that each block and each instruction adds to a function's budget.
const STEPS_PER_UNIT: usize = 48;
/// The steps that every function is allowed, however small it is.
const FREE_STEPS: usize = 20_000;

/// What a block does with a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Touch {
    /// The block reads the variable before it sets it.
    Reads,
    Sets,
}

/// What is known of a block. Each field holds the number, from 1, of the last variable for which it was
/// true, so nothing needs clearing between variables.
#[derive(Clone, Copy, Default)]
struct Marks {
    sets: u32,
    is_live: u32,
    has_parameter: u32,
}

#[derive(Default)]
pub(crate) struct PhiPlacement {
    /// Each block's dominance frontier, as a list through `links`.
    frontiers: Vec<Option<u32>>,
    links: Vec<(BlockId, Option<u32>)>,
    marks: Vec<Marks>,
    variable: u32,
    pending: Vec<BlockId>,
    budget: usize,
}

impl PhiPlacement {
    /// Computes the dominance frontiers and the budget of a function with `blocks` blocks and `insts`
    /// instructions.
    pub fn prepare(&mut self, cfg: &Cfg, dominators: &Dominators, blocks: usize, insts: usize) {
        reset(&mut self.frontiers, blocks, None);
        reset(&mut self.marks, blocks, Marks::default());
        self.links.clear();
        self.variable = 0;
        self.budget = FREE_STEPS + STEPS_PER_UNIT * (cfg.order().len() + insts);
        for &join in cfg.order() {
            for edge in cfg.predecessors(join) {
                let mut block = edge.from;
                while block != dominators.immediate(join) && self.spend(1).is_some() {
                    let head = &mut self.frontiers[block.index()];
                    if head.is_some_and(|head| self.links[head as usize].0 == join) {
                        break;
                    }
                    self.links.push((join, *head));
                    *head = Some(self.links.len() as u32 - 1);
                    block = dominators.immediate(block);
                }
            }
        }
    }

    /// Takes steps from the budget. Once the budget has run out, every later call fails too.
    fn spend(&mut self, steps: usize) -> Option<()> {
        self.budget = self.budget.saturating_sub(steps);
        (self.budget > 0).then_some(())
    }

    /// Calls `place` for each block that needs a parameter. Fails if the budget runs out.
    pub fn place(
        &mut self,
        cfg: &Cfg,
        touches: impl Iterator<Item = (BlockId, Touch)> + Clone,
        mut place: impl FnMut(BlockId),
    ) -> Option<()> {
        self.variable += 1;
        let variable = self.variable;
        let blocks = |wanted| touches.clone().filter(move |t| t.1 == wanted).map(|t| t.0);
        self.pending.clear();
        self.pending.extend(blocks(Touch::Reads));
        if self.pending.is_empty() {
            return Some(());
        }
        blocks(Touch::Sets).for_each(|block| self.marks[block.index()].sets = variable);
        blocks(Touch::Reads).for_each(|block| self.marks[block.index()].is_live = variable);
        while let Some(block) = self.pending.pop() {
            self.spend(cfg.predecessors(block).len())?;
            for edge in cfg.predecessors(block) {
                let marks = &mut self.marks[edge.from.index()];
                if marks.sets != variable && marks.is_live != variable {
                    marks.is_live = variable;
                    self.pending.push(edge.from);
                }
            }
        }
        self.pending.extend(blocks(Touch::Sets));
        while let Some(block) = self.pending.pop() {
            let mut next = self.frontiers[block.index()];
            while let Some(link) = next {
                self.spend(1)?;
                let join;
                (join, next) = self.links[link as usize];
                let marks = &mut self.marks[join.index()];
                if marks.is_live == variable && marks.has_parameter != variable {
                    marks.has_parameter = variable;
                    place(join);
                    self.pending.push(join);
                }
            }
        }
        Some(())
    }
}
