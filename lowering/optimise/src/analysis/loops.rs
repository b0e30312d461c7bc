//! Finds the natural loops of a function, and how they nest.
//!
//! A loop is named by its header, the block through which it is entered. A cycle that can be entered at
//! several blocks is not a natural loop.

use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{BlockId, EntityRef};

use crate::reset;

#[derive(Default)]
pub(crate) struct Loops {
    /// The header of the innermost loop that holds each block, not counting one that it heads.
    enclosing: Vec<Option<BlockId>>,
    is_header: Vec<bool>,
    /// A union-find forest: each block points towards the header of the outermost loop that has been
    /// found around it so far, or else to itself.
    outward: Vec<BlockId>,
    pending: Vec<BlockId>,
}

/// Whether there is a cycle of any kind.
pub(crate) fn has_cycle(cfg: &Cfg) -> bool {
    cfg.order().iter().any(|&block| closes_cycle(cfg, block))
}

/// Whether an edge leads back to this block.
pub(crate) fn closes_cycle(cfg: &Cfg, block: BlockId) -> bool {
    let last = cfg.predecessors(block).last();
    last.is_some_and(|last| cfg.leads_back(last.from, block))
}

impl Loops {
    pub fn compute(&mut self, blocks: usize, cfg: &Cfg, dominators: &Dominators) {
        reset(&mut self.enclosing, blocks, None);
        reset(&mut self.is_header, blocks, false);
        self.outward.clear();
        self.outward.extend((0..blocks).map(BlockId::new));
        let sources = |block| cfg.predecessors(block).iter().map(|edge| edge.from);
        for &header in cfg.order().iter().rev() {
            let latches = cfg.latches(header).iter().map(|edge| edge.from);
            if latches.len() == 0
                || !latches
                    .clone()
                    .all(|from| dominators.dominates(header, from))
            {
                continue;
            }
            self.is_header[header.index()] = true;
            self.pending.extend(latches);
            while let Some(block) = self.pending.pop() {
                let block = self.outermost(block);
                if block != header {
                    self.enclosing[block.index()] = Some(header);
                    self.outward[block.index()] = header;
                    self.pending.extend(sources(block));
                }
            }
        }
    }

    fn outermost(&mut self, mut block: BlockId) -> BlockId {
        while self.outward[block.index()] != block {
            let next = self.outward[self.outward[block.index()].index()];
            self.outward[block.index()] = next;
            block = next;
        }
        block
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.is_header[block.index()]
    }

    /// The header of the innermost loop that holds a block, not counting one that it heads.
    pub fn enclosing(&self, block: BlockId) -> Option<BlockId> {
        self.enclosing[block.index()]
    }

    /// Whether an edge from a block whose innermost loop has this header stays in that loop.
    pub fn continues(&self, header: BlockId, to: BlockId) -> bool {
        to == header || self.enclosing(to) == Some(header)
    }

    /// The header of the innermost loop that holds a block.
    pub fn innermost(&self, block: BlockId) -> Option<BlockId> {
        match self.is_header(block) {
            true => Some(block),
            false => self.enclosing(block),
        }
    }
}
