//! The shape of a body's control flow: block order, predecessors and dominators.
//!
//! [`Cfg`] and [`Dominators`] keep their buffers, so one of each serves any number of functions.
//! Neither follows changes to the body.

use super::{BlockId, Body, EntityRef};

/// The rank of a block that the entry does not reach.
const UNREACHED: u32 = u32::MAX;

/// One of the edges that lead to a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Incoming {
    pub from: BlockId,
    /// The edge's index among the edges of `from`.
    pub edge: u32,
}

/// The reachable blocks and the edges between them.
#[derive(Default)]
pub struct Cfg {
    order: Vec<BlockId>,
    ranks: Vec<u32>,
    /// The blocks in the order in which the depth-first search found them, each with the index in this
    /// list of the block that it was found from.
    found: Vec<(BlockId, u32)>,
    starts: Vec<u32>,
    incoming: Vec<Incoming>,
    /// Indices in `found`, each with the number of its edges still to follow.
    stack: Vec<(u32, u32)>,
}

impl Cfg {
    pub fn compute(&mut self, body: &Body) {
        self.search(body);
        self.starts.clear();
        self.starts.resize(body.blocks.len() + 2, 0);
        for &block in &self.order {
            for edge in &body.blocks[block].edges {
                self.starts[edge.to.index() + 2] += 1;
            }
        }
        for index in 2..self.starts.len() {
            self.starts[index] += self.starts[index - 1];
        }
        let (from, edge) = (BlockId::ENTRY, 0);
        let total = self.starts[self.starts.len() - 1] as usize;
        self.incoming.clear();
        self.incoming.resize(total, Incoming { from, edge });
        for &from in &self.order {
            for (edge, target) in (0..).zip(&body.blocks[from].edges) {
                let next = &mut self.starts[target.to.index() + 1];
                self.incoming[*next as usize] = Incoming { from, edge };
                *next += 1;
            }
        }
    }

    /// Follows each block's last edge first, so that its first edge comes first in the order.
    fn search(&mut self, body: &Body) {
        self.order.clear();
        self.ranks.clear();
        self.ranks.resize(body.blocks.len(), UNREACHED);
        self.ranks[0] = 0;
        self.found.clear();
        self.found.push((BlockId::ENTRY, 0));
        let edge_count = |block: BlockId| body.blocks[block].edges.len() as u32;
        self.stack.push((0, edge_count(BlockId::ENTRY)));
        while let Some((index, left)) = self.stack.last_mut() {
            let block = self.found[*index as usize].0;
            if *left == 0 {
                self.order.push(block);
                self.stack.pop();
                continue;
            }
            *left -= 1;
            let to = body.blocks[block].edges[*left as usize].to;
            if self.ranks[to.index()] == UNREACHED {
                self.ranks[to.index()] = 0;
                self.found.push((to, *index));
                let found = self.found.len() as u32 - 1;
                self.stack.push((found, edge_count(to)));
            }
        }
        self.order.reverse();
        for (rank, block) in (0..).zip(&self.order) {
            self.ranks[block.index()] = rank;
        }
    }

