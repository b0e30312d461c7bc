//! Chooses the lines of a graph's nodes so that a line counts once each time that it runs.
//!
//! `gcov` counts a line whenever control enters it from another. The first line here would count twice:
//!
//! ```text
//! total = add(total,
//!             next());
//! ```
//!
//! So a node gives up a line that control has surely passed in the same turn of its loop. A node
//! without a line then joins the line that control comes from, if there is only one.

use std::ops::Range;

use cxxlift_ir::cfg::{Cfg, Dominators};
use cxxlift_ir::{BlockId, EntityRef};
use rustc_hash::FxHashMap;

use super::graph::{Line, Node};

/// `parts` gives each block's nodes, which are numbered in the order of the blocks in `cfg`. `first` is
/// the line that the function starts on.
pub(super) fn settle(nodes: &mut [Node], cfg: &Cfg, parts: &[Range<usize>], first: Line) {
    let is_repeated = find_repeated(nodes, cfg, parts, first);
    // For each node, the line that all arcs so far have come from. `Some(None)` means that there is none.
    let mut sources: Vec<Option<Option<Line>>> = vec![None; nodes.len()];
    for (from, node) in nodes.iter().enumerate() {
        for arc in node.arcs.iter().filter(|arc| arc.to <= from) {
            sources[arc.to] = Some(None);
        }
    }
    let last = nodes.len() - 1;
    for (number, node) in nodes[..last].iter_mut().enumerate() {
        let source = sources[number].flatten();
        if node.line.is_none() || is_repeated[number] {
            // The branches of a node without a line would not be reported. That is welcome on the first
            // line, where a coroutine has its implicit suspensions.
            node.line = source.or(node.line.filter(|&line| node.is_fork && line != first));
        }
        for arc in &node.arcs {
            let agrees = sources[arc.to].is_none_or(|line| line == node.line);
            sources[arc.to] = Some(node.line.filter(|_| agrees));
        }
    }
}

fn find_repeated(nodes: &[Node], cfg: &Cfg, parts: &[Range<usize>], first: Line) -> Vec<bool> {
    let mut dominators = Dominators::default();
    dominators.compute(cfg);
    let headers = loop_headers(cfg, &dominators, parts.len());
    let mut is_repeated = vec![false; nodes.len()];
    // The blocks on the way down the dominator tree that have each line.
    let mut passed = FxHashMap::from_iter([(first, vec![BlockId::ENTRY])]);
    for &block in dominators.preorder() {
        for number in parts[block.index()].clone() {
            let Some(line) = nodes[number].line else {
                continue;
            };
            let earlier = passed.entry(line).or_default();
            while (earlier.pop_if(|it| !dominators.dominates(*it, block))).is_some() {}
            is_repeated[number] = (earlier.last())
                .is_some_and(|&it| dominators.dominates(headers[block.index()], it));
            earlier.push(block);
        }
    }
    is_repeated
}

/// For each block, the header of the innermost loop around it, or else the entry. A loop is taken to
/// last until its last latch in the order of the blocks.
fn loop_headers(cfg: &Cfg, dominators: &Dominators, count: usize) -> Vec<BlockId> {
    let (mut headers, mut ends) = (vec![BlockId::ENTRY; count], vec![0; count]);
    for &block in &cfg.order()[1..] {
        let latches = cfg.latches(block).iter();
        if let Some(end) = latches.map(|latch| cfg.rank(latch.from)).max() {
            (headers[block.index()], ends[block.index()]) = (block, end);
            continue;
        }
        let mut header = headers[dominators.immediate(block).index()];
        while header != BlockId::ENTRY && ends[header.index()] < cfg.rank(block) {
            header = headers[dominators.immediate(header).index()];
        }
        headers[block.index()] = header;
    }
    headers
}
