//! Finds the registers and flags whose contents may still be read, at the start of each block.

use std::collections::BinaryHeap;

use iced_x86::RflagsBits as F;

use super::graph::{BlockId, Exit, Graph};
use super::inst::{Inst, Landing, Registers};

/// The flags that each pair of opposite conditions tests.
const TESTED: [u32; 8] = [
    F::OF,
    F::CF,
    F::ZF,
    F::CF | F::ZF,
    F::SF,
    F::PF,
    F::SF | F::OF,
    F::SF | F::OF | F::ZF,
];

pub(super) struct Liveness {
    at_start: Vec<Registers>,
    untouchable: Registers,
}

impl Liveness {
    /// A block is looked at again only when the set of a successor has grown, which happens at most once
    /// for each register.
    pub fn of(graph: &Graph) -> Self {
        let mut this = Self {
            at_start: vec![Registers::NONE; graph.blocks.len()],
            untouchable: graph.untouchable,
        };
        // The predecessors of each block, as linked lists.
        let (mut first, mut edges) = (vec![None; graph.blocks.len()], Vec::new());
        for &from in &graph.order {
            graph.successors(from, |to| {
                edges.push((from, first[to]));
                first[to] = Some(edges.len() - 1);
            });
        }
        // Later blocks go first, so that a block with many successors waits for them all.
        let (ranks, mut is_pending) = (graph.ranks(), vec![true; graph.blocks.len()]);
        let mut pending: BinaryHeap<usize> = (0..graph.order.len()).collect();
        while let Some(id) = pending.pop().map(|rank| graph.order[rank]) {
            is_pending[id] = false;
            let insts = graph.blocks[id].insts.iter();
            let live = insts.rfold(this.at_exit(graph, id), |live, it| this.before(it, live));
            if std::mem::replace(&mut this.at_start[id], live) == live {
                continue;
            }
            for edge in std::iter::successors(first[id], |&edge| edges[edge].1) {
                let from = edges[edge].0;
                if !std::mem::replace(&mut is_pending[from], true) {
                    pending.push(ranks[from]);
                }
            }
        }
        this
    }

    pub fn at_start(&self, id: BlockId) -> Registers {
        self.at_start[id]
    }

    /// Notes that a block may now read more.
    pub fn add(&mut self, id: BlockId, more: Registers) {
        self.at_start[id] |= more;
    }

    /// What is live after the last instruction of a block.
    pub fn at_exit(&self, graph: &Graph, id: BlockId) -> Registers {
        let mut live = self.untouchable;
        if let Exit::Branch(condition, ..) = graph.blocks[id].exit {
            live |= Registers::flags(TESTED[usize::from(condition / 2)]);
        }
        graph.targets(id, |to| live |= self.at_start[to]);
        live
    }

    /// What is live before an instruction, given what is after it.
    pub fn before(&self, inst: &Inst, mut live: Registers) -> Registers {
        if let Landing::Pad(pad, _) = inst.landing {
            live |= self.at_start[pad];
        }
        (live - inst.kills) | inst.reads | self.untouchable
    }
}
