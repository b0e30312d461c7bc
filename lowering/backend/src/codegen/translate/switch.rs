//! Translates a switch into a binary search among single cases, ranges and jump tables.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, JumpTableData, types};
use cxxlift_ir::{Case, Edge, Extension, Value};

use super::Translator;

/// Fewer cases than this are compared one by one.
const FEWEST_IN_TABLE: usize = 5;
/// A table has at most this many entries for each case in it.
const ENTRIES_PER_CASE: u64 = 8;
/// This many clusters or fewer are tried in turn.
const LINEAR_SEARCH: usize = 3;

/// Cuts the cases into runs that are dense enough for a table, and single cases.
fn clusters(mut cases: &[Case]) -> Vec<&[Case]> {
    let mut clusters = Vec::new();
    while let Some(first) = cases.first() {
        // Counting `FEWEST_IN_TABLE` cases in advance lets a run get past a gap near its start.
        let is_dense = |&(index, case): &(usize, &Case)| {
            case.high - first.low < ENTRIES_PER_CASE * (index + FEWEST_IN_TABLE) as u64
        };
        let run = cases.iter().enumerate().take_while(is_dense).count();
        let (cluster, rest) = cases.split_at(if run < FEWEST_IN_TABLE { 1 } else { run });
        clusters.push(cluster);
        cases = rest;
    }
    clusters
}

impl Translator<'_, '_> {
    pub(super) fn switch(&mut self, value: Value, cases: &[Case], edges: &[Edge]) {
        let value = self.value(value);
        let wide = if self.type_of(value) == types::I64 {
            types::I64
        } else {
            types::I32
        };
        let value = self.fit(Extension::Zero, wide, value);
        // An edge with arguments gets a block of its own, so that they are computed only if it is
        // taken.
        let target = |edge: &Edge| match edge.arguments.is_empty() {
            true => self.edge(edge).0,
            false => self.add_block(),
        };
        let targets: Vec<_> = edges.iter().map(target).collect();
        let clusters = match self.options.jump_tables {
            true => clusters(cases),
            false => cases.chunks(1).collect(),
        };
        self.search(value, &clusters, &targets);
        for (edge, &target) in edges.iter().zip(&targets) {
            if !edge.arguments.is_empty() {
                self.builder.switch_to_block(target);
                self.jump(edge);
            }
        }
    }

    /// Emits the search among some clusters. Each level of recursion halves them, so the depth is
    /// logarithmic.
    fn search(&mut self, value: clif::Value, clusters: &[&[Case]], targets: &[clif::Block]) {
        if clusters.len() > LINEAR_SEARCH {
            let (below, above) = clusters.split_at(clusters.len() / 2);
            let blocks = [self.add_block(), self.add_block()];
            let is_below = self.test(IntCC::UnsignedLessThan, value, above[0][0].low);
            self.ins().brif(is_below, blocks[0], &[], blocks[1], &[]);
            for (block, half) in blocks.into_iter().zip([below, above]) {
                self.builder.switch_to_block(block);
                self.search(value, half, targets);
            }
            return;
        }
        let Some((last, others)) = clusters.split_last() else {
            self.ins().jump(targets[0], &[]);
            return;
        };
        for cluster in others {
            let next = self.add_block();
            self.try_cluster(value, cluster, targets, next);
            self.builder.switch_to_block(next);
        }
        self.try_cluster(value, last, targets, targets[0]);
    }

    fn try_cluster(
        &mut self,
        value: clif::Value,
        cluster: &[Case],
        targets: &[clif::Block],
        otherwise: clif::Block,
    ) {
        let (low, high) = (cluster[0].low, cluster[cluster.len() - 1].high);
        let mut index = value;
        let is_within = if low == high {
            self.test(IntCC::Equal, value, low)
        } else {
            if low != 0 {
                let low = self.constant(self.type_of(value), low);
                index = self.ins().isub(value, low);
            }
            self.test(IntCC::UnsignedLessThanOrEqual, index, high - low)
        };
        if let [case] = cluster {
            (self.ins()).brif(is_within, targets[case.edge as usize], &[], otherwise, &[]);
            return;
        }
        let dispatch = self.add_block();
        self.ins().brif(is_within, dispatch, &[], otherwise, &[]);
        self.builder.switch_to_block(dispatch);

        let mut blocks = vec![targets[0]; (high - low) as usize + 1];
        for case in cluster {
            let range = (case.low - low) as usize..=(case.high - low) as usize;
            blocks[range].fill(targets[case.edge as usize]);
        }
        let dfg = &mut self.builder.func.dfg;
        let entries: Vec<_> = (blocks.iter().map(|&block| dfg.block_call(block, &[]))).collect();
        // The index is in range, so the last entry can serve as Cranelift's default.
        let (last, entries) = entries.split_last().expect("a cluster has cases");
        let table = self
            .builder
            .create_jump_table(JumpTableData::new(*last, entries));
        let index = self.fit(Extension::Zero, types::I32, index);
        self.ins().br_table(index, table);
    }

    fn test(&mut self, condition: IntCC, value: clif::Value, constant: u64) -> clif::Value {
        let constant = self.constant(self.type_of(value), constant);
        self.ins().icmp(condition, value, constant)
    }
}
