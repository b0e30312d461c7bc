//! The nest of natural loops. A cycle with several entries is not one of them.

use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{BlockId, EntityRef};

use crate::reset;

#[derive(Default)]
pub(crate) struct Loops {
    /// The header of the innermost loop that holds each block, not counting one that it heads.
    enclosing: Vec<Option<BlockId>>,
    is_header: Vec<bool>,
    /// For each block, one further out in the loops found so far, or itself.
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