    /// The reachable blocks in reverse postorder: each comes after those that dominate it.
    #[inline]
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.ranks[block.index()] != UNREACHED
    }

    /// The position of a reachable block in [`Self::order`].
    #[inline]
    pub fn rank(&self, block: BlockId) -> usize {
        self.ranks[block.index()] as usize
    }

    /// Whether an edge between reachable blocks closes a cycle.
    #[inline]
    pub fn leads_back(&self, from: BlockId, to: BlockId) -> bool {
        self.rank(to) <= self.rank(from)
    }

    /// The edges that lead forward to a block.
    #[inline]
    pub fn entries(&self, block: BlockId) -> &[Incoming] {
        let edges = self.predecessors(block);
        &edges[..edges.partition_point(|edge| !self.leads_back(edge.from, block))]
    }

    /// The edges that lead back to a block.
    #[inline]
    pub fn latches(&self, block: BlockId) -> &[Incoming] {
        &self.predecessors(block)[self.entries(block).len()..]
    }

    /// The edge that leads to a block, if there is exactly one.
    #[inline]
    pub fn sole_predecessor(&self, block: BlockId) -> Option<Incoming> {
        match self.predecessors(block) {
            &[only] => Some(only),
            _ => None,
        }
    }

    /// The edges to a block from reachable ones, in the order of their sources.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[Incoming] {
        let index = block.index();
        &self.incoming[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

/// The dominator tree, by the Semi-NCA algorithm of Georgiadis.
#[derive(Default)]
pub struct Dominators {
    /// For each reachable block, its index in `nodes`, which is also its index in `Cfg::found`.
    numbers: Vec<u32>,
    nodes: Vec<Node>,
    path: Vec<u32>,
    preorder: Vec<BlockId>,
}

#[derive(Clone, Copy)]
struct Node {
    block: BlockId,
    ancestor: u32,
    /// The least semidominator on the compressed path to `ancestor`.
    least: u32,
    semidominator: u32,
    dominator: u32,
    /// The subtree takes the positions `first..first + size` of a preorder walk.
    first: u32,
    size: u32,
}

impl Dominators {
    pub fn compute(&mut self, cfg: &Cfg) {
        self.numbers.clear();
        self.numbers.resize(cfg.ranks.len(), 0);
        self.nodes.clear();
        for (number, &(block, parent)) in (0..).zip(&cfg.found) {
            self.numbers[block.index()] = number;
            self.nodes.push(Node {
                block,
                ancestor: parent,
                least: number,
                semidominator: number,
                dominator: parent,
                first: 0,
                size: 1,
            });
        }
        let count = self.nodes.len();
        for number in (1..count).rev() {
            let mut least = self.nodes[number].dominator;
            for incoming in cfg.predecessors(self.nodes[number].block) {
                let from = self.numbers[incoming.from.index()];
                least = least.min(self.least_above(from, number as u32));
            }
            self.nodes[number].semidominator = least;
            self.nodes[number].least = least;
        }
        let nodes = &mut self.nodes;
        for number in 1..count {
            while nodes[number].dominator > nodes[number].semidominator {
                nodes[number].dominator = nodes[nodes[number].dominator as usize].dominator;
            }
        }
        // Lays out the preorder in two sweeps: first each subtree's size and its place relative to its
        // dominator's range, and then the ranges themselves.
        let inner = || {
            cfg.order[1..]
                .iter()
                .map(|b| self.numbers[b.index()] as usize)
        };
        for number in inner().rev() {
            let dominator = nodes[number].dominator as usize;
            nodes[dominator].size += nodes[number].size;
            nodes[number].first = nodes[dominator].size;
        }
        self.preorder.clear();
        self.preorder.resize(count, BlockId::ENTRY);
        for number in inner() {
            let above = nodes[nodes[number].dominator as usize];
            let node = &mut nodes[number];
            node.first = above.first + above.size + 1 - node.first;
            self.preorder[node.first as usize] = node.block;
        }
    }

    /// The reachable blocks, each followed at once by those that it dominates. Edges that lead
    /// forward in [`Cfg::order`] do so here too.
    #[inline]
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    /// The least semidominator among `start` and its ancestors numbered above `limit`.
    fn least_above(&mut self, start: u32, limit: u32) -> u32 {
        let mut top = start;
        while top > limit && self.nodes[top as usize].ancestor > limit {
            self.path.push(top);
            top = self.nodes[top as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let above = self.nodes[top as usize];
            let node = &mut self.nodes[below as usize];
            node.ancestor = above.ancestor;
            node.least = node.least.min(above.least);
            top = below;
        }
        self.nodes[start as usize].least
    }

    fn node(&self, block: BlockId) -> &Node {
        &self.nodes[self.numbers[block.index()] as usize]
    }

    /// The immediate dominator of a reachable block. That of the entry is the entry.
    #[inline]
    pub fn immediate(&self, block: BlockId) -> BlockId {
        self.nodes[self.node(block).dominator as usize].block
    }

    /// Whether every path to `below` passes `above`, which may be the same. Both are reachable.
    #[inline]
    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        let above = self.node(above);
        self.node(below).first.wrapping_sub(above.first) < above.size
    }
}
